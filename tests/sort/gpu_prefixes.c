/* The argsort by prefixes, which the library chooses only for millions of keys. */
#include "sort/gpu_check.h"
#include "sort/shapes.h"

#include <string.h>

enum { COUNT = 40000 };
static uint64_t keys[COUNT];

/* Whether the method took the sort; the answer must be right either way. */
static bool is_taken(wk_type type)
{
    force_method(WKI_PREFIX_SORT);
    sort_case c = case_of(SORT_ORDER, type, NULL, COUNT);
    c.keys = keys;
    check(c);
    return strcmp(wk_last_method(ctx), "radix on prefixes") == 0;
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
 * places, so the sample, which takes one of every 39, meets few of it and those equal. */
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
        /* Now and then the sample does meet two different keys of a run. */
        for (size_t runs = lengths[i] < 8 ? 100 : 3; runs > 0 && !taken; runs /= 2) {
            plant_runs(runs, lengths[i]);
            taken = is_taken(WK_U64);
        }
        assert_true(taken);
    }
}

static void long_or_many_mixed_runs_are_declined(void **state)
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
        TEST(ordinary_shapes_are_taken),
        TEST(mixed_runs_are_mended),
        TEST(long_or_many_mixed_runs_are_declined),
    };
    return RUN_TESTS(argc, argv, tests);
}
