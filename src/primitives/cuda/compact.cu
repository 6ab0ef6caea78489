/* Compaction and gather on the GPU. Items move in the widest words that their size and addresses
 * allow. */
#include "primitives/compact.h"

#include "backends/cuda/prefetch.cuh"
#include "primitives/cuda/flagged.cuh"
#include "primitives/elements.h"

/* The instance of a function template for the widest word that divides all of the bits. */
// NOLINTBEGIN(bugprone-macro-parentheses): name is a template
#define FOR_WORD(bits, name)                                                                       \
    ((bits) % 16 == 0  ? name<uint4>                                                               \
     : (bits) % 8 == 0 ? name<uint64_t>                                                            \
     : (bits) % 4 == 0 ? name<uint32_t>                                                            \
     : (bits) % 2 == 0 ? name<uint16_t>                                                            \
                       : name<uint8_t>)
// NOLINTEND(bugprone-macro-parentheses)

static size_t alignment_bits(size_t item_size, const void *from, const void *to)
{
    return item_size | reinterpret_cast<uintptr_t>(from) | reinterpret_cast<uintptr_t>(to);
}

/* A bit for each of four bytes that is not 0. The product gathers their top bits. */
WKI_DEVICE unsigned four_flags(uint32_t bytes)
{
    uint32_t tops = (bytes | ((bytes & 0x7F7F7F7F) + 0x7F7F7F7F)) & 0x80808080;
    return tops * 0x00204081 >> 28;
}

WKI_DEVICE unsigned sixteen_flags(uint4 bytes)
{
    return four_flags(bytes.x) | four_flags(bytes.y) << 4 | four_flags(bytes.z) << 8 |
           four_flags(bytes.w) << 12;
}

template <typename Word>
static __global__ void __launch_bounds__(FLAG_THREADS) compact(wki_compaction job, tile_post *posts)
{
    size_t first = size_t{blockIdx.x} * FLAG_TILE;
    size_t left = job.count - first;
    const uint8_t *mask = job.mask + first;
    unsigned flags = 0;
    if (left >= FLAG_TILE && reinterpret_cast<uintptr_t>(mask) % sizeof(uint4) == 0) {
        const uint4 *own = reinterpret_cast<const uint4 *>(mask) + 2 * threadIdx.x;
        flags = sixteen_flags(own[0]) | sixteen_flags(own[1]) << 16;
    } else {
        flags = flags_by_test([&](int i) { return (size_t)i < left ? mask[i] : uint8_t{0}; },
                              [](uint8_t byte) { return byte != 0; });
    }
    size_t words = job.item_size / sizeof(Word);
    const Word *items = static_cast<const Word *>(job.items) + first * words;

    /* The items can be on their way while the block looks back. */
    constexpr int LINE_ITEMS = CACHE_LINE_BYTES / (sizeof(Word) < 4 ? 4 : sizeof(Word));
    for (int i = 0; words == 1 && i < WARP_LANES; i += LINE_ITEMS)
        if (unsigned of_line = flags >> i & (ALL_LANES >> (WARP_LANES - LINE_ITEMS));
            count_bits(of_line) > 1)
            prefetch_line(items + threadIdx.x * WARP_LANES + i);

    flagged_list list = list_flagged(flags, posts, blockIdx.x);
    Word *kept = static_cast<Word *>(job.kept) + list.before_tile * words;
    auto store = [&](auto i, Word word) { kept[i] = word; };
    if (words == 1)
        move_all(
            list.count, [&](uint32_t i) { return items[list.places[i]]; }, store);
    else
        move_all(
            list.count * words,
            [&](size_t i) { return items[list.places[i / words] * words + i % words]; }, store);
    if (threadIdx.x == 0 && blockIdx.x == gridDim.x - 1)
        *job.kept_count = list.before_tile + list.count;
}

template <typename Word>
static cudaError_t launch_compaction(const wki_cuda_device *gpu, const wki_compaction &job,
                                     tile_post *d_posts)
{
    size_t tiles = flag_tiles(job.count);
    return launch_after_clearing(gpu, d_posts, tiles > 1 ? tiles * sizeof *d_posts : 0,
                                 compact<Word>, {tiles, FLAG_THREADS, 0}, job, d_posts);
}

wk_status wki_cuda_compact(wk_context *ctx, const wki_compaction *job, wki_layout *scratch)
{
    auto *d_posts = take<tile_post>(scratch, flag_tiles(job->count));
    if (wki_planning(scratch))
        return WK_OK;
    size_t bits = alignment_bits(job->item_size, job->items, job->kept);
    cudaError_t error = FOR_WORD(bits, launch_compaction)(wki_cuda_of(ctx), *job, d_posts);
    return wki_cuda_check(ctx, error, "compacting an array");
}

/* ---- Gather ---- */

constexpr int GATHER_THREADS = 256;

template <typename Word>
static __global__ void __launch_bounds__(GATHER_THREADS) gather(wki_gathering job)
{
    size_t words = job.item_size / sizeof(Word);
    size_t total = wki_live_indices(&job) * words;
    for (size_t at = size_t{blockIdx.x} * GATHER_THREADS + threadIdx.x; at < total;
         at += size_t{gridDim.x} * GATHER_THREADS) {
        size_t i = words == 1 ? at : at / words;
        size_t row = job.row_indices == job.index_count ? 0 : i / job.row_indices;
        size_t index = job.indices ? wki_integer_at(job.index_type, job.indices, i)
                                   : i - row * job.row_indices;
        Word word = {};
        if (index < job.count)
            word = static_cast<const Word *>(job.items)[(row * job.count + index - i) * words + at];
        else if (job.fault)
            *static_cast<volatile uint64_t *>(job.fault) = i + 1;
        static_cast<Word *>(job.out)[at] = word;
    }
}

template <typename Word>
static cudaError_t launch_gather(const wki_cuda_device *gpu, const wki_gathering &job)
{
    size_t total = job.index_count * (job.item_size / sizeof(Word));
    return launch_kernel(gpu, gather<Word>, striding_grid(gpu, total, GATHER_THREADS), job);
}

wk_status wki_cuda_gather(wk_context *ctx, const wki_gathering *job)
{
    size_t bits = alignment_bits(job->item_size, job->items, job->out);
    return wki_cuda_check(ctx, FOR_WORD(bits, launch_gather)(wki_cuda_of(ctx), *job),
                          "gathering items");
}
