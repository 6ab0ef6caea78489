/* The keys of POSIX's and GNU's sort in the C locale, as the coreutils manual describes them. */
#ifndef WKI_TABLE_GNU_KEYS_H
#define WKI_TABLE_GNU_KEYS_H

#include "formats/table/numbers.h"
#include "formats/table/rows.h"

typedef struct {
    char order;  /* the letter n, g, h, M or V; or 0 for bytes */
    char ignore; /* the letter d or i, or 0 */
    bool folds, reverse, skips_start_blanks, skips_end_blanks;
    bool has_options;               /* of its own, so that it takes none of the global ones */
    size_t start_field, start_byte; /* from 0 */
    size_t end_field, end_byte;     /* from 1; 0 is the end of the line, and of the field */
} wki_gnu_key;

/* Whether the key is the line, compared as its bytes. */
static inline bool wki_is_whole_line(const wki_gnu_key *key)
{
    return !key->order && !key->ignore && !key->folds && !key->skips_start_blanks &&
           !key->start_field && !key->start_byte && !key->end_field;
}

/* Each gives false for what GNU sort would refuse. */
bool wki_add_gnu_option(wki_gnu_key *key, char letter, bool at_start, bool at_end);
bool wki_parse_gnu_key(const char *text, wki_gnu_key *key);

/* Fields end at the separator or, if that is below 0, begin with their blanks. */
wki_cell wki_gnu_cell(const wki_gnu_key *key, int separator, bool vector, wki_cell line);

/* For n and h: the number that the cell begins with, or else 0. *unit is 1 for K, 2 for M and so
 * on, with the number's sign. */
wki_traits wki_gnu_number(wki_cell cell, bool folds, wki_number *number, int *unit);

/* For g: two radix keys. False for lack of memory. */
bool wki_gnu_general_number(wki_cell cell, uint64_t radix_keys[2]);

/* For M: 1 to 12, or 0. */
int wki_gnu_month(wki_cell cell);

/* For d, i and f: copies what is compared, and gives its length. */
size_t wki_gnu_filter(const wki_gnu_key *key, wki_cell cell, char *to);

/* For f, as a wki_key_column's ranks. */
const uint8_t *wki_gnu_folded_ranks(void);

#endif
