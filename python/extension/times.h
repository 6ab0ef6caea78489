/* NumPy's times, which are on the host. They are int64s, of which NaT is the least, though it
 * belongs last. */
#ifndef WARPKIT_PYTHON_TIMES_H
#define WARPKIT_PYTHON_TIMES_H

#include "call.h"

#define NAT INT64_MIN

bool has_nat(const array *times);
void shift_times(array *times, uint64_t by);

/* Of a vector that is sorted as flags says: the items before any NaT that is out of the library's
 * order. That is all of them, unless they are ascending times. */
size_t count_in_order(const array *sorted, unsigned flags);

/* Refuses such a vector if a NaT is not at its end. The library would let one pass at the start. */
bool check_nats_last(const array *sorted, size_t in_order);

#endif
