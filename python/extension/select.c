/* What follows a sort: top k, quantiles, sorted search, compaction and groups. */
#include "reduction.h"
#include "times.h"

/* a, axis, k, largest */
ARRAY_CALL(top_k, 4)
{
    array keys, top, positions;
    unsigned flags = 0;
    size_t k = 0;
    if (!as_flag(args[3], WK_DESCENDING, &flags) ||
        !take_keys(c, "a", args[0], args[1], 0, flags, &keys) ||
        !as_size("k", args[2], row_length(&keys), &k))
        return NULL;
    like(&keys, &top);
    set_row_length(&top, k);
    bool done = new_output(c, &top) && new_like(c, &top, WK_I64, &positions) &&
                RUN(c, wk_top_k(c->ctx, keys.type, keys.data, row_count(&keys), row_length(&keys),
                                k, top.data, positions.data, flags | c->no_wait));
    return done ? results(c, 2, (array *[]){&top, &positions}) : NULL;
}

/* A float, or a list of them. */
static double *read_fractions(call *c, PyObject *q, size_t *count)
{
    bool several = PyList_Check(q);
    *count = several ? (size_t)PyList_Size(q) : 1;
    PyObject *room = hold(c, PyByteArray_FromStringAndSize(NULL, (Py_ssize_t)(8 * *count + 8)));
    double *fractions = room ? (void *)PyByteArray_AsString(room) : NULL;
    for (size_t i = 0; fractions && i < *count; i++)
        if (!as_real("q", several ? PyList_GetItem(q, (Py_ssize_t)i) : q, &fractions[i]))
            return NULL;
    return fractions;
}

/* a, axis, q, skip_nan */
ARRAY_CALL(quantile, 4)
{
    array x, out;
    unsigned flags = 0;
    size_t count = 0;
    const double *q = read_fractions(c, args[2], &count);
    if (!q || !as_flag(args[3], WK_SKIP_NAN, &flags) ||
        !take_rows(c, "a", args[0], args[1], NUMBERS | BOOLS | ANY_ORDER, &x))
        return NULL;
    if (args[1] == Py_None && !PyList_Check(args[2])) {
        double value = 0;
        bool done = RUN(c, wk_quantiles(c->ctx, x.type, x.data, 1, x.count, q, 1, &value, flags));
        return done ? PyFloat_FromDouble(value) : NULL;
    }
    like(&x, &out);
    set_type(&out, WK_F64);
    set_row_length(&out, count);
    out.rows_first = PyList_Check(args[2]) && out.shape.rank > 1;
    if (!PyList_Check(args[2]))
        drop_axis(&out, out.shape.rank - 1);
    bool done = new_output(c, &out) &&
                RUN(c, wk_quantiles(c->ctx, x.type, x.data, row_count(&x), row_length(&x), q, count,
                                    out.data, flags | c->no_wait)) &&
                narrow_reduced(c, WK_OP_MEAN, &x, &out);
    return done ? result(c, &out) : NULL;
}

/* a, v, right, descending */
ARRAY_CALL(searchsorted, 4)
{
    array keys, queries, positions;
    unsigned flags = 0;
    if (!as_flag(args[2], WK_RIGHT, &flags) || !as_flag(args[3], WK_DESCENDING, &flags) ||
        !take(c, "a", args[0], KEYS | VECTOR, &keys) ||
        !take(c, "v", args[1], KEYS | ANY_ORDER, &queries) || !same_type(c, &keys, &queries) ||
        !new_like(c, &queries, WK_I64, &positions))
        return NULL;
    size_t in_order = count_in_order(&keys, flags);
    if (!RUN(c, wk_search_sorted(c->ctx, keys.type, keys.data, in_order, queries.data,
                                 queries.count, positions.data, flags)))
        return NULL;
    for (size_t i = 0; keys.holds == TIMES && !(flags & WK_DESCENDING) && i < queries.count; i++)
        if (((const int64_t *)queries.data)[i] == NAT)
            ((size_t *)positions.data)[i] = flags & WK_RIGHT ? keys.count : in_order;
    return result(c, &positions);
}

static bool take_mask(call *c, PyObject *given, array *mask)
{
    if (!take(c, "condition", given, NUMBERS | BOOLS | ANY_TRUE | VECTOR, mask))
        return false;
    return mask->item_bytes == 1 || convert_to_bools(c, mask);
}

/* a, axis, condition */
ARRAY_CALL(compress, 3)
{
    array items, mask, kept, spare;
    if (!take_rows(c, "a", args[0], args[1], ANYTHING | AXIS_FIRST, &items) ||
        !take_mask(c, args[2], &mask))
        return NULL;
    size_t length = (size_t)items.shape.lengths[0], count = 0;
    if (mask.count > length)
        return PyErr_Format(PyExc_ValueError, "condition has %zu items, but a only %zu", mask.count,
                            length);
    size_t item_bytes = length ? items.count / length * items.item_bytes : 1;
    like(&items, &kept);
    if (!new_output(c, &kept) || (item_bytes == 0 && !new_like(c, &mask, WK_U8, &spare)))
        return NULL;
    /* Empty slices have only to be counted, and the mask's own bytes stand in for them. */
    const array *from = item_bytes ? &items : &mask, *to = item_bytes ? &kept : &spare;
    if (!RUN(c, wk_compact(c->ctx, from->data, item_bytes ? item_bytes : 1, mask.data, mask.count,
                           to->data, &count)))
        return NULL;
    trim(&kept, count);
    return result(c, &kept);
}

/* a, axis, indices */
ARRAY_CALL(take, 3)
{
    array items, indices, out;
    if (!take_rows(c, "a", args[0], args[1], ANYTHING | AXIS_FIRST, &items) ||
        !take(c, "indices", args[2], NUMBERS | VECTOR, &indices))
        return NULL;
    size_t slice = 1;
    for (int i = 1; i < items.shape.rank; i++)
        slice *= (size_t)items.shape.lengths[i];
    like(&items, &out);
    out.shape.lengths[0] = (Py_ssize_t)indices.count;
    out.count = indices.count * slice;
    bool done =
        new_output(c, &out) &&
        (out.count == 0 || RUN(c, wk_gather(c->ctx, items.data, slice * items.item_bytes,
                                            (size_t)items.shape.lengths[0], indices.type,
                                            indices.data, indices.count, out.data, c->no_wait)));
    return done ? result(c, &out) : NULL;
}

/* a, return_index, return_inverse, return_counts, consecutive. Gives a tuple of the values and
 * those. */
ARRAY_CALL(unique, 5)
{
    enum { FIRST = 1, INVERSE = 2, COUNTS = 4 };
    array keys, distinct, first = {0}, inverse = {0}, counts = {0};
    unsigned wanted = 0, flags = 0;
    if (!as_flag(args[1], FIRST, &wanted) || !as_flag(args[2], INVERSE, &wanted) ||
        !as_flag(args[3], COUNTS, &wanted) || !as_flag(args[4], WK_CONSECUTIVE, &flags) ||
        !take_keys(c, "a", args[0], NULL, (wanted & FIRST) || flags ? 0 : ANY_ORDER, 0, &keys))
        return NULL;
    like(&keys, &distinct);
    set_vector(&distinct, wk_most_groups(keys.type, keys.count, flags));
    size_t count = 0;
    if (!new_output(c, &distinct) ||
        ((wanted & FIRST) && !new_like(c, &distinct, WK_I64, &first)) ||
        ((wanted & INVERSE) && !new_like(c, &keys, WK_I64, &inverse)) ||
        ((wanted & COUNTS) && !new_like(c, &distinct, WK_I64, &counts)) ||
        !RUN(c, wk_unique(c->ctx, keys.type, keys.data, keys.count, distinct.data, counts.data,
                          first.data, inverse.data, &count, flags)))
        return NULL;
    array *outputs[] = {&distinct, &first, &inverse, &counts};
    int output_count = 0;
    for (int i = 0; i < 4; i++) {
        if (outputs[i] != &inverse)
            trim(outputs[i], count);
        if (outputs[i]->native)
            outputs[output_count++] = outputs[i];
    }
    return results(c, output_count, outputs);
}

/* keys, values, op, skip_nan, consecutive */
ARRAY_CALL(reduce_by_key, 5)
{
    array keys, values = {0}, distinct, out;
    wk_op op = (wk_op)PyLong_AsLong(args[2]);
    unsigned flags = 0;
    bool has_values = args[1] != Py_None || op != WK_OP_COUNT;
    if (!as_flag(args[3], WK_SKIP_NAN, &flags) || !as_flag(args[4], WK_CONSECUTIVE, &flags) ||
        !take_keys(c, "keys", args[0], NULL, VECTOR, 0, &keys) ||
        (has_values && !take(c, "values", args[1], reducible(op, flags) | VECTOR, &values)))
        return NULL;
    if (has_values && values.count != keys.count)
        return PyErr_Format(PyExc_ValueError, "there are %zu keys, but %zu values", keys.count,
                            values.count);
    like(&keys, &distinct);
    like(has_values ? &values : &keys, &out);
    set_reduced_type(c, op, &values, &out);
    set_vector(&distinct, wk_most_groups(keys.type, keys.count, flags));
    set_vector(&out, distinct.count);
    size_t count = 0;
    if (!new_output(c, &distinct) || !new_output(c, &out) ||
        !RUN(c, wk_reduce_by_key(c->ctx, keys.type, keys.data, values.type, values.data, keys.count,
                                 op, distinct.data, out.data, &count, flags)))
        return NULL;
    trim(&distinct, count);
    trim(&out, count);
    return narrow_reduced(c, op, &values, &out) ? results(c, 2, (array *[]){&distinct, &out})
                                                : NULL;
}

PyMethodDef select_functions[] = {CALL(top_k),         CALL(quantile),  CALL(searchsorted),
                                  CALL(compress),      CALL(take),      CALL(unique),
                                  CALL(reduce_by_key), END_OF_FUNCTIONS};
