/* Random flow cases that use every feature, described apart from the solver. */
#ifndef TEST_FLOW_CASES_H
#define TEST_FLOW_CASES_H

#include "flow/solver.h"
#include "support/harness.h"

enum { MOST_SPECKS = 12 };

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): grouped by meaning
typedef struct {
    int size[3], dims;
    wk_flow_precision precision;
    bool incompressible;
    int ramp, speck_count;
    double omega, magic, smagorinsky, density;
    double acceleration[3];
    wki_flow_face faces[FACES];
    int driven_axis, driven_index; /* the axis is -1 for none */
    double accel;
    wk_flow_average average;
    int column;

    /* Body 0 is single cells. Body 1 is a ball, unless its radius is 0, that spins about z. */
    int64_t specks[MOST_SPECKS][3];
    double centre[3], radius, spin;
    uint64_t seed; /* of the first state */

    /* What the plain reference lacks: slip and open faces among those above, shaped inlets, a thin
     * plate as body 2, and factors that vary in time. */
    bool beyond_reference;
} flow_case;

/* With sides up to these. */
flow_case random_flow_case(int nx, int ny, int nz);
flow_case random_rich_case(int nx, int ny, int nz); /* beyond the reference */
size_t cells_of(const flow_case *c);

bool in_ball(const flow_case *c, const double point[3]);

/* The first state of a cell of the whole grid: the density, and then the velocity. */
void first_state(const flow_case *c, const int64_t cell[3], double state[4]);

typedef struct {
    wk_context *context; /* NULL for the tests' own */
    const char *variant;
    bool in_place, statistics;
    unsigned block[2], grid[2];
    wki_flow_tuning tuning;
    const wk_flow_box *part;
    size_t halo[3];
} flow_way;

/* Two stages of start_case: all the settings and obstacles, and the state of the way's part. */
void describe_case(const flow_case *c, wk_flow *flow);
void write_first_state(const flow_case *c, const flow_way *way, wk_flow *flow);

/* A started solver in the case's first state, halos and all. */
wk_flow *start_case(const flow_case *c, flow_way way);

/* All the owned cells' populations, to be freed. */
void *populations_of(wk_flow *flow, const wk_flow_box *box, size_t *bytes);

#endif
