/* Bools on the host. Any byte but 0 is true, and some libraries, such as Pillow, write 255. */
#ifndef WARPKIT_PYTHON_BOOLS_H
#define WARPKIT_PYTHON_BOOLS_H

#include "call.h"

/* Replaces the array by a copy of 0s and 1s, unless it holds only those, or is on a GPU. */
bool normalise_bools(call *c, array *bools);

/* The minimum or maximum of each row, as a bool, or its position, as an int64. The first false or
 * true of a row decides that, and the rest is not read. */
void search_bools(const array *bools, size_t rows, wk_op op, void *results);

#endif
