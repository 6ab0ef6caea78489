/* Small sorts on a warm "auto" context, beside the C library's qsort.
 *
 * One timing sorts many different arrays, so that neither side's branches can be learnt. */
#include "core/context.h"
#include "support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ALL_KEYS = 200000, REPETITIONS = 15 };

static uint32_t input[ALL_KEYS], theirs[ALL_KEYS], ours[ALL_KEYS];

static int compare_keys(const void *a, const void *b)
{
    uint32_t x = *(const uint32_t *)a;
    uint32_t y = *(const uint32_t *)b;
    return (x > y) - (x < y);
}

/* Milliseconds for one array of count keys; by qsort if there is no context. */
static double time_sorts(wk_context *ctx, uint32_t *keys, size_t count)
{
    memcpy(keys, input, sizeof input);
    double began = wki_now_ms();
    for (size_t first = 0; first < ALL_KEYS; first += count) {
        if (ctx)
            must(ctx, wk_sort(ctx, WK_U32, keys + first, count, 0));
        else
            qsort(keys + first, count, sizeof *keys, compare_keys);
    }
    return (wki_now_ms() - began) * (double)count / ALL_KEYS;
}

/* In microseconds, with its spread. */
static double print_median(double *times_ms)
{
    timing middle = summarise(times_ms, REPETITIONS);
    printf(" %10.3f %5.0f%%", 1e3 * middle.median_ms, 100 * middle.spread);
    return 1e3 * middle.median_ms;
}

static void measure(wk_context *ctx, size_t count)
{
    double their_times[REPETITIONS];
    double our_times[REPETITIONS];
    time_sorts(ctx, ours, count);
    for (int i = 0; i < REPETITIONS; i++) {
        their_times[i] = time_sorts(NULL, theirs, count);
        our_times[i] = time_sorts(ctx, ours, count);
        if (memcmp(ours, theirs, sizeof ours) != 0) {
            fprintf(stderr, "the sorts of %zu keys disagree\n", count);
            exit(EXIT_FAILURE);
        }
    }
    printf("%8zu", count);
    double their_us = print_median(their_times);
    double our_us = print_median(our_times);
    printf(" %6.1f  %s, %s\n", their_us / our_us, wk_last_device(ctx), wk_last_method(ctx));
}

int main(void)
{
    wk_context *ctx = NULL;
    wk_status st = wk_open(&ctx, "auto");
    must(ctx, st);
    must(ctx, wk_generate(ctx, WK_U32, "uniform", 1, input, ALL_KEYS));
    printf("%8s %10s %6s %10s %6s %6s\n", "u32 keys", "qsort us", "spread", "ours us", "spread",
           "ratio");
    for (size_t count = 10; count <= 10000; count *= 10)
        measure(ctx, count);

    /* Last, since surveying the machine starts CUDA. */
    wk_devices *devices = NULL;
    must(ctx, wk_devices_open(ctx, &devices));
    printf("%s, %s\n", wk_devices_cpu(devices)->name, wk_devices_cpu(devices)->simd);
    wk_devices_close(devices);
    wk_close(ctx);
    return EXIT_SUCCESS;
}
