/* Part of template.h: sorts of up to WKI_SHORT_KEYS, straight between the caller's arrays. */

enum { RANKED_PAIRS = LANES < 16 ? 16 : 24 };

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

/* From so few vectors, shuffles gather sooner than loads. */
enum { SHUFFLED_WORDS = LANES == 16 ? 8 * LANES : 0 };

INLINE vec either(vec a, vec b, vec tags, word bit)
{
    return a ^ ((a ^ b) & -((tags & bit) / bit));
}

INLINE vec look_up(const word *table, vec tags)
{
    vec found[4];
    UNROLLED
    for (int k = 0; k < 4; k++)
        found[k] =
            permute_two(load(table + 2 * k * LANES), load(table + (2 * k + 1) * LANES), tags);
    return either(either(found[0], found[1], tags, 2 * LANES),
                  either(found[2], found[3], tags, 2 * LANES), tags, 4 * LANES);
}

/* Both arrays have WKI_SHORT_KEYS. */
INLINE void gather_short(word *to, const word *from, const uint32_t *tags, size_t count,
                         tag_format f)
{
    if (count > SHUFFLED_WORDS) {
        gather(to, from, tags, count, index_mask(f));
        return;
    }
    for (size_t i = 0; i < count; i += LANES) {
        vec indices = load_low_halves(tags + i) & (word)index_mask(f);
        store(to + i, count <= 2 * LANES ? permute_two(load(from), load(from + LANES), indices)
                                         : look_up(from, indices));
    }
}

/* By shuffles, since a load across two recent stores would wait for them. */
INLINE bool tags_tie(const uint32_t *tags, size_t count, tag_format f)
{
    unsigned ties = 0;
    vec before = splat(~tags[0]);
    for (size_t i = 0; i < count; i += LANES) {
        vec v = load_low_halves(tags + i);
        vec apart = v ^ permute_two(before, v, load(lane_number) + (LANES - 1));
        ties |= at_most(apart, splat(index_mask(f))) & bits_of_first(wki_min(count - i, LANES));
        before = v;
    }
    return ties;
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

/* As sort_by_tags; but sorted may stay unwritten unless it is wanted. */
INLINE tag_format order_short(const word *radix_keys, size_t count, word *sorted, bool wanted,
                              uint32_t *tags)
{
    tag_format f = short_format(radix_keys, count);
    if (BITS == 64 && f.shift && count > 64 && sample_spread(radix_keys, count, f) == CROWDED) {
        sort_by_wide_tags(radix_keys, count, sorted, tags);
        return f;
    }
    make_tags(radix_keys, wki_round_up(count, LANES), f, tags);
    NARROW_TABLE.sort_words(tags, count, sorted, NULL);
    bool ties = f.shift && tags_tie(tags, count, f);
    if (ties || wanted)
        gather_short(sorted, radix_keys, tags, count, f);
    if (ties)
        finish_tags(radix_keys, count, f, sorted, tags);
    return f;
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
    tag_format f = order_short(given, count, sorted, items->sorted_keys && keeps_keys, tags);
    if (items->sorted_keys && keeps_keys) {
        decode(sorted, count, items->order, items->sorted_keys);
    } else if (items->sorted_keys) {
        gather(sorted, (const word *)items->keys, tags, count, index_mask(f));
        copy_words(items->sorted_keys, sorted, count);
    }
    if (items->payloads) {
        copy_words(given, items->payloads, count);
        gather_short(sorted, given, tags, count, f);
    } else {
        for (size_t i = 0; i < count; i += LANES)
            store(sorted + i,
                  (load_low_halves(tags + i) & (word)index_mask(f)) + (word)items->first_position);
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
        tag_format f = order_short(given[0], count, sorted[0], items->sorted_keys, tags);
        gather_short(sorted[1], given[1], tags, count, f);
    }
    store_items(items, 0, count, sorted[0], sorted[1]);
}

TARGET static __attribute__((noinline)) void sort_short_keys(const wki_items *items, size_t count)
{
    _Alignas(64) word spare[WKI_SHORT_KEYS];
    sort_keys(items, count, &(wki_workspace){spare, NULL, false});
}

TARGET static void sort_short(const wki_items *items, size_t count)
{
    const wki_order *order = items->order.flip ? &items->order : NULL;
    if (items->payload_bytes)
        sort_short_pairs(items, count);
    else if (count <= LEAF_KEYS && (int)LANE_BITS == BITS)
        sort_leaf((const word *)items->keys, (word *)items->sorted_keys, count, 0, order, order);
    else
        sort_short_keys(items, count);
}
