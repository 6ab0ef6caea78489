/* Top k, as a back end gets it. */
#ifndef WKI_SELECT_TOP_K_H
#define WKI_SELECT_TOP_K_H

#include "core/memory.h"
#include "primitives/keys.h"

WKI_BEGIN_C

typedef struct {
    wk_type type;
    wki_key_order order;
    size_t rows, row_length, k; /* 0 < k < row_length */
    WKI_GLOBAL const void *keys;
    bool has_live_count; /* only for one row, which then has that many keys at most */
    WKI_GLOBAL const size_t *live_count;

    WKI_GLOBAL void *top_keys, *positions; /* k for each row, or the live count if that is less */
    wk_type position_type;                 /* WK_U32 or WK_U64 */
} wki_top_k_job;

typedef enum {
    WKI_TOP_K_DECLINED, /* sorting the whole rows is the better way */
    WKI_TOP_K_UNSORTED, /* equal keys are written in the order of their positions */
    WKI_TOP_K_SORTED
} wki_top_k_form;

#ifndef WKI_OPENCL_C
typedef struct {
    wki_top_k_form (*form)(const wk_context *ctx, const wki_top_k_job *job);
    wk_status (*select)(wk_context *ctx, const wki_top_k_job *job, wki_layout *scratch);
} wki_top_k_operations;

wki_top_k_form wki_cpu_top_k_form(const wk_context *ctx, const wki_top_k_job *job);
wk_status wki_cpu_top_k(wk_context *ctx, const wki_top_k_job *job, wki_layout *scratch);
wki_top_k_form wki_opencl_top_k_form(const wk_context *ctx, const wki_top_k_job *job);
wk_status wki_opencl_top_k(wk_context *ctx, const wki_top_k_job *job, wki_layout *scratch);
wki_top_k_form wki_cuda_top_k_form(const wk_context *ctx, const wki_top_k_job *job);
wk_status wki_cuda_top_k(wk_context *ctx, const wki_top_k_job *job, wki_layout *scratch);
#endif

WKI_FOLDED size_t wki_live_length(const wki_top_k_job *job)
{
    return job->live_count ? wki_min(*job->live_count, job->row_length) : job->row_length;
}

WKI_END_C

#endif
