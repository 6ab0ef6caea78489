/* Of all cases and devices, the cheapest next measurement always comes first, so a budget that runs
 * out costs only the slowest. Time is held back for the least runs of those to come, and the rest
 * is shared out for further runs. Where a size is too far off to predict, unrecorded runs at the
 * sizes between find out, so that a hopeless size is never begun. */
#include "bench/schedule.h"

#include "core/memory.h"

#include <math.h>
#include <string.h>

/* A size up to FIRST_PROBE is tried without a forecast. */
enum { FIRST_PROBE = 1024, LONGEST_LEAP = 16 };

/* Parts of the whole budget: the longest that the runs for an interval may take, and the longest
 * run that time is held back for at a size that nobody asked for. */
static const double SLOW_SHARE = 1.0 / 30;
static const double HELD_RUN_SHARE = 1.0 / 60;
static const double NEVER_SLOW_MS = 500;

/* A track's first size is measured whatever is left of the budget, unless it takes longer. */
static const double FIRST_RESULT_MS = 5000;

/* ---- Cases that have the same work for the CPU ---- */

static const wki_case *measurer_of(const wk_bench *bench, const wki_case *c, wk_bench_mode mode)
{
    const char *work = mode < WK_BENCH_KERNEL ? c->cpu_work[mode] : NULL;
    const wki_case *longest = NULL;
    for (size_t i = 0; work && i < bench->case_count; i++) {
        const wki_case *other = bench->cases[i];
        if (other->cpu_work[mode] && strcmp(other->cpu_work[mode], work) == 0 &&
            other->is_classic == c->is_classic &&
            (!longest || other->result.size_count > longest->result.size_count))
            longest = other;
    }
    return longest ? longest : c;
}

void wki_share_measurements(wk_bench *bench)
{
    for (size_t i = 0; i < bench->case_count; i++) {
        wki_case *c = bench->cases[i];
        for (wk_bench_mode mode = 0; mode < WK_BENCH_KERNEL; mode++) {
            const wki_case *measurer = measurer_of(bench, c, mode);
            for (size_t row = 0; measurer != c && row < c->result.size_count; row++)
                c->rows[row][mode] = measurer->rows[row][mode];
        }
    }
}

/* ---- Tracks ---- */

static bool has_ended(const wki_track *t)
{
    return t->next_row == t->c->result.size_count;
}

static bool in_range(const wki_track *t, size_t row)
{
    size_t size = t->c->rows[row]->size;
    return size >= t->c->job.min_size && size <= t->c->job.max_size;
}

static void mark_row(wki_schedule *s, wki_track *t, wk_bench_outcome outcome)
{
    wk_measurement *m = &t->c->rows[t->next_row++][t->mode];
    m->outcome = m[t->mode == WK_BENCH_KERNEL].outcome = outcome;
    s->left--;
}

static void pass_out_of_range(wki_schedule *s, wki_track *t)
{
    while (!has_ended(t) && !in_range(t, t->next_row))
        mark_row(s, t, WK_OUT_OF_RANGE);
}

void wki_schedule_settle(wki_schedule *s, const wki_bench_step *step, wk_bench_outcome outcome)
{
    wki_track *t = step->track;
    t->has_result |= !step->is_probe;
    if (!step->is_probe || outcome != WK_MEASURED)
        mark_row(s, t, outcome);
    pass_out_of_range(s, t);
    while (outcome != WK_MEASURED && !has_ended(t)) {
        mark_row(s, t, outcome == WK_WRONG_ANSWER ? WK_NOT_RUN : outcome);
        pass_out_of_range(s, t);
    }
}

wk_status wki_schedule_open(wk_bench *bench, bool has_gpu, wki_schedule *s)
{
    /* The two that a verdict needs come first. */
    static const wk_bench_mode ORDER[] = {WK_BENCH_PARALLEL, WK_BENCH_KERNEL, WK_BENCH_SERIAL};
    *s = (wki_schedule){.bench = bench, .planned_at_ms = INFINITY};
    size_t most = bench->case_count * WKI_BENCH_DEVICES;
    wk_status st = wki_alloc_array(bench->ctx, most, sizeof *s->tracks, (void **)&s->tracks);
    for (size_t i = 0; st == WK_OK && i < most; i++) {
        wki_track t = {bench->cases[i / WKI_BENCH_DEVICES], .mode = ORDER[i % WKI_BENCH_DEVICES]};
        if (measurer_of(bench, t.c, t.mode) != t.c)
            continue;
        s->left += t.c->result.size_count;
        bool can_run = wki_case_work(&t.c->job, t.mode) && (has_gpu || t.mode != WK_BENCH_KERNEL);
        while (!can_run && !has_ended(&t))
            mark_row(s, &t, WK_UNAVAILABLE);
        pass_out_of_range(s, &t);
        s->tracks[s->track_count++] = t;
    }
    s->measurements = s->left;
    return st;
}

/* ---- Forecasts ---- */

static wki_bench_step predict(const wki_schedule *s, wki_track *t, size_t size)
{
    wki_bench_step step = {t, size, .slow_ms = s->bench->budget_ms * SLOW_SHARE};
    /* The verdicts of several cases may wait for all threads, and none for one where there are
     * more. */
    if (t->mode == WK_BENCH_PARALLEL)
        step.slow_ms *= 1.5;
    if (t->mode == WK_BENCH_SERIAL && t->c->job.parallel)
        step.slow_ms /= 6;
    step.slow_ms = fmax(step.slow_ms, NEVER_SLOW_MS);
    if (t->size) {
        double ratio = (double)size / (double)t->size;
        step.run_ms = t->work_ms * pow(ratio, t->c->job.growth) + t->other_ms * ratio;
    }
    return step;
}

static double setup_ms(const wki_bench_step *step)
{
    const wki_track *t = step->track;
    return t->size ? t->setup_ms * (double)step->size / (double)t->size : 0;
}

static double least_ms(const wki_bench_step *step)
{
    double runs_ms = fmin((WKI_LEAST_RUNS + 1) * step->run_ms, step->slow_ms);
    return setup_ms(step) + fmax(runs_ms, step->run_ms);
}

static wki_bench_step next_step(const wki_schedule *s, wki_track *t)
{
    size_t goal = t->c->rows[t->next_row]->size;
    size_t size = wki_max(wki_max(t->size * LONGEST_LEAP, FIRST_PROBE), t->c->job.min_size);
    if (size >= goal || !isfinite(s->bench->budget_ms))
        return predict(s, t, goal);
    /* Small steps last, where they cost the most and their forecast matters most. */
    size = t->size ? wki_min(size, goal / (LONGEST_LEAP / 2) + 1) : size;
    wki_bench_step step = predict(s, t, wki_max(size, 2 * t->size));
    step.is_probe = true;
    return step;
}

static void share_out(wki_schedule *s, double left_ms)
{
    double budget_ms = s->bench->budget_ms;
    double held_ms = 0;
    for (wki_track *t = s->tracks; t < s->tracks + s->track_count; t++) {
        bool asked_for = t->c->is_classic || s->bench->sizes.count;
        double longest_ms = asked_for ? left_ms / 4 : budget_ms * HELD_RUN_SHARE;
        for (size_t row = t->next_row; row < t->c->result.size_count; row++) {
            wki_bench_step step = predict(s, t, t->c->rows[row]->size);
            held_ms += step.run_ms <= longest_ms && in_range(t, row) ? least_ms(&step) : 0;
        }
    }
    /* Early forecasts are far too high, and must not cost the quick measurements their runs. */
    s->spare_ms = fmax((left_ms - held_ms) / (double)s->left,
                       fmin(left_ms, budget_ms / 4) / (double)s->measurements);
    s->planned_at_ms = left_ms;
}

/* Without a limit, the cases go in their order. */
static bool find_cheapest(const wki_schedule *s, wki_bench_step *cheapest)
{
    bool found = false;
    double lowest_ms = 0;
    for (wki_track *t = s->tracks; t < s->tracks + s->track_count; t++) {
        if (has_ended(t))
            continue;
        wki_bench_step step = next_step(s, t);
        double ms = (setup_ms(&step) + step.run_ms) * (t->mode == WK_BENCH_SERIAL ? 3 : 1);
        if (!found || ms < lowest_ms) {
            *cheapest = step;
            lowest_ms = ms;
        }
        found = true;
        if (lowest_ms == 0 || !isfinite(s->bench->budget_ms))
            break;
    }
    return found;
}

bool wki_schedule_next(wki_schedule *s, double left_ms, wki_bench_step *step)
{
    while (find_cheapest(s, step)) {
        double room_ms = left_ms - setup_ms(step);
        bool is_owed = !step->track->has_result && setup_ms(step) + step->run_ms <= FIRST_RESULT_MS;
        if (step->track->size && step->run_ms > room_ms && !is_owed) {
            wki_schedule_settle(s, step, WK_OVER_BUDGET);
            continue;
        }
        if (isfinite(left_ms) && !(s->planned_at_ms - left_ms < 50))
            share_out(s, left_ms);
        step->slow_ms = fmin(step->slow_ms, fmax(room_ms, NEVER_SLOW_MS));
        step->spare_ms = isfinite(left_ms) ? s->spare_ms : INFINITY;
        return true;
    }
    return false;
}
