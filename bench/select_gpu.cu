/* Top k, grouping, compaction and search on device memory, beside CUB with its scratch memory ready
 * and 32-bit counts. Answers are compared first. The top k needs CUB 3.2 or later, and is otherwise
 * left out. Usage: bench_select_gpu [COUNT] */
#include "support.cuh"

#include "core/portable.h"

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_run_length_encode.cuh>
#include <cub/device/device_select.cuh>
#include <string>
#if __has_include(<cub/device/device_topk.cuh>)
#include <cub/device/device_topk.cuh>
#include <cuda/execution>
#define HAS_TOP_K 1
#endif
#if __has_include(<cub/device/device_find.cuh>)
#include <cub/device/device_find.cuh>
#define HAS_FIND 1
#endif

constexpr int REPETITIONS = 9;

static wk_context *ctx;
static int count;
static void *d_arrays[7]; /* of 8 bytes an item */
static void *d_peer_scratch;
static size_t peer_scratch_bytes;
static size_t *d_length; /* ours, then the peer's */

template <typename T> static T *array(int index)
{
    return static_cast<T *>(d_arrays[index]);
}

template <typename Work> static __global__ void for_each(int size, Work work)
{
    size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
    if (i < (size_t)size)
        work(i);
}

enum draw { NORMAL, BELOW, IN_RUNS, ONE_IN };

template <typename T> struct drawing {
    T *values;
    draw kind;
    uint64_t parameter, seed;

    __device__ void operator()(size_t i) const
    {
        uint64_t bits = wki_random(seed + i);
        size_t run = kind == IN_RUNS
                         ? i / parameter + (i % parameter > wki_random(i / parameter) % parameter)
                         : 0;
        if (kind == NORMAL)
            values[i] = (T)normcdfinv(((double)(bits >> 11) + 0.5) * 0x1p-53);
        else if (kind == IN_RUNS) /* of random lengths, with that mean */
            values[i] = (T)run;
        else
            values[i] = (T)(kind == BELOW ? bits % parameter : bits % parameter == 0);
    }
};

template <typename T> static T *fill(int index, int size, draw kind, uint64_t parameter = 0)
{
    for_each<<<size / 256 + 1, 256>>>(
        size, drawing<T>{array<T>(index), kind, parameter, uint64_t(index) << 40});
    return array<T>(index);
}

template <typename A, typename B> struct comparison {
    const A *ours;
    const B *theirs;
    size_t *faults;

    __device__ void operator()(size_t i) const
    {
        if ((double)ours[i] != (double)theirs[i])
            *faults = 1;
    }
};

static size_t length(int whose)
{
    size_t value = 0;
    must(cudaMemcpy(&value, d_length + whose, sizeof value, cudaMemcpyDeviceToHost));
    return value;
}

template <typename A, typename B>
static void require_equal(const A *ours, const B *theirs, size_t size)
{
    must(cudaMemset(d_length + 2, 0, sizeof *d_length));
    for_each<<<(unsigned)size / 256 + 1, 256>>>((int)size,
                                                comparison<A, B>{ours, theirs, d_length + 2});
    if (length(2) || size == 0) {
        fprintf(stderr, "the answers differ\n");
        exit(EXIT_FAILURE);
    }
}

/* peer(scratch, bytes) is a call of CUB, or a chain of them. */
template <typename Ours, typename Peer, typename Check>
static void compare(const std::string &work, Ours ours, const char *peer_name, Peer peer,
                    Check check)
{
    auto run_ours = [&] { must(ctx, ours()); };
    auto run_peer = [&] {
        size_t bytes = peer_scratch_bytes;
        must(peer(d_peer_scratch, bytes));
    };
    run_ours();
    run_peer();
    check();
    double our_ms = time_on_gpu(
                        REPETITIONS, [] {}, run_ours)
                        .median_ms;
    double peer_ms = time_on_gpu(
                         REPETITIONS, [] {}, run_peer)
                         .median_ms;
    printf("| %s | %.3f | %s | %.3f | %.2f |\n", work.c_str(), our_ms, peer_name, peer_ms,
           peer_ms / our_ms);
    fflush(stdout);
}

static void top_k()
{
#ifdef HAS_TOP_K
    const int k = std::min(2048, count);
    float *keys = fill<float>(0, count, NORMAL);
    auto environment = cuda::execution::require(cuda::execution::determinism::not_guaranteed,
                                                cuda::execution::output_ordering::unsorted);
    compare(
        "top 2048, normal f32",
        [&] {
            return wk_top_k(ctx, WK_F32, keys, 1, count, k, d_arrays[1], array<int64_t>(2),
                            WK_DESCENDING);
        },
        "`DeviceTopK::MaxKeys`, unsorted",
        [&](void *scratch, size_t &bytes) {
            return cub::DeviceTopK::MaxKeys(scratch, bytes, keys, array<float>(3), count, k,
                                            environment);
        },
        [&] {
            must(ctx, wk_sort(ctx, WK_F32, d_arrays[3], k, WK_DESCENDING));
            require_equal(array<float>(1), array<float>(3), k);
        });
#endif
}

static void compaction(uint64_t rarity)
{
    float *items = fill<float>(0, count, NORMAL);
    uint8_t *mask = fill<uint8_t>(1, count, ONE_IN, rarity);
    compare(
        "compact f32, 1 in " + std::to_string(rarity) + " kept",
        [&] { return wk_compact(ctx, items, sizeof *items, mask, count, d_arrays[2], d_length); },
        "`DeviceSelect::Flagged`",
        [&](void *scratch, size_t &bytes) {
            return cub::DeviceSelect::Flagged(scratch, bytes, items, mask, array<float>(3),
                                              d_length + 1, count);
        },
        [&] { require_equal(array<float>(2), array<float>(3), length(1)); });
}

/* The values are small whole numbers, so that their sums are exact in any order. */
static void sums(const std::string &work, const uint32_t *keys, bool is_sorted)
{
    float *values = fill<float>(1, count, BELOW, 4);
    const uint32_t *sorted_keys = is_sorted ? keys : array<uint32_t>(6);
    const float *sorted_values = is_sorted ? values : array<float>(6) + count;
    compare(
        work,
        [&] {
            return wk_reduce_by_key(ctx, WK_U32, keys, WK_F32, values, count, WK_OP_SUM,
                                    d_arrays[2], array<wk_number>(3), d_length,
                                    is_sorted ? WK_CONSECUTIVE : 0);
        },
        is_sorted ? "`DeviceReduce::ReduceByKey`" : "`SortPairs`, `ReduceByKey`",
        [&](void *scratch, size_t &bytes) {
            if (!is_sorted)
                must(cub::DeviceRadixSort::SortPairs(scratch, bytes, keys, array<uint32_t>(6),
                                                     values, array<float>(6) + count, count));
            return cub::DeviceReduce::ReduceByKey(scratch, bytes, sorted_keys, array<uint32_t>(4),
                                                  sorted_values, array<float>(5), d_length + 1,
                                                  cuda::std::plus<>{}, count);
        },
        [&] {
            require_equal(array<uint32_t>(2), array<uint32_t>(4), length(1));
            require_equal(array<double>(3), array<float>(5), length(1));
        });
}

static void runs(uint64_t mean)
{
    uint32_t *keys = fill<uint32_t>(0, count, IN_RUNS, mean);
    compare(
        "run lengths of u32, runs of " + std::to_string(mean),
        [&] {
            return wk_run_lengths(ctx, WK_U32, keys, count, d_arrays[2], array<int64_t>(3), nullptr,
                                  d_length);
        },
        "`DeviceRunLengthEncode::Encode`",
        [&](void *scratch, size_t &bytes) {
            return cub::DeviceRunLengthEncode::Encode(scratch, bytes, keys, array<uint32_t>(4),
                                                      array<int32_t>(5), d_length + 1, count);
        },
        [&] {
            require_equal(array<uint32_t>(2), array<uint32_t>(4), length(1));
            require_equal(array<int64_t>(3), array<int32_t>(5), length(1));
        });
    sums("sum of f32 by sorted u32, runs of " + std::to_string(mean), keys, true);
}

template <typename T> static void search(wk_type type, draw kind)
{
#ifdef HAS_FIND
    int key_count = count / 10 + 1;
    T *keys = fill<T>(0, key_count, kind, uint64_t{1} << 52);
    T *queries = fill<T>(1, count, kind, uint64_t{1} << 52);
    must(ctx, wk_sort(ctx, type, keys, key_count, 0));
    compare(
        std::string("search in a tenth as many ") + wk_type_name(type),
        [&] {
            return wk_search_sorted(ctx, type, keys, key_count, queries, count, array<int64_t>(2),
                                    0);
        },
        "`DeviceFind::LowerBound`",
        [&](void *scratch, size_t &bytes) {
            return cub::DeviceFind::LowerBound(scratch, bytes, keys, key_count, queries, count,
                                               array<int32_t>(3), cuda::std::less<>{});
        },
        [&] { require_equal(array<int64_t>(2), array<int32_t>(3), count); });
#else
    (void)type, (void)kind;
#endif
}

int main(int argc, char **argv)
{
    count = argc > 1 ? (int)strtod(argv[1], nullptr) : 100000000;
    wk_status st = wk_open(&ctx, "gpu");
    must(ctx, st);
    for (void *&memory : d_arrays)
        must(cudaMalloc(&memory, size_t{8} * count));
    peer_scratch_bytes = size_t{12} * count + (64 << 20);
    must(cudaMalloc(&d_peer_scratch, peer_scratch_bytes));
    must(cudaMalloc(&d_length, 3 * sizeof *d_length));
    print_gpu_name();
    printf(
        "CUB %d.%d, %d items\n\n| Work | warpkit, ms | CUB | ms | Ratio |\n|---|--:|---|--:|--:|\n",
        CUB_MAJOR_VERSION, CUB_MINOR_VERSION, count);
    top_k();
    for (uint64_t rarity : {1, 2, 100})
        compaction(rarity);
    for (uint64_t mean : {1, 4, 30, 1000})
        runs(mean);
    search<float>(WK_F32, NORMAL);
    search<int64_t>(WK_I64, BELOW);
    for (uint64_t groups : {100, 10000, 1000000, 10000000})
        sums("sum of f32 by unsorted u32, " + std::to_string(groups) + " groups",
             fill<uint32_t>(0, count, BELOW, groups), false);
    wk_close(ctx);
    return 0;
}
