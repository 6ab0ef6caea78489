/* Contexts and their pool, which the GIL guards: no lock can be left held by a fork. */
#include "context.h"

#include <time.h>

/* A context's work follows its own earlier work, whose scratch memory it reuses, and so whatever
 * was queued before that. Streams therefore get a context each, up to this many: each one keeps
 * scratch memory. Further streams take over the one that has been idle longest. */
enum { MOST_STREAMS = 4 };

static PyTypeObject *context_type;
static context *idle; /* the most recently used first */
static int threads;
static _Thread_local struct {
    char device[16];
    const char *method;
} latest;

/* ---- Failures ---- */

static PyObject *exception_of(wk_status status)
{
    switch (status) {
    case WK_BAD_ARGUMENT:
    case WK_BAD_INPUT:
        return Py_NewRef(PyExc_ValueError);
    case WK_OUT_OF_MEMORY:
        return Py_NewRef(PyExc_MemoryError);
    case WK_IO_ERROR:
        return Py_NewRef(PyExc_OSError);
    case WK_NO_DEVICE:
        return imported("warpkit._errors", "NoDeviceError");
    case WK_DEVICE_ERROR:
        return imported("warpkit._errors", "DeviceError");
    case WK_DIVERGED:
        return imported("warpkit._errors", "ConvergenceError");
    default:
        return Py_NewRef(PyExc_RuntimeError);
    }
}

bool check(context *c, wk_status status)
{
    if (PyErr_Occurred())
        return false;
    if (status == WK_OK)
        return true;
    PyObject *exception = exception_of(status);
    if (exception)
        PyErr_Format(exception, "%s", wk_error(c->ctx));
    Py_XDECREF(exception);
    return false;
}

/* ---- Inside the library ---- */

void enter_library(context *c, bool release_gil)
{
    c->busy = true;
    c->released = release_gil ? PyEval_SaveThread() : NULL;
}

bool leave_library(context *c, wk_status status)
{
    if (c->released)
        PyEval_RestoreThread(c->released);
    c->released = NULL;
    c->busy = false;
    return check(c, status);
}

/* Taking the GIL from another thread takes 5 ms, so it is done at most ten times a second. */
static int stop_on_exception(void *user, const char *phase, uint64_t done, uint64_t total)
{
    (void)phase, (void)done, (void)total;
    context *c = user;
    if (!c->released)
        return PyErr_Occurred() || PyErr_CheckSignals() < 0;
    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &clock);
    double now = (double)clock.tv_sec + (double)clock.tv_nsec * 1e-9;
    if (now - c->watched_at < 0.1)
        return 0;
    PyEval_RestoreThread(c->released);
    bool stop = PyErr_Occurred() || PyErr_CheckSignals() < 0;
    c->released = PyEval_SaveThread();
    c->watched_at = stop ? 0 : now;
    return stop;
}

void watch_signals(context *c, bool on)
{
    wk_set_progress_callback(c->ctx, on ? stop_on_exception : NULL, c);
}

bool note_run(const context *c)
{
    strncpy(latest.device, wk_last_device(c->ctx), sizeof latest.device - 1);
    latest.method = wk_last_method(c->ctx);
    return true;
}

void note_run_on_cpu(const char *method)
{
    strcpy(latest.device, "cpu");
    latest.method = method;
}

/* ---- The type ---- */

static context *open_context(PyObject *device)
{
    static PyObject *text;
    text = text ? text : imported("warpkit._arguments", "text");
    PyObject *name = text ? PyObject_CallFunction(text, "sO", "device", device) : NULL;
    context *c = name ? (context *)PyType_GenericAlloc(context_type, 0) : NULL;
    if (c) {
        const char *letters = PyBytes_AsString(name);
        c->device = Py_NewRef(device);
        c->may_use_cpu = strcmp(letters, "auto") == 0 || strcmp(letters, "cpu") == 0;
        if (!RELEASED(c, wk_open(&c->ctx, letters)))
            Py_CLEAR(c);
    }
    Py_XDECREF(name);
    return c;
}

static PyObject *new_context(PyTypeObject *type, PyObject *args, PyObject *keywords)
{
    (void)type, (void)keywords;
    PyObject *device = NULL;
    return PyArg_ParseTuple(args, "O", &device) ? (PyObject *)open_context(device) : NULL;
}

/* One that is busy here was in use when the process forked, and its work is half done. */
static void shut(context *c)
{
    wk_context *ctx = c->ctx;
    void *object = c->object;
    c->ctx = c->object = NULL;
    if (!ctx || c->busy)
        return;
    PyThreadState *thread = PyEval_SaveThread();
    if (object)
        c->close_object(object);
    wk_close(ctx);
    PyEval_RestoreThread(thread);
}

static PyObject *close_context(PyObject *self, PyObject *Py_UNUSED(nothing))
{
    shut((context *)self);
    Py_RETURN_NONE;
}

static void drop_context(PyObject *self)
{
    context *c = (context *)self;
    shut(c);
    Py_XDECREF(c->device);
    Py_XDECREF(c->stream_owner);
    PyObject_Free(self);
    Py_DECREF((PyObject *)context_type);
}

bool add_context_type(PyObject *module)
{
    static PyMethodDef methods[] = {{"close", close_context, METH_NOARGS, NULL}, END_OF_FUNCTIONS};
    PyType_Slot slots[] = {
        {Py_tp_new, new_context}, {Py_tp_dealloc, drop_context}, {Py_tp_methods, methods}, {0}};
    PyType_Spec spec = {"warpkit._native.Context", sizeof(context), 0, Py_TPFLAGS_DEFAULT, slots};
    context_type = (PyTypeObject *)PyType_FromSpec(&spec);
    return context_type && PyModule_AddType(module, context_type) == 0;
}

bool is_context(PyObject *given)
{
    return Py_TYPE(given) == context_type;
}

bool prepare_context(context *c, void *stream, PyObject *stream_owner)
{
    if (!c->ctx)
        return refuse(PyExc_ValueError, "the context is closed");
    if (c->threads != threads && !check(c, wk_set_threads(c->ctx, threads)))
        return false;
    c->threads = threads;
    if (c->stream != stream && !check(c, wk_switch_stream(c->ctx, stream)))
        return false;
    c->stream = stream;
    PyObject *former = c->stream_owner;
    c->stream_owner = Py_XNewRef(stream_owner);
    Py_XDECREF(former);
    return true;
}

int to_context(PyObject *given, void *address)
{
    if (!is_context(given))
        return refuse(PyExc_TypeError, "%R is not a Context", given);
    context *c = *(context **)address = (context *)given;
    return prepare_context(c, c->stream, c->stream_owner);
}

/* ---- The pool ---- */

static context *take_idle(PyObject *device, void *stream)
{
    context **chosen = NULL;
    int others = 0;
    for (context **link = &idle; *link; link = &(*link)->next_idle) {
        context *c = *link;
        if (c->device != device && PyUnicode_Compare(c->device, device) != 0)
            continue;
        if (c->stream == stream || ++others >= MOST_STREAMS)
            chosen = link;
        if (c->stream == stream)
            break;
    }
    context *c = chosen ? *chosen : NULL;
    if (c)
        *chosen = c->next_idle;
    return c;
}

context *borrow_context(PyObject *device, void *stream, PyObject *stream_owner)
{
    context *c =
        PyUnicode_CheckExact(device) || PyUnicode_Check(device) ? take_idle(device, stream) : NULL;
    if (!c)
        c = open_context(device);
    if (c && !prepare_context(c, stream, stream_owner))
        Py_CLEAR(c);
    return c;
}

void give_back(context *c)
{
    if (c) {
        c->next_idle = idle;
        idle = c;
    }
}

void close_idle_contexts(void)
{
    context *c = idle;
    idle = NULL; /* closing releases the GIL */
    while (c) {
        context *next = c->next_idle;
        Py_DECREF((PyObject *)c);
        c = next;
    }
}

/* ---- Functions ---- */

static PyObject *release_memory(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args))
{
    close_idle_contexts();
    Py_RETURN_NONE;
}

static PyObject *set_threads(PyObject *Py_UNUSED(module), PyObject *args)
{
    return none_if(PyArg_ParseTuple(args, "i", &threads));
}

static PyObject *last_run(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args))
{
    return Py_BuildValue("sz", latest.device, latest.method);
}

static PyObject *list_gpus(const wk_devices *devices)
{
    PyObject *list = PyList_New(0);
    const wk_gpu_info *gpu = NULL;
    for (int i = 0; list && (gpu = wk_devices_gpu(devices, i)); i++)
        if (!gpu->problem[0] &&
            !append(list, Py_BuildValue("iO&iin", i, from_text, gpu->name, gpu->major, gpu->minor,
                                        (Py_ssize_t)gpu->memory_bytes)))
            Py_CLEAR(list);
    if (!list || PyList_Size(list) > 0)
        return list;
    for (int i = 0; list && (gpu = wk_devices_opencl(devices, i)); i++)
        if (!gpu->problem[0] && strcmp(gpu->kind, "gpu") == 0 &&
            !append(list, Py_BuildValue("iO&iin", i, from_text, gpu->name, 0, 0,
                                        (Py_ssize_t)gpu->memory_bytes)))
            Py_CLEAR(list);
    return list;
}

static PyObject *gpus(PyObject *Py_UNUSED(module), PyObject *args)
{
    context *c = NULL;
    wk_devices *devices = NULL;
    if (!PyArg_ParseTuple(args, "O&", to_context, &c) ||
        !RELEASED(c, wk_devices_open(c->ctx, &devices)))
        return NULL;
    PyObject *list = list_gpus(devices);
    wk_devices_close(devices);
    return list;
}

PyMethodDef context_functions[] = {FUNCTION(release_memory), FUNCTION(set_threads),
                                   FUNCTION(last_run), FUNCTION(gpus), END_OF_FUNCTIONS};
