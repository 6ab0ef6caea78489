#include "formats/csv.h"

#include "formats/number_text.h"
#include "formats/output.h"

#include <errno.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

static bool is_blank(char byte)
{
    return byte == ' ' || byte == '\t';
}

static bool begins_formula(const char *text, size_t length)
{
    while (length > 0 && (unsigned char)*text <= ' ')
        text++, length--;
    if (length < 2 || (*text != '=' && *text != '+' && *text != '-' && *text != '@'))
        return false;
    bool has_sign = *text == '+' || *text == '-';
    bool has_digits = (text[1] >= '0' && text[1] <= '9') || text[1] == '.';
    return !(has_sign && has_digits &&
             wki_real_from_text(text + 1, length - 1, false, &(double){0}));
}

char *wki_put_csv_text(char *to, const char *text, size_t length, wki_csv_style style)
{
    /* Semicolons and tabs too, since many spreadsheets cut a row at those. */
    bool plain = length > 0 && !is_blank(*text) && !is_blank(text[length - 1]);
    for (size_t i = 0; i < length; i++)
        plain &= (text[i] != ',') & (text[i] != '"') & (text[i] != '\n') & (text[i] != '\r') &
                 (text[i] != ';') & (text[i] != '\t');
    if (!plain)
        *to++ = '"';
    if (style == WKI_CSV_KEEP_TEXT && begins_formula(text, length))
        *to++ = '\'';
    if (plain)
        return mempcpy(to, text, length);
    for (size_t i = 0; i < length; i++) {
        if (text[i] == '"')
            *to++ = '"';
        *to++ = text[i];
    }
    *to++ = '"';
    return to;
}

char *wki_put_csv_number(char *to, wk_type type, const void *value)
{
    return to + wki_numbers_to_lines(type, value, 1, to) - 1;
}

char *wki_put_json_text(char *to, const char *text, size_t length)
{
    json_t *string = json_stringn(text, length);
    size_t bytes =
        string ? json_dumpb(string, to, wki_json_text_bytes(length), JSON_ENCODE_ANY) : 0;
    json_decref(string);
    return bytes ? to + bytes : NULL;
}

static void write_cell(wk_output *output, char *cell, char *end, char after)
{
    *end++ = after;
    wk_output_write(output, cell, (size_t)(end - cell));
}

void wki_csv_text(wk_output *output, const char *text, wki_csv_style style, char after)
{
    size_t length = strlen(text);
    char *cell = malloc(wki_csv_text_bytes(length) + 1);
    if (cell)
        write_cell(output, cell, wki_put_csv_text(cell, text, length, style), after);
    else if (output)
        output->error = ENOMEM;
    free(cell);
}

void wki_csv_number(wk_output *output, wk_type type, const void *value, char after)
{
    char cell[WK_NUMBER_TEXT_BYTES];
    write_cell(output, cell, wki_put_csv_number(cell, type, value), after);
}
