/* The lines at the head of a graph file, and messages about lines. */
#include "formats/graph/reader.h"

#include <stdarg.h>
#include <stdio.h>

wki_line wki_line_at(bool vector, const char *at, const char *end)
{
    const char *stop = at;
    uint64_t found = 0;
    while (stop < end && !(found = wki_match64_either(vector, stop, '\n', '\r')))
        stop += 64;
    wki_line line;
    line.at = at;
    line.length =
        wki_min((size_t)(stop - at) + (found ? wki_lowest_bit(found) : 0), (size_t)(end - at));
    stop = at + line.length;
    size_t left = (size_t)(end - stop);
    size_t ending = left > 0;
    if (left > 1 && *stop == '\r')
        ending = stop[1] == '\n' ? 2 : left > 2 && stop[1] == '\r' && stop[2] == '\n' ? 3 : 1;
    line.size = line.length + ending;
    return line;
}

void wki_split_words(wki_line *line)
{
    const wki_dialect spaces = {.delimiter = ' '};
    line->count = 0;
    for (size_t i = 0; i < WKI_LINE_WORDS; i++)
        line->words[i] = (wki_cell){.at = ""};
    if (wki_is_blank(&spaces, line->at, line->length))
        return;
    for (const char *at = line->at; at; line->count++) {
        wki_cell word;
        at = wki_next_cell(&spaces, at, line->at + line->length, &word);
        if (line->count < WKI_LINE_WORDS)
            line->words[line->count] = word;
    }
}

wk_status wki_peek_line(wki_graph_reader *r, wki_line *line)
{
    for (size_t wanted = 256;; wanted *= 4) {
        const char *bytes = NULL;
        size_t count = 0;
        wk_status st = wki_source_peek(r->source, wanted, &bytes, &count);
        *line = wki_line_at(r->layout.dialect.vector, bytes, bytes + count);
        if (st != WK_OK || count < wanted || line->length + sizeof "\r\r" <= count) {
            wki_split_words(line);
            return st;
        }
        if (wanted >= WKI_MOST_ROW_BYTES)
            return wki_refuse_line(r, r->line, "the line passes the limit of 16 MiB");
    }
}

void wki_take_line(wki_graph_reader *r, const wki_line *line)
{
    wki_source_skip(r->source, line->size);
    r->line += line->size > 0;
}

wk_status wki_peek_past_comments(wki_graph_reader *r, char marker, wki_line *line)
{
    for (;;) {
        wk_status st = wki_peek_line(r, line);
        if (st != WK_OK || line->size == 0 || (line->count && *line->words[0].at != marker))
            return st;
        wki_take_line(r, line);
    }
}

bool wki_word_is(wki_cell word, const char *text)
{
    if (word.length != strlen(text))
        return false;
    for (size_t i = 0; i < word.length; i++) {
        char folded = wki_folded_alnum(text[i]);
        if (folded ? folded != wki_folded_alnum(word.at[i]) : text[i] != word.at[i])
            return false;
    }
    return true;
}

bool wki_word_count(wki_cell word, wki_count *count)
{
    *count = 0;
    for (size_t i = 0; i < word.length; i++) {
        unsigned digit = (unsigned)(word.at[i] - '0');
        if (digit > 9)
            return false;
        if (__builtin_mul_overflow(*count, 10, count) ||
            __builtin_add_overflow(*count, digit, count))
            *count = UINT64_MAX;
    }
    return word.length > 0;
}

bool wki_is_plain_comment(const char *at, size_t length)
{
    return length < 2 || !((at[1] & 0x80) || wki_folded_alnum(at[1]) || at[1] == '_');
}

void wki_set_line_error(const wki_graph_reader *r, wki_count line, const char *format, ...)
{
    char cause[WKI_ERROR_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    wki_set_error(r->ctx, "%s, line %llu: %s", r->origin->name, line, cause);
}

bool wki_chunk_fault(wki_edge_chunk *chunk, const char *at, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(chunk->fault, sizeof chunk->fault, format, arguments);
    va_end(arguments);
    chunk->fault_at = at;
    return false;
}

void wki_add_note(wki_graph_reader *r, const char *format, ...)
{
    char note[WKI_ERROR_BYTES];
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)vsnprintf(note, sizeof note, format, arguments);
    va_end(arguments);
    size_t used = strlen(r->file->notes);
    if (used + length + sizeof "\n" > sizeof r->file->notes)
        return;
    memcpy(r->file->notes + used, note, length);
    memcpy(r->file->notes + used + length, "\n", sizeof "\n");
}
