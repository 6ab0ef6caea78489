/* What the obstacles leave open, found by sampling before there is a grid. */
#include "formats/flow/case.h"

#include <math.h>

enum {
    MOST_FACE_SAMPLES = 1 << 20,
    MOST_LAYERS = 512,
    LINES_A_LAYER = 12,
    MOST_LINE_SAMPLES = 1024
};

static bool is_open(const wk_flow_case *c, const double point[3])
{
    const double centre[3] = {floor(point[0]) + 0.5, floor(point[1]) + 0.5, floor(point[2]) + 0.5};
    const wki_case_obstacle *o = wki_obstacle_at(c, centre);
    if (o && o->staircase)
        return false;
    o = wki_obstacle_at(c, point);
    return !o || o->staircase;
}

double wki_open_area(const wk_flow_case *c, int face)
{
    const int axis = face / 2, across[2] = {axis == 0, axis == 2 ? 1 : 2};
    const size_t *cells = c->info.cells;
    const wk_shape *window = c->faces[face].window;
    double point[3], area = (double)cells[across[0]] * (double)cells[across[1]];
    point[axis] = (double)c->info.origin[axis] + (face % 2 ? (double)cells[axis] - 0.5 : 0.5);
    bool touched = window != NULL;
    for (const wki_case_obstacle *o = c->obstacles; o < c->obstacles + c->obstacle_count; o++)
        touched |= o->inverted || (o->low[axis] <= point[axis] && o->high[axis] >= point[axis]);
    if (!touched)
        return area;
    double fineness = fmin(pow(MOST_FACE_SAMPLES / area, 1.0 / (c->info.dimensions - 1)),
                           c->info.dimensions == 2 ? 64 : 8);
    size_t count[2], open = 0;
    for (int i = 0; i < 2; i++)
        count[i] = across[i] < c->info.dimensions
                       ? (size_t)ceil((double)cells[across[i]] *
                                      (fineness > 1 ? floor(fineness) : fineness))
                       : 1;
    for (size_t n = 0; n < count[0] * count[1]; n++) {
        const size_t at[2] = {n % count[0], n / count[0]};
        for (int i = 0; i < 2; i++)
            point[across[i]] = (double)c->info.origin[across[i]] +
                               ((double)at[i] + 0.5) / (double)count[i] * (double)cells[across[i]];
        open += (!window || wk_shape_contains(window, point)) && is_open(c, point);
    }
    return area * ((double)open / (double)(count[0] * count[1]));
}

/* A slit of width w carries w^3 / 12, and its peak is w^2 / 8. */
typedef struct {
    double conductance; /* for a unit of area */
    double widest;
} slits;

static void add_line(const wk_flow_case *c, int axis, double point[3], slits *found)
{
    size_t cells = c->info.cells[axis], count = wki_min(cells, MOST_LINE_SAMPLES);
    double step = (double)cells / (double)count, width = 0;
    for (size_t i = 0; i <= count; i++) {
        point[axis] = (double)c->info.origin[axis] + ((double)i + 0.5) * step;
        if (i < count && !wki_obstacle_at(c, point)) {
            width += step;
            continue;
        }
        /* A line that meets nothing between faces without friction is no slit. */
        if (width > (double)cells - step / 2 && !wki_face_is_solid(c, 2 * axis) &&
            !wki_face_is_solid(c, 2 * axis + 1))
            width = (double)wki_max(wki_max(c->info.cells[0], c->info.cells[1]), c->info.cells[2]);
        found->conductance += width * width * fmin(width, (double)cells) / 12 / (double)cells;
        found->widest = fmax(found->widest, width);
        width = 0;
    }
}

/* Of the two ways across the layer, the narrower. */
static slits slits_of_layer(const wk_flow_case *c, int axis, size_t layer)
{
    slits narrower = {INFINITY, 0};
    for (int way = 0; way < c->info.dimensions; way++) {
        if (way == axis)
            continue;
        int other = 3 - axis - way;
        size_t lines = wki_min(c->info.cells[other], LINES_A_LAYER);
        slits found = {0, 0};
        for (size_t line = 0; line < lines; line++) {
            double point[3];
            point[axis] = (double)(c->info.origin[axis] + layer) + 0.5;
            point[other] =
                (double)c->info.origin[other] +
                floor(((double)line + 0.5) / (double)lines * (double)c->info.cells[other]) + 0.5;
            add_line(c, way, point, &found);
        }
        found.conductance /= (double)lines;
        narrower =
            found.conductance > 0 && found.conductance < narrower.conductance ? found : narrower;
    }
    return narrower;
}

wki_slit_model wki_model_slits(const wk_flow_case *c, int axis)
{
    size_t cells = c->info.cells[axis], layers = wki_min(cells, MOST_LAYERS);
    double resistance = 0, ends = 0, peak = 0;
    for (size_t i = 0; i < layers; i++) {
        slits found = slits_of_layer(c, axis, i + 1 == layers ? cells - 1 : i * cells / layers);
        resistance += 1 / found.conductance / (double)layers;
        ends += i == 0 || i + 1 == layers ? 0.5 / found.conductance : 0;
        peak = fmax(peak, found.widest * found.widest / 8 / found.conductance);
    }
    if (resistance == 0)
        return (wki_slit_model){0, 1 / (double)cells};
    return (wki_slit_model){peak / resistance, fmin(ends / (resistance * (double)cells), 0.5)};
}
