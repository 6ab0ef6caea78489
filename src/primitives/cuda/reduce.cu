/* Reductions on the GPU, along the tree of reduce.h. Eight threads go down the rows of a leaf, each
 * with one pack of columns; a block folds its 64 leaves into one partial; and a second kernel folds
 * the blocks' partials, writing the last one straight to the host. */
#include "primitives/cuda/fold.cuh"
#include "primitives/cuda/pack.cuh"

/* Of 128, 256 and 512, the fastest for 1e8 floats on an H200. */
constexpr int THREADS = 512;
constexpr int ROW_THREADS = WKI_ROW_BYTES / PACK_BYTES;
constexpr int TILE_BYTES = THREADS / ROW_THREADS * WKI_LEAF_BYTES;

constexpr int FOLD_THREADS = 1024;
constexpr int FOLD_SHARE = 8;

/* ---- Folding partials in neighbouring pairs ---- */

/* Every thread of the block must call this, once. */
template <wki_reduction_kind KIND>
static __device__ void fold_block(wki_partial own, wki_partial *result)
{
    __shared__ wki_partial of_warp[WARP_LANES];
    own = fold_warp<KIND>(own);
    if (threadIdx.x % WARP_LANES == 0)
        of_warp[threadIdx.x / WARP_LANES] = own;
    __syncthreads();
    if (threadIdx.x >= WARP_LANES)
        return;
    own = fold_warp<KIND>(threadIdx.x < blockDim.x / WARP_LANES ? of_warp[threadIdx.x]
                                                                : wki_no_partial(KIND));
    if (threadIdx.x == 0)
        *result = own;
}

template <wki_reduction_kind KIND, int SPAN>
static __device__ wki_partial fold_span(const wki_partial *partials, size_t first, size_t count)
{
    if constexpr (SPAN == 1)
        return first < count ? partials[first] : wki_no_partial(KIND);
    else
        return wki_merge_partials(KIND, fold_span<KIND, SPAN / 2>(partials, first, count),
                                  fold_span<KIND, SPAN / 2>(partials, first + SPAN / 2, count));
}

template <wki_reduction_kind KIND>
static __global__ void __launch_bounds__(FOLD_THREADS)
    fold_partials(const wki_partial *partials, size_t count, wki_partial *folded)
{
    await_earlier_work();
    size_t first = (size_t{blockIdx.x} * FOLD_THREADS + threadIdx.x) * FOLD_SHARE;
    fold_block<KIND>(fold_span<KIND, FOLD_SHARE>(partials, first, count), &folded[blockIdx.x]);
}

/* ---- What a thread keeps for its columns. take gets element i of x and y, which stands in the
 * given column of the pack and offset elements after the thread's first. ---- */

enum term_kind { X_ALONE, X_TIMES_Y, X_SQUARED };

template <wk_type TYPE_, term_kind TERM, bool CAREFUL> struct real_columns {
    static constexpr wk_type TYPE = TYPE_;
    static constexpr bool HAS_Y = TERM == X_TIMES_Y;
    static constexpr wki_reduction_kind KIND = WKI_REAL_SUM;
    double sums[pack<TYPE>::COUNT] = {};
    uint64_t skipped = 0;

    __device__ void take(const wki_reduction &how, const void *x, const void *y, size_t i,
                         int column, int)
    {
        double a = wki_real_at(TYPE, x, i);
        double b = HAS_Y ? wki_real_at(TYPE, y, i) : a;
        double scale = CAREFUL ? how.scale[column % 2] : 1.0;
        if (CAREFUL && how.skip_nan && (isnan(a) || isnan(b)))
            skipped++;
        else
            sums[column] += (a * scale) * (TERM == X_ALONE ? 1.0 : b * scale);
    }

    __device__ wki_partial finish(size_t) const
    {
        wki_partial partial = wki_no_partial(KIND);
        partial.real.sum = sums[0] + sums[1];
        if constexpr (pack<TYPE>::COUNT >= 4)
            partial.real.sum += sums[2] + sums[3];
        if constexpr (pack<TYPE>::COUNT == 8)
            partial.real.sum += (sums[4] + sums[5]) + (sums[6] + sums[7]);
        partial.real.skipped = skipped;
        return partial;
    }
};

template <wk_type TYPE_, bool HAS_Y_> struct exact_columns {
    static constexpr wk_type TYPE = TYPE_;
    static constexpr bool HAS_Y = HAS_Y_;
    static constexpr wki_reduction_kind KIND = WKI_EXACT_SUM;
    wki_exact_sum sum = wki_no_exact_sum();

    __device__ void take(const wki_reduction &, const void *x, const void *y, size_t i, int, int)
    {
        wki_add_exact_term(TYPE, HAS_Y, x, y, i, &sum);
    }

    __device__ wki_partial finish(size_t) const
    {
        return wki_exact_total(sum);
    }
};

/* A thread that has no element names a position past the end, which loses every tie. */
template <wk_type TYPE_> struct least_of_columns {
    static constexpr wk_type TYPE = TYPE_;
    static constexpr bool HAS_Y = false;
    static constexpr wki_reduction_kind KIND = WKI_LEAST_KEY;
    using key_type = std::conditional_t<sizeof(element<TYPE>) == 8, uint64_t, uint32_t>;
    key_type least = ~key_type{0};
    int least_offset = 0;

    __device__ void take(const wki_reduction &how, const void *x, const void *, size_t i, int,
                         int offset)
    {
        auto key = static_cast<key_type>(wki_key_at(TYPE, &how.order, x, i));
        if (key < least) {
            least = key;
            least_offset = offset;
        }
    }

    __device__ wki_partial finish(size_t first) const
    {
        wki_partial partial = wki_no_partial(KIND);
        partial.best.key = least;
        partial.best.position = first + least_offset;
        return partial;
    }
};

/* For a leaf that is short or not aligned. A small array is all on this path, so here too several
 * rows' loads are in flight. */
template <typename columns>
WKI_DEVICE void take_by_elements(columns &own, const wki_vectors &chunk, const wki_reduction &how,
                                 size_t first)
{
    constexpr wk_type TYPE = columns::TYPE;
    constexpr int COUNT = pack<TYPE>::COUNT;
    constexpr int ROW_COUNT = ROW_THREADS * COUNT;
    constexpr int ROWS = 16 / COUNT;
#pragma unroll 1
    for (int top = 0; top < WKI_LEAF_ROWS && first + top * ROW_COUNT < chunk.count; top += ROWS) {
        element<TYPE> x[ROWS * COUNT];
        element<TYPE> y[ROWS * COUNT];
        auto offset_of = [&](int i) { return (top + i / COUNT) * ROW_COUNT + i % COUNT; };
#pragma unroll
        for (int i = 0; i < ROWS * COUNT; i++) {
            size_t at = wki_min(first + offset_of(i), chunk.count - 1);
            x[i] = static_cast<const element<TYPE> *>(chunk.x)[at];
            y[i] = columns::HAS_Y ? static_cast<const element<TYPE> *>(chunk.y)[at] : x[i];
        }
#pragma unroll
        for (int i = 0; i < ROWS * COUNT; i++)
            if (first + offset_of(i) < chunk.count)
                own.take(how, x, y, i, i % COUNT, offset_of(i));
    }
}

template <typename columns>
static __global__ void __launch_bounds__(THREADS)
    reduce_tiles(wki_vectors chunk, wki_reduction how, wki_partial *partials)
{
    constexpr wk_type TYPE = columns::TYPE;
    constexpr int COUNT = pack<TYPE>::COUNT;
    constexpr int ROW_COUNT = ROW_THREADS * COUNT;
    constexpr int LEAF_COUNT = WKI_LEAF_ROWS * ROW_COUNT;
    constexpr int BATCH_ROWS = 8 / (columns::HAS_Y ? 2 : 1); /* loads in flight */
    size_t leaf = (size_t{blockIdx.x} * THREADS + threadIdx.x) / ROW_THREADS;
    size_t first = leaf * LEAF_COUNT + threadIdx.x % ROW_THREADS * COUNT;

    admit_next_kernel();
    columns own;
    if ((leaf + 1) * LEAF_COUNT <= chunk.count && packs_are_aligned(chunk)) {
#pragma unroll 1
        for (int top = 0; top < WKI_LEAF_ROWS; top += BATCH_ROWS) {
            pack<TYPE> x[BATCH_ROWS];
            pack<TYPE> y[BATCH_ROWS];
#pragma unroll
            for (int row = 0; row < BATCH_ROWS; row++) {
                size_t at = first + (top + row) * ROW_COUNT;
                x[row] = load_pack<TYPE>(chunk.x, at);
                y[row] = columns::HAS_Y ? load_pack<TYPE>(chunk.y, at) : x[row];
            }
#pragma unroll
            for (int row = 0; row < BATCH_ROWS; row++)
#pragma unroll
                for (int column = 0; column < COUNT; column++)
                    own.take(how, x[row].item, y[row].item, column, column,
                             (top + row) * ROW_COUNT + column);
        }
    } else {
        take_by_elements(own, chunk, how, first);
    }
    fold_block<columns::KIND>(own.finish(first), &partials[blockIdx.x]);
}

/* ---- Launching ---- */

using tile_kernel = void (*)(wki_vectors, wki_reduction, wki_partial *);

template <wk_type TYPE>
static tile_kernel choose_kernel(const wki_reduction &how, const wki_vectors &chunk)
{
    bool has_y = chunk.y != nullptr;
    if (how.kind == WKI_LEAST_KEY)
        return reduce_tiles<least_of_columns<WKI_KEY_CLASS(TYPE)>>;
    if constexpr (IS_FLOAT<TYPE>) {
        if (how.careful)
            return has_y ? reduce_tiles<real_columns<TYPE, X_TIMES_Y, true>>
                         : reduce_tiles<real_columns<TYPE, X_ALONE, true>>;
        if (chunk.y == chunk.x)
            return reduce_tiles<real_columns<TYPE, X_SQUARED, false>>;
        return has_y ? reduce_tiles<real_columns<TYPE, X_TIMES_Y, false>>
                     : reduce_tiles<real_columns<TYPE, X_ALONE, false>>;
    } else {
        return has_y ? reduce_tiles<exact_columns<TYPE, true>>
                     : reduce_tiles<exact_columns<TYPE, false>>;
    }
}

static size_t tiles_in(wk_type type, size_t count)
{
    return wki_divide_up(count * wki_type_bytes(type), TILE_BYTES);
}

/* Each level of partials follows the one below it, and all the upper ones together are fewer. */
size_t wki_cuda_reduce_scratch_bytes(const wk_context *, wki_vectors chunk)
{
    return 2 * tiles_in(chunk.type, chunk.count) * sizeof(wki_partial);
}

wk_status wki_cuda_reduce(wk_context *ctx, wki_vectors chunk, size_t first, void *scratch,
                          void *job)
{
#define CHOOSER(TYPE) choose_kernel<TYPE>,
    static tile_kernel (*const choosers[])(const wki_reduction &,
                                           const wki_vectors &) = {WKI_EACH_TYPE(CHOOSER)};
    static void (*const folds[])(const wki_partial *, size_t, wki_partial *) = {
        fold_partials<WKI_REAL_SUM>, fold_partials<WKI_EXACT_SUM>, fold_partials<WKI_LEAST_KEY>};
    auto *reduction = static_cast<wki_reduce_job *>(job);
    const wki_reduction &how = reduction->how;
    auto *answer = static_cast<wki_partial *>(wki_cuda_of(ctx)->mailbox);

    auto count = static_cast<unsigned>(tiles_in(chunk.type, chunk.count));
    auto *level = count == 1 ? answer : static_cast<wki_partial *>(scratch);
    cudaError_t error = launch_kernel(wki_cuda_of(ctx), choosers[chunk.type](how, chunk),
                                      {count, THREADS, 0}, chunk, how, level);
    while (error == cudaSuccess && count > 1) {
        auto blocks = static_cast<unsigned>(wki_divide_up(count, FOLD_THREADS * FOLD_SHARE));
        wki_partial *above = blocks == 1 ? answer : level + count;
        error = launch_chained(wki_cuda_of(ctx), folds[how.kind], {blocks, FOLD_THREADS, 0}, level,
                               count, above);
        level = above;
        count = blocks;
    }
    wk_status st = wki_cuda_check(ctx, error, "reducing an array");
    if (st == WK_OK)
        st = wki_gpu_wait(ctx);
    if (st != WK_OK)
        return st;
    wki_partial partial = *answer;
    if (how.kind == WKI_LEAST_KEY)
        partial.best.position += first;
    wki_pairwise_push(how.kind, &reduction->pairwise, partial);
    return WK_OK;
}
