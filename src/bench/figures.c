/* Figures and the machine in words, alike in every report and in every locale. */
#include "warpkit/bench.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

__attribute__((format(printf, 2, 3))) static void add(wk_bench_text *to, const char *format, ...)
{
    size_t used = strlen(to->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(to->text + used, sizeof to->text - used, format, arguments);
    va_end(arguments);
}

/* As "%.*f" of a number from 0, but with a point whatever the locale. */
static void add_decimal(wk_bench_text *to, double value, int decimals)
{
    double unit = pow(10, decimals);
    double scaled = round(value * unit);
    add(to, "%.0f", floor(scaled / unit));
    if (decimals)
        add(to, ".%0*.0f", decimals, fmod(scaled, unit));
}

static void add_three_digits(wk_bench_text *to, double value)
{
    add_decimal(to, value, (value < 99.95) + (value < 9.995));
}

wk_bench_text wk_bench_format_amount(double value, const char *unit)
{
    static const char *const PREFIXES[] = {"n", "u", "m", "", "k", "M", "G", "T"};
    if (!isfinite(value))
        return (wk_bench_text){"unavailable"};
    int prefix = 3;
    for (; value > 0 && value < 0.9995 && prefix > 0; prefix--)
        value *= 1000;
    for (; value >= 999.5 && prefix < 7; prefix++)
        value /= 1000;
    wk_bench_text p = {""};
    add_three_digits(&p, value);
    add(&p, " %s%s", PREFIXES[prefix], unit ? unit : "");
    return p;
}

wk_bench_text wk_bench_format_count(double value, int rough)
{
    if (!isfinite(value))
        return (wk_bench_text){"-"};
    double step = rough && value > 100 ? pow(10, floor(log10(value)) - 1) : 1;
    wk_bench_text digits = {""};
    wk_bench_text p = {""};
    add(&digits, "%.0f", round(value / step) * step);
    for (size_t i = 0, count = strlen(digits.text); i < count; i++)
        add(&p, "%s%c", i && (count - i) % 3 == 0 ? "," : "", digits.text[i]);
    return p;
}

wk_bench_text wk_bench_format_ratio(double value, const char *suffix)
{
    if (!isfinite(value))
        return (wk_bench_text){"-"};
    wk_bench_text p = {""};
    if (value > 0 && value < 0.1)
        add_decimal(&p, value, (int)fmin(1 - floor(log10(value)), 9));
    else
        add_three_digits(&p, value);
    add(&p, "%s", suffix ? suffix : "");
    return p;
}

wk_bench_text wk_bench_format_time(const wk_measurement *m)
{
    if (m->outcome == WK_MEASURED)
        return wk_bench_format_amount(1e-3 * m->median_ms, "s");
    wk_bench_text p = {""};
    add(&p, "%s", wk_bench_outcome_name(m->outcome));
    return p;
}

wk_bench_text wk_bench_format_margin(const wk_measurement *m)
{
    double percent = 50 * (m->high_ms - m->low_ms) / m->median_ms;
    wk_bench_text p = {""};
    if (m->runs && !isfinite(m->high_ms)) {
        add(&p, "n=%d", m->runs);
    } else if (percent >= 99.5) {
        add(&p, ">99%%");
    } else if (isfinite(percent)) {
        add_decimal(&p, percent, percent < 9.95);
        add(&p, "%%");
    }
    return p;
}

static void add_energy(wk_bench_text *text, const char *source, double idle_watts)
{
    if (*source && strcmp(source, "not asked for") != 0)
        add(text, "%s", source);
    if (isfinite(idle_watts))
        add(text, "; idle draw %s", wk_bench_format_amount(idle_watts, "W").text);
}

const char *wk_bench_machine_line(const wk_bench_machine *m, int index, wk_bench_text *text)
{
    *text = (wk_bench_text){""};
    switch (index) {
    case 0:
        add(text, "%s, %s, %s, %s", m->version, m->compiler, m->system, m->date);
        return "warpkit";
    case 1:
        add(text, "%s, %.0f thread%s, %s", m->cpu, m->cpu_threads, m->cpu_threads == 1 ? "" : "s",
            m->simd);
        return "CPU";
    case 2:
        if (*m->gpu && !*m->cuda)
            add(text, "%s", m->gpu);
        else if (*m->gpu)
            add(text, "%s, %s threads at once; CUDA %s", m->gpu,
                wk_bench_format_count(m->gpu_threads, 0).text, m->cuda);
        else
            add(text, "not measured: %s", m->gpu_problem);
        return "GPU";
    case 3:
        if (isfinite(m->cuda_start_ms))
            add(text, "%s, once for each process and in none of the times below",
                wk_bench_format_amount(1e-3 * m->cuda_start_ms, "s").text);
        return *m->gpu && !*m->cuda ? "OpenCL's start" : "CUDA's start";
    case 4:
        if (isfinite(m->serial_bandwidth))
            add(text, "%s on one thread, %s on all%s",
                wk_bench_format_amount(m->serial_bandwidth, "B/s").text,
                wk_bench_format_amount(m->parallel_bandwidth, "B/s").text,
                isfinite(m->gpu_bandwidth) ? ", " : "");
        if (isfinite(m->gpu_bandwidth))
            add(text, "%s on the GPU", wk_bench_format_amount(m->gpu_bandwidth, "B/s").text);
        return "Peak bandwidth";
    case 5:
        add_energy(text, m->cpu_energy, m->cpu_idle_watts);
        return "CPU energy";
    case 6:
        add_energy(text, m->gpu_energy, m->gpu_idle_watts);
        return "GPU energy";
    default:
        return NULL;
    }
}
