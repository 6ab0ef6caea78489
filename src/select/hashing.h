/* Counting keys in a hash table, which beats sorting them where a table of the distinct ones fits
 * in the GPU's cache. */
#ifndef WKI_SELECT_HASHING_H
#define WKI_SELECT_HASHING_H

#include "core/memory.h"

WKI_BEGIN_C

/* Below so many keys, clearing and reading the table take as long as a sort. */
enum { WKI_LEAST_HASHED_KEYS = 1 << 23, WKI_MOST_HASH_SLOTS = 1 << 22 };

typedef struct {
    wk_type type; /* of 4 or 8 bytes */
    size_t count; /* below 2^32 */
    const void *keys;

    /* In any order, with room for one more than WKI_MOST_HASH_SLOTS. */
    void *distinct;
    int64_t *counts;
    size_t *found; /* on the GPU, written only if the keys were counted */
} wki_hash_job;

/* It waits for the GPU. *found is the number of distinct keys, or 0 if there are too many. */
typedef wk_status wki_hash_step(wk_context *ctx, const wki_hash_job *job, wki_layout *scratch,
                                size_t *found);
wki_hash_step wki_cuda_count_by_hashing;

WKI_END_C

#endif
