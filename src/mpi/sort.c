/* A stable sample sort whose shares are exactly even.
 *
 * sort_buckets.c draws a sample, partitions each rank's keys into many more buckets than there are
 * ranks, and sends each bucket that lies within one share to be sorted there, once. The few buckets
 * in which a share ends are left to sort_runs.c, which cuts them exactly, at the price of sorting
 * them twice. Where a partition would not pay, as on GPUs, all the keys go that second way. */
#include "mpi/sort_steps.h"

#include "core/arrays.h"

#include <stdlib.h>

/* Checks the arrays, and replaces each that is on the GPU by one on the host, noted in copies. */
static wk_status bring_to_host(wki_sorting *s, void *copies[4])
{
    static const char *const names[] = {"keys", "values", "the sorted keys", "the sorted values"};
    wk_context *ctx = s->group->ctx;
    void **all[] = {&s->given.keys, &s->given.values, &s->sorted.keys, &s->sorted.values};
    void **used[4];
    wki_array arrays[4];
    int count = 0;
    for (int i = 0; i < 4; i++) {
        size_t items = i < 2 ? s->given.count : s->sorted.count;
        size_t bytes = i % 2 ? s->sort->value_size : s->key_bytes;
        used[count] = all[i];
        arrays[count] = (wki_array){names[i], *all[i], items, bytes, i % 2 ? 0 : bytes, WK_HOST};
        count += items > 0 && bytes > 0;
    }
    wk_status st = wki_admit_arrays(ctx, arrays, count);
    if (st == WK_OK)
        st = wki_ready_for_cpu(ctx, arrays, count);
    for (int i = 0; i < count && st == WK_OK; i++) {
        if (arrays[i].kind != WK_DEVICE)
            continue;
        st = wki_alloc_array(ctx, arrays[i].count, arrays[i].item_bytes, &copies[i]);
        *used[i] = copies[i];
    }
    return st;
}

static size_t lay_out_tables(int ranks, void *base, wki_buckets *buckets, wki_rank_runs *runs)
{
    wki_layout layout = {base, 0};
    wki_buckets_lay_out(&layout, ranks, buckets);
    wki_runs_lay_out(&layout, ranks, runs);
    return layout.bytes;
}

static wk_status deal(const wki_sorting *s, void *tables)
{
    int ranks = s->group->ranks;
    wki_buckets buckets;
    wki_rank_runs runs = {.count = s->given.count};
    lay_out_tables(ranks, tables, &buckets, &runs);
    /* Until buckets are dealt, each share is all head. */
    for (int edge = 0; edge <= 2 * ranks; edge++)
        runs.edges[edge] = wki_share_start(s->total, ranks, (edge + 1) / 2);
    wk_status st = wki_deal_buckets(s, &buckets, &runs);
    return wki_deal_runs(s, st, &runs);
}

static wk_status sort_checked(wki_sorting *s, wk_status st)
{
    void *copies[4] = {0}, *tables = NULL;
    size_t table_bytes =
        lay_out_tables(s->group->ranks, NULL, &(wki_buckets){0}, &(wki_rank_runs){0});
    if (st == WK_OK)
        st = bring_to_host(s, copies);
    if (st == WK_OK)
        st = wki_alloc_array(s->group->ctx, table_bytes, 1, &tables);
    st = wki_agree(s->group, st);
    if (st == WK_OK)
        st = deal(s, tables);
    for (int i = 0; i < 4; i++)
        free(copies[i]);
    free(tables);
    return st;
}

wk_status wki_sort_across(const wki_group *group, wk_status so_far, wki_spread_sort *sort)
{
    wk_context *ctx = group->ctx;
    wk_status st = so_far == WK_OK ? wki_check_type(ctx, sort->type, WKI_ALL_TYPES) : so_far;
    if (st == WK_OK)
        st = wki_check_size(ctx, "keys", sort->given.count, wk_type_size(sort->type));
    const uint64_t shared[] = {sort->type, sort->flags, sort->value_size};
    st = wki_agree_on(group, st, shared, WKI_COUNT_OF(shared),
                      "the type, the flags and the size of a value");
    if (st != WK_OK)
        return st;

    wki_sorting s = {group,
                     sort,
                     wk_type_size(sort->type),
                     .order = wki_order_for(sort->type, sort->flags & WK_DESCENDING),
                     .given = sort->given,
                     .sorted = sort->sorted};
    uint64_t total = sort->given.count;
    wki_combine(group, &total, 1, MPI_SUM);
    s.total = total;
    s.sorted.count = wk_mpi_share(s.total, group->ranks, group->rank);
    if (s.sorted.count > sort->sorted.count)
        st = wki_fail(ctx, WK_BAD_ARGUMENT,
                      "there is room for %zu sorted keys, but this rank's share of %zu is %zu",
                      sort->sorted.count, s.total, s.sorted.count);
    st = sort_checked(&s, st);
    if (st == WK_OK)
        sort->sorted.count = s.sorted.count;
    return st;
}

static wk_status sort_on(wk_context *ctx, MPI_Comm communicator, wki_spread_sort sort, bool pairs,
                         size_t *sorted_count)
{
    wki_group group;
    wk_status st = wki_usable(ctx);
    if (st == WK_OK)
        st = wki_group_open(ctx, communicator, &group);
    if (st != WK_OK)
        return st;
    if (!sorted_count)
        st = wki_fail(ctx, WK_BAD_ARGUMENT, "sorted_count is NULL");
    else if (pairs && sort.value_size == 0)
        st = wki_fail(ctx, WK_BAD_ARGUMENT, "value_size must be at least 1");
    else
        st = wki_check_flags(ctx, sort.flags, WK_DESCENDING);
    sort.sorted.count = sorted_count ? *sorted_count : 0;
    st = wki_sort_across(&group, st, &sort);
    if (st == WK_OK && sorted_count)
        *sorted_count = sort.sorted.count;
    wki_group_close(&group);
    return st;
}

wk_status wk_mpi_sort(wk_context *context, MPI_Comm communicator, wk_type type, void *keys,
                      size_t count, void *sorted, size_t *sorted_count, unsigned flags)
{
    wki_spread_sort sort = {type, flags, .given = {keys, NULL, count}, .sorted = {sorted, NULL, 0}};
    return sort_on(context, communicator, sort, false, sorted_count);
}

wk_status wk_mpi_sort_pairs(wk_context *context, MPI_Comm communicator, wk_type type, void *keys,
                            void *values, size_t value_size, size_t count, void *sorted_keys,
                            void *sorted_values, size_t *sorted_count, unsigned flags)
{
    wki_spread_sort sort = {type, flags, value_size, .given = {keys, values, count},
                            .sorted = {sorted_keys, sorted_values, 0}};
    return sort_on(context, communicator, sort, true, sorted_count);
}
