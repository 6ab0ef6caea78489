/* The layout of an edge list or a table of edges: its delimiter, its header and its columns. */
#include "formats/graph/reader.h"

#include "formats/names.h"
#include "formats/table/columns.h"
#include "formats/table/header.h"

#include <stdio.h>

enum { COLUMNS = WKI_SAMPLE_COLUMNS };

/* ---- What a header calls its columns ---- */

static const char *const from_names[] = {"source", "src", "from", "origin", "sender", NULL};
static const char *const to_names[] = {"target",    "tgt",         "trg",  "dst",
                                       "dest",      "to",          "sink", "receiver",
                                       "recipient", "destination", NULL};
static const char *const end_names[] = {"node1",   "node2", "nodea",  "nodeb", "vertex1",
                                        "vertex2", "id1",   "id2",    "start", "end",
                                        "head",    "tail",  "parent", "child", NULL};
static const char *const weight_names[] = {"weight",   "weights", "edgeweight", "cost",
                                           "distance", "length",  "dist",       NULL};
static const char *const label_names[] = {"id", "index", "edge", "unnamed0", NULL};
static const char *const time_names[] = {"timestamp", "ts", "date", "year", NULL};

/* Ignoring case, punctuation and an ending such as "_id". */
static bool is_among(wki_cell cell, const char *const *names)
{
    static const char *const endings[] = {"", "id", "node", "nodeid", "vertex", "name", NULL};
    char word[32];
    size_t length = 0;
    for (size_t i = 0; i < cell.length && length + 1 < sizeof word; i++)
        if (wki_folded_alnum(cell.at[i]) || (cell.at[i] & 0x80))
            word[length++] = (char)(cell.at[i] & 0x80 ? cell.at[i] : wki_folded_alnum(cell.at[i]));
    word[length] = '\0';
    for (; *names; names++)
        for (const char *const *ending = endings; *ending; ending++)
            if (strncmp(word, *names, strlen(*names)) == 0 &&
                strcmp(word + strlen(*names), *ending) == 0)
                return true;
    return false;
}

static size_t column_named(const wki_sample *s, size_t row, const char *const *names)
{
    for (; *names; names++)
        for (size_t column = 0; column < wki_min(s->rows[row].cells, COLUMNS); column++)
            if (is_among(wki_sample_cell(s, row, column), (const char *[]){*names, NULL}))
                return column;
    return WKI_NO_COLUMN;
}

static bool names_both_ends(const wki_sample *s, size_t row)
{
    return column_named(s, row, from_names) != WKI_NO_COLUMN &&
           column_named(s, row, to_names) != WKI_NO_COLUMN;
}

/* ---- What the rows show ---- */

typedef struct {
    wki_traits seen[COLUMNS];
    int numbers[COLUMNS], others[COLUMNS];
} census;

static census count_cells(const wki_sample *s, size_t first)
{
    census c = {.seen = {0}};
    for (size_t row = first; row < s->count; row++) {
        wki_traits traits[COLUMNS];
        wki_sample_traits(s, row, traits);
        size_t columns = wki_is_marked_row(s, row) ? 0 : wki_min(s->rows[row].cells, COLUMNS);
        for (size_t i = 0; i < columns; i++) {
            c.seen[i] |= traits[i];
            c.numbers[i] += (traits[i] & (WKI_NUMBER | WKI_NAN)) != 0;
            c.others[i] += (traits[i] & (WKI_WORD | WKI_TIME)) != 0;
        }
    }
    return c;
}

static bool holds_numbers(const census *c, size_t column)
{
    return column < COLUMNS && c->numbers[column] > 0 && c->numbers[column] >= c->others[column];
}

typedef enum { DATA, LIKELY_DATA, LIKELY_HEADER, HEADER } verdict;

static verdict judge_cells(const wki_graph_reader *r, const wki_sample *s, size_t row)
{
    wki_traits own[COLUMNS];
    wki_sample_traits(s, row, own);
    census below = count_cells(s, row + 1);
    bool over_numbers = false;
    for (size_t column = 0; column < COLUMNS; column++) {
        if (own[column] & (WKI_NUMBER | WKI_TIME | WKI_NAN))
            return DATA;
        over_numbers |= (own[column] & WKI_WORD) && holds_numbers(&below, column);
    }
    bool spaced = s->dialect.delimiter == ' ';
    if (s->rows[row].filled < 2 || wki_is_attribute_cell(wki_sample_cell(s, row, 2)))
        return DATA;
    if (names_both_ends(s, row) ||
        (over_numbers && (!spaced || column_named(s, row, weight_names) != WKI_NO_COLUMN)))
        return HEADER;
    if (over_numbers || (is_among(wki_sample_cell(s, row, 0), end_names) &&
                         is_among(wki_sample_cell(s, row, 1), end_names)))
        return LIKELY_HEADER;
    bool is_table = r->layout.format == WKI_EDGE_TABLE ||
                    (s->dialect.delimiter == '\t' ? wki_has_extension(r->origin->name, ".tsv") ||
                                                        wki_has_extension(r->origin->name, ".csv")
                                                  : !spaced);
    return is_table && row + 1 < s->count && r->layout.format != WKI_EDGES ? LIKELY_HEADER
                                                                           : LIKELY_DATA;
}

static verdict judge(const wki_graph_reader *r, const wki_sample *s, size_t row)
{
    if (s->input->header_rows != WKI_UNSET)
        return s->input->header_rows ? HEADER : DATA;
    return wki_names_in_row(s, &s->rows[row], false) > 0 ? HEADER : judge_cells(r, s, row);
}

/* Above the first edge, "#word" is a comment unless it could be a row like the others. */
static bool is_leading_comment(const wki_graph_reader *r, const wki_sample *s, size_t row)
{
    const wki_sample_row *line = &s->rows[row];
    if (*line->at != '#' && wki_is_comment(line))
        return true;
    if (!wki_is_marked_row(s, row) || r->file->no_comments)
        return false;
    wki_cell first = wki_sample_cell(s, row, 0);
    if (line->extent != s->width || wki_is_plain_comment(first.at, first.length))
        return true;
    census below = count_cells(s, row + 1);
    if (names_both_ends(s, row))
        return false;
    return (holds_numbers(&below, 0) && !below.others[0]) ||
           (s->dialect.delimiter == ' ' && *wki_sample_cell(s, row, 1).at != *first.at);
}

/* The header, or else the first edge. Titles are passed over only above a sure header. */
static size_t find_top_row(const wki_graph_reader *r, wki_sample *s, verdict *top)
{
    size_t first = 0;
    while (first < s->count && is_leading_comment(r, s, first))
        first++;
    *top = first < s->count ? judge(r, s, first) : DATA;
    if (first == s->count || s->input->header_rows == 0)
        return first;
    const wk_input *input = s->input;
    wk_input told = *input;
    told.header_rows = 1;
    s->input = &told;
    size_t row = 0;
    wki_find_header(s, r->origin->name, r->line, &row, &(size_t){0});
    s->input = input;
    bool set_apart = row < s->count && row > first && s->rows[row - 1].filled < 2;
    verdict below = row < s->count && row > first ? judge(r, s, row) : DATA;
    if (below == HEADER || (below == LIKELY_HEADER && set_apart)) {
        *top = below;
        return row;
    }
    return first;
}

/* ---- The columns ---- */

static bool is_end(const size_t *columns, size_t column)
{
    return column == columns[WKI_FROM] || column == columns[WKI_TO];
}

/* shift is 1 where the header has no cell over the rows' own names, as R writes it. */
typedef struct {
    const wki_sample *sample;
    size_t header; /* or WKI_NO_ROW */
    size_t shift, width;
    census cells;
} table;

static wki_cell name_of(const table *t, size_t column)
{
    bool has_name = t->header != WKI_NO_ROW && column >= t->shift;
    return has_name ? wki_sample_cell(t->sample, t->header, column - t->shift)
                    : (wki_cell){.at = ""};
}

static size_t find_named(const table *t, const char *const *names)
{
    size_t column =
        t->header == WKI_NO_ROW ? WKI_NO_COLUMN : column_named(t->sample, t->header, names);
    return column < COLUMNS - t->shift && !(t->cells.seen[column + t->shift] & WKI_TIME)
               ? column + t->shift
               : WKI_NO_COLUMN;
}

static wk_status find_told_columns(wki_graph_reader *r, const table *t)
{
    wki_table found = {.dialect = t->sample->dialect, .width = t->width - t->shift};
    const wki_sample_row *header = t->header == WKI_NO_ROW ? NULL : &t->sample->rows[t->header];
    wk_status st = wki_find_keys(t->sample, header, r->origin->name, &found);
    for (int i = 0, key = 0; i < WKI_EDGE_CELLS && st == WK_OK; i++)
        if (r->file->columns[i])
            r->layout.columns[i] = found.keys[key++].column + t->shift;
    return st;
}

static bool is_filler(wki_cell cell)
{
    return cell.length == 0 || wki_word_is(cell, "->") || wki_word_is(cell, "--") ||
           wki_word_is(cell, "=>");
}

/* Whether a column only numbers the rows, is empty, or holds the arrows of "a -> b". */
static bool is_margin(const table *t, size_t column)
{
    wki_cell name = name_of(t, column);
    if (t->header == WKI_NO_ROW) {
        size_t row = 0;
        while (row < t->sample->count && is_filler(wki_sample_cell(t->sample, row, column)))
            row++;
        return row == t->sample->count;
    }
    return name.length == 0 ||
           (column == 0 && is_among(name, label_names) && t->width > 2 && t->cells.numbers[0] > 0 &&
            !t->cells.others[0] && holds_numbers(&t->cells, 1) == holds_numbers(&t->cells, 2));
}

/* Gives whether the choice is one that a person should be told of. */
static bool choose_ends(const table *t, size_t *columns)
{
    size_t named[] = {find_named(t, from_names), find_named(t, to_names)};
    bool by_name = named[0] != WKI_NO_COLUMN && named[1] != WKI_NO_COLUMN;
    bool guessed = false;
    for (size_t end = WKI_FROM, next = 0; end <= WKI_TO; end++) {
        if (columns[end] != WKI_NO_COLUMN)
            continue;
        if (by_name && !is_end(columns, named[end]) && named[end] != columns[WKI_WEIGHT]) {
            columns[end] = named[end];
            continue;
        }
        while (is_end(columns, next) || next == columns[WKI_WEIGHT] ||
               (next + 2 - end < t->width && is_margin(t, next)))
            next++;
        columns[end] = next;
        guessed = t->header != WKI_NO_ROW && (t->width > 3 || is_among(name_of(t, 0), label_names));
    }
    return guessed;
}

static void choose_weight(wki_edge_layout *layout, const table *t)
{
    size_t *columns = layout->columns;
    size_t found = find_named(t, weight_names);
    if (layout->attributes || (found != WKI_NO_COLUMN && !is_end(columns, found))) {
        columns[WKI_WEIGHT] = layout->attributes ? 2 : found;
        return;
    }
    for (size_t column = 0; column < wki_min(t->width, COLUMNS); column++) {
        wki_cell name = name_of(t, column);
        if (is_end(columns, column) || !holds_numbers(&t->cells, column) || is_margin(t, column) ||
            is_among(name, label_names) || is_among(name, time_names))
            continue;
        if (columns[WKI_WEIGHT] == WKI_NO_COLUMN) {
            columns[WKI_WEIGHT] = column;
        } else if (t->header != WKI_NO_ROW) {
            wki_cell first = name_of(t, columns[WKI_WEIGHT]);
            snprintf(layout->weight_problem, sizeof layout->weight_problem,
                     "the weights could be \"%s\" or \"%s\": say --weight-column, or --unweighted",
                     wki_excerpt_of(first.at, first.length).text,
                     wki_excerpt_of(name.at, name.length).text);
            return;
        }
    }
}

static wk_status choose_columns(wki_graph_reader *r, const table *t)
{
    wki_edge_layout *layout = &r->layout;
    size_t *columns = layout->columns;
    columns[WKI_FROM] = columns[WKI_TO] = WKI_NO_COLUMN;
    wk_status st = t->sample->input->column_count ? find_told_columns(r, t) : WK_OK;
    if (st != WK_OK)
        return st;
    if (choose_ends(t, columns)) {
        wki_cell from = name_of(t, columns[WKI_FROM]);
        wki_cell to = name_of(t, columns[WKI_TO]);
        wki_add_note(
            r, "edges lead from \"%s\" to \"%s\"; --from-column and --to-column choose others",
            wki_excerpt_of(from.at, from.length).text, wki_excerpt_of(to.at, to.length).text);
    }
    if (columns[WKI_FROM] == columns[WKI_TO])
        return wki_fail(r->ctx, WK_BAD_ARGUMENT,
                        "--from-column and --to-column are the same column");
    if (columns[WKI_WEIGHT] == WKI_NO_COLUMN)
        choose_weight(layout, t);
    layout->has_weights = columns[WKI_WEIGHT] != WKI_NO_COLUMN;
    size_t type = find_named(t, (const char *[]){"type", NULL});
    if (!is_end(columns, type) && type != columns[WKI_WEIGHT])
        columns[WKI_DIRECTION] = type;

    size_t weight = columns[WKI_WEIGHT];
    wki_traits marks = weight < COLUMNS ? t->cells.seen[weight] & (WKI_BY_POINT | WKI_BY_COMMA) : 0;
    layout->decimal = t->sample->input->decimal;
    if (!layout->decimal && !layout->attributes && (marks == WKI_BY_POINT || marks == WKI_BY_COMMA))
        layout->decimal = marks == WKI_BY_POINT ? '.' : ',';
    layout->numeric = true;
    for (int end = WKI_FROM; end <= WKI_TO; end++)
        layout->numeric &= holds_numbers(&t->cells, columns[end]) && !t->cells.others[columns[end]];
    return WK_OK;
}

/* ---- Putting it together ---- */

static void count_columns(wki_graph_reader *r, table *t, size_t first_edge)
{
    wki_edge_layout *layout = &r->layout;
    const wki_sample *s = t->sample;
    wki_edge_row row = {.count = 2, .extent = 2};
    if (first_edge < s->count) {
        layout->attributes = wki_is_attribute_cell(wki_sample_cell(s, first_edge, 2));
        wki_split_edge_row(layout, s->rows[first_edge].at, s->rows[first_edge].length, &row);
        if (layout->separator == ' ' &&
            memchr(s->rows[first_edge].at, '\t', s->rows[first_edge].length))
            layout->separator = '\t';
    }
    t->width = wki_max(row.count, 2);
    layout->least_cells = wki_max(row.extent, 2);
    if (t->header != WKI_NO_ROW) {
        const wki_sample_row *header = &s->rows[t->header];
        t->shift = first_edge < s->count && row.extent == header->cells + 1 &&
                   s->width == row.extent && wki_sample_cell(s, first_edge, 0).quoted &&
                   wki_sample_cell(s, t->header, 0).quoted;
        t->width = wki_max(header->cells + t->shift, 2);
        /* Spreadsheets leave out empty cells at the end, which spaces could not show. */
        layout->least_cells = s->dialect.delimiter == ' ' ? t->width : 2;
    }
    layout->most_cells = t->width;
    if (s->input->ragged) {
        layout->least_cells = 2;
        layout->most_cells = SIZE_MAX;
        t->width = wki_max(t->width, s->width);
    }
}

/* Takes the rows above the first edge off the source, and keeps the last if it is the header. */
static wk_status take_head(wki_graph_reader *r, const wki_sample *s, const char *unmasked,
                           size_t rows, verdict top)
{
    if (rows == 0)
        return WK_OK;
    const wki_sample_row *last = &s->rows[rows - 1];
    wk_status st = WK_OK;
    if (top != DATA) {
        size_t above = (size_t)(last->at - s->text.bytes);
        r->header = (wki_header_row){
            .length = last->length,
            .line = r->line + wki_count_lines(&s->dialect, s->text.bytes, above, 1),
            .in_doubt = top != HEADER,
            .likely_header = top != LIKELY_DATA,
            .may_repeat = top == HEADER && judge_cells(r, s, rows - 1) == HEADER};
        st = wki_buffer_append(r->ctx, &r->header.text, unmasked + above, last->length);
        if (st == WK_OK)
            st = wki_buffer_append(r->ctx, &r->header.text, "\n", 1);
    }
    r->line += wki_count_lines(&s->dialect, s->text.bytes, last->end, 1);
    wki_source_skip(r->source, last->end);
    return st;
}

static wk_status refuse_matrix(const wki_graph_reader *r, const wki_sample *s)
{
    size_t first = 0;
    while (first < s->count && wki_is_marked_row(s, first))
        first++;
    if (r->file->format == WKI_EDGES || s->input->column_count || first == s->count ||
        names_both_ends(s, first) || !wki_looks_like_matrix(s, first))
        return WK_OK;
    return wki_fail(r->ctx, WK_BAD_INPUT,
                    "%s looks like an adjacency matrix: save it as a list of edges or in Matrix "
                    "Market's format, as scipy.io.mmwrite does. If each row is an edge, say "
                    "--input-format edges",
                    r->origin->name);
}

static wk_status learn_from_sample(wki_graph_reader *r, wki_sample *s, const char *unmasked)
{
    wki_choose_edge_delimiter(r, s);
    wki_edge_layout *layout = &r->layout;
    layout->dialect = s->dialect;
    layout->separator = s->dialect.delimiter;

    verdict top = DATA;
    size_t row = find_top_row(r, s, &top);
    size_t below = row + (top != DATA);
    table t = {s, top >= LIKELY_HEADER ? row : WKI_NO_ROW, .cells = count_cells(s, below)};
    size_t first_edge = t.header == WKI_NO_ROW ? row : below;
    count_columns(r, &t, first_edge);
    wk_status st = refuse_matrix(r, s);
    if (st == WK_OK && s->count)
        st = choose_columns(r, &t);
    bool is_spaced =
        s->dialect.delimiter == ' ' || (s->dialect.delimiter == '\t' && top < LIKELY_HEADER);
    layout->format = is_spaced ? WKI_EDGES : WKI_EDGE_TABLE;
    return st == WK_OK ? take_head(r, s, unmasked, below, top) : st;
}

wk_status wki_learn_edge_list(wki_graph_reader *r, wki_sample *s)
{
    wk_input input = *r->file->input;
    for (int i = 0; i < WKI_EDGE_CELLS; i++)
        if (r->file->columns[i])
            input.columns[input.column_count++] = r->file->columns[i];
    s->input = &input;
    const char *unmasked = s->text.bytes;
    wki_buffer masked = {0};
    wk_status st = wki_mask_tuples(r, s, &masked);
    if (st == WK_OK)
        st = learn_from_sample(r, s, unmasked);
    wki_buffer_free(&masked);
    s->input = NULL;
    return st;
}
