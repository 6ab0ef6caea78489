/* The pass before the sweeps. */
#ifndef WKI_LSD_COUNT_CUH
#define WKI_LSD_COUNT_CUH

#include "sort/gpu/lsd/job.cuh"

constexpr int COUNT_THREADS = 1024, COUNT_ITEMS = 8;

/* Each counter has 2^copy_bits copies in different banks, among which the lanes are dealt out. */
template <typename Key, bool STABLE>
__global__ void __launch_bounds__(COUNT_THREADS)
    count_digits(const __grid_constant__ sweep_job job, int copy_bits)
{
    constexpr uint32_t COUNTERS = sizeof(Key) * RADIX, TILE = COUNT_THREADS * COUNT_ITEMS;
    uint32_t *counters = &launch_shared<uint32_t>();
    uint32_t copies = 1U << copy_bits;
    for (uint32_t i = threadIdx.x; i < COUNTERS << copy_bits; i += COUNT_THREADS)
        counters[i] = 0;
    __syncthreads();
    await_earlier_work();
    admit_next_kernel();

    const Key *keys = static_cast<const Key *>(job.given);
    uint32_t *own = counters + threadIdx.x % copies;
    Key differences = 0;
    with_coder<Key, STABLE>(job.coding, [&](auto code_of) {
        Key any_code = code_of(keys[0]);
        for (uint32_t at = blockIdx.x * TILE + threadIdx.x; at < job.count;
             at += gridDim.x * TILE) {
            Key held[COUNT_ITEMS];
            WKI_UNROLL
            for (uint32_t j = 0; j < COUNT_ITEMS; j++)
                held[j] = keys[min(at + j * COUNT_THREADS, job.count - 1)];
            WKI_UNROLL
            for (uint32_t j = 0; j < COUNT_ITEMS; j++) {
                Key code = code_of(held[j]);
                differences |= code ^ any_code;
                WKI_UNROLL
                for (uint32_t byte = 0; byte < sizeof(Key); byte++)
                    if (at + j * COUNT_THREADS < job.count)
                        atomicAdd(own + ((byte * RADIX + (uint8_t)(code >> 8 * byte)) << copy_bits),
                                  1U);
            }
        }
    });
    for (uint32_t i = blockIdx.x * COUNT_THREADS + threadIdx.x; i < job.tiles * RADIX;
         i += gridDim.x * COUNT_THREADS)
        job.progress[0][i] = 0;

    uint32_t varying = 0;
    WKI_UNROLL
    for (uint32_t byte = 0; byte < sizeof(Key); byte++)
        varying |= (uint32_t)(__syncthreads_or((uint8_t)(differences >> 8 * byte)) != 0) << byte;
    if (threadIdx.x == 0)
        atomicOr(&job.totals->varying, varying);
    for (uint32_t i = threadIdx.x; i < COUNTERS; i += COUNT_THREADS) {
        uint32_t sum = 0;
        for (uint32_t copy = 0; copy < copies; copy++)
            sum += counters[(i << copy_bits) + ((i + copy) & (copies - 1))];
        if (sum)
            atomicAdd(&job.totals->of[i / RADIX][i % RADIX], sum);
    }
}

#endif
