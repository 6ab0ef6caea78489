#include "sort/cpu/team.h"

#include <omp.h>

_Static_assert(WKI_SAMPLES_PER_BUCKET * sizeof(uint64_t) <= WKI_LINE_BYTES,
               "the sample takes the place of the lines");

int wki_team_size(const wki_cpu_limits *limits, int threads, size_t count)
{
    return (int)wki_max(1, wki_min((size_t)threads, count / limits->thread_keys));
}

int wki_bucket_bits_for(size_t count, bool has_payloads)
{
    int bits = (wki_bit_length(count) - 4) / 2 + has_payloads;
    if (bits < WKI_MIN_BUCKET_BITS)
        return WKI_MIN_BUCKET_BITS;
    return bits < WKI_MAX_BUCKET_BITS ? bits : WKI_MAX_BUCKET_BITS;
}

/* Long blocks are quicker to read back, but each bucket leaves one partly empty. */
static size_t block_bytes_for(size_t stripe_bytes, size_t buckets)
{
    size_t bytes = WKI_MAX_BLOCK_BYTES;
    while (bytes > WKI_LINE_BYTES && bytes * buckets > stripe_bytes / 8)
        bytes /= 2;
    return bytes;
}

static wki_workspace take_workspace(wki_layout *layout, const wki_team *team, size_t keys,
                                    size_t spare_bytes)
{
    wki_store_hints hints = team->limits->hints;
    wki_workspace workspace = {.hint_stores = hints == WKI_HINT_AS_SUITS
                                                  ? wki_processor_needs_store_hints()
                                                  : hints == WKI_HINT_ALWAYS};
    workspace.spare = wki_layout_take(layout, spare_bytes, 1);
    workspace.counters = wki_layout_take(layout, wki_counters_for(keys), sizeof(uint32_t));
    return workspace;
}

static void lay_out(wki_layout *layout, wki_team *team, const wki_team_needs *needs)
{
    size_t count = needs->count;
    size_t size = (size_t)team->size;
    size_t stripe_keys = team->stripe_keys = needs->each_alone ? count : wki_divide_up(count, size);
    size_t stripe_bytes = stripe_keys * team->item_bytes;
    size_t cached_keys = needs->is_narrow ? count : wki_min(count, team->bucket_keys);
    size_t spare_bytes =
        cached_keys * needs->word_bytes * wki_spare_words(needs->has_payloads, needs->is_narrow);
    size_t buckets = 0;
    size_t block_bytes = WKI_LINE_BYTES;
    bool is_long =
        count > (size == 1 || needs->each_alone ? team->bucket_keys : team->limits->direct_keys);
    if ((is_long && !needs->is_narrow) || team->limits->least_bucket_bits) {
        buckets = (size_t)1 << wki_max((size_t)wki_bucket_bits_for(count, needs->has_payloads),
                                       (size_t)team->limits->least_bucket_bits);
        block_bytes = block_bytes_for(stripe_bytes, buckets);
    }
    team->store_blocks = buckets ? buckets + stripe_bytes / block_bytes : 0;
    team->store_bytes =
        wki_round_up(wki_max(wki_max(team->store_blocks * block_bytes, needs->least_bytes),
                             stripe_keys * needs->spare_bytes),
                     WKI_LINE_BYTES);
    team->workers = wki_layout_take(layout, size, sizeof(wki_worker));
    char *blocks = wki_layout_take(layout, size, team->store_bytes);
    char *positions = wki_layout_take(layout, size * stripe_keys, needs->position_bytes);
    for (size_t i = 0; i < size; i++) {
        wki_worker worker = {.store.block_bytes = block_bytes};
        worker.workspace =
            take_workspace(layout, team, wki_max(cached_keys, buckets * WKI_SAMPLES_PER_BUCKET),
                           wki_max(spare_bytes, buckets * WKI_LINE_BYTES));
        if (buckets) {
            worker.store.next_block = wki_layout_take(layout, team->store_blocks, sizeof(uint32_t));
            worker.store.chains = wki_layout_take(layout, buckets, sizeof(wki_chain));
            worker.store.hint_stores = worker.workspace.hint_stores;
            worker.repeats =
                wki_layout_take(layout, buckets * WKI_REPEATS_PER_BUCKET, sizeof(wki_repeat));
            worker.pieces =
                wki_layout_take(layout, cached_keys * team->item_bytes / block_bytes + size + 1,
                                sizeof(wki_key_block));
            worker.ranks = wki_layout_take(layout, WKI_CELLS + 1, sizeof(uint16_t));
        }
        if (team->workers) {
            worker.store.blocks = blocks + i * team->store_bytes;
            worker.positions = positions + i * stripe_keys * needs->position_bytes;
            team->workers[i] = worker;
        }
    }
}

static bool within_bound(wki_team team, const wki_team_needs *needs)
{
    wki_layout measured = {NULL, 0};
    lay_out(&measured, &team, needs);
    size_t items = needs->count * (needs->each_alone && !needs->is_narrow ? (size_t)team.size : 1);
    size_t bytes = items * (wki_max(team.item_bytes, needs->spare_bytes) + needs->position_bytes);
    return measured.bytes <=
           (needs->is_narrow ? 0 : bytes + bytes / (needs->has_payloads ? 2 : 10)) + 63 * WKI_MIB;
}

wki_team wki_team_lay_out(wki_layout *layout, wki_simd simd, const wki_cpu_limits *limits,
                          const wki_team_needs *needs)
{
    wki_team team = {0};
    wki_set_up_team(&team, simd, limits, needs);
    /* With 8 keys or more in a vector, one thread's quicksort beats buckets up to a larger size. */
    if (needs->threads == 1 && team.kernels->lanes >= 8 && !needs->has_payloads)
        team.bucket_keys *= team.kernels->lanes / 2;
    while (team.size > 1 && !within_bound(team, needs))
        team.size -= 1 + team.size / 16;
    lay_out(layout, &team, needs);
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
