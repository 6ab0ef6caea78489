#include "sort/check.h"

#include "core/context.h"
#include "core/types.h"
#include "sort/reference.h"
#include "sort/shapes.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { GUARD_BYTES = 256, GUARD_FILL = 0xA5 };

/* An array between guards. The image is what the host wrote there, guards included. */
typedef struct {
    const char *name;
    wk_memory kind;
    size_t item_bytes, lead_bytes, total_bytes;
    unsigned char *image;
    void *block;
} guarded;

static wk_context *context_of(const sort_case *c)
{
    return c->context ? c->context : ctx;
}

static size_t value_bytes_of(const sort_case *c)
{
    if (c->kind == SORT_PAIRS)
        return c->value_size;
    return c->kind == SORT_ORDER ? sizeof(int64_t) : 0;
}

static guarded plan_array(const char *name, wk_memory kind, size_t offset, size_t count,
                          size_t item_bytes)
{
    size_t lead_bytes = GUARD_BYTES + offset;
    size_t total_bytes = lead_bytes + count * item_bytes + GUARD_BYTES;
    guarded array = {name, kind, item_bytes, lead_bytes, total_bytes, must_alloc(total_bytes),
                     NULL};
    memset(array.image, GUARD_FILL, total_bytes);
    return array;
}

static bool place_array(wk_context *context, guarded *array)
{
    return wk_alloc(context, array->kind, array->total_bytes, &array->block) == WK_OK &&
           wk_copy(context, array->block, array->image, array->total_bytes) == WK_OK;
}

static void release_array(wk_context *context, guarded *array)
{
    wk_free(context, array->block);
    free(array->image);
}

static void fill_with_noise(unsigned char *bytes, size_t count)
{
    for (size_t at = 0; at < count; at += 8) {
        uint64_t noise = wki_random(at);
        memcpy(bytes + at, &noise, wki_min(8, count - at));
    }
}

static void permute_image(guarded *array, const int64_t *order, size_t count)
{
    size_t size = array->item_bytes;
    unsigned char *items = array->image + array->lead_bytes;
    unsigned char *before = must_alloc(count * size);
    memcpy(before, items, count * size);
    for (size_t i = 0; i < count; i++)
        memcpy(items + i * size, before + (size_t)order[i] * size, size);
    free(before);
}

/* Turns the images into the right answer. */
static void sort_images(const sort_case *c, guarded *keys, guarded *values)
{
    int64_t *order = reference_order(c->type, keys->image + keys->lead_bytes, c->count,
                                     c->flags & WK_DESCENDING, c->kind != SORT_KEYS);
    if (c->kind == SORT_ORDER)
        memcpy(values->image + values->lead_bytes, order, c->count * sizeof *order);
    else
        permute_image(keys, order, c->count);
    if (c->kind == SORT_PAIRS)
        permute_image(values, order, c->count);
    free(order);
}

static void describe_difference(const guarded *array, const unsigned char *got, sort_outcome *out)
{
    size_t at = 0;
    while (at + 1 < array->total_bytes && got[at] == array->image[at])
        at++;
    if (at < array->lead_bytes || at >= array->total_bytes - GUARD_BYTES) {
        snprintf(out->fault, sizeof out->fault, "the guard %s %s was overwritten",
                 at < array->lead_bytes ? "before" : "after", array->name);
        return;
    }
    size_t item = (at - array->lead_bytes) / array->item_bytes;
    size_t first = array->lead_bytes + item * array->item_bytes;
    unsigned long long got_bits = 0;
    unsigned long long want_bits = 0;
    memcpy(&got_bits, got + first, wki_min(8, array->item_bytes));
    memcpy(&want_bits, array->image + first, wki_min(8, array->item_bytes));
    snprintf(out->fault, sizeof out->fault, "%s[%zu] is 0x%llx and should be 0x%llx", array->name,
             item, got_bits, want_bits);
}

static void compare_with_image(wk_context *context, const guarded *array, sort_outcome *out)
{
    unsigned char *got = must_alloc(array->total_bytes);
    if (wk_copy(context, got, array->block, array->total_bytes) != WK_OK)
        snprintf(out->fault, sizeof out->fault, "%s cannot be read back", array->name);
    else if (memcmp(got, array->image, array->total_bytes) != 0)
        describe_difference(array, got, out);
    free(got);
}

static wk_status call_sort(const sort_case *c, void *keys, void *values)
{
    wk_context *context = context_of(c);
    if (c->sort) {
        static const wki_sort_kind kinds[] = {WKI_SORT_KEYS, WKI_SORT_ORDER, WKI_SORT_PAIRS};
        wki_sort_job job = {.kind = kinds[c->kind],
                            .type = c->type,
                            .descending = c->flags & WK_DESCENDING,
                            .count = c->count,
                            .keys = keys,
                            .values = c->kind == SORT_KEYS ? NULL : values,
                            .value_size = value_bytes_of(c)};
        return c->sort(context, &job);
    }
    if (c->kind == SORT_KEYS)
        return wk_sort(context, c->type, keys, c->count, c->flags);
    if (c->kind == SORT_ORDER)
        return wk_argsort(context, c->type, keys, c->count, values, c->flags);
    return wk_sort_pairs(context, c->type, keys, values, c->value_size, c->count, c->flags);
}

static void sort_and_compare(const sort_case *c, guarded *keys, guarded *values, sort_outcome *out)
{
    wk_context *context = context_of(c);
    context->allocations_until_failure = c->failing_allocation;
    out->status = call_sort(c, (char *)keys->block + keys->lead_bytes,
                            (char *)values->block + values->lead_bytes);
    out->allocation_failed = c->failing_allocation && context->allocations_until_failure == 0;
    context->allocations_until_failure = 0;
    if (out->status == WK_OK)
        sort_images(c, keys, values);
    compare_with_image(context, values, out);
    compare_with_image(context, keys, out);
}

void *generate_keys(sort_case c)
{
    size_t key_bytes = wk_type_size(c.type);
    wki_key_recipe recipe = {WKI_UNIFORM, c.type, c.seed, c.count};
    while (wk_distribution((int)recipe.shape, NULL) &&
           strcmp(wk_distribution((int)recipe.shape, NULL), c.shape) != 0)
        recipe.shape++;
    if (recipe.shape == WKI_SHAPE_COUNT) {
        fprintf(stderr, "the test asks for the unknown shape \"%s\"\n", c.shape);
        abort();
    }
    void *keys = must_alloc(c.count * key_bytes);
    for (size_t i = 0; i < c.count; i++)
        wki_store_key(keys, key_bytes, i, wki_shape_key(recipe, i));
    return keys;
}

sort_outcome try_sort(sort_case c)
{
    wk_context *context = context_of(&c);
    guarded keys = plan_array("keys", c.keys_memory, c.keys_offset, c.count, wk_type_size(c.type));
    guarded values = plan_array(c.kind == SORT_ORDER ? "order" : "values", c.values_memory,
                                c.values_offset, c.count, value_bytes_of(&c));
    void *generated = c.keys ? NULL : generate_keys(c);
    memcpy(keys.image + keys.lead_bytes, c.keys ? c.keys : generated, c.count * keys.item_bytes);
    free(generated);
    fill_with_noise(values.image + values.lead_bytes, c.count * values.item_bytes);

    sort_outcome out = {WK_OK, false, ""};
    if (place_array(context, &keys) && place_array(context, &values))
        sort_and_compare(&c, &keys, &values, &out);
    else
        snprintf(out.fault, sizeof out.fault, "the test could not set up its arrays");
    release_array(context, &keys);
    release_array(context, &values);
    return out;
}

void check_sort_refused(sort_case c, wk_status status)
{
    static const char *const kinds[] = {"wk_sort", "wk_argsort", "wk_sort_pairs"};
    static const char *const memories[] = {"host", "pinned", "managed", "device"};
    sort_outcome out = try_sort(c);
    if (out.status == status && !out.fault[0])
        return;
    const wk_context *context = context_of(&c);
    print_error("%s of %zu %s (%s, seed %llu), flags %u, values of %zu bytes, keys at %s+%zu, "
                "values at %s+%zu, %d threads, SIMD level %d, by \"%s\"\n",
                kinds[c.kind], c.count, wk_type_name(c.type), c.shape ? c.shape : "given keys",
                (unsigned long long)c.seed, c.flags, value_bytes_of(&c), memories[c.keys_memory],
                c.keys_offset, memories[c.values_memory], c.values_offset, wki_threads(context),
                (int)context->simd, wk_last_method(context));
    fail_msg("status %d, wanted %d (\"%s\"); %s", out.status, status,
             out.status == WK_OK ? "" : wk_error(context), out.fault);
}

void check_sort(sort_case c)
{
    check_sort_refused(c, WK_OK);
}

sort_case random_sort_case(size_t count)
{
    static const size_t value_sizes[] = {1, 2, 3, 4, 4, 5, 8, 8, 12, 16, 24, 33};
    sort_case c = {.count = count};
    c.kind = (sort_kind)random_below(SORT_KIND_COUNT);
    c.type = (wk_type)random_below(WKI_TYPE_COUNT);
    c.flags = random_below(2) ? WK_DESCENDING : 0;
    c.value_size = value_sizes[random_below(WKI_COUNT_OF(value_sizes))];
    c.shape = wk_distribution((int)random_below(WKI_SHAPE_COUNT), NULL);
    c.seed = next_random();
    if (random_below(2)) {
        c.keys_offset = random_below(16) * wk_type_size(c.type);
        c.values_offset = random_below(16) * (c.kind == SORT_ORDER ? sizeof(int64_t) : 1);
    }
    return c;
}

size_t random_count(size_t most)
{
    return (size_t)pow((double)most + 1, wki_unit_real(next_random()));
}

size_t sort_scratch_bytes(sort_case c)
{
    wk_context *context = context_of(&c);
    size_t bytes = 0;
    if (c.kind == SORT_KEYS)
        assert_ok(wk_sort_scratch_bytes(context, c.type, c.count, c.keys_memory, &bytes));
    else if (c.kind == SORT_ORDER)
        assert_ok(wk_argsort_scratch_bytes(context, c.type, c.count, c.keys_memory, &bytes));
    else
        assert_ok(wk_sort_pairs_scratch_bytes(context, c.type, c.value_size, c.count, c.keys_memory,
                                              &bytes));
    return bytes;
}

wk_memory scratch_memory(void)
{
    return on_gpu() ? WK_DEVICE : WK_HOST;
}

void check_in_lent_scratch(void (*check_case)(sort_case), sort_case c, size_t bytes)
{
    size_t fence_bytes = wki_max(bytes, 512);
    char *fence = memset(must_alloc(2 * fence_bytes), 0x5C, fence_bytes);
    char *found = fence + fence_bytes;
    size_t offset = random_below(256);
    void *block = NULL;
    assert_ok(wk_alloc(ctx, scratch_memory(), offset + bytes + fence_bytes, &block));
    char *lent = (char *)block + offset;
    assert_ok(wk_copy(ctx, lent + bytes, fence, fence_bytes));
    assert_ok(wk_lend_scratch(ctx, lent, bytes));
    check_case(c);
    assert_ok(wk_lend_scratch(ctx, NULL, 0));
    assert_ok(wk_copy(ctx, found, lent + bytes, fence_bytes));
    assert_int_equal(memcmp(found, fence, fence_bytes), 0);
    assert_ok(wk_free(ctx, block));
    free(fence);
}
