/* The Python type Context: a wk_context, and at most one of the library's objects that lives in it.
 *
 * A context serves one thread at a time. A function borrows one from a pool for the length of its
 * call; a Graph or a Flow has its own, under the lock of its Handle (_context.py). */
#ifndef WARPKIT_PYTHON_CONTEXT_H
#define WARPKIT_PYTHON_CONTEXT_H

#include "module.h"

typedef struct context {
    PyObject ob_base;
    wk_context *ctx; /* NULL once closed */
    void *object;    /* closed before ctx, by close_object */
    void (*close_object)(void *object);

    PyObject *device;
    bool may_use_cpu;
    int threads;
    void *stream;
    PyObject *stream_owner; /* or NULL; keeps the stream in existence */
    struct context *next_idle;

    bool busy;               /* a thread is in the library with it */
    PyThreadState *released; /* of that thread, if it has released the GIL */
    double watched_at;       /* when signals were last looked for */
} context;

bool add_context_type(PyObject *module);
bool is_context(PyObject *given);

/* For PyArg_ParseTuple's "O&": an open Context, made ready as by prepare_context, into a context*.
 */
int to_context(PyObject *given, void *address);

/* A context on that device, ready for the stream. It must be given back. */
context *borrow_context(PyObject *device, void *stream, PyObject *stream_owner);
void give_back(context *c); /* takes NULL */
void close_idle_contexts(void);

/* Applies set_threads(), and orders later work on the stream. */
bool prepare_context(context *c, void *stream, PyObject *stream_owner);

/* Raises the exception of a status, with the library's message, unless a callback has left one. */
bool check(context *c, wk_status status);

/* check() of a call of the library, which is made without the GIL. */
#define RELEASED(c, call) (enter_library(c, true), leave_library(c, call))
void enter_library(context *c, bool release_gil);
bool leave_library(context *c, wk_status status);

/* From now on, or no longer, a call that reports its progress runs Python's signal handlers, and
 * stops after any exception. */
void watch_signals(context *c, bool on);

/* Records the context's last computation for last_run(), and gives true. */
bool note_run(const context *c);
void note_run_on_cpu(const char *method); /* one of the extension's own */

static inline PyObject *none_if(bool done)
{
    return done ? Py_NewRef(Py_None) : NULL;
}

#endif
