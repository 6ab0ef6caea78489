/* The classic channel's two dialects. Bristol's parameters are seven numbers and anb's five. */
#include "core/float_mode.h"
#include "core/memory.h"
#include "formats/flow/case.h"

#include <math.h>

enum { NX, NY, STEPS, LENGTH, DENSITY, ACCEL, OMEGA, PARAMETERS };
static const int anb_order[] = {STEPS, DENSITY, ACCEL, OMEGA, LENGTH};
static const double MOST_CELLS = 0x1p30, MOST_STEPS = 0x1p53;

typedef struct {
    double value;
    size_t line;
} parameter;

static wk_status wrong_count(const wki_flow_text *text, const char *amount)
{
    return wki_fail(text->ctx, WK_BAD_INPUT,
                    "%s has %s numbers. Bristol's parameters are seven (nx ny steps length density "
                    "accel omega) and anb's five (steps density accel omega length), and their "
                    "file comes before that of the obstacles",
                    text->name, amount);
}

static wk_status read_numbers(wki_flow_text *text, parameter given[PARAMETERS], size_t *count)
{
    wki_row_of_numbers row = {0};
    wk_status st = WK_OK;
    while ((st = wki_text_row(text, &row)) == WK_OK && row.count > 0) {
        /* One line of all the numbers may be parted by commas. */
        if (row.count > 1 && row.count < WKI_COUNT_OF(anb_order) &&
            wki_has_comma_in_number(row.line))
            return wki_text_fail(text, "\"%s\": write numbers with a decimal point, and no comma",
                                 wki_span_excerpt(row.line).text);
        if (*count + row.count > PARAMETERS)
            return wrong_count(text, "more than seven");
        for (size_t i = 0; i < row.count; i++)
            given[(*count)++] = (parameter){row.numbers[i], text->line};
    }
    if (st == WK_OK && *count != PARAMETERS && *count != WKI_COUNT_OF(anb_order))
        return wrong_count(text, *count == 6 ? "six" : "fewer than five");
    return st;
}

static bool is_whole(double value, double least, double most)
{
    return value == floor(value) && value >= least && value <= most;
}

static wk_status check_parameters(wki_flow_text *text, const parameter p[PARAMETERS], bool has_size)
{
    const struct {
        bool holds;
        const char *rule;
    } rules[PARAMETERS] = {
        [NX] = {!has_size || is_whole(p[NX].value, 1, MOST_CELLS),
                "nx must be a whole number from 1 to 2^30"},
        [NY] = {!has_size || is_whole(p[NY].value, 2, MOST_CELLS),
                "ny must be a whole number from 2 to 2^30"},
        [STEPS] = {is_whole(p[STEPS].value, 0, MOST_STEPS),
                   "the steps must be a whole number from 0"},
        [LENGTH] = {p[LENGTH].value >= 0 && p[LENGTH].value <= MOST_CELLS,
                    "the Reynolds number's length must be from 0 to 2^30"},
        [DENSITY] = {p[DENSITY].value > 0, "the density must be above 0"},
        [ACCEL] = {true, ""},
        [OMEGA] = {p[OMEGA].value > 0 && p[OMEGA].value < 2,
                   "omega must lie strictly between 0 and 2"},
    };
    for (int i = 0; i < PARAMETERS; i++)
        if (!rules[i].holds) {
            text->line = p[i].line;
            return wki_text_fail(text, "%s, not %.15g", rules[i].rule, p[i].value);
        }
    return WK_OK;
}

static wk_status choose_size(wk_flow_case *c, const parameter p[PARAMETERS], const size_t size[2])
{
    if (c->dialect == WKI_ANB && !size)
        return wki_fail(c->ctx, WK_BAD_ARGUMENT,
                        "%s is in anb's dialect, whose files lack the grid's size: give it, as in "
                        "--size 30x20",
                        c->name);
    if (c->dialect == WKI_ANB && (size[0] < 2 || size[1] < 1))
        return wki_fail(c->ctx, WK_BAD_ARGUMENT, "the size must be at least 2x1");
    for (int axis = 0; axis < 2; axis++) {
        c->grid[axis] = c->dialect == WKI_ANB ? size[axis] : (size_t)p[NX + axis].value;
        c->info.cells[axis] = c->grid[axis];
    }
    if (size && (size[0] != c->grid[0] || size[1] != c->grid[1]))
        return wki_fail(c->ctx, WK_BAD_ARGUMENT,
                        "%s gives the size %zux%zu, not %zux%zu: leave out --size", c->name,
                        c->grid[0], c->grid[1], size[0], size[1]);
    return WK_OK;
}

static wk_status read_parameters(wk_flow_case *c, const char *path, const size_t size[2])
{
    wki_flow_text text;
    wki_origin origin = wki_origin_of_path(path);
    parameter given[PARAMETERS] = {{0}}, p[PARAMETERS] = {{0}};
    size_t count = 0;
    wk_status st = wki_text_open(c->ctx, &origin, 64 * WKI_MIB, &text);
    if (st == WK_OK)
        st = read_numbers(&text, given, &count);
    c->dialect = count == PARAMETERS ? WKI_BRISTOL : WKI_ANB;
    for (size_t i = 0; st == WK_OK && i < count; i++)
        p[c->dialect == WKI_ANB ? (size_t)anb_order[i] : i] = given[i];
    if (st == WK_OK)
        st = check_parameters(&text, p, c->dialect == WKI_BRISTOL);
    wki_text_close(&text);
    if (st != WK_OK)
        return st;
    c->info.steps = (uint64_t)p[STEPS].value;
    c->info.reference_length = c->info.reference_area = p[LENGTH].value;
    c->density = c->lattice_density = p[DENSITY].value;
    c->base_pressure = c->density / 3;
    c->drive = p[ACCEL].value;
    c->omega = p[OMEGA].value;
    c->viscosity = (2 / c->omega - 1) / 6;
    return choose_size(c, p, size);
}

static wk_status read_obstacles(wk_flow_case *c, const char *path)
{
    bool anb = c->dialect == WKI_ANB;
    wki_cell_format format = {
        .dimensions = 2,
        .base = anb,
        .flagged = !anb,
        .never_flagged = anb,
        .size = c->grid,
        .form = anb ? "the parameters are anb's, whose obstacles are \"x y\", counted from 1"
                    : "the parameters are Bristol's, whose obstacles are \"x y 1\", counted from 0",
    };
    wk_status st = wki_alloc_array(c->ctx, 1, sizeof *c->obstacles, (void **)&c->obstacles);
    if (st != WK_OK)
        return st;
    c->obstacles[c->obstacle_count++] = (wki_case_obstacle){0};
    wki_origin origin = wki_origin_of_path(path);
    wki_buffer *cells = &c->obstacles->cells;
    st = wki_read_cells(c->ctx, &origin, &format, cells);
    wki_sort_cells(cells);
    if (st == WK_OK && cells->used / sizeof(int64_t[3]) == c->grid[0] * c->grid[1])
        return wki_fail(c->ctx, WK_BAD_INPUT, "%s makes every cell solid, which leaves no fluid",
                        origin.name);
    if (st == WK_OK && cells->used == 0)
        return wki_strings_format(c->ctx, &c->warnings,
                                  "%s has no cells, so the channel has no walls", origin.name);
    return st;
}

wk_status wk_flow_case_read_classic(wk_context *ctx, const char *parameters, const char *obstacles,
                                    const size_t size[2], wk_flow_case **flow_case)
{
    WKI_KEEP_SUBNORMALS;
    wk_status st = wki_case_open(ctx, obstacles ? parameters : NULL, flow_case);
    if (st != WK_OK)
        return st;
    if (wki_origin_of_path(parameters).is_stdin && wki_origin_of_path(obstacles).is_stdin)
        st = wki_fail(ctx, WK_BAD_ARGUMENT, "only one of the two files can be standard input");
    if (st == WK_OK)
        st = read_parameters(*flow_case, parameters, size);
    if (st == WK_OK)
        st = read_obstacles(*flow_case, obstacles);
    return wki_case_finish(st, flow_case);
}
