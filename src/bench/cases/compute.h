/* The two compute-bound cases: each counts the numbers below a limit that pass a test. */
#ifndef WKI_BENCH_COMPUTE_H
#define WKI_BENCH_COMPUTE_H

#include "core/context.h"

WKI_BEGIN_C

typedef enum { WKI_IN_CIRCLE, WKI_IS_PRIME } wki_question;

/* Whether the index-th random point of the unit square lies in the quarter circle. Integers make
 * the answer the same everywhere. */
WKI_SHARED bool wki_in_circle(uint64_t index)
{
    uint64_t bits = wki_random(index);
    uint64_t x = bits >> 33;
    uint64_t y = bits & 0x7FFFFFFF;
    return x * x + y * y < (uint64_t)1 << 62;
}

/* By trial division; number is below 2^31. */
WKI_SHARED bool wki_is_prime(uint32_t number)
{
    if (number < 3 || number % 2 == 0)
        return number == 2;
    for (uint32_t divisor = 3; divisor * divisor <= number; divisor += 2)
        if (number % divisor == 0)
            return false;
    return true;
}

WKI_SHARED bool wki_is_hit(wki_question question, size_t index)
{
    return question == WKI_IS_PRIME ? wki_is_prime((uint32_t)index) : wki_in_circle(index);
}

/* Queues the count. Call it between wki_gpu_enter and wki_gpu_leave. */
wk_status wki_cuda_count_hits(wk_context *ctx, wki_question question, size_t count,
                              uint64_t *d_hits);

WKI_END_C

#endif
