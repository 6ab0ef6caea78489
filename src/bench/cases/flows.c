/* The classic channel with a plate across it, in FP32, from a state of small random ripples. A run
 * must keep the mass, and end where the CPU's plainest variant does. */
#include "bench/cases/cases.h"

#include "core/free_memory.h"
#include "warpkit/flow.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { STEPS = 48, DIRECTIONS = 9, FUSED = 1 };

typedef struct {
    const char *name;
    unsigned block[2], grid[2];
} launch;

static const launch LAUNCHES[] = {
    {"block-4x4", {4, 4}, {0}},
    {"block-8x8", {8, 8}, {0}},
    {"block-32x32", {32, 32}, {0}},
    {"block-16x16", {16, 16}, {0}},
    {"block-16x16/grid-1x1", {16, 16}, {1, 1}},
    {"block-16x16/grid-4x4", {16, 16}, {4, 4}},
    {"block-16x16/grid-8x8", {16, 16}, {8, 8}},
    {"block-16x16/grid-16x16", {16, 16}, {16, 16}},
    {"block-1x512", {1, 512}, {0}},
    {"block-1x512/grid-1x1", {1, 512}, {1, 1}},
    {"block-1x512/grid-16x1", {1, 512}, {16, 1}},
    {"block-1x512/grid-128x1", {1, 512}, {128, 1}},
    {"block-256x1", {256, 1}, {0}},
    {"block-256x1/grid-1x1", {256, 1}, {1, 1}},
    {"block-256x1/grid-2x8", {256, 1}, {2, 8}},
    {"block-256x1/grid-2x64", {256, 1}, {2, 64}},
    {"block-512x1", {512, 1}, {0}},
    {"block-512x1/grid-1x1", {512, 1}, {1, 1}},
    {"block-512x1/grid-1x16", {512, 1}, {1, 16}},
    {"block-512x1/grid-1x128", {512, 1}, {1, 128}},
};

typedef struct {
    wk_flow *flow;
    size_t count; /* of populations */
    float *first, *want, *got;
    double first_sum;
} state;

/* variant NULL is the default. Close the solver after a failure too. */
static wk_status open_channel(wk_context *ctx, size_t cells, const char *variant,
                              const launch *shape, wk_flow **flow)
{
    size_t nx = (size_t)sqrt((double)cells);
    size_t ny = cells / nx;
    wk_status st = wk_flow_open(ctx, nx, ny, 1, flow);
    if (st == WK_OK)
        st = wk_flow_set_density(*flow, 0.1);
    if (st == WK_OK)
        st = wk_flow_set_omega(*flow, 1.85);
    if (st == WK_OK)
        st = wk_flow_set_drive(*flow, 0, 0, 0.005);
    for (wk_flow_face face = WK_FLOW_Y_LOW; face <= WK_FLOW_Y_HIGH && st == WK_OK; face++)
        st = wk_flow_set_wall(*flow, face, NULL);
    for (size_t y = ny / 3; y < 2 * (ny / 3) && st == WK_OK; y++)
        st = wk_flow_add_cells(*flow, 0, (int64_t[3]){(int64_t)(nx / 3), (int64_t)y, 0}, 1);
    if (st == WK_OK && variant)
        st = wk_flow_set_variant(*flow, variant);
    if (st == WK_OK && shape)
        st = wk_flow_set_launch(*flow, shape->block, shape->grid);
    return st == WK_OK ? wk_flow_start(*flow) : st;
}

static wk_status work_out_answer(wk_trial *t, state *s)
{
    wk_flow *plain = NULL;
    wk_status st = open_channel(t->helper, t->size, wk_flow_variant(0, NULL), NULL, &plain);
    if (st == WK_OK)
        st = wk_flow_write_populations(plain, NULL, s->first);
    if (st == WK_OK)
        st = wk_flow_run(plain, STEPS, NULL);
    if (st == WK_OK)
        st = wk_flow_read_populations(plain, NULL, s->want);
    wk_flow_close(plain);
    return st;
}

static wk_status set_up(wk_trial *t)
{
    wk_status st = wki_new_state(t, sizeof(state));
    if (st != WK_OK)
        return st;
    state *s = t->state;
    size_t nx = (size_t)sqrt((double)t->size);
    s->count = nx * (t->size / nx) * DIRECTIONS;
    /* Three arrays here, and as many for the solvers. */
    if (s->count > WKI_MIB && 6 * s->count * sizeof(float) > wki_free_memory(""))
        return wki_fail(t->context, WK_OUT_OF_MEMORY, "out of host memory");
    st = wk_alloc(t->helper, WK_HOST, 3 * s->count * sizeof(float), (void **)&s->first);
    if (st != WK_OK)
        return st;
    s->want = s->first + s->count;
    s->got = s->want + s->count;
    double sum = 0;
#pragma omp parallel for num_threads(wki_helpers(t)) reduction(+ : sum)
    for (size_t i = 0; i < s->count; i++) {
        s->first[i] = (float)(wki_random(i) >> 54) * 1e-6F;
        sum += s->first[i];
    }
    s->first_sum = sum;
    t->operations = STEPS * (double)s->count / DIRECTIONS;
    /* That of one pass through memory for each step, which temporal blocking can beat. */
    t->traffic_bytes = 2.0 * STEPS * (double)s->count * sizeof(float);
    st = work_out_answer(t, s);
    const char *variant = wk_flow_variant(t->variant, NULL);
    const launch *shape = t->mode == WK_BENCH_KERNEL ? t->user : NULL;
    return st == WK_OK ? open_channel(t->context, t->size, variant, shape, &s->flow) : st;
}

static wk_status load(wk_trial *t)
{
    state *s = t->state;
    return wk_flow_write_populations(s->flow, NULL, s->first);
}

static wk_status advance(wk_trial *t)
{
    return wk_flow_run(((state *)t->state)->flow, STEPS, NULL);
}

static wk_status store(wk_trial *t)
{
    state *s = t->state;
    return wk_flow_read_populations(s->flow, NULL, s->got);
}

static int check(wk_trial *t)
{
    const state *s = t->state;
    size_t faults = 0;
    double sum = 0;
#pragma omp parallel for num_threads(wki_helpers(t)) reduction(+ : faults, sum)
    for (size_t i = 0; i < s->count; i++) {
        faults += !(fabsf(s->got[i] - s->want[i]) <= 2e-6F);
        sum += s->got[i];
        s->got[i] = NAN;
    }
    return faults == 0 && fabs(sum - s->first_sum) <= 1e-3 * s->first_sum;
}

static void tear_down(wk_trial *t)
{
    state *s = t->state;
    if (s) {
        wk_flow_close(s->flow);
        free(s->first);
    }
    free(s);
}

static void offer(wki_suite *suite, const char *name, const char *idea, int variant,
                  const launch *shape)
{
    static const size_t SIDES[] = {32 * 32, 128 * 128, 512 * 512, 2048 * 2048};
    char about[256];
    snprintf(about, sizeof about, "%s; %d steps of a square channel in FP32", idea, STEPS);
    wki_share_cpu_work(suite, wk_flow_variant(variant, NULL), shape ? WKI_FUSED_FLOW : NULL);
    wki_offer(
        suite, "flow", name,
        (wk_case){.about = about,
                  .unit = "cells",
                  .sizes = suite->classic ? SIDES + 2 : SIDES,
                  .size_count = suite->classic ? 1 : WKI_COUNT_OF(SIDES),
                  .min_size = 64,
                  .user = (void *)shape,
                  .variant = variant,
                  .setup = set_up,
                  .serial = advance,
                  .parallel = advance,
                  .gpu = advance,
                  .load = load,
                  .store = store,
                  .check = check,
                  .teardown = tear_down,
                  .group = shape ? "Block shapes and grids of the flow" : "Variants of the flow",
                  .operation = "cell updates"});
}

void wki_offer_flows(wki_suite *suite)
{
    const char *idea = NULL;
    for (int i = 0; wk_flow_variant(i, &idea); i++)
        offer(suite, wk_flow_variant(i, NULL), idea, i, NULL);
    for (size_t i = 0; suite->classic && i < WKI_COUNT_OF(LAUNCHES); i++) {
        const launch *l = &LAUNCHES[i];
        char about[96];
        int used = snprintf(about, sizeof about, "fused, in blocks of %u x %u threads", l->block[0],
                            l->block[1]);
        if (l->grid[0])
            snprintf(about + used, sizeof about - (size_t)used, " and a grid of %u x %u",
                     l->grid[0], l->grid[1]);
        offer(suite, l->name, about, FUSED, l);
    }
}
