/* A parsed formula: its tree, written out in postfix order for a stack machine. */
#ifndef WKI_EXPR_FORMULA_H
#define WKI_EXPR_FORMULA_H

#include "core/context.h"

#include <stdio.h>

WKI_BEGIN_C

/* X(code, function's name or NULL, operands, expression in a and b). The expression is C with
 * tgmath.h and CUDA alike, given special.h, so the CPU, the GPU's interpreter and generated code
 * all use this one. None loses a NaN, except pow where C says so, and WHEN, which is b where the
 * condition a holds and else 0. Those from POWER to BESSEL_K are library calls. */
/* clang-format off */
#define WKI_EACH_OPERATION(X) \
    X(ADD, NULL, 2, a + b) \
    X(SUBTRACT, NULL, 2, a - b) \
    X(MULTIPLY, NULL, 2, a * b) \
    X(DIVIDE, NULL, 2, a / b) \
    X(LESS, NULL, 2, a < b ? 1 : a >= b ? 0 : a + b) \
    X(AT_MOST, NULL, 2, a <= b ? 1 : a > b ? 0 : a + b) \
    X(GREATER, NULL, 2, a > b ? 1 : a <= b ? 0 : a + b) \
    X(AT_LEAST, NULL, 2, a >= b ? 1 : a < b ? 0 : a + b) \
    X(WHEN, NULL, 2, a > 0 ? b : a) \
    X(NEGATE, NULL, 1, -a) \
    X(INVERT, NULL, 1, 1 / a) \
    X(SQUARE, NULL, 1, a * a) \
    X(CUBE, NULL, 1, a * a * a) \
    X(FIFTH, NULL, 1, (a * a) * (a * a) * a) \
    X(SEVENTH, NULL, 1, (a * a * a) * (a * a * a) * a) \
    X(POWER, "pow", 2, pow(a, b)) \
    X(SQRT, "sqrt", 1, sqrt(a)) \
    X(CBRT, "cbrt", 1, cbrt(a)) \
    X(HYPOT, "hypot", 2, hypot(a, b)) \
    X(EXP, "exp", 1, exp(a)) \
    X(EXPM1, "expm1", 1, expm1(a)) \
    X(LOG, "log", 1, log(a)) \
    X(LOG1P, "log1p", 1, log1p(a)) \
    X(LOG2, "log2", 1, log2(a)) \
    X(LOG10, "log10", 1, log10(a)) \
    X(SIN, "sin", 1, sin(a)) \
    X(COS, "cos", 1, cos(a)) \
    X(TAN, "tan", 1, tan(a)) \
    X(ASIN, "asin", 1, asin(a)) \
    X(ACOS, "acos", 1, acos(a)) \
    X(ATAN, "atan", 1, atan(a)) \
    X(ATAN2, "atan2", 2, atan2(a, b)) \
    X(SINH, "sinh", 1, sinh(a)) \
    X(COSH, "cosh", 1, cosh(a)) \
    X(TANH, "tanh", 1, tanh(a)) \
    X(ASINH, "asinh", 1, asinh(a)) \
    X(ACOSH, "acosh", 1, acosh(a)) \
    X(ATANH, "atanh", 1, atanh(a)) \
    X(ERF, "erf", 1, erf(a)) \
    X(ERFC, "erfc", 1, erfc(a)) \
    X(GAMMA, "gamma", 1, tgamma(a)) \
    X(LGAMMA, "lgamma", 1, wki_lgamma(a)) \
    X(SINC, "sinc", 1, a == 0 ? 1 : sin(a) / a) \
    X(BESSEL_J, "besselj", 2, wki_bessel_j(a, b)) \
    X(BESSEL_Y, "bessely", 2, wki_bessel_y(a, b)) \
    X(BESSEL_I, "besseli", 2, wki_bessel_i(a, b)) \
    X(BESSEL_K, "besselk", 2, wki_bessel_k(a, b)) \
    X(ABS, "abs", 1, fabs(a)) \
    X(SIGN, "sign", 1, a > 0 ? 1 : a < 0 ? -1 : a) \
    X(FLOOR, "floor", 1, floor(a)) \
    X(CEIL, "ceil", 1, ceil(a)) \
    X(ROUND, "round", 1, round(a)) \
    X(MOD, "mod", 2, a - b * floor(a / b)) \
    X(MIN, "min", 2, a < b ? a : a >= b ? b : a + b) \
    X(MAX, "max", 2, a > b ? a : a <= b ? b : a + b)
/* clang-format on */

#define WKI_OPERATION_CODE(code, name, operands, expression) WKI_OP_##code,
typedef enum {
    WKI_OP_NUMBER,
    WKI_OP_VARIABLE,
    WKI_EACH_OPERATION(WKI_OPERATION_CODE)
} wki_operation;

typedef struct {
    uint8_t operation;
    uint8_t operands;
    uint8_t variable;
    bool swapped; /* b was worked out before a, and so lies under it on the stack */
    double number;
} wki_step;

/* The operand that needs the deeper stack comes first (Sethi and Ullman, 1970). A stack of n then
 * takes 2^(n - 1) leaves to fill, which is 2^n - 1 steps. */
enum { WKI_STACK_DEPTH = 12 };

typedef struct {
    wki_step *steps;
    int count;
} wki_formula;

enum { WKI_FORMULA_NESTING = 100, WKI_FORMULA_STEPS = 4096, WKI_FORMULA_VARIABLES = 64 };

/* ---- Reading (parse.c) ---- */

/* The length of the name that text starts with; 0 if it starts with none. */
size_t wki_name_length(const char *text);

/* Variable i is names[i], unless that is NULL. A mistake is WK_BAD_INPUT, with its column. The
 * caller frees formula->steps, which is NULL after a failure. */
wk_status wki_parse_formula(wk_context *ctx, const char *text, const char *const *names,
                            int name_count, wki_formula *formula);

typedef struct {
    const char *name;
    size_t length;
    double value; /* NaN if the name is known, but stands for no number */
} wki_named_number;

enum { WKI_MISTAKE_BYTES = 512 };

/* Reads a formula over named numbers from within a longer text, in which an x may follow it
 * directly, as in the shape "TILEx8". Moves *text past it; or to a mistake, and then gives false.
 */
bool wki_read_constant(const char **text, const wki_named_number *numbers, size_t count,
                       double *value, char problem[WKI_MISTAKE_BYTES]);

/* ---- Asking ---- */

static inline bool wki_formula_is_number(wki_formula formula)
{
    return formula.count == 1 && formula.steps->operation == WKI_OP_NUMBER;
}

/* Writes C statements that leave the value in s[0], given x[], a, b and s[WKI_STACK_DEPTH] of the
 * type real. Nothing of the user's text is in them (generate.c). */
void wki_write_formula_code(FILE *out, wki_formula formula);

/* ---- On the CPU (evaluate.c) ---- */

/* At one point. */
double wki_evaluate(wki_formula formula, const double *x);

enum { WKI_BLOCK_POINTS = 512 };

/* Evaluates up to a block of points; variable v of point i is x[v * WKI_BLOCK_POINTS + i]. */
void wki_evaluate_f64(wki_simd simd, wki_formula formula, const double *x, size_t count, double *y);
void wki_evaluate_f32(wki_simd simd, wki_formula formula, const float *x, size_t count, float *y);

double wki_apply_operation(wki_operation operation, double a, double b);

WKI_END_C

#endif
