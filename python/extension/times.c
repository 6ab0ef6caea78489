#include "times.h"

/* NaT alone has its lowest set bit at the top, and SSE2 cannot compare 64 bits. */
bool has_nat(const array *times)
{
    const uint64_t *bits = times->data;
    uint64_t lowest = 0;
    PyThreadState *thread = release_gil_for(times);
    for (size_t i = 0; i < times->count; i++)
        lowest |= bits[i] & ~(bits[i] - 1);
    regain_gil(thread);
    return lowest >> 63;
}

void shift_times(array *times, uint64_t by)
{
    uint64_t *bits = times->data;
    PyThreadState *thread = release_gil_for(times);
    for (size_t i = 0, count = times->count; i < count; i++)
        bits[i] += by;
    regain_gil(thread);
}

size_t count_in_order(const array *sorted, unsigned flags)
{
    const int64_t *times = sorted->data;
    size_t low = 0, high = sorted->count;
    if (sorted->holds != TIMES || (flags & WK_DESCENDING) || !high || times[high - 1] != NAT)
        return high;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (times[middle] == NAT)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

bool check_nats_last(const array *sorted, size_t in_order)
{
    const int64_t *times = sorted->data;
    bool are_last = in_order == 0 || times[0] != NAT;
    for (size_t i = in_order; i < sorted->count; i++)
        are_last &= times[i] == NAT;
    return are_last || refuse(PyExc_ValueError,
                              "%s is not in ascending order: NaT belongs at its end", sorted->name);
}
