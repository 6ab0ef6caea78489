#include "formats/encoding.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <utf8proc.h>

const char *wki_encoding_name(int encoding)
{
    static const char *const names[] = {"auto", "utf-8", "windows-1252", "utf-16le", "utf-16be"};
    return (size_t)encoding < WKI_COUNT_OF(names) ? names[encoding] : NULL;
}

static iconv_t open_converter(wki_encoding from, wki_encoding to)
{
    iconv_t converter = iconv_open(wki_encoding_name((int)to), wki_encoding_name((int)from));
    return (intptr_t)converter == -1 ? NULL : converter;
}

wk_status wki_open_converter(wk_context *ctx, wki_encoding from, wki_encoding to,
                             iconv_t *converter)
{
    *converter = open_converter(from, to);
    return *converter ? WK_OK
                      : wki_fail(ctx, WK_IO_ERROR, "iconv cannot convert %s to %s: %s",
                                 wki_encoding_name((int)from), wki_encoding_name((int)to),
                                 strerror(errno));
}

static size_t decode(const char *text, size_t count, int32_t *character)
{
    utf8proc_ssize_t length =
        utf8proc_iterate((const utf8proc_uint8_t *)text, (utf8proc_ssize_t)count, character);
    return length > 0 ? (size_t)length : 0;
}

static struct {
    int32_t characters[256];
    uint8_t ranks[256];
} windows;

/* The five bytes that the code page leaves out stand for their own numbers, as in Windows. */
static void fill_windows_tables(void)
{
    iconv_t converter = open_converter(WKI_WINDOWS, WKI_UTF8);
    for (int byte = 0; byte < 256; byte++) {
        char utf8[4];
        char *from = &(char){(char)byte};
        char *to = utf8;
        windows.characters[byte] = byte;
        if (converter && iconv(converter, &from, &(size_t){1}, &to, &(size_t){sizeof utf8}) == 0)
            decode(utf8, (size_t)(to - utf8), &windows.characters[byte]);
    }
    if (converter)
        iconv_close(converter);
    for (int byte = 0; byte < 256; byte++)
        for (int other = 0; other < 256; other++)
            if (windows.characters[other] < windows.characters[byte])
                windows.ranks[byte]++;
}

static void need_windows_tables(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_windows_tables);
}

const uint8_t *wki_windows_ranks(void)
{
    need_windows_tables();
    return windows.ranks;
}

bool wki_is_utf8(const char *text, size_t count)
{
    for (size_t at = 0, length = 0; at < count; at += length)
        if (!(length = text[at] & 0x80 ? decode(text + at, count - at, &(int32_t){0}) : 1))
            return false;
    return true;
}

uint32_t wki_take_character(const char **text, const char *end)
{
    int32_t character = 0;
    size_t length = decode(*text, (size_t)(end - *text), &character);
    if (length == 0) {
        need_windows_tables();
        character = windows.characters[(unsigned char)**text];
    }
    *text += length ? length : 1;
    return (uint32_t)character;
}

size_t wki_put_utf8(uint32_t character, char *to)
{
    return (size_t)utf8proc_encode_char((int32_t)character, (utf8proc_uint8_t *)to);
}

size_t wki_fold_case(uint32_t character, int32_t folded[WKI_MOST_FOLDED])
{
    return (size_t)utf8proc_decompose_char((int32_t)character, folded, WKI_MOST_FOLDED,
                                           UTF8PROC_CASEFOLD, NULL);
}

wki_excerpt wki_excerpt_of(const char *text, size_t count)
{
    wki_excerpt excerpt = {""};
    const char *end = text + count;
    size_t used = 0;
    while (text < end && used + 4 + sizeof "..." <= sizeof excerpt.text) {
        uint32_t character = wki_take_character(&text, end);
        if (character == '\n' || character == '\r' || character == '\t')
            character = ' ';
        if (character < ' ' || (character >= 0x7F && character < 0xA0))
            character = '?';
        used += wki_put_utf8(character, excerpt.text + used);
    }
    if (text < end)
        memcpy(excerpt.text + used, "...", sizeof "...");
    return excerpt;
}
