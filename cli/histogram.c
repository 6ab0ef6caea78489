#include "numbers.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    size_t bins;
    double low, high;
    double *edges;
    uint64_t *counts;
} histogram;

static int parse_range(cli_run *run, const char *range, histogram *h)
{
    char low[128];
    size_t length = strcspn(range, ":");
    snprintf(low, sizeof low, "%.*s", (int)length, range);
    if (length < sizeof low && range[length] == ':' && cli_parse_real(low, &h->low) &&
        cli_parse_real(range + length + 1, &h->high) && h->low < h->high)
        return CLI_DONE;
    return cli_usage_error(run, "--range takes two rising numbers, such as -1:2.5, not \"%s\"",
                           range);
}

static double as_real(wk_type type, wk_number number)
{
    if (cli_is_real(type))
        return number.f64;
    return cli_widest(type) == WK_I64 ? (double)number.i64 : (double)number.u64;
}

static int range_of(cli_run *run, const cli_numbers *x, histogram *h)
{
    wk_number least = {0};
    wk_number greatest = {0};
    wk_status st = wk_min(run->ctx, x->type, x->values, x->count, &least, WK_SKIP_NAN);
    if (st == WK_OK)
        st = wk_max(run->ctx, x->type, x->values, x->count, &greatest, WK_SKIP_NAN);
    if (st == WK_BAD_INPUT)
        return cli_fail("%s has no numbers to take a range from: give --range", x->name);
    h->low = as_real(x->type, least);
    h->high = as_real(x->type, greatest);
    if (!isfinite(h->high - h->low))
        return cli_fail("%s spans an infinite range: give --range", x->name);
    if (h->low == h->high) {
        double margin = fmax(0.5, fabs(h->low) * (double)h->bins * 4 * DBL_EPSILON);
        h->low -= margin;
        h->high += margin;
    }
    return cli_check(run, st);
}

static void print_bins(cli_run *run, const histogram *h, uint64_t uncounted, size_t missing)
{
    cli_print(run, run->json ? "{\n  \"bins\": [" : "low,high,count\n");
    char low[WK_NUMBER_TEXT_BYTES];
    char high[WK_NUMBER_TEXT_BYTES];
    for (size_t i = 0; i < h->bins; i++) {
        wk_number_text(WK_F64, &h->edges[i], low);
        wk_number_text(WK_F64, &h->edges[i + 1], high);
        if (run->json)
            cli_print(run, "%s\n    {\"low\": %s, \"high\": %s, \"count\": %" PRIu64 "}",
                      i ? "," : "", low, high, h->counts[i]);
        else
            cli_print(run, "%s,%s,%" PRIu64 "\n", low, high, h->counts[i]);
    }
    if (run->json)
        cli_print(run, "\n  ],\n  \"uncounted\": %" PRIu64 ",\n  \"missing\": %zu\n}\n", uncounted,
                  missing);
}

static int count_and_print(cli_run *run, cli_numbers *x, histogram *h)
{
    wk_context *ctx = run->ctx;
    size_t missing = cli_drop_missing(x, 1);
    bool own_range = !cli_given(run, "range");
    int code = own_range ? range_of(run, x, h) : CLI_DONE;
    if (code != CLI_DONE)
        return code;
    wk_status st = wk_alloc(ctx, WK_HOST, (h->bins + 1) * sizeof *h->edges, (void **)&h->edges);
    if (st == WK_OK)
        st = wk_alloc(ctx, WK_HOST, h->bins * sizeof *h->counts, (void **)&h->counts);
    if (st == WK_OK)
        st = wk_histogram_edges(ctx, h->low, h->high, h->bins, h->edges);
    if (st == WK_OK)
        st = wk_histogram(ctx, x->type, x->values, x->count, h->low, h->high, h->bins, h->counts);
    if (st != WK_OK)
        return cli_check_numbers(run, x, own_range && st == WK_BAD_ARGUMENT ? WK_BAD_INPUT : st);
    uint64_t uncounted = x->count;
    for (size_t i = 0; i < h->bins; i++)
        uncounted -= h->counts[i];
    if (uncounted)
        cli_note("%" PRIu64 " of %zu values are NaN or outside the range, and not counted",
                 uncounted, x->count);
    print_bins(run, h, uncounted, missing);
    return CLI_DONE;
}

static int run_histogram(cli_run *run)
{
    histogram h = {.bins = cli_count(run, "bins")};
    if (h.bins == 0 || h.bins > WK_MAX_BINS)
        return cli_usage_error(run, "--bins is %zu: use 1 to %zu", h.bins, WK_MAX_BINS);
    const char *range = cli_text(run, "range");
    cli_numbers x = {0};
    int code = range ? parse_range(run, range, &h) : CLI_DONE;
    if (code == CLI_DONE)
        code = cli_read_numbers(run, 0, &x);
    if (code == CLI_DONE)
        code = count_and_print(run, &x, &h);
    wk_free(run->ctx, h.edges);
    wk_free(run->ctx, h.counts);
    cli_close_numbers(run, &x);
    return code;
}

static const cli_option options[] = {
    {"bins", 0, CLI_COUNT, "N", "how many equal bins", .fallback = "10"},
    {"range", 0, CLI_TEXT, "LOW:HIGH", .help = "in place of the least to the greatest value"},
    {0},
};

static const cli_example examples[] = {
    {"histogram keys.npy --bins 1000", "Counts the keys in 1000 bins over their whole range."},
    {"histogram quakes.csv -c mag --bins 8 --range -1:7", "Counts them by whole magnitudes."},
    {0},
};

const cli_command cli_histogram = {
    .name = "histogram",
    .summary = "count numbers in equal bins",
    .operands = "[FILE]",
    .most_operands = 1,
    .description = "Prints CSV with the columns low, high and count. A bin has the values from its "
                   "low up to but not including its high; the last includes its high too. Missing "
                   "cells, NaNs and values outside the range are not counted.",
    .options = {options, cli_column_option, cli_number_options, cli_input_options,
                cli_dialect_options},
    .examples = examples,
    .run = run_histogram,
};
