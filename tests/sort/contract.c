/* What the sorts promise besides their order: refusals, memory, threads and forks. */
#include "sort/check.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* Enough keys for scratch memory and several threads. */
static sort_case sizeable_case(sort_kind kind)
{
    return (sort_case){.kind = kind,
                       .type = WK_U64,
                       .value_size = 12,
                       .count = size_of_tests() == SMALL_TESTS ? 20000 : 150000,
                       .shape = "uniform",
                       .seed = next_random()};
}

static void empty_arrays_may_be_null(void **state)
{
    (void)state;
    assert_ok(wk_sort(ctx, WK_U32, NULL, 0, 0));
    assert_ok(wk_argsort(ctx, WK_F64, NULL, 0, NULL, WK_DESCENDING));
    assert_ok(wk_sort_pairs(ctx, WK_I8, NULL, NULL, 3, 0, 0));
}

static void wrong_arguments_are_refused(void **state)
{
    (void)state;
    const int64_t before[8] = {8, 7, 6, 5, 4, 3, 2, 1};
    int64_t data[8];
    memcpy(data, before, sizeof data);
    int64_t *second = data + 4;
    void *crooked = (char *)second + 2;
    const wk_status bad = WK_BAD_ARGUMENT;

    assert_int_equal(wk_sort(NULL, WK_I64, data, 4, 0), bad);
    assert_refused(wk_sort(ctx, (wk_type)WKI_TYPE_COUNT, data, 4, 0), bad, "type");
    assert_refused(wk_sort(ctx, WK_I64, data, 4, 4), bad, "bits 0x4,");
    assert_refused(wk_sort(ctx, WK_I64, NULL, 4, 0), bad, "keys is NULL");
    assert_refused(wk_sort(ctx, WK_U32, crooked, 4, 0), bad, "not aligned");
    assert_refused(wk_sort(ctx, WK_I64, data, SIZE_MAX / 4, 0), bad, "more than any memory");
    assert_refused(wk_argsort(ctx, WK_I64, data, 4, NULL, 0), bad, "order is NULL");
    assert_refused(wk_argsort(ctx, WK_I64, data, 2, crooked, 0), bad, "not aligned");
    assert_refused(wk_argsort(ctx, WK_I64, data, 4, data + 3, 0), bad, "overlap");
    assert_refused(wk_sort_pairs(ctx, WK_I64, data, NULL, 8, 4, 0), bad, "values is NULL");
    assert_refused(wk_sort_pairs(ctx, WK_I64, data, second, 0, 4, 0), bad, "value_size is 0");
    assert_refused(wk_sort_pairs(ctx, WK_I64, data, data, 8, 4, 0), bad, "overlap");
    assert_refused(wk_sort_pairs(ctx, WK_I64, data, second, SIZE_MAX / 2, 4, 0), bad,
                   "more than any memory");
    assert_memory_equal(data, before, sizeof data);

    size_t bytes = 0;
    assert_refused(wk_sort_scratch_bytes(ctx, WK_U32, 4, WK_HOST, NULL), bad, "bytes is NULL");
    assert_refused(wk_sort_scratch_bytes(ctx, WK_U32, 4, (wk_memory)4, &bytes), bad, "kind 4");
    assert_refused(wk_argsort_scratch_bytes(ctx, WK_U8, SIZE_MAX / 4, WK_HOST, &bytes), bad,
                   "more than any memory");
}

static void each_allocation_may_fail(void **state)
{
    (void)state;
    for (sort_kind kind = SORT_KEYS; kind < SORT_KIND_COUNT; kind++) {
        sort_case c = sizeable_case(kind);
        sort_outcome out;
        do {
            assert_int_equal(wk_open(&c.context, device), WK_OK);
            c.failing_allocation++;
            out = try_sort(c);
            assert_string_equal(out.fault, "");
            if (out.status != WK_OK) {
                assert_true(out.allocation_failed);
                assert_int_equal(out.status, WK_OUT_OF_MEMORY);
                assert_non_null(strstr(wk_error(c.context), "memory"));
                sort_case again = c;
                again.failing_allocation = 0;
                check_sort(again);
            }
            wk_close(c.context);
        } while (out.allocation_failed);
        assert_true(c.failing_allocation > 1);
    }
}

static void scratch_for_keys_is_bounded(void **state)
{
    (void)state;
    for (int threads = 1; threads <= 1024; threads *= 4) {
        assert_ok(wk_set_threads(ctx, threads));
        for (wk_type type = WK_U8; type <= WK_BF16; type++) {
            for (size_t count = 1; count < (size_t)1 << (on_opencl() ? 31 : 36);
                 count += count / 2 + 1) {
                sort_case c = {.type = type, .count = count, .keys_memory = scratch_memory()};
                size_t input_bytes = count * wk_type_size(type);
                assert_in_range(sort_scratch_bytes(c), 0,
                                input_bytes + input_bytes / 10 + 64 * WKI_MIB);
            }
        }
    }
    assert_ok(wk_set_threads(ctx, 0));
}

static void the_stated_scratch_is_enough(void **state)
{
    (void)state;
    bool small = size_of_tests() == SMALL_TESTS;
    for (int round = 0; round < (small ? 6 : 40); round++) {
        sort_case c = random_sort_case(random_count(small ? 20000 : 300000));
        check_in_lent_scratch(check_sort, c, sort_scratch_bytes(c));
    }
}

static void too_little_lent_scratch_is_refused(void **state)
{
    (void)state;
    void *lent = NULL;
    assert_ok(wk_alloc(ctx, scratch_memory(), 300, &lent));
    assert_ok(wk_lend_scratch(ctx, lent, 300));
    for (sort_kind kind = SORT_KEYS; kind < SORT_KIND_COUNT; kind++) {
        check_sort_refused(sizeable_case(kind), WK_OUT_OF_MEMORY);
        assert_non_null(strstr(wk_error(ctx), "lent scratch memory has 300 bytes"));
    }
    assert_ok(wk_lend_scratch(ctx, NULL, 0));
    assert_ok(wk_free(ctx, lent));
}

enum { CASES_PER_THREAD = 9 };

typedef struct {
    sort_case cases[CASES_PER_THREAD];
    int right;
} thread_work;

static void *sort_on_own_context(void *argument)
{
    thread_work *work = argument;
    wk_context *own = NULL;
    wk_status st = wk_open(&own, device);
    for (int i = 0; i < CASES_PER_THREAD && st == WK_OK; i++) {
        work->cases[i].context = own;
        sort_outcome out = try_sort(work->cases[i]);
        work->right += out.status == WK_OK && !out.fault[0];
    }
    wk_close(own);
    return NULL;
}

static void two_contexts_on_two_threads(void **state)
{
    (void)state;
    /* That tool (of CUDA 13.0) loses track of launches from two threads, a bare CUB program's too,
     * and then hangs. It looks only within a block, so the other tests show it the same code. */
    if (under_racecheck())
        skip();
    thread_work work[2] = {0};
    pthread_t threads[2];
    for (int t = 0; t < 2; t++) {
        for (int i = 0; i < CASES_PER_THREAD; i++)
            work[t].cases[i] = random_sort_case(sizeable_case(SORT_KEYS).count >> i / 3);
        assert_int_equal(pthread_create(&threads[t], NULL, sort_on_own_context, &work[t]), 0);
    }
    for (int t = 0; t < 2; t++)
        assert_int_equal(pthread_join(threads[t], NULL), 0);
    assert_int_equal(work[0].right, CASES_PER_THREAD);
    assert_int_equal(work[1].right, CASES_PER_THREAD);
}

/* The inherited context answers on the CPU, or says that the GPU is gone; a new one answers. */
static bool child_behaves(sort_case c)
{
    sort_outcome out = try_sort(c);
    if (out.fault[0] || out.status != (on_gpu() ? WK_NO_DEVICE : WK_OK))
        return false;
    if (on_gpu() && !strstr(wk_error(ctx), "fork"))
        return false;
    if (wk_open(&c.context, "auto") != WK_OK)
        return false;
    out = try_sort(c);
    return out.status == WK_OK && !out.fault[0];
}

static void a_forked_child_never_hangs(void **state)
{
    (void)state;
    assert_ok(wk_set_threads(ctx, 3));
    for (sort_kind kind = SORT_KEYS; kind < SORT_KIND_COUNT; kind++) {
        sort_case c = sizeable_case(kind);
        check_sort(c);
        pid_t child = fork();
        assert_true(child >= 0);
        if (child == 0) {
            alarm(120);
            _exit(child_behaves(c) ? EXIT_SUCCESS : EXIT_FAILURE);
        }
        int status = -1;
        assert_int_equal(waitpid(child, &status, 0), child);
        assert_int_equal(status, 0);
    }
    assert_ok(wk_set_threads(ctx, 0));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(empty_arrays_may_be_null),
        cmocka_unit_test(wrong_arguments_are_refused),
        cmocka_unit_test(each_allocation_may_fail),
        cmocka_unit_test(scratch_for_keys_is_bounded),
        cmocka_unit_test(the_stated_scratch_is_enough),
        cmocka_unit_test(too_little_lent_scratch_is_refused),
        cmocka_unit_test(two_contexts_on_two_threads),
        cmocka_unit_test(a_forked_child_never_hangs),
    };
    return RUN_TESTS(argc, argv, tests);
}
