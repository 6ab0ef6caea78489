/* What every test program shares. A program takes the device to test as its one argument. */
#ifndef TEST_HARNESS_H
#define TEST_HARNESS_H

#include "core/call.h"
#include "core/module.h"
#include "warpkit.h"

#include <setjmp.h>
#include <stdarg.h>

WKI_BEGIN_C

#include <cmocka.h>

/* The context that RUN_TESTS opened, and the name of its device. */
extern wk_context *ctx;
extern const char *device;

/* Runs the tests on the device named in argv ("cpu" if none) and gives main's result: 77, which
 * CTest shows as skipped, if that is a GPU and there is none. WARPKIT_TEST_ONLY picks tests by a
 * pattern of their names. */
#define RUN_TESTS(argc, argv, tests) run_on_device(argc, argv, tests, WKI_COUNT_OF(tests))
int run_on_device(int argc, char **argv, const struct CMUnitTest *tests, size_t count);

/* An OpenCL device counts as a GPU, whatever it is. */
bool on_gpu(void);
bool on_opencl(void);
bool on_cuda(void);

/* How much work tests take on, from WARPKIT_TEST_SIZE: "small" under slow checkers, "large" for
 * the cases that need many gigabytes. */
typedef enum { SMALL_TESTS, USUAL_TESTS, LARGE_TESTS } test_size;
test_size size_of_tests(void);

/* Whether gpu-check is running the test under compute-sanitizer's racecheck. */
bool under_racecheck(void);

/* A seeded stream; WARPKIT_TEST_SEED changes it. */
uint64_t next_random(void);
size_t random_below(size_t limit);

/* The path of a file under WARPKIT_TEST_DATA, valid until the next call; skips the running test
 * where the file is absent. */
const char *outside_file(const char *name);

/* Removes a folder with all that is in it; false if anything stays. */
bool remove_tree(const char *folder);

/* Fails the test with the context's message unless the call gives WK_OK. */
#define assert_ok(call) check_status(call, WK_OK, "", __FILE__, __LINE__)

/* Fails the test unless the call gives status, with words in the context's message. */
#define assert_refused(call, status, words) check_status(call, status, words, __FILE__, __LINE__)
void check_status(wk_status got, wk_status want, const char *words, const char *file, int line);

/* malloc that ends the program where it would give NULL. */
void *must_alloc(size_t bytes) __attribute__((returns_nonnull));

WKI_END_C

#endif
