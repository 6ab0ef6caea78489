/* Marking solid cells, and finding where a shape's surface crosses the links into them. */
#include "flow/solver.h"

#include "core/memory.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* A link's length over 2^24, which is all that a float holds. */
enum { BISECTIONS = 24 };

wk_status wki_flow_reserve(wk_context *ctx, wki_flow_list *list, size_t more, size_t item_bytes)
{
    if (list->count + more <= list->capacity)
        return WK_OK;
    size_t capacity = wki_max(list->count + more, 2 * list->capacity);
    wk_status st = wki_resize_array(ctx, capacity, item_bytes, &list->items);
    if (st == WK_OK)
        list->capacity = capacity;
    return st;
}

static wk_status may_add(const wk_flow *flow, int body)
{
    wk_status st = wki_flow_before_start(flow);
    return st == WK_OK ? wki_flow_check_body(flow, body) : st;
}

static uint8_t solid_of(int body)
{
    return (uint8_t)((FACES + body) << 1 | CELL_SOLID);
}

/* Marks every held copy of a cell of the whole grid. */
static void mark(wk_flow *flow, int body, const int64_t cell[3])
{
    const wki_flow_grid *grid = &flow->geometry;
    int64_t first[3];
    int64_t period[3];
    for (int a = 0; a < 3; a++) {
        first[a] = wki_flow_first_copy(flow, a, cell[a]);
        period[a] = (int64_t)flow->info.size[a];
    }
    for (int64_t z = first[2]; z < grid->size[2]; z += period[2])
        for (int64_t y = first[1]; y < grid->size[1]; y += period[1])
            for (int64_t x = first[0]; x < grid->size[0]; x += period[0])
                flow->kinds[cell_number(grid, (int)x, (int)y, (int)z)] = solid_of(body);
}

static wk_status check_cell(const wk_flow *flow, const int64_t cell[3])
{
    const size_t *n = flow->info.size;
    if ((size_t)cell[0] < n[0] && (size_t)cell[1] < n[1] && (size_t)cell[2] < n[2])
        return WK_OK;
    return wki_fail(flow->ctx, WK_BAD_ARGUMENT,
                    "the obstacle's cell (%" PRId64 ", %" PRId64 ", %" PRId64
                    ") is outside the grid of %zu x %zu x %zu",
                    cell[0], cell[1], cell[2], n[0], n[1], n[2]);
}

wk_status wk_flow_add_cells(wk_flow *flow, int body, const int64_t *cells, size_t count)
{
    wk_status st = may_add(flow, body);
    if (st == WK_OK && count && !cells)
        st = wki_fail(flow->ctx, WK_BAD_ARGUMENT, "cells is NULL");
    for (size_t i = 0; i < count && st == WK_OK; i++)
        st = check_cell(flow, cells + 3 * i);
    if (st == WK_OK)
        st = wki_flow_need_kinds(flow);
    for (size_t i = 0; i < count && st == WK_OK; i++)
        mark(flow, body, cells + 3 * i);
    return st;
}

static wk_status check_mask_box(const wk_flow *flow, wk_flow_box *box)
{
    wk_status st = check_cell(flow, box->first);
    for (int a = 0; a < 3 && st == WK_OK; a++) {
        box->stride[a] = wki_max(box->stride[a], 1);
        size_t room = (flow->info.size[a] - 1 - (size_t)box->first[a]) / box->stride[a] + 1;
        if (box->count[a] > room)
            st = wki_fail(flow->ctx, WK_BAD_ARGUMENT,
                          "the mask reaches outside the grid along axis %d", a);
    }
    return st;
}

wk_status wk_flow_add_mask(wk_flow *flow, int body, const wk_flow_box *box, const uint8_t *mask)
{
    wk_status st = may_add(flow, body);
    if (st != WK_OK)
        return st;
    if (!mask)
        return wki_fail(flow->ctx, WK_BAD_ARGUMENT, "mask is NULL");
    wk_flow_box b = box ? *box : (wk_flow_box){0};
    for (int a = 0; a < 3 && !box; a++) {
        b.first[a] = flow->origin[a] + flow->geometry.owned_low[a];
        b.count[a] = (size_t)(flow->geometry.owned_high[a] - flow->geometry.owned_low[a]);
    }
    st = check_mask_box(flow, &b);
    if (st == WK_OK)
        st = wki_flow_need_kinds(flow);
    if (st != WK_OK)
        return st;
    for (size_t z = 0; z < b.count[2]; z++)
        for (size_t y = 0; y < b.count[1]; y++)
            for (size_t x = 0; x < b.count[0]; x++)
                if (*mask++)
                    mark(flow, body,
                         (int64_t[3]){b.first[0] + (int64_t)(x * b.stride[0]),
                                      b.first[1] + (int64_t)(y * b.stride[1]),
                                      b.first[2] + (int64_t)(z * b.stride[2])});
    return WK_OK;
}

/* A shape, and its test at the centres of the cells from first on: one layer more than it can hold,
 * as far as this solver's cells and their neighbours go. */
typedef struct {
    wk_flow *flow;
    wk_flow_inside *inside;
    void *user;
    int64_t first[3], count[3];
    int64_t image[3]; /* from the whole grid's coordinates to held ones */
    uint8_t *samples;
} sampled_shape;

static uint8_t *sample_at(const sampled_shape *s, int64_t i, int64_t j, int64_t k)
{
    return s->samples + i + s->count[0] * (j + s->count[1] * k);
}

static float surface_distance(const sampled_shape *s, const int64_t solid[3], int q)
{
    double outside = 0;
    double within = 1;
    for (int i = 0; i < BISECTIONS; i++) {
        double middle = (outside + within) / 2;
        double point[3];
        for (int a = 0; a < 3; a++)
            point[a] = (double)solid[a] + 0.5 + (middle - 1) * lattice_c(q, a);
        *(s->inside(s->user, point) ? &within : &outside) = middle;
    }
    return (float)((outside + within) / 2);
}

/* The number of a cell that is inside, and the crossings of the links that reach it. */
static wk_status note_solid(const sampled_shape *s, const int64_t i[3], bool curved,
                            wki_flow_list *solids)
{
    wk_flow *flow = s->flow;
    int64_t cell[3] = {s->first[0] + i[0], s->first[1] + i[1], s->first[2] + i[2]};
    size_t number = cell_number(&flow->geometry, (int)(cell[0] + s->image[0]),
                                (int)(cell[1] + s->image[1]), (int)(cell[2] + s->image[2]));
    size_t *runs = solids->items;
    wk_status st = WK_OK;
    if (solids->count && runs[solids->count - 1] == number) {
        runs[solids->count - 1]++;
    } else if ((st = wki_flow_reserve(flow->ctx, solids, 2, sizeof *runs)) == WK_OK) {
        runs = solids->items;
        runs[solids->count++] = number;
        runs[solids->count++] = number + 1;
    }
    for (int q = 1; curved && q < flow->info.directions && st == WK_OK; q++) {
        if (*sample_at(s, i[0] - lattice_c(q, 0), i[1] - lattice_c(q, 1), i[2] - lattice_c(q, 2)))
            continue;
        st = wki_flow_reserve(flow->ctx, &flow->crossings, 1, sizeof(wki_flow_crossing));
        if (st == WK_OK)
            ((wki_flow_crossing *)flow->crossings.items)[flow->crossings.count++] =
                (wki_flow_crossing){number * MAX_DIRECTIONS + (size_t)q,
                                    surface_distance(s, cell, q)};
    }
    return st;
}

static void take_samples(const sampled_shape *s)
{
    for (int64_t k = 0; k < s->count[2]; k++)
        for (int64_t j = 0; j < s->count[1]; j++)
            for (int64_t i = 0; i < s->count[0]; i++) {
                double centre[3] = {(double)(s->first[0] + i) + 0.5,
                                    (double)(s->first[1] + j) + 0.5,
                                    (double)(s->first[2] + k) + 0.5};
                *sample_at(s, i, j, k) = s->inside(s->user, centre) != 0;
            }
}

/* Adds to solids, as pairs of a first and an end number, the held cells of one image of the grid
 * that lie in [low, high) and in the shape. */
static wk_status trace_image(sampled_shape *s, const int64_t low[3], const int64_t high[3],
                             bool curved, wki_flow_list *solids)
{
    wk_flow *flow = s->flow;
    int64_t rim[3] = {1, 1, flow->info.dimensions == 3};
    for (int a = 0; a < 3; a++) {
        int64_t from = low[a] > -s->image[a] ? low[a] : -s->image[a];
        int64_t held_end = flow->geometry.size[a] - s->image[a];
        int64_t to = high[a] < held_end ? high[a] : held_end;
        if (from >= to)
            return WK_OK;
        s->first[a] = from - rim[a];
        s->count[a] = to - from + 2 * rim[a];
    }
    wk_status st = wki_alloc_array(flow->ctx, (size_t)(s->count[0] * s->count[1] * s->count[2]), 1,
                                   (void **)&s->samples);
    if (st != WK_OK)
        return st;
    take_samples(s);
    int64_t i[3];
    for (i[2] = rim[2]; i[2] < s->count[2] - rim[2]; i[2]++)
        for (i[1] = rim[1]; i[1] < s->count[1] - rim[1]; i[1]++)
            for (i[0] = rim[0]; i[0] < s->count[0] - rim[0] && st == WK_OK; i[0]++)
                if (*sample_at(s, i[0], i[1], i[2]))
                    st = note_solid(s, i, curved, solids);
    free(s->samples);
    return st;
}

/* A halo past a face holds cells from the other end, so a part may see several images. */
static wk_status trace_shape(sampled_shape *s, const int64_t low[3], const int64_t high[3],
                             bool curved, wki_flow_list *solids)
{
    const wk_flow *flow = s->flow;
    const int *held = flow->geometry.size;
    int64_t n[3];
    int64_t first[3];
    for (int a = 0; a < 3; a++) {
        n[a] = (int64_t)flow->info.size[a];
        first[a] = -wki_flow_global(flow, a, 0);
    }
    wk_status st = WK_OK;
    int64_t *image = s->image;
    for (image[2] = first[2]; image[2] < held[2]; image[2] += n[2])
        for (image[1] = first[1]; image[1] < held[1]; image[1] += n[1])
            for (image[0] = first[0]; image[0] < held[0] && st == WK_OK; image[0] += n[0])
                st = trace_image(s, low, high, curved, solids);
    return st;
}

/* The cells whose centres lie between the bounds. */
static wk_status cells_between(const wk_flow *flow, const double low[3], const double high[3],
                               int64_t from[3], int64_t to[3])
{
    for (int a = 0; a < flow->info.dimensions; a++) {
        double n = (double)flow->info.size[a];
        if (!(low[a] <= high[a]))
            return wki_fail(flow->ctx, WK_BAD_ARGUMENT,
                            "the shape's bounds along axis %d, %g and %g, are not in order", a,
                            low[a], high[a]);
        if (high[a] < 0 || low[a] > n)
            return wki_fail(flow->ctx, WK_BAD_ARGUMENT,
                            "the shape is outside the grid: along axis %d it spans %g to %g, and "
                            "the grid 0 to %g",
                            a, low[a], high[a], n);
        from[a] = (int64_t)ceil(fmax(low[a] - 0.5, 0));
        to[a] = (int64_t)floor(fmin(high[a] + 0.5, n));
    }
    return WK_OK;
}

wk_status wk_flow_add_shape(wk_flow *flow, int body, wk_flow_inside *inside, void *user,
                            const double low[3], const double high[3], unsigned flags)
{
    wk_status st = may_add(flow, body);
    if (st != WK_OK)
        return st;
    if (!inside || !low || !high)
        return wki_fail(flow->ctx, WK_BAD_ARGUMENT, "the shape's test or a bound is NULL");
    if (flags & ~(unsigned)WK_FLOW_STAIRCASE)
        return wki_fail(flow->ctx, WK_BAD_ARGUMENT, "flags has unknown bits 0x%x",
                        flags & ~(unsigned)WK_FLOW_STAIRCASE);
    int64_t from[3] = {0, 0, 0};
    int64_t to[3] = {1, 1, 1};
    st = cells_between(flow, low, high, from, to);
    if (st == WK_OK)
        st = wki_flow_need_kinds(flow);
    if (st == WK_OK)
        st = wki_flow_reserve(flow->ctx, &flow->missed_shapes, 1, 1);
    if (st != WK_OK)
        return st;

    size_t crossings_before = flow->crossings.count;
    wki_flow_list solids = {0};
    sampled_shape shape = {.flow = flow, .inside = inside, .user = user};
    st = trace_shape(&shape, from, to, !(flags & WK_FLOW_STAIRCASE), &solids);
    if (st == WK_OK && solids.count == 0 && wki_flow_is_whole(flow))
        st = wki_fail(flow->ctx, WK_BAD_ARGUMENT,
                      "the shape holds no cell's centre: it is outside the grid, or thinner than a "
                      "cell and needs a finer grid");
    const size_t *runs = solids.items;
    for (size_t i = 0; i < solids.count && st == WK_OK; i += 2)
        for (size_t cell = runs[i]; cell < runs[i + 1]; cell++)
            flow->kinds[cell] = solid_of(body);
    if (st != WK_OK)
        flow->crossings.count = crossings_before;
    else
        ((uint8_t *)flow->missed_shapes.items)[flow->missed_shapes.count++] =
            (uint8_t)(solids.count ? 0 : 1 + body);
    free(solids.items);
    return st;
}
