#include "sort/cuda/methods.h"

bool wki_add_sort_method(const wki_cuda_device *gpu, const wki_sort_shape *shape,
                         wki_sort_method method, wki_sort_plan *plan)
{
    bool whole = wki_sort_is_whole(shape);
    size_t bytes = 0;
    if (plan->method_count == WKI_COUNT_OF(plan->methods))
        return false;
    if (method == WKI_COUNTING_SORT && whole && !wki_sort_is_stable(shape) &&
        wki_type_bytes(shape->type) <= 2)
        bytes = wki_counting_scratch_bytes(shape);
    else if (method == WKI_MSD_SORT && wki_plan_msd_sort(gpu, shape, &plan->msd))
        bytes = wki_msd_scratch_bytes(&plan->msd, shape);
    else if (method == WKI_LSD_SORT && wki_plan_lsd_sort(gpu, shape, &plan->lsd))
        bytes = wki_lsd_scratch_bytes(&plan->lsd, shape);
    else if (method == WKI_SAMPLE_SORT && wki_plan_sample_sort(gpu, shape, &plan->sample))
        bytes = wki_sample_scratch_bytes(&plan->sample, shape);
    else if (method == WKI_PREFIX_SORT && whole && wki_sort_is_argsort(shape) &&
             wki_type_bytes(shape->type) == 8 && shape->count <= UINT32_MAX && !shape->no_wait)
        bytes = wki_prefix_scratch_bytes(gpu, shape);
    else if (method == WKI_SEGMENT_SORT && (shape->row_length || shape->offset_bytes) &&
             !wki_sort_is_stable(shape) && wki_type_bytes(shape->type) >= 4 && !shape->no_wait)
        bytes = wki_segment_scratch_bytes(gpu, shape);
    else if (method == WKI_SHORT_ROW_SORT && shape->row_length &&
             shape->row_length <= WKI_SHORT_ROW_KEYS)
        bytes = 0;
    else if (method == WKI_CUB_FLOAT_SORT && whole && shape->type == WK_F32 && shape->value_size &&
             shape->count <= UINT32_MAX && !shape->no_wait)
        bytes = wki_cub_scratch_bytes(gpu, shape, true);
    else if (method == WKI_CUB_SORT && whole)
        bytes = wki_cub_scratch_bytes(gpu, shape, false);
    else
        return false;
    plan->methods[plan->method_count++] = method;
    plan->scratch_bytes = wki_max(plan->scratch_bytes, bytes);
    return true;
}

static cudaError_t run_method(const wki_sort_run *run, const wki_sort_plan *plan,
                              wki_sort_method method, wki_sort_verdict *verdict, const char **name)
{
    cudaError_t error = cudaErrorNotSupported;
    *verdict = WKI_MOVING;
    switch (method) {
    case WKI_COUNTING_SORT:
        *name = "counting";
        return wki_counting_sort(run);
    case WKI_MSD_SORT:
        error = wki_msd_sort(run, &plan->msd, verdict);
        *name = plan->msd.one_block        ? "one block"
                : *verdict == WKI_COUNTING ? "counting"
                                           : "MSD radix";
        return error;
    case WKI_LSD_SORT:
        *name = "LSD radix";
        return wki_lsd_sort(run, &plan->lsd, verdict);
    case WKI_SAMPLE_SORT:
        *name = plan->sample.by_digit      ? "counting"
                : plan->sample.level_count ? "sample sort"
                                           : "block sort";
        return wki_sample_sort(run, &plan->sample);
    case WKI_PREFIX_SORT:
        *name = "radix on prefixes";
        return wki_argsort_by_prefix(run, verdict);
    case WKI_SEGMENT_SORT:
        *name = "segments by length";
        return wki_segment_sort(run);
    case WKI_SHORT_ROW_SORT:
        *name = "sorting network";
        return wki_sort_short_rows(run);
    case WKI_CUB_FLOAT_SORT:
        *name = "CUB radix";
        return wki_sort_floats_through_cub(run, verdict);
    case WKI_CUB_SORT:
        *name = "CUB radix";
        return wki_sort_through_cub(run);
    default:
        return error;
    }
}

cudaError_t wki_run_sort_plan(const wki_sort_run *run, const wki_sort_plan *plan, const char **name)
{
    wki_sort_verdict verdict = WKI_DECLINED;
    cudaError_t error = cudaSuccess;
    for (size_t i = 0; i < plan->method_count && error == cudaSuccess && verdict == WKI_DECLINED;
         i++)
        error = run_method(run, plan, plan->methods[i], &verdict, name);
    return error == cudaSuccess && verdict == WKI_DECLINED ? cudaErrorNotSupported : error;
}
