/* A counting sort whose counters are vector registers: each vector of radix keys is compared with
 * every value. The keys are then written anew, and payloads are picked out for one value after
 * another.
 */
#include "sort/cpu/few_values.h"

#include "sort/cpu/counting.h"

#include <stdatomic.h>
#include <string.h>

enum { MOST_VALUES = 24, MOST_STRIPES = 64, SAMPLES = 64, BATCH_KEYS = 1024 };

/* The radix keys are in ascending order. */
typedef struct {
    size_t size;
    uint64_t radix_keys[MOST_VALUES];
    size_t counts[MOST_VALUES];
} histogram;

typedef struct {
    const wki_sort_kernels *kernels;
    const wki_items *items;
    size_t count, most_values;
    int stripes;
    char *payloads; /* where they are gathered */
    atomic_bool too_many;
    histogram all;
    histogram *of_stripe; /* its counts become the places of the stripe's first items */
} counting;

/* False if there is no room for the radix key. */
static bool add(histogram *h, size_t most, uint64_t radix_key, size_t count)
{
    size_t at = 0;
    for (size_t i = 0; i < h->size; i++)
        at += h->radix_keys[i] < radix_key;
    if (at == h->size || h->radix_keys[at] != radix_key) {
        if (h->size == most)
            return false;
        for (size_t i = h->size++; i > at; i--) {
            h->radix_keys[i] = h->radix_keys[i - 1];
            h->counts[i] = h->counts[i - 1];
        }
        h->radix_keys[at] = radix_key;
        h->counts[at] = 0;
    }
    h->counts[at] += count;
    return true;
}

static size_t count_of(const histogram *h, uint64_t radix_key)
{
    for (size_t i = 0; i < h->size; i++)
        if (h->radix_keys[i] == radix_key)
            return h->counts[i];
    return 0;
}

static void count_stripe(void *argument, size_t index, int worker)
{
    (void)worker;
    counting *c = argument;
    wki_stripe stripe = wki_stripe_of(c->count, c->stripes, (int)index);
    histogram h = c->all;
    for (size_t done = 0; done < stripe.count && !c->too_many; done += BATCH_KEYS) {
        _Alignas(64) uint64_t radix_keys[BATCH_KEYS];
        size_t counts[MOST_VALUES];
        size_t size = wki_min(BATCH_KEYS, stripe.count - done);
        c->kernels->load(c->items, stripe.first + done, size, radix_keys, NULL);
        if (c->kernels->count_values(radix_keys, size, h.radix_keys, h.size, counts) == size) {
            for (size_t i = 0; i < h.size; i++)
                h.counts[i] += counts[i];
            continue;
        }
        for (size_t i = 0; i < size && !c->too_many; i++)
            if (!add(&h, c->most_values,
                     wki_payload_at((char *)radix_keys, c->kernels->word_bytes, i), 1))
                c->too_many = true;
    }
    c->of_stripe[index] = h;
}

static void move_stripe(void *argument, size_t index, int worker)
{
    (void)worker;
    const counting *c = argument;
    wki_stripe stripe = wki_stripe_of(c->count, c->stripes, (int)index);
    histogram places = c->of_stripe[index];
    wki_items to = *c->items;
    to.sorted_keys = NULL;
    to.sorted_payloads = c->payloads;
    for (size_t done = 0; done < stripe.count; done += BATCH_KEYS) {
        _Alignas(64) uint64_t radix_keys[BATCH_KEYS];
        _Alignas(64) uint64_t payloads[BATCH_KEYS];
        _Alignas(64) uint64_t picked[BATCH_KEYS];
        size_t size = wki_min(BATCH_KEYS, stripe.count - done);
        c->kernels->load(c->items, stripe.first + done, size, radix_keys, payloads);
        for (size_t i = 0; i < places.size; i++) {
            size_t found =
                c->kernels->pick_payloads(radix_keys, payloads, size, places.radix_keys[i], picked);
            c->kernels->store(&to, places.counts[i], found, NULL, picked);
            places.counts[i] += found;
        }
    }
}

static void write_stripe(void *argument, size_t index, int worker)
{
    (void)worker;
    const counting *c = argument;
    const wki_items *items = c->items;
    wki_stripe stripe = wki_stripe_of(c->count, c->stripes, (int)index);
    if (c->payloads != items->sorted_payloads)
        memcpy(items->sorted_payloads + stripe.first * items->payload_bytes,
               c->payloads + stripe.first * items->payload_bytes,
               stripe.count * items->payload_bytes);
    for (size_t i = 0, total = 0; i < c->all.size && items->sorted_keys; i++) {
        size_t first = wki_max(total, stripe.first);
        total += c->all.counts[i];
        size_t end = wki_min(total, stripe.first + stripe.count);
        char *stop = items->sorted_keys + end * items->key_bytes;
        if (first < end)
            wki_repeat_key(items->sorted_keys + first * items->key_bytes, stop, stop,
                           items->key_bytes,
                           wki_decode_key(items->key_bytes, items->order, c->all.radix_keys[i]));
    }
}

static void find_places(counting *c)
{
    size_t places[MOST_VALUES] = {0};
    for (size_t i = 0, total = 0; i < c->all.size; total += c->all.counts[i++])
        places[i] = total;
    for (histogram *h = c->of_stripe; h < c->of_stripe + c->stripes; h++) {
        const histogram counted = *h;
        *h = c->all;
        for (size_t i = 0; i < h->size; i++) {
            h->counts[i] = places[i];
            places[i] += count_of(&counted, h->radix_keys[i]);
        }
    }
}

/* A hash tells most inputs apart sooner than the histogram would. */
static bool sample_has_few(counting *c)
{
    uint64_t sample[SAMPLES];
    uint64_t hashes = 0;
    for (size_t i = 0; i < SAMPLES; i++) {
        sample[i] = wki_item_radix_key(c->items, i * c->count / SAMPLES);
        hashes |= (uint64_t)1 << (sample[i] * 0x9E3779B97F4A7C15 >> 58);
    }
    bool has_few = (size_t)__builtin_popcountll(hashes) <= c->most_values;
    for (size_t i = 0; i < SAMPLES && has_few; i++)
        has_few = add(&c->all, c->most_values, sample[i], 0);
    return has_few;
}

bool wki_sort_if_few_values(const wki_team *team, int threads, const wki_items *items, size_t count,
                            void *spare)
{
    histogram of_stripe[MOST_STRIPES];
    /* In the cache, quicksort is faster for pairs with more than a handful. */
    size_t lanes = team->kernels->lanes;
    counting c = {.kernels = team->kernels,
                  .items = items,
                  .count = count,
                  .most_values = wki_min(!items->payload_bytes           ? 3 * lanes
                                         : count > wki_direct_keys(team) ? 2 * lanes
                                                                         : lanes / 4,
                                         MOST_VALUES),
                  .stripes = (int)wki_min((size_t)threads, MOST_STRIPES),
                  .payloads = items->payloads && items->payloads == items->sorted_payloads
                                  ? spare
                                  : items->sorted_payloads,
                  .of_stripe = of_stripe};
    if (!sample_has_few(&c))
        return false;
    size_t stripes = (size_t)c.stripes;
    wki_share_out(c.stripes, stripes, count_stripe, &c);
    for (const histogram *h = of_stripe; h < of_stripe + stripes; h++)
        for (size_t i = 0; i < h->size; i++)
            if (c.too_many || !add(&c.all, c.most_values, h->radix_keys[i], h->counts[i]))
                return false;
    if (items->payload_bytes) {
        find_places(&c);
        wki_share_out(c.stripes, stripes, move_stripe, &c);
    }
    wki_share_out(c.stripes, stripes, write_stripe, &c);
    return true;
}
