/* The sort over ranks beside that of one process. */
#include "ranks.h"

#include <stdio.h>
#include <string.h>

static char *take(size_t bytes)
{
    void *memory = NULL;
    must(wk_alloc(ctx, WK_HOST, bytes + 1, &memory));
    return memory;
}

void time_sort(wk_type type, size_t total)
{
    size_t bytes = wk_type_size(type), count = wk_mpi_share(total, ranks, rank);
    double alone[RUNS] = {0}, together[RUNS];
    char *all = take(rank == 0 ? total * bytes : 0);
    char *keys = take(count * bytes), *sorted = take(count * bytes);
    must(wk_set_threads(ctx, ranks));
    for (int run = 0; run < RUNS && rank == 0; run++) {
        for (size_t r = 0, at = 0; r < (size_t)ranks; r++) {
            size_t share = wk_mpi_share(total, ranks, (int)r);
            must(wk_generate(ctx, type, "uniform", r, all + at * bytes, share));
            at += share;
        }
        double began = wki_now_ms();
        must(wk_sort(ctx, type, all, total, 0));
        alone[run] = wki_now_ms() - began;
    }
    sleep_until_all_come();
    must(wk_set_threads(ctx, 1));
    for (int run = 0; run < RUNS; run++) {
        must(wk_generate(ctx, type, "uniform", (uint64_t)rank, keys, count));
        MPI_Barrier(MPI_COMM_WORLD);
        double began = wki_now_ms();
        must(wk_mpi_sort(ctx, MPI_COMM_WORLD, type, keys, count, sorted, &count, 0));
        together[run] = wki_now_ms() - began;
    }
    if (rank == 0) {
        require(memcmp(all, sorted, count * bytes) == 0, "the sorts differ");
        double one = median(alone), many = median(together);
        printf("sort %zu %s, %d ranks: one process %.1f ms, ranks %.1f ms (%.1f to %.1f): %.2f\n",
               total, wk_type_name(type), ranks, one, many, together[1], together[RUNS - 1],
               one / many);
    }
    wk_free(ctx, all);
    wk_free(ctx, keys);
    wk_free(ctx, sorted);
}
