/* The cost model, and the choices that follow from it. Models are made up, so that every rule can
 * be tried without a GPU: a choice of the GPU shows there as the attempt to start it. */
#include "support/harness.h"

#include "bench/calibration/workloads.h"
#include "core/cost/placer.h"
#include "core/process.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define assert_near(got, want) assert_true(fabs((got) - (want)) <= 1e-5 * fabs(want))

static wki_model model;

/* An item takes 8 ns on one thread and 2 on four. The GPU takes 20 us, and 0.01 ns an item. A
 * pageable word is copied in copy_ns, and a pinned one in a tenth of that. */
static void make_model(double copy_ns, double start_ns)
{
    model = (wki_model){.cpu = "made up", .threads = 4, .start_ns = start_ns};
    for (int work = 1; work < WKI_WORK_END; work++) {
        for (int point = 0; point < WKI_POINTS; point++) {
            double size = WKI_FIRST_SIZE << point;
            bool copies = work >= WKI_COPY_IN;
            double trip_ns = work == WKI_COPY_BOTH ? 2 * copy_ns : copy_ns;
            model.ns[work][WKI_ONE_THREAD][point] = (float)(size * (copies ? trip_ns : 8));
            model.ns[work][WKI_ALL_THREADS][point] = (float)(size * (copies ? trip_ns : 2));
            model.ns[work][WKI_KERNELS][point] =
                (float)(copies ? size * trip_ns / 10 : 20e3 + size * 0.01);
        }
    }
}

static wk_context *open_auto(int threads)
{
    wk_context *automatic = NULL;
    assert_int_equal(wk_open(&automatic, "auto"), WK_OK);
    assert_int_equal(wk_set_threads(automatic, threads), WK_OK);
    return automatic;
}

static wk_context *open_with_model(int threads)
{
    assert_true(wki_model_store(&model, wki_software_of(ctx)));
    wk_context *automatic = open_auto(threads);
    assert_non_null(wk_calibration_describe(automatic));
    return automatic;
}

static bool went_for_the_gpu(const wk_context *automatic)
{
    return automatic->gpu || automatic->placer->gpu_unavailable;
}

enum { KEYS = 100000 };
static uint32_t keys[KEYS];

static const wk_placement *sort_some(wk_context *automatic, size_t count)
{
    for (size_t i = 0; i < count; i++)
        keys[i] = (uint32_t)next_random();
    assert_int_equal(wk_sort(automatic, WK_U32, keys, count, 0), WK_OK);
    for (size_t i = 1; i < count; i++)
        assert_true(keys[i - 1] <= keys[i]);
    return wk_last_placement(automatic);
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
    assert_near(wki_foresee(&model, &cost, 4).cpu_ns, 50e3 + 4 * 128 * 8);
    cost.size = 1e6;
    assert_near(wki_foresee(&model, &cost, 4).cpu_ns, 4 * (50e3 + 2e6));
}

/* Exactly when the gains so far reach the price, whatever losses come between. */
static void a_setup_is_bought_once_it_is_earned(void **state)
{
    (void)state;
    for (int trial = 0; trial < 2000; trial++) {
        wki_placer placer = {0};
        double own_ns = 0;
        wki_cost cost = {.forgone_ns = trial % 2 ? &own_ns : NULL};
        wki_forecast f = {.setup_ns = (double)random_below(3) * 100,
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
    wki_forecast f = {.cpu_ns = 100, .gpu_ns = 10, .setup_ns = 200, .start_ns = 1000};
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
    assert_int_equal(p->on_gpu, automatic->gpu != NULL);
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
    free(block);
}

/* ---- What is stored ---- */

static void expect_fallback(int threads, wk_calibration_state want, const char *words)
{
    wk_context *automatic = open_auto(threads);
    const wk_calibration_info *info = wk_calibration_describe(automatic);
    assert_int_equal(info->state, want);
    assert_non_null(strstr(info->problem, words));
    assert_string_equal(info->gpu, wki_built_in_model.gpu);
    assert_false(sort_some(automatic, 10000)->calibrated);
    wk_close(automatic);
}

static void the_built_in_model_stands_in(void **state)
{
    (void)state;
    wki_software ours = wki_software_of(ctx);
    make_model(1, 1);
    assert_true(wki_model_store(&model, ours));
    expect_fallback(5, WK_CALIBRATION_STALE, "up to 4 threads, not 5");
    char path[PATH_MAX];
    wki_model_path(path);
    assert_int_equal(truncate(path, 1000), 0);
    expect_fallback(4, WK_CALIBRATION_DAMAGED, "damaged");
    assert_true(wki_model_store(&model, (wki_software){"0.0.1", ours.simd}));
    char problem[WKI_PROBLEM_BYTES];
    assert_int_equal(wki_model_load(ours, &model, problem), WKI_SOUND);
    assert_true(wki_model_store(&model, (wki_software){ours.version, "mmx"}));
    expect_fallback(4, WK_CALIBRATION_STALE, "instruction set mmx");
    assert_ok(wk_calibration_forget(ctx));
    assert_ok(wk_calibration_forget(ctx));
    expect_fallback(4, WK_CALIBRATION_ABSENT, "not been calibrated");
}

static void another_gpu_makes_it_stale(void **state)
{
    (void)state;
    if (!on_gpu())
        skip();
    make_model(0.1, 1);
    snprintf(model.gpu, sizeof model.gpu, "Voodoo 2");
    wk_context *automatic = open_with_model(4);
    assert_int_equal(wk_calibration_describe(automatic)->state, WK_CALIBRATION_IN_USE);
    assert_true(sort_some(automatic, KEYS)->on_gpu);
    assert_non_null(strstr(wk_calibration_describe(automatic)->problem, "GPU Voodoo 2"));
    wk_close(automatic);
}

static void text_reads_back_or_is_refused(void **state)
{
    (void)state;
    static wki_model got;
    char problem[WKI_PROBLEM_BYTES];
    wki_software ours = wki_software_of(ctx);
    make_model(10, 12345);
    char *text = wki_model_text(&model, ours);
    assert_int_equal(wki_model_parse(text, ours, &got, problem), WKI_SOUND);
    assert_true(got.threads == 4 && got.start_ns == 12345 && strcmp(got.cpu, "made up") == 0);
    for (size_t i = WKI_CURVES * WKI_POINTS; i < sizeof got.ns / sizeof(float); i++)
        assert_true(fabsf(((float *)got.ns)[i] - ((float *)model.ns)[i]) <= 0.5F);
    size_t length = strlen(text);
    for (int trial = 0; trial < 400; trial++) {
        size_t at = trial < 200 ? (size_t)trial : random_below(length);
        char was = text[at];
        text[at] = "\0\x1B"[trial % 2];
        assert_int_equal(wki_model_parse(text, ours, &got, problem), WKI_DAMAGED);
        text[at] = was;
    }
    text[strlen("warpkit-calibration ")] = '9';
    assert_int_equal(wki_model_parse(text, ours, &got, problem), WKI_STALE);
    free(text);
}

static void a_calibration_of_the_first_format_still_opens(void **state)
{
    (void)state;
    char text[4096] = "";
    char problem[WKI_PROBLEM_BYTES];
    FILE *file = fopen("tests/core/stored/calibration-1.txt", "r");
    assert_non_null(file);
    assert_in_range(fread(text, 1, sizeof text, file), 1, sizeof text - 1);
    fclose(file);
    assert_int_equal(wki_model_parse(text, (wki_software){WK_VERSION, "avx512"}, &model, problem),
                     WKI_SOUND);
    assert_string_equal(model.gpu, "NVIDIA H200");
    assert_int_equal(model.threads, 16);
    assert_near(wki_threads_ns(&model, WKI_WORK_SORT_32, 1 << 20, 16), 800750.0);
}

static int stop_at_once(void *user, const char *phase, uint64_t done, uint64_t total)
{
    (void)user, (void)phase, (void)done, (void)total;
    return 1;
}

static void count_turn(void *turns, const char *phase, const char *side, const char *work,
                       double ms)
{
    (void)phase, (void)side, (void)ms;
    for (int kind = 1; kind < WKI_WORK_END; kind++)
        ((int *)turns)[kind] += strcmp(work, wki_works[kind].name) == 0;
}

static void a_calibration_is_measured_and_stored(void **state)
{
    (void)state;
    if (under_racecheck())
        skip(); /* it times the recursive sorts */
    assert_ok(wk_calibration_forget(ctx));
    assert_refused(wk_calibrate(ctx, device, NAN), WK_BAD_ARGUMENT, "0.1 to 600");
    assert_refused(wk_calibrate(ctx, "tpu", 1), WK_BAD_ARGUMENT, "unknown device");
    assert_refused(wk_calibrate(ctx, "gpu:999", 1), WK_NO_DEVICE, "");
    assert_ok(wk_set_progress_callback(ctx, stop_at_once, NULL));
    assert_refused(wk_calibrate(ctx, device, 1), WK_CANCELLED, "calibrate");
    assert_ok(wk_set_progress_callback(ctx, NULL, NULL));
    expect_fallback(0, WK_CALIBRATION_ABSENT, "");

    int turns[WKI_WORK_END] = {0};
    assert_ok(wk_set_phase_callback(ctx, count_turn, turns));
    assert_ok(wk_calibrate(ctx, device, 0.3));
    assert_ok(wk_set_phase_callback(ctx, NULL, NULL));
    for (int work = 1; work < WKI_WORK_END; work++)
        assert_int_equal(turns[work], 4);
    assert_int_equal(wk_calibration_describe(ctx)->state, WK_CALIBRATION_IN_USE);
    wk_context *automatic = open_auto(0);
    const wk_calibration_info *info = wk_calibration_describe(automatic);
    assert_int_equal(info->state, WK_CALIBRATION_IN_USE);
    assert_int_equal(*info->gpu != '\0', on_gpu());
    assert_int_equal(info->threads, wki_threads(ctx));
    const wki_model *got = &automatic->placer->stored->model;
    int as_built_in[WKI_CURVES] = {0};
    for (int work = 1; work < WKI_COPY_IN; work++)
        for (int curve = 0; curve < WKI_CURVES; curve++)
            as_built_in[curve] += got->ns[work][curve][0] == wki_built_in_model.ns[work][curve][0];
    assert_in_range(as_built_in[WKI_ONE_THREAD], 0, 5);
    assert_int_equal(as_built_in[WKI_KERNELS] == WKI_COPY_IN - 1, !on_gpu());
    wk_close(automatic);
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
        cmocka_unit_test(the_built_in_model_stands_in),
        cmocka_unit_test(another_gpu_makes_it_stale),
        cmocka_unit_test(text_reads_back_or_is_refused),
        cmocka_unit_test(a_calibration_of_the_first_format_still_opens),
        cmocka_unit_test(a_calibration_is_measured_and_stored),
        cmocka_unit_test(bad_questions_are_refused),
    };
    return RUN_TESTS(argc, argv, tests);
}
