/* An inlet's profile, over the cells beside it that are fluid and within its window.
 *
 * Developed flow in a duct solves Poisson's equation over the section. That is done here by
 * conjugate gradients, with walls between cells held as by Gibou et al. (2002). Every part of a
 * split grid works out the whole face, and so gets the same bits. */
#include "flow/solver.h"

#include "core/memory.h"
#include "flow/box.h"
#include "warpkit/flow_shapes.h"

#include <stdlib.h>
#include <string.h>

/* In place of a share: a cell with friction, and one of a face's layer without. */
enum { BLOCKED = -1, FRICTIONLESS = -2 };

/* The layer of cells beside a face. Its cell i is at i % size[0] and i / size[0] along the axes. */
typedef struct {
    const wk_flow *flow;
    int face, axes[2];
    int64_t depth, size[2];
} section;

static section section_of(const wk_flow *flow, int face)
{
    const size_t *n = flow->info.size;
    int first = face < 2 ? 1 : 0, second = face < 4 ? 2 : 1;
    return (section){flow,
                     face,
                     {first, second},
                     face % 2 ? (int64_t)n[face / 2] - 2 : 1,
                     {(int64_t)n[first], (int64_t)n[second]}};
}

size_t wki_flow_face_cells(const wk_flow *flow, int face)
{
    section s = section_of(flow, face);
    return (size_t)(s.size[0] * s.size[1]);
}

static void place_of(const section *s, size_t i, int64_t cell[3])
{
    cell[s->face / 2] = s->depth;
    cell[s->axes[0]] = (int64_t)i % s->size[0];
    cell[s->axes[1]] = (int64_t)i / s->size[0];
}

/* The cell beside i, where q leads; i itself past an outlet. */
static size_t beside(const section *s, size_t i, int q)
{
    int64_t at[2] = {(int64_t)i % s->size[0], (int64_t)i / s->size[0]};
    for (int k = 0; k < 2; k++) {
        int64_t next = at[k] + lattice_c(q, s->axes[k]);
        if ((next >= 0 && next < s->size[k]) || s->flow->faces[2 * s->axes[k]].kind == PERIODIC)
            at[k] = (next + s->size[k]) % s->size[k];
    }
    return (size_t)(at[0] + s->size[0] * at[1]);
}

wk_status wk_flow_confine_inlet(wk_flow *flow, wk_flow_face inlet, const wk_shape *shape)
{
    wk_status st = wki_flow_before_start(flow);
    if (st == WK_OK)
        st = wki_flow_check_face(flow, inlet);
    if (st != WK_OK)
        return st;
    if (!shape || flow->faces[inlet].kind != INLET)
        return wki_fail(flow->ctx, WK_BAD_ARGUMENT,
                        shape ? "that face is no inlet" : "shape is NULL");
    section s = section_of(flow, (int)inlet);
    size_t cells = wki_flow_face_cells(flow, (int)inlet);
    uint8_t *window = NULL;
    st = wki_alloc_array(flow->ctx, cells, 1, (void **)&window);
    for (size_t i = 0; i < cells && st == WK_OK; i++) {
        int64_t cell[3];
        place_of(&s, i, cell);
        window[i] = (uint8_t)wk_shape_contains(
            shape,
            (double[3]){(double)cell[0] + 0.5, (double)cell[1] + 0.5, (double)cell[2] + 0.5});
    }
    if (st == WK_OK && !memchr(window, 1, cells))
        st = wki_fail(flow->ctx, WK_BAD_ARGUMENT,
                      "the inlet's part of its face holds no cell's centre");
    free(st == WK_OK ? flow->inlets[inlet].window : window);
    if (st == WK_OK)
        flow->inlets[inlet].window = window;
    return st;
}

static bool depends_on_obstacles(const wk_flow *flow, int face)
{
    const wki_flow_face *f = &flow->faces[face];
    return f->kind == INLET && !flow->first_rules &&
           (f->profile == WK_FLOW_PARABOLIC || f->flow_rate > 0);
}

wk_status wki_flow_open_layers(wk_flow *flow)
{
    const size_t *n = flow->info.size;
    wk_status st = WK_OK;
    for (int face = 0; face < FACES && st == WK_OK && !wki_flow_is_whole(flow); face++) {
        wk_flow **layer = &flow->inlets[face].layer;
        if (*layer || flow->kinds || !depends_on_obstacles(flow, face) || n[face / 2] < 3)
            continue;
        wk_flow_box box = {.count = {n[0], n[1], n[2]}};
        size_t halo[3] = {0, 0, 0};
        box.first[face / 2] = section_of(flow, face).depth;
        box.count[face / 2] = halo[face / 2] = 1;
        st = wk_flow_open(flow->ctx, n[0], n[1], n[2], layer);
        if (st == WK_OK)
            st = wk_flow_set_part(*layer, &box, halo);
        if (st == WK_OK)
            st = wki_flow_need_kinds(*layer);
    }
    return st;
}

static size_t number_in(const wk_flow *holder, const section *s, size_t i)
{
    int64_t cell[3];
    place_of(s, i, cell);
    return cell_number(&holder->geometry, (int)(cell[0] - holder->origin[0]),
                       (int)(cell[1] - holder->origin[1]), (int)(cell[2] - holder->origin[2]));
}

/* Sets the shares to 1, 0, BLOCKED or FRICTIONLESS. holder has the obstacles, unless it is NULL.
 * Gives whether the face is other than a whole rectangle between walls. */
static bool mark_cells(const section *s, const wk_flow *holder, float *shares)
{
    const wk_flow *flow = s->flow;
    const uint8_t *window = flow->inlets[s->face].window;
    bool shaped = window != NULL;
    for (size_t i = 0; i < wki_flow_face_cells(flow, s->face); i++) {
        int64_t cell[3];
        place_of(s, i, cell);
        int mark = 0;
        for (int face = 0; face < FACES; face++) {
            wki_flow_face_kind kind = flow->faces[face].kind;
            if (face / 2 != s->face / 2 && wki_flow_has_layer(flow, face) &&
                cell[face / 2] == (face % 2 ? (int64_t)flow->info.size[face / 2] - 1 : 0))
                mark = kind >= OPEN && mark != BLOCKED ? FRICTIONLESS : BLOCKED;
        }
        bool solid = !mark && holder && holder->kinds[number_in(holder, s, i)] & CELL_SOLID;
        shaped |= solid || mark == FRICTIONLESS;
        shares[i] = (float)(mark ? mark : solid ? BLOCKED : !window || window[i]);
    }
    return shaped;
}

/* ---- Developed flow ---- */

/* An open cell's equation: diagonal times its velocity, less its neighbours', is 1. */
typedef struct {
    size_t cell, neighbours[4];
    int count;
    double diagonal;
} equation;

typedef struct {
    equation *equations; /* of one open part */
    size_t count;
    double *velocity, *residual, *direction, *product; /* by cell */
} duct;

/* Gathers the open part round a cell, and changes the shares of its cells from 1 to 2. Gives
 * whether it touches a wall. */
static bool gather_part(const section *s, const wk_flow *holder, size_t first, float *shares,
                        duct *d)
{
    static const int steps[3][2] = {{1, 2}, {3, 4}, {9, 10}};
    bool has_wall = false;
    d->equations[0].cell = first;
    d->count = 1;
    shares[first] = 2;
    for (size_t head = 0; head < d->count; head++) {
        equation *e = &d->equations[head];
        *e = (equation){.cell = e->cell};
        for (int way = 0; way < 4; way++) {
            int q = steps[s->axes[way / 2]][way % 2];
            size_t next = beside(s, e->cell, q);
            if (next == e->cell || shares[next] == FRICTIONLESS)
                continue;
            if (shares[next] > 0) {
                e->neighbours[e->count++] = next;
                e->diagonal += 1;
            } else {
                double distance =
                    holder ? wki_flow_wall_distance(holder, number_in(holder, s, next), q) : 0.5;
                e->diagonal += 1 / fmax(distance, 0.01);
                has_wall = true;
            }
            if (shares[next] == 1) {
                shares[next] = 2;
                d->equations[d->count++].cell = next;
            }
        }
    }
    return has_wall;
}

/* Gives the peak. */
static double solve_part(const duct *d)
{
    const equation *end = d->equations + d->count;
    double size = (double)d->count, peak = 0;
    for (const equation *e = d->equations; e < end; e++) {
        d->velocity[e->cell] = 0;
        d->residual[e->cell] = d->direction[e->cell] = 1;
    }
    for (size_t round = 0; round < 2 * d->count + 50 && size > 1e-10 * (double)d->count; round++) {
        double curvature = 0, next_size = 0;
        for (const equation *e = d->equations; e < end; e++) {
            double product = e->diagonal * d->direction[e->cell];
            for (int k = 0; k < e->count; k++)
                product -= d->direction[e->neighbours[k]];
            d->product[e->cell] = product;
            curvature += product * d->direction[e->cell];
        }
        for (const equation *e = d->equations; e < end; e++) {
            d->velocity[e->cell] += size / curvature * d->direction[e->cell];
            d->residual[e->cell] -= size / curvature * d->product[e->cell];
            next_size += d->residual[e->cell] * d->residual[e->cell];
        }
        for (const equation *e = d->equations; e < end; e++)
            d->direction[e->cell] = d->residual[e->cell] + next_size / size * d->direction[e->cell];
        size = next_size;
    }
    for (const equation *e = d->equations; e < end; e++)
        peak = fmax(peak, d->velocity[e->cell]);
    return peak;
}

static wk_status develop(const section *s, const wk_flow *holder, float *shares)
{
    size_t cells = wki_flow_face_cells(s->flow, s->face);
    duct d = {0};
    wk_status st = wki_alloc_array(s->flow->ctx, cells, sizeof *d.equations, (void **)&d.equations);
    if (st == WK_OK)
        st = wki_alloc_array(s->flow->ctx, cells, sizeof(double[4]), (void **)&d.velocity);
    for (size_t i = 0; i < cells && st == WK_OK; i++) {
        if (shares[i] != 1)
            continue;
        d.residual = d.velocity + cells, d.direction = d.residual + cells,
        d.product = d.direction + cells;
        double peak = gather_part(s, holder, i, shares, &d) ? solve_part(&d) : 0;
        for (const equation *e = d.equations; e < d.equations + d.count; e++)
            d.velocity[e->cell] = peak > 0 ? d.velocity[e->cell] / peak : 1;
    }
    for (size_t i = 0; i < cells && st == WK_OK; i++)
        if (shares[i] == 2)
            shares[i] = (float)d.velocity[i];
    free(d.equations);
    free(d.velocity);
    return st;
}

/* ---- Shares ---- */

/* A link meets the face halfway to the cell beside. */
static double link_share(const section *s, const float *shares, size_t i, int q)
{
    double own = shares[i], other = shares[beside(s, i, q)];
    if (other == BLOCKED && s->flow->faces[s->face].profile == WK_FLOW_PARABOLIC)
        return 0;
    return other < 0 ? own : (own + other) / 2;
}

static wk_status meet_flow_rate(wk_flow *flow, const section *s)
{
    const wki_flow_face *f = &flow->faces[s->face];
    wki_flow_inlet *inlet = &flow->inlets[s->face];
    double area = 0;
    for (size_t i = 0; i < wki_flow_face_cells(flow, s->face); i++)
        for (int q = 1; q < flow->info.directions && inlet->shares[i] >= 0; q++)
            if (directions_through(s->face) >> q & 1)
                area +=
                    6 * weight_of(flow->info.dimensions, q) * link_share(s, inlet->shares, i, q);
    inlet->scale = f->flow_rate / (area * fabs(f->velocity[s->face / 2]));
    if (inlet->scale * wki_vector_length(f->velocity) < 1 / sqrt(3.0))
        return WK_OK;
    return wki_fail(
        flow->ctx, WK_BAD_INPUT,
        "an inlet is blocked, or so narrow that its flow rate needs the speed of sound");
}

static wk_status shape_inlet(wk_flow *flow, int face)
{
    const wki_flow_face *f = &flow->faces[face];
    wki_flow_inlet *inlet = &flow->inlets[face];
    section s = section_of(flow, face);
    wk_flow *holder = wki_flow_is_whole(flow) ? flow : inlet->layer;
    if (!holder && depends_on_obstacles(flow, face))
        return wki_fail(
            flow->ctx, WK_BAD_ARGUMENT,
            "in a part of a grid, set inlets and their flow rates before the obstacles");
    if (holder && holder != flow)
        wki_flow_sort_crossings(holder);
    wk_status st = wki_alloc_array(flow->ctx, wki_flow_face_cells(flow, face), sizeof(float),
                                   (void **)&inlet->shares);
    if (st != WK_OK)
        return st;
    inlet->scale = 1;
    holder = depends_on_obstacles(flow, face) ? holder : NULL;
    if (!mark_cells(&s, holder, inlet->shares) && f->flow_rate == 0) {
        free(inlet->shares);
        inlet->shares = NULL;
        return WK_OK;
    }
    if (f->profile == WK_FLOW_PARABOLIC)
        st = develop(&s, holder, inlet->shares);
    return st == WK_OK && f->flow_rate > 0 ? meet_flow_rate(flow, &s) : st;
}

wk_status wki_flow_shape_inlets(wk_flow *flow)
{
    wk_status st = WK_OK;
    for (int face = 0; face < FACES && st == WK_OK; face++) {
        free(flow->inlets[face].shares);
        flow->inlets[face].shares = NULL;
        if (depends_on_obstacles(flow, face) ||
            (flow->faces[face].kind == INLET && flow->inlets[face].window))
            st = shape_inlet(flow, face);
    }
    return st;
}

double wki_flow_inlet_share(const wk_flow *flow, int face, const int at[3], int q,
                            const double point[3])
{
    const wki_flow_inlet *inlet = &flow->inlets[face];
    if (inlet->shares) {
        section s = section_of(flow, face);
        size_t i = (size_t)(wki_flow_global(flow, s.axes[0], at[s.axes[0]]) +
                            s.size[0] * wki_flow_global(flow, s.axes[1], at[s.axes[1]]));
        return inlet->scale * link_share(&s, inlet->shares, i, q);
    }
    double share = 1;
    for (int a = 0; a < 3 && flow->faces[face].profile == WK_FLOW_PARABOLIC; a++) {
        if (a != face / 2 && wki_flow_has_layer(flow, 2 * a) &&
            wki_flow_has_layer(flow, 2 * a + 1)) {
            double across = (point[a] - 1) / ((double)flow->info.size[a] - 2);
            share *= fmax(4 * across * (1 - across), 0);
        }
    }
    return share;
}
