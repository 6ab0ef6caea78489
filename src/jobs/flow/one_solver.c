/* A job's grid where one solver holds all of it. */
#include "flow/solver.h"
#include "jobs/flow/job.h"

static wk_status lead(wk_flow_job *job, wk_status (*work)(wk_flow_job *job))
{
    return work(job);
}

static wk_status run(wk_flow_job *job, uint64_t steps, double *averages)
{
    return wk_flow_run(job->flow, steps, averages);
}

static wk_status read_field(const wk_flow_job *job, wk_flow_field field, const wk_flow_box *box,
                            double *values)
{
    return wk_flow_read(job->flow, field, box, WK_F64, values);
}

static wk_status sample(wk_flow_job *job)
{
    return wk_flow_sample(job->flow);
}

static wk_status body_load(wk_flow_job *job, int body, const double *about, double load[3])
{
    return about ? wk_flow_body_torque(job->flow, body, about, load)
                 : wk_flow_body_force(job->flow, body, load);
}

static wk_status set_step(wk_flow_job *job, uint64_t step, uint64_t samples)
{
    job->flow->info.samples = samples;
    return wk_flow_set_step(job->flow, step);
}

const wki_job_grid wki_one_solver = {
    lead,           run,     read_field, sample, body_load, wki_write_field_values, wki_save_block,
    wki_load_block, set_step};
