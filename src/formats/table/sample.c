#include "formats/table/sample.h"

enum { MOST_TITLE_ROWS = 100 };
enum { FIRST_BYTES = 64 << 10, ENOUGH_BYTES = 1 << 20, ENOUGH_ROWS = 16 };

static void measure(const wki_dialect *d, wki_sample_row *row)
{
    const char *at = row->at;
    do {
        wki_cell cell;
        at = wki_next_cell(d, at, row->at + row->length, &cell);
        row->cells++;
        if (!wki_is_blank(d, cell.at, cell.length)) {
            row->filled++;
            row->extent = row->cells;
        }
    } while (at && row->cells <= WKI_MOST_COLUMNS);
}

static size_t commonest_extent(const wki_sample *s)
{
    size_t best = 0;
    size_t best_count = 0;
    for (size_t i = s->count / 2; i < s->count; i++) {
        size_t extent = s->rows[i].extent;
        size_t count = 0;
        for (size_t j = i; j < s->count && extent != best; j++)
            count += s->rows[j].extent == extent;
        if (count > best_count || (count == best_count && extent > best)) {
            best = extent;
            best_count = count;
        }
    }
    return best;
}

void wki_cut_sample(wki_sample *s, wki_dialect dialect)
{
    s->dialect = dialect;
    s->count = 0;
    bool gap = false;
    for (size_t at = s->begin; at < s->text.size && s->count < WKI_SAMPLE_ROWS;) {
        wki_chunk chunk = {.begin = at, .until = at + 1};
        wki_split_chunk(&dialect, s->text, &chunk, NULL);
        if (chunk.rows == 0 && (!s->text.ended || chunk.stop == WKI_QUOTE_OPEN))
            break;
        wki_sample_row row = {s->text.bytes + at, .end = chunk.rows ? chunk.end : s->text.size};
        row.length = wki_content_length(&dialect, row.at, row.end - at);
        row.after_gap = gap;
        measure(&dialect, &row);
        gap = row.filled == 0;
        if (!gap)
            s->rows[s->count++] = row;
        at = row.end;
    }
    s->width = commonest_extent(s);
}

/* Where the comments begin that may still be a header, or tell of one. Those of VCF and SAM cannot,
 * and they hold commas and quotes enough to mislead. */
static size_t past_comments(wki_text text)
{
    enum { KEPT = MOST_TITLE_ROWS / 2 };
    size_t starts[KEPT] = {0};
    size_t count = 0;
    size_t begin = 0;
    for (wki_chunk chunk = {0};; count++) {
        size_t at = chunk.end;
        chunk = (wki_chunk){.begin = at, .until = at + 1};
        wki_split_chunk(&(wki_dialect){.cr_ends = true}, text, &chunk, NULL);
        wki_sample_row row = {text.bytes + at, .length = chunk.end - at};
        row.length = wki_content_length(&(wki_dialect){.cr_ends = true}, row.at, row.length);
        if (row.length == 0 || !wki_is_comment(&row))
            return wki_max(begin, starts[count % KEPT]);
        starts[count % KEPT] = at;
        begin = *row.at == '@' || (row.length > 1 && row.at[1] == '#') ? at : begin;
    }
}

static wk_status take_sample(const wk_input *input, wki_source *source, bool skips_comments,
                             wki_sample *s)
{
    s->input = input;
    wki_dialect dialect = {',', !input->no_quotes, true,
                           .vector = input->ctx->simd != WKI_PORTABLE};
    for (size_t wanted = FIRST_BYTES;; wanted *= wanted < ENOUGH_BYTES ? 4 : 6) {
        wk_status st = wki_source_peek(source, wanted, &s->text.bytes, &s->text.size);
        if (st != WK_OK)
            return st;
        s->text.ended = s->text.size < wanted;
        s->begin = skips_comments ? past_comments(s->text) : 0;
        wki_cut_sample(s, dialect);
        size_t rows = s->count - (skips_comments ? wki_leading_comments(s) : 0);
        if (s->text.ended || rows >= (wanted < ENOUGH_BYTES ? ENOUGH_ROWS : 2) ||
            wanted > 2 * WKI_MOST_ROW_BYTES)
            return WK_OK;
    }
}

wk_status wki_take_sample(const wk_input *input, wki_source *source, wki_sample *s)
{
    return take_sample(input, source, false, s);
}

wk_status wki_take_sample_past_comments(const wk_input *input, wki_source *source, wki_sample *s)
{
    return take_sample(input, source, input->skip == WKI_UNSET, s);
}

void wki_sample_traits(const wki_sample *s, size_t row, wki_traits traits[WKI_SAMPLE_COLUMNS])
{
    const char *at = s->rows[row].at;
    const char *end = at + s->rows[row].length;
    memset(traits, 0, WKI_SAMPLE_COLUMNS * sizeof *traits);
    for (size_t column = 0; at && column < WKI_SAMPLE_COLUMNS; column++) {
        wki_cell cell;
        wki_value value;
        at = wki_next_cell(&s->dialect, at, end, &cell);
        traits[column] = wki_read_cell(s->input, &(wki_reading){0}, cell, &value);
    }
}

static bool begins_with(const wki_sample_row *row, const char *start)
{
    return row->length >= strlen(start) && memcmp(row->at, start, strlen(start)) == 0;
}

bool wki_is_comment(const wki_sample_row *row)
{
    /* After Markdown's fence, those of SAM and BED files. */
    static const char *const starts[] = {
        "# ",           "##",    "#!",    "```",         "@HD\t",       "@SQ\t",
        "@RG\t",        "@PG\t", "@CO\t", "track name=", "track type=", "browser position ",
        "browser hide "};
    for (size_t i = 0; i < WKI_COUNT_OF(starts); i++)
        if (begins_with(row, starts[i]))
            return true;
    return (row->length == 1 && *row->at == '#') || (row->length == 5 && begins_with(row, "sep="));
}

size_t wki_title_rows(const wki_sample *s)
{
    return s->input->skip == WKI_UNSET ? wki_min(s->count, MOST_TITLE_ROWS) : wki_min(s->count, 1);
}

size_t wki_leading_comments(const wki_sample *s)
{
    size_t count = 0;
    while (count < s->count && wki_is_comment(&s->rows[count]))
        count++;
    return count;
}

int wki_numbers_over_words(const wki_sample *s, size_t first, int *words)
{
    int numbers = 0;
    *words = 0;
    for (size_t row = first; row < s->count; row++) {
        wki_traits traits[WKI_SAMPLE_COLUMNS];
        wki_sample_traits(s, row, traits);
        numbers += (traits[0] & WKI_NUMBER) != 0;
        *words += (traits[0] & (WKI_WORD | WKI_TIME)) != 0;
    }
    return numbers - *words;
}
