/* UTF-8, UTF-16 and Windows-1252, through iconv and utf8proc.
 *
 * UTF-16 is turned into UTF-8 on the way in and back on the way out. Windows-1252 is left as it is,
 * so that rows come out as they went in. */
#ifndef WKI_FORMATS_ENCODING_H
#define WKI_FORMATS_ENCODING_H

#include "core/context.h"

#include <iconv.h>

typedef enum { WKI_ANY_ENCODING, WKI_UTF8, WKI_WINDOWS, WKI_UTF16LE, WKI_UTF16BE } wki_encoding;

static inline bool wki_is_utf16(wki_encoding encoding)
{
    return encoding == WKI_UTF16LE || encoding == WKI_UTF16BE;
}

/* As --encoding and iconv spell it; NULL past the last. */
const char *wki_encoding_name(int encoding);

/* *converter is NULL after a failure; else iconv_close it. */
wk_status wki_open_converter(wk_context *ctx, wki_encoding from, wki_encoding to,
                             iconv_t *converter);

bool wki_is_utf8(const char *text, size_t count);

/* Takes one character off text, which is not empty: UTF-8 if it is that, else Windows-1252. */
uint32_t wki_take_character(const char **text, const char *end);

/* Writes 1 to 4 bytes, and gives their number. */
size_t wki_put_utf8(uint32_t character, char *to);

/* Unicode's full case folding, which makes "ss" of the sharp s. Gives the number of characters. */
enum { WKI_MOST_FOLDED = 4 };
size_t wki_fold_case(uint32_t character, int32_t folded[WKI_MOST_FOLDED]);

/* Element b orders the Windows-1252 byte b as its character is ordered in UTF-8. */
const uint8_t *wki_windows_ranks(void);

/* For keywords. The C library's own follow the locale, and in Turkish I is not the capital of i. */
static inline char wki_ascii_lower(char byte)
{
    return (char)(byte >= 'A' && byte <= 'Z' ? byte + ('a' - 'A') : byte);
}

/* As strncasecmp(one, other, count) == 0 in the C locale. */
static inline bool wki_same_letters(const char *one, const char *other, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (wki_ascii_lower(one[i]) != wki_ascii_lower(other[i]))
            return false;
        if (!one[i])
            break;
    }
    return true;
}

/* Text as a message may quote it: UTF-8, on one line, and cut short with "...". */
typedef struct {
    char text[72];
} wki_excerpt;
wki_excerpt wki_excerpt_of(const char *text, size_t count);

#endif
