#include "primitives/search.h"

#include "primitives/step.h"

enum { KEYS, QUERIES, LIVE_COUNT, POSITIONS };

static wk_status step(wk_context *ctx, wki_frame *frame, wki_layout *scratch)
{
    static wk_status (*const backends[WKI_BACKENDS])(wk_context *, const wki_search_job *,
                                                     wki_layout *) = {
        WKI_ON_CPU(wki_cpu_search), WKI_ON_OPENCL(wki_opencl_search), WKI_ON_CUDA(wki_cuda_search)};
    wki_search_job job = *(const wki_search_job *)frame->job;
    if (!wki_planning(scratch)) {
        job.keys = frame->data[KEYS];
        job.queries = frame->data[QUERIES];
        job.live_count = frame->data[LIVE_COUNT];
        job.positions = frame->data[POSITIONS];
    }
    return backends[frame->backend](ctx, &job, scratch);
}

/* One step of a binary search takes a CPU about as long as summing 32 bytes does. */
static wk_status search(wk_context *ctx, wki_search_job job, const char *positions_name)
{
    double steps = log2((double)job.count + 2);
    wki_call call = {.phase = "search",
                     .methods = {WKI_ON_CPU({"interleaved binary searches", step, step}),
                                 WKI_ON_OPENCL({"binary search", step, step}),
                                 WKI_ON_CUDA({"binary search", step, step})},
                     .job = &job,
                     .cost = wki_pass_cost(32 * job.query_count, job.queries ? steps : 1, 2),
                     .never_waits = true};
    wki_call_add_typed(&call, "keys", job.keys, job.count, job.type, WKI_READ);
    wki_call_add_optional(&call, "queries", job.queries, job.query_count, job.type, WKI_READ);
    wki_call_add_optional(&call, "live_count", job.live_count, 1, WK_U64, WKI_READ);
    wki_call_add_typed(&call, positions_name, job.positions, job.query_count, job.position_type,
                       WKI_WRITTEN);
    return wki_call_run(ctx, &call);
}

wk_status wk_search_sorted(wk_context *ctx, wk_type type, const void *keys, size_t count,
                           const void *queries, size_t query_count, int64_t *positions,
                           unsigned flags)
{
    wk_status st = wki_check_flags(ctx, flags, WK_RIGHT | WK_DESCENDING);
    if (st == WK_OK)
        st = wki_check_type(ctx, type, WKI_ALL_TYPES);
    if (st != WK_OK || query_count == 0)
        return st;
    if (!queries)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "queries is NULL");
    wki_search_job job = {.type = type,
                          .order = wki_key_order_for(type, flags & WK_DESCENDING),
                          .right = flags & WK_RIGHT,
                          .count = count,
                          .query_count = query_count,
                          .keys = keys,
                          .queries = queries,
                          .position_type = WK_U64};
    job.positions = positions;
    return search(ctx, job, "positions");
}

wk_status wk_key_bounds(wk_context *ctx, wk_type type, const void *keys, size_t count,
                        const size_t *live_count, size_t key_count, wk_type offset_type,
                        void *offsets)
{
    wk_status st = wki_usable(ctx);
    if (st == WK_OK)
        st = wki_check_type(ctx, type, WKI_INTEGER_TYPES);
    if (st == WK_OK)
        st = wki_check_offset_type(ctx, offset_type);
    if (st == WK_OK)
        st = wki_check_size(ctx, "offsets", key_count, wki_type_bytes(offset_type));
    if (st != WK_OK)
        return st;
    if (count > wki_every_bit(wki_type_bytes(offset_type)) >>
        wki_type_is_signed_integer(offset_type))
        return wki_fail(ctx, WK_BAD_ARGUMENT, "offset_type %s cannot count %zu keys: use i64",
                        wk_type_name(offset_type), count);
    wki_search_job job = {.type = type,
                          .order = wki_key_order_for(type, false),
                          .count = count,
                          .query_count = key_count + 1,
                          .keys = keys,
                          .live_count = live_count,
                          .positions = offsets,
                          .position_type = WKI_UNSIGNED(offset_type)};
    return search(ctx, job, "offsets");
}
