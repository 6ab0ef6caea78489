#include "sort/cpu/chains.h"

#include <string.h>

typedef struct {
    const wki_team *team;
    int stripes;
    const wki_items *items;
    size_t count;
    const wki_bucket_map *map;
} filling;

static void distribute_stripe(void *argument, size_t index, int worker)
{
    (void)worker;
    const filling *f = argument;
    wki_stripe stripe = wki_stripe_of(f->count, f->stripes, (int)index);
    const wki_worker *owner = &f->team->workers[index];
    wki_store store = owner->store;
    store.streaming = stripe.count * f->team->item_bytes > f->team->limits->cached_bytes;
    f->team->kernels->distribute(f->items, stripe.first, stripe.count, f->map, &store,
                                 owner->workspace.spare);
}

void wki_fill_chains(const wki_team *team, int stripes, const wki_items *items, size_t count,
                     const wki_bucket_map *map, size_t *starts)
{
    filling f = {team, stripes, items, count, map};
    wki_share_out(stripes, (size_t)stripes, distribute_stripe, &f);
    size_t bucket_count = (size_t)1 << map->bucket_bits;
    memset(starts, 0, (bucket_count + 1) * sizeof *starts);
    for (int stripe = 0; stripe < stripes; stripe++)
        for (size_t bucket = 0; bucket < bucket_count; bucket++)
            starts[bucket + 1] += team->workers[stripe].store.chains[bucket].count;
    for (size_t bucket = 0; bucket < bucket_count; bucket++)
        starts[bucket + 1] += starts[bucket];
}

wki_range wki_store_chain(const wki_team *team, size_t stripe, size_t bucket,
                          const wki_items *items, size_t first)
{
    wki_range range = WKI_EMPTY_RANGE;
    for (wki_chain_reader r = wki_read_chain(team, stripe, bucket); r.keys_left;) {
        wki_key_block block = wki_next_piece(&r);
        range = wki_range_union(range, team->kernels->store_block(block, items, first));
        first += block.count;
    }
    return range;
}
