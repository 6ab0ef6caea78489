/* An interpolation sort of a block's tags. An estimate of each item's rank picks one of 2048 bins,
 * a counting sort that is not stable groups the tags by bin, and sorting networks order each bin.
 * That takes half the accesses to shared memory of two radix passes, if no bin is crowded. */
#ifndef WKI_SAMPLE_BINS_CUH
#define WKI_SAMPLE_BINS_CUH

#include "sort/cuda/network.cuh"
#include "sort/cuda/sample/tags.cuh"

constexpr int BIN_BITS = 11, BINS = 1 << BIN_BITS;

/* An estimate has PREFIX_BITS, and comes from a fraction of the keys' range in 32 bits. The top
 * digit of that is its cell, and two cells never share an estimate. */
constexpr int CELL_SHIFT = 32 - DIGIT_BITS;

/* It lies in the room of a rank_space, and is cleared with it. */
template <typename G> struct bin_space {
    static constexpr int NOWHERE = BINS + WARP_LANES; /* as in rank_space */
    alignas(16) uint32_t counters[NOWHERE + 4];
    uint32_t warp_totals[WARP_LANES], warp_fullest[WARP_LANES];

    /* With this many turns of sort_bins, the radix passes would be as quick. */
    static constexpr uint32_t MOST_TURNS = 5;

    /* Every lane of a warp that holds items must call this. Estimates become tickets, as in
     * rank_space. */
    __device__ void take_tickets(holding<G> held, uint32_t (&estimates)[G::ITEMS])
    {
        EACH_ITEM(j)
        estimates[j] = (estimates[j] >> (PREFIX_BITS - BIN_BITS)) * UNIT;
        held.pad(estimates, [](int) { return (BINS + lane_index()) * UNIT; });
        in_batches<G>([&](int j) { return atomicAdd(&at_place(counters, estimates[j]), UNIT); },
                      [&](int j, uint32_t before) {
                          estimates[j] = __byte_perm(before, estimates[j], 0x5410);
                      });
        held.pad(estimates, [&](int j) { return (NOWHERE << 16 | held.index(j)) * UNIT; });
    }

    /* Every thread must call this, between barriers. It turns counts into starts, and gives the
     * turns that the fullest bin needs. */
    __device__ uint32_t scan()
    {
        constexpr int PARTS = BINS / 4 / G::THREADS; /* scanned together, in 16 bits each */
        static_assert(PARTS == 1 || PARTS == 2);
        auto *quads = reinterpret_cast<uint4 *>(counters) + threadIdx.x;
        uint4 counts[PARTS];
        uint32_t sum = 0, fullest = 0;
        WKI_UNROLL
        for (int i = 0; i < PARTS; i++) {
            uint4 c = counts[i] = quads[i * G::THREADS];
            sum += (c.x + c.y + c.z + c.w) << 16 * i;
            fullest = max(max(max(c.x, c.y), max(c.z, c.w)), fullest);
        }
        fullest = warp_min(~fullest);
        if (lane_index() == 0)
            warp_fullest[warp_index()] = fullest;
        block_sums sums = block_scan<G::THREADS>(sum, warp_totals);
        WKI_UNROLL
        for (int i = 0; i < PARTS; i++) {
            uint4 c = counts[i];
            uint32_t start = i ? (sums.before >> 16) + (sums.total & 0xFFFF) : sums.before & 0xFFFF;
            quads[i * G::THREADS] = {start, start + c.x, start + c.x + c.y,
                                     start + c.x + c.y + c.z};
        }
        return (~warp_min(warp_fullest[lane_index() % G::WARPS]) / UNIT + G::ITEMS - 2) / G::ITEMS;
    }

    /* Calls use(j, place) for each ticket. */
    template <typename Use>
    __device__ void redeem(const uint32_t (&tickets)[G::ITEMS], Use use) const
    {
        in_batches<G>([&](int j) { return at_place(counters, tickets[j] >> 16); },
                      [&](int j, uint32_t start) { use(j, start + (tickets[j] & 0xFFFF)); });
    }
};

/* Fractions that lie in so many cells become estimates, as if the keys were evenly spread. */
template <typename G>
WKI_DEVICE void estimate_linearly(uint32_t cells, uint32_t (&fractions)[G::ITEMS])
{
    uint32_t step = (1U << PREFIX_BITS) / cells;
    EACH_ITEM(j)
    fractions[j] = __umulhi(fractions[j], step << DIGIT_BITS);
}

/* Every thread must call this, with cells cleared, and it ends with a barrier. Fractions become
 * estimates by interpolation in a histogram of their cells, which suits skewed keys too. */
template <typename G>
WKI_DEVICE void estimate_by_histogram(uint32_t (&cells)[DIGITS],
                                      uint32_t (&warp_totals)[WARP_LANES], holding<G> held,
                                      uint32_t count, uint32_t (&fractions)[G::ITEMS])
{
    constexpr int OWN = DIGITS / G::THREADS;
    if (held.warp_has_all()) {
        EACH_ITEM(j)
        atomicAdd(&cells[fractions[j] >> CELL_SHIFT], 1U);
    } else {
        EACH_ITEM(j)
        if (held.has(j))
            atomicAdd(&cells[fractions[j] >> CELL_SHIFT], 1U);
    }
    __syncthreads();
    uint32_t *own = cells + threadIdx.x * OWN, first = own[0], last = OWN > 1 ? own[OWN - 1] : 0;
    uint32_t before = block_scan<G::THREADS>(first + last, warp_totals).before;
    own[0] = before << 16 | first;
    if (OWN > 1)
        own[OWN - 1] = (before + first) << 16 | last;
    __syncthreads();
    uint32_t step = (1U << PREFIX_BITS) / count;
    if (held.warp_has_any())
        in_batches<G>([&](int j) { return cells[fractions[j] >> CELL_SHIFT]; },
                      [&](int j, uint32_t cell) {
                          fractions[j] = (cell >> 16) * step + __umulhi(fractions[j] << DIGIT_BITS,
                                                                        (cell & 0xFFFF) * step);
                      });
}

/* Every thread must call this, after a barrier, with the tags grouped by bin. It is odd-even
 * transposition of half a thread's tags at a time: a thread sorts consecutive ones, and in each
 * turn merges a half with the next thread's, and then with its own other half. So many turns
 * suffice for a bin of that many times G::ITEMS, and one more. Afterwards a warp may read its own
 * share. */
template <typename G>
WKI_DEVICE void sort_bins(uint32_t *tags, holding<G> held, uint32_t count, uint32_t turns)
{
    constexpr int HALF = G::ITEMS / 2, UPPER = HALF * WARP_LANES;
    using Vector = std::conditional_t<G::ITEMS % 4 == 0, uint4, uint2>;
    constexpr int VECTORS = G::ITEMS * sizeof(uint32_t) / sizeof(Vector);
    auto *consecutive = reinterpret_cast<Vector *>(tags) + threadIdx.x * VECTORS;
    uint32_t own[G::ITEMS] = {};
    if (held.warp_has_any()) {
        /* Their order does not matter yet, and this one keeps the lanes in different banks. */
        uint32_t turned = VECTORS % 2 || G::ITEMS % 4 ? 0 : lane_index() * VECTORS / 8;
        Vector read[VECTORS];
        WKI_UNROLL
        for (int i = 0; i < VECTORS; i++)
            read[i] = consecutive[(i + turned) % VECTORS];
        memcpy(own, read, sizeof own);
        sort_in_lane(own);
        __syncwarp();
    }

    /* The halves pass through the room of the warp's share, a lane to a bank. */
    uint32_t *mine = tags + held.first;
    const uint32_t *next = mine + (lane_index() < WARP_LANES - 1 ? 1 : G::SHARE - WARP_LANES + 1);
    const uint32_t *previous = threadIdx.x == 0 ? mine
                               : lane_index()   ? mine + UPPER - 1
                                                : mine + UPPER - G::SHARE + WARP_LANES - 1;
    bool is_last = (threadIdx.x + 1) * G::ITEMS >= count;
    uint32_t padding = ~INDEX_MASK | count;
    for (uint32_t turn = 0; turn < turns; turn++) {
        if (held.warp_has_any()) {
            WKI_UNROLL
            for (int i = 0; i < HALF; i++)
                mine[i * WARP_LANES] = own[i];
        }
        __syncthreads();
        if (held.warp_has_any()) {
            WKI_UNROLL
            for (int i = 0; i < HALF; i++) {
                own[i] = own[HALF + i];
                own[HALF + i] = is_last ? padding : next[i * WARP_LANES];
            }
            sort_in_lane<true>(own);
            WKI_UNROLL
            for (int i = 0; i < HALF; i++)
                mine[UPPER + i * WARP_LANES] = own[HALF + i];
        }
        __syncthreads();
        if (held.warp_has_any()) {
            WKI_UNROLL
            for (int i = 0; i < HALF; i++) {
                own[HALF + i] = own[i];
                own[i] = previous[i * WARP_LANES];
            }
            sort_in_lane<true>(own);
        }
    }
    __syncthreads();
    if (held.warp_has_any()) {
        Vector written[VECTORS];
        memcpy(written, own, sizeof own);
        WKI_UNROLL
        for (int i = 0; i < VECTORS; i++)
            consecutive[i] = written[i];
        __syncwarp();
    }
}

#endif
