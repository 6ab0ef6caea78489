/* wk_calibrate. In the first round each kind of work is timed at sizes that double until a run
 * grows too long; from there a curve follows the built-in one's shape. Later rounds time again the
 * points that a busy machine disturbs most, and the least time counts. */
#include "bench/calibration/workloads.h"

#include "bench/bench.h"
#include "bench/calibration/sorts.h"
#include "bench/calibration/spikes.h"
#include "core/cpu.h"
#include "core/device.h"
#include "core/memory.h"
#include "core/placement/placer.h"
#include "core/process.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double USUAL_SECONDS = 18;
static const size_t ARRAY_BYTES = 128 * WKI_MIB;

/* A process also waits for CUDA to end, which it cannot time. On an H200 the start took 0.27 s, and
 * a command 0.38 s longer. */
static const double WITH_ENDING = 1.4;

enum { LEAST_RUNS = 3, MOST_RUNS = 25, FIRST_CALL_KEYS = 1 << 22 };

/* Threads on a shared machine can take five times as long for all of a kind's turn, so the turns of
 * one kind lie seconds apart. A later turn gets a part of the time that a first one does. */
enum { ROUNDS = 4, KINDS = WKI_WORK_END - 1, TURNS = ROUNDS * KINDS };
static const double LATER_TURN = 1.0 / 7, LATER_COPY_TURN = 1.0 / 2;

/* Of a kind's share: how long a point is repeated for, and the run after which a curve ends. */
static const double POINT_SHARE = 1.0 / 250, LATER_POINT_SHARE = 1.0 / 16;
static const double LONGEST_RUN_SHARE[WKI_CURVES] = {1.0 / 50, 1.0 / 25, 1.0 / 25};

typedef struct {
    wk_context *ctx; /* the caller's */
    wk_context *cpu, *gpu;
    size_t array_bytes;
    void *source, *pinned;
    wki_workload_arrays host, device;
    wki_model model;
    int measured[WKI_WORK_END][WKI_CURVES]; /* the points of each of its curves */
} calibration;

static wk_status pass_on(calibration *c, const wk_context *from, wk_status st)
{
    return st == WK_OK ? st : wki_fail(c->ctx, st, "%s", wk_error(from));
}

/* ---- Contexts and memory ---- */

static wk_status open_gpu(calibration *c, const char *device)
{
    bool optional = !device || strcmp(device, "auto") == 0;
    bool was_started = wki_driver_started();
    double began = wki_now_ms();
    wk_status st = wk_open(&c->gpu, optional ? "gpu" : device);
    if (st != WK_OK || c->gpu->policy == WKI_CPU_ONLY) {
        st = optional ? WK_OK : pass_on(c, c->gpu, st);
        wk_close(c->gpu);
        c->gpu = NULL;
        return st;
    }
    c->model.start_ns = was_started ? NAN : 1e6 * (wki_now_ms() - began) * WITH_ENDING;
    wk_gpu_info gpu;
    c->gpu->backend->describe(c->gpu->gpu_index, &gpu);
    wki_copy_plain(c->model.gpu, sizeof c->model.gpu, *gpu.name ? gpu.name : "unknown GPU");
    return wk_set_threads(c->gpu, c->model.threads);
}

static wk_status take_memory(calibration *c)
{
    wk_status st = wk_alloc(c->cpu, WK_HOST, c->array_bytes, &c->source);
    for (int i = 0; i < WKI_WORKLOAD_ARRAYS && st == WK_OK; i++) {
        st = wk_alloc(c->cpu, WK_HOST, c->array_bytes, &c->host.data[i]);
        if (st == WK_OK)
            wki_bench_copy(c->cpu, c->host.data[i], NULL, c->array_bytes);
    }
    if (st != WK_OK || !c->gpu)
        return pass_on(c, c->cpu, st);
    c->device.kind = WK_DEVICE;
    st = wk_alloc(c->gpu, WK_PINNED, c->array_bytes, &c->pinned);
    for (int i = 0; i < WKI_WORKLOAD_ARRAYS && st == WK_OK; i++)
        st = wk_alloc(c->gpu, WK_DEVICE, c->array_bytes, &c->device.data[i]);
    return pass_on(c, c->gpu, st);
}

static void close_calibration(calibration *c)
{
    for (int i = 0; i < WKI_WORKLOAD_ARRAYS; i++) {
        wk_free(c->cpu, c->host.data[i]);
        wk_free(c->gpu, c->device.data[i]);
    }
    wk_free(c->cpu, c->source);
    wk_free(c->gpu, c->pinned);
    wk_close(c->cpu);
    wk_close(c->gpu);
    free(c);
}

/* A first call also loads its kernels and pins the buffers that copies go through. */
static wk_status time_first_call(calibration *c)
{
    wki_workload job = {&wki_timed_workloads[WKI_WORK_SORT_32], c->gpu, c->cpu,
                        .source = c->source};
    job.size = wki_min(FIRST_CALL_KEYS, c->array_bytes / sizeof(uint32_t));
    double ns[2] = {0};
    wk_status st = wki_workload_generate(c->cpu, job.plan, job.size, c->source);
    for (int i = 0; i < 2 && st == WK_OK; i++)
        st = wki_workload_time(&job, &c->host, &ns[i]);
    c->model.start_ns += fmax(ns[0] - ns[1], 0);
    return pass_on(c, c->gpu, st);
}

/* ---- Curves ---- */

/* Whatever else the machine does only adds time, so a point is the lower quartile of its runs. */
static wk_status time_point(wki_workload *job, const wki_workload_arrays *arrays, double point_ms,
                            float *point_ns)
{
    double ns[MOST_RUNS];
    wk_status st = wki_workload_load(job, arrays);
    if (st == WK_OK)
        st = wki_workload_time(job, arrays, ns);
    double end_ms = wki_now_ms() + point_ms;
    int runs = 0;
    while (st == WK_OK && runs < MOST_RUNS && (runs < LEAST_RUNS || wki_now_ms() < end_ms))
        st = wki_workload_time(job, arrays, &ns[runs++]);
    if (st != WK_OK)
        return st;
    wki_summarise(ns, runs, &(wk_measurement){0});
    *point_ns = (float)fmax(ns[runs / 4], 1);
    return WK_OK;
}

static wk_status time_point_again(wki_workload *job, const wki_workload_arrays *arrays,
                                  double point_ms, float *least_ns)
{
    float ns = *least_ns;
    wk_status st = time_point(job, arrays, point_ms, &ns);
    *least_ns = fminf(*least_ns, ns);
    return st;
}

static wki_workload_arrays arrays_for(const calibration *c, wki_work_kind work, wki_curve curve)
{
    bool on_device = curve == WKI_KERNELS && wki_workload_has_arrays(&wki_timed_workloads[work]);
    if (work < WKI_COPY_IN)
        return on_device ? c->device : c->host;
    return (wki_workload_arrays){{on_device ? c->pinned : c->host.data[0], c->device.data[0]},
                                 WK_HOST};
}

/* The curves of one kind of work. The CPU's two share a job, and so a graph. */
typedef struct {
    wki_work_kind work;
    double share_ms;
    wki_workload jobs[2]; /* by wki_processor */
    bool ended[WKI_CURVES];
} ladder;

static wk_status add_point(calibration *c, ladder *l, wki_curve curve, size_t size)
{
    wki_workload *job =
        &l->jobs[curve == WKI_KERNELS || l->work >= WKI_COPY_IN ? WKI_GPU : WKI_CPU];
    wki_workload_arrays arrays = arrays_for(c, l->work, curve);
    int *points = &c->measured[l->work][curve];
    float *ns = &c->model.ns[l->work][curve][*points];
    /* A solver settles on its threads when it starts. */
    bool is_solver = job->plan->kind == WKI_DO_FLOW_STEPS;
    job->ctx->met_lack = false;
    wk_set_threads(job->ctx, curve == WKI_ONE_THREAD ? 1 : c->model.threads);
    wk_status st = job->size != size || is_solver ? wki_workload_resize(job, size) : WK_OK;
    if (st == WK_OK)
        st = time_point(job, &arrays, l->share_ms * POINT_SHARE, ns);
    /* Threads that have just woken may share a core for some milliseconds. */
    if (st == WK_OK && curve == WKI_ALL_THREADS && *points && *ns > WKI_LEAP * ns[-1] &&
        *ns < 1e6 * l->share_ms * POINT_SHARE * 4)
        st = time_point_again(job, &arrays, l->share_ms * POINT_SHARE * 8, ns);
    wk_set_threads(job->ctx, c->model.threads);
    *points += st == WK_OK;
    l->ended[curve] = st != WK_OK || *ns > 1e6 * l->share_ms * LONGEST_RUN_SHARE[curve];
    return st == WK_OUT_OF_MEMORY || job->ctx->met_lack ? WK_OK : pass_on(c, job->ctx, st);
}

static double built_in_ns(wki_work_kind work, wki_curve curve, int point, int threads)
{
    if (curve != WKI_ALL_THREADS)
        return wki_built_in_model.ns[work][curve][point];
    return wki_threads_ns(&wki_built_in_model, work, (double)(WKI_FIRST_SIZE << point), threads);
}

static void extend_curves(calibration *c, wki_work_kind work)
{
    int threads = c->model.threads;
    for (wki_curve curve = 0; curve < WKI_CURVES; curve++) {
        float *ns = c->model.ns[work][curve];
        int last = c->measured[work][curve] - 1;
        double scale = last < 0 ? 1 : ns[last] / built_in_ns(work, curve, last, threads);
        for (int point = last + 1; point < WKI_POINTS; point++)
            ns[point] = (float)(scale * built_in_ns(work, curve, point, threads));
    }
}

static wk_status time_work(calibration *c, wki_work_kind work, double share_ms)
{
    static const wki_curve ORDER[WKI_CURVES] = {WKI_ALL_THREADS, WKI_ONE_THREAD, WKI_KERNELS};
    const wki_workload_plan *plan = &wki_timed_workloads[work];
    ladder l = {work, share_ms,
                .jobs = {{plan, c->cpu, c->cpu, .source = c->source},
                         {plan, c->gpu, c->cpu, .source = c->source}}};
    for (wki_curve curve = 0; curve < WKI_CURVES; curve++)
        l.ended[curve] = !c->gpu && (curve == WKI_KERNELS || work >= WKI_COPY_IN);
    size_t max_size = c->array_bytes / wki_max(wki_workload_item_bytes(plan), 1);
    max_size = plan->max_size ? wki_min(plan->max_size, max_size) : max_size;

    wk_status st = WK_OK;
    double left_ms = share_ms;
    for (int point = 0; point < WKI_POINTS && st == WK_OK; point++) {
        size_t size = (size_t)WKI_FIRST_SIZE << point;
        if (size > max_size || (l.ended[0] && l.ended[1] && l.ended[2]))
            break;
        double began = wki_now_ms();
        st = pass_on(c, c->cpu, wki_workload_generate(c->cpu, plan, size, c->source));
        for (int i = 0; i < WKI_CURVES && st == WK_OK; i++)
            st = l.ended[ORDER[i]] ? WK_OK : add_point(c, &l, ORDER[i], size);
        /* The first size mostly loads and compiles code, which says nothing of the next. */
        double took_ms = point ? wki_now_ms() - began : 0;
        left_ms -= took_ms;
        if (1.5 * took_ms > left_ms)
            break;
    }
    wki_workload_close(&l.jobs[WKI_CPU]);
    wki_workload_close(&l.jobs[WKI_GPU]);
    int *points = c->measured[work];
    for (wki_curve curve = 0; curve < WKI_CURVES; curve++)
        points[curve] = wki_remove_spikes(c->model.ns[work][curve], points[curve]);
    return st;
}

/* Where the CPU beats the kernels without their copies, a shorter time would change no choice. */
static wk_status time_curve_again(calibration *c, wki_work_kind work, wki_curve curve,
                                  double share_ms)
{
    bool is_copy = work >= WKI_COPY_IN;
    wki_workload job = {&wki_timed_workloads[work], is_copy ? c->gpu : c->cpu, c->cpu,
                        .source = c->source};
    wki_workload_arrays arrays = arrays_for(c, work, curve);
    float *ns = c->model.ns[work][curve];
    double end_ms = wki_now_ms() + share_ms, took_ms = 0;
    const wk_context *failed = job.ctx;
    wk_status st = WK_OK;
    for (int point = 0; point < c->measured[work][curve] && st == WK_OK; point++) {
        if (!is_copy && ns[point] < c->model.ns[work][WKI_KERNELS][point])
            continue;
        double began = wki_now_ms();
        if (began + fmax(1.5 * took_ms, 1e-6 * ns[point] * LEAST_RUNS) > end_ms)
            break;
        size_t size = (size_t)WKI_FIRST_SIZE << point;
        st = wki_workload_generate(c->cpu, job.plan, size, c->source);
        if (st != WK_OK)
            failed = c->cpu;
        if (st == WK_OK)
            st = wki_workload_resize(&job, size);
        if (st == WK_OK)
            st = time_point_again(&job, &arrays, share_ms * LATER_POINT_SHARE, &ns[point]);
        took_ms = wki_now_ms() - began;
    }
    wki_workload_close(&job);
    return st == WK_OUT_OF_MEMORY ? WK_OK : pass_on(c, failed, st);
}

/* ---- Turns ---- */

static wki_work_kind work_of(int turn)
{
    return (wki_work_kind)(1 + turn % KINDS);
}

static double weight_of(int turn)
{
    return turn < KINDS ? 1 : work_of(turn) < WKI_COPY_IN ? LATER_TURN : LATER_COPY_TURN;
}

static double share_of(int turn, double left_ms)
{
    double left_weight = 0;
    for (int later = turn; later < TURNS; later++)
        left_weight += weight_of(later);
    return left_ms * weight_of(turn) / left_weight;
}

/* The GPU's kernels keep their times, and are timed once. */
static wk_status take_turn(calibration *c, int turn, double share_ms)
{
    wki_work_kind work = work_of(turn);
    if (turn < KINDS)
        return time_work(c, work, share_ms);
    if (work < WKI_COPY_IN)
        return time_curve_again(c, work, WKI_ALL_THREADS, share_ms);
    wk_status st = time_curve_again(c, work, WKI_ALL_THREADS, share_ms / 2);
    return st == WK_OK ? time_curve_again(c, work, WKI_KERNELS, share_ms / 2) : st;
}

static wk_status measure(calibration *c, const char *device, double end_ms)
{
    char cpu[sizeof c->model.cpu];
    wki_cpu_name(cpu, sizeof cpu);
    wki_copy_plain(c->model.cpu, sizeof c->model.cpu, cpu);
    c->model.threads = wki_threads(c->ctx);
    c->model.start_ns = NAN;
    if (wk_open(&c->cpu, "cpu") != WK_OK)
        return wki_fail(c->ctx, WK_OUT_OF_MEMORY, "out of host memory");
    c->cpu->simd = c->ctx->simd;
    wk_set_threads(c->cpu, c->model.threads);
    wk_status st = open_gpu(c, device);
    if (st == WK_OK)
        st = take_memory(c);
    /* OpenCL's first call may compile, which later processes do not; and it has no CUB. */
    bool on_cuda = c->gpu && c->gpu->backend->id == WKI_BACKEND_CUDA;
    if (st == WK_OK && on_cuda)
        st = time_first_call(c);
    if (st == WK_OK && on_cuda)
        st = pass_on(c, c->gpu,
                     wki_time_sorts(c->gpu, c->cpu, c->source, &c->device, c->array_bytes,
                                    &c->model.cub_sorts));
    for (int turn = 0; turn < TURNS && st == WK_OK; turn++) {
        double began = wki_now_ms();
        st = wki_progress(c->ctx, "calibrate", (uint64_t)turn, TURNS);
        if (st == WK_OK)
            st = take_turn(c, turn, share_of(turn, end_ms - began));
        extend_curves(c, work_of(turn));
        if (st == WK_OK)
            wki_phase_end(c->ctx, began, "calibrate", WKI_CPU, wki_works[work_of(turn)].name);
    }
    if (st == WK_OK && c->gpu)
        wki_bound_round_trip(&c->model);
    return st;
}

static wk_status adopt(wk_context *ctx, wki_model *model)
{
    wki_stored *stored = wki_stored_of(ctx);
    if (!stored)
        return wki_fail(ctx, WK_OUT_OF_MEMORY, "out of host memory");
    if (isnan(model->start_ns))
        model->start_ns = wki_model_for(ctx->placer, 1)->start_ns;
    *stored = (wki_stored){.soundness = WKI_MODEL_SOUND, .model = *model};
    if (wki_model_store(model, wki_software_of(ctx)))
        return WK_OK;
    wki_model_path(stored->path);
    return wki_fail(ctx, WK_IO_ERROR,
                    "cannot store the calibration %s%s: set XDG_CACHE_HOME to the full path of a "
                    "folder that you can write to",
                    *stored->path ? "as " : "without a cache folder", stored->path);
}

wk_status wk_calibrate(wk_context *ctx, const char *device, double seconds)
{
    wk_status st = wki_usable(ctx);
    if (st != WK_OK)
        return st;
    if (seconds != 0 && !(seconds >= 0.1 && seconds <= 600))
        return wki_fail(ctx, WK_BAD_ARGUMENT, "the budget is %g s: use 0.1 to 600", seconds);
    seconds = seconds != 0 ? seconds : USUAL_SECONDS;
    calibration *c = calloc(1, sizeof *c);
    if (!c)
        return wki_fail(ctx, WK_OUT_OF_MEMORY, "out of host memory");
    c->ctx = ctx;
    c->array_bytes = seconds < 4 ? ARRAY_BYTES / 16 : ARRAY_BYTES;
    st = measure(c, device, wki_now_ms() + 1e3 * seconds);
    if (st == WK_OK)
        st = adopt(ctx, &c->model);
    close_calibration(c);
    return st;
}
