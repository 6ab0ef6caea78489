/* Reading and writing the elements of any type. With a constant type, each switch folds away. */
#ifndef WKI_VECTOR_ELEMENTS_H
#define WKI_VECTOR_ELEMENTS_H

#include "core/types.h"
#include "primitives/half.h"
#include "warpkit/vector.h"

/* clang-format off */
/* In the order of wk_type. */
#define WKI_EACH_INTEGER_TYPE(X) \
    X(WK_U8) X(WK_U16) X(WK_U32) X(WK_U64) X(WK_I8) X(WK_I16) X(WK_I32) X(WK_I64)
#define WKI_EACH_FLOAT_TYPE(X) X(WK_F32) X(WK_F64) X(WK_F16) X(WK_BF16)
#define WKI_EACH_TYPE(X) WKI_EACH_INTEGER_TYPE(X) WKI_EACH_FLOAT_TYPE(X)
/* clang-format on */

#define WKI_INTEGER_TYPES (WKI_C_TYPES & ~WKI_TYPE_BIT(WK_F32) & ~WKI_TYPE_BIT(WK_F64))

/* Where the sign makes no difference, this type's code serves for both. */
#define WKI_UNSIGNED(type)                                                                         \
    (wki_type_is_float(type) ? (type) : wki_unsigned_type(wki_type_bytes(type)))

/* Sign-extended if the type is signed. */
WKI_FOLDED uint64_t wki_integer_at(wk_type type, WKI_GLOBAL const void *array, size_t i)
{
    switch (type) {
    case WK_U8:
        return ((WKI_GLOBAL const uint8_t *)array)[i];
    case WK_U16:
        return ((WKI_GLOBAL const uint16_t *)array)[i];
    case WK_U32:
        return ((WKI_GLOBAL const uint32_t *)array)[i];
    case WK_I8:
        return (uint64_t)((WKI_GLOBAL const int8_t *)array)[i];
    case WK_I16:
        return (uint64_t)((WKI_GLOBAL const int16_t *)array)[i];
    case WK_I32:
        return (uint64_t)((WKI_GLOBAL const int32_t *)array)[i];
    case WK_U64:
    case WK_I64:
        return ((WKI_GLOBAL const uint64_t *)array)[i];
    default: /* a float's bits */
        return wki_type_bytes(type) == 2   ? ((WKI_GLOBAL const uint16_t *)array)[i]
               : wki_type_bytes(type) == 4 ? ((WKI_GLOBAL const uint32_t *)array)[i]
                                           : ((WKI_GLOBAL const uint64_t *)array)[i];
    }
}

/* For the floats but WK_F64. */
WKI_FOLDED float wki_float_at(wk_type type, WKI_GLOBAL const void *array, size_t i)
{
    if (type == WK_F16)
        return wki_half_to_float(((WKI_GLOBAL const uint16_t *)array)[i]);
    if (type == WK_BF16)
        return wki_bfloat_to_float(((WKI_GLOBAL const uint16_t *)array)[i]);
    return ((WKI_GLOBAL const float *)array)[i];
}

WKI_FOLDED double wki_real_at(wk_type type, WKI_GLOBAL const void *array, size_t i)
{
    if (type == WK_F64)
        return ((WKI_GLOBAL const double *)array)[i];
    if (wki_type_is_float(type))
        return wki_float_at(type, array, i);
    uint64_t value = wki_integer_at(type, array, i);
    if (type == WK_U64)
        return (double)value;
    return type == WK_U32 || type == WK_I64 ? (double)(int64_t)value : (double)(int32_t)value;
}

/* The element whose bits are the low ones of these. */
WKI_FOLDED double wki_real_of_bits(wk_type type, uint64_t bits)
{
    double wide = 0;
    memcpy(&wide, &bits, sizeof wide);
    int spare = 64 - 8 * (int)wki_type_bytes(type);
    if (wki_type_is_signed_integer(type))
        return (double)((int64_t)(bits << spare) >> spare);
    return type == WK_F64    ? wide
           : type == WK_F32  ? wki_float_of_bits((uint32_t)bits)
           : type == WK_F16  ? wki_half_to_float((uint16_t)bits)
           : type == WK_BF16 ? wki_bfloat_to_float((uint16_t)bits)
                             : (double)bits;
}

/* As the member of wk_number that suits the type. */
WKI_FOLDED wk_number wki_number_at(wk_type type, WKI_GLOBAL const void *array, size_t i)
{
    wk_number number;
    if (wki_type_is_float(type))
        number.f64 = wki_real_at(type, array, i);
    else
        number.u64 = wki_integer_at(type, array, i);
    return number;
}

WKI_FOLDED void wki_put_integer(wk_type type, WKI_GLOBAL void *array, size_t i, uint64_t value)
{
    switch (wki_type_bytes(type)) {
    case 1:
        ((WKI_GLOBAL uint8_t *)array)[i] = (uint8_t)value;
        break;
    case 2:
        ((WKI_GLOBAL uint16_t *)array)[i] = (uint16_t)value;
        break;
    case 4:
        ((WKI_GLOBAL uint32_t *)array)[i] = (uint32_t)value;
        break;
    default:
        ((WKI_GLOBAL uint64_t *)array)[i] = value;
    }
}

/* Processors disagree on the sign and payload of a NaN that they compute. */
WKI_FOLDED double wki_plain_double(double value)
{
    return value == value ? value : (double)NAN; /* NOLINT(misc-redundant-expression) */
}

WKI_FOLDED float wki_plain_float(float value)
{
    return value == value ? value : NAN; /* NOLINT(misc-redundant-expression) */
}

WKI_FOLDED void wki_put_float(wk_type type, WKI_GLOBAL void *array, size_t i, float value)
{
    value = wki_plain_float(value);
    if (type == WK_F32)
        ((WKI_GLOBAL float *)array)[i] = value;
    else
        ((WKI_GLOBAL uint16_t *)array)[i] =
            type == WK_F16 ? wki_float_to_half(value) : wki_float_to_bfloat(value);
}

WKI_FOLDED void wki_put_real(wk_type type, WKI_GLOBAL void *array, size_t i, double value)
{
    if (type == WK_F64)
        ((WKI_GLOBAL double *)array)[i] = wki_plain_double(value);
    else
        wki_put_float(type, array, i, (float)value);
}

#endif
