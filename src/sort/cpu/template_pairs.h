/* Part of template.h: the stable sort of pairs that fit the cache.
 *
 * Radix keys and payloads stand in two columns. Stable partitions, by quicksort's pivot or where
 * the radix keys are evenly spread by a radix digit, cut them into parts that are sorted by tags.
 * As with keys alone, the parts wait on two stacks and are finished from the highest down, so that
 * one stack can lie in the arrays of the result. */

enum {
    /* From here on a radix pass beats the partitions that it saves, on a Xeon. With more bins, the
     * ends of their two columns would not stay in the first-level cache. */
    LEAST_RADIX_PAIRS = (LANES >= 8 ? 4 : 2) * MOST_TAGS,
    MOST_PAIR_BIN_BITS = 8,
};

INLINE columns columns_from(columns all, size_t first)
{
    return (columns){all.radix_keys + first, all.payloads + first};
}

typedef struct {
    const wki_items *items;
    bool holds_stack; /* and so a part may overlap its place there */
    bool hint_stores;
} pair_output;

/* Of pairs that are in order. */
TARGET static void store_part(const pair_output *out, columns pairs, size_t at, size_t count,
                              bool are_equal)
{
    const wki_items *items = out->items;
    if (!out->holds_stack) {
        store_items(items, at, count, pairs.radix_keys, pairs.payloads);
        return;
    }
    word *keys = (word *)items->sorted_keys + at;
    move_words((word *)items->sorted_payloads + at, pairs.payloads, count);
    if (are_equal) {
        fill(keys, count, splat(FOR_WORD(wki_decode)(items->order, pairs.radix_keys[0])));
        return;
    }
    move_words(keys, pairs.radix_keys, count);
    decode(keys, count, items->order, keys);
}

/* False, with nothing written, if the part had better be partitioned. */
TARGET static __attribute__((noinline)) bool sort_pair_leaf(const wki_items *items, columns pairs,
                                                            size_t at, size_t count,
                                                            wki_range range, uint32_t *counters)
{
    _Alignas(64) word column[MOST_TAGS];
    _Alignas(64) uint32_t tags[MOST_TAGS + LANES];
    tag_format f = format_for(range, wki_bit_length(count - 1), 32);
    bool is_short = count <= WKI_SHORT_KEYS;
    spread found =
        !is_short || (f.shift && count > 64) ? sample_spread(pairs.radix_keys, count, f) : SPREAD;
    if (!is_short && found == FEW_VALUES)
        return false;
    if (found == CROWDED)
        sort_by_wide_tags(pairs.radix_keys, count, column, tags);
    else
        sort_by_tags(pairs.radix_keys, count, f, column, tags, counters);
    if (items->sorted_keys)
        store_keys(items, at, count, column);
    gather(column, pairs.payloads, tags, count, index_mask(f));
    store_payloads(items, at, count, column);
    return true;
}

TARGET static void sort_pair_part(const pair_output *out, columns data, columns above, size_t at,
                                  size_t count, wki_range bounds, uint32_t *counters,
                                  int depth_left);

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

INLINE void fill_pair_bins(const pair_output *out, columns data, columns binned, size_t count,
                           bins b)
{
    count_bins((wki_key_block[]){{data.radix_keys, count}, {NULL, 0}}, b);
    scan_bins(b);
    if (out->hint_stores && 2 * count * sizeof(word) > FIRST_CACHE_BYTES)
        scatter_pairs(data, binned, count, b, true);
    else
        scatter_pairs(data, binned, count, b, false);
}

INLINE bool are_dense(wki_range bounds, size_t count)
{
    uint64_t span = bounds.high - bounds.low;
    return span >= PARTITIONED_VALUES && span < 1 << MOST_PAIR_BIN_BITS && count > WKI_SHORT_KEYS;
}

/* Each possible radix key has a bin. */
TARGET static __attribute__((noinline)) void sort_dense_pairs(const pair_output *out, columns data,
                                                              columns binned, size_t at,
                                                              size_t count, wki_range bounds)
{
    uint32_t edges[(1 << MOST_PAIR_BIN_BITS) + 1];
    fill_pair_bins(out, data, binned, count,
                   (bins){(word)bounds.low, 0, bounds.high - bounds.low + 1, edges});
    store_part(out, binned, at, count, false);
}

/* Bins of a quarter of a network or less, of which neighbours then fill one together. */
TARGET static void sort_pairs_by_bins(const pair_output *out, columns data, columns binned,
                                      size_t at, size_t count, wki_range range, uint32_t *counters,
                                      int depth_left)
{
    enum { TOGETHER = LANES == 1 ? LEAF_KEYS : LEAF_KEYS * BITS / 32 };
    int bits = (int)wki_min((size_t)wki_bit_length(4 * count / TOGETHER), MOST_PAIR_BIN_BITS);
    int shift = wki_shift_to_fit(range.high - range.low, bits);
    bins b = {(word)range.low, shift, ((range.high - range.low) >> shift) + 1, counters};
    fill_pair_bins(out, data, binned, count, b);
    for (size_t end = b.count, bin = end; end > 0; end = bin) {
        bin--;
        while (bin > 0 && b.edges[end] - b.edges[bin - 1] <= TOGETHER)
            bin--;
        size_t first = b.edges[bin];
        sort_pair_part(out, columns_from(binned, first), data, at + first, b.edges[end] - first,
                       range, b.edges + b.count + 1, depth_left - 1);
    }
}

/* A pivot within the bounds and below their top, unless this finds that the bounds meet. */
INLINE word choose_pivot(const word *radix_keys, size_t count, wki_range *bounds, int depth_left)
{
    if (depth_left <= 0 || count <= LEAF_KEYS) {
        *bounds = range_of(radix_keys, count);
        return middle_of(*bounds);
    }
    pivot_sample sample = sample_pivots(radix_keys, count);
    if (sample.least == sample.most)
        *bounds = range_of(radix_keys, count);
    bool is_top = sample.median == bounds->high ||
                  (sample.median == sample.most && sample.least < sample.most);
    return sample.median - is_top;
}

TARGET static void sort_pair_part(const pair_output *out, columns data, columns above, size_t at,
                                  size_t count, wki_range bounds, uint32_t *counters,
                                  int depth_left)
{
    while (count > 0 && bounds.low < bounds.high) {
        bool may_bin = count >= LEAST_RADIX_PAIRS && counters && depth_left % 2 == 0 &&
                       seems_evenly_spread(data.radix_keys, count);
        if (count <= MOST_TAGS || may_bin)
            bounds = range_of(data.radix_keys, count);
        if (bounds.low == bounds.high)
            break;
        if (are_dense(bounds, count)) {
            sort_dense_pairs(out, data, above, at, count, bounds);
            return;
        }
        if (count <= MOST_TAGS && sort_pair_leaf(out->items, data, at, count, bounds, counters))
            return;
        if (may_bin && is_evenly_spread(data.radix_keys, count, bounds)) {
            sort_pairs_by_bins(out, data, above, at, count, bounds, counters, depth_left - 1);
            return;
        }
        word pivot = choose_pivot(data.radix_keys, count, &bounds, depth_left--);
        if (bounds.low == bounds.high)
            break;
        size_t kept = partition(data, above, count, pivot, PAIRS).kept;
        sort_pair_part(out, above, columns_from(data, kept), at + kept, count - kept,
                       (wki_range){(uint64_t)pivot + 1, bounds.high}, counters, depth_left);
        count = kept;
        bounds.high = pivot;
    }
    if (count > 0)
        store_part(out, data, at, count, true);
}

INLINE columns columns_at(const wki_workspace *workspace, size_t count, size_t stack)
{
    word *radix_keys = (word *)workspace->spare + 2 * stack * count;
    return (columns){radix_keys, radix_keys + count};
}

TARGET static void sort_pairs(const wki_items *items, size_t count, const wki_workspace *workspace)
{
    pair_output out = {items,
                       items->sorted_keys && items->key_bytes == sizeof(word) &&
                           items->payload_bytes == sizeof(word) &&
                           (uintptr_t)items->sorted_payloads % sizeof(word) == 0,
                       workspace->hint_stores};
    columns data = out.holds_stack
                       ? (columns){(word *)items->sorted_keys, (word *)items->sorted_payloads}
                       : columns_at(workspace, count, 1);
    bool keys_are_there = items->keys == (const char *)data.radix_keys && !items->order.flip &&
                          (word)items->key_mask == WORD_MAX;
    load_items(items, 0, count, keys_are_there ? NULL : data.radix_keys,
               items->payloads == (const char *)data.payloads ? NULL : data.payloads);
    sort_pair_part(&out, data, columns_at(workspace, count, 0), 0, count,
                   (wki_range){0, WORD_MAX >> 8 * (sizeof(word) - items->key_bytes)},
                   workspace->counters, depth_for(count));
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
    columns data = columns_at(workspace, count, 0);
    for (columns to = data; blocks->count; to = columns_from(to, blocks++->count)) {
        prefetch_block(blocks[1], 2 * sizeof(word));
        unzip(*blocks, to);
    }
    sort_pair_part(&(pair_output){items, false, workspace->hint_stores}, data,
                   columns_at(workspace, count, 1), first, count, (wki_range){0, WORD_MAX},
                   workspace->counters, depth_for(count));
}
