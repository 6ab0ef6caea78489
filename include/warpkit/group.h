/* Groups of equal keys: unique, run lengths, bounds, and reduction by key.
 *
 * The rules at the top of select.h hold here too. So both zeros make one group, and so do all NaNs;
 * their keys are written as +0 and as the positive quiet NaN.
 *
 * The number of groups is known only afterwards. It is written to a size_t in any kind of memory,
 * so it can stay on the GPU. An output with an item for each group needs room for wk_most_groups of
 * them, and those past the last group stay as they were. An output array that is not wanted may be
 * NULL.
 */
#ifndef WARPKIT_GROUP_H
#define WARPKIT_GROUP_H

#include "select.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
    /* A group is a run of equal neighbours, and groups come in the order of the input. Nothing is
     * sorted, so this is the fast way for keys that are sorted already. */
    WK_CONSECUTIVE = 0x1000
};

/* The most groups that count keys can make: count, or without WK_CONSECUTIVE the number of values
 * of their type, if that is less. */
WK_API size_t wk_most_groups(wk_type key_type, size_t count, unsigned flags);

/* Writes the distinct keys in ascending order. counts[g] is how often distinct[g] occurs, and
 * first[g] where it first does. inverse has count items: keys[i] equals distinct[inverse[i]].
 * It takes WK_DESCENDING, WK_CONSECUTIVE and WK_NO_WAIT. */
WK_API wk_status wk_unique(wk_context *context, wk_type type, const void *keys, size_t count,
                           void *distinct, int64_t *counts, int64_t *first, int64_t *inverse,
                           size_t *distinct_count, unsigned flags);

/* Run-length encoding: the key, length and start of each run of equal neighbours. */
WK_API wk_status wk_run_lengths(wk_context *context, wk_type type, const void *keys, size_t count,
                                void *run_keys, int64_t *lengths, int64_t *starts,
                                size_t *run_count);

/* For integer keys in ascending order, writes to offsets[k] how many are below k, for k from 0 to
 * key_count. So the keys that equal k are those from offsets[k] up to offsets[k + 1], as a cell
 * list or a CSR matrix needs. offset_type is WK_I32, WK_U32, WK_I64 or WK_U64, and must hold count.
 * live_count may be NULL, or say, from any kind of memory, that only so many keys take part. The
 * order is not checked; without it an offset is some number from 0 to count. */
WK_API wk_status wk_key_bounds(wk_context *context, wk_type type, const void *keys, size_t count,
                               const size_t *live_count, size_t key_count, wk_type offset_type,
                               void *offsets);

/* Writes the distinct keys as wk_unique does, and to results[g] what wk_reduce_segments gives for
 * the values of group g, in the order of the input. op is WK_OP_SUM, WK_OP_MIN, WK_OP_MAX,
 * WK_OP_MEAN or WK_OP_COUNT; for the last, values may be NULL.
 * It takes WK_DESCENDING, WK_CONSECUTIVE, WK_SKIP_NAN (for the values) and WK_NO_WAIT. */
WK_API wk_status wk_reduce_by_key(wk_context *context, wk_type key_type, const void *keys,
                                  wk_type value_type, const void *values, size_t count, wk_op op,
                                  void *distinct, wk_number *results, size_t *group_count,
                                  unsigned flags);

#ifdef __cplusplus
}
#endif

#endif
