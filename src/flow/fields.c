/* Fields and forces. The back end hands over cells' populations a batch at a time, and the host
 * works out the rest in doubles, so both back ends report alike. */
#include "core/arrays.h"
#include "core/float_mode.h"
#include "core/memory.h"

#include <inttypes.h>

typedef double real;
#define fused(a, b, c) ((a) * (b) + (c))
#include "flow/host_cell.h"

enum { BATCH_CELLS = 1 << 17, MAX_FIELD_NUMBERS = 6 };

/* The same terms are added in the same order whatever the number of threads. */
enum { FORCE_GROUP_CELLS = 1024, FORCE_GROUPS = BATCH_CELLS / FORCE_GROUP_CELLS };

static void equilibrium_under(const wk_flow *flow, const double force[3], double density,
                              const double velocity[3], void *populations)
{
    double relative = density / flow->info.density;
    double inertia = flow->physics.incompressible ? 1 : relative;
    double momentum[3];
    for (int a = 0; a < 3; a++)
        momentum[a] = inertia * velocity[a] - force[a] / 2;
    for (int q = 0; q < flow->info.directions; q++) {
        double j = 0;
        for (int a = 0; a < 3; a++)
            j += lattice_c(q, a) * momentum[a];
        double second_order = (4.5 * j * j - 1.5 * inner_product(3, momentum, momentum)) / inertia;
        double f = weight_of(flow->info.dimensions, q) * (relative - 1 + 3 * j + second_order);
        if (flow->info.precision == WK_FLOW_F16)
            ((uint16_t *)populations)[q] = wki_float_to_half((float)f * HALF_SCALE);
        else if (flow->info.precision == WK_FLOW_F32)
            memcpy((char *)populations + (size_t)q * sizeof(float), &(float){(float)f},
                   sizeof(float));
        else
            ((double *)populations)[q] = f;
    }
}

void wki_flow_equilibrium(wk_flow *flow, double density, const double velocity[3],
                          void *populations)
{
    batch b;
    use_present_step(&b, flow);
    equilibrium_under(flow, b.now.force, density, velocity, populations);
}

static wk_status begin_batches(wk_flow *flow, batch *b)
{
    use_present_step(b, flow);
    b->cells.from = b->cells.length = 0;
    return wki_scratch(flow->ctx, WKI_CPU,
                       wki_min(b->total, BATCH_CELLS) * wki_flow_cell_bytes(flow),
                       (void **)&b->stored);
}

static bool next_batch(batch *b)
{
    b->cells.from += b->cells.length;
    b->cells.length = wki_min(b->total - b->cells.from, BATCH_CELLS);
    return b->cells.length > 0;
}

static wk_status exchange_batch(batch *b, bool to_grid)
{
    return b->flow->back_end->exchange(b->flow, &b->cells, b->stored, WK_HOST, to_grid);
}

/* The box among the held cells, of which the outermost beyond a halo are of no use. */
static wk_status choose_box(const wk_flow *flow, const wk_flow_box *box, batch *b)
{
    wk_status st = wki_flow_after_start(flow);
    *b = (batch){.total = 1};
    for (int a = 0; a < 3 && st == WK_OK; a++) {
        const wki_flow_grid *grid = &flow->geometry;
        int rim = grid->owned_low[a] > 0;
        int64_t low = flow->origin[a] + rim;
        int64_t last = flow->origin[a] + grid->size[a] - rim - 1;
        int64_t first = box ? box->first[a] : flow->origin[a] + grid->owned_low[a];
        size_t count = box ? box->count[a] : (size_t)(grid->owned_high[a] - grid->owned_low[a]);
        size_t stride = box && count > 1 ? wki_max(box->stride[a], 1) : 1;
        if (count && (first < low || first > last || count - 1 > (size_t)(last - first) / stride))
            return wki_fail(flow->ctx, WK_BAD_ARGUMENT,
                            "along axis %d the box, %zu cells from %" PRId64
                            ", leaves the solver's cells, %" PRId64 " to %" PRId64,
                            a, count, first, low, last);
        b->cells.first[a] = count ? (int)(first - flow->origin[a]) : 0;
        b->cells.count[a] = (int)count;
        b->cells.stride[a] = (int)stride;
        b->total *= count;
    }
    return st;
}

static wk_status check_host_array(wk_flow *flow, const char *name, const void *data, size_t count,
                                  size_t item_bytes)
{
    wki_array array = {name, data, count, item_bytes, item_bytes, WK_HOST};
    wk_status st = wki_admit_arrays(flow->ctx, &array, 1);
    if (st == WK_OK && array.kind == WK_DEVICE)
        return wki_fail(flow->ctx, WK_BAD_ARGUMENT, "%s must be host memory", name);
    return st == WK_OK ? wki_ready_for_cpu(flow->ctx, &array, 1) : st;
}

/* ---- Reading ---- */

FLOW_INLINE void viscous_stress(int dims, const batch *b, const flow_moments *m, const double *f,
                                double *stress)
{
    static const int axes[MAX_FIELD_NUMBERS][2] = {{0, 0}, {1, 1}, {2, 2}, {0, 1}, {0, 2}, {1, 2}};
    const flow_constants *k = &b->k;
    double omega = rates_of(dims, k, k->turbulent, m, f).omega;
    for (int i = 0; i < MAX_FIELD_NUMBERS; i++) {
        int r = axes[i][0];
        int c = axes[i][1];
        double by_force = m->momentum[r] * b->now.force[c] + m->momentum[c] * b->now.force[r];
        if (c < dims)
            stress[i] = (omega / 2 - 1) * b->flow->info.density *
                        (flux_off_equilibrium(dims, m, f, r, c) + by_force * m->per_density / 2);
    }
}

/* Density, velocity and solid, or the stress, into numbers, which are 0. */
FLOW_INLINE void measure_cell(int dims, const batch *b, size_t i, bool stress, double *numbers)
{
    int at[3];
    double f[MAX_DIRECTIONS];
    if (!open_cell(dims, b, i, at, f)) {
        numbers[0] = stress ? 0 : b->flow->info.density;
        numbers[4] = !stress;
        return;
    }
    flow_moments m = moments_of(dims, &b->k, &b->now, true, f);
    if (stress) {
        viscous_stress(dims, b, &m, f, numbers);
        return;
    }
    numbers[0] = b->flow->info.density * (1 + m.excess);
    for (int a = 0; a < dims; a++)
        numbers[1 + a] = m.momentum[a] * m.per_density;
}

static void measure_batch(const batch *b, wk_flow_field field, wk_type type, void *values,
                          size_t first_number, size_t width)
{
    const wk_flow *flow = b->flow;
#pragma omp parallel for num_threads(wki_flow_host_threads(flow, b->cells.length))
    for (size_t i = 0; i < b->cells.length; i++) {
        double numbers[MAX_FIELD_NUMBERS] = {0};
        if (field == WK_FLOW_SOLID) {
            int at[3];
            chosen_cell(&flow->geometry, &b->cells, i, at);
            numbers[4] =
                flow->kinds[cell_number(&flow->geometry, at[0], at[1], at[2])] & CELL_SOLID;
        } else if (flow->info.dimensions == 2) {
            measure_cell(2, b, i, field == WK_FLOW_STRESS, numbers);
        } else {
            measure_cell(3, b, i, field == WK_FLOW_STRESS, numbers);
        }
        for (size_t n = 0, to = (b->cells.from + i) * width; n < width; n++, to++) {
            if (type == WK_F32)
                ((float *)values)[to] = (float)numbers[first_number + n];
            else
                ((double *)values)[to] = numbers[first_number + n];
        }
    }
}

wk_status wk_flow_read(wk_flow *flow, wk_flow_field field, const wk_flow_box *box, wk_type type,
                       void *values)
{
    WKI_KEEP_SUBNORMALS;
    static const size_t first_number[] = {4, 0, 1, 0, 0};
    size_t width = wki_flow_field_numbers(field);
    batch b;
    wk_status st = choose_box(flow, box, &b);
    if (st != WK_OK)
        return st;
    if (width == 0)
        return wki_fail(flow->ctx, WK_BAD_ARGUMENT, "%d is no wk_flow_field", (int)field);
    if (type != WK_F32 && type != WK_F64)
        return wki_fail(flow->ctx, WK_BAD_ARGUMENT, "a field is read as WK_F32 or WK_F64");
    if (b.total == 0)
        return WK_OK;
    st = check_host_array(flow, "values", values, b.total * width, wk_type_size(type));
    if (st == WK_OK && field >= WK_FLOW_MEAN)
        return wki_flow_read_statistics(flow, field, &b.cells, type, values);
    if (st == WK_OK)
        st = begin_batches(flow, &b);
    while (st == WK_OK && next_batch(&b)) {
        if (field != WK_FLOW_SOLID)
            st = exchange_batch(&b, false);
        if (st == WK_OK)
            measure_batch(&b, field, type, values, first_number[field], width);
    }
    return st;
}

/* ---- Writing ---- */

static wk_status check_state(wk_flow *flow, size_t cells, const double *density,
                             const double *velocity)
{
    wk_status st = WK_OK;
    if (density)
        st = check_host_array(flow, "density", density, cells, sizeof *density);
    if (velocity && st == WK_OK)
        st = check_host_array(flow, "velocity", velocity, 3 * cells, sizeof *velocity);
    for (size_t i = 0; i < cells && st == WK_OK; i++) {
        const double *v = velocity ? velocity + 3 * i : (const double[3]){0};
        if (density && !(density[i] > 0 && isfinite(density[i])))
            st = wki_fail(flow->ctx, WK_BAD_ARGUMENT, "density[%zu] is %g, but must be above 0", i,
                          density[i]);
        else if (!(v[0] * v[0] + v[1] * v[1] + v[2] * v[2] < 1.0 / 3) ||
                 (flow->info.dimensions == 2 && v[2] != 0))
            st = wki_fail(flow->ctx, WK_BAD_ARGUMENT,
                          "cell %zu has the velocity (%g, %g, %g), which must be below the speed "
                          "of sound, 0.577, and within the grid's dimensions",
                          i, v[0], v[1], v[2]);
    }
    return st;
}

wk_status wk_flow_write(wk_flow *flow, const wk_flow_box *box, const double *density,
                        const double *velocity)
{
    WKI_KEEP_SUBNORMALS;
    static const double rest[3] = {0, 0, 0};
    batch b;
    wk_status st = choose_box(flow, box, &b);
    if (st != WK_OK || b.total == 0)
        return st;
    st = check_state(flow, b.total, density, velocity);
    if (st == WK_OK)
        st = begin_batches(flow, &b);
    while (st == WK_OK && next_batch(&b)) {
#pragma omp parallel for num_threads(wki_flow_host_threads(flow, b.cells.length))
        for (size_t i = 0; i < b.cells.length; i++) {
            size_t cell = b.cells.from + i;
            equilibrium_under(flow, b.now.force, density ? density[cell] : flow->info.density,
                              velocity ? velocity + 3 * cell : rest,
                              b.stored + i * wki_flow_cell_bytes(flow));
        }
        st = exchange_batch(&b, true);
    }
    return st;
}

static wk_status exchange_populations(wk_flow *flow, const wk_flow_box *box, void *populations,
                                      bool to_grid)
{
    batch b;
    wk_status st = choose_box(flow, box, &b);
    if (st != WK_OK || b.total == 0)
        return st;
    wki_array array = {
        "populations", populations, b.total, wki_flow_cell_bytes(flow), flow->info.population_bytes,
        WK_HOST};
    st = wki_admit_arrays(flow->ctx, &array, 1);
    if (st == WK_OK && flow->processor == WKI_CPU && array.kind == WK_DEVICE)
        return wki_fail(flow->ctx, WK_BAD_ARGUMENT,
                        "populations is device memory, but the solver is on the CPU");
    if (st == WK_OK && flow->processor == WKI_CPU)
        st = wki_ready_for_cpu(flow->ctx, &array, 1);
    while (st == WK_OK && next_batch(&b))
        st = flow->back_end->exchange(
            flow, &b.cells, (char *)populations + b.cells.from * wki_flow_cell_bytes(flow),
            array.kind, to_grid);
    return st;
}

wk_status wk_flow_read_populations(wk_flow *flow, const wk_flow_box *box, void *populations)
{
    WKI_KEEP_SUBNORMALS;
    return exchange_populations(flow, box, populations, false);
}

wk_status wk_flow_write_populations(wk_flow *flow, const wk_flow_box *box, const void *populations)
{
    WKI_KEEP_SUBNORMALS;
    return exchange_populations(flow, box, (void *)populations, true);
}

/* ---- Forces ---- */

/* The solids whose loads are added, and the point that their torque is about. */
typedef struct {
    int first_owner, last_owner;
    const double *about; /* NULL for the force */
} load_query;

/* What the cell sends along its links into those solids, and gets back. */
FLOW_INLINE void add_exchange(int dims, const batch *b, size_t i, const load_query *query,
                              double load[3])
{
    const wk_flow *flow = b->flow;
    int at[3];
    double f[MAX_DIRECTIONS];
    double g[MAX_DIRECTIONS];
    if (!open_cell(dims, b, i, at, f))
        return;
    relax(dims, &b->k, &b->now, true, f, g);
    size_t cell = cell_number(&flow->geometry, at[0], at[1], at[2]);
    unsigned slip = flow->kinds[cell] >= CELL_AT_FACE
                        ? faces_of(links_of(dims, &flow->geometry, cell)).slip
                        : 0;
    for (int q = 1; q < direction_count(dims); q++) {
        size_t next = 0;
        int kind = wki_flow_neighbour(flow, at, q, &next) ? flow->kinds[next] : 0;
        if (!(kind & CELL_SOLID) || kind >> 1 < query->first_owner || kind >> 1 > query->last_owner)
            continue;
        bool carries = shell_of(q) == 1 && !(slip >> 2 * first_axis(q) & 3); /* see carry_along */
        double exchanged = (g[q] + f[opposite(q)]) *
                           (1 + (carries ? __builtin_popcount(slip) * b->k.slip_share : 0));
        double arm[3] = {0, 0, 0}; /* any point of the link gives the same moment */
        for (int a = 0; a < 3 && query->about; a++)
            arm[a] =
                (double)wki_flow_global(flow, a, at[a] + lattice_c(q, a)) + 0.5 - query->about[a];
        arm[2] = dims == 3 ? arm[2] : 0;
        for (int a = 0; a < 3; a++) {
            int u = (a + 1) % 3, v = (a + 2) % 3;
            double lever = query->about ? arm[u] * lattice_c(q, v) - arm[v] * lattice_c(q, u)
                                        : lattice_c(q, a);
            load[a] += lever * exchanged;
        }
    }
}

static wk_status load_on(wk_flow *flow, const wki_flow_list *boundary, load_query query,
                         double load[3])
{
    if (!load)
        return wki_fail(flow->ctx, WK_BAD_ARGUMENT, "%s is NULL", query.about ? "torque" : "force");
    double total[3] = {0, 0, 0};
    batch b = {.cells.list = boundary->items, .total = boundary->count};
    wk_status st = b.total ? begin_batches(flow, &b) : WK_OK;
    while (st == WK_OK && next_batch(&b) && (st = exchange_batch(&b, false)) == WK_OK) {
        double of_group[FORCE_GROUPS][3] = {{0}};
#pragma omp parallel for schedule(static, (int)FORCE_GROUP_CELLS)                                  \
    num_threads(wki_flow_host_threads(flow, b.cells.length))
        for (size_t i = 0; i < b.cells.length; i++) {
            if (flow->info.dimensions == 2)
                add_exchange(2, &b, i, &query, of_group[i / FORCE_GROUP_CELLS]);
            else
                add_exchange(3, &b, i, &query, of_group[i / FORCE_GROUP_CELLS]);
        }
        for (int group = 0; group < FORCE_GROUPS; group++)
            for (int a = 0; a < 3; a++)
                total[a] += of_group[group][a];
    }
    for (int a = 0; a < 3 && st == WK_OK; a++)
        load[a] = total[a] * flow->info.density;
    return st;
}

static wk_status body_load(wk_flow *flow, int body, const double *about, double load[3])
{
    wk_status st = wki_flow_after_start(flow);
    if (st != WK_OK)
        return st;
    if (body == WK_FLOW_ALL_BODIES)
        return load_on(flow, &flow->body_boundary,
                       (load_query){FACES, FACES + WK_MAX_BODIES, about}, load);
    st = wki_flow_check_body(flow, body);
    return st == WK_OK ? load_on(flow, &flow->body_boundary,
                                 (load_query){FACES + body, FACES + body, about}, load)
                       : st;
}

wk_status wk_flow_body_force(wk_flow *flow, int body, double force[3])
{
    WKI_KEEP_SUBNORMALS;
    return body_load(flow, body, NULL, force);
}

wk_status wk_flow_body_torque(wk_flow *flow, int body, const double about[3], double torque[3])
{
    if (flow && !about)
        return wki_fail(flow->ctx, WK_BAD_ARGUMENT, "about is NULL");
    return body_load(flow, body, about, torque);
}

wk_status wk_flow_face_force(wk_flow *flow, wk_flow_face face, double force[3])
{
    WKI_KEEP_SUBNORMALS;
    wk_status st = wki_flow_after_start(flow);
    if (st == WK_OK)
        st = wki_flow_check_face(flow, face);
    if (st != WK_OK)
        return st;
    const wki_flow_list *boundary =
        flow->faces[face].kind == OPEN ? &(wki_flow_list){0} : &flow->face_boundary;
    return load_on(flow, boundary, (load_query){(int)face, (int)face, NULL}, force);
}
