/* The trapezoid and Simpson's rule, their variants, samples, and quasi-Monte Carlo. */
#include "integrals.h"

#include "backends/cuda/nvrtc.h"
#include "core/cpu.h"
#include "integrate/integral.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static wk_integral *by_rule(wk_context *context, const char *formula, wk_rule rule, uint64_t count)
{
    wk_integral *integral = integral_of(context, formula, -3, 3);
    assert_ok(wk_integral_set_rule(integral, rule));
    assert_ok(wk_integral_set_count(integral, count));
    return integral;
}

/* OpenCL has only the last. */
static int first_variant(void)
{
    return on_opencl() ? 5 : 0;
}

/* Runs check with the interpreter, and on a GPU with NVRTC too. */
static void both_ways(void (*check)(void))
{
    check();
    int version = 0;
    use_nvrtc(true);
    if (on_cuda() && wki_nvrtc_version(ctx, &version) == WK_OK) {
        check();
        assert_string_equal(wk_last_method(ctx), "compiled formula");
    }
    use_nvrtc(false);
}

/* With n intervals, the trapezoid rule for x^2 + x + 1 from -3 to 3 is exactly 24 + 36 / n^2. */
static void check_variants(void)
{
    static const uint64_t counts[] = {1, 2, 3, 33, 34, 512, 514, 1026, 4096, 4098, 4099, 70001};
    const char *variant = NULL;
    for (int i = first_variant(); (variant = wk_integral_variant(i, NULL)); i++) {
        wk_integral *integral = by_rule(ctx, "x^2+x+1", WK_RULE_TRAPEZOID, 0);
        assert_ok(wk_integral_set_variant(integral, variant));
        for (wk_type precision = WK_F32; precision <= WK_F64; precision++) {
            assert_ok(wk_integral_set_precision(integral, precision));
            for (size_t k = 0; k < WKI_COUNT_OF(counts); k++) {
                double n = (double)counts[k];
                assert_ok(wk_integral_set_count(integral, counts[k]));
                assert_near(value_of(integral), 24 + 36 / (n * n),
                            precision == WK_F32 ? 2e-5 : 1e-11);
                assert_int_equal(integral->report.evaluations, counts[k] + 1);
            }
        }
        wk_integral_close(integral);
    }
    assert_string_equal(wk_integral_variant(5, NULL), "tuned");
}

static void every_variant_is_the_trapezoid_rule(void **state)
{
    (void)state;
    both_ways(check_variants);
}

/* Simpson's rule for x^4 from -3 to 3 is exactly 97.2 + 0.8 h^4. */
static void error_estimates_cover_the_error(void **state)
{
    (void)state;
    for (uint64_t n = 4; n < 3000; n += 2 * (1 + n / 3)) {
        wk_integral *integral = by_rule(ctx, "x^4", WK_RULE_SIMPSON, n);
        double off = 0.8 * pow(6 / (double)n, 4);
        assert_near(value_of(integral), 97.2 + off, 1e-12);
        assert_near(integral->report.error, 15 * off, 1e-12);
        wk_integral_close(integral);

        integral = by_rule(ctx, "x^2+1", WK_RULE_TRAPEZOID, n + n / 2 % 2);
        off = value_of(integral) - 24;
        assert_near(integral->report.error, 3 * off, 1e-12);
        assert_ok(wk_integral_set_tolerance(integral, 1e-9, 0));
        wk_status st = WK_OK;
        assert_int_equal(report_of(integral, &st).outcome, WK_INTEGRAL_INACCURATE);
        assert_refused(st, WK_BAD_INPUT, "more intervals");
        wk_integral_close(integral);
    }
}

static void floats_stay_accurate_and_in_range(void **state)
{
    (void)state;
    if (size_of_tests() == SMALL_TESTS)
        skip();
    wk_integral *integral = by_rule(ctx, "sqrt(9-x^2)", WK_RULE_TRAPEZOID, 50000000);
    assert_ok(wk_integral_set_precision(integral, WK_F32));
    assert_near(value_of(integral), 4.5 * M_PI, 1e-5);
    wk_integral_close(integral);
}

static wk_integral *repeatable_case(wk_context *context, int index)
{
    uint64_t count = size_of_tests() == SMALL_TESTS ? 30002 : 3000002;
    wk_integral *integral = by_rule(context, "x^3/7+sqrt(x+4)/(x^2+0.1)",
                                    index == 0 ? WK_RULE_SIMPSON : WK_RULE_TRAPEZOID, count);
    if (index == 1)
        assert_ok(wk_integral_set_precision(integral, WK_F32));
    if (index >= 2) {
        assert_ok(wk_integral_set_rule(integral, WK_RULE_QMC));
        assert_ok(wk_integral_over(integral, "y", index == 2 ? 9 : -INFINITY, 0.1));
        assert_ok(wk_integral_set_formula(integral, "(x+5)/(1+y^4+x^2)"));
    }
    return integral;
}

static void check_bits(void)
{
    wk_context *plain = NULL;
    assert_int_equal(wk_open(&plain, "cpu"), WK_OK);
    plain->simd = WKI_PORTABLE;
    assert_ok(wk_set_threads(plain, 1));
    for (int index = 0; index < 4; index++) {
        wk_integral *reference = repeatable_case(plain, index);
        wk_integral *integral = repeatable_case(ctx, index);
        double want = value_of(reference);
        for (int threads = 2; threads <= 3; threads++) {
            assert_ok(wk_set_threads(ctx, threads));
            assert_near(value_of(integral), want, 0);
            assert_near(integral->report.error, reference->report.error, 0);
        }
        wk_integral_close(reference);
        wk_integral_close(integral);
    }
    assert_ok(wk_set_threads(ctx, 0));
    wk_close(plain);
}

static void bits_do_not_depend_on_threads_or_back_end(void **state)
{
    (void)state;
    both_ways(check_bits);
}

static void a_value_that_is_not_finite_has_its_place(void **state)
{
    (void)state;
    wk_status st = WK_OK;
    wk_integral *integral = by_rule(ctx, "1/(x-1.5)", WK_RULE_TRAPEZOID, 1 << 16);
    for (int i = first_variant(); wk_integral_variant(i, NULL); i++) {
        assert_ok(wk_integral_set_variant(integral, wk_integral_variant(i, NULL)));
        assert_near(report_of(integral, &st).place[0], 1.5, 0);
        assert_refused(st, WK_BAD_INPUT, "infinite at x = 1.5");
    }
    assert_ok(wk_integral_set_formula(integral, "log(x+3)"));
    assert_true(isnan(report_of(integral, &st).value));
    assert_refused(st, WK_BAD_INPUT, "x = -3: the adaptive rule");

    assert_ok(wk_integral_set_rule(integral, WK_RULE_AUTO));
    assert_ok(wk_integral_over(integral, "y", 0, 1));
    assert_ok(wk_integral_set_formula(integral, "sqrt(3.8-x-y)"));
    wk_integral_result report = report_of(integral, &st);
    assert_refused(st, WK_BAD_INPUT, "NaN at x = 2.");
    assert_true(report.place[0] + report.place[1] > 3.8);
    wk_integral_close(integral);
}

static void samples_follow_the_same_rules(void **state)
{
    (void)state;
    enum { MOST = 5000 };
    static double cubes[MOST];
    static float line[MOST];
    for (int i = 0; i < MOST; i++) {
        cubes[i] = pow(1 + i * 0.5, 3);
        line[i] = (float)(2 * i + 1);
    }
    for (size_t count = 0; count < MOST; count += 1 + count / 7) {
        double value = NAN;
        double span = count ? (double)count - 1 : 0;
        assert_ok(wk_integrate_samples(ctx, WK_RULE_TRAPEZOID, WK_F32, line, count, -1, &value));
        assert_near(value, -span * (span + 1), 0);
        wk_status st =
            wk_integrate_samples(ctx, WK_RULE_SIMPSON, WK_F64, cubes, count, 0.5, &value);
        assert_refused(st, count < 3 ? WK_BAD_ARGUMENT : WK_OK, count < 3 ? "3 samples" : "");
        if (count >= 3)
            assert_near(value, (pow(1 + span / 2, 4) - 1) / 4, 1e-15 * value);
    }
}

/* Both rules are exact for the polynomials that they are built from. */
static void uneven_samples_follow_their_positions(void **state)
{
    (void)state;
    enum { MOST = 40 };
    double x[MOST], squares[MOST];
    float line[MOST];
    for (size_t count = 3; count <= MOST; count++) {
        for (size_t i = 0; i < count; i++) {
            x[i] = i ? x[i - 1] + (count % 3 ? 0.25 : -0.25) * (double)(1 + random_below(9)) : 1;
            squares[i] = 3 * x[i] * x[i] - 1;
            line[i] = (float)(2 * x[i]);
        }
        double end = x[count - 1];
        double value = NAN;
        assert_ok(
            wk_integrate_uneven_samples(ctx, WK_RULE_TRAPEZOID, WK_F32, line, x, count, &value));
        assert_near(value, end * end - 1, 0);
        assert_ok(
            wk_integrate_uneven_samples(ctx, WK_RULE_SIMPSON, WK_F64, squares, x, count, &value));
        assert_near(value, end * end * end - end, 1e-9);
    }
    x[7] = x[6];
    assert_refused(
        wk_integrate_uneven_samples(ctx, WK_RULE_SIMPSON, WK_F64, squares, x, MOST, x + 7),
        WK_BAD_INPUT, "position 7");
}

static void points_that_miss_the_mass_do_not_converge(void **state)
{
    (void)state;
    const struct {
        const char *formula, *words;
        wk_rule rule;
        double reach;
    } cases[] = {
        {"exp(-1e12*(x-0.3)^2)", "was 0 wherever", WK_RULE_TRAPEZOID, 1000},
        {"exp(-1e4*(x-0.3)^2)", "as large as the value", WK_RULE_TRAPEZOID, 1000},
        {"exp(-x^2-y^2-z^2)", "missed a narrow peak", WK_RULE_QMC, 1000},
        {"exp(-x^2-y^2-z^2)+1e-9", "missed a narrow peak", WK_RULE_QMC, 1000},
        {"exp(-(x-50)^2-(y-50)^2-z^2)+exp(-x^2-y^2-z^2)", "missed", WK_RULE_QMC, INFINITY},
        {"abs(x-y*z)^-1.2", "may diverge", WK_RULE_QMC, 1},
        {"x*y*z", "absolute tolerance", WK_RULE_QMC, 1},
    };
    for (size_t i = 0; i < WKI_COUNT_OF(cases); i++) {
        wk_integral *integral = by_rule(ctx, "0", cases[i].rule, 1 << 13);
        for (int axis = 0; axis < (cases[i].rule == WK_RULE_QMC ? 3 : 1); axis++)
            assert_ok(wk_integral_over(integral, (char[]){(char)('x' + axis), '\0'},
                                       -cases[i].reach, cases[i].reach));
        assert_near(value_of(integral), 0, 0);
        assert_ok(wk_integral_set_formula(integral, cases[i].formula));
        wk_status st = WK_OK;
        assert_int_equal(report_of(integral, &st).outcome, WK_INTEGRAL_INACCURATE);
        assert_refused(st, WK_BAD_INPUT, cases[i].words);
        if (i + 1 == WKI_COUNT_OF(cases)) {
            assert_ok(wk_integral_set_tolerance(integral, 0, 0.05));
            assert_near(value_of(integral), 0, 0.05);
        }
        wk_integral_close(integral);
    }
    wk_integral *odd = by_rule(ctx, "sin(x)", WK_RULE_SIMPSON, 1000);
    assert_near(value_of(odd), 0, 1e-14);
    wk_integral_close(odd);
}

/* ---- Quasi-Monte Carlo ---- */

/* The product of cos(x_i) over the unit cube, which is sin(1)^dimensions. */
static wk_integral *cosines(int dimensions)
{
    wk_integral *integral = NULL;
    assert_ok(wk_integral_open(ctx, &integral));
    char formula[512] = "1";
    for (int i = 0; i < dimensions; i++) {
        char name[16];
        snprintf(name, sizeof name, "x%d", i);
        assert_ok(wk_integral_over(integral, name, 0, 1));
        snprintf(formula + strlen(formula), 24, "*cos(%s)", name);
    }
    assert_ok(wk_integral_set_formula(integral, formula));
    assert_ok(wk_integral_set_rule(integral, WK_RULE_QMC));
    return integral;
}

static void the_standard_error_is_honest(void **state)
{
    (void)state;
    const int dimensions[] = {2, 8, 32};
    int seeds = size_of_tests() == SMALL_TESTS ? 1 : 40;
    for (size_t k = 0; k < WKI_COUNT_OF(dimensions); k++) {
        use_nvrtc(k == 2);
        wk_integral *integral = cosines(dimensions[k]);
        assert_ok(wk_integral_set_count(integral, 1 << 14));
        double want = pow(sin(1), dimensions[k]);
        double squares = 0;
        double previous = 0;
        for (int seed = 0; seed < seeds; seed++) {
            assert_ok(wk_integral_set_seed(integral, (uint64_t)seed));
            double value = value_of(integral);
            assert_true(value != previous);
            assert_near(value, want, 5 * integral->report.error);
            squares += pow((value - want) / integral->report.error, 2);
            previous = value;
        }
        assert_true(seeds == 1 || (squares / seeds > 0.4 && squares / seeds < 2.5));
        /* Plain Monte Carlo would have a relative error of 0.0013 times the root of the dimensions.
         */
        assert_true(integral->report.error <
                    0.0013 * sqrt(dimensions[k]) * want / (k < 2 ? 10 : 2));
        wk_integral_close(integral);
    }
    use_nvrtc(false);
}

/* Scrambling keeps a net a net: 2^10 points of the first two axes fill every box of area 2^-10, and
 * on each axis every interval of that length. */
static void the_points_are_a_net(void **state)
{
    (void)state;
    static unsigned directions[WKI_REPLICATES * WKI_SOBOL_ROWS * WKI_MAX_AXES];
    wki_scrambled_sobol(7, WKI_MAX_AXES, directions);
    for (int shape = 0; shape < 10 + WKI_MAX_AXES; shape++) {
        int axis = shape < 10 ? 0 : shape - 10;
        int bits = shape < 10 ? shape : 10;
        bool filled[1024] = {false};
        for (unsigned i = 0; i < 1024; i++) {
            uint64_t a = wki_sobol_bits(directions, WKI_MAX_AXES, axis, i);
            uint64_t b = wki_sobol_bits(directions, WKI_MAX_AXES, 1, i);
            size_t box = a >> (32 - bits) << (10 - bits) | b >> (22 + bits);
            assert_false(filled[box]);
            filled[box] = true;
        }
    }
}

static void points_grow_to_meet_a_tolerance(void **state)
{
    (void)state;
    if (size_of_tests() == SMALL_TESTS)
        skip();
    wk_integral *integral = integral_of(ctx, "1", -INFINITY, INFINITY);
    assert_ok(wk_integral_over(integral, "e", INFINITY, 1));
    assert_ok(wk_integral_over(integral, "z", -INFINITY, 0));
    assert_ok(wk_integral_set_formula(integral, "exp(z-x^2-e)"));
    assert_ok(wk_integral_set_rule(integral, WK_RULE_QMC));
    assert_ok(wk_integral_set_tolerance(integral, 2e-5, 0));
    assert_near(value_of(integral), -sqrt(M_PI) / M_E, 2e-5);
    assert_true(integral->report.evaluations > 1 << 16);

    assert_ok(wk_integral_set_tolerance(integral, 1e-12, 0));
    assert_ok(wk_integral_set_max_evaluations(integral, 1000000));
    wk_status st = WK_OK;
    assert_in_range(report_of(integral, &st).evaluations, 250000, 1000000);
    assert_refused(st, WK_BAD_INPUT, "did not converge");
    wk_integral_close(integral);
}

/* ---- Callbacks and settings ---- */

static double counted_product(void *calls, const double *x)
{
    ++*(uint64_t *)calls;
    return x[0] * x[0];
}

static int stop_at_once(void *user, const char *phase, uint64_t done, uint64_t total)
{
    (void)user, (void)phase, (void)done, (void)total;
    return 1;
}

static void a_callback_works_with_every_rule(void **state)
{
    (void)state;
    uint64_t calls = 0;
    wk_integral *integral = integral_of(ctx, "0", 3, 0);
    wk_status st = wk_integral_set_callback(integral, counted_product, &calls);
    assert_refused(st, on_gpu() ? WK_BAD_ARGUMENT : WK_OK, on_gpu() ? "runs on the CPU" : "");
    for (wk_rule rule = WK_RULE_ADAPTIVE; !on_gpu() && rule <= WK_RULE_QMC; rule++) {
        calls = 0;
        assert_ok(wk_integral_set_rule(integral, rule));
        assert_near(value_of(integral), -9, 1e-7);
        assert_int_equal(calls, integral->report.evaluations);
    }
    if (!on_gpu()) {
        assert_ok(wk_set_progress_callback(ctx, stop_at_once, NULL));
        assert_true(isnan(report_of(integral, &st).value));
        assert_refused(st, WK_CANCELLED, "stopped");
        assert_ok(wk_set_progress_callback(ctx, NULL, NULL));
    }
    wk_integral_close(integral);
}

static void settings_that_disagree_are_refused(void **state)
{
    (void)state;
    double value = 0;
    wk_integral *integral = by_rule(ctx, "x", WK_RULE_SIMPSON, 7);
    assert_refused(wk_integrate(integral, &value), WK_BAD_ARGUMENT, "even number");
    assert_ok(wk_integral_over(integral, "x", 0, INFINITY));
    assert_refused(wk_integrate(integral, &value), WK_BAD_ARGUMENT, "finite range");
    assert_ok(wk_integral_set_rule(integral, WK_RULE_ADAPTIVE));
    assert_refused(wk_integrate(integral, &value), WK_BAD_ARGUMENT, "its own intervals");
    assert_ok(wk_integral_set_precision(integral, WK_F32));
    assert_refused(wk_integrate(integral, &value), WK_BAD_ARGUMENT, "f32");
    assert_ok(wk_integral_set_variant(integral, "atomic"));
    assert_refused(wk_integrate(integral, &value), WK_BAD_ARGUMENT, "has variants");
    assert_ok(wk_integral_over(integral, "y", 0, 1));
    assert_ok(wk_integral_set_rule(integral, WK_RULE_SIMPSON));
    assert_refused(wk_integrate(integral, &value), WK_BAD_ARGUMENT, "several variables");
    assert_refused(wk_integral_set_variant(integral, "fast"), WK_BAD_ARGUMENT, "shared-block");
    assert_refused(wk_integral_over(integral, "a b", 0, 1), WK_BAD_ARGUMENT, "no name");
    assert_refused(wk_integral_over(integral, "z", NAN, 1), WK_BAD_ARGUMENT, "NaN");
    assert_refused(wk_integral_set_tolerance(integral, 0, 0), WK_BAD_ARGUMENT, "above 0");
    wk_integral_close(integral);
    integral = cosines(WK_MAX_DIMENSIONS);
    assert_refused(wk_integral_over(integral, "z", 0, 1), WK_BAD_ARGUMENT, "at most 32");
    wk_integral_close(integral);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(error_estimates_cover_the_error),
        cmocka_unit_test(every_variant_is_the_trapezoid_rule),
        cmocka_unit_test(floats_stay_accurate_and_in_range),
        cmocka_unit_test(bits_do_not_depend_on_threads_or_back_end),
        cmocka_unit_test(a_value_that_is_not_finite_has_its_place),
        cmocka_unit_test(samples_follow_the_same_rules),
        cmocka_unit_test(uneven_samples_follow_their_positions),
        cmocka_unit_test(points_that_miss_the_mass_do_not_converge),
        cmocka_unit_test(the_standard_error_is_honest),
        cmocka_unit_test(the_points_are_a_net),
        cmocka_unit_test(points_grow_to_meet_a_tolerance),
        cmocka_unit_test(a_callback_works_with_every_rule),
        cmocka_unit_test(settings_that_disagree_are_refused),
    };
    return run_with_interpreter(argc, argv, tests, WKI_COUNT_OF(tests));
}
