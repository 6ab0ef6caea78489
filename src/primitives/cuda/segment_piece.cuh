/* A warp's part in reducing a long segment, along the tree of segments.h: a lane is a column. Every
 * lane must call these, and every lane gets the total. */
#ifndef WKI_PRIMITIVES_SEGMENT_PIECE_CUH
#define WKI_PRIMITIVES_SEGMENT_PIECE_CUH

#include "primitives/cuda/fold.cuh"
#include "primitives/cuda/pack.cuh"
#include "primitives/segments.h"

static_assert(WKI_SEGMENT_COLUMNS == WARP_LANES, "a lane takes a column");
constexpr size_t PIECE = WKI_SEGMENT_PIECE;

/* One lane's part of up to a piece of elements, which lie so far apart: each goes through
 * add(element, position, accumulator). This alone needs no other lane. */
template <wki_reduction_kind KIND, typename Element, typename Add>
WKI_DEVICE wki_partial fold_lane(const Element *x, size_t stride, int count, int lane, int lanes,
                                 Add add)
{
    constexpr int IN_FLIGHT = 8;
    wki_accumulator own = wki_no_accumulator(KIND);
#pragma unroll 1
    for (int top = lane; top < count; top += IN_FLIGHT * lanes) {
        Element loaded[IN_FLIGHT];
        WKI_UNROLL
        for (int i = 0; i < IN_FLIGHT; i++)
            if (top + i * lanes < count)
                loaded[i] = x[top * stride + i * (lanes * stride)];
        WKI_UNROLL
        for (int i = 0; i < IN_FLIGHT; i++)
            if (top + i * lanes < count)
                add(loaded[i], top + i * lanes, &own);
    }
    return wki_accumulated(KIND, &own);
}

/* Up to a piece of elements, each through add. */
template <wki_reduction_kind KIND, typename Element, typename Add>
WKI_DEVICE wki_partial fold_piece(const Element *x, int count, Add add)
{
    wki_partial own = fold_lane<KIND>(x, 1, count, lane_index(), WARP_LANES, add);
    wki_partial total = fold_warp<KIND>(own);
    if (KIND == WKI_REAL_SUM) /* so few take one instruction */
        total.real.skipped = warp_sum((uint32_t)own.real.skipped);
    return total;
}

/* A segment's pieces, where total_of(p) has positions from the start of piece p. */
template <wki_reduction_kind KIND, typename Total>
WKI_DEVICE wki_partial fold_pieces(size_t pieces, Total total_of)
{
    wki_partial column = wki_no_partial(KIND);
#pragma unroll 8
    for (size_t p = lane_index(); p < pieces; p += WARP_LANES) {
        wki_partial piece = total_of(p);
        if (KIND == WKI_LEAST_KEY)
            piece.best.position += p * PIECE;
        column = wki_merge_partials(KIND, column, piece);
    }
    return fold_warp<KIND>(column);
}

/* The total of a short segment's four columns; only float sums use more than the first. */
template <wki_reduction_kind KIND>
WKI_DEVICE wki_partial fold_columns(const wki_accumulator (&columns)[4])
{
    if (KIND != WKI_REAL_SUM)
        return wki_accumulated(KIND, columns);
    return wki_merge_partials(KIND,
                              wki_merge_partials(KIND, columns[0].partial, columns[2].partial),
                              wki_merge_partials(KIND, columns[1].partial, columns[3].partial));
}

/* Gives launch(kind, type) for the job, where both are constants: kind() and type(). */
template <typename Launch>
static cudaError_t with_kind_and_type(const wki_segment_reduction &job, Launch launch)
{
    bool searches = job.how.kind == WKI_LEAST_KEY;
#define LAUNCH(KIND, TYPE)                                                                         \
    launch(std::integral_constant<wki_reduction_kind, KIND>{},                                     \
           std::integral_constant<wk_type, TYPE>{})
#define SEARCH(TYPE)                                                                               \
    if (searches && WKI_KEY_CLASS(job.type) == (TYPE))                                             \
        return LAUNCH(WKI_LEAST_KEY, TYPE);
    WKI_EACH_KEY_CLASS(SEARCH)
#define SUM(TYPE)                                                                                  \
    if (job.type == (TYPE))                                                                        \
        return LAUNCH((IS_FLOAT<TYPE> ? WKI_REAL_SUM : WKI_EXACT_SUM), TYPE);
    WKI_EACH_TYPE(SUM)
#undef LAUNCH
#undef SEARCH
#undef SUM
    return cudaErrorInvalidValue;
}

#endif
