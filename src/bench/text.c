/* Results as a table for people, and as CSV. */
#include "bench/bench.h"

#include "formats/csv.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PAGE_COLUMNS = 100 };

static void print_wrapped(FILE *out, const char *text)
{
    while (*text) {
        size_t length = strlen(text);
        if (length > PAGE_COLUMNS - 2) {
            const char *space = memrchr(text, ' ', PAGE_COLUMNS - 2);
            length = space ? (size_t)(space - text) : length;
        }
        fprintf(out, "  %.*s\n", (int)length, text);
        text += length + (text[length] == ' ');
    }
}

/* The runs are the fewest of the times that have an interval; the others show their own. */
static void print_times(FILE *out, const wk_measurement *row, int modes)
{
    int runs = 0;
    for (int mode = 0; mode < modes; mode++)
        if (row[mode].runs >= WKI_LEAST_RUNS && runs >= WKI_LEAST_RUNS ? row[mode].runs < runs
                                                                       : row[mode].runs > runs)
            runs = row[mode].runs;
    fprintf(out, "%13s %4d", wk_bench_format_count((double)row->size, false).text, runs);
    for (const wk_measurement *m = row; m < row + modes; m++) {
        if (m->outcome == WK_MEASURED)
            fprintf(out, " %8s %5s", wk_bench_format_time(m).text, wk_bench_format_margin(m).text);
        else
            fprintf(out, " %14s", wk_bench_format_time(m).text);
    }
    const wk_measurement *last = &row[modes - 1];
    fprintf(out, " %8s", wk_bench_format_ratio(last->over_serial, "").text);
    if (modes == WKI_BENCH_MODES)
        fprintf(out, " %7s  %s\n", wk_bench_format_ratio(last->over_parallel, "").text,
                last->verdict ? wk_verdict_name(last->verdict) : "-");
    else
        fprintf(out, " %10s %9s\n", wk_bench_format_ratio(last->per_thread, "").text,
                wk_bench_format_ratio(100 * last->bandwidth_share, "%").text);
}

static void print_energy(FILE *out, const wki_case *c, int modes)
{
    bool any = false;
    for (size_t s = 0; s < c->result.size_count; s++) {
        const wk_measurement *row = c->rows[s];
        if (!isfinite(row[0].joules) && !isfinite(row[1].joules) && !isfinite(row[2].joules))
            continue;
        if (!any)
            fputs("  Energy of one run, and the mean power:\n", out);
        any = true;
        fprintf(out, "%13s     ", wk_bench_format_count((double)row->size, false).text);
        for (const wk_measurement *m = row; m < row + modes; m++) {
            if (isfinite(m->joules))
                fprintf(out, " %8s %4.0fW", wk_bench_format_amount(m->joules, "J").text, m->watts);
            else
                fprintf(out, " %14s", m->outcome == WK_MEASURED ? "unavailable" : "-");
        }
        fputc('\n', out);
        if (!*c->operation)
            continue;
        fprintf(out, "%18s", "");
        for (const wk_measurement *m = row; m < row + modes; m++)
            fprintf(out, " %14s",
                    isfinite(m->operations_per_joule)
                        ? wk_bench_format_amount(m->operations_per_joule, "").text
                        : "-");
        fprintf(out, "  %s per joule\n", c->operation);
    }
}

static void print_case(FILE *out, const wki_case *c, bool has_gpu)
{
    int modes = has_gpu ? WKI_BENCH_MODES : WK_BENCH_KERNEL;
    fprintf(out, "\n%s%s%s\n%13s runs %14s %14s", c->name, *c->about ? ": " : "", c->about, c->unit,
            "one thread", "all threads");
    if (has_gpu)
        fprintf(out, " %14s %14s %8s %7s  verdict\n", "GPU alone", "with transfers", "x one",
                "x all");
    else
        fprintf(out, " %8s %10s %9s\n", "x one", "per thread", "of peak");
    for (size_t s = 0; s < c->result.size_count; s++)
        print_times(out, c->rows[s], modes);
    if (*c->cpu_code[0] && strcmp(c->cpu_code[0], c->cpu_code[1]) == 0)
        fprintf(out, "  The CPU's times are of %s.\n", c->cpu_code[0]);
    else
        for (int mode = 0; mode < WK_BENCH_KERNEL; mode++)
            if (*c->cpu_code[mode])
                fprintf(out, "  The times on %s are of %s.\n", mode ? "all threads" : "one thread",
                        c->cpu_code[mode]);
    print_energy(out, c, modes);
    if (isfinite(c->result.gpu_start_ms))
        fprintf(out, "  The first run on the GPU took %s more.\n",
                wk_bench_format_amount(1e-3 * c->result.gpu_start_ms, "s").text);
    if (has_gpu)
        print_wrapped(out, c->conclusion);
}

static void print_table(FILE *out, const wk_bench *bench)
{
    wk_bench_text text;
    const char *label = NULL;
    bool has_gpu = *bench->machine.gpu;
    for (int i = 0; (label = wk_bench_machine_line(&bench->machine, i, &text)); i++)
        if (*text.text)
            fprintf(out, "%-15s%s\n", label, text.text);
    fprintf(out,
            "\nEach time is a median, with half the width of its 95%% confidence interval.\n"
            "Where runs were too few for that, as slow ones may be, \"n=\" gives their number.\n"
            "Every column is of the algorithm named, unless a line under it says otherwise.\n%s",
            has_gpu ? "The speed-ups count the transfers, and so does the verdict, which is "
                      "against the faster of the two.\n"
                    : "");
    for (size_t i = 0; i < bench->case_count; i++)
        print_case(out, bench->cases[i], has_gpu);
}

/* Names and units have nothing that needs quotes, and cannot begin a spreadsheet's formula. */
static void print_csv_row(FILE *out, const wki_case *c, const wk_measurement *m)
{
    fprintf(out, "%s,%s,%zu,%s,%s,%d,%s", c->name, c->unit, m->size, wk_bench_mode_name(m->mode),
            wk_bench_outcome_name(m->outcome), m->runs,
            m->verdict ? wk_verdict_name(m->verdict) : "");
    for (const wki_figure *f = wki_measurement_figures; f->name; f++) {
        const double *value = (const double *)((const char *)m + f->offset);
        char cell[WK_NUMBER_TEXT_BYTES] = "";
        const char *end = isfinite(*value) ? wki_put_csv_number(cell, WK_F64, value) : cell;
        fprintf(out, ",%.*s", (int)(end - cell), cell);
    }
    fputc('\n', out);
}

static void print_csv(FILE *out, const wk_bench *bench)
{
    fputs("name,unit,size,mode,outcome,runs,verdict", out);
    for (const wki_figure *f = wki_measurement_figures; f->name; f++)
        fprintf(out, ",%s%s", f->name,
                f->offset <= offsetof(wk_measurement, first_ms) ? "_ms" : "");
    fputc('\n', out);
    for (size_t i = 0; i < bench->case_count; i++)
        for (size_t s = 0; s < bench->cases[i]->result.size_count; s++)
            for (int mode = 0; mode < WKI_BENCH_MODES; mode++)
                print_csv_row(out, bench->cases[i], &bench->cases[i]->rows[s][mode]);
}

wk_status wk_bench_write(const wk_bench *bench, wk_bench_format format, wk_output *output)
{
    if (!bench)
        return WK_BAD_ARGUMENT;
    wk_context *ctx = bench->ctx;
    if (!output)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "output is NULL");
    if ((unsigned)format > WK_BENCH_JSON)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "format %d is no wk_bench_format", (int)format);
    if (format == WK_BENCH_JSON)
        return wki_bench_write_json(bench, output);
    char *text = NULL;
    size_t count = 0;
    FILE *out = open_memstream(&text, &count);
    if (!out)
        return wki_fail(ctx, WK_OUT_OF_MEMORY, "out of host memory");
    (format == WK_BENCH_CSV ? print_csv : print_table)(out, bench);
    bool written = !ferror(out);
    wk_status st = WK_OK;
    if (fclose(out) == 0 && written)
        st = wk_output_write(output, text, count);
    else
        st = wki_fail(ctx, WK_OUT_OF_MEMORY, "out of host memory");
    free(text);
    return st;
}
