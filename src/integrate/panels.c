/* Measuring panels with the 21-point Gauss-Kronrod rule.
 *
 * The usual error estimate, the difference from the 10-point Gauss rule, is blind to a jump between
 * the outermost point and the panel's end, and is now and then small by chance. So both ends are
 * evaluated too, and their distance from the polynomial through the 21 points counts as well. */
#include "integrate/panels.h"

#include "core/device.h"
#include "core/memory.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { NODES = 21, BATCH_PANELS = 4096 };

/* On -1 to 1, worked out to 60 digits. at_low extrapolates the polynomial to -1. */
static const struct {
    double x, kronrod, gauss, at_low;
} RULE[NODES] = {
    {-0.995657163025808080736, 0.0116946388673718742781, 0, 1.45191574520433535648},
    {-0.973906528517171720078, 0.0325581623079647274788, 0.0666713443086881375936,
     -0.704885368800862065821},
    {-0.930157491355708226001, 0.0547558965743519960314, 0, 0.422706757526320743583},
    {-0.865063366688984510732, 0.075039674810919952767, 0.149451349150580593146,
     -0.297330412144010180429},
    {-0.780817726586416897064, 0.0931254545836976055351, 0, 0.229082073219810370309},
    {-0.679409568299024406234, 0.109387158802297641899, 0.219086362515982043996,
     -0.184493489507934678418},
    {-0.562757134668604683339, 0.123491976262065851078, 0, 0.152280444380946688312},
    {-0.433395394129247190799, 0.134709217311473325928, 0.269266719309996355091,
     -0.128043029757355899182},
    {-0.294392862701460198131, 0.142775938577060080797, 0, 0.109098853097796423578},
    {-0.148874338981631210885, 0.147739104901338491375, 0.295524224714752870174,
     -0.09361924834481260077},
    {0, 0.149445554002916905665, 0, 0.0805770058948504709771},
    {0.148874338981631210885, 0.147739104901338491375, 0.295524224714752870174,
     -0.0693563620736379293177},
    {0.294392862701460198131, 0.142775938577060080797, 0, 0.0594726157993695677347},
    {0.433395394129247190799, 0.134709217311473325928, 0.269266719309996355091,
     -0.0506139273973570512457},
    {0.562757134668604683339, 0.123491976262065851078, 0, 0.0426064526329504720892},
    {0.679409568299024406234, 0.109387158802297641899, 0.219086362515982043996,
     -0.0352188343831305948519},
    {0.780817726586416897064, 0.0931254545836976055351, 0, 0.0281953222146221644797},
    {0.865063366688984510732, 0.075039674810919952767, 0.149451349150580593146,
     -0.0215117435215700603637},
    {0.930157491355708226001, 0.0547558965743519960314, 0, 0.0152955914212970488335},
    {0.973906528517171720078, 0.0325581623079647274788, 0.0666713443086881375936,
     -0.00931802291736945474549},
    {0.995657163025808080736, 0.0116946388673718742781, 0, 0.00315957745574120876345},
};

/* What a miss at an end counts for, as a share of the half width. */
static const double END_WEIGHT = 0.2;

/* A misfit above this share of the values' variation shows a panel that no polynomial fits yet.
 * Then the Kronrod value is little better than the Gauss value, and their difference is too
 * hopeful. It may also be small by chance, so it counts as no less than a share of the parent's. */
static const double ROUGH = 1e-5;
static const double ROUGH_CAUTION = 16;
static const double PARENT_SHARE = 0.25;
static const double MOST_CAUTION = 1000;

/* A misfit below this share of the magnitude that grows towards a singular end, as that of
 * (1-cos(x))/x^2 does, is taken for cancellation. */
static const double NOISE = 1e-6;

double wki_least_width(double t)
{
    return fmax(512 * DBL_EPSILON * fabs(t), 0x1p-990);
}

wk_status wki_add_panel(wki_panel_mesh *mesh, wki_panel panel)
{
    if (mesh->count == mesh->capacity) {
        size_t capacity = wki_max(2 * mesh->capacity, 256);
        wk_status st =
            wki_resize_array(mesh->integral->ctx, capacity, sizeof panel, (void **)&mesh->panels);
        if (st != WK_OK)
            return st;
        mesh->capacity = capacity;
    }
    mesh->panels[mesh->count++] = panel;
    return WK_OK;
}

/* ---- Evaluating ---- */

static wk_status evaluate_on_gpu(wk_integral *integral, double *points, size_t count)
{
    wk_context *ctx = integral->ctx;
    wk_status st = wki_gpu_enter(ctx);
    if (st != WK_OK)
        return st;
    const wki_kernel_id kernel = WKI_KERNEL_listed_points;
    size_t bytes = count * sizeof *points;
    wki_launcher launcher = {0};
    st = wki_launcher_for(integral, kernel, bytes, &launcher);
    wki_list list = {launcher.d_data, count};
    if (st == WK_OK)
        st = wki_gpu_copy(ctx, list.points, WK_DEVICE, points, WK_HOST, bytes);
    if (st == WK_OK)
        st = wki_launch_formula(&launcher, wki_divide_up(count, wki_kernel_threads(kernel)), &list);
    if (st == WK_OK)
        st = wki_gpu_copy(ctx, points, WK_HOST, list.points, WK_DEVICE, bytes);
    return wki_gpu_leave(ctx, st);
}

/* Replaces each x by the integrand there. */
static wk_status evaluate(wki_panel_mesh *mesh, double *points, size_t count)
{
    wk_integral *integral = mesh->integral;
    integral->report.evaluations += count;
    if (mesh->processor == WKI_GPU)
        return evaluate_on_gpu(integral, points, count);
    int threads =
        integral->callback || count < 16 * WKI_BLOCK_POINTS ? 1 : wki_threads(integral->ctx);
#pragma omp parallel for num_threads(threads) if (threads > 1)
    for (size_t first = 0; first < count; first += WKI_BLOCK_POINTS) {
        size_t block = wki_min(WKI_BLOCK_POINTS, count - first);
        double values[WKI_BLOCK_POINTS];
        wki_block_f64(integral, points + first, block, values);
        memcpy(points + first, values, block * sizeof *values);
    }
    wki_ran(integral->ctx, WKI_CPU, integral->callback ? "callback" : "formula in blocks");
    return WK_OK;
}

/* The integrand is never asked about infinity itself. */
static double point_for(const wki_subrange *piece, double t)
{
    double x = wki_x_at(piece, t);
    return isinf(x) ? piece->start : x;
}

static double value_in_t(const wki_subrange *piece, double t, double value)
{
    if (piece->start == 0)
        return value;
    double x = wki_x_at(piece, t);
    return isinf(x) ? NAN : value * fabs(x) / t;
}

wk_status wki_sample_piece(wki_panel_mesh *mesh, const wki_subrange *piece, double *t, size_t count)
{
    double *values = NULL;
    wk_status st = wki_alloc_array(mesh->integral->ctx, count, sizeof *values, (void **)&values);
    for (size_t i = 0; st == WK_OK && i < count; i++)
        values[i] = point_for(piece, t[i]);
    if (st == WK_OK)
        st = evaluate(mesh, values, count);
    for (size_t i = 0; st == WK_OK && i < count; i++)
        t[i] = value_in_t(piece, t[i], values[i]);
    free(values);
    return st;
}

/* ---- Judging ---- */

/* The nodes come first, then the low and the high end. Nodes are measured from the ends, since a
 * rounded middle would move them all alike, which no estimate could see. */
static double point_of(const wki_panel *panel, size_t i)
{
    if (i >= NODES)
        return i == NODES ? panel->low : panel->high;
    double half = (panel->high - panel->low) / 2;
    double x = RULE[i].x;
    return x < 0 ? panel->low + half * (1 + x) : panel->high - half * (1 - x);
}

/* Three measures that are 0 for a polynomial. */
typedef struct {
    double over_gauss, at_low, at_high;
} misses;

/* The point that explains all three by itself, as the only one to touch a narrow peak does. */
static double lone_outlier(const wki_panel *panel, misses miss)
{
    for (size_t i = 0; i < NODES; i++) {
        double excess = miss.over_gauss / (RULE[i].kronrod - RULE[i].gauss);
        if (fabs(miss.at_low / RULE[i].at_low - excess) < 0.01 * fabs(excess) &&
            fabs(miss.at_high / RULE[NODES - 1 - i].at_low - excess) < 0.01 * fabs(excess))
            return point_of(panel, i);
    }
    return NAN;
}

/* Beside a singular point each halving leaves the same share of the error, so the error is the
 * misfit over one minus that share. */
static double caution(const wki_panel *panel, bool rough, bool singular_end)
{
    if (!singular_end)
        return rough ? ROUGH_CAUTION * fmax(1, PARENT_SHARE * panel->parent_misfit / panel->misfit)
                     : 1;
    if (panel->misfit >= panel->parent_misfit)
        return MOST_CAUTION;
    return fmin(2 / (1 - panel->misfit / panel->parent_misfit), MOST_CAUTION);
}

static void judge(wki_panel *panel, const double y[WKI_PANEL_POINTS])
{
    long double kronrod = 0, gauss = 0, magnitude = 0, at_low = 0, at_high = 0, variation = 0;
    panel->state = WKI_OPEN;
    panel->bad_points = 0;
    for (size_t i = 0; i < NODES; i++) {
        if (!isfinite(y[i]) && panel->bad_points++ == 0) {
            panel->odd_point = point_of(panel, i);
            panel->odd_value = y[i];
        }
        long double value = isfinite(y[i]) ? y[i] : 0;
        kronrod += RULE[i].kronrod * value;
        gauss += RULE[i].gauss * value;
        magnitude += RULE[i].kronrod * fabsl(value);
        at_low += RULE[i].at_low * value;
        at_high += RULE[NODES - 1 - i].at_low * value;
        variation += i && !panel->bad_points ? fabsl(value - y[i - 1]) : 0;
    }
    double half = (panel->high - panel->low) / 2;
    misses miss = {(double)(kronrod - gauss), isfinite(y[NODES]) ? (double)(at_low - y[NODES]) : 0,
                   isfinite(y[NODES + 1]) ? (double)(at_high - y[NODES + 1]) : 0};
    panel->value = (double)(kronrod * half);
    panel->magnitude = (double)(magnitude * half);
    panel->misfit =
        (fabs(miss.over_gauss) + END_WEIGHT * (fabs(miss.at_low) + fabs(miss.at_high))) * half;
    if (panel->bad_points) {
        panel->error = INFINITY;
        return;
    }
    /* Rounding moves the values, and through their slope it moves them by moving the points. */
    double reach = fmax(fabs(panel->low), fabs(panel->high));
    double noise = 8 * DBL_EPSILON * panel->magnitude + (double)(DBL_EPSILON * variation * reach);
    panel->error = panel->misfit + 2 * DBL_EPSILON * panel->magnitude;
    if (panel->misfit <= noise && panel->misfit <= ROUGH * panel->magnitude) {
        panel->state = WKI_ROUNDING;
        return;
    }
    bool singular_end = !isfinite(y[NODES]) || !isfinite(y[NODES + 1]);
    panel->error *= caution(panel, panel->misfit > ROUGH * variation * half, singular_end);
    panel->odd_point = lone_outlier(panel, miss);
    panel->noisy = singular_end && panel->parent_misfit > 0 &&
                   panel->misfit >= panel->parent_misfit &&
                   panel->misfit < NOISE * panel->magnitude;
}

/* points has room for the batch. */
static wk_status measure_batch(wki_panel_mesh *mesh, wki_panel **batch, size_t count,
                               double *points)
{
    for (size_t k = 0; k < count; k++)
        for (size_t i = 0; i < WKI_PANEL_POINTS; i++)
            points[k * WKI_PANEL_POINTS + i] =
                point_for(&mesh->pieces[batch[k]->piece], point_of(batch[k], i));
    wk_status st = evaluate(mesh, points, count * WKI_PANEL_POINTS);
    for (size_t k = 0; st == WK_OK && k < count; k++) {
        double *y = points + k * WKI_PANEL_POINTS;
        for (size_t i = 0; i < WKI_PANEL_POINTS; i++)
            y[i] = value_in_t(&mesh->pieces[batch[k]->piece], point_of(batch[k], i), y[i]);
        judge(batch[k], y);
    }
    return st;
}

wk_status wki_measure_panels(wki_panel_mesh *mesh, wki_panel *panels, size_t count)
{
    double *points = NULL;
    wk_status st = wki_alloc_array(mesh->integral->ctx, wki_min(count, BATCH_PANELS),
                                   WKI_PANEL_POINTS * sizeof *points, (void **)&points);
    wki_panel *batch[BATCH_PANELS];
    size_t waiting = 0;
    for (size_t i = 0; st == WK_OK && i < count; i++) {
        if (panels[i].state == WKI_UNMEASURED)
            batch[waiting++] = &panels[i];
        if (waiting == BATCH_PANELS || (waiting && i + 1 == count)) {
            st = measure_batch(mesh, batch, waiting, points);
            waiting = 0;
        }
    }
    free(points);
    return st;
}
