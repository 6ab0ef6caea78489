#include "sort/cpu/team.h"

#include <omp.h>

enum { MAX_BLOCK_BYTES = 4096 };
_Static_assert(WKI_SAMPLES_PER_BUCKET * sizeof(uint64_t) <= WKI_LINE_BYTES,
               "the sample takes the place of the lines");

int wki_team_size(const wki_cpu_limits *limits, int threads, size_t count)
{
    return (int)wki_max(1, wki_min((size_t)threads, count / limits->thread_keys));
}

int wki_bucket_bits_for(size_t count)
{
    int bits = (wki_bit_length(count) - 4) / 2;
    if (bits < WKI_MIN_BUCKET_BITS)
        return WKI_MIN_BUCKET_BITS;
    return bits < WKI_MAX_BUCKET_BITS ? bits : WKI_MAX_BUCKET_BITS;
}

/* Long blocks are quicker to read back, but each bucket leaves one partly empty. */
static size_t block_bytes_for(size_t stripe_bytes, size_t buckets)
{
    size_t bytes = MAX_BLOCK_BYTES;
    while (bytes > WKI_LINE_BYTES && bytes * buckets > stripe_bytes / 8)
        bytes /= 2;
    return bytes;
}

static wki_workbench take_workbench(wki_layout *layout, const wki_team *team, size_t keys,
                                    size_t spare_bytes)
{
    wki_store_hints hints = team->limits->hints;
    wki_workbench bench = {.hint_stores = hints == WKI_HINT_AS_SUITS
                                              ? wki_processor_needs_store_hints()
                                              : hints == WKI_HINT_ALWAYS};
    bench.spare = wki_layout_take(layout, spare_bytes, 1);
    bench.counters = wki_layout_take(layout, wki_counters_for(keys), sizeof(uint32_t));
    return bench;
}

static void lay_out_direct(wki_layout *layout, wki_team *team, size_t count, size_t item_bytes)
{
    wki_workbench bench = take_workbench(layout, team, count, count * item_bytes);
    if (team->workers)
        team->workers[0] = (wki_worker){.store.blocks = bench.spare, .bench = bench};
}

static void lay_out_workers(wki_layout *layout, wki_team *team, size_t count, size_t item_bytes)
{
    size_t word_bytes = team->kernels->word_bytes;
    size_t stripe_bytes = team->stripe_keys * word_bytes;
    size_t buckets = wki_max((size_t)1 << wki_bucket_bits_for(count),
                             (size_t)1 << team->limits->least_bucket_bits);
    size_t block_bytes = block_bytes_for(stripe_bytes, buckets);
    size_t block_count = buckets + stripe_bytes / block_bytes;
    size_t bucket_keys = wki_min(count, team->limits->bucket_keys);
    size_t piece_count = bucket_keys * word_bytes / block_bytes + (size_t)team->size + 1;
    size_t sample_count = buckets * WKI_SAMPLES_PER_BUCKET;
    size_t spare_bytes = wki_max(bucket_keys * word_bytes, buckets * WKI_LINE_BYTES);

    team->store_blocks = block_count;
    team->store_bytes = wki_max(block_count * block_bytes,
                                wki_round_up(team->stripe_keys * item_bytes, WKI_LINE_BYTES));
    char *blocks = wki_layout_take(layout, (size_t)team->size, team->store_bytes);
    for (int i = 0; i < team->size; i++) {
        wki_worker worker = {.store.block_bytes = block_bytes};
        worker.store.next_block = wki_layout_take(layout, block_count, sizeof(uint32_t));
        worker.store.chains = wki_layout_take(layout, buckets, sizeof(wki_chain));
        worker.bench =
            take_workbench(layout, team, wki_max(bucket_keys, sample_count), spare_bytes);
        worker.repeats =
            wki_layout_take(layout, buckets * WKI_REPEATS_PER_BUCKET, sizeof(wki_repeat));
        worker.store.hint_stores = worker.bench.hint_stores;
        worker.pieces = wki_layout_take(layout, piece_count, sizeof(wki_key_block));
        worker.ranks = wki_layout_take(layout, WKI_CELLS + 1, sizeof(uint32_t));
        if (team->workers) {
            worker.store.blocks = blocks + (size_t)i * team->store_bytes;
            team->workers[i] = worker;
        }
    }
}

static void lay_out(wki_layout *layout, wki_team *team, size_t count, size_t item_bytes)
{
    team->stripe_keys = wki_divide_up(count, (size_t)team->size);
    team->workers = wki_layout_take(layout, (size_t)team->size, sizeof(wki_worker));
    if (count <= team->limits->direct_keys)
        lay_out_direct(layout, team, count, item_bytes);
    else
        lay_out_workers(layout, team, count, item_bytes);
}

static bool within_bound(wki_team team, size_t count, size_t item_bytes)
{
    wki_layout measured = {NULL, 0};
    lay_out(&measured, &team, count, item_bytes);
    return measured.bytes <= count * item_bytes + count * item_bytes / 10 + 63 * WKI_MIB;
}

wki_team wki_team_lay_out(wki_layout *layout, wki_simd simd, size_t word_bytes,
                          const wki_cpu_limits *limits, int threads, size_t count,
                          size_t item_bytes)
{
    wki_team team = {.kernels = wki_sort_kernels_for(simd, word_bytes),
                     .wide_kernels = wki_sort_kernels_for(simd, 8),
                     .limits = limits,
                     .size = 1};
    if (count > limits->direct_keys)
        team.size = wki_team_size(limits, threads, count);
    while (team.size > 1 && !within_bound(team, count, item_bytes))
        team.size -= 1 + team.size / 16;
    lay_out(layout, &team, count, item_bytes);
    return team;
}

void wki_share_out(int threads, size_t item_count, wki_task *task, void *argument)
{
    if (threads == 1) {
        for (size_t item = 0; item < item_count; item++)
            task(argument, item, 0);
        return;
    }
#pragma omp parallel for num_threads(threads) schedule(dynamic)
    for (size_t item = 0; item < item_count; item++)
        task(argument, item, omp_get_thread_num());
}
