/* The report for a terminal, and as a compiler's diagnostics. */
#include "report.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { LINE_COLUMNS = 100, NAME_COLUMNS = 80, PLOT_COLUMNS = 65, PLOT_ROWS = 13 };

/* Past this many kernels, advice is counted rather than listed. */
enum { MOST_ADVISED_ROWS = 40 };

static void print_part(FILE *out, const json_t *part)
{
    fprintf(out, "%s\n", json_string_value(json_object_get(part, "title")));
    const json_t *rows = json_object_get(part, "rows");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        fprintf(out, "  %-25s", json_string_value(json_array_get(json_array_get(rows, i), 0)));
        terminal_text(out, json_string_value(json_array_get(json_array_get(rows, i), 1)));
        fputc('\n', out);
    }
    fputc('\n', out);
}

static void print_advice(FILE *out, const wk_advice *advice)
{
    int column = fprintf(out, "  %s:", level_name(advice->level));
    for (const char *word = advice->text; *word;) {
        int length = (int)strcspn(word, " ");
        if (column + 1 + length > LINE_COLUMNS)
            column = fprintf(out, "\n   ") - 1;
        column += fprintf(out, " %.*s", length, word);
        word += length + (word[length] == ' ');
    }
    fputc('\n', out);
}

static void print_curves(FILE *out, report *r)
{
    for (int i = 0; i < CURVES; i++) {
        chart_series series;
        chart curve = report_curve(r, i, &series);
        fputc('\n', out);
        chart_print(out, &curve, PLOT_COLUMNS, PLOT_ROWS);
    }
}

/* wanted has a bit for each part. */
static void print_details(FILE *out, report *r, unsigned wanted)
{
    json_t *parts = report_parts(r);
    for (size_t i = 0; i < json_array_size(parts); i++)
        if (wanted & 1U << i)
            print_part(out, json_array_get(parts, i));
    json_decref(parts);
    const wk_advice *advice = NULL;
    fputs(wk_occupancy_advice(r->query, 0) ? "Advice\n" : "Advice\n  none\n", out);
    for (size_t i = 0; (advice = wk_occupancy_advice(r->query, i)); i++)
        print_advice(out, advice);
}

void print_summary(FILE *out, report *r)
{
    enum { INPUT = 1 << 0, ALLOWED = 1 << 3, OCCUPANCY = 1 << 4 };
    print_details(out, r, INPUT | ALLOWED | OCCUPANCY);
}

static void print_name(FILE *out, const char *name)
{
    char shortened[NAME_BYTES];
    shorten_name(name, NAME_COLUMNS, shortened);
    terminal_text(out, shortened);
}

static void print_table(FILE *out, report *r)
{
    static const int WIDTHS[TABLE_COLUMNS] = {4, 4, 8, 7, 7, 6, 9, -18};
    bool assumed = false;
    for (int c = 0; c < TABLE_COLUMNS; c++)
        fprintf(out, "%*s  ", WIDTHS[c], table_headings[c]);
    fputs("kernel\n", out);
    for (size_t i = 0; i < r->row_count; i++) {
        char cells[TABLE_COLUMNS][WORDS_BYTES];
        report_evaluate(r, &r->rows[i]);
        table_cells(r, cells);
        for (int c = 0; c < TABLE_COLUMNS; c++)
            fprintf(out, "%*s  ", WIDTHS[c], cells[c]);
        print_name(out, r->name);
        fputc('\n', out);
        assumed |= strcmp(threads_origin(r), "best") == 0;
    }
    if (assumed)
        fputs("* assumed: a best block size. --threads gives the one that you launch with.\n", out);
    fputc('\n', out);
}

static bool is_caveat(const wk_advice *advice)
{
    return strcmp(advice->kind, "measure") == 0;
}

/* True if the advice is more than that the block size is already among the best. */
static bool is_worth_listing(report *r)
{
    const wk_advice *advice = NULL;
    for (size_t i = 0; (advice = wk_occupancy_advice(r->query, i)); i++)
        if (strcmp(advice->kind, "block-size") != 0)
            return true;
    return false;
}

static void list_advice(FILE *out, report *r)
{
    size_t caveat_row = SIZE_MAX;
    size_t caveat_index = 0;
    for (size_t row = 0; row < r->row_count; row++) {
        report_evaluate(r, &r->rows[row]);
        if (!is_worth_listing(r))
            continue;
        print_name(out, r->name);
        fprintf(out, " on %d.%d\n", r->row->capability / 10, r->row->capability % 10);
        const wk_advice *advice = NULL;
        for (size_t i = 0; (advice = wk_occupancy_advice(r->query, i)); i++) {
            if (is_caveat(advice))
                caveat_row = row, caveat_index = i;
            else
                print_advice(out, advice);
        }
        fputc('\n', out);
    }
    if (caveat_row != SIZE_MAX) {
        report_evaluate(r, &r->rows[caveat_row]);
        fputs("For all of these\n", out);
        print_advice(out, wk_occupancy_advice(r->query, caveat_index));
        fputc('\n', out);
    }
}

static void count_advice(FILE *out, report *r)
{
    json_t *counts = json_object();
    for (size_t row = 0; row < r->row_count; row++) {
        report_evaluate(r, &r->rows[row]);
        const wk_advice *advice = NULL;
        for (size_t i = 0; (advice = wk_occupancy_advice(r->query, i)); i++)
            if (advice->level != WK_ADVICE_NOTE)
                json_object_set_new(
                    counts, advice->kind,
                    json_integer(json_integer_value(json_object_get(counts, advice->kind)) + 1));
    }
    fprintf(out, "Warnings, among %zu kernels\n", r->row_count);
    const char *kind = NULL;
    json_t *count = NULL;
    json_object_foreach(counts, kind, count)
        fprintf(out, "  %-25s%lld\n", kind, json_integer_value(count));
    fputs("  Higher occupancy is not always faster. --kernel NAME gives a kernel's advice.\n\n",
          out);
    json_decref(counts);
}

void print_text(FILE *out, report *r, report_extent extent)
{
    bool typed = !r->rows[0].kernel;
    if (!typed)
        print_table(out, r);
    if (typed || r->row_count == 1 || extent.details || extent.curves) {
        for (size_t i = 0; i < r->row_count; i++) {
            fputs(i ? "\n" : "", out);
            report_evaluate(r, &r->rows[i]);
            print_details(out, r, UINT_MAX);
            if (extent.curves)
                print_curves(out, r);
        }
        return;
    }
    (r->row_count <= MOST_ADVISED_ROWS ? list_advice : count_advice)(out, r);
    json_t *gpus = gpus_part(r);
    if (gpus)
        print_part(out, gpus);
    json_decref(gpus);
}

/* The source if it is known, under the name that it was given by; else the input itself. */
static void print_place(FILE *out, const report_row *row)
{
    const wk_kernel *kernel = row->kernel;
    if (!kernel) {
        fputs("warpkit", out);
        return;
    }
    char resolved[PATH_MAX];
    bool elsewhere =
        kernel->source && !(realpath(row->file, resolved) && strcmp(resolved, kernel->source) == 0);
    terminal_text(out, elsewhere ? kernel->source : strcmp(row->file, "-") ? row->file : "<stdin>");
    int line = kernel->source ? kernel->source_line : kernel->log_line;
    fprintf(out, ":%d", line ? line : 1);
}

void print_diagnostics(FILE *out, report *r)
{
    for (size_t row = 0; row < r->row_count; row++) {
        report_evaluate(r, &r->rows[row]);
        const wk_advice *advice = NULL;
        for (size_t i = 0; has_warnings(r) && (advice = wk_occupancy_advice(r->query, i)); i++) {
            print_place(out, r->row);
            fprintf(out, ": %s: ", level_name(advice->level));
            print_name(out, r->name);
            fprintf(out, "%ssm_%d: %s [%s]\n", *r->name ? " on " : "", r->row->capability,
                    advice->text, advice->kind);
        }
    }
}
