#include "core/types.h"

#include "core/context.h"

#include <string.h>

static const char *const names[WKI_TYPE_COUNT] = {"u8",  "u16", "u32", "u64", "i8",
                                                  "i16", "i32", "i64", "f32", "f64"};

static bool is_type(wk_type type)
{
    return (unsigned)type < WKI_TYPE_COUNT;
}

size_t wk_type_size(wk_type type)
{
    return is_type(type) ? wki_type_bytes(type) : 0;
}

const char *wk_type_name(wk_type type)
{
    return is_type(type) ? names[type] : NULL;
}

bool wki_type_named(const char *name, wk_type *type)
{
    for (int i = 0; i < WKI_TYPE_COUNT; i++) {
        if (strcmp(name, names[i]) == 0) {
            *type = (wk_type)i;
            return true;
        }
    }
    return false;
}

wk_status wki_check_type(wk_context *ctx, wk_type type)
{
    if (!is_type(type))
        return wki_fail(ctx, WK_BAD_ARGUMENT, "type %d is not one of WK_U8 ... WK_F64", (int)type);
    return WK_OK;
}
