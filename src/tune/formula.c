#include "tune/formula.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

void wki_scope_add(wki_scope *scope, const char *name, size_t length, double value)
{
    scope->names[scope->count++] = (wki_named_number){name, length, value};
}

wki_scanner wki_scan(wk_context *ctx, const char *what, const char *text, const wki_scope *scope)
{
    return (wki_scanner){ctx, what, text, text, scope, WK_OK};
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
    return (c >= '0' && c <= '9') || wki_name_length((char[]){c, '\0'});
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

double wki_scan_formula(wki_scanner *s)
{
    double value = 0;
    char problem[WKI_MISTAKE_BYTES];
    if (!wki_read_constant(&s->at, s->scope ? s->scope->names : NULL,
                           s->scope ? s->scope->count : 0, &value, problem))
        wki_scan_fail(s, problem);
    return value;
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
