/* What call.c and arrays.c share: NumPy's objects, and the names of the attributes that they use.
 */
#ifndef WARPKIT_PYTHON_FAMILY_H
#define WARPKIT_PYTHON_FAMILY_H

#include "call.h"

// clang-format off
#define NAMES(X) \
    X(T) X(__array_struct__) X(assign) X(astype) X(C) X(convert) X(deliver) X(describe) \
    X(dtype) X(empty) X(enter) X(free_cache) X(select_gpu) X(swapaxes) X(take) X(take_output) X(transpose)
#define DECLARE_NAME(name) PyObject *name;
extern struct names { NAMES(DECLARE_NAME) } names;
// clang-format on

extern struct numpy {
    PyObject *family, *dtypes, *empty;
    PyTypeObject *ndarray;
} numpy;

/* The result of a method, held by the call. */
#define METHOD(c, object, name, ...)                                                               \
    hold(c, PyObject_CallMethodObjArgs(object, names.name, __VA_ARGS__, NULL))

/* The family's own array for the caller's, which must be of the call's family. */
PyObject *native_of(call *c, const char *name, PyObject *given, bool written);

#endif
