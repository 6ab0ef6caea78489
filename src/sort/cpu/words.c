/* A radix sort from the top digit that takes most keys through memory twice.
 *
 * The first trip sends each key to a bucket that fits the cache; bucket_map.h keeps the buckets
 * even on skewed keys. The second sorts each bucket into its place among the caller's keys. A
 * bucket that came out too large is only copied there, and sorted in the same way once the stores
 * are free again. Keys that are in order, in reverse, in a narrow range or often repeated need
 * neither trip. */
#include "sort/cpu/words.h"

#include "sort/cpu/chains.h"
#include "sort/cpu/counting.h"
#include "sort/cpu/repeats.h"

#include <stdatomic.h>

typedef enum {
    ALL_KEYS,
    OTHER_KEYS, /* those left when the repeats are out */
    ONE_BUCKET  /* whose range is measured, since a sample could be fooled at every level */
} origin;

typedef struct {
    const wki_team *team;
    char *keys;
    size_t word_bytes, count;
    wki_order order;
    int stripes;
    origin origin;

    atomic_bool rises, falls;
    atomic_uint_least64_t low, high;

    wki_bucket_map map;
    size_t bucket_count;
    size_t *starts; /* of each bucket among the sorted keys, and of the end */
} word_sort;

static const char *sort_words(const wki_team *team, void *keys, size_t count, wki_order order,
                              origin from);

/* ---- Looking at the keys ---- */

static void take_in_range(word_sort *s, wki_range range)
{
    uint64_t seen = s->low;
    while (range.low < seen && !atomic_compare_exchange_weak(&s->low, &seen, range.low))
        continue;
    seen = s->high;
    while (range.high > seen && !atomic_compare_exchange_weak(&s->high, &seen, range.high))
        continue;
}

static bool survey_is_over(const word_sort *s)
{
    return s->origin != ONE_BUCKET && s->rises && s->falls;
}

static void survey_stripe(void *argument, size_t index, int worker)
{
    (void)worker;
    enum { STEP_KEYS = 4096 };
    word_sort *s = argument;
    wki_stripe stripe = wki_stripe_of(s->count, s->stripes, (int)index);
    size_t end = wki_min(stripe.first + stripe.count + 1, s->count);
    wki_range range = WKI_EMPTY_RANGE;
    for (size_t at = stripe.first; at < end && !survey_is_over(s); at += STEP_KEYS) {
        wki_key_summary found = s->team->kernels->survey(
            s->keys + at * s->word_bytes, wki_min(STEP_KEYS + 1, end - at), s->order);
        range = wki_range_union(range, found.range);
        if (found.rises && !s->rises)
            s->rises = true;
        if (found.falls && !s->falls)
            s->falls = true;
    }
    take_in_range(s, range);
}

/* Finds whether the keys rise and fall. Their range is then known too, unless they do both and are
 * no bucket. */
static void survey_keys(word_sort *s)
{
    wki_key_summary start = s->team->kernels->survey(s->keys, wki_min(s->count, 64), s->order);
    s->rises = s->rises || start.rises;
    s->falls = start.falls;
    s->low = start.range.low;
    s->high = start.range.high;
    if (!survey_is_over(s))
        wki_share_out(s->stripes, (size_t)s->stripes, survey_stripe, s);
}

/* One key from anywhere in each of as many equal parts, so that no period in the keys misleads. */
static wki_range take_sample(const word_sort *s, uint64_t *sample, size_t sample_count)
{
    size_t part = wki_max(s->count / sample_count, 1);
    uint64_t reach = wki_min(part, UINT32_MAX);
    for (size_t i = 0; i < sample_count; i++)
        sample[i] = wki_min(i * part + ((wki_random(i) >> 32) * reach >> 32), s->count - 1);
    wki_range range = {s->low, s->high};
    for (size_t i = 0; i < sample_count; i++) {
        __builtin_prefetch(s->keys + sample[wki_min(i + 32, sample_count - 1)] * s->word_bytes);
        sample[i] = wki_code_at(s->keys, s->word_bytes, s->order, sample[i]);
        range = wki_range_union(range, (wki_range){sample[i], sample[i]});
    }
    return range;
}

/* ---- The short cuts ---- */

static void reverse_stripe(void *argument, size_t index, int worker)
{
    (void)worker;
    const word_sort *s = argument;
    wki_stripe stripe = wki_stripe_of(s->count / 2, s->stripes, (int)index);
    uint32_t *narrow = (uint32_t *)s->keys;
    uint64_t *wide = (uint64_t *)s->keys;
    bool is_wide = s->word_bytes == 8;
    size_t last = s->count - 1;
    for (size_t i = stripe.first; i < stripe.first + stripe.count; i++) {
        if (is_wide) {
            uint64_t key = wide[i];
            wide[i] = wide[last - i];
            wide[last - i] = key;
        } else {
            uint32_t key = narrow[i];
            narrow[i] = narrow[last - i];
            narrow[last - i] = key;
        }
    }
}

static bool try_counting(const word_sort *s, wki_range range)
{
    if (range.high - range.low >= WKI_MAX_COUNTED_CODES * 3 / 4)
        return false;
    if (s->origin != ONE_BUCKET) {
        /* Room for the tails that the sample missed. */
        uint64_t margin = (range.high - range.low) / 8 + 8;
        range.low -= wki_min(margin, range.low);
        range.high += wki_min(margin, UINT64_MAX - range.high);
    }
    if (wki_count_table_bytes(range) > s->count / (size_t)s->stripes * s->word_bytes)
        return false;
    return wki_sort_by_counting((wki_counting){s->team->wide_kernels, s->keys, s->word_bytes,
                                               s->count, s->order, range, s->stripes,
                                               (size_t *)s->team->workers[0].store.blocks});
}

static bool try_repeats(const word_sort *s, uint64_t *sample, size_t sample_count)
{
    wki_repeats r = {s->team, s->keys, s->count, s->order, s->stripes, s->bucket_count, 0, 0};
    if (s->origin != ALL_KEYS || !wki_find_repeats(&r, sample, sample_count))
        return false;
    wki_take_out_repeats(&r);
    if (r.other_count > 0)
        sort_words(s->team, s->keys, r.other_count, s->order, OTHER_KEYS);
    wki_put_back_repeats(&r);
    return true;
}

/* ---- The two trips ---- */

static size_t size_of(const word_sort *s, size_t bucket)
{
    return s->starts[bucket + 1] - s->starts[bucket];
}

static bool too_large(const word_sort *s, size_t bucket)
{
    return size_of(s, bucket) > s->team->limits->bucket_keys;
}

static void sort_bucket(void *argument, size_t bucket, int worker)
{
    const word_sort *s = argument;
    if (size_of(s, bucket) == 0 || too_large(s, bucket))
        return;
    const wki_worker *own = &s->team->workers[worker];
    wki_key_block *piece = own->pieces;
    for (size_t stripe = 0; stripe < (size_t)s->stripes; stripe++)
        for (wki_chain_reader r = wki_read_chain(s->team, stripe, bucket); r.keys_left;)
            *piece++ = wki_next_piece(&r);
    *piece = (wki_key_block){NULL, 0};
    wki_sort_bucket(s->team, worker, &s->map, bucket, own->pieces, size_of(s, bucket), s->order,
                    s->keys + s->starts[bucket] * s->word_bytes);
}

/* ---- Buckets that came out too large ---- */

/* Keys keep their order here, so a bucket that was in order is found to be so. */
static void return_large_buckets(void *argument, size_t stripe, int worker)
{
    (void)worker;
    const word_sort *s = argument;
    for (size_t bucket = 0; bucket < s->bucket_count; bucket++) {
        if (!too_large(s, bucket))
            continue;
        size_t at = s->starts[bucket];
        for (size_t earlier = 0; earlier < stripe; earlier++)
            at += s->team->workers[earlier].store.chains[bucket].count;
        wki_decode_chain(s->team, stripe, bucket, s->order, s->keys + at * s->word_bytes);
    }
}

/* Small enough beside a stripe that the threads will end at about the same time. */
static bool suits_one_worker(const word_sort *s, size_t bucket)
{
    return size_of(s, bucket) <= s->count / (size_t)s->stripes / 2;
}

static void sort_again(const word_sort *s, const wki_team *team, size_t bucket)
{
    sort_words(team, s->keys + s->starts[bucket] * s->word_bytes, size_of(s, bucket), s->order,
               ONE_BUCKET);
}

static void sort_again_alone(void *argument, size_t bucket, int worker)
{
    const word_sort *s = argument;
    wki_team one = wki_team_of_one(s->team, worker);
    if (too_large(s, bucket) && suits_one_worker(s, bucket))
        sort_again(s, &one, bucket);
}

static void sort_through_buckets(word_sort *s)
{
    size_t starts[WKI_MAX_BUCKETS + 1];
    s->starts = starts;
    wki_fill_chains(s->team, s->stripes, s->keys, s->count, s->order, &s->map, starts);
    wki_share_out(s->stripes, s->bucket_count, sort_bucket, s);

    bool any_too_large = false;
    for (size_t bucket = 0; bucket < s->bucket_count; bucket++)
        any_too_large |= too_large(s, bucket);
    if (any_too_large) {
        wki_share_out(s->stripes, (size_t)s->stripes, return_large_buckets, s);
        wki_share_out(s->stripes, s->bucket_count, sort_again_alone, s);
        for (size_t bucket = 0; bucket < s->bucket_count; bucket++)
            if (too_large(s, bucket) && !suits_one_worker(s, bucket))
                sort_again(s, s->team, bucket);
    }
    s->starts = NULL;
}

/* Surveys the keys; gives the method's name if that was all that they needed, or a reversal. */
static const char *finish_if_monotone(word_sort *s)
{
    survey_keys(s);
    if (!s->falls)
        return "already in order";
    if (s->rises)
        return NULL;
    wki_share_out(s->stripes, (size_t)s->stripes, reverse_stripe, s);
    return "reversal";
}

static const char *sort_words(const wki_team *team, void *keys, size_t count, wki_order order,
                              origin from)
{
    if (count <= team->limits->direct_keys) {
        team->kernels->sort_keys(keys, count, order, team->workers[0].bench);
        return "radix in cache";
    }
    word_sort s = {.team = team,
                   .keys = keys,
                   .word_bytes = team->kernels->word_bytes,
                   .count = count,
                   .order = order,
                   .stripes = wki_team_size(team->limits, team->size, count),
                   .origin = from};
    if (wki_divide_up(count, (size_t)s.stripes) > team->stripe_keys)
        s.stripes = team->size;
    const char *method = finish_if_monotone(&s);
    if (method)
        return method;
    const wki_worker *first = &team->workers[0];
    int bucket_bits = wki_bucket_bits_for(count);
    s.bucket_count = (size_t)1 << bucket_bits;
    size_t sample_count = s.bucket_count * WKI_SAMPLES_PER_BUCKET;
    wki_range range = take_sample(&s, first->bench.spare, sample_count);
    if (try_counting(&s, range))
        return "counting";
    if (try_repeats(&s, first->bench.spare, sample_count))
        return "counting repeats";
    s.map = wki_map_buckets(first->bench.spare, sample_count, range, bucket_bits, first->ranks);
    sort_through_buckets(&s);
    return s.map.ranks ? "radix, sampled buckets" : "radix";
}

const char *wki_sort_words(const wki_team *team, void *keys, size_t count, wki_order order)
{
    return sort_words(team, keys, count, order, ALL_KEYS);
}

const char *wki_sort_monotone_words(const wki_sort_kernels *kernels, int threads, void *keys,
                                    size_t count, wki_order order, bool may_reverse)
{
    const wki_team team = {.kernels = kernels};
    word_sort s = {.team = &team,
                   .keys = keys,
                   .word_bytes = kernels->word_bytes,
                   .count = count,
                   .order = order,
                   .stripes = threads,
                   .origin = ALL_KEYS,
                   .rises = !may_reverse}; /* then the first fall ends the survey */
    return finish_if_monotone(&s);
}
