/* The repeated keys stand in a hash table with one key a slot, so that looking one up needs no
 * branch. A key that loses its slot to a more frequent one is simply sorted with the others. */
#include "sort/cpu/repeats.h"

#include "sort/cpu/counting.h"

#include <string.h>

enum {
    SLOTS_PER_BUCKET = 8 * WKI_REPEATS_PER_BUCKET,
    COPIES = 4, /* of the counters where there is room, so that equal neighbours do not wait */
};
_Static_assert(SLOTS_PER_BUCKET *(sizeof(uint64_t) + sizeof(size_t)) <= WKI_LINE_BYTES,
               "a table takes the place of the lines");

static size_t word_bytes_of(const wki_repeats *r)
{
    return r->team->kernels->word_bytes;
}

static wki_repeat *repeats_of(const wki_repeats *r)
{
    return r->team->workers[0].repeats;
}

static uint64_t key_of(const wki_repeats *r, const wki_repeat *repeat)
{
    return wki_decode_key(word_bytes_of(r), r->order, repeat->radix_key);
}

/* ---- Choosing ---- */

/* Lists the radix keys seen at least least times; false if they are too many. */
static bool list_repeats(wki_repeats *r, const uint64_t *sample, size_t sample_count, size_t least)
{
    r->repeat_count = 0;
    for (size_t first = 0, end = 0; first < sample_count; first = end) {
        while (end < sample_count && sample[end] == sample[first])
            end++;
        if (end - first < least)
            continue;
        if (r->repeat_count == r->bucket_count * WKI_REPEATS_PER_BUCKET)
            return false;
        repeats_of(r)[r->repeat_count++] = (wki_repeat){sample[first], end - first, 0};
    }
    return true;
}

size_t wki_find_repeats(wki_repeats *r, uint64_t *sample, size_t sample_count)
{
    const wki_worker *first = &r->team->workers[0];
    wki_items samples = wki_keys_in_place(sample, sizeof *sample, WKI_PLAIN_ORDER);
    r->team->wide_kernels->sort(
        &samples, sample_count,
        &(wki_workspace){first->store.blocks, first->workspace.counters, false});
    size_t least = 2;
    while (!list_repeats(r, sample, sample_count, least))
        least++;
    /* The sightings that put a radix key on the list say nothing of the keys outside the sample. */
    size_t covered = 0;
    for (size_t i = 0; i < r->repeat_count; i++)
        covered += repeats_of(r)[i].count - (least - 1);
    return covered * 100 / sample_count;
}

/* ---- Counting ---- */

typedef struct {
    int bits;
    size_t copies;
    uint64_t *keys;
    size_t *counts;
} table;

static table table_of(const wki_repeats *r, size_t stripe)
{
    size_t most_slots = r->bucket_count * SLOTS_PER_BUCKET;
    int bits = wki_bit_length(wki_min(64 * r->repeat_count, most_slots) - 1);
    uint64_t *keys = r->team->workers[stripe].workspace.spare;
    return (table){bits, (size_t)COPIES << bits <= most_slots ? COPIES : 1, keys,
                   (size_t *)(keys + ((size_t)1 << bits))};
}

static size_t slot_of(int bits, uint64_t key)
{
    return key * 0x9E3779B97F4A7C15ULL >> (64 - bits);
}

static void fill_table(const wki_repeats *r, table t)
{
    size_t slots = (size_t)1 << t.bits;
    const wki_repeat *repeats = repeats_of(r);
    /* A key can match only in its own slot, so in any other it marks an empty one. */
    for (size_t slot = 0; slot < slots; slot++)
        t.keys[slot] = key_of(r, repeats);
    memset(t.counts, 0, slots * sizeof *t.counts);
    for (size_t i = 0; i < r->repeat_count; i++) {
        uint64_t key = key_of(r, &repeats[i]);
        size_t slot = slot_of(t.bits, key);
        if (repeats[i].count > t.counts[slot]) {
            t.keys[slot] = key;
            t.counts[slot] = repeats[i].count;
        }
    }
    memset(t.counts, 0, t.copies * slots * sizeof *t.counts);
}

/* Gives the place of the next of the others. */
WKI_INLINE char *sift_key(table t, size_t copy, const char *from, size_t word_bytes, char *others)
{
    uint64_t key = wki_radix_key_at(from, word_bytes, WKI_PLAIN_ORDER, 0);
    size_t slot = slot_of(t.bits, key);
    bool found = t.keys[slot] == key;
    t.counts[(copy << t.bits) + slot] += found;
    memcpy(others, from, word_bytes);
    return others + word_bytes * !found;
}

WKI_INLINE size_t sift(table t, const char *keys, size_t count, size_t word_bytes, char *others)
{
    char *next = others;
    size_t i = 0;
    for (; i + COPIES <= count; i += COPIES)
        for (size_t k = 0; k < COPIES; k++)
            next = sift_key(t, k & (t.copies - 1), keys + (i + k) * word_bytes, word_bytes, next);
    for (; i < count; i++)
        next = sift_key(t, 0, keys + i * word_bytes, word_bytes, next);
    return (size_t)(next - others) / word_bytes;
}

/* A stripe's other keys wait in its blocks, as the first chain. */
static void sift_stripe(void *argument, size_t index, int worker)
{
    (void)worker;
    const wki_repeats *r = argument;
    const wki_store *store = &r->team->workers[index].store;
    wki_stripe stripe = wki_stripe_of(r->count, r->stripes, (int)index);
    const char *keys = r->given + stripe.first * word_bytes_of(r);
    table t = table_of(r, index);
    fill_table(r, t);
    store->chains->count = word_bytes_of(r) == 8 ? sift(t, keys, stripe.count, 8, store->blocks)
                                                 : sift(t, keys, stripe.count, 4, store->blocks);
}

static size_t others_before(const wki_repeats *r, size_t stripe)
{
    size_t count = 0;
    for (size_t earlier = 0; earlier < stripe; earlier++)
        count += r->team->workers[earlier].store.chains->count;
    return count;
}

static void return_others(void *argument, size_t index, int worker)
{
    (void)worker;
    const wki_repeats *r = argument;
    const wki_store *store = &r->team->workers[index].store;
    memcpy(r->keys + others_before(r, index) * word_bytes_of(r), store->blocks,
           store->chains->count * word_bytes_of(r));
}

static size_t total_of(const wki_repeats *r, uint64_t key)
{
    size_t total = 0;
    for (size_t stripe = 0; stripe < (size_t)r->stripes; stripe++) {
        table t = table_of(r, stripe);
        size_t slot = slot_of(t.bits, key);
        for (size_t copy = 0; copy < t.copies && t.keys[slot] == key; copy++)
            total += t.counts[(copy << t.bits) + slot];
    }
    return total;
}

void wki_take_out_repeats(wki_repeats *r)
{
    wki_share_out(r->stripes, (size_t)r->stripes, sift_stripe, r);
    wki_share_out(r->stripes, (size_t)r->stripes, return_others, r);
    r->other_count = others_before(r, (size_t)r->stripes);
    for (wki_repeat *repeat = repeats_of(r); repeat < repeats_of(r) + r->repeat_count; repeat++)
        repeat->count = total_of(r, key_of(r, repeat));
}

/* ---- Putting back ---- */

static void set_others_aside(void *argument, size_t index, int worker)
{
    (void)worker;
    const wki_repeats *r = argument;
    wki_stripe stripe = wki_stripe_of(r->other_count * word_bytes_of(r), r->stripes, (int)index);
    memcpy(r->team->workers[0].store.blocks + stripe.first, r->keys + stripe.first, stripe.count);
}

static size_t others_below(const wki_repeats *r, uint64_t radix_key)
{
    size_t low = 0;
    for (size_t high = r->other_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (wki_radix_key_at(r->keys, word_bytes_of(r), r->order, middle) < radix_key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void write_stripe(void *argument, size_t index, int worker)
{
    (void)worker;
    const wki_repeats *r = argument;
    const char *others = r->team->workers[0].store.blocks;
    size_t bytes = word_bytes_of(r);
    wki_stripe stripe = wki_stripe_of(r->count, r->stripes, (int)index);
    size_t at = stripe.first;
    size_t end = at + stripe.count;
    size_t repeated = 0; /* keys that the earlier repeats stand for */
    for (size_t i = 0; at < end; i++) {
        const wki_repeat *repeat = &repeats_of(r)[i];
        size_t stop = i < r->repeat_count ? wki_min(repeated + repeat->others_below, end) : end;
        if (stop > at) {
            memcpy(r->keys + at * bytes, others + (at - repeated) * bytes, (stop - at) * bytes);
            at = stop;
        }
        if (at == end)
            break;
        repeated += repeat->count;
        stop = wki_min(repeated + repeat->others_below, end);
        if (stop > at) {
            char *last = r->keys + stop * bytes;
            wki_repeat_key(r->keys + at * bytes, last, last, bytes, key_of(r, repeat));
            at = stop;
        }
    }
}

void wki_put_back_repeats(wki_repeats *r)
{
    for (wki_repeat *repeat = repeats_of(r); repeat < repeats_of(r) + r->repeat_count; repeat++)
        repeat->others_below = others_below(r, repeat->radix_key);
    wki_share_out(r->stripes, (size_t)r->stripes, set_others_aside, r);
    wki_share_out(r->stripes, (size_t)r->stripes, write_stripe, r);
}
