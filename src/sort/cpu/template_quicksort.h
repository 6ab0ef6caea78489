/* Part of template.h: a vectorised quicksort, after Bramas, "A novel hybrid quicksort algorithm
 * vectorized using AVX-512 on Intel Skylake", 2017, but stable and out of place.
 *
 * The parts that wait to be sorted lie on two stacks. A partition takes the top part of one stack,
 * packs the radix keys up to the pivot where they are, and pushes the others on the second stack.
 * Both are written forwards, so equal radix keys keep their order and no branch depends on a radix
 * key.
 *
 * Each part has bounds from the pivots above it. A run of equal radix keys is finished once its
 * bounds meet or it is the pivot, and past a depth that fair pivots never reach, the pivot halves
 * the bounds. */

/* Of pairs, or without payloads of keys alone. */
typedef struct {
    word *radix_keys, *payloads;
} columns;

typedef struct {
    size_t kept, gone;
} part_sizes;

/* Keys alone may leave out those that equal the pivot, which are then known by their number. */
enum {
    MOST_STACKED_BYTES = 200000
}; /* a longer part is partitioned in place, to spare the cache */

typedef enum { KEYS, KEYS_BUT_PIVOTS, PAIRS } contents;

INLINE unsigned lanes_that_stay(vec radix_keys, vec pivot, contents what)
{
    return what == KEYS_BUT_PIVOTS ? at_most(pivot, radix_keys) ^ bits_of_first(LANES)
                                   : at_most(radix_keys, pivot);
}

/* All are loaded before any is stored, so that no load waits to learn where a store goes. */
INLINE part_sizes partition_vectors(columns data, columns above, size_t first, part_sizes p,
                                    vec pivot, int vectors, contents what)
{
    vec radix_keys[4];
    vec payloads[4];
    UNROLLED
    for (int v = 0; v < vectors; v++) {
        radix_keys[v] = load(data.radix_keys + first + v * LANES);
        payloads[v] = what == PAIRS ? load(data.payloads + first + v * LANES) : radix_keys[v];
    }
    UNROLLED
    for (int v = 0; v < vectors; v++) {
        unsigned stay = lanes_that_stay(radix_keys[v], pivot, what);
        unsigned go = at_most(radix_keys[v], pivot) ^ bits_of_first(LANES);
        store(data.radix_keys + p.kept, compress(radix_keys[v], stay));
        store(above.radix_keys + p.gone, compress(radix_keys[v], go));
        if (what == PAIRS) {
            store(data.payloads + p.kept, compress(payloads[v], stay));
            store(above.payloads + p.gone, compress(payloads[v], go));
        }
        p.kept += count_lanes(stay);
        p.gone = what == KEYS_BUT_PIVOTS ? p.gone + count_lanes(go)
                                         : first + (size_t)(v + 1) * LANES - p.kept;
    }
    return p;
}

/* It writes no further than count on either stack. */
INLINE part_sizes partition(columns data, columns above, size_t count, word pivot, contents what)
{
    vec pivots = splat(pivot);
    part_sizes p = {0, 0};
    size_t i = 0;
    for (; i + 4 * LANES <= count; i += 4 * LANES)
        p = partition_vectors(data, above, i, p, pivots, 4, what);
    for (; i + LANES <= count; i += LANES)
        p = partition_vectors(data, above, i, p, pivots, 1, what);
    lane_mask rest = first_lanes((ptrdiff_t)(count - i));
    vec radix_keys = load_lanes(data.radix_keys + i, rest);
    vec payloads = what == PAIRS ? load_lanes(data.payloads + i, rest) : radix_keys;
    unsigned stay = lanes_that_stay(radix_keys, pivots, what) & bits_of_first(count - i);
    unsigned go = ~at_most(radix_keys, pivots) & bits_of_first(count - i);
    store_lanes(data.radix_keys + p.kept, compress(radix_keys, stay), rest);
    store_lanes(above.radix_keys + p.gone, compress(radix_keys, go), rest);
    if (what == PAIRS) {
        store_lanes(data.payloads + p.kept, compress(payloads, stay), rest);
        store_lanes(above.payloads + p.gone, compress(payloads, go), rest);
    }
    return (part_sizes){p.kept + count_lanes(stay), p.gone + count_lanes(go)};
}

/* ---- In place, for keys alone that would not fit the cache twice ---- */

enum { HELD_KEYS = 8 * LANES };

/* The free words lie between the two. Either may have a whole vector written beside it. */
typedef struct {
    word *lower_end, *upper_start;
} gap;

INLINE gap place_vector(gap g, vec radix_keys, vec pivot)
{
    unsigned stay = lanes_that_stay(radix_keys, pivot, KEYS_BUT_PIVOTS);
    unsigned go = at_most(radix_keys, pivot) ^ bits_of_first(LANES);
    store(g.lower_end, compress(radix_keys, stay));
    store(g.upper_start - LANES, partners(compress(radix_keys, go), LANES - 1));
    return (gap){g.lower_end + count_lanes(stay), g.upper_start - count_lanes(go)};
}

/* Of at least 3 * HELD_KEYS. Those that go end up last, and those that equal the pivot are left
 * out. Some are held aside to make room at both ends, and each step reads where there is less. */
TARGET static __attribute__((noinline)) part_sizes partition_in_place(word *radix_keys,
                                                                      size_t count, word pivot)
{
    _Alignas(64) word held[2][3 * HELD_KEYS];
    size_t held_count = 2 * HELD_KEYS + count % HELD_KEYS;
    word *next = radix_keys + held_count - HELD_KEYS;
    word *end = radix_keys + count - HELD_KEYS;
    copy_words(held[0], end, HELD_KEYS);
    copy_words(held[0] + HELD_KEYS, radix_keys, held_count - HELD_KEYS);
    gap g = {radix_keys, radix_keys + count};
    while (next < end) {
        bool from_start = next - g.lower_end < g.upper_start - end;
        const word *from = from_start ? next : end - HELD_KEYS;
        const word *later = from_start ? from + AHEAD_KEYS : from - AHEAD_KEYS;
        next += from_start ? HELD_KEYS : 0;
        end -= from_start ? 0 : HELD_KEYS;
        vec rows[HELD_KEYS / LANES];
        UNROLLED
        for (size_t i = 0; i < HELD_KEYS; i += LANES) {
            rows[i / LANES] = load(from + i);
            if (i % CACHE_LINE_KEYS == 0)
                __builtin_prefetch(later + i);
        }
        UNROLLED
        for (size_t r = 0; r < WKI_COUNT_OF(rows); r++)
            g = place_vector(g, rows[r], splat(pivot));
    }
    part_sizes p = partition((columns){held[0], NULL}, (columns){held[1], NULL}, held_count, pivot,
                             KEYS_BUT_PIVOTS);
    copy_words(g.lower_end, held[0], p.kept);
    copy_words(g.upper_start - p.gone, held[1], p.gone);
    return (part_sizes){(size_t)(g.lower_end - radix_keys) + p.kept,
                        (size_t)(radix_keys + count - g.upper_start) + p.gone};
}

/* ---- Sorting ---- */

typedef struct {
    word least, median, most;
    bool repeats; /* the median */
} pivot_sample;

INLINE pivot_sample order_three(word a, word b, word c)
{
    word least = a < b ? a : b;
    word most = a < b ? b : a;
    word median = c < least ? least : c;
    median = median < most ? median : most;
    return (pivot_sample){c < least ? c : least, median, c > most ? c : most,
                          a == b || b == c || a == c};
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
    word median = sorted[(LANES - 1) / 2];
    return (pivot_sample){sorted[0], median, sorted[LANES - 1],
                          count_lanes(equal(medians, splat(median))) > 1};
}

INLINE int depth_for(size_t count)
{
    return 2 * wki_bit_length(count);
}

INLINE word middle_of(wki_range bounds)
{
    return (word)(bounds.low + (bounds.high - bounds.low) / 2);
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

INLINE void fill_with_key(word *keys, size_t count, word radix_key, const wki_order *decoding)
{
    fill(keys, count, decoding ? decode_vector(decoding, splat(radix_key)) : splat(radix_key));
}

/* False if the part had better be partitioned. It may narrow the bounds. */
INLINE bool sort_without_pivot(const quicksort *q, word *radix_keys, word *above, word *keys,
                               size_t count, wki_range *bounds)
{
    if (try_radix_sort(radix_keys, count, bounds,
                       (wki_workspace){above, q->counters, q->hint_stores})) {
        move_words(keys, radix_keys, count);
        if (q->decoding)
            decode(keys, count, *q->decoding, keys);
        return true;
    }
    /* A partition would leave one part too long for a leaf, or two that fill theirs badly. */
    if (LANES < 8 || count <= 3 * LEAF_KEYS / 2 || count > 2 * LEAF_KEYS ||
        bounds->high - bounds->low > LANE_SPAN)
        return false;
    sort_two_leaves(radix_keys, keys, count, (word)bounds->low, q->decoding);
    return true;
}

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
        bool is_sampled = count > LEAF_KEYS && depth_left-- > 0 && bounds.low < bounds.high;
        if (!is_sampled && bounds.low < bounds.high)
            bounds = range_of(radix_keys, count);
        if (bounds.low == bounds.high) {
            fill_with_key(keys, count, (word)bounds.low, decoding);
            return;
        }
        pivot_sample sample = {.median = middle_of(bounds)};
        if (is_sampled)
            sample = sample_pivots(radix_keys, count);
        bool in_place =
            LANES >= 8 && keys == radix_keys && count * sizeof(word) > MOST_STACKED_BYTES;
        if (!sample.repeats && sort_without_pivot(q, radix_keys, above, keys, count, &bounds))
            return;
        word pivot = sample.median;
        bool drops_pivots = sample.repeats || in_place;
        columns from = {radix_keys, NULL};
        columns to = {above, NULL};
        part_sizes p = in_place         ? partition_in_place(radix_keys, count, pivot)
                       : sample.repeats ? partition(from, to, count, pivot, KEYS_BUT_PIVOTS)
                                        : partition(from, to, count, pivot, KEYS);
        word *upper = keys + count - p.gone;
        quicksort_part(q, in_place ? upper : above, in_place ? above : radix_keys + p.kept, upper,
                       p.gone, (wki_range){(uint64_t)pivot + 1, bounds.high}, depth_left);
        if (drops_pivots)
            fill_with_key(keys + p.kept, count - p.kept - p.gone, pivot, decoding);
        count = p.kept;
        bounds.high = (uint64_t)pivot - drops_pivots;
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
