/* What a formula can hide between a panel's points, by interval arithmetic. */
#include "integrate/adaptive/mesh.h"

#include "core/memory.h"

#include <string.h>

/* Where interval arithmetic cannot tell, a tail of an iterated integral is followed to this t. */
static const double VAGUE_TAIL = 0x1p-8;

static wki_interval x_range(const wki_subrange *subrange, const wki_panel *panel)
{
    return wki_between(wki_x_at(subrange, panel->low), wki_x_at(subrange, panel->high));
}

static bool has_singular_end(const wki_panel *panel)
{
    return !isfinite(panel->ends[0]) || !isfinite(panel->ends[1]);
}

typedef struct {
    const wk_integral *integral; /* NULL if the box's later entries do not depend on the axis */
    const wki_subrange *subrange;
    const wki_panel *panel;
    wki_sampling sampling;
    wki_interval *box, *witnessed;
} inquiry;

static double set_axis(const inquiry *in, wki_interval x)
{
    in->box[in->sampling.axis] = x;
    return in->integral ? wki_enclose_ranges(in->integral, in->sampling.axis + 1, in->box) : 1;
}

/* The box must be that of the whole panel, and is left so. Witnesses are called only if needed. */
static wki_roughness roughness_of(wki_formula formula, const inquiry *in)
{
    static const uint8_t WITNESSES[] = {0, 3, 6, 8, 10, 12, 14, 17, 20};
    wki_sampling sampling = in->sampling;
    wki_roughness roughness = wki_bound_roughness(formula, sampling);
    if (roughness.unresolved == 0 || (!sampling.inner && !sampling.singular_end))
        return roughness;
    wki_interval whole = in->box[sampling.axis];
    /* A singular end alone is judged by the outermost and the middle one. */
    for (size_t i = 0; i < sizeof WITNESSES; i += sampling.inner ? 1 : sizeof WITNESSES / 2) {
        double x = wki_x_at(in->subrange, wki_node_of(in->panel, WITNESSES[i]));
        set_axis(in, (wki_interval){x, x});
        wki_add_witness(formula, in->box, i == 0, in->witnessed);
    }
    set_axis(in, whole);
    sampling.witnessed = in->witnessed;
    return wki_bound_roughness(formula, sampling);
}

double wki_hidden_in_sweep(wki_formula formula, const wki_subrange *subrange,
                           const wki_panel *panel, wki_interval *box, wki_interval *witnessed)
{
    inquiry in = {NULL, subrange, panel, {box, 0, 0, NULL, has_singular_end(panel), false},
                  box,  witnessed};
    set_axis(&in, x_range(subrange, panel));
    return wki_times(roughness_of(formula, &in).unresolved, wki_width(box[0]));
}

/* A narrow feature of a limit adds or takes a slice of the inner integral. */
static double hidden_by_limits(const wki_panel_mesh *mesh, inquiry in, double volume)
{
    const wk_integral *integral = mesh->integral;
    in.sampling.singular_end =
        in.panel->low == in.subrange->low || in.panel->high == in.subrange->high;
    double slices = 0;
    for (int axis = mesh->axis + 1; axis < integral->variable_count; axis++) {
        const wki_variable *variable = &integral->variables[axis];
        double moved = roughness_of(variable->from.formula, &in).unresolved +
                       roughness_of(variable->to.formula, &in).unresolved;
        if (moved > 0 && isfinite(volume))
            slices += moved / wki_width(in.box[axis]) * volume;
    }
    return slices;
}

static wk_status make_room_for_witnesses(wki_panel_mesh *mesh)
{
    const wk_integral *integral = mesh->integral;
    size_t steps = (size_t)integral->formula.count;
    for (int axis = mesh->axis + 1; axis < integral->variable_count; axis++)
        steps += (size_t)integral->variables[axis].from.formula.count +
                 (size_t)integral->variables[axis].to.formula.count;
    return wki_resize_array(integral->ctx, steps, sizeof(wki_interval), (void **)&mesh->witnessed);
}

wk_status wki_bound_hidden(wki_panel_mesh *mesh, wki_panel *panel)
{
    const wk_integral *integral = mesh->integral;
    panel->hidden = 0;
    if (!integral->formula.steps || panel->state == WKI_SETTLED)
        return WK_OK;
    wk_status st = mesh->witnessed ? WK_OK : make_room_for_witnesses(mesh);
    if (st != WK_OK)
        return st;
    wki_interval box[WK_MAX_ADAPTIVE_DIMENSIONS];
    for (int axis = 0; axis < mesh->axis; axis++)
        box[axis] = (wki_interval){mesh->point[axis], mesh->point[axis]};
    const wki_subrange *subrange = &mesh->subranges[panel->subrange];
    uint64_t inner = (1U << integral->variable_count) - (2U << mesh->axis);
    inquiry in = {inner ? integral : NULL,
                  subrange,
                  panel,
                  {box, mesh->axis, inner, NULL, has_singular_end(panel), mesh->exact_only},
                  box,
                  mesh->witnessed};
    double volume = set_axis(&in, x_range(subrange, panel));
    wki_roughness roughness = roughness_of(integral->formula, &in);
    double height = wki_times(roughness.unresolved, volume);
    if (inner && isfinite(wki_magnitude(roughness.range)))
        height += wki_times(hidden_by_limits(mesh, in, volume), wki_magnitude(roughness.range));
    panel->hidden = wki_times(height, wki_width(box[mesh->axis]));
    mesh->vague |= roughness.vague;
    if (roughness.vague && subrange->start != 0 && panel->low == 0 && panel->high > VAGUE_TAIL)
        panel->hidden = INFINITY;
    return WK_OK;
}

/* ---- Peaks of coupled variables ----
 *
 * Over a wide range of y, interval arithmetic learns nothing of exp(-(x-y)^2-(x+y-100)^2). But such
 * an argument is nearly always a quadratic, whose stationary point Newton's method finds. */

enum { MOST = WK_MAX_ADAPTIVE_DIMENSIONS, NEWTON_STEPS = 4 };

static double moved(wki_formula formula, const double *x, int i, double by_i, int j, double by_j)
{
    double point[MOST];
    memcpy(point, x, sizeof point);
    point[i] += by_i;
    point[j] += by_j;
    return wki_evaluate(formula, point);
}

/* Differences are exact for a quadratic, so the step need only be long enough to beat rounding. */
static double step_for(wki_formula formula, const double *x, int axis, double here)
{
    double step = 0x1p-10 * wki_greater(fabs(x[axis]), 0x1p-100);
    for (int i = 0; i < 64; i++, step *= 16) {
        double bend = moved(formula, x, axis, step, axis, 0) - 2 * here +
                      moved(formula, x, axis, -step, axis, 0);
        if (fabs(bend) > 1e-6 * fabs(here))
            return step;
    }
    return 0;
}

/* Moves the variables from first to end. The Hessian of a peak is definite, so it needs no pivots.
 */
static void newton_step(wki_formula formula, int first, int end, double *x)
{
    double here = wki_evaluate(formula, x);
    double steps[MOST];
    double rows[MOST][MOST + 1] = {{0}}; /* in units of the steps; the gradient comes last */
    for (int i = first; i < end; i++) {
        double h = steps[i] = step_for(formula, x, i, here);
        rows[i][MOST] = 2 * (moved(formula, x, i, h, i, 0) - moved(formula, x, i, -h, i, 0));
        for (int j = first; j <= i; j++)
            rows[i][j] = rows[j][i] =
                moved(formula, x, i, h, j, steps[j]) - moved(formula, x, i, h, j, -steps[j]) -
                moved(formula, x, i, -h, j, steps[j]) + moved(formula, x, i, -h, j, -steps[j]);
        rows[i][i] += h == 0;
    }
    for (int i = first; i < end; i++)
        for (int j = first; j < end; j++) {
            double factor = j == i ? 0 : rows[j][i] / rows[i][i];
            for (int k = 0; k <= MOST; k++)
                rows[j][k] -= factor * rows[i][k];
        }
    for (int i = first; i < end; i++)
        x[i] -= steps[i] * rows[i][MOST] / rows[i][i];
}

int wki_guess_peaks(const wki_panel_mesh *mesh, double x[WKI_MOST_PEAKS])
{
    const wk_integral *integral = mesh->integral;
    wki_formula arguments[WKI_MOST_PEAKS];
    int count = wki_coupled_arguments(integral->formula, mesh->axis, ~0U << (mesh->axis + 1),
                                      arguments, WKI_MOST_PEAKS);
    for (int i = 0; i < count; i++) {
        double point[MOST];
        memcpy(point, mesh->point, sizeof point);
        wki_typical_point(integral, mesh->axis, point);
        for (int step = 0; step < NEWTON_STEPS; step++)
            newton_step(arguments[i], mesh->axis, integral->variable_count, point);
        x[i] = point[mesh->axis];
    }
    return count;
}
