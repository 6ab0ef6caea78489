/* Every algorithm on the GPU, on one CPU thread and on all of them.
 *
 *   bench_sort_sides [COUNT]
 *
 * The keys are u32 below 1e6, already where they are sorted: 1e7 of them by default, and 1e5 at
 * most for the quadratic sorts. A time is the best of three runs, or that of one if it passes 0.3
 * s. Every result is checked. */
#include "core/context.h"
#include "support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COLUMNS = 3, RUNS = 3, LONG_MS = 300, RANGE = 1000000, QUADRATIC_KEYS = 100000 };

typedef struct {
    const char *algorithm;
    bool merges;
    size_t count;
    uint32_t *input, *want, *got;
} job;

static double time_ms(wk_context *ctx, wk_memory kind, const job *j)
{
    size_t bytes = j->count * sizeof(uint32_t);
    size_t half = j->count / 2;
    uint32_t *keys = NULL;
    must(ctx, wk_alloc(ctx, kind, 2 * bytes, (void **)&keys));
    uint32_t *result = j->merges ? keys + j->count : keys;
    double best = 0;
    for (int run = 0; run < RUNS && best < LONG_MS; run++) {
        must(ctx, wk_copy(ctx, keys, j->input, bytes));
        double began = wki_now_ms();
        must(ctx, j->merges ? wk_merge_with(ctx, j->algorithm, WK_U32, keys, half, keys + half,
                                            j->count - half, result, 0)
                            : wk_sort_with(ctx, j->algorithm, WK_U32, keys, j->count, 0));
        must(ctx, wk_synchronize(ctx));
        double ms = wki_now_ms() - began;
        best = run == 0 || ms < best ? ms : best;
    }
    must(ctx, wk_copy(ctx, j->got, result, bytes));
    must(ctx, wk_free(ctx, keys));
    if (memcmp(j->got, j->want, bytes) != 0) {
        fprintf(stderr, "%s gives a wrong result\n", j->algorithm);
        exit(EXIT_FAILURE);
    }
    return best;
}

static void report(wk_context *contexts[COLUMNS], const job *j)
{
    wk_context *cpu = contexts[COLUMNS - 1];
    for (size_t i = 0; i < j->count; i++)
        j->input[i] = j->want[i] = (uint32_t)(wki_random(i) % RANGE);
    must(cpu, wk_sort(cpu, WK_U32, j->want, j->count, 0));
    if (j->merges) {
        size_t half = j->count / 2;
        must(cpu, wk_sort(cpu, WK_U32, j->input, half, 0));
        must(cpu, wk_sort(cpu, WK_U32, j->input + half, j->count - half, 0));
    }
    printf("| %s`%s` | %zu |", j->merges ? "merge by " : "", j->algorithm, j->count);
    for (int column = 0; column < COLUMNS; column++) {
        if (contexts[column])
            printf(" %.3f |", time_ms(contexts[column], column ? WK_HOST : WK_DEVICE, j));
        else
            printf(" |");
    }
    printf("\n");
    fflush(stdout);
}

int main(int argc, char **argv)
{
    double asked = argc > 1 ? strtod(argv[1], NULL) : 1e7;
    size_t count = asked >= 2 && asked <= 1e10 ? (size_t)asked : 0;
    uint32_t *all = count ? malloc(3 * count * sizeof *all) : NULL;
    if (!all) {
        fprintf(stderr, "COUNT must be at least 2, and fit the memory\n");
        return EXIT_FAILURE;
    }
    wk_context *contexts[COLUMNS] = {NULL};
    if (wk_open(&contexts[0], "gpu") != WK_OK) {
        wk_close(contexts[0]);
        contexts[0] = NULL;
    }
    for (int column = 1; column < COLUMNS; column++) {
        wk_status st = wk_open(&contexts[column], "cpu");
        must(contexts[column], st == WK_OK ? wk_set_threads(contexts[column], column == 1) : st);
    }
    printf("| ms | Keys | GPU | One thread | All threads |\n|---|--:|--:|--:|--:|\n");
    job j = {NULL, false, count, all, all + count, all + 2 * count};
    for (int i = 0; wk_sort_algorithm(i); i++) {
        j.algorithm = wk_sort_algorithm(i)->name;
        j.count = wk_sort_algorithm(i)->max_keys ? wki_min(count, QUADRATIC_KEYS) : count;
        report(contexts, &j);
    }
    for (int i = 0; wk_merge_algorithm(i); i++) {
        j = (job){wk_merge_algorithm(i)->name, true, count, j.input, j.want, j.got};
        report(contexts, &j);
    }
    for (int column = 0; column < COLUMNS; column++)
        wk_close(contexts[column]);
    free(all);
    return EXIT_SUCCESS;
}
