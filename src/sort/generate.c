#include "warpkit/generate.h"

#include "core/arrays.h"
#include "core/memory.h"
#include "sort/shapes.h"

#include <stdio.h>

static const struct {
    const char *name, *description;
} shapes[WKI_SHAPE_COUNT] = {
    {"uniform", "evenly over the type's range; floats in [0, 1)"},
    {"normal", "a bell curve; floats have mean 0 and deviation 1"},
    {"lognormal", "exp(2 z) for a normal z: a long tail"},
    {"timestamps", "moments in one year: nanoseconds in 64-bit integers, else seconds"},
    {"below-1000", "whole numbers from 0 to 999"},
    {"zipf", "whole numbers from 1 to the count, k with a weight of about 1/k"},
    {"distinct-16", "16 distinct values"},
    {"all-equal", "one value"},
    {"half-one-value", "half one value, half uniform"},
    {"sorted", "already ascending"},
    {"reversed", "already descending"},
    {"nearly-sorted", "ascending, with 1 key in 100 out of place"},
    {"organ-pipe", "rising to the middle, then falling"},
    {"clusters", "100 tight clusters, within which only the low 3/8 of the bits differ"},
    {"few-bits", "each bit set with a chance of 1 in 16"},
    {"any-bits", "every bit pattern alike; for floats that includes NaNs"},
};

const char *wk_distribution(int index, const char **idea)
{
    if (index < 0 || index >= WKI_SHAPE_COUNT)
        return NULL;
    if (idea)
        *idea = shapes[index].description;
    return shapes[index].name;
}

static wk_status find_shape(wk_context *ctx, const char *name, wki_shape *shape)
{
    char known[256] = "";
    size_t used = 0;
    for (int i = 0; i < WKI_SHAPE_COUNT; i++) {
        if (name && strcmp(name, shapes[i].name) == 0) {
            *shape = (wki_shape)i;
            return WK_OK;
        }
        used += (size_t)snprintf(known + used, sizeof known - used, "%s%s", i ? ", " : "",
                                 shapes[i].name);
    }
    return wki_fail(ctx, WK_BAD_ARGUMENT, "unknown distribution \"%.100s\": use one of %s",
                    name ? name : "", known);
}

static void fill(const wk_context *ctx, wki_key_recipe recipe, size_t first, size_t count,
                 void *keys)
{
    size_t key_bytes = wki_type_bytes(recipe.type);
#pragma omp parallel for num_threads(wki_threads(ctx)) if (count > 65536)
    for (size_t i = 0; i < count; i++)
        wki_store_key(keys, key_bytes, i, wki_shape_key(recipe, first + i));
}

/* The GPU's logarithms and cosines round differently, so its keys are made on the host too. */
static wk_status fill_device(wk_context *ctx, wki_key_recipe recipe, char *d_keys)
{
    size_t key_bytes = wki_type_bytes(recipe.type);
    size_t piece = wki_min(recipe.count, 64 * WKI_MIB / sizeof(uint64_t));
    void *keys = NULL;
    wk_status st = wki_scratch(ctx, WKI_CPU, piece * key_bytes, &keys);
    for (size_t first = 0; st == WK_OK && first < recipe.count; first += piece) {
        size_t count = wki_min(piece, recipe.count - first);
        fill(ctx, recipe, first, count, keys);
        st = wk_copy(ctx, d_keys + first * key_bytes, keys, count * key_bytes);
    }
    return st;
}

wk_status wk_generate(wk_context *ctx, wk_type type, const char *distribution, uint64_t seed,
                      void *keys, size_t count)
{
    wki_key_recipe recipe = {.type = type, .seed = seed, .count = count};
    wk_status st = wki_usable(ctx);
    if (st == WK_OK)
        st = wki_check_type(ctx, type, WKI_ALL_TYPES);
    if (st == WK_OK)
        st = find_shape(ctx, distribution, &recipe.shape);
    if (st != WK_OK || count == 0)
        return st;
    size_t key_bytes = wki_type_bytes(type);
    wki_array array = {"keys", keys, count, key_bytes, key_bytes, WK_HOST};
    st = wki_admit_arrays(ctx, &array, 1);
    if (st != WK_OK)
        return st;
    double began = wki_phase_begin(ctx);
    if (array.kind == WK_DEVICE)
        st = fill_device(ctx, recipe, keys);
    else if ((st = wki_ready_for_cpu(ctx, &array, 1)) == WK_OK)
        fill(ctx, recipe, 0, count, keys);
    if (st == WK_OK)
        wki_phase_end(ctx, began, "generate", WKI_CPU, shapes[recipe.shape].name);
    return st;
}
