/* The rows of history.csv, and the check for a steady state. */
#include "jobs/flow/sample.h"

#include <math.h>
#include <string.h>

/* The check for a steady state reads no more cells than this, evenly spread. */
enum { STEADY_CELLS = 1 << 14 };

/* One pass over the columns names them, and every later one measures them. */
typedef struct {
    wk_flow_job *job;
    bool naming;
    wk_status status;
} pass;

static void column(pass *p, const char *owner, const char *name, const char *unit, double value)
{
    wk_flow_job *job = p->job;
    if (p->status == WK_OK && p->naming)
        p->status =
            wki_strings_format(job->ctx, &job->names, "%s%s%s", owner, *owner ? "_" : "", name);
    if (p->status == WK_OK && p->naming)
        p->status = wki_strings_format(job->ctx, &job->units, "%s", wki_unit(job->c, unit));
    if (p->status == WK_OK)
        p->status = wki_buffer_append(job->ctx, &job->row, &value, sizeof value);
}

static bool measures(const pass *p)
{
    return p->status == WK_OK && !p->naming;
}

static void force_columns(pass *p, const char *owner, int body)
{
    static const char *const names[2][3] = {{"drag", "lift", "side"}, {"cd", "cl", "cs"}};
    const wk_flow_case *c = p->job->c;
    double force[3] = {0};
    if (measures(p))
        p->status = p->job->grid->body_load(p->job, body, NULL, force);
    double turned[3];
    for (int i = 0; i < 3; i++)
        turned[i] = wki_dot(force, c->wind[i]);
    int axes = c->info.dimensions == 3 ? 3 : 2;
    for (int i = 0; i < axes; i++)
        column(p, owner, names[0][i], axes == 2 ? "N/m" : "N", turned[i] * c->unit.force);
    double speed = c->info.reference_speed;
    double dynamic = c->density * speed * speed / 2 * c->info.reference_area;
    for (int i = 0; body == WK_FLOW_ALL_BODIES && speed > 0 && i < axes; i++)
        column(p, owner, names[1][i], "", turned[i] * c->unit.force / dynamic);
    if (!c->has_torque)
        return;
    /* A spinning body's own is about its axis. */
    static const char *const torques[] = {"torque_x", "torque_y", "torque_z"};
    bool spins = body != WK_FLOW_ALL_BODIES && wki_vector_length(c->obstacles[body].spin) > 0;
    double torque[3] = {0};
    if (measures(p))
        p->status = p->job->grid->body_load(
            p->job, body, spins ? c->obstacles[body].centre : c->torque_centre, torque);
    for (int i = axes == 2 ? 2 : 0; i < 3; i++)
        column(p, owner, axes == 2 ? "torque" : torques[i], axes == 2 ? "N" : "N.m",
               torque[i] * c->unit.force * c->unit.length);
}

typedef struct {
    double flow_rate, pressure;
} section;

/* Of the layer so many cells along the flow's axis. */
static section measure_section(pass *p, size_t layer)
{
    wk_flow_job *job = p->job;
    const wk_flow_case *c = job->c;
    wk_flow_box plane = wki_domain_box(c), slab;
    plane.first[c->axis] += (int64_t)layer;
    plane.count[c->axis] = 1;
    double flow = 0, excess = 0, fluid = 0;
    for (size_t done = 0; measures(p) && wki_slab_at(&plane, done, &slab);) {
        p->status = wki_read_field(job, WK_FLOW_STATE, &slab, &job->slab);
        const double *cell = job->slab.data;
        for (size_t i = 0; measures(p) && i < wki_box_cells(&slab);
             i++, cell += WKI_STATE_NUMBERS) {
            if (cell[WKI_STATE_SOLID] != 0)
                continue;
            flow += cell[1 + c->axis] * (c->incompressible ? 1 : cell[0] / c->lattice_density);
            excess += cell[0] - c->lattice_density;
            fluid++;
        }
        done += wki_box_cells(&slab);
    }
    return (section){flow * c->unit.speed * c->unit.area,
                     excess / fmax(fluid, 1) / 3 * c->unit.pressure};
}

static wk_status go_through_columns(wk_flow_job *job, bool naming)
{
    static const char *const components[] = {"ux", "uy", "uz"};
    const wk_flow_case *c = job->c;
    pass p = {job, naming, WK_OK};
    job->row.used = 0;
    column(&p, "", "step", "", (double)job->solver->step);
    column(&p, "", "time", "s", (double)job->solver->step * c->unit.time);
    if (c->obstacle_count > 0)
        force_columns(&p, "", WK_FLOW_ALL_BODIES);
    size_t layers = c->info.cells[c->axis];
    double rate = measure_section(&p, layers / 2).flow_rate;
    double drop = measure_section(&p, 0).pressure;
    drop -= measure_section(&p, layers - 1).pressure;
    column(&p, "", "flow_rate", c->info.dimensions == 2 ? "m2/s" : "m3/s", c->direction * rate);
    column(&p, "", "pressure_drop", "Pa", c->direction * drop / c->faces[2 * c->axis].held_share);
    column(&p, "", "max_speed", "m/s", job->solver->max_speed * c->unit.speed);
    for (size_t i = 0; c->obstacle_count > 1 && i < c->obstacle_count; i++)
        force_columns(&p, c->obstacles[i].name, (int)i);
    for (size_t i = 0; i < c->probe_count; i++) {
        wki_flow_sample sample = {0};
        if (measures(&p))
            p.status = wki_sample_at(job, c->probes[i].from, false, &sample);
        for (int axis = 0; axis < c->info.dimensions && axis < 3; axis++)
            column(&p, c->probes[i].name, components[axis], "m/s", sample.velocity[axis]);
        column(&p, c->probes[i].name, "p", "Pa", sample.pressure);
    }
    job->report.values = job->row.data;
    return p.status;
}

wk_status wki_name_columns(wk_flow_job *job)
{
    wk_status st = go_through_columns(job, true);
    job->report.column_count = job->names.count;
    job->report.names = (const char *const *)job->names.items;
    job->report.units = (const char *const *)job->units.items;
    job->means.used = 0;
    if (st == WK_OK)
        st = wki_buffer_append(job->ctx, &job->means, job->row.data, job->row.used);
    job->report.means = job->means.data;
    return st;
}

wk_status wki_measure(wk_flow_job *job)
{
    return go_through_columns(job, false);
}

wk_status wki_write_history(const wk_flow_job *job, bool with_row)
{
    size_t columns = job->names.count;
    const double *kept = job->records[WKI_HISTORY].data, *row = job->row.data;
    size_t count = job->records[WKI_HISTORY].used / sizeof *kept;
    wk_output *output = NULL;
    wk_status st = wki_job_output(job, "history.csv", &output);
    if (st != WK_OK)
        return st;
    for (size_t i = 0; i < columns; i++)
        wki_put_heading(output, job->names.items[i], job->units.items[i],
                        i + 1 < columns ? ',' : '\n');
    bool adds = with_row && (count == 0 || kept[count - columns] < row[0]);
    for (size_t first = 0; first < count + (adds ? columns : 0); first += columns)
        for (size_t i = 0; i < columns; i++)
            wki_put_number(output, first < count ? kept[first + i] : row[i],
                           i + 1 < columns ? ',' : '\n');
    return wki_finish_output(output, st);
}

/* ---- A steady state ---- */

static wk_flow_box steady_cells(const wk_flow_case *c)
{
    wk_flow_box box = wki_domain_box(c);
    size_t stride[3] = {1, 1, 1};
    while (wki_box_cells(&box) > STEADY_CELLS) {
        int most = box.count[1] > box.count[0];
        most = box.count[2] > box.count[most] ? 2 : most;
        stride[most] += wki_divide_up(stride[most], 2);
        box.count[most] = wki_max(c->info.cells[most] / stride[most], 1);
    }
    for (int axis = 0; axis < 3; axis++) {
        box.first[axis] += (int64_t)(stride[axis] / 2);
        box.stride[axis] = stride[axis];
    }
    return box;
}

wk_status wki_check_steady(wk_flow_job *job)
{
    const wk_flow_case *c = job->c;
    wk_flow_box box = steady_cells(c);
    wk_status st = wki_read_field(job, WK_FLOW_VELOCITY, &box, &job->slab);
    if (st != WK_OK)
        return st;
    wki_buffer *record = &job->records[WKI_STEADY];
    const double *now = job->slab.data, *before = record->data;
    double step = (double)job->solver->step;
    if (record->used == sizeof step + job->slab.used &&
        before[0] + (double)c->steady_steps == step) {
        double change = 0, size = 0;
        for (size_t i = 0; i < job->slab.used / sizeof *now; i++) {
            change += (now[i] - before[i + 1]) * (now[i] - before[i + 1]);
            size += fmax(now[i] * now[i], before[i + 1] * before[i + 1]);
        }
        job->report.change = size > 0 ? sqrt(change / size) : 0;
        job->report.steady =
            job->report.change < c->steady && before[0] >= (double)c->info.ramp_steps;
    }
    record->used = 0;
    st = wki_buffer_append(job->ctx, record, &step, sizeof step);
    return st == WK_OK ? wki_buffer_append(job->ctx, record, now, job->slab.used) : st;
}
