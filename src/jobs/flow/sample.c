/* Among fluid cells, a value is interpolated linearly along each axis. Beside a solid, a plane is
 * fitted to the fluid cells nearby by weighted least squares, which reaches the surface at second
 * order. Only cells that the fluid joins count, so the two sides of a thin plate stay apart. */
#include "jobs/flow/sample.h"

#include <math.h>
#include <string.h>

enum { SIDE = 2 * WKI_SAMPLE_REACH + 1, MOST_CELLS = SIDE * SIDE * SIDE };
static const double RADIUS = WKI_SAMPLE_REACH + 0.5;

static const double ON_SURFACE = 1e-6; /* in cells */

/* Lets the fit be level along an axis where the fluid is one cell thick. */
static const double RIDGE = 1e-10;

wk_flow_box wki_widen(const wk_flow_case *c, const wk_flow_box *box, int64_t margin)
{
    wk_flow_box wide = {0};
    for (int axis = 0; axis < 3; axis++) {
        wide.first[axis] = box->first[axis] > margin ? box->first[axis] - margin : 0;
        size_t end = wki_min((size_t)(box->first[axis] + margin) + box->count[axis], c->grid[axis]);
        wide.count[axis] = end - (size_t)wide.first[axis];
    }
    return wide;
}

wk_status wki_read_window(wk_flow_job *job, const wk_flow_box *box, bool with_stress,
                          wki_window *window)
{
    wk_status st = wki_read_field(job, WK_FLOW_STATE, box, &job->slab);
    if (st == WK_OK && with_stress)
        st = wki_read_field(job, WK_FLOW_STRESS, box, &job->second_slab);
    *window = (wki_window){job, *box, job->slab.data, with_stress ? job->second_slab.data : NULL};
    return st;
}

int64_t wki_index_in(const wk_flow_box *box, const int64_t cell[3])
{
    int64_t index = 0;
    for (int axis = 2; axis >= 0; axis--) {
        int64_t at = cell[axis] - box->first[axis];
        if (at < 0 || at >= (int64_t)box->count[axis])
            return -1;
        index = index * (int64_t)box->count[axis] + at;
    }
    return index;
}

static bool is_fluid(const wki_window *window, int64_t index)
{
    return index >= 0 && window->state[index * WKI_STATE_NUMBERS + WKI_STATE_SOLID] == 0;
}

/* ---- A sample as a weighted sum of cells ---- */

typedef struct {
    int64_t index; /* in the window, or -1 past the grid's end */
    double offset[3], weight;
} share;

static wki_flow_sample weighted_sum(const wki_window *window, const share *shares, size_t count)
{
    const wk_flow_case *c = window->job->c;
    wki_flow_sample sample = {.pressure = c->base_pressure};
    for (const share *s = shares; s < shares + count; s++) {
        if (s->index < 0)
            continue;
        const double *cell = window->state + s->index * WKI_STATE_NUMBERS;
        sample.pressure += s->weight * (cell[0] - c->lattice_density) / 3 * c->unit.pressure;
        for (int axis = 0; axis < 3; axis++)
            sample.velocity[axis] += s->weight * cell[1 + axis] * c->unit.speed;
        for (int k = 0; window->stress && k < WKI_STRESS_NUMBERS; k++)
            sample.stress[k] +=
                s->weight * window->stress[s->index * WKI_STRESS_NUMBERS + k] * c->unit.pressure;
    }
    return sample;
}

/* The fluid cells joined to home. Past the grid's end, the last layer counts as going on. */
static size_t gather(const wki_window *window, const int64_t home[3], const double point[3],
                     share shares[MOST_CELLS])
{
    const wk_flow_case *c = window->job->c;
    int queue[MOST_CELLS][3] = {{0}};
    bool seen[MOST_CELLS] = {[MOST_CELLS / 2] = true};
    size_t count = 0;
    for (size_t head = 0, tail = 1; head < tail; head++) {
        int64_t cell[3], nearest[3];
        share s = {.weight = 1};
        for (int axis = 0; axis < 3; axis++) {
            cell[axis] = home[axis] + queue[head][axis];
            nearest[axis] =
                cell[axis] < 0 ? 0 : (int64_t)wki_min((size_t)cell[axis], c->grid[axis] - 1);
            s.offset[axis] = (double)cell[axis] + 0.5 - point[axis];
            s.weight -= s.offset[axis] * s.offset[axis] / (RADIUS * RADIUS);
        }
        if (s.weight <= 0 || !is_fluid(window, wki_index_in(&window->box, nearest)))
            continue;
        s.weight *= s.weight;
        s.index = wki_index_in(&window->box, cell);
        shares[count++] = s;
        for (int link = 0; link < 2 * c->info.dimensions; link++) {
            int next[3] = {queue[head][0], queue[head][1], queue[head][2]};
            next[link / 2] += link % 2 ? 1 : -1;
            int place = MOST_CELLS / 2 + next[0] + SIDE * (next[1] + SIDE * next[2]);
            if (next[link / 2] < -WKI_SAMPLE_REACH || next[link / 2] > WKI_SAMPLE_REACH ||
                seen[place])
                continue;
            seen[place] = true;
            memcpy(queue[tail++], next, sizeof next);
        }
    }
    return count;
}

/* Solves matrix x = vector, in place, for a matrix that is positive definite. */
static void solve(double matrix[3][3], double vector[3])
{
    for (int pivot = 0; pivot < 3; pivot++)
        for (int row = 0; row < 3; row++) {
            double factor = row == pivot ? 0 : matrix[row][pivot] / matrix[pivot][pivot];
            for (int column = 0; column < 3; column++)
                matrix[row][column] -= factor * matrix[pivot][column];
            vector[row] -= factor * vector[pivot];
        }
    for (int row = 0; row < 3; row++)
        vector[row] /= matrix[row][row];
}

/* Turns the weights of the fit into those that give the fitted plane's value at offset 0. */
static void fit_plane(share *shares, size_t count)
{
    double total = 0, mean[3] = {0}, spread[3][3] = {{RIDGE}, {0, RIDGE}, {0, 0, RIDGE}};
    for (share *s = shares; s < shares + count; s++) {
        s->weight = s->index < 0 ? 0 : s->weight;
        total += s->weight;
    }
    for (share *s = shares; s < shares + count; s++) {
        s->weight /= total;
        for (int axis = 0; axis < 3; axis++)
            mean[axis] += s->weight * s->offset[axis];
    }
    for (share *s = shares; s < shares + count; s++) {
        for (int axis = 0; axis < 3; axis++)
            s->offset[axis] -= mean[axis];
        for (int k = 0; k < 9; k++)
            spread[k / 3][k % 3] += s->weight * s->offset[k / 3] * s->offset[k % 3];
    }
    solve(spread, mean);
    for (share *s = shares; s < shares + count; s++)
        s->weight *= 1 - mean[0] * s->offset[0] - mean[1] * s->offset[1] - mean[2] * s->offset[2];
}

wki_flow_sample wki_sample_near(const wki_window *window, const int64_t home[3],
                                const double point[3])
{
    share shares[MOST_CELLS];
    size_t count = gather(window, home, point, shares);
    double normal[3] = {0};
    for (size_t i = 0; i < count; i++)
        for (int axis = 0; axis < 3; axis++)
            normal[axis] += shares[i].weight * shares[i].offset[axis];
    fit_plane(shares, count);
    wki_flow_sample sample = weighted_sum(window, shares, count);
    double length = hypot(hypot(normal[0], normal[1]), normal[2]);
    for (int axis = 0; length > 0 && axis < 3; axis++)
        sample.normal[axis] = normal[axis] / length;
    return sample;
}

/* ---- Any point ---- */

static wki_flow_sample interpolate(const wki_window *window, const double point[3])
{
    share corners[8];
    int64_t home[3] = {0};
    size_t count = 0;
    double best = 0;
    bool all_fluid = true;
    for (int corner = 0; corner < 8; corner++) {
        int64_t cell[3];
        double weight = 1;
        for (int axis = 0; axis < 3; axis++) {
            cell[axis] = (int64_t)floor(point[axis] - 0.5) + (corner >> axis & 1);
            weight *= 1 - fabs((double)cell[axis] + 0.5 - point[axis]);
        }
        if (weight <= 0)
            continue;
        corners[count] = (share){wki_index_in(&window->box, cell), .weight = weight};
        bool fluid = is_fluid(window, corners[count++].index);
        all_fluid &= fluid;
        if (fluid && weight > best) {
            best = weight;
            memcpy(home, cell, sizeof cell);
        }
    }
    if (all_fluid)
        return weighted_sum(window, corners, count);
    if (best > 0)
        return wki_sample_near(window, home, point);
    return (wki_flow_sample){.solid = true, .pressure = window->job->c->base_pressure};
}

/* On a wall the velocity is known, and need not be reached for. */
static void hold_to_walls(const wk_flow_job *job, const double point[3], wki_flow_sample *sample)
{
    const wk_flow_case *c = job->c;
    for (int face = 0; face < WKI_FACES && job->solver->step >= c->info.ramp_steps; face++) {
        int axis = face / 2;
        double wall = (double)(c->info.origin[axis] + (face % 2 ? c->info.cells[axis] : 0));
        if (c->faces[face].kind == WKI_WALL && fabs(point[axis] - wall) < ON_SURFACE)
            memcpy(sample->velocity, c->faces[face].velocity, sizeof sample->velocity);
    }
}

/* So it is in an obstacle, and on its surface, whichever way that has been rounded. */
static void hold_to_obstacles(const wk_flow_case *c, const double point[3], const double centre[3],
                              wki_flow_sample *sample)
{
    const wki_case_obstacle *o = wki_obstacle_at(c, centre);
    o = o && o->staircase ? o : NULL;
    sample->solid |= o != NULL;
    for (int way = -1; !o && way < 2 * c->info.dimensions; way++) {
        double nudged[3] = {point[0], point[1], point[2]};
        if (way >= 0)
            nudged[way / 2] += way % 2 ? ON_SURFACE : -ON_SURFACE;
        o = wki_obstacle_at(c, nudged);
        o = o && !o->staircase ? o : NULL;
        sample->solid |= o && way < 0;
    }
    for (int axis = 0; o && axis < 3; axis++) {
        int a = (axis + 1) % 3, b = (axis + 2) % 3;
        double turning =
            o->spin[a] * (point[b] - o->centre[b]) - o->spin[b] * (point[a] - o->centre[a]);
        sample->velocity[axis] = o->velocity[axis] + turning * c->unit.length;
    }
}

wk_status wki_sample_at(wk_flow_job *job, const double point[3], bool with_stress,
                        wki_flow_sample *sample)
{
    const wk_flow_case *c = job->c;
    wk_flow_box cell = {.count = {1, 1, 1}};
    double centre[3];
    for (int axis = 0; axis < 3; axis++) {
        cell.first[axis] = (int64_t)fmin(point[axis], (double)c->grid[axis] - 1);
        centre[axis] = (double)cell.first[axis] + 0.5;
    }
    wk_flow_box box = wki_widen(c, &cell, WKI_SAMPLE_REACH + 1);
    wki_window window;
    wk_status st = wki_read_window(job, &box, with_stress, &window);
    if (st != WK_OK)
        return st;
    *sample = interpolate(&window, point);
    hold_to_walls(job, point, sample);
    hold_to_obstacles(c, point, centre, sample);
    return WK_OK;
}
