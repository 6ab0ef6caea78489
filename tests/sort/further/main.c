#include "sort/further/further.h"

enum { GUARD_BYTES = 256, GUARD_FILL = 0x5A };

wk_memory random_memory(void)
{
    /* The other two kinds are slow to allocate. */
    if (on_gpu() && random_below(12) == 0)
        return random_below(2) ? WK_PINNED : WK_MANAGED;
    return on_gpu() && random_below(3) ? WK_DEVICE : WK_HOST;
}

placed place(const void *bytes, size_t count, wk_memory kind, size_t offset)
{
    size_t total = GUARD_BYTES + offset + count + GUARD_BYTES;
    char *image = must_alloc(total);
    memset(image, GUARD_FILL, total);
    if (count)
        memcpy(image + GUARD_BYTES + offset, bytes, count);
    void *block = NULL;
    assert_ok(wk_alloc(ctx, kind, total, &block));
    assert_ok(wk_copy(ctx, block, image, total));
    free(image);
    return (placed){block, (char *)block + GUARD_BYTES + offset, count};
}

void expect_and_free(placed copy, const void *want, const char *what)
{
    size_t lead = (size_t)(copy.data - copy.block);
    size_t total = lead + copy.bytes + GUARD_BYTES;
    char *got = must_alloc(total);
    assert_ok(wk_copy(ctx, got, copy.block, total));
    assert_ok(wk_free(ctx, copy.block));
    for (size_t i = 0; i < total - copy.bytes; i++)
        if (got[i < lead ? i : i + copy.bytes] != GUARD_FILL)
            fail_msg("%s: a guard was overwritten", what);
    if (want && memcmp(got + lead, want, copy.bytes) != 0) {
        size_t at = 0;
        while (got[lead + at] == ((const char *)want)[at])
            at++;
        fail_msg("%s: byte %zu of %zu is wrong", what, at, copy.bytes);
    }
    free(got);
}

void *random_bytes(size_t count)
{
    uint64_t *words = must_alloc(count + 8);
    for (size_t i = 0; i <= count / 8; i++)
        words[i] = next_random();
    return words;
}

void *in_order(const void *items, size_t item_bytes, const int64_t *order, size_t count)
{
    char *to = must_alloc(count * item_bytes + 1);
    for (size_t i = 0; i < count; i++)
        memcpy(to + i * item_bytes, (const char *)items + (size_t)order[i] * item_bytes,
               item_bytes);
    return to;
}

size_t by_size(size_t small, size_t cpu, size_t gpu)
{
    return size_of_tests() == SMALL_TESTS ? small : on_gpu() ? gpu : cpu;
}

bool can_be_checked(const wk_algorithm *algorithm)
{
    if (on_opencl())
        return strcmp(algorithm->name, "radix") == 0;
    return !under_racecheck() ||
           (strcmp(algorithm->name, "quick") != 0 && strcmp(algorithm->name, "merge") != 0);
}

static wk_status call_number(int which, uint32_t *keys, size_t count)
{
    if (wk_sort_algorithm(which))
        return wk_sort_with(ctx, wk_sort_algorithm(which)->name, WK_I32, keys, count, 0);
    if (wk_sort_algorithm(which - 1))
        return wk_sort_segments(ctx, WK_I32, keys, count, (size_t[]){0, count}, 1, 0);
    return wk_sort_records(ctx, keys, count, sizeof *keys, &(wk_field){0, WK_I32, 0}, 1, 0);
}

void a_lack_of_memory_changes_nothing(void **state)
{
    (void)state;
    enum { COUNT = 200 };
    uint32_t keys[COUNT];
    for (int which = 0; which < 2 || wk_sort_algorithm(which - 2); which++) {
        if (wk_sort_algorithm(which) && !can_be_checked(wk_sort_algorithm(which)))
            continue;
        for (uint32_t i = 0; i < COUNT; i++)
            keys[i] = COUNT - i;
        assert_ok(wk_release_scratch(ctx));
        ctx->allocations_until_failure = 1;
        wk_status st = call_number(which, keys, COUNT);
        assert_int_equal(st, ctx->allocations_until_failure ? WK_OK : WK_OUT_OF_MEMORY);
        ctx->allocations_until_failure = 0;
        for (uint32_t i = 0; i < COUNT; i++)
            assert_int_equal(keys[i], st == WK_OK ? i + 1 : COUNT - i);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(algorithms_match_the_reference),
        cmocka_unit_test(algorithms_at_their_borders),
        cmocka_unit_test(algorithms_on_hard_orders),
        cmocka_unit_test(algorithms_refuse_bad_calls),
        cmocka_unit_test(counting_in_every_range),
        cmocka_unit_test(quadratic_sorts_refuse_and_stop),
        cmocka_unit_test(merges_match_the_reference),
        cmocka_unit_test(merges_of_the_example),
        cmocka_unit_test(merges_of_unsorted_inputs),
        cmocka_unit_test(merges_refuse_bad_calls),
        cmocka_unit_test(segments_match_the_reference),
        cmocka_unit_test(segments_at_their_borders),
        cmocka_unit_test(segments_refuse_bad_offsets),
        cmocka_unit_test(records_match_the_reference),
        cmocka_unit_test(records_as_qsort_leaves_them),
        cmocka_unit_test(records_refuse_bad_fields),
        cmocka_unit_test(a_lack_of_memory_changes_nothing),
    };
    return RUN_TESTS(argc, argv, tests);
}
