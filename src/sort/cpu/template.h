/* The kernels of one SIMD level and width. The file that includes this defines first:
 *
 *   BITS, word       the width, and its unsigned type
 *   TARGET           the attribute that enables the instructions
 *   TABLE            the name of the wki_sort_kernels to define
 *   vec, LANES       a vector of words that takes + and -, and their number
 *   WINDOW_VECTORS   the size of the usual sorting network
 *   NARROW_TABLE, WIDE_TABLE
 *                    the same level's kernels for 32 bits and for 64
 *   to_lanes(v, low), from_lanes(v, low), LANE_SPAN, LANE_BITS, LAST_IN_LANES
 *                    the words from low to low + LANE_SPAN, which are 2^LANE_BITS or more, in a
 *                    form that the lanes can compare; and a word in that form that none exceeds
 *   order_rows(a, b) leaves in a the lesser word of each lane, and in b the greater
 *   order_lanes(v, bit)
 *                    the same for each lane i without that bit, and lane i ^ bit
 *   lane_mask, first_lanes(n), load_lanes, store_lanes, keep_lanes
 *                    the first n lanes, for any small n; no other lane's memory is touched
 *   at_most(v, limit), MASK_BITS
 *                    so many bits for each lane whose word is at most the limit
 *   equal(a, b)      the same for each lane in which they agree
 *   tally_equal(t, a, b) adds 1 to those lanes of t
 *   less_if_at_most(t, n, v, limit)
 *                    takes n from the lanes of t in which v is at most the limit
 *   extract_bits(bits, mask)
 *                    packs the bits under the mask at the low end
 *   compress(v, bits) moves the lanes of such bits to the front, in their order
 *   compress_others(v, bits)
 *                    the same for the other lanes
 *   partners(v, m)   lane i takes lane i ^ m; m is 2^k or 2^k - 1
 *   permute_two(a, b, from)
 *                    lane i takes lane from[i] % (2 * LANES) of a and b together
 *   pick(a, b, bit)  lane i comes from b if i & bit, else from a
 *   pick_by(a, b, by, bit)
 *                    the same if by[i] & bit
 *   zip(a, b, out)   a0 b0 a1 b1 ... as two vectors
 *   stream(to, v), end_streaming()
 *                    an aligned store that passes the caches, and the fence after such stores */
#include "sort/cpu/kernels.h"
#include "sort/gather.h"
#include "sort/shapes.h"

#include <string.h>

#define JOIN_NOW(a, b) a##b
#define JOIN(a, b) JOIN_NOW(a, b)
#define FOR_WORD(name) JOIN(name, BITS)

/* clang-format off */
#include "sort/cpu/template_radix_keys.h"
#include "sort/cpu/template_items.h"
#include "sort/cpu/template_network.h"
#include "sort/cpu/template_tags.h"
#include "sort/cpu/template_quicksort.h"
#include "sort/cpu/template_bins.h"
#include "sort/cpu/template_pairs.h"
#include "sort/cpu/template_short.h"
#include "sort/cpu/template_ranks.h"
#include "sort/cpu/template_values.h"
#include "sort/cpu/template_merge.h"
#include "sort/cpu/template_distribute.h"
/* clang-format on */

TARGET static void sort(const wki_items *items, size_t count, const wki_workspace *workspace)
{
    if (items->payload_bytes && count <= WKI_SHORT_KEYS)
        sort_short_items(items, count);
    else if (items->payload_bytes)
        sort_pairs(items, count, workspace);
    else
        sort_keys(items, count, workspace);
}

TARGET static void sort_blocks(const wki_key_block *blocks, size_t count, wki_range bounds,
                               const wki_items *items, size_t first, const wki_workspace *workspace)
{
    if (items->payload_bytes)
        sort_pair_blocks(blocks, count, items, first, workspace);
    else
        sort_key_blocks(blocks, count, bounds, (word *)items->sorted_keys + first, &items->order,
                        *workspace);
}

const wki_sort_kernels TABLE = {
    .word_bytes = sizeof(word),
    .lanes = LANES,
    .count_steps = count_steps,
    .count_item_steps = count_item_steps,
    .end_of_run = end_of_run,
    .range_of = range_of,
    .load = load_items,
    .store = store_items,
    .radix_keys_keep_keys = radix_keys_keep_keys,
    .count_values = count_values,
    .list_values = list_values,
    .group_payloads = group_payloads,
    .repeat_key = repeat_key,
    .merge = LANES >= 8 ? merge : NULL,
    .distribute = distribute,
    .classify = classify,
    .store_block = store_block,
    .sort = sort,
    .sort_blocks = sort_blocks,
    .sort_short = sort_short,
    .rank_rows = rank_rows,
    .sort_words = sort_words,
    .decode = decode,
    .widen = widen,
};
