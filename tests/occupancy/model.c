/* The model against published answers and NVIDIA's header, and its advice against the model. */
#include "support/harness.h"

#include "core/context.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#if __has_include(<cuda_occupancy.h>)
#include <cuda_occupancy.h>
#define HAVE_ORACLE 1
#endif

static wk_occupancy *query;

static void set(wk_occupancy_input input, int64_t value)
{
    assert_ok(wk_occupancy_set(query, input, value));
}

static wk_occupancy_result compute(void)
{
    const wk_occupancy_result *result = NULL;
    assert_ok(wk_occupancy_compute(query, &result));
    return *result;
}

static wk_occupancy_result ask(const char *cc, int64_t threads, int64_t registers, int64_t shared)
{
    wk_occupancy_close(query);
    assert_ok(wk_occupancy_open(ctx, &query));
    assert_ok(wk_occupancy_set_capability(query, cc));
    set(WK_OCCUPANCY_THREADS, threads);
    set(WK_OCCUPANCY_REGISTERS, registers);
    set(WK_OCCUPANCY_SHARED, shared);
    return compute();
}

/* The value of the advice of that kind on the query as it stands, or -1. */
static int64_t advised(const char *kind)
{
    compute();
    const wk_advice *advice = NULL;
    for (size_t i = 0; (advice = wk_occupancy_advice(query, i)); i++)
        if (strcmp(advice->kind, kind) == 0)
            return advice->value;
    return -1;
}

static void textbook_answers(void **state)
{
    (void)state;
    wk_occupancy_result r = ask("1.2", 256, 8, 1024);
    assert_int_equal(r.warps_per_block, 8);
    assert_int_equal(r.registers_per_block, 2048);
    assert_int_equal(r.blocks_allowed[WK_RESOURCE_WARPS], 4);
    assert_int_equal(r.blocks_allowed[WK_RESOURCE_REGISTERS], 8);
    assert_int_equal(r.blocks_allowed[WK_RESOURCE_SHARED], 16);
    assert_int_equal(r.limited_by, 1 << WK_RESOURCE_WARPS);
    const struct {
        const char *cc;
        int threads, registers, shared, blocks, percent;
    } CASES[] = {
        {"1.2", 256, 8, 1024, 4, 100}, {"1.0", 128, 12, 0, 5, 83}, {"1.0", 256, 12, 0, 2, 67},
        {"1.0", 256, 8, 2048, 3, 100}, {"1.0", 96, 16, 0, 4, 50},  {"8.0", 224, 92, 0, 2, 22},
        {"2.0", 224, 48, 0, 2, 29},    {"12.0", 32, 8, 0, 24, 50}, {"8.6", 32, 8, 101376, 1, 2},
        {"8.6", 32, 8, 101377, 0, 0},  {"1.3", 513, 8, 0, 0, 0},   {"3.0", 32, 64, 0, 0, 0},
        {"8.6", 256, 48, 0, 5, 83},
    };
    for (size_t i = 0; i < WKI_COUNT_OF(CASES); i++) {
        r = ask(CASES[i].cc, CASES[i].threads, CASES[i].registers, CASES[i].shared);
        assert_int_equal(r.blocks_per_sm, CASES[i].blocks);
        assert_int_equal(lround(100 * r.occupancy), CASES[i].percent);
    }
}

static void capabilities_have_many_spellings(void **state)
{
    (void)state;
    const char *const NINE[] = {"9.0",   "90",   "sm_90",      "sm_90a",
                                "SM_90", "sm90", "compute_90", "9.0a"};
    const char *const NONE[] = {"", "9", "4.0", "9.00", "sm_", "90x", "1000", "-90", "13.0", "9."};
    const wk_capability *cc = NULL;
    for (size_t i = 0; i < WKI_COUNT_OF(NINE); i++) {
        assert_ok(wk_occupancy_find_capability(ctx, NINE[i], &cc));
        assert_true(cc->major == 9 && cc->minor == 0);
    }
    assert_ok(wk_occupancy_find_capability(ctx, "sm_100f", &cc));
    assert_true(cc->major == 10 && cc->minor == 0);
    for (size_t i = 0; i < WKI_COUNT_OF(NONE); i++)
        assert_refused(wk_occupancy_find_capability(ctx, NONE[i], &cc), WK_BAD_ARGUMENT,
                       "1.0, 1.1, 1.2");
}

/* Splits the next row at its commas; false at the end. */
static bool next_row(FILE *file, char line[512], char *cells[20])
{
    if (!fgets(line, 512, file))
        return false;
    for (int i = 0; i < 20; i++)
        cells[i] = line ? strsep(&line, ",") : "";
    return true;
}

static FILE *open_table(const char *name)
{
    FILE *file = fopen(outside_file(name), "r");
    assert_non_null(file);
    assert_int_equal(fscanf(file, "%*[^\n]\n"), 0);
    return file;
}

static long number(const char *cell)
{
    return strtol(cell, NULL, 10);
}

static void the_table_is_the_published_one(void **state)
{
    (void)state;
    FILE *file = open_table("occupancy/limits.csv");
    char line[512];
    char *cells[20];
    int rows = 0;
    for (; next_row(file, line, cells); rows++) {
        const wk_capability *cc = NULL;
        assert_ok(wk_occupancy_find_capability(ctx, cells[0], &cc));
        const int ours[] = {0,
                            cc->warps_per_sm,
                            32 * cc->warps_per_sm,
                            cc->blocks_per_sm,
                            cc->threads_per_block,
                            cc->registers_per_sm,
                            cc->registers_per_block,
                            cc->registers_per_thread,
                            cc->register_unit,
                            0,
                            cc->warp_unit,
                            cc->shared_per_sm,
                            cc->shared_per_block,
                            cc->shared_per_block_opt_in,
                            cc->shared_unit,
                            cc->shared_reserved,
                            cc->carveouts_kib[0],
                            cc->barriers_per_sm};
        for (size_t i = 1; i < WKI_COUNT_OF(ours); i++)
            assert_int_equal(ours[i], number(cells[i]));
        for (int i = 0; i < cc->carveout_count; i++)
            assert_int_equal(cc->carveouts_kib[i], strtol(cells[16], &cells[16], 10));
        assert_string_equal(cells[16], "");
    }
    fclose(file);
    assert_non_null(wk_occupancy_capability(rows - 1));
    assert_null(wk_occupancy_capability(rows));
}

static void every_recorded_answer_of_the_oracle(void **state)
{
    (void)state;
    FILE *file = open_table("occupancy/oracle.csv");
    char line[512];
    char *cells[20];
    int rows = 0;
    for (; next_row(file, line, cells); rows++) {
        ask(cells[0], number(cells[1]), number(cells[2]), number(cells[3]));
        set(WK_OCCUPANCY_DYNAMIC_SHARED, number(cells[4]));
        set(WK_OCCUPANCY_OPT_IN, number(cells[6]));
        set(WK_OCCUPANCY_CARVEOUT, number(cells[7]));
        set(WK_OCCUPANCY_BARRIERS, number(cells[8]));
        wk_occupancy_result r = compute();
        bool same = r.blocks_per_sm == number(cells[5]) &&
                    r.registers_per_block == number(cells[14]) &&
                    r.shared_per_block == number(cells[15]);
        for (int resource = 0; resource <= WK_RESOURCE_BARRIERS; resource++)
            same = same && r.blocks_allowed[resource] == number(cells[9 + resource]);
        if (!same)
            fail_msg("line %d of oracle.csv differs", rows + 2);
    }
    fclose(file);
    assert_true(rows > 4000);
}

/* Any capability from first on, with figures of every magnitude. */
static wk_occupancy_result ask_at_random(int first)
{
    int count = first;
    while (wk_occupancy_capability(count))
        count++;
    const wk_capability *cc =
        wk_occupancy_capability(first + (int)random_below((size_t)(count - first)));
    char name[32];
    snprintf(name, sizeof name, "%d.%d", cc->major, cc->minor);
    size_t threads = random_below(2) ? 32 * (1 + random_below(8)) : 1 + random_below(1100);
    ask(name, (int64_t)threads,
        (int64_t)(random_below((size_t)cc->registers_per_thread + 1) >> random_below(3)),
        (int64_t)(random_below(49152) >> random_below(18)));
    set(WK_OCCUPANCY_DYNAMIC_SHARED, (int64_t)(random_below(240000) >> random_below(20)));
    set(WK_OCCUPANCY_OPT_IN, random_below(4) > 0);
    set(WK_OCCUPANCY_BARRIERS, (int64_t)random_below(17));
    set(WK_OCCUPANCY_CARVEOUT, cc->major >= 7 && random_below(2) ? (int64_t)random_below(101) : -1);
    return compute();
}

#ifdef HAVE_ORACLE
static void random_launches_match_nvidias_header(void **state)
{
    (void)state;
    enum { FIRST_KEPLER = 6 };
    for (int i = 0; i < 100000; i++) {
        wk_occupancy_result r = ask_at_random(FIRST_KEPLER);
        const wk_capability *cc = r.capability;
        if (cc->major > __CUDA_OCC_MAJOR__) /* newer than the toolkit */
            continue;
        size_t dynamic = (size_t)wk_occupancy_get(query, WK_OCCUPANCY_DYNAMIC_SHARED);
        cudaOccDeviceProp gpu = {cc->major,
                                 cc->minor,
                                 cc->threads_per_block,
                                 32 * cc->warps_per_sm,
                                 cc->registers_per_block,
                                 cc->registers_per_sm,
                                 32,
                                 (size_t)cc->shared_per_block,
                                 (size_t)cc->shared_per_sm,
                                 1,
                                 (size_t)cc->shared_per_block_opt_in,
                                 (size_t)cc->shared_reserved};
        cudaOccFuncAttributes kernel = {
            .maxThreadsPerBlock = INT_MAX,
            .numRegs = (int)wk_occupancy_get(query, WK_OCCUPANCY_REGISTERS),
            .sharedSizeBytes = (size_t)wk_occupancy_get(query, WK_OCCUPANCY_SHARED),
            .shmemLimitConfig = wk_occupancy_get(query, WK_OCCUPANCY_OPT_IN)
                                    ? FUNC_SHMEM_LIMIT_OPTIN
                                    : FUNC_SHMEM_LIMIT_DEFAULT,
            .maxDynamicSharedSizeBytes = dynamic,
            .numBlockBarriers = (int)wk_occupancy_get(query, WK_OCCUPANCY_BARRIERS)};
        cudaOccDeviceState settings = {CACHE_PREFER_NONE,
                                       (int)wk_occupancy_get(query, WK_OCCUPANCY_CARVEOUT)};
        cudaOccResult theirs = {0};
        assert_int_equal(cudaOccMaxActiveBlocksPerMultiprocessor(&theirs, &gpu, &kernel, &settings,
                                                                 r.threads, dynamic),
                         CUDA_OCC_SUCCESS);
        assert_int_equal(r.blocks_per_sm, theirs.activeBlocksPerMultiprocessor);
    }
}
#else
static void random_launches_match_nvidias_header(void **state)
{
    (void)state;
    skip();
}
#endif

static void shedding_what_is_advised_gains_a_block_and_no_less_does(void **state)
{
    (void)state;
    const char *const KINDS[] = {"shed-registers", "shed-shared", "shed-barriers"};
    const wk_occupancy_input INPUTS[] = {WK_OCCUPANCY_REGISTERS, WK_OCCUPANCY_SHARED,
                                         WK_OCCUPANCY_BARRIERS};
    int followed[3] = {0};
    for (int i = 0; i < 10000; i++) {
        int before = ask_at_random(0).blocks_per_sm;
        int64_t to[3] = {advised(KINDS[0]), advised(KINDS[1]), advised(KINDS[2])};
        if (to[1] >= 0)
            set(WK_OCCUPANCY_DYNAMIC_SHARED, 0);
        for (int k = 0; k < 3; k++)
            if (to[k] >= 0)
                set(INPUTS[k], to[k]);
        for (int k = 0; k < 3; k++) {
            if (to[k] < 0)
                continue;
            assert_true(compute().blocks_per_sm > before);
            set(INPUTS[k], to[k] + 1);
            assert_true(compute().blocks_per_sm <= before);
            set(INPUTS[k], to[k]);
            followed[k]++;
        }
    }
    assert_true(followed[0] > 500 && followed[1] > 500 && followed[2] > 20);
}

static void the_advised_block_size_is_a_best_one_and_curves_agree(void **state)
{
    (void)state;
    for (int i = 0; i < 500; i++) {
        wk_occupancy_result r = ask_at_random(0);
        const wk_advice *gravest = wk_occupancy_advice(query, 0);
        assert_int_equal(r.blocks_per_sm == 0, gravest && gravest->level == WK_ADVICE_ERROR);

        const wk_occupancy_curve *curve = NULL;
        for (wk_occupancy_input input = WK_OCCUPANCY_REGISTERS; input <= WK_OCCUPANCY_SHARED;
             input++) {
            assert_ok(wk_occupancy_vary(query, input, &curve));
            size_t at = 0;
            while (at < curve->count && curve->values[at] < curve->current)
                at++;
            assert_true(r.occupancy == (at < curve->count ? curve->occupancy[at] : 0));
        }
        int64_t best = advised("block-size");
        if (best < 0)
            continue;
        set(WK_OCCUPANCY_THREADS, best);
        double peak = compute().occupancy;
        for (int threads = 1; threads <= 1024; threads += 13) {
            set(WK_OCCUPANCY_THREADS, threads);
            assert_true(compute().occupancy <= peak);
        }
    }
}

static void each_warning_has_its_threshold(void **state)
{
    (void)state;
    ask("8.0", 100, 32, 0);
    assert_int_equal(advised("partial-warp"), 128);
    ask("8.0", 32, 32, 0);
    assert_int_equal(advised("small-block"), 64);
    assert_int_equal(advised("low-occupancy"), -1);
    ask("8.0", 64, 72, 0);
    assert_int_equal(advised("small-block") + advised("partial-warp"), -2);
    assert_int_equal(advised("low-occupancy"), 28);
    assert_int_equal(advised("measure"), 0);

    ask("9.0", 256, 32, 0);
    set(WK_OCCUPANCY_MULTIPROCESSORS, 100);
    const int64_t GRIDS[][3] = {{99, 800, -1},  {100, -1, 800}, {800, -1, -1},
                                {801, -1, 800}, {1500, -1, -1}, {80001, -1, -1}};
    for (size_t i = 0; i < WKI_COUNT_OF(GRIDS); i++) {
        set(WK_OCCUPANCY_GRID, GRIDS[i][0]);
        assert_int_equal(advised("few-blocks"), GRIDS[i][1]);
        assert_int_equal(advised("thin-wave"), GRIDS[i][2]);
    }
    set(WK_OCCUPANCY_DYNAMIC_SHARED, 49152);
    assert_int_equal(advised("opt-in"), -1);
    set(WK_OCCUPANCY_DYNAMIC_SHARED, 49153);
    assert_int_equal(advised("opt-in"), 49153);
    set(WK_OCCUPANCY_CARVEOUT, 0);
    set(WK_OCCUPANCY_CARVEOUT, advised("carveout"));
    assert_int_equal(compute().blocks_per_sm, 4);
    set(WK_OCCUPANCY_OPT_IN, 0);
    assert_int_equal(advised("too-much-shared"), 49152);
    set(WK_OCCUPANCY_MAX_THREADS, 128);
    assert_int_equal(advised("too-many-threads"), 128);
    set(WK_OCCUPANCY_REQUIRED_THREADS, 96);
    assert_int_equal(advised("wrong-block-size"), 96);
    ask("9.0", 1024, 65, 0);
    assert_int_equal(advised("too-many-registers"), 64);
}

static void wrong_calls_are_refused(void **state)
{
    (void)state;
    wk_occupancy *fresh = NULL;
    const wk_occupancy_result *result = NULL;
    const wk_occupancy_curve *curve = NULL;
    assert_ok(wk_occupancy_open(ctx, &fresh));
    assert_refused(wk_occupancy_compute(fresh, &result), WK_BAD_ARGUMENT, "no compute capability");
    assert_null(wk_occupancy_advice(fresh, 0));
    wk_occupancy_close(fresh);
    assert_int_equal(ask("9.0", INT32_MAX, 1 << 20, INT32_MAX).blocks_per_sm, 0);
    assert_int_equal(advised("too-many-threads"), 1024);
    assert_refused(wk_occupancy_set(query, WK_OCCUPANCY_THREADS, -1), WK_BAD_ARGUMENT, "-1");
    assert_refused(wk_occupancy_set(query, WK_OCCUPANCY_CARVEOUT, 101), WK_BAD_ARGUMENT, "100");
    assert_refused(wk_occupancy_set(query, (wk_occupancy_input)99, 1), WK_BAD_ARGUMENT, "99");
    assert_refused(wk_occupancy_vary(query, WK_OCCUPANCY_GRID, &curve), WK_BAD_ARGUMENT, "curve");
    assert_refused(wk_occupancy_compute(query, NULL), WK_BAD_ARGUMENT, "NULL");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(textbook_answers),
        cmocka_unit_test(capabilities_have_many_spellings),
        cmocka_unit_test(the_table_is_the_published_one),
        cmocka_unit_test(every_recorded_answer_of_the_oracle),
        cmocka_unit_test(random_launches_match_nvidias_header),
        cmocka_unit_test(shedding_what_is_advised_gains_a_block_and_no_less_does),
        cmocka_unit_test(the_advised_block_size_is_a_best_one_and_curves_agree),
        cmocka_unit_test(each_warning_has_its_threshold),
        cmocka_unit_test(wrong_calls_are_refused),
    };
    int failed = RUN_TESTS(argc, argv, tests);
    wk_occupancy_close(query);
    return failed;
}
