/* Part of template.h: a vectorised quicksort, after Bramas, "A novel hybrid quicksort algorithm
 * vectorized using AVX-512 on Intel Skylake", 2017, but stable and out of place.
 *
 * The parts that wait to be sorted lie on two stacks. A partition takes the top part of one stack,
 * packs the radix keys up to the pivot where they are, and pushes the others on the second stack.
 * Both are written forwards, so equal radix keys keep their order and no branch depends on a radix
 * key.
 *
 * Each part has bounds from the pivots above it. A run of equal radix keys is finished once its
 * bounds meet, and past a depth that fair pivots never reach, the pivot halves the bounds. */

/* Of pairs, or without payloads of keys alone. */
typedef struct {
    word *radix_keys, *payloads;
} columns;

/* All are loaded before any is stored, so that no load waits to learn where a store goes. */
INLINE size_t partition_vectors(columns data, columns above, size_t first, size_t kept, vec limit,
                                int vectors, bool has_payloads)
{
    vec radix_keys[4];
    vec payloads[4];
    UNROLLED
    for (int v = 0; v < vectors; v++) {
        radix_keys[v] = load(data.radix_keys + first + v * LANES);
        payloads[v] = has_payloads ? load(data.payloads + first + v * LANES) : radix_keys[v];
    }
    UNROLLED
    for (int v = 0; v < vectors; v++) {
        unsigned stay = at_most(radix_keys[v], limit);
        unsigned go = stay ^ bits_of_first(LANES);
        size_t gone = first + (size_t)v * LANES - kept;
        store(data.radix_keys + kept, compress(radix_keys[v], stay));
        store(above.radix_keys + gone, compress(radix_keys[v], go));
        if (has_payloads) {
            store(data.payloads + kept, compress(payloads[v], stay));
            store(above.payloads + gone, compress(payloads[v], go));
        }
        kept += count_lanes(stay);
    }
    return kept;
}

/* Gives the number that stay. It writes no further than count on either stack. */
INLINE size_t partition(columns data, columns above, size_t count, word pivot, bool has_payloads)
{
    vec limit = splat(pivot);
    size_t kept = 0;
    size_t i = 0;
    for (; i + 4 * LANES <= count; i += 4 * LANES)
        kept = partition_vectors(data, above, i, kept, limit, 4, has_payloads);
    for (; i + LANES <= count; i += LANES)
        kept = partition_vectors(data, above, i, kept, limit, 1, has_payloads);
    lane_mask rest = first_lanes((ptrdiff_t)(count - i));
    vec radix_keys = load_lanes(data.radix_keys + i, rest);
    vec payloads = has_payloads ? load_lanes(data.payloads + i, rest) : radix_keys;
    unsigned stay = at_most(radix_keys, limit) & bits_of_first(count - i);
    unsigned go = stay ^ bits_of_first(count - i);
    store_lanes(data.radix_keys + kept, compress(radix_keys, stay), rest);
    store_lanes(above.radix_keys + (i - kept), compress(radix_keys, go), rest);
    if (has_payloads) {
        store_lanes(data.payloads + kept, compress(payloads, stay), rest);
        store_lanes(above.payloads + (i - kept), compress(payloads, go), rest);
    }
    return kept + count_lanes(stay);
}

typedef struct {
    word least, median, most;
} pivot_sample;

INLINE pivot_sample order_three(word a, word b, word c)
{
    word least = a < b ? a : b;
    word most = a < b ? b : a;
    word median = c < least ? least : c;
    return (pivot_sample){c < least ? c : least, median < most ? median : most,
                          c > most ? c : most};
}

INLINE vec median_of_three(vec a, vec b, vec c)
{
    order_rows(&a, &b);
    order_rows(&b, &c);
    order_rows(&a, &b);
    return b;
}

INLINE vec median_of_vectors(const word *radix_keys, size_t step)
{
    return median_of_three(load(radix_keys), load(radix_keys + step), load(radix_keys + 2 * step));
}

/* Medians of three or nine radix keys each, from more than LEAF_KEYS. */
INLINE pivot_sample sample_pivots(const word *radix_keys, size_t count)
{
    size_t step = (count - LANES) / 9;
    radix_keys += step / 2;
    if (LANES < 8) {
        word medians[3];
        for (size_t k = 0; k < 3; k++)
            medians[k] = order_three(radix_keys[k * step], radix_keys[(k + 3) * step],
                                     radix_keys[(k + 6) * step])
                             .median;
        return order_three(medians[0], medians[1], medians[2]);
    }
    vec medians = median_of_vectors(radix_keys + step, 3 * step);
    if (count > 8 * LEAF_KEYS)
        medians = median_of_three(median_of_vectors(radix_keys, 3 * step), medians,
                                  median_of_vectors(radix_keys + 2 * step, 3 * step));
    sort_rows(&medians, 0);
    word sorted[LANES];
    store(sorted, medians);
    return (pivot_sample){sorted[0], sorted[(LANES - 1) / 2], sorted[LANES - 1]};
}

INLINE int depth_for(size_t count)
{
    return 2 * wki_bit_length(count);
}

/* A pivot within the bounds and below their top, unless this finds that the bounds meet. */
INLINE word choose_pivot(const word *radix_keys, size_t count, wki_range *bounds, int depth_left)
{
    if (depth_left <= 0 || count <= LEAF_KEYS) {
        *bounds = range_of(radix_keys, count);
        return (word)(bounds->low + (bounds->high - bounds->low) / 2);
    }
    pivot_sample sample = sample_pivots(radix_keys, count);
    if (sample.least == sample.most)
        *bounds = range_of(radix_keys, count);
    bool is_top = sample.median == bounds->high ||
                  (sample.median == sample.most && sample.least < sample.most);
    return sample.median - is_top;
}

INLINE void fill(word *to, size_t count, vec v)
{
    size_t i = 0;
    for (; i + LANES <= count; i += LANES)
        store(to + i, v);
    store_lanes(to + i, v, first_lanes((ptrdiff_t)(count - i)));
}

/* template_bins.h: sorts a part where it is, if a radix sort suits it. It may narrow the bounds. */
INLINE bool try_radix_sort(word *radix_keys, size_t count, wki_range *bounds,
                           wki_workspace workspace);

typedef struct {
    const wki_order *decoding; /* NULL to write radix keys */
    uint32_t *counters;
    bool hint_stores;
} quicksort;

/* One of the stacks lies in the array of the result, which fills from its end: the upper part is
 * finished first. */
TARGET static void quicksort_part(const quicksort *q, word *radix_keys, word *above, word *keys,
                                  size_t count, wki_range bounds, int depth_left)
{
    const wki_order *decoding = q->decoding;
    while (count > 0) {
        if (count <= LEAF_KEYS && bounds.high - bounds.low > LANE_SPAN)
            bounds = range_of(radix_keys, count);
        if (count <= LEAF_KEYS && bounds.high - bounds.low <= LANE_SPAN) {
            sort_leaf(radix_keys, keys, count, (word)bounds.low, NULL, decoding);
            return;
        }
        if (bounds.low < bounds.high &&
            try_radix_sort(radix_keys, count, &bounds,
                           (wki_workspace){above, q->counters, q->hint_stores})) {
            move_words(keys, radix_keys, count);
            if (decoding)
                decode(keys, count, *decoding, keys);
            return;
        }
        /* A partition would leave one part too long for a leaf, or two that fill theirs badly. */
        if (LANES >= 8 && count > 3 * LEAF_KEYS / 2 && count <= 2 * LEAF_KEYS &&
            bounds.high - bounds.low <= LANE_SPAN && radix_keys[0] != radix_keys[count - 1]) {
            sort_two_leaves(radix_keys, keys, count, (word)bounds.low, decoding);
            return;
        }
        word pivot =
            bounds.low < bounds.high ? choose_pivot(radix_keys, count, &bounds, depth_left--) : 0;
        if (bounds.low == bounds.high) {
            vec radix_key = splat((word)bounds.low);
            fill(keys, count, decoding ? decode_vector(decoding, radix_key) : radix_key);
            return;
        }
        size_t kept =
            partition((columns){radix_keys, NULL}, (columns){above, NULL}, count, pivot, false);
        quicksort_part(q, above, radix_keys + kept, keys + kept, count - kept,
                       (wki_range){(uint64_t)pivot + 1, bounds.high}, depth_left);
        count = kept;
        bounds.high = pivot;
    }
}

/* Turns radix keys into sorted keys, with a spare word for each. */
TARGET static void sort_radix_keys(word *radix_keys, size_t count, const wki_order *order,
                                   wki_workspace workspace)
{
    quicksort q = {order->flip && !order->mirror ? order : NULL, workspace.counters,
                   workspace.hint_stores};
    wki_range bounds = {0, WORD_MAX};
    if (BITS == 64 && count > LEAF_KEYS) /* whose upper halves may all be the same */
        bounds = range_of(radix_keys, count);
    quicksort_part(&q, radix_keys, workspace.spare, radix_keys, count, bounds, depth_for(count));
    if (order->mirror)
        decode(radix_keys, count, *order, radix_keys);
}
