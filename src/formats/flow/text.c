#include "formats/flow/text.h"

#include "formats/number_text.h"
#include "formats/sniff.h"

#include <ctype.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

/* ---- Loading ---- */

static wk_status load(wk_context *ctx, const wki_origin *origin, size_t limit, bool is_text,
                      wki_buffer *bytes)
{
    wki_source *source = NULL;
    const char *head = NULL;
    size_t count = 0;
    wk_status st = wki_source_open(ctx, origin, false, &source);
    if (st == WK_OK && is_text)
        st = wki_source_peek(source, WKI_SNIFF_BYTES, &head, &count);
    if (st == WK_OK && is_text)
        st = wki_refuse_foreign(ctx, origin->name, head, count);
    if (st == WK_OK && is_text) {
        wki_encoding utf16 = wki_find_utf16(head, count, false);
        if (utf16 != WKI_ANY_ENCODING)
            st = wki_source_decode(&source, utf16);
    }
    if (st == WK_OK)
        st = wki_source_fill(source, bytes, limit + 1, &(wki_work){0});
    wki_source_close(source);
    if (st == WK_OK && bytes->used > limit)
        return wki_fail(ctx, WK_BAD_INPUT, "%s is above the limit of %zu MiB for such a file",
                        origin->name, limit / WKI_MIB);
    return st == WK_OK && !bytes->data ? wki_buffer_resize(ctx, bytes, 1) : st;
}

wk_status wki_load_bytes(wk_context *ctx, const wki_origin *origin, size_t limit, wki_buffer *bytes)
{
    return load(ctx, origin, limit, false, bytes);
}

/* Undoes what editors and word processors do to numbers; gives the new length. */
static size_t make_plain(char *text, size_t count)
{
    static const struct {
        const char *fancy;
        char plain;
    } characters[] = {{"\xEF\xBB\xBF", ' '}, {"\xC2\xA0", ' '},     {"\xE2\x88\x92", '-'},
                      {"\xE2\x80\x9C", '"'}, {"\xE2\x80\x9D", '"'}, {"\x1A", ' '}};
    size_t kept = 0;
    for (size_t at = 0; at < count;) {
        char byte = text[at];
        size_t length = 1;
        for (size_t i = 0; (byte & 0x80 || byte == 0x1A) && i < WKI_COUNT_OF(characters); i++)
            if (wki_begins_with(text + at, count - at, characters[i].fancy,
                                strlen(characters[i].fancy))) {
                byte = characters[i].plain;
                length = strlen(characters[i].fancy);
            }
        text[kept++] = byte;
        at += length;
    }
    return kept;
}

wk_status wki_text_open(wk_context *ctx, const wki_origin *origin, size_t limit,
                        wki_flow_text *text)
{
    *text = (wki_flow_text){.ctx = ctx, .name = origin->name};
    wk_status st = load(ctx, origin, limit, true, &text->content);
    if (st != WK_OK)
        return st;
    char *bytes = text->content.data;
    if (wki_count_controls(bytes, text->content.used) > 0)
        return wki_fail(ctx, WK_BAD_INPUT, "%s is not a text file", origin->name);
    text->rest = (wki_span){bytes, bytes + make_plain(bytes, text->content.used)};
    return WK_OK;
}

void wki_text_close(wki_flow_text *text)
{
    wki_buffer_free(&text->content);
}

void wki_text_error(const wki_flow_text *text, const char *format, ...)
{
    char message[WKI_ERROR_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    wki_set_error(text->ctx, "%s, line %zu: %s", text->name, text->line, message);
}

/* ---- Lines and words ---- */

static bool is_blank(char byte)
{
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

static bool parts_words(char byte)
{
    return is_blank(byte) || byte == ',' || byte == ';' || byte == '"' || byte == '(' ||
           byte == ')' || byte == '[' || byte == ']';
}

wki_span wki_span_of(const char *text)
{
    return (wki_span){text, text + strlen(text)};
}

bool wki_span_is(wki_span span, const char *word)
{
    return wki_span_bytes(span) == strlen(word) &&
           wki_same_letters(span.begin, word, wki_span_bytes(span));
}

wki_span wki_span_trim(wki_span span)
{
    while (span.begin < span.end && is_blank(*span.begin))
        span.begin++;
    while (span.begin < span.end && is_blank(span.end[-1]))
        span.end--;
    return span;
}

bool wki_text_line(wki_flow_text *text, wki_span *line)
{
    const char *at = text->rest.begin;
    const char *end = text->rest.end;
    if (at == end)
        return false;
    while (at < end && *at != '\n' && *at != '\r')
        at++;
    *line = wki_span_trim((wki_span){text->rest.begin, at});
    at += end - at >= 2 && at[0] == '\r' && at[1] == '\n';
    text->rest.begin = at + (at < end);
    text->line++;
    return true;
}

bool wki_take_word(wki_span *rest, wki_span *word)
{
    while (rest->begin < rest->end && parts_words(*rest->begin))
        rest->begin++;
    word->begin = rest->begin;
    while (rest->begin < rest->end && !parts_words(*rest->begin))
        rest->begin++;
    word->end = rest->begin;
    return word->begin < word->end;
}

bool wki_word_number(wki_span word, double *value)
{
    char digits[128];
    word.begin += wki_span_bytes(word) > 1 && word.begin[0] == '+' && word.begin[1] != '-';
    size_t length = wki_span_bytes(word);
    if (length > sizeof digits)
        return false;
    for (size_t i = 0; i < length; i++)
        digits[i] = (char)((word.begin[i] | 0x20) == 'd' ? 'e' : word.begin[i]);
    return wki_real_from_text(digits, length, false, value) && isfinite(*value);
}

bool wki_has_comma_in_number(wki_span span)
{
    for (size_t i = 1; i + 1 < wki_span_bytes(span); i++)
        if (span.begin[i] == ',' && isdigit((unsigned char)span.begin[i - 1]) &&
            isdigit((unsigned char)span.begin[i + 1]))
            return true;
    return false;
}

/* ---- Rows of numbers ---- */

/* It begins as a number does, in full-width digits too. */
static bool is_botched_number(wki_span word)
{
    const char *at = word.begin + (*word.begin == '-' || *word.begin == '.');
    size_t left = (size_t)(word.end - at);
    return (left > 0 && isdigit((unsigned char)*at)) ||
           (left > 2 && wki_begins_with(at, left, "\xEF\xBC", 2) && (at[2] & 0xF0) == 0x90);
}

/* A spreadsheet's errors begin with #, and are no comments. */
static bool begins_comment(const char *at, const char *end)
{
    static const char *const errors[] = {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?"};
    for (size_t i = 0; *at == '#' && i < WKI_COUNT_OF(errors); i++)
        if (wki_begins_with(at, (size_t)(end - at), errors[i], strlen(errors[i])))
            return false;
    return *at == '#' || *at == '!' || *at == '%';
}

/* A line above the numbers that may be a damaged row, or that gives the columns another order,
 * cannot be passed over. An aerofoil's name, as "NACA 0012", heads its file and can. */
static wk_status check_title(const wki_flow_text *text, wki_span line)
{
    wki_span first = {0}, last = {0}, rest = line;
    size_t words = 0;
    for (wki_span word; wki_take_word(&rest, &word); last = word)
        first = words++ ? first : word;
    double value = 0;
    bool is_name = text->line == 1 && wki_span_bytes(last) >= 3 && last.begin[-(words > 1)] == ' ';
    if (*line.begin == '#' || (words <= 4 && !is_name && wki_word_number(last, &value)))
        return wki_text_fail(text,
                             "\"%s\" does not begin with a number: mend it, or make it a "
                             "comment with # and a blank",
                             wki_span_excerpt(line).text);
    if (words <= 4 && (wki_span_is(first, "y") || wki_span_is(first, "z")))
        return wki_text_fail(text, "the columns must begin with x, then y");
    return WK_OK;
}

static wk_status split_row(const wki_flow_text *text, wki_span line, wki_row_of_numbers *row)
{
    wki_span word;
    row->line = (wki_span){line.begin, line.begin};
    while (row->line.end < line.end && !begins_comment(row->line.end, line.end))
        row->line.end++;
    row->count = 0;
    row->has_remark = false;
    for (line = row->line; !row->has_remark && wki_take_word(&line, &word);) {
        double value = 0;
        if (!wki_word_number(word, &value)) {
            if (is_botched_number(word))
                return wki_text_fail(text, "\"%s\" is not a number", wki_span_excerpt(word).text);
            row->has_remark = true;
        } else if (row->count == WKI_ROW_NUMBERS) {
            return wki_text_fail(text, "there are more than %d numbers on it", WKI_ROW_NUMBERS);
        } else {
            row->numbers[row->count++] = value;
        }
    }
    return WK_OK;
}

wk_status wki_text_row(wki_flow_text *text, wki_row_of_numbers *row)
{
    bool above_first = row->count == 0;
    size_t titles = 0;
    for (wki_span line; wki_text_line(text, &line);) {
        wk_status st = split_row(text, line, row);
        if (st != WK_OK || row->count > 0)
            return st;
        if (row->has_remark && !above_first)
            return wki_text_fail(text,
                                 "\"%s\" is neither numbers nor a comment, which begins with #",
                                 wki_span_excerpt(line).text);
        if (row->has_remark && (st = check_title(text, line)) != WK_OK)
            return st;
        titles += row->has_remark;
    }
    row->count = 0;
    if (titles > 1)
        return wki_fail(text->ctx, WK_BAD_INPUT,
                        "%s has words, and no line that begins with a number", text->name);
    return WK_OK;
}

static wk_status cell_of_row(const wki_flow_text *text, const wki_row_of_numbers *row,
                             const wki_cell_format *format, int64_t cell[3])
{
    size_t axes = (size_t)format->dimensions;
    bool flagged = row->count == axes + 1 && row->numbers[axes] == 1;
    bool fits = flagged ? !format->never_flagged : row->count == axes && !format->flagged;
    for (size_t axis = 0; fits && axis < axes; axis++)
        fits = row->numbers[axis] == floor(row->numbers[axis]);
    if (!fits)
        return wki_text_fail(text, "\"%s\" is not a cell: %s", wki_span_excerpt(row->line).text,
                             format->form);
    for (size_t axis = 0; axis < axes; axis++) {
        double index = row->numbers[axis] - format->base;
        if (index < 0 || index >= (double)format->size[axis])
            return wki_text_fail(text,
                                 "the cell lies outside the grid: %c is %.15g, and must be "
                                 "from %d to %zu",
                                 "xyz"[axis], row -> numbers[axis], format -> base,
                                 format -> size[axis] - 1 + (size_t)format -> base);
        cell[axis] = (int64_t)index;
    }
    return WK_OK;
}

wk_status wki_read_cells(wk_context *ctx, const wki_origin *origin, const wki_cell_format *format,
                         wki_buffer *cells)
{
    wki_flow_text text;
    wki_row_of_numbers row = {0};
    wk_status st = wki_text_open(ctx, origin, 4096 * WKI_MIB, &text);
    while (st == WK_OK && (st = wki_text_row(&text, &row)) == WK_OK && row.count > 0) {
        int64_t cell[3] = {0};
        st = cell_of_row(&text, &row, format, cell);
        if (st == WK_OK)
            st = wki_buffer_append(ctx, cells, cell, sizeof cell);
    }
    wki_text_close(&text);
    return st;
}
