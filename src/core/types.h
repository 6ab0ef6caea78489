/* Facts about the ten element types. */
#ifndef WKI_TYPES_H
#define WKI_TYPES_H

#include "core/portable.h"
#include "warpkit/core.h"

WKI_BEGIN_C

enum { WKI_TYPE_COUNT = WK_F64 + 1 };

WKI_SHARED bool wki_type_is_float(wk_type type)
{
    return type == WK_F32 || type == WK_F64;
}

WKI_SHARED bool wki_type_is_signed_integer(wk_type type)
{
    return type >= WK_I8 && type <= WK_I64;
}

/* wk_type_size for a type that has been checked. */
WKI_SHARED size_t wki_type_bytes(wk_type type)
{
    if (wki_type_is_float(type))
        return type == WK_F32 ? 4 : 8;
    return (size_t)1 << ((unsigned)type % 4);
}

/* Finds a type by its name; false if there is none. */
bool wki_type_named(const char *name, wk_type *type);

WKI_END_C

#endif
