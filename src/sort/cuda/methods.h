/* The ways of sorting on the GPU, among which sort.c chooses.
 *
 * Each takes its scratch memory from the layout. In a sizing run it does only that; otherwise it
 * also queues its work and names itself in run->method. */
#ifndef WKI_SORT_GPU_METHODS_H
#define WKI_SORT_GPU_METHODS_H

#include "backends/cuda/device.h"
#include "core/memory.h"
#include "sort/job.h"

WKI_BEGIN_C

typedef struct {
    const wki_cuda_device *gpu;
    bool sizing;
    const char *method;
    bool done; /* a method that turns the job down leaves this false, and the arrays as they were */
} wki_cuda_run;

/* Any job, by the first method that takes it. */
cudaError_t wki_sort_by_any_method(wki_cuda_run *run, const wki_sort_job *job, wki_layout *layout);

/* An argsort of 8-byte keys, which waits. It turns down keys that often begin alike, and those that
 * need few sweeps. */
cudaError_t wki_argsort_by_prefix(wki_cuda_run *run, const wki_sort_job *job, wki_layout *layout);

/* Keys alone, of one or two bytes. */
cudaError_t wki_sort_short_keys(wki_cuda_run *run, const wki_sort_job *job, wki_layout *layout);

/* Keys of four or eight bytes. It sorts pairs only with 8-byte keys and aligned 4-byte values. With
 * moves_keys, an argsort also sorts the keys in place.
 * It turns down what it cannot hold or would sort slowly. */
cudaError_t wki_sort_top_first(wki_cuda_run *run, const wki_sort_job *job, bool moves_keys,
                               wki_layout *layout);

/* Our own radix sort from the bottom digit up, which never waits, for the jobs that it can take:
 * under 2^30 keys of four or eight bytes, and pairs only with aligned 4-byte values. Long arrays
 * need more shared memory than some GPUs have. */
bool wki_can_sweep(const wki_cuda_device *gpu, const wki_sort_job *job);
cudaError_t wki_sort_in_sweeps(wki_cuda_run *run, const wki_sort_job *job, wki_layout *layout);

/* CUB's radix sort. Pairs need aligned values of four or eight bytes, and it turns down float
 * pairs whose zeros or NaNs it would not keep stable. */
cudaError_t wki_sort_through_cub(wki_cuda_run *run, const wki_sort_job *job, wki_layout *layout);

WKI_END_C

#endif
