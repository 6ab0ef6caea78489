/* The example of docs/architecture.md: what the back ends of a new primitive share. */
#ifndef WKI_CLAMP_H
#define WKI_CLAMP_H

#include "core/call.h"

WKI_BEGIN_C

/* Writes to out[i] the nearest value to in[i] that is from low to high. out may be in. */
wk_status wk_clamp(wk_context *context, const float *in, float *out, size_t count, float low,
                   float high);

typedef struct {
    float low, high;
} wki_clamp_job;

WKI_SHARED float wki_clamped(wki_clamp_job job, float value)
{
    return value < job.low ? job.low : value > job.high ? job.high : value;
}

wki_call_step wki_cuda_clamp;

WKI_END_C

#endif
