/* Each resource of an SM is handed out in whole units, and each allows some number of blocks by
 * itself; the least of those is what fits. */
#include "occupancy/model.h"

#include <stdlib.h>

/* Breaks ties between block sizes of equal occupancy: large enough to hide the cost of a block,
 * small enough that an SM holds several. */
enum { USUAL_THREADS = 256 };

static int64_t round_up(int64_t count, int64_t unit)
{
    return (count + unit - 1) / unit * unit;
}

static int allowed_by_warps(const wki_launch *launch, const wk_occupancy_result *fit)
{
    int64_t bound = launch->in[WK_OCCUPANCY_MAX_THREADS];
    int64_t required = launch->in[WK_OCCUPANCY_REQUIRED_THREADS];
    if (fit->threads > launch->capability->threads_per_block || (bound && fit->threads > bound) ||
        (required && fit->threads != required))
        return 0;
    return launch->capability->warps_per_sm / fit->warps_per_block;
}

static int allowed_by_registers(const wki_launch *launch, wk_occupancy_result *fit)
{
    const wk_capability *cc = launch->capability;
    int64_t per_thread = launch->in[WK_OCCUPANCY_REGISTERS];
    int64_t warps = fit->warps_per_block;
    if (per_thread == 0)
        return WK_NO_LIMIT;
    bool thread_fits = per_thread <= cc->registers_per_thread;
    if (cc->major == 1) {
        fit->registers_per_block = round_up(
            round_up(warps, cc->warp_unit) * WKI_WARP_THREADS * per_thread, cc->register_unit);
        return thread_fits ? (int)(cc->registers_per_sm / fit->registers_per_block) : 0;
    }
    int64_t per_warp = round_up(per_thread * WKI_WARP_THREADS, cc->register_unit);
    fit->registers_per_block = per_warp * warps;

    /* A launch is checked as if it took as much from every part of the register file. 6.0 has two
     * parts, but accepts only what the other Pascal chips, with four, can run. */
    int64_t checked_parts = cc->major == 6 ? 4 : cc->warp_unit;
    if (!thread_fits || per_warp * round_up(warps, checked_parts) > cc->registers_per_block)
        return 0;
    int64_t warps_in_part = cc->registers_per_sm / cc->warp_unit / per_warp;
    return (int)(warps_in_part * cc->warp_unit / warps);
}

static int carveout_holding(const wk_capability *cc, int64_t bytes)
{
    for (int i = 0; i < cc->carveout_count; i++)
        if (cc->carveouts_kib[i] * 1024 >= bytes)
            return cc->carveouts_kib[i] * 1024;
    return cc->shared_per_sm;
}

/* A carve-out is a preference, which gives way if one block needs more: from 7.0 on to the next
 * size that holds the block, and before that to the largest. */
static int shared_in_force(const wki_launch *launch, int64_t block_bytes)
{
    const wk_capability *cc = launch->capability;
    int64_t percent = launch->in[WK_OCCUPANCY_CARVEOUT];
    if (percent < 0)
        return cc->shared_per_sm;
    int preferred = carveout_holding(cc, percent * cc->shared_per_sm / 100);
    if (preferred >= block_bytes)
        return preferred;
    return cc->major >= 7 ? carveout_holding(cc, block_bytes) : cc->shared_per_sm;
}

int wki_shared_ceiling(const wki_launch *launch)
{
    return launch->in[WK_OCCUPANCY_OPT_IN] ? launch->capability->shared_per_block_opt_in
                                           : launch->capability->shared_per_block;
}

static int allowed_by_shared(const wki_launch *launch, wk_occupancy_result *fit)
{
    const wk_capability *cc = launch->capability;
    int64_t asked = wki_shared_asked(launch);
    fit->shared_per_block = round_up(asked + cc->shared_reserved, cc->shared_unit);
    fit->shared_per_sm = shared_in_force(launch, fit->shared_per_block);
    fit->needs_opt_in = asked > cc->shared_per_block && asked <= cc->shared_per_block_opt_in;
    if (asked > wki_shared_ceiling(launch))
        return 0;
    return fit->shared_per_block ? (int)(fit->shared_per_sm / fit->shared_per_block) : WK_NO_LIMIT;
}

static unsigned limiters(const wk_occupancy_result *fit)
{
    unsigned bits = 0;
    for (int r = 0; r < WKI_RESOURCE_COUNT; r++)
        if (fit->blocks_allowed[r] == fit->blocks_per_sm)
            bits |= 1U << r;
    /* Every block slot comes with its barriers, so a tie with the slots is not their doing. */
    if (bits & 1U << WK_RESOURCE_BLOCKS)
        bits &= ~(1U << WK_RESOURCE_BARRIERS);
    return bits;
}

wk_occupancy_result wki_fit(const wki_launch *launch)
{
    const wk_capability *cc = launch->capability;
    int64_t threads = launch->in[WK_OCCUPANCY_THREADS];
    int64_t barriers = launch->in[WK_OCCUPANCY_BARRIERS];
    wk_occupancy_result fit = {
        .capability = cc,
        .threads = (int)threads,
        .warps_per_block = (int)(round_up(threads, WKI_WARP_THREADS) / WKI_WARP_THREADS),
        .blocks_per_sm = cc->blocks_per_sm,
    };
    int *allowed = fit.blocks_allowed;
    for (size_t r = 0; r < WKI_COUNT_OF(fit.blocks_allowed); r++)
        allowed[r] = WK_NO_LIMIT;
    allowed[WK_RESOURCE_WARPS] = allowed_by_warps(launch, &fit);
    allowed[WK_RESOURCE_REGISTERS] = allowed_by_registers(launch, &fit);
    allowed[WK_RESOURCE_SHARED] = allowed_by_shared(launch, &fit);
    allowed[WK_RESOURCE_BLOCKS] = cc->blocks_per_sm;
    if (cc->barriers_per_sm && barriers)
        allowed[WK_RESOURCE_BARRIERS] = (int)(cc->barriers_per_sm / barriers);

    for (int r = 0; r < WKI_RESOURCE_COUNT; r++)
        if (allowed[r] != WK_NO_LIMIT && allowed[r] < fit.blocks_per_sm)
            fit.blocks_per_sm = allowed[r];
    fit.limited_by = limiters(&fit);
    fit.warps_per_sm = fit.blocks_per_sm * fit.warps_per_block;
    fit.threads_per_sm = fit.blocks_per_sm * fit.threads;
    fit.occupancy = (double)fit.warps_per_sm / cc->warps_per_sm;
    int64_t at_once = fit.blocks_per_sm * launch->in[WK_OCCUPANCY_MULTIPROCESSORS];
    if (at_once)
        fit.waves = (double)launch->in[WK_OCCUPANCY_GRID] / (double)at_once;
    return fit;
}

wk_occupancy_result wki_fit_with(const wki_launch *launch, wk_occupancy_input input, int64_t value)
{
    wki_launch changed = *launch;
    changed.in[input] = value;
    return wki_fit(&changed);
}

wk_occupancy_result wki_fit_range(const wki_launch *launch)
{
    wk_occupancy_result fit = wki_fit(launch);
    wk_occupancy_result least = fit;
    int64_t room = wki_shared_ceiling(launch) - wki_shared_asked(launch);
    if (!wki_shared_is_known(launch) && room > 0)
        least = wki_fit_with(launch, WK_OCCUPANCY_DYNAMIC_SHARED, room);
    fit.least_blocks_per_sm = least.blocks_per_sm;
    fit.least_occupancy = least.occupancy;
    return fit;
}

bool wki_setmaxnreg_is_met(const wki_launch *launch, int64_t threads)
{
    int64_t most = launch->in[WK_OCCUPANCY_SETMAXNREG_MOST];
    int64_t least = launch->in[WK_OCCUPANCY_SETMAXNREG_LEAST];
    int64_t given = round_up(launch->in[WK_OCCUPANCY_REGISTERS], 8);
    int64_t warpgroups = round_up(threads, WKI_WARPGROUP_THREADS) / WKI_WARPGROUP_THREADS;
    int64_t kept = least > 0 && least < given ? least : given;
    return given == 0 || most + (warpgroups - 1) * kept <= warpgroups * given;
}

int wki_best_threads(const wki_launch *launch)
{
    int best = USUAL_THREADS;
    int best_warps = 0;
    int step = wki_thread_step(launch);
    for (int threads = step; threads <= launch->capability->threads_per_block; threads += step) {
        if (!wki_setmaxnreg_is_met(launch, threads))
            continue;
        int warps = wki_fit_with(launch, WK_OCCUPANCY_THREADS, threads).warps_per_sm;
        bool nearer = abs(threads - USUAL_THREADS) < abs(best - USUAL_THREADS);
        if (warps > best_warps || (warps == best_warps && nearer)) {
            best = threads;
            best_warps = warps;
        }
    }
    return best;
}

int wki_choose_threads(const wki_launch *launch)
{
    if (launch->in[WK_OCCUPANCY_REQUIRED_THREADS])
        return (int)launch->in[WK_OCCUPANCY_REQUIRED_THREADS];
    if (launch->in[WK_OCCUPANCY_MAX_THREADS])
        return (int)launch->in[WK_OCCUPANCY_MAX_THREADS];
    return wki_best_threads(launch);
}
