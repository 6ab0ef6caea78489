/* The parser, by recursive descent:
 *
 *     comparison = sum [("<" | "<=" | ">" | ">=") sum]
 *     sum        = product {("+" | "-") product}
 *     product    = signed {("*" | "/") signed}
 *     signed     = ("+" | "-") signed | operand [("^" | "**") signed]
 *     operand    = number | name | name "(" comparison {"," comparison} ")" | "(" comparison ")"
 *
 * Every cycle passes through "signed", which is where nesting is counted. After the first mistake
 * the parser only unwinds. */
#include "expr/tree.h"

#include <locale.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
#define SPACES " \t\r\n"

typedef struct {
    const char *name;
    wki_operation operation;
    int operands;
    int order; /* of a Bessel function that takes one argument */
} function;

#define FUNCTION(code, name, operands, expression) {name, WKI_OP_##code, operands, 0},
static const function FUNCTIONS[] = {
    {"if", WKI_OP_WHEN, 3, 0},     {"ln", WKI_OP_LOG, 1, 0},      {"arcsin", WKI_OP_ASIN, 1, 0},
    {"arccos", WKI_OP_ACOS, 1, 0}, {"arctan", WKI_OP_ATAN, 1, 0}, {"j0", WKI_OP_BESSEL_J, 1, 0},
    {"j1", WKI_OP_BESSEL_J, 1, 1}, {"jn", WKI_OP_BESSEL_J, 2, 0}, {"y0", WKI_OP_BESSEL_Y, 1, 0},
    {"y1", WKI_OP_BESSEL_Y, 1, 1}, {"yn", WKI_OP_BESSEL_Y, 2, 0}, {"i0", WKI_OP_BESSEL_I, 1, 0},
    {"i1", WKI_OP_BESSEL_I, 1, 1}, {"k0", WKI_OP_BESSEL_K, 1, 0}, {"k1", WKI_OP_BESSEL_K, 1, 1},
    WKI_EACH_OPERATION(FUNCTION)};

static const struct {
    const char *name;
    double value;
} CONSTANTS[] = {{"pi", M_PI}, {"e", M_E}, {"inf", INFINITY}};

typedef struct {
    const char *at;
    const char *const *names; /* of variables */
    size_t name_count;
    const wki_named_number *numbers;
    size_t number_count;
    bool in_shape; /* an x may end a name or a number */
    locale_t c_locale;
    wki_tree tree;
    int nesting;
    const char *failed; /* where */
    char *problem;
} parser;

__attribute__((format(printf, 3, 4))) static wki_node_id mistake(parser *p, const char *where,
                                                                 const char *format, ...)
{
    if (p->failed)
        return 0;
    p->failed = where;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(p->problem, WKI_MISTAKE_BYTES, format, arguments);
    va_end(arguments);
    return 0;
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
static wki_node_id unexpected(parser *p, const char *wanted)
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

/* ---- The grammar ---- */

static wki_node_id parse_comparison(parser *p);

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

static wki_node_id parse_call(parser *p, const char *name, const function *called)
{
    wki_node_id arguments[3] = {0};
    int count = 0;
    do
        arguments[count++] = parse_comparison(p);
    while (count < called->operands && take(p, ","));
    if (count < called->operands ? take(p, ")") : take(p, ","))
        return mistake(p, name, "%s takes %s", called->name,
                       called->operands == 1   ? "one argument"
                       : called->operands == 2 ? "two arguments"
                                               : "three arguments");
    if (!take(p, ")"))
        return unexpected(p, count < called->operands ? "\",\"" : "\")\"");
    wki_tree *tree = &p->tree;
    wki_operation operation = called->operation;
    if (count == 3)
        return wki_tree_if(tree, arguments[0], arguments[1], arguments[2]);
    if (count == 2)
        return wki_tree_binary(tree, operation, arguments[0], arguments[1]);
    if (operation >= WKI_OP_BESSEL_J && operation <= WKI_OP_BESSEL_K)
        return wki_tree_binary(tree, operation, wki_tree_number(tree, called->order), arguments[0]);
    return wki_tree_unary(tree, operation, arguments[0]);
}

/* The longest that is the whole name, or the part of it before an x. */
static const wki_named_number *find_number(const parser *p, const char *name, size_t length)
{
    const wki_named_number *found = NULL;
    for (size_t i = 0; i < p->number_count; i++) {
        const wki_named_number *number = &p->numbers[i];
        if (strncmp(name, number->name, number->length) == 0 &&
            (number->length == length || name[number->length] == 'x') &&
            (!found || number->length > found->length))
            found = number;
    }
    return found;
}

static wki_node_id unknown_name(parser *p, const char *name, int length)
{
    char known[WKI_MISTAKE_BYTES / 2] = "";
    for (size_t i = 0; i < p->name_count + p->number_count; i++) {
        size_t used = strlen(known);
        if (p->name_count && !p->names[i])
            continue;
        snprintf(known + used, sizeof known - used, "%.*s, ",
                 (int)(p->name_count ? strlen(p->names[i]) : p->numbers[i].length),
                 p->name_count ? p->names[i] : p->numbers[i].name);
    }
    return mistake(p, name, "\"%.*s\" is not one of %spi, e and inf", length, name, known);
}

static wki_node_id parse_name(parser *p, size_t length)
{
    const char *name = p->at;
    p->at += length;
    const function *called = find_function(name, length);
    if (called && take(p, "("))
        return parse_call(p, name, called);
    for (size_t i = 0; i < p->name_count; i++)
        if (is_named(p->names[i], name, length))
            return wki_tree_variable(&p->tree, (int)i);
    const wki_named_number *number = find_number(p, name, length);
    if (number) {
        p->at = name + number->length;
        return isnan(number->value) ? mistake(p, name, "this name has a value that is no number")
                                    : wki_tree_number(&p->tree, number->value);
    }
    for (size_t i = 0; i < WKI_COUNT_OF(CONSTANTS); i++)
        if (is_named(CONSTANTS[i].name, name, length))
            return wki_tree_number(&p->tree, CONSTANTS[i].value);
    int shown = (int)wki_min(length, 40);
    if (called)
        return mistake(p, name, "%.*s needs its argument in brackets", shown, name);
    if (take(p, "("))
        return mistake(p, name, "there is no function \"%.*s\"", shown, name);
    return unknown_name(p, name, shown);
}

static wki_node_id parse_number(parser *p)
{
    const char *start = p->at;
    char *end = NULL;
    double number = strtod_l(start, &end, p->c_locale);
    if (end == start)
        return unexpected(p, "a number");
    /* strtod would read 0x1 as hexadecimal, where a shape or 0*x1 was meant. */
    if (start[0] == '0' && (start[1] == 'x' || start[1] == 'X')) {
        p->at++;
        return p->in_shape ? wki_tree_number(&p->tree, 0) : unexpected(p, "an operator");
    }
    if (isinf(number))
        return mistake(p, start, "this number is too large for a double");
    p->at = end;
    return wki_tree_number(&p->tree, number);
}

static wki_node_id parse_operand(parser *p)
{
    if (take(p, "(")) {
        wki_node_id inside = parse_comparison(p);
        return take(p, ")") ? inside : unexpected(p, "\")\"");
    }
    size_t length = wki_name_length(p->at);
    if (length)
        return parse_name(p, length);
    if (*p->at && strchr(DIGITS ".", *p->at))
        return parse_number(p);
    return unexpected(p, "a number, a name or \"(\"");
}

static wki_node_id parse_signed(parser *p)
{
    if (p->nesting > WKI_FORMULA_NESTING)
        return mistake(p, p->at, "it nests more than %d deep", WKI_FORMULA_NESTING);
    if (p->tree.problem)
        return mistake(p, p->at, "%s", p->tree.problem);
    p->nesting++;
    wki_node_id result;
    if (take(p, "-")) {
        result = wki_tree_unary(&p->tree, WKI_OP_NEGATE, parse_signed(p));
    } else if (take(p, "+")) {
        result = parse_signed(p);
    } else {
        result = parse_operand(p);
        if (take(p, "^") || take(p, "**"))
            result = wki_tree_binary(&p->tree, WKI_OP_POWER, result, parse_signed(p));
    }
    p->nesting--;
    return result;
}

static wki_node_id parse_product(parser *p)
{
    wki_node_id result = parse_signed(p);
    while (take(p, "*") || take(p, "/")) {
        wki_operation operation = p->at[-1] == '*' ? WKI_OP_MULTIPLY : WKI_OP_DIVIDE;
        result = wki_tree_binary(&p->tree, operation, result, parse_signed(p));
    }
    return result;
}

static wki_node_id parse_sum(parser *p)
{
    wki_node_id result = parse_product(p);
    while (take(p, "+") || take(p, "-")) {
        wki_operation operation = p->at[-1] == '+' ? WKI_OP_ADD : WKI_OP_SUBTRACT;
        result = wki_tree_binary(&p->tree, operation, result, parse_product(p));
    }
    return result;
}

static wki_node_id parse_comparison(parser *p)
{
    static const struct {
        const char *token;
        wki_operation operation;
    } comparisons[] = {
        {"<=", WKI_OP_AT_MOST}, {"<", WKI_OP_LESS}, {">=", WKI_OP_AT_LEAST}, {">", WKI_OP_GREATER}};
    wki_node_id result = parse_sum(p);
    for (size_t i = 0; i < WKI_COUNT_OF(comparisons); i++) {
        if (!take(p, comparisons[i].token))
            continue;
        result = wki_tree_binary(&p->tree, comparisons[i].operation, result, parse_sum(p));
        if (take(p, "<") || take(p, ">"))
            return mistake(p, p->at - 1, "comparisons do not chain: write (a<b)*(b<c)");
        break;
    }
    return result;
}

/* Reads as much of the text as is a formula. The caller frees the tree. */
static wki_node_id parse(parser *p)
{
    p->tree = wki_tree_start();
    p->c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!p->c_locale)
        return mistake(p, p->at, "out of host memory");
    wki_node_id root = parse_comparison(p);
    freelocale(p->c_locale);
    return p->tree.problem ? mistake(p, p->at, "%s", p->tree.problem) : root;
}

/* The message shows the text around the mistake, with a caret under it. */
static wk_status report_mistake(wk_context *ctx, const char *text, const parser *p)
{
    enum { AROUND = 36 };
    size_t column = (size_t)(p->failed - text);
    size_t before = wki_min(column, AROUND);
    char shown[2 * AROUND + 1];
    snprintf(shown, sizeof shown, "%.*s", 2 * AROUND, p->failed - before);
    for (char *c = shown; *c; c++)
        if (*c < ' ' || *c > '~')
            *c = strchr(SPACES, *c) ? ' ' : '?';
    return wki_fail(ctx, WK_BAD_INPUT, "column %zu of the formula: %s\n    %s\n    %*s^",
                    column + 1, p->problem, shown, (int)before, "");
}

wk_status wki_parse_formula(wk_context *ctx, const char *text, const char *const *names,
                            int name_count, wki_formula *formula)
{
    *formula = (wki_formula){0};
    if (!text)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "formula is NULL");
    char problem[WKI_MISTAKE_BYTES];
    parser p = {.at = text, .names = names, .name_count = (size_t)name_count, .problem = problem};
    wki_node_id root = parse(&p);
    if (*p.at)
        unexpected(&p, "an operator");
    wk_status st = p.failed && !p.tree.out_of_memory ? report_mistake(ctx, text, &p)
                                                     : wki_tree_write(ctx, &p.tree, root, formula);
    free(p.tree.nodes);
    return st;
}

bool wki_read_constant(const char **text, const wki_named_number *numbers, size_t count,
                       double *value, char problem[WKI_MISTAKE_BYTES])
{
    problem[0] = '\0';
    parser p = {.at = *text,
                .numbers = numbers,
                .number_count = count,
                .in_shape = true,
                .problem = problem};
    wki_node_id root = parse(&p);
    *value = p.failed ? 0 : p.tree.nodes[root].step.number;
    *text = p.failed ? p.failed : p.at;
    free(p.tree.nodes);
    return !p.failed;
}
