/* The streaming calls over one or two vectors, in the runner's terms. */
#ifndef WKI_PRIMITIVES_VECTORS_H
#define WKI_PRIMITIVES_VECTORS_H

#include "core/context.h"
#include "primitives/elements.h"
#include "warpkit/vector.h"

WKI_BEGIN_C

/* A call's arrays, or one chunk of them. */
typedef struct {
    wk_type type;
    size_t count;
    WKI_GLOBAL const void *x, *y;
    WKI_GLOBAL void *out;
    WKI_GLOBAL uint64_t *counts; /* a histogram's, whole in every chunk */
    size_t bins;
} wki_vectors;

#ifndef WKI_OPENCL_C
typedef struct {
    const char *name;

    /* Gets the chunks in order; first is the chunk's position. The CPU gets just one. */
    wk_status (*run)(wk_context *ctx, wki_vectors chunk, size_t first, void *scratch, void *job);
    size_t (*scratch_bytes)(const wk_context *ctx, wki_vectors chunk); /* may be NULL */
} wki_vector_method;

typedef struct {
    const char *phase;
    const char *x_name, *y_name, *out_name; /* NULL for an array that the call does not have */
    int work;                               /* the wki_work_kind that it is most like */
    bool never_waits;
    unsigned needs; /* of a GPU */
    wki_vector_method methods[WKI_BACKENDS];
} wki_vector_operation;

/* Every public call begins with this. */
wk_status wki_vector_check(wk_context *ctx, wk_type type, unsigned flags, unsigned known_flags);

/* Does nothing for a count of 0. */
wk_status wki_vector_run(wk_context *ctx, const wki_vector_operation *operation, wki_vectors all,
                         void *job);

/* Threads for a pass that takes as long as summing so many bytes does. */
int wki_vector_threads(const wk_context *ctx, size_t bytes);
#endif

WKI_END_C

#endif
