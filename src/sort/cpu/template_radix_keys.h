/* Part of template.h: between keys and radix keys, and the range and order of radix keys. */

#define WORD_MAX ((word)-1)

enum {
    CACHE_LINE_KEYS = 64 / sizeof(word),
    AHEAD_KEYS = 32 * CACHE_LINE_KEYS, /* how far a prefetch runs ahead of a stream */
    HINT_KEYS = 16,                    /* and ahead of a scattered store */
};

static const word lane_number[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

INLINE vec load(const word *from)
{
    vec v;
    memcpy(&v, from, sizeof v);
    return v;
}

INLINE void store(word *to, vec v)
{
    memcpy(to, &v, sizeof v);
}

INLINE vec splat(word value)
{
    return (vec){0} + value;
}

/* With the zeros spelled out, a loop over integers folds to one exclusive or. */
INLINE wki_order as_integer(wki_order order)
{
    return (wki_order){order.flip, 0, 0, 0, 0};
}

/* wki_encode and wki_decode for a vector, in an order that mirrors nothing. */
INLINE vec flip_if_negative(const wki_order *order, vec v)
{
    return v ^ (-(v >> (BITS - 1)) & (word)order->flip_if_negative);
}

INLINE vec encode_vector(const wki_order *order, vec v)
{
    return (flip_if_negative(order, v) ^ (word)order->flip) - (word)order->wrap;
}

INLINE vec decode_vector(const wki_order *order, vec v)
{
    return flip_if_negative(order, (v + (word)order->wrap) ^ (word)order->flip);
}

INLINE unsigned count_lanes(unsigned bits)
{
    return LANES == 1 ? bits : (unsigned)__builtin_popcount(bits) / MASK_BITS;
}

INLINE word sum_of_lanes(vec v)
{
    word lanes[LANES];
    word sum = 0;
    store(lanes, v);
    for (size_t lane = 0; lane < LANES; lane++)
        sum += lanes[lane];
    return sum;
}

INLINE unsigned bit_per_lane(unsigned bits)
{
    return MASK_BITS == 1 ? bits : (bits & 1) | (bits >> 1 & 2) | (bits >> 2 & 4) | (bits >> 3 & 8);
}

INLINE unsigned bits_of_first(size_t lanes)
{
    return (1U << lanes * MASK_BITS) - 1;
}

TARGET static wki_steps count_steps(const void *radix_keys, size_t count)
{
    const word *from = radix_keys;
    wki_steps steps = {0, 0};
    size_t i = 0;
    for (; i + LANES < count; i += LANES) {
        steps.rises += LANES - count_lanes(at_most(load(from + i + 1), load(from + i)));
        steps.falls += LANES - count_lanes(at_most(load(from + i), load(from + i + 1)));
    }
    lane_mask rest = first_lanes((ptrdiff_t)(count - 1 - i));
    vec before = load_lanes(from + i, rest);
    vec after = load_lanes(from + i + 1, rest);
    steps.rises += LANES - count_lanes(at_most(after, before));
    steps.falls += LANES - count_lanes(at_most(before, after));
    return steps;
}

/* The first radix key that is below the one before it, or count. */
INLINE size_t end_of_run(const void *words, size_t count)
{
    const word *radix_keys = words;
    size_t i = 0;
    for (; i + LANES < count; i += LANES) {
        unsigned falls =
            at_most(load(radix_keys + i), load(radix_keys + i + 1)) ^ bits_of_first(LANES);
        if (falls)
            return i + 1 + (size_t)__builtin_ctz(falls) / MASK_BITS;
    }
    lane_mask rest = first_lanes((ptrdiff_t)(count - i) - 1);
    unsigned falls =
        at_most(load_lanes(radix_keys + i, rest), load_lanes(radix_keys + i + 1, rest)) ^
        bits_of_first(LANES);
    return falls ? i + 1 + (size_t)__builtin_ctz(falls) / MASK_BITS : count;
}

INLINE void widen_range(word *lows, word *highs, const word *radix_keys)
{
#pragma omp simd
    for (size_t k = 0; k < LANES; k++) {
        lows[k] = radix_keys[k] < lows[k] ? radix_keys[k] : lows[k];
        highs[k] = radix_keys[k] > highs[k] ? radix_keys[k] : highs[k];
    }
}

/* Two vectors at a time, since a minimum of 64-bit words may take many cycles. */
TARGET static wki_range range_of(const void *radix_keys, size_t count)
{
    const word *from = radix_keys;
    word lows[2][LANES];
    word highs[2][LANES];
    vec first = splat(from[0]);
    vec start = count < LANES ? keep_lanes(load_lanes(from, first_lanes((ptrdiff_t)count)),
                                           first_lanes((ptrdiff_t)count), first)
                              : load(from + count - LANES);
    for (int k = 0; k < 2; k++) {
        store(lows[k], start);
        store(highs[k], start);
    }
    size_t done = 0;
    for (; done + 2 * LANES <= count; done += 2 * LANES) {
        widen_range(lows[0], highs[0], from + done);
        widen_range(lows[1], highs[1], from + done + LANES);
    }
    if (done + LANES <= count)
        widen_range(lows[0], highs[0], from + done);
    widen_range(lows[0], highs[0], lows[1]);
    widen_range(lows[0], highs[0], highs[1]);
    word low = WORD_MAX;
    word high = 0;
#pragma omp simd reduction(min : low) reduction(max : high)
    for (size_t k = 0; k < LANES; k++) {
        low = lows[0][k] < low ? lows[0][k] : low;
        high = highs[0][k] > high ? highs[0][k] : high;
    }
    return (wki_range){low, high};
}

INLINE void decode_words(const word *from, size_t count, wki_order order, word *to)
{
    size_t i = 0;
    for (; i + LANES <= count; i += LANES)
        store(to + i, decode_vector(&order, load(from + i)));
    lane_mask rest = first_lanes((ptrdiff_t)(count - i));
    store_lanes(to + i, decode_vector(&order, load_lanes(from + i, rest)), rest);
}

TARGET static void decode(const void *radix_keys, size_t count, wki_order order, void *keys)
{
    const word *from = radix_keys;
    word *to = keys;
    if (order.mirror) {
        for (size_t i = 0; i < count; i++)
            to[i] = FOR_WORD(wki_decode)(order, from[i]);
    } else if (order.infinity) {
        decode_words(from, count, order, to);
    } else if (order.flip || from != to) {
        decode_words(from, count, as_integer(order), to);
    }
}

INLINE void widen_as(const void *keys, size_t key_bytes, size_t count, wki_order order, bool stable,
                     word *radix_keys)
{
    for (size_t i = 0; i < count; i++)
        radix_keys[i] = (word)wki_compared_key_at(keys, key_bytes, order, i, stable);
}

INLINE void widen_any_order(const void *keys, size_t key_bytes, size_t count, wki_order order,
                            bool stable, word *radix_keys)
{
    if (!order.infinity)
        widen_as(keys, key_bytes, count, as_integer(order), false, radix_keys);
    else if (stable)
        widen_as(keys, key_bytes, count, order, true, radix_keys);
    else
        widen_as(keys, key_bytes, count, order, false, radix_keys);
}

/* A float's zeros and NaNs become those that wki_tie encodes. */
INLINE vec tie_vector(const wki_order *order, vec v)
{
    word infinity = (word)order->infinity;
    vec size = v & (word)order->flip_if_negative;
    vec is_nan = -((infinity - size) >> (BITS - 1));
    vec is_zero = -((size - 1) >> (BITS - 1));
    return (v & ~(is_nan | is_zero)) | (is_nan & (infinity + 1));
}

INLINE void encode(const word *keys, size_t count, wki_order order, bool ties, word *radix_keys)
{
    size_t i = 0;
    for (; i + LANES <= count; i += LANES)
        store(radix_keys + i,
              encode_vector(&order, ties ? tie_vector(&order, load(keys + i)) : load(keys + i)));
    lane_mask rest = first_lanes((ptrdiff_t)(count - i));
    vec last = load_lanes(keys + i, rest);
    store_lanes(radix_keys + i, encode_vector(&order, ties ? tie_vector(&order, last) : last),
                rest);
}

TARGET static void widen(const void *keys, size_t key_bytes, size_t count, wki_order order,
                         bool stable, void *radix_keys)
{
    if (key_bytes == sizeof(word) && !order.infinity)
        encode(keys, count, as_integer(order), false, radix_keys);
    else if (key_bytes == sizeof(word) && !order.mirror)
        encode(keys, count, order, stable, radix_keys);
    else if (key_bytes == 1)
        widen_as(keys, 1, count, as_integer(order), false, radix_keys);
    else if (key_bytes == 2)
        widen_any_order(keys, 2, count, order, stable, radix_keys);
    else if (key_bytes < sizeof(word))
        widen_any_order(keys, 4, count, order, stable, radix_keys);
    else
        widen_any_order(keys, sizeof(word), count, order, stable, radix_keys);
}
