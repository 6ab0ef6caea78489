/* What the entry points of the primitives share. */
#ifndef WKI_PRIMITIVES_STEP_H
#define WKI_PRIMITIVES_STEP_H

#include "core/call.h"
#include "warpkit/group.h"

/* Adds an array of elements. */
static inline void wki_call_add_typed(wki_call *call, const char *name, const void *data,
                                      size_t count, wk_type type, unsigned use)
{
    wki_call_add(call, name, data, count, wki_type_bytes(type), wki_type_bytes(type), use);
}

/* The same, but NULL counts as empty. */
static inline void wki_call_add_optional(wki_call *call, const char *name, const void *data,
                                         size_t count, wk_type type, unsigned use)
{
    wki_call_add_typed(call, name, data, data ? count : 0, type, use);
}

/* The cost of reading or writing so many bytes, in a pass like a sum. */
static inline wki_cost wki_pass_cost(size_t bytes, double cpu_weight, double gpu_weight)
{
    wki_cost cost = wki_cost_of(WKI_WORK_SUM, (double)bytes / 4);
    cost.weight[WKI_CPU] = cpu_weight;
    cost.weight[WKI_GPU] = gpu_weight;
    return cost;
}

/* Refuses rows that no memory could hold, and gives the count of their elements. */
static inline wk_status wki_count_rows(wk_context *ctx, const char *name, size_t rows,
                                       size_t row_length, size_t *count)
{
    if (__builtin_mul_overflow(rows, row_length, count) || *count > WKI_MAX_ARRAY_BYTES)
        return wki_fail(ctx, WK_BAD_ARGUMENT,
                        "%s would hold %zu rows of %zu, more than any memory does", name, rows,
                        row_length);
    return WK_OK;
}

static inline wk_status wki_check_offset_type(wk_context *ctx, wk_type type)
{
    if (type == WK_I32 || type == WK_U32 || type == WK_I64 || type == WK_U64)
        return WK_OK;
    return wki_fail(ctx, WK_BAD_ARGUMENT, "offset_type is %s: use i32, u32, i64 or u64",
                    wk_type_name(type) ? wk_type_name(type) : "no wk_type");
}

/* Whether bad input goes unreported: only where the call would otherwise not wait. */
static inline bool wki_goes_unchecked(const wki_frame *frame, unsigned flags)
{
    return (flags & WK_NO_WAIT) && frame->processor == WKI_GPU && !frame->staged;
}

/* A zeroed word in which the back end can report bad input; own serves on the CPU. */
static inline uint64_t *wki_fault_word(const wk_context *ctx, wki_backend_id backend, uint64_t *own)
{
    uint64_t *word = backend == WKI_BACKEND_CPU ? own : wki_gpu_mailbox(ctx);
    *word = 0;
    return word;
}

/* Waits for the work that may write such a word, and reads it to *own. word may be NULL. */
static inline wk_status wki_read_fault(wk_context *ctx, const uint64_t *word, uint64_t *own)
{
    wk_status st = word && word != own ? wki_gpu_wait(ctx) : WK_OK;
    *own = word && st == WK_OK ? *word : 0;
    return st;
}

#endif
