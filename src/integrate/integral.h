/* An integral as the rules see it. */
#ifndef WKI_INTEGRATE_INTEGRAL_H
#define WKI_INTEGRATE_INTEGRAL_H

#include "integrate/launch.h"
#include "warpkit/integrate.h"

WKI_BEGIN_C

typedef struct {
    const char *name, *idea;
    wki_kernel_id kernel;
} wki_variant;

enum { WKI_NAME_BYTES = 32 };
typedef struct {
    char name[WKI_NAME_BYTES];
    double from, to;
} wki_variable;

struct wk_integral {
    wk_context *ctx;
    wki_variable variables[WK_MAX_DIMENSIONS];
    int variable_count;

    wki_formula formula; /* without steps if there is a callback */
    wk_integrand *callback;
    void *user;

    wk_rule rule;
    const wki_variant *variant; /* NULL for the default */
    wk_type precision;
    uint64_t count, max_evaluations, seed; /* the first two are 0 until they are set */
    bool has_tolerance;
    double relative, absolute;

    wki_formula_code code[WKI_KERNEL_COUNT];
    double forgone_ns; /* that the GPU would have gained so far, had it had the code */
    bool is_short;     /* the present sum is not worth waking threads for */
    wk_integral_result report;
};

/* A rule fills in the report for rising ranges, none of them empty; wk_integrate has checked the
 * settings and sees to the sign. */
wk_status wki_integrate_adaptive(wk_integral *integral);
wk_status wki_integrate_grid(wk_integral *integral);
wk_status wki_integrate_qmc(wk_integral *integral);

#define WKI_MAX_INTERVALS ((uint64_t)1 << 48)
#define WKI_MAX_VARIANT_INTERVALS ((uint64_t)1 << 35) /* 2^30 blocks of 32 */
#define WKI_MAX_QMC_POINTS ((uint64_t)WKI_REPLICATES << WKI_SOBOL_BITS)

static inline double wki_low(const wki_variable *variable)
{
    return variable->from < variable->to ? variable->from : variable->to;
}

static inline double wki_high(const wki_variable *variable)
{
    return variable->from < variable->to ? variable->to : variable->from;
}

/* The largest error that the tolerance allows this value. */
double wki_allowed_error(const wk_integral *integral, double value);

/* ---- Ending. Each sets the outcome and gives the status to return. ---- */

/* Accepts the report's value if so many times its error meet the tolerance. advice ends the message
 * if they do not. */
wk_status wki_judge_integral(wk_integral *integral, double errors, const char *advice);

/* The integrand has this value at the report's place. advice is "" or starts with its own colon. */
wk_status wki_not_finite(wk_integral *integral, double value, const char *advice);
wk_status wki_sum_not_finite(wk_integral *integral);

/* The report's place in words: "x = 0.5, y = 2". */
enum { WKI_PLACE_BYTES = 640 };
const char *wki_place_text(const wk_integral *integral, char text[WKI_PLACE_BYTES]);

/* ---- Evaluating (parts.c) ---- */

/* The formula or the callback, on a block laid out as for wki_evaluate_f64. */
void wki_block_f64(const wk_integral *integral, const double *x, size_t count, double *y);
void wki_block_f32(const wk_integral *integral, const float *x, size_t count, float *y);

/* Where so many points are evaluated sooner, counting the compiling of the kernel. */
wki_processor wki_place_integral(wk_integral *integral, wki_kernel_id kernel, double points);

/* wki_prepare_launch for this integral. It also records for wk_last_method whether the code is
 * compiled or interpreted. */
wk_status wki_launcher_for(wk_integral *integral, wki_kernel_id kernel, size_t data_bytes,
                           wki_launcher *launcher);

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

/* The direction numbers and shifts of all replicates, as wki_cloud has them (sobol.c). */
void wki_scrambled_sobol(uint64_t seed, int axis_count, unsigned *directions);

WKI_END_C

#endif
