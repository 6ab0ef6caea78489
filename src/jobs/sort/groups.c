#include "jobs/sort/groups.h"

#include "formats/csv.h"
#include "formats/table/numbers.h"

enum { NUMBERS_BYTES = 128, COUNT_COLUMNS = 7 /* as uniq -c has */, AHEAD = 8 };

/* ---- One group's line ---- */

static char *put_integer(char *to, wki_exact_integer value, size_t least_bytes)
{
    char digits[48];
    if (least_bytes == 0 && value >= 0 && value < 10) {
        *to = (char)('0' + (int)value);
        return to + 1;
    }
    size_t count = 0;
    for (wki_exact_integer rest = value < 0 ? -value : value; count == 0 || rest > 0;) {
        wki_exact_integer tens = rest >> 64 ? rest / 10 : (uint64_t)rest / 10;
        digits[sizeof digits - ++count] = (char)('0' + (int)(rest - 10 * tens));
        rest = tens;
    }
    if (value < 0)
        digits[sizeof digits - ++count] = '-';
    while (count < least_bytes)
        digits[sizeof digits - ++count] = ' ';
    return mempcpy(to, digits + sizeof digits - count, count);
}

/* The cell's own text, without its quotes, is gathered at spare first. */
static char *put_cell(char *to, wki_cell cell, bool trims, char *spare)
{
    cell = trims && !cell.stray ? wki_trim(cell) : cell;
    if (!cell.quoted && !cell.stray)
        return cell.length ? wki_put_csv_text(to, cell.at, cell.length, WKI_CSV_KEEP_TEXT) : to;
    char *end = spare;
    for (size_t i = 0; i < cell.length; i += 1 + (size_t)(cell.quoted && cell.at[i] == '"'))
        *end++ = cell.at[i];
    if (cell.stray)
        end = mempcpy(end, cell.at + cell.length + 1, cell.stray);
    return end > spare ? wki_put_csv_text(to, spare, (size_t)(end - spare), WKI_CSV_KEEP_TEXT) : to;
}

static char *put_result(const wki_group_writer *w, char *to, const wki_aggregate *a)
{
    const wki_keys *keys = w->job->keys;
    bool integers = keys->readings[keys->table->key_count - 1].integers;
    if (a->values == 0)
        return to;
    if (w->op == WK_OP_MIN || w->op == WK_OP_MAX || (a->values == 1 && !integers))
        return integers ? put_integer(to, a->extreme_integer, 0)
                        : wki_put_csv_number(to, WK_F64, &a->extreme);
    if (w->op == WK_OP_SUM && integers)
        return put_integer(to, a->bins[0], 0);
    long double divisor = w->op == WK_OP_MEAN ? (long double)a->values : 1;
    return wki_put_csv_number(to, WK_F64, &(double){(double)(wki_aggregate_sum(*a) / divisor)});
}

/* Room for the line of a row of so many bytes; its end serves as put_cell's spare. */
static size_t line_bytes(const wki_group_writer *w, size_t row_bytes)
{
    size_t keys = w->as_csv ? (size_t)w->job->keys->table->key_count : 0;
    return keys * (wki_csv_text_bytes(row_bytes) + 1) + row_bytes + NUMBERS_BYTES;
}

static size_t item_bytes(const wki_group_writer *w, const wki_piece *piece, size_t item)
{
    return w->job->keys ? wki_span_length(((const uint64_t *)piece->spans.data)[item]) : 0;
}

static char *put_line(const wki_group_writer *w, char *to, const wki_piece *piece, size_t item,
                      const wki_aggregate *a)
{
    const wki_keys *keys = w->job->keys;
    size_t length = item_bytes(w, piece, item);
    if (!w->as_csv) {
        const wki_table *table = keys ? keys->table : NULL;
        bool is_cell = table && table->is_table && table->dialect.delimiter != ' ';
        to = put_integer(to, a->rows, is_cell ? 0 : COUNT_COLUMNS);
        *to++ = (char)(!is_cell ? ' ' : table->dialect.delimiter ? table->dialect.delimiter : ',');
        if (keys)
            return mempcpy(to, wki_row_content(table, piece, item).at, length);
        wk_type type = w->job->type;
        to = wki_put_csv_number(to, type,
                                (const char *)piece->data.data + item * wki_type_bytes(type));
        *to = '\n';
        return to + 1;
    }
    char *spare = to + line_bytes(w, length) - length;
    wki_cell cells[WKI_MOST_KEYS];
    wki_whole_key_cells(keys, piece, item, cells);
    for (int k = 0; k < keys->table->key_count - keys->has_operand; k++) {
        bool trims = keys->readings[k].kind != WKI_WORDS || keys->table->dialect.padded;
        to = put_cell(to, cells[k], trims, spare);
        *to++ = ',';
    }
    to = put_integer(to, a->rows, 0);
    if (keys->has_operand) {
        *to++ = ',';
        to = put_result(w, to, a);
    }
    *to = '\n';
    return to + 1;
}

/* ---- The header ---- */

static wk_status write_csv_header(wki_group_writer *w)
{
    static const char *const names[] = {
        [WK_OP_SUM] = "sum", [WK_OP_MIN] = "min", [WK_OP_MAX] = "max", [WK_OP_MEAN] = "mean"};
    const wki_table *table = w->job->keys->table;
    size_t room = line_bytes(w, table->header_length + NUMBERS_BYTES);
    wk_status st = wki_buffer_fit(w->job->ctx, &w->starts, room);
    if (st != WK_OK)
        return st;
    char *line = w->starts.data;
    char *to = line;
    for (int k = 0; k < table->key_count - w->job->keys->has_operand; k++) {
        size_t column = table->keys[k].column;
        const char *at =
            table->has_header ? (const char *)table->head.data + table->header_at : NULL;
        const char *end = at ? at + table->header_length : NULL;
        wki_cell name = {0};
        size_t place = table->has_row_names;
        for (; at && place <= column; place++)
            at = wki_next_cell(&table->dialect, at, end, &name);
        if (name.at && place == column + 1)
            to = put_cell(to, name, true, line + room - table->header_length);
        else
            to = put_integer(stpcpy(to, "column"), column + 1, 0);
        *to++ = ',';
    }
    to = stpcpy(to, "count");
    if (w->job->keys->has_operand)
        to = stpcpy(stpcpy(to, ","), names[w->op]);
    *to++ = '\n';
    return wki_sink_write(w->sink, line, (size_t)(to - line));
}

wk_status wki_groups_begin(wki_group_writer *w)
{
    if (w->as_csv || !w->job->keys)
        return w->as_csv ? write_csv_header(w) : WK_OK;
    const wki_table *table = w->job->keys->table;
    const char *head = table->head.data ? table->head.data : "";
    size_t at = table->has_header ? table->header_at : table->head.used;
    char name[] = "count,";
    if (!table->is_table || table->dialect.delimiter)
        name[strlen("count")] = (char)(table->is_table ? table->dialect.delimiter : ' ');
    wk_status st = wki_sink_write(w->sink, head, at);
    if (st == WK_OK && table->has_header)
        st = wki_sink_write(w->sink, name, strlen(name));
    return st == WK_OK ? wki_sink_write(w->sink, head + at, table->head.used - at) : st;
}

/* ---- The groups of a sorted piece ---- */

typedef struct {
    const wki_group_writer *writer;
    const wki_piece *piece; /* NULL for the writer's last group alone */
    const int64_t *starts;  /* of each group, and then the piece's count */
} groups;

WKI_INLINE wki_aggregate aggregate_of(const groups *g, size_t group)
{
    const wki_group_writer *w = g->writer;
    const wki_keys *keys = w->job->keys;
    size_t begin = (size_t)g->starts[group];
    size_t end = (size_t)g->starts[group + 1];
    wki_aggregate a = {0};
    if (w->partials.used) {
        const uint64_t *indices = g->piece->positions.data;
        const wki_aggregate *const *partials = w->partials.data;
        for (size_t i = begin; i < end; i++) {
            if (i + 2 * AHEAD < g->piece->count) {
                __builtin_prefetch(&partials[indices[i + 2 * AHEAD]]);
                __builtin_prefetch(partials[indices[i + AHEAD]]);
                __builtin_prefetch(&partials[indices[i + AHEAD]]->bins[WKI_BINS - 1]);
            }
            wki_aggregate_combine(&a, w->op, *partials[indices[i]]);
        }
    } else if (keys && keys->has_operand) {
        const uint64_t *operands = g->piece->parts[keys->part_count - 1].data;
        bool integers = keys->readings[keys->table->key_count - 1].integers;
        for (size_t i = begin; i < end; i++)
            wki_aggregate_add(&a, w->op, integers, operands[i]);
    } else {
        a.rows = end - begin;
    }
    return a;
}

static size_t fill_lines(const void *source, size_t *next, size_t end, char *begin, size_t room)
{
    const groups *g = source;
    const wki_group_writer *w = g->writer;
    char *to = begin;
    if (!g->piece) {
        ++*next;
        return (size_t)(put_line(w, to, &w->last_item, 0, &w->last) - begin);
    }
    for (; *next < end; ++*next) {
        size_t item = (size_t)g->starts[*next];
        if (line_bytes(w, item_bytes(w, g->piece, item)) > room - (size_t)(to - begin))
            break;
        if (w->job->keys && *next + AHEAD < end) {
            uint64_t span = ((const uint64_t *)g->piece->spans.data)[g->starts[*next + AHEAD]];
            __builtin_prefetch((const char *)g->piece->data.data + wki_span_offset(span));
        }
        wki_aggregate a = aggregate_of(g, *next);
        to = put_line(w, to, g->piece, item, &a);
    }
    return (size_t)(to - begin);
}

static wk_status write_lines(wki_group_writer *w, groups g, size_t count, size_t usual_bytes,
                             size_t longest)
{
    count = wki_min(count, w->most - w->written);
    w->written += count;
    return wki_stream(w->sink, &(wki_stream_items){count, usual_bytes + 24, line_bytes(w, longest),
                                                   fill_lines, &g});
}

wk_status wki_groups_end(wki_group_writer *w)
{
    size_t count = w->last_item.count;
    w->last_item.count = 0;
    return write_lines(w, (groups){w, NULL, NULL}, count, 0,
                       count ? item_bytes(w, &w->last_item, 0) : 0);
}

static wk_status find_starts(wki_group_writer *w, const wki_piece *piece, size_t *count)
{
    wki_file_job *job = w->job;
    wk_status st = wki_buffer_fit(job->ctx, &w->starts, (piece->count + 1) * sizeof(int64_t));
    int64_t *starts = w->starts.data;
    *count = 0;
    if (st == WK_OK && !job->keys)
        st = wk_run_lengths(job->ctx, job->type, piece->data.data, piece->count, NULL, NULL, starts,
                            count);
    for (size_t i = 0; st == WK_OK && job->keys && i < piece->count; i++) {
        starts[*count] = (int64_t)i;
        *count += !((const uint8_t *)job->repeats.data)[i];
    }
    if (st == WK_OK)
        starts[*count] = (int64_t)piece->count;
    return st;
}

wk_status wki_groups_put(wki_group_writer *w, const wki_piece *piece)
{
    if (piece->count == 0)
        return WK_OK;
    size_t count = 0;
    wk_status st = find_starts(w, piece, &count);
    groups g = {w, piece, w->starts.data};
    if (st == WK_OK)
        st = wki_copy_item(w->job, piece, 0, &w->first_item);
    if (st == WK_OK && w->last_item.count &&
        wki_compare_items(w->job, &w->last_item, 0, &w->first_item, 0, false) == 0) {
        wki_aggregate_combine(&w->last, w->op, aggregate_of(&g, 0));
        g.starts++;
        count--;
    }
    if (st != WK_OK || count == 0)
        return st;
    st = wki_groups_end(w);
    if (st == WK_OK)
        st = write_lines(w, g, count - 1, piece->usual_bytes, piece->longest);
    w->last = aggregate_of(&g, count - 1);
    return st == WK_OK ? wki_copy_item(w->job, piece, (size_t)g.starts[count - 1], &w->last_item)
                       : st;
}

void wki_groups_free(wki_group_writer *w)
{
    for (size_t i = 0; i < w->tables.used / sizeof(wki_buffer); i++)
        wki_buffer_free((wki_buffer *)w->tables.data + i);
    wki_buffer_free(&w->tables);
    wki_buffer_free(&w->partials);
    wki_buffer_free(&w->starts);
    wki_piece_free(&w->last_item);
    wki_piece_free(&w->first_item);
}
