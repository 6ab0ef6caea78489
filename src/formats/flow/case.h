/* A case as its readers and its jobs see it.
 *
 * Places are the solver's coordinates. Speeds, pressures and the like stay in the case's own units,
 * since the time step follows from them; wki_case_units converts. */
#ifndef WKI_FORMATS_FLOW_CASE_H
#define WKI_FORMATS_FLOW_CASE_H

#include "formats/flow/ini.h"
#include "warpkit/flow_case.h"

typedef enum { WKI_INI, WKI_BRISTOL, WKI_ANB } wki_case_dialect;
typedef enum { WKI_WALL, WKI_INLET, WKI_OUTLET, WKI_PERIODIC } wki_face_kind;
enum { WKI_FACES = 6, WKI_PICTURES = 3 };

/* The sections' names, by wk_flow_face. */
extern const char *const wki_face_names[WKI_FACES];

typedef struct {
    wki_face_kind kind;
    double velocity[3]; /* the peak */
    bool parabolic;
    double pressure;
} wki_case_face;

typedef struct {
    char name[WKI_INI_NAME_BYTES];
    wk_shape *shape;
    wki_buffer cells; /* without a shape: three int64_t each, sorted */
    bool staircase;
    double low[3], high[3]; /* around its part within the domain */
    double frontal_share;   /* of that box's section, where it is known */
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
    size_t grid[3]; /* with the solid faces */
    wki_case_units unit;

    /* The lattice's. */
    double omega, magic, smagorinsky, lattice_density, drive;
    bool incompressible;
    wk_flow_precision precision;

    double density, viscosity, acceleration[3], initial_velocity[3];
    double base_pressure; /* that of the reference density */
    wki_case_face faces[WKI_FACES];
    int axis;         /* along which the fluid mainly flows, */
    double direction; /* and 1 or -1 */

    wki_case_obstacle *obstacles;
    wki_case_line *probes, *profiles;
    size_t obstacle_count, probe_count, profile_count;

    double steady; /* or 0 */
    uint64_t steady_steps, history_steps, frame_steps, checkpoint_steps;
    bool has_checkpoint_steps, wall_shear;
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

static inline bool wki_face_is_solid(const wk_flow_case *c, int face)
{
    return c->faces[face].kind == WKI_WALL || c->faces[face].kind == WKI_INLET;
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

/* ---- The parts of reading a case file, in this order after the domain and the faces ---- */

/* A place with as many numbers as the case has dimensions; z is 0.5 in two. */
bool wki_read_place(const wk_flow_case *c, wki_ini *ini, wki_ini_section *section, const char *key,
                    double place[3]);

/* The section's name, or else its kind and number; it must suit a file and a column. */
void wki_read_name(wki_ini *ini, const wki_ini_section *section, const char *given, size_t number,
                   char name[WKI_INI_NAME_BYTES]);

void wki_read_obstacles(wk_flow_case *c, wki_ini *ini);

/* The references, the viscosity and the time step. */
void wki_read_scales(wk_flow_case *c, wki_ini *ini);

double wki_usual_magic(const wk_flow_case *c);

/* The mean speed of an inlet as a share of its peak. */
double wki_mean_share(const wk_flow_case *c, int face);

wk_status wki_find_warnings(wk_flow_case *c);

#endif
