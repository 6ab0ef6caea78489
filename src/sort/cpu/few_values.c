/* A counting sort whose counters are vector registers: each vector of keys is compared with every
 * value, and the keys are then written anew. Payloads are grouped by value a batch at a time, and
 * the groups are copied to their places once all the counts are known.
 *
 * The keys are compared as they are, never as radix keys, so none of their bits is lost. */
#include "sort/cpu/few_values.h"

#include <stdatomic.h>
#include <string.h>

enum { MOST_VALUES = 32, MOST_STRIPES = 64, FIRST_KEYS = 64 };

/* The values are in ascending order of their bits. */
typedef struct {
    size_t size;
    uint64_t values[MOST_VALUES];
    size_t counts[MOST_VALUES];
} histogram;

typedef struct {
    const wki_sort_kernels *kernels;
    const wki_items *items;
    size_t count, most_values;
    int stripes;
    bool streaming;
    /* For each batch a histogram and its grouped payloads. */
    char *records;
    size_t record_bytes;
    atomic_bool too_many;
    histogram all;
    size_t starts[MOST_VALUES]; /* of each value among the sorted items */
    histogram *of_stripe;       /* its counts become the places of the stripe's first items */
} counting;

enum { HEADER_BYTES = (sizeof(histogram) + 63) / 64 * 64 };

static void copy_histogram(histogram *to, const histogram *from)
{
    to->size = from->size;
    for (size_t i = 0; i < from->size; i++) {
        to->values[i] = from->values[i];
        to->counts[i] = from->counts[i];
    }
}

static size_t place_of(const histogram *h, uint64_t value)
{
    size_t at = 0;
    for (size_t i = 0; i < h->size; i++)
        at += h->values[i] < value;
    return at;
}

/* False if there is no room for the value. */
static bool add(histogram *h, size_t most, uint64_t value, size_t count)
{
    size_t at = place_of(h, value);
    if (at == h->size || h->values[at] != value) {
        if (h->size == most)
            return false;
        for (size_t i = h->size++; i > at; i--) {
            h->values[i] = h->values[i - 1];
            h->counts[i] = h->counts[i - 1];
        }
        h->values[at] = value;
        h->counts[at] = 0;
    }
    h->counts[at] += count;
    return true;
}

static bool add_values(const counting *c, histogram *h, const char *keys, size_t count)
{
    for (size_t done = 0; done < count; done += FIRST_KEYS) {
        uint64_t values[MOST_VALUES + 1];
        size_t found =
            c->kernels->list_values(keys + done * c->kernels->word_bytes,
                                    wki_min(FIRST_KEYS, count - done), values, c->most_values + 1);
        if (found > c->most_values)
            return false;
        for (size_t i = 0; i < found; i++)
            if (!add(h, c->most_values, values[i], 0))
                return false;
    }
    return true;
}

/* As words: where they are, or in the buffer. */
static const char *keys_from(const counting *c, size_t first, size_t count, void *buffer)
{
    const char *keys = c->items->keys + first * c->items->key_bytes;
    if (c->items->key_bytes == c->kernels->word_bytes)
        return keys;
    c->kernels->widen(keys, c->items->key_bytes, count, WKI_PLAIN_ORDER, false, buffer);
    return buffer;
}

static wki_stripe batches_of(const counting *c, size_t stripe)
{
    return wki_stripe_of(wki_divide_up(c->count, WKI_GROUPED_KEYS), c->stripes, (int)stripe);
}

/* False if the histogram lacks one of the values. */
static bool count_batch(const counting *c, histogram *h, size_t batch, const void *keys,
                        size_t size)
{
    size_t counts[MOST_VALUES];
    const wki_values values = {h->values, h->size, counts};
    if (!c->items->payload_bytes) {
        if (!c->kernels->count_values(keys, size, values))
            return false;
    } else {
        histogram *header = (histogram *)(c->records + batch * c->record_bytes);
        if (!c->kernels->group_payloads(keys, c->items, batch * WKI_GROUPED_KEYS, size, values,
                                        (char *)header + HEADER_BYTES))
            return false;
        header->size = h->size;
        for (size_t i = 0; i < h->size; i++) {
            header->values[i] = h->values[i];
            header->counts[i] = counts[i];
        }
    }
    for (size_t i = 0; i < h->size; i++)
        h->counts[i] += counts[i];
    return true;
}

static void count_stripe(void *argument, size_t index, int worker)
{
    (void)worker;
    counting *c = argument;
    wki_stripe batches = batches_of(c, index);
    histogram h;
    copy_histogram(&h, &c->all);
    for (size_t b = batches.first; b < batches.first + batches.count && !c->too_many; b++) {
        _Alignas(64) uint64_t buffer[WKI_GROUPED_KEYS];
        size_t size = wki_min(WKI_GROUPED_KEYS, c->count - b * WKI_GROUPED_KEYS);
        const char *keys = keys_from(c, b * WKI_GROUPED_KEYS, size, buffer);
        if (!count_batch(c, &h, b, keys, size) &&
            !(add_values(c, &h, keys, size) && count_batch(c, &h, b, keys, size)))
            c->too_many = true;
    }
    copy_histogram(&c->of_stripe[index], &h);
}

static void write_payloads(const counting *c, size_t stripe)
{
    histogram places;
    copy_histogram(&places, &c->of_stripe[stripe]);
    wki_items to = *c->items;
    to.sorted_keys = NULL;
    wki_stripe batches = batches_of(c, stripe);
    for (size_t b = batches.first; b < batches.first + batches.count; b++) {
        const histogram *header = (const histogram *)(c->records + b * c->record_bytes);
        const char *group = (const char *)header + HEADER_BYTES;
        for (size_t i = 0, at = 0; i < header->size; i++) {
            while (places.values[at] != header->values[i])
                at++;
            c->kernels->store(&to, places.counts[at], header->counts[i], NULL, group);
            places.counts[at] += header->counts[i];
            group += header->counts[i] * c->kernels->word_bytes;
        }
    }
}

static void write_stripe(void *argument, size_t index, int worker)
{
    (void)worker;
    const counting *c = argument;
    const wki_items *items = c->items;
    if (items->payload_bytes)
        write_payloads(c, index);
    wki_stripe stripe = wki_stripe_of(c->count, c->stripes, (int)index);
    for (size_t i = 0; i < c->all.size && items->sorted_keys; i++) {
        size_t first = wki_max(c->starts[i], stripe.first);
        size_t end = wki_min(c->starts[i] + c->all.counts[i], stripe.first + stripe.count);
        if (first < end)
            c->kernels->repeat_key(items->sorted_keys + first * items->key_bytes, end - first,
                                   items->key_bytes, c->all.values[i], c->streaming);
    }
}

/* False if two values tie, as a float's zeros do. */
static bool find_starts(counting *c)
{
    const wki_items *items = c->items;
    uint64_t radix_keys[MOST_VALUES];
    for (size_t i = 0; i < c->all.size; i++) {
        uint64_t key = c->all.values[i];
        radix_keys[i] = items->key_mask &
                        wki_encode_key(items->key_bytes, items->order, key, items->payload_bytes);
    }
    for (size_t i = 0; i < c->all.size; i++) {
        c->starts[i] = 0;
        for (size_t k = 0; k < c->all.size; k++) {
            if (k != i && radix_keys[k] == radix_keys[i])
                return false;
            c->starts[i] += radix_keys[k] < radix_keys[i] ? c->all.counts[k] : 0;
        }
    }
    return true;
}

static void find_places(counting *c)
{
    size_t next[MOST_VALUES];
    memcpy(next, c->starts, c->all.size * sizeof *next);
    for (histogram *h = c->of_stripe; h < c->of_stripe + c->stripes; h++) {
        for (size_t i = 0; i < h->size; i++) {
            size_t at = place_of(&c->all, h->values[i]);
            size_t count = h->counts[i];
            h->counts[i] = next[at];
            next[at] += count;
        }
    }
}

bool wki_sort_if_few_values(const wki_team *team, int threads, const wki_items *items, size_t count,
                            wki_spare spare)
{
    histogram of_stripe[MOST_STRIPES];
    counting c; /* most of which a short sort never touches */
    c.kernels = team->kernels;
    c.items = items;
    c.count = count;
    c.most_values = !items->payload_bytes                  ? wki_min(3 * c.kernels->lanes, 24)
                    : wki_processor_extracts_bits_slowly() ? 2
                                                           : 2 * c.kernels->lanes;
    c.stripes = (int)wki_min((size_t)threads, MOST_STRIPES);
    c.streaming = count * items->key_bytes / 16 > team->limits->cached_bytes;
    c.records = spare.start;
    c.record_bytes = HEADER_BYTES + wki_round_up(wki_min(count, WKI_GROUPED_KEYS) + 64, 16) *
                                        c.kernels->word_bytes;
    atomic_init(&c.too_many, false);
    c.all.size = 0;
    c.of_stripe = of_stripe;
    size_t needed =
        items->payload_bytes ? wki_divide_up(count, WKI_GROUPED_KEYS) * c.record_bytes : 0;
    uint64_t buffer[FIRST_KEYS];
    size_t first_keys = wki_min(FIRST_KEYS, count);
    if (items->keys_by_position || needed > spare.bytes ||
        !add_values(&c, &c.all, keys_from(&c, 0, first_keys, buffer), first_keys))
        return false;
    size_t stripes = (size_t)c.stripes;
    wki_share_out(c.stripes, stripes, count_stripe, &c);
    for (const histogram *h = of_stripe; h < of_stripe + stripes; h++)
        for (size_t i = 0; i < h->size; i++)
            if (c.too_many || !add(&c.all, c.most_values, h->values[i], h->counts[i]))
                return false;
    if (!find_starts(&c))
        return false;
    if (items->payload_bytes)
        find_places(&c);
    wki_share_out(c.stripes, stripes, write_stripe, &c);
    return true;
}
