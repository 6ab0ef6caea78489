/* A counting sort whose counters are vector registers: each vector of keys is compared with every
 * value, and the keys are then written anew. Payloads are grouped by value a batch at a time, and
 * the groups are copied to their places once all the counts are known. Where they can, the groups
 * wait in the place of their keys, which the counts make needless: that spares a third of the
 * traffic.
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
    histogram *of_batch;
    char *groups;
    bool groups_in_keys;
    atomic_bool too_many;
    size_t batches_end[MOST_STRIPES]; /* as far as each stripe has come */
    histogram all;
    size_t starts[MOST_VALUES]; /* of each value among the sorted items */
    histogram *of_stripe;       /* its counts become the places of the stripe's first items */
} counting;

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

static uint64_t radix_key_of(const counting *c, uint64_t key)
{
    const wki_items *items = c->items;
    return items->key_mask &
           wki_encode_key(items->key_bytes, items->order, key, items->payload_bytes);
}

/* Whether two different values tie, as a float's zeros do in a stable sort. */
static bool has_ties(const counting *c, const histogram *h)
{
    const wki_items *items = c->items;
    if (!items->payload_bytes || (!items->order.infinity && items->key_mask == UINT64_MAX))
        return false;
    uint64_t radix_keys[MOST_VALUES];
    bool ties = false;
    for (size_t i = 0; i < h->size; i++) {
        radix_keys[i] = radix_key_of(c, h->values[i]);
        for (size_t k = 0; k < i; k++)
            ties |= radix_keys[k] == radix_keys[i];
    }
    return ties;
}

/* False if they are too many, or tie. A value that was seen only once foretells others (Good, "The
 * population frequencies of species", 1953), and each of those costs a batch a second try. */
static bool add_values(const counting *c, histogram *h, const char *keys, size_t count)
{
    uint64_t values[MOST_VALUES];
    size_t known = h->size;
    memcpy(values, h->values, known * sizeof *values);
    size_t found = c->kernels->list_values(keys, count, values, known, c->most_values,
                                           c->count / WKI_GROUPED_KEYS);
    for (size_t i = known; i < found; i++)
        add(h, c->most_values, values[i], 0);
    return found > 0 && !has_ties(c, h);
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

static size_t size_of(const counting *c, size_t batch)
{
    return wki_min(WKI_GROUPED_KEYS, c->count - batch * WKI_GROUPED_KEYS);
}

static char *groups_of(const counting *c, size_t batch)
{
    return c->groups + batch * WKI_GROUPED_KEYS * c->kernels->word_bytes;
}

/* False, with nothing written, if the histogram lacks one of the values. */
static bool count_batch(const counting *c, histogram *h, size_t batch, const void *keys)
{
    size_t counts[MOST_VALUES];
    const wki_values values = {h->values, h->size, counts};
    if (c->items->payload_bytes
            ? !c->kernels->group_payloads(keys, c->items, batch * WKI_GROUPED_KEYS,
                                          size_of(c, batch), values, groups_of(c, batch))
            : !c->kernels->count_values(keys, size_of(c, batch), values))
        return false;
    for (size_t i = 0; i < h->size; i++)
        h->counts[i] += counts[i];
    if (c->items->payload_bytes) {
        copy_histogram(&c->of_batch[batch], h);
        memcpy(c->of_batch[batch].counts, counts, h->size * sizeof *counts);
    }
    return true;
}

static void count_stripe(void *argument, size_t index, int worker)
{
    (void)worker;
    counting *c = argument;
    wki_stripe batches = batches_of(c, index);
    histogram h;
    copy_histogram(&h, &c->all);
    size_t b = batches.first;
    for (; b < batches.first + batches.count && !c->too_many; b++) {
        _Alignas(64) uint64_t buffer[WKI_GROUPED_KEYS];
        const char *keys = keys_from(c, b * WKI_GROUPED_KEYS, size_of(c, b), buffer);
        if (!count_batch(c, &h, b, keys) &&
            !(add_values(c, &h, keys, size_of(c, b)) && count_batch(c, &h, b, keys))) {
            c->too_many = true;
            break;
        }
    }
    c->batches_end[index] = b;
    copy_histogram(&c->of_stripe[index], &h);
}

/* Where it gives up, each batch stays grouped. Equal keys are in the order that they were. */
static void restore_stripe(void *argument, size_t index, int worker)
{
    (void)worker;
    const counting *c = argument;
    size_t bytes = c->items->key_bytes;
    for (size_t b = batches_of(c, index).first; b < c->batches_end[index]; b++) {
        char *keys = groups_of(c, b);
        const histogram *h = &c->of_batch[b];
        memcpy(c->items->sorted_payloads + (keys - c->groups), keys, size_of(c, b) * bytes);
        for (size_t i = 0; i < h->size; keys += h->counts[i++] * bytes)
            c->kernels->repeat_key(keys, h->counts[i], bytes, h->values[i], false);
    }
}

static void write_keys(const counting *c, size_t first, size_t end, bool streaming)
{
    const wki_items *items = c->items;
    for (size_t i = 0; i < c->all.size && items->sorted_keys; i++) {
        size_t start = wki_max(c->starts[i], first);
        size_t stop = wki_min(c->starts[i] + c->all.counts[i], end);
        if (start < stop)
            c->kernels->repeat_key(items->sorted_keys + start * items->key_bytes, stop - start,
                                   items->key_bytes, c->all.values[i], streaming);
    }
}

static void write_stripe(void *argument, size_t index, int worker)
{
    (void)worker;
    const counting *c = argument;
    histogram places;
    copy_histogram(&places, &c->of_stripe[index]);
    wki_items to = *c->items;
    to.sorted_keys = NULL;
    wki_stripe batches = batches_of(c, index);
    for (size_t b = batches.first; b < batches.first + batches.count && to.payload_bytes; b++) {
        const histogram *h = &c->of_batch[b];
        const char *group = groups_of(c, b);
        for (size_t i = 0, at = 0; i < h->size; i++) {
            /* A batch's values are all among its stripe's.
             * NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult) */
            while (places.values[at] != h->values[i])
                at++;
            c->kernels->store(&to, places.counts[at], h->counts[i], NULL, group);
            places.counts[at] += h->counts[i];
            group += h->counts[i] * c->kernels->word_bytes;
        }
        if (c->groups_in_keys)
            write_keys(c, b * WKI_GROUPED_KEYS, b * WKI_GROUPED_KEYS + size_of(c, b), false);
    }
    if (!c->groups_in_keys)
        write_keys(c, batches.first * WKI_GROUPED_KEYS,
                   (batches.first + batches.count) * WKI_GROUPED_KEYS, c->streaming);
}

/* False if the values are too many, or tie. */
static bool add_stripes(counting *c)
{
    for (const histogram *h = c->of_stripe; h < c->of_stripe + c->stripes; h++)
        for (size_t i = 0; i < h->size; i++)
            if (!add(&c->all, c->most_values, h->values[i], h->counts[i]))
                return false;
    return !has_ties(c, &c->all);
}

static void find_starts(counting *c)
{
    uint64_t radix_keys[MOST_VALUES];
    for (size_t i = 0; i < c->all.size; i++)
        radix_keys[i] = radix_key_of(c, c->all.values[i]);
    for (size_t i = 0; i < c->all.size; i++) {
        c->starts[i] = 0;
        for (size_t k = 0; k < c->all.size; k++)
            c->starts[i] += radix_keys[k] < radix_keys[i] ? c->all.counts[k] : 0;
    }
}

static void find_places(counting *c)
{
    size_t next[MOST_VALUES];
    memcpy(next, c->starts, c->all.size * sizeof *next);
    for (histogram *h = c->of_stripe; h < c->of_stripe + c->stripes; h++) {
        for (size_t i = 0; i < h->size; i++) {
            size_t at = place_of(&c->all, h->values[i]);
            size_t count = h->counts[i];
            /* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): all has every value. */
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
    atomic_init(&c.too_many, false);
    c.all.size = 0;
    c.of_stripe = of_stripe;
    size_t word_bytes = c.kernels->word_bytes;
    bool in_place = items->keys == items->sorted_keys;
    c.groups_in_keys = items->sorted_keys && items->key_bytes == word_bytes &&
                       items->payload_bytes == word_bytes &&
                       (!in_place || items->payloads == items->sorted_payloads);
    size_t header_bytes =
        wki_round_up(wki_divide_up(count, WKI_GROUPED_KEYS) * sizeof(histogram), 64);
    uint64_t buffer[FIRST_KEYS];
    size_t first_keys = wki_min(FIRST_KEYS, count);
    if (items->keys_by_position ||
        (items->payload_bytes && header_bytes + count * word_bytes > spare.bytes) ||
        !add_values(&c, &c.all, keys_from(&c, 0, first_keys, buffer), first_keys))
        return false;
    c.of_batch = (histogram *)spare.start;
    c.groups = c.groups_in_keys ? items->sorted_keys
                                : spare.start + (items->payload_bytes ? header_bytes : 0);

    size_t stripes = (size_t)c.stripes;
    wki_share_out(c.stripes, stripes, count_stripe, &c);
    if (c.too_many || !add_stripes(&c)) {
        if (c.groups_in_keys && in_place)
            wki_share_out(c.stripes, stripes, restore_stripe, &c);
        return false;
    }
    find_starts(&c);
    find_places(&c);
    wki_share_out(c.stripes, stripes, write_stripe, &c);
    return true;
}
