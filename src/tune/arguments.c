/* A kernel's arguments: their description, their first values, and whether two outputs agree. */
#include "tune/plan.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define LARGEST_ARRAY (UINT64_C(1) << 40)

static bool is_real(wk_type type)
{
    return type == WK_F32 || type == WK_F64;
}

static bool is_signed(wk_type type)
{
    return wki_type_is_signed_integer(type);
}

static wk_type read_type(wki_scanner *s)
{
    static const struct {
        const char *name;
        wk_type type;
    } C_NAMES[] = {{"float", WK_F32},
                   {"double", WK_F64},
                   {"int", WK_I32},
                   {"unsigned", WK_U32},
                   {"size_t", WK_U64}};
    for (wk_type type = 0; wk_type_name(type); type++)
        if (wki_scan_takes(s, wk_type_name(type)))
            return type;
    for (size_t i = 0; i < WKI_COUNT_OF(C_NAMES); i++)
        if (wki_scan_takes(s, C_NAMES[i].name))
            return C_NAMES[i].type;
    wki_scan_fail(s, "expected a type (u8 to u64, i8 to i64, f32 or f64), as in "
                     "\"f32=2, in f32[n], out f32[n], i32=n\"");
    return WK_U8;
}

static bool holds(wk_type type, double value)
{
    if (is_real(type))
        return type == WK_F32 ? isfinite((float)value) : isfinite(value);
    double end = exp2(8 * (double)wk_type_size(type) - is_signed(type));
    return value == floor(value) && value < end && value >= (is_signed(type) ? -end : 0);
}

static void read_value(wki_scanner *s, wki_argument *argument)
{
    const char *start = s->at;
    argument->value = wki_scan_formula(s);
    bool is_limit = argument->fill == WKI_FILL_RANDOM;
    if (holds(argument->type, argument->value - (is_limit && !is_real(argument->type))) &&
        (!is_limit || argument->value > 0))
        return;
    char problem[96];
    snprintf(problem, sizeof problem, "%.10g is no %s of %s", argument->value,
             is_limit ? "limit" : "value", wk_type_name(argument->type));
    s->at = start;
    wki_scan_fail(s, problem);
}

static void read_fill(wki_scanner *s, wki_argument *argument)
{
    if (wki_scan_takes(s, "index")) {
        argument->fill = WKI_FILL_INDEX;
    } else if (wki_scan_takes(s, "random")) {
        argument->fill = WKI_FILL_RANDOM;
        argument->value = is_real(argument->type) ? 1 : 100;
        if (*s->at == '(')
            read_value(s, argument);
    } else {
        argument->fill = WKI_FILL_VALUE;
        read_value(s, argument);
    }
}

static wki_argument read_argument(wki_scanner *s)
{
    bool in = wki_scan_takes(s, "in");
    bool out = !in && wki_scan_takes(s, "out");
    bool scratch = !in && !out && wki_scan_takes(s, "scratch");
    bool has_role = in || out || scratch || wki_scan_takes(s, "inout");
    wki_argument argument = {.type = read_type(s)};
    if (!wki_scan_takes(s, "[")) {
        if (has_role || !wki_scan_takes(s, "="))
            wki_scan_fail(s, "expected [COUNT] for an array, or =VALUE for a number");
        read_value(s, &argument);
        return argument;
    }
    argument.count = wki_scan_count(s, 1, LARGEST_ARRAY);
    argument.written = !in;
    argument.checked = !in && !scratch;
    if (!wki_scan_takes(s, "]"))
        wki_scan_fail(s, "expected ]");
    if (wki_scan_takes(s, "=")) {
        read_fill(s, &argument);
    } else if (!out && !scratch) {
        argument.fill = WKI_FILL_RANDOM;
        argument.value = is_real(argument.type) ? 1 : 100;
    }
    return argument;
}

wk_status wki_read_arguments(wk_context *ctx, const char *text, const wki_scope *scope,
                             wki_plan *plan)
{
    wki_scanner s = wki_scan(ctx, "the arguments", text, scope);
    for (bool more = *text != '\0'; more; more = wki_scan_takes(&s, ",")) {
        if (plan->argument_count == WKI_MOST_ARGUMENTS)
            wki_scan_fail(&s, "there are more than 64");
        else
            plan->arguments[plan->argument_count++] = read_argument(&s);
    }
    return wki_scan_end(&s);
}

/* An integer keeps its low bytes, which come first on every host that CUDA has. */
static void store(wk_type type, double value, unsigned char *to)
{
    float single = (float)value;
    uint64_t whole = is_real(type) ? 0 : value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value;
    const void *from = type == WK_F64 ? (void *)&value : type == WK_F32 ? (void *)&single : &whole;
    memcpy(to, from, wk_type_size(type));
}

static double load(wk_type type, const unsigned char *from)
{
    union {
        float single;
        double real;
        uint64_t whole;
    } value = {.whole = 0};
    size_t bytes = wk_type_size(type);
    memcpy(&value, from, bytes);
    if (is_real(type))
        return type == WK_F32 ? value.single : value.real;
    bool negative = is_signed(type) && from[bytes - 1] & 0x80;
    return negative ? -(double)(-value.whole & UINT64_MAX >> (64 - 8 * bytes))
                    : (double)value.whole;
}

void wki_fill_argument(const wki_argument *argument, size_t index, void *data)
{
    size_t bytes = wk_type_size(argument->type);
    uint64_t stream = (uint64_t)index * LARGEST_ARRAY;
    for (size_t i = 0; i < wki_max(argument->count, 1); i++) {
        double value = argument->fill == WKI_FILL_INDEX ? (double)i : argument->value;
        /* A float has 24 bits; more could round up to the limit. */
        if (argument->fill == WKI_FILL_RANDOM)
            value *= argument->type == WK_F32 ? (double)(wki_random(stream + i) >> 40) * 0x1p-24
                                              : (double)(wki_random(stream + i) >> 11) * 0x1p-53;
        store(argument->type, value, (unsigned char *)data + i * bytes);
    }
}

static double mean_magnitude(const wki_argument *argument, const unsigned char *data)
{
    double mean = 0;
    for (size_t i = 0; i < argument->count; i++) {
        double value = load(argument->type, data + i * wk_type_size(argument->type));
        mean += isfinite(value) ? fabs(value) / (double)argument->count : 0;
    }
    return mean;
}

bool wki_arrays_match(const wki_argument *argument, double tolerance, const void *got,
                      const void *want, char *difference, size_t size)
{
    if (memcmp(got, want, wki_argument_bytes(argument)) == 0)
        return true;
    wk_type type = argument->type;
    size_t bytes = wk_type_size(type);
    tolerance = tolerance >= 0 ? tolerance : type == WK_F32 ? 1e-4 : 1e-10;
    double typical = is_real(type) ? mean_magnitude(argument, want) : 0;
    for (size_t i = 0; i < argument->count; i++) {
        const unsigned char *mine = (const unsigned char *)got + i * bytes;
        const unsigned char *theirs = (const unsigned char *)want + i * bytes;
        double a = load(type, mine);
        double b = load(type, theirs);
        bool near = is_real(type) && isfinite(a - b) &&
                    fabs(a - b) <= tolerance * fmax(typical, fmax(fabs(a), fabs(b)));
        if (near || (isnan(a) && isnan(b)) || memcmp(mine, theirs, bytes) == 0)
            continue;
        int digits = type == WK_F32 ? 9 : 17;
        snprintf(difference, size, "element %zu is %.*g, not %.*g", i, digits, a, digits, b);
        return false;
    }
    return true;
}
