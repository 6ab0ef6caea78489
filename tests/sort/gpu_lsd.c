/* The LSD radix sort: which keys reach it, and every way through it. */
#include "sort/gpu_check.h"
#include "sort/shapes.h"
#include "sort/trial.h"

#include <stdlib.h>

static void it_takes_the_deep_keys_that_the_msd_sort_declines(void **state)
{
    (void)state;
    force_method(WKI_MSD_SORT);
    claim_shared_kib(227);
    check_by(case_of(SORT_KEYS, WK_I64, "few-bits", by_size(21000, 40000, 3000000)), "LSD radix");
    if (size_of_tests() != SMALL_TESTS)
        check_by(case_of(SORT_ORDER, WK_F32, "zipf", 4000000), "LSD radix");
}

static void passes_skip_any_bytes_that_never_differ(void **state)
{
    (void)state;
    force_method(WKI_LSD_SORT);
    claim_shared_kib(227);
    for (size_t round = 0; round < by_size(9, 120, 120); round++) {
        size_t count = 32769 + random_count(by_size(4000, 150000, 7000000));
        sort_case c = case_of((sort_kind)(round % 3), random_wide_type(), "any-bits", count);
        size_t bytes = wk_type_size(c.type);
        uint8_t *keys = generate_keys(c);
        uint64_t varying = round < 3 ? 0 : next_random();
        for (size_t at = 0; at < count * bytes; at++)
            keys[at] = varying >> at % bytes & 1 ? keys[at] : keys[at % bytes];
        keys[(count - 1) * bytes + random_below(bytes)] ^= (uint8_t)(round % 2);
        c.keys = keys;
        c.flags |= WK_NO_WAIT;
        check_by(c, "LSD radix");
        free(keys);
    }
}

static void every_shape_by_digits(void **state)
{
    (void)state;
    force_method(WKI_LSD_SORT);
    claim_shared_kib(227);
    for (int shape = 0; wk_distribution(shape, NULL); shape++) {
        for (size_t i = 0; i < by_size(1, 18, 18); i++) {
            size_t count =
                256 * (129 + random_count(by_size(20, 600, 20000))) + random_below(3) - 1;
            sort_case c = case_of((sort_kind)random_below(3), random_wide_type(),
                                  wk_distribution(shape, NULL), count);
            c.flags |= WK_NO_WAIT;
            check_by(c, "LSD radix");
        }
    }
}

/* Both sides of each change of tile, with digits that are crowded and that are not. */
static void passes_in_large_tiles(void **state)
{
    (void)state;
    force_method(WKI_LSD_SORT);
    if (size_of_tests() == SMALL_TESTS)
        skip();
    claim_shared_kib(227);
    static const struct {
        sort_kind kind;
        wk_type type;
        size_t most_in_small;
    } steps[] = {{SORT_KEYS, WK_F32, 1080000},  {SORT_PAIRS, WK_I32, 1080000},
                 {SORT_ORDER, WK_U32, 1080000}, {SORT_PAIRS, WK_F64, 4000000},
                 {SORT_ORDER, WK_U64, 4000000}, {SORT_KEYS, WK_I64, 12000000}};
    for (size_t i = 0; i < WKI_COUNT_OF(steps); i++) {
        for (size_t more = 0; more < 2; more++) {
            size_t count = steps[i].most_in_small + more;
            sort_case c = case_of(steps[i].kind, steps[i].type,
                                  count < 8000000 ? "normal" : "few-bits", count);
            c.flags |= count < 8000000 ? WK_NO_WAIT : 0;
            check_by(c, "LSD radix");
        }
    }
}

/* A stable sort of keys that pick(at, count, values) takes from so many values. These include the
 * least and the greatest codes, and floats that tie. */
static void check_picks(size_t count, size_t values, size_t (*pick)(size_t, size_t, size_t))
{
    sort_case c = case_of((sort_kind)(1 + random_below(2)), random_wide_type(), NULL, count);
    size_t bytes = wk_type_size(c.type);
    uint64_t sign = (uint64_t)1 << (8 * bytes - 1), seed = next_random();
    const uint64_t ends[] = {0, UINT64_MAX, sign, sign - 1};
    void *keys = must_alloc(count * bytes);
    for (size_t at = 0; at < count; at++) {
        size_t value = (pick(at, count, values) + seed % values) % values;
        wki_store_key(keys, bytes, at, value < 4 ? ends[value] : wki_random(seed + value));
    }
    c.keys = keys;
    c.flags |= WK_NO_WAIT;
    check_by(c, "LSD radix");
    free(keys);
}

static size_t pick_any(size_t at, size_t count, size_t values)
{
    (void)at, (void)count;
    return random_below(values);
}

/* No block sees them all. */
static size_t pick_in_runs(size_t at, size_t count, size_t values)
{
    return at * values / count;
}

static size_t pick_one_only_last(size_t at, size_t count, size_t values)
{
    return at == count - 1 ? 0 : 1 + random_below(values - 1);
}

/* A block looks at the start of its first tile before it begins a tally. */
static size_t pick_few_at_first(size_t at, size_t count, size_t values)
{
    (void)count;
    return random_below(at % 8192 < 1024 ? 2 : values);
}

/* Both sides of the most that a tally holds, and of the steps in the search for a rank. */
static void few_values_are_sorted_by_rank(void **state)
{
    (void)state;
    force_method(WKI_LSD_SORT);
    claim_shared_kib(227);
    static const size_t values[] = {2, 3, 5, 16, 17, 129, 256, 257, 258, 259, 1000};
    size_t (*const picks[])(size_t, size_t, size_t) = {pick_any, pick_in_runs, pick_one_only_last,
                                                       pick_few_at_first};
    /* The two tables' lengths share no factor, so every pair of their entries comes up. */
    size_t pairs = WKI_COUNT_OF(values) * WKI_COUNT_OF(picks);
    for (size_t i = 0; i < (under_racecheck() ? WKI_COUNT_OF(values) : pairs * by_size(1, 4, 8));
         i++)
        check_picks(20481 + random_count(by_size(30000, 150000, 150000)),
                    values[i % WKI_COUNT_OF(values)], picks[i % WKI_COUNT_OF(picks)]);
    for (size_t i = 0; i < by_size(0, 12, 33); i++)
        check_picks(5000001 + random_below(2900000), values[i * 7 % WKI_COUNT_OF(values)],
                    picks[i % WKI_COUNT_OF(picks)]);
}

/* The table gives up on a long search for a slot, though it has room. */
static void values_that_share_a_slot(void **state)
{
    (void)state;
    force_method(WKI_LSD_SORT);
    enum { COUNT = 25000 };
    claim_shared_kib(227);
    const uint32_t inverse_of_hash = 0x0E8B2F51;
    uint32_t *keys = must_alloc(COUNT * sizeof *keys);
    for (size_t values = 32; values <= 35; values++) {
        for (size_t at = 0; at < COUNT; at++)
            keys[at] = at ? (uint32_t)random_below(values) * inverse_of_hash : 0;
        check_by((sort_case){.kind = SORT_ORDER, .type = WK_U32, .count = COUNT, .keys = keys},
                 "LSD radix");
    }
    free(keys);
}

static void the_probe_keeps_few_or_narrow_values(void **state)
{
    (void)state;
    if (size_of_tests() == SMALL_TESTS)
        skip();
    claim_shared_kib(227);
    static const char *const shapes[] = {"below-1000", "distinct-16", "all-equal", "uniform"};
    for (size_t i = 0; i < WKI_COUNT_OF(shapes); i++)
        check_by(
            case_of(i % 2 ? SORT_ORDER : SORT_PAIRS, i % 2 ? WK_U64 : WK_I32, shapes[i], 8000000),
            i < 3 ? "LSD radix" : "radix on prefixes");
}

static void equal_keys_still_reach_every_output(void **state)
{
    (void)state;
    force_method(WKI_LSD_SORT);
    for (unsigned outputs = 1; outputs < 18; outputs++) {
        trial t = draw_trial(random_wide_type(), outputs, WHOLE, 200);
        t.shape = "all-equal";
        check_trial(t, false);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(it_takes_the_deep_keys_that_the_msd_sort_declines),
        TEST(passes_skip_any_bytes_that_never_differ),
        TEST(every_shape_by_digits),
        TEST(equal_keys_still_reach_every_output),
        TEST(passes_in_large_tiles),
        TEST(few_values_are_sorted_by_rank),
        TEST(values_that_share_a_slot),
        TEST(the_probe_keeps_few_or_narrow_values),
    };
    return RUN_TESTS(argc, argv, tests);
}
