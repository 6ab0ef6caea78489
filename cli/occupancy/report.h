/* An occupancy report: rows, each one kernel on one capability, and the forms that it is shown in.
 * A row holds no answers; report_evaluate computes them when they are shown. */
#ifndef CLI_OCCUPANCY_REPORT_H
#define CLI_OCCUPANCY_REPORT_H

#include "chart/chart.h"
#include "tools.h"

enum { REPORT_INPUTS = WK_OCCUPANCY_MAX_THREADS + 1, NAME_BYTES = 8192, WORDS_BYTES = 128 };

typedef struct {
    const wk_kernel *kernel;     /* NULL for typed numbers */
    const char *file;            /* as given */
    const wk_occupancy_gpu *gpu; /* one of this capability, or NULL */
    int capability;              /* 10 major + minor */
} report_row;

typedef struct {
    wk_context *ctx;
    wk_occupancy_gpus *gpus; /* NULL where the driver was not asked */
    bool typed[REPORT_INPUTS];
    int64_t values[REPORT_INPUTS]; /* those that are typed override a kernel's own */
    report_row *rows;
    size_t row_count, row_room;
    json_t *notes;

    /* Of the row that was evaluated last. */
    const report_row *row;
    wk_occupancy *query;
    const wk_occupancy_result *result;
    char name[NAME_BYTES];
} report;

bool report_add(report *r, report_row row); /* false without memory */
void report_free(report *r);
wk_status report_evaluate(report *r, const report_row *row);

/* The first GPU of that capability, or NULL. */
const wk_occupancy_gpu *report_gpu_of(const report *r, int capability);
bool capability_is_known(int capability);

static inline int capability_number(const wk_capability *capability)
{
    return 10 * capability->major + capability->minor;
}

/* ---- Words for the evaluated row ---- */

const char *level_name(wk_advice_level level);
const char *threads_origin(const report *r); /* "given", "bound" or "best" */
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
enum { TABLE_COLUMNS = 8 };
extern const char *const table_headings[TABLE_COLUMNS];
void table_cells(report *r, char cells[TABLE_COLUMNS][WORDS_BYTES]);

/* The chart points to *series, and that into the query until the next call. */
enum { CURVES = 3 };
extern const char *const curve_names[CURVES];
chart report_curve(report *r, int index, chart_series *series);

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
