/* Formulas on the CPU. Each step is done for a whole block of points, so that choosing it costs
 * next to nothing and its loop vectorises. */
#include "expr/formula.h"

#include "core/simd.h"
#include "expr/special.h"

#include <string.h>
#include <tgmath.h>

/* glibc's libmvec has these for whole vectors, but declares them only under -ffast-math. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
#define VECTORISED __attribute__((simd("notinbranch")))
VECTORISED double(log)(double);
VECTORISED double(sin)(double);
VECTORISED double(cos)(double);
VECTORISED double(pow)(double, double);
#endif

/* libmvec's exp leaves a whole vector to scalar code if one result underflows, as most do in a
 * Gaussian's tail. This one never branches: e^x = 2^k e^r for |r| <= log(2) / 2, with the Taylor
 * series of degree 13, whose error is below a tenth of the last place. */
WKI_SIMD_BODY double exp_for_vectors(double x)
{
    const double ROUNDER = 0x1.8p52;
    x = x < -746 ? -746 : x > 710 ? 710 : x;
    union {
        double value;
        uint64_t bits;
    } k = {x * M_LOG2E + ROUNDER}, first, second;
    double whole = k.value - ROUNDER;
    double r = x - whole * 0x1.62e42fee00000p-1 - whole * 0x1.a39ef35793c76p-33;
    double r2 = r * r;
    double r4 = r2 * r2;
    double low = (1. / 2 + r * (1. / 6)) + r2 * (1. / 24 + r * (1. / 120));
    double middle = (1. / 720 + r * (1. / 5040)) + r2 * (1. / 40320 + r * (1. / 362880));
    double high =
        (1. / 3628800 + r * (1. / 39916800)) + r2 * (1. / 479001600 + r * (1. / 6227020800));
    double series = 1 + (r + r2 * (low + r4 * (middle + r4 * high)));
    /* Two factors, since 2^k itself may not be a normal double. A product that underflows is slow.
     */
    uint64_t biased = (k.bits + 2046) & 0xFFF;
    first.bits = biased >> 1 << 52;
    second.bits = (biased - (biased >> 1)) << 52;
    return series * first.value * (x == -746 ? 0 : second.value);
}

#define APPLY(code, name, operands, expression)                                                    \
    case WKI_OP_##code:                                                                            \
        return expression;

double wki_apply_operation(wki_operation operation, double a, double b)
{
    switch (operation) {
        WKI_EACH_OPERATION(APPLY)
    default:
        return a;
    }
}

double wki_evaluate(wki_formula formula, const double *x)
{
    double stack[WKI_STACK_DEPTH] = {0};
    double *top = stack;
    for (const wki_step *step = formula.steps; step < formula.steps + formula.count; step++) {
        top -= step->operands;
        if (step->operands == 0)
            *top = step->operation == WKI_OP_VARIABLE ? x[step->variable] : step->number;
        else
            *top = wki_apply_operation(step->operation, top[step->swapped],
                                       top[step->operands == 2 && !step->swapped]);
        top++;
    }
    return stack[0];
}

#undef exp
#define exp(a) _Generic(a, double : exp_for_vectors, float : expf)(a)

#define APPLY_TO_BLOCK(code, name, operands, expression)                                           \
    case WKI_OP_##code:                                                                            \
        _Pragma("omp simd") for (size_t i = 0; i < count; i++)                                     \
        {                                                                                          \
            real a = left[i];                                                                      \
            real b = right[i];                                                                     \
            (void)b;                                                                               \
            result[i] = (real)(expression);                                                        \
        }                                                                                          \
        break;

/* The stack holds pointers, so a variable is read where it lies. Its lowest place is y itself.
 * NOLINTBEGIN(bugprone-macro-parentheses): REAL is a type. */
#define DEFINE_EVALUATE(suffix, REAL)                                                              \
    WKI_SIMD_BODY void evaluate_##suffix(wki_formula formula, const REAL *x, size_t count,         \
                                         REAL *y)                                                  \
    {                                                                                              \
        typedef REAL real;                                                                         \
        _Alignas(64) real places[WKI_STACK_DEPTH - 1][WKI_BLOCK_POINTS];                           \
        const real *stack[WKI_STACK_DEPTH] = {y};                                                  \
        int depth = 0;                                                                             \
        for (const wki_step *step = formula.steps; step < formula.steps + formula.count; step++) { \
            depth -= step->operands;                                                               \
            real *result = depth ? places[depth - 1] : y;                                          \
            const real *left = stack[depth + step->swapped];                                       \
            const real *right = stack[depth + (step->operands == 2 && !step->swapped)];            \
            stack[depth] = result;                                                                 \
            switch (step->operation) {                                                             \
                WKI_EACH_OPERATION(APPLY_TO_BLOCK)                                                 \
            case WKI_OP_VARIABLE:                                                                  \
                stack[depth] = x + (size_t)step->variable * WKI_BLOCK_POINTS;                      \
                break;                                                                             \
            default:                                                                               \
                fill_##suffix(result, count, (real)step->number);                                  \
            }                                                                                      \
            depth++;                                                                               \
        }                                                                                          \
        if (stack[0] != y)                                                                         \
            memcpy(y, stack[0], count * sizeof *y);                                                \
    }                                                                                              \
    WKI_SIMD_VARIANTS(evaluate_##suffix,                                                           \
                      (wki_formula formula, const REAL *x, size_t count, REAL *y),                 \
                      (formula, x, count, y))
/* NOLINTEND(bugprone-macro-parentheses) */

WKI_SIMD_BODY void fill_f64(double *block, size_t count, double number)
{
    for (size_t i = 0; i < count; i++)
        block[i] = number;
}

WKI_SIMD_BODY void fill_f32(float *block, size_t count, float number)
{
    for (size_t i = 0; i < count; i++)
        block[i] = number;
}

/* NOLINTBEGIN(bugprone-branch-clone): it does not look inside OpenMP loops. */
DEFINE_EVALUATE(f64, double);
DEFINE_EVALUATE(f32, float);
/* NOLINTEND(bugprone-branch-clone) */

void wki_evaluate_f64(wki_simd simd, wki_formula formula, const double *x, size_t count, double *y)
{
    evaluate_f64_variants[simd](formula, x, count, y);
}

void wki_evaluate_f32(wki_simd simd, wki_formula formula, const float *x, size_t count, float *y)
{
    evaluate_f32_variants[simd](formula, x, count, y);
}
