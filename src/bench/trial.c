/* A run is timed by the host's clock, from an idle device to an idle device, since that is how long
 * a caller waits. One run on the GPU gives both of its times: the transfers stand around the work.
 */
#include "bench/trial.h"

#include "core/arrays.h"
#include "core/free_memory.h"

#include <math.h>

enum { IN_PLACE = WK_READ | WK_WRITTEN };

wk_trial_step *wki_case_work(const wk_case *job, wk_bench_mode mode)
{
    return mode == WK_BENCH_SERIAL     ? job->serial
           : mode == WK_BENCH_PARALLEL ? job->parallel
                                       : job->gpu;
}

static bool on_gpu(const wki_trial *t)
{
    return t->shown.mode >= WK_BENCH_KERNEL;
}

/* The system would promise more memory than it has, and then kill the process. As much again is
 * left for the work's own scratch. */
static wk_status take_host_memory(wki_trial *t, size_t bytes, void **memory)
{
    t->host_bytes += bytes;
    if (t->host_bytes > 16 * WKI_MIB && t->host_bytes > wki_free_memory("") / 2)
        return wki_fail(t->shown.context, WK_OUT_OF_MEMORY, "out of host memory");
    return wk_alloc(t->shown.helper, WK_HOST, bytes, memory);
}

wk_status wk_trial_add_array(wk_trial *trial, size_t count, size_t item_bytes, unsigned roles)
{
    if (!trial)
        return WK_BAD_ARGUMENT;
    wki_trial *t = (wki_trial *)trial;
    wk_context *ctx = trial->context;
    if (roles == 0 || roles > IN_PLACE)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "roles is %u: use WK_READ, WK_WRITTEN or both",
                        roles);
    if (t->array_count == WK_TRIAL_ARRAYS)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "a trial has at most %d arrays", WK_TRIAL_ARRAYS);
    if (wki_check_size(ctx, "an array", count, item_bytes) != WK_OK)
        return WK_OUT_OF_MEMORY;
    int i = t->array_count++;
    t->bytes[i] = count * item_bytes;
    t->roles[i] = roles;
    trial->traffic_bytes += (double)t->bytes[i] * (roles == IN_PLACE ? 2 : 1);
    size_t bytes = wki_max(t->bytes[i], 1);
    wk_status st = roles & WK_READ ? take_host_memory(t, bytes, &trial->inputs[i]) : WK_OK;
    if (st == WK_OK && roles & WK_WRITTEN)
        st = take_host_memory(t, bytes, &t->results[i]);
    trial->outputs[i] = t->results[i];
    if (st == WK_OK && on_gpu(t))
        return wk_alloc(ctx, WK_DEVICE, bytes, &trial->arrays[i]);
    trial->arrays[i] = on_gpu(t) ? NULL : roles == WK_READ ? trial->inputs[i] : t->results[i];
    return st;
}

static wk_status call(wk_trial_step *step, wki_trial *t)
{
    return step ? step(&t->shown) : WK_OK;
}

wk_status wki_trial_open(wki_trial *t, const wk_case *job, wk_context *context, wk_context *helper,
                         wk_bench_mode mode, size_t size)
{
    *t = (wki_trial){.shown = {context, helper, mode, wki_threads(context), size, .user = job->user,
                               .variant = job->variant},
                     .job = job,
                     .work = wki_case_work(job, mode)};
    context->error[0] = helper->error[0] = '\0';
    return call(job->setup, t);
}

void wki_trial_close(wki_trial *t)
{
    wk_trial *trial = &t->shown;
    if (t->job->teardown)
        t->job->teardown(trial);
    for (int i = 0; i < t->array_count; i++) {
        wk_free(trial->helper, trial->inputs[i]);
        wk_free(trial->helper, t->results[i]);
        wk_free(trial->context, on_gpu(t) ? trial->arrays[i] : NULL);
        wk_free(trial->context, t->d_backups[i]);
    }
    wk_release_scratch(trial->context);
}

/* So that work which writes nothing cannot pass on an earlier run's answer. */
static wk_status spoil_outputs(wki_trial *t)
{
    wk_trial *trial = &t->shown;
    wk_status st = WK_OK;
    for (int i = 0; i < t->array_count && st == WK_OK; i++) {
        if (t->roles[i] != WK_WRITTEN)
            continue;
        wki_bench_copy(trial->helper, t->results[i], NULL, t->bytes[i]);
        if (on_gpu(t))
            st = wk_copy(trial->context, trial->arrays[i], t->results[i], t->bytes[i]);
    }
    return st;
}

static wk_status send_inputs(wki_trial *t)
{
    wk_trial *trial = &t->shown;
    wk_status st = WK_OK;
    for (int i = 0; i < t->array_count && st == WK_OK; i++) {
        if (on_gpu(t) && t->roles[i] & WK_READ)
            st = wk_copy(trial->context, trial->arrays[i], trial->inputs[i], t->bytes[i]);
        else if (t->roles[i] == IN_PLACE)
            wki_bench_copy(trial->helper, trial->arrays[i], trial->inputs[i], t->bytes[i]);
    }
    return st;
}

static wk_status fetch_outputs(wki_trial *t)
{
    wk_status st = WK_OK;
    for (int i = 0; on_gpu(t) && i < t->array_count && st == WK_OK; i++)
        if (t->roles[i] & WK_WRITTEN)
            st = wk_copy(t->shown.context, t->results[i], t->shown.arrays[i], t->bytes[i]);
    return st;
}

static wk_status wait_after(wki_trial *t, wk_status st)
{
    return st == WK_OK && on_gpu(t) ? wk_synchronize(t->shown.context) : st;
}

static wk_status bring_in(wki_trial *t)
{
    wk_status st = send_inputs(t);
    return wait_after(t, st == WK_OK ? call(t->job->load, t) : st);
}

static wk_status bring_out(wki_trial *t)
{
    wk_status st = call(t->job->store, t);
    return st == WK_OK ? fetch_outputs(t) : st;
}

wk_status wki_trial_run(wki_trial *t, uint64_t seed, wki_lap *lap)
{
    t->shown.seed = seed;
    wk_status st = call(t->job->fill, t);
    st = wait_after(t, st == WK_OK ? spoil_outputs(t) : st);
    double began = wki_now_ms();
    if (st == WK_OK)
        st = bring_in(t);
    double work_began = wki_now_ms();
    if (st == WK_OK)
        st = wait_after(t, t->work(&t->shown));
    lap->work_ms = wki_now_ms() - work_began;
    if (st == WK_OK)
        st = bring_out(t);
    if (t->job->store)
        st = wait_after(t, st);
    lap->total_ms = wki_now_ms() - began;
    lap->right = st == WK_OK && t->job->check(&t->shown);
    return st;
}

/* ---- Power ---- */

static wk_status repeat_work(void *user)
{
    wki_trial *t = user;
    wk_status st = on_gpu(t) ? WK_OK : send_inputs(t);
    for (int i = 0; i < t->array_count && st == WK_OK; i++)
        if (t->d_backups[i])
            st = wk_copy(t->shown.context, t->shown.arrays[i], t->d_backups[i], t->bytes[i]);
    return wait_after(t, st == WK_OK ? t->work(&t->shown) : st);
}

static wk_status repeat_transfers(void *user)
{
    wk_status st = send_inputs(user);
    return wait_after(user, st == WK_OK ? bring_out(user) : st);
}

wk_status wki_trial_power(wki_trial *t, wki_meter *meter, double window_ms,
                          wki_power_trace *transfers, wki_power_trace *work)
{
    wk_context *ctx = t->shown.context;
    wk_status st = WK_OK;
    *transfers = *work = (wki_power_trace){.watts = NAN};
    for (int i = 0; on_gpu(t) && i < t->array_count && st == WK_OK; i++) {
        if (t->roles[i] == IN_PLACE)
            st = wk_alloc(ctx, WK_DEVICE, t->bytes[i], &t->d_backups[i]);
        if (t->d_backups[i])
            st = wk_copy(ctx, t->d_backups[i], t->shown.inputs[i], t->bytes[i]);
    }
    if (st == WK_OUT_OF_MEMORY)
        return WK_OK;
    bool copies = on_gpu(t) && (t->array_count || t->job->store);
    if (st == WK_OK && copies)
        st = wki_meter_trace(meter, window_ms, repeat_transfers, t, transfers);
    *work = *transfers;
    work->count = 0;
    if (st == WK_OK)
        st = wki_meter_trace(meter, window_ms, repeat_work, t, work);
    if (on_gpu(t) && !copies)
        transfers->watts = work->watts;
    return st;
}
