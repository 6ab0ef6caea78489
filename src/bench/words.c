#include "bench/words.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

__attribute__((format(printf, 2, 3))) static void add(wki_phrase *to, const char *format, ...)
{
    size_t used = strlen(to->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(to->text + used, sizeof to->text - used, format, arguments);
    va_end(arguments);
}

wki_phrase wki_bench_amount(double value, const char *unit)
{
    static const char *const PREFIXES[] = {"n", "u", "m", "", "k", "M", "G", "T"};
    if (!isfinite(value))
        return (wki_phrase){"unavailable"};
    int prefix = 3;
    for (; value > 0 && value < 0.9995 && prefix > 0; prefix--)
        value *= 1000;
    for (; value >= 999.5 && prefix < 7; prefix++)
        value /= 1000;
    wki_phrase p = {""};
    add(&p, "%.*f %s%s", (value < 99.95) + (value < 9.995), value, PREFIXES[prefix], unit);
    return p;
}

wki_phrase wki_bench_count(double value, bool rough)
{
    if (!isfinite(value))
        return (wki_phrase){"-"};
    double step = rough && value > 100 ? pow(10, floor(log10(value)) - 1) : 1;
    wki_phrase digits = {""};
    wki_phrase p = {""};
    add(&digits, "%.0f", round(value / step) * step);
    for (size_t i = 0, count = strlen(digits.text); i < count; i++)
        add(&p, "%s%c", i && (count - i) % 3 == 0 ? "," : "", digits.text[i]);
    return p;
}

wki_phrase wki_bench_ratio(double value, const char *suffix)
{
    if (!isfinite(value))
        return (wki_phrase){"-"};
    wki_phrase p = {""};
    if (value < 0.1)
        add(&p, "%.2g%s", value, suffix);
    else
        add(&p, "%.*f%s", (value < 99.95) + (value < 9.995), value, suffix);
    return p;
}

wki_phrase wki_bench_time(const wk_measurement *m)
{
    if (m->outcome == WK_MEASURED)
        return wki_bench_amount(1e-3 * m->median_ms, "s");
    wki_phrase p = {""};
    add(&p, "%s", wk_bench_outcome_name(m->outcome));
    return p;
}

wki_phrase wki_bench_margin(const wk_measurement *m)
{
    double percent = 50 * (m->high_ms - m->low_ms) / m->median_ms;
    wki_phrase p = {""};
    if (m->runs && !isfinite(m->high_ms))
        add(&p, "n=%d", m->runs);
    else if (percent >= 99.5)
        add(&p, ">99%%");
    else if (isfinite(percent))
        add(&p, "%.*f%%", percent < 9.95, percent);
    return p;
}

static void add_energy(wki_phrase *text, const char *source, double idle_watts)
{
    if (*source && strcmp(source, "not asked for") != 0)
        add(text, "%s", source);
    if (isfinite(idle_watts))
        add(text, "; idle draw %s", wki_bench_amount(idle_watts, "W").text);
}

const char *wki_bench_machine_line(const wk_bench_machine *m, int index, wki_phrase *text)
{
    *text = (wki_phrase){""};
    switch (index) {
    case 0:
        add(text, "%s, %s, %s, %s", m->version, m->compiler, m->system, m->date);
        return "warpkit";
    case 1:
        add(text, "%s, %g thread%s, %s", m->cpu, m->cpu_threads, m->cpu_threads == 1 ? "" : "s",
            m->simd);
        return "CPU";
    case 2:
        if (*m->gpu)
            add(text, "%s, %s threads at once; CUDA %s", m->gpu,
                wki_bench_count(m->gpu_threads, false).text, m->cuda);
        else
            add(text, "not measured: %s", m->gpu_problem);
        return "GPU";
    case 3:
        if (isfinite(m->cuda_start_ms))
            add(text, "%s, once for each process and in none of the times below",
                wki_bench_amount(1e-3 * m->cuda_start_ms, "s").text);
        return "CUDA's start";
    case 4:
        if (isfinite(m->serial_bandwidth))
            add(text, "%s on one thread, %s on all%s",
                wki_bench_amount(m->serial_bandwidth, "B/s").text,
                wki_bench_amount(m->parallel_bandwidth, "B/s").text,
                isfinite(m->gpu_bandwidth) ? ", " : "");
        if (isfinite(m->gpu_bandwidth))
            add(text, "%s on the GPU", wki_bench_amount(m->gpu_bandwidth, "B/s").text);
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
