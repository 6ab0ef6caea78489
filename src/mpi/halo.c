/* The messages of an exchange, and their buffers.
 *
 * A rank sends a face, an edge or a corner straight to each of up to 26 neighbours. The solver
 * wraps at every face and makes its walls of solid cells, so the boxes form a ring along every
 * axis, periodic or not. A message is laid out as a grid of its own, which the back end copies
 * boxes to and from. */
#include "core/device.h"
#include "core/memory.h"
#include "core/symbols.h"
#include "mpi/flow.h"

#include <stdlib.h>

wki_held_box wki_message_box(const wk_mpi_flow *split, const wki_halo_message *message,
                             bool received, int streamed)
{
    const wki_flow_grid *grid = &split->flow->geometry;
    wki_held_box box;
    for (int a = 0; a < 3; a++) {
        int layers = (int)split->layout.halo[a], way = message->way[a];
        int low = grid->owned_low[a], high = grid->owned_high[a];
        int moved = layers ? lattice_c(streamed, a) : 0;
        box.low[a] = way > 0 ? high - layers : low + moved;
        box.high[a] = way < 0 ? low + layers : high + moved;
        if (received) {
            box.low[a] -= way * (high - low);
            box.high[a] -= way * (high - low);
        }
    }
    return box;
}

wki_placed_grid wki_grid_in_buffer(wki_held_box box, void *buffer)
{
    wki_placed_grid placed = {.grid.populations = buffer};
    for (int a = 0; a < 3; a++) {
        placed.origin[a] = box.low[a];
        placed.grid.size[a] = box.high[a] - box.low[a];
    }
    placed.grid.pitch = (size_t)placed.grid.size[0];
    placed.grid.direction_stride = wki_cells_held(box);
    return placed;
}

wki_flow_copy wki_copy_between(const wki_placed_grid *to, const wki_placed_grid *from,
                               wki_held_box box)
{
    wki_flow_copy copy = {.to = to->grid, .from = from->grid};
    for (int a = 0; a < 3; a++) {
        copy.to_first[a] = box.low[a] - to->origin[a];
        copy.from_first[a] = box.low[a] - from->origin[a];
        copy.count[a] = box.high[a] - box.low[a];
    }
    return copy;
}

wk_status wki_copy_box(wk_flow *flow, const wki_placed_grid *to, const wki_placed_grid *from,
                       wki_held_box box)
{
    wki_flow_copy copy = wki_copy_between(to, from, box);
    return wki_cells_held(box) ? flow->back_end->copy(flow, &copy) : WK_OK;
}

/* ---- Planning ---- */

/* Asked by name, so that the answer is that of the library that runs, whichever was built against.
 */
static bool mpi_takes_device_memory(void)
{
    int (*query)(void) = NULL;
    return wki_find_symbol(RTLD_DEFAULT, "MPIX_Query_cuda_support", (void *)&query) && query();
}

static void list_messages(wk_mpi_flow *split)
{
    const size_t *halo = split->layout.halo;
    split->message_count = 0;
    split->buffer_bytes = split->layout.sent_bytes = 0;
    for (int i = 0; i < 27; i++) {
        wki_halo_message message = {{i % 3 - 1, i / 3 % 3 - 1, i / 9 - 1},
                                    .offset = split->buffer_bytes};
        const int *way = message.way;
        if ((way[0] && !halo[0]) || (way[1] && !halo[1]) || (way[2] && !halo[2]) ||
            !(way[0] || way[1] || way[2]))
            continue;
        message.to = wki_neighbour_rank(split, way);
        message.from = wki_neighbour_rank(split, (int[3]){-way[0], -way[1], -way[2]});
        message.bytes = wki_cells_held(wki_message_box(split, &message, false, 0)) *
                        wki_flow_cell_bytes(split->flow);
        split->messages[split->message_count++] = message;
        split->buffer_bytes += wki_round_up(message.bytes, WKI_SCRATCH_ALIGNMENT);
        split->layout.sent_bytes += message.bytes;
    }
}

void wki_plan_halos(wk_mpi_flow *split)
{
    list_messages(split);
    if (wki_exchanges_in_pieces(split))
        split->buffer_bytes = wki_piece_bytes(split);
    bool on_gpu = split->processor == WKI_GPU;
    split->buffer_kind = on_gpu ? WK_PINNED : WK_HOST;
    split->layout.transfer = on_gpu ? "pinned" : "host";
    bool on_cuda = wki_backend_on(split->group.ctx, split->processor) == WKI_BACKEND_CUDA;
    split->trials_left = on_cuda && !(split->flags & WK_MPI_STAGED) && mpi_takes_device_memory()
                             ? TRANSFER_TRIALS
                             : 0;
    split->trial_ns[0] = split->trial_ns[1] = INT64_MAX;
    split->flow->reserved_bytes = 2 * split->buffer_bytes + wki_plan_seams(split);
}

/* ---- Buffers ---- */

static wk_status open_requests(wk_mpi_flow *split)
{
    size_t count = 0;
    for (int i = 0; i < split->message_count; i++)
        count += 2 * wki_divide_up(split->messages[i].bytes, split->group.message_bytes);
    return wki_alloc_array(split->group.ctx, count, sizeof(MPI_Request), (void **)&split->requests);
}

wk_status wki_open_halos(wk_mpi_flow *split)
{
    wk_context *ctx = split->group.ctx;
    if (split->message_count == 0)
        return WK_OK;
    size_t buffers = wki_exchanges_in_pieces(split) ? 1 : 2; /* the other is shared */
    wk_status st = split->processor == WKI_GPU ? wki_relay_of(split)->open(split)
                                               : wki_alloc_array(ctx, buffers, split->buffer_bytes,
                                                                 (void **)&split->buffers);
    if (st == WK_OK && split->processor == WKI_CPU && split->layout.overlaps)
        st = open_requests(split);
    return st == WK_OK ? wki_open_seams(split) : st;
}

void wki_close_halos(wk_mpi_flow *split)
{
    wki_close_seams(split);
    if (split->processor == WKI_GPU)
        wki_relay_of(split)->close(split);
    else
        free(split->buffers);
    free(split->requests);
}
