/* The first panels. Interval arithmetic finds a formula's features, so one panel a subrange will
 * do. A callback has only its samples: they must be dense, and at the integrand's own scale. */
#include "integrate/adaptive/mesh.h"

#include <float.h>

enum {
    FIRST_PANELS = 64, /* no gap between points is then wider than 1/850 of the subrange */
    TAIL_OCTAVES = 20,
    OCTAVE_PANELS = 8,
    SEARCH_DENSITY = 64, /* if no scale showed anything but zeros */
    SCAN_OCTAVES = 200,  /* on each side of 1 */
    OCTAVE_PROBES = 16
};

/* Powers of two near which the mass lies. */
typedef struct {
    double least, main, greatest;
    bool any_value; /* other than 0 */
} scales;

/* ---- Finding the scale ---- */

/* For each octave of |x|, the largest |x f(x)|, which is about its integral. It is 0 outside the
 * range, and NaN where a probe had no finite value. */
static wk_status scan_octaves(wki_panel_mesh *mesh, double masses[2 * SCAN_OCTAVES])
{
    enum { AT_ONCE = 16, MOST = 2 * AT_ONCE * OCTAVE_PROBES };
    wk_status st = WK_OK;
    for (int first = 0; st == WK_OK && first < 2 * SCAN_OCTAVES; first += AT_ONCE) {
        double x[MOST];
        double y[MOST];
        size_t count = 0;
        for (int i = 0; i < AT_ONCE * OCTAVE_PROBES; i++) {
            double size = exp2(first - SCAN_OCTAVES + (i + 0.5) / OCTAVE_PROBES);
            for (int sign = -1; sign <= 1; sign += 2) {
                x[count] = y[count] = sign * size;
                count += x[count] > mesh->range.low && x[count] < mesh->range.high;
            }
        }
        st = wki_sample_mesh(mesh, (wki_samples){.count = count, .values = y});
        for (size_t i = 0; i < count; i++) {
            double *mass = &masses[ilogb(x[i]) + SCAN_OCTAVES];
            double here = fabs(x[i] * y[i]);
            *mass = isfinite(here) ? wki_greater(here, *mass) : NAN;
        }
    }
    return st;
}

/* A bump rises and falls again, which neither a singular point nor its rounding noise does. */
static scales find_bumps(const double masses[2 * SCAN_OCTAVES])
{
    static const double CONTRAST = 16;
    int bumps[SCAN_OCTAVES + 1];
    int count = 0;
    int top = -1;
    double valley = INFINITY;
    double largest = 0;
    scales found = {1, 1, 1, false};
    for (int i = 0; i < 2 * SCAN_OCTAVES; i++) {
        found.any_value |= masses[i] > 0;
        if (top < 0 ? masses[i] > CONTRAST * valley : masses[i] > masses[top]) {
            top = i;
        } else if (top >= 0 && masses[i] < masses[top] / CONTRAST) {
            if (masses[top] > largest) {
                largest = masses[top];
                found.main = ldexp(1, top - SCAN_OCTAVES);
            }
            bumps[count++] = top;
            top = -1;
            valley = masses[i];
        }
        valley = wki_lesser(masses[i], valley);
    }
    if (fabs(log2(found.main)) < 8)
        found.main = 1;
    found.least = found.greatest = found.main;
    for (int i = 0; i < count; i++) {
        if (masses[bumps[i]] < DBL_EPSILON * largest)
            continue;
        found.least = fmin(found.least, ldexp(1, bumps[i] - SCAN_OCTAVES));
        found.greatest = fmax(found.greatest, ldexp(1, bumps[i] - SCAN_OCTAVES));
    }
    return found;
}

/* ---- Laying panels ---- */

static void add_subrange(wki_panel_mesh *mesh, double low, double high, double start)
{
    if (low < high)
        mesh->subranges[mesh->subrange_count++] = (wki_subrange){low, high, start, false};
}

/* The tails begin at unit. An iterated integral is cut at 0 only once a panel is split there,
 * since every panel multiplies its work. */
static void cut_subranges(wki_panel_mesh *mesh, double unit)
{
    double low = mesh->range.low;
    double high = mesh->range.high;
    double left = isinf(low) ? wki_greater(wki_lesser(-unit, 2 * high), -DBL_MAX) : low;
    double right = isinf(high) ? wki_lesser(wki_greater(unit, 2 * low), DBL_MAX) : high;
    mesh->subrange_count = 0;
    if (isinf(low))
        add_subrange(mesh, 0, 1, left);
    if (mesh->integral->variable_count == 1 || isinf(right - left)) {
        add_subrange(mesh, left, wki_lesser(right, 0), 0);
        left = wki_greater(left, 0);
    }
    add_subrange(mesh, left, right, 0);
    if (isinf(high))
        add_subrange(mesh, 0, 1, right);
}

/* Equal panels between from and to, which may come in either order. */
static wk_status add_panels(wki_panel_mesh *mesh, int subrange, double from, double to, int count)
{
    wki_interval all = wki_between(from, to);
    while (count > 1 && wki_width(all) / count < 2 * wki_least_width(wki_magnitude(all)))
        count /= 2;
    double width = wki_width(all) / count;
    wk_status st = WK_OK;
    for (int i = 0; st == WK_OK && i < count; i++)
        st = wki_add_panel(mesh,
                           (wki_panel){.low = all.low + i * width,
                                       .high = i + 1 < count ? all.low + (i + 1) * width : all.high,
                                       .subrange = (uint8_t)subrange});
    return st;
}

/* Features tend to be as wide as they are far from 0. So a tail is meshed by octaves, and so is the
 * inner end of a subrange that spans many. */
static wk_status mesh_densely(wki_panel_mesh *mesh, int index, scales scale, int density)
{
    const wki_subrange *subrange = &mesh->subranges[index];
    double inner = subrange->high > 0 ? subrange->low : subrange->high;
    double outer = subrange->high > 0 ? subrange->high : subrange->low;
    double least = fmax(fabs(inner), scale.least);
    wk_status st = WK_OK;
    if (subrange->start != 0) {
        least = fmin(ldexp(1, -TAIL_OCTAVES), fabs(subrange->start) / scale.greatest / 16);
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
        st = add_panels(mesh, index, inner, outer, subrange->start != 0 ? 1 : FIRST_PANELS);
    return st;
}

static wk_status lay_dense_mesh(wki_panel_mesh *mesh, bool wider_search)
{
    scales scale = {1, 1, 1, true};
    bool unbounded = isinf(wki_magnitude(mesh->range));
    wk_status st = WK_OK;
    if (unbounded || wider_search) {
        double masses[2 * SCAN_OCTAVES] = {0};
        st = scan_octaves(mesh, masses);
        scale = find_bumps(masses);
        scale.least = unbounded ? scale.least : fmin(scale.least, 1);
    }
    cut_subranges(mesh, scale.main);
    bool can_afford = mesh->evaluations * SEARCH_DENSITY <= mesh->goal.most_evaluations;
    int density = wider_search && !scale.any_value && can_afford ? SEARCH_DENSITY : 1;
    for (int i = 0; st == WK_OK && i < mesh->subrange_count; i++)
        st = mesh_densely(mesh, i, scale, density);
    return st;
}

/* A peak at a panel's end is sampled, and so cannot be missed. */
static wk_status cut_at(wki_panel_mesh *mesh, double x)
{
    for (size_t i = 0; i < mesh->count; i++) {
        wki_panel *panel = &mesh->panels[i];
        double t = wki_x_at(&mesh->subranges[panel->subrange], x); /* which is its own inverse */
        if (wki_lesser(t - panel->low, panel->high - t) > 1e-6 * fabs(t) && t != 0) {
            wki_panel rest = *panel;
            panel->high = rest.low = t;
            return wki_add_panel(mesh, rest);
        }
    }
    return WK_OK;
}

static wk_status lay_sparse_mesh(wki_panel_mesh *mesh)
{
    static const int CALLBACK_PANELS[WK_MAX_ADAPTIVE_DIMENSIONS + 1] = {0, 0, 4, 2, 1, 1};
    const wk_integral *integral = mesh->integral;
    int count = wki_has_callback(integral) ? CALLBACK_PANELS[integral->variable_count] : 1;
    cut_subranges(mesh, 1);
    wk_status st = WK_OK;
    for (int i = 0; st == WK_OK && i < mesh->subrange_count; i++)
        st = add_panels(mesh, i, mesh->subranges[i].low, mesh->subranges[i].high, count);
    double peaks[WKI_MOST_PEAKS];
    for (int i = mesh->is_innermost ? 0 : wki_guess_peaks(mesh, peaks); st == WK_OK && i-- > 0;)
        st = cut_at(mesh, peaks[i]);
    return st;
}

wk_status wki_lay_first_mesh(wki_panel_mesh *mesh, bool wider_search)
{
    mesh->count = 0;
    wk_status st = mesh->dense ? lay_dense_mesh(mesh, wider_search) : lay_sparse_mesh(mesh);
    return st == WK_OK ? wki_measure_panels(mesh, mesh->panels, mesh->count) : st;
}
