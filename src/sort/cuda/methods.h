/* The ways of sorting on CUDA, and the choice among them. A plan is plain data, and making one has
 * no effect on anything. */
#ifndef WKI_SORT_CUDA_METHODS_H
#define WKI_SORT_CUDA_METHODS_H

#include "sort/cuda/lsd/plan.h"
#include "sort/cuda/msd/plan.h"
#include "sort/cuda/sample/sample.h"

WKI_BEGIN_C

typedef enum {
    WKI_NO_SORT,
    WKI_COUNTING_SORT,
    WKI_MSD_SORT,
    WKI_LSD_SORT,
    WKI_SAMPLE_SORT,
    WKI_PREFIX_SORT,
    WKI_SEGMENT_SORT,
    WKI_SHORT_ROW_SORT,
    WKI_CUB_FLOAT_SORT,
    WKI_CUB_SORT
} wki_sort_method;

typedef struct {
    /* They are tried in turn, since one may decline the keys once it has seen some. */
    wki_sort_method methods[3];
    size_t method_count;
    wki_msd_plan msd;
    wki_lsd_plan lsd;
    wki_sample_plan sample;
    size_t scratch_bytes;
} wki_sort_plan;

/* The shapes here are those of run.h. */

/* The fastest; it has no method if none can take the shape. */
wki_sort_plan wki_choose_sort_plan(const wki_cuda_device *gpu, const wki_sort_shape *shape);

/* Appends the method; false if it cannot take the shape, or the plan is full. */
bool wki_add_sort_method(const wki_cuda_device *gpu, const wki_sort_shape *shape,
                         wki_sort_method method, wki_sort_plan *plan);

/* name gets that of the method that ran, a literal. */
cudaError_t wki_run_sort_plan(const wki_sort_run *run, const wki_sort_plan *plan,
                              const char **name);

/* ---- The methods that need no plan of their own ---- */

/* A whole array of 1- or 2-byte keys alone. */
size_t wki_counting_scratch_bytes(const wki_sort_shape *shape);
cudaError_t wki_counting_sort(const wki_sort_run *run);

/* An argsort of a whole array of under 2^32 8-byte keys, which may wait. */
size_t wki_prefix_scratch_bytes(const wki_cuda_device *gpu, const wki_sort_shape *shape);
cudaError_t wki_argsort_by_prefix(const wki_sort_run *run, wki_sort_verdict *verdict);

/* Rows or segments of 4- or 8-byte keys alone, in a sort that may wait. */
size_t wki_segment_scratch_bytes(const wki_cuda_device *gpu, const wki_sort_shape *shape);
cudaError_t wki_segment_sort(const wki_sort_run *run);

/* Rows of at most so many keys. It needs no scratch memory. */
enum { WKI_SHORT_ROW_KEYS = 512 };
cudaError_t wki_sort_short_rows(const wki_sort_run *run);

/* Any whole array. */
size_t wki_cub_scratch_bytes(const wki_cuda_device *gpu, const wki_sort_shape *shape,
                             bool as_floats);
cudaError_t wki_sort_through_cub(const wki_sort_run *run);

/* A whole array of under 2^32 f32 keys with values, in a sort that may wait. It declines NaNs. */
cudaError_t wki_sort_floats_through_cub(const wki_sort_run *run, wki_sort_verdict *verdict);

WKI_END_C

#endif
