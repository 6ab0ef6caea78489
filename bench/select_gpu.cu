/* Top k, grouping, compaction and search on device memory, beside CUB with its scratch memory ready
 * and 32-bit counts. Answers are compared first. The top k needs CUB 3.2 or later, and is otherwise
 * left out. Usage: bench_select_gpu [COUNT [TEXT]], for the rows whose name holds the text. */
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
static const char *wanted = "";
static void *d_arrays[8]; /* of 8 bytes an item */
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

/* SCATTERED and ZIPF draw from so many values, spread over the type's range. */
enum draw { NORMAL, BELOW, SCATTERED, ZIPF, ONE_IN };

template <typename T> struct drawing {
    T *values;
    draw kind;
    uint64_t parameter, seed;

    __device__ void operator()(size_t i) const
    {
        uint64_t bits = wki_random(seed + i);
        double fraction = ((double)(bits >> 11) + 0.5) * 0x1p-53;
        if (kind == NORMAL)
            values[i] = (T)normcdfinv(fraction);
        else if (kind == SCATTERED)
            values[i] = (T)wki_random(bits % parameter);
        else if (kind == ZIPF)
            values[i] = (T)wki_random((uint64_t)pow((double)parameter, fraction));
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
    double tolerance;
    size_t *faults;

    __device__ void operator()(size_t i) const
    {
        if (!(fabs((double)ours[i] - (double)theirs[i]) <= tolerance))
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
static void require_equal(const A *ours, const B *theirs, size_t size, double tolerance = 0)
{
    must(cudaMemset(d_length + 2, 0, sizeof *d_length));
    for_each<<<(unsigned)size / 256 + 1, 256>>>(
        (int)size, comparison<A, B>{ours, theirs, tolerance, d_length + 2});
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
    if (work.find(wanted) == std::string::npos)
        return;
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

static void top_k([[maybe_unused]] int k)
{
#ifdef HAS_TOP_K
    k = std::min(k, count);
    float *keys = fill<float>(0, count, NORMAL);
    auto environment = cuda::execution::require(cuda::execution::determinism::not_guaranteed,
                                                cuda::execution::output_ordering::unsorted);
    compare(
        "top " + std::to_string(k) + ", normal f32",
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

template <typename Key, typename Value>
static void sums(const std::string &work, const Key *keys, bool is_sorted)
{
    Value *values = fill<Value>(1, count, NORMAL);
    const Key *sorted_keys = is_sorted ? keys : array<Key>(6);
    const Value *sorted_values = is_sorted ? values : array<Value>(7);
    wk_type key_type = sizeof(Key) == 4 ? WK_U32 : WK_I64;
    wk_type value_type = sizeof(Value) == 4 ? WK_F32 : WK_F64;
    compare(
        std::string("sum of ") + wk_type_name(value_type) +
            (is_sorted ? " by sorted " : " by unsorted ") + wk_type_name(key_type) + ", " + work,
        [&] {
            return wk_reduce_by_key(ctx, key_type, keys, value_type, values, count, WK_OP_SUM,
                                    d_arrays[2], array<wk_number>(3), d_length,
                                    is_sorted ? WK_CONSECUTIVE : 0);
        },
        is_sorted ? "`DeviceReduce::ReduceByKey`" : "`SortPairs`, `ReduceByKey`",
        [&](void *scratch, size_t &bytes) {
            if (!is_sorted)
                must(cub::DeviceRadixSort::SortPairs(scratch, bytes, keys, array<Key>(6), values,
                                                     array<Value>(7), count));
            return cub::DeviceReduce::ReduceByKey(scratch, bytes, sorted_keys, array<Key>(4),
                                                  sorted_values, array<Value>(5), d_length + 1,
                                                  cuda::std::plus<>{}, count);
        },
        [&] {
            require_equal(array<Key>(2), array<Key>(4), length(1));
            require_equal(array<double>(3), array<Value>(5), length(1),
                          sizeof(Value) == 4 ? 0.1 : 1e-8);
        });
}

template <typename Key, typename Value> static void groups(draw kind, int power)
{
    const char *how = kind == BELOW  ? "below 1e"
                      : kind == ZIPF ? "Zipf, of 1e"
                                     : "scattered, of 1e";
    sums<Key, Value>(how + std::to_string(power),
                     fill<Key>(0, count, kind, (uint64_t)pow(10, power)), false);
}

/* Of geometrically distributed lengths, with that mean. */
static void runs(uint64_t mean)
{
    uint32_t *keys = fill<uint32_t>(0, count, ONE_IN, mean);
    must(ctx, wk_scan(ctx, WK_U32, keys, keys, count, 0));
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
    sums<uint32_t, float>("runs of " + std::to_string(mean), keys, true);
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
    wanted = argc > 2 ? argv[2] : wanted;
    wk_status st = wk_open(&ctx, "gpu");
    must(ctx, st);
    for (void *&memory : d_arrays)
        must(cudaMalloc(&memory, size_t{8} * count));
    peer_scratch_bytes = size_t{18} * count + (64 << 20);
    must(cudaMalloc(&d_peer_scratch, peer_scratch_bytes));
    must(cudaMalloc(&d_length, 3 * sizeof *d_length));
    print_gpu_name();
    printf(
        "CUB %d.%d, %d items\n\n| Work | warpkit, ms | CUB | ms | Ratio |\n|---|--:|---|--:|--:|\n",
        CUB_MAJOR_VERSION, CUB_MINOR_VERSION, count);
    for (int k : {10, 256, 2048, 4096, 100000})
        top_k(k);
    for (uint64_t rarity : {1, 2, 100})
        compaction(rarity);
    for (uint64_t mean : {1, 2, 4, 30, 200, 1000, 100000})
        runs(mean);
    search<float>(WK_F32, NORMAL);
    search<int64_t>(WK_I64, BELOW);
    for (int power = 1; power <= 8; power++)
        groups<uint32_t, float>(BELOW, power);
    for (draw kind : {SCATTERED, ZIPF})
        for (int power : {3, 5, 7}) {
            groups<uint32_t, float>(kind, power);
            groups<int64_t, double>(kind, power);
        }
    wk_close(ctx);
    return 0;
}
