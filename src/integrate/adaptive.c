/* The adaptive rule: start from a mesh fine enough to notice narrow features, then keep halving the
 * panels with the largest errors. The host makes every decision; each round's points are evaluated
 * together, on either side. */
#include "integrate/panels.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    DEFAULT_MAX_EVALUATIONS = 10000000,
    FIRST_PANELS = 64, /* no gap between points is then wider than 1/850 of the piece */
    TAIL_OCTAVES = 20,
    OCTAVE_PANELS = 8,
    SEARCH_DENSITY = 64 /* for a second look, if the first mesh saw nothing but zeros */
};

/* Error estimates are sound only once the panels follow the integrand, so the rule works at least
 * to this share of the magnitude, however loose the tolerance, for as long as that is cheap. */
static const double LOOSEST_AIM = 1e-6;
enum { CHEAP_EVALUATIONS = 300000 };

/* A round splits the panels whose errors are at least this share of the worst. */
static const double WORTH_SPLITTING = 1.0 / 8;

/* ---- The first mesh ---- */

static void add_piece(wki_panel_mesh *mesh, double low, double high, double start)
{
    if (low < high)
        mesh->pieces[mesh->piece_count++] = (wki_subrange){low, high, start, false};
}

static void cut_pieces(wki_panel_mesh *mesh, double low, double high)
{
    double left = isinf(low) ? fmax(fmin(-1, 2 * high), -DBL_MAX) : low;
    double right = isinf(high) ? fmin(fmax(1, 2 * low), DBL_MAX) : high;
    if (isinf(low))
        add_piece(mesh, 0, 1, left);
    add_piece(mesh, left, fmin(right, 0), 0);
    add_piece(mesh, fmax(left, 0), right, 0);
    if (isinf(high))
        add_piece(mesh, 0, 1, right);
}

/* Equal panels between from and to, which may come in either order. */
static wk_status add_panels(wki_panel_mesh *mesh, int piece, double from, double to, int count)
{
    double low = fmin(from, to);
    double high = fmax(from, to);
    while (count > 1 && (high - low) / count < 2 * wki_least_width(fmax(-low, high)))
        count /= 2;
    double width = (high - low) / count;
    wk_status st = WK_OK;
    for (int i = 0; st == WK_OK && i < count; i++)
        st = wki_add_panel(mesh, (wki_panel){.low = low + i * width,
                                             .high = i + 1 < count ? low + (i + 1) * width : high,
                                             .piece = (uint8_t)piece});
    return st;
}

/* Features tend to be as wide as they are far from 0. So a tail is meshed by octaves, and so is the
 * inner end of a piece that spans many. */
static wk_status mesh_piece(wki_panel_mesh *mesh, int index, int density)
{
    const wki_subrange *piece = &mesh->pieces[index];
    double inner = piece->high > 0 ? piece->low : piece->high;
    double outer = piece->high > 0 ? piece->high : piece->low;
    double least = fmax(fabs(inner), 1);
    wk_status st = WK_OK;
    if (piece->start != 0) {
        least = ldexp(1, -TAIL_OCTAVES);
    } else if (fabs(outer) > least * FIRST_PANELS) {
        st = add_panels(mesh, index, outer / 8, outer, FIRST_PANELS * density);
        outer /= 8;
    } else {
        return add_panels(mesh, index, inner, outer, FIRST_PANELS * density);
    }
    while (st == WK_OK && fabs(outer) >= 2 * least) {
        st = add_panels(mesh, index, outer / 2, outer, OCTAVE_PANELS * density);
        outer /= 2;
    }
    if (st == WK_OK && inner != outer)
        st = add_panels(mesh, index, inner, outer, piece->start != 0 ? 1 : FIRST_PANELS);
    return st;
}

static wk_status first_mesh(wki_panel_mesh *mesh, int density)
{
    mesh->count = 0;
    wk_status st = WK_OK;
    for (int piece = 0; st == WK_OK && piece < mesh->piece_count; piece++)
        st = mesh_piece(mesh, piece, density);
    return st == WK_OK ? wki_measure_panels(mesh, mesh->panels, mesh->count) : st;
}

/* ---- Refining ---- */

typedef struct {
    double value, magnitude;
    double open_error, fixed_error; /* that which splitting can lessen, and the rest */
    size_t worst_open, worst;       /* panels; the first means nothing without open_error */
} totals;

static totals add_up(const wki_panel_mesh *mesh)
{
    totals sums = {0};
    long double value = 0;
    double worst_open = -1;
    for (size_t i = 0; i < mesh->count; i++) {
        const wki_panel *panel = &mesh->panels[i];
        value += panel->value;
        sums.magnitude += panel->magnitude;
        *(panel->state == WKI_OPEN ? &sums.open_error : &sums.fixed_error) += panel->error;
        if (panel->state == WKI_OPEN && panel->error > worst_open) {
            worst_open = panel->error;
            sums.worst_open = i;
        }
        if (panel->error > mesh->panels[sums.worst].error)
            sums.worst = i;
    }
    sums.value = (double)value;
    return sums;
}

/* A tail may yet overflow where it is not finite, or where it is still alive far past its mesh. */
static bool must_look_ahead(const wki_panel_mesh *mesh, const wki_panel *panel)
{
    const wki_subrange *piece = &mesh->pieces[panel->piece];
    return piece->start != 0 && !piece->looked_ahead &&
           (panel->bad_points || panel->high < ldexp(1, -TAIL_OCTAVES - 2));
}

static bool can_split(const wki_panel_mesh *mesh, const wki_panel *panel)
{
    double reach = fmax(-panel->low, panel->high);
    return panel->bad_points <= 1 && panel->high - panel->low >= 2 * wki_least_width(reach) &&
           !panel->noisy && !must_look_ahead(mesh, panel);
}

/* A lone point without a value, such as that of sin(x)/x, becomes an end, where none is needed.
 * So does an outlier, which the halves might otherwise both miss. */
static wk_status split(wki_panel_mesh *mesh, size_t index)
{
    wki_panel whole = mesh->panels[index];
    double cut = whole.odd_point;
    if (!whole.bad_points && !(fmin(cut - whole.low, whole.high - cut) >= wki_least_width(cut)))
        cut = whole.low + (whole.high - whole.low) / 2;
    wki_panel half = {
        .low = whole.low, .high = cut, .parent_misfit = whole.misfit, .piece = whole.piece};
    mesh->panels[index] = half;
    half.low = cut;
    half.high = whole.high;
    return wki_add_panel(mesh, half);
}

static wk_status split_worst(wki_panel_mesh *mesh, double worst_error, uint64_t evaluations_left)
{
    size_t count = mesh->count;
    size_t most = count + wki_divide_up(evaluations_left, 2 * WKI_PANEL_POINTS);
    wk_status st = WK_OK;
    for (size_t i = 0; st == WK_OK && i < count && mesh->count < most; i++) {
        const wki_panel *panel = &mesh->panels[i];
        if (panel->state == WKI_OPEN && panel->error >= WORTH_SPLITTING * worst_error &&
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
    const wki_subrange *piece = &mesh->pieces[panel->piece];
    if (must_look_ahead(mesh, panel))
        return wki_probe_tail(mesh, panel->piece);
    if (panel->bad_points > 1) {
        bool narrow = panel->high - panel->low <= 0x1p-20 * (piece->high - piece->low);
        if (!narrow ||
            (isnan(panel->odd_value) && !wki_leaves_doubles(mesh, piece, panel->odd_point)))
            return wki_report_bad_point(mesh, panel);
    }
    return wki_settle_panel(mesh, index);
}

static bool is_finished(const wk_integral *integral, totals sums)
{
    double aim = wki_allowed_error(integral, sums.value);
    if (integral->report.evaluations < CHEAP_EVALUATIONS)
        aim = fmin(aim, LOOSEST_AIM * sums.magnitude);
    if (isinf(sums.magnitude) || sums.open_error + sums.fixed_error <= aim)
        return true;
    return sums.fixed_error >= aim && sums.open_error <= sums.fixed_error / 2;
}

static wk_status refine(wki_panel_mesh *mesh, uint64_t most_evaluations)
{
    wk_integral *integral = mesh->integral;
    for (;;) {
        totals sums = add_up(mesh);
        uint64_t done = integral->report.evaluations;
        if (is_finished(integral, sums) || done >= most_evaluations)
            return WK_OK;
        const wki_panel *worst = &mesh->panels[sums.worst_open];
        wk_status st = can_split(mesh, worst)
                           ? split_worst(mesh, worst->error, most_evaluations - done)
                           : deal_with(mesh, sums.worst_open);
        if (st == WK_OK)
            st = wki_measure_panels(mesh, mesh->panels, mesh->count);
        if (st == WK_OK)
            st = wki_progress(integral->ctx, "integrate", integral->report.evaluations, 0);
        if (st != WK_OK)
            return st;
    }
}

/* ---- The verdict ---- */

static wk_status conclude(wki_panel_mesh *mesh, uint64_t most_evaluations)
{
    wk_integral *integral = mesh->integral;
    wk_integral_result *report = &integral->report;
    totals sums = add_up(mesh);
    const wki_panel *worst = &mesh->panels[sums.worst];
    if (worst->bad_points > 1)
        return wki_report_bad_point(mesh, worst);
    if (isinf(sums.magnitude))
        return wki_sum_not_finite(integral);
    report->value = sums.value;
    report->error = sums.open_error + sums.fixed_error;
    if (fabs(sums.value) <= report->error && report->error <= 1e-13 * sums.magnitude) {
        report->outcome = WK_INTEGRAL_CONVERGED;
        return WK_OK;
    }
    if (report->error <= wki_allowed_error(integral, sums.value))
        return wki_judge_integral(integral, 1, "");

    const wki_subrange *piece = &mesh->pieces[worst->piece];
    bool at_zero = worst->low <= 0 && worst->high >= 0;
    report->place[0] = wki_x_at(piece, at_zero ? 0 : worst->low + (worst->high - worst->low) / 2);
    const char *cause = "rounding allows no better: use a looser tolerance, or an absolute one";
    if (report->evaluations >= most_evaluations)
        cause = "the limit on evaluations is reached, so it may oscillate or diverge";
    else if (worst->state == WKI_SETTLED)
        cause = "doubles cannot follow the integrand further, so it may diverge";
    char place[WKI_PLACE_BYTES];
    char advice[WKI_PLACE_BYTES + 128];
    snprintf(advice, sizeof advice, "the largest part is near %s; %s",
             wki_place_text(integral, place), cause);
    return wki_judge_integral(integral, 1, advice);
}

wk_status wki_integrate_adaptive(wk_integral *integral)
{
    wk_context *ctx = integral->ctx;
    uint64_t most = integral->max_evaluations ? integral->max_evaluations : DEFAULT_MAX_EVALUATIONS;
    wki_panel_mesh mesh = {.integral = integral,
                           .processor = wki_place_integral(integral, WKI_KERNEL_listed_points,
                                                           FIRST_PANELS * WKI_PANEL_POINTS)};
    cut_pieces(&mesh, wki_low(integral->variables), wki_high(integral->variables));

    double began = wki_phase_begin(ctx);
    wk_status st = first_mesh(&mesh, 1);
    totals first = add_up(&mesh);
    if (st == WK_OK && first.magnitude + first.open_error == 0 &&
        integral->report.evaluations * (SEARCH_DENSITY + 1) <= most)
        st = first_mesh(&mesh, SEARCH_DENSITY);
    if (st == WK_OK)
        st = refine(&mesh, most);
    if (st == WK_OK) {
        wki_phase_end(ctx, began, "integrate", mesh.processor, ctx->last_method);
        st = conclude(&mesh, most);
    }
    free(mesh.panels);
    return st;
}
