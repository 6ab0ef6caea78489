/* Dealing out keys at exact splitters. Each rank sorts its keys and cuts them into runs; the runs
 * are exchanged; each rank sorts what it has got.
 *
 * The splitters are found by bisecting on the radix keys, with one sum over the ranks for each
 * bit, as in a histogram sort. Keys equal to a splitter are dealt out by rank and position. So
 * every cut is exact, and as runs are laid down in order of rank, the sort is stable. */
#include "mpi/sort_steps.h"

/* Each has a number for each edge. */
enum { LOW, HIGH, SUMS, EQUAL, CUTS, SENT, RECEIVED, TABLES };
enum { HEAD, TAIL, PARTS };

typedef struct {
    const wki_sorting *s;
    const wki_rank_runs *runs;
    size_t edge_count;
    uint64_t *tables[TABLES];
} dealing;

static size_t edge_count_for(int ranks)
{
    return PARTS * (size_t)ranks + 1;
}

void wki_runs_lay_out(wki_layout *layout, int ranks, wki_rank_runs *runs)
{
    runs->edges = wki_layout_take(layout, edge_count_for(ranks), sizeof *runs->edges);
    runs->tables = wki_layout_take(layout, TABLES * edge_count_for(ranks), sizeof *runs->tables);
}

static wk_status sort_here(const wki_sorting *s, wki_pairs pairs)
{
    const wki_spread_sort *sort = s->sort;
    wk_context *ctx = s->group->ctx;
    if (sort->value_size)
        return wk_sort_pairs_with(ctx, sort->algorithm, sort->type, pairs.keys, pairs.values,
                                  sort->value_size, pairs.count, sort->flags);
    return wk_sort_with(ctx, sort->algorithm, sort->type, pairs.keys, pairs.count, sort->flags);
}

/* ---- Cutting ---- */

/* The rank's keys whose radix key is below this one, or with or_equal not above it. */
static size_t count_below(const dealing *d, uint64_t radix_key, bool or_equal)
{
    size_t low = 0;
    for (size_t high = d->runs->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        uint64_t found = wki_given_radix_key(d->s, middle);
        if (found < radix_key || (or_equal && found == radix_key))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Leaves in LOW, for each edge, the least radix key up to which there are enough keys to reach it.
 */
static void find_splitters(const dealing *d)
{
    uint64_t *low = d->tables[LOW], *high = d->tables[HIGH], *sums = d->tables[SUMS];
    size_t bits = 8 * d->s->key_bytes;
    for (size_t e = 0; e < d->edge_count; e++) {
        low[e] = 0;
        high[e] = UINT64_MAX >> (64 - bits);
    }
    for (size_t bit = 0; bit < bits; bit++) {
        for (size_t e = 0; e < d->edge_count; e++)
            sums[e] = count_below(d, low[e] + (high[e] - low[e]) / 2, true);
        wki_combine(d->s->group, sums, d->edge_count, MPI_SUM);
        for (size_t e = 0; e < d->edge_count; e++) {
            uint64_t middle = low[e] + (high[e] - low[e]) / 2;
            if (sums[e] >= d->runs->edges[e])
                high[e] = middle;
            else
                low[e] = middle + 1;
        }
    }
}

/* Leaves in CUTS the rank's keys before each edge, and in SENT those between it and the next. */
static void cut_runs(const dealing *d)
{
    find_splitters(d);
    uint64_t *cuts = d->tables[CUTS], *all_below = d->tables[SUMS];
    uint64_t *own_equal = d->tables[HIGH], *earlier_equal = d->tables[EQUAL];
    for (size_t e = 0; e < d->edge_count; e++) {
        uint64_t splitter = d->tables[LOW][e];
        all_below[e] = cuts[e] = count_below(d, splitter, false);
        earlier_equal[e] = own_equal[e] = count_below(d, splitter, true) - cuts[e];
    }
    wki_combine(d->s->group, all_below, d->edge_count, MPI_SUM);
    wki_sum_below(d->s->group, earlier_equal, d->edge_count);
    for (size_t e = 0; e < d->edge_count; e++) {
        size_t wanted = d->runs->edges[e] - all_below[e];
        cuts[e] += wki_min(own_equal[e], wanted - wki_min(wanted, earlier_equal[e]));
    }
    for (size_t e = 0; e + 1 < d->edge_count; e++)
        d->tables[SENT][e] = cuts[e + 1] - cuts[e];
}

/* ---- Exchanging ---- */

static wki_pairs own_part(const dealing *d, wki_pairs share, size_t part)
{
    const uint64_t *edge = d->runs->edges + PARTS * (size_t)d->s->group->rank + part;
    size_t count = edge[1] - edge[0];
    return wki_pairs_within(d->s, share, part == HEAD ? 0 : d->s->sorted.count - count, count);
}

/* Gives the number of ranks from which keys have come. */
static int exchange_part(const dealing *d, size_t part)
{
    const wki_sorting *s = d->s;
    const wki_group *group = s->group;
    const uint64_t *received = d->tables[RECEIVED];
    uint64_t *starts = d->tables[SUMS];
    int runs = 0;
    starts[0] = 0;
    for (size_t r = 0; r < (size_t)group->ranks; r++) {
        starts[r + 1] = starts[r] + received[PARTS * r + part];
        runs += starts[r + 1] > starts[r];
    }
    for (int turn = 0; turn < group->ranks; turn++) {
        int to = wki_rank_after(group, turn), from = wki_rank_after(group, -turn);
        size_t e = PARTS * (size_t)to + part;
        wki_pairs out = wki_pairs_within(s, s->given, d->tables[CUTS][e], d->tables[SENT][e]);
        wki_pairs in = wki_pairs_within(s, own_part(d, s->sorted, part), starts[from],
                                        starts[from + 1] - starts[from]);
        wki_swap(group, to, out.keys, out.count * s->key_bytes, from, in.keys,
                 in.count * s->key_bytes);
        wki_swap(group, to, out.values, out.count * s->sort->value_size, from, in.values,
                 in.count * s->sort->value_size);
    }
    return runs;
}

static wk_status copy_unless_same(const wki_sorting *s, wki_pairs to, wki_pairs from)
{
    wk_context *ctx = s->group->ctx;
    wk_status st = WK_OK;
    if (to.keys != from.keys)
        st = wk_copy(ctx, to.keys, from.keys, from.count * s->key_bytes);
    if (st == WK_OK && to.values != from.values)
        st = wk_copy(ctx, to.values, from.values, from.count * s->sort->value_size);
    return st;
}

wk_status wki_deal_runs(const wki_sorting *s, wk_status so_far, const wki_rank_runs *runs)
{
    const wki_group *group = s->group;
    wk_context *ctx = group->ctx;
    wki_pairs callers = wki_pairs_within(s, s->sort->given, 0, runs->count);
    wk_status st = so_far == WK_OK ? sort_here(s, callers) : so_far;
    st = wki_agree(group, st == WK_OK ? copy_unless_same(s, s->given, callers) : st);
    if (st != WK_OK)
        return st;

    dealing d = {s, runs, edge_count_for(group->ranks), {0}};
    for (size_t i = 0; i < TABLES; i++)
        d.tables[i] = runs->tables + i * d.edge_count;
    double began = wki_phase_begin(ctx);
    cut_runs(&d);
    wki_phase_end(ctx, began, "split", WKI_CPU, "exact splitters");

    began = wki_phase_begin(ctx);
    MPI_Alltoall(d.tables[SENT], PARTS, MPI_UINT64_T, d.tables[RECEIVED], PARTS, MPI_UINT64_T,
                 group->comm);
    int sources[PARTS];
    for (size_t part = 0; part < PARTS; part++)
        sources[part] = exchange_part(&d, part);
    wki_phase_end(ctx, began, "exchange", WKI_CPU, "runs");

    for (size_t part = 0; part < PARTS && st == WK_OK; part++) {
        callers = own_part(&d, s->sort->sorted, part);
        st = copy_unless_same(s, callers, own_part(&d, s->sorted, part));
        if (st == WK_OK && sources[part] > 1)
            st = sort_here(s, callers);
    }
    return wki_agree(group, st);
}
