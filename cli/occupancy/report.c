#include "report.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

bool report_add(report *r, report_row row)
{
    if (r->row_count == r->row_room) {
        size_t room = 2 * r->row_room + 16;
        report_row *rows = realloc(r->rows, room * sizeof *rows);
        if (!rows)
            return false;
        r->rows = rows;
        r->row_room = room;
    }
    row.position = r->row_count;
    r->rows[r->row_count++] = row;
    return true;
}

void report_free(report *r)
{
    wk_occupancy_close(r->query);
    wk_occupancy_gpus_close(r->gpus);
    json_decref(r->notes);
    for (size_t i = 0; i < r->row_count; i++)
        free(r->rows[i].label);
    free(r->rows);
}

const wk_occupancy_gpu *report_gpu_of(const report *r, int capability)
{
    const wk_occupancy_gpu *gpu = NULL;
    for (size_t i = 0; (gpu = wk_occupancy_gpus_at(r->gpus, i)); i++)
        if (capability_number(gpu->capability) == capability)
            break;
    return gpu;
}

bool capability_is_known(int capability)
{
    const wk_capability *known = NULL;
    for (int i = 0; (known = wk_occupancy_capability(i)); i++)
        if (capability_number(known) == capability)
            break;
    return known != NULL;
}

bool report_overrides(const report *r, const wk_kernel_launch *launch, wk_occupancy_input input)
{
    wk_launch_origin origin = !launch                                ? WK_LAUNCH_UNKNOWN
                              : input == WK_OCCUPANCY_THREADS        ? launch->threads_from
                              : input == WK_OCCUPANCY_DYNAMIC_SHARED ? launch->dynamic_shared_from
                                                                     : WK_LAUNCH_UNKNOWN;
    return r->typed[input] && origin != WK_LAUNCH_CALLER;
}

static bool agree(const report *r, const wk_kernel_launch *a, const wk_kernel_launch *b,
                  wk_occupancy_input input, bool are_equal)
{
    bool overridden = report_overrides(r, a, input);
    return overridden == report_overrides(r, b, input) && (overridden || are_equal);
}

bool report_repeats_launch(const report *r, const wk_kernel *kernel, size_t index)
{
    const wk_kernel_launch *a = wk_kernel_launch_at(kernel, index);
    /* A grid matters only where the number of SMs may be known. */
    bool grid_matters = wk_occupancy_gpus_at(r->gpus, 0) || r->typed[WK_OCCUPANCY_MULTIPROCESSORS];
    for (size_t i = 0; i < index; i++) {
        const wk_kernel_launch *b = wk_kernel_launch_at(kernel, i);
        if (agree(r, a, b, WK_OCCUPANCY_THREADS, a->threads == b->threads) &&
            agree(r, a, b, WK_OCCUPANCY_DYNAMIC_SHARED,
                  a->dynamic_shared_bytes == b->dynamic_shared_bytes) &&
            agree(r, a, b, WK_OCCUPANCY_GRID, a->grid == b->grid || !grid_matters))
            return true;
    }
    return false;
}

wk_status report_evaluate(report *r, const report_row *row)
{
    wk_kernel_readable_name(row->kernel ? row->kernel->name : "", r->name, sizeof r->name);
    return report_compute(r, row);
}

wk_status report_compute(report *r, const report_row *row)
{
    r->row = row;
    wk_status st = r->query ? WK_OK : wk_occupancy_open(r->ctx, &r->query);
    char capability[32];
    snprintf(capability, sizeof capability, "%d.%d", row->capability / 10, row->capability % 10);
    snprintf(r->target, sizeof r->target, row->card ? "%.8s (%s)" : "%.8s", capability, row->card);
    if (st == WK_OK)
        st = wk_occupancy_set(r->query, WK_OCCUPANCY_MULTIPROCESSORS, 0);
    if (st == WK_OK)
        st = row->gpu ? wk_occupancy_set_gpu(r->query, row->gpu)
                      : wk_occupancy_set_capability(r->query, capability);
    if (st == WK_OK && row->kernel)
        st = wk_occupancy_set_kernel(r->query, row->kernel);
    if (st == WK_OK && row->launch)
        st = wk_occupancy_set_launch(r->query, row->launch);
    for (wk_occupancy_input input = 0; st == WK_OK && (int)input < REPORT_INPUTS; input++)
        if (report_overrides(r, row->launch, input))
            st =
                wk_occupancy_set(r->query, input, report_typed_value(r, row->configuration, input));
    return st == WK_OK ? wk_occupancy_compute(r->query, &r->result) : st;
}

/* ---- Words ---- */

const char *level_name(wk_advice_level level)
{
    return level == WK_ADVICE_ERROR ? "error" : level == WK_ADVICE_WARNING ? "warning" : "note";
}

static const char *const ORIGINS[] = {"unknown", "source", "comment", "file", "given"};

const char *dynamic_origin(const report *r)
{
    const wk_kernel_launch *launch = r->row->launch;
    if (wk_occupancy_get(r->query, WK_OCCUPANCY_DYNAMIC_SHARED) == WK_NOT_STATED)
        return "unknown";
    if (report_overrides(r, launch, WK_OCCUPANCY_DYNAMIC_SHARED))
        return "given";
    return launch && launch->dynamic_shared_from ? ORIGINS[launch->dynamic_shared_from] : "unused";
}

/* Adds the <<<...>>> on that line, which shows what a figure that is not constant depends on. */
static void quote_launch(const wk_kernel_launch *launch, char *to, size_t room)
{
    struct stat about;
    bool is_regular = stat(launch->source, &about) == 0 && S_ISREG(about.st_mode);
    FILE *file = is_regular ? fopen(launch->source, "re") : NULL;
    char *line = NULL;
    size_t line_room = 0;
    int number = 0;
    while (file && number < launch->source_line && getline(&line, &line_room, file) >= 0)
        number++;
    const char *opening = line && number == launch->source_line ? strstr(line, "<<<") : NULL;
    const char *closing = opening ? strstr(opening, ">>>") : NULL;
    if (closing && closing - opening < WORDS_BYTES && !strstr(closing, "<<<"))
        snprintf(to, room, " as %.*s>>>", (int)(closing - opening), opening);
    free(line);
    if (file)
        fclose(file);
}

void launch_words(const report *r, char words[NAME_BYTES])
{
    const wk_kernel_launch *launch = r->row->launch;
    words[0] = '\0';
    if (!launch || !launch->source)
        return;
    snprintf(words, NAME_BYTES, "%.4096s:%d", basename(launch->source), launch->source_line);
    quote_launch(launch, words + strlen(words), NAME_BYTES - strlen(words));
}

void occupancy_words(const wk_occupancy_result *result, char words[WORDS_BYTES])
{
    if (result->least_occupancy < result->occupancy)
        snprintf(words, WORDS_BYTES, "%.0f-%.0f%%", 100 * result->least_occupancy,
                 100 * result->occupancy);
    else
        snprintf(words, WORDS_BYTES, "%.0f%%", 100 * result->occupancy);
}

const char *threads_origin(const report *r)
{
    const wk_kernel_launch *launch = r->row->launch;
    if (report_overrides(r, launch, WK_OCCUPANCY_THREADS))
        return "given";
    if (launch && launch->threads_from)
        return ORIGINS[launch->threads_from];
    return wk_occupancy_get(r->query, WK_OCCUPANCY_MAX_THREADS) ||
                   wk_occupancy_get(r->query, WK_OCCUPANCY_REQUIRED_THREADS)
               ? "bound"
               : "best";
}

void limiter_words(const wk_occupancy_result *result, char words[WORDS_BYTES])
{
    size_t used = 0;
    words[0] = '\0';
    for (wk_resource resource = 0; wk_occupancy_resource_name(resource); resource++)
        if (result->limited_by & 1U << resource)
            used += (size_t)snprintf(words + used, WORDS_BYTES - used, "%s%s", used ? ", " : "",
                                     wk_occupancy_resource_name(resource));
}

void spill_words(const wk_kernel *kernel, char words[WORDS_BYTES])
{
    if (kernel && kernel->spill_store_bytes != WK_NOT_STATED)
        snprintf(words, WORDS_BYTES, "%d B", kernel->spill_store_bytes);
    else
        snprintf(words, WORDS_BYTES, "%s", kernel && kernel->spill_instructions > 0 ? "yes" : "-");
}

bool has_warnings(report *r)
{
    const wk_advice *gravest = wk_occupancy_advice(r->query, 0);
    return gravest && gravest->level != WK_ADVICE_NOTE;
}

/* Copies name with "..." for what is inside brackets of that depth, and for its parameters. */
static size_t fold(const char *name, int deepest, char *folded)
{
    const char *parameters = NULL;
    int depth = 0;
    for (const char *at = name; *at; at++) {
        parameters = *at == '(' && depth == 0 && at > name && at[-1] != ':' ? at : parameters;
        depth += (*at == '<' || *at == '(') - (*at == '>' || *at == ')');
    }
    size_t used = 0;
    depth = 0;
    for (const char *at = name; *at && at != parameters && used + 5 < NAME_BYTES; at++) {
        depth -= *at == '>';
        if (depth < deepest)
            folded[used++] = *at;
        if (*at == '<' && ++depth == deepest)
            used += (size_t)sprintf(folded + used, "...");
    }
    folded[used] = '\0';
    return used;
}

void shorten_name(const char *name, size_t width, char shortened[NAME_BYTES])
{
    size_t length = (size_t)snprintf(shortened, NAME_BYTES, "%s", name);
    static const int DEPTHS[] = {NAME_BYTES, 3, 2, 1};
    for (size_t i = 0; length > width && i < sizeof DEPTHS / sizeof *DEPTHS; i++)
        length = fold(name, DEPTHS[i], shortened);
}

const char *const table_headings[TABLE_COLUMNS] = {
    "cc", "regs", "shared", "dynamic", "spills", "threads", "blocks", "occupancy", "limited by"};

void table_cells(report *r, char cells[TABLE_COLUMNS][WORDS_BYTES])
{
    const wk_occupancy_result *result = r->result;
    int dynamic = (int)wk_occupancy_get(r->query, WK_OCCUPANCY_DYNAMIC_SHARED);
    snprintf(cells[0], WORDS_BYTES, "%s", r->target);
    snprintf(cells[1], WORDS_BYTES, "%d", (int)wk_occupancy_get(r->query, WK_OCCUPANCY_REGISTERS));
    snprintf(cells[2], WORDS_BYTES, "%d B", (int)wk_occupancy_get(r->query, WK_OCCUPANCY_SHARED));
    snprintf(cells[3], WORDS_BYTES, dynamic == WK_NOT_STATED ? "?" : "%d B", dynamic);
    spill_words(r->row->kernel, cells[4]);
    snprintf(cells[5], WORDS_BYTES, "%s%d", strcmp(threads_origin(r), "best") ? "" : "*",
             result->threads);
    snprintf(cells[6], WORDS_BYTES,
             result->least_blocks_per_sm < result->blocks_per_sm ? "%d-%d" : "%d",
             result->least_blocks_per_sm, result->blocks_per_sm);
    occupancy_words(result, cells[7]);
    limiter_words(result, cells[8]);
}

const char *const curve_names[CURVES] = {"threads", "registers", "shared"};

chart report_curve(report *r, int index, chart_series *series)
{
    static const struct {
        wk_occupancy_input input;
        const char *title, *label;
        double factor;
    } KINDS[CURVES] = {
        {WK_OCCUPANCY_THREADS, "Varying the block size", "threads per block", 1},
        {WK_OCCUPANCY_REGISTERS, "Varying the registers", "registers per thread", 1},
        {WK_OCCUPANCY_SHARED, "Varying the shared memory", "KiB per block", 1.0 / 1024},
    };
    const wk_occupancy_curve *curve = NULL;
    wk_occupancy_vary(r->query, KINDS[index].input, &curve);
    *series = (chart_series){NULL, curve->count, curve->values, curve->occupancy, .steps = true};
    return (chart){
        .title = KINDS[index].title,
        .x = {KINDS[index].label, .factor = KINDS[index].factor, .binary = true},
        .y = {"occupancy", "%", .factor = 100, .high = 100},
        .series = series,
        .series_count = 1,
        .mark =
            strcmp(dynamic_origin(r), "unknown") ? "this launch" : "without dynamic shared memory",
        .mark_x = curve->current,
        .mark_y = r->result->occupancy,
    };
}

chart report_curves(report *r, size_t first, size_t end, int index, curve_set *set)
{
    static const unsigned VARIED[CURVES] = {
        1U << WK_OCCUPANCY_THREADS, 1U << WK_OCCUPANCY_REGISTERS,
        1U << WK_OCCUPANCY_SHARED | 1U << WK_OCCUPANCY_DYNAMIC_SHARED};
    chart all = {0};
    size_t count = 0;
    for (; first < end && count < CHART_MOST_SERIES; first++) {
        report_evaluate(r, &r->rows[first]);
        configuration_words_but(r, VARIED[index], set->names[count]);
        size_t same = 0;
        while (strcmp(set->names[same], set->names[count]) != 0)
            same++;
        if (same < count)
            continue;
        chart_series *series = &set->series[count];
        all = report_curve(r, index, series);
        series->name = set->names[count];
        series->count = series->count < MOST_POINTS ? series->count : MOST_POINTS;
        series->x = memcpy(set->x[count], series->x, series->count * sizeof(double));
        series->y = memcpy(set->y[count], series->y, series->count * sizeof(double));
        count++;
    }
    snprintf(set->title, sizeof set->title, first < end ? "%s, for the first %zu" : "%s", all.title,
             count);
    return (chart){set->title, all.x, all.y, set->series, .series_count = count};
}
