#include "sort/cpu/counting.h"

#include "sort/cpu/team.h"

#include <string.h>

/* Equal neighbours would wait for each other's increment, so small tables have several counters
 * for each radix key. */
enum { COPIES = 4, MOST_COPIED_KEYS = 1024 };

static size_t radix_keys_in(wki_range range)
{
    return range.high - range.low + 1;
}

static size_t copies_for(wki_range range)
{
    return radix_keys_in(range) <= MOST_COPIED_KEYS ? COPIES : 1;
}

/* Each copy ends with a counter for all the radix keys outside the range. */
size_t wki_count_table_bytes(wki_range range)
{
    return wki_round_up((radix_keys_in(range) + 1) * copies_for(range) * sizeof(size_t), 128);
}

static size_t *table_of(const wki_counting *job, size_t stripe)
{
    return job->tables + stripe * wki_count_table_bytes(job->range) / sizeof(size_t);
}

static void count_stripe(void *argument, size_t index, int worker)
{
    (void)worker;
    const wki_counting *job = argument;
    wki_stripe stripe = wki_stripe_of(job->count, job->threads, (int)index);
    const char *keys = (const char *)job->keys + stripe.first * job->key_bytes;
    uint64_t low = job->range.low;
    size_t outside = radix_keys_in(job->range);
    size_t copies = copies_for(job->range);
    size_t *table = table_of(job, index);
    size_t *copy[COPIES];
    for (size_t k = 0; k < COPIES; k++)
        copy[k] = table + k % copies * (outside + 1);
    memset(table, 0, wki_count_table_bytes(job->range));

    for (size_t first = 0; first < stripe.count && !table[outside]; first += WKI_BATCH_KEYS) {
        uint64_t radix_keys[WKI_BATCH_KEYS];
        size_t size = wki_min(WKI_BATCH_KEYS, stripe.count - first);
        job->kernels->widen(keys + first * job->key_bytes, job->key_bytes, size, job->order, false,
                            radix_keys);
        size_t i = 0;
        for (; i + COPIES <= size; i += COPIES)
            for (size_t k = 0; k < COPIES; k++)
                copy[k][wki_min(radix_keys[i + k] - low, outside)]++;
        for (; i < size; i++)
            table[wki_min(radix_keys[i] - low, outside)]++;
    }
    for (size_t k = 1; k < copies; k++)
        for (size_t radix_key = 0; radix_key <= outside; radix_key++)
            table[radix_key] += copy[k][radix_key];
}

/* Adds every table to the first, for one stripe of the radix keys. */
static void add_tables(void *argument, size_t index, int worker)
{
    (void)worker;
    const wki_counting *job = argument;
    wki_stripe radix_keys = wki_stripe_of(radix_keys_in(job->range) + 1, job->threads, (int)index);
    for (size_t stripe = 1; stripe < (size_t)job->threads; stripe++) {
        const size_t *table = table_of(job, stripe);
        for (size_t radix_key = radix_keys.first; radix_key < radix_keys.first + radix_keys.count;
             radix_key++)
            job->tables[radix_key] += table[radix_key];
    }
}

void wki_repeat_key(char *to, const char *stop, const char *end, size_t key_bytes, uint64_t key)
{
    static const uint64_t spread[] = {
        [1] = 0x0101010101010101, [2] = 0x0001000100010001, [4] = 0x0000000100000001, [8] = 1};
    key *= spread[key_bytes];
    const uint64_t pattern[4] = {key, key, key, key};
    while (end - to >= (ptrdiff_t)sizeof pattern) {
        memcpy(to, pattern, sizeof pattern);
        to += sizeof pattern;
        if (to >= stop)
            return;
    }
    memcpy(to, pattern, (size_t)(stop - to));
}

static void write_stripe(void *argument, size_t index, int worker)
{
    (void)worker;
    const wki_counting job = *(const wki_counting *)argument;
    wki_stripe stripe = wki_stripe_of(job.count, job.threads, (int)index);
    char *keys = job.sorted_keys;
    size_t at = stripe.first;
    size_t end = at + stripe.count;
    size_t total = 0;
    for (size_t radix_key = 0; at < end; radix_key++) {
        total += job.tables[radix_key];
        if (total < at)
            continue;
        size_t stop = wki_min(total, end);
        wki_repeat_key(keys + at * job.key_bytes, keys + stop * job.key_bytes,
                       keys + end * job.key_bytes, job.key_bytes,
                       wki_decode_key(job.key_bytes, job.order, job.range.low + radix_key));
        at = stop;
    }
}

bool wki_sort_by_counting(wki_counting job)
{
    wki_share_out(job.threads, (size_t)job.threads, count_stripe, &job);
    wki_share_out(job.threads, (size_t)job.threads, add_tables, &job);
    if (job.tables[radix_keys_in(job.range)])
        return false;
    wki_share_out(job.threads, (size_t)job.threads, write_stripe, &job);
    return true;
}
