/* Every option of wk_sort_with, alone and combined, against the serial reference. */
#include "core/types.h"
#include "sort/trial.h"

static size_t by_size(size_t small, size_t usual)
{
    return size_of_tests() == SMALL_TESTS ? small : usual;
}

static void every_combination(void **state)
{
    (void)state;
    for (wk_type type = WK_U8; (int)type < WKI_TYPE_COUNT; type++)
        for (unsigned outputs = 1; outputs < 18; outputs++)
            for (extent kind = WHOLE; kind < EXTENTS; kind++)
                if (random_below(by_size(under_racecheck() ? 24 : 6, 1)) == 0)
                    check_trial(draw_trial(type, outputs, kind, random_count(by_size(2000, 12000))),
                                false);
}

static void counts_at_the_edges(void **state)
{
    (void)state;
    for (extent kind = WHOLE; kind < EXTENTS; kind++)
        for (size_t power = 1; power <= by_size(8192, 65536); power *= 2)
            for (size_t count = power - 1; count <= power + 1; count++)
                if (random_below(by_size(3, 1)) == 0 || count < 2)
                    check_trial(any_trial(kind, count), false);
}

static void long_arrays(void **state)
{
    (void)state;
    for (size_t turn = 0; turn < by_size(8, 64); turn++)
        check_trial(
            any_trial((extent)(turn % EXTENTS), 20000 + random_below(by_size(30000, 400000))),
            false);
}

static void bad_offsets_do_no_harm(void **state)
{
    (void)state;
    for (size_t turn = 0; turn < by_size(20, 120); turn++) {
        trial t = any_trial(SEGMENTS, random_count(20000));
        size_t segments = t.args.segment_count;
        const size_t beyond[] = {t.args.count + 1, INT32_MAX, SIZE_MAX, SIZE_MAX - 5};
        if (turn % 2 && segments > 1) /* overlapping ones, each as long as can be */
            for (size_t i = 0; i <= segments; i++)
                t.offsets[i] = i % 2 * t.args.count;
        else if (segments)
            t.offsets[random_below(segments + 1)] = beyond[random_below(4)];
        check_trial(t, segments > 0);
    }
}

/* ---- Refusals ---- */

#define REFUSED(words, ...)                                                                        \
    assert_refused(                                                                                \
        wk_sort_with(ctx, &(wk_sort_args){.keys = keys, __VA_ARGS__}, sizeof(wk_sort_args)),       \
        WK_BAD_ARGUMENT, words)
#define FOUR_KEYS .type = WK_U32, .count = 4, .sorted_keys = keys

static void wrong_combinations_are_refused_by_name(void **state)
{
    (void)state;
    uint32_t keys[8] = {4, 3, 2, 1};
    size_t other[8] = {0, 4};
    REFUSED("nothing would be written", .type = WK_U32, .count = 4);
    REFUSED("0x40", FOUR_KEYS, .flags = 64);
    REFUSED("no wk_type", .type = (wk_type)99, .count = 4, .sorted_keys = keys);
    REFUSED("value_size", FOUR_KEYS, .values = other, .sorted_values = other);
    REFUSED("sorted_values is NULL", FOUR_KEYS, .values = other, .value_size = 4);
    REFUSED("values is NULL", FOUR_KEYS, .sorted_values = other, .value_size = 4);
    REFUSED("order_type", FOUR_KEYS, .order = other);
    REFUSED("order_type", FOUR_KEYS, .order = other, .order_type = WK_U64);
    REFUSED("order_type i32 is too narrow", .count = ((size_t)1 << 31) + 1, .order = other,
            .order_type = WK_I32);
    REFUSED("order_type u32 is too narrow", .count = ((size_t)1 << 32) + 1, .order = other,
            .order_type = WK_U32);
    REFUSED("key_bits is 33", FOUR_KEYS, .key_bits = 33);
    REFUSED("key_bits is for unsigned", .type = WK_F32, .count = 4, .sorted_keys = keys,
            .key_bits = 8);
    REFUSED("row_length is 3", FOUR_KEYS, .row_length = 3);
    REFUSED("row_length and offsets", FOUR_KEYS, .row_length = 2, .offsets = other);
    REFUSED("offset_type", FOUR_KEYS, .offsets = other, .segment_count = 1);
    REFUSED("offsets is NULL", FOUR_KEYS, .offset_type = WK_U64, .segment_count = 1);
    REFUSED("live_count", FOUR_KEYS, .row_length = 2, .live_count = other);
    REFUSED("live_count", FOUR_KEYS, .offsets = other, .live_count = other);
    REFUSED("keys and sorted_keys overlap", .type = WK_U32, .count = 4, .sorted_keys = keys + 1);
    REFUSED("keys and order overlap", FOUR_KEYS, .order = keys, .order_type = WK_U32);
    REFUSED("aligned", FOUR_KEYS, .order = (char *)other + 4, .order_type = WK_I64);
    assert_int_equal(keys[0], 4);
    assert_int_equal(wk_sort_with(NULL, &(wk_sort_args){0}, sizeof(wk_sort_args)), WK_BAD_ARGUMENT);
    assert_ok(wk_sort_with(ctx, &(wk_sort_args){0}, sizeof(wk_sort_args)));
}

static void the_struct_can_grow(void **state)
{
    (void)state;
    uint32_t keys[] = {4, 3, 2, 1};
    struct {
        wk_sort_args args;
        size_t later;
    } grown = {{FOUR_KEYS, .keys = keys}, 1};
    assert_refused(wk_sort_with(ctx, &grown.args, sizeof grown), WK_BAD_ARGUMENT, "later warpkit");
    assert_refused(wk_sort_with(ctx, &grown.args, sizeof(void *)), WK_BAD_ARGUMENT,
                   "args_size is 8");
    assert_refused(wk_sort_with(ctx, NULL, sizeof grown), WK_BAD_ARGUMENT, "args is NULL");
    assert_int_equal(keys[0], 4);
    grown.later = 0;
    assert_ok(wk_sort_with(ctx, &grown.args, sizeof grown));
    assert_int_equal(keys[0], 1);
    grown.args.flags = WK_DESCENDING;
    grown.args.row_length = 3;
    assert_ok(wk_sort_with(ctx, &grown.args, offsetof(wk_sort_args, row_length)));
    assert_int_equal(keys[0], 4);
}

static void the_form_with_an_algorithm_stays(void **state)
{
    (void)state;
    uint32_t keys[] = {4, 3, 2, 1};
    /* The preprocessor sees six arguments here. */
    assert_ok(wk_sort_with(
        ctx, &(wk_sort_args){.type = WK_U32, .count = 4, .keys = keys, .sorted_keys = keys},
        sizeof(wk_sort_args)));
    assert_int_equal(keys[0], 1);
    assert_ok(wk_sort_with(ctx, "radix", WK_U32, ((uint32_t[]){2, 1}), 2, 0));
    assert_ok(wk_sort_with(ctx, NULL, WK_U32, keys, 4, WK_DESCENDING));
    assert_int_equal(keys[0], 4);
    /* What a program linked to 0.1.0 passes. */
    assert_refused((wk_sort_with)(ctx, (const void *)"quick", WK_F32), WK_BAD_ARGUMENT,
                   "recompile");
    assert_refused((wk_sort_with)(ctx, NULL, WK_U8), WK_BAD_ARGUMENT, "recompile");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wrong_combinations_are_refused_by_name),
        cmocka_unit_test(the_struct_can_grow),
        cmocka_unit_test(the_form_with_an_algorithm_stays),
        cmocka_unit_test(every_combination),
        cmocka_unit_test(counts_at_the_edges),
        cmocka_unit_test(long_arrays),
        cmocka_unit_test(bad_offsets_do_no_harm),
    };
    return RUN_TESTS(argc, argv, tests);
}
