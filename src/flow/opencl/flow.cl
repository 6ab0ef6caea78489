/* The flow's kernels, in which a work-item takes one cell at a time.
 * Macros: DIMS, STORED_BITS, CELL_BITS of a cell's number, CONSTANT_BYTES, IN_PLACE, SUMS_SPEED,
 * RICH (see before_collision), EXTRAS (see relax), and BUILD, which says which kernels. */
#if STORED_BITS == 64
typedef double real;
#else
typedef float real;
#endif
typedef JOIN(uint, STORED_BITS, _t) stored;
typedef JOIN(uint, CELL_BITS, _t) cell_index;

typedef real lanes;
#define LANES_INLINE INLINE
#define splat(value) ((real)(value))
#define fused(a, b, c) fma((real)(a), (real)(b), (real)(c))

#if ROUNDS_DIVISION || STORED_BITS == 64
#define reciprocal(value) (1 / (value))
#define root sqrt
#else
/* OpenCL's own may be three units off. Newton's steps with an exact residual round them correctly
 * (Markstein, 1990). */
INLINE float reciprocal(float value)
{
    float estimate = 1 / value;
    for (int i = 0; i < 2; i++)
        estimate = fma(estimate, fma(-value, estimate, 1.0F), estimate);
    /* The one case that they miss: all ones in the significand. */
    return (as_uint(value) & 0x7FFFFF) == 0x7FFFFF ? as_float(0x7F000000 - as_uint(value))
                                                   : estimate;
}

INLINE float root(float value)
{
    float estimate = sqrt(value), half_inverse = reciprocal(estimate) * 0.5F;
    for (int i = 0; i < 2; i++)
        estimate = fma(fma(-estimate, estimate, value), half_inverse, estimate);
    return estimate;
}
#endif

#include "flow/boundary.h"
#include "flow/opencl/job.h"

typedef char same_constants[sizeof(flow_constants) == CONSTANT_BYTES ? 1 : -1];

enum { DIRECTIONS = DIMS == 2 ? 9 : MAX_DIRECTIONS };

#if STORED_BITS == 16
INLINE real widen(stored bits)
{
    return vload_half(0, (const half *)&bits) * (1 / HALF_SCALE);
}

INLINE stored narrow(const real *f, int q, const flow_instant *now)
{
    float scaled = as_float(as_uint(f[q]) + HALF_DITHER(now->step_hash, as_uint(f[0])));
    stored bits = 0;
    vstore_half_rte(q == 0 ? fma(f[0], 0.0F, scaled) : scaled, 0, (half *)&bits);
    return bits;
}
#elif STORED_BITS == 32
#define widen as_float
#define narrow(f, q, now) as_uint((f)[q])
#else
#define widen as_double
#define narrow(f, q, now) as_ulong((f)[q])
#endif

INLINE ulong to_fixed(const flow_constants *k, real value)
{
    return convert_long_sat_rte(value * k->fixed_scale);
}

/* False for a row's padding, and past the last cell. */
INLINE bool find_cell(const wki_flow_grid *grid, size_t cell, int at[3])
{
    cell_index row = (cell_index)cell / (cell_index)grid->cell_pitch;
    cell_index z = DIMS == 2 ? 0 : row / (cell_index)grid->size[1];
    at[0] = (cell_index)cell - row * (cell_index)grid->cell_pitch;
    at[1] = row - z * grid->size[1];
    at[2] = z;
    return at[0] < grid->size[0] && cell < grid->cell_pitch * grid->size[1] * grid->size[2];
}

INLINE cell_index cell_at(const wki_flow_grid *grid, const int at[3])
{
    cell_index row = at[1] + (DIMS == 2 ? 0 : (cell_index)grid->size[1] * at[2]);
    return row * (cell_index)grid->cell_pitch + at[0];
}

INLINE global stored *direction_in(const wki_flow_grid *grid, global void *populations, int q)
{
    return (global stored *)populations + q * grid->direction_stride;
}

INLINE global stored *home_of(const wki_flow_grid *grid, int q, const int at[3])
{
    cell_index row = stored_at(grid, q, 1, at[1]) +
                     (cell_index)grid->size[1] * (DIMS == 2 ? 0 : stored_at(grid, q, 2, at[2]));
    return direction_in(grid, grid->populations, q) +
           (row * (cell_index)grid->pitch + stored_at(grid, q, 0, at[0]));
}

INLINE void load_cell(const wki_flow_grid *grid, const int at[3], real *f)
{
#pragma unroll
    for (int q = 0; q < DIRECTIONS; q++)
        f[q] = widen(*home_of(grid, q, at));
}

INLINE void round_as_stored(real *f, const flow_instant *now)
{
#pragma unroll
    for (int q = DIRECTIONS - 1; q >= 0; q--) /* f[0] decides the others' rounding */
        f[q] = widen(narrow(f, q, now));
}

/* Here and below, step counts from the first of the pass. */
INLINE void store_cell(const wki_flow_launch *job, int step, size_t cell, const int at[3],
                       const real *f)
{
    stored all[DIRECTIONS];
#pragma unroll
    for (int q = 0; q < DIRECTIONS; q++)
        all[q] = narrow(f, q, job->now + step);
    if (!IN_PLACE) {
#pragma unroll
        for (int q = 0; q < DIRECTIONS; q++)
            direction_in(&job->grid, job->to, q)[cell] = all[q];
    } else {
#pragma unroll
        for (int q = 0; q < DIRECTIONS; q++)
            *home_of(&job->grid, q, at) = all[q];
    }
}

/* All of a step but the streaming. Gives what the cell adds to the step's sum, if it counts. */
INLINE ulong update_cell(const wki_flow_launch *job, int step, unsigned kind, size_t cell,
                         bool counts, real *f)
{
    const flow_constants *k = job->k;
    const flow_instant *now = job->now + step;
    flow_memory memory = {0, 0};
    if (kind & CELL_SOLID) {
        bounce_back(DIMS, f);
        return 0;
    }
    if (kind & BEFORE_COLLISION)
        memory = before_collision(DIMS, RICH, k, now, &job->grid, kind, cell, f);
    flow_moments m = relax(DIMS, k, now, EXTRAS, f, f);
    if (kind) {
        if (kind & CELL_AVERAGED && counts)
            add_to_total(job->sum + step, to_fixed(k, m.momentum[0] * m.per_density));
        if (kind & CELL_DEPARTURES)
            correct_departures(DIMS, links_of(DIMS, &job->grid, cell), f);
        if (memory.faces)
            leave_faces(DIMS, k, memory, f);
        if (DIMS == 2 && kind & CELL_DRIVEN) {
            round_as_stored(f, now);
            redistribute(k, f);
        }
    }
    return SUMS_SPEED && counts ? to_fixed(k, speed_of(&m)) : 0;
}

/* Every work-item must call this. */
INLINE void add_from_group(global ulong *total, ulong own, local ulong *all)
{
    uint item = item_in_group();
    all[item] = own;
    for (uint left = GROUP / 2; left > 0; left /= 2) {
        SYNC();
        if (item < left)
            all[item] += all[item + left];
    }
    if (item == 0)
        add_to_total(total, all[0]);
    SYNC(); /* without it, PoCL 3.1 has every work-item take the branch above */
}

#if BUILD == SEVERAL_STEPS
#include "flow/opencl/columns.cl"
#elif BUILD == ONE_STEP
KERNEL(fused_step)
{
    TAKE_JOB(job);
    local ulong all[GROUP];
    size_t cell = get_global_id(0);
    int at[3];
    ulong speed = 0;
    if (find_cell(&job.grid, cell, at)) {
        real f[MAX_DIRECTIONS];
        unsigned kind = job.grid.kinds[cell];
        load_cell(&job.grid, at, f);
        speed = update_cell(&job, 0, kind, cell, owns_cell(&job.grid, at), f);
        store_cell(&job, 0, cell, at, f);
    }
    if (SUMS_SPEED)
        add_from_group(job.sum, speed, all);
}
#elif BUILD == STEP_IN_PARTS
/* One of the four kernels. All but the first are given the array that it wrote, to work in. */
KERNEL(part_of_step)
{
    TAKE_JOB(job);
    local ulong all[GROUP];
    size_t cell = get_global_id(0);
    int at[3];
    ulong speed = 0;
    bool is_cell = find_cell(&job.grid, cell, at);
    unsigned phase = job.phase, kind = is_cell && phase != PROPAGATE ? job.grid.kinds[cell] : 0;
    bool is_due = kind & CELL_SOLID
                      ? phase == BOUNCE
                      : phase != BOUNCE && (phase != REDISTRIBUTE || kind & CELL_DRIVEN);
    if (is_cell && is_due) {
        real f[MAX_DIRECTIONS];
        load_cell(&job.grid, at, f);
        if (phase == REDISTRIBUTE)
            redistribute(job.k, f);
        else if (phase != PROPAGATE)
            speed = update_cell(&job, 0, kind & ~CELL_DRIVEN, cell, owns_cell(&job.grid, at), f);
        store_cell(&job, 0, cell, at, f);
    }
    if (SUMS_SPEED && phase == RELAX)
        add_from_group(job.sum, speed, all);
}
#else
/* The moments with which a cell enters its next collision. */
static flow_moments open_cell(const wki_flow_launch *job, unsigned kind, size_t cell,
                              const int at[3])
{
    real f[MAX_DIRECTIONS];
    load_cell(&job->grid, at, f);
    if (!(kind & CELL_SOLID))
        before_collision(DIMS, true, job->k, job->now, &job->grid, kind, cell, f);
    return moments_of(DIMS, job->k, job->now, job->k->forced, f);
}

/* Every work-item must call this. */
INLINE void tally_group(global wki_flow_tally *total, wki_flow_tally own, local wki_flow_tally *all)
{
    uint item = item_in_group();
    all[item] = own;
    for (uint left = GROUP / 2; left > 0; left /= 2) {
        SYNC();
        if (item < left) {
            wki_flow_tally more = all[item + left];
            add_to_tally(&own, &more);
            all[item] = own;
        }
    }
    if (item == 0)
        *total = own;
}

KERNEL(check_cells)
{
    TAKE_JOB(job);
    local wki_flow_tally all[GROUP];
    wki_flow_tally own = {0, 0, 0, 0};
    for (size_t cell = get_global_id(0); cell < job.grid.direction_stride;
         cell += get_global_size(0)) {
        int at[3];
        if (!find_cell(&job.grid, cell, at) || !owns_cell(&job.grid, at))
            continue;
        unsigned kind = job.grid.kinds[cell];
        flow_moments m = open_cell(&job, kind, cell, at);
        own.excess_mass += to_fixed(job.k, m.excess);
        if (kind & CELL_SOLID)
            continue;
        real speed = speed_of(&m);
        if (SUMS_SPEED || kind & CELL_AVERAGED)
            own.averaged += to_fixed(job.k, SUMS_SPEED ? speed : m.momentum[0] * m.per_density);
        own.max_speed = max(own.max_speed, speed > 0 ? to_fixed(job.k, speed) : 0);
        if (!(m.excess > -1 && speed < 1))
            own.diverged = max(own.diverged, ~(ulong)cell);
    }
    tally_group(job.group_tallies + get_group_id(0), own, all);
}

KERNEL(finish_check)
{
    TAKE_JOB(job);
    local wki_flow_tally all[GROUP];
    wki_flow_tally own = {0, 0, 0, 0};
    for (uint i = item_in_group(); i < job.group_count; i += GROUP) {
        wki_flow_tally more = job.group_tallies[i];
        add_to_tally(&own, &more);
    }
    tally_group(job.tally, own, all);
}

KERNEL(sample_cells)
{
    TAKE_JOB(job);
    size_t cell = get_global_id(0);
    int at[3];
    if (!find_cell(&job.grid, cell, at) || !owns_cell(&job.grid, at) ||
        job.grid.kinds[cell] & CELL_SOLID)
        return;
    flow_moments m = open_cell(&job, job.grid.kinds[cell], cell, at);
    const float state[4] = {m.excess, m.momentum[0] * m.per_density, m.momentum[1] * m.per_density,
                            m.momentum[2] * m.per_density};
    wki_flow_statistics own = job.statistics[cell];
    add_sample(&own, state, job.weight);
    job.statistics[cell] = own;
}

KERNEL(fill)
{
    TAKE_JOB(job);
#pragma unroll
    for (int q = 0; q < DIRECTIONS; q++)
        if (get_global_id(0) < job.grid.direction_stride)
            direction_in(&job.grid, job.grid.populations, q)[get_global_id(0)] = job.filling[q];
}

KERNEL(copy_box)
{
    TAKE_JOB(job);
    if (get_global_id(0) >= job.cells.length)
        return;
    int from[3], to[3];
    chosen_cell(&job.grid, &job.cells, get_global_id(0), from);
    for (int a = 0; a < 3; a++)
        to[a] = job.target_first[a] + from[a] - job.cells.first[a];
    const global stored *read = job.grid.populations;
    global stored *written = job.target.populations;
    for (int q = 0; q < DIRECTIONS; q++)
        written[population_index(&job.target, q, to)] = read[population_index(&job.grid, q, from)];
}

KERNEL(exchange_cells)
{
    TAKE_JOB(job);
    if (get_global_id(0) >= job.cells.length)
        return;
    int at[3];
    chosen_cell(&job.grid, &job.cells, get_global_id(0), at);
    global stored *own = (global stored *)job.to + get_global_id(0) * DIRECTIONS;
    for (int q = 0; q < DIRECTIONS; q++)
        if (job.to_grid)
            *home_of(&job.grid, q, at) = own[q];
        else
            own[q] = *home_of(&job.grid, q, at);
}
#endif
