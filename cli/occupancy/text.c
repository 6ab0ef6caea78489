/* The report for a terminal, and as a compiler's diagnostics. */
#include "report.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { LINE_COLUMNS = 100, PLOT_COLUMNS = 65, PLOT_ROWS = 13 };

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

static void print_table(FILE *out, report *r)
{
    int widths[TABLE_COLUMNS] = {4, 4, 8, 8, 7, 7, 6, 9, -18};
    bool assumed = false;
    bool unknown = false;
    for (size_t i = 0; i < r->row_count; i++) {
        int width = r->rows[i].card ? (int)(strlen("12.0 ()") + strlen(r->rows[i].card)) : 0;
        widths[0] = width > widths[0] ? width : widths[0];
    }
    for (int c = 0; c < TABLE_COLUMNS; c++)
        fprintf(out, "%*s  ", widths[c], table_headings[c]);
    fputs(r->rows[0].kernel ? "kernel\n" : "\n", out);
    for (size_t i = 0; i < r->row_count; i++) {
        char cells[TABLE_COLUMNS][WORDS_BYTES];
        report_compute(r, &r->rows[i]);
        table_cells(r, cells);
        for (int c = 0; c < TABLE_COLUMNS; c++)
            fprintf(out, "%*s  ", widths[c], cells[c]);
        terminal_text(out, r->row->label);
        fputc('\n', out);
        assumed |= strcmp(threads_origin(r), "best") == 0;
        unknown |= strcmp(dynamic_origin(r), "unknown") == 0;
    }
    if (assumed)
        fputs("* assumed: a best block size. --threads or --launch gives the one that you use.\n",
              out);
    if (unknown)
        fputs("? not known: --launch 'NAME dynamic-smem=BYTES' or a comment at the kernel gives "
              "it.\n",
              out);
    fputc('\n', out);
}

/* A lone kernel gets one chart unasked: against the block size. */
static void print_comparisons(FILE *out, report *r, bool all_curves)
{
    static curve_set set;
    if (!all_curves && report_kernel_end(r, 0) < r->row_count)
        return;
    for (size_t first = 0, end; first < r->row_count; first = end) {
        end = report_kernel_end(r, first);
        terminal_text(out, r->rows[first].label);
        fputs(r->rows[first].kernel ? "\n" : "", out);
        for (int i = 0; i < (all_curves ? CURVES : 1); i++) {
            chart curves = report_curves(r, first, end, i, &set);
            chart_print(out, &curves, PLOT_COLUMNS, PLOT_ROWS);
            fputc('\n', out);
        }
    }
}

static void print_heading(FILE *out, const report *r)
{
    char words[NAME_BYTES];
    configuration_words(r, words);
    terminal_text(out, r->row->label);
    fprintf(out, "%s %s", *r->name ? " on" : "On", words);
    launch_words(r, words);
    fputs(*words ? ", launch at " : "", out);
    terminal_text(out, words);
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
        print_heading(out, r);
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
        report_compute(r, &r->rows[row]);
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
    if (!typed || r->compares)
        print_table(out, r);
    if (r->compares)
        print_comparisons(out, r, extent.curves);
    if (extent.details || (!r->compares && (typed || r->row_count == 1 || extent.curves))) {
        for (size_t i = 0; i < r->row_count; i++) {
            fputs(i ? "\n" : "", out);
            report_evaluate(r, &r->rows[i]);
            print_details(out, r, UINT_MAX);
            if (extent.curves && !r->compares)
                print_curves(out, r);
        }
        return;
    }
    (r->row_count <= MANY_ROWS ? list_advice : count_advice)(out, r);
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
            terminal_text(out, r->row->label);
            fprintf(out, "%ssm_%d: %s [%s]\n", *r->name ? " on " : "", r->row->capability,
                    advice->text, advice->kind);
        }
    }
}
