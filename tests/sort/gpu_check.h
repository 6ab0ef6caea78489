/* Cases on device memory, for the tests of the GPU's ways of sorting. */
#ifndef TEST_SORT_GPU_CHECK_H
#define TEST_SORT_GPU_CHECK_H

#include "backends/cuda/device.h"
#include "sort/check.h"
#include "sort/cuda/methods.h"

extern const wk_type wide_types[6];
wk_type random_wide_type(void);

size_t by_size(size_t small, size_t usual, size_t large);

/* With a seeded direction, seed and offset. */
sort_case case_of(sort_kind kind, wk_type type, const char *shape, size_t count);

void check(sort_case c);
void check_by(sort_case c, const char *method);

/* Older GPUs take other paths, which the tests reach by claiming less shared memory. Skips the test
 * if this GPU has less than that. */
void claim_shared_kib(size_t kib);

/* From now on the method sorts whatever it can take, however few the keys. */
void force_method(wki_sort_method method);
void force_plan(const wki_sort_plan *plan);

/* A test begins with the real GPU and the usual choice. */
int set_up(void **state);
#define TEST(function) cmocka_unit_test_setup(function, set_up)

#endif
