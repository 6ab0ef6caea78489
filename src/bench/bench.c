/* The benchmark's handle: its cases, its settings, and the way to its results. */
#include "bench/bench.h"

#include "core/memory.h"
#include "core/string_list.h"

#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_RUNS = 30, DEFAULT_BUDGET_MS = 120000, MOST_CASES = 4096 };

void wki_bench_blank_machine(wk_bench_machine *machine)
{
    *machine = (wk_bench_machine){.cpu_threads = NAN,
                                  .gpu_threads = NAN,
                                  .cuda_start_ms = NAN,
                                  .serial_bandwidth = NAN,
                                  .parallel_bandwidth = NAN,
                                  .gpu_bandwidth = NAN,
                                  .cpu_idle_watts = NAN,
                                  .gpu_idle_watts = NAN};
}

wk_status wk_bench_open(wk_context *ctx, wk_bench **bench)
{
    if (bench)
        *bench = NULL;
    wk_status st = wki_usable(ctx);
    if (st != WK_OK)
        return st;
    if (!bench)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "bench is NULL");
    st = wki_alloc_array(ctx, 1, sizeof **bench, (void **)bench);
    if (st != WK_OK)
        return st;
    **bench = (wk_bench){.ctx = ctx, .runs = DEFAULT_RUNS, .budget_ms = DEFAULT_BUDGET_MS};
    wki_bench_blank_machine(&(*bench)->machine);
    return wk_bench_set_device(*bench, ctx->policy == WKI_GPU_ONLY   ? ctx->gpu_name
                                       : ctx->policy == WKI_CPU_ONLY ? "cpu"
                                                                     : "auto");
}

void wk_bench_close(wk_bench *bench)
{
    if (!bench)
        return;
    for (size_t i = 0; i < bench->case_count; i++) {
        free(bench->cases[i]->rows);
        free(bench->cases[i]);
    }
    wki_bench_forget_samples(bench);
    free(bench->traces);
    free(bench->cases);
    free(bench);
}

/* ---- Texts, which go into terminals, tables and pages ---- */

void wki_copy_plain(char *to, size_t to_bytes, const char *from)
{
    snprintf(to, to_bytes, "%s", from);
    for (; *to; to++)
        if (*to < ' ' || *to > '~')
            *to = '?';
}

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

static wk_status check_word(wk_context *ctx, const char *what, const char *word, size_t room)
{
    if (word && strspn(word, LETTERS) && strlen(word) < room &&
        !word[strspn(word, LETTERS "0123456789-_./")])
        return WK_OK;
    return wki_fail(ctx, WK_BAD_ARGUMENT,
                    "a case's %s is \"%.100s\": use a letter, then up to %zu letters, digits "
                    "and - _ . /",
                    what, word ? word : "", room - 2);
}

static bool is_one_line(const char *text)
{
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        if (*at < ' ' || *at == 0x7F || (*at == 0xC2 && at[1] < 0xA0))
            return false;
    json_t *as_json = json_string(text); /* which takes only strict UTF-8 */
    bool valid = as_json != NULL;
    json_decref(as_json);
    return valid;
}

wk_status wki_case_text(wk_context *ctx, const wki_case *c, const char *what, const char *text,
                        char *to, size_t to_bytes)
{
    text = text ? text : "";
    if (strlen(text) >= to_bytes || !is_one_line(text))
        return wki_fail(ctx, WK_BAD_ARGUMENT,
                        "in %s, \"%s\" must be one line of UTF-8, of at most %zu bytes", c->name,
                        what, to_bytes - 1);
    snprintf(to, to_bytes, "%s", text);
    return WK_OK;
}

/* ---- Cases ---- */

static void blank_result(wki_case *c, size_t size_count)
{
    c->result =
        (wk_case_result){c->name,       c->about, c->unit,      size_count,
                         NAN,           NAN,      NAN,          NAN,
                         c->conclusion, c->group, c->operation, {c->cpu_code[0], c->cpu_code[1]}};
    c->conclusion[0] = '\0';
}

static void drop_last_case(wk_bench *bench)
{
    free(bench->cases[--bench->case_count]);
}

wki_case *wki_bench_named(const wk_bench *bench, const char *name)
{
    for (size_t i = 0; i < bench->case_count; i++)
        if (strcmp(bench->cases[i]->name, name) == 0)
            return bench->cases[i];
    return NULL;
}

wk_status wki_bench_append(wk_bench *bench, const char *name, const char *about, const char *unit,
                           wki_case **added)
{
    wk_context *ctx = bench->ctx;
    wki_case *c = NULL;
    unit = unit ? unit : "items";
    wk_status st = check_word(ctx, "name", name, sizeof c->name);
    if (st == WK_OK)
        st = check_word(ctx, "unit", unit, sizeof c->unit);
    if (st != WK_OK)
        return st;
    if (wki_bench_named(bench, name))
        return wki_fail(ctx, WK_BAD_ARGUMENT, "there is already a case %s", name);
    if (bench->case_count == MOST_CASES)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "a benchmark holds at most %d cases", MOST_CASES);
    st = wki_resize_array(ctx, bench->case_count + 1, sizeof(wki_case *), (void **)&bench->cases);
    if (st == WK_OK)
        st = wki_alloc_array(ctx, 1, sizeof *c, (void **)&c);
    if (st != WK_OK)
        return st;
    *c = (wki_case){0};
    blank_result(c, 0);
    snprintf(c->name, sizeof c->name, "%s", name);
    snprintf(c->unit, sizeof c->unit, "%s", unit);
    *added = bench->cases[bench->case_count++] = c;
    st = WKI_CASE_TEXT(ctx, c, about, about);
    if (st != WK_OK)
        drop_last_case(bench);
    return st;
}

wk_status wki_sizes_add(wk_context *ctx, wki_sizes *sizes, size_t size)
{
    if (size == 0 || size > (size_t)1 << 53)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "a size is %zu: use 1 to 2^53", size);
    size_t *at = sizes->values;
    size_t *end = at + sizes->count;
    while (at < end && *at < size)
        at++;
    if (at < end && *at == size)
        return WK_OK;
    if (sizes->count == WK_MAX_BENCH_SIZES)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "there are more than %d sizes", WK_MAX_BENCH_SIZES);
    memmove(at + 1, at, (size_t)(end - at) * sizeof *at);
    *at = size;
    sizes->count++;
    return WK_OK;
}

static wk_status take_sizes(wk_context *ctx, const size_t *values, size_t count, wki_sizes *sizes)
{
    if (count && !values)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "sizes is NULL");
    wki_sizes sorted = {0};
    for (size_t i = 0; i < count; i++) {
        wk_status st = wki_sizes_add(ctx, &sorted, values[i]);
        if (st != WK_OK)
            return st;
    }
    *sizes = sorted;
    return WK_OK;
}

wk_status wk_bench_add(wk_bench *bench, const wk_case *given, size_t case_bytes)
{
    static const size_t DECADES[] = {100, 1000, 10000, 100000, 1000000, 10000000, 100000000};
    if (!bench)
        return WK_BAD_ARGUMENT;
    wk_context *ctx = bench->ctx;
    wk_case whole = {0};
    const wk_case *job = &whole;
    if (!given || (case_bytes != sizeof whole && case_bytes != offsetof(wk_case, group)))
        return wki_fail(ctx, WK_BAD_ARGUMENT, "give a case, and sizeof(wk_case), which is %zu here",
                        sizeof *job);
    memcpy(&whole, given, case_bytes);
    if (!job->check || !(job->serial || job->parallel || job->gpu))
        return wki_fail(ctx, WK_BAD_ARGUMENT,
                        "a case needs check, and at least one of serial, parallel and gpu");
    if (!(job->growth >= 0 && job->growth <= 16))
        return wki_fail(ctx, WK_BAD_ARGUMENT, "growth is %g: use 0 to 16", job->growth);
    wki_sizes sizes;
    wki_case *c = NULL;
    wk_status st = job->size_count ? take_sizes(ctx, job->sizes, job->size_count, &sizes)
                                   : take_sizes(ctx, DECADES, WKI_COUNT_OF(DECADES), &sizes);
    if (st == WK_OK)
        st = wki_bench_append(bench, job->name, job->about, job->unit, &c);
    if (st != WK_OK)
        return st;
    st = WKI_CASE_TEXT(ctx, c, group, job->group);
    if (st == WK_OK)
        st = WKI_CASE_TEXT(ctx, c, operation, job->operation);
    if (st != WK_OK) {
        drop_last_case(bench);
        return st;
    }
    c->own_sizes = sizes;
    c->job = *job;
    c->job.name = c->name;
    c->job.about = c->about;
    c->job.unit = c->unit;
    c->job.group = c->group;
    c->job.operation = c->operation;
    c->job.sizes = c->own_sizes.values;
    c->job.size_count = sizes.count;
    c->job.growth = job->growth != 0 ? job->growth : 1;
    c->job.max_size = job->max_size ? job->max_size : SIZE_MAX;
    return WK_OK;
}

/* ---- Settings ---- */

wk_status wk_bench_set_device(wk_bench *bench, const char *device)
{
    if (!bench)
        return WK_BAD_ARGUMENT;
    device = device ? device : "auto";
    wk_status st = wki_check_device_name(bench->ctx, device);
    if (st == WK_OK)
        snprintf(bench->device, sizeof bench->device, "%s", device);
    return st;
}

wk_status wk_bench_set_sizes(wk_bench *bench, const size_t *sizes, size_t count)
{
    return bench ? take_sizes(bench->ctx, sizes, count, &bench->sizes) : WK_BAD_ARGUMENT;
}

wk_status wk_bench_set_runs(wk_bench *bench, int runs)
{
    if (!bench)
        return WK_BAD_ARGUMENT;
    if (runs < 1 || runs > WK_MAX_BENCH_RUNS)
        return wki_fail(bench->ctx, WK_BAD_ARGUMENT, "runs must be from 1 to %d",
                        WK_MAX_BENCH_RUNS);
    bench->runs = runs;
    return WK_OK;
}

wk_status wk_bench_set_budget(wk_bench *bench, double seconds)
{
    if (!bench)
        return WK_BAD_ARGUMENT;
    if (!(seconds >= 0))
        return wki_fail(bench->ctx, WK_BAD_ARGUMENT,
                        "the budget is %g: give seconds, or 0 for no limit", seconds);
    bench->budget_ms = seconds > 0 ? 1e3 * seconds : INFINITY;
    return WK_OK;
}

wk_status wk_bench_set_energy(wk_bench *bench, double window_seconds)
{
    if (!bench)
        return WK_BAD_ARGUMENT;
    if (window_seconds != 0 && !(window_seconds >= 0.5 && window_seconds <= 60))
        return wki_fail(bench->ctx, WK_BAD_ARGUMENT,
                        "the window for energy is %g s: use 0.5 to 60, since a GPU's counter "
                        "moves only about ten times a second",
                        window_seconds);
    bench->window_ms = 1e3 * window_seconds;
    return WK_OK;
}

/* ---- Results ---- */

wk_status wki_bench_blank_rows(wk_context *ctx, wki_case *c, const wki_sizes *sizes)
{
    wk_status st =
        wki_resize_array(ctx, wki_max(sizes->count, 1), sizeof *c->rows, (void **)&c->rows);
    if (st != WK_OK)
        return st;
    for (size_t s = 0; s < sizes->count; s++) {
        for (int mode = 0; mode < WKI_BENCH_MODES; mode++) {
            wk_measurement *m = &c->rows[s][mode];
            *m = (wk_measurement){.size = sizes->values[s], .mode = (wk_bench_mode)mode};
            for (const wki_figure *f = wki_measurement_figures; f->name; f++)
                *(double *)((char *)m + f->offset) = NAN;
        }
    }
    blank_result(c, sizes->count);
    return WK_OK;
}

wk_status wki_bench_keep_samples(wk_bench *bench, const wk_power_sample *samples, size_t count,
                                 wk_measurement *m)
{
    if (count == 0)
        return WK_OK;
    wk_power_sample *copy = NULL;
    wk_status st = wki_make_room(bench->ctx, (void **)&bench->traces, bench->trace_count,
                                 &bench->trace_room, sizeof(wk_power_sample *));
    if (st == WK_OK)
        st = wki_alloc_array(bench->ctx, count, sizeof *copy, (void **)&copy);
    if (st != WK_OK)
        return st;
    m->samples = bench->traces[bench->trace_count++] = memcpy(copy, samples, count * sizeof *copy);
    m->sample_count = count;
    return WK_OK;
}

void wki_bench_forget_samples(wk_bench *bench)
{
    while (bench->trace_count)
        free(bench->traces[--bench->trace_count]);
}

const wk_bench_machine *wk_bench_describe(const wk_bench *bench)
{
    return bench ? &bench->machine : NULL;
}

const wk_case_result *wk_bench_case(const wk_bench *bench, size_t index)
{
    return bench && index < bench->case_count ? &bench->cases[index]->result : NULL;
}

const wk_measurement *wk_bench_measurement(const wk_bench *bench, size_t case_index,
                                           size_t size_index, wk_bench_mode mode)
{
    const wk_case_result *result = wk_bench_case(bench, case_index);
    if (!result || size_index >= result->size_count || (unsigned)mode >= WKI_BENCH_MODES)
        return NULL;
    return &bench->cases[case_index]->rows[size_index][mode];
}

const wk_measurement *wk_bench_find(const wk_bench *bench, const char *name, size_t size,
                                    wk_bench_mode mode)
{
    const wki_case *c = bench && name ? wki_bench_named(bench, name) : NULL;
    for (size_t s = 0; c && (unsigned)mode < WKI_BENCH_MODES && s < c->result.size_count; s++)
        if (c->rows[s][mode].size == size)
            return &c->rows[s][mode];
    return NULL;
}

const char *wk_bench_mode_name(wk_bench_mode mode)
{
    static const char *const NAMES[] = {"serial", "parallel", "kernel", "transfers"};
    return (unsigned)mode < WKI_COUNT_OF(NAMES) ? NAMES[mode] : NULL;
}

const char *wk_bench_outcome_name(wk_bench_outcome outcome)
{
    static const char *const NAMES[] = {"not run", "measured",     "unavailable", "over budget",
                                        "no room", "out of range", "wrong answer"};
    return (unsigned)outcome < WKI_COUNT_OF(NAMES) ? NAMES[outcome] : NULL;
}

const char *wk_verdict_name(wk_verdict verdict)
{
    static const char *const NAMES[] = {"none", "slowdown", "too close to call", "moderate",
                                        "substantial"};
    return (unsigned)verdict < WKI_COUNT_OF(NAMES) ? NAMES[verdict] : NULL;
}
