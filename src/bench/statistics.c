/* From times to conclusions. Times are skewed by whatever else the machine does, so everything
 * rests on the median, and its interval on order statistics, which assume no distribution. */
#include "bench/bench.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const double SUBSTANTIAL = 3;

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double quantile(const double *sorted, int count, double share)
{
    double place = share * (count - 1);
    int below = (int)place;
    int above = below + 1 < count ? below + 1 : below;
    return sorted[below] + (place - below) * (sorted[above] - sorted[below]);
}

/* The times below the true median are as many as the heads in count tosses. This is the greatest k
 * for which at most k heads have a chance of at most 2.5%, or -1. */
static int interval_rank(int count)
{
    double log_chance = -count * M_LN2;
    double tail = 0;
    for (int k = 0;; k++) {
        tail += exp(log_chance);
        if (tail > 0.025)
            return k - 1;
        log_chance += log((double)(count - k) / (k + 1));
    }
}

void wki_summarise(double *times_ms, int runs, wk_measurement *m)
{
    qsort(times_ms, (size_t)runs, sizeof *times_ms, ascending);
    double total = 0;
    double squares = 0;
    for (int i = 0; i < runs; i++)
        total += times_ms[i];
    m->runs = runs;
    m->mean_ms = total / runs;
    for (int i = 0; i < runs; i++)
        squares += (times_ms[i] - m->mean_ms) * (times_ms[i] - m->mean_ms);
    m->median_ms = quantile(times_ms, runs, 0.5);
    m->deviation_ms = runs > 1 ? sqrt(squares / (runs - 1)) : NAN;
    m->spread_ms = runs > 1 ? quantile(times_ms, runs, 0.75) - quantile(times_ms, runs, 0.25) : NAN;
    int rank = interval_rank(runs);
    m->low_ms = rank < 0 ? NAN : times_ms[rank];
    m->high_ms = rank < 0 ? NAN : times_ms[runs - 1 - rank];
}

static bool has_interval(const wk_measurement *m)
{
    return m && m->outcome == WK_MEASURED && m->low_ms <= m->high_ms;
}

static bool apart(const wk_measurement *a, const wk_measurement *b)
{
    return a->high_ms < b->low_ms || b->high_ms < a->low_ms;
}

wk_change wk_bench_change(const wk_measurement *before, const wk_measurement *after,
                          double threshold)
{
    if (!has_interval(before) || !has_interval(after))
        return WK_NOT_COMPARABLE;
    if (apart(before, after) && after->median_ms > (1 + threshold) * before->median_ms)
        return WK_SLOWER;
    if (apart(before, after) && before->median_ms > (1 + threshold) * after->median_ms)
        return WK_FASTER;
    return WK_UNCHANGED;
}

/* ---- One size ---- */

/* NULL if the parallel mode was skipped, since a win over one thread would then flatter the GPU. */
static const wk_measurement *best_cpu(const wk_measurement *row)
{
    const wk_measurement *serial = &row[WK_BENCH_SERIAL];
    const wk_measurement *parallel = &row[WK_BENCH_PARALLEL];
    if (parallel->outcome == WK_MEASURED)
        return serial->median_ms < parallel->median_ms ? serial : parallel;
    return parallel->outcome == WK_UNAVAILABLE ? serial : NULL;
}

static double gain(const wk_measurement *row, wk_bench_mode mode)
{
    const wk_measurement *cpu = best_cpu(row);
    return cpu ? cpu->median_ms / row[mode].median_ms : NAN;
}

static wk_verdict judge(const wk_measurement *row, wk_bench_mode mode)
{
    const wk_measurement *cpu = best_cpu(row);
    if (mode < WK_BENCH_KERNEL || !has_interval(cpu) || !has_interval(&row[mode]))
        return WK_NO_VERDICT;
    if (!apart(cpu, &row[mode]))
        return WK_TOO_CLOSE;
    double ratio = gain(row, mode);
    return ratio < 1 ? WK_SLOWDOWN : ratio <= SUBSTANTIAL ? WK_MODERATE : WK_SUBSTANTIAL;
}

static void derive(const wk_bench_machine *machine, wk_measurement *row, wk_bench_mode mode)
{
    const double threads[] = {1, machine->cpu_threads, machine->gpu_threads, machine->gpu_threads};
    const double peaks[] = {machine->serial_bandwidth, machine->parallel_bandwidth,
                            machine->gpu_bandwidth, machine->gpu_bandwidth};
    wk_measurement *m = &row[mode];
    m->over_serial = row[WK_BENCH_SERIAL].median_ms / m->median_ms;
    m->over_parallel = row[WK_BENCH_PARALLEL].median_ms / m->median_ms;
    m->per_thread = m->over_serial / threads[mode];
    m->bandwidth_share =
        m->traffic_bytes > 0 ? m->traffic_bytes / (1e-3 * m->median_ms) / peaks[mode] : NAN;
    if (mode == WK_BENCH_TRANSFERS) {
        const wk_measurement *kernel = &row[WK_BENCH_KERNEL];
        /* Only an edited file has the whole take less than its part. */
        double copying_ms = m->median_ms < kernel->median_ms ? 0 : m->median_ms - kernel->median_ms;
        m->joules = kernel->joules + 1e-3 * copying_ms * m->transfer_watts;
        m->watts = m->joules / (1e-3 * m->median_ms);
    } else {
        m->joules = m->watts * 1e-3 * m->median_ms;
    }
    m->items_per_joule = (double)m->size / m->joules;
    m->operations_per_joule = m->operations / m->joules;
    m->verdict = judge(row, mode);
}

/* ---- All sizes ---- */

typedef struct {
    const wk_measurement *last;      /* the greatest row with a verdict, or NULL */
    const wk_measurement *first_win; /* of the unbroken wins up to there, or NULL */
    const wk_measurement *before;    /* the row with a verdict before that, or NULL */
    bool ever_won;
} streak;

static streak find_streak(const wki_case *c, wk_bench_mode mode)
{
    streak s = {0};
    for (size_t i = 0; i < c->result.size_count; i++) {
        const wk_measurement *row = c->rows[i];
        if (row[mode].verdict == WK_NO_VERDICT)
            continue;
        if (row[mode].verdict < WK_MODERATE) {
            s.first_win = NULL;
        } else if (!s.first_win) {
            s.first_win = row;
            s.before = s.last;
            s.ever_won = true;
        }
        s.last = row;
    }
    return s;
}

/* Where the speed-up passes 1, on a straight line between the logarithms. */
static double break_even(streak s, wk_bench_mode mode)
{
    if (!s.first_win || !s.before)
        return s.first_win ? (double)s.first_win->size : NAN;
    double below = fmin(log(gain(s.before, mode)), 0);
    double share = -below / (log(gain(s.first_win, mode)) - below);
    return (double)s.before->size * pow((double)s.first_win->size / (double)s.before->size, share);
}

__attribute__((format(printf, 2, 3))) static void say(wki_case *c, const char *format, ...)
{
    size_t used = strlen(c->conclusion);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(c->conclusion + used, sizeof c->conclusion - used, format, arguments);
    va_end(arguments);
}

static wk_bench_text size_of(const wk_measurement *m)
{
    return wk_bench_format_count((double)m->size, false);
}

static void say_gain(wki_case *c, double ratio)
{
    double times = ratio < 1 ? 1 / ratio : ratio;
    if (times < 1.05)
        say(c, "about as fast");
    else if (times < 9.95)
        say(c, "%ld.%ld times as %s", lround(10 * times) / 10, lround(10 * times) % 10,
            ratio < 1 ? "slow" : "fast");
    else
        say(c, "%s times as %s", wk_bench_format_count(times, true).text,
            ratio < 1 ? "slow" : "fast");
}

static void say_streak(wki_case *c, const char *opening, streak s, wk_bench_mode mode)
{
    say(c, "%s the GPU ", opening);
    if (s.first_win && s.before)
        say(c, "wins from about %s %s", wk_bench_format_count(break_even(s, mode), true).text,
            c->unit);
    else if (s.first_win)
        say(c, "wins at every size compared");
    else
        say(c, s.ever_won ? "wins only at some smaller sizes" : "wins at no size compared");
    say(c, "; at %s %s it is ", size_of(s.last).text, c->unit);
    if (s.last[mode].verdict == WK_TOO_CLOSE)
        say(c, "too close to call");
    else
        say_gain(c, gain(s.last, mode));
    say(c, ".");
}

static void say_without_verdict(wki_case *c)
{
    const wk_measurement *threaded = NULL;
    bool gpu_ran = false;
    for (size_t i = 0; i < c->result.size_count; i++) {
        gpu_ran |= c->rows[i][WK_BENCH_KERNEL].outcome == WK_MEASURED;
        if (isfinite(c->rows[i][WK_BENCH_PARALLEL].over_serial))
            threaded = &c->rows[i][WK_BENCH_PARALLEL];
    }
    say(c,
        gpu_ran ? "There is no verdict: that takes %d runs of the GPU and of the CPU at one size."
                : "The GPU was not measured.",
        WKI_LEAST_RUNS);
    if (!threaded)
        return;
    say(c, " At %s %s, against one thread, %s on all threads is ", size_of(threaded).text, c->unit,
        *c->cpu_code[1] ? c->cpu_code[1] : "the algorithm");
    say_gain(c, threaded->over_serial);
    say(c, ".");
}

static void conclude_alone(const wk_bench_machine *machine, wki_case *c)
{
    const wk_measurement *wrong = NULL;
    for (size_t i = 0; i < c->result.size_count; i++) {
        for (int mode = 0; mode < WKI_BENCH_MODES; mode++) {
            derive(machine, c->rows[i], (wk_bench_mode)mode);
            if (!wrong && c->rows[i][mode].outcome == WK_WRONG_ANSWER)
                wrong = &c->rows[i][mode];
        }
    }
    c->conclusion[0] = '\0';
    c->result.kernel_break_even = c->result.transfers_break_even = NAN;
    if (wrong) {
        say(c, "The %s run gave a wrong answer at %s %s, so nothing can be concluded.",
            wk_bench_mode_name(wrong->mode), size_of(wrong).text, c->unit);
        return;
    }
    streak kernel = find_streak(c, WK_BENCH_KERNEL);
    streak transfers = find_streak(c, WK_BENCH_TRANSFERS);
    c->result.kernel_break_even = break_even(kernel, WK_BENCH_KERNEL);
    c->result.transfers_break_even = break_even(transfers, WK_BENCH_TRANSFERS);
    if (!kernel.last || !transfers.last) {
        say_without_verdict(c);
        return;
    }
    say_streak(c, "With transfers,", transfers, WK_BENCH_TRANSFERS);
    say_streak(c, " With the data already there,", kernel, WK_BENCH_KERNEL);
    const wk_measurement *row = transfers.last;
    double copying = 1 - row[WK_BENCH_KERNEL].median_ms / row[WK_BENCH_TRANSFERS].median_ms;
    if (copying >= 0.5)
        say(c, " Transfers take %.0f%% of its time.", floor(100 * copying));
    if (isfinite(row[WK_BENCH_TRANSFERS].over_serial) && best_cpu(row) != &row[WK_BENCH_SERIAL]) {
        say(c, " Against one thread, and with transfers, it is ");
        say_gain(c, row[WK_BENCH_TRANSFERS].over_serial);
        say(c, ".");
    }
}

/* A verdict is on one algorithm, and so says nothing of whether the CPU has a better one. */
static void say_rival(const wk_bench *bench, wki_case *c)
{
    const wk_measurement *row = find_streak(c, WK_BENCH_TRANSFERS).last;
    if (!row || !*c->group)
        return;
    const wki_case *rival = NULL;
    double rival_ms = best_cpu(row)->median_ms / 1.05;
    for (size_t i = 0; i < bench->case_count; i++) {
        const wki_case *other = bench->cases[i];
        size_t sizes = strcmp(other->group, c->group) == 0 ? other->result.size_count : 0;
        for (size_t s = 0; s < sizes; s++) {
            for (int mode = 0; other->rows[s]->size == row->size && mode < WK_BENCH_KERNEL;
                 mode++) {
                if (!*other->cpu_code[mode] && other->rows[s][mode].median_ms < rival_ms) {
                    rival = other;
                    rival_ms = other->rows[s][mode].median_ms;
                }
            }
        }
    }
    if (!rival)
        return;
    say(c, " The CPU has a faster algorithm, %s; against that, and with transfers, the GPU is ",
        rival->name);
    say_gain(c, rival_ms / row[WK_BENCH_TRANSFERS].median_ms);
    say(c, ".");
}

void wki_conclude(wk_bench *bench)
{
    for (size_t i = 0; i < bench->case_count; i++)
        conclude_alone(&bench->machine, bench->cases[i]);
    for (size_t i = 0; i < bench->case_count; i++)
        say_rival(bench, bench->cases[i]);
}
