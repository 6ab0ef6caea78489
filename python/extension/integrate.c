/* Numerical integration. _integrate.py has checked the arguments. */
#include "call.h"

#include <string.h>

typedef struct {
    PyObject *function;
    Py_ssize_t variables, arguments; /* any after the variables are parameters */
    int vectorized;
    PyObject *excuse; /* None, or gives the value that an exception stands for, or else None */
    PyObject *point;  /* the last call's arguments, if the function has not kept them */
} integrand;

static PyObject *excuse(const integrand *f)
{
    PyObject *type = NULL, *error = NULL, *trace = NULL;
    PyErr_Fetch(&type, &error, &trace);
    PyErr_NormalizeException(&type, &error, &trace);
    PyObject *answer =
        PyObject_CallFunctionObjArgs(f->excuse, error, trace ? trace : Py_None, NULL);
    if (answer == Py_None) {
        Py_DECREF(answer);
        PyErr_Restore(type, error, trace);
        return NULL;
    }
    Py_XDECREF(type);
    Py_XDECREF(error);
    Py_XDECREF(trace);
    return answer;
}

static PyObject *call_with_point(integrand *f, const double *const *x, size_t index)
{
    if (f->arguments == 1) {
        PyObject *only = PyFloat_FromDouble(x[0][index]);
        PyObject *answer = only ? PyObject_CallFunctionObjArgs(f->function, only, NULL) : NULL;
        Py_XDECREF(only);
        return answer;
    }
    if (f->point && Py_REFCNT(f->point) > 1)
        Py_CLEAR(f->point);
    bool ready = f->point || (f->point = PyTuple_New(f->arguments));
    for (Py_ssize_t i = 0; ready && i < f->arguments; i++)
        ready = set_item(f->point, i, PyFloat_FromDouble(x[i][i < f->variables ? index : 0]));
    return ready ? PyObject_Call(f->function, f->point, NULL) : NULL;
}

static bool call_at(integrand *f, const double *const *x, size_t index, double *y)
{
    PyObject *answer = call_with_point(f, x, index);
    if (!answer && f->excuse != Py_None)
        answer = excuse(f);
    bool done = answer != NULL;
    if (done && PyFloat_CheckExact(answer))
        *y = PyFloat_AsDouble(answer);
    else if (done)
        done = as_real("f's result", answer, y);
    Py_XDECREF(answer);
    return done;
}

/* The function takes each variable as a bytearray, and gives bytes. */
static bool call_vectorized(const integrand *f, const double *const *x, size_t count, double *y)
{
    Py_ssize_t bytes = (Py_ssize_t)(count * sizeof *y);
    PyObject *arguments = PyTuple_New(f->arguments);
    bool ready = arguments != NULL;
    for (Py_ssize_t i = 0; ready && i < f->arguments; i++)
        ready = set_item(arguments, i,
                         i < f->variables ? PyByteArray_FromStringAndSize((const char *)x[i], bytes)
                                          : PyFloat_FromDouble(*x[i]));
    PyObject *answer = ready ? PyObject_Call(f->function, arguments, NULL) : NULL;
    bool done = answer && PyBytes_Size(answer) == bytes;
    if (done)
        memcpy(y, PyBytes_AsString(answer), (size_t)bytes);
    Py_XDECREF(arguments);
    Py_XDECREF(answer);
    return done;
}

/* Runs with the GIL. After an exception the integral stops at its next report of progress. */
static void call_function(void *user, const double *const *x, size_t count, double *y)
{
    integrand *f = user;
    size_t done = 0;
    if (!PyErr_Occurred() && f->vectorized)
        done = call_vectorized(f, x, count, y) ? count : 0;
    else if (!PyErr_Occurred())
        while (done < count && call_at(f, x, done, &y[done]))
            done++;
    while (done < count)
        y[done++] = NAN;
}

/* [(name, value)], and [(name, from, to)] with two numbers or two formulas. */
static bool set_names(context *c, wk_integral *integral, PyObject *parameters, PyObject *ranges)
{
    const char *name = NULL;
    for (Py_ssize_t i = 0; i < PyList_Size(parameters); i++) {
        double value = 0;
        if (!PyArg_ParseTuple(PyList_GetItem(parameters, i), "yd", &name, &value) ||
            !check(c, wk_integral_set_parameter(integral, name, value)))
            return false;
    }
    for (Py_ssize_t i = 0; i < PyList_Size(ranges); i++) {
        PyObject *from = NULL, *to = NULL;
        if (!PyArg_ParseTuple(PyList_GetItem(ranges, i), "yOO", &name, &from, &to) ||
            !check(c, PyBytes_Check(from)
                          ? wk_integral_over_formulas(integral, name, PyBytes_AsString(from),
                                                      PyBytes_AsString(to))
                          : wk_integral_over(integral, name, PyFloat_AsDouble(from),
                                             PyFloat_AsDouble(to))))
            return false;
    }
    return true;
}

/* rule, seed, n, max_evaluations, and None or the two tolerances. */
static bool set_options(context *c, wk_integral *integral, PyObject *options)
{
    int rule = 0;
    unsigned long long seed = 0, count = 0, evaluations = 0;
    PyObject *tolerances = NULL;
    double relative = 0, absolute = 0;
    return PyArg_ParseTuple(options, "iKKKO", &rule, &seed, &count, &evaluations, &tolerances) &&
           check(c, wk_integral_set_rule(integral, (wk_rule)rule)) &&
           check(c, wk_integral_set_seed(integral, seed)) &&
           check(c, wk_integral_set_count(integral, count)) &&
           check(c, wk_integral_set_max_evaluations(integral, evaluations)) &&
           (tolerances == Py_None ||
            (PyArg_ParseTuple(tolerances, "dd", &relative, &absolute) &&
             check(c, wk_integral_set_tolerance(integral, relative, absolute))));
}

/* problem is: a formula as bytes or a function, how many arguments that takes, whether it is
 * vectorized, its excuse, parameters, ranges, options. */
static bool open_integral(context *c, PyObject *problem, integrand *f, wk_integral **integral)
{
    PyObject *parameters = NULL, *ranges = NULL, *options = NULL;
    if (!PyArg_ParseTuple(problem, "OnpOO!O!O", &f->function, &f->arguments, &f->vectorized,
                          &f->excuse, &PyList_Type, &parameters, &PyList_Type, &ranges, &options))
        return false;
    f->variables = PyList_Size(ranges);
    return check(c, wk_integral_open(c->ctx, integral)) &&
           set_names(c, *integral, parameters, ranges) &&
           check(c, PyBytes_Check(f->function)
                        ? wk_integral_set_formula(*integral, PyBytes_AsString(f->function))
                        : wk_integral_set_batch_callback(*integral, call_function, f)) &&
           set_options(c, *integral, options);
}

static void begin_integral(context *c, const integrand *f)
{
    watch_signals(c, true);
    enter_library(c, PyBytes_Check(f->function));
}

/* Gives the evaluations, and None or why it did not converge. */
static PyObject *end_integral(context *c, const wk_integral *integral, wk_status status)
{
    const wk_integral_result *report = wk_integral_report(integral);
    bool missed = status == WK_BAD_INPUT && report->outcome != WK_INTEGRAL_NOT_RUN;
    bool done = leave_library(c, missed ? WK_OK : status) && note_run(c);
    PyObject *answer = done ? Py_BuildValue("KO&", (unsigned long long)report->evaluations,
                                            from_text, missed ? wk_error(c->ctx) : NULL)
                            : NULL;
    watch_signals(c, false);
    return answer;
}

/* device, problem. Gives value, error, and what end_integral does. */
static PyObject *integrate(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *device = NULL, *problem = NULL, *answer = NULL;
    if (!PyArg_ParseTuple(args, "OO!", &device, &PyTuple_Type, &problem))
        return NULL;
    context *c = borrow_context(device, NULL, NULL);
    integrand f = {0};
    wk_integral *integral = NULL;
    if (c && open_integral(c, problem, &f, &integral)) {
        double value = 0;
        begin_integral(c, &f);
        PyObject *ending = end_integral(c, integral, wk_integrate(integral, &value));
        if (ending)
            answer = Py_BuildValue("ddN", value, wk_integral_report(integral)->error, ending);
    }
    wk_integral_close(integral);
    give_back(c);
    Py_XDECREF(f.point);
    return answer;
}

static bool take_doubles(call *c, const char *name, PyObject *given, unsigned how, array *a)
{
    return take(c, name, given, NUMBERS | how, a) && (a->type == WK_F64 || convert(c, a, WK_F64));
}

/* problem, [(name, array)], all of one shape. Gives values, errors, what end_integral does, and the
 * outcomes as bytes. */
ARRAY_CALL(integrate_sweep, 2)
{
    enum { MOST_SWEPT = MOST_RANGES - 2 };
    wk_parameter_values swept[MOST_SWEPT];
    Py_ssize_t count = PyList_Size(args[1]);
    if (count < 1 || count > MOST_SWEPT)
        return PyErr_Format(PyExc_ValueError, "params may hold up to %d arrays", MOST_SWEPT);
    array column, values, errors;
    shape first = {0};
    for (Py_ssize_t i = 0; i < count; i++) {
        PyObject *given = NULL;
        if (!PyArg_ParseTuple(PyList_GetItem(args[1], i), "yO", &swept[i].name, &given) ||
            !take_doubles(c, swept[i].name, given, 0, &column))
            return NULL;
        if (i > 0 && (column.shape.rank != first.rank ||
                      memcmp(column.shape.lengths, first.lengths,
                             (size_t)first.rank * sizeof *first.lengths) != 0))
            return PyErr_Format(PyExc_ValueError,
                                "the arrays in params must have one shape, unless all are NumPy's");
        first = column.shape;
        swept[i].values = column.data;
    }
    like(&column, &values);
    like(&column, &errors);
    PyObject *outcomes = hold(c, PyBytes_FromStringAndSize(NULL, (Py_ssize_t)column.count));
    integrand f = {0};
    wk_integral *integral = NULL;
    PyObject *ending = NULL;
    if (outcomes && output(c, "value", NULL, NULL, &values) &&
        output(c, "error", NULL, NULL, &errors) &&
        open_integral(c->context, args[0], &f, &integral)) {
        uint8_t *bytes = (uint8_t *)PyBytes_AsString(outcomes);
        begin_integral(c->context, &f);
        wk_status status = wk_integrate_sweep(integral, swept, (int)count, column.count,
                                              values.data, errors.data, bytes);
        ending = hold(c, end_integral(c->context, integral, status));
    }
    wk_integral_close(integral);
    Py_XDECREF(f.point);
    PyObject *value = ending ? hold(c, result(c, &values)) : NULL;
    PyObject *error = value ? hold(c, result(c, &errors)) : NULL;
    return error ? PyTuple_Pack(4, value, error, ending, outcomes) : NULL;
}

/* y, x or None, rule, dx */
ARRAY_CALL(integrate_samples, 4)
{
    array y, x;
    long long rule = 0;
    double spacing = 0, value = 0;
    bool done = as_whole("rule", args[2], 0, INT_MAX, &rule) && as_real("dx", args[3], &spacing) &&
                take(c, "y", args[0], NUMBERS | VECTOR, &y) &&
                (y.type == WK_F32 || y.type == WK_F64 || convert(c, &y, WK_F64));
    if (done && args[1] == Py_None)
        done = RUN(c, wk_integrate_samples(c->ctx, (wk_rule)rule, y.type, y.data, y.count, spacing,
                                           &value));
    else if (done)
        done =
            take_doubles(c, "x", args[1], VECTOR, &x) &&
            (x.count == y.count ||
             refuse(PyExc_ValueError, "x has %zu positions for %zu samples", x.count, y.count)) &&
            RUN(c, wk_integrate_uneven_samples(c->ctx, (wk_rule)rule, y.type, y.data, x.data,
                                               y.count, &value));
    return done ? PyFloat_FromDouble(value) : NULL;
}

PyMethodDef integrate_functions[] = {FUNCTION(integrate), CALL(integrate_sweep),
                                     CALL(integrate_samples), END_OF_FUNCTIONS};
