#include "scale.h"

#include <math.h>

static const double SLACK = 1e-9;
static const double LARGEST = 1e100; /* so that no range or ratio overflows */

static bool drawable(const chart_axis *axis, double shown)
{
    return fabs(shown) < LARGEST && (!axis->logarithmic || shown > 1 / LARGEST);
}

static void fit_range(const chart *c, bool vertical, chart_axis *axis)
{
    double low = axis->logarithmic ? INFINITY : 0;
    double high = -INFINITY;
    for (const chart_series *s = c->series; s < c->series + c->series_count; s++) {
        for (size_t i = 0; i < s->count; i++) {
            double shown = (vertical ? s->y : s->x)[i] * axis->factor;
            low = drawable(axis, shown) ? fmin(low, shown) : low;
            high = drawable(axis, shown) ? fmax(high, shown) : high;
        }
    }
    axis->low = isfinite(low) ? low : 1;
    axis->high = high > axis->low ? high : axis->low + fmax(fabs(axis->low), 1);
}

/* The least of 1, 2, 2.5 or 5 times a power of ten, or the least power of two, from least on. */
static double round_step(double least, bool binary)
{
    if (binary)
        return exp2(ceil(log2(least) - SLACK));
    double decade = pow(10, floor(log10(least)));
    double digits = least / decade - SLACK;
    return decade * (digits <= 1     ? 1
                     : digits <= 2   ? 2
                     : digits <= 2.5 ? 2.5
                     : digits <= 5   ? 5
                                     : 10);
}

static double place_shown(const chart_axis *axis, double shown)
{

    double place = axis->logarithmic ? log(shown / axis->low) / log(axis->high / axis->low)
                                     : (shown - axis->low) / (axis->high - axis->low);
    return fmin(fmax(place, 0), 1);
}

static void add_tick(scale *s, double shown)
{
    static const char *const PREFIXES[] = {"", "K", "M", "G", "T"};
    double group = s->axis.binary ? 1024 : 1000;
    double number = shown + 0.0; /* not -0 */
    int prefix = 0;
    for (; fabs(shown) > 1024 && fabs(number) >= group && prefix < 4; prefix++)
        number /= group;
    snprintf(s->labels[s->tick_count], SCALE_LABEL_BYTES, "%.4g%s%.8s", number, PREFIXES[prefix],
             s->axis.unit ? s->axis.unit : "");
    s->ticks[s->tick_count++] = place_shown(&s->axis, shown);
}

scale scale_fit(const chart *c, bool vertical, int gaps)
{
    scale s = {.axis = vertical ? c->y : c->x};
    chart_axis *axis = &s.axis;
    axis->factor = axis->factor != 0 ? axis->factor : 1;
    bool fitted = !(axis->low < axis->high && drawable(axis, axis->low));
    if (fitted)
        fit_range(c, vertical, axis);

    /* Ticks are evenly spaced in the value, or on a logarithmic axis in its exponent. */
    double base = axis->binary ? 2 : 10;
    double low = axis->logarithmic ? log(axis->low) / log(base) : axis->low;
    double high = axis->logarithmic ? log(axis->high) / log(base) : axis->high;
    double step = axis->logarithmic ? fmax(ceil((high - low) / gaps - SLACK), 1)
                                    : round_step((high - low) / gaps, axis->binary);
    if (fitted && (vertical || (axis->logarithmic && high - low < 2))) {
        low = floor(low / step + SLACK) * step;
        high = fmax(ceil(high / step - SLACK) * step, low + step);
        axis->low = axis->logarithmic ? pow(base, low) : low;
        axis->high = axis->logarithmic ? pow(base, high) : high;
    }
    double first = ceil(low / step - SLACK);
    for (int i = 0; i < SCALE_MOST_TICKS && first + i <= high / step + SLACK; i++)
        add_tick(&s, axis->logarithmic ? pow(base, (first + i) * step) : (first + i) * step);
    return s;
}

double scale_place(const scale *s, double value)
{
    double shown = value * s->axis.factor;
    return drawable(&s->axis, shown) ? place_shown(&s->axis, shown) : NAN;
}
