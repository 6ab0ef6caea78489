/* The values of a case file: numbers with their units, times, and words. */
#include "formats/flow/ini.h"
#include "warpkit/integrate.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* Doubles hold every whole number up to here. */
static const double MOST_STEPS = 0x1p53;

static const struct {
    const char *name;
    wki_quantity quantity;
    double factor;
} units[] = {
    {"m", WKI_LENGTH, 1},
    {"km", WKI_LENGTH, 1e3},
    {"cm", WKI_LENGTH, 1e-2},
    {"mm", WKI_LENGTH, 1e-3},
    {"um", WKI_LENGTH, 1e-6},
    {"\xC2\xB5m", WKI_LENGTH, 1e-6},
    {"m2", WKI_AREA, 1},
    {"cm2", WKI_AREA, 1e-4},
    {"mm2", WKI_AREA, 1e-6},
    {"s", WKI_TIME, 1},
    {"ms", WKI_TIME, 1e-3},
    {"min", WKI_TIME, 60},
    {"h", WKI_TIME, 3600},
    {"m/s", WKI_SPEED, 1},
    {"cm/s", WKI_SPEED, 1e-2},
    {"mm/s", WKI_SPEED, 1e-3},
    {"km/h", WKI_SPEED, 1 / 3.6},
    {"m/s2", WKI_ACCELERATION, 1},
    {"kg/m3", WKI_DENSITY, 1},
    {"g/cm3", WKI_DENSITY, 1e3},
    {"Pa", WKI_PRESSURE, 1},
    {"kPa", WKI_PRESSURE, 1e3},
    {"bar", WKI_PRESSURE, 1e5},
    {"m2/s", WKI_VISCOSITY, 1},
    {"mm2/s", WKI_VISCOSITY, 1e-6},
    {"cSt", WKI_VISCOSITY, 1e-6},
    {"Pa.s", WKI_DYNAMIC_VISCOSITY, 1},
    {"mPa.s", WKI_DYNAMIC_VISCOSITY, 1e-3},
    {"cP", WKI_DYNAMIC_VISCOSITY, 1e-3},
    {"rad/s", WKI_SPIN, 1},
    {"rpm", WKI_SPIN, M_PI / 30},
    {"m3/s", WKI_FLOW_RATE, 1},
    {"m3/h", WKI_FLOW_RATE, 1.0 / 3600},
    {"L/s", WKI_FLOW_RATE, 1e-3},
    {"L/min", WKI_FLOW_RATE, 1e-3 / 60},
    {"mL/s", WKI_FLOW_RATE, 1e-6},
    {"mL/min", WKI_FLOW_RATE, 1e-6 / 60},
    {"uL/min", WKI_FLOW_RATE, 1e-9 / 60},
    {"m2/s", WKI_FLAT_FLOW_RATE, 1},
    {"mm2/s", WKI_FLAT_FLOW_RATE, 1e-6},
    {"deg", WKI_ANGLE, 1},
};

/* ---- Numbers ---- */

/* "m^2/s" is m2/s, and "Pa s" is Pa.s. */
double wki_unit_factor(wki_span text, wki_quantity quantity)
{
    char name[16] = "";
    size_t length = 0;
    text = wki_span_trim(text);
    for (const char *at = text.begin; at < text.end && length < sizeof name - 1; at++)
        if (*at != '^')
            name[length++] = (char)(*at == ' ' || *at == '*' ? '.' : *at);
    for (size_t i = 0; i < WKI_COUNT_OF(units); i++)
        if (units[i].quantity == quantity && strcmp(name, units[i].name) == 0)
            return units[i].factor;
    return 0;
}

/* A number, or a constant formula without blanks or brackets, such as 1/6. */
static bool evaluate(wk_context *ctx, wki_span word, double *value)
{
    char formula[128];
    if (wki_word_number(word, value))
        return true;
    if (wki_span_bytes(word) >= sizeof formula)
        return false;
    snprintf(formula, sizeof formula, "%.*s", (int)wki_span_bytes(word), word.begin);
    return wk_evaluate_constant(ctx, formula, value) == WK_OK && isfinite(*value);
}

static void not_a_number(wki_ini *ini, wki_ini_section *section, const char *key,
                         wki_quantity quantity, wki_span word)
{
    char names[128] = "";
    for (size_t i = 0; i < WKI_COUNT_OF(units); i++)
        if (units[i].quantity == quantity)
            snprintf(names + strlen(names), sizeof names - strlen(names), "%s %s",
                     *names ? "," : "; after a blank, it may end in one unit:", units[i].name);
    wki_ini_fail(ini, section, key, "\"%s\" in %s is not a number%s", wki_span_excerpt(word).text,
                 key, ini->si || !*names ? names : "; in lattice units, numbers stand alone");
}

/* Only "1,2,3" is surely a list, and that only where one number would not do. */
static bool comma_is_unclear(wki_span text, size_t least)
{
    return wki_has_comma_in_number(text) &&
           (least == 1 || memchr(text.begin, ' ', wki_span_bytes(text)) ||
            memchr(text.begin, ';', wki_span_bytes(text)));
}

static size_t numbers_in(wki_ini *ini, wki_ini_section *section, const char *key, wki_span text,
                         wki_quantity quantity, const size_t range[2], double *values)
{
    if (comma_is_unclear(text, range[0]))
        return wki_ini_fail(ini, section, key,
                            "the comma in \"%s\" is unclear: write decimals with a point, and a "
                            "blank between numbers",
                            wki_span_excerpt(text).text);
    size_t count = 0;
    double factor = 1;
    for (wki_span rest = text, word; wki_take_word(&rest, &word); count++) {
        double value = 0;
        if (wki_span_is(word, "x") && count > 0 && !wki_take_word(&rest, &word))
            break;
        if (evaluate(ini->ctx, word, &value)) {
            values[wki_min(count, range[1] - 1)] = value;
            continue;
        }
        bool takes_unit = count > 0 && (ini->si || quantity == WKI_ANGLE);
        factor = takes_unit ? wki_unit_factor((wki_span){word.begin, text.end}, quantity) : 0;
        if (factor == 0)
            not_a_number(ini, section, key, quantity, word);
        break;
    }
    if (count < range[0] || count > range[1]) {
        char wanted[64];
        snprintf(wanted, sizeof wanted, range[0] == range[1] ? "%zu" : "%zu to %zu", range[0],
                 range[1]);
        wki_ini_fail(ini, section, key, "%s takes %s number%s here, not %zu", key, wanted,
                     range[1] > 1 ? "s" : "", count);
    }
    for (size_t i = 0; ini->status == WK_OK && i < count; i++) {
        values[i] *= factor;
        if (fabs(values[i]) > 1e30 || (values[i] != 0 && fabs(values[i]) < 1e-30))
            wki_ini_fail(ini, section, key,
                         "numbers other than 0 lie between 1e-30 and 1e30 in size");
    }
    return ini->status == WK_OK ? count : 0;
}

size_t wki_ini_numbers(wki_ini *ini, wki_ini_section *section, const char *key,
                       wki_quantity quantity, size_t least, size_t most, double *values)
{
    const char *text = wki_ini_text(ini, section, key);
    return text ? numbers_in(ini, section, key, wki_span_of(text), quantity,
                             (size_t[]){least, most}, values)
                : 0;
}

bool wki_ini_positive(wki_ini *ini, wki_ini_section *section, const char *key,
                      wki_quantity quantity, double *value)
{
    if (!wki_ini_numbers(ini, section, key, quantity, 1, 1, value))
        return false;
    return *value > 0 || wki_ini_fail(ini, section, key, "%s must be above 0, not %g", key, *value);
}

bool wki_ini_whole(wki_ini *ini, wki_ini_section *section, const char *key, uint64_t least,
                   uint64_t most, uint64_t *value)
{
    double number = 0;
    if (!wki_ini_numbers(ini, section, key, WKI_PURE, 1, 1, &number))
        return false;
    if (number != floor(number) || number < (double)least || number > (double)most)
        return wki_ini_fail(ini, section, key, "%s is a whole number from %.0f to %.0f, not %g",
                            key, (double)least, (double)most, number);
    *value = (uint64_t)number;
    return true;
}

bool wki_ini_steps(wki_ini *ini, wki_ini_section *section, const char *key, double time_step,
                   uint64_t *steps)
{
    const char *text = wki_ini_text(ini, section, key);
    if (!text)
        return false;
    wki_span span = wki_span_of(text);
    const char *blank = strrchr(text, ' ');
    bool counted = blank && (wki_span_is(wki_span_of(blank + 1), "steps") ||
                             wki_span_is(wki_span_of(blank + 1), "step"));
    span.end = counted ? blank : span.end;
    double time = 0;
    if (!numbers_in(ini, section, key, span, counted ? WKI_PURE : WKI_TIME, (size_t[]){1, 1},
                    &time))
        return false;
    double count = counted ? time : time / time_step;
    if (!(count >= 0 && count <= MOST_STEPS))
        return wki_ini_fail(ini, section, key, "%s comes to %g steps, and must be from 0 to 2^53",
                            key, count);
    *steps = (uint64_t)fmax(round(count), count > 0);
    return true;
}

/* ---- Words ---- */

static int index_among(wki_ini *ini, wki_ini_section *section, const char *key, wki_span typed,
                       const char *choices)
{
    int index = 0;
    for (wki_span rest = wki_span_of(choices), word; wki_take_word(&rest, &word); index++) {
        char choice[WKI_INI_NAME_BYTES];
        snprintf(choice, sizeof choice, "%.*s", (int)wki_span_bytes(word), word.begin);
        if (wki_span_is(typed, choice))
            return index;
    }
    int length = 0;
    wki_excerpt shown = wki_span_excerpt(typed);
    const char *nearest = wki_nearest_word(shown.text, choices, &length);
    wki_ini_fail(ini, section, key, "%s cannot be \"%s\": did you mean %.*s? It is one of: %s", key,
                 shown.text, length, nearest, choices);
    return -1;
}

bool wki_ini_choice(wki_ini *ini, wki_ini_section *section, const char *key, const char *choices,
                    int *index)
{
    const char *text = wki_ini_text(ini, section, key);
    int found = text ? index_among(ini, section, key, wki_span_of(text), choices) : -1;
    if (found >= 0)
        *index = found;
    return found >= 0;
}

bool wki_ini_choices(wki_ini *ini, wki_ini_section *section, const char *key, const char *choices,
                     unsigned *bits)
{
    const char *text = wki_ini_text(ini, section, key);
    if (!text)
        return false;
    *bits = 0;
    for (wki_span rest = wki_span_of(text), word; wki_take_word(&rest, &word);) {
        int found = wki_span_is(word, "none") ? 0 : index_among(ini, section, key, word, choices);
        if (found < 0)
            return false;
        *bits |= wki_span_is(word, "none") ? 0 : 1U << found;
    }
    return true;
}

bool wki_ini_flag(wki_ini *ini, wki_ini_section *section, const char *key, bool *flag)
{
    int index = 0;
    if (!wki_ini_choice(ini, section, key, "no yes false true off on 0 1", &index))
        return false;
    *flag = index % 2;
    return true;
}
