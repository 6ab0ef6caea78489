/* Several steps for each pass through memory; a part of flow.cl. Macros: STEPS and PATCH_WIDTH.
 *
 * A work-group holds a patch of one layer, which is a row or a plane, and walks along the last
 * axis. Each layer that it reads sets off a cascade: step 1 of that layer, step 2 of the one
 * before, and so on. Populations that move within the layer go through local memory, and those that
 * the next step does not want yet wait in registers. Each step after the first spoils one more cell
 * at the patch's rim, and needs one more layer at either end of the walk. */

enum { LAST_AXIS = DIMS - 1, MOVERS = DIRECTIONS - 3 };

/* Between two steps: those that stay in their layer wait for one, those that rise for two. */
typedef struct {
    real once[DIRECTIONS], twice[DIRECTIONS];
} waiting_layers;

/* The work-item that direction q comes from, less this one. */
INLINE int source_of(int q)
{
    return -lattice_c(q, 0) - (DIMS == 3 ? lattice_c(q, 1) * PATCH_WIDTH : 0);
}

/* Every work-item must call this. f is a layer's, and becomes what arrives in the one before. */
INLINE void stream_layer(real *f, waiting_layers *waiting, local real *moving)
{
    uint item = item_in_group();
#pragma unroll
    for (int q = 0, mover = 0; q < DIRECTIONS; q++)
        if (source_of(q))
            moving[mover++ * GROUP + item] = f[q];
    SYNC();
#pragma unroll
    for (int q = 0, mover = 0; q < DIRECTIONS; q++) {
        real own = source_of(q) ? moving[mover++ * GROUP + (item + source_of(q)) % GROUP] : f[q];
        int rise = lattice_c(q, LAST_AXIS);
        f[q] = rise < 0 ? own : rise == 0 ? waiting->once[q] : waiting->twice[q];
        waiting->twice[q] = waiting->once[q];
        waiting->once[q] = own;
    }
    if (STEPS == 2) /* otherwise another step's barrier comes before this memory's next use */
        SYNC();
}

KERNEL(several_steps)
{
    TAKE_JOB(job);
    local real moving[STEPS - 1][MOVERS * GROUP];
    local ulong all[GROUP];
    const wki_flow_grid *grid = &job.grid;
    const int sides[2] = {PATCH_WIDTH, GROUP / PATCH_WIDTH};
    int at[3] = {0, 0, 0}, layers[STEPS];
    uint task = get_group_id(0);
    bool is_inner = true;
#pragma unroll
    for (int a = 0; a < LAST_AXIS; a++) {
        int rim = rim_of(a, STEPS, sizeof(stored)), inner = sides[a] - 2 * rim;
        int patches = (grid->size[a] + inner - 1) / inner;
        int own = (a ? item_in_group() / PATCH_WIDTH : item_in_group() % PATCH_WIDTH) - rim;
        at[a] = task % patches * inner + own;
        is_inner &= own >= 0 && own < inner && at[a] < grid->size[a];
        at[a] = wrap_any(at[a], grid->size[a]);
        task /= patches;
    }
    int first = task * job.task_layers, count = min(job.task_layers, grid->size[LAST_AXIS] - first);
    const int lead = STEPS - 1;
    waiting_layers waiting[STEPS - 1] = {{{0}}};
    ulong speeds[STEPS] = {0};
    uint kinds = 0; /* a byte for each step */
#pragma unroll
    for (int step = 0; step < STEPS; step++)
        layers[step] = wrap_any(first - lead - 1, grid->size[LAST_AXIS]);
    real ahead[MAX_DIRECTIONS];
    at[LAST_AXIS] = wrap_once(layers[0] + 1, grid->size[LAST_AXIS]);
    uint kind_ahead = grid->kinds[cell_at(grid, at)];
    load_cell(grid, at, ahead);
    for (int i = -lead; i < count + lead; i++) {
#pragma unroll
        for (int step = STEPS - 1; step > 0; step--)
            layers[step] = layers[step - 1];
        at[LAST_AXIS] = layers[0] = wrap_once(layers[0] + 1, grid->size[LAST_AXIS]);
        real f[MAX_DIRECTIONS];
        kinds = kinds << 8 | kind_ahead;
#pragma unroll
        for (int q = 0; q < DIRECTIONS; q++)
            f[q] = ahead[q];
        at[LAST_AXIS] = wrap_once(layers[0] + 1, grid->size[LAST_AXIS]);
        kind_ahead = grid->kinds[cell_at(grid, at)];
        load_cell(grid, at, ahead);
#pragma unroll
        for (int step = 0; step < STEPS; step++) {
            if (step > 0)
                stream_layer(f, &waiting[step - 1], moving[step - 1]);
            at[LAST_AXIS] = layers[step];
            const flow_instant *now = job.now + step;
            bool counts = is_inner && (uint)(i - step) < (uint)count && owns_cell(grid, at);
            speeds[step] +=
                update_cell(&job, step, kinds >> 8 * step & 0xFF, cell_at(grid, at), counts, f);
            if (step < lead)
                round_as_stored(f, now);
        }
        if (is_inner && i >= lead)
            store_cell(&job, lead, cell_at(grid, at), at, f);
    }
#pragma unroll
    for (int step = 0; step < STEPS; step++)
        if (SUMS_SPEED)
            add_from_group(job.sum + step, speeds[step], all);
}
