/* What every vector call does around its own work: admit the arrays, choose a side, and on the GPU
 * bring host arrays through scratch memory a piece at a time. */
#ifndef WKI_VECTOR_CALL_H
#define WKI_VECTOR_CALL_H

#include "core/context.h"
#include "vector/elements.h"
#include "warpkit/vector.h"

WKI_BEGIN_C

/* A call's arrays, or one piece of them. */
typedef struct {
    wk_type type;
    size_t count;
    const void *x, *y;
    void *out;
    uint64_t *counts; /* a histogram's, whole in every piece */
    size_t bins;
} wki_vectors;

/* Every piece but the last is a power of two of at least this many bytes, so that a piece holds
 * whole tiles of a scan and is a subtree of a sum. */
enum { WKI_LEAST_PIECE_BYTES = 64 * 1024 };

typedef struct {
    const char *phase, *cpu_method, *gpu_method;
    const char *x_name, *y_name, *out_name; /* NULL for an array that the call does not have */
    int work;                               /* the wki_work_kind that it is most like */

    wk_status (*on_cpu)(wk_context *ctx, wki_vectors all, void *job);

    /* Gets the pieces in order, in memory that the GPU reaches; first is the piece's position. */
    wk_status (*on_gpu)(wk_context *ctx, wki_vectors piece, size_t first, void *scratch, void *job);
    size_t (*gpu_scratch_bytes)(wk_type type, size_t count); /* may be NULL */
} wki_vector_method;

/* Every public call begins with this. */
wk_status wki_vector_check(wk_context *ctx, wk_type type, unsigned flags, unsigned known_flags);

/* Does nothing for a count of 0. */
wk_status wki_vector_run(wk_context *ctx, const wki_vector_method *method, wki_vectors all,
                         void *job);

/* Threads for a pass that takes as long as summing so many bytes does. */
int wki_vector_threads(const wk_context *ctx, size_t bytes);

/* Has the driver move managed memory to the GPU in one go, not page by page as kernels fault. */
void wki_gpu_prefetch(wk_context *ctx, const void *managed, size_t bytes);

WKI_END_C

#endif
