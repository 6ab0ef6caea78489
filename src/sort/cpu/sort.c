/* The CPU sort's entry: plans a call and lays out its memory.
 *
 * Keys alone of one or two bytes are counted, unless they are too few to pay for the table. All
 * else goes to radix.c as 32-bit or 64-bit words. */
#include "core/placement/model.h"
#include "sort/cpu/counting.h"
#include "sort/cpu/plan.h"
#include "sort/cpu/presorted.h"
#include "sort/cpu/radix.h"

/* A full bucket of 64-bit words is 2 MiB, the second-level cache of a large core. */
const wki_cpu_limits wki_usual_cpu_limits = {
    .thread_keys = 16384,
    .direct_keys = WKI_MOST_SERIAL_ITEMS,
    .bucket_keys = 262144,
    .cached_bytes = WKI_MIB,
    .narrow_positions = UINT32_MAX,
    .hints = WKI_HINT_AS_SUITS,
};

/* Short sorts work on the stack, so that they allocate nothing and lay nothing out. */
enum { STACK_BYTES = 32768 };

static wki_range all_radix_keys(size_t key_bytes)
{
    return (wki_range){0, ((uint64_t)1 << 8 * key_bytes) - 1};
}

static size_t least_counted_keys(size_t key_bytes)
{
    return key_bytes == 1 ? 512 : 131072;
}

/* Each case folds to constants. */
WKI_INLINE void set_type(wki_items *items, const wki_sort_shape *shape)
{
    switch (shape->type) {
#define X(type, name, bytes, kind, fraction)                                                       \
    case type:                                                                                     \
        wki_set_keys(items, NULL, NULL, bytes, wki_order_for(type, shape->descending));            \
        break;
        WKI_TYPE_TABLE(X)
#undef X
    default: /* the type has been checked */
        __builtin_unreachable();
    }
}

/* Whether the kernels' sort_short can take a few such items. */
WKI_INLINE bool suits_short_sort(const wki_sort_shape *shape, const wki_items *items)
{
    return items->key_bytes >= 4 && !shape->key_bits && !items->order.mirror &&
           (!shape->value_size || (shape->value_size == items->key_bytes && !shape->order_bytes));
}

WKI_INLINE const char *sort_short(wki_simd simd, const wki_sort_shape *shape,
                                  const wki_sort_arrays *a, wki_items *items, size_t first,
                                  size_t count)
{
    size_t offset = first * items->key_bytes;
    items->keys = (const char *)a->keys + offset;
    items->sorted_keys = shape->writes_keys ? (char *)a->sorted_keys + offset : NULL;
    items->payload_bytes = shape->value_size + shape->order_bytes;
    items->payloads = shape->value_size ? (const char *)a->values + offset : NULL;
    if (shape->value_size)
        items->sorted_payloads = (char *)a->sorted_values + offset;
    else if (shape->order_bytes)
        items->sorted_payloads = (char *)a->order + first * shape->order_bytes;
    items->first_position = shape->order_from_zero ? first : 0;
    wki_sort_kernels_for(simd, items->key_bytes)->sort_short(items, count);
    return "in the cache";
}

/* All of the plan but its team, whose needs it gives. */
WKI_INLINE wki_team_needs plan_items(wki_cpu_plan *p, const wki_sort_shape *shape,
                                     const wki_cpu_limits *limits)
{
    set_type(&p->items, shape);
    size_t key_bytes = p->items.key_bytes;
    size_t longest = wki_longest_sort(shape);
    p->shape = shape;
    p->position_bytes = 0;
    p->short_keys = suits_short_sort(shape, &p->items) && longest <= limits->narrow_positions
                        ? wki_min(WKI_SHORT_KEYS, limits->direct_keys)
                        : 0;
    p->values_travel = p->may_lose_keys = false;
    wki_team_needs needs = {.count = longest, .threads = 1, .word_bytes = wki_max(key_bytes, 4)};
    if (!wki_sort_is_stable(shape)) {
        needs.is_narrow = key_bytes < 4;
        if (needs.is_narrow && longest >= least_counted_keys(key_bytes)) {
            needs.count = least_counted_keys(key_bytes);
            needs.least_bytes = wki_count_table_bytes(all_radix_keys(key_bytes));
        }
        return needs;
    }
    if (shape->key_bits) {
        p->items.key_mask = ((uint64_t)1 << shape->key_bits) - 1;
        p->items.order.flip &= p->items.key_mask;
    }
    size_t position_bytes = longest > limits->narrow_positions ? 8 : 4;
    p->position_bytes = p->items.payload_bytes =
        shape->order_bytes ? shape->order_bytes : position_bytes;
    p->may_lose_keys = shape->key_bits || wki_type_is_float(shape->type);
    /* While they fit the cache, gathering values costs less than widening their keys would. */
    bool is_long =
        longest > limits->bucket_keys && longest / limits->bucket_keys >= shape->segment_count;
    p->values_travel =
        shape->writes_keys && !shape->order_bytes &&
        (shape->value_size == 4 || (shape->value_size == 8 && (key_bytes == 8 || is_long)));
    needs.has_payloads = true;
    if (position_bytes == 8 || (p->values_travel && shape->value_size == 8))
        needs.word_bytes = 8;
    bool may_gather_keys = shape->writes_keys && p->may_lose_keys;
    if (may_gather_keys || !p->values_travel) {
        needs.spare_bytes = wki_max(may_gather_keys ? key_bytes : 0, shape->value_size);
        needs.position_bytes = shape->order_bytes ? 0 : position_bytes;
    }
    return needs;
}

static bool has_segments(const wki_sort_shape *shape)
{
    return shape->row_length || shape->offset_bytes;
}

static bool is_serial(const wki_sort_shape *shape, const wki_cpu_limits *limits)
{
    return shape->count <= (has_segments(shape) ? limits->thread_keys : limits->direct_keys);
}

/* The gathers' spare memory is that of the sort before them. */
static size_t spare_bytes_each(const wki_team_needs *needs)
{
    return wki_max(needs->word_bytes * wki_spare_words(needs->has_payloads, needs->is_narrow),
                   needs->spare_bytes);
}

static bool fits_the_stack(const wki_sort_shape *shape, const wki_team_needs *needs,
                           const wki_cpu_limits *limits)
{
    return is_serial(shape, limits) &&
           needs->count <= wki_min(WKI_SHORT_SORT_KEYS, limits->direct_keys) &&
           !needs->least_bytes &&
           needs->count * (spare_bytes_each(needs) + needs->position_bytes) <= STACK_BYTES;
}

static wki_team lay_out(const wk_context *ctx, const wki_sort_shape *shape, wki_team_needs needs,
                        const wki_cpu_limits *limits, wki_layout *layout)
{
    if (!is_serial(shape, limits))
        needs.threads = wki_team_size(limits, wki_threads(ctx), shape->count);
    /* Rows that one thread sorts fastest, or enough to keep all busy, are shared out. */
    needs.each_alone =
        needs.is_narrow || needs.count <= limits->direct_keys ||
        (shape->row_length && shape->count / shape->row_length >= 4 * (size_t)needs.threads);
    return wki_team_lay_out(layout, ctx->simd, limits, &needs);
}

const char *wki_sort_span(wki_cpu_plan *plan, size_t first, size_t count)
{
    if (count <= plan->short_keys)
        return sort_short(plan->team.simd, plan->shape, plan->arrays, &plan->items, first, count);
    if (plan->position_bytes)
        return wki_sort_span_stably(plan, first, count);
    const wki_team *team = &plan->team;
    wki_items *items = &plan->items;
    size_t key_bytes = items->key_bytes;
    items->keys = (const char *)plan->arrays->keys + first * key_bytes;
    items->sorted_keys = (char *)plan->arrays->sorted_keys + first * key_bytes;
    if (key_bytes >= 4 || count < least_counted_keys(key_bytes))
        return wki_sort_items(team, items, count);
    /* A thread's table should be small beside its keys. */
    wki_range range = all_radix_keys(key_bytes);
    size_t tables = wki_max(1, wki_min((size_t)wki_team_size(team->limits, team->size, count),
                                       count * key_bytes / wki_count_table_bytes(range)));
    wki_sort_by_counting((wki_counting){team->wide_kernels, items->keys, items->sorted_keys,
                                        key_bytes, count, items->order, range, (int)tables,
                                        (size_t *)team->workers[0].store.blocks});
    return "counting";
}

size_t wki_cpu_sort_scratch_bytes_under(const wk_context *ctx, const wki_sort_shape *shape,
                                        const wki_cpu_limits *limits)
{
    wki_cpu_plan plan;
    wki_team_needs needs = plan_items(&plan, shape, limits);
    wki_layout layout = {NULL, 0};
    if (!fits_the_stack(shape, &needs, limits))
        lay_out(ctx, shape, needs, limits, &layout);
    return layout.bytes;
}

static wk_status run_plan(wk_context *ctx, wki_cpu_plan *plan, const char **method)
{
    const wki_sort_shape *shape = plan->shape;
    if (has_segments(shape)) {
        *method = "segments shared among threads";
        return wki_sort_each_segment(ctx, plan);
    }
    size_t count =
        shape->has_live_count ? wki_min(*plan->arrays->live_count, shape->count) : shape->count;
    *method = count ? wki_sort_span(plan, 0, count) : "already in order";
    return WK_OK;
}

static __attribute__((noinline)) wk_status run_on_stack(wk_context *ctx, wki_cpu_plan *plan,
                                                        const wki_team_needs *needs,
                                                        const wki_cpu_limits *limits,
                                                        const char **method)
{
    _Alignas(64) char stack[STACK_BYTES];
    wki_worker worker;
    worker.workspace = (wki_workspace){stack, NULL, false};
    worker.store.blocks = stack;
    worker.positions = stack + STACK_BYTES - needs->count * needs->position_bytes;
    wki_set_up_team(&plan->team, ctx->simd, limits, needs);
    plan->team.workers = &worker;
    wk_status st = run_plan(ctx, plan, method);
    plan->team.workers = NULL;
    return st;
}

wk_status wki_cpu_sort_under(wk_context *ctx, const wki_sort_shape *shape,
                             const wki_sort_arrays *arrays, const wki_cpu_limits *limits,
                             void *scratch, const char **method)
{
    wki_cpu_plan plan;
    wki_team_needs needs = plan_items(&plan, shape, limits);
    plan.arrays = arrays;
    if (fits_the_stack(shape, &needs, limits))
        return run_on_stack(ctx, &plan, &needs, limits, method);
    plan.team = lay_out(ctx, shape, needs, limits, &(wki_layout){scratch, 0});
    return run_plan(ctx, &plan, method);
}

static __attribute__((noinline)) const char *
sort_if_on_stack(wk_context *ctx, const wki_sort_shape *shape, const wki_sort_arrays *arrays)
{
    wki_cpu_plan plan;
    wki_team_needs needs = plan_items(&plan, shape, &wki_usual_cpu_limits);
    plan.arrays = arrays;
    const char *method = NULL;
    if (fits_the_stack(shape, &needs, &wki_usual_cpu_limits))
        run_on_stack(ctx, &plan, &needs, &wki_usual_cpu_limits, &method);
    return method;
}

/* The shortest need not even a plan. */
const char *wki_cpu_sort_if_short(wk_context *ctx, const wki_sort_shape *shape,
                                  const wki_sort_arrays *arrays)
{
    wki_items items;
    set_type(&items, shape);
    if (shape->count <= WKI_SHORT_KEYS && !shape->row_length && suits_short_sort(shape, &items))
        return sort_short(ctx->simd, shape, arrays, &items, 0, shape->count);
    return sort_if_on_stack(ctx, shape, arrays);
}

size_t wki_cpu_sort_scratch_bytes(const wk_context *ctx, const wki_sort_shape *shape)
{
    return wki_cpu_sort_scratch_bytes_under(ctx, shape, &wki_usual_cpu_limits);
}

wk_status wki_cpu_sort(wk_context *ctx, const wki_sort_shape *shape, const wki_sort_arrays *arrays,
                       void *scratch, const char **method)
{
    return wki_cpu_sort_under(ctx, shape, arrays, &wki_usual_cpu_limits, scratch, method);
}

/* Without scratch memory nothing can be gathered. */
const char *wki_cpu_sort_if_monotone(const wk_context *ctx, const wki_sort_shape *shape,
                                     const wki_sort_arrays *arrays)
{
    wki_cpu_plan plan;
    wki_team_needs needs = plan_items(&plan, shape, &wki_usual_cpu_limits);
    wki_items items = plan.items;
    items.keys = arrays->keys;
    items.sorted_keys = arrays->sorted_keys;
    items.sorted_payloads = arrays->order;
    wki_team team = {.simd = ctx->simd,
                     .kernels = wki_sort_kernels_for(ctx->simd, needs.word_bytes)};
    int threads = wki_team_size(&wki_usual_cpu_limits, wki_threads(ctx), shape->count);
    if (!needs.spare_bytes && !shape->value_size)
        return wki_sort_if_presorted(&team, threads, &items, shape->count, (wki_spare){NULL, 0});
    bool moves_nothing = !shape->order_bytes && arrays->sorted_keys == arrays->keys &&
                         arrays->sorted_values == arrays->values;
    return moves_nothing && wki_is_in_order(&team, threads, &items, shape->count)
               ? "already in order"
               : NULL;
}
