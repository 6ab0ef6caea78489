/* Part of template.h: the pass that sends keys from memory to buckets.
 *
 * Thousands of streams of single words would miss the cache and the TLB at every store. So a
 * bucket's radix keys gather in a line that stays in the cache, and go to memory a line at a time
 * (Wassenberg and Sanders, "Engineering a multi-core radix sort", 2011). */

enum { LINE_KEYS = WKI_LINE_BYTES / sizeof(word) };

typedef struct {
    wki_store store;
    word *lines;
    uint32_t blocks_used;
} distribution;

/* The bits of 1 + distance as a float, less those of 1: a logarithm, linear between powers of 2. */
INLINE uint32_t logarithm(word distance)
{
    if (BITS == 32) {
        float real = (float)(int32_t)(distance + 1);
        uint32_t bits = 0;
        memcpy(&bits, &real, sizeof bits);
        return (bits - (127U << 23)) << 4;
    }
    /* 2^52 with the distance as its fraction, since AVX2 converts no 64-bit integers. */
    uint64_t bits = distance | UINT64_C(1075) << 52;
    double real = 0;
    memcpy(&real, &bits, sizeof real);
    real -= 0x1p52 - 1;
    memcpy(&bits, &real, sizeof bits);
    return (uint32_t)((bits - (UINT64_C(1023) << 52)) >> 26);
}

INLINE void place_batch(const word *restrict radix_keys, size_t count, const wki_bucket_map *map,
                        bool logarithmic, int shift, uint32_t *restrict places)
{
    word low = (word)map->range.low;
    word high = (word)map->range.high;
    int lead = map->lead - (64 - BITS);
    int excess = wki_shift_to_fit(high - low, BITS == 32 ? 30 : 52);
    for (size_t i = 0; i < count; i++) {
        word clamped = radix_keys[i] < low ? low : radix_keys[i];
        word distance = (clamped > high ? high : clamped) - low;
        places[i] = logarithmic ? logarithm(distance >> excess)
                                : (uint32_t)((word)(distance << lead) >> (BITS - 32 + shift));
    }
}

INLINE void clear_common_bucket(const word *restrict radix_keys, size_t count, word common,
                                uint32_t bucket, uint32_t *restrict buckets)
{
    for (size_t i = 0; i < count; i++) {
        uint32_t below = buckets[i] < bucket ? buckets[i] : bucket - 1;
        uint32_t above = buckets[i] > bucket ? buckets[i] : bucket + 1;
        buckets[i] = radix_keys[i] < common ? below : radix_keys[i] > common ? above : bucket;
    }
}

TARGET static void classify(const void *radix_keys, size_t count, const wki_bucket_map *map,
                            uint32_t *restrict buckets)
{
    const uint16_t *ranks = map->ranks;
    if (map->logarithmic)
        place_batch(radix_keys, count, map, true, 0, buckets);
    else
        place_batch(radix_keys, count, map, false, ranks ? 0 : 32 - map->bucket_bits, buckets);
    if (!ranks)
        return;
    _Alignas(64) uint32_t ends[WKI_BATCH_KEYS]; /* of each cell, as two ranks in one load */
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) {
        size_t cell = wki_cell_of_place(buckets[i]);
        __asm__("" : "+r"(cell)); /* keeps the loop scalar: the compiler's gathers are slower */
        ends[i] = ranks[cell] | (uint32_t)ranks[cell + 1] << 16;
    }
    for (size_t i = 0; i < count; i++)
        buckets[i] = wki_bucket_by_rank(ends[i] & UINT16_MAX, ends[i] >> 16, buckets[i]);
    if (map->common_bucket)
        clear_common_bucket(radix_keys, count, (word)map->common, map->common_bucket, buckets);
}

INLINE word *end_of_chain(const wki_store *s, const wki_chain *chain)
{
    size_t within = chain->count * sizeof(word) & (s->block_bytes - 1);
    return (word *)(s->blocks + chain->last_block * s->block_bytes + within);
}

INLINE void flush_line(distribution *d, size_t bucket)
{
    wki_chain *chain = &d->store.chains[bucket];
    const word *line = d->lines + bucket * LINE_KEYS;
    word *to = end_of_chain(&d->store, chain);
    if (d->store.streaming) {
        UNROLLED
        for (size_t i = 0; i < LINE_KEYS; i += LANES)
            stream(to + i, load(line + i));
    } else {
        UNROLLED
        for (size_t i = 0; i < LINE_KEYS; i += LANES)
            store(to + i, load(line + i));
    }
    chain->count += LINE_KEYS;
    if ((chain->count * sizeof(word) & (d->store.block_bytes - 1)) == 0) {
        d->store.next_block[chain->last_block] = d->blocks_used;
        chain->last_block = d->blocks_used++;
    }
}

INLINE void advance(distribution *d, uint32_t *next, size_t bucket, uint32_t at)
{
    next[bucket] = at;
    if (__builtin_expect(at % LINE_KEYS == 0, 0)) {
        next[bucket] = at - LINE_KEYS;
        flush_line(d, bucket);
    }
}

/* An item is width words. */
INLINE void append(distribution *d, uint32_t *next, size_t bucket, const word *item, uint32_t width)
{
    uint32_t at = next[bucket];
    memcpy(d->lines + at, item, width * sizeof(word));
    advance(d, next, bucket, at + width);
}

/* Appends the pairs that have the common radix key a line at a time, since each would wait for the
 * one before. Packs the others, and gives their number. */
TARGET static size_t append_common(distribution *d, uint32_t *next, const wki_bucket_map *map,
                                   word *radix_keys, word *payloads, size_t size)
{
    _Alignas(64) word taken[WKI_BATCH_KEYS + LANES];
    vec common = splat((word)map->common);
    size_t others = 0;
    for (size_t i = 0; i < size; i += LANES) {
        vec v = load(radix_keys + i);
        vec with = load(payloads + i);
        unsigned same = equal(v, common);
        unsigned other = ~same & bits_of_first(wki_min(size - i, LANES));
        store(taken + i - others, compress(with, same));
        store(radix_keys + others, compress(v, other));
        store(payloads + others, compress(with, other));
        others += count_lanes(other);
    }
    uint32_t bucket = map->common_bucket;
    for (size_t done = 0; done < size - others;) {
        size_t part = wki_min((LINE_KEYS - next[bucket] % LINE_KEYS) / 2,
                              wki_min(size - others - done, LANES));
        vec pairs[2];
        zip(common, load(taken + done), pairs);
        copy_words(d->lines + next[bucket], pairs, 2 * part);
        done += part;
        advance(d, next, bucket, next[bucket] + 2 * (uint32_t)part);
    }
    return others;
}

/* What the next batches will be read from. */
typedef struct {
    const char *keys, *payloads;
} ahead;

INLINE void append_batch(distribution *d, uint32_t *next, const uint32_t *buckets,
                         const word *batch, size_t size, ahead fetch, uint32_t width, bool hint)
{
    size_t i = 0;
    for (; i + CACHE_LINE_KEYS <= size; i += CACHE_LINE_KEYS) {
        __builtin_prefetch(fetch.keys + i * sizeof(word));
        if (width == 2)
            __builtin_prefetch(fetch.payloads + i * sizeof(word));
        UNROLLED
        for (size_t k = 0; k < CACHE_LINE_KEYS; k++) {
            if (hint)
                __builtin_prefetch(d->lines + next[buckets[i + k + HINT_KEYS]], 1);
            append(d, next, buckets[i + k], batch + (i + k) * width, width);
        }
    }
    for (; i < size; i++)
        append(d, next, buckets[i], batch + i * width, width);
}

INLINE void distribute_batches(distribution *d, uint32_t *next, const wki_items *items,
                               size_t first, size_t end, const wki_bucket_map *map, uint32_t width)
{
    for (; first < end; first += WKI_BATCH_KEYS) {
        _Alignas(64) word radix_keys[WKI_BATCH_KEYS];
        _Alignas(64) word payloads[WKI_BATCH_KEYS];
        _Alignas(64) word pairs[2 * WKI_BATCH_KEYS];
        _Alignas(64) uint32_t buckets[WKI_BATCH_KEYS + HINT_KEYS];
        size_t size = wki_min(WKI_BATCH_KEYS, end - first);
        load_items(items, first, size, radix_keys, payloads);
        if (width == 2 && map->common_bucket)
            size = append_common(d, next, map, radix_keys, payloads, size);
        classify(radix_keys, size, map, buckets);
        memset(buckets + size, 0, HINT_KEYS * sizeof *buckets);
        for (size_t i = 0; i < size && width == 2; i++) {
            pairs[2 * i] = radix_keys[i];
            pairs[2 * i + 1] = payloads[i];
        }
        size_t later = wki_min(first + AHEAD_KEYS, end - size);
        ahead fetch = {items->keys + later * items->key_bytes, (const char *)radix_keys};
        if (items->payloads)
            fetch.payloads = items->payloads + later * items->payload_bytes;
        if (d->store.hint_stores)
            append_batch(d, next, buckets, width == 2 ? pairs : radix_keys, size, fetch, width,
                         true);
        else
            append_batch(d, next, buckets, width == 2 ? pairs : radix_keys, size, fetch, width,
                         false);
    }
}

TARGET static void distribute(const wki_items *items, size_t first, size_t count,
                              const wki_bucket_map *map, const wki_store *to, void *lines)
{
    uint32_t bucket_count = 1U << map->bucket_bits;
    distribution d = {*to, lines, bucket_count};
    uint32_t next[WKI_MAX_BUCKETS];
    for (uint32_t bucket = 0; bucket < bucket_count; bucket++) {
        next[bucket] = bucket * LINE_KEYS;
        to->chains[bucket] = (wki_chain){0, bucket};
    }
    if (items->payload_bytes)
        distribute_batches(&d, next, items, first, first + count, map, 2);
    else
        distribute_batches(&d, next, items, first, first + count, map, 1);
    for (uint32_t bucket = 0; bucket < bucket_count; bucket++) {
        wki_chain *chain = &to->chains[bucket];
        size_t rest = next[bucket] % LINE_KEYS;
        memcpy(end_of_chain(to, chain), d.lines + bucket * LINE_KEYS, rest * sizeof(word));
        chain->count = (chain->count + rest) / (items->payload_bytes ? 2 : 1);
    }
    end_streaming();
}

TARGET static wki_range store_block(wki_key_block block, const wki_items *items, size_t first)
{
    word radix_keys[WKI_MAX_BLOCK_BYTES / sizeof(word) / 2];
    word payloads[WKI_COUNT_OF(radix_keys)];
    if (items->payload_bytes)
        unzip(block, (columns){radix_keys, payloads});
    const word *from = items->payload_bytes ? radix_keys : block.radix_keys;
    store_items(items, first, block.count, from, payloads);
    return range_of(from, block.count);
}
