/* The formula language: its grammar, its mistakes, and the three ways in which it is evaluated. */
#include "integrals.h"

#include "backends/cuda/nvrtc.h"
#include "core/cpu.h"
#include "expr/interval.h"
#include "integrate/launch.h"

#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void the_grammar_is_that_of_mathematics(void **state)
{
    (void)state;
    const struct {
        const char *text;
        double value;
    } cases[] = {
        {"-2^2", -4},
        {"2^3^2", 512},
        {"1/2", 0.5},
        {"2**-1", 0.5},
        {"8-3-2", 3},
        {"8/4/2", 1},
        {"2+3*4", 14},
        {"-2^-2", -0.25},
        {"2*-3", -6},
        {"--+2", 2},
        {" ( 1+\t2 )*3 ", 9},
        {"1e3+.5+2.", 1002.5},
        {"pi/2", M_PI / 2},
        {"ln(e)", 1},
        {"-inf", -INFINITY},
        {"1+1<3", 1},
        {"2>=3", 0},
        {"mod(-1,3)", 2},
        {"2^3*2", 16},
        {"max(1,min(5,3))", 3},
        {"if(2,3,4)", 3},
        {"if(1>2,sqrt(-1),4)", 4},
        {"2*sqrt(-1)*(1>2)/3", 0},
        {"-(1>2)*log(0)", 0},
    };
    for (size_t i = 0; i < WKI_COUNT_OF(cases); i++) {
        double value = NAN;
        assert_ok(wk_evaluate_constant(ctx, cases[i].text, &value));
        if (value != cases[i].value)
            fail_msg("%s is %g", cases[i].text, value);
    }
}

static void the_locale_changes_nothing(void **state)
{
    (void)state;
    if (!setlocale(LC_ALL, "tr_TR.UTF-8"))
        skip();
    double value = NAN;
    wk_status st = wk_evaluate_constant(ctx, "max(1,2.5)", &value);
    setlocale(LC_ALL, "C");
    assert_ok(st);
    assert_near(value, 2.5, 0);
}

static void a_mistake_has_its_column(void **state)
{
    (void)state;
    const char *const cases[][2] = {
        {"", "column 1 of the formula: it ends"},
        {"x+", "column 3 of the formula: it ends"},
        {"x+*2", "column 3 of the formula: \"*\" stands"},
        {"2x", "column 2 of the formula: an operator is missing"},
        {"0x1", "column 2 of the formula: an operator is missing"},
        {"(x+1", "column 5 of the formula: it ends where \")\""},
        {"x+1)", "column 4 of the formula: \")\" stands"},
        {"1+y", "column 3 of the formula: \"y\" is not"},
        {"1+foo(x)", "column 3 of the formula: there is no function \"foo\""},
        {"sin x", "column 1 of the formula: sin needs"},
        {"sin(x,2)", "column 1 of the formula: sin takes one"},
        {"1+pow(x)", "column 3 of the formula: pow takes two"},
        {"0<x<1", "column 4 of the formula: comparisons do not chain"},
        {"x\xE2\x88\x92"
         "1",
         "column 2 of the formula: this character is not plain ASCII"},
        {"1e999", "column 1 of the formula: this number is too large"},
        {"x;}", "\n    x;}\n     ^"},
    };
    wk_integral *integral = integral_of(ctx, "3", 0, 1);
    for (size_t i = 0; i < WKI_COUNT_OF(cases); i++)
        assert_refused(wk_integral_set_formula(integral, cases[i][0]), WK_BAD_INPUT, cases[i][1]);
    assert_near(value_of(integral), 3, 1e-15);
    wk_integral_close(integral);
}

static char *repeated(const char *before, const char *middle, const char *after, size_t times)
{
    char *text = must_alloc((strlen(before) + strlen(after)) * times + strlen(middle) + 1);
    char *end = text;
    for (size_t i = 0; i < 2 * times + 1; i++)
        end = stpcpy(end, i < times ? before : i == times ? middle : after);
    return text;
}

static void the_limits_are_the_stated_ones(void **state)
{
    (void)state;
    const struct {
        const char *before, *after, *words;
        size_t most;
        double value;
    } cases[] = {{"(", ")", "nests more than 100", 100, 0.5},
                 {"-", "", "nests more than 100", 100, 0.5},
                 {"x+(", ")", "nests more than 100", 100, 50.5},
                 {"x+", "", "more than 4096", 2047, 1024}};
    for (size_t i = 0; i < WKI_COUNT_OF(cases); i++) {
        const size_t times[] = {cases[i].most, cases[i].most + 1, 1000000};
        for (size_t k = 0; k < 3; k++) {
            char *text = repeated(cases[i].before, "x", cases[i].after, times[k]);
            double value = 0;
            wk_status st = wk_integrate_formula(ctx, text, 0, 1, &value, NULL);
            assert_refused(st, k ? WK_BAD_INPUT : WK_OK, k ? cases[i].words : "");
            assert_near(value, k ? 0 : cases[i].value, 1e-10);
            free(text);
        }
    }
}

/* The trapezoid rule's three points are the same, to a hair, so this is the formula's value at x as
 * the device under test has it. */
static double value_at(const char *formula, double x, wk_type precision)
{
    double hair = nextafter(x, INFINITY) - x;
    wk_integral *integral = integral_of(ctx, formula, x, x + hair);
    assert_ok(wk_integral_set_rule(integral, WK_RULE_TRAPEZOID));
    assert_ok(wk_integral_set_count(integral, 64));
    assert_ok(wk_integral_set_precision(integral, precision));
    double value = value_of(integral) / hair;
    wk_integral_close(integral);
    return value;
}

#define X 0.625
#define EVERY_OPERATION(ROW)                                                                       \
    ROW("(x<1)+2*(x<=0)+4*(x>0)+8*(x>=1)", 5)                                                      \
    ROW("-x/3-x^2+x^3-x^5+x^7+x^-6",                                                               \
        -X / 3 - pow(X, 2) + pow(X, 3) - pow(X, 5) + pow(X, 7) + pow(X, -6))                       \
    ROW("x^10+x^11+2^x+pow(x,0)", pow(X, 10) + pow(X, 11) + exp2(X) + 1)                           \
    ROW("sqrt(x)+2*cbrt(x)+hypot(x,2)", sqrt(X) + 2 * cbrt(X) + hypot(X, 2))                       \
    ROW("exp(x)+2*expm1(x)+log(x)+3*log1p(x)", exp(X) + 2 * expm1(X) + log(X) + 3 * log1p(X))      \
    ROW("log2(x)+2*log10(x)", log2(X) + 2 * log10(X))                                              \
    ROW("sin(x)+2*cos(x)+3*tan(x)", sin(X) + 2 * cos(X) + 3 * tan(X))                              \
    ROW("asin(x)+2*acos(x)+3*atan(x)+atan2(x,2)",                                                  \
        asin(X) + 2 * acos(X) + 3 * atan(X) + atan2(X, 2))                                         \
    ROW("sinh(x)+2*cosh(x)+3*tanh(x)", sinh(X) + 2 * cosh(X) + 3 * tanh(X))                        \
    ROW("asinh(x)+2*acosh(x+1)+3*atanh(x)", asinh(X) + 2 * acosh(X + 1) + 3 * atanh(X))            \
    ROW("erf(x)+2*erfc(x)+gamma(x)", erf(X) + 2 * erfc(X) + tgamma(X))                             \
    ROW("lgamma(x)+2*sinc(x)+if(x<1,4,log(-x))", log(tgamma(X)) + 2 * sin(X) / X + 4)              \
    ROW("j0(x)+2*besselj(-3,x)+y1(x)", j0(X) - 2 * jn(3, X) + y1(X))                               \
    ROW("besseli(0.5,x)+2*besselk(1.5,x)",                                                         \
        sinh(X) / sqrt(M_PI_2 * X) + 2 * sqrt(M_PI_2 / X) * exp(-X) * (1 + 1 / X))                 \
    ROW("abs(-x)+sign(-x)+2*floor(-x)+4*ceil(x)+8*round(x)", X + 9)                                \
    ROW("mod(-x,2)+2*min(x,0.5)+4*max(x,0.5)", 2 - X + 1 + 4 * X)

#define TEXT(text, value) "+" text
static const char ALL_OPERATIONS[] = EVERY_OPERATION(TEXT);

static void every_operation_is_what_it_says(void **state)
{
    (void)state;
    double total = 0;
#define CHECK(text, value)                                                                         \
    if (!on_opencl() || !strstr(text, "besselj")) {                                                \
        assert_near(value_at(text, X, WK_F64), value, 1e-13);                                      \
        assert_near(value_at(text, X, WK_F32), value, 2e-5);                                       \
    }                                                                                              \
    total += (value);
    for (ctx->simd = WKI_PORTABLE; total = 0, true; ctx->simd++) {
        EVERY_OPERATION(CHECK)
        if (on_opencl())
            return;
        if (ctx->simd == wki_cpu_simd())
            break;
    }
    use_nvrtc(true);
    assert_near(value_at(ALL_OPERATIONS, X, WK_F64), total, 1e-12);
    assert_near(value_at(ALL_OPERATIONS, X, WK_F32), total, 1e-4);
    use_nvrtc(false);
}

/* Writes a random tree of positive terms and gives its value at X. */
static double write_tree(FILE *out, int depth)
{
    if (depth == 0 || random_below(5) == 0) {
        size_t digit = random_below(4);
        fputc(digit ? '1' + (int)digit : 'x', out);
        return digit ? (double)digit + 1 : X;
    }
    size_t kind = random_below(3);
    fputs(kind == 2 ? "atan2(" : "(", out);
    double a = write_tree(out, depth - 1);
    fputc("+/,"[kind], out);
    double b = write_tree(out, depth - 1);
    fputc(')', out);
    return kind == 0 ? a + b : kind == 1 ? a / b : atan2(a, b);
}

static void operands_keep_their_order(void **state)
{
    (void)state;
    for (int i = 0; i < (size_of_tests() == SMALL_TESTS ? 10 : 200); i++) {
        char *text = NULL;
        size_t bytes = 0;
        FILE *out = open_memstream(&text, &bytes);
        double want = write_tree(out, 9 - i % 9);
        fclose(out);
        use_nvrtc(i == 3);
        assert_near(value_at(text, X, WK_F64), want, 1e-13 * want);
        free(text);
    }
}

static double random_real(void)
{
    double size = random_below(4) ? 0.01 * (double)random_below(400)
                                  : exp(0.1 * (double)random_below(100) - 5);
    return random_below(3) ? size : -size;
}

static wki_interval random_interval(bool whole)
{
    double low = whole ? round(random_real()) : random_real();
    return wki_between(low, whole ? low : low + random_real());
}

static void intervals_hold_every_value(void **state)
{
    (void)state;
    for (int i = 0; i < (size_of_tests() == SMALL_TESTS ? 1000 : 100000); i++) {
        wki_operation operation = (wki_operation)(WKI_OP_ADD + i % (WKI_OP_MAX - WKI_OP_VARIABLE));
        wki_interval a = random_interval(random_below(3) == 0);
        wki_interval b = random_interval(a.low != a.high && random_below(3) == 0);
        if (operation == WKI_OP_WHEN)
            continue;
        wki_interval range = wki_enclose_operation(operation, a, b);
        for (int k = 1; k < 8; k++) {
            double x = a.low + wki_width(a) * (k - 0.31416) / 7;
            double y = b.low + wki_width(b) * (3 * k % 7 + 0.27183) / 7;
            double value = wki_apply_operation(operation, x, y);
            double slack = 1e-12 * (1 + fabs(value));
            if (isfinite(value) && (value < range.low - slack || value > range.high + slack))
                fail_msg("operation %d of %g and %g is %g, outside %g to %g", operation, x, y,
                         value, range.low, range.high);
        }
    }
}

/* The Wronskian ties I to K, which are worked out in unrelated ways. */
static void exp_and_bessel_functions_are_accurate(void **state)
{
    (void)state;
    static const char *const names[] = {"x"};
    wki_formula formula;
    assert_ok(wki_parse_formula(ctx, "exp(x)", names, 1, &formula));
    double x[WKI_BLOCK_POINTS] = {0, -INFINITY, INFINITY, NAN, 709.78, 709.79, -745.1, -745.2};
    double y[WKI_BLOCK_POINTS];
    for (size_t i = 8; i < WKI_BLOCK_POINTS; i++)
        x[i] = i % 2 ? random_real() : 1e-3 * (double)random_below(1500000) - 760;
    wki_evaluate_f64(ctx->simd, formula, x, WKI_BLOCK_POINTS, y);
    for (size_t i = 0; i < WKI_BLOCK_POINTS; i++) {
        double want = exp(x[i]);
        assert_true(isnan(want) ? isnan(y[i]) : y[i] == want || y[i] == nextafter(want, y[i]));
    }
    free(formula.steps);
    for (int i = 0; i < 200; i++) {
        double order = 0.25 * (double)random_below(80);
        double at = exp(0.1 * (double)random_below(120) - 6);
        double wronskian = 0;
        for (int k = 0; k < 2; k++)
            wronskian += wki_apply_operation(WKI_OP_BESSEL_I, order + k, at) *
                         wki_apply_operation(WKI_OP_BESSEL_K, order + 1 - k, at);
        assert_near(wronskian * at, 1, 2e-13);
    }
}

/* This needs no GPU. */
static void generated_code_compiles_and_is_cached(void **state)
{
    (void)state;
    use_nvrtc(true);
    int version = 0;
    bool available = !on_gpu() && wki_nvrtc_version(ctx, &version) == WK_OK;
    const char *const variables[] = {"x", "typed_by_a_user"};
    for (int kernel = 0; available && kernel < WKI_KERNEL_COUNT; kernel++) {
        bool listed = kernel == WKI_KERNEL_listed_points;
        wki_code_request request = {
            .axis_count =
                kernel == WKI_KERNEL_cloud_points || kernel == WKI_KERNEL_sweep_rows ? 2 : 1,
            .precision = kernel <= WKI_KERNEL_grid_tuned ? WK_F32 : WK_F64,
            .kernel = (wki_kernel_id)kernel};
        const char *text = request.axis_count == 2 ? "x*typed_by_a_user" : "x^2+inf";
        assert_ok(wki_parse_formula(ctx, listed || kernel == 0 ? ALL_OPERATIONS : text, variables,
                                    2, &request.formula));
        char *source = NULL;
        assert_ok(wki_formula_source(ctx, request, &source));
        assert_null(strstr(source, "typed_by_a_user"));
        for (int again = 0; again < 2; again++) {
            void *cubin = NULL;
            const char *origin = NULL;
            assert_ok(wki_formula_cubin(ctx, request, 75, &cubin, &origin));
            assert_memory_equal(cubin, "\177ELF", 4);
            assert_string_equal(origin, again ? "from the cache" : "NVRTC");
            free(cubin);
        }
        free(source);
        free(request.formula.steps);
    }
    use_nvrtc(false);
    if (!available)
        skip();
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_grammar_is_that_of_mathematics),
        cmocka_unit_test(the_locale_changes_nothing),
        cmocka_unit_test(a_mistake_has_its_column),
        cmocka_unit_test(the_limits_are_the_stated_ones),
        cmocka_unit_test(every_operation_is_what_it_says),
        cmocka_unit_test(operands_keep_their_order),
        cmocka_unit_test(intervals_hold_every_value),
        cmocka_unit_test(exp_and_bessel_functions_are_accurate),
        cmocka_unit_test(generated_code_compiles_and_is_cached),
    };
    return run_with_interpreter(argc, argv, tests, WKI_COUNT_OF(tests));
}
