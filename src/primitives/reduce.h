/* Reductions, and the tree of additions that a float sum follows on every back end.
 *
 * The array is cut into leaves of 16 rows of 128 bytes. Each column of a leaf is summed from the
 * top, from +0, in double precision. The column sums of all leaves, in order, are then added in
 * neighbouring pairs, and those sums in pairs, until one is left. A row is one cache line to eight
 * GPU threads and a few SIMD registers to a CPU, and any aligned power of two of leaves is a
 * subtree, so threads, blocks and chunks can share the work out as they like. */
#ifndef WKI_VECTOR_REDUCE_H
#define WKI_VECTOR_REDUCE_H

#include "primitives/exact_sum.h"
#include "primitives/keys.h"
#include "primitives/vectors.h"

WKI_BEGIN_C

enum { WKI_ROW_BYTES = 128, WKI_LEAF_ROWS = 16, WKI_LEAF_BYTES = WKI_ROW_BYTES * WKI_LEAF_ROWS };

typedef enum { WKI_REAL_SUM, WKI_EXACT_SUM, WKI_LEAST_KEY } wki_reduction_kind;

typedef struct {
    wki_reduction_kind kind;

    /* WKI_REAL_SUM. If careful, NaNs may be skipped, and each x and y is first multiplied by the
     * scale of its position's parity. */
    bool careful, skip_nan;
    WKI_STORED_DOUBLE scale[2];

    /* WKI_LEAST_KEY. Unless it needs the position, that may be any where the key tells the value.
     */
    wki_key_order order;
    bool needs_position;

    bool squares; /* WKI_REAL_SUM of segments, where careful means this or skip_nan */
} wki_reduction;

/* A NaN wins, unless it is to be skipped. */
WKI_SHARED wki_reduction wki_search_for(wk_type type, wk_op op, bool skip_nan)
{
    wki_key_order order = wki_key_order_for(type, op == WK_OP_MAX || op == WK_OP_ARGMAX);
    order.nan_key = skip_nan ? order.nan_key : 0;
    wki_reduction how = {WKI_LEAST_KEY, false, skip_nan, {1, 1}, order, op >= WK_OP_ARGMIN, false};
    return how;
}

/* It does not tell which of a float's zeros or NaNs it stands for. */
WKI_FOLDED bool wki_key_tells_value(const wki_key_order *order, uint64_t key)
{
    return !order->sign_bit || (key != order->nan_key && (key ^ order->flip) != order->sign_bit);
}

WKI_FOLDED wk_number wki_number_of_key(wk_type type, const wki_key_order *order, uint64_t key)
{
    wk_number number;
    uint64_t sign = wki_type_is_signed_integer(type) ? order->size_bits / 2 + 1 : 0;
    if (order->sign_bit)
        number.f64 = wki_value_of_key(type, order, key);
    else
        number.u64 = (key ^ order->flip ^ sign) - sign;
    return number;
}

WKI_FOLDED wki_partial wki_no_partial(wki_reduction_kind kind)
{
    wki_partial none;
    none.exact[0] = none.exact[1] = kind == WKI_LEAST_KEY ? UINT64_MAX : 0;
    none.exact[2] = 0;
    return none;
}

WKI_FOLDED wki_partial wki_merge_partials(wki_reduction_kind kind, wki_partial a, wki_partial b)
{
    if (kind == WKI_REAL_SUM) {
        a.real.sum += b.real.sum;
        a.real.skipped += b.real.skipped;
    } else if (kind == WKI_EXACT_SUM) {
        a = wki_add_exact(a, b);
    } else if (b.best.key < a.best.key ||
               (b.best.key == a.best.key && b.best.position < a.best.position)) {
        a.best.key = b.best.key;
        a.best.position = b.best.position;
    }
    return a;
}

/* ---- The top of the tree, on the host ---- */

/* The sum of a power of two of terms, added in neighbouring pairs. It overwrites them. */
WKI_FOLDED double wki_add_in_pairs(double *terms, size_t count)
{
    for (size_t left = count / 2; left > 0; left /= 2)
        for (size_t i = 0; i < left; i++)
            terms[i] = terms[2 * i] + terms[2 * i + 1];
    return terms[0];
}

/* Takes subtrees of one size in order; the last may be short. As in a binary counter, held[k] is a
 * finished run of 2^k of them wherever bit k of count is set. */
typedef struct {
    uint64_t count;
    wki_partial held[64];
} wki_pairwise;

WKI_FOLDED void wki_pairwise_push(wki_reduction_kind kind, wki_pairwise *pairwise,
                                  wki_partial partial)
{
    int level = 0;
    for (; pairwise->count >> level & 1; level++)
        partial = wki_merge_partials(kind, pairwise->held[level], partial);
    pairwise->held[level] = partial;
    pairwise->count++;
}

WKI_FOLDED wki_partial wki_pairwise_total(wki_reduction_kind kind, const wki_pairwise *pairwise)
{
    wki_partial total = wki_no_partial(kind);
    for (int level = 0; pairwise->count >> level; level++)
        if (pairwise->count >> level & 1)
            total = wki_merge_partials(kind, pairwise->held[level], total);
    return total;
}

#ifndef WKI_OPENCL_C
/* ---- Back ends ---- */

/* A back end pushes its result, or each chunk's, on the pairwise sum. */
typedef struct {
    wki_reduction how;
    wki_pairwise pairwise;
} wki_reduce_job;

wk_status wki_cpu_reduce(wk_context *ctx, wki_vectors all, size_t position, void *scratch,
                         void *job);
/* An exact sum or a search, on the calling thread. */
void wki_cpu_reduce_part(wki_simd simd, const wki_reduction *how, const wki_vectors *part,
                         wki_partial *result);

wk_status wki_cuda_reduce(wk_context *ctx, wki_vectors chunk, size_t first, void *scratch,
                          void *job);
size_t wki_cuda_reduce_scratch_bytes(const wk_context *ctx, wki_vectors chunk);
wk_status wki_opencl_reduce(wk_context *ctx, wki_vectors chunk, size_t first, void *scratch,
                            void *job);
size_t wki_opencl_reduce_scratch_bytes(const wk_context *ctx, wki_vectors chunk);

/* For other subjects: the sum of floats, with one weight at even positions and one at odd ones. */
wk_status wki_weighted_sum(wk_context *ctx, wk_type type, const void *x, size_t count,
                           double even_weight, double odd_weight, double *sum);
#endif

WKI_END_C

#endif
