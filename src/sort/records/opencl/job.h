#ifndef WKI_SORT_RECORDS_OPENCL_JOB_H
#define WKI_SORT_RECORDS_OPENCL_JOB_H

#include "sort/records/records.h"

typedef struct {
    wki_field_group group;
    WKI_GLOBAL const int64_t *order;
    WKI_GLOBAL void *radix_keys;
} wki_encode_launch;

#endif
