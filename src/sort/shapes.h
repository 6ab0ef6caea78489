/* Test keys as a function of their position, so that any thread of any back end can make any key.
 */
#ifndef WKI_SORT_SHAPES_H
#define WKI_SORT_SHAPES_H

#include "core/types.h"
#include "primitives/half.h"

#include <math.h>
#include <string.h>

/* In the order of the names in generate.c. */
typedef enum {
    WKI_UNIFORM,
    WKI_NORMAL,
    WKI_LOGNORMAL,
    WKI_TIMESTAMPS,
    WKI_BELOW_1000,
    WKI_ZIPF,
    WKI_DISTINCT_16,
    WKI_ALL_EQUAL,
    WKI_HALF_ONE_VALUE,
    WKI_SORTED,
    WKI_REVERSED,
    WKI_NEARLY_SORTED,
    WKI_ORGAN_PIPE,
    WKI_CLUSTERS,
    WKI_FEW_BITS,
    WKI_ANY_BITS,
    WKI_SHAPE_COUNT
} wki_shape;

typedef struct {
    wki_shape shape;
    wk_type type;
    uint64_t seed;
    size_t count;
} wki_key_recipe;

/* Number index of one of the recipe's independent streams. */
WKI_SHARED uint64_t wki_draw(wki_key_recipe recipe, uint64_t stream, uint64_t index)
{
    return wki_random(wki_random(wki_random(recipe.seed) + stream) + index);
}

/* In (0, 1). */
WKI_SHARED double wki_unit_real(uint64_t random)
{
    return ((double)(random >> 12) + 0.5) / 4503599627370496.0;
}

WKI_SHARED uint64_t wki_bits_of_real(wk_type type, double value)
{
    if (wki_type_bytes(type) == 2)
        return type == WK_F16 ? wki_float_to_half((float)value) : wki_float_to_bfloat((float)value);
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return type == WK_F32 ? wki_bits_of_float((float)value) : bits;
}

/* A whole number as a key; a narrow integer keeps its low bits. */
WKI_SHARED uint64_t wki_key_of_whole(wk_type type, uint64_t whole)
{
    return wki_type_is_float(type) ? wki_bits_of_real(type, (double)whole) : whole;
}

/* The key that lies share / 2^64 of the way through the type's range; a float's is [0, 1). */
WKI_SHARED uint64_t wki_key_at_share(wk_type type, uint64_t share)
{
    if (wki_type_is_float(type)) {
        int digits = wki_fraction_bits(type) + 1;
        return wki_bits_of_real(type,
                                (double)(share >> (64 - digits)) / (double)((uint64_t)1 << digits));
    }
    share ^= (uint64_t)wki_type_is_signed_integer(type) << 63;
    return share >> (64 - 8 * wki_type_bytes(type));
}

/* A float is value itself; an integer lies value / span of its range above centre, a share. */
WKI_SHARED uint64_t wki_key_of_real(wk_type type, double value, double centre, double span)
{
    if (wki_type_is_float(type))
        return wki_bits_of_real(type, value);
    double share = fmin(fmax(centre + value / span, 0.0), 0.9999999999999999);
    return wki_key_at_share(type, (uint64_t)(share * 18446744073709551616.0));
}

WKI_SHARED double wki_normal_real(wki_key_recipe recipe, size_t i)
{
    return sqrt(-2 * log(wki_unit_real(wki_draw(recipe, 0, i)))) *
           cos(6.283185307179586 * wki_unit_real(wki_draw(recipe, 1, i)));
}

/* Key i of a rising sequence with uneven steps over the whole range. */
WKI_SHARED uint64_t wki_rising_key(wki_key_recipe recipe, size_t i, uint64_t jitter)
{
    uint64_t step = UINT64_MAX / recipe.count;
    return wki_key_at_share(recipe.type, i * step + jitter % step);
}

/* Nanoseconds in 2026 for a 64-bit integer, and seconds otherwise. */
WKI_SHARED uint64_t wki_timestamp_key(wk_type type, uint64_t random)
{
    if (type == WK_F16) /* which ends at 65504: days */
        return wki_key_of_whole(type, 20454 + random % 365);
    uint64_t unit = type == WK_I64 || type == WK_U64 ? 1000000000 : 1;
    if (type == WK_F64)
        return wki_bits_of_real(type, 1767225600 + 31536000 * wki_unit_real(random));
    return wki_key_of_whole(type, 1767225600 * unit + random % (31536000 * unit));
}

WKI_SHARED uint64_t wki_cluster_key(wki_key_recipe recipe, size_t i)
{
    uint64_t centre =
        wki_key_at_share(recipe.type, wki_draw(recipe, 1, wki_draw(recipe, 2, i) % 100));
    uint64_t width = (uint64_t)1 << (3 * wki_type_bytes(recipe.type));
    return (centre & ~(width - 1)) | (wki_draw(recipe, 0, i) & (width - 1));
}

/* The bits of key i, in the low end of the result. */
WKI_SHARED uint64_t wki_shape_key(wki_key_recipe recipe, size_t i)
{
    wk_type type = recipe.type;
    uint64_t random = wki_draw(recipe, 0, i);
    size_t mirrored = recipe.count - 1 - i;
    switch (recipe.shape) {
    case WKI_NORMAL:
        return wki_key_of_real(type, wki_normal_real(recipe, i), 0.5, 16);
    case WKI_LOGNORMAL:
        return wki_key_of_real(type, exp(2 * wki_normal_real(recipe, i)), 0, 65536);
    case WKI_TIMESTAMPS:
        return wki_timestamp_key(type, random);
    case WKI_BELOW_1000:
        return wki_key_of_whole(type, random % 1000);
    case WKI_ZIPF:
        return wki_key_of_whole(type,
                                (uint64_t)pow((double)recipe.count + 1, wki_unit_real(random)));
    case WKI_DISTINCT_16:
        return wki_key_at_share(type, wki_draw(recipe, 1, random % 16));
    case WKI_ALL_EQUAL:
        return wki_key_at_share(type, wki_draw(recipe, 1, 0));
    case WKI_HALF_ONE_VALUE:
        return wki_key_at_share(type, wki_draw(recipe, 2, i) % 2 ? random : wki_draw(recipe, 1, 0));
    case WKI_SORTED:
        return wki_rising_key(recipe, i, random);
    case WKI_REVERSED:
        return wki_rising_key(recipe, mirrored, random);
    case WKI_NEARLY_SORTED:
        return wki_draw(recipe, 1, i) % 100 ? wki_rising_key(recipe, i, random)
                                            : wki_key_at_share(type, random);
    case WKI_ORGAN_PIPE:
        return wki_rising_key(recipe, 2 * wki_min(i, mirrored), random);
    case WKI_CLUSTERS:
        return wki_cluster_key(recipe, i);
    case WKI_FEW_BITS:
        return random & wki_draw(recipe, 1, i) & wki_draw(recipe, 2, i) & wki_draw(recipe, 3, i);
    case WKI_ANY_BITS:
        return random;
    default:
        return wki_key_at_share(type, random);
    }
}

/* Stores the low bytes of bits as element i. */
WKI_SHARED void wki_store_key(void *keys, size_t key_bytes, size_t i, uint64_t bits)
{
    if (key_bytes == 1)
        ((uint8_t *)keys)[i] = (uint8_t)bits;
    else if (key_bytes == 2)
        ((uint16_t *)keys)[i] = (uint16_t)bits;
    else if (key_bytes == 4)
        ((uint32_t *)keys)[i] = (uint32_t)bits;
    else
        ((uint64_t *)keys)[i] = bits;
}

#endif
