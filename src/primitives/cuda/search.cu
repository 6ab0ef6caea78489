/* Sorted search on the GPU. A binary search of a large array misses the cache at a dozen steps or
 * more, so for many queries an index is built first. Evenly spaced keys, kept in shared memory, cut
 * the array into intervals. Each interval is cut into cells of equal width in key space, and a
 * table has where each cell starts. Keys are close to linear within an interval, so a cell holds a
 * few, and a query reads about two cache lines. Where they are not, the last search is just longer.
 */
#include "primitives/search.h"

#include "primitives/cuda/pack.cuh"

constexpr int THREADS = 256;
constexpr int INDEX_THREADS = 1024;
constexpr int INTERVAL_BITS = 12;
constexpr uint32_t INTERVALS = 1U << INTERVAL_BITS;
constexpr size_t CELL_KEYS = 4;

/* The first place from low up to high whose key fails the test; high if none does. */
template <typename Index, typename Test>
WKI_DEVICE Index partition_point(Index low, Index high, Test comes_before)
{
    while (low < high) {
        Index middle = low + (high - low) / 2;
        if (comes_before(middle))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

template <wk_type CLASS>
static __global__ void __launch_bounds__(THREADS) search(wki_search_job job)
{
    size_t count = wki_live_keys(&job);
    for (size_t i = size_t{blockIdx.x} * THREADS + threadIdx.x; i < job.query_count;
         i += size_t{gridDim.x} * THREADS) {
        wki_bound bound = wki_bound_of(CLASS, &job, i);
        size_t position = partition_point(bound.takes_all ? count : 0, count, [&](size_t at) {
            return wki_key_at(CLASS, &job.order, job.keys, at) < bound.limit;
        });
        wki_put_position(&job, i, position);
    }
}

/* ---- With an index ---- */

template <wk_type CLASS> struct search_index {
    using key = key_of<CLASS>;

    /* The intervals' first keys as a binary heap, whose levels spread over the banks. Interval 0's
     * stands at 0. */
    key *splitters;
    uint32_t *starts; /* of each cell, and then count */
    uint32_t cells;   /* in an interval */

    static __device__ key key_at(const wki_search_job &job, uint32_t i)
    {
        return (key)wki_key_at(CLASS, &job.order, job.keys, i);
    }

    static __device__ uint32_t start_of(const wki_search_job &job, uint32_t interval)
    {
        return (uint32_t)(interval * job.count >> INTERVAL_BITS);
    }

    /* It never falls as the key rises, which is all that the answers depend on. */
    __device__ uint32_t cell_of(key value, key low, key high) const
    {
        float share = __fdividef((float)(max(value, low) - low), (float)(high - low) + 1.0F);
        return (uint32_t)fminf(share * (float)cells, (float)(cells - 1));
    }
};

template <wk_type CLASS>
static __global__ void __launch_bounds__(THREADS)
    build_index(wki_search_job job, search_index<CLASS> index)
{
    uint32_t interval = blockIdx.x;
    uint32_t begin = index.start_of(job, interval);
    uint32_t end = index.start_of(job, interval + 1);
    auto low = index.key_at(job, begin);
    auto high = index.key_at(job, min(end, (uint32_t)job.count - 1));
    for (uint32_t cell = threadIdx.x; cell < index.cells; cell += THREADS)
        index.starts[interval * index.cells + cell] = partition_point(begin, end, [&](uint32_t at) {
            return index.cell_of(index.key_at(job, at), low, high) < cell;
        });
    if (threadIdx.x == 0)
        index.splitters[interval ? (INTERVALS + interval) >> __ffs((int)interval) : 0] = low;
    if (threadIdx.x == 0 && interval == INTERVALS - 1)
        index.starts[INTERVALS * index.cells] = end;
}

template <wk_type CLASS>
static __global__ void __launch_bounds__(INDEX_THREADS)
    search_by_index(wki_search_job job, search_index<CLASS> index)
{
    using key = key_of<CLASS>;
    __shared__ key splitters[INTERVALS];
    for (uint32_t i = threadIdx.x; i < INTERVALS; i += INDEX_THREADS)
        splitters[i] = index.splitters[i];
    key greatest = index.key_at(job, (uint32_t)job.count - 1);
    __syncthreads();
    for (size_t i = size_t{blockIdx.x} * INDEX_THREADS + threadIdx.x; i < job.query_count;
         i += size_t{gridDim.x} * INDEX_THREADS) {
        key query = key_from < sizeof(key) == 8
                        ? WK_U64
                        : WK_U32 > (job.order, __ldcs(static_cast<const key *>(job.queries) + i));
        key limit = query + job.right;
        key low = splitters[0];
        key high = greatest;
        uint32_t node = 1;
        WKI_UNROLL
        for (int level = 0; level < INTERVAL_BITS; level++) {
            key splitter = splitters[node];
            low = splitter < limit ? splitter : low;
            high = splitter < limit ? high : splitter;
            node = 2 * node + (splitter < limit);
        }
        const uint32_t *cell =
            index.starts + (node - INTERVALS) * index.cells + index.cell_of(limit, low, high);
        uint32_t position = partition_point(
            cell[0], cell[1], [&](uint32_t at) { return index.key_at(job, at) < limit; });
        __stcs(static_cast<size_t *>(job.positions) + i, limit < query ? job.count : position);
    }
}

/* Building the index costs about as much as a plain search for each of its cells. */
static bool index_pays(const wki_search_job &job)
{
    return job.queries && job.count >= 16 * INTERVALS && job.count <= UINT32_MAX &&
           job.query_count >= job.count / 8;
}

template <wk_type CLASS>
static cudaError_t search_class(const wki_cuda_device *gpu, const wki_search_job &job,
                                wki_layout *scratch)
{
    if constexpr (wki_type_bytes(CLASS) >= 4) {
        if (index_pays(job)) {
            size_t cells = job.count / INTERVALS / CELL_KEYS;
            search_index<CLASS> index = {take<key_of<CLASS>>(scratch, INTERVALS),
                                         take<uint32_t>(scratch, INTERVALS * cells + 1),
                                         (uint32_t)cells};
            if (wki_planning(scratch))
                return cudaSuccess;
            cudaError_t error =
                launch_kernel(gpu, build_index<CLASS>, {INTERVALS, THREADS, 0}, job, index);
            if (error != cudaSuccess)
                return error;
            return launch_kernel(gpu, search_by_index<CLASS>,
                                 striding_grid(gpu, job.query_count, INDEX_THREADS), job, index);
        }
    }
    if (wki_planning(scratch))
        return cudaSuccess;
    return launch_kernel(gpu, search<CLASS>, striding_grid(gpu, job.query_count, THREADS), job);
}

wk_status wki_cuda_search(wk_context *ctx, const wki_search_job *job, wki_layout *scratch)
{
    cudaError_t error = cudaSuccess;
#define TRY(TYPE)                                                                                  \
    if (WKI_KEY_CLASS(job->type) == (TYPE))                                                        \
        error = search_class<TYPE>(wki_cuda_of(ctx), *job, scratch);
    WKI_EACH_KEY_CLASS(TRY)
    return wki_cuda_check(ctx, error, "searching sorted keys");
}
