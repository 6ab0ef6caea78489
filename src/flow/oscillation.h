/* The oscillation of a quantity in time, such as a body's lift. */
#ifndef WKI_FLOW_OSCILLATION_H
#define WKI_FLOW_OSCILLATION_H

#include <stddef.h>

typedef struct {
    double mean, rms;             /* the second is about the first */
    size_t rises;                 /* upward crossings of the mean */
    size_t first_rise, last_rise; /* the values that follow those two */
    double period;                /* as from wk_flow_period */
} wki_oscillation;

wki_oscillation wki_find_oscillation(const double *values, size_t count, size_t stride);

#endif
