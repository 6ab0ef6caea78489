#include "sort/trial.h"

#include "core/cpu.h"
#include "sort/reference.h"
#include "sort/shapes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { GUARD_BYTES = 256 };
static const char *const array_names[ARRAYS] = {
    "keys", "sorted_keys", "values", "sorted_values", "order", "offsets", "live_count"};

/* An array between guards, and an image of what it should hold. Both begin as noise. */
typedef struct {
    size_t item_bytes, lead_bytes, total_bytes;
    unsigned char *image, *items;
    void *block;
} guarded;

static guarded make_array(size_t count, size_t item_bytes, size_t misalignment)
{
    guarded a = {.item_bytes = item_bytes, .lead_bytes = GUARD_BYTES + misalignment};
    a.total_bytes = a.lead_bytes + count * item_bytes + GUARD_BYTES;
    a.image = must_alloc(a.total_bytes + 8);
    a.items = a.image + a.lead_bytes;
    for (uint64_t at = 0, seed = next_random(); at < a.total_bytes; at += 8)
        memcpy(a.image + at, &(uint64_t){wki_random(seed + at)}, 8);
    return a;
}

static void *place(guarded *a, wk_memory kind)
{
    if (!a->item_bytes)
        return NULL;
    assert_ok(wk_alloc(ctx, kind, a->total_bytes, &a->block));
    assert_ok(wk_copy(ctx, a->block, a->image, a->total_bytes));
    return (char *)a->block + a->lead_bytes;
}

static void make_keys(const trial *t, unsigned char *keys)
{
    size_t bytes = wk_type_size(t->args.type);
    size_t count = t->args.count;
    void *made = generate_keys((sort_case){
        .type = t->args.type, .count = count, .shape = t->shape, .seed = next_random()});
    memcpy(keys, made, count * bytes);
    free(made);
    if (!wki_type_is_float(t->args.type) || random_below(2))
        return;
    /* Zeros, infinities and NaNs of both signs, which a stable sort ties but must not change. */
    uint64_t sign = (uint64_t)1 << (8 * bytes - 1);
    uint64_t infinity = sign - ((uint64_t)1 << wki_fraction_bits(t->args.type));
    const uint64_t specials[] = {0, 0, infinity, infinity + 1, sign - 1, infinity | infinity >> 1};
    for (size_t left = random_count(count); left > 0 && count > 0; left--)
        wki_store_key(keys, bytes, random_below(count),
                      specials[random_below(WKI_COUNT_OF(specials))] | random_below(2) * sign);
}

static void make_arrays(const trial *t, guarded *arrays)
{
    const wk_sort_args *args = &t->args;
    size_t key_bytes = wk_type_size(args->type);
    const size_t item_bytes[ARRAYS] = {key_bytes,
                                       t->keys == APART ? key_bytes : 0,
                                       args->value_size,
                                       t->values == APART ? args->value_size : 0,
                                       t->has_order ? wk_type_size(args->order_type) : 0,
                                       t->offsets ? wk_type_size(args->offset_type) : 0,
                                       t->extent == LIVE ? sizeof(size_t) : 0};
    for (int i = 0; i < ARRAYS; i++) {
        size_t count = i == OFFSETS ? args->segment_count + 1 : i == LIVE_COUNT ? 1 : args->count;
        size_t alignment = i == VALUES || i == SORTED_VALUES ? 1 : item_bytes[i];
        arrays[i] =
            make_array(count, item_bytes[i], t->misaligned ? random_below(16) * alignment : 0);
    }
    make_keys(t, arrays[KEYS].items);
    for (size_t i = 0; t->offsets && i <= args->segment_count; i++)
        wki_store_key(arrays[OFFSETS].items, item_bytes[OFFSETS], i, t->offsets[i]);
    memcpy(arrays[LIVE_COUNT].items, &t->live, item_bytes[LIVE_COUNT]);
}

/* ---- The right answer ---- */

static void move_items(const guarded *from, guarded *to, size_t first, size_t count,
                       const int64_t *order)
{
    size_t size = from->item_bytes;
    unsigned char *before =
        memcpy(must_alloc(count * size), from->items + first * size, count * size);
    for (size_t i = 0; i < count; i++)
        memcpy(to->items + (first + i) * size, before + (size_t)order[i] * size, size);
    free(before);
}

/* Keys outside every segment are not sorted. */
static void expect_part(const trial *t, guarded *arrays, size_t first, size_t end, bool sorted)
{
    size_t count = end - first;
    size_t bytes = arrays[KEYS].item_bytes;
    unsigned bits = t->args.key_bits % (8 * (unsigned)bytes);
    unsigned char *keys =
        memcpy(must_alloc(count * bytes), arrays[KEYS].items + first * bytes, count * bytes);
    for (size_t i = 0; i < count && bits; i++) {
        uint64_t key = 0;
        memcpy(&key, keys + i * bytes, bytes);
        wki_store_key(keys, bytes, i, key % ((uint64_t)1 << bits));
    }
    if (!sorted)
        memset(keys, 0, count * bytes);
    int64_t *order = reference_order(t->args.type, keys, count, t->args.flags & WK_DESCENDING,
                                     t->values || t->has_order || bits);
    if (t->keys)
        move_items(&arrays[KEYS], &arrays[t->keys == APART ? SORTED_KEYS : KEYS], first, count,
                   order);
    if (t->values)
        move_items(&arrays[VALUES], &arrays[t->values == APART ? SORTED_VALUES : VALUES], first,
                   count, order);
    for (size_t i = 0; i < count && t->has_order; i++)
        wki_store_key(arrays[ORDER].items, arrays[ORDER].item_bytes, first + i,
                      (uint64_t)order[i] + (sorted ? 0 : first));
    free(order);
    free(keys);
}

static void expect_sorted(const trial *t, guarded *arrays)
{
    size_t count = t->args.count;
    if (t->extent == ROWS) {
        for (size_t first = 0; first < count; first += t->args.row_length)
            expect_part(t, arrays, first, first + t->args.row_length, true);
    } else if (t->extent == SEGMENTS) {
        expect_part(t, arrays, 0, t->offsets[0], false);
        for (size_t i = 0; i < t->args.segment_count; i++)
            expect_part(t, arrays, t->offsets[i], t->offsets[i + 1], true);
        expect_part(t, arrays, t->offsets[t->args.segment_count], count, false);
    } else {
        expect_part(t, arrays, 0, t->extent == LIVE ? wki_min(t->live, count) : count, true);
    }
}

/* ---- One call ---- */

static void describe(const trial *t)
{
    static const char *const outputs[] = {"not written", "in place", "apart"};
    const wk_sort_args *a = &t->args;
    print_error("%zu %s (%s), flags %u, key_bits %u, keys %s, values of %zu bytes %s, order %s, "
                "row_length %zu, %zu segments of %s, live %lld, %s, %s, %d threads, SIMD level %d, "
                "by \"%s\"; memory",
                a->count, wk_type_name(a->type), t->shape, a->flags, a->key_bits, outputs[t->keys],
                a->value_size, outputs[t->values],
                t->has_order ? wk_type_name(a->order_type) : "none", a->row_length,
                a->segment_count, t->offsets ? wk_type_name(a->offset_type) : "none",
                t->extent == LIVE ? (long long)t->live : -1,
                t->misaligned ? "misaligned" : "aligned", t->lends ? "lent scratch" : "own scratch",
                wki_threads(ctx), (int)ctx->simd, wk_last_method(ctx));
    for (int i = 0; i < ARRAYS; i++)
        print_error(" %d%s", (int)t->memory[i], i + 1 < ARRAYS ? "" : "\n");
}

static void compare(const trial *t, const guarded *a, const char *name, bool guards_only)
{
    unsigned char *got = must_alloc(a->total_bytes);
    assert_ok(wk_copy(ctx, got, a->block, a->total_bytes));
    if (guards_only)
        memcpy(got + a->lead_bytes, a->items, a->total_bytes - a->lead_bytes - GUARD_BYTES);
    size_t at = memcmp(got, a->image, a->total_bytes) == 0 ? a->total_bytes : 0;
    while (at < a->total_bytes && got[at] == a->image[at])
        at++;
    free(got);
    if (at == a->total_bytes)
        return;
    describe(t);
    if (at < a->lead_bytes || at >= a->total_bytes - GUARD_BYTES)
        fail_msg("the guard %s %s was overwritten", at < a->lead_bytes ? "before" : "after", name);
    fail_msg("%s[%zu] is wrong", name, (at - a->lead_bytes) / a->item_bytes);
}

/* The lent block is between guards too. */
static wk_status call(const trial *t, const wk_sort_args *args)
{
    size_t bytes = 0;
    if (t->lends)
        assert_ok(wk_sort_with_scratch_bytes(ctx, args, sizeof *args, t->memory[KEYS], &bytes));
    guarded scratch = make_array(bytes, bytes > 0, random_below(256));
    assert_ok(wk_lend_scratch(ctx, place(&scratch, scratch_memory()), bytes));
    wk_status st = wk_sort_with(ctx, args, sizeof *args);
    if (st != WK_OK && st != WK_BAD_INPUT)
        print_error("%s\n", wk_error(ctx));
    assert_ok(wk_synchronize(ctx));
    assert_ok(wk_lend_scratch(ctx, NULL, 0));
    if (bytes)
        compare(t, &scratch, "scratch", true);
    wk_free(ctx, scratch.block);
    free(scratch.image);
    return st;
}

void check_trial(trial t, bool bad_offsets)
{
    guarded arrays[ARRAYS];
    make_arrays(&t, arrays);
    void *data[ARRAYS];
    bool may_wait = !(t.args.flags & WK_NO_WAIT);
    for (int i = 0; i < ARRAYS; i++) {
        data[i] = place(&arrays[i], t.memory[i]);
        may_wait |= data[i] && t.memory[i] != WK_DEVICE;
    }
    wk_sort_args args = t.args;
    args.keys = data[KEYS];
    args.sorted_keys = data[t.keys == IN_PLACE ? KEYS : SORTED_KEYS];
    args.values = data[VALUES];
    args.sorted_values = data[t.values == IN_PLACE ? VALUES : SORTED_VALUES];
    args.order = data[ORDER];
    args.offsets = data[OFFSETS];
    args.live_count = data[LIVE_COUNT];
    wk_status st = call(&t, &args);
    if (st != (bad_offsets && may_wait ? WK_BAD_INPUT : WK_OK)) {
        describe(&t);
        fail_msg("status %d", st);
    }
    if (!bad_offsets)
        expect_sorted(&t, arrays);
    for (int i = 0; i < ARRAYS; i++) {
        if (data[i])
            compare(&t, &arrays[i], array_names[i], bad_offsets && !may_wait && i != OFFSETS);
        wk_free(ctx, arrays[i].block);
        free(arrays[i].image);
    }
    free(t.offsets);
}

/* ---- Seeded trials ---- */

/* Lengths of every order of magnitude up to a seeded one, with empty segments and loose ends. */
static void draw_segments(trial *t)
{
    static const wk_type types[] = {WK_I32, WK_U32, WK_I64, WK_U64};
    size_t count = t->args.count;
    size_t longest = random_count(count + 1);
    size_t most = random_below(16) ? count + 8 : random_below(3);
    size_t end = random_below(2) ? count : count - random_below(count / 4 + 1);
    t->offsets = must_alloc((most + 1) * sizeof *t->offsets);
    t->offsets[0] = random_below(2) ? 0 : random_below(end / 4 + 1);
    size_t i = 0;
    for (; i < most && (t->offsets[i] < end || random_below(2)); i++)
        t->offsets[i + 1] =
            wki_min(t->offsets[i] + (random_below(8) ? random_count(longest) : 0), end);
    t->args.segment_count = i;
    t->args.offset_type = types[random_below(4)];
}

static void draw_extent(trial *t, extent kind)
{
    size_t count = t->args.count;
    t->extent = kind;
    if (kind == ROWS) {
        t->args.row_length = random_count(count + 1);
        if (random_below(3) == 0) /* at a power of two, or beside it */
            t->args.row_length = ((size_t)2 << (63 - __builtin_clzll(t->args.row_length))) / 2 +
                                 random_below(3) - (t->args.row_length > 1);
        t->args.count = wki_round_up(count, t->args.row_length);
    }
    const size_t lives[] = {0,
                            1,
                            count,
                            count + 1,
                            SIZE_MAX,
                            random_count(count),
                            random_below(count + 1),
                            random_below(count + 1)};
    t->live = lives[random_below(WKI_COUNT_OF(lives))];
    if (kind == SEGMENTS)
        draw_segments(t);
}

trial draw_trial(wk_type type, unsigned outputs, extent kind, size_t count)
{
    static const size_t value_sizes[] = {1, 2, 3, 4, 4, 4, 5, 8, 8, 8, 12, 16, 24, 33};
    static const wk_type order_types[] = {WK_I32, WK_U32, WK_I64, WK_I64};
    trial t = {.args = {.type = type, .flags = (unsigned)random_below(4), .count = count},
               .keys = (output)(outputs % 3),
               .values = (output)(outputs / 3 % 3),
               .has_order = outputs / 9,
               .shape = wk_distribution((int)random_below(WKI_SHAPE_COUNT), NULL),
               .misaligned = random_below(3) == 0};
    t.args.value_size = t.values ? value_sizes[random_below(WKI_COUNT_OF(value_sizes))] : 0;
    t.args.order_type = t.has_order ? order_types[random_below(4)] : 0;
    if (wki_type_is_unsigned(type) && random_below(2))
        t.args.key_bits = 1 + (unsigned)random_below(8 * wk_type_size(type));
    draw_extent(&t, kind);
    bool mixed = on_gpu() && random_below(4) == 0;
    wk_memory usual = random_below(5) ? scratch_memory() : WK_HOST;
    for (int i = 0; i < ARRAYS; i++)
        t.memory[i] = mixed ? (wk_memory)random_below(WK_DEVICE + 1) : usual;
    t.lends = !mixed && random_below(4) == 0;
    if (!on_gpu()) {
        assert_ok(wk_set_threads(ctx, 1 + (int)random_below(4)));
        ctx->simd = (wki_simd)random_below(wki_cpu_simd() + 1);
    }
    return t;
}

trial any_trial(extent kind, size_t count)
{
    unsigned outputs = 1 + (unsigned)random_below(random_below(4) ? 17 : 2);
    return draw_trial((wk_type)random_below(WKI_TYPE_COUNT), outputs, kind, count);
}
