/* Passing an OpenCL device's halos to and from MPI, through host memory. Its one queue keeps the
 * copies in order with the kernels, so they do not overlap. */
#include "core/memory.h"
#include "mpi/flow.h"

static wk_status open_relay(wk_mpi_flow *split)
{
    wk_context *ctx = split->group.ctx;
    wk_status st = wk_alloc(ctx, WK_DEVICE, 2 * split->buffer_bytes, (void **)&split->buffers);
    return st == WK_OK ? wk_alloc(ctx, WK_PINNED, 2 * split->buffer_bytes, (void **)&split->staging)
                       : st;
}

static void close_relay(wk_mpi_flow *split)
{
    wk_free(split->group.ctx, split->buffers);
    wk_free(split->group.ctx, split->staging);
}

static wk_status begin_relay(wk_mpi_flow *split)
{
    return wki_gpu_copy(split->group.ctx, split->staging, WK_PINNED, split->buffers, WK_DEVICE,
                        split->buffer_bytes);
}

static wk_status await_relay(wk_mpi_flow *split, int message)
{
    (void)split, (void)message;
    return WK_OK;
}

static wk_status deliver_relay(wk_mpi_flow *split, int message)
{
    size_t at = split->buffer_bytes + split->messages[message].offset;
    return wki_gpu_copy(split->group.ctx, split->buffers + at, WK_DEVICE, split->staging + at,
                        WK_PINNED, split->messages[message].bytes);
}

const wki_relay_operations wki_opencl_relay = {open_relay, close_relay, begin_relay, await_relay,
                                               deliver_relay};
