/* The adaptive rule: globally adaptive Gauss-Kronrod quadrature, as in QUADPACK (Piessens et al.,
 * 1983). Several variables make an iterated integral, in which a mesh's integrand is the integral
 * over the next mesh.
 *
 * first_mesh.c lays the first panels, refine.c decides which to split, panels.c measures them from
 * what sampling.c gives, hidden.c bounds what lies between the samples, and singular.c deals with
 * the panels that splitting cannot settle. */
#ifndef WKI_INTEGRATE_MESH_H
#define WKI_INTEGRATE_MESH_H

#include "integrate/integral.h"

WKI_BEGIN_C

/* The range is cut at 0, and where an infinite tail begins. Panels are intervals of t: in a finite
 * subrange x = t, and in a tail x = start / t. Infinity is then at t = 0, where doubles are
 * densest.
 */
typedef struct {
    double low, high;
    double start; /* 0 for a finite subrange */
    bool tail_probed;
} wki_subrange;

static inline double wki_x_at(const wki_subrange *subrange, double t)
{
    return subrange->start != 0 ? subrange->start / t : t;
}

typedef enum {
    WKI_UNMEASURED,
    WKI_OPEN,     /* splitting should help */
    WKI_ROUNDING, /* its error is that of rounding, or of inner integrals */
    WKI_SETTLED   /* at a singular point: its value is extrapolated, or the best there is */
} wki_panel_state;

typedef struct {
    double low, high;
    double value, error;
    double hidden;        /* a bound on the area of any feature that its points could miss */
    double magnitude;     /* the integral of the absolute value */
    double misfit;        /* how far the points are from a polynomial, as an area */
    double jitter;        /* the likely effect of rounding its points, which is independent of other
                             panels' */
    double parent_misfit; /* 0 if there was no parent */
    double ends[2], middle; /* the integrand there, which the halves inherit */
    double odd_point; /* the first inner point without a finite value, or a lone outlier; or NaN */
    double odd_value;
    bool has_end[2];
    uint8_t bad_points; /* inner points without a finite value */
    bool must_settle; /* at a singular end, where splitting shows only cancellation, or is too dear
                       */
    uint8_t subrange, state;
} wki_panel;

typedef struct {
    wk_integral_outcome outcome;
    double value, error, magnitude;
    double place[WK_MAX_ADAPTIVE_DIMENSIONS]; /* of a failure, from the mesh's own axis on */
    double bad_value;                         /* of the integrand, where it is not finite */
    bool too_long;                            /* the evaluations ran out */
    bool settled_worst;                       /* the largest error is at a singular point */
} wki_mesh_result;

enum { WKI_MAX_SUBRANGES = 4 };

typedef struct wki_panel_mesh {
    wk_integral *integral;
    wki_processor processor;
    int axis;
    bool is_innermost;
    double point[WK_MAX_ADAPTIVE_DIMENSIONS]; /* the outer variables */
    wki_interval range;

    wki_goal goal;
    double inner_share; /* of the tolerance, that inner integrals get */
    double inner_error; /* that the inner integrals of one panel may add up to */
    bool for_sweep;     /* estimate errors as wki_panel_error does */
    uint64_t evaluations, reported_evaluations;

    bool dense;          /* the first mesh is fine enough to do without interval arithmetic */
    bool vague;          /* that could not tell, at a singular end */
    bool exact_only;     /* see wki_sampling */
    size_t blind_splits; /* for hidden features, where the samples showed none */

    wki_subrange subranges[WKI_MAX_SUBRANGES];
    int subrange_count;
    wki_panel *panels; /* in no order */
    size_t count, capacity;
    wki_interval *witnessed;
    struct wki_panel_mesh *inner; /* made at its first use, and kept for its memory */
    wki_mesh_result result;
} wki_panel_mesh;

/* ---- refine.c ---- */

/* A zeroed mesh, for the integral's variable axis. */
void wki_start_mesh(wki_panel_mesh *mesh, wk_integral *integral, int axis);
void wki_free_mesh(wki_panel_mesh *mesh);

/* Works to the mesh's goal over its range, and fills in its result. Only a lack of memory, the GPU
 * or the progress callback make it fail. */
wk_status wki_integrate_mesh(wki_panel_mesh *mesh);

/* Ends the mesh's run early, with a status that wki_integrate_mesh does not pass on. */
wk_status wki_end_mesh(wki_panel_mesh *mesh, wk_integral_outcome outcome, double x);

/* ---- first_mesh.c ---- */

/* Cuts the range into subranges and panels, and measures them. With wider_search, it also looks at
 * every scale of a finite range. */
wk_status wki_lay_first_mesh(wki_panel_mesh *mesh, bool wider_search);

/* ---- panels.c ---- */

/* No panel around t is made narrower than this, so that its points stay apart. */
static inline double wki_least_width(double t)
{
    return wki_greater(0x1p-43 * fabs(t), 0x1p-990);
}

/* How far rounding may have moved a bound. */
static inline double wki_bound_rounding(double bound)
{
    return 0x1p-48 * fabs(bound);
}

wk_status wki_add_panel(wki_panel_mesh *mesh, wki_panel panel);

/* The t of a panel's node. */
double wki_node_of(const wki_panel *panel, size_t node);

/* Measures those of the panels that are WKI_UNMEASURED. */
wk_status wki_measure_panels(wki_panel_mesh *mesh, wki_panel *panels, size_t count);

void wki_lay_sweep_points(const wki_subrange *subrange, const wki_panel *panel,
                          wki_sweep_point points[WKI_PANEL_POINTS]);

/* ---- sampling.c ---- */

/* The last two are used only where there are inner integrals, and may be NULL. */
typedef struct {
    size_t count;
    size_t needed;  /* those after so many only check the others; if one is inaccurate, it is NaN */
    double *values; /* x, and then the integrand there */
    double *errors; /* the absolute error that will do, and then the estimate */
    double *magnitudes; /* of inner integrals */
} wki_samples;

wk_status wki_sample_mesh(wki_panel_mesh *mesh, wki_samples samples);

/* The x to ask about for t. It is never infinite, nor, for a callback, a bound. */
static inline double wki_x_to_ask(const wki_panel_mesh *mesh, const wki_subrange *subrange,
                                  double t)
{
    double x = wki_x_at(subrange, t);
    if (isinf(x))
        return 2 * subrange->start;
    if ((x != mesh->range.low && x != mesh->range.high) || !wki_has_callback(mesh->integral))
        return x;
    double inwards = x == mesh->range.low ? mesh->range.high : mesh->range.low;
    return x == 0 && fabs(inwards) > 0x1p-990 ? copysign(0x1p-1000, inwards)
                                              : nextafter(x, inwards);
}

/* From an area per x to one per t. */
static inline double wki_per_t(const wki_subrange *subrange, double t, double value)
{
    if (subrange->start == 0)
        return value;
    double x = subrange->start / t;
    return isinf(x) ? NAN : value * fabs(x) / t;
}

/* Replaces each t of a subrange by the integrand in t there. */
wk_status wki_sample_subrange(wki_panel_mesh *mesh, const wki_subrange *subrange, double *t,
                              size_t count);

/* Ends the run at x, where the integrand has this value, or its inner integral has none. */
wk_status wki_end_at_bad_point(wki_panel_mesh *mesh, double x, double value);

/* Whether working out the integrand at x overflows or underflows on the way. */
bool wki_leaves_doubles(wki_panel_mesh *mesh, double x);

/* Sets the variables from first on to some point well inside their ranges. */
void wki_typical_point(const wk_integral *integral, int first, double *x);

/* ---- hidden.c ---- */

/* Sets a measured panel's hidden. */
wk_status wki_bound_hidden(wki_panel_mesh *mesh, wki_panel *panel);

/* The same for a formula in x and in parameters that lie in box, from its second entry on. */
double wki_hidden_in_sweep(wki_formula formula, const wki_subrange *subrange,
                           const wki_panel *panel, wki_interval *box, wki_interval *witnessed);

enum { WKI_MOST_PEAKS = 8 };

/* Values of an outer variable at which the formula may peak, where interval arithmetic cannot
 * tell. Gives their number. */
int wki_guess_peaks(const wki_panel_mesh *mesh, double x[WKI_MOST_PEAKS]);

/* ---- singular.c ---- */

/* Finds how far out a tail's integrand can be worked out, and settles what lies beyond. */
wk_status wki_probe_tail(wki_panel_mesh *mesh, int subrange);

/* Finds the singular point in a panel that must not be split, and settles both sides of it. */
wk_status wki_settle_panel(wki_panel_mesh *mesh, size_t panel);

/* Ends the run at a panel's odd point. */
wk_status wki_report_bad_point(wki_panel_mesh *mesh, const wki_panel *panel);

WKI_END_C

#endif
