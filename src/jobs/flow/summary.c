/* What a run comes to: the means of the history's columns, the Strouhal number and the
 * permeability. */
#include "jobs/flow/job.h"

#include "flow/oscillation.h"

#include <string.h>

/* Rows from first up to end. */
typedef struct {
    const double *rows;
    size_t columns, first, end;
} row_range;

static int column_of(const wk_flow_job *job, const char *name)
{
    for (size_t i = 0; i < job->names.count; i++)
        if (strcmp(job->names.items[i], name) == 0)
            return (int)i;
    return -1;
}

/* All 0 for a column that the case lacks. */
static wki_oscillation oscillation_of(const row_range *s, int column)
{
    return column < 0 ? (wki_oscillation){0}
                      : wki_find_oscillation(s->rows + s->first * s->columns + column,
                                             s->end - s->first, s->columns);
}

/* A wake's period is 3 to 7 times its body's width over the speed, and a wing's about its chord
 * over the speed. Rows that are not well within that could show it as a slower tone. */
static double strouhal_of(const wk_flow_case *c, double period_in_rows)
{
    double row = (double)c->history_steps * c->unit.time * c->info.reference_speed /
                 c->info.reference_length;
    return row > 0 && row <= (c->obstacles[0].chord > 0 ? 0.5 : 2) ? 1 / (row * period_in_rows) : 0;
}

/* The second half of the run, or what the case says, cut to whole periods. Empty where
 * nothing oscillates, since the last row is then the nearest to the end state. */
static row_range choose_rows(wk_flow_job *job)
{
    const wk_flow_case *c = job->c;
    const wki_buffer *history = &job->records[WKI_HISTORY];
    row_range s = {history->data, job->names.count, 0,
                   history->used / sizeof(double) / job->names.count};
    double from = c->mean_fields ? (double)c->mean_from : (double)job->solver->step / 2;
    while (s.first < s.end && s.rows[s.first * s.columns] < from)
        s.first++;
    if (s.first == s.end || (job->report.steady && !c->mean_fields))
        return (row_range){0};
    wki_oscillation drag = oscillation_of(&s,
                                          column_of(job, c->obstacle_count ? "drag" : "flow_rate")),
                    lift = oscillation_of(&s, column_of(job, "lift")),
                    side = oscillation_of(&s, column_of(job, "side"));
    lift = side.rms > lift.rms ? side : lift;
    /* Rounding makes noise also about a mean of 0, so the references give a least scale. */
    double speed = c->info.reference_speed, usual = speed * c->info.reference_area;
    double scale =
        fmax(fabs(drag.mean), 0.01 * usual * (c->obstacle_count ? c->density * speed : 1));
    bool sheds = lift.rises >= 3 && lift.rms > 1e-3 * scale;
    if (sheds && lift.period > 0)
        job->report.strouhal = strouhal_of(c, lift.period);
    if (!sheds && !(drag.rises >= 2 && drag.rms > 1e-4 * scale))
        return c->mean_fields ? s : (row_range){0};
    s.end = s.first + (sheds ? lift : drag).last_rise;
    s.first += (sheds ? lift : drag).first_rise;
    return s;
}

/* Darcy's law, over the whole domain. */
static double permeability_of(const wk_flow_job *job)
{
    const wk_flow_case *c = job->c;
    const double *means = job->means.data;
    double push[3], cells = (double)c->info.cells[c->axis];
    wki_driving_acceleration(c, push);
    double gradient = c->direction * push[c->axis];
    bool porous = false;
    for (size_t i = 0; i < c->obstacle_count; i++)
        porous |= c->obstacles[i].voxels;
    if (porous && gradient == 0 && cells > 1)
        gradient =
            means[column_of(job, "pressure_drop")] / (c->density * (cells - 1) * c->unit.length) +
            c->direction * c->gravity[c->axis];
    if (gradient == 0 || wki_varies(&c->varying_acceleration[c->axis]) ||
        wki_varies(&c->faces[2 * c->axis].varying) ||
        wki_varies(&c->faces[2 * c->axis + 1].varying))
        return 0;
    wk_flow_box domain = wki_domain_box(c);
    double area = (double)wki_box_cells(&domain) / cells * c->unit.area;
    return c->viscosity * means[column_of(job, "flow_rate")] / area / gradient;
}

void wki_summarise_run(wk_flow_job *job)
{
    wk_flow_report *report = &job->report;
    wk_flow_box domain = wki_domain_box(job->c);
    report->strouhal = 0;
    row_range s = choose_rows(job);
    double *means = job->means.data;
    for (size_t i = 0; i < job->names.count; i++)
        means[i] = s.rows ? oscillation_of(&s, (int)i).mean : report->values[i];
    report->mean_from = s.rows ? (uint64_t)s.rows[s.first * s.columns] : job->solver->step;
    report->porosity = (double)job->solver->fluid_cells / (double)wki_box_cells(&domain);
    report->permeability = permeability_of(job);
}
