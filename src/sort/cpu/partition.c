/* For keys alone these are the two passes of radix.c. Pairs are counted, then scattered into two
 * arrays, and sorted anew where they arrive. */
#include "sort/partition.h"

#include "sort/cpu/chains.h"
#include "sort/cpu/radix.h"

#include <string.h>

_Static_assert((int)WKI_MOST_PARTITION_BUCKETS == (int)WKI_MAX_BUCKETS,
               "partition.h states the buckets");

struct wki_partition {
    wk_context *ctx;
    wki_sort_shape shape;
    size_t key_bytes;
    wki_order order;
    wki_pairs given;
    wki_cpu_limits limits;
    const wki_sort_kernels *kernels;

    size_t bucket_count;
    wki_bucket_map map;
    uint16_t ranks[WKI_CELLS + 1];
    size_t starts[WKI_MAX_BUCKETS + 1];

    int stripes;
    wki_team team;
    wki_pairs pairs;
    size_t *next; /* for each stripe and bucket, the place of its next pair */
};

static bool has_pairs(const wki_partition *p)
{
    return p->shape.value_size > 0;
}

/* The arrays may be NULL where first is 0. */
static wki_pairs pairs_within(const wki_partition *p, wki_pairs all, size_t first, size_t count)
{
    return (wki_pairs){first ? (char *)all.keys + first * p->key_bytes : all.keys,
                       first && has_pairs(p) ? (char *)all.values + first * p->shape.value_size
                                             : all.values,
                       count};
}

/* ---- Choosing the buckets ---- */

/* Narrow keys alone are sorted by counting. */
bool wki_partition_pays(const wki_sort_shape *shape, const wki_cpu_limits *limits)
{
    return (shape->value_size || wki_type_bytes(shape->type) >= 4) &&
           shape->count > (limits ? limits : &wki_usual_cpu_limits)->direct_keys;
}

wki_partition *wki_partition_lay_out(wki_layout *layout)
{
    return wki_layout_take(layout, 1, sizeof(wki_partition));
}

/* Keys alone get the buckets of the CPU sort, which each fit the cache. Pairs are written to two
 * places a bucket without gathering them in lines first, which is quick only for a few. */
size_t wki_partition_begin(wki_partition *p, wk_context *ctx, const wki_sort_shape *shape,
                           const wki_cpu_limits *limits, wki_pairs given, size_t least_buckets)
{
    size_t key_bytes = wki_type_bytes(shape->type);
    int for_cache =
        shape->value_size ? WKI_MIN_BUCKET_BITS : wki_bucket_bits_for(shape->count, false);
    size_t bits = wki_min(wki_max((size_t)wki_bit_length(least_buckets - 1), (size_t)for_cache),
                          WKI_MAX_BUCKET_BITS);
    *p = (wki_partition){.ctx = ctx,
                         .shape = *shape,
                         .key_bytes = key_bytes,
                         .order = wki_order_for(shape->type, shape->descending),
                         .given = given,
                         .limits = limits ? *limits : wki_usual_cpu_limits,
                         .kernels =
                             wki_sort_kernels_for(ctx->simd, shape->value_size ? 8 : key_bytes),
                         .bucket_count = (size_t)1 << bits};
    p->limits.least_bucket_bits = (int)bits;
    return p->bucket_count;
}

bool wki_partition_map(wki_partition *p, const uint64_t *sample, size_t sample_count,
                       uint64_t *samples_in_bucket)
{
    const wki_sort_kernels *wide = wki_sort_kernels_for(p->ctx->simd, sizeof *sample);
    wki_steps steps = wide->count_steps(sample, sample_count);
    if (!steps.rises || !steps.falls)
        return false;
    p->map = wki_map_buckets(p->kernels->word_bytes, sample, sample_count,
                             wide->range_of(sample, sample_count), p->limits.least_bucket_bits,
                             p->ranks);
    memset(samples_in_bucket, 0, p->bucket_count * sizeof *samples_in_bucket);
    for (size_t i = 0; i < sample_count; i++) {
        uint32_t narrow = (uint32_t)sample[i];
        uint32_t bucket = 0;
        p->kernels->classify(p->kernels == wide ? (const void *)&sample[i] : &narrow, 1, &p->map,
                             &bucket);
        samples_in_bucket[bucket]++;
    }
    return true;
}

size_t wki_partition_take_memory(wki_partition *p, wki_layout *layout, size_t most_keys,
                                 size_t *finish_bytes)
{
    wki_sort_shape largest = p->shape;
    largest.count = most_keys;
    *finish_bytes = wki_cpu_sort_scratch_bytes(p->ctx, &largest);
    p->stripes = wki_team_size(&p->limits, wki_threads(p->ctx), most_keys);
    if (has_pairs(p)) {
        p->pairs.keys = wki_layout_take(layout, p->given.count, p->key_bytes);
        p->pairs.values = wki_layout_take(layout, p->given.count, p->shape.value_size);
        p->next = wki_layout_take(layout, (size_t)p->stripes * p->bucket_count, sizeof *p->next);
        return p->bucket_count;
    }
    p->team = wki_team_lay_out(
        layout, p->ctx->simd, &p->limits,
        &(wki_team_needs){.count = most_keys, .threads = p->stripes, .word_bytes = p->key_bytes});
    p->stripes = p->team.size;
    return (size_t)p->stripes * p->team.store_blocks;
}

/* ---- Pairs into buckets ---- */

static void classify(const wki_partition *p, size_t first, size_t count, uint32_t *buckets)
{
    uint64_t radix_keys[WKI_BATCH_KEYS];
    p->kernels->widen((char *)p->given.keys + first * p->key_bytes, p->key_bytes, count, p->order,
                      true, radix_keys);
    p->kernels->classify(radix_keys, count, &p->map, buckets);
}

static void count_pairs(void *argument, size_t index, int worker)
{
    (void)worker;
    const wki_partition *p = argument;
    wki_stripe stripe = wki_stripe_of(p->given.count, p->stripes, (int)index);
    size_t *counts = p->next + index * p->bucket_count;
    memset(counts, 0, p->bucket_count * sizeof *counts);
    for (size_t done = 0; done < stripe.count; done += WKI_BATCH_KEYS) {
        uint32_t buckets[WKI_BATCH_KEYS];
        size_t size = wki_min(WKI_BATCH_KEYS, stripe.count - done);
        classify(p, stripe.first + done, size, buckets);
        for (size_t i = 0; i < size; i++)
            counts[buckets[i]]++;
    }
}

/* The processor follows only a few streams by itself, so each store asks for its stream's next
 * line. */
WKI_INLINE void scatter_as(char *to, const size_t *places, const char *from, size_t count,
                           size_t item_bytes)
{
    for (size_t i = 0; i < count; i++) {
        char *place = to + places[i] * item_bytes;
        __builtin_prefetch(place + 64, 1, 2);
        memcpy(place, from + i * item_bytes, item_bytes);
    }
}

static void scatter(void *to, const size_t *places, const void *from, size_t count,
                    size_t item_bytes)
{
    if (item_bytes == 4)
        scatter_as(to, places, from, count, 4);
    else if (item_bytes == 8)
        scatter_as(to, places, from, count, 8);
    else
        scatter_as(to, places, from, count, item_bytes);
}

static void scatter_pairs(void *argument, size_t index, int worker)
{
    (void)worker;
    const wki_partition *p = argument;
    wki_stripe stripe = wki_stripe_of(p->given.count, p->stripes, (int)index);
    size_t *next = p->next + index * p->bucket_count;
    for (size_t done = 0; done < stripe.count; done += WKI_BATCH_KEYS) {
        uint32_t buckets[WKI_BATCH_KEYS];
        size_t places[WKI_BATCH_KEYS], size = wki_min(WKI_BATCH_KEYS, stripe.count - done);
        classify(p, stripe.first + done, size, buckets);
        for (size_t i = 0; i < size; i++)
            places[i] = next[buckets[i]]++;
        wki_pairs batch = pairs_within(p, p->given, stripe.first + done, size);
        scatter(p->pairs.keys, places, batch.keys, size, p->key_bytes);
        scatter(p->pairs.values, places, batch.values, size, p->shape.value_size);
    }
}

static void fill_with_pairs(wki_partition *p)
{
    wki_share_out(p->stripes, (size_t)p->stripes, count_pairs, p);
    size_t place = 0;
    for (size_t bucket = 0; bucket < p->bucket_count; bucket++) {
        p->starts[bucket] = place;
        for (size_t stripe = 0; stripe < (size_t)p->stripes; stripe++) {
            size_t *next = &p->next[stripe * p->bucket_count + bucket], count = *next;
            *next = place;
            place += count;
        }
    }
    p->starts[p->bucket_count] = place;
    wki_share_out(p->stripes, (size_t)p->stripes, scatter_pairs, p);
}

static wki_pairs pairs_in(const wki_partition *p, size_t bucket)
{
    return pairs_within(p, p->pairs, p->starts[bucket], p->starts[bucket + 1] - p->starts[bucket]);
}

/* ---- Either kind ---- */

const size_t *wki_partition_fill(wki_partition *p)
{
    wki_items keys = wki_keys_in_place(p->given.keys, p->key_bytes, p->order);
    if (has_pairs(p))
        fill_with_pairs(p);
    else
        wki_fill_chains(&p->team, p->stripes, &keys, p->given.count, &p->map, p->starts);
    return p->starts;
}

void wki_partition_list(const wki_partition *p, size_t bucket, bool values, wki_span_visitor *visit,
                        void *argument)
{
    if (has_pairs(p)) {
        wki_pairs pairs = pairs_in(p, bucket);
        visit(argument, values ? pairs.values : pairs.keys,
              pairs.count * (values ? p->shape.value_size : p->key_bytes));
        return;
    }
    for (size_t stripe = 0; stripe < (size_t)p->stripes; stripe++) {
        for (wki_chain_reader r = wki_read_chain(&p->team, stripe, bucket); r.keys_left;) {
            wki_key_block piece = wki_next_piece(&r);
            visit(argument, piece.radix_keys, piece.count * p->key_bytes);
        }
    }
}

void wki_partition_put_back(const wki_partition *p, size_t bucket, size_t place)
{
    size_t count = p->starts[bucket + 1] - p->starts[bucket];
    if (count == 0)
        return;
    if (has_pairs(p)) {
        wki_pairs to = pairs_within(p, p->given, place, count);
        memcpy(to.keys, pairs_in(p, bucket).keys, count * p->key_bytes);
        memcpy(to.values, pairs_in(p, bucket).values, count * p->shape.value_size);
        return;
    }
    wki_items keys = wki_keys_in_place(p->given.keys, p->key_bytes, p->order);
    for (size_t stripe = 0; stripe < (size_t)p->stripes; stripe++) {
        wki_store_chain(&p->team, stripe, bucket, &keys, place);
        place += p->team.workers[stripe].store.chains[bucket].count;
    }
}

/* ---- Sorting what has arrived ---- */

typedef struct {
    const wki_partition *p;
    wki_pairs pairs;
    size_t first, offset;
    const uint64_t *starts;
} arrival;

static wki_pairs arrived_in(const arrival *a, size_t first, size_t end)
{
    return pairs_within(a->p, a->pairs, a->starts[first] - a->offset,
                        a->starts[end] - a->starts[first]);
}

/* One that is too large for the cache is only turned from radix keys into keys. */
static void sort_small_bucket(void *argument, size_t index, int worker)
{
    const arrival *a = argument;
    const wki_partition *p = a->p;
    size_t bucket = a->first + index;
    wki_pairs found = arrived_in(a, bucket, bucket + 1);
    wki_items keys = wki_keys_in_place(found.keys, p->key_bytes, p->order);
    if (found.count > p->team.bucket_keys)
        p->kernels->decode(found.keys, found.count, p->order, found.keys);
    else if (found.count > 0)
        p->kernels->sort_blocks((wki_key_block[]){{found.keys, found.count}, {NULL, 0}},
                                found.count, wki_bucket_bounds(&p->map, p->key_bytes, bucket),
                                &keys, 0, &p->team.workers[worker].workspace);
}

static void sort_keys(arrival *a, size_t end)
{
    const wki_partition *p = a->p;
    wki_share_out(p->stripes, end - a->first, sort_small_bucket, a);
    for (size_t bucket = a->first; bucket < end; bucket++) {
        wki_pairs found = arrived_in(a, bucket, bucket + 1);
        wki_items keys = wki_keys_in_place(found.keys, p->key_bytes, p->order);
        if (found.count > p->team.bucket_keys)
            wki_sort_items(&p->team, &keys, found.count);
    }
}

/* Only as many buckets at a time as give every thread its work, so that they stay in the cache. */
static wk_status sort_pairs(const arrival *a, size_t end)
{
    wk_context *ctx = a->p->ctx;
    wki_sort_shape shape = a->p->shape;
    size_t enough = (size_t)(wki_threads(ctx) - 1) * a->p->limits.direct_keys + 1;
    wk_status st = WK_OK;
    for (size_t first = a->first, bucket = first + 1; bucket <= end && st == WK_OK; bucket++) {
        wki_pairs found = arrived_in(a, first, bucket);
        if (found.count < (bucket < end ? enough : 1))
            continue;
        shape.count = found.count;
        wki_sort_arrays arrays = {.keys = found.keys,
                                  .values = found.values,
                                  .sorted_keys = found.keys,
                                  .sorted_values = found.values};
        void *scratch = NULL;
        const char *method = NULL;
        st = wki_scratch(ctx, WKI_CPU, wki_cpu_sort_scratch_bytes(ctx, &shape), &scratch);
        if (st == WK_OK)
            st = wki_cpu_sort(ctx, &shape, &arrays, scratch, &method);
        first = bucket;
    }
    return st;
}

wk_status wki_partition_finish(const wki_partition *p, wki_pairs arrived, size_t first, size_t end,
                               const uint64_t *starts, size_t offset)
{
    arrival a = {p, arrived, first, offset, starts};
    if (has_pairs(p))
        return sort_pairs(&a, end);
    sort_keys(&a, end);
    return WK_OK;
}
