/* Solvers for a box of another's cells: the seams of a rank, and the slabs of a large grid. */
#include "flow/solver.h"

#include "core/memory.h"

#include <stdlib.h>
#include <string.h>

static const wki_flow_back_end *back_end_for(const wk_flow *flow)
{
    return flow->processor == WKI_GPU ? &wki_flow_gpu : &wki_flow_cpu;
}

/* It still points at the other's kinds. A grid in slabs has no links or sums on the GPU to share.
 */
static wk_flow window_of(const wk_flow *flow, const int size[3])
{
    wk_flow window = *flow;
    for (int a = 0; a < 3; a++) {
        window.geometry.owned_low[a] = 0;
        window.geometry.size[a] = window.geometry.owned_high[a] = size[a];
    }
    window.geometry.cell_pitch = wki_round_up((size_t)size[0], ROW_ALIGNMENT);
    window.tuning = (wki_flow_tuning){0};
    window.info.in_place = flow->processor == WKI_CPU;
    window.back_end = NULL;
    window.memory = NULL;
    window.keeps_statistics = false;
    if (!flow->info.slabs)
        window.links.count = 0;
    return window;
}

size_t wki_flow_window_bytes(const wk_flow *flow, const int size[3])
{
    wk_flow window = window_of(flow, size);
    return back_end_for(flow)->memory_bytes(&window);
}

/* Replaces an array that has an item for each of the flow's cells by the window's part of it. */
static wk_status cut_out(const wk_flow *flow, const int first[3], const wk_flow *window,
                         size_t item_bytes, int padding, void **items)
{
    const wki_flow_grid *grid = &window->geometry;
    const char *all = *items;
    *items = NULL;
    wk_status st =
        all ? wki_alloc_array(flow->ctx, wki_flow_cell_count(window), item_bytes, items) : WK_OK;
    size_t used = (size_t)grid->size[0] * item_bytes, pitch = grid->cell_pitch * item_bytes;
    char *row = *items;
    for (int z = 0; row && z < grid->size[2]; z++)
        for (int y = 0; y < grid->size[1]; y++, row += pitch) {
            size_t cell = cell_number(&flow->geometry, first[0], first[1] + y, first[2] + z);
            memcpy(row, all + cell * item_bytes, used);
            memset(row + used, padding, pitch - used);
        }
    return st;
}

wk_status wki_flow_open_window(const wk_flow *flow, const int first[3], const int size[3],
                               wk_flow **window)
{
    wk_flow *made = NULL;
    wk_status st = wki_alloc_array(flow->ctx, 1, sizeof *made, (void **)&made);
    if (st != WK_OK)
        return st;
    *made = window_of(flow, size);
    st = cut_out(flow, first, made, 1, CELL_SOLID, (void **)&made->kinds);
    if (st == WK_OK)
        st = cut_out(flow, first, made, sizeof(uint32_t), 0, (void **)&made->link_rows);
    else
        made->link_rows = NULL;
    made->geometry.kinds = made->kinds;
    made->geometry.link_rows = made->link_rows;
    if (st == WK_OK)
        st = wki_flow_start_back_end(made, back_end_for(flow));
    if (st != WK_OK) {
        wki_flow_close_window(made);
        return st;
    }
    if (!flow->info.slabs) {
        made->grid.links = flow->grid.links;
        made->sums = flow->sums;
    }
    *window = made;
    return WK_OK;
}

void wki_flow_close_window(wk_flow *window)
{
    if (!window)
        return;
    if (window->back_end)
        window->back_end->stop(window);
    free(window->kinds);
    free(window->link_rows);
    free(window);
}
