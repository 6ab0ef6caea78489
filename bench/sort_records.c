/* wk_sort_records beside qsort: structs of 32 bytes, by an f64 field.
 *
 *   bench_sort_records [MOST_COUNT]
 *
 * Short arrays are timed many at a time, all different. The GPU's time includes the copies in and
 * out. Contexts are warm, a time is the least of three, and the results must agree. */
#include "core/context.h"
#include "sort/shapes.h"
#include "support.h"

#include <string.h>

enum { REPETITIONS = 3, LEAST_STRUCTS = 20000 };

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

/* Of one array; by qsort without a context. */
static double time_ns(wk_context *ctx, const particle *input, particle *work, size_t count,
                      size_t total)
{
    static const wk_field by_key = {offsetof(particle, key), WK_F64, 0};
    double least_ms = INFINITY;
    for (int run = 0; run < (ctx || count < 1000000 ? REPETITIONS : 1); run++) {
        memcpy(work, input, total * sizeof *work);
        double began = wki_now_ms();
        for (particle *array = work; array < work + total; array += count) {
            if (ctx)
                must(ctx, wk_sort_records(ctx, array, count, sizeof *array, &by_key, 1, 0));
            else
                qsort(array, count, sizeof *array, compare_particles);
        }
        least_ms = fmin(least_ms, wki_now_ms() - began);
    }
    return 1e6 * least_ms * (double)count / (double)total;
}

static bool agree(const particle *input, const particle *want, const particle *got, size_t total)
{
    for (size_t i = 0; i < total; i++)
        if (got[i].key != want[i].key || got[i].key != input[got[i].id].key)
            return false;
    return true;
}

int main(int argc, char **argv)
{
    static const size_t counts[] = {4, 10, 30, 100, 1000, 10000, 1000000, 10000000};
    double most = argc > 1 ? strtod(argv[1], NULL) : 1e7;
    wk_context *contexts[3] = {NULL};
    for (int i = 0; i < 2; i++) {
        wk_status st = wk_open(&contexts[i], "cpu");
        must(contexts[i], st);
    }
    must(contexts[0], wk_set_threads(contexts[0], 1));
    bool has_gpu = wk_open(&contexts[2], "gpu") == WK_OK;
    printf("| Structs | `qsort`, us | Ratio: one thread | all threads | GPU "
           "|\n|--:|--:|--:|--:|--:|\n");
    bool right = true;
    for (size_t c = 0; c < WKI_COUNT_OF(counts) && (double)counts[c] <= most && right; c++) {
        size_t total = wki_round_up(LEAST_STRUCTS, counts[c]);
        void *memory = NULL;
        must(contexts[0], wk_alloc(contexts[0], WK_HOST, 3 * total * sizeof(particle), &memory));
        particle *input = memory, *want = input + total, *got = want + total;
        for (size_t i = 0; i < total; i++)
            input[i] = (particle){(int64_t)i, wki_unit_real(wki_random(i)), {0}};
        double qsort_ns = time_ns(NULL, input, want, counts[c], total);
        printf("| %zu | %.2f |", counts[c], qsort_ns / 1e3);
        for (int i = 0; i < 2 + has_gpu; i++) {
            printf(" %.2f |", qsort_ns / time_ns(contexts[i], input, got, counts[c], total));
            right &= agree(input, want, got, total);
        }
        printf("%s\n", !right ? " WRONG RESULT" : has_gpu ? "" : " |");
        must(contexts[0], wk_free(contexts[0], memory));
    }
    for (int i = 0; i < 3; i++)
        wk_close(contexts[i]);
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
