/* warpkit._native: the library's calls, on CPython's stable ABI. Each subject has one file here,
 * which ends in its table of functions, and one module in python/warpkit, which holds the public
 * names. python/warpkit/_native.pyi types the functions. call.h shows how to add one on arrays.
 *
 * A function that returns bool gives false, and one that returns a pointer NULL, with a Python
 * exception set. */
#ifndef WARPKIT_PYTHON_MODULE_H
#define WARPKIT_PYTHON_MODULE_H

#define PY_SSIZE_T_CLEAN
#define Py_LIMITED_API 0x030A0000
#include <Python.h>
#include <stdbool.h>
#include <warpkit.h>

#define FUNCTION(name)                                                                             \
    {                                                                                              \
#name, name, METH_VARARGS, NULL                                                            \
    }
#define END_OF_FUNCTIONS                                                                           \
    {                                                                                              \
        NULL, NULL, 0, NULL                                                                        \
    }

extern PyMethodDef context_functions[], dlpack_functions[], flow_functions[], graph_functions[],
    integrate_functions[], occupancy_functions[], select_functions[], sort_functions[],
    vector_functions[];

/* Sets an exception, as PyErr_Format does, and gives false. */
#define refuse(...) (PyErr_Format(__VA_ARGS__), false)

/* A new reference to an attribute of a module, which is imported. */
PyObject *imported(const char *module, const char *name);

/* As whole() and real() of _arguments.py, whose messages they give. */
bool as_whole(const char *name, PyObject *given, long long least, long long most, long long *value);
bool as_real(const char *name, PyObject *given, double *value);

static inline bool as_size(const char *name, PyObject *given, size_t most, size_t *value)
{
    long long number = 0;
    bool done = as_whole(name, given, 0, (long long)most, &number);
    *value = (size_t)number;
    return done;
}

/* Adds flag to *flags if given is true. */
bool as_flag(PyObject *given, unsigned flag, unsigned *flags);

/* For Py_BuildValue's "O&": the library's text, which may quote a file's bytes. NULL gives None. */
PyObject *from_text(void *text);

/* Takes over the reference to item. It takes NULL, and then gives false. */
static inline bool set_item(PyObject *tuple, Py_ssize_t index, PyObject *item)
{
    return item && PyTuple_SetItem(tuple, index, item) == 0;
}

/* Appends item, and drops the reference to it. It takes NULL, and then gives false. */
bool append(PyObject *list, PyObject *item);

#endif
