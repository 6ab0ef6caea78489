/* What a benchmark measures next, and for how long, so as to get the most from its budget. */
#ifndef WKI_BENCH_SCHEDULE_H
#define WKI_BENCH_SCHEDULE_H

#include "bench/bench.h"

/* What is run: one thread, all threads, and the GPU, whose runs give both of its modes. */
enum { WKI_BENCH_DEVICES = 3 };

/* One case in one of those. Its sizes ascend, and each trial predicts the next. */
typedef struct {
    wki_case *c;
    wk_bench_mode mode;
    size_t next_row; /* the case's size_count once it has ended */
    bool has_result;

    /* The last trial, by the wall clock; size is 0 before the first. */
    size_t size;
    double setup_ms, work_ms, other_ms;
} wki_track;

typedef struct {
    const wk_bench *bench;
    size_t track_count;
    wki_track *tracks;
    size_t measurements, left;
    double spare_ms, planned_at_ms; /* for each measurement, beyond its least runs */
} wki_schedule;

typedef struct {
    wki_track *track;
    size_t size;
    bool is_probe;  /* of a size on the way, which is not recorded */
    double run_ms;  /* predicted, with the untimed steps; 0 if unknown */
    double slow_ms; /* the runs that an interval needs are given up once they pass this together */
    double spare_ms;
} wki_bench_step;

/* The cases' rows must be blank. Free the tracks after a failure too. */
wk_status wki_schedule_open(wk_bench *bench, bool has_gpu, wki_schedule *schedule);

/* False once nothing is left. Marks what it passes over. */
bool wki_schedule_next(wki_schedule *schedule, double left_ms, wki_bench_step *step);

/* Records a step's outcome in its row, unless it was a probe that succeeded. */
void wki_schedule_settle(wki_schedule *schedule, const wki_bench_step *step,
                         wk_bench_outcome outcome);

/* Fills in the measurements that cases take from others. */
void wki_share_measurements(wk_bench *bench);

#endif
