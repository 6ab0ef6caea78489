/* A sort's settings and its last report. */
#ifndef WKI_FILE_SORT_H
#define WKI_FILE_SORT_H

#include "formats/npy.h"
#include "jobs/sort/disorder.h"
#include "warpkit/file_sort.h"
#include "warpkit/sort_algorithms.h"

#include <limits.h>

struct wk_file_sort {
    wk_context *ctx;
    unsigned flags;
    uint64_t top;
    size_t memory_bytes;
    char temporary_folder[PATH_MAX];
    wk_format output_format;
    const wk_algorithm *algorithm, *merge_algorithm; /* NULL for the default */
    wk_file_report report;
    size_t shape[WKI_MOST_DIMENSIONS];
    wki_disorder disorder;
};

/* The memory that was set, or the default. */
size_t wki_memory_limit(const wk_file_sort *sort);

/* Watches the input for changes, and refuses to put anything but its rows in its place. */
wk_status wki_guard_input(const wk_file_sort *sort, const wk_input *input, wk_output *output);

#endif
