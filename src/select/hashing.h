/* Counts, sums and means by key in hash tables, which beats sorting where keys repeat. */
#ifndef WKI_SELECT_HASHING_H
#define WKI_SELECT_HASHING_H

#include "core/memory.h"
#include "warpkit/vector.h"

WKI_BEGIN_C

/* Below so many keys, the launches and two waits take as long as a sort. */
enum { WKI_LEAST_HASHED_KEYS = 1 << 22 };

/* Positions are 32-bit and signed, with room to step past the end. */
enum { WKI_MOST_HASHED_KEYS = 2000000000 };

typedef struct {
    wk_type key_type, value_type;
    size_t count;
    const void *keys, *values;
    bool has_values; /* otherwise the op is WK_OP_COUNT */
    wk_op op;        /* that, WK_OP_SUM or WK_OP_MEAN */
    bool skip_nan;

    /* For each group, in any order. */
    size_t most_groups;
    void *distinct;
    wk_number *results;
    size_t *group_count; /* written only if the groups were found */
} wki_hash_job;

/* It waits for the GPU. *found is the number of groups, or 0 if the job is left to a sort: there
 * are too many, a sum overflows, or floats span more bits than fixed_sum.h keeps. */
typedef wk_status wki_hash_step(wk_context *ctx, const wki_hash_job *job, wki_layout *scratch,
                                size_t *found);
wki_hash_step wki_cuda_group_by_hashing;

WKI_END_C

#endif
