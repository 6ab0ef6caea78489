/* Sorted search, key bounds, compaction and gather against plain loops. */
#include "keys.h"

static void search_in(wk_type type, pattern how, size_t count, size_t query_count)
{
    bool descending = random_below(2), right = random_below(2);
    void *unsorted = make_keys(type, count, how);
    size_t *order = stable_order(type, unsorted, count, descending);
    void *keys = must_alloc(count * wk_type_size(type));
    for (size_t i = 0; i < count; i++)
        copy_item(type, keys, i, unsorted, order[i]);
    void *queries = make_keys(type, query_count, random_below(3) ? SPECIAL : RISING);
    int64_t *want = NULL;
    placed positions = blank(WK_I64, query_count, &want);
    for (size_t i = 0; i < query_count; i++) {
        if (count && query_count % 2 && random_below(2))
            copy_item(type, queries, i, keys, random_below(count));
        long double query = element_of(type, queries, i);
        size_t low = 0, high = count;
        while (low < high) {
            size_t middle = (low + high) / 2;
            if (compare_values(element_of(type, keys, middle), query, descending) < right)
                low = middle + 1;
            else
                high = middle;
        }
        want[i] = (int64_t)low;
    }
    placed a = place(type, keys, count), b = place(type, queries, query_count);
    assert_ok(wk_search_sorted(ctx, type, a.data, count, b.data, query_count, positions.data,
                               (descending ? WK_DESCENDING : 0) | (right ? WK_RIGHT : 0)));
    expect(positions, want), expect(a, keys), expect(b, queries);
    free(order), free(unsorted);
}

static void search_few(wk_type type, pattern how)
{
    search_in(type, how, random_size(5000) - 1, random_size(3000) - 1);
}

static void search_many(wk_type type, pattern how)
{
    search_in(type, how, 65536 + random_below(30000), 12000 + random_below(2));
}

static void searches_give_lower_and_upper_bounds(void **state)
{
    (void)state;
    for_cases(240, search_few);
    for_cases(24, search_many);
}

static void unsorted_keys_give_positions_in_range(void **state)
{
    (void)state;
    enum { COUNT = 70000 };
    void *keys = make_keys(WK_F32, COUNT, SPECIAL);
    int64_t *positions = must_alloc(COUNT * sizeof *positions);
    assert_ok(wk_search_sorted(ctx, WK_F32, keys, COUNT, keys, COUNT, positions, 0));
    for (size_t i = 0; i < COUNT; i++)
        assert_in_range(positions[i], 0, COUNT);
    free(keys), free(positions);
}

static void check_bounds(wk_type type, pattern how)
{
    (void)how;
    static const wk_type offset_types[] = {WK_I32, WK_U32, WK_I64, WK_U64};
    type = is_float(type) ? WK_I32 : type;
    wk_type offset_type = offset_types[random_below(4)];
    size_t count = random_size(9000) - 1, key_count = random_size(9000) - 1;
    size_t live = random_below(2) ? random_below(count + 1) : count + 5;
    void *keys = random_array(type, count, 1 + (unsigned)random_below(13));
    assert_ok(wk_sort(ctx, type, keys, count, 0));
    void *want = NULL;
    placed offsets = blank(offset_type, key_count + 1, &want);
    for (size_t key = 0, below = 0; key <= key_count; key++) {
        while (below < wki_min(live, count) && element_of(type, keys, below) < (long double)key)
            below++;
        set_element(offset_type, want, key, below);
    }
    placed in = place(type, keys, count), live_count = place(WK_U64, &live, 1);
    assert_ok(wk_key_bounds(ctx, type, in.data, count,
                            live > count && count % 2 ? NULL : live_count.data, key_count,
                            offset_type, offsets.data));
    expect(offsets, want), expect(in, keys);
    release(live_count, &live);
}

static void bounds_count_the_keys_below(void **state)
{
    (void)state;
    for_cases(96, check_bounds);
    uint32_t offsets[2] = {0};
    assert_refused(wk_key_bounds(ctx, WK_F32, offsets, 1, NULL, 0, WK_U32, offsets + 1),
                   WK_BAD_ARGUMENT, "f32");
    assert_refused(
        wk_key_bounds(ctx, WK_U8, offsets, (size_t)1 << 31, NULL, 0, WK_I32, offsets + 1),
        WK_BAD_ARGUMENT, "cannot count");
}

static size_t random_item_size(void)
{
    return random_below(3) ? (size_t)1 << random_below(5) : random_size(48);
}

static void check_compaction(wk_type type, pattern how)
{
    (void)type;
    size_t size = random_item_size();
    size_t count = how == IN_RUNS ? 8192 * random_size(20) : random_size(1000000 / (size + 8)) - 1;
    size_t rarity = random_size(300);
    bool is_dense = random_below(2);
    char *items = random_array(WK_U8, count * size, 8);
    uint8_t *mask = must_alloc(count);
    char *want = NULL;
    size_t *want_count = NULL;
    placed kept = blank(WK_U8, count * size, &want), kept_count = blank(WK_U64, 1, &want_count);
    *want_count = 0;
    for (size_t i = 0; i < count; i++) {
        mask[i] = (uint8_t)((random_below(rarity) == 0) == is_dense ? 0 : 1 << random_below(8));
        if (mask[i])
            memcpy(want + size * (*want_count)++, items + size * i, size);
    }
    placed a = place(WK_U8, items, count * size), b = place(WK_U8, mask, count);
    assert_ok(wk_compact(ctx, a.data, size, b.data, count, kept.data, kept_count.data));
    expect(kept_count, want_count), expect(kept, want), expect(a, items), expect(b, mask);
}

static void compaction_keeps_the_masked_items(void **state)
{
    (void)state;
    for_cases(160, check_compaction);
}

static void check_gather(wk_type type, pattern how)
{
    type = is_float(type) ? WK_I64 : type;
    size_t size = random_item_size();
    size_t count = random_size(wk_type_size(type) == 1 ? 100 : 30000);
    size_t index_count = random_size(how == SPREAD ? 60000 : 3000);
    char *items = random_array(WK_U8, count * size, 8);
    void *indices = must_alloc(index_count * wk_type_size(type));
    char *want = NULL;
    placed out = blank(WK_U8, index_count * size, &want);
    for (size_t i = 0; i < index_count; i++) {
        size_t index = random_below(count);
        set_element(type, indices, i, index);
        memcpy(want + i * size, items + index * size, size);
    }
    size_t bad = random_below(2 * index_count);
    if (bad < index_count) {
        set_element(type, indices, bad, is_signed(type) && bad % 2 ? -1.0L : (long double)count);
        memset(want + bad * size, 0, size);
    }
    placed a = place(WK_U8, items, count * size), b = place(type, indices, index_count);
    if (bad < index_count)
        assert_refused(wk_gather(ctx, a.data, size, count, type, b.data, index_count, out.data, 0),
                       WK_BAD_INPUT, "out of range");
    assert_ok(wk_gather(ctx, a.data, size, count, type, b.data, index_count, out.data,
                        bad < index_count ? WK_NO_WAIT : 0));
    expect(out, want), expect(a, items), expect(b, indices);
}

static void gather_copies_and_checks(void **state)
{
    (void)state;
    for_cases(96, check_gather);
    int32_t index = 0, out = 0;
    assert_refused(wk_gather(ctx, NULL, 4, 0, WK_I32, &index, 1, &out, 0), WK_BAD_INPUT,
                   "indices[0]");
    assert_refused(wk_gather(ctx, &index, 0, 1, WK_I32, &index, 1, &out, 0), WK_BAD_ARGUMENT,
                   "item_size");
    assert_refused(wk_gather(ctx, &index, 4, 1, WK_F32, &index, 1, &out, 0), WK_BAD_ARGUMENT,
                   "f32");
    assert_refused(wk_compact(ctx, NULL, 4, NULL, 0, NULL, NULL), WK_BAD_ARGUMENT,
                   "kept_count is NULL");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(searches_give_lower_and_upper_bounds),
        cmocka_unit_test(unsorted_keys_give_positions_in_range),
        cmocka_unit_test(bounds_count_the_keys_below),
        cmocka_unit_test(compaction_keeps_the_masked_items),
        cmocka_unit_test(gather_copies_and_checks),
    };
    return RUN_TESTS(argc, argv, tests);
}
