/* Mean and RMS fields, kept for each cell beside its populations. */
#include "flow/solver.h"

#include "core/device.h"
#include "core/float_mode.h"
#include "core/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { STATE_NUMBERS = 5, CELLS_AT_ONCE = 1 << 17 };

wk_status wk_flow_set_statistics(wk_flow *flow, int on)
{
    wk_status st = wki_flow_before_start(flow);
    if (st == WK_OK)
        flow->keeps_statistics = on != 0;
    return st;
}

static wk_status check_kept(const wk_flow *flow)
{
    wk_status st = wki_flow_after_start(flow);
    if (st == WK_OK && !flow->keeps_statistics)
        return wki_fail(flow->ctx, WK_BAD_ARGUMENT,
                        "means need wk_flow_set_statistics before the start");
    return st;
}

/* Rows y and on of a plane, which are few enough to hold. */
static int rows_at_once(const wk_flow *flow, int y, int end)
{
    return (int)wki_min((size_t)(end - y),
                        wki_max(CELLS_AT_ONCE / wki_max(flow->geometry.cell_pitch, 1), 1));
}

static wk_status sample_on_host(wk_flow *flow, float weight)
{
    const wki_flow_grid *grid = &flow->geometry;
    wki_flow_cells cells = {.stride = {1, 1, 1}};
    size_t total = 1;
    for (int a = 0; a < 3; a++) {
        cells.first[a] = grid->owned_low[a];
        cells.count[a] = grid->owned_high[a] - grid->owned_low[a];
        total *= (size_t)cells.count[a];
    }
    void *stored = NULL;
    wk_status st = wki_scratch(flow->ctx, WKI_CPU,
                               wki_min(total, CELLS_AT_ONCE) * wki_flow_cell_bytes(flow), &stored);
    for (; cells.from < total && st == WK_OK; cells.from += cells.length) {
        cells.length = wki_min(total - cells.from, CELLS_AT_ONCE);
        st = flow->back_end->exchange(flow, &cells, stored, WK_HOST, false);
        if (st == WK_OK)
            (flow->info.precision == WK_FLOW_F64
                 ? wki_flow_sample_cells_64
                 : wki_flow_sample_cells_32)(flow, &cells, stored, weight);
    }
    return st;
}

wk_status wk_flow_sample(wk_flow *flow)
{
    WKI_KEEP_SUBNORMALS;
    wk_status st = check_kept(flow);
    if (st != WK_OK)
        return st;
    float weight = 1 / (float)(flow->info.samples + 1);
    st = flow->back_end->sample ? flow->back_end->sample(flow, weight)
                                : sample_on_host(flow, weight);
    flow->info.samples += st == WK_OK;
    return st;
}

/* ---- Reading and writing ---- */

static wk_status copy_rows(wk_flow *flow, size_t first, size_t count, wki_flow_statistics *rows,
                           bool to_grid)
{
    wk_status st = wki_gpu_enter(flow->ctx);
    if (st != WK_OK)
        return st;
    wki_flow_statistics *d_rows = flow->statistics + first;
    size_t bytes = count * sizeof *rows;
    st = to_grid ? wki_gpu_copy(flow->ctx, d_rows, WK_DEVICE, rows, WK_HOST, bytes)
                 : wki_gpu_copy(flow->ctx, rows, WK_HOST, d_rows, WK_DEVICE, bytes);
    return wki_gpu_leave(flow->ctx, st == WK_OK ? wki_gpu_wait(flow->ctx) : st);
}

typedef void cell_visitor(const wk_flow *flow, size_t cell, wki_flow_statistics *kept, size_t index,
                          void *user);

/* Calls visit for a box's cells in order. A GPU's pass through the host some whole rows at a time.
 */
static wk_status visit_cells(wk_flow *flow, const wki_flow_cells *box, bool changes,
                             cell_visitor *visit, void *user)
{
    const wki_flow_grid *grid = &flow->geometry;
    bool on_gpu = flow->back_end->sample != NULL;
    wki_flow_statistics *rows = NULL;
    wk_status st = check_kept(flow);
    if (st == WK_OK && on_gpu)
        st = wki_scratch(flow->ctx, WKI_CPU,
                         (size_t)rows_at_once(flow, 0, grid->size[1]) * grid->cell_pitch *
                             sizeof *rows,
                         (void **)&rows);
    size_t index = 0;
    for (int k = 0; k < box->count[2]; k++)
        for (int j = 0, taken = 0; j < box->count[1] && st == WK_OK; j += taken) {
            taken = box->stride[1] > 1 ? 1 : rows_at_once(flow, j, box->count[1]);
            size_t first = cell_number(grid, 0, box->first[1] + j * box->stride[1],
                                       box->first[2] + k * box->stride[2]);
            size_t count = (size_t)taken * grid->cell_pitch;
            rows = on_gpu ? rows : flow->statistics + first;
            st = on_gpu ? copy_rows(flow, first, count, rows, false) : WK_OK;
            for (size_t row = 0; row < count && st == WK_OK; row += grid->cell_pitch)
                for (int i = 0; i < box->count[0]; i++) {
                    size_t at = row + (size_t)(box->first[0] + i * box->stride[0]);
                    visit(flow, first + at, rows + at, index++, user);
                }
            if (st == WK_OK && on_gpu && changes)
                st = copy_rows(flow, first, count, rows, true);
        }
    return st;
}

static void give_raw(const wk_flow *flow, size_t cell, wki_flow_statistics *kept, size_t index,
                     void *array)
{
    (void)flow, (void)cell;
    memcpy((char *)array + index * sizeof *kept, kept, sizeof *kept);
}

static void take_raw(const wk_flow *flow, size_t cell, wki_flow_statistics *kept, size_t index,
                     void *array)
{
    (void)flow, (void)cell;
    memcpy(kept, (char *)array + index * sizeof *kept, sizeof *kept);
}

wk_status wki_flow_move_statistics(wk_flow *flow, const wk_flow_box *box,
                                   wki_flow_statistics *array, bool to_grid)
{
    wki_flow_cells cells = {.stride = {1, 1, 1}};
    for (int a = 0; a < 3; a++) {
        cells.first[a] = (int)(box->first[a] - flow->origin[a]);
        cells.count[a] = (int)box->count[a];
    }
    return visit_cells(flow, &cells, to_grid, to_grid ? take_raw : give_raw, array);
}

typedef struct {
    wk_flow_field field;
    wk_type type;
    void *values;
} destination;

static void give_field(const wk_flow *flow, size_t cell, wki_flow_statistics *kept, size_t index,
                       void *user)
{
    const destination *to = user;
    for (size_t i = 0; i < STATE_NUMBERS; i++) {
        double value = i == 4 ? flow->kinds[cell] & CELL_SOLID
                       : to->field == WK_FLOW_MEAN
                           ? (double)kept->mean[i] + (i == 0)
                           : sqrt(fmax(kept->squares[i], 0) / (double)flow->info.samples);
        value *= i == 0 ? flow->info.density : 1;
        if (to->type == WK_F32)
            ((float *)to->values)[index * STATE_NUMBERS + i] = (float)value;
        else
            ((double *)to->values)[index * STATE_NUMBERS + i] = value;
    }
}

wk_status wki_flow_read_statistics(wk_flow *flow, wk_flow_field field, const wki_flow_cells *cells,
                                   wk_type type, void *values)
{
    if (flow->keeps_statistics && flow->info.samples == 0)
        return wki_fail(flow->ctx, WK_BAD_ARGUMENT, "there are no means before wk_flow_sample");
    return visit_cells(flow, cells, false, give_field, &(destination){field, type, values});
}
