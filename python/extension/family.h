/* What the files behind call.h share. */
#ifndef WARPKIT_PYTHON_FAMILY_H
#define WARPKIT_PYTHON_FAMILY_H

#include "call.h"

// clang-format off
#define NAMES(X) \
    X(T) X(__array_struct__) X(assign) X(astype) X(C) X(convert) X(deliver) X(describe) \
    X(dtype) X(empty) X(enter) X(free_cache) X(is_neg) X(move_first) X(requires_grad) \
    X(resize_) X(select_gpu) X(squeeze) X(swapaxes) X(take) X(take_output) X(transpose)
#define DECLARE_NAME(name) PyObject *name;
extern struct names { NAMES(DECLARE_NAME) PyObject *usual_device; } names;
// clang-format on

/* The start of every ndarray. NumPy's macros compile this layout into all extensions, so it is
 * fixed. */
typedef struct {
    PyObject ob_base;
    void *data;
    int rank;
    Py_ssize_t *shape, *strides;
    PyObject *base, *dtype;
    int flags;
} ndarray;

extern struct numpy {
    /* PyArray_NewFromDescr, which takes over the reference to dtype. */
    PyObject *(*new_array)(PyTypeObject *type, PyObject *dtype, int rank, const Py_ssize_t *shape,
                           const Py_ssize_t *strides, void *data, int flags, PyObject *base);
    PyObject *family, *dtypes;
    PyTypeObject *ndarray;
} numpy;

/* The result of a method, held by the call. */
#define METHOD(c, object, name, ...)                                                               \
    hold(c, PyObject_CallMethodObjArgs(object, names.name, __VA_ARGS__, NULL))

/* The family's own array for the caller's, which must be of the call's family. */
PyObject *native_of(call *c, const char *name, PyObject *given, bool written);

/* ---- arrays.c. Those that take a native array take NULL too, and then fail. ---- */

/* The flags of NumPy's array interface. */
enum {
    ROW_MAJOR = 1,
    COLUMN_MAJOR = 2,
    ALIGNED = 0x100,
    NOT_SWAPPED = 0x200,
    WRITABLE = 0x400,
    READABLE = ALIGNED | NOT_SWAPPED,
    PACKED = ROW_MAJOR | READABLE
};

/* Makes native the array's, and reads where and what it is. */
bool describe(call *c, PyObject *native, array *a, int *flags);

size_t count_of(const shape *s);
void reverse(shape *s);
bool same_shape(const shape *a, const shape *b);
bool shapes_agree(call *c, const array *a, const array *b);

/* The family's type for the array, in the machine's byte order if it is to be computed with. */
PyObject *dtype_of(call *c, const array *a);

/* The message's format takes a's name and type, then b's. */
bool types_agree(call *c, const array *a, const array *b, const char *format);

PyObject *swap_axes(call *c, PyObject *native, const array *a); /* a's axis and swapped_with */
PyObject *transpose(call *c, PyObject *native);
PyObject *packed_copy(call *c, PyObject *native, PyObject *dtype);
bool replace_by_copy(call *c, array *a, PyObject *dtype);

/* Counts an array among the call's. */
bool note_range(call *c, const array *a);

/* ---- tensors.c. Only the first two can fail; of the others, false or NULL means "not so". ---- */

bool remember_torch(PyObject *family);
bool allocate_tensor(call *c, PyObject *dtype, array *out);
bool can_allocate_tensor(call *c);
PyObject *known_family(PyObject *given);
bool is_plain_tensor(PyObject *given);
bool describe_tensor(array *a, int *flags);

/* Does what Family.enter would for "auto" on the default stream, and gives the device. */
PyObject *enter_usual_torch(call *c);

#endif
