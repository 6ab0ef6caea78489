#include "formats/table/sample.h"

enum { MOST_TITLE_ROWS = 100 };
enum { FIRST_BYTES = 64 << 10, ENOUGH_BYTES = 1 << 20, ENOUGH_ROWS = 16, ROWS_COMPARED = 24 };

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
    for (size_t at = 0; at < s->text.size && s->count < WKI_SAMPLE_ROWS;) {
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

wk_status wki_take_sample(const wk_input *input, wki_source *source, wki_sample *s)
{
    s->input = input;
    wki_dialect dialect = {',', !input->no_quotes, true,
                           .vector = input->ctx->simd != WKI_PORTABLE};
    for (size_t wanted = FIRST_BYTES;; wanted *= wanted < ENOUGH_BYTES ? 4 : 6) {
        wk_status st = wki_source_peek(source, wanted, &s->text.bytes, &s->text.size);
        if (st != WK_OK)
            return st;
        s->text.ended = s->text.size < wanted;
        wki_cut_sample(s, dialect);
        if (s->text.ended || s->count >= (wanted < ENOUGH_BYTES ? ENOUGH_ROWS : 2) ||
            wanted > 2 * WKI_MOST_ROW_BYTES)
            return WK_OK;
    }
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

typedef struct {
    size_t count;
    bool rising;   /* each number above the last */
    bool years;    /* and all are years */
    bool counting; /* 0, 1, 2 ... after an empty cell, as pandas names columns */
} numbers_in_row;

static numbers_in_row follow_numbers(const wki_sample *s, size_t row)
{
    numbers_in_row found = {0, true, true, *s->rows[row].at == s->dialect.delimiter};
    const char *at = s->rows[row].at;
    const char *end = at + s->rows[row].length;
    double last = 0;
    for (size_t column = 0; at && column < WKI_SAMPLE_COLUMNS; column++) {
        wki_cell cell;
        wki_value value;
        at = wki_next_cell(&s->dialect, at, end, &cell);
        if (!(wki_read_cell(s->input, &(wki_reading){0}, cell, &value) & WKI_NUMBER))
            continue;
        double number = value.number.real;
        found.rising &= found.count == 0 || number > last;
        found.years &= found.rising && value.number.whole && number >= 1700 && number <= 2200 &&
                       (found.count == 0 || number - last <= 10);
        found.counting &= value.number.whole && number == (double)found.count;
        found.count++;
        last = number;
    }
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

wki_likeness wki_judge_row(const wki_sample *s, size_t row)
{
    int numbers[WKI_SAMPLE_COLUMNS] = {0};
    int times[WKI_SAMPLE_COLUMNS] = {0};
    int present[WKI_SAMPLE_COLUMNS] = {0};
    wki_traits traits[WKI_SAMPLE_COLUMNS];
    size_t columns = wki_min(s->rows[row].cells, WKI_SAMPLE_COLUMNS);
    for (size_t below = row + 1; below < wki_min(s->count, row + 1 + ROWS_COMPARED); below++) {
        wki_sample_traits(s, below, traits);
        for (size_t c = 0; c < columns; c++) {
            numbers[c] += (traits[c] & WKI_NUMBER) != 0;
            times[c] += (traits[c] & WKI_TIME) != 0;
            present[c] += (traits[c] & (WKI_NUMBER | WKI_TIME | WKI_WORD)) != 0;
        }
    }
    wki_sample_traits(s, row, traits);
    size_t unlike = 0;
    size_t like = 0;
    wki_traits kinds = 0;
    for (size_t c = 0; c < columns; c++) {
        wki_traits own = traits[c] & (WKI_NUMBER | WKI_TIME | WKI_WORD);
        wki_traits below = 2 * numbers[c] >= present[c] ? WKI_NUMBER : WKI_TIME;
        kinds |= own;
        if (present[c] == 0)
            like += own > WKI_WORD;
        else if (own && 2 * (below == WKI_NUMBER ? numbers[c] : times[c]) >= present[c])
            *(own == below ? &like : &unlike) += 1;
    }
    if (unlike > 0)
        return WKI_LIKE_HEADER;
    if (like == 0)
        return WKI_NO_SIGN;
    numbers_in_row found = follow_numbers(s, row);
    if (found.count > 0 && (found.counting || (found.count > 1 && found.years)))
        return WKI_LIKE_HEADER;
    bool may_be_names = (kinds & WKI_WORD) || (kinds == WKI_NUMBER && found.rising);
    may_be_names = s->rows[row].cells > 1 ? may_be_names : is_lone_zero(s, row);
    return may_be_names ? WKI_LIKE_EITHER : WKI_LIKE_DATA;
}

bool wki_is_comment(const wki_sample_row *row)
{
    return (*row->at == '#' && (row->length == 1 || row->at[1] == ' ' || row->at[1] == '#')) ||
           (row->length >= 3 && memcmp(row->at, "```", 3) == 0) ||
           (row->length == 5 && memcmp(row->at, "sep=", 4) == 0);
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
