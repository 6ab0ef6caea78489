/* The sort across ranks, for callers that already have a group. */
#ifndef WKI_MPI_SORT_H
#define WKI_MPI_SORT_H

#include "mpi/group.h"
#include "sort/partition.h"

typedef struct {
    wk_type type;
    unsigned flags;
    size_t value_size; /* 0 for keys alone */
    wki_pairs given;
    wki_pairs sorted;             /* its count is the room, and becomes the rank's share */
    const char *algorithm;        /* on each rank; NULL for the default */
    const wki_cpu_limits *limits; /* for the buckets; tests lower them */
} wki_spread_sort;

/* so_far is this rank's verdict on whatever else the caller has checked. */
wk_status wki_sort_across(const wki_group *group, wk_status so_far, wki_spread_sort *sort);

#endif
