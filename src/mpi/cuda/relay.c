/* Passing a GPU's halos to and from MPI, beside the kernels on the context's stream.
 *
 * Pinned staging uses only the copy engines, on a stream of its own, and one message is on the link
 * while MPI has another. A message's event also follows the last readers of what MPI will fill. */
#include "backends/cuda/device.h"
#include "core/memory.h"
#include "mpi/flow.h"

#include <stdlib.h>

struct wki_relay {
    cudaStream_t stream;
    cudaEvent_t packed, delivered, staged[MOST_HALO_MESSAGES];
};

static cudaError_t make_event(cudaEvent_t *event)
{
    return cudaEventCreateWithFlags(event, cudaEventDisableTiming);
}

/* The memory of wki_gpu_alloc will not do: it comes from a stream's pool, for which
 * cudaIpcGetMemHandle gives no handle, and by such handles ranks of a node reach each other's. */
static cudaError_t set_up(wk_mpi_flow *split)
{
    wki_relay *relay = split->relay;
    cudaError_t error = cudaMalloc((void **)&split->buffers, 2 * split->buffer_bytes);
    if (error == cudaSuccess)
        error = make_event(&relay->packed);
    if (error != cudaSuccess)
        return error;
    error = cudaMallocHost((void **)&split->staging, 2 * split->buffer_bytes);
    if (error == cudaSuccess)
        error = cudaStreamCreateWithFlags(&relay->stream, cudaStreamNonBlocking);
    if (error == cudaSuccess)
        error = make_event(&relay->delivered);
    for (int i = 0; i < split->message_count && error == cudaSuccess; i++)
        error = make_event(&relay->staged[i]);
    return error;
}

static wk_status open_relay(wk_mpi_flow *split)
{
    wk_context *ctx = split->group.ctx;
    wk_status st = wki_gpu_enter(ctx);
    if (st != WK_OK)
        return st;
    st = wki_alloc_array(ctx, 1, sizeof *split->relay, (void **)&split->relay);
    if (st == WK_OK) {
        *split->relay = (wki_relay){0};
        st = wki_cuda_check(ctx, set_up(split), "allocating the halos' buffers");
    }
    return wki_gpu_leave(ctx, st);
}

static void drop_event(cudaEvent_t event)
{
    if (event)
        cudaEventDestroy(event);
}

static void close_relay(wk_mpi_flow *split)
{
    wk_context *ctx = split->group.ctx;
    wki_relay *relay = split->relay;
    if (relay && wki_gpu_enter(ctx) == WK_OK) {
        cudaFree(split->buffers); /* waits for the GPU */
        cudaFreeHost(split->staging);
        drop_event(relay->packed);
        drop_event(relay->delivered);
        for (int i = 0; i < split->message_count; i++)
            drop_event(relay->staged[i]);
        if (relay->stream)
            cudaStreamDestroy(relay->stream);
        wki_gpu_leave(ctx, WK_OK);
    }
    free(relay);
}

static wk_status begin_relay(wk_mpi_flow *split)
{
    const wki_relay *relay = split->relay;
    cudaError_t error = cudaEventRecord(relay->packed, wki_cuda_of(split->group.ctx)->stream);
    if (split->buffer_kind == WK_PINNED && error == cudaSuccess)
        error = cudaStreamWaitEvent(relay->stream, relay->packed, 0);
    for (int i = 0;
         split->buffer_kind == WK_PINNED && i < split->message_count && error == cudaSuccess; i++) {
        const wki_halo_message *m = &split->messages[i];
        error = cudaMemcpyAsync(split->staging + m->offset, split->buffers + m->offset, m->bytes,
                                cudaMemcpyDeviceToHost, relay->stream);
        if (error == cudaSuccess)
            error = cudaEventRecord(relay->staged[i], relay->stream);
    }
    return wki_cuda_check(split->group.ctx, error, "sending a halo");
}

static wk_status await_relay(wk_mpi_flow *split, int message)
{
    const wki_relay *relay = split->relay;
    cudaEvent_t event = split->buffer_kind == WK_PINNED ? relay->staged[message] : relay->packed;
    return wki_cuda_check(split->group.ctx, cudaEventSynchronize(event), "sending a halo");
}

static wk_status deliver_relay(wk_mpi_flow *split, int message)
{
    if (split->buffer_kind != WK_PINNED)
        return WK_OK;
    const wki_relay *relay = split->relay;
    size_t at = split->buffer_bytes + split->messages[message].offset;
    cudaError_t error =
        cudaMemcpyAsync(split->buffers + at, split->staging + at, split->messages[message].bytes,
                        cudaMemcpyHostToDevice, relay->stream);
    if (error == cudaSuccess && message == split->message_count - 1) {
        error = cudaEventRecord(relay->delivered, relay->stream);
        if (error == cudaSuccess)
            error = cudaStreamWaitEvent(wki_cuda_of(split->group.ctx)->stream, relay->delivered, 0);
    }
    return wki_cuda_check(split->group.ctx, error, "receiving a halo");
}

const wki_relay_operations wki_cuda_relay = {open_relay, close_relay, begin_relay, await_relay,
                                             deliver_relay};
