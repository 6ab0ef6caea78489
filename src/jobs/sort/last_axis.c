/* Each piece is a number of whole rows, and one call of wk_sort_segments. */
#include "jobs/sort/last_axis.h"

#include "core/types.h"
#include "formats/number_text.h"
#include "formats/write_array.h"
#include "warpkit/sort_segments.h"

#include <stdio.h>

static const char *name_of(const wki_file_job *job)
{
    return wki_origin_at(job->reader->body.input, 0)->name;
}

static size_t row_length(const wki_npy *array)
{
    return array->shape[array->dimensions - 1];
}

/* Makes the reader's pieces whole rows. In Fortran's order a row is spread over the whole file. */
static wk_status plan_pieces(wki_file_job *job)
{
    wki_reader *reader = job->reader;
    const wki_npy *array = &reader->body.array;
    size_t length = wki_max(row_length(array), 1);
    reader->item_bytes += sizeof(size_t) / length + 1;
    size_t item_bytes = reader->item_bytes + wki_type_bytes(job->type);
    size_t unit = wki_max(wki_min(array->count, array->fortran_order ? SIZE_MAX : length), 1);
    size_t units = job->memory_bytes / item_bytes / unit;
    reader->memory_bytes = units * unit * item_bytes;
    if (units > 0)
        return WK_OK;
    return wki_fail(job->ctx, WK_OUT_OF_MEMORY,
                    array->fortran_order
                        ? "%s is in Fortran's order, so all of it must fit the memory: give "
                          "--memory %zuM, or save it with numpy.ascontiguousarray"
                        : "a row of %s does not fit the memory: give --memory %zuM",
                    name_of(job), wki_divide_up(unit * item_bytes, WKI_MIB));
}

static wk_status next_rows(wki_file_job *job)
{
    const wki_npy *array = &job->reader->body.array;
    wki_piece *piece = &job->reader->piece;
    wk_status st = wki_reader_next(job->reader);
    if (st != WK_OK || !array->fortran_order || piece->count == 0)
        return st;
    wki_buffer turned = {0};
    st = wki_buffer_fit(job->ctx, &turned, piece->data.used);
    if (st != WK_OK)
        return st;
    wki_npy_to_c_order(array, piece->data.data, turned.data);
    wki_buffer_free(&piece->data);
    piece->data = turned;
    return WK_OK;
}

/* ---- Sorting ---- */

/* Leaves at *result the first kept items of each row, or their positions within it. */
static wk_status sort_rows(wki_file_job *job, size_t length, size_t kept, const char **result)
{
    wk_context *ctx = job->ctx;
    wki_piece *piece = &job->reader->piece;
    size_t rows = piece->count / length;
    wk_status st = wki_buffer_fit(ctx, &job->ids, (rows + 1) * sizeof(size_t));
    if (st == WK_OK && job->with_positions)
        st = wki_buffer_fit(ctx, &piece->positions, piece->count * sizeof(int64_t));
    if (st != WK_OK)
        return st;
    size_t *offsets = job->ids.data;
    for (size_t row = 0; row <= rows; row++)
        offsets[row] = row * length;
    unsigned flags = job->descending ? WK_DESCENDING : 0;
    int64_t *order = job->with_positions ? piece->positions.data : NULL;
    char *keys = piece->data.data;
    st = order
             ? wk_argsort_segments(ctx, job->type, keys, piece->count, offsets, rows, order, flags)
             : wk_sort_segments(ctx, job->type, keys, piece->count, offsets, rows, flags);
    if (st != WK_OK)
        return st;
    wki_job_ran(job, piece->count);
    size_t bytes = wki_type_bytes(job->type);
    for (size_t row = 1; row < rows && (order || kept < length); row++) {
        if (!order)
            memmove(keys + row * kept * bytes, keys + row * length * bytes, kept * bytes);
        for (size_t i = 0; order && i < kept; i++)
            order[row * kept + i] = order[row * length + i] - (int64_t)(row * length);
    }
    *result = order ? (const char *)order : keys;
    return WK_OK;
}

typedef struct {
    const wki_writer *writer;
    const char *values;
} elements;

/* A line for each row. */
static size_t fill_text(const void *source, size_t *next, size_t end, char *to, size_t room)
{
    const elements *e = source;
    wk_type type = e->writer->array.type;
    size_t length = row_length(&e->writer->array);
    size_t count = wki_min(end - *next, room / wki_line_bytes(type));
    size_t bytes = wki_numbers_to_lines(type, e->values + *next * wki_type_bytes(type), count, to);
    size_t column = (e->writer->written + *next) % length;
    for (size_t i = 0; i < bytes; i++) {
        if (to[i] != '\n')
            continue;
        column = column + 1 < length ? column + 1 : 0;
        if (column > 0)
            to[i] = e->writer->format == WK_FORMAT_CSV ? ',' : ' ';
    }
    *next += count;
    return bytes;
}

static wk_status write_elements(wki_writer *w, const char *values, size_t count)
{
    size_t line_bytes = wki_line_bytes(w->array.type);
    wk_status st = WK_OK;
    if (wki_is_binary(w->format))
        st = wki_write_elements(&w->sink, w->format, &w->array, values, count);
    else if (count > 0)
        st = wki_stream(&w->sink, &(wki_stream_items){count, line_bytes, line_bytes, fill_text,
                                                      &(elements){w, values}});
    w->written += count;
    return st;
}

static wk_status write_held(wki_file_job *job, wki_writer *w, const wki_spool *held)
{
    size_t step = wki_min(wki_spool_size(held), wki_min(job->memory_bytes / 64 * 8, 32 * WKI_MIB));
    wk_status st = wki_buffer_fit(job->ctx, &job->digits, step);
    for (uint64_t at = 0; at < wki_spool_size(held) && st == WK_OK; at += step) {
        size_t bytes = wki_min(step, wki_spool_size(held) - at);
        st = wki_spool_outcome(held, wki_spool_read(held, job->digits.data, bytes, at));
        if (st == WK_OK)
            st = write_elements(w, job->digits.data, bytes / wki_type_bytes(w->array.type));
    }
    return st;
}

wk_status wki_sort_last_axis(wki_file_job *job, wki_writer *w)
{
    wki_reader *reader = job->reader;
    w->array = reader->body.array;
    if (job->unique || job->algorithm)
        return wki_fail(
            job->ctx, WK_BAD_ARGUMENT,
            "%s has %d dimensions and is sorted along the last, %s: flatten it first, as "
            "with array.ravel()",
            name_of(job), w->array.dimensions,
            job->unique ? "where --unique would leave rows of unequal lengths"
                        : "for which there is no choice of --algo");
    size_t length = row_length(&w->array);
    size_t kept = w->array.shape[w->array.dimensions - 1] = wki_min(length, job->top);
    if (job->with_positions) {
        w->array.type = WK_I64;
        w->array.boolean = w->array.swapped = w->array.shifted = false;
        *w->array.time_code = '\0';
    }

    /* Nothing is written until all has been read, so every piece but the last is held back. */
    wki_spool held = {.ctx = job->ctx, .folder = job->temporary_folder};
    const char *result = NULL;
    size_t count = 0;
    wk_status st = plan_pieces(job);
    while (st == WK_OK && !reader->last) {
        if (count > 0)
            st = wki_spool_write(&held, result, count * wki_type_bytes(w->array.type));
        if (st == WK_OK)
            st = next_rows(job);
        count = reader->piece.count ? reader->piece.count / length * kept : 0;
        if (st == WK_OK && count > 0)
            st = sort_rows(job, length, kept, &result);
    }
    double began = wki_phase_begin(job->ctx);
    if (st == WK_OK)
        st = wki_write_array_header(&w->sink, w->format, &w->array);
    if (st == WK_OK)
        st = write_held(job, w, &held);
    if (st == WK_OK)
        st = write_elements(w, result, count);
    if (st == WK_OK)
        wki_phase_end(job->ctx, began, "write", WKI_CPU, wk_format_name(w->format));
    wki_spool_clear(&held);
    return st;
}

/* ---- Checking ---- */

static void describe(const wki_file_job *job, size_t item, bool repeats, wki_disorder *disorder)
{
    const wki_npy *array = &job->reader->body.array;
    const wki_piece *piece = &job->reader->piece;
    unsigned long long position = piece->first_position + item;
    snprintf(disorder->found, sizeof disorder->found, "%.700s, row %llu, index %llu: \"%s\" %s",
             name_of(job), position / row_length(array), position % row_length(array),
             wki_element_text(job, item).text,
             repeats ? "repeats the key before it" : "is out of order");
}

wk_status wki_check_last_axis(wki_file_job *job, wki_disorder *disorder)
{
    const wki_piece *piece = &job->reader->piece;
    size_t length = row_length(&job->reader->body.array);
    wk_status st = plan_pieces(job);
    while (st == WK_OK && !job->reader->last) {
        st = next_rows(job);
        for (size_t i = 1; st == WK_OK && i < piece->count && !disorder->found[0]; i++) {
            int order = wki_compare_items(job, piece, i - 1, piece, i, false);
            if (order > (job->unique ? -1 : 0) && i % length != 0)
                describe(job, i, order == 0, disorder);
        }
    }
    return st;
}
