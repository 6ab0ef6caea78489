/* The arrays of a call: reading their descriptions, packing them, and making the results. */
#include "family.h"

/* NumPy's array interface, the content of __array_struct__. It is the same in NumPy 1 and 2, where
 * the C API that its headers declare is not. Family.describe gives the same kinds and flags. */
typedef struct {
    int two, rank;
    char kind;
    int item_bytes, flags;
    Py_ssize_t *shape, *strides;
    void *data;
} array_interface;

enum {
    ROW_MAJOR = 1,
    COLUMN_MAJOR = 2,
    ALIGNED = 0x100,
    NOT_SWAPPED = 0x200,
    WRITABLE = 0x400,
    READABLE = ALIGNED | NOT_SWAPPED,
    PACKED = ROW_MAJOR | READABLE
};

/* ---- Descriptions ---- */

static void classify(array *a, int kind)
{
    static const wk_type UNSIGNED[] = {[1] = WK_U8, [2] = WK_U16, [4] = WK_U32, [8] = WK_U64};
    static const wk_type SIGNED[] = {[1] = WK_I8, [2] = WK_I16, [4] = WK_I32, [8] = WK_I64};
    static const wk_type FLOATS[] = {[2] = WK_F16, [4] = WK_F32, [8] = WK_F64};
    size_t bytes = a->item_bytes;
    a->holds = kind == 'b' ? BOOLS : kind == 'M' || kind == 'm' ? TIMES : NUMBERS;
    a->type = WK_U8;
    if (kind == 'u' || kind == 'b')
        a->type = UNSIGNED[bytes];
    else if (kind == 'i' || a->holds == TIMES)
        a->type = SIGNED[bytes];
    else if (kind == 'f' && bytes <= 8)
        a->type = FLOATS[bytes];
    else if (kind == 'E')
        a->type = WK_BF16;
    else
        a->holds = OTHERS;
}

static size_t count_of(const shape *s)
{
    size_t count = 1;
    for (int i = 0; i < s->rank; i++)
        count *= (size_t)s->lengths[i];
    return count;
}

static bool describe_numpy(array *a, int *kind, int *flags)
{
    PyObject *capsule = PyObject_GetAttr(a->native, names.__array_struct__);
    const array_interface *found = capsule ? PyCapsule_GetPointer(capsule, NULL) : NULL;
    if (found) {
        a->data = found->data;
        a->item_bytes = (size_t)found->item_bytes;
        a->shape.rank = found->rank;
        for (int i = 0; i < found->rank; i++)
            a->shape.lengths[i] = found->shape[i];
        *kind = (unsigned char)found->kind;
        *flags = found->flags;
    }
    Py_XDECREF(capsule);
    return found != NULL;
}

static bool describe_other(call *c, array *a, int *kind, int *flags)
{
    PyObject *found = METHOD(c, c->family, describe, a->native), *lengths = NULL;
    unsigned long long address = 0;
    Py_ssize_t item_bytes = 0;
    if (!found || !PyArg_ParseTuple(found, "KO!(Cn)i", &address, &PyTuple_Type, &lengths, kind,
                                    &item_bytes, flags))
        return false;
    if (PyTuple_Size(lengths) > MOST_DIMENSIONS)
        return refuse(PyExc_ValueError, "%s has more than %d dimensions", a->name, MOST_DIMENSIONS);
    a->data = (void *)(uintptr_t)address;
    a->item_bytes = (size_t)item_bytes;
    a->shape.rank = (int)PyTuple_Size(lengths);
    for (int i = 0; i < a->shape.rank; i++)
        a->shape.lengths[i] = PyLong_AsSsize_t(PyTuple_GetItem(lengths, i));
    *flags |= NOT_SWAPPED | WRITABLE | (item_bytes && address % a->item_bytes ? 0 : ALIGNED);
    return !PyErr_Occurred();
}

/* Makes native the array's, and reads where and what it is. Takes NULL. */
static bool describe(call *c, PyObject *native, array *a, int *flags)
{
    int kind = 0;
    a->native = native;
    if (!native || !(Py_TYPE(native) == numpy.ndarray ? describe_numpy(a, &kind, flags)
                                                      : describe_other(c, a, &kind, flags)))
        return false;
    a->count = count_of(&a->shape);
    classify(a, kind);
    if (a->holds == OTHERS) /* only ever moved, as bytes */
        *flags |= READABLE;
    return true;
}

PyObject *shape_tuple(call *c, const shape *s)
{
    PyObject *tuple = hold(c, PyTuple_New(s->rank));
    for (int i = 0; tuple && i < s->rank; i++) {
        PyObject *length = PyLong_FromSsize_t(s->lengths[i]);
        if (!length || PyTuple_SetItem(tuple, i, length) < 0)
            return NULL;
    }
    return tuple;
}

static bool same_shape(const shape *a, const shape *b)
{
    for (int i = 0; i < a->rank && a->rank == b->rank; i++)
        if (a->lengths[i] != b->lengths[i])
            return false;
    return a->rank == b->rank;
}

/* The family's type for the array, in the machine's byte order if it is to be computed with. */
static PyObject *dtype_of(call *c, const array *a)
{
    if (a->holds == NUMBERS)
        return PyTuple_GetItem(c->dtypes, a->type);
    PyObject *dtype = hold(c, PyObject_GetAttr(a->native, names.dtype));
    return dtype && a->holds == TIMES
               ? hold(c, PyObject_CallMethod(dtype, "newbyteorder", "s", "="))
               : dtype;
}

static bool types_agree(call *c, const array *a, const array *b, const char *format)
{
    if (a->holds == NUMBERS && b->holds == NUMBERS && a->type == b->type)
        return true;
    PyObject *first = dtype_of(c, a), *second = first ? dtype_of(c, b) : NULL;
    int equal = second ? PyObject_RichCompareBool(first, second, Py_EQ) : -1;
    return equal > 0 ||
           (equal == 0 && refuse(PyExc_TypeError, format, a->name, first, b->name, second));
}

bool same_type(call *c, const array *a, const array *b)
{
    return types_agree(c, a, b, "%s holds %S, but %s holds %S");
}

bool has_type_of(call *c, const char *name, PyObject *given, const array *other, bool *has)
{
    array a = {.name = name};
    int flags = 0;
    bool done = describe(c, native_of(c, name, given, false), &a, &flags);
    *has = done && a.holds == NUMBERS && other->holds == NUMBERS && a.type == other->type;
    return done;
}

static bool check_content(call *c, const array *a, unsigned how)
{
    if (a->holds & how & KEYS)
        return true;
    PyObject *dtype = dtype_of(c, a);
    if (dtype && PyObject_HasAttrString(dtype, "hasobject") &&
        hold(c, PyObject_GetAttrString(dtype, "hasobject")) == Py_True)
        return refuse(PyExc_TypeError, "%s holds Python objects, not numbers of one type", a->name);
    return dtype && ((a->holds & how) ||
                     refuse(PyExc_TypeError, "%s holds %S: convert it to a float or integer type",
                            a->name, dtype));
}

/* ---- Inputs ---- */

static PyObject *swap_with_last(call *c, PyObject *native, int axis)
{
    PyObject *first = hold(c, PyLong_FromLong(axis)), *last = hold(c, PyLong_FromLong(-1));
    return native && first && last ? METHOD(c, native, swapaxes, first, last) : NULL;
}

static PyObject *transpose(call *c, PyObject *native)
{
    if (!native || Py_TYPE(native) == numpy.ndarray)
        return native ? hold(c, PyObject_GetAttr(native, names.T)) : NULL;
    return METHOD(c, c->family, transpose, native);
}

static PyObject *packed_copy(call *c, PyObject *native, PyObject *dtype)
{
    if (!native || !dtype)
        return NULL;
    return Py_TYPE(native) == numpy.ndarray ? METHOD(c, native, astype, dtype, names.C)
                                            : METHOD(c, c->family, convert, native, dtype);
}

static bool replace_by_copy(call *c, array *a, PyObject *dtype)
{
    int flags = 0;
    a->is_copy = true;
    return describe(c, packed_copy(c, a->native, dtype), a, &flags);
}

bool convert(call *c, array *a, wk_type type)
{
    bool flat = a->reshaped;
    if (!replace_by_copy(c, a, PyTuple_GetItem(c->dtypes, type)))
        return false;
    if (flat)
        set_vector(a, a->count);
    return true;
}

static void shift_times(array *a, uint64_t by)
{
    uint64_t *times = a->data;
    for (size_t i = 0; i < a->count; i++)
        times[i] += by;
}

static bool note_range(call *c, const array *a)
{
    size_t bytes = a->count * a->item_bytes;
    c->bytes += bytes;
    if (a->is_copy)
        return true;
    if (c->range_count == MOST_RANGES)
        return refuse(PyExc_SystemError, "a call has too many arrays");
    c->ranges[c->range_count].begin = a->data;
    c->ranges[c->range_count++].end = (const char *)a->data + bytes;
    return true;
}

static bool swap_axis(call *c, PyObject *axis, array *a, int *flags)
{
    long long rank = a->shape.rank, which = 0;
    if (rank == 0)
        return refuse(PyExc_ValueError, "%s is a single number, with no axis", a->name);
    if (!as_whole("axis", axis, -rank, rank - 1, &which))
        return false;
    if (which == -1 || which == rank - 1)
        return true;
    a->axis = (int)(which < 0 ? which + rank : which);
    if (!describe(c, swap_with_last(c, a->native, a->axis), a, flags))
        return false;
    a->keeps_layout = *flags & ROW_MAJOR;
    return true;
}

/* axis is NULL where the axes stay. */
static bool take_input(call *c, const char *name, PyObject *given, PyObject *axis, unsigned how,
                       array *a)
{
    memset(a, 0, offsetof(array, shape.lengths));
    a->name = name;
    a->axis = -1;
    int flags = 0;
    if (!describe(c, native_of(c, name, given, false), a, &flags) || !check_content(c, a, how))
        return false;
    if ((how & VECTOR) && a->shape.rank != 1)
        return shape_tuple(c, &a->shape) &&
               refuse(PyExc_ValueError, "%s has the shape %S, and must have one dimension", name,
                      shape_tuple(c, &a->shape));
    if (axis && !swap_axis(c, axis, a, &flags))
        return false;
    a->transposed = (how & TRANSPOSED) ||
                    ((how & ANY_ORDER) && (flags & (ROW_MAJOR | COLUMN_MAJOR)) == COLUMN_MAJOR);
    if (a->transposed && !describe(c, transpose(c, a->native), a, &flags))
        return false;
    if (c->on_gpu && !(flags & ALIGNED))
        return refuse(PyExc_ValueError,
                      "%s is not aligned to its elements, so the GPU cannot read it", name);
    a->shifted = a->holds == TIMES && (how & NAT_LAST);
    if (((flags & PACKED) != PACKED || a->shifted) && !replace_by_copy(c, a, dtype_of(c, a)))
        return false;
    if (a->shifted)
        shift_times(a, UINT64_MAX);
    if (how & FLAT)
        set_vector(a, a->count);
    return note_range(c, a);
}

bool take(call *c, const char *name, PyObject *given, unsigned how, array *a)
{
    return take_input(c, name, given, NULL, how, a);
}

bool take_rows(call *c, const char *name, PyObject *given, PyObject *axis, unsigned how, array *a)
{
    return axis == Py_None ? take_input(c, name, given, NULL, how | FLAT, a)
                           : take_input(c, name, given, axis, how & ~(unsigned)ANY_ORDER, a);
}

/* As the caller sees it. */
static PyObject *outer_shape(call *c, const array *a)
{
    shape s = a->shape;
    for (int i = 0; a->transposed && i < s.rank; i++)
        s.lengths[i] = a->shape.lengths[s.rank - 1 - i];
    if (a->axis >= 0) {
        s.lengths[a->axis] = a->shape.lengths[s.rank - 1];
        s.lengths[s.rank - 1] = a->shape.lengths[a->axis];
    }
    return shape_tuple(c, &s);
}

static bool shapes_agree(call *c, const array *a, const array *b)
{
    if (same_shape(&a->shape, &b->shape))
        return true;
    PyObject *first = outer_shape(c, a), *second = first ? outer_shape(c, b) : NULL;
    return second && refuse(PyExc_ValueError, "%s has the shape %S, but %s %S", a->name, first,
                            b->name, second);
}

bool take_like(call *c, const char *name, PyObject *given, const array *other, array *a)
{
    return take(c, name, given, ANYTHING | (other->transposed ? TRANSPOSED : 0), a) &&
           same_type(c, other, a) && shapes_agree(c, other, a);
}

/* ---- Outputs ---- */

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

void trim(array *out, size_t count)
{
    out->room = out->count;
    set_vector(out, count);
}

void set_row_length(array *out, size_t length)
{
    out->shape.lengths[out->shape.rank - 1] = (Py_ssize_t)length;
    out->count = count_of(&out->shape);
}

static bool allocate(call *c, array *out)
{
    PyObject *dtype = dtype_of(c, out);
    PyObject *lengths = dtype ? shape_tuple(c, &out->shape) : NULL;
    if (!lengths)
        return false;
    out->is_copy = true;
    if (c->dtypes == numpy.dtypes && !c->on_gpu) {
        int kind = 0, flags = 0;
        out->native = hold(c, PyObject_CallFunctionObjArgs(numpy.empty, lengths, dtype, NULL));
        return out->native && describe_numpy(out, &kind, &flags) && note_range(c, out);
    }
    PyObject *made = METHOD(c, c->family, empty, lengths, dtype);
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
        found.transposed = out->transposed;
    }
    if ((found.axis >= 0 &&
         !describe(c, swap_with_last(c, found.native, found.axis), &found, &flags)) ||
        (found.transposed && !describe(c, transpose(c, found.native), &found, &flags)) ||
        !shapes_agree(c, &found, out))
        return false;
    out->given = given;
    if ((flags & PACKED) != PACKED || collides(c, &found, may_be)) {
        out->target = found.native;
        return can_reuse(may_be, out) || allocate(c, out);
    }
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

bool new_vector(call *c, wk_type type, size_t count, array *out)
{
    memset(out, 0, offsetof(array, shape.lengths));
    set_type(out, type);
    set_vector(out, count);
    return allocate(c, out);
}

bool copy_to(call *c, const array *from, array *out)
{
    size_t bytes = from->count * from->item_bytes;
    if (from->data == out->data || bytes == 0)
        return true;
    if (c->on_gpu)
        return check(c->context, wk_copy(c->ctx, out->data, from->data, bytes));
    begin_run(c);
    memcpy(out->data, from->data, bytes);
    return leave_library(c->context, WK_OK);
}

static PyObject *deliver(call *c, PyObject *native)
{
    if (native && c->family != numpy.family)
        native = METHOD(c, c->family, deliver, native);
    return Py_XNewRef(native);
}

PyObject *result(call *c, array *out)
{
    if (out->shifted)
        shift_times(out, 1);
    if (out->given) {
        bool done = !out->target || METHOD(c, c->family, assign, out->target, out->native);
        return done ? Py_NewRef(out->given) : NULL;
    }
    PyObject *native = out->native;
    if (out->count < out->room)
        native = hold(c, PySequence_GetSlice(native, 0, (Py_ssize_t)out->count));
    if (out->count < out->room / 2) /* a view would keep all of the room alive */
        native = packed_copy(c, native, dtype_of(c, out));
    if (out->transposed)
        native = transpose(c, native);
    if (out->axis >= 0)
        native = swap_with_last(c, native, out->axis);
    if (out->axis >= 0 && !out->keeps_layout)
        native = packed_copy(c, native, dtype_of(c, out));
    return deliver(c, native);
}

PyObject *results(call *c, int count, array *const outputs[])
{
    PyObject *tuple = hold(c, PyTuple_New(count));
    for (int i = 0; tuple && i < count; i++) {
        PyObject *item = result(c, outputs[i]);
        if (!item || PyTuple_SetItem(tuple, i, item) < 0)
            return NULL;
    }
    return Py_XNewRef(tuple);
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
