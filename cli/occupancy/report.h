/* An occupancy report: rows, each one launch of a kernel on one capability, and the forms that it
 * is shown in. A row holds no answers; report_evaluate computes them when they are shown. */
#ifndef CLI_OCCUPANCY_REPORT_H
#define CLI_OCCUPANCY_REPORT_H

#include "chart/chart.h"
#include "tools.h"

enum { REPORT_INPUTS = WK_OCCUPANCY_SETMAXNREG_MOST + 1, MOST_LISTED = 32 };
enum { NAME_BYTES = 8192, WORDS_BYTES = 128, ITEM_BYTES = 64, LABEL_COLUMNS = 80 };

/* Past this many rows, advice is counted rather than listed, and JSON too has the worst first. */
enum { MANY_ROWS = 40 };

typedef struct {
    double occupancy, least_occupancy;
    int spills;
    size_t position;
} report_rank;

typedef struct {
    const wk_kernel *kernel; /* these two are NULL for typed numbers */
    const wk_kernel_launch *launch;
    const char *file;            /* as given */
    const wk_occupancy_gpu *gpu; /* one of this capability, or NULL */
    int capability;              /* 10 major + minor */
    const char *card;            /* as --cc names it, or NULL */
    size_t configuration;        /* which of the typed values */

    size_t position;
    report_rank rank;
    char *label; /* a short name, from report_label */
} report_row;

typedef struct {
    wk_context *ctx;
    wk_occupancy_gpus *gpus;     /* NULL where the driver was not asked */
    size_t typed[REPORT_INPUTS]; /* how many values; they override a kernel's own */
    int64_t values[REPORT_INPUTS][MOST_LISTED];
    bool compares; /* some option is a list */
    report_row *rows;
    size_t row_count, row_room;
    json_t *notes;

    /* Of the row that was evaluated last. */
    const report_row *row;
    wk_occupancy *query;
    const wk_occupancy_result *result;
    char name[NAME_BYTES];
    char target[ITEM_BYTES + 32]; /* "8.6", or "8.0 (A100)" */
} report;

bool report_add(report *r, report_row row); /* false without memory */
void report_free(report *r);
wk_status report_evaluate(report *r, const report_row *row);
wk_status report_compute(report *r, const report_row *row); /* the same, but for the name */

/* Whether a typed value takes the place of the launch's own. */
bool report_overrides(const report *r, const wk_kernel_launch *launch, wk_occupancy_input input);

/* Whether the typed values make the kernel's index-th launch the same as an earlier one. */
bool report_repeats_launch(const report *r, const wk_kernel *kernel, size_t index);

/* ---- figures.c ---- */

int take_figures(const cli_run *run, report *r);
void report_type(report *r, wk_occupancy_input input, int64_t value);
size_t report_configurations(const report *r);
int64_t report_typed_value(const report *r, size_t configuration, wk_occupancy_input input);

/* Takes the next item off a list between commas; false once *list is NULL. One too long is "". */
bool next_item(const char **list, char item[ITEM_BYTES]);

/* "256", "32x8" or "8x8x4". */
bool parse_shape(const char *text, uint64_t *product);

/* The evaluated row's capability, and the figures in which it differs from its kernel's others. */
void configuration_words(const report *r, char words[WORDS_BYTES]);
/* left_out has a bit for each wk_occupancy_input. */
void configuration_words_but(const report *r, unsigned left_out, char words[WORDS_BYTES]);

/* ---- order.c ---- */

void report_sort(report *r, bool worst_first);
bool report_label(report *r); /* false without memory */

/* The end of the run of rows that have the kernel of that one. */
size_t report_kernel_end(const report *r, size_t first);

/* ---- report.c ---- */

/* The first GPU of that capability, or NULL. */
const wk_occupancy_gpu *report_gpu_of(const report *r, int capability);
bool capability_is_known(int capability);

static inline int capability_number(const wk_capability *capability)
{
    return 10 * capability->major + capability->minor;
}

/* ---- Words for the evaluated row ---- */

const char *level_name(wk_advice_level level);

/* "given", "source", "comment" or "file". Else "bound" or "best" for threads, and "unused" or
 * "unknown" for dynamic shared memory. */
const char *threads_origin(const report *r);
const char *dynamic_origin(const report *r);

/* Where the launch is, as "k.cu:17 as <<<1, n>>>"; or "". */
void launch_words(const report *r, char words[NAME_BYTES]);

/* As "67%", or "17-100%" where it depends on what is not known. */
void occupancy_words(const wk_occupancy_result *result, char words[WORDS_BYTES]);
void limiter_words(const wk_occupancy_result *result, char words[WORDS_BYTES]);
void spill_words(const wk_kernel *kernel, char words[WORDS_BYTES]);
bool has_warnings(report *r);

/* A name cut down to about that many characters: parameters go first, then template arguments
 * from the innermost out. */
void shorten_name(const char *name, size_t width, char shortened[NAME_BYTES]);

/* The six parts, as [{"title", "rows": [[label, value]...]}...]; the last alone is gpus_part. */
json_t *report_parts(report *r);
json_t *gpus_part(const report *r);

/* The table of kernels, but for the column of names. */
enum { TABLE_COLUMNS = 9 };
extern const char *const table_headings[TABLE_COLUMNS];
void table_cells(report *r, char cells[TABLE_COLUMNS][WORDS_BYTES]);

/* The chart points to *series, and that into the query until the next call. */
enum { CURVES = 3 };
extern const char *const curve_names[CURVES];
chart report_curve(report *r, int index, chart_series *series);

/* The curves of the rows from first to end, or as many as a chart tells apart. Rows that differ
 * only in what is varied share one. */
enum { MOST_POINTS = 512 };
typedef struct {
    chart_series series[CHART_MOST_SERIES];
    double x[CHART_MOST_SERIES][MOST_POINTS], y[CHART_MOST_SERIES][MOST_POINTS];
    char names[CHART_MOST_SERIES][WORDS_BYTES];
    char title[WORDS_BYTES];
} curve_set;
chart report_curves(report *r, size_t first, size_t end, int index, curve_set *set);

/* The input, the blocks allowed, the occupancy and the advice. */
void print_summary(FILE *out, report *r);

/* ---- Whole reports. Every row must have been evaluated once without failure. ---- */

typedef struct {
    bool details, curves;
} report_extent;

void print_text(FILE *out, report *r, report_extent extent);
void print_diagnostics(FILE *out, report *r);
bool print_json(FILE *out, report *r, report_extent extent, json_t *failures);
void print_page(FILE *out, report *r, const char *title);

/* Adds to failures a sentence for each row that --min-occupancy or --baseline refuses. */
int check_gates(const cli_run *run, report *r, json_t *failures);
int check_gate_options(const cli_run *run);

#endif
