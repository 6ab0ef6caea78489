/* Arithmetic on arrays: reductions, element by element, prefix sums and histograms. */
#include "call.h"

/* ---- Reductions: x, skip_nan ---- */

static bool take_terms(call *c, PyObject *const *args, unsigned how, array *x, unsigned *flags)
{
    return take(c, "x", args[0], how, x) && as_flag(args[1], WK_SKIP_NAN, flags);
}

typedef wk_status number_reduction(wk_context *, wk_type, const void *, size_t, wk_number *,
                                   unsigned);
typedef wk_status real_reduction(wk_context *, wk_type, const void *, size_t, double *, unsigned);
typedef wk_status place_reduction(wk_context *, wk_type, const void *, size_t, int64_t *, unsigned);

static PyObject *to_number(call *c, PyObject *const *args, number_reduction *reduce)
{
    array x;
    unsigned flags = 0;
    wk_number number;
    if (!take_terms(c, args, NUMBERS | BOOLS, &x, &flags) ||
        !RUN(c, reduce(c->ctx, x.type, x.data, x.count, &number, flags)))
        return NULL;
    if (reduce == wk_sum)
        set_type(&x, x.type);
    return scalar_result(c, &x, number);
}

static PyObject *to_real(call *c, PyObject *const *args, real_reduction *reduce)
{
    array x;
    unsigned flags = 0;
    double real = 0;
    bool done = take_terms(c, args, NUMBERS | BOOLS, &x, &flags) &&
                RUN(c, reduce(c->ctx, x.type, x.data, x.count, &real, flags));
    return done ? PyFloat_FromDouble(real) : NULL;
}

static PyObject *to_place(call *c, PyObject *const *args, place_reduction *reduce)
{
    array x;
    unsigned flags = 0;
    int64_t place = 0;
    bool done = take_terms(c, args, NUMBERS | BOOLS, &x, &flags) &&
                RUN(c, reduce(c->ctx, x.type, x.data, x.count, &place, flags));
    return done ? PyLong_FromLongLong(place) : NULL;
}

// clang-format off
ARRAY_CALL(sum, 2) { return to_number(c, args, wk_sum); }
ARRAY_CALL(min, 2) { return to_number(c, args, wk_min); }
ARRAY_CALL(max, 2) { return to_number(c, args, wk_max); }
ARRAY_CALL(mean, 2) { return to_real(c, args, wk_mean); }
ARRAY_CALL(norm, 2) { return to_real(c, args, wk_norm); }
ARRAY_CALL(argmin, 2) { return to_place(c, args, wk_argmin); }
ARRAY_CALL(argmax, 2) { return to_place(c, args, wk_argmax); }
// clang-format on

/* x, skip_nan, y */
ARRAY_CALL(dot, 3)
{
    array x, y;
    unsigned flags = 0;
    wk_number total;
    if (!take_terms(c, args, NUMBERS, &x, &flags))
        return NULL;
    if (x.shape.rank != 1)
        return PyErr_Format(PyExc_ValueError,
                            "x has the shape %S, and dot takes vectors, not matrices",
                            shape_tuple(c, &x.shape));
    bool done = take_like(c, "y", args[2], &x, &y) &&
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
    bool done =
        as_real("alpha", args[3], &alpha) && take(c, "x", args[0], NUMBERS | ANY_ORDER, &x) &&
        (is_float(x.type) || !PyIndex_Check(args[3]) ||
         as_whole("alpha", args[3], -(1LL << 53), 1LL << 53, &exact)) &&
        take_like(c, "y", args[1], &x, &y) && output_like(c, "out", args[2], &y, &out) &&
        copy_to(c, &y, &out) && RUN(c, wk_axpy(c->ctx, x.type, alpha, x.data, out.data, x.count));
    return done ? result(c, &out) : NULL;
}

/* ---- Prefix sums and histograms ---- */

static bool widen(call *c, array *x)
{
    wk_type wide = is_unsigned(x->type) && x->holds == NUMBERS ? WK_U64 : WK_I64;
    return is_float(x->type) || x->type == wide || convert(c, x, wide);
}

/* x, skip_nan, exclusive, out */
ARRAY_CALL(cumsum, 4)
{
    array x, out;
    unsigned flags = 0;
    bool narrow = false;
    bool done = take_terms(c, args, NUMBERS | BOOLS | FLAT, &x, &flags) &&
                as_flag(args[2], WK_EXCLUSIVE, &flags) &&
                (args[3] == Py_None || has_type_of(c, "out", args[3], &x, &narrow)) &&
                (narrow || widen(c, &x)) && output_like(c, "out", args[3], &x, &out) &&
                RUN(c, wk_scan(c->ctx, x.type, x.data, out.data, x.count, flags));
    return done ? result(c, &out) : NULL;
}

/* x, bins, low, high */
ARRAY_CALL(histogram, 4)
{
    array x, counts, edges;
    long long bins = 0;
    double low = 0, high = 0;
    if (!as_whole("bins", args[1], 1, WK_MAX_BINS, &bins) || !as_real("low", args[2], &low) ||
        !as_real("high", args[3], &high) || !take(c, "x", args[0], NUMBERS | ANY_ORDER, &x))
        return NULL;
    size_t count = (size_t)bins;
    PyObject *room = hold(c, PyByteArray_FromStringAndSize(NULL, 8 * (bins + 1)));
    void *on_host = room ? PyByteArray_AsString(room) : NULL;
    bool done =
        room && check(c->context, wk_histogram_edges(c->ctx, low, high, count, on_host)) &&
        new_vector(c, WK_I64, count, &counts) && new_vector(c, WK_F64, count + 1, &edges) &&
        check(c->context, wk_copy(c->ctx, edges.data, on_host, 8 * (count + 1))) &&
        RUN(c, wk_histogram(c->ctx, x.type, x.data, x.count, low, high, count, counts.data));
    return done ? results(c, 2, (array *[]){&counts, &edges}) : NULL;
}

PyMethodDef vector_functions[] = {
    CALL(sum), CALL(min), CALL(max),  CALL(mean),   CALL(norm),      CALL(argmin),    CALL(argmax),
    CALL(dot), CALL(add), CALL(axpy), CALL(cumsum), CALL(histogram), END_OF_FUNCTIONS};
