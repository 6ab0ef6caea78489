/* Advice on a launch. Every figure in it is found by running the model on the changed launch, so
 * following the advice gives what it promises. */
#include "occupancy/model.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

enum { SMALL_BLOCK_THREADS = 64 };
static const double LOW_OCCUPANCY = 0.5;

/* A last wave is thin if it is at most half full and the idle slots are a tenth of the launch. */
static const double THIN_WAVE = 0.5;
static const double WASTED_SLOTS = 0.1;

typedef struct {
    const wki_launch *launch;
    const wk_capability *cc;
    const int64_t *in;
    wk_occupancy_result fit;
    wki_advice_list *list;
    bool urges_occupancy;
} adviser;

__attribute__((format(printf, 5, 6))) static void
say(adviser *a, wk_advice_level level, const char *kind, int64_t value, const char *format, ...)
{
    wki_advice_list *list = a->list;
    char *text = list->texts[list->count];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, WKI_ADVICE_BYTES, format, arguments);
    va_end(arguments);
    list->items[list->count++] = (wk_advice){kind, level, value, text};
}

static const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

static bool allows(const wk_occupancy_result *fit, wk_resource resource, int blocks)
{
    return fit->blocks_allowed[resource] == WK_NO_LIMIT || fit->blocks_allowed[resource] >= blocks;
}

/* The largest value of input, up to its present one, at which resource allows that many blocks;
 * -1 if there is none. */
static int64_t most_for(const wki_launch *launch, wk_occupancy_input input, wk_resource resource,
                        int blocks)
{
    int64_t good = -1;
    int64_t bad = launch->in[input] + 1;
    while (bad - good > 1) {
        int64_t middle = good + (bad - good) / 2;
        wk_occupancy_result fit = wki_fit_with(launch, input, middle);
        *(allows(&fit, resource, blocks) ? &good : &bad) = middle;
    }
    return good;
}

/* ---- Why a launch cannot happen ---- */

static void explain_threads(adviser *a)
{
    int64_t required = a->in[WK_OCCUPANCY_REQUIRED_THREADS];
    int64_t bound = a->in[WK_OCCUPANCY_MAX_THREADS];
    if (a->fit.threads > a->cc->threads_per_block)
        say(a, WK_ADVICE_ERROR, "too-many-threads", a->cc->threads_per_block,
            "Cannot launch: a block has %d threads, and compute capability %d.%d allows %d.",
            a->fit.threads, a->cc->major, a->cc->minor, a->cc->threads_per_block);
    else if (required && a->fit.threads != required)
        say(a, WK_ADVICE_ERROR, "wrong-block-size", required,
            "Cannot launch: a block has %d threads, and the kernel was compiled for exactly "
            "%" PRId64 ".",
            a->fit.threads, required);
    else
        say(a, WK_ADVICE_ERROR, "too-many-threads", bound,
            "Cannot launch: a block has %d threads, and the kernel's __launch_bounds__ allows "
            "%" PRId64 ".",
            a->fit.threads, bound);
}

static void explain_registers(adviser *a)
{
    int64_t registers = a->in[WK_OCCUPANCY_REGISTERS];
    int64_t most = most_for(a->launch, WK_OCCUPANCY_REGISTERS, WK_RESOURCE_REGISTERS, 1);
    if (registers > a->cc->registers_per_thread) {
        say(a, WK_ADVICE_ERROR, "too-many-registers", most,
            "Cannot launch: a thread has %" PRId64
            " registers, and compute capability %d.%d allows %d.",
            registers, a->cc->major, a->cc->minor, a->cc->registers_per_thread);
        return;
    }
    int threads = a->cc->threads_per_block;
    int step = wki_thread_step(a->launch);
    while (threads > step && !wki_fit_with(a->launch, WK_OCCUPANCY_THREADS, threads)
                                  .blocks_allowed[WK_RESOURCE_REGISTERS])
        threads -= step;
    if (a->in[WK_OCCUPANCY_SETMAXNREG_MOST] > 0) {
        say(a, WK_ADVICE_ERROR, "too-many-registers", most,
            "Cannot launch: %d threads of %" PRId64
            " registers exceed the %d registers of a block. "
            "Use at most %d threads.",
            a->fit.threads, registers, a->cc->registers_per_block, threads);
        return;
    }
    say(a, WK_ADVICE_ERROR, "too-many-registers", most,
        "Cannot launch: %d threads of %" PRId64 " registers, rounded up as the hardware allocates "
        "them, exceed the %d registers of a block. Use at most %d threads, or at most %" PRId64
        " registers, which __launch_bounds__(%d) enforces.",
        a->fit.threads, registers, a->cc->registers_per_block, threads, most, a->fit.threads);
}

static void explain_shared(adviser *a)
{
    int64_t asked = wki_shared_asked(a->launch);
    int ceiling = wki_shared_ceiling(a->launch);
    if (a->fit.needs_opt_in)
        say(a, WK_ADVICE_ERROR, "too-much-shared", ceiling,
            "Cannot launch: a block has %" PRId64 " bytes of shared memory, and more than %d needs "
            "an opt-in with cudaFuncAttributeMaxDynamicSharedMemorySize.",
            asked, ceiling);
    else
        say(a, WK_ADVICE_ERROR, "too-much-shared", ceiling,
            "Cannot launch: a block has %" PRId64 " bytes of shared memory, %" PRId64
            " more than the %d that compute capability %d.%d allows.",
            asked, asked - ceiling, ceiling, a->cc->major, a->cc->minor);
}

static void explain_failure(adviser *a)
{
    if (!allows(&a->fit, WK_RESOURCE_WARPS, 1))
        explain_threads(a);
    bool block_is_legal = a->fit.threads <= a->cc->threads_per_block;
    bool thread_is_legal = a->in[WK_OCCUPANCY_REGISTERS] <= a->cc->registers_per_thread;
    if (!allows(&a->fit, WK_RESOURCE_REGISTERS, 1) && (block_is_legal || !thread_is_legal))
        explain_registers(a);
    if (!allows(&a->fit, WK_RESOURCE_SHARED, 1))
        explain_shared(a);
}

/* ---- Warp-specialised kernels ---- */

static void check_warpgroups(adviser *a)
{
    int threads = a->fit.threads;
    int whole =
        (threads + WKI_WARPGROUP_THREADS - 1) / WKI_WARPGROUP_THREADS * WKI_WARPGROUP_THREADS;
    int64_t most = a->in[WK_OCCUPANCY_SETMAXNREG_MOST];
    if (!wki_setmaxnreg_is_met(a->launch, threads))
        say(a, WK_ADVICE_ERROR, "setmaxnreg-unmet", most,
            "The kernel would hang: setmaxnreg asks for %" PRId64 " registers a thread, and %d "
            "threads that start with %" PRId64 " cannot free that many for one warpgroup.",
            most, threads, a->in[WK_OCCUPANCY_REGISTERS]);
    if (whole != threads && (most > 0 || a->in[WK_OCCUPANCY_WARPGROUPS]))
        say(a, WK_ADVICE_WARNING, "partial-warpgroup", whole,
            "A block of %d thread%s is not a multiple of a warpgroup, 128: wgmma and setmaxnreg "
            "must be run by all four warps of one.",
            threads, plural(threads));
}

/* Its block size and its registers at the launch are fixed by how it divides them. */
static void explain_setmaxnreg(adviser *a)
{
    int64_t most = a->in[WK_OCCUPANCY_SETMAXNREG_MOST];
    if (most > 0)
        say(a, WK_ADVICE_NOTE, "setmaxnreg", most,
            "The kernel moves registers between its warpgroups with setmaxnreg (%" PRId64
            " to %" PRId64 " a thread), out of the %" PRId64 " that each starts with. Fewer "
            "registers or another block size would break that division, so neither is advised.",
            a->in[WK_OCCUPANCY_SETMAXNREG_LEAST], most, a->in[WK_OCCUPANCY_REGISTERS]);
    else
        say(a, WK_ADVICE_NOTE, "setmaxnreg", 0,
            "A log does not show whether the kernel uses setmaxnreg, so neither registers nor "
            "block "
            "sizes are advised on. Give its source or binary for that.");
}

/* ---- Warnings ---- */

static void warn_of_unknown_shared(adviser *a)
{
    enum { STEPS_LISTED = 4 };
    wki_launch most = *a->launch;
    int64_t room = wki_shared_ceiling(a->launch) - wki_shared_asked(a->launch);
    most.in[WK_OCCUPANCY_DYNAMIC_SHARED] = room;
    char steps[256] = "";
    size_t used = 0;
    int64_t free_bytes = 0;
    for (int blocks = a->fit.blocks_per_sm, step = 0;; step++) {
        blocks = step < STEPS_LISTED - 1 ? blocks : a->fit.least_blocks_per_sm;
        int64_t bytes = most_for(&most, WK_OCCUPANCY_DYNAMIC_SHARED, WK_RESOURCE_SHARED, blocks);
        free_bytes = step ? free_bytes : bytes;
        used += (size_t)snprintf(steps + used, sizeof steps - used, "%s%.0f%% up to %" PRId64 "%s",
                                 step == 0                 ? ""
                                 : step < STEPS_LISTED - 1 ? ", "
                                                           : ", and at least ",
                                 100.0 * blocks * a->fit.warps_per_block / a->cc->warps_per_sm,
                                 bytes, step ? "" : " bytes");
        if (bytes >= room || step == STEPS_LISTED - 1)
            break;
        blocks = wki_fit_with(&most, WK_OCCUPANCY_DYNAMIC_SHARED, bytes + 1).blocks_per_sm;
    }
    say(a, free_bytes < room ? WK_ADVICE_WARNING : WK_ADVICE_NOTE, "unknown-dynamic-shared",
        free_bytes,
        "The launch's dynamic shared memory is not known. With %d threads, occupancy is %s. State "
        "it, as with the comment \"// warpkit: dynamic-smem=4096\" at the kernel.",
        a->fit.threads, steps);
}

static void warn_of_opt_in(adviser *a)
{
    if (!a->fit.needs_opt_in)
        return;
    int64_t fixed = a->in[WK_OCCUPANCY_SHARED];
    bool must_move = fixed > a->cc->shared_per_block;
    int64_t dynamic = wki_shared_asked(a->launch) - (must_move ? 0 : fixed);
    say(a, WK_ADVICE_WARNING, "opt-in", dynamic,
        "The kernel must opt in to more than %d bytes of shared memory: %scall "
        "cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, %" PRId64
        ") before the launch.",
        a->cc->shared_per_block, must_move ? "make it dynamic (extern __shared__), and " : "",
        dynamic);
}

static void warn_of_block_size(adviser *a)
{
    int threads = a->fit.threads;
    int whole = a->fit.warps_per_block * WKI_WARP_THREADS;
    if (whole != threads && wki_thread_step(a->launch) == WKI_WARP_THREADS)
        say(a, WK_ADVICE_WARNING, "partial-warp", whole,
            "A block of %d thread%s is not a multiple of the warp size, 32: %d of the lanes in "
            "its last warp do nothing. A block of %d takes the same resources.",
            threads, plural(threads), whole - threads, whole);
    if (threads < SMALL_BLOCK_THREADS)
        say(a, WK_ADVICE_WARNING, "small-block", SMALL_BLOCK_THREADS,
            "A block of %d thread%s is under %d: an SM holds at most %d blocks, which at this "
            "size fill at most %d of its %d warps.",
            threads, plural(threads), SMALL_BLOCK_THREADS, a->cc->blocks_per_sm,
            a->cc->blocks_per_sm * a->fit.warps_per_block < a->cc->warps_per_sm
                ? a->cc->blocks_per_sm * a->fit.warps_per_block
                : a->cc->warps_per_sm,
            a->cc->warps_per_sm);
}

static void warn_of_low_occupancy(adviser *a)
{
    static const char *const WORDS[WKI_RESOURCE_COUNT] = {"warps", "registers", "shared memory",
                                                          "the number of blocks", "barriers"};
    if (a->fit.occupancy >= LOW_OCCUPANCY)
        return;
    char limiters[128] = "";
    size_t used = 0;
    for (int r = 0; r < WKI_RESOURCE_COUNT; r++)
        if (a->fit.limited_by & 1U << r)
            used += (size_t)snprintf(limiters + used, sizeof limiters - used, "%s%s",
                                     used ? " and " : "", WORDS[r]);
    say(a, WK_ADVICE_WARNING, "low-occupancy", a->fit.warps_per_sm,
        "Occupancy is %s%.0f%%, under 50%%, limited by %s: %d of %d warps may be too few to hide "
        "latency.",
        a->fit.least_occupancy < a->fit.occupancy ? "at most " : "", 100 * a->fit.occupancy,
        limiters, a->fit.warps_per_sm, a->cc->warps_per_sm);
    a->urges_occupancy = true;
}

static void warn_of_grid(adviser *a)
{
    int64_t grid = a->in[WK_OCCUPANCY_GRID];
    int64_t sms = a->in[WK_OCCUPANCY_MULTIPROCESSORS];
    int64_t wave = sms * a->fit.blocks_per_sm;
    if (!grid || !wave || a->fit.least_blocks_per_sm != a->fit.blocks_per_sm)
        return;
    int64_t waves = (grid + wave - 1) / wave;
    int64_t last = grid - (waves - 1) * wave;
    double fullness = (double)last / (double)wave;
    if (grid < sms)
        say(a, WK_ADVICE_WARNING, "few-blocks", wave,
            "The grid has fewer blocks (%" PRId64 ") than the GPU has SMs (%" PRId64
            "), which leaves %" PRId64 " idle. It takes %" PRId64 " blocks to fill the GPU.",
            grid, sms, sms - grid, wave);
    else if (waves == 1 && fullness <= THIN_WAVE)
        say(a, WK_ADVICE_WARNING, "thin-wave", wave,
            "The grid's only wave has %" PRId64 " of the %" PRId64
            " blocks that the GPU holds at once, so occupancy will average %.0f%% at most.",
            grid, wave, 100 * a->fit.occupancy * fullness);
    else if (fullness <= THIN_WAVE && (1 - fullness) / (double)waves >= WASTED_SLOTS)
        say(a, WK_ADVICE_WARNING, "thin-wave", wave,
            "The last wave of %" PRId64 " is thin, with %" PRId64 " of %" PRId64
            " blocks: %.0f%% of the launch's slots are empty. Grids of %" PRId64 " or %" PRId64
            " blocks are whole waves.",
            waves, last, wave, 100 * (1 - fullness) / (double)waves, (waves - 1) * wave,
            waves * wave);
}

static void warn_of_spills(adviser *a)
{
    int64_t stores = a->in[WK_OCCUPANCY_SPILL_STORES];
    int64_t loads = a->in[WK_OCCUPANCY_SPILL_LOADS];
    int64_t instructions = a->in[WK_OCCUPANCY_SPILL_INSTRUCTIONS];
    const char *cure = a->in[WK_OCCUPANCY_REGISTERS] < a->cc->registers_per_thread
                           ? "Allow it more registers (__launch_bounds__, -maxrregcount), or keep "
                             "fewer values alive."
                           : "It has all the registers that a thread can, so keep fewer values "
                             "alive, or split it.";
    if (stores || loads)
        say(a, WK_ADVICE_WARNING, "spills", stores,
            "The kernel spills registers to local memory: %" PRId64 " bytes of stores and %" PRId64
            " of loads. %s",
            stores, loads, cure);
    else if (instructions)
        say(a, WK_ADVICE_WARNING, "spills", instructions,
            "The kernel spills registers to local memory, in %" PRId64 " instruction%s. %s",
            instructions, plural(instructions), cure);
}

/* ---- What would raise occupancy ---- */

static void suggest_block_sizes(adviser *a)
{
    int best = wki_best_threads(a->launch);
    wk_occupancy_result peak = wki_fit_with(a->launch, WK_OCCUPANCY_THREADS, best);
    if (peak.warps_per_sm == 0 || peak.warps_per_sm < a->fit.warps_per_sm ||
        a->in[WK_OCCUPANCY_REQUIRED_THREADS])
        return;
    char sizes[256] = "";
    size_t used = 0;
    int step = wki_thread_step(a->launch);
    for (int threads = step; threads <= a->cc->threads_per_block && used < 200; threads += step)
        if (wki_fit_with(a->launch, WK_OCCUPANCY_THREADS, threads).warps_per_sm ==
            peak.warps_per_sm)
            used += (size_t)snprintf(sizes + used, sizeof sizes - used, "%s%d", used ? ", " : "",
                                     threads);
    bool gains = peak.warps_per_sm > a->fit.warps_per_sm;
    say(a, WK_ADVICE_NOTE, "block-size", best, "The best block sizes%s, at %.0f%%%s: %s.",
        a->in[WK_OCCUPANCY_MAX_THREADS] ? " within the kernel's bound" : "", 100 * peak.occupancy,
        gains && wki_shared_asked(a->launch) ? " if shared memory stays the same" : "", sizes);
    a->urges_occupancy |= gains;
}

static void suggest_carveout(adviser *a)
{
    wk_occupancy_result all = wki_fit_with(a->launch, WK_OCCUPANCY_CARVEOUT, -1);
    if (all.blocks_per_sm <= a->fit.blocks_per_sm)
        return;
    int percent = (int)a->in[WK_OCCUPANCY_CARVEOUT];
    while (wki_fit_with(a->launch, WK_OCCUPANCY_CARVEOUT, percent).blocks_per_sm <
           all.blocks_per_sm)
        percent++;
    say(a, WK_ADVICE_NOTE, "carveout", percent,
        "A carve-out of %d%% or more gives %d blocks (%.0f%%), and leaves less L1 cache.", percent,
        all.blocks_per_sm, 100 * all.occupancy);
    a->urges_occupancy = true;
}

/* Where several resources stand in the way of one more block, all of them must give. */
static void suggest_one_more_block(adviser *a)
{
    int blocks = a->fit.blocks_per_sm + 1;
    if (!allows(&a->fit, WK_RESOURCE_WARPS, blocks) || !allows(&a->fit, WK_RESOURCE_BLOCKS, blocks))
        return;
    wki_launch now = wki_pool_shared(a->launch);
    int64_t registers = most_for(&now, WK_OCCUPANCY_REGISTERS, WK_RESOURCE_REGISTERS, blocks);
    int64_t barriers = most_for(&now, WK_OCCUPANCY_BARRIERS, WK_RESOURCE_BARRIERS, blocks);

    /* Blocks fall steadily with shared memory only while the carve-out stays the same. */
    wk_capability held = *a->cc;
    held.shared_per_sm = a->fit.shared_per_sm;
    wki_launch pinned = now;
    pinned.capability = &held;
    pinned.in[WK_OCCUPANCY_CARVEOUT] = -1;
    int64_t shared = most_for(&pinned, WK_OCCUPANCY_SHARED, WK_RESOURCE_SHARED, blocks);
    bool keeps_registers = a->in[WK_OCCUPANCY_SETMAXNREG_MOST] != 0;
    if (registers < (keeps_registers ? now.in[WK_OCCUPANCY_REGISTERS] : 0) || shared < 0 ||
        barriers < 0)
        return;

    wki_launch lean = now;
    lean.in[WK_OCCUPANCY_REGISTERS] = registers;
    lean.in[WK_OCCUPANCY_SHARED] = shared;
    lean.in[WK_OCCUPANCY_BARRIERS] = barriers;
    wk_occupancy_result then = wki_fit(&lean);
    if (then.blocks_per_sm < blocks)
        return;
    char goal[96];
    snprintf(goal, sizeof goal, "For %d blocks an SM (%.0f%%),", then.blocks_per_sm,
             100 * then.occupancy);
    const char *lead = goal;
    int64_t excess = now.in[WK_OCCUPANCY_REGISTERS] - registers;
    if (excess) {
        say(a, WK_ADVICE_NOTE, "shed-registers", registers,
            "%s shed %" PRId64 " register%s, to %" PRId64 ". __launch_bounds__(%d, %d) makes the "
            "compiler do so, by spilling if it must.",
            lead, excess, plural(excess), registers, a->fit.threads, then.blocks_per_sm);
        lead = "For that, also";
    }
    excess = now.in[WK_OCCUPANCY_SHARED] - shared;
    if (excess) {
        say(a, WK_ADVICE_NOTE, "shed-shared", shared,
            "%s shed %" PRId64 " byte%s of shared memory, to %" PRId64 ".", lead, excess,
            plural(excess), shared);
        lead = "For that, also";
    }
    if (barriers < now.in[WK_OCCUPANCY_BARRIERS])
        say(a, WK_ADVICE_NOTE, "shed-barriers", barriers, "%s use at most %" PRId64 " barrier%s.",
            lead, barriers, plural(barriers));
    a->urges_occupancy = true;
}

void wki_advise(const wki_launch *launch, wki_advice_list *list)
{
    adviser a = {launch, launch->capability, launch->in, wki_fit_range(launch), list, false};
    int64_t setmaxnreg = launch->in[WK_OCCUPANCY_SETMAXNREG_MOST];
    /* A suggestion promises a figure, which would be a guess without the shared memory. */
    bool may_suggest = wki_shared_is_known(launch);
    list->count = 0;
    if (a.fit.blocks_per_sm == 0) {
        explain_failure(&a);
        warn_of_spills(&a);
        if (may_suggest && !setmaxnreg)
            suggest_block_sizes(&a);
        return;
    }
    check_warpgroups(&a);
    warn_of_opt_in(&a);
    warn_of_block_size(&a);
    if (setmaxnreg <= 0) /* such a kernel hides latency by asynchrony, not by warps */
        warn_of_low_occupancy(&a);
    warn_of_grid(&a);
    warn_of_spills(&a);
    if (!may_suggest)
        warn_of_unknown_shared(&a);
    if (setmaxnreg > 0 || (setmaxnreg && a.fit.occupancy < 1))
        explain_setmaxnreg(&a);
    if (may_suggest && !setmaxnreg)
        suggest_block_sizes(&a);
    if (may_suggest) {
        suggest_carveout(&a);
        suggest_one_more_block(&a);
    }
    if (a.urges_occupancy)
        say(&a, WK_ADVICE_NOTE, "measure", 0,
            "Higher occupancy is not always faster: once latency is hidden, registers and shared "
            "memory do more good than warps. Measure it, with warpkit tune.");
}
