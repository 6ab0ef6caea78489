/* The benchmark's handle, and what its parts share. */
#ifndef WKI_BENCH_H
#define WKI_BENCH_H

#include "core/device.h"
#include "warpkit/bench.h"

WKI_BEGIN_C

/* With fewer runs, not even the least and the greatest hold the median with 95% confidence. */
enum { WKI_BENCH_MODES = 4, WKI_LEAST_RUNS = 6 };

typedef struct {
    size_t count;
    size_t values[WK_MAX_BENCH_SIZES]; /* ascending */
} wki_sizes;
wk_status wki_sizes_add(wk_context *ctx, wki_sizes *sizes, size_t size);

typedef struct {
    wk_case job; /* its texts point into this record, and its sizes are own_sizes */
    wki_sizes own_sizes;
    bool is_classic;
    /* By the CPU's modes, a literal or NULL. Of a suite's cases with the same, only the one with
     * the most sizes is measured; the others' sizes must be its first. */
    const char *cpu_work[2];
    wk_case_result result;
    wk_measurement (*rows)[WKI_BENCH_MODES]; /* one for each of the result's sizes */
    char name[96], unit[32], about[256], conclusion[1024];
    char group[96], operation[32], cpu_code[2][64];
} wki_case;

struct wk_bench {
    wk_context *ctx;
    char device[16];
    wki_sizes sizes;
    int runs;
    double budget_ms, window_ms;
    bool was_read;
    wk_bench_machine machine;
    size_t case_count;
    wki_case **cases;
    size_t trace_count, trace_room;
    wk_power_sample **traces; /* what the measurements point to */
};

/* The function that the case has for that mode, or NULL. */
wk_trial_step *wki_case_work(const wk_case *job, wk_bench_mode mode);

/* Checks the texts, and appends a case that has nothing else. */
wk_status wki_bench_append(wk_bench *bench, const char *name, const char *about, const char *unit,
                           wki_case **added);

/* Checks a line of UTF-8, which may be NULL, and copies it to one of the case's texts. */
wk_status wki_case_text(wk_context *ctx, const wki_case *c, const char *what, const char *text,
                        char *to, size_t to_bytes);
#define WKI_CASE_TEXT(ctx, c, field, text)                                                         \
    wki_case_text(ctx, c, #field, text, (c)->field, sizeof(c)->field)

/* Gives the measurement a copy of the samples, which lasts until wki_bench_forget_samples. */
wk_status wki_bench_keep_samples(wk_bench *bench, const wk_power_sample *samples, size_t count,
                                 wk_measurement *m);
void wki_bench_forget_samples(wk_bench *bench);

wki_case *wki_bench_named(const wk_bench *bench, const char *name);

/* Replaces the case's results with rows of WK_NOT_RUN. */
wk_status wki_bench_blank_rows(wk_context *ctx, wki_case *c, const wki_sizes *sizes);
void wki_bench_blank_machine(wk_bench_machine *machine);

/* Copies as much as fits, with '?' for all but printable ASCII. */
void wki_copy_plain(char *to, size_t to_bytes, const char *from);

/* ---- statistics.c ---- */

/* Sorts the times, and fills in runs and the figures from median_ms to high_ms. */
void wki_summarise(double *times_ms, int runs, wk_measurement *m);

/* All that follows from the times: speed-ups, efficiency, energy, verdicts and the conclusion. */
void wki_conclude(wk_bench *bench);

/* ---- machine.c ---- */

/* gpu is NULL where there is none. The second leaves a figure NaN if memory is short. */
void wki_bench_identify(wk_context *cpu, wk_context *gpu, wk_bench_machine *machine);
void wki_bench_bandwidths(wk_context *cpu, wk_context *gpu, wk_bench_machine *machine);

/* memcpy, by the context's threads if it is large. With from NULL, every byte becomes 0xA5. */
void wki_bench_copy(const wk_context *ctx, void *to, const void *from, size_t bytes);

/* ---- json.c ---- */

/* The real numbers of a record, under the names that files give them; ends with a NULL name. */
typedef struct {
    const char *name;
    size_t offset;
} wki_figure;
extern const wki_figure wki_measurement_figures[];

wk_status wki_bench_write_json(const wk_bench *bench, wk_output *output);

/* Fills a new benchmark from a file's text; name is for messages. */
wk_status wki_bench_parse(wk_bench *bench, const char *name, const char *text, size_t count);

WKI_END_C

#endif
