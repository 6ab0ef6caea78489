/* The natural order is Debian's for versions (Debian Policy, 5.6.12): a text is pairs of a run
 * without digits and a number, in which a tilde comes before even the end of the run. */
#include "formats/table/collation.h"

#include "formats/number_text.h"

#include <math.h>
#include <stdio.h>

/* The first bytes of each kind of item, in their order. */
enum {
    TILDE = 0,
    SMALL_NUMBER = 1,    /* plus the number; also the end of the text */
    BINARY_NUMBER = 151, /* plus 1 to 8, for the bytes that follow */
    LONG_NUMBER = 160,   /* then the count of digits in 4 bytes, and the digits */
    CAPITAL = 161,
    SMALL_LETTER = CAPITAL + 26,
    CONTROL = SMALL_LETTER + 26, /* then the byte */
    PUNCTUATION,                 /* 32 of them, with the space */
    HIGH = PUNCTUATION + 32      /* then the byte */
};

static uint8_t *put_big_endian(uint8_t *to, uint64_t value, size_t bytes)
{
    while (bytes-- > 0)
        *to++ = (uint8_t)(value >> 8 * bytes);
    return to;
}

static uint8_t *put_character(uint8_t *to, uint8_t byte)
{
    if (wki_is_letter((char)byte)) {
        *to = (uint8_t)(byte < 'a' ? CAPITAL + byte - 'A' : SMALL_LETTER + byte - 'a');
    } else if (byte < ' ' || byte > '~') {
        *to++ = byte < ' ' ? CONTROL : HIGH;
        *to = byte;
    } else {
        int others_below = 10 * (byte > '9') + 26 * (byte > 'Z') + 26 * (byte > 'z');
        *to = (uint8_t)(byte == '~' ? TILDE : PUNCTUATION + byte - ' ' - others_below);
    }
    return to + 1;
}

size_t wki_natural_key(const char *text, size_t length, uint8_t *begin)
{
    const char *end = text + length;
    uint8_t *to = begin;
    do {
        while (text < end && !wki_is_digit(*text))
            to = put_character(to, (uint8_t)*text++);
        while (text < end && *text == '0')
            text++;
        const char *digits = text;
        uint64_t value = 0;
        while (text < end && wki_is_digit(*text))
            value = 10 * value + (uint64_t)(*text++ - '0');
        size_t count = (size_t)(text - digits);
        if (count > 19) {
            *to = LONG_NUMBER;
            to = mempcpy(put_big_endian(to + 1, count, 4), digits, count);
        } else if (value < BINARY_NUMBER - SMALL_NUMBER) {
            *to++ = (uint8_t)(SMALL_NUMBER + value);
        } else {
            size_t bytes = 8 - (size_t)__builtin_clzll(value) / 8;
            *to = (uint8_t)(BINARY_NUMBER + bytes);
            to = put_big_endian(to + 1, value, bytes);
        }
    } while (text < end);
    *to++ = SMALL_NUMBER;
    return (size_t)(to - begin);
}

/* Without the longest ending that matches (\.[A-Za-z~][A-Za-z0-9~]*)*$, which may be the
 * whole, as in coreutils 9.1. */
static size_t stem_length(const char *text, size_t length)
{
    for (size_t at = length; at > 0; at--) {
        char byte = text[at - 1];
        if (byte == '.' && at < length && !wki_is_digit(text[at]))
            length = at - 1;
        else if (!wki_is_letter(byte) && !wki_is_digit(byte) && byte != '~')
            break;
    }
    return length;
}

size_t wki_version_key(const char *text, size_t length, uint8_t *to)
{
    if (length == 0)
        return 0;
    bool dots_alone = length <= 2 && text[0] == '.' && text[length - 1] == '.';
    *to = (uint8_t)(dots_alone ? length : *text == '.' ? 3 : 4);
    size_t stem = stem_length(text, length);
    size_t used = 1 + wki_natural_key(text, stem, to + 1);
    return stem < length ? used + wki_natural_key(text, length, to + used) : used;
}

/* The sign, the exponent, the digits and an end; all but the first turned for a negative number. */
size_t wki_decimal_key(const wki_number *number, uint8_t *to)
{
    enum { START = 9 };
    int64_t exponent = 0;
    size_t count = wki_significand(number, (char *)to + START,
                                   wki_collation_bytes(number->length) - START, &exponent);
    bool negative = signbit(number->real);
    *to = count == 0 ? 1 : negative ? 0 : 2;
    if (count == 0)
        return 1;
    put_big_endian(to + 1, (uint64_t)exponent ^ (uint64_t)INT64_MIN, START - 1);
    to[START + count] = 0;
    for (size_t i = 1; negative && i <= START + count; i++)
        to[i] = (uint8_t)~to[i];
    return START + count + 1;
}

/* The digits, filled up to 19. Where the double is a power of ten's, those just below it come
 * first. */
uint64_t wki_remainder_key(const wki_number *number)
{
    const uint64_t nearly_ten = 9999000000000000000U;
    char digits[19 + 8] = "0000000000000000000";
    int64_t exponent = 0;
    wki_significand(number, digits, 19, &exponent);
    uint64_t high = 0;
    uint64_t key = 0;
    wki_eight_digits(digits, 3, &high);
    wki_sixteen_digits(digits + 3, 16, &key);
    key += high * 10000000000000000;
    if (key >= nearly_ten) {
        double power = 0;
        int length = snprintf(digits, sizeof digits, "1e%lld", (long long)exponent);
        wki_real_from_text(digits, (size_t)length, false, &power);
        key -= fabs(number->real) == power ? nearly_ten : 0;
    }
    return number->real < 0 ? ~key : key;
}
