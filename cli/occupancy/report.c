#include "report.h"

#include <stdlib.h>
#include <string.h>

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
    r->rows[r->row_count++] = row;
    return true;
}

void report_free(report *r)
{
    wk_occupancy_close(r->query);
    wk_occupancy_gpus_close(r->gpus);
    json_decref(r->notes);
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

wk_status report_evaluate(report *r, const report_row *row)
{
    r->row = row;
    wk_kernel_readable_name(row->kernel ? row->kernel->name : "", r->name, sizeof r->name);
    wk_status st = r->query ? WK_OK : wk_occupancy_open(r->ctx, &r->query);
    char capability[32];
    snprintf(capability, sizeof capability, "%d.%d", row->capability / 10, row->capability % 10);
    if (st == WK_OK)
        st = wk_occupancy_set(r->query, WK_OCCUPANCY_MULTIPROCESSORS, 0);
    if (st == WK_OK)
        st = row->gpu ? wk_occupancy_set_gpu(r->query, row->gpu)
                      : wk_occupancy_set_capability(r->query, capability);
    if (st == WK_OK && row->kernel)
        st = wk_occupancy_set_kernel(r->query, row->kernel);
    for (int i = 0; st == WK_OK && i < REPORT_INPUTS; i++)
        if (r->typed[i])
            st = wk_occupancy_set(r->query, (wk_occupancy_input)i, r->values[i]);
    return st == WK_OK ? wk_occupancy_compute(r->query, &r->result) : st;
}

/* ---- Words ---- */

const char *level_name(wk_advice_level level)
{
    return level == WK_ADVICE_ERROR ? "error" : level == WK_ADVICE_WARNING ? "warning" : "note";
}

const char *threads_origin(const report *r)
{
    if (r->typed[WK_OCCUPANCY_THREADS])
        return "given";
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

const char *const table_headings[TABLE_COLUMNS] = {"cc",      "regs",   "shared",    "spills",
                                                   "threads", "blocks", "occupancy", "limited by"};

void table_cells(report *r, char cells[TABLE_COLUMNS][WORDS_BYTES])
{
    const wk_occupancy_result *result = r->result;
    snprintf(cells[0], WORDS_BYTES, "%d.%d", result->capability->major, result->capability->minor);
    snprintf(cells[1], WORDS_BYTES, "%d", (int)wk_occupancy_get(r->query, WK_OCCUPANCY_REGISTERS));
    snprintf(cells[2], WORDS_BYTES, "%d B", (int)wk_occupancy_get(r->query, WK_OCCUPANCY_SHARED));
    spill_words(r->row->kernel, cells[3]);
    snprintf(cells[4], WORDS_BYTES, "%s%d", strcmp(threads_origin(r), "best") ? "" : "*",
             result->threads);
    snprintf(cells[5], WORDS_BYTES, "%d", result->blocks_per_sm);
    snprintf(cells[6], WORDS_BYTES, "%.0f%%", 100 * result->occupancy);
    limiter_words(result, cells[7]);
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
        .mark = "this launch",
        .mark_x = curve->current,
        .mark_y = r->result->occupancy,
    };
}
