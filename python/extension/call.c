/* The course of a call on arrays: its family, its context and stream, and the run. */
#include "family.h"

/* Below this a call takes a few microseconds, and getting the GIL back could take 5 ms. */
enum { LEAST_BYTES_WITHOUT_GIL = 16 * 1024 };

struct names names;
struct numpy numpy;
static PyObject *family_of;

bool set_up_calls(void)
{
#define INTERN_NAME(name) names.name = PyUnicode_InternFromString(#name);
    NAMES(INTERN_NAME)
    names.usual_device = PyUnicode_InternFromString("auto");
    return !PyErr_Occurred() && (numpy.ndarray = (PyTypeObject *)imported("numpy", "ndarray"));
}

/* NumPy's headers would tie the module to NumPy 1 wherever those are of NumPy 1. Its table of
 * functions is the same in both, as is all else that is used here. */
static bool find_numpy_functions(void)
{
    enum { ABI_VERSION = 0, NEW_FROM_DESCR = 94 };
    PyObject *capsule = imported("warpkit._families", "NUMPY_API");
    void **table = capsule ? PyCapsule_GetPointer(capsule, NULL) : NULL;
    Py_XDECREF(capsule);
    if (!table)
        return false;
    unsigned (*version)(void) = table[ABI_VERSION];
    numpy.new_array = table[NEW_FROM_DESCR];
    return version() >> 24 <= 2 || refuse(PyExc_ImportError, "this warpkit needs NumPy 1 or 2");
}

/* Not at the import, since _families.py imports this module. */
static bool find_families(void)
{
    if (!find_numpy_functions() || !(numpy.family = imported("warpkit._families", "NUMPY")) ||
        !(numpy.dtypes = PyObject_GetAttrString(numpy.family, "dtypes")))
        return false;
    return (family_of = imported("warpkit._families", "family_of")) != NULL;
}

PyObject *hold(call *c, PyObject *object)
{
    if (object && c->held_count == MOST_HELD) {
        Py_DECREF(object);
        return PyErr_Format(PyExc_SystemError, "a call holds too many objects");
    }
    if (object)
        c->held[c->held_count++] = object;
    return object;
}

void release_since(call *c, int held_count)
{
    while (c->held_count > held_count)
        Py_DECREF(c->held[--c->held_count]);
}

static bool use_context(call *c, PyObject *device, void *stream, PyObject *stream_owner)
{
    if (!is_context(c->where))
        c->context = borrow_context(device, stream, stream_owner);
    else if (prepare_context((context *)c->where, stream, stream_owner))
        c->context = (context *)c->where;
    c->ctx = c->context ? c->context->ctx : NULL;
    return c->context != NULL;
}

static PyObject *find_family(call *c, const char *name, PyObject *given)
{
    if (Py_TYPE(given) == numpy.ndarray)
        return numpy.family;
    if (c->first && Py_TYPE(given) == Py_TYPE(c->first) && c->family == numpy.family)
        return numpy.family;
    PyObject *known = known_family(given);
    return known ? known : hold(c, PyObject_CallFunction(family_of, "sO", name, given));
}

bool use_family(call *c, const char *name, PyObject *given)
{
    c->family = find_family(c, name, given);
    c->first = given;
    c->first_name = name;
    c->dtypes = numpy.dtypes;
    if (c->family == numpy.family)
        return use_context(c, c->where, NULL, NULL);
    PyObject *device = c->family ? enter_usual_torch(c) : NULL;
    if (device)
        return use_context(c, device, NULL, NULL);
    PyObject *label = c->family ? hold(c, PyUnicode_FromString(name)) : NULL;
    device = is_context(c->where) ? Py_None : c->where;
    PyObject *state = label ? METHOD(c, c->family, enter, label, device) : NULL;
    PyObject *stream_owner = NULL;
    unsigned long long stream = 0;
    int on_gpu = 0, capturing = 0, must_wait = 0, is_torch = 0;
    if (!state || !PyArg_ParseTuple(state, "OOppKOppO", &device, &c->dtypes, &is_torch, &on_gpu,
                                    &stream, &stream_owner, &capturing, &must_wait, &c->former_gpu))
        return false;
    c->is_torch = is_torch;
    c->on_gpu = on_gpu;
    c->must_wait = must_wait;
    c->no_wait = capturing ? WK_NO_WAIT : 0;
    return (!is_torch || remember_torch(c->family)) &&
           use_context(c, device, (void *)(uintptr_t)stream, stream_owner);
}

static bool join_family(call *c, const char *name, PyObject *given)
{
    if (!c->family)
        return use_family(c, name, given);
    PyObject *family = given == c->first ? c->family : find_family(c, name, given);
    if (family && family != c->family)
        return refuse(PyExc_TypeError,
                      "%s is %S, but %s is %S: the arrays of one call must be of one kind, in one "
                      "place",
                      c->first_name, c->family, name, family);
    return family != NULL;
}

PyObject *native_of(call *c, const char *name, PyObject *given, bool written)
{
    if (!join_family(c, name, given))
        return NULL;
    if (Py_TYPE(given) == numpy.ndarray || (!written && is_plain_tensor(given)))
        return given;
    PyObject *label = hold(c, PyUnicode_FromString(name));
    if (!label)
        return NULL;
    return written ? METHOD(c, c->family, take_output, label, given)
                   : METHOD(c, c->family, take, label, given);
}

static bool leave_gpu(call *c)
{
    return (!c->must_wait || !c->ctx || RELEASED(c->context, wk_synchronize(c->ctx))) &&
           (c->former_gpu == Py_None || METHOD(c, c->family, select_gpu, c->former_gpu));
}

PyObject *make_call(call_body *body, Py_ssize_t wanted, PyObject *const *args, Py_ssize_t count)
{
    if (count != wanted + 1)
        return PyErr_Format(PyExc_TypeError, "this takes %zd arguments, not %zd", wanted + 1,
                            count);
    if (!family_of && !find_families())
        return NULL;
    call c;
    memset(&c, 0, offsetof(call, ranges));
    c.where = args[0];
    PyObject *answer = body(&c, args + 1);

    /* Ending the call runs Python code and other libraries' destructors. */
    PyObject *type = NULL, *value = NULL, *traceback = NULL;
    if (!answer)
        PyErr_Fetch(&type, &value, &traceback);
    if (c.on_gpu && !leave_gpu(&c))
        Py_CLEAR(answer);
    if (!is_context(c.where))
        give_back(c.context);
    release_since(&c, 0);
    if (type)
        PyErr_Restore(type, value, traceback);
    return answer;
}

void begin_run(call *c)
{
    bool is_short = c->bytes < LEAST_BYTES_WITHOUT_GIL && !c->on_gpu && !is_context(c->where);
    enter_library(c->context, !is_short);
}

bool end_run(call *c, wk_status status)
{
    return leave_library(c->context, status) && note_run(c->context);
}

PyThreadState *release_gil_for(const array *a)
{
    return a->count * a->item_bytes < LEAST_BYTES_WITHOUT_GIL ? NULL : PyEval_SaveThread();
}

void regain_gil(PyThreadState *thread)
{
    if (thread)
        PyEval_RestoreThread(thread);
}

/* The refusal has changed nothing, and the memory may only be lying in caches. */
bool made_room(call *c)
{
    if (!c->on_gpu || !PyErr_ExceptionMatches(PyExc_MemoryError))
        return false;
    PyErr_Clear();
    close_idle_contexts();
    return METHOD(c, c->family, free_cache, NULL) != NULL;
}
