/* The CPU sort in two halves, for a caller that exchanges the buckets between them.
 *
 * In order: begin, map, take_memory, fill; then list and put_back at will; then finish. Partitions
 * that have the same shape and sample have the same buckets. */
#ifndef WKI_SORT_PARTITION_H
#define WKI_SORT_PARTITION_H

#include "core/memory.h"
#include "sort/sort.h"

typedef struct {
    void *keys, *values;
    size_t count;
} wki_pairs;

typedef struct wki_partition wki_partition;

/* The sizes at which the CPU sort changes its method: NULL, but in tests. */
typedef struct wki_cpu_limits wki_cpu_limits;

enum { WKI_MOST_PARTITION_BUCKETS = 2048, WKI_PARTITION_SAMPLES = 12 /* for each bucket */ };

/* For a whole sort in place, with or without values. */
bool wki_partition_pays(const wki_sort_shape *shape, const wki_cpu_limits *limits);

wki_partition *wki_partition_lay_out(wki_layout *layout);

/* shape->count is that of all the partitions together. Gives the number of buckets: least_buckets
 * or more, as far as they can be had. */
size_t wki_partition_begin(wki_partition *p, wk_context *ctx, const wki_sort_shape *shape,
                           const wki_cpu_limits *limits, wki_pairs given, size_t least_buckets);

/* Chooses the buckets from a sample of wki_compared_key_at, and counts the samples in each. False
 * if the sample is in order or in reverse, which a plain sort finds at once. */
bool wki_partition_map(wki_partition *p, const uint64_t *sample, size_t sample_count,
                       uint64_t *samples_in_bucket);

/* From the context's scratch memory, for up to most_keys given or arriving. Gives the most spans in
 * which the buckets can lie. finish needs the block to have *finish_bytes, from its start. */
size_t wki_partition_take_memory(wki_partition *p, wki_layout *layout, size_t most_keys,
                                 size_t *finish_bytes);

/* Each bucket keeps the order of the given keys. Gives the keys before each, and before the end. */
const size_t *wki_partition_fill(wki_partition *p);

/* Calls visit for each span of a bucket's keys, or values. Keys are in a form that only finish
 * reads. */
typedef void wki_span_visitor(void *argument, const void *start, size_t bytes);
void wki_partition_list(const wki_partition *p, size_t bucket, bool values, wki_span_visitor *visit,
                        void *argument);

/* Copies a bucket to the given arrays, from that place on. */
void wki_partition_put_back(const wki_partition *p, size_t bucket, size_t place);

/* Sorts the buckets from first up to end, and uses up the partition. Bucket b has arrived at place
 * starts[b] - offset. */
wk_status wki_partition_finish(const wki_partition *p, wki_pairs arrived, size_t first, size_t end,
                               const uint64_t *starts, size_t offset);

#endif
