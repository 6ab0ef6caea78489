#include "formats/table/header.h"

#include "formats/table/columns.h"

#include <math.h>

enum { ROWS_COMPARED = 24 };

/* ---- Comparing a row with those below it ---- */

typedef struct {
    size_t count;
    double first;
    bool rising, whole;
    bool even;  /* rising by equal steps; if there are only two, by 1 */
    bool years; /* rising, and a few years apart */
} numbers_in_row;

static numbers_in_row follow_numbers(const wki_sample *s, size_t row)
{
    numbers_in_row found = {0, 0, true, true, true, true};
    const char *at = s->rows[row].at;
    const char *end = at + s->rows[row].length;
    double last = 0;
    double step = 0;
    for (size_t column = 0; at && column < WKI_SAMPLE_COLUMNS; column++) {
        wki_cell cell;
        wki_value value;
        at = wki_next_cell(&s->dialect, at, end, &cell);
        if (!(wki_read_cell(s->input, &(wki_reading){0}, cell, &value) & WKI_NUMBER))
            continue;
        double number = value.number.real;
        found.first = found.count ? found.first : number;
        step = found.count == 1 ? number - last : step;
        found.rising &= found.count == 0 || number > last;
        found.whole &= value.number.whole;
        found.even &= found.count == 0 || fabs(number - last - step) <= 1e-9 * step;
        found.years &= found.rising && found.whole && number >= 1700 && number <= 2200 &&
                       (found.count == 0 || number - last <= 10);
        found.count++;
        last = number;
    }
    found.even &= found.rising && (found.count > 2 || step == 1);
    found.years &= found.count > 0;
    return found;
}

/* pandas names a lone column 0, which stands out above fractions that are in no order. */
static bool is_lone_zero(const wki_sample *s, size_t row)
{
    if (s->rows[row].length != 1 || *s->rows[row].at != '0')
        return false;
    bool falls = false;
    double last = 0;
    for (size_t below = row + 1; below < wki_min(s->count, row + 1 + ROWS_COMPARED); below++) {
        wki_cell cell = {.at = s->rows[below].at, .length = s->rows[below].length};
        wki_value value;
        if (!(wki_read_cell(s->input, &(wki_reading){0}, cell, &value) & WKI_NUMBER))
            continue;
        if (value.number.whole)
            return false;
        falls |= below > row + 1 && value.number.real < last;
        last = value.number.real;
    }
    return falls;
}

static size_t count_digits(wki_cell cell, size_t from)
{
    size_t at = from;
    while (at < cell.length && cell.at[at] >= '0' && cell.at[at] <= '9')
        at++;
    return at - from;
}

/* The same text but for the digits, as chr1 and chr22 are. */
static bool same_pattern(wki_cell a, wki_cell b)
{
    size_t i = 0;
    size_t j = 0;
    while (i < a.length && j < b.length) {
        size_t digits_in_a = count_digits(a, i);
        size_t digits_in_b = count_digits(b, j);
        if (digits_in_a && digits_in_b)
            i += digits_in_a, j += digits_in_b;
        else if (a.at[i++] != b.at[j++])
            return false;
    }
    return i == a.length && j == b.length;
}

/* What stands below one cell. */
typedef struct {
    int numbers, times, present, fractions, echoes;
} column_below;

static void tally_row_below(const wki_sample *s, const wki_sample_row *row,
                            const wki_sample_row *below, column_below *columns)
{
    /* Files that were joined repeat their header. */
    if (below->length == row->length && memcmp(below->at, row->at, row->length) == 0 &&
        below > row + 1)
        return;
    const char *mine = row->at;
    const char *theirs = below->at;
    for (column_below *c = columns; mine && theirs && c < columns + WKI_SAMPLE_COLUMNS; c++) {
        wki_cell own;
        wki_cell cell;
        wki_value value;
        mine = wki_next_cell(&s->dialect, mine, row->at + row->length, &own);
        theirs = wki_next_cell(&s->dialect, theirs, below->at + below->length, &cell);
        wki_traits traits = wki_read_cell(s->input, &(wki_reading){0}, cell, &value);
        c->numbers += (traits & WKI_NUMBER) != 0;
        c->fractions += (traits & WKI_NUMBER) && !value.number.whole;
        c->times += (traits & WKI_TIME) != 0;
        c->present += (traits & (WKI_NUMBER | WKI_TIME | WKI_WORD)) != 0;
        c->echoes += (traits & WKI_WORD) && same_pattern(own, cell);
    }
}

/* Numbers stand over numbers. They may be names if they show an order that the rows below lack. */
static wki_likeness judge_numbers(const wki_sample *s, size_t row, bool after_word,
                                  bool over_fractions)
{
    if (s->rows[row].cells == 1)
        return is_lone_zero(s, row) ? WKI_LIKE_EITHER : WKI_LIKE_DATA;
    numbers_in_row own = follow_numbers(s, row);
    /* pandas names columns 0, 1, 2 ... after an empty cell. */
    if (*s->rows[row].at == s->dialect.delimiter && own.count > 0 && own.first == 0 && own.whole &&
        (own.count == 1 || own.even))
        return WKI_LIKE_HEADER;
    size_t rows = 0;
    size_t years = 0;
    size_t even = 0;
    size_t rising = 0;
    for (; rows < ROWS_COMPARED && row + 1 + rows < s->count; rows++) {
        numbers_in_row below = follow_numbers(s, row + 1 + rows);
        years += below.count > 0 && below.whole && fabs(below.first - 2000) <= 300;
        even += below.even;
        rising += below.rising;
    }
    if (own.years && own.count > 2 && 2 * years <= rows)
        return WKI_LIKE_HEADER;
    bool may_be_names = (own.years && 2 * years < rows &&
                         (own.count > 1 || (after_word && fabs(own.first - 2000) <= 100))) ||
                        (own.even && (own.count > 2 || own.first <= 1) && 2 * even < rows) ||
                        (own.rising && own.count > 1 && own.whole && over_fractions) ||
                        (own.rising && own.count > 4 && 2 * rising < rows);
    return may_be_names ? WKI_LIKE_EITHER : WKI_LIKE_DATA;
}

wki_likeness wki_judge_row(const wki_sample *s, size_t row)
{
    const wki_sample_row *top = &s->rows[row];
    column_below below[WKI_SAMPLE_COLUMNS] = {{0}};
    for (size_t other = row + 1; other < wki_min(s->count, row + 1 + ROWS_COMPARED); other++)
        tally_row_below(s, top, &s->rows[other], below);
    wki_traits traits[WKI_SAMPLE_COLUMNS];
    wki_sample_traits(s, row, traits);
    size_t unlike = 0;
    size_t like = 0;
    bool echoed = false;
    bool over_fractions = true;
    for (size_t i = 0; i < wki_min(top->cells, WKI_SAMPLE_COLUMNS); i++) {
        const column_below *c = &below[i];
        wki_traits own = traits[i] & (WKI_NUMBER | WKI_TIME | WKI_WORD);
        wki_traits usual = 2 * c->numbers >= c->present ? WKI_NUMBER : WKI_TIME;
        echoed |= c->echoes > 1;
        over_fractions &= own != WKI_NUMBER || 2 * c->fractions > c->numbers;
        if (c->present == 0)
            like += own > WKI_WORD;
        else if (own && 2 * (usual == WKI_NUMBER ? c->numbers : c->times) >= c->present)
            *(own == usual || c->echoes > 0 ? &like : &unlike) += 1;
    }
    bool marked = *top->at == '#' && row + 1 < s->count && *s->rows[row + 1].at != '#';
    if (unlike > 2 * like || (marked && !wki_is_comment(top) && (unlike || !like)))
        return WKI_LIKE_HEADER;
    if (like == 0)
        return echoed ? WKI_LIKE_DATA : WKI_NO_SIGN;
    wki_likeness likeness = judge_numbers(s, row, traits[0] & WKI_WORD, over_fractions);
    if (likeness == WKI_LIKE_HEADER)
        return likeness;
    return unlike ? WKI_LIKE_EITHER : echoed ? WKI_LIKE_DATA : likeness;
}

/* ---- Finding the header ---- */

void wki_uncover_header(wki_sample *s)
{
    size_t comments = wki_leading_comments(s);
    if (s->dialect.delimiter != ' ' || s->dialect.open_ended || comments == 0 ||
        comments == s->count || s->input->header_rows == 0)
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
    if (s->dialect.open_ended)
        return wki_min(wki_leading_comments(s), s->count - 1);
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

wk_status wki_find_first_row(const wki_sample *s, const char *file, uint64_t line,
                             size_t *first_row)
{
    *first_row = s->input->skip == WKI_UNSET ? wki_leading_comments(s) : 0;
    size_t row = *first_row;
    for (; s->input->skip == WKI_UNSET && row < wki_title_rows(s) && s->width > 1; row++) {
        wki_traits traits[WKI_SAMPLE_COLUMNS];
        wki_sample_traits(s, row, traits);
        if (s->rows[row].extent > 1 || !(traits[0] & WKI_WORD))
            break;
    }
    if (row == *first_row || row == wki_title_rows(s) || s->dialect.open_ended)
        return WK_OK;
    if (!s->rows[row].after_gap)
        return refuse_row(s, *first_row, file, line,
                          "could be a title or data: give the number of lines above the data with "
                          "--skip, or say --skip 0");
    *first_row = row;
    return WK_OK;
}

wk_status wki_find_header(const wki_sample *s, const char *file, uint64_t line, size_t *header,
                          size_t *first_row)
{
    const wk_input *in = s->input;
    *header = WKI_NO_ROW;
    *first_row = in->skip == WKI_UNSET ? wki_leading_comments(s) : 0;
    if (in->header_rows == 0)
        return wki_find_first_row(s, file, line, first_row);
    size_t row = first_full_row(s);
    int wanted = wki_names_wanted(in, s->width);
    if (wanted > 0)
        row = row_with_names(s, row, wanted);
    bool named = wki_names_in_row(s, &s->rows[row], false) > 0;
    wki_likeness likeness = named || in->header_rows > 0 ? WKI_LIKE_HEADER : wki_judge_row(s, row);
    bool unsure = likeness == WKI_LIKE_EITHER || (likeness == WKI_NO_SIGN && row + 1 < s->count);
    if (unsure && wanted == 0 && (in->column_count || s->width == 1))
        return refuse_row(s, row, file, line,
                          "could be a header or data: say --header or --no-header");
    if (likeness != WKI_LIKE_DATA && in->header_rows == WKI_UNSET && in->missing_count == 0 &&
        looks_like_units(s, row + 1))
        return refuse_row(s, row + 1, file, line,
                          "looks like more of the header: say --header-rows 2 if it is, or "
                          "--header-rows 1 if it is data");
    if (likeness == WKI_LIKE_DATA)
        return wki_find_first_row(s, file, line, first_row);
    *header = row;
    return WK_OK;
}
