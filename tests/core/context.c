/* Opening contexts, their settings, and what they tell. */
#include "core/device.h"
#include "support/harness.h"

#include <stdio.h>
#include <string.h>

static void expect_failed_open(const char *name, wk_status status, const char *words)
{
    wk_context *failed = NULL;
    uint32_t key = 1;
    assert_int_equal(wk_open(&failed, name), status);
    assert_non_null(failed);
    assert_int_equal(wk_sort(failed, WK_U32, &key, 1, 0), status);
    assert_non_null(strstr(wk_error(failed), words));
    wk_close(failed);
}

/* First, before any other test can start CUDA. */
static void small_work_does_not_start_cuda(void **state)
{
    (void)state;
    static uint64_t keys[200000];
    wk_context *automatic = NULL;
    assert_int_equal(wk_open(&automatic, NULL), WK_OK);
    assert_string_equal(wk_last_device(automatic), "");
    assert_int_equal(wk_set_stream(automatic, NULL), WK_OK);
    assert_int_equal(wk_generate(automatic, WK_U64, "uniform", 1, keys, WKI_COUNT_OF(keys)), WK_OK);
    assert_int_equal(wk_sort(automatic, WK_U64, keys, WKI_COUNT_OF(keys), 0), WK_OK);
    assert_int_equal(wk_synchronize(automatic), WK_OK);
    assert_string_equal(wk_last_device(automatic), "cpu");
    wk_close(automatic);
    assert_false(wki_driver_started());
}

static void unknown_devices_are_refused(void **state)
{
    (void)state;
    static const char *const names[] = {
        "", "GPU", "gpu:", "gpu:-1", "opencl:", "opencl0", "gpu:1x", "gpu:99999999999", "%s%n"};
    for (size_t i = 0; i < WKI_COUNT_OF(names); i++)
        expect_failed_open(names[i], WK_BAD_ARGUMENT, "use auto, cpu, gpu, gpu:N, opencl or");
    expect_failed_open("gpu:4095", WK_NO_DEVICE, "no ");
    assert_int_equal(wk_open(NULL, "cpu"), WK_BAD_ARGUMENT);
    assert_non_null(strstr(wk_error(NULL), "no context"));
    wk_close(NULL);
}

static void the_list_agrees_with_opening(void **state)
{
    (void)state;
    wk_devices *devices = NULL;
    assert_ok(wk_set_threads(ctx, 3));
    assert_ok(wk_devices_open(ctx, &devices));
    assert_int_equal(wk_devices_cpu(devices)->threads, 3);
    int count = wk_devices_gpu_count(devices);
    assert_null(wk_devices_gpu(devices, count));
    assert_int_equal(wk_devices_gpu_problem(devices)[0] == '\0', count > 0);
    if (count == 0)
        expect_failed_open("gpu", WK_NO_DEVICE, wk_devices_gpu_problem(devices));
    for (int i = 0; i < count; i++) {
        char name[32];
        wk_context *opened = NULL;
        snprintf(name, sizeof name, "gpu:%d", i);
        bool usable = wk_devices_gpu(devices, i)->problem[0] == '\0';
        assert_int_equal(wk_open(&opened, name), usable ? WK_OK : WK_NO_DEVICE);
        wk_close(opened);
    }
    wk_devices_close(devices);
}

static void threads_have_limits(void **state)
{
    (void)state;
    assert_refused(wk_set_threads(ctx, -1), WK_BAD_ARGUMENT, "threads is -1");
    assert_refused(wk_set_threads(ctx, 1025), WK_BAD_ARGUMENT, "1 to 1024");
    assert_ok(wk_set_threads(ctx, 0));
}

static void types_have_names_and_sizes(void **state)
{
    (void)state;
    char listed[128] = "";
    size_t used = 0;
    for (wk_type type = WK_U8; wk_type_name(type); type++)
        used += (size_t)snprintf(listed + used, sizeof listed - used, "%s:%zu ", wk_type_name(type),
                                 wk_type_size(type));
    assert_string_equal(listed,
                        "u8:1 u16:2 u32:4 u64:8 i8:1 i16:2 i32:4 i64:8 f32:4 f64:8 f16:2 bf16:2 ");
    assert_int_equal(wk_type_size((wk_type)-1), 0);
}

static void note_phase(void *user, const char *phase, const char *where, const char *method,
                       double elapsed_ms)
{
    snprintf(user, 100, "%s %s %d %d", phase, where, method[0] != '\0', elapsed_ms >= 0);
}

static void phases_are_reported(void **state)
{
    (void)state;
    char noted[100] = "";
    int16_t keys[] = {3, 1, 2};
    assert_ok(wk_set_phase_callback(ctx, note_phase, noted));
    assert_ok(wk_sort(ctx, WK_I16, keys, 3, 0));
    assert_ok(wk_set_phase_callback(ctx, NULL, NULL));
    assert_string_equal(noted, "sort cpu 1 1");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_work_does_not_start_cuda),
        cmocka_unit_test(unknown_devices_are_refused),
        cmocka_unit_test(the_list_agrees_with_opening),
        cmocka_unit_test(threads_have_limits),
        cmocka_unit_test(types_have_names_and_sizes),
        cmocka_unit_test(phases_are_reported),
    };
    return RUN_TESTS(argc, argv, tests);
}
