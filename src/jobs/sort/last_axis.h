/* Arrays of several dimensions, which are sorted along their last axis. A row is one run of that.
 */
#ifndef WKI_FILE_SORT_LAST_AXIS_H
#define WKI_FILE_SORT_LAST_AXIS_H

#include "jobs/sort/disorder.h"
#include "jobs/sort/writer.h"

static inline bool wki_has_rows(const wki_file_job *job)
{
    return !job->keys && job->reader->body.array.dimensions > 1;
}

/* These read the whole input. The first leaves in writer->array what it has written. */
wk_status wki_sort_last_axis(wki_file_job *job, wki_writer *writer);
wk_status wki_check_last_axis(wki_file_job *job, wki_disorder *disorder);

#endif
