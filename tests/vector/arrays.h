/* Arrays for the vector tests, and the many ways in which one call can be made. */
#ifndef TEST_VECTOR_ARRAYS_H
#define TEST_VECTOR_ARRAYS_H

#include "support/harness.h"

/* A long double holds every element of every type exactly. */
long double element_of(wk_type type, const void *array, size_t i);
void set_element(wk_type type, void *array, size_t i, long double value);
bool is_float(wk_type type);
bool is_signed(wk_type type);

/* Integers of at most so many bits, or floats of both signs over many orders of magnitude. */
void *random_array(wk_type type, size_t count, unsigned bits);

/* A result for elements of that type. */
long double widened(wk_type type, wk_number number);

/* Gives the context a random SIMD level and number of threads. */
void vary_the_cpu(void);

/* Calls check for every type at sizes around each boundary. Each call has its own threads, SIMD
 * level and, on a GPU, room for scratch memory. */
void for_types_and_sizes(void (*check)(wk_type type, size_t count));

/* A copy of an array between guard bytes, in a random kind of memory and at a random alignment. */
typedef struct {
    void *data;
    char *block;
    size_t offset, bytes;
} placed;

placed place(wk_type type, const void *values, size_t count);

/* Checks the guards and that the array now holds want, and frees it. */
void release(placed array, const void *want);

#endif
