/* The sort over ranks, against a serial reference. */
#include "mpi/sort.h"
#include "groups.h"
#include "sort/reference.h"

#include <stdlib.h>
#include <string.h>

static void *placed(const void *items, size_t bytes, wk_memory kind)
{
    void *copy = NULL;
    assert_ok(wk_alloc(ctx, kind, bytes, &copy));
    assert_ok(wk_copy(ctx, copy, items, bytes));
    return copy;
}

static void check_share(void *got, const char *all, const int64_t *order, size_t count, size_t size)
{
    char *host = must_alloc(count * size);
    assert_ok(wk_copy(ctx, host, got, count * size));
    for (size_t i = 0; i < count; i++)
        assert_memory_equal(host + i * size, all + (size_t)order[i] * size, size);
    free(host);
    assert_ok(wk_free(ctx, got));
}

static void sort_random_keys(void)
{
    wk_type type = (wk_type)random_below(WK_F64 + 1);
    size_t size = wk_type_size(type), total = random_below(random_below(3) ? 3000 : 8);
    size_t value_size = (size_t[]){0, 0, 3, 8}[random_below(4)], kinds = random_below(4);
    unsigned flags = random_below(2) ? WK_DESCENDING : 0;
    wk_memory kind = random_below(2) && on_gpu() ? WK_DEVICE : WK_HOST;
    uint64_t seed = next_random();
    char *keys = must_alloc(total * size), *values = must_alloc(total * 8 + 8);
    for (size_t i = 0; i < total; i++) {
        /* Any bits; all equal; a few; or zeros and NaNs of both signs. */
        uint64_t r = wki_random(seed + i), sign = (r & 1) << (8 * size - 1);
        uint64_t bits = (uint64_t[]){r, seed, r % 3, (r & 2 ? 0 : ~(r >> 60)) ^ sign}[kinds];
        memcpy(keys + i * size, &bits, size);
        memcpy(values + i * value_size, &i, value_size);
    }
    /* Uneven holdings, some of them empty. */
    size_t first = 0, count = 0;
    for (int r = 0; r <= rank; r++) {
        uint64_t draw = wki_random(~seed + (uint64_t)r);
        first += count;
        count = r == ranks - 1 ? total - first : draw % 3 ? draw / 3 % (total - first + 1) : 0;
    }
    size_t share = wk_mpi_share(total, ranks, rank);
    wki_spread_sort sort = {type, flags, value_size,
                            .given = {placed(keys + first * size, count * size, kind),
                                      placed(values + first * value_size, count * value_size, kind),
                                      count},
                            .sorted = {placed(keys, share * size, kind),
                                       placed(values, share * value_size, kind), share + 1}};
    if (seed % 2) {
        wki_group group;
        assert_ok(wki_group_open(ctx, comm, &group));
        group.message_bytes = 250;
        assert_ok(wki_sort_across(&group, WK_OK, &sort));
        wki_group_close(&group);
    } else if (value_size) {
        assert_ok(wk_mpi_sort_pairs(ctx, comm, type, sort.given.keys, sort.given.values, value_size,
                                    count, sort.sorted.keys, sort.sorted.values, &sort.sorted.count,
                                    flags));
    } else {
        assert_ok(wk_mpi_sort(ctx, comm, type, sort.given.keys, count, sort.sorted.keys,
                              &sort.sorted.count, flags));
    }
    assert_int_equal(sort.sorted.count, (total + (size_t)(ranks - 1 - rank)) / (size_t)ranks);
    int64_t *order = reference_order(type, keys, total, flags, value_size > 0);
    const int64_t *own = order + wki_share_start(total, ranks, rank);
    check_share(sort.sorted.keys, keys, own, share, size);
    if (value_size)
        check_share(sort.sorted.values, values, own, share, value_size);
    assert_ok(wk_free(ctx, sort.given.keys));
    assert_ok(wk_free(ctx, sort.given.values));
    free(order);
    free(keys);
    free(values);
}

static void sorts_as_one_array(void **state)
{
    (void)state;
    on_each_group(sort_random_keys, 12);
}

static void fail_a_sort_on_the_last_rank(void)
{
    bool last = rank == ranks - 1;
    uint32_t keys[2] = {2, 1}, sorted[2];
    size_t room = last ? 1 : 2;
    assert_refused(wk_mpi_sort(ctx, comm, WK_U32, keys, 2, sorted, &room, 0), WK_BAD_ARGUMENT,
                   "there is room for 1");
    room = 2;
    assert_refused(wk_mpi_sort(ctx, comm, WK_U32, last ? NULL : keys, 2, sorted, &room, 0),
                   WK_BAD_ARGUMENT, "NULL");
    if (ranks > 1)
        assert_refused(wk_mpi_sort(ctx, comm, last ? WK_I32 : WK_U32, keys, 2, sorted, &room, 0),
                       WK_BAD_ARGUMENT, "the same as on rank 0");
    ctx->allocations_until_failure = last;
    assert_refused(wk_mpi_sort(ctx, comm, WK_U32, keys, 2, sorted, &room, 0), WK_OUT_OF_MEMORY,
                   ranks > 1 ? "rank " : "memory");
    assert_ok(wk_mpi_sort(ctx, comm, WK_U32, keys, 2, sorted, &room, 0));
}

static void one_rank_fails_a_sort_for_all(void **state)
{
    (void)state;
    on_each_group(fail_a_sort_on_the_last_rank, 1);
    assert_refused(wk_mpi_agree(ctx, MPI_COMM_NULL, WK_OK), WK_BAD_ARGUMENT, "MPI_COMM_NULL");
}

static void a_message_passes_2_to_the_31(void **state)
{
    (void)state;
    int place = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &place);
    if (size_of_tests() != LARGE_TESTS || place > 0)
        skip();
    size_t count = ((size_t)1 << 31) + 5, room = count;
    uint8_t *keys = must_alloc(count), *sorted = must_alloc(count);
    memset(keys, 7, count);
    keys[0] = 9;
    assert_ok(wk_mpi_sort(ctx, MPI_COMM_SELF, WK_U8, keys, count, sorted, &room, 0));
    assert_true(room == count && sorted[count - 2] == 7 && sorted[count - 1] == 9);
    free(keys);
    free(sorted);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sorts_as_one_array),
        cmocka_unit_test(one_rank_fails_a_sort_for_all),
        cmocka_unit_test(a_message_passes_2_to_the_31),
    };
    return RUN_ON_RANKS(argc, argv, tests);
}
