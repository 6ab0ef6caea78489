#include "integrals.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef EMULATED
enum { CAN_LOAD_CODE = 0 };
#else
enum { CAN_LOAD_CODE = 1 };
#endif

int run_with_interpreter(int argc, char **argv, const struct CMUnitTest *tests, size_t count)
{
    use_nvrtc(false);
    return run_on_device(argc, argv, tests, count);
}

void use_nvrtc(bool wanted)
{
    setenv("WARPKIT_NVRTC", wanted && CAN_LOAD_CODE ? "" : "off", 1);
}

wk_integral *integral_of(wk_context *context, const char *formula, double from, double to)
{
    wk_integral *integral = NULL;
    assert_ok(wk_integral_open(context, &integral));
    assert_ok(wk_integral_over(integral, "x", from, to));
    assert_ok(wk_integral_set_formula(integral, formula));
    return integral;
}

wk_integral_result report_of(wk_integral *integral, wk_status *st)
{
    double value = 0;
    *st = wk_integrate(integral, &value);
    wk_integral_result report = *wk_integral_report(integral);
    assert_memory_equal(&value, &report.value, sizeof value);
    assert_int_equal(*st == WK_OK, report.outcome == WK_INTEGRAL_CONVERGED);
    return report;
}

double value_of(wk_integral *integral)
{
    wk_status st = WK_OK;
    double value = report_of(integral, &st).value;
    assert_ok(st);
    return value;
}

void check_near(double got, double want, double bound, const char *file, int line)
{
    if (fabs(got - want) <= bound)
        return;
    print_error("%.17g is not within %g of %.17g\n", got, bound, want);
    _fail(file, line);
}
