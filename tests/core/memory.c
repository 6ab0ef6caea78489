/* Allocating and copying every kind of memory. */
#include "core/device.h"
#include "support/harness.h"

#include <stdlib.h>
#include <string.h>

static wk_memory last_kind(void)
{
    return on_gpu() ? WK_DEVICE : WK_HOST;
}

/* Sends noise through both kinds of memory and back, into the middle of a marked buffer. */
static void round_trip(wk_memory first, wk_memory second, size_t bytes)
{
    enum { MARGIN = 64, MARK = 0x6B };
    size_t offset = 1 + random_below(MARGIN);
    unsigned char *sent = must_alloc(bytes);
    unsigned char *back = memset(must_alloc(bytes + MARGIN + 1), MARK, bytes + MARGIN + 1);
    void *stops[2] = {NULL, NULL};
    assert_ok(wk_generate(ctx, WK_U8, "uniform", next_random(), sent, bytes));
    assert_ok(wk_alloc(ctx, first, bytes + 3, &stops[0]));
    assert_ok(wk_alloc(ctx, second, bytes, &stops[1]));
    assert_int_equal(wki_locate(stops[0]).kind,
                     first == WK_MANAGED && on_opencl() ? WK_PINNED : first);
    assert_ok(wk_copy(ctx, (char *)stops[0] + 3, sent, bytes));
    assert_ok(wk_copy(ctx, stops[1], (char *)stops[0] + 3, bytes));
    assert_ok(wk_copy(ctx, back + offset, stops[1], bytes));
    assert_int_equal(memcmp(back + offset, sent, bytes), 0);
    assert_true(back[offset - 1] == MARK && back[offset + bytes] == MARK);
    assert_ok(wk_free(ctx, stops[0]));
    assert_ok(wk_free(ctx, stops[1]));
    free(sent);
    free(back);
}

static void copies_between_all_kinds(void **state)
{
    (void)state;
    for (wk_memory first = WK_HOST; first <= last_kind(); first++)
        for (wk_memory second = WK_HOST; second <= last_kind(); second++)
            round_trip(first, second, 1 + random_below(100000));
}

/* Around the size at which pinned slots take over, with one lane and with many. */
static void large_copies_on_any_threads(void **state)
{
    (void)state;
    static const size_t sizes[] = {2 * WKI_MIB - 1, 2 * WKI_MIB, 5 * WKI_MIB + 1, 37 * WKI_MIB - 5};
    for (int threads = 1; threads <= 27; threads *= 3) {
        assert_ok(wk_set_threads(ctx, threads));
        for (size_t i = 0; i < WKI_COUNT_OF(sizes) - (size_of_tests() == SMALL_TESTS); i++)
            round_trip(last_kind(), WK_HOST, sizes[i]);
    }
    assert_ok(wk_set_threads(ctx, 0));
}

static void impossible_requests_are_refused(void **state)
{
    (void)state;
    char bytes[8] = "";
    void *pointer = bytes;
    assert_refused(wk_alloc(ctx, (wk_memory)4, 1, &pointer), WK_BAD_ARGUMENT, "kind 4");
    assert_null(pointer);
    assert_refused(wk_alloc(ctx, WK_HOST, 1, NULL), WK_BAD_ARGUMENT, "NULL");
    assert_refused(wk_alloc(ctx, WK_HOST, SIZE_MAX, &pointer), WK_OUT_OF_MEMORY, "host memory");
    if (!on_gpu())
        assert_refused(wk_alloc(ctx, WK_DEVICE, 1, &pointer), WK_BAD_ARGUMENT, "needs a GPU");
    else if (size_of_tests() != SMALL_TESTS) /* checkers count a failed call as a fault */
        assert_refused(wk_alloc(ctx, WK_DEVICE, (size_t)1 << 46, &pointer), WK_OUT_OF_MEMORY,
                       "GPU memory");
    assert_refused(wk_copy(ctx, bytes, bytes + 3, 4), WK_BAD_ARGUMENT, "overlap");
    assert_refused(wk_copy(ctx, NULL, bytes, 4), WK_BAD_ARGUMENT, "to is NULL");
    assert_ok(wk_copy(ctx, NULL, NULL, 0));
    assert_ok(wk_free(ctx, NULL));
    round_trip(last_kind(), last_kind(), 100);
}

static void scratch_is_kept_until_released(void **state)
{
    (void)state;
    enum { COUNT = 100000 };
    const wki_scratch_block *block = &ctx->scratch[on_gpu() ? WKI_GPU : WKI_CPU];
    uint64_t *keys = must_alloc(COUNT * sizeof *keys);
    for (int call = 0; call < 2; call++) {
        assert_ok(wk_generate(ctx, WK_U64, "uniform", 1, keys, COUNT));
        ctx->allocations_until_failure = (unsigned)call;
        assert_ok(wk_sort(ctx, WK_U64, keys, COUNT, 0));
    }
    assert_int_equal(ctx->allocations_until_failure, 1);
    ctx->allocations_until_failure = 0;
    assert_non_null(block->memory);
    assert_ok(wk_release_scratch(ctx));
    assert_null(block->memory);
    free(keys);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(copies_between_all_kinds),
        cmocka_unit_test(large_copies_on_any_threads),
        cmocka_unit_test(impossible_requests_are_refused),
        cmocka_unit_test(scratch_is_kept_until_released),
    };
    return RUN_TESTS(argc, argv, tests);
}
