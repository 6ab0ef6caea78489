/* What a file's first bytes say about it. */
#ifndef WKI_FORMATS_SNIFF_H
#define WKI_FORMATS_SNIFF_H

#include "core/context.h"
#include "formats/encoding.h"

#include <string.h>

enum { WKI_SNIFF_BYTES = 1024 };

static inline bool wki_begins_with(const void *bytes, size_t count, const void *magic,
                                   size_t length)
{
    return count >= length && memcmp(bytes, magic, length) == 0;
}

/* The bytes that no text should hold. */
size_t wki_count_controls(const char *bytes, size_t count);

/* WKI_ANY_ENCODING unless it is UTF-16. What may be raw numbers needs a mark of byte order too. */
wki_encoding wki_find_utf16(const char *bytes, size_t count, bool may_be_raw);

/* Refuses archives, spreadsheets and the like, naming the way out. */
wk_status wki_refuse_foreign(wk_context *ctx, const char *file, const char *bytes, size_t count);

#endif
