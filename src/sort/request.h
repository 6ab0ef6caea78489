/* Between the public sorts, which check their options, and the runner. */
#ifndef WKI_SORT_REQUEST_H
#define WKI_SORT_REQUEST_H

#include "core/call.h"
#include "sort/sort.h"

/* The caller's own arrays, not yet checked; the shape's count may be 0. */
typedef struct {
    wki_sort_shape shape;
    wki_sort_arrays arrays;
    size_t limit; /* of wk_sort_args; less than the length of a row, or 0 */
} wki_sort_request;

wk_status wki_run_sort(wk_context *ctx, const wki_sort_request *request);
wk_status wki_sort_scratch_bytes(wk_context *ctx, const wki_sort_request *request, wk_memory kind,
                                 size_t *bytes);

/* src/select/top_k.c: the runner's call for a request with a limit, and a count above 0. */
void wki_describe_limited_sort(const wk_context *ctx, const wki_sort_request *request,
                               wki_call *call);

#endif
