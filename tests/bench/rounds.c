/* The rounds of a calibration, on a scripted clock by which every run of a round takes as long. */
#include "core/placement/placer.h"
#include "support/harness.h"

#include <math.h>

/* The linker puts this in the place of wki_now_ms. */
double scripted_now_ms(void) __asm__("__wrap_wki_now_ms");

static double now_ms, tick_ms;

double scripted_now_ms(void)
{
    return now_ms += tick_ms;
}

static int set_tick(void *ticks_ms, const char *phase, uint64_t done, uint64_t total)
{
    (void)phase;
    if (total == 4 * (uint64_t)(WKI_WORK_END - 1))
        tick_ms = ((const double *)ticks_ms)[4 * done / total];
    return 0;
}

static double built_in_ns(wki_work_kind work, int point)
{
    const wki_model *model = &wki_built_in_model;
    return wki_threads_ns(model, work, WKI_FIRST_SIZE << point, model->threads);
}

static void the_fastest_round_counts(void **state)
{
    (void)state;
    const double slow_ms = 1, usual_ms = 0.125, fast_ms = 0.0625;
    assert_ok(wk_set_threads(ctx, wki_built_in_model.threads));
    for (int fast_round = 1; fast_round < 4; fast_round++) {
        double ticks_ms[] = {slow_ms, usual_ms, usual_ms, usual_ms};
        ticks_ms[fast_round] = fast_ms;
        assert_ok(wk_set_progress_callback(ctx, set_tick, ticks_ms));
        assert_ok(wk_calibrate(ctx, "cpu", 3));
        assert_ok(wk_set_progress_callback(ctx, NULL, NULL));

        const wki_model *got = &wki_stored_of(ctx)->model;
        const wki_work_kind works[] = {WKI_WORK_SORT_32, WKI_WORK_PATH_MERGE, WKI_WORK_SCAN_U32};
        for (size_t i = 0; i < WKI_COUNT_OF(works); i++) {
            const float *all = got->ns[works[i]][WKI_ALL_THREADS];
            const float *one = got->ns[works[i]][WKI_ONE_THREAD];
            assert_true(one[0] == 1e6 * slow_ms && all[0] == 1e6 * fast_ms);
            /* The sizes that were not timed go on from the mended ones. */
            int next = 1;
            while (next < WKI_POINTS - 1 && (all[next] == all[0] || all[next] == 1e6 * usual_ms))
                next++;
            double growth = built_in_ns(works[i], next) / built_in_ns(works[i], next - 1);
            assert_true(fabs(all[next] / growth / all[next - 1] - 1) < 1e-4);
        }
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_fastest_round_counts)};
    return RUN_TESTS(argc, argv, tests);
}
