/* Building a formula as a tree, which is simplified as it grows and then written out as steps. */
#ifndef WKI_EXPR_TREE_H
#define WKI_EXPR_TREE_H

#include "expr/formula.h"

/* An index into the tree's nodes. A node may be the operand of several others. */
typedef int wki_node_id;

typedef struct {
    wki_step step;
    wki_node_id a, b;
    int steps, depth;  /* that the subtree is written as, and the stack that they need */
    bool is_condition; /* its value is 1, 0 or NaN */
} wki_node;

/* After a failure, building goes on harmlessly, and wki_tree_write reports it. The owner frees
 * nodes. */
typedef struct {
    wki_node *nodes;
    int count, capacity;
    const char *problem;
    bool out_of_memory;
} wki_tree;

wki_tree wki_tree_start(void);
wki_node_id wki_tree_number(wki_tree *tree, double number);
wki_node_id wki_tree_variable(wki_tree *tree, int variable);
wki_node_id wki_tree_unary(wki_tree *tree, wki_operation operation, wki_node_id a);
wki_node_id wki_tree_binary(wki_tree *tree, wki_operation operation, wki_node_id a, wki_node_id b);
wki_node_id wki_tree_if(wki_tree *tree, wki_node_id condition, wki_node_id a, wki_node_id b);

/* A copy of formula in which variables[i] stands for its variable i. */
wki_node_id wki_tree_substitute(wki_tree *tree, wki_formula formula, const wki_node_id *variables);

/* The caller frees formula->steps, which is NULL after a failure. */
wk_status wki_tree_write(wk_context *ctx, const wki_tree *tree, wki_node_id root,
                         wki_formula *formula);

#endif
