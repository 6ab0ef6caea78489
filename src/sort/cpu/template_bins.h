/* Part of template.h: keys alone that fit the cache, by MSD radix sort where that beats quicksort:
 * when they are evenly spread, and a vector holds few of them.
 *
 * One counted pass spreads the radix keys over bins of a few each. A sorting network then slides
 * along them: it sorts a full window, whatever bins that cuts, and moves on to the start of the
 * first bin that it did not hold whole. So it needs no padding and no branch on a bin's size. A bin
 * larger than the window is sorted anew, within its own range. */

enum {
    WINDOW_KEYS = WINDOW_VECTORS * LANES,
    /* Bins hold between half of this and all of it, on average. */
    BIN_KEYS = WINDOW_KEYS / 4,
    FIRST_CACHE_BYTES = 32768,
    /* From here on bins beat quicksort, on a Xeon and on an EPYC; with 16 lanes, never. */
    LEAST_BINNED_KEYS = LANES == 16  ? INT32_MAX
                        : LANES == 8 ? 2048
                        : LANES == 4 ? 768
                                     : 64,
    MOST_BINNED_BYTES = 1100000, /* with 8 lanes or more: about the second-level cache */
    /* But for a bucket that fits the first-level cache, whose count hides the wait for memory. */
    LEAST_BINNED_BUCKET = 4096,
    MOST_BINNED_BUCKET = 16384,
};

typedef struct {
    word low;
    int shift;
    size_t count;
    uint32_t *edges; /* count + 1 of them; bin b lies between edges b and b + 1 */
} bins;

TARGET static void sort_by_bins(const wki_key_block *pieces, size_t count, wki_range range,
                                word *to, wki_workspace workspace);

INLINE size_t bin_of(bins b, word radix_key)
{
    return (word)(radix_key - b.low) >> b.shift;
}

INLINE bins plan_bins(size_t count, wki_range range, uint32_t *counters)
{
    uint64_t span = range.high - range.low;
    int bits = wki_bit_length((count - 1) / BIN_KEYS);
    if (bits > WKI_MAX_BIN_BITS + 1)
        bits -= 8; /* two quick levels beat one whose bins overflow the window */
    bits = bits < 3 ? 3 : bits > WKI_MAX_BIN_BITS ? WKI_MAX_BIN_BITS : bits;
    /* Where there are no more possible radix keys than radix keys, each gets a bin. */
    int shift = span < wki_min(count, 2 << WKI_MAX_BIN_BITS) ? 0 : wki_shift_to_fit(span, bits);
    return (bins){(word)range.low, shift, (span >> shift) + 1, counters};
}

/* Leaves the size of bin b in edge b + 1. */
TARGET static void count_bins(const wki_key_block *pieces, bins b)
{
    uint32_t *sizes = b.edges + 1;
    memset(b.edges, 0, (b.count + 1) * sizeof *b.edges);
    for (; pieces->count; pieces++) {
        const word *radix_keys = pieces->radix_keys;
        size_t count = pieces->count;
        /* The processor cannot guess where the next piece lies. */
        const word *next = pieces[1].count >= count ? pieces[1].radix_keys : radix_keys;
        size_t i = 0;
        for (; i + CACHE_LINE_KEYS <= count; i += CACHE_LINE_KEYS) {
            __builtin_prefetch(next + i, 0, 2);
            UNROLLED
            for (size_t k = 0; k < CACHE_LINE_KEYS; k++)
                sizes[bin_of(b, radix_keys[i + k])]++;
        }
        for (; i < count; i++)
            sizes[bin_of(b, radix_keys[i])]++;
    }
}

INLINE void scatter(wki_key_block piece, bins b, word *spare, bool hint)
{
    const word *radix_keys = piece.radix_keys;
    uint32_t *next = b.edges + 1;
    size_t hinted = hint && piece.count > HINT_KEYS ? piece.count - HINT_KEYS : 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < hinted; i++) {
        word radix_key = radix_keys[i];
        __builtin_prefetch(spare + next[bin_of(b, radix_keys[i + HINT_KEYS])], 1);
        spare[next[bin_of(b, radix_key)]++] = radix_key;
    }
#pragma GCC unroll 4
    for (size_t i = hinted; i < piece.count; i++) {
        word radix_key = radix_keys[i];
        word *to = spare + next[bin_of(b, radix_key)]++;
        if (hint)
            __builtin_prefetch(to, 1);
        *to = radix_key;
    }
}

/* Leaves the start of bin b in edge b + 1, for the scatter to move to its end. Gives the total. */
INLINE uint32_t scan_bins(bins b)
{
    uint32_t *next = b.edges + 1;
    uint32_t total = 0;
    for (size_t bin = 0; bin < b.count; bin++) {
        uint32_t size = next[bin];
        next[bin] = total;
        total += size;
    }
    return total;
}

INLINE void fill_bins(const wki_key_block *pieces, bins b, wki_workspace workspace)
{
    bool hint = scan_bins(b) * sizeof(word) > FIRST_CACHE_BYTES && workspace.hint_stores;
    for (; pieces->count; pieces++) {
        if (hint)
            scatter(*pieces, b, workspace.spare, true);
        else
            scatter(*pieces, b, workspace.spare, false);
    }
}

/* For bins of one radix key each, whose sizes say everything. */
TARGET static void write_counted(bins b, word *to, size_t count)
{
    const word *end = to + count;
    for (size_t bin = 0; bin < b.count; bin++) {
        word radix_key = b.low + (word)bin;
        word *stop = to + b.edges[bin + 1];
        if (end - stop >= LANES) {
            do {
                store(to, splat(radix_key));
                to += LANES;
            } while (to < stop);
        } else {
            while (to < stop)
                *to++ = radix_key;
        }
        to = stop;
    }
}

/* A part with several keys for each possible value is counted, unless a few partitions would finish
 * it. */
enum { DENSE_VALUES = 4096, PARTITIONED_VALUES = 12 };

TARGET static __attribute__((noinline)) void sort_dense_part(word *radix_keys, size_t count,
                                                             wki_range bounds)
{
    uint32_t sizes[DENSE_VALUES + 1];
    bins b = {(word)bounds.low, 0, bounds.high - bounds.low + 1, sizes};
    count_bins((wki_key_block[]){{radix_keys, count}, {NULL, 0}}, b);
    write_counted(b, radix_keys, count);
}

/* The processor cannot guess where the next block lies. */
INLINE void prefetch_block(wki_key_block block, size_t item_bytes)
{
    for (size_t at = 0; at < block.count * item_bytes; at += 64)
        __builtin_prefetch((const char *)block.radix_keys + at, 0, 2);
}

enum { SPREAD_SAMPLES = 32 };

/* Whether a sample falls in many of up to 64 equal parts of the range. An even one falls in 20 to
 * 25. */
INLINE bool is_evenly_spread(const word *radix_keys, size_t count, wki_range range)
{
    int shift = wki_shift_to_fit(range.high - range.low, 6);
    uint64_t parts = 0;
    for (size_t i = 0; i < SPREAD_SAMPLES; i++)
        parts |= (uint64_t)1 << ((word)(radix_keys[i * count / SPREAD_SAMPLES] - (word)range.low) >>
                                 shift);
    return __builtin_popcountll(parts) >= 15;
}

/* The same within the sample's own range, which spares a pass where the answer is no. */
TARGET static bool seems_evenly_spread(const word *radix_keys, size_t count)
{
    _Alignas(64) word sample[SPREAD_SAMPLES];
    for (size_t i = 0; i < SPREAD_SAMPLES; i++)
        sample[i] = radix_keys[i * count / SPREAD_SAMPLES];
    return is_evenly_spread(sample, SPREAD_SAMPLES, range_of(sample, SPREAD_SAMPLES));
}

/* Distances that fit 32 bits are sorted as such, twice as many to a vector. */
INLINE bool halves_suffice(wki_range range)
{
    return BITS == 64 && LANES > 1 && range.high - range.low <= UINT32_MAX;
}

TARGET static void sort_as_halves(const wki_key_block *pieces, size_t count, word low, word *keys,
                                  wki_workspace workspace)
{
    uint32_t *halves = workspace.spare;
    for (uint32_t *to = halves; pieces->count; to += pieces++->count) {
        const word *radix_keys = pieces->radix_keys;
        size_t size = pieces->count;
        prefetch_block(pieces[1], sizeof(word));
        for (size_t i = 0; i < size; i++)
            to[i] = (uint32_t)(radix_keys[i] - low);
    }
    NARROW_TABLE.sort_words(halves, count, halves + count, workspace.counters);
    for (size_t i = 0; i < count; i++)
        keys[i] = low + halves[i];
}

INLINE bool try_radix_sort(word *radix_keys, size_t count, wki_range *bounds,
                           wki_workspace workspace)
{
    const wki_key_block whole[] = {{radix_keys, count}, {NULL, 0}};
    uint64_t span = bounds->high - bounds->low;
    if (span >= PARTITIONED_VALUES && span < wki_min(count / 2, DENSE_VALUES)) {
        sort_dense_part(radix_keys, count, *bounds);
        return true;
    }
    if (halves_suffice(*bounds)) {
        sort_as_halves(whole, count, (word)bounds->low, radix_keys, workspace);
        return true;
    }
    if (count < LEAST_BINNED_KEYS || (LANES >= 8 && count * sizeof(word) > MOST_BINNED_BYTES) ||
        !workspace.counters || !seems_evenly_spread(radix_keys, count))
        return false;
    if (!is_evenly_spread(radix_keys, count, *bounds)) {
        *bounds = range_of(radix_keys, count);
        if (!is_evenly_spread(radix_keys, count, *bounds))
            return false;
    }
    sort_by_bins(whole, count, *bounds, radix_keys, workspace);
    return true;
}

TARGET static void sort_words(void *words, size_t count, void *spare, uint32_t *counters)
{
    if (count <= LEAF_KEYS && (int)LANE_BITS == BITS)
        sort_leaf(words, words, count, 0, NULL, NULL);
    else
        sort_radix_keys(words, count, &WKI_PLAIN_ORDER, (wki_workspace){spare, counters, false});
}

/* Sorts the bins from first up to end, whose radix keys the lanes can compare, from spare into to.
 */
TARGET static void slide_window(bins b, size_t first, size_t end, wki_workspace workspace, word *to)
{
    word *spare = workspace.spare;
    word low = b.low + ((word)first << b.shift);
    size_t at = b.edges[first];
    size_t stop = b.edges[end];
    while (stop - at > WINDOW_KEYS) {
        size_t cut = bin_of(b, spare[at + WINDOW_KEYS]);
        if (b.edges[cut] > at) {
            for (size_t k = 0; k < WINDOW_KEYS; k += CACHE_LINE_KEYS)
                __builtin_prefetch(to + wki_min(at + AHEAD_KEYS + k, stop), 1);
            run_network(spare + at, to + at, __builtin_ctz(WINDOW_VECTORS), low);
            at = b.edges[cut];
            continue;
        }
        size_t size = b.edges[cut + 1] - at;
        if (size <= LEAF_KEYS) {
            sort_leaf(spare + at, to + at, size, low, NULL, NULL);
        } else {
            memcpy(to + at, spare + at, size * sizeof(word));
            sort_radix_keys(
                to + at, size, &WKI_PLAIN_ORDER,
                (wki_workspace){spare + at, b.edges + b.count + 1, workspace.hint_stores});
        }
        at += size;
    }
    if (at < stop)
        sort_leaf(spare + at, to + at, stop - at, low, NULL, NULL);
}

/* to may be the only piece. */
TARGET static void sort_by_bins(const wki_key_block *pieces, size_t count, wki_range range,
                                word *to, wki_workspace workspace)
{
    bins b = plan_bins(count, range, workspace.counters);
    count_bins(pieces, b);
    if (b.shift == 0) {
        write_counted(b, to, count);
        return;
    }
    fill_bins(pieces, b, workspace);
    size_t together = (size_t)1 << wki_min((size_t)(LANE_BITS - b.shift), WKI_MAX_BIN_BITS);
    for (size_t first = 0; first < b.count; first += together)
        slide_window(b, first, wki_min(first + together, b.count), workspace, to);
}

TARGET static void sort_key_blocks(const wki_key_block *blocks, size_t count, wki_range bounds,
                                   word *keys, const wki_order *order, wki_workspace workspace)
{
    if (halves_suffice(bounds)) {
        sort_as_halves(blocks, count, (word)bounds.low, keys, workspace);
        decode(keys, count, *order, keys);
        return;
    }
    /* The bounds spare a pass, where the first block shows that they are not loose. */
    bool suits_bins =
        count >= LEAST_BINNED_KEYS || (count >= LEAST_BINNED_BUCKET && count <= MOST_BINNED_BUCKET);
    if (suits_bins && is_evenly_spread(blocks->radix_keys, blocks->count, bounds)) {
        sort_by_bins(blocks, count, bounds, keys, workspace);
        decode(keys, count, *order, keys);
        return;
    }
    for (word *to = keys; blocks->count; to += blocks++->count) {
        prefetch_block(blocks[1], sizeof(word));
        copy_words(to, blocks->radix_keys, blocks->count);
    }
    sort_radix_keys(keys, count, order, workspace);
}

TARGET static void sort_keys(const wki_items *items, size_t count, const wki_workspace *workspace)
{
    const wki_order *order = &items->order;
    word *keys = (word *)items->sorted_keys;
    if (items->key_bytes < sizeof(word)) {
        word *radix_keys = (word *)workspace->spare + count;
        load_items(items, 0, count, radix_keys, NULL);
        sort_radix_keys(radix_keys, count, &WKI_PLAIN_ORDER, *workspace);
        store_items(items, 0, count, radix_keys, NULL);
    } else {
        if (order->flip || items->keys != items->sorted_keys)
            load_items(items, 0, count, keys, NULL);
        sort_radix_keys(keys, count, order, *workspace);
    }
}
