/* A row's keys as a string of 64-bit digits, whose plain order is the order of the rows.
 *
 * A numeric part is one digit. A text part gives seven bytes to a digit, over a last byte that says
 * how many are there and whether more follow: so "a" comes before "a\0", and where two digits are
 * equal, both texts go on or both end. */
#ifndef WKI_FILE_SORT_DIGITS_H
#define WKI_FILE_SORT_DIGITS_H

#include "formats/table/keys.h"

enum { WKI_DIGIT_BYTES = 7, WKI_TEXT_GOES_ON = WKI_DIGIT_BYTES + 2 };

/* Which digit. Past the last, part is the number of parts. */
typedef struct {
    int part;
    size_t depth; /* bytes into a text */
} wki_level;

WKI_INLINE const uint64_t *wki_level_values(const wki_piece *piece, wki_level level)
{
    return piece->parts[level.part].data;
}

WKI_INLINE uint64_t wki_text_digit(const wki_keys *keys, const wki_piece *piece, wki_level level,
                                   uint64_t span)
{
    if (span == WKI_MISSING)
        return WKI_MISSING;
    wki_part part = keys->parts[level.part];
    size_t left = wki_span_length(span) - level.depth;
    uint64_t bytes = wki_load8(wki_part_text(piece, span) + level.depth);
    bytes &= ((uint64_t)1 << 8 * wki_min(left, WKI_DIGIT_BYTES)) - 1;
    uint64_t digit = __builtin_bswap64(bytes);
    if (part.windows && (bytes & WKI_EACH_BYTE(0x80))) {
        for (int i = 0; i < 8; i++, bytes >>= 8)
            digit = digit << 8 | keys->windows_ranks[bytes & 0xFF];
    }
    /* Counting from 1 keeps a turned digit clear of WKI_MISSING. */
    digit |= wki_min(left + 1, WKI_TEXT_GOES_ON);
    return part.descending ? ~digit : digit;
}

WKI_INLINE uint64_t wki_digit(const wki_keys *keys, const wki_piece *piece, wki_level level,
                              size_t row)
{
    uint64_t value = wki_level_values(piece, level)[row];
    return keys->parts[level.part].is_text ? wki_text_digit(keys, piece, level, value) : value;
}

/* The level that decides among rows that share this digit. */
WKI_INLINE wki_level wki_next_level(const wki_keys *keys, wki_level level, uint64_t digit)
{
    wki_part part = keys->parts[level.part];
    if (part.is_text && (uint8_t)(part.descending ? ~digit : digit) == WKI_TEXT_GOES_ON)
        return (wki_level){level.part, level.depth + WKI_DIGIT_BYTES};
    return (wki_level){level.part + 1, 0};
}

#endif
