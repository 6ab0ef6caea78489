/* Sorting on the GPU what does not fit there at once. */
#ifndef WKI_SORT_OUT_OF_CORE_H
#define WKI_SORT_OUT_OF_CORE_H

#include "sort/sort.h"

/* For arrays that the host can reach, after the whole sort was refused with WK_OUT_OF_MEMORY. That
 * refusal and its message stand if not even a small piece fits, and for anything but a whole sort.
 * The caller's arrays are written only once nothing can fail. Call it between wki_gpu_enter and
 * wki_gpu_leave. */
wk_status wki_sort_out_of_core(wk_context *ctx, const wki_sort_shape *shape,
                               const wki_sort_arrays *arrays, wk_memory keys_kind,
                               wk_memory values_kind);

#endif
