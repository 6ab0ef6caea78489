/* A program may load CUDA's driver after its first calls of the library. */
#include "support/harness.h"

#include <dlfcn.h>

static void short_calls_notice_the_driver(void **state)
{
    (void)state;
    uint32_t keys[] = {2, 1};
    assert_ok(wk_sort(ctx, WK_U32, keys, 2, 0));
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY);
    assert_non_null(driver);
    uint32_t *d_keys = dlsym(driver, "mock_device_memory");
    if (!d_keys) /* LD_LIBRARY_PATH leads to a real one */
        skip();
    assert_refused(wk_sort(ctx, WK_U32, d_keys, 4, 0), WK_BAD_ARGUMENT, "is device memory");
    assert_ok(wk_sort(ctx, WK_U32, keys, 2, WK_DESCENDING));
    assert_int_equal(keys[0], 2);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(short_calls_notice_the_driver)};
    return RUN_TESTS(argc, argv, tests);
}
