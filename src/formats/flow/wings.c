/* Aerofoils and wings, from their points. */
#include "formats/flow/shape_files.h"

#include <math.h>
#include <string.h>

/* Lednicer's format for aerofoils counts the points of the upper and of the lower surface, and
 * gives each from the leading edge on. This puts them in one loop. */
void wki_join_surfaces(wki_buffer *points)
{
    double(*p)[2] = points->data;
    size_t count = points->used / sizeof *p;
    if (count < 5 || p[0][0] < 2 || p[0][1] < 2 || p[0][0] != floor(p[0][0]) ||
        p[0][0] + p[0][1] != (double)(count - 1))
        return;
    size_t upper = (size_t)p[0][0];
    double chord = p[upper][0] - p[1][0];
    if (!(hypot(p[upper + 1][0] - p[1][0], p[upper + 1][1] - p[1][1]) < chord / 20 &&
          fabs(p[count - 1][0] - p[upper][0]) < chord / 20))
        return;
    memmove(p, p + 1, points->used -= sizeof *p);
    for (size_t i = 0; i < upper / 2 * 2; i++) {
        double *one = &p[i / 2][i % 2], *other = &p[upper - 1 - i / 2][i % 2], kept = *one;
        *one = *other;
        *other = kept;
    }
}

/* A wing is over three times as long as it is thick, seen along z, and spans half its chord. */
double wki_find_chord(const wki_buffer *points, size_t axes, bool has_span, double normal[3])
{
    const double *first = points->data, *end = first + points->used / sizeof *first,
                 *tips[2] = {first, first};
    double chord = 0, low[2] = {INFINITY, INFINITY}, high[2] = {-INFINITY, -INFINITY};
    for (int round = 0; round < 3; round++)
        for (const double *p = first, *from = tips[round % 2]; p < end; p += axes)
            if (hypot(p[0] - from[0], p[1] - from[1]) > chord) {
                chord = hypot(p[0] - from[0], p[1] - from[1]);
                tips[!(round % 2)] = p;
            }
    normal[0] = (tips[0][1] - tips[1][1]) / chord;
    normal[1] = (tips[1][0] - tips[0][0]) / chord;
    normal[2] = 0;
    for (const double *p = first; p < end; p += axes)
        for (int i = 0; i < 2; i++) {
            double along = i == 0 ? p[0] * normal[0] + p[1] * normal[1] : p[axes - 1];
            low[i] = fmin(low[i], along);
            high[i] = fmax(high[i], along);
        }
    return chord > 3 * (high[0] - low[0]) && (!has_span || high[1] - low[1] >= chord / 2) ? chord
                                                                                          : 0;
}
