/* What the first rows of an edge list show of its shape: the delimiter, tuples, or a matrix. */
#include "formats/graph/reader.h"

#include "formats/table/delimiter.h"

wki_cell wki_sample_cell(const wki_sample *s, size_t row, size_t column)
{
    const char *at = s->rows[row].at;
    const char *end = at + s->rows[row].length;
    wki_cell cell = {.at = at};
    for (size_t c = 0; c <= column; c++) {
        if (!at)
            return (wki_cell){.at = end};
        at = wki_next_cell(&s->dialect, at, end, &cell);
    }
    return wki_trim(cell);
}

static bool is_number(wki_cell cell)
{
    return wki_name_value(cell.at, cell.length, &(double){0});
}

bool wki_is_marked_row(const wki_sample *s, size_t row)
{
    wki_cell first = wki_sample_cell(s, row, 0);
    return first.length > 0 && !first.quoted && (*first.at == '#' || *first.at == '%');
}

/* ---- The delimiter ---- */

bool wki_is_attribute_cell(wki_cell cell)
{
    return cell.length > 1 && cell.at[0] == '{' && (cell.at[1] == '}' || cell.at[1] == '\'');
}

static bool holds(wki_cell cell, char byte)
{
    return memchr(cell.at, byte, cell.length) != NULL;
}

/* Whether the sample's later rows, as it is cut, begin with two names that have no spaces. */
static bool has_plain_names(const wki_sample *s)
{
    for (size_t row = s->count > 1; row < s->count; row++) {
        for (size_t column = 0; column < 2 && !wki_is_marked_row(s, row); column++) {
            wki_cell cell = wki_sample_cell(s, row, column);
            if (cell.length == 0 || (!cell.quoted && (holds(cell, ' ') || holds(cell, '\t'))))
                return false;
        }
    }
    return true;
}

/* Whether cutting at spaces has given edges, in whose names the other delimiter plays no part. */
static bool has_spaced_edges(const wki_sample *s, char other)
{
    for (size_t row = s->count > 1; row < s->count; row++) {
        wki_cell from = wki_sample_cell(s, row, 0);
        wki_cell to = wki_sample_cell(s, row, 1);
        wki_cell third = wki_sample_cell(s, row, 2);
        bool weighted =
            s->rows[row].cells == 3 &&
            wki_read_number(third.at, third.length, (wki_number_style){0}, &(wki_number){0});
        bool named =
            to.length && !holds(from, other) && !holds(to, other) &&
            (weighted || wki_is_attribute_cell(third) || (other == '\t' && third.length == 0));
        if (!wki_is_marked_row(s, row) && !named && !(is_number(from) && is_number(to)))
            return false;
    }
    return true;
}

static void cut(wki_sample *s, wki_dialect dialect, char delimiter)
{
    dialect.delimiter = delimiter;
    wki_cut_sample(s, dialect);
}

void wki_choose_edge_delimiter(const wki_graph_reader *r, wki_sample *s)
{
    wki_dialect dialect = s->dialect;
    dialect.delimiter = 0;
    char found = wki_find_delimiter(s, dialect, WK_FORMAT_CSV, r->origin->name);
    cut(s, dialect, (char)(found ? found : ','));
    found = s->dialect.delimiter;
    if (s->input->delimiter || (s->width > 1 && has_plain_names(s)))
        return;
    bool splits = s->width > 1;
    cut(s, dialect, ' ');
    if (splits ? !has_spaced_edges(s, found)
               : s->width < 2 && memchr(s->text.bytes, found, s->text.size))
        cut(s, dialect, found);
}

/* ---- Tuples ---- */

static bool parts_cells(char byte)
{
    return byte && strchr(" \t,;|\r\n", byte);
}

wk_status wki_mask_tuples(wki_graph_reader *r, wki_sample *s, wki_buffer *masked)
{
    const char *begin = s->text.bytes;
    const char *end = begin + s->text.size;
    for (const char *at = begin; !s->input->no_quotes && (at = memchr(at, '(', (size_t)(end - at)));
         at++) {
        const char *close = at == begin || parts_cells(at[-1]) ? wki_tuple_end(at, end) : NULL;
        if (!close || (close + 1 < end && !parts_cells(close[1])))
            continue;
        wk_status st =
            masked->used ? WK_OK : wki_buffer_append(r->ctx, masked, begin, s->text.size);
        if (st != WK_OK)
            return st;
        for (; at < close; at++)
            ((char *)masked->data)[at - begin] = (char)(parts_cells(*at) ? '_' : *at);
    }
    r->layout.tuples = masked->used > 0;
    s->text.bytes = r->layout.tuples ? masked->data : begin;
    return WK_OK;
}

/* ---- Adjacency matrices ---- */

typedef struct {
    const wki_sample *sample;
    size_t first_row, first_column, order;
} square;

typedef struct {
    bool numeric, zero_diagonal, binary;
} square_values;

static square_values read_square(square m)
{
    const wki_sample *s = m.sample;
    square_values v = {true, true, true};
    for (size_t row = m.first_row; row < s->count && v.numeric; row++) {
        const char *at = s->rows[row].at;
        v.numeric = s->rows[row].cells >= m.first_column + m.order;
        for (size_t column = 0; v.numeric && column < m.first_column + m.order; column++) {
            wki_cell cell;
            at = wki_next_cell(&s->dialect, at, s->rows[row].at + s->rows[row].length, &cell);
            cell = wki_trim(cell);
            wki_number number = {0};
            if (column < m.first_column || cell.length == 0)
                continue;
            v.numeric =
                wki_read_number(cell.at, cell.length, (wki_number_style){0}, &number) ||
                wki_read_number(cell.at, cell.length, (wki_number_style){.comma = true}, &number);
            v.zero_diagonal &= column - m.first_column != row - m.first_row || number.real == 0;
            v.binary &= number.real == 0 || number.real == 1;
        }
    }
    return v;
}

/* Whether the row above names the columns as the first column names the rows. */
static bool has_matching_labels(square m)
{
    const wki_sample *s = m.sample;
    size_t corner = s->rows[m.first_row - 1].cells > m.order;
    for (size_t row = m.first_row; row < s->count; row++) {
        wki_cell left = wki_sample_cell(s, row, 0);
        wki_cell above = wki_sample_cell(s, m.first_row - 1, corner + row - m.first_row);
        if (left.length != above.length || memcmp(left.at, above.at, left.length) != 0)
            return false;
    }
    return true;
}

/* Words, or numbers that count the columns. */
static bool could_label_columns(const wki_sample *s, size_t row)
{
    double first = 0;
    bool numbers = false;
    for (size_t column = 0; column < wki_min(s->rows[row].cells, WKI_SAMPLE_COLUMNS); column++) {
        wki_cell cell = wki_sample_cell(s, row, column);
        double value = 0;
        bool is_value = wki_name_value(cell.at, cell.length, &value);
        numbers = column ? numbers : is_value;
        first = column ? first : value;
        if (is_value != numbers || (numbers && value != first + (double)column))
            return false;
    }
    return true;
}

bool wki_looks_like_matrix(const wki_sample *s, size_t first)
{
    /* Edge lists have up to four columns of numbers, so one that narrow needs more signs. */
    enum { WIDEST_LIST = 4 };
    bool whole = s->text.ended && s->count < WKI_SAMPLE_ROWS;
    for (size_t header = 0; header < 2 && first + header < s->count; header++) {
        for (size_t labels = 0; labels < 2; labels++) {
            square m = {s, first + header, labels, s->rows[s->count - 1].cells - labels};
            size_t rows = s->count - m.first_row;
            if (m.order < 3 || rows > m.order || (whole && rows < m.order))
                continue;
            square_values v = read_square(m);
            if (!v.numeric)
                continue;
            bool signs = v.zero_diagonal || v.binary;
            if (header ? (labels ? has_matching_labels(m) : signs && could_label_columns(s, first))
                : labels ? signs && !is_number(wki_sample_cell(s, first, 0))
                         : signs || m.order > WIDEST_LIST)
                return true;
        }
    }
    return false;
}
