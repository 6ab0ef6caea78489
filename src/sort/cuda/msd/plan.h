/* What the host and the kernels of the MSD radix sort share.
 *
 * It sorts unsigned radix keys, with their positions in an argsort (codec.cuh). That takes
 * rounds. A round takes segments, which are ranges of the array that hold the right keys in any
 * order, and makes two passes through memory:
 *
 *   1. tile.cuh groups each tile of a segment by bin and writes the tile whole to spare memory.
 *      Bins follow the order of the keys, and there are up to 8191 of them.
 *   2. schedule.cu sums the tiles' counts and joins neighbouring bins into buckets, each of which
 *      fits one block.
 *   3. finish.cuh gathers a bucket's runs from all the tiles, sorts it in shared memory and writes
 *      it to its final place.
 *
 * Every write is contiguous: scattering runs this short costs the GPU far more than gathering
 * them. A bin too large for a block is deferred (defer.cuh): it becomes a segment of the next
 * round, whose bins divide its exact range. So the sample that shapes the first round's bins
 * (sampling.cuh) bears on speed alone, and the rounds are bounded by the width of a key. A segment
 * whose range is narrower than its bins is counted and filled in place of being moved. */
#ifndef WKI_MSD_PLAN_H
#define WKI_MSD_PLAN_H

#include "sort/cuda/run.h"
#include "sort/order.h"

WKI_BEGIN_C

enum {
    WKI_MSD_MAX_ROUNDS = 20,
    WKI_MSD_MAX_PITCH = 8192,
    WKI_PATCH = 64, /* the tables are transposed in squares of this many bins and tiles */
    WKI_CDF_BITS = 10,
    WKI_CDF_CELLS = 1 << WKI_CDF_BITS,
    WKI_SAMPLES_PER_BLOCK = 2048,
    WKI_TABLE_UNIT_BYTES = 256,
    WKI_SPARE_ALIGNMENT = 16 /* keys */
};

/* A key of any width. */
typedef struct {
    uint64_t high, low;
} wki_msd_key;

typedef struct {
    uint32_t first, count;
    uint32_t tiles, bins;
    uint32_t first_tile, first_patch; /* among all of the round's */
    uint32_t table;                   /* its place in the pool, in table units */
    uint32_t parent_bin, deferred;    /* the bin it is made from, and the keys moved in so far */
    uint32_t first_child, children;   /* its own deferred bins, among the next round's segments */
    bool guessed;                     /* keys may lie outside the bounds, in the outermost bins */
    bool must_move;                   /* it may not be counted */
    bool follows_cdf;                 /* its bins follow the sampled CDF */
    wki_msd_key least, most;
} wki_msd_segment;

typedef struct __attribute__((aligned(16))) {
    uint32_t first, count; /* within the segment */
    uint32_t segment;
    uint16_t first_bin, end_bin;
} wki_bucket;

typedef struct {
    uint32_t segments, tiles, patches, table_units, buckets;
    uint32_t schedulers_done;
} wki_round;

/* Ranks keys by estimate: an empty gap is cut out, and the rest falls into equal cells. */
typedef struct {
    wki_msd_key gap_start, gap;
    uint32_t shift;
    uint32_t samplers_done, least_place, most_place;
    uint32_t cells[WKI_CDF_CELLS]; /* samples while sampling; then as cdf_map reads them */
} wki_sampled_cdf;

/* What kernels tell the waiting host. */
typedef struct {
    volatile int verdict;       /* the sampling's */
    volatile int segments_left; /* after the latest round */
} wki_msd_mailbox;

typedef struct {
    const void *d_keys;
    void *d_sorted_keys; /* which may be d_keys */
    void *d_order;       /* in an argsort, which writes no keys */
    bool wide_order;
    uint32_t position_step, step_zeros, step_inverse;
    wki_order order;
    uint64_t largest_key;
    uint32_t count;

    uint32_t capacity;    /* keys in a tile, and the most in a bucket */
    uint32_t bucket_goal; /* bins are joined up to this many keys */
    uint32_t max_pitch;
    uint32_t table_per_kilo; /* table bytes that a segment may take for every 1024 keys */
    uint32_t first_bins;     /* the first round's bins; the sampling may go up to... */
    uint32_t first_bins_most;
    uint32_t count_bins; /* ...and takes this many to count a narrow range */
    uint32_t samples;
    uint32_t most_depth; /* the sampling declines keys deeper than this, in 256ths of a round */

    /* Scratch memory. */
    void *d_spare;
    uint64_t *d_deferred; /* where an argsort's keys wait between rounds */
    char *d_tables;
    wki_round *d_rounds;
    wki_sampled_cdf *d_cdf;
    wki_msd_segment *d_segments[2]; /* of even and of odd rounds */
    uint32_t *d_tile_owners;
    uint32_t *d_patch_owners;
    wki_bucket *d_buckets;
    wki_msd_mailbox *mailbox; /* NULL if the host does not wait */
} wki_msd;

/* A segment's table: offsets[pitch] of u32, where each bin starts in the segment; rows[tile][pitch]
 * of u16, where it starts in each tile; and the same again as columns[pitch][tile]. */
WKI_SHARED uint32_t wki_pitch(uint32_t bins)
{
    return (bins / WKI_PATCH + 1) * WKI_PATCH;
}

/* Columns are read four tiles at a time, and long ones start on a memory sector. */
WKI_SHARED uint32_t wki_column_length(uint32_t tiles)
{
    return tiles < 256 ? (tiles + 3) & ~3U : (tiles + 15) & ~15U;
}

WKI_SHARED size_t wki_table_bytes_per_bin(uint32_t tiles)
{
    return sizeof(uint32_t) + 2 * sizeof(uint16_t) * wki_column_length(tiles);
}

WKI_SHARED uint32_t wki_tiles_of(const wki_msd *msd, uint32_t count)
{
    return (count - 1) / msd->capacity + 1;
}

/* The most bins whose table stays within the share of a segment this long. */
WKI_SHARED uint32_t wki_most_bins(const wki_msd *msd, uint32_t count)
{
    size_t share = (size_t)count * msd->table_per_kilo / 1024;
    size_t pitch = share / wki_table_bytes_per_bin(wki_tiles_of(msd, count));
    return (uint32_t)wki_min(pitch - pitch % WKI_PATCH, msd->max_pitch) - 1;
}

/* One instance of the kernels, for a kind of key and a block size. */
typedef struct {
    uint32_t max_pitch;
    uint32_t capacity;
    int blocks_per_sm;
    size_t radix_bytes;
    size_t shared_bytes; /* the most that a block of any of them takes */
    cudaError_t (*sort_whole)(const wki_cuda_device *gpu,
                              const wki_msd *msd); /* up to capacity keys */
    cudaError_t (*sample_keys)(const wki_cuda_device *gpu, const wki_msd *msd);
    cudaError_t (*group_tiles)(const wki_cuda_device *gpu, const wki_msd *msd, int round);
    cudaError_t (*finish)(const wki_cuda_device *gpu, const wki_msd *msd, int round);
    cudaError_t (*defer)(const wki_cuda_device *gpu, const wki_msd *msd, int round);
} wki_msd_kernels;

/* Two blocks of 512 threads share a multiprocessor and hide each other's waits. One of 1024 has
 * buckets and bins enough to sort about 1e8 keys in a single round. */
typedef enum { WKI_PAIRED_BLOCKS, WKI_LONE_BLOCKS } wki_block_size;

wki_msd_kernels wki_msd_keys32(wki_block_size size);
wki_msd_kernels wki_msd_keys64(wki_block_size size);
wki_msd_kernels wki_msd_ranked32(wki_block_size size);

/* segments is how many the round may have. */
cudaError_t wki_msd_open_round(const wki_cuda_device *gpu, const wki_msd *msd, int round,
                               size_t segments);
cudaError_t wki_msd_schedule(const wki_cuda_device *gpu, const wki_msd *msd, int round,
                             size_t segments);

typedef struct {
    wki_block_size blocks;
    bool one_block; /* it holds all keys */
    wki_msd sizes;  /* without its pointers */
} wki_msd_plan;

/* For a whole array: of 4- or 8-byte keys alone, or an argsort of 4-byte keys. False for others,
 * and with too little shared memory. */
bool wki_plan_msd_sort(const wki_cuda_device *gpu, const wki_sort_shape *shape, wki_msd_plan *plan);
size_t wki_msd_scratch_bytes(const wki_msd_plan *plan, const wki_sort_shape *shape);

/* Unless the sort may not wait, it declines keys that would take it many rounds. */
cudaError_t wki_msd_sort(const wki_sort_run *run, const wki_msd_plan *plan,
                         wki_sort_verdict *verdict);

WKI_END_C

#endif
