/* A lattice Boltzmann solver for weakly compressible flow: D2Q9 in two dimensions, D3Q19 in three.
 *
 * Open a solver, describe the case with the setters, add obstacles, then wk_flow_start; after that,
 * run and read in any order. The context must outlive the solver, and holds its messages. A refused
 * call changes nothing.
 *
 * Units are the lattice's: a cell is 1 wide, a step lasts 1, and the speed of sound is 1 / sqrt(3).
 * Cell (i, j, k) has its centre at (i + 0.5, j + 0.5, k + 0.5). Vectors always have three numbers;
 * in two dimensions the third is 0. Arrays are host memory, with x fastest, then y, then z.
 *
 * Every variant, launch shape, number of threads and split into calls gives the same bits on one
 * back end. The CPU and the GPU differ at most by rounding. */
#ifndef WARPKIT_FLOW_H
#define WARPKIT_FLOW_H

#include "core.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct wk_flow wk_flow;

/* nz is 1 for two dimensions. Each is at most 2^30. The new solver is periodic on all faces and at
 * rest, with density 1 and BGK at omega 1, in FP32. *flow is NULL after a failure. */
WK_API wk_status wk_flow_open(wk_context *context, size_t nx, size_t ny, size_t nz, wk_flow **flow);
WK_API void wk_flow_close(wk_flow *flow); /* takes NULL */

/* Cells first[a] + i * stride[a] for i below count[a], along each axis a. A stride of 0 means 1.
 * Where a call takes a box, NULL means all the cells that the solver owns. This record will not
 * grow. */
typedef struct wk_flow_box {
    int64_t first[3];
    size_t count[3];
    size_t stride[3];
} wk_flow_box;

/* ---- The fluid; before wk_flow_start ---- */

typedef enum wk_flow_precision {
    WK_FLOW_F32 = 0,
    WK_FLOW_F64 = 1,
    WK_FLOW_F16 = 2 /* stored in 16 bits, computed in 32 */
} wk_flow_precision;
WK_API wk_status wk_flow_set_precision(wk_flow *flow, wk_flow_precision precision);

/* omega lies strictly between 0 and 2; the kinematic viscosity is (2 / omega - 1) / 6. */
WK_API wk_status wk_flow_set_omega(wk_flow *flow, double omega);

/* TRT with this product of its two relaxation times, each less a half; 0 is BGK. 3 / 16 puts a
 * straight wall exactly halfway between cells, and 1 / 4 is the most stable at low speeds. */
WK_API wk_status wk_flow_set_trt(wk_flow *flow, double magic);

/* The product that case files take: 3 / 16, lowered towards BGK where a flow of that peak speed
 * would be unstable with it. */
WK_API double wk_flow_usual_magic(double omega, double speed);

/* Smagorinsky's eddy viscosity with this constant, usually 0.1 to 0.2; 0 turns it off. */
WK_API wk_status wk_flow_set_smagorinsky(wk_flow *flow, double constant);

/* With on other than 0, He and Luo's equilibrium: momentum is the reference density times the
 * velocity, which takes most of the error of compressibility out of steady flows. */
WK_API wk_status wk_flow_set_incompressible(wk_flow *flow, int on);

/* The reference density, above 0, which every cell has at first. */
WK_API wk_status wk_flow_set_density(wk_flow *flow, double density);
WK_API wk_status wk_flow_set_initial_velocity(wk_flow *flow, const double velocity[3]);

/* A force on each fluid cell of the reference density times this acceleration (Guo's scheme). */
WK_API wk_status wk_flow_set_acceleration(wk_flow *flow, const double acceleration[3]);

/* ---- Faces; before wk_flow_start ----
 *
 * Two opposite faces are both periodic or both not. A wall, a slip face or an inlet makes the
 * grid's outermost layer of cells solid, and lies on that layer's inner side: between two walls, a
 * grid of n cells has n - 2 of fluid. The layer of an outlet or an open face stays fluid and holds
 * its density. Where layers meet, the order is: a slip face, an inlet, a wall at rest, a moving
 * wall, an outlet, an open face; cells in two outlets are solid. Speeds must be below that of
 * sound. */

typedef enum wk_flow_face {
    WK_FLOW_X_LOW = 0,
    WK_FLOW_X_HIGH = 1,
    WK_FLOW_Y_LOW = 2,
    WK_FLOW_Y_HIGH = 3,
    WK_FLOW_Z_LOW = 4,
    WK_FLOW_Z_HIGH = 5
} wk_flow_face;

typedef enum wk_flow_profile {
    WK_FLOW_UNIFORM = 0,

    /* The velocity is the peak, over each open part of the face. On a whole rectangle the profile
     * is a product of parabolas; else it is that of developed flow in a duct of the part's shape.
     */
    WK_FLOW_PARABOLIC = 1
} wk_flow_profile;

/* velocity is NULL for a wall at rest; a moving one slides in its own plane. */
WK_API wk_status wk_flow_set_wall(wk_flow *flow, wk_flow_face face, const double velocity[3]);
WK_API wk_status wk_flow_set_inlet(wk_flow *flow, wk_flow_face face, const double velocity[3],
                                   wk_flow_profile profile);

/* Scales an inlet's velocity so that this volume, above 0, enters in each step. */
WK_API wk_status wk_flow_set_flow_rate(wk_flow *flow, wk_flow_face inlet, double rate);

/* A wall without friction, or a plane of symmetry. */
WK_API wk_status wk_flow_set_slip(wk_flow *flow, wk_flow_face face);

/* The pressure there is density / 3, and the flow crosses the face at right angles. It reflects
 * sound. For a face that the flow runs along, use wk_flow_set_open. */
WK_API wk_status wk_flow_set_outlet(wk_flow *flow, wk_flow_face face, double density);

/* An outlet or a far field, at this density. Along the face the fluid
 * moves as stream does, or with NULL freely, without shear.
 *
 * Sound whose period is shorter than about 10 times absorption, in steps, leaves the grid; the
 * density is then held in the mean over that time. The time that sound needs to cross the grid,
 * sqrt(3) steps a cell, suits an open flow. With 0 it is held at every step, and sound is
 * reflected. An absorbing face opposite an outlet or another open face has a solid layer, as a wall
 * has, and the next one holds the density. */
WK_API wk_status wk_flow_set_open(wk_flow *flow, wk_flow_face face, double density,
                                  const double stream[3], double absorption);

/* Inlets and moving walls rise smoothly to full speed over so many steps, which spares the flow the
 * pressure wave of a sudden start. */
WK_API wk_status wk_flow_set_ramp(wk_flow *flow, uint64_t steps);

/* The classic channel's drive, in two dimensions: before each step, every fluid cell whose
 * coordinate along axis (0 or 1) is index moves density * accel / 9 from its west population to its
 * east one, and a quarter of that between the diagonals, unless one would not stay above 0. */
WK_API wk_status wk_flow_set_drive(wk_flow *flow, int axis, size_t index, double accel);

/* ---- Variation in time; before wk_flow_start ----
 *
 * A factor that depends on the step multiplies the velocity of a wall or an inlet, the density of
 * an outlet or an open face less the reference density, or a component of the acceleration. target
 * is a wk_flow_face or one of these. A factor that is not finite makes the flow diverge. */

enum { WK_FLOW_ACCELERATION_X = 6, WK_FLOW_ACCELERATION_Y = 7, WK_FLOW_ACCELERATION_Z = 8 };

/* A formula as in integrate.h, of t, the step: "sin(2*pi*t/4000)". */
WK_API wk_status wk_flow_vary_by_formula(wk_flow *flow, int target, const char *formula);

/* count rows of a step and a factor, in rising order of steps. The factor is linear between rows,
 * and constant beyond the first and the last; with repeats other than 0, the table starts again. */
WK_API wk_status wk_flow_vary_by_table(wk_flow *flow, int target, const double *rows, size_t count,
                                       int repeats);

/* ---- What wk_flow_run records after every step; before wk_flow_start ---- */

typedef enum wk_flow_average {
    WK_FLOW_NO_AVERAGE = 0,
    WK_FLOW_MEAN_SPEED = 1,   /* of |u| over all fluid cells */
    WK_FLOW_MEAN_VELOCITY = 2 /* of ux over the fluid cells whose x is column; 0 if there is none */
} wk_flow_average;
WK_API wk_status wk_flow_set_average(wk_flow *flow, wk_flow_average average, size_t column);

/* With on other than 0, takes 32 bytes more a cell for wk_flow_sample. */
WK_API wk_status wk_flow_set_statistics(wk_flow *flow, int on);

/* ---- Obstacles; before wk_flow_start ----
 *
 * Each belongs to a body, from 0 to WK_MAX_BODIES - 1, by which forces are asked for. A cell given
 * twice belongs to the later. Nothing is kept of the arguments. */

enum { WK_MAX_BODIES = 120 };

/* count cells as x, y, z each. One outside the grid is refused. */
WK_API wk_status wk_flow_add_cells(wk_flow *flow, int body, const int64_t *cells, size_t count);

/* A byte for each cell of the box, solid where it is not 0. */
WK_API wk_status wk_flow_add_mask(wk_flow *flow, int body, const wk_flow_box *box,
                                  const uint8_t *mask);

/* The cells whose centres are inside, of a shape that lies between low and high. Its surface is
 * found along each link and held by Bouzidi's interpolated bounce-back, unless flags has
 * WK_FLOW_STAIRCASE. A shape may reach past the grid, and is cut off there; one that holds no
 * cell's centre is refused. The test is called on the caller's thread. With WK_FLOW_INVERT the
 * fluid is inside the shape, and all the rest of the grid is solid. */
typedef int wk_flow_inside(void *user, const double point[3]);
enum { WK_FLOW_STAIRCASE = 1, WK_FLOW_INVERT = 2 };
WK_API wk_status wk_flow_add_shape(wk_flow *flow, int body, wk_flow_inside *inside, void *user,
                                   const double low[3], const double high[3], unsigned flags);

/* The body stays in place, and its surface moves at velocity + spin x (point - centre).
 * wk_flow_start refuses a spin unless the body is round about that axis. */
WK_API wk_status wk_flow_set_motion(wk_flow *flow, int body, const double velocity[3],
                                    const double spin[3], const double centre[3]);

/* ---- How it runs; before wk_flow_start ---- */

/* The variants, simplest first: "four-kernels", "fused" (one step for each pass through memory) and
 * "multi-step" (several), which is the default; NULL past the last. idea may be NULL. */
WK_API const char *wk_flow_variant(int index, const char **idea);

/* One of those names, or NULL for the default. */
WK_API wk_status wk_flow_set_variant(wk_flow *flow, const char *variant);

/* For the first two variants on the GPU: threads in a block, at most 1024 in all, and blocks in the
 * grid, along x and along the rows. Where the grid is too small, a thread covers several cells.
 * NULL or zeros leave either to the solver. wk_flow_start refuses a shape for "multi-step". */
WK_API wk_status wk_flow_set_launch(wk_flow *flow, const unsigned block[2], const unsigned grid[2]);

/* With on other than 0, the GPU keeps one copy of the populations and takes one step a pass. It
 * does so by itself where two do not fit. The CPU always keeps one. Not for "four-kernels". */
WK_API wk_status wk_flow_set_in_place(wk_flow *flow, int on);

/* Makes this solver own one box of the grid, with halo more layers beyond it along each axis a
 * where halo[a] is not 0; along the others it must own the whole grid. Call it before adding
 * obstacles. Coordinates stay those of the whole grid, and a halo's run on past its faces, below 0
 * too. After writing its halos' populations, the solver can take as many steps as the thinnest has
 * layers, and its own cells get the bits that one solver of the whole grid gives. Averages, mass
 * and forces cover its own cells. */
WK_API wk_status wk_flow_set_part(wk_flow *flow, const wk_flow_box *owned, const size_t halo[3]);

/* ---- Starting and running ---- */

/* The library owns this record and may add fields at its end. */
typedef struct wk_flow_info {
    size_t size[3];
    int dimensions, directions; /* 2 and 9, or 3 and 19 */
    wk_flow_precision precision;
    size_t population_bytes; /* of one, as stored */
    double omega, viscosity, density;

    /* From wk_flow_plan or wk_flow_start on. */
    const char *device; /* "cpu", "gpu:0" */
    const char *variant;
    int in_place;
    int slabs;           /* in which a grid too large for the GPU passes through it; else 0 */
    size_t memory_bytes; /* on that device */

    /* From wk_flow_start on. */
    int steps_per_trip;
    int warps_per_multiprocessor; /* of the main kernel; 0 on the CPU */
    uint64_t fluid_cells;
    uint64_t averaged_cells; /* those that the average is over */
    uint64_t fingerprint;    /* of all that decides the results, but not the device or variant;
                                the fingerprints of the parts of a grid add up to the whole's */

    /* As of wk_flow_start, or the last wk_flow_run; running 0 steps brings them up to date. */
    uint64_t step;
    double mass; /* with the populations that are turning round in solid cells */
    double max_speed;
    double average;

    uint64_t samples; /* calls of wk_flow_sample */
} wk_flow_info;
WK_API const wk_flow_info *wk_flow_describe(const wk_flow *flow);

/* Chooses the device for a run of about so many steps, and refuses a grid that its memory cannot
 * hold, at once and without taking any. Optional: wk_flow_start otherwise plans for 10,000.
 *
 * A whole grid that exceeds the GPU's memory, or wk_set_device_memory_limit, stays in host memory
 * and passes through the GPU in slabs, steps_per_trip steps at a time, with the same bits. A run of
 * fewer steps costs about as much. */
WK_API wk_status wk_flow_plan(wk_flow *flow, uint64_t steps);

/* Takes the memory and sets every cell to the equilibrium of the initial density and velocity.
 * Refuses a grid without fluid, and settings that contradict each other. */
WK_API wk_status wk_flow_start(wk_flow *flow);

/* Takes so many more steps. averages is NULL, or gets the average after each of them.
 *
 * At its end, and at least every 500 steps, it checks for a density that is not above 0 or a speed
 * that is not below 1. If it finds one it returns WK_DIVERGED, naming the step and the cell; the
 * fields are then of no use, and averages holds numbers only up to the check before, and 0 after.
 * At each check it calls the progress callback; after WK_CANCELLED the solver is sound, at the step
 * that its record gives, with the averages up to there. */
WK_API wk_status wk_flow_run(wk_flow *flow, uint64_t steps, double *averages);

/* Adds the present state to the mean and RMS fields, on the solver's device. It costs about as much
 * as a step on a GPU. */
WK_API wk_status wk_flow_sample(wk_flow *flow);

/* ---- Fields; after wk_flow_start ---- */

typedef enum wk_flow_field {
    WK_FLOW_SOLID = 0,    /* 1 number a cell: 1 or 0 */
    WK_FLOW_DENSITY = 1,  /* 1; the reference density in a solid cell */
    WK_FLOW_VELOCITY = 2, /* 3; 0 in a solid cell */
    WK_FLOW_STATE = 3,    /* 5: density, velocity and solid, at the cost of one */
    WK_FLOW_STRESS = 4,   /* 6: the viscous stress xx, yy, zz, xy, xz, yz; 0 in a solid cell */
    WK_FLOW_MEAN = 5,     /* 5: the state's mean over the samples, in owned cells */
    WK_FLOW_RMS = 6       /* 5: its root mean square about that mean, and solid */
} wk_flow_field;

/* Writes the field's numbers for each cell of the box, cell by cell; type is WK_F32 or WK_F64. */
WK_API wk_status wk_flow_read(wk_flow *flow, wk_flow_field field, const wk_flow_box *box,
                              wk_type type, void *values);

/* Sets the box's cells to the equilibrium of a density and a velocity each. NULL stands for the
 * reference density, or for rest. */
WK_API wk_status wk_flow_write(wk_flow *flow, const wk_flow_box *box, const double *density,
                               const double *velocity);

/* The fluid's force on a body, on all of them, or on a face, by momentum exchange; pressure counts
 * from that of the reference density. */
enum { WK_FLOW_ALL_BODIES = -1 };
WK_API wk_status wk_flow_body_force(wk_flow *flow, int body, double force[3]);
WK_API wk_status wk_flow_face_force(wk_flow *flow, wk_flow_face face, double force[3]);

/* The moment of the forces on a body, or on all of them, about a point. */
WK_API wk_status wk_flow_body_torque(wk_flow *flow, int body, const double about[3],
                                     double torque[3]);

/* The mean period of count values that are evenly spaced in time, such as a body's lift, in units
 * of that spacing; value i is values[i * stride]. The Strouhal number is length / (speed * period).
 * It is 0 unless they hold two periods or more, of at least three values and of regular length. */
WK_API double wk_flow_period(const double *values, size_t count, size_t stride);

/* ---- The whole state, for checkpoints and halos; after wk_flow_start ----
 *
 * The populations and the step are all the state there is, and are the same on every device. Each
 * cell of the box has one population for each direction, in a row, as they are before colliding.
 * The directions are: rest; +x, -x; +y, -y; +x+y, -x-y; +x-y, -x+y; then in three dimensions +z,
 * -z; +x+z, -x-z; +x-z, -x+z; +y+z, -y-z; +y-z, -y+z. Each is stored as f / density - weight, in
 * IEEE binary32 or binary64, or as binary16 of 2^15 times that. These two calls also take device
 * memory where the solver is on the GPU. */
WK_API wk_status wk_flow_read_populations(wk_flow *flow, const wk_flow_box *box, void *populations);
WK_API wk_status wk_flow_write_populations(wk_flow *flow, const wk_flow_box *box,
                                           const void *populations);
WK_API wk_status wk_flow_set_step(wk_flow *flow, uint64_t step);

#ifdef __cplusplus
}
#endif

#endif
