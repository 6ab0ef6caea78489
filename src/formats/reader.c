#include "formats/reader.h"

#include "core/memory.h"
#include "core/types.h"
#include "formats/shares.h"
#include "formats/write_array.h"

#include <stdlib.h>
#include <string.h>

enum { CHUNK_BYTES = 256 << 10, GUESS_ROWS = 256, ROWS_ABOVE_TOTAL = 2 };

/* Rows are numbered in 32 bits while they are sorted. */
#define MOST_ROWS_TO_ORDER ((size_t)UINT32_MAX - CHUNK_BYTES)

static wk_context *context_of(const wki_reader *r)
{
    return r->body.input->ctx;
}

wk_status wki_reader_open(wk_input *input, wki_purpose purpose, const char *temporary_folder,
                          wki_reader **reader)
{
    wk_status st = wki_alloc_array(input->ctx, 1, sizeof **reader, (void **)reader);
    if (st != WK_OK)
        return st;
    wki_reader *r = *reader;
    memset(r, 0, sizeof *r);
    input->column_option = purpose == WKI_FOR_ORDER ? "--by" : "--column";
    r->body.input = r->keys.input = input;
    r->body.copy = r->blank_rows = (wki_spool){.ctx = input->ctx, .folder = temporary_folder};
    r->keys.table = &r->body.table;
    r->purpose = purpose;
    r->memory_bytes = SIZE_MAX;
    st = wki_body_open(&r->body);
    r->usual_row_bytes = r->body.table.usual_row_bytes;
    return st;
}

void wki_reader_close(wki_reader *r)
{
    if (!r)
        return;
    wki_body_close(&r->body);
    wki_piece_free(&r->piece);
    wki_spool_clear(&r->blank_rows);
    wki_buffer_free(&r->footer);
    wki_buffer_free(&r->chunks);
    free(r);
}

wk_status wki_reader_rewind(wki_reader *r)
{
    r->settled = true;
    r->stale = r->last = false;
    r->piece.data.used = r->consumed = r->footer.used = 0;
    r->offset = r->position = 0;
    memset(r->evidence, 0, sizeof r->evidence);
    wki_spool_clear(&r->blank_rows);
    return wki_body_rewind(&r->body);
}

/* ---- Places ---- */

static wki_example locate_offset(const wki_reader *r, size_t offset)
{
    const wki_segment *segment = wki_body_segment(&r->body, r->offset + offset);
    bool begins_here = segment->offset >= r->offset;
    size_t from = begins_here ? segment->offset - r->offset : 0;
    size_t lines = wki_count_lines(&r->body.table.dialect, (const char *)r->piece.data.data + from,
                                   offset - from, wki_team(context_of(r), offset - from));
    return (wki_example){segment->file, (begins_here ? segment->line : r->line) + lines, {""}};
}

static size_t row_offset(const wki_reader *r, size_t row)
{
    return wki_span_offset(((const uint64_t *)r->piece.spans.data)[row]);
}

wki_example wki_reader_locate(const wki_reader *r, size_t item)
{
    if (wki_is_binary(r->body.format)) {
        size_t item_bytes = wki_element_bytes(&r->body.array);
        uint64_t offset = r->offset + item * item_bytes;
        const wki_segment *segment = wki_body_segment(&r->body, offset);
        return (wki_example){segment->file, (offset - segment->offset) / item_bytes, {""}};
    }
    wki_example example = locate_offset(r, row_offset(r, item));
    wki_cell row = wki_row_content(&r->body.table, &r->piece, item);
    example.excerpt = wki_excerpt_of(row.at, row.length);
    return example;
}

uint64_t wki_reader_file_of(const wki_reader *r, size_t item)
{
    size_t offset = wki_is_binary(r->body.format) ? item * wki_element_bytes(&r->body.array)
                                                  : row_offset(r, item);
    return wki_body_segment(&r->body, r->offset + offset)->offset;
}

size_t wki_reader_end_of_file(const wki_reader *r, size_t item)
{
    uint64_t file = wki_reader_file_of(r, item);
    size_t end = r->piece.count;
    for (size_t low = item + 1; low < end;) {
        size_t middle = low + (end - low) / 2;
        if (wki_reader_file_of(r, middle) == file)
            low = middle + 1;
        else
            end = middle;
    }
    return end;
}

static wk_status refuse(const wki_reader *r, wki_example at, const char *cause)
{
    return wki_fail(context_of(r), WK_BAD_INPUT, "%s, line %llu: %s", at.file, at.line, cause);
}

/* ---- Cutting a piece into rows ---- */

static wk_status check_chunk(const wki_reader *r, wki_text text, const wki_chunk *chunk)
{
    bool too_long = chunk->stop != WKI_ROWS_WHOLE && text.size - chunk->end > WKI_MOST_ROW_BYTES;
    size_t at = chunk->end;
    if (chunk->longest > WKI_MOST_ROW_BYTES) {
        /* No chunk is that long, so it is the last row: find where that begins. */
        at = chunk->end - chunk->longest;
        too_long = true;
    } else if (chunk->stop == WKI_QUOTE_OPEN && (too_long || text.ended)) {
        return refuse(r, locate_offset(r, at),
                      too_long ? "a quote in this row is not closed within 16 MiB, the limit on a "
                                 "row: close it, or say --no-quotes if quotes are plain text"
                               : "a quote in this row is never closed: close it, or say "
                                 "--no-quotes if quotes are plain text");
    }
    return too_long ? refuse(r, locate_offset(r, at), "the line is longer than the limit of 16 MiB")
                    : WK_OK;
}

/* Takes whole chunks while their rows fit the budget, and at least least_rows if there are so many.
 */
static wk_status take_rows(wki_reader *r, size_t least_rows)
{
    wk_context *ctx = context_of(r);
    wki_piece *piece = &r->piece;
    const wki_dialect *dialect = &r->body.table.dialect;
    wki_text text = {piece->data.data, piece->data.used, r->body.ended};
    r->touched_bytes = wki_max(r->touched_bytes, text.size);
    size_t spare =
        wki_max(r->memory_bytes - wki_min(r->memory_bytes, r->touched_bytes), r->memory_bytes / 8);
    size_t most_rows =
        r->item_bytes ? wki_min(spare / r->item_bytes, MOST_ROWS_TO_ORDER) : SIZE_MAX;
    size_t chunk_bytes = wki_min(CHUNK_BYTES, wki_max(wki_min(text.size / 64, most_rows / 4), 64));
    wk_status st = wki_cut_rows(ctx, dialect, text, chunk_bytes, &r->chunks);

    wki_chunk *chunks = r->chunks.data;
    size_t taken = 0;
    piece->count = piece->longest = r->consumed = 0;
    r->has_breaks = false;
    for (; st == WK_OK && taken < r->chunks.used / sizeof *chunks; taken++) {
        wki_chunk *chunk = &chunks[taken];
        if (piece->count >= least_rows && piece->count + chunk->rows > most_rows)
            break;
        st = check_chunk(r, text, chunk);
        chunk->first_row = piece->count;
        piece->count += chunk->rows;
        piece->longest = wki_max(piece->longest, chunk->longest);
        r->consumed = chunk->end;
        r->has_breaks |= chunk->has_breaks;
    }
    if (st == WK_OK)
        st = wki_buffer_fit(ctx, &piece->spans, piece->count * sizeof(uint64_t));
    if (st != WK_OK)
        return st;
    wki_tasks tasks = {.count = taken, .bytes = r->consumed};
#pragma omp parallel num_threads(wki_team(ctx, r->consumed))
    for (size_t i = SIZE_MAX; wki_next_task(&tasks, &i);)
        wki_split_chunk(dialect, text, &chunks[i],
                        (uint64_t *)piece->spans.data + chunks[i].first_row);
    r->last = text.ended && r->consumed == text.size;
    return WK_OK;
}

static bool is_blank_row(const wki_reader *r, size_t row)
{
    wki_cell content = wki_row_content(&r->body.table, &r->piece, row);
    return wki_is_blank_row(&r->body.table.dialect, content.at, content.length);
}

/* A table copied from Markdown has a fence among its titles, and another for a last row. */
static bool ends_in_fence(const wki_reader *r)
{
    const wki_buffer *head = &r->body.table.head;
    if (head->used == 0 || !memmem(head->data, head->used, "```", 3))
        return false;
    size_t rows = r->piece.count;
    while (rows > 0 && is_blank_row(r, rows - 1))
        rows--;
    if (rows == 0)
        return false;
    wki_cell row = wki_row_content(&r->body.table, &r->piece, rows - 1);
    return row.length == 3 && memcmp(row.at, "```", 3) == 0;
}

/* The rows that may be the footer wait for the next piece, or after the last piece are that. */
static wk_status hold_back_footer(wki_reader *r)
{
    size_t end = r->consumed;
    int64_t rows = r->body.input->footer;
    for (int64_t left = rows == WKI_UNSET ? ends_in_fence(r) : rows;
         left > 0 && r->piece.count > 0;) {
        left -= !is_blank_row(r, --r->piece.count);
        r->consumed = row_offset(r, r->piece.count);
    }
    if (!r->last || end == r->consumed)
        return WK_OK;
    return wki_buffer_append(context_of(r), &r->footer,
                             (const char *)r->piece.data.data + r->consumed, end - r->consumed);
}

static wk_status read_rows(wki_reader *r)
{
    wki_buffer *data = &r->piece.data;
    double share = (double)r->usual_row_bytes / (double)(r->usual_row_bytes + r->item_bytes);
    size_t limit = (size_t)((double)r->memory_bytes * (share < 0.8 ? share : 0.8));
    limit = wki_min(limit, r->purpose == WKI_FOR_ORDER ? WKI_MOST_TEXT_BYTES / 2
                                                       : WKI_MOST_TEXT_BYTES - 1);
    /* The buffer is moved now, while it is nearly empty, or not at all. */
    bool suits =
        data->capacity >= limit - limit / 8 && data->capacity <= limit + limit / 4 + WKI_MIB;
    wk_status st = WK_OK;
    if (r->offset > 0 && suits) {
        limit = wki_min(limit, data->capacity);
    } else if (r->offset > 0 && data->used < limit) {
        st = wki_buffer_resize(context_of(r), data, limit);
        r->touched_bytes = 0;
    }
    for (size_t least_rows = 1; st == WK_OK; least_rows *= 2) {
        double began = wki_phase_begin(context_of(r));
        st = wki_body_fill(&r->body, data, limit);
        if (st == WK_OK)
            wki_phase_end(context_of(r), began, "read", WKI_CPU, wk_format_name(r->body.format));
        r->parse_began = wki_phase_begin(context_of(r));
        if (st == WK_OK)
            st = take_rows(r, least_rows);
        if (st == WK_OK)
            st = hold_back_footer(r);
        if (r->last || r->piece.count > 0)
            break;
        limit = wki_max(limit, data->used + wki_max(data->used, 64));
    }
    r->piece.usual_bytes = r->usual_row_bytes =
        wki_max(r->consumed / wki_max(r->piece.count, 1), 1);
    r->rows_cut = r->piece.count;
    if (st == WK_OK && !r->last && r->offset == 0 && !r->body.table.dialect.verbatim)
        st = wki_body_retain(&r->body, data);
    return st;
}

/* ---- Reading the keys ---- */

/* Brings the readings up to date with the findings; false if one has changed. */
static bool readings_hold(wki_reader *r, const wki_findings *found)
{
    bool hold = true;
    for (int key = 0; key < r->body.table.key_count && !r->settled; key++) {
        wki_reading *old = &r->keys.readings[key];
        wki_reading new = wki_decide(&r->keys, key, wki_purpose_of(r, key), &r->evidence[key],
                                     &found->tallies[key]);
        r->stale |=
            wki_changes_order(old, &new, r->offset ? r->evidence[key].seen | WKI_ABSENT : 0);
        hold &= wki_same_reading(old, &new);
        *old = new;
    }
    wki_plan_parts(&r->keys);
    return hold;
}

static wk_status check_rows(const wki_reader *r, const wki_findings *found)
{
    if (found->broken_row != WKI_NO_ROW && found->broken_row <= found->wide_row)
        return refuse(r, wki_reader_locate(r, found->broken_row),
                      "a quote opens a cell here, and the next one, lines later, does not end a "
                      "cell: close it, or say --no-quotes if quotes are plain text");
    if (found->wide_row == WKI_NO_ROW)
        return WK_OK;
    const wki_table *table = &r->body.table;
    wki_example at = wki_reader_locate(r, found->wide_row);
    if (table->dialect.open_ended)
        return refuse(
            r, at,
            "the words of this row do not stand below the header's names: quote the cells "
            "that hold spaces, and fill those that are empty");
    return wki_fail(
        context_of(r), WK_BAD_INPUT,
        "%s, line %llu: the row \"%s\" has more cells than the %zu of the %s. Quote any "
        "cell that holds the delimiter, or allow wider rows with --ragged or --row-names; if the "
        "table "
        "was misread, give its --delimiter, or --skip the lines above it",
        at.file, at.line, at.excerpt.text, table->width,
        table->has_header ? "header" : "first row");
}

static void add_evidence(wki_reader *r, int key, const wki_tally *tally)
{
    wki_evidence *evidence = &r->evidence[key];
    wki_traits named = r->body.table.dialect.verbatim ? 0 : WKI_TRAITS_TO_NAME;
    for (wki_traits left = tally->seen & ~evidence->seen & named; left; left &= left - 1) {
        size_t row = tally->first_row[wki_lowest_bit(left)];
        wki_cell cell = wki_key_cell(&r->keys, &r->piece, row, key);
        wki_example *example = &evidence->examples[wki_lowest_bit(left)];
        *example = locate_offset(r, row_offset(r, row));
        cell = cell.stray ? (wki_cell){.at = cell.at - 1, .length = cell.length + 2 + cell.stray}
                          : wki_trim(cell);
        example->excerpt = wki_excerpt_of(cell.at, cell.length);
    }
    evidence->seen |= tally->seen;
    for (size_t i = 0; i < WKI_COUNT_OF(tally->counts); i++)
        evidence->counts[i] += tally->counts[i];
}

static wk_status set_blank_rows_aside(wki_reader *r, size_t first)
{
    wki_piece *piece = &r->piece;
    uint64_t *spans = piece->spans.data;
    int part_count = r->purpose == WKI_FOR_ORDER ? r->keys.part_count : 0;
    size_t kept = first;
    wk_status st = WK_OK;
    for (size_t row = first; row < piece->count && st == WK_OK; row++) {
        const char *at = (const char *)piece->data.data + wki_span_offset(spans[row]);
        if (!wki_may_be_blank_row(&r->body.table.dialect, at) || !is_blank_row(r, row)) {
            for (int part = 0; part < part_count; part++)
                ((uint64_t *)piece->parts[part].data)[kept] =
                    ((uint64_t *)piece->parts[part].data)[row];
            spans[kept++] = spans[row];
        } else if (r->purpose == WKI_FOR_ORDER) {
            st = wki_spool_write(&r->blank_rows, at, wki_span_length(spans[row]));
        }
    }
    piece->count = kept;
    return st;
}

static wk_status parse(wki_reader *r)
{
    wki_piece *piece = &r->piece;
    wki_findings found;
    wk_status st = WK_OK;
    if (r->offset == 0) {
        /* A guess from the first rows spares most inputs a second parse. */
        size_t count = piece->count;
        piece->count = wki_min(count, GUESS_ROWS);
        wki_plan_parts(&r->keys);
        st = wki_parse_keys(&r->keys, piece, false, &found);
        piece->count = count;
        readings_hold(r, &found);
    }
    do {
        if (st == WK_OK)
            st = wki_parse_keys(&r->keys, piece, r->purpose == WKI_FOR_ORDER, &found);
        if (st == WK_OK)
            st = check_rows(r, &found);
    } while (st == WK_OK && !readings_hold(r, &found));
    if (st != WK_OK)
        return st;
    r->printed_integers = !found.respelt && piece->count > 0;
    for (int key = 0; key < r->body.table.key_count; key++)
        add_evidence(r, key, &found.tallies[key]);
    return found.blank_row == WKI_NO_ROW ? WK_OK : set_blank_rows_aside(r, found.blank_row);
}

static wk_status check_for_total(wki_reader *r)
{
    const wki_table *table = &r->body.table;
    size_t count = r->piece.count;
    if (table->width < 2 || table->totals_are_data || r->body.input->footer != WKI_UNSET)
        return WK_OK;
    if (count > 0) {
        wki_cell row = wki_row_content(table, &r->piece, count - 1);
        bool is_total =
            r->position + count > ROWS_ABOVE_TOTAL &&
            wki_is_total(&table->dialect, row.at, row.length, r->purpose == WKI_FOR_VALUES);
        r->total_row = is_total ? wki_reader_locate(r, count - 1) : (wki_example){0};
    }
    if (!r->last || !r->total_row.file)
        return WK_OK;
    return wki_fail(
        context_of(r), WK_BAD_INPUT,
        "%s, line %llu: the last row, \"%s\", looks like a total: say --footer 1 to set "
        "it apart from the data, or --footer 0 if it is data",
        r->total_row.file, r->total_row.line, r->total_row.excerpt.text);
}

/* Notes the encoding that the text's first run of bytes outside ASCII shows; false if it has none.
 */
static bool note_encoding(wki_reader *r, const char *file, const char *text, size_t count)
{
    size_t at = 0;
    while (at + 8 <= count && !(wki_load8(text + at) & WKI_EACH_BYTE(0x80)))
        at += 8;
    while (at < count && !(text[at] & 0x80))
        at++;
    size_t end = at;
    while (end < count && (text[end] & 0x80))
        end++;
    wki_example *first = wki_is_utf8(text + at, end - at) ? &r->in_utf8 : &r->in_windows;
    if (end > at && !first->file)
        *first = (wki_example){file, 0, wki_excerpt_of(text + at, end - at)};
    return end > at;
}

/* Rows keep their bytes, so those of files in two encodings would make a file in neither. */
static wk_status check_encodings(wki_reader *r)
{
    const wki_body *b = &r->body;
    if (wki_origin_count(b->input) < 2 || b->input->encoding || b->table.dialect.verbatim ||
        r->purpose != WKI_FOR_ORDER)
        return WK_OK;
    const wki_segment *segments = b->segments.data;
    size_t count = b->segments.used / sizeof *segments;
    if (r->offset == 0 && b->table.head.used > 0)
        note_encoding(r, segments->file, b->table.head.data, b->table.head.used);
    if (segments->was_utf16 && !r->in_utf8.file)
        r->in_utf8 = (wki_example){segments->file, 0, {""}};
    for (size_t i = 0; i < count; i++) {
        uint64_t begin = wki_max(segments[i].offset, r->offset);
        uint64_t end =
            wki_min(i + 1 < count ? segments[i + 1].offset : UINT64_MAX, r->offset + r->consumed);
        if (begin < end && segments[i].offset >= r->next_unknown &&
            note_encoding(r, segments[i].file,
                          (const char *)r->piece.data.data + (begin - r->offset), end - begin))
            r->next_unknown = segments[i].offset + 1;
    }
    if (!r->in_utf8.file || !r->in_windows.file)
        return WK_OK;
    return wki_fail(context_of(r), WK_BAD_INPUT,
                    "%s is in Windows-1252 (\"%s\"), and %s in Unicode: give them one encoding, as "
                    "with iconv -f windows-1252 -t utf-8",
                    r->in_windows.file, r->in_windows.excerpt.text, r->in_utf8.file);
}

static const char *describe_keys(const wki_keys *keys)
{
    if (keys->table->key_count > 1)
        return "several keys";
    if (keys->readings[0].kind == WKI_NUMBERS)
        return keys->readings[0].integers ? "integers" : "reals";
    return keys->readings[0].kind == WKI_TIMES ? "dates and times" : "text";
}

static wk_status next_rows(wki_reader *r)
{
    wki_buffer *data = &r->piece.data;
    if (r->consumed > 0) {
        /* Mostly each row is a line, which spares counting them. */
        const wki_segment *segment = wki_body_segment(&r->body, r->offset + r->consumed);
        r->line = !r->has_breaks && segment->offset < r->offset
                      ? r->line + r->rows_cut
                      : locate_offset(r, r->consumed).line;
        r->offset += r->consumed;
        data->used -= r->consumed;
        memmove(data->data, (const char *)data->data + r->consumed, data->used);
    }
    wk_status st = read_rows(r);
    if (st == WK_OK)
        st = check_encodings(r);
    if (st == WK_OK)
        st = parse(r);
    if (st == WK_OK)
        st = check_for_total(r);
    for (int key = 0; st == WK_OK && r->last && key < r->body.table.key_count; key++)
        st =
            r->stale ? WK_OK : wki_settle(&r->keys, key, wki_purpose_of(r, key), &r->evidence[key]);
    if (st == WK_OK)
        wki_phase_end(context_of(r), r->parse_began, "parse", WKI_CPU, describe_keys(&r->keys));
    return st;
}

static wk_status next_elements(wki_reader *r)
{
    size_t item_bytes = wki_element_bytes(&r->body.array);
    size_t most = wki_max(r->memory_bytes / (item_bytes + r->item_bytes), 1);
    double began = wki_phase_begin(context_of(r));
    r->offset = r->body.offset;
    r->piece.data.used = 0;
    wk_status st = wki_body_fill(&r->body, &r->piece.data, most * item_bytes);
    r->piece.count = r->piece.data.used / item_bytes;
    r->last = r->body.ended;
    if (st == WK_OK)
        wki_phase_end(context_of(r), began, "read", WKI_CPU, wk_format_name(r->body.format));
    return st;
}

wk_status wki_reader_next(wki_reader *r)
{
    wk_status st = wki_is_binary(r->body.format) ? next_elements(r) : next_rows(r);
    r->piece.positions.used = 0;
    r->piece.first_position = r->position;
    r->position += r->piece.count;
    return st;
}
