/* What the results were measured on, and how fast its memories are. */
#include "bench/bench.h"

#include "core/cpu.h"
#include "core/device.h"
#include "core/free_memory.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>

#ifdef __clang__
#define COMPILER __VERSION__
#else
#define COMPILER "GCC " __VERSION__
#endif

void wki_bench_identify(wk_context *cpu, wk_context *gpu, wk_bench_machine *machine)
{
    char text[256] = "";
    struct utsname system;
    if (uname(&system) == 0)
        snprintf(text, sizeof text, "%s %s %s", system.sysname, system.release, system.machine);
    wki_copy_plain(machine->system, sizeof machine->system, text);
    wki_cpu_name(text, sizeof text);
    wki_copy_plain(machine->cpu, sizeof machine->cpu, text);
    wki_copy_plain(machine->simd, sizeof machine->simd, wki_simd_name(cpu->simd));
    wki_copy_plain(machine->version, sizeof machine->version, wk_version());
    wki_copy_plain(machine->compiler, sizeof machine->compiler, COMPILER);
    time_t now = time(NULL);
    struct tm utc;
    if (gmtime_r(&now, &utc))
        strftime(machine->date, sizeof machine->date, "%Y-%m-%dT%H:%M:%SZ", &utc);
    machine->cpu_threads = wki_threads(cpu);
    if (!gpu)
        return;
    wk_gpu_info info;
    gpu->backend->describe(gpu->gpu_index, &info);
    wki_gpu_facts facts = gpu->backend->facts(gpu);
    wki_copy_plain(machine->gpu, sizeof machine->gpu, *info.name ? info.name : gpu->gpu_name);
    if (gpu->backend->id != WKI_BACKEND_CUDA)
        return;
    snprintf(machine->cuda, sizeof machine->cuda, "runtime %d.%d, driver %d.%d",
             facts.runtime_version / 1000, facts.runtime_version % 1000 / 10,
             info.driver_version / 1000, info.driver_version % 1000 / 10);
    machine->gpu_threads = facts.resident_threads;
}

void wki_bench_copy(const wk_context *ctx, void *to, const void *from, size_t bytes)
{
    int threads = bytes < WKI_MIB ? 1 : wki_threads(ctx);
    size_t part_bytes = wki_divide_up(bytes, (size_t)threads);
#pragma omp parallel for num_threads(threads)
    for (int part = 0; part < threads; part++) {
        size_t first = (size_t)part * part_bytes;
        size_t count = wki_min(part_bytes, bytes - first);
        if (from)
            memcpy((char *)to + first, (const char *)from + first, count);
        else
            memset((char *)to + first, 0xA5, count);
    }
}

/* Of each half of the block: together they pass all but the largest caches. */
static const size_t COPIED_BYTES = 256 * WKI_MIB;
enum { TRIES = 3, QUEUED_COPIES = 8 };

static double host_bandwidth(const wk_context *cpu, char *block)
{
    double best_ms = INFINITY;
    for (int i = 0; i < TRIES; i++) {
        double began = wki_now_ms();
        wki_bench_copy(cpu, block, block + COPIED_BYTES, COPIED_BYTES);
        best_ms = fmin(best_ms, wki_now_ms() - began);
    }
    return 2e3 * (double)COPIED_BYTES / best_ms;
}

static double gpu_bandwidth(wk_context *gpu)
{
    char *d_block = NULL;
    double best_ms = INFINITY;
    wk_status st = wk_alloc(gpu, WK_DEVICE, 2 * COPIED_BYTES, (void **)&d_block);
    for (int i = 0; i < TRIES && st == WK_OK; i++) {
        double began = wki_now_ms();
        for (int copy = 0; copy < QUEUED_COPIES && st == WK_OK; copy++)
            st = wk_copy(gpu, d_block, d_block + COPIED_BYTES, COPIED_BYTES);
        if (st == WK_OK)
            st = wk_synchronize(gpu);
        best_ms = fmin(best_ms, wki_now_ms() - began);
    }
    wk_free(gpu, d_block);
    return st == WK_OK ? 2e3 * QUEUED_COPIES * (double)COPIED_BYTES / best_ms : NAN;
}

void wki_bench_bandwidths(wk_context *cpu, wk_context *gpu, wk_bench_machine *machine)
{
    char *block = NULL;
    if (wki_free_memory("") > 3 * COPIED_BYTES &&
        wk_alloc(cpu, WK_HOST, 2 * COPIED_BYTES, (void **)&block) == WK_OK) {
        int threads = cpu->threads;
        wki_bench_copy(cpu, block, NULL, 2 * COPIED_BYTES);
        machine->parallel_bandwidth = host_bandwidth(cpu, block);
        cpu->threads = 1;
        machine->serial_bandwidth = host_bandwidth(cpu, block);
        cpu->threads = threads;
        wk_free(cpu, block);
    }
    if (gpu)
        machine->gpu_bandwidth = gpu_bandwidth(gpu);
}
