#include "vector/scan.h"

#include "core/cost/model.h"

_Static_assert(WKI_LEAST_PIECE_BYTES % WKI_SCAN_TILE_BYTES == 0, "a piece must be whole tiles");

static const wki_vector_method SCAN = {
    .phase = "scan",
    .cpu_method = "tile totals, then tiles",
    .gpu_method = "one pass with look-back",
    .x_name = "in",
    .out_name = "out",
    .on_cpu = wki_cpu_scan,
    .on_gpu = wki_gpu_scan,
    .gpu_scratch_bytes = wki_gpu_scan_scratch_bytes,
};

wk_status wk_scan(wk_context *ctx, wk_type type, const void *in, void *out, size_t count,
                  unsigned flags)
{
    wk_status st = wki_vector_check(ctx, type, flags, WK_SKIP_NAN | WK_EXCLUSIVE | WK_NO_WRAP);
    if (st != WK_OK)
        return st;
    wki_scan_job job = {
        .count = count,
        .exclusive = flags & WK_EXCLUSIVE,
        .skip_nan = flags & WK_SKIP_NAN,
        .no_wrap = (flags & WK_NO_WRAP) && !wki_type_is_float(type),
        .first_wrap = SIZE_MAX,
    };
    if (wki_type_is_signed_integer(type))
        job.sign_bit = (uint64_t)1 << (8 * wki_type_bytes(type) - 1);
    wki_vector_method method = SCAN;
    method.work = wki_type_is_float(type) ? WKI_WORK_SCAN_F32 : WKI_WORK_SCAN_U32;
    st = wki_vector_run(ctx, &method,
                        (wki_vectors){.type = type, .count = count, .x = in, .out = out}, &job);
    if (st == WK_OK && job.first_wrap != SIZE_MAX && job.first_wrap + job.exclusive < count)
        return wki_fail(ctx, WK_BAD_INPUT, "the running sum overflows %s at position %zu (from 0)",
                        wk_type_name(type), job.first_wrap + job.exclusive);
    return st;
}
