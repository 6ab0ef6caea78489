#include "formats/table/keys.h"

#include "core/types.h"
#include "formats/table/cells.h"
#include "formats/table/collation.h"

#include <math.h>
#include <stdatomic.h>

enum { BATCH_ROWS = 4096, BLOCK_BYTES = 8192, PREFETCH_BYTES = 1024 };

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

WKI_INLINE wki_cell whole_text(const wki_table *table, const wki_piece *piece, size_t row, int key,
                               wki_cell cell)
{
    if (table->keys[key].runs_to_end && !cell.quoted) {
        wki_cell line = row_content(table, piece, row);
        cell.length = (size_t)(line.at + line.length - cell.at);
    }
    return cell;
}

wki_cell wki_whole_key_cell(const wki_keys *keys, const wki_piece *piece, size_t row, int key)
{
    wki_cell cell = wki_key_cell(keys, piece, row, key);
    return keys->readings[key].kind == WKI_WORDS ? whole_text(keys->table, piece, row, key, cell)
                                                 : cell;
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

typedef struct {
    const wki_keys *keys;
    wki_piece *piece;
    bool keep;
    atomic_size_t rewritten_bytes; /* asked for, whether or not there was room */
    atomic_bool out_of_memory;
} parsing;

/* One thread's view of that. It takes rewritten keys' memory a block at a time. */
typedef struct {
    parsing *all;
    const wki_keys *keys;
    wki_piece *piece;
    bool keep;
    size_t free_at, free_end;
} job;

/* Room for a rewritten key; NULL if there is none, and then the piece will be parsed again. */
static void *reserve(job *j, size_t most)
{
    if (j->free_end - j->free_at < most) {
        size_t bytes = wki_max(most, wki_min(BLOCK_BYTES, j->piece->count));
        j->free_at = atomic_fetch_add(&j->all->rewritten_bytes, bytes);
        j->free_end = j->free_at + bytes;
    }
    if (j->free_end <= j->piece->rewritten.capacity)
        return (char *)j->piece->rewritten.data + j->free_at;
    j->free_at += most;
    return NULL;
}

/* The span of what was written there. */
static uint64_t commit(job *j, size_t length)
{
    j->free_at += length;
    return wki_span(WKI_MOST_TEXT_BYTES + j->free_at - length,
                    wki_min(length, ((size_t)1 << WKI_LENGTH_BITS) - 1));
}

WKI_INLINE uint64_t span_of(const job *j, wki_cell cell)
{
    return wki_span((size_t)(cell.at - (const char *)j->piece->data.data), cell.length);
}

WKI_INLINE void set_part(const job *j, int part, size_t row, uint64_t value)
{
    ((uint64_t *)j->piece->parts[part].data)[row] = value;
}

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
    char *to = reserve(j, length + 1);
    if (to)
        copy_doubling_quotes(rest, rest_length, mempcpy(to, cell.at, ready));
    return commit(j, to ? length : 0);
}

WKI_INLINE uint64_t text_part(job *j, wki_cell cell)
{
    const wki_dialect *d = &j->keys->table->dialect;
    const char *end = cell.at + cell.length;
    if (cell.stray || (d->quotes && !cell.quoted && wki_find(d->vector, cell.at, end, '"') < end))
        return rewrite(j, cell);
    return span_of(j, cell);
}

static uint64_t natural_part(job *j, wki_cell cell)
{
    uint8_t *to = reserve(j, wki_collation_bytes(cell.length));
    return commit(j, to ? wki_natural_key(cell.at, cell.length, to) : 0);
}

static uint64_t decimal_part(job *j, const wki_number *number)
{
    uint8_t *to = reserve(j, wki_collation_bytes(number->length));
    return commit(j, to ? wki_decimal_key(number, to) : 0);
}

WKI_INLINE uint64_t turned(uint64_t radix_key, bool descending)
{
    return descending ? ~radix_key : radix_key;
}

WKI_INLINE uint64_t integer_key(int64_t integer, bool descending)
{
    return turned((uint64_t)integer ^ (uint64_t)INT64_MIN, descending);
}

WKI_INLINE uint64_t real_key(double real, bool descending)
{
    /* Adding 0 makes -0 into +0, and no NaN comes here. */
    real = (descending ? -real : real) + 0.0;
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    return bits ^ ((uint64_t)((int64_t)bits >> 63) | (uint64_t)INT64_MIN);
}

WKI_INLINE void store_number(job *j, const wki_reading *reading, int part, size_t row,
                             const wki_number *number)
{
    bool descending = j->keys->parts[part].descending;
    set_part(j, part, row,
             reading->integers && number->whole ? integer_key((int64_t)number->exact, descending)
                                                : real_key(number->real, descending));
    if (reading->remainder == WKI_REMAINDER_KEY)
        set_part(j, part + 1, row, turned(wki_remainder_key(number), descending));
    else if (reading->remainder)
        set_part(j, part + 1, row, decimal_part(j, number));
}

WKI_INLINE void store_parts(job *j, int key, size_t row, wki_cell cell, wki_traits traits,
                            const wki_value *value)
{
    const wki_table *table = j->keys->table;
    const wki_reading *reading = &j->keys->readings[key];
    int part = j->keys->first_part[key];
    bool natural = table->keys[key].declared.natural && reading->kind == WKI_WORDS;
    bool missing = false;
    if (reading->kind == WKI_WORDS &&
        !(table->is_table && (traits & WKI_ABSENT) && value->absence > reading->text_up_to)) {
        if (table->dialect.padded && !cell.quoted)
            cell = wki_trim(cell);
        cell = whole_text(table, j->piece, row, key, cell);
        if (natural)
            set_part(j, part++, row, natural_part(j, cell));
        set_part(j, part, row, text_part(j, cell));
    } else if (reading->kind == WKI_NUMBERS && (traits & WKI_NUMBER)) {
        store_number(j, reading, part, row, &value->number);
    } else if (reading->kind == WKI_TIMES && (traits & WKI_TIME)) {
        bool descending = j->keys->parts[part].descending;
        set_part(j, part, row, integer_key(value->time.micros, descending));
        if (reading->remainder)
            set_part(j, part + 1, row, integer_key(value->time.nanos, descending));
    } else {
        missing = true;
        set_part(j, part, row, WKI_MISSING);
        if (reading->remainder || natural)
            set_part(j, part + 1, row, WKI_MISSING);
    }
    if (j->keys->spelling_part[key])
        set_part(j, j->keys->spelling_part[key], row, missing ? span_of(j, wki_trim(cell)) : 0);
}

/* ---- GNU sort's keys ---- */

static uint64_t gnu_text_part(job *j, const wki_gnu_key *key, wki_cell cell)
{
    if (!key->order && !key->ignore)
        return span_of(j, cell);
    size_t most = key->order ? wki_collation_bytes(cell.length) : 0;
    char *to = reserve(j, most + cell.length + 1);
    if (to && (key->ignore || key->folds))
        cell = (wki_cell){.at = to + most, .length = wki_gnu_filter(key, cell, to + most)};
    return commit(j, !to          ? 0
                     : key->order ? wki_version_key(cell.at, cell.length, (uint8_t *)to)
                                  : cell.length);
}

WKI_INLINE wki_traits parse_gnu_key(job *j, int k, size_t row, wki_cell line)
{
    const wk_input *in = j->keys->input;
    const wki_gnu_key *key = &j->keys->table->keys[k].gnu;
    int part = j->keys->first_part[k];
    bool descending = j->keys->parts[part].descending;
    int separator = in->gnu.has_separator ? (unsigned char)in->gnu.separator : -1;
    wki_cell cell = key->start_field || key->start_byte || key->end_field || key->skips_start_blanks
                        ? wki_gnu_cell(key, separator, j->keys->table->dialect.vector, line)
                        : line;
    if (key->order == 'n' || key->order == 'h') {
        wki_number number;
        int unit = 0;
        wki_traits traits = wki_gnu_number(cell, key->folds, &number, &unit);
        if (j->keep && key->order == 'h')
            set_part(j, part++, row, integer_key(unit, descending));
        if (j->keep)
            store_number(j, &j->keys->readings[k], part, row, &number);
        return traits;
    }
    uint64_t radix_keys[2] = {0};
    if (j->keep && key->order == 'g') {
        if (!wki_gnu_general_number(cell, radix_keys))
            j->all->out_of_memory = true;
        set_part(j, part, row, turned(radix_keys[0], descending));
        set_part(j, part + 1, row, turned(radix_keys[1], descending));
    } else if (j->keep) {
        set_part(j, part, row,
                 key->order == 'M' ? integer_key(wki_gnu_month(cell), descending)
                                   : gnu_text_part(j, key, cell));
    }
    return 0;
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

/* A thread gets its batches in rising order, so the first row that it notes is its earliest. */
static void parse_batch(job *j, size_t first, size_t end, wki_findings *found)
{
    const wki_table *table = j->keys->table;
    wki_cell cells[WKI_MOST_KEYS];
    bool integer_lines = may_be_integer_lines(j);
    bool text_lines = are_text_lines(j);
    found->respelt |= !integer_lines;
    integer_lines = integer_lines && table->line_end[0] == '\n';
    for (size_t row = first; row < end; row++) {
        if (integer_lines && (row = parse_integer_lines(j, row, end, found)) == end)
            break;
        if (text_lines && (row = parse_text_lines(j, row, end, found->tallies)) == end)
            break;
        wki_cell content = row_content(table, j->piece, row);
        __builtin_prefetch(content.at + PREFETCH_BYTES);
        if (!wki_keeps_blank_rows(j->keys) && wki_may_be_blank_row(&table->dialect, content.at) &&
            wki_is_blank_row(&table->dialect, content.at, content.length)) {
            found->blank_row = wki_min(found->blank_row, row);
            continue;
        }
        if (j->keep && j->keys->line_part)
            set_part(j, j->keys->line_part, row, span_of(j, content));
        if (!table->is_table) {
            found->respelt = found->respelt || !is_printed_integer(content);
            if (!table->dialect.verbatim)
                parse_cell(j, 0, row, content, found->tallies);
            for (int key = 0; table->dialect.verbatim && key < table->key_count; key++) {
                wki_traits fresh = parse_gnu_key(j, key, row, content) & ~found->tallies[key].seen;
                if (fresh)
                    note_traits(&found->tallies[key], fresh, row);
            }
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
#pragma omp parallel num_threads(threads) firstprivate(j)
    {
        wki_findings mine;
        clear_findings(&mine, key_count);
#pragma omp for schedule(monotonic : dynamic) nowait
        for (size_t first = 0; first < count; first += batch)
            parse_batch(&j, first, wki_min(first + batch, count), &mine);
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
