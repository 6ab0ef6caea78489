/* Where sorted items go: to the output, or to a run. */
#ifndef WKI_FILE_SORT_WRITER_H
#define WKI_FILE_SORT_WRITER_H

#include "jobs/sort/groups.h"

/* The bytes of count items of a sorted piece, as they came in. */
wk_status wki_write_items(const wki_file_job *job, const wki_sink *sink, const wki_piece *piece,
                          size_t first, size_t count);

typedef struct {
    const wki_file_job *job;
    wki_sink sink;
    wk_format format;
    bool writes_rows; /* with the head and the footer; else it writes the array below */
    wki_npy array;
    uint64_t written;
    wki_group_writer groups; /* takes the items instead, if the job groups them */
} wki_writer;

/* Refuses a format that the input cannot take, as far as that is known before reading it. */
wk_status wki_writer_open(const wki_file_job *job, wk_output *output, wk_format format,
                          bool keep_utf16, wki_writer *writer);

/* Once the input has been read. Only a .npy file needs the count. */
wk_status wki_writer_begin(wki_writer *writer, uint64_t count);
wk_status wki_writer_put(wki_writer *writer, const wki_piece *piece, size_t first, size_t count);
wk_status wki_writer_end(wki_writer *writer);

#endif
