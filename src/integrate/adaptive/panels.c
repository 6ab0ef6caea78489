/* Measuring panels with the 21-point Gauss-Kronrod rule.
 *
 * The usual error estimate, the difference from the 10-point Gauss rule, is blind to a jump between
 * the outermost point and the panel's end, and is now and then small by chance. So both ends are
 * evaluated too, and their distance from the polynomial through the 21 points counts as well. */
#include "integrate/adaptive/mesh.h"

#include "core/memory.h"

#include <float.h>

enum { BATCH_PANELS = 64, BATCH_POINTS = BATCH_PANELS * WKI_PANEL_POINTS };

/* On -1 to 1, worked out to 60 digits. at_low extrapolates the polynomial to -1. */
static const struct {
    double x, kronrod, gauss, at_low;
} RULE[WKI_NODES] = {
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

/* A misfit above this share of the values' variation shows a panel that no polynomial fits yet.
 * Then the Kronrod value is little better than the Gauss value, and their difference is too
 * hopeful. It may also be small by chance, so it counts as no less than a share of the parent's. */
static const double ROUGH = 1e-5;
static const double PARENT_SHARE = 0.25;

/* A misfit below this share of the magnitude that grows towards a singular end, as that of
 * (1-cos(x))/x^2 does, is taken for cancellation. */
static const double NOISE = 1e-6;

/* Each point of an outer variable is an integral, so halving towards a singular 0 stops here. */
static const double OUTER_REACH = 0x1p-70;

wk_status wki_add_panel(wki_panel_mesh *mesh, wki_panel panel)
{
    if (mesh->count == mesh->capacity) {
        size_t capacity = wki_max(2 * mesh->capacity, 16);
        wk_status st =
            wki_resize_array(mesh->integral->ctx, capacity, sizeof panel, (void **)&mesh->panels);
        if (st != WK_OK)
            return st;
        mesh->capacity = capacity;
    }
    mesh->panels[mesh->count++] = panel;
    return WK_OK;
}

/* Nodes are measured from the ends, since a rounded middle would move them all alike, which no
 * estimate could see. */
double wki_node_of(const wki_panel *panel, size_t node)
{
    double half = (panel->high - panel->low) / 2;
    double x = RULE[node].x;
    return x <= 0 ? panel->low + half * (1 + x) : panel->high - half * (1 - x);
}

void wki_lay_sweep_points(const wki_subrange *subrange, const wki_panel *panel,
                          wki_sweep_point points[WKI_PANEL_POINTS])
{
    for (size_t i = 0; i < WKI_PANEL_POINTS; i++) {
        double t = i < WKI_NODES    ? wki_node_of(panel, i)
                   : i == WKI_NODES ? panel->low
                                    : panel->high;
        double weight = wki_per_t(subrange, t, (panel->high - panel->low) / 2);
        double x = wki_x_at(subrange, t);
        points[i] = i >= WKI_NODES
                        ? (wki_sweep_point){.x = isinf(x) ? subrange->start : x, .kronrod = weight}
                        : (wki_sweep_point){x, weight * RULE[i].kronrod,
                                            weight * (RULE[i].kronrod - RULE[i].gauss),
                                            weight * RULE[i].at_low,
                                            weight * RULE[WKI_NODES - 1 - i].at_low};
    }
}

/* ---- Judging ---- */

/* Three measures that are 0 for a polynomial. */
typedef struct {
    double over_gauss, at_low, at_high;
} misses;

/* The point that explains all three by itself, as the only one to touch a narrow peak does. */
static double lone_outlier(const wki_panel *panel, misses miss)
{
    for (size_t i = 0; i < WKI_NODES; i++) {
        double weight = RULE[i].kronrod - RULE[i].gauss;
        double low = miss.over_gauss * RULE[i].at_low;
        double high = miss.over_gauss * RULE[WKI_NODES - 1 - i].at_low;
        if (fabs(miss.at_low * weight - low) < 0.01 * fabs(low) &&
            fabs(miss.at_high * weight - high) < 0.01 * fabs(high))
            return wki_node_of(panel, i);
    }
    return NAN;
}

/* Beside a singular point each halving leaves the same share of the error, so the error is the
 * misfit over one minus that share. */
static double caution(const wki_panel_mesh *mesh, const wki_panel *panel, bool rough,
                      bool singular_end)
{
    if (!singular_end && rough)
        return WKI_ROUGH_CAUTION *
               wki_greater(PARENT_SHARE * panel->parent_misfit / panel->misfit, 1);
    if (!singular_end)
        return mesh->for_sweep ? WKI_ROUGH_CAUTION : 1;
    if (panel->misfit >= panel->parent_misfit || mesh->for_sweep)
        return WKI_MOST_CAUTION;
    return wki_lesser(2 / (1 - panel->misfit / panel->parent_misfit), WKI_MOST_CAUTION);
}

/* Replaces the values that are not finite by 0. */
static void find_bad_points(wki_panel *panel, double y[WKI_NODES])
{
    for (size_t i = 0; i < WKI_NODES; i++) {
        if (isfinite(y[i]))
            continue;
        if (panel->bad_points++ == 0) {
            panel->odd_point = wki_node_of(panel, i);
            panel->odd_value = y[i];
        }
        y[i] = 0;
    }
}

static double weighted_size(const double y[WKI_NODES])
{
    double sum = 0;
    for (size_t i = 0; i < WKI_NODES; i++)
        sum += RULE[i].kronrod * fabs(y[i]);
    return sum;
}

/* A callback is asked beside a bound of 0, not at it, so a singular point shows as a huge value. */
static double miss_at_end(const wki_panel_mesh *mesh, wki_panel *panel, int end, double expected,
                          double size)
{
    if ((end ? panel->high : panel->low) == 0 && fabs(panel->ends[end]) > 1e20 * size &&
        wki_has_callback(mesh->integral) && size > 0)
        panel->ends[end] = NAN;
    return isfinite(panel->ends[end]) ? expected - panel->ends[end] : 0;
}

/* errors and magnitudes are those of inner integrals, or NULL. */
static void judge(const wki_panel_mesh *mesh, wki_panel *panel, double y[WKI_NODES],
                  const double *errors, const double *magnitudes)
{
    panel->state = WKI_OPEN;
    panel->bad_points = 0;
    panel->odd_point = NAN;
    panel->middle = y[WKI_NODES / 2];
    double size = weighted_size(y);
    if (!isfinite(size)) {
        find_bad_points(panel, y);
        size = weighted_size(y);
    }
    long double kronrod = 0;
    double over_gauss = 0, at_low = 0, at_high = 0, variation = 0;
    for (size_t i = 0; i < WKI_NODES; i++) {
        kronrod += (long double)RULE[i].kronrod * y[i];
        over_gauss += (RULE[i].kronrod - RULE[i].gauss) * y[i];
        at_low += RULE[i].at_low * y[i];
        at_high += RULE[WKI_NODES - 1 - i].at_low * y[i];
        variation += fabs(y[i] - y[i - (i > 0)]);
    }
    double half = (panel->high - panel->low) / 2;
    misses miss = {over_gauss, miss_at_end(mesh, panel, 0, at_low, size),
                   miss_at_end(mesh, panel, 1, at_high, size)};
    panel->value = (double)(kronrod * half);
    panel->magnitude = (magnitudes ? weighted_size(magnitudes) : size) * half;
    panel->misfit = wki_misfit(miss.over_gauss, miss.at_low, miss.at_high) * half;
    if (panel->bad_points || isnan(panel->misfit)) {
        panel->error = INFINITY;
        return;
    }
    /* Rounding moves the values, and through their slope it moves them by moving the points. */
    double reach = wki_greater(-panel->low, panel->high);
    double noise = 8 * DBL_EPSILON * panel->magnitude + DBL_EPSILON * variation * reach;
    panel->jitter = DBL_EPSILON * variation * reach / 4;
    double inherited = errors ? weighted_size(errors) * half : 0;
    panel->error = panel->misfit + 2 * DBL_EPSILON * panel->magnitude;
    if ((panel->misfit <= noise && panel->misfit <= ROUGH * panel->magnitude) ||
        panel->misfit <= inherited + DBL_MIN * half) {
        panel->state = WKI_ROUNDING;
    } else {
        bool singular_end = !isfinite(panel->ends[0]) || !isfinite(panel->ends[1]);
        bool rough = panel->misfit > ROUGH * variation * half;
        panel->error *= caution(mesh, panel, rough, singular_end);
        panel->odd_point = rough ? lone_outlier(panel, miss) : NAN;
        panel->must_settle = singular_end && panel->parent_misfit > 0 &&
                             panel->misfit >= panel->parent_misfit &&
                             panel->misfit < NOISE * panel->magnitude;
        panel->must_settle |= singular_end && !mesh->is_innermost && reach < OUTER_REACH &&
                              mesh->integral->formula.steps;
    }
    panel->error += inherited;
}

/* ---- Measuring ---- */

/* The nodes of all the panels come first, and then the ends that are not yet known. */
typedef struct {
    wki_panel *panels[BATCH_PANELS];
    size_t panel_count, point_count;
    size_t end_points[BATCH_PANELS][2];
    double t[BATCH_POINTS], values[BATCH_POINTS], errors[BATCH_POINTS], magnitudes[BATCH_POINTS];
} batch;

static void add_points(const wki_panel_mesh *mesh, batch *all, const wki_panel *panel, size_t first,
                       size_t count)
{
    const wki_subrange *subrange = &mesh->subranges[panel->subrange];
    bool is_plain =
        subrange->start == 0 && (!wki_has_callback(mesh->integral) ||
                                 (panel->low > mesh->range.low && panel->high < mesh->range.high));
    for (size_t i = first; i < first + count; i++)
        all->values[i] = is_plain ? all->t[i] : wki_x_to_ask(mesh, subrange, all->t[i]);
    for (size_t i = first; !mesh->is_innermost && i < first + count; i++)
        all->errors[i] = wki_greater(
            mesh->inner_error / wki_per_t(subrange, all->t[i], panel->high - panel->low), 0);
}

static void lay_points(const wki_panel_mesh *mesh, batch *all)
{
    all->point_count = all->panel_count * WKI_NODES;
    for (size_t k = 0; k < all->panel_count; k++) {
        const wki_panel *panel = all->panels[k];
        for (size_t i = 0; i < WKI_NODES; i++)
            all->t[k * WKI_NODES + i] = wki_node_of(panel, i);
        add_points(mesh, all, panel, k * WKI_NODES, WKI_NODES);
        const wki_panel *before = all->panels[k - (k > 0)];
        for (int end = 0; end < 2; end++) {
            if (panel->has_end[end])
                continue;
            if (end == 0 && !before->has_end[1] && before->high == panel->low &&
                before->subrange == panel->subrange && k > 0) {
                all->end_points[k][0] = all->end_points[k - 1][1];
                continue;
            }
            all->end_points[k][end] = all->point_count;
            all->t[all->point_count] = end ? panel->high : panel->low;
            add_points(mesh, all, panel, all->point_count++, 1);
        }
    }
}

static wk_status measure_batch(wki_panel_mesh *mesh, batch *all)
{
    lay_points(mesh, all);
    wk_status st =
        wki_sample_mesh(mesh, (wki_samples){all->point_count, all->panel_count * WKI_NODES,
                                            all->values, all->errors, all->magnitudes});
    for (size_t k = 0; st == WK_OK && k < all->panel_count; k++) {
        wki_panel *panel = all->panels[k];
        const wki_subrange *subrange = &mesh->subranges[panel->subrange];
        size_t first = k * WKI_NODES;
        for (size_t i = first; subrange->start != 0 && i < first + WKI_NODES; i++) {
            all->values[i] = wki_per_t(subrange, all->t[i], all->values[i]);
            if (!mesh->is_innermost) {
                all->errors[i] = wki_per_t(subrange, all->t[i], all->errors[i]);
                all->magnitudes[i] = wki_per_t(subrange, all->t[i], all->magnitudes[i]);
            }
        }
        for (int end = 0; end < 2; end++) {
            if (!panel->has_end[end])
                panel->ends[end] = wki_per_t(subrange, end ? panel->high : panel->low,
                                             all->values[all->end_points[k][end]]);
            panel->has_end[end] = true;
        }
        judge(mesh, panel, all->values + first, mesh->is_innermost ? NULL : all->errors + first,
              mesh->is_innermost ? NULL : all->magnitudes + first);
        st = wki_bound_hidden(mesh, panel);
    }
    all->panel_count = 0;
    return st;
}

wk_status wki_measure_panels(wki_panel_mesh *mesh, wki_panel *panels, size_t count)
{
    batch all;
    all.panel_count = 0;
    wk_status st = WK_OK;
    for (size_t i = 0; st == WK_OK && i < count; i++) {
        if (panels[i].state == WKI_UNMEASURED)
            all.panels[all.panel_count++] = &panels[i];
        if (all.panel_count == BATCH_PANELS || (all.panel_count && i + 1 == count))
            st = measure_batch(mesh, &all);
    }
    return st;
}
