/* The report: the machine, a line for each case, charts that compare them, and then each case's
 * charts and figures. */
#include "parts.h"

#include <math.h>
#include <string.h>

enum { MODES = WK_BENCH_TRANSFERS + 1 };

const char *const bench_mode_labels[MODES] = {"one thread", "all threads", "GPU alone",
                                              "with transfers"};

/* One figure of a size's measurements, in the unit of its chart. */
typedef double figure(const wk_measurement *const *row, int mode);

static double time_of(const wk_measurement *const *row, int mode)
{
    return row[mode]->median_ms;
}

static double speed_up_of(const wk_measurement *const *row, int mode)
{
    return row[mode]->over_serial;
}

static double gain_of(const wk_measurement *const *row, int mode)
{
    return mode < WK_BENCH_KERNEL || isnan(row[mode]->over_parallel)
               ? NAN
               : fmin(row[mode]->over_serial, row[mode]->over_parallel);
}

static double per_thread_of(const wk_measurement *const *row, int mode)
{
    return mode == WK_BENCH_SERIAL ? NAN : row[mode]->per_thread;
}

static double bandwidth_of(const wk_measurement *const *row, int mode)
{
    return 100 * row[mode]->bandwidth_share;
}

static double split_of(const wk_measurement *const *row, int mode)
{
    double kernel = 100 * row[WK_BENCH_KERNEL]->median_ms / row[WK_BENCH_TRANSFERS]->median_ms;
    return mode == WK_BENCH_KERNEL ? kernel : mode == WK_BENCH_TRANSFERS ? 100 - kernel : NAN;
}

static double energy_of(const wk_measurement *const *row, int mode)
{
    return 1e3 * row[mode]->joules;
}

static double efficiency_of(const wk_measurement *const *row, int mode)
{
    return row[mode]->operations_per_joule;
}

typedef struct {
    const char *title;
    figure *value;
    chart_axis y;
} view;

static const view VIEWS[] = {
    {"Time", time_of, {"ms", .logarithmic = true}},
    {"Speed-up over the faster CPU run", gain_of, {"times", .logarithmic = true}},
    {"Where the GPU's time goes", split_of, {"share", "%", .high = 100}},
    {"Energy of one run", energy_of, {"mJ", .logarithmic = true}},
    {"Operations per joule", efficiency_of, {"", .logarithmic = true}},
    {"Share of peak bandwidth", bandwidth_of, {"share", .unit = "%"}},
    {"Speed-up over one thread", speed_up_of, {"times", .logarithmic = true}},
    {"Speed-up for each thread", per_thread_of, {"times", .logarithmic = true}},
};

typedef struct {
    const wk_case_result *result;
    size_t size_count;
    const wk_measurement *rows[WK_MAX_BENCH_SIZES][MODES];
} sheet;

static sheet sheet_of(const wk_bench *bench, size_t index)
{
    sheet s = {.result = wk_bench_case(bench, index)};
    s.size_count = s.result->size_count;
    for (size_t i = 0; i < s.size_count; i++)
        for (int mode = 0; mode < MODES; mode++)
            s.rows[i][mode] = wk_bench_measurement(bench, index, i, (wk_bench_mode)mode);
    return s;
}

/* A mode without figures keeps its place, and so every mode its colour. */
static void write_chart(FILE *out, const sheet *s, const view *v)
{
    double x[WK_MAX_BENCH_SIZES];
    double y[MODES][WK_MAX_BENCH_SIZES];
    chart_series series[MODES] = {{0}};
    bool any = false;
    for (int mode = 0; mode < MODES; mode++) {
        for (size_t i = 0; i < s->size_count; i++) {
            x[i] = (double)s->rows[i][mode]->size;
            y[mode][i] = v->value(s->rows[i], mode);
            if (isfinite(y[mode][i]))
                series[mode] = (chart_series){bench_mode_labels[mode], i + 1, x, y[mode], false};
        }
        if (series[mode].count && v->value == split_of)
            series[mode].name = mode == WK_BENCH_KERNEL ? "kernels" : "transfers";
        any |= series[mode].count > 0;
    }
    chart c = {v->title, {s->result->unit, .logarithmic = true}, v->y, series, MODES, NULL, 0, 0};
    if (v->value == efficiency_of)
        c.y.label = s->result->operation;
    if (v->value == gain_of && s->size_count &&
        s->result->transfers_break_even > (double)s->rows[0][0]->size) {
        c.mark = "break-even";
        c.mark_x = s->result->transfers_break_even;
        c.mark_y = 1;
    }
    if (any)
        chart_write_svg(out, &c);
}

/* For the device whose two modes begin at first, at the greatest size that has samples. */
static void write_power(FILE *out, const sheet *s, wk_bench_mode first, double idle_watts)
{
    enum { MOST_POINTS = 64 };
    const wk_measurement *const *row = NULL;
    for (size_t i = 0; i < s->size_count; i++)
        row = s->rows[i][first]->sample_count ? s->rows[i] : row;
    if (!row)
        return;
    bool on_gpu = first == WK_BENCH_KERNEL;
    double x[MODES][MOST_POINTS];
    double y[MODES][MOST_POINTS];
    double span[2] = {0, 0};
    double last_watts = NAN;
    chart_series series[MODES + 1] = {{0}};
    for (wk_bench_mode mode = first + 2; mode-- > first;) {
        /* The GPU's kernels follow its transfers, and their line goes on from those. */
        size_t count = on_gpu && span[1] > 0;
        if (count) {
            x[mode][0] = span[1];
            y[mode][0] = last_watts;
        }
        for (size_t i = 0; i < row[mode]->sample_count && count < MOST_POINTS; i++, count++) {
            x[mode][count] = row[mode]->samples[i].seconds;
            last_watts = y[mode][count] = row[mode]->samples[i].watts;
            span[1] = fmax(span[1], x[mode][count]);
        }
        const char *name = !on_gpu         ? bench_mode_labels[mode]
                           : mode == first ? "kernels"
                                           : "transfers";
        series[mode] = (chart_series){count ? name : NULL, count, x[mode], y[mode], false};
    }
    const double idle[2] = {idle_watts, idle_watts};
    if (isfinite(idle_watts))
        series[MODES] = (chart_series){"idle", 2, span, idle, false};
    char title[512];
    snprintf(title, sizeof title, "Power of the %s, at %s %s", on_gpu ? "GPU" : "CPU",
             wk_bench_format_count((double)row[first]->size, 0).text, s->result->unit);
    chart_write_svg(out, &(chart){title,
                                  {.label = "seconds of repeating each phase"},
                                  {.label = "W"},
                                  series,
                                  .series_count = MODES + 1});
}

static void write_cpu_code(FILE *out, const wk_case_result *result)
{
    for (int mode = 0; mode < WK_BENCH_KERNEL; mode++) {
        bool both = strcmp(result->cpu_code[0], result->cpu_code[1]) == 0;
        char text[256];
        snprintf(text, sizeof text, "\u2020 The times on %s are of %s.",
                 both ? "the CPU" : bench_mode_labels[mode], result->cpu_code[mode]);
        if (*result->cpu_code[mode] && !(both && mode))
            html_element(out, "p", "note", text);
    }
}

static void write_heads(FILE *out, const char *const *heads, int words_first)
{
    fputs("<div class=\"wide\"><table><tr>", out);
    for (int i = 0; heads[i]; i++)
        html_element(out, "th", i < words_first ? NULL : "number", heads[i]);
    fputs("</tr>\n", out);
}

static void write_number(FILE *out, wk_bench_text number)
{
    html_element(out, "td", "number", number.text);
}

/* A dagger marks the time of other code than the case is named for. */
static void write_time(FILE *out, const wk_case_result *result, const wk_measurement *m)
{
    bool borrowed =
        m->outcome == WK_MEASURED && m->mode < WK_BENCH_KERNEL && *result->cpu_code[m->mode];
    fprintf(out, "<td class=\"number\">%s%s</td>", borrowed ? "\u2020 " : "",
            wk_bench_format_time(m).text);
}

static void write_verdict(FILE *out, const wk_measurement *m)
{
    html_element(out, "td",
                 m->verdict == WK_SLOWDOWN    ? "number error"
                 : m->verdict == WK_TOO_CLOSE ? "number warning"
                                              : "number",
                 m->verdict ? wk_verdict_name(m->verdict) : "-");
}

static void write_measurement(FILE *out, const wk_case_result *result, const wk_measurement *m,
                              bool with_energy)
{
    fprintf(out, "<tr><td>%s</td><td>%s</td>", wk_bench_format_count((double)m->size, false).text,
            bench_mode_labels[m->mode]);
    write_time(out, result, m);
    if (m->outcome == WK_MEASURED) {
        write_number(out, wk_bench_format_margin(m));
        write_number(out, wk_bench_format_amount(1e-3 * m->mean_ms, "s"));
        write_number(out, wk_bench_format_amount(1e-3 * m->spread_ms, "s"));
        fprintf(out, "<td class=\"number\">%d</td>", m->runs);
        write_number(out, wk_bench_format_ratio(m->over_serial, ""));
        write_number(out, wk_bench_format_ratio(m->over_parallel, ""));
        write_verdict(out, m);
    }
    if (m->outcome == WK_MEASURED && with_energy) {
        write_number(out, wk_bench_format_amount(m->joules, "J"));
        write_number(out, wk_bench_format_amount(m->watts, "W"));
        write_number(out, m->mode == WK_BENCH_TRANSFERS
                              ? wk_bench_format_amount(m->transfer_watts, "W")
                              : (wk_bench_text){""});
        write_number(out, wk_bench_format_amount(m->items_per_joule, ""));
        if (*result->operation)
            write_number(out, wk_bench_format_amount(m->operations_per_joule, ""));
    }
    fputs("</tr>\n", out);
}

static void write_case(FILE *out, const sheet *s, size_t index, const wk_bench_machine *machine)
{
    bool with_energy = isfinite(machine->cpu_idle_watts) || isfinite(machine->gpu_idle_watts);
    char per_joule[2][64];
    snprintf(per_joule[0], sizeof per_joule[0], "%s per joule", s->result->unit);
    snprintf(per_joule[1], sizeof per_joule[1], "%s per joule", s->result->operation);
    const char *heads[] = {s->result->unit,
                           "mode",
                           "median",
                           "95% within",
                           "mean",
                           "spread",
                           "runs",
                           "x one",
                           "x all",
                           "verdict",
                           "energy",
                           "mean power",
                           "power in transfers",
                           per_joule[0],
                           per_joule[1],
                           NULL};
    heads[!with_energy ? 10 : *s->result->operation ? 15 : 14] = NULL;
    fprintf(out, "<section id=\"case%zu\">", index);
    html_element(out, "h2", NULL, s->result->name);
    html_element(out, "p", "note", s->result->about);
    html_element(out, "p", NULL, s->result->conclusion);
    write_cpu_code(out, s->result);
    if (isfinite(s->result->gpu_start_ms))
        fprintf(out, "<p class=\"note\">The first run on the GPU took %s more.</p>",
                wk_bench_format_amount(1e-3 * s->result->gpu_start_ms, "s").text);
    fputs("<div class=\"charts\">", out);
    for (size_t v = 0; s->size_count > 1 && v < sizeof VIEWS / sizeof *VIEWS; v++)
        write_chart(out, s, &VIEWS[v]);
    write_power(out, s, WK_BENCH_KERNEL, machine->gpu_idle_watts);
    write_power(out, s, WK_BENCH_SERIAL, machine->cpu_idle_watts);
    fprintf(out, "</div><details%s><summary>Every measurement</summary>",
            s->size_count > 1 ? "" : " open");
    write_heads(out, heads, 2);
    for (size_t i = 0; i < s->size_count; i++)
        for (int mode = 0; mode < MODES; mode++)
            if (s->rows[i][mode]->outcome != WK_UNAVAILABLE)
                write_measurement(out, s->result, s->rows[i][mode], with_energy);
    fputs("</table></div></details></section>\n", out);
}

/* At the greatest size with a verdict, or else with any time. */
static void write_summary(FILE *out, const sheet *s, size_t index)
{
    const wk_measurement *const *row = NULL;
    for (size_t i = 0; i < s->size_count; i++) {
        bool timed = false;
        for (int mode = 0; mode < MODES; mode++)
            timed |= s->rows[i][mode]->outcome == WK_MEASURED;
        if (!row || s->rows[i][WK_BENCH_TRANSFERS]->verdict ||
            (timed && !row[WK_BENCH_TRANSFERS]->verdict))
            row = s->rows[i];
    }
    fprintf(out, "<tr><td><a href=\"#case%zu\">", index);
    html_text(out, s->result->name);
    fputs("</a></td>", out);
    if (row) {
        write_number(out, wk_bench_format_count((double)row[0]->size, false));
        for (int mode = 0; mode < MODES; mode++)
            write_time(out, s->result, row[mode]);
        write_verdict(out, row[WK_BENCH_KERNEL]);
        write_verdict(out, row[WK_BENCH_TRANSFERS]);
        double from = s->result->transfers_break_even;
        write_number(out, from == (double)s->rows[0][0]->size ? (wk_bench_text){"the least tried"}
                                                              : wk_bench_format_count(from, true));
    }
    fputs("</tr>\n", out);
}

void bench_write_page(FILE *out, const wk_bench *bench)
{
    static const char *const HEADS[] = {
        "case",           "at size",        "one thread",     "all threads",    "GPU alone",
        "with transfers", "verdict, alone", "with transfers", "wins from size", NULL};
    const wk_bench_machine *machine = wk_bench_describe(bench);
    html_begin(out, "Is the GPU worth it?");
    fputs("<table>", out);
    wk_bench_text text;
    const char *label = NULL;
    for (int i = 0; (label = wk_bench_machine_line(machine, i, &text)); i++) {
        if (!*text.text)
            continue;
        fputs("<tr>", out);
        html_element(out, "th", NULL, label);
        html_element(out, "td", NULL, text.text);
        fputs("</tr>\n", out);
    }
    fputs("</table>", out);
    html_element(
        out, "p", "note",
        "Times are medians of runs whose answers were all checked. Each is of the algorithm named, "
        "unless it has a \u2020: the case's section then says what ran. A verdict sets the GPU "
        "against the faster CPU run of the same case: a slowdown below 1, moderate from 1 to 3, "
        "substantial above 3, or too close to call where the 95% confidence intervals meet.");
    write_heads(out, HEADS, 1);
    for (size_t i = 0; wk_bench_case(bench, i); i++) {
        sheet s = sheet_of(bench, i);
        write_summary(out, &s, i);
    }
    fputs("</table></div>\n", out);
    bench_write_groups(out, bench);
    for (size_t i = 0; wk_bench_case(bench, i); i++) {
        sheet s = sheet_of(bench, i);
        write_case(out, &s, i, machine);
    }
    html_end(out);
}
