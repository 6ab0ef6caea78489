/* Reading where and what an array is, and the views and copies that its family makes of it. */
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

size_t count_of(const shape *s)
{
    size_t count = 1;
    for (int i = 0; i < s->rank; i++)
        count *= (size_t)s->lengths[i];
    return count;
}

/* The start of every dtype, which is as fixed as that of an ndarray. */
typedef struct {
    PyObject ob_base;
    PyTypeObject *scalar_type;
    char kind, letter, byte_order, former_flags;
    int number;
} numpy_dtype;

/* Of a type of KEYS in the machine's byte order; else 0. The numbers are those of NPY_TYPES. */
static size_t plain_item_bytes(const PyObject *dtype)
{
    static const uint8_t BYTES[] = {1, 1, 1, 2, 2,        4, 4, sizeof(long), sizeof(long),
                                    8, 8, 4, 8, [21] = 8, 8, 2};
    const numpy_dtype *found = (const numpy_dtype *)dtype;
    return (unsigned)found->number < sizeof BYTES && found->byte_order != '>' ? BYTES[found->number]
                                                                              : 0;
}

bool is_numpy_vector(PyObject *given)
{
    const ndarray *found = (const ndarray *)given;
    return Py_TYPE(given) == numpy.ndarray && found->rank == 1 && plain_item_bytes(found->dtype);
}

/* Takes a tenth of the time of the array interface. */
static bool describe_plain_numpy(array *a, int *flags)
{
    const ndarray *found = (const ndarray *)a->native;
    if (!(a->item_bytes = plain_item_bytes(found->dtype)))
        return false;
    a->data = found->data;
    classify(a, ((const numpy_dtype *)found->dtype)->kind);
    a->shape.rank = found->rank;
    a->count = 1;
    for (int i = 0; i < found->rank; i++)
        a->count *= (size_t)(a->shape.lengths[i] = found->shape[i]);
    /* The sign bit marks what numpy.broadcast_arrays gives, whose elements share memory. */
    *flags = (found->flags | NOT_SWAPPED) & (found->flags < 0 ? ~WRITABLE : ~0);
    return true;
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

bool describe(call *c, PyObject *native, array *a, int *flags)
{
    int kind = 0;
    a->native = native;
    if (native && Py_TYPE(native) == numpy.ndarray && describe_plain_numpy(a, flags))
        return true;
    if (native && c->is_torch && describe_tensor(a, flags))
        return true;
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
        if (!set_item(tuple, i, PyLong_FromSsize_t(s->lengths[i])))
            return NULL;
    }
    return tuple;
}

void reverse(shape *s)
{
    for (int i = 0, j = s->rank - 1; i < j; i++, j--) {
        Py_ssize_t length = s->lengths[i];
        s->lengths[i] = s->lengths[j];
        s->lengths[j] = length;
    }
}

bool same_shape(const shape *a, const shape *b)
{
    for (int i = 0; i < a->rank && a->rank == b->rank; i++)
        if (a->lengths[i] != b->lengths[i])
            return false;
    return a->rank == b->rank;
}

PyObject *dtype_of(call *c, const array *a)
{
    if (a->holds == NUMBERS)
        return PyTuple_GetItem(c->dtypes, a->type);
    const ndarray *found = (const ndarray *)a->native;
    if (Py_TYPE(a->native) == numpy.ndarray && plain_item_bytes(found->dtype))
        return hold(c, Py_NewRef(found->dtype));
    PyObject *dtype = hold(c, PyObject_GetAttr(a->native, names.dtype));
    return dtype && a->holds == TIMES
               ? hold(c, PyObject_CallMethod(dtype, "newbyteorder", "s", "="))
               : dtype;
}

bool types_agree(call *c, const array *a, const array *b, const char *format)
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

bool peek_type(call *c, const char *name, PyObject *given, wk_type *type)
{
    array a = {.name = name};
    int flags = 0;
    bool done = describe(c, native_of(c, name, given, false), &a, &flags);
    *type = a.type;
    return done;
}

PyObject *swap_axes(call *c, PyObject *native, const array *a)
{
    PyObject *first = hold(c, PyLong_FromLong(a->axis));
    PyObject *second = hold(c, PyLong_FromLong(a->swapped_with));
    return native && first && second ? METHOD(c, native, swapaxes, first, second) : NULL;
}

PyObject *transpose(call *c, PyObject *native)
{
    if (!native || Py_TYPE(native) == numpy.ndarray)
        return native ? hold(c, PyObject_GetAttr(native, names.T)) : NULL;
    return METHOD(c, c->family, transpose, native);
}

enum { TILE_ROWS = 256, TILE_COLUMNS = 16, LEAST_TILED_ELEMENTS = 512 * 512 };

/* Writes a column-major matrix by rows, in tiles whose cache lines are used whole. The last tile of
 * a row may overlap the one before. */
static inline void copy_tiles(const char *source, char *to, size_t rows, size_t columns,
                              size_t bytes)
{
    for (size_t top = 0; top < rows; top += TILE_ROWS)
        for (size_t left = 0; left < columns; left += TILE_COLUMNS) {
            size_t first = left + TILE_COLUMNS < columns ? left : columns - TILE_COLUMNS;
            for (size_t i = top; i < top + TILE_ROWS && i < rows; i++)
                for (size_t j = 0; j < TILE_COLUMNS; j++)
                    memcpy(to + (i * columns + first + j) * bytes,
                           source + ((first + j) * rows + i) * bytes, bytes);
        }
}

/* NumPy's own copy goes along whole rows, and so misses the cache at each element of a large one.
 */
static bool needs_tiles(const ndarray *from, const PyObject *dtype)
{
    return from->rank == 2 && (from->flags & (ROW_MAJOR | COLUMN_MAJOR)) == COLUMN_MAJOR &&
           from->shape[1] >= TILE_COLUMNS &&
           from->shape[0] * from->shape[1] >= LEAST_TILED_ELEMENTS && from->dtype == dtype &&
           plain_item_bytes(dtype);
}

static PyObject *copy_by_tiles(call *c, const ndarray *from)
{
    PyObject *made = hold(c, numpy.new_array(numpy.ndarray, Py_NewRef(from->dtype), 2, from->shape,
                                             NULL, NULL, 0, NULL));
    if (!made)
        return NULL;
    size_t bytes = plain_item_bytes(from->dtype);
    char *to = ((ndarray *)made)->data;
    const char *source = from->data;
    size_t rows = (size_t)from->shape[0], columns = (size_t)from->shape[1];
    PyThreadState *thread = PyEval_SaveThread();
    bytes == 1   ? copy_tiles(source, to, rows, columns, 1)
    : bytes == 2 ? copy_tiles(source, to, rows, columns, 2)
    : bytes == 4 ? copy_tiles(source, to, rows, columns, 4)
                 : copy_tiles(source, to, rows, columns, 8);
    PyEval_RestoreThread(thread);
    return made;
}

PyObject *packed_copy(call *c, PyObject *native, PyObject *dtype)
{
    if (!native || !dtype)
        return NULL;
    if (Py_TYPE(native) == numpy.ndarray && needs_tiles((ndarray *)native, dtype))
        return copy_by_tiles(c, (ndarray *)native);
    return Py_TYPE(native) == numpy.ndarray ? METHOD(c, native, astype, dtype, names.C)
                                            : METHOD(c, c->family, convert, native, dtype);
}

bool replace_by_copy(call *c, array *a, PyObject *dtype)
{
    int flags = 0;
    if (a->column_major)
        a->native = transpose(c, a->native);
    a->is_copy = true;
    a->column_major = false;
    if (!describe(c, packed_copy(c, a->native, dtype), a, &flags))
        return false;
    if (a->reshaped)
        set_vector(a, a->count);
    return true;
}

bool convert(call *c, array *a, wk_type type)
{
    return (a->holds == NUMBERS && a->type == type) ||
           replace_by_copy(c, a, PyTuple_GetItem(c->dtypes, type));
}

bool convert_to_bools(call *c, array *a)
{
    return replace_by_copy(c, a, PyTuple_GetItem(c->dtypes, WK_BF16 + 1));
}

bool note_range(call *c, const array *a)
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

/* As the caller sees it. */
static PyObject *outer_shape(call *c, const array *a)
{
    shape s = a->shape;
    if (a->transposed)
        reverse(&s);
    if (a->axis >= 0) {
        s.lengths[a->axis] = a->shape.lengths[a->swapped_with];
        s.lengths[a->swapped_with] = a->shape.lengths[a->axis];
    }
    return shape_tuple(c, &s);
}

bool shapes_agree(call *c, const array *a, const array *b)
{
    if (same_shape(&a->shape, &b->shape))
        return true;
    PyObject *first = outer_shape(c, a), *second = first ? outer_shape(c, b) : NULL;
    return second && refuse(PyExc_ValueError, "%s has the shape %S, but %s %S", a->name, first,
                            b->name, second);
}
