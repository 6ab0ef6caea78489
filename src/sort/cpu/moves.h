/* Moving items to their sorted arrays as they are, without radix keys. */
#ifndef WKI_SORT_CPU_MOVES_H
#define WKI_SORT_CPU_MOVES_H

#include "sort/cpu/team.h"

#include <string.h>

typedef struct {
    size_t from, to, count;
} wki_move;

/* to may be NULL, or overlap from. */
static inline void wki_move_column(char *to, const char *from, size_t bytes, wki_move m)
{
    if (m.count && to && bytes && to + m.to * bytes != from + m.from * bytes)
        memmove(to + m.to * bytes, from + m.from * bytes, m.count * bytes);
}

/* Of 4 or 8 bytes: position i is first + i * step. */
void wki_write_positions(wki_simd simd, char *to, size_t bytes, size_t count, uint64_t first,
                         uint64_t step);

void wki_move_items(wki_simd simd, const wki_items *items, wki_move move);

/* One stripe's share of reversing count items. */
void wki_reverse_items(wki_simd simd, const wki_items *items, size_t count, int stripes,
                       int stripe);

#endif
