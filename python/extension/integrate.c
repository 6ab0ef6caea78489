/* Numerical integration. _integrate.py has checked the arguments. */
#include "call.h"

typedef struct {
    PyObject *function;
    Py_ssize_t variables;
} integrand;

/* Runs with the GIL. After an exception the integral stops at its next report of progress. */
static double call_function(void *user, const double *x)
{
    const integrand *f = user;
    PyObject *point = PyErr_Occurred() ? NULL : PyTuple_New(f->variables);
    for (Py_ssize_t i = 0; point && i < f->variables; i++) {
        PyObject *coordinate = PyFloat_FromDouble(x[i]);
        if (!coordinate || PyTuple_SetItem(point, i, coordinate) < 0)
            Py_CLEAR(point);
    }
    PyObject *answer = point ? PyObject_CallObject(f->function, point) : NULL;
    double value = NAN;
    bool done = answer && as_real("f's result", answer, &value);
    Py_XDECREF(point);
    Py_XDECREF(answer);
    return done ? value : NAN;
}

static bool set_ranges(context *c, wk_integral *integral, PyObject *ranges)
{
    for (Py_ssize_t i = 0; i < PyList_Size(ranges); i++) {
        const char *name = NULL;
        double from = 0, to = 0;
        if (!PyArg_ParseTuple(PyList_GetItem(ranges, i), "y(dd)", &name, &from, &to) ||
            !check(c, wk_integral_over(integral, name, from, to)))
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

/* Gives value, error, evaluations, and None or why it did not converge. */
static PyObject *run(context *c, wk_integral *integral, bool calls_python)
{
    double value = 0;
    watch_signals(c, true);
    enter_library(c, !calls_python);
    wk_status status = wk_integrate(integral, &value);
    const wk_integral_result *report = wk_integral_report(integral);
    bool missed = status == WK_BAD_INPUT && report->outcome != WK_INTEGRAL_NOT_RUN;
    bool done = leave_library(c, missed ? WK_OK : status) && note_run(c);
    PyObject *answer = done ? Py_BuildValue("ddKO&", report->value, report->error,
                                            (unsigned long long)report->evaluations, from_text,
                                            missed ? wk_error(c->ctx) : NULL)
                            : NULL;
    watch_signals(c, false);
    return answer;
}

/* device, a formula as bytes or a function, [(name, (from, to))], options */
static PyObject *integrate(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *device = NULL, *ranges = NULL, *options = NULL;
    integrand f = {0};
    if (!PyArg_ParseTuple(args, "OOO!O", &device, &f.function, &PyList_Type, &ranges, &options))
        return NULL;
    f.variables = PyList_Size(ranges);
    bool is_formula = PyBytes_Check(f.function);
    context *c = borrow_context(device, NULL, NULL);
    wk_integral *integral = NULL;
    bool ready =
        c && check(c, wk_integral_open(c->ctx, &integral)) && set_ranges(c, integral, ranges) &&
        check(c, is_formula ? wk_integral_set_formula(integral, PyBytes_AsString(f.function))
                            : wk_integral_set_callback(integral, call_function, &f)) &&
        set_options(c, integral, options);
    PyObject *answer = ready ? run(c, integral, !is_formula) : NULL;
    wk_integral_close(integral);
    give_back(c);
    return answer;
}

/* y, rule, dx */
ARRAY_CALL(integrate_samples, 3)
{
    array y;
    long long rule = 0;
    double spacing = 0, value = 0;
    bool done = as_whole("rule", args[1], 0, INT_MAX, &rule) && as_real("dx", args[2], &spacing) &&
                take(c, "y", args[0], NUMBERS | VECTOR, &y) &&
                (y.type == WK_F32 || y.type == WK_F64 || convert(c, &y, WK_F64)) &&
                RUN(c, wk_integrate_samples(c->ctx, (wk_rule)rule, y.type, y.data, y.count, spacing,
                                            &value));
    return done ? PyFloat_FromDouble(value) : NULL;
}

PyMethodDef integrate_functions[] = {FUNCTION(integrate), CALL(integrate_samples),
                                     END_OF_FUNCTIONS};
