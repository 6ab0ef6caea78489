/* Compiling kernels at run time, which needs no GPU, and running them, which does. */
#include "backends/cuda/nvrtc.h"
#include "core/device.h"
#include "core/module.h"
#include "support/harness.h"

#include <stdlib.h>
#include <string.h>

static const char SOURCE[] = "template <typename T> __global__ void reverse(T *data)\n"
                             "{\n"
                             "    extern __shared__ T held[];\n"
                             "    held[threadIdx.x] = data[threadIdx.x] * FACTOR;\n"
                             "    __syncthreads();\n"
                             "    data[threadIdx.x] = held[blockDim.x - 1 - threadIdx.x];\n"
                             "}\n";
static const char *const OPTIONS[] = {"-DFACTOR=3"};
static const char *const NAMES[] = {"reverse<int>"};

static wki_compile_request request_or_skip(void)
{
    int version = 0;
    if (wki_nvrtc_version(ctx, &version) != WK_OK)
        skip();
    assert_in_range(version, 12000, 99000);
    return (wki_compile_request){SOURCE, "reverse.cu", 75, OPTIONS, 1, NAMES, 1};
}

static void gives_a_cubin_and_lowered_names(void **state)
{
    (void)state;
    wki_compile_request request = request_or_skip();
    wki_compiled compiled;
    assert_ok(wki_nvrtc_compile(ctx, &request, &compiled));
    assert_memory_equal(compiled.cubin, "\177ELF", 4);
    assert_string_equal(compiled.lowered_names[0], "_Z7reverseIiEvPT_");
    wki_compiled_free(&compiled);
}

static void failures_come_with_the_log(void **state)
{
    (void)state;
    wki_compile_request request = request_or_skip();
    wki_compiled compiled;
    request.option_count = 0;
    assert_refused(wki_nvrtc_compile(ctx, &request, &compiled), WK_BAD_INPUT, "reverse.cu(4)");
    assert_non_null(strstr(compiled.log, "FACTOR"));
    wki_compiled_free(&compiled);
    request.compute_capability = 11;
    assert_refused(wki_nvrtc_compile(ctx, &request, &compiled), WK_BAD_ARGUMENT, "sm_11");
    wki_compiled_free(&compiled);
}

static void runs_what_it_compiled(void **state)
{
    (void)state;
    if (!on_gpu())
        skip();
    wki_compile_request request = request_or_skip();
    request.compute_capability = wki_module_architecture(ctx);
    wki_compiled compiled;
    assert_ok(wki_nvrtc_compile(ctx, &request, &compiled));
    int data[] = {1, 2, 3, 4};
    void *d_data = NULL;
    assert_ok(wk_alloc(ctx, WK_DEVICE, sizeof data, &d_data));
    assert_ok(wk_copy(ctx, d_data, data, sizeof data));

    wki_module *module = NULL;
    wki_kernel kernel;
    void *arguments[] = {&d_data};
    wki_launch_shape shape = {.block = {4}, .dynamic_shared_bytes = 60 * WKI_KIB};
    assert_ok(wki_gpu_enter(ctx));
    assert_ok(wki_module_open(ctx, compiled.cubin, &module));
    assert_ok(wki_module_kernel(ctx, module, compiled.lowered_names[0], &kernel));
    assert_in_range(kernel.registers, 1, 255);
    assert_ok(wki_kernel_launch(ctx, &kernel, shape, arguments));
    assert_ok(wk_copy(ctx, data, d_data, sizeof data));
    wki_module_close(ctx, module);
    assert_ok(wki_gpu_leave(ctx, WK_OK));

    assert_memory_equal(data, ((int[]){12, 9, 6, 3}), sizeof data);
    assert_ok(wk_free(ctx, d_data));
    wki_compiled_free(&compiled);
}

static void says_when_it_is_not_available(void **state)
{
    (void)state;
    const char *settings[] = {"off", "/no/such/libnvrtc.so", "libm.so.6"};
    for (size_t i = 0; i < WKI_COUNT_OF(settings); i++) {
        int version = 0;
        setenv("WARPKIT_NVRTC", settings[i], 1);
        assert_refused(wki_nvrtc_version(ctx, &version), WK_NO_DEVICE, "NVRTC is not available");
    }
    unsetenv("WARPKIT_NVRTC");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gives_a_cubin_and_lowered_names),
        cmocka_unit_test(failures_come_with_the_log),
        cmocka_unit_test(runs_what_it_compiled),
        cmocka_unit_test(says_when_it_is_not_available),
    };
    return RUN_TESTS(argc, argv, tests);
}
