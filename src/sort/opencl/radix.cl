/* An LSD radix sort of 8 bits a pass, by reduce-then-scan (Merrill and Grimshaw, 2011): count each
 * stripe's digits, scan the counts, scatter. Onesweep's look-back would save one read of the keys,
 * but needs work-groups that wait for each other.
 *
 * A tile is put in order in local memory, so that its keys leave in runs. What is sorted there is
 * tags, which are a digit above an index, by two rounds of 4 bits in which each work-item has
 * counters of its own. That needs no vote or shuffle.
 *
 * Short rows are sorted whole by a bitonic network. Macros: KEY_BITS, IS_FLOAT, PAYLOAD_BITS and
 * BY_NETWORK. */
#include "sort/opencl/radix.h"

typedef JOIN(uint, KEY_BITS, _t) key_type;
#if PAYLOAD_BITS == 64
typedef ulong payload_type;
#else
typedef uint payload_type;
#endif

enum { ITEMS = WKI_TILE_ITEM_KEYS, TILE = GROUP * ITEMS, OWN_DIGITS = WKI_DIGITS / GROUP };

INLINE key_type radix_key_of(const wki_radix_pass *job, key_type key)
{
    if (!IS_FLOAT)
        return (key ^ (key_type)job->order.flip) & (key_type)job->compared_bits;
    return job->stable ? JOIN(wki_tie, KEY_BITS, )(job->order, key)
                       : JOIN(wki_encode, KEY_BITS, )(job->order, key);
}

INLINE uint digit_of(const wki_radix_pass *job, key_type key)
{
    return (uint)(radix_key_of(job, key) >> job->shift) % WKI_DIGITS;
}

INLINE uint live_length(const wki_radix_pass *job)
{
    return job->arrays.live_count ? wki_min(*job->arrays.live_count, job->row_length)
                                  : job->row_length;
}

INLINE key_type key_at(const wki_radix_pass *job, size_t i)
{
    return ((const global key_type *)job->arrays.keys)[i];
}

INLINE payload_type payload_at(const wki_radix_pass *job, size_t i, uint position)
{
    return job->arrays.payloads ? ((const global payload_type *)job->arrays.payloads)[i] : position;
}

INLINE void put_payload(const wki_radix_pass *job, size_t i, payload_type payload)
{
    if (job->widens)
        ((global ulong *)job->arrays.sorted_payloads)[i] = payload;
    else
        ((global payload_type *)job->arrays.sorted_payloads)[i] = payload;
}

#if !BY_NETWORK
/* This work-group's keys. first counts from the start of the row. */
typedef struct {
    uint row, number, first, count;
    size_t row_start;
} stripe;

INLINE stripe own_stripe(const wki_radix_pass *job)
{
    stripe s;
    uint length = live_length(job);
    s.row = (uint)get_group_id(0) / job->stripes;
    s.number = (uint)get_group_id(0) % job->stripes;
    s.first = min(s.number * job->stripe_keys, length);
    s.count = min(job->stripe_keys, length - s.first);
    s.row_start = (size_t)s.row * job->row_length;
    return s;
}

INLINE global uint *count_of(const wki_radix_pass *job, stripe s, uint digit)
{
    return job->counts + ((size_t)s.row * WKI_DIGITS + digit) * job->stripes + s.number;
}

/* A work-item adds a run of equal digits at once, which spares the atomics where one prevails. */
KERNEL(count_digits)
{
    TAKE_JOB(job);
    local uint counts[WKI_DIGITS], differing[2];
    uint item = item_in_group();
    for (uint digit = item; digit < WKI_DIGITS; digit += GROUP)
        counts[digit] = 0;
    if (item < 2)
        differing[item] = 0;
    SYNC();
    stripe s = own_stripe(&job);
    key_type model = s.count ? radix_key_of(&job, key_at(&job, s.row_start)) : 0, bits = 0;
    uint last = 0, repeats = 0;
    for (size_t done = 0; done < s.count; done += TILE) {
        uint count = wki_min(s.count - done, TILE);
        key_type keys[ITEMS];
#pragma unroll
        for (uint k = 0; k < ITEMS; k++)
            keys[k] = key_at(&job, s.row_start + s.first + done + min(k * GROUP + item, count - 1));
#pragma unroll
        for (uint k = 0; k < ITEMS; k++) {
            uint digit = digit_of(&job, keys[k]);
            bits |= radix_key_of(&job, keys[k]) ^ model;
            if (digit != last)
                atomic_add(counts + last, repeats);
            repeats = (digit == last ? repeats : 0) + (k * GROUP + item < count);
            last = digit;
        }
    }
    atomic_add(counts + last, repeats);
    if (job.differing) {
        atomic_or(differing, (uint)bits);
        atomic_or(differing + 1, (uint)((ulong)bits >> 32));
    }
    SYNC();
    for (uint digit = item; digit < WKI_DIGITS; digit += GROUP)
        *count_of(&job, s, digit) = counts[digit];
    if (job.differing && item < 2)
        atomic_or(job.differing + item, differing[item]);
}

/* A work-group for each digit of each row. */
KERNEL(scan_stripes)
{
    TAKE_JOB(job);
    local uint words[SCAN_WORDS];
    global uint *counts = job.counts + get_group_id(0) * job.stripes;
    uint own = wki_divide_up(job.stripes, GROUP);
    uint first = min(item_in_group() * own, job.stripes), end = min(first + own, job.stripes);
    uint sum = 0, total = 0;
    for (uint i = first; i < end; i++)
        sum += counts[i];
    uint before = group_scan(sum, words, &total);
    for (uint i = first; i < end; i++) {
        uint count = counts[i];
        counts[i] = before;
        before += count;
    }
    if (item_in_group() == 0)
        job.totals[get_group_id(0)] = total;
}

/* What a work-item has of a tile. */
typedef struct {
    uint item;
    local uint *buffer, *words;
} tile;

/* Sorts the tags in the buffer by their 4 bits from shift up. A work-item takes consecutive ones.
 * A word holds two of its 16-bit counters: for a digit below 8, and for 8 more. */
INLINE void sort_tags(tile t, int shift)
{
    uint tags[ITEMS], ranks[ITEMS], counts[8], sum = 0, total = 0;
    local uint *counters = t.buffer + PADDED(t.item), *raked = t.buffer + PADDED(8 * t.item);
#define COUNTER(tag) counters[((tag) >> shift & 7) * PADDED(GROUP)]
#define HALF_SHIFT(tag) (((tag) >> shift & 8) * 2)
#pragma unroll
    for (int k = 0; k < ITEMS; k++)
        tags[k] = t.buffer[PADDED(t.item * ITEMS) + k];
    SYNC();
#pragma unroll
    for (uint i = 0; i < 8; i++)
        COUNTER(i << shift) = 0;
#pragma unroll
    for (int k = 0; k < ITEMS; k++) {
        ranks[k] = COUNTER(tags[k]);
        COUNTER(tags[k]) = ranks[k] + (1U << HALF_SHIFT(tags[k]));
    }
    SYNC();
#pragma unroll
    for (int i = 0; i < 8; i++) {
        counts[i] = raked[i];
        sum += counts[i];
    }
    uint before = group_scan(sum, t.words, &total);
    before += total << 16;
#pragma unroll
    for (int i = 0; i < 8; i++) {
        raked[i] = before;
        before += counts[i];
    }
    SYNC();
#pragma unroll
    for (int k = 0; k < ITEMS; k++)
        ranks[k] = (ranks[k] + COUNTER(tags[k])) >> HALF_SHIFT(tags[k]) & 0xFFFF;
    SYNC();
#pragma unroll
    for (int k = 0; k < ITEMS; k++)
        t.buffer[PADDED(ranks[k])] = tags[k];
    SYNC();
}

/* From the sorted tags, gives a work-item those of the indices k * GROUP + item. It also sets each
 * digit's base, which such an index must be added to for the key's place in its row; and moves
 * next on, which has the place of each digit's next key. */
INLINE void place_tile(tile t, local uint *next, local uint *bases, uint tags[ITEMS])
{
    const local uint *own = t.buffer + PADDED(t.item);
    int to_earlier = t.item % 32 ? -1 : -2, to_later = t.item % 32 < 31 ? 1 : 2;
    uint is_last = 0;
#pragma unroll
    for (int k = 0; k < ITEMS; k++) {
        uint i = k * GROUP + t.item;
        tags[k] = own[k * PADDED(GROUP)];
        if (i == 0 || (own[k * PADDED(GROUP) + to_earlier] ^ tags[k]) >> 16)
            bases[tags[k] >> 16] = next[tags[k] >> 16] - i;
        is_last |= (uint)(i == TILE - 1 || (own[k * PADDED(GROUP) + to_later] ^ tags[k]) >> 16)
                   << k;
    }
    SYNC();
#pragma unroll
    for (int k = 0; k < ITEMS; k++)
        if (is_last >> k & 1)
            next[tags[k] >> 16] = bases[tags[k] >> 16] + k * GROUP + t.item + 1;
}

/* Word k of a work-item is that of index k * GROUP + item: before, as read; after, as sorted. */
INLINE void permute(tile t, uint own[ITEMS], const uint tags[ITEMS])
{
#pragma unroll
    for (int k = 0; k < ITEMS; k++)
        t.buffer[k * GROUP + t.item] = own[k];
    SYNC();
#pragma unroll
    for (int k = 0; k < ITEMS; k++)
        own[k] = t.buffer[tags[k] & 0xFFFF];
    SYNC();
}

INLINE void start_digits(const wki_radix_pass *job, stripe s, local uint *next, local uint *words)
{
    uint first = item_in_group() * OWN_DIGITS, sum = 0, total = 0;
    const global uint *totals = job->totals + (size_t)s.row * WKI_DIGITS + first;
    for (int i = 0; i < OWN_DIGITS; i++)
        sum += totals[i];
    uint before = group_scan(sum, words, &total);
    for (int i = 0; i < OWN_DIGITS; i++) {
        next[first + i] = before + (job->stripes > 1 ? *count_of(job, s, first + i) : 0);
        before += totals[i];
    }
}

/* Tags past the count have the greatest digit, and so come last. */
KERNEL(scatter)
{
    TAKE_JOB(job);
    local uint buffer[PADDED(TILE)], words[SCAN_WORDS], next[WKI_DIGITS], bases[WKI_DIGITS];
    /* Read anew for each tile, it keeps a compiler from holding every address in a register. */
    local uint zero;
    if (item_in_group() == 0)
        zero = 0;
    stripe s = own_stripe(&job);
    start_digits(&job, s, next, words);
    for (size_t done = 0; done < s.count; done += TILE) {
        tile t = {item_in_group() + *(volatile local uint *)&zero, buffer, words};
        int left = (int)wki_min(s.count - done, TILE) - (int)t.item;
        uint position = s.first + done + t.item, low[ITEMS], high[ITEMS], tags[ITEMS];
        size_t first = s.row_start + position;
#define IS_KEY(k) ((k)*GROUP < left)
#define PLACE(k) (s.row_start + (bases[tags[k] >> 16] + (k)*GROUP + t.item))
#pragma unroll
        for (int k = 0; k < ITEMS; k++) {
            key_type key = IS_KEY(k) ? key_at(&job, first + k * GROUP) : 0;
            low[k] = key;
            high[k] = (ulong)key >> 32;
        }
#pragma unroll
        for (int k = 0; k < ITEMS; k++) {
            uint digit = IS_KEY(k) ? digit_of(&job, upsample(high[k], low[k])) : WKI_DIGITS - 1;
            buffer[PADDED(t.item) + k * PADDED(GROUP)] = digit << 16 | (k * GROUP + t.item);
        }
        SYNC();
        sort_tags(t, 16);
        sort_tags(t, 20);
        place_tile(t, next, bases, tags);

        permute(t, low, tags);
        if (KEY_BITS == 64)
            permute(t, high, tags);
        global key_type *sorted_keys = job.arrays.sorted_keys;
#pragma unroll
        for (int k = 0; k < ITEMS; k++)
            if (sorted_keys && IS_KEY(k))
                sorted_keys[PLACE(k)] = upsample(high[k], low[k]);
#if PAYLOAD_BITS
#pragma unroll
        for (int k = 0; k < ITEMS; k++) {
            payload_type payload =
                IS_KEY(k) ? payload_at(&job, first + k * GROUP, position + k * GROUP) : 0;
            low[k] = payload;
            high[k] = (ulong)payload >> 32;
        }
        permute(t, low, tags);
        if (PAYLOAD_BITS == 64)
            permute(t, high, tags);
#pragma unroll
        for (int k = 0; k < ITEMS; k++)
            if (IS_KEY(k))
                put_payload(&job, PLACE(k), upsample(high[k], low[k]));
#endif
    }
}
#else
enum { SLOTS = GROUP * WKI_NETWORK_ITEM_KEYS };

/* A row has stripe_keys slots, a power of two. Its positions break ties, and put the padding last.
 */
KERNEL(sort_short_rows)
{
    TAKE_JOB(job);
    local key_type radix_keys[SLOTS];
    local ushort positions[SLOTS];
    uint item = item_in_group(), width = job.stripe_keys, length = live_length(&job);
    size_t first_row = get_group_id(0) * (SLOTS / width);
#define ROW_START(slot) ((first_row + (slot) / width) * job.row_length)
#define IS_KEY(slot) (first_row + (slot) / width < job.rows && ((slot) & (width - 1)) < length)
    for (uint slot = item; slot < SLOTS; slot += GROUP) {
        uint position = slot & (width - 1);
        positions[slot] = position;
        radix_keys[slot] =
            IS_KEY(slot) ? radix_key_of(&job, key_at(&job, ROW_START(slot) + position)) : ~0UL;
    }
    uint used = wki_min(SLOTS, (job.rows - first_row) * width);
    for (uint size = 2; size <= width; size *= 2)
        for (uint gap = size / 2; gap > 0; gap /= 2) {
            SYNC();
            for (uint pair = item; pair < used / 2; pair += GROUP) {
                uint a = 2 * pair - (pair & (gap - 1)), b = a ^ (gap == size / 2 ? size - 1 : gap);
                key_type left = radix_keys[a], right = radix_keys[b];
                ushort left_position = positions[a], right_position = positions[b];
                if (right < left || (right == left && right_position < left_position)) {
                    radix_keys[a] = right;
                    radix_keys[b] = left;
                    positions[a] = right_position;
                    positions[b] = left_position;
                }
            }
        }
    SYNC();
    key_type keys[WKI_NETWORK_ITEM_KEYS];
    payload_type payloads[WKI_NETWORK_ITEM_KEYS];
#pragma unroll
    for (uint k = 0; k < WKI_NETWORK_ITEM_KEYS; k++) {
        uint slot = k * GROUP + item, position = positions[slot];
        keys[k] = IS_KEY(slot) ? key_at(&job, ROW_START(slot) + position) : 0;
        payloads[k] = PAYLOAD_BITS && IS_KEY(slot)
                          ? payload_at(&job, ROW_START(slot) + position, position)
                          : 0;
    }
    barrier(CLK_GLOBAL_MEM_FENCE);
#pragma unroll
    for (uint k = 0; k < WKI_NETWORK_ITEM_KEYS; k++) {
        uint slot = k * GROUP + item;
        size_t i = ROW_START(slot) + (slot & (width - 1));
        if (IS_KEY(slot) && job.arrays.sorted_keys)
            ((global key_type *)job.arrays.sorted_keys)[i] = keys[k];
        if (IS_KEY(slot) && PAYLOAD_BITS)
            put_payload(&job, i, payloads[k]);
    }
}
#endif
