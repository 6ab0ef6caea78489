/* Selection, grouping and search, on random u32 keys. Answers are checked by counting. */
#include "bench/cases/cases.h"

#include "warpkit/group.h"

#include <stdlib.h>
#include <string.h>

enum { TOP = 100, GROUP_SIZE = 100, KEY_SPACING = 4 };

static const uint32_t *input(const wk_trial *t, int array)
{
    return t->inputs[array];
}

static size_t groups_in(const wk_trial *t)
{
    return t->size / GROUP_SIZE + 1;
}

/* The calls with a length write it here. */
static size_t *length_of(const wk_trial *t)
{
    return t->state;
}

static wk_status top_k(wk_trial *t)
{
    return wk_top_k(t->context, WK_U32, t->arrays[0], 1, t->size, wki_min(TOP, t->size), NULL,
                    t->arrays[1], 0);
}

/* Key and position as one number, in the order of a stable sort. */
static uint64_t place_of(const uint32_t *keys, size_t i)
{
    return (uint64_t)keys[i] << 32 | (uint32_t)i;
}

static int check_top_k(wk_trial *t)
{
    const uint32_t *keys = input(t, 0);
    const uint64_t *top = t->outputs[1];
    size_t k = wki_min(TOP, t->size);
    for (size_t i = 0; i < k; i++)
        if (top[i] >= t->size || (i > 0 && place_of(keys, top[i - 1]) >= place_of(keys, top[i])))
            return false;
    size_t through = 0;
#pragma omp parallel for num_threads(wki_helpers(t)) reduction(+ : through)
    for (size_t i = 0; i < t->size; i++)
        through += place_of(keys, i) <= place_of(keys, top[k - 1]);
    return through == k;
}

static wk_status median(wk_trial *t)
{
    return wk_quantiles(t->context, WK_U32, t->arrays[0], 1, t->size, &(double){0.5}, 1,
                        t->arrays[1], 0);
}

/* It must halve the keys, and lie midway between the nearest on either side. */
static int check_median(wk_trial *t)
{
    const uint32_t *keys = input(t, 0);
    double found = *(const double *)t->outputs[1];
    size_t below = 0;
    size_t above = 0;
    uint32_t low = 0;
    uint32_t high = UINT32_MAX;
#pragma omp parallel for num_threads(wki_helpers(t)) reduction(+ : below, above) reduction(max : low) reduction(min : high)
    for (size_t i = 0; i < t->size; i++) {
        below += keys[i] < found;
        above += keys[i] > found;
        low = keys[i] <= found && keys[i] > low ? keys[i] : low;
        high = keys[i] >= found && keys[i] < high ? keys[i] : high;
    }
    return 2 * wki_max(below, above) <= t->size && (double)low + high == 2 * found;
}

static wk_status search(wk_trial *t)
{
    return wk_search_sorted(t->context, WK_U32, t->arrays[0], t->size, t->arrays[1], t->size,
                            t->arrays[2], 0);
}

static int check_search(wk_trial *t)
{
    const uint32_t *keys = input(t, 0);
    const uint32_t *queries = input(t, 1);
    const uint64_t *at = t->outputs[2];
    size_t faults = 0;
#pragma omp parallel for num_threads(wki_helpers(t)) reduction(+ : faults)
    for (size_t i = 0; i < t->size; i++)
        faults += at[i] > t->size || (at[i] > 0 && keys[at[i] - 1] >= queries[i]) ||
                  (at[i] < t->size && keys[at[i]] < queries[i]);
    return faults == 0;
}

static wk_status compact(wk_trial *t)
{
    return wk_compact(t->context, t->arrays[0], sizeof(uint32_t), t->arrays[1], t->size,
                      t->arrays[2], length_of(t));
}

static int check_compact(wk_trial *t)
{
    const uint8_t *mask = t->inputs[1];
    const uint32_t *kept = t->outputs[2];
    size_t count = 0;
    size_t faults = 0;
    for (size_t i = 0; i < t->size; i++) {
        faults += mask[i] & (kept[count] != input(t, 0)[i]);
        count += mask[i];
    }
    return faults == 0 && count == *length_of(t);
}

static wk_status gather(wk_trial *t)
{
    return wk_gather(t->context, t->arrays[0], sizeof(uint32_t), t->size, WK_U32, t->arrays[1],
                     t->size, t->arrays[2], 0);
}

static int check_gather(wk_trial *t)
{
    const uint32_t *out = t->outputs[2];
    size_t faults = 0;
#pragma omp parallel for num_threads(wki_helpers(t)) reduction(+ : faults)
    for (size_t i = 0; i < t->size; i++)
        faults += out[i] != input(t, 0)[input(t, 1)[i]];
    return faults == 0;
}

static wk_status unique(wk_trial *t)
{
    return wk_unique(t->context, WK_U32, t->arrays[0], t->size, t->arrays[1], t->arrays[2], NULL,
                     NULL, length_of(t), 0);
}

static wk_status run_lengths(wk_trial *t)
{
    return wk_run_lengths(t->context, WK_U32, t->arrays[0], t->size, t->arrays[1], t->arrays[2],
                          NULL, length_of(t));
}

static wk_status sum_by_key(wk_trial *t)
{
    return wk_reduce_by_key(t->context, WK_U32, t->arrays[0], WK_U32, t->arrays[3], t->size,
                            WK_OP_SUM, t->arrays[1], t->arrays[2], length_of(t), 0);
}

/* Against a table with a place for every key. Values, where there are any, are above 0. */
static int check_groups(wk_trial *t)
{
    uint64_t *totals = calloc(groups_in(t), sizeof *totals);
    if (!totals)
        return false;
    for (size_t i = 0; i < t->size; i++)
        totals[input(t, 0)[i]] += t->inputs[3] ? input(t, 3)[i] : 1;
    const uint32_t *distinct = t->outputs[1];
    const uint64_t *results = t->outputs[2];
    size_t count = 0;
    size_t faults = 0;
    for (size_t key = 0; key < groups_in(t); key++) {
        faults += totals[key] && (distinct[count] != key || results[count] != totals[key]);
        count += totals[key] != 0;
    }
    free(totals);
    return faults == 0 && count == *length_of(t);
}

/* What an array holds. */
typedef enum {
    NONE,
    KEYS,
    RISING,
    AMONG_RISING,
    INDICES,
    GROUPS,
    RUNS,
    MASK,
    OUT_32,
    OUT_64,
    FEW_OUT
} content;

static const struct {
    const char *name, *about;
    wk_trial_step *work;
    int (*check)(wk_trial *t);
    content arrays[4];
} TASKS[] = {
    {"top-k", "the least 100 keys, in order", top_k, check_top_k, {KEYS, FEW_OUT}},
    {"median", "the exact median", median, check_median, {KEYS, FEW_OUT}},
    {"search",
     "random queries in as many sorted keys",
     search,
     check_search,
     {RISING, AMONG_RISING, OUT_64}},
    {"compact", "a random half, by a mask", compact, check_compact, {KEYS, MASK, OUT_32}},
    {"gather", "items at random indices", gather, check_gather, {KEYS, INDICES, OUT_32}},
    {"unique",
     "distinct keys and their counts, about 100 of each",
     unique,
     check_groups,
     {GROUPS, OUT_32, OUT_64}},
    {"run-lengths", "the same, of sorted keys", run_lengths, check_groups, {RUNS, OUT_32, OUT_64}},
    {"sum-by-key",
     "sums of about 100 values, by unsorted keys",
     sum_by_key,
     check_groups,
     {GROUPS, OUT_32, OUT_64, KEYS}},
};

/* Outputs with a length are mostly not written, so only the inputs count as traffic. */
static wk_status set_up(wk_trial *t)
{
    const content *arrays = TASKS[t->variant].arrays;
    wk_status st = wki_new_state(t, sizeof(size_t));
    for (int i = 0; i < 4 && arrays[i] && st == WK_OK; i++) {
        double traffic_bytes = t->traffic_bytes;
        st = wk_trial_add_array(t, arrays[i] == FEW_OUT ? TOP : t->size,
                                arrays[i] == MASK     ? 1
                                : arrays[i] >= OUT_64 ? 8
                                                      : 4,
                                arrays[i] >= OUT_32 ? WK_WRITTEN : WK_READ);
        if (arrays[i] >= OUT_32 && TASKS[t->variant].work != search &&
            TASKS[t->variant].work != gather)
            t->traffic_bytes = traffic_bytes;
    }
    return st;
}

static uint32_t draw(const wk_trial *t, content kind, size_t i, uint64_t random)
{
    switch (kind) {
    case RISING:
        return (uint32_t)wki_min(KEY_SPACING * i + random % KEY_SPACING, UINT32_MAX);
    case AMONG_RISING:
        return (uint32_t)(random % (KEY_SPACING * t->size));
    case INDICES:
        return (uint32_t)(random % t->size);
    case GROUPS:
        return (uint32_t)(random % groups_in(t));
    case RUNS:
        return (uint32_t)(i / GROUP_SIZE);
    default:
        return (uint32_t)random | 1;
    }
}

static wk_status fill(wk_trial *t)
{
    for (size_t array = 0; array < 4; array++) {
        content kind = TASKS[t->variant].arrays[array];
        size_t count = t->inputs[array] ? t->size : 0;
#pragma omp parallel for num_threads(wki_helpers(t))
        for (size_t i = 0; i < count; i++) {
            uint64_t random = wki_drawn(t, 4 * i + array);
            if (kind == MASK)
                ((uint8_t *)t->inputs[array])[i] = random & 1;
            else
                ((uint32_t *)t->inputs[array])[i] = draw(t, kind, i, random);
        }
    }
    *length_of(t) = SIZE_MAX;
    return WK_OK;
}

void wki_offer_selections(wki_suite *suite)
{
    for (int i = 0; i < (int)WKI_COUNT_OF(TASKS); i++)
        wki_offer(suite, "select", TASKS[i].name,
                  (wk_case){.about = TASKS[i].about,
                            .unit = "keys",
                            .variant = i,
                            .setup = set_up,
                            .fill = fill,
                            .serial = TASKS[i].work,
                            .parallel = TASKS[i].work,
                            .gpu = TASKS[i].work,
                            .check = TASKS[i].check,
                            .teardown = wki_free_state});
}
