/* Singular points that halving cannot settle before doubles run out.
 *
 * One side of such a point is cut into shells, each half as far from it as the last. For powers and
 * logarithms the shells' integrals are sums of geometric series, so Wynn's epsilon algorithm finds
 * their total from a few of them. Every run of shells is tried, and a run is trusted only as far as
 * all the runs nearer the point bear it out. Shells that do not shrink mean divergence. */
#include "integrate/adaptive/mesh.h"

#include "core/memory.h"

#include <float.h>
#include <stdlib.h>

enum {
    MAX_SHELLS = 2048, /* the octaves that doubles span */
    MAX_RUN = 10,
    WITNESSES = 3, /* the following runs that an estimate is compared with */
    TREND_SHELLS = 8,
    LONG_SPAN = 50,
    SEARCH_POINTS = 1025,
    PROBES_AN_OCTAVE = 4
};

wk_status wki_report_bad_point(wki_panel_mesh *mesh, const wki_panel *panel)
{
    return wki_end_at_bad_point(mesh, wki_x_at(&mesh->subranges[panel->subrange], panel->odd_point),
                                panel->odd_value);
}

/* Puts a settled panel in place of whatever it covers. */
static wk_status carve(wki_panel_mesh *mesh, wki_panel settled)
{
    wki_panel left = {.high = settled.low, .low = settled.low, .subrange = settled.subrange};
    wki_panel right = {.low = settled.high, .high = settled.high, .subrange = settled.subrange};
    size_t kept = 0;
    for (size_t i = 0; i < mesh->count; i++) {
        wki_panel panel = mesh->panels[i];
        if (panel.subrange != settled.subrange || panel.high <= settled.low ||
            panel.low >= settled.high) {
            mesh->panels[kept++] = panel;
        } else {
            left.low = fmin(left.low, panel.low);
            right.high = fmax(right.high, panel.high);
        }
    }
    mesh->count = kept;
    settled.state = WKI_SETTLED;
    wk_status st = wki_add_panel(mesh, settled);
    if (st == WK_OK && left.low < left.high)
        st = wki_add_panel(mesh, left);
    if (st == WK_OK && right.low < right.high)
        st = wki_add_panel(mesh, right);
    return st;
}

/* ---- Extrapolating ---- */

typedef struct {
    wki_panel shell[MAX_SHELLS];
    int count;
    long double from_here[MAX_SHELLS + 1]; /* the sum of this shell and all later ones */
    double rest[MAX_SHELLS];  /* what the run that starts here says lies past the last shell */
    double doubt[MAX_SHELLS]; /* in that */
} shells;

/* The sum of the series that starts with an even number of shells. */
static long double series_total(const wki_panel *shell, int count)
{
    long double older[MAX_RUN + 2] = {0};
    long double column[MAX_RUN + 1] = {0};
    for (int i = 0; i < count; i++)
        column[i + 1] = column[i] + shell[i].value;
    for (int length = count; length > 0; length--) {
        for (int i = 0; i < length; i++) {
            long double next = older[i + 1] + 1 / (column[i + 1] - column[i]);
            older[i] = column[i];
            column[i] = next;
        }
        older[length] = column[length];
    }
    return column[0];
}

/* An estimate drifts towards the truth no faster than the shells shrink, so what it differs by from
 * its neighbours is summed as such a series too. */
static double doubt_of_run(const shells *all, int first, int length)
{
    const wki_panel *shell = all->shell + first;
    double shrinking = fabs(shell[length].value / shell[length - 1].value);
    double differences =
        DBL_EPSILON * (fabs(all->rest[first]) + fabs((double)all->from_here[first]));
    for (int i = 1; i <= WITNESSES; i++)
        differences += fabs(all->rest[first + i] - all->rest[first]);
    double span = 1 / (1 - shrinking);
    double doubt = differences * span;
    /* Shells that hardly shrink, as for 1/(x log(x)^2), may be no geometric series at all. Then the
     * drift shows only over a long way. */
    if (span > LONG_SPAN && span < INFINITY) {
        int earlier = first - (int)fmin(span, first / 2.0);
        doubt += first > LONG_SPAN ? 4 * fabs(all->rest[earlier] - all->rest[first]) : INFINITY;
    }
    for (int i = 0; i < length + WITNESSES; i++)
        doubt += shell[i].error;
    return shrinking < 1 && isfinite(doubt) ? doubt : INFINITY;
}

/* Tries the runs of one length, and keeps the best so far in best. */
static void try_runs(shells *all, int length, double point, wki_panel *best)
{
    int runs = all->count - length + 1;
    for (int first = 0; first < runs; first++)
        all->rest[first] =
            (double)(series_total(all->shell + first, length) - all->from_here[first]);
    for (int first = runs - WITNESSES - 1; first >= 0; first--) {
        double doubt = all->doubt[first] = doubt_of_run(all, first, length);
        for (int later = first + 1; later < runs - WITNESSES && doubt < best->error; later++)
            doubt = fmax(doubt, fabs(all->rest[later] - all->rest[first]) - 4 * all->doubt[later]);
        if (doubt < best->error) {
            best->low = fmin(point, all->shell[first].low);
            best->high = fmax(point, all->shell[first].high);
            best->value = (double)(all->rest[first] + all->from_here[first]);
            best->magnitude = fabs(best->value);
            best->error = doubt;
        }
    }
}

/* Judges by the innermost shells that are measured well. */
static bool diverges(const shells *all)
{
    int sound = 0;
    for (int i = all->count - 1; i >= 0; i--) {
        const wki_panel *shell = &all->shell[i];
        sound = shell->error < 1e-6 * fabs(shell->value) ? sound + 1 : 0;
        if (sound > TREND_SHELLS)
            return fabs(shell[TREND_SHELLS].value) >= (1 - 1e-5) * fabs(shell->value);
    }
    return false;
}

/* How far it is from point, in that direction, to the subrange's end or to what is already settled.
 */
static double room_beside(const wki_panel_mesh *mesh, int subrange, double point, double direction)
{
    double room = direction > 0 ? mesh->subranges[subrange].high - point
                                : point - mesh->subranges[subrange].low;
    for (size_t i = 0; i < mesh->count; i++) {
        const wki_panel *panel = &mesh->panels[i];
        if (panel->subrange != subrange || panel->state != WKI_SETTLED)
            continue;
        if (direction > 0 ? panel->high > point : panel->low < point)
            room = fmin(room, direction > 0 ? panel->low - point : point - panel->high);
    }
    return room;
}

static wk_status measure_shells(wki_panel_mesh *mesh, int subrange, double point, double direction,
                                double nearest, shells *all)
{
    double room = room_beside(mesh, subrange, point, direction);
    double far = room > 0 ? ldexp(0.5, ilogb(room)) : 0;
    for (all->count = 0; all->count < MAX_SHELLS && far / 2 >= nearest; all->count++) {
        double a = point + direction * far;
        double b = point + direction * far / 2;
        all->shell[all->count] =
            (wki_panel){.low = fmin(a, b), .high = fmax(a, b), .subrange = (uint8_t)subrange};
        far /= 2;
    }
    wk_status st = wki_measure_panels(mesh, all->shell, (size_t)all->count);
    all->from_here[all->count] = 0;
    for (int i = all->count - 1; i >= 0; i--)
        all->from_here[i] = all->from_here[i + 1] + all->shell[i].value;
    return st;
}

/* Settles one side of point from shells no nearer to it than nearest, if they allow that. */
static wk_status settle_side(wki_panel_mesh *mesh, int subrange, double point, double direction,
                             double nearest, bool *settled)
{
    wk_integral *integral = mesh->integral;
    shells *all = NULL;
    wki_panel best = {.error = INFINITY, .subrange = (uint8_t)subrange};
    wk_status st = wki_alloc_array(integral->ctx, 1, sizeof *all, (void **)&all);
    if (st == WK_OK)
        st = measure_shells(mesh, subrange, point, direction, nearest, all);
    if (st == WK_OK && diverges(all))
        st = wki_end_mesh(mesh, WK_INTEGRAL_DIVERGES, wki_x_at(&mesh->subranges[subrange], point));
    for (int length = 2; st == WK_OK && length <= MAX_RUN; length += 2)
        try_runs(all, length, point, &best);
    free(all);
    if (st != WK_OK || isinf(best.error))
        return st;
    *settled = true;
    return carve(mesh, best);
}

/* ---- Steep, but not singular ----
 *
 * Up to 1 - 1e-14, 1/sqrt(1-x) looks singular to every shell, and extrapolating would add a sliver
 * that is not in the range. There the nearest doubles are summed one by one. */

static double next_step(double point, double direction, double doubles)
{
    double step = fabs(nextafter(point, direction * INFINITY) - point);
    double far = fabs(point + direction * doubles * step);
    return fmax(step, far - nextafter(far, 0));
}

/* Whether the values beside point rise as those of a power or logarithm that is singular within so
 * many doubles of it. */
static wk_status looks_singular(wki_panel_mesh *mesh, int subrange, double point, double direction,
                                double within, bool *singular)
{
    static const double AWAY[] = {0, 1, 8, 64, 1024, 2048, 4096};
    double step = next_step(point, direction, 1);
    double y[WKI_COUNT_OF(AWAY)];
    if (room_beside(mesh, subrange, point, direction) < 4096 * step)
        return WK_OK;
    for (size_t i = 0; i < WKI_COUNT_OF(AWAY); i++)
        y[i] = point + direction * AWAY[i] * step;
    wk_status st = wki_sample_subrange(mesh, &mesh->subranges[subrange], y, WKI_COUNT_OF(AWAY));
    double power = log2((y[4] - y[5]) / (y[5] - y[6]));
    power = fabs(power) < 1e-3 ? 1e-3 : power;
    double model[4];
    for (size_t i = 1; i < 4; i++)
        model[i] = pow(AWAY[i] + within, -power);
    *singular |= !isfinite(y[0] + y[1] + y[2]) ||
                 (power > -0.5 &&
                  (y[1] - y[2]) / (y[2] - y[3]) >= (model[1] - model[2]) / (model[2] - model[3]));
    return st;
}

/* Simpson's rule on the doubles beside point. They reach so far that the next panel's nodes, which
 * must be rounded to doubles, are in their places to about the default tolerance. */
static wk_status sum_doubles(wki_panel_mesh *mesh, int subrange, double point, double direction,
                             bool *settled)
{
    double most = mesh->integral->variable_count == 1 ? 1 << 18 : 1 << 11;
    double step = next_step(point, direction, most);
    size_t count = (size_t)fmin(most, room_beside(mesh, subrange, point, direction) / step) / 4 * 4;
    double *y = NULL;
    wk_status st = wki_alloc_array(mesh->integral->ctx, count + 1, sizeof *y, (void **)&y);
    for (size_t i = 0; st == WK_OK && i <= count; i++)
        y[i] = point + direction * (double)i * step;
    if (st == WK_OK && count > 0)
        st = wki_sample_subrange(mesh, &mesh->subranges[subrange], y, count + 1);
    long double sum = 0, excess = 0, bend = 0;
    for (size_t i = 0; st == WK_OK && i < count; i += 4) {
        sum += y[i] + 4 * y[i + 1] + 2 * y[i + 2] + 4 * y[i + 3] + y[i + 4];
        double fourth = y[i] - 4 * y[i + 1] + 6 * y[i + 2] - 4 * y[i + 3] + y[i + 4];
        excess += fourth;
        bend = fmaxl(bend, fabs(fourth));
    }
    free(y);
    wki_interval span = wki_between(point, point + direction * (double)count * step);
    wki_panel summed = {.low = span.low, .high = span.high, .subrange = (uint8_t)subrange};
    summed.value = (double)(sum * step / 3);
    summed.magnitude = fabs(summed.value);
    summed.error = (double)((fabsl(excess) + bend) * step) + 4 * DBL_EPSILON * summed.magnitude;
    if (st != WK_OK || count == 0 || !isfinite(summed.error))
        return st;
    *settled = true;
    return carve(mesh, summed);
}

/* ---- Finding the point ---- */

/* The middle of the values that are not finite, or else the larger side of the steepest step. */
static wk_status search(wki_panel_mesh *mesh, int subrange, wki_interval window, double *point)
{
    double step = wki_width(window) / (SEARCH_POINTS - 1);
    double y[SEARCH_POINTS];
    for (int i = 0; i < SEARCH_POINTS; i++)
        y[i] = fmin(window.low + i * step, window.high);
    wk_status st = wki_sample_subrange(mesh, &mesh->subranges[subrange], y, SEARCH_POINTS);
    int first_bad = -1;
    int last_bad = -1;
    int steepest = 1;
    for (int i = 0; i < SEARCH_POINTS; i++) {
        if (!isfinite(y[i])) {
            first_bad = first_bad < 0 ? i : first_bad;
            last_bad = i;
        } else if (i > 0 && fabs(y[i] - y[i - 1]) > fabs(y[steepest] - y[steepest - 1])) {
            steepest = i;
        }
    }
    int found = first_bad >= 0 ? (first_bad + last_bad) / 2
                               : steepest - (fabs(y[steepest - 1]) > fabs(y[steepest]));
    *point = fmin(window.low + found * step, window.high);
    return st;
}

static wki_interval window_around(const wki_panel_mesh *mesh, int subrange, double t, double radius)
{
    return (wki_interval){t - fmin(radius, room_beside(mesh, subrange, t, -1)),
                          t + fmin(radius, room_beside(mesh, subrange, t, 1))};
}

/* The subrange's end, or 0, if the panel has it. Otherwise the point may also lie in a neighbour;
 * in the narrowest panels, the second search tries every double. */
static wk_status locate(wki_panel_mesh *mesh, wki_panel panel, double *point)
{
    const wki_subrange *subrange = &mesh->subranges[panel.subrange];
    *point = panel.low == subrange->low || panel.low == 0 ? panel.low : panel.high;
    if (*point == subrange->low || *point == subrange->high || *point == 0)
        return WK_OK;
    double width = fmax(panel.high - panel.low, wki_least_width(*point));
    *point = wki_node_of(&panel, WKI_NODES / 2);
    wk_status st =
        search(mesh, panel.subrange, window_around(mesh, panel.subrange, *point, 8 * width), point);
    if (st == WK_OK)
        st = search(mesh, panel.subrange, window_around(mesh, panel.subrange, *point, width / 8),
                    point);
    /* Rounding may put a bound a few doubles past the singular point that it was meant to be. */
    for (int end = 0; end < 2; end++) {
        double bound = end ? subrange->high : subrange->low;
        *point = fabs(*point - bound) <= wki_bound_rounding(bound) ? bound : *point;
    }
    return st;
}

wk_status wki_settle_panel(wki_panel_mesh *mesh, size_t index)
{
    wki_panel panel = mesh->panels[index];
    double point = 0;
    bool settled = false;
    wk_status st = locate(mesh, panel, &point);
    double nearest =
        fmax(wki_least_width(point), panel.must_settle ? (panel.high - panel.low) / 1024 : 0);
    /* A bound such as pi/2 is rounded once; a dependent one, or an inner singular point, more
     * often. */
    const wki_subrange *subrange = &mesh->subranges[panel.subrange];
    bool is_given = (point == subrange->low || point == subrange->high) &&
                    !wki_is_dependent(&mesh->integral->variables[mesh->axis]);
    double within = is_given ? 0.75 : 4;
    bool singular = point == 0 || panel.must_settle || panel.bad_points;
    for (int direction = -1; st == WK_OK && !singular && direction <= 1; direction += 2)
        st = looks_singular(mesh, panel.subrange, point, direction, within, &singular);
    for (int direction = -1; st == WK_OK && direction <= 1; direction += 2)
        st = singular ? settle_side(mesh, panel.subrange, point, direction, nearest, &settled)
                      : sum_doubles(mesh, panel.subrange, point, direction, &settled);
    if (st != WK_OK || settled)
        return st;
    if (panel.bad_points)
        return wki_report_bad_point(mesh, &panel);
    mesh->panels[index].state = WKI_SETTLED;
    mesh->panels[index].error += isfinite(panel.hidden) ? panel.hidden : 0;
    mesh->panels[index].hidden = 0;
    return WK_OK;
}

/* ---- Tails ----
 *
 * Far out, x/(1+x^2) comes out as 0 and exp(x)/cosh(2*x) as NaN, only because a part of each
 * overflows. The first would hide a divergence and the second would spoil a good integral. */

wk_status wki_probe_tail(wki_panel_mesh *mesh, int index)
{
    enum { MOST_PROBES = 990 * PROBES_AN_OCTAVE, STEADY_PROBES = 8 };
    double octaves = mesh->integral->variable_count == 1 ? 1.0 / PROBES_AN_OCTAVE : 2;
    int probes = (int)(990 / octaves);
    wki_subrange *subrange = &mesh->subranges[index];
    subrange->tail_probed = true;
    double y[MOST_PROBES];
    for (int i = 0; i < probes; i++)
        y[i] = exp2(-i * octaves);
    wk_status st = wki_sample_subrange(mesh, subrange, y, (size_t)probes);
    double largest = 0; /* of the integrand times x, which is about an octave's integral */
    for (int i = 1; st == WK_OK && i < probes; i++) {
        double horizon = exp2((1 - i) * octaves);
        double last = fabs(y[i - 1]) * horizon;
        if (!isfinite(last))
            continue;
        largest = fmax(largest, last);
        bool faded = last <= 1e-20 * largest;
        /* The far side of a peak also underflows, but it has not fallen steadily before. */
        bool was_steady = i > STEADY_PROBES && y[i - STEADY_PROBES] != 0 &&
                          fabs(y[i - 1]) > 1e-6 * fabs(y[i - STEADY_PROBES]);
        bool cut_short = !isfinite(y[i]) || (y[i] == 0 && !faded && was_steady);
        if (!cut_short || !((last == 0 && largest > 0 && mesh->integral->batch_callback) ||
                            wki_leaves_doubles(mesh, subrange->start * exp2(i * octaves))))
            continue;
        wki_panel beyond = {.high = horizon, .error = last, .subrange = (uint8_t)index};
        bool settled = false;
        if (!faded) {
            st = settle_side(mesh, index, 0, 1, horizon, &settled);
            beyond.error = INFINITY;
        }
        return st != WK_OK || settled ? st : carve(mesh, beyond);
    }
    return st;
}
