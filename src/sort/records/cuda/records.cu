#include "sort/cuda/pass.cuh"
#include "sort/records/records.h"

/* Fields of packed structs lie at any address. */
WKI_DEVICE uint64_t load_field(const char *at, size_t bytes)
{
    if (bytes >= 4 && (uintptr_t)at % bytes == 0)
        return bytes == 8 ? *reinterpret_cast<const uint64_t *>(at)
                          : *reinterpret_cast<const uint32_t *>(at);
    uint64_t bits = 0;
    for (size_t i = 0; i < bytes; i++)
        bits |= (uint64_t)(uint8_t)at[i] << 8 * i;
    return bits;
}

static __global__ void __launch_bounds__(PASS_THREADS)
    encode_records(const __grid_constant__ wki_field_group group, const int64_t *order,
                   void *radix_keys)
{
    await_earlier_work();
    for (size_t i = (size_t)blockIdx.x * PASS_THREADS + threadIdx.x; i < group.count;
         i += (size_t)gridDim.x * PASS_THREADS) {
        size_t record = order ? (size_t)order[i] : i;
        uint64_t radix_key = 0;
        for (int f = 0; f < group.field_count; f++) {
            size_t bytes = group.fields[f].bytes;
            uint64_t bits =
                load_field(group.fields[f].first + record * group.fields[f].stride, bytes);
            radix_key = radix_key << 8 * bytes % 64 |
                        wki_field_radix_key(group.fields[f].order, bytes, bits);
        }
        if (group.radix_bytes == 8)
            static_cast<uint64_t *>(radix_keys)[i] = radix_key;
        else
            static_cast<uint32_t *>(radix_keys)[i] = (uint32_t)radix_key;
    }
}

wk_status wki_cuda_encode_records(wk_context *ctx, const wki_field_group *group,
                                  const int64_t *d_order, void *d_radix_keys)
{
    return wki_cuda_check(ctx,
                          launch_chained(wki_cuda_of(ctx), encode_records, pass_over(group->count),
                                         *group, d_order, d_radix_keys),
                          "reading the records' fields");
}
