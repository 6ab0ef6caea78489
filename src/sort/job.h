/* A sort of a whole array in place, or its argsort: what the classic algorithms can do. */
#ifndef WKI_SORT_JOB_H
#define WKI_SORT_JOB_H

#include "core/call.h"
#include "sort/sort.h"
#include "warpkit/sort_algorithms.h"

WKI_BEGIN_C

typedef enum { WKI_SORT_KEYS, WKI_SORT_ORDER, WKI_SORT_PAIRS } wki_sort_kind;

typedef struct {
    wki_sort_kind kind;
    wk_type type;
    bool descending;
    bool no_wait;
    size_t count;      /* at least 1 */
    void *keys;        /* only read by an argsort */
    void *values;      /* a pair's values, an argsort's int64_t order, or NULL */
    size_t value_size; /* 8 for an argsort, 0 for keys alone */
} wki_sort_job;

/* values is an argsort's order, or NULL for keys alone. */
static inline wki_sort_job wki_job_of(wki_sort_kind kind, wk_type type, const void *keys,
                                      void *values, size_t value_size, size_t count)
{
    wki_sort_job job = {kind, type, false, false, count, (void *)keys, values, value_size};
    return job;
}

static inline wki_sort_shape wki_shape_of_job(const wki_sort_job *job)
{
    wki_sort_shape shape = {job->type,
                            job->descending,
                            job->no_wait,
                            job->count,
                            job->kind != WKI_SORT_ORDER,
                            job->kind == WKI_SORT_PAIRS ? job->value_size : 0,
                            job->kind == WKI_SORT_ORDER ? sizeof(int64_t) : 0,
                            0,
                            0,
                            0,
                            0,
                            false,
                            false};
    return shape;
}

static inline wki_sort_arrays wki_arrays_of_job(const wki_sort_job *job)
{
    bool argsort = job->kind == WKI_SORT_ORDER;
    void *values = argsort ? NULL : job->values;
    wki_sort_arrays arrays = {
        job->keys, values, NULL, argsort ? NULL : job->keys, values, argsort ? job->values : NULL,
        NULL};
    return arrays;
}

/* Where the public sorts would run that shape, if its arrays were ordinary host memory. */
wki_processor wki_place_host_sort(wk_context *ctx, const wki_sort_shape *shape);

/* Sets *index to that of a list's named algorithm. NULL names the last, which is the default. */
wk_status wki_find_algorithm(wk_context *ctx, const wk_algorithm *(*list)(int index),
                             const char *name, int *index);

WKI_END_C

#endif
