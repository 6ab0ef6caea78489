/* Binary16 as the populations are stored. */
#ifndef WKI_FLOW_HALF_H
#define WKI_FLOW_HALF_H

#include "primitives/half.h"

#include <math.h>

/* Rounds towards 0, and so never overflows. */
static inline uint16_t wki_truncate_to_half(float value)
{
    uint16_t nearest = wki_float_to_half(value);
    return (uint16_t)(nearest - (fabsf(wki_half_to_float(nearest)) > fabsf(value)));
}

#endif
