/* One call of a public sort on guarded arrays, held against the reference. */
#ifndef TEST_SORT_CHECK_H
#define TEST_SORT_CHECK_H

#include "sort/job.h"
#include "support/harness.h"

WKI_BEGIN_C

typedef enum { SORT_KEYS, SORT_ORDER, SORT_PAIRS, SORT_KIND_COUNT } sort_kind;

/* A field left at zero means: the harness's context, host memory, aligned to 64 bytes. */
typedef struct {
    sort_kind kind;
    wk_type type;
    unsigned flags;
    size_t value_size; /* read for pairs only */
    size_t count;
    const void *keys;  /* in host memory, never changed; or NULL, to generate them from: */
    const char *shape; /* a name of wk_distribution */
    uint64_t seed;

    wk_memory keys_memory, values_memory; /* "values" is also an argsort's order */
    size_t keys_offset, values_offset;    /* bytes past an aligned address */

    wk_context *context;
    unsigned failing_allocation; /* makes this allocation of the call fail, counting from 1 */
    wk_status (*sort)(wk_context *context,
                      const wki_sort_job *job); /* in place of the public call */
} sort_case;

typedef struct {
    wk_status status;
    bool allocation_failed; /* the call got as far as failing_allocation */
    /* "" if the guards are whole and the arrays hold the right answer, or, after an error, what
     * they held before. */
    char fault[160];
} sort_outcome;

/* Makes no assertion, so it serves on any thread and in a forked child. */
sort_outcome try_sort(sort_case c);

/* Fails the running test, describing the case, unless it gives WK_OK and the right answer. */
void check_sort(sort_case c);

/* As check_sort, for a call that must give status and leave the arrays as they were. */
void check_sort_refused(sort_case c, wk_status status);

/* A seeded kind, type, direction, value size, shape and offsets. */
sort_case random_sort_case(size_t count);

/* A seeded count from 1 to most, every order of magnitude alike. */
size_t random_count(size_t most);

/* The library's figure for the scratch of this case, by keys_memory. */
size_t sort_scratch_bytes(sort_case c);

/* The kind of memory that the harness's context sorts in. */
wk_memory scratch_memory(void);

/* Checks the case in so many lent bytes, at a seeded alignment. A fence of at least as many lies
 * behind them, and must stay as it is. */
void check_in_lent_scratch(void (*check_case)(sort_case), sort_case c, size_t bytes);

/* The case's generated keys; the caller frees them. */
void *generate_keys(sort_case c);

WKI_END_C

#endif
