/* Mending a curve of times, at sizes that double, whose runs the machine has disturbed. */
#ifndef WKI_CALIBRATION_SPIKES_H
#define WKI_CALIBRATION_SPIKES_H

#include "core/placement/model.h"

/* A point that takes so many times as long as the one before is in doubt. */
#define WKI_LEAP 3.2F

/* No work leaps and then shrinks again, or leaps eightfold. Gives the points that are left. */
int wki_remove_spikes(float *ns, int count);

/* On some hosts a bare round trip of pinned memory takes three times as long, for a whole process,
 * as the copies of a real call. Those take under twice the two ways' own times, and less than
 * pageable memory's. */
void wki_bound_round_trip(wki_model *model);

#endif
