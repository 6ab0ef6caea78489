#include "formats/table/keys.h"

#include "core/types.h"
#include "formats/shares.h"
#include "formats/table/store_parts.h"

#include <math.h>

enum { BATCH_ROWS = 4096, TILE_CELLS = 128, PREFETCH_BYTES = 1024, LOOKAHEAD_BYTES = 1024 };

wki_cell wki_row_content(const wki_table *table, const wki_piece *piece, size_t row)
{
    return row_content(table, piece, row);
}

wki_cell wki_key_cell(const wki_keys *keys, const wki_piece *piece, size_t row, int key)
{
    wki_cell cells[WKI_MOST_KEYS];
    cells[key] = row_content(keys->table, piece, row);
    if (keys->table->is_table)
        find_cells(keys, cells[key], cells);
    return cells[key];
}

void wki_whole_key_cells(const wki_keys *keys, const wki_piece *piece, size_t row, wki_cell *cells)
{
    wki_cell content = row_content(keys->table, piece, row);
    if (keys->table->is_table)
        find_cells(keys, content, cells);
    for (int key = 0; key < keys->table->key_count; key++) {
        if (!keys->table->is_table)
            cells[key] = content;
        if (keys->readings[key].kind == WKI_WORDS)
            cells[key] = whole_text(keys->table, piece, row, key, cells[key]);
    }
}

/* ---- From a cell to its parts ---- */

WKI_INLINE bool takes_plain_numbers(const wki_keys *keys, const wki_reading *reading)
{
    return reading->kind == WKI_NUMBERS && !reading->style.single &&
           keys->input->missing_count == 0;
}

WKI_INLINE wki_traits read_cell(const wki_keys *keys, const wki_reading *reading, wki_cell cell,
                                wki_value *value)
{
    if (takes_plain_numbers(keys, reading) && !cell.stray) {
        wki_traits traits =
            reading->integers
                ? 0
                : wki_read_plain_real(keys->table->dialect.vector, cell.at, cell.length,
                                      reading->style.comma, &value->number);
        if (traits)
            return traits;
        int64_t integer = 0;
        traits = wki_read_plain_integer(cell.at, cell.length, &integer);
        value->number =
            (wki_number){true,    integer,     copysign((double)integer, *cell.at == '-' ? -1 : 1),
                         cell.at, cell.length, false};
        if (traits)
            return traits;
    }
    if (reading->kind == WKI_WORDS && keys->input->missing_count == 0 &&
        wki_is_plain_word(reading, cell))
        return WKI_WORD | WKI_NO_CODE | wki_encoding_of(cell);
    return wki_read_cell(keys->input, reading, cell, value);
}

/* ---- Over all rows ---- */

static void note_traits(wki_tally *tally, wki_traits traits, size_t row)
{
    for (; traits; traits &= traits - 1) {
        size_t trait = wki_lowest_bit(traits);
        if (!(tally->seen >> trait & 1) || row < tally->first_row[trait])
            tally->first_row[trait] = row;
        tally->seen |= (wki_traits)1 << trait;
    }
}

static void parse_cell(job *j, int key, size_t row, wki_cell cell, wki_tally *tally)
{
    wki_value value;
    wki_traits traits = read_cell(j->keys, &j->keys->readings[key], cell, &value);
    const wki_declared *declared = &j->keys->table->keys[key].declared;
    if (declared->has_type) {
        uint64_t element[1];
        bool fits = traits & WKI_NUMBER ? wki_store_number(&value.number, declared->type, element)
                                        : !(traits & WKI_NAN) || wki_type_is_float(declared->type);
        traits |= fits ? 0U : WKI_UNFIT;
    }
    tally->counts[wki_lowest_bit(traits)]++;
    tally->counts[WKI_ONE_COMMA_COUNT] += (traits & WKI_ONE_COMMA) != 0;
    if (traits & ~tally->seen)
        note_traits(tally, traits & ~tally->seen, row);
    if (j->keep)
        store_parts(j, key, row, cell, traits, &value);
}

/* A short cut for lines that are each a plain integer; gives the first row that is not. */
static size_t parse_integer_lines(const job *j, size_t row, size_t end, wki_findings *found)
{
    const char *text = j->piece->data.data;
    const uint64_t *spans = j->piece->spans.data;
    uint64_t *radix_keys = j->piece->parts[0].data;
    uint64_t *lines = j->keys->line_part ? j->piece->parts[j->keys->line_part].data : NULL;
    bool descending = j->keys->parts[0].descending;
    wki_traits seen = found->tallies->seen;
    if (j->keys->table->dialect.verbatim && seen)
        seen |= ~(wki_traits)WKI_WIDE;
    size_t first = row;
    size_t padded = 0;
    for (; row < end; row++) {
        const char *line = text + wki_span_offset(spans[row]);
        size_t length = wki_span_length(spans[row]) - 1;
        int64_t integer = 0;
        wki_traits traits = wki_read_plain_integer(line, length, &integer);
        if (!traits || (traits & ~seen) || line[length] != '\n')
            break;
        padded += (line[*line == '-'] == '0') & (length > 1);
        radix_keys[row] = integer_key(integer, descending);
        if (lines)
            lines[row] = spans[row] - 1;
    }
    found->tallies->counts[wki_lowest_bit(WKI_NUMBER)] += row - first;
    found->respelt |= padded > 0;
    return row;
}

/* The same for lines that compare as their bytes. */
static size_t parse_text_lines(const job *j, size_t row, size_t end, wki_tally *tally)
{
    const wki_dialect dialect = j->keys->table->dialect;
    const wki_reading reading = j->keys->readings[0];
    const char *text = j->piece->data.data;
    const uint64_t *spans = j->piece->spans.data;
    uint64_t *lines = j->piece->parts[0].data;
    size_t first = row;
    for (; row < end; row++) {
        uint64_t span = spans[row];
        wki_cell line = {.at = text + wki_span_offset(span)};
        line.length = wki_content_length(&dialect, line.at, wki_span_length(span));
        if (!dialect.verbatim &&
            (!wki_is_plain_word(&reading, line) ||
             ((WKI_WORD | WKI_NO_CODE | wki_encoding_of(line)) & ~tally->seen)))
            break;
        lines[row] = wki_span(wki_span_offset(span), line.length);
    }
    tally->counts[wki_lowest_bit(WKI_WORD)] += row - first;
    return row;
}

static bool are_text_lines(const job *j)
{
    const wki_table *table = j->keys->table;
    const wki_gnu_key *gnu = &table->keys->gnu;
    return !table->is_table && j->keep && j->keys->part_count == 1 && j->keys->parts->is_text &&
           j->keys->input->missing_count == 0 && wki_is_whole_line(gnu);
}

/* Whether the line is an integer just as it would be printed, and ends in LF alone. */
static bool is_printed_integer(wki_cell line)
{
    int64_t integer = 0;
    return wki_read_plain_integer(line.at, line.length, &integer) && line.at[line.length] == '\n' &&
           (line.length == 1 || line.at[*line.at == '-'] != '0');
}

static bool may_be_integer_lines(const job *j)
{
    const wki_table *table = j->keys->table;
    const wki_gnu_key *gnu = &table->keys->gnu;
    bool whole_line = !table->dialect.verbatim ||
                      (table->key_count == 1 && gnu->order == 'n' && !gnu->start_field &&
                       !gnu->start_byte && !gnu->end_field && !table->dialect.zero_ends);
    return !table->is_table && whole_line && j->keep && j->keys->readings->integers &&
           takes_plain_numbers(j->keys, j->keys->readings) && !table->keys->declared.has_type &&
           !j->keys->spelling_part[0];
}

/* The key cells of some rows of a table. Taking one key at a time makes short loops, whose rows the
 * processor overlaps. */
typedef struct {
    size_t count;
    bool has_quotes;
    size_t rows[TILE_CELLS];
    wki_cell cells[TILE_CELLS]; /* row after row */
} tile;

typedef enum { PLAIN_INTEGERS, PLAIN_REALS, PLAIN_DATES, PLAIN_WORDS } plain_form;

/* Cells of that form, with no trait that is new, need nothing more of parse_cell. */
WKI_INLINE void parse_plain_column(job *j, int key, const tile *t, plain_form form,
                                   wki_tally *tally)
{
    const wki_reading reading = j->keys->readings[key];
    const wki_dialect dialect = j->keys->table->dialect;
    size_t stride = (size_t)j->keys->table->key_count;
    bool descending = j->keys->parts[j->keys->first_part[key]].descending;
    uint64_t *values = j->piece->parts[j->keys->first_part[key]].data;
    size_t plain = 0;
    for (size_t i = 0; i < t->count; i++) {
        const wki_cell *cell = &t->cells[i * stride + (size_t)key];
        const char *end = cell->at + cell->length;
        wki_traits traits = 0;
        uint64_t value = 0;
        if (form == PLAIN_INTEGERS) {
            int64_t integer = 0;
            traits = wki_read_plain_integer(cell->at, cell->length, &integer);
            value = integer_key(integer, descending);
        } else if (form == PLAIN_REALS) {
            double real = 0;
            traits = wki_read_short_real(dialect.vector, cell->at, cell->length,
                                         reading.style.comma, &real);
            value = real_key(real, descending);
        } else if (form == PLAIN_DATES) {
            int64_t micros = 0;
            traits = wki_read_plain_date(cell->at, cell->length, &micros);
            value = integer_key(micros, descending);
        } else if (wki_is_plain_word(&reading, *cell) &&
                   (!t->has_quotes || wki_find(dialect.vector, cell->at, end, '"') == end)) {
            traits = WKI_WORD | WKI_NO_CODE | wki_encoding_of(*cell);
            value = span_of(j, *cell);
        }
        if (!traits || cell->stray || (traits & (~tally->seen | WKI_ONE_COMMA))) {
            parse_cell(j, key, t->rows[i], *cell, tally);
        } else {
            values[t->rows[i]] = value;
            plain++;
        }
    }
    tally->counts[wki_lowest_bit(form == PLAIN_WORDS   ? WKI_WORD
                                 : form == PLAIN_DATES ? WKI_TIME
                                                       : WKI_NUMBER)] += plain;
}

static void parse_column(job *j, int k, const tile *t, wki_tally *tally)
{
    const wki_table *table = j->keys->table;
    const wki_reading *reading = &j->keys->readings[k];
    const wki_key *key = &table->keys[k];
    bool one_part = j->keep && !reading->remainder && !j->keys->spelling_part[k] &&
                    !key->declared.has_type && !key->declared.natural &&
                    !j->keys->input->missing_count;
    if (one_part && reading->kind == WKI_NUMBERS && reading->integers)
        parse_plain_column(j, k, t, PLAIN_INTEGERS, tally);
    else if (one_part && reading->kind == WKI_NUMBERS)
        parse_plain_column(j, k, t, PLAIN_REALS, tally);
    else if (one_part && reading->kind == WKI_TIMES && !reading->no_times)
        parse_plain_column(j, k, t, PLAIN_DATES, tally);
    else if (one_part && reading->kind == WKI_WORDS && !key->runs_to_end)
        parse_plain_column(j, k, t, PLAIN_WORDS, tally);
    else
        for (size_t i = 0; i < t->count; i++)
            parse_cell(j, k, t->rows[i], t->cells[i * (size_t)table->key_count + (size_t)k], tally);
}

/* Notes a blank row, which has no parts; else stores the part that is the whole line. */
WKI_INLINE bool begin_row(const job *j, size_t row, wki_cell content, wki_findings *found)
{
    const wki_dialect *dialect = &j->keys->table->dialect;
    __builtin_prefetch(content.at + PREFETCH_BYTES);
    if (wki_may_be_blank_row(dialect, content.at) && !wki_keeps_blank_rows(j->keys) &&
        wki_is_blank_row(dialect, content.at, content.length)) {
        found->blank_row = wki_min(found->blank_row, row);
        return false;
    }
    if (j->keep && j->keys->line_part)
        set_part(j, j->keys->line_part, row, span_of(j, content));
    return true;
}

/* One search serves many rows: *bare keeps the stretch in which it found no quote. */
WKI_INLINE bool holds_quote(wki_cell row, const char *text_end, wki_cell *bare)
{
    const char *row_end = row.at + row.length;
    if (row.at >= bare->at && row_end <= bare->at + bare->length)
        return false;
    size_t bytes = row.length + (text_end - row_end > LOOKAHEAD_BYTES ? LOOKAHEAD_BYTES : 0);
    const char *quote = memchr(row.at, '"', bytes);
    *bare = (wki_cell){.at = row.at, .length = quote ? (size_t)(quote - row.at) : bytes};
    return bare->length < row.length;
}

static void parse_table_rows(job *j, size_t row, size_t end, wki_findings *found)
{
    const wki_table *table = j->keys->table;
    size_t stride = (size_t)table->key_count;
    const char *last_row = row < end ? row_content(table, j->piece, end - 1).at : NULL;
    wki_cell bare = {.at = last_row};
    found->respelt = true;
    for (tile t; row < end;) {
        t.has_quotes = false;
        for (t.count = 0; row < end && (t.count + 1) * stride <= TILE_CELLS; row++) {
            wki_cell content = row_content(table, j->piece, row);
            if (!begin_row(j, row, content, found))
                continue;
            bool has_quotes = holds_quote(content, last_row, &bare);
            wki_cell *cells = &t.cells[t.count * stride];
            row_state state = has_quotes && table->dialect.quotes
                                  ? walk_cells(j->keys, content, cells)
                                  : find_bare_cells(j->keys, content, cells);
            t.has_quotes |= has_quotes;
            if (state != ROW_FINE) {
                size_t *earliest = state == ROW_WIDE ? &found->wide_row : &found->broken_row;
                *earliest = wki_min(*earliest, row);
            }
            t.rows[t.count++] = row;
        }
        for (int key = 0; key < table->key_count; key++)
            parse_column(j, key, &t, &found->tallies[key]);
    }
}

static void parse_lines(job *j, size_t row, size_t end, wki_findings *found)
{
    const wki_table *table = j->keys->table;
    bool integer_lines = may_be_integer_lines(j);
    bool text_lines = are_text_lines(j);
    found->respelt |= !integer_lines;
    integer_lines = integer_lines && table->line_end[0] == '\n';
    for (; row < end; row++) {
        if (integer_lines && (row = parse_integer_lines(j, row, end, found)) == end)
            break;
        if (text_lines && (row = parse_text_lines(j, row, end, found->tallies)) == end)
            break;
        wki_cell content = row_content(table, j->piece, row);
        if (!begin_row(j, row, content, found))
            continue;
        found->respelt = found->respelt || !is_printed_integer(content);
        if (!table->dialect.verbatim)
            parse_cell(j, 0, row, content, found->tallies);
        for (int key = 0; table->dialect.verbatim && key < table->key_count; key++) {
            wki_traits fresh = parse_gnu_key(j, key, row, content) & ~found->tallies[key].seen;
            if (fresh)
                note_traits(&found->tallies[key], fresh, row);
        }
    }
}

/* A thread gets its batches in rising order, so the first row that it notes is its earliest. */
static void parse_batch(job *j, size_t first, size_t end, wki_findings *found)
{
    (j->keys->table->is_table ? parse_table_rows : parse_lines)(j, first, end, found);
}

static void clear_findings(wki_findings *found, int key_count)
{
    found->blank_row = found->wide_row = found->broken_row = WKI_NO_ROW;
    found->respelt = false;
    memset(found->tallies, 0, (size_t)key_count * sizeof *found->tallies);
}

static void add_findings(wki_findings *all, const wki_findings *some, int key_count)
{
    all->respelt |= some->respelt;
    all->blank_row = wki_min(all->blank_row, some->blank_row);
    all->wide_row = wki_min(all->wide_row, some->wide_row);
    all->broken_row = wki_min(all->broken_row, some->broken_row);
    for (int key = 0; key < key_count; key++) {
        const wki_tally *tally = &some->tallies[key];
        for (size_t i = 0; i < WKI_COUNT_OF(tally->counts); i++)
            all->tallies[key].counts[i] += tally->counts[i];
        for (wki_traits left = tally->seen; left; left &= left - 1)
            note_traits(&all->tallies[key], left & -left, tally->first_row[wki_lowest_bit(left)]);
    }
}

static void parse_all(parsing *p, wki_findings *findings)
{
    int key_count = p->keys->table->key_count;
    size_t count = p->piece->count;
    int threads = wki_team(p->keys->input->ctx, 32 * count);
    size_t batch = wki_min(BATCH_ROWS, count / (size_t)threads / 4 + 1);
    clear_findings(findings, key_count);
    p->rewritten_bytes = 0;
    job j = {p, p->keys, p->piece, p->keep, 0, 0};
    if (threads == 1) {
        parse_batch(&j, 0, count, findings);
        return;
    }
    wki_tasks batches = {.count = wki_divide_up(count, batch), .bytes = p->piece->data.used};
#pragma omp parallel num_threads(threads) firstprivate(j)
    {
        wki_findings mine;
        clear_findings(&mine, key_count);
        for (size_t i = SIZE_MAX; wki_next_task(&batches, &i);)
            parse_batch(&j, i * batch, wki_min((i + 1) * batch, count), &mine);
#pragma omp critical(wki_findings)
        add_findings(findings, &mine, key_count);
    }
}

wk_status wki_parse_keys(const wki_keys *keys, wki_piece *piece, bool keep, wki_findings *findings)
{
    wk_context *ctx = keys->input->ctx;
    wk_status st = WK_OK;
    for (int part = 0; keep && part < keys->part_count && st == WK_OK; part++)
        st = wki_buffer_fit(ctx, &piece->parts[part], piece->count * sizeof(uint64_t));
    /* A fair guess spares a second parse, and pages cost nothing until they are touched. */
    size_t needed = 0;
    for (int key = 0; keep && key < keys->table->key_count; key++)
        if (wki_is_rewritten(&keys->table->keys[key]) ||
            keys->readings[key].remainder == WKI_REMAINDER_TEXT)
            needed += piece->count * (2 * piece->usual_bytes + 16);
    parsing p = {keys, piece, keep, 0, false};
    do {
        if (st == WK_OK && needed > piece->rewritten.capacity)
            st = wki_buffer_fit(ctx, &piece->rewritten, needed);
        if (st == WK_OK)
            parse_all(&p, findings);
    } while (st == WK_OK && (needed = p.rewritten_bytes) > piece->rewritten.capacity);

    piece->keys.text = piece->data.data;
    piece->keys.more_text = piece->rewritten.data;
    piece->keys.count = keys->part_count - keys->has_operand;
    for (int part = 0; part < keys->part_count; part++) {
        piece->keys.columns[part] = keys->parts[part];
        piece->keys.columns[part].values = piece->parts[part].data;
    }
    if (st == WK_OK && p.out_of_memory)
        return wki_fail(ctx, WK_OUT_OF_MEMORY, "out of host memory while reading keys");
    return st;
}

size_t wki_key_values(const wki_keys *keys, const wki_piece *piece, size_t first, size_t count,
                      wk_type type, void *values, uint8_t *missing)
{
    const wki_number none = {.real = wki_type_is_float(type) ? NAN : 0};
    size_t item_bytes = wki_type_bytes(type);
    size_t missing_count = 0;
    for (size_t i = 0; i < count; i++) {
        wki_value value;
        wki_cell cell = wki_key_cell(keys, piece, first + i, 0);
        wki_traits traits = read_cell(keys, keys->readings, cell, &value);
        wki_store_number(traits & WKI_NUMBER ? &value.number : &none, type,
                         (char *)values + i * item_bytes);
        bool absent = !(traits & (WKI_NUMBER | WKI_NAN));
        missing_count += absent;
        if (missing)
            missing[i] = absent;
    }
    return missing_count;
}
