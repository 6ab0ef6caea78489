/* Part of template.h: stable sorts of a leaf or less, straight between the caller's arrays. */

INLINE tag_vector load_tags(const uint32_t *tags)
{
    tag_vector v;
    memcpy(&v, tags, sizeof v);
    return v;
}

INLINE vec widen_tags(tag_vector tags)
{
    radix_key_vector wide = __builtin_convertvector(tags, radix_key_vector);
    vec v;
    memcpy(&v, &wide, sizeof v);
    return v;
}

INLINE bool tags_tie(const uint32_t *tags, size_t count)
{
    unsigned ties = 0;
    for (size_t i = 0; i + 1 < count; i += LANES)
        ties |= equal(widen_tags((load_tags(tags + i) ^ load_tags(tags + i + 1)) >> INDEX_BITS),
                      splat(0)) &
                bits_of_first(wki_min(count - 1 - i, LANES));
    return ties;
}

INLINE void gather_by_tags(char *to, const word *from, const uint32_t *tags, size_t count)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) {
        size_t index = (uint8_t)tags[i];
        __asm__("" : "+r"(index)); /* keeps the loop scalar: the compiler's gathers are slower */
        memcpy(to + i * sizeof(word), from + index, sizeof(word));
    }
}

INLINE void store_indices(const uint32_t *tags, size_t count, uint64_t first, size_t bytes,
                          void *positions)
{
    if (bytes == 8)
        for (size_t i = 0; i < count; i++)
            ((uint64_t *)positions)[i] = first + (tags[i] & UINT8_MAX);
    else
        for (size_t i = 0; i < count; i++)
            ((uint32_t *)positions)[i] = (uint32_t)first + (tags[i] & UINT8_MAX);
}

/* An item's place is the number that go before it. So few wait less for that than for a network. */
INLINE void sort_by_ranks(const wki_items *items, const word *radix_keys, size_t count)
{
    word keys[RANKED_PAIRS];
    word payloads[RANKED_PAIRS];
    uint8_t ranks[RANKED_PAIRS];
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

/* Up to a leaf of whole keys as wide as a word, whose payloads are too or are positions, go from
 * the caller's arrays straight to tags. False, with nothing written, if tied tags hide keys out of
 * order. */
TARGET static bool sort_short_pairs(const wki_items *items, size_t count)
{
    _Alignas(64) word radix_keys[TAG_KEYS + LANES];
    _Alignas(64) uint32_t tags[TAG_KEYS + 2 * LANES];
    const word *keys = (const word *)items->keys;
    const wki_order *order = &items->order;
    size_t padded = 0;
    if (count == 0 || count > TAG_KEYS)
        return false;
    vec first = splat(keys[0]);
    for (; padded < count; padded += LANES) {
        lane_mask lanes = first_lanes((ptrdiff_t)(count - padded));
        vec v = keep_lanes(load_lanes(keys + padded, lanes), lanes, first);
        store(radix_keys + padded,
              order->infinity ? encode_vector(order, tie_vector(order, v)) : v ^ (word)order->flip);
    }
    if (count <= RANKED_PAIRS) {
        sort_by_ranks(items, radix_keys, count);
        return true;
    }
    wki_range range = range_of(radix_keys, padded);
    int shift = wki_shift_to_fit(range.high - range.low, 32 - INDEX_BITS);
    for (size_t i = 0; i < count; i += LANES)
        store_tags(tags, load(radix_keys + i), (word)range.low, shift, i, false);
    NARROW_TABLE.sort_few(tags, count);

    _Alignas(64) word given[2][TAG_KEYS];
    char *payloads = items->sorted_payloads;
    word *sorted_keys = (word *)items->sorted_keys;
    if (shift && tags_tie(tags, count))
        for (size_t i = 1; i < count; i++)
            if (radix_keys[(uint8_t)tags[i - 1]] > radix_keys[(uint8_t)tags[i]])
                return false;
    if (items->payloads)
        copy_words(given[1], items->payloads, count);
    if (sorted_keys) {
        copy_words(given[0], keys, count);
        gather_by_tags((char *)sorted_keys, given[0], tags, count);
    }
    if (items->payloads)
        gather_by_tags(payloads, given[1], tags, count);
    else
        store_indices(tags, count, items->first_position, items->payload_bytes, payloads);
    return true;
}

TARGET static void sort_pairs(const wki_items *items, size_t count, const wki_workspace *workspace)
{
    if (count <= TAG_KEYS && items->key_bytes == sizeof(word) &&
        (word)items->key_mask == WORD_MAX && !items->order.mirror && !items->keys_by_position &&
        (!items->payloads || items->payload_bytes == sizeof(word)) &&
        sort_short_pairs(items, count))
        return;
    columns data = columns_at(workspace, count, 0);
    load_items(items, 0, count, data.radix_keys, data.payloads);
    sort_columns_of_pairs(items, 0, count, workspace);
}
