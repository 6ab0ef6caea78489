/* Keys for the tests of selection and grouping, and their order by plain comparisons. */
#ifndef TEST_SELECT_KEYS_H
#define TEST_SELECT_KEYS_H

#include "vector/arrays.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef enum { SPREAD, FEW_VALUES, SPECIAL, RISING, FALLING, ALL_EQUAL, IN_RUNS, PATTERNS } pattern;

/* SPECIAL mixes in the type's extremes, and for floats both zeros and NaNs of both signs. */
void *make_keys(wk_type type, size_t count, pattern how);

/* Below, at or above 0; NaNs come last in both directions. */
int compare_values(long double a, long double b, bool descending);

/* The positions of a stable sort, by qsort. */
size_t *stable_order(wk_type type, const void *keys, size_t count, bool descending);

/* Calls check with each type in turn and a random pattern, so many times, and a quarter as often
 * where tests are small. */
void for_cases(size_t cases, void (*check)(wk_type type, pattern how));

/* From 1 to most, with every order of magnitude as likely. */
size_t random_size(size_t most);

/* An output of so many items, which hold one repeated byte, as *want does too. */
placed blank(wk_type type, size_t count, void *want);

/* release, and then free(want). */
void expect(placed array, void *want);

void copy_item(wk_type type, void *to, size_t to_index, const void *from, size_t from_index);

#endif
