#include "backends/opencl/launch.h"
#include "select/opencl/top_k_job.h"

extern const char wki_top_k_cl[];

#define JOB wki_top_k_launch
static const wki_opencl_source TOP_K = {
    WKI_SOURCE_OF(top_k, JOB),
    .pointers = {WKI_POINTER(top.keys), WKI_POINTER(top.live_count), WKI_POINTER(top.top_keys),
                 WKI_POINTER(top.positions), WKI_POINTER(thresholds), WKI_POINTER(kept)}};

/* From here on, a row's threshold takes less than a tenth of the memory of its keys. */
enum { LEAST_ROW_BYTES = 12 * 1024 };

wki_top_k_form wki_opencl_top_k_form(const wk_context *ctx, const wki_top_k_job *job)
{
    (void)ctx;
    bool selects = job->row_length * wki_type_bytes(job->type) >= LEAST_ROW_BYTES &&
                   job->row_length <= UINT32_MAX && job->k <= job->row_length / 2;
    return selects ? WKI_TOP_K_UNSORTED : WKI_TOP_K_DECLINED;
}

static wk_status launch(wk_context *ctx, const char *kernel, size_t groups,
                        const wki_top_k_launch *job)
{
    wki_opencl_variant variant = {{{"TYPE", (int)WKI_KEY_CLASS(job->top.type)}}};
    return wki_opencl_launch(ctx, &TOP_K, &variant, kernel, groups, job);
}

wk_status wki_opencl_top_k(wk_context *ctx, const wki_top_k_job *job, wki_layout *scratch)
{
    size_t tile = wki_opencl_group_items(ctx) * WKI_SELECT_ITEM_KEYS;
    wki_top_k_launch select = {.top = *job};
    select.stripes = wki_opencl_stripes(ctx, job->rows, wki_divide_up(job->row_length, tile));
    select.stripe_keys = wki_divide_up(job->row_length, select.stripes);
    size_t groups = job->rows * select.stripes, bytes_before = scratch->bytes;
    select.thresholds = wki_layout_take(scratch, job->rows, sizeof *select.thresholds);
    select.kept = wki_layout_take(scratch, groups, 2 * sizeof *select.kept);
    if (wki_planning(scratch))
        return WK_OK;
    wk_status st = wki_gpu_clear(ctx, select.thresholds, scratch->bytes - bytes_before);
    for (select.shift = 8 * wki_type_bytes(job->type); select.shift > 0 && st == WK_OK;) {
        select.shift -= 8;
        st = launch(ctx, "count_digits", groups, &select);
        if (st == WK_OK)
            st = launch(ctx, "choose_digit", wki_opencl_groups_for(ctx, job->rows), &select);
    }
    if (st == WK_OK)
        st = launch(ctx, "count_kept", groups, &select);
    return st == WK_OK ? launch(ctx, "collect", groups, &select) : st;
}
