/* Dealing out buckets. All ranks draw one sample, and from it the same rising map from keys to
 * buckets. The buckets' counts are summed before a key is sent, so each bucket's place in the
 * result is known exactly, however the sample has fallen. A bucket that lies within one share goes
 * straight to that place, the lower ranks' keys first. One that reaches over a share's edge is left
 * to sort_runs.c. */
#include "mpi/sort_steps.h"

#include "sort/job.h"

/* Each share's edge may spoil one bucket. */
enum { LEAST_BUCKETS_PER_RANK = 32 };
enum { MOST_SAMPLES = WKI_MOST_PARTITION_BUCKETS * WKI_PARTITION_SAMPLES };

typedef struct {
    const wki_sorting *s;
    const wki_buckets *b;
    size_t bucket_count, sample_count;
    const size_t *own_starts;
    wki_span_list sent, received;
} dealing;

void wki_buckets_lay_out(wki_layout *layout, int ranks, wki_buckets *b)
{
    b->sample = wki_layout_take(layout, MOST_SAMPLES, sizeof *b->sample);
    b->partition = wki_partition_lay_out(layout);
    b->starts = wki_layout_take(layout, WKI_MOST_PARTITION_BUCKETS + 1, sizeof *b->starts);
    b->earlier = wki_layout_take(layout, WKI_MOST_PARTITION_BUCKETS, sizeof *b->earlier);
    b->told = wki_layout_take(layout, WKI_MOST_PARTITION_BUCKETS, 2 * sizeof *b->told);
    b->heard = wki_layout_take(layout, WKI_MOST_PARTITION_BUCKETS, 2 * sizeof *b->heard);
    b->whole = wki_layout_take(layout, (size_t)ranks, sizeof *b->whole);
}

/* ---- Choosing the buckets ---- */

static wki_sort_shape shape_of(const wki_sorting *s, size_t count)
{
    return (wki_sort_shape){.type = s->sort->type,
                            .descending = s->sort->flags & WK_DESCENDING,
                            .count = count,
                            .writes_keys = true,
                            .value_size = s->sort->value_size};
}

/* A GPU sorts faster than the CPU can partition. */
static bool suits_this_rank(const wki_sorting *s)
{
    const wki_spread_sort *sort = s->sort;
    wki_sort_shape share = shape_of(s, s->sorted.count);
    bool on_host = s->given.keys == sort->given.keys && s->given.values == sort->given.values &&
                   s->sorted.keys == sort->sorted.keys && s->sorted.values == sort->sorted.values;
    return on_host && !sort->algorithm && wki_partition_pays(&share, sort->limits) &&
           wki_place_host_sort(s->group->ctx, &share) == WKI_CPU;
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
        d->b->sample[i] = at < s->given.count ? wki_given_radix_key(s, at) : 0;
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
static bool map_buckets(const dealing *d)
{
    uint64_t *starts = d->b->starts;
    starts[0] = 0;
    if (!wki_partition_map(d->b->partition, d->b->sample, d->sample_count, starts + 1))
        return false;
    for (size_t bucket = 1, samples = 0; bucket <= d->bucket_count; bucket++) {
        samples += starts[bucket];
        starts[bucket] = start_of_part(d, samples);
    }
    return find_whole_buckets(d) >= d->s->total / 4;
}

static size_t lay_out_scratch(dealing *d, void *base)
{
    const wki_sorting *s = d->s;
    wki_layout layout = {base, 0};
    size_t most_keys = wki_max(s->given.count, s->sorted.count);
    size_t bytes = most_keys * wki_max(s->key_bytes, s->sort->value_size);
    size_t finish_bytes = 0;
    size_t spans = wki_partition_take_memory(d->b->partition, &layout, most_keys, &finish_bytes);
    d->sent = wki_span_list_lay_out(&layout, s->group, spans, bytes);
    d->received = wki_span_list_lay_out(&layout, s->group, d->bucket_count, bytes);
    return wki_max(layout.bytes, finish_bytes);
}

static wk_status reserve(dealing *d)
{
    void *scratch = NULL;
    wk_status st = wki_scratch(d->s->group->ctx, WKI_CPU, lay_out_scratch(d, NULL), &scratch);
    if (st == WK_OK)
        lay_out_scratch(d, scratch);
    return st;
}

/* ---- Sending them ---- */

static void add_span(void *list, const void *start, size_t bytes)
{
    wki_span_add(list, start, bytes);
}

static size_t own_keys_in(const dealing *d, size_t bucket)
{
    return d->own_starts[bucket + 1] - d->own_starts[bucket];
}

static void sum_counts(const dealing *d)
{
    d->b->starts[0] = 0;
    for (size_t bucket = 0; bucket < d->bucket_count; bucket++) {
        d->b->starts[bucket + 1] = d->own_starts[bucket + 1];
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
    wki_bucket_span out = b->whole[to], in = b->whole[s->group->rank];
    for (size_t bucket = out.first; bucket < out.end; bucket++) {
        b->told[2 * bucket] = b->starts[bucket] + b->earlier[bucket];
        b->told[2 * bucket + 1] = own_keys_in(d, bucket);
    }
    wki_swap(s->group, to, b->told + 2 * out.first, 2 * (out.end - out.first) * sizeof *b->told,
             from, b->heard + 2 * in.first, 2 * (in.end - in.first) * sizeof *b->heard);

    for (int values = 0; values <= (s->sort->value_size > 0); values++) {
        char *items = values ? s->sorted.values : s->sorted.keys;
        size_t item_bytes = values ? s->sort->value_size : s->key_bytes;
        for (size_t bucket = out.first; bucket < out.end; bucket++)
            wki_partition_list(b->partition, bucket, values, add_span, &d->sent);
        for (size_t bucket = in.first; bucket < in.end; bucket++)
            wki_span_add(&d->received,
                         items + (b->heard[2 * bucket] - own_share_start(s)) * item_bytes,
                         b->heard[2 * bucket + 1] * item_bytes);
        wki_swap_spans(s->group, to, &d->sent, from, &d->received);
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
            wki_partition_put_back(d->b->partition, bucket, runs->count);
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

    wki_sort_shape all = shape_of(s, s->total);
    dealing d = {s, buckets,
                 .bucket_count =
                     wki_partition_begin(buckets->partition, ctx, &all, s->sort->limits, s->given,
                                         (size_t)group->ranks * LEAST_BUCKETS_PER_RANK)};
    d.sample_count = wki_min(d.bucket_count * WKI_PARTITION_SAMPLES, s->total);
    double began = wki_phase_begin(ctx);
    draw_sample(&d);
    bool pays = map_buckets(&d);
    wki_phase_end(ctx, began, "sample", WKI_CPU, pays ? "for buckets" : "against buckets");
    if (!pays)
        return WK_OK;

    began = wki_phase_begin(ctx);
    wk_status st = wki_agree(group, reserve(&d));
    if (st != WK_OK)
        return st;
    d.own_starts = wki_partition_fill(buckets->partition);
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
    st = wki_partition_finish(buckets->partition, s->sorted, own.first, own.end, buckets->starts,
                              own_share_start(s));
    wki_ran(ctx, WKI_CPU, "radix");
    wki_phase_end(ctx, began, "sort", WKI_CPU, "buckets");
    return st;
}
