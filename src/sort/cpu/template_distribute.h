/* Part of template.h: the pass that sends keys from memory to buckets.
 *
 * Thousands of streams of single words would miss the cache and the TLB at every store. So a
 * bucket's codes gather in a line that stays in the cache, and go to memory a line at a time
 * (Wassenberg and Sanders, "Engineering a multi-core radix sort", 2011). */

enum { LINE_KEYS = WKI_LINE_BYTES / sizeof(word) };

typedef struct {
    wki_store store;
    word *lines;
    uint32_t blocks_used;
} distribution;

INLINE void place_batch(const word *restrict keys, size_t count, wki_order order,
                        const wki_bucket_map *map, int shift, word *restrict codes,
                        uint32_t *restrict places)
{
    word low = (word)map->range.low;
    word high = (word)map->range.high;
    int lead = map->lead - (64 - BITS);
    for (size_t i = 0; i < count; i++) {
        word code = encode_one(order, keys[i]);
        word clamped = code < low ? low : code;
        clamped = clamped > high ? high : clamped;
        codes[i] = code;
        places[i] = (uint32_t)((word)(clamped - low) << lead >> (BITS - 32 + shift));
    }
}

INLINE void classify_batch(const word *restrict keys, size_t count, wki_order order,
                           const wki_bucket_map *map, word *restrict codes,
                           uint32_t *restrict buckets)
{
    const uint32_t *restrict ranks = map->ranks;
    int shift = ranks ? 0 : 32 - map->bucket_bits;
    if (order.infinity)
        place_batch(keys, count, order, map, shift, codes, buckets);
    else
        place_batch(keys, count, as_integer(order), map, shift, codes, buckets);
    if (ranks)
        for (size_t i = 0; i < count; i++)
            buckets[i] = wki_bucket_by_rank(ranks, buckets[i]);
}

TARGET static void classify(const void *codes, size_t count, const wki_bucket_map *map,
                            uint32_t *buckets)
{
    word same_codes[WKI_BATCH_KEYS];
    classify_batch(codes, count, WKI_PLAIN_ORDER, map, same_codes, buckets);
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

INLINE void append(distribution *d, uint32_t *next, size_t bucket, word code)
{
    uint32_t at = next[bucket];
    d->lines[at++] = code;
    next[bucket] = at;
    if (__builtin_expect(at % LINE_KEYS == 0, 0)) {
        next[bucket] = at - LINE_KEYS;
        flush_line(d, bucket);
    }
}

/* Meanwhile fetches as many keys from ahead. */
INLINE void append_batch(distribution *d, uint32_t *next, const uint32_t *buckets,
                         const word *codes, size_t size, const word *ahead, bool hint)
{
    size_t i = 0;
    for (; i + CACHE_LINE_KEYS <= size; i += CACHE_LINE_KEYS) {
        __builtin_prefetch(ahead + i);
        UNROLLED
        for (size_t k = 0; k < CACHE_LINE_KEYS; k++) {
            if (hint)
                __builtin_prefetch(d->lines + next[buckets[i + k + HINT_KEYS]], 1);
            append(d, next, buckets[i + k], codes[i + k]);
        }
    }
    for (; i < size; i++)
        append(d, next, buckets[i], codes[i]);
}

TARGET static void distribute(const void *keys, size_t count, wki_order order,
                              const wki_bucket_map *map, const wki_store *to, void *lines)
{
    uint32_t bucket_count = 1U << map->bucket_bits;
    distribution d = {*to, lines, bucket_count};
    uint32_t next[WKI_MAX_BUCKETS];
    for (uint32_t bucket = 0; bucket < bucket_count; bucket++) {
        next[bucket] = bucket * LINE_KEYS;
        to->chains[bucket] = (wki_chain){0, bucket};
    }
    for (size_t first = 0; first < count; first += WKI_BATCH_KEYS) {
        _Alignas(64) word codes[WKI_BATCH_KEYS];
        _Alignas(64) uint32_t buckets[WKI_BATCH_KEYS + HINT_KEYS];
        const word *batch = (const word *)keys + first;
        size_t size = wki_min(WKI_BATCH_KEYS, count - first);
        const word *ahead = count - first >= AHEAD_KEYS + size ? batch + AHEAD_KEYS : batch;
        classify_batch(batch, size, order, map, codes, buckets);
        memset(buckets + size, 0, HINT_KEYS * sizeof *buckets);
        if (to->hint_stores)
            append_batch(&d, next, buckets, codes, size, ahead, true);
        else
            append_batch(&d, next, buckets, codes, size, ahead, false);
    }
    for (uint32_t bucket = 0; bucket < bucket_count; bucket++) {
        wki_chain *chain = &to->chains[bucket];
        size_t rest = next[bucket] % LINE_KEYS;
        memcpy(end_of_chain(to, chain), d.lines + bucket * LINE_KEYS, rest * sizeof(word));
        chain->count += rest;
    }
    end_streaming();
}
