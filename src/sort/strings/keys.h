/* The keys of rows that are to be sorted: columns of radix keys and of strings.
 *
 * A row's keys read as a string of 64-bit digits, whose plain order is the order of the rows. A
 * radix key is one digit. A string gives seven bytes to a digit, over a last byte that says how
 * many are there and whether more follow: so "a" comes before "a\0", and where two digits are
 * equal, both strings go on or both end. Eight bytes must be readable from any byte of a string,
 * and its end. */
#ifndef WKI_SORT_STRINGS_KEYS_H
#define WKI_SORT_STRINGS_KEYS_H

#include "core/portable.h"

#include <string.h>

/* A span is an offset and a length in one word. */
enum { WKI_LENGTH_BITS = 26 };
#define WKI_MOST_TEXT_BYTES ((size_t)1 << (62 - WKI_LENGTH_BITS))

static inline uint64_t wki_span(size_t offset, size_t length)
{
    return (uint64_t)offset << WKI_LENGTH_BITS | length;
}

static inline size_t wki_span_offset(uint64_t span)
{
    return span >> WKI_LENGTH_BITS;
}

static inline size_t wki_span_length(uint64_t span)
{
    return span & (((uint64_t)1 << WKI_LENGTH_BITS) - 1);
}

/* The byte at the lowest address is the lowest in the word. */
static inline uint64_t wki_load8(const char *at)
{
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? word : __builtin_bswap64(word);
}

/* As a radix key or a span, this comes last in either direction. */
#define WKI_MISSING UINT64_MAX

typedef struct {
    const uint64_t *values; /* for each row a radix key, or a string's span; NULL to ask span_of */
    bool is_text;
    bool descending;      /* for strings; a radix key holds its direction */
    const uint8_t *ranks; /* NULL, or what each byte compares as; ranks[0] is 0 */
} wki_key_column;

enum { WKI_MOST_KEY_COLUMNS = 100 };

typedef struct {
    const char *text, *more_text; /* the second has the offsets from WKI_MOST_TEXT_BYTES on */
    uint64_t (*span_of)(const char *text, size_t row);
    int count;
    wki_key_column columns[WKI_MOST_KEY_COLUMNS];
} wki_row_keys;

static inline const char *wki_span_text(const wki_row_keys *keys, uint64_t span)
{
    size_t offset = wki_span_offset(span);
    return offset < WKI_MOST_TEXT_BYTES ? keys->text + offset
                                        : keys->more_text + (offset - WKI_MOST_TEXT_BYTES);
}

/* The first place from at on where two strings differ, or most. */
static inline size_t wki_first_difference(const char *one, const char *other, size_t at,
                                          size_t most)
{
    uint64_t unlike = 0;
    while (at < most && !(unlike = wki_load8(one + at) ^ wki_load8(other + at)))
        at += 8;
    return wki_min(unlike ? at + (size_t)__builtin_ctzll(unlike) / 8 : at, most);
}

static inline int wki_compare_strings(const char *one, size_t length, const char *other,
                                      size_t other_length, const uint8_t *ranks)
{
    size_t most = wki_min(length, other_length);
    for (size_t at = 0; (at = wki_first_difference(one, other, at, most)) < most; at++) {
        uint8_t x = (uint8_t)one[at], y = (uint8_t)other[at];
        int order = ranks ? ranks[x] - ranks[y] : x - y;
        if (order)
            return order;
    }
    return (length > other_length) - (length < other_length);
}

/* Below 0 if row i of a comes before row j of b by their first columns, and 0 if they tie. */
static inline int wki_compare_rows(const wki_row_keys *a, size_t i, const wki_row_keys *b, size_t j,
                                   int columns)
{
    for (int c = 0; c < columns; c++) {
        const wki_key_column *column = &a->columns[c];
        uint64_t x = column->values[i], y = b->columns[c].values[j];
        int order = (x > y) - (x < y);
        if (column->is_text && x != WKI_MISSING && y != WKI_MISSING) {
            order = wki_compare_strings(wki_span_text(a, x), wki_span_length(x),
                                        wki_span_text(b, y), wki_span_length(y), column->ranks);
            order = column->descending ? -order : order;
        }
        if (order)
            return order;
    }
    return 0;
}

#endif
