/* One call of wk_sort_with, with any options, checked against the serial reference. */
#ifndef TEST_SORT_TRIAL_H
#define TEST_SORT_TRIAL_H

#include "sort/check.h"

enum { KEYS, SORTED_KEYS, VALUES, SORTED_VALUES, ORDER, OFFSETS, LIVE_COUNT, ARRAYS };

typedef enum { NOT_WRITTEN, IN_PLACE, APART } output;
typedef enum { WHOLE, ROWS, SEGMENTS, LIVE, EXTENTS } extent;

typedef struct {
    wk_sort_args args; /* without pointers */
    output keys, values;
    bool has_order;
    extent extent;
    const char *shape;
    size_t live;
    size_t *offsets; /* owned */
    wk_memory memory[ARRAYS];
    bool misaligned; /* each array has only the alignment that it must */
    bool lends;      /* exactly the stated scratch; all arrays must then be in one kind of memory */
} trial;

/* outputs is 1 to 17: three ways for the keys, three for the values, and two for the order. */
trial draw_trial(wk_type type, unsigned outputs, extent kind, size_t count);
trial any_trial(extent kind, size_t count);

/* Frees the offsets. */
void check_trial(trial t, bool bad_offsets);

#endif
