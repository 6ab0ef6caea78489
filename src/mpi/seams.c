/* Seams let a box take its steps while its halos are on their way.
 *
 * Without halos of N layers, N steps spoil the N layers inside each face, and nothing deeper. A
 * seam is a window of 3 N layers across such a face: the halo, those N, and the N behind them. It
 * keeps the old populations, waits for the halo, takes the same steps, and mends the box. The seams
 * of a later axis cover the edges that they share with an earlier one. */
#include "mpi/flow.h"

static wki_held_box owned_box(const wk_flow *flow)
{
    const int *low = flow->geometry.owned_low, *high = flow->geometry.owned_high;
    return (wki_held_box){{low[0], low[1], low[2]}, {high[0], high[1], high[2]}};
}

static wki_held_box common_part(wki_held_box a, wki_held_box b)
{
    for (int i = 0; i < 3; i++) {
        a.low[i] = a.low[i] > b.low[i] ? a.low[i] : b.low[i];
        a.high[i] = a.high[i] < b.high[i] ? a.high[i] : b.high[i];
        a.high[i] = a.high[i] > a.low[i] ? a.high[i] : a.low[i];
    }
    return a;
}

/* Moves each face that has a halo by so many halos outwards, along the axes from first on. */
static wki_held_box grown(const wk_mpi_flow *split, wki_held_box box, int first, int halos)
{
    for (int a = first; a < 3; a++) {
        box.low[a] -= halos * (int)split->layout.halo[a];
        box.high[a] += halos * (int)split->layout.halo[a];
    }
    return box;
}

static void size_of(wki_held_box box, int size[3])
{
    for (int a = 0; a < 3; a++)
        size[a] = box.high[a] - box.low[a];
}

size_t wki_plan_seams(wk_mpi_flow *split)
{
    size_t bytes = 0;
    split->seam_count = 0;
    for (int face = 0; face < FACES && split->layout.overlaps; face++) {
        int axis = face / 2, layers = (int)split->layout.halo[axis], size[3];
        if (layers == 0)
            continue;
        wki_held_box mends = grown(split, owned_box(split->flow), axis + 1, -1);
        if (face % 2)
            mends.low[axis] = mends.high[axis] - layers;
        else
            mends.high[axis] = mends.low[axis] + layers;
        wki_seam *seam = &split->seams[split->seam_count++];
        *seam = (wki_seam){.mends = mends, .holds = grown(split, mends, 0, 1)};
        size_of(seam->holds, size);
        bytes += wki_flow_window_bytes(split->flow, size);
    }
    return bytes;
}

static void count_only(wki_flow_grid *grid, wki_held_box box, const int origin[3])
{
    for (int a = 0; a < 3; a++) {
        grid->owned_low[a] = box.low[a] - origin[a];
        grid->owned_high[a] = box.high[a] - origin[a];
    }
}

wk_status wki_open_seams(wk_mpi_flow *split)
{
    for (wki_seam *seam = split->seams; seam < split->seams + split->seam_count; seam++) {
        int size[3];
        size_of(seam->holds, size);
        wk_status st = wki_flow_open_window(split->flow, seam->holds.low, size, &seam->window);
        if (st != WK_OK)
            return st;
        count_only(&seam->window->grid, seam->mends, seam->holds.low);
        seam->window->reach = 1;
    }
    return WK_OK;
}

void wki_close_seams(wk_mpi_flow *split)
{
    for (int i = 0; i < split->seam_count; i++)
        wki_flow_close_window(split->seams[i].window);
}

static wki_placed_grid grid_of(const wki_seam *seam)
{
    const int *low = seam->holds.low;
    return (wki_placed_grid){seam->window->grid, {low[0], low[1], low[2]}};
}

wk_status wki_fill_seams(wk_mpi_flow *split, const wki_placed_grid *from, wki_held_box box)
{
    wk_status st = WK_OK;
    for (int i = 0; i < split->seam_count && st == WK_OK; i++) {
        wki_placed_grid to = grid_of(&split->seams[i]);
        st = wki_copy_box(split->flow, &to, from, common_part(box, split->seams[i].holds));
    }
    return st;
}

wk_status wki_step_interior(wk_mpi_flow *split, int done, int steps)
{
    wk_flow *flow = split->flow;
    wki_placed_grid own = {.grid = flow->grid};
    wk_status st = wki_fill_seams(split, &own, owned_box(flow));
    count_only(&flow->grid, grown(split, owned_box(flow), 0, -1), own.origin);
    flow->reach = 1;
    if (st == WK_OK)
        st = flow->back_end->step(flow, done, steps);
    count_only(&flow->grid, owned_box(flow), own.origin);
    return st;
}

wk_status wki_step_seams(wk_mpi_flow *split, int done, int steps)
{
    wk_flow *flow = split->flow;
    wki_placed_grid own = {.grid = flow->grid};
    wk_status st = WK_OK;
    for (int i = 0; i < split->seam_count && st == WK_OK; i++) {
        wk_flow *window = split->seams[i].window;
        window->info.step = flow->info.step;
        st = window->back_end->step(window, done, steps);
        wki_placed_grid mended = grid_of(&split->seams[i]);
        if (st == WK_OK)
            st = wki_copy_box(flow, &own, &mended, split->seams[i].mends);
    }
    return st;
}
