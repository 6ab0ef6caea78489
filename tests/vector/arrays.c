#include "arrays.h"

#include "core/cpu.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { GUARD_BYTES = 64, GUARD = 0xA5 };

#define EACH_TYPE(X)                                                                               \
    X(WK_U8, uint8_t)                                                                              \
    X(WK_U16, uint16_t)                                                                            \
    X(WK_U32, uint32_t)                                                                            \
    X(WK_U64, uint64_t)                                                                            \
    X(WK_I8, int8_t)                                                                               \
    X(WK_I16, int16_t)                                                                             \
    X(WK_I32, int32_t)                                                                             \
    X(WK_I64, int64_t)                                                                             \
    X(WK_F32, float)                                                                               \
    X(WK_F64, double)

long double element_of(wk_type type, const void *array, size_t i)
{
#define GET(TYPE, T)                                                                               \
    if (type == (TYPE))                                                                            \
        return ((const T *)array)[i];
    EACH_TYPE(GET)
    return NAN;
}

void set_element(wk_type type, void *array, size_t i, long double value)
{
#define SET(TYPE, T)                                                                               \
    if (type == (TYPE))                                                                            \
        ((T *)array)[i] = (T)value;
    EACH_TYPE(SET)
}

bool is_float(wk_type type)
{
    return type >= WK_F32;
}

bool is_signed(wk_type type)
{
    return type >= WK_I8;
}

void *random_array(wk_type type, size_t count, unsigned bits)
{
    size_t bytes = wk_type_size(type);
    char *array = must_alloc(count * bytes);
    unsigned drop = 64 - (unsigned)wki_min(bits, 8 * bytes);
    for (size_t i = 0; i < count; i++) {
        uint64_t random = next_random();
        uint64_t whole = is_signed(type) ? (uint64_t)((int64_t)random >> drop) : random >> drop;
        if (is_float(type))
            set_element(type, array, i, (double)(int64_t)random * 0x1p-70 * (1 << random % 24));
        else
            memcpy(array + i * bytes, &whole, bytes);
    }
    return array;
}

void for_types_and_sizes(void (*check)(wk_type type, size_t count))
{
    static const size_t boundaries[] = {16, 128, 2048, 4096, 32768, 65536, 200000, 1500000};
    bool small = size_of_tests() == SMALL_TESTS;
    for (wk_type type = WK_U8; type <= WK_F64; type++) {
        check(type, 0);
        check(type, 1);
        for (size_t i = 0; i < 3 * (WKI_COUNT_OF(boundaries) - small); i++) {
            if ((small || i / 3 == WKI_COUNT_OF(boundaries) - 1) && i % 3 != type % 3)
                continue;
            ctx->simd = (wki_simd)random_below(wki_cpu_simd() + 1);
            assert_ok(wk_set_threads(ctx, 1 + (int)random_below(3)));
            assert_ok(wk_set_device_memory_limit(ctx, random_below(2) ? 0 : 1000 * WKI_KIB));
            check(type, boundaries[i / 3] / wk_type_size(type) + i % 3 - 1);
        }
    }
    ctx->simd = wki_cpu_simd();
    assert_ok(wk_set_threads(ctx, 0));
    assert_ok(wk_set_device_memory_limit(ctx, 0));
}

placed place(wk_type type, const void *values, size_t count)
{
    static const wk_memory kinds[] = {WK_HOST, WK_DEVICE, WK_DEVICE, WK_DEVICE, WK_HOST,
                                      WK_HOST, WK_DEVICE, WK_PINNED, WK_DEVICE, WK_MANAGED};
    wk_memory kind = kinds[on_gpu() ? random_below(WKI_COUNT_OF(kinds)) : 0];
    size_t shift = random_below(4) ? 0 : wk_type_size(type) * random_below(4);
    placed array = {.offset = GUARD_BYTES + shift, .bytes = count * wk_type_size(type)};
    size_t total = array.offset + array.bytes + GUARD_BYTES;
    char *image = memset(must_alloc(total), GUARD, total);
    memcpy(image + array.offset, values, array.bytes);
    assert_ok(wk_alloc(ctx, kind, total, (void **)&array.block));
    assert_ok(wk_copy(ctx, array.block, image, total));
    free(image);
    array.data = array.block + array.offset;
    return array;
}

void release(placed array, const void *want)
{
    size_t total = array.offset + array.bytes + GUARD_BYTES;
    uint8_t *image = must_alloc(total);
    assert_ok(wk_copy(ctx, image, array.block, total));
    for (size_t i = 0; i < GUARD_BYTES; i++) {
        assert_int_equal(image[array.offset - 1 - i], GUARD);
        assert_int_equal(image[total - 1 - i], GUARD);
    }
    if (memcmp(image + array.offset, want, array.bytes) != 0) {
        size_t at = 0;
        while (image[array.offset + at] == ((const uint8_t *)want)[at])
            at++;
        fail_msg("byte %zu of %zu is wrong", at, array.bytes);
    }
    free(image);
    assert_ok(wk_free(ctx, array.block));
}
