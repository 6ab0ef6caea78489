/* A caller whose threads flush subnormal numbers, as -ffast-math makes them, gets the same answers
 * and keeps its mode. It links the shared library, so its own parallel regions are its own. */
#include <warpkit.h>

#include <math.h>
#include <omp.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>
#include <xmmintrin.h>

#include <cmocka.h>

enum { FLUSHING = 0x8040, THREADS = 3, COUNT = 400000, FEW = 40 };

static wk_context *ctx;
static unsigned mode;
static size_t callbacks, callbacks_in_mode;
static double reals[COUNT];
static float floats[COUNT];

typedef union {
    double reals[FEW];
    float floats[FEW];
    wk_number numbers[FEW];
    uint64_t counts[FEW];
    char text[FEW * 8];
} answer;

static void ok(wk_status st)
{
    if (st != WK_OK)
        fail_msg("%s", wk_error(ctx));
}

static void note_callback(void)
{
    callbacks++;
    callbacks_in_mode += (_mm_getcsr() & FLUSHING) == mode;
}

static void on_phase(void *user, const char *phase, const char *device, const char *method,
                     double elapsed_ms)
{
    (void)user, (void)phase, (void)device, (void)method, (void)elapsed_ms;
    note_callback();
}

static int on_progress(void *user, const char *phase, uint64_t done, uint64_t total)
{
    (void)user, (void)phase, (void)done, (void)total;
    note_callback();
    return 0;
}

static void vectors(answer *a)
{
    for (size_t count = FEW, i = 0; i < 20; count = COUNT, i += 10) {
        ok(wk_sum(ctx, WK_F64, reals, count, &a->numbers[i], 0));
        ok(wk_sum(ctx, WK_F32, floats, count, &a->numbers[i + 1], 0));
        ok(wk_max(ctx, WK_F32, floats, count, &a->numbers[i + 2], 0));
        ok(wk_norm(ctx, WK_F64, reals, count, &a->reals[i + 3], 0));
        ok(wk_mean(ctx, WK_F64, reals, count, &a->reals[i + 4], 0));
        ok(wk_dot(ctx, WK_F32, floats, floats, count, &a->numbers[i + 5], 0));
        ok(wk_histogram(ctx, WK_F64, reals, count, 1e-318, 1, 2, &a->counts[i + 6]));
        ok(wk_reduce_rows(ctx, WK_F32, floats, 2, count / 2, WK_OP_MEAN, &a->numbers[i + 8], 0));
    }
    ok(wk_scan(ctx, WK_F64, reals, &a->reals[20], 4, 0));
    ok(wk_axpy(ctx, WK_F64, 1e-310, (double[]){3}, &a->reals[24], 1));
    ok(wk_histogram_edges(ctx, 1e-317, 1, 2, &a->reals[25]));
}

static void sorting_and_selection(answer *a)
{
    static float sorted[COUNT];
    size_t count = 0;
    ok(wk_sort(ctx, WK_F32, memcpy(sorted, floats, sizeof floats), COUNT, 0));
    for (size_t i = 0; i < 8; i++)
        a->floats[i] = sorted[i * (COUNT / 8)];
    ok(wk_sort(ctx, WK_F64, memcpy(&a->reals[4], reals, 8 * sizeof *reals), 8, 0));
    ok(wk_quantiles(ctx, WK_F32, floats, 1, COUNT, (double[]){0.3}, 1, &a->reals[12], 0));
    ok(wk_top_k(ctx, WK_F64, reals, 1, COUNT, 2, &a->reals[13], NULL, 0));
    ok(wk_unique(ctx, WK_F64, reals, 4, &a->reals[15], NULL, NULL, NULL, &count, 0));
    ok(wk_reduce_by_key(ctx, WK_F64, reals, WK_F32, floats, 4, WK_OP_MEAN, &a->reals[19],
                        &a->numbers[23], &count, 0));
}

static double tiny_function(void *user, const double *x)
{
    (void)user, (void)x;
    note_callback();
    return 1e-310;
}

static void integrals(answer *a)
{
    wk_integral *integral = NULL;
    ok(wk_evaluate_constant(ctx, "1e-310*3", &a->reals[0]));
    ok(wk_integrate_formula(ctx, "1e-310*(1e300*x)", 0, 1, &a->reals[1], &a->reals[2]));
    ok(wk_integrate_samples(ctx, WK_RULE_TRAPEZOID, WK_F64, reals, COUNT, 0.5, &a->reals[3]));
    ok(wk_integral_open(ctx, &integral));
    ok(wk_integral_over(integral, "x", 0, 2));
    ok(wk_integral_set_callback(integral, tiny_function, NULL));
    ok(wk_integral_set_rule(integral, WK_RULE_TRAPEZOID));
    ok(wk_integral_set_count(integral, 8));
    ok(wk_integrate(integral, &a->reals[4]));
    wk_integral_close(integral);
}

static void graphs(answer *a)
{
    static const char text[] = "1 2 1e-310\n2 3 2e-310\n1 3 4e-310\n";
    const uint32_t ends[] = {0, 1, 2};
    wk_graph *graph[2] = {NULL};
    wk_graph_file *file = NULL;
    ok(wk_graph_from_edges(ctx, 3, ends, ends + 1, WK_F32, floats, 2, 0, &graph[0]));
    ok(wk_graph_file_open(ctx, &file));
    ok(wk_graph_file_read_bytes(file, "edges", text, strlen(text), &graph[1]));
    for (size_t i = 0; i < 2; i++) {
        ok(wk_graph_shortest_paths_from(graph[i], ends, 1, i ? 2e-310 : 1, &a->reals[6 * i], NULL,
                                        0));
        ok(wk_graph_pagerank(graph[i], NULL, 0, 0.5, 1e-9, &a->reals[6 * i + 3], NULL,
                             WK_WEIGHTED));
        wk_graph_close(graph[i]);
    }
    wk_graph_file_close(file);
    ok(wk_graph_from_csr(ctx, 2, (uint64_t[]){0, 1, 1}, ends, WK_F64, (double[]){-1e-310}, 0,
                         graph));
    a->counts[12] = wk_graph_describe(graph[0])->negative_from;
    wk_graph_close(graph[0]);
}

static void append_output(answer *a, wk_output *output)
{
    size_t count = 0;
    const void *bytes = wk_output_bytes(output, &count);
    assert_true(strlen(a->text) + count < sizeof a->text);
    memcpy(a->text + strlen(a->text), bytes, count);
    wk_output_close(output);
}

static void files(answer *a)
{
    static const char text[] = "3e-310\n1e-310\n2e-310\n0\n";
    wk_input *input = NULL;
    wk_output *output = NULL;
    wk_file_sort *sort = NULL;
    const wk_array *array = NULL;
    wk_number_text(WK_F32, floats, a->text);
    wk_type widened = WK_F64;
    wk_number number = wk_number_at(WK_F32, floats, 0, &widened);
    wk_number_text(widened, &number, a->text + strlen(a->text));
    for (int round = 0; round < 2; round++) {
        ok(wk_input_open(ctx, &input));
        ok(wk_input_add_bytes(input, "numbers", text, strlen(text)));
        ok(wk_output_open_memory(ctx, &output));
        if (round) {
            ok(wk_input_read(input, &array));
            ok(wk_output_write_array(output, WK_FORMAT_TEXT, array->type, array->values,
                                     array->count));
        } else {
            ok(wk_file_sort_open(ctx, &sort));
            ok(wk_file_sort_run(sort, input, output));
            wk_file_sort_close(sort);
        }
        append_output(a, output);
        wk_input_close(input);
    }
}

static int left_half(void *user, const double point[3])
{
    (void)user;
    note_callback();
    return point[0] < 4;
}

static void flow(answer *a)
{
    wk_flow *f = NULL;
    ok(wk_flow_open(ctx, 8, 4, 1, &f));
    ok(wk_flow_set_precision(f, WK_FLOW_F64));
    ok(wk_flow_set_omega(f, 1));
    ok(wk_flow_set_initial_velocity(f, (double[]){0, 1e-310, 0}));
    ok(wk_flow_add_shape(f, 0, left_half, NULL, (double[]){0, 0, 0}, (double[]){5, 4, 1}, 0));
    ok(wk_flow_start(f));
    ok(wk_flow_read(f, WK_FLOW_VELOCITY, &(wk_flow_box){{5, 0, 0}, {3, 1, 1}, {0}}, WK_F64,
                    a->reals));
    ok(wk_flow_run(f, 2, NULL));
    ok(wk_flow_read(f, WK_FLOW_VELOCITY, &(wk_flow_box){{5, 0, 0}, {3, 1, 1}, {0}}, WK_F64,
                    &a->reals[9]));
    wk_flow_close(f);
}

static void set_mode(unsigned wanted)
{
    mode = wanted;
#pragma omp parallel num_threads(THREADS)
    _mm_setcsr((_mm_getcsr() & ~(unsigned)FLUSHING) | wanted);
}

static void same_in_both_modes(void **state)
{
    void (*const *work)(answer *) = *state;
    answer found[2];
    memset(found, 0, sizeof found);
    for (size_t i = 0; i < 2; i++) {
        set_mode(i ? FLUSHING : 0);
        callbacks = callbacks_in_mode = 0;
        (*work)(&found[i]);
        int others = 0;
#pragma omp parallel num_threads(THREADS) reduction(+ : others)
        others += (_mm_getcsr() & FLUSHING) != mode;
        assert_int_equal(others, 0);
        assert_true(callbacks > 0 && callbacks_in_mode == callbacks);
    }
    set_mode(0);
    assert_memory_equal(&found[0], &found[1], sizeof *found);
}

#define SUBJECT(name)                                                                              \
    {                                                                                              \
#name, same_in_both_modes, NULL, NULL, (void (*[])(answer *))                              \
        {                                                                                          \
            name                                                                                   \
        }                                                                                          \
    }

int main(void)
{
    for (size_t i = 0; i < COUNT; i++) {
        reals[i] = ldexp((double)(1 + (i + 1) * 7919 % 100003), -1070);
        floats[i] = ldexpf((float)(1 + (i + 1) * 7919 % 100003), -149);
    }
    if (wk_open(&ctx, "cpu") || wk_set_threads(ctx, THREADS) ||
        wk_set_phase_callback(ctx, on_phase, NULL) ||
        wk_set_progress_callback(ctx, on_progress, NULL))
        return 1;
    const struct CMUnitTest tests[] = {SUBJECT(vectors),   SUBJECT(sorting_and_selection),
                                       SUBJECT(integrals), SUBJECT(graphs),
                                       SUBJECT(files),     SUBJECT(flow)};
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    wk_close(ctx);
    return failures != 0;
}
