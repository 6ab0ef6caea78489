/* Reads the description of an array from its DLPack capsule. The capsule is never renamed, so its
 * own destructor calls the producer's deleter, once, when the last reference to it goes. */
#include "dlpack.h"

enum { READ_ONLY = 1, IS_COPIED = 2 };

static PyObject *list_of(const int64_t *numbers, int32_t count)
{
    PyObject *list = PyList_New(0);
    for (int32_t i = 0; list && numbers && i < count; i++)
        if (!append(list, PyLong_FromLongLong(numbers[i])))
            Py_CLEAR(list);
    return list;
}

static PyObject *read_dlpack(PyObject *Py_UNUSED(module), PyObject *args)
{
    const char *name = NULL;
    PyObject *capsule = NULL;
    if (!PyArg_ParseTuple(args, "sO", &name, &capsule))
        return NULL;
    const dlpack_tensor *t = NULL;
    bool writable = false;
    if (PyCapsule_IsValid(capsule, "dltensor_versioned")) {
        const dlpack_versioned *managed = PyCapsule_GetPointer(capsule, "dltensor_versioned");
        if (managed->major != 1)
            return PyErr_Format(PyExc_TypeError,
                                "%s came as DLPack %u, and warpkit reads version 1", name,
                                managed->major);
        t = &managed->tensor;
        writable = !(managed->flags & (READ_ONLY | IS_COPIED));
    } else if (PyCapsule_IsValid(capsule, "dltensor")) {
        t = PyCapsule_GetPointer(capsule, "dltensor");
    } else {
        return PyErr_Format(PyExc_TypeError,
                            "%s.__dlpack__() gave no DLPack capsule, or a used one", name);
    }
    unsigned long long address = (uintptr_t)t->data + t->byte_offset;
    return Py_BuildValue("KNN(iii)O", address, list_of(t->shape, t->rank),
                         list_of(t->strides, t->rank), t->code, t->bits, t->lanes,
                         writable ? Py_True : Py_False);
}

PyMethodDef dlpack_functions[] = {FUNCTION(read_dlpack), END_OF_FUNCTIONS};
