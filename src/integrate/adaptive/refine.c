/* Keeps splitting the panels with the largest errors, and gives the verdict. The host makes every
 * decision; each round's points are evaluated together. */
#include "integrate/adaptive/mesh.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>

/* One variable works to WKI_LOOSEST_AIM only for so long. */
enum { CHEAP_EVALUATIONS = 300000 };

/* A round splits the panels whose errors are at least this share of the worst. */
static const double WORTH_SPLITTING = 1.0 / 8;

/* After so many splits for features that never show, in one variable and in several, the bounds are
 * taken to be too wide wherever they can be. */
enum { MOST_BLIND_SPLITS = 4096, MOST_INNER_BLIND_SPLITS = 256 };

/* ---- Refining ---- */

typedef struct {
    double value, magnitude;
    double certain;                 /* the magnitude of the panels' values, less their errors */
    double open_error, fixed_error; /* that which splitting can lessen, and the rest */
    size_t worst_open, worst;       /* panels; the first means nothing without open_error */
} totals;

static double error_of(const wki_panel *panel)
{
    return wki_greater(panel->hidden, panel->error);
}

static bool is_open(const wki_panel *panel)
{
    return panel->state == WKI_OPEN || panel->hidden > panel->error;
}

static totals add_up(const wki_panel_mesh *mesh)
{
    totals sums = {0};
    long double value = 0;
    long double jitter = 0;
    double worst_open = -1;
    double worst = -1;
    for (size_t i = 0; i < mesh->count; i++) {
        const wki_panel *panel = &mesh->panels[i];
        double error = error_of(panel);
        value += panel->value;
        jitter += panel->state == WKI_ROUNDING ? (long double)panel->jitter * panel->jitter : 0;
        sums.magnitude += panel->magnitude;
        sums.certain += wki_greater(fabs(panel->value) - panel->error / 16, 0);
        sums.open_error += is_open(panel) ? error : 0;
        sums.fixed_error += is_open(panel) ? 0 : error;
        if (is_open(panel) && error > worst_open) {
            worst_open = error;
            sums.worst_open = i;
        }
        if (error > worst) {
            worst = error;
            sums.worst = i;
        }
    }
    sums.value = (double)value;
    sums.fixed_error += (double)sqrtl(jitter);
    return sums;
}

/* A tail may yet overflow where it is not finite, or where it is still alive far out. */
static bool must_probe_tail(const wki_panel_mesh *mesh, const wki_panel *panel)
{
    const wki_subrange *subrange = &mesh->subranges[panel->subrange];
    return subrange->start != 0 && !subrange->tail_probed &&
           (panel->bad_points || (panel->high < 0x1p-22 && panel->error >= panel->hidden));
}

static bool can_split(const wki_panel_mesh *mesh, const wki_panel *panel)
{
    double reach = wki_greater(-panel->low, panel->high);
    return panel->bad_points <= 1 && panel->high - panel->low >= 2 * wki_least_width(reach) &&
           (!panel->must_settle || panel->hidden > panel->error) && !must_probe_tail(mesh, panel);
}

/* A lone point without a value, such as that of sin(x)/x, becomes an end, where none is needed.
 * So do 0, and an outlier, which the halves might otherwise both miss. A feature that hides beside
 * 0 may be of any scale, and is approached in longer strides. */
static double place_to_cut(const wki_panel *panel)
{
    double odd = panel->odd_point;
    double width = panel->high - panel->low;
    if (panel->bad_points)
        return odd;
    if (wki_lesser(-panel->low, panel->high) >= wki_least_width(0))
        return 0;
    if (wki_lesser(odd - panel->low, panel->high - odd) >= wki_least_width(odd))
        return odd;
    if ((panel->low == 0 || panel->high == 0) && panel->hidden > 1e3 * panel->error &&
        width > 16 * wki_least_width(0))
        return (panel->low + panel->high) / 8;
    return panel->low + width / 2;
}

static wk_status split(wki_panel_mesh *mesh, size_t index)
{
    wki_panel *panel = &mesh->panels[index];
    double cut = place_to_cut(panel);
    bool is_known = cut == wki_node_of(panel, WKI_NODES / 2);
    mesh->blind_splits += panel->hidden > 1e3 * panel->error;
    wki_panel upper = {.low = cut,
                       .high = panel->high,
                       .parent_misfit = panel->misfit,
                       .ends = {panel->middle, panel->ends[1]},
                       .has_end = {is_known, true},
                       .subrange = panel->subrange};
    *panel = (wki_panel){.low = panel->low,
                         .high = cut,
                         .parent_misfit = panel->misfit,
                         .ends = {panel->ends[0], panel->middle},
                         .has_end = {true, is_known},
                         .subrange = panel->subrange};
    return wki_add_panel(mesh, upper);
}

static wk_status split_worst(wki_panel_mesh *mesh, double worst_error)
{
    size_t count = mesh->count;
    uint64_t left = mesh->goal.most_evaluations - mesh->evaluations;
    size_t most = count + wki_divide_up(left, 2 * WKI_NODES);
    wk_status st = WK_OK;
    for (size_t i = 0; st == WK_OK && i < count && mesh->count < most; i++) {
        const wki_panel *panel = &mesh->panels[i];
        if (is_open(panel) && error_of(panel) >= WORTH_SPLITTING * worst_error &&
            can_split(mesh, panel))
            st = split(mesh, i);
    }
    return st;
}

/* Values that are not finite are forgiven only very near a singular point, and only where the
 * arithmetic gave out: a NaN of the integrand's own is always reported. */
static wk_status deal_with(wki_panel_mesh *mesh, size_t index)
{
    const wki_panel *panel = &mesh->panels[index];
    const wki_subrange *subrange = &mesh->subranges[panel->subrange];
    if (must_probe_tail(mesh, panel))
        return wki_probe_tail(mesh, panel->subrange);
    if (panel->bad_points > 1) {
        bool narrow = panel->high - panel->low <= 0x1p-20 * (subrange->high - subrange->low);
        bool at_bound = panel->high - subrange->low <= wki_bound_rounding(subrange->low) ||
                        subrange->high - panel->low <= wki_bound_rounding(subrange->high);
        if (!narrow || (isnan(panel->odd_value) && !at_bound &&
                        !wki_leaves_doubles(mesh, wki_x_at(subrange, panel->odd_point))))
            return wki_report_bad_point(mesh, panel);
    }
    return wki_settle_panel(mesh, index);
}

static double allowed_error(const wki_panel_mesh *mesh, double value)
{
    return wki_greater(mesh->goal.absolute, mesh->goal.relative * fabs(value));
}

static bool is_finished(const wki_panel_mesh *mesh, totals sums)
{
    double aim = allowed_error(mesh, sums.value);
    if (mesh->evaluations < CHEAP_EVALUATIONS || !mesh->is_innermost)
        aim = wki_lesser(aim, wki_greater(WKI_LOOSEST_AIM * sums.magnitude,
                                          mesh->axis > 0 ? mesh->goal.absolute : 0));
    if (isinf(sums.magnitude) || sums.open_error + sums.fixed_error <= aim)
        return true;
    return sums.fixed_error >= aim && sums.open_error <= sums.fixed_error / 2;
}

/* A callback's inner integrals get no absolute tolerance: one that sees only the foot of a peak
 * must still follow it. */
static void share_out_error(wki_panel_mesh *mesh, double certain)
{
    mesh->inner_error =
        wki_has_callback(mesh->integral)
            ? 0
            : wki_greater(mesh->axis > 0 ? mesh->goal.absolute : 0,
                          wki_lesser(allowed_error(mesh, certain), WKI_LOOSEST_AIM * certain)) *
                  mesh->inner_share / (double)(mesh->count + 4);
}

static wk_status distrust_wide_bounds(wki_panel_mesh *mesh)
{
    size_t most = mesh->integral->variable_count == 1 ? MOST_BLIND_SPLITS : MOST_INNER_BLIND_SPLITS;
    if (mesh->exact_only || mesh->blind_splits < most)
        return WK_OK;
    mesh->exact_only = true;
    wk_status st = WK_OK;
    for (size_t i = 0; st == WK_OK && i < mesh->count; i++)
        st = wki_bound_hidden(mesh, &mesh->panels[i]);
    return st;
}

static bool needs_dense_mesh(const wki_panel_mesh *mesh)
{
    return mesh->integral->variable_count == 1 && !mesh->dense && !mesh->for_sweep &&
           (mesh->vague || mesh->result.outcome == WK_INTEGRAL_NOT_FINITE);
}

static wk_status refine(wki_panel_mesh *mesh)
{
    wk_integral *integral = mesh->integral;
    for (;;) {
        totals sums = add_up(mesh);
        if (needs_dense_mesh(mesh) || is_finished(mesh, sums))
            return WK_OK;
        if (mesh->evaluations >= mesh->goal.most_evaluations || mesh->result.too_long) {
            mesh->result.too_long = true;
            return WK_OK;
        }
        const wki_panel *worst = &mesh->panels[sums.worst_open];
        wk_status st = can_split(mesh, worst) ? split_worst(mesh, error_of(worst))
                                              : deal_with(mesh, sums.worst_open);
        if (!mesh->is_innermost)
            share_out_error(mesh, sums.certain);
        if (st == WK_OK)
            st = wki_measure_panels(mesh, mesh->panels, mesh->count);
        if (st == WK_OK)
            st = distrust_wide_bounds(mesh);
        if (st == WK_OK && mesh->axis == 0)
            st = wki_progress(integral->ctx, "integrate", mesh->evaluations, 0);
        if (st != WK_OK)
            return st;
    }
}

/* ---- One mesh ---- */

void wki_start_mesh(wki_panel_mesh *mesh, wk_integral *integral, int axis)
{
    *mesh = (wki_panel_mesh){.integral = integral,
                             .processor = WKI_CPU,
                             .axis = axis,
                             .is_innermost = axis + 1 == integral->variable_count};
}

void wki_free_mesh(wki_panel_mesh *mesh)
{
    if (mesh->inner)
        wki_free_mesh(mesh->inner);
    free(mesh->inner);
    free(mesh->panels);
    free(mesh->witnessed);
}

wk_status wki_end_mesh(wki_panel_mesh *mesh, wk_integral_outcome outcome, double x)
{
    mesh->result.outcome = outcome;
    mesh->result.place[mesh->axis] = x;
    return WK_BAD_INPUT;
}

static wk_status conclude(wki_panel_mesh *mesh)
{
    wki_mesh_result *result = &mesh->result;
    totals sums = add_up(mesh);
    const wki_panel *worst = &mesh->panels[sums.worst];
    if (worst->bad_points > 1)
        return wki_report_bad_point(mesh, worst);
    if (!isfinite(sums.magnitude))
        return wki_end_mesh(mesh, WK_INTEGRAL_NOT_FINITE, NAN);
    result->value = sums.value;
    result->error = sums.open_error + sums.fixed_error;
    result->magnitude = sums.magnitude;
    result->settled_worst = worst->state == WKI_SETTLED;
    result->outcome = WK_INTEGRAL_CONVERGED;
    if (result->error <= allowed_error(mesh, sums.value))
        return WK_OK;
    bool at_zero = worst->low <= 0 && worst->high >= 0;
    return wki_end_mesh(mesh, WK_INTEGRAL_INACCURATE,
                        wki_x_at(&mesh->subranges[worst->subrange],
                                 at_zero ? 0 : wki_node_of(worst, WKI_NODES / 2)));
}

static wk_status attempt(wki_panel_mesh *mesh, bool wider_search)
{
    mesh->result = (wki_mesh_result){.value = NAN, .error = NAN};
    for (int axis = 0; axis < WK_MAX_ADAPTIVE_DIMENSIONS; axis++)
        mesh->result.place[axis] = NAN;
    mesh->vague = mesh->exact_only = false;
    mesh->blind_splits = mesh->count = 0;
    share_out_error(mesh, 0);
    wk_status st = wki_lay_first_mesh(mesh, wider_search);
    if (st == WK_OK)
        st = refine(mesh);
    if (st == WK_OK)
        st = conclude(mesh);
    return st == WK_BAD_INPUT && mesh->result.outcome != WK_INTEGRAL_NOT_RUN ? WK_OK : st;
}

wk_status wki_integrate_mesh(wki_panel_mesh *mesh)
{
    const wki_mesh_result *result = &mesh->result;
    mesh->dense = wki_has_callback(mesh->integral) && mesh->integral->variable_count == 1;
    wk_status st = attempt(mesh, false);
    bool saw_nothing = mesh->dense && result->magnitude == 0 && result->error == 0;
    if (st == WK_OK && (saw_nothing || needs_dense_mesh(mesh))) {
        mesh->dense = true;
        return attempt(mesh, true);
    }
    /* Inner integrals that cancel must be more accurate than was asked of them. */
    if (st == WK_OK && mesh->axis == 0 && !mesh->is_innermost && !result->too_long &&
        result->outcome == WK_INTEGRAL_INACCURATE && fabs(result->value) < result->magnitude / 2 &&
        result->error > 1e-13 * result->magnitude) {
        mesh->inner_share *=
            wki_greater(fabs(result->value) - result->error, 0) / result->magnitude;
        return attempt(mesh, false);
    }
    return st;
}

/* ---- The verdict ---- */

static wk_status report_result(const wki_panel_mesh *mesh)
{
    wk_integral *integral = mesh->integral;
    wk_integral_result *report = &integral->report;
    const wki_mesh_result *result = &mesh->result;
    char place[WKI_PLACE_BYTES];
    for (int axis = 0; axis < integral->variable_count; axis++)
        report->place[axis] = result->place[axis];
    if (result->outcome == WK_INTEGRAL_DIVERGES) {
        report->outcome = result->outcome;
        return wki_fail(integral->ctx, WK_BAD_INPUT, "the integral diverges at %s",
                        wki_place_text(integral, place));
    }
    if (result->outcome == WK_INTEGRAL_NOT_FINITE)
        return isnan(result->place[0]) ? wki_sum_not_finite(integral)
                                       : wki_not_finite(integral, result->bad_value, "");
    report->value = result->value;
    report->error = result->error;
    if (isnan(result->value))
        return wki_not_converged(integral, "the limit on evaluations is reached");
    char advice[WKI_PLACE_BYTES + 128] = "";
    if (result->outcome == WK_INTEGRAL_INACCURATE)
        snprintf(advice, sizeof advice, "the largest part is near %s; %s",
                 wki_place_text(integral, place),
                 result->too_long
                     ? "the limit on evaluations is reached, so it may oscillate or diverge"
                 : result->settled_worst
                     ? "doubles cannot follow the integrand further, so it may diverge"
                     : "rounding allows no better: use a looser tolerance, or an absolute one");
    /* In one variable, a formula that is resolved and 0 at every point is 0. */
    bool is_shown_zero = mesh->is_innermost && !mesh->dense && result->error == 0;
    wk_status st = wki_judge_integral(integral, 1, allowed_error(mesh, result->value),
                                      is_shown_zero ? DBL_MIN : result->magnitude, advice);
    if (st == WK_OK)
        report->place[0] = NAN;
    return st;
}

/* The evaluations of the first panels alone. */
static double least_evaluations(const wk_integral *integral)
{
    double evaluations = 1;
    for (int axis = 0; axis < integral->variable_count; axis++) {
        const wki_variable *variable = &integral->variables[axis];
        evaluations *=
            WKI_PANEL_POINTS * (1 + !!isinf(variable->from.number) + !!isinf(variable->to.number));
    }
    return evaluations;
}

wk_status wki_integrate_adaptive(wk_integral *integral, wki_goal goal, bool *too_long)
{
    wk_context *ctx = integral->ctx;
    wki_panel_mesh mesh;
    wki_start_mesh(&mesh, integral, 0);
    *too_long = !mesh.is_innermost && least_evaluations(integral) > (double)goal.most_evaluations;
    if (*too_long)
        return wki_not_converged(integral, "its first step would pass the limit on evaluations");
    mesh.range = wki_constant_range(integral->variables);
    mesh.goal = goal;
    mesh.inner_share = 0.25;
    if (mesh.is_innermost)
        mesh.processor = wki_place_integral(integral, WKI_KERNEL_listed_points, WKI_PANEL_POINTS);
    else
        wki_keep_on_cpu(ctx, "an iterated integral makes its decisions on the CPU");
    if (mesh.processor == WKI_CPU)
        wki_ran(ctx, WKI_CPU, wki_has_callback(integral) ? "callback" : "formula in blocks");

    double began = wki_phase_begin(ctx);
    wk_status st = wki_integrate_mesh(&mesh);
    integral->report.evaluations += mesh.evaluations;
    *too_long = mesh.result.too_long;
    if (st == WK_OK) {
        wki_phase_end(ctx, began, "integrate", mesh.processor, ctx->last_method);
        st = report_result(&mesh);
    } else {
        integral->report.outcome = WK_INTEGRAL_NOT_RUN;
    }
    wki_free_mesh(&mesh);
    return st;
}
