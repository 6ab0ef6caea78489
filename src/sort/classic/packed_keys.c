#include "sort/classic/packed_keys.h"

#include "warpkit/sort.h"

enum { KEYS, VALUES };

const wki_packing *const wki_packing_of[WKI_BACKENDS] = {WKI_ON_CPU(&wki_cpu_packing),
                                                         WKI_ON_OPENCL(&wki_opencl_packing),
                                                         WKI_ON_CUDA(&wki_cuda_packing)};

static wki_packed_keys packed_for(const wki_sort_job *job)
{
    size_t key_bytes = wki_type_bytes(job->type);
    if (job->kind == WKI_SORT_KEYS)
        return (wki_packed_keys){.count = job->count, .bytes = wki_max(key_bytes, 4)};
    size_t half_bytes = key_bytes <= 4 && job->count <= UINT32_MAX ? 4 : 8;
    return (wki_packed_keys){
        .count = job->count, .bytes = 2 * half_bytes, .position_bits = 8 * (int)half_bytes};
}

static wk_status move_pairs(wk_context *ctx, const wki_packing *passes, const wki_sort_job *job,
                            const int64_t *order, void *spare)
{
    wk_status st =
        passes->permute(ctx, job->keys, wki_type_bytes(job->type), job->count, order, spare);
    return st == WK_OK
               ? passes->permute(ctx, job->values, job->value_size, job->count, order, spare)
               : st;
}

wk_status wki_sort_packed(wk_context *ctx, wki_frame *frame, wki_layout *layout)
{
    const wki_packed_job *packed_job = frame->job;
    const wki_packing *passes = wki_packing_of[frame->backend];
    wki_sort_job job = packed_job->job;
    job.keys = frame->data[KEYS];
    job.values = frame->data[VALUES];
    size_t key_bytes = wki_type_bytes(job.type);
    wki_order order = wki_order_for(job.type, job.descending);

    wki_packed_keys packed = packed_for(&job);
    packed.detail = packed_job->detail;
    bool in_place = job.kind == WKI_SORT_KEYS && packed.bytes == key_bytes;
    bool as_they_are =
        in_place &&
        (order.flip == 0 || (frame->processor == WKI_GPU && packed_job->method->gpu_encodes_keys));
    packed.data = in_place ? job.keys : wki_layout_take(layout, packed.count, packed.bytes);
    if (as_they_are)
        packed.order = order;

    /* What pairs need after the sort takes the place of the method's memory. */
    wki_layout afterwards = *layout;
    int64_t *positions = job.values;
    void *spare = NULL;
    if (job.kind == WKI_SORT_PAIRS) {
        positions = wki_layout_take(&afterwards, job.count, sizeof *positions);
        spare = wki_layout_take(&afterwards, job.count, wki_max(key_bytes, job.value_size));
    }
    bool packs = !wki_planning(layout) && !as_they_are;
    wk_status st = packs ? passes->pack(ctx, &job, &packed) : WK_OK;
    if (st == WK_OK)
        st = packed_job->method->sorts[frame->backend](ctx, &packed, layout);
    layout->bytes = wki_max(layout->bytes, afterwards.bytes);

    /* Radix keys that stand in the caller's array turn back into keys even if the sort has stopped.
     */
    if (!packs || (st != WK_OK && (!in_place || st == WK_DEVICE_ERROR)))
        return st;
    wk_status unpacked = passes->unpack(ctx, &job, &packed, positions);
    st = unpacked == WK_OK ? st : unpacked;
    return st == WK_OK && job.kind == WKI_SORT_PAIRS
               ? move_pairs(ctx, passes, &job, positions, spare)
               : st;
}
