/* Storing a cell's parts, for keys.c alone. It is inline, since it runs for every cell. */
#ifndef WKI_TABLE_STORE_PARTS_H
#define WKI_TABLE_STORE_PARTS_H

#include "formats/table/cells.h"
#include "formats/table/collation.h"

#include <stdatomic.h>

enum { BLOCK_BYTES = 8192 };

typedef struct {
    const wki_keys *keys;
    wki_piece *piece;
    bool keep;
    atomic_size_t rewritten_bytes; /* asked for, whether or not there was room */
    atomic_bool out_of_memory;
} parsing;

/* One thread's view of that. It takes rewritten keys' memory a block at a time. */
typedef struct {
    parsing *all;
    const wki_keys *keys;
    wki_piece *piece;
    bool keep;
    size_t free_at, free_end;
} job;

/* Room for a rewritten key; NULL if there is none, and then the piece will be parsed again. */
static inline void *reserve(job *j, size_t most)
{
    if (j->free_end - j->free_at < most) {
        size_t bytes = wki_max(most, wki_min(BLOCK_BYTES, j->piece->count));
        j->free_at = atomic_fetch_add(&j->all->rewritten_bytes, bytes);
        j->free_end = j->free_at + bytes;
    }
    if (j->free_end <= j->piece->rewritten.capacity)
        return (char *)j->piece->rewritten.data + j->free_at;
    j->free_at += most;
    return NULL;
}

/* The span of what was written there. */
static inline uint64_t commit(job *j, size_t length)
{
    j->free_at += length;
    return wki_span(WKI_MOST_TEXT_BYTES + j->free_at - length,
                    wki_min(length, ((size_t)1 << WKI_LENGTH_BITS) - 1));
}

WKI_INLINE uint64_t span_of(const job *j, wki_cell cell)
{
    return wki_span((size_t)(cell.at - (const char *)j->piece->data.data), cell.length);
}

WKI_INLINE void set_part(const job *j, int part, size_t row, uint64_t value)
{
    ((uint64_t *)j->piece->parts[part].data)[row] = value;
}

static inline size_t copy_doubling_quotes(const char *from, size_t count, char *to)
{
    size_t used = 0;
    for (size_t i = 0; i < count; i++)
        for (int times = from[i] == '"' ? 2 : 1; times > 0; times--, used++)
            if (to)
                to[used] = from[i];
    return used;
}

/* Text compares in its quoted form, with each quote doubled, which has the same order. */
static inline uint64_t rewrite(job *j, wki_cell cell)
{
    size_t ready = cell.quoted ? cell.length : 0;
    const char *rest = cell.quoted ? cell.at + cell.length + 1 : cell.at;
    size_t rest_length = cell.quoted ? cell.stray : cell.length;
    size_t length = ready + copy_doubling_quotes(rest, rest_length, NULL);
    char *to = reserve(j, length + 1);
    if (to)
        copy_doubling_quotes(rest, rest_length, mempcpy(to, cell.at, ready));
    return commit(j, to ? length : 0);
}

WKI_INLINE uint64_t text_part(job *j, wki_cell cell)
{
    const wki_dialect *d = &j->keys->table->dialect;
    const char *end = cell.at + cell.length;
    if (cell.stray || (d->quotes && !cell.quoted && wki_find(d->vector, cell.at, end, '"') < end))
        return rewrite(j, cell);
    return span_of(j, cell);
}

static inline uint64_t natural_part(job *j, wki_cell cell)
{
    uint8_t *to = reserve(j, wki_collation_bytes(cell.length));
    return commit(j, to ? wki_natural_key(cell.at, cell.length, to) : 0);
}

static inline uint64_t decimal_part(job *j, const wki_number *number)
{
    uint8_t *to = reserve(j, wki_collation_bytes(number->length));
    return commit(j, to ? wki_decimal_key(number, to) : 0);
}

WKI_INLINE uint64_t turned(uint64_t radix_key, bool descending)
{
    return descending ? ~radix_key : radix_key;
}

WKI_INLINE uint64_t integer_key(int64_t integer, bool descending)
{
    return turned((uint64_t)integer ^ (uint64_t)INT64_MIN, descending);
}

WKI_INLINE uint64_t real_key(double real, bool descending)
{
    /* Adding 0 makes -0 into +0, and no NaN comes here. */
    real = (descending ? -real : real) + 0.0;
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    return bits ^ ((uint64_t)((int64_t)bits >> 63) | (uint64_t)INT64_MIN);
}

WKI_INLINE void store_number(job *j, const wki_reading *reading, int part, size_t row,
                             const wki_number *number)
{
    bool descending = j->keys->parts[part].descending;
    set_part(j, part, row,
             reading->integers && number->whole ? integer_key((int64_t)number->exact, descending)
                                                : real_key(number->real, descending));
    if (reading->remainder == WKI_REMAINDER_KEY)
        set_part(j, part + 1, row, turned(wki_remainder_key(number), descending));
    else if (reading->remainder)
        set_part(j, part + 1, row, decimal_part(j, number));
}

WKI_INLINE void store_parts(job *j, int key, size_t row, wki_cell cell, wki_traits traits,
                            const wki_value *value)
{
    const wki_table *table = j->keys->table;
    const wki_reading *reading = &j->keys->readings[key];
    int part = j->keys->first_part[key];
    bool natural = table->keys[key].declared.natural && reading->kind == WKI_WORDS;
    bool missing = false;
    if (reading->kind == WKI_WORDS &&
        !(table->is_table && (traits & WKI_ABSENT) && value->absence > reading->text_up_to)) {
        if (table->dialect.padded && !cell.quoted)
            cell = wki_trim(cell);
        cell = whole_text(table, j->piece, row, key, cell);
        if (natural)
            set_part(j, part++, row, natural_part(j, cell));
        set_part(j, part, row, text_part(j, cell));
    } else if (reading->kind == WKI_NUMBERS && (traits & WKI_NUMBER)) {
        store_number(j, reading, part, row, &value->number);
    } else if (reading->kind == WKI_TIMES && (traits & WKI_TIME)) {
        bool descending = j->keys->parts[part].descending;
        set_part(j, part, row, integer_key(value->time.micros, descending));
        if (reading->remainder)
            set_part(j, part + 1, row, integer_key(value->time.nanos, descending));
    } else {
        missing = true;
        set_part(j, part, row, WKI_MISSING);
        if (reading->remainder || natural)
            set_part(j, part + 1, row, WKI_MISSING);
    }
    if (j->keys->spelling_part[key])
        set_part(j, j->keys->spelling_part[key], row, missing ? span_of(j, wki_trim(cell)) : 0);
}

/* ---- GNU sort's keys ---- */

static inline uint64_t gnu_text_part(job *j, const wki_gnu_key *key, wki_cell cell)
{
    if (!key->order && !key->ignore)
        return span_of(j, cell);
    size_t most = key->order ? wki_collation_bytes(cell.length) : 0;
    char *to = reserve(j, most + cell.length + 1);
    if (to && (key->ignore || key->folds))
        cell = (wki_cell){.at = to + most, .length = wki_gnu_filter(key, cell, to + most)};
    return commit(j, !to          ? 0
                     : key->order ? wki_version_key(cell.at, cell.length, (uint8_t *)to)
                                  : cell.length);
}

WKI_INLINE wki_traits parse_gnu_key(job *j, int k, size_t row, wki_cell line)
{
    const wk_input *in = j->keys->input;
    const wki_gnu_key *key = &j->keys->table->keys[k].gnu;
    int part = j->keys->first_part[k];
    bool descending = j->keys->parts[part].descending;
    int separator = in->gnu.has_separator ? (unsigned char)in->gnu.separator : -1;
    wki_cell cell = key->start_field || key->start_byte || key->end_field || key->skips_start_blanks
                        ? wki_gnu_cell(key, separator, j->keys->table->dialect.vector, line)
                        : line;
    if (key->order == 'n' || key->order == 'h') {
        wki_number number;
        int unit = 0;
        wki_traits traits = wki_gnu_number(cell, key->folds, &number, &unit);
        if (j->keep && key->order == 'h')
            set_part(j, part++, row, integer_key(unit, descending));
        if (j->keep)
            store_number(j, &j->keys->readings[k], part, row, &number);
        return traits;
    }
    uint64_t radix_keys[2] = {0};
    if (j->keep && key->order == 'g') {
        if (!wki_gnu_general_number(cell, radix_keys))
            j->all->out_of_memory = true;
        set_part(j, part, row, turned(radix_keys[0], descending));
        set_part(j, part + 1, row, turned(radix_keys[1], descending));
    } else if (j->keep) {
        set_part(j, part, row,
                 key->order == 'M' ? integer_key(wki_gnu_month(cell), descending)
                                   : gnu_text_part(j, key, cell));
    }
    return 0;
}

#endif
