/* Part of template.h: sorting by tags (Knuth's address table sort, with a prefix of the key).
 *
 * A tag has 32 bits: an item's index, and above it as much as fits of its radix key's distance from
 * the least. A vector holds two or four times as many tags as items, and the index makes their sort
 * stable. The items are then gathered once. Those whose tags tied may still be out of order, and
 * are sorted again by their next bits. Where many would be, the tags have 64 bits. */

enum {
    /* Longer parts leave the first-level cache, and too few bits for the key. */
    MOST_TAGS = LANES == 1 ? WKI_SHORT_KEYS : 2048,
    INSERTED_KEYS = 12,
    GAP_SAMPLES = 16,
};

typedef uint32_t tag_vector __attribute__((vector_size(LANES * sizeof(uint32_t))));
typedef word word_vector __attribute__((vector_size(LANES * sizeof(word))));

INLINE void store_low_halves(void *to, vec v)
{
    word_vector whole;
    memcpy(&whole, &v, sizeof whole);
    tag_vector halves = __builtin_convertvector(whole, tag_vector);
    memcpy(to, &halves, sizeof halves);
}

INLINE vec load_low_halves(const void *from)
{
    tag_vector halves;
    memcpy(&halves, from, sizeof halves);
    word_vector whole = __builtin_convertvector(halves, word_vector);
    vec v;
    memcpy(&v, &whole, sizeof v);
    return v;
}

typedef struct {
    word low;
    int shift; /* the low bits that a tag has no room for */
    int index_bits;
} tag_format;

INLINE tag_format format_for(wki_range range, int index_bits, int tag_bits)
{
    return (tag_format){(word)range.low,
                        wki_shift_to_fit(range.high - range.low, tag_bits - index_bits),
                        index_bits};
}

INLINE word prefix_of(tag_format f, word radix_key)
{
    return (word)(radix_key - f.low) >> f.shift;
}

INLINE uint32_t index_mask(tag_format f)
{
    return (1U << f.index_bits) - 1;
}

/* It writes whole vectors. */
INLINE void make_tags(const word *radix_keys, size_t count, tag_format f, uint32_t *tags)
{
    vec indices = load(lane_number);
    size_t i = 0;
    do {
        vec v = i + LANES <= count
                    ? load(radix_keys + i)
                    : load_lanes(radix_keys + i, first_lanes((ptrdiff_t)(count - i)));
        store_low_halves(tags + i, (v - f.low) >> f.shift << f.index_bits | indices);
        indices += (word)LANES;
    } while ((i += LANES) < count);
}

TARGET static void gather(word *to, const word *from, const uint32_t *tags, size_t count,
                          uint32_t mask)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) {
        size_t index = tags[i] & mask;
        __asm__("" : "+r"(index)); /* keeps the loop scalar: the compiler's gathers are slower */
        to[i] = from[index];
    }
}

typedef enum { SPREAD, CROWDED, FEW_VALUES } spread;

/* By the gaps in a sorted sample. A gap stands for a sixteenth of the keys, so one below an eighth
 * of their count has a tie for every other key. */
TARGET static spread sample_spread(const word *radix_keys, size_t count, tag_format f)
{
    _Alignas(64) uint32_t sample[GAP_SAMPLES];
    int finer_bits = f.shift < f.index_bits ? f.shift : f.index_bits;
    tag_format fine = {f.low, f.shift - finer_bits, 0};
    for (size_t i = 0; i < GAP_SAMPLES; i++)
        sample[i] = (uint32_t)prefix_of(fine, radix_keys[i * count / GAP_SAMPLES]);
    NARROW_TABLE.sort_words(sample, GAP_SAMPLES, NULL, NULL);
    unsigned close = 0;
    unsigned same = 0;
    for (size_t i = 1; i < GAP_SAMPLES; i++) {
        close += sample[i] - sample[i - 1] < count / 8 << finer_bits;
        same += sample[i] == sample[i - 1];
    }
    return same >= 10 ? FEW_VALUES : f.shift && close >= same + 3 ? CROWDED : SPREAD;
}

INLINE void insertion_sort(word *sorted, uint32_t *tags, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        word radix_key = sorted[i];
        uint32_t tag = tags[i];
        size_t at = i;
        for (; at > 0 && sorted[at - 1] > radix_key; at--) {
            sorted[at] = sorted[at - 1];
            tags[at] = tags[at - 1];
        }
        sorted[at] = radix_key;
        tags[at] = tag;
    }
}

/* sorted has the radix keys in the order of the tags. Each level resolves 21 bits or more. */
TARGET static void break_ties(const word *radix_keys, word *sorted, uint32_t *tags, size_t count,
                              tag_format f)
{
    for (size_t end = 0; (end += end_of_run(sorted + end, count - end)) < count;) {
        word prefix = prefix_of(f, sorted[end]);
        size_t first = end - 1;
        while (first > 0 && prefix_of(f, sorted[first - 1]) == prefix)
            first--;
        while (++end < count && prefix_of(f, sorted[end]) == prefix)
            continue;
        size_t size = end - first;
        if (size <= INSERTED_KEYS) {
            insertion_sort(sorted + first, tags + first, size);
            continue;
        }
        tag_format finer = format_for(range_of(sorted + first, size), f.index_bits, 32);
        for (size_t i = first; i < end; i++)
            tags[i] =
                (uint32_t)prefix_of(finer, sorted[i]) << f.index_bits | (tags[i] & index_mask(f));
        NARROW_TABLE.sort_words(tags + first, size, sorted + first, NULL);
        gather(sorted + first, radix_keys, tags + first, size, index_mask(f));
        if (finer.shift)
            break_ties(radix_keys, sorted + first, tags + first, size, finer);
    }
}

/* Writes the radix keys in order, and their indices in the low bits of tags. */
TARGET static __attribute__((noinline)) void sort_by_wide_tags(const word *radix_keys, size_t count,
                                                               word *sorted, uint32_t *tags)
{
    _Alignas(64) uint64_t wide[2 * MOST_TAGS];
    tag_format f = format_for(range_of(radix_keys, count), wki_bit_length(count - 1), 64);
    wide[0] = 0; /* there is at least one, which the compiler cannot tell */
    for (size_t i = 0; i < count; i++)
        wide[i] = (uint64_t)prefix_of(f, radix_keys[i]) << f.index_bits | i;
    WIDE_TABLE.sort_words(wide, count, wide + count, NULL);
    for (size_t i = 0; i < count; i++)
        tags[i] = (uint32_t)wide[i];
    gather(sorted, radix_keys, tags, count, index_mask(f));
    if (f.shift)
        break_ties(radix_keys, sorted, tags, count, f);
}

/* Puts right what narrow tags have left out of order. */
TARGET static void finish_tags(const word *radix_keys, size_t count, tag_format f, word *sorted,
                               uint32_t *tags)
{
    size_t falls = count_steps(sorted, count).falls;
    if (falls > count / 24 + 2)
        sort_by_wide_tags(radix_keys, count, sorted, tags);
    else if (falls)
        break_ties(radix_keys, sorted, tags, count, f);
}

/* As sort_by_wide_tags, by narrow ones. tags has room for a vector more. */
TARGET static __attribute__((noinline)) void sort_by_tags(const word *radix_keys, size_t count,
                                                          tag_format f, word *sorted,
                                                          uint32_t *tags, uint32_t *counters)
{
    make_tags(radix_keys, count, f, tags);
    NARROW_TABLE.sort_words(tags, count, sorted, counters);
    if (f.shift == 0) {
        for (size_t i = 0; i < count; i++)
            sorted[i] = f.low + (tags[i] >> f.index_bits);
        return;
    }
    gather(sorted, radix_keys, tags, count, index_mask(f));
    finish_tags(radix_keys, count, f, sorted, tags);
}
