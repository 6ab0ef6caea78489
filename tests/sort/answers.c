/* The three sorts give the promised order, on any back end. */
#include "core/types.h"
#include "sort/check.h"
#include "sort/reference.h"
#include "sort/shapes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Holds both the library and the reference to an order that is written out. */
static void expect_order(wk_type type, const void *keys, size_t count, unsigned flags,
                         const int64_t *want)
{
    int64_t got[16];
    assert_ok(wk_argsort(ctx, type, keys, count, got, flags));
    assert_memory_equal(got, want, count * sizeof *want);
    int64_t *reference = reference_order(type, keys, count, flags & WK_DESCENDING, true);
    assert_memory_equal(reference, want, count * sizeof *want);
    free(reference);
}

static void expect_keys(wk_type type, const void *keys, size_t count, unsigned flags,
                        const void *want)
{
    uint64_t got[16];
    memcpy(got, keys, count * wk_type_size(type));
    assert_ok(wk_sort(ctx, type, got, count, flags));
    assert_memory_equal(got, want, count * wk_type_size(type));
    check_sort((sort_case){.type = type, .flags = flags, .count = count, .keys = keys});
}

static void nans_argsort_last_and_equal(void **state)
{
    (void)state;
    const double wide[] = {1, -NAN, -INFINITY, NAN, 0};
    const float narrow[] = {1, -NAN, -INFINITY, NAN, 0};
    expect_order(WK_F64, wide, 5, 0, (const int64_t[]){2, 4, 0, 1, 3});
    expect_order(WK_F32, narrow, 5, 0, (const int64_t[]){2, 4, 0, 1, 3});
    expect_order(WK_F64, wide, 5, WK_DESCENDING, (const int64_t[]){0, 4, 2, 1, 3});
    expect_order(WK_F32, narrow, 5, WK_DESCENDING, (const int64_t[]){0, 4, 2, 1, 3});
}

static void ties_keep_their_order(void **state)
{
    (void)state;
    expect_order(WK_F64, (const double[]){0.0, -0.0, 0.0}, 3, 0, (const int64_t[]){0, 1, 2});
    expect_order(WK_F32, (const float[]){0.0F, -0.0F, 0.0F}, 3, WK_DESCENDING,
                 (const int64_t[]){0, 1, 2});
    expect_order(WK_I32, (const int32_t[]){0, 1, 0}, 3, WK_DESCENDING, (const int64_t[]){1, 0, 2});
}

static void keys_keep_every_bit(void **state)
{
    (void)state;
    expect_keys(WK_F64, (const double[]){3, INFINITY, 1}, 3, 0, (const double[]){1, 3, INFINITY});
    expect_keys(WK_F32, (const float[]){3, INFINITY, 1}, 3, 0, (const float[]){1, 3, INFINITY});
    expect_keys(WK_I64, (const int64_t[]){9007199254740993, 9007199254740992}, 2, 0,
                (const int64_t[]){9007199254740992, 9007199254740993});
}

static void zeros_and_nans_have_a_fixed_order(void **state)
{
    (void)state;
    const uint32_t keys[] = {0xFF800001, 0, 0x7FC00000, 0x80000000, 0xFFC00000, 0x7F800001};
    const uint32_t rising[] = {0x80000000, 0, 0x7F800001, 0x7FC00000, 0xFFC00000, 0xFF800001};
    const uint32_t falling[] = {0, 0x80000000, 0x7F800001, 0x7FC00000, 0xFFC00000, 0xFF800001};
    expect_keys(WK_F32, keys, 6, 0, rising);
    expect_keys(WK_F32, keys, 6, WK_DESCENDING, falling);
}

static void check_every_kind_and_direction(sort_case c)
{
    for (c.kind = SORT_KEYS; c.kind < SORT_KIND_COUNT; c.kind++)
        for (c.flags = 0; c.flags <= WK_DESCENDING; c.flags++)
            check_sort(c);
}

/* The ends of each integer range; zeros, subnormals, the largest numbers, infinities and NaNs. */
static uint64_t random_special_key(wk_type type)
{
    uint64_t sign = (uint64_t)1 << (8 * wk_type_size(type) - 1);
    uint64_t infinity = type == WK_F32 ? 0x7F800000 : 0x7FF0000000000000;
    uint64_t quiet_nan = infinity | infinity >> 1;
    uint64_t sizes[] = {0, 1, sign - 1, sign - 2, infinity, infinity - 1, infinity + 1, quiet_nan};
    return sizes[random_below(wki_type_is_float(type) ? 8 : 4)] | sign * random_below(2);
}

static void special_values_alone_and_among_others(void **state)
{
    (void)state;
    size_t most = size_of_tests() == SMALL_TESTS ? 300 : 40000;
    for (wk_type type = WK_U8; type <= WK_BF16; type++) {
        for (size_t count = most; count >= 20; count /= 12) {
            sort_case c = {.type = type, .value_size = 4, .count = count, .shape = "normal"};
            void *keys = generate_keys(c);
            c.keys = keys;
            for (size_t step = 10; step > 0; step /= 10) {
                for (size_t i = 0; i < count; i += step)
                    wki_store_key(keys, wk_type_size(type), i, random_special_key(type));
                check_every_kind_and_direction(c);
            }
            free(keys);
        }
    }
}

static void every_small_count(void **state)
{
    (void)state;
    for (size_t count = 0; count <= (size_of_tests() == SMALL_TESTS ? 34 : 600); count++)
        check_sort(random_sort_case(count));
}

static void every_type_in_every_shape(void **state)
{
    (void)state;
    if (size_of_tests() == SMALL_TESTS)
        skip();
    for (wk_type type = WK_U8; type <= WK_BF16; type++)
        for (int shape = 0; wk_distribution(shape, NULL); shape++)
            check_every_kind_and_direction((sort_case){.type = type,
                                                       .value_size = 1 + random_below(17),
                                                       .count = 2000 + random_below(8000),
                                                       .shape = wk_distribution(shape, NULL),
                                                       .seed = next_random()});
}

static void random_cases(void **state)
{
    (void)state;
    static const size_t rounds[] = {20, 250, 600};
    static const size_t most[] = {30000, 300000, 3000000};
    for (size_t round = 0; round < rounds[size_of_tests()]; round++)
        check_sort(random_sort_case(random_count(most[size_of_tests()])));
}

static void large_values(void **state)
{
    (void)state;
    static const size_t sizes[] = {63, 64, 65, 256, 1001, 70001};
    for (size_t i = 0; i < WKI_COUNT_OF(sizes); i++) {
        sort_case c = random_sort_case(2 + 1000000 / sizes[i]);
        c.kind = SORT_PAIRS;
        c.value_size = sizes[i];
        check_sort(c);
    }
}

static void no_wait_has_no_effect_on_host_arrays(void **state)
{
    (void)state;
    for (int round = 0; round < 10; round++) {
        sort_case c = random_sort_case(random_count(20000));
        c.flags |= WK_NO_WAIT;
        check_sort(c);
    }
}

static void more_keys_than_32_bits_count(void **state)
{
    (void)state;
    if (size_of_tests() != LARGE_TESTS)
        skip();
    /* One value fills all but three places, so that a 32-bit counter would be close to wrapping and
     * the last key lies past 2^32; then it fills all but one. */
    size_t count = ((size_t)1 << 32) + 1;
    uint8_t *keys = must_alloc(count);
    memset(keys, 7, count);
    keys[5] = 200;
    keys[count / 2] = 9;
    keys[count - 1] = 3;
    assert_ok(wk_sort(ctx, WK_U8, keys, count, 0));
    assert_true(keys[0] == 3 && keys[1] == 7 && keys[count - 2] == 9 && keys[count - 1] == 200);
    assert_int_equal(memcmp(keys + 1, keys + 2, count - 4), 0);

    memset(keys, 7, count);
    keys[count / 3] = 8;
    assert_ok(wk_sort(ctx, WK_U8, keys, count, WK_DESCENDING));
    assert_true(keys[0] == 8 && keys[1] == 7);
    assert_int_equal(memcmp(keys + 1, keys + 2, count - 2), 0);
    free(keys);
    assert_ok(wk_release_scratch(ctx));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nans_argsort_last_and_equal),
        cmocka_unit_test(ties_keep_their_order),
        cmocka_unit_test(keys_keep_every_bit),
        cmocka_unit_test(zeros_and_nans_have_a_fixed_order),
        cmocka_unit_test(special_values_alone_and_among_others),
        cmocka_unit_test(every_small_count),
        cmocka_unit_test(every_type_in_every_shape),
        cmocka_unit_test(random_cases),
        cmocka_unit_test(large_values),
        cmocka_unit_test(no_wait_has_no_effect_on_host_arrays),
        cmocka_unit_test(more_keys_than_32_bits_count),
    };
    return RUN_TESTS(argc, argv, tests);
}
