/* Numerical integration of a formula, a C function or an array of samples.
 *
 * A formula has numbers, its variables and parameters, pi, e and inf; + - * / and ^ (or **); the
 * comparisons < <= > >=, which give 1 or 0; brackets; and the functions that docs/integration.md
 * lists. All of its arithmetic is real: 1/2 is 0.5, -2^2 is -4 and 2^3^2 is 512. A product with a
 * false comparison among its factors is 0, even if another factor has no value. A mistake in it is
 * WK_BAD_INPUT, with the column in the message.
 *
 * An integral gives the same bits in every run and with any number of threads, except by the five
 * trapezoid variants that use atomics. The CPU and the GPU agree to the bit wherever their maths
 * libraries do: always for + - * /, sqrt and the powers 1 to 10. */
#ifndef WARPKIT_INTEGRATE_H
#define WARPKIT_INTEGRATE_H

#include "core.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
    WK_MAX_DIMENSIONS = 32,
    WK_MAX_ADAPTIVE_DIMENSIONS = 5,
    WK_MAX_PARAMETERS = 32,
    WK_MAX_FORMULA_NESTING = 100, /* of brackets, signs and powers */
    WK_MAX_FORMULA_STEPS = 4096   /* numbers, variables and operations */
};

typedef enum wk_rule {
    WK_RULE_AUTO = 0,      /* adaptive, or quasi-Monte Carlo where that would take too long */
    WK_RULE_ADAPTIVE = 1,  /* takes singular points and infinite ranges */
    WK_RULE_TRAPEZOID = 2, /* equal intervals */
    WK_RULE_SIMPSON = 3,   /* an even number of equal intervals */
    WK_RULE_QMC = 4        /* 16 scrambled Sobol sequences; takes infinite ranges */
} wk_rule;

/* ---- In one call ---- */

/* Integrates a formula in x by the adaptive rule, as wk_integrate does. error may be NULL. */
WK_API wk_status wk_integrate_formula(wk_context *context, const char *formula, double from,
                                      double to, double *value, double *error);

/* Integrates count WK_F32 or WK_F64 samples, in any kind of memory, that are spacing apart. rule is
 * WK_RULE_TRAPEZOID or WK_RULE_SIMPSON, which needs three samples and ends an odd number of
 * intervals with the three-eighths rule. A NaN among them gives NaN. value is host memory. */
WK_API wk_status wk_integrate_samples(wk_context *context, wk_rule rule, wk_type type,
                                      const void *samples, size_t count, double spacing,
                                      double *value);

/* The same for samples at the given positions, on the CPU. Simpson's rule needs positions that
 * strictly rise or fall, and ends an odd number of intervals with the last three samples' parabola.
 */
WK_API wk_status wk_integrate_uneven_samples(wk_context *context, wk_rule rule, wk_type type,
                                             const void *samples, const double *positions,
                                             size_t count, double *value);

/* The value of a formula without variables, such as "pi/2". */
WK_API wk_status wk_evaluate_constant(wk_context *context, const char *formula, double *value);

/* ---- With every choice ---- */

/* An integral belongs to its context, which keeps its error messages and must be closed after it.
 * It keeps its GPU code between runs. A refused setter changes nothing. */
typedef struct wk_integral wk_integral;

WK_API wk_status wk_integral_open(wk_context *context, wk_integral **integral);
WK_API void wk_integral_close(wk_integral *integral); /* takes NULL */

/* Adds a variable, or gives one a new range. Bounds may be infinite, and reversed, which changes
 * the sign. A name is up to 31 letters, digits and underscores, and hides a constant's. */
WK_API wk_status wk_integral_over(wk_integral *integral, const char *variable, double from,
                                  double to);

/* The same, with bounds that are formulas in the parameters and in the variables added before this
 * one: "0" and "x" for a triangle. */
WK_API wk_status wk_integral_over_formulas(wk_integral *integral, const char *variable,
                                           const char *from, const char *to);

/* Adds a named number that formulas may use, or gives one a new value. It is named as a variable
 * is. */
WK_API wk_status wk_integral_set_parameter(wk_integral *integral, const char *name, double value);

/* The integrand is the one set last. A formula's variables and parameters must have been added
 * before it. */
WK_API wk_status wk_integral_set_formula(wk_integral *integral, const char *formula);

/* x holds the variables and then the parameters, each in the order in which they were added. The
 * function runs on the caller's thread, so a "gpu" context refuses it. Only the trapezoid and
 * Simpson's rule call it at the bounds. The adaptive rule takes a lone NaN or infinity to mean a
 * singular point. */
typedef double wk_integrand(void *user, const double *x);
WK_API wk_status wk_integral_set_callback(wk_integral *integral, wk_integrand *callback,
                                          void *user);

/* The same for many points a call: x[v][i] is variable v of point i, and its value goes to y[i].
 * The entries of x after the variables point to one number each, the parameters. */
typedef void wk_batch_integrand(void *user, const double *const *x, size_t count, double *y);
WK_API wk_status wk_integral_set_batch_callback(wk_integral *integral, wk_batch_integrand *callback,
                                                void *user);

WK_API wk_status wk_integral_set_rule(wk_integral *integral, wk_rule rule);

/* Intervals for the trapezoid and Simpson's rule (2^20 unless set). Points for quasi-Monte Carlo,
 * rounded up to a multiple of 16 (unless set: as many as a tolerance needs, or else 2^22). 0 unsets
 * it. */
WK_API wk_status wk_integral_set_count(wk_integral *integral, uint64_t count);

/* The error must be at most relative times the value, or at most absolute; for quasi-Monte Carlo,
 * three standard errors must be. Until this is set the adaptive rule works to a relative 1e-10, and
 * the other rules accept any error that is smaller than the value. */
WK_API wk_status wk_integral_set_tolerance(wk_integral *integral, double relative, double absolute);

/* When a rule stops working towards a tolerance; the adaptive rule may finish the step that it is
 * on. 0 restores the defaults: 10^7 evaluations for the adaptive rule on one variable or a
 * callback, and else 2^30. */
WK_API wk_status wk_integral_set_max_evaluations(wk_integral *integral, uint64_t evaluations);

/* WK_F64, or for the trapezoid and Simpson's rule WK_F32: the type of the points and the formula.
 */
WK_API wk_status wk_integral_set_precision(wk_integral *integral, wk_type precision);

/* Chooses the scrambling of quasi-Monte Carlo; 0 unless set. */
WK_API wk_status wk_integral_set_seed(wk_integral *integral, uint64_t seed);

/* How the GPU sums the trapezoid rule: a name from wk_integral_variant, or NULL for "tuned". The
 * other five give no error estimate, and have an "auto" context use the GPU if there is one. The
 * CPU sums as "tuned" does, whichever is named. */
WK_API wk_status wk_integral_set_variant(wk_integral *integral, const char *variant);

/* The name of the index-th variant, simplest first, or NULL past the last. idea may be NULL. */
WK_API const char *wk_integral_variant(int index, const char **idea);

typedef enum wk_integral_outcome {
    WK_INTEGRAL_NOT_RUN = 0,
    WK_INTEGRAL_CONVERGED = 1,
    WK_INTEGRAL_INACCURATE = 2, /* there is a value, but its error is above the tolerance */
    WK_INTEGRAL_DIVERGES = 3,   /* at place */
    WK_INTEGRAL_NOT_FINITE = 4  /* the integrand at place, or else the sum */
} wk_integral_outcome;

/* The library owns this record and may add fields at its end. What is unknown is NaN. */
typedef struct wk_integral_result {
    wk_integral_outcome outcome;
    wk_rule rule; /* the one that gave the value */
    double value;
    double error; /* an estimate; for quasi-Monte Carlo, the standard error */
    uint64_t evaluations;
    double place[WK_MAX_DIMENSIONS];
} wk_integral_result;

/* Writes the value to host memory. Every outcome but WK_INTEGRAL_CONVERGED gives WK_BAD_INPUT,
 * with the cause and the place in the message. A value that is zero within rounding counts as
 * converged; samples that are all 0 do only if the formula is shown to be 0 between them. */
WK_API wk_status wk_integrate(wk_integral *integral, double *value);

typedef struct wk_parameter_values {
    const char *name; /* of a parameter that has been added */
    const double *values;
} wk_parameter_values;

/* A sweep: count integrals by the adaptive rule, the i-th with values[i] of each of the swept
 * parameters. These, values and errors may be in any kind of memory; outcomes, which gets a
 * wk_integral_outcome each, is host memory or NULL. count may be 0.
 *
 * If any does not converge the rest are still worked out, and the call gives WK_BAD_INPUT with the
 * first such integral's message and report. Otherwise the report has only the outcome and the
 * evaluations. A value meets the tolerance, but need not have wk_integrate's bits. */
WK_API wk_status wk_integrate_sweep(wk_integral *integral, const wk_parameter_values *swept,
                                    int swept_count, size_t count, double *values, double *errors,
                                    uint8_t *outcomes);

/* What the last wk_integrate found. Valid until the integral is closed. */
WK_API const wk_integral_result *wk_integral_report(const wk_integral *integral);

#ifdef __cplusplus
}
#endif

#endif
