#include "jobs/sort/writer.h"

#include "core/types.h"
#include "formats/output.h"
#include "formats/write_array.h"

enum { AHEAD = 24 };

typedef struct {
    const char *text;
    const uint64_t *spans;
} rows;

/* The rows lie anywhere in memory, so the time goes in waiting for them unless they are fetched
 * well ahead. Copying whole 32-byte steps into the padding beats memcpy on short rows. */
static size_t fill_rows(const void *source, size_t *next, size_t end, char *to, size_t room)
{
    const rows r = *(const rows *)source;
    size_t used = 0;
    size_t i = *next;
    for (; i < end && wki_span_length(r.spans[i]) <= room - used; i++) {
        if (i + AHEAD < end) {
            const char *later = r.text + wki_span_offset(r.spans[i + AHEAD]);
            __builtin_prefetch(later);
            __builtin_prefetch(later + wki_min(wki_span_length(r.spans[i + AHEAD]) - 1, 64));
        }
        const char *row = r.text + wki_span_offset(r.spans[i]);
        size_t length = wki_span_length(r.spans[i]);
        if (length <= 16)
            memcpy(to + used, row, 16);
        else
            for (size_t at = 0; at < length; at += 32)
                memcpy(to + used + at, row + at, 32);
        used += length;
    }
    *next = i;
    return used;
}

wk_status wki_write_items(const wki_file_job *job, const wki_sink *sink, const wki_piece *piece,
                          size_t first, size_t count)
{
    if (count == 0)
        return WK_OK;
    if (!job->keys)
        return wki_sink_write(sink,
                              (const char *)piece->data.data + first * wki_type_bytes(job->type),
                              count * wki_type_bytes(job->type));
    rows r = {piece->data.data, (const uint64_t *)piece->spans.data + first};
    return wki_stream(
        sink, &(wki_stream_items){count, piece->usual_bytes, piece->longest, fill_rows, &r});
}

typedef struct {
    const wki_writer *writer;
    const wki_piece *piece;
    size_t first;
} numeric_rows;

static size_t fill_numbers(const void *source, size_t *next, size_t end, char *to, size_t room)
{
    const numeric_rows *r = source;
    wk_type type = r->writer->array.type;
    size_t count = wki_min(end - *next, room / wki_element_bytes(&r->writer->array));
    wki_key_values(r->writer->job->keys, r->piece, r->first + *next, count, type, to, NULL);
    *next += count;
    return count * wki_type_bytes(type);
}

wk_status wki_writer_open(const wki_file_job *job, wk_output *output, wk_format format,
                          bool keep_utf16, wki_writer *w)
{
    const wki_body *body = &job->reader->body;
    if (format == WK_FORMAT_AUTO)
        format = wk_format_of_path(output->name);
    *w = (wki_writer){job, wki_output_sink(output), .format = format ? format : body->format};
    if (job->groups && (wki_is_binary(format) || job->with_positions))
        return wki_fail(
            job->ctx, WK_BAD_ARGUMENT,
            "groups and their counts are written as text: not as an array, nor with --index");
    if (job->groups && (body->array.dimensions > 1 || *body->array.time_code))
        return wki_fail(job->ctx, WK_BAD_INPUT,
                        "only the numbers of an array of one dimension are counted: convert it");
    output->compressor_bytes = job->memory_bytes / 8 + 16 * WKI_MIB;
    w->writes_rows = job->keys && !job->with_positions && !wki_is_binary(w->format);
    if (w->writes_rows && keep_utf16)
        w->sink.encoding = body->encoding;
    if (job->keys && !job->with_positions && !w->writes_rows && body->table.dialect.verbatim)
        return wki_fail(job->ctx, WK_BAD_ARGUMENT,
                        "%s would be an array, and GNU sort's flags, such as -n, are for lines: "
                        "omit them",
                        output->name);
    if (job->keys && !job->with_positions && !w->writes_rows && body->table.width > 1)
        return wki_fail(job->ctx, WK_BAD_ARGUMENT,
                        "%s would hold one column of a table that has %zu: write it as CSV, or "
                        "write the rows' positions with --index",
                        output->name, body->table.width);
    return WK_OK;
}

static wk_status find_type_of_rows(const wki_writer *w, wk_type *type)
{
    const wki_keys *keys = w->job->keys;
    const wki_evidence *evidence = w->job->reader->evidence;
    wki_traits others = WKI_WORD | WKI_TIME;
    *type = wki_values_type(keys, evidence);
    bool has_gaps = (evidence->seen & WKI_ABSENT) && !wki_type_is_float(*type);
    if (has_gaps && (keys->table->keys[0].declared.has_type || (evidence->seen & WKI_INEXACT)))
        others |= WKI_ABSENT;
    if (keys->readings[0].kind != WKI_NUMBERS && (evidence->seen & WKI_NUMBER))
        others |= WKI_NUMBER;
    *type = has_gaps ? WK_F64 : *type;
    if (!(evidence->seen & others))
        return wki_settle(keys, 0, WKI_FOR_VALUES, evidence);
    const wki_example *example = wki_example_of(evidence, others);
    return wki_fail(w->job->ctx, WK_BAD_INPUT,
                    "%s, line %llu: \"%s\" cannot go in an array of %s: write text instead",
                    example->file, example->line, example->excerpt.text,
                    others & WKI_ABSENT ? "integers" : "numbers");
}

wk_status wki_writer_begin(wki_writer *w, uint64_t count)
{
    const wki_file_job *job = w->job;
    const wki_body *body = &job->reader->body;
    w->array.type = job->type;
    if (job->groups)
        return wki_groups_begin(&w->groups);
    if (w->writes_rows)
        return wki_sink_write(&w->sink, body->table.head.data, body->table.head.used);
    w->array = job->with_positions || job->keys ? (wki_npy){.type = WK_I64} : body->array;
    w->array.dimensions = 1;
    w->array.shape[0] = count;
    wk_status st = job->keys && !job->with_positions ? find_type_of_rows(w, &w->array.type) : WK_OK;
    return st == WK_OK ? wki_write_array_header(&w->sink, w->format, &w->array) : st;
}

wk_status wki_writer_put(wki_writer *w, const wki_piece *piece, size_t first, size_t count)
{
    w->written += count;
    if (w->job->groups)
        return wki_groups_put(&w->groups, piece);
    if ((w->writes_rows && w->job->keys) || count == 0)
        return wki_write_items(w->job, &w->sink, piece, first, count);
    size_t item_bytes = wki_type_bytes(w->array.type);
    if (w->job->keys && !w->job->with_positions)
        return wki_stream(&w->sink, &(wki_stream_items){count, item_bytes, item_bytes, fill_numbers,
                                                        &(numeric_rows){w, piece, first}});
    const char *values = w->job->with_positions ? piece->positions.data : piece->data.data;
    return wki_write_elements(&w->sink, w->format, &w->array, values + first * item_bytes, count);
}

wk_status wki_writer_end(wki_writer *w)
{
    if (w->job->groups)
        return wki_groups_end(&w->groups);
    if (!w->writes_rows)
        return WK_OK;
    const wki_reader *reader = w->job->reader;
    bool keeps_all = !w->job->unique && w->job->top == UINT64_MAX;
    uint64_t blank_bytes = keeps_all ? wki_spool_size(&reader->blank_rows) : 0;
    wk_status st = WK_OK;
    char bytes[16384];
    for (uint64_t at = 0; at < blank_bytes && st == WK_OK; at += sizeof bytes) {
        size_t count = wki_min(sizeof bytes, blank_bytes - at);
        st = wki_spool_outcome(&reader->blank_rows,
                               wki_spool_read(&reader->blank_rows, bytes, count, at));
        if (st == WK_OK)
            st = wki_sink_write(&w->sink, bytes, count);
    }
    return st == WK_OK ? wki_sink_write(&w->sink, reader->footer.data, reader->footer.used) : st;
}
