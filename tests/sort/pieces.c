/* Sorting on a GPU that has too little memory for the whole job. */
#include "sort/check.h"

#include <string.h>

static int lift_limits(void **state)
{
    (void)state;
    return wk_set_device_memory_limit(ctx, 0) || wk_lend_scratch(ctx, NULL, 0) ||
           wk_set_progress_callback(ctx, NULL, NULL) || wk_release_scratch(ctx);
}

static sort_case large_case(void)
{
    size_t least = size_of_tests() == SMALL_TESTS ? 40000 : 200000;
    return random_sort_case(least + random_below(least));
}

/* What the case would need with a share of its keys. */
static size_t room_for_share(sort_case c, size_t share)
{
    c.count = wki_divide_up(c.count, share);
    if (c.kind == SORT_ORDER) {
        c.kind = SORT_PAIRS;
        c.value_size = sizeof(int64_t);
    }
    return sort_scratch_bytes(c) + 1024;
}

/* A case with 4-byte keys, and a limit under which it needs pieces. */
static sort_case limited_case(sort_kind kind)
{
    sort_case c = large_case();
    c.kind = kind;
    c.type = WK_F32;
    c.keys_offset = c.values_offset = 0;
    assert_ok(wk_set_device_memory_limit(ctx, room_for_share(c, 4)));
    return c;
}

static void check_in_pieces(sort_case c)
{
    check_sort(c);
    assert_non_null(strstr(wk_last_method(ctx), "pieces"));
    assert_memory_equal(wk_last_device(ctx), device, 3);
    assert_string_equal(wk_error(ctx), "");
}

static void under_a_limit(void **state)
{
    (void)state;
    for (int round = 0; round < (size_of_tests() == SMALL_TESTS ? 6 : 60); round++) {
        sort_case c = large_case();
        c.keys_memory = (wk_memory)random_below(WK_DEVICE);
        c.values_memory = (wk_memory)random_below(WK_DEVICE);
        c.flags |= random_below(4) ? 0 : WK_NO_WAIT;
        size_t share = size_of_tests() == SMALL_TESTS ? 2 : 2 + random_below(9);
        size_t limit = wki_min(room_for_share(c, share), sort_scratch_bytes(c) - 512);
        assert_ok(wk_set_device_memory_limit(ctx, limit));
        check_in_pieces(c);
        assert_in_range(ctx->scratch[WKI_GPU].bytes, 1, limit);
    }
}

static void in_lent_scratch(void **state)
{
    for (sort_kind kind = SORT_KEYS; kind < SORT_KIND_COUNT; kind++) {
        sort_case c = limited_case(kind);
        size_t bytes = ctx->device_memory_limit;
        assert_ok(wk_set_device_memory_limit(ctx, 0));
        void *lent = NULL;
        assert_ok(wk_alloc(ctx, WK_DEVICE, bytes + 3, &lent));
        assert_ok(wk_lend_scratch(ctx, (char *)lent + 3, bytes));
        check_in_pieces(c);
        assert_true(ctx->scratch[WKI_GPU].lent);
        assert_int_equal(lift_limits(state), 0);
        assert_ok(wk_free(ctx, lent));
    }
}

static void refusals_leave_the_arrays_alone(void **state)
{
    (void)state;
    static char too_little[1000];
    sort_case c = limited_case(SORT_PAIRS);
    assert_ok(wk_lend_scratch(ctx, too_little, sizeof too_little));
    check_sort_refused(c, WK_OUT_OF_MEMORY);
    assert_non_null(strstr(wk_error(ctx), "lent scratch memory has 1000 bytes"));
    assert_ok(wk_lend_scratch(ctx, NULL, 0));

    assert_ok(wk_set_device_memory_limit(ctx, 5000));
    check_sort_refused(c, WK_OUT_OF_MEMORY);
    assert_non_null(strstr(wk_error(ctx), "the limit is 5000"));
}

static void each_allocation_may_fail(void **state)
{
    (void)state;
    sort_case c = limited_case(SORT_PAIRS);
    int refused = 0;
    sort_outcome out;
    do {
        assert_ok(wk_release_scratch(ctx));
        c.failing_allocation++;
        out = try_sort(c);
        assert_string_equal(out.fault, "");
        assert_true(out.status == WK_OK ||
                    (out.status == WK_OUT_OF_MEMORY && out.allocation_failed));
        refused += out.status != WK_OK;
    } while (out.allocation_failed);
    assert_true(refused > 0);
}

static int stop_at_the_end(void *user, const char *phase, uint64_t done, uint64_t total)
{
    (void)phase;
    ++*(int *)user;
    return done == total;
}

static void cancelling_leaves_the_arrays_alone(void **state)
{
    (void)state;
    int calls = 0;
    assert_ok(wk_set_progress_callback(ctx, stop_at_the_end, &calls));
    check_sort_refused(limited_case(SORT_PAIRS), WK_CANCELLED);
    assert_true(calls > 1);
}

#define TEST(name) cmocka_unit_test_teardown(name, lift_limits)

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(under_a_limit),
        TEST(in_lent_scratch),
        TEST(refusals_leave_the_arrays_alone),
        TEST(each_allocation_may_fail),
        TEST(cancelling_leaves_the_arrays_alone),
    };
    return RUN_TESTS(argc, argv, tests);
}
