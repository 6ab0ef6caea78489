/* Sorting and merging. */
#include "call.h"

/* Ascending, NaT must be made the greatest time to come last. */
static bool as_direction(PyObject *descending, unsigned *flags, unsigned *how)
{
    *how = KEYS;
    if (!as_flag(descending, WK_DESCENDING, flags))
        return false;
    *how |= *flags & WK_DESCENDING ? 0 : NAT_LAST;
    return true;
}

static size_t *row_offsets(call *c, const array *rows)
{
    size_t count = rows->count / row_length(rows) + 1;
    PyObject *room = hold(c, PyByteArray_FromStringAndSize(NULL, (Py_ssize_t)(count * 8)));
    size_t *offsets = room ? (size_t *)(void *)PyByteArray_AsString(room) : NULL;
    for (size_t i = 0; offsets && i < count; i++)
        offsets[i] = i * row_length(rows);
    return offsets;
}

/* a, axis, descending, out */
ARRAY_CALL(sort, 4)
{
    array keys, out;
    unsigned flags = 0, how = 0;
    if (!as_direction(args[2], &flags, &how) || !take_rows(c, "a", args[0], args[1], how, &keys) ||
        !output_like(c, "out", args[3], &keys, &out) || !copy_to(c, &keys, &out))
        return NULL;
    size_t *offsets = NULL;
    bool done = keys.count <= row_length(&keys)
                    ? RUN(c, wk_sort(c->ctx, out.type, out.data, out.count, flags | c->no_wait))
                    : (offsets = row_offsets(c, &keys)) &&
                          RUN(c, wk_sort_segments(c->ctx, out.type, out.data, out.count, offsets,
                                                  out.count / row_length(&out), flags));
    return done ? result(c, &out) : NULL;
}

/* a, axis, descending */
ARRAY_CALL(argsort, 3)
{
    array keys, order;
    unsigned flags = 0, how = 0;
    if (!as_direction(args[2], &flags, &how) || !take_rows(c, "a", args[0], args[1], how, &keys))
        return NULL;
    like(&keys, &order);
    set_type(&order, WK_I64);
    if (!output(c, NULL, NULL, NULL, &order))
        return NULL;
    size_t *offsets = NULL;
    void *to = order.data;
    bool done =
        keys.count <= row_length(&keys)
            ? RUN(c, wk_argsort(c->ctx, keys.type, keys.data, keys.count, to, flags | c->no_wait))
            : (offsets = row_offsets(c, &keys)) &&
                  RUN(c, wk_argsort_segments(c->ctx, keys.type, keys.data, keys.count, offsets,
                                             keys.count / row_length(&keys), to, flags)) &&
                  hold(c, PyNumber_InPlaceRemainder(order.native,
                                                    hold(c, PyLong_FromSize_t(row_length(&keys)))));
    return done ? result(c, &order) : NULL;
}

/* keys, values, descending, out[0], out[1] */
ARRAY_CALL(sort_pairs, 5)
{
    array keys, values, sorted_keys, sorted_values;
    unsigned flags = 0, how = 0;
    if (!as_direction(args[2], &flags, &how) || !take(c, "keys", args[0], how | VECTOR, &keys) ||
        !take(c, "values", args[1], ANYTHING, &values))
        return NULL;
    if (values.shape.rank == 0 || values.shape.lengths[0] != keys.shape.lengths[0])
        return PyErr_Format(PyExc_ValueError, "there are %zu keys, but values has the shape %S",
                            keys.count, shape_tuple(c, &values.shape));
    size_t value_size = keys.count ? values.count / keys.count * values.item_bytes : 1;
    if (value_size == 0)
        return PyErr_Format(PyExc_ValueError,
                            "values has the shape %S, which leaves nothing to move",
                            shape_tuple(c, &values.shape));
    bool done = output_like(c, "out[0]", args[3], &keys, &sorted_keys) &&
                output_like(c, "out[1]", args[4], &values, &sorted_values) &&
                copy_to(c, &keys, &sorted_keys) && copy_to(c, &values, &sorted_values) &&
                RUN(c, wk_sort_pairs(c->ctx, keys.type, sorted_keys.data, sorted_values.data,
                                     value_size, keys.count, flags | c->no_wait));
    return done ? results(c, 2, (array *[]){&sorted_keys, &sorted_values}) : NULL;
}

/* Other libraries' sorts mix -0 with +0, and NaNs, which only the merge of pairs accepts. */
static bool merge_stably(call *c, const array *a, const array *b, array *both, unsigned flags)
{
    array unused;
    if (!new_vector(c, both->type, both->count, &unused))
        return false;
    if (RUN(c, wk_merge_pairs(c->ctx, a->type, a->data, a->data, a->count, b->data, b->data,
                              b->count, both->data, unused.data, a->item_bytes, flags)))
        return true;
    const char *message = wk_error(c->ctx); /* which calls them a_keys and b_keys */
    if (PyErr_ExceptionMatches(PyExc_ValueError) && strncmp(message + 1, "_keys", 5) == 0)
        PyErr_Format(PyExc_ValueError, "%c%s", message[0], message + 6);
    return false;
}

/* a, b, descending */
ARRAY_CALL(merge, 3)
{
    array a, b, both;
    unsigned flags = WK_CHECK_SORTED, how = 0;
    if (!as_direction(args[2], &flags, &how) || !take(c, "a", args[0], how | VECTOR, &a) ||
        !take(c, "b", args[1], how | VECTOR, &b) || !same_type(c, &a, &b))
        return NULL;
    like(&a, &both);
    set_vector(&both, a.count + b.count);
    if (!output(c, NULL, NULL, NULL, &both))
        return NULL;
    if (RUN(c, wk_merge(c->ctx, a.type, a.data, a.count, b.data, b.count, both.data, flags)))
        return result(c, &both);
    if (!is_float(a.type) || !PyErr_ExceptionMatches(PyExc_ValueError))
        return NULL;
    PyErr_Clear();
    return merge_stably(c, &a, &b, &both, flags) ? result(c, &both) : NULL;
}

PyMethodDef sort_functions[] = {CALL(sort), CALL(argsort), CALL(sort_pairs), CALL(merge),
                                END_OF_FUNCTIONS};
