/* Is the GPU worth it? A harness that times a job on one CPU thread, on all of them and on the GPU,
 * checks every answer, and gives a verdict for each size. It takes the library's own algorithms and
 * yours alike; docs/bench.md has the method, and examples/bench.c a whole program.
 *
 * Open a benchmark, add cases, run it, then look at the results or write them. The context must
 * outlive the benchmark. It holds its messages, gives the number of threads, and has its progress
 * and phase callbacks called between measurements. */
#ifndef WARPKIT_BENCH_H
#define WARPKIT_BENCH_H

#include "output.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct wk_bench wk_bench;

/* *bench is NULL after a failure. */
WK_API wk_status wk_bench_open(wk_context *context, wk_bench **bench);
WK_API void wk_bench_close(wk_bench *bench); /* takes NULL */

/* ---- Cases ---- */

typedef enum wk_bench_mode {
    WK_BENCH_SERIAL = 0,   /* the algorithm on one CPU thread */
    WK_BENCH_PARALLEL = 1, /* the algorithm on all CPU threads */
    WK_BENCH_KERNEL = 2,   /* the GPU, with the data already there */
    WK_BENCH_TRANSFERS = 3 /* the same runs, with the copies from and to ordinary host memory */
} wk_bench_mode;

enum { WK_TRIAL_ARRAYS = 8 };

/* One case at one size on one device. The library owns this record and may add fields at its end;
 * a case may write only state, traffic_bytes and operations. */
typedef struct wk_trial {
    wk_context *context; /* for the timed work: "cpu" with that many threads, or the GPU */
    wk_context *helper;  /* "cpu" with all threads, for making inputs and checking answers */
    wk_bench_mode mode;  /* WK_BENCH_KERNEL stands for both of the GPU's */
    int threads;
    size_t size;
    uint64_t seed; /* differs from run to run; the n-th run has the same on every device */
    void *user;    /* these two are the case's */
    int variant;
    void *state;
    /* The least that a run reads and writes, for the share of peak bandwidth; 0 for no such figure.
     * wk_trial_add_array adds to it. */
    double traffic_bytes;

    /* By the order of wk_trial_add_array; NULL where an array lacks that role. */
    void *inputs[WK_TRIAL_ARRAYS];        /* host memory: fill writes them, check may read them */
    void *arrays[WK_TRIAL_ARRAYS];        /* for the timed work: device memory on the GPU */
    const void *outputs[WK_TRIAL_ARRAYS]; /* host memory: what the timed work left, for check */

    double operations; /* how many of the case's operation one run does; 0 if not counted */
} wk_trial;

enum { WK_READ = 1, WK_WRITTEN = 2 };

/* For setup: adds an array that the harness allocates, copies and frees. roles is WK_READ,
 * WK_WRITTEN or both. One that is only written is spoilt before each run. */
WK_API wk_status wk_trial_add_array(wk_trial *trial, size_t count, size_t item_bytes,
                                    unsigned roles);

/* WK_OUT_OF_MEMORY skips the measurement. Any other failure ends the benchmark, with the message of
 * the trial's context or helper. */
typedef wk_status wk_trial_step(wk_trial *trial);

/* Later versions may add fields at the end, for which 0 will mean what is done today. Only name,
 * check, and one of serial, parallel and gpu are needed. */
typedef struct wk_case {
    const char *name;    /* as "subject/variant": letters, digits and - _ . /, from a letter on */
    const char *about;   /* a line of UTF-8 */
    const char *unit;    /* what the size counts, spelt like a name; NULL is "items" */
    const size_t *sizes; /* its own; with none, the powers of ten from 100 to 10^8 */
    size_t size_count;
    size_t min_size, max_size; /* others are skipped; 0 for no limit */
    double growth;             /* the time goes as the size to this power, for the budget; 0 is 1 */
    void *user;
    int variant;

    wk_trial_step *setup; /* once for each trial */
    wk_trial_step *fill;  /* before each run: makes the inputs */
    /* The timed work. gpu need only queue it, on the current device's default stream. */
    wk_trial_step *serial, *parallel, *gpu;
    /* For data that is not among the trial's arrays: called before and after the timed work on
     * every device, and counted as transfers on the GPU. */
    wk_trial_step *load, *store;
    int (*check)(wk_trial *trial);     /* after each run: other than 0 if the answer is right */
    void (*teardown)(wk_trial *trial); /* once for each trial, also if setup failed */

    /* Cases that do one job on one input share a group, and the report compares them. It is a
     * title of one line, or NULL. */
    const char *group;
    const char *operation; /* what trial->operations counts, in the plural; or NULL */
} wk_case;

/* case_bytes is sizeof(wk_case). The record, its texts and its sizes are copied. */
WK_API wk_status wk_bench_add(wk_bench *bench, const wk_case *a_case, size_t case_bytes);

/* Adds the library's own cases. suite is "default" (also NULL), which has every algorithm and
 * variant, or "classic", the textbook experiments. With a name, only the cases that have it as one
 * or more whole parts of theirs: "sort", "quick" and "sort/quick" all take sort/quick. A name that
 * takes none is refused. Cases that are there already are passed over. */
WK_API wk_status wk_bench_add_suite(wk_bench *bench, const char *suite, const char *name);

/* ---- Settings, and running ---- */

/* As for wk_open; the context's own unless set. "auto" measures a GPU if there is one. Only where
 * nothing has started CUDA before wk_bench_run can its start be timed. */
WK_API wk_status wk_bench_set_device(wk_bench *bench, const char *device);

enum { WK_MAX_BENCH_SIZES = 64, WK_MAX_BENCH_RUNS = 1000000 };

/* Sizes above 0, in any order, in place of every case's own; a count of 0 restores those. */
WK_API wk_status wk_bench_set_sizes(wk_bench *bench, const size_t *sizes, size_t count);

/* Timed runs after the warm-up; 30 unless set. Below 6 there is no interval and so no verdict. */
WK_API wk_status wk_bench_set_runs(wk_bench *bench, int runs);

/* About how long all cases together may take; 120 unless set, and 0 for no limit. To keep to it, a
 * measurement takes fewer runs, down to 6 and if they are slow to 1, or is skipped. A case's least
 * size is skipped only if one run of it would also take over 5 seconds. */
WK_API wk_status wk_bench_set_budget(wk_bench *bench, double seconds);

/* Also measures power, by repeating each measurement's work for a window of 0.5 to 60 seconds,
 * outside the budget. 0, as unless set, turns that off. The timed work is then repeated with its
 * arrays restored, but without fill, load or check. */
WK_API wk_status wk_bench_set_energy(wk_bench *bench, double window_seconds);

/* Measures every case, and replaces any earlier results. A wrong answer gives WK_BAD_INPUT, after
 * the other measurements have been made. What was measured before a failure is kept. */
WK_API wk_status wk_bench_run(wk_bench *bench);

/* ---- Results ----
 * The library owns these records and may add fields at their end. They are valid until the next
 * call that changes the benchmark. A figure that is unknown is NaN. */

typedef enum wk_bench_outcome {
    WK_NOT_RUN = 0,
    WK_MEASURED = 1,
    WK_UNAVAILABLE = 2, /* no GPU that can do this, or the case has no such function */
    WK_OVER_BUDGET = 3,
    WK_NO_ROOM = 4,      /* in the host's memory or the GPU's */
    WK_OUT_OF_RANGE = 5, /* of the case's sizes */
    WK_WRONG_ANSWER = 6
} wk_bench_outcome;

/* Of the GPU against the faster of the two CPU modes. */
typedef enum wk_verdict {
    WK_NO_VERDICT = 0,
    WK_SLOWDOWN = 1,   /* a speed-up below 1 */
    WK_TOO_CLOSE = 2,  /* the two confidence intervals meet */
    WK_MODERATE = 3,   /* from 1 to 3 */
    WK_SUBSTANTIAL = 4 /* above 3 */
} wk_verdict;

/* The words that reports use; NULL for a value that is none of these. */
WK_API const char *wk_bench_mode_name(wk_bench_mode mode);
WK_API const char *wk_bench_outcome_name(wk_bench_outcome outcome);
WK_API const char *wk_verdict_name(wk_verdict verdict);

typedef struct wk_power_sample {
    double seconds; /* since the first window began; on the GPU, that of the transfers */
    double watts;   /* the mean since the sample before */
} wk_power_sample;

typedef struct wk_measurement {
    size_t size;
    wk_bench_mode mode;
    wk_bench_outcome outcome;
    wk_verdict verdict;
    int runs;
    double median_ms, mean_ms;
    double deviation_ms, spread_ms; /* the standard deviation, and the interquartile range */
    double low_ms, high_ms;         /* hold the true median with a confidence of at least 95% */
    double first_ms;                /* the warm-up run; only a lone slow run is also in the above */
    double over_serial, over_parallel; /* speed-ups, as ratios of medians */
    double per_thread; /* over_serial for each thread that the device runs at once */
    double traffic_bytes, bandwidth_share; /* of the device's measured peak */
    double watts;          /* of the CPU's packages, or of the GPU's board, idle draw included */
    double transfer_watts; /* for WK_BENCH_TRANSFERS: the board's while copying */
    double joules, items_per_joule;
    double operations, operations_per_joule;

    /* Power against time, while the work was repeated; for WK_BENCH_TRANSFERS, the copies alone. */
    size_t sample_count;
    const wk_power_sample *samples;
} wk_measurement;

typedef struct wk_case_result {
    const char *name, *about, *unit;
    size_t size_count;
    /* The size from which the GPU won at every size compared, interpolated between two of them; the
     * least compared if it won there already; NaN if it did not win at the greatest. */
    double kernel_break_even, transfers_break_even;
    /* What the case's very first run took beyond a warm one, for loading and compiling. */
    double cpu_start_ms, gpu_start_ms;
    const char *conclusion;        /* in plain words */
    const char *group, *operation; /* or "" */
    /* By WK_BENCH_SERIAL and WK_BENCH_PARALLEL: "" where the CPU ran the algorithm that the case is
     * named for, and otherwise what it ran, as for a variant that exists only on the GPU. */
    const char *cpu_code[2];
} wk_case_result;

typedef struct wk_bench_machine {
    char version[32]; /* warpkit's */
    char date[32];    /* ISO 8601, in UTC */
    char system[128], compiler[128];
    char cpu[64], simd[16];
    char gpu[256];                         /* or "" */
    char gpu_problem[256];                 /* why there is none */
    char cuda[64];                         /* the versions of the runtime and the driver */
    char cpu_energy[128], gpu_energy[128]; /* the counter that was read, or why none was */
    double cpu_threads, gpu_threads;       /* that run at once */
    double cuda_start_ms;
    /* Bytes read and written in a second, by a large copy. Measured only for a benchmark in which
     * some run moves at least 1 MiB. */
    double serial_bandwidth, parallel_bandwidth, gpu_bandwidth;
    double cpu_idle_watts, gpu_idle_watts;
} wk_bench_machine;

WK_API const wk_bench_machine *wk_bench_describe(const wk_bench *bench);

/* By index from 0; NULL past the last. Sizes ascend. */
WK_API const wk_case_result *wk_bench_case(const wk_bench *bench, size_t index);
WK_API const wk_measurement *wk_bench_measurement(const wk_bench *bench, size_t case_index,
                                                  size_t size_index, wk_bench_mode mode);

/* By the case's whole name; NULL if there is none. */
WK_API const wk_measurement *wk_bench_find(const wk_bench *bench, const char *name, size_t size,
                                           wk_bench_mode mode);

typedef enum wk_change {
    WK_NOT_COMPARABLE = 0, /* one is NULL or has no interval */
    WK_UNCHANGED = 1,
    WK_FASTER = 2,
    WK_SLOWER = 3
} wk_change;

/* A change is beyond noise if the two intervals are apart, and the greater median is more than
 * 1 + threshold times the less. */
WK_API wk_change wk_bench_change(const wk_measurement *before, const wk_measurement *after,
                                 double threshold);

/* ---- Figures as the reports print them, for a report of your own ---- */

typedef struct wk_bench_text {
    char text[320];
} wk_bench_text;

/* Three digits with an SI prefix, as "1.25 ms" or "310 GB/s"; "unavailable" for NaN. */
WK_API wk_bench_text wk_bench_format_amount(double value, const char *unit);

/* A whole number with commas, as "1,024,000"; with rough, rounded to two digits. "-" for NaN. */
WK_API wk_bench_text wk_bench_format_count(double value, int rough);

/* A ratio to two or three digits, followed by suffix; "-" for NaN. */
WK_API wk_bench_text wk_bench_format_ratio(double value, const char *suffix);

/* The median, or why there is none. */
WK_API wk_bench_text wk_bench_format_time(const wk_measurement *measurement);

/* Half the width of the median's interval, as "1.2%"; with too few runs for one, as "n=3". */
WK_API wk_bench_text wk_bench_format_margin(const wk_measurement *measurement);

/* The label of the index-th line about the machine, or NULL past the last. The text is "" for a
 * line that does not apply. */
WK_API const char *wk_bench_machine_line(const wk_bench_machine *machine, int index,
                                         wk_bench_text *text);

/* ---- Files ---- */

typedef enum wk_bench_format {
    WK_BENCH_TABLE = 0, /* for people */
    WK_BENCH_CSV = 1,
    WK_BENCH_JSON = 2 /* `warpkit bench --show FILE --html PAGE` makes the report of it */
} wk_bench_format;

/* The caller commits the output. */
WK_API wk_status wk_bench_write(const wk_bench *bench, wk_bench_format format, wk_output *output);

/* Opens results that were written as JSON; "-" is standard input. They can be looked at and
 * written, but not run. *bench is NULL after a failure. */
WK_API wk_status wk_bench_read(wk_context *context, const char *path, wk_bench **bench);

#ifdef __cplusplus
}
#endif

#endif
