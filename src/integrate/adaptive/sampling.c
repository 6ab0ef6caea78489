/* A mesh's integrand: the formula or the callback, or else the integral over the next variable. */
#include "integrate/adaptive/mesh.h"

#include "core/device.h"
#include "core/memory.h"

#include <fenv.h>
#include <omp.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* Inner meshes report progress after so many evaluations. */
enum { PROGRESS_EVALUATIONS = 1 << 16 };

/* Less than this, about 100 microseconds, is done before sleeping threads have woken. */
enum { LEAST_SHARED_EVALUATIONS = 20000 };

static wk_status evaluate_on_gpu(wk_integral *integral, double *points, size_t count)
{
    wk_context *ctx = integral->ctx;
    wk_status st = wki_gpu_enter(ctx);
    if (st != WK_OK)
        return st;
    const wki_kernel_id kernel = WKI_KERNEL_listed_points;
    size_t bytes = count * sizeof *points;
    wki_launcher launcher = {0};
    st = wki_launcher_for(integral, kernel, bytes, &launcher);
    wki_list list = {launcher.d_data, count};
    if (st == WK_OK)
        st = wki_gpu_copy(ctx, list.points, WK_DEVICE, points, WK_HOST, bytes);
    if (st == WK_OK)
        st = wki_launch_formula(&launcher, wki_divide_up(count, wki_kernel_threads(kernel)), &list);
    if (st == WK_OK)
        st = wki_gpu_copy(ctx, points, WK_HOST, list.points, WK_DEVICE, bytes);
    return wki_gpu_leave(ctx, st);
}

static void evaluate_on_cpu(const wki_panel_mesh *mesh, double *points, size_t count)
{
    enum { VECTOR = 8 };
    _Alignas(64) double x[WK_MAX_ADAPTIVE_DIMENSIONS][WKI_BLOCK_POINTS], y[WKI_BLOCK_POINTS];
    for (size_t first = 0; first < count; first += WKI_BLOCK_POINTS) {
        size_t block = wki_min(WKI_BLOCK_POINTS, count - first);
        /* A whole vector costs a formula less than the few points left over would. */
        size_t padded = wki_has_callback(mesh->integral) ? block : wki_round_up(block, VECTOR);
        for (int axis = 0; axis < mesh->axis; axis++)
            for (size_t i = 0; i < padded; i++)
                x[axis][i] = mesh->point[axis];
        memcpy(x[mesh->axis], points + first, block * sizeof *points);
        for (size_t i = block; i < padded; i++)
            x[mesh->axis][i] = points[first];
        wki_block_f64(mesh->integral, (const double *)x, padded, y);
        memcpy(points + first, y, block * sizeof *points);
    }
}

/* ---- Inner integrals ---- */

/* Fills inner's result with its integral where the mesh's variable is x. */
static wk_status integrate_inner(const wki_panel_mesh *mesh, wki_panel_mesh *inner, double x,
                                 wki_goal goal)
{
    const wk_integral *integral = inner->integral;
    memcpy(inner->point, mesh->point, sizeof inner->point);
    inner->point[mesh->axis] = x;
    inner->evaluations = 0;
    double from = wki_limit_at(&integral->variables[inner->axis].from, inner->point);
    double to = wki_limit_at(&integral->variables[inner->axis].to, inner->point);
    if (isunordered(from, to)) {
        inner->result = (wki_mesh_result){.outcome = WK_INTEGRAL_NOT_FINITE, .bad_value = NAN};
        for (int axis = 0; axis < WK_MAX_ADAPTIVE_DIMENSIONS; axis++)
            inner->result.place[axis] = NAN;
        return WK_OK;
    }
    double most = from == to ? 0 : INFINITY;
    if (integral->formula.steps && most > 0) {
        wki_interval box[WK_MAX_ADAPTIVE_DIMENSIONS];
        for (int axis = 0; axis < inner->axis; axis++)
            box[axis] = (wki_interval){inner->point[axis], inner->point[axis]};
        double volume = wki_enclose_ranges(integral, inner->axis, box);
        most = wki_times(wki_magnitude(wki_enclose(integral->formula, box)), volume);
        inner->evaluations = 1;
    }
    if (most <= goal.absolute) {
        inner->result = (wki_mesh_result){.outcome = WK_INTEGRAL_CONVERGED, .error = most};
        return WK_OK;
    }
    inner->range = wki_between(from, to);
    inner->goal = goal;
    inner->inner_share = 0.25;
    wk_status st = wki_integrate_mesh(inner);
    inner->result.value *=
        from > to && wki_is_dependent(&integral->variables[inner->axis]) ? -1 : 1;
    return st;
}

typedef struct {
    const wki_panel_mesh *mesh;
    wki_samples samples;
    wki_goal goal;
    atomic_size_t next;
    _Atomic uint64_t evaluations;
    atomic_bool too_long;
    _Atomic wk_status status;
} inner_job;

static void sample_inner(inner_job *job, wki_panel_mesh *inner, size_t i)
{
    wki_samples samples = job->samples;
    wki_goal goal = job->goal;
    goal.absolute = samples.errors ? samples.errors[i] : 0;
    wk_status st = integrate_inner(job->mesh, inner, samples.values[i], goal);
    const wki_mesh_result *result = &inner->result;
    bool needed = i < samples.needed;
    bool has_value = result->outcome == WK_INTEGRAL_CONVERGED ||
                     (result->outcome == WK_INTEGRAL_INACCURATE &&
                      (needed || result->error < 1e-6 * result->magnitude));
    samples.values[i] = has_value                                 ? result->value
                        : result->outcome == WK_INTEGRAL_DIVERGES ? INFINITY
                                                                  : NAN;
    if (samples.errors) {
        samples.errors[i] = has_value ? result->error : 0;
        samples.magnitudes[i] = has_value ? result->magnitude : 0;
    }
    job->evaluations += inner->evaluations;
    inner->reported_evaluations += inner->evaluations;
    if (st == WK_OK && inner->reported_evaluations >= PROGRESS_EVALUATIONS) {
        inner->reported_evaluations = 0;
        st =
            wki_progress(inner->integral->ctx, "integrate", inner->integral->report.evaluations, 0);
    }
    bool too_long = needed && result->too_long;
    if (too_long)
        job->too_long = true;
    if (st != WK_OK)
        job->status = st;
    if (st != WK_OK || (too_long && goal.may_give_up))
        job->next = samples.count;
}

static void take_samples(inner_job *job, wki_panel_mesh *inner)
{
    for (size_t i = job->next++; i < job->samples.count; i = job->next++)
        sample_inner(job, inner, i);
}

static void take_samples_as_worker(inner_job *job)
{
    wki_integrand_worker worker;
    wki_start_worker(job->mesh->integral, &worker);
    wki_panel_mesh inner;
    wki_start_mesh(&inner, &worker.integral, job->mesh->axis + 1);
    take_samples(job, &inner);
    wki_free_mesh(&inner);
}

/* Every point gets the same goal whichever thread takes it, so threads change no bit. */
static wk_status sample_inner_integrals(wki_panel_mesh *mesh, wki_samples samples)
{
    wk_integral *integral = mesh->integral;
    if (!mesh->inner) {
        wk_status st = wki_resize_array(integral->ctx, 1, sizeof *mesh, (void **)&mesh->inner);
        if (st != WK_OK)
            return st;
        wki_start_mesh(mesh->inner, integral, mesh->axis + 1);
    }
    uint64_t most = mesh->goal.most_evaluations;
    inner_job job = {.mesh = mesh, .samples = samples, .goal = mesh->goal};
    job.goal.relative *= mesh->inner_share;
    job.goal.most_evaluations = (most - wki_min(most, mesh->evaluations)) / (samples.count + 1);
    /* If the first panels take much of the work, no room is left to refine them. */
    if (mesh->goal.may_give_up && mesh->axis == 0 && mesh->evaluations == 0)
        job.goal.most_evaluations /= 8;
    sample_inner(&job, mesh->inner, job.next++);
    bool is_long =
        job.evaluations * samples.count >= LEAST_SHARED_EVALUATIONS || integral->variable_count > 2;
    int threads = mesh->axis == 0 && is_long && !wki_has_callback(integral)
                      ? (int)wki_min((size_t)wki_threads(integral->ctx), samples.count)
                      : 1;
    if (threads == 1) {
        take_samples(&job, mesh->inner);
    } else {
#pragma omp parallel num_threads(threads)
        if (omp_get_thread_num() == 0)
            take_samples(&job, mesh->inner);
        else
            take_samples_as_worker(&job);
    }
    mesh->result.too_long |= job.too_long;
    if (job.too_long && mesh->goal.may_give_up && job.status == WK_OK)
        return wki_end_mesh(mesh, WK_INTEGRAL_INACCURATE, NAN); /* uncounted: threads vary it */
    mesh->evaluations += job.evaluations;
    if (job.status == WK_OUT_OF_MEMORY)
        return wki_fail(integral->ctx, WK_OUT_OF_MEMORY, "out of host memory");
    return job.status;
}

wk_status wki_sample_mesh(wki_panel_mesh *mesh, wki_samples samples)
{
    if (samples.count == 0)
        return WK_OK;
    if (!mesh->is_innermost)
        return sample_inner_integrals(mesh, samples);
    mesh->evaluations += samples.count;
    if (mesh->processor == WKI_GPU)
        return evaluate_on_gpu(mesh->integral, samples.values, samples.count);
    evaluate_on_cpu(mesh, samples.values, samples.count);
    return WK_OK;
}

wk_status wki_sample_subrange(wki_panel_mesh *mesh, const wki_subrange *subrange, double *t,
                              size_t count)
{
    wk_status st = WK_OK;
    for (size_t first = 0; st == WK_OK && first < count; first += WKI_BLOCK_POINTS) {
        double values[WKI_BLOCK_POINTS];
        size_t block = wki_min(count - first, WKI_BLOCK_POINTS);
        for (size_t i = 0; i < block; i++)
            values[i] = wki_x_to_ask(mesh, subrange, t[first + i]);
        st = wki_sample_mesh(mesh, (wki_samples){.count = block, .values = values});
        for (size_t i = 0; i < block; i++)
            t[first + i] = wki_per_t(subrange, t[first + i], values[i]);
    }
    return st;
}

/* ---- Points without a value ---- */

wk_status wki_end_at_bad_point(wki_panel_mesh *mesh, double x, double value)
{
    wki_mesh_result *result = &mesh->result;
    wk_integral_outcome outcome = WK_INTEGRAL_NOT_FINITE;
    result->bad_value = value;
    if (mesh->inner) {
        wk_status st = integrate_inner(mesh, mesh->inner, x, mesh->inner->goal);
        if (st != WK_OK)
            return st;
        mesh->evaluations += mesh->inner->evaluations;
        const wki_mesh_result *cause = &mesh->inner->result;
        if (cause->outcome == WK_INTEGRAL_DIVERGES || cause->outcome == WK_INTEGRAL_NOT_FINITE) {
            memcpy(result->place, cause->place, sizeof result->place);
            result->bad_value = cause->bad_value;
            outcome = cause->outcome;
        }
    }
    return wki_end_mesh(mesh, outcome, x);
}

void wki_typical_point(const wk_integral *integral, int first, double *x)
{
    for (int axis = first; axis < integral->variable_count; axis++) {
        wki_interval range = wki_between(wki_limit_at(&integral->variables[axis].from, x),
                                         wki_limit_at(&integral->variables[axis].to, x));
        double margin = wki_lesser(0.375 * wki_width(range), 1);
        x[axis] = wki_lesser(wki_greater(0.375, range.low + margin), range.high - margin);
    }
}

bool wki_leaves_doubles(wki_panel_mesh *mesh, double x)
{
    const wk_integral *integral = mesh->integral;
    /* A callback may clear the flags, as NumPy does. */
    if (isinf(x) || (wki_has_callback(integral) && (fabs(x) > 0x1p64 || fabs(x) < 0x1p-64)))
        return true;
    double point[WK_MAX_ADAPTIVE_DIMENSIONS];
    memcpy(point, mesh->point, sizeof point);
    point[mesh->axis] = x;
    wki_typical_point(integral, mesh->axis + 1, point);
    double block[WK_MAX_ADAPTIVE_DIMENSIONS * WKI_BLOCK_POINTS];
    for (size_t axis = 0; axis < WK_MAX_ADAPTIVE_DIMENSIONS; axis++)
        block[axis * WKI_BLOCK_POINTS] = point[axis];

    const int flags = FE_OVERFLOW | FE_UNDERFLOW;
    fexcept_t callers;
    fegetexceptflag(&callers, flags);
    feclearexcept(flags);
    double y = 0;
    wki_block_f64(integral, block, 1, &y);
    mesh->evaluations++;
    bool left = fetestexcept(flags);
    fesetexceptflag(&callers, flags);
    return left;
}
