/* The adaptive rule's panels. adaptive.c decides which to split, panels.c measures them, and
 * singular.c deals with those that splitting cannot settle. */
#ifndef WKI_INTEGRATE_PANELS_H
#define WKI_INTEGRATE_PANELS_H

#include "integrate/integral.h"

WKI_BEGIN_C

/* The range is cut at 0, and where an infinite tail begins. Panels are intervals of t: in a finite
 * piece x = t, and in a tail x = start / t. Infinity is then at t = 0, where doubles are densest.
 */
typedef struct {
    double low, high;
    double start; /* 0 for a finite piece */
    bool looked_ahead;
} wki_subrange;

static inline double wki_x_at(const wki_subrange *piece, double t)
{
    return piece->start != 0 ? piece->start / t : t;
}

typedef enum {
    WKI_UNMEASURED,
    WKI_OPEN,     /* splitting should help */
    WKI_ROUNDING, /* its error is that of rounding */
    WKI_SETTLED   /* at a singular point: its value is extrapolated, or the best there is */
} wki_panel_state;

typedef struct {
    double low, high;
    double value, error;
    double magnitude;     /* the integral of the absolute value */
    double misfit;        /* how far the points are from a polynomial, as an area */
    double parent_misfit; /* 0 if there was no parent */
    double odd_point; /* the first inner point without a finite value, or a lone outlier; or NaN */
    double odd_value;
    uint8_t bad_points; /* inner points without a finite value */
    bool noisy;         /* at a singular end, and splitting has begun to show only cancellation */
    uint8_t piece, state;
} wki_panel;

enum { WKI_MAX_PIECES = 4, WKI_PANEL_POINTS = 23 };

typedef struct {
    wk_integral *integral;
    wki_processor processor;
    wki_subrange pieces[WKI_MAX_PIECES];
    int piece_count;
    wki_panel *panels; /* in no order */
    size_t count, capacity;
} wki_panel_mesh;

/* No panel around t is made narrower than this, so that its points stay apart. */
double wki_least_width(double t);

wk_status wki_add_panel(wki_panel_mesh *mesh, wki_panel panel);

/* Replaces each t of a piece by the integrand in t there. */
wk_status wki_sample_piece(wki_panel_mesh *mesh, const wki_subrange *piece, double *t,
                           size_t count);

/* Measures those of the panels that are WKI_UNMEASURED. */
wk_status wki_measure_panels(wki_panel_mesh *mesh, wki_panel *panels, size_t count);

/* ---- singular.c ---- */

/* Whether working out the integrand at t overflows or underflows on the way. */
bool wki_leaves_doubles(wki_panel_mesh *mesh, const wki_subrange *piece, double t);

/* Finds how far out a tail's integrand can be worked out, and settles what lies beyond. */
wk_status wki_probe_tail(wki_panel_mesh *mesh, int piece);

/* Finds the singular point in a panel that must not be split, and settles both sides of it. */
wk_status wki_settle_panel(wki_panel_mesh *mesh, size_t panel);

/* Ends the run at a panel's odd point. */
wk_status wki_report_bad_point(wki_panel_mesh *mesh, const wki_panel *panel);

WKI_END_C

#endif
