/* Copies between the host and the GPU.
 *
 * The driver moves pageable memory through one staging buffer on one thread, at a fraction of the
 * link's speed. Here each of several threads owns two pinned slots and a stream: it fills or drains
 * one slot while the other is on the link. */
#include "backends/cuda/device.h"
#include "core/memory.h"

#include <omp.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_LANES = 12, SLOTS_PER_LANE = 2 };
#define SLOT_BYTES WKI_MIB

/* Below this, pinning the slots and waking the threads cost more than they save. */
#define LEAST_STAGED_BYTES (2 * WKI_MIB)

typedef struct {
    cudaStream_t stream;
    cudaEvent_t slot_done[SLOTS_PER_LANE];
    char *slots;
} lane;

struct wki_transfer {
    int lane_count;
    lane lanes[MAX_LANES];
    char *pinned;
};

typedef struct {
    char *to;
    const char *from;
    size_t bytes;
    atomic_size_t claimed_bytes;
} copy_job;

typedef struct {
    size_t offset, bytes;
} piece;

void wki_transfer_close(wki_transfer *transfer)
{
    if (!transfer)
        return;
    for (int i = 0; i < transfer->lane_count; i++) {
        lane *own = &transfer->lanes[i];
        if (own->stream)
            cudaStreamDestroy(own->stream);
        for (int slot = 0; slot < SLOTS_PER_LANE; slot++)
            if (own->slot_done[slot])
                cudaEventDestroy(own->slot_done[slot]);
    }
    cudaFreeHost(transfer->pinned);
    free(transfer);
}

static bool open_lane(lane *own, char *slots)
{
    own->slots = slots;
    cudaError_t error = cudaStreamCreateWithFlags(&own->stream, cudaStreamNonBlocking);
    for (int slot = 0; slot < SLOTS_PER_LANE && error == cudaSuccess; slot++)
        error = cudaEventCreateWithFlags(&own->slot_done[slot], cudaEventDisableTiming);
    return error == cudaSuccess;
}

/* NULL if the slots cannot be had; the driver's own copy then serves. */
static wki_transfer *open_transfer(wk_context *ctx, int lane_count)
{
    wki_transfer *transfer = calloc(1, sizeof *transfer);
    if (!transfer)
        return NULL;
    size_t lane_bytes = SLOTS_PER_LANE * SLOT_BYTES;
    transfer->lane_count = lane_count;
    bool ok =
        !wki_allocation_must_fail(ctx) &&
        cudaMallocHost((void **)&transfer->pinned, (size_t)lane_count * lane_bytes) == cudaSuccess;
    for (int i = 0; ok && i < lane_count; i++)
        ok = open_lane(&transfer->lanes[i], transfer->pinned + (size_t)i * lane_bytes);
    if (ok)
        return transfer;
    wki_transfer_close(transfer);
    cudaGetLastError();
    return NULL;
}

/* The next piece that no lane has taken; empty at the end. */
static piece claim(copy_job *job)
{
    size_t offset = atomic_fetch_add(&job->claimed_bytes, SLOT_BYTES);
    return (piece){offset, offset < job->bytes ? wki_min(SLOT_BYTES, job->bytes - offset) : 0};
}

static cudaError_t queue_copy(const lane *own, size_t slot, void *to, const void *from,
                              size_t bytes)
{
    cudaError_t error = cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, own->stream);
    return error == cudaSuccess ? cudaEventRecord(own->slot_done[slot], own->stream) : error;
}

static cudaError_t feed(const lane *own, copy_job *job)
{
    for (size_t slot = 0;; slot = (slot + 1) % SLOTS_PER_LANE) {
        piece next = claim(job);
        if (next.bytes == 0)
            return cudaStreamSynchronize(own->stream);
        char *staged = own->slots + slot * SLOT_BYTES;
        cudaError_t error = cudaEventSynchronize(own->slot_done[slot]);
        if (error != cudaSuccess)
            return error;
        memcpy(staged, job->from + next.offset, next.bytes);
        error = queue_copy(own, slot, job->to + next.offset, staged, next.bytes);
        if (error != cudaSuccess)
            return error;
    }
}

static cudaError_t drain(const lane *own, copy_job *job)
{
    piece held[SLOTS_PER_LANE] = {{0}};
    int pending = 0;
    cudaError_t error = cudaSuccess;
    for (size_t slot = 0; error == cudaSuccess; slot = (slot + 1) % SLOTS_PER_LANE) {
        char *staged = own->slots + slot * SLOT_BYTES;
        if (held[slot].bytes) {
            error = cudaEventSynchronize(own->slot_done[slot]);
            if (error != cudaSuccess)
                break;
            memcpy(job->to + held[slot].offset, staged, held[slot].bytes);
            pending--;
        }
        held[slot] = claim(job);
        if (held[slot].bytes) {
            error = queue_copy(own, slot, staged, job->from + held[slot].offset, held[slot].bytes);
            pending++;
        }
        if (pending == 0)
            break;
    }
    return error;
}

static cudaError_t copy_through_slots(wk_context *ctx, copy_job *job, bool to_gpu, int lane_count)
{
    const wki_transfer *transfer = wki_cuda_of(ctx)->transfer;
    int failure = cudaSuccess;
#pragma omp parallel num_threads(lane_count) reduction(max : failure)
    {
        const lane *own = &transfer->lanes[omp_get_thread_num()];
        void *previous = ctx->backend->make_current(ctx);
        failure = (int)(to_gpu ? feed(own, job) : drain(own, job));
        ctx->backend->restore_current(previous);
    }
    return (cudaError_t)failure;
}

/* How many lanes this copy can use; 0 to leave it to the driver. */
static int lanes_for(wk_context *ctx, size_t bytes)
{
    wki_cuda_device *gpu = wki_cuda_of(ctx);
    if (bytes < LEAST_STAGED_BYTES)
        return 0;
    size_t pieces = wki_divide_up(bytes, SLOT_BYTES);
    int wanted = (int)wki_min(wki_min((size_t)wki_threads(ctx), MAX_LANES), pieces);
    if (!gpu->transfer || gpu->transfer->lane_count < wanted) {
        wki_transfer_close(gpu->transfer);
        gpu->transfer = open_transfer(ctx, wanted);
    }
    return gpu->transfer ? wanted : 0;
}

wk_status wki_cuda_copy(wk_context *ctx, void *to, wk_memory to_kind, const void *from,
                        wk_memory from_kind, size_t bytes)
{
    bool pageable = to_kind == WK_HOST || from_kind == WK_HOST;
    int lane_count = pageable ? lanes_for(ctx, bytes) : 0;
    if (lane_count > 0) {
        copy_job job = {.to = to, .from = from, .bytes = bytes};
        wk_status st = wki_gpu_wait(ctx);
        if (st != WK_OK)
            return st;
        return wki_cuda_check(ctx, copy_through_slots(ctx, &job, from_kind == WK_HOST, lane_count),
                              "copying");
    }
    wk_status st = wki_cuda_check(
        ctx, cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, wki_cuda_of(ctx)->stream),
        "copying");
    if (st != WK_OK || (to_kind == WK_DEVICE && from_kind == WK_DEVICE))
        return st;
    return wki_gpu_wait(ctx);
}
