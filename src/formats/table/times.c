/* Dates: 2020-03-04, 2020/3/4, 2020-03, 20200304 before a T, 4/3/2020, 3/4/20, 04.03.2020,
 * 9/2012, 4 Mar 2020, 04-Mar-20, March 4th, 2020 and Mar 2020, each perhaps after a weekday. A time
 * of day may follow, or stand alone, with a fraction, AM or PM, and a zone. A duration such as 3
 * days 04:05:06 is a time too. */
#include "formats/table/times.h"

#include "formats/encoding.h"
#include "formats/table/numbers.h"

#include <string.h>

typedef struct {
    const char *at, *end;
} cursor;

typedef struct {
    int year, month, day;
} date;

static bool is_digit(const cursor *c)
{
    return c->at < c->end && wki_is_digit(*c->at);
}

static bool take(cursor *c, char byte)
{
    bool found = c->at < c->end && *c->at == byte;
    c->at += found;
    return found;
}

/* Takes up to most digits, and gives how many. */
static int take_digits(cursor *c, int most, int *value)
{
    int count = 0;
    for (*value = 0; count < most && is_digit(c); count++)
        *value = 10 * *value + (*c->at++ - '0');
    return count;
}

static size_t count_letters(const cursor *c)
{
    size_t count = 0;
    while (c->at + count < c->end && wki_is_letter(c->at[count]))
        count++;
    return count;
}

static bool take_word(cursor *c, const char *word)
{
    size_t length = strlen(word);
    bool found = count_letters(c) == length && wki_same_letters(c->at, word, length);
    c->at += found ? length : 0;
    return found;
}

/* The number, from 1, of the name that comes next, whole or cut to 3 letters or more; else 0. */
static int take_name(cursor *c, const char *const *names)
{
    size_t length = count_letters(c);
    for (int i = 0; length >= 3 && names[i]; i++) {
        if ((*c->at | 0x20) == names[i][0] && wki_same_letters(c->at, names[i], length)) {
            c->at += length;
            take(c, '.');
            return i + 1;
        }
    }
    return 0;
}

static const char *const months[] = {"january",  "february", "march",  "april",     "may",
                                     "june",     "july",     "august", "september", "october",
                                     "november", "december", NULL};
static const char *const weekdays[] = {"monday", "tuesday",  "wednesday", "thursday",
                                       "friday", "saturday", "sunday",    NULL};

bool wki_is_month(const char *letters, size_t count)
{
    return take_name(&(cursor){letters, letters + count}, months);
}

static void take_ordinal_ending(cursor *c)
{
    (void)(take_word(c, "st") || take_word(c, "nd") || take_word(c, "rd") || take_word(c, "th"));
}

/* Two digits mean 1969 to 2068, as in POSIX. */
static bool take_year(cursor *c, int *year)
{
    int digits = take_digits(c, 4, year);
    if (digits == 2)
        *year += *year < 69 ? 2000 : 1900;
    return digits == 2 || digits == 4;
}

static bool is_date(date d)
{
    static const int lengths[] = {31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    if (d.month < 1 || d.month > 12 || d.day < 1 || d.day > lengths[d.month - 1])
        return false;
    return d.month != 2 || d.day < 29 ||
           (d.year % 4 == 0 && (d.year % 100 != 0 || d.year % 400 == 0));
}

/* With years that begin in March the leap day comes last, and five months always have 153 days. */
static int64_t days_since_1970(date d)
{
    int year = d.year + 400 - (d.month <= 2);
    int month = (d.month + 9) % 12;
    int days = 365 * year + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + d.day - 1;
    return days - 146097 - 719468;
}

static wki_traits if_date(date d)
{
    return is_date(d) ? WKI_TIME : 0;
}

static wki_traits take_named_date(cursor *c, date *d)
{
    d->month = take_name(c, months);
    if (!d->month || !(take(c, ' ') || take(c, '-')))
        return 0;
    int digits = take_digits(c, 4, &d->day);
    if (digits == 4) {
        *d = (date){d->day, d->month, 1};
        return WKI_TIME;
    }
    take_ordinal_ending(c);
    take(c, ',');
    return (take(c, ' ') || take(c, '-')) && take_year(c, &d->year) ? if_date(*d) : 0;
}

/* After a first number of one or two digits, which is in d->day. */
static wki_traits take_year_last(cursor *c, const char *begin, char mark, bool month_first, date *d)
{
    if (!is_digit(c)) {
        take(c, ' ');
        d->month = take_name(c, months);
        take(c, ',');
        return (take(c, mark) || take(c, ' ')) && take_year(c, &d->year) ? if_date(*d) : 0;
    }
    cursor rest = *c;
    if ((mark == '/' || mark == '-') && take_digits(&rest, 4, &d->year) == 4 && rest.at == c->end) {
        *c = rest;
        *d = (date){d->year, d->day, 1};
        return d->year >= 1700 && d->year <= 2200 ? if_date(*d) : 0;
    }
    if (mark == ' ' || !take_digits(c, 2, &d->month) || !take(c, mark))
        return 0;
    const char *year = c->at;
    /* 1.2.10 is a version. */
    if (!take_year(c, &d->year) || (mark != '/' && c->at - year == 2 && year - begin < 6))
        return 0;
    date swapped = {d->year, d->day, d->month};
    bool by_day = is_date(*d);
    bool by_month = is_date(swapped);
    if (d->day == d->month || (!by_day && !by_month))
        return if_date(*d);
    if (by_month && (month_first || !by_day))
        *d = swapped;
    if (by_day && by_month)
        return WKI_TIME | (mark == '.' ? WKI_DOTTED : WKI_EITHER_FIRST);
    return WKI_TIME | (by_day ? WKI_DAY_FIRST : WKI_MONTH_FIRST);
}

static wki_traits take_date(cursor *c, bool month_first, date *d)
{
    if (!is_digit(c) && take_name(c, weekdays)) {
        take(c, ',');
        take(c, ' ');
    }
    if (!is_digit(c))
        return take_named_date(c, d);
    const char *begin = c->at;
    int first = 0;
    int digits = take_digits(c, 8, &first);
    if (digits <= 2)
        take_ordinal_ending(c);
    if (c->at == c->end)
        return 0;
    char mark = *c->at;
    if (digits == 8) {
        *d = (date){first / 10000, first / 100 % 100, first % 100};
        return mark == 'T' ? if_date(*d) : 0;
    }
    if (mark != '-' && mark != '/' && mark != '.' && mark != ' ')
        return 0;
    c->at++;
    *d = (date){first, 0, first};
    if (digits <= 2)
        return take_year_last(c, begin, mark, month_first, d);
    int month_digits = take_digits(c, 2, &d->month);
    d->day = 1;
    bool month_alone = c->at == c->end && month_digits > 0 && (mark == '-' || mark == '/') &&
                       (month_digits == 2 || (first >= 1700 && first <= 2200));
    if (digits != 4 || mark == ' ' ||
        !(month_alone || (take(c, mark) && take_digits(c, 2, &d->day))))
        return 0;
    return if_date(*d);
}

/* "pm" or "p.m.", in either case, for the given first letter. */
static bool take_half_of_day(cursor *c, char letter)
{
    cursor after = *c;
    if (!take_word(&after, (char[]){letter, 'm', '\0'}) &&
        !(take_word(&after, (char[]){letter, '\0'}) && take(&after, '.') && take_word(&after, "m")))
        return false;
    take(&after, '.');
    *c = after;
    return true;
}

static bool take_fraction(cursor *c, int *nanos)
{
    int digits = take_digits(c, 9, nanos);
    for (int place = digits; place < 9; place++)
        *nanos *= 10;
    while (is_digit(c))
        c->at++;
    return digits > 0;
}

/* WKI_TIME and the clock's traits, or 0. */
static wki_traits take_clock(cursor *c, bool alone, int64_t *seconds, int *nanos)
{
    bool noon = !alone && !is_digit(c) && take_word(c, "noon");
    if (noon || (!alone && !is_digit(c) && take_word(c, "midnight"))) {
        *seconds = noon ? 12 * 3600 : 0;
        return WKI_TIME;
    }
    int hour = 0;
    int minute = 0;
    int second = 0;
    /* Standing alone it may be a duration, of any number of hours. */
    if (!take_digits(c, alone ? 6 : 2, &hour))
        return 0;
    bool colons = take(c, ':');
    if ((alone && !colons) || ((colons || is_digit(c)) && take_digits(c, 2, &minute) != 2))
        return 0;
    bool has_seconds = colons ? take(c, ':') : is_digit(c);
    if (has_seconds && take_digits(c, 2, &second) != 2)
        return 0;
    if ((take(c, '.') || take(c, ',')) && !take_fraction(c, nanos))
        return 0;
    bool bare = alone && c->at == c->end;
    cursor half = *c;
    if (!take(&half, ' ') && half.end - half.at > 3 && memcmp(half.at, "\xE2\x80\xAF", 3) == 0)
        half.at += 3;
    bool after_noon = take_half_of_day(&half, 'p');
    if (after_noon || take_half_of_day(&half, 'a')) {
        if (hour > 12)
            return 0;
        hour = hour % 12 + 12 * after_noon;
        *c = half;
    }
    *seconds = ((int64_t)hour * 60 + minute) * 60 + second;
    if ((!alone && hour > 24) || minute >= 60 || second > 60)
        return 0;
    return WKI_TIME | (!bare ? 0 : has_seconds ? WKI_LONG_CLOCK : WKI_SHORT_CLOCK);
}

/* WKI_TIME and the zone's traits, or 0. */
static wki_traits take_zone(cursor *c, int64_t *seconds)
{
    if (c->at == c->end)
        return WKI_TIME | WKI_LOCAL;
    take(c, ' ');
    bool named = take_word(c, "z") || take_word(c, "utc") || take_word(c, "gmt");
    bool behind = take(c, '-');
    if (!behind && !take(c, '+'))
        return named ? WKI_TIME : 0;
    int hours = 0;
    int minutes = 0;
    if (!take_digits(c, 2, &hours) || hours > 23 ||
        ((take(c, ':') || is_digit(c)) && (take_digits(c, 2, &minutes) != 2 || minutes > 59)))
        return 0;
    *seconds += (behind ? 60 : -60) * (60 * hours + minutes);
    if (take(c, ' '))
        take_word(c, "utc");
    return WKI_TIME | (hours || minutes ? WKI_OFFSET : 0U);
}

/* "3 days" or "-1 day," as Python begins a duration, counted from 1970. */
static bool take_days(cursor *c, int64_t *days)
{
    cursor after = *c;
    bool negative = take(&after, '-');
    int count = 0;
    if (!take_digits(&after, 7, &count) || !take(&after, ' ') ||
        !(take_word(&after, "days") || take_word(&after, "day")))
        return false;
    take(&after, ',');
    if (take(&after, ' '))
        take(&after, '+');
    *days = negative ? -count : count;
    *c = after;
    return true;
}

wki_traits wki_read_plain_date(const char *text, size_t count, int64_t *micros)
{
    uint64_t all = 0;
    uint64_t digits = (wki_load8(text) & 0xFFFFFFFF) | (wki_load8(text + 1) & 0xFFFF00000000) |
                      (wki_load8(text + 2) & 0xFFFF000000000000);
    if (count != 10 || text[4] != '-' || text[7] != '-' || !wki_digits_in_word(digits, 8, &all))
        return 0;
    unsigned number = (unsigned)all;
    date d = {(int)(number / 10000), (int)(number / 100 % 100), (int)(number % 100)};
    *micros = days_since_1970(d) * 86400 * 1000000;
    return if_date(d);
}

wki_traits wki_read_time(const char *text, size_t count, wki_time_style style, wki_time *time)
{
    cursor c = {text, text + count};
    date d = {0};
    wki_traits traits = take_date(&c, style.month_first, &d);
    bool alone = !traits;
    int64_t days = alone ? 0 : days_since_1970(d);
    if (alone) {
        c.at = text;
        traits = take_days(&c, &days) ? WKI_TIME : 0;
    }
    int64_t seconds = 0;
    int nanos = 0;
    if (!traits || c.at < c.end) {
        bool joined = alone || take(&c, 'T') || take(&c, 't');
        if (!joined)
            take(&c, ',');
        while (!alone && take(&c, ' '))
            joined = true;
        wki_traits clock = joined ? take_clock(&c, alone, &seconds, &nanos) : 0;
        wki_traits zone = clock ? take_zone(&c, &seconds) : 0;
        if (!zone || c.at != c.end)
            return 0;
        traits |= zone | (traits ? 0 : clock);
        seconds /= style.minutes_first && (traits & WKI_SHORT_CLOCK) ? 60 : 1;
    }
    *time = (wki_time){(days * 86400 + seconds) * 1000000 + nanos / 1000, nanos % 1000};
    return traits | (time->nanos ? WKI_NANOS : 0U);
}
