#include "core/types.h"

#include "core/context.h"

#include <stdio.h>
#include <string.h>

#define ROW(TYPE, name, bytes, kind, fraction) [TYPE] = (name),
static const char *const names[WKI_TYPE_COUNT] = {WKI_TYPE_TABLE(ROW)};

size_t wk_type_size(wk_type type)
{
    return wki_type_bytes(type);
}

const char *wk_type_name(wk_type type)
{
    return wki_type_bytes(type) ? names[type] : NULL;
}

bool wki_type_named(const char *name, wki_type_set among, wk_type *type)
{
    for (int i = 0; i < WKI_TYPE_COUNT; i++) {
        if ((among & WKI_TYPE_BIT(i)) && strcmp(name, names[i]) == 0) {
            *type = (wk_type)i;
            return true;
        }
    }
    return false;
}

wk_status wki_check_type(wk_context *ctx, wk_type type, wki_type_set taken)
{
    if ((unsigned)type >= WKI_TYPE_COUNT)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "type %d is no wk_type", (int)type);
    if (taken & WKI_TYPE_BIT(type))
        return WK_OK;
    char list[WKI_TYPE_COUNT * 8] = "";
    for (int i = 0; i < WKI_TYPE_COUNT; i++)
        if (taken & WKI_TYPE_BIT(i))
            snprintf(list + strlen(list), sizeof list - strlen(list), *list ? ", %s" : "%s",
                     names[i]);
    return wki_fail(ctx, WK_BAD_ARGUMENT, "type %s is not taken here: use one of %s", names[type],
                    list);
}
