/* wk_sort_records beside qsort: malloc'd structs of 32 bytes, by an f64 field.
 *
 *   bench_sort_records [COUNT]
 *
 * The GPU's time includes the copies in and out. Contexts are warm, and the results must agree. */
#include "core/context.h"
#include "sort/shapes.h"
#include "support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { REPETITIONS = 3 };

typedef struct {
    int64_t id;
    double key;
    float position[4];
} particle;

static int compare_particles(const void *a, const void *b)
{
    double one = ((const particle *)a)->key;
    double other = ((const particle *)b)->key;
    return (one > other) - (one < other);
}

typedef struct {
    size_t count;
    particle *input, *want, *work;
    double qsort_ms;
} contest;

/* qsort need not be stable, so only the keys are held against it. */
static bool is_right(const contest *c)
{
    for (size_t i = 0; i < c->count; i++)
        if (c->work[i].key != c->want[i].key || c->work[i].key != c->input[c->work[i].id].key)
            return false;
    return true;
}

static bool run(const contest *c, const char *device, int threads, const char *label)
{
    wk_context *ctx = NULL;
    wk_status st = wk_open(&ctx, device);
    if (st == WK_OK)
        st = wk_set_threads(ctx, threads);
    double times[1 + REPETITIONS];
    for (int i = 0; i <= REPETITIONS && st == WK_OK; i++) {
        memcpy(c->work, c->input, c->count * sizeof(particle));
        double began = wki_now_ms();
        st = wk_sort_records(ctx, c->work, c->count, sizeof(particle),
                             &(wk_field){offsetof(particle, key), WK_F64, 0}, 1, 0);
        times[i] = wki_now_ms() - began;
    }
    bool right = st == WK_OK && is_right(c);
    if (right) {
        double ms = summarise(times + 1, REPETITIONS).median_ms;
        printf("%-18s %8.1f ms  ratio %6.1f  (the context's first call: %.1f ms)\n", label, ms,
               c->qsort_ms / ms, times[0]);
    } else {
        printf("%-18s %s\n", label, st == WK_OK ? "WRONG RESULT" : wk_error(ctx));
    }
    fflush(stdout);
    wk_close(ctx);
    return right || st == WK_NO_DEVICE;
}

int main(int argc, char **argv)
{
    double asked = argc > 1 ? strtod(argv[1], NULL) : 1e7;
    size_t count = asked >= 1 && asked <= 1e10 ? (size_t)asked : 0;
    particle *all = count ? malloc(3 * count * sizeof *all) : NULL;
    if (!all) {
        fprintf(stderr, "COUNT must be at least 1, and fit the memory\n");
        return EXIT_FAILURE;
    }
    contest c = {count, all, all + count, all + 2 * count, 0};
    for (size_t i = 0; i < count; i++)
        c.want[i] = c.input[i] = (particle){(int64_t)i, wki_unit_real(wki_random(i)), {0}};
    double began = wki_now_ms();
    qsort(c.want, count, sizeof(particle), compare_particles);
    c.qsort_ms = wki_now_ms() - began;
    printf("%-18s %8.1f ms  for %zu structs\n", "qsort", c.qsort_ms, count);
    bool right = run(&c, "gpu", 0, "GPU") && run(&c, "cpu", 1, "one CPU thread") &&
                 run(&c, "cpu", 0, "all CPU threads");
    free(all);
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
