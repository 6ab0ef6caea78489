/* Sorts and merges of 32-bit keys. A result is right if it is in order and holds the same items,
 * which sums of their hashes show. */
#include "bench/cases/cases.h"

#include "warpkit/merge.h"
#include "warpkit/sort_records.h"
#include "warpkit/sort_segments.h"

#include <stdio.h>
#include <string.h>

enum { IN_PLACE = WK_READ | WK_WRITTEN, COUNTED_RANGE = 1000, SEGMENT_KEYS = 256 };

static uint64_t hash_of(const wk_trial *t, const uint32_t *keys, size_t count)
{
    uint64_t total = 0;
#pragma omp parallel for num_threads(wki_helpers(t)) reduction(+ : total)
    for (size_t i = 0; i < count; i++)
        total += wki_random(keys[i]);
    return total;
}

static bool ascends(const wk_trial *t, const uint32_t *keys)
{
    size_t falls = 0;
#pragma omp parallel for num_threads(wki_helpers(t)) reduction(+ : falls)
    for (size_t i = 1; i < t->size; i++)
        falls += keys[i] < keys[i - 1];
    return falls == 0;
}

/* ---- Keys alone ---- */

static wk_status draw_keys(wk_trial *t, uint64_t range)
{
    uint32_t *keys = t->inputs[0];
#pragma omp parallel for num_threads(wki_helpers(t))
    for (size_t i = 0; i < t->size; i++)
        keys[i] = (uint32_t)((wki_drawn(t, i) >> 32) * range >> 32);
    return WK_OK;
}

static wk_status fill_any(wk_trial *t)
{
    return draw_keys(t, (uint64_t)1 << 32);
}

static wk_status fill_below_size(wk_trial *t)
{
    return draw_keys(t, wki_min(t->size, UINT32_MAX));
}

static wk_status fill_counted(wk_trial *t)
{
    return draw_keys(t, COUNTED_RANGE);
}

static wk_status set_up_keys(wk_trial *t)
{
    return wk_trial_add_array(t, t->size, sizeof(uint32_t), IN_PLACE);
}

static wk_status sort_by_variant(wk_trial *t)
{
    return wk_sort_with(t->context, wk_sort_algorithm(t->variant)->name, WK_U32, t->arrays[0],
                        t->size, WK_FORCE);
}

static int check_keys(wk_trial *t)
{
    return ascends(t, t->outputs[0]) &&
           hash_of(t, t->outputs[0], t->size) == hash_of(t, t->inputs[0], t->size);
}

/* ---- Stable sorts, whose items carry their first position ---- */

/* Strictly rising pairs of key and position, all valid, are all the positions in stable order. */
static bool follows(const uint32_t *keys, size_t stride, size_t count, size_t before, size_t at)
{
    if (before >= count || at >= count)
        return false;
    return keys[before * stride] < keys[at * stride] ||
           (keys[before * stride] == keys[at * stride] && before < at);
}

static wk_status set_up_order(wk_trial *t)
{
    wk_status st = wk_trial_add_array(t, t->size, sizeof(uint32_t), WK_READ);
    return st == WK_OK ? wk_trial_add_array(t, t->size, sizeof(int64_t), WK_WRITTEN) : st;
}

static wk_status argsort(wk_trial *t)
{
    return wk_argsort(t->context, WK_U32, t->arrays[0], t->size, t->arrays[1], 0);
}

static int check_order(wk_trial *t)
{
    const uint64_t *order = t->outputs[1];
    size_t faults = order[0] >= t->size;
#pragma omp parallel for num_threads(wki_helpers(t)) reduction(+ : faults)
    for (size_t i = 1; i < t->size; i++)
        faults += !follows(t->inputs[0], 1, t->size, order[i - 1], order[i]);
    return faults == 0;
}

static wk_status set_up_pairs(wk_trial *t)
{
    wk_status st = set_up_keys(t);
    if (st == WK_OK)
        st = wk_trial_add_array(t, t->size, sizeof(uint32_t), IN_PLACE);
    if (st != WK_OK)
        return st;
#pragma omp parallel for num_threads(wki_helpers(t))
    for (size_t i = 0; i < t->size; i++)
        ((uint32_t *)t->inputs[1])[i] = (uint32_t)i;
    return WK_OK;
}

static wk_status sort_pairs(wk_trial *t)
{
    return wk_sort_pairs(t->context, WK_U32, t->arrays[0], t->arrays[1], sizeof(uint32_t), t->size,
                         0);
}

static int check_pairs(wk_trial *t)
{
    const uint32_t *given = t->inputs[0];
    const uint32_t *keys = t->outputs[0];
    const uint32_t *from = t->outputs[1];
    size_t faults = 0;
#pragma omp parallel for num_threads(wki_helpers(t)) reduction(+ : faults)
    for (size_t i = 0; i < t->size; i++)
        faults += from[i] >= t->size || keys[i] != given[from[i]] ||
                  (i && !follows(given, 1, t->size, from[i - 1], from[i]));
    return faults == 0;
}

typedef struct {
    uint32_t key, position, load[2];
} record;

static wk_status set_up_records(wk_trial *t)
{
    return wk_trial_add_array(t, t->size, sizeof(record), IN_PLACE);
}

static wk_status fill_records(wk_trial *t)
{
    record *records = t->inputs[0];
#pragma omp parallel for num_threads(wki_helpers(t))
    for (size_t i = 0; i < t->size; i++) {
        uint64_t bits = wki_drawn(t, i);
        records[i] = (record){(uint32_t)bits, (uint32_t)i, {(uint32_t)(bits >> 32), ~(uint32_t)i}};
    }
    return WK_OK;
}

static wk_status sort_records(wk_trial *t)
{
    wk_field key = {offsetof(record, key), WK_U32, 0};
    return wk_sort_records(t->context, t->arrays[0], t->size, sizeof(record), &key, 1, 0);
}

static int check_records(wk_trial *t)
{
    const record *given = t->inputs[0];
    const record *got = t->outputs[0];
    size_t faults = 0;
#pragma omp parallel for num_threads(wki_helpers(t)) reduction(+ : faults)
    for (size_t i = 0; i < t->size; i++)
        faults += got[i].position >= t->size ||
                  memcmp(&got[i], &given[got[i].position], sizeof(record)) != 0 ||
                  (i && !follows(t->inputs[0], sizeof(record) / sizeof(uint32_t), t->size,
                                 got[i - 1].position, got[i].position));
    return faults == 0;
}

/* ---- Segments ---- */

static wk_status set_up_segments(wk_trial *t)
{
    size_t segments = wki_divide_up(t->size, SEGMENT_KEYS);
    wk_status st = set_up_keys(t);
    if (st == WK_OK)
        st = wk_trial_add_array(t, segments + 1, sizeof(size_t), WK_READ);
    for (size_t i = 0; st == WK_OK && i <= segments; i++)
        ((size_t *)t->inputs[1])[i] = wki_min(i * SEGMENT_KEYS, t->size);
    return st;
}

static wk_status sort_segments(wk_trial *t)
{
    return wk_sort_segments(t->context, WK_U32, t->arrays[0], t->size, t->arrays[1],
                            wki_divide_up(t->size, SEGMENT_KEYS), 0);
}

static int check_segments(wk_trial *t)
{
    const uint32_t *given = t->inputs[0];
    const uint32_t *got = t->outputs[0];
    uint64_t difference = 0;
    size_t falls = 0;
#pragma omp parallel for num_threads(wki_helpers(t)) reduction(+ : difference, falls)
    for (size_t i = 0; i < t->size; i++) {
        uint64_t segment = (uint64_t)(i / SEGMENT_KEYS) << 32;
        difference += wki_random(segment + got[i]) - wki_random(segment + given[i]);
        falls += i % SEGMENT_KEYS && got[i] < got[i - 1];
    }
    return difference == 0 && falls == 0;
}

/* ---- Merges: the first half of one array with its second ---- */

static wk_status set_up_merge(wk_trial *t)
{
    wk_status st = wk_trial_add_array(t, t->size, sizeof(uint32_t), WK_READ);
    return st == WK_OK ? wk_trial_add_array(t, t->size, sizeof(uint32_t), WK_WRITTEN) : st;
}

/* Each half rises by random steps. */
static wk_status fill_halves(wk_trial *t)
{
    uint32_t *keys = t->inputs[0];
    size_t half = t->size / 2;
    size_t step = UINT32_MAX / (t->size - half);
#pragma omp parallel for num_threads(wki_helpers(t))
    for (size_t i = 0; i < t->size; i++)
        keys[i] =
            (uint32_t)((i < half ? i : i - half) * step + ((wki_drawn(t, i) >> 32) * step >> 32));
    return WK_OK;
}

static wk_status fill_interleaved(wk_trial *t)
{
    uint32_t *keys = t->inputs[0];
    size_t half = t->size / 2;
#pragma omp parallel for num_threads(wki_helpers(t))
    for (size_t i = 0; i < t->size; i++)
        keys[i] = (uint32_t)(i < half ? 3 * i : 3 * (i - half) + 1);
    return WK_OK;
}

static wk_status merge_by(wk_trial *t, const char *algorithm)
{
    const uint32_t *keys = t->arrays[0];
    size_t half = t->size / 2;
    return wk_merge_with(t->context, algorithm, WK_U32, keys, half, keys + half, t->size - half,
                         t->arrays[1], 0);
}

static wk_status merge_by_variant(wk_trial *t)
{
    return merge_by(t, wk_merge_algorithm(t->variant)->name);
}

static wk_status merge_by_default(wk_trial *t)
{
    return merge_by(t, NULL);
}

static int check_merge(wk_trial *t)
{
    return ascends(t, t->outputs[1]) &&
           hash_of(t, t->outputs[1], t->size) == hash_of(t, t->inputs[0], t->size);
}

/* ---- The suites ---- */

static const size_t TEXTBOOK[] = {10240,   51200,    102400,   204800,    409600,   1024000,
                                  5120000, 10240000, 51200000, 102400000, 512000000};
enum { SHORT_TEXTBOOK = 5 };
static const size_t TEXTBOOK_COUNTING[] = {100000, 1000000, 10000000, 100000000};

static void offer_algorithm(wki_suite *suite, int index)
{
    const wk_algorithm *a = wk_sort_algorithm(index);
    char about[256];
    snprintf(about, sizeof about, "%s; random u32 keys%s", a->idea,
             a->max_range     ? " below 1000"
             : suite->classic ? " below their count"
                              : "");
    wk_case job = {.about = about,
                   .unit = "keys",
                   .growth = a->max_keys ? 2 : 1.1,
                   .variant = index,
                   .setup = set_up_keys,
                   .fill = a->max_range     ? fill_counted
                           : suite->classic ? fill_below_size
                                            : fill_any,
                   .serial = sort_by_variant,
                   /* The CPU has the quadratic sorts on one thread only. */
                   .parallel = a->max_keys ? NULL : sort_by_variant,
                   .gpu = sort_by_variant,
                   .check = check_keys,
                   .group = a->max_range ? "Counting sorts" : "Sorts"};
    if (suite->classic) {
        job.sizes = a->max_range ? TEXTBOOK_COUNTING : TEXTBOOK;
        job.size_count = a->max_range  ? WKI_COUNT_OF(TEXTBOOK_COUNTING)
                         : a->max_keys ? SHORT_TEXTBOOK
                                       : WKI_COUNT_OF(TEXTBOOK);
    }
    if (a->max_range)
        suite->cpu_work[WK_BENCH_SERIAL] = "counting sort";
    if (strcmp(a->name, "counting-atomic") == 0)
        suite->cpu_code[WK_BENCH_SERIAL] = "the plain counting sort";
    wki_offer(suite, "sort", a->name, job);
}

static void offer_merge(wki_suite *suite, int index)
{
    const wk_algorithm *a = wk_merge_algorithm(index);
    char about[256];
    snprintf(about, sizeof about, "%s; %s", a->idea,
             suite->classic ? "0, 3, 6... with 1, 4, 7..." : "two halves of u32 keys");
    /* A search for each key only serves to share out the work, so one thread does without. */
    suite->cpu_work[WK_BENCH_SERIAL] = "merge";
    if (wk_merge_algorithm(index + 1))
        suite->cpu_code[WK_BENCH_SERIAL] = "the plain merge";
    wki_offer(suite, "merge", a->name,
              (wk_case){.about = about,
                        .unit = "keys",
                        .sizes = TEXTBOOK,
                        .size_count = suite->classic ? SHORT_TEXTBOOK : 0,
                        .max_size = INT32_MAX,
                        .variant = index,
                        .setup = set_up_merge,
                        .fill = suite->classic ? fill_interleaved : fill_halves,
                        .serial = merge_by_default,
                        .parallel = merge_by_variant,
                        .gpu = merge_by_variant,
                        .check = check_merge,
                        .group = "Merges"});
}

void wki_offer_sorts(wki_suite *suite)
{
    static const struct {
        const char *name, *about, *unit;
        wk_trial_step *setup, *fill, *sort;
        int (*check)(wk_trial *);
    } FURTHER[] = {
        {"argsort", "the stable order of random u32 keys", "keys", set_up_order, fill_any, argsort,
         check_order},
        {"pairs", "random u32 keys with 4-byte values", "pairs", set_up_pairs, fill_any, sort_pairs,
         check_pairs},
        {"records", "16-byte structs by a random u32 field", "records", set_up_records,
         fill_records, sort_records, check_records},
        {"segments", "random u32 keys in segments of 256", "keys", set_up_segments, fill_any,
         sort_segments, check_segments},
    };
    for (int i = 0; wk_sort_algorithm(i); i++)
        offer_algorithm(suite, i);
    for (size_t i = 0; !suite->classic && i < WKI_COUNT_OF(FURTHER); i++)
        wki_offer(suite, "sort", FURTHER[i].name,
                  (wk_case){.about = FURTHER[i].about,
                            .unit = FURTHER[i].unit,
                            .max_size = UINT32_MAX,
                            .growth = 1.1,
                            .setup = FURTHER[i].setup,
                            .fill = FURTHER[i].fill,
                            .serial = FURTHER[i].sort,
                            .parallel = FURTHER[i].sort,
                            .gpu = FURTHER[i].sort,
                            .check = FURTHER[i].check});
    for (int i = 0; wk_merge_algorithm(i); i++)
        offer_merge(suite, i);
}
