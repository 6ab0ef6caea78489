/* The range of each operation over intervals (Moore, Interval Analysis, 1966). */
#include "expr/interval.h"

#include <float.h>

static const wki_interval EVERYTHING = {-INFINITY, INFINITY};

static wki_interval absolute(wki_interval a)
{
    return (wki_interval){wki_mignitude(a), wki_magnitude(a)};
}

static wki_interval clamp(wki_interval a, double low, double high)
{
    return (wki_interval){wki_lesser(wki_greater(a.low, low), high),
                          wki_greater(wki_lesser(a.high, high), low)};
}

static inline wki_interval product(wki_interval a, wki_interval b)
{
    return wki_hull(wki_between(wki_times(a.low, b.low), wki_times(a.low, b.high)),
                    wki_between(wki_times(a.high, b.low), wki_times(a.high, b.high)));
}

static wki_interval inverse(wki_interval a)
{
    if (a.low >= 0)
        return (wki_interval){1 / fabs(a.high), 1 / fabs(a.low)};
    return a.high <= 0 ? (wki_interval){-1 / fabs(a.high), 1 / a.low} : EVERYTHING;
}

/* For an operation that is monotonic in its last operand, x. */
static wki_interval at_ends(wki_operation operation, double first, wki_interval x)
{
    double low = wki_apply_operation(operation, first, x.low);
    double high = x.low == x.high ? low : wki_apply_operation(operation, first, x.high);
    return isnan(low) || isnan(high) ? EVERYTHING : wki_between(low, high);
}

static wki_interval monotonic(wki_operation operation, wki_interval a)
{
    double low = wki_apply_operation(operation, a.low, 0);
    double high = a.low == a.high ? low : wki_apply_operation(operation, a.high, 0);
    return isnan(low) || isnan(high) ? EVERYTHING : wki_between(low, high);
}

/* Whether a holds offset plus a whole number of periods. */
static bool meets(wki_interval a, double offset, double period)
{
    return floor((a.high - offset) / period) >= ceil((a.low - offset) / period);
}

static wki_interval wave(wki_operation operation, wki_interval a, double crest)
{
    if (!(a.high - a.low < 2 * M_PI))
        return (wki_interval){-1, 1};
    wki_interval ends = monotonic(operation, a);
    return (wki_interval){meets(a, crest + M_PI, 2 * M_PI) ? -1 : ends.low,
                          meets(a, crest, 2 * M_PI) ? 1 : ends.high};
}

static wki_interval power(wki_interval a, wki_interval b)
{
    wki_interval base = clamp(a, 0, INFINITY);
    base.low = fabs(base.low);
    wki_interval range = wki_between(pow(base.low, b.low), pow(base.high, b.low));
    if (b.low != b.high)
        range = wki_hull(range, wki_between(pow(base.low, b.high), pow(base.high, b.high)));
    if (a.low >= 0 || !meets(b, 0, 1))
        return range;
    /* A negative base has values at whole exponents. */
    wki_interval mirrored = power(absolute((wki_interval){a.low, wki_lesser(a.high, 0)}), b);
    wki_interval negated = {-mirrored.high, -mirrored.low};
    if (b.low == b.high)
        mirrored = fmod(b.low, 2) == 0 ? mirrored : negated;
    else
        mirrored = wki_hull(mirrored, negated);
    return a.high > 0 ? wki_hull(range, mirrored) : mirrored;
}

static wki_interval less(wki_interval a, wki_interval b, bool or_equal)
{
    if (a.low == a.high && b.low == b.high && a.low == b.low)
        return (wki_interval){or_equal, or_equal};
    return (wki_interval){a.high <= b.low, a.low < b.high};
}

/* For floor, ceil, round and sign, without the values that they take only at an end. */
static wki_interval stepped(wki_operation operation, wki_interval a)
{
    if (a.low < a.high)
        a = wki_between(nextafter(a.low, INFINITY), nextafter(a.high, -INFINITY));
    return monotonic(operation, a);
}

static wki_interval modulo(wki_interval a, wki_interval b)
{
    wki_interval turns = stepped(WKI_OP_FLOOR, product(a, inverse(b)));
    if (turns.low != turns.high)
        return wki_hull(b, (wki_interval){0, 0});
    return wki_enclose_operation(WKI_OP_SUBTRACT, a, product(b, turns));
}

static wki_interval angle(wki_interval y, wki_interval x)
{
    if (x.low < 0 && y.low < 0 && y.high > 0)
        return (wki_interval){-M_PI, M_PI};
    y = y.low < 0 ? (wki_interval){y.low, y.high == 0 ? -0.0 : y.high} : absolute(y);
    return wki_hull(at_ends(WKI_OP_ATAN2, y.low, x), at_ends(WKI_OP_ATAN2, y.high, x));
}

/* Between two poles the logarithm of |gamma| is convex, and right of 0 it is least at BOTTOM. */
static wki_interval gamma_range(wki_operation operation, wki_interval a)
{
    static const double BOTTOM = 1.4616321449683623;
    if (a.low < 0 && meets(a, 0, 1))
        return EVERYTHING;
    a.low += 0.0; /* not -0 */
    wki_interval ends = monotonic(operation, a);
    if (a.low >= 0)
        return wki_hull(ends,
                        monotonic(operation, clamp((wki_interval){BOTTOM, BOTTOM}, a.low, a.high)));
    /* The dip between the ends is as shallow as their distance is short. */
    double dip = wki_lesser(8 * (a.high - a.low), 1);
    if (operation == WKI_OP_LGAMMA)
        return (wki_interval){dip < 1 ? ends.low - dip : -INFINITY, ends.high};
    return wki_hull(ends, product(ends, (wki_interval){1 - dip, 1}));
}

/* For a function whose slope is at most 1, and whose values are at most bound. */
static wki_interval gentle(wki_interval ends, wki_interval x, double bound)
{
    double slack = wki_width(x) / 2;
    return clamp((wki_interval){ends.low - slack, ends.high + slack}, -bound, bound);
}

static wki_interval bessel(wki_operation operation, wki_interval order, wki_interval x)
{
    bool rises = operation == WKI_OP_BESSEL_I;
    if (operation == WKI_OP_BESSEL_J) {
        /* Landau's bound (2000) holds for every order. */
        double bound = wki_lesser(1, 0.786 / cbrt(wki_mignitude(x)));
        return gentle(order.low == order.high ? at_ends(operation, order.low, x) : EVERYTHING, x,
                      bound);
    }
    if (order.low != order.high && (operation == WKI_OP_BESSEL_Y || order.low < 0))
        return EVERYTHING;
    if (rises && x.low < 0) {
        wki_interval right = bessel(operation, order, absolute(x));
        return (wki_interval){-right.high, right.high};
    }
    x = clamp(x, 0, DBL_MAX);
    wki_interval ends =
        wki_hull(at_ends(operation, order.low, x), at_ends(operation, order.high, x));
    if (operation == WKI_OP_BESSEL_Y && x.high > fabs(order.low))
        return gentle(ends, x, wki_greater(wki_magnitude(ends), 1));
    return rises && order.low < 0 ? (wki_interval){0, ends.high} : ends;
}

__attribute__((noinline)) static wki_interval enclose_function(wki_operation operation,
                                                               wki_interval a, wki_interval b)
{
    switch (operation) {
    case WKI_OP_LESS:
    case WKI_OP_AT_MOST:
        return less(a, b, operation == WKI_OP_AT_MOST);
    case WKI_OP_GREATER:
    case WKI_OP_AT_LEAST:
        return less(b, a, operation == WKI_OP_AT_LEAST);
    case WKI_OP_POWER:
        return power(a, b);
    case WKI_OP_HYPOT:
        return (wki_interval){hypot(wki_mignitude(a), wki_mignitude(b)),
                              hypot(wki_magnitude(a), wki_magnitude(b))};
    case WKI_OP_SQRT:
    case WKI_OP_LOG:
    case WKI_OP_LOG2:
    case WKI_OP_LOG10:
        return monotonic(operation, clamp(a, 0, INFINITY));
    case WKI_OP_LOG1P:
        return monotonic(operation, clamp(a, -1, INFINITY));
    case WKI_OP_ACOSH:
        return monotonic(operation, clamp(a, 1, INFINITY));
    case WKI_OP_ASIN:
    case WKI_OP_ACOS:
    case WKI_OP_ATANH:
        return monotonic(operation, clamp(a, -1, 1));
    case WKI_OP_ABS:
    case WKI_OP_COSH:
        return monotonic(operation, absolute(a));
    case WKI_OP_SIN:
        return wave(operation, a, M_PI / 2);
    case WKI_OP_COS:
        return wave(operation, a, 0);
    case WKI_OP_TAN:
        return a.low < a.high && meets(a, M_PI / 2, M_PI) ? EVERYTHING : monotonic(operation, a);
    case WKI_OP_SINC:
        return wki_magnitude(a) < M_PI
                   ? monotonic(operation, absolute(a))
                   : clamp(product(wave(WKI_OP_SIN, a, M_PI / 2), inverse(a)), -0.22, 1);
    case WKI_OP_ATAN2:
        return angle(a, b);
    case WKI_OP_GAMMA:
    case WKI_OP_LGAMMA:
        return gamma_range(operation, a);
    case WKI_OP_BESSEL_J:
    case WKI_OP_BESSEL_Y:
    case WKI_OP_BESSEL_I:
    case WKI_OP_BESSEL_K:
        return bessel(operation, a, b);
    case WKI_OP_SIGN:
    case WKI_OP_FLOOR:
    case WKI_OP_CEIL:
    case WKI_OP_ROUND:
        return stepped(operation, a);
    case WKI_OP_MOD:
        return modulo(a, b);
    case WKI_OP_MIN:
        return (wki_interval){wki_lesser(a.low, b.low), wki_lesser(a.high, b.high)};
    case WKI_OP_MAX:
        return (wki_interval){wki_greater(a.low, b.low), wki_greater(a.high, b.high)};
    default:
        return monotonic(operation, a);
    }
}

wki_interval wki_enclose_operation(wki_operation operation, wki_interval a, wki_interval b)
{
    wki_interval range;
    switch (operation) {
    case WKI_OP_ADD:
        range = (wki_interval){a.low + b.low, a.high + b.high};
        break;
    case WKI_OP_SUBTRACT:
        range = (wki_interval){a.low - b.high, a.high - b.low};
        break;
    case WKI_OP_MULTIPLY:
    case WKI_OP_WHEN:
        return product(a, b);
    case WKI_OP_DIVIDE:
        return product(a, inverse(b));
    case WKI_OP_NEGATE:
        return (wki_interval){-a.high, -a.low};
    case WKI_OP_INVERT:
        return inverse(a);
    case WKI_OP_SQUARE:
        a = absolute(a);
        return (wki_interval){a.low * a.low, a.high * a.high};
    default:
        range = enclose_function(operation, a, b);
    }
    return range.low <= range.high ? range : EVERYTHING;
}

wki_interval wki_enclose(wki_formula formula, const wki_interval *box)
{
    wki_interval stack[WKI_STACK_DEPTH] = {{0}};
    wki_interval *top = stack;
    for (const wki_step *step = formula.steps; step < formula.steps + formula.count; step++) {
        top -= step->operands;
        if (step->operands)
            *top = wki_enclose_operation(step->operation, top[step->swapped],
                                         top[step->operands == 2 && !step->swapped]);
        else if (step->operation == WKI_OP_VARIABLE)
            *top = box[step->variable];
        else
            *top = isnan(step->number) ? EVERYTHING : wki_between(step->number, step->number);
        top++;
    }
    return stack[0];
}
