/* The usual PyTorch tensor, read through DLPack's C exchange API: each call of Python code costs a
 * tenth of a small call's time on the GPU. Whatever is unusual, and any PyTorch without that API,
 * is left to Torch of _families.py. */
#include "dlpack.h"
#include "family.h"

static struct {
    const dlpack_exchange *exchange;
    PyObject *type;

    /* Of the device that was used last. _families.py keeps the family for good. */
    PyObject *family, *dtypes, *device, *allocate, *current_gpu;
    int gpu; /* -1 for the CPU */
} torch;

static PyObject *kept_by(PyObject *holder, const char *name)
{
    PyObject *found = PyObject_GetAttrString(holder, name);
    Py_XDECREF(found);
    return found;
}

bool remember_torch(PyObject *family)
{
    if (family == torch.family)
        return true;
    PyObject *capsule = NULL, *facts = kept_by(family, "for_extension");
    torch.family = NULL;
    if (!facts || !PyArg_ParseTuple(facts, "OOOOOOi", &capsule, &torch.type, &torch.allocate,
                                    &torch.current_gpu, &torch.dtypes, &torch.device, &torch.gpu))
        return false;
    const char *name = "dlpack_exchange_api";
    torch.exchange = PyCapsule_IsValid(capsule, name) ? PyCapsule_GetPointer(capsule, name) : NULL;
    if (torch.exchange && (torch.exchange->major != 1 || !torch.exchange->view))
        torch.exchange = NULL;
    torch.family = family;
    return true;
}

/* False for any but a dense tensor on the family's device. */
static bool view(PyObject *given, dlpack_tensor *t)
{
    if (!torch.family || !torch.exchange || (PyObject *)Py_TYPE(given) != torch.type)
        return false;
    if (torch.exchange->view(given, t) != 0) {
        PyErr_Clear();
        return false;
    }
    return torch.gpu < 0 ? t->device_type == DLPACK_CPU
                         : t->device_type == DLPACK_CUDA && t->device_id == torch.gpu;
}

PyObject *known_family(PyObject *given)
{
    dlpack_tensor t;
    return view(given, &t) ? torch.family : NULL;
}

PyObject *enter_usual_torch(call *c)
{
    void *stream = NULL;
    if (c->family != torch.family || !torch.exchange || c->where != names.usual_device)
        return NULL;
    if (torch.gpu >= 0 &&
        (torch.exchange->current_stream(DLPACK_CUDA, torch.gpu, &stream) || stream)) {
        PyErr_Clear();
        return NULL;
    }
    c->dtypes = torch.dtypes;
    c->is_torch = true;
    c->on_gpu = torch.gpu >= 0;
    c->former_gpu = Py_None;
    return torch.device;
}

static bool is_false(PyObject *answer)
{
    if (!answer)
        PyErr_Clear();
    Py_XDECREF(answer);
    return answer == Py_False;
}

enum { SIGNED = 0, UNSIGNED = 1, FLOAT = 2, BFLOAT = 4, BOOL = 6 };

/* -1 for none. */
static int type_of(const dlpack_tensor *t)
{
    static const uint8_t CODES[] = {UNSIGNED, UNSIGNED, UNSIGNED, UNSIGNED, SIGNED, SIGNED,
                                    SIGNED,   SIGNED,   FLOAT,    FLOAT,    FLOAT,  BFLOAT};
    uint8_t code = t->code == BOOL ? UNSIGNED : t->code;
    int type = t->lanes == 1 ? WK_BF16 : -1;
    while (type >= 0 && (CODES[type] != code || 8 * wk_type_size((wk_type)type) != t->bits))
        type--;
    return type;
}

bool is_plain_tensor(PyObject *given)
{
    dlpack_tensor t;
    return view(given, &t) && type_of(&t) >= 0 &&
           is_false(PyObject_GetAttr(given, names.requires_grad)) &&
           is_false(PyObject_CallMethodObjArgs(given, names.is_neg, NULL));
}

/* Without gaps, from that axis to the other end. */
static bool is_packed(const dlpack_tensor *t, int fastest, int step)
{
    int64_t stride = 1;
    for (int i = fastest; i >= 0 && i < t->rank; stride *= t->shape[i], i += step)
        if (t->shape[i] != 1 && t->strides[i] != stride)
            return false;
    return true;
}

bool describe_tensor(array *a, int *flags)
{
    dlpack_tensor t;
    int type = view(a->native, &t) && t.strides && t.rank <= MOST_DIMENSIONS ? type_of(&t) : -1;
    if (type < 0)
        return false;
    a->data = t.data + t.byte_offset;
    a->type = (wk_type)type;
    a->item_bytes = t.bits / 8U;
    a->holds = t.code == BOOL ? BOOLS : NUMBERS;
    a->shape.rank = t.rank;
    for (int i = 0; i < t.rank; i++)
        a->shape.lengths[i] = t.shape[i];
    a->count = count_of(&a->shape);
    *flags = NOT_SWAPPED | WRITABLE | ((uintptr_t)a->data % a->item_bytes ? 0 : ALIGNED) |
             (a->count == 0 || is_packed(&t, t.rank - 1, -1) ? ROW_MAJOR : 0) |
             (is_packed(&t, 0, 1) ? COLUMN_MAJOR : 0);
    return true;
}

bool can_allocate_tensor(call *c)
{
    if (c->family != torch.family || torch.allocate == Py_None)
        return false;
    if (torch.current_gpu == Py_None)
        return true;
    PyObject *current = hold(c, PyObject_CallNoArgs(torch.current_gpu));
    if (!current)
        PyErr_Clear();
    return current && PyLong_AsLong(current) == torch.gpu;
}

bool allocate_tensor(call *c, PyObject *dtype, array *out)
{
    shape lengths, strides;
    int rank = lengths.rank = strides.rank = out->shape.rank;
    Py_ssize_t stride = 1;
    for (int i = rank - 1; i >= 0; i--) {
        int axis = out->column_major ? rank - 1 - i : i;
        lengths.lengths[axis] = out->shape.lengths[i];
        strides.lengths[axis] = stride;
        stride *= out->shape.lengths[i] ? out->shape.lengths[i] : 1;
    }
    PyObject *first = shape_tuple(c, &lengths), *second = first ? shape_tuple(c, &strides) : NULL;
    out->native =
        second ? hold(c, PyObject_CallFunctionObjArgs(torch.allocate, first, second, dtype, NULL))
               : NULL;
    array made;
    made.name = out->name;
    int flags = 0;
    bool done = describe(c, out->native, &made, &flags);
    out->data = made.data;
    return done;
}
