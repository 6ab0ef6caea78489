/* The sort over ranks, against a serial reference. */
#include "mpi/sort.h"
#include "core/cpu.h"
#include "groups.h"
#include "sort/cpu/thresholds.h"
#include "sort/reference.h"
#include "sort/shapes.h"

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

/* The keys of all the ranks, with their positions as values. */
typedef struct {
    wk_type type;
    unsigned flags;
    size_t value_size, total;
    wk_memory kind;
    size_t first, count;          /* this rank's */
    const wki_cpu_limits *limits; /* NULL for the public calls */
    char *keys;
} sort_case;

static int partitions;

static void note_phase(void *user, const char *phase, const char *where, const char *method,
                       double ms)
{
    (void)user, (void)where, (void)method, (void)ms;
    partitions += strcmp(phase, "partition") == 0;
}

static wk_status call_sort(const sort_case *c, wki_spread_sort *sort)
{
    wki_pairs *given = &sort->given, *sorted = &sort->sorted;
    if (!c->limits && c->value_size)
        return wk_mpi_sort_pairs(ctx, comm, c->type, given->keys, given->values, c->value_size,
                                 given->count, sorted->keys, sorted->values, &sorted->count,
                                 c->flags);
    if (!c->limits)
        return wk_mpi_sort(ctx, comm, c->type, given->keys, given->count, sorted->keys,
                           &sorted->count, c->flags);
    wki_group group;
    assert_ok(wki_group_open(ctx, comm, &group));
    group.message_bytes = 1001;
    wk_status st = wki_sort_across(&group, WK_OK, sort);
    wki_group_close(&group);
    return st;
}

/* Frees the keys. Gives whether they went through buckets. */
static bool check_case(sort_case c)
{
    size_t size = wk_type_size(c.type), value_size = c.value_size;
    size_t share = (c.total + (size_t)(ranks - 1 - rank)) / (size_t)ranks;
    char *values = must_alloc(c.total * value_size + 1);
    memset(values, 0x5A, c.total * value_size);
    for (size_t i = 0; i < c.total; i++)
        memcpy(values + i * value_size, &i, wki_min(value_size, sizeof i));
    wki_spread_sort sort = {
        c.type,
        c.flags,
        value_size,
        .limits = c.limits,
        .given = {placed(c.keys + c.first * size, c.count * size, c.kind),
                  placed(values + c.first * value_size, c.count * value_size, c.kind), c.count},
        .sorted = {placed(c.keys, share * size, c.kind), placed(values, share * value_size, c.kind),
                   share + 1}};
    partitions = 0;
    assert_ok(wk_set_phase_callback(ctx, note_phase, NULL));
    assert_ok(call_sort(&c, &sort));
    assert_ok(wk_set_phase_callback(ctx, NULL, NULL));
    assert_int_equal(sort.sorted.count, share);
    int64_t *order = reference_order(c.type, c.keys, c.total, c.flags, value_size > 0);
    const int64_t *own = order + wki_share_start(c.total, ranks, rank);
    check_share(sort.sorted.keys, c.keys, own, share, size);
    if (value_size)
        check_share(sort.sorted.values, values, own, share, value_size);
    assert_ok(wk_free(ctx, sort.given.keys));
    assert_ok(wk_free(ctx, sort.given.values));
    free(order);
    free(c.keys);
    free(values);
    return partitions > 0;
}

/* Beside the generator's shapes: zeros and NaNs of both signs among other keys, and a period. */
enum { ODD_FLOATS = WKI_SHAPE_COUNT, PERIODIC, SHAPES };

static char *make_keys(wk_type type, int shape, uint64_t seed, size_t total)
{
    size_t size = wk_type_size(type);
    char *keys = must_alloc(total * size + 1);
    if (shape < WKI_SHAPE_COUNT)
        assert_ok(wk_generate(ctx, type, wk_distribution(shape, NULL), seed, keys, total));
    for (size_t i = 0; shape >= WKI_SHAPE_COUNT && i < total; i++) {
        uint64_t r = wki_random(seed + i), sign = (r & 1) << (8 * size - 1);
        uint64_t odd = r & 4 ? wki_random(r) : (r & 2 ? 0 : ~(r >> 60)) ^ sign;
        wki_store_key(keys, size, i, shape == PERIODIC ? wki_random(i % (2 + seed % 96)) : odd);
    }
    return keys;
}

/* Uneven holdings, some of them empty. */
static void hold_unevenly(sort_case *c, uint64_t seed)
{
    for (int r = 0; r <= rank; r++) {
        uint64_t draw = wki_random(~seed + (uint64_t)r);
        c->first += c->count;
        size_t left = c->total - c->first;
        c->count = r == ranks - 1 ? left : draw % 3 ? draw / 3 % (left + 1) : 0;
    }
}

static void sort_random_keys(void)
{
    sort_case c = {.type = (wk_type)random_below(WKI_TYPE_COUNT)};
    c.flags = random_below(2) ? WK_DESCENDING : 0;
    c.value_size = (size_t[]){0, 0, 0, 3, 4, 8, 20}[random_below(7)];
    c.total = random_below(random_below(5) ? 4000 : 20);
    c.kind = random_below(2) && on_gpu() ? WK_DEVICE : WK_HOST;
    uint64_t seed = next_random();
    c.keys = make_keys(c.type, (int)random_below(SHAPES), seed, c.total);
    hold_unevenly(&c, seed);

    /* Low limits bring a few keys into buckets, some too large for the cache. Ranks may differ in
     * their threads and instructions. */
    wki_cpu_limits limits = {.thread_keys = 100, .direct_keys = 1 + random_below(3)};
    limits.bucket_keys = limits.direct_keys + random_below(100);
    limits.cached_bytes = random_below(2) ? 0 : SIZE_MAX;
    c.limits = random_below(4) ? &limits : NULL;
    uint64_t own = wki_random(seed - (uint64_t)rank);
    ctx->simd = (wki_simd)(own % (wki_cpu_simd() + 1));
    assert_ok(wk_set_threads(ctx, own >> 60 ? 1 : 3));
    check_case(c);
    ctx->simd = wki_cpu_simd();
    assert_ok(wk_set_threads(ctx, 0));
}

static void sorts_as_one_array(void **state)
{
    (void)state;
    on_each_group(sort_random_keys, on_gpu() ? 12 : 40);
}

/* Just enough for buckets under the usual limits, in the world's first group of two or three. */
static void sort_many_keys(void)
{
    int place = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &place);
    uint64_t seed = next_random();
    if (ranks < 2 || ranks > 3 || place >= ranks)
        return;
    sort_case c = {ranks == 2 ? WK_I64 : WK_F32, .value_size = ranks == 2 ? 4 : 0};
    c.total = (size_t)ranks * (wki_usual_cpu_limits.direct_keys + 1) + 1;
    c.keys = make_keys(c.type, WKI_NORMAL, seed, c.total);
    hold_unevenly(&c, seed);
    assert_int_equal(check_case(c), !on_gpu());
}

static void the_cpu_sorts_many_keys_through_buckets(void **state)
{
    (void)state;
    on_each_group(sort_many_keys, 1);
}

/* Each allocation fails in turn, until the sort needs no more. Nothing may be lost meanwhile. */
static void run_out_of_memory_on_the_last_rank(void)
{
    enum { COUNT = 300 };
    wki_cpu_limits limits = {.thread_keys = COUNT, .direct_keys = 1, .bucket_keys = COUNT};
    sort_case c = {WK_U32, .limits = &limits};
    uint32_t keys[COUNT], sorted[COUNT];
    uint64_t sum = 0;
    for (size_t i = 0; i < COUNT; i++)
        sum += keys[i] = (uint32_t)wki_random(i + COUNT * (size_t)rank);
    wki_spread_sort sort = {c.type, .given = {keys, NULL, COUNT}, .sorted = {sorted, NULL, COUNT},
                            .limits = &limits};
    unsigned failures = 0;
    for (wk_status st = WK_OUT_OF_MEMORY; st != WK_OK; failures += st != WK_OK) {
        uint64_t left = 0;
        for (size_t i = 0; i < COUNT; i++)
            left += keys[i];
        assert_int_equal(left, sum);
        assert_ok(wk_release_scratch(ctx));
        ctx->allocations_until_failure = rank == ranks - 1 ? failures + 1 : 0;
        st = call_sort(&c, &sort);
        ctx->allocations_until_failure = 0;
        if (st != WK_OK)
            assert_refused(st, WK_OUT_OF_MEMORY, ranks > 1 ? "rank " : "memory");
    }
    assert_true(failures >= (ranks > 1 ? 2 : 1));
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
    assert_ok(wk_mpi_sort(ctx, comm, WK_U32, keys, 2, sorted, &room, 0));
}

static void one_rank_fails_a_sort_for_all(void **state)
{
    (void)state;
    on_each_group(fail_a_sort_on_the_last_rank, 1);
    on_each_group(run_out_of_memory_on_the_last_rank, 1);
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
        cmocka_unit_test(the_cpu_sorts_many_keys_through_buckets),
        cmocka_unit_test(one_rank_fails_a_sort_for_all),
        cmocka_unit_test(a_message_passes_2_to_the_31),
    };
    return RUN_ON_RANKS(argc, argv, tests);
}
