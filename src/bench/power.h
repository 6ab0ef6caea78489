/* Power, from the energy counters of a GPU (NVML) or of the CPU's packages (RAPL). */
#ifndef WKI_BENCH_POWER_H
#define WKI_BENCH_POWER_H

#include "bench/bench.h"

enum { WKI_MOST_PACKAGES = 16 };

/* All zero is a meter that has nothing to read. */
typedef struct {
    bool works;
    char source[128]; /* the counter's name, or "unavailable: " and why */

    void *nvml, *board;
    int (*shutdown)(void);
    int (*millijoules)(void *board, unsigned long long *total);

    int package_count;
    struct {
        int fd;
        uint64_t last_uj, range_uj;
    } packages[WKI_MOST_PACKAGES];
    uint64_t total_uj;
} wki_meter;

void wki_meter_open_gpu(wki_meter *meter, const wki_gpu_facts *gpu);

/* root is the folder that holds sys: "", except in tests. */
void wki_meter_open_cpu(wki_meter *meter, const char *root);
void wki_meter_close(wki_meter *meter);

/* Joules since some moment; NaN if the counter cannot be read. */
double wki_meter_read(wki_meter *meter);

enum { WKI_MOST_SAMPLES = 40 };

/* Power over one window. To go on from an earlier window, copy its trace and set count to 0. */
typedef struct {
    double watts; /* the mean, once settled; NaN if the counter moved too seldom */
    size_t count;
    wk_power_sample samples[WKI_MOST_SAMPLES];
    double origin_ms, last_ms, last_joules; /* all 0 at first */
} wki_power_trace;

/* The power while work is called over and over for window_ms, or with work NULL while nothing
 * is done. Only a failure of work is a failure. */
wk_status wki_meter_trace(wki_meter *meter, double window_ms, wk_status (*work)(void *), void *user,
                          wki_power_trace *trace);

#endif
