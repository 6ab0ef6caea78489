/* A plain stable sort of (code, position), one byte a pass from the lowest. */
#include "sort/job.h"
#include "sort/order.h"

#include <string.h>

typedef struct {
    uint64_t code, position;
} item;

size_t wki_cpu_sort_scratch_bytes(const wk_context *ctx, const wki_sort_job *job)
{
    (void)ctx;
    if (job->kind == WKI_SORT_KEYS)
        return job->count * wki_type_bytes(job->type);
    return job->count * (2 * sizeof(item) + wki_max(job->value_size, 8));
}

static uint64_t code_at(const wki_sort_job *job, wki_order order, size_t i)
{
    bool stable = job->kind != WKI_SORT_KEYS;
    switch (wki_type_bytes(job->type)) {
    case 1:
        return wki_encode8(order, ((const uint8_t *)job->keys)[i]);
    case 2:
        return wki_encode16(order, ((const uint16_t *)job->keys)[i]);
    case 4:
        return (stable ? wki_tie32 : wki_encode32)(order, ((const uint32_t *)job->keys)[i]);
    default:
        return (stable ? wki_tie64 : wki_encode64)(order, ((const uint64_t *)job->keys)[i]);
    }
}

static void permute(char *array, size_t bytes, const item *items, size_t count, char *spare)
{
    for (size_t i = 0; i < count; i++)
        memcpy(spare + i * bytes, array + items[i].position * bytes, bytes);
    memcpy(array, spare, count * bytes);
}

static void sort_keys(const wki_sort_job *job, char *spare)
{
    size_t key_bytes = wki_type_bytes(job->type);
    wki_order order = wki_order_for(job->type, job->descending);
    for (size_t shift = 0; shift < 8 * key_bytes; shift += 8) {
        size_t next[257] = {0};
        for (size_t i = 0; i < job->count; i++)
            next[(code_at(job, order, i) >> shift & 255) + 1]++;
        for (int digit = 0; digit < 256; digit++)
            next[digit + 1] += next[digit];
        for (size_t i = 0; i < job->count; i++)
            memcpy(spare + next[code_at(job, order, i) >> shift & 255]++ * key_bytes,
                   (char *)job->keys + i * key_bytes, key_bytes);
        memcpy(job->keys, spare, job->count * key_bytes);
    }
}

const char *wki_cpu_sort(const wk_context *ctx, const wki_sort_job *job, void *scratch)
{
    (void)ctx;
    if (job->kind == WKI_SORT_KEYS) {
        sort_keys(job, scratch);
        return "byte radix";
    }
    size_t count = job->count;
    size_t key_bytes = wki_type_bytes(job->type);
    item *from = scratch;
    item *to = from + count;
    char *spare = (char *)(to + count);
    wki_order order = wki_order_for(job->type, job->descending);
    for (size_t i = 0; i < count; i++)
        from[i] = (item){code_at(job, order, i), i};
    for (size_t shift = 0; shift < 8 * key_bytes; shift += 8) {
        size_t next[257] = {0};
        for (size_t i = 0; i < count; i++)
            next[(from[i].code >> shift & 255) + 1]++;
        for (int digit = 0; digit < 256; digit++)
            next[digit + 1] += next[digit];
        for (size_t i = 0; i < count; i++)
            to[next[from[i].code >> shift & 255]++] = from[i];
        item *sorted = to;
        to = from;
        from = sorted;
    }
    if (job->kind == WKI_SORT_ORDER) {
        for (size_t i = 0; i < count; i++)
            ((int64_t *)job->values)[i] = (int64_t)from[i].position;
    } else {
        permute(job->keys, key_bytes, from, count, spare);
        if (job->values)
            permute(job->values, job->value_size, from, count, spare);
    }
    return "byte radix";
}
