/* A call on arrays. Its first array decides the family (_families.py): the library that owns the
 * memory, allocates the results, makes any packed copy and names the stream. Plain NumPy arrays
 * never leave C. A new function is this, a CALL in its file's table, and a line in _native.pyi:
 *
 *     ARRAY_CALL(negate, 2)                      // negate(device, x, out); args leaves out device
 *     {
 *         array x, out;
 *         bool done = take(c, "x", args[0], NUMBERS, &x) &&
 *                     output_like(c, "out", args[1], &x, &out) &&
 *                     RUN(c, wk_negate(c->ctx, x.type, x.data, out.data, x.count));
 *         return done ? result(c, &out) : NULL;
 *     }
 *
 * The call holds every reference until it ends, so nothing needs to be released. In place of the
 * device, the function takes a Context, whose object is then c->context->object. */
#ifndef WARPKIT_PYTHON_CALL_H
#define WARPKIT_PYTHON_CALL_H

#include "context.h"

enum { MOST_DIMENSIONS = 64, MOST_HELD = 128, MOST_RANGES = 12 };

typedef struct {
    int rank;
    Py_ssize_t lengths[MOST_DIMENSIONS];
} shape;

/* What an array may hold, and how it is taken. */
enum {
    NUMBERS = 1,
    BOOLS = 2,     /* as WK_U8 */
    TIMES = 4,     /* datetime64 and timedelta64, as WK_I64 with NaT least */
    OTHERS = 8,    /* anything but Python objects; only count and item_bytes describe it */
    NAT_LAST = 16, /* times with a NaT come less 1, so that it is greatest; outputs like them add it
                      back */
    VECTOR = 32,   /* it must have one dimension */
    FLAT = 64,     /* its shape becomes that of a vector */
    ANY_ORDER = 128,  /* a column-major array may be taken as its transpose */
    TRANSPOSED = 256, /* it is taken as its transpose */
    AXIS_FIRST = 512, /* take_rows swaps the axis with the first, not the last */
    ANY_TRUE = 1024,  /* true may be any byte but 0, as it may wherever OTHERS are taken */
    BY_ROW = 2048,    /* items are only compared, and only with others of their row */
    KEYS = NUMBERS | BOOLS | TIMES,
    ANYTHING = KEYS | OTHERS
};

/* Row-major without gaps, aligned, and in the machine's byte order: the caller's own memory, if it
 * is like that, or else a copy. */
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): grouped by meaning
typedef struct {
    const char *name;
    PyObject *native; /* the family's array of that memory */
    void *data;
    size_t count, item_bytes;
    wk_type type;
    unsigned holds; /* NUMBERS, BOOLS, TIMES or OTHERS */

    bool is_copy, shifted, transposed;
    bool column_major;      /* it is transposed, but native is not */
    bool reshaped;          /* native has another shape */
    int axis, swapped_with; /* two of the caller's axes that have been swapped; else axis is -1 */
    bool keeps_layout;      /* and that needed no copy, so a result is only swapped back */

    size_t room;               /* of an output that has been trimmed */
    bool squeezed, rows_first; /* result() drops the axis of its rows, or makes that the first */
    PyObject *given;           /* of an output: the caller's, or NULL */
    PyObject *target;          /* where result() copies it to, or NULL */
    shape shape;
} array;

typedef struct {
    PyObject *where; /* a device or a Context */
    context *context;
    wk_context *ctx;

    PyObject *family, *dtypes, *former_gpu;
    const char *first_name;
    PyObject *first;
    bool on_gpu, must_wait, is_torch;
    unsigned no_wait; /* WK_NO_WAIT while the stream is being captured in a CUDA graph */

    size_t bytes; /* of all its arrays */
    int range_count, held_count;
    struct {
        const char *begin, *end;
    } ranges[MOST_RANGES]; /* the caller's memory that the library will read or write */
    PyObject *held[MOST_HELD];
} call;

bool set_up_calls(void);

typedef PyObject *call_body(call *c, PyObject *const *args);
PyObject *make_call(call_body *body, Py_ssize_t wanted, PyObject *const *args, Py_ssize_t count);

#define ARRAY_CALL(name, count)                                                                    \
    static call_body name##_body;                                                                  \
    static PyObject *name##_call(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t n) \
    {                                                                                              \
        return make_call(name##_body, count, args, n);                                             \
    }                                                                                              \
    static PyObject *name##_body(call *c, PyObject *const *args)
// clang-format off
#define CALL(name) {#name, (PyCFunction)(void (*)(void))name##_call, METH_FASTCALL, NULL}
// clang-format on

/* Keeps a new reference until the call ends, and gives it back. Takes NULL. */
PyObject *hold(call *c, PyObject *object);
void release_since(call *c, int held_count);

/* For a call without inputs: given is a Family, or an array of one. */
bool use_family(call *c, const char *name, PyObject *given);

/* ---- Inputs ---- */

bool take(call *c, const char *name, PyObject *given, unsigned how, array *a);

/* With that axis swapped with the last, so that its rows lie along it; flat for None. */
bool take_rows(call *c, const char *name, PyObject *given, PyObject *axis, unsigned how, array *a);

/* To be ordered as flags says, with NaT last; by take_rows, or by take if axis is NULL. */
bool take_keys(call *c, const char *name, PyObject *given, PyObject *axis, unsigned how,
               unsigned flags, array *a);

/* Of the type and shape of another: nothing is promoted or broadcast. */
bool take_like(call *c, const char *name, PyObject *given, const array *other, array *a);

/* One of a's, from 0. */
bool as_axis(const array *a, PyObject *given, int *axis);

bool same_type(call *c, const array *a, const array *b);

/* Of arrays that are not taken yet. */
bool is_numpy_vector(PyObject *given); /* of KEYS */
bool peek_type(call *c, const char *name, PyObject *given, wk_type *type);

/* Replaces an array by a copy, unless it has that type. */
bool convert(call *c, array *a, wk_type type);
bool convert_to_bools(call *c, array *a);

static inline bool is_float(wk_type type)
{
    return type == WK_F32 || type == WK_F64 || type == WK_F16 || type == WK_BF16;
}

static inline bool is_unsigned(wk_type type)
{
    return type == WK_U8 || type == WK_U16 || type == WK_U32 || type == WK_U64;
}

static inline size_t row_length(const array *a)
{
    return (size_t)a->shape.lengths[a->shape.rank - 1];
}

/* Of an array from take_rows; there may be rows of no items. */
static inline size_t row_count(const array *a)
{
    size_t rows = 1;
    for (int i = 0; i + 1 < a->shape.rank; i++)
        rows *= (size_t)a->shape.lengths[i];
    return rows;
}

/* ---- Outputs ----
 * First say what an output is, with like() and any changes; then output() finds memory for it. */

/* Of that array's type, shape and axes. */
void like(const array *model, array *out);
void set_type(array *out, wk_type type);
void set_vector(array *out, size_t count);
void set_row_length(array *out, size_t length);
void drop_axis(array *out, int axis); /* which must be the last, if take_rows has swapped any */

/* The 64-bit type in which x's family sums it. */
wk_type sum_type(const call *c, const array *x);

/* given is NULL or None for a new array, or else the caller's. The library gets that itself if it
 * is packed and overlaps no array taken so far, or only by being exactly may_be (or NULL). Where
 * may_be is a copy, it also serves as the new array. */
bool output(call *c, const char *name, PyObject *given, const array *may_be, array *out);

/* like() and output(), which may be the model. */
bool output_like(call *c, const char *name, PyObject *given, const array *model, array *out);
bool new_output(call *c, array *out);
bool new_like(call *c, const array *model, wk_type type, array *out);
bool new_vector(call *c, wk_type type, size_t count, array *out);

/* Converts an output of wk_numbers to the type of the array that they were widened from. */
bool narrow(call *c, array *out, const array *model);

/* A new reference to what the caller gets: of the caller's kind, with its axes put back. */
PyObject *result(call *c, array *out);

/* A tuple of them. */
PyObject *results(call *c, int count, array *const outputs[]);

/* Only so much of a new array's first axis is the result. */
void trim(array *out, size_t length);

/* An element of such an array, as a Python number, a bool or a NumPy time. */
PyObject *scalar_result(call *c, const array *like, wk_number number);

PyObject *shape_tuple(call *c, const shape *s);

/* ---- Running ---- */

/* Makes a call of the library, without the GIL unless it is short. If the GPU is full, it empties
 * the caches and makes the call again. */
#define RUN(c, call)                                                                               \
    ((begin_run(c), end_run(c, call)) || (made_room(c) && (begin_run(c), end_run(c, call))))
void begin_run(call *c);
bool end_run(call *c, wk_status status);
bool made_room(call *c);

/* Around a loop of the extension's own over an array on the host. */
PyThreadState *release_gil_for(const array *a);
void regain_gil(PyThreadState *thread);

#endif
