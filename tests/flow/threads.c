/* Flows of different sizes on threads of one process. A kernel's limit on shared memory belongs to
 * the process, and each of these wants another. */
#include "support/harness.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { THREADS = 4, RUNS = 40, STEPS = 33 };

typedef struct {
    const char *device;
    size_t side;
    wk_status status;
    char message[256];
    double mass, max_speed;
} task;

static void *run_task(void *user)
{
    task *t = user;
    wk_context *own = NULL;
    wk_flow *flow = NULL;
    wk_status st = wk_open(&own, t->device);
    if (st == WK_OK)
        st = wk_flow_open(own, t->side, t->side, 1, &flow);
    for (wk_flow_face face = WK_FLOW_X_LOW; face <= WK_FLOW_Y_HIGH && st == WK_OK; face++)
        st = wk_flow_set_wall(flow, face, face == WK_FLOW_Y_HIGH ? (double[3]){0.05, 0, 0} : NULL);
    if (st == WK_OK)
        st = wk_flow_start(flow);
    for (int run = 0; run < (on_cuda() ? RUNS : 1) && st == WK_OK; run++)
        st = wk_flow_run(flow, STEPS, NULL);
    t->status = st;
    if (st == WK_OK)
        t->mass = wk_flow_describe(flow)->mass, t->max_speed = wk_flow_describe(flow)->max_speed;
    else
        snprintf(t->message, sizeof t->message, "%s", wk_error(own));
    wk_flow_close(flow);
    wk_close(own);
    return NULL;
}

static void four_flows_share_the_process(void **state)
{
    (void)state;
    if (under_racecheck())
        skip(); /* racecheck cannot follow several threads' launches */
    static const size_t sides[THREADS] = {64, 200, 512, 900};
    task together[THREADS];
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        together[i] = (task){.device = device, .side = sides[i] / (on_cuda() ? 1 : 8)};
        assert_int_equal(pthread_create(&threads[i], NULL, run_task, &together[i]), 0);
    }
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_join(threads[i], NULL), 0);
    for (int i = 0; i < THREADS; i++) {
        task alone = {.device = together[i].device, .side = together[i].side};
        run_task(&alone);
        if (together[i].status != WK_OK || alone.status != WK_OK)
            fail_msg("%s%s", together[i].message, alone.message);
        assert_true(alone.max_speed > 0 && together[i].max_speed == alone.max_speed &&
                    together[i].mass == alone.mass);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(four_flows_share_the_process)};
    return RUN_TESTS(argc, argv, tests);
}
