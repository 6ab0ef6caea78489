/* Merging runs, a memory's worth at a time.
 *
 * Each round finds a cut through all the runs, loads what lies before it, and sorts that as a piece
 * like any other: so the merge runs on all threads or on the GPU, and stays stable because the runs
 * are loaded in their order. The cut comes from forecasting (Knuth, TAOCP 5.4.6): keep taking the
 * block whose first item is least. When memory is full, the least item not taken is the cut, and a
 * binary search finds it in the last block of each other run. */
#include "jobs/sort/runs.h"

#include "core/memory.h"
#include "core/types.h"

#include <stdlib.h>

enum { BLOCKS_A_RUN = 4, LEAST_BYTES_A_RUN = 16 << 10 };

typedef struct {
    uint64_t done;       /* items before this have been written */
    uint64_t last_block; /* and those before this are known to precede the cut */
    uint64_t taken;      /* the first item of the next block */
    uint64_t end;
    wki_piece head; /* the item at taken */
} cursor;

typedef struct {
    wki_runs *runs;
    wki_file_job *job;
    size_t round_bytes;
    size_t count;
    cursor cursors[WKI_MOST_STRETCHES];
    size_t queue[WKI_MOST_STRETCHES]; /* the runs with a head, the least last */
    size_t queued;
    wki_piece piece, probe, last_written;
    uint64_t written;
} merger;

/* More memory than this makes a round no faster, and takes time to touch. */
static size_t round_bytes(const wki_file_job *job)
{
    return wki_min(job->memory_bytes, 1024 * WKI_MIB);
}

static size_t fan_in(const wki_runs *runs)
{
    size_t bytes_a_run = wki_max(LEAST_BYTES_A_RUN, 2 * BLOCKS_A_RUN * runs->longest);
    return wki_max(2, wki_min(round_bytes(runs->job) / bytes_a_run, WKI_MOST_STRETCHES));
}

static wk_status load_item(const merger *m, uint64_t item, wki_piece *piece)
{
    wki_stretch stretch = {.begin = item, .end = item + 1};
    wk_status st = wki_runs_measure(m->runs, &stretch);
    return st == WK_OK ? wki_runs_load(m->runs, &stretch, 1, piece) : st;
}

/* Whether an item of one run comes before the head of another. */
static bool precedes(const merger *m, const wki_piece *item, size_t run, size_t other)
{
    int order =
        wki_compare_items(m->job, item, 0, &m->cursors[other].head, 0, !m->job->with_positions);
    return order < 0 || (order == 0 && run < other);
}

static wk_status enqueue(merger *m, size_t run)
{
    cursor *c = &m->cursors[run];
    wk_status st = c->taken < c->end ? load_item(m, c->taken, &c->head) : WK_OK;
    if (st != WK_OK || c->taken == c->end)
        return st;
    size_t low = 0;
    for (size_t high = m->queued; low < high;) {
        size_t middle = (low + high) / 2;
        if (precedes(m, &c->head, run, m->queue[middle]))
            low = middle + 1;
        else
            high = middle;
    }
    memmove(m->queue + low + 1, m->queue + low, (m->queued++ - low) * sizeof *m->queue);
    m->queue[low] = run;
    return WK_OK;
}

static wk_status cost_of(const merger *m, uint64_t begin, uint64_t end, size_t *bytes)
{
    wki_stretch stretch = {.begin = begin, .end = end};
    wk_status st = begin < end ? wki_runs_measure(m->runs, &stretch) : WK_OK;
    *bytes = stretch.end_byte - stretch.begin_byte + (end - begin) * m->job->item_bytes;
    return st;
}

static wk_status take_blocks(merger *m)
{
    size_t block_bytes = m->round_bytes / (BLOCKS_A_RUN * m->count);
    size_t usual_bytes = wki_spool_size(&m->runs->data) / m->runs->item_count + m->job->item_bytes;
    size_t used = 0;
    wk_status st = WK_OK;
    for (size_t run = 0; run < m->count && st == WK_OK; run++) {
        size_t bytes = 0;
        st = cost_of(m, m->cursors[run].done, m->cursors[run].taken, &bytes);
        used += bytes;
    }
    for (bool first = true; st == WK_OK && m->queued > 0; first = false) {
        size_t run = m->queue[m->queued - 1];
        cursor *c = &m->cursors[run];
        size_t step = wki_min(block_bytes / usual_bytes + 1, c->end - c->taken);
        size_t bytes = 0;
        while ((st = cost_of(m, c->taken, c->taken + step, &bytes)) == WK_OK && step > 1 &&
               bytes > 2 * block_bytes)
            step /= 2;
        if (st != WK_OK || (!first && used + bytes > m->round_bytes))
            break;
        used += bytes;
        c->last_block = c->taken;
        c->taken += step;
        m->queued--;
        st = enqueue(m, run);
    }
    return st;
}

/* The run's items that are taken, not yet written, and before the cut. */
static wk_status stretch_before_cut(merger *m, size_t run, wki_stretch *stretch)
{
    cursor *c = &m->cursors[run];
    bool all = m->queued == 0 || m->queue[m->queued - 1] == run;
    uint64_t low = all ? c->taken : wki_max(c->done, c->last_block);
    wk_status st = WK_OK;
    for (uint64_t high = c->taken; low < high && st == WK_OK;) {
        uint64_t middle = low + (high - low) / 2;
        st = load_item(m, middle, &m->probe);
        if (st == WK_OK && precedes(m, &m->probe, run, m->queue[m->queued - 1]))
            low = middle + 1;
        else
            high = middle;
    }
    *stretch = (wki_stretch){.begin = c->done, .end = low};
    c->done = low;
    return st == WK_OK && stretch->begin < low ? wki_runs_measure(m->runs, stretch) : st;
}

/* Leaves the next items in m->piece, from *first on. */
static wk_status next_round(merger *m, size_t *first)
{
    wki_stretch stretches[WKI_MOST_STRETCHES];
    wk_status st = take_blocks(m);
    size_t count = 0;
    for (size_t run = 0; run < m->count && st == WK_OK; run++) {
        st = stretch_before_cut(m, run, &stretches[run]);
        count += stretches[run].end - stretches[run].begin;
    }
    if (count < m->piece.count / 3 * 2)
        wki_piece_free(&m->piece);
    if (st == WK_OK)
        st = wki_job_expect(m->job, count);
    if (st == WK_OK)
        st = wki_runs_load(m->runs, stretches, m->count, &m->piece);
    if (st == WK_OK)
        st = wki_sort_piece(m->job, &m->piece);
    *first = 0;
    if (st != WK_OK || !m->job->unique)
        return st;
    st = wki_copy_item(m->job, &m->piece, 0, &m->probe);
    if (st == WK_OK && m->written > 0)
        *first = wki_compare_items(m->job, &m->last_written, 0, &m->probe, 0, false) == 0;
    return st == WK_OK ? wki_copy_item(m->job, &m->piece, m->piece.count - 1, &m->last_written)
                       : st;
}

/* Merges count runs from first_run on, into the writer or, if that is NULL, a new run of into. */
static wk_status merge(merger *m, size_t first_run, size_t count, wki_writer *writer,
                       wki_runs *into)
{
    const uint64_t *ends = m->runs->ends.data;
    m->count = count;
    m->queued = m->written = 0;
    wk_status st = WK_OK;
    for (size_t run = 0; run < count && st == WK_OK; run++) {
        cursor *c = &m->cursors[run];
        c->done = c->last_block = c->taken = first_run + run ? ends[first_run + run - 1] : 0;
        c->end = ends[first_run + run];
        st = enqueue(m, run);
    }
    while (st == WK_OK && m->queued > 0 && m->written < m->job->top) {
        size_t first = 0;
        st = next_round(m, &first);
        size_t items = wki_min(m->piece.count - first, m->job->top - m->written);
        if (st == WK_OK)
            st = writer ? wki_writer_put(writer, &m->piece, first, items)
                        : wki_runs_put(into, &m->piece, first, items);
        m->written += items;
        if (st == WK_OK)
            st = wki_progress(m->job->ctx, writer ? "write" : "merge",
                              into ? into->item_count : m->written, m->runs->item_count);
    }
    return st == WK_OK && !writer ? wki_runs_end(into) : st;
}

/* One pass over all the runs, in equal batches. */
static wk_status pass(wki_runs *runs, wki_writer *writer, wki_runs *into)
{
    wk_context *ctx = runs->job->ctx;
    merger *m = NULL;
    wk_status st = wki_alloc_array(ctx, 1, sizeof *m, (void **)&m);
    if (st != WK_OK)
        return st;
    memset(m, 0, sizeof *m);
    m->runs = runs;
    m->job = runs->job;
    m->round_bytes = round_bytes(m->job);

    /* The rounds may be many, and are reported as one phase. */
    double began = wki_phase_begin(ctx);
    wk_phase_callback *on_phase = ctx->on_phase;
    ctx->on_phase = NULL;
    size_t total = wki_run_count(runs);
    size_t batch = writer ? total : wki_divide_up(total, wki_divide_up(total, fan_in(runs)));
    for (size_t first = 0; first < total && st == WK_OK; first += batch)
        st = merge(m, first, wki_min(batch, total - first), writer, into);
    ctx->on_phase = on_phase;
    if (st == WK_OK)
        wki_phase_end(ctx, began, "merge", wk_last_device(ctx) == ctx->gpu_name ? WKI_GPU : WKI_CPU,
                      writer ? "runs to the output" : "runs to longer runs");

    for (size_t run = 0; run < WKI_MOST_STRETCHES; run++)
        wki_piece_free(&m->cursors[run].head);
    wki_piece_free(&m->piece);
    wki_piece_free(&m->probe);
    wki_piece_free(&m->last_written);
    free(m);
    return st;
}

wk_status wki_runs_reduce(wki_runs *runs, bool to_one)
{
    wk_status st = WK_OK;
    while (st == WK_OK && wki_run_count(runs) > (to_one ? 1 : fan_in(runs))) {
        wki_runs longer = wki_no_runs(runs->job);
        st = pass(runs, NULL, &longer);
        wki_runs_clear(runs);
        *runs = longer;
    }
    return st;
}

wk_status wki_runs_merge(wki_runs *runs, wki_writer *writer)
{
    return pass(runs, writer, NULL);
}
