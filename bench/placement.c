/* Does "auto" choose well? Times it beside "cpu" and "gpu" over every subject, on other types,
 * inputs and sizes than the calibration's. docs/placement.md has the method.
 *
 *     bench_placement [MAX_SIZE [NAME]]      run `warpkit calibrate` first
 */
#include "support.h"

#include "bench/bench.h"
#include "bench/calibration/workloads.h"
#include "core/placement/choice.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *name;
    wki_workload_plan plan;
} subject;

enum { M = 1000000 };

/* Sizes stop where an array would pass 800 MB, or a run on the CPU would take seconds. */
static const subject SUBJECTS[] = {
    {"sort/i32", {WKI_DO_SORT, WK_I32, .input = "uniform"}},
    {"sort/f64-lognormal", {WKI_DO_SORT, WK_F64, .input = "lognormal"}},
    {"sort/i64-below-1000", {WKI_DO_SORT, WK_I64, .input = "below-1000"}},
    {"sort/distinct-16", {WKI_DO_SORT, WK_U32, .input = "distinct-16"}},
    {"sort/sorted", {WKI_DO_SORT, WK_U32, .input = "sorted"}},
    {"sort/nearly-sorted", {WKI_DO_SORT, WK_U32, .input = "nearly-sorted"}},
    {"sort/i16", {WKI_DO_SORT, WK_I16, .input = "uniform"}},
    {"argsort/f32", {WKI_DO_ARGSORT, WK_F32, .input = "uniform"}},
    {"argsort/sorted", {WKI_DO_ARGSORT, WK_I64, .input = "sorted"}},
    {"pairs/u32+8", {WKI_DO_PAIRS, WK_U32, .input = "uniform", 8, NULL, 30 * M}},
    {"records/u64-of-32", {WKI_DO_RECORDS, WK_U64, .input = "uniform", 32, NULL, 10 * M}},
    {"segments/500", {WKI_DO_SEGMENTS, WK_F32, .input = "uniform", 500, NULL, 30 * M}},
    {"sort/quick", {WKI_DO_SORT, WK_I32, .input = "uniform", 0, "quick", 3 * M}},
    {"sort/counting", {WKI_DO_SORT, WK_I32, .input = "below-1000", 0, "counting", 10 * M}},
    {"merge/i32", {WKI_DO_MERGE, WK_I32, .input = "uniform"}},
    {"sum/f64", {WKI_DO_SUM, WK_F64, .input = "uniform"}},
    {"dot/f32", {WKI_DO_DOT, WK_F32, .input = "uniform"}},
    {"add/i32", {WKI_DO_ADD, WK_I32, .input = "uniform"}},
    {"scan/i64", {WKI_DO_SCAN, WK_I64, .input = "uniform"}},
    {"histogram/1000", {WKI_DO_HISTOGRAM, WK_F32, .input = "uniform", 1000}},
    {"integrate/cubic", {WKI_DO_INTEGRAL, WK_F64, .input = "a^3-2*a+1", 1}},
    {"integrate/qmc", {WKI_DO_INTEGRAL, WK_F64, .input = "exp(-(a^2+b^2+c^2))", 3}},
    {"bfs/uniform", {WKI_DO_BFS, WK_U32, .input = "uniform", 10, NULL, 3 * M}},
    {"bfs/grid", {WKI_DO_BFS, WK_U32, .input = "grid", 0, NULL, 3 * M}},
    {"sssp/kronecker", {WKI_DO_SHORTEST_PATHS, WK_U64, .input = "kronecker", 16, NULL, M}},
    {"components/uniform", {WKI_DO_COMPONENTS, WK_U32, .input = "uniform", 4, NULL, M}},
    {"dfs/tree", {WKI_DO_DFS, WK_U32, .input = "tree", 0, NULL, M}},
    {"dfs/uniform", {WKI_DO_DFS, WK_U32, .input = "uniform", 10, NULL, M}},
    {"flow/2d-300-steps", {WKI_DO_WHOLE_FLOW, WK_F32, .input = "square", 300, NULL, M}},
    {"flow/3d-f64-20-steps", {WKI_DO_WHOLE_FLOW, WK_F64, .input = "cube", 20, NULL, M}},
};

enum { CPU, GPU, AUTO, CHOICES };
static const char *const CHOICE_NAMES[CHOICES] = {"cpu", "gpu", "auto"};
static const char *const KIND_NAMES[] = {"host", "pinned", "managed", "device"};

enum { RUNS_A_TURN = 5, LEAST_ROUNDS = 5, MOST_SETTLING_MS = 1500 };
static const size_t ARRAY_BYTES = 800 * (size_t)M;
static const size_t PINNED_BYTES = 80 * (size_t)M;
static const double CASE_MS = 30; /* a machine can be several times slower for some milliseconds */
static const double SHORT_NS = 1e6;
static const double ALLOWANCE_NS = 2000;

static wk_context *contexts[CHOICES];

static double time_once(wki_workload *job, const wki_workload_arrays *arrays)
{
    double ns = 0;
    must(job->ctx, wki_workload_time(job, arrays, &ns));
    return ns;
}

/* ---- A process that has not started CUDA ---- */

static void time_first_decision(void)
{
    wki_cost cost = wki_cost_of(WKI_WORK_SORT_32, 3e6);
    double began = wki_now_ms();
    wki_place(contexts[AUTO], NULL, 0, &cost);
    double ms = wki_now_ms() - began;
    const wk_calibration_info *info = wk_calibration_describe(contexts[AUTO]);
    printf("model: %s; the decision that reads it took %.3f ms\n",
           *info->problem ? info->problem : info->path, ms);
}

static void time_decisions(const char *when)
{
    enum { DECISIONS = 200000 };
    double began = wki_now_ms();
    for (size_t i = 0; i < DECISIONS; i++) {
        wki_array keys = {.count = 10000 + i, .item_bytes = 4};
        wki_cost cost = wki_cost_of(WKI_WORK_PAIRS_32, (double)keys.count);
        cost.only_asking = true;
        for (int copy = 0; copy < 4; copy++)
            wki_cost_copy(&cost, &keys, WKI_COPY_BOTH);
        wki_place(contexts[AUTO], &keys, 1, &cost);
    }
    printf("a decision with four copies, %s: %.0f ns\n", when,
           1e6 * (wki_now_ms() - began) / DECISIONS);
}

static void wait_for_cuda(void *source, const wki_workload_arrays *host, size_t size)
{
    wki_workload job = {&SUBJECTS[0].plan, contexts[AUTO], contexts[CPU], source, .size = size};
    must(job.helper, wki_workload_generate(job.helper, job.plan, size, source));
    double cpu_ms = 0;
    for (int calls = 0; cpu_ms < 3000; calls++) {
        double ms = 1e-6 * time_once(&job, host);
        if (wk_last_placement(job.ctx)->on_gpu) {
            printf("sorting %zu keys: %d calls on the CPU took %.0f ms, the one that started CUDA "
                   "%.0f ms, and the next %.1f ms\n",
                   size, calls, cpu_ms, ms, 1e-6 * time_once(&job, host));
            return;
        }
        cpu_ms += ms;
    }
    printf("sorting %zu keys stays on the CPU: %s\n", size, wk_last_placement(job.ctx)->reason);
}

/* ---- One case ---- */

/* As the fixed choices are timed after their setups, "auto" is after it has earned them. */
static void settle(wki_workload *job, const wki_workload_arrays *arrays)
{
    double end_ms = wki_now_ms() + MOST_SETTLING_MS;
    while (wki_last_forgone_ns(job->ctx) > 0 && wki_now_ms() < end_ms)
        time_once(job, arrays);
    if (wk_last_placement(job->ctx)->setup_ms > 0)
        time_once(job, arrays);
}

/* A short run depends on what the last has left in the caches, and on which threads are awake. */
static double take_turn(wki_workload *job, const wki_workload_arrays *arrays, bool is_short)
{
    double ns[RUNS_A_TURN] = {time_once(job, arrays)};
    for (int i = 0; is_short && i < RUNS_A_TURN; i++)
        ns[i] = time_once(job, arrays);
    return is_short ? summarise(ns, RUNS_A_TURN).median_ms : ns[0];
}

/* The choices take turns, and each counts with its best. After two, a fixed one that takes three
 * times as long as the other drops out. */
static void time_choices(wki_workload *jobs, const wki_workload_arrays *arrays, double *ns)
{
    double warm_ns[CHOICES] = {0};
    int first = arrays->kind == WK_DEVICE ? GPU : CPU;
    must(jobs[GPU].ctx, wki_workload_load(&jobs[GPU], arrays));
    for (int c = first; c < CHOICES; c++)
        warm_ns[c] = time_once(&jobs[c], arrays);
    settle(&jobs[AUTO], arrays);
    double end_ms = wki_now_ms() + CASE_MS;
    for (int round = 0; round < LEAST_ROUNDS || wki_now_ms() < end_ms; round++) {
        for (int turn = 0; turn < CHOICES; turn++) {
            int c = (turn + round) % CHOICES;
            bool hopeless = c != AUTO && round >= 2 && ns[c] > 3 * ns[CPU + GPU - c];
            if (c >= first && !hopeless)
                ns[c] = fmin(
                    ns[c], take_turn(&jobs[c], arrays, warm_ns[c] < SHORT_NS || ns[c] < SHORT_NS));
        }
    }
}

typedef struct {
    int cases, within[4], right_choice;
    double worst;
} tally;
static const double LIMITS[] = {1.05, 1.15, 1.3, 2};

static void run_case(const char *name, wki_workload *jobs, const wki_workload_arrays *arrays,
                     tally *t)
{
    double ns[CHOICES] = {NAN, NAN, NAN};
    time_choices(jobs, arrays, ns);
    const wk_placement *p = wk_last_placement(contexts[AUTO]);
    double best_ns = fmin(ns[CPU], ns[GPU]);
    double ratio = fmax(ns[AUTO] - ALLOWANCE_NS, 0) / best_ns;
    t->cases++;
    t->right_choice += ns[p->on_gpu ? GPU : CPU] == best_ns;
    t->worst = fmax(t->worst, ratio);
    for (size_t i = 0; i < WKI_COUNT_OF(LIMITS); i++)
        t->within[i] += ratio <= LIMITS[i];
    printf("| %s | %s | %zu | %.1f | %.1f | %.1f | %s | %.1f | %.1f | %.2f%s |\n", name,
           KIND_NAMES[arrays->kind], jobs->size, ns[CPU] / 1e3, ns[GPU] / 1e3, ns[AUTO] / 1e3,
           CHOICE_NAMES[p->on_gpu ? GPU : CPU], 1e3 * p->cpu_ms, 1e3 * p->gpu_ms, ratio,
           ratio > LIMITS[1] ? " *" : "");
}

/* Sizes fall, so that scratch memory is taken once. memories and tallies are by wk_memory. */
static void run_subject(const subject *s, size_t max_size, void *source,
                        const wki_workload_arrays *memories, tally *tallies)
{
    wki_workload jobs[CHOICES];
    for (int c = 0; c < CHOICES; c++)
        jobs[c] = (wki_workload){&s->plan, contexts[c], contexts[CPU], .source = source};
    max_size = s->plan.max_size ? wki_min(s->plan.max_size, max_size) : max_size;
    for (size_t size = 100 * (size_t)M; size >= 100; size = size % 3 ? size / 10 * 3 : size / 3) {
        if (size > max_size)
            continue;
        must(contexts[CPU], wki_workload_generate(contexts[CPU], &s->plan, size, source));
        for (int c = 0; c < CHOICES; c++)
            must(contexts[c], wki_workload_resize(&jobs[c], size));
        run_case(s->name, jobs, &memories[WK_HOST], &tallies[WK_HOST]);
        if (!wki_workload_has_arrays(&s->plan))
            continue;
        if (size % 3 && !jobs->graph && size * wki_workload_item_bytes(&s->plan) <= PINNED_BYTES)
            run_case(s->name, jobs, &memories[WK_PINNED], &tallies[WK_PINNED]);
        if (size % 3)
            run_case(s->name, jobs, &memories[WK_DEVICE], &tallies[WK_DEVICE]);
    }
    for (int c = 0; c < CHOICES; c++)
        wki_workload_close(&jobs[c]);
    fflush(stdout);
}

static void print_tallies(const tally *tallies)
{
    printf("\n| Arrays in | Cases | Right choice | Within 1.05 | 1.15 | 1.3 | 2 | Worst |\n"
           "|---|--:|--:|--:|--:|--:|--:|--:|\n");
    for (wk_memory kind = WK_HOST; kind <= WK_DEVICE; kind++) {
        const tally *t = &tallies[kind];
        double each = 100.0 / t->cases;
        if (t->cases)
            printf("| %s | %d | %.1f%% | %.1f%% | %.1f%% | %.1f%% | %.1f%% | %.2f |\n",
                   KIND_NAMES[kind], t->cases, each * t->right_choice, each * t->within[0],
                   each * t->within[1], each * t->within[2], each * t->within[3], t->worst);
    }
}

static wki_workload_arrays take_arrays(wk_memory kind, size_t bytes)
{
    wki_workload_arrays arrays = {.kind = kind};
    wk_context *ctx = contexts[kind == WK_HOST ? CPU : GPU];
    for (int i = 0; i < WKI_WORKLOAD_ARRAYS; i++) {
        must(ctx, wk_alloc(ctx, kind, bytes, &arrays.data[i]));
        if (kind != WK_DEVICE)
            wki_bench_copy(ctx, arrays.data[i], NULL, bytes);
    }
    return arrays;
}

int main(int argc, char **argv)
{
    size_t max_size = argc > 1 ? (size_t)strtod(argv[1], NULL) : 100 * (size_t)M;
    size_t bytes = wki_min(ARRAY_BYTES, 32 * wki_max(max_size, 1000));
    double began = wki_now_ms();
    for (int c = CPU; c < CHOICES; c += AUTO) {
        wk_status st = wk_open(&contexts[c], CHOICE_NAMES[c]);
        must(contexts[c], st);
    }
    void *source = NULL;
    must(contexts[CPU], wk_alloc(contexts[CPU], WK_HOST, bytes, &source));
    wki_workload_arrays memories[WK_DEVICE + 1] = {take_arrays(WK_HOST, bytes)};
    time_first_decision();
    time_decisions("before CUDA has started");
    wait_for_cuda(source, &memories[WK_HOST], wki_min(max_size, 30 * (size_t)M));
    wk_status st = wk_open(&contexts[GPU], "gpu");
    must(contexts[GPU], st);
    time_decisions("after");
    memories[WK_PINNED] = take_arrays(WK_PINNED, wki_min(bytes, PINNED_BYTES));
    memories[WK_DEVICE] = take_arrays(WK_DEVICE, bytes);

    printf("\ntimes in microseconds; the ratio is (auto - 2) / the better of cpu and gpu\n");
    printf("\n| Work | Memory | Size | cpu | gpu | auto | On | Predicted: cpu | gpu | Ratio |\n"
           "|---|---|--:|--:|--:|--:|---|--:|--:|--:|\n");
    tally tallies[WK_DEVICE + 1] = {{0}};
    for (size_t i = 0; i < WKI_COUNT_OF(SUBJECTS); i++)
        if (argc < 3 || strstr(SUBJECTS[i].name, argv[2]))
            run_subject(&SUBJECTS[i], max_size, source, memories, tallies);
    print_tallies(tallies);
    printf("\nin %.0f s\n", 1e-3 * (wki_now_ms() - began));
    return 0;
}
