/* The row kernels of rows.h. The including file defines real, BITS, TABLE, and through a header for
 * its instructions: TARGET, lanes, fused, root, and widen and narrow for binary16.
 *
 * A vector of plain fluid cells stays in registers. Any other goes through memory to a function
 * that treats its special cells one at a time, around the same vector collision. */
#include "flow/cpu/rows.h"

#include <string.h>

#define LANES_INLINE TARGET FLOW_INLINE
#define reciprocal(value) (1 / (value))

enum { LANES = sizeof(lanes) / sizeof(real) };
typedef __typeof__(_Generic((real)0, float : (int32_t)0, double : (int64_t)0)) lane_bits;
typedef lane_bits masks __attribute__((vector_size(sizeof(lanes))));
typedef uint32_t unsigned_lanes __attribute__((vector_size(sizeof(lanes))));
typedef uint8_t lane_kinds __attribute__((vector_size(LANES)));

LANES_INLINE lanes splat(real value)
{
    return value - (lanes){0};
}

#include "flow/boundary.h"

_Static_assert(sizeof(flow_constants) <= sizeof(wki_flow_constants), "give them more space");

LANES_INLINE lanes choose(masks which, lanes yes, lanes no)
{
    return (lanes)(((masks)yes & which) | ((masks)no & ~which));
}

LANES_INLINE lanes load(bool halves, const char *row, ptrdiff_t x)
{
    lanes v;
    if (halves)
        return widen(row + x * 2) * (1 / HALF_SCALE);
    memcpy(&v, row + x * (ptrdiff_t)sizeof(real), sizeof v);
    return v;
}

LANES_INLINE void store(bool halves, int q, unsigned_lanes dither, char *row, ptrdiff_t x, lanes v)
{
    lanes scaled = (lanes)((unsigned_lanes)v + dither);
    if (halves)
        narrow(row + x * 2, q == 0 ? fused(v, splat(0), scaled) : scaled);
    else
        memcpy(row + x * (ptrdiff_t)sizeof(real), &v, sizeof v);
}

/* ---- Fixed-point sums ---- */

/* Adding 1.5 * 2^52 rounds a double to an integer, which its low bits then hold. */
#define ROUNDER 0x1.8p52
#define ROUNDER_BITS 0x4338000000000000ULL
typedef double wide_lanes __attribute__((vector_size(LANES * sizeof(double))));
typedef uint64_t lane_sums __attribute__((vector_size(LANES * sizeof(double))));

LANES_INLINE void add_fixed(const flow_constants *k, lanes values, lane_sums *sums)
{
    wide_lanes scaled = __builtin_convertvector(values * k->fixed_scale, wide_lanes);
    *sums += (lane_sums)(scaled + ROUNDER) - ROUNDER_BITS;
}

LANES_INLINE uint64_t total_of(const lane_sums *sums)
{
    uint64_t total = 0;
    for (int lane = 0; lane < LANES; lane++)
        total += (*sums)[lane];
    return total;
}

/* ---- A row ---- */

typedef struct {
    char *of[MAX_DIRECTIONS];
    size_t first_cell;
    const uint8_t *kinds;
    bool owned;
    flow_instant now;
} row_view;

/* Finds the row, and if it is to stream, puts each value that wraps round beside its other end. */
LANES_INLINE void open_row(int dims, bool halves, const wki_flow_row_step *task,
                           const flow_constants *k, int y, int z, row_view *row)
{
    const wki_flow_grid *grid = &task->grid;
    size_t bytes = halves ? 2 : sizeof(real);
    size_t length = (size_t)grid->size[0] * bytes;
    FLOW_UNROLL
    for (int q = 0; q < direction_count(dims); q++) {
        char *first = row->of[q] = (char *)grid->populations + row_index(grid, q, y, z) * bytes;
        if (lattice_c(q, 0) > 0 && task->phases & PROPAGATE)
            memcpy(first - bytes, first + length - bytes, bytes);
        if (lattice_c(q, 0) < 0 && task->phases & PROPAGATE)
            memcpy(first + length, first, bytes);
    }
    row->now = make_instant(k, task->acceleration, &task->time);
    row->first_cell = cell_number(grid, 0, y, z);
    row->kinds = grid->kinds + row->first_cell;
    row->owned = owns(grid, 1, y) && owns(grid, 2, z);
}

typedef struct {
    masks solid, owned, averaged;
} lane_masks;

LANES_INLINE lane_masks masks_at(const wki_flow_row_step *task, const row_view *row, int x)
{
    lane_kinds bytes;
    memcpy(&bytes, row->kinds + x, sizeof bytes);
    masks kinds = __builtin_convertvector(bytes, masks);
    masks place = {0};
    for (int lane = 0; lane < LANES; lane++)
        place[lane] = lane;
    place += x;
    lane_masks m;
    m.solid = (kinds & CELL_SOLID) != 0;
    m.owned = (place >= task->grid.owned_low[0]) & (place < task->grid.owned_high[0]);
    m.averaged = row->owned ? m.owned & ~m.solid : (masks){0};
    if (task->average != WK_FLOW_MEAN_SPEED)
        m.averaged &= (kinds & CELL_AVERAGED) != 0;
    return m;
}

LANES_INLINE lanes averaged_quantity(const wki_flow_row_step *task, const flow_moments *m)
{
    return task->average == WK_FLOW_MEAN_SPEED ? speed_of(m) : m->momentum[0] * m->per_density;
}

/* For the vector's fluid cells whose kind has one of the bits, does what those ask. memories
 * carries each cell's from before the collision to after it. */
LANES_INLINE void treat_cells_of(int dims, const wki_flow_row_step *task, const flow_constants *k,
                                 const row_view *row, int x, unsigned bits, flow_memory *memories,
                                 lanes *f)
{
    for (int lane = 0; lane < LANES; lane++) {
        size_t cell = row->first_cell + (size_t)(x + lane);
        unsigned kind = task->grid.kinds[cell];
        bool sends = bits == CELL_DEPARTURES && memories[lane].faces;
        if (!(kind & bits || sends) || kind & CELL_SOLID)
            continue;
        real own[MAX_DIRECTIONS];
        for (int q = 0; q < direction_count(dims); q++)
            own[q] = f[q][lane];
        if (bits == BEFORE_COLLISION)
            memories[lane] =
                before_collision(dims, true, k, &row->now, &task->grid, kind, cell, own);
        if (kind & bits & CELL_DEPARTURES)
            correct_departures(dims, links_of(dims, &task->grid, cell), own);
        if (sends)
            leave_faces(dims, k, memories[lane], own);
        if (kind & bits & CELL_DRIVEN)
            redistribute(k, own);
        for (int q = 0; q < direction_count(dims); q++)
            f[q][lane] = own[q];
    }
}

TARGET __attribute__((noinline)) static void treat_cells(const wki_flow_row_step *task,
                                                         const flow_constants *k,
                                                         const row_view *row, int x, unsigned bits,
                                                         flow_memory *memories, lanes *f)
{
    if (task->dims == 2)
        treat_cells_of(2, task, k, row, x, bits, memories, f);
    else
        treat_cells_of(3, task, k, row, x, bits, memories, f);
}

/* The bits that any of the vector's cells has. */
LANES_INLINE unsigned kinds_among(const uint8_t *kinds)
{
    uint64_t words[2] = {0, 0};
    memcpy(words, kinds, LANES);
    uint64_t all = words[0] | words[1];
    all |= all >> 32;
    all |= all >> 16;
    return (unsigned)(all | all >> 8) & 0xFF;
}

LANES_INLINE void update_mixed_of(int dims, const wki_flow_row_step *task, const flow_constants *k,
                                  const row_view *row, int x, lanes *f, lane_sums *sums)
{
    flow_memory memories[LANES];
    for (int lane = 0; lane < LANES; lane++)
        memories[lane].faces = 0;
    unsigned present = kinds_among(row->kinds + x);
    lane_masks is = masks_at(task, row, x);
    if (task->phases & BOUNCE && present & CELL_SOLID) {
        for (int q = 1; q < direction_count(dims); q += 2) {
            lanes other = f[q + 1];
            f[q + 1] = choose(is.solid, f[q], other);
            f[q] = choose(is.solid, other, f[q]);
        }
    }
    if (task->phases & RELAX) {
        if (present & BEFORE_COLLISION)
            treat_cells(task, k, row, x, BEFORE_COLLISION, memories, f);
        lanes g[MAX_DIRECTIONS];
        flow_moments m = relax(dims, k, &row->now, true, f, g);
        FLOW_UNROLL
        for (int q = 0; q < direction_count(dims); q++)
            f[q] = choose(is.solid, f[q], g[q]);
        if (task->average != WK_FLOW_NO_AVERAGE)
            add_fixed(k, choose(is.averaged, averaged_quantity(task, &m), splat(0)), sums);
        if (present & CELL_DEPARTURES || present >= CELL_AT_FACE)
            treat_cells(task, k, row, x, CELL_DEPARTURES, memories, f);
    }
    if (dims == 2 && task->phases & REDISTRIBUTE && present & CELL_DRIVEN) {
        unsigned_lanes dither = HALF_DITHER(row->now.step_hash, (unsigned_lanes)f[0]);
        for (int q = 0; q < direction_count(dims) && task->halves; q++) {
            char stored[sizeof(lanes)];
            store(true, q, dither, stored, 0, f[q]);
            f[q] = load(true, stored, 0);
        }
        treat_cells(task, k, row, x, CELL_DRIVEN, memories, f);
    }
}

TARGET __attribute__((noinline)) static void update_mixed(const wki_flow_row_step *task,
                                                          const flow_constants *k,
                                                          const row_view *row, int x, lanes *f,
                                                          lane_sums *sums)
{
    if (task->dims == 2)
        update_mixed_of(2, task, k, row, x, f, sums);
    else
        update_mixed_of(3, task, k, row, x, f, sums);
}

/* The vector at x, streamed. A population that moves up the row would be overwritten before it is
 * read, so it is read one vector ahead. */
LANES_INLINE void pull(int dims, bool halves, const row_view *row, int x, int streams, lanes *ahead,
                       lanes *f)
{
    FLOW_UNROLL
    for (int q = 0; q < direction_count(dims); q++) {
        f[q] = lattice_c(q, 0) > 0 ? ahead[q]
                                   : load(halves, row->of[q], x - lattice_c(q, 0) * streams);
        if (lattice_c(q, 0) > 0)
            ahead[q] = load(halves, row->of[q], x + LANES - streams);
    }
}

LANES_INLINE uint64_t step_row(int dims, bool halves, const wki_flow_row_step *task, int y, int z)
{
    flow_constants k;
    memcpy(&k, task->constants, sizeof k);
    row_view row;
    open_row(dims, halves, task, &k, y, z, &row);
    const uint32_t step_hash = row.now.step_hash;
    int streams = task->phases & PROPAGATE ? 1 : 0;
    lanes ahead[MAX_DIRECTIONS];
    FLOW_UNROLL
    for (int q = 0; q < direction_count(dims); q++)
        ahead[q] = lattice_c(q, 0) > 0 ? load(halves, row.of[q], -streams) : splat(0);

    /* The plain path's range: it has no extras, and sums the speed of all its lanes or of none. */
    bool sums_speed = task->average == WK_FLOW_MEAN_SPEED && row.owned;
    int plain_from = sums_speed ? task->grid.owned_low[0] : 0;
    int plain_to = sums_speed ? task->grid.owned_high[0] - LANES : INT32_MAX;
    if (task->phases != WHOLE_STEP || has_extras(&k))
        plain_to = -1;

    lane_sums sums = {0};
    for (int x = 0, length = task->grid.size[0]; x < length; x += LANES) {
        lanes f[MAX_DIRECTIONS];
        pull(dims, halves, &row, x, streams, ahead, f);
        if (__builtin_expect(!kinds_among(row.kinds + x) && x >= plain_from && x <= plain_to, 1)) {
            flow_moments m = relax(dims, &k, &row.now, false, f, f);
            if (sums_speed)
                add_fixed(&k, speed_of(&m), &sums);
        } else {
            lanes spilled[MAX_DIRECTIONS];
            FLOW_UNROLL
            for (int q = 0; q < direction_count(dims); q++)
                spilled[q] = f[q];
            update_mixed(task, &k, &row, x, spilled, &sums);
            FLOW_UNROLL
            for (int q = 0; q < direction_count(dims); q++)
                f[q] = spilled[q];
        }
        unsigned_lanes dither = HALF_DITHER(step_hash, (unsigned_lanes)f[0]);
        FLOW_UNROLL
        for (int q = 0; q < direction_count(dims); q++)
            store(halves, q, dither, row.of[q], x, f[q]);
    }
    return total_of(&sums);
}

LANES_INLINE void check_row(int dims, const wki_flow_row_step *task, int y, int z,
                            wki_flow_tally *tally)
{
    flow_constants k;
    memcpy(&k, task->constants, sizeof k);
    bool halves = BITS == 32 && task->halves;
    row_view row;
    open_row(dims, halves, task, &k, y, z, &row);
    lane_sums mass = {0};
    lane_sums averaged = {0};
    lanes fastest = splat(0);
    masks first_diverged = (masks){0} + INT32_MAX;
    for (int x = 0; x < task->grid.size[0]; x += LANES) {
        lanes f[MAX_DIRECTIONS];
        FLOW_UNROLL
        for (int q = 0; q < direction_count(dims); q++)
            f[q] = load(halves, row.of[q], x - lattice_c(q, 0));
        if (kinds_among(row.kinds + x) & BEFORE_COLLISION)
            treat_cells(task, &k, &row, x, BEFORE_COLLISION, (flow_memory[LANES]){0}, f);
        flow_moments m = moments_of(dims, &k, &row.now, k.forced, f);
        lane_masks is = masks_at(task, &row, x);
        lanes speed = choose(is.owned & ~is.solid, speed_of(&m), splat(0));
        add_fixed(&k, choose(is.owned, m.excess, splat(0)), &mass);
        add_fixed(&k, choose(is.averaged, averaged_quantity(task, &m), splat(0)), &averaged);
        fastest = choose(speed > fastest, speed, fastest);
        masks diverged =
            is.owned & ~is.solid & ~((m.excess > -1) & (speed < 1)) & (first_diverged > x);
        first_diverged = (diverged & x) | (~diverged & first_diverged);
    }
    tally->excess_mass += total_of(&mass);
    tally->averaged += total_of(&averaged);
    lane_sums speeds = {0};
    add_fixed(&k, fastest, &speeds);
    for (int lane = 0; lane < LANES; lane++) {
        size_t cell = row.first_cell + (size_t)first_diverged[lane] + (size_t)lane;
        tally->max_speed = wki_max(tally->max_speed, speeds[lane]);
        tally->diverged = wki_max(tally->diverged, first_diverged[lane] == INT32_MAX ? 0 : ~cell);
    }
}

static void prepare(int dims, const wki_flow_physics *physics, wki_flow_constants *constants)
{
    flow_constants k = make_constants(dims, physics);
    memcpy(constants, &k, sizeof k);
}

TARGET static uint64_t step(const wki_flow_row_step *task, int y, int z)
{
    if (BITS == 32 && task->halves)
        return task->dims == 2 ? step_row(2, true, task, y, z) : step_row(3, true, task, y, z);
    return task->dims == 2 ? step_row(2, false, task, y, z) : step_row(3, false, task, y, z);
}

TARGET static void check(const wki_flow_row_step *task, int y, int z, wki_flow_tally *tally)
{
    if (task->dims == 2)
        check_row(2, task, y, z, tally);
    else
        check_row(3, task, y, z, tally);
}

const wki_flow_row_kernels TABLE = {prepare, step, check};
