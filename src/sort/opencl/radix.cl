/* An LSD radix sort of 8 bits a pass, by reduce-then-scan (Merrill and Grimshaw, 2011): count each
 * stripe's digits, scan the counts, scatter. Onesweep's look-back would save one read of the keys,
 * but needs work-groups that wait for each other.
 *
 * A tile is put in order in local memory, so that its keys leave in runs. Atomics rank them, which
 * is stable if each team of 32 work-items is served in order. No device promises that, so
 * `scatter_quickly` checks it on tags, which are a digit above an index. If one is out of order,
 * `scatter_surely` does that pass again, and the later ones. It sorts the tags, and needs no vote
 * or shuffle either.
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
enum { TEAM = 32, TEAMS = GROUP / TEAM };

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
INLINE global uint *stripe_count_of(const wki_radix_pass *job, uint row, uint stripe, uint digit)
{
    return job->counts + ((size_t)row * WKI_DIGITS + digit) * job->stripes + stripe;
}

INLINE global ushort *tile_counts_of(const wki_radix_pass *job, uint row, uint tile)
{
    return job->tile_counts + ((size_t)row * job->tiles + tile) * WKI_DIGITS;
}

/* A work-group for each stripe. */
KERNEL(count_digits)
{
    TAKE_JOB(job);
    local uint counts[WKI_DIGITS], differing[2];
    uint item = item_in_group(), length = live_length(&job);
    uint row = (uint)get_group_id(0) / job.stripes, stripe = (uint)get_group_id(0) % job.stripes;
    for (uint digit = item; digit < WKI_DIGITS; digit += GROUP)
        counts[digit] = 0;
    if (item < 2)
        differing[item] = 0;
    if (job.disorder && job.shift == 0 && get_global_id(0) == 0)
        *job.disorder = (wki_radix_disorder){false, false};
    const global key_type *row_keys = job.arrays.keys;
    row_keys += (size_t)row * job.row_length;
    key_type model = length ? radix_key_of(&job, row_keys[0]) : 0, bits = 0;
    uint end = min((stripe + 1) * job.stripe_tiles, (length + TILE - 1) / TILE);
    for (uint tile = stripe * job.stripe_tiles; tile < end; tile++) {
        uint count = min(length - tile * TILE, (uint)TILE);
        key_type keys[ITEMS];
#pragma unroll
        for (uint k = 0; k < ITEMS; k++)
            keys[k] = row_keys[tile * TILE + min(k * GROUP + item, count - 1)];
        SYNC();
        for (uint digit = item; digit < WKI_DIGITS; digit += GROUP)
            tile_counts_of(&job, row, tile)[digit] = counts[digit];
        SYNC();
#pragma unroll
        for (uint k = 0; k < ITEMS; k++) {
            bits |= radix_key_of(&job, keys[k]) ^ model;
            if (k * GROUP + item < count)
                atomic_inc(counts + digit_of(&job, keys[k]));
        }
    }
    SYNC();
    if (job.differing) {
        atomic_or(differing, (uint)bits);
        atomic_or(differing + 1, (uint)((ulong)bits >> 32));
    }
    SYNC();
    for (uint digit = item; digit < WKI_DIGITS; digit += GROUP)
        *stripe_count_of(&job, row, stripe, digit) = counts[digit];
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
    local uint *buffer, *words, *counters, *bases, *is_disordered;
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

/* A team reads consecutive keys, TEAM at a time. This is the index of a work-item's first. */
INLINE uint first_read(tile t)
{
    return t.item / TEAM * TEAM * ITEMS + t.item % TEAM;
}

/* The place in its row of the tile's first key with each of the work-item's own digits. */
INLINE void find_starts(const wki_radix_pass *job, tile t, uint row, uint number,
                        uint starts[OWN_DIGITS])
{
    uint first = t.item * OWN_DIGITS, sum = 0, total = 0;
#pragma unroll
    for (int d = 0; d < OWN_DIGITS; d++) {
        starts[d] = sum + tile_counts_of(job, row, number)[first + d];
        if (job->stripes > 1)
            starts[d] += *stripe_count_of(job, row, number / job->stripe_tiles, first + d);
        sum += job->totals[(size_t)row * WKI_DIGITS + first + d];
    }
    uint before = group_scan(sum, t.words, &total);
#pragma unroll
    for (int d = 0; d < OWN_DIGITS; d++)
        starts[d] += before;
}

/* A counter starts as its digit << 16, so that an atomic gives both the digit and a rank among the
 * team's keys. This leaves in it the rank in the tile of the first of those keys. A rank plus its
 * digit's base is the key's place in its row. */
INLINE void rank_digits(tile t, const uint starts[OWN_DIGITS])
{
    local uint *own = t.counters + t.item * OWN_DIGITS;
    uint counts[OWN_DIGITS][TEAMS], sum = 0, total = 0;
#pragma unroll
    for (int d = 0; d < OWN_DIGITS; d++)
#pragma unroll
        for (int team = 0; team < TEAMS; team++)
            sum += counts[d][team] = own[team * WKI_DIGITS + d] & 0xFFFF;
    uint before = group_scan(sum, t.words, &total);
#pragma unroll
    for (int d = 0; d < OWN_DIGITS; d++) {
        t.bases[t.item * OWN_DIGITS + d] = starts[d] - before;
#pragma unroll
        for (int team = 0; team < TEAMS; team++) {
            own[team * WKI_DIGITS + d] = before;
            before += counts[d][team];
        }
    }
    SYNC();
}

/* The slot in the buffer of a work-item's k-th key as read; the word of the rank k * GROUP + item.
 */
#define AS_READ(t, k) (PADDED(first_read(t)) + (k)*PADDED(TEAM))
#define RANKED(t, item, k) ((t).buffer + PADDED(item))[(k)*PADDED(GROUP)]

/* Whether those are among the tile's count of keys. */
#define IS_READ(k) ((k)*TEAM < count - (int)first_read(t))
#define IS_RANKED(k) ((k)*GROUP < count - (int)t.item)

/* These two turn what the atomics gave into slots: where the keys go in the buffer. */

/* False if a tag is not below the next, which means that equal digits have changed their order. */
INLINE bool take_slots(tile t, uint slots[ITEMS])
{
    const local uint *counters = t.counters + t.item / TEAM * WKI_DIGITS;
#pragma unroll
    for (int k = 0; k < ITEMS; k++) {
        uint tag = (slots[k] & ~0xFFFF) + AS_READ(t, k);
        uint rank = counters[slots[k] >> 16] + (slots[k] & 0xFFFF);
        slots[k] = PADDED(rank);
        t.buffer[slots[k]] = tag;
    }
    SYNC();
    bool rise = true;
#pragma unroll
    for (int k = 0; k < ITEMS; k++)
        if (k < ITEMS - 1 || t.item < GROUP - 1)
            rise &= RANKED(t, t.item, k) < RANKED(t, t.item + 1, k);
    if (!rise)
        atomic_or(t.is_disordered, true);
    SYNC();
    return !*t.is_disordered;
}

INLINE void sort_slots(tile t, uint slots[ITEMS])
{
#pragma unroll
    for (int k = 0; k < ITEMS; k++)
        t.buffer[AS_READ(t, k)] = (slots[k] & ~0xFFFF) + AS_READ(t, k);
    SYNC();
    sort_tags(t, 16);
    sort_tags(t, 20);
#pragma unroll
    for (int k = 0; k < ITEMS; k++)
        slots[k] = RANKED(t, t.item, k);
    SYNC();
#pragma unroll
    for (int k = 0; k < ITEMS; k++)
        t.buffer[slots[k] & 0xFFFF] = PADDED(k * GROUP + t.item);
    SYNC();
#pragma unroll
    for (int k = 0; k < ITEMS; k++)
        slots[k] = t.buffer[AS_READ(t, k)];
    SYNC();
}

/* Word k goes to slots[k] of the buffer, and then is that of the rank k * GROUP + item. */
INLINE void permute(tile t, uint own[ITEMS], const uint slots[ITEMS])
{
#pragma unroll
    for (int k = 0; k < ITEMS; k++)
        t.buffer[slots[k]] = own[k];
    SYNC();
#pragma unroll
    for (int k = 0; k < ITEMS; k++)
        own[k] = RANKED(t, t.item, k);
    SYNC();
}

INLINE void move_payloads(const wki_radix_pass *job, tile t, size_t row_start, uint position,
                          int count, const uint slots[ITEMS], const uint places[ITEMS])
{
    uint low[ITEMS], high[ITEMS] = {0};
    if (job->arrays.payloads) {
        const global payload_type *own = job->arrays.payloads;
        own += row_start + position;
#pragma unroll
        for (int k = 0; k < ITEMS; k++) {
            payload_type payload = IS_READ(k) ? own[k * TEAM] : 0;
            low[k] = payload;
            high[k] = (ulong)payload >> 32;
        }
    } else {
#pragma unroll
        for (int k = 0; k < ITEMS; k++)
            low[k] = position + k * TEAM;
    }
    permute(t, low, slots);
    if (PAYLOAD_BITS == 64)
        permute(t, high, slots);
    size_t bytes = job->widens ? sizeof(ulong) : sizeof(payload_type);
    global char *sorted = (global char *)job->arrays.sorted_payloads + row_start * bytes;
    if (job->widens) {
#pragma unroll
        for (int k = 0; k < ITEMS; k++)
            if (IS_RANKED(k))
                ((global ulong *)sorted)[places[k]] = low[k];
    } else {
#pragma unroll
        for (int k = 0; k < ITEMS; k++)
            if (IS_RANKED(k))
                ((global payload_type *)sorted)[places[k]] = upsample(high[k], low[k]);
    }
}

/* Keys past the count have the greatest digit, and so come last. */
INLINE void scatter_tile(const wki_radix_pass *job, bool surely, uint index, tile t)
{
    uint row = index / job->tiles, number = index % job->tiles;
    int count = min(live_length(job) - number * TILE, (uint)TILE);
    uint position = number * TILE + first_read(t);
    size_t row_start = (size_t)row * job->row_length;
    const global key_type *own = (const global key_type *)job->arrays.keys + row_start + position;
    uint low[ITEMS], high[ITEMS], slots[ITEMS], places[ITEMS], starts[OWN_DIGITS];
#pragma unroll
    for (int k = 0; k < ITEMS; k++) {
        key_type key = IS_READ(k) ? own[k * TEAM] : 0;
        low[k] = key;
        high[k] = (ulong)key >> 32;
    }
#pragma unroll
    for (int i = 0; i < TEAMS * OWN_DIGITS; i++)
        t.counters[i * GROUP + t.item] = (i * GROUP + t.item) % WKI_DIGITS << 16;
    if (t.item == 0)
        *t.is_disordered = false;
    find_starts(job, t, row, number, starts);
#pragma unroll
    for (int k = 0; k < ITEMS; k++) {
        uint digit = digit_of(job, upsample(high[k], low[k])) | (IS_READ(k) ? 0 : WKI_DIGITS - 1);
        slots[k] = atomic_inc(t.counters + t.item / TEAM * WKI_DIGITS + digit);
    }
    SYNC();
    rank_digits(t, starts);
    if (surely) {
        sort_slots(t, slots);
    } else if (!take_slots(t, slots)) {
        count = 0;
        atomic_or(&job->disorder->is_found, true);
    }

    permute(t, low, slots);
    if (KEY_BITS == 64)
        permute(t, high, slots);
#pragma unroll
    for (int k = 0; k < ITEMS; k++)
        places[k] = t.bases[digit_of(job, upsample(high[k], low[k]))] + k * GROUP + t.item;
    if (job->arrays.sorted_keys) {
        global key_type *sorted_keys = (global key_type *)job->arrays.sorted_keys + row_start;
#pragma unroll
        for (int k = 0; k < ITEMS; k++)
            if (IS_RANKED(k))
                sorted_keys[places[k]] = upsample(high[k], low[k]);
    }
    if (PAYLOAD_BITS)
        move_payloads(job, t, row_start, position, count, slots, places);
}

#define TAKE_TILE(t)                                                                               \
    local uint buffer[PADDED(TILE)], words[SCAN_WORDS], counters[TEAMS * WKI_DIGITS],              \
        bases[WKI_DIGITS], is_disordered;                                                          \
    tile t = {item_in_group(), buffer, words, counters, bases, &is_disordered}

INLINE uint live_tiles(const wki_radix_pass *job)
{
    return job->rows * ((live_length(job) + TILE - 1) / TILE);
}

/* A work-group for each tile. */
KERNEL(scatter_quickly)
{
    TAKE_JOB(job);
    TAKE_TILE(t);
    if (get_group_id(0) < live_tiles(&job) && !job.disorder->was_found)
        scatter_tile(&job, false, get_group_id(0), t);
}

KERNEL(scatter_surely)
{
    TAKE_JOB(job);
    TAKE_TILE(t);
    uint end = !job.disorder || job.disorder->is_found ? live_tiles(&job) : 0;
    if (job.disorder && end && get_global_id(0) == 0)
        job.disorder->was_found = true;
    for (uint index = get_group_id(0); index < end; index += get_num_groups(0))
        scatter_tile(&job, true, index, t);
}
#else
enum { SLOTS = GROUP * WKI_NETWORK_ITEM_KEYS };

/* Positions break ties, and put the padding last. */
KERNEL(sort_short_rows)
{
    TAKE_JOB(job);
    local key_type radix_keys[SLOTS];
    local ushort positions[SLOTS];
    uint item = item_in_group(), width = job.row_slots, length = live_length(&job);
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
