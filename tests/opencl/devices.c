/* Choosing an OpenCL device, its memory and its cache, and what happens when it fails. */
#include "backends/opencl/device.h"
#include "support/harness.h"
#include "support/pretend.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COUNT = 100 };

static bool has_cuda_gpu(void)
{
    char problem[256];
    return wki_device_count(WKI_BACKEND_CUDA, true, problem, sizeof problem) > 0;
}

static wk_status sort_reversed(wk_context *on, uint32_t *keys, size_t count)
{
    for (size_t i = 0; i < count; i++)
        keys[i] = (uint32_t)(count - 1 - i);
    wk_status st = wk_sort(on, WK_U32, keys, count, 0);
    for (size_t i = 0; i < count; i++)
        assert_int_equal(keys[i], st == WK_OK ? i : count - 1 - i);
    return st;
}

/* Any GPU does it sooner than one thread. */
static wki_processor place_days_of_work(wk_context *on, unsigned needs)
{
    wk_set_threads(on, 1);
    wki_cost cost = wki_cost_of(WKI_WORK_FLOW_STEPS, 1e8);
    cost.repeats = 1e4;
    cost.needs = needs;
    return wki_place(on, NULL, 0, &cost);
}

static void devices_are_listed_with_usable_ones_first(void **state)
{
    (void)state;
    wk_devices *devices = NULL;
    assert_ok(wk_devices_open(ctx, &devices));
    assert_string_equal(wk_devices_opencl_problem(devices), "");
    assert_string_equal(wk_devices_opencl(devices, 0)->problem, "");
    assert_string_equal(wk_devices_opencl(devices, 0)->kind,
                        wki_opencl_is_gpu(ctx) ? "gpu" : "cpu");
    assert_null(wk_devices_opencl(devices, -1));
    int last = 0;
    while (wk_devices_opencl(devices, last + 1))
        last++;
    for (int index = last; index <= last + 1; index++) {
        char name[32];
        wk_context *own = NULL;
        snprintf(name, sizeof name, "opencl:%d", index);
        wk_status st = wk_open(&own, name);
        const wk_gpu_info *info = wk_devices_opencl(devices, index);
        assert_int_equal(st, info && !*info->problem ? WK_OK : WK_NO_DEVICE);
        assert_non_null(strstr(wk_error(own), info ? info->problem : "the last is opencl:"));
        if (info && pretends("two"))
            assert_non_null(strstr(info->problem, "fewer than 32"));
        wk_close(own);
    }
    wk_devices_close(devices);
}

static void gpu_and_auto_take_only_a_gpu(void **state)
{
    (void)state;
    if (has_cuda_gpu())
        skip();
    wk_context *own = NULL;
    uint32_t keys[COUNT];
    assert_int_equal(wk_open(&own, "gpu"), wki_opencl_is_gpu(ctx) ? WK_OK : WK_NO_DEVICE);
    if (wki_opencl_is_gpu(ctx)) {
        assert_int_equal(sort_reversed(own, keys, COUNT), WK_OK);
        assert_string_equal(wk_last_device(own), "opencl:0");
    }
    wk_close(own);

    assert_int_equal(wk_open(&own, "auto"), WK_OK);
    assert_int_equal(place_days_of_work(own, WKI_NEEDS_CUDA), WKI_CPU);
    assert_int_equal(place_days_of_work(own, 0), wki_opencl_is_gpu(ctx) ? WKI_GPU : WKI_CPU);
    wk_close(own);
}

static void data_stays_on_the_device_for_any_context(void **state)
{
    (void)state;
    uint32_t keys[COUNT], *d_keys = NULL;
    for (uint32_t i = 0; i < COUNT; i++)
        keys[i] = i * 37 % COUNT;
    assert_ok(wk_alloc(ctx, WK_DEVICE, sizeof keys, (void **)&d_keys));
    assert_ok(wk_copy(ctx, d_keys, keys, sizeof keys));

    wk_context *other = NULL;
    assert_int_equal(wk_open(&other, "cpu"), WK_OK);
    assert_int_equal(wk_sort(other, WK_U32, d_keys, COUNT, 0), WK_BAD_ARGUMENT);
    wk_close(other);

    assert_int_equal(wk_open(&other, "auto"), WK_OK);
    assert_int_equal(
        wk_sort_with_algorithm(other, "counting", WK_U32, d_keys, COUNT, WK_DESCENDING), WK_OK);
    assert_string_equal(wk_last_device(other), "cpu");
    assert_int_equal(wk_sort(other, WK_U32, d_keys + 1, COUNT - 1, 0), WK_OK);
    assert_string_equal(wk_last_device(other), "opencl:0");
    assert_int_equal(place_days_of_work(other, 0), wki_opencl_is_gpu(ctx) ? WKI_GPU : WKI_CPU);
    wk_close(other);

    assert_ok(wk_copy(ctx, keys, d_keys, sizeof keys));
    for (uint32_t i = 0; i < COUNT; i++)
        assert_int_equal(keys[i], (i + COUNT - 1) % COUNT);
    assert_refused(wk_copy(ctx, keys, d_keys + 1, sizeof keys), WK_BAD_ARGUMENT, "past the end");
    assert_refused(wk_sort(ctx, WK_U32, d_keys, COUNT + 1, 0), WK_BAD_ARGUMENT, "past the end");
    assert_ok(wk_free(ctx, d_keys));
}

static void what_is_not_supported_is_refused_by_name(void **state)
{
    (void)state;
    uint32_t keys[] = {1, 0};
    assert_refused(wk_sort_with_algorithm(ctx, "quick", WK_U32, keys, 2, 0), WK_BAD_ARGUMENT,
                   "a classic sort is not supported on opencl:0");
    assert_refused(wk_set_stream(ctx, keys), WK_BAD_ARGUMENT, "CUDA stream");
    wk_graph *graph = NULL;
    uint32_t depths[2];
    assert_ok(wk_graph_from_edges(ctx, 2, keys, keys + 1, WK_U8, NULL, 1, 0, &graph));
    assert_refused(wk_graph_bfs(graph, 0, depths, NULL, 0), WK_BAD_ARGUMENT, "a graph is not");
    assert_refused(wk_graph_prepare(graph, 0), WK_BAD_ARGUMENT, "a graph is not");
    wk_graph_close(graph);
}

static void no_buffer_passes_the_limit(void **state)
{
    (void)state;
    if (!pretends("small-buffers"))
        skip();
    enum { MANY = PRETENDED_BUFFER_BYTES / 3 };
    void *d_memory = NULL;
    assert_refused(wk_alloc(ctx, WK_DEVICE, PRETENDED_BUFFER_BYTES + 1, &d_memory),
                   WK_OUT_OF_MEMORY, "in one buffer");
    uint32_t *keys = must_alloc(MANY * sizeof *keys);
    assert_ok(sort_reversed(ctx, keys, MANY));
    assert_non_null(strstr(wk_last_method(ctx), "pieces"));
    assert_ok(wk_scan(ctx, WK_U32, keys, keys, MANY, 0));
    assert_int_equal(keys[MANY - 1], (uint32_t)((uint64_t)MANY * (MANY - 1) / 2));
    free(keys);

    wk_flow *flow = NULL;
    assert_ok(wk_flow_open(ctx, 512, 512, 1, &flow));
    assert_ok(wk_flow_start(flow));
    assert_true(wk_flow_describe(flow)->slabs > 1);
    wk_flow_close(flow);
}

static void note_origin(void *origin, const char *phase, const char *where, const char *method,
                        double ms)
{
    (void)where, (void)ms;
    if (strcmp(phase, "compile") == 0)
        *(const char **)origin = method;
}

static const char *origin_of_build(const char *text)
{
    const char *origin = "";
    cl_program program = NULL;
    assert_ok(wk_set_phase_callback(ctx, note_origin, (void *)&origin));
    assert_ok(wki_opencl_build(ctx, "a test", text, "", &program));
    assert_ok(wk_set_phase_callback(ctx, NULL, NULL));
    wki_cl.ReleaseProgram(program);
    return origin;
}

static void programs_are_cached_by_driver(void **state)
{
    (void)state;
    const char *text = "kernel void k(global int *x) { *x = 1; }";
    assert_string_equal(origin_of_build(text), "OpenCL");
    assert_string_equal(origin_of_build(text), "from the cache");
    wki_opencl_of(ctx)->device->info.driver[0] ^= 1;
    assert_string_equal(origin_of_build(text), "OpenCL");
    wki_opencl_of(ctx)->device->info.driver[0] ^= 1;
}

static void *build_in_own_context(void *compiled)
{
    wk_context *own = NULL;
    const char *origin = "";
    cl_program program = NULL;
    if (wk_open(&own, device) == WK_OK &&
        wk_set_phase_callback(own, note_origin, (void *)&origin) == WK_OK &&
        wki_opencl_build(own, "a test", "kernel void k(global int *x) { *x = 2; }", "", &program) ==
            WK_OK)
        wki_cl.ReleaseProgram(program);
    *(int *)compiled = !program ? -COUNT : strcmp(origin, "OpenCL") == 0;
    wk_close(own);
    return NULL;
}

static void of_builders_at_once_only_one_compiles(void **state)
{
    (void)state;
    pthread_t threads[4];
    int compiled[WKI_COUNT_OF(threads)] = {0}, total = 0;
    for (size_t i = 0; i < WKI_COUNT_OF(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, build_in_own_context, &compiled[i]), 0);
    for (size_t i = 0; i < WKI_COUNT_OF(threads); i++) {
        pthread_join(threads[i], NULL);
        total += compiled[i];
    }
    assert_int_equal(total, 1);
}

static cl_int lose_device(cl_command_queue queue, cl_kernel kernel, cl_uint axes,
                          const size_t *first, const size_t *items, const size_t *group,
                          cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    (void)queue, (void)kernel, (void)axes, (void)first, (void)items, (void)group, (void)wait_count;
    (void)waits, (void)event;
    return CL_OUT_OF_RESOURCES;
}

static void failures_come_with_the_drivers_words(void **state)
{
    (void)state;
    cl_program program = NULL;
    assert_refused(
        wki_opencl_build(ctx, "a test", "kernel void k(void) { no_such_name; }", "", &program),
        WK_DEVICE_ERROR, "no_such_name");
    assert_null(program);

    uint32_t keys[COUNT];
    wki_opencl_calls working = wki_cl;
    wki_cl.EnqueueNDRangeKernel = lose_device;
    wk_status st = sort_reversed(ctx, keys, COUNT);
    wki_cl = working;
    assert_refused(st, WK_DEVICE_ERROR, "CL_OUT_OF_RESOURCES");
    assert_ok(sort_reversed(ctx, keys, COUNT));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(devices_are_listed_with_usable_ones_first),
        cmocka_unit_test(gpu_and_auto_take_only_a_gpu),
        cmocka_unit_test(data_stays_on_the_device_for_any_context),
        cmocka_unit_test(what_is_not_supported_is_refused_by_name),
        cmocka_unit_test(no_buffer_passes_the_limit),
        cmocka_unit_test(programs_are_cached_by_driver),
        cmocka_unit_test(of_builders_at_once_only_one_compiles),
        cmocka_unit_test(failures_come_with_the_drivers_words),
    };
    return RUN_TESTS(argc, argv, tests);
}
