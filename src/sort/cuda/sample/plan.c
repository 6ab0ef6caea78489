/* The sizes of a sample sort, and bounds on its lists. */
#include "sort/cuda/sample/sample.h"

#include <math.h>

/* What a multiprocessor needs for two large blocks, and for one small one. */
#define LARGE_BLOCKS_SHARED_BYTES (212 * WKI_KIB)
#define SMALL_BLOCK_SHARED_BYTES (48 * WKI_KIB)

/* With s samples for each bucket, a bucket's size deviates by 1/sqrt(s) of its mean. So many
 * deviations must fit a block, which at most about one bucket in a thousand then overfills. */
#define SPARE_DEVIATIONS 3.6

/* Below this, a bucket is mostly fixed work. */
#define LEAST_BUCKET_ITEMS 900

/* What a block of so many threads can hold. */
typedef struct {
    size_t threads, resident; /* blocks that the GPU runs at once */
    size_t most_in_tile, most_in_sort;
} blocks;

/* The least that a kernel is built for, among those that hold so many items. */
static size_t capacity_for(const blocks *b, size_t items, size_t most)
{
    for (size_t capacity = 4 * b->threads;
         b->threads == 512 && capacity <= 8 * b->threads && capacity < most; capacity *= 2)
        if (items <= capacity)
            return capacity;
    return most;
}

static double samples_to_fit(size_t bucket_items, size_t capacity)
{
    return bucket_items < capacity
               ? pow(SPARE_DEVIATIONS / ((double)capacity / (double)bucket_items - 1), 2)
               : INFINITY;
}

static void size_buckets(wki_sample_sizes *sizes, const blocks *b, size_t count, size_t longest)
{
    /* One level does, if its sample nearly fits a block. A short array is cut finer than it must
     * be, to occupy every block at once. */
    double samples = 48;
    size_t items = (size_t)((double)b->most_in_sort / (1 + SPARE_DEVIATIONS / sqrt(samples)));
    size_t finest = wki_max(LEAST_BUCKET_ITEMS, wki_divide_up(longest, sizes->most_buckets));
    size_t in_one_level = wki_max(wki_min(count / b->resident, items), finest);
    size_t capacity = capacity_for(b, 2 * in_one_level, b->most_in_sort);
    double needed = fmax(samples_to_fit(in_one_level, capacity), 8);
    if (needed * (double)wki_divide_up(longest, in_one_level) <= 1.3 * (double)b->most_in_sort) {
        items = in_one_level;
        samples = 1.5 * needed; /* as far as they fit: one bucket that overflows holds up all */
    } else {
        items = wki_min(items, (longest - 1) / sizes->most_buckets);
        capacity = b->most_in_sort;
        samples = fmax(samples_to_fit(items, capacity), 16);
    }
    sizes->capacity = (uint32_t)capacity;
    sizes->bucket_items = (uint32_t)items;
    sizes->oversampling = (uint32_t)ceil(samples);
}

/* Enough for a segment half as long again as the mean; a longer one makes do with fewer. */
static uint32_t samples_in_level(const wki_sample_sizes *sizes, size_t longest, uint32_t level,
                                 uint32_t levels)
{
    for (uint32_t i = 0; i < level; i++)
        longest /= wki_sample_buckets(sizes, (uint32_t)longest, levels - i);
    uint32_t buckets =
        wki_sample_buckets(sizes, (uint32_t)(level ? longest * 3 / 2 : longest), levels - level);
    return buckets * (level + 1 == levels ? sizes->oversampling : WKI_SAMPLE_UPPER_OVERSAMPLING);
}

/* Rows are all alike in their first level. Otherwise only the total of the lengths is known. */
static void bound_lists(wki_sample_plan *plan, const wki_sort_shape *shape, size_t longest)
{
    const wki_sample_sizes *sizes = &plan->sizes;
    size_t count = shape->count;
    bool exact = !shape->offset_bytes;
    size_t segments =
        exact ? count / longest : wki_min(shape->segment_count, count / sizes->capacity);
    size_t all_segments = 0;
    for (uint32_t level = 0; level < plan->level_count; level++) {
        size_t most = level == 0 && !shape->has_live_count && exact
                          ? wki_sample_buckets(sizes, (uint32_t)longest, plan->level_count)
                          : sizes->most_buckets;
        size_t buckets = wki_min(segments * most, count / sizes->bucket_items + segments);
        plan->levels[level] = (wki_sample_level){
            segments,
            level == 0 && exact ? segments * wki_divide_up(longest, sizes->tile_items)
                                : count / sizes->tile_items + segments,
            exact && !shape->has_live_count
                ? samples_in_level(sizes, longest, level, plan->level_count)
                : (uint32_t)wki_max(sizes->capacity, samples_in_level(sizes, longest, 0, 1))};
        plan->runs += 2 * (count / sizes->tile_items * most + buckets);
        plan->splitters += buckets;
        plan->finish_tasks = buckets;
        all_segments += segments;
        /* With two levels left, a segment gets under twice the root of the buckets that it needs.
         */
        size_t needed = count / sizes->bucket_items + segments;
        segments = 2 * wki_min(buckets, 2 * (size_t)ceil(sqrt((double)segments * (double)needed)));
    }
    if (plan->level_count > 1 || !exact)
        plan->finish_tasks = count / wki_min(sizes->bucket_items, sizes->tile_items) + all_segments;
}

static wki_sample_plan plan_for(const wki_sort_shape *shape, int multiprocessors,
                                size_t shared_bytes)
{
    size_t key_bytes = wki_type_bytes(shape->type);
    size_t threads = shared_bytes >= LARGE_BLOCKS_SHARED_BYTES ? 512 : 256;
    blocks b = {threads, (size_t)multiprocessors * 1024 / threads,
                threads * WKI_PARTITION_ITEMS(key_bytes),
                threads * WKI_BLOCK_SORT_ITEMS(key_bytes, threads)};
    size_t count = shape->count, longest = wki_longest_sort(shape),
           share = wki_divide_up(count, b.resident);
    wki_sample_plan plan = {.threads = (int)threads,
                            .payload_bytes =
                                shape->order_bytes ? sizeof(uint32_t) : shape->value_size};
    wki_sample_sizes *sizes = &plan.sizes;
    *sizes = (wki_sample_sizes){.capacity = (uint32_t)b.most_in_sort,
                                .tile_items = (uint32_t)capacity_for(&b, share, b.most_in_tile),
                                .most_buckets = (uint32_t)threads / 2};
    plan.by_digit = wki_radix_bits(shape) <= WKI_SAMPLE_DIGIT_BITS && longest == count &&
                    !shape->offset_bytes && count > b.most_in_sort &&
                    count <= 2 * b.resident * b.most_in_tile;
    if (plan.by_digit) {
        sizes->most_buckets = 1U << wki_max(wki_radix_bits(shape), 2);
        plan.level_count = 1;
        plan.levels[0].tiles = wki_divide_up(count, sizes->tile_items);
        plan.runs = plan.levels[0].tiles * sizes->most_buckets;
        return plan;
    }
    if (longest <= b.most_in_sort) {
        sizes->capacity = (uint32_t)capacity_for(&b, wki_max(share, longest), b.most_in_sort);
        sizes->tile_items = (uint32_t)(sizes->capacity / longest * longest);
        plan.short_tasks = wki_divide_up(count, sizes->tile_items);
    } else {
        size_buckets(sizes, &b, count, longest);
        sizes->tile_items = (uint32_t)wki_min(sizes->tile_items, sizes->capacity);
        plan.level_count = wki_sample_levels(sizes, (uint32_t)longest);
        bound_lists(&plan, shape, longest);
    }
    if (shape->offset_bytes)
        plan.short_tasks =
            wki_min(shape->segment_count, 2 * (count / (sizes->capacity / 4 * 3) + 1));
    return plan;
}

bool wki_plan_sample_sort(const wki_cuda_device *gpu, const wki_sort_shape *shape,
                          wki_sample_plan *plan)
{
    if (gpu->block_shared_bytes < SMALL_BLOCK_SHARED_BYTES ||
        shape->count > gpu->most_indexed_items || shape->segment_count > gpu->most_indexed_items)
        return false;
    *plan = plan_for(shape, gpu->multiprocessors, gpu->block_shared_bytes);
    return true;
}
