/* The sample sort's levels and lists, and every method under every option. A GPU that claims little
 * shared memory, few multiprocessors or small indices reaches them with few keys. */
#include "core/placement/placer.h"
#include "sort/classes.h"
#include "sort/gpu_check.h"
#include "sort/trial.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static void claim_any_gpu(void)
{
    static const size_t sizes[] = {48, 64, 99, 163, 227, 227, 227};
    claim_shared_kib(sizes[random_below(WKI_COUNT_OF(sizes))]);
    wki_cuda_of(ctx)->multiprocessors = 1 + (int)random_count(132);
}

static size_t rounds(size_t small, size_t usual)
{
    return under_racecheck() ? small : by_size(small, usual, 4 * usual);
}

static void every_method_with_every_option(void **state)
{
    (void)state;
    for (size_t round = 0; round < rounds(60, 600); round++) {
        claim_any_gpu();
        force_method((wki_sort_method)(WKI_COUNTING_SORT + round % WKI_CUB_SORT));
        check_trial(any_trial(WHOLE, 1 + random_count(by_size(30000, 100000, 100000))), false);
    }
}

static void rows_and_segments_on_any_gpu(void **state)
{
    (void)state;
    for (size_t round = 0; round < rounds(24, 240); round++) {
        claim_any_gpu();
        check_trial(
            any_trial((extent)(ROWS + round % 3), random_below(by_size(40000, 200000, 200000))),
            false);
    }
}

static void keys_alone_by_length(void **state)
{
    (void)state;
    force_method(WKI_SEGMENT_SORT);
    for (size_t round = 0; round < rounds(24, 240); round++) {
        claim_any_gpu();
        trial t = draw_trial(random_wide_type(), 1 + (unsigned)random_below(2),
                             round % 3 ? SEGMENTS : ROWS,
                             1 + random_below(by_size(50000, 300000, 300000)));
        t.args.key_bits = 0;
        t.args.flags &= WK_DESCENDING;
        bool is_bad = round % 6 == 5 && t.args.segment_count > 0;
        if (is_bad)
            t.offsets[1 + random_below(t.args.segment_count)] = t.args.count + 1;
        check_trial(t, is_bad);
        if (t.extent == SEGMENTS && !is_bad)
            assert_string_equal(wk_last_method(ctx), "segments by length");
    }
}

static void short_rows_of_every_length(void **state)
{
    (void)state;
    for (size_t round = 0; round < rounds(80, 1200); round++) {
        size_t length = 1 + random_count(WKI_SHORT_ROW_KEYS - 1);
        trial t = any_trial(ROWS, 1);
        t.args.row_length = length;
        t.args.count = length * (2 + random_count(3000 / length));
        if (round % 4 == 0) {
            t.args.row_length = length = (size_t)2 << random_below(9);
            t.args.count = WKI_SHORT_ROW_KEYS * (2 + random_below(5));
        }
        check_trial(t, false);
        assert_true(length == 1 || strcmp(wk_last_method(ctx), "sorting network") == 0);
    }
}

static void in_batches(void **state)
{
    (void)state;
    for (size_t round = 0; round < rounds(24, 120); round++) {
        force_method(round % 2 ? WKI_SEGMENT_SORT : WKI_NO_SORT);
        trial t = any_trial((extent)(ROWS + round % 3), random_count(20000));
        t.args.flags &= t.extent == ROWS ? UINT32_MAX : ~(unsigned)WK_NO_WAIT;
        wki_cuda_of(ctx)->most_indexed_items = 1 + t.args.count / (2 + random_below(6));
        check_trial(t, false);
    }
}

static void every_shape_in_two_levels(void **state)
{
    (void)state;
    force_method(WKI_SAMPLE_SORT);
    for (int shape = 0; wk_distribution(shape, NULL); shape++) {
        if (size_of_tests() == SMALL_TESTS && shape % 5)
            continue;
        bool small = size_of_tests() == SMALL_TESTS || shape % 2;
        claim_shared_kib(small ? 64 : 227);
        check_by(case_of((sort_kind)random_below(3), small ? WK_F64 : random_wide_type(),
                         wk_distribution(shape, NULL),
                         small ? 190000 : 1500000 + random_count(3000000)),
                 "sample sort");
    }
}

/* So few samples make many buckets too large for a block. */
static void buckets_that_overflow(void **state)
{
    (void)state;
    claim_shared_kib(64);
    enum { COUNT = 30000 };
    wki_sort_shape shape = {.type = WK_U64, .count = COUNT, .writes_keys = true, .order_bytes = 4};
    wki_sort_plan plan = {0};
    assert_true(wki_add_sort_method(wki_cuda_of(ctx), &shape, WKI_SAMPLE_SORT, &plan));
    plan.sample.sizes.oversampling = 1;
    plan.sample.sizes.bucket_items = 3 * plan.sample.sizes.capacity;
    force_plan(&plan);
    static const char *const shapes[] = {"uniform", "below-1000", "zipf", "half-one-value"};
    for (size_t i = 0; i < WKI_COUNT_OF(shapes); i++) {
        trial t = draw_trial(WK_U64, 9 + 1 + i % 2, WHOLE, COUNT);
        t.shape = shapes[i];
        t.args.key_bits = 0;
        check_trial(t, false);
    }
}

/* Keys that tie in a block's first attempt, in groups on both sides of the longest that it mends.
 */
static void groups_that_tie_in_their_prefixes(void **state)
{
    (void)state;
    enum { COUNT = 2000 };
    uint64_t *keys = must_alloc(COUNT * sizeof *keys);
    for (size_t group = 2; group < 40; group += by_size(5, 1, 1)) {
        for (size_t i = 0; i < COUNT; i++)
            keys[i] = (wki_random(i < 10 * group ? i % 10 : i) & ~(uint64_t)0xFFFFF) +
                      random_below(group) * 4099;
        check_by((sort_case){.kind = SORT_ORDER, .type = WK_U64, .count = COUNT, .keys = keys},
                 "block sort");
    }
    free(keys);
}

static void cub_takes_floats_unless_one_is_nan(void **state)
{
    (void)state;
    const float values[] = {0.0F, -0.0F, INFINITY, -INFINITY, FLT_TRUE_MIN, -FLT_TRUE_MIN, 1, -1};
    force_method(WKI_CUB_FLOAT_SORT);
    for (size_t round = 0; round < rounds(8, 40); round++) {
        sort_case c = case_of(SORT_PAIRS, WK_F32, "normal",
                              1 + random_count(by_size(30000, 3000000, 3000000)));
        float *keys = generate_keys(c);
        for (size_t i = 0; i < c.count; i += 1 + random_below(5))
            keys[i] = values[random_below(WKI_COUNT_OF(values))];
        c.keys = keys;
        c.value_size = 4 << round % 2;
        check_by(c, "CUB radix");
        keys[round < 2 ? round * (c.count - 1) : random_below(c.count)] = round % 3 ? -NAN : NAN;
        check_by(c, "LSD radix");
        free(keys);
    }
}

static void a_calibration_can_hand_a_class_to_cub(void **state)
{
    (void)state;
    wki_stored *stored = wki_stored_of(ctx), before = *stored;
    sort_case c = case_of(SORT_ORDER, WK_F32, "normal", 30000);
    check_by(c, "sample sort");
    stored->soundness = WKI_MODEL_SOUND;
    stored->model = wki_built_in_model;
    stored->model.cub_sorts =
        wki_class_of_sort(&(wki_sort_shape){.type = WK_F32, .count = 30000, .order_bytes = 8});
    check_by(c, "CUB radix");
    c.type = WK_F64;
    c.keys_offset = 0;
    check_by(c, "sample sort");
    *stored = before;
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(every_method_with_every_option),
        TEST(rows_and_segments_on_any_gpu),
        TEST(keys_alone_by_length),
        TEST(short_rows_of_every_length),
        TEST(in_batches),
        TEST(cub_takes_floats_unless_one_is_nan),
        TEST(a_calibration_can_hand_a_class_to_cub),
        TEST(every_shape_in_two_levels),
        TEST(buckets_that_overflow),
        TEST(groups_that_tie_in_their_prefixes),
    };
    return RUN_TESTS(argc, argv, tests);
}
