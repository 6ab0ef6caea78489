#include "bench/calibration/spikes.h"

#include <math.h>

/* Small sizes are timed in quick succession, so one stall can cover several. */
enum { WIDEST_SPIKE = 3 };

static const float FALL = 1.25F;

/* For a point that leaps: the first after it that is back in line, or itself if the leap lasts. */
static int end_of_spike(const float *ns, int count, int first)
{
    for (int end = first + 1; end < count && end - first <= WIDEST_SPIKE; end++)
        if (ns[first] > FALL * ns[end] && ns[end] <= ldexpf(WKI_LEAP * ns[first - 1], end - first))
            return end;
    return ns[first] > FALL * ns[first + 1] ? first + 1 : first;
}

int wki_remove_spikes(float *ns, int count)
{
    for (int first = 1; first + 1 < count; first++) {
        if (ns[first] <= WKI_LEAP * ns[first - 1])
            continue;
        int end = end_of_spike(ns, count, first);
        float step = powf(ns[end] / ns[first - 1], 1 / (float)(end - first + 1));
        for (int point = first; point < end; point++)
            ns[point] = ns[point - 1] * step;
    }
    return count > 1 && ns[count - 1] > 8 * ns[count - 2] ? count - 1 : count;
}

void wki_bound_round_trip(wki_model *model)
{
    float *pinned = model->ns[WKI_COPY_BOTH][WKI_KERNELS];
    const float *pageable = model->ns[WKI_COPY_BOTH][WKI_ALL_THREADS];
    const float *in = model->ns[WKI_COPY_IN][WKI_KERNELS];
    const float *out = model->ns[WKI_COPY_OUT][WKI_KERNELS];
    for (int point = 0; point < WKI_POINTS; point++)
        pinned[point] = fminf(pinned[point], fminf(2 * (in[point] + out[point]), pageable[point]));
}
