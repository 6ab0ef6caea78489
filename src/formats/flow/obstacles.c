/* A case file's obstacles, made into shapes in the solver's coordinates. */
#include "core/memory.h"
#include "flow/box.h"
#include "flow/shape.h"
#include "formats/flow/case.h"
#include "formats/flow/shape_files.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    wk_flow_case *c;
    wki_ini *ini;
    wki_ini_section *section;
    wki_case_obstacle *o;
    char path[PATH_MAX];
} reading;

static bool check(const reading *r, const char *key, wk_status status)
{
    return wki_ini_check(r->ini, r->section, key, status);
}

static bool place(const reading *r, const char *key, double point[3])
{
    return wki_read_place(r->c, r->ini, r->section, key, point);
}

/* The file's place is counted from the case file's folder. */
static bool find_file(reading *r, wki_origin *origin)
{
    const char *name = wki_ini_require(r->ini, r->section, "file")
                           ? wki_ini_text(r->ini, r->section, "file")
                           : NULL;
    if (!name)
        return false;
    *origin = (wki_origin){.name = r->path};
    return wki_find_file(r->c, r->ini, r->section, "file", name, r->path);
}

#define refuse_later(r, ...)                                                                       \
    check(r, NULL, wki_strings_format((r)->c->ctx, &(r)->c->refusals, __VA_ARGS__))

/* ---- Plain shapes ---- */

static void read_box(reading *r)
{
    double low[3], high[3];
    if (!place(r, "low", low) || !place(r, "high", high))
        return;
    if (r->c->info.dimensions == 2)
        low[2] = 0, high[2] = 1;
    check(r, "high", wk_shape_box(r->c->ctx, low, high, &r->o->shape));
}

static bool read_radius(const reading *r, double *radius)
{
    bool across = wki_ini_has(r->section, "diameter");
    const char *key = across ? "diameter" : "radius";
    wki_ini_at_most_one(r->ini, r->section, "radius diameter");
    if (!wki_ini_require(r->ini, r->section, key) ||
        !wki_ini_positive(r->ini, r->section, key, WKI_LENGTH, radius))
        return false;
    *radius /= r->c->info.cell_size * (across ? 2 : 1);
    return true;
}

/* x and y, also in three dimensions. */
static bool flat_place(const reading *r, const char *key, double point[2])
{
    if (!wki_ini_numbers(r->ini, r->section, key, WKI_LENGTH, 2, 2, point))
        return false;
    for (int axis = 0; axis < 2; axis++)
        point[axis] = wki_to_lattice(r->c, axis, point[axis]);
    return true;
}

static void read_circle(reading *r)
{
    double centre[2], radius = 0;
    if (wki_ini_require(r->ini, r->section, "centre") && flat_place(r, "centre", centre) &&
        read_radius(r, &radius))
        check(r, NULL, wk_shape_circle(r->c->ctx, centre, radius, &r->o->shape));
}

static void read_sphere(reading *r)
{
    double centre[3], radius = 0;
    if (r->c->info.dimensions == 2)
        wki_ini_fail(r->ini, r->section, "shape", "in two dimensions, a sphere is a circle");

    if (place(r, "centre", centre) && read_radius(r, &radius))
        check(r, NULL, wk_shape_sphere(r->c->ctx, centre, radius, &r->o->shape));
}

static void read_cylinder(reading *r)
{
    double from[3], to[3], radius = 0;
    if (wki_ini_has(r->section, "centre") && !wki_ini_has(r->section, "from"))
        read_circle(r);
    else if (place(r, "from", from) && place(r, "to", to) && read_radius(r, &radius))
        check(r, "to", wk_shape_cylinder(r->c->ctx, from, to, radius, &r->o->shape));
}

/* ---- Shapes that are scaled, turned and moved ---- */

static void bound(const double *points, size_t count, size_t axes, double low[3], double high[3])
{
    for (size_t axis = 0; axis < 3; axis++) {
        low[axis] = high[axis] = axis < axes && count > 0 ? points[axis] : 0;
        for (size_t i = 0; axis < axes && i < count; i++) {
            low[axis] = fmin(low[axis], points[i * axes + axis]);
            high[axis] = fmax(high[axis], points[i * axes + axis]);
        }
    }
}

/* Follows the first three columns by a turn about an axis, anticlockwise as seen from its tip. */
static void turn(double transform[3][4], int axis, double degrees)
{
    double sine = sin(degrees * M_PI / 180), cosine = cos(degrees * M_PI / 180);
    double *first = transform[(axis + 1) % 3], *second = transform[(axis + 2) % 3];
    for (int column = 0; column < 3; column++) {
        double a = first[column], b = second[column];
        first[column] = cosine * a - sine * b;
        second[column] = sine * a + cosine * b;
    }
}

/* Scales the points, turns them about the middle of their box, and moves that middle. */
static bool read_transform(const reading *r, const wki_buffer *points, size_t axes,
                           double transform[3][4])
{
    wki_ini *ini = r->ini;
    wki_ini_section *s = r->section;
    double low[3], high[3], scale = 1, angles[3] = {0}, moved[3] = {0};
    bound(points->data, points->used / sizeof(double) / axes, axes, low, high);
    wki_ini_at_most_one(ini, s, "scale length");
    wki_ini_at_most_one(ini, s, "centre offset");
    wki_ini_positive(ini, s, "scale", WKI_PURE, &scale);
    if (wki_ini_positive(ini, s, "length", WKI_LENGTH, &scale) && high[0] > low[0])
        scale /= high[0] - low[0];
    size_t turns = wki_ini_numbers(ini, s, "rotate", WKI_ANGLE, 1, axes == 3 ? 3 : 1, angles);
    if (turns == 2)
        wki_ini_fail(ini, s, "rotate", "rotate takes the degrees about z, or about x, y and z");
    size_t given = wki_min(axes, (size_t)r->c->info.dimensions);
    bool centred = wki_ini_numbers(ini, s, "centre", WKI_LENGTH, given, given, moved);
    wki_ini_numbers(ini, s, "offset", WKI_LENGTH, given, given, moved);

    memset(transform, 0, sizeof(double[3][4]));
    for (int axis = 0; axis < 3; axis++)
        transform[axis][axis] = scale / r->c->info.cell_size;
    for (int axis = turns == 3 ? 0 : 2; axis < 3; axis++)
        turn(transform, axis, angles[turns == 3 ? axis : 0]);
    for (int axis = 0; axis < 3; axis++) {
        double middle = moved[axis] + (centred ? 0 : scale * (low[axis] + high[axis]) / 2);
        transform[axis][3] = axis < (int)given ? wki_to_lattice(r->c, axis, middle) : 0.5;
        for (int column = 0; column < 3; column++)
            transform[axis][3] -= transform[axis][column] * (low[column] + high[column]) / 2;
    }
    return ini->status == WK_OK;
}

/* A length that is given is taken for the chord if it is that, but for rounding. */
static void find_chord(const reading *r, const wki_buffer *points, size_t axes)
{
    double length = 0, chord = wki_find_chord(points, axes, axes == 3 && r->c->info.dimensions == 3,
                                              r->o->chord_normal);
    wki_ini_positive(r->ini, r->section, "length", WKI_LENGTH, &length);
    length /= r->c->info.cell_size;
    r->o->chord = fabs(length - chord) < 0.01 * chord ? length : chord;
}

static wk_status read_outline(wk_context *ctx, const wki_origin *origin, wki_buffer *points)
{
    wki_flow_text text;
    wki_row_of_numbers row = {0};
    wk_status st = wki_text_open(ctx, origin, 16 * WKI_MIB, &text);
    while (st == WK_OK && (st = wki_text_row(&text, &row)) == WK_OK && row.count > 0)
        st = row.count == 2
                 ? wki_buffer_append(ctx, points, row.numbers, sizeof(double[2]))
                 : wki_text_fail(&text, "\"%s\" is not a corner: x y, with decimal points",
                                 wki_span_excerpt(row.line).text);
    wki_text_close(&text);
    return st;
}

static void read_polygon(reading *r)
{
    wki_buffer points = {0};
    wki_origin origin;
    wki_ini_at_most_one(r->ini, r->section, "points file");
    if (wki_ini_has(r->section, "file")) {
        if (find_file(r, &origin))
            check(r, "file", read_outline(r->c->ctx, &origin, &points));
        if (!r->c->first_rules)
            wki_join_surfaces(&points);
    } else if (wki_ini_require(r->ini, r->section, "points") &&
               check(r, NULL,
                     wki_buffer_resize(r->c->ctx, &points, sizeof(double[2]) * WK_MAX_CORNERS))) {
        size_t count = wki_ini_numbers(r->ini, r->section, "points", WKI_LENGTH, 6,
                                       2 * WK_MAX_CORNERS, points.data);
        points.used = count * sizeof(double);
        if (count % 2)
            wki_ini_fail(r->ini, r->section, "points",
                         "points takes pairs of x and y, and has %zu numbers", count);
    }
    double t[3][4];
    if (read_transform(r, &points, 2, t)) {
        double *p = points.data;
        size_t count = points.used / sizeof(double[2]);
        for (size_t i = 0; i < 2 * count; i += 2) {
            double x = p[i], y = p[i + 1];
            p[i] = t[0][0] * x + t[0][1] * y + t[0][3];
            p[i + 1] = t[1][0] * x + t[1][1] * y + t[1][3];
        }
        if (check(r, NULL, wk_shape_polygon(r->c->ctx, p, count, &r->o->shape)))
            find_chord(r, &points, 2);
    }
    wki_buffer_free(&points);
}

/* An STL file has no unit, and most are in millimetres. */
static void check_size(const reading *r)
{
    const wk_flow_case_info *info = &r->c->info;
    const wk_shape *shape = r->o->shape;
    double size = 0, domain = 0;
    for (int axis = 0; axis < info->dimensions && axis < 3; axis++) {
        size = fmax(size, (shape->high[axis] - shape->low[axis]) * info->cell_size);
        domain = fmax(domain, (double)info->cells[axis] * info->cell_size);
    }
    if (info->si && size > 10 * domain && !wki_ini_has(r->section, "scale") &&
        !wki_ini_has(r->section, "length"))
        refuse_later(r,
                     "%s is %g m across, and the domain %g m. If the file is in millimetres (mm), "
                     "add scale = 0.001 to [obstacle %s]; else give its length",
                     r->path, size, domain, r->o->name);
}

static void read_stl(reading *r)
{
    wki_buffer corners = {0};
    wki_origin origin;
    double t[3][4], rows[12];
    if (find_file(r, &origin) &&
        check(r, "file", wki_read_triangles(r->c->ctx, &origin, &corners)) &&
        read_transform(r, &corners, 3, t) &&
        check(r, "file",
              wki_shape_of_triangles(r->c->ctx, r->path, &corners, memcpy(rows, t, sizeof rows),
                                     &r->o->shape))) {
        find_chord(r, &corners, 3);
        check_size(r);
    }
    wki_buffer_free(&corners);
}

/* ---- Masks and cell lists ---- */

static void read_mask(reading *r)
{
    const wk_flow_case_info *info = &r->c->info;
    double low[2] = {(double)info->origin[0], (double)info->origin[1]};
    double high[2] = {low[0] + (double)info->cells[0], low[1] + (double)info->cells[1]};
    bool invert = false;
    wki_mask mask = {0};
    wki_origin origin;
    flat_place(r, "low", low);
    flat_place(r, "high", high);
    wki_ini_flag(r->ini, r->section, "invert", &invert);
    if (find_file(r, &origin) &&
        check(r, "file", wki_read_mask(r->c->ctx, &origin, invert, &mask)) &&
        check(r, "high",
              wk_shape_bitmap(r->c->ctx, mask.solid, mask.width, mask.height, low, high,
                              &r->o->shape))) {
        double across = (high[0] - low[0]) / (double)mask.width;
        double up = (high[1] - low[1]) / (double)mask.height;
        /* Pixels no smaller than cells know nothing of the surface between them. */
        r->o->staircase = fmin(across, up) > 0.99;
        if (fabs(across / up - 1) > 0.02)
            check(r, NULL,
                  wki_strings_format(r->c->ctx, &r->c->warnings,
                                     "%s has %zu x %zu pixels, and is stretched over %.4g x %.4g "
                                     "cells: low and high can keep its proportions",
                                     r->path, mask.width, mask.height, high[0] - low[0],
                                     high[1] - low[1]));
    }
    free(mask.solid);
}

static void read_voxels(reading *r)
{
    const wk_flow_case_info *info = &r->c->info;
    size_t axes = (size_t)info->dimensions;
    double low[3], high[3], size[3] = {1, 1, 1};
    wki_volume volume = {.threshold = NAN};
    bool sized = wki_ini_numbers(r->ini, r->section, "size", WKI_PURE, axes, 3, size);
    for (int axis = 0; axis < 3; axis++) {
        low[axis] = (double)info->origin[axis];
        high[axis] = low[axis] + (double)info->cells[axis];
        if (size[axis] < 1 || size[axis] > 0x1p30 || size[axis] != floor(size[axis]))
            wki_ini_fail(r->ini, r->section, "size", "size counts the voxels along each axis");
        else
            volume.size[axis] = sized ? (size_t)size[axis] : info->cells[axis];
    }
    if ((wki_ini_has(r->section, "low") && place(r, "low", low)) && axes == 2)
        low[2] = 0;
    if ((wki_ini_has(r->section, "high") && place(r, "high", high)) && axes == 2)
        high[2] = 1;
    wki_ini_flag(r->ini, r->section, "invert", &volume.inverted);
    wki_ini_numbers(r->ini, r->section, "threshold", WKI_PURE, 1, 1, &volume.threshold);
    wki_origin origin;
    if (find_file(r, &origin) && check(r, "file", wki_read_volume(r->c->ctx, r->path, &volume)) &&
        check(
            r, "file",
            wk_shape_voxels(r->c->ctx, volume.solid.data, volume.size, low, high, &r->o->shape))) {
        double least = INFINITY, most = 0;
        for (size_t axis = 0; axis < axes && axis < 3; axis++) {
            double width = (high[axis] - low[axis]) / (double)volume.size[axis];
            least = fmin(least, width);
            most = volume.size[axis] > 1 ? fmax(most, width) : most;
        }
        r->o->voxels = true;
        r->o->staircase = least > 0.99;
        if (most > 1.02 * least)
            check(r, NULL,
                  wki_strings_format(r->c->ctx, &r->c->warnings,
                                     "%s has %zu x %zu x %zu voxels along x, y and z, and is "
                                     "stretched unevenly: low and high can keep its proportions",
                                     r->path, volume.size[0], volume.size[1], volume.size[2]));
    }
    wki_buffer_free(&volume.solid);
}

/* The domain's cells that are not in the sorted list take its place. */
static void invert_cells(const reading *r)
{
    const size_t *n = r->c->info.cells;
    wki_buffer listed = r->o->cells;
    const int64_t *next = listed.data, *end = next + listed.used / sizeof *next;
    r->o->cells = (wki_buffer){0};
    if ((double)n[0] * (double)n[1] * (double)n[2] > 0x1p27)
        wki_ini_fail(r->ini, r->section, "invert",
                     "a list of cells is inverted in domains of up to 2^27: use voxels");
    for (size_t i = 0; r->ini->status == WK_OK && i < n[0] * n[1] * n[2]; i++) {
        const int64_t cell[3] = {(int64_t)(i % n[0]), (int64_t)(i / n[0] % n[1]),
                                 (int64_t)(i / n[0] / n[1])};
        if (next < end && memcmp(next, cell, sizeof cell) == 0)
            next += 3;
        else
            check(r, NULL, wki_buffer_append(r->c->ctx, &r->o->cells, cell, sizeof cell));
    }
    wki_buffer_free(&listed);
}

static void read_cells(reading *r)
{
    const wk_flow_case_info *info = &r->c->info;
    wki_case_obstacle *o = r->o;
    wki_cell_format format = {.dimensions = info->dimensions, .size = info->cells};
    format.form =
        info->dimensions == 2 ? "give x and y, counted from 0" : "give x, y and z, counted from 0";
    wki_origin origin;
    if (!find_file(r, &origin) ||
        !check(r, "file", wki_read_cells(r->c->ctx, &origin, &format, &o->cells)))
        return;
    if (o->cells.used == 0)
        wki_ini_fail(r->ini, r->section, "file", "%s has no cells", r->path);
    wki_sort_cells(&o->cells);
    bool invert = false;
    if (wki_ini_flag(r->ini, r->section, "invert", &invert) && invert)
        invert_cells(r);
    int64_t *numbers = o->cells.data;
    for (size_t i = 0; i < o->cells.used / sizeof *numbers; i++) {
        size_t axis = i % 3;
        numbers[i] += (int64_t)info->origin[axis];
        o->low[axis] = i < 3 ? (double)numbers[i] : fmin(o->low[axis], (double)numbers[i]);
        o->high[axis] = fmax(o->high[axis], (double)numbers[i] + 1);
    }
}

/* ---- Any obstacle ---- */

static void fit_to_domain(const reading *r)
{
    const wk_flow_case *c = r->c;
    wki_case_obstacle *o = r->o;
    wk_shape_bounds(o->shape, o->low, o->high);
    for (int axis = 0; axis < 3; axis++) {
        double first = (double)c->info.origin[axis];
        double last = first + (double)c->info.cells[axis];
        if (o->low[axis] >= last || o->high[axis] <= first)
            wki_ini_fail(r->ini, r->section, NULL,
                         "%s lies outside the domain: its %c is from %g to %g, and the domain's "
                         "from 0 to %g%s%s",
                         o->name, "xyz"[axis], wki_from_lattice(c, axis, o->low[axis]),
                         wki_from_lattice(c, axis, o->high[axis]), wki_from_lattice(c, axis, last),
                         c -> refusals.count ? ". " : "",
                         c->refusals.count ? c->refusals.items[c->refusals.count - 1] : "");
        o->centre[axis] = isfinite(o->low[axis]) ? (o->low[axis] + o->high[axis]) / 2 : last / 2;
        o->low[axis] = fmax(o->low[axis], first);
        o->high[axis] = fmin(o->high[axis], last);
    }
}

/* The solver judges the other shapes by their cells. */
static bool may_spin(const wki_case_obstacle *o)
{
    const double *axis =
        o->shape->kind == WKI_CIRCLE ? (const double[3]){0, 0, 1} : o->shape->extent;
    double along = wki_dot(axis, o->spin);
    if (o->shape->kind == WKI_CIRCLE || o->shape->kind == WKI_CYLINDER)
        return fabs(along) > 0.9999 * wki_vector_length(axis) * wki_vector_length(o->spin);
    return o->shape->kind != WKI_BOX;
}

static void read_obstacle(reading *r)
{
    static const struct {
        const char *described;
        void (*read)(reading *r);
    } shapes[] = {{"a box", read_box},
                  {"a circle", read_circle},
                  {"a sphere", read_sphere},
                  {"a cylinder", read_cylinder},
                  {"a polygon", read_polygon},
                  {"a mask", read_mask},
                  {"a list of cells", read_cells},
                  {"an STL file", read_stl},
                  {"voxels", read_voxels}};
    wki_case_obstacle *o = r->o;
    int shape = 0;
    if (!wki_ini_require(r->ini, r->section, "shape") ||
        !wki_ini_choice(r->ini, r->section, "shape",
                        "box circle sphere cylinder polygon mask cells stl voxels", &shape))
        return;
    shapes[shape].read(r);
    fit_to_domain(r);
    size_t axes = (size_t)r->c->info.dimensions;
    size_t spins = axes == 2 ? 1 : 3;
    if (o->shape)
        wki_ini_flag(r->ini, r->section, "staircase", &o->staircase);
    if (o->shape && o->shape->kind != WKI_BITMAP && !o->voxels)
        wki_ini_flag(r->ini, r->section, "invert", &o->inverted);
    wki_ini_numbers(r->ini, r->section, "velocity", WKI_SPEED, axes, axes, o->velocity);
    wki_ini_numbers(r->ini, r->section, "spin", WKI_SPIN, spins, spins, o->spin + 3 - spins);
    if (o->shape && wki_vector_length(o->spin) > 0 && !may_spin(o))
        refuse_later(r,
                     "%s cannot spin: bodies stay in place while their surface moves, so one must "
                     "be round about that axis",
                     o->name);
    wki_ini_refuse_unused(r->ini, r->section, shapes[shape].described);
}

void wki_read_obstacles(wk_flow_case *c, wki_ini *ini)
{
    ini->status = wki_alloc_array(c->ctx, wki_min(ini->count, WK_MAX_BODIES), sizeof *c->obstacles,
                                  (void **)&c->obstacles);
    for (size_t i = 0; ini->status == WK_OK && i < ini->count; i++) {
        wki_ini_section *s = &ini->sections[i];
        if (strcmp(s->kind->name, "obstacle") != 0)
            continue;
        if (c->obstacle_count == WK_MAX_BODIES) {
            wki_ini_fail(ini, s, NULL,
                         "a case has at most %d obstacles: put more in one mask, list "
                         "of cells or STL file",
                         WK_MAX_BODIES);
            return;
        }
        wki_case_obstacle *o = &c->obstacles[c->obstacle_count++];
        *o = (wki_case_obstacle){0};
        wki_read_name(ini, s, s->name, c->obstacle_count, o->name);
        for (const wki_case_obstacle *other = c->obstacles; other < o; other++)
            if (wki_same_letters(other->name, o->name, SIZE_MAX))
                wki_ini_fail(ini, s, NULL, "two obstacles are called %s: rename one", o->name);
        read_obstacle(&(reading){.c = c, .ini = ini, .section = s, .o = o});
    }
}
