#include "formats/input.h"

#include "core/memory.h"
#include "core/types.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

wk_status wk_input_open(wk_context *ctx, wk_input **input)
{
    if (input)
        *input = NULL;
    wk_status st = wki_usable(ctx);
    if (st != WK_OK)
        return st;
    if (!input)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "input is NULL");
    st = wki_alloc_array(ctx, 1, sizeof **input, (void **)input);
    if (st == WK_OK)
        **input = (wk_input){ctx, .header_rows = WKI_UNSET, .skip = WKI_UNSET, .footer = WKI_UNSET};
    return st;
}

void wk_input_close(wk_input *in)
{
    if (!in)
        return;
    for (size_t i = 0; i < wki_origin_count(in); i++)
        free(wki_origin_at(in, i)->name);
    for (int i = 0; i < in->column_count; i++)
        free(in->columns[i]);
    for (int i = 0; i < in->missing_count; i++)
        free(in->missing[i]);
    wki_buffer_free(&in->origins);
    wki_buffer_free(&in->values);
    wki_buffer_free(&in->missing_mask);
    free(in);
}

static wk_status copy_text(wk_context *ctx, const char *text, char **copy)
{
    wk_status st = wki_alloc_array(ctx, strlen(text) + 1, 1, (void **)copy);
    if (st == WK_OK)
        memcpy(*copy, text, strlen(text) + 1);
    return st;
}

static wk_status add_origin(wk_input *in, const char *name, wki_origin origin)
{
    wk_status st = copy_text(in->ctx, name, &origin.name);
    if (st == WK_OK)
        st = wki_buffer_append(in->ctx, &in->origins, &origin, sizeof origin);
    if (st != WK_OK)
        free(origin.name);
    return st;
}

wk_status wk_input_add_file(wk_input *in, const char *path)
{
    if (!in)
        return WK_BAD_ARGUMENT;
    bool is_stdin = !path || strcmp(path, "-") == 0;
    return add_origin(in, is_stdin ? "standard input" : path, (wki_origin){.is_stdin = is_stdin});
}

wk_status wk_input_add_bytes(wk_input *in, const char *name, const void *bytes, size_t count)
{
    if (!in)
        return WK_BAD_ARGUMENT;
    if (!name || (!bytes && count > 0))
        return wki_fail(in->ctx, WK_BAD_ARGUMENT, "%s is NULL", name ? "bytes" : "name");
    return add_origin(in, name, (wki_origin){.bytes = bytes ? bytes : "", .byte_count = count});
}

static wk_status add_to_list(wk_input *in, const char *what, const char *text, char **list,
                             int *count, int most)
{
    if (*count == most)
        return wki_fail(in->ctx, WK_BAD_ARGUMENT, "at most %d %s can be given", most, what);
    wk_status st = copy_text(in->ctx, text, &list[*count]);
    *count += st == WK_OK;
    return st;
}

wk_status wk_input_add_column(wk_input *in, const char *column)
{
    if (!in)
        return WK_BAD_ARGUMENT;
    if (!column)
        return wki_fail(in->ctx, WK_BAD_ARGUMENT, "column is NULL");
    return add_to_list(in, "columns", column, in->columns, &in->column_count, WKI_MOST_KEYS);
}

/* ---- Options ---- */

bool wki_declare(const char *word, size_t length, wki_declared *declared)
{
    static const char *const kinds[] = {
        [WKI_NUMBERS] = "number", [WKI_TIMES] = "date", [WKI_WORDS] = "text"};
    char name[8] = "";
    if (length >= sizeof name)
        return false;
    memcpy(name, word, length);
    for (wki_kind kind = WKI_NUMBERS; kind <= WKI_WORDS; kind++) {
        if (strcmp(name, kinds[kind]) == 0) {
            *declared = (wki_declared){.kind = kind};
            return true;
        }
    }
    wk_type type = WK_U8;
    if (!wki_type_named(name, WKI_C_TYPES, &type))
        return false;
    *declared = (wki_declared){WKI_NUMBERS, true, type};
    return true;
}

static bool set_type(wk_input *in, const char *value)
{
    return wki_declare(value, strlen(value), &in->declared);
}

static bool set_format(wk_input *in, const char *value)
{
    for (wk_format format = WK_FORMAT_AUTO; wk_format_name(format); format++) {
        if (strcmp(value, wk_format_name(format)) == 0) {
            in->format = format;
            return true;
        }
    }
    return false;
}

static bool set_delimiter(wk_input *in, const char *value)
{
    if (strcmp(value, "tab") == 0 || strcmp(value, "\\t") == 0)
        value = "\t";
    if (strcmp(value, "space") == 0)
        value = " ";
    if (strlen(value) != 1 || strchr("\"\r\n", *value) || (*value & 0x80))
        return false;
    in->delimiter = *value;
    return true;
}

static bool set_decimal(wk_input *in, const char *value)
{
    if (strcmp(value, ".") != 0 && strcmp(value, ",") != 0)
        return false;
    in->decimal = *value;
    return true;
}

static bool set_date_order(wk_input *in, const char *value)
{
    if (strcmp(value, "dmy") != 0 && strcmp(value, "mdy") != 0)
        return false;
    in->date_order = *value;
    return true;
}

static bool set_encoding(wk_input *in, const char *value)
{
    static const char *const names[] = {"auto", "utf-8", "windows-1252", "utf-16le", "utf-16be"};
    for (size_t i = 0; i < WKI_COUNT_OF(names); i++) {
        if (strcasecmp(value, names[i]) == 0) {
            in->encoding = (wki_encoding)i;
            return true;
        }
    }
    return false;
}

static bool set_count(int64_t *count, const char *value)
{
    size_t digits = strspn(value, "0123456789");
    if (digits == 0 || digits > 6 || value[digits] != '\0')
        return false;
    *count = strtol(value, NULL, 10);
    return true;
}

static bool set_header_rows(wk_input *in, const char *value)
{
    return set_count(&in->header_rows, value);
}

static bool set_skip(wk_input *in, const char *value)
{
    return set_count(&in->skip, value);
}

static bool set_footer(wk_input *in, const char *value)
{
    return set_count(&in->footer, value);
}

static const struct {
    const char *name;
    bool (*set)(wk_input *in, const char *value);
    const char *takes;
} options[] = {
    {"input-format", set_format, "auto, npy, raw, text or csv"},
    {"type", set_type, "u8, u16, u32, u64, i8, i16, i32, i64, f32, f64, number, date or text"},
    {"delimiter", set_delimiter, "one ASCII character, tab or space"},
    {"decimal", set_decimal, "a point or a comma"},
    {"date-order", set_date_order, "dmy or mdy"},
    {"encoding", set_encoding, "utf-8, windows-1252, utf-16le or utf-16be"},
    {"header-rows", set_header_rows, "a count below 1000000"},
    {"skip", set_skip, "a count below 1000000"},
    {"footer", set_footer, "a count below 1000000"},
};

static bool set_flag(wk_input *in, const char *option)
{
    if (strcmp(option, "header") == 0)
        in->header_rows = 1;
    else if (strcmp(option, "no-header") == 0)
        in->header_rows = 0;
    else if (strcmp(option, "assume-utc") == 0)
        in->assume_utc = true;
    else if (strcmp(option, "ragged") == 0)
        in->ragged = true;
    else if (strcmp(option, "no-quotes") == 0)
        in->no_quotes = true;
    else
        return false;
    return true;
}

wk_status wk_input_set(wk_input *in, const char *option, const char *value)
{
    if (!in)
        return WK_BAD_ARGUMENT;
    if (!option)
        return wki_fail(in->ctx, WK_BAD_ARGUMENT, "option is NULL");
    if (!value && set_flag(in, option))
        return WK_OK;
    if (value && strcmp(option, "missing") == 0)
        return add_to_list(in, "words for a missing value", value, in->missing, &in->missing_count,
                           WKI_MOST_MISSING_WORDS);
    for (size_t i = 0; i < WKI_COUNT_OF(options); i++) {
        if (strcmp(option, options[i].name) != 0)
            continue;
        if (value && options[i].set(in, value))
            return WK_OK;
        return wki_fail(in->ctx, WK_BAD_ARGUMENT, "--%s takes %s, not \"%.100s\"", option,
                        options[i].takes, value ? value : "");
    }
    return wki_fail(in->ctx, WK_BAD_ARGUMENT, "there is no option \"%.100s\" %s a value", option,
                    value ? "with" : "without");
}
