/* An axis fitted to its data: what both kinds of chart draw from. */
#ifndef CLI_CHART_SCALE_H
#define CLI_CHART_SCALE_H

#include "chart.h"

enum { SCALE_MOST_TICKS = 16, SCALE_LABEL_BYTES = 32 };

typedef struct {
    chart_axis axis; /* with its range and factor filled in */
    int tick_count;
    double ticks[SCALE_MOST_TICKS]; /* places, from 0 to 1 */
    char labels[SCALE_MOST_TICKS][SCALE_LABEL_BYTES];
} scale;

/* With at most that many gaps between ticks. */
scale scale_fit(const chart *c, bool vertical, int gaps);

/* From 0 to 1 for a value on the axis; NaN for one that cannot be drawn. */
double scale_place(const scale *s, double value);

#endif
