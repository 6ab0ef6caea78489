#include "primitives/compact.h"

#include "primitives/elements.h"
#include "primitives/step.h"

static wk_status check_item_size(wk_context *ctx, size_t item_size)
{
    return item_size ? WK_OK : wki_fail(ctx, WK_BAD_ARGUMENT, "item_size is 0");
}

static wk_status compact(wk_context *ctx, wki_frame *frame, wki_layout *scratch)
{
    static wki_compact_step *const backends[WKI_BACKENDS] = {WKI_ON_CPU(wki_cpu_compact),
                                                             WKI_ON_OPENCL(wki_opencl_compact),
                                                             WKI_ON_CUDA(wki_cuda_compact)};
    void *const *data = frame->data;
    wki_compaction job = {
        frame->count, frame->call->arrays[0].item_bytes, data[0], data[1], data[2], data[3]};
    return backends[frame->backend](ctx, &job, scratch);
}

wk_status wk_compact(wk_context *ctx, const void *items, size_t item_size, const uint8_t *mask,
                     size_t count, void *kept, size_t *kept_count)
{
    wk_status st = wki_usable(ctx);
    if (st == WK_OK)
        st = check_item_size(ctx, item_size);
    if (st != WK_OK)
        return st;
    wki_call call = {.phase = "compact",
                     .methods = {WKI_ON_CPU({"mask as bits", compact, compact}),
                                 WKI_ON_OPENCL({"tile counts, then tiles", compact, compact}),
                                 WKI_ON_CUDA({"one pass with look-back", compact, compact})},
                     .cost = wki_pass_cost(count * item_size, 4, 2),
                     .never_waits = true};
    wki_call_add(&call, "items", items, count, item_size, 0, WKI_READ);
    wki_call_add(&call, "mask", mask, count, 1, 0, WKI_READ);
    wki_call_add(&call, "kept", kept, count, item_size, 0, WKI_WRITTEN | WKI_TRIMMED);
    wki_call_add_typed(&call, "kept_count", kept_count, 1, WK_U64, WKI_WRITTEN | WKI_LENGTH);
    return wki_call_run(ctx, &call);
}

wki_gather_step *const wki_gather_backends[WKI_BACKENDS] = {
    WKI_ON_CPU(wki_cpu_gather), WKI_ON_OPENCL(wki_opencl_gather), WKI_ON_CUDA(wki_cuda_gather)};

static wk_status gather(wk_context *ctx, wki_frame *frame, wki_layout *scratch)
{
    (void)scratch;
    uint64_t fault = 0;
    wki_gathering job = *(const wki_gathering *)frame->job;
    job.indices = frame->data[0];
    job.items = frame->data[1];
    job.out = frame->data[2];
    job.fault = frame->call->never_waits ? NULL : wki_fault_word(ctx, frame->backend, &fault);
    wk_status st = wki_gather_backends[frame->backend](ctx, &job);
    if (st == WK_OK)
        st = wki_read_fault(ctx, job.fault, &fault);
    if (fault)
        return wki_fail(ctx, WK_BAD_INPUT, "indices[%zu] is out of range: there are %zu items",
                        (size_t)fault - 1, job.count);
    return st;
}

wk_status wk_gather(wk_context *ctx, const void *items, size_t item_size, size_t count,
                    wk_type index_type, const void *indices, size_t index_count, void *out,
                    unsigned flags)
{
    wk_status st = wki_check_flags(ctx, flags, WK_NO_WAIT);
    if (st == WK_OK)
        st = wki_check_type(ctx, index_type, WKI_INTEGER_TYPES);
    if (st == WK_OK)
        st = check_item_size(ctx, item_size);
    if (st != WK_OK || index_count == 0)
        return st;
    wki_gathering job = {.count = count,
                         .item_size = item_size,
                         .index_type = index_type,
                         .index_count = index_count,
                         .row_indices = index_count};
    wki_call call = {
        .phase = "gather",
        .methods = {WKI_ON_CPU({"in batches", NULL, gather}),
                    WKI_ON_OPENCL({"an item a work-item", NULL, gather}),
                    WKI_ON_CUDA({"a word a thread", NULL, gather})},
        .job = &job,
        .cost = wki_pass_cost(
            index_count * wki_max(item_size, count * item_size > WKI_MIB ? 64 : 16), 1, 1),
        .never_waits = flags & WK_NO_WAIT};
    wki_call_add_typed(&call, "indices", indices, index_count, index_type, WKI_READ);
    wki_call_add(&call, "items", items, count, item_size, 0, WKI_READ);
    wki_call_add(&call, "out", out, index_count, item_size, 0, WKI_WRITTEN);
    return wki_call_run(ctx, &call);
}
