#include "made_up.h"

wki_model model;

void make_model(double copy_ns, double start_ns)
{
    model = (wki_model){.cpu = "made up", .threads = 4, .start_ns = start_ns};
    for (int work = 1; work < WKI_WORK_END; work++) {
        for (int point = 0; point < WKI_POINTS; point++) {
            double size = WKI_FIRST_SIZE << point;
            bool copies = work >= WKI_COPY_IN;
            double trip_ns = work == WKI_COPY_BOTH ? 2 * copy_ns : copy_ns;
            model.ns[work][WKI_ONE_THREAD][point] = (float)(size * (copies ? trip_ns : 8));
            model.ns[work][WKI_ALL_THREADS][point] = (float)(size * (copies ? trip_ns : 2));
            model.ns[work][WKI_KERNELS][point] =
                (float)(copies ? size * trip_ns / 10 : 20e3 + size * 0.01);
        }
    }
}

wk_context *open_auto(int threads)
{
    wk_context *automatic = NULL;
    assert_int_equal(wk_open(&automatic, "auto"), WK_OK);
    assert_int_equal(wk_set_threads(automatic, threads), WK_OK);
    return automatic;
}

wk_context *open_with_model(int threads)
{
    assert_true(wki_model_store(&model, wki_software_of(ctx)));
    wk_context *automatic = open_auto(threads);
    assert_non_null(wk_calibration_describe(automatic));
    return automatic;
}

uint32_t keys[KEYS];

const wk_placement *sort_some(wk_context *automatic, size_t count)
{
    for (size_t i = 0; i < count; i++)
        keys[i] = (uint32_t)next_random();
    assert_int_equal(wk_sort(automatic, WK_U32, keys, count, 0), WK_OK);
    for (size_t i = 1; i < count; i++)
        assert_true(keys[i - 1] <= keys[i]);
    return wk_last_placement(automatic);
}
