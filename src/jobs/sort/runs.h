/* Sorted runs, one after another in temporary files, where any item can be read by its number. */
#ifndef WKI_FILE_SORT_RUNS_H
#define WKI_FILE_SORT_RUNS_H

#include "jobs/sort/writer.h"

typedef struct {
    wki_file_job *job;
    wki_spool data;
    wki_spool offsets;   /* for rows: where each begins in data, and where the last ends */
    wki_spool positions; /* if the job wants them */
    uint64_t item_count;
    size_t longest;
    wki_buffer ends; /* uint64_t: the number of the item after each run */
} wki_runs;

wki_runs wki_no_runs(wki_file_job *job);
void wki_runs_clear(wki_runs *runs);

static inline size_t wki_run_count(const wki_runs *runs)
{
    return runs->ends.used / sizeof(uint64_t);
}

/* Adds items of a sorted piece to the run being written, and then ends that run. */
wk_status wki_runs_put(wki_runs *runs, const wki_piece *piece, size_t first, size_t count);
wk_status wki_runs_end(wki_runs *runs);

/* Items [begin, end), and where their bytes are. */
typedef struct {
    uint64_t begin, end;
    uint64_t begin_byte, end_byte;
} wki_stretch;

/* Sets the stretch's bytes from its items. */
wk_status wki_runs_measure(const wki_runs *runs, wki_stretch *stretch);

enum { WKI_MOST_STRETCHES = 128 };

/* Makes the piece of those stretches, in the order given and ready to be sorted or compared. */
wk_status wki_runs_load(const wki_runs *runs, const wki_stretch *stretches, size_t count,
                        wki_piece *piece);

/* Merges until only so many runs are left that one pass can take them, or until one is. */
wk_status wki_runs_reduce(wki_runs *runs, bool to_one);

/* That last pass. */
wk_status wki_runs_merge(wki_runs *runs, wki_writer *writer);

#endif
