#include "primitives/elementwise.h"

#include "core/simd.h"

WKI_SIMD_BODY void axpy_typed(wk_type type, wki_vectors all, wk_number alpha, size_t begin,
                              size_t end)
{
    if (!wki_type_is_float(type) && alpha.u64 == 1) { /* vectors multiply few widths of integer */
#pragma omp simd
        for (size_t i = begin; i < end; i++)
            wki_axpy_at(type, (wk_number){.u64 = 1}, all.x, all.y, all.out, i);
        return;
    }
#pragma omp simd
    for (size_t i = begin; i < end; i++)
        wki_axpy_at(type, alpha, all.x, all.y, all.out, i);
}

WKI_SIMD_BODY void axpy_range(wki_vectors all, wk_number alpha, size_t begin, size_t end)
{
#define TRY(TYPE)                                                                                  \
    if (WKI_UNSIGNED(all.type) == (TYPE))                                                          \
        axpy_typed(TYPE, all, alpha, begin, end);
    WKI_EACH_TYPE(TRY)
#undef TRY
}

WKI_SIMD_VARIANTS(axpy_range, (wki_vectors all, wk_number alpha, size_t begin, size_t end),
                  (all, alpha, begin, end));

wk_status wki_cpu_axpy(wk_context *ctx, wki_vectors all, size_t first, void *scratch, void *alpha)
{
    (void)first, (void)scratch;
    size_t bytes = wki_type_bytes(all.type);
    int threads = wki_vector_threads(ctx, 2 * all.count * bytes);
    if (threads == 1) {
        /* In cache, a store across two lines takes twice as long. */
        size_t head = all.count * bytes < 4 * WKI_KIB ? 0 : -(uintptr_t)all.out % 64 / bytes;
        if (head)
            axpy_range_variants[ctx->simd](all, *(wk_number *)alpha, 0, head);
        axpy_range_variants[ctx->simd](all, *(wk_number *)alpha, head, all.count);
        return WK_OK;
    }
    size_t share = wki_round_up(wki_divide_up(all.count, (size_t)threads), 64);
#pragma omp parallel for num_threads(threads)
    for (size_t begin = 0; begin < all.count; begin += share)
        axpy_range_variants[ctx->simd](all, *(wk_number *)alpha, begin,
                                       wki_min(begin + share, all.count));
    return WK_OK;
}
