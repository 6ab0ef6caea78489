#ifndef WKI_SELECT_OPENCL_TOP_K_JOB_H
#define WKI_SELECT_OPENCL_TOP_K_JOB_H

#include "select/top_k.h"

enum { WKI_SELECT_DIGITS = 256, WKI_SELECT_ITEM_KEYS = 8 };

/* Of a row's last key to be kept: its digits so far, and how many of the keys with those are kept.
 */
typedef struct {
    uint64_t prefix, wanted;
    uint32_t counts[WKI_SELECT_DIGITS]; /* of the next digit, among those keys */
} wki_threshold;

/* A work-group takes a stripe of a row. */
typedef struct {
    wki_top_k_job top;
    size_t stripes, stripe_keys, shift;
    WKI_GLOBAL wki_threshold *thresholds;
    WKI_GLOBAL uint32_t *kept; /* by stripe: its keys below the threshold, and those at it */
} wki_top_k_launch;

#endif
