/* Singular points that halving cannot settle before doubles run out.
 *
 * One side of such a point is cut into shells, each half as far from it as the last. For powers and
 * logarithms the shells' integrals are sums of geometric series, so Wynn's epsilon algorithm finds
 * their total from a few of them. Every run of shells is tried, and a run is trusted only as far as
 * all the runs nearer the point bear it out. Shells that do not shrink mean divergence. */
#include "integrate/panels.h"

#include "core/memory.h"

#include <fenv.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>

enum {
    MAX_SHELLS = 2048, /* the octaves that doubles span */
    MAX_RUN = 10,
    WITNESSES = 3, /* the following runs that an estimate is compared with */
    TREND_SHELLS = 8,
    LONG_SPAN = 50,
    SEARCH_POINTS = 2049,
    PROBES_AN_OCTAVE = 4
};

bool wki_leaves_doubles(wki_panel_mesh *mesh, const wki_subrange *piece, double t)
{
    const int flags = FE_OVERFLOW | FE_UNDERFLOW;
    double x = wki_x_at(piece, t);
    if (isinf(x))
        return true;
    fexcept_t callers;
    fegetexceptflag(&callers, flags);
    feclearexcept(flags);
    double y = 0;
    wki_block_f64(mesh->integral, &x, 1, &y);
    mesh->integral->report.evaluations++;
    bool left = fetestexcept(flags);
    fesetexceptflag(&callers, flags);
    return left;
}

wk_status wki_report_bad_point(wki_panel_mesh *mesh, const wki_panel *panel)
{
    mesh->integral->report.place[0] = wki_x_at(&mesh->pieces[panel->piece], panel->odd_point);
    return wki_not_finite(mesh->integral, panel->odd_value, "");
}

/* Puts a settled panel in place of whatever it covers. */
static wk_status carve(wki_panel_mesh *mesh, wki_panel settled)
{
    wki_panel left = {.high = settled.low, .low = settled.low, .piece = settled.piece};
    wki_panel right = {.low = settled.high, .high = settled.high, .piece = settled.piece};
    size_t kept = 0;
    for (size_t i = 0; i < mesh->count; i++) {
        wki_panel panel = mesh->panels[i];
        if (panel.piece != settled.piece || panel.high <= settled.low ||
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

/* How far it is from point, in that direction, to the piece's end or to what is already settled. */
static double room_beside(const wki_panel_mesh *mesh, int piece, double point, double direction)
{
    double room =
        direction > 0 ? mesh->pieces[piece].high - point : point - mesh->pieces[piece].low;
    for (size_t i = 0; i < mesh->count; i++) {
        const wki_panel *panel = &mesh->panels[i];
        if (panel->piece != piece || panel->state != WKI_SETTLED)
            continue;
        if (direction > 0 ? panel->high > point : panel->low < point)
            room = fmin(room, direction > 0 ? panel->low - point : point - panel->high);
    }
    return room;
}

static wk_status measure_shells(wki_panel_mesh *mesh, int piece, double point, double direction,
                                double nearest, shells *all)
{
    double room = room_beside(mesh, piece, point, direction);
    double far = room > 0 ? ldexp(0.5, ilogb(room)) : 0;
    for (all->count = 0; all->count < MAX_SHELLS && far / 2 >= nearest; all->count++) {
        double a = point + direction * far;
        double b = point + direction * far / 2;
        all->shell[all->count] =
            (wki_panel){.low = fmin(a, b), .high = fmax(a, b), .piece = (uint8_t)piece};
        far /= 2;
    }
    wk_status st = wki_measure_panels(mesh, all->shell, (size_t)all->count);
    all->from_here[all->count] = 0;
    for (int i = all->count - 1; i >= 0; i--)
        all->from_here[i] = all->from_here[i + 1] + all->shell[i].value;
    return st;
}

/* Settles one side of point from shells no nearer to it than nearest, if they allow that. */
static wk_status settle_side(wki_panel_mesh *mesh, int piece, double point, double direction,
                             double nearest, bool *settled)
{
    wk_integral *integral = mesh->integral;
    shells *all = NULL;
    wki_panel best = {.error = INFINITY, .piece = (uint8_t)piece};
    wk_status st = wki_alloc_array(integral->ctx, 1, sizeof *all, (void **)&all);
    if (st == WK_OK)
        st = measure_shells(mesh, piece, point, direction, nearest, all);
    if (st == WK_OK && diverges(all)) {
        char place[WKI_PLACE_BYTES];
        integral->report.outcome = WK_INTEGRAL_DIVERGES;
        integral->report.place[0] = wki_x_at(&mesh->pieces[piece], point);
        st = wki_fail(integral->ctx, WK_BAD_INPUT, "the integral diverges at %s",
                      wki_place_text(integral, place));
    }
    for (int length = 2; st == WK_OK && length <= MAX_RUN; length += 2)
        try_runs(all, length, point, &best);
    free(all);
    if (st != WK_OK || isinf(best.error))
        return st;
    *settled = true;
    return carve(mesh, best);
}

/* ---- Finding the point ---- */

/* The piece's end if the panel has one. Otherwise the middle of the values that are not finite, or
 * the larger side of the steepest step; in the narrowest panels, every double is tried. */
static wk_status locate(wki_panel_mesh *mesh, wki_panel panel, double *point)
{
    const wki_subrange *piece = &mesh->pieces[panel.piece];
    *point = panel.low == piece->low ? panel.low : panel.high;
    if (panel.low == piece->low || panel.high == piece->high)
        return WK_OK;
    double step = (panel.high - panel.low) / (SEARCH_POINTS - 1);
    double y[SEARCH_POINTS];
    for (int i = 0; i < SEARCH_POINTS; i++)
        y[i] = panel.low + i * step;
    wk_status st = wki_sample_piece(mesh, piece, y, SEARCH_POINTS);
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
    *point = panel.low + found * step;
    return st;
}

wk_status wki_settle_panel(wki_panel_mesh *mesh, size_t index)
{
    wki_panel panel = mesh->panels[index];
    double point = 0;
    bool settled = false;
    wk_status st = locate(mesh, panel, &point);
    double nearest =
        fmax(wki_least_width(point), panel.noisy ? (panel.high - panel.low) / 1024 : 0);
    for (int direction = -1; st == WK_OK && direction <= 1; direction += 2)
        st = settle_side(mesh, panel.piece, point, direction, nearest, &settled);
    if (st != WK_OK || settled)
        return st;
    if (panel.bad_points)
        return wki_report_bad_point(mesh, &panel);
    mesh->panels[index].state = WKI_SETTLED;
    return WK_OK;
}

/* ---- Tails ----
 *
 * Far out, x/(1+x^2) comes out as 0 and exp(x)/cosh(2*x) as NaN, only because a part of each
 * overflows. The first would hide a divergence and the second would spoil a good integral. */

static double probe(int index)
{
    return exp2(-(double)index / PROBES_AN_OCTAVE);
}

wk_status wki_probe_tail(wki_panel_mesh *mesh, int index)
{
    enum { PROBES = 990 * PROBES_AN_OCTAVE };
    wki_subrange *piece = &mesh->pieces[index];
    piece->looked_ahead = true;
    double y[PROBES];
    for (int i = 0; i < PROBES; i++)
        y[i] = probe(i);
    wk_status st = wki_sample_piece(mesh, piece, y, PROBES);
    double largest = 0; /* of the integrand times x, which is about an octave's integral */
    for (int i = 1; st == WK_OK && i < PROBES; i++) {
        double horizon = probe(i - 1);
        double last = fabs(y[i - 1]) * horizon;
        if (!isfinite(last))
            continue;
        largest = fmax(largest, last);
        bool faded = last <= 1e-20 * largest;
        bool cut_short = !isfinite(y[i]) || (y[i] == 0 && !faded);
        if (!cut_short || !wki_leaves_doubles(mesh, piece, probe(i)))
            continue;
        wki_panel beyond = {.high = horizon, .error = last, .piece = (uint8_t)index};
        bool settled = false;
        if (!faded) {
            st = settle_side(mesh, index, 0, 1, horizon, &settled);
            beyond.error = INFINITY;
        }
        return st != WK_OK || settled ? st : carve(mesh, beyond);
    }
    return st;
}
