/* Part of template.h: keys that have few values. */

INLINE uint64_t places_of(const word *chunk, uint64_t value)
{
    uint64_t places = 0;
    UNROLLED
    for (size_t i = 0; i < 64; i += LANES)
        places |= (uint64_t)bit_per_lane(equal(load(chunk + i), splat((word)value))) << i;
    return places;
}

TARGET static size_t list_values(const void *words, size_t count, uint64_t *values, size_t known,
                                 size_t most, size_t most_single)
{
    for (size_t first = 0; first < count; first += 64) {
        _Alignas(64) word last[64];
        const word *chunk = (const word *)words + first;
        if (count - first < 64) {
            fill(last, 64, splat(*chunk));
            copy_words(last, chunk, count - first);
            chunk = last;
        }
        uint64_t left = UINT64_MAX;
        for (size_t i = 0; i < known; i++)
            left &= ~places_of(chunk, values[i]);
        while (left) {
            uint64_t value = chunk[__builtin_ctzll(left)];
            uint64_t places = places_of(chunk, value);
            if (known == most || (!(places & (places - 1)) && most_single-- == 0))
                return 0;
            values[known++] = value;
            left &= ~places;
        }
    }
    return known;
}

/* Of the values from first on, up to so many. */
INLINE size_t count_group(const word *words, size_t count, wki_values v, size_t first, size_t most)
{
    size_t group = wki_min(most, v.count - first);
    vec wanted[4];
    vec tallies[4];
    for (size_t k = 0; k < most; k++) {
        wanted[k] = splat((word)v.values[first + wki_min(k, group - 1)]);
        tallies[k] = splat(0);
    }
    size_t i = 0;
    for (; i + LANES <= count; i += LANES) {
        if (first == 0)
            __builtin_prefetch(words + i + AHEAD_KEYS);
        for (size_t k = 0; k < most; k++)
            tallies[k] = tally_equal(tallies[k], load(words + i), wanted[k]);
    }
    vec rest = load_lanes(words + i, first_lanes((ptrdiff_t)(count - i)));
    size_t total = 0;
    for (size_t k = 0; k < most; k++) {
        word sum = sum_of_lanes(tallies[k]) +
                   count_lanes(equal(rest, wanted[k]) & bits_of_first(count - i));
        if (k < group)
            total += v.found[first + k] = sum;
    }
    return total;
}

TARGET static bool count_values(const void *words, size_t count, wki_values v)
{
    size_t total = 0;
    for (size_t first = 0; first < v.count; first += 4)
        total += v.count - first <= 2 ? count_group(words, count, v, first, 2)
                                      : count_group(words, count, v, first, 4);
    return total == count;
}

/* ---- Grouping payloads ----
 *
 * An LSD radix sort by the number of each key's value, a bit at a time. Those bits are kept in
 * planes, as in a wavelet matrix (Claude and others, 2015), so that only the payloads take up
 * vectors. A set bit means the lower half, and an item has MASK_BITS of them. */

enum {
    CHUNK_KEYS = 64 / MASK_BITS, /* in 64 bits of a plane */
    MOST_CHUNKS = WKI_GROUPED_KEYS / CHUNK_KEYS,
    MOST_PLANES = 5,
};
_Static_assert(2 * LANES <= 1 << MOST_PLANES, "two vectors hold the values");

typedef struct {
    uint64_t of[MOST_PLANES][MOST_CHUNKS + 1];
} planes;

INLINE uint64_t low_bits(size_t count)
{
    return count < 64 ? (UINT64_C(1) << count) - 1 : UINT64_MAX;
}

/* A binary search in every lane; two values are only compared and counted. False if it misses. */
INLINE bool find_planes(const word *keys, size_t count, const word *values, int plane_count,
                        planes *found, const char *later)
{
    vec lows = load(values);
    vec highs = load(values + LANES);
    vec lower = splat(values[0]);
    vec upper = splat(values[1]);
    vec missed = splat(0);
    vec uppers = splat(0);
    size_t lower_count = 0;
    for (size_t first = 0; first < count; first += CHUNK_KEYS) {
        uint64_t bits[MOST_PLANES] = {0};
        _Alignas(64) word last[CHUNK_KEYS];
        const word *chunk = keys + first;
        if (count - first < CHUNK_KEYS) {
            fill(last, CHUNK_KEYS, splat(values[0]));
            copy_words(last, chunk, count - first);
            chunk = last;
        }
#pragma GCC unroll 8
        for (size_t i = 0; i < CHUNK_KEYS; i += LANES) {
            vec v = load(chunk + i);
            vec at = splat(((word)1 << plane_count) - 1);
            if (i % CACHE_LINE_KEYS == 0)
                __builtin_prefetch(later + (first + i) * sizeof(word));
            if (plane_count == 1) {
                bits[0] |= (uint64_t)equal(v, lower) << i * MASK_BITS;
                uppers = tally_equal(uppers, v, upper);
                continue;
            }
            UNROLLED
            for (int p = plane_count - 1; p >= 0; p--) {
                vec middle = permute_two(lows, highs, at - ((word)1 << p));
                bits[p] |= (uint64_t)at_most(v, middle) << i * MASK_BITS;
                at = less_if_at_most(at, (word)1 << p, v, middle);
            }
            missed |= v ^ permute_two(lows, highs, at);
        }
        for (int p = 0; p < plane_count; p++)
            found->of[p][first / CHUNK_KEYS] = bits[p];
        lower_count += (size_t)__builtin_popcountll(bits[0]) / MASK_BITS;
    }
    if (plane_count > 1)
        return is_zero(missed);
    size_t upper_count = values[0] != values[1] ? sum_of_lanes(uppers) : 0;
    return lower_count + upper_count == wki_round_up(count, CHUNK_KEYS);
}

INLINE bool find_any_planes(const word *keys, size_t count, const word *values, int plane_count,
                            planes *found, const char *later)
{
    if (LANES >= 16 && plane_count == 5)
        return find_planes(keys, count, values, 5, found, later);
    if (LANES >= 8 && plane_count == 4)
        return find_planes(keys, count, values, 4, found, later);
    if (LANES >= 4 && plane_count == 3)
        return find_planes(keys, count, values, 3, found, later);
    if (LANES >= 2 && plane_count == 2)
        return find_planes(keys, count, values, 2, found, later);
    return find_planes(keys, count, values, 1, found, later);
}

/* Of the chunk's items, those with a set bit; or with all ones in flip, a clear one. */
INLINE uint64_t half_of_chunk(const uint64_t *plane, size_t chunk, size_t count, uint64_t flip)
{
    return (plane[chunk] ^ flip) & low_bits((count - chunk * CHUNK_KEYS) * MASK_BITS);
}

/* Where each half goes on. */
typedef struct {
    word *lower, *upper;
} halves;

/* Each half needs room for the whole chunk. It fetches from later meanwhile. */
INLINE halves split_chunk(const word *from, uint64_t bits, halves to, const char *later)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < CHUNK_KEYS; i += LANES) {
        unsigned lanes = (unsigned)(bits >> i * MASK_BITS) & bits_of_first(LANES);
        vec v = load(from + i);
        if (i % CACHE_LINE_KEYS == 0)
            __builtin_prefetch(later + i * sizeof(word), 0, 2);
        store(to.lower, compress(v, lanes));
        store(to.upper, compress_others(v, lanes));
        to = (halves){to.lower + count_lanes(lanes), to.upper + LANES - count_lanes(lanes)};
    }
    return to;
}

INLINE word *append_lanes(word *to, const word *end, vec v, unsigned lanes)
{
    if (SLOW_MASKS && end - to >= LANES)
        store(to, compress(v, lanes));
    else if (!SLOW_MASKS || lanes)
        store_lanes(to, compress(v, lanes), first_lanes(count_lanes(lanes)));
    return to + count_lanes(lanes);
}

/* One pass of the payloads. */
TARGET static void split_payloads(const word *from, word *to, size_t count, const uint64_t *plane,
                                  size_t lower_count, const char *later)
{
    halves at = {to, to + lower_count};
    const halves end = {to + lower_count, to + count};
    for (size_t first = 0; first < count; first += CHUNK_KEYS) {
        uint64_t bits = plane[first / CHUNK_KEYS];
        if (end.lower - at.lower >= CHUNK_KEYS && end.upper - at.upper >= CHUNK_KEYS) {
            at = split_chunk(from + first, bits, at, later + first * sizeof(word));
            continue;
        }
#pragma GCC unroll 1
        for (size_t i = first; i < wki_min(first + CHUNK_KEYS, count); i += LANES) {
            unsigned valid = bits_of_first(wki_min(count - i, LANES));
            unsigned lanes = (unsigned)(bits >> (i - first) * MASK_BITS) & valid;
            vec v = load_lanes(from + i, first_lanes((ptrdiff_t)(count - i)));
            at = (halves){append_lanes(at.lower, end.lower, v, lanes),
                          append_lanes(at.upper, end.upper, v, lanes ^ valid)};
        }
    }
}

/* The same for the bits of a later plane. */
TARGET static void split_plane(const uint64_t *from, uint64_t *to, size_t count,
                               const uint64_t *plane)
{
    uint64_t held = 0;
    size_t at = 0;
    for (uint64_t flip = 0, half = 0; half < 2; half++, flip = ~flip) {
        for (size_t c = 0; c * CHUNK_KEYS < count; c++) {
            uint64_t mask = half_of_chunk(plane, c, count, flip);
            uint64_t bits = extract_bits(from[c], mask);
            size_t end = at + (size_t)__builtin_popcountll(mask);
            to[at / 64] = held |= bits << at % 64;
            uint64_t stays = ((end ^ at) >> 6 & 1) - 1; /* in the same 64 bits */
            held = (held & stays) | bits >> 1 >> (63 - at % 64);
            at = end;
        }
    }
    to[at / 64] = held;
}

/* Each of the groups that end there splits in two, and all the lower halves come first. */
INLINE void split_groups(const uint64_t *plane, size_t *ends, size_t groups)
{
    size_t chunk = 0;
    size_t before = 0;
    for (size_t g = 0; g < groups; g++) {
        for (; chunk < ends[g] / CHUNK_KEYS; chunk++)
            before += (size_t)__builtin_popcountll(plane[chunk]);
        uint64_t within = ends[g] % CHUNK_KEYS ? half_of_chunk(plane, chunk, ends[g], 0) : 0;
        size_t lower = (before + (size_t)__builtin_popcountll(within)) / MASK_BITS;
        ends[groups + g] = ends[g] - lower;
        ends[g] = lower;
    }
    for (size_t g = 0; g < groups; g++)
        ends[groups + g] += ends[groups - 1];
}

TARGET static bool group_payloads(const void *keys, const wki_items *items, size_t first,
                                  size_t count, wki_values v, void *grouped)
{
    _Alignas(64) word buffers[2][WKI_GROUPED_KEYS];
    word values[2 * LANES];
    for (size_t i = 0; i < 2 * LANES; i++)
        values[i] = (word)v.values[wki_min(i, v.count - 1)];
    int plane_count = wki_bit_length((v.count - 1) | 1);
    planes bits[2];
    const char *payloads = items->payloads ? items->payloads + first * items->payload_bytes : keys;
    if (!find_any_planes(keys, count, values, plane_count, bits, payloads))
        return false;
    const word *from = (const word *)payloads;
    if (!items->payloads || items->payload_bytes != sizeof(word)) {
        load_payloads(items, first, count, buffers[1]);
        from = buffers[1];
    }
    const char *next_keys = items->keys + (first + count) * items->key_bytes;
    size_t ends[2 * LANES];
    ends[0] = count;
    for (int p = 0; p < plane_count; p++) {
        const planes *given = &bits[p % 2];
        word *to = p + 1 < plane_count ? buffers[p % 2] : grouped;
        size_t groups = (size_t)1 << p;
        split_groups(given->of[p], ends, groups);
        split_payloads(from, to, count, given->of[p], ends[groups - 1], next_keys);
        for (int later = p + 1; later < plane_count; later++)
            split_plane(given->of[later], bits[!(p % 2)].of[later], count, given->of[p]);
        from = to;
    }
    for (size_t i = 0; i < v.count; i++)
        v.found[i] = ends[i] - (i ? ends[i - 1] : 0);
    return true;
}

TARGET static void repeat_key(void *keys, size_t count, size_t key_bytes, uint64_t key,
                              bool streaming)
{
    word pattern = (word)key;
    for (size_t bytes = key_bytes; bytes < sizeof(word); bytes *= 2)
        pattern |= pattern << 8 * bytes;
    vec v = splat(pattern);
    char *to = keys;
    char *end = to + count * key_bytes;
    if (count * key_bytes < sizeof v) {
        memcpy(to, &v, count * key_bytes);
        return;
    }
    memcpy(to, &v, sizeof v);
    memcpy(end - sizeof v, &v, sizeof v);
    for (to += -(uintptr_t)to % sizeof v; to + sizeof v <= end; to += sizeof v) {
        if (streaming)
            stream((word *)to, v);
        else
            store((word *)to, v);
    }
    if (streaming)
        end_streaming();
}
