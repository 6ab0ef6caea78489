/* A period by the zero-crossing method, with hysteresis so that ripples do not count. */
#include "flow/oscillation.h"

#include "warpkit/flow.h"

#include <math.h>
#include <stdbool.h>

/* Two tones of like strength, such as a wake's and that of sound between the faces, cross at uneven
 * intervals, whose mean is the period of neither. A turbulent wake's vary by about a tenth. */
static const double REGULAR_WITHIN = 0.2, LEAST_REGULAR_SHARE = 2.0 / 3;

/* With fewer values in a period, a quicker tone may be passing for a slow one. */
enum { LEAST_PERIOD = 3 };

/* The mean of those intervals between rises that are from shortest to longest, and their count.
 * Also notes the rises. */
static double mean_interval(const double *values, size_t count, size_t stride, wki_oscillation *o,
                            double shortest, double longest, size_t *intervals)
{
    bool below = false;
    double last = 0, total = 0;
    o->rises = *intervals = 0;
    for (size_t i = 0; i < count; i++) {
        double now = values[i * stride] - o->mean;
        if (below && now >= 0) {
            double time = (double)i - now / (values[i * stride] - values[(i - 1) * stride]);
            if (o->rises++ == 0) {
                o->first_rise = i;
            } else if (time - last >= shortest && time - last <= longest) {
                ++*intervals;
                total += time - last;
            }
            o->last_rise = i;
            last = time;
        }
        below = now < -o->rms / 2 || (below && now < 0);
    }
    return *intervals ? total / (double)*intervals : 0;
}

wki_oscillation wki_find_oscillation(const double *values, size_t count, size_t stride)
{
    wki_oscillation o = {0};
    for (size_t i = 0; i < count; i++)
        o.mean += values[i * stride] / (double)count;
    for (size_t i = 0; i < count; i++)
        o.rms += pow(values[i * stride] - o.mean, 2) / (double)count;
    o.rms = sqrt(o.rms);
    size_t all = 0, regular = 0;
    double usual = mean_interval(values, count, stride, &o, 0, INFINITY, &all);
    double period = mean_interval(values, count, stride, &o, usual * (1 - REGULAR_WITHIN),
                                  usual * (1 + REGULAR_WITHIN), &regular);
    if (all >= 2 && usual >= LEAST_PERIOD && (double)regular > LEAST_REGULAR_SHARE * (double)all)
        o.period = period;
    return o;
}

double wk_flow_period(const double *values, size_t count, size_t stride)
{
    return values ? wki_find_oscillation(values, count, stride).period : 0;
}
