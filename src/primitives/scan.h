/* Scans, and the tree of additions that a float scan follows on every back end.
 *
 * The array is cut into runs of 128 bytes, groups of 32 runs and tiles of 8 groups. At each level
 * the parts' totals are summed from the left, from +0, in double precision, and an output is
 *
 *     tiles before + (groups before in its tile + (runs before in its group + elements in its run))
 *
 * So the last output of each part is, bit for bit, where the next part starts. That keeps a scan of
 * terms that are not negative from ever falling, which a scan by doubling steps does not. */
#ifndef WKI_VECTOR_SCAN_H
#define WKI_VECTOR_SCAN_H

#include "primitives/vectors.h"

WKI_BEGIN_C

enum {
    WKI_RUN_BYTES = 128,
    WKI_GROUP_RUNS = 32,
    WKI_TILE_GROUPS = 8,
    WKI_GROUP_BYTES = WKI_RUN_BYTES * WKI_GROUP_RUNS,
    WKI_SCAN_TILE_BYTES = WKI_GROUP_BYTES * WKI_TILE_GROUPS
};

typedef struct {
    size_t count; /* of the whole array */
    bool exclusive, skip_nan, no_wrap;
    uint64_t sign_bit; /* of a signed integer type, else 0 */

    wk_number carry;   /* the sum of the chunks so far */
    size_t first_wrap; /* the first element whose addition wraps, or SIZE_MAX */
} wki_scan_job;

WKI_FOLDED double wki_scan_term(wk_type type, bool skip_nan, WKI_GLOBAL const void *in, size_t i)
{
    double term = wki_real_at(type, in, i);
    return skip_nan && isnan(term) ? 0.0 : term;
}

/* Whether before + term leaves the type; bits above the type's own are ignored. */
WKI_FOLDED bool wki_sum_wraps(wk_type type, uint64_t sign_bit, uint64_t before, uint64_t term)
{
    uint64_t after = before + term;
    if (sign_bit)
        return (before ^ after) & (term ^ after) & sign_bit;
    uint64_t every_bit = UINT64_MAX >> (64 - 8 * wki_type_bytes(type));
    return (after & every_bit) < (before & every_bit);
}

#ifndef WKI_OPENCL_C
/* On the calling thread. first_wrap may be NULL without no_wrap. */
void wki_cpu_scan_part(const wki_scan_job *job, wki_vectors part, size_t *first_wrap);

wk_status wki_cpu_scan(wk_context *ctx, wki_vectors all, size_t first, void *scratch, void *job);
wk_status wki_cuda_scan(wk_context *ctx, wki_vectors chunk, size_t first, void *scratch, void *job);
size_t wki_cuda_scan_scratch_bytes(const wk_context *ctx, wki_vectors chunk);
wk_status wki_opencl_scan(wk_context *ctx, wki_vectors chunk, size_t first, void *scratch,
                          void *job);
size_t wki_opencl_scan_scratch_bytes(const wk_context *ctx, wki_vectors chunk);
#endif

WKI_END_C

#endif
