/* Rows or segments of keys alone, which need no stable sort. One kernel lists them by length. Then
 *
 *   short ones are sorted by a few lanes each (teams.cuh);
 *   those that fit shared memory by one block each, as the MSD sort finishes its buckets;
 *   longer ones in such pieces, which are then merged (path.cuh). */
#include "sort/cuda/methods.h"
#include "sort/cuda/msd/block_sort.cuh"
#include "sort/cuda/segments/teams.cuh"
#include "sort/merge/cuda/path.cuh"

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
    bool has_bad_offsets;
};

struct lists {
    uint32_t longest[CLASSES]; /* of a segment in each class */
    stretch *stretches[CLASSES];
    piece *pieces;
    uint32_t piece_keys;
    int piece_class;
    census *counts;
};

WKI_DEVICE void list_pieces(const lists &to, size_t first, size_t count)
{
    size_t pieces = wki_divide_up(count, to.piece_keys);
    auto merges = (uint32_t)(64 - __clzll((long long)(pieces - 1)));
    atomicMax(&to.counts->most_merges, (total)merges);
    size_t at = atomicAdd(&to.counts->sizes[PIECES], (total)pieces);
    for (size_t i = 0; i < pieces; i++)
        to.pieces[at + i] = {first, count, (uint32_t)i, merges};
}

struct segment_bounds {
    const void *offsets;
    size_t offset_bytes, base, row_length, count;
    const unsigned long long *fault; /* as in wki_sort_run */

    __device__ size_t operator[](size_t index) const
    {
        if (row_length)
            return index * row_length;
        return (offset_bytes == 8 ? static_cast<const uint64_t *>(offsets)[index]
                                  : static_cast<const uint32_t *>(offsets)[index]) -
               base;
    }
};

static __global__ void __launch_bounds__(LIST_THREADS)
    list_by_length(segment_bounds segments, const __grid_constant__ lists to)
{
    __shared__ uint32_t in_block[CLASSES];
    __shared__ total starts[CLASSES];
    if (threadIdx.x < CLASSES)
        in_block[threadIdx.x] = 0;
    __syncthreads();
    await_earlier_work();
    if (segments.fault && *segments.fault) {
        to.counts->has_bad_offsets = true;
        return;
    }
    size_t segment = (size_t)blockIdx.x * LIST_THREADS + threadIdx.x;
    size_t first = segment < segments.count ? segments[segment] : 0;
    size_t count = segment < segments.count ? segments[segment + 1] - first : 0;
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
    if (listed)
        to.stretches[size_class][starts[size_class] + rank] = stretch::of(first, count, false);
}

/* A piece goes to the array from which its segment's merges will end in data. */
WKI_DEVICE stretch stretch_of(piece p, uint32_t piece_keys)
{
    size_t before = (size_t)p.index * piece_keys;
    return stretch::of(p.first + before, wki_min(piece_keys, p.count - before), p.merges % 2);
}

/* The first blocks take the pieces, and the rest the list. */
template <typename G, typename Radix = typename G::Radix>
static __global__ void __launch_bounds__(G::THREADS, G::BLOCKS_PER_SM)
    sort_in_blocks(Radix *data, Radix *spare, wki_order order, const stretch *list,
                   const piece *pieces, size_t piece_count, uint32_t piece_keys)
{
    auto &space = launch_shared<sort_space<G>>();
    space.prepare();
    await_earlier_work();
    stretch mine = blockIdx.x < piece_count ? stretch_of(pieces[blockIdx.x], piece_keys)
                                            : list[blockIdx.x - piece_count];
    int count = mine.count();
    const Radix *from = data + mine.first();
    int place = first_held_place<G>();
    held_keys<G> radix_keys = {};
    for_held_keys<G>(count, [&](auto held) {
        WKI_UNROLL
        for (int j = 0; j < G::ITEMS; j++)
            radix_keys[j] = from[held(j) ? place + j * WARP_LANES : 0];
    });
    encode_each(order, radix_keys);
    sort_in_block(space, count, radix_keys);
    decode_each(order, radix_keys);
    Radix *to = (mine.to_spare() ? spare : data) + mine.first() + place;
    for_held_keys<G>(count, [&](auto held) {
        WKI_UNROLL
        for (int j = 0; j < G::ITEMS; j++)
            if (held(j))
                to[j * WARP_LANES] = radix_keys[j];
    });
}

/* A plan for path.cuh: one pass of merges in each long segment that still needs one. */
template <typename Radix> struct piece_merges {
    using Key = Radix;
    wki_order order;
    Radix *data, *spare;
    const piece *pieces;
    uint32_t piece_tiles, pass;

    __device__ tile_of_merge<Radix> locate(size_t tile) const
    {
        piece p = pieces[(uint32_t)tile / piece_tiles];
        if (pass >= p.merges)
            return {};
        size_t piece_keys = (size_t)piece_tiles * MERGE_TILE<Radix>;
        size_t run = piece_keys << pass;
        size_t first = (size_t)(p.index >> (pass + 1)) * 2 * run;
        size_t middle = wki_min(first + run, p.count);
        bool from_spare = (p.merges - pass) % 2;
        const Radix *from = (from_spare ? spare : data) + p.first;
        size_t tile_first = p.index * piece_keys + (uint32_t)tile % piece_tiles * MERGE_TILE<Radix>;
        return {from + first,
                from + middle,
                (from_spare ? data : spare) + p.first + first,
                middle - first,
                wki_min(run, p.count - middle),
                tile_first - first};
    }
};

static size_t segments_in(const wki_sort_shape &shape)
{
    return shape.row_length ? shape.count / shape.row_length : shape.segment_count;
}

template <typename Radix> struct segment_sort {
    const wki_cuda_device *gpu;
    wki_order order;
    Radix *data, *spare;
    size_t *splits;
    lists to;

    template <int THREADS> void add_block_class(int size_class)
    {
        using G = geometry<Radix, THREADS>;
        bool fits = sizeof(sort_space<G>) <= gpu->block_shared_bytes;
        to.longest[size_class] = fits ? G::CAPACITY : 0;
        if (fits) {
            to.piece_class = size_class;
            to.piece_keys = G::CAPACITY / MERGE_TILE<Radix> * MERGE_TILE<Radix>;
        }
    }

    segment_sort(const wki_cuda_device *on, const wki_sort_shape &shape, void *keys,
                 wki_layout *layout)
        : gpu(on), order(wki_order_for(shape.type, shape.descending)),
          data(static_cast<Radix *>(keys)), to()
    {
        for (int i = 0; i < TEAM_CLASSES; i++)
            to.longest[i] = LANE_KEYS << i;
        add_block_class<64>(TEAM_CLASSES);
        add_block_class<256>(TEAM_CLASSES + 1);
        add_block_class<512>(TEAM_CLASSES + 2);
        for (int i = 0; i < CLASSES; i++) {
            size_t shortest = i ? to.longest[i - 1] + 1 : 2;
            bool occurs = !shape.row_length ||
                          (shape.row_length >= shortest && shape.row_length <= to.longest[i]);
            to.stretches[i] = take<stretch>(
                layout, occurs ? wki_min(segments_in(shape), shape.count / shortest) : 0);
        }
        bool may_be_long = wki_longest_sort(&shape) > to.longest[to.piece_class];
        size_t pieces = may_be_long ? 2 * (shape.count / to.piece_keys) : 0;
        to.pieces = take<piece>(layout, pieces);
        to.counts = take<census>(layout, 1);
        splits = take<size_t>(layout, pieces * (to.piece_keys / MERGE_TILE<Radix>));
        spare = take<Radix>(layout, may_be_long ? shape.count : 0);
    }

    template <int CLASS> cudaError_t sort_by_teams(const census &found) const
    {
        size_t size = found.sizes[CLASS];
        launch_shape shape = {wki_divide_up(size << CLASS, SHORT_THREADS), SHORT_THREADS, 0};
        cudaError_t error = size ? launch_chained(gpu, sort_short<Radix, 1 << CLASS>, shape, data,
                                                  order, to.stretches[CLASS], size)
                                 : cudaSuccess;
        if constexpr (CLASS > 0)
            return error == cudaSuccess ? sort_by_teams<CLASS - 1>(found) : error;
        else
            return error;
    }

    template <int THREADS> cudaError_t sort_by_blocks(const census &found, int size_class) const
    {
        using G = geometry<Radix, THREADS>;
        size_t pieces = size_class == to.piece_class ? found.sizes[PIECES] : 0;
        size_t blocks = found.sizes[size_class] + pieces;
        if (blocks == 0)
            return cudaSuccess;
        return launch_chained(gpu, sort_in_blocks<G>, {blocks, THREADS, sizeof(sort_space<G>)},
                              data, spare, order, to.stretches[size_class], to.pieces, pieces,
                              to.piece_keys);
    }

    cudaError_t merge_pieces(const census &found) const
    {
        using plan = piece_merges<Radix>;
        plan merges = {order, data, spare, to.pieces, to.piece_keys / MERGE_TILE<Radix>, 0};
        size_t tiles = found.sizes[PIECES] * merges.piece_tiles;
        cudaError_t error = cudaSuccess;
        for (; merges.pass < found.most_merges && error == cudaSuccess; merges.pass++) {
            error = launch_chained(gpu, find_splits<plan>, {split_blocks(tiles), MERGE_THREADS, 0},
                                   merges, tiles, splits);
            if (error == cudaSuccess)
                error = launch_chained(gpu, merge_tiles<plan>, merge_shape<Radix>(tiles), merges,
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

template <typename Radix> static cudaError_t list_and_sort(const wki_sort_run *run)
{
    const wki_cuda_device *gpu = run->gpu;
    const wki_sort_shape &shape = *run->shape;
    const wki_sort_arrays &arrays = *run->arrays;
    wki_layout layout = {static_cast<char *>(run->d_scratch), 0};
    segment_sort<Radix> sort(gpu, shape, arrays.sorted_keys, &layout);
    segment_bounds bounds = {arrays.offsets,   shape.offset_bytes, run->offset_base,
                             shape.row_length, segments_in(shape), run->d_fault};
    cudaError_t error = cudaMemsetAsync(sort.to.counts, 0, sizeof(census), gpu->stream);
    if (error == cudaSuccess && bounds.count)
        error = launch_chained(gpu, list_by_length,
                               {wki_divide_up(bounds.count, LIST_THREADS), LIST_THREADS, 0}, bounds,
                               sort.to);
    if (error == cudaSuccess)
        error = cudaMemcpyAsync(gpu->mailbox, sort.to.counts, sizeof(census),
                                cudaMemcpyDeviceToHost, gpu->stream);
    if (error == cudaSuccess)
        error = cudaStreamSynchronize(gpu->stream);
    const census &found = *static_cast<const census *>(gpu->mailbox);
    if (error != cudaSuccess || found.has_bad_offsets)
        return error;
    if (arrays.sorted_keys != arrays.keys)
        error = cudaMemcpyAsync(arrays.sorted_keys, arrays.keys, shape.count * sizeof(Radix),
                                cudaMemcpyDeviceToDevice, gpu->stream);
    return error == cudaSuccess ? sort.sort(found) : error;
}

size_t wki_segment_scratch_bytes(const wki_cuda_device *gpu, const wki_sort_shape *shape)
{
    wki_layout layout = {};
    if (wki_type_bytes(shape->type) == 8)
        static_cast<void>(segment_sort<uint64_t>(gpu, *shape, nullptr, &layout));
    else
        static_cast<void>(segment_sort<uint32_t>(gpu, *shape, nullptr, &layout));
    return layout.bytes;
}

cudaError_t wki_segment_sort(const wki_sort_run *run)
{
    return wki_type_bytes(run->shape->type) == 8 ? list_and_sort<uint64_t>(run)
                                                 : list_and_sort<uint32_t>(run);
}
