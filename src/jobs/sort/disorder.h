/* Finding where an input, read piece by piece, is first out of order. */
#ifndef WKI_FILE_SORT_DISORDER_H
#define WKI_FILE_SORT_DISORDER_H

#include "jobs/sort/job.h"

/* Begin with all zero, and free before afterwards. */
typedef struct {
    wki_piece before; /* the last item of the piece before */
    uint64_t before_file;
    char found[WKI_ERROR_BYTES]; /* in words, or "" */
} wki_disorder;

/* Looks at the reader's piece, unless disorder has been found. For a merge, each file need only be
 * in order by itself, and keys may repeat even with unique. */
wk_status wki_look_for_disorder(wki_disorder *disorder, const wki_file_job *job,
                                bool started_again);

/* An element of the reader's piece, for a message. */
wki_excerpt wki_element_text(const wki_file_job *job, size_t item);

#endif
