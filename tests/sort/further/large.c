/* Past 2^32 keys, where a 32-bit index would wrap. It takes about 45 GB of the GPU's memory. */
#include "support/harness.h"

#include <stdlib.h>

#define COUNT (((size_t)1 << 32) + 70001)

enum { PERIOD = 251 * 4096, VALUES = 251 };

static uint8_t *period;

/* A sequence that runs through all the values, again and again. */
static void fill(uint8_t *d_keys)
{
    assert_ok(wk_copy(ctx, d_keys, period, PERIOD));
    for (size_t done = PERIOD; done < COUNT; done *= 2)
        assert_ok(wk_copy(ctx, d_keys + done, d_keys, wki_min(done, COUNT - done)));
}

/* The keys of that sequence from begin up to end must be in order there: so each value's stretch is
 * known, and its least and greatest key must both be that value. */
static void expect_sorted(const uint8_t *d_keys, size_t begin, size_t end)
{
    size_t at = begin;
    for (size_t value = 0; value < VALUES; value++) {
        size_t count = (end + VALUES - 1 - value) / VALUES - (begin + VALUES - 1 - value) / VALUES;
        wk_number least = {0};
        wk_number most = {0};
        assert_ok(wk_min(ctx, WK_U8, d_keys + at, count, &least, 0));
        assert_ok(wk_max(ctx, WK_U8, d_keys + at, count, &most, 0));
        assert_int_equal(least.u64, value);
        assert_int_equal(most.u64, value);
        at += count;
    }
}

static void more_keys_than_32_bits_count(void **state)
{
    (void)state;
    if (size_of_tests() != LARGE_TESTS)
        skip();
    period = must_alloc(PERIOD);
    for (size_t i = 0; i < PERIOD; i++)
        period[i] = (uint8_t)(i % VALUES);
    uint8_t *d_keys = NULL;
    assert_ok(wk_alloc(ctx, WK_DEVICE, 2 * COUNT, (void **)&d_keys));
    for (int i = 0; wk_sort_algorithm(i); i++) {
        if (wk_sort_algorithm(i)->max_keys)
            continue;
        fill(d_keys);
        assert_ok(wk_sort_with(ctx, wk_sort_algorithm(i)->name, WK_U8, d_keys, COUNT, 0));
        expect_sorted(d_keys, 0, COUNT);
    }

    size_t offsets[] = {0, COUNT - 50000, COUNT - 9000, COUNT - 400, COUNT};
    fill(d_keys);
    assert_ok(wk_sort_segments(ctx, WK_U8, d_keys, COUNT, offsets, 4, 0));
    for (size_t i = 0; i < 4; i++)
        expect_sorted(d_keys, offsets[i], offsets[i + 1]);

    assert_ok(wk_sort(ctx, WK_U8, d_keys + offsets[1], COUNT - offsets[1], 0));
    for (int i = 0; wk_merge_algorithm(i); i++) {
        fill(d_keys + COUNT);
        assert_ok(wk_merge_with(ctx, wk_merge_algorithm(i)->name, WK_U8, d_keys, offsets[1],
                                d_keys + offsets[1], COUNT - offsets[1], d_keys + COUNT, 0));
        expect_sorted(d_keys + COUNT, 0, COUNT);
    }
    assert_ok(wk_free(ctx, d_keys));
    assert_ok(wk_release_scratch(ctx));
    free(period);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(more_keys_than_32_bits_count)};
    return RUN_TESTS(argc, argv, tests);
}
