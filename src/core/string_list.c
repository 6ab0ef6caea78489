#include "core/string_list.h"

#include "core/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

wk_status wki_make_room(wk_context *ctx, void **items, size_t count, size_t *room,
                        size_t item_bytes)
{
    if (count < *room)
        return WK_OK;
    size_t more = wki_max(2 * count, 16);
    wk_status st = wki_resize_array(ctx, more, item_bytes, items);
    if (st == WK_OK)
        *room = more;
    return st;
}

/* Adds a string of that length, for the caller to fill. */
static wk_status add_blank(wk_context *ctx, wki_strings *list, size_t length)
{
    void *text = NULL;
    wk_status st =
        wki_make_room(ctx, (void **)&list->items, list->count + 1, &list->room, sizeof(char *));
    if (st != WK_OK)
        return st;
    list->items[list->count] = NULL;
    st = wki_resize_array(ctx, length + 1, 1, &text);
    if (st != WK_OK)
        return st;
    list->items[list->count++] = text;
    list->items[list->count] = NULL;
    wki_strings_last(list)[length] = '\0';
    return WK_OK;
}

wk_status wki_strings_add(wk_context *ctx, wki_strings *list, const char *text, size_t length)
{
    wk_status st = add_blank(ctx, list, length);
    if (st == WK_OK)
        memcpy(wki_strings_last(list), text, length);
    return st;
}

wk_status wki_strings_format(wk_context *ctx, wki_strings *list, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    wk_status st = add_blank(ctx, list, length);
    if (st == WK_OK) {
        va_start(arguments, format);
        vsnprintf(wki_strings_last(list), length + 1, format, arguments);
        va_end(arguments);
    }
    return st;
}

bool wki_strings_have(const wki_strings *list, const char *text)
{
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->items[i], text) == 0)
            return true;
    return false;
}

void wki_strings_free(wki_strings *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free(list->items);
    *list = (wki_strings){0};
}
