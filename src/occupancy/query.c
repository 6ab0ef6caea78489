/* The public face of the model: a query holds checked inputs, and the answers last given. */
#include "core/memory.h"
#include "occupancy/model.h"

#include <inttypes.h>
#include <stdlib.h>

/* A curve has a point for each warp of a block, each register of a thread, or each step down in
 * blocks as shared memory grows; the registers are the most. */
enum { MOST_POINTS = 512 };

struct wk_occupancy {
    wk_context *ctx;
    wk_capability capability;
    wki_launch launch;

    wk_capability computed_capability;
    wki_launch computed;
    wk_occupancy_result result;
    bool advised;
    wki_advice_list advice;

    wk_occupancy_curve curve;
    double values[MOST_POINTS];
    double occupancy[MOST_POINTS];
};

/* The ranges only keep the arithmetic exact; what a GPU can run is the model's business. */
static const struct {
    const char *name;
    int64_t least, most, initial;
} INPUTS[WKI_INPUT_COUNT] = {
    [WK_OCCUPANCY_THREADS] = {"threads per block", 0, INT32_MAX, 0},
    [WK_OCCUPANCY_REGISTERS] = {"registers per thread", 0, 1 << 20, 0},
    [WK_OCCUPANCY_SHARED] = {"static shared memory", 0, INT32_MAX, 0},
    [WK_OCCUPANCY_DYNAMIC_SHARED] = {"dynamic shared memory", WK_NOT_STATED, INT32_MAX, 0},
    [WK_OCCUPANCY_CARVEOUT] = {"the carve-out", -1, 100, -1},
    [WK_OCCUPANCY_OPT_IN] = {"the opt-in", 0, 1, 1},
    [WK_OCCUPANCY_BARRIERS] = {"barriers per block", 0, 16, 1},
    [WK_OCCUPANCY_GRID] = {"blocks in the grid", 0, INT64_C(1) << 53, 0},
    [WK_OCCUPANCY_MULTIPROCESSORS] = {"multiprocessors", 0, 1 << 20, 0},
    [WK_OCCUPANCY_MAX_THREADS] = {"the bound on threads", 0, INT32_MAX, 0},
    [WK_OCCUPANCY_REQUIRED_THREADS] = {"the required threads", 0, INT32_MAX, 0},
    [WK_OCCUPANCY_SPILL_STORES] = {"spill stores", 0, INT32_MAX, 0},
    [WK_OCCUPANCY_SPILL_LOADS] = {"spill loads", 0, INT32_MAX, 0},
    [WK_OCCUPANCY_SPILL_INSTRUCTIONS] = {"spill instructions", 0, INT32_MAX, 0},
    [WK_OCCUPANCY_WARPGROUPS] = {"the need of warpgroups", 0, 1, 0},
    [WK_OCCUPANCY_SETMAXNREG_LEAST] = {"setmaxnreg's count", WK_NOT_STATED, 1024, 0},
    [WK_OCCUPANCY_SETMAXNREG_MOST] = {"setmaxnreg's count", WK_NOT_STATED, 1024, 0},
};

const char *wk_occupancy_resource_name(wk_resource resource)
{
    static const char *const NAMES[WKI_RESOURCE_COUNT] = {"warps", "registers", "shared", "blocks",
                                                          "barriers"};
    return (unsigned)resource < WKI_RESOURCE_COUNT ? NAMES[resource] : NULL;
}

static wk_status check(const wk_occupancy *query, const void *other, const char *name)
{
    if (!query)
        return WK_BAD_ARGUMENT;
    return other ? WK_OK : wki_fail(query->ctx, WK_BAD_ARGUMENT, "%s is NULL", name);
}

static wk_status check_ready(const wk_occupancy *query, const void *other, const char *name)
{
    wk_status st = check(query, other, name);
    if (st == WK_OK && !query->launch.capability)
        return wki_fail(query->ctx, WK_BAD_ARGUMENT,
                        "the query has no compute capability: call wk_occupancy_set_capability");
    return st;
}

wk_status wk_occupancy_open(wk_context *ctx, wk_occupancy **query)
{
    if (query)
        *query = NULL;
    wk_status st = wki_usable(ctx);
    if (st == WK_OK && !query)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "query is NULL");
    if (st == WK_OK)
        st = wki_alloc_array(ctx, 1, sizeof **query, (void **)query);
    if (st != WK_OK)
        return st;
    **query = (wk_occupancy){.ctx = ctx, .advised = true};
    for (int i = 0; i < WKI_INPUT_COUNT; i++)
        (*query)->launch.in[i] = INPUTS[i].initial;
    return WK_OK;
}

void wk_occupancy_close(wk_occupancy *query)
{
    free(query);
}

static wk_status check_value(wk_context *ctx, wk_occupancy_input input, int64_t value)
{
    if ((unsigned)input >= WKI_INPUT_COUNT)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "%d is no wk_occupancy_input", (int)input);
    if (value < INPUTS[input].least || value > INPUTS[input].most)
        return wki_fail(ctx, WK_BAD_ARGUMENT,
                        "%s must be from %" PRId64 " to %" PRId64 ", not %" PRId64,
                        INPUTS[input].name, INPUTS[input].least, INPUTS[input].most, value);
    return WK_OK;
}

wk_status wk_occupancy_set(wk_occupancy *query, wk_occupancy_input input, int64_t value)
{
    wk_status st = query ? check_value(query->ctx, input, value) : WK_BAD_ARGUMENT;
    if (st == WK_OK)
        query->launch.in[input] = value;
    return st;
}

int64_t wk_occupancy_get(const wk_occupancy *query, wk_occupancy_input input)
{
    return query && (unsigned)input < WKI_INPUT_COUNT ? query->launch.in[input] : 0;
}

static void adopt(wk_occupancy *query, const wk_capability *capability)
{
    query->capability = *capability;
    query->launch.capability = &query->capability;
}

wk_status wk_occupancy_set_capability(wk_occupancy *query, const char *name)
{
    const wk_capability *capability = NULL;
    wk_status st = check(query, name, "name");
    if (st == WK_OK)
        st = wk_occupancy_find_capability(query->ctx, name, &capability);
    if (st == WK_OK)
        adopt(query, capability);
    return st;
}

wk_status wk_occupancy_set_gpu(wk_occupancy *query, const wk_occupancy_gpu *gpu)
{
    wk_status st = check(query, gpu, "gpu");
    if (st == WK_OK)
        st = wk_occupancy_set(query, WK_OCCUPANCY_MULTIPROCESSORS, gpu->multiprocessors);
    if (st == WK_OK)
        adopt(query, gpu->capability);
    return st;
}

static int stated_or(int value, int otherwise)
{
    return value == WK_NOT_STATED ? otherwise : value;
}

wk_status wk_occupancy_set_kernel(wk_occupancy *query, const wk_kernel *kernel)
{
    wk_status st = check_ready(query, kernel, "kernel");
    if (st != WK_OK)
        return st;
    wk_context *ctx = query->ctx;
    wki_launch launch = query->launch;
    launch.in[WK_OCCUPANCY_REGISTERS] = kernel->registers;
    launch.in[WK_OCCUPANCY_SHARED] =
        kernel->shared_may_include_reserve
            ? wki_shared_without_reserve(kernel->shared_bytes,
                                         wki_capability_number(launch.capability))
            : kernel->shared_bytes;
    launch.in[WK_OCCUPANCY_BARRIERS] = stated_or(kernel->barriers, 1);
    launch.in[WK_OCCUPANCY_MAX_THREADS] = kernel->max_threads;
    launch.in[WK_OCCUPANCY_REQUIRED_THREADS] = kernel->required_threads;
    launch.in[WK_OCCUPANCY_SPILL_STORES] = stated_or(kernel->spill_store_bytes, 0);
    launch.in[WK_OCCUPANCY_SPILL_LOADS] = stated_or(kernel->spill_load_bytes, 0);
    launch.in[WK_OCCUPANCY_SPILL_INSTRUCTIONS] = stated_or(kernel->spill_instructions, 0);
    launch.in[WK_OCCUPANCY_WARPGROUPS] = kernel->needs_warpgroups;
    launch.in[WK_OCCUPANCY_SETMAXNREG_LEAST] = kernel->setmaxnreg_least;
    launch.in[WK_OCCUPANCY_SETMAXNREG_MOST] = kernel->setmaxnreg_most;
    for (int i = 0; i < WKI_INPUT_COUNT; i++)
        if (check_value(ctx, (wk_occupancy_input)i, launch.in[i]) != WK_OK)
            return wki_fail(ctx, WK_BAD_INPUT, "kernel %.200s: %s", kernel->name, wk_error(ctx));
    query->launch = launch;
    return WK_OK;
}

wk_status wk_occupancy_set_launch(wk_occupancy *query, const wk_kernel_launch *launch)
{
    wk_status st = check(query, launch, "launch");
    if (st == WK_OK)
        st = wk_occupancy_set(query, WK_OCCUPANCY_THREADS, launch->threads);
    if (st == WK_OK)
        st = wk_occupancy_set(query, WK_OCCUPANCY_DYNAMIC_SHARED, launch->dynamic_shared_bytes);
    return st == WK_OK ? wk_occupancy_set(query, WK_OCCUPANCY_GRID, launch->grid) : st;
}

static wki_launch with_threads(const wki_launch *launch)
{
    wki_launch settled = *launch;
    if (!settled.in[WK_OCCUPANCY_THREADS])
        settled.in[WK_OCCUPANCY_THREADS] = wki_choose_threads(launch);
    return settled;
}

wk_status wk_occupancy_compute(wk_occupancy *query, const wk_occupancy_result **result)
{
    wk_status st = check_ready(query, result, "result");
    if (st != WK_OK)
        return st;
    query->computed_capability = query->capability;
    query->computed = with_threads(&query->launch);
    query->computed.capability = &query->computed_capability;
    query->result = wki_fit_range(&query->computed);
    query->advised = false;
    *result = &query->result;
    return WK_OK;
}

const wk_advice *wk_occupancy_advice(wk_occupancy *query, size_t index)
{
    if (!query)
        return NULL;
    if (!query->advised)
        wki_advise(&query->computed, &query->advice);
    query->advised = true;
    return index < query->advice.count ? &query->advice.items[index] : NULL;
}

/* With only_steps, a run of equal occupancy is kept as its last point; the first point stays. */
static void trace(wk_occupancy *query, const wki_launch *launch, wk_occupancy_input input,
                  int first, int last, int step, bool only_steps)
{
    size_t count = 0;
    for (int value = first; value <= last && count < MOST_POINTS; value += step) {
        double occupancy = wki_fit_with(launch, input, value).occupancy;
        if (only_steps && count > 1 && occupancy == query->occupancy[count - 1])
            count--;
        query->values[count] = value;
        query->occupancy[count++] = occupancy;
    }
    query->curve =
        (wk_occupancy_curve){count, query->values, query->occupancy, (double)launch->in[input]};
}

wk_status wk_occupancy_vary(wk_occupancy *query, wk_occupancy_input input,
                            const wk_occupancy_curve **curve)
{
    wk_status st = check_ready(query, curve, "curve");
    if (st != WK_OK)
        return st;
    wki_launch launch = with_threads(&query->launch);
    launch = wki_pool_shared(&launch);
    const wk_capability *cc = launch.capability;
    if (input == WK_OCCUPANCY_THREADS)
        trace(query, &launch, input, wki_thread_step(&launch), cc->threads_per_block,
              wki_thread_step(&launch), false);
    else if (input == WK_OCCUPANCY_REGISTERS)
        trace(query, &launch, input, 0, cc->registers_per_thread, 1, true);
    else if (input == WK_OCCUPANCY_SHARED)
        trace(query, &launch, input, 0, wki_shared_ceiling(&launch), cc->shared_unit, true);
    else
        return wki_fail(query->ctx, WK_BAD_ARGUMENT,
                        "a curve varies threads, registers or shared memory, not input %d",
                        (int)input);
    *curve = &query->curve;
    return WK_OK;
}
