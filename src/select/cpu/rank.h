/* Selection by rank on the CPU. */
#ifndef WKI_SELECT_CPU_RANK_H
#define WKI_SELECT_CPU_RANK_H

#include "core/memory.h"
#include "select/cpu/keys.h"

typedef struct {
    uint64_t key;
    uint64_t next; /* the key of the next rank, if there is one */
    size_t below;  /* keys that are less than key */
    size_t nans;
} wki_ranked;

/* Gives the rank that is wanted, from 0, among count keys of which so many are NaNs. It is also
 * asked about samples, and must then give the rank at the same share of them. */
typedef size_t wki_rank_rule(const void *rule, size_t count, size_t nans);

/* Keys of scratch memory for a source of up to that count. */
size_t wki_rank_scratch_keys(size_t count);

wki_ranked wki_select_rank(const wki_key_source *source, wki_rank_rule *rank_among,
                           const void *rule, int threads, uint64_t *scratch);

/* How threads share rows: each of so many parts takes some, with so many threads for each row. */
typedef struct {
    int parts, row_threads;
} wki_row_teams;

/* cost is the bytes that a sum reads in the time that an element takes. */
wki_row_teams wki_share_rows(const wk_context *ctx, size_t rows, size_t row_length, size_t cost);

#endif
