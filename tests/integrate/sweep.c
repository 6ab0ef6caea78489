/* Parameters and sweeps, against closed forms. */
#include "integrals.h"

#include "backends/cuda/nvrtc.h"
#include "expr/formula.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ROWS = 1500 };

typedef struct {
    const char *formula, *from, *to, *value; /* in a, b, and c = 2 */
    double least_a, most_a, least_b, most_b;
} family;

static double a[MOST_ROWS], b[MOST_ROWS], values[MOST_ROWS], errors[MOST_ROWS];
static uint8_t outcomes[MOST_ROWS];
static const wk_parameter_values SWEPT[] = {{"b", b}, {"a", a}};

static wk_integral *opened(wk_context *context, family f)
{
    wk_integral *integral = NULL;
    assert_ok(wk_integral_open(context, &integral));
    assert_ok(wk_integral_set_parameter(integral, "a", 0));
    assert_ok(wk_integral_set_parameter(integral, "c", 2));
    assert_ok(wk_integral_set_parameter(integral, "b", 0));
    assert_ok(wk_integral_over_formulas(integral, "x", f.from, f.to));
    assert_ok(wk_integral_set_formula(integral, f.formula));
    return integral;
}

static void draw(family f)
{
    for (size_t i = 0; i < MOST_ROWS; i++) {
        a[i] = f.least_a * pow(f.most_a / f.least_a, 1e-6 * (double)random_below(1000000));
        b[i] = f.least_b + (f.most_b - f.least_b) * 1e-6 * (double)random_below(1000000);
    }
}

static void check_rows(family f, size_t count)
{
    static const char *const names[] = {"a", "b", "c"};
    wki_formula exact;
    assert_ok(wki_parse_formula(ctx, f.value, names, 3, &exact));
    for (size_t i = 0; i < count; i++) {
        double want = wki_evaluate(exact, (double[]){a[i], b[i], 2});
        if (!(fabs(values[i] - want) <= errors[i] + 1e-13 * fabs(want)) ||
            !(errors[i] <= 1e-10 * fabs(values[i])) || outcomes[i] != WK_INTEGRAL_CONVERGED)
            fail_msg("%s at %g, %g: %.17g is off by %g, with error %g", f.formula, a[i], b[i],
                     values[i], values[i] - want, errors[i]);
    }
    free(exact.steps);
}

static const family FAMILIES[] = {
    {"c*exp(-a*x)*cos(b*x)", "0", "inf", "c*a/(a^2+b^2)", 1, 5, 0, 2},
    {"exp(x)", "b", "a", "exp(a)-exp(b)", 1, 5, 6, 7},
    {"x^a+b", "1", "0", "-1/(a+1)-b", 0.1, 30, 0, 1},
    {"exp(-x*a)", "b", "inf", "exp(-a*b)/a", 1, 3, -1, 1},
    {"exp(-(x-b)^2/a^2)", "-inf", "inf", "a*sqrt(pi)", 0.1, 10, -50, 50},
    {"x^2*exp(-x/a)", "0", "inf", "2*a^3", 1e-40, 1e40, 0, 0},
    {"1+exp(-((x-b)/a)^2)/a", "0", "1", "1+sqrt(pi)", 1e-5, 1e-4, 0.1, 0.9},
    {"1+(x>b)*(x<b+a)", "0", "1", "1+a", 1e-5, 1e-4, 0.1, 0.9},
    {"x^(a-1)*exp(-b*x)", "0", "inf", "gamma(a)/b^a", 0.2, 20, 1, 2},
    {"log(abs(x-b))", "0", "1", "b*log(b)+(1-b)*log(1-b)-1", 1, 1, 0.1, 0.9},
};

static void every_row_meets_the_tolerance(void **state)
{
    (void)state;
    static const size_t counts[] = {0, 1, 25, 129, MOST_ROWS};
    bool small = size_of_tests() == SMALL_TESTS;
    for (size_t i = 0; i < (small ? 3 : WKI_COUNT_OF(FAMILIES)); i++) {
        wk_integral *integral = opened(ctx, FAMILIES[i]);
        for (size_t k = 0; k < WKI_COUNT_OF(counts) - small; k++) {
            draw(FAMILIES[i]);
            values[counts[k] % MOST_ROWS] = -7;
            assert_ok(wk_integrate_sweep(integral, SWEPT, 2, counts[k], values, errors, outcomes));
            check_rows(FAMILIES[i], counts[k]);
            assert_true(counts[k] == MOST_ROWS || values[counts[k]] == -7);
        }
        wk_integral_close(integral);
    }
}

/* Any memory gives the bits of one CPU thread, by the interpreter and by compiled code. */
static void back_ends_agree_to_the_bit(void **state)
{
    (void)state;
    const family f = {"1/(a+(x-b)^2)", "-inf", "inf", "pi/sqrt(a)", 0.5, 2, -1, 1};
    const size_t count = 300;
    draw(f);
    wk_context *plain = NULL;
    assert_int_equal(wk_open(&plain, "cpu"), WK_OK);
    plain->simd = WKI_PORTABLE;
    wk_integral *reference = opened(plain, f);
    assert_ok(wk_integrate_sweep(reference, SWEPT, 2, count, values, errors, outcomes));
    check_rows(f, count);
    wk_integral_close(reference);
    wk_close(plain);

    for (int compiled = 0; compiled <= (on_gpu() && size_of_tests() != SMALL_TESTS); compiled++) {
        use_nvrtc(compiled);
        compiled += compiled && wki_nvrtc_version(ctx, &(int){0}) != WK_OK;
        double *own = NULL;
        assert_ok(wk_alloc(ctx, compiled ? WK_DEVICE : WK_HOST, 4 * sizeof a, (void **)&own));
        assert_ok(wk_copy(ctx, own, a, sizeof a));
        assert_ok(wk_copy(ctx, own + MOST_ROWS, b, sizeof b));
        const wk_parameter_values swept[] = {{"a", own}, {"b", own + MOST_ROWS}};
        double *out = own + 2 * (size_t)MOST_ROWS;
        wk_integral *integral = opened(ctx, f);
        assert_ok(wk_integrate_sweep(integral, swept, 2, count, out, out + count, NULL));
        assert_string_equal(wk_last_method(ctx), compiled == 1 || on_opencl() ? "compiled formula"
                                                 : on_gpu() ? "interpreted formula"
                                                            : "formula in blocks");
        double got[2 * 300];
        assert_ok(wk_copy(ctx, got, out, sizeof got));
        assert_memory_equal(got, values, sizeof got / 2);
        assert_memory_equal(got + count, errors, sizeof got / 2);
        wk_integral_close(integral);
        assert_ok(wk_free(ctx, own));
    }
    use_nvrtc(false);
}

static void failed_rows_leave_the_others_alone(void **state)
{
    (void)state;
    const family f = {"x^a", "0", "1", "1/(a+1)", 1, 5, 0, 0};
    wk_integral *integral = opened(ctx, f);
    for (int with_nan = 0; with_nan < 2; with_nan++) {
        draw(f);
        a[98] = -1;
        a[99] = with_nan ? NAN : -2;
        assert_refused(wk_integrate_sweep(integral, SWEPT + 1, 1, 100, values, errors, outcomes),
                       WK_BAD_INPUT,
                       "2 of 100 failed; at index 98, where a = -1, the integral diverges");
        check_rows(f, 98);
        assert_true(isnan(values[98]) && isnan(values[99]));
        assert_int_equal(outcomes[99], with_nan ? WK_INTEGRAL_NOT_FINITE : WK_INTEGRAL_DIVERGES);
    }
    wk_integral_close(integral);
}

static void scaled_products(void *user, const double *const *x, size_t count, double *y)
{
    (void)user;
    for (size_t i = 0; i < count; i++)
        y[i] = x[0][i] * x[1][i] * *x[2] + *x[3] * *x[4];
}

static void several_variables_and_callbacks_take_parameters(void **state)
{
    (void)state;
    const family f = {"0", "0", "1", "a/8+c*b/2", 1, 5, 0, 1};
    wk_integral *integral = opened(ctx, f);
    assert_ok(wk_integral_over_formulas(integral, "y", "0", "x"));
    assert_ok(wk_integral_set_formula(integral, "x*y*a+c*b"));
    for (int callback = 0; callback <= !on_gpu(); callback++) {
        draw(f);
        if (callback)
            assert_ok(wk_integral_set_batch_callback(integral, scaled_products, NULL));
        assert_ok(wk_integrate_sweep(integral, SWEPT, 2, 30, values, errors, outcomes));
        check_rows(f, 30);
        assert_ok(wk_integral_set_parameter(integral, "a", 8 + 8 * callback));
        assert_near(value_of(integral), 1 + callback, 1e-14);
    }
    wk_integral_close(integral);
}

static void mistakes_are_refused(void **state)
{
    (void)state;
    wk_integral *integral = opened(ctx, FAMILIES[0]);
    const wk_parameter_values twice[] = {{"a", a}, {"a", b}, {"x", a}, {"a", NULL}, {"a", values}};
    const char *const words[] = {"swept twice", "", "no parameter", "NULL", "overlap"};
    for (int i = 0; i < 5; i += 1 + (i == 0))
        assert_refused(
            wk_integrate_sweep(integral, twice + i, 1 + (i == 0), 9, values, errors, NULL),
            WK_BAD_ARGUMENT, words[i]);
    assert_refused(wk_integral_set_parameter(integral, "x", 1), WK_BAD_ARGUMENT, "both");
    assert_refused(wk_integral_over(integral, "a", 0, 1), WK_BAD_ARGUMENT, "both");
    assert_ok(wk_integral_set_rule(integral, WK_RULE_QMC));
    assert_refused(wk_integrate_sweep(integral, SWEPT, 2, 9, values, errors, NULL), WK_BAD_ARGUMENT,
                   "adaptive");
    wk_integral_close(integral);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_row_meets_the_tolerance),
        cmocka_unit_test(back_ends_agree_to_the_bit),
        cmocka_unit_test(failed_rows_leave_the_others_alone),
        cmocka_unit_test(several_variables_and_callbacks_take_parameters),
        cmocka_unit_test(mistakes_are_refused),
    };
    return run_with_interpreter(argc, argv, tests, WKI_COUNT_OF(tests));
}
