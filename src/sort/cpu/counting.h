/* Sorting keys of a narrow range by counting each value and writing them all anew. */
#ifndef WKI_SORT_CPU_COUNTING_H
#define WKI_SORT_CPU_COUNTING_H

#include "sort/cpu/kernels.h"

/* Wider tables leave the second-level cache. */
enum { WKI_MAX_COUNTED_KEYS = 1 << 17 };

typedef struct {
    const wki_sort_kernels *kernels; /* for 64-bit words */
    const void *keys;
    void *sorted_keys; /* may be keys */
    size_t key_bytes, count;
    wki_order order;
    wki_range range; /* of at most WKI_MAX_COUNTED_KEYS */
    int threads;
    size_t *tables; /* wki_count_table_bytes for each thread */
} wki_counting;

size_t wki_count_table_bytes(wki_range range);

/* False, with the keys as they were, if a radix key lies outside the range. */
bool wki_sort_by_counting(wki_counting job);

/* Writes the key from to up to stop, and may go on as far as end. */
void wki_repeat_key(char *to, const char *stop, const char *end, size_t key_bytes, uint64_t key);

#endif
