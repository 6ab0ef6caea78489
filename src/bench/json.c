/* Results as JSON, to keep and to compare. A reader takes only what was measured and works the rest
 * out again. It passes over keys that it does not know, so the version rises only if a key changes
 * its meaning. */
#include "bench/cases/cases.h"
#include "bench/power.h"

#include "formats/whole_text.h"

#include <fnmatch.h>
#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char FORMAT[] = "warpkit-bench";
enum { VERSION = 1, MOST_FILE_MIB = 64 };

#define FIGURE(name, field)                                                                        \
    {                                                                                              \
        name, offsetof(wk_measurement, field)                                                      \
    }
const wki_figure wki_measurement_figures[] = {
    FIGURE("median", median_ms),
    FIGURE("mean", mean_ms),
    FIGURE("deviation", deviation_ms),
    FIGURE("spread", spread_ms),
    FIGURE("low", low_ms),
    FIGURE("high", high_ms),
    FIGURE("first", first_ms),
    FIGURE("over_serial", over_serial),
    FIGURE("over_parallel", over_parallel),
    FIGURE("per_thread", per_thread),
    FIGURE("traffic_bytes", traffic_bytes),
    FIGURE("bandwidth_share", bandwidth_share),
    FIGURE("watts", watts),
    FIGURE("transfer_watts", transfer_watts),
    FIGURE("joules", joules),
    FIGURE("items_per_joule", items_per_joule),
    FIGURE("operations", operations),
    FIGURE("operations_per_joule", operations_per_joule),
    {0},
};

#define FIELD(type, field)                                                                         \
    {                                                                                              \
#field, offsetof(type, field)                                                              \
    }
static const wki_figure CASE_FIGURES[] = {
    FIELD(wk_case_result, kernel_break_even),
    FIELD(wk_case_result, transfers_break_even),
    FIELD(wk_case_result, cpu_start_ms),
    FIELD(wk_case_result, gpu_start_ms),
    {0},
};

static const wki_figure MACHINE_FIGURES[] = {
    FIELD(wk_bench_machine, cpu_threads),
    FIELD(wk_bench_machine, gpu_threads),
    FIELD(wk_bench_machine, cuda_start_ms),
    FIELD(wk_bench_machine, serial_bandwidth),
    FIELD(wk_bench_machine, parallel_bandwidth),
    FIELD(wk_bench_machine, gpu_bandwidth),
    FIELD(wk_bench_machine, cpu_idle_watts),
    FIELD(wk_bench_machine, gpu_idle_watts),
    {0},
};

#define TEXT(field)                                                                                \
    {                                                                                              \
        FIELD(wk_bench_machine, field), sizeof(((wk_bench_machine *)0)->field)                     \
    }
static const struct {
    wki_figure field;
    size_t bytes;
} MACHINE_TEXTS[] = {TEXT(version), TEXT(date),       TEXT(system),    TEXT(compiler),
                     TEXT(cpu),     TEXT(simd),       TEXT(gpu),       TEXT(gpu_problem),
                     TEXT(cuda),    TEXT(cpu_energy), TEXT(gpu_energy)};

/* ---- Writing. A part that could not be made is NULL, and so is all that holds it. ---- */

static json_t *unless_failed(json_t *json, int failure)
{
    if (failure)
        json_decref(json);
    return failure ? NULL : json;
}

static json_t *with(json_t *object, const char *key, json_t *value)
{
    return unless_failed(object, json_object_set_new(object, key, value));
}

static json_t *with_figures(json_t *object, const void *record, const wki_figure *figures)
{
    for (const wki_figure *f = figures; f->name; f++) {
        double value = *(const double *)((const char *)record + f->offset);
        object =
            with(object, f->name,
                 !isfinite(value)                              ? json_null()
                 : value == floor(value) && fabs(value) < 1e15 ? json_integer((json_int_t)value)
                                                               : json_real(value));
    }
    return object;
}

static json_t *measurement_as_json(const wk_measurement *m)
{
    json_t *object =
        json_pack("{sI ss ss}", "size", (json_int_t)m->size, "mode", wk_bench_mode_name(m->mode),
                  "outcome", wk_bench_outcome_name(m->outcome));
    if (m->outcome != WK_MEASURED)
        return object;
    object = with(object, "runs", json_integer(m->runs));
    object = with(object, "verdict",
                  m->verdict ? json_string(wk_verdict_name(m->verdict)) : json_null());
    object = with_figures(object, m, wki_measurement_figures);
    if (m->sample_count == 0)
        return object;
    json_t *power = json_array();
    for (const wk_power_sample *s = m->samples; s < m->samples + m->sample_count; s++)
        power = unless_failed(
            power, json_array_append_new(power, json_pack("[ff]", s->seconds, s->watts)));
    return with(object, "power", power);
}

static json_t *case_as_json(const wki_case *c)
{
    json_t *lists[2] = {json_array(), json_array()}; /* those skipped, and those measured */
    for (size_t s = 0; s < c->result.size_count; s++) {
        for (const wk_measurement *m = c->rows[s]; m < c->rows[s] + WKI_BENCH_MODES; m++) {
            json_t **list = &lists[m->outcome == WK_MEASURED];
            *list = unless_failed(*list, json_array_append_new(*list, measurement_as_json(m)));
        }
    }
    json_t *object =
        json_pack("{ss ss ss ss ss ss ss ss}", "name", c->name, "about", c->about, "unit", c->unit,
                  "group", c->group, "operation", c->operation, "serial_code", c->cpu_code[0],
                  "parallel_code", c->cpu_code[1], "conclusion", c->conclusion);
    object = with_figures(object, &c->result, CASE_FIGURES);
    return with(with(object, "measurements", lists[1]), "skipped", lists[0]);
}

wk_status wki_bench_write_json(const wk_bench *bench, wk_output *output)
{
    json_t *machine = json_object();
    for (size_t i = 0; i < WKI_COUNT_OF(MACHINE_TEXTS); i++)
        machine = with(machine, MACHINE_TEXTS[i].field.name,
                       json_string((const char *)&bench->machine + MACHINE_TEXTS[i].field.offset));
    machine = with_figures(machine, &bench->machine, MACHINE_FIGURES);
    json_t *cases = json_array();
    for (size_t i = 0; i < bench->case_count; i++)
        cases = unless_failed(cases, json_array_append_new(cases, case_as_json(bench->cases[i])));
    json_t *all = json_pack("{ss si ss}", "format", FORMAT, "version", VERSION, "time_unit", "ms");
    all = with(with(all, "machine", machine), "cases", cases);
    char *text = all ? json_dumps(all, JSON_INDENT(1)) : NULL;
    json_decref(all);
    if (!text)
        return wki_fail(bench->ctx, WK_OUT_OF_MEMORY, "out of host memory");
    wk_status st = wk_output_write(output, text, strlen(text));
    free(text);
    return st == WK_OK ? wk_output_write(output, "\n", 1) : st;
}

/* ---- Reading. wki_bench_parse adds the file's name to the messages. ---- */

static const char *text_of(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static wk_status read_figures(wk_context *ctx, const json_t *object, void *record,
                              const wki_figure *figures)
{
    for (const wki_figure *f = figures; f->name; f++) {
        const json_t *value = json_object_get(object, f->name);
        if (!value || json_is_null(value))
            continue;
        if (!json_is_number(value) || json_number_value(value) < 0)
            return wki_fail(ctx, WK_BAD_INPUT, "\"%s\" must be null or a number from 0", f->name);
        *(double *)((char *)record + f->offset) = json_number_value(value);
    }
    return WK_OK;
}

static wk_status read_size(wk_context *ctx, const json_t *item, size_t *size)
{
    double value = json_number_value(json_object_get(item, "size"));
    if (!(value >= 1 && value <= 0x1p53 && value == floor(value)))
        return wki_fail(ctx, WK_BAD_INPUT, "\"size\" must be a whole number above 0");
    *size = (size_t)value;
    return WK_OK;
}

static wk_status read_power(wk_bench *bench, const json_t *list, wk_measurement *m)
{
    wk_power_sample samples[WKI_MOST_SAMPLES];
    size_t count = json_array_size(list);
    bool valid = count <= WKI_MOST_SAMPLES;
    for (size_t i = 0; valid && i < count; i++)
        valid = json_unpack(json_array_get(list, i), "[FF]", &samples[i].seconds,
                            &samples[i].watts) == 0;
    if (!valid)
        return wki_fail(bench->ctx, WK_BAD_INPUT,
                        "\"power\" must be a list of at most %d pairs of seconds and watts",
                        WKI_MOST_SAMPLES);
    return wki_bench_keep_samples(bench, samples, count, m);
}

static wk_status read_measurement(wk_bench *bench, const json_t *item, wk_measurement *row)
{
    wk_context *ctx = bench->ctx;
    wk_bench_mode mode = WK_BENCH_SERIAL;
    while (wk_bench_mode_name(mode) && strcmp(wk_bench_mode_name(mode), text_of(item, "mode")) != 0)
        mode++;
    wk_bench_outcome outcome = WK_NOT_RUN;
    while (wk_bench_outcome_name(outcome) &&
           strcmp(wk_bench_outcome_name(outcome), text_of(item, "outcome")) != 0)
        outcome++;
    if (!wk_bench_mode_name(mode) || !wk_bench_outcome_name(outcome))
        return wki_fail(ctx, WK_BAD_INPUT, "at size %zu, the mode or the outcome is unknown",
                        row->size);
    wk_measurement *m = &row[mode];
    if (m->outcome != WK_NOT_RUN)
        return wki_fail(ctx, WK_BAD_INPUT, "the %s run of size %zu stands twice",
                        wk_bench_mode_name(mode), m->size);
    m->outcome = outcome;
    if (outcome != WK_MEASURED)
        return WK_OK;
    double runs = json_number_value(json_object_get(item, "runs"));
    wk_status st = read_figures(ctx, item, m, wki_measurement_figures);
    if (st == WK_OK && (isnan(m->median_ms) || runs < 1 || runs > WK_MAX_BENCH_RUNS))
        return wki_fail(ctx, WK_BAD_INPUT, "the %s run of size %zu lacks its median or its runs",
                        wk_bench_mode_name(mode), m->size);
    m->runs = st == WK_OK ? (int)runs : 0;
    return st == WK_OK ? read_power(bench, json_object_get(item, "power"), m) : st;
}

/* Index runs through the measurements and then those skipped; NULL past the last. */
static const json_t *item_at(const json_t *object, size_t index)
{
    const json_t *measured = json_object_get(object, "measurements");
    size_t count = json_array_size(measured);
    return index < count ? json_array_get(measured, index)
                         : json_array_get(json_object_get(object, "skipped"), index - count);
}

static wk_status read_rows(wk_bench *bench, const json_t *object, wki_case *c)
{
    wk_context *ctx = bench->ctx;
    if (!json_is_array(json_object_get(object, "measurements")))
        return wki_fail(ctx, WK_BAD_INPUT, "\"measurements\" must be a list");
    wki_sizes sizes = {0};
    size_t size = 0;
    wk_status st = WK_OK;
    for (size_t i = 0; st == WK_OK && item_at(object, i); i++) {
        st = read_size(ctx, item_at(object, i), &size);
        if (st == WK_OK)
            st = wki_sizes_add(ctx, &sizes, size);
    }
    if (st == WK_OK)
        st = wki_bench_blank_rows(ctx, c, &sizes);
    for (size_t i = 0; st == WK_OK && item_at(object, i); i++) {
        st = read_size(ctx, item_at(object, i), &size);
        for (size_t s = 0; st == WK_OK && s < sizes.count; s++)
            if (sizes.values[s] == size)
                st = read_measurement(bench, item_at(object, i), c->rows[s]);
    }
    return st == WK_OK ? read_figures(ctx, object, &c->result, CASE_FIGURES) : st;
}

/* Files of 0.1.0 do not say what the CPU ran. On all threads, it was the job's default code. */
static const char *const *unstated_code(const char *name)
{
    static const struct {
        const char *pattern, *code[2];
    } KNOWN[] = {
        {"sort/odd-even", {"", "the default sort"}},
        {"sort/insertion", {"", "the default sort"}},
        {"sort/quick", {"", "the default sort"}},
        {"sort/merge", {"", "the default sort"}},
        {"sort/counting*", {"", "the default sort"}},
        {"sort/thrust", {"", "the default sort"}},
        {"merge/rank", {"", "the default merge"}},
        {"flow/f*", {"", "the default variant"}},
        {"flow/[bg]*", {WKI_FUSED_FLOW, "the default variant"}},
        {"integrate/trapezoid/*", {WKI_ONE_CPU_METHOD, WKI_ONE_CPU_METHOD}},
        {"graph/dfs/[swf]*", {WKI_ONE_CPU_METHOD, WKI_ONE_CPU_METHOD}},
        {"*", {"", ""}},
    };
    name += strncmp(name, "classic/", strlen("classic/")) == 0 ? strlen("classic/") : 0;
    size_t i = 0;
    while (i + 1 < WKI_COUNT_OF(KNOWN) && fnmatch(KNOWN[i].pattern, name, 0) != 0)
        i++;
    return KNOWN[i].code;
}

static wk_status read_texts(wk_context *ctx, const json_t *object, wki_case *c)
{
    static const char *const KEYS[] = {"serial_code", "parallel_code"};
    wk_status st = WKI_CASE_TEXT(ctx, c, group, text_of(object, "group"));
    if (st == WK_OK)
        st = WKI_CASE_TEXT(ctx, c, operation, text_of(object, "operation"));
    for (int mode = 0; st == WK_OK && mode < WK_BENCH_KERNEL; mode++)
        st = wki_case_text(ctx, c, KEYS[mode],
                           json_object_get(object, KEYS[mode]) ? text_of(object, KEYS[mode])
                                                               : unstated_code(c->name)[mode],
                           c->cpu_code[mode], sizeof c->cpu_code[mode]);
    return st;
}

static wk_status read_all(wk_bench *bench, const json_t *all)
{
    wk_context *ctx = bench->ctx;
    const json_t *machine = json_object_get(all, "machine");
    const json_t *cases = json_object_get(all, "cases");
    double version = json_number_value(json_object_get(all, "version"));
    if (strcmp(text_of(all, "format"), FORMAT) == 0 && version > VERSION)
        return wki_fail(
            ctx, WK_BAD_INPUT,
            "its format has version %g, and this warpkit reads up to %d: use a later one", version,
            VERSION);
    if (strcmp(text_of(all, "format"), FORMAT) != 0 || version < 1 || !json_is_array(cases))
        return wki_fail(ctx, WK_BAD_INPUT, "it is not what `warpkit bench --json` writes");
    for (size_t i = 0; i < WKI_COUNT_OF(MACHINE_TEXTS); i++)
        wki_copy_plain((char *)&bench->machine + MACHINE_TEXTS[i].field.offset,
                       MACHINE_TEXTS[i].bytes, text_of(machine, MACHINE_TEXTS[i].field.name));
    wk_status st = read_figures(ctx, machine, &bench->machine, MACHINE_FIGURES);
    for (size_t i = 0; st == WK_OK && i < json_array_size(cases); i++) {
        const json_t *object = json_array_get(cases, i);
        wki_case *c = NULL;
        st = wki_bench_append(bench, text_of(object, "name"), text_of(object, "about"),
                              text_of(object, "unit"), &c);
        if (st != WK_OK)
            return st;
        st = read_texts(ctx, object, c);
        if (st != WK_OK)
            return st;
        st = read_rows(bench, object, c);
        if (st != WK_OK)
            return wki_fail(ctx, st, "in %s, %s", c->name, wk_error(ctx));
    }
    if (st == WK_OK)
        wki_conclude(bench);
    return st;
}

wk_status wki_bench_parse(wk_bench *bench, const char *name, const char *text, size_t count)
{
    wk_context *ctx = bench->ctx;
    json_error_t error;
    json_t *all = json_loadb(count ? text : "", count, JSON_REJECT_DUPLICATES, &error);
    if (!all)
        return wki_fail(ctx, WK_BAD_INPUT,
                        "%s, line %d: %s; it should be what `warpkit bench --json` writes", name,
                        error.line, error.text);
    bench->was_read = true;
    wk_status st = read_all(bench, all);
    json_decref(all);
    if (st == WK_OK || st == WK_OUT_OF_MEMORY)
        return st;
    return wki_fail(ctx, WK_BAD_INPUT, "%s: %s", name, wk_error(ctx));
}

wk_status wk_bench_read(wk_context *ctx, const char *path, wk_bench **bench)
{
    wk_status st = wk_bench_open(ctx, bench);
    if (st != WK_OK)
        return st;
    bool is_stdin = path && strcmp(path, "-") == 0;
    wki_origin origin = {.name = (char *)(is_stdin ? "standard input" : path), is_stdin};
    wki_buffer bytes = {0};
    if (path)
        st = wki_read_whole_text(ctx, &origin, MOST_FILE_MIB, &bytes);
    else
        st = wki_fail(ctx, WK_BAD_ARGUMENT, "path is NULL");
    if (st == WK_OK)
        st = wki_bench_parse(*bench, origin.name, bytes.data, bytes.used);
    wki_buffer_free(&bytes);
    if (st != WK_OK) {
        wk_bench_close(*bench);
        *bench = NULL;
    }
    return st;
}
