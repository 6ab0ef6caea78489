/* Mending a curve of times, at sizes that double, whose runs the machine has disturbed. */
#ifndef WKI_CALIBRATION_SPIKES_H
#define WKI_CALIBRATION_SPIKES_H

/* A point that takes so many times as long as the one before is in doubt. */
#define WKI_LEAP 3.2F

/* No work leaps and then shrinks again, or leaps eightfold. Gives the points that are left. */
int wki_remove_spikes(float *ns, int count);

#endif
