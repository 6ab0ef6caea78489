/* A GPU's counter moves in steps, about ten a second, so two readings at the ends of a short window
 * could be off by a step. A thread therefore watches for the steps, and the power is taken from the
 * first to the last. It also spares the work the time that a reading takes. */
#include "bench/power.h"

#include "core/symbols.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { POLL_MS = 2, SETTLE_MS = 100, LEAST_STEPS = 3 };

static void give_up(wki_meter *meter, const char *why)
{
    wki_meter_close(meter);
    snprintf(meter->source, sizeof meter->source, "unavailable: %s", why);
}

/* NVML's calls give 0 for success. Its library stays loaded, as it may have started threads. */
void wki_meter_open_gpu(wki_meter *meter, const wki_gpu_facts *gpu)
{
    *meter = (wki_meter){.source = "NVML"};
    int (*start)(void) = NULL;
    int (*stop)(void) = NULL;
    int (*by_uuid)(const char *, void **) = NULL;
    int (*by_bus_id)(const char *, void **) = NULL;
    void *nvml = meter->nvml = dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    if (!nvml || !wki_find_symbol(nvml, "nvmlInit_v2", &start) ||
        !wki_find_symbol(nvml, "nvmlShutdown", &stop) ||
        !wki_find_symbol(nvml, "nvmlDeviceGetHandleByUUID", &by_uuid) ||
        !wki_find_symbol(nvml, "nvmlDeviceGetHandleByPciBusId_v2", &by_bus_id) ||
        !wki_find_symbol(nvml, "nvmlDeviceGetTotalEnergyConsumption", &meter->millijoules)) {
        give_up(meter, "libnvidia-ml.so.1 is missing or too old");
        return;
    }
    meter->shutdown = start() == 0 ? stop : NULL;
    if (!meter->shutdown)
        give_up(meter, "NVML does not start");
    else if (by_uuid(gpu->uuid, &meter->board) != 0 && by_bus_id(gpu->bus_id, &meter->board) != 0)
        give_up(meter, "NVML does not find this GPU");
    else if (isnan(wki_meter_read(meter)))
        give_up(meter, "this GPU has no energy counter");
    else
        meter->works = true;
}

static bool read_text(int fd, char *text, size_t text_bytes)
{
    ssize_t count = pread(fd, text, text_bytes - 1, 0);
    text[count > 0 ? count : 0] = '\0';
    return count > 0;
}

static bool read_number(int fd, uint64_t *number)
{
    char text[32];
    char *end = text;
    if (read_text(fd, text, sizeof text))
        *number = strtoull(text, &end, 10);
    return end != text;
}

static int open_in_zone(const char *root, int zone, const char *file)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/sys/class/powercap/intel-rapl:%d/%s", root, zone, file);
    return open(path, O_RDONLY | O_CLOEXEC);
}

/* Gives 0 or an errno value. A zone such as "psys" holds the packages over again. */
static int add_zone(wki_meter *meter, const char *root, int zone)
{
    char name[32] = "";
    int fd = open_in_zone(root, zone, "name");
    if (fd < 0)
        return 0;
    read_text(fd, name, sizeof name);
    close(fd);
    if (strncmp(name, "package", strlen("package")) != 0)
        return 0;
    fd = open_in_zone(root, zone, "energy_uj");
    if (fd < 0)
        return errno;
    int at = meter->package_count++;
    meter->packages[at].fd = fd;
    int range = open_in_zone(root, zone, "max_energy_range_uj");
    if (range < 0)
        return errno;
    bool known = read_number(range, &meter->packages[at].range_uj) &&
                 read_number(fd, &meter->packages[at].last_uj);
    close(range);
    return known ? 0 : EIO;
}

void wki_meter_open_cpu(wki_meter *meter, const char *root)
{
    *meter = (wki_meter){.source = "RAPL"};
    int error = 0;
    for (int zone = 0; zone < WKI_MOST_PACKAGES && !error; zone++)
        error = add_zone(meter, root, zone);
    if (error == EACCES || error == EPERM)
        give_up(meter, "this user may not read RAPL's energy_uj in /sys/class/powercap");
    else if (error || meter->package_count == 0)
        give_up(meter, "there is no RAPL counter to read in /sys/class/powercap");
    else
        meter->works = true;
}

void wki_meter_close(wki_meter *meter)
{
    if (meter->shutdown)
        meter->shutdown();
    if (meter->nvml)
        dlclose(meter->nvml);
    for (int i = 0; i < meter->package_count; i++)
        close(meter->packages[i].fd);
    *meter = (wki_meter){0};
}

double wki_meter_read(wki_meter *meter)
{
    unsigned long long millijoules = 0;
    if (meter->millijoules)
        return meter->millijoules(meter->board, &millijoules) == 0 ? 1e-3 * (double)millijoules
                                                                   : NAN;
    for (int i = 0; i < meter->package_count; i++) {
        uint64_t now_uj = 0;
        uint64_t last_uj = meter->packages[i].last_uj;
        if (!read_number(meter->packages[i].fd, &now_uj))
            return NAN;
        meter->total_uj += now_uj - last_uj + (now_uj < last_uj ? meter->packages[i].range_uj : 0);
        meter->packages[i].last_uj = now_uj;
    }
    return meter->package_count ? 1e-6 * (double)meter->total_uj : NAN;
}

typedef struct {
    wki_meter *meter;
    wki_power_trace *trace;
    double settled_ms, least_gap_ms;
    atomic_bool over;
    int steps;
    double first_ms, first_joules, last_ms, last_joules;
} watch;

static void pause_ms(long ms)
{
    nanosleep(&(struct timespec){.tv_nsec = ms * 1000000}, NULL);
}

static void add_sample(const watch *w, double now_ms, double joules)
{
    wki_power_trace *trace = w->trace;
    if (trace->last_ms > 0 && now_ms - trace->last_ms < w->least_gap_ms)
        return;
    if (trace->last_ms > 0 && trace->count < WKI_MOST_SAMPLES)
        trace->samples[trace->count++] =
            (wk_power_sample){1e-3 * (now_ms - trace->origin_ms),
                              1e3 * (joules - trace->last_joules) / (now_ms - trace->last_ms)};
    trace->last_ms = now_ms;
    trace->last_joules = joules;
}

static void *watch_steps(void *user)
{
    watch *w = user;
    double before = wki_meter_read(w->meter);
    for (pause_ms(POLL_MS); !atomic_load(&w->over); pause_ms(POLL_MS)) {
        double joules = wki_meter_read(w->meter);
        double now_ms = wki_now_ms();
        if (joules > before)
            add_sample(w, now_ms, joules);
        if (joules > before && now_ms >= w->settled_ms) {
            w->last_ms = now_ms;
            w->last_joules = joules;
            if (w->steps++ == 0) {
                w->first_ms = now_ms;
                w->first_joules = joules;
            }
        }
        before = joules;
    }
    return NULL;
}

wk_status wki_meter_trace(wki_meter *meter, double window_ms, wk_status (*work)(void *), void *user,
                          wki_power_trace *trace)
{
    trace->watts = NAN;
    trace->origin_ms = trace->origin_ms > 0 ? trace->origin_ms : wki_now_ms();
    watch w = {meter, trace, wki_now_ms() + SETTLE_MS,
               .least_gap_ms = window_ms / WKI_MOST_SAMPLES};
    pthread_t watcher;
    if (!meter->works || pthread_create(&watcher, NULL, watch_steps, &w) != 0)
        return WK_OK;
    wk_status st = WK_OK;
    for (double end_ms = wki_now_ms() + window_ms; st == WK_OK && wki_now_ms() < end_ms;) {
        if (work)
            st = work(user);
        else
            pause_ms(10);
    }
    atomic_store(&w.over, true);
    pthread_join(watcher, NULL);
    if (w.steps >= LEAST_STEPS)
        trace->watts = 1e3 * (w.last_joules - w.first_joules) / (w.last_ms - w.first_ms);
    return st;
}
