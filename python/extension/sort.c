/* Sorting and merging. */
#include "times.h"

static bool run_sort(call *c, wk_sort_args *sort, const array *keys)
{
    sort->type = keys->type;
    sort->keys = keys->data;
    sort->count = keys->count;
    sort->flags |= c->no_wait;
    sort->row_length = keys->count > row_length(keys) ? row_length(keys) : 0;
    sort->order_type = sort->order ? WK_I64 : 0;
    return keys->count == 0 ? RUN(c, wk_sort(c->ctx, keys->type, NULL, 0, 0))
                            : RUN(c, wk_sort_with(c->ctx, sort, sizeof *sort));
}

/* a, axis, descending, out, return_indices */
ARRAY_CALL(sort, 5)
{
    array keys, out, order;
    wk_sort_args sort = {0};
    unsigned with_order = 0;
    if (!as_flag(args[2], WK_DESCENDING, &sort.flags) || !as_flag(args[4], 1, &with_order) ||
        !take_keys(c, "a", args[0], args[1], 0, sort.flags, &keys) ||
        !output_like(c, "out", args[3], &keys, &out) ||
        (with_order && !new_like(c, &keys, WK_I64, &order)))
        return NULL;
    sort.sorted_keys = out.data;
    sort.order = with_order ? order.data : NULL;
    if (!run_sort(c, &sort, &keys))
        return NULL;
    return with_order ? results(c, 2, (array *[]){&out, &order}) : result(c, &out);
}

/* a, axis, descending */
ARRAY_CALL(argsort, 3)
{
    array keys, order;
    wk_sort_args sort = {0};
    if (!as_flag(args[2], WK_DESCENDING, &sort.flags) ||
        !take_keys(c, "a", args[0], args[1], 0, sort.flags, &keys) ||
        !new_like(c, &keys, WK_I64, &order))
        return NULL;
    sort.order = order.data;
    return run_sort(c, &sort, &keys) ? result(c, &order) : NULL;
}

/* keys, values, descending, out[0], out[1] */
ARRAY_CALL(sort_pairs, 5)
{
    array keys, values, sorted_keys, sorted_values;
    wk_sort_args sort = {0};
    if (!as_flag(args[2], WK_DESCENDING, &sort.flags) ||
        !take_keys(c, "keys", args[0], NULL, VECTOR, sort.flags, &keys) ||
        !take(c, "values", args[1], ANYTHING, &values))
        return NULL;
    if (values.shape.rank == 0 || values.shape.lengths[0] != keys.shape.lengths[0])
        return PyErr_Format(PyExc_ValueError, "there are %zu keys, but values has the shape %S",
                            keys.count, shape_tuple(c, &values.shape));
    sort.value_size = keys.count ? values.count / keys.count * values.item_bytes : 1;
    if (sort.value_size == 0)
        return PyErr_Format(PyExc_ValueError,
                            "values has the shape %S, which leaves nothing to move",
                            shape_tuple(c, &values.shape));
    if (!output_like(c, "out[0]", args[3], &keys, &sorted_keys) ||
        !output_like(c, "out[1]", args[4], &values, &sorted_values))
        return NULL;
    sort.sorted_keys = sorted_keys.data;
    sort.values = values.data;
    sort.sorted_values = sorted_values.data;
    return run_sort(c, &sort, &keys) ? results(c, 2, (array *[]){&sorted_keys, &sorted_values})
                                     : NULL;
}

/* Whether a list or tuple holds only NumPy's own vectors of keys. */
static PyObject *are_vectors(PyObject *Py_UNUSED(module), PyObject *keys)
{
    PyObject *(*item)(PyObject *, Py_ssize_t) =
        PyList_CheckExact(keys) ? PyList_GetItem : PyTuple_GetItem;
    bool are = PyList_CheckExact(keys) || PyTuple_CheckExact(keys);
    for (Py_ssize_t i = 0; are && i < Py_SIZE(keys); i++)
        are = is_numpy_vector(item(keys, i));
    return PyBool_FromLong(are);
}

/* A list or tuple of vectors, the least significant first; descending */
ARRAY_CALL(lexsort, 2)
{
    array keys, order;
    unsigned flags = 0;
    Py_ssize_t count = PySequence_Size(args[0]);
    PyObject *room =
        count > 0 ? hold(c, PyBytes_FromStringAndSize(NULL, count * (Py_ssize_t)sizeof(wk_column)))
                  : NULL;
    PyObject *natives = room ? hold(c, PyTuple_New(count)) : NULL; /* more than a call could hold */
    if (!natives || !as_flag(args[1], WK_DESCENDING, &flags))
        return count == 0 ? PyErr_Format(PyExc_ValueError, "there are no keys") : NULL;
    wk_column *columns = (void *)PyBytes_AsString(room);
    int held_count = 0;
    for (Py_ssize_t i = 0; i < count; i++) {
        PyObject *given = hold(c, PySequence_GetItem(args[0], i));
        if (!given ||
            !take_keys(c, i ? "a key" : "the first key", given, NULL, VECTOR, flags, &keys) ||
            !set_item(natives, i, Py_NewRef(keys.native)) ||
            (i == 0 && !new_like(c, &keys, WK_I64, &order)))
            return NULL;
        if (keys.count != order.count)
            return PyErr_Format(PyExc_ValueError, "the keys differ in length: %zu and %zu",
                                order.count, keys.count);
        columns[count - 1 - i] = (wk_column){keys.data, keys.type, 0};
        held_count = i ? held_count : c->held_count;
        release_since(c, held_count);
        c->range_count = 0;
    }
    bool done = RUN(
        c, wk_lexsort(c->ctx, columns, (size_t)count, order.count, order.data, flags | c->no_wait));
    return done ? result(c, &order) : NULL;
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
    unsigned flags = WK_CHECK_SORTED;
    if (!as_flag(args[2], WK_DESCENDING, &flags) || !take(c, "a", args[0], KEYS | VECTOR, &a) ||
        !take(c, "b", args[1], KEYS | VECTOR, &b) || !same_type(c, &a, &b))
        return NULL;
    size_t of_a = count_in_order(&a, flags), of_b = count_in_order(&b, flags);
    if (a.holds == TIMES && !(flags & WK_DESCENDING) &&
        (!check_nats_last(&a, of_a) || !check_nats_last(&b, of_b)))
        return NULL;
    like(&a, &both);
    set_vector(&both, a.count + b.count);
    if (!new_output(c, &both))
        return NULL;
    for (size_t i = of_a + of_b; i < both.count; i++)
        ((int64_t *)both.data)[i] = NAT;
    if (RUN(c, wk_merge(c->ctx, a.type, a.data, of_a, b.data, of_b, both.data, flags)))
        return result(c, &both);
    if (!is_float(a.type) || !PyErr_ExceptionMatches(PyExc_ValueError))
        return NULL;
    PyErr_Clear();
    return merge_stably(c, &a, &b, &both, flags) ? result(c, &both) : NULL;
}

PyMethodDef sort_functions[] = {CALL(sort),       CALL(argsort),
                                CALL(sort_pairs), CALL(lexsort),
                                CALL(merge),      {"are_vectors", are_vectors, METH_O, NULL},
                                END_OF_FUNCTIONS};
