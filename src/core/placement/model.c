#include "core/placement/model.h"

const wki_work_facts wki_works[WKI_WORK_END] = {
#define X(code, name, unit, in, out, both, traits)                                                 \
    [WKI_WORK_##code] = {name, unit, {in, out, both}, traits},
    WKI_EACH_WORK(X)
#undef X
        [WKI_COPY_IN] = {"copy/in", "words", {0}, 0},
    [WKI_COPY_OUT] = {"copy/out", "words", {0}, 0},
    [WKI_COPY_BOTH] = {"copy/both", "words", {0}, 0},
};

double wki_curve_ns(const float curve[WKI_POINTS], double size)
{
    const double last_size = (double)((size_t)WKI_FIRST_SIZE << (WKI_POINTS - 1));
    if (!(size > WKI_FIRST_SIZE))
        return curve[0];
    if (size >= last_size)
        return curve[WKI_POINTS - 1] * (size / last_size);
    int below = 31 - __builtin_clz((unsigned)size / WKI_FIRST_SIZE);
    double share = size / (WKI_FIRST_SIZE << below) - 1;
    return curve[below] + share * (curve[below + 1] - curve[below]);
}

/* A time with threads is not to be interpolated from the last one without. */
static double all_threads_ns(const wki_model *model, wki_work_kind work, double size)
{
    const float *curve = model->ns[work][WKI_ALL_THREADS];
    const double next_size = 2.0 * WKI_MOST_SERIAL_ITEMS;
    if ((wki_works[work].traits & WKI_LATE_THREADS) && size > WKI_MOST_SERIAL_ITEMS &&
        size < next_size)
        return wki_curve_ns(curve, next_size) * (size / next_size);
    return wki_curve_ns(curve, size);
}

double wki_threads_ns(const wki_model *model, wki_work_kind work, double size, int threads)
{
    unsigned traits = wki_works[work].traits;
    if (threads == 1 || ((traits & WKI_EARLY_THREADS) && size < WKI_LEAST_SHARED_ITEMS))
        return wki_curve_ns(model->ns[work][WKI_ONE_THREAD], size);
    double all_ns = all_threads_ns(model, work, size);
    if (threads == model->threads || model->threads == 1)
        return all_ns;
    double one_ns = wki_curve_ns(model->ns[work][WKI_ONE_THREAD], size);
    double measured = model->threads;
    double ns = all_ns + (one_ns - all_ns) * (measured / threads - 1) / (measured - 1);
    /* Noise must not let further threads gain more than their share. */
    double least_ns = all_ns * measured / threads;
    return threads > model->threads && ns < least_ns ? least_ns : ns;
}
