/* The tests of the algorithms, the merges, segments and records, which make one program. */
#ifndef TEST_SORT_FURTHER_H
#define TEST_SORT_FURTHER_H

#include "sort/check.h"
#include "sort/reference.h"

#include <stdlib.h>
#include <string.h>

/* A copy of some bytes between guards, in a kind of memory that the device can work on. */
typedef struct {
    char *block, *data;
    size_t bytes;
} placed;

wk_memory random_memory(void);

/* offset is from an aligned address. */
placed place(const void *bytes, size_t count, wk_memory kind, size_t offset);

/* Fails the test, naming what, unless the guards are whole and the copy equals want (if given).
 * Then frees the copy. */
void expect_and_free(placed copy, const void *want, const char *what);

/* The caller frees these two. Item i of the second is item order[i] of items. */
void *random_bytes(size_t count);
void *in_order(const void *items, size_t item_bytes, const int64_t *order, size_t count);

/* The first for slow checkers and the emulator, else by the device. */
size_t by_size(size_t small, size_t cpu, size_t gpu);

/* racecheck cannot follow kernels that launch kernels, and counts them as a fault. */
bool can_be_checked(const wk_algorithm *algorithm);

/* Makes little data on the GPU take the paths meant for much. */
void lower_limits(bool lowered);

typedef void test(void **state);
test algorithms_match_the_reference, algorithms_at_their_borders, algorithms_on_hard_orders,
    counting_in_every_range, quadratic_sorts_refuse_and_stop, algorithms_refuse_bad_calls;
test merges_match_the_reference, merges_of_the_example, merges_of_unsorted_inputs,
    merges_refuse_bad_calls;
test segments_match_the_reference, segments_at_their_borders, segments_refuse_bad_offsets;
test records_match_the_reference, records_as_qsort_leaves_them, records_refuse_bad_fields;
test a_lack_of_memory_changes_nothing;

#endif
