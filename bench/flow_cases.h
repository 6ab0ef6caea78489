/* The flow benchmarks' cases, and their timing. */
#ifndef BENCH_FLOW_CASES_H
#define BENCH_FLOW_CASES_H

#include "flow/solver.h"
#include "warpkit.h"

#include <stdio.h>
#include <stdlib.h>

static wk_context *ctx;

static inline void must(wk_status st)
{
    if (st != WK_OK) {
        fprintf(stderr, "warpkit: %s\n", wk_error(ctx));
        exit(EXIT_FAILURE);
    }
}

static inline void add_line(wk_flow *flow, size_t x, size_t y, size_t width, size_t height)
{
    for (size_t i = 0; i < width * height; i++)
        must(wk_flow_add_cells(
            flow, 0, (int64_t[3]){(int64_t)(x + i % width), (int64_t)(y + i / width), 0}, 1));
}

static inline wk_flow *open_classic(size_t n, int axis, size_t line, double accel)
{
    wk_flow *flow = NULL;
    must(wk_flow_open(ctx, n, n, 1, &flow));
    must(wk_flow_set_density(flow, 0.1));
    must(wk_flow_set_omega(flow, 1.85));
    must(wk_flow_set_drive(flow, axis, line, accel));
    add_line(flow, 0, 0, n, 1);
    add_line(flow, 0, n - 1, n, 1);
    return flow;
}

/* anb's channel, scaled: a plate at a third of the length, over the middle third of the height. */
static inline wk_flow *channel_case(size_t n)
{
    wk_flow *flow = open_classic(n, 0, 0, 0.005);
    add_line(flow, n / 3, n / 3, 1, n / 3);
    must(wk_flow_set_average(flow, WK_FLOW_MEAN_VELOCITY, n / 2 - 1));
    return flow;
}

/* Bristol's box, with a wall across it at a third of its length. */
static inline wk_flow *bristol_case(size_t n)
{
    wk_flow *flow = open_classic(n, 1, n - 2, 0.01);
    add_line(flow, 0, 0, 1, n);
    add_line(flow, n / 3, 0, 1, n);
    add_line(flow, n - 1, 0, 1, n);
    must(wk_flow_set_average(flow, WK_FLOW_MEAN_SPEED, 0));
    return flow;
}

/* Periodic and without obstacles, as the peers measure themselves. */
static inline wk_flow *open_box(size_t n, size_t nz)
{
    wk_flow *flow = NULL;
    must(wk_flow_open(ctx, n, n, nz, &flow));
    must(wk_flow_set_omega(flow, 1.85));
    must(wk_flow_set_initial_velocity(flow, (double[3]){0.05, 0.02, 0}));
    return flow;
}

static inline wk_flow *square_case(size_t n)
{
    return open_box(n, 1);
}

static inline wk_flow *cube_case(size_t n)
{
    return open_box(n, n);
}

static inline int in_ball(void *user, const double point[3])
{
    const double *ball = user; /* its centre and radius */
    double squared = 0;
    for (int a = 0; a < 3; a++)
        squared += (point[a] - ball[a]) * (point[a] - ball[a]);
    return squared < ball[3] * ball[3];
}

/* An inlet, an outlet, walls and a curved obstacle. */
static inline wk_flow *open_tunnel(size_t n, size_t nz)
{
    wk_flow *flow = NULL;
    must(wk_flow_open(ctx, n, n, nz, &flow));
    must(wk_flow_set_omega(flow, 1.5));
    must(wk_flow_set_inlet(flow, WK_FLOW_X_LOW, (double[3]){0.05, 0, 0}, WK_FLOW_PARABOLIC));
    must(wk_flow_set_outlet(flow, WK_FLOW_X_HIGH, 1));
    for (wk_flow_face face = WK_FLOW_Y_LOW; face <= (nz > 1 ? WK_FLOW_Z_HIGH : WK_FLOW_Y_HIGH);
         face++)
        must(wk_flow_set_wall(flow, face, NULL));
    double ball[4] = {(double)n / 3, (double)n / 2, (double)nz / 2, (double)n / 10};
    double low[3] = {ball[0] - ball[3], ball[1] - ball[3], ball[2] - ball[3]};
    double high[3] = {ball[0] + ball[3], ball[1] + ball[3], ball[2] + ball[3]};
    must(wk_flow_add_shape(flow, 0, in_ball, ball, low, high, 0));
    return flow;
}

/* 2 n x n x n cells between slip faces, with an absorbing outlet and mean fields. */
static inline wk_flow *wind_tunnel_case(size_t n)
{
    wk_flow *flow = NULL;
    const double stream[3] = {0.05, 0, 0};
    must(wk_flow_open(ctx, 2 * n, n, n, &flow));
    must(wk_flow_set_omega(flow, 1.5));
    must(wk_flow_set_initial_velocity(flow, stream));
    must(wk_flow_set_inlet(flow, WK_FLOW_X_LOW, stream, WK_FLOW_UNIFORM));
    must(wk_flow_set_open(flow, WK_FLOW_X_HIGH, 1, stream, 3.5 * (double)n));
    for (wk_flow_face face = WK_FLOW_Y_LOW; face <= WK_FLOW_Z_HIGH; face++)
        must(wk_flow_set_slip(flow, face));
    must(wk_flow_set_statistics(flow, 1));
    wk_shape *ball = NULL;
    double half = (double)n / 2;
    must(wk_shape_sphere(ctx, (double[3]){half, half, half}, half / 5, &ball));
    must(wk_flow_add_solid(flow, 0, ball, 0));
    wk_shape_close(ball);
    return flow;
}

static inline wk_flow *cylinder_case(size_t n)
{
    return open_tunnel(n, 1);
}

static inline wk_flow *sphere_case(size_t n)
{
    return open_tunnel(n, n);
}

/* Million cell updates a second over one call of wk_flow_run, which includes its stability
 * checks, and the history and one sample for the means where the case has those. */
static inline double mlups_of(wk_flow *flow, size_t steps)
{
    const wk_flow_info *info = wk_flow_describe(flow);
    double *history = info->averaged_cells ? malloc(steps * sizeof *history) : NULL;
    double began = wki_now_ms();
    if (flow->keeps_statistics)
        must(wk_flow_sample(flow));
    must(wk_flow_run(flow, steps, history));
    double elapsed_ms = wki_now_ms() - began;
    free(history);
    return (double)(info->size[0] * info->size[1] * info->size[2] * steps) / elapsed_ms * 1e-3;
}

#endif
