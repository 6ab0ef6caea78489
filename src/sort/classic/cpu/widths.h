/* The CPU's algorithms for one width of key. template.h builds them once for each. */
#ifndef WKI_SORT_ALGORITHMS_CPU_WIDTHS_H
#define WKI_SORT_ALGORITHMS_CPU_WIDTHS_H

#include "sort/classic/algorithms.h"

typedef struct {
    wki_packed_sort *odd_even, *insertion, *quick, *merge, *counting_atomic, *counting, *byte_radix;
} wki_cpu_algorithms;

extern const wki_cpu_algorithms wki_cpu_algorithms_32, wki_cpu_algorithms_64,
    wki_cpu_algorithms_128;

#endif
