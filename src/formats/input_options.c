/* The one table of an input's options, from which the command takes its flags and their help. */
#include "formats/input.h"

#include "core/float_mode.h"
#include "core/types.h"

#include <stdlib.h>
#include <string.h>

/* The types, and then the kinds in the order of wki_kind. */
static const char *type_choice(int index)
{
    static const char *const kinds[] = {"number", "date", "text", "natural", NULL};
    return index < WKI_TYPE_COUNT ? wk_type_name((wk_type)index) : kinds[index - WKI_TYPE_COUNT];
}

bool wki_declare(const char *word, size_t length, wki_declared *declared)
{
    for (int i = 0; type_choice(i); i++) {
        if (strlen(type_choice(i)) != length || memcmp(word, type_choice(i), length) != 0)
            continue;
        wki_kind kind = (wki_kind)(WKI_NUMBERS + (i < WKI_TYPE_COUNT ? 0 : i - WKI_TYPE_COUNT));
        *declared = (wki_declared){.kind = kind > WKI_WORDS ? WKI_WORDS : kind,
                                   .has_type = i < WKI_TYPE_COUNT,
                                   .type = i < WKI_TYPE_COUNT ? (wk_type)i : WK_U8,
                                   .natural = kind > WKI_WORDS};
        return true;
    }
    return false;
}

static const char *format_choice(int index)
{
    return wk_format_name((wk_format)index);
}

static const char *date_order_choice(int index)
{
    return (const char *[]){"dmy", "mdy", NULL}[index];
}

static const char *clock_choice(int index)
{
    return (const char *[]){"h:mm", "m:ss", NULL}[index];
}

/* ---- Setters: each gives false for a value that it does not take ---- */

typedef struct option option;
struct option {
    wk_input_option about;
    bool (*set)(wk_input *in, const option *o, const char *value);
    size_t field;      /* its offset in wk_input, for a setter that several share */
    const char *takes; /* in a refusal */
};

static int index_of(const char *(*choice)(int), const char *value)
{
    for (int i = 0; choice(i); i++)
        if (wki_same_letters(value, choice(i), SIZE_MAX))
            return i;
    return -1;
}

static bool set_flag(wk_input *in, const option *o, const char *value)
{
    (void)value;
    *((bool *)in + o->field) = true;
    return true;
}

static bool set_initial(wk_input *in, const option *o, const char *value)
{
    int index = index_of(o->about.choice, value);
    if (index >= 0)
        ((char *)in)[o->field] = *o->about.choice(index);
    return index >= 0;
}

static bool set_count(wk_input *in, const option *o, const char *value)
{
    size_t digits = strspn(value, "0123456789");
    if (digits == 0 || digits > 6 || value[digits] != '\0')
        return false;
    memcpy((char *)in + o->field, &(int64_t){strtol(value, NULL, 10)}, sizeof(int64_t));
    return true;
}

static bool set_header(wk_input *in, const option *o, const char *value)
{
    (void)value;
    in->header_rows = strcmp(o->about.name, "header") == 0;
    return true;
}

static bool set_type(wk_input *in, const option *o, const char *value)
{
    (void)o;
    return wki_declare(value, strlen(value), &in->declared);
}

static bool set_format(wk_input *in, const option *o, const char *value)
{
    int index = index_of(o->about.choice, value);
    in->format = index < 0 ? in->format : (wk_format)index;
    return index >= 0;
}

static bool set_encoding(wk_input *in, const option *o, const char *value)
{
    (void)o;
    int index = index_of(wki_encoding_name, value);
    in->encoding = index < 0 ? in->encoding : (wki_encoding)index;
    return index >= 0;
}

static bool set_delimiter(wk_input *in, const option *o, const char *value)
{
    (void)o;
    if (strcmp(value, "tab") == 0 || strcmp(value, "\\t") == 0)
        value = "\t";
    if (strcmp(value, "space") == 0)
        value = " ";
    if (strlen(value) != 1 || strchr("\"\r\n", *value) || (*value & 0x80))
        return false;
    in->delimiter = *value;
    return true;
}

static bool set_decimal(wk_input *in, const option *o, const char *value)
{
    (void)o;
    if (strcmp(value, ".") != 0 && strcmp(value, ",") != 0)
        return false;
    in->decimal = *value;
    return true;
}

static bool set_gnu_key(wk_input *in, const option *o, const char *value)
{
    (void)o;
    if (in->gnu.key_count == WKI_MOST_KEYS ||
        !wki_parse_gnu_key(value, &in->gnu.keys[in->gnu.key_count]))
        return false;
    in->gnu.key_count++;
    in->gnu.chosen = true;
    return true;
}

static bool set_gnu_separator(wk_input *in, const option *o, const char *value)
{
    bool is_nul = strcmp(value, "\\0") == 0;
    if (!is_nul && strlen(value) != 1)
        return false;
    in->gnu.separator = (char)(is_nul ? '\0' : *value);
    in->gnu.has_separator = true;
    set_delimiter(in, o, value);
    return true;
}

static bool set_gnu_letter(wk_input *in, const option *o, const char *value)
{
    (void)value;
    in->gnu.chosen = true;
    in->gnu.zero_ends |= o->about.letter == 'z';
    return o->about.letter == 'z' ||
           wki_add_gnu_option(&in->gnu.global, o->about.letter, true, true);
}

/* ---- The table ---- */

#define FIELD(name) .field = offsetof(wk_input, name)
static const char COUNT[] = "a count below 1000000";

static const option options[] = {
    {{"type", "T", "what the values are, where it is not to be inferred", WK_INPUT_KEYS,
      .choice = type_choice},
     set_type,
     .takes = "one of u8 to f64, f16, bf16, number, date, text or natural"},
    {{"input-format", "F", "in place of what the name or the content says", WK_INPUT_TABLE,
      .choice = format_choice},
     set_format,
     .takes = "auto, npy, raw, text or csv"},
    {{"missing", "WORD", "a further word that marks a missing value", WK_INPUT_TABLE, .repeats = 1},
     .set = NULL},
    {{"header-rows", "N", "the header has N rows, of which the first has the names",
      .scope = WK_INPUT_TABLE},
     set_count,
     FIELD(header_rows),
     COUNT},
    {{"row-names", .help = "each row begins with a name that the header lacks, as R writes it",
      WK_INPUT_TABLE},
     set_flag,
     FIELD(row_names)},
    {{"footer", "N", "the last N rows are not data", .scope = WK_INPUT_TABLE},
     set_count,
     FIELD(footer),
     COUNT},

    {{"delimiter", "C", .help = "what parts the cells: a character, tab, or space for any run"},
     set_delimiter,
     .takes = "one ASCII character, tab or space"},
    {{"decimal", "C", .help = "the decimal mark: . or ,"},
     set_decimal,
     .takes = "a point or a comma"},
    {{"encoding", "E", .help = "utf-8, windows-1252, utf-16le or utf-16be"},
     set_encoding,
     .takes = "utf-8, windows-1252, utf-16le or utf-16be"},
    {{"header", .help = "the first row names the columns"}, .set = set_header},
    {{"no-header", .help = "the first row is data"}, .set = set_header},
    {{"skip", "N", .help = "there are N lines above the header"}, set_count, FIELD(skip), COUNT},
    {{"ragged", .help = "rows may have more cells than the header"}, set_flag, FIELD(ragged)},
    {{"no-quotes", .help = "a double quote is a character like any other"},
     set_flag,
     FIELD(no_quotes)},

    {{"date-order", "O", "how to read 03/04/2020", WK_INPUT_KEYS, .choice = date_order_choice},
     set_initial,
     FIELD(date_order),
     "dmy or mdy"},
    {{"clock", "C", "how to read 48:30 beside 1:02:03", WK_INPUT_KEYS, .choice = clock_choice},
     set_initial,
     FIELD(clock),
     "h:mm or m:ss"},
    {{"assume-utc", .help = "times without a zone are UTC, even among others with one",
      WK_INPUT_KEYS},
     set_flag,
     FIELD(assume_utc)},

    {{"key", "F1[,F2]", "as in GNU sort: a key from field F1 to F2; each is F[.C][bdfgiMhnrV]",
      WK_INPUT_GNU, 'k', .repeats = 1},
     set_gnu_key,
     .takes = "fields from 1 and one order, as in -k2,2nr, at most 32 times; names go with --by"},
    {{"field-separator", "C", "what ends a field, in place of blanks", WK_INPUT_GNU, .letter = 't'},
     set_gnu_separator,
     .takes = "one byte; for a tab, a shell takes $'\\t'"},
    {{"numeric-sort", .help = "compare the numbers that keys begin with", WK_INPUT_GNU, 'n'},
     .set = set_gnu_letter},
    {{"general-numeric-sort", .help = "the same, with exponents, inf and nan", WK_INPUT_GNU, 'g'},
     .set = set_gnu_letter},
    {{"human-numeric-sort", .help = "the same, for sizes such as 2K and 1G", WK_INPUT_GNU, 'h'},
     .set = set_gnu_letter},
    {{"version-sort", .help = "compare runs of digits by their value", WK_INPUT_GNU, 'V'},
     .set = set_gnu_letter},
    {{"month-sort", .help = "compare the names of months", WK_INPUT_GNU, 'M'},
     .set = set_gnu_letter},
    {{"ignore-case", .help = "take small letters as capitals", WK_INPUT_GNU, 'f'},
     .set = set_gnu_letter},
    {{"ignore-leading-blanks", .help = "skip the blanks that keys begin with", WK_INPUT_GNU, 'b'},
     .set = set_gnu_letter},
    {{"dictionary-order", .help = "compare only blanks, letters and digits", WK_INPUT_GNU, 'd'},
     .set = set_gnu_letter},
    {{"ignore-nonprinting", .help = "compare only printable ASCII", WK_INPUT_GNU, 'i'},
     .set = set_gnu_letter},
    {{"zero-terminated", .help = "lines end in NUL", WK_INPUT_GNU, 'z'}, .set = set_gnu_letter},
    {{"stable", .help = "do not compare whole lines where those keys tie", WK_INPUT_GNU, 's'},
     set_flag,
     FIELD(gnu.stable)},
};

const wk_input_option *wk_input_option_at(int index)
{
    return (size_t)index < WKI_COUNT_OF(options) ? &options[index].about : NULL;
}

const wk_input_option *wki_input_option_named(const char *name)
{
    for (size_t i = 0; i < WKI_COUNT_OF(options); i++)
        if (strcmp(name, options[i].about.name) == 0)
            return &options[i].about;
    return NULL;
}

wk_status wk_input_set(wk_input *in, const char *name, const char *value)
{
    WKI_KEEP_SUBNORMALS;
    if (!in)
        return WK_BAD_ARGUMENT;
    if (!name)
        return wki_fail(in->ctx, WK_BAD_ARGUMENT, "option is NULL");
    const option *o = (const option *)wki_input_option_named(name);
    if (!o || (value && !o->about.value_name) || (!value && !o->set))
        return wki_fail(in->ctx, WK_BAD_ARGUMENT, "there is no option \"%.100s\" %s a value", name,
                        value ? "with" : "without");
    if (!o->set)
        return wki_add_to_list(in, "words for a missing value", value, in->missing,
                               &in->missing_count, WKI_MOST_MISSING_WORDS);
    if ((value || !o->about.value_name) && o->set(in, o, value))
        return WK_OK;
    if (!o->about.value_name)
        return wki_fail(in->ctx, WK_BAD_ARGUMENT, "-%c cannot go with the order given before it",
                        o->about.letter);
    return wki_fail(in->ctx, WK_BAD_ARGUMENT, "--%s takes %s, not \"%.100s\"", name, o->takes,
                    value ? value : "");
}
