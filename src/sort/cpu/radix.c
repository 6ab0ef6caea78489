/* An MSD radix sort that takes most items through memory twice, and is stable.
 *
 * The first pass sends each item to a bucket that fits the cache; bucket_map.h keeps the buckets
 * even on skewed keys. The second sorts each bucket into its place in the result. A bucket that
 * came out too large is only copied there, and sorted in the same way once the stores are free
 * again. Presorted items need neither pass, nor do keys alone that lie in a narrow range or often
 * repeat. */
#include "sort/cpu/radix.h"

#include "sort/cpu/chains.h"
#include "sort/cpu/counting.h"
#include "sort/cpu/few_values.h"
#include "sort/cpu/presorted.h"
#include "sort/cpu/repeats.h"

#include <stdatomic.h>

typedef enum {
    ALL_KEYS,
    SOME_KEYS,   /* a bucket of those, or what is left when the repeats or a first run are out */
    INNER_BUCKET /* whose range is measured, since a sample could be fooled at every level */
} origin;

typedef struct {
    const wki_team *team;
    const wki_items *items;
    size_t count;
    int stripes;
    origin origin;

    atomic_uint_least64_t low, high;

    wki_bucket_map map;
    size_t bucket_count;
    size_t most_cached;   /* a bucket with more is too large */
    size_t most_alone;    /* and with more still, is sorted again by the whole team */
    uint16_t *by_size;    /* the buckets, roughly the largest first */
    size_t *starts;       /* of each bucket among the sorted items, and of the end */
    atomic_bool *unequal; /* for each bucket that is too large: it has different radix keys */
} radix_sort;

static const char *sort_items(const wki_team *team, const wki_items *items, size_t count,
                              origin from);

/* ---- Sampling ---- */

static void measure_stripe(void *argument, size_t index, int worker)
{
    (void)worker;
    radix_sort *s = argument;
    const wki_sort_kernels *kernels = s->team->kernels;
    wki_stripe stripe = wki_stripe_of(s->count, s->stripes, (int)index);
    wki_range range = WKI_EMPTY_RANGE;
    for (size_t done = 0; done < stripe.count; done += 4 * WKI_BATCH_KEYS) {
        _Alignas(64) uint64_t radix_keys[4 * WKI_BATCH_KEYS];
        size_t size = wki_min(WKI_COUNT_OF(radix_keys), stripe.count - done);
        kernels->load(s->items, stripe.first + done, size, radix_keys, NULL);
        range = wki_range_union(range, kernels->range_of(radix_keys, size));
    }
    uint64_t seen = s->low;
    while (range.low < seen && !atomic_compare_exchange_weak(&s->low, &seen, range.low))
        continue;
    seen = s->high;
    while (range.high > seen && !atomic_compare_exchange_weak(&s->high, &seen, range.high))
        continue;
}

/* One key from anywhere in each of as many equal parts, so that no period in the keys misleads.
 * Gives a range that holds the sample, and more than one radix key unless all are equal. */
static wki_range take_sample(radix_sort *s, uint64_t *sample, size_t sample_count)
{
    size_t part = wki_max(s->count / sample_count, 1);
    uint64_t reach = wki_min(part, UINT32_MAX);
    for (size_t i = 0; i < sample_count; i++)
        sample[i] = wki_min(i * part + ((wki_random(i) >> 32) * reach >> 32), s->count - 1);
    wki_range range = WKI_EMPTY_RANGE;
    const wki_items items = *s->items;
    for (size_t i = 0; i < sample_count; i++) {
        __builtin_prefetch(items.keys +
                           sample[wki_min(i + 32, sample_count - 1)] * items.key_bytes);
        sample[i] = wki_item_radix_key(&items, sample[i]);
        range = wki_range_union(range, (wki_range){sample[i], sample[i]});
    }
    if (s->origin != INNER_BUCKET && range.low < range.high)
        return range;
    s->low = range.low;
    s->high = range.high;
    wki_share_out(s->stripes, (size_t)s->stripes, measure_stripe, s);
    return (wki_range){s->low, s->high};
}

/* ---- The short cuts for keys alone ---- */

static bool try_counting(const radix_sort *s, wki_range range, void *tables)
{
    const wki_items *items = s->items;
    if (range.high - range.low >= WKI_MAX_COUNTED_KEYS * 3 / 4)
        return false;
    if (s->origin != INNER_BUCKET) {
        /* Room for the tails that the sample missed. */
        uint64_t margin = wki_max((range.high - range.low) / 8, 128);
        range.low -= wki_min(margin, range.low);
        range.high += wki_min(margin, UINT64_MAX - range.high);
    }
    if (wki_count_table_bytes(range) > s->count / (size_t)s->stripes * items->key_bytes)
        return false;
    return wki_sort_by_counting((wki_counting){s->team->wide_kernels, items->keys,
                                               items->sorted_keys, items->key_bytes, s->count,
                                               items->order, range, s->stripes, tables});
}

/* In percent of the keys. Counting the repeats pays for its passes from the second on. One thread's
 * quicksort with 16 lanes, which needs few partitions for them, is faster from the first up to the
 * third. */
enum { SOME_REPEATS = 25, MANY_REPEATS = 40, MOSTLY_REPEATS = 90 };

static const char *try_repeats(const radix_sort *s, uint64_t *sample, size_t sample_count)
{
    const wki_items *items = s->items;
    wki_repeats r = {.team = s->team,
                     .given = items->keys,
                     .keys = items->sorted_keys,
                     .count = s->count,
                     .order = items->order,
                     .stripes = s->stripes,
                     .bucket_count = s->bucket_count};
    size_t percent = wki_find_repeats(&r, sample, sample_count);
    if (s->stripes == 1 && s->team->kernels->lanes >= 16 && s->count <= INT32_MAX &&
        percent >= SOME_REPEATS && percent < MOSTLY_REPEATS) {
        s->team->kernels->sort(items, s->count,
                               &(wki_workspace){s->team->workers[0].store.blocks, NULL, false});
        return "quicksort";
    }
    if (percent < MANY_REPEATS)
        return NULL;
    wki_take_out_repeats(&r);
    wki_items others = wki_items_written(items, 0);
    if (r.other_count > 0)
        sort_items(s->team, &others, r.other_count, SOME_KEYS);
    wki_put_back_repeats(&r);
    return "counting repeats";
}

/* ---- The two passes ---- */

static size_t size_of(const radix_sort *s, size_t bucket)
{
    return s->starts[bucket + 1] - s->starts[bucket];
}

static bool too_large(const radix_sort *s, size_t bucket)
{
    return size_of(s, bucket) > s->most_cached;
}

/* So that no thread begins a long one when the others are nearly done. */
static void order_by_size(const radix_sort *s)
{
    size_t places[66] = {0};
    size_t usual = 2 * s->count / s->bucket_count + 1;
    for (size_t bucket = 0; bucket < s->bucket_count; bucket++)
        places[65 - wki_bit_length(size_of(s, bucket) / usual)]++;
    for (size_t i = 1; i < WKI_COUNT_OF(places); i++)
        places[i] += places[i - 1];
    for (size_t bucket = 0; bucket < s->bucket_count; bucket++)
        s->by_size[places[64 - wki_bit_length(size_of(s, bucket) / usual)]++] = (uint16_t)bucket;
}

static void sort_bucket(void *argument, size_t index, int worker)
{
    const radix_sort *s = argument;
    size_t bucket = s->by_size[index];
    if (size_of(s, bucket) == 0 || too_large(s, bucket))
        return;
    const wki_worker *own = &s->team->workers[worker];
    const wki_sort_kernels *kernels = s->team->kernels;
    wki_key_block *piece = own->pieces;
    for (size_t stripe = 0; stripe < (size_t)s->stripes; stripe++)
        for (wki_chain_reader r = wki_read_chain(s->team, stripe, bucket); r.keys_left;)
            *piece++ = wki_next_piece(&r);
    *piece = (wki_key_block){NULL, 0};
    kernels->sort_blocks(own->pieces, size_of(s, bucket),
                         wki_bucket_bounds(&s->map, kernels->word_bytes, bucket), s->items,
                         s->starts[bucket], &own->workspace);
}

/* ---- Buckets that came out too large ---- */

static uint64_t first_radix_key_of(const radix_sort *s, size_t bucket)
{
    size_t stripe = 0;
    while (s->team->workers[stripe].store.chains[bucket].count == 0)
        stripe++;
    wki_chain_reader reader = wki_read_chain(s->team, stripe, bucket);
    return wki_payload_at(wki_next_piece(&reader).radix_keys, s->team->kernels->word_bytes, 0);
}

static void return_large_buckets(void *argument, size_t stripe, int worker)
{
    (void)worker;
    const radix_sort *s = argument;
    for (size_t bucket = 0; bucket < s->bucket_count; bucket++) {
        if (!too_large(s, bucket))
            continue;
        size_t at = s->starts[bucket];
        for (size_t earlier = 0; earlier < stripe; earlier++)
            at += s->team->workers[earlier].store.chains[bucket].count;
        wki_range range = wki_store_chain(s->team, stripe, bucket, s->items, at);
        if (range.low < first_radix_key_of(s, bucket) || range.high > first_radix_key_of(s, bucket))
            s->unequal[bucket] = true;
    }
}

static void sort_again(const radix_sort *s, const wki_team *team, size_t bucket)
{
    wki_items items = wki_items_written(s->items, s->starts[bucket]);
    sort_items(team, &items, size_of(s, bucket), s->origin == ALL_KEYS ? SOME_KEYS : INNER_BUCKET);
}

static void sort_again_alone(void *argument, size_t index, int worker)
{
    const radix_sort *s = argument;
    size_t bucket = s->by_size[index];
    wki_team one = wki_team_of_one(s->team, worker);
    if (s->unequal[bucket] && size_of(s, bucket) <= s->most_alone)
        sort_again(s, &one, bucket);
}

static __attribute__((noinline)) void sort_through_buckets(radix_sort *s)
{
    size_t starts[WKI_MAX_BUCKETS + 1];
    atomic_bool unequal[WKI_MAX_BUCKETS];
    uint16_t by_size[WKI_MAX_BUCKETS];
    s->most_cached = wki_min(s->team->bucket_keys,
                             wki_max(s->count / (size_t)s->stripes, wki_direct_keys(s->team)));
    s->by_size = by_size;
    s->starts = starts;
    s->unequal = unequal;
    wki_fill_chains(s->team, s->stripes, s->items, s->count, &s->map, starts);
    order_by_size(s);
    wki_share_out(s->stripes, s->bucket_count, sort_bucket, s);

    bool any_too_large = false;
    for (size_t bucket = 0; bucket < s->bucket_count; bucket++) {
        atomic_init(&unequal[bucket], false);
        any_too_large |= too_large(s, bucket);
    }
    if (any_too_large) {
        wki_share_out(s->stripes, (size_t)s->stripes, return_large_buckets, s);
        /* No thread should have much more than its share of what is left. */
        size_t left = 0;
        for (size_t bucket = 0; bucket < s->bucket_count; bucket++)
            left += unequal[bucket] ? size_of(s, bucket) : 0;
        s->most_alone = left / (size_t)s->stripes;
        wki_share_out(s->stripes, s->bucket_count, sort_again_alone, s);
        for (size_t bucket = 0; bucket < s->bucket_count; bucket++)
            if (unequal[bucket] && size_of(s, bucket) > s->most_alone)
                sort_again(s, s->team, bucket);
    }
    s->by_size = NULL;
    s->starts = NULL;
    s->unequal = NULL;
}

/* Below these counts, a sort would feel the time that it takes to find out. */
enum { LEAST_INSPECTED_KEYS = 300, LEAST_FEW_VALUED_KEYS = 4096 };

/* Of some steps an eighth of the way in: within a long first run, but past a few keys that were put
 * in front. More falls are taken for disorder, and more ties for a handful of values. */
enum { PROBED_STEPS = 32, MOST_PROBED_FALLS = 3, MOST_PROBED_TIES = 5 };

typedef struct {
    bool presorted, few_values;
} prospects;

static prospects prospects_of(const wki_team *team, const wki_items *items, size_t count)
{
    if (count < wki_min(LEAST_INSPECTED_KEYS, wki_direct_keys(team)))
        return (prospects){false, false};
    size_t steps = wki_min(count - 1 - count / 8, PROBED_STEPS);
    wki_steps probe = team->kernels->count_item_steps(items, count / 8, steps);
    return (prospects){!probe.rises || probe.falls <= MOST_PROBED_FALLS,
                       count >= LEAST_FEW_VALUED_KEYS ||
                           steps - probe.rises - probe.falls > MOST_PROBED_TIES};
}

static const char FEW_VALUES[] = "counting few values";

static const char *try_short_cuts(const wki_team *team, int threads, const wki_items *items,
                                  size_t count)
{
    prospects may_be = prospects_of(team, items, count);
    wki_spare spare = wki_spare_for(team, items, count);
    const char *method =
        may_be.presorted ? wki_sort_if_presorted(team, threads, items, count, spare) : NULL;
    if (!method && may_be.few_values && wki_sort_if_few_values(team, threads, items, count, spare))
        return FEW_VALUES;
    return method;
}

const char *wki_sort_if_plainly_few_values(const wki_team *team, int threads,
                                           const wki_items *items, size_t count)
{
    prospects may_be = prospects_of(team, items, count);
    return !may_be.presorted && may_be.few_values &&
                   wki_sort_if_few_values(team, threads, items, count,
                                          wki_spare_for(team, items, count))
               ? FEW_VALUES
               : NULL;
}

static const char *sort_in_cache(const wki_team *team, const wki_items *items, size_t count)
{
    const wki_workspace *workspace = &team->workers[0].workspace;
    const char *method = try_short_cuts(team, 1, items, count);
    if (method)
        return method;
    if (count > team->limits->direct_keys && !items->payload_bytes && items->key_bytes >= 4) {
        uint64_t sample[WKI_SAMPLES_PER_BUCKET << WKI_MIN_BUCKET_BITS];
        radix_sort s = {.team = team, .items = items, .count = count, .stripes = 1};
        wki_range range = take_sample(&s, sample, WKI_COUNT_OF(sample));
        if (range.high - range.low >= 4 * team->kernels->lanes &&
            try_counting(&s, range, workspace->spare))
            return "counting";
    }
    team->kernels->sort(items, count, workspace);
    return "in the cache";
}

static const char *sort_items(const wki_team *team, const wki_items *items, size_t count,
                              origin from)
{
    bool is_narrow = !items->payload_bytes && items->key_bytes < team->kernels->word_bytes;
    if (count <= wki_direct_keys(team) || is_narrow)
        return sort_in_cache(team, items, count);
    radix_sort s = {.team = team,
                    .items = items,
                    .count = count,
                    .stripes = wki_team_size(team->limits, team->size, count),
                    .origin = from};
    if (wki_divide_up(count, (size_t)s.stripes) > team->stripe_keys)
        s.stripes = team->size;
    const wki_worker *first = &team->workers[0];
    const char *method = try_short_cuts(team, s.stripes, items, count);
    if (method)
        return method;
    int bucket_bits = wki_bucket_bits_for(count, items->payload_bytes);
    s.bucket_count = (size_t)1 << bucket_bits;
    size_t sample_count = s.bucket_count * WKI_SAMPLES_PER_BUCKET;
    wki_range range = take_sample(&s, first->workspace.spare, sample_count);
    if (!items->payload_bytes && try_counting(&s, range, first->store.blocks))
        return "counting";
    if (!items->payload_bytes && from == ALL_KEYS)
        method = try_repeats(&s, first->workspace.spare, sample_count);
    if (method)
        return method;
    s.map = wki_map_buckets(team->kernels->word_bytes, first->workspace.spare, sample_count, range,
                            bucket_bits, first->ranks);
    sort_through_buckets(&s);
    return s.map.ranks ? "radix, sampled buckets" : "radix";
}

const char *wki_sort_items(const wki_team *team, const wki_items *items, size_t count)
{
    return sort_items(team, items, count, ALL_KEYS);
}

void wki_sort_part(const wki_team *team, const wki_items *items, size_t count)
{
    sort_items(team, items, count, SOME_KEYS);
}
