/* Disturbed points in a calibration's curves. */
#include "bench/calibration/spikes.h"
#include "core/placement/model.h"
#include "support/harness.h"

#include <math.h>
#include <string.h>

static void undisturbed_curves_lose_a_point_at_most(void **state)
{
    (void)state;
    for (int work = 1; work < WKI_WORK_END; work++) {
        for (int curve = 0; curve < WKI_CURVES; curve++) {
            float ns[WKI_POINTS];
            memcpy(ns, wki_built_in_model.ns[work][curve], sizeof ns);
            assert_int_equal(wki_remove_spikes(ns, WKI_POINTS), WKI_POINTS);
            int changed = 0;
            for (int point = 0; point < WKI_POINTS; point++)
                changed += ns[point] != wki_built_in_model.ns[work][curve][point];
            assert_in_range(changed, 0, 1);
        }
    }
}

static void a_stall_over_several_sizes_is_removed(void **state)
{
    (void)state;
    for (int round = 0; round < 1000; round++) {
        float growth = 1 + (float)random_below(101) / 100;
        float ns[WKI_POINTS];
        for (int point = 0; point < WKI_POINTS; point++)
            ns[point] = powf(growth, (float)point);
        size_t width = 1 + random_below(3);
        size_t first = 1 + random_below(WKI_POINTS - 1 - width);
        for (size_t point = first; point < first + width; point++)
            ns[point] = ns[first + width] * (float)(13 + random_below(100));
        assert_int_equal(wki_remove_spikes(ns, WKI_POINTS), WKI_POINTS);
        for (int point = 0; point < WKI_POINTS; point++)
            assert_true(fabsf(ns[point] / powf(growth, (float)point) - 1) < 1e-4F);
    }
}

/* Threads join in at the fourth size, so the time falls there. */
static void a_stall_as_threads_wake_is_removed(void **state)
{
    (void)state;
    float ns[] = {12, 24, 42, 400, 420, 46, 68};
    assert_int_equal(wki_remove_spikes(ns, 7), 7);
    assert_true(ns[3] > 42 && ns[4] > ns[3] && ns[4] < 46);

    float before[] = {12, 100, 42, 19, 29};
    assert_int_equal(wki_remove_spikes(before, 5), 5);
    assert_true(before[1] < 24 && before[2] == 42);
}

static void a_leap_that_lasts_is_kept_unless_it_ends_the_curve(void **state)
{
    (void)state;
    float ns[] = {5, 10, 400, 100, 200, 2000};
    assert_int_equal(wki_remove_spikes(ns, 6), 5);
    assert_true(ns[2] < 100 && ns[3] == 100 && ns[4] == 200);
}

static void a_pinned_round_trip_is_bounded_by_the_other_copies(void **state)
{
    (void)state;
    static wki_model model;
    const float one_way[] = {46, 84, 160, 311, 613};
    const float pageable[] = {276, 407, 661, 1112, 1865};
    const float timed[] = {147, 624, 1634, 2874, 1383};
    const float want[] = {147, 336, 640, 1112, 1383};
    memcpy(model.ns[WKI_COPY_IN][WKI_KERNELS], one_way, sizeof one_way);
    memcpy(model.ns[WKI_COPY_OUT][WKI_KERNELS], one_way, sizeof one_way);
    memcpy(model.ns[WKI_COPY_BOTH][WKI_ALL_THREADS], pageable, sizeof pageable);
    memcpy(model.ns[WKI_COPY_BOTH][WKI_KERNELS], timed, sizeof timed);
    wki_bound_round_trip(&model);
    for (size_t point = 0; point < WKI_COUNT_OF(want); point++)
        assert_true(model.ns[WKI_COPY_BOTH][WKI_KERNELS][point] == want[point]);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(undisturbed_curves_lose_a_point_at_most),
        cmocka_unit_test(a_stall_over_several_sizes_is_removed),
        cmocka_unit_test(a_stall_as_threads_wake_is_removed),
        cmocka_unit_test(a_leap_that_lasts_is_kept_unless_it_ends_the_curve),
        cmocka_unit_test(a_pinned_round_trip_is_bounded_by_the_other_copies),
    };
    return RUN_TESTS(argc, argv, tests);
}
