/* The conventions that warpkit.h states, tried on every subject. */
#include "support/harness.h"

#include <string.h>

/* Makes a handle into a pointer that is not NULL beforehand, on a context whose open has failed. */
#define CHECK_HANDLE(type, open, ...)                                                              \
    do {                                                                                           \
        typedef type *pointer;                                                                     \
        pointer handle = (pointer)broken;                                                          \
        assert_int_equal(open(broken, __VA_ARGS__), WK_BAD_ARGUMENT);                              \
        assert_null(handle);                                                                       \
        type##_close(handle);                                                                      \
    } while (0)

static void a_failure_leaves_a_null_handle_that_closes(void **state)
{
    (void)state;
    wk_context *broken = NULL;
    assert_int_equal(wk_open(&broken, "abacus"), WK_BAD_ARGUMENT);
    const double origin[3] = {0};
    CHECK_HANDLE(wk_bench, wk_bench_open, &handle);
    CHECK_HANDLE(wk_file_sort, wk_file_sort_open, &handle);
    CHECK_HANDLE(wk_flow, wk_flow_open, 8, 8, 1, &handle);
    CHECK_HANDLE(wk_flow_case, wk_flow_case_read_bytes, "case", "", 0, &handle);
    CHECK_HANDLE(wk_graph, wk_graph_tree, 8, 0, 0, 0, &handle);
    CHECK_HANDLE(wk_graph_file, wk_graph_file_open, &handle);
    CHECK_HANDLE(wk_input, wk_input_open, &handle);
    CHECK_HANDLE(wk_integral, wk_integral_open, &handle);
    CHECK_HANDLE(wk_kernels, wk_kernels_read_bytes, "log", "", 0, &handle);
    CHECK_HANDLE(wk_nvcc, wk_nvcc_open, &handle);
    CHECK_HANDLE(wk_occupancy, wk_occupancy_open, &handle);
    CHECK_HANDLE(wk_occupancy_gpus, wk_occupancy_gpus_open, &handle);
    CHECK_HANDLE(wk_output, wk_output_open_memory, &handle);
    CHECK_HANDLE(wk_shape, wk_shape_sphere, origin, 1, &handle);
    CHECK_HANDLE(wk_tune, wk_tune_open, &handle);
    wk_close(broken);
}

static void a_null_handle_is_refused(void **state)
{
    (void)state;
    const wk_status got[] = {
        wk_bench_run(NULL),
        wk_file_sort_set_top(NULL, 1),
        wk_flow_start(NULL),
        wk_flow_job_run(NULL),
        wk_graph_prepare(NULL, 0),
        wk_graph_file_set(NULL, "directed", NULL),
        wk_input_add_file(NULL, "-"),
        wk_integral_set_seed(NULL, 1),
        wk_kernels_select(NULL, 90),
        wk_nvcc_set(NULL, WK_NVCC_FLAG, "-O3"),
        wk_occupancy_set(NULL, WK_OCCUPANCY_THREADS, 32),
        wk_occupancy_set_capability(NULL, "9.0"),
        wk_output_commit(NULL),
        wk_tune_set(NULL, WK_TUNE_SIZE, "1"),
        wk_tune_run(NULL),
    };
    for (size_t i = 0; i < WKI_COUNT_OF(got); i++)
        assert_int_equal(got[i], WK_BAD_ARGUMENT);
}

/* Were two to share a bit, a call would take the one that is not its own for the other. */
static void flags_have_bits_of_their_own(void **state)
{
    (void)state;
    const unsigned flags[] = {WK_DESCENDING,  WK_NO_WAIT,   WK_FORCE,      WK_CHECK_SORTED,
                              WK_SKIP_NAN,    WK_EXCLUSIVE, WK_NO_WRAP,    WK_UNIQUE,
                              WK_POSITIONS,   WK_NO_UTF16,  WK_UNDIRECTED, WK_WHOLE_GRAPH,
                              WK_STACK_ORDER, WK_AS_JSON};
    unsigned seen = 0;
    for (size_t i = 0; i < WKI_COUNT_OF(flags); i++) {
        assert_int_equal(seen & flags[i], 0);
        seen |= flags[i];
    }
}

static void named_lists_agree_in_form(void **state)
{
    (void)state;
    const char *(*const lists[])(int, const char **) = {wk_distribution, wk_flow_variant,
                                                        wk_graph_dfs_variant, wk_integral_variant};
    for (size_t i = 0; i < WKI_COUNT_OF(lists); i++) {
        const char *idea = "";
        assert_string_equal(lists[i](0, &idea), lists[i](0, NULL));
        assert_true(strlen(idea) > 0);
        assert_null(lists[i](-1, &idea));
        assert_null(lists[i](1000, &idea));
    }
    assert_null(wk_occupancy_capability(-1));
    assert_null(wk_sort_algorithm(-1));
}

static void no_variant_means_the_default(void **state)
{
    (void)state;
    wk_flow *flow = NULL;
    assert_ok(wk_flow_open(ctx, 8, 8, 1, &flow));
    assert_ok(wk_flow_set_variant(flow, "fused"));
    assert_ok(wk_flow_set_variant(flow, NULL));
    assert_string_equal(wk_flow_describe(flow)->variant, "multi-step");
    wk_flow_close(flow);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_failure_leaves_a_null_handle_that_closes),
        cmocka_unit_test(a_null_handle_is_refused),
        cmocka_unit_test(flags_have_bits_of_their_own),
        cmocka_unit_test(named_lists_agree_in_form),
        cmocka_unit_test(no_variant_means_the_default),
    };
    return RUN_TESTS(argc, argv, tests);
}
