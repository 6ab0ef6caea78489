/* Small sums on the solver's boxes and vectors. */
#ifndef WKI_FLOW_BOX_H
#define WKI_FLOW_BOX_H

#include "warpkit/flow.h"

#include <math.h>

static inline size_t wki_box_cells(const wk_flow_box *box)
{
    return box->count[0] * box->count[1] * box->count[2];
}

static inline double wki_dot(const double a[3], const double b[3])
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static inline double wki_vector_length(const double v[3])
{
    return hypot(hypot(v[0], v[1]), v[2]);
}

#endif
