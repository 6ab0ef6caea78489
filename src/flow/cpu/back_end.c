/* The solver on the CPU: in place, several steps for each pass through memory.
 *
 * A row's step needs only the step before of the rows around it. So each thread takes a band of
 * rows through several steps, a row narrower on each side every step, as a wave that stays in its
 * cache. After a barrier the wedges left between the bands are filled in. No work is done twice. */
#include "flow/cpu/rows.h"

#include "core/memory.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

#if defined(__x86_64__)
#include <xmmintrin.h>

static const wki_flow_row_kernels *const kernels_by_level[][2] = {
    [WKI_PORTABLE] = {&wki_flow_portable_32, &wki_flow_portable_64},
    [WKI_AVX2] = {&wki_flow_avx2_32, &wki_flow_avx2_64},
    [WKI_AVX512] = {&wki_flow_avx512_32, &wki_flow_avx512_64},
};

/* Ahead of a sound wave, populations fade through the subnormal numbers, which take these
 * processors a hundred times as long. Gives the setting to restore. */
static unsigned flush_subnormals(void)
{
    enum { FLUSH_TO_ZERO = 0x8000, DENORMALS_ARE_ZERO = 0x40 };
    unsigned before = _mm_getcsr();
    _mm_setcsr(before | FLUSH_TO_ZERO | DENORMALS_ARE_ZERO);
    return before;
}
#define restore_subnormals _mm_setcsr
#else
static const wki_flow_row_kernels *const kernels_by_level[][2] = {
    {&wki_flow_portable_32, &wki_flow_portable_64}};
#define flush_subnormals() 0U
#define restore_subnormals(before) (void)(before)
#endif

enum { MAX_STEPS_A_PASS = 8, PAGE_BYTES = 4096 };

/* In three dimensions a band is swept a slice of rows at a time, so that a wave's 48 rows fit a
 * second-level cache. The best on 16 Xeon threads at 256^3; at 4096^2, 4 to 8 steps do alike. */
enum { STEPS_A_PASS = 6, SLICE_ROWS = 8 };

/* A few tens of microseconds. */
enum { CELLS_BETWEEN_CALLS = 16384 };

#define SUMS_BYTES (STEPS_BETWEEN_CHECKS * sizeof(uint64_t))

static size_t row_pitch(const wk_flow *flow)
{
    return flow->geometry.cell_pitch + ROW_ALIGNMENT;
}

/* Three cache lines past a whole number of pages, so that directions fall in different sets. */
static size_t direction_stride(const wk_flow *flow)
{
    size_t bytes = flow->info.population_bytes;
    size_t rows_bytes = (row_pitch(flow) * wki_flow_rows(flow) + ROW_ALIGNMENT) * bytes;
    return (wki_round_up(rows_bytes, PAGE_BYTES) + 3 * 64) / bytes;
}

static size_t population_bytes(const wk_flow *flow)
{
    size_t count = direction_stride(flow) * (size_t)flow->info.directions + ROW_ALIGNMENT;
    return count * flow->info.population_bytes;
}

static size_t memory_bytes(const wk_flow *flow)
{
    size_t links = flow->links.count * (size_t)flow->info.directions * sizeof(wki_flow_link);
    return SUMS_BYTES + population_bytes(flow) + wki_flow_cell_count(flow) + links +
           wki_flow_statistics_bytes(flow);
}

typedef struct {
    int threads, steps, bands;
} schedule;

static schedule schedule_for(const wk_flow *flow)
{
    int ny = flow->geometry.size[1];
    int threads = wki_flow_host_threads(flow, wki_flow_cell_count(flow));
    schedule s = {threads, flow->variant == MULTI_STEP ? STEPS_A_PASS : 1, threads};
    if (flow->variant != MULTI_STEP)
        return s;
    if (flow->tuning.steps_per_pass)
        s.steps = (int)wki_min((size_t)flow->tuning.steps_per_pass, MAX_STEPS_A_PASS);
    if (flow->tuning.lines_per_task)
        s.bands = (int)wki_max((size_t)(ny / flow->tuning.lines_per_task), 1);
    s.steps = (int)wki_min((size_t)s.steps, (size_t)ny / (size_t)s.bands / 2 + 1);
    return s;
}

static wk_status start(wk_flow *flow, const void *populations)
{
    wk_status st =
        wki_alloc_array(flow->ctx, SUMS_BYTES + population_bytes(flow), 1, &flow->memory);
    if (st != WK_OK)
        return st;
    wki_flow_grid *grid = &flow->grid;
    size_t bytes = flow->info.population_bytes;
    grid->pitch = row_pitch(flow);
    grid->direction_stride = direction_stride(flow);
    flow->sums = memset(flow->memory, 0, SUMS_BYTES);
    grid->populations = (char *)flow->memory + SUMS_BYTES + ROW_ALIGNMENT * bytes;
    flow->info.steps_per_trip = schedule_for(flow).steps;
    wki_flow_host_fill(flow, populations);
    return WK_OK;
}

static void stop(wk_flow *flow)
{
    free(flow->memory);
    flow->memory = NULL;
}

/* One thread's view of a run. */
typedef struct {
    const wki_flow_row_kernels *kernels;
    wki_flow_row_step row_steps[MAX_STEPS_A_PASS + 1]; /* the steps of this pass, and the next */
    int steps;
    int reach;      /* the layers round the owned cells that this pass's first step must take */
    uint64_t *sums; /* this pass's */
    const wk_flow *caller; /* set on the thread that calls its meanwhile */
    size_t cells_since_call;
} worker;

static wki_flow_row_step next_step(const wk_flow *flow, wki_flow_row_step pass)
{
    for (int a = 1; a < 3; a++)
        pass.grid.shift[a] = wrap_once(pass.grid.shift[a] + 1, pass.grid.size[a]);
    pass.time = wki_flow_time_at(flow, pass.time.step + 1);
    return pass;
}

/* Step t takes the rows from low + slope * t up to high - slope * t. */
typedef struct {
    int low, high, slope;
} band;

static bool within_reach(const wki_flow_grid *grid, int axis, int i, int reach)
{
    return grid->owned_low[axis] - i <= reach && i - grid->owned_high[axis] < reach;
}

static void step_row(worker *w, const wki_flow_row_step *pass, int t, int y, int z)
{
    const wki_flow_grid *grid = &pass->grid;
    if (!within_reach(grid, 1, y, w->reach - t) || !within_reach(grid, 2, z, w->reach - t))
        return;
    w->sums[t] += w->kernels->step(pass, y, z);
    if (w->caller && (w->cells_since_call += grid->cell_pitch) >= CELLS_BETWEEN_CALLS) {
        w->cells_since_call = 0;
        w->caller->meanwhile(w->caller->meanwhile_user);
    }
}

static void take_row(worker *w, band b, int t, int y, int z)
{
    if (y >= b.low + b.slope * t && y < b.high - b.slope * t)
        step_row(w, &w->row_steps[t], t, wrap_any(y, w->row_steps[t].grid.size[1]), z);
}

/* A slice leans back by a row each step, so it needs nothing of the slices after it. Step t begins
 * at plane t and goes round, so the planes that it needs across the periodic face are always done.
 */
static void sweep_slice(worker *w, band b, int first_row)
{
    int nz = w->row_steps[0].grid.size[2];
    for (int wave = 0; wave < nz + 2 * w->steps; wave++)
        for (int t = 0, z = wave; t < w->steps && z >= t; t++, z--)
            for (int y = first_row - t; y < first_row + SLICE_ROWS - t && z < nz + t; y++)
                take_row(w, b, t, y, z % nz);
}

static void sweep(worker *w, band b)
{
    int end = b.slope > 0 ? b.high : b.high + 2 * w->steps;
    if (w->row_steps[0].dims == 3) {
        for (int first_row = b.low; first_row < end; first_row += SLICE_ROWS)
            sweep_slice(w, b, first_row);
    } else {
        for (int wave = b.low; wave < end; wave++)
            for (int t = 0; t < w->steps; t++)
                take_row(w, b, t, wave - t, 0);
    }
}

/* Every thread of the team must call these. */

static void take_steps_in_bands(worker *w, int bands)
{
    int64_t ny = w->row_steps[0].grid.size[1];
#pragma omp for schedule(static)
    for (int i = 0; i < bands; i++)
        sweep(w, (band){(int)(ny * i / bands), (int)(ny * (i + 1) / bands), 1});
#pragma omp for schedule(static)
    for (int i = 0; i < bands; i++)
        sweep(w, (band){(int)(ny * i / bands), (int)(ny * i / bands), -1});
}

static void pass_over_rows(worker *w, unsigned phases)
{
    wki_flow_row_step pass = w->row_steps[0];
    pass.phases = phases;
    size_t ny = (size_t)pass.grid.size[1];
#pragma omp for schedule(static)
    for (size_t row = 0; row < ny * (size_t)pass.grid.size[2]; row++)
        step_row(w, &pass, 0, (int)(row % ny), (int)(row / ny));
}

static void take_pass(worker *w, const wk_flow *flow, int bands)
{
    for (int t = 0; t < w->steps; t++)
        w->row_steps[t + 1] = next_step(flow, w->row_steps[t]);
    if (w->steps > 1)
        take_steps_in_bands(w, bands);
    else if (flow->variant != FOUR_KERNELS)
        pass_over_rows(w, WHOLE_STEP);
    else
        for (unsigned phase = PROPAGATE; phase <= REDISTRIBUTE; phase *= 2)
            pass_over_rows(w, phase);
    w->row_steps[0] = w->row_steps[w->steps];
}

static const wki_flow_row_kernels *kernels_for(const wk_flow *flow)
{
    return kernels_by_level[flow->ctx->simd][flow->info.precision == WK_FLOW_F64];
}

static wki_flow_row_step first_step(const wk_flow *flow, int done, wki_flow_constants *constants)
{
    kernels_for(flow)->prepare(flow->info.dimensions, &flow->physics, constants);
    return (wki_flow_row_step){.grid = flow->grid,
                               .constants = constants,
                               .average = flow->physics.average,
                               .dims = flow->info.dimensions,
                               .halves = flow->info.precision == WK_FLOW_F16,
                               .phases = WHOLE_STEP,
                               .acceleration = flow->physics.acceleration,
                               .time = wki_flow_time_at(flow, flow->info.step + (uint64_t)done)};
}

static wk_status step(wk_flow *flow, int done, int steps)
{
    wki_flow_constants constants;
    const wki_flow_row_step first = first_step(flow, done, &constants);
    schedule s = schedule_for(flow);
    flow->info.steps_per_trip = s.steps;

#pragma omp parallel num_threads(s.threads)
    {
        unsigned setting = flush_subnormals();
        uint64_t own_sums[STEPS_BETWEEN_CHECKS] = {0};
        worker w = {.kernels = kernels_for(flow), .row_steps[0] = first};
        w.caller = flow->meanwhile && omp_get_thread_num() == 0 ? flow : NULL;
        for (int taken = 0; taken < steps; taken += w.steps) {
            w.steps = steps - taken < s.steps ? steps - taken : s.steps;
            w.reach = flow->reach + steps - 1 - taken;
            w.sums = own_sums + taken;
            take_pass(&w, flow, s.bands);
        }
        restore_subnormals(setting);
#pragma omp critical(wki_flow_tally)
        for (int i = 0; i < steps; i++)
            flow->sums[done + i] += own_sums[i];
        if (omp_get_thread_num() == 0)
            flow->grid = w.row_steps[0].grid;
    }
    return WK_OK;
}

static wk_status check(wk_flow *flow, int steps, uint64_t *sums, wki_flow_tally *tally)
{
    wki_flow_constants constants;
    const wki_flow_row_step pass = first_step(flow, steps, &constants);
    const wki_flow_grid *grid = &pass.grid;
#pragma omp parallel num_threads(schedule_for(flow).threads)
    {
        unsigned setting = flush_subnormals();
        wki_flow_tally own = {0};
#pragma omp for collapse(2) schedule(static) nowait
        for (int z = grid->owned_low[2]; z < grid->owned_high[2]; z++)
            for (int y = grid->owned_low[1]; y < grid->owned_high[1]; y++)
                kernels_for(flow)->check(&pass, y, z, &own);
        restore_subnormals(setting);
#pragma omp critical(wki_flow_tally)
        add_to_tally(tally, &own);
    }
    memcpy(sums, flow->sums, (size_t)steps * sizeof *sums);
    memset(flow->sums, 0, (size_t)steps * sizeof *sums);
    return WK_OK;
}

const wki_flow_back_end wki_flow_cpu = {
    memory_bytes, start, stop, step, check, wki_flow_host_copy, wki_flow_host_exchange, NULL};
