/* What the tests of integration share. */
#ifndef TEST_INTEGRATE_INTEGRALS_H
#define TEST_INTEGRATE_INTEGRALS_H

#include "support/harness.h"

/* RUN_TESTS with NVRTC turned off, until a test turns it on. */
int run_with_interpreter(int argc, char **argv, const struct CMUnitTest *tests, size_t count);

/* Compiling takes a tenth of a second, so on a GPU most cases use the interpreter. */
void use_nvrtc(bool wanted);

/* An integral of a formula in x. */
wk_integral *integral_of(wk_context *context, const char *formula, double from, double to);

/* Runs it, and gives the report. */
wk_integral_result report_of(wk_integral *integral, wk_status *st);

/* The value of a run that must succeed. */
double value_of(wk_integral *integral);

#define assert_near(got, want, bound) check_near(got, want, bound, __FILE__, __LINE__)
void check_near(double got, double want, double bound, const char *file, int line);

#endif
