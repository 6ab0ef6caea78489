/* The host's side of the MSD radix sort (plan.h): sizes, scratch memory and the rounds. */
#include "sort/cuda/msd/plan.h"

#include <math.h>

/* Places are 32 bits wide, and spare memory is a little longer than the array. */
static const size_t MOST_KEYS = 4000000000;

/* Tables may take 9% of the keys' size and this much more, which with the lists keeps the scratch
 * memory within 1.1 times the keys plus 64 MiB. */
#define TABLE_ALLOWANCE_BYTES (48 * WKI_MIB)

/* Joining bins smaller than this does not pay for a block's fixed work. */
enum { LEAST_BUCKET_GOAL = 2048 };

/* A small array takes this many bins too: they cost little, and keep its clusters apart. */
enum { LEAST_FINE_BINS = 2047 };

static wki_msd_kernels kernels_for(const wki_sort_shape *shape, wki_block_size size)
{
    if (shape->order_bytes)
        return wki_msd_ranked32(size);
    return wki_type_bytes(shape->type) == 4 ? wki_msd_keys32(size) : wki_msd_keys64(size);
}

/* False if the GPU's blocks have too little shared memory for these kernels. */
static bool adopt(wki_msd_plan *p, const wki_cuda_device *gpu, const wki_sort_shape *shape,
                  wki_block_size size)
{
    wki_msd_kernels kernels = kernels_for(shape, size);
    if (kernels.shared_bytes > gpu->block_shared_bytes)
        return false;
    wki_msd *msd = &p->sizes;
    size_t resident_blocks = (size_t)gpu->multiprocessors * (size_t)kernels.blocks_per_sm;
    size_t allowed = kernels.radix_bytes * 92 + TABLE_ALLOWANCE_BYTES * 1024 / msd->count;
    p->blocks = size;
    msd->capacity = kernels.capacity;
    msd->max_pitch = kernels.max_pitch;
    msd->table_per_kilo = (uint32_t)wki_min(allowed, kernels.radix_bytes * 512);
    /* A small array is cut into enough buckets to occupy every block at once. */
    msd->bucket_goal = (uint32_t)wki_min(
        wki_max((size_t)msd->count * 4 / 3 / resident_blocks, LEAST_BUCKET_GOAL), msd->capacity);
    return true;
}

/* The bins at which evenly spread keys overflow none: its mean stays six deviations, and a margin
 * for the sampling's error, below a block's capacity. */
static uint32_t bins_for_one_round(const wki_msd *msd)
{
    double capacity = msd->capacity;
    return (uint32_t)(msd->count / (capacity * 63 / 64 - 6 * sqrt(capacity))) + 1;
}

/* Whether that many bins, times spare, fit the first round's table. */
static bool fits_one_round(const wki_msd *msd, double spare)
{
    return bins_for_one_round(msd) * spare <= wki_most_bins(msd, msd->count);
}

/* Chooses the kernels and the first round's bins for more keys than a block holds. */
static void shape_rounds(wki_msd_plan *p, const wki_cuda_device *gpu, const wki_sort_shape *shape)
{
    /* Room for bins fine enough to be joined, and for a CDF's margins. */
    const double fine = 3;
    const double follows_cdf = 1.15;
    wki_msd *msd = &p->sizes;
    adopt(p, gpu, shape, WKI_PAIRED_BLOCKS);
    if (!fits_one_round(msd, fine) && adopt(p, gpu, shape, WKI_LONE_BLOCKS) &&
        !fits_one_round(msd, follows_cdf))
        adopt(p, gpu, shape, WKI_PAIRED_BLOCKS);

    uint32_t most = wki_most_bins(msd, msd->count);
    uint32_t needed = bins_for_one_round(msd);
    if (fits_one_round(msd, fine)) {
        msd->first_bins = (uint32_t)wki_min(wki_max(6 * (size_t)needed, LEAST_FINE_BINS), most);
        msd->first_bins_most = msd->first_bins;
    } else if (fits_one_round(msd, follows_cdf)) {
        msd->first_bins = needed;
        msd->first_bins_most = most;
    } else {
        /* Two rounds share the work; the first takes less, since all its runs are deferred. */
        msd->first_bins = (uint32_t)wki_min((size_t)(sqrt(needed) / 2), most);
        msd->first_bins_most = msd->first_bins;
    }
    msd->count_bins = msd->max_pitch - 1;
    size_t samplers = msd->count / 384 / WKI_SAMPLES_PER_BLOCK;
    samplers = wki_min(wki_max(samplers, 4), wki_min(128, msd->count / WKI_SAMPLES_PER_BLOCK));
    msd->samples = (uint32_t)samplers * WKI_SAMPLES_PER_BLOCK;
}

static void lay_out_rounds(wki_msd *msd, const wki_sort_shape *shape, wki_layout *layout)
{
    size_t radix_bytes = shape->order_bytes ? sizeof(uint64_t) : wki_type_bytes(shape->type);
    size_t count = msd->count;
    size_t segments = count / msd->capacity + 1;
    size_t table_bytes = count * msd->table_per_kilo / 1024 + msd->max_pitch * sizeof(uint32_t);
    /* Two neighbouring buckets hold more than the goal, unless a stretch, a deferred bin or the
     * segment ends between them. */
    size_t buckets = count / msd->bucket_goal * 9 / 4 + 3 * segments + 4;

    msd->d_spare = wki_layout_take(layout, count + segments * 2 * WKI_SPARE_ALIGNMENT, radix_bytes);
    msd->d_deferred = wki_layout_take(layout, shape->order_bytes ? count : 0, radix_bytes);
    msd->d_tables = wki_layout_take(layout, table_bytes, 1);
    msd->d_rounds = wki_layout_take(layout, WKI_MSD_MAX_ROUNDS + 1, sizeof(wki_round));
    msd->d_cdf = wki_layout_take(layout, 1, sizeof(wki_sampled_cdf));
    for (int i = 0; i < 2; i++)
        msd->d_segments[i] = wki_layout_take(layout, segments, sizeof(wki_msd_segment));
    msd->d_tile_owners = wki_layout_take(layout, 2 * segments, sizeof(uint32_t));
    msd->d_patch_owners = wki_layout_take(
        layout, table_bytes / (WKI_PATCH * wki_table_bytes_per_bin(1)) + 1, sizeof(uint32_t));
    msd->d_buckets = wki_layout_take(layout, buckets, sizeof(wki_bucket));
}

static cudaError_t run_round(const wki_cuda_device *gpu, const wki_msd_kernels *kernels,
                             const wki_msd *msd, int round, size_t segments)
{
    cudaError_t error = round > 0 ? kernels->defer(gpu, msd, round - 1) : cudaSuccess;
    if (error == cudaSuccess && round > 0)
        error = wki_msd_open_round(gpu, msd, round, segments);
    if (error == cudaSuccess)
        error = kernels->group_tiles(gpu, msd, round);
    if (error == cudaSuccess)
        error = wki_msd_schedule(gpu, msd, round, segments);
    return error == cudaSuccess ? kernels->finish(gpu, msd, round) : error;
}

static cudaError_t run_rounds(const wki_cuda_device *gpu, const wki_msd_kernels *kernels,
                              const wki_msd *msd, wki_sort_verdict *verdict)
{
    wki_msd_mailbox *mailbox = msd->mailbox;
    if (mailbox)
        mailbox->verdict = WKI_PENDING;
    cudaError_t error = kernels->sample_keys(gpu, msd);
    if (error == cudaSuccess && mailbox)
        error = wki_await_mail(gpu, &mailbox->verdict);
    *verdict = mailbox ? (wki_sort_verdict)mailbox->verdict : WKI_MOVING;
    if (error != cudaSuccess || *verdict == WKI_DECLINED)
        return error;

    /* The first two rounds may work from guesses. Each later one has at least 255 bins, and so
     * divides a segment's range by more than 2^7. */
    int most_rounds = 3 + 8 * (int)kernels->radix_bytes / 7;
    size_t segments = 1;
    int round = 0;
    for (; error == cudaSuccess && segments > 0 && round < most_rounds; round++) {
        if (mailbox)
            mailbox->segments_left = WKI_PENDING;
        error = run_round(gpu, kernels, msd, round, segments);
        if (error == cudaSuccess && mailbox)
            error = wki_await_mail(gpu, &mailbox->segments_left);
        segments = mailbox ? (size_t)mailbox->segments_left : msd->count / msd->capacity;
    }
    if (round > 1)
        *verdict = WKI_MOVING;
    return error == cudaSuccess && mailbox && segments > 0 ? cudaErrorAssert : error;
}

/* The depth, in 256ths of a round, above which another sort is the faster (H200). Even keys have
 * about 270, and clusters 385. A second round has much fixed work, and pays on short arrays only
 * where it saves many passes. Floats look deep, but the sampled CDF evens them out. */
static uint32_t most_depth(const wki_sort_shape *shape)
{
    if (shape->no_wait)
        return UINT32_MAX;
    if (shape->order_bytes)
        return wki_type_is_float(shape->type) ? 400 : 345;
    size_t short_array = wki_type_bytes(shape->type) == 8 ? 3000000 : 20000000;
    return shape->count < short_array && !wki_type_is_float(shape->type) ? 345 : 585;
}

static void stretch_positions(wki_msd *msd)
{
    msd->position_step = UINT32_MAX / msd->count;
    msd->step_zeros = (uint32_t)__builtin_ctz(msd->position_step);
    /* An odd number is its own inverse to three bits, and Newton's step doubles them. */
    uint32_t odd = msd->position_step >> msd->step_zeros;
    msd->step_inverse = odd;
    for (int bits = 3; bits < 32; bits *= 2)
        msd->step_inverse *= 2 - odd * msd->step_inverse;
}

bool wki_plan_msd_sort(const wki_cuda_device *gpu, const wki_sort_shape *shape, wki_msd_plan *plan)
{
    size_t key_bytes = wki_type_bytes(shape->type);
    bool ranked = key_bytes == 4 && wki_sort_is_argsort(shape);
    if (key_bytes < 4 || shape->count > MOST_KEYS || (wki_sort_is_stable(shape) && !ranked) ||
        !wki_sort_is_whole(shape))
        return false;
    *plan = (wki_msd_plan){.sizes = {.order = wki_order_for(shape->type, shape->descending),
                                     .largest_key = key_bytes == 4 ? UINT32_MAX : UINT64_MAX,
                                     .count = (uint32_t)shape->count,
                                     .wide_order = shape->order_bytes == 8,
                                     .most_depth = most_depth(shape)}};
    stretch_positions(&plan->sizes);
    if (!adopt(plan, gpu, shape, WKI_PAIRED_BLOCKS))
        return false;
    if (shape->count > plan->sizes.capacity)
        adopt(plan, gpu, shape, WKI_LONE_BLOCKS);
    plan->one_block = shape->count <= plan->sizes.capacity;
    if (!plan->one_block)
        shape_rounds(plan, gpu, shape);
    return true;
}

size_t wki_msd_scratch_bytes(const wki_msd_plan *plan, const wki_sort_shape *shape)
{
    wki_msd msd = plan->sizes;
    wki_layout layout = {NULL, 0};
    if (!plan->one_block)
        lay_out_rounds(&msd, shape, &layout);
    return layout.bytes;
}

cudaError_t wki_msd_sort(const wki_sort_run *run, const wki_msd_plan *plan,
                         wki_sort_verdict *verdict)
{
    wki_msd_kernels kernels = kernels_for(run->shape, plan->blocks);
    wki_msd msd = plan->sizes;
    msd.d_keys = run->arrays->keys;
    msd.d_sorted_keys = run->arrays->sorted_keys;
    msd.d_order = run->shape->order_bytes ? run->arrays->order : NULL;
    msd.mailbox = run->shape->no_wait ? NULL : run->gpu->mailbox;
    *verdict = WKI_MOVING;
    if (plan->one_block)
        return kernels.sort_whole(run->gpu, &msd);
    lay_out_rounds(&msd, run->shape, &(wki_layout){run->d_scratch, 0});
    return run_rounds(run->gpu, &kernels, &msd, verdict);
}
