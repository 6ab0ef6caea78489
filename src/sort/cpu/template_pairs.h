/* Part of template.h: the stable sort of pairs that fit the cache.
 *
 * Radix keys and payloads stand in two columns. Stable partitions, by quicksort's pivot or where
 * the radix keys are evenly spread by a radix digit, cut them into leaves. A leaf is sorted as
 * 32-bit tags, which a vector holds twice as many of as it does of the narrowest pairs: 24 bits of
 * the radix key's distance from the least, above 8 bits of its index. Where those often tie, 64-bit
 * tags take 56 bits. */

enum {
    INDEX_BITS = 8,
    TAG_KEYS = LANES == 1 ? LEAF_KEYS : LEAF_KEYS * BITS / 32,
    /* From here on a radix pass beats the partitions that it saves, on a Xeon. With more bins, the
     * ends of their two columns would not stay in the first-level cache. */
    LEAST_RADIX_PAIRS = LANES == 16  ? 32768
                        : LANES == 8 ? (BITS == 32 ? 8192 : 2560)
                                     : 4 * TAG_KEYS,
    MOST_PAIR_BIN_BITS = 8,
    RANKED_PAIRS = LANES < 16 ? 16 : 24,
};
_Static_assert(TAG_KEYS <= 1 << INDEX_BITS, "an index would not fit its tag");

INLINE columns columns_from(columns all, size_t first)
{
    return (columns){all.radix_keys + first, all.payloads + first};
}

/* ---- Leaves ---- */

TARGET static bool sort_pair_leaf(columns from, columns to, size_t count, bool wide);

/* Orders the runs whose tags tied and whose radix keys differ further down. Each holds fewer bits.
 */
TARGET static void sort_tied_runs(columns pairs, size_t count, word low, int shift)
{
    for (size_t i = 1; i < count; i++) {
        while (i + LANES <= count && at_most(load(pairs.radix_keys + i - 1),
                                             load(pairs.radix_keys + i)) == bits_of_first(LANES))
            i += LANES;
        if (i == count || pairs.radix_keys[i - 1] <= pairs.radix_keys[i])
            continue;
        size_t first = i - 1;
        word tag = (pairs.radix_keys[i] - low) >> shift;
        while (first > 0 && (pairs.radix_keys[first - 1] - low) >> shift == tag)
            first--;
        while (i + 1 < count && (pairs.radix_keys[i + 1] - low) >> shift == tag)
            i++;
        word radix_keys[TAG_KEYS];
        word payloads[TAG_KEYS];
        columns run = columns_from(pairs, first);
        size_t size = i + 1 - first;
        if (size == 2) {
            word radix_key = run.radix_keys[0];
            word payload = run.payloads[0];
            run.radix_keys[0] = run.radix_keys[1];
            run.payloads[0] = run.payloads[1];
            run.radix_keys[1] = radix_key;
            run.payloads[1] = payload;
            continue;
        }
        copy_words(radix_keys, run.radix_keys, size);
        copy_words(payloads, run.payloads, size);
        sort_pair_leaf((columns){radix_keys, payloads}, run, size, false);
    }
}

typedef uint32_t tag_vector __attribute__((vector_size(LANES * sizeof(uint32_t))));
typedef word radix_key_vector __attribute__((vector_size(LANES * sizeof(word))));

INLINE void store_tags(void *to, vec radix_keys, word low, int shift, size_t first, bool wide)
{
    vec tags = (radix_keys - low) >> shift << INDEX_BITS | (load(lane_number) + (word)first);
    radix_key_vector whole;
    memcpy(&whole, &tags, sizeof whole);
    tag_vector narrow = __builtin_convertvector(whole, tag_vector);
    if (wide)
        store((word *)to + first, tags);
    else
        memcpy((uint32_t *)to + first, &narrow, sizeof narrow);
}

/* Gives the shift: the low bits that the tags had no room for. */
INLINE int sort_by_tags(columns from, columns to, size_t count, wki_range range, bool wide)
{
    _Alignas(64) union {
        uint32_t narrow[TAG_KEYS + LANES];
        word wide[2 * (TAG_KEYS + LANES)];
    } tags;
    int shift = wki_shift_to_fit(range.high - range.low, (wide ? 64 : 32) - INDEX_BITS);
    size_t i = 0;
    for (; i + LANES <= count; i += LANES)
        store_tags(&tags, load(from.radix_keys + i), (word)range.low, shift, i, wide);
    store_tags(&tags, load_lanes(from.radix_keys + i, first_lanes((ptrdiff_t)(count - i))),
               (word)range.low, shift, i, wide);
    if (wide)
        quicksort_keys(tags.wide, tags.wide + TAG_KEYS + LANES, count, (wki_range){0, WORD_MAX},
                       &WKI_PLAIN_ORDER);
    else if (range.low < range.high)
        NARROW_TABLE.sort_few(tags.narrow, count);
#pragma GCC unroll 4
    for (i = 0; i < count; i++) {
        size_t index = wide ? (uint8_t)tags.wide[i] : (uint8_t)tags.narrow[i];
        __asm__("" : "+r"(index)); /* keeps the loop scalar: the compiler's gathers are slower */
        to.radix_keys[i] = from.radix_keys[index];
        to.payloads[i] = from.payloads[index];
    }
    return shift;
}

/* From 1 to TAG_KEYS pairs, into other columns. Gives whether it took wide tags. */
TARGET static bool sort_pair_leaf(columns from, columns to, size_t count, bool wide)
{
    wki_range range = range_of(from.radix_keys, count);
    wide = BITS == 64 && wide && range.high - range.low > UINT32_MAX;
    int shift = wide ? 0 : sort_by_tags(from, to, count, range, false);
    size_t falls = shift ? count_steps(to.radix_keys, count).falls : 0;
    wide = wide || (BITS == 64 && falls > count / 16 + 2);
    if (wide)
        shift = sort_by_tags(from, to, count, range, true);
    if (shift && (wide || falls))
        sort_tied_runs(to, count, (word)range.low, shift);
    return wide;
}

/* ---- Partitions ---- */

/* The parts are finished from the lowest up, and each is appended to the sorted items. */
typedef struct {
    const wki_items *items;
    size_t next;
    bool hint_stores;
    unsigned wide_leaves; /* after one that needed wide tags, so many take them without trying */
} pair_output;

INLINE void append_pairs(pair_output *out, columns pairs, size_t count)
{
    store_items(out->items, out->next, count, pairs.radix_keys, pairs.payloads);
    out->next += count;
}

TARGET static void append_leaf(pair_output *out, columns pairs, size_t count)
{
    _Alignas(64) word radix_keys[TAG_KEYS];
    _Alignas(64) word payloads[TAG_KEYS];
    bool wide = sort_pair_leaf(pairs, (columns){radix_keys, payloads}, count, out->wide_leaves > 0);
    out->wide_leaves = !wide ? 0 : out->wide_leaves ? out->wide_leaves - 1 : 4;
    append_pairs(out, (columns){radix_keys, payloads}, count);
}

TARGET static void sort_pair_part(pair_output *out, columns data, columns above, size_t count,
                                  wki_range bounds, uint32_t *counters, int depth_left);

INLINE void scatter_pairs(columns from, columns to, size_t count, bins b, bool hint)
{
    uint32_t *next = b.edges + 1;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        word radix_key = from.radix_keys[i];
        word payload = from.payloads[i];
        size_t at = next[bin_of(b, radix_key)]++;
        if (hint) {
            __builtin_prefetch(to.radix_keys + at + CACHE_LINE_KEYS / 2, 1);
            __builtin_prefetch(to.payloads + at + CACHE_LINE_KEYS / 2, 1);
        }
        to.radix_keys[at] = radix_key;
        to.payloads[at] = payload;
    }
}

/* Bins of a quarter of a leaf or less, of which neighbours then fill a leaf together. */
TARGET static void sort_pairs_by_bins(pair_output *out, columns data, columns binned, size_t count,
                                      wki_range range, uint32_t *counters, int depth_left)
{
    int bits = (int)wki_min((size_t)wki_bit_length(4 * count / TAG_KEYS), MOST_PAIR_BIN_BITS);
    int shift = wki_shift_to_fit(range.high - range.low, bits);
    bins b = {(word)range.low, shift, ((range.high - range.low) >> shift) + 1, counters};
    count_bins((wki_key_block[]){{data.radix_keys, count}, {NULL, 0}}, b);
    scan_bins(b);
    if (out->hint_stores && 2 * count * sizeof(word) > FIRST_CACHE_BYTES)
        scatter_pairs(data, binned, count, b, true);
    else
        scatter_pairs(data, binned, count, b, false);
    if (shift == 0) {
        append_pairs(out, binned, count);
        return;
    }
    for (size_t bin = 0, end = 1; bin < b.count; bin = end++) {
        size_t first = b.edges[bin];
        while (end < b.count && b.edges[end + 1] - first <= TAG_KEYS)
            end++;
        size_t size = b.edges[end] - first;
        /* A part's partitions reach no further than its size, so they spare the later bins. */
        sort_pair_part(out, columns_from(binned, first), data, size, range, b.edges + b.count + 1,
                       depth_left - 1);
    }
}

TARGET static void sort_pair_part(pair_output *out, columns data, columns above, size_t count,
                                  wki_range bounds, uint32_t *counters, int depth_left)
{
    while (count > TAG_KEYS && bounds.low < bounds.high) {
        if (count >= LEAST_RADIX_PAIRS && counters && depth_left % 2 == 0) {
            bounds = range_of(data.radix_keys, count);
            if (is_evenly_spread(data.radix_keys, count, bounds)) {
                sort_pairs_by_bins(out, data, above, count, bounds, counters, depth_left - 1);
                return;
            }
        }
        word pivot = choose_pivot(data.radix_keys, count, &bounds, depth_left--);
        if (bounds.low == bounds.high)
            break;
        size_t kept = partition(data, above, count, pivot, true);
        sort_pair_part(out, data, columns_from(above, count - kept), kept,
                       (wki_range){bounds.low, pivot}, counters, depth_left);
        columns freed = data;
        data = above;
        above = freed;
        count -= kept;
        bounds.low = (uint64_t)pivot + 1;
    }
    if (bounds.low == bounds.high)
        append_pairs(out, data, count);
    else if (count > 0)
        append_leaf(out, data, count);
}

INLINE columns columns_at(const wki_workspace *workspace, size_t count, size_t stack)
{
    word *radix_keys = (word *)workspace->spare + 2 * stack * count;
    return (columns){radix_keys, radix_keys + count};
}

INLINE void sort_columns_of_pairs(const wki_items *items, size_t first, size_t count,
                                  const wki_workspace *workspace)
{
    pair_output out = {items, first, workspace->hint_stores, 0};
    sort_pair_part(&out, columns_at(workspace, count, 0), columns_at(workspace, count, 1), count,
                   (wki_range){0, WORD_MAX}, workspace->counters, depth_for(count));
}

INLINE void unzip(wki_key_block block, columns to)
{
    const word *restrict pairs = block.radix_keys;
    word *restrict radix_keys = to.radix_keys;
    word *restrict payloads = to.payloads;
    for (size_t i = 0; i < block.count; i++) {
        radix_keys[i] = pairs[2 * i];
        payloads[i] = pairs[2 * i + 1];
    }
}

TARGET static void sort_pair_blocks(const wki_key_block *blocks, size_t count,
                                    const wki_items *items, size_t first,
                                    const wki_workspace *workspace)
{
    for (columns to = columns_at(workspace, count, 0); blocks->count;
         to = columns_from(to, blocks++->count)) {
        prefetch_block(blocks[1], 2 * sizeof(word));
        unzip(*blocks, to);
    }
    sort_columns_of_pairs(items, first, count, workspace);
}
