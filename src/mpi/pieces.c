/* The CPU's exchange without overlap, where the ranks' own processors copy every byte.
 *
 * A message goes a few directions at a time, so that its buffers stay in the cache. On its own
 * node, a rank unpacks a piece straight from where its neighbour has packed it.
 *
 * N layers of halo also last for N + 1 steps. After the last, the owned cells have collided, and
 * direction q is sound in the owned box moved one cell along q. The next exchange sends from that
 * box, and so also brings the owned cells what has streamed in across their faces. */
#include "core/memory.h"
#include "mpi/flow.h"

/* A quarter of a second-level cache. */
#define PIECE_BYTES (256 * WKI_KIB)

/* A moved box is at most a layer thicker along each axis. Ranks along the message's way have the
 * same extent across it, so they cut it into the same pieces. */
static size_t most_direction_bytes(const wk_mpi_flow *split, const wki_halo_message *message)
{
    wki_held_box box = wki_message_box(split, message, false, 0);
    for (int a = 0; a < 3; a++)
        box.high[a] += message->way[a] != 0;
    return wki_cells_held(box) * split->flow->info.population_bytes;
}

static int directions_a_piece(const wk_mpi_flow *split, const wki_halo_message *message)
{
    size_t fit = PIECE_BYTES / most_direction_bytes(split, message);
    return (int)wki_min(wki_max(fit, 1), (size_t)split->flow->info.directions);
}

size_t wki_piece_bytes(const wk_mpi_flow *split)
{
    size_t most = 0;
    for (const wki_halo_message *m = split->messages; m < split->messages + split->message_count;
         m++)
        most = wki_max(most, (size_t)directions_a_piece(split, m) * most_direction_bytes(split, m));
    return wki_round_up(most, WKI_SCRATCH_ALIGNMENT);
}

/* ---- A node's shared memory ---- */

/* MPI_UNDEFINED for a rank that is elsewhere. */
static int place_in(MPI_Comm near, const wki_group *group, int rank)
{
    MPI_Group all, some;
    int place = MPI_UNDEFINED;
    MPI_Comm_group(group->comm, &all);
    MPI_Comm_group(near, &some);
    MPI_Group_translate_ranks(all, 1, &rank, some, &place);
    MPI_Group_free(&all);
    MPI_Group_free(&some);
    return place;
}

void wki_share_pieces(wk_mpi_flow *split)
{
    if (split->message_count == 0)
        return;
    MPI_Comm node = wki_node_of(&split->group), near;
    MPI_Comm_split(node, split->node_part, 0, &near);
    MPI_Win_allocate_shared((MPI_Aint)split->buffer_bytes, 1, MPI_INFO_NULL, near,
                            &split->shared_piece, &split->shared);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, split->shared);
    for (wki_halo_message *m = split->messages; m < split->messages + split->message_count; m++) {
        int source = place_in(near, &split->group, m->from), unit = 0;
        MPI_Aint bytes = 0;
        m->sent_shared = place_in(near, &split->group, m->to) != MPI_UNDEFINED;
        if (source != MPI_UNDEFINED)
            MPI_Win_shared_query(split->shared, source, &bytes, &unit, &m->shared_source);
    }
    MPI_Comm_free(&near);
    MPI_Comm_free(&node);
}

void wki_unshare_pieces(wk_mpi_flow *split)
{
    if (!split->shared_piece)
        return;
    MPI_Win_unlock_all(split->shared);
    MPI_Win_free(&split->shared);
}

/* Tells one rank that this one has got so far, and waits to hear that from another. What each has
 * done to the shared memory is then visible. */
static void meet(const wk_mpi_flow *split, int to, int from)
{
    enum { TAG = 1 };
    MPI_Win_sync(split->shared);
    MPI_Sendrecv(NULL, 0, MPI_BYTE, to, TAG, NULL, 0, MPI_BYTE, from, TAG, split->group.comm,
                 MPI_STATUS_IGNORE);
    MPI_Win_sync(split->shared);
}

/* ---- The exchange ---- */

typedef struct {
    const wki_halo_message *message;
    int first, end; /* directions */
    bool streamed;
} piece;

/* Gives the piece's size. */
static size_t copy_piece(const wk_mpi_flow *split, piece p, bool received, char *buffer)
{
    const wk_flow *flow = split->flow;
    const wki_placed_grid own = {.grid = flow->grid};
    size_t at = 0;
    for (int q = p.first; q < p.end; q++) {
        wki_held_box box = wki_message_box(split, p.message, received, p.streamed ? q : 0);
        wki_placed_grid packed = wki_grid_in_buffer(box, buffer + at);
        packed.grid.direction_stride = 0;
        wki_flow_copy copy =
            received ? wki_copy_between(&own, &packed, box) : wki_copy_between(&packed, &own, box);
        wki_flow_host_copy_direction(&copy, q, flow->info.population_bytes);
        at += wki_cells_held(box) * flow->info.population_bytes;
    }
    return at;
}

static void pass_piece(const wk_mpi_flow *split, piece p)
{
    const wki_halo_message *m = p.message;
    int reader = m->sent_shared ? m->to : MPI_PROC_NULL;
    int writer = m->shared_source ? m->from : MPI_PROC_NULL;
    size_t bytes = copy_piece(split, p, false, split->shared_piece);
    meet(split, reader, writer);
    wki_swap(&split->group, m->to, split->shared_piece, m->sent_shared ? 0 : bytes, m->from,
             split->buffers, m->shared_source ? 0 : bytes);
    copy_piece(split, p, true, m->shared_source ? m->shared_source : split->buffers);
    meet(split, writer, reader);
}

static void exchange(const wk_mpi_flow *split, bool streamed)
{
    int directions = split->flow->info.directions;
    for (const wki_halo_message *m = split->messages; m < split->messages + split->message_count;
         m++) {
        for (piece p = {m, 0, 0, streamed}; p.end < directions; p.first = p.end) {
            p.end = (int)wki_min((size_t)p.first + (size_t)directions_a_piece(split, m),
                                 (size_t)directions);
            pass_piece(split, p);
        }
    }
}

/* The CPU's steps cannot fail. */
wk_status wki_take_rounds_in_pieces(wk_mpi_flow *split, int steps)
{
    wk_flow *flow = split->flow;
    bool streamed = false;
    for (int done = 0, now = 0; done < steps || streamed; done += now) {
        exchange(split, streamed);
        now = (int)wki_min((size_t)(steps - done), split->layout.steps_per_exchange);
        streamed = (size_t)now > split->layers;
        flow->reach = !streamed;
        flow->back_end->step(flow, done, now);
    }
    return WK_OK;
}
