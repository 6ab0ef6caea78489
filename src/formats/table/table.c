#include "formats/table/table.h"

#include "formats/table/columns.h"
#include "formats/table/delimiter.h"
#include "formats/table/header.h"
#include "formats/table/layout.h"

/* ---- What the other rows and columns show ---- */

bool wki_is_total(const wki_dialect *d, const char *content, size_t length, bool at_end)
{
    static const char *const labels[] = {"total", "totals", "grand total",
                                         "sum",   "summe",  "gesamt"};
    wki_cell cell = {0};
    for (const char *at = content; at && cell.length == 0;)
        at = wki_next_cell(d, at, content + length, &cell);
    cell.length -= cell.length > 0 && cell.at[cell.length - 1] == ':';
    for (size_t i = 0; i < WKI_COUNT_OF(labels); i++)
        if (wki_same_name(cell, (wki_cell){.at = labels[i], .length = strlen(labels[i])}))
            return true;
    return at_end && length > 6 && (d->delimiter == ' ' || d->delimiter == '\t') &&
           content[length - 6] == d->delimiter && memcmp(content + length - 5, "total", 5) == 0;
}

static void study_rows(const wki_sample *s, size_t first, wki_table *table)
{
    wki_traits seen[WKI_SAMPLE_COLUMNS] = {0};
    for (size_t row = first; row < s->count && table->width > 1; row++) {
        wki_traits traits[WKI_SAMPLE_COLUMNS];
        wki_sample_traits(s, row, traits);
        for (size_t c = 0; c < wki_min(table->width, WKI_SAMPLE_COLUMNS); c++)
            seen[c] |= traits[c];
        table->totals_are_data |= row + 1 < s->count && wki_is_total(&s->dialect, s->rows[row].at,
                                                                     s->rows[row].length, false);
    }
    wki_traits marks = 0;
    for (size_t c = 0; c < WKI_SAMPLE_COLUMNS; c++)
        marks |= seen[c] & WKI_WORD ? 0 : seen[c] & (WKI_BY_POINT | WKI_BY_COMMA);
    if (marks == WKI_BY_POINT || marks == WKI_BY_COMMA)
        table->decimal = marks == WKI_BY_POINT ? '.' : ',';
}

/* As in "a, b, c". */
static bool is_padded(const wki_sample *s, const wki_sample_row *row)
{
    const char *end = row->at + row->length;
    wki_cell cell;
    const char *at = wki_next_cell(&s->dialect, row->at, end, &cell);
    for (; at && at < end; at = wki_next_cell(&s->dialect, at, end, &cell))
        if (*at != ' ')
            return false;
    return row->extent > 1;
}

static void learn_line_end(const wki_sample *s, wki_table *table)
{
    memcpy(table->line_end, "\n", 2);
    const wki_sample_row *row = s->rows;
    size_t length = s->count ? row->end - (size_t)(row->at - s->text.bytes) - row->length : 0;
    if (length > 0 && length < sizeof table->line_end &&
        (s->count > 1 || !s->text.ended || s->dialect.cr_ends))
        memcpy(table->line_end, row->at + row->length, length);
}

/* ---- Taking the head off the source ---- */

/* Keeps the bytes in head, unless that is NULL. */
static wk_status take_head(const wk_input *in, wki_source *source, const char *bytes, size_t count,
                           wki_buffer *head, uint64_t *line)
{
    wki_dialect lines = {.cr_ends = !wki_is_verbatim(in), .zero_ends = in->gnu.zero_ends};
    *line += wki_count_lines(&lines, bytes, count, 1);
    wki_source_skip(source, count);
    return head ? wki_buffer_append(in->ctx, head, bytes, count) : WK_OK;
}

/* Takes any mark of byte order and the lines to skip, and samples what follows. */
static wk_status start(const wk_input *in, const char *file, wki_source *source, wki_sample *s,
                       wki_buffer *head, uint64_t *line)
{
    *line = 1;
    bool verbatim = wki_is_verbatim(in);
    wki_dialect lines = {.cr_ends = !verbatim, .zero_ends = in->gnu.zero_ends};
    int64_t skip = in->skip;
    if (verbatim && in->header_rows > 0)
        skip = (skip > 0 ? skip : 0) + in->header_rows;
    wk_status st = wki_source_peek(source, 3, &s->text.bytes, &s->text.size);
    if (st == WK_OK && !verbatim && s->text.size == 3 &&
        memcmp(s->text.bytes, "\xEF\xBB\xBF", 3) == 0)
        st = take_head(in, source, s->text.bytes, 3, head, line);
    size_t skipped = 0;
    for (size_t wanted = 256; st == WK_OK && (int64_t)*line <= skip;) {
        st = wki_source_peek(source, wanted, &s->text.bytes, &s->text.size);
        s->text.ended = s->text.size < wanted;
        wki_chunk chunk = {.until = 1};
        wki_split_chunk(&lines, s->text, &chunk, NULL);
        if (skipped + wanted > 2 * WKI_MOST_ROW_BYTES)
            return wki_fail(in->ctx, WK_BAD_INPUT, "%s: the lines to skip pass the limit of 16 MiB",
                            file);
        size_t count = chunk.rows || !s->text.ended ? chunk.end : s->text.size;
        if (st == WK_OK)
            st = take_head(in, source, s->text.bytes, count, head, line);
        if (chunk.rows == 0 && s->text.ended)
            break;
        skipped += count;
        wanted = chunk.rows ? 256 : 2 * wanted;
    }
    if (st != WK_OK || !verbatim)
        return st == WK_OK ? wki_take_sample_past_comments(in, source, s) : st;
    return wki_source_peek(source, 64 * WKI_KIB, &s->text.bytes, &s->text.size);
}

static size_t first_data_row(const wki_sample *s, size_t header, size_t first_row)
{
    if (header != WKI_NO_ROW)
        first_row = header + (s->input->header_rows > 1 ? (size_t)s->input->header_rows : 1);
    return wki_min(first_row, s->count);
}

/* The bytes above the data: through the header's rows, or through the comments. */
static size_t head_bytes(const wki_sample *s, size_t header, size_t first_row)
{
    first_row = first_data_row(s, header, first_row);
    return first_row ? s->rows[first_row - 1].end : 0;
}

/* ---- Putting it together ---- */

static bool has_lone_crs(wki_text text)
{
    size_t feeds = wki_count_lines(&(wki_dialect){0}, text.bytes, text.size, 1);
    return wki_count_lines(&(wki_dialect){.cr_ends = true}, text.bytes, text.size, 1) > 2 * feeds;
}

static void learn_lines(wki_sample *s, wki_dialect dialect, wki_table *table, size_t *header,
                        size_t *first_row)
{
    const wk_input *in = s->input;
    dialect.quotes = false;
    wki_cut_sample(s, dialect);
    int words = 0;
    bool numbers = in->declared.kind != WKI_WORDS &&
                   wki_numbers_over_words(s, wki_leading_comments(s), &words) > 0;
    *first_row = numbers && in->skip == WKI_UNSET ? wki_leading_comments(s) : 0;
    *header = in->header_rows > 0 && *first_row < s->count ? *first_row : WKI_NO_ROW;
    /* Amid lines of text, a stray CR is text. */
    s->begin = numbers ? s->begin : 0;
    if (!numbers && !has_lone_crs(s->text))
        dialect.cr_ends = false;
    wki_cut_sample(s, dialect);
    *header = *header < s->count ? *header : WKI_NO_ROW;
    table->width = 1;
    table->key_count = 1;
    table->keys[0] = (wki_key){.declared = in->declared};
}

static wk_status learn_columns(wki_sample *s, const char *file, uint64_t line, wki_table *table,
                               size_t *header, size_t *first_row)
{
    const wk_input *in = s->input;
    wki_uncover_header(s);
    wk_status st = wki_find_header(s, file, line, header, first_row);
    if (st != WK_OK)
        return st;
    const wki_sample_row *names = *header != WKI_NO_ROW ? &s->rows[*header] : NULL;
    const wki_sample_row *top = names ? names : &s->rows[wki_min(*first_row, s->count - 1)];
    if (top->cells > WKI_MOST_COLUMNS)
        return wki_fail(in->ctx, WK_BAD_INPUT, "%s has more than %d columns, which is the limit",
                        file, WKI_MOST_COLUMNS);
    size_t first = first_data_row(s, *header, *first_row);
    s->dialect.padded = is_padded(s, top);
    wki_find_layout(s, names, first, table);
    table->dialect = s->dialect;
    study_rows(s, first, table);
    st = wki_find_keys(s, names, file, table);
    return st == WK_OK ? wki_place_keys(s, names, first, file, table) : st;
}

/* Each key without options of its own takes the global ones, and without keys the line is one. */
static wk_status learn_verbatim(const wk_input *in, const wki_sample *s, wki_table *table)
{
    if (in->column_count || in->declared.kind || in->missing_count || in->decimal || in->encoding ||
        in->footer > 0 || (in->delimiter && !in->gnu.has_separator))
        return wki_fail(
            in->ctx, WK_BAD_ARGUMENT,
            "GNU sort's flags, such as -k and -n, take lines as plain bytes, and cannot "
            "go with --by, --type, --delimiter, --decimal, --missing, --encoding or "
            "--footer. Use -k and -t, or else --by with :number, :natural or :desc");
    table->dialect = (wki_dialect){
        .vector = in->ctx->simd != WKI_PORTABLE, .verbatim = true, .zero_ends = in->gnu.zero_ends};
    table->line_end[0] = wki_terminator(&table->dialect);
    table->width = 1;
    table->usual_row_bytes =
        s->text.size / (wki_count_lines(&table->dialect, s->text.bytes, s->text.size, 1) + 1) + 1;
    table->key_count = in->gnu.key_count ? in->gnu.key_count : 1;
    for (int k = 0; k < table->key_count; k++) {
        wki_gnu_key key = in->gnu.keys[k];
        if (!key.has_options) {
            const wki_gnu_key *global = &in->gnu.global;
            key.order = global->order;
            key.ignore = global->ignore;
            key.folds = global->folds;
            key.skips_start_blanks = key.skips_end_blanks = global->skips_start_blanks;
        }
        wki_kind kind = key.order == 'n' || key.order == 'h' ? WKI_NUMBERS : WKI_WORDS;
        table->keys[k] = (wki_key){.declared = {.kind = kind}, .gnu = key};
    }
    return WK_OK;
}

static bool is_json(const wki_sample *s)
{
    size_t row = wki_leading_comments(s);
    if (row == s->count)
        return false;
    wki_cell line = wki_trim((wki_cell){.at = s->rows[row].at, .length = s->rows[row].length});
    if (line.length == 0 || (*line.at != '{' && *line.at != '['))
        return false;
    wki_cell rest = wki_trim((wki_cell){.at = line.at + 1, .length = line.length - 1});
    bool is_list = line.at[line.length - 1] == ']' && memchr(line.at, ',', line.length) &&
                   memchr(line.at, ']', line.length) == line.at + line.length - 1;
    return rest.length == 0 || *rest.at == '"' || *rest.at == '{' || (*line.at == '[' && is_list);
}

wk_status wki_learn_table(const wk_input *in, const wki_origin *origin, wk_format format,
                          wki_source *source, wki_table *table, uint64_t *line)
{
    wki_sample sample;
    wki_sample *s = &sample;
    wk_status st = start(in, origin->name, source, s, &table->head, line);
    if (st != WK_OK || wki_is_verbatim(in))
        return st == WK_OK ? learn_verbatim(in, s, table) : st;
    wki_dialect plain = s->dialect;
    plain.delimiter = 0;
    bool is_table = format == WK_FORMAT_CSV || in->column_count || in->delimiter;
    wki_cut_sample(s, plain);
    bool json = !in->delimiter && is_json(s);
    if (is_table && json)
        return wki_fail(in->ctx, WK_BAD_INPUT,
                        "%s is JSON or JSON Lines, which has no columns here: turn it into CSV, as "
                        "jq's @csv does",
                        origin->name);
    if (is_table || (format == WK_FORMAT_AUTO && !json)) {
        wki_cut_sample(s, wki_find_dialect(s, plain, format, origin->name));
        is_table = is_table || (in->declared.kind != WKI_WORDS && wki_looks_like_table(s));
    }

    size_t header = WKI_NO_ROW;
    size_t first_row = 0;
    table->is_table = is_table;
    if (!is_table) {
        learn_lines(s, plain, table, &header, &first_row);
    } else if (s->count > 0) {
        st = learn_columns(s, origin->name, *line, table, &header, &first_row);
    } else {
        /* Nothing, or a first row that the reader will refuse with its cause. */
        table->key_count = 1;
        table->width = 1;
    }
    table->dialect = s->dialect;
    table->has_header = header != WKI_NO_ROW;
    table->skips_comments = first_row > 0;
    if (st == WK_OK)
        wki_inspect_keys(s, first_data_row(s, header, first_row), table);
    table->usual_row_bytes = s->count ? (s->rows[s->count - 1].end - s->begin) / s->count : 1;
    learn_line_end(s, table);
    if (table->has_header) {
        table->header_at = table->head.used + (size_t)(s->rows[header].at - s->text.bytes);
        table->header_length = s->rows[header].length;
    }
    size_t count = head_bytes(s, header, first_row);
    if (st == WK_OK)
        st = take_head(in, source, s->text.bytes, count, &table->head, line);
    const char *last = count ? s->text.bytes + count - 1 : "\n";
    if (st == WK_OK && *last != '\n' && *last != '\r')
        st = wki_buffer_append(in->ctx, &table->head, table->line_end, strlen(table->line_end));
    return st;
}

static bool repeats_header(const wki_table *table, const wki_sample_row *row)
{
    const char *mine = (const char *)table->head.data + table->header_at;
    const char *my_end = mine + table->header_length;
    for (const char *theirs = row->at; mine || theirs;) {
        wki_cell one = {.at = ""};
        wki_cell other = one;
        mine = mine ? wki_next_cell(&table->dialect, mine, my_end, &one) : NULL;
        theirs =
            theirs ? wki_next_cell(&table->dialect, theirs, row->at + row->length, &other) : NULL;
        if (!wki_same_name(one, other))
            return false;
    }
    return true;
}

wk_status wki_join_table(const wk_input *in, const wki_origin *origin, wki_source *source,
                         const wki_table *table, uint64_t *line)
{
    wki_sample sample;
    wki_sample *s = &sample;
    wk_status st = start(in, origin->name, source, s, NULL, line);
    if (st != WK_OK || table->dialect.verbatim)
        return st;
    wki_cut_sample(s, table->dialect);
    wki_uncover_header(s);
    size_t header = WKI_NO_ROW;
    for (size_t row = 0; table->has_header && header == WKI_NO_ROW && row < wki_title_rows(s);
         row++)
        header = repeats_header(table, &s->rows[row]) ? row : WKI_NO_ROW;
    if (table->has_header && header == WKI_NO_ROW && s->count > 0)
        return wki_fail(
            in->ctx, WK_BAD_INPUT,
            "%s begins with \"%s\", but the header of the files before it is \"%s\": "
            "they need the same columns and the same delimiter",
            origin->name, wki_excerpt_of(s->rows[0].at, s->rows[0].length).text,
            wki_excerpt_of((const char *)table->head.data + table->header_at, table->header_length)
                .text);
    size_t first_row = table->skips_comments ? wki_leading_comments(s) : 0;
    if (table->is_table && !table->has_header)
        st = wki_find_first_row(s, origin->name, *line, &first_row);
    size_t count = head_bytes(s, header, first_row);
    return st == WK_OK ? take_head(in, source, s->text.bytes, count, NULL, line) : st;
}
