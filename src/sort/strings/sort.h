/* The stable sort of rows by strings and further keys, and the merge of rows that are in order. */
#ifndef WKI_SORT_STRINGS_SORT_H
#define WKI_SORT_STRINGS_SORT_H

#include "core/context.h"
#include "sort/strings/keys.h"

/* A CPU context of one thread for each thread of a team, opened on first use. */
typedef struct {
    const wk_context *model;
    int outer_levels; /* of OpenMP, around the call */
    wk_context *list[WKI_MAX_THREADS];
} wki_thread_contexts;

void wki_thread_contexts_begin(wki_thread_contexts *contexts, const wk_context *model);
wk_context *wki_thread_context(wki_thread_contexts *contexts); /* NULL for lack of memory */
void wki_thread_contexts_close(wki_thread_contexts *contexts); /* they may be used again */

/* Which digit. Past the last, column is the number of columns. */
typedef struct {
    int column;
    size_t depth; /* bytes into a string */
} wki_digit_place;

typedef struct {
    wk_context *ctx;
    wki_thread_contexts *contexts;
    const wki_row_keys *keys;
    size_t count;
    size_t needed;    /* places from here on may stay out of order */
    uint32_t *ids;    /* the rows' numbers, which the caller fills in and the sort orders */
    uint64_t *digits; /* scratch; the first column's values themselves if those are radix keys */
    uint8_t *repeats; /* NULL, or zeros: gets 1 for each place whose row ties with the one before */

    /* Sorts a large range of the digits, with the ids as values. first marks the first call. */
    wk_status (*sort_range)(void *user, size_t begin, size_t end, bool first);
    void *user;
    wki_digit_place place; /* of the digits that are loaded */
} wki_string_sort;

/* Loads the first digits in which rows differ; false if all tie, and so are in order. The caller
 * may then drop rows, by their digits, before wki_sort_strings does the rest. */
bool wki_load_first_digits(wki_string_sort *sort);
wk_status wki_sort_strings(wki_string_sort *sort);

/* In place of those two, for rows from 0 to count that are sorted runs, which begin at
 * starts[0] = 0, starts[1] and so on, up to starts[runs] = count. It changes starts. The columns
 * need their values, and spare is scratch for count ids. */
void wki_merge_strings(const wki_string_sort *sort, size_t *starts, size_t runs, uint32_t *spare);

/* The threads for a pass over so many rows: one or all, since OpenMP ends those that a smaller team
 * leaves idle. */
static inline int wki_string_threads(const wk_context *ctx, size_t rows)
{
    return rows < 16384 ? 1 : wki_threads(ctx);
}

#endif
