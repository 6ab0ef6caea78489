/* Moving items to their sorted arrays as they are, without radix keys. */
#ifndef WKI_SORT_CPU_MOVES_H
#define WKI_SORT_CPU_MOVES_H

#include "sort/cpu/team.h"

typedef struct {
    size_t from, to, count;
} wki_move;

void wki_move_items(wki_simd simd, const wki_items *items, wki_move move);

/* One stripe's share of reversing count items. */
void wki_reverse_items(wki_simd simd, const wki_items *items, size_t count, int stripes,
                       int stripe);

#endif
