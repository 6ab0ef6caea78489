/* Integrals in several variables, with constant and dependent limits. */
#include "integrals.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    const char *formula, *value;
    const char *limits[12]; /* of x, y, z, u, v and w */
} known;

#define UNIT "0", "1"
#define SQUARE "-1", "1"
#define LINE "-inf", "inf"
#define DISC SQUARE, "-sqrt(1-x^2)", "sqrt(1-x^2)"

static wk_integral *opened(known integral)
{
    wk_integral *result = NULL;
    assert_ok(wk_integral_open(ctx, &result));
    for (size_t i = 0; i < 6 && integral.limits[2 * i]; i++)
        assert_ok(wk_integral_over_formulas(result, (char[]){"xyzuvw"[i], '\0'},
                                            integral.limits[2 * i], integral.limits[2 * i + 1]));
    assert_ok(wk_integral_set_formula(result, integral.formula));
    return result;
}

static void check(const known *cases, size_t count, wk_rule asked, wk_rule expected)
{
    int faults = 0;
    for (size_t i = 0; i < (size_of_tests() == SMALL_TESTS ? 2 : count); i++) {
        wk_integral *integral = opened(cases[i]);
        assert_ok(wk_integral_set_rule(integral, asked));
        if (asked == WK_RULE_QMC)
            assert_ok(wk_integral_set_count(integral, 1 << 16));
        wk_status st = WK_OK;
        wk_integral_result report = report_of(integral, &st);
        double want = NAN;
        assert_ok(wk_evaluate_constant(ctx, cases[i].value, &want));
        double bound = (expected == WK_RULE_QMC ? 4 : 1) * report.error + 2e-14 * fabs(want);
        if (st != WK_OK || report.rule != expected || !(fabs(report.value - want) <= bound)) {
            print_error("%s: %.17g, with error %g, by rule %d; %s\n", cases[i].formula,
                        report.value, report.error, report.rule,
                        st == WK_OK ? "converged" : wk_error(ctx));
            faults++;
        }
        wk_integral_close(integral);
    }
    assert_int_equal(faults, 0);
}

static void the_default_rule_meets_its_tolerance(void **state)
{
    (void)state;
    static const known cases[] = {
        {"x*y", "1/8", {UNIT, "0", "x"}},
        {"x*y", "0", {SQUARE, SQUARE}},
        {"0", "0", {UNIT, LINE}},
        {"x", "-1/2", {UNIT, "1", "0"}},
        {"x*y", "1/8", {"1", "0", "x", "0"}},
        {"exp(-y)", "1", {"0", "inf", "x", "inf"}},
        {"1", "pi", {DISC}},
        {"1/sqrt(1-x^2-y^2)", "pi", {"-0.5", "0.5", "-sqrt(1-x^2)", "sqrt(1-x^2)"}},
        {"1", "4*pi/3", {DISC, "-sqrt(1-x^2-y^2)", "sqrt(1-x^2-y^2)"}},
        {"1", "1/24", {UNIT, "0", "x", "0", "y", "0", "z"}},
        {"1", "1+sqrt(pi)*1e-5", {UNIT, "0", "1+exp(-1e10*(x-0.3)^2)"}},
        {"sqrt(1-x^2-y^2)*(x^2+y^2<1)", "2*pi/3", {SQUARE, SQUARE}},
        {"exp(-x^2-y^2)", "pi", {"-1000", "1000", "-1000", "1000"}},
        {"exp(-(x-50)^2-(y-50)^2)", "pi", {LINE, LINE}},
        {"exp(-(x+y-1000)^2-(x-y)^2)+exp(-x^2-y^2)", "1.5*pi", {LINE, LINE}},
        {"exp(-((x-0.31)^2+(y-0.77)^2)*1e10)*1e10+x*y", "pi+1/4", {UNIT, UNIT}},
        {"exp(-((x+y-0.7)^2+(x-y-0.1)^2)*1e8)*1e8+x*y", "pi/2+1/4", {UNIT, UNIT}},
        {"(abs(x-0.3)+abs(y-0.6)<1e-4)+1", "1+2e-8", {UNIT, UNIT}},
        {"exp(-2*x/5e-11)*x^2*sin(y)", "pi*5e-11^3", {"0", "inf", "0", "pi", "0", "2*pi"}},
        {"cos(30*x+20*y)", "(cos(30)+cos(20)-cos(50)-1)/600", {UNIT, UNIT}},
        {"1/(1-x*y)", "pi^2/6", {UNIT, UNIT}},
        {"log(x*y)", "-2", {UNIT, UNIT}},
        {"1/hypot(x,y)", "2*asinh(1)", {UNIT, UNIT}},
    };
    check(cases, WKI_COUNT_OF(cases), WK_RULE_AUTO, WK_RULE_ADAPTIVE);
}

static void what_would_take_too_long_is_sampled(void **state)
{
    (void)state;
    if (size_of_tests() == SMALL_TESTS)
        skip();
    static const known cases[] = {
        {"x^2+y^2+z^2+u^2+v^2<1", "8*pi^2/15", {SQUARE, SQUARE, SQUARE, SQUARE, SQUARE}},
        {"1", "1/720", {UNIT, "0", "x", "0", "y", "0", "z", "0", "u", "0", "v"}},
    };
    check(cases, WKI_COUNT_OF(cases), WK_RULE_AUTO, WK_RULE_QMC);
}

static void sampling_takes_dependent_limits(void **state)
{
    (void)state;
    static const known cases[] = {
        {"x^2", "pi/4", {DISC}},
        {"exp(-y)", "-1", {"inf", "0", "x", "inf"}},
        {"exp(y)", "e-1", {UNIT, "-inf", "x"}},
        {"y", "-1/6", {UNIT, "x", "0"}},
    };
    check(cases, WKI_COUNT_OF(cases), WK_RULE_QMC, WK_RULE_QMC);
}

static void a_failure_has_its_place(void **state)
{
    (void)state;
    wk_status st = WK_OK;
    wk_integral *integral = opened((known){"sqrt(x-y)", "", {UNIT, UNIT}});
    wk_integral_result report = report_of(integral, &st);
    assert_refused(st, WK_BAD_INPUT, "is NaN at x = ");
    assert_true(report.place[0] < report.place[1]);
    assert_ok(wk_integral_set_formula(integral, "x/(1-y)"));
    if (size_of_tests() != SMALL_TESTS) {
        assert_int_equal(report_of(integral, &st).outcome, WK_INTEGRAL_DIVERGES);
        assert_refused(st, WK_BAD_INPUT, "y = 1");
    }
    assert_refused(wk_integral_over_formulas(integral, "x", "0", "y"), WK_BAD_INPUT,
                   "\"y\" is not");
    wk_integral_close(integral);
}

static void bits_do_not_depend_on_threads(void **state)
{
    (void)state;
    wk_integral *integral =
        opened((known){"exp(-3*x*y)*cos(9*z+x)", "", {"0", "3", UNIT, "0", "y"}});
    wk_integral_result reports[2];
    for (int i = 0; i < 2; i++) {
        wk_status st = wk_set_threads(ctx, 1 + 2 * i);
        reports[i] = report_of(integral, &st);
        assert_ok(st);
    }
    assert_near(reports[0].value, reports[1].value, 0);
    assert_near(reports[0].error, reports[1].error, 0);
    assert_int_equal(reports[0].evaluations, reports[1].evaluations);
    assert_ok(wk_set_threads(ctx, 0));
    wk_integral_close(integral);
}

static void any_allocation_may_fail(void **state)
{
    (void)state;
    wk_integral *integral = opened((known){"x*y*z", "", {UNIT, "0", "x", "0", "y"}});
    double value = 0;
    wk_status st = WK_OUT_OF_MEMORY;
    unsigned failing = 0;
    while (st == WK_OUT_OF_MEMORY && failing < 1000) {
        ctx->allocations_until_failure = ++failing;
        st = wk_integrate(integral, &value);
    }
    ctx->allocations_until_failure = 0;
    assert_ok(st);
    assert_true(failing > 3);
    assert_near(value, 1.0 / 48, 1e-15);
    wk_integral_close(integral);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_default_rule_meets_its_tolerance),
        cmocka_unit_test(what_would_take_too_long_is_sampled),
        cmocka_unit_test(sampling_takes_dependent_limits),
        cmocka_unit_test(a_failure_has_its_place),
        cmocka_unit_test(bits_do_not_depend_on_threads),
        cmocka_unit_test(any_allocation_may_fail),
    };
    return run_with_interpreter(argc, argv, tests, WKI_COUNT_OF(tests));
}
