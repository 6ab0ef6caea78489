/* The library as a guest in a process that uses CUDA's driver itself. The cases run in this order,
 * since the first ones need GPUs that nothing has used. */
#include "backends/cuda/device.h"
#include "backends/cuda/driver.h"
#include "core/symbols.h"
#include "support/harness.h"

#include <stdio.h>

enum { NO_GPU = 77 };

static int gpu_count;

/* A bit for each GPU whose primary context exists. */
static unsigned active_gpus(void)
{
    unsigned bits = 0;
    for (int gpu = 0; gpu < gpu_count; gpu++) {
        unsigned flags = 0;
        int active = 0;
        assert_int_equal(wki_cuda_loaded_driver()->primary_context_state(gpu, &flags, &active), 0);
        bits |= (unsigned)(active != 0) << gpu;
    }
    return bits;
}

static void *current_context(void)
{
    void *context = NULL;
    assert_int_equal(wki_cuda_loaded_driver()->current_context(&context), 0);
    return context;
}

/* Large enough for the threads that feed the link. */
static void work_on(const char *name)
{
    enum { COUNT = 1 << 20 };
    static uint32_t there[COUNT], back[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        there[i] = (uint32_t)next_random();
    wk_context *own = NULL;
    void *d_copy = NULL;
    assert_int_equal(wk_open(&own, name), WK_OK);
    assert_int_equal(wk_alloc(own, WK_DEVICE, sizeof there, &d_copy), WK_OK);
    assert_int_equal(wk_copy(own, d_copy, there, sizeof there), WK_OK);
    assert_int_equal(wk_set_stream(own, cudaStreamPerThread), WK_OK);
    assert_int_equal(wk_copy(own, back, d_copy, sizeof there), WK_OK);
    assert_int_equal(wk_synchronize(own), WK_OK);
    assert_int_equal(wk_free(own, d_copy), WK_OK);
    wk_close(own);
    assert_memory_equal(there, back, sizeof there);
}

static void listing_gpus_makes_no_context(void **state)
{
    (void)state;
    assert_true(gpu_count > 0);
    assert_int_equal(active_gpus(), 0);
    assert_null(current_context());
}

static void work_on_the_last_gpu_starts_no_other(void **state)
{
    (void)state;
    char name[16];
    snprintf(name, sizeof name, "gpu:%d", gpu_count - 1);
    work_on(name);
    assert_int_equal(active_gpus(), 1U << (gpu_count - 1));
    assert_null(current_context());
}

static void a_callers_own_context_stays_current(void **state)
{
    (void)state;
    int (*create)(void **, unsigned, int) = NULL;
    int (*destroy)(void *) = NULL;
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    void *own = NULL;
    assert_true(wki_find_symbol(driver, "cuCtxCreate_v2", &create) &&
                wki_find_symbol(driver, "cuCtxDestroy_v2", &destroy) && create(&own, 0, 0) == 0);
    work_on("gpu");
    assert_ptr_equal(current_context(), own);
    assert_true(destroy && destroy(own) == 0);
}

static void the_listing_knows_which_gpus_a_build_covers(void **state)
{
    (void)state;
    const struct {
        const char *architectures;
        int capability;
        bool covered;
    } cases[] = {{"90", 90, true},          {"90", 120, true},         {"90", 89, false},
                 {"80-real", 86, true},     {"80-real", 90, false},    {"86-real", 80, false},
                 {"75-real,90", 86, false}, {"75-real,90", 100, true}, {"90a", 100, false},
                 {"80-virtual", 90, true},  {"native", 61, true}};
    for (size_t i = 0; i < WKI_COUNT_OF(cases); i++)
        assert_int_equal(wki_cuda_architectures_cover(cases[i].architectures, cases[i].capability),
                         cases[i].covered);
}

int main(void)
{
    wk_context *lister = NULL;
    wk_devices *devices = NULL;
    if (wk_open(&lister, "cpu") != WK_OK || wk_devices_open(lister, &devices) != WK_OK)
        return 1;
    gpu_count = wk_devices_gpu_count(devices);
    wk_devices_close(devices);
    wk_close(lister);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(listing_gpus_makes_no_context),
        cmocka_unit_test(work_on_the_last_gpu_starts_no_other),
        cmocka_unit_test(a_callers_own_context_stays_current),
        cmocka_unit_test(the_listing_knows_which_gpus_a_build_covers),
    };
    return gpu_count ? cmocka_run_group_tests(tests, NULL, NULL) : NO_GPU;
}
