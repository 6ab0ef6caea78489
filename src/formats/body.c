#include "formats/body.h"

#include "core/types.h"
#include "formats/names.h"
#include "formats/sniff.h"
#include "formats/write_array.h"

#include <string.h>

/* ---- Telling a file's format ---- */

/* Leaves WK_FORMAT_AUTO for text that may be lines or a table. */
static wk_status sniff(const wk_input *in, const char *file, const char *bytes, size_t count,
                       wk_format *format, wki_encoding *encoding)
{
    *format = in->format ? in->format : wk_format_of_path(file);
    if (wki_is_verbatim(in) && (*format == WK_FORMAT_NPY || (in->format == WK_FORMAT_RAW) ||
                                wki_begins_with(bytes, count, WKI_NPY_MAGIC, WKI_NPY_MAGIC_BYTES)))
        return wki_fail(
            in->ctx, WK_BAD_ARGUMENT,
            "%s is an array, and GNU sort's flags, such as -n, are for lines: omit them", file);
    if (wki_is_verbatim(in)) {
        *format = WK_FORMAT_TEXT;
        return WK_OK;
    }
    if (!in->format && wki_begins_with(bytes, count, WKI_NPY_MAGIC, WKI_NPY_MAGIC_BYTES))
        *format = WK_FORMAT_NPY;
    if (*format == WK_FORMAT_RAW)
        return WK_OK;
    bool may_be_raw = *format == WK_FORMAT_AUTO && in->declared.has_type && !in->column_count;
    wk_status st = in->format ? WK_OK : wki_refuse_foreign(in->ctx, file, bytes, count);
    if (st != WK_OK || *format == WK_FORMAT_NPY)
        return st;
    *encoding = in->encoding ? in->encoding : wki_find_utf16(bytes, count, may_be_raw);
    size_t controls = *encoding || in->format ? 0 : wki_count_controls(bytes, count);
    if (may_be_raw && controls > 0)
        *format = WK_FORMAT_RAW;
    else if (controls > 3 && controls > count / (*format ? 3 : 16))
        return wki_fail(in->ctx, WK_BAD_INPUT,
                        "%s is not text. If it holds raw numbers, say --input-format raw and give "
                        "their --type; to read it as lines all the same, say --input-format text",
                        file);
    return WK_OK;
}

/* ---- From one file to the next ---- */

static wk_status start_array(wki_body *b, const char *file, wk_format format, bool first)
{
    const wk_input *in = b->input;
    wki_npy *array = &b->file_array;
    if (in->column_count)
        return wki_fail(in->ctx, WK_BAD_ARGUMENT, "%s is an array, with no columns for %s", file,
                        in->column_option);
    if (format == WK_FORMAT_RAW && !in->declared.has_type)
        return wki_fail(in->ctx, WK_BAD_ARGUMENT,
                        "%s is raw, and does not say what it holds: give its --type, such as u32",
                        file);
    *array = (wki_npy){.type = in->declared.type, .dimensions = 1, .count = WKI_UNKNOWN_SIZE};
    wk_status st = format == WK_FORMAT_NPY ? wki_npy_read(in->ctx, b->source, file, array) : WK_OK;
    if (st != WK_OK)
        return st;
    if (in->declared.kind > (*array->time_code ? WKI_TIMES : WKI_NUMBERS) ||
        (in->declared.has_type && in->declared.type != array->type))
        return wki_fail(in->ctx, WK_BAD_INPUT,
                        "%s holds %s, which is not what --type says: omit that", file,
                        wk_type_name(array->type));
    if (first)
        b->array = *array;
    if (array->type != b->array.type)
        return wki_fail(in->ctx, WK_BAD_INPUT,
                        "%s holds %s, and the files before it %s: convert them to one type", file,
                        wk_type_name(array->type), wk_type_name(b->array.type));
    if (strcmp(array->time_code, b->array.time_code) != 0)
        return wki_fail(in->ctx, WK_BAD_INPUT,
                        "%s and the files before it are not times in one unit: convert them", file);
    b->array.boolean &= array->boolean;
    if (!first && (array->dimensions > 1 || b->array.dimensions > 1))
        return wki_fail(in->ctx, WK_BAD_INPUT,
                        "%s: only arrays of one dimension can be read together: flatten them",
                        file);
    return WK_OK;
}

static wk_status start_text(wki_body *b, const wki_origin *origin, wk_format format, bool first,
                            uint64_t *line)
{
    if (b->input->declared.has_type && (WKI_HALF_TYPES & WKI_TYPE_BIT(b->input->declared.type)))
        return wki_fail(b->input->ctx, WK_BAD_ARGUMENT,
                        "%s is text, which is not read as half floats: say --type f32",
                        origin->name);
    if (!first)
        return wki_join_table(b->input, origin, b->source, &b->table, line);
    wki_buffer_free(&b->table.head);
    b->table = (wki_table){0};
    wk_status st = wki_learn_table(b->input, origin, format, b->source, &b->table, line);
    b->format = b->table.is_table ? WK_FORMAT_CSV : WK_FORMAT_TEXT;
    return st;
}

/* Leaves no source if it has skipped an empty file. */
static wk_status open_next(wki_body *b)
{
    const wk_input *in = b->input;
    const wki_origin *origin = wki_origin_at(in, b->next_origin++);
    bool is_raw = !origin->is_stdin &&
                  (in->format ? in->format : wk_format_of_path(origin->name)) == WK_FORMAT_RAW;
    const char *bytes = NULL;
    size_t count = 0;
    wk_format format = WK_FORMAT_AUTO;
    wki_encoding encoding = WKI_ANY_ENCODING;
    wk_status st = wki_source_open(in->ctx, origin, is_raw, &b->source);
    if (st == WK_OK)
        st = wki_source_peek(b->source, WKI_SNIFF_BYTES, &bytes, &count);
    if (st == WK_OK)
        st = sniff(in, origin->name, bytes, count, &format, &encoding);
    if (st == WK_OK && wki_is_utf16(encoding))
        st = wki_source_decode(&b->source, encoding);
    if (st != WK_OK)
        return st;

    bool first = b->segments.used == 0;
    if (count == 0 && !wki_is_binary(format) &&
        !(first && b->next_origin == wki_origin_count(in))) {
        wki_source_close(b->source);
        b->source = NULL;
        return WK_OK;
    }
    if (first) {
        b->format = format;
        b->encoding = encoding;
    }
    if (wki_is_binary(format) != wki_is_binary(b->format))
        return wki_fail(in->ctx, WK_BAD_INPUT,
                        "%s is %s, and the files before it are not: convert them to one format",
                        origin->name, wki_is_binary(format) ? "binary" : "text");
    wki_segment segment = {b->offset, origin->name, 1, wki_is_utf16(encoding)};
    b->file_begin = b->offset;
    b->last_byte = in->gnu.zero_ends ? '\0' : '\n';
    st = wki_is_binary(format) ? start_array(b, origin->name, format, first)
                               : start_text(b, origin, format, first, &segment.line);
    return st == WK_OK ? wki_buffer_append(in->ctx, &b->segments, &segment, sizeof segment) : st;
}

/* The bytes that the current file's header has promised and not yet given, else SIZE_MAX. */
static size_t bytes_promised(const wki_body *b)
{
    if (!wki_is_binary(b->format) || b->file_array.count == WKI_UNKNOWN_SIZE)
        return SIZE_MAX;
    return b->file_array.count * wki_element_bytes(&b->array) - (b->offset - b->file_begin);
}

static wk_status end_array(const wki_body *b, bool has_more)
{
    wk_context *ctx = b->input->ctx;
    const char *file = wki_body_segment(b, b->offset)->file;
    size_t bytes = b->offset - b->file_begin;
    size_t item_bytes = wki_element_bytes(&b->array);
    if (has_more)
        return wki_fail(ctx, WK_BAD_INPUT,
                        "%s goes on after the %zu elements that its header promises: it is "
                        "damaged, or holds several arrays",
                        file, b->file_array.count);
    if (bytes_promised(b) != SIZE_MAX && bytes_promised(b) > 0)
        return wki_fail(ctx, WK_BAD_INPUT,
                        "%s is truncated: its header promises %zu elements, and it holds %zu", file,
                        b->file_array.count, bytes / item_bytes);
    if (bytes % item_bytes != 0)
        return wki_fail(ctx, WK_BAD_INPUT,
                        "%s has %zu bytes, which is not a multiple of the %zu of one %s: it is "
                        "truncated, or of another --type",
                        file, bytes, item_bytes, wk_type_name(b->array.type));
    return WK_OK;
}

static wk_status end_file(wki_body *b, wki_buffer *buffer, bool has_more)
{
    wk_status st = WK_OK;
    if (wki_is_binary(b->format)) {
        st = end_array(b, has_more);
    } else if (b->table.dialect.verbatim) {
        bool open = b->last_byte != b->table.line_end[0];
        st = wki_buffer_append(b->input->ctx, buffer, b->table.line_end, open);
        b->offset += open;
    } else if (b->last_byte != '\n' && !(b->last_byte == '\r' && b->table.dialect.cr_ends)) {
        const char *line_end = b->last_byte == '\r' ? "\n" : b->table.line_end;
        st = wki_buffer_append(b->input->ctx, buffer, line_end, strlen(line_end));
        b->offset += strlen(line_end);
    }
    b->work.done += wki_source_position(b->source);
    wki_source_close(b->source);
    b->source = NULL;
    return st;
}

static void decode_in_place(const wki_body *b, char *bytes, size_t count)
{
    enum { STEP = 1 << 16 };
    size_t item_bytes = wki_element_bytes(&b->array);
#pragma omp parallel for num_threads(wki_team(b->input->ctx, count))
    for (size_t at = 0; at < count; at += STEP)
        wki_npy_decode(&b->file_array, bytes + at, wki_min(STEP, count - at) / item_bytes);
}

/* Ends the file if that has no more; else the buffer is full. */
static wk_status fill_from_file(wki_body *b, wki_buffer *buffer, size_t limit)
{
    size_t before = buffer->used;
    size_t wanted = wki_min(limit - wki_min(limit, before), bytes_promised(b));
    wk_status st = wki_source_fill(b->source, buffer, before + wanted, &b->work);
    size_t count = buffer->used - before;
    b->offset += count;
    if (count > 0)
        b->last_byte = ((const char *)buffer->data)[buffer->used - 1];
    if (count > 0 && (b->file_array.swapped || b->file_array.boolean))
        decode_in_place(b, (char *)buffer->data + before, count);
    for (size_t at = before; b->array.shifted && at + sizeof(uint64_t) <= buffer->used;
         at += sizeof(uint64_t))
        ((uint64_t *)buffer->data)[at / sizeof(uint64_t)]--;
    const char *next = NULL;
    size_t more = 0;
    if (st == WK_OK)
        st = wki_source_peek(b->source, 1, &next, &more);
    return st == WK_OK && (!more || bytes_promised(b) == 0) ? end_file(b, buffer, more) : st;
}

static wk_status replay(wki_body *b, wki_buffer *buffer, size_t limit)
{
    size_t count =
        wki_min(limit - wki_min(limit, buffer->used), wki_spool_size(&b->copy) - b->offset);
    wk_status st = WK_OK;
    if (count > buffer->capacity - buffer->used)
        st = wki_buffer_resize(b->input->ctx, buffer, buffer->used + count);
    if (st != WK_OK)
        return st;
    int error = wki_spool_read(&b->copy, (char *)buffer->data + buffer->used, count, b->offset);
    buffer->used += count;
    b->offset += count;
    b->ended = b->offset == wki_spool_size(&b->copy);
    return wki_spool_outcome(&b->copy, error);
}

wk_status wki_body_fill(wki_body *b, wki_buffer *buffer, size_t limit)
{
    if (b->replaying)
        return replay(b, buffer, limit);
    const wk_input *in = b->input;
    size_t before = buffer->used;
    wk_status st = WK_OK;
    /* Room for all that the files' sizes promise, and for a line end after each. */
    size_t expected =
        wki_min(limit, b->work.total) + sizeof b->table.line_end * wki_origin_count(in);
    if (expected > buffer->capacity && b->offset == 0)
        st = wki_buffer_resize(in->ctx, buffer, expected);
    while (st == WK_OK && !b->ended) {
        if (b->source)
            st = fill_from_file(b, buffer, limit);
        if (st != WK_OK || b->source)
            break;
        b->ended = b->next_origin == wki_origin_count(in);
        st = b->ended ? WK_OK : open_next(b);
    }
    if (st == WK_OK && b->copying)
        st = wki_spool_write(&b->copy, (const char *)buffer->data + before, buffer->used - before);
    return st;
}

static wk_status open_first(wki_body *b)
{
    wk_status st = WK_OK;
    while (st == WK_OK && !b->source)
        st = open_next(b);
    return st;
}

wk_status wki_body_open(wki_body *b)
{
    const wk_input *in = b->input;
    if (wki_origin_count(in) == 0)
        return wki_fail(in->ctx, WK_BAD_ARGUMENT, "the input has no file: add one first");
    if (wki_origin_count(in) > 1 && in->footer > 0)
        return wki_fail(in->ctx, WK_BAD_ARGUMENT, "--footer takes one file, not several");
    b->can_reopen = true;
    for (size_t i = 0; i < wki_origin_count(in) && b->can_reopen; i++) {
        size_t size = wki_origin_size(wki_origin_at(in, i));
        b->can_reopen = size != WKI_UNKNOWN_SIZE;
        b->work.total = b->can_reopen ? b->work.total + size : 0;
    }
    return open_first(b);
}

void wki_body_close(wki_body *b)
{
    wki_source_close(b->source);
    wki_spool_clear(&b->copy);
    wki_buffer_free(&b->table.head);
    wki_buffer_free(&b->segments);
}

wk_status wki_body_retain(wki_body *b, const wki_buffer *buffer)
{
    if (b->can_reopen || b->copying || b->replaying)
        return WK_OK;
    b->copying = true;
    return wki_spool_write(&b->copy, buffer->data, buffer->used);
}

wk_status wki_body_rewind(wki_body *b)
{
    b->offset = 0;
    b->ended = false;
    b->replaying = !b->can_reopen;
    if (b->replaying)
        return WK_OK;
    b->segments.used = 0;
    b->next_origin = 0;
    b->work.done = 0;
    return open_first(b);
}

const wki_segment *wki_body_segment(const wki_body *b, uint64_t offset)
{
    const wki_segment *segment = b->segments.data;
    size_t at = b->segments.used / sizeof *segment - 1;
    while (at > 0 && segment[at].offset > offset)
        at--;
    return &segment[at];
}
