/* The lattices, and the grid as every back end sees it.
 *
 * D2Q9 is the first nine directions of D3Q19, and an odd direction's opposite is the next. A
 * population is kept as f / density - weight, which is 0 at rest and so spends all its digits on
 * the flow (Skordos, 1993).
 *
 * A step is a shift of every population along its direction, wrapping at every face, and then an
 * operation on each cell that reads that cell alone. Boundaries are kinds of cell and nothing more,
 * which is what lets any kernel take several steps at once. */
#ifndef WKI_FLOW_LATTICE_H
#define WKI_FLOW_LATTICE_H

#include "core/portable.h"
#include "warpkit/flow.h"

/* Whatever takes dims or a direction must be inlined and unrolled, so that they are constants. */
#ifdef __CUDACC__
#define FLOW_INLINE static __host__ __device__ __forceinline__
#else
#define FLOW_INLINE static inline __attribute__((always_inline))
#endif
#if defined(__CUDA_ARCH__) || defined(__clang__)
#define FLOW_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)
#define FLOW_UNROLL
#else
#define FLOW_UNROLL _Pragma("GCC unroll 19")
#endif

enum { MAX_DIRECTIONS = 19, FACES = 6 };

FLOW_INLINE int direction_count(int dims)
{
    return dims == 2 ? 9 : MAX_DIRECTIONS;
}

/* A bit for each direction that leaves a cell through a face. */
FLOW_INLINE unsigned directions_through(int face)
{
    unsigned down = face < 2 ? 0x05144U : face < 4 ? 0x500D0U : 0x33400U;
    unsigned up = face < 2 ? 0x028A2U : face < 4 ? 0x28128U : 0x4CA00U;
    return face % 2 ? up : down;
}

/* Direction q's component along an axis. */
FLOW_INLINE int lattice_c(int q, int axis)
{
    return (int)(directions_through(2 * axis + 1) >> q & 1) -
           (int)(directions_through(2 * axis) >> q & 1);
}

FLOW_INLINE int opposite(int q)
{
    return q == 0 ? 0 : ((q - 1) ^ 1) + 1;
}

/* The axes along which q moves; an odd q moves up the first. */
FLOW_INLINE int first_axis(int q)
{
    return lattice_c(q, 0) ? 0 : lattice_c(q, 1) ? 1 : 2;
}

FLOW_INLINE int last_axis(int q)
{
    return lattice_c(q, 2) ? 2 : lattice_c(q, 1) ? 1 : 0;
}

/* 0 at rest, 1 along an axis, 2 along a diagonal. */
FLOW_INLINE int shell_of(int q)
{
    return (lattice_c(q, 0) != 0) + (lattice_c(q, 1) != 0) + (lattice_c(q, 2) != 0);
}

FLOW_INLINE double shell_weight(int dims, int shell)
{
    if (shell == 2)
        return 1.0 / 36;
    if (dims == 2)
        return shell == 0 ? 4.0 / 9 : 1.0 / 9;
    return shell == 0 ? 1.0 / 3 : 1.0 / 18;
}

FLOW_INLINE double weight_of(int dims, int q)
{
    return shell_weight(dims, shell_of(q));
}

/* A cell's kind; 0 is plain fluid. A solid cell's other bits hold its owner: a face, or FACES plus
 * a body. */
enum {
    CELL_SOLID = 1,
    CELL_DRIVEN = 2,
    CELL_AVERAGED = 4, /* in the column of WK_FLOW_MEAN_VELOCITY */
    CELL_ARRIVALS = 8, /* has links that change what comes back from a wall */
    CELL_DEPARTURES = 16,
    CELL_OUTLET_UNIT = 32, /* times 1 + the face */
    CELL_OUTLET = 7 * CELL_OUTLET_UNIT,
    CELL_AT_FACE = CELL_OUTLET, /* in place of a face: see its wki_flow_cell_faces */
    BEFORE_COLLISION = CELL_ARRIVALS | CELL_OUTLET
};

/* What a wall does to direction q of a fluid cell beyond turning it round; all 0 for most. */
typedef struct __attribute__((aligned(16))) {
    float arriving;  /* the share of the opposite population to mix in before colliding */
    float push[2];   /* added then by a wall that moves; the second is what a float rounds off */
    float departing; /* the share to mix in after colliding */
} wki_flow_link;

/* Takes the place of a cell's link 0, which leads nowhere. */
typedef struct __attribute__((aligned(16))) {
    uint32_t slip, open; /* a bit for each such face beside the cell */
    uint32_t varied;     /* a bit for each direction whose push varies with varied_face's factor */
    uint16_t varied_face;
    uint16_t outlet; /* 1 + the face of the outlet that the cell lies in, or 0 */
} wki_flow_cell_faces;

enum { VARIED_TARGETS = FACES + 3 };

/* What depends on the step: the factors of wk_flow_vary_by_formula's targets. */
typedef struct {
    uint64_t step;
    double factors[VARIED_TARGETS];
} wki_flow_time;

/* Of a cell: the means of the density's excess and the velocity, then their sums of squared
 * deviations. */
typedef struct __attribute__((aligned(16))) {
    float mean[4], squares[4];
} wki_flow_statistics;

/* Welford's update; weight is 1 over the number of samples with this one. */
FLOW_INLINE void add_sample(wki_flow_statistics *s, const float state[4], float weight)
{
    for (int i = 0; i < 4; i++) {
        float deviation = state[i] - s->mean[i];
        s->mean[i] += deviation * weight;
        s->squares[i] += deviation * (state[i] - s->mean[i]);
    }
}

/* The parts of a step, which "four-kernels" runs one at a time in this order. */
enum { PROPAGATE = 1, BOUNCE = 2, RELAX = 4, REDISTRIBUTE = 8, WHOLE_STEP = 15 };

typedef struct {
    double omega, magic, smagorinsky, drive;
    double acceleration[3];
    double outlet_excess[FACES];                /* density over the reference, less 1 */
    double stream[FACES][3], absorption[FACES]; /* of open faces */
    unsigned free_faces;                        /* a bit for each open one without a stream */
    uint64_t ramp_steps;
    bool incompressible;
    wk_flow_average average;

    /* Sums over cells are of integers, each value times this, so that their order has no effect. */
    double fixed_scale;
} wki_flow_physics;

enum { ROW_ALIGNMENT = 16 };

/* Population q of a cell is stored shift[a] * c[a] cells behind it along each axis a. So a step
 * that writes to another array, unshifted, leaves a shift of 1, and one that writes each value back
 * where it was read adds 1: the latter streams in place, and no two cells touch one address. */
typedef struct {
    WKI_GLOBAL void *populations;
    size_t pitch, direction_stride; /* in populations */
    int size[3], shift[3];
    int owned_low[3], owned_high[3];

    /* A cell's number is x + cell_pitch * (y + size[1] * z). The padding of a row is solid. */
    size_t cell_pitch;
    WKI_GLOBAL const uint8_t *kinds;
    WKI_GLOBAL const uint32_t
        *link_rows; /* by cell: which direction_count of the links are its own */
    WKI_GLOBAL const wki_flow_link *links;
} wki_flow_grid;

/* For i in [-n, 2 n). */
FLOW_INLINE int wrap_once(int i, int n)
{
    return i < 0 ? i + n : i >= n ? i - n : i;
}

FLOW_INLINE int wrap_any(int i, int n)
{
    return wrap_once(i % n, n);
}

FLOW_INLINE size_t cell_number(const wki_flow_grid *grid, int x, int y, int z)
{
    return (size_t)x + grid->cell_pitch * ((size_t)y + (size_t)grid->size[1] * (size_t)z);
}

FLOW_INLINE void cell_place(const wki_flow_grid *grid, size_t cell, int at[3])
{
    size_t row = cell / grid->cell_pitch;
    at[0] = (int)(cell % grid->cell_pitch);
    at[1] = (int)(row % (size_t)grid->size[1]);
    at[2] = (int)(row / (size_t)grid->size[1]);
}

FLOW_INLINE bool owns(const wki_flow_grid *grid, int axis, int i)
{
    return i >= grid->owned_low[axis] && i < grid->owned_high[axis];
}

FLOW_INLINE bool owns_cell(const wki_flow_grid *grid, const int at[3])
{
    return owns(grid, 0, at[0]) && owns(grid, 1, at[1]) && owns(grid, 2, at[2]);
}

/* Along an axis, where a population with the component c is stored for the coordinate i. */
FLOW_INLINE int behind(const wki_flow_grid *grid, int axis, int c, int i)
{
    int place = i - c * grid->shift[axis];
    int n = grid->size[axis];
    return c > 0 && place < 0 ? place + n : c < 0 && place >= n ? place - n : place;
}

FLOW_INLINE int stored_at(const wki_flow_grid *grid, int q, int axis, int i)
{
    return behind(grid, axis, lattice_c(q, axis), i);
}

/* Where the row that holds direction q of cells (*, y, z) begins. */
FLOW_INLINE size_t row_index(const wki_flow_grid *grid, int q, int y, int z)
{
    size_t row =
        (size_t)stored_at(grid, q, 1, y) + (size_t)grid->size[1] * (size_t)stored_at(grid, q, 2, z);
    return (size_t)q * grid->direction_stride + row * grid->pitch;
}

FLOW_INLINE size_t population_index(const wki_flow_grid *grid, int q, const int at[3])
{
    return row_index(grid, q, at[1], at[2]) + (size_t)stored_at(grid, q, 0, at[0]);
}

/* Some cells: those listed by number, or else a box. Calls take a run of them. */
typedef struct {
    WKI_GLOBAL const size_t *list;
    int first[3], count[3], stride[3];
    size_t from, length;
} wki_flow_cells;

FLOW_INLINE void chosen_cell(const wki_flow_grid *grid, const wki_flow_cells *cells, size_t i,
                             int at[3])
{
    i += cells->from;
    if (cells->list) {
        cell_place(grid, cells->list[i], at);
        return;
    }
    for (int a = 0; a < 3; a++) {
        at[a] = cells->first[a] + (int)(i % (size_t)cells->count[a]) * cells->stride[a];
        i /= (size_t)cells->count[a];
    }
}

/* A box of cells whose populations go from one grid to another in the same memory. */
typedef struct {
    wki_flow_grid to, from;
    int to_first[3], from_first[3], count[3];
} wki_flow_copy;

static inline size_t cells_copied(const wki_flow_copy *copy)
{
    return (size_t)copy->count[0] * (size_t)copy->count[1] * (size_t)copy->count[2];
}

/* A check of all the owned cells. */
typedef struct {
    uint64_t excess_mass, averaged; /* fixed-point sums, in two's complement */
    uint64_t max_speed;             /* fixed-point too */
    uint64_t diverged;              /* the complement of the first diverged cell's number, or 0 */
} wki_flow_tally;

static inline void add_to_tally(wki_flow_tally *tally, const wki_flow_tally *more)
{
    tally->excess_mass += more->excess_mass;
    tally->averaged += more->averaged;
    tally->max_speed = wki_max(tally->max_speed, more->max_speed);
    tally->diverged = wki_max(tally->diverged, more->diverged);
}

/* Binary16 holds a population times this: 2 at most, in steps as fine as 2^-39. */
#define HALF_SCALE 32768.0F

/* A slow flow changes by less than a binary16 step at a time, and would stall if simply rounded to
 * nearest. So up to half such a step is first added or taken at random, in the 13 bits that a float
 * loses: stochastic rounding. The number is the sum of a hash of the step, which makes it unbiased,
 * and of the last bits of the cell's rest population, which differ from cell to cell.
 *
 * Adding this to a float's bits also multiplies it by HALF_SCALE, so it costs nothing more. That
 * loses a NaN, which the rest population must therefore be given back. */
#define HALF_DITHER(step_hash, rest_bits)                                                          \
    ((((step_hash) + (rest_bits)) & 0x1FFEU) + (15U << 23) - 0xFFFU)

#endif
