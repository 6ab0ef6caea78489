/* The type table: every fact about an element type comes from here. */
#ifndef WKI_TYPES_H
#define WKI_TYPES_H

#include "core/portable.h"
#include "warpkit/core.h"

WKI_BEGIN_C

typedef enum { WKI_NO_KIND, WKI_UNSIGNED_INTEGER, WKI_SIGNED_INTEGER, WKI_FLOAT } wki_type_kind;

/* X(type, name, bytes, kind, stored bits of a float's fraction) */
/* clang-format off */
#define WKI_TYPE_TABLE(X) \
    X(WK_U8,  "u8",  1, WKI_UNSIGNED_INTEGER, 0) \
    X(WK_U16, "u16", 2, WKI_UNSIGNED_INTEGER, 0) \
    X(WK_U32, "u32", 4, WKI_UNSIGNED_INTEGER, 0) \
    X(WK_U64, "u64", 8, WKI_UNSIGNED_INTEGER, 0) \
    X(WK_I8,  "i8",  1, WKI_SIGNED_INTEGER,   0) \
    X(WK_I16, "i16", 2, WKI_SIGNED_INTEGER,   0) \
    X(WK_I32, "i32", 4, WKI_SIGNED_INTEGER,   0) \
    X(WK_I64, "i64", 8, WKI_SIGNED_INTEGER,   0) \
    X(WK_F32, "f32", 4, WKI_FLOAT,            23) \
    X(WK_F64, "f64", 8, WKI_FLOAT,            52) \
    X(WK_F16, "f16", 2, WKI_FLOAT,            10) \
    X(WK_BF16, "bf16", 2, WKI_FLOAT,          7)

/* A column of the table as a constant expression, which is 0 for a value that is no wk_type.
 * NOLINTBEGIN(bugprone-macro-parentheses): each row is a term of a sum. */
#define WKI_ROW_COUNTS(TYPE, name, bytes, kind, fraction) + 1
#define WKI_ROW_BYTES(TYPE, name, bytes, kind, fraction) + (type == (TYPE) ? (bytes) : 0)
#define WKI_ROW_KIND(TYPE, name, bytes, kind, fraction) + (type == (TYPE) ? (int)(kind) : 0)
#define WKI_ROW_FRACTION(TYPE, name, bytes, kind, fraction) + (type == (TYPE) ? (fraction) : 0)
/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */

enum { WKI_TYPE_COUNT = 0 WKI_TYPE_TABLE(WKI_ROW_COUNTS) };

WKI_CONSTANT size_t wki_type_bytes(wk_type type)
{
    return (size_t)(0 WKI_TYPE_TABLE(WKI_ROW_BYTES)); // NOLINT(bugprone-misplaced-widening-cast)
}

WKI_CONSTANT wki_type_kind wki_kind_of_type(wk_type type)
{
    return (wki_type_kind)(0 WKI_TYPE_TABLE(WKI_ROW_KIND));
}

WKI_CONSTANT int wki_fraction_bits(wk_type type)
{
    return 0 WKI_TYPE_TABLE(WKI_ROW_FRACTION);
}

WKI_CONSTANT bool wki_type_is_float(wk_type type)
{
    return wki_kind_of_type(type) == WKI_FLOAT;
}

WKI_CONSTANT bool wki_type_is_signed_integer(wk_type type)
{
    return wki_kind_of_type(type) == WKI_SIGNED_INTEGER;
}

WKI_CONSTANT bool wki_type_is_unsigned(wk_type type)
{
    return wki_kind_of_type(type) == WKI_UNSIGNED_INTEGER;
}

/* The unsigned type of 1, 2, 4 or 8 bytes. */
WKI_CONSTANT wk_type wki_unsigned_type(size_t bytes)
{
    return bytes == 1 ? WK_U8 : bytes == 2 ? WK_U16 : bytes == 4 ? WK_U32 : WK_U64;
}

/* A set of types, as an operation states those that it takes. */
typedef uint32_t wki_type_set;
#define WKI_TYPE_BIT(type) ((wki_type_set)1 << (type))
#define WKI_ALL_TYPES (WKI_TYPE_BIT(WKI_TYPE_COUNT) - 1)
#define WKI_HALF_TYPES (WKI_TYPE_BIT(WK_F16) | WKI_TYPE_BIT(WK_BF16))
#define WKI_C_TYPES (WKI_ALL_TYPES & ~WKI_HALF_TYPES) /* those that C has arithmetic for */

#ifndef WKI_OPENCL_C
/* Refuses a type that is not in the set, and names those that are. */
wk_status wki_check_type(wk_context *ctx, wk_type type, wki_type_set taken);

/* Finds a type of the set by its name; false if there is none. */
bool wki_type_named(const char *name, wki_type_set among, wk_type *type);
#endif

WKI_END_C

#endif
