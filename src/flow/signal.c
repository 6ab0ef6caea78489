/* Factors that vary in time. The host works them out for each step, and kernels are given those of
 * their pass. */
#include "flow/solver.h"

#include "core/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

wk_status wki_signal_of_formula(wk_context *ctx, const char *text, wki_signal *signal)
{
    *signal = (wki_signal){.time_step = 1, .scale = 1};
    if (!text)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "the formula is NULL");
    wk_status st = wki_alloc_array(ctx, strlen(text) + 1, 1, (void **)&signal->text);
    if (st != WK_OK)
        return st;
    memcpy(signal->text, text, strlen(text) + 1);
    return wki_parse_formula(ctx, text, (const char *[]){"t"}, 1, &signal->formula);
}

wk_status wki_signal_of_table(wk_context *ctx, const double *rows, size_t count, bool repeats,
                              wki_signal *signal)
{
    *signal = (wki_signal){.count = count, .repeats = repeats, .time_step = 1, .scale = 1};
    if (!rows || count < 2)
        return wki_fail(ctx, WK_BAD_ARGUMENT,
                        "a table needs at least two rows of a time and a value");
    for (size_t i = 0; i < count; i++)
        if (!isfinite(rows[2 * i]) || !isfinite(rows[2 * i + 1]) ||
            (i > 0 && rows[2 * i] <= rows[2 * i - 2]))
            return wki_fail(
                ctx, WK_BAD_ARGUMENT,
                "row %zu of the table is not finite, or is not later than the one before", i + 1);
    wk_status st = wki_alloc_array(ctx, count, sizeof(double[2]), (void **)&signal->rows);
    if (st == WK_OK)
        memcpy(signal->rows, rows, count * sizeof(double[2]));
    return st;
}

void wki_signal_free(wki_signal *signal)
{
    free(signal->text);
    free(signal->formula.steps);
    free(signal->rows);
    *signal = (wki_signal){0};
}

double wki_signal_at(const wki_signal *signal, double time)
{
    if (!signal->rows)
        return wki_evaluate(signal->formula, &time);
    const double *rows = signal->rows;
    size_t low = 0, high = signal->count - 1;
    double span = rows[2 * high] - rows[0];
    if (signal->repeats)
        time -= floor((time - rows[0]) / span) * span;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(rows[2 * middle] <= time ? &low : &high) = middle;
    }
    double share = fmin(fmax((time - rows[2 * low]) / (rows[2 * high] - rows[2 * low]), 0), 1);
    return rows[2 * low + 1] + share * (rows[2 * high + 1] - rows[2 * low + 1]);
}

wki_flow_time wki_flow_time_at(const wk_flow *flow, uint64_t step)
{
    wki_flow_time time = {.step = step};
    for (int target = 0; target < VARIED_TARGETS; target++) {
        const wki_signal *s = &flow->signals[target];
        time.factors[target] =
            wki_signal_is_set(s)
                ? (wki_signal_at(s, (double)step * s->time_step) - s->offset) / s->scale
                : 1;
    }
    return time;
}

wk_status wki_flow_vary(wk_flow *flow, int target, const wki_signal *signal)
{
    wk_status st = wki_flow_before_start(flow);
    if (st != WK_OK)
        return st;
    int dims = flow->info.dimensions;
    if (target < 0 || (target >= 2 * dims && target < FACES) || target >= FACES + dims)
        return wki_fail(flow->ctx, WK_BAD_ARGUMENT,
                        "a grid of %d dimensions has no target %d to vary", dims, target);
    wki_signal own;
    st = signal->rows
             ? wki_signal_of_table(flow->ctx, signal->rows, signal->count, signal->repeats, &own)
             : wki_signal_of_formula(flow->ctx, signal->text, &own);
    own.time_step = signal->time_step;
    own.offset = signal->offset;
    own.scale = signal->scale;
    wki_signal_free(st == WK_OK ? &flow->signals[target] : &own);
    if (st == WK_OK)
        flow->signals[target] = own;
    return st;
}

wk_status wk_flow_vary_by_formula(wk_flow *flow, int target, const char *formula)
{
    return wki_flow_vary(flow, target,
                         &(wki_signal){.text = (char *)formula, .time_step = 1, .scale = 1});
}

wk_status wk_flow_vary_by_table(wk_flow *flow, int target, const double *rows, size_t count,
                                int repeats)
{
    if (!flow || !rows)
        return flow ? wki_fail(flow->ctx, WK_BAD_ARGUMENT, "rows is NULL") : WK_BAD_ARGUMENT;
    wki_signal table = {.rows = (double *)rows,
                        .count = count,
                        .repeats = repeats != 0,
                        .time_step = 1,
                        .scale = 1};
    return wki_flow_vary(flow, target, &table);
}
