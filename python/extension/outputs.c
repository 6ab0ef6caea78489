/* The outputs of a call, and the results that are made of them. */
#include "family.h"
#include "times.h"

void like(const array *model, array *out)
{
    memcpy(out, model, offsetof(array, shape.lengths));
    for (int i = 0; i < model->shape.rank; i++)
        out->shape.lengths[i] = model->shape.lengths[i];
    out->name = "the result";
    out->given = out->target = NULL;
}

void set_type(array *out, wk_type type)
{
    out->type = type;
    out->item_bytes = wk_type_size(type);
    out->holds = NUMBERS;
    out->shifted = false;
}

void set_vector(array *out, size_t count)
{
    out->reshaped |= out->shape.rank != 1;
    out->shape.rank = 1;
    out->shape.lengths[0] = (Py_ssize_t)count;
    out->count = count;
    out->axis = -1;
    out->transposed = false;
}

void trim(array *out, size_t length)
{
    out->room = length < (size_t)out->shape.lengths[0] ? (size_t)out->shape.lengths[0] : 0;
    out->shape.lengths[0] = (Py_ssize_t)length;
    out->count = count_of(&out->shape);
}

void set_row_length(array *out, size_t length)
{
    out->shape.lengths[out->shape.rank - 1] = (Py_ssize_t)length;
    out->count = count_of(&out->shape);
}

void drop_axis(array *out, int axis)
{
    out->shape.lengths[axis] = 1;
    out->count = count_of(&out->shape);
    out->squeezed = out->axis >= 0;
    out->shape.rank -= !out->squeezed;
    for (int i = axis; !out->squeezed && i < out->shape.rank; i++)
        out->shape.lengths[i] = out->shape.lengths[i + 1];
}

static bool allocate_numpy(call *c, array *out, PyObject *dtype)
{
    bool column_major = out->column_major;
    if (column_major)
        reverse(&out->shape);
    PyObject *made = numpy.new_array(numpy.ndarray, Py_NewRef(dtype), out->shape.rank,
                                     out->shape.lengths, NULL, NULL, column_major, NULL);
    if (column_major)
        reverse(&out->shape);
    out->native = hold(c, made);
    out->data = out->native ? ((ndarray *)made)->data : NULL;
    return out->native && note_range(c, out);
}

static bool allocate(call *c, array *out)
{
    PyObject *dtype = dtype_of(c, out);
    out->is_copy = true;
    out->reshaped = false;
    out->column_major = out->transposed && !out->given; /* it then needs no view */
    if (!dtype || (c->dtypes == numpy.dtypes && !c->on_gpu))
        return dtype && allocate_numpy(c, out, dtype);
    if (can_allocate_tensor(c))
        return allocate_tensor(c, dtype, out) && note_range(c, out);
    out->column_major = false;
    PyObject *lengths = shape_tuple(c, &out->shape);
    PyObject *made = lengths ? METHOD(c, c->family, empty, lengths, dtype) : NULL;
    unsigned long long address = 0;
    if (!made || !PyArg_ParseTuple(made, "OK", &out->native, &address))
        return false;
    out->data = (void *)(uintptr_t)address;
    return note_range(c, out);
}

static bool collides(const call *c, const array *a, const array *may_be)
{
    const char *begin = a->data, *end = begin + a->count * a->item_bytes;
    int overlaps = 0;
    for (int i = 0; i < c->range_count; i++)
        overlaps += begin < c->ranges[i].end && c->ranges[i].begin < end;
    bool is_it = may_be && !may_be->is_copy && may_be->data == a->data &&
                 may_be->item_bytes == a->item_bytes && may_be->count == a->count;
    return overlaps > (is_it ? 1 : 0);
}

static bool can_reuse(const array *copy, const array *out)
{
    return copy && copy->is_copy && !copy->reshaped && copy->native == out->native &&
           copy->type == out->type && copy->holds == out->holds &&
           same_shape(&copy->shape, &out->shape);
}

bool output(call *c, const char *name, PyObject *given, const array *may_be, array *out)
{
    if (!given || given == Py_None)
        return can_reuse(may_be, out) || allocate(c, out);
    array found = {.name = name, .axis = -1};
    int flags = 0;
    if (!describe(c, native_of(c, name, given, true), &found, &flags))
        return false;
    if (!(flags & WRITABLE))
        return refuse(PyExc_ValueError, "%s is read-only", name);
    if (!types_agree(c, &found, out, "%s holds %S, but %s is %S"))
        return false;
    if (found.shape.rank == out->shape.rank) {
        found.axis = out->axis;
        found.swapped_with = out->swapped_with;
        found.transposed = out->transposed;
    }
    if ((found.axis >= 0 && !describe(c, swap_axes(c, found.native, &found), &found, &flags)) ||
        (found.transposed && !describe(c, transpose(c, found.native), &found, &flags)) ||
        !shapes_agree(c, &found, out))
        return false;
    out->given = given;
    if ((flags & PACKED) != PACKED || collides(c, &found, may_be)) {
        out->target = found.native;
        return can_reuse(may_be, out) || allocate(c, out);
    }
    out->column_major = false;
    out->native = found.native;
    out->data = found.data;
    out->is_copy = false;
    return note_range(c, out);
}

bool output_like(call *c, const char *name, PyObject *given, const array *model, array *out)
{
    like(model, out);
    return output(c, name, given, model, out);
}

bool new_output(call *c, array *out)
{
    return allocate(c, out);
}

bool new_like(call *c, const array *model, wk_type type, array *out)
{
    like(model, out);
    set_type(out, type);
    return allocate(c, out);
}

/* Of a trimmed output, only the part that has been written. */
static PyObject *written_part(call *c, const array *out)
{
    if (!out->room)
        return out->native;
    if (!c->is_torch)
        return hold(c, PySequence_GetSlice(out->native, 0, out->shape.lengths[0]));
    PyObject *lengths = shape_tuple(c, &out->shape); /* a view would take four times as long */
    return lengths ? METHOD(c, out->native, resize_, lengths) : NULL;
}

bool narrow(call *c, array *out, const array *model)
{
    if (out->item_bytes == model->item_bytes)
        return true;
    out->native = written_part(c, out);
    out->room = 0;
    return replace_by_copy(c, out, dtype_of(c, model));
}

bool new_vector(call *c, wk_type type, size_t count, array *out)
{
    memset(out, 0, offsetof(array, shape.lengths));
    set_type(out, type);
    set_vector(out, count);
    return allocate(c, out);
}

static PyObject *deliver(call *c, PyObject *native)
{
    if (native && c->family != numpy.family && !c->is_torch)
        native = METHOD(c, c->family, deliver, native);
    return Py_XNewRef(native);
}

static PyObject *arrange(call *c, const array *out)
{
    PyObject *native = written_part(c, out);
    bool wasteful = out->room > 4096 && (size_t)out->shape.lengths[0] < out->room / 2;
    bool repack = wasteful || (out->axis >= 0 && !out->keeps_layout);
    if (out->transposed && !out->column_major && out->shape.rank > 1)
        native = transpose(c, native);
    if (out->axis >= 0)
        native = swap_axes(c, native, out);
    if (native && (out->squeezed || out->rows_first)) {
        PyObject *axis = hold(c, PyLong_FromLong(out->axis));
        native = !axis           ? NULL
                 : out->squeezed ? METHOD(c, native, squeeze, axis)
                                 : METHOD(c, c->family, move_first, native, axis);
        repack = out->shape.rank > (out->squeezed ? 2 : 1);
    }
    return repack ? packed_copy(c, native, dtype_of(c, out)) : native;
}

PyObject *result(call *c, array *out)
{
    if (out->shifted)
        shift_times(out, 1);
    if (out->given) {
        bool done = !out->target || METHOD(c, c->family, assign, out->target, out->native);
        return done ? Py_NewRef(out->given) : NULL;
    }
    return deliver(c, arrange(c, out));
}

PyObject *results(call *c, int count, array *const outputs[])
{
    PyObject *tuple = hold(c, PyTuple_New(count));
    for (int i = 0; tuple && i < count; i++) {
        if (!set_item(tuple, i, result(c, outputs[i])))
            return NULL;
    }
    return Py_XNewRef(tuple);
}

wk_type sum_type(const call *c, const array *x)
{
    bool stays = x->type == WK_U64 || (is_unsigned(x->type) && x->holds == NUMBERS && !c->is_torch);
    return is_float(x->type) ? WK_F64 : stays ? WK_U64 : WK_I64;
}

PyObject *scalar_result(call *c, const array *like, wk_number number)
{
    if (like->holds == BOOLS)
        return PyBool_FromLong(number.u64 != 0);
    if (like->holds == TIMES) {
        array time;
        memcpy(&time, like, offsetof(array, shape.lengths));
        set_vector(&time, 1);
        if (!allocate(c, &time))
            return NULL;
        number.u64 += like->shifted;
        memcpy(time.data, &number, sizeof number);
        return PySequence_GetItem(time.native, 0);
    }
    return is_float(like->type)      ? PyFloat_FromDouble(number.f64)
           : is_unsigned(like->type) ? PyLong_FromUnsignedLongLong(number.u64)
                                     : PyLong_FromLongLong(number.i64);
}
