/* Ranking a block's items stably by a digit: the step of both the partition and the block sort.
 *
 * Each warp counts its own items by atomics in shared memory. GPUs serve the lanes of one atomic in
 * order but do not promise to, so the callers check the result, and rank again by matching, which
 * is slower and sure, if they find it wrong. */
#ifndef WKI_SAMPLE_RANK_CUH
#define WKI_SAMPLE_RANK_CUH

#include "sort/cuda/sample/job.cuh"
#include "sort/cuda/votes.cuh"

constexpr int DIGIT_BITS = WKI_SAMPLE_DIGIT_BITS, DIGITS = 1 << DIGIT_BITS;

/* Digits, ranks and places are all kept times this, as offsets in bytes, which spares the shifts.
 */
constexpr uint32_t UNIT = sizeof(uint32_t);

template <typename T> WKI_DEVICE T &at_place(T *items, uint32_t place)
{
    return *(T *)((const char *)items + (sizeof(T) < UNIT ? place / (UNIT / sizeof(T))
                                                          : place * (uint32_t)(sizeof(T) / UNIT)));
}

template <typename G> struct rank_space {
    /* Two warps share a counter, in 16 bits each. Past the digits, each lane has one for its
     * padding, and then comes one that stays 0. */
    static constexpr int NOWHERE = DIGITS + WARP_LANES, ROW = NOWHERE + 4, PAIRS = G::WARPS / 2;
    static_assert(G::CAPACITY * UNIT <= 1 << 15);
    alignas(16) uint32_t counters[PAIRS][ROW];
    uint32_t warp_totals[WARP_LANES];

    /* Every thread must call this, and a barrier follow. */
    __device__ void clear()
    {
        WKI_UNROLL
        for (int i = 0; i < (int)(sizeof counters / 16); i += G::THREADS)
            if (i + G::THREADS <= (int)(sizeof counters / 16) ||
                i + threadIdx.x < sizeof counters / 16)
                reinterpret_cast<uint4 *>(counters)[i + threadIdx.x] = {0, 0, 0, 0};
    }

    /* Every lane of a warp that holds items must call this. Each digit becomes a ticket: the digit
     * above the item's rank among the warp's items of that digit. Padding keeps its place. */
    __device__ void take_tickets(holding<G> held, bool surely, uint32_t (&digits)[G::ITEMS])
    {
        uint32_t *own = counters[warp_index() / 2];
        uint32_t one = warp_index() % 2 ? UNIT << 16 : UNIT,
                 joining = warp_index() % 2 ? 0x5432 : 0x5410;
        /* One atomic serves all the peers, which have the same digit. */
        auto ticket_among = [&](unsigned peers, uint32_t digit) {
            int leader = (int)highest_bit(peers);
            uint32_t through_mine = count_bits(peers & lanes_through_mine()), before = 0;
            if (lane_index() == leader)
                before = atomicAdd(&at_place(own, digit), through_mine * one);
            return __byte_perm(__shfl_sync(ALL_LANES, before, leader), digit, joining) +
                   (through_mine - 1) * UNIT;
        };
        held.pad(digits, [](int) { return (DIGITS + lane_index()) * UNIT; });
        if (surely) {
            EACH_ITEM(j)
            digits[j] = ticket_among(__match_any_sync(ALL_LANES, digits[j]), digits[j]);
        } else if (count_bits(lanes_like_the_middle(digits[0])) >= CROWDED_LANES) {
            EACH_ITEM(j)
            {
                unsigned crowd = lanes_like_the_middle(digits[j]), self = 1U << lane_index();
                digits[j] = ticket_among(crowd & self ? crowd : self, digits[j]);
            }
        } else {
            in_batches<G>(
                [&](int j) {
                    __syncwarp();
                    return atomicAdd(&at_place(own, digits[j]), one);
                },
                [&](int j, uint32_t before) {
                    digits[j] = __byte_perm(before, digits[j], joining);
                });
        }
        held.pad(digits, [&](int j) { return (NOWHERE << 16 | held.index(j)) * UNIT; });
    }

    /* Every thread must call this, between barriers. It turns counts into starts, and calls
     * report(digit, run) with the run's length above its start, for each digit below digit_count.
     */
    template <typename Report> __device__ void scan(uint32_t digit_count, Report report)
    {
        constexpr int OWN = DIGITS / G::THREADS;
        uint32_t first = threadIdx.x * OWN, counts[OWN][PAIRS] = {}, sum = 0, through_mine = 0;
        bool takes_part = (uint32_t)warp_index() * WARP_LANES * OWN < digit_count;
        if (takes_part) {
            WKI_UNROLL
            for (int i = 0; i < OWN * PAIRS; i++)
                sum += counts[i % OWN][i / OWN] = counters[i / OWN][first + i % OWN];
            sum = (sum & 0xFFFF) + (sum >> 16);
            through_mine = warp_inclusive_sum(sum);
            if (lane_index() == WARP_LANES - 1)
                warp_totals[warp_index()] = through_mine;
        }
        __syncthreads();
        if (!takes_part)
            return;
        uint32_t start = through_mine - sum +
                         warp_sum(lane_index() < warp_index() ? warp_totals[lane_index()] : 0);
        WKI_UNROLL
        for (int i = 0; i < OWN; i++) {
            uint32_t twice = start * 0x10001;
            WKI_UNROLL
            for (int pair = 0; pair < PAIRS; pair++) {
                uint32_t starts = counters[pair][first + i] = twice + (counts[i][pair] << 16);
                twice = __byte_perm(starts + counts[i][pair], 0, 0x3232);
            }
            if (first + i < digit_count)
                report(first + i, (((twice & 0xFFFF) - start) << 16 | start) / UNIT);
            start = twice & 0xFFFF;
        }
    }

    /* Calls use(j, place) for each ticket. */
    template <typename Use>
    __device__ void redeem(const uint32_t (&tickets)[G::ITEMS], Use use) const
    {
        const char *own =
            reinterpret_cast<const char *>(counters[warp_index() / 2]) + warp_index() % 2 * 2;
        in_batches<G>(
            [&](int j) -> uint32_t {
                return *reinterpret_cast<const uint16_t *>(own + (tickets[j] >> 16));
            },
            [&](int j, uint32_t start) { use(j, start + (tickets[j] & 0xFFFF)); });
    }
};

#endif
