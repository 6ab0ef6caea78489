/* The steps of a graph of high diameter. Each block of the crew keeps the rows that it has found in
 * its shared memory and expands them itself, so a level needs no list in global memory. */
#ifndef WKI_GRAPH_BFS_CREW_CUH
#define WKI_GRAPH_BFS_CREW_CUH

#include "graph/cuda/bfs/search.cuh"

namespace
{

constexpr int CREW_LANES = 4; /* for each row */
constexpr uint32_t CREW_ROWS_AT_ONCE = TEAM_THREADS / CREW_LANES;
constexpr uint32_t CREW_ROOM = 3 * CREW_ROWS_AT_ONCE;
constexpr uint32_t CREW_MOST_DEGREE = 32;
/* For each block. 16 to 64 are alike, and 128 is 7% slower (H200, a grid of 4096 x 4096). */
constexpr uint32_t CREW_ROWS_AT_FIRST = 32;

struct alignas(16) crew_row {
    size_t begin;
    uint32_t vertex, degree;
};

struct crew_memory {
    crew_row rows[2][CREW_ROOM];
    uint32_t counts[2];
    uint32_t spilled;
    bool goes_on;
};

WKI_DEVICE bool suits_crew(counter pieces, counter entries)
{
    return pieces > 0 && pieces <= gridDim.x * CREW_ROWS_AT_ONCE / 2 &&
           entries <= 2 * CREW_LANES * pieces;
}

WKI_DEVICE void spill(uint32_t vertex, uint32_t degree, piece *list, counter *length)
{
    uint32_t pieces = pieces_of(degree);
    piece *row = list + atomicAdd(length, (counter)pieces);
    for (uint32_t index = 0; index < pieces; index++)
        row[index] = {vertex, index};
}

struct crew_sums {
    counter spilled, kept; /* entries */
};

WKI_DEVICE void expand_crew_rows(const search &s, progress p, team_state &team, crew_memory &memory,
                                 int turn, crew_sums &sums)
{
    uint32_t count = min(memory.counts[turn], CREW_ROOM);
    for (uint32_t i = threadIdx.x / CREW_LANES; i < count; i += CREW_ROWS_AT_ONCE) {
        crew_row row = memory.rows[turn][i];
        for (uint32_t at = threadIdx.x % CREW_LANES; at < row.degree; at += CREW_LANES) {
            uint32_t target = __ldg(&s.rows.targets[row.begin + at]);
            /* Volatile, so that these travel beside the atomic and not after it. */
            const volatile uint64_t *offsets = s.rows.offsets + target;
            size_t begin = offsets[0];
            size_t end = offsets[1];
            uint32_t old_depth = atomicMin(&s.depth[target], p.level);
            uint32_t degree = (uint32_t)(end - begin);
            if (!finish_claim(s, p, row.vertex, target, old_depth) || degree == 0)
                continue;
            prefetch_line(s.rows.targets + begin);
            uint32_t place =
                degree > CREW_MOST_DEGREE ? CREW_ROOM : atomicAdd(&memory.counts[!turn], 1U);
            if (place < CREW_ROOM) {
                memory.rows[!turn][place] = {begin, target, degree};
                sums.kept += degree;
            } else {
                spill(target, degree, other_list(s, p), &team.now->all.pieces);
                atomicOr(&memory.spilled, 1U);
                sums.spilled += degree;
            }
        }
    }
}

/* The crew's blocks meet without a fence. All that one level needs of the last is its atomics on
 * depth, and each of those has returned its result before its thread comes to the barrier. */
WKI_DEVICE bool crew_goes_on(team_state &team, crew_memory &memory, meeting_memory &meetings,
                             unsigned blocks, int turn)
{
    __syncthreads();
    if (threadIdx.x == 0) {
        uint32_t count = memory.counts[!turn];
        counter votes =
            (counter)(memory.spilled || count > CREW_ROWS_AT_ONCE) << VOTE_SHIFT | (count > 0);
        if (blocks > 1)
            votes = meet(&team.now->crew, meetings, blocks, votes);
        memory.goes_on = votes != 0 && votes >> VOTE_SHIFT == 0;
        memory.counts[turn] = 0;
    }
    __syncthreads();
    return memory.goes_on;
}

/* Goes on until the frontier is empty or too much for one of the blocks, or the launch must end,
 * and lists it. */
WKI_DEVICE void steps_by_crew(const search &s, progress p, team_state &team, crew_memory &memory)
{
    uint32_t pieces = (uint32_t)team.last.pieces;
    unsigned blocks = min((pieces + CREW_ROWS_AT_FIRST - 1) / CREW_ROWS_AT_FIRST, gridDim.x);
    crew_sums sums = {};
    if (blockIdx.x < blocks) {
        uint32_t first = pieces * blockIdx.x / blocks;
        uint32_t count = pieces * (blockIdx.x + 1) / blocks - first;
        if (threadIdx.x < count) {
            piece mine = frontier_of(s, p)[first + threadIdx.x];
            crew_row row = {0, mine.vertex, 0};
            row.degree = entries_of_piece(s.rows, mine, &row.begin);
            memory.rows[0][threadIdx.x] = row;
        }
        if (threadIdx.x == 0) {
            memory.counts[0] = count;
            memory.counts[1] = memory.spilled = 0;
        }
        __syncthreads();
        meeting_memory meetings = {};
        int turn = 0;
        for (bool goes_on = true; goes_on; turn ^= 1, p.level++) {
            expand_crew_rows(s, p, team, memory, turn, sums);
            goes_on =
                crew_goes_on(team, memory, meetings, blocks, turn) && p.level + 1 < s.end_level;
        }
        bool holds = threadIdx.x < min(memory.counts[turn], CREW_ROOM);
        size_t place = reserve(&team.now->all.pieces, holds);
        if (holds) {
            crew_row row = memory.rows[turn][threadIdx.x];
            other_list(s, p)[place] = {row.vertex, 0};
            sums.spilled += row.degree;
            sums.kept -= row.degree;
        }
        if (blockIdx.x == 0 && threadIdx.x == 0)
            team.now->all.level = p.level;
    }
    end_phase(team, sums.spilled, sums.kept);
}

} // namespace

#endif
