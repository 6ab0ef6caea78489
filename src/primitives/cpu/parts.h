/* What the CPU's compactions share: work in parts, flags as bits, and items of any size. */
#ifndef WKI_PRIMITIVES_CPU_PARTS_H
#define WKI_PRIMITIVES_CPU_PARTS_H

#include "core/simd.h"

#include <string.h>

typedef void wki_part_work(void *job, int part, size_t begin, size_t end);

/* Cuts count items into so many parts, and gives each to a thread. One part starts no team, which
 * would take longer than a small call's work. */
static inline void wki_in_parts(int parts, size_t count, wki_part_work *work, void *job)
{
    if (parts == 1) {
        work(job, 0, 0, count);
        return;
    }
    size_t share = wki_divide_up(count, (size_t)parts);
#pragma omp parallel for num_threads(parts)
    for (int part = 0; part < parts; part++)
        work(job, part, wki_min((size_t)part * share, count),
             wki_min((size_t)(part + 1) * share, count));
}

/* Replaces each part's count by the sum of those before it. */
static inline void wki_counts_to_offsets(size_t *counts, int parts)
{
    size_t before = 0;
    for (int part = 0; part < parts; part++) {
        size_t own = counts[part];
        counts[part] = before;
        before += own;
    }
}

/* Bit i is set where bytes[i] is not 0; count is at most 64. The product gathers the top bits of
 * eight bytes into one. */
WKI_SIMD_BODY uint64_t wki_flag_bits(const uint8_t *bytes, size_t count)
{
    const uint64_t low_bits = 0x7F7F7F7F7F7F7F7F;
    uint64_t bits = 0;
    size_t i = 0;
    for (; i + 8 <= count; i += 8) {
        uint64_t eight = 0;
        memcpy(&eight, bytes + i, sizeof eight);
        uint64_t tops = (eight | ((eight & low_bits) + low_bits)) & ~low_bits;
        bits |= (tops * 0x0002040810204081 >> 56) << i;
    }
    for (; i < count; i++)
        bits |= (uint64_t)(bytes[i] != 0) << i;
    return bits;
}

/* Calls body(size, ...) with a constant size where that is a common one, so that copies inline. */
#define WKI_WITH_ITEM_SIZE(size, body, ...)                                                        \
    ((size) == 4    ? body(4, __VA_ARGS__)                                                         \
     : (size) == 8  ? body(8, __VA_ARGS__)                                                         \
     : (size) == 2  ? body(2, __VA_ARGS__)                                                         \
     : (size) == 1  ? body(1, __VA_ARGS__)                                                         \
     : (size) == 16 ? body(16, __VA_ARGS__)                                                        \
                    : body(size, __VA_ARGS__))

#endif
