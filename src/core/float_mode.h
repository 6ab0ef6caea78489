/* Subnormal numbers, whatever the caller's floating-point mode.
 *
 * A program linked with -ffast-math has the processor flush them to zero, in all its threads. The
 * runner and every parallel region (gomp.c) turn that off while they work. Any other public call
 * that computes with a user's floats begins with WKI_KEEP_SUBNORMALS. */
#ifndef WKI_FLOAT_MODE_H
#define WKI_FLOAT_MODE_H

#include "core/portable.h"

WKI_BEGIN_C

/* Each gives the mode's bits that it changed, for its counterpart to change back. */
unsigned wki_suspend_flushing(void);
void wki_end_suspension(const unsigned *bits);
unsigned wki_resume_flushing(void);
void wki_end_resumption(const unsigned *bits);

/* Both last to the end of the enclosing block, and nest. The second goes around a callback. */
#define WKI_KEEP_SUBNORMALS                                                                        \
    __attribute__((cleanup(wki_end_suspension), unused)) unsigned wki_suspended =                  \
        wki_suspend_flushing()
#define WKI_IN_CALLERS_FLOAT_MODE                                                                  \
    __attribute__((cleanup(wki_end_resumption), unused)) unsigned wki_resumed =                    \
        wki_resume_flushing()

WKI_END_C

#endif
