#include "primitives/scan.h"

#include "core/call.h"

_Static_assert(WKI_LEAST_CHUNK_BYTES % WKI_SCAN_TILE_BYTES == 0, "a chunk must be whole tiles");

static const wki_vector_operation SCAN = {
    .phase = "scan",
    .x_name = "in",
    .out_name = "out",
    .methods =
        {WKI_ON_CPU({"tile totals, then tiles", wki_cpu_scan, NULL}),
         WKI_ON_OPENCL({"tile totals, then tiles", wki_opencl_scan, wki_opencl_scan_scratch_bytes}),
         WKI_ON_CUDA({"one pass with look-back", wki_cuda_scan, wki_cuda_scan_scratch_bytes})},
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
    wki_vector_operation method = SCAN;
    method.work = wki_type_is_float(type) ? WKI_WORK_SCAN_F32 : WKI_WORK_SCAN_U32;
    method.needs = wki_needs_for_floats(type);
    method.never_waits = !job.no_wrap;
    st = wki_vector_run(ctx, &method,
                        (wki_vectors){.type = type, .count = count, .x = in, .out = out}, &job);
    if (st == WK_OK && job.first_wrap != SIZE_MAX && job.first_wrap + job.exclusive < count)
        return wki_fail(ctx, WK_BAD_INPUT, "the prefix sum overflows %s at position %zu (from 0)",
                        wk_type_name(type), job.first_wrap + job.exclusive);
    return st;
}
