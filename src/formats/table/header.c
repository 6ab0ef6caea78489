#include "formats/table/header.h"

#include "formats/table/columns.h"

void wki_uncover_header(wki_sample *s)
{
    size_t comments = wki_leading_comments(s);
    if (s->dialect.delimiter != ' ' || comments == 0 || comments == s->count ||
        s->input->header_rows == 0)
        return;
    wki_sample_row *row = &s->rows[comments - 1];
    if (row->cells == s->width + 1 && row->at[1] == ' ' &&
        wki_judge_row(s, comments) != WKI_LIKE_HEADER)
        *row = (wki_sample_row){row->at + 2, row->length - 2, row->end,      s->width,
                                s->width,    s->width,        row->after_gap};
}

static bool is_title(const wki_sample *s, size_t index)
{
    const wki_sample_row *row = &s->rows[index];
    bool sparse = 2 * row->filled <= s->width && *row->at != s->dialect.delimiter;
    bool over_groups = 2 * row->filled <= s->width + 1 && row->filled < s->width &&
                       index + 1 < s->count && s->rows[index + 1].filled >= s->width &&
                       wki_judge_row(s, index + 1) == WKI_LIKE_HEADER;
    return wki_is_comment(row) || row->cells < s->width || sparse || over_groups;
}

/* The header, or the first row of data, going by the rows' shapes. */
static size_t first_full_row(const wki_sample *s)
{
    size_t row = 0;
    while (row < wki_title_rows(s) && is_title(s, row))
        row++;
    if (row == 0 || row == wki_title_rows(s))
        return 0;
    /* The row above may be a header that is sparse, or too narrow; that is no title. */
    wki_likeness likeness = wki_judge_row(s, row);
    const wki_sample_row *above = &s->rows[row - 1];
    if (likeness == WKI_LIKE_HEADER || s->rows[row].after_gap || above->cells == 1)
        return row;
    if (wki_is_comment(above))
        return row - (likeness != WKI_NO_SIGN && above->cells == s->rows[row].cells);
    return row - (likeness != WKI_NO_SIGN || above->filled > 1);
}

/* The row that has the names asked for. Far down, a name might match a mere cell. */
static size_t row_with_names(const wki_sample *s, size_t likely, int wanted)
{
    if (wki_names_in_row(s, &s->rows[likely], false) >= wanted)
        return likely;
    for (size_t row = 0; row < wki_title_rows(s); row++) {
        if (wki_names_in_row(s, &s->rows[row], false) < wanted)
            continue;
        wki_likeness likeness = wki_judge_row(s, row);
        if (likeness == WKI_LIKE_HEADER || (row < likely && !s->rows[row + 1].after_gap) ||
            (s->rows[row].after_gap && likeness == WKI_NO_SIGN))
            return row;
    }
    return likely;
}

/* Words over two columns of numbers, or over one with the first cell empty; and no numbers. */
static bool looks_like_units(const wki_sample *s, size_t row)
{
    if (row + 2 >= s->count || wki_judge_row(s, row) != WKI_LIKE_HEADER)
        return false;
    wki_traits own[WKI_SAMPLE_COLUMNS];
    wki_traits below[WKI_SAMPLE_COLUMNS];
    wki_sample_traits(s, row, own);
    wki_sample_traits(s, row + 1, below);
    int signs = (own[0] & WKI_ABSENT) != 0;
    for (size_t c = 0; c < WKI_SAMPLE_COLUMNS; c++) {
        if (own[c] & (WKI_NUMBER | WKI_TIME))
            return false;
        signs += (own[c] & WKI_WORD) && (below[c] & (WKI_NUMBER | WKI_TIME));
    }
    return signs >= 2;
}

/* line is that of the sample's start. */
static wk_status refuse_row(const wki_sample *s, size_t row, const char *file, uint64_t line,
                            const char *cause)
{
    const wki_sample_row *r = &s->rows[row];
    line += wki_count_lines(&s->dialect, s->text.bytes, (size_t)(r->at - s->text.bytes), 1);
    return wki_fail(s->input->ctx, WK_BAD_INPUT, "%s, line %llu: \"%s\" %s", file,
                    (unsigned long long)line, wki_excerpt_of(r->at, r->length).text, cause);
}

wk_status wki_find_header(const wki_sample *s, const char *file, uint64_t line, size_t *header,
                          size_t *first_row)
{
    const wk_input *in = s->input;
    *header = WKI_NO_ROW;
    *first_row = in->skip == WKI_UNSET ? wki_leading_comments(s) : 0;
    if (in->header_rows == 0)
        return WK_OK;
    size_t row = first_full_row(s);
    int wanted = wki_names_wanted(in, s->width);
    if (wanted > 0)
        row = row_with_names(s, row, wanted);
    bool named = wki_names_in_row(s, &s->rows[row], false) > 0;
    wki_likeness likeness = named || in->header_rows > 0 ? WKI_LIKE_HEADER : wki_judge_row(s, row);
    if (likeness == WKI_LIKE_EITHER && wanted == 0 && (in->column_count || s->width == 1))
        return refuse_row(s, row, file, line,
                          "could be a header or data: say --header or --no-header");
    if (likeness != WKI_LIKE_DATA && in->header_rows == WKI_UNSET && in->missing_count == 0 &&
        looks_like_units(s, row + 1))
        return refuse_row(s, row + 1, file, line,
                          "looks like more of the header: say --header-rows 2 if it is, or "
                          "--header-rows 1 if it is data");
    if (likeness != WKI_LIKE_DATA)
        *header = row;
    return WK_OK;
}
