/* Sorting segments on the GPU. One kernel checks the offsets and lists the segments by length. Then
 *
 *   short ones are sorted by a few lanes each (short.cuh);
 *   those that fit shared memory by one block each, as the radix sort finishes its buckets;
 *   longer ones in such pieces, which are then merged (merging/path.cuh). */
#include "sort/cuda/msd/block_sort.cuh"
#include "sort/cuda/short_segments.cuh"
#include "sort/merge/cuda/path.cuh"
#include "sort/segments.h"

/* Teams of 1 to 32 lanes; blocks of 64, 256 and 512 threads; and the pieces of long segments. */
constexpr int TEAM_CLASSES = 6;
constexpr int CLASSES = TEAM_CLASSES + 3;
constexpr int PIECES = CLASSES;
constexpr int LIST_THREADS = 1024;

struct piece {
    size_t first, count; /* of its segment */
    uint32_t index;      /* within that */
    uint32_t merges;     /* the passes that its segment needs */
};

struct census {
    total sizes[CLASSES + 1];
    total most_merges;
    total first_fault_inverted;
};

struct lists {
    uint32_t longest[CLASSES]; /* of a segment in each class */
    size_t room[CLASSES + 1];
    stretch *stretches[CLASSES];
    piece *pieces;
    uint32_t piece_words;
    int piece_class;
    census *counts;
};

WKI_DEVICE void list_pieces(const lists &to, size_t first, size_t count)
{
    size_t pieces = wki_divide_up(count, to.piece_words);
    auto merges = (uint32_t)(64 - __clzll((long long)(pieces - 1)));
    atomicMax(&to.counts->most_merges, (total)merges);
    size_t at = atomicAdd(&to.counts->sizes[PIECES], (total)pieces);
    for (size_t i = 0; i < pieces && at + i < to.room[PIECES]; i++)
        to.pieces[at + i] = {first, count, (uint32_t)i, merges};
}

/* Only faulty offsets, whose segments overlap, can overfill a list. */
static __global__ void __launch_bounds__(LIST_THREADS)
    list_segments(wki_segments segments, size_t word_count, const __grid_constant__ lists to)
{
    __shared__ uint32_t in_block[CLASSES];
    __shared__ total starts[CLASSES];
    if (threadIdx.x < CLASSES)
        in_block[threadIdx.x] = 0;
    __syncthreads();
    await_earlier_work();
    size_t segment = (size_t)blockIdx.x * LIST_THREADS + threadIdx.x;
    size_t first = segment < segments.count ? segments.offsets[segment] : 0;
    size_t end = segment < segments.count ? segments.offsets[segment + 1] : 0;
    if (!wki_segment_is_sound(first, end, word_count)) {
        atomicMax(&to.counts->first_fault_inverted, ~(total)segment);
        end = first;
    }
    size_t count = end - first;
    int size_class = 0;
    while (size_class < CLASSES && count > to.longest[size_class])
        size_class++;
    if (size_class == CLASSES)
        list_pieces(to, first, count);
    bool listed = count > 1 && size_class < CLASSES;
    uint32_t rank = listed ? atomicAdd(&in_block[size_class], 1U) : 0;
    __syncthreads();
    if (threadIdx.x < CLASSES && in_block[threadIdx.x])
        starts[threadIdx.x] =
            atomicAdd(&to.counts->sizes[threadIdx.x], (total)in_block[threadIdx.x]);
    __syncthreads();
    if (listed && starts[size_class] + rank < to.room[size_class])
        to.stretches[size_class][starts[size_class] + rank] = stretch::of(first, count, false);
}

/* A piece goes to the array from which its segment's merges will end in data. */
WKI_DEVICE stretch stretch_of(piece p, uint32_t piece_words)
{
    size_t before = (size_t)p.index * piece_words;
    return stretch::of(p.first + before, wki_min(piece_words, p.count - before), p.merges % 2);
}

/* The first blocks take the pieces, and the rest the list. */
template <typename G, typename Word = typename G::Word>
static __global__ void __launch_bounds__(G::THREADS, G::BLOCKS_PER_SM)
    sort_in_blocks(Word *data, Word *spare, wki_order order, const stretch *list,
                   const piece *pieces, size_t piece_count, uint32_t piece_words)
{
    auto &space = launch_shared<sort_space<G>>();
    space.prepare();
    await_earlier_work();
    stretch mine = blockIdx.x < piece_count ? stretch_of(pieces[blockIdx.x], piece_words)
                                            : list[blockIdx.x - piece_count];
    int count = mine.count();
    const Word *from = data + mine.first();
    int place = first_held_place<G>();
    held_words<G> words = {};
    for_held_words<G>(count, [&](auto held) {
        WKI_UNROLL
        for (int j = 0; j < G::ITEMS; j++)
            words[j] = from[held(j) ? place + j * WARP_LANES : 0];
    });
    encode_each(order, words);
    sort_in_block(space, count, words);
    decode_each(order, words);
    Word *to = (mine.to_spare() ? spare : data) + mine.first() + place;
    for_held_words<G>(count, [&](auto held) {
        WKI_UNROLL
        for (int j = 0; j < G::ITEMS; j++)
            if (held(j))
                to[j * WARP_LANES] = words[j];
    });
}

/* A plan for path.cuh: one pass of merges in each long segment that still needs one. */
template <typename Word> struct piece_merges {
    using Key = Word;
    wki_order order;
    Word *data, *spare;
    const piece *pieces;
    uint32_t piece_tiles, pass;

    __device__ tile_of_merge<Word> locate(size_t tile) const
    {
        piece p = pieces[(uint32_t)tile / piece_tiles];
        if (pass >= p.merges)
            return {};
        size_t piece_words = (size_t)piece_tiles * MERGE_TILE<Word>;
        size_t run = piece_words << pass;
        size_t first = (size_t)(p.index >> (pass + 1)) * 2 * run;
        size_t middle = wki_min(first + run, p.count);
        bool from_spare = (p.merges - pass) % 2;
        const Word *from = (from_spare ? spare : data) + p.first;
        size_t tile_first = p.index * piece_words + (uint32_t)tile % piece_tiles * MERGE_TILE<Word>;
        return {from + first,
                from + middle,
                (from_spare ? data : spare) + p.first + first,
                middle - first,
                wki_min(run, p.count - middle),
                tile_first - first};
    }
};

template <typename Word> struct segment_sort {
    const wki_cuda_device *gpu;
    wki_order order;
    Word *data, *spare;
    size_t *splits;
    lists to;

    template <int THREADS> void add_block_class(int size_class)
    {
        using G = geometry<Word, THREADS>;
        bool fits = sizeof(sort_space<G>) <= gpu->block_shared_bytes;
        to.longest[size_class] = fits ? G::CAPACITY : 0;
        if (fits) {
            to.piece_class = size_class;
            to.piece_words = G::CAPACITY / MERGE_TILE<Word> * MERGE_TILE<Word>;
        }
    }

    segment_sort(const wki_cuda_device *on, const wki_words *words, size_t segments,
                 wki_layout *layout)
        : gpu(on), order(words->order), data(static_cast<Word *>(words->data)), to()
    {
        for (int i = 0; i < TEAM_CLASSES; i++)
            to.longest[i] = LANE_WORDS << i;
        add_block_class<64>(TEAM_CLASSES);
        add_block_class<256>(TEAM_CLASSES + 1);
        add_block_class<512>(TEAM_CLASSES + 2);
        for (int i = 0; i < CLASSES; i++) {
            size_t shortest = i ? to.longest[i - 1] + 1 : 2;
            to.room[i] = wki_min(segments, words->count / shortest);
            to.stretches[i] = take<stretch>(layout, to.room[i]);
        }
        bool may_be_long = words->count > to.longest[to.piece_class];
        to.room[PIECES] = may_be_long ? 2 * (words->count / to.piece_words) : 0;
        to.pieces = take<piece>(layout, to.room[PIECES]);
        to.counts = take<census>(layout, 1);
        splits = take<size_t>(layout, to.room[PIECES] * (to.piece_words / MERGE_TILE<Word>));
        spare = take<Word>(layout, may_be_long ? words->count : 0);
    }

    template <int CLASS> cudaError_t sort_by_teams(const census &found) const
    {
        size_t size = found.sizes[CLASS];
        launch_shape shape = {wki_divide_up(size << CLASS, SHORT_THREADS), SHORT_THREADS, 0};
        cudaError_t error = size ? launch_chained(gpu, sort_short<Word, 1 << CLASS>, shape, data,
                                                  order, to.stretches[CLASS], size)
                                 : cudaSuccess;
        if constexpr (CLASS > 0)
            return error == cudaSuccess ? sort_by_teams<CLASS - 1>(found) : error;
        else
            return error;
    }

    template <int THREADS> cudaError_t sort_by_blocks(const census &found, int size_class) const
    {
        using G = geometry<Word, THREADS>;
        size_t pieces = size_class == to.piece_class ? found.sizes[PIECES] : 0;
        size_t blocks = found.sizes[size_class] + pieces;
        if (blocks == 0)
            return cudaSuccess;
        return launch_chained(gpu, sort_in_blocks<G>, {blocks, THREADS, sizeof(sort_space<G>)},
                              data, spare, order, to.stretches[size_class], to.pieces, pieces,
                              to.piece_words);
    }

    cudaError_t merge_pieces(const census &found) const
    {
        using plan = piece_merges<Word>;
        plan merges = {order, data, spare, to.pieces, to.piece_words / MERGE_TILE<Word>, 0};
        size_t tiles = found.sizes[PIECES] * merges.piece_tiles;
        cudaError_t error = cudaSuccess;
        for (; merges.pass < found.most_merges && error == cudaSuccess; merges.pass++) {
            error = launch_chained(gpu, find_splits<plan>, {split_blocks(tiles), MERGE_THREADS, 0},
                                   merges, tiles, splits);
            if (error == cudaSuccess)
                error = launch_chained(gpu, merge_tiles<plan>, merge_shape<Word>(tiles), merges,
                                       splits);
        }
        return error;
    }

    cudaError_t sort(const census &found) const
    {
        cudaError_t error = sort_by_blocks<512>(found, TEAM_CLASSES + 2);
        if (error == cudaSuccess)
            error = sort_by_blocks<256>(found, TEAM_CLASSES + 1);
        if (error == cudaSuccess)
            error = sort_by_blocks<64>(found, TEAM_CLASSES);
        if (error == cudaSuccess)
            error = sort_by_teams<TEAM_CLASSES - 1>(found);
        return error == cudaSuccess ? merge_pieces(found) : error;
    }
};

/* Lists the segments and waits for the census, which it leaves in the mailbox. */
static wk_status take_census(wk_context *ctx, const wki_words *words, const lists &to)
{
    const wki_cuda_device *gpu = wki_cuda_of(ctx);
    wki_segments segments = *static_cast<const wki_segments *>(words->detail);
    cudaError_t error = cudaMemsetAsync(to.counts, 0, sizeof(census), gpu->stream);
    if (error == cudaSuccess)
        error = launch_chained(gpu, list_segments,
                               {wki_divide_up(segments.count, LIST_THREADS), LIST_THREADS, 0},
                               segments, words->count, to);
    wk_status st = wki_cuda_check(ctx, error, "listing segments");
    if (st == WK_OK)
        st = wki_gpu_copy(ctx, gpu->mailbox, WK_PINNED, to.counts, WK_DEVICE, sizeof(census));
    size_t faulty = ~static_cast<const census *>(gpu->mailbox)->first_fault_inverted;
    if (st != WK_OK || faulty == SIZE_MAX)
        return st;
    size_t ends[2] = {};
    st = wki_gpu_copy(ctx, ends, WK_HOST, segments.offsets + faulty, WK_DEVICE, sizeof ends);
    return st == WK_OK ? wki_refuse_segment(ctx, faulty, ends[0], ends[1], words->count) : st;
}

wk_status wki_cuda_sort_segments(wk_context *ctx, const wki_words *words, wki_layout *layout)
{
    return with_word(words, [&](auto word) {
        size_t segments = static_cast<const wki_segments *>(words->detail)->count;
        segment_sort<decltype(word)> sort(wki_cuda_of(ctx), words, segments, layout);
        if (wki_planning(layout) || segments == 0)
            return WK_OK;
        wk_status st = take_census(ctx, words, sort.to);
        if (st != WK_OK)
            return st;
        return wki_cuda_check(ctx,
                              sort.sort(*static_cast<const census *>(wki_cuda_of(ctx)->mailbox)),
                              "sorting segments");
    });
}
