/* Charts that compare the cases of a group: lines against size, or bars at one size. */
#include "parts.h"

#include <math.h>
#include <string.h>

enum { MOST_MEMBERS = 64 };

typedef struct {
    const wk_bench *bench;
    size_t count;
    size_t cases[MOST_MEMBERS];
    size_t prefix; /* the length of the leading parts that all their names share */
} group;

static const wk_case_result *member(const group *g, size_t index)
{
    return wk_bench_case(g->bench, g->cases[index]);
}

/* Empty unless that case is its group's first. */
static group group_led_by(const wk_bench *bench, size_t leader)
{
    const wk_case_result *first = wk_bench_case(bench, leader);
    group g = {bench, .prefix = strlen(first->name)};
    const wk_case_result *c = NULL;
    for (size_t i = 0; *first->group && g.count < MOST_MEMBERS && (c = wk_bench_case(bench, i));
         i++) {
        if (strcmp(c->group, first->group) != 0)
            continue;
        if (i < leader)
            break;
        g.cases[g.count++] = i;
        while (g.prefix &&
               (first->name[g.prefix - 1] != '/' || strncmp(c->name, first->name, g.prefix) != 0))
            g.prefix--;
    }
    return g;
}

/* NaN where the time is that of other code than the case is named for. */
static double own_ms(const group *g, size_t index, size_t size, wk_bench_mode mode)
{
    const wk_case_result *c = member(g, index);
    if (mode < WK_BENCH_KERNEL && *c->cpu_code[mode])
        return NAN;
    const wk_measurement *m = NULL;
    for (size_t s = 0; (m = wk_bench_measurement(g->bench, g->cases[index], s, mode)); s++)
        if (m->size == size)
            return m->median_ms;
    return NAN;
}

static size_t size_at(const group *g, size_t index, size_t row)
{
    return wk_bench_measurement(g->bench, g->cases[index], row, WK_BENCH_SERIAL)->size;
}

/* The greatest of the sizes at which the most members were measured; 0 if none has two. */
static size_t fullest_size(const group *g, wk_bench_mode mode)
{
    size_t best = 0;
    size_t most = 2;
    for (size_t row = 0; row < member(g, 0)->size_count; row++) {
        size_t measured = 0;
        for (size_t i = 0; i < g->count; i++)
            measured += isfinite(own_ms(g, i, size_at(g, 0, row), mode)) ? 1 : 0;
        if (measured >= most) {
            best = size_at(g, 0, row);
            most = measured;
        }
    }
    return best;
}

static void write_lines(FILE *out, const group *g, wk_bench_mode mode)
{
    double x[CHART_MOST_SERIES][WK_MAX_BENCH_SIZES];
    double y[CHART_MOST_SERIES][WK_MAX_BENCH_SIZES];
    chart_series series[CHART_MOST_SERIES] = {{0}};
    for (size_t i = 0; i < g->count; i++) {
        for (size_t row = 0; row < member(g, i)->size_count; row++) {
            x[i][row] = (double)size_at(g, i, row);
            y[i][row] = own_ms(g, i, size_at(g, i, row), mode);
            if (isfinite(y[i][row]))
                series[i] =
                    (chart_series){member(g, i)->name + g->prefix, row + 1, x[i], y[i], false};
        }
    }
    char title[64];
    snprintf(title, sizeof title, "Time, %s", bench_mode_labels[mode]);
    chart_write_svg(out, &(chart){title,
                                  {member(g, 0)->unit, .logarithmic = true},
                                  {"ms", .logarithmic = true},
                                  series,
                                  .series_count = g->count});
}

static void write_bars(FILE *out, const group *g, wk_bench_mode mode, size_t size)
{
    chart_bar bars[MOST_MEMBERS];
    wk_bench_text times[MOST_MEMBERS];
    size_t count = 0;
    for (size_t i = 0; i < g->count; i++) {
        double ms = own_ms(g, i, size, mode);
        times[i] = wk_bench_format_amount(1e-3 * ms, "s");
        if (ms > 0)
            bars[count++] = (chart_bar){member(g, i)->name + g->prefix, 1 / ms, times[i].text};
    }
    char title[512];
    snprintf(title, sizeof title, "Speed, %s, at %s %s: longer is faster", bench_mode_labels[mode],
             wk_bench_format_count((double)size, 0).text, member(g, 0)->unit);
    chart_write_bars(out, title, bars, count);
}

void bench_write_groups(FILE *out, const wk_bench *bench)
{
    for (size_t i = 0; wk_bench_case(bench, i); i++) {
        group g = group_led_by(bench, i);
        bool begun = false;
        for (wk_bench_mode mode = 0; g.count && wk_bench_mode_name(mode); mode++) {
            size_t size = fullest_size(&g, mode);
            if (!size)
                continue;
            if (!begun) {
                html_element(out, "h2", NULL, member(&g, 0)->group);
                fputs("<div class=\"charts pairs\">", out);
            }
            begun = true;
            if (member(&g, 0)->size_count > 1 && g.count <= CHART_MOST_SERIES)
                write_lines(out, &g, mode);
            else
                write_bars(out, &g, mode, size);
        }
        fputs(begun ? "</div>\n" : "", out);
    }
}
