#include "tune/formula.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { DEEPEST = 64 };

void wki_scope_add(wki_scope *scope, const char *name, size_t length, double value)
{
    scope->names[scope->count].name = name;
    scope->names[scope->count].length = length;
    scope->names[scope->count++].value = value;
}

wki_scanner wki_scan(wk_context *ctx, const char *what, const char *text, const wki_scope *scope)
{
    return (wki_scanner){ctx, what, text, text, scope, WK_OK, 0};
}

void wki_scan_fail(wki_scanner *s, const char *problem)
{
    if (s->status == WK_OK)
        s->status = wki_fail(s->ctx, WK_BAD_ARGUMENT, "%s \"%.200s\", at character %d: %s", s->what,
                             s->text, (int)(s->at - s->text) + 1, problem);
    s->at += strlen(s->at);
}

static bool in_word(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

static void skip_spaces(wki_scanner *s)
{
    s->at += strspn(s->at, " \t\r\n");
}

bool wki_scan_takes(wki_scanner *s, const char *token)
{
    skip_spaces(s);
    size_t length = strlen(token);
    if (strncmp(s->at, token, length) != 0 || (in_word(*token) && in_word(s->at[length])))
        return false;
    s->at += length;
    return true;
}

static double digits(wki_scanner *s, double value, int *count)
{
    for (*count = 0; isdigit((unsigned char)*s->at); s->at++, ++*count)
        value = 10 * value + (*s->at - '0');
    return value;
}

/* Not strtod, which follows the locale and would read the shape 0x8 as a number. */
static double number(wki_scanner *s)
{
    int count = 0;
    double value = digits(s, 0, &count);
    double exponent = 0;
    if (*s->at == '.') {
        s->at++;
        value = digits(s, value, &count);
        exponent = -count;
    }
    if (*s->at == 'e' || *s->at == 'E') {
        double sign = s->at[1] == '-' ? -1 : 1;
        s->at += 1 + (s->at[1] == '-' || s->at[1] == '+');
        exponent += sign * digits(s, 0, &count);
        if (count == 0)
            wki_scan_fail(s, "an exponent needs digits");
    }
    return exponent < 0 ? value / pow(10, -exponent) : value * pow(10, exponent);
}

/* The longest name that fits; an x after it may be a shape's. */
static double name(wki_scanner *s)
{
    size_t longest = 0;
    double value = 0;
    char problem[512] = "expected a number";
    size_t used = strlen(problem);
    for (size_t i = 0; s->scope && i < s->scope->count; i++) {
        size_t length = s->scope->names[i].length;
        if (length > longest && strncmp(s->at, s->scope->names[i].name, length) == 0 &&
            (!in_word(s->at[length]) || s->at[length] == 'x')) {
            longest = length;
            value = s->scope->names[i].value;
        }
        if (used < sizeof problem)
            used += (size_t)snprintf(problem + used, sizeof problem - used, "%s %.*s",
                                     i ? "," : " or one of", (int)length, s->scope->names[i].name);
    }
    if (!longest || isnan(value))
        wki_scan_fail(s, longest ? "this macro has a value that is no number" : problem);
    else
        s->at += longest;
    return value;
}

static double power(wki_scanner *s)
{
    double value = 0;
    if (++s->depth > DEEPEST) {
        wki_scan_fail(s, "the formula is nested too deeply");
    } else if (wki_scan_takes(s, "-")) {
        value = -power(s);
    } else if (wki_scan_takes(s, "(")) {
        value = wki_scan_formula(s);
        if (!wki_scan_takes(s, ")"))
            wki_scan_fail(s, "expected )");
    } else {
        bool is_number = isdigit((unsigned char)s->at[*s->at == '.']);
        value = is_number ? number(s) : name(s);
    }
    if (wki_scan_takes(s, "^"))
        value = pow(value, power(s));
    s->depth--;
    return value;
}

static double product(wki_scanner *s)
{
    for (double value = power(s);;) {
        if (wki_scan_takes(s, "*"))
            value *= power(s);
        else if (wki_scan_takes(s, "/"))
            value /= power(s);
        else
            return value;
    }
}

double wki_scan_formula(wki_scanner *s)
{
    for (double value = product(s);;) {
        if (wki_scan_takes(s, "+"))
            value += product(s);
        else if (wki_scan_takes(s, "-"))
            value -= product(s);
        else
            return value;
    }
}

uint64_t wki_scan_count(wki_scanner *s, uint64_t least, uint64_t most)
{
    const char *start = s->at;
    double value = ceil(wki_scan_formula(s));
    if (value >= (double)least && value <= (double)most)
        return (uint64_t)value;
    char problem[128];
    snprintf(problem, sizeof problem, "%g is not from %" PRIu64 " to %" PRIu64, value, least, most);
    s->at = start;
    wki_scan_fail(s, problem);
    return least;
}

int wki_scan_shape(wki_scanner *s, uint64_t most, uint64_t shape[3])
{
    shape[1] = shape[2] = 1;
    for (int dimensions = 1;; dimensions++, s->at++) {
        shape[dimensions - 1] = wki_scan_count(s, 1, most);
        if (dimensions == 3 || *s->at != 'x')
            return dimensions;
    }
}

wk_status wki_scan_end(wki_scanner *s)
{
    skip_spaces(s);
    if (*s->at)
        wki_scan_fail(s, "the rest is not understood");
    return s->status;
}
