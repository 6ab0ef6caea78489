/* A stable sample sort, for any keys, payload and segments. Its speed does not depend on how the
 * keys are structured, since its buckets are bounded by sampled keys and not by their bits.
 *
 * A segment that is too long for one block goes through one or more levels, each a single pass:
 *
 *   1. splitters.cuh sorts a sample of each segment and takes every so many as splitters.
 *   2. partition.cuh groups each tile of the segment by bucket, stably, and writes the tile back
 *      whole, with the start and length of each bucket's run.
 *
 * Runs are never scattered: a bucket is read by gathering its run from every tile (gather.cuh), so
 * no block waits for another and no pass counts beforehand. The buckets of one level are the
 * segments of the next. After the last, finish.cuh sorts each in shared memory, by interpolation
 * or by radix (block_sort.cuh), and writes it to its place. Short segments go straight there, many
 * to a block.
 *
 * Where the sample shows repeated keys, each splitter also gets an equality bucket, which needs no
 * sorting (Axtmann, Witt, Ferizovic and Sanders, "In-place parallel super scalar samplesort").
 *
 * All of this is decided on the GPU, so the host queues a fixed chain of kernels and never waits.
 */
#ifndef WKI_SAMPLE_SAMPLE_H
#define WKI_SAMPLE_SAMPLE_H

#include "sort/cuda/run.h"

WKI_BEGIN_C

enum {
    WKI_SAMPLE_DIGIT_BITS = 9, /* a block ranks keys by so many bits at a time */
    WKI_SAMPLE_MOST_LEVELS = 4,
    WKI_SAMPLE_MOST_SPLITTERS = 256,
    WKI_SAMPLE_CELLS = 4096,           /* of the table that can stand for a segment's splitters */
    WKI_SAMPLE_UPPER_OVERSAMPLING = 16 /* samples for each bucket above the last level */
};

/* The sizes that a kernel is built in, in rising capacity. */
typedef struct {
    struct {
        size_t capacity, shared_bytes;
    } of[5];
    size_t count;
} wki_block_shapes;

typedef struct {
    wki_block_shapes sampler, partition, finish;
} wki_sample_kernels;

wki_sample_kernels wki_sample_kernels_for(size_t key_bytes, size_t payload_bytes);

/* What the kernels need of a plan. */
typedef struct {
    uint32_t capacity;     /* items that a block sorts */
    uint32_t tile_items;   /* the most in a tile */
    uint32_t bucket_items; /* the mean to aim at in the last level */
    uint32_t oversampling; /* samples for each bucket there */
    uint32_t most_buckets; /* of a segment, apart from its equality buckets; a power of two */
} wki_sample_sizes;

/* Later levels have only half as many buckets to give, since they must allow for uneven segments.
 */
WKI_SHARED uint32_t wki_sample_levels(const wki_sample_sizes *sizes, uint32_t count)
{
    uint32_t levels = 1;
    for (uint64_t reach = (uint64_t)sizes->bucket_items * sizes->most_buckets; reach < count;
         reach *= sizes->most_buckets / 2)
        levels++;
    return levels;
}

/* The levels that are left share the work evenly. */
WKI_SHARED uint32_t wki_sample_buckets(const wki_sample_sizes *sizes, uint32_t count,
                                       uint32_t levels_left)
{
    if (count <= sizes->bucket_items)
        return 1;
    uint32_t needed = (count - 1) / sizes->bucket_items + 1;
    uint32_t bits = 1;
    while (needed > (uint64_t)1 << (bits * levels_left))
        bits++;
    uint32_t buckets = levels_left == 1 ? needed : 1U << bits;
    return buckets < sizes->most_buckets ? buckets : sizes->most_buckets;
}

/* Upper bounds, whatever the keys and the offsets. */
typedef struct {
    size_t segments, tiles;
    uint32_t samples; /* the most that a segment gets */
} wki_sample_level;

typedef struct {
    wki_sample_sizes sizes;
    bool by_digit; /* the radix key is its own bucket: a counting sort */
    uint32_t level_count;
    wki_sample_level levels[WKI_SAMPLE_MOST_LEVELS];
    size_t finish_tasks, short_tasks, splitters, runs;
    size_t block_shared_bytes; /* the most, so that as many blocks run together as were planned */

    /* The payload is the values if they are plain, and otherwise positions. */
    size_t payload_bytes;
} wki_sample_plan;

/* False if the sort cannot take the shape, or the GPU has too little shared memory. */
bool wki_plan_sample_sort(const wki_cuda_device *gpu, const wki_sort_shape *shape,
                          wki_sample_plan *plan);
size_t wki_sample_scratch_bytes(const wki_sample_plan *plan, const wki_sort_shape *shape);
cudaError_t wki_sample_sort(const wki_sort_run *run, const wki_sample_plan *plan);

WKI_END_C

#endif
