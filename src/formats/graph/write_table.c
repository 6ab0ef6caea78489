/* Results by vertex, as CSV (RFC 4180) or JSON (RFC 8259). */
#include "formats/graph/file.h"

#include "core/float_mode.h"
#include "formats/csv.h"
#include "formats/output.h"
#include "formats/stream.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* A byte may become the six of \u001f. */
enum { MOST_COLUMNS = 16, MOST_TITLE_BYTES = 256, MOST_GROWTH = 6, CELL_BYTES = 40, AHEAD = 16 };
enum { KEY_BYTES = MOST_GROWTH * MOST_TITLE_BYTES + sizeof ", \"\": " };

typedef struct {
    const wki_vertex_names *names;
    const uint32_t *vertices;
    size_t count;
    const wk_graph_column *columns;
    size_t column_count;
    bool json;
    size_t most_bytes; /* of a row */

    char (*keys)[KEY_BYTES]; /* in JSON, what comes before each column's value */
    atomic_bool *failed;
} table;

/* UTF-16 can bring a lone surrogate, which JSON in UTF-8 cannot hold: it becomes U+FFFD. */
static char *put_json_name(char *to, const char *name, size_t length)
{
    char *end = wki_put_json_text(to, name, length);
    char *copy = end ? NULL : strndup(name, length);
    for (char *at = copy; at && (at = strchr(at, 0xED)); at++)
        if (at[1] & 0x20)
            memcpy(at, (unsigned char[]){0xEF, 0xBF, 0xBD}, 3);
    end = copy ? wki_put_json_text(to, copy, length) : end;
    free(copy);
    return end;
}

static char *put_name(const table *t, char *to, uint32_t vertex)
{
    size_t length = 0;
    if (!t->names->block.data) {
        wki_vertex_name(t->names, vertex, to + t->json, &length);
        if (t->json)
            to[0] = to[length + 1] = '"';
        return to + length + (t->json ? 2 : 0);
    }
    const char *name = wki_vertex_name(t->names, vertex, to, &length);
    char *end = t->json ? put_json_name(to, name, length)
                        : wki_put_csv_text(to, name, length, WKI_CSV_KEEP_TEXT);
    if (!end)
        *t->failed = true;
    return end ? end : to;
}

/* Writes nothing for a value that is empty. */
static char *put_value(const table *t, char *to, const wk_graph_column *column, uint32_t vertex)
{
    if (column->kind == WK_COLUMN_REAL) {
        const double *real = (const double *)column->values + vertex;
        return isfinite(*real) ? wki_put_csv_number(to, WK_F64, real) : to;
    }
    if (column->kind == WK_COLUMN_DISTANCE) {
        uint64_t distance = ((const uint64_t *)column->values)[vertex];
        return distance == WK_NO_DISTANCE ? to : to + wki_put_decimal(distance, to);
    }
    uint32_t value = ((const uint32_t *)column->values)[vertex];
    if (value == WK_NO_VERTEX)
        return to;
    return column->kind == WK_COLUMN_COUNT ? to + wki_put_decimal(value, to)
                                           : put_name(t, to, value);
}

static char *put_json_row(const table *t, char *to, size_t row, uint32_t vertex)
{
    to = put_name(t, stpcpy(to, row ? ",\n    {\"vertex\": " : "\n    {\"vertex\": "), vertex);
    for (size_t c = 0; c < t->column_count; c++) {
        const wk_graph_column *column = &t->columns[c];
        char *value = stpcpy(to, t->keys[c]);
        to = put_value(t, value, column, vertex);
        to = to == value ? stpcpy(to, "null") : to;
    }
    *to++ = '}';
    return to;
}

static uint32_t vertex_of(const table *t, size_t row)
{
    return t->vertices ? t->vertices[row] : (uint32_t)row;
}

/* Reaching a name of text takes three loads, each from anywhere: a column's value, that vertex's
 * place, and the name. So three rows, ever further ahead, each have one of those fetched. */
__attribute__((always_inline)) static inline void prefetch_rows(const table *t, size_t row)
{
    const wki_vertex_names *names = t->names;
    uint32_t near = vertex_of(t, wki_min(row + AHEAD, t->count - 1));
    uint32_t middle = vertex_of(t, wki_min(row + 2 * AHEAD, t->count - 1));
    uint32_t far = vertex_of(t, wki_min(row + 3 * AHEAD, t->count - 1));
    for (size_t c = 0; c < t->column_count; c++) {
        const uint32_t *values = t->columns[c].values;
        __builtin_prefetch(values +
                           (size_t)far * (t->columns[c].kind >= WK_COLUMN_DISTANCE ? 2 : 1));
        if (t->columns[c].kind != WK_COLUMN_VERTEX || !names->keys)
            continue;
        if (values[middle] != WK_NO_VERTEX)
            __builtin_prefetch(names->keys + values[middle]);
        if (values[near] != WK_NO_VERTEX && names->block.data)
            __builtin_prefetch(wki_name_at(&names->block, names->keys[values[near]])->text);
    }
    if (names->keys)
        __builtin_prefetch(names->keys + middle);
    if (names->keys && names->block.data)
        __builtin_prefetch(wki_name_at(&names->block, names->keys[near])->text);
}

static size_t fill_rows(const void *source, size_t *next, size_t end, char *begin, size_t room)
{
    const table *t = source;
    char *to = begin;
    size_t row = *next;
    for (; row < end && room - (size_t)(to - begin) >= t->most_bytes; row++) {
        uint32_t vertex = vertex_of(t, row);
        if (t->vertices || t->names->keys)
            prefetch_rows(t, row);
        if (t->json) {
            to = put_json_row(t, to, row, vertex);
            continue;
        }
        to = put_name(t, to, vertex);
        for (size_t c = 0; c < t->column_count; c++) {
            *to++ = ',';
            to = put_value(t, to, &t->columns[c], vertex);
        }
        *to++ = '\n';
    }
    *next = row;
    return (size_t)(to - begin);
}

static wk_status make_keys(wk_context *ctx, const table *t)
{
    for (size_t c = 0; c < t->column_count; c++) {
        const char *name = t->columns[c].name;
        char *end = wki_put_json_text(stpcpy(t->keys[c], ", "), name, strlen(name));
        if (!end)
            return wki_fail(ctx, WK_BAD_ARGUMENT, "the name of column %zu is not UTF-8", c);
        memcpy(end, ": ", sizeof ": ");
    }
    return WK_OK;
}

static wk_status write_header(const table *t, wk_output *output)
{
    wk_status st = wk_output_write(output, "vertex", strlen("vertex"));
    for (size_t c = 0; c < t->column_count && st == WK_OK; c++) {
        char cell[2 * MOST_TITLE_BYTES + 4] = ",";
        char *end = wki_put_csv_text(cell + 1, t->columns[c].name, strlen(t->columns[c].name),
                                     WKI_CSV_KEEP_TEXT);
        st = wk_output_write(output, cell, (size_t)(end - cell));
    }
    return st == WK_OK ? wk_output_write(output, "\n", 1) : st;
}

/* Refuses a vertex that has no name, among those listed or those that a column gives. */
static wk_status check_vertices(wk_context *ctx, const table *t)
{
    size_t end = t->vertices ? 0 : t->count;
#pragma omp parallel for reduction(max : end) num_threads(wki_team(ctx, t->count))
    for (size_t row = 0; row < t->count; row++) {
        uint32_t vertex = vertex_of(t, row);
        end = wki_max(end, (size_t)vertex + 1);
        for (size_t c = 0; c < t->column_count && vertex < t->names->count; c++)
            if (t->columns[c].kind == WK_COLUMN_VERTEX) /* WK_NO_VERTEX wraps to 0. */
                end = wki_max(end, ((const uint32_t *)t->columns[c].values)[vertex] + 1U);
    }
    if (end > t->names->count)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "vertex %zu is not below %zu", end - 1,
                        t->names->count);
    return WK_OK;
}

static wk_status check_table(wk_context *ctx, const table *t)
{
    if (t->column_count > MOST_COLUMNS || (t->column_count && !t->columns))
        return wki_fail(ctx, WK_BAD_ARGUMENT, "columns is NULL, or there are more than %d",
                        MOST_COLUMNS);
    for (size_t c = 0; c < t->column_count; c++) {
        const wk_graph_column *column = &t->columns[c];
        if (!column->name || strlen(column->name) > MOST_TITLE_BYTES ||
            (unsigned)column->kind > WK_COLUMN_REAL || (t->count && !column->values))
            return wki_fail(ctx, WK_BAD_ARGUMENT,
                            "column %zu needs a kind, values and a name of at most %d bytes", c,
                            MOST_TITLE_BYTES);
    }
    return check_vertices(ctx, t);
}

wk_status wk_graph_file_write_table(wk_graph_file *f, wk_output *output, const uint32_t *vertices,
                                    size_t count, const wk_graph_column *columns,
                                    size_t column_count, unsigned flags)
{
    WKI_KEEP_SUBNORMALS;
    if (!f)
        return WK_BAD_ARGUMENT;
    if (!output)
        return wki_fail(f->ctx, WK_BAD_ARGUMENT, "output is NULL");
    if (flags & ~(unsigned)WK_AS_JSON)
        return wki_fail(f->ctx, WK_BAD_ARGUMENT, "unknown flags 0x%x",
                        flags & ~(unsigned)WK_AS_JSON);
    char keys[MOST_COLUMNS][KEY_BYTES];
    atomic_bool failed = false;
    table t = {&f->names,          vertices, count, columns, column_count,
               flags & WK_AS_JSON, 0,        keys,  &failed};
    wk_status st = wki_output_usable(output);
    if (st == WK_OK)
        st = check_table(f->ctx, &t);
    if (st == WK_OK && t.json)
        st = make_keys(f->ctx, &t);
    if (st != WK_OK)
        return st;
    double began = wki_phase_begin(f->ctx);
    size_t name_bytes = CELL_BYTES + MOST_GROWTH * f->names.longest;
    size_t usual_bytes = (column_count + 1) * (t.json ? 20 : 8) + 2 * wki_min(f->names.longest, 32);
    t.most_bytes = name_bytes;
    for (size_t c = 0; c < column_count; c++)
        t.most_bytes += MOST_GROWTH * strlen(columns[c].name) +
                        (columns[c].kind == WK_COLUMN_VERTEX ? name_bytes : CELL_BYTES);
    wki_sink sink = wki_output_sink(output);
    sink.phase = "write";
    st = t.json ? wk_output_write(output, "[", 1) : write_header(&t, output);
    /* Twice the longest row, so that a block has room for more than one. */
    if (st == WK_OK)
        st = wki_stream(&sink,
                        &(wki_stream_items){count, usual_bytes, 2 * t.most_bytes, fill_rows, &t});
    if (st == WK_OK && failed)
        return wki_fail(f->ctx, WK_OUT_OF_MEMORY, "out of host memory while writing JSON");
    if (st == WK_OK && t.json)
        st = wk_output_write(output, "\n  ]", strlen("\n  ]"));
    if (st == WK_OK)
        wki_phase_end(f->ctx, began, "write", WKI_CPU, t.json ? "json" : "csv");
    return st;
}
