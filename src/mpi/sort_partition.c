/* One rank's work on buckets. For keys alone that is the two trips of sort/cpu/words.c, with the
 * exchange between them. Pairs are counted, then scattered, and sorted anew where they arrive. */
#include "mpi/sort_steps.h"

#include "sort/cpu/chains.h"
#include "sort/cpu/words.h"

#include <string.h>

static bool has_pairs(const wki_partition *p)
{
    return p->s->sort->value_size > 0;
}

/* ---- Memory ---- */

/* Gives the most spans in which the buckets can lie. */
static size_t lay_out_buckets(wki_layout *layout, wki_partition *p, size_t most_keys)
{
    const wki_sorting *s = p->s;
    const wk_context *ctx = s->group->ctx;
    if (has_pairs(p)) {
        p->stripes = wki_team_size(&p->limits, wki_threads(ctx), s->given.count);
        p->pairs.keys = wki_layout_take(layout, s->given.count, s->key_bytes);
        p->pairs.values = wki_layout_take(layout, s->given.count, s->sort->value_size);
        p->next = wki_layout_take(layout, (size_t)p->stripes * p->bucket_count, sizeof *p->next);
        return p->bucket_count;
    }
    p->team = wki_team_lay_out(layout, ctx->simd, s->key_bytes, &p->limits, wki_threads(ctx),
                               most_keys, s->key_bytes);
    p->stripes = p->team.size;
    return (size_t)p->stripes * p->team.store_blocks;
}

static size_t lay_out(wki_partition *p, size_t most_keys, void *base)
{
    const wki_sorting *s = p->s;
    wki_layout layout = {base, 0};
    size_t spans = lay_out_buckets(&layout, p, most_keys);
    size_t bytes = most_keys * wki_max(s->key_bytes, s->sort->value_size);
    p->starts = wki_layout_take(&layout, p->bucket_count + 1, sizeof *p->starts);
    p->sent = wki_span_list_lay_out(&layout, s->group, spans, bytes);
    p->received = wki_span_list_lay_out(&layout, s->group, p->bucket_count, bytes);
    return layout.bytes;
}

wk_status wki_partition_reserve(const wki_sorting *s, int bucket_bits, wki_partition *p)
{
    wk_context *ctx = s->group->ctx;
    p->s = s;
    p->bucket_count = (size_t)1 << bucket_bits;
    p->limits = *s->sort->limits;
    p->limits.least_bucket_bits = bucket_bits;
    wki_sort_job largest = wki_job_for(s, s->given.count > s->sorted.count ? s->given : s->sorted);
    wki_sort_shape shape = wki_shape_of_job(&largest);
    size_t bytes =
        wki_max(lay_out(p, largest.count, NULL), wki_cpu_sort_scratch_bytes(ctx, &shape));
    void *scratch = NULL;
    wk_status st = wki_scratch(ctx, WKI_CPU, bytes, &scratch);
    if (st == WK_OK)
        lay_out(p, largest.count, scratch);
    return st;
}

/* ---- Pairs into buckets ---- */

static void classify(const wki_partition *p, size_t first, size_t count, uint32_t *buckets)
{
    const wki_sorting *s = p->s;
    const wki_sort_kernels *kernels = wki_sort_kernels_for(s->group->ctx->simd, 8);
    const char *keys = (char *)s->given.keys + first * s->key_bytes;
    uint64_t codes[WKI_BATCH_KEYS];
    kernels->widen(keys, s->key_bytes, count, s->order, true, codes);
    kernels->classify(codes, count, &p->map, buckets);
}

static void count_pairs(void *argument, size_t index, int worker)
{
    (void)worker;
    const wki_partition *p = argument;
    wki_stripe stripe = wki_stripe_of(p->s->given.count, p->stripes, (int)index);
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
    const wki_sorting *s = p->s;
    wki_stripe stripe = wki_stripe_of(s->given.count, p->stripes, (int)index);
    size_t *next = p->next + index * p->bucket_count;
    for (size_t done = 0; done < stripe.count; done += WKI_BATCH_KEYS) {
        uint32_t buckets[WKI_BATCH_KEYS];
        size_t places[WKI_BATCH_KEYS], size = wki_min(WKI_BATCH_KEYS, stripe.count - done);
        classify(p, stripe.first + done, size, buckets);
        for (size_t i = 0; i < size; i++)
            places[i] = next[buckets[i]]++;
        wki_pairs batch = wki_pairs_within(s, s->given, stripe.first + done, size);
        scatter(p->pairs.keys, places, batch.keys, size, s->key_bytes);
        scatter(p->pairs.values, places, batch.values, size, s->sort->value_size);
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
    return wki_pairs_within(p->s, p->pairs, p->starts[bucket],
                            p->starts[bucket + 1] - p->starts[bucket]);
}

/* ---- Either kind ---- */

void wki_partition_fill(wki_partition *p)
{
    const wki_sorting *s = p->s;
    if (has_pairs(p))
        fill_with_pairs(p);
    else
        wki_fill_chains(&p->team, p->stripes, s->given.keys, s->given.count, s->order, &p->map,
                        p->starts);
}

void wki_partition_list(wki_partition *p, size_t bucket, wki_column column)
{
    const wki_sorting *s = p->s;
    if (has_pairs(p)) {
        wki_pairs pairs = pairs_in(p, bucket);
        if (column == WKI_KEYS)
            wki_span_add(&p->sent, pairs.keys, pairs.count * s->key_bytes);
        else
            wki_span_add(&p->sent, pairs.values, pairs.count * s->sort->value_size);
        return;
    }
    for (size_t stripe = 0; stripe < (size_t)p->stripes; stripe++) {
        for (wki_chain_reader r = wki_read_chain(&p->team, stripe, bucket); r.keys_left;) {
            wki_key_block piece = wki_next_piece(&r);
            wki_span_add(&p->sent, piece.codes, piece.count * s->key_bytes);
        }
    }
}

void wki_partition_put_back(const wki_partition *p, size_t bucket, size_t place)
{
    const wki_sorting *s = p->s;
    size_t count = p->starts[bucket + 1] - p->starts[bucket];
    wki_pairs to = wki_pairs_within(s, s->given, place, count);
    if (count == 0)
        return;
    if (has_pairs(p)) {
        memcpy(to.keys, pairs_in(p, bucket).keys, count * s->key_bytes);
        memcpy(to.values, pairs_in(p, bucket).values, count * s->sort->value_size);
        return;
    }
    for (size_t stripe = 0; stripe < (size_t)p->stripes; stripe++)
        to.keys = wki_decode_chain(&p->team, stripe, bucket, s->order, to.keys);
}

/* ---- Sorting what has arrived ---- */

typedef struct {
    const wki_partition *p;
    size_t first, share_start;
    const uint64_t *starts;
} arrival;

static wki_pairs arrived_in(const arrival *a, size_t first, size_t end)
{
    return wki_pairs_within(a->p->s, a->p->s->sorted, a->starts[first] - a->share_start,
                            a->starts[end] - a->starts[first]);
}

/* One that is too large for the cache is only turned from codes into keys. */
static void sort_small_bucket(void *argument, size_t index, int worker)
{
    const arrival *a = argument;
    const wki_partition *p = a->p;
    size_t bucket = a->first + index;
    wki_pairs found = arrived_in(a, bucket, bucket + 1);
    const wki_key_block pieces[] = {{found.keys, found.count}, {NULL, 0}};
    if (found.count > p->limits.bucket_keys)
        p->team.kernels->decode(found.keys, found.count, p->s->order, found.keys);
    else if (found.count > 0)
        wki_sort_bucket(&p->team, worker, &p->map, bucket, pieces, found.count, p->s->order,
                        found.keys);
}

static void sort_keys(arrival *a, size_t end)
{
    const wki_partition *p = a->p;
    wki_share_out(p->stripes, end - a->first, sort_small_bucket, a);
    for (size_t bucket = a->first; bucket < end; bucket++) {
        wki_pairs found = arrived_in(a, bucket, bucket + 1);
        if (found.count > p->limits.bucket_keys)
            wki_sort_words(&p->team, found.keys, found.count, p->s->order);
    }
}

/* Values are fetched from anywhere in what is sorted, so that is kept small: only as many buckets
 * at a time as give every thread its work. */
static wk_status sort_pairs(const arrival *a, size_t end)
{
    const wki_sorting *s = a->p->s;
    wk_context *ctx = s->group->ctx;
    size_t enough = (size_t)(wki_threads(ctx) - 1) * a->p->limits.direct_keys + 1;
    for (size_t first = a->first, bucket = first + 1; bucket <= end; bucket++) {
        wki_sort_job job = wki_job_for(s, arrived_in(a, first, bucket));
        wki_sort_shape shape = wki_shape_of_job(&job);
        wki_sort_arrays arrays = wki_arrays_of_job(&job);
        if (job.count < (bucket < end ? enough : 1))
            continue;
        void *scratch = NULL;
        wk_status st = wki_scratch(ctx, WKI_CPU, wki_cpu_sort_scratch_bytes(ctx, &shape), &scratch);
        if (st != WK_OK)
            return st;
        wki_cpu_sort_under(ctx, &shape, &arrays, &wki_usual_cpu_limits, scratch);
        first = bucket;
    }
    return WK_OK;
}

wk_status wki_partition_finish(const wki_partition *p, size_t first, size_t end,
                               const uint64_t *starts, size_t share_start)
{
    arrival a = {p, first, share_start, starts};
    if (has_pairs(p))
        return sort_pairs(&a, end);
    sort_keys(&a, end);
    return WK_OK;
}
