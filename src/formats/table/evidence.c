#include "formats/table/evidence.h"

#include "core/types.h"

#include <stdio.h>
#include <string.h>

enum { WORDS, NUMBERS, TIMES };

/* One in ten fractions of three digits would have lost a last zero, and many would begin "0,". */
enum { COMMAS_THAT_SHOW_THOUSANDS = 20 };

static wki_kind decide_kind(const wki_table *table, const uint64_t counts[WKI_COUNTS])
{
    uint64_t present = counts[WORDS] + counts[NUMBERS] + counts[TIMES];
    if (counts[NUMBERS] > 0 && 2 * counts[NUMBERS] >= present)
        return WKI_NUMBERS;
    /* Many a line of text begins with a date, so lines are times only if all of them are. */
    uint64_t needed = table->is_table ? (present + 1) / 2 : present;
    return counts[TIMES] > 0 && counts[TIMES] >= needed ? WKI_TIMES : WKI_WORDS;
}

/* The decimal mark, or 0 if neither the user, the column nor the other columns settle it. */
static int settled_mark(const wki_keys *keys, wki_traits seen)
{
    if (keys->input->decimal)
        return keys->input->decimal;
    if (seen & (WKI_BY_POINT | WKI_BY_COMMA))
        return seen & WKI_BY_POINT ? '.' : ',';
    /* Between commas, "1,2" in another column is as likely a list. */
    return keys->table->decimal == ',' && keys->table->dialect.delimiter == ','
               ? '\0'
               : keys->table->decimal;
}

static bool has_reals(wki_traits seen, bool comma)
{
    return seen & (WKI_REAL | (comma ? WKI_ONE_COMMA : WKI_ONE_POINT));
}

wki_reading wki_decide(const wki_keys *keys, int key, wki_purpose purpose,
                       const wki_evidence *evidence, const wki_tally *tally)
{
    const wk_input *in = keys->input;
    const wki_declared *declared = &keys->table->keys[key].declared;
    wki_traits seen = evidence->seen | tally->seen;
    uint64_t counts[WKI_COUNTS];
    for (size_t i = 0; i < WKI_COUNT_OF(counts); i++)
        counts[i] = evidence->counts[i] + tally->counts[i];

    wki_reading reading = {.kind = purpose == WKI_FOR_VALUES ? WKI_NUMBERS : declared->kind,
                           .has_missing = keys->unique && (seen & WKI_ABSENT)};
    if (reading.kind == WKI_ANY_KIND)
        reading.kind = decide_kind(keys->table, counts);
    if (reading.kind == WKI_NUMBERS) {
        bool rounded = declared->has_type && wki_type_is_float(declared->type);
        reading.style.comma = settled_mark(keys, seen) == ',';
        reading.style.single = rounded && declared->type == WK_F32;
        reading.integers = !rounded && !has_reals(seen, reading.style.comma) && !(seen & WKI_HUGE);
        if (purpose == WKI_FOR_ORDER && !rounded && !reading.integers && (seen & WKI_WIDE))
            reading.remainder = seen & WKI_LONG ? WKI_REMAINDER_TEXT : WKI_REMAINDER_KEY;
    } else if (reading.kind == WKI_TIMES) {
        reading.time_style.month_first =
            in->date_order ? in->date_order == 'm' : seen & WKI_MONTH_FIRST;
        reading.time_style.minutes_first = in->clock == 'm';
        reading.remainder = seen & WKI_NANOS ? WKI_REMAINDER_KEY : WKI_NO_REMAINDER;
    } else {
        bool codes = (seen & WKI_WORD) && !(seen & (WKI_NO_CODE | WKI_NUMBER | WKI_TIME));
        reading.text_up_to = declared->kind ? WKI_MAY_BE_TEXT
                             : codes        ? WKI_MAY_BE_CODE
                                            : WKI_IS_TEXT;
        reading.no_numbers = declared->kind;
        reading.no_times = declared->kind || (!keys->table->is_table && (seen & WKI_WORD));
        reading.windows = in->encoding ? in->encoding == WKI_WINDOWS
                                       : (seen & WKI_NOT_UTF8) && !(seen & WKI_IS_UTF8);
    }
    return reading;
}

bool wki_changes_order(const wki_reading *old, const wki_reading *new, wki_traits seen)
{
    return (old->kind != new->kind &&seen) ||
           (old->style.comma != new->style.comma && (seen & (WKI_ONE_POINT | WKI_ONE_COMMA))) ||
           (old->time_style.month_first != new->time_style.month_first &&
            (seen & (WKI_EITHER_FIRST | WKI_DOTTED))) ||
           ((old->windows != new->windows || old->text_up_to != new->text_up_to) && seen);
}

bool wki_same_reading(const wki_reading *one, const wki_reading *other)
{
    return !wki_changes_order(one, other, ~(wki_traits)0) && one->integers == other->integers &&
           one->remainder == other->remainder && one->style.single == other->style.single &&
           one->time_style.minutes_first == other->time_style.minutes_first &&
           one->has_missing == other->has_missing;
}

static wk_type type_of_key(const wki_keys *keys, int key, const wki_evidence *evidence)
{
    const wki_declared *declared = &keys->table->keys[key].declared;
    wki_traits seen = evidence->seen;
    if (declared->has_type)
        return declared->type;
    if (has_reals(seen, keys->readings[key].style.comma) || (seen & (WKI_NAN | WKI_PAST_U64)) ||
        !(seen & WKI_NUMBER))
        return WK_F64;
    if (!(seen & WKI_PAST_I64))
        return WK_I64;
    return seen & WKI_NEGATIVE ? WK_F64 : WK_U64;
}

wk_type wki_values_type(const wki_keys *keys, const wki_evidence *evidence)
{
    return type_of_key(keys, 0, evidence);
}

/* ---- Messages ---- */

typedef struct {
    const wki_keys *keys;
    const wki_key *key;
    const wki_reading *reading;
    const wki_evidence *evidence;
    wki_purpose purpose;
    char as_text[192]; /* the way out by reading the column as text, or "" */
} inquiry;

/* The excerpt, to go between single quotes in a command; instead, if it would not stay whole and
 * plain text there. */
static const char *for_shell(const wki_excerpt *excerpt, const char *instead)
{
    return strchr(excerpt->text, '\'') || strstr(excerpt->text, "...") ? instead : excerpt->text;
}

/* Names the first cell that has one of the traits, and goes on with the cause. */
static wk_status refuse(const inquiry *q, wki_traits traits, const char *cause)
{
    const wki_example *example = wki_example_of(q->evidence, traits);
    bool named = *q->key->name.text;
    return wki_fail(q->keys->input->ctx, WK_BAD_INPUT, "%s, line %llu: \"%s\"%s%s%s %s",
                    example->file, example->line, example->excerpt.text,
                    named ? " in column \"" : "", q->key->name.text, named ? "\"" : "", cause);
}

/* Two cells that cannot both be right. */
static wk_status refuse_pair(const inquiry *q, wki_traits one, const char *is, wki_traits other,
                             const char *other_is, const char *way_out)
{
    const wki_example *first = wki_example_of(q->evidence, one);
    const wki_example *second = wki_example_of(q->evidence, other);
    bool elsewhere = first->file != second->file;
    char cause[768];
    snprintf(cause, sizeof cause, "%s, but \"%s\" on line %llu%s%.200s %s: %s%s", is,
             second->excerpt.text, second->line, elsewhere ? " of " : "",
             elsewhere ? second->file : "", other_is, way_out, q->as_text);
    return refuse(q, one, cause);
}

static wk_status refuse_stranger(const inquiry *q, wki_traits strangers, const char *kind, int own)
{
    const wki_evidence *e = q->evidence;
    uint64_t present = e->counts[WORDS] + e->counts[NUMBERS] + e->counts[TIMES];
    char others[128] = "";
    if (e->counts[own] == 0 && present > 2 && q->keys->table->width > 1) {
        snprintf(others, sizeof others,
                 "is not %s, nor is any other value there: choose another column", kind);
        return refuse(q, strangers, others);
    }
    if (e->counts[own] > 0)
        snprintf(others, sizeof others, ", unlike %llu of the %llu values",
                 (unsigned long long)e->counts[own], (unsigned long long)present);
    bool on_top = e->counts[own] > 0 && wki_example_of(e, strangers)->line <
                                            wki_example_of(e, (wki_traits)1 << own)->line;
    const char *header =
        q->keys->table->has_header
            ? " If it belongs to the header, count that with --header-rows or --skip."
            : " If it is a header, say --header.";
    char cause[640];
    snprintf(cause, sizeof cause,
             "is not %s%s. Correct it, or count it as missing with --missing '%s'%s.%s", kind,
             others, for_shell(&wki_example_of(e, strangers)->excerpt, "WORD"), q->as_text,
             on_top ? header : "");
    return refuse(q, strangers, cause);
}

static wk_status settle_mark(const inquiry *q)
{
    const wk_input *in = q->keys->input;
    wki_traits seen = q->evidence->seen;
    wki_traits against = in->decimal == '.' ? WKI_BY_COMMA : WKI_BY_POINT;
    if (in->decimal && (seen & against))
        return refuse(q, against, "is not a number with the decimal mark that --decimal gives");
    if ((seen & WKI_BY_POINT) && (seen & WKI_BY_COMMA))
        return refuse_pair(q, WKI_BY_COMMA, "needs a decimal comma", WKI_BY_POINT,
                           "needs a decimal point", "correct one of them");
    if (settled_mark(q->keys, seen))
        return WK_OK;
    /* A point is decimal by default, except between semicolons; and there too the order is the
     * same either way if every number has one. */
    bool points_unclear = q->keys->table->dialect.delimiter == ';' &&
                          (q->purpose == WKI_FOR_VALUES || (seen & WKI_UNMARKED));
    bool thousands = q->keys->table->dialect.delimiter == ',' && (seen & WKI_UNMARKED) &&
                     q->evidence->counts[WKI_ONE_COMMA_COUNT] >= COMMAS_THAT_SHOW_THOUSANDS;
    bool same_order = q->purpose == WKI_FOR_ORDER && !(seen & (WKI_UNMARKED | WKI_SIZE));
    if ((seen & WKI_ONE_COMMA) && ((seen & WKI_ONE_POINT) || !(thousands || same_order)))
        return refuse(q, WKI_ONE_COMMA,
                      "is ambiguous: say --decimal . if the comma separates thousands, or "
                      "--decimal , if it is the decimal mark");
    if ((seen & WKI_ONE_POINT) && points_unclear)
        return refuse(q, WKI_ONE_POINT,
                      "is ambiguous: say --decimal , if the point separates thousands, or "
                      "--decimal . if it is the decimal mark");
    return WK_OK;
}

/* Refuses numbers that an array would not hold as they are written. */
static wk_status settle_values(const inquiry *q)
{
    wki_traits seen = q->evidence->seen;
    if (q->keys->table->may_be_table)
        return refuse(q, WKI_NUMBER,
                      "could be one number or a row of several: say --decimal , or --decimal . if "
                      "it is one, or else give the --delimiter and a --column");
    if (seen & WKI_SIZE)
        return refuse(q, WKI_SIZE,
                      "is a size in powers of 1000 or of 1024, and rounded: write plain numbers");
    if (q->key->declared.has_type &&
        (!q->keys->has_operand || wki_type_is_float(q->key->declared.type)))
        return WK_OK;
    if (seen & WKI_OVERFLOW)
        return refuse(q, WKI_OVERFLOW, "is past the range of f64");
    int key = (int)(q->reading - q->keys->readings);
    bool rounds = q->keys->has_operand ? !q->reading->integers
                                       : type_of_key(q->keys, key, q->evidence) == WK_F64;
    /* Even integers that doubles hold would have their sum rounded. */
    wki_traits lost = WKI_INEXACT | (seen & (WKI_REAL | WKI_NAN) ? 0U : WKI_PAST_I64);
    if (rounds && (seen & lost))
        return refuse(q, lost,
                      "is too large an integer for f64 to keep exact, and no 64-bit integer type "
                      "holds all the values: say --type f64 to round them");
    return WK_OK;
}

static wk_status settle_numbers(const inquiry *q)
{
    wki_traits seen = q->evidence->seen;
    if (seen & (WKI_WORD | WKI_TIME))
        return refuse_stranger(q, WKI_WORD | WKI_TIME, "a number", NUMBERS);
    wk_status st = settle_mark(q);
    if (st != WK_OK)
        return st;
    wki_traits units = seen & (WKI_PERCENT | WKI_DOLLAR | WKI_EURO | WKI_OTHER_MONEY);
    units |= units & WKI_PERCENT ? seen & WKI_BARE : 0;
    if (units & (units - 1))
        return refuse_pair(q, units & (units - 1), "is in one unit", units & -units,
                           "is not in that unit", "give them the same");
    char cause[80];
    snprintf(cause, sizeof cause, "does not fit the type %s: choose a wider one, or give none",
             wk_type_name(q->key->declared.type));
    if (seen & WKI_UNFIT)
        return refuse(q, WKI_UNFIT, cause);
    return q->purpose == WKI_FOR_VALUES ? settle_values(q) : WK_OK;
}

static wk_status settle_times(const inquiry *q)
{
    const wk_input *in = q->keys->input;
    wki_traits seen = q->evidence->seen;
    if (seen & (WKI_WORD | WKI_NUMBER))
        return refuse_stranger(q, WKI_WORD | WKI_NUMBER, "a date or time", TIMES);
    wki_traits against = in->date_order == 'd' ? WKI_MONTH_FIRST : WKI_DAY_FIRST;
    if (in->date_order && (seen & against))
        return refuse(q, against, "is not a date in the order that --date-order gives");
    if ((seen & WKI_DAY_FIRST) && (seen & WKI_MONTH_FIRST))
        return refuse_pair(q, WKI_DAY_FIRST, "has the day first", WKI_MONTH_FIRST,
                           "has the month first", "correct one of them");
    if (!in->date_order && (seen & WKI_EITHER_FIRST) && !(seen & (WKI_DAY_FIRST | WKI_MONTH_FIRST)))
        return refuse(q, WKI_EITHER_FIRST,
                      "is ambiguous: say --date-order dmy if the day is first, or --date-order mdy "
                      "if the month is");
    if ((seen & WKI_SHORT_CLOCK) && (seen & WKI_LONG_CLOCK) && !in->clock)
        return refuse_pair(q, WKI_SHORT_CLOCK, "could begin with hours or minutes", WKI_LONG_CLOCK,
                           "has both", "say --clock m:ss or --clock h:mm");
    if ((seen & WKI_LOCAL) && (seen & WKI_OFFSET) && !in->assume_utc)
        return refuse_pair(q, WKI_LOCAL, "has no time zone", WKI_OFFSET, "has one",
                           "say --assume-utc if times without one are in UTC");
    return WK_OK;
}

wk_status wki_settle(const wki_keys *keys, int key, wki_purpose purpose,
                     const wki_evidence *evidence)
{
    if (keys->table->dialect.verbatim)
        return WK_OK;
    inquiry q = {keys, &keys->table->keys[key], &keys->readings[key], evidence, purpose, ""};
    if (purpose == WKI_FOR_ORDER && *q.key->name.text)
        snprintf(q.as_text, sizeof q.as_text, ", or sort the column as text with --by '%s:text'",
                 for_shell(&q.key->name, "COL"));
    else if (purpose == WKI_FOR_ORDER)
        snprintf(q.as_text, sizeof q.as_text, ", or sort as text with --type text");
    if (q.reading->kind == WKI_NUMBERS)
        return settle_numbers(&q);
    if (q.reading->kind == WKI_TIMES)
        return settle_times(&q);
    if (!q.key->has_quantities || q.key->declared.kind || !(evidence->seen & WKI_WORD))
        return WK_OK;
    char cause[400];
    snprintf(cause, sizeof cause,
             "looks like a quantity or a date, but in no form that is known here. Rewrite the "
             "values as plain numbers or ISO dates%s; natural in place of text orders runs of "
             "digits by their value",
             q.as_text);
    return refuse(&q, WKI_WORD, cause);
}
