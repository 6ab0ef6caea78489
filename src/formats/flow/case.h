/* A case as its readers and its jobs see it.
 *
 * Places are the solver's coordinates. Speeds, pressures and the like stay in the case's own units,
 * since the time step follows from them; wki_case_units converts. */
#ifndef WKI_FORMATS_FLOW_CASE_H
#define WKI_FORMATS_FLOW_CASE_H

#include "flow/signal.h"
#include "formats/flow/ini.h"
#include "warpkit/flow_case.h"

#include <limits.h>

typedef enum { WKI_INI, WKI_BRISTOL, WKI_ANB } wki_case_dialect;
typedef enum {
    WKI_WALL,
    WKI_INLET,
    WKI_OUTLET,
    WKI_PERIODIC,
    WKI_SLIP,
    WKI_FAR_FIELD
} wki_face_kind;
enum { WKI_FACES = 6, WKI_PICTURES = 3 };

/* The sections' names, by wk_flow_face. */
extern const char *const wki_face_names[WKI_FACES];

/* A value that may vary in time. */
typedef struct {
    wki_signal signal; /* its scale is the unit that it is given in */
    double low, high;  /* its range over the run */
    bool jumps;
    double quickest; /* the least time in which it could cross that range */
} wki_case_signal;

typedef struct {
    wki_face_kind kind; /* a far field has become an inlet or an outlet */
    double velocity[3]; /* the peak; or the stream along an outlet */
    wki_case_signal varying;

    /* An inlet's. */
    bool parabolic, gives_mean;
    wk_shape *window;
    double open_area;  /* in cells */
    double mean_share; /* its mean speed over its peak */
    double flow_rate;  /* or 0 */

    /* An outlet's. Its cells lie half a cell inside the face, and so hold only a share of the
     * pressure's excess over the base. */
    double pressure, held_share;
    double absorption; /* in steps */
    bool has_stream, has_layer;
} wki_case_face;

typedef struct {
    char name[WKI_INI_NAME_BYTES];
    wk_shape *shape;
    wki_buffer cells; /* without a shape: three int64_t each, sorted */
    bool staircase, inverted, voxels;
    double chord, chord_normal[3]; /* of a wing, in cells; else 0 */
    double low[3], high[3];        /* around its part within the domain */

    double velocity[3], spin[3], centre[3];
} wki_case_obstacle;

/* A probe is a line of one point. */
typedef struct {
    char name[WKI_INI_NAME_BYTES];
    double from[3], to[3];
    uint64_t points;
} wki_case_line;

/* What one of the lattice's units is in the case's. */
typedef struct {
    double length, time, speed, pressure, area, force;
} wki_case_units;

struct wk_flow_case {
    wk_context *ctx;
    wk_flow_case_info info;
    wki_case_dialect dialect;
    char *name; /* of its file */
    wki_strings warnings;
    wki_strings inputs; /* the paths of the files that it names */
    wki_ini ini;

    /* The defaults of the first release, for its checkpoints. So what today's refuse, they refuse
     * only when a solver is opened. */
    bool first_rules;
    wki_strings refusals;

    size_t grid[3]; /* with the solid faces */
    wki_case_units unit;

    /* The lattice's. */
    double omega, magic, smagorinsky, lattice_density, drive;
    bool incompressible;
    wk_flow_precision precision;

    double density, viscosity, acceleration[3], initial_velocity[3];
    wki_case_signal varying_acceleration[3];
    double gravity[3];    /* the part of the acceleration that a hydrostatic pressure balances, */
    double datum[3];      /* and where that pressure is 0 */
    double base_pressure; /* that of the reference density */
    wki_case_face faces[WKI_FACES];
    int axis;          /* along which the fluid mainly flows, */
    double direction;  /* and 1 or -1 */
    double wind[3][3]; /* the directions of drag, lift and side force */
    bool has_direction, speed_is_estimated;
    bool has_torque;
    double torque_centre[3];

    wki_case_obstacle *obstacles;
    wki_case_line *probes, *profiles;
    size_t obstacle_count, probe_count, profile_count;

    double steady; /* or 0 */
    uint64_t steady_steps, history_steps, frame_steps, checkpoint_steps;
    uint64_t mean_from;
    bool has_checkpoint_steps, wall_shear, mean_fields;
    unsigned formats;
    int slice_axis; /* the pictures' plane */
    int64_t slice_index;
    double ranges[WKI_PICTURES][2]; /* equal where the picture chooses */
};

/* An empty case in lattice units. */
wk_status wki_case_open(wk_context *ctx, const char *name, wk_flow_case **flow_case);

/* Completes the record for callers; or after a failure closes the case. Gives status. */
wk_status wki_case_finish(wk_status status, wk_flow_case **flow_case);

/* Puts cells in the order of the grid, without repeats. */
void wki_sort_cells(wki_buffer *cells);

/* The last obstacle that holds the point, or NULL. */
const wki_case_obstacle *wki_obstacle_at(const wk_flow_case *c, const double point[3]);

static inline bool wki_obstacle_holds(const wki_case_obstacle *o, const double point[3])
{
    return o->shape && (wk_shape_contains(o->shape, point) != 0) != o->inverted;
}

/* Reads the case again, by the first release's defaults or by today's. */
wk_status wki_case_change_rules(wk_flow_case *c, bool first_rules);

/* Whether fluid sticks to the face. */
static inline bool wki_face_is_solid(const wk_flow_case *c, int face)
{
    return c->faces[face].kind == WKI_WALL || c->faces[face].kind == WKI_INLET;
}

static inline bool wki_varies(const wki_case_signal *value)
{
    return wki_signal_is_set(&value->signal);
}

static inline bool wki_between_outlets(const wk_flow_case *c, int axis)
{
    return c->faces[2 * axis].kind == WKI_OUTLET && c->faces[2 * axis + 1].kind == WKI_OUTLET;
}

static inline double wki_to_lattice(const wk_flow_case *c, int axis, double place)
{
    return place / c->info.cell_size + (double)c->info.origin[axis];
}

static inline double wki_from_lattice(const wk_flow_case *c, int axis, double place)
{
    return (place - (double)c->info.origin[axis]) * c->info.cell_size;
}

static inline double wki_case_pressure(const wk_flow_case *c, double density)
{
    return c->base_pressure + (density - c->lattice_density) / 3 * c->unit.pressure;
}

/* ---- The parts of reading a case file ---- */

/* A place with as many numbers as the case has dimensions; z is 0.5 in two. */
bool wki_read_place(const wk_flow_case *c, wki_ini *ini, wki_ini_section *section, const char *key,
                    double place[3]);

/* The section's name, or else its kind and number; it must suit a file and a column. */
void wki_read_name(wki_ini *ini, const wki_ini_section *section, const char *given, size_t number,
                   char name[WKI_INI_NAME_BYTES]);

/* The file that a key names, from the case file's folder. */
bool wki_find_file(wk_flow_case *c, wki_ini *ini, wki_ini_section *section, const char *key,
                   const char *name, char path[PATH_MAX]);

/* varying.c: wki_ini_numbers, of which any may be a formula of t or a table's file. Such a one
 * gives its value of the greatest size. */
size_t wki_read_varying(wk_flow_case *c, wki_ini *ini, wki_ini_section *section, const char *key,
                        wki_quantity quantity, size_t least, size_t most, double *values,
                        wki_case_signal *signals);

/* In this order, after the domain. */
void wki_read_faces(wk_flow_case *c, wki_ini *ini);
void wki_read_obstacles(wk_flow_case *c, wki_ini *ini);
void wki_settle_inlets(wk_flow_case *c, wki_ini *ini);
void wki_read_scales(wk_flow_case *c, wki_ini *ini); /* references, viscosity and time step */
void wki_settle_outlets(wk_flow_case *c, wki_ini *ini);

double wki_usual_magic(const wk_flow_case *c);

/* The body force, and the like of one from the pressures of opposite outlets. */
void wki_driving_acceleration(const wk_flow_case *c, double acceleration[3]);

/* openings.c: the area of a face that obstacles and an inlet's window leave open, in cells. */
double wki_open_area(const wk_flow_case *c, int face);

/* openings.c: slow flow along an axis, with each layer of cells as a set of slits. */
typedef struct {
    double peak;      /* the highest speed, where the mean acceleration over the viscosity is 1 */
    double end_share; /* of the resistance, in the outer halves of the first and last layers */
} wki_slit_model;
wki_slit_model wki_model_slits(const wk_flow_case *c, int axis);

wk_status wki_find_warnings(wk_flow_case *c);

#endif
