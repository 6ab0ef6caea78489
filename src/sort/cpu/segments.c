/* Sorting segments on the CPU, each by the usual sort. The threads share out the short segments,
 * and then take each long one together. */
#include "sort/segments.h"
#include "sort/cpu/team.h"

#include <string.h>

/* Up to TINY_KEYS, comparing every pair costs less than setting up the usual sort. */
enum { TINY_KEYS = 24, TINY_ITEM_BYTES = 32 };

/* Up to SMALL_KEYS, a sort's scratch rises with its count, so only the longest need be asked. */
enum { SMALL_KEYS = 256, SHARES_A_THREAD = 8 };

typedef struct {
    const wk_context *all_threads, *one_thread;
    const wki_sort_job *job;
    wki_segments segments;
    size_t longest_shared;
    size_t share_keys;
    char *scratch;
    size_t thread_bytes;
} plan;

static wki_sort_job job_for(const wki_sort_job *whole, size_t first, size_t count)
{
    wki_sort_job job = *whole;
    job.count = count;
    job.keys = (char *)job.keys + first * wki_type_bytes(job.type);
    if (job.values)
        job.values = (char *)job.values + first * job.value_size;
    return job;
}

static size_t scratch_for(const wk_context *ctx, const wki_sort_job *whole, size_t count)
{
    wki_sort_job job = job_for(whole, 0, count);
    return count > 1 ? wki_cpu_sort_scratch_bytes(ctx, &job) : 0;
}

/* Checks the offsets, sets thread_bytes, and gives the scratch of the longer segments. */
static wk_status survey(wk_context *ctx, plan *p, size_t *long_bytes)
{
    const size_t *offsets = p->segments.offsets;
    size_t longest_small = 0;
    for (size_t i = 0, last_count = 0; i < p->segments.count; i++) {
        if (!wki_segment_is_sound(offsets[i], offsets[i + 1], p->job->count))
            return wki_refuse_segment(ctx, i, offsets[i], offsets[i + 1], p->job->count);
        size_t count = offsets[i + 1] - offsets[i];
        if (count <= SMALL_KEYS)
            longest_small = wki_max(longest_small, count);
        else if (count > p->longest_shared)
            *long_bytes = wki_max(*long_bytes, scratch_for(p->all_threads, p->job, count));
        else if (count != last_count)
            p->thread_bytes = wki_max(p->thread_bytes, scratch_for(p->one_thread, p->job, count));
        last_count = count;
    }
    p->thread_bytes =
        wki_round_up(wki_max(p->thread_bytes, scratch_for(p->one_thread, p->job, longest_small)),
                     WKI_SCRATCH_ALIGNMENT);
    return WK_OK;
}

static void number(const wki_sort_job *job, size_t first, size_t end)
{
    for (size_t i = first; i < end && job->kind == WKI_SORT_ORDER; i++)
        ((int64_t *)job->values)[i] = (int64_t)i;
}

WKI_INLINE void move_to_ranks(char *items, size_t bytes, const size_t *ranks, size_t count)
{
    char held[TINY_KEYS * TINY_ITEM_BYTES];
    for (size_t i = 0; i < count; i++)
        memcpy(held + ranks[i] * bytes, items + i * bytes, bytes);
    memcpy(items, held, count * bytes);
}

/* A key's place is the number of keys that go before it. No step branches on a key. */
WKI_INLINE void sort_tiny(const wki_sort_job *job, size_t key_bytes, wki_order order, size_t first,
                          size_t count)
{
    char *keys = (char *)job->keys + first * key_bytes;
    uint64_t codes[TINY_KEYS];
    size_t ranks[TINY_KEYS];
    for (size_t i = 0; i < count; i++) {
        uint64_t code = job->kind == WKI_SORT_KEYS ? wki_code_at(keys, key_bytes, order, i)
                                                   : wki_tie_at(keys, key_bytes, order, i);
        size_t rank = i;
        for (size_t earlier = 0; earlier < i; earlier++) {
            ranks[earlier] += code < codes[earlier];
            rank -= code < codes[earlier];
        }
        codes[i] = code;
        ranks[i] = rank;
    }
    if (job->kind == WKI_SORT_ORDER) {
        for (size_t i = 0; i < count; i++)
            ((int64_t *)job->values)[first + ranks[i]] = (int64_t)(first + i);
        return;
    }
    move_to_ranks(keys, key_bytes, ranks, count);
    if (job->kind == WKI_SORT_PAIRS)
        move_to_ranks((char *)job->values + first * job->value_size, job->value_size, ranks, count);
}

static void sort_one(const wk_context *ctx, const wki_sort_job *whole, size_t first, size_t count,
                     void *scratch)
{
    if (count < 2) {
        number(whole, first, first + count);
        return;
    }
    wki_sort_job job = job_for(whole, first, count);
    wki_cpu_sort(ctx, &job, scratch);
    for (size_t i = 0; i < count && job.kind == WKI_SORT_ORDER; i++)
        ((int64_t *)job.values)[i] += (int64_t)first;
}

/* A share is the segments that begin within its stretch of the keys. */
static void sort_share(void *argument, size_t share, int worker)
{
    const plan *p = argument;
    const size_t *offsets = p->segments.offsets;
    size_t i = 0;
    for (size_t end = p->segments.count; i < end;) {
        size_t middle = i + (end - i) / 2;
        if (offsets[middle] < share * p->share_keys)
            i = middle + 1;
        else
            end = middle;
    }
    void *scratch = p->thread_bytes ? p->scratch + (size_t)worker * p->thread_bytes : NULL;
    const wki_sort_job job = *p->job;
    size_t key_bytes = wki_type_bytes(job.type);
    wki_order order = wki_order_for(job.type, job.descending);
    size_t longest_tiny = job.value_size <= TINY_ITEM_BYTES ? TINY_KEYS : 0;
    for (; i < p->segments.count && offsets[i] < (share + 1) * p->share_keys; i++) {
        size_t count = offsets[i + 1] - offsets[i];
        if (count > p->longest_shared)
            continue;
        if (count > longest_tiny)
            sort_one(p->one_thread, &job, offsets[i], count, scratch);
        else if (key_bytes == 4)
            sort_tiny(&job, 4, order, offsets[i], count);
        else if (key_bytes == 8)
            sort_tiny(&job, 8, order, offsets[i], count);
        else
            sort_tiny(&job, key_bytes, order, offsets[i], count);
    }
}

wk_status wki_cpu_sort_segments(wk_context *ctx, const wki_sort_job *job, wki_segments segments,
                                wki_layout *layout)
{
    wk_context one_thread = *ctx;
    one_thread.threads = 1;
    int threads = wki_team_size(&wki_usual_cpu_limits, wki_threads(ctx), job->count);
    size_t shares = SHARES_A_THREAD * (size_t)threads;
    size_t share_keys = job->count / shares + 1;
    plan p = {ctx,
              &one_thread,
              job,
              segments,
              wki_max(share_keys, wki_usual_cpu_limits.direct_keys),
              share_keys,
              NULL,
              0};
    size_t long_bytes = 0;
    wk_status st = survey(ctx, &p, &long_bytes);
    p.scratch = wki_layout_take(layout, wki_max((size_t)threads * p.thread_bytes, long_bytes), 1);
    if (st != WK_OK || wki_planning(layout))
        return st;

    const size_t *offsets = segments.offsets;
    number(job, 0, offsets[0]);
    number(job, offsets[segments.count], job->count);
    wki_share_out(threads, shares, sort_share, &p);
    for (size_t i = 0; i < segments.count; i++)
        if (offsets[i + 1] - offsets[i] > p.longest_shared)
            sort_one(ctx, job, offsets[i], offsets[i + 1] - offsets[i],
                     long_bytes ? p.scratch : NULL);
    return WK_OK;
}
