/* The cost model, and the choices that follow from it. Models are made up, so that every rule can
 * be tried without a GPU: a choice of the GPU shows there as the attempt to start it. */
#include "made_up.h"

#include "bench/calibration/workloads.h"
#include "core/device.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool went_for_the_gpu(const wk_context *automatic)
{
    return automatic->device || automatic->placer->gpu_unavailable;
}

/* ---- The model ---- */

static void curves_are_interpolated(void **state)
{
    (void)state;
    float squares[WKI_POINTS];
    for (int point = 0; point < WKI_POINTS; point++)
        squares[point] = powf((float)(WKI_FIRST_SIZE << point), 2);
    assert_near(wki_curve_ns(squares, 0), 64.0 * 64);
    assert_near(wki_curve_ns(squares, 1024), 1024.0 * 1024);
    assert_near(wki_curve_ns(squares, 1536), 2.5 * 1024 * 1024);
    assert_near(wki_curve_ns(squares, 0x1p25 - 1), 0x1p50);
    assert_near(wki_curve_ns(squares, 0x1p40), 0x1p65);
    make_model(1, 1);
    for (int threads = 1; threads <= 64; threads++)
        assert_near(wki_threads_ns(&model, WKI_WORK_SUM, 1e6, threads), 8e6 / threads);
}

static void a_sort_gains_from_threads_as_soon_as_they_start(void **state)
{
    (void)state;
    make_model(1, 1);
    const wki_work_kind works[] = {WKI_WORK_SORT_F64, WKI_WORK_RECORDS, WKI_WORK_SUM};
    for (size_t i = 0; i < WKI_COUNT_OF(works); i++) {
        for (int point = 0; WKI_FIRST_SIZE << point <= 65536; point++)
            model.ns[works[i]][WKI_ALL_THREADS][point] *= 4;
        bool is_sort = works[i] != WKI_WORK_SUM;
        assert_near(wki_threads_ns(&model, works[i], 65536, 4), 8.0 * 65536);
        assert_near(wki_threads_ns(&model, works[i], 98304, 4), (is_sort ? 2.0 : 4.0) * 98304);
        assert_near(wki_threads_ns(&model, works[i], 98304, 1), 8.0 * 98304);
    }
}

static void merges_and_segments_too_short_for_threads_are_priced_for_one(void **state)
{
    (void)state;
    make_model(1, 1e9);
    wk_context *automatic = open_with_model(4);
    double ms_a_key[2][2];
    for (size_t i = 0; i < 2; i++) {
        size_t count = i ? 40000 : 30000;
        memset(keys, 0, sizeof keys);
        assert_int_equal(wk_merge(automatic, WK_U32, keys, count / 2, keys + count / 2, count / 2,
                                  keys + count, 0),
                         WK_OK);
        ms_a_key[0][i] = wk_last_placement(automatic)->cpu_ms / (double)count;
        const size_t offsets[] = {0, count / 2, count};
        assert_int_equal(wk_sort_segments(automatic, WK_U32, keys, count, offsets, 2, 0), WK_OK);
        ms_a_key[1][i] = wk_last_placement(automatic)->cpu_ms / (double)count;
    }
    assert_near(ms_a_key[0][0], 4 * ms_a_key[0][1]);
    assert_near(ms_a_key[1][0], 4 * ms_a_key[1][1]);
    wk_close(automatic);
}

static void heavy_items_leave_a_fixed_time_as_it_is(void **state)
{
    (void)state;
    make_model(1, 1);
    for (int point = 0; point < WKI_POINTS; point++)
        for (int curve = WKI_ONE_THREAD; curve <= WKI_ALL_THREADS; curve++)
            model.ns[WKI_WORK_SUM][curve][point] += 50e3F;
    wki_cost cost = wki_cost_of(WKI_WORK_SUM, 128);
    cost.weight[WKI_CPU] = 4;
    assert_near(wki_predict(&model, &cost, 4).cpu_ns, 50e3 + 4 * 128 * 8);
    cost.size = 1e6;
    assert_near(wki_predict(&model, &cost, 4).cpu_ns, 4 * (50e3 + 2e6));
}

/* Exactly when the gains so far reach the price, whatever losses come between. */
static void a_setup_is_bought_once_it_is_earned(void **state)
{
    (void)state;
    for (int trial = 0; trial < 2000; trial++) {
        wki_placer placer = {0};
        double own_ns = 0;
        wki_cost cost = {.forgone_ns = trial % 2 ? &own_ns : NULL};
        wki_prediction f = {.setup_ns = (double)random_below(3) * 100,
                            .start_ns = (double)random_below(3) * 300};
        double price_ns = f.setup_ns + f.start_ns;
        double gains_ns = 0;
        for (wki_reason reason = 0; reason != WKI_GPU_IS_FASTER;) {
            f.cpu_ns = (double)random_below(100) + 0.001;
            f.gpu_ns = (double)random_below(100);
            bool gains = f.cpu_ns > 1.1 * f.gpu_ns;
            gains_ns += gains ? f.cpu_ns - f.gpu_ns : 0;
            reason = wki_weigh(&placer, &cost, &f);
            assert_int_equal(reason, !gains                ? WKI_CPU_IS_FASTER
                                     : gains_ns < price_ns ? WKI_SETUP_NOT_EARNED
                                                           : WKI_GPU_IS_FASTER);
        }
    }
}

static void graphs_that_are_searched_once_never_start_cuda(void **state)
{
    (void)state;
    wki_placer placer = {0};
    wki_prediction f = {.cpu_ns = 100, .gpu_ns = 10, .setup_ns = 200, .start_ns = 1000};
    for (int graph = 0; graph < 1000; graph++)
        assert_int_equal(wki_weigh(&placer, &(wki_cost){.forgone_ns = &(double){0}}, &f),
                         WKI_SETUP_NOT_EARNED);
}

/* ---- Contexts; the first before anything has started CUDA ---- */

static void work_for_the_cpu_never_starts_cuda(void **state)
{
    (void)state;
    make_model(5, 1e9);
    wk_context *automatic = open_with_model(4);
    assert_null(wk_last_placement(automatic));
    for (int call = 0; call < 20; call++) {
        const wk_placement *p = sort_some(automatic, KEYS);
        assert_true(!p->on_gpu && p->calibrated);
        assert_near(p->cpu_ms, 0.2);
        assert_near(p->transfer_ms, 1.0);
        assert_near(p->gpu_ms, 1.021);
        assert_near(p->setup_ms, on_gpu() ? 2.0 : 1000.0);
        assert_non_null(strstr(p->reason, "transfers cost more"));
    }
    assert_non_null(strstr(sort_some(automatic, 10000)->reason, "CPU is faster"));
    assert_non_null(strstr(sort_some(automatic, 100)->reason, "before a kernel"));
    assert_false(went_for_the_gpu(automatic));
    assert_true(on_gpu() || !wki_driver_started());
    wk_close(automatic);
}

static void tiny_calls_read_nothing(void **state)
{
    (void)state;
    wk_context *automatic = open_auto(0);
    for (int call = 0; call < 10000; call++)
        assert_int_equal(wk_sort(automatic, WK_U32, keys, 10, 0), WK_OK);
    assert_null(automatic->placer->stored);
    wk_close(automatic);
}

/* Each call would gain 0.8 - 0.021 - 0.1 ms. */
static void a_context_that_would_have_gained_starts_cuda(void **state)
{
    (void)state;
    make_model(0.5, 1.9e6);
    wk_context *automatic = open_with_model(1);
    size_t bytes = 0;
    for (int call = 0; call < 2; call++) {
        assert_int_equal(wk_sort_scratch_bytes(automatic, WK_U32, KEYS, WK_HOST, &bytes), WK_OK);
        const wk_placement *p = sort_some(automatic, KEYS);
        assert_near(p->setup_ms, 1.9);
        assert_non_null(strstr(p->reason, "starting CUDA"));
        assert_false(went_for_the_gpu(automatic));
    }
    const wk_placement *p = sort_some(automatic, KEYS);
    assert_true(went_for_the_gpu(automatic));
    assert_int_equal(p->on_gpu, automatic->device != NULL);
    assert_string_equal(p->reason, p->on_gpu ? "the GPU is faster" : "no GPU can be used");
    assert_string_equal(wk_error(automatic), "");
    assert_false(sort_some(automatic, 1000)->on_gpu);
    wk_close(automatic);
}

static bool predicts_gpu(wk_context *automatic, const char *work, size_t size, wk_memory kind)
{
    const wk_placement *p = NULL;
    assert_int_equal(wk_predict(automatic, work, size, kind, &p), WK_OK);
    return p->on_gpu;
}

static void size_memory_and_threads_are_weighed(void **state)
{
    (void)state;
    make_model(2.5, 1e9);
    wk_context *automatic = open_with_model(4);
    assert_false(predicts_gpu(automatic, "sort/u32", KEYS, WK_HOST));
    assert_true(predicts_gpu(automatic, "sort/u32", KEYS, WK_PINNED));
    assert_false(predicts_gpu(automatic, "sort/u32", 12000, WK_PINNED));
    assert_true(predicts_gpu(automatic, "sort/u32", 12000, WK_DEVICE));
    assert_false(predicts_gpu(automatic, "vector/add", 12000, WK_PINNED));
    assert_true(predicts_gpu(automatic, "vector/add", 12000, WK_MANAGED));
    assert_int_equal(wk_set_threads(automatic, 1), WK_OK);
    assert_true(predicts_gpu(automatic, "sort/u32", KEYS, WK_HOST));
    assert_false(went_for_the_gpu(automatic));
    wk_close(automatic);
}

static void keys_in_a_small_range_are_told_apart(void **state)
{
    (void)state;
    make_model(5, 1e9);
    for (int point = 0; point < WKI_POINTS; point++)
        model.ns[WKI_WORK_SORT_CLOSE][WKI_ALL_THREADS][point] /= 2;
    wk_context *automatic = open_with_model(4);
    for (uint32_t range = 1000; range <= 1000000; range *= 1000) {
        for (size_t i = 0; i < KEYS; i++)
            keys[i] = (uint32_t)random_below(range) - range / 2;
        assert_int_equal(wk_sort(automatic, WK_I32, keys, KEYS, 0), WK_OK);
        assert_near(wk_last_placement(automatic)->cpu_ms, range == 1000 ? 0.1 : 0.2);
    }
    wk_close(automatic);
}

static void repeated_keys_are_told_apart(void **state)
{
    (void)state;
    make_model(5, 1e9);
    for (int point = 0; point < WKI_POINTS; point++)
        model.ns[WKI_WORK_SORT_CLOSE][WKI_ALL_THREADS][point] /= 2;
    wk_context *automatic = open_with_model(4);
    for (size_t i = 0; i < KEYS; i++)
        keys[i] = (uint32_t)wki_random(random_below(12));
    assert_int_equal(wk_sort(automatic, WK_U32, keys, KEYS, 0), WK_OK);
    assert_near(wk_last_placement(automatic)->cpu_ms, 0.1);
    wk_close(automatic);
}

/* With a model by which the GPU wins every sort. One key out of line, anywhere, is seen. */
static void keys_in_order_or_in_reverse_stay_on_the_cpu(void **state)
{
    (void)state;
    make_model(0.1, 1);
    for (unsigned round = 0; round < 32; round++) {
        bool falling = round & 1, descending = round & 2, spoilt = round % 16 >= 4;
        uint32_t count = round < 16 ? KEYS : 20000;
        wk_context *automatic = open_with_model(4);
        for (uint32_t i = 0; i < count; i++)
            keys[i] = 1000 * (falling ? count - 1 - i : i) - 1000 * count / 2;
        size_t at = round % 16 < 8    ? count - 2
                    : round % 16 < 12 ? count / 4 - 1
                                      : random_below(count - 1);
        uint32_t first = keys[at];
        keys[at] = keys[at + spoilt];
        keys[at + spoilt] = first;
        assert_int_equal(wk_sort(automatic, WK_I32, keys, count, descending ? WK_DESCENDING : 0),
                         WK_OK);
        assert_int_equal(went_for_the_gpu(automatic), spoilt);
        if (!spoilt)
            assert_string_equal(wk_last_method(automatic),
                                falling == descending ? "already in order" : "reversal");
        for (uint32_t i = 0; i < count; i++)
            assert_int_equal(keys[descending ? count - 1 - i : i], 1000 * i - 1000 * count / 2);
        wk_close(automatic);
    }
}

/* Keys come in twos, so reversing them would not be stable. */
static void a_stable_sort_of_keys_in_order_stays_on_the_cpu(void **state)
{
    (void)state;
    static int64_t positions[KEYS];
    make_model(0.1, 1);
    for (unsigned round = 0; round < 16; round++) {
        bool falling = round & 1, descending = round & 2, pairs = round & 4, spoilt = round & 8;
        unsigned flags = descending ? WK_DESCENDING : 0;
        wk_context *automatic = open_with_model(4);
        for (uint32_t i = 0; i < KEYS; i++) {
            keys[i] = 1000 * ((falling ? KEYS - 1 - i : i) / 2);
            positions[i] = pairs ? (int64_t)i : -1;
        }
        size_t twist = spoilt ? 4 * random_below(KEYS / 4) : KEYS;
        for (size_t i = twist; spoilt && i < twist + 2; i++) {
            uint32_t key = keys[i];
            keys[i] = keys[i + 2];
            keys[i + 2] = key;
        }
        assert_int_equal(pairs ? wk_sort_pairs(automatic, WK_U32, keys, positions, 8, KEYS, flags)
                               : wk_argsort(automatic, WK_U32, keys, KEYS, positions, flags),
                         WK_OK);
        bool in_order = falling == descending && !spoilt;
        assert_int_equal(went_for_the_gpu(automatic), !in_order);
        assert_int_equal(strcmp(wk_last_method(automatic), "already in order") == 0, in_order);
        for (size_t i = 0; i < KEYS; i++) {
            size_t from = falling == descending ? i : (KEYS - 1 - i) ^ 1;
            assert_int_equal(positions[i], from - twist < 4 ? from ^ 2 : from);
        }
        wk_close(automatic);
    }
}

static void a_flows_start_on_the_gpu_does_not_grow_with_its_precision(void **state)
{
    (void)state;
    make_model(1, 1e12);
    wk_context *automatic = open_with_model(4);
    for (wk_flow_precision precision = WK_FLOW_F32; precision <= WK_FLOW_F64; precision++) {
        wk_flow *flow = NULL;
        assert_int_equal(wk_flow_open(automatic, 128, 128, 64, &flow), WK_OK);
        assert_int_equal(wk_flow_set_precision(flow, precision), WK_OK);
        assert_int_equal(wk_flow_plan(flow, 0), WK_OK);
        double ns = 1e6 * wk_last_placement(automatic)->gpu_ms;
        assert_true(fabs(ns - (20e3 + 0.01 * (1 << 20) * 19 / 9)) < 1); /* stored in whole ns */
        wk_flow_close(flow);
    }
    wk_close(automatic);
}

static void real_memory_is_weighed(void **state)
{
    (void)state;
    if (!on_gpu())
        skip();
    make_model(2.5, 1);
    wk_context *automatic = open_with_model(4);
    for (wk_memory kind = WK_HOST; kind <= WK_DEVICE; kind++) {
        void *data = NULL;
        assert_ok(wk_alloc(ctx, kind, sizeof keys, &data));
        assert_ok(wk_generate(ctx, WK_U32, "uniform", 1, data, KEYS));
        assert_int_equal(wk_sort(automatic, WK_U32, data, KEYS, 0), WK_OK);
        assert_int_equal(*wk_last_device(automatic) == 'g', kind != WK_HOST);
        assert_int_equal(wk_sort(automatic, WK_U32, data, 100, 0), WK_OK);
        assert_int_equal(*wk_last_device(automatic) == 'g', kind == WK_DEVICE);
        assert_int_equal(wk_synchronize(automatic), WK_OK);
        assert_ok(wk_free(ctx, data));
    }
    wk_close(automatic);
}

/* So each subject's estimate names the right curve, with a weight of 1 for what was timed. */
static void timed_work_is_predicted_by_its_own_curves(void **state)
{
    (void)state;
    enum { SIZE = 4096, BYTES = 16 * SIZE };
    if (on_gpu())
        skip();
    assert_ok(wk_calibration_forget(ctx));
    assert_ok(wk_set_threads(ctx, 16)); /* which calls this short do not use */
    char *block = must_alloc(4 * BYTES);
    memset(block, 0, 4 * BYTES);
    wki_workload_arrays arrays = {{block + BYTES, block + 2 * BYTES, block + 3 * BYTES}, WK_HOST};
    for (int i = 0; wk_work(i, NULL) && i + 1 < WKI_WORK_FLOW_START; i++) {
        wki_workload job = {&wki_timed_workloads[i + 1], ctx, ctx, .source = block};
        double ns = 0;
        assert_ok(wki_workload_generate(ctx, job.plan, SIZE, block));
        assert_ok(wki_workload_resize(&job, SIZE));
        assert_ok(wki_workload_load(&job, &arrays));
        assert_ok(wki_workload_time(&job, &arrays, &ns));
        wk_placement got = *wk_last_placement(ctx);
        const wk_placement *want = NULL;
        assert_ok(wk_predict(ctx, wk_work(i, NULL), SIZE, WK_HOST, &want));
        if (!(fabs(got.cpu_ms / want->cpu_ms - 1) < 0.01 &&
              fabs((got.gpu_ms - got.transfer_ms) / (want->gpu_ms - want->transfer_ms) - 1) <
                  0.01 &&
              got.transfer_ms >= want->transfer_ms * 0.99 &&
              got.transfer_ms <= want->transfer_ms * 2.01))
            fail_msg("%s is placed by %g, %g and %g ms, not %g, %g and %g", wk_work(i, NULL),
                     got.cpu_ms, got.gpu_ms, got.transfer_ms, want->cpu_ms, want->gpu_ms,
                     want->transfer_ms);
        wki_workload_close(&job);
    }
    assert_ok(wk_set_threads(ctx, 0));
    free(block);
}

static void bad_questions_are_refused(void **state)
{
    (void)state;
    const wk_placement *p = NULL;
    assert_refused(wk_predict(ctx, "copy/in", 1, WK_HOST, &p), WK_BAD_ARGUMENT, "no work");
    assert_refused(wk_predict(ctx, NULL, 1, WK_HOST, &p), WK_BAD_ARGUMENT, "work is NULL");
    assert_refused(wk_predict(ctx, "sort/u8", 1, 4, &p), WK_BAD_ARGUMENT, "kind 4");
    assert_refused(wk_predict(ctx, "sort/u8", SIZE_MAX, WK_HOST, &p), WK_BAD_ARGUMENT, "memory");
    assert_null(p);
    assert_null(wk_work(-1, NULL));
    assert_null(wk_last_placement(NULL));
    assert_null(wk_calibration_describe(NULL));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(curves_are_interpolated),
        cmocka_unit_test(a_sort_gains_from_threads_as_soon_as_they_start),
        cmocka_unit_test(merges_and_segments_too_short_for_threads_are_priced_for_one),
        cmocka_unit_test(heavy_items_leave_a_fixed_time_as_it_is),
        cmocka_unit_test(a_setup_is_bought_once_it_is_earned),
        cmocka_unit_test(graphs_that_are_searched_once_never_start_cuda),
        cmocka_unit_test(work_for_the_cpu_never_starts_cuda),
        cmocka_unit_test(tiny_calls_read_nothing),
        cmocka_unit_test(a_context_that_would_have_gained_starts_cuda),
        cmocka_unit_test(size_memory_and_threads_are_weighed),
        cmocka_unit_test(keys_in_a_small_range_are_told_apart),
        cmocka_unit_test(repeated_keys_are_told_apart),
        cmocka_unit_test(keys_in_order_or_in_reverse_stay_on_the_cpu),
        cmocka_unit_test(a_stable_sort_of_keys_in_order_stays_on_the_cpu),
        cmocka_unit_test(a_flows_start_on_the_gpu_does_not_grow_with_its_precision),
        cmocka_unit_test(real_memory_is_weighed),
        cmocka_unit_test(timed_work_is_predicted_by_its_own_curves),
        cmocka_unit_test(bad_questions_are_refused),
    };
    return RUN_TESTS(argc, argv, tests);
}
