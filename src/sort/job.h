/* One sort, checked, as sort.c hands it to a back end. */
#ifndef WKI_SORT_JOB_H
#define WKI_SORT_JOB_H

#include "core/call.h"
#include "warpkit/sort_algorithms.h"

WKI_BEGIN_C

typedef enum { WKI_SORT_KEYS, WKI_SORT_ORDER, WKI_SORT_PAIRS } wki_sort_kind;

typedef struct {
    wki_sort_kind kind;
    wk_type type;
    bool descending;
    bool no_wait;
    size_t count;        /* at least 1 */
    void *keys;          /* only read by an argsort */
    void *values;        /* a pair's values, an argsort's int64_t order, or NULL */
    size_t value_size;   /* 8 for an argsort, 0 for keys alone */
    bool aligned_values; /* known to be, to their size; such pairs may need less scratch */
} wki_sort_job;

/* values is an argsort's order, or NULL for keys alone. */
static inline wki_sort_job wki_job_of(wki_sort_kind kind, wk_type type, const void *keys,
                                      void *values, size_t value_size, size_t count)
{
    wki_sort_job job = {kind, type, false, false, count, (void *)keys, values, value_size, false};
    return job;
}

/* Each back end states its need without looking at the job's pointers, and then works in that
 * much scratch, aligned to WKI_SCRATCH_ALIGNMENT, on arrays that its side can reach. */

/* Returns the method's name, a literal. */
size_t wki_cpu_sort_scratch_bytes(const wk_context *ctx, const wki_sort_job *job);
const char *wki_cpu_sort(const wk_context *ctx, const wki_sort_job *job, void *scratch);

/* For 4- or 8-byte keys; NULL, and no change, unless they are in order, or alone and in reverse. */
const char *wki_cpu_sort_if_monotone(const wk_context *ctx, const wki_sort_job *job);

/* Call these between wki_gpu_enter and wki_gpu_leave. The sort may still be running on return. */
size_t wki_cuda_sort_scratch_bytes(const wk_context *ctx, const wki_sort_job *job);
wk_status wki_cuda_sort(wk_context *ctx, const wki_sort_job *job, void *d_scratch,
                        const char **method);

/* What a back end does for sorts. */
typedef struct {
    size_t (*scratch_bytes)(const wk_context *ctx, const wki_sort_job *job);
    wk_status (*sort)(wk_context *ctx, const wki_sort_job *job, void *scratch, const char **method);
} wki_sort_operations;
extern const wki_sort_operations wki_sort_backends[WKI_BACKENDS];

/* Checks the job and the flags, and describes its call but for the methods and the cost. Its arrays
 * are the keys and then the values. */
wk_status wki_sort_call(wk_context *ctx, wki_sort_job *job, unsigned flags, unsigned known_flags,
                        wki_call *call);

/* Where the public sorts would run the job, if its arrays were ordinary host memory. */
wki_processor wki_place_host_sort(wk_context *ctx, const wki_sort_job *job);

/* Sets *index to that of a list's named algorithm. NULL names the last, which is the default. */
wk_status wki_find_algorithm(wk_context *ctx, const wk_algorithm *(*list)(int index),
                             const char *name, int *index);

WKI_END_C

#endif
