/* Writing one row for each group of equal keys, with its count and its aggregate. */
#ifndef WKI_FILE_SORT_GROUPS_H
#define WKI_FILE_SORT_GROUPS_H

#include "jobs/sort/aggregate.h"
#include "jobs/sort/job.h"

/* Set the first five, and the rest to zero. */
typedef struct {
    wki_file_job *job;
    const wki_sink *sink;
    bool as_csv; /* the keys, the count and the result; else the count, then the whole item */
    wk_op op;
    uint64_t most; /* groups to write */

    uint64_t written;
    /* If in use, a row stands for the wki_aggregate that is pointed to here, at its position. */
    wki_buffer partials;
    wki_buffer tables; /* of wki_buffer, in which those lie */
    wki_buffer starts;
    wki_piece last_item,
        first_item; /* the last group so far, which the next piece may go on with */
    wki_aggregate last;
} wki_group_writer;

wk_status wki_groups_begin(wki_group_writer *writer);

/* The pieces come in order, each just sorted by the job. */
wk_status wki_groups_put(wki_group_writer *writer, const wki_piece *piece);
wk_status wki_groups_end(wki_group_writer *writer);
void wki_groups_free(wki_group_writer *writer);

/* Hash aggregation, for inputs of few groups. Reads the whole input, and leaves in the reader's
 * piece a few rows for each group, in the input's order, with their partials. If the groups are too
 * many it stops with *fits false, and the reader must be opened anew. */
wk_status wki_preaggregate(wki_group_writer *writer, bool *fits);

#endif
