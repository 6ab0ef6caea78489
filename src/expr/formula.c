/* The parser, by recursive descent:
 *
 *     comparison = sum [("<" | "<=" | ">" | ">=") sum]
 *     sum        = product {("+" | "-") product}
 *     product    = signed {("*" | "/") signed}
 *     signed     = ("+" | "-") signed | operand [("^" | "**") signed]
 *     operand    = number | name | name "(" comparison {"," comparison} ")" | "(" comparison ")"
 *
 * Every cycle passes through "signed", which is where nesting is counted. Operations on numbers
 * alone are done at once. After the first mistake the parser only unwinds. */
#include "expr/formula.h"

#include "core/memory.h"

#include <locale.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(WK_MAX_FORMULA_STEPS < (2 << WKI_STACK_DEPTH) - 1, "the stack could overflow");

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
#define SPACES " \t\r\n"

typedef struct {
    const char *name;
    wki_operation operation;
    int operands;
} function;

#define FUNCTION(code, name, operands, expression) {name, WKI_OP_##code, operands},
static const function FUNCTIONS[] = {{"ln", WKI_OP_LOG, 1},
                                     {"arcsin", WKI_OP_ASIN, 1},
                                     {"arccos", WKI_OP_ACOS, 1},
                                     {"arctan", WKI_OP_ATAN, 1},
                                     WKI_EACH_OPERATION(FUNCTION)};

static const struct {
    const char *name;
    double value;
} CONSTANTS[] = {{"pi", M_PI}, {"e", M_E}, {"inf", INFINITY}};

typedef struct {
    wk_context *ctx;
    const char *text, *at;
    const wki_variable *variables;
    int variable_count;
    locale_t c_locale;
    wki_formula out;
    int nesting;
    bool failed;
} parser;

/* A subtree: the steps from first to the present end, and the stack that they need. */
typedef struct {
    int first, depth;
} subtree;

/* The message shows the text around where, with a caret under it. */
__attribute__((format(printf, 3, 4))) static subtree mistake(parser *p, const char *where,
                                                             const char *format, ...)
{
    enum { AROUND = 36 };
    if (p->failed)
        return (subtree){0};
    p->failed = true;
    char cause[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);

    size_t column = (size_t)(where - p->text);
    size_t before = wki_min(column, AROUND);
    char shown[2 * AROUND + 1];
    snprintf(shown, sizeof shown, "%.*s", 2 * AROUND, where - before);
    for (char *c = shown; *c; c++)
        if (*c < ' ' || *c > '~')
            *c = strchr(SPACES, *c) ? ' ' : '?';
    wki_set_error(p->ctx, "column %zu of the formula: %s\n    %s\n    %*s^", column + 1, cause,
                  shown, (int)before, "");
    return (subtree){0};
}

/* Skips spaces, and then token if that comes next. */
static bool take(parser *p, const char *token)
{
    p->at += strspn(p->at, SPACES);
    if (p->failed || strncmp(p->at, token, strlen(token)) != 0)
        return false;
    p->at += strlen(token);
    return true;
}

/* For a character that cannot follow a complete operand, or cannot start one. */
static subtree unexpected(parser *p, const char *wanted)
{
    char c = *p->at;
    if (c == '\0')
        return mistake(p, p->at, "it ends where %s should be", wanted);
    if (c < ' ' || c > '~')
        return mistake(p, p->at, "this character is not plain ASCII: type - * / ^ and pi");
    if (strchr(DIGITS LETTERS "(", c))
        return mistake(p, p->at, "an operator is missing: multiplication is written with *");
    return mistake(p, p->at, "\"%c\" stands where %s should be", c, wanted);
}

/* ---- Building the tree ---- */

static subtree append(parser *p, wki_step step, subtree whole)
{
    if (p->out.count == WK_MAX_FORMULA_STEPS)
        return mistake(p, p->at, "it has more than %d numbers, variables and operations",
                       WK_MAX_FORMULA_STEPS);
    p->out.steps[p->out.count++] = step;
    return whole;
}

static subtree leaf(parser *p, wki_step step)
{
    return append(p, step, (subtree){p->out.count, 1});
}

/* The number that the steps from first to end are, or NULL. */
static double *as_number(parser *p, int first, int end)
{
    wki_step *step = &p->out.steps[first];
    return end == first + 1 && step->operation == WKI_OP_NUMBER ? &step->number : NULL;
}

static subtree unary(parser *p, wki_operation operation, subtree a)
{
    if (p->failed)
        return a;
    double *number = as_number(p, a.first, p->out.count);
    if (!number)
        return append(p, (wki_step){.operation = (uint8_t)operation, .operands = 1}, a);
    *number = wki_apply_operation(operation, *number, 0);
    return a;
}

/* Small whole powers become multiplications, which are many times faster than pow and the same on
 * every back end. False if exponent is not one of them. */
static bool multiply_out(parser *p, subtree base, double exponent)
{
    static const struct {
        int prime;
        wki_operation operation;
    } factors[] = {{2, WKI_OP_SQUARE}, {3, WKI_OP_CUBE}, {5, WKI_OP_FIFTH}, {7, WKI_OP_SEVENTH}};
    if (!(fabs(exponent) <= 10) || exponent == 0 || exponent != floor(exponent))
        return false;
    p->out.count--;
    int left = (int)fabs(exponent);
    for (size_t i = 0; i < WKI_COUNT_OF(factors); i++)
        for (; left % factors[i].prime == 0; left /= factors[i].prime)
            unary(p, factors[i].operation, base);
    if (exponent < 0)
        unary(p, WKI_OP_INVERT, base);
    return true;
}

static void reverse(wki_step *steps, int first, int end)
{
    for (end--; first < end; first++, end--) {
        wki_step held = steps[first];
        steps[first] = steps[end];
        steps[end] = held;
    }
}

static subtree binary(parser *p, wki_operation operation, subtree a, subtree b)
{
    if (p->failed)
        return a;
    double *left = as_number(p, a.first, b.first);
    double *right = as_number(p, b.first, p->out.count);
    if (left && right) {
        *left = wki_apply_operation(operation, *left, *right);
        p->out.count--;
        return a;
    }
    if (operation == WKI_OP_POWER && right && multiply_out(p, a, *right))
        return a;
    bool swapped = b.depth > a.depth;
    if (swapped) {
        reverse(p->out.steps, a.first, b.first);
        reverse(p->out.steps, b.first, p->out.count);
        reverse(p->out.steps, a.first, p->out.count);
    }
    int depth = swapped ? b.depth : a.depth + (a.depth == b.depth);
    return append(p, (wki_step){.operation = (uint8_t)operation, .operands = 2, .swapped = swapped},
                  (subtree){a.first, depth});
}

/* ---- The grammar ---- */

static subtree parse_comparison(parser *p);

size_t wki_name_length(const char *text)
{
    return strspn(text, LETTERS) ? strspn(text, LETTERS DIGITS) : 0;
}

static bool is_named(const char *name, const char *text, size_t length)
{
    return name && strlen(name) == length && memcmp(name, text, length) == 0;
}

static const function *find_function(const char *name, size_t length)
{
    for (size_t i = 0; i < WKI_COUNT_OF(FUNCTIONS); i++)
        if (is_named(FUNCTIONS[i].name, name, length))
            return &FUNCTIONS[i];
    return NULL;
}

static subtree parse_call(parser *p, const char *name, const function *called)
{
    subtree arguments[2] = {{0}};
    int count = 0;
    do
        arguments[count++] = parse_comparison(p);
    while (count < called->operands && take(p, ","));
    if (count < called->operands ? take(p, ")") : take(p, ","))
        return mistake(p, name, "%s takes %s", called->name,
                       called->operands == 1 ? "one argument" : "two arguments");
    if (!take(p, ")"))
        return unexpected(p, count < called->operands ? "\",\"" : "\")\"");
    return count == 1 ? unary(p, called->operation, arguments[0])
                      : binary(p, called->operation, arguments[0], arguments[1]);
}

static subtree parse_name(parser *p, size_t length)
{
    const char *name = p->at;
    p->at += length;
    const function *called = find_function(name, length);
    if (called && take(p, "("))
        return parse_call(p, name, called);
    for (int i = 0; i < p->variable_count; i++)
        if (is_named(p->variables[i].name, name, length))
            return leaf(p, (wki_step){.operation = WKI_OP_VARIABLE, .variable = (uint8_t)i});
    for (size_t i = 0; i < WKI_COUNT_OF(CONSTANTS); i++)
        if (is_named(CONSTANTS[i].name, name, length))
            return leaf(p, (wki_step){.operation = WKI_OP_NUMBER, .number = CONSTANTS[i].value});
    int shown = (int)wki_min(length, 40);
    if (called)
        return mistake(p, name, "%.*s needs its argument in brackets", shown, name);
    if (take(p, "("))
        return mistake(p, name, "there is no function \"%.*s\"", shown, name);
    return mistake(p, name, "\"%.*s\" is not pi, e%s", shown, name,
                   p->variable_count ? ", inf or a variable that has a range" : " or inf");
}

static subtree parse_number(parser *p)
{
    const char *start = p->at;
    char *end = NULL;
    double number = strtod_l(start, &end, p->c_locale);
    if (end == start)
        return unexpected(p, "a number");
    /* strtod would read 0x1 as hexadecimal, where 0*x1 was more likely meant. */
    if (start[0] == '0' && (start[1] == 'x' || start[1] == 'X')) {
        p->at++;
        return unexpected(p, "an operator");
    }
    if (isinf(number))
        return mistake(p, start, "this number is too large for a double");
    p->at = end;
    return leaf(p, (wki_step){.operation = WKI_OP_NUMBER, .number = number});
}

static subtree parse_operand(parser *p)
{
    if (take(p, "(")) {
        subtree inside = parse_comparison(p);
        return take(p, ")") ? inside : unexpected(p, "\")\"");
    }
    size_t length = wki_name_length(p->at);
    if (length)
        return parse_name(p, length);
    if (*p->at && strchr(DIGITS ".", *p->at))
        return parse_number(p);
    return unexpected(p, "a number, a name or \"(\"");
}

static subtree parse_signed(parser *p)
{
    if (p->nesting > WK_MAX_FORMULA_NESTING)
        return mistake(p, p->at, "it nests more than %d deep", WK_MAX_FORMULA_NESTING);
    p->nesting++;
    subtree result;
    if (take(p, "-")) {
        result = unary(p, WKI_OP_NEGATE, parse_signed(p));
    } else if (take(p, "+")) {
        result = parse_signed(p);
    } else {
        result = parse_operand(p);
        if (take(p, "^") || take(p, "**"))
            result = binary(p, WKI_OP_POWER, result, parse_signed(p));
    }
    p->nesting--;
    return result;
}

static subtree parse_product(parser *p)
{
    subtree result = parse_signed(p);
    while (take(p, "*") || take(p, "/")) {
        wki_operation operation = p->at[-1] == '*' ? WKI_OP_MULTIPLY : WKI_OP_DIVIDE;
        result = binary(p, operation, result, parse_signed(p));
    }
    return result;
}

static subtree parse_sum(parser *p)
{
    subtree result = parse_product(p);
    while (take(p, "+") || take(p, "-")) {
        wki_operation operation = p->at[-1] == '+' ? WKI_OP_ADD : WKI_OP_SUBTRACT;
        result = binary(p, operation, result, parse_product(p));
    }
    return result;
}

static subtree parse_comparison(parser *p)
{
    static const struct {
        const char *token;
        wki_operation operation;
    } comparisons[] = {
        {"<=", WKI_OP_AT_MOST}, {"<", WKI_OP_LESS}, {">=", WKI_OP_AT_LEAST}, {">", WKI_OP_GREATER}};
    subtree result = parse_sum(p);
    for (size_t i = 0; i < WKI_COUNT_OF(comparisons); i++) {
        if (!take(p, comparisons[i].token))
            continue;
        result = binary(p, comparisons[i].operation, result, parse_sum(p));
        if (take(p, "<") || take(p, ">"))
            return mistake(p, p->at - 1, "comparisons do not chain: write (a<b)*(b<c)");
        break;
    }
    return result;
}

wk_status wki_parse_formula(wk_context *ctx, const char *text, const wki_variable *variables,
                            int variable_count, wki_formula *formula)
{
    *formula = (wki_formula){0};
    if (!text)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "formula is NULL");
    parser p = {.ctx = ctx,
                .text = text,
                .at = text,
                .variables = variables,
                .variable_count = variable_count,
                .c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0)};
    if (!p.c_locale)
        return wki_fail(ctx, WK_OUT_OF_MEMORY, "out of host memory");
    wk_status st =
        wki_alloc_array(ctx, WK_MAX_FORMULA_STEPS, sizeof(wki_step), (void **)&p.out.steps);
    if (st == WK_OK) {
        parse_comparison(&p);
        if (*p.at)
            unexpected(&p, "an operator");
        st = p.failed ? WK_BAD_INPUT : WK_OK;
    }
    freelocale(p.c_locale);
    if (st == WK_OK)
        *formula = p.out;
    else
        free(p.out.steps);
    return st;
}

wk_status wk_evaluate_constant(wk_context *ctx, const char *formula, double *value)
{
    wk_status st = wki_usable(ctx);
    if (st != WK_OK)
        return st;
    if (!value)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "value is NULL");
    wki_formula parsed;
    st = wki_parse_formula(ctx, formula, NULL, 0, &parsed);
    if (st == WK_OK)
        *value = parsed.steps[0].number;
    free(parsed.steps);
    return st;
}
