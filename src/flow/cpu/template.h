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

LANES_INLINE void store(bool halves, char *row, ptrdiff_t x, lanes v)
{
    if (halves)
        narrow(row + x * 2, v * HALF_SCALE);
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
} row_view;

/* Finds the row, and if it is to stream, puts each value that wraps round beside its other end. */
LANES_INLINE void open_row(int dims, bool halves, const wki_flow_pass *pass, int y, int z,
                           row_view *row)
{
    const wki_flow_grid *grid = &pass->grid;
    size_t bytes = halves ? 2 : sizeof(real);
    size_t length = (size_t)grid->size[0] * bytes;
    FLOW_UNROLL
    for (int q = 0; q < direction_count(dims); q++) {
        char *first = row->of[q] = (char *)grid->populations + row_index(grid, q, y, z) * bytes;
        if (lattice_c(q, 0) > 0 && pass->phases & PROPAGATE)
            memcpy(first - bytes, first + length - bytes, bytes);
        if (lattice_c(q, 0) < 0 && pass->phases & PROPAGATE)
            memcpy(first + length, first, bytes);
    }
    row->first_cell = cell_number(grid, 0, y, z);
    row->kinds = grid->kinds + row->first_cell;
    row->owned = owns(grid, 1, y) && owns(grid, 2, z);
}

typedef struct {
    masks solid, owned, averaged;
} lane_masks;

LANES_INLINE lane_masks masks_at(const wki_flow_pass *pass, const row_view *row, int x)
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
    m.owned = (place >= pass->grid.owned_low[0]) & (place < pass->grid.owned_high[0]);
    m.averaged = row->owned ? m.owned & ~m.solid : (masks){0};
    if (pass->average != WK_FLOW_MEAN_SPEED)
        m.averaged &= (kinds & CELL_AVERAGED) != 0;
    return m;
}

LANES_INLINE lanes averaged_quantity(const wki_flow_pass *pass, const flow_moments *m)
{
    return pass->average == WK_FLOW_MEAN_SPEED ? speed_of(m) : m->momentum[0] * m->per_density;
}

/* For the vector's fluid cells whose kind has one of the bits, does what those ask. */
LANES_INLINE void treat_cells_of(int dims, const wki_flow_pass *pass, const flow_constants *k,
                                 size_t first_cell, unsigned bits, lanes *f)
{
    for (int lane = 0; lane < LANES; lane++) {
        size_t cell = first_cell + (size_t)lane;
        unsigned kind = pass->grid.kinds[cell];
        if (!(kind & bits) || kind & CELL_SOLID)
            continue;
        real own[MAX_DIRECTIONS];
        for (int q = 0; q < direction_count(dims); q++)
            own[q] = f[q][lane];
        before_collision(dims, k, &pass->grid, kind & bits, cell, ramp_step(pass->step), own);
        if (kind & bits & CELL_DEPARTURES)
            correct_departures(dims, links_of(dims, &pass->grid, cell), own);
        if (kind & bits & CELL_DRIVEN)
            redistribute(k, own);
        for (int q = 0; q < direction_count(dims); q++)
            f[q][lane] = own[q];
    }
}

TARGET __attribute__((noinline)) static void treat_cells(const wki_flow_pass *pass,
                                                         const flow_constants *k, size_t first_cell,
                                                         unsigned bits, lanes *f)
{
    if (pass->dims == 2)
        treat_cells_of(2, pass, k, first_cell, bits, f);
    else
        treat_cells_of(3, pass, k, first_cell, bits, f);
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

LANES_INLINE void update_mixed_of(int dims, const wki_flow_pass *pass, const flow_constants *k,
                                  const row_view *row, int x, lanes *f, lane_sums *sums)
{
    size_t cell = row->first_cell + (size_t)x;
    unsigned present = kinds_among(row->kinds + x);
    lane_masks is = masks_at(pass, row, x);
    if (pass->phases & BOUNCE && present & CELL_SOLID) {
        for (int q = 1; q < direction_count(dims); q += 2) {
            lanes other = f[q + 1];
            f[q + 1] = choose(is.solid, f[q], other);
            f[q] = choose(is.solid, other, f[q]);
        }
    }
    if (pass->phases & RELAX) {
        if (present & BEFORE_COLLISION)
            treat_cells(pass, k, cell, BEFORE_COLLISION, f);
        lanes g[MAX_DIRECTIONS];
        flow_moments m = relax(dims, k, true, f, g);
        FLOW_UNROLL
        for (int q = 0; q < direction_count(dims); q++)
            f[q] = choose(is.solid, f[q], g[q]);
        if (pass->average != WK_FLOW_NO_AVERAGE)
            add_fixed(k, choose(is.averaged, averaged_quantity(pass, &m), splat(0)), sums);
        if (present & CELL_DEPARTURES)
            treat_cells(pass, k, cell, CELL_DEPARTURES, f);
    }
    if (dims == 2 && pass->phases & REDISTRIBUTE && present & CELL_DRIVEN) {
        for (int q = 0; q < direction_count(dims) && pass->halves; q++) {
            char stored[sizeof(lanes)];
            store(true, stored, 0, f[q]);
            f[q] = load(true, stored, 0);
        }
        treat_cells(pass, k, cell, CELL_DRIVEN, f);
    }
}

TARGET __attribute__((noinline)) static void update_mixed(const wki_flow_pass *pass,
                                                          const flow_constants *k,
                                                          const row_view *row, int x, lanes *f,
                                                          lane_sums *sums)
{
    if (pass->dims == 2)
        update_mixed_of(2, pass, k, row, x, f, sums);
    else
        update_mixed_of(3, pass, k, row, x, f, sums);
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

LANES_INLINE uint64_t step_row(int dims, bool halves, const wki_flow_pass *pass, int y, int z)
{
    flow_constants k;
    memcpy(&k, pass->constants, sizeof k);
    row_view row;
    open_row(dims, halves, pass, y, z, &row);
    int streams = pass->phases & PROPAGATE ? 1 : 0;
    lanes ahead[MAX_DIRECTIONS];
    FLOW_UNROLL
    for (int q = 0; q < direction_count(dims); q++)
        ahead[q] = lattice_c(q, 0) > 0 ? load(halves, row.of[q], -streams) : splat(0);

    /* The plain path's range: it has no extras, and sums the speed of all its lanes or of none. */
    bool sums_speed = pass->average == WK_FLOW_MEAN_SPEED && row.owned;
    int plain_from = sums_speed ? pass->grid.owned_low[0] : 0;
    int plain_to = sums_speed ? pass->grid.owned_high[0] - LANES : INT32_MAX;
    if (pass->phases != WHOLE_STEP || has_extras(&k))
        plain_to = -1;

    lane_sums sums = {0};
    for (int x = 0, length = pass->grid.size[0]; x < length; x += LANES) {
        lanes f[MAX_DIRECTIONS];
        pull(dims, halves, &row, x, streams, ahead, f);
        if (__builtin_expect(!kinds_among(row.kinds + x) && x >= plain_from && x <= plain_to, 1)) {
            flow_moments m = relax(dims, &k, false, f, f);
            if (sums_speed)
                add_fixed(&k, speed_of(&m), &sums);
        } else {
            lanes spilled[MAX_DIRECTIONS];
            FLOW_UNROLL
            for (int q = 0; q < direction_count(dims); q++)
                spilled[q] = f[q];
            update_mixed(pass, &k, &row, x, spilled, &sums);
            FLOW_UNROLL
            for (int q = 0; q < direction_count(dims); q++)
                f[q] = spilled[q];
        }
        FLOW_UNROLL
        for (int q = 0; q < direction_count(dims); q++)
            store(halves, row.of[q], x, f[q]);
    }
    return total_of(&sums);
}

LANES_INLINE void look_at_row(int dims, const wki_flow_pass *pass, int y, int z,
                              wki_flow_tally *tally)
{
    flow_constants k;
    memcpy(&k, pass->constants, sizeof k);
    bool halves = BITS == 32 && pass->halves;
    row_view row;
    open_row(dims, halves, pass, y, z, &row);
    lane_sums mass = {0};
    lane_sums averaged = {0};
    lanes fastest = splat(0);
    masks first_unsound = (masks){0} + INT32_MAX;
    for (int x = 0; x < pass->grid.size[0]; x += LANES) {
        lanes f[MAX_DIRECTIONS];
        FLOW_UNROLL
        for (int q = 0; q < direction_count(dims); q++)
            f[q] = load(halves, row.of[q], x - lattice_c(q, 0));
        if (kinds_among(row.kinds + x) & BEFORE_COLLISION)
            treat_cells(pass, &k, row.first_cell + (size_t)x, BEFORE_COLLISION, f);
        flow_moments m = moments_of(dims, &k, k.forced, f);
        lane_masks is = masks_at(pass, &row, x);
        lanes speed = choose(is.owned & ~is.solid, speed_of(&m), splat(0));
        add_fixed(&k, choose(is.owned, m.excess, splat(0)), &mass);
        add_fixed(&k, choose(is.averaged, averaged_quantity(pass, &m), splat(0)), &averaged);
        fastest = choose(speed > fastest, speed, fastest);
        masks unsound =
            is.owned & ~is.solid & ~((m.excess > -1) & (speed < 1)) & (first_unsound > x);
        first_unsound = (unsound & x) | (~unsound & first_unsound);
    }
    tally->excess_mass += total_of(&mass);
    tally->averaged += total_of(&averaged);
    lane_sums speeds = {0};
    add_fixed(&k, fastest, &speeds);
    for (int lane = 0; lane < LANES; lane++) {
        size_t cell = row.first_cell + (size_t)first_unsound[lane] + (size_t)lane;
        tally->max_speed = wki_max(tally->max_speed, speeds[lane]);
        tally->unsound = wki_max(tally->unsound, first_unsound[lane] == INT32_MAX ? 0 : ~cell);
    }
}

static void prepare(int dims, const wki_flow_physics *physics, wki_flow_constants *constants)
{
    flow_constants k = make_constants(dims, physics);
    memcpy(constants, &k, sizeof k);
}

TARGET static uint64_t step(const wki_flow_pass *pass, int y, int z)
{
    if (BITS == 32 && pass->halves)
        return pass->dims == 2 ? step_row(2, true, pass, y, z) : step_row(3, true, pass, y, z);
    return pass->dims == 2 ? step_row(2, false, pass, y, z) : step_row(3, false, pass, y, z);
}

TARGET static void look(const wki_flow_pass *pass, int y, int z, wki_flow_tally *tally)
{
    if (pass->dims == 2)
        look_at_row(2, pass, y, z, tally);
    else
        look_at_row(3, pass, y, z, tally);
}

const wki_flow_row_kernels TABLE = {prepare, step, look};
