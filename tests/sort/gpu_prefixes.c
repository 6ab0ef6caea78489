/* The argsort by prefixes, called directly, since the library chooses it only for millions of keys.
 */
#include "sort/cuda/methods.h"
#include "sort/reference.h"
#include "sort/shapes.h"

#include <stdlib.h>
#include <string.h>

enum { COUNT = 40000 };
static uint64_t keys[COUNT];
static int64_t order[COUNT];

/* Whether the method took the job; if it did, its answer must be right. */
static bool is_taken(wk_type type)
{
    wki_sort_job job = {.kind = WKI_SORT_ORDER,
                        .type = type,
                        .descending = random_below(2),
                        .count = COUNT,
                        .value_size = sizeof(int64_t)};
    wki_cuda_run run = {.gpu = wki_cuda_of(ctx), .sizing = true};
    wki_layout layout = {NULL, 0};
    void *d_scratch = NULL;
    wki_cuda_of(ctx)->eager = true; /* or it leaves keys with few values to the sweeps */
    assert_int_equal(wki_argsort_by_prefix(&run, &job, &layout), cudaSuccess);
    assert_ok(wk_alloc(ctx, WK_DEVICE, layout.bytes, &d_scratch));
    assert_ok(wk_alloc(ctx, WK_DEVICE, sizeof keys, &job.keys));
    assert_ok(wk_alloc(ctx, WK_DEVICE, sizeof order, &job.values));
    assert_ok(wk_copy(ctx, job.keys, keys, sizeof keys));

    run = (wki_cuda_run){.gpu = wki_cuda_of(ctx)};
    layout = (wki_layout){d_scratch, 0};
    assert_int_equal(wki_argsort_by_prefix(&run, &job, &layout), cudaSuccess);
    if (run.done) {
        int64_t *want = reference_order(type, keys, COUNT, job.descending, true);
        assert_ok(wk_copy(ctx, order, job.values, sizeof order));
        assert_int_equal(memcmp(order, want, sizeof order), 0);
        free(want);
    }
    assert_ok(wk_free(ctx, d_scratch));
    assert_ok(wk_free(ctx, job.keys));
    assert_ok(wk_free(ctx, job.values));
    return run.done;
}

static void ordinary_shapes_are_taken(void **state)
{
    (void)state;
    static const char *const shapes[] = {"normal",      "lognormal", "timestamps",
                                         "distinct-16", "zipf",      "any-bits"};
    for (size_t i = 0; i < 2 * WKI_COUNT_OF(shapes); i++) {
        wk_type type = i % 2 ? WK_F64 : WK_I64;
        assert_ok(wk_generate(ctx, type, shapes[i / 2], next_random(), keys, COUNT));
        keys[random_below(COUNT)] = wki_bits_of_real(WK_F64, -0.0);
        keys[random_below(COUNT)] = 0;
        assert_true(is_taken(type));
    }
}

/* Puts runs of keys that differ only in their last bits among uniform ones. A run lies in adjacent
 * places, so the survey, which takes one of every 39, meets few of it and those equal. */
static void plant_runs(size_t runs, size_t length)
{
    assert_ok(wk_generate(ctx, WK_U64, "uniform", next_random(), keys, COUNT));
    for (size_t run = 0; run < runs; run++) {
        uint64_t *members = keys + run * length;
        uint64_t base = run == 0 ? 0 : run == 1 ? UINT64_MAX - 7 : next_random() << 8;
        for (size_t i = 0; i < length; i++)
            members[i] = base + (length < 8 ? random_below(8) : 4);
        members[length / 2] = base + 7;
        members[length - 1] = base + 1;
    }
}

static void mixed_runs_are_mended(void **state)
{
    (void)state;
    static const size_t lengths[] = {2, 3, 32, 33, 34, 65, 1024};
    for (size_t i = 0; i < WKI_COUNT_OF(lengths); i++) {
        bool taken = false;
        /* Now and then the survey does meet two different keys of a run. */
        for (size_t runs = lengths[i] < 8 ? 100 : 3; runs > 0 && !taken; runs /= 2) {
            plant_runs(runs, lengths[i]);
            taken = is_taken(WK_U64);
        }
        assert_true(taken);
    }
}

static void long_or_many_mixed_runs_are_turned_down(void **state)
{
    (void)state;
    plant_runs(1, 1025);
    assert_false(is_taken(WK_U64));
    plant_runs(COUNT / 3, 3);
    assert_false(is_taken(WK_U64));
    assert_ok(wk_generate(ctx, WK_U64, "few-bits", 1, keys, COUNT));
    assert_false(is_taken(WK_U64));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ordinary_shapes_are_taken),
        cmocka_unit_test(mixed_runs_are_mended),
        cmocka_unit_test(long_or_many_mixed_runs_are_turned_down),
    };
    return RUN_TESTS(argc, argv, tests);
}
