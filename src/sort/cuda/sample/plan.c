/* The sizes of a sample sort, and bounds on its lists. */
#include "sort/cuda/sample/sample.h"

#include <math.h>

/* What the GPU keeps of each block's shared memory. */
#define RESERVED_SHARED_BYTES WKI_KIB

/* With s samples for each bucket, a bucket's size deviates by 1/sqrt(s) of its mean. So many
 * deviations must fit a block, which at most about one bucket in a thousand then overfills. */
#define SPARE_DEVIATIONS 3.6

/* Samples for each bucket, from which the largest mean size of a bucket follows. */
#define USUAL_OVERSAMPLING 48

/* Below this, a bucket is mostly fixed work. */
#define LEAST_BUCKET_ITEMS 900

typedef struct {
    wki_block_shapes partition, finish;
    size_t resident;     /* blocks that the GPU runs at once */
    size_t shared_bytes; /* the most for each */
    size_t most_samples, most_in_tile, most_in_sort;
} blocks;

/* The shared memory of each of so many blocks on one multiprocessor. */
static size_t share_of(const wki_cuda_device *gpu, size_t together)
{
    return (gpu->block_shared_bytes + RESERVED_SHARED_BYTES) / together - RESERVED_SHARED_BYTES;
}

static wki_block_shapes that_fit(const wki_block_shapes *built, size_t shared_bytes)
{
    wki_block_shapes fitting = {0};
    for (size_t i = 0; i < built->count; i++)
        if (built->of[i].shared_bytes <= shared_bytes)
            fitting.of[fitting.count++] = built->of[i];
    return fitting;
}

/* The least capacity that holds so many items, or else the greatest; 0 if there is none. */
static size_t capacity_for(const wki_block_shapes *shapes, size_t items)
{
    size_t capacity = 0;
    for (size_t i = 0; i < shapes->count && capacity < items; i++)
        capacity = shapes->of[i].capacity;
    return capacity;
}

/* The capacity that whole rows fill best, up to that for so many items. */
static size_t capacity_for_rows(const wki_block_shapes *shapes, size_t items, size_t length)
{
    size_t best = capacity_for(shapes, wki_max(items, length));
    for (size_t i = shapes->count; i-- > 0;) {
        size_t capacity = shapes->of[i].capacity;
        if (capacity < best && best % length > capacity % length + best / 4 && capacity >= length)
            best = capacity;
    }
    return best;
}

/* Two blocks hide each other's waits. */
static blocks blocks_on(const wki_cuda_device *gpu, size_t key_bytes, size_t payload_bytes)
{
    wki_sample_kernels built = wki_sample_kernels_for(key_bytes, payload_bytes);
    size_t together = that_fit(&built.finish, share_of(gpu, 2)).count ? 2 : 1;
    size_t shared_bytes = share_of(gpu, together);
    wki_block_shapes samplers = that_fit(&built.sampler, gpu->block_shared_bytes);
    blocks b = {.partition = that_fit(&built.partition, shared_bytes),
                .finish = that_fit(&built.finish, shared_bytes),
                .resident = together * (size_t)gpu->multiprocessors,
                .shared_bytes = shared_bytes,
                .most_samples = capacity_for(&samplers, SIZE_MAX)};
    b.most_in_tile = capacity_for(&b.partition, SIZE_MAX);
    b.most_in_sort = capacity_for(&b.finish, SIZE_MAX);
    return b;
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
    double samples = USUAL_OVERSAMPLING;
    size_t items = (size_t)((double)b->most_in_sort / (1 + SPARE_DEVIATIONS / sqrt(samples)));
    size_t finest = wki_max(LEAST_BUCKET_ITEMS, wki_divide_up(longest, sizes->most_buckets));
    size_t in_one_level = wki_max(wki_min(count / b->resident, items), finest);
    size_t capacity = capacity_for(&b->finish, 2 * in_one_level);
    double needed = fmax(samples_to_fit(in_one_level, capacity), 8);
    if (needed * (double)wki_divide_up(longest, in_one_level) <= 1.3 * (double)b->most_samples) {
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
static void bound_lists(wki_sample_plan *plan, const wki_sort_shape *shape, size_t longest,
                        size_t most_samples)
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
            (uint32_t)(exact && !shape->has_live_count
                           ? wki_min(samples_in_level(sizes, longest, level, plan->level_count),
                                     most_samples)
                           : most_samples)};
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

static wki_sample_plan plan_for(const wki_sort_shape *shape, blocks b, size_t payload_bytes)
{
    size_t count = shape->count, longest = wki_longest_sort(shape),
           share = wki_divide_up(count, b.resident);
    wki_sample_plan plan = {.block_shared_bytes = b.shared_bytes, .payload_bytes = payload_bytes};
    wki_sample_sizes *sizes = &plan.sizes;
    *sizes = (wki_sample_sizes){.capacity = (uint32_t)b.most_in_sort,
                                .tile_items = (uint32_t)capacity_for(&b.partition, share),
                                .most_buckets = WKI_SAMPLE_MOST_SPLITTERS};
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
        sizes->capacity = (uint32_t)capacity_for_rows(&b.finish, share, longest);
        sizes->tile_items = (uint32_t)(sizes->capacity / longest * longest);
        plan.short_tasks = wki_divide_up(count, sizes->tile_items);
    } else {
        size_buckets(sizes, &b, count, longest);
        plan.level_count = wki_sample_levels(sizes, (uint32_t)longest);
        bound_lists(&plan, shape, longest, b.most_samples);
    }
    if (shape->offset_bytes)
        plan.short_tasks =
            wki_min(shape->segment_count, 2 * (count / (sizes->capacity / 4 * 3) + 1));
    return plan;
}

bool wki_plan_sample_sort(const wki_cuda_device *gpu, const wki_sort_shape *shape,
                          wki_sample_plan *plan)
{
    size_t payload_bytes = shape->order_bytes ? sizeof(uint32_t) : shape->value_size;
    blocks b = blocks_on(gpu, wki_type_bytes(shape->type), payload_bytes);
    if (!b.most_samples || !b.most_in_tile || !b.most_in_sort ||
        shape->count > gpu->most_indexed_items || shape->segment_count > gpu->most_indexed_items)
        return false;
    *plan = plan_for(shape, b, payload_bytes);
    return true;
}
