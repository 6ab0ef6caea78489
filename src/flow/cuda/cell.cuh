/* One cell on one GPU thread. The including file defines real and stored. */
#ifndef WKI_FLOW_GPU_CELL_CUH
#define WKI_FLOW_GPU_CELL_CUH

#include "backends/cuda/launch.cuh"
#include "flow/cuda/passes.h"

#include <cmath>

typedef real lanes;
#define LANES_INLINE static __host__ __device__ __forceinline__
#define splat(value) ((real)(value))

#ifdef __CUDA_ARCH__
/* The hardware's estimate and one Newton step round correctly for normal numbers. The compiler's
 * own division and root do the same, but behind a test for the other numbers, whose branch would
 * keep the collisions of a thread's cells from overlapping. */
template <typename T> LANES_INLINE T reciprocal(T value)
{
    if constexpr (sizeof(T) == sizeof(float)) {
        float estimate;
        asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(estimate) : "f"(value));
        return fmaf(estimate, fmaf(-value, estimate, 1), estimate);
    } else {
        return 1 / value;
    }
}

template <typename T> LANES_INLINE T root(T value)
{
    if constexpr (sizeof(T) == sizeof(float)) {
        float inverse;
        asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(value));
        float estimate = value * inverse;
        return fmaf(fmaf(-estimate, estimate, value), inverse * 0.5F, estimate);
    } else {
        return sqrt(value);
    }
}
#else
#define reciprocal(value) (1 / (value))
#define root std::sqrt
#endif
#define fused std::fma

#include "flow/boundary.h"

/* The value, but the compiler keeps what follows from it where it is written. */
WKI_DEVICE int unforeseen(int value)
{
    asm volatile("" : "+r"(value));
    return value;
}

constexpr int D2Q9 = 9, D3Q19 = 19;
constexpr bool HALVES = sizeof(stored) < sizeof(real);
typedef unsigned long long fixed_sum;

WKI_DEVICE real widen(stored value)
{
    return HALVES ? (real)value * (1 / HALF_SCALE) : (real)value;
}

/* Direction q of a cell's populations, as stored. */
WKI_DEVICE stored narrow(const real *f, int q, const flow_instant &now)
{
    if (!HALVES)
        return (stored)f[q];
    float scaled = __uint_as_float(__float_as_uint((float)f[q]) +
                                   HALF_DITHER(now.step_hash, __float_as_uint((float)f[0])));
    return (stored)(q == 0 ? std::fma((float)f[0], 0.0F, scaled) : scaled);
}

/* Asks for memory that will soon be read. */
WKI_DEVICE void prefetch(const void *address)
{
#ifdef __CUDA_ARCH__
    asm volatile("prefetch.global.L2 [%0];" : : "l"(address));
#else
    __builtin_prefetch(address);
#endif
}

namespace
{
/* What every kernel that steps is given. */
struct pass_args {
    wki_flow_grid grid;
    flow_constants k;
    stored *from[MAX_DIRECTIONS], *to[MAX_DIRECTIONS]; /* where each direction begins */
    fixed_sum *sums;                                   /* by step of the pass */
    int steps;
    bool sums_speed, extras, in_place, has_links;
    flow_instant instants[MOST_PATCH_STEPS]; /* by step of the pass */
};
} // namespace

/* The kernels that take several steps number cells in 32 bits, which makes an address one
 * instruction. They read a grid whose shift is 1. */
typedef uint32_t cell_index;

WKI_DEVICE fixed_sum to_fixed(const flow_constants &k, real value)
{
    return (fixed_sum)std::llrint(value * k.fixed_scale);
}

/* Every lane of the warp must call these. */

WKI_DEVICE void add_from_warp(fixed_sum *total, fixed_sum value)
{
    value = warp_total(value);
    if (lane_index() == 0 && value != 0)
        atomicAdd(total, value);
}

WKI_DEVICE void drive_cell(const pass_args &t, int level, real *f)
{
    WKI_UNROLL
    for (int q = D2Q9 - 1; q >= 0; q--) /* f[0] decides the others' rounding */
        f[q] = widen(narrow(f, q, t.instants[level]));
    redistribute(&t.k, f);
}

/* In these two, the cell is at the pass's level-th step. number() gives its number, and counts()
 * whether this thread, of all that work on it, adds it to the sums; few cells need to ask. */

/* For a fluid cell. */
template <int DIMS, typename Number, typename Counts>
WKI_DEVICE void after_collision(const pass_args &t, unsigned kind, int level, Number number,
                                Counts counts, const flow_moments &m, flow_memory memory, real *f)
{
    if (kind & CELL_AVERAGED && counts())
        atomicAdd(t.sums + level, to_fixed(t.k, m.momentum[0] * m.per_density));
    if (kind & CELL_DEPARTURES)
        correct_departures(DIMS, links_of(DIMS, &t.grid, number()), f);
    if (memory.faces)
        leave_faces(DIMS, &t.k, memory, f);
    if (DIMS == 2 && kind & CELL_DRIVEN)
        drive_cell(t, level, f);
}

/* Everything but the streaming. Gives what the cell adds to the sum of speeds. */
template <int DIMS, bool RICH, typename Number, typename Counts>
WKI_DEVICE fixed_sum update_cell(const pass_args &t, unsigned kind, int level, Number number,
                                 Counts counts, real *f)
{
    const flow_instant *now = &t.instants[level];
    flow_memory memory = {0, 0};
    if (kind & (CELL_SOLID | BEFORE_COLLISION)) {
        if (kind & CELL_SOLID) {
            bounce_back(DIMS, f);
            return 0;
        }
        memory = before_collision(DIMS, RICH, &t.k, now, &t.grid, kind, number(), f);
    }
    flow_moments m =
        t.extras ? relax(DIMS, &t.k, now, true, f, f) : relax(DIMS, &t.k, now, false, f, f);
    if (kind)
        after_collision<DIMS>(t, kind, level, number, counts, m, memory, f);
    return t.sums_speed && counts() ? to_fixed(t.k, speed_of(&m)) : 0;
}

template <typename T> WKI_DEVICE auto known(T value)
{
    return [value] { return value; };
}

#endif
