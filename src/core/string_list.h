/* A growing list of strings that it owns, always followed by NULL so that it can be an argv. */
#ifndef WKI_STRING_LIST_H
#define WKI_STRING_LIST_H

#include "core/context.h"

typedef struct {
    char **items;
    size_t count, room;
} wki_strings;

wk_status wki_strings_add(wk_context *ctx, wki_strings *list, const char *text, size_t length);
wk_status wki_strings_format(wk_context *ctx, wki_strings *list, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

static inline char *wki_strings_last(const wki_strings *list)
{
    return list->items[list->count - 1];
}

bool wki_strings_have(const wki_strings *list, const char *text);
void wki_strings_free(wki_strings *list);

/* Makes room for one more item in an array that doubles. */
wk_status wki_make_room(wk_context *ctx, void **items, size_t count, size_t *room,
                        size_t item_bytes);

#endif
