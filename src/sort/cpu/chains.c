#include "sort/cpu/chains.h"

#include <string.h>

typedef struct {
    const wki_team *team;
    int stripes;
    const char *keys;
    size_t count;
    wki_order order;
    const wki_bucket_map *map;
} filling;

static void distribute_stripe(void *argument, size_t index, int worker)
{
    (void)worker;
    const filling *f = argument;
    size_t word_bytes = f->team->kernels->word_bytes;
    wki_stripe stripe = wki_stripe_of(f->count, f->stripes, (int)index);
    const wki_worker *owner = &f->team->workers[index];
    wki_store store = owner->store;
    store.streaming = stripe.count * word_bytes > f->team->limits->cached_bytes;
    f->team->kernels->distribute(stripe.count ? f->keys + stripe.first * word_bytes : NULL,
                                 stripe.count, f->order, f->map, &store, owner->bench.spare);
}

void wki_fill_chains(const wki_team *team, int stripes, const void *keys, size_t count,
                     wki_order order, const wki_bucket_map *map, size_t *starts)
{
    filling f = {team, stripes, keys, count, order, map};
    wki_share_out(stripes, (size_t)stripes, distribute_stripe, &f);
    size_t bucket_count = (size_t)1 << map->bucket_bits;
    memset(starts, 0, (bucket_count + 1) * sizeof *starts);
    for (int stripe = 0; stripe < stripes; stripe++)
        for (size_t bucket = 0; bucket < bucket_count; bucket++)
            starts[bucket + 1] += team->workers[stripe].store.chains[bucket].count;
    for (size_t bucket = 0; bucket < bucket_count; bucket++)
        starts[bucket + 1] += starts[bucket];
}

void *wki_decode_chain(const wki_team *team, size_t stripe, size_t bucket, wki_order order,
                       void *keys)
{
    char *to = keys;
    for (wki_chain_reader r = wki_read_chain(team, stripe, bucket); r.keys_left;) {
        wki_key_block piece = wki_next_piece(&r);
        team->kernels->decode(piece.codes, piece.count, order, to);
        to += piece.count * team->kernels->word_bytes;
    }
    return to;
}

static void prefetch_piece(wki_key_block piece, size_t word_bytes)
{
    for (size_t at = 0; at < piece.count * word_bytes; at += 64)
        __builtin_prefetch((const char *)piece.codes + at, 0, 2);
}

/* The map's bounds spare a pass, where the first few codes show that they are not loose. */
static wki_range range_of_bucket(const wki_sort_kernels *kernels, const wki_bucket_map *map,
                                 size_t bucket, const wki_key_block *pieces)
{
    wki_range range = kernels->range_of(pieces->codes, wki_min(pieces->count, 32));
    wki_range bounds;
    if (wki_bucket_bounds(map, bucket, &bounds) &&
        range.high - range.low >= (bounds.high - bounds.low) / 2)
        return bounds;
    for (; pieces->count; pieces++) {
        prefetch_piece(pieces[1], kernels->word_bytes);
        range = wki_range_union(range, kernels->range_of(pieces->codes, pieces->count));
    }
    return range;
}

void wki_sort_bucket(const wki_team *team, int worker, const wki_bucket_map *map, size_t bucket,
                     const wki_key_block *pieces, size_t count, wki_order order, void *keys)
{
    team->kernels->sort_pieces(pieces, count, range_of_bucket(team->kernels, map, bucket, pieces),
                               keys, order, team->workers[worker].bench);
}
