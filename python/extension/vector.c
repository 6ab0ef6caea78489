/* Arithmetic on arrays: reductions, element by element, prefix sums and histograms. */
#include "bools.h"
#include "reduction.h"

/* ---- Reductions ---- */

static wk_status reduce_whole(wk_context *ctx, wk_op op, const array *x, wk_number *to,
                              unsigned flags)
{
    switch (op) {
    case WK_OP_MIN:
        return wk_min(ctx, x->type, x->data, x->count, to, flags);
    case WK_OP_MAX:
        return wk_max(ctx, x->type, x->data, x->count, to, flags);
    case WK_OP_MEAN:
        return wk_mean(ctx, x->type, x->data, x->count, &to->f64, flags);
    case WK_OP_NORM:
        return wk_norm(ctx, x->type, x->data, x->count, &to->f64, flags);
    case WK_OP_ARGMIN:
        return wk_argmin(ctx, x->type, x->data, x->count, &to->i64, flags);
    case WK_OP_ARGMAX:
        return wk_argmax(ctx, x->type, x->data, x->count, &to->i64, flags);
    default:
        return wk_sum(ctx, x->type, x->data, x->count, to, flags);
    }
}

/* The memory of an array, as matrices that are each reduced down their columns. */
typedef struct {
    size_t matrices, rows, columns;
} stack;

static stack stack_along(const array *x, int axis)
{
    stack s = {1, 1, 1};
    for (int i = 0; i < x->shape.rank; i++)
        *(axis < 0 || i == axis ? &s.rows
          : i < axis            ? &s.matrices
                                : &s.columns) *= (size_t)x->shape.lengths[i];
    return s;
}

static wk_status reduce_stack(wk_context *ctx, wk_op op, const array *x, stack s, const array *out,
                              unsigned flags)
{
    if (s.columns == 1)
        return wk_reduce_rows(ctx, x->type, x->data, s.matrices, s.rows, op, out->data, flags);
    wk_status st = WK_OK;
    for (size_t i = 0; st == WK_OK && i < s.matrices; i++)
        st = wk_reduce_columns(
            ctx, x->type, (const char *)x->data + i * s.rows * s.columns * x->item_bytes, s.rows,
            s.columns, op, (char *)out->data + i * s.columns * out->item_bytes, flags);
    return st;
}

/* Gives the axis's place in x's own shape. Where a call for each matrix would cost more than a
 * copy, it makes that the last. */
static bool take_for_axis(call *c, PyObject *given, PyObject *axis, unsigned how, array *x,
                          int *which)
{
    enum { LEAST_ON_HOST = 1024, LEAST_ON_GPU = 4 << 20 }; /* elements of a matrix */
    if (!take(c, "x", given, how | ANY_ORDER, x) || !as_axis(x, axis, which))
        return false;
    *which = x->transposed ? x->shape.rank - 1 - *which : *which;
    stack s = stack_along(x, *which);
    if (s.matrices <= 1 || s.columns == 1 ||
        s.rows * s.columns >= (c->on_gpu ? LEAST_ON_GPU : LEAST_ON_HOST))
        return true;
    *which = x->shape.rank - 1;
    return take_rows(c, "x", given, axis, how, x);
}

/* x, op, axis, keepdims, skip_nan */
ARRAY_CALL(reduce, 5)
{
    array x, out;
    wk_op op = (wk_op)PyLong_AsLong(args[1]);
    unsigned flags = 0, keep = 0;
    int axis = -1;
    if (!as_flag(args[3], 1, &keep) || !as_flag(args[4], WK_SKIP_NAN, &flags))
        return NULL;
    bool gives_position = op == WK_OP_ARGMIN || op == WK_OP_ARGMAX;
    bool searches = gives_position || op == WK_OP_MIN || op == WK_OP_MAX;
    unsigned how =
        reducible(op, flags) | (gives_position ? 0 : ANY_ORDER) | (searches ? ANY_TRUE : 0);
    if (args[2] == Py_None ? !take(c, "x", args[0], how, &x)
                           : !take_for_axis(c, args[0], args[2], how, &x, &axis))
        return NULL;
    bool gives_number = axis < 0 && !keep;
    if (op == WK_OP_NORM && !gives_number && !is_float(x.type) && !convert(c, &x, WK_F64))
        return NULL;
    stack s = stack_along(&x, axis);
    bool ends_early = x.holds == BOOLS && searches && s.columns == 1 && x.count && !c->on_gpu &&
                      c->context->may_use_cpu;
    if (x.holds == BOOLS && gives_position && !ends_early && !normalise_bools(c, &x))
        return NULL;
    like(&x, &out);
    if (!keeps_type(op, &x))
        set_reduced_type(c, op, &x, &out);
    if (gives_number) {
        wk_number number = {0};
        if (ends_early)
            search_bools(&x, 1, op, &number);
        bool done = ends_early || RUN(c, reduce_whole(c->ctx, op, &x, &number, flags));
        return done ? scalar_result(c, &out, number) : NULL;
    }
    if (s.rows == 0 && op != WK_OP_SUM && op != WK_OP_NORM)
        return PyErr_Format(PyExc_ValueError, "x has no values along that axis");
    for (int i = 0; i < out.shape.rank; i++)
        out.shape.lengths[i] = axis < 0 || i == axis ? 1 : out.shape.lengths[i];
    out.count = s.matrices * s.columns;
    if (!keep)
        drop_axis(&out, axis);
    flags |= c->no_wait | WK_KEEP_TYPE;
    if (!new_output(c, &out))
        return NULL;
    if (ends_early)
        search_bools(&x, s.matrices, op, out.data);
    bool done = ends_early || RUN(c, reduce_stack(c->ctx, op, &x, s, &out, flags));
    return done ? result(c, &out) : NULL;
}

/* x, y, skip_nan */
ARRAY_CALL(dot, 3)
{
    array x, y;
    unsigned flags = 0;
    wk_number total;
    if (!take(c, "x", args[0], NUMBERS, &x) || !as_flag(args[2], WK_SKIP_NAN, &flags))
        return NULL;
    if (x.shape.rank != 1)
        return PyErr_Format(PyExc_ValueError,
                            "x has the shape %S, and dot takes vectors, not matrices",
                            shape_tuple(c, &x.shape));
    bool done = take_like(c, "y", args[1], &x, &y) &&
                RUN(c, wk_dot(c->ctx, x.type, x.data, y.data, x.count, &total, flags));
    return done ? scalar_result(c, &x, total) : NULL;
}

/* ---- Element by element ---- */

/* x, y, out */
ARRAY_CALL(add, 3)
{
    array x, y, out;
    bool done = take(c, "x", args[0], NUMBERS | ANY_ORDER, &x) &&
                take_like(c, "y", args[1], &x, &y) &&
                output_like(c, "out", args[2], args[2] == args[1] ? &y : &x, &out) &&
                RUN(c, wk_add(c->ctx, x.type, x.data, y.data, out.data, x.count));
    return done ? result(c, &out) : NULL;
}

/* x, y, out, alpha */
ARRAY_CALL(axpy, 4)
{
    array x, y, out;
    double alpha = 0;
    long long exact = 0; /* a double would round a greater one */
    bool done = as_real("alpha", args[3], &alpha) &&
                take(c, "x", args[0], NUMBERS | ANY_ORDER, &x) &&
                (is_float(x.type) || !PyIndex_Check(args[3]) ||
                 as_whole("alpha", args[3], -(1LL << 53), 1LL << 53, &exact)) &&
                take_like(c, "y", args[1], &x, &y) && output_like(c, "out", args[2], &y, &out) &&
                RUN(c, wk_axpy_into(c->ctx, x.type, alpha, x.data, y.data, out.data, x.count));
    return done ? result(c, &out) : NULL;
}

/* ---- Prefix sums and histograms ---- */

/* Integers are summed in 64 bits, unless the output has their own type. */
static bool widen(call *c, array *x, PyObject *out)
{
    wk_type type = sum_type(c, x), wanted = type;
    if (is_float(x->type))
        return true;
    if (out != Py_None && !peek_type(c, "out", out, &wanted))
        return false;
    bool fits = wanted == x->type || (wanted == WK_U64 && is_unsigned(x->type));
    return convert(c, x, fits ? wanted : type);
}

/* x, axis, exclusive, skip_nan, out */
ARRAY_CALL(cumsum, 5)
{
    array x, out;
    unsigned flags = 0;
    if (!take_rows(c, "x", args[0], args[1], NUMBERS | BOOLS, &x) ||
        !as_flag(args[2], WK_EXCLUSIVE, &flags) || !as_flag(args[3], WK_SKIP_NAN, &flags) ||
        !widen(c, &x, args[4]) || !output_like(c, "out", args[4], &x, &out))
        return NULL;
    bool done = x.shape.rank == 1 && !c->no_wait
                    ? RUN(c, wk_scan(c->ctx, x.type, x.data, out.data, x.count, flags))
                    : RUN(c, wk_scan_rows(c->ctx, x.type, x.data, out.data, row_count(&x),
                                          row_length(&x), flags | c->no_wait));
    return done ? result(c, &out) : NULL;
}

/* x, bins, and a function of x's type that gives the edges, as bytes, and whether they are equal */
ARRAY_CALL(histogram, 3)
{
    array x, counts, edges;
    size_t bins = 0;
    const char *on_host = NULL;
    Py_ssize_t bytes = 0;
    int are_equal = 0;
    if (!as_size("bins", args[1], WK_MAX_BINS, &bins) ||
        !take(c, "x", args[0], NUMBERS | BOOLS | ANY_ORDER, &x))
        return NULL;
    PyObject *found = hold(c, PyObject_CallFunction(args[2], "i", (int)x.type));
    if (!found || !PyArg_ParseTuple(found, "y#p", &on_host, &bytes, &are_equal))
        return NULL;
    double low = 0, high = 0;
    memcpy(&low, on_host, sizeof low);
    memcpy(&high, on_host + bytes - sizeof high, sizeof high);
    bool done = new_vector(c, WK_I64, bins, &counts) && new_vector(c, WK_F64, bins + 1, &edges) &&
                check(c->context, wk_copy(c->ctx, edges.data, on_host, (size_t)bytes)) &&
                RUN(c, wk_histogram_with_edges(c->ctx, x.type, x.data, x.count, low, high, bins,
                                               are_equal ? NULL : edges.data, counts.data));
    return done ? results(c, 2, (array *[]){&counts, &edges}) : NULL;
}

PyMethodDef vector_functions[] = {CALL(reduce), CALL(dot),       CALL(add),       CALL(axpy),
                                  CALL(cumsum), CALL(histogram), END_OF_FUNCTIONS};
