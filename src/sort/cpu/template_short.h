/* Part of template.h: sorts of up to WKI_SHORT_KEYS, straight between the caller's arrays. */

enum { RANKED_PAIRS = 16 };

/* An item's place is the number that go before it. So few wait less for that than for a network. */
INLINE void find_ranks(const word *radix_keys, size_t count, uint8_t *ranks)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t below = 0;
        uint64_t same = 0;
        for (size_t first = 0; first < count; first += LANES) {
            below |= (uint64_t)(at_most(splat(radix_keys[i]), load(radix_keys + first)) ^
                                bits_of_first(LANES))
                     << first * MASK_BITS;
            same |= (uint64_t)equal(splat(radix_keys[i]), load(radix_keys + first))
                    << first * MASK_BITS;
        }
        uint64_t before = (below & ((UINT64_C(1) << count * MASK_BITS) - 1)) |
                          (same & ((UINT64_C(1) << i * MASK_BITS) - 1));
        ranks[i] = (uint8_t)(__builtin_popcountll(before) / MASK_BITS);
    }
}

INLINE void sort_by_ranks(const wki_items *items, const word *radix_keys, size_t count)
{
    word keys[RANKED_PAIRS];
    word payloads[RANKED_PAIRS];
    uint8_t ranks[RANKED_PAIRS];
    find_ranks(radix_keys, count, ranks);
    for (size_t i = 0; i < count; i++) {
        keys[i] = ((const word *)items->keys)[i];
        if (items->payloads)
            memcpy(&payloads[i], items->payloads + i * sizeof(word), sizeof(word));
    }
    const wki_items to = *items;
    for (size_t i = 0; i < count; i++) {
        if (to.sorted_keys)
            ((word *)to.sorted_keys)[ranks[i]] = keys[i];
        if (to.payloads)
            memcpy(to.sorted_payloads + ranks[i] * sizeof(word), &payloads[i], sizeof(word));
        else
            wki_store_key(to.sorted_payloads, to.payload_bytes == 8 ? 8 : 4, ranks[i],
                          to.first_position + i);
    }
}

INLINE bool is_zero(vec v)
{
    return equal(v, splat(0)) == bits_of_first(LANES);
}

/* 32-bit radix keys are either so near the first that their tags are exact, or so far apart that
 * their top bits will do. The processor guesses which, and need not wait for their range. */
INLINE tag_format short_format(const word *radix_keys, size_t count)
{
    int index_bits = wki_bit_length(count - 1);
    if (BITS == 64)
        return format_for(range_of(radix_keys, count), index_bits, 32);
    word span = WORD_MAX >> index_bits;
    word low = (word)wki_min(radix_keys[0] - wki_min(radix_keys[0], span / 2), WORD_MAX - span);
    vec distances = splat(0);
    for (size_t i = 0; i < count; i += LANES)
        distances |= load(radix_keys + i) - low;
    if (__builtin_expect_with_probability(is_zero(distances & (word)~span), true, 0.01))
        return (tag_format){low, 0, index_bits};
    return (tag_format){0, index_bits, index_bits};
}

/* Writes whole vectors, padded with the first. Gives whether the keys follow from them. */
INLINE bool encode_short(const word *keys, size_t count, wki_order order, word *radix_keys)
{
    vec lost = splat(0);
    for (size_t i = 0; i < count; i += LANES) {
        lane_mask rest = first_lanes((ptrdiff_t)(count - i));
        vec v = i + LANES <= count ? load(keys + i)
                                   : keep_lanes(load_lanes(keys + i, rest), rest, splat(keys[0]));
        vec tied = order.infinity ? tie_vector(&order, v) : v;
        lost |= v ^ tied;
        store(radix_keys + i, order.infinity ? encode_vector(&order, tied) : v ^ (word)order.flip);
    }
    return is_zero(lost);
}

/* Of radix keys that are padded to whole vectors. */
INLINE void order_short(const word *radix_keys, size_t count, word *sorted, uint32_t *tags)
{
    tag_format f = short_format(radix_keys, count);
    if (BITS == 64 && f.shift && count > 64 && sample_spread(radix_keys, count, f) == CROWDED)
        sort_by_wide_tags(radix_keys, count, sorted, tags);
    else
        sort_by_tags(radix_keys, count, f, sorted, tags, NULL);
}

/* ---- In the registers, of which only AVX-512 has enough ---- */

enum { HELD_ROWS = 8, HELD_PAIRS = LANES == 16 ? HELD_ROWS * LANES : 0 };

INLINE vec look_up(const vec *table, int row_bits, vec tags)
{
    vec found[HELD_ROWS / 2];
    int left = 1 << row_bits >> 1;
    UNROLLED
    for (int k = 0; k < left; k++)
        found[k] = permute_two(table[2 * k], table[2 * k + 1], tags);
    UNROLLED
    for (int bit = 1; bit < row_bits; bit++) {
        left /= 2;
        UNROLLED
        for (int k = 0; k < left; k++)
            found[k] = pick_by(found[2 * k], found[2 * k + 1], tags, LANES << bit);
    }
    return found[0];
}

INLINE lane_mask lanes_of_row(size_t count, int row_bits, int r)
{
    return first_lanes(r < 1 << row_bits >> 1 ? LANES : (ptrdiff_t)count - r * LANES);
}

INLINE void load_rows(vec *rows, int row_bits, const word *from, size_t count)
{
    const int row_count = 1 << row_bits;
    UNROLLED
    for (int r = 0; r < row_count; r++)
        rows[r] = load_lanes(from + r * LANES, lanes_of_row(count, row_bits, r));
}

INLINE void gather_rows(word *to, const word *from, size_t count, const vec *tags, int row_bits)
{
    const int row_count = 1 << row_bits;
    vec table[HELD_ROWS];
    load_rows(table, row_bits, from, count);
    UNROLLED
    for (int r = 0; r < row_count; r++)
        store_lanes(to + r * LANES, look_up(table, row_bits, tags[r]),
                    lanes_of_row(count, row_bits, r));
}

/* Of more than half as many as the rows hold. False, with nothing written, if the tags fail. */
INLINE bool sort_held_pairs(const wki_items *items, size_t count, int row_bits)
{
    const int row_count = 1 << row_bits, index_bits = row_bits + __builtin_ctz(LANES);
    const word span = WORD_MAX >> index_bits;
    const wki_order *order = &items->order;
    vec radix_keys[HELD_ROWS];
    vec tags[HELD_ROWS];
    load_rows(radix_keys, row_bits, (const word *)items->keys, count);
    UNROLLED
    for (int r = 0; r < row_count; r++)
        radix_keys[r] = order->infinity ? encode_vector(order, tie_vector(order, radix_keys[r]))
                                        : radix_keys[r] ^ (word)order->flip;
    word first;
    memcpy(&first, radix_keys, sizeof first);
    word low = (word)wki_min(first - wki_min(first, span / 2), WORD_MAX - span);
    vec distances = splat(0);
    UNROLLED
    for (int r = 0; r < row_count; r++)
        distances |= keep_lanes(radix_keys[r] - low, lanes_of_row(count, row_bits, r), splat(0));
    bool is_exact = is_zero(distances & (word)~span);
    UNROLLED
    for (int r = 0; r < row_count; r++) {
        vec prefixes = is_exact ? (radix_keys[r] - low) << index_bits
                                : radix_keys[r] >> index_bits << index_bits;
        tags[r] = keep_lanes(prefixes | (load(lane_number) + (word)(r * LANES)),
                             lanes_of_row(count, row_bits, r), splat(WORD_MAX));
    }
    sort_rows(tags, row_bits);
    if (!is_exact) {
        vec before = splat(0);
        unsigned in_order = bits_of_first(LANES);
        UNROLLED
        for (int r = 0; r < row_count; r++) {
            vec v = keep_lanes(look_up(radix_keys, row_bits, tags[r]),
                               lanes_of_row(count, row_bits, r), splat(WORD_MAX));
            in_order &= at_most(permute_two(before, v, load(lane_number) + (LANES - 1)), v);
            before = v;
        }
        if (in_order != bits_of_first(LANES))
            return false;
    }
    const wki_items to = *items;
    if (to.sorted_keys)
        gather_rows((word *)to.sorted_keys, (const word *)to.keys, count, tags, row_bits);
    if (to.payloads) {
        gather_rows((word *)to.sorted_payloads, (const word *)to.payloads, count, tags, row_bits);
        return true;
    }
    _Alignas(64) word positions[HELD_ROWS * LANES];
    UNROLLED
    for (int r = 0; r < row_count; r++)
        store(positions + r * LANES,
              (tags[r] & ((1U << index_bits) - 1)) + (word)to.first_position);
    store_payloads(items, 0, count, positions);
    return true;
}

TARGET static __attribute__((noinline)) bool sort_if_held(const wki_items *items, size_t count)
{
    return count > 4 * LANES   ? sort_held_pairs(items, count, 3)
           : count > 2 * LANES ? sort_held_pairs(items, count, 2)
                               : sort_held_pairs(items, count, 1);
}

TARGET static __attribute__((noinline)) void sort_short_pairs(const wki_items *items, size_t count)
{
    _Alignas(64) word given[WKI_SHORT_KEYS];
    _Alignas(64) word sorted[WKI_SHORT_KEYS];
    _Alignas(64) uint32_t tags[WKI_SHORT_KEYS + LANES];
    if (count == 0)
        __builtin_unreachable();
    bool keeps_keys = encode_short((const word *)items->keys, count, items->order, given);
    if (count <= RANKED_PAIRS) {
        sort_by_ranks(items, given, count);
        return;
    }
    if (count <= HELD_PAIRS) /* whose narrow tags have failed */
        sort_by_wide_tags(given, count, sorted, tags);
    else
        order_short(given, count, sorted, tags);
    uint32_t mask = (1U << wki_bit_length(count - 1)) - 1;
    if (items->sorted_keys && keeps_keys) {
        decode(sorted, count, items->order, items->sorted_keys);
    } else if (items->sorted_keys) {
        gather(sorted, (const word *)items->keys, tags, count, mask);
        copy_words(items->sorted_keys, sorted, count);
    }
    if (items->payloads) {
        copy_words(given, items->payloads, count);
        gather(sorted, given, tags, count, mask);
    } else {
        for (size_t i = 0; i < count; i += LANES)
            store(sorted + i,
                  (load_low_halves(tags + i) & (word)mask) + (word)items->first_position);
    }
    store_payloads(items, 0, count, sorted);
}

/* The same for any items that sort_pairs takes. */
TARGET static __attribute__((noinline)) void sort_short_items(const wki_items *items, size_t count)
{
    _Alignas(64) word given[2][WKI_SHORT_KEYS + LANES];
    _Alignas(64) word sorted[2][WKI_SHORT_KEYS];
    _Alignas(64) uint32_t tags[WKI_SHORT_KEYS + LANES];
    load_items(items, 0, count, given[0], given[1]);
    store(given[0] + count, splat(given[0][0]));
    if (count <= RANKED_PAIRS) {
        uint8_t ranks[RANKED_PAIRS];
        find_ranks(given[0], count, ranks);
        for (size_t i = 0; i < count; i++) {
            sorted[0][ranks[i]] = given[0][i];
            sorted[1][ranks[i]] = given[1][i];
        }
    } else {
        order_short(given[0], count, sorted[0], tags);
        gather(sorted[1], given[1], tags, count, (1U << wki_bit_length(count - 1)) - 1);
    }
    store_items(items, 0, count, sorted[0], sorted[1]);
}

TARGET static __attribute__((noinline)) void sort_short_keys(const wki_items *items, size_t count)
{
    _Alignas(64) word spare[WKI_SHORT_KEYS];
    sort_keys(items, count, &(wki_workspace){spare, NULL, false});
}

/* Where the lanes cannot compare all words, they leave out those that are rarest as keys: the
 * greatest, which come first in a descending order. */
INLINE word usual_low(const wki_order *order)
{
    return order->flip & 1 ? (word)~LANE_SPAN : 0;
}

INLINE bool fit_the_lanes(const word *keys, size_t count, const wki_order *order)
{
    if ((int)LANE_BITS == BITS)
        return true;
    unsigned fit = bits_of_first(LANES);
    for (size_t i = 0; i < count; i += LANES) {
        vec v = count < LANES ? load_lanes(keys, first_lanes((ptrdiff_t)count))
                              : load(keys + wki_min(i, count - LANES));
        fit &= at_most(encode_vector(order, v) - usual_low(order), splat(LANE_SPAN));
    }
    return fit == bits_of_first(LANES);
}

TARGET static void sort_short(const wki_items *items, size_t count)
{
    const word *keys = (const word *)items->keys;
    if (items->payload_bytes && count > LANES && count <= HELD_PAIRS && sort_if_held(items, count))
        return;
    if (items->payload_bytes) {
        sort_short_pairs(items, count);
    } else if (count <= LEAF_KEYS && fit_the_lanes(keys, count, &items->order)) {
        const wki_order *order = items->order.flip ? &items->order : NULL;
        sort_leaf(keys, (word *)items->sorted_keys, count, usual_low(&items->order), order, order);
    } else {
        sort_short_keys(items, count);
    }
}
