#include "primitives/elementwise.h"

#include "core/call.h"
#include "core/float_mode.h"

#define OPERATION(name, out)                                                                       \
    {                                                                                              \
        .phase = (name), .x_name = "x", .y_name = "y", .out_name = (out), .work = WKI_WORK_ADD,    \
        .never_waits = true, .methods = {                                                          \
            WKI_ON_CPU({"SIMD loop", wki_cpu_axpy, NULL}),                                         \
            WKI_ON_OPENCL({"an element a work-item", wki_opencl_axpy, NULL}),                      \
            WKI_ON_CUDA({"16 bytes a thread", wki_cuda_axpy, NULL})                                \
        }                                                                                          \
    }
static const wki_vector_operation ADD = OPERATION("add", "out"), AXPY = OPERATION("axpy", "y"),
                                  AXPY_INTO = OPERATION("axpy", "out");

static wk_status run(wk_context *ctx, const wki_vector_operation *operation, double alpha,
                     wki_vectors all)
{
    wk_status st = wki_vector_check(ctx, all.type, 0, 0);
    if (st != WK_OK)
        return st;
    wk_number factor = {.f64 = alpha};
    if (!wki_type_is_float(all.type)) {
        if (!(fabs(alpha) <= 0x1p53) || alpha != floor(alpha))
            return wki_fail(ctx, WK_BAD_ARGUMENT,
                            "alpha is %.17g, but %s arrays need a whole number up to 2^53", alpha,
                            wk_type_name(all.type));
        factor.i64 = (int64_t)alpha;
    }
    wki_vector_operation typed = *operation;
    typed.needs = all.type == WK_F64 ? WKI_NEEDS_DOUBLES
                                     : wki_needs_for_floats(all.type) & WKI_NEEDS_SUBNORMALS;
    return wki_vector_run(ctx, &typed, all, &factor);
}

wk_status wk_add(wk_context *ctx, wk_type type, const void *x, const void *y, void *out,
                 size_t count)
{
    return run(ctx, &ADD, 1,
               (wki_vectors){.type = type, .count = count, .x = x, .y = y, .out = out});
}

wk_status wk_axpy(wk_context *ctx, wk_type type, double alpha, const void *x, void *y, size_t count)
{
    WKI_KEEP_SUBNORMALS;
    return run(ctx, &AXPY, alpha,
               (wki_vectors){.type = type, .count = count, .x = x, .y = y, .out = y});
}

wk_status wk_axpy_into(wk_context *ctx, wk_type type, double alpha, const void *x, const void *y,
                       void *out, size_t count)
{
    WKI_KEEP_SUBNORMALS;
    return run(ctx, &AXPY_INTO, alpha,
               (wki_vectors){.type = type, .count = count, .x = x, .y = y, .out = out});
}
