/* The adaptive rule on integrals with known values. Above all it must not claim what is untrue. */
#include "integrals.h"

#include "expr/formula.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *formula, *from, *to, *value;
} known;

static double constant(const char *text)
{
    double value = NAN;
    assert_ok(wk_evaluate_constant(ctx, text, &value));
    return value;
}

static wk_integral_result run(known integral, double tolerance, wk_status *st)
{
    wk_integral *opened =
        integral_of(ctx, integral.formula, constant(integral.from), constant(integral.to));
    assert_ok(wk_integral_set_tolerance(opened, tolerance, 0));
    assert_ok(wk_integral_set_max_evaluations(opened, 1000000));
    wk_integral_result report = report_of(opened, st);
    wk_integral_close(opened);
    return report;
}

/* Counts a fault if the error estimate is too small, or the run failed where it should not. */
static int faults_in(known integral, double tolerance, bool must_converge)
{
    wk_status st = WK_OK;
    wk_integral_result report = run(integral, tolerance, &st);
    double want = constant(integral.value);
    if (fabs(report.value - want) <= report.error + 4e-15 * fabs(want) &&
        (st == WK_OK || !must_converge))
        return 0;
    print_error("%s from %s to %s at %g: %.17g is off by %g, with error %g; %s\n", integral.formula,
                integral.from, integral.to, tolerance, report.value, report.value - want,
                report.error, st == WK_OK ? "converged" : wk_error(ctx));
    return 1;
}

static size_t cases_to_run(size_t count)
{
    return size_of_tests() == SMALL_TESTS ? 3 : count;
}

static void hard_integrals_converge(void **state)
{
    (void)state;
    static const known cases[] = {
        {"x^2+1", "3", "-3", "-24"},
        {"1/sqrt(1-x^2)", "-1", "1", "pi"},
        {"exp(x)", "-inf", "0", "1"},
        {"x", "2", "2", "0"},
        {"0", "0", "inf", "0"},
        {"sin(x)", "0", "2*pi", "0"},
        {"x^3", "-1", "1", "0"},
        {"x^-0.99", "0", "1", "100"},
        {"x^-0.9*log(x)", "0", "1", "-100"},
        {"(1-x)^-0.75", "0", "1", "4"},
        {"log(x)*log(1-x)", "0", "1", "2-pi^2/6"},
        {"log(sin(x))", "0", "pi", "-pi*log(2)"},
        {"sqrt(tan(x))", "0", "pi/2", "pi/sqrt(2)"},
        {"1/sqrt(abs(x-0.3))", "0", "1", "2*sqrt(0.3)+2*sqrt(0.7)"},
        {"1/sqrt(abs(x^2-2))", "0", "2", "pi/2+acosh(sqrt(2))"},
        {"1/sqrt(abs(x))", "-1", "4", "6"},
        {"1/sqrt(x+1e-12)", "0", "1", "2*sqrt(1+1e-12)-2e-6"},
        {"1/x", "1e-200", "1e100", "300*log(10)"},
        {"sin(x-1)/(x-1)", "0", "2", "1.892166140734366"},
        {"(1-cos(x))/x^2", "0", "1", "0.48638537623532274"},
        {"floor(x)", "0", "100.5", "5000"},
        {"x>0.999", "0", "1", "1-0.999"},
        {"abs(sin(x))", "0", "100*pi", "200"},
        {"sin(1000*x)", "0", "1", "(1-cos(1000))/1000"},
        {"exp(-x^2)", "-1e9", "1e300", "sqrt(pi)"},
        {"x*exp(-x)", "0", "1e12", "1"},
        {"exp(-(x-1000)^2)", "-inf", "inf", "sqrt(pi)"},
        {"exp(-(x+54321)^2)", "-inf", "inf", "sqrt(pi)"},
        {"exp(-x/1e30)", "0", "inf", "1e30"},
        {"exp(-x*1e30)", "0", "inf", "1e-30"},
        {"x^-1.01", "1", "inf", "1/(1.01-1)"},
        {"1/x^2", "1e10", "inf", "1e-10"},
        {"exp(-x)/sqrt(x)", "0", "inf", "sqrt(pi)"},
        {"1/(sqrt(x)*(1+x))", "0", "inf", "pi"},
        {"x^3/(exp(x)-1)", "0", "inf", "pi^4/15"},
        {"exp(x)/(1+exp(x))^2", "-inf", "inf", "1"},
        {"x^100*exp(-x)", "0", "inf", "gamma(101)"},
        {"(1+x^4)^-0.26*x^3/(1+x^4)^0.76", "0", "inf", "1/(4*0.02)"},
        {"exp(-((x-1e8)/1e6)^2/2)/1e6", "0", "inf", "sqrt(2*pi)"},
        {"x^3/(exp(x/1e14)-1)", "0", "inf", "pi^4/15*1e56"},
        {"log(1/x)^-0.3", "0", "1", "gamma(0.7)"},
        {"1/sqrt(1-x)", "0", "1-1e-14", "2-2*sqrt(1-(1-1e-14))"},
        {"sqrt(1-x^2)*(x^2<1)", "-2", "2", "pi/2"},
        {"if(x<1,sqrt(1-x),log(x))", "0", "e", "5/3"},
        {"exp(x-x^2)", "-inf", "inf", "sqrt(pi)*exp(1/4)"},
        {"sqrt(x^2-2*x+1)", "0", "3", "2.5"},
        {"x>2", "0", "1", "0"},
        {"i1(x)*exp(-2*x)", "0", "inf", "2/sqrt(3)-1"},
        {"x*besselk(1/3,x)", "0", "inf", "pi/3"},
        {"lgamma(x)", "0", "1", "log(2*pi)/2"},
    };
    int faults = 0;
    for (size_t i = 0; i < cases_to_run(WKI_COUNT_OF(cases)); i++)
        faults += faults_in(cases[i], 1e-10, true) + faults_in(cases[i], 1e-2, true);
    assert_int_equal(faults, 0);
}

static void bessel_j_and_y_converge_or_are_refused_by_name(void **state)
{
    (void)state;
    static const known cases[] = {{"j0(x)*exp(-x)", "0", "inf", "1/sqrt(2)"},
                                  {"y0(x)*exp(-x)", "0", "inf", "-sqrt(2)*asinh(1)/pi"}};
    for (size_t i = 0; i < WKI_COUNT_OF(cases); i++) {
        if (on_opencl()) {
            wk_status st = WK_OK;
            run(cases[i], 1e-10, &st);
            assert_refused(st, WK_BAD_ARGUMENT, "besselj or bessely is not supported");
        } else {
            assert_int_equal(faults_in(cases[i], 1e-10, true) + faults_in(cases[i], 1e-2, true), 0);
        }
    }
}

static void what_is_out_of_reach_is_not_overstated(void **state)
{
    (void)state;
    if (size_of_tests() == SMALL_TESTS)
        skip();
    static const known cases[] = {
        {"sin(x)/x", "0", "inf", "pi/2"},
        {"sin(1/x)", "0", "1", "0.50406706190692837"},
        {"1/(x*log(x)^2)", "0", "0.5", "1/log(2)"},
        {"1/(x*log(x)^2)", "2", "inf", "1/log(2)"},
        {"(1-x)^-0.99", "0", "1", "100"},
        {"log(1-x)/sqrt(1-x)", "0", "1", "-4"},
        {"1/sqrt(1-x+1e-11)", "0", "1", "2*sqrt(1+1e-11)-2*sqrt(1e-11)"},
        {"1/sqrt(exp(x)-1)", "0", "inf", "pi"},
        {"log(1/x)^-0.9", "0", "1", "gamma(0.1)"},
        {"1/sqrt(1-x)", "0", "1-2^-52", "2-2^-25"},
        {"1/(1-x)", "0", "1-2^-50", "50*log(2)"},
        {"sin(x)", "1e9", "1e9+1", "cos(1e9)-cos(1e9+1)"},
        {"sin(x)+1e-9", "-1", "1", "2e-9"},
    };
    int faults = 0;
    for (size_t i = 0; i < WKI_COUNT_OF(cases); i++)
        faults += faults_in(cases[i], 1e-10, false) + faults_in(cases[i], 1e-17, false);
    assert_int_equal(faults, 0);
}

/* The families of Lyness and Kaganove (1977): one feature, at a random place. */
static void estimates_hold_wherever_a_feature_lies(void **state)
{
    (void)state;
    int faults = 0;
    size_t rounds = size_of_tests() == LARGE_TESTS ? 20000 : on_gpu() ? 20 : 400;
    for (size_t i = 0; i < cases_to_run(rounds); i++) {
        double c = (double)(next_random() >> 11) * 0x1p-53;
        double power = -0.85 + 0.01 * (double)random_below(200);
        double width = pow(10, -3 - (double)random_below(4));
        char formula[256];
        char value[256];
        if (i % 4 == 0) {
            snprintf(formula, sizeof formula, "abs(x-%.17g)^%.17g", c, power);
            snprintf(value, sizeof value, "%.17g",
                     (pow(c, power + 1) + pow(1 - c, power + 1)) / (power + 1));
        } else if (i % 4 == 1) {
            snprintf(formula, sizeof formula, "(x>%.17g)*exp(x)", c);
            snprintf(value, sizeof value, "%.17g", exp(c) * expm1(1 - c));
        } else if (i % 4 == 2) {
            snprintf(formula, sizeof formula, "%g/((x-%.17g)^2+%g^2)", width, c, width);
            snprintf(value, sizeof value, "%.17g", atan((1 - c) / width) + atan(c / width));
        } else {
            snprintf(formula, sizeof formula, "log(abs(x-%.17g))", c);
            snprintf(value, sizeof value, "%.17g", c * log(c) + (1 - c) * log1p(-c) - 1);
        }
        double tolerance = pow(10, -3 - (double)random_below(10));
        faults += faults_in((known){formula, "0", "1", value}, tolerance, tolerance >= 1e-8);
    }
    assert_int_equal(faults, 0);
}

static double call_formula(void *formula, const double *x)
{
    return wki_evaluate(*(wki_formula *)formula, x);
}

/* The same as a callback, of which nothing is known but its values. */
static int faults_as_callback(known integral)
{
    static const char *const names[] = {"x"};
    wki_formula formula;
    assert_ok(wki_parse_formula(ctx, integral.formula, names, 1, &formula));
    wk_integral *opened = integral_of(ctx, "0", constant(integral.from), constant(integral.to));
    assert_ok(wk_integral_set_callback(opened, call_formula, &formula));
    wk_status st = WK_OK;
    wk_integral_result report = report_of(opened, &st);
    double want = constant(integral.value);
    bool holds = st == WK_OK && fabs(report.value - want) <= report.error + 2e-14 * fabs(want);
    if (!holds)
        print_error("the callback %s gives %.17g; %s\n", integral.formula, report.value,
                    wk_error(ctx));
    wk_integral_close(opened);
    free(formula.steps);
    return !holds;
}

/* A copy of pattern with s for each $, and c for each @. */
static const char *filled(char text[512], const char *pattern, double s, double c)
{
    for (char *end = text; (*end = *pattern); pattern++)
        end +=
            *pattern == '$' || *pattern == '@' ? sprintf(end, "%.17g", *pattern == '$' ? s : c) : 1;
    return text;
}

static void the_scale_does_not_matter(void **state)
{
    (void)state;
    static const known cases[] = {
        {"4*x^2*exp(-2*x/$)/$^3", "0", "inf", "1"},
        {"(x/$)^3/(exp(x/$)+0*x-1)/$", "0", "inf", "pi^4/15"},
        {"exp(-(100*(x/$+1))^2)/$+exp(-x^2)", "-inf", "inf", "1.01*sqrt(pi)"},
        {"$/(x^2+$^2)", "-inf", "inf", "pi"},
        {"exp(-log(x/$)^2)/x", "0", "inf", "sqrt(pi)"},
        {"exp(-x/$)/sqrt(x*$)", "0", "inf", "sqrt(pi)"},
        {"exp(3*log(x/$)-x/$)/$", "0", "inf", "6"},
        {"1/(exp(50*(x/$-1))+1)/$", "0", "inf", "1"},
    };
    int faults = 0;
    for (size_t i = 0; i < cases_to_run(on_gpu() ? 16 : 200); i++) {
        char text[512];
        known integral = cases[i % WKI_COUNT_OF(cases)];
        integral.formula =
            filled(text, integral.formula, pow(10, 0.01 * (double)random_below(8001) - 40), 0);
        faults += faults_in(integral, 1e-10, true) + (on_gpu() ? 0 : faults_as_callback(integral));
    }
    assert_int_equal(faults, 0);
}

/* Each has an area of 1, and lies on a background that hides it from any comparison of samples. */
static void no_peak_of_a_formula_is_missed(void **state)
{
    (void)state;
    static const char *const peaks[] = {"exp(-((x-@)/$)^2)/sqrt(pi)",
                                        "1/cosh((x-@)/$)/pi",
                                        "(x>@)*(x<@+$)",
                                        "max(0,1-abs(x-@)/$)",
                                        "(tanh((x-@)/$)-tanh((x-@)/$-3))/6",
                                        "(erf((x-@)/$)-erf((x-@)/$-1))/2",
                                        "2^(-((x-@)/$)^2)/sqrt(pi/log(2))",
                                        "(1+((x-@)/$)^2)^-4*16/(5*pi)",
                                        "1/(1+exp((x-@)/$-1))-1/(1+exp((x-@)/$))"};
    static const known backgrounds[] = {
        {"0", "0", "1", "1"},
        {"100*sin(3*x)", "0", "1", "1+100*(1-cos(3))/3"},
        {"1/sqrt(x)", "0", "1", "3"},
        {"1/(1+x^2)", "0", "inf", "1+pi/2"},
    };
    int faults = 0;
    for (size_t i = 0; i < cases_to_run(on_gpu() ? 18 : 720); i++) {
        known integral = backgrounds[i % WKI_COUNT_OF(backgrounds)];
        double reach = integral.to[0] == 'i' ? 1000 : 1;
        double centre = reach * (0.1 + 1e-6 * (double)random_below(800000));
        char pattern[256];
        char text[512];
        snprintf(pattern, sizeof pattern, "(%s)/$+%s", peaks[i % WKI_COUNT_OF(peaks)],
                 integral.formula);
        /* A power of two, so that centre + width is exact. */
        double width = exp2(ilogb(reach) - 10 - (int)random_below(16));
        integral.formula = filled(text, pattern, width, round(centre / width * 64) * width / 64);
        faults += faults_in(integral, i % 5 ? 1e-6 : 1e-2, true);
    }
    assert_int_equal(faults, 0);
}

static double logarithms_inside(void *user, const double *x)
{
    (void)user;
    assert_true(*x > 0 && *x < 1);
    return log(*x) * log1p(-*x);
}

static double needle(void *user, const double *x)
{
    (void)user;
    return fabs(*x - 0.3) < 1e-12;
}

static void a_callback_is_spared_the_bounds_and_zeros_prove_nothing(void **state)
{
    (void)state;
    if (on_gpu())
        skip();
    wk_integral *integral = integral_of(ctx, "0", 0, 1);
    assert_ok(wk_integral_set_callback(integral, logarithms_inside, NULL));
    assert_near(value_of(integral), 2 - M_PI * M_PI / 6, 1e-10);
    assert_ok(wk_integral_set_callback(integral, needle, NULL));
    wk_status st = WK_OK;
    assert_true(isinf(report_of(integral, &st).error));
    assert_refused(st, WK_BAD_INPUT, "was 0 wherever");
    wk_integral_close(integral);
}

static void divergence_is_reported_with_its_place(void **state)
{
    (void)state;
    static const known cases[] = {
        {"1/(1-x)", "0", "1", "1"},      {"1/(x-0.3)^2", "0", "1", "0.3"},
        {"tan(x)", "0", "pi/2", "pi/2"}, {"1/x", "0", "1", "0"},
        {"1/x", "-1", "1", "0"},         {"1/x^2", "-1", "2", "0"},
        {"1/(x-0.3)", "0", "1", "0.3"},  {"1/(x^2-2)", "0", "2", "sqrt(2)"},
        {"x^-1.001", "0", "1", "0"},     {"1+1e-6/x", "0", "1", "0"},
        {"1/x", "1", "inf", "inf"},      {"x/(1+x^2)", "0", "inf", "inf"},
        {"1", "-inf", "0", "-inf"},      {"log(x)", "1", "inf", "inf"},
        {"1/(exp(x)-1)", "0", "1", "0"}, {"x^9/(1+x^10)", "0", "inf", "inf"},
    };
    int faults = 0;
    for (size_t i = 0; i < 2 * cases_to_run(WKI_COUNT_OF(cases)); i++) {
        wk_status st = WK_OK;
        double place = constant(cases[i / 2].value);
        wk_integral_result report = run(cases[i / 2], i % 2 ? 0.1 : 1e-10, &st);
        if (report.outcome == WK_INTEGRAL_DIVERGES && isnan(report.value) &&
            (report.place[0] == place || fabs(report.place[0] - place) < 1e-14))
            continue;
        print_error("%s: %g, %s\n", cases[i / 2].formula, report.value, st ? wk_error(ctx) : "");
        faults++;
    }
    assert_int_equal(faults, 0);
}

static void slow_and_wild_divergence_does_not_converge(void **state)
{
    (void)state;
    if (size_of_tests() == SMALL_TESTS)
        skip();
    const char *formulas[] = {"exp(x)", "1/(x*log(x))", "sin(x)", "abs(sin(x))/x"};
    for (size_t i = 0; i < WKI_COUNT_OF(formulas); i++) {
        wk_status st = WK_OK;
        run((known){formulas[i], "2", "inf", ""}, 0.01, &st);
        assert_refused(st, WK_BAD_INPUT, "diverge");
    }
}

static void nan_is_reported_with_its_place(void **state)
{
    (void)state;
    const struct {
        known integral;
        double least, most;
    } cases[] = {
        {{"sqrt(x)", "-1", "1", ""}, -1, 0},
        {{"sqrt((x-0.4)*(x-0.401))", "0", "1", ""}, 0.4, 0.401},
        {{"log(x-1e-9)", "0", "1", ""}, 0, 1e-9},
        {{"exp(-x)*sqrt(100-x)", "0", "inf", ""}, 100, INFINITY},
    };
    for (size_t i = 0; i < WKI_COUNT_OF(cases); i++) {
        wk_status st = WK_OK;
        wk_integral_result report = run(cases[i].integral, 1e-10, &st);
        assert_refused(st, WK_BAD_INPUT, "is NaN at x = ");
        assert_true(report.place[0] > cases[i].least && report.place[0] < cases[i].most);
    }
}

static void the_classic_integrals_converge(void **state)
{
    (void)state;
    FILE *file = fopen(outside_file("integrals.csv"), "r");
    assert_non_null(file);
    char line[512];
    char cell[4][256];
    int rows = 0;
    int faults = 0;
    while (fgets(line, sizeof line, file)) {
        assert_int_equal(sscanf(line, "%*[^,],%255[^,],%255[^,],%255[^,],%255[^,]", cell[0],
                                cell[1], cell[2], cell[3]),
                         4);
        if (rows++ > 0)
            faults += faults_in((known){cell[0], cell[1], cell[2], cell[3]}, 1e-10, true);
    }
    fclose(file);
    assert_true(rows > 20);
    assert_int_equal(faults, 0);
}

/* Under a sanitizer this also shows that nothing leaks. */
static void any_allocation_may_fail(void **state)
{
    (void)state;
    if (size_of_tests() == SMALL_TESTS)
        skip();
    double value = 0;
    wk_status st = WK_OUT_OF_MEMORY;
    unsigned failing = 0;
    while (st == WK_OUT_OF_MEMORY && failing < 1000) {
        ctx->allocations_until_failure = ++failing;
        st = wk_integrate_formula(ctx, "1/sqrt(abs(x-0.3))", 0, 1, &value, NULL);
    }
    ctx->allocations_until_failure = 0;
    assert_ok(st);
    assert_true(failing > 5);
    assert_near(value, 2 * sqrt(0.3) + 2 * sqrt(0.7), 1e-9);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hard_integrals_converge),
        cmocka_unit_test(bessel_j_and_y_converge_or_are_refused_by_name),
        cmocka_unit_test(what_is_out_of_reach_is_not_overstated),
        cmocka_unit_test(estimates_hold_wherever_a_feature_lies),
        cmocka_unit_test(the_scale_does_not_matter),
        cmocka_unit_test(no_peak_of_a_formula_is_missed),
        cmocka_unit_test(a_callback_is_spared_the_bounds_and_zeros_prove_nothing),
        cmocka_unit_test(divergence_is_reported_with_its_place),
        cmocka_unit_test(slow_and_wild_divergence_does_not_converge),
        cmocka_unit_test(nan_is_reported_with_its_place),
        cmocka_unit_test(any_allocation_may_fail),
        cmocka_unit_test(the_classic_integrals_converge),
    };
    return run_with_interpreter(argc, argv, tests, WKI_COUNT_OF(tests));
}
