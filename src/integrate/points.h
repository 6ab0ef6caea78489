/* Where the rules put their points, and the order in which the values are added.
 *
 * The points are dealt into at most 256 parts, which depend on their number alone. A part is rows
 * of 512 points: to the GPU a block of 512 threads, to the CPU a block of the evaluator. Each lane
 * sums its own points in order, the lanes are added in neighbouring pairs, and the host adds the
 * parts. So neither threads nor the back end change the order.
 *
 * NVRTC is given this file too, and has no headers. */
#ifndef WKI_INTEGRATE_POINTS_H
#define WKI_INTEGRATE_POINTS_H

#include <math.h>

#ifdef __CUDACC__
#define WKI_POINT static __forceinline__ __host__ __device__
#else
#define WKI_POINT static inline __attribute__((always_inline))
#endif

#ifdef WKI_OPENCL_C
typedef ulong wki_index;
#else
typedef unsigned long long wki_index;
#define WKI_GLOBAL
#endif

enum { WKI_LANES = 512, WKI_MAX_PARTS = 256 };

typedef struct {
    double value;
    double
        excess; /* over the rule with half the intervals; for a cloud, the absolute values' sum */
} wki_partial_sum;

/* ---- Equal intervals ---- */

/* A round of 8 rows is summed in the working precision, and then added to the lane's double. */
enum { WKI_ROUND_ROWS = 8, WKI_ROUND_POINTS = WKI_ROUND_ROWS * WKI_LANES };

/* The points low + i step, for i from 1 to last. A lane's i is always the same modulo 4, so its
 * weight is applied once, at the end. */
typedef struct {
    double low, step, high;
    wki_index last, part_points;
    double weight[4], excess_weight[4];
    WKI_GLOBAL wki_partial_sum *parts;
    WKI_GLOBAL double *total; /* where the atomic variants add */
} wki_grid;

/* A point of a round, from the round's first row. Rounding must not take it out of the range. */
#define WKI_ROUND_POINT(real, grid, top, row, least)                                               \
    least((top) + (real)(row) * (real)((grid).step * WKI_LANES), (real)(grid).high)

/* ---- Quasi-Monte Carlo ---- */

enum {
    WKI_MAX_AXES = 32,
    WKI_REPLICATES = 16,
    WKI_REPLICATE_PARTS = WKI_MAX_PARTS / WKI_REPLICATES,
    WKI_LANE_BITS = 9,
    WKI_SOBOL_BITS = 32,
    WKI_SOBOL_ROWS = WKI_SOBOL_BITS + 1 /* the last is the shift */
};

/* A finite axis is origin + scale u. Otherwise, for t = u / 2^32 from 0 to 1, it is
 * origin + up t / (1 - t) - down (1 - t) / t. */
typedef struct {
    double origin, scale, up, down;
} wki_axis;

typedef struct {
    WKI_GLOBAL const unsigned *directions; /* [replicate][row][axis] */
    wki_index points;                      /* of each replicate */
    unsigned part_rows;
    int axis_count;
    int unbounded; /* whether any axis is */
    WKI_GLOBAL wki_partial_sum *parts;
    wki_axis axes[WKI_MAX_AXES];
} wki_cloud;

/* The index in the sequence of a row's lane. Rows go in Gray code order, so that from one to the
 * next a single direction number changes. */
WKI_POINT unsigned wki_sobol_index(unsigned row, unsigned lane)
{
    return (row ^ row >> 1) << WKI_LANE_BITS | lane;
}

WKI_POINT unsigned wki_sobol_bits(WKI_GLOBAL const unsigned *directions, int axis_count, int axis,
                                  unsigned index)
{
    unsigned bits = directions[WKI_SOBOL_BITS * axis_count + axis];
    for (int bit = 0; index; bit++, index >>= 1)
        bits ^= index & 1 ? directions[bit * axis_count + axis] : 0;
    return bits;
}

/* bits + 1/2, by way of the double 2^52 + bits, since converting is slow on CPU and GPU. */
WKI_POINT double wki_cell_middle(unsigned bits)
{
    union {
        wki_index bits;
        double value;
    } offset = {0x4330000000000000UL | bits};
    return offset.value - (0x1p52 - 0.5);
}

WKI_POINT double wki_finite_point(wki_axis axis, unsigned bits)
{
    return axis.origin + axis.scale * wki_cell_middle(bits);
}

/* Multiplies *stretch by the derivative of the point in t. */
WKI_POINT double wki_unbounded_point(wki_axis axis, unsigned bits, double *stretch)
{
    double t = wki_cell_middle(bits) * 0x1p-32;
    double over_rest = 1 / (1 - t);
    double over_t = 1 / t;
    *stretch *= axis.up * over_rest * over_rest + axis.down * over_t * over_t;
    return axis.origin + (axis.up * t * over_rest - axis.down * (1 - t) * over_t);
}

/* unbounded says whether any axis of the cloud is. */
WKI_POINT double wki_cloud_point(bool unbounded, wki_axis axis, unsigned bits, double *stretch)
{
    return unbounded && axis.scale == 0 ? wki_unbounded_point(axis, bits, stretch)
                                        : wki_finite_point(axis, bits);
}

/* ---- Any points of one variable, replaced by their values ---- */

typedef struct {
    WKI_GLOBAL double *points;
    wki_index count;
} wki_list;

/* ---- Gauss-Kronrod panels ---- */

enum { WKI_NODES = 21, WKI_PANEL_POINTS = WKI_NODES + 2 };

/* A misfit is multiplied by the first where no polynomial fits yet, and by at most the second
 * beside a singular end. */
enum { WKI_ROUGH_CAUTION = 16, WKI_MOST_CAUTION = 1000 };

/* Error estimates are sound only once the panels follow the integrand, so the rule works at least
 * to this share of the magnitude, however loose the tolerance. */
#define WKI_LOOSEST_AIM 1e-6

/* The difference from the Gauss rule, and the distances of the values at the ends from the
 * polynomial through the nodes, as an area for a half width of 1. */
WKI_POINT double wki_misfit(double over_gauss, double at_low, double at_high)
{
    return fabs(over_gauss) + 0.2 * (fabs(at_low) + fabs(at_high));
}

/* ---- A sweep: the same panels for every row of parameters ---- */

enum { WKI_MOST_SWEPT = 6 };

/* The weights include the panel's half width and the derivative of x. A panel is its nodes, then
 * its low and its high end, whose own weight is in kronrod. */
typedef struct {
    double x, kronrod, over_gauss, at_low, at_high;
} wki_sweep_point;

typedef struct {
    WKI_GLOBAL const wki_sweep_point *points;
    int panel_count, swept_count;
    WKI_GLOBAL const double *swept[WKI_MOST_SWEPT];
    WKI_GLOBAL double *values, *errors;
    wki_index rows;
    double relative, absolute;
    double hidden; /* what no point would see, for any row */
} wki_sweep_job;

typedef struct {
    double value, magnitude, over_gauss, at_low, at_high;
} wki_panel_sums;

WKI_POINT wki_panel_sums wki_add_node(wki_panel_sums sums, WKI_GLOBAL const wki_sweep_point *node,
                                      double y)
{
    double part = node->kronrod * y;
    sums.value += part;
    sums.magnitude += fabs(part);
    sums.over_gauss += node->over_gauss * y;
    sums.at_low += node->at_low * y;
    sums.at_high += node->at_high * y;
    return sums;
}

/* low and high are the weighted values at the ends. */
WKI_POINT double wki_panel_error(wki_panel_sums sums, double low, double high)
{
    const double largest = 0x1.fffffffffffffp1023;
    double at_low = fabs(low) <= largest ? sums.at_low - low : 0;
    double at_high = fabs(high) <= largest ? sums.at_high - high : 0;
    double caution = fabs(low) + fabs(high) <= largest ? WKI_ROUGH_CAUTION : WKI_MOST_CAUTION;
    return caution * wki_misfit(sums.over_gauss, at_low, at_high);
}

/* The row's error; not finite if the adaptive rule must work it out by itself. */
WKI_POINT double wki_row_error(const wki_sweep_job *job, double value, double magnitude,
                               double error)
{
    error += job->hidden + 0x1p-49 * magnitude;
    double allowed = job->relative * fabs(value);
    allowed = allowed > job->absolute ? allowed : job->absolute;
    return error <= allowed && error < WKI_LOOSEST_AIM * magnitude ? error
                                                                   : 0x1p1023 * (2 + magnitude);
}

#endif
