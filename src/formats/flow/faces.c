/* A case file's faces. */
#include "flow/box.h"
#include "formats/flow/case.h"

#include <string.h>

/* ---- Reading ---- */

/* A vector, or with least 1 also one number. One factor varies the whole vector. */
static size_t read_velocity(wk_flow_case *c, wki_ini *ini, wki_ini_section *s, const char *key,
                            size_t least, double given[3], wki_case_signal *varying)
{
    wki_case_signal signals[3] = {0};
    size_t count = wki_read_varying(c, ini, s, key, WKI_SPEED, least, (size_t)c->info.dimensions,
                                    given, signals);
    for (int axis = 0; axis < 3; axis++) {
        if (!wki_varies(&signals[axis]))
            continue;
        if (given[(axis + 1) % 3] != 0 || given[(axis + 2) % 3] != 0)
            wki_ini_fail(ini, s, key,
                         "where one component of %s varies in time, the others must be 0", key);
        wki_signal_free(&varying->signal);
        *varying = signals[axis];
    }
    return count;
}

static void read_inlet(wk_flow_case *c, wki_ini *ini, wki_ini_section *s, int face)
{
    wki_case_face *f = &c->faces[face];
    int profile = 0;
    wki_ini_choice(ini, s, "profile", "uniform parabolic", &profile);
    f->parabolic = profile;
    wki_ini_at_most_one(ini, s, "velocity mean_velocity flow_rate");
    f->gives_mean = !wki_ini_has(s, "velocity");
    const char *key = wki_ini_has(s, "mean_velocity") ? "mean_velocity" : "velocity";
    double given[3] = {0};
    size_t count = wki_read_varying(c, ini, s, "flow_rate",
                                    c->info.dimensions == 3 ? WKI_FLOW_RATE : WKI_FLAT_FLOW_RATE, 1,
                                    1, &f->flow_rate, &f->varying);
    if (count && f->flow_rate <= 0)
        wki_ini_fail(ini, s, "flow_rate", "flow_rate is into the domain, and must be above 0");
    if (!count && wki_ini_require(ini, s, key))
        count = read_velocity(c, ini, s, key, 1, given, &f->varying);
    if (count > 1 && count < (size_t)c->info.dimensions)
        wki_ini_fail(ini, s, key, "%s takes a speed into the domain, or three numbers", key);
    for (int axis = 0; axis < 3; axis++) {
        double inward = axis != face / 2 ? 0 : face % 2 ? -given[0] : given[0];
        f->velocity[axis] = count == 1 ? inward : given[axis];
    }
}

/* Where the stream enters, a far field gives its velocity; elsewhere, its pressure. */
static void read_far_field(wk_flow_case *c, wki_ini *ini, wki_ini_section *s, int face)
{
    wki_case_face *f = &c->faces[face];
    size_t axes = (size_t)c->info.dimensions;
    f->has_stream = wki_ini_numbers(ini, s, "velocity", WKI_SPEED, axes, axes, f->velocity);
    f->kind = f->velocity[face / 2] * (face % 2 ? -1 : 1) > 0 ? WKI_INLET : WKI_OUTLET;
}

static void read_face(wk_flow_case *c, wki_ini *ini, wki_ini_section *s, int face)
{
    wki_case_face *f = &c->faces[face];
    if (f->kind == WKI_INLET)
        read_inlet(c, ini, s, face);
    if (f->kind == WKI_FAR_FIELD)
        read_far_field(c, ini, s, face);
    if (f->kind == WKI_OUTLET)
        wki_read_varying(c, ini, s, "pressure", WKI_PRESSURE, 1, 1, &f->pressure, &f->varying);
    if (f->kind == WKI_WALL &&
        read_velocity(c, ini, s, "velocity", (size_t)c->info.dimensions, f->velocity,
                      &f->varying) &&
        f->velocity[face / 2] != 0)
        wki_ini_fail(ini, s, "velocity",
                     "a wall slides in its own plane, so its velocity along %c is 0; for flow "
                     "through it, use type = inlet",
                     "xyz"[face / 2]);
}

/* A face without a section is a wall, unless it lies opposite a periodic one. */
static void read_kinds(wk_flow_case *c, wki_ini *ini, wki_ini_section *const pair[2], int axis)
{
    int kind[2] = {WKI_WALL, WKI_WALL};
    for (int end = 0; end < 2; end++)
        if (pair[end] && wki_ini_require(ini, pair[end], "type"))
            wki_ini_choice(ini, pair[end], "type",
                           "wall inlet outlet periodic slip far_field symmetry", &kind[end]);
    for (int end = 0; end < 2; end++) {
        if (kind[!end] == WKI_PERIODIC && pair[end] && kind[end] != WKI_PERIODIC)
            wki_ini_fail(ini, pair[end], "type", "[%s] is periodic, so this face must be as well",
                         wki_face_names[2 * axis + !end]);
        c->faces[2 * axis + end].kind = kind[!end] == WKI_PERIODIC  ? WKI_PERIODIC
                                        : kind[end] > WKI_FAR_FIELD ? WKI_SLIP
                                                                    : (wki_face_kind)kind[end];
    }
}

/* Marks the outlets that let sound leave, with an absorption of 1 until the time step is known.
 * That would slow the answer of a flow that pressures drive. */
static void choose_absorption(wk_flow_case *c, wki_ini *ini,
                              wki_ini_section *const sections[WKI_FACES])
{
    bool has_inlet = false;
    for (int face = 0; face < WKI_FACES; face++)
        has_inlet |= c->faces[face].kind == WKI_INLET;
    for (int face = 0; face < WKI_FACES && !c->first_rules; face++) {
        wki_case_face *f = &c->faces[face];
        uint64_t given = has_inlet && !wki_varies(&f->varying);
        if (f->kind == WKI_OUTLET) {
            wki_ini_steps(ini, sections[face], "absorption", 1, &given);
            f->absorption = given > 0;
        }
        f->has_layer = f->absorption > 0 && wki_between_outlets(c, face / 2);
    }
}

/* The part of its face that an inlet takes, by the coordinates along the face. */
static void read_window(wk_flow_case *c, wki_ini *ini, wki_ini_section *s, int face)
{
    bool round = wki_ini_has(s, "centre"), across = wki_ini_has(s, "diameter");
    if (!round && !wki_ini_has(s, "low") && !wki_ini_has(s, "high"))
        return;
    size_t numbers = (size_t)c->info.dimensions - 1;
    const char *const keys[] = {round ? "centre" : "low", round ? "centre" : "high"};
    double ends[2][3], radius = 0;
    for (int end = 0; end < 2; end++) {
        double given[2] = {0, 0};
        bool has = wki_ini_numbers(ini, s, keys[end], WKI_LENGTH, numbers, numbers, given);
        for (int axis = 0, i = 0; axis < 3; axis++)
            ends[end][axis] = has && axis != face / 2 && axis < c->info.dimensions
                                  ? wki_to_lattice(c, axis, given[i++])
                              : round && axis != face / 2 ? 0.5
                                                          : end * (double)c->grid[axis];
    }
    wki_ini_at_most_one(ini, s, "radius diameter");
    if (round && wki_ini_require(ini, s, across ? "diameter" : "radius"))
        wki_ini_positive(ini, s, across ? "diameter" : "radius", WKI_LENGTH, &radius);
    wk_shape **window = &c->faces[face].window;
    if (ini->status == WK_OK)
        wki_ini_check(ini, s, keys[1],
                      round
                          ? wk_shape_cylinder(c->ctx, ends[0], ends[1],
                                              radius / c->info.cell_size / (across ? 2 : 1), window)
                          : wk_shape_box(c->ctx, ends[0], ends[1], window));
}

void wki_read_faces(wk_flow_case *c, wki_ini *ini)
{
    static const char *const described[] = {"a wall", "an inlet", "an outlet", "a periodic face",
                                            "a slip face"};
    wki_ini_section *sections[WKI_FACES];
    for (int face = 0; face < WKI_FACES; face++) {
        sections[face] = wki_ini_section_of(ini, wki_face_names[face]);
        if (sections[face] && face >= 2 * c->info.dimensions)
            wki_ini_fail(ini, sections[face], NULL,
                         "[%s] is a face of three dimensions, and size has two numbers",
                         wki_face_names[face]);
    }
    for (int axis = 0; axis < c->info.dimensions; axis++)
        read_kinds(c, ini, sections + 2 * axis, axis);
    for (int face = 0; face < WKI_FACES; face++)
        if (sections[face])
            read_face(c, ini, sections[face], face);
    choose_absorption(c, ini, sections);
    for (int face = 0; face < 2 * c->info.dimensions; face++) {
        size_t layer = wki_face_is_solid(c, face) || c->faces[face].kind == WKI_SLIP ||
                       c->faces[face].has_layer;
        if (face % 2 == 0)
            c->info.origin[face / 2] = layer;
        else
            c->grid[face / 2] = c->info.origin[face / 2] + c->info.cells[face / 2] + layer;
    }
    for (int face = 0; face < WKI_FACES && ini->status == WK_OK; face++) {
        if (c->faces[face].kind == WKI_INLET)
            read_window(c, ini, sections[face], face);
        wki_ini_refuse_unused(ini, sections[face], described[c->faces[face].kind]);
    }
}

/* ---- Once the obstacles are known ---- */

static double face_area(const wk_flow_case *c, int face)
{
    return (double)c->info.cells[(face / 2 + 1) % 3] * (double)c->info.cells[(face / 2 + 2) % 3];
}

static void settle_inlet(wk_flow_case *c, wki_ini *ini, wki_ini_section *s, int face)
{
    wki_case_face *f = &c->faces[face];
    f->open_area = c->first_rules ? face_area(c, face) : wki_open_area(c, face);
    bool blocked = f->open_area < face_area(c, face), plain = !blocked;
    if (f->open_area == 0 && (f->gives_mean || f->window)) {
        wki_ini_fail(ini, s, NULL, "no part of this inlet is open");
        return;
    }
    for (int axis = 0; f->parabolic && axis < c->info.dimensions; axis++) {
        const wki_case_face *pair = &c->faces[2 * axis];
        int walls = wki_face_is_solid(c, 2 * axis) + wki_face_is_solid(c, 2 * axis + 1);
        bool frictionless = pair[0].kind == WKI_SLIP || pair[1].kind == WKI_SLIP ||
                            pair[0].has_layer || pair[1].has_layer;
        plain = plain && (axis == face / 2 || !frictionless);
        if (axis != face / 2 &&
            (walls == 2 || (walls == 1 && frictionless) || (blocked && pair->kind != WKI_PERIODIC)))
            f->mean_share *= 2.0 / 3;
    }
    if (f->parabolic && blocked) /* exact for slits and round pipes */
        f->mean_share = f->mean_share < 0.5 ? 0.5 : 2.0 / 3;
    if (f->parabolic && f->mean_share == 1)
        wki_ini_fail(ini, s, "profile", "a parabolic profile needs walls on two opposite sides");
    double area = f->open_area * pow(c->info.cell_size, c->info.dimensions - 1),
           inward = face % 2 ? -1 : 1;
    if (f->flow_rate > 0)
        f->velocity[face / 2] = inward * f->flow_rate / area;
    else if (f->gives_mean && (f->window || (f->parabolic && !plain)))
        f->flow_rate = fmax(inward * f->velocity[face / 2] * area, 0);
    for (int axis = 0; f->gives_mean && axis < 3; axis++)
        f->velocity[axis] /= f->mean_share;
}

void wki_settle_inlets(wk_flow_case *c, wki_ini *ini)
{
    for (int face = 0; face < WKI_FACES; face++)
        if (c->faces[face].kind == WKI_INLET)
            settle_inlet(c, ini, wki_ini_section_of(ini, wki_face_names[face]), face);
}

/* ---- Once the time step is known ---- */

/* The time for sound to cross the domain lets the lowest tone die within a period. But each cell of
 * the outlet then takes longer to find its own velocity, by the speed of sound over that at which
 * the flow evens out pressures. Between walls, which damp sound themselves, that must not outlast
 * their friction; and where that damps it within a few crossings, there is no need. */
static double usual_absorption(const wk_flow_case *c, int face)
{
    int axis = face / 2;
    double crossing = sqrt(3.0) * (double)c->info.cells[axis], steps = crossing;
    if (wki_between_outlets(c,
                            face / 2)) /* their lowest tone is an octave up, and both absorb it */
        steps /= 4;
    double viscosity = (1 / c->omega - 0.5) / 3, speed = c->info.reference_speed / c->unit.speed;
    double width = pow(wki_open_area(c, face), 1.0 / (c->info.dimensions - 1));
    bool walled = wki_open_area(c, face) < face_area(c, face);
    for (int other = 0; other < WKI_FACES; other++)
        walled |= other / 2 != face / 2 && c->faces[other].kind == WKI_WALL;
    double none = c->faces[face].has_layer ? 2 : 0;
    if (walled && (c->info.dimensions == 2 ? 6 : 16) * viscosity * 8 * crossing > width * width)
        steps = 0;
    if (walled)
        steps = fmin(steps, width * width / (20 * viscosity) *
                                (speed + 12 * viscosity / fmax(width, 1)) * sqrt(3.0));
    for (int other = 0; other < WKI_FACES; other++) {
        const wki_case_face *f = &c->faces[other];
        if (f->kind == WKI_INLET && wki_varies(&f->varying) &&
            f->varying.quickest / c->info.time_step < crossing)
            return 4 * crossing; /* that inlet sends sound */
    }
    return fmax(round(steps), none);
}

static bool mostly_open(const wk_flow_case *c, int face)
{
    return wki_open_area(c, face) > 0.75 * face_area(c, face);
}

/* The uniform inlet whose stream crosses the domain to an outlet, or NULL. */
static const wki_case_face *find_stream(const wk_flow_case *c)
{
    int face = 2 * c->axis + (c->direction < 0);
    const wki_case_face *inlet = &c->faces[face];
    bool crosses = inlet->kind == WKI_INLET && c->faces[face ^ 1].kind == WKI_OUTLET;
    return crosses && !inlet->parabolic && !inlet->window && !wki_varies(&inlet->varying) ? inlet
                                                                                          : NULL;
}

/* Along an outlet, the fluid moves with such a stream. Without one, it slides freely along an
 * outlet beside the flow. It leaves straight where walls guide it: a channel, or openings in the
 * face. */
static void choose_stream(wk_flow_case *c, int face)
{
    wki_case_face *f = &c->faces[face];
    const wki_case_face *stream = find_stream(c);
    bool open = mostly_open(c, face);
    f->has_stream = stream || face / 2 == c->axis || !c->has_direction || !open;
    for (int axis = 0; axis < 3 && stream && open; axis++) {
        wki_face_kind low = c->faces[2 * axis].kind, high = c->faces[2 * axis + 1].kind;
        if (axis != face / 2 && low != WKI_WALL && low != WKI_SLIP && high != WKI_WALL &&
            high != WKI_SLIP)
            f->velocity[axis] = stream->velocity[axis];
    }
}

/* A stream with open sides would spill through them if it had to set the fluid moving. */
static void start_in_stream(wk_flow_case *c, const wki_ini *ini)
{
    const wki_case_face *stream = find_stream(c);
    if (!stream || wki_ini_has(wki_ini_section_of(ini, "fluid"), "initial_velocity") ||
        wki_ini_has(wki_ini_section_of(ini, "solver"), "ramp"))
        return;
    for (int face = 0; face < WKI_FACES && !c->first_rules; face++)
        if (face / 2 != c->axis && c->faces[face].kind == WKI_OUTLET && mostly_open(c, face))
            memcpy(c->initial_velocity, stream->velocity, sizeof c->initial_velocity);
}

void wki_settle_outlets(wk_flow_case *c, wki_ini *ini)
{
    start_in_stream(c, ini);
    for (int face = 0; face < WKI_FACES && !c->first_rules; face++) {
        wki_case_face *f = &c->faces[face];
        if (f->kind != WKI_OUTLET)
            continue;
        uint64_t steps = 0;
        if (f->absorption > 0)
            f->absorption = wki_ini_steps(ini, wki_ini_section_of(ini, wki_face_names[face]),
                                          "absorption", c->info.time_step, &steps)
                                ? (double)steps
                                : usual_absorption(c, face);
        if (!f->has_stream)
            choose_stream(c, face);
        const wki_case_face *low = &c->faces[face & ~1];
        if (face % 2 && wki_between_outlets(c, face / 2) &&
            (low->pressure != f->pressure || wki_varies(&f->varying)))
            f->held_share = c->faces[face - 1].held_share =
                1 - wki_model_slits(c, face / 2).end_share;
    }
}
