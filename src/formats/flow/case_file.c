/* A case file: its sections and keys, the domain, the run and its outputs. */
#include "core/float_mode.h"
#include "core/memory.h"
#include "formats/flow/case.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define FACE_KEYS                                                                                  \
    "type velocity mean_velocity flow_rate profile low high centre radius diameter period "        \
    "pressure absorption"

static const wki_ini_kind kinds[] = {
    {"domain", .keys = "units size cell_size cells"},
    {"fluid", .keys = "density viscosity dynamic_viscosity reynolds omega acceleration "
                      "initial_velocity period"},
    {"left", .keys = FACE_KEYS},
    {"right", .keys = FACE_KEYS},
    {"bottom", .keys = FACE_KEYS},
    {"top", .keys = FACE_KEYS},
    {"back", .keys = FACE_KEYS},
    {"front", .keys = FACE_KEYS},
    {"obstacle",
     "shape low high centre radius diameter from to points file invert scale length rotate offset "
     "staircase velocity spin size threshold",
     .named = true},
    {"reference", .keys = "length velocity area centre"},
    {"solver", .keys = "collision magic smagorinsky incompressible precision lattice_velocity "
                       "time_step relaxation_time ramp"},
    {"run", .keys = "time steps steady steady_every checkpoint_every"},
    {"output", .keys = "formats every history_every wall_shear slice_x slice_y slice_z speed_range "
                       "vorticity_range pressure_range mean_from"},
    {"probes", .keys = NULL},
    {"profile", "from to points", .named = true},
    {0},
};

/* With two solid layers, a side stays within the solver's 2^30. */
static const uint64_t MOST_CELLS = (1 << 30) - 2;
static const uint64_t MOST_STEPS = (uint64_t)1 << 53;
enum { USUAL_HISTORY_STEPS = 100, MOST_PROFILE_POINTS = 1000000 };

/* ---- What the sections share ---- */

bool wki_read_place(const wk_flow_case *c, wki_ini *ini, wki_ini_section *section, const char *key,
                    double place[3])
{
    size_t axes = (size_t)c->info.dimensions;
    if (!wki_ini_require(ini, section, key) ||
        !wki_ini_numbers(ini, section, key, WKI_LENGTH, axes, axes, place))
        return false;
    for (int axis = 0; axis < 3; axis++)
        place[axis] = axis < c->info.dimensions ? wki_to_lattice(c, axis, place[axis]) : 0.5;
    return true;
}

void wki_read_name(wki_ini *ini, const wki_ini_section *section, const char *given, size_t number,
                   char name[WKI_INI_NAME_BYTES])
{
    if (*given)
        snprintf(name, WKI_INI_NAME_BYTES, "%s", given);
    else
        snprintf(name, WKI_INI_NAME_BYTES, "%s%zu", section->kind->name, number);
    for (char *at = name; *at; at++) {
        if (*at == ' ')
            *at = '_';
        if (!(*at & 0x80) &&
            !strchr("abcdefghijklmnopqrstuvwxyz0123456789_-.", wki_ascii_lower(*at)))
            wki_ini_fail(ini, section, section->kind->keys ? NULL : given,
                         "a name has only letters, digits, blanks and _ - . and \"%s\" has more",
                         given);
    }
    if (!wki_is_utf8(name, strlen(name)))
        wki_ini_fail(ini, section, NULL, "a name here is not UTF-8: save the file as that");
}

bool wki_find_file(wk_flow_case *c, wki_ini *ini, wki_ini_section *section, const char *key,
                   const char *name, char path[PATH_MAX])
{
    const char *slash = strrchr(c->name, '/');
    int folder = slash && *name != '/' ? (int)(slash + 1 - c->name) : 0;
    if (snprintf(path, PATH_MAX, "%.*s%s", folder, c->name, name) >= PATH_MAX)
        return wki_ini_fail(ini, section, key, "the path is too long");
    return wki_ini_check(ini, section, key, wki_strings_format(c->ctx, &c->inputs, "%s", path));
}

/* ---- The domain ---- */

static void read_domain(wk_flow_case *c, wki_ini *ini)
{
    wki_ini_section *s = wki_ini_section_of(ini, "domain");
    if (!s || !wki_ini_has(s, "units")) {
        wki_ini_fail(ini, s, NULL, "a case needs [domain], with size, and units = si or lattice");
        return;
    }
    wki_ini_choice(ini, s, "units", "lattice si", &c->info.si);
    ini->si = c->info.si;
    double size[3] = {0};
    uint64_t along_x = 0;
    wki_ini_require(ini, s, "size");
    size_t axes = wki_ini_numbers(ini, s, "size", WKI_LENGTH, 2, 3, size);
    wki_ini_at_most_one(ini, s, "cell_size cells");
    if (ini->si && wki_ini_whole(ini, s, "cells", 1, MOST_CELLS, &along_x))
        c->info.cell_size = size[0] / (double)along_x;
    else if (ini->si && !wki_ini_positive(ini, s, "cell_size", WKI_LENGTH, &c->info.cell_size))
        wki_ini_fail(ini, s, NULL, "in SI units, [domain] needs cell_size, or the cells along x");
    wki_ini_refuse_unused(ini, s, "lattice units, where size counts the cells");
    c->info.dimensions = axes == 3 ? 3 : 2;
    for (size_t axis = 0; ini->status == WK_OK && axis < axes; axis++) {
        double exact = size[axis] > 0 ? size[axis] / c->info.cell_size : 0;
        double cells = round(exact);
        if (cells < (axis == 2 ? 2 : 1) || cells > (double)MOST_CELLS ||
            (!ini->si && cells != exact))
            wki_ini_fail(
                ini, s, "size", "size is %.10g cells along %c, and must be a whole number from %s",
                exact, "xyz"[axis],
                axis == 2 ? "2 to 2^30 - 2; in two dimensions, leave it out" : "1 to 2^30 - 2");
        else
            c->info.cells[axis] = (size_t)cells;
        if (ini->status == WK_OK && fabs(cells - exact) > 1e-6 * cells)
            ini->status = wki_strings_format(
                c->ctx, &c->warnings,
                "the size along %c is no whole number of cells, and becomes %g m", "xyz"[axis],
                cells * c -> info.cell_size);
    }
}

/* ---- The run ---- */

static void read_solver(wk_flow_case *c, wki_ini *ini)
{
    wki_ini_section *s = wki_ini_section_of(ini, "solver");
    int precision = 0;
    wki_ini_choice(ini, s, "precision", "f32 f64 f16", &precision);
    c->precision = (wk_flow_precision)precision;
    c->incompressible = true;
    wki_ini_flag(ini, s, "incompressible", &c->incompressible);
    if (wki_ini_numbers(ini, s, "smagorinsky", WKI_PURE, 1, 1, &c->smagorinsky) &&
        (c->smagorinsky < 0 || c->smagorinsky > 1))
        wki_ini_fail(ini, s, "smagorinsky", "smagorinsky is from 0 to 1, and usually 0.1 to 0.2");

    int trt = c->smagorinsky == 0 || wki_ini_has(s, "magic");
    wki_ini_choice(ini, s, "collision", "bgk trt", &trt);
    c->magic = trt ? wki_usual_magic(c) : 0;
    if (trt)
        wki_ini_positive(ini, s, "magic", WKI_PURE, &c->magic);
    else if (wki_ini_has(s, "magic"))
        wki_ini_fail(ini, s, "magic", "magic does not apply to bgk: remove it");

    /* Between an inlet and an outlet, the lowest tone lasts 4 sqrt(3), or about 7, steps a cell. A
     * ramp of that length hardly sounds it. An inlet that varies is followed as it is given. */
    const double *u = c->initial_velocity;
    for (int face = 0; face < WKI_FACES && u[0] == 0 && u[1] == 0 && u[2] == 0; face++)
        if (c->faces[face].kind == WKI_INLET && c->faces[face].velocity[face / 2] != 0 &&
            !wki_varies(&c->faces[face].varying))
            c->info.ramp_steps = wki_max(c->info.ramp_steps, 7 * c->info.cells[face / 2]);
    wki_ini_steps(ini, s, "ramp", c->info.time_step, &c->info.ramp_steps);
}

static void read_interval(const wk_flow_case *c, wki_ini *ini, wki_ini_section *s, const char *key,
                          uint64_t *steps)
{
    if (wki_ini_steps(ini, s, key, c->info.time_step, steps) && *steps == 0)
        wki_ini_fail(ini, s, key, "%s must be above 0", key);
}

static void read_run(wk_flow_case *c, wki_ini *ini)
{
    wki_ini_section *s = wki_ini_section_of(ini, "run");
    wki_ini_at_most_one(ini, s, "time steps");
    if (!wki_ini_steps(ini, s, "time", c->info.time_step, &c->info.steps) &&
        !wki_ini_whole(ini, s, "steps", 0, MOST_STEPS, &c->info.steps))
        wki_ini_fail(ini, s, NULL,
                     "a case needs [run], with the time or the steps at which to end");
    c->has_checkpoint_steps =
        wki_ini_steps(ini, s, "checkpoint_every", c->info.time_step, &c->checkpoint_steps);
    if (wki_ini_positive(ini, s, "steady", WKI_PURE, &c->steady)) {
        double passage = c->info.reference_length / c->info.reference_speed / c->info.time_step;
        c->steady_steps =
            isfinite(passage) ? 100 * (uint64_t)fmin(ceil(passage / 100), 1000) : 1000;
        read_interval(c, ini, s, "steady_every", &c->steady_steps);
    }
    wki_ini_refuse_unused(ini, s, "a run without steady");
}

/* ---- Outputs ---- */

static void read_point(const wk_flow_case *c, wki_ini *ini, wki_ini_section *s, const char *key,
                       double place[3])
{
    if (!wki_read_place(c, ini, s, key, place))
        return;
    for (int axis = 0; axis < c->info.dimensions; axis++) {
        double low = (double)c->info.origin[axis];
        double high = low + (double)c->info.cells[axis];
        /* The domain's size has been rounded to whole cells. */
        if (place[axis] < low - 1e-6 || place[axis] > high + 0.5)
            wki_ini_fail(ini, s, key, "%s lies outside the domain, whose %c is from 0 to %g", key,
                         "xyz"[axis], wki_from_lattice(c, axis, high));
        place[axis] = fmin(fmax(place[axis], low), high);
    }
}

static void refuse_repeated_name(wki_ini *ini, const wki_ini_section *s, const wki_case_line *lines,
                                 size_t last)
{
    for (size_t i = 0; i < last; i++)
        if (wki_same_letters(lines[i].name, lines[last].name, SIZE_MAX))
            wki_ini_fail(ini, s, NULL, "two are called %s: rename one", lines[last].name);
}

static void read_probes(wk_flow_case *c, wki_ini *ini)
{
    wki_ini_section *s = wki_ini_section_of(ini, "probes");
    if (!s || ini->status != WK_OK)
        return;
    ini->status = wki_alloc_array(c->ctx, s->count + 1, sizeof *c->probes, (void **)&c->probes);
    for (size_t i = 0; ini->status == WK_OK && i < s->count; i++) {
        wki_case_line *probe = &c->probes[c->probe_count++];
        *probe = (wki_case_line){.points = 1};
        wki_read_name(ini, s, s->entries[i].key, i + 1, probe->name);
        refuse_repeated_name(ini, s, c->probes, i);
        read_point(c, ini, s, s->entries[i].key, probe->from);
    }
}

static void read_profiles(wk_flow_case *c, wki_ini *ini)
{
    if (ini->status == WK_OK)
        ini->status =
            wki_alloc_array(c->ctx, ini->count, sizeof *c->profiles, (void **)&c->profiles);
    for (size_t i = 0; ini->status == WK_OK && i < ini->count; i++) {
        wki_ini_section *s = &ini->sections[i];
        if (strcmp(s->kind->name, "profile") != 0)
            continue;
        wki_case_line *line = &c->profiles[c->profile_count++];
        *line = (wki_case_line){0};
        wki_read_name(ini, s, s->name, c->profile_count, line->name);
        refuse_repeated_name(ini, s, c->profiles, c->profile_count - 1);
        read_point(c, ini, s, "from", line->from);
        read_point(c, ini, s, "to", line->to);
        double length = hypot(hypot(line->to[0] - line->from[0], line->to[1] - line->from[1]),
                              line->to[2] - line->from[2]);
        line->points = (uint64_t)fmin(fmax(round(length) + 1, 2), MOST_PROFILE_POINTS);
        wki_ini_whole(ini, s, "points", 2, MOST_PROFILE_POINTS, &line->points);
    }
}

static void read_slice(wk_flow_case *c, wki_ini *ini, wki_ini_section *s)
{
    static const char *const keys[] = {"slice_x", "slice_y", "slice_z"};
    wki_ini_at_most_one(ini, s, "slice_x slice_y slice_z");
    c->slice_axis = c->axis == 2 ? 1 : 2;
    double cell = (double)c->info.cells[c->slice_axis] / 2;
    for (int axis = 0; c->info.dimensions == 3 && axis < 3; axis++) {
        double place = 0;
        if (!wki_ini_numbers(ini, s, keys[axis], WKI_LENGTH, 1, 1, &place))
            continue;
        c->slice_axis = axis;
        cell = place / c->info.cell_size;
        if (cell < 0 || cell > (double)c->info.cells[axis] + 0.5)
            wki_ini_fail(ini, s, keys[axis], "%s lies outside the domain", keys[axis]);
    }
    cell = fmax(fmin(cell, (double)c->info.cells[c->slice_axis] - 1), 0);
    c->slice_index = (int64_t)c->info.origin[c->slice_axis] + (int64_t)cell;
}

static void read_output(wk_flow_case *c, wki_ini *ini)
{
    static const char *const keys[WKI_PICTURES] = {"speed_range", "vorticity_range",
                                                   "pressure_range"};
    static const wki_quantity quantities[WKI_PICTURES] = {WKI_SPEED, WKI_PURE, WKI_PRESSURE};
    wki_ini_section *s = wki_ini_section_of(ini, "output");
    c->formats = WK_FLOW_VTK | WK_FLOW_NPY | WK_FLOW_PNG;
    wki_ini_choices(ini, s, "formats", "vtk npy png", &c->formats);
    wki_ini_steps(ini, s, "every", c->info.time_step, &c->frame_steps);
    c->history_steps = USUAL_HISTORY_STEPS;
    read_interval(c, ini, s, "history_every", &c->history_steps);
    c->mean_fields = wki_ini_steps(ini, s, "mean_from", c->info.time_step, &c->mean_from);
    c->wall_shear = c->info.dimensions == 2;
    wki_ini_flag(ini, s, "wall_shear", &c->wall_shear);
    for (int i = 0; i < WKI_PICTURES; i++)
        if (wki_ini_numbers(ini, s, keys[i], quantities[i], 2, 2, c->ranges[i]) &&
            c->ranges[i][0] >= c->ranges[i][1])
            wki_ini_fail(ini, s, keys[i], "%s takes the low end, then the high one", keys[i]);
    read_slice(c, ini, s);
    wki_ini_refuse_unused(ini, s, "two dimensions");
}

static wk_status derive(wk_flow_case *c, wki_ini *ini)
{
    static void (*const parts[])(wk_flow_case *, wki_ini *) = {
        read_domain,     wki_read_faces,     wki_read_obstacles, wki_settle_inlets,
        wki_read_scales, wki_settle_outlets, read_solver,        read_run,
        read_output,     read_probes,        read_profiles};
    for (size_t i = 0; ini->status == WK_OK && i < WKI_COUNT_OF(parts); i++)
        parts[i](c, ini);
    return ini->status;
}

static wk_status read_case(wk_context *ctx, const wki_origin *origin, wk_flow_case **flow_case)
{
    wk_flow_case *c = *flow_case;
    wki_ini_read(ctx, origin, kinds, &c->ini);
    c->ini.name = c->name;
    return wki_case_finish(derive(c, &c->ini), flow_case);
}

wk_status wki_case_change_rules(wk_flow_case *c, bool first_rules)
{
    if (c->dialect != WKI_INI || c->first_rules == first_rules)
        return WK_OK;
    wk_flow_case *other = NULL;
    wki_ini ini = c->ini;
    wk_status st = wki_case_open(c->ctx, c->name, &other);
    if (st != WK_OK)
        return st;
    other->first_rules = first_rules;
    st = wki_case_finish(derive(other, &ini), &other);
    if (st != WK_OK)
        return st;
    wk_flow_case before = *c;
    *c = *other;
    *other = before;
    c->name = before.name;
    c->ini = before.ini;
    other->ini = (wki_ini){0};
    wk_flow_case_close(other);
    return WK_OK;
}

wk_status wk_flow_case_read(wk_context *ctx, const char *path, wk_flow_case **flow_case)
{
    WKI_KEEP_SUBNORMALS;
    wk_status st = wki_case_open(ctx, path, flow_case);
    if (st != WK_OK)
        return st;
    wki_origin origin = wki_origin_of_path(path);
    return read_case(ctx, &origin, flow_case);
}

wk_status wk_flow_case_read_bytes(wk_context *ctx, const char *name, const char *text, size_t bytes,
                                  wk_flow_case **flow_case)
{
    WKI_KEEP_SUBNORMALS;
    wk_status st = wki_case_open(ctx, name, flow_case);
    if (st != WK_OK)
        return st;
    if (!text)
        return wki_case_finish(wki_fail(ctx, WK_BAD_ARGUMENT, "text is NULL"), flow_case);
    return read_case(ctx, &(wki_origin){(*flow_case)->name, false, text, bytes}, flow_case);
}
