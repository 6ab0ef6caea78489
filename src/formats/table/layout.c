#include "formats/table/layout.h"

#include "formats/table/columns.h"

/* Empty, and at the row's end, if the row is too short. */
static wki_cell cell_at(const wki_sample *s, const wki_sample_row *row, size_t column)
{
    const char *end = row->at + row->length;
    wki_cell cell = {.at = end};
    const char *at = row->at;
    for (size_t c = 0; c <= column; c++) {
        if (!at)
            return (wki_cell){.at = end};
        at = wki_next_cell(&s->dialect, at, end, &cell);
    }
    return cell;
}

static wki_traits traits_at(const wki_sample *s, size_t row, size_t column, wki_value *value)
{
    return wki_read_cell(s->input, &(wki_reading){0}, cell_at(s, &s->rows[row], column), value);
}

/* ---- Row names ---- */

static bool header_is_one_short(const wki_sample *s, const wki_sample_row *header, size_t first)
{
    bool filled = false;
    for (size_t row = first; header && row < s->count; row++) {
        if (s->rows[row].cells != header->cells + 1)
            return false;
        filled |= s->rows[row].extent > header->cells;
    }
    return filled;
}

/* R quotes the names, or else they count from 1, or are all that is not a number. */
static bool shows_row_names(const wki_sample *s, const wki_sample_row *header, size_t first)
{
    bool quoted = cell_at(s, header, 0).quoted;
    bool counting = s->dialect.delimiter == ' ' || s->dialect.delimiter == '\t';
    bool labels = counting;
    for (size_t row = first; row < s->count; row++) {
        wki_traits traits[WKI_SAMPLE_COLUMNS];
        wki_sample_traits(s, row, traits);
        wki_value value;
        quoted &= cell_at(s, &s->rows[row], 0).quoted;
        counting &= (traits_at(s, row, 0, &value) & WKI_NUMBER) &&
                    value.number.real == (double)(row - first + 1);
        for (size_t c = 0; c < WKI_SAMPLE_COLUMNS; c++)
            labels &= ((traits[c] & WKI_WORD) != 0) == (c == 0);
        /* "1 two words" under "id text" is free text. */
        counting &=
            s->dialect.delimiter == '\t' || !(traits_at(s, row, header->cells, &value) & WKI_WORD);
    }
    /* So is "New York 5" under "city n", but that has a word in its second place. */
    return quoted || counting || labels;
}

void wki_find_layout(wki_sample *s, const wki_sample_row *header, size_t first, wki_table *table)
{
    const wk_input *in = s->input;
    table->width = header ? header->cells : s->rows[wki_min(first, s->count - 1)].cells;
    table->has_row_names = header && (in->row_names || (header_is_one_short(s, header, first) &&
                                                        shows_row_names(s, header, first)));
    table->width += table->has_row_names;
    s->dialect.open_ended &= !table->has_row_names;
    /* SAM's rows end in any number of tags, and its qualities may begin with a quote. */
    bool sam = !header && first > 0 && *s->rows[first - 1].at == '@';
    s->dialect.quotes &= !sam;
    table->allows_wide_rows = in->ragged || sam || s->dialect.open_ended;
    for (size_t row = first; !header && table->allows_wide_rows && row < s->count; row++)
        table->width = wki_max(table->width, wki_min(s->rows[row].cells, WKI_MOST_COLUMNS));
}

/* ---- Rows that end in free text ---- */

/* Whether the words that some rows have more than others may come before the column. */
static bool may_be_shifted(const wki_sample *s, size_t first, size_t column, size_t fewest)
{
    bool all_end_in_numbers = true;
    wki_traits narrow[WKI_SAMPLE_COLUMNS] = {0};
    wki_traits wide[WKI_SAMPLE_COLUMNS] = {0};
    for (size_t row = first; row < s->count; row++) {
        wki_traits traits[WKI_SAMPLE_COLUMNS];
        wki_sample_traits(s, row, traits);
        all_end_in_numbers &=
            traits[wki_min(s->rows[row].cells, WKI_SAMPLE_COLUMNS) - 1] & WKI_NUMBER;
        for (size_t c = 0; c < WKI_SAMPLE_COLUMNS; c++)
            (s->rows[row].cells > fewest ? wide : narrow)[c] |= traits[c];
    }
    for (size_t c = 0; c <= wki_min(column, WKI_SAMPLE_COLUMNS - 1); c++)
        if ((narrow[c] & (WKI_NUMBER | WKI_WORD)) == WKI_NUMBER && (wide[c] & WKI_WORD))
            return true;
    return all_end_in_numbers && column + 1 >= fewest;
}

static bool ever_lines_up(const wki_sample *s, size_t first, const wki_key *key)
{
    for (size_t row = first; row < s->count; row++) {
        wki_cell cell = cell_at(s, &s->rows[row], key->column);
        size_t begin = (size_t)(cell.at - s->rows[row].at);
        if (begin < key->name_end && begin + cell.length > key->name_begin)
            return true;
    }
    return first == s->count;
}

static bool place_key(const wki_sample *s, const wki_sample_row *header, size_t first, wki_key *key)
{
    size_t fewest = header ? header->cells : SIZE_MAX;
    for (size_t row = first; !header && row < s->count; row++)
        fewest = wki_min(fewest, wki_max(s->rows[row].cells, 2));
    key->runs_to_end |= key->column + 1 == fewest;
    bool aligned = header && memmem(header->at, header->length, "  ", 2);
    wki_cell name = header ? cell_at(s, header, key->column) : (wki_cell){0};
    if (header) {
        key->name_begin = (size_t)(name.at - header->at);
        key->name_end = key->name_begin + name.length;
    }
    if (key->column == 0)
        return true;
    if (aligned)
        return ever_lines_up(s, first, key);
    /* Single spaces show nothing by their places, but a header with more words is still unsafe. */
    if (s->width >= fewest)
        key->name_end = 0;
    return !may_be_shifted(s, first, key->column, fewest);
}

wk_status wki_place_keys(const wki_sample *s, const wki_sample_row *header, size_t first,
                         const char *file, wki_table *table)
{
    const wk_input *in = s->input;
    bool by_blanks = s->dialect.delimiter == ' ' || s->dialect.delimiter == '\t';
    if (by_blanks && table->allows_wide_rows && !table->has_row_names &&
        header_is_one_short(s, header, first) && wki_names_in_row(s, header, false) &&
        (s->count > first + 1 || !s->dialect.open_ended))
        return wki_fail(in->ctx, WK_BAD_INPUT,
                        "%s has one cell more in every row than in its header: say --row-names if "
                        "the first has no name, or else give the column by its number",
                        file);
    bool first_words_alone = s->dialect.delimiter == ' ';
    for (int k = 0; k < table->key_count; k++) {
        wki_key *key = &table->keys[k];
        first_words_alone &= key->column == 0;
        if (s->dialect.open_ended && !place_key(s, header, first, key))
            return wki_fail(in->ctx, WK_BAD_INPUT,
                            "%s has rows of different numbers of words, and which word is column "
                            "\"%s\" is unclear: quote the cells that hold spaces, or say "
                            "--delimiter space --ragged to count words from the left",
                            file, key->name.text);
    }
    table->allows_wide_rows |= first_words_alone && !header;
    return WK_OK;
}

/* ---- Words that stand for quantities ---- */

typedef struct {
    bool is_date;  /* has a month's name among digits */
    size_t digits; /* that it begins with */
    wki_cell unit; /* its last letters */
} quantity;

/* Digits and a few short runs of letters: 5 kg, 1h30m, 28/Jan/2014:12:23:00. */
static bool read_quantity(wki_cell cell, quantity *q)
{
    enum { LONGEST_DATE = 40, LONGEST_MEASURE = 12, LONGEST_UNIT = 3 };
    *q = (quantity){0};
    bool has_digit = false;
    size_t longest = 0;
    for (size_t at = 0, run = 0; at < cell.length && cell.length <= LONGEST_DATE;
         at += run + !run) {
        for (run = 0; at + run < cell.length && wki_is_letter(cell.at[at + run]);)
            run++;
        has_digit |= wki_is_digit(cell.at[at]);
        q->digits += q->digits == at && wki_is_digit(cell.at[at]);
        q->unit = run ? (wki_cell){.at = cell.at + at, .length = run} : q->unit;
        if (wki_is_month(cell.at + at, run))
            q->is_date = true;
        else
            longest = wki_max(longest, run);
    }
    bool ends_in_unit = q->unit.length && q->unit.at + q->unit.length == cell.at + cell.length;
    return has_digit && longest <= LONGEST_UNIT &&
           (q->is_date || (q->digits && ends_in_unit && cell.length <= LONGEST_MEASURE));
}

static void inspect_key(const wki_sample *s, size_t first, wki_key *key)
{
    quantity model = {0};
    size_t words = 0;
    bool all = true;
    bool bytes_mislead = false;
    for (size_t row = first; row < s->count; row++) {
        wki_value value;
        wki_traits traits = traits_at(s, row, key->column, &value);
        key->has_long_numbers |= (traits & WKI_LONG) != 0;
        if (!all || !(traits & WKI_WORD))
            continue;
        quantity q;
        all = read_quantity(wki_trim(cell_at(s, &s->rows[row], key->column)), &q);
        model = words++ ? model : q;
        bool long_unit = q.unit.length > 1 || model.unit.length > 1;
        bytes_mislead |= q.is_date || q.digits != model.digits ||
                         (all && long_unit && !model.is_date && !wki_same_name(q.unit, model.unit));
    }
    key->has_quantities = all && bytes_mislead && words > 1;
}

/* Every line is as many numbers, two or more, between commas or between spaces. */
static bool splits_evenly(const wki_sample *s, size_t first, char separator)
{
    size_t usual = 0;
    for (size_t row = first; row < s->count; row++) {
        wki_cell line = wki_trim((wki_cell){.at = s->rows[row].at, .length = s->rows[row].length});
        size_t count = 0;
        for (size_t i = 1; i + 1 < line.length; i++)
            count += line.at[i] == separator;
        if (count == 0 || (usual && count != usual) || !wki_is_digit(line.at[*line.at == '-']) ||
            !wki_is_digit(line.at[line.length - 1]))
            return false;
        usual = count;
    }
    return usual > 0;
}

void wki_inspect_keys(const wki_sample *s, size_t first, wki_table *table)
{
    for (int k = 0; k < table->key_count; k++)
        inspect_key(s, first, &table->keys[k]);
    table->may_be_table = !s->dialect.delimiter && !table->has_header && !s->input->decimal &&
                          (splits_evenly(s, first, ',') || splits_evenly(s, first, ' '));
}
