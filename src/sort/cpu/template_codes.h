/* Part of template.h: plain loops between keys and codes, for the compiler to vectorise. */

#define WORD_MAX ((word)-1)

enum {
    CACHE_LINE_KEYS = 64 / sizeof(word),
    AHEAD_KEYS = 32 * CACHE_LINE_KEYS, /* how far a prefetch runs ahead of a stream */
    HINT_KEYS = 16,                    /* and ahead of a scattered store */
};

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

INLINE word encode_one(wki_order order, word key)
{
    return order.infinity ? FOR_WORD(wki_encode)(order, key) : key ^ (word)order.flip;
}

INLINE wki_key_summary survey_as(const word *keys, size_t count, wki_order order)
{
    word low = encode_one(order, keys[0]);
    word high = low;
    word rises = 0;
    word falls = 0;
    for (size_t i = 1; i < count; i++) {
        word before = encode_one(order, keys[i - 1]);
        word code = encode_one(order, keys[i]);
        low = code < low ? code : low;
        high = code > high ? code : high;
        rises |= code > before ? WORD_MAX : 0;
        falls |= code < before ? WORD_MAX : 0;
    }
    return (wki_key_summary){{low, high}, rises != 0, falls != 0};
}

TARGET static wki_key_summary survey(const void *keys, size_t count, wki_order order)
{
    if (order.infinity)
        return survey_as(keys, count, order);
    return survey_as(keys, count, as_integer(order));
}

/* Several vectors at a time, since a minimum of 64-bit words may take many cycles. */
TARGET static wki_range range_of(const void *codes, size_t count)
{
    enum { STEP = 4 * LANES };
    const word *from = codes;
    word lows[STEP];
    word highs[STEP];
    for (size_t k = 0; k < STEP; k++)
        lows[k] = highs[k] = from[0];
    size_t done = 0;
    for (; done + STEP <= count; done += STEP) {
#pragma omp simd
        for (size_t k = 0; k < STEP; k++) {
            word code = from[done + k];
            lows[k] = code < lows[k] ? code : lows[k];
            highs[k] = code > highs[k] ? code : highs[k];
        }
    }
    word low = from[0];
    word high = low;
    for (size_t k = 0; k < STEP; k++) {
        low = lows[k] < low ? lows[k] : low;
        high = highs[k] > high ? highs[k] : high;
    }
    for (; done < count; done++) {
        low = from[done] < low ? from[done] : low;
        high = from[done] > high ? from[done] : high;
    }
    return (wki_range){low, high};
}

TARGET static void decode(const void *codes, size_t count, wki_order order, void *keys)
{
    const word *from = codes;
    word *to = keys;
    if (order.infinity) {
        for (size_t i = 0; i < count; i++)
            to[i] = FOR_WORD(wki_decode)(order, from[i]);
    } else if (order.flip || from != to) {
        for (size_t i = 0; i < count; i++)
            to[i] = from[i] ^ (word)order.flip;
    }
}

INLINE void widen_as(const void *keys, size_t key_bytes, size_t count, wki_order order, bool stable,
                     word *codes)
{
    for (size_t i = 0; i < count; i++)
        codes[i] = (word)wki_sort_code_at(keys, key_bytes, order, i, stable);
}

INLINE void widen_any_order(const void *keys, size_t key_bytes, size_t count, wki_order order,
                            bool stable, word *codes)
{
    if (!order.infinity)
        widen_as(keys, key_bytes, count, as_integer(order), false, codes);
    else if (stable)
        widen_as(keys, key_bytes, count, order, true, codes);
    else
        widen_as(keys, key_bytes, count, order, false, codes);
}

TARGET static void widen(const void *keys, size_t key_bytes, size_t count, wki_order order,
                         bool stable, void *codes)
{
    if (key_bytes == 1)
        widen_as(keys, 1, count, as_integer(order), false, codes);
    else if (key_bytes == 2)
        widen_any_order(keys, 2, count, order, stable, codes);
    else if (key_bytes < sizeof(word))
        widen_any_order(keys, 4, count, order, stable, codes);
    else
        widen_any_order(keys, sizeof(word), count, order, stable, codes);
}
