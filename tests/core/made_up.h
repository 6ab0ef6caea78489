/* A made-up cost model, and "auto" contexts that go by it. */
#ifndef TEST_MADE_UP_H
#define TEST_MADE_UP_H

#include "core/placement/placer.h"
#include "support/harness.h"

#include <math.h>

#define assert_near(got, want) assert_true(fabs((got) - (want)) <= 1e-5 * fabs(want))

extern wki_model model;

/* An item takes 8 ns on one thread and 2 on four. The GPU takes 20 us, and 0.01 ns an item. A
 * pageable word is copied in copy_ns, and a pinned one in a tenth of that. */
void make_model(double copy_ns, double start_ns);

wk_context *open_auto(int threads);

/* Stores the model first. */
wk_context *open_with_model(int threads);

enum { KEYS = 100000 };
extern uint32_t keys[KEYS];

/* Sorts so many random keys, checks them, and gives the placement. */
const wk_placement *sort_some(wk_context *automatic, size_t count);

#endif
