/* What only a caller of the library sees of file sorting. tests/cli has the rest. */
#include "core/context.h"
#include "support/harness.h"

#include <limits.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { ROWS = 300 };

static char table[32 * ROWS];
static char sorted_table[32 * ROWS];

static void make_tables(void)
{
    size_t used = (size_t)sprintf(table, "name,n\n");
    size_t sorted_used = (size_t)sprintf(sorted_table, "name,n\n");
    for (int i = 0; i < ROWS; i++) {
        int n = i * 7 % ROWS;
        used += (size_t)sprintf(table + used, "a \"long\" name %d,%d\n", n / 100, n);
        sorted_used +=
            (size_t)sprintf(sorted_table + sorted_used, "a \"long\" name %d,%d\n", i / 100, i);
    }
}

/* Goes as far as it can; if that is to the end, the result must be right. */
static wk_status sort_table(size_t memory_bytes, uint64_t *runs)
{
    wk_input *input = NULL;
    wk_output *output = NULL;
    wk_file_sort *sort = NULL;
    wk_status st = wk_input_open(ctx, &input);
    st = st ? st : wk_input_add_bytes(input, "t.csv", table, strlen(table));
    st = st ? st : wk_input_add_column(input, "name");
    st = st ? st : wk_input_add_column(input, "n");
    st = st ? st : wk_output_open_memory(ctx, &output);
    st = st ? st : wk_file_sort_open(ctx, &sort);
    st = st ? st : wk_file_sort_set_memory(sort, memory_bytes);
    st = st ? st : wk_file_sort_run(sort, input, output);
    if (st == WK_OK) {
        size_t count = 0;
        const void *bytes = wk_output_bytes(output, &count);
        assert_int_equal(count, strlen(sorted_table));
        assert_memory_equal(bytes, sorted_table, count);
        assert_int_equal(wk_file_sort_report(sort)->items_written, ROWS);
        *runs = wk_file_sort_report(sort)->runs;
    }
    wk_file_sort_close(sort);
    wk_output_close(output);
    wk_input_close(input);
    return st;
}

static void each_allocation_may_fail(void **state)
{
    (void)state;
    for (size_t memory_bytes = 0; memory_bytes <= 16384; memory_bytes += 16384) {
        uint64_t runs = 0;
        unsigned failing = 0;
        do {
            ctx->allocations_until_failure = ++failing;
            wk_status st = sort_table(memory_bytes, &runs);
            assert_true(st == WK_OK || st == WK_OUT_OF_MEMORY);
        } while (ctx->allocations_until_failure == 0);
        ctx->allocations_until_failure = 0;
        assert_true(failing > 10);
        assert_int_equal(runs > 1, memory_bytes > 0);
    }
}

static int stop_at_zero(void *calls_left, const char *phase, uint64_t done, uint64_t total)
{
    (void)phase;
    assert_true(done <= total);
    return --*(int *)calls_left == 0;
}

static void progress_may_cancel_at_any_call(void **state)
{
    (void)state;
    int calls = 0;
    uint64_t runs = 0;
    for (int calls_left = 0; calls_left == 0;) {
        calls_left = ++calls;
        assert_ok(wk_set_progress_callback(ctx, stop_at_zero, &calls_left));
        wk_status st = sort_table(8192, &runs);
        assert_ok(wk_set_progress_callback(ctx, NULL, NULL));
        assert_int_equal(st, calls_left == 0 ? WK_CANCELLED : WK_OK);
    }
    assert_true(calls > (int)runs && runs > 1);
}

static void bad_arguments_are_refused(void **state)
{
    (void)state;
    wk_file_sort *sort = NULL;
    wk_input *input = NULL;
    assert_ok(wk_file_sort_open(ctx, &sort));
    assert_ok(wk_input_open(ctx, &input));
    assert_refused(wk_file_sort_set_flags(sort, WK_NO_WAIT), WK_BAD_ARGUMENT, "bits 0x2,");
    assert_refused(wk_file_sort_set_memory(sort, 100), WK_BAD_ARGUMENT, "4K");
    assert_refused(wk_file_sort_set_output_format(sort, (wk_format)9), WK_BAD_ARGUMENT, "9");
    assert_refused(wk_file_sort_run(sort, input, NULL), WK_BAD_ARGUMENT, "output");
    assert_refused(wk_file_sort_check(sort, NULL), WK_BAD_ARGUMENT, "input");
    assert_refused(wk_file_sort_check(sort, input), WK_BAD_ARGUMENT, "no file");
    wk_input_close(input);
    wk_file_sort_close(sort);
}

/* Sums v by k, or with a flag of GNU sort's sorts; as far as it can. */
static wk_status expect(const char *name, const char *text, const char *flag, const char *wanted)
{
    wk_input *input = NULL;
    wk_output *output = NULL;
    wk_file_sort *sort = NULL;
    wk_status st = wk_input_open(ctx, &input);
    st = st ? st : wk_input_add_bytes(input, name, text, strlen(text));
    st = st ? st : flag ? wk_input_set(input, flag, NULL) : wk_input_add_column(input, "ki");
    st = st ? st : wk_output_open_memory(ctx, &output);
    st = st ? st : wk_file_sort_open(ctx, &sort);
    if (st == WK_OK)
        st = flag ? wk_file_sort_run(sort, input, output)
                  : wk_file_sort_group(sort, input, WK_OP_SUM, "v", output);
    if (st == WK_OK) {
        size_t count = 0;
        const void *bytes = wk_output_bytes(output, &count);
        assert_int_equal(count, strlen(wanted));
        assert_memory_equal(bytes, wanted, count);
    }
    wk_file_sort_close(sort);
    wk_output_close(output);
    wk_input_close(input);
    return st;
}

static const char dates[] =
    "KI,v\n4 APRIL 2020,1.5\n10 MARCH 2020,INF\n4 APRIL 2020,0.25\n10 MARCH 2020,NIL\n";
static const char date_groups[] = "KI,count,sum\n10 MARCH 2020,2,inf\n4 APRIL 2020,2,1.75\n";

static void each_allocation_of_groups_may_fail(void **state)
{
    (void)state;
    unsigned failing = 0;
    do {
        ctx->allocations_until_failure = ++failing;
        wk_status st = expect("t.csv", dates, NULL, date_groups);
        assert_true(st == WK_OK || st == WK_OUT_OF_MEMORY);
    } while (ctx->allocations_until_failure == 0);
    ctx->allocations_until_failure = 0;
    assert_true(failing > 10);
}

/* Turkish has a decimal comma, and its I is not the capital of i. */
static void the_locale_changes_nothing(void **state)
{
    (void)state;
    assert_non_null(setlocale(LC_ALL, "tr_TR.UTF-8"));
    assert_ok(expect("t.csv", dates, NULL, date_groups));
    assert_ok(expect("t.csv", "ki,v\n4 APRIL 2020,1\n1 MAY 2019,2\n9 MARCH 2020,3\n", NULL,
                     "ki,count,sum\n1 MAY 2019,1,2\n9 MARCH 2020,1,3\n4 APRIL 2020,1,1\n"));
    assert_ok(expect("t", "1.5\nINF\n1.25e0\n", "general-numeric-sort", "1.25e0\n1.5\nINF\n"));
    assert_ok(expect("t", "J\ni\nH\n", "ignore-case", "H\ni\nJ\n"));
    assert_int_equal(wk_format_of_path("KEYS.BIN"), WK_FORMAT_RAW);
    setlocale(LC_ALL, "C");
}

int main(int argc, char **argv)
{
    make_tables();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_allocation_may_fail),
        cmocka_unit_test(progress_may_cancel_at_any_call),
        cmocka_unit_test(each_allocation_of_groups_may_fail),
        cmocka_unit_test(the_locale_changes_nothing),
        cmocka_unit_test(bad_arguments_are_refused),
    };
    return RUN_TESTS(argc, argv, tests);
}
