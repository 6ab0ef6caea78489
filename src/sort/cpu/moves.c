#include "sort/cpu/moves.h"

#include "core/simd.h"

#include <string.h>

WKI_SIMD_BODY void write_positions(char *to, size_t bytes, size_t count, uint64_t first,
                                   uint64_t step)
{
    uint32_t narrow = (uint32_t)first;
    if (bytes == 8)
        for (size_t i = 0; i < count; i++, first += step)
            ((uint64_t *)to)[i] = first;
    else
        for (size_t i = 0; i < count; i++, narrow += (uint32_t)step)
            ((uint32_t *)to)[i] = narrow;
}
WKI_SIMD_VARIANTS(write_positions,
                  (char *to, size_t bytes, size_t count, uint64_t first, uint64_t step),
                  (to, bytes, count, first, step));

void wki_write_positions(wki_simd simd, char *to, size_t bytes, size_t count, uint64_t first,
                         uint64_t step)
{
    write_positions_variants[simd](to, bytes, count, first, step);
}

void wki_move_items(wki_simd simd, const wki_items *items, wki_move move)
{
    size_t bytes = items->payload_bytes;
    wki_move_column(items->sorted_keys, items->keys, items->key_bytes, move);
    if (items->payloads)
        wki_move_column(items->sorted_payloads, items->payloads, bytes, move);
    else if (bytes)
        write_positions_variants[simd](items->sorted_payloads + move.to * bytes, bytes, move.count,
                                       items->first_position + move.from, 1);
}

/* Each of the places in the first half trades with its mirror image. */
WKI_SIMD_BODY void reverse_as(char *to, const char *from, size_t bytes, size_t count,
                              wki_stripe places)
{
#define TRADE(type)                                                                                \
    _Pragma("omp simd") for (size_t i = places.first; i < places.first + places.count; i++)        \
    {                                                                                              \
        type front;                                                                                \
        type back;                                                                                 \
        memcpy(&front, from + i * sizeof front, sizeof front);                                     \
        memcpy(&back, from + (count - 1 - i) * sizeof back, sizeof back);                          \
        memcpy(to + i * sizeof back, &back, sizeof back);                                          \
        memcpy(to + (count - 1 - i) * sizeof front, &front, sizeof front);                         \
    }
    if (bytes == 8) { /* NOLINT(bugprone-branch-clone): the types differ */
        TRADE(uint64_t)
    } else if (bytes == 4) {
        TRADE(uint32_t)
    } else if (bytes == 2) {
        TRADE(uint16_t)
    } else {
        TRADE(uint8_t)
    }
#undef TRADE
}
WKI_SIMD_VARIANTS(reverse_as,
                  (char *to, const char *from, size_t bytes, size_t count, wki_stripe places),
                  (to, from, bytes, count, places));

void wki_reverse_items(wki_simd simd, const wki_items *items, size_t count, int stripes, int stripe)
{
    size_t bytes = items->payload_bytes;
    wki_stripe half = wki_stripe_of((count + 1) / 2, stripes, stripe);
    wki_stripe whole = wki_stripe_of(count, stripes, stripe);
    if (items->sorted_keys)
        reverse_as_variants[simd](items->sorted_keys, items->keys, items->key_bytes, count, half);
    if (items->payloads)
        reverse_as_variants[simd](items->sorted_payloads, items->payloads, bytes, count, half);
    else if (bytes)
        write_positions_variants[simd](items->sorted_payloads + whole.first * bytes, bytes,
                                       whole.count, items->first_position + count - 1 - whole.first,
                                       UINT64_MAX);
}
