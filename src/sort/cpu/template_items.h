/* Part of template.h: reading and writing items. */

/* For any alignment. */
INLINE void copy_words(void *to, const void *from, size_t count)
{
    if (count < LANES) {
        lane_mask all = first_lanes((ptrdiff_t)count);
        store_lanes(to, load_lanes(from, all), all);
        return;
    }
    size_t last = (count - LANES) * sizeof(word);
    vec end;
    memcpy(&end, (const char *)from + last, sizeof end);
    for (size_t at = 0; at < last; at += sizeof(vec))
        memcpy((char *)to + at, (const char *)from + at, sizeof(vec));
    memcpy((char *)to + last, &end, sizeof end);
}

INLINE void move_words(void *to, const word *from, size_t count)
{
    if (to != from)
        memmove(to, from, count * sizeof(word));
}

INLINE void load_payloads(const wki_items *items, size_t first, size_t count, word *payloads)
{
    const char *from = items->payloads;
    if (!from) {
        vec positions = load(lane_number) + (word)(items->first_position + first);
        size_t i = 0;
        for (; i + LANES <= count; i += LANES, positions += (word)LANES)
            store(payloads + i, positions);
        store_lanes(payloads + i, positions, first_lanes((ptrdiff_t)(count - i)));
    } else if (items->payload_bytes == sizeof(word)) {
        copy_words(payloads, from + first * sizeof(word), count);
    } else {
        for (size_t i = 0; i < count; i++)
            payloads[i] = (word)wki_payload_at(from, 12 - sizeof(word), first + i);
    }
}

/* Of items whose keys go by position. They are gathered first, so that many loads wait at once. */
TARGET static __attribute__((noinline)) void fetch_radix_keys(const wki_items *items, size_t first,
                                                              size_t count, word *radix_keys)
{
    for (size_t done = 0; done < count; done += WKI_BATCH_KEYS) {
        _Alignas(64) word keys[WKI_BATCH_KEYS];
        wki_cpu_permutation batch = {items->payloads + (first + done) * items->payload_bytes,
                                     items->payload_bytes, items->first_position,
                                     wki_min(WKI_BATCH_KEYS, count - done)};
        wki_cpu_permute(1, &batch, items->keys, keys, items->key_bytes, NULL);
        widen(keys, items->key_bytes, batch.count, items->order, true, radix_keys + done);
    }
}

TARGET static void load_items(const wki_items *items, size_t first, size_t count, void *radix_keys,
                              void *payloads)
{
    word *to = radix_keys;
    if (items->payload_bytes && payloads)
        load_payloads(items, first, count, payloads);
    if (!radix_keys)
        return;
    if (items->keys_by_position)
        fetch_radix_keys(items, first, count, to);
    else
        widen(items->keys + first * items->key_bytes, items->key_bytes, count, items->order,
              items->payload_bytes, to);
    word mask = (word)items->key_mask;
    if (mask != WORD_MAX)
        for (size_t i = 0; i < count; i++)
            to[i] &= mask;
}

INLINE vec load_radix_keys(const word *keys, wki_order order, bool ties)
{
    return encode_vector(&order, ties ? tie_vector(&order, load(keys)) : load(keys));
}

/* Of whole vectors of steps. The last vector of successors is loaded, and the others shuffled. */
INLINE wki_steps count_key_steps(const word *keys, size_t steps, wki_order order, bool ties)
{
    vec rises = splat((word)(steps / LANES));
    vec falls = rises;
    vec before = load_radix_keys(keys, order, ties);
    for (size_t i = LANES; i <= steps; i += LANES) {
        vec next = load_radix_keys(keys + (i < steps ? i : i - LANES + 1), order, ties);
        vec after = i < steps ? permute_two(before, next, load(lane_number) + 1) : next;
        rises = less_if_at_most(rises, 1, after, before);
        falls = less_if_at_most(falls, 1, before, after);
        before = next;
    }
    word both = sum_of_lanes(rises << 16 | falls);
    return (wki_steps){both >> 16, both & UINT16_MAX};
}

TARGET static wki_steps count_item_steps(const wki_items *items, size_t first, size_t steps)
{
    const wki_order *order = &items->order;
    if (items->key_bytes < sizeof(word) || order->mirror || items->keys_by_position ||
        (word)items->key_mask != WORD_MAX || steps % LANES || steps == 0) {
        _Alignas(64) word radix_keys[WKI_BATCH_KEYS + 1];
        load_items(items, first, steps + 1, radix_keys, NULL);
        return count_steps(radix_keys, steps + 1);
    }
    const word *keys = (const word *)items->keys + first;
    if (!order->infinity)
        return count_key_steps(keys, steps, as_integer(*order), false);
    return items->payload_bytes ? count_key_steps(keys, steps, *order, true)
                                : count_key_steps(keys, steps, *order, false);
}

INLINE void store_narrow_keys(void *keys, size_t key_bytes, const word *radix_keys, size_t count,
                              wki_order order)
{
    for (size_t i = 0; i < count; i++)
        wki_store_key(keys, key_bytes, i, wki_decode_key(key_bytes, order, radix_keys[i]));
}

TARGET static void store_keys(const wki_items *items, size_t first, size_t count,
                              const word *radix_keys)
{
    char *keys = items->sorted_keys + first * items->key_bytes;
    if (items->key_bytes == sizeof(word))
        decode(radix_keys, count, items->order, keys);
    else if (items->key_bytes == 4)
        store_narrow_keys(keys, 4, radix_keys, count, items->order);
    else if (items->key_bytes == 2)
        store_narrow_keys(keys, 2, radix_keys, count, items->order);
    else
        store_narrow_keys(keys, 1, radix_keys, count, as_integer(items->order));
}

INLINE void store_payloads(const wki_items *items, size_t first, size_t count, const word *payloads)
{
    char *to = items->sorted_payloads + first * items->payload_bytes;
    if (items->payload_bytes == sizeof(word)) {
        copy_words(to, payloads, count);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        uint64_t wide = payloads[i];
        uint32_t narrow = (uint32_t)wide;
        memcpy(to + i * (12 - sizeof(word)), BITS == 32 ? (void *)&wide : (void *)&narrow,
               12 - sizeof(word));
    }
}

TARGET static void store_items(const wki_items *items, size_t first, size_t count,
                               const void *radix_keys, const void *payloads)
{
    if (items->sorted_keys)
        store_keys(items, first, count, radix_keys);
    if (items->payload_bytes)
        store_payloads(items, first, count, payloads);
}

/* What a stable sort's radix key forgets: the bits outside the mask, a zero's sign, a NaN's
 * payload. */
INLINE bool keys_are_kept(const void *keys, size_t key_bytes, size_t count, wki_order order,
                          word mask)
{
    word lost = 0;
    for (size_t i = 0; i < count; i++) {
        word key = (word)wki_radix_key_at(keys, key_bytes, WKI_PLAIN_ORDER, i);
        word size = key & (word)order.flip_if_negative;
        bool is_tied = order.infinity && (key == (word)order.flip || size > (word)order.infinity);
        lost |= (key & ~mask) | is_tied;
    }
    return !lost;
}

TARGET static bool radix_keys_keep_keys(const wki_items *items, size_t first, size_t count)
{
    const char *keys = items->keys + first * items->key_bytes;
    word mask = (word)items->key_mask;
    if (items->key_bytes == sizeof(word))
        return keys_are_kept(keys, sizeof(word), count, items->order, mask);
    if (items->key_bytes == 4)
        return keys_are_kept(keys, 4, count, items->order, mask);
    return items->key_bytes == 2 ? keys_are_kept(keys, 2, count, items->order, mask)
                                 : keys_are_kept(keys, 1, count, items->order, mask);
}
