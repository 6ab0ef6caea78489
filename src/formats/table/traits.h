/* What one cell can show about its column. A cell's traits are the same however the column is being
 * read (but for WKI_UNFIT, and where
 * it is known to hold words), so those of a whole column can be gathered in any order. */
#ifndef WKI_TABLE_TRAITS_H
#define WKI_TABLE_TRAITS_H

#include "core/portable.h"

typedef uint64_t wki_traits;

enum {
    /* Each cell has exactly one of these four. */
    WKI_WORD = 1 << 0,
    WKI_NUMBER = 1 << 1,
    WKI_TIME = 1 << 2,
    WKI_ABSENT = 1 << 3,

    WKI_NAN = 1 << 4,        /* absent, but a value where numbers are read */
    WKI_REAL = 1 << 5,       /* has a fraction or an exponent, or is infinite */
    WKI_NEGATIVE = 1 << 6,   /* an integer below 0 */
    WKI_WIDE = 1 << 7,       /* may share its double with another number */
    WKI_HUGE = 1 << 8,       /* an integer at the very ends of i64, or past them */
    WKI_PAST_I64 = 1 << 9,   /* an integer that i64 cannot hold */
    WKI_PAST_U64 = 1 << 10,  /* an integer too large for 64 bits */
    WKI_UNFIT = 1 << 11,     /* a number that the declared type cannot hold */
    WKI_UNMARKED = 1 << 12,  /* 1234 */
    WKI_BY_POINT = 1 << 13,  /* 1.5 or 1,234,567: the decimal mark must be a point */
    WKI_BY_COMMA = 1 << 14,  /* 1,5 or 1.234.567 */
    WKI_ONE_POINT = 1 << 15, /* 1.234, which is a number either way */
    WKI_ONE_COMMA = 1 << 16, /* 1,234 */

    WKI_BARE = 1 << 17, /* a number without a unit */
    WKI_PERCENT = 1 << 18,
    WKI_DOLLAR = 1 << 19,
    WKI_EURO = 1 << 20,
    WKI_OTHER_MONEY = 1 << 21,

    WKI_DAY_FIRST = 1 << 22,    /* 25/12/2020 */
    WKI_MONTH_FIRST = 1 << 23,  /* 12/25/2020 */
    WKI_EITHER_FIRST = 1 << 24, /* 03/04/2020 */
    WKI_DOTTED = 1 << 25,       /* 03.04.2020, which is day first by custom */
    WKI_OFFSET = 1 << 26,       /* a time in a zone other than UTC */
    WKI_LOCAL = 1 << 27,        /* a time of day without a zone */
    WKI_NANOS = 1 << 28,        /* finer than a microsecond */

    WKI_IS_UTF8 = 1 << 29, /* and not ASCII */
    WKI_NOT_UTF8 = 1 << 30,

    WKI_TRAIT_COUNT = 38
};

/* An enum stops at 31 bits. */
#define WKI_TRAIT(bit) ((wki_traits)1 << (bit))
#define WKI_LONG WKI_TRAIT(31)        /* over 19 digits, or past a double's range */
#define WKI_INEXACT WKI_TRAIT(32)     /* an integer that a double would round */
#define WKI_OVERFLOW WKI_TRAIT(33)    /* finite, but a double would be infinite */
#define WKI_SIZE WKI_TRAIT(34)        /* 4.0K */
#define WKI_SHORT_CLOCK WKI_TRAIT(35) /* 48:30, alone */
#define WKI_LONG_CLOCK WKI_TRAIT(36)  /* 1:02:03, alone */
#define WKI_NO_CODE WKI_TRAIT(37)     /* a word, but not two capitals as a country's code is */

#endif
