/* Rounds of an exchange and the steps that it allows.
 *
 * A rank that has failed skips its own work, but takes part in every message. */
#include "core/device.h"
#include "mpi/flow.h"

static char *sent_in(const wk_mpi_flow *split, char *buffers, int message)
{
    return buffers + split->messages[message].offset;
}

static char *received_in(const wk_mpi_flow *split, char *buffers, int message)
{
    return sent_in(split, buffers, message) + split->buffer_bytes;
}

static wk_status pack(wk_mpi_flow *split)
{
    wki_placed_grid own = {.grid = split->flow->grid};
    wk_status st = WK_OK;
    for (int i = 0; i < split->message_count && st == WK_OK; i++) {
        wki_held_box box = wki_message_box(split, &split->messages[i], false, 0);
        wki_placed_grid packed = wki_grid_in_buffer(box, sent_in(split, split->buffers, i));
        st = wki_copy_box(split->flow, &packed, &own, box);
    }
    return st;
}

static wk_status unpack(wk_mpi_flow *split)
{
    wki_placed_grid own = {.grid = split->flow->grid};
    wk_status st = WK_OK;
    for (int i = 0; i < split->message_count && st == WK_OK; i++) {
        wki_held_box box = wki_message_box(split, &split->messages[i], true, 0);
        wki_placed_grid packed = wki_grid_in_buffer(box, received_in(split, split->buffers, i));
        st = split->layout.overlaps ? wki_fill_seams(split, &packed, box)
                                    : wki_copy_box(split->flow, &own, &packed, box);
    }
    return st;
}

/* ---- On a GPU: the host passes the messages while the interior's kernels run ---- */

static wk_status take_gpu_round(wk_mpi_flow *split, int done, int steps, wk_status st)
{
    wk_flow *flow = split->flow;
    if (st == WK_OK)
        st = pack(split);
    if (st == WK_OK)
        st = wki_relay_of(split)->begin(split);
    if (st == WK_OK && split->layout.overlaps)
        st = wki_step_interior(split, done, steps);
    char *buffers = split->buffer_kind == WK_PINNED ? split->staging : split->buffers;
    for (int i = 0; i < split->message_count; i++) {
        const wki_halo_message *m = &split->messages[i];
        if (st == WK_OK)
            st = wki_relay_of(split)->await(split, i);
        wki_swap(&split->group, m->to, sent_in(split, buffers, i), m->bytes, m->from,
                 received_in(split, buffers, i), m->bytes);
        if (st == WK_OK)
            st = wki_relay_of(split)->deliver(split, i);
    }
    if (st == WK_OK)
        st = unpack(split);
    if (st != WK_OK)
        return st;
    return split->layout.overlaps ? wki_step_seams(split, done, steps)
                                  : flow->back_end->step(flow, done, steps);
}

/* An MPI that takes device memory may be much quicker with it, or many times slower. So real rounds
 * are timed each way in turn, and the slowest rank decides. The results are the same. */
static wk_status take_trial_round(wk_mpi_flow *split, int done, int steps, wk_status st)
{
    wk_context *ctx = split->group.ctx;
    uint64_t *ns = split->trial_ns;
    int direct = split->trials_left-- % 2;
    split->buffer_kind = direct ? WK_DEVICE : WK_PINNED;
    if (st == WK_OK)
        st = wki_gpu_wait(ctx);
    MPI_Barrier(split->group.comm);
    double began = wki_now_ms();
    st = take_gpu_round(split, done, steps, st);
    if (st == WK_OK)
        st = wki_gpu_wait(ctx);
    ns[direct] = wki_min(ns[direct], (uint64_t)((wki_now_ms() - began) * 1e6));
    if (split->trials_left == 0)
        wki_combine(&split->group, ns, 2, MPI_MAX);
    direct = split->trials_left == 0 && ns[1] < ns[0];
    split->buffer_kind = direct ? WK_DEVICE : WK_PINNED;
    split->layout.transfer = direct ? "device" : "pinned";
    return st;
}

/* ---- On the CPU, with overlap ---- */

static void post_messages(wk_mpi_flow *split)
{
    const wki_group *group = &split->group;
    split->request_count = 0;
    for (int i = 0; i < split->message_count; i++) {
        const wki_halo_message *m = &split->messages[i];
        for (size_t at = 0; at < m->bytes; at += group->message_bytes) {
            int bytes = (int)wki_min(m->bytes - at, group->message_bytes);
            MPI_Irecv(received_in(split, split->buffers, i) + at, bytes, MPI_BYTE, m->from, i,
                      group->comm, &split->requests[split->request_count++]);
            MPI_Isend(sent_in(split, split->buffers, i) + at, bytes, MPI_BYTE, m->to, i,
                      group->comm, &split->requests[split->request_count++]);
        }
    }
}

/* Most MPIs move a long message on only from inside one of their calls. */
static void nudge_messages(void *user)
{
    wk_mpi_flow *split = user;
    for (int done = 1; done && split->request_count > 0; split->request_count -= done)
        MPI_Test(&split->requests[split->request_count - 1], &done, MPI_STATUS_IGNORE);
}

static wk_status take_cpu_round(wk_mpi_flow *split, int done, int steps, wk_status st)
{
    wk_flow *flow = split->flow;
    if (st == WK_OK)
        st = pack(split);
    post_messages(split);
    flow->meanwhile = nudge_messages;
    flow->meanwhile_user = split;
    if (st == WK_OK)
        st = wki_step_interior(split, done, steps);
    flow->meanwhile = NULL;
    while (split->request_count > 0)
        MPI_Wait(&split->requests[--split->request_count], MPI_STATUS_IGNORE);
    if (st == WK_OK)
        st = unpack(split);
    return st == WK_OK ? wki_step_seams(split, done, steps) : st;
}

wk_status wki_take_rounds(wk_mpi_flow *split, int steps)
{
    wk_flow *flow = split->flow;
    if (split->message_count == 0 || steps == 0)
        return flow->back_end->step(flow, 0, steps);
    if (wki_exchanges_in_pieces(split))
        return wki_take_rounds_in_pieces(split, steps);

    /* MPI looks for device memory on the current GPU. */
    bool on_gpu = split->processor == WKI_GPU;
    wk_status entered = on_gpu ? wki_gpu_enter(flow->ctx) : WK_OK, st = entered;
    for (int done = 0, now = 0; done < steps; done += now) {
        now = (int)wki_min((size_t)(steps - done), split->layers);
        if (split->trials_left > 0 && (size_t)now == split->layers)
            st = take_trial_round(split, done, now, st);
        else
            st = on_gpu ? take_gpu_round(split, done, now, st)
                        : take_cpu_round(split, done, now, st);
    }
    return on_gpu && entered == WK_OK ? wki_gpu_leave(flow->ctx, st) : st;
}
