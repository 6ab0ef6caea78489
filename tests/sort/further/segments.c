#include "core/types.h"
#include "sort/further/further.h"

#include <stdio.h>

static int64_t *order_by_segment(sort_case c, const char *keys, const size_t *offsets,
                                 size_t segments)
{
    int64_t *order = must_alloc(c.count * sizeof *order + 1);
    for (size_t i = 0; i < c.count; i++)
        order[i] = (int64_t)i;
    for (size_t s = 0; s < segments; s++) {
        size_t count = offsets[s + 1] - offsets[s];
        int64_t *within = reference_order(c.type, keys + offsets[s] * wk_type_size(c.type), count,
                                          c.flags, c.kind != SORT_KEYS);
        for (size_t i = 0; i < count; i++)
            order[offsets[s] + i] = (int64_t)offsets[s] + within[i];
        free(within);
    }
    return order;
}

/* With fault, the call must be refused in those words and change nothing. */
static void check_segments(sort_case c, const size_t *offsets, size_t segments, const char *fault)
{
    size_t key_bytes = wk_type_size(c.type);
    size_t size = c.kind == SORT_PAIRS ? c.value_size : c.kind == SORT_ORDER ? sizeof(int64_t) : 0;
    char *keys = generate_keys(c);
    char *values = random_bytes(c.count * size);
    placed k = place(keys, c.count * key_bytes, random_memory(), key_bytes * random_below(3));
    placed v =
        place(values, c.count * size, random_memory(), c.kind == SORT_PAIRS ? c.seed % 2 : 0);
    placed o = place(offsets, (segments + 1) * sizeof *offsets, random_memory(), 0);
    const size_t *at = (const size_t *)o.data;
    wk_status st =
        c.kind == SORT_KEYS ? wk_sort_segments(ctx, c.type, k.data, c.count, at, segments, c.flags)
        : c.kind == SORT_ORDER ? wk_argsort_segments(ctx, c.type, k.data, c.count, at, segments,
                                                     (int64_t *)v.data, c.flags)
                               : wk_sort_pairs_segments(ctx, c.type, k.data, v.data, size, c.count,
                                                        at, segments, c.flags);
    assert_refused(st, fault ? WK_BAD_INPUT : WK_OK, fault ? fault : "");

    char what[128];
    snprintf(what, sizeof what, "kind %d, %zu %s (%s) in %zu segments, flags %u", (int)c.kind,
             c.count, wk_type_name(c.type), c.shape, segments, c.flags);
    int64_t *order = order_by_segment(c, keys, offsets, fault ? 0 : segments);
    void *want_keys = in_order(keys, key_bytes, order, c.count);
    void *want_values = in_order(values, size, order, c.count);
    expect_and_free(k, c.kind == SORT_ORDER ? keys : want_keys, what);
    expect_and_free(v, c.kind == SORT_ORDER && !fault ? order : want_values, what);
    expect_and_free(o, offsets, what);
    free(want_values);
    free(want_keys);
    free(order);
    free(values);
    free(keys);
}

void segments_match_the_reference(void **state)
{
    (void)state;
    for (size_t turn = 0; turn < by_size(10, 60, 150); turn++) {
        size_t longest = random_count(by_size(20000, 200000, 300000));
        size_t segments =
            random_count(by_size(20000, 150000, 400000) / (longest + 8) + 2) - turn % 2;
        size_t *offsets = must_alloc((segments + 1) * sizeof *offsets);
        offsets[0] = random_below(2) * random_below(40);
        for (size_t s = 0; s < segments; s++)
            offsets[s + 1] = offsets[s] + (turn % 4 ? random_count(longest + 1) - 1 : longest);
        sort_case c = random_sort_case(offsets[segments] + random_below(2) * random_below(40));
        c.type = (wk_type)(turn % WKI_TYPE_COUNT);
        c.kind = (sort_kind)(turn % SORT_KIND_COUNT);
        wk_set_threads(ctx, (int)random_below(5));
        check_segments(c, offsets, segments, NULL);
        free(offsets);
    }
    wk_set_threads(ctx, 0);
}

/* Each power of two, one less and one more, in one call for each width of key. */
void segments_at_their_borders(void **state)
{
    (void)state;
    static const sort_case widths[] = {{.kind = SORT_KEYS, .type = WK_F32, .shape = "any-bits"},
                                       {.kind = SORT_KEYS, .type = WK_I64, .shape = "uniform"},
                                       {.kind = SORT_ORDER, .type = WK_F64, .shape = "normal"}};
    for (size_t w = 0; w < WKI_COUNT_OF(widths); w++) {
        size_t offsets[64] = {0};
        size_t segments = 0;
        for (size_t border = 1; border <= by_size(16384, 65536, 131072) >> w; border *= 2) {
            bool all_three = border <= 512 || size_of_tests() != SMALL_TESTS;
            for (size_t count = all_three ? border - 1 : border + 1; count <= border + 1; count++) {
                offsets[segments + 1] = offsets[segments] + count;
                segments++;
            }
        }
        sort_case c = widths[w];
        c.count = offsets[segments];
        check_segments(c, offsets, segments, NULL);
    }
}

void segments_refuse_bad_offsets(void **state)
{
    (void)state;
    enum { SEGMENTS = 1500, COUNT = 20000 };
    for (sort_kind kind = 0; kind < SORT_KIND_COUNT; kind++) {
        sort_case c = {kind, WK_I16, WK_DESCENDING, 3, COUNT, .shape = "uniform"};
        check_segments(c, (size_t[]){0, 10, 9, 5}, 3, "offsets[2] is 9, below the 10");
        check_segments(c, (size_t[]){0, 10, COUNT + 1}, 2, "offsets[2] is 20001, past the 20000");
        /* Overlapping segments, more than any sound offsets could give. */
        size_t offsets[SEGMENTS + 1];
        for (size_t s = 0; s <= SEGMENTS; s++)
            offsets[s] = s % 2 ? (size_t)COUNT >> s % 8 / 2 : 0;
        c.type = WK_F32;
        check_segments(c, offsets, SEGMENTS, "offsets[2] is 0");
    }
    uint32_t keys[] = {2, 1};
    assert_refused(wk_sort_segments(ctx, WK_U32, keys, 2, NULL, 1, 0), WK_BAD_ARGUMENT,
                   "offsets is NULL");
    assert_refused(wk_sort_segments(ctx, WK_U32, keys, 2, (size_t[]){0}, SIZE_MAX, 0),
                   WK_BAD_ARGUMENT, "more than any memory");
    assert_ok(wk_sort_segments(ctx, WK_U32, keys, 2, NULL, 0, 0));
    assert_int_equal(keys[0], 2);
}
