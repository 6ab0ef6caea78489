/* Occupancy of CUDA kernels. A result is the fields of _occupancy.py's Occupancy, in order. */
#include "context.h"

/* threads, dynamic_shared, registers, shared; those that are None stay as they are. */
static bool set_inputs(context *c, wk_occupancy *query, PyObject *inputs)
{
    static const wk_occupancy_input WHICH[] = {WK_OCCUPANCY_THREADS, WK_OCCUPANCY_DYNAMIC_SHARED,
                                               WK_OCCUPANCY_REGISTERS, WK_OCCUPANCY_SHARED};
    for (Py_ssize_t i = 0; i < 4; i++) {
        PyObject *value = PyTuple_GetItem(inputs, i);
        if (!value || (value != Py_None &&
                       !check(c, wk_occupancy_set(query, WHICH[i], PyLong_AsLongLong(value)))))
            return false;
    }
    return true;
}

static PyObject *list_limits(const wk_occupancy_result *result)
{
    PyObject *list = PyList_New(0);
    const char *name = NULL;
    for (unsigned i = 0; list && (name = wk_occupancy_resource_name((wk_resource)i)); i++)
        if ((result->limited_by >> i & 1) && !append(list, PyUnicode_FromString(name)))
            Py_CLEAR(list);
    return list;
}

static PyObject *list_advice(wk_occupancy *query)
{
    PyObject *list = PyList_New(0);
    const wk_advice *advice = NULL;
    for (size_t i = 0; list && (advice = wk_occupancy_advice(query, i)); i++)
        if (!append(list, Py_BuildValue("siLO&", advice->kind, (int)advice->level,
                                        (long long)advice->value, from_text, advice->text)))
            Py_CLEAR(list);
    return list;
}

static PyObject *describe(wk_occupancy *query, const wk_kernel *kernel,
                          const wk_occupancy_result *r)
{
    long long dynamic = wk_occupancy_get(query, WK_OCCUPANCY_DYNAMIC_SHARED);
    return Py_BuildValue("O&NiLLiidNNNd", from_text, kernel ? kernel->name : NULL,
                         PyUnicode_FromFormat("%d.%d", r->capability->major, r->capability->minor),
                         r->threads, (long long)wk_occupancy_get(query, WK_OCCUPANCY_REGISTERS),
                         (long long)wk_occupancy_get(query, WK_OCCUPANCY_SHARED), r->blocks_per_sm,
                         r->warps_per_sm, r->occupancy, list_limits(r), list_advice(query),
                         dynamic < 0 ? Py_NewRef(Py_None) : PyLong_FromLongLong(dynamic),
                         r->least_occupancy);
}

static PyObject *compute(context *c, const char *cc, const wk_kernel *kernel,
                         const wk_kernel_launch *launch, PyObject *inputs)
{
    wk_occupancy *query = NULL;
    const wk_occupancy_result *result = NULL;
    bool done = check(c, wk_occupancy_open(c->ctx, &query)) &&
                check(c, wk_occupancy_set_capability(query, cc)) &&
                (!kernel || check(c, wk_occupancy_set_kernel(query, kernel))) &&
                (!launch || check(c, wk_occupancy_set_launch(query, launch))) &&
                set_inputs(c, query, inputs) && check(c, wk_occupancy_compute(query, &result));
    PyObject *answer = done ? describe(query, kernel, result) : NULL;
    wk_occupancy_close(query);
    return answer;
}

/* context, cc, inputs */
static PyObject *occupancy(PyObject *Py_UNUSED(module), PyObject *args)
{
    context *c = NULL;
    const char *cc = NULL;
    PyObject *inputs = NULL;
    return PyArg_ParseTuple(args, "O&yO", to_context, &c, &cc, &inputs)
               ? compute(c, cc, NULL, NULL, inputs)
               : NULL;
}

static bool load(context *c, const char *path, const char *cc, wk_kernels **kernels)
{
    wk_nvcc *nvcc = NULL;
    watch_signals(c, true);
    const wk_capability *known = NULL;
    bool done = check(c, wk_nvcc_open(c->ctx, &nvcc)) &&
                (!cc || (check(c, wk_occupancy_find_capability(c->ctx, cc, &known)) &&
                         check(c, wk_nvcc_set(nvcc, WK_NVCC_ARCH, cc)))) &&
                RELEASED(c, wk_kernels_load(nvcc, path, kernels));
    watch_signals(c, false);
    wk_nvcc_close(nvcc);
    return done;
}

static bool select_code(context *c, wk_kernels *kernels, const char *cc)
{
    const wk_capability *found = NULL;
    return check(c, wk_occupancy_find_capability(c->ctx, cc, &found)) &&
           check(c, wk_kernels_select(kernels, 10 * found->major + found->minor));
}

static PyObject *list_notes(const wk_kernels *kernels)
{
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && wk_kernels_note(kernels, i); i++)
        if (!append(list, from_text((void *)wk_kernels_note(kernels, i))))
            Py_CLEAR(list);
    return list;
}

static PyObject *list_kernels(context *c, const wk_kernels *kernels, const char *path,
                              const char *cc, PyObject *inputs)
{
    PyObject *list = PyList_New(0);
    const wk_kernel *kernel = NULL;
    for (size_t i = 0; list && (kernel = wk_kernels_at(kernels, i)); i++) {
        if (!cc && !kernel->arch[0])
            PyErr_Format(PyExc_ValueError, "%s does not say what it was compiled for: give cc",
                         path);
        const wk_kernel_launch *launch = NULL;
        for (size_t k = 0; list && (launch = wk_kernel_launch_at(kernel, k)); k++)
            if (PyErr_Occurred() ||
                !append(list, compute(c, cc ? cc : kernel->arch, kernel, launch, inputs)))
                Py_CLEAR(list);
    }
    return list;
}

/* context, path, cc or None, inputs. Gives results, notes. */
static PyObject *kernel_occupancy(PyObject *Py_UNUSED(module), PyObject *args)
{
    context *c = NULL;
    const char *path = NULL, *cc = NULL;
    PyObject *inputs = NULL;
    wk_kernels *kernels = NULL;
    bool done = PyArg_ParseTuple(args, "O&yzO", to_context, &c, &path, &cc, &inputs) &&
                load(c, path, cc, &kernels) && (!cc || select_code(c, kernels, cc));
    PyObject *list = done ? list_kernels(c, kernels, path, cc, inputs) : NULL;
    PyObject *answer = list ? Py_BuildValue("NN", list, list_notes(kernels)) : NULL;
    wk_kernels_close(kernels);
    return answer;
}

PyMethodDef occupancy_functions[] = {FUNCTION(occupancy), FUNCTION(kernel_occupancy),
                                     END_OF_FUNCTIONS};
