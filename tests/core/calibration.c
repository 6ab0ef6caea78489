/* Making a calibration, storing it, and what stands in where it cannot be used. */
#include "made_up.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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
    assert_int_equal(wki_model_load(ours, &model, problem), WKI_MODEL_SOUND);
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
    model.cub_sorts = 0xF00000001;
    char *text = wki_model_text(&model, ours);
    assert_int_equal(wki_model_parse(text, ours, &got, problem), WKI_MODEL_SOUND);
    assert_int_equal(got.cub_sorts, 0xF00000001);
    assert_true(got.threads == 4 && got.start_ns == 12345 && strcmp(got.cpu, "made up") == 0);
    for (size_t i = WKI_CURVES * WKI_POINTS; i < sizeof got.ns / sizeof(float); i++)
        assert_true(fabsf(((float *)got.ns)[i] - ((float *)model.ns)[i]) <= 0.5F);
    size_t length = strlen(text);
    for (int trial = 0; trial < 400; trial++) {
        size_t at = trial < 200 ? (size_t)trial : random_below(length);
        char was = text[at];
        text[at] = "\0\x1B"[trial % 2];
        assert_int_equal(wki_model_parse(text, ours, &got, problem), WKI_MODEL_DAMAGED);
        text[at] = was;
    }
    text[strlen("warpkit-calibration ")] = '9';
    assert_int_equal(wki_model_parse(text, ours, &got, problem), WKI_MODEL_STALE);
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
                     WKI_MODEL_SOUND);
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

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_built_in_model_stands_in),
        cmocka_unit_test(another_gpu_makes_it_stale),
        cmocka_unit_test(text_reads_back_or_is_refused),
        cmocka_unit_test(a_calibration_of_the_first_format_still_opens),
        cmocka_unit_test(a_calibration_is_measured_and_stored),
    };
    return RUN_TESTS(argc, argv, tests);
}
