/* How much of a formula can hide between its samples.
 *
 * Every narrow feature begins at one operation, whose argument changes by more than the operation's
 * own scale: exp of a range of 1000, 1/u where u comes near 0, a comparison that flips. Such an
 * operation is unresolved, by as much as its whole range. Any other is smooth at the scale of the
 * samples, and only passes on what is unresolved in its operands. Unlike the plain range of the
 * formula, this shows a small peak on a large background, and is 0 for most smooth formulas. */
#include "expr/interval.h"

/* The change of an argument that 21 points still follow well enough to show their own error: in
 * units of 1 for exp, of the distance to the singular point for a pole, and in radians. */
static const double GROWTH_SCALE = 24;
static const double POLE_SCALE = 16;
static const double WAVE_SCALE = 64;

typedef enum { POLYNOMIAL, GROWTH, WAVE, POLE, SIGMOID, SWITCH } behaviour;

typedef struct {
    wki_interval range;
    double change; /* along the axis, with the other variables held; at most the range's width */
    double unresolved;
    uint64_t variables;
    bool repeats; /* the axis occurs twice */
    bool vague;   /* the range may be far too wide, however short the axis is made */
} term;

static behaviour behaviour_of(wki_operation operation)
{
    switch (operation) {
    case WKI_OP_ADD:
    case WKI_OP_SUBTRACT:
    case WKI_OP_MULTIPLY:
    case WKI_OP_WHEN:
    case WKI_OP_NEGATE:
    case WKI_OP_SQUARE:
    case WKI_OP_CUBE:
    case WKI_OP_FIFTH:
    case WKI_OP_SEVENTH:
        return POLYNOMIAL;
    case WKI_OP_EXP:
    case WKI_OP_EXPM1:
    case WKI_OP_SINH:
    case WKI_OP_COSH:
    case WKI_OP_BESSEL_I:
        return GROWTH;
    case WKI_OP_SIN:
    case WKI_OP_COS:
    case WKI_OP_SINC:
    case WKI_OP_BESSEL_J:
        return WAVE;
    case WKI_OP_TANH:
    case WKI_OP_ERF:
    case WKI_OP_ERFC:
        return SIGMOID;
    default:
        return (operation >= WKI_OP_LESS && operation <= WKI_OP_AT_LEAST) || operation >= WKI_OP_ABS
                   ? SWITCH
                   : POLE;
    }
}

static wki_interval distance_from(wki_interval a, double point)
{
    wki_interval shifted = {a.low - point, a.high - point};
    return (wki_interval){wki_mignitude(shifted), wki_magnitude(shifted)};
}

/* For a POLE: how far the argument is from the nearest singular point, real or complex. */
static wki_interval pole_distance(wki_operation operation, wki_interval a, wki_interval b)
{
    switch (operation) {
    case WKI_OP_DIVIDE:
    case WKI_OP_BESSEL_Y:
    case WKI_OP_BESSEL_K:
        return distance_from(b, 0);
    case WKI_OP_HYPOT:
    case WKI_OP_ATAN2:
        return wki_enclose_operation(WKI_OP_HYPOT, a, b);
    case WKI_OP_ATAN:
    case WKI_OP_ASINH:
        return (wki_interval){1 + wki_mignitude(a), 1 + wki_magnitude(a)};
    case WKI_OP_LOG1P:
        return distance_from(a, -1);
    case WKI_OP_ASIN:
    case WKI_OP_ACOS:
    case WKI_OP_ACOSH:
    case WKI_OP_ATANH:
        return distance_from(distance_from(a, 0), 1);
    case WKI_OP_TAN:
        return distance_from(wki_enclose_operation(WKI_OP_COS, a, a), 0);
    case WKI_OP_GAMMA:
    case WKI_OP_LGAMMA:
        if (a.low < 0)
            return distance_from(
                wki_enclose_operation(WKI_OP_SIN, (wki_interval){M_PI * a.low, M_PI * a.high}, a),
                0);
        return distance_from(a, 0);
    default:
        return distance_from(a, 0);
    }
}

/* The change of the operation's logarithm, for the poles that also grow or oscillate. */
static double growth_beside_pole(wki_operation operation, const term *a, const term *b, double near)
{
    switch (operation) {
    case WKI_OP_POWER:
        return wki_times(wki_magnitude(b->range), a->change ? log1p(a->change / near) : 0) +
               (b->change ? b->change * wki_greater(-log(near), log(wki_magnitude(a->range))) : 0);
    case WKI_OP_GAMMA:
        return wki_times(a->change, log(2 + wki_magnitude(a->range)));
    case WKI_OP_BESSEL_Y:
    case WKI_OP_BESSEL_K:
        return a->change + b->change;
    default:
        return 0;
    }
}

static bool is_smooth_at_pole(wki_operation operation, const term *a, const term *b,
                              wki_interval range)
{
    wki_interval distance = pole_distance(operation, a->range, b->range);
    double change = operation == WKI_OP_DIVIDE  ? b->change
                    : operation == WKI_OP_POWER ? a->change
                                                : a->change + b->change;
    bool on_branch_cut = operation == WKI_OP_ATAN2 && wki_width(range) == 2 * M_PI;
    return change <= POLE_SCALE * distance.low && !isinf(change) && !on_branch_cut &&
           growth_beside_pole(operation, a, b, distance.low) <= GROWTH_SCALE;
}

/* The height of the jump or kink within the operands' ranges; 0 if there is none. */
static double switch_height(wki_operation operation, wki_interval a, wki_interval b,
                            wki_interval range)
{
    if (operation == WKI_OP_MOD) {
        wki_interval turns = wki_enclose_operation(WKI_OP_DIVIDE, a, b);
        turns = wki_enclose_operation(WKI_OP_FLOOR, turns, turns);
        return turns.low == turns.high ? 0 : wki_width(range);
    }
    if (operation == WKI_OP_MIN || operation == WKI_OP_MAX)
        a = wki_enclose_operation(WKI_OP_SUBTRACT, a, b);
    else if (operation != WKI_OP_ABS)
        return wki_width(range);
    return wki_greater(2 * wki_lesser(-a.low, a.high), 0);
}

/* What the operation leaves unresolved by itself. */
static double own_roughness(wki_operation operation, behaviour kind, const term *a, const term *b,
                            wki_interval range)
{
    double change = a->change + b->change;
    bool smooth = false;
    if (kind == SWITCH)
        return switch_height(operation, a->range, b->range, range);
    if (kind == POLE)
        smooth = is_smooth_at_pole(operation, a, b, range);
    else if (kind == SIGMOID)
        smooth = change * wki_greater(1, wki_mignitude(a->range)) <= GROWTH_SCALE / 3;
    else
        smooth = change <= (kind == WAVE ? WAVE_SCALE : GROWTH_SCALE);
    return smooth ? 0 : wki_width(range);
}

/* What the witnesses of an operation are compared in. */
static wki_interval watched(wki_operation operation, behaviour kind, wki_interval a, wki_interval b,
                            wki_interval range)
{
    if (kind == POLE && !(operation == WKI_OP_POWER && a.low == a.high))
        return pole_distance(operation, a, b);
    if (operation == WKI_OP_MIN || operation == WKI_OP_MAX || operation == WKI_OP_ABS)
        return wki_enclose_operation(WKI_OP_SIGN, wki_enclose_operation(WKI_OP_SUBTRACT, a, b), a);
    return (wki_interval){range.low + (operation == WKI_OP_EXPM1),
                          range.high + (operation == WKI_OP_EXPM1)};
}

/* Zero and infinity cannot be reached; it is enough that the witnesses are on their way there. */
static bool covers(wki_interval seen, wki_interval all, bool in_ratios)
{
    if (!in_ratios && isfinite(wki_width(all)))
        return wki_width(seen) >= wki_width(all) / 2;
    if (all.low < 0)
        return wki_width(seen) >= 1 && wki_mignitude(seen) <= 4 * wki_mignitude(all) + 1;
    bool moves = seen.high >= 2 * seen.low;
    return (all.low > 0 ? seen.low <= 4 * all.low : moves) &&
           (isinf(all.high) ? moves : seen.high >= all.high / 4);
}

static bool touches_zero(wki_interval a)
{
    return a.low <= 0 && a.high >= 0;
}

/* Whether the operation meets 0 times infinity, 0 / 0, infinity / infinity or their difference. */
static bool is_indeterminate(wki_operation operation, wki_interval a, wki_interval b)
{
    bool a_unbounded = isinf(wki_magnitude(a));
    bool b_unbounded = isinf(wki_magnitude(b));
    switch (operation) {
    case WKI_OP_ADD:
        return (isinf(a.high) && isinf(b.low)) || (isinf(a.low) && isinf(b.high));
    case WKI_OP_SUBTRACT:
        return (isinf(a.high) && isinf(b.high)) || (isinf(a.low) && isinf(b.low));
    case WKI_OP_MULTIPLY:
        return (a_unbounded && touches_zero(b)) || (b_unbounded && touches_zero(a));
    case WKI_OP_DIVIDE:
        return (a_unbounded && b_unbounded) || (touches_zero(a) && touches_zero(b));
    case WKI_OP_POWER:
        return b.low != b.high && a.low != a.high;
    default:
        return false;
    }
}

/* How far the result moves if the operands move by these amounts. */
static double propagate(wki_operation operation, const term *a, const term *b, double by_a,
                        double by_b, wki_interval range)
{
    if (by_a == 0 && by_b == 0)
        return 0;
    double most = wki_width(range);
    double moved = most;
    switch (operation) {
    case WKI_OP_ADD:
    case WKI_OP_SUBTRACT:
    case WKI_OP_NEGATE:
    case WKI_OP_ABS:
    case WKI_OP_MIN:
    case WKI_OP_MAX:
    case WKI_OP_HYPOT:
    case WKI_OP_SIN:
    case WKI_OP_COS:
    case WKI_OP_ATAN:
    case WKI_OP_TANH:
        moved = by_a + by_b;
        break;
    case WKI_OP_MULTIPLY:
    case WKI_OP_WHEN:
        moved = wki_times(by_a, wki_magnitude(b->range)) + wki_times(by_b, wki_magnitude(a->range));
        break;
    case WKI_OP_SQUARE:
        moved = wki_times(2 * by_a, wki_magnitude(a->range));
        break;
    case WKI_OP_DIVIDE:
        moved = (by_a + wki_times(by_b, wki_magnitude(range))) / wki_mignitude(b->range);
        break;
    case WKI_OP_INVERT:
    case WKI_OP_SQRT:
        moved = by_a * wki_magnitude(range) / wki_mignitude(a->range);
        break;
    case WKI_OP_LOG:
        moved = by_a / wki_mignitude(a->range);
        break;
    case WKI_OP_EXP:
        moved = wki_times(by_a, range.high);
        break;
    default:
        break;
    }
    return moved < most ? moved : most;
}

static void apply(const wki_step *step, const wki_sampling *sampling, const wki_interval *seen,
                  term *operands, bool *vague)
{
    static const term NONE = {{0, 0}, 0, 0, 0, false, false};
    wki_operation operation = step->operation;
    const term *a = &operands[step->swapped];
    const term *b = step->operands == 2 ? &operands[!step->swapped] : &NONE;
    term result = {.range = wki_enclose_operation(operation, a->range, b->range),
                   .variables = a->variables | b->variables};
    result.change = propagate(operation, a, b, a->change, b->change, result.range);
    result.unresolved = propagate(operation, a, b, a->unresolved, b->unresolved, result.range);
    uint64_t shared = a->variables & b->variables;
    result.vague = seen && (a->vague || b->vague || (shared & sampling->inner) ||
                            (shared && is_indeterminate(operation, a->range, b->range)));

    result.repeats = a->repeats || b->repeats || (shared >> sampling->axis & 1);

    behaviour kind = behaviour_of(operation);
    const term *argument = operation == WKI_OP_DIVIDE ? b : a;
    bool exempt = kind == POLYNOMIAL || (argument->change == 0 && b->change == 0) ||
                  (sampling->exact_only &&
                   (kind == SWITCH ? result.repeats : argument->repeats || b->repeats));
    double own = exempt ? 0 : own_roughness(operation, kind, a, b, result.range);
    bool has_inner = (argument->variables | b->variables) & sampling->inner;
    if (own > 0 && seen && (has_inner || sampling->singular_end)) {
        /* Two steps can hide a peak between them, although each has been seen. */
        bool is_step = kind == SWITCH || kind == SIGMOID ||
                       (kind == GROWTH && wki_lesser(-a->range.low, a->range.high) > 6);
        bool is_vague = argument->vague || b->vague;
        *vague |= is_vague;
        if (is_vague || ((has_inner || !is_step) &&
                         covers(*seen, watched(operation, kind, a->range, b->range, result.range),
                                kind == POLE)))
            own = 0;
    }
    result.unresolved = wki_greater(result.unresolved, own);
    operands[0] = result;
}

static wki_interval leaf_range(const wki_step *step, const wki_interval *box)
{
    if (step->operation == WKI_OP_VARIABLE)
        return box[step->variable];
    return isnan(step->number) ? (wki_interval){-INFINITY, INFINITY}
                               : (wki_interval){step->number, step->number};
}

wki_roughness wki_bound_roughness(wki_formula formula, wki_sampling sampling)
{
    term stack[WKI_STACK_DEPTH];
    stack[0] = (term){0};
    term *top = stack;
    bool vague = false;
    for (int i = 0; i < formula.count; i++, top++) {
        const wki_step *step = &formula.steps[i];
        top -= step->operands;
        if (step->operands) {
            apply(step, &sampling, sampling.witnessed ? &sampling.witnessed[i] : NULL, top, &vague);
            continue;
        }
        *top = (term){.range = leaf_range(step, sampling.box)};
        if (step->operation == WKI_OP_VARIABLE) {
            top->variables = (uint64_t)1 << step->variable;
            top->change = step->variable == sampling.axis ? wki_width(top->range) : 0;
        }
    }
    return (wki_roughness){stack[0].range, stack[0].unresolved, vague};
}

int wki_coupled_arguments(wki_formula formula, int axis, uint64_t inner, wki_formula *arguments,
                          int most)
{
    struct {
        int first;
        uint64_t variables, repeated;
    } stack[WKI_STACK_DEPTH] = {{0}}, *top = stack;
    int count = 0;
    for (int i = 0; i < formula.count; i++, top++) {
        const wki_step *step = &formula.steps[i];
        top -= step->operands;
        for (int k = 0; k < step->operands && behaviour_of(step->operation) != POLYNOMIAL; k++) {
            bool is_numerator = step->operation == WKI_OP_DIVIDE && k == step->swapped;
            int end = k + 1 < step->operands ? top[k + 1].first : i;
            if (count < most && !is_numerator && (top[k].variables >> axis & 1) &&
                (top[k].repeated & inner))
                arguments[count++] =
                    (wki_formula){formula.steps + top[k].first, end - top[k].first};
        }
        if (step->operands == 2) {
            top->repeated |= top[1].repeated | (top->variables & top[1].variables);
            top->variables |= top[1].variables;
        } else if (step->operands == 0) {
            top->first = i;
            top->variables = (uint64_t)(step->operation == WKI_OP_VARIABLE) << step->variable;
            top->repeated = 0;
        }
    }
    return count;
}

void wki_add_witness(wki_formula formula, const wki_interval *box, bool first,
                     wki_interval *witnessed)
{
    wki_interval stack[WKI_STACK_DEPTH] = {{0}};
    wki_interval *top = stack;
    for (int i = 0; i < formula.count; i++, top++) {
        const wki_step *step = &formula.steps[i];
        top -= step->operands;
        if (!step->operands) {
            *top = leaf_range(step, box);
            continue;
        }
        wki_interval a = top[step->swapped];
        wki_interval b = step->operands == 2 ? top[!step->swapped] : (wki_interval){0, 0};
        *top = wki_enclose_operation(step->operation, a, b);
        behaviour kind = behaviour_of(step->operation);
        if (kind != POLYNOMIAL) {
            wki_interval seen = watched(step->operation, kind, a, b, *top);
            witnessed[i] = first ? seen : wki_hull(witnessed[i], seen);
        }
    }
}
