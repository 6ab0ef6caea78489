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

/* The 16-bit floats by their definition, without the library's conversions. */
static long double decode_half(wk_type type, unsigned bits)
{
    int fraction_bits = type == WK_F16 ? 10 : 7;
    int bias = (1 << (14 - fraction_bits)) - 1;
    int exponent = (int)(bits & 0x7FFF) >> fraction_bits;
    int fraction = (int)bits & ((1 << fraction_bits) - 1);
    double size = exponent > 2 * bias ? fraction ? NAN : INFINITY
                  : exponent
                      ? ldexp(fraction + (1 << fraction_bits), exponent - bias - fraction_bits)
                      : ldexp(fraction, 1 - bias - fraction_bits);
    return bits >> 15 ? -size : size;
}

static uint16_t encode_half(wk_type type, float value)
{
    int fraction_bits = type == WK_F16 ? 10 : 7;
    int bias = (1 << (14 - fraction_bits)) - 1;
    int infinity = (2 * bias + 1) << fraction_bits;
    int sign = signbit(value) ? 0x8000 : 0;
    if (!isfinite(value))
        return (uint16_t)(sign | infinity | (isnan(value) ? 1 << (fraction_bits - 1) : 0));
    int exponent = value == 0 || ilogbf(value) < 1 - bias ? 1 - bias : ilogbf(value);
    int bits = ((exponent + bias - 1) << fraction_bits) +
               (int)nearbyint(ldexp(fabsf(value), fraction_bits - exponent));
    return (uint16_t)(sign | (bits < infinity ? bits : infinity));
}

long double element_of(wk_type type, const void *array, size_t i)
{
    if (type == WK_F16 || type == WK_BF16)
        return decode_half(type, ((const uint16_t *)array)[i]);
#define GET(TYPE, T)                                                                               \
    if (type == (TYPE))                                                                            \
        return ((const T *)array)[i];
    EACH_TYPE(GET)
    return NAN;
}

void set_element(wk_type type, void *array, size_t i, long double value)
{
    if (type == WK_F16 || type == WK_BF16)
        ((uint16_t *)array)[i] = encode_half(type, (float)value);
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
            set_element(type, array, i,
                        (double)(int64_t)random * (type == WK_F16 ? 0x1p-78 : 0x1p-70) *
                            (1 << random % 24));
        else
            memcpy(array + i * bytes, &whole, bytes);
    }
    return array;
}

void vary_the_cpu(void)
{
    ctx->simd = (wki_simd)random_below(wki_cpu_simd() + 1);
    assert_ok(wk_set_threads(ctx, 1 + (int)random_below(3)));
}

void for_types_and_sizes(void (*check)(wk_type type, size_t count))
{
    static const size_t boundaries[] = {16, 128, 2048, 4096, 32768, 65536, 200000, 1500000};
    bool small = size_of_tests() == SMALL_TESTS;
    for (wk_type type = WK_U8; type <= WK_BF16; type++) {
        check(type, 0);
        check(type, 1);
        for (size_t i = 0; i < 3 * (WKI_COUNT_OF(boundaries) - small); i++) {
            if ((small || i / 3 == WKI_COUNT_OF(boundaries) - 1) && i % 3 != type % 3)
                continue;
            vary_the_cpu();
            assert_ok(wk_set_device_memory_limit(ctx, random_below(2) ? 0 : 1000 * WKI_KIB));
            check(type, boundaries[i / 3] / wk_type_size(type) + i % 3 - 1);
        }
    }
    ctx->simd = wki_cpu_simd();
    assert_ok(wk_set_threads(ctx, 0));
    assert_ok(wk_set_device_memory_limit(ctx, 0));
}

long double widened(wk_type type, wk_number number)
{
    return element_of(is_float(type) ? WK_F64 : is_signed(type) ? WK_I64 : WK_U64, &number, 0);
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
