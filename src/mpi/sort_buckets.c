/* Dealing out buckets. All ranks draw one sample, and from it the same rising map from keys to
 * buckets. The buckets' counts are summed before a key is sent, so each bucket's place in the
 * result is known exactly, however the sample has fallen. A bucket that lies within one share goes
 * straight to that place, the lower ranks' keys first. One that reaches over a share's edge is left
 * to sort_runs.c. */
#include "mpi/sort_steps.h"

#include "sort/job.h"

#include <string.h>

/* Each share's edge may spoil one bucket. */
enum { LEAST_BUCKETS_PER_RANK = 32 };
enum { MOST_SAMPLES = WKI_MAX_BUCKETS * WKI_SAMPLES_PER_BUCKET };

typedef struct {
    const wki_sorting *s;
    const wki_buckets *b;
    size_t bucket_count, sample_count;
    wki_partition partition;
} dealing;

void wki_buckets_lay_out(wki_layout *layout, int ranks, wki_buckets *b)
{
    b->sample = wki_layout_take(layout, MOST_SAMPLES, sizeof *b->sample);
    b->map_ranks = wki_layout_take(layout, WKI_CELLS + 1, sizeof *b->map_ranks);
    b->starts = wki_layout_take(layout, WKI_MAX_BUCKETS + 1, sizeof *b->starts);
    b->earlier = wki_layout_take(layout, WKI_MAX_BUCKETS, sizeof *b->earlier);
    b->told = wki_layout_take(layout, WKI_MAX_BUCKETS, 2 * sizeof *b->told);
    b->heard = wki_layout_take(layout, WKI_MAX_BUCKETS, 2 * sizeof *b->heard);
    b->whole = wki_layout_take(layout, (size_t)ranks, sizeof *b->whole);
}

/* ---- Choosing the buckets ---- */

/* A GPU sorts faster than the CPU can partition, and narrow keys alone are sorted by counting. */
static bool suits_this_rank(const wki_sorting *s)
{
    const wki_spread_sort *sort = s->sort;
    wki_sort_job job = wki_job_for(s, s->sorted);
    wki_sort_shape shape = wki_shape_of_job(&job);
    bool on_host = s->given.keys == sort->given.keys && s->given.values == sort->given.values &&
                   s->sorted.keys == sort->sorted.keys && s->sorted.values == sort->sorted.values;
    return on_host && !sort->algorithm && (sort->value_size || s->key_bytes >= 4) &&
           job.count > sort->limits->direct_keys &&
           wki_place_host_sort(s->group->ctx, &shape) == WKI_CPU;
}

/* Keys alone get the buckets of the CPU sort, which each fit the cache. Pairs are written to two
 * places a bucket without gathering them in lines first, which is quick only for a few. */
static int bucket_bits_for(const wki_sorting *s)
{
    size_t for_edges = (size_t)wki_bit_length((size_t)s->group->ranks * LEAST_BUCKETS_PER_RANK - 1);
    int for_cache = s->sort->value_size ? WKI_MIN_BUCKET_BITS : wki_bucket_bits_for(s->total);
    return (int)wki_min(wki_max(for_edges, (size_t)for_cache), WKI_MAX_BUCKET_BITS);
}

/* Where part number index begins, of so many nearly equal parts of the keys. */
static size_t start_of_part(const dealing *d, size_t index)
{
    return wki_share_start(d->s->total, (int)d->sample_count, (int)index);
}

/* One key from anywhere in each part, so that no period in the keys misleads. */
static void draw_sample(const dealing *d)
{
    const wki_sorting *s = d->s;
    uint64_t own_first = s->given.count;
    wki_sum_below(s->group, &own_first, 1);
    for (size_t i = 0; i < d->sample_count; i++) {
        size_t first = start_of_part(d, i);
        size_t at = first + wki_random(i) % (start_of_part(d, i + 1) - first) - own_first;
        d->b->sample[i] = at < s->given.count ? wki_given_code(s, at) : 0;
    }
    wki_combine(s->group, d->b->sample, d->sample_count, MPI_SUM);
}

/* From the starts, finds each rank's whole buckets, and gives the keys in all of them. */
static size_t find_whole_buckets(const dealing *d)
{
    const uint64_t *starts = d->b->starts;
    int ranks = d->s->group->ranks;
    size_t bucket = 0, keys = 0;
    for (int r = 0; r < ranks; r++) {
        wki_bucket_span *whole = &d->b->whole[r];
        while (starts[bucket] < wki_share_start(d->s->total, ranks, r))
            bucket++;
        whole->first = bucket;
        while (bucket < d->bucket_count &&
               starts[bucket + 1] <= wki_share_start(d->s->total, ranks, r + 1))
            bucket++;
        whole->end = bucket;
        keys += starts[whole->end] - starts[whole->first];
    }
    return keys;
}

/* False where the sample shows that buckets would not pay: the keys seem to be in order or in
 * reverse, which a rank's sort finds at once, or most would be in buckets that are not whole. */
static bool map_buckets(dealing *d, int bucket_bits)
{
    const uint64_t *sample = d->b->sample;
    const wki_sort_kernels *kernels = wki_sort_kernels_for(d->s->group->ctx->simd, sizeof *sample);
    wki_key_summary found = kernels->survey(sample, d->sample_count, WKI_PLAIN_ORDER);
    if (!found.rises || !found.falls)
        return false;
    wki_bucket_map *map = &d->partition.map;
    *map = wki_map_buckets(sample, d->sample_count, found.range, bucket_bits, d->b->map_ranks);
    uint64_t *starts = d->b->starts;
    memset(starts, 0, (d->bucket_count + 1) * sizeof *starts);
    for (size_t i = 0; i < d->sample_count; i++) {
        uint32_t bucket = 0;
        kernels->classify(sample + i, 1, map, &bucket);
        starts[bucket + 1]++;
    }
    for (size_t bucket = 1, samples = 0; bucket <= d->bucket_count; bucket++) {
        samples += starts[bucket];
        starts[bucket] = start_of_part(d, samples);
    }
    return find_whole_buckets(d) >= d->s->total / 4;
}

/* ---- Sending them ---- */

static size_t own_keys_in(const dealing *d, size_t bucket)
{
    return d->partition.starts[bucket + 1] - d->partition.starts[bucket];
}

static void sum_counts(const dealing *d)
{
    d->b->starts[0] = 0;
    for (size_t bucket = 0; bucket < d->bucket_count; bucket++) {
        d->b->starts[bucket + 1] = d->partition.starts[bucket + 1];
        d->b->earlier[bucket] = own_keys_in(d, bucket);
    }
    wki_combine(d->s->group, d->b->starts, d->bucket_count + 1, MPI_SUM);
    wki_sum_below(d->s->group, d->b->earlier, d->bucket_count);
}

static size_t own_share_start(const wki_sorting *s)
{
    return wki_share_start(s->total, s->group->ranks, s->group->rank);
}

static void swap_buckets(dealing *d, int to, int from)
{
    const wki_sorting *s = d->s;
    const wki_buckets *b = d->b;
    wki_partition *p = &d->partition;
    wki_bucket_span out = b->whole[to], in = b->whole[s->group->rank];
    for (size_t bucket = out.first; bucket < out.end; bucket++) {
        b->told[2 * bucket] = b->starts[bucket] + b->earlier[bucket];
        b->told[2 * bucket + 1] = own_keys_in(d, bucket);
    }
    wki_swap(s->group, to, b->told + 2 * out.first, 2 * (out.end - out.first) * sizeof *b->told,
             from, b->heard + 2 * in.first, 2 * (in.end - in.first) * sizeof *b->heard);

    wki_column last = s->sort->value_size ? WKI_VALUES : WKI_KEYS;
    for (wki_column column = WKI_KEYS; column <= last; column++) {
        char *items = column == WKI_KEYS ? s->sorted.keys : s->sorted.values;
        size_t item_bytes = column == WKI_KEYS ? s->key_bytes : s->sort->value_size;
        for (size_t bucket = out.first; bucket < out.end; bucket++)
            wki_partition_list(p, bucket, column);
        for (size_t bucket = in.first; bucket < in.end; bucket++)
            wki_span_add(&p->received,
                         items + (b->heard[2 * bucket] - own_share_start(s)) * item_bytes,
                         b->heard[2 * bucket + 1] * item_bytes);
        wki_swap_spans(s->group, to, &p->sent, from, &p->received);
    }
}

/* The buckets that are not whole make the heads and the tails of the shares. */
static void leave_the_rest(const dealing *d, wki_rank_runs *runs)
{
    const uint64_t *starts = d->b->starts;
    int ranks = d->s->group->ranks;
    size_t bucket = 0, dealt = 0;
    runs->count = 0;
    for (size_t r = 0; r < (size_t)ranks; r++) {
        wki_bucket_span whole = d->b->whole[r];
        for (; bucket < whole.first; bucket++) {
            wki_partition_put_back(&d->partition, bucket, runs->count);
            runs->count += own_keys_in(d, bucket);
        }
        bucket = whole.end;
        size_t share_end = wki_share_start(d->s->total, ranks, (int)r + 1);
        runs->edges[2 * r + 1] = wki_min(starts[whole.first], share_end) - dealt;
        dealt += starts[whole.end] - starts[whole.first];
        runs->edges[2 * r + 2] = share_end - dealt;
    }
}

wk_status wki_deal_buckets(const wki_sorting *s, const wki_buckets *buckets, wki_rank_runs *runs)
{
    const wki_group *group = s->group;
    wk_context *ctx = group->ctx;
    uint64_t suits_all = group->ranks > 1 && suits_this_rank(s);
    wki_combine(group, &suits_all, 1, MPI_MIN);
    if (!suits_all)
        return WK_OK;

    int bucket_bits = bucket_bits_for(s);
    dealing d = {s, buckets, .bucket_count = (size_t)1 << bucket_bits};
    d.sample_count = wki_min(d.bucket_count * WKI_SAMPLES_PER_BUCKET, s->total);
    double began = wki_phase_begin(ctx);
    draw_sample(&d);
    bool pays = map_buckets(&d, bucket_bits);
    wki_phase_end(ctx, began, "sample", WKI_CPU, pays ? "for buckets" : "against buckets");
    if (!pays)
        return WK_OK;

    began = wki_phase_begin(ctx);
    wk_status st = wki_agree(group, wki_partition_reserve(s, bucket_bits, &d.partition));
    if (st != WK_OK)
        return st;
    wki_partition_fill(&d.partition);
    wki_phase_end(ctx, began, "partition", WKI_CPU, "buckets");

    began = wki_phase_begin(ctx);
    sum_counts(&d);
    find_whole_buckets(&d);
    wki_phase_end(ctx, began, "count", WKI_CPU, "buckets");

    began = wki_phase_begin(ctx);
    for (int turn = 0; turn < group->ranks; turn++)
        swap_buckets(&d, wki_rank_after(group, turn), wki_rank_after(group, -turn));
    leave_the_rest(&d, runs);
    wki_phase_end(ctx, began, "exchange", WKI_CPU, "buckets");

    began = wki_phase_begin(ctx);
    wki_bucket_span own = buckets->whole[group->rank];
    st =
        wki_partition_finish(&d.partition, own.first, own.end, buckets->starts, own_share_start(s));
    wki_ran(ctx, WKI_CPU, "radix");
    wki_phase_end(ctx, began, "sort", WKI_CPU, "buckets");
    return st;
}
