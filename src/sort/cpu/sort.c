/* The CPU sort: chooses a method for the job and lays out its memory.
 *
 * Keys of 32 or 64 bits go to words.c. Narrower ones are counted, unless they are too few to pay
 * for the table; then they are widened. Argsort and pairs go to stable.c. */
#include "core/placement/model.h"
#include "sort/cpu/counting.h"
#include "sort/cpu/stable.h"
#include "sort/cpu/words.h"
#include "sort/shapes.h"

#include <string.h>

/* A full bucket of 64-bit words is 2 MiB, the second-level cache of a large core. */
const wki_cpu_limits wki_usual_cpu_limits = {
    .thread_keys = 16384,
    .direct_keys = WKI_MOST_SERIAL_KEYS,
    .bucket_keys = 262144,
    .cached_bytes = WKI_MIB,
    .position_bits = 0,
    .hints = WKI_HINT_AS_SUITS,
};

/* A job that needs no more than this works on the stack, so that a small sort allocates nothing. */
enum { STACK_BYTES = 16384 };

/* From so many keys on, a stable sort does not feel the look at whether they are in order. */
enum { LEAST_SURVEYED_KEYS = 1024 };

typedef enum { BY_WORDS, BY_WIDENING, BY_COUNTING, BY_PACKING } route;

typedef struct {
    route route;
    wki_team team;
    void *words;
    wki_counting counting;
    size_t bytes;
} plan;

static route route_for(const wki_sort_shape *shape)
{
    size_t key_bytes = wki_type_bytes(shape->type);
    if (wki_sort_is_stable(shape))
        return BY_PACKING;
    if (key_bytes >= 4)
        return BY_WORDS;
    return shape->count >> (8 * key_bytes + 1) ? BY_COUNTING : BY_WIDENING;
}

static wki_counting plan_counting(wki_layout *layout, const wk_context *ctx,
                                  const wki_sort_shape *shape, int threads)
{
    size_t key_bytes = wki_type_bytes(shape->type);
    wki_range range = {0, ((uint64_t)1 << 8 * key_bytes) - 1};
    size_t table_bytes = wki_count_table_bytes(range);
    /* A thread's table should be small beside its keys. */
    size_t tables = wki_max(1, wki_min((size_t)threads, shape->count * key_bytes / table_bytes));
    return (wki_counting){wki_sort_kernels_for(ctx->simd, 8),
                          NULL,
                          key_bytes,
                          shape->count,
                          wki_order_for(shape->type, shape->descending),
                          range,
                          (int)tables,
                          wki_layout_take(layout, tables, table_bytes)};
}

static plan make_plan(const wk_context *ctx, const wki_sort_shape *shape,
                      const wki_cpu_limits *limits, void *scratch)
{
    wki_layout layout = {scratch, 0};
    plan p = {.route = route_for(shape)};
    int threads = shape->count > limits->direct_keys ? wki_threads(ctx) : 1;
    if (p.route == BY_COUNTING) {
        p.counting =
            plan_counting(&layout, ctx, shape, wki_team_size(limits, threads, shape->count));
    } else {
        size_t word_bytes = p.route == BY_PACKING ? 8 : wki_max(wki_type_bytes(shape->type), 4);
        if (p.route == BY_WIDENING || (p.route == BY_PACKING && shape->order_bytes != 8))
            p.words = wki_layout_take(&layout, shape->count, word_bytes);
        p.team = wki_team_lay_out(&layout, ctx->simd, word_bytes, limits, threads, shape->count,
                                  wki_max(word_bytes, shape->value_size));
    }
    p.bytes = layout.bytes;
    return p;
}

static const char *sort_widened(const plan *p, const wki_sort_shape *shape, void *keys)
{
    size_t key_bytes = wki_type_bytes(shape->type);
    wki_order order = wki_order_for(shape->type, shape->descending);
    uint32_t *codes = p->words;
    p->team.kernels->widen(keys, key_bytes, shape->count, order, false, codes);
    const char *method = wki_sort_words(&p->team, codes, shape->count, WKI_PLAIN_ORDER);
    for (size_t i = 0, count = shape->count; i < count; i++)
        wki_store_key(keys, key_bytes, i, wki_key_of_code(key_bytes, order, codes[i]));
    return method;
}

typedef struct {
    int64_t *positions;
    size_t count;
    int stripes;
} numbering;

static void number_stripe(void *argument, size_t index, int worker)
{
    (void)worker;
    const numbering *n = argument;
    wki_stripe stripe = wki_stripe_of(n->count, n->stripes, (int)index);
    int64_t *positions = n->positions;
    for (size_t i = stripe.first; i < stripe.first + stripe.count; i++)
        positions[i] = (int64_t)i;
}

/* A stable sort only ties codes that are neighbours, so keys in order are in its order too. */
const char *wki_cpu_sort_if_monotone(const wk_context *ctx, const wki_sort_shape *shape,
                                     const wki_sort_arrays *arrays)
{
    if (wki_type_bytes(shape->type) < 4 || shape->key_bits || shape->order_bytes == 4 ||
        (shape->writes_keys && arrays->sorted_keys != arrays->keys) ||
        arrays->sorted_values != arrays->values)
        return NULL;
    int threads = wki_team_size(&wki_usual_cpu_limits, wki_threads(ctx), shape->count);
    const char *method = wki_sort_monotone_words(
        wki_sort_kernels_for(ctx->simd, wki_type_bytes(shape->type)), threads, (void *)arrays->keys,
        shape->count, wki_order_for(shape->type, shape->descending), !wki_sort_is_stable(shape));
    if (method && shape->order_bytes)
        wki_share_out(threads, (size_t)threads, number_stripe,
                      &(numbering){arrays->order, shape->count, threads});
    return method;
}

size_t wki_cpu_sort_scratch_bytes_under(const wk_context *ctx, const wki_sort_shape *shape,
                                        const wki_cpu_limits *limits)
{
    size_t bytes = make_plan(ctx, shape, limits, NULL).bytes;
    return bytes > STACK_BYTES ? bytes : 0;
}

const char *wki_cpu_sort_under(const wk_context *ctx, const wki_sort_shape *shape,
                               const wki_sort_arrays *arrays, const wki_cpu_limits *limits,
                               void *scratch)
{
    _Alignas(WKI_SCRATCH_ALIGNMENT) char stack[STACK_BYTES];
    plan p = make_plan(ctx, shape, limits, scratch ? scratch : stack);
    if (p.route == BY_PACKING) {
        const char *method = shape->count >= LEAST_SURVEYED_KEYS
                                 ? wki_cpu_sort_if_monotone(ctx, shape, arrays)
                                 : NULL;
        return method ? method
                      : wki_sort_stably(&p.team, shape, arrays,
                                        shape->order_bytes == 8 ? arrays->order : p.words);
    }
    void *keys = arrays->sorted_keys;
    if (keys != arrays->keys)
        memcpy(keys, arrays->keys, shape->count * wki_type_bytes(shape->type));
    if (p.route == BY_WORDS)
        return wki_sort_words(&p.team, keys, shape->count,
                              wki_order_for(shape->type, shape->descending));
    if (p.route == BY_WIDENING)
        return sort_widened(&p, shape, keys);
    p.counting.keys = keys;
    wki_sort_by_counting(p.counting);
    return "counting";
}
