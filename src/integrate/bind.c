/* Putting the parameters' values into formulas, and limits that depend on variables. */
#include "integrate/integral.h"

#include "expr/tree.h"

#include <stdlib.h>
#include <string.h>

/* Variables keep their indices, and the swept parameters follow them. */
static wki_node_id bind_node(wki_tree *tree, const wk_integral *integral, wki_formula source,
                             uint64_t swept)
{
    wki_node_id names[WKI_FORMULA_VARIABLES];
    int next = 0;
    for (; next < integral->variable_count; next++)
        names[next] = wki_tree_variable(tree, next);
    for (int i = 0; i < integral->parameter_count; i++)
        names[WKI_FIRST_PARAMETER + i] = swept >> i & 1
                                             ? wki_tree_variable(tree, next++)
                                             : wki_tree_number(tree, integral->parameters[i]);
    return wki_tree_substitute(tree, source, names);
}

static wk_status bind_formula(const wk_integral *integral, wki_formula source, uint64_t swept,
                              wki_formula *formula)
{
    wki_tree tree = wki_tree_start();
    wk_status st =
        wki_tree_write(integral->ctx, &tree, bind_node(&tree, integral, source, swept), formula);
    free(tree.nodes);
    return st;
}

static void drop(wki_formula *formula)
{
    free(formula->steps);
    *formula = (wki_formula){0};
}

static wk_status bind_limit(const wk_integral *integral, wki_limit *limit, uint64_t swept)
{
    if (!limit->source.steps)
        return WK_OK;
    limit->number = NAN;
    wk_status st = bind_formula(integral, limit->source, swept, &limit->formula);
    if (st == WK_OK && wki_formula_is_number(limit->formula)) {
        limit->number = limit->formula.steps->number;
        drop(&limit->formula);
    }
    return st;
}

wk_status wki_bind(wk_integral *integral)
{
    if (integral->is_bound)
        return WK_OK;
    wk_status st = WK_OK;
    if (integral->source.steps)
        st = bind_formula(integral, integral->source, 0, &integral->formula);
    for (int i = 0; st == WK_OK && i < 2 * integral->variable_count; i++) {
        wki_variable *variable = &integral->variables[i / 2];
        st = bind_limit(integral, i % 2 ? &variable->to : &variable->from, 0);
    }
    integral->is_bound = true;
    if (st != WK_OK)
        wki_unbind(integral);
    return st;
}

void wki_unbind(wk_integral *integral)
{
    drop(&integral->formula);
    for (int i = 0; i < integral->variable_count; i++) {
        drop(&integral->variables[i].from.formula);
        drop(&integral->variables[i].to.formula);
    }
    integral->is_bound = false;
}

void wki_start_worker(const wk_integral *integral, wki_integrand_worker *worker)
{
    worker->ctx = (wk_context){.policy = WKI_CPU_ONLY, .threads = 1, .simd = integral->ctx->simd};
    worker->placer = (wki_placer){0};
    worker->ctx.placer = &worker->placer;
    worker->integral = *integral;
    worker->integral.ctx = &worker->ctx;
}

/* ---- Dependent limits ---- */

static wki_interval enclose_limit(const wki_limit *limit, const wki_interval *box)
{
    return limit->formula.steps ? wki_enclose(limit->formula, box)
                                : (wki_interval){limit->number, limit->number};
}

double wki_enclose_ranges(const wk_integral *integral, int first, wki_interval *box)
{
    double volume = 1;
    for (int i = first; i < integral->variable_count; i++) {
        const wki_variable *variable = &integral->variables[i];
        box[i] = wki_hull(enclose_limit(&variable->from, box), enclose_limit(&variable->to, box));
        volume = wki_times(volume, wki_width(box[i]));
    }
    return volume;
}

static wki_node_id limit_node(wki_tree *tree, const wki_limit *limit, const wki_node_id *variables)
{
    return limit->formula.steps ? wki_tree_substitute(tree, limit->formula, variables)
                                : wki_tree_number(tree, limit->number);
}

/* The variable is start + u step, from the limit that is finite. Multiplies *jacobian by the
 * derivative, with the sign of the range. */
static wki_node_id map_variable(wki_tree *tree, const wki_variable *variable,
                                const wki_node_id *variables, wki_node_id u, wki_node_id *jacobian)
{
    bool backwards = isinf(variable->from.number);
    const wki_limit *far = backwards ? &variable->from : &variable->to;
    wki_node_id start = limit_node(tree, backwards ? &variable->to : &variable->from, variables);
    wki_node_id step =
        isinf(far->number)
            ? wki_tree_number(tree, copysign(1, far->number))
            : wki_tree_binary(tree, WKI_OP_SUBTRACT, limit_node(tree, far, variables), start);
    *jacobian = wki_tree_binary(tree, WKI_OP_MULTIPLY, *jacobian,
                                backwards ? wki_tree_unary(tree, WKI_OP_NEGATE, step) : step);
    return wki_tree_binary(tree, WKI_OP_ADD, start,
                           wki_tree_binary(tree, WKI_OP_MULTIPLY, u, step));
}

static wki_interval mapped_range(const wki_variable *variable)
{
    if (!wki_is_dependent(variable))
        return wki_constant_range(variable);
    bool unbounded = isinf(variable->from.number) || isinf(variable->to.number);
    return (wki_interval){0, unbounded ? INFINITY : 1};
}

wk_status wki_map_to_box(const wk_integral *integral, wki_formula *formula, wki_interval *box)
{
    *formula = (wki_formula){0};
    bool any = false;
    for (int i = 0; i < integral->variable_count; i++) {
        any |= wki_is_dependent(&integral->variables[i]);
        box[i] = mapped_range(&integral->variables[i]);
    }
    if (!any)
        return WK_OK;
    if (wki_has_callback(integral))
        return wki_fail(integral->ctx, WK_BAD_ARGUMENT,
                        "only the adaptive rule takes a callback with bounds that depend on "
                        "variables");
    wki_tree tree = wki_tree_start();
    wki_node_id variables[WK_MAX_DIMENSIONS];
    wki_node_id jacobian = wki_tree_number(&tree, 1);
    for (int i = 0; i < integral->variable_count; i++) {
        variables[i] = wki_tree_variable(&tree, i);
        if (wki_is_dependent(&integral->variables[i]))
            variables[i] =
                map_variable(&tree, &integral->variables[i], variables, variables[i], &jacobian);
    }
    wki_node_id integrand = wki_tree_substitute(&tree, integral->formula, variables);
    wk_status st =
        wki_tree_write(integral->ctx, &tree,
                       wki_tree_binary(&tree, WKI_OP_MULTIPLY, integrand, jacobian), formula);
    free(tree.nodes);
    return st;
}

void wki_map_from_box(const wk_integral *integral, double *x)
{
    for (int i = 0; i < integral->variable_count; i++) {
        if (!wki_is_dependent(&integral->variables[i]))
            continue;
        double from = wki_limit_at(&integral->variables[i].from, x);
        double to = wki_limit_at(&integral->variables[i].to, x);
        double start = isinf(from) ? to : from;
        double far = isinf(from) ? from : to;
        x[i] = start + x[i] * (isinf(far) ? copysign(1, far) : far - start);
    }
}

wk_status wki_bind_for_sweep(const wk_integral *integral, uint64_t swept, wki_formula *formula,
                             wki_interval *range)
{
    wki_variable x = integral->variables[0];
    x.from.formula = x.to.formula = *formula = (wki_formula){0};
    wki_formula integrand = {0};
    wk_status st = bind_formula(integral, integral->source, swept, &integrand);
    if (st == WK_OK)
        st = bind_limit(integral, &x.from, swept);
    if (st == WK_OK)
        st = bind_limit(integral, &x.to, swept);
    wki_tree tree = wki_tree_start();
    if (st == WK_OK) {
        wki_node_id variables[1 + WK_MAX_PARAMETERS] = {0};
        for (int i = 0; i <= integral->parameter_count; i++)
            variables[i] = wki_tree_variable(&tree, i);
        wki_node_id jacobian = wki_tree_number(&tree, x.from.number > x.to.number ? -1 : 1);
        if (wki_is_dependent(&x))
            variables[0] = map_variable(&tree, &x, variables, variables[0], &jacobian);
        wki_node_id root = wki_tree_substitute(&tree, integrand, variables);
        st = wki_tree_write(integral->ctx, &tree,
                            wki_tree_binary(&tree, WKI_OP_MULTIPLY, root, jacobian), formula);
        *range = mapped_range(&x);
    }
    free(tree.nodes);
    free(integrand.steps);
    free(x.from.formula.steps);
    free(x.to.formula.steps);
    return st;
}
