/* Every kernel in libwarpkit.so: what the reader finds and the model predicts, against what the
 * driver says of the same cubin. cuOccupancyMaxActiveBlocksPerMultiprocessor is the driver's side
 * of cudaOccupancyMaxActiveBlocksPerMultiprocessor. WARPKIT_TEST_BINARY names another file to try.
 */
#include "core/symbols.h"
#include "formats/kernels/reader.h"
#include "occupancy/driver.h"
#include "support/harness.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

/* CUfunction_attribute. */
enum { MAX_THREADS = 0, SHARED_BYTES = 1, REGISTERS = 4, CARVEOUT = 9 };

static const char *program;
static wki_driver driver;
static int (*get_attribute)(int *value, int attribute, void *function);
static int (*active_blocks)(int *blocks, void *function, int threads, size_t dynamic_bytes);
static wk_occupancy *query;
static const wk_capability *capability;
static size_t kernels_seen, kernels_checked, launches_checked, differences;

static void expect_same(const wk_kernel *kernel, const char *what, int ours, int theirs)
{
    if (ours != theirs && differences++ < 20)
        print_error(
            "%.150s: %s is %d, and the driver says %d (threads %d, dynamic %d, carve-out %d)\n",
            kernel->name, what, ours, theirs, (int)wk_occupancy_get(query, WK_OCCUPANCY_THREADS),
            (int)wk_occupancy_get(query, WK_OCCUPANCY_DYNAMIC_SHARED),
            (int)wk_occupancy_get(query, WK_OCCUPANCY_CARVEOUT));
}

static int attribute(void *function, int which)
{
    int value = 0;
    assert_int_equal(get_attribute(&value, which, function), 0);
    return value;
}

static void check_launch(const wk_kernel *kernel, void *function, int threads, int dynamic)
{
    const wk_occupancy_result *result = NULL;
    int blocks = 0;
    assert_ok(wk_occupancy_set(query, WK_OCCUPANCY_THREADS, threads));
    assert_ok(wk_occupancy_set(query, WK_OCCUPANCY_DYNAMIC_SHARED, dynamic));
    assert_ok(wk_occupancy_compute(query, &result));
    assert_int_equal(active_blocks(&blocks, function, threads, (size_t)dynamic), 0);
    expect_same(kernel, "blocks", result->blocks_per_sm, blocks);
    launches_checked++;
}

static void check_kernel(const wk_kernel *kernel, void *module)
{
    void *function = NULL;
    assert_ok(wki_driver_check(ctx, &driver, driver.function(&function, module, kernel->name)));
    assert_ok(wk_occupancy_set_kernel(query, kernel));
    expect_same(kernel, "registers", kernel->registers, attribute(function, REGISTERS));
    expect_same(kernel, "shared memory", kernel->shared_bytes, attribute(function, SHARED_BYTES));
    int room = capability->shared_per_block_opt_in - attribute(function, SHARED_BYTES);
    assert_int_equal(driver.set_function_attribute(function, WKI_FUNCTION_MAX_DYNAMIC_SHARED, room),
                     0);

    int most = attribute(function, MAX_THREADS);
    for (int round = 0; round < 2; round++) {
        int carveout = round ? (int)random_below(101) : -1;
        assert_int_equal(driver.set_function_attribute(function, CARVEOUT, carveout), 0);
        assert_ok(wk_occupancy_set(query, WK_OCCUPANCY_CARVEOUT, carveout));
        for (int threads = most; threads > 0; threads -= 31) {
            int size = kernel->required_threads ? kernel->required_threads : threads;
            check_launch(kernel, function, size, 0);
            check_launch(kernel, function, size,
                         (int)(random_below((size_t)room + 1) >> random_below(6)));
        }
    }
    kernels_checked++;
}

static void check_cubin(void *user, const void *cubin, size_t bytes)
{
    (void)bytes;
    const wk_kernels *kernels = user;
    size_t first = kernels_seen;
    kernels_seen = wk_kernels_count(kernels);
    int built_for = wk_kernels_at(kernels, first)->capability;
    if (built_for / 10 != capability->major || built_for % 10 > capability->minor)
        return;
    void *module = NULL;
    assert_ok(wki_driver_check(ctx, &driver, driver.load_module(&module, cubin)));
    for (size_t i = first; i < kernels_seen; i++)
        check_kernel(wk_kernels_at(kernels, i), module);
    driver.unload_module(module);
}

static void every_kernel_matches_the_driver(void **state)
{
    (void)state;
    if (under_racecheck())
        skip(); /* it objects to loading the recursive sorts, and this launches nothing */
    int count = 0;
    int handle = 0;
    void *context = NULL;
    wk_occupancy_gpus *gpus = NULL;
    assert_ok(wki_driver_start(ctx, &driver, &count));
    void *library = dlopen("libcuda.so.1", RTLD_LAZY);
    assert_true(wki_find_symbol(library, "cuFuncGetAttribute", &get_attribute));
    assert_true(
        wki_find_symbol(library, "cuOccupancyMaxActiveBlocksPerMultiprocessor", &active_blocks));
    assert_int_equal(driver.device(&handle, 0) || driver.retain_context(&context, handle) ||
                         driver.set_context(context),
                     0);
    assert_ok(wk_occupancy_gpus_open(ctx, &gpus));
    assert_ok(wk_occupancy_open(ctx, &query));
    assert_ok(wk_occupancy_set_gpu(query, wk_occupancy_gpus_at(gpus, 0)));
    capability = wk_occupancy_gpus_at(gpus, 0)->capability;

    char path[PATH_MAX];
    const char *other = getenv("WARPKIT_TEST_BINARY");
    snprintf(path, sizeof path, "%.*s../libwarpkit.so", (int)(basename(program) - program),
             program);
    wki_kernel_reader reader = {.ctx = ctx, .name = other ? other : path, .on_cubin = check_cubin};
    assert_ok(wki_kernels_open(ctx, &reader.kernels));
    reader.user = reader.kernels;
    assert_ok(wki_read_kernels(&reader, &(wki_origin){.name = (char *)reader.name}));
    print_message("%zu kernels, %zu launches, %zu differences\n", kernels_checked, launches_checked,
                  differences);
    wk_kernels_close(reader.kernels);
    wk_occupancy_close(query);
    wk_occupancy_gpus_close(gpus);
    dlclose(library);
    if (kernels_checked == 0 && kernels_seen > 0)
        skip(); /* built for other GPUs, and running from PTX */
    assert_true(kernels_checked > 0);
    assert_int_equal(differences, 0);
}

static void tuning_is_refused_once_cuda_has_started(void **state)
{
    (void)state;
    wk_tune *tune = NULL;
    assert_ok(wk_tune_open(ctx, &tune));
    assert_ok(wk_tune_set(tune, WK_TUNE_SIZE, "100"));
    assert_ok(wk_tune_set(tune, WK_TUNE_ARGUMENTS, "f32[n]"));
    assert_refused(wk_tune_run(tune), WK_NO_DEVICE, "already started CUDA");
    wk_tune_close(tune);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kernel_matches_the_driver),
        cmocka_unit_test(tuning_is_refused_once_cuda_has_started),
    };
    program = argv[0];
    return RUN_TESTS(argc, argv, tests);
}
