/* The tuner's public calls, and the parent's side of a run: it plans, predicts, watches its
 * children and ranks what they measured. It never touches CUDA itself. */
#include "tune/plan.h"

#include "core/device.h"
#include "core/memory.h"
#include "formats/kernels/reader.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { POLL_US = 2000, LONGEST_START_S = 300, SOURCE_BYTES = 64 << 20 };

struct wk_tune {
    wk_context *ctx;
    wki_strings texts[WKI_TUNE_OPTIONS];
    wk_tune_result *results;
    size_t count;
    char kernel_name[WKI_SYMBOL_BYTES];
    wk_occupancy_gpu gpu;
    wk_capability capability;
    const char *warning;
};

wk_status wk_tune_open(wk_context *ctx, wk_tune **tune)
{
    if (tune)
        *tune = NULL;
    wk_status st = wki_usable(ctx);
    if (st == WK_OK && !tune)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "tune is NULL");
    if (st == WK_OK)
        st = wki_alloc_array(ctx, 1, sizeof **tune, (void **)tune);
    if (st == WK_OK)
        **tune = (wk_tune){.ctx = ctx};
    return st;
}

void wk_tune_close(wk_tune *tune)
{
    if (!tune)
        return;
    for (int i = 0; i < WKI_TUNE_OPTIONS; i++)
        wki_strings_free(&tune->texts[i]);
    free(tune->results);
    free(tune);
}

wk_status wk_tune_set(wk_tune *tune, wk_tune_option option, const char *text)
{
    if (!tune)
        return WK_BAD_ARGUMENT;
    wk_context *ctx = tune->ctx;
    if (!text)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "text is NULL");
    if ((unsigned)option >= WKI_TUNE_OPTIONS)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "%d is no wk_tune_option", (int)option);
    return wki_strings_add(ctx, &tune->texts[option], text, strlen(text));
}

const wk_tune_result *wk_tune_at(const wk_tune *tune, size_t rank)
{
    return tune && rank < tune->count ? &tune->results[rank] : NULL;
}

const char *wk_tune_kernel_name(const wk_tune *tune)
{
    return tune ? tune->kernel_name : "";
}

const wk_occupancy_gpu *wk_tune_gpu(const wk_tune *tune)
{
    return tune && tune->gpu.capability ? &tune->gpu : NULL;
}

const char *wk_tune_warning(const wk_tune *tune)
{
    return tune && tune->warning ? tune->warning : "";
}

const char *wk_tune_outcome_name(wk_tune_outcome outcome)
{
    static const char *const NAMES[] = {"measured",     "predicted", "wrong",    "not-compiled",
                                        "not-launched", "crashed",   "timed-out"};
    return (unsigned)outcome < WKI_COUNT_OF(NAMES) ? NAMES[outcome] : NULL;
}

/* ---- Children ---- */

typedef wk_status child_task(wk_context *ctx, wki_plan *plan);

static _Noreturn void be_child(const wk_context *parents, wki_plan *plan, pid_t parent,
                               child_task *task)
{
    wk_context ctx = {.threads = parents->threads};
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent) {
        dup2(STDERR_FILENO, STDOUT_FILENO); /* a kernel's printf must not mix with results */
        plan->board->status = task(&ctx, plan);
        memcpy(plan->board->error, ctx.error, sizeof ctx.error);
        plan->board->finished = true;
    }
    _exit(0);
}

/* WK_OK also if the child died or had to be killed, which leaves board->finished false. */
static wk_status supervise(wk_context *ctx, wki_plan *plan, child_task *task, const char *phase,
                           size_t total, bool *late)
{
    wki_board *board = plan->board;
    board->finished = board->in_trial = *late = false;
    wki_allow(board, LONGEST_START_S);
    pid_t parent = getpid();
    pid_t child = fork();
    if (child < 0)
        return wki_fail(ctx, WK_OUT_OF_MEMORY, "cannot start a process: %s", strerror(errno));
    if (child == 0)
        be_child(ctx, plan, parent, task);
    wk_status st = WK_OK;
    while (waitpid(child, NULL, WNOHANG) == 0) {
        usleep(POLL_US);
        *late = *late || (!board->finished && wki_now_ms() > board->deadline_ms);
        st = st == WK_OK ? wki_progress(ctx, phase, board->done, total) : st;
        if (st != WK_OK || *late)
            kill(child, SIGKILL);
    }
    if (st == WK_OK && board->finished && board->status != WK_OK)
        return wki_fail(ctx, board->status, "%s", board->error);
    if (st == WK_OK && !board->finished && !board->in_trial)
        return wki_fail(ctx, WK_DEVICE_ERROR, "the process that was to %s %s outside any kernel",
                        phase, *late ? "hung" : "died");
    return st;
}

static wk_status measure(wk_context *ctx, wki_plan *plan)
{
    wki_board *board = plan->board;
    wk_status st = WK_OK;
    for (board->done = 0; st == WK_OK && board->done < plan->trial_count;) {
        if (plan->trials[board->done].outcome != WK_TUNE_PREDICTED) {
            board->done++;
            continue;
        }
        bool late = false;
        st = supervise(ctx, plan, wki_measure_trials, "measure", plan->trial_count, &late);
        if (st != WK_OK || board->finished)
            continue;
        wk_tune_result *trial = &plan->trials[board->done++];
        trial->outcome = late ? WK_TUNE_TIMED_OUT : WK_TUNE_CRASHED;
        if (late)
            snprintf(trial->problem, sizeof trial->problem, "a launch took more than %g s",
                     plan->timeout_s);
        else
            snprintf(trial->problem, sizeof trial->problem, "the process that ran it died");
    }
    return st;
}

/* ---- The parent's own steps ---- */

static wk_status predict(wk_occupancy *query, const wki_tune_variant *variant,
                         wk_tune_result *trial)
{
    if (!variant->compiled) {
        trial->outcome = WK_TUNE_NOT_COMPILED;
        memcpy(trial->problem, variant->problem, sizeof trial->problem);
        return WK_OK;
    }
    size_t threads = (size_t)trial->block[0] * trial->block[1] * trial->block[2];
    const wk_occupancy_result *fit = NULL;
    wk_status st = wk_occupancy_set_kernel(query, &variant->kernel);
    if (st == WK_OK)
        st = wk_occupancy_set(query, WK_OCCUPANCY_THREADS, (int64_t)wki_min(threads, INT32_MAX));
    if (st == WK_OK)
        st = wk_occupancy_set(query, WK_OCCUPANCY_DYNAMIC_SHARED, trial->dynamic_shared_bytes);
    if (st == WK_OK)
        st = wk_occupancy_compute(query, &fit);
    if (st != WK_OK)
        return st;
    trial->registers = variant->kernel.registers;
    trial->shared_bytes = variant->kernel.shared_bytes;
    trial->stack_bytes = variant->kernel.stack_bytes > 0 ? variant->kernel.stack_bytes : 0;
    trial->blocks_per_sm = fit->blocks_per_sm;
    trial->occupancy = fit->occupancy;
    trial->outcome = fit->blocks_per_sm ? WK_TUNE_PREDICTED : WK_TUNE_NOT_LAUNCHED;
    if (!fit->blocks_per_sm)
        snprintf(trial->problem, sizeof trial->problem, "%s", wk_occupancy_advice(query, 0)->text);
    return WK_OK;
}

static wk_status predict_all(wk_context *ctx, wki_plan *plan)
{
    wk_occupancy_gpu gpu = plan->board->gpu;
    gpu.capability = &plan->board->capability;
    wk_occupancy *query = NULL;
    wk_status st = wk_occupancy_open(ctx, &query);
    if (st == WK_OK)
        st = wk_occupancy_set_gpu(query, &gpu);
    for (size_t i = 0; st == WK_OK && i < plan->trial_count; i++) {
        st = wki_plan_trial(ctx, plan, i, gpu.multiprocessors ? gpu.multiprocessors : 1,
                            &plan->trials[i]);
        if (st == WK_OK)
            st = predict(query, &plan->variants[i / plan->shape_count], &plan->trials[i]);
    }
    wk_occupancy_close(query);
    return st;
}

static bool ranks_before(const wk_tune_result *a, const wk_tune_result *b)
{
    if (a->outcome != b->outcome)
        return a->outcome < b->outcome;
    if (a->outcome == WK_TUNE_MEASURED)
        return a->median_ms < b->median_ms;
    return a->outcome == WK_TUNE_PREDICTED && a->occupancy > b->occupancy;
}

/* Ties keep the order in which they were asked for. */
static void rank(const wki_plan *plan, wk_tune_result *ranked)
{
    for (size_t i = 0; i < plan->trial_count; i++) {
        size_t place = 0;
        for (size_t other = 0; other < plan->trial_count; other++)
            place += other < i ? !ranks_before(&plan->trials[i], &plan->trials[other])
                               : ranks_before(&plan->trials[other], &plan->trials[i]);
        ranked[place] = plan->trials[i];
    }
}

static const char *doubt(const wki_plan *plan)
{
    size_t outcomes[WK_TUNE_TIMED_OUT + 1] = {0};
    for (size_t i = 0; i < plan->trial_count; i++)
        outcomes[plan->trials[i].outcome]++;
    if (plan->board->has_reference && !plan->board->reference_changed_data)
        return "the first combination changed no array that is checked, so the check says little: "
               "make sure of the arguments' order and roles";
    if (outcomes[WK_TUNE_WRONG] > outcomes[WK_TUNE_MEASURED] && plan->board->has_reference)
        return "most combinations disagree with the first, which may be the wrong one; if only "
               "their rounding differs, raise the tolerance";
    return NULL;
}

static wk_status keep_results(wk_context *ctx, const wki_plan *plan, wk_tune *tune)
{
    wk_status st =
        wki_resize_array(ctx, plan->trial_count, sizeof *tune->results, (void **)&tune->results);
    if (st != WK_OK)
        return st;
    rank(plan, tune->results);
    tune->count = plan->trial_count;
    tune->warning = doubt(plan);
    tune->gpu = plan->board->gpu;
    tune->capability = plan->board->capability;
    tune->gpu.capability = plan->arch.number ? NULL : &tune->capability;
    for (size_t i = plan->variant_count; i-- > 0;)
        if (plan->variants[i].compiled)
            wk_kernel_readable_name(plan->variants[i].symbol, tune->kernel_name,
                                    sizeof tune->kernel_name);
    return WK_OK;
}

static void lay_out(wki_plan *plan, wki_layout *layout)
{
    size_t checked_bytes = 0;
    for (size_t i = 0; i < plan->argument_count && !plan->arch.number; i++)
        checked_bytes += plan->arguments[i].checked ? wki_argument_bytes(&plan->arguments[i]) : 0;
    plan->board = wki_layout_take(layout, 1, sizeof *plan->board);
    plan->variants = wki_layout_take(layout, plan->variant_count, sizeof *plan->variants);
    plan->trials = wki_layout_take(layout, plan->trial_count, sizeof *plan->trials);
    plan->reference = wki_layout_take(layout, checked_bytes, 1);
}

static wk_status run_plan(wk_context *ctx, wki_plan *plan, wk_tune *tune)
{
    bool late = false;
    double began = wki_phase_begin(ctx);
    wk_status st =
        supervise(ctx, plan, wki_compile_variants, "compile", plan->variant_count, &late);
    bool needs_nvcc =
        plan->board->capability.major && st != WK_OK && st != WK_BAD_ARGUMENT && st != WK_CANCELLED;
    if (needs_nvcc)
        st = wki_compile_variants_by_nvcc(ctx, plan, st);
    wki_phase_end(ctx, began, "compile", WKI_CPU, needs_nvcc ? "nvcc" : "nvrtc");
    if (st == WK_OK)
        st = predict_all(ctx, plan);
    if (st == WK_OK && !plan->arch.number) {
        began = wki_phase_begin(ctx);
        st = measure(ctx, plan);
        wki_phase_end(ctx, began, "measure", WKI_CPU, "GPU in child processes");
    }
    return st == WK_OK ? keep_results(ctx, plan, tune) : st;
}

static wk_status run_with_shared_memory(wk_context *ctx, wki_plan *plan, wk_tune *tune)
{
    wki_layout sizes = {0};
    lay_out(plan, &sizes);
    plan->cubins = memfd_create("warpkit-tune", MFD_CLOEXEC);
    void *shared = plan->cubins < 0 ? MAP_FAILED
                                    : mmap(NULL, sizes.bytes, PROT_READ | PROT_WRITE,
                                           MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    wk_status st = WK_OK;
    if (shared == MAP_FAILED) {
        st = wki_fail(ctx, WK_OUT_OF_MEMORY, "cannot keep %.1f MiB of output to check against: %s",
                      (double)sizes.bytes / (double)WKI_MIB, strerror(errno));
    } else {
        lay_out(plan, &(wki_layout){.base = shared});
        st = run_plan(ctx, plan, tune);
        munmap(shared, sizes.bytes);
    }
    if (plan->cubins >= 0)
        close(plan->cubins);
    return st;
}

wk_status wk_tune_run(wk_tune *tune)
{
    if (!tune)
        return WK_BAD_ARGUMENT;
    wk_context *ctx = tune->ctx;
    tune->count = 0;
    wki_plan plan = {.texts = tune->texts, .source = NULL};
    wk_status st = wki_plan_read(ctx, &plan);

    /* A slip in any formula should show before the long steps. */
    wk_tune_result rehearsal;
    for (size_t i = 0; st == WK_OK && i < plan.trial_count; i++)
        st = wki_plan_trial(ctx, &plan, i, 100, &rehearsal);
    if (st != WK_OK)
        return st;
    if (!plan.arch.number && wki_driver_started())
        return wki_fail(ctx, WK_NO_DEVICE,
                        "this process has already started CUDA, which its children cannot then "
                        "use: tune first, or in a process of its own");

    const char *file = wki_plan_text(&plan, WK_TUNE_SOURCE_FILE, NULL);
    char *loaded = NULL;
    plan.source = wki_plan_text(&plan, WK_TUNE_SOURCE_TEXT, NULL);
    if (!plan.source && !file)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "tuning needs the kernel's source");
    if (!plan.source) {
        st = wki_load_text(ctx, file, SOURCE_BYTES, &loaded);
        plan.source = loaded;
    }
    if (st == WK_OK)
        st = run_with_shared_memory(ctx, &plan, tune);
    free(loaded);
    return st;
}
