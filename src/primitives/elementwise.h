/* out = alpha x + y, of which addition is the case alpha = 1. The job is a pointer to alpha. */
#ifndef WKI_VECTOR_ELEMENTWISE_H
#define WKI_VECTOR_ELEMENTWISE_H

#include "primitives/vectors.h"

WKI_BEGIN_C

WKI_FOLDED double wki_real_axpy(wk_type type, wk_number alpha, WKI_GLOBAL const void *x,
                                WKI_GLOBAL const void *y, size_t i)
{
    if (type == WK_F64)
        return alpha.f64 * wki_real_at(type, x, i) + wki_real_at(type, y, i);
    return (float)alpha.f64 * wki_float_at(type, x, i) + wki_float_at(type, y, i);
}

WKI_FOLDED uint64_t wki_integer_axpy(wk_type type, wk_number alpha, WKI_GLOBAL const void *x,
                                     WKI_GLOBAL const void *y, size_t i)
{
    if (wki_type_bytes(type) == 8)
        return alpha.u64 * wki_integer_at(type, x, i) + wki_integer_at(type, y, i);
    return (uint32_t)alpha.u64 * (uint32_t)wki_integer_at(type, x, i) +
           (uint32_t)wki_integer_at(type, y, i);
}

WKI_FOLDED void wki_axpy_at(wk_type type, wk_number alpha, WKI_GLOBAL const void *x,
                            WKI_GLOBAL const void *y, WKI_GLOBAL void *out, size_t i)
{
    if (wki_type_is_float(type))
        wki_put_real(type, out, i, wki_real_axpy(type, alpha, x, y, i));
    else
        wki_put_integer(type, out, i, wki_integer_axpy(type, alpha, x, y, i));
}

#ifndef WKI_OPENCL_C
wk_status wki_cpu_axpy(wk_context *ctx, wki_vectors all, size_t first, void *scratch, void *alpha);
wk_status wki_cuda_axpy(wk_context *ctx, wki_vectors chunk, size_t first, void *scratch,
                        void *alpha);
wk_status wki_opencl_axpy(wk_context *ctx, wki_vectors chunk, size_t first, void *scratch,
                          void *alpha);
#endif

WKI_END_C

#endif
