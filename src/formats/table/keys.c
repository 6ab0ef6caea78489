#include "formats/table/keys.h"

#include "core/types.h"

#include <math.h>
#include <stdatomic.h>

enum { BATCH_ROWS = 4096, PREFETCH_BYTES = 1024 };

void wki_plan_parts(wki_keys *keys)
{
    const wki_key *list = keys->table->keys;
    keys->part_count = 0;
    for (int k = 0; k < keys->table->key_count; k++) {
        const wki_reading *reading = &keys->readings[k];
        bool is_text = reading->kind == WKI_WORDS;
        wki_part part = {is_text, list[k].descending != keys->reverse, is_text && reading->windows};
        keys->first_part[k] = keys->part_count;
        keys->parts[keys->part_count++] = part;
        if (reading->fine)
            keys->parts[keys->part_count++] = part;
        if (part.windows)
            keys->windows_ranks = wki_windows_ranks();
        int at = k;
        for (; at > 0 && list[keys->by_column[at - 1]].column > list[k].column; at--)
            keys->by_column[at] = keys->by_column[at - 1];
        keys->by_column[at] = k;
    }
}

/* ---- Finding a row's key cells ---- */

typedef enum { ROW_FINE, ROW_WIDE, ROW_BROKEN } row_state;

/* The keys that lie at or past the column being passed. */
typedef struct {
    const wki_keys *keys;
    int next;
    size_t column; /* of that one; SIZE_MAX past the last */
} wanted;

WKI_INLINE void aim(wanted *w)
{
    const wki_table *table = w->keys->table;
    w->column =
        w->next < table->key_count ? table->keys[w->keys->by_column[w->next]].column : SIZE_MAX;
}

WKI_INLINE void offer(wanted *w, size_t column, wki_cell cell, wki_cell *cells)
{
    while (column == w->column) {
        cells[w->keys->by_column[w->next++]] = cell;
        aim(w);
    }
}

static void leave_empty(wanted *w, const char *end, wki_cell *cells)
{
    while (w->column != SIZE_MAX)
        offer(w, w->column, (wki_cell){.at = end}, cells);
}

static row_state walk_cells(const wki_keys *keys, wki_cell row, wki_cell *cells)
{
    const wki_dialect *d = &keys->table->dialect;
    const char *end = row.at + row.length;
    row_state state = ROW_FINE;
    wanted w = {.keys = keys};
    aim(&w);
    size_t column = 0;
    for (const char *at = row.at; at; column++) {
        wki_cell cell;
        at = wki_next_cell(d, at, end, &cell);
        offer(&w, column, cell, cells);
        if (column >= keys->table->width && !keys->input->ragged && state == ROW_FINE &&
            !wki_is_blank(d, cell.at, cell.length))
            state = ROW_WIDE;
        /* Two stray quotes have paired up, and swallowed the rows between them. */
        if (cell.stray &&
            (memchr(cell.at, '\n', cell.length) || memchr(cell.at, '\r', cell.length)))
            state = ROW_BROKEN;
    }
    leave_empty(&w, end, cells);
    return state;
}

/* Without quotes, the delimiters alone mark the cells. */
WKI_INLINE row_state find_cells(const wki_keys *keys, wki_cell row, wki_cell *cells)
{
    const wki_dialect *d = &keys->table->dialect;
    if (d->delimiter == ' ' || d->delimiter == 0)
        return walk_cells(keys, row, cells);
    wanted w = {.keys = keys};
    aim(&w);
    size_t column = 0;
    size_t start = 0;
    for (size_t block = 0; block < row.length; block += 64) {
        uint64_t valid = wki_low_bits(row.length - block);
        if (d->quotes && (wki_match64(d->vector, row.at + block, '"') & valid))
            return walk_cells(keys, row, cells);
        uint64_t marks = wki_match64(d->vector, row.at + block, d->delimiter) & valid;
        for (; marks; marks &= marks - 1) {
            size_t at = block + wki_lowest_bit(marks);
            offer(&w, column++, (wki_cell){.at = row.at + start, .length = at - start}, cells);
            start = at + 1;
        }
    }
    offer(&w, column, (wki_cell){.at = row.at + start, .length = row.length - start}, cells);
    if (w.column != SIZE_MAX || column >= keys->table->width)
        return walk_cells(keys, row, cells);
    return ROW_FINE;
}

WKI_INLINE wki_cell row_content(const wki_table *table, const wki_piece *piece, size_t row)
{
    uint64_t span = ((const uint64_t *)piece->spans.data)[row];
    const char *at = (const char *)piece->data.data + wki_span_offset(span);
    return (wki_cell){.at = at,
                      .length = wki_content_length(&table->dialect, at, wki_span_length(span))};
}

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
        value->number.whole = false;
        wki_traits traits =
            reading->integers
                ? 0
                : wki_read_plain_real(keys->table->dialect.vector, cell.at, cell.length,
                                      reading->style.comma, &value->number.real);
        if (traits)
            return traits;
        int64_t integer = 0;
        traits = wki_read_plain_integer(cell.at, cell.length, &integer);
        value->number =
            (wki_number){true, integer, copysign((double)integer, *cell.at == '-' ? -1 : 1)};
        if (traits)
            return traits;
    }
    return wki_read_cell(keys->input, reading, cell, value);
}

typedef struct {
    const wki_keys *keys;
    wki_piece *piece;
    bool keep;
    atomic_size_t rewritten_bytes; /* asked for, whether or not there was room */
} job;

static size_t copy_doubling_quotes(const char *from, size_t count, char *to)
{
    size_t used = 0;
    for (size_t i = 0; i < count; i++)
        for (int times = from[i] == '"' ? 2 : 1; times > 0; times--, used++)
            if (to)
                to[used] = from[i];
    return used;
}

/* Text compares in its quoted form, with each quote doubled, which has the same order. */
static uint64_t rewrite(job *j, wki_cell cell)
{
    size_t ready = cell.quoted ? cell.length : 0;
    const char *rest = cell.quoted ? cell.at + cell.length + 1 : cell.at;
    size_t rest_length = cell.quoted ? cell.stray : cell.length;
    size_t length = ready + copy_doubling_quotes(rest, rest_length, NULL);
    size_t offset = atomic_fetch_add(&j->rewritten_bytes, length);
    if (offset + length <= j->piece->rewritten.capacity) {
        char *to = (char *)j->piece->rewritten.data + offset;
        memcpy(to, cell.at, ready);
        copy_doubling_quotes(rest, rest_length, to + ready);
    }
    return wki_span(WKI_MOST_TEXT_BYTES + offset, length);
}

WKI_INLINE uint64_t text_part(job *j, wki_cell cell, wki_traits traits, const wki_value *value)
{
    const wki_table *table = j->keys->table;
    const wki_dialect *d = &table->dialect;
    if (table->is_table && (traits & WKI_ABSENT) && value->absent_text)
        return WKI_MISSING;
    if (d->padded && !cell.quoted)
        cell = wki_trim(cell);
    const char *end = cell.at + cell.length;
    if (cell.stray || (d->quotes && !cell.quoted && wki_find(d->vector, cell.at, end, '"') < end))
        return rewrite(j, cell);
    return wki_span((size_t)(cell.at - (const char *)j->piece->data.data), cell.length);
}

WKI_INLINE uint64_t integer_code(int64_t integer, bool descending)
{
    return (uint64_t)integer ^ (descending ? (uint64_t)INT64_MAX : (uint64_t)INT64_MIN);
}

WKI_INLINE uint64_t real_code(double real, bool descending)
{
    /* Adding 0 makes -0 into +0, and no NaN comes here. */
    real = (descending ? -real : real) + 0.0;
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    return bits ^ ((uint64_t)((int64_t)bits >> 63) | (uint64_t)INT64_MIN);
}

WKI_INLINE void store_parts(job *j, int key, size_t row, wki_cell cell, wki_traits traits,
                            const wki_value *value)
{
    const wki_reading *reading = &j->keys->readings[key];
    int part = j->keys->first_part[key];
    bool descending = j->keys->parts[part].descending;
    const wki_number *number = &value->number;
    uint64_t code = WKI_MISSING;
    int64_t finer = 0;
    if (reading->kind == WKI_WORDS) {
        code = text_part(j, cell, traits, value);
    } else if (reading->kind == WKI_NUMBERS && (traits & WKI_NUMBER)) {
        code = reading->integers && number->whole ? integer_code((int64_t)number->exact, descending)
                                                  : real_code(number->real, descending);
        if (reading->fine && number->whole)
            finer = (int64_t)(number->exact - (wki_wide)number->real);
    } else if (reading->kind == WKI_TIMES && (traits & WKI_TIME)) {
        code = integer_code(value->time.micros, descending);
        finer = value->time.nanos;
    }
    ((uint64_t *)j->piece->parts[part].data)[row] = code;
    if (reading->fine)
        ((uint64_t *)j->piece->parts[part + 1].data)[row] = integer_code(finer, descending);
}

/* ---- Over all rows ---- */

static void note_traits(wki_tally *tally, wki_traits traits, size_t row)
{
    for (; traits; traits &= traits - 1) {
        size_t trait = wki_lowest_bit(traits);
        if (!(tally->seen >> trait & 1) || row < tally->first_row[trait])
            tally->first_row[trait] = row;
        tally->seen |= 1U << trait;
    }
}

WKI_INLINE void parse_cell(job *j, int key, size_t row, wki_cell cell, wki_tally *tally)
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
    uint64_t *codes = j->piece->parts[0].data;
    bool descending = j->keys->parts[0].descending;
    wki_traits seen = found->tallies->seen;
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
        codes[row] = integer_code(integer, descending);
    }
    found->tallies->counts[wki_lowest_bit(WKI_NUMBER)] += row - first;
    found->respelt |= padded > 0;
    return row;
}

/* Whether the line is an integer just as it would be printed, and ends in LF alone. */
static bool is_printed_integer(wki_cell line)
{
    int64_t integer = 0;
    return wki_read_plain_integer(line.at, line.length, &integer) && line.at[line.length] == '\n' &&
           (line.length == 1 || line.at[*line.at == '-'] != '0');
}

/* A thread gets its batches in rising order, so the first row that it notes is its earliest. */
static void parse_batch(job *j, size_t first, size_t end, wki_findings *found)
{
    const wki_table *table = j->keys->table;
    wki_cell cells[WKI_MOST_KEYS];
    bool integer_lines = !table->is_table && j->keep && j->keys->readings->integers &&
                         takes_plain_numbers(j->keys, j->keys->readings) &&
                         !table->keys->declared.has_type;
    found->respelt |= !integer_lines;
    integer_lines = integer_lines && table->line_end[0] == '\n';
    for (size_t row = first; row < end; row++) {
        if (integer_lines && (row = parse_integer_lines(j, row, end, found)) == end)
            break;
        wki_cell content = row_content(table, j->piece, row);
        __builtin_prefetch(content.at + PREFETCH_BYTES);
        if (wki_may_be_blank_row(&table->dialect, content.at) && !wki_keeps_blank_rows(j->keys) &&
            wki_is_blank_row(&table->dialect, content.at, content.length)) {
            found->blank_row = wki_min(found->blank_row, row);
            continue;
        }
        if (!table->is_table) {
            found->respelt = found->respelt || !is_printed_integer(content);
            parse_cell(j, 0, row, content, found->tallies);
            continue;
        }
        row_state state = find_cells(j->keys, content, cells);
        if (state != ROW_FINE) {
            size_t *earliest = state == ROW_WIDE ? &found->wide_row : &found->broken_row;
            *earliest = wki_min(*earliest, row);
        }
        for (int key = 0; key < table->key_count; key++)
            parse_cell(j, key, row, cells[key], &found->tallies[key]);
    }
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

static void parse_all(job *j, wki_findings *findings)
{
    int key_count = j->keys->table->key_count;
    size_t count = j->piece->count;
    int threads = wki_team(j->keys->input->ctx, 32 * count);
    size_t batch = wki_min(BATCH_ROWS, count / (size_t)threads / 4 + 1);
    clear_findings(findings, key_count);
    j->rewritten_bytes = 0;
    if (threads == 1) {
        parse_batch(j, 0, count, findings);
        return;
    }
#pragma omp parallel num_threads(threads)
    {
        wki_findings mine;
        clear_findings(&mine, key_count);
#pragma omp for schedule(monotonic : dynamic) nowait
        for (size_t first = 0; first < count; first += batch)
            parse_batch(j, first, wki_min(first + batch, count), &mine);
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
    job j = {keys, piece, keep, 0};
    while (st == WK_OK) {
        parse_all(&j, findings);
        if (j.rewritten_bytes <= piece->rewritten.capacity)
            break;
        st = wki_buffer_fit(ctx, &piece->rewritten, j.rewritten_bytes);
    }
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
