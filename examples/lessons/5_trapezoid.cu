/* Lesson 5: the trapezoid rule. The integral is about h (f(a)/2 + f(a + h) + ... + f(b)/2): a
 * reduction whose items are computed, not loaded. How they are added decides the time, and in
 * floating point also the answer.
 *
 *     nvcc -arch=native 5_trapezoid.cu -lwarpkit
 *
 * In warpkit: src/integrate/cuda/kernels.cuh has these steps and more, for any formula. */
#include "lesson.h"

#include <cmath>

constexpr int INTERVALS = 1 << 22;
constexpr int THREADS = 256;
constexpr double FROM = -3, TO = 3, STEP = (TO - FROM) / INTERVALS;

/* Point i's share of the integral of x^2 + 1. */
__device__ double share(unsigned i)
{
    double x = FROM + i * STEP;
    return (i == 0 || i == INTERVALS ? 0.5 : 1.0) * STEP * (x * x + 1);
}

template <typename Real> __global__ void by_atomics(Real *total)
{
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i <= INTERVALS)
        atomicAdd(total, static_cast<Real>(share(i)));
}

template <typename Real> __global__ void by_warps(Real *total)
{
    Real sum = 0;
    for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i <= INTERVALS;
         i += gridDim.x * blockDim.x)
        sum += static_cast<Real>(share(i));
    for (int distance = 16; distance > 0; distance /= 2)
        sum += __shfl_down_sync(0xFFFFFFFF, sum, distance);
    if (threadIdx.x % 32 == 0)
        atomicAdd(total, sum);
}

/* The integral is 24, and for this function the rule is over by exactly STEP squared. */
static void judge(const char *what, double ms, double got, double most_error)
{
    double error = fabs(got - (24 + STEP * STEP));
    char row[64];
    snprintf(row, sizeof row, "%-28s error %.0e", what, error);
    report(row, ms, error <= most_error);
}

template <typename Real, typename Launch>
void run(const char *what, double most_error, Launch launch)
{
    Real *d_total = device_array<Real>(1);
    double ms = median_ms([&] { upload(d_total, {0}); }, [&] { launch(d_total); });
    judge(what, ms, download(d_total, 1)[0], most_error);
    CHECK(cudaFree(d_total));
}

int main()
{
    open_gpu();
    auto atomics = [](auto *d_total) { by_atomics<<<INTERVALS / THREADS + 1, THREADS>>>(d_total); };
    auto warps = [](auto *d_total) { by_warps<<<512, THREADS>>>(d_total); };

    /* Near 24, floats are 2e-6 apart, which is as large as a share. Each of the 4 million additions
     * may be off by half of that. */
    run<float>("float, an atomic a point", 4, atomics);
    run<double>("double, an atomic a point", 1e-8, atomics);
    run<float>("float, an atomic a warp", 5e-3, warps);
    run<double>("double, an atomic a warp", 1e-11, warps);

    wk_integral *integral = nullptr;
    double value = 0;
    CHECK(wk_integral_open(gpu, &integral));
    CHECK(wk_integral_over(integral, "x", FROM, TO));
    CHECK(wk_integral_set_formula(integral, "x^2 + 1"));
    CHECK(wk_integral_set_rule(integral, WK_RULE_TRAPEZOID));
    CHECK(wk_integral_set_count(integral, INTERVALS));
    double ms = median_ms([&] { value = 0; }, [&] { CHECK(wk_integrate(integral, &value)); });
    judge("warpkit, in double", ms, value, 1e-12);
    wk_integral_close(integral);
    wk_close(gpu);
}
