/* One sort of one input, as its stages see it. */
#ifndef WKI_FILE_SORT_JOB_H
#define WKI_FILE_SORT_JOB_H

#include "formats/reader.h"
#include "formats/shares.h"
#include "sort/strings/sort.h"
#include "warpkit/group.h"

typedef struct {
    wk_context *ctx;
    wki_reader *reader;
    const wki_keys *keys; /* for rows; NULL for the elements of an array */
    wk_type type;         /* of those elements */
    bool descending;      /* and their direction */
    bool unique, with_positions;
    bool groups; /* all items stay, and for rows repeats marks those that tie with the one before */
    const char *algorithm; /* of a piece's first sort, or NULL for the default */
    bool force, counts;    /* WK_FORCE; and whether that algorithm is a counting sort */
    bool merges;           /* each file is in order, and that sort is a merge */
    uint64_t top;
    size_t memory_bytes;
    size_t item_bytes; /* that sorting needs for each item, beside the item itself */
    const char *temporary_folder;

    /* Kept from piece to piece. */
    wki_buffer digits, ids, repeats, picks;
    wki_thread_contexts contexts;
    size_t most_items; /* that the context's scratch has served */

    /* The largest sort that has run. */
    size_t largest_count;
    const char *device, *method;
} wki_file_job;

/* The figure for item_bytes. */
size_t wki_job_item_bytes(const wki_file_job *job);
void wki_job_free(wki_file_job *job);

/* Reads the next piece that can be trusted. If earlier ones cannot, it starts again and says so. */
wk_status wki_next_piece(wki_reader *reader, bool *started_again);

/* The memory for a piece that stays in the threads' caches from one pass over it to the next. */
static inline size_t wki_cached_piece_bytes(const wki_file_job *job)
{
    return wki_min(job->memory_bytes, WKI_CACHED_SHARE_BYTES * (size_t)wki_threads(job->ctx));
}

/* Fewer rows may be longer ones: before those, gives back the memory that more rows took. */
wk_status wki_job_expect(wki_file_job *job, size_t count);

/* wk_sort_pairs on the job's context; wk_sort if values is NULL. */
wk_status wki_job_sort(wki_file_job *job, wk_type type, void *keys, void *values, size_t value_size,
                       size_t count, unsigned flags);

/* The same, by the job's algorithm or as a merge. */
wk_status wki_job_first_sort(wki_file_job *job, wk_type type, void *keys, void *values,
                             size_t value_size, size_t count, unsigned flags);

/* Notes the context's last call, if it was the largest so far. */
void wki_job_ran(wki_file_job *job, size_t count);

/* Puts the piece's elements, or its rows' spans, in order, less those that unique and top leave
 * out. With positions, those follow. The parts of rows are used up. */
wk_status wki_sort_piece(wki_file_job *job, wki_piece *piece);
wk_status wki_sort_elements(wki_file_job *job, wki_piece *piece);
wk_status wki_sort_rows(wki_file_job *job, wki_piece *piece);

/* Turns the job, and its one piece of rows that are printed integers, into those of an array: which
 * sorts without row numbers, and prints sooner than rows are gathered. */
void wki_rows_to_elements(wki_file_job *job, wki_piece *piece);

/* Below 0 if item i of a comes before item j of b, 0 if they tie. Rows need their parts. With
 * by_bits, elements compare as wk_sort leaves them, so that only equal bits tie. */
int wki_compare_items(const wki_file_job *job, const wki_piece *a, size_t i, const wki_piece *b,
                      size_t j, bool by_bits);

/* Makes copy a piece of that one item, fit to compare. */
wk_status wki_copy_item(const wki_file_job *job, const wki_piece *piece, size_t item,
                        wki_piece *copy);

/* Once the first digits are loaded: drops rows that cannot be among the first job->top. */
wk_status wki_select_rows(wki_file_job *job, wki_string_sort *sort);

#endif
