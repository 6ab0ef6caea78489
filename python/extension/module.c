#include "reduction.h"

PyObject *imported(const char *module, const char *name)
{
    PyObject *holder = PyImport_ImportModule(module);
    PyObject *found = holder ? PyObject_GetAttrString(holder, name) : NULL;
    Py_XDECREF(holder);
    return found;
}

bool as_whole(const char *name, PyObject *given, long long least, long long most, long long *value)
{
    if (PyLong_CheckExact(given)) {
        int overflow = 0;
        *value = PyLong_AsLongLongAndOverflow(given, &overflow);
        if (!overflow && least <= *value && *value <= most)
            return true;
    }
    PyObject *whole = imported("warpkit._arguments", "whole");
    PyObject *checked =
        whole ? PyObject_CallFunction(whole, "sOLL", name, given, least, most) : NULL;
    *value = checked ? PyLong_AsLongLong(checked) : 0;
    Py_XDECREF(whole);
    Py_XDECREF(checked);
    return !PyErr_Occurred();
}

bool as_real(const char *name, PyObject *given, double *value)
{
    if (PyFloat_Check(given) || PyLong_CheckExact(given)) {
        *value = PyFloat_AsDouble(given);
        return !PyErr_Occurred();
    }
    PyObject *real = imported("warpkit._arguments", "real");
    PyObject *checked = real ? PyObject_CallFunction(real, "sO", name, given) : NULL;
    *value = checked ? PyFloat_AsDouble(checked) : 0;
    Py_XDECREF(real);
    Py_XDECREF(checked);
    return !PyErr_Occurred();
}

bool as_flag(PyObject *given, unsigned flag, unsigned *flags)
{
    int truth = given == Py_False ? 0 : PyObject_IsTrue(given);
    *flags |= truth > 0 ? flag : 0;
    return truth >= 0;
}

PyObject *from_text(void *text)
{
    return text ? PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "replace")
                : Py_NewRef(Py_None);
}

bool append(PyObject *list, PyObject *item)
{
    bool done = item && PyList_Append(list, item) == 0;
    Py_XDECREF(item);
    return done;
}

// clang-format off
#define CONSTANT(name) {#name, (long)(name)}
static const struct {
    const char *name;
    long value;
} CONSTANTS[] = {
    CONSTANT(WK_MAX_BINS), CONSTANT(WK_MAX_VERTICES), CONSTANT(WK_MAX_BODIES),

    CONSTANT(WK_OP_SUM), CONSTANT(WK_OP_MIN), CONSTANT(WK_OP_MAX), CONSTANT(WK_OP_MEAN),
    CONSTANT(WK_OP_COUNT), CONSTANT(WK_OP_ARGMIN), CONSTANT(WK_OP_ARGMAX), CONSTANT(WK_OP_NORM),

    CONSTANT(WK_RULE_AUTO), CONSTANT(WK_RULE_ADAPTIVE), CONSTANT(WK_RULE_TRAPEZOID),
    CONSTANT(WK_RULE_SIMPSON), CONSTANT(WK_RULE_QMC), CONSTANT(WK_INTEGRAL_CONVERGED),

    CONSTANT(WK_FLOW_F32), CONSTANT(WK_FLOW_F64), CONSTANT(WK_FLOW_F16),
    CONSTANT(WK_FLOW_X_LOW), CONSTANT(WK_FLOW_X_HIGH), CONSTANT(WK_FLOW_Y_LOW),
    CONSTANT(WK_FLOW_Y_HIGH), CONSTANT(WK_FLOW_Z_LOW), CONSTANT(WK_FLOW_Z_HIGH),
    CONSTANT(WK_FLOW_SOLID), CONSTANT(WK_FLOW_DENSITY), CONSTANT(WK_FLOW_VELOCITY),
    CONSTANT(WK_FLOW_ALL_BODIES), CONSTANT(WK_FLOW_MEAN), CONSTANT(WK_FLOW_RMS),
    CONSTANT(WK_FLOW_ACCELERATION_X),

    CONSTANT(WK_ADVICE_NOTE), CONSTANT(WK_ADVICE_WARNING), CONSTANT(WK_ADVICE_ERROR),
};

static PyMethodDef *const SUBJECTS[] = {
    context_functions,
    dlpack_functions,
    flow_functions,
    graph_functions,
    integrate_functions,
    occupancy_functions,
    select_functions,
    sort_functions,
    vector_functions,
};
// clang-format on

static bool fill(PyObject *module)
{
    if (strcmp(wk_version(), WK_VERSION) != 0)
        return refuse(PyExc_ImportError, "it was built for libwarpkit %s, and found %s", WK_VERSION,
                      wk_version());
    for (size_t i = 0; i < sizeof SUBJECTS / sizeof(PyMethodDef *); i++)
        if (PyModule_AddFunctions(module, SUBJECTS[i]) < 0)
            return false;
    for (size_t i = 0; i < sizeof CONSTANTS / sizeof *CONSTANTS; i++)
        if (PyModule_AddIntConstant(module, CONSTANTS[i].name, CONSTANTS[i].value) < 0)
            return false;
    return PyModule_AddStringMacro(module, WK_VERSION) == 0 && add_context_type(module) &&
           set_up_calls();
}

PyMODINIT_FUNC PyInit__native(void);
PyMODINIT_FUNC PyInit__native(void)
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "warpkit._native",
                                     .m_size = -1};
    PyObject *module = PyModule_Create(&definition);
    if (module && !fill(module))
        Py_CLEAR(module);
    return module;
}
