/* The sort over ranks beside that of one process. */
#include "core/types.h"
#include "ranks.h"

#include <stdio.h>
#include <string.h>

enum { MOST_PHASES = 16 };

/* Those of the latest sort, in their order. */
static struct {
    int count;
    char names[MOST_PHASES][48];
    double ms[MOST_PHASES];
} phases;

static void note_phase(void *user, const char *phase, const char *device, const char *method,
                       double ms)
{
    (void)user, (void)device;
    if (phases.count == MOST_PHASES)
        return;
    snprintf(phases.names[phases.count], sizeof phases.names[0], "%s (%s)", phase, method);
    phases.ms[phases.count++] = ms;
}

/* A rank that has nothing to do in a phase skips it, so only the first ones line up. */
static void print_phases(void)
{
    double least[MOST_PHASES], most[MOST_PHASES];
    MPI_Reduce(phases.ms, least, MOST_PHASES, MPI_DOUBLE, MPI_MIN, 0, MPI_COMM_WORLD);
    MPI_Reduce(phases.ms, most, MOST_PHASES, MPI_DOUBLE, MPI_MAX, 0, MPI_COMM_WORLD);
    for (int i = 0; i < phases.count && rank == 0; i++)
        printf("| %s | %.2f | %.2f to %.2f |\n", phases.names[i], phases.ms[i], least[i], most[i]);
}

typedef struct {
    size_t total;
    wk_type type;
    const char *shape;
    bool pairs;
} sort_input;

typedef struct {
    char *keys;
    uint32_t *values;
} items;

static items take(const sort_input *input, size_t count)
{
    items made = {0};
    must(wk_alloc(ctx, WK_HOST, count * wk_type_size(input->type), (void **)&made.keys));
    must(wk_alloc(ctx, WK_HOST, input->pairs * count * sizeof *made.values, (void **)&made.values));
    return made;
}

static void release(items held)
{
    wk_free(ctx, held.keys);
    wk_free(ctx, held.values);
}

/* Makes a rank's share of the input, from that place on. */
static void make_share(const sort_input *input, int of_rank, items to, size_t place)
{
    size_t count = wk_mpi_share(input->total, ranks, of_rank);
    must(wk_generate(ctx, input->type, input->shape, (uint64_t)of_rank,
                     to.keys + place * wk_type_size(input->type), count));
    for (size_t i = 0; input->pairs && i < count; i++)
        to.values[place + i] = (uint32_t)(i * (size_t)ranks + (size_t)of_rank);
}

static double time_alone(const sort_input *input, items all)
{
    for (size_t r = 0, place = 0; r < (size_t)ranks; r++) {
        make_share(input, (int)r, all, place);
        place += wk_mpi_share(input->total, ranks, (int)r);
    }
    double began = wki_now_ms();
    must(input->pairs ? wk_sort_pairs(ctx, input->type, all.keys, all.values, sizeof *all.values,
                                      input->total, 0)
                      : wk_sort(ctx, input->type, all.keys, input->total, 0));
    return wki_now_ms() - began;
}

static double time_together(const sort_input *input, items given, items sorted, size_t count)
{
    make_share(input, rank, given, 0);
    memset(&phases, 0, sizeof phases);
    MPI_Barrier(MPI_COMM_WORLD);
    double began = wki_now_ms();
    must(input->pairs
             ? wk_mpi_sort_pairs(ctx, MPI_COMM_WORLD, input->type, given.keys, given.values,
                                 sizeof *given.values, count, sorted.keys, sorted.values, &count, 0)
             : wk_mpi_sort(ctx, MPI_COMM_WORLD, input->type, given.keys, count, sorted.keys, &count,
                           0));
    return wki_now_ms() - began;
}

static sort_input read_input(size_t total, char **words)
{
    const char *type = *words ? *words++ : "u32";
    sort_input input = {total, .shape = *words ? *words++ : "uniform"};
    input.pairs = *words != NULL;
    require(wki_type_named(type, WKI_C_TYPES, &input.type),
            "TYPE is one of i8 ... u64, f32 and f64");
    require(!*words || strcmp(*words, "pairs") == 0, "only \"pairs\" may follow the shape");
    require(total >= (size_t)ranks, "give at least a key for each rank");
    return input;
}

void time_sort(size_t total, char **words)
{
    const sort_input read = read_input(total, words), *input = &read;
    size_t count = wk_mpi_share(input->total, ranks, rank);
    double alone[RUNS] = {0}, together[RUNS];
    items all = take(input, rank == 0 ? input->total : 0);
    items given = take(input, count), sorted = take(input, count);
    must(wk_set_threads(ctx, ranks));
    for (int run = 0; run < RUNS && rank == 0; run++)
        alone[run] = time_alone(input, all);
    must(wk_release_scratch(ctx));
    sleep_until_all_come();
    must(wk_set_threads(ctx, 1));
    must(wk_set_phase_callback(ctx, note_phase, NULL));
    for (int run = 0; run < RUNS; run++)
        together[run] = time_together(input, given, sorted, count);
    must(wk_set_phase_callback(ctx, NULL, NULL));
    if (rank == 0) {
        require(
            memcmp(all.keys, sorted.keys, count * wk_type_size(input->type)) == 0 &&
                (!all.values || memcmp(all.values, sorted.values, count * sizeof *all.values) == 0),
            "the sorts differ");
        double one = median(alone), many = median(together);
        puts("| Keys | Input | Ranks | One process, ms | Ranks, ms | Range | Share "
             "|\n|--:|---|--:|--:|--:|--:|--:|");
        printf("| %zu | %s %s%s | %d | %.1f | %.1f | %.1f to %.1f | %.2f |\n", input->total,
               input->shape, wk_type_name(input->type), input->pairs ? " pairs" : "", ranks, one,
               many, together[1], together[RUNS - 1], one / many);
        puts("\n| Phase | Rank 0, ms | All ranks |\n|---|--:|--:|");
    }
    print_phases();
    release(all);
    release(given);
    release(sorted);
}
