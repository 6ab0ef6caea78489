/* Values of a case file that vary in time: formulas of t, and tables. */
#include "formats/flow/case.h"
#include "warpkit/integrate.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { MOST_ITEMS = 4, FORMULA_BYTES = 1024, SAMPLES = 20000 };

/* Taken for the end of a run whose steps have no length yet, in s. */
static const double HORIZON = 1000;

static bool is_table(wki_span item)
{
    static const char *const endings[] = {".csv", ".tsv", ".txt", ".dat"};
    for (size_t i = 0; i < WKI_COUNT_OF(endings) && wki_span_bytes(item) > 4; i++)
        if (wki_span_is((wki_span){item.end - 4, item.end}, endings[i]))
            return true;
    return false;
}

static bool names_time(wki_span item)
{
    for (const char *at = item.begin; at < item.end; at++) {
        size_t length = wki_name_length(at);
        if (length == 1 && *at == 't')
            return true;
        at += length ? length - 1 : 0;
    }
    return false;
}

/* Blanks and commas part the items, but not in brackets or around an operator: "1 -t" is two. */
static bool take_item(wki_span *rest, wki_span *item)
{
    rest->begin += strspn(rest->begin, " \t,");
    const char *at = rest->begin;
    for (int depth = 0; at < rest->end; at++) {
        depth += (*at == '(') - (*at == ')');
        if (depth > 0 || !strchr(" \t,", *at))
            continue;
        const char *next = at + strspn(at, " \t");
        bool joins = *next && (strchr("*/^<>", *next) || (strchr("+-", *next) && next[1] == ' '));
        if (*at == ',' || !(joins || strchr("+-*/^<>=", at[-1])))
            break;
        at = next - 1;
    }
    *item = (wki_span){rest->begin, at};
    rest->begin = at;
    return item->end > item->begin;
}

static wk_status read_table(wk_context *ctx, char *path, double period, wki_signal *signal)
{
    wki_flow_text text;
    wki_row_of_numbers row = {0};
    wki_buffer rows = {0};
    wk_status st = wki_text_open(ctx, &(wki_origin){.name = path}, 256 * WKI_MIB, &text);
    while (st == WK_OK && (st = wki_text_row(&text, &row)) == WK_OK && row.count > 0)
        st = row.count == 2
                 ? wki_buffer_append(ctx, &rows, row.numbers, sizeof(double[2]))
                 : wki_text_fail(&text, "\"%s\" is not a time and a value, with decimal points",
                                 wki_span_excerpt(row.line).text);
    wki_text_close(&text);
    const double *first = rows.data;
    double span = rows.used ? first[rows.used / sizeof *first - 2] - first[0] : 0;
    if (st == WK_OK && period > 0 && span > period * (1 + 1e-9))
        st = wki_fail(ctx, WK_BAD_INPUT, "%s spans %g, which is more than the period", path, span);
    if (st == WK_OK && rows.used && span < period * (1 - 1e-9))
        st = wki_buffer_append(ctx, &rows, (double[2]){first[0] + period, first[1]},
                               sizeof(double[2]));
    if (st == WK_OK)
        st = wki_signal_of_table(ctx, rows.data, rows.used / sizeof(double[2]), period > 0, signal);
    wki_buffer_free(&rows);
    return st;
}

/* The run's end as a time; 0 if that depends on the time step. */
static double end_of_run(wki_ini *ini)
{
    wki_ini_section *s = wki_ini_section_of(ini, "run");
    const char *text = wki_ini_text(ini, s, "time");
    double time = 0, step = !ini->si;
    uint64_t steps = 0;
    if (text && !strstr(text, "step") && wki_ini_numbers(ini, s, "time", WKI_TIME, 1, 1, &time))
        return time;
    wki_ini_positive(ini, wki_ini_section_of(ini, "solver"), "time_step", WKI_TIME, &step);
    if (!wki_ini_steps(ini, s, "time", 1, &steps))
        wki_ini_whole(ini, s, "steps", 0, UINT64_MAX, &steps);
    return step * (double)wki_max(steps, 1);
}

/* To five digits, so that a longer run of a periodic flow finds the same. */
static double rounded(double value, double size)
{
    double unit = size > 0 ? pow(10, 4 - floor(log10(size * 1.001))) : 1;
    return round(value * unit) / unit;
}

/* Samples evenly for the slope, at multiples of the golden ratio so that no period hides a peak,
 * and ever more densely towards 0. Gives a time without a finite value, or -1. */
static double find_range(wki_case_signal *value, double end)
{
    const wki_signal *s = &value->signal;
    double low = INFINITY, high = -INFINITY, jump = 0, before = wki_signal_at(s, 0);
    for (size_t i = 0; i <= wki_max(SAMPLES, s->count); i++) {
        double even = fmin((double)i / SAMPLES, 1);
        const double times[] = {end * fmod((double)i * 0.6180339887498949, 1),
                                end * pow(1e-9, even), i < s->count ? s->rows[2 * i] : 0,
                                end * even};
        double found = 0;
        for (size_t k = 0; k < WKI_COUNT_OF(times); k++) {
            if (!isfinite(found = wki_signal_at(s, times[k])))
                return times[k];
            low = fmin(low, found);
            high = fmax(high, found);
        }
        jump = fmax(jump, fabs(found - before));
        before = found;
    }
    value->quickest = jump > 0 ? (high - low) / jump * end / SAMPLES : INFINITY;
    value->jumps = jump > (high - low) / 100;
    value->low = rounded(low, high - low) * s->scale;
    value->high = rounded(high, high - low) * s->scale;

    return -1;
}

static double read_item(wk_flow_case *c, wki_ini *ini, wki_ini_section *s, const char *key,
                        wki_span item, double unit, wki_case_signal *value)
{
    char text[FORMULA_BYTES], path[PATH_MAX];
    double number = 0, period = 0;
    if (snprintf(text, sizeof text, "%.*s", (int)wki_span_bytes(item), item.begin) >= FORMULA_BYTES)
        return wki_ini_fail(ini, s, key, "a formula has at most %d bytes", FORMULA_BYTES - 1);
    if (is_table(item)) {
        wki_ini_positive(ini, s, "period", WKI_TIME, &period);
        if (wki_find_file(c, ini, s, key, text, path))
            wki_ini_check(ini, s, key, read_table(c->ctx, path, period, &value->signal));
    } else if (names_time(item)) {
        wki_ini_check(ini, s, key, wki_signal_of_formula(c->ctx, text, &value->signal));
    } else {
        wki_ini_check(ini, s, key, wk_evaluate_constant(c->ctx, text, &number));
        return number * unit;
    }
    double end = end_of_run(ini);
    if (ini->status != WK_OK)
        return 0;
    value->signal.scale = unit;
    wki_case_signal sooner = *value;
    double fault = find_range(value, end > 0 ? end : HORIZON);
    if (fault >= 0)
        wki_ini_fail(ini, s, key, "%s is not finite at t = %g", key, fault);
    if (end == 0 && find_range(&sooner, HORIZON / 10) < 0 &&
        value->high - value->low > 1.01 * (sooner.high - sooner.low))
        wki_ini_fail(
            ini, s, key,
            "the time step follows from the peak of %s: give [run] a time in place of steps", key);
    return -value->low > value->high ? value->low : value->high;
}

size_t wki_read_varying(wk_flow_case *c, wki_ini *ini, wki_ini_section *s, const char *key,
                        wki_quantity quantity, size_t least, size_t most, double *values,
                        wki_case_signal *signals)
{
    const char *text = wki_ini_text(ini, s, key);
    wki_span items[MOST_ITEMS + 1] = {{0}};
    size_t count = 0;
    bool varies = false;
    for (wki_span rest = wki_span_of(text ? text : "");
         count <= MOST_ITEMS && take_item(&rest, &items[count]); count++)
        varies = varies || is_table(items[count]) || names_time(items[count]);
    if (!varies)
        return wki_ini_numbers(ini, s, key, quantity, least, most, values);
    double unit = ini->si && count > 1 ? wki_unit_factor(items[count - 1], quantity) : 0;
    count -= unit != 0;
    if (count < least || count > most)
        return wki_ini_fail(ini, s, key,
                            "%s has %zu values, and takes %zu here: check its unit, and put a "
                            "formula in brackets if its blanks part it",
                            key, count, most);
    for (size_t i = 0; i < count && ini->status == WK_OK; i++)
        values[i] = read_item(c, ini, s, key, items[i], unit != 0 ? unit : 1, &signals[i]);
    return ini->status == WK_OK ? count : 0;
}
