/* An integral as the rules see it. */
#ifndef WKI_INTEGRATE_INTEGRAL_H
#define WKI_INTEGRATE_INTEGRAL_H

#include "core/placement/placer.h"
#include "expr/interval.h"
#include "integrate/launch.h"
#include "warpkit/integrate.h"

WKI_BEGIN_C

typedef struct {
    const char *name, *idea;
    wki_kernel_id kernel;
} wki_variant;

enum { WKI_NAME_BYTES = 32 };
typedef struct {
    double number;
    wki_formula source;  /* without steps if a number was given */
    wki_formula formula; /* with steps only if it depends on variables; number is then NaN */
} wki_limit;

typedef struct {
    char name[WKI_NAME_BYTES];
    wki_limit from, to;
} wki_variable;

/* In a source, parameter i is the variable WKI_FIRST_PARAMETER + i. wki_bind puts in their values,
 * which gives the formulas that the rules work on. */
enum { WKI_FIRST_PARAMETER = WK_MAX_DIMENSIONS };

struct wk_integral {
    wk_context *ctx;
    wki_variable variables[WK_MAX_DIMENSIONS];
    int variable_count, parameter_count;
    char parameter_names[WK_MAX_PARAMETERS][WKI_NAME_BYTES];
    double parameters[WK_MAX_PARAMETERS];

    wki_formula source, formula; /* without steps if there is a callback */
    bool is_bound;
    wk_integrand *callback;
    wk_batch_integrand *batch_callback;
    void *user;

    wk_rule rule;
    wk_type precision;
    const wki_variant *variant;            /* NULL for the default */
    uint64_t count, max_evaluations, seed; /* the first two are 0 until they are set */
    bool has_tolerance;
    double relative, absolute;

    wki_formula_code code[WKI_KERNEL_COUNT];
    uint64_t swept;    /* the parameters that the sweep's code takes as variables */
    double forgone_ns; /* that the GPU would have gained so far, had it had the code */
    bool is_short;     /* the present sum is not worth waking threads for */
    wk_integral_result report;
};

static inline bool wki_has_callback(const wk_integral *integral)
{
    return integral->callback || integral->batch_callback;
}

static inline bool wki_is_dependent(const wki_variable *variable)
{
    return variable->from.formula.steps || variable->to.formula.steps;
}

/* ---- Parameters and limits (bind.c) ---- */

/* The count, if there is none of that name (integral.c). */
int wki_parameter_named(const wk_integral *integral, const char *name);

wk_status wki_bind(wk_integral *integral);
void wki_unbind(wk_integral *integral);

/* The integrand of one variable over a constant range, with the swept parameters as the variables
 * from 1 on, in the order of their bits. The caller frees formula->steps. */
wk_status wki_bind_for_sweep(const wk_integral *integral, uint64_t swept, wki_formula *formula,
                             wki_interval *range);

static inline double wki_limit_at(const wki_limit *limit, const double *x)
{
    return limit->formula.steps ? wki_evaluate(limit->formula, x) : limit->number;
}

/* Fills box from first on with what those variables can be, given the box's earlier entries. Gives
 * their volume. */
double wki_enclose_ranges(const wk_integral *integral, int first, wki_interval *box);

/* The same integral over a box: each variable with dependent limits gives way to one from 0 to 1,
 * or to infinity. The caller frees formula->steps, which is NULL if there is no such variable. */
wk_status wki_map_to_box(const wk_integral *integral, wki_formula *formula, wki_interval *box);
void wki_map_from_box(const wk_integral *integral, double *x);

/* A copy of the integral and its context for one thread, which works on the CPU and alone. It
 * shares the original's formulas. */
typedef struct {
    wk_context ctx;
    wki_placer placer;
    wk_integral integral;
} wki_integrand_worker;

void wki_start_worker(const wk_integral *integral, wki_integrand_worker *worker);

/* ---- Running (run.c) ---- */

void wki_clear_report(wk_integral *integral);
wk_status wki_check_settings(const wk_integral *integral, wk_rule rule);
wk_status wki_run_integral(wk_integral *integral, wk_rule rule);

typedef struct {
    double relative, absolute;
    uint64_t most_evaluations;
    bool may_give_up; /* as soon as an inner integral uses up its share of them */
} wki_goal;

/* A rule fills in the report, with each constant range taken as rising; none of them is empty.
 * wki_run_integral has checked the settings and sees to the sign. */
wk_status wki_integrate_adaptive(wk_integral *integral, wki_goal goal, bool *too_long);
wk_status wki_integrate_grid(wk_integral *integral);
wk_status wki_integrate_qmc(wk_integral *integral);

#define WKI_MAX_INTERVALS ((uint64_t)1 << 48)
#define WKI_MAX_VARIANT_INTERVALS ((uint64_t)1 << 35) /* 2^30 blocks of 32 */
#define WKI_MAX_QMC_POINTS ((uint64_t)WKI_REPLICATES << WKI_SOBOL_BITS)

static inline wki_interval wki_constant_range(const wki_variable *variable)
{
    return wki_between(variable->from.number, variable->to.number);
}

/* The largest error that the tolerance allows this value. */
double wki_allowed_error(const wk_integral *integral, double value);

/* ---- Ending. Each sets the outcome and gives the status to return. ---- */

/* Accepts the report's value if so many times its error are at most allowed. advice ends the
 * message if they are not. magnitude estimates the integral of the absolute value. */
wk_status wki_judge_integral(wk_integral *integral, double errors, double allowed, double magnitude,
                             const char *advice);

/* The same for a rule with fixed points, which has a tolerance only if one was set. */
wk_status wki_judge_fixed_rule(wk_integral *integral, double errors, double magnitude,
                               const char *advice);

wk_status wki_not_converged(wk_integral *integral, const char *cause);

/* The integrand has this value at the report's place. advice is "" or starts with its own colon. */
wk_status wki_not_finite(wk_integral *integral, double value, const char *advice);
wk_status wki_sum_not_finite(wk_integral *integral);

/* The report's place in words: "x = 0.5, y = 2"; NaNs are left out. */
enum { WKI_PLACE_BYTES = 640 };
const char *wki_place_text(const wk_integral *integral, char text[WKI_PLACE_BYTES]);

/* ---- Evaluating (parts.c) ---- */

/* The formula or the callback, on a block laid out as for wki_evaluate_f64. */
void wki_block_f64(const wk_integral *integral, const double *x, size_t count, double *y);
void wki_block_f32(const wk_integral *integral, const float *x, size_t count, float *y);

wki_cost wki_cost_of_integral(wk_integral *integral, wki_kernel_id kernel, double points);

/* Where so many points are evaluated sooner, counting the compiling of the kernel. */
wki_processor wki_place_integral(wk_integral *integral, wki_kernel_id kernel, double points);

/* wki_prepare_launch for this integral. It also records for wk_last_method whether the code is
 * compiled or interpreted. */
wk_status wki_launcher_for(wk_integral *integral, wki_kernel_id kernel, size_t data_bytes,
                           wki_launcher *launcher);

void wki_drop_code(wk_integral *integral, wki_kernel_id kernel);

/* The first point of a part whose value is not finite. */
typedef struct {
    bool found;
    double value, place[WK_MAX_DIMENSIONS];
} wki_culprit;

/* Sums one part of a job on the CPU; if culprit is not NULL, it also looks for one. */
typedef void wki_part_summer(const wk_integral *integral, const void *job, size_t part,
                             wki_partial_sum *sum, wki_culprit *culprit);

wk_status wki_sum_parts_on_cpu(wk_integral *integral, wki_part_summer *summer, const void *job,
                               size_t count, wki_partial_sum *parts);

/* WK_OK if every part is finite; otherwise it finds the place, on the CPU, and ends the run. */
wk_status wki_check_parts(wk_integral *integral, wki_part_summer *summer, const void *job,
                          size_t count, const wki_partial_sum *parts);

/* Adds WKI_LANES sums in neighbouring pairs, in place. */
double wki_add_lanes(double *lanes);

/* Whether quasi-Monte Carlo's points have missed a peak of the formula that holds more than the
 * report's error allows for; if so, that is the report's place (missed_peak.c). */
bool wki_finds_missed_peak(wk_integral *integral, const wki_cloud *cloud, double points,
                           double magnitude);

/* The direction numbers and shifts of all replicates, as wki_cloud has them (sobol.c). */
void wki_scrambled_sobol(uint64_t seed, int axis_count, unsigned *directions);

WKI_END_C

#endif
