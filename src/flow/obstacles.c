/* Marking solid cells. */
#include "flow/trace.h"

#include "core/float_mode.h"
#include "core/memory.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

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

static wk_status prepare_cells(wk_flow *flow)
{
    wk_status st = wki_flow_open_layers(flow);
    return st == WK_OK ? wki_flow_need_kinds(flow) : st;
}

static uint8_t solid_of(int body)
{
    return (uint8_t)((FACES + body) << 1 | CELL_SOLID);
}

/* Marks every held copy of a cell of the whole grid. */
static void mark_held(wk_flow *flow, int body, const int64_t cell[3])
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

static void mark(wk_flow *flow, int body, const int64_t cell[3])
{
    mark_held(flow, body, cell);
    for (int face = 0; face < FACES; face++)
        if (flow->inlets[face].layer)
            mark_held(flow->inlets[face].layer, body, cell);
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
    WKI_KEEP_SUBNORMALS;
    wk_status st = may_add(flow, body);
    if (st == WK_OK && count && !cells)
        st = wki_fail(flow->ctx, WK_BAD_ARGUMENT, "cells is NULL");
    for (size_t i = 0; i < count && st == WK_OK; i++)
        st = check_cell(flow, cells + 3 * i);
    if (st == WK_OK)
        st = prepare_cells(flow);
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
    WKI_KEEP_SUBNORMALS;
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
        st = prepare_cells(flow);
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

/* The cells whose centres lie between the bounds, or within margin of them. */
static wk_status cells_between(const wk_flow *flow, const double low[3], const double high[3],
                               double margin, int64_t from[3], int64_t to[3])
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
        from[a] = (int64_t)ceil(fmax(low[a] - margin - 0.5, 0));
        to[a] = (int64_t)floor(fmin(high[a] + margin + 0.5, n));
    }
    return WK_OK;
}

/* Gives whether any held cell is solid by it. */
static wk_status mark_outline(wk_flow *flow, int body, const wki_outline *outline,
                              const int64_t from[3], const int64_t to[3], bool *found)
{
    size_t crossings_before = flow->crossings.count;
    wki_flow_list solids = {0};
    wk_status st = wki_flow_trace(flow, outline, from, to, &solids);
    const size_t *runs = solids.items;
    for (size_t i = 0; i < solids.count && st == WK_OK; i += 2)
        memset(flow->kinds + runs[i], solid_of(body), runs[i + 1] - runs[i]);
    if (st != WK_OK)
        flow->crossings.count = crossings_before;
    *found = solids.count > 0;
    free(solids.items);
    return st;
}

static wk_status add_outline(wk_flow *flow, int body, const wki_outline *outline,
                             const double low[3], const double high[3])
{
    wk_status st = may_add(flow, body);
    if (st != WK_OK)
        return st;
    if (!outline->inside || !low || !high)
        return wki_fail(flow->ctx, WK_BAD_ARGUMENT, "the shape's test or a bound is NULL");
    unsigned unknown = outline->flags & ~(unsigned)(WK_FLOW_STAIRCASE | WK_FLOW_INVERT);
    if (unknown)
        return wki_fail(flow->ctx, WK_BAD_ARGUMENT, "flags has unknown bits 0x%x", unknown);
    int64_t from[3] = {0, 0, 0};
    int64_t to[3] = {1, 1, 1};
    st = cells_between(flow, low, high,
                       outline->flags & WK_FLOW_INVERT ? HUGE_VAL
                       : outline->shape                ? 1.0
                                                       : 0.0,
                       from, to);
    if (st == WK_OK)
        st = prepare_cells(flow);
    if (st == WK_OK)
        st = wki_flow_reserve(flow->ctx, &flow->missed_shapes, 1, 1);
    bool found = false;
    for (int face = 0; face < FACES && st == WK_OK; face++)
        if (flow->inlets[face].layer)
            st = mark_outline(flow->inlets[face].layer, body, outline, from, to, &found);
    if (st == WK_OK)
        st = mark_outline(flow, body, outline, from, to, &found);
    if (st == WK_OK && !found && wki_flow_is_whole(flow))
        st = wki_fail(flow->ctx, WK_BAD_ARGUMENT,
                      "the shape holds no cell's centre: it is outside the grid, or thinner than a "
                      "cell and needs a finer grid");
    flow->encloses[body] |= st == WK_OK && outline->flags & WK_FLOW_INVERT;
    if (st == WK_OK)
        ((uint8_t *)flow->missed_shapes.items)[flow->missed_shapes.count++] =
            (uint8_t)(found ? 0 : 1 + body);
    return st;
}

wk_status wk_flow_add_shape(wk_flow *flow, int body, wk_flow_inside *inside, void *user,
                            const double low[3], const double high[3], unsigned flags)
{
    WKI_KEEP_SUBNORMALS;
    return add_outline(flow, body, &(wki_outline){inside, user, NULL, flags}, low, high);
}

static int test_point(void *shape, const double point[3])
{
    return wk_shape_contains(shape, point);
}

wk_status wk_flow_add_solid(wk_flow *flow, int body, const wk_shape *shape, unsigned flags)
{
    WKI_KEEP_SUBNORMALS;
    if (!flow)
        return WK_BAD_ARGUMENT;
    double low[3] = {0}, high[3] = {0};
    wk_shape_bounds(shape, low, high);
    for (int axis = 0; axis < 3; axis++) {
        double past = (double)flow->info.size[axis] + 1;
        low[axis] = fmin(fmax(low[axis], -1), past);
        high[axis] = fmin(fmax(high[axis], -1), past);
    }
    wki_outline outline = {shape ? test_point : NULL, (void *)shape,
                           flow->first_rules ? NULL : shape, flags};
    return add_outline(flow, body, &outline, low, high);
}
