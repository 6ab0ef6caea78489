#include "formats/encoding.h"

#include <string.h>

/* The characters of the bytes 0x80 to 0x9F; every other byte is its own number. */
static const uint16_t windows_block[32] = {
    0x20AC, 0x0081, 0x201A, 0x0192, 0x201E, 0x2026, 0x2020, 0x2021, 0x02C6, 0x2030, 0x0160,
    0x2039, 0x0152, 0x008D, 0x017D, 0x008F, 0x0090, 0x2018, 0x2019, 0x201C, 0x201D, 0x2022,
    0x2013, 0x2014, 0x02DC, 0x2122, 0x0161, 0x203A, 0x0153, 0x009D, 0x017E, 0x0178};

static uint32_t windows_character(unsigned byte)
{
    return byte - 0x80 < 32 ? windows_block[byte - 0x80] : byte;
}

void wki_windows_ranks(uint8_t ranks[256])
{
    for (unsigned byte = 0; byte < 256; byte++) {
        ranks[byte] = byte < 0x80 ? (uint8_t)byte : 0x80;
        for (unsigned other = 0x80; other < 256 && byte >= 0x80; other++)
            if (windows_character(other) < windows_character(byte))
                ranks[byte]++;
    }
}

/* The length of the UTF-8 character at text, or 0 if there is none. Surrogates count. */
static size_t decode(const char *text, const char *end, uint32_t *character)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    unsigned lead = (unsigned char)*text;
    *character = lead;
    if (lead < 0x80)
        return 1;
    size_t length = 2 + (size_t)(lead >= 0xE0) + (size_t)(lead >= 0xF0);
    if (lead < 0xC0 || lead > 0xF4 || length > (size_t)(end - text))
        return 0;
    uint32_t value = lead & (0x7FU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xC0) != 0x80)
            return 0;
        value = value << 6 | (text[i] & 0x3F);
    }
    *character = value;
    return value >= least[length] && value <= 0x10FFFF ? length : 0;
}

bool wki_is_utf8(const char *text, size_t count)
{
    for (const char *end = text + count; text < end;) {
        uint32_t character = 0;
        size_t length = decode(text, end, &character);
        if (length == 0 || character >> 11 == 0xD800 >> 11)
            return false;
        text += length;
    }
    return true;
}

uint32_t wki_take_character(const char **text, const char *end)
{
    uint32_t character = 0;
    size_t length = decode(*text, end, &character);
    if (length == 0)
        character = windows_character((unsigned char)**text);
    *text += length ? length : 1;
    return character;
}

size_t wki_put_utf8(uint32_t character, char *to)
{
    if (character < 0x80) {
        *to = (char)character;
        return 1;
    }
    size_t length = 2 + (size_t)(character >= 0x800) + (size_t)(character >= 0x10000);
    for (size_t i = length - 1; i > 0; i--, character >>= 6)
        to[i] = (char)(0x80 | (character & 0x3F));
    to[0] = (char)((0xF00U >> length) | character);
    return length;
}

uint32_t wki_lower_case(uint32_t c)
{
    bool upper = (c >= 'A' && c <= 'Z') || (c >= 0xC0 && c <= 0xDE && c != 0xD7) ||
                 (c >= 0x391 && c <= 0x3AB) || (c >= 0x410 && c <= 0x42F);
    if (c >= 0x400 && c <= 0x40F)
        return c + 0x50;
    return upper ? c + 0x20 : c;
}

static uint32_t unit_at(wki_encoding encoding, const char *at)
{
    bool big = encoding == WKI_UTF16BE;
    return (uint32_t)(unsigned char)at[!big] << 8 | (unsigned char)at[big];
}

size_t wki_from_utf16(wki_encoding encoding, const char **from, const char *end, bool more_to_come,
                      char *to, size_t room)
{
    const char *at = *from;
    size_t used = 0;
    while (end - at >= 2 && room - used >= 4) {
        uint32_t character = unit_at(encoding, at);
        if (character >> 10 == 0xD800 >> 10) {
            if (end - at < 4 && more_to_come)
                break;
            if (end - at >= 4 && unit_at(encoding, at + 2) >> 10 == 0xDC00 >> 10) {
                at += 2;
                character = 0x10000 + ((character & 0x3FF) << 10 | (unit_at(encoding, at) & 0x3FF));
            }
        }
        at += 2;
        used += wki_put_utf8(character, to + used);
    }
    *from = at;
    return used;
}

static size_t put_unit(wki_encoding encoding, uint32_t unit, char *to)
{
    bool big = encoding == WKI_UTF16BE;
    to[!big] = (char)(unit >> 8);
    to[big] = (char)unit;
    return 2;
}

size_t wki_to_utf16(wki_encoding encoding, const char **from, const char *end, char *to,
                    size_t room)
{
    size_t used = 0;
    while (*from < end && room - used >= 4) {
        uint32_t character = wki_take_character(from, end);
        if (character >= 0x10000) {
            used += put_unit(encoding, 0xD800 | (character - 0x10000) >> 10, to + used);
            character = 0xDC00 | (character & 0x3FF);
        }
        used += put_unit(encoding, character, to + used);
    }
    return used;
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
        if (character < ' ' || (character >= 0x7F && character < 0xA0) || character >> 11 == 0x1B)
            character = '?';
        used += wki_put_utf8(character, excerpt.text + used);
    }
    if (text < end)
        memcpy(excerpt.text + used, "...", sizeof "...");
    return excerpt;
}
