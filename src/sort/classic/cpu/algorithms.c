/* The CPU's algorithms by the width of the keys, and the span of the keys for its counting sorts.
 */
#include "sort/classic/cpu/widths.h"
#include "sort/cpu/kernels.h"

static const wki_cpu_algorithms *for_width(const wki_packed_keys *packed)
{
    if (packed->bytes == 16)
        return &wki_cpu_algorithms_128;
    return packed->bytes == 8 ? &wki_cpu_algorithms_64 : &wki_cpu_algorithms_32;
}

#define BY_WIDTH(name, member)                                                                     \
    wk_status name(wk_context *ctx, const wki_packed_keys *packed, wki_layout *layout)             \
    {                                                                                              \
        return for_width(packed)->member(ctx, packed, layout);                                     \
    }

BY_WIDTH(wki_cpu_odd_even, odd_even)
BY_WIDTH(wki_cpu_insertion, insertion)
BY_WIDTH(wki_cpu_quick, quick)
BY_WIDTH(wki_cpu_merge_sort, merge)
BY_WIDTH(wki_cpu_counting_atomic, counting_atomic)
BY_WIDTH(wki_cpu_counting, counting)
BY_WIDTH(wki_cpu_byte_radix, byte_radix)

wki_key_span wki_cpu_key_span(const wk_context *ctx, const wki_sort_job *job)
{
    const wki_sort_kernels *kernels = wki_sort_kernels_for(ctx->simd, 8);
    size_t key_bytes = wki_type_bytes(job->type);
    wki_order order = wki_order_for(job->type, job->descending);
    bool ties = job->kind != WKI_SORT_KEYS;
    uint64_t model = 0;
    kernels->widen(job->keys, key_bytes, 1, order, ties, &model);
    uint64_t least = model;
    uint64_t most = model;
    uint64_t varying = 0;
#pragma omp parallel for num_threads(wki_pass_threads(ctx, job->count)) reduction(min              \
                                                                                  : least)         \
    reduction(max                                                                                  \
              : most) reduction(|                                                                  \
                                : varying)
    for (size_t first = 0; first < job->count; first += WKI_BATCH_KEYS) {
        uint64_t encoded[WKI_BATCH_KEYS];
        size_t count = wki_min(WKI_BATCH_KEYS, job->count - first);
        kernels->widen((const char *)job->keys + first * key_bytes, key_bytes, count, order, ties,
                       encoded);
        wki_range range =
            wki_range_union((wki_range){least, most}, kernels->range_of(encoded, count));
        least = range.low;
        most = range.high;
        for (size_t i = 0; i < count; i++)
            varying |= encoded[i] ^ model;
    }
    return (wki_key_span){least, most, varying};
}
