/* Operations on numbers alone are done at once. A few forms are rewritten: those that lose digits
 * by cancellation, small whole powers, and products with a comparison. */
#include "expr/tree.h"

#include "core/memory.h"

#include <math.h>
#include <stdlib.h>

_Static_assert(WKI_FORMULA_STEPS < (2 << WKI_STACK_DEPTH) - 1, "the stack could overflow");

static wki_node_id add(wki_tree *tree, wki_node node)
{
    if (node.steps > WKI_FORMULA_STEPS)
        tree->problem = "it has more than 4096 numbers, variables and operations";
    if (!tree->problem && tree->count == tree->capacity) {
        int capacity = 2 * tree->capacity + 24;
        wki_node *nodes =
            capacity < 1 << 28 ? realloc(tree->nodes, (size_t)capacity * sizeof node) : NULL;
        tree->out_of_memory = !nodes;
        tree->problem = nodes ? NULL : "out of host memory";
        tree->nodes = nodes ? nodes : tree->nodes;
        tree->capacity = capacity;
    }
    if (tree->problem)
        return 0;
    tree->nodes[tree->count] = node;
    return tree->count++;
}

static wki_node_id number(wki_tree *tree, double value, bool is_condition)
{
    wki_step step = {.operation = WKI_OP_NUMBER, .number = value};
    return add(tree, (wki_node){step, 0, 0, 1, 1, is_condition});
}

/* Node 0 is what a failed call gives. */
wki_tree wki_tree_start(void)
{
    wki_tree tree = {0};
    number(&tree, NAN, false);
    return tree;
}

wki_node_id wki_tree_number(wki_tree *tree, double value)
{
    return number(tree, value, false);
}

wki_node_id wki_tree_variable(wki_tree *tree, int variable)
{
    wki_step step = {.operation = WKI_OP_VARIABLE, .variable = (uint8_t)variable};
    return add(tree, (wki_node){step, 0, 0, 1, 1, false});
}

static bool is(wki_node node, wki_operation operation)
{
    return node.step.operation == operation;
}

static bool is_one(wki_node node)
{
    return is(node, WKI_OP_NUMBER) && node.step.number == 1;
}

static bool are_same(const wki_tree *tree, wki_node_id first, wki_node_id second)
{
    const wki_node *a = &tree->nodes[first];
    const wki_node *b = &tree->nodes[second];
    return first == second ||
           (a->steps == b->steps && a->step.operation == b->step.operation &&
            a->step.variable == b->step.variable && a->step.number == b->step.number &&
            are_same(tree, a->a, b->a) && are_same(tree, a->b, b->b));
}

wki_node_id wki_tree_unary(wki_tree *tree, wki_operation operation, wki_node_id a)
{
    if (tree->problem)
        return 0;
    wki_node operand = tree->nodes[a];
    if (operation == WKI_OP_NEGATE && (operand.is_condition || is(operand, WKI_OP_WHEN)))
        return wki_tree_binary(tree, WKI_OP_MULTIPLY, a, wki_tree_number(tree, -1));
    if (is(operand, WKI_OP_NUMBER))
        return wki_tree_number(tree, wki_apply_operation(operation, operand.step.number, 0));
    if (operation == WKI_OP_LOG && is(operand, WKI_OP_ADD)) {
        if (is_one(tree->nodes[operand.a]))
            return wki_tree_unary(tree, WKI_OP_LOG1P, operand.b);
        if (is_one(tree->nodes[operand.b]))
            return wki_tree_unary(tree, WKI_OP_LOG1P, operand.a);
    }
    if (operation == WKI_OP_LOG && is(operand, WKI_OP_SUBTRACT) && is_one(tree->nodes[operand.a]))
        return wki_tree_unary(tree, WKI_OP_LOG1P, wki_tree_unary(tree, WKI_OP_NEGATE, operand.b));
    wki_step step = {.operation = (uint8_t)operation, .operands = 1};
    return add(tree, (wki_node){step, a, 0, operand.steps + 1, operand.depth, false});
}

/* Multiplications are many times faster than pow, and the same on every back end. */
static wki_node_id multiply_out(wki_tree *tree, wki_node_id base, double exponent)
{
    static const struct {
        int prime;
        wki_operation operation;
    } factors[] = {{2, WKI_OP_SQUARE}, {3, WKI_OP_CUBE}, {5, WKI_OP_FIFTH}, {7, WKI_OP_SEVENTH}};
    int left = (int)fabs(exponent);
    for (size_t i = 0; i < WKI_COUNT_OF(factors); i++)
        for (; left % factors[i].prime == 0; left /= factors[i].prime)
            base = wki_tree_unary(tree, factors[i].operation, base);
    return exponent < 0 ? wki_tree_unary(tree, WKI_OP_INVERT, base) : base;
}

/* A product with a false comparison among its factors is 0, whatever the others are, so that
 * sqrt(1-x^2)*(x^2<1) has a value everywhere. The comparisons move to the top of the product.
 * Gives 0 if there is none. */
static wki_node_id mask(wki_tree *tree, wki_operation operation, wki_node_id a, wki_node_id b)
{
    wki_node left = tree->nodes[a];
    wki_node right = tree->nodes[b];
    if (operation == WKI_OP_MULTIPLY && !left.is_condition && !is(left, WKI_OP_WHEN))
        return right.is_condition || is(right, WKI_OP_WHEN) ? mask(tree, operation, b, a) : 0;
    if (left.is_condition)
        return wki_tree_binary(tree, WKI_OP_WHEN, a,
                               operation == WKI_OP_DIVIDE ? wki_tree_unary(tree, WKI_OP_INVERT, b)
                                                          : b);
    if (is(left, WKI_OP_WHEN))
        return wki_tree_binary(tree, WKI_OP_WHEN, left.a,
                               wki_tree_binary(tree, operation, left.b, b));
    return 0;
}

/* Gives 0 if the operation stays as it is. */
static wki_node_id rewrite(wki_tree *tree, wki_operation operation, wki_node_id a, wki_node_id b)
{
    wki_node left = tree->nodes[a];
    wki_node right = tree->nodes[b];
    double exponent = is(right, WKI_OP_NUMBER) ? right.step.number : 0;
    switch (operation) {
    case WKI_OP_POWER:
        return fabs(exponent) <= 10 && exponent != 0 && exponent == floor(exponent)
                   ? multiply_out(tree, a, exponent)
                   : 0;
    case WKI_OP_MULTIPLY:
        if (is_one(right) && !right.is_condition)
            return a;
        return !left.is_condition && are_same(tree, a, b) ? wki_tree_unary(tree, WKI_OP_SQUARE, a)
                                                          : mask(tree, operation, a, b);
    case WKI_OP_DIVIDE:
        return mask(tree, operation, a, b);
    case WKI_OP_WHEN:
        if (!is(right, WKI_OP_WHEN) || right.is_condition)
            return 0;
        return wki_tree_binary(tree, operation, wki_tree_binary(tree, operation, a, right.a),
                               right.b);
    case WKI_OP_SUBTRACT:
        if (is(left, WKI_OP_EXP) && is_one(right))
            return wki_tree_unary(tree, WKI_OP_EXPM1, left.a);
        if (is_one(left) && is(right, WKI_OP_EXP))
            return wki_tree_unary(tree, WKI_OP_NEGATE, wki_tree_unary(tree, WKI_OP_EXPM1, right.a));
        return 0;
    default:
        return 0;
    }
}

wki_node_id wki_tree_binary(wki_tree *tree, wki_operation operation, wki_node_id a, wki_node_id b)
{
    wki_node_id rewritten = tree->problem ? 0 : rewrite(tree, operation, a, b);
    if (rewritten || tree->problem)
        return rewritten;
    wki_node left = tree->nodes[a];
    wki_node right = tree->nodes[b];
    bool is_condition = (operation >= WKI_OP_LESS && operation <= WKI_OP_AT_LEAST) ||
                        (operation == WKI_OP_WHEN && right.is_condition) ||
                        (operation == WKI_OP_SUBTRACT && is_one(left) && right.is_condition);
    if (is(left, WKI_OP_NUMBER) && is(right, WKI_OP_NUMBER))
        return number(tree, wki_apply_operation(operation, left.step.number, right.step.number),
                      is_condition || (operation == WKI_OP_WHEN && left.step.number == 0));
    bool swapped = right.depth > left.depth;
    wki_step step = {.operation = (uint8_t)operation, .operands = 2, .swapped = swapped};
    int depth = swapped ? right.depth : left.depth + (left.depth == right.depth);
    return add(tree, (wki_node){step, a, b, left.steps + right.steps + 1, depth, is_condition});
}

wki_node_id wki_tree_if(wki_tree *tree, wki_node_id condition, wki_node_id a, wki_node_id b)
{
    if (!tree->problem && !tree->nodes[condition].is_condition)
        condition = wki_tree_binary(tree, WKI_OP_LESS, wki_tree_number(tree, 0),
                                    wki_tree_unary(tree, WKI_OP_ABS, condition));
    wki_node_id otherwise =
        wki_tree_binary(tree, WKI_OP_SUBTRACT, wki_tree_number(tree, 1), condition);
    a = wki_tree_binary(tree, WKI_OP_WHEN, condition, a);
    return wki_tree_binary(tree, WKI_OP_ADD, a, wki_tree_binary(tree, WKI_OP_WHEN, otherwise, b));
}

wki_node_id wki_tree_substitute(wki_tree *tree, wki_formula formula, const wki_node_id *variables)
{
    wki_node_id stack[WKI_STACK_DEPTH] = {0};
    wki_node_id *top = stack;
    for (const wki_step *step = formula.steps; step < formula.steps + formula.count; step++) {
        top -= step->operands;
        if (step->operands == 2)
            *top = wki_tree_binary(tree, step->operation, top[step->swapped], top[!step->swapped]);
        else if (step->operands == 1)
            *top = wki_tree_unary(tree, step->operation, *top);
        else if (step->operation == WKI_OP_VARIABLE)
            *top = variables[step->variable];
        else
            *top = wki_tree_number(tree, step->number);
        top++;
    }
    return stack[0];
}

static wki_step *write_node(const wki_tree *tree, wki_node_id id, wki_step *steps)
{
    const wki_node *node = &tree->nodes[id];
    if (node->step.operands > 0)
        steps = write_node(tree, node->step.swapped ? node->b : node->a, steps);
    if (node->step.operands > 1)
        steps = write_node(tree, node->step.swapped ? node->a : node->b, steps);
    *steps = node->step;
    return steps + 1;
}

wk_status wki_tree_write(wk_context *ctx, const wki_tree *tree, wki_node_id root,
                         wki_formula *formula)
{
    *formula = (wki_formula){0};
    if (tree->out_of_memory)
        return wki_fail(ctx, WK_OUT_OF_MEMORY, "%s", tree->problem);
    if (tree->problem)
        return wki_fail(ctx, WK_BAD_INPUT, "the formula is too long: %s", tree->problem);
    int count = tree->nodes[root].steps;
    wk_status st = wki_resize_array(ctx, (size_t)count, sizeof(wki_step), (void **)&formula->steps);
    if (st == WK_OK) {
        formula->count = count;
        write_node(tree, root, formula->steps);
    }
    return st;
}
