/* What a run comes to: the means of the history's columns, the Strouhal number and the
 * permeability. */
#include "jobs/flow/job.h"

#include <string.h>

/* Rows from first up to end. */
typedef struct {
    const double *rows;
    size_t columns, first, end;
} stretch;

static int column_of(const wk_flow_job *job, const char *name)
{
    for (size_t i = 0; i < job->names.count; i++)
        if (strcmp(job->names.items[i], name) == 0)
            return (int)i;
    return -1;
}

static double value_at(const stretch *s, size_t row, int column)
{
    return s->rows[row * s->columns + (size_t)column];
}

static double mean_of(const stretch *s, int column)
{
    double sum = 0;
    for (size_t row = s->first; row < s->end; row++)
        sum += value_at(s, row, column);
    return sum / (double)(s->end - s->first);
}

typedef struct {
    double rms;
    size_t rises, first_row, last_row;
    double first_time, last_time;
} oscillation;

/* A rise is a crossing of the mean from well below it, so that ripples do not count. */
static oscillation oscillation_of(const stretch *s, int column)
{
    enum { TIME = 1 };
    oscillation o = {0};
    if (column < 0)
        return o;
    double mean = mean_of(s, column);
    for (size_t row = s->first; row < s->end; row++)
        o.rms += pow(value_at(s, row, column) - mean, 2);
    o.rms = sqrt(o.rms / (double)(s->end - s->first));
    bool below = false;
    for (size_t row = s->first; row < s->end; row++) {
        double now = value_at(s, row, column) - mean;
        if (below && now >= 0) {
            double before = value_at(s, row - 1, column) - mean, time = value_at(s, row, TIME);
            o.last_time = time - (time - value_at(s, row - 1, TIME)) * now / (now - before);
            o.last_row = row;
            if (o.rises++ == 0)
                o.first_time = o.last_time, o.first_row = row;
        }
        below = now < -o.rms / 2 || (below && now < 0);
    }
    return o;
}

/* The second half of the run, or what the case says, cut to whole periods of the lift. Empty where
 * nothing oscillates, since the last row is then the nearest to the end state. */
static stretch choose_rows(wk_flow_job *job)
{
    const wk_flow_case *c = job->c;
    const wki_buffer *history = &job->records[WKI_HISTORY];
    stretch s = {history->data, job->names.count, 0,
                 history->used / sizeof(double) / job->names.count};
    double from = c->mean_fields ? (double)c->mean_from : (double)job->solver->step / 2;
    while (s.first < s.end && value_at(&s, s.first, 0) < from)
        s.first++;
    if (s.first == s.end || (job->report.steady && !c->mean_fields))
        return (stretch){0};
    int drag = column_of(job, "drag");
    oscillation lift = oscillation_of(&s, column_of(job, "lift")),
                side = oscillation_of(&s, column_of(job, "side"));
    lift = side.rms > lift.rms ? side : lift;
    if (lift.rises >= 3 && lift.rms > 1e-3 * fabs(mean_of(&s, drag))) {
        double frequency = (double)(lift.rises - 1) / (lift.last_time - lift.first_time);
        job->report.strouhal = c->info.reference_speed > 0
                                   ? frequency * c->info.reference_length / c->info.reference_speed
                                   : 0;
        s.first = lift.first_row, s.end = lift.last_row;
        return s;
    }
    bool oscillates = c->mean_fields ||
                      oscillation_of(&s, drag >= 0 ? drag : column_of(job, "flow_rate")).rises >= 2;
    return oscillates ? s : (stretch){0};
}

/* Darcy's law, over the whole domain. */
static double permeability_of(const wk_flow_job *job)
{
    const wk_flow_case *c = job->c;
    const double *last = job->row.data;
    double push[3], cells = (double)c->info.cells[c->axis];
    wki_driving_acceleration(c, push);
    double gradient = c->direction * push[c->axis];
    bool porous = false;
    for (size_t i = 0; i < c->obstacle_count; i++)
        porous |= c->obstacles[i].voxels;
    if (porous && gradient == 0 && cells > 1)
        gradient =
            last[column_of(job, "pressure_drop")] / (c->density * (cells - 1) * c->unit.length) +
            c->direction * c->gravity[c->axis];
    if (gradient == 0 || wki_varies(&c->varying_acceleration[c->axis]) ||
        wki_varies(&c->faces[2 * c->axis].varying) ||
        wki_varies(&c->faces[2 * c->axis + 1].varying))
        return 0;
    wk_flow_box domain = wki_domain_box(c);
    double area = (double)wki_box_cells(&domain) / cells * c->unit.area;
    return c->viscosity * last[column_of(job, "flow_rate")] / area / gradient;
}

void wki_summarise_run(wk_flow_job *job)
{
    wk_flow_report *report = &job->report;
    wk_flow_box domain = wki_domain_box(job->c);
    report->strouhal = 0;
    stretch s = choose_rows(job);
    double *means = job->means.data;
    for (size_t i = 0; i < job->names.count; i++)
        means[i] = s.rows ? mean_of(&s, (int)i) : report->values[i];
    report->mean_from = s.rows ? (uint64_t)value_at(&s, s.first, 0) : job->solver->step;
    report->porosity = (double)job->solver->fluid_cells / (double)wki_box_cells(&domain);
    report->permeability = permeability_of(job);
}
