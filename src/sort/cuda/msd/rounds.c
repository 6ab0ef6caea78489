/* The host's side of the top-digit-first sort (msd/plan.h): sizes, scratch memory and the rounds.
 * Thresholds were measured on an H200 with bench/sort_gpu. */
#include "sort/cuda/methods.h"
#include "sort/cuda/msd/plan.h"

#include <math.h>

/* Places are 32 bits wide, and spare memory is a little longer than the array. */
static const size_t MOST_WORDS = 4000000000;

/* Tables may take 9% of the words' size and this much more, which with the lists keeps the scratch
 * memory within 1.1 times the keys plus 64 MiB. */
#define TABLE_ALLOWANCE_BYTES (48 * WKI_MIB)

/* Joining bins smaller than this does not pay for a block's fixed work. */
enum { LEAST_BUCKET_GOAL = 2048 };

/* A small array takes this many bins too: they cost little, and keep its clusters apart. */
enum { LEAST_FINE_BINS = 2047 };

/* Past this, one block is twice as slow as the sweeps on crowded keys, such as normal floats. */
enum { MOST_IN_ONE_BLOCK = 20480 };

typedef struct {
    wki_msd_kernels kernels;
    wki_msd msd;
    bool ranked, may_sweep;
    size_t key_bytes;
} plan;

static wki_msd_kernels kernels_for(const plan *p, wki_block_size size)
{
    if (p->ranked)
        return p->key_bytes == 4 ? wki_msd_ranked32(size) : wki_msd_ranked64(size);
    return p->key_bytes == 4 ? wki_msd_keys32(size) : wki_msd_keys64(size);
}

/* False if the GPU's blocks have too little shared memory for these kernels. */
static bool adopt(plan *p, const wki_cuda_device *gpu, wki_block_size size)
{
    wki_msd_kernels kernels = kernels_for(p, size);
    if (kernels.shared_bytes > gpu->block_shared_bytes)
        return false;
    wki_msd *msd = &p->msd;
    size_t resident_blocks = (size_t)gpu->multiprocessors * (size_t)kernels.blocks_per_sm;
    size_t allowed = kernels.word_bytes * 92 + TABLE_ALLOWANCE_BYTES * 1024 / msd->count;
    p->kernels = kernels;
    msd->capacity = kernels.capacity;
    msd->max_pitch = kernels.max_pitch;
    msd->table_per_kilo = (uint32_t)wki_min(allowed, kernels.word_bytes * 512);
    /* A small array is cut into enough buckets to occupy every block at once. */
    msd->bucket_goal = (uint32_t)wki_min(
        wki_max((size_t)msd->count * 4 / 3 / resident_blocks, LEAST_BUCKET_GOAL), msd->capacity);
    return true;
}

/* The bins at which evenly spread words overflow none: its mean stays six deviations, and a margin
 * for the survey's error, below a block's capacity. */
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

/* Chooses the kernels and the first round's bins for more words than a block holds. */
static void shape_rounds(plan *p, const wki_cuda_device *gpu)
{
    /* Room for bins fine enough to be joined, and for a curve's margins. */
    const double fine = 3;
    const double curved = 1.15;
    wki_msd *msd = &p->msd;
    adopt(p, gpu, WKI_PAIRED_BLOCKS);
    if (!fits_one_round(msd, fine) && adopt(p, gpu, WKI_LONE_BLOCKS) &&
        !fits_one_round(msd, curved))
        adopt(p, gpu, WKI_PAIRED_BLOCKS);

    uint32_t most = wki_most_bins(msd, msd->count);
    uint32_t needed = bins_for_one_round(msd);
    if (fits_one_round(msd, fine)) {
        msd->first_bins = (uint32_t)wki_min(wki_max(6 * (size_t)needed, LEAST_FINE_BINS), most);
        msd->first_bins_most = msd->first_bins;
    } else if (fits_one_round(msd, curved)) {
        msd->first_bins = needed;
        msd->first_bins_most = most;
    } else {
        /* Two rounds share the work; the first takes less, since all its runs are parked. */
        msd->first_bins = (uint32_t)wki_min((size_t)(sqrt(needed) / 2), most);
        msd->first_bins_most = msd->first_bins;
    }
    msd->count_bins = msd->max_pitch - 1;
    size_t surveyors = msd->count / 384 / WKI_SAMPLES_PER_BLOCK;
    surveyors = wki_min(wki_max(surveyors, 4), wki_min(128, msd->count / WKI_SAMPLES_PER_BLOCK));
    msd->samples = (uint32_t)surveyors * WKI_SAMPLES_PER_BLOCK;
}

static void lay_out_rounds(plan *p, wki_layout *layout)
{
    wki_msd *msd = &p->msd;
    size_t count = msd->count;
    size_t segments = count / msd->capacity + 1;
    size_t table_bytes = count * msd->table_per_kilo / 1024 + msd->max_pitch * sizeof(uint32_t);
    /* Two neighbouring buckets hold more than the goal, unless a stretch, a parked bin or the
     * segment ends between them. */
    size_t buckets = count / msd->bucket_goal * 9 / 4 + 3 * segments + 4;
    size_t word_bytes = p->kernels.word_bytes;

    msd->d_spare = wki_layout_take(layout, count + segments * 2 * WKI_SPARE_ALIGNMENT, word_bytes);
    if (p->ranked)
        msd->d_parked = wki_layout_take(layout, count, word_bytes);
    msd->d_tables = wki_layout_take(layout, table_bytes, 1);
    msd->d_rounds = wki_layout_take(layout, WKI_MSD_MAX_ROUNDS + 1, sizeof(wki_round));
    msd->d_curve = wki_layout_take(layout, 1, sizeof(wki_sampled_cdf));
    for (int i = 0; i < 2; i++)
        msd->d_segments[i] = wki_layout_take(layout, segments, sizeof(wki_msd_segment));
    msd->d_tile_owners = wki_layout_take(layout, 2 * segments, sizeof(uint32_t));
    msd->d_patch_owners = wki_layout_take(
        layout, table_bytes / (WKI_PATCH * wki_table_bytes_per_bin(1)) + 1, sizeof(uint32_t));
    msd->d_buckets = wki_layout_take(layout, buckets, sizeof(wki_bucket));
}

/* Spins until a kernel has written the slot, which comes long before the stream is idle. */
static cudaError_t await_mail(const wki_cuda_device *gpu, const volatile int *slot)
{
    for (unsigned spins = 1; *slot == WKI_PENDING; spins++) {
        cudaError_t state = spins % 32768 ? cudaErrorNotReady : cudaStreamQuery(gpu->stream);
        if (state == cudaSuccess && *slot == WKI_PENDING)
            return cudaErrorUnknown;
        if (state != cudaSuccess && state != cudaErrorNotReady)
            return state;
    }
    return cudaSuccess;
}

static cudaError_t run_round(const wki_cuda_device *gpu, const plan *p, int round, size_t segments)
{
    const wki_msd *msd = &p->msd;
    cudaError_t error = round > 0 ? p->kernels.park(gpu, msd, round - 1) : cudaSuccess;
    if (error == cudaSuccess && round > 0)
        error = wki_msd_open_round(gpu, msd, round, segments);
    if (error == cudaSuccess)
        error = p->kernels.group_tiles(gpu, msd, round);
    if (error == cudaSuccess)
        error = wki_msd_schedule(gpu, msd, round, segments);
    return error == cudaSuccess ? p->kernels.finish(gpu, msd, round) : error;
}

/* The first two rounds may work from guesses. Each later one has at least 255 bins, and so divides
 * a segment's range by more than 2^7. */
static int most_rounds(const plan *p)
{
    int bits = 8 * (int)p->key_bytes + (p->ranked ? 32 : 0);
    return 3 + bits / 7;
}

static cudaError_t run_rounds(wki_cuda_run *run, const plan *p)
{
    const wki_cuda_device *gpu = run->gpu;
    wki_msd_mailbox *mailbox = p->msd.mailbox;
    if (mailbox)
        mailbox->verdict = WKI_PENDING;
    cudaError_t error = p->kernels.survey(gpu, &p->msd);
    if (error == cudaSuccess && mailbox)
        error = await_mail(gpu, &mailbox->verdict);
    if (error != cudaSuccess || (mailbox && mailbox->verdict == WKI_DECLINED))
        return error;

    size_t segments = 1;
    int round = 0;
    for (; error == cudaSuccess && segments > 0 && round < most_rounds(p); round++) {
        if (mailbox)
            mailbox->segments_left = WKI_PENDING;
        error = run_round(gpu, p, round, segments);
        if (error == cudaSuccess && mailbox)
            error = await_mail(gpu, &mailbox->segments_left);
        segments = mailbox ? (size_t)mailbox->segments_left : p->msd.count / p->msd.capacity;
    }
    if (error == cudaSuccess && mailbox && segments > 0)
        return cudaErrorAssert;
    run->done = true;
    bool counted = mailbox && mailbox->verdict == WKI_COUNTING && round == 1;
    run->method = counted ? "counting" : "top-digit-first radix";
    return error;
}

/* The depth, in 256ths of a round, above which a sort from the bottom digit up is the faster. Even
 * keys have about 270, and clusters 385. A second round has much fixed work, and pays on short
 * arrays only where it saves many sweeps. Floats look deep, but the curve evens them out. */
static uint32_t most_depth(const plan *p)
{
    if (!p->msd.mailbox)
        return UINT32_MAX;
    size_t short_array = p->key_bytes == 8 ? 3000000 : p->ranked ? SIZE_MAX : 20000000;
    if (p->may_sweep && p->msd.count < short_array && !p->msd.order.infinity)
        return 345;
    return p->ranked ? 480 : 585;
}

/* A stable sort's round costs about as much as a sweep for every other byte. An argsort in sweeps
 * cannot move the keys too. */
static uint32_t most_swept_bytes(const plan *p, const wki_sort_job *job)
{
    if (!p->may_sweep || job->no_wait || (p->msd.d_order && p->msd.d_sorted_keys))
        return 0;
    return (uint32_t)p->key_bytes / 2;
}

/* Without waiting, every round that might be needed is launched. And four digits of a million keys
 * are sorted in about the time that one round takes. */
static size_t least_words_for_rounds(const plan *p, bool no_wait)
{
    if (no_wait)
        return 8000000;
    return p->key_bytes == 4 && (p->may_sweep || !p->ranked) ? 2000000 : 0;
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

static plan plan_for(const wki_cuda_device *gpu, const wki_sort_job *job, bool moves_keys)
{
    plan p = {.ranked = job->kind != WKI_SORT_KEYS, .key_bytes = wki_type_bytes(job->type)};
    p.msd = (wki_msd){
        .d_keys = job->keys,
        .d_sorted_keys = moves_keys || !p.ranked ? job->keys : NULL,
        .d_order = job->kind == WKI_SORT_ORDER ? job->values : NULL,
        .d_values = job->kind == WKI_SORT_PAIRS ? job->values : NULL,
        .order = wki_order_for(job->type, job->descending),
        .largest_code = p.key_bytes == 4 ? UINT32_MAX : UINT64_MAX,
        .count = (uint32_t)job->count,
        .mailbox = job->no_wait ? NULL : gpu->mailbox,
    };
    p.may_sweep = wki_can_sweep(gpu, job) && !gpu->eager;
    p.msd.most_depth = most_depth(&p);
    p.msd.most_swept_bytes = most_swept_bytes(&p, job);
    stretch_positions(&p.msd);
    return p;
}

cudaError_t wki_sort_top_first(wki_cuda_run *run, const wki_sort_job *job, bool moves_keys,
                               wki_layout *layout)
{
    const wki_cuda_device *gpu = run->gpu;
    if (job->count > MOST_WORDS)
        return cudaSuccess;
    plan p = plan_for(gpu, job, moves_keys);
    if (!adopt(&p, gpu, WKI_PAIRED_BLOCKS))
        return cudaSuccess;
    if (job->count > p.msd.capacity)
        adopt(&p, gpu, WKI_LONE_BLOCKS);
    bool whole = job->count <= p.msd.capacity && !(p.may_sweep && job->count > MOST_IN_ONE_BLOCK);
    if (!whole && !gpu->eager &&
        job->count < least_words_for_rounds(&p, job->no_wait && !run->sizing))
        return cudaSuccess;
    if (!whole) {
        shape_rounds(&p, gpu);
        lay_out_rounds(&p, layout);
    }
    if (p.ranked && moves_keys && wki_type_is_float(job->type))
        p.msd.d_originals = wki_layout_take(layout, job->count, p.key_bytes);
    run->done = whole;
    if (run->sizing)
        return cudaSuccess;

    cudaError_t error = cudaSuccess;
    if (p.msd.d_originals)
        error = cudaMemcpyAsync(p.msd.d_originals, job->keys, job->count * p.key_bytes,
                                cudaMemcpyDeviceToDevice, gpu->stream);
    if (error != cudaSuccess)
        return error;
    run->method = "one block";
    return whole ? p.kernels.sort_whole(gpu, &p.msd) : run_rounds(run, &p);
}
