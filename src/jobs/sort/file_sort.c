/* The public calls: read the input piece by piece, and sort it in memory or through runs. */
#include "jobs/sort/file_sort.h"

#include "core/float_mode.h"
#include "core/free_memory.h"
#include "core/memory.h"
#include "formats/output.h"
#include "formats/write_array.h"
#include "jobs/sort/last_axis.h"
#include "jobs/sort/runs.h"
#include "sort/job.h"
#include "warpkit/merge.h"

#include <stdio.h>
#include <stdlib.h>

enum { LEAST_MEMORY = 4 << 10, LEAST_DEFAULT_MEMORY = 4 << 20 };

wk_status wk_file_sort_open(wk_context *ctx, wk_file_sort **sort)
{
    if (sort)
        *sort = NULL;
    wk_status st = wki_usable(ctx);
    if (st != WK_OK)
        return st;
    if (!sort)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "sort is NULL");
    st = wki_alloc_array(ctx, 1, sizeof **sort, (void **)sort);
    if (st == WK_OK)
        **sort = (wk_file_sort){ctx, .top = UINT64_MAX};
    return st;
}

void wk_file_sort_close(wk_file_sort *sort)
{
    free(sort);
}

wk_status wk_file_sort_set_flags(wk_file_sort *sort, unsigned flags)
{
    if (!sort)
        return WK_BAD_ARGUMENT;
    wk_status st = wki_check_flags(sort->ctx, flags,
                                   WK_DESCENDING | WK_UNIQUE | WK_POSITIONS | WK_NO_UTF16 |
                                       WK_COUNTS | WK_FORCE);
    if (st == WK_OK)
        sort->flags = flags;
    return st;
}

wk_status wk_file_sort_set_top(wk_file_sort *sort, uint64_t count)
{
    if (sort)
        sort->top = count;
    return sort ? WK_OK : WK_BAD_ARGUMENT;
}

wk_status wk_file_sort_set_memory(wk_file_sort *sort, size_t bytes)
{
    if (!sort)
        return WK_BAD_ARGUMENT;
    if (bytes > 0 && bytes < LEAST_MEMORY)
        return wki_fail(sort->ctx, WK_BAD_ARGUMENT,
                        "--memory is %zu bytes, and the least is 4K: give a unit, as in %zuM",
                        bytes, bytes);
    sort->memory_bytes = bytes;
    return WK_OK;
}

wk_status wk_file_sort_set_temporary_folder(wk_file_sort *sort, const char *path)
{
    if (!sort)
        return WK_BAD_ARGUMENT;
    if (path && strlen(path) >= sizeof sort->temporary_folder)
        return wki_fail(sort->ctx, WK_BAD_ARGUMENT, "the temporary folder's path is too long");
    snprintf(sort->temporary_folder, sizeof sort->temporary_folder, "%s", path ? path : "");
    return WK_OK;
}

wk_status wk_file_sort_set_output_format(wk_file_sort *sort, wk_format format)
{
    if (!sort)
        return WK_BAD_ARGUMENT;
    if (!wk_format_name(format))
        return wki_fail(sort->ctx, WK_BAD_ARGUMENT, "format %d is no wk_format", (int)format);
    sort->output_format = format;
    return WK_OK;
}

static wk_status choose(wk_context *ctx, const wk_algorithm *(*list)(int index), const char *name,
                        const wk_algorithm **chosen)
{
    int index = 0;
    wk_status st = wki_find_algorithm(ctx, list, name, &index);
    if (st == WK_OK)
        *chosen = list(index + 1) ? list(index) : NULL;
    return st;
}

wk_status wk_file_sort_set_algorithm(wk_file_sort *sort, const char *name)
{
    return sort ? choose(sort->ctx, wk_sort_algorithm, name, &sort->algorithm) : WK_BAD_ARGUMENT;
}

wk_status wk_file_sort_set_merge_algorithm(wk_file_sort *sort, const char *name)
{
    return sort ? choose(sort->ctx, wk_merge_algorithm, name, &sort->merge_algorithm)
                : WK_BAD_ARGUMENT;
}

const wk_file_report *wk_file_sort_report(const wk_file_sort *sort)
{
    return sort ? &sort->report : NULL;
}

/* ---- Jobs ---- */

size_t wki_memory_limit(const wk_file_sort *sort)
{
    /* The bound on the peak is 1.2 times this, and other programs and the page cache need some. */
    return sort->memory_bytes ? wki_min(sort->memory_bytes, SIZE_MAX / 4)
                              : wki_max(wki_free_memory("") / 8 * 5, LEAST_DEFAULT_MEMORY);
}

typedef struct {
    bool merges;
    bool groups; /* into CSV; then unless op is WK_OP_COUNT, the input's last column is its operand
                  */
    wk_op op;
} task;

static wk_status open_job(wk_file_sort *sort, wk_input *input, task t, wki_file_job *job)
{
    bool merges = t.merges;
    bool groups = t.groups || (sort->flags & WK_COUNTS);
    wk_context *ctx = sort->ctx;
    sort->report = (wk_file_report){0};
    sort->disorder.found[0] = '\0';
    const wk_algorithm *algorithm = merges ? sort->merge_algorithm : sort->algorithm;
    *job =
        (wki_file_job){.ctx = ctx,
                       .descending = sort->flags & WK_DESCENDING,
                       .unique = !groups && (sort->flags & WK_UNIQUE),
                       .groups = groups,
                       .with_positions = sort->flags & WK_POSITIONS,
                       .algorithm = algorithm ? algorithm->name : NULL,
                       .force = sort->flags & WK_FORCE,
                       .counts = algorithm && algorithm->max_range,
                       .merges = merges,
                       .top = groups ? UINT64_MAX : sort->top,
                       .memory_bytes = wki_memory_limit(sort),
                       .temporary_folder = *sort->temporary_folder ? sort->temporary_folder : NULL,
                       .device = "cpu",
                       .method = "nothing to sort"};
    wki_thread_contexts_begin(&job->contexts, ctx);
    if (!input || input->ctx != ctx)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "input is NULL, or of another context");
    wk_status st = wki_reader_open(input, WKI_FOR_ORDER, job->temporary_folder, &job->reader);
    if (st != WK_OK)
        return st;
    wki_reader *reader = job->reader;
    const wki_npy *array = &reader->body.array;
    if (merges && array->dimensions > 1)
        return wki_fail(ctx, WK_BAD_INPUT,
                        "%s has %d dimensions, and only arrays of one are merged: flatten it, as "
                        "with array.ravel()",
                        wki_origin_at(input, 0)->name, array->dimensions);
    job->type = array->type;
    reader->body.array.shifted = *array->time_code && !job->descending;
    job->keys = wki_is_binary(reader->body.format) ? NULL : &reader->keys;
    reader->keys.unique = job->unique || groups;
    reader->keys.has_operand = t.groups && t.op != WK_OP_COUNT && reader->body.table.key_count > 1;
    job->item_bytes = reader->item_bytes = wki_job_item_bytes(job);
    reader->memory_bytes = job->memory_bytes;
    reader->keys.reverse = job->descending;
    sort->report.input_format = reader->body.format;
    return WK_OK;
}

static void close_job(wk_file_sort *sort, wki_file_job *job)
{
    sort->report.items_read = job->reader ? job->reader->position : 0;
    sort->ctx->last_device = job->device;
    sort->ctx->last_method = job->method;
    wki_piece_free(&sort->disorder.before);
    wki_reader_close(job->reader);
    wki_job_free(job);
}

/* ---- Sorting, merging and checking ---- */

static wk_status write_piece(wki_writer *writer, const wki_piece *piece)
{
    wk_context *ctx = writer->job->ctx;
    double began = wki_phase_begin(ctx);
    writer->sink.phase = "write";
    wk_status st = wki_writer_begin(writer, piece->count);
    if (st == WK_OK)
        st = wki_writer_put(writer, piece, 0, piece->count);
    if (st == WK_OK)
        wki_phase_end(ctx, began, "write", WKI_CPU, wk_format_name(writer->format));
    return st;
}

static wk_status spill(wki_runs *runs, const wki_piece *piece)
{
    double began = wki_phase_begin(runs->job->ctx);
    wk_status st = wki_runs_put(runs, piece, 0, piece->count);
    if (st == WK_OK)
        st = wki_runs_end(runs);
    if (st == WK_OK)
        wki_phase_end(runs->job->ctx, began, "spill", WKI_CPU, "a sorted run");
    return st;
}

static wk_status write_runs(wki_runs *runs, wki_writer *writer)
{
    wki_file_job *job = runs->job;
    wki_piece_free(&job->reader->piece);
    /* The rounds sort parts of many runs, and must not be refused once some are written. */
    job->algorithm = NULL;
    job->merges = false;
    /* A .npy file begins with its count, which only a merge can tell where repeats are dropped. */
    wk_status st = wki_runs_reduce(runs, job->unique && writer->format == WK_FORMAT_NPY);
    if (st == WK_OK)
        st = wki_writer_begin(writer, wki_min(runs->item_count, job->top));
    return st == WK_OK ? wki_runs_merge(runs, writer) : st;
}

static wk_status sort_input(wk_file_sort *sort, wki_runs *runs, wki_writer *writer)
{
    wki_file_job *job = runs->job;
    wki_reader *reader = job->reader;
    wk_status st = WK_OK;
    do {
        bool started_again = false;
        st = wki_next_piece(reader, &started_again);
        if (started_again)
            wki_runs_clear(runs);
        if (st == WK_OK && job->merges)
            st = wki_look_for_disorder(&sort->disorder, job, started_again);
        /* A later row may change how the keys are read, and so put them in order after all. */
        if (sort->disorder.found[0])
            continue;
        bool whole = st == WK_OK && reader->last && wki_run_count(runs) == 0;
        if (whole && writer->writes_rows && !job->groups && reader->printed_integers)
            wki_rows_to_elements(job, &reader->piece);
        if (st == WK_OK)
            st = wki_sort_piece(job, &reader->piece);
        if (st == WK_OK && whole)
            return write_piece(writer, &reader->piece);
        if (st == WK_OK && reader->piece.count > 0)
            st = spill(runs, &reader->piece);
    } while (st == WK_OK && !reader->last);
    if (st == WK_OK && sort->disorder.found[0]) {
        sort->report.disorder = sort->disorder.found;
        return wki_fail(
            sort->ctx, WK_BAD_INPUT,
            "%.800s. A merge needs each file sorted by the same keys and in the same direction, "
            "with missing values last; sort takes several files in any order",
            sort->disorder.found);
    }
    sort->report.runs = wki_run_count(runs);
    return st == WK_OK ? write_runs(runs, writer) : st;
}

wk_status wki_guard_input(const wk_file_sort *sort, const wk_input *input, wk_output *output)
{
    wk_status st = wk_output_watch_input(output, input);
    if (st == WK_OK && output->to.replaces_input && (sort->flags & WK_POSITIONS))
        return wki_fail(sort->ctx, WK_BAD_ARGUMENT,
                        "--index would replace %s, which is its input, by positions: write them to "
                        "another file",
                        output->name);
    return st;
}

/* By hashing, if the groups are few and the input could be read again otherwise. */
static wk_status group_input(wk_file_sort *sort, wk_input *input, task t, wki_runs *runs,
                             wki_writer *writer)
{
    wki_file_job *job = runs->job;
    if (!job->keys || !job->reader->body.can_reopen || job->merges || job->algorithm)
        return sort_input(sort, runs, writer);
    bool fits = false;
    wk_status st = wki_preaggregate(&writer->groups, &fits);
    if (st == WK_OK && !fits) {
        close_job(sort, job);
        st = open_job(sort, input, t, job);
        return st == WK_OK ? sort_input(sort, runs, writer) : st;
    }
    job->with_positions = true;
    if (st == WK_OK)
        st = wki_sort_piece(job, &job->reader->piece);
    return st == WK_OK ? write_piece(writer, &job->reader->piece) : st;
}

static wk_status run(wk_file_sort *sort, wk_input *input, wk_output *output, task t)
{
    if (!sort)
        return WK_BAD_ARGUMENT;
    if (!output || output->ctx != sort->ctx)
        return wki_fail(sort->ctx, WK_BAD_ARGUMENT, "output is NULL, or of another context");
    wk_status st = wki_guard_input(sort, input, output);
    if (st != WK_OK)
        return st;
    wki_file_job job;
    wki_writer writer = {0};
    st = open_job(sort, input, t, &job);
    wki_runs runs = wki_no_runs(&job);
    if (st == WK_OK)
        st = wki_writer_open(&job, output, sort->output_format, !(sort->flags & WK_NO_UTF16),
                             &writer);
    writer.groups = (wki_group_writer){&job, &writer.sink, t.groups, t.groups ? t.op : WK_OP_COUNT,
                                       .most = sort->top};
    if (t.groups)
        writer.sink.encoding = WKI_ANY_ENCODING;
    sort->report.writes_lines = writer.writes_rows || job.groups;
    if (st == WK_OK && job.groups)
        st = group_input(sort, input, t, &runs, &writer);
    else if (st == WK_OK)
        st = wki_has_rows(&job) ? wki_sort_last_axis(&job, &writer)
                                : sort_input(sort, &runs, &writer);
    if (st == WK_OK)
        st = wki_writer_end(&writer);
    sort->report.items_written = job.groups ? writer.groups.written : writer.written;
    wki_groups_free(&writer.groups);
    if (writer.array.dimensions > 1) {
        sort->report.dimensions = writer.array.dimensions;
        sort->report.shape = memcpy(sort->shape, writer.array.shape, sizeof sort->shape);
    }
    wki_runs_clear(&runs);
    close_job(sort, &job);
    return st;
}

wk_status wk_file_sort_run(wk_file_sort *sort, wk_input *input, wk_output *output)
{
    WKI_KEEP_SUBNORMALS;
    return run(sort, input, output, (task){0});
}

wk_status wk_file_sort_merge(wk_file_sort *sort, wk_input *input, wk_output *output)
{
    WKI_KEEP_SUBNORMALS;
    return run(sort, input, output, (task){.merges = true});
}

wk_status wk_file_sort_group(wk_file_sort *sort, wk_input *input, wk_op op, const char *column,
                             wk_output *output)
{
    WKI_KEEP_SUBNORMALS;
    if (!sort)
        return WK_BAD_ARGUMENT;
    if (!input || input->column_count == 0 || input->column_count == WKI_MOST_KEYS)
        return wki_fail(sort->ctx, WK_BAD_ARGUMENT, "groups need from 1 to %d columns with --by",
                        WKI_MOST_KEYS - 1);
    if ((unsigned)op > WK_OP_COUNT || (op == WK_OP_COUNT) != !column)
        return wki_fail(sort->ctx, WK_BAD_ARGUMENT,
                        "--op sum, min, max or mean needs a --column, and count takes none");
    wk_input with_operand = *input;
    if (column)
        with_operand.columns[with_operand.column_count++] = (char *)column;
    return run(sort, &with_operand, output, (task){.groups = true, .op = op});
}

wk_status wk_file_sort_check(wk_file_sort *sort, wk_input *input)
{
    WKI_KEEP_SUBNORMALS;
    if (!sort)
        return WK_BAD_ARGUMENT;
    if (sort->flags & WK_COUNTS)
        return wki_fail(sort->ctx, WK_BAD_ARGUMENT, "--check writes nothing, so it cannot count");
    wki_file_job job;
    wk_status st = open_job(sort, input, (task){0}, &job);
    job.method = "comparing neighbours";
    /* Pieces that stay in the cache. A pipe in several would be copied, in case it is read twice.
     */
    if (st == WK_OK && (job.reader->body.can_reopen || !job.keys || wki_is_verbatim(input)) &&
        !wki_has_rows(&job))
        job.reader->memory_bytes = wki_cached_piece_bytes(&job);
    if (st == WK_OK && wki_has_rows(&job))
        st = wki_check_last_axis(&job, &sort->disorder);
    /* Rows are read to the end even after disorder, since a later one may change their keys. */
    while (st == WK_OK && !job.reader->last &&
           !(sort->disorder.found[0] && wki_is_verbatim(input))) {
        bool started_again = false;
        st = wki_next_piece(job.reader, &started_again);
        if (st == WK_OK)
            st = wki_look_for_disorder(&sort->disorder, &job, started_again);
    }
    sort->report.disorder = sort->disorder.found[0] ? sort->disorder.found : NULL;
    close_job(sort, &job);
    return st;
}
