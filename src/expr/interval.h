/* Interval arithmetic on formulas: what they can do between the points at which they are sampled.
 * Results are not rounded outwards, so they hold to within rounding. */
#ifndef WKI_EXPR_INTERVAL_H
#define WKI_EXPR_INTERVAL_H

#include "expr/formula.h"

#include <math.h>

WKI_BEGIN_C

/* Either end may be infinite; neither is NaN. */
typedef struct {
    double low, high;
} wki_interval;

/* Unlike fmin and fmax, these are one instruction. */
static inline double wki_lesser(double a, double b)
{
    return a < b ? a : b;
}

static inline double wki_greater(double a, double b)
{
    return a > b ? a : b;
}

/* A product in which 0 wins over infinity. */
static inline double wki_times(double a, double b)
{
    return a == 0 || b == 0 ? 0 : a * b;
}

static inline wki_interval wki_between(double a, double b)
{
    wki_interval result = {wki_lesser(a, b), wki_greater(a, b)};
    return result;
}

static inline wki_interval wki_hull(wki_interval a, wki_interval b)
{
    wki_interval result = {wki_lesser(a.low, b.low), wki_greater(a.high, b.high)};
    return result;
}

static inline double wki_width(wki_interval a)
{
    return a.low == a.high ? 0 : a.high - a.low;
}

/* The largest and the least absolute value. */
static inline double wki_magnitude(wki_interval a)
{
    return wki_greater(-a.low, a.high);
}

static inline double wki_mignitude(wki_interval a)
{
    return wki_greater(wki_greater(a.low, -a.high), 0);
}

/* ---- interval.c ---- */

/* Holds the operation's values wherever it has any. Isolated points are ignored: x > 0 is 1 for x
 * from 0 to 1. */
wki_interval wki_enclose_operation(wki_operation operation, wki_interval a, wki_interval b);

/* Holds the formula's values where variable i lies in box[i]. */
wki_interval wki_enclose(wki_formula formula, const wki_interval *box);

/* ---- roughness.c ---- */

typedef struct {
    const wki_interval *box;
    int axis;       /* the variable that is sampled, at about 20 points of its interval */
    uint64_t inner; /* the variables that are integrated out at each of those points */

    /* May be NULL: for each step, what wki_add_witness has gathered. Inner variables, and a
     * singular end of the axis, keep some operations from ever being smooth; these count as
     * resolved if the witnesses cover their range. */
    const wki_interval *witnessed;
    bool singular_end;

    /* To leave out the operations in whose argument the axis occurs twice. Only there can a range
     * be wider than the truth. */
    bool exact_only;
} wki_sampling;

typedef struct {
    wki_interval range;
    double unresolved; /* the height of any feature that the samples could miss */
    bool vague;        /* with witnesses: for some operation, interval arithmetic could not tell */
} wki_roughness;

wki_roughness wki_bound_roughness(wki_formula formula, wki_sampling sampling);

/* Finds up to most arguments of operations in which the axis occurs, and an inner variable twice.
 * They point into formula. */
int wki_coupled_arguments(wki_formula formula, int axis, uint64_t inner, wki_formula *arguments,
                          int most);

/* Adds the samples in box to witnessed, which has an interval for each step; first starts it. */
void wki_add_witness(wki_formula formula, const wki_interval *box, bool first,
                     wki_interval *witnessed);

WKI_END_C

#endif
