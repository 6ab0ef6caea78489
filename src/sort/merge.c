/* Each thread writes one stripe of the result. It finds where that begins in every run, by
 * bisecting on the value of the code, and then merges all the runs at once through a tree of losers
 * (Knuth, The Art of Computer Programming, 5.4.1). So every item moves once, however many runs
 * there are. */
#include "sort/merge.h"

#include "sort/cpu/team.h"

#include <string.h>

/* A run's next key. A run that has ended has the last code and a number past every run's. */
typedef struct {
    uint64_t code;
    size_t run;
} contender;

typedef struct {
    size_t next, end;
    size_t probe; /* while bisecting */
} cursor;

typedef struct {
    wki_sort_job job;
    wki_runs runs;
    size_t run_count, key_bytes;
    wki_order order;
    int stripes;
    char *tables; /* table_bytes for each stripe */
} merge;

static size_t table_bytes(size_t run_count)
{
    return wki_round_up(run_count * (sizeof(cursor) + sizeof(contender)), WKI_SCRATCH_ALIGNMENT);
}

static int stripes_for(int threads, const wki_sort_job *job, size_t run_keys)
{
    /* With no more stripes than a run has keys, the tables grow no faster than the job. */
    int stripes = wki_team_size(&wki_usual_cpu_limits, threads, job->count);
    return (int)wki_min((size_t)stripes, run_keys);
}

WKI_INLINE uint64_t code_at(const merge *m, size_t key_bytes, size_t i)
{
    if (!m->order.infinity)
        return wki_code_at(m->runs.keys, key_bytes, (wki_order){.flip = m->order.flip}, i);
    if (m->job.kind == WKI_SORT_KEYS)
        return wki_code_at(m->runs.keys, key_bytes, m->order, i);
    return wki_tie_at(m->runs.keys, key_bytes, m->order, i);
}

/* ---- Finding the start ---- */

static size_t first_above(const merge *m, cursor within, uint64_t code)
{
    while (within.next < within.end) {
        size_t middle = within.next + (within.end - within.next) / 2;
        if (code_at(m, m->key_bytes, middle) > code)
            within.end = middle;
        else
            within.next = middle + 1;
    }
    return within.next;
}

static size_t end_of_run(const merge *m, size_t run)
{
    return wki_min((run + 1) * m->runs.run_keys, m->job.count);
}

/* Moves the cursors past the first rank keys of the result. While it works, each cursor spans the
 * codes of its run that lie in range, and rank counts from the start of those. */
static void seek(const merge *m, cursor *cursors, size_t rank)
{
    for (size_t run = 0; run < m->run_count; run++)
        cursors[run] = (cursor){run * m->runs.run_keys, end_of_run(m, run), 0};
    wki_range range = {0, UINT64_MAX >> (64 - 8 * m->key_bytes)};
    while (range.low < range.high && rank > 0) {
        uint64_t middle = range.low + (range.high - range.low) / 2;
        size_t up_to_middle = 0;
        for (cursor *c = cursors; c < cursors + m->run_count; c++) {
            c->probe = first_above(m, *c, middle);
            up_to_middle += c->probe - c->next;
        }
        bool pass = up_to_middle <= rank;
        for (cursor *c = cursors; c < cursors + m->run_count; c++)
            *(pass ? &c->next : &c->end) = c->probe;
        rank -= pass ? up_to_middle : 0;
        range = pass ? (wki_range){middle + 1, range.high} : (wki_range){range.low, middle};
    }
    for (size_t run = 0; run < m->run_count; run++) {
        size_t equal = wki_min(rank, cursors[run].end - cursors[run].next);
        cursors[run].next += equal;
        cursors[run].end = end_of_run(m, run);
        rank -= equal;
    }
}

/* ---- The tree. Node n has the children 2n and 2n + 1, and run r is the leaf run_count + r. ----
 */

WKI_INLINE contender head_of(const merge *m, size_t key_bytes, const cursor *cursors, size_t run)
{
    if (cursors[run].next == cursors[run].end)
        return (contender){UINT64_MAX, SIZE_MAX};
    return (contender){code_at(m, key_bytes, cursors[run].next), run};
}

/* Leaves the loser in node and gives the winner, without a branch that no one could predict. */
WKI_INLINE contender play(contender *node, contender arriving)
{
    contender waiting = *node;
    uint64_t difference = 0;
    bool earlier = waiting.run < arriving.run;
    bool wins = __builtin_sub_overflow(waiting.code, arriving.code, &difference);
    uint64_t exchange = -(uint64_t)(wins | (difference < earlier));
    uint64_t codes = (waiting.code ^ arriving.code) & exchange;
    size_t runs = (waiting.run ^ arriving.run) & exchange;
    *node = (contender){waiting.code ^ codes, waiting.run ^ runs};
    return (contender){arriving.code ^ codes, arriving.run ^ runs};
}

static contender build_tree(const merge *m, const cursor *cursors, contender *losers, size_t node)
{
    if (node >= m->run_count)
        return head_of(m, m->key_bytes, cursors, node - m->run_count);
    losers[node] = build_tree(m, cursors, losers, 2 * node);
    return play(&losers[node], build_tree(m, cursors, losers, 2 * node + 1));
}

WKI_INLINE void copy_item(void *to, size_t out, const void *from, size_t at, size_t bytes)
{
    const char *source = (const char *)from + at * bytes;
    __builtin_prefetch((const void *)((uintptr_t)source + 256));
    memcpy((char *)to + out * bytes, source, bytes);
}

WKI_INLINE void drain(const merge *shared, size_t key_bytes, cursor *cursors, wki_stripe stripe)
{
    const merge m = *shared;
    contender *losers = (contender *)(cursors + m.run_count);
    contender winner = build_tree(shared, cursors, losers, 1);
    for (size_t out = stripe.first; out < stripe.first + stripe.count; out++) {
        size_t run = winner.run;
        size_t at = cursors[run].next++;
        if (m.job.kind != WKI_SORT_ORDER)
            copy_item(m.job.keys, out, m.runs.keys, at, key_bytes);
        if (m.job.value_size == 8)
            copy_item(m.job.values, out, m.runs.values, at, 8);
        else if (m.job.value_size)
            copy_item(m.job.values, out, m.runs.values, at, m.job.value_size);
        winner = head_of(&m, key_bytes, cursors, run);
        for (size_t node = (m.run_count + run) / 2; node > 0; node /= 2)
            winner = play(&losers[node], winner);
    }
}

static void merge_stripe(void *argument, size_t index, int worker)
{
    (void)worker;
    const merge *m = argument;
    cursor *cursors = (cursor *)(m->tables + index * table_bytes(m->run_count));
    wki_stripe stripe = wki_stripe_of(m->job.count, m->stripes, (int)index);
    seek(m, cursors, stripe.first);
    if (m->key_bytes == 8)
        drain(m, 8, cursors, stripe);
    else if (m->key_bytes == 4)
        drain(m, 4, cursors, stripe);
    else if (m->key_bytes == 2)
        drain(m, 2, cursors, stripe);
    else
        drain(m, 1, cursors, stripe);
}

size_t wki_merge_scratch_bytes(int threads, const wki_sort_job *job, size_t run_keys)
{
    return (size_t)stripes_for(threads, job, run_keys) *
           table_bytes(wki_divide_up(job->count, run_keys));
}

void wki_merge_runs(int threads, const wki_sort_job *job, wki_runs runs, void *scratch)
{
    merge m = {.job = *job,
               .runs = runs,
               .run_count = wki_divide_up(job->count, runs.run_keys),
               .key_bytes = wki_type_bytes(job->type),
               .order = wki_order_for(job->type, job->descending),
               .stripes = stripes_for(threads, job, runs.run_keys),
               .tables = scratch};
    wki_share_out(m.stripes, (size_t)m.stripes, merge_stripe, &m);
}
