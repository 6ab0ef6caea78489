/* Sorting a piece of rows, most significant digit first (see digits.h).
 *
 * The rows' numbers are sorted as the values of their first digits; each group that ties is then
 * sorted by its next digits, and so on. Every one of these sorts is stable, so the whole is. A
 * large group goes to wk_sort_pairs on the job's context, and so to all threads or the GPU; the
 * small ones are shared out among the threads. */
#include "jobs/sort/digits.h"
#include "jobs/sort/job.h"

#include <stdatomic.h>

enum {
    INSERTION_ROWS = 32,
    LEAST_LARGE_GROUP = 1 << 15,
    GROUPS_A_THREAD = 4, /* a group is small if a thread can expect this many */
    SLICES_A_THREAD = 16,
    AHEAD = 16 /* rows between a prefetch and its use */
};

typedef struct {
    size_t begin, end;
    wki_level level;
} group;

typedef struct {
    wki_file_job *job;
    const wki_keys *keys;
    const wki_piece *piece;
    size_t count;
    size_t needed; /* places from here on may stay out of order */
    uint64_t *digits;
    uint32_t *ids;
    uint8_t *repeats; /* NULL, or 1 for each place whose row ties with the one before */

    size_t large_rows;
    group *large; /* groups that wait for the job's context */
    atomic_size_t large_count;
    atomic_bool out_of_memory;
} ordering;

int wki_compare_rows(const wki_keys *keys, const wki_piece *a, size_t i, const wki_piece *b,
                     size_t j)
{
    for (wki_level level = {0, 0}; level.part < keys->part_count;) {
        uint64_t one = wki_digit(keys, a, level, i);
        uint64_t other = wki_digit(keys, b, level, j);
        if (one != other)
            return one < other ? -1 : 1;
        level = wki_next_level(keys, level, one);
    }
    return 0;
}

/* ---- Passes over a range of places ---- */

WKI_INLINE void prefetch_text(const ordering *o, wki_level level, size_t place)
{
    uint64_t span = wki_level_values(o->piece, level)[o->ids[place]];
    if (span != WKI_MISSING)
        __builtin_prefetch(wki_part_text(o->piece, span) + level.depth);
}

/* Gives the bits in which any of the digits differs from model. */
static uint64_t load_digits(const ordering *o, size_t begin, size_t end, wki_level level,
                            uint64_t model)
{
    const uint64_t *values = wki_level_values(o->piece, level);
    bool is_text = o->keys->parts[level.part].is_text;
    uint64_t differences = 0;
    for (size_t i = begin; i < end; i++) {
        if (i + 2 * AHEAD < end)
            __builtin_prefetch(&values[o->ids[i + 2 * AHEAD]]);
        if (is_text && i + AHEAD < end)
            prefetch_text(o, level, i + AHEAD);
        uint64_t value = values[o->ids[i]];
        o->digits[i] = is_text ? wki_text_digit(o->keys, o->piece, level, value) : value;
        differences |= o->digits[i] ^ model;
    }
    return differences;
}

/* How far the texts agree with the model's; SIZE_MAX if they are all the same as it. */
static size_t common_depth(const ordering *o, size_t begin, size_t end, wki_level level,
                           uint32_t model_id)
{
    const uint64_t *spans = wki_level_values(o->piece, level);
    const char *model = wki_part_text(o->piece, spans[model_id]);
    size_t model_length = wki_span_length(spans[model_id]);
    size_t common = SIZE_MAX;
    for (size_t i = begin; i < end && common > level.depth; i++) {
        if (i + 2 * AHEAD < end)
            __builtin_prefetch(&spans[o->ids[i + 2 * AHEAD]]);
        if (i + AHEAD < end)
            prefetch_text(o, level, i + AHEAD);
        const char *text = wki_part_text(o->piece, spans[o->ids[i]]);
        size_t length = wki_span_length(spans[o->ids[i]]);
        size_t most = wki_min(wki_min(length, model_length), common);
        size_t at = level.depth;
        uint64_t unlike = 0;
        while (at < most && !(unlike = wki_load8(text + at) ^ wki_load8(model + at)))
            at += 8;
        at = wki_min(unlike ? at + wki_lowest_bit(unlike) / 8 : at, most);
        if (at < length || at < model_length)
            common = at;
    }
    return common;
}

static size_t slice_edge(group g, size_t slice, size_t slices)
{
    return g.begin + (g.end - g.begin) * slice / slices;
}

static uint64_t load_group(const ordering *o, group g, uint64_t model, int threads)
{
    if (threads == 1)
        return load_digits(o, g.begin, g.end, g.level, model);
    size_t slices = (size_t)threads * SLICES_A_THREAD;
    uint64_t differences = 0;
#pragma omp parallel for schedule(dynamic) reduction(| : differences) num_threads(threads)
    for (size_t s = 0; s < slices; s++)
        differences |=
            load_digits(o, slice_edge(g, s, slices), slice_edge(g, s + 1, slices), g.level, model);
    return differences;
}

static size_t group_depth(const ordering *o, group g, int threads)
{
    if (threads == 1)
        return common_depth(o, g.begin + 1, g.end, g.level, o->ids[g.begin]);
    size_t slices = (size_t)threads * SLICES_A_THREAD;
    size_t common = SIZE_MAX;
#pragma omp parallel for schedule(dynamic) reduction(min : common) num_threads(threads)
    for (size_t s = 0; s < slices; s++)
        common =
            wki_min(common, common_depth(o, slice_edge(g, s, slices), slice_edge(g, s + 1, slices),
                                         g.level, o->ids[g.begin]));
    return common;
}

/* Moves the group on to the first level at which its digits differ, and loads them. False if the
 * rows tie to the end. */
static bool load_deciding_digits(const ordering *o, group *g, int threads)
{
    while (g->level.part < o->keys->part_count) {
        uint64_t model = wki_digit(o->keys, o->piece, g->level, o->ids[g->begin]);
        if (load_group(o, *g, model, threads))
            return true;
        g->level = wki_next_level(o->keys, g->level, model);
        /* One pass skips a shared prefix of any length. */
        size_t depth = g->level.depth ? group_depth(o, *g, threads) : 0;
        g->level = depth == SIZE_MAX ? (wki_level){g->level.part + 1, 0}
                                     : (wki_level){g->level.part, depth};
    }
    if (o->repeats)
        memset(o->repeats + g->begin + 1, 1, g->end - g->begin - 1);
    return false;
}

/* ---- Small groups, on one thread ---- */

static void sort_small(ordering *o, group g)
{
    uint64_t *digits = o->digits + g.begin;
    uint32_t *ids = o->ids + g.begin;
    size_t count = g.end - g.begin;
    if (count > INSERTION_ROWS) {
        if (wk_sort_pairs(wki_job_helper(o->job), WK_U64, digits, ids, sizeof *ids, count, 0))
            o->out_of_memory = true;
        return;
    }
    for (size_t i = 1; i < count; i++) {
        uint64_t digit = digits[i];
        uint32_t id = ids[i];
        size_t at = i;
        for (; at > 0 && digits[at - 1] > digit; at--) {
            digits[at] = digits[at - 1];
            ids[at] = ids[at - 1];
        }
        digits[at] = digit;
        ids[at] = id;
    }
}

/* Whether ties at this level can need any more work. */
static bool ties_matter(const ordering *o, wki_level level)
{
    return o->repeats || o->keys->parts[level.part].is_text || level.part + 1 < o->keys->part_count;
}

/* The next run of two or more equal digits in the sorted g, which loses all up to its end. */
WKI_INLINE bool take_ties(const ordering *o, group *g, group *ties)
{
    size_t at = g->begin;
    while (at + 1 < g->end && o->digits[at] != o->digits[at + 1])
        at++;
    if (at + 1 >= g->end || at >= o->needed)
        return false;
    for (g->begin = at + 2; g->begin < g->end && o->digits[g->begin] == o->digits[at];)
        g->begin++;
    *ties = (group){at, g->begin, wki_next_level(o->keys, g->level, o->digits[at])};
    return true;
}

/* Recurses only into parts of at most half the size, so the stack stays shallow. */
static void order_small(ordering *o, group g)
{
    while (g.end > g.begin && !o->out_of_memory && load_deciding_digits(o, &g, 1)) {
        sort_small(o, g);
        size_t half = (g.end - g.begin) / 2;
        group greater_part = {0};
        for (group ties; ties_matter(o, g.level) && take_ties(o, &g, &ties);) {
            if (ties.end - ties.begin > half)
                greater_part = ties;
            else
                order_small(o, ties);
        }
        g = greater_part;
    }
}

/* ---- Large groups, on all threads ---- */

/* Groups are often a pair or so, too few for their own prefetches: so these are fetched for them,
 * the values two batches ahead and the texts one. */
static void prefetch_group(const ordering *o, group g, bool texts)
{
    if (g.level.part == o->keys->part_count || (texts && !o->keys->parts[g.level.part].is_text))
        return;
    for (size_t i = g.begin; i < wki_min(g.end, g.begin + AHEAD); i++) {
        if (texts)
            prefetch_text(o, g.level, i);
        else
            __builtin_prefetch(&wki_level_values(o->piece, g.level)[o->ids[i]]);
    }
}

static void order_ties_in_slice(ordering *o, group slice)
{
    enum { LAG = 4, RING = 2 * LAG };
    group ring[RING];
    size_t found = 0;
    bool more = true;
    for (size_t step = 0; step < found + RING; step++) {
        if (step >= RING)
            order_small(o, ring[step % RING]);
        if (step >= LAG && step - LAG < found)
            prefetch_group(o, ring[(step - LAG) % RING], true);
        group ties;
        while (more && (more = take_ties(o, &slice, &ties)) &&
               ties.end - ties.begin >= o->large_rows)
            o->large[o->large_count++] = ties;
        if (more) {
            ring[found++ % RING] = ties;
            prefetch_group(o, ties, false);
        }
    }
}

/* The first place from at on that begins a run of equal digits. */
static size_t next_run(const ordering *o, group g, size_t at)
{
    if (at == g.begin)
        return at;
    uint64_t digit = o->digits[at - 1];
    for (size_t end = g.end; at < end;) {
        size_t middle = at + (end - at) / 2;
        if (o->digits[middle] == digit)
            at = middle + 1;
        else
            end = middle;
    }
    return at;
}

static void order_ties(ordering *o, group g, int threads)
{
    enum { MOST_SLICES = 1024 };
    size_t slices = threads == 1 ? 1 : wki_min((size_t)threads * SLICES_A_THREAD, MOST_SLICES);
    size_t edges[MOST_SLICES + 1];
    for (size_t s = 0; s <= slices; s++)
        edges[s] = next_run(o, g, slice_edge(g, s, slices));
#pragma omp parallel for schedule(dynamic) num_threads(threads)
    for (size_t s = 0; s < slices; s++)
        order_ties_in_slice(o, (group){edges[s], edges[s + 1], g.level});
}

static int team_for(const ordering *o, group g)
{
    return wki_team(o->job->ctx, 16 * (g.end - g.begin));
}

/* For a group whose digits are loaded. */
static wk_status order_large(ordering *o, group g)
{
    wk_context *ctx = o->job->ctx;
    wk_status st = wki_job_first_sort(o->job, WK_U64, o->digits + g.begin, o->ids + g.begin,
                                      sizeof *o->ids, g.end - g.begin, 0);
    if (st != WK_OK || !ties_matter(o, g.level))
        return st;
    /* The sorts of the ties may be many, and are reported as one phase. */
    double began = wki_phase_begin(ctx);
    wk_phase_callback *on_phase = ctx->on_phase;
    ctx->on_phase = NULL;
    order_ties(o, g, team_for(o, g));
    bool used_gpu = false;
    while (st == WK_OK && o->large_count > 0) {
        g = o->large[--o->large_count];
        if (!load_deciding_digits(o, &g, team_for(o, g)))
            continue;
        st = wki_job_sort(o->job, WK_U64, o->digits + g.begin, o->ids + g.begin, sizeof *o->ids,
                          g.end - g.begin, 0);
        used_gpu |= strcmp(wk_last_device(ctx), "cpu") != 0;
        if (st == WK_OK && ties_matter(o, g.level))
            order_ties(o, g, team_for(o, g));
    }
    ctx->on_phase = on_phase;
    if (st == WK_OK && o->out_of_memory)
        return wki_fail(ctx, WK_OUT_OF_MEMORY, "out of host memory: give a lower --memory");
    wki_phase_end(ctx, began, "ties", used_gpu ? WKI_GPU : WKI_CPU, "by further keys and bytes");
    return st;
}

static wk_status order_all(ordering *o)
{
    wki_file_job *job = o->job;
    group all = {0, o->count, {0, 0}};
#pragma omp parallel for num_threads(team_for(o, all))
    for (size_t i = 0; i < o->count; i++)
        o->ids[i] = (uint32_t)i;
    if (o->keys->parts[0].is_text && !load_deciding_digits(o, &all, team_for(o, all)))
        return WK_OK;

    wk_status st = wki_select(job, WK_U64, o->digits, o->count, false);
    if (job->picks.used) {
        const size_t *picks = job->picks.data;
        all.end = o->count = job->picks.used / sizeof *picks;
        for (size_t i = 0; i < o->count; i++) {
            o->digits[i] = o->digits[picks[i]];
            o->ids[i] = (uint32_t)picks[i];
        }
    }
    /* The groups that wait do not overlap, which bounds their number. */
    size_t most_large = GROUPS_A_THREAD * (size_t)wki_threads(job->ctx);
    o->large_rows = wki_max(o->count / most_large + 1, LEAST_LARGE_GROUP);
    if (st == WK_OK)
        st = wki_buffer_fit(job->ctx, &job->picks, most_large * sizeof *o->large);
    o->large = job->picks.data;
    return st == WK_OK ? order_large(o, all) : st;
}

/* ---- From the order to the piece ---- */

/* Writes from[ids[i]], or without from base + ids[i], to to[i]. */
static void permute(const ordering *o, const uint64_t *from, uint64_t base, uint64_t *to)
{
#pragma omp parallel for num_threads(wki_team(o->job->ctx, 16 * o->count))
    for (size_t i = 0; i < o->count; i++) {
        if (from && i + 2 * AHEAD < o->count)
            __builtin_prefetch(&from[o->ids[i + 2 * AHEAD]]);
        to[i] = from ? from[o->ids[i]] : base + o->ids[i];
    }
}

static void exchange(wki_buffer *one, wki_buffer *other)
{
    wki_buffer held = *one;
    *one = *other;
    *other = held;
}

static void apply_order(ordering *o, wki_piece *piece, wki_buffer *spare)
{
    wki_file_job *job = o->job;
    if (o->repeats) {
        size_t kept = 0;
        for (size_t i = 0; i < o->count; i++) {
            o->ids[kept] = o->ids[i];
            kept += !o->repeats[i];
        }
        o->count = kept;
    }
    piece->count = o->count = wki_min(o->count, job->top);
    permute(o, piece->spans.data, 0, spare->data);
    exchange(&piece->spans, spare);
    if (!job->with_positions)
        return;
    permute(o, piece->positions.used ? piece->positions.data : NULL, piece->first_position,
            spare->data);
    exchange(&piece->positions, spare);
}

wk_status wki_sort_rows(wki_file_job *job, wki_piece *piece)
{
    size_t count = piece->count;
    /* Codes are sorted where they lie; the spans of texts are needed for later digits. */
    wki_buffer *digits = job->keys->parts[0].is_text ? &job->codes : &piece->parts[0];
    wk_status st = wki_buffer_fit(job->ctx, &job->ids, count * sizeof(uint32_t));
    if (st == WK_OK && digits == &job->codes)
        st = wki_buffer_fit(job->ctx, digits, count * sizeof(uint64_t));
    if (st == WK_OK && job->unique)
        st = wki_buffer_fit(job->ctx, &job->repeats, count);
    if (st != WK_OK)
        return st;
    if (job->unique)
        memset(job->repeats.data, 0, count);
    ordering o = {.job = job,
                  .keys = job->keys,
                  .piece = piece,
                  .count = count,
                  .needed = job->unique ? count : wki_min(job->top, count),
                  .digits = digits->data,
                  .ids = job->ids.data,
                  .repeats = job->unique ? job->repeats.data : NULL};
    st = order_all(&o);
    if (st == WK_OK)
        apply_order(&o, piece, digits);
    return st;
}
