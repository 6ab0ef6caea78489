/* Collation keys: bytes whose plain order is some other order of the text that they stand for. */
#ifndef WKI_TABLE_COLLATION_H
#define WKI_TABLE_COLLATION_H

#include "formats/table/numbers.h"

/* Each of these writes no more than this for so many bytes, and gives how many it wrote. */
static inline size_t wki_collation_bytes(size_t length)
{
    return 4 * length + 64;
}

/* Runs of digits compare by their value, and letters come before other characters. */
size_t wki_natural_key(const char *text, size_t length, uint8_t *to);

/* The same with the rules for file names that GNU's sort -V adds: names that begin with a dot come
 * first, and extensions only break ties. */
size_t wki_version_key(const char *text, size_t length, uint8_t *to);

/* The exact order of numbers of any length; the bound is that of number->length. */
size_t wki_decimal_key(const wki_number *number, uint8_t *to);

/* A radix key for numbers of up to 19 digits that share one normal double. */
uint64_t wki_remainder_key(const wki_number *number);

#endif
