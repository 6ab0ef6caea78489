/* MSD radix sort of rows by their 64-bit digits (see keys.h).
 *
 * The rows' numbers are sorted as the values of their first digits; each group that ties is then
 * sorted by its next digits, and so on. Every one of these sorts is stable, so the whole is. A
 * large group goes to the caller's sort, and so to all threads or the GPU; the small ones are
 * shared out among the threads. */
#include "sort/strings/sort.h"

#include "core/memory.h"
#include "warpkit/sort.h"

#include <omp.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { DIGIT_BYTES = 7, TEXT_GOES_ON = DIGIT_BYTES + 2 };

enum {
    INSERTION_ROWS = 32,
    LEAST_LARGE_GROUP = 1 << 15,
    GROUPS_A_THREAD = 4, /* a group is small if a thread can expect this many */
    SLICES_A_THREAD = 16,
    AHEAD = 16 /* rows between a prefetch and its use */
};

typedef struct {
    size_t begin, end;
    wki_digit_place level;
} group;

typedef struct {
    const wki_string_sort *sort;
    const wki_row_keys *keys;
    uint64_t *digits;
    uint32_t *ids;

    size_t large_rows;
    group *large; /* groups that wait for the caller's sort */
    atomic_size_t large_count;
    atomic_bool out_of_memory;
} ordering;

void wki_thread_contexts_begin(wki_thread_contexts *contexts, const wk_context *model)
{
    *contexts = (wki_thread_contexts){model, omp_get_level(), {NULL}};
}

wk_context *wki_thread_context(wki_thread_contexts *contexts)
{
    /* The caller of the library may be in a team of its own, whose numbers do not count. */
    int thread = omp_get_level() > contexts->outer_levels ? omp_get_thread_num() : 0;
    wk_context **own = &contexts->list[thread];
    if (!*own && wk_open(own, "cpu") == WK_OK) {
        wk_set_threads(*own, 1);
        (*own)->simd = contexts->model->simd;
    }
    return *own;
}

void wki_thread_contexts_close(wki_thread_contexts *contexts)
{
    for (size_t i = 0; i < WKI_COUNT_OF(contexts->list); i++) {
        wk_close(contexts->list[i]);
        contexts->list[i] = NULL;
    }
}

/* ---- Digits ---- */

static inline uint64_t value_of(const ordering *o, wki_digit_place level, uint32_t id)
{
    const uint64_t *values = o->keys->columns[level.column].values;
    return values ? values[id] : o->keys->span_of(o->keys->text, id);
}

static inline void prefetch_value(const ordering *o, wki_digit_place level, uint32_t id)
{
    const uint64_t *values = o->keys->columns[level.column].values;
    if (values)
        __builtin_prefetch(&values[id]);
}

static inline uint64_t digit_of(const ordering *o, wki_digit_place level, uint32_t id)
{
    const wki_key_column *column = &o->keys->columns[level.column];
    uint64_t value = value_of(o, level, id);
    if (!column->is_text || value == WKI_MISSING)
        return value;
    size_t left = wki_span_length(value) - level.depth;
    uint64_t bytes = wki_load8(wki_span_text(o->keys, value) + level.depth);
    bytes &= ((uint64_t)1 << 8 * wki_min(left, DIGIT_BYTES)) - 1;
    uint64_t digit = __builtin_bswap64(bytes);
    for (int i = 0; column->ranks && i < 8; i++, bytes >>= 8)
        digit = digit << 8 | column->ranks[bytes & 0xFF];
    /* Counting from 1 keeps a complemented digit clear of WKI_MISSING. */
    digit |= wki_min(left + 1, TEXT_GOES_ON);
    return column->descending ? ~digit : digit;
}

/* The digit that decides among rows that share this one. */
static inline wki_digit_place next_level(const ordering *o, wki_digit_place level, uint64_t digit)
{
    const wki_key_column *column = &o->keys->columns[level.column];
    if (column->is_text && (uint8_t)(column->descending ? ~digit : digit) == TEXT_GOES_ON)
        return (wki_digit_place){level.column, level.depth + DIGIT_BYTES};
    return (wki_digit_place){level.column + 1, 0};
}

/* ---- Passes over a range of places ---- */

static inline void prefetch_text(const ordering *o, wki_digit_place level, size_t place)
{
    uint64_t span = value_of(o, level, o->ids[place]);
    if (span != WKI_MISSING)
        __builtin_prefetch(wki_span_text(o->keys, span) + level.depth);
}

/* Gives the bits in which any of the digits differs from model. */
static uint64_t load_digits(const ordering *o, size_t begin, size_t end, wki_digit_place level,
                            uint64_t model)
{
    bool is_text = o->keys->columns[level.column].is_text;
    uint64_t differences = 0;
    for (size_t i = begin; i < end; i++) {
        if (i + 2 * AHEAD < end)
            prefetch_value(o, level, o->ids[i + 2 * AHEAD]);
        if (is_text && i + AHEAD < end)
            prefetch_text(o, level, i + AHEAD);
        uint64_t digit = digit_of(o, level, o->ids[i]);
        o->digits[i] = digit;
        differences |= digit ^ model;
    }
    return differences;
}

/* How far the texts agree with the model's; SIZE_MAX if they are all the same as it. */
static size_t common_depth(const ordering *o, size_t begin, size_t end, wki_digit_place level,
                           uint32_t model_id)
{
    uint64_t model_span = value_of(o, level, model_id);
    const char *model = wki_span_text(o->keys, model_span);
    size_t model_length = wki_span_length(model_span);
    size_t common = SIZE_MAX;
    for (size_t i = begin; i < end && common > level.depth; i++) {
        if (i + 2 * AHEAD < end)
            prefetch_value(o, level, o->ids[i + 2 * AHEAD]);
        if (i + AHEAD < end)
            prefetch_text(o, level, i + AHEAD);
        uint64_t span = value_of(o, level, o->ids[i]);
        size_t length = wki_span_length(span);
        size_t at = wki_first_difference(wki_span_text(o->keys, span), model, level.depth,
                                         wki_min(wki_min(length, model_length), common));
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
    while (g->level.column < o->keys->count) {
        uint64_t model = digit_of(o, g->level, o->ids[g->begin]);
        if (load_group(o, *g, model, threads))
            return true;
        g->level = next_level(o, g->level, model);
        /* One pass skips a shared prefix of any length. */
        size_t depth = g->level.depth ? group_depth(o, *g, threads) : 0;
        g->level = depth == SIZE_MAX ? (wki_digit_place){g->level.column + 1, 0}
                                     : (wki_digit_place){g->level.column, depth};
    }
    if (o->sort->repeats)
        memset(o->sort->repeats + g->begin + 1, 1, g->end - g->begin - 1);
    return false;
}

/* ---- Small groups, on one thread ---- */

static void sort_small(ordering *o, group g)
{
    uint64_t *digits = o->digits + g.begin;
    uint32_t *ids = o->ids + g.begin;
    size_t count = g.end - g.begin;
    if (count > INSERTION_ROWS) {
        if (wk_sort_pairs(wki_thread_context(o->sort->contexts), WK_U64, digits, ids, sizeof *ids,
                          count, 0))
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
static bool ties_matter(const ordering *o, wki_digit_place level)
{
    return o->sort->repeats || o->keys->columns[level.column].is_text ||
           level.column + 1 < o->keys->count;
}

/* The next run of two or more equal digits in the sorted g, which loses all up to its end. */
static inline bool take_ties(const ordering *o, group *g, group *ties)
{
    size_t at = g->begin;
    while (at + 1 < g->end && o->digits[at] != o->digits[at + 1])
        at++;
    if (at + 1 >= g->end || at >= o->sort->needed)
        return false;
    for (g->begin = at + 2; g->begin < g->end && o->digits[g->begin] == o->digits[at];)
        g->begin++;
    *ties = (group){at, g->begin, next_level(o, g->level, o->digits[at])};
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
    if (g.level.column == o->keys->count || (texts && !o->keys->columns[g.level.column].is_text))
        return;
    for (size_t i = g.begin; i < wki_min(g.end, g.begin + AHEAD); i++) {
        if (texts)
            prefetch_text(o, g.level, i);
        else
            prefetch_value(o, g.level, o->ids[i]);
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
    return wki_string_threads(o->sort->ctx, g.end - g.begin);
}

/* For a sorted group. The sorts of the ties may be many, and are reported as one phase. */
static wk_status order_all_ties(ordering *o, group g)
{
    wk_context *ctx = o->sort->ctx;
    double began = wki_phase_begin(ctx);
    wk_phase_callback *on_phase = ctx->on_phase;
    ctx->on_phase = NULL;
    order_ties(o, g, team_for(o, g));
    bool used_gpu = false;
    wk_status st = WK_OK;
    while (st == WK_OK && o->large_count > 0) {
        g = o->large[--o->large_count];
        if (!load_deciding_digits(o, &g, team_for(o, g)))
            continue;
        st = o->sort->sort_range(o->sort->user, g.begin, g.end, false);
        used_gpu |= strcmp(wk_last_device(ctx), "cpu") != 0;
        if (st == WK_OK && ties_matter(o, g.level))
            order_ties(o, g, team_for(o, g));
    }
    ctx->on_phase = on_phase;
    if (st == WK_OK && o->out_of_memory)
        return wki_fail(ctx, WK_OUT_OF_MEMORY, "out of host memory while sorting strings");
    wki_phase_end(ctx, began, "ties", used_gpu ? WKI_GPU : WKI_CPU, "by further keys and bytes");
    return st;
}

bool wki_load_first_digits(wki_string_sort *sort)
{
    ordering o = {sort, sort->keys, sort->digits, .ids = sort->ids};
    group all = {0, sort->count, {0, 0}};
    bool differ = sort->count > 0 && (!sort->keys->columns[0].is_text ||
                                      load_deciding_digits(&o, &all, team_for(&o, all)));
    sort->place = all.level;
    return differ;
}

wk_status wki_sort_strings(wki_string_sort *sort)
{
    ordering o = {sort, sort->keys, sort->digits, .ids = sort->ids};
    wk_status st = sort->sort_range(sort->user, 0, sort->count, true);
    if (st != WK_OK || !ties_matter(&o, sort->place))
        return st;
    /* The groups that wait do not overlap, which bounds their number. */
    size_t most_large = GROUPS_A_THREAD * (size_t)wki_threads(sort->ctx);
    o.large_rows = wki_max(sort->count / most_large + 1, LEAST_LARGE_GROUP);
    st = wki_alloc_array(sort->ctx, most_large, sizeof *o.large, (void **)&o.large);
    if (st == WK_OK)
        st = order_all_ties(&o, (group){0, sort->count, sort->place});
    free(o.large);
    return st;
}
