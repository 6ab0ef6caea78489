/* The vector calls on device memory, beside a device-to-device copy and CUB.
 * Usage: bench_vector [COUNT] */
#include "support.cuh"

#include "core/portable.h"

#include <cmath>
#include <cub/device/device_histogram.cuh>
#include <cub/device/device_scan.cuh>

constexpr int REPETITIONS = 31;
constexpr int BINS = 1000;

static wk_context *ctx;
static size_t count;

/* Whole numbers below 1024, over divisor. Their sums and products are exact in a double, so the
 * answers can be checked in any order. */
template <typename T> static __global__ void fill(T *values, size_t size, uint64_t seed, T divisor)
{
    size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
    if (i < size)
        values[i] = static_cast<T>(wki_random(seed + i) % 1024) / divisor;
}

static __global__ void fill_uniform(float *values, size_t size, float scale)
{
    size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
    if (i < size)
        values[i] = scale * static_cast<float>(wki_random(i) >> 40) * 0x1p-24F;
}

static unsigned fill_blocks()
{
    return static_cast<unsigned>(wki_divide_up(count, 256));
}

template <typename T> static std::vector<T> on_host(const T *d_values, size_t size)
{
    std::vector<T> values(size);
    must(ctx, wk_copy(ctx, values.data(), d_values, size * sizeof(T)));
    return values;
}

static void require(bool right, const char *what)
{
    if (!right) {
        fprintf(stderr, "wrong answer: %s\n", what);
        exit(EXIT_FAILURE);
    }
}

template <typename Work> static timing timed(Work work)
{
    return time_on_gpu(
        REPETITIONS, [] {}, work);
}

static void print_row(const char *name, const char *type, timing ours, size_t bytes,
                      const char *peer, double peer_ms)
{
    printf("| %s | %s | %.4f | %.1f%% | %.0f | %s | %.4f | %.2f |\n", name, type, ours.median_ms,
           50 * ours.spread, static_cast<double>(bytes) / ours.median_ms / 1e6, peer, peer_ms,
           peer_ms / ours.median_ms);
}

template <typename T> static void check_streams(wk_type type, T *d_x, T *d_y, T *d_out)
{
    fill<<<fill_blocks(), 256>>>(d_x, count, 0, T{4});
    fill<<<fill_blocks(), 256>>>(d_y, count, count, T{4});
    wk_number sum;
    wk_number dot;
    must(ctx, wk_add(ctx, type, d_x, d_y, d_out, count));
    must(ctx, wk_axpy(ctx, type, 3, d_x, d_out, count));
    must(ctx, wk_sum(ctx, type, d_out, count, &sum, 0));
    must(ctx, wk_dot(ctx, type, d_x, d_y, count, &dot, 0));
    uint64_t want_sum = 0;
    uint64_t want_dot = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t x = wki_random(i) % 1024;
        uint64_t y = wki_random(count + i) % 1024;
        want_sum += 4 * x + y;
        want_dot += x * y;
    }
    require(4 * sum.f64 == static_cast<double>(want_sum), "add, axpy or sum");
    require(16 * dot.f64 == static_cast<double>(want_dot), "dot");
}

/* The peer's time is what moving as many bytes would take at the rate of a copy. */
template <typename T> static void bench_streams(wk_type type, void *const arrays[3])
{
    auto *d_x = static_cast<T *>(arrays[0]);
    auto *d_y = static_cast<T *>(arrays[1]);
    auto *d_out = static_cast<T *>(arrays[2]);
    size_t bytes = count * sizeof(T);
    check_streams(type, d_x, d_y, d_out);
    timing copy = timed([&] { must(cudaMemcpyAsync(d_out, d_x, bytes, cudaMemcpyDefault)); });
    auto row = [&](const char *name, int passes, auto call) {
        print_row(name, wk_type_name(type), timed([&] { must(ctx, call()); }), passes * bytes,
                  "copy", copy.median_ms * passes / 2);
    };
    wk_number result;
    print_row("cudaMemcpyAsync", wk_type_name(type), copy, 2 * bytes, "copy", copy.median_ms);
    row("add", 3, [&] { return wk_add(ctx, type, d_x, d_y, d_out, count); });
    row("axpy", 3, [&] { return wk_axpy(ctx, type, 0.5, d_x, d_out, count); });
    row("dot", 2, [&] { return wk_dot(ctx, type, d_x, d_y, count, &result, 0); });
    row("sum", 1, [&] { return wk_sum(ctx, type, d_x, count, &result, 0); });
    row("norm", 1, [&] { return wk_norm(ctx, type, d_x, count, &result.f64, 0); });
    row("argmin", 1, [&] { return wk_argmin(ctx, type, d_x, count, &result.i64, 0); });
    row("scan", 2, [&] { return wk_scan(ctx, type, d_x, d_out, count, 0); });
    row("sum, unaligned", 1, [&] { return wk_sum(ctx, type, d_x + 1, count - 1, &result, 0); });
}

/* Times a CUB call, whose scratch memory is allocated beforehand. */
template <typename Call> static double cub_ms(Call call)
{
    size_t bytes = 0;
    void *d_scratch = nullptr;
    must(call(nullptr, bytes));
    must(cudaMalloc(&d_scratch, bytes));
    double ms = timed([&] { must(call(d_scratch, bytes)); }).median_ms;
    must(cudaFree(d_scratch));
    return ms;
}

static void bench_scan(void *const arrays[3])
{
    auto *d_in = static_cast<uint32_t *>(arrays[0]);
    auto *d_theirs = static_cast<uint32_t *>(arrays[1]);
    auto *d_ours = static_cast<uint32_t *>(arrays[2]);
    fill<<<fill_blocks(), 256>>>(d_in, count, 0, 1U);
    double peer_ms = cub_ms([&](void *scratch, size_t &bytes) {
        return cub::DeviceScan::InclusiveSum(scratch, bytes, d_in, d_theirs,
                                             static_cast<int>(count));
    });
    timing ours = timed([&] { must(ctx, wk_scan(ctx, WK_U32, d_in, d_ours, count, 0)); });
    require(on_host(d_ours, count) == on_host(d_theirs, count), "scan");
    print_row("scan", "u32", ours, 8 * count, "CUB", peer_ms);
}

/* CUB scales in floats, so it puts a few values that lie at an edge in the next bin. */
static void bench_histogram(const char *name, float scale, void *const arrays[3])
{
    auto *d_x = static_cast<float *>(arrays[0]);
    auto *d_theirs = static_cast<unsigned *>(arrays[1]);
    auto *d_ours = static_cast<uint64_t *>(arrays[2]);
    fill_uniform<<<fill_blocks(), 256>>>(d_x, count, scale);
    double peer_ms = cub_ms([&](void *scratch, size_t &bytes) {
        return cub::DeviceHistogram::HistogramEven(scratch, bytes, d_x, d_theirs, BINS + 1, 0.0F,
                                                   1.0F, static_cast<int>(count));
    });
    timing ours =
        timed([&] { must(ctx, wk_histogram(ctx, WK_F32, d_x, count, 0, 1, BINS, d_ours)); });
    std::vector<unsigned> theirs = on_host(d_theirs, BINS);
    std::vector<uint64_t> counts = on_host(d_ours, BINS);
    uint64_t total = 0;
    for (int bin = 0; bin < BINS; bin++) {
        total += counts[bin];
        require(fabs(static_cast<double>(counts[bin]) - theirs[bin]) <= 5 + theirs[bin] / 2000.0,
                name);
    }
    require(total == count, name);
    print_row(name, "f32", ours, 4 * count, "CUB", peer_ms);
}

int main(int argc, char **argv)
{
    double asked = argc > 1 ? strtod(argv[1], nullptr) : 1e8;
    if (!(asked >= BINS && asked <= 2e9)) {
        fprintf(stderr, "usage: bench_vector [COUNT], from 1000 to 2e9\n");
        return 2;
    }
    count = static_cast<size_t>(asked);
    wk_status st = wk_open(&ctx, "gpu");
    must(ctx, st);
    print_gpu_name();
    printf("%zu elements in device memory, median of %d whole calls\n\n", count, REPETITIONS);
    printf("| Call | Type | ms | Spread | GB/s | Against | ms | Ratio |\n"
           "|---|---|--:|--:|--:|---|--:|--:|\n");
    void *arrays[3];
    for (void *&array : arrays)
        must(cudaMalloc(&array, count * sizeof(double)));
    bench_streams<float>(WK_F32, arrays);
    bench_streams<double>(WK_F64, arrays);
    bench_scan(arrays);
    bench_histogram("histogram, uniform", 1, arrays);
    bench_histogram("histogram, one bin", 0.0009F, arrays);
    for (void *array : arrays)
        must(cudaFree(array));
    wk_close(ctx);
    return 0;
}
