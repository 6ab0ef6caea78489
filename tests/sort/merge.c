/* The merge of sorted runs, which are made here by the reference. */
#include "sort/merge/runs.h"

#include "sort/check.h"
#include "sort/reference.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

static size_t run_keys;

static void make_run(const wki_sort_job *job, wki_memory_runs runs, size_t first)
{
    size_t key_bytes = wk_type_size(job->type);
    size_t value_bytes = job->value_size;
    size_t count = wki_min(run_keys, job->count - first);
    const char *keys = job->keys;
    int64_t *order = reference_order(job->type, keys + first * key_bytes, count, job->descending,
                                     job->kind != WKI_SORT_KEYS);
    for (size_t i = 0; i < count; i++) {
        size_t from = first + (size_t)order[i];
        memcpy((char *)runs.keys + (first + i) * key_bytes, keys + from * key_bytes, key_bytes);
        if (job->kind == WKI_SORT_ORDER)
            ((int64_t *)runs.values)[first + i] = (int64_t)from;
        if (job->kind == WKI_SORT_PAIRS)
            memcpy((char *)runs.values + (first + i) * value_bytes,
                   (char *)job->values + from * value_bytes, value_bytes);
    }
    free(order);
}

static wk_status sort_by_merging(wk_context *context, const wki_sort_job *job)
{
    wki_memory_runs runs = {must_alloc(job->count * wk_type_size(job->type)),
                            must_alloc(job->count * job->value_size), run_keys};
    for (size_t first = 0; first < job->count; first += run_keys)
        make_run(job, runs, first);
    void *scratch = must_alloc(wki_merge_scratch_bytes(wki_threads(context), job, run_keys));
    wki_merge_runs(wki_threads(context), job, runs, scratch);
    free(scratch);
    free(runs.values);
    free(runs.keys);
    return WK_OK;
}

static void check_merge(sort_case c, size_t runs)
{
    run_keys = wki_divide_up(c.count, runs);
    c.sort = sort_by_merging;
    check_sort(c);
}

static void every_small_number_of_runs(void **state)
{
    (void)state;
    for (size_t runs = 1; runs <= 40; runs++)
        for (int round = 0; round < 20; round++)
            check_merge(random_sort_case(random_count(1000)), runs);
}

static void stripes_begin_anywhere(void **state)
{
    (void)state;
    int levels = omp_get_max_active_levels();
    for (int round = 0; round < 64; round++) {
        sort_case c = random_sort_case(33000 + random_below(100000));
        c.shape = wk_distribution(round % 16, NULL);
        assert_ok(wk_set_threads(ctx, 2 + (int)random_below(7)));
        omp_set_max_active_levels(round % 5 ? levels : 0);
        check_merge(c, random_count(round % 3 ? 8 : 2000));
    }
    omp_set_max_active_levels(levels);
}

/* Ties that span slices and stripes, at the least and the greatest code. */
static void ties_at_both_ends_of_the_order(void **state)
{
    (void)state;
    enum { COUNT = 70001 };
    const uint64_t wholes[] = {0, UINT64_MAX, UINT64_MAX, 1};
    const double reals[] = {-0.0, 0.0, NAN, -NAN, -INFINITY};
    uint64_t *keys = must_alloc(COUNT * sizeof *keys);
    assert_ok(wk_set_threads(ctx, 4));
    for (int is_real = 0; is_real <= 1; is_real++) {
        for (size_t i = 0; i < COUNT; i++) {
            keys[i] = wholes[random_below(WKI_COUNT_OF(wholes))];
            if (is_real)
                memcpy(&keys[i], &reals[random_below(WKI_COUNT_OF(reals))], sizeof *keys);
        }
        sort_case c = {
            .type = is_real ? WK_F64 : WK_U64, .value_size = 5, .count = COUNT, .keys = keys};
        for (c.kind = SORT_KEYS; c.kind < SORT_KIND_COUNT; c.kind++)
            for (c.flags = 0; c.flags <= WK_DESCENDING; c.flags++)
                check_merge(c, 2 + random_below(5));
    }
    free(keys);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_small_number_of_runs),
        cmocka_unit_test(stripes_begin_anywhere),
        cmocka_unit_test(ties_at_both_ends_of_the_order),
    };
    return RUN_TESTS(argc, argv, tests);
}
