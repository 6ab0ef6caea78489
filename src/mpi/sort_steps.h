/* What the steps of the sort across ranks share; sort.c tells the method. */
#ifndef WKI_MPI_SORT_STEPS_H
#define WKI_MPI_SORT_STEPS_H

#include "mpi/sort.h"
#include "sort/keys.h"

typedef struct {
    const wki_group *group;
    const wki_spread_sort *sort;
    size_t key_bytes, total;
    wki_order order;
    wki_pairs given, sorted; /* the caller's, or their copies on the host */
} wki_sorting;

/* items may be NULL where the offset is 0. */
static inline void *wki_past(void *items, size_t bytes)
{
    return bytes ? (char *)items + bytes : items;
}

static inline wki_pairs wki_pairs_within(const wki_sorting *s, wki_pairs all, size_t first,
                                         size_t count)
{
    return (wki_pairs){wki_past(all.keys, first * s->key_bytes),
                       wki_past(all.values, first * s->sort->value_size), count};
}

static inline uint64_t wki_given_radix_key(const wki_sorting *s, size_t index)
{
    return wki_compared_key_at(s->given.keys, s->key_bytes, s->order, index,
                               s->sort->value_size > 0);
}

/* ---- sort_runs.c ---- */

/* The first count of each rank's given keys are to be sorted as one array, and cut into a head and
 * a tail for each rank. A head goes to the start of the rank's sorted keys and a tail to their end.
 */
typedef struct {
    size_t count;
    uint64_t *edges; /* rank r's head lies between edges 2r and 2r + 1, and its tail follows */
    uint64_t *tables;
} wki_rank_runs;

void wki_runs_lay_out(wki_layout *layout, int ranks, wki_rank_runs *runs);

/* so_far is this rank's own status. */
wk_status wki_deal_runs(const wki_sorting *s, wk_status so_far, const wki_rank_runs *runs);

/* ---- sort_buckets.c ---- */

typedef struct {
    size_t first, end;
} wki_bucket_span;

typedef struct {
    uint64_t *sample;
    wki_partition *partition;
    uint64_t *starts;       /* all ranks' keys before each bucket, and before the end */
    uint64_t *earlier;      /* the lower ranks' keys in each bucket */
    uint64_t *told, *heard; /* where a rank's keys go within each bucket, and how many they are */
    wki_bucket_span *whole; /* the buckets that lie within each rank's share */
} wki_buckets;

void wki_buckets_lay_out(wki_layout *layout, int ranks, wki_buckets *buckets);

/* Where that pays, sorts the buckets that lie within one share, and leaves the rest in runs.
 * Otherwise leaves runs as it is. The status may be this rank's alone. */
wk_status wki_deal_buckets(const wki_sorting *s, const wki_buckets *buckets, wki_rank_runs *runs);

#endif
