/* Sorting files: arrays, lines and tables, of any size. docs/files.md has the rules.
 *
 * Rows are sorted stably by the input's columns, and come out byte for byte as they went in, below
 * the titles and the header. Missing values come last in either direction. Arrays follow
 * warpkit/sort.h, and one of several dimensions is sorted along its last axis. The bytes written do
 * not depend on the device, the threads or the memory. */
#ifndef WARPKIT_FILE_SORT_H
#define WARPKIT_FILE_SORT_H

#include "files.h"
#include "sort_algorithms.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct wk_file_sort wk_file_sort;

/* The context must outlive the handle, and holds its messages. */
WK_API wk_status wk_file_sort_open(wk_context *context, wk_file_sort **sort);
WK_API void wk_file_sort_close(wk_file_sort *sort); /* takes NULL */

enum {
    /* WK_DESCENDING turns the direction of every key, and WK_FORCE is for the algorithm. */
    WK_UNIQUE = 0x10000,    /* of items with equal keys, keep only the first */
    WK_POSITIONS = 0x20000, /* write each item's position in the input, from 0, as an i64 array */
    WK_NO_UTF16 = 0x40000,  /* write UTF-8 where the input is UTF-16 */
    /* As WK_UNIQUE, but as text, and each item after the number of those that it stands for. */
    WK_COUNTS = 0x80000
};
WK_API wk_status wk_file_sort_set_flags(wk_file_sort *sort, unsigned flags);

/* Write only the first count items of the order, found by selection. UINT64_MAX is all. */
WK_API wk_status wk_file_sort_set_top(wk_file_sort *sort, uint64_t count);

/* An input that needs more host memory is sorted in runs, which are spilled and merged. 0, the
 * default, takes most of what is free, within the process's cgroup and resource limits. */
WK_API wk_status wk_file_sort_set_memory(wk_file_sort *sort, size_t bytes);

/* Where runs are spilled. NULL, the default, is TMPDIR, or else /tmp. */
WK_API wk_status wk_file_sort_set_temporary_folder(wk_file_sort *sort, const char *path);

/* WK_FORMAT_AUTO, the default, is what the output's name says, or else the input's format. Rows
 * stay as they are under text and CSV alike; a single column of numbers can become an array. */
WK_API wk_status wk_file_sort_set_output_format(wk_file_sort *sort, wk_format format);

/* A name of wk_sort_algorithm, and one of wk_merge_algorithm; NULL, the default, is the usual one.
 * It orders each memory's worth of items, and rows by the first 64 bits of their keys. Ties and
 * spilled runs are left to the usual sort. */
WK_API wk_status wk_file_sort_set_algorithm(wk_file_sort *sort, const char *name);
WK_API wk_status wk_file_sort_set_merge_algorithm(wk_file_sort *sort, const char *name);

/* The library owns this record and may add fields at its end. */
typedef struct wk_file_report {
    wk_format input_format;
    uint64_t items_read, items_written; /* elements, or rows of data */
    uint64_t runs;                      /* spilled */
    /* After a check or a merge: NULL if the input is in order, else where it first is not. */
    const char *disorder;
    /* Of what was written, if that is an array of several dimensions; else 0 and NULL. */
    int dimensions;
    const size_t *shape;
    int writes_lines;       /* and not an array; set before the first byte is written */
    uint64_t items_missing; /* of those read, that quantiles left out */
} wk_file_report;

/* Writes the sorted input to output, and leaves the commit to the caller. Nothing is written until
 * the whole input has been read and found sound. All three handles are of one context. */
WK_API wk_status wk_file_sort_run(wk_file_sort *sort, wk_input *input, wk_output *output);

/* The same for an input of files that are each in order, which it merges. Of equal keys, those of
 * an earlier file come first. A file that is not in order gives WK_BAD_INPUT, with the place. */
WK_API wk_status wk_file_sort_merge(wk_file_sort *sort, wk_input *input, wk_output *output);

/* Writes CSV with a row for each group of equal keys, in their order: the input's columns, the
 * count of rows, and op over the numbers in column. op is WK_OP_SUM, WK_OP_MIN, WK_OP_MAX or
 * WK_OP_MEAN; or WK_OP_COUNT, with column NULL, for the count alone. Missing values and NaNs are
 * left out, and a group of nothing else has an empty result. Sums of integers are exact at any
 * size. */
WK_API wk_status wk_file_sort_group(wk_file_sort *sort, wk_input *input, wk_op op,
                                    const char *column, wk_output *output);

/* What wk_quantiles gives for the numbers that wk_input_read would, less the missing ones. Beyond
 * the memory that was set, they go through a temporary file. results is host memory, and the only
 * flag is WK_SKIP_NAN. */
WK_API wk_status wk_file_sort_quantiles(wk_file_sort *sort, wk_input *input, const double *q,
                                        size_t q_count, double *results, unsigned flags);

/* Finds whether the input is already in order, strictly so with WK_UNIQUE. Disorder is no failure:
 * see the report. */
WK_API wk_status wk_file_sort_check(wk_file_sort *sort, wk_input *input);

/* Of the last run, merge or check; valid until the next. */
WK_API const wk_file_report *wk_file_sort_report(const wk_file_sort *sort);

#ifdef __cplusplus
}
#endif

#endif
