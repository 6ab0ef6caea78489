/* Each thread writes one stripe of the result, a cache-sized slice at a time. It finds where the
 * slice ends in every run by bisecting on the value of the code, merges the codes of those parts
 * two by two within the cache, and then fetches the items. So each item crosses memory once,
 * however many runs there are. */
#include "sort/merge/runs.h"

#include "sort/cpu/team.h"

#include <string.h>

/* A slice must be long enough to pay for a search in every run. */
enum { LEAST_SLICE_KEYS = 8192, SLICE_KEYS_PER_RUN = 512, MOST_SLICE_KEYS = 262144 };

typedef struct {
    uint64_t code;
    size_t at; /* among the runs */
} entry;

typedef struct {
    size_t next;      /* the run's first key that is not yet merged */
    size_t low, high; /* the end of the slice lies from one to the other */
    size_t probe;
} cursor;

typedef struct {
    cursor *cursors;
    size_t *edges; /* of the sorted parts of entries */
    entry *entries, *spare;
} desk;

typedef struct {
    wki_sort_job job;
    wki_memory_runs runs;
    size_t run_count, key_bytes, slice_keys;
    wki_order order;
    int stripes;
    char *scratch;
} merge;

static merge plan_merge(int threads, const wki_sort_job *job, wki_memory_runs runs, void *scratch)
{
    merge m = {.job = *job,
               .runs = runs,
               .run_count = wki_divide_up(job->count, runs.run_keys),
               .key_bytes = wki_type_bytes(job->type),
               .order = wki_order_for(job->type, job->descending),
               .scratch = scratch};
    /* With no more stripes than a run has keys, the cursors grow no faster than the job. */
    int stripes = wki_team_size(&wki_usual_cpu_limits, threads, job->count);
    m.stripes = (int)wki_min((size_t)stripes, runs.run_keys);
    m.slice_keys = wki_min(wki_max(LEAST_SLICE_KEYS, SLICE_KEYS_PER_RUN * m.run_count),
                           wki_min(MOST_SLICE_KEYS, wki_stripe_of(job->count, m.stripes, 0).count));
    return m;
}

static size_t desk_bytes(const merge *m)
{
    return wki_round_up(2 * m->slice_keys * sizeof(entry) + m->run_count * sizeof(cursor) +
                            (m->run_count + 1) * sizeof(size_t),
                        WKI_SCRATCH_ALIGNMENT);
}

static desk desk_of(const merge *m, size_t stripe)
{
    entry *entries = (entry *)(m->scratch + stripe * desk_bytes(m));
    cursor *cursors = (cursor *)(entries + 2 * m->slice_keys);
    return (desk){cursors, (size_t *)(cursors + m->run_count), entries, entries + m->slice_keys};
}

WKI_INLINE uint64_t code_at(const merge *m, size_t i)
{
    if (!m->order.infinity)
        return wki_code_at(m->runs.keys, m->key_bytes, (wki_order){.flip = m->order.flip}, i);
    if (m->job.kind == WKI_SORT_KEYS)
        return wki_code_at(m->runs.keys, m->key_bytes, m->order, i);
    return wki_tie_at(m->runs.keys, m->key_bytes, m->order, i);
}

/* ---- Cutting a slice ---- */

static size_t first_above(const merge *m, size_t low, size_t high, uint64_t code)
{
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (code_at(m, middle) > code)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* Spans the next count keys of each run, and gives the range of their codes. */
static wki_range open_cursors(const merge *m, cursor *cursors, size_t count)
{
    wki_range range = WKI_EMPTY_RANGE;
    for (size_t run = 0; run < m->run_count; run++) {
        cursor *c = &cursors[run];
        c->low = c->next;
        c->high = wki_min(c->next + count, wki_min((run + 1) * m->runs.run_keys, m->job.count));
        if (c->low < c->high)
            range =
                wki_range_union(range, (wki_range){code_at(m, c->low), code_at(m, c->high - 1)});
    }
    return range;
}

/* Leaves each cursor's low past its run's part of the next count keys of the result. */
static void cut(const merge *m, cursor *cursors, size_t count)
{
    const cursor *end = cursors + m->run_count;
    wki_range range = open_cursors(m, cursors, count);
    while (range.low < range.high && count > 0) {
        uint64_t middle = range.low + (range.high - range.low) / 2;
        size_t up_to_middle = 0;
        for (cursor *c = cursors; c < end; c++) {
            c->probe = first_above(m, c->low, c->high, middle);
            up_to_middle += c->probe - c->low;
        }
        bool taken = up_to_middle <= count;
        for (cursor *c = cursors; c < end; c++)
            *(taken ? &c->low : &c->high) = c->probe;
        count -= taken ? up_to_middle : 0;
        range = taken ? (wki_range){middle + 1, range.high} : (wki_range){range.low, middle};
    }
    /* Any keys still wanted are equal, so the earlier runs give theirs first. */
    for (cursor *c = cursors; c < end; c++) {
        size_t equal = wki_min(count, c->high - c->low);
        c->low += equal;
        count -= equal;
    }
}

/* ---- Merging it ---- */

/* Gives the number of parts, leaving out the empty ones. */
static size_t list_parts(const merge *shared, desk d)
{
    const merge m = *shared;
    size_t parts = 0;
    size_t count = 0;
    for (cursor *c = d.cursors; c < d.cursors + m.run_count; c++) {
        d.edges[parts] = count;
        parts += c->next < c->low;
        for (size_t at = c->next, end = c->low; at < end; at++)
            d.entries[count++] = (entry){code_at(&m, at), at};
        c->next = c->low;
    }
    d.edges[parts] = count;
    return parts;
}

/* second where mask is all ones, first where it is 0. Compilers turn ?: into a branch here. */
static const entry *either(const entry *first, const entry *second, ptrdiff_t mask)
{
    return (const entry *)((const char *)first +
                           (((const char *)second - (const char *)first) & mask));
}

/* Without branches, and from both ends at once, since each step waits for the one before. Neither
 * end can exhaust a part in as many steps as the shorter has entries. */
static void merge_two(const entry *a, const entry *b, const entry *b_end, entry *to)
{
    const entry *a_end = b;
    entry *to_end = to + (b_end - a);
    while (a < a_end && b < b_end) {
        for (size_t steps = wki_min((size_t)(a_end - a), (size_t)(b_end - b)); steps > 0; steps--) {
            ptrdiff_t b_first = -(ptrdiff_t)(b->code < a->code);
            *to++ = *either(a, b, b_first);
            a = either(a + 1, a, b_first);
            b = either(b, b + 1, b_first);
            ptrdiff_t a_last = -(ptrdiff_t)(b_end[-1].code < a_end[-1].code);
            *--to_end = either(b_end, a_end, a_last)[-1];
            a_end = either(a_end, a_end - 1, a_last);
            b_end = either(b_end - 1, b_end, a_last);
        }
    }
    memcpy(to, a < a_end ? a : b, (size_t)(to_end - to) * sizeof *to);
}

static const entry *merge_parts(desk d, size_t parts)
{
    for (size_t width = 1; width < parts; width *= 2) {
        for (size_t first = 0; first < parts; first += 2 * width)
            merge_two(
                d.entries + d.edges[first], d.entries + d.edges[wki_min(first + width, parts)],
                d.entries + d.edges[wki_min(first + 2 * width, parts)], d.spare + d.edges[first]);
        entry *merged = d.spare;
        d.spare = d.entries;
        d.entries = merged;
    }
    return d.entries;
}

WKI_INLINE void fetch_sized(const entry *entries, size_t count, const char *from, char *to,
                            size_t bytes)
{
    for (size_t i = 0; i < count; i++)
        memcpy(to + i * bytes, from + entries[i].at * bytes, bytes);
}

static void fetch(const entry *entries, wki_stripe slice, const char *from, char *to, size_t bytes)
{
    to += slice.first * bytes;
    if (bytes == 4)
        fetch_sized(entries, slice.count, from, to, 4);
    else if (bytes == 8)
        fetch_sized(entries, slice.count, from, to, 8);
    else
        fetch_sized(entries, slice.count, from, to, bytes);
}

static void merge_stripe(void *argument, size_t index, int worker)
{
    (void)worker;
    const merge *m = argument;
    desk d = desk_of(m, index);
    wki_stripe stripe = wki_stripe_of(m->job.count, m->stripes, (int)index);
    for (size_t run = 0; run < m->run_count; run++)
        d.cursors[run].next = run * m->runs.run_keys;
    cut(m, d.cursors, stripe.first);
    for (size_t run = 0; run < m->run_count; run++)
        d.cursors[run].next = d.cursors[run].low;

    for (size_t done = 0; done < stripe.count; done += m->slice_keys) {
        wki_stripe slice = {stripe.first + done, wki_min(m->slice_keys, stripe.count - done)};
        cut(m, d.cursors, slice.count);
        const entry *entries = merge_parts(d, list_parts(m, d));
        if (m->job.kind != WKI_SORT_ORDER)
            fetch(entries, slice, m->runs.keys, m->job.keys, m->key_bytes);
        if (m->job.kind != WKI_SORT_KEYS)
            fetch(entries, slice, m->runs.values, m->job.values, m->job.value_size);
    }
}

size_t wki_merge_scratch_bytes(int threads, const wki_sort_job *job, size_t run_keys)
{
    merge m = plan_merge(threads, job, (wki_memory_runs){.run_keys = run_keys}, NULL);
    return (size_t)m.stripes * desk_bytes(&m);
}

void wki_merge_runs(int threads, const wki_sort_job *job, wki_memory_runs runs, void *scratch)
{
    merge m = plan_merge(threads, job, runs, scratch);
    wki_share_out(m.stripes, (size_t)m.stripes, merge_stripe, &m);
}
