/* The bottom-up step. A warp takes a tile of vertices, and each lane follows the row of one unseen
 * vertex at a time, since most find their parent within a few entries. */
#ifndef WKI_GRAPH_BFS_BOTTOM_UP_CUH
#define WKI_GRAPH_BFS_BOTTOM_UP_CUH

#include "graph/cuda/bfs/search.cuh"

namespace
{

constexpr int TILE_WORDS = 16; /* of a bottom-up step, which a warp takes at once */
constexpr int TILE_VERTICES = TILE_WORDS * WARP_LANES;
constexpr uint32_t MOST_ALONE = 32; /* entries that a lane tries before the warp helps */

struct tile_memory {
    uint16_t candidates[TILE_VERTICES];
    uint32_t found[TILE_WORDS];
};

/* Lists the tile's unseen vertices that edges enter. In an undirected graph the others can count as
 * seen from here on, in both bitmaps, since no row names them. */
WKI_DEVICE uint32_t list_candidates(const search &s, uint32_t *seen, uint32_t tile,
                                    tile_memory &memory)
{
    int lane = lane_index();
    uint32_t *words = seen + tile * TILE_WORDS;
    uint32_t my_word = lane < TILE_WORDS ? words[lane] : ALL_LANES;
    uint32_t my_alone = 0;
    uint32_t count = 0;
    for (int first = 0; first < TILE_WORDS; first += BATCH) {
        bool unseen[BATCH];
        size_t begin[BATCH];
        uint32_t end[BATCH]; /* its low half tells an empty row */
        FOR_BATCH(i) {
            const uint64_t *offsets =
                s.entering.offsets + (tile * TILE_WORDS + first + i) * 32 + lane;
            unseen[i] = !(__shfl_sync(ALL_LANES, my_word, first + i) >> lane & 1);
            begin[i] = unseen[i] ? __ldg(offsets) : 0;
            end[i] = unseen[i] ? (uint32_t)__ldg(offsets + 1) : 0;
        }
        FOR_BATCH(i) {
            bool entered = end[i] != (uint32_t)begin[i];
            unsigned listed = __ballot_sync(ALL_LANES, entered);
            if (entered) {
                memory.candidates[count + count_bits(listed & lanes_through_mine()) - 1] =
                    (uint16_t)((first + i) * 32 + lane);
            }
            count += count_bits(listed);
            if (lane == first + i && !s.directed)
                my_alone = ~my_word & ~listed;
        }
    }
    if (my_alone)
        words[lane] = my_word | my_alone;
    if (lane < TILE_WORDS)
        memory.found[lane] = my_word | my_alone;
    __syncwarp();
    return count;
}

/* A lane's progress along the row of one candidate. */
struct seeker {
    const uint32_t *next;
    uint32_t left; /* 0 while it has no candidate */
    uint32_t vertex, degree;
};

/* Tries the entries up to the next 16-byte boundary; gives the first seen one, or WK_NO_VERTEX. */
WKI_DEVICE uint32_t try_entries(const search &s, const uint32_t *seen, seeker &own)
{
    uint32_t skipped = (uint32_t)((uintptr_t)own.next / 4 % 4);
    uint32_t count = min(4 - skipped, own.left);
    const uint32_t *aligned = own.next - skipped;
    uint32_t source[4];
    if (aligned >= s.entering.targets &&
        aligned + 4 <= s.entering.targets + s.entering.entry_count) {
        uint4 four = __ldg(reinterpret_cast<const uint4 *>(aligned));
        source[0] = four.x, source[1] = four.y, source[2] = four.z, source[3] = four.w;
    } else {
        WKI_UNROLL
        for (uint32_t i = 0; i < 4; i++)
            source[i] = i - skipped < count ? aligned[i] : 0;
    }
    uint32_t word[4];
    WKI_UNROLL
    for (uint32_t i = 0; i < 4; i++)
        word[i] = i - skipped < count ? seen[source[i] / 32] : 0;
    uint32_t parent = WK_NO_VERTEX;
    WKI_UNROLL
    for (int i = 3; i >= 0; i--)
        parent = word[i] >> source[i] % 32 & 1 ? source[i] : parent;
    own.next += count;
    own.left -= count;
    return parent;
}

/* The whole warp finishes the rows of some of its lanes. */
WKI_DEVICE void finish_together(const uint32_t *seen, unsigned owners, seeker &own,
                                uint32_t &parent)
{
    for (; owners; owners &= owners - 1) {
        int owner = __ffs((int)owners) - 1;
        const uint32_t *row = (const uint32_t *)__shfl_sync(ALL_LANES, (uintptr_t)own.next, owner);
        uint32_t left = __shfl_sync(ALL_LANES, own.left, owner);
        uint32_t least = WK_NO_VERTEX;
        for (uint32_t first = 0; first < left && least == WK_NO_VERTEX; first += 2 * WARP_LANES) {
            uint32_t at = first + (uint32_t)lane_index();
            uint32_t near = __ldg(&row[min(at, left - 1)]);
            uint32_t far = __ldg(&row[min(at + WARP_LANES, left - 1)]);
            least = warp_min(
                min(has(seen, near) ? near : WK_NO_VERTEX, has(seen, far) ? far : WK_NO_VERTEX));
        }
        if (lane_index() == owner) {
            parent = least;
            own.left = 0;
        }
    }
}

/* A lane that has finished with a candidate takes the next. Gives the entries of those it found. */
WKI_DEVICE size_t seek_parents(const search &s, progress p, uint32_t tile, tile_memory &memory)
{
    uint32_t *seen = seen_of(s, p);
    uint32_t count = list_candidates(s, seen, tile, memory);
    size_t entries = 0;
    seeker own = {};
    for (uint32_t taken = 0;;) {
        unsigned idle = __ballot_sync(ALL_LANES, own.left == 0);
        if (idle == ALL_LANES && taken >= count)
            break;
        uint32_t mine = taken + count_bits(idle & lanes_through_mine()) - 1;
        taken = min(taken + count_bits(idle), count);
        if (own.left == 0 && mine < count) {
            own.vertex = tile * TILE_VERTICES + memory.candidates[mine];
            own.next = s.entering.targets + __ldg(&s.entering.offsets[own.vertex]);
            own.left = own.degree = degree_of(s.entering, own.vertex);
        }
        uint32_t parent = own.left ? try_entries(s, seen, own) : WK_NO_VERTEX;
        own.left = parent == WK_NO_VERTEX ? own.left : 0;
        unsigned slow =
            __ballot_sync(ALL_LANES, own.left > 8 && own.degree - own.left >= MOST_ALONE);
        if (taken == count && count_bits(idle) >= WARP_LANES - 4)
            slow = __ballot_sync(ALL_LANES, own.left > 4);
        finish_together(seen, slow, own, parent);
        if (parent != WK_NO_VERTEX) {
            s.depth[own.vertex] = p.level;
            if (s.parent)
                s.parent[own.vertex] = parent;
            atomicOr(&memory.found[own.vertex / 32 % TILE_WORDS], 1U << own.vertex % 32);
            entries += own.degree;
        }
    }
    __syncwarp();
    if (lane_index() < TILE_WORDS)
        other_bitmap(s, p)[tile * TILE_WORDS + lane_index()] = memory.found[lane_index()];
    __syncwarp();
    return entries;
}

WKI_DEVICE void step_bottom_up(const search &s, progress p, team_state &team, tile_memory &memory)
{
    counter entries = 0;
    for (counter tile = warp_in_grid(); tile < s.words / TILE_WORDS;) {
        counter ticket = lane_index() == 0 ? atomicAdd(&team.now->all.vertices, (counter)1) : 0;
        entries += seek_parents(s, p, (uint32_t)tile, memory);
        tile = warps_in_grid() + __shfl_sync(ALL_LANES, ticket, 0);
    }
    end_phase(team, entries);
}

} // namespace

#endif
