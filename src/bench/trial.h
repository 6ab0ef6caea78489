/* One case at one size on one device: its arrays, and a single checked run. */
#ifndef WKI_BENCH_TRIAL_H
#define WKI_BENCH_TRIAL_H

#include "bench/power.h"

typedef struct {
    wk_trial shown; /* first, so that wk_trial_add_array finds the rest */
    const wk_case *job;
    wk_trial_step *work;
    int array_count;
    size_t bytes[WK_TRIAL_ARRAYS];
    unsigned roles[WK_TRIAL_ARRAYS];
    void *results[WK_TRIAL_ARRAYS];   /* the outputs, as they can be written */
    void *d_backups[WK_TRIAL_ARRAYS]; /* of arrays changed in place, while power is measured */
    size_t host_bytes;                /* taken so far, and maybe not yet touched */
} wki_trial;

typedef struct {
    double work_ms, total_ms; /* the second includes the transfers */
    bool right;
} wki_lap;

/* Close the trial after a failure too. */
wk_status wki_trial_open(wki_trial *trial, const wk_case *job, wk_context *context,
                         wk_context *helper, wk_bench_mode mode, size_t size);
void wki_trial_close(wki_trial *trial);

wk_status wki_trial_run(wki_trial *trial, uint64_t seed, wki_lap *lap);

/* After a run: on the GPU the power of the transfers, and then anywhere that of the timed work. */
wk_status wki_trial_power(wki_trial *trial, wki_meter *meter, double window_ms,
                          wki_power_trace *transfers, wki_power_trace *work);

#endif
