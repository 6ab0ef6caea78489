/* The OpenCL back end with its data on the device: sorts beside Boost.Compute and CUB, and vector
 * calls beside the CUDA back end. Without a CUDA GPU, those columns are empty.
 *
 * Usage: bench_opencl [COUNT...]     1e7 and 1e8 by default. `bench_flow opencl` has the flows. */
#include "opencl_peer.h"
#include "sort_gpu_peer.h"
#include "support.h"

#include "core/context.h"

#include <cmath>
#include <functional>
#include <memory>

constexpr int RUNS = 9;

using device_array = std::unique_ptr<uint32_t, std::function<void(uint32_t *)>>;

static device_array allocate(wk_context *ctx, size_t bytes)
{
    void *memory = nullptr;
    must(ctx, wk_alloc(ctx, WK_DEVICE, bytes, &memory));
    return {static_cast<uint32_t *>(memory), [ctx](uint32_t *array) { wk_free(ctx, array); }};
}

static device_array upload(wk_context *ctx, const std::vector<uint32_t> &items)
{
    device_array array = allocate(ctx, 4 * items.size());
    must(ctx, wk_copy(ctx, array.get(), items.data(), 4 * items.size()));
    return array;
}

static std::vector<uint32_t> download(wk_context *ctx, const void *d_items, size_t count)
{
    std::vector<uint32_t> items(count);
    must(ctx, wk_copy(ctx, items.data(), d_items, 4 * count));
    return items;
}

static void require(bool holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "%s\n", what);
        exit(EXIT_FAILURE);
    }
}

/* The first run warms up. */
static double median_of(std::vector<double> times)
{
    return summarise(times.data() + 1, times.size() - 1).median_ms;
}

static double time_on(wk_context *ctx, const std::function<void()> &prepare,
                      const std::function<void()> &work)
{
    std::vector<double> times;
    for (int run = 0; run <= RUNS; run++) {
        prepare();
        must(ctx, wk_synchronize(ctx));
        double began = wki_now_ms();
        work();
        must(ctx, wk_synchronize(ctx));
        times.push_back(wki_now_ms() - began);
    }
    return median_of(times);
}

static void print_row(const char *work, size_t count, double ms, const char *peer, double peer_ms)
{
    if (std::isnan(peer_ms))
        printf("| %s | %.0e | %.3f | %s | | |\n", work, (double)count, ms, peer);
    else
        printf("| %s | %.0e | %.3f | %s | %.3f | %.2f |\n", work, (double)count, ms, peer, peer_ms,
               peer_ms / ms);
    fflush(stdout);
}

static double time_cub(wk_context *cuda, const std::vector<uint32_t> &keys, bool pairs,
                       const std::vector<uint32_t> &wanted)
{
    size_t count = keys.size();
    device_array given = upload(cuda, keys), all = allocate(cuda, 16 * count);
    uint32_t *first = all.get(), *values = pairs ? first + 2 * count : nullptr;
    peer_sort sort = {
        WK_U32, (uint32_t)count, {first, first + count}, {values, first + 3 * count}, nullptr, 0};
    require(run_peer(sort) == cudaSuccess, "CUB has failed");
    device_array temporary = allocate(cuda, sort.temporary_bytes);
    sort.d_temporary = temporary.get();
    double ms = time_on(
        cuda, [&] { must(cuda, wk_copy(cuda, sort.d_keys[0], given.get(), 4 * count)); },
        [&] { require(run_peer(sort) == cudaSuccess, "CUB has failed"); });
    require(download(cuda, sort.d_keys[0], count) == wanted, "CUB's keys differ");
    return ms;
}

static void compare_sorts(wk_context *ctx, wk_context *cuda, const char *name,
                          const std::vector<uint32_t> &keys, bool pairs)
{
    size_t count = keys.size();
    device_array given = upload(ctx, keys), sorted = upload(ctx, keys), values = upload(ctx, keys);
    auto prepare = [&] {
        must(ctx, wk_copy(ctx, sorted.get(), given.get(), 4 * count));
        must(ctx, wk_copy(ctx, values.get(), given.get(), 4 * count));
    };
    double ms = time_on(ctx, prepare, [&] {
        must(ctx, pairs ? wk_sort_pairs(ctx, WK_U32, sorted.get(), values.get(), 4, count, 0)
                        : wk_sort(ctx, WK_U32, sorted.get(), count, 0));
    });
    std::vector<uint32_t> wanted = keys;
    double boost_ms = median_of(time_boost_sort(name, wanted, pairs, RUNS + 1));
    require(download(ctx, sorted.get(), count) == wanted, "Boost.Compute's keys differ");
    require(!pairs || download(ctx, values.get(), count) == wanted, "the values are wrong");
    const char *work = pairs ? "sort u32 pairs" : "sort u32 keys";
    print_row(work, count, ms, "Boost.Compute", boost_ms);
    print_row(work, count, ms, "CUB", cuda ? time_cub(cuda, keys, pairs, wanted) : NAN);
}

enum vector_call { ADD, SUM, SCAN };

static double time_vector_call(wk_context *ctx, vector_call call, const std::vector<uint32_t> &bits,
                               std::vector<uint32_t> &result)
{
    size_t count = bits.size();
    device_array x = upload(ctx, bits), y = upload(ctx, bits), out = upload(ctx, bits);
    wk_number sum = {0};
    auto work = [&] {
        must(ctx, call == ADD   ? wk_add(ctx, WK_F32, x.get(), y.get(), out.get(), count)
                  : call == SUM ? wk_sum(ctx, WK_F32, x.get(), count, &sum, 0)
                                : wk_scan(ctx, WK_F32, x.get(), out.get(), count, 0));
    };
    double ms = time_on(
        ctx, [] {}, work);
    result = download(ctx, out.get(), count);
    result.insert(result.end(), {(uint32_t)sum.u64, (uint32_t)(sum.u64 >> 32)});
    return ms;
}

static void compare_all(wk_context *ctx, wk_context *cuda, const char *name, size_t count)
{
    std::vector<uint32_t> items(count), results[2];
    must(ctx, wk_generate(ctx, WK_U32, "uniform", 1, items.data(), count));
    compare_sorts(ctx, cuda, name, items, false);
    compare_sorts(ctx, cuda, name, items, true);
    must(ctx, wk_generate(ctx, WK_F32, "normal", 1, items.data(), count));
    const char *names[] = {"add f32", "sum f32", "scan f32"};
    for (vector_call call : {ADD, SUM, SCAN}) {
        double ms = time_vector_call(ctx, call, items, results[0]);
        double cuda_ms = cuda ? time_vector_call(cuda, call, items, results[1]) : NAN;
        require(!cuda || results[0] == results[1], "the back ends' results differ");
        print_row(names[call], count, ms, "warpkit's CUDA", cuda_ms);
    }
}

/* From the second run of this program on, the kernels come from the cache. */
static void time_first_call(wk_context *ctx, double opening_began)
{
    std::vector<uint32_t> keys(100000);
    device_array d_keys = upload(ctx, keys);
    double began = wki_now_ms();
    must(ctx, wk_sort(ctx, WK_U32, d_keys.get(), keys.size(), 0));
    must(ctx, wk_synchronize(ctx));
    printf("The driver starts in %.0f ms, and the first sort takes %.0f ms more.\n",
           began - opening_began, wki_now_ms() - began);
}

int main(int argc, char **argv)
{
    wk_context *ctx = nullptr, *cuda = nullptr;
    wk_devices *devices = nullptr;
    double began = wki_now_ms();
    wk_status opened = wk_open(&ctx, "opencl");
    must(ctx, opened);
    time_first_call(ctx, began);
    must(ctx, wk_devices_open(ctx, &devices));
    if (wk_devices_gpu_count(devices) > 0) {
        opened = wk_open(&cuda, "gpu");
        must(cuda, opened);
    }
    const wk_gpu_info *device = wk_devices_opencl(devices, 0);
    printf(
        "%s; %s\n\n| Work | Items | warpkit, ms | Peer | ms | Ratio |\n|---|--:|--:|---|--:|--:|\n",
        device->name, device->driver);
    for (int i = 1; i < (argc > 1 ? argc : 3); i++)
        compare_all(ctx, cuda, device->name,
                    (size_t)(argc > 1 ? strtod(argv[i], nullptr) : pow(10, 6 + i)));
    wk_devices_close(devices);
    wk_close(cuda);
    wk_close(ctx);
}
