/* A shape's cells, and the distance to its surface along each link into them.
 *
 * A cell is solid if its centre is inside. A step turns populations round only in solid cells, so
 * where a thin wall passes between two centres, the nearer cell becomes solid too. The links into
 * it are given their true distance to the wall, which may be more than one link: Bouzidi's
 * interpolation holds for that as well. */
#include "flow/trace.h"

#include "core/float_mode.h"
#include "core/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A link's length over 2^24, which is all that a float holds. */
enum { BISECTIONS = 24 };

/* Cuts nearer than this, in links, to each other or to a centre count as one with it. */
static const float NEAR = 2e-4F;

/* A sample's bits. CUT is times 2 to the axis, for the link that leaves along it. */
enum {
    INSIDE = 1,
    THIN = 2,
    THIN_ACROSS = 4,
    ON_SURFACE = 8,
    CUT = 16,
    SOLID = INSIDE | THIN | THIN_ACROSS
};

/* The samples of the cells from first on: as many layers more than it marks as they depend on. */
typedef struct {
    wk_flow *flow;
    const wki_outline *outline;
    int64_t first[3], count[3];
    int64_t image[3]; /* from the whole grid's coordinates to held ones */
    uint8_t *samples;
    wki_flow_list cuts;
} tracing;

static ptrdiff_t stride_of(const tracing *t, int q)
{
    return lattice_c(q, 0) + t->count[0] * (lattice_c(q, 1) + t->count[1] * lattice_c(q, 2));
}

static void cell_of(const tracing *t, size_t index, int64_t cell[3])
{
    for (int a = 0; a < 3; index /= (size_t)t->count[a++])
        cell[a] = t->first[a] + (int64_t)(index % (size_t)t->count[a]);
}

static bool in_grid(const tracing *t, const int64_t cell[3], int q)
{
    for (int a = 0; a < 3; a++)
        if ((size_t)(cell[a] + lattice_c(q, a)) >= t->flow->info.size[a])
            return false;
    return true;
}

/* The point so far from a cell's centre along q. Past a face lies the grid's other end. */
static bool is_solid_at(const tracing *t, const int64_t cell[3], int q, double distance)
{
    const wki_outline *o = t->outline;
    bool inverted = o->flags & WK_FLOW_INVERT;
    double point[3];
    for (int a = 0; a < 3; a++) {
        double n = (double)t->flow->info.size[a];
        point[a] = (double)cell[a] + 0.5 + distance * lattice_c(q, a);
        if ((o->shape || inverted) && (point[a] < 0 || point[a] >= n))
            point[a] -= floor(point[a] / n) * n;
    }
    WKI_IN_CALLERS_FLOAT_MODE;
    return (o->inside(o->user, point) != 0) != inverted;
}

/* Whether the cuts are all of the surface, and exact. */
static bool cuts_are_exact(const tracing *t)
{
    const wk_shape *shape = t->outline->shape;
    return shape && (shape->kind == WKI_POLYGON ||
                     (shape->kind == WKI_MESH && wki_mesh_is_closed(shape->mesh)));
}

/* ---- Cells ---- */

static void mark_cuts(const tracing *t, size_t cells)
{
    const wki_flow_crossing *cuts = t->cuts.items;
    for (size_t i = 0; i < t->cuts.count; i++) {
        size_t cell = cuts[i].link / MAX_DIRECTIONS;
        int q = (int)(cuts[i].link % MAX_DIRECTIONS);
        if (shell_of(q) != 1)
            continue;
        t->samples[cell] |=
            (uint8_t)(CUT << first_axis(q) | (cuts[i].distance < NEAR ? ON_SURFACE : 0));
        if (cuts[i].distance > 1 - NEAR && cell + (size_t)stride_of(t, q) < cells)
            t->samples[cell + (size_t)stride_of(t, q)] |= ON_SURFACE;
    }
}

/* A cell is as the one before it along an axis if nothing cuts their link, which saves the test. */
static void take_sample(const tracing *t, const int64_t cell[3], bool exact, uint8_t *sample)
{
    static const int back[3] = {2, 4, 10};
    exact = exact && !(*sample & ON_SURFACE) && in_grid(t, cell, 0);
    for (int a = 0; a < 3 && exact; a++) {
        const uint8_t *before =
            cell[a] > t->first[a] && cell[a] > 0 ? sample + stride_of(t, back[a]) : NULL;
        if (before && !(*before & (ON_SURFACE | CUT << a))) {
            *sample |= *before & INSIDE;
            return;
        }
    }
    *sample |= is_solid_at(t, cell, 0, 0);
}

static void take_samples(const tracing *t)
{
    bool exact = cuts_are_exact(t);
    uint8_t *sample = t->samples;
    int64_t cell[3];
    for (cell[2] = t->first[2]; cell[2] < t->first[2] + t->count[2]; cell[2]++)
        for (cell[1] = t->first[1]; cell[1] < t->first[1] + t->count[1]; cell[1]++)
            for (cell[0] = t->first[0]; cell[0] < t->first[0] + t->count[0]; cell[0]++) {
                take_sample(t, cell, exact, sample++);
            }
}

/* Closes the links of one shell that pass through a wall between two fluid cells. A diagonal that
 * has a way round along the axes only clips a corner. */
static void close_thin_walls(const tracing *t, int shell)
{
    static const int up[3] = {1, 3, 9};
    const wki_flow_crossing *cuts = t->cuts.items;
    unsigned solid = shell == 1 ? INSIDE : INSIDE | THIN;
    for (size_t i = 1; i < t->cuts.count; i++) {
        int q = (int)(cuts[i].link % MAX_DIRECTIONS);
        if (shell_of(q) != shell || cuts[i - 1].link != cuts[i].link ||
            cuts[i].distance - cuts[i - 1].distance < NEAR / 8)
            continue;
        int64_t cell[3];
        cell_of(t, cuts[i].link / MAX_DIRECTIONS, cell);
        bool held = in_grid(t, cell, 0) && in_grid(t, cell, q);
        for (int a = 0; a < 3; a++)
            held =
                held && (uint64_t)(cell[a] + lattice_c(q, a) - t->first[a]) < (uint64_t)t->count[a];
        if (!held)
            continue;
        uint8_t *from = t->samples + cuts[i].link / MAX_DIRECTIONS, *to = from + stride_of(t, q);
        ptrdiff_t aside = stride_of(t, up[first_axis(q)]);
        double middle = ((double)cuts[i - 1].distance + cuts[i].distance) / 2;
        if (!((*from | *to) & solid) &&
            (shell == 1 || (from[aside] & solid && to[-aside] & solid)) &&
            is_solid_at(t, cell, q, middle))
            *(middle < 0.5 + NEAR ? from : to) |= shell == 1 ? THIN : THIN_ACROSS;
    }
}

/* ---- Distances ---- */

/* The nearest and the farthest cut on the link from a sample along q; false if it has none. */
static bool cuts_along(const tracing *t, size_t index, int q, float ends[2])
{
    size_t link = q % 2 ? index * MAX_DIRECTIONS + (size_t)q
                        : (index + (size_t)stride_of(t, q)) * MAX_DIRECTIONS + (size_t)opposite(q);
    const wki_flow_crossing *first = NULL;
    size_t count = wki_crossings_on(&t->cuts, link, &first);
    if (count) {
        ends[0] = q % 2 ? first[0].distance : 1 - first[count - 1].distance;
        ends[1] = q % 2 ? first[count - 1].distance : 1 - first[0].distance;
    }
    return count > 0;
}

/* On the link that reaches a solid cell along q. */
static float surface_distance(const tracing *t, size_t index, const int64_t cell[3], int q)
{
    float ends[2];
    bool cut = cuts_along(t, index - (size_t)stride_of(t, q), q, ends);
    if (!(t->samples[index] & INSIDE))
        return cut ? ends[0] : cuts_along(t, index, q, ends) ? 1 + ends[0] : 1;
    if (cut && cuts_are_exact(t) && ends[1] - ends[0] < NEAR && in_grid(t, cell, opposite(q)))
        return ends[0];
    double outside = 0;
    double within = 1;
    for (int i = 0; i < BISECTIONS; i++) {
        double middle = (outside + within) / 2;
        *(is_solid_at(t, cell, q, middle - 1) ? &within : &outside) = middle;
    }
    return (float)((outside + within) / 2);
}

static wk_status note_solid(const tracing *t, size_t index, const int64_t cell[3],
                            wki_flow_list *solids)
{
    wk_flow *flow = t->flow;
    size_t number = cell_number(&flow->geometry, (int)(cell[0] + t->image[0]),
                                (int)(cell[1] + t->image[1]), (int)(cell[2] + t->image[2]));
    size_t *runs = solids->items;
    wk_status st = WK_OK;
    if (solids->count && runs[solids->count - 1] == number) {
        runs[solids->count - 1]++;
    } else if ((st = wki_flow_reserve(flow->ctx, solids, 2, sizeof *runs)) == WK_OK) {
        runs = solids->items;
        runs[solids->count++] = number;
        runs[solids->count++] = number + 1;
    }
    bool curved = !(t->outline->flags & WK_FLOW_STAIRCASE);
    for (int q = 1; curved && q < flow->info.directions && st == WK_OK; q++) {
        if (t->samples[index - (size_t)stride_of(t, q)] & INSIDE)
            continue;
        st = wki_flow_reserve(flow->ctx, &flow->crossings, 1, sizeof(wki_flow_crossing));
        if (st == WK_OK)
            ((wki_flow_crossing *)flow->crossings.items)[flow->crossings.count++] =
                (wki_flow_crossing){number * MAX_DIRECTIONS + (size_t)q,
                                    surface_distance(t, index, cell, q)};
    }
    return st;
}

static wk_status note_solids(const tracing *t, const int64_t rim[3], wki_flow_list *solids)
{
    wk_status st = WK_OK;
    for (int64_t k = rim[2]; k < t->count[2] - rim[2]; k++)
        for (int64_t j = rim[1]; j < t->count[1] - rim[1]; j++)
            for (int64_t i = rim[0]; i < t->count[0] - rim[0] && st == WK_OK; i++) {
                size_t index = (size_t)(i + t->count[0] * (j + t->count[1] * k));
                if (t->samples[index] & SOLID)
                    st = note_solid(t, index,
                                    (int64_t[3]){t->first[0] + i, t->first[1] + j, t->first[2] + k},
                                    solids);
            }
    return st;
}

/* ---- The whole ---- */

static wk_status trace_image(tracing *t, const int64_t low[3], const int64_t high[3],
                             wki_flow_list *solids)
{
    wk_flow *flow = t->flow;
    const wk_shape *shape = t->outline->shape;
    int64_t layers = shape ? 2 : 1,
            rim[3] = {layers, layers, flow->info.dimensions == 3 ? layers : 0};
    for (int a = 0; a < 3; a++) {
        int64_t from = low[a] > -t->image[a] ? low[a] : -t->image[a];
        int64_t held_end = flow->geometry.size[a] - t->image[a];
        int64_t to = high[a] < held_end ? high[a] : held_end;
        if (from >= to)
            return WK_OK;
        t->first[a] = from - rim[a];
        t->count[a] = to - from + 2 * rim[a];
    }
    size_t cells = (size_t)(t->count[0] * t->count[1] * t->count[2]);
    wk_status st = wki_alloc_array(flow->ctx, cells, 1, (void **)&t->samples);
    t->cuts.count = 0;
    if (st == WK_OK && shape)
        st = wki_find_cuts(flow->ctx, shape, flow->info.dimensions, t->first, t->count, &t->cuts);
    if (st == WK_OK) {
        memset(t->samples, 0, cells);
        mark_cuts(t, cells);
        take_samples(t);
        close_thin_walls(t, 1);
        close_thin_walls(t, 2);
        st = note_solids(t, rim, solids);
    }
    free(t->samples);
    t->samples = NULL;
    return st;
}

/* A halo past a face holds cells from the other end, so a part may see several images. */
wk_status wki_flow_trace(wk_flow *flow, const wki_outline *outline, const int64_t low[3],
                         const int64_t high[3], wki_flow_list *solids)
{
    tracing t = {.flow = flow, .outline = outline};
    const int *held = flow->geometry.size;
    int64_t n[3];
    int64_t first[3];
    for (int a = 0; a < 3; a++) {
        n[a] = (int64_t)flow->info.size[a];
        first[a] = -wki_flow_global(flow, a, 0);
    }
    wk_status st = WK_OK;
    int64_t *image = t.image;
    for (image[2] = first[2]; image[2] < held[2]; image[2] += n[2])
        for (image[1] = first[1]; image[1] < held[1]; image[1] += n[1])
            for (image[0] = first[0]; image[0] < held[0] && st == WK_OK; image[0] += n[0])
                st = trace_image(&t, low, high, solids);
    free(t.cuts.items);
    return st;
}

void wki_flow_sort_crossings(wk_flow *flow)
{
    wki_sort_crossings(&flow->crossings);
}

double wki_flow_wall_distance(const wk_flow *flow, size_t solid, int q)
{
    const wki_flow_crossing *nearest = NULL;
    wki_crossings_on(&flow->crossings, solid * MAX_DIRECTIONS + (size_t)q, &nearest);
    return nearest && fabs(nearest->distance - 0.5) > 1e-6 ? nearest->distance : 0.5;
}
