/* Keys in buckets: the first pass of radix.c, which leaves a chain of blocks for each stripe and
 * bucket, and the reading and sorting of what it has left. */
#ifndef WKI_SORT_CPU_CHAINS_H
#define WKI_SORT_CPU_CHAINS_H

#include "sort/cpu/team.h"

/* Leaves in starts the keys before each bucket, and before the end. count may be 0. */
void wki_fill_chains(const wki_team *team, int stripes, const wki_items *items, size_t count,
                     const wki_bucket_map *map, size_t *starts);

typedef struct {
    const wki_store *store;
    size_t block, block_keys, keys_left;
} wki_chain_reader;

static inline wki_chain_reader wki_read_chain(const wki_team *team, size_t stripe, size_t bucket)
{
    const wki_store *store = &team->workers[stripe].store;
    return (wki_chain_reader){store, bucket, store->block_bytes / team->item_bytes,
                              store->chains[bucket].count};
}

static inline wki_key_block wki_next_piece(wki_chain_reader *r)
{
    wki_key_block piece = {r->store->blocks + r->block * r->store->block_bytes,
                           wki_min(r->block_keys, r->keys_left)};
    r->keys_left -= piece.count;
    if (r->keys_left)
        r->block = r->store->next_block[r->block];
    return piece;
}

/* Writes a chain's items from place first on, in the order in which they came; gives their range.
 */
wki_range wki_store_chain(const wki_team *team, size_t stripe, size_t bucket,
                          const wki_items *items, size_t first);

#endif
