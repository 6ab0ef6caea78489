/* UTF-8, UTF-16 and Windows-1252.
 *
 * UTF-16 is turned into UTF-8 on the way in and back on the way out. A lone surrogate travels as
 * the three bytes of its own number, so the round trip is exact. Windows-1252 is left as it is. */
#ifndef WKI_FORMATS_ENCODING_H
#define WKI_FORMATS_ENCODING_H

#include "core/portable.h"

typedef enum { WKI_ANY_ENCODING, WKI_UTF8, WKI_WINDOWS, WKI_UTF16LE, WKI_UTF16BE } wki_encoding;

static inline bool wki_is_utf16(wki_encoding encoding)
{
    return encoding == WKI_UTF16LE || encoding == WKI_UTF16BE;
}

/* Strictly: a lone surrogate's three bytes are not, and in a file they are Windows-1252. */
bool wki_is_utf8(const char *text, size_t count);

/* Takes one character off text, which is not empty: UTF-8 if it is that, else Windows-1252. */
uint32_t wki_take_character(const char **text, const char *end);

/* Writes 1 to 4 bytes, and gives their number. */
size_t wki_put_utf8(uint32_t character, char *to);

/* The lower-case form, for the Latin-1, Greek and Cyrillic alphabets. */
uint32_t wki_lower_case(uint32_t character);

/* ranks[b] orders the Windows-1252 byte b as its character is ordered in UTF-8. */
void wki_windows_ranks(uint8_t ranks[256]);

/* Converts whole characters until from is used up or fewer than 4 bytes of room are left. Gives the
 * bytes written and advances *from. With more to come, a last high surrogate is left over. */
size_t wki_from_utf16(wki_encoding encoding, const char **from, const char *end, bool more_to_come,
                      char *to, size_t room);
size_t wki_to_utf16(wki_encoding encoding, const char **from, const char *end, char *to,
                    size_t room);

/* Text as a message may quote it: UTF-8, on one line, and cut short with "...". */
typedef struct {
    char text[72];
} wki_excerpt;
wki_excerpt wki_excerpt_of(const char *text, size_t count);

#endif
