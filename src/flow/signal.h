/* A number that varies in time: a formula of t, or a table. */
#ifndef WKI_FLOW_SIGNAL_H
#define WKI_FLOW_SIGNAL_H

#include "expr/formula.h"

WKI_BEGIN_C

/* All zero is no signal. Its value at a step is (that at step * time_step - offset) / scale. */
typedef struct {
    char *text;
    wki_formula formula;
    double *rows; /* a time and a value each */
    size_t count;
    bool repeats;
    double time_step, offset, scale;
} wki_signal;

/* These two copy their arguments. Free the signal after a failure too. */
wk_status wki_signal_of_formula(wk_context *ctx, const char *text, wki_signal *signal);
wk_status wki_signal_of_table(wk_context *ctx, const double *rows, size_t count, bool repeats,
                              wki_signal *signal);
void wki_signal_free(wki_signal *signal);

static inline bool wki_signal_is_set(const wki_signal *signal)
{
    return signal->text || signal->rows;
}

/* At a time, without the offset and the scale. */
double wki_signal_at(const wki_signal *signal, double time);

WKI_END_C

#endif
