/* Sharing the entries of rows evenly among lanes, however uneven the rows are. Every lane of the
 * warp must call each of these, in a block of TEAM_THREADS. */
#ifndef WKI_GRAPH_EXPAND_CUH
#define WKI_GRAPH_EXPAND_CUH

#include "graph/cuda/team.cuh"
#include "graph/job.h"

/* Entries that a lane works on at once, so that their loads are in flight together. */
constexpr int BATCH = 4;
constexpr uint32_t PIECE_ENTRIES = BATCH * WARP_LANES;

#define FOR_BATCH(i)                                                                               \
    WKI_UNROLL for (int i = 0; i < BATCH; i++) // NOLINT(bugprone-macro-parentheses)

struct entry_batch {
    uint32_t vertex[BATCH]; /* whose row it is in; WK_NO_VERTEX where there is no entry */
    size_t at[BATCH];
};

/* Up to PIECE_ENTRIES of a row. A frontier is a list of these. */
struct alignas(8) piece {
    uint32_t vertex, index;
};

static inline size_t most_pieces(const wki_rows &rows)
{
    return rows.vertex_count + rows.entry_count / PIECE_ENTRIES;
}

WKI_DEVICE uint32_t degree_of(const wki_rows &rows, uint32_t vertex)
{
    return (uint32_t)(__ldg(&rows.offsets[vertex + 1]) - __ldg(&rows.offsets[vertex]));
}

WKI_DEVICE uint32_t pieces_of(uint32_t degree)
{
    return (degree + PIECE_ENTRIES - 1) / PIECE_ENTRIES;
}

/* Each lane brings count entries from begin; every lane gets the same number of batches. */
template <typename Visit>
WKI_DEVICE void visit_spans(uint32_t vertex, size_t begin, uint32_t count, Visit visit)
{
    uint32_t through_mine = warp_inclusive_sum(count);
    uint32_t total = __shfl_sync(ALL_LANES, through_mine, WARP_LANES - 1);
    size_t origin = begin - (through_mine - count);
    for (uint32_t first = 0; first < total; first += PIECE_ENTRIES) {
        entry_batch batch;
        FOR_BATCH(i) {
            uint32_t place = first + (uint32_t)(i * WARP_LANES + lane_index());
            int owner = 0;
            WKI_UNROLL
            for (int step = WARP_LANES / 2; step > 0; step /= 2)
                owner += __shfl_sync(ALL_LANES, through_mine, owner + step - 1) <= place ? step : 0;
            uint32_t owners_vertex = __shfl_sync(ALL_LANES, vertex, owner);
            batch.vertex[i] = place < total ? owners_vertex : WK_NO_VERTEX;
            batch.at[i] = __shfl_sync(ALL_LANES, origin, owner) + place;
        }
        visit(batch);
    }
}

WKI_DEVICE uint32_t entries_of_piece(const wki_rows &rows, piece one, size_t *begin)
{
    *begin = __ldg(&rows.offsets[one.vertex]) + (size_t)one.index * PIECE_ENTRIES;
    return (uint32_t)wki_min(__ldg(&rows.offsets[one.vertex + 1]) - *begin, PIECE_ENTRIES);
}

/* The grid visits the entries of a list of pieces. */
template <typename Visit>
WKI_DEVICE void visit_pieces(const wki_rows &rows, const piece *list, size_t count, Visit visit)
{
    size_t warps = warps_in_grid();
    uint32_t turns = (uint32_t)wki_divide_up(count, warps * WARP_LANES);
    size_t at_once = turns ? wki_divide_up(count, warps * turns) : 1;
    for (size_t first = warp_in_grid() * at_once; first < count; first += warps * at_once) {
        piece mine = {WK_NO_VERTEX, 0};
        size_t begin = 0;
        uint32_t entries = 0;
        if ((size_t)lane_index() < wki_min(at_once, count - first)) {
            mine = list[first + lane_index()];
            entries = entries_of_piece(rows, mine, &begin);
        }
        visit_spans(mine.vertex, begin, entries, visit);
    }
}

/* The grid visits every entry: each warp takes stretches of them, and finds their rows. */
template <typename Visit> WKI_DEVICE void visit_all_entries(const wki_rows &rows, Visit visit)
{
    size_t warps = warps_in_grid();
    size_t stretch = wki_min(wki_round_up(rows.entry_count / warps + 1, PIECE_ENTRIES), 8192);
    for (size_t first = warp_in_grid() * stretch; first < rows.entry_count;
         first += warps * stretch) {
        size_t last = wki_min(first + stretch, rows.entry_count);
        uint32_t row = wki_row_of(&rows, first);
        for (size_t at = first; at < last;) {
            uint32_t vertex = row + (uint32_t)lane_index();
            size_t begin = last;
            size_t end = last;
            if (vertex < rows.vertex_count) {
                begin = wki_min(wki_max(__ldg(&rows.offsets[vertex]), at), last);
                end = wki_min(wki_max(__ldg(&rows.offsets[vertex + 1]), at), last);
            }
            visit_spans(vertex, begin, (uint32_t)(end - begin), visit);
            size_t reached = __shfl_sync(ALL_LANES, end, WARP_LANES - 1);
            row = reached > at ? row + WARP_LANES : wki_row_of(&rows, at);
            at = reached;
        }
    }
}

/* The same, one entry at a time. Here visit need not be called by whole warps. */
template <typename Visit> WKI_DEVICE void for_each_entry(const wki_rows &rows, Visit visit)
{
    visit_all_entries(rows, [&](const entry_batch &batch) {
        FOR_BATCH(i) {
            if (batch.vertex[i] != WK_NO_VERTEX)
                visit(batch.vertex[i], batch.at[i]);
        }
    });
}

/* Takes room in a list for each lane's count items, with one atomic, and gives the lane's place. */
WKI_DEVICE size_t reserve(counter *length, uint32_t count)
{
    uint32_t through_mine = warp_inclusive_sum(count);
    counter first = 0;
    if (lane_index() == WARP_LANES - 1 && through_mine)
        first = atomicAdd(length, (counter)through_mine);
    return __shfl_sync(ALL_LANES, first, WARP_LANES - 1) + through_mine - count;
}

/* Adds the vertices that are not WK_NO_VERTEX to a list. */
WKI_DEVICE void list_vertices(const uint32_t (&vertex)[BATCH], uint32_t *list, counter *length)
{
    uint32_t count = 0;
    FOR_BATCH(i) {
        count += vertex[i] != WK_NO_VERTEX;
    }
    size_t place = reserve(length, count);
    FOR_BATCH(i) {
        if (vertex[i] != WK_NO_VERTEX)
            list[place++] = vertex[i];
    }
}

/* The same with the pieces of their rows. Gives the entries of this lane's vertices. */
WKI_DEVICE size_t list_pieces(const wki_rows &rows, const uint32_t (&vertex)[BATCH], piece *list,
                              counter *length)
{
    uint32_t pieces[BATCH];
    uint32_t count = 0;
    size_t entries = 0;
    FOR_BATCH(i) {
        uint32_t degree = vertex[i] == WK_NO_VERTEX ? 0 : degree_of(rows, vertex[i]);
        entries += degree;
        count += pieces[i] = pieces_of(degree);
    }
    size_t place = reserve(length, count);
    FOR_BATCH(i) {
        constexpr uint32_t FEW = 8; /* more are written by the whole warp */
        for (uint32_t index = 0; index < min(pieces[i], FEW); index++)
            list[place + index] = {vertex[i], index};
        for (unsigned many = __ballot_sync(ALL_LANES, pieces[i] > FEW); many; many &= many - 1) {
            int owner = __ffs((int)many) - 1;
            piece *row = list + __shfl_sync(ALL_LANES, place, owner);
            uint32_t owners_vertex = __shfl_sync(ALL_LANES, vertex[i], owner);
            uint32_t end = __shfl_sync(ALL_LANES, pieces[i], owner);
            for (uint32_t index = FEW + (uint32_t)lane_index(); index < end; index += WARP_LANES)
                row[index] = {owners_vertex, index};
        }
        place += pieces[i];
    }
    return entries;
}

/* The grid visits the numbers below count: a lane gets first, first + 32 and so on, a batch of
 * them, some of which may be past count. */
template <typename Visit> WKI_DEVICE void visit_in_batches(size_t count, Visit visit)
{
    for (size_t first = warp_in_grid() * PIECE_ENTRIES; first < count;
         first += warps_in_grid() * PIECE_ENTRIES)
        visit(first + (size_t)lane_index());
}

/* The grid lists the pieces of the vertex that pick gives for each number below count, unless
 * that is WK_NO_VERTEX. Gives the entries of this lane's. */
template <typename Pick>
WKI_DEVICE size_t list_picked(const wki_rows &rows, size_t count, piece *list, counter *length,
                              Pick pick)
{
    size_t entries = 0;
    visit_in_batches(count, [&](size_t first) {
        uint32_t vertex[BATCH];
        FOR_BATCH(i) {
            size_t at = first + i * WARP_LANES;
            vertex[i] = at < count ? pick((uint32_t)at) : WK_NO_VERTEX;
        }
        entries += list_pieces(rows, vertex, list, length);
    });
    return entries;
}

#endif
