/* Unique and reduction by key: a sort, unless groups are consecutive; then the runs of equal keys;
 * then, for a reduction, those runs as segments. Counts, sums and means of many keys
 * may be found by hashing instead, and the counts of one-byte keys by a tally. */
#include "primitives/runs.h"
#include "primitives/segments.h"
#include "select/hashing.h"
#include "select/sorting.h"
#include "select/tally.h"

enum { KEYS, VALUES, DISTINCT, PER_GROUP, FIRST, INVERSE, GROUP_COUNT };

typedef struct {
    wk_type key_type, value_type;
    unsigned flags;
    wk_op op;
    bool reduces; /* PER_GROUP is the op's results, not the counts */
} grouping;

static bool has(const wki_frame *frame, int array)
{
    return frame->call->arrays[array].count > 0;
}

/* Leaves the sorted keys and their origins in runs, and the values with them. */
static wk_status sort_keys(wk_context *ctx, const wki_frame *frame, wki_run_job *runs,
                           const void **values, wki_layout *scratch, wki_layout *after)
{
    const grouping *g = frame->job;
    bool needs_origins = has(frame, FIRST) || has(frame, INVERSE);
    wki_sort_shape shape = {.type = g->key_type,
                            .descending = g->flags & WK_DESCENDING,
                            .no_wait = g->flags & WK_NO_WAIT,
                            .count = runs->count,
                            .writes_keys = true,
                            .value_size = g->reduces ? wki_type_bytes(g->value_type) : 0,
                            .order_bytes = needs_origins ? wki_type_bytes(runs->origin_type) : 0};
    wki_sort_arrays arrays = {.keys = runs->keys, .values = *values};
    runs->keys = arrays.sorted_keys =
        wki_layout_take(scratch, shape.count, wki_type_bytes(shape.type));
    if (g->reduces)
        *values = arrays.sorted_values = wki_layout_take(scratch, shape.count, shape.value_size);
    if (needs_origins)
        runs->origins = arrays.order = wki_layout_take(scratch, shape.count, shape.order_bytes);
    *after = *scratch;
    return wki_sort_step(ctx, frame->backend, &shape, &arrays, scratch);
}

static wk_status by_runs(wk_context *ctx, wki_frame *frame, wki_layout *scratch)
{
    static wki_tally_step *const tallies[WKI_BACKENDS] = {WKI_ON_CPU(NULL),
                                                          WKI_ON_CUDA(wki_cuda_tally_bytes)};
    static wki_runs_step *const find_runs[WKI_BACKENDS] = {WKI_ON_CPU(wki_cpu_find_runs),
                                                           WKI_ON_OPENCL(wki_opencl_find_runs),
                                                           WKI_ON_CUDA(wki_cuda_find_runs)};
    const grouping *g = frame->job;
    void *const *data = frame->data;
    const void *values = data[VALUES];
    wki_run_job runs = {.type = g->key_type,
                        .count = frame->count,
                        .keys = data[KEYS],
                        .origin_type = frame->count > UINT32_MAX ? WK_I64 : WK_U32,
                        .run_keys = data[DISTINCT],
                        .lengths = g->reduces ? NULL : data[PER_GROUP],
                        .starts = data[FIRST],
                        .inverse = data[INVERSE],
                        .run_count = data[GROUP_COUNT]};
    bool sorts = !(g->flags & WK_CONSECUTIVE) && runs.count > 0;
    if (sorts && tallies[frame->backend] && wki_type_bytes(g->key_type) == 1 && !g->reduces &&
        !has(frame, FIRST) && !has(frame, INVERSE)) {
        frame->method = "counting";
        return tallies[frame->backend](ctx, &runs, g->flags & WK_DESCENDING, scratch);
    }
    wki_layout own = *scratch;
    wk_status st = WK_OK;
    if (sorts)
        st = sort_keys(ctx, frame, &runs, &values, scratch, &own);
    if (st == WK_OK && !g->reduces)
        st = find_runs[frame->backend](ctx, &runs, &own);
    if (st == WK_OK && g->reduces) {
        wki_segment_reduction job = {.list = {.count = runs.count},
                                     .type = g->value_type,
                                     .op = g->op,
                                     .x = values,
                                     .results = data[PER_GROUP],
                                     .runs = &runs,
                                     .in_fixed_point = !(g->flags & WK_CONSECUTIVE) &&
                                                       wki_type_is_float(g->value_type) &&
                                                       (g->op == WK_OP_SUM || g->op == WK_OP_MEAN)};
        bool is_checked = wki_sum_may_overflow(g->op, g->value_type, runs.count) &&
                          !wki_goes_unchecked(frame, g->flags);
        st = wki_reduce_segments(ctx, frame->backend, job,
                                 (g->flags & WK_SKIP_NAN) | (is_checked ? 0 : WK_NO_WAIT), "group",
                                 &own);
    }
    wki_layout_cover(scratch, &own);
    return st;
}

static bool may_hash(const wki_frame *frame)
{
    const grouping *g = frame->job;
    bool is_sum = g->op != WK_OP_MIN && g->op != WK_OP_MAX && wki_type_bytes(g->value_type) >= 4;
    return (g->reduces ? is_sum : !has(frame, FIRST) && !has(frame, INVERSE)) &&
           !(g->flags & (WK_CONSECUTIVE | WK_NO_WAIT)) &&
           /* Narrow keys alone are sorted by counting. */
           (g->reduces || wki_type_bytes(g->key_type) >= 4) &&
           frame->count >= WKI_LEAST_HASHED_KEYS && frame->count <= WKI_MOST_HASHED_KEYS;
}

/* The groups are then sorted where the tables were. *is_done stays false if the job is declined. */
static wk_status by_hashing(wk_context *ctx, const wki_frame *frame, wki_hash_step *find_groups,
                            wki_layout *scratch, bool *is_done)
{
    const grouping *g = frame->job;
    wki_hash_job job = {.key_type = g->key_type,
                        .value_type = g->value_type,
                        .count = frame->count,
                        .keys = frame->data[KEYS],
                        .values = frame->data[VALUES],
                        .has_values = g->reduces,
                        .op = g->reduces ? g->op : WK_OP_COUNT,
                        .skip_nan = g->flags & WK_SKIP_NAN,
                        .most_groups = frame->count / 4,
                        .group_count = frame->data[GROUP_COUNT]};
    job.distinct = wki_layout_take(scratch, job.most_groups, wki_type_bytes(job.key_type));
    job.results = wki_layout_take(scratch, job.most_groups, sizeof *job.results);
    wki_sort_shape shape = {.type = job.key_type,
                            .descending = g->flags & WK_DESCENDING,
                            .count = job.most_groups,
                            .writes_keys = true,
                            .value_size = sizeof *job.results};
    wki_layout tables = *scratch;
    wki_layout sorting = *scratch;
    wki_layout_take(scratch, wki_sort_backends[frame->backend].scratch_bytes(ctx, &shape), 1);
    wk_status st = find_groups(ctx, &job, &tables, &shape.count);
    wki_layout_cover(scratch, &tables);
    *is_done = shape.count > 0 && wki_sort_backends[frame->backend].scratch_bytes(ctx, &shape) <=
                                      scratch->bytes - sorting.bytes;
    if (st != WK_OK || !*is_done)
        return st;
    wki_sort_arrays arrays = {
        .keys = job.distinct,
        .sorted_keys = has(frame, DISTINCT) ? frame->data[DISTINCT] : job.distinct,
        .values = job.results,
        .sorted_values = has(frame, PER_GROUP) ? frame->data[PER_GROUP] : job.results};
    return wki_sort_step(ctx, frame->backend, &shape, &arrays, &sorting);
}

static wk_status step(wk_context *ctx, wki_frame *frame, wki_layout *scratch)
{
    static wki_hash_step *const hashes[WKI_BACKENDS] = {WKI_ON_CPU(NULL),
                                                        WKI_ON_CUDA(wki_cuda_group_by_hashing)};
    wki_layout own = *scratch;
    bool is_done = false;
    wk_status st = WK_OK;
    if (hashes[frame->backend] && may_hash(frame))
        st = by_hashing(ctx, frame, hashes[frame->backend], &own, &is_done);
    if (is_done)
        frame->method = "hash tables";
    else if (st == WK_OK)
        st = by_runs(ctx, frame, scratch);
    wki_layout_cover(scratch, &own);
    return st;
}

size_t wk_most_groups(wk_type key_type, size_t count, unsigned flags)
{
    size_t bytes = wki_type_bytes(key_type);
    return bytes > 2 || (flags & WK_CONSECUTIVE) ? count : wki_min(count, (size_t)1 << 8 * bytes);
}

typedef struct {
    const char *name;
    const void *data;
} named;

/* arrays is by the enum above. */
static wk_status run(wk_context *ctx, const char *phase, grouping g, size_t count,
                     const named arrays[GROUP_COUNT + 1])
{
    bool sorts = !(g.flags & WK_CONSECUTIVE) && count > 0;
    const char *method = sorts ? "sort, then runs" : "runs";
    bool needs_origins = arrays[FIRST].data || arrays[INVERSE].data;
    wki_sort_shape shape = {.type = g.key_type,
                            .count = count,
                            .writes_keys = true,
                            .value_size = g.reduces       ? wki_type_bytes(g.value_type)
                                          : needs_origins ? 4
                                                          : 0};
    bool may_wait = sorts || (g.reduces && wki_sum_may_overflow(g.op, g.value_type, count));
    wki_call call = {
        .phase = phase,
        .methods = {WKI_ON_CPU({method, step, step}), WKI_ON_OPENCL({method, step, step}),
                    WKI_ON_CUDA({method, step, step})},
        .job = &g,
        .cost =
            sorts ? wki_sort_cost(ctx, &shape, (wki_key_hints){0})
                  : wki_pass_cost(count * (wki_type_bytes(g.key_type) + shape.value_size), 1.7, 3),
        .never_waits = !may_wait || (g.flags & WK_NO_WAIT)};
    call.cost.needs = g.reduces ? wki_needs_for_op(g.op, g.value_type) : 0;
    /* What follows the sort, as `select_peers.py auto` measured it on 16 Xeon cores. */
    call.cost.weight[WKI_CPU] *= !sorts ? 1 : g.reduces ? 1.6 : 1.2;
    wki_call_add_typed(&call, arrays[KEYS].name, arrays[KEYS].data, count, g.key_type, WKI_READ);
    wki_call_add_typed(&call, arrays[VALUES].name, arrays[VALUES].data, g.reduces ? count : 0,
                       g.value_type, WKI_READ);
    for (int i = DISTINCT; i <= INVERSE; i++)
        wki_call_add_optional(&call, arrays[i].name, arrays[i].data,
                              i == INVERSE ? count : wk_most_groups(g.key_type, count, g.flags),
                              i == DISTINCT ? g.key_type : WK_I64,
                              WKI_WRITTEN | (i == INVERSE ? 0 : WKI_TRIMMED));
    wki_call_add_typed(&call, arrays[GROUP_COUNT].name, arrays[GROUP_COUNT].data, 1, WK_U64,
                       WKI_WRITTEN | WKI_LENGTH);
    return wki_call_run(ctx, &call);
}

enum { GROUP_FLAGS = WK_DESCENDING | WK_CONSECUTIVE | WK_NO_WAIT };

wk_status wk_unique(wk_context *ctx, wk_type type, const void *keys, size_t count, void *distinct,
                    int64_t *counts, int64_t *first, int64_t *inverse, size_t *distinct_count,
                    unsigned flags)
{
    wk_status st = wki_vector_check(ctx, type, flags, GROUP_FLAGS);
    const named arrays[] = {
        [KEYS] = {"keys", keys},          [DISTINCT] = {"distinct", distinct},
        [PER_GROUP] = {"counts", counts}, [FIRST] = {"first", first},
        [INVERSE] = {"inverse", inverse}, [GROUP_COUNT] = {"distinct_count", distinct_count}};
    grouping g = {.key_type = type, .flags = flags};
    return st == WK_OK ? run(ctx, "unique", g, count, arrays) : st;
}

wk_status wk_run_lengths(wk_context *ctx, wk_type type, const void *keys, size_t count,
                         void *run_keys, int64_t *lengths, int64_t *starts, size_t *run_count)
{
    wk_status st = wki_vector_check(ctx, type, 0, 0);
    const named arrays[] = {[KEYS] = {"keys", keys},
                            [DISTINCT] = {"run_keys", run_keys},
                            [PER_GROUP] = {"lengths", lengths},
                            [FIRST] = {"starts", starts},
                            [GROUP_COUNT] = {"run_count", run_count}};
    grouping g = {.key_type = type, .flags = WK_CONSECUTIVE};
    return st == WK_OK ? run(ctx, "run lengths", g, count, arrays) : st;
}

wk_status wk_reduce_by_key(wk_context *ctx, wk_type key_type, const void *keys, wk_type value_type,
                           const void *values, size_t count, wk_op op, void *distinct,
                           wk_number *results, size_t *group_count, unsigned flags)
{
    wk_status st = wki_vector_check(ctx, key_type, flags, GROUP_FLAGS | WK_SKIP_NAN);
    if (st == WK_OK)
        st = wki_check_type(ctx, value_type, WKI_ALL_TYPES);
    if (st == WK_OK && (unsigned)op > WK_OP_COUNT)
        st = wki_fail(ctx, WK_BAD_ARGUMENT,
                      "op %d is not taken here: use the sum, minimum, maximum, mean or count",
                      (int)op);
    const named arrays[] = {[KEYS] = {"keys", keys},
                            [VALUES] = {"values", values},
                            [DISTINCT] = {"distinct", distinct},
                            [PER_GROUP] = {"results", results},
                            [GROUP_COUNT] = {"group_count", group_count}};
    bool reads_values = wki_op_reads_values(op, value_type, flags) && (values || op != WK_OP_COUNT);
    grouping g = {key_type, value_type, flags, op, results && count && reads_values};
    return st == WK_OK ? run(ctx, "reduce by key", g, count, arrays) : st;
}
