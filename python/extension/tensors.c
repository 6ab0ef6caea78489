/* The usual PyTorch tensor, read without a call of Python code: each of those costs a tenth of a
 * small call's time on the GPU. Whatever is unusual is left to Torch of _families.py. */
#include "family.h"

static struct {
    PyObject *type, *strided;
    PyObject *family, *place, *dtypes; /* of the device that was used last */
} torch;

/* Whether an attribute, or what a method gives, is that object. */
static bool gives(PyObject *tensor, PyObject *name, bool is_method, PyObject *wanted)
{
    PyObject *found =
        is_method ? PyObject_CallMethodObjArgs(tensor, name, NULL) : PyObject_GetAttr(tensor, name);
    if (!found)
        PyErr_Clear();
    Py_XDECREF(found);
    return found == wanted;
}

static bool keep(PyObject **kept, PyObject *holder, const char *name)
{
    PyObject *former = *kept;
    *kept = PyObject_GetAttrString(holder, name);
    Py_XDECREF(former);
    return *kept != NULL;
}

bool remember_torch(PyObject *family)
{
    if (family == torch.family)
        return true;
    torch.family = NULL;
    if (!keep(&torch.type, family, "tensor_type") || !keep(&torch.strided, family, "strided") ||
        !keep(&torch.place, family, "place") || !keep(&torch.dtypes, family, "dtypes"))
        return false;
    torch.family = family; /* which _families.py keeps for good */
    return true;
}

static bool is_tensor(PyObject *given)
{
    return torch.family && (PyObject *)Py_TYPE(given) == torch.type;
}

PyObject *known_family(PyObject *given)
{
    PyObject *place = is_tensor(given) ? PyObject_GetAttr(given, names.device) : NULL;
    PyObject *family = torch.family;
    bool known = place && PyObject_RichCompareBool(place, torch.place, Py_EQ) > 0;
    Py_XDECREF(place);
    return known ? family : NULL;
}

bool is_plain_tensor(PyObject *given)
{
    return is_tensor(given) && gives(given, names.requires_grad, false, Py_False) &&
           gives(given, names.layout, false, torch.strided) &&
           gives(given, names.is_neg, true, Py_False) &&
           gives(given, names.is_conj, true, Py_False);
}

bool read_address(PyObject *tensor, array *a)
{
    PyObject *address = PyObject_CallMethodObjArgs(tensor, names.data_ptr, NULL);
    a->data = address ? PyLong_AsVoidPtr(address) : NULL;
    Py_XDECREF(address);
    return !PyErr_Occurred();
}

bool describe_packed_tensor(array *a, int *flags)
{
    if (!is_tensor(a->native) || !gives(a->native, names.is_contiguous, true, Py_True))
        return false;
    PyObject *dtype = PyObject_GetAttr(a->native, names.dtype);
    PyObject *lengths = dtype ? PyObject_GetAttr(a->native, names.shape) : NULL;
    int type = WK_BF16;
    while (type >= 0 && PyTuple_GetItem(torch.dtypes, type) != dtype)
        type--;
    bool done = lengths && type >= 0 && PyTuple_Size(lengths) <= MOST_DIMENSIONS &&
                read_address(a->native, a);
    if (done) {
        a->type = (wk_type)type;
        a->item_bytes = wk_type_size(a->type);
        a->holds = NUMBERS;
        a->shape.rank = (int)PyTuple_Size(lengths);
        for (int i = 0; i < a->shape.rank; i++)
            a->shape.lengths[i] = PyLong_AsSsize_t(PyTuple_GetItem(lengths, i));
        a->count = count_of(&a->shape);
        *flags =
            ROW_MAJOR | NOT_SWAPPED | WRITABLE | ((uintptr_t)a->data % a->item_bytes ? 0 : ALIGNED);
    }
    Py_XDECREF(dtype);
    Py_XDECREF(lengths);
    PyErr_Clear(); /* the slower way meets it again */
    return done;
}

bool is_tensor_of(PyObject *native, PyObject *dtype)
{
    return native && is_tensor(native) && gives(native, names.dtype, false, dtype);
}
