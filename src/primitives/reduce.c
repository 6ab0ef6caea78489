/* The public reductions, each put in terms of the three kinds that the back ends have. */
#include "primitives/reduce.h"

#include "core/call.h"
#include "core/float_mode.h"

static wk_status reduce(wk_context *ctx, const char *phase, wki_vectors all, wki_reduction how,
                        wki_partial *result)
{
    const char *name = how.kind == WKI_REAL_SUM ? "fixed tree" : "exact";
    wki_vector_operation method = {
        .phase = phase,
        .x_name = "x",
        .y_name = all.y ? "y" : NULL,
        .work = all.y ? WKI_WORK_DOT : WKI_WORK_SUM,
        .needs = how.kind == WKI_REAL_SUM ? wki_needs_for_reals(all.type) : 0,
        .methods = {WKI_ON_CPU({name, wki_cpu_reduce, NULL}),
                    WKI_ON_OPENCL({name, wki_opencl_reduce, wki_opencl_reduce_scratch_bytes}),
                    WKI_ON_CUDA({name, wki_cuda_reduce, wki_cuda_reduce_scratch_bytes})},
    };
    wki_reduce_job job;
    job.how = how;
    job.pairwise.count = 0;
    wk_status st = wki_vector_run(ctx, &method, all, &job);
    *result = wki_pairwise_total(how.kind, &job.pairwise);
    return st;
}

/* Every result is 8 bytes. */
static wk_status check_call(wk_context *ctx, wk_type type, unsigned flags, const char *name,
                            void *result, wk_memory *kind)
{
    wki_array array = {name, result, 1, 8, 8, WK_HOST};
    wk_status st = wki_vector_check(ctx, type, flags, WK_SKIP_NAN);
    if (st == WK_OK)
        st = wki_admit_arrays(ctx, &array, 1);
    *kind = array.kind;
    return st;
}

static wk_status deliver(wk_context *ctx, void *result, wk_memory kind, wk_number value)
{
    if (kind != WK_HOST)
        return wk_copy(ctx, result, &value, sizeof value);
    memcpy(result, &value, sizeof value);
    return WK_OK;
}

static wk_status no_values(wk_context *ctx, const char *what, size_t count)
{
    return wki_fail(ctx, WK_BAD_INPUT, "there is no %s of no values: %s", what,
                    count ? "every element is NaN" : "the array is empty");
}

/* ---- Sums ---- */

static wki_reduction real_sum(unsigned flags, double scale)
{
    bool skip_nan = flags & WK_SKIP_NAN;
    return (wki_reduction){.kind = WKI_REAL_SUM,
                           .careful = skip_nan || scale != 1,
                           .skip_nan = skip_nan,
                           .scale = {scale, scale}};
}

static const wki_reduction EXACT_SUM = {.kind = WKI_EXACT_SUM};

wk_status wki_weighted_sum(wk_context *ctx, wk_type type, const void *x, size_t count,
                           double even_weight, double odd_weight, double *sum)
{
    wki_reduction how = {.kind = WKI_REAL_SUM, .careful = true, .scale = {even_weight, odd_weight}};
    wki_partial partial;
    wk_status st =
        reduce(ctx, "sum", (wki_vectors){.type = type, .count = count, .x = x}, how, &partial);
    *sum = partial.real.sum;
    return st;
}

/* The total is partial->real.sum / *scale. Where a plain sum of doubles is not finite, it is taken
 * again at a scale at which no array that fits in memory can overflow. */
static wk_status sum_floats(wk_context *ctx, wki_vectors all, unsigned flags, wki_partial *partial,
                            double *scale)
{
    *scale = 1;
    wk_status st = reduce(ctx, all.y ? "dot" : "sum", all, real_sum(flags, 1), partial);
    if (st != WK_OK || isfinite(partial->real.sum) || all.type != WK_F64 || all.y)
        return st;
    *scale = 0x1p-64;
    return reduce(ctx, "scaled sum", all, real_sum(flags, *scale), partial);
}

static long double exact_as_real(wki_partial total)
{
    wki_i128 low = (wki_i128)((wki_u128)total.exact[1] << 64 | total.exact[0]);
    int64_t high = (int64_t)total.exact[2] + (low < 0);
    return ldexpl((long double)high, 128) + (long double)low;
}

static wk_status total_of(wk_context *ctx, wki_vectors all, unsigned flags, wk_number *total)
{
    wki_partial partial;
    if (wki_type_is_float(all.type)) {
        double scale = 1;
        wk_status st = sum_floats(ctx, all, flags, &partial, &scale);
        total->f64 = wki_plain_double(partial.real.sum / scale);
        return st;
    }
    wk_status st = reduce(ctx, all.y ? "dot" : "sum", all, EXACT_SUM, &partial);
    bool is_signed = wki_type_is_signed_integer(all.type);
    total->u64 = partial.exact[0];
    uint64_t extension = is_signed && total->i64 < 0 ? UINT64_MAX : 0;
    if (st == WK_OK && (partial.exact[1] != extension || partial.exact[2] != extension))
        return wki_fail(ctx, WK_BAD_INPUT, "the total overflows %s: it is about %.17g",
                        is_signed ? "i64" : "u64", (double)exact_as_real(partial));
    return st;
}

wk_status wk_sum(wk_context *ctx, wk_type type, const void *x, size_t count, wk_number *total,
                 unsigned flags)
{
    WKI_KEEP_SUBNORMALS;
    wk_memory kind = WK_HOST;
    wk_number value = {0};
    wk_status st = check_call(ctx, type, flags, "total", total, &kind);
    if (st == WK_OK)
        st = total_of(ctx, (wki_vectors){.type = type, .count = count, .x = x}, flags, &value);
    return st == WK_OK ? deliver(ctx, total, kind, value) : st;
}

wk_status wk_dot(wk_context *ctx, wk_type type, const void *x, const void *y, size_t count,
                 wk_number *total, unsigned flags)
{
    WKI_KEEP_SUBNORMALS;
    wk_memory kind = WK_HOST;
    wk_number value = {0};
    wk_status st = check_call(ctx, type, flags, "total", total, &kind);
    if (st == WK_OK && count && !y)
        st = wki_fail(ctx, WK_BAD_ARGUMENT, "y is NULL");
    if (st == WK_OK)
        st = total_of(ctx, (wki_vectors){.type = type, .count = count, .x = x, .y = y}, flags,
                      &value);
    return st == WK_OK ? deliver(ctx, total, kind, value) : st;
}

static wk_status mean_of(wk_context *ctx, wki_vectors all, unsigned flags, double *mean)
{
    wki_partial partial;
    size_t values = all.count;
    wk_status st = WK_OK;
    if (wki_type_is_float(all.type)) {
        double scale = 1;
        st = sum_floats(ctx, all, flags, &partial, &scale);
        values -= partial.real.skipped;
        *mean = wki_plain_double(partial.real.sum / (double)values / scale);
    } else {
        st = reduce(ctx, "sum", all, EXACT_SUM, &partial);
        *mean = (double)(exact_as_real(partial) / (long double)values);
    }
    return st == WK_OK && values == 0 ? no_values(ctx, "mean", all.count) : st;
}

wk_status wk_mean(wk_context *ctx, wk_type type, const void *x, size_t count, double *mean,
                  unsigned flags)
{
    WKI_KEEP_SUBNORMALS;
    wk_memory kind = WK_HOST;
    wk_number value = {0};
    wk_status st = check_call(ctx, type, flags, "mean", mean, &kind);
    if (st == WK_OK)
        st = mean_of(ctx, (wki_vectors){.type = type, .count = count, .x = x}, flags, &value.f64);
    return st == WK_OK ? deliver(ctx, mean, kind, value) : st;
}

/* Squares of doubles can overflow, or lose bits to underflow, which matters to a sum below 2^-900.
 * Either way the sum is taken again, scaled to the middle of the range. */
static wk_status norm_of(wk_context *ctx, wki_vectors all, unsigned flags, double *norm)
{
    wki_partial squares;
    if (!wki_type_is_float(all.type)) {
        wk_status st = reduce(ctx, "norm", all, EXACT_SUM, &squares);
        *norm = (double)sqrtl(exact_as_real(squares));
        return st;
    }
    wk_status st = reduce(ctx, "norm", all, real_sum(flags, 1), &squares);
    double scale = 1;
    if (st == WK_OK && all.type == WK_F64 &&
        (isinf(squares.real.sum) || squares.real.sum < 0x1p-900)) {
        scale = isinf(squares.real.sum) ? 0x1p-600 : 0x1p600;
        st = reduce(ctx, "scaled norm", all, real_sum(flags, scale), &squares);
    }
    *norm = wki_plain_double(sqrt(squares.real.sum) / scale);
    return st;
}

wk_status wk_norm(wk_context *ctx, wk_type type, const void *x, size_t count, double *norm,
                  unsigned flags)
{
    WKI_KEEP_SUBNORMALS;
    wk_memory kind = WK_HOST;
    wk_number value = {0};
    wk_status st = check_call(ctx, type, flags, "norm", norm, &kind);
    if (st == WK_OK)
        st = norm_of(ctx, (wki_vectors){.type = type, .count = count, .x = x, .y = x}, flags,
                     &value.f64);
    return st == WK_OK ? deliver(ctx, norm, kind, value) : st;
}

/* ---- Extremes ---- */

static wk_status element_at(wk_context *ctx, wk_type type, const void *x, size_t position,
                            wk_number *value)
{
    union {
        uint16_t u16;
        uint32_t u32;
        uint64_t u64;
        float f32;
        double f64;
    } element = {.u64 = 0};
    size_t bytes = wki_type_bytes(type);
    wk_status st = wk_copy(ctx, &element, (const char *)x + position * bytes, bytes);
    *value = wki_number_at(type, &element, 0);
    return st;
}

static wk_status extreme(wk_context *ctx, wki_vectors all, unsigned flags, wk_op op, void *result)
{
    const char *what = op == WK_OP_MIN || op == WK_OP_ARGMIN ? "minimum" : "maximum";
    wk_memory kind = WK_HOST;
    wk_status st = check_call(ctx, all.type, flags, "the result", result, &kind);
    if (st != WK_OK)
        return st;
    wki_reduction how = wki_search_for(all.type, op, flags & WK_SKIP_NAN);
    wki_partial found;
    st = reduce(ctx, what, all, how, &found);
    if (st != WK_OK)
        return st;
    if (all.count == 0 ||
        (wki_type_is_float(all.type) && found.best.key == wki_every_bit(wki_type_bytes(all.type))))
        return no_values(ctx, what, all.count);
    wk_number value = {.u64 = found.best.position};
    if (!how.needs_position && wki_key_tells_value(&how.order, found.best.key))
        value = wki_number_of_key(all.type, &how.order, found.best.key);
    else if (!how.needs_position)
        st = element_at(ctx, all.type, all.x, found.best.position, &value);
    return st == WK_OK ? deliver(ctx, result, kind, value) : st;
}

wk_status wk_argmin(wk_context *ctx, wk_type type, const void *x, size_t count, int64_t *position,
                    unsigned flags)
{
    wki_vectors all = {.type = type, .count = count, .x = x};
    return extreme(ctx, all, flags, WK_OP_ARGMIN, position);
}

wk_status wk_argmax(wk_context *ctx, wk_type type, const void *x, size_t count, int64_t *position,
                    unsigned flags)
{
    wki_vectors all = {.type = type, .count = count, .x = x};
    return extreme(ctx, all, flags, WK_OP_ARGMAX, position);
}

wk_status wk_min(wk_context *ctx, wk_type type, const void *x, size_t count, wk_number *least,
                 unsigned flags)
{
    WKI_KEEP_SUBNORMALS;
    wki_vectors all = {.type = type, .count = count, .x = x};
    return extreme(ctx, all, flags, WK_OP_MIN, least);
}

wk_status wk_max(wk_context *ctx, wk_type type, const void *x, size_t count, wk_number *greatest,
                 unsigned flags)
{
    WKI_KEEP_SUBNORMALS;
    wki_vectors all = {.type = type, .count = count, .x = x};
    return extreme(ctx, all, flags, WK_OP_MAX, greatest);
}
