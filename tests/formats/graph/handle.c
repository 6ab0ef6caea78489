/* The C interface to graph files. */
#include "formats/graph/file.h"
#include "support/harness.h"

#include <inttypes.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>

static wk_graph_file *file;
static wk_graph *graph;

static int open_file(void **state)
{
    (void)state;
    graph = NULL;
    return wk_graph_file_open(ctx, &file) != WK_OK;
}

static int close_file(void **state)
{
    (void)state;
    wk_graph_close(graph);
    wk_graph_file_close(file);
    return 0;
}

static wk_status read_text(const char *text)
{
    wk_graph_close(graph);
    return wk_graph_file_read_bytes(file, "text", text, strlen(text), &graph);
}

static void assert_written(wk_output *output, const char *wanted)
{
    size_t count = 0;
    const char *bytes = wk_output_bytes(output, &count);
    assert_int_equal(count, strlen(wanted));
    assert_memory_equal(bytes, wanted, count);
    wk_output_close(output);
}

static void names_follow_the_last_reading(void **state)
{
    (void)state;
    uint32_t vertex = 0;
    assert_string_equal(wk_graph_file_name(file, 41), "41");
    assert_ok(read_text("b a -2\nb c 1\n"));
    assert_ok(wk_graph_file_find(file, "c", &vertex));
    assert_int_equal(vertex, 2);
    assert_null(wk_graph_file_name(file, 3));
    assert_int_equal(wk_graph_describe(graph)->negative_from, 1);
    assert_ok(read_text("4000000000 17\n"));
    assert_string_equal(wk_graph_file_name(file, 1), "4000000000");
    assert_refused(wk_graph_file_find(file, "4294967313", &vertex), WK_BAD_INPUT, "no vertex");
    assert_refused(read_text("1 2\n3\n"), WK_BAD_INPUT, "text, line 2");
    assert_null(graph);
    assert_string_equal(wk_graph_file_name(file, 1), "1");
    assert_string_equal(wk_graph_file_describe(file)->format, "");
}

static void wrong_calls_are_refused(void **state)
{
    (void)state;
    wk_output *output = NULL;
    assert_ok(wk_output_open_memory(ctx, &output));
    assert_ok(read_text("a b\n"));
    assert_refused(wk_graph_file_set(file, "footer", "1"), WK_BAD_ARGUMENT, "no option");
    assert_refused(wk_graph_file_set(file, "names", "odd"), WK_BAD_ARGUMENT, "numbers or text");
    assert_refused(wk_graph_file_set(file, "input-format", "gml"), WK_BAD_ARGUMENT, "konect");
    assert_refused(wk_graph_file_read(file, "-", NULL), WK_BAD_ARGUMENT, "NULL");
    const uint32_t beyond[] = {0, 2};
    wk_graph_column column = {"x", WK_COLUMN_VERTEX, beyond};
    assert_refused(wk_graph_file_write_table(file, output, NULL, 2, &column, 1, 0), WK_BAD_ARGUMENT,
                   "vertex 2");
    assert_refused(wk_graph_file_write_table(file, output, beyond, 2, NULL, 0, 0), WK_BAD_ARGUMENT,
                   "vertex 2");
    assert_refused(wk_graph_file_write_table(file, output, NULL, 3, NULL, 0, 0), WK_BAD_ARGUMENT,
                   "vertex 2");
    assert_refused(wk_graph_file_write_table(file, output, NULL, 2, NULL, 0, 1), WK_BAD_ARGUMENT,
                   "flags");
    assert_refused(wk_output_write_graph(output, "gml", graph), WK_BAD_ARGUMENT, "gml");
    assert_written(output, "");
}

static void floats_are_written_as_the_doubles_they_are(void **state)
{
    (void)state;
    wk_output *output = NULL;
    assert_ok(wk_output_open_memory(ctx, &output));
    assert_ok(wk_graph_from_edges(ctx, 3, (uint32_t[]){0}, (uint32_t[]){2}, WK_F32, (float[]){0.1F},
                                  1, WK_UNDIRECTED, &graph));
    assert_ok(wk_output_write_graph(output, "mtx", graph));
    assert_written(output, "%%MatrixMarket matrix coordinate real symmetric\n3 3 1\n"
                           "3 1 0.10000000149011612\n");
}

static void digits_are_those_of_printf(void **state)
{
    (void)state;
    for (uint64_t i = 0; i < 100000; i++) {
        uint64_t value = i < 20000 ? i / 2 * (i % 2 ? 10001 : 1) : next_random() >> i % 64;
        char got[32];
        char wanted[32];
        got[wki_put_decimal(value, got)] = '\0';
        snprintf(wanted, sizeof wanted, "%" PRIu64, value);
        assert_string_equal(got, wanted);
    }
}

static void a_header_may_not_promise_more_than_is_free(void **state)
{
    (void)state;
    file->memory_bytes = WKI_MIB;
    assert_ok(read_text("p sp 30000 0\n"));
    assert_refused(read_text("p sp 40000 0\n"), WK_BAD_INPUT, "line 1: the header promises 40000");
}

static void any_allocation_may_fail(void **state)
{
    (void)state;
    static const char *const texts[] = {"1 2 1\n2 3 1\n3 x 0.5\n", "who,whom\n\"a\",b\nb,who\n",
                                        "4000000000 5\n", "7 5\n", "3 2\n2\n1 3\n2\n"};
    file->piece_bytes = 8;
    for (size_t i = 0; i < WKI_COUNT_OF(texts); i++) {
        assert_ok(read_text(texts[i]));
        size_t edges = wk_graph_describe(graph)->edges;
        bool failed = true;
        for (unsigned allowed = 1; failed; allowed++) {
            ctx->allocations_until_failure = allowed;
            wk_status st = read_text(texts[i]);
            failed = ctx->allocations_until_failure == 0;
            ctx->allocations_until_failure = 0;
            assert_int_equal(st, graph ? WK_OK : WK_OUT_OF_MEMORY);
            assert_true(graph ? wk_graph_describe(graph)->edges == edges : failed);
        }
    }
}

/* Turkish has a decimal comma, and its I is not the capital of i. */
static void the_locale_changes_nothing(void **state)
{
    (void)state;
    static const char *const texts[] = {
        "TYPE,ID,DESTINATION,ORIGIN,WEIGHT\nUNDIRECTED,7,1,2,1.5\n",
        "%%MATRIXMARKET MATRIX COORDINATE REAL SYMMETRIC\n2 2 1\n2 1 1.5D0\n"};
    assert_non_null(setlocale(LC_ALL, "tr_TR.UTF-8"));
    for (size_t i = 0; i < WKI_COUNT_OF(texts); i++) {
        double distance[2];
        wk_output *output = NULL;
        assert_ok(read_text(texts[i]));
        assert_ok(wk_graph_shortest_paths(graph, 0, distance, NULL, 0));
        assert_ok(wk_output_open_memory(ctx, &output));
        assert_ok(wk_graph_file_write_table(
            file, output, NULL, 2, &(wk_graph_column){"d", WK_COLUMN_REAL, distance}, 1, 0));
        assert_written(output, "vertex,d\n1,0\n2,1.5\n");
    }
    setlocale(LC_ALL, "C");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, open_file, close_file)

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {TEST(names_follow_the_last_reading),
                                       TEST(wrong_calls_are_refused),
                                       TEST(floats_are_written_as_the_doubles_they_are),
                                       TEST(digits_are_those_of_printf),
                                       TEST(a_header_may_not_promise_more_than_is_free),
                                       TEST(the_locale_changes_nothing),
                                       TEST(any_allocation_may_fail)};
    return RUN_TESTS(argc, argv, tests);
}
