/* The flow solver. Each function takes the Flow's Context; _flow.py has checked the arguments, and
 * the types and shapes of the arrays. */
#include "call.h"

#include <string.h>

static void close_flow(void *flow)
{
    wk_flow_close(flow);
}

static bool own(context *c, wk_flow *flow)
{
    c->object = flow;
    c->close_object = close_flow;
    return true;
}

/* A function of numbers: `format` parses them into `arguments`, and `call` may use `flow`. */
#define FLOW_CALL(name, format, arguments, call)                                                   \
    static PyObject *name(PyObject *Py_UNUSED(module), PyObject *args)                             \
    {                                                                                              \
        context *c = NULL;                                                                         \
        struct {                                                                                   \
            int i, j;                                                                              \
            double d, e, v[3];                                                                     \
            unsigned long long n;                                                                  \
            const char *text;                                                                      \
        } a = {0};                                                                                 \
        (void)a;                                                                                   \
        if (!PyArg_ParseTuple(args, "O&" format, to_context, &c, LIST arguments))                  \
            return NULL;                                                                           \
        wk_flow *flow = c->object;                                                                 \
        return none_if(RELEASED(c, call));                                                         \
    }
#define LIST(...) __VA_ARGS__
#define V &a.v[0], &a.v[1], &a.v[2]

FLOW_CALL(flow_set_omega, "d", (&a.d), wk_flow_set_omega(flow, a.d))
FLOW_CALL(flow_set_trt, "d", (&a.d), wk_flow_set_trt(flow, a.d))
FLOW_CALL(flow_set_smagorinsky, "d", (&a.d), wk_flow_set_smagorinsky(flow, a.d))
FLOW_CALL(flow_set_incompressible, "p", (&a.i), wk_flow_set_incompressible(flow, a.i))
FLOW_CALL(flow_set_ramp, "K", (&a.n), wk_flow_set_ramp(flow, a.n))
FLOW_CALL(flow_set_initial_velocity, "(ddd)", (V), wk_flow_set_initial_velocity(flow, a.v))
FLOW_CALL(flow_set_acceleration, "(ddd)", (V), wk_flow_set_acceleration(flow, a.v))
FLOW_CALL(flow_set_wall, "i(ddd)", (&a.i, V), wk_flow_set_wall(flow, (wk_flow_face)a.i, a.v))
FLOW_CALL(flow_set_inlet, "i(ddd)p", (&a.i, V, &a.j),
          wk_flow_set_inlet(flow, (wk_flow_face)a.i, a.v,
                            a.j ? WK_FLOW_PARABOLIC : WK_FLOW_UNIFORM))
FLOW_CALL(flow_set_flow_rate, "id", (&a.i, &a.d),
          wk_flow_set_flow_rate(flow, (wk_flow_face)a.i, a.d))
FLOW_CALL(flow_set_slip, "i", (&a.i), wk_flow_set_slip(flow, (wk_flow_face)a.i))
FLOW_CALL(flow_set_open, "idp(ddd)d", (&a.i, &a.d, &a.j, V, &a.e),
          wk_flow_set_open(flow, (wk_flow_face)a.i, a.d, a.j ? a.v : NULL, a.e))
FLOW_CALL(flow_set_usual_trt, "d", (&a.d),
          wk_flow_set_trt(flow, wk_flow_usual_magic(wk_flow_describe(flow)->omega, a.d)))
FLOW_CALL(flow_set_statistics, "p", (&a.i), wk_flow_set_statistics(flow, a.i))
FLOW_CALL(flow_vary_by_formula, "is", (&a.i, &a.text), wk_flow_vary_by_formula(flow, a.i, a.text))
FLOW_CALL(flow_sample, "", (NULL), wk_flow_sample(flow))
FLOW_CALL(flow_start, "", (NULL), wk_flow_start(flow))

/* nx, ny, nz, precision */
static PyObject *flow_open(PyObject *Py_UNUSED(module), PyObject *args)
{
    context *c = NULL;
    Py_ssize_t nx = 0, ny = 0, nz = 0;
    int precision = 0;
    wk_flow *flow = NULL;
    return none_if(PyArg_ParseTuple(args, "O&nnni", to_context, &c, &nx, &ny, &nz, &precision) &&
                   check(c, wk_flow_open(c->ctx, (size_t)nx, (size_t)ny, (size_t)nz, &flow)) &&
                   own(c, flow) &&
                   check(c, wk_flow_set_precision(flow, (wk_flow_precision)precision)));
}

static PyObject *describe_case(const wk_flow_case_info *info)
{
    PyObject *warnings = PyList_New(0);
    for (size_t i = 0; warnings && i < info->warning_count; i++)
        if (!append(warnings, from_text((void *)info->warnings[i])))
            Py_CLEAR(warnings);
    return Py_BuildValue("(Kdd)N", (unsigned long long)info->steps, info->cell_size,
                         info->time_step, warnings);
}

/* path, precision. Gives (steps, cell_size, time_step), warnings. */
static PyObject *flow_open_case(PyObject *Py_UNUSED(module), PyObject *args)
{
    context *c = NULL;
    const char *path = NULL;
    int precision = 0;
    wk_flow_case *flow_case = NULL;
    wk_flow *flow = NULL;
    bool done = PyArg_ParseTuple(args, "O&yi", to_context, &c, &path, &precision) &&
                RELEASED(c, wk_flow_case_read(c->ctx, path, &flow_case)) &&
                check(c, wk_flow_case_open_solver(flow_case, &flow)) && own(c, flow) &&
                check(c, wk_flow_set_precision(flow, (wk_flow_precision)precision)) &&
                RELEASED(c, wk_flow_plan(flow, wk_flow_case_describe(flow_case)->steps)) &&
                RELEASED(c, wk_flow_case_add_obstacles(flow_case, flow));
    PyObject *answer = done ? describe_case(wk_flow_case_describe(flow_case)) : NULL;
    wk_flow_case_close(flow_case);
    return answer;
}

static PyObject *flow_describe(PyObject *Py_UNUSED(module), PyObject *args)
{
    context *c = NULL;
    if (!PyArg_ParseTuple(args, "O&", to_context, &c))
        return NULL;
    const wk_flow_info *info = wk_flow_describe(c->object);
    return Py_BuildValue("{s(nnn) si si sz sK}", "size", (Py_ssize_t)info->size[0],
                         (Py_ssize_t)info->size[1], (Py_ssize_t)info->size[2], "dimensions",
                         info->dimensions, "precision", (int)info->precision, "device",
                         info->device, "step", (unsigned long long)info->step);
}

static PyObject *flow_run(PyObject *Py_UNUSED(module), PyObject *args)
{
    context *c = NULL;
    unsigned long long steps = 0;
    return none_if(PyArg_ParseTuple(args, "O&K", to_context, &c, &steps) &&
                   RELEASED(c, wk_flow_run(c->object, steps, NULL)) && note_run(c));
}

static PyObject *flow_body_force(PyObject *Py_UNUSED(module), PyObject *args)
{
    context *c = NULL;
    int body = 0;
    double force[3];
    bool done = PyArg_ParseTuple(args, "O&i", to_context, &c, &body) &&
                RELEASED(c, wk_flow_body_force(c->object, body, force));
    return done ? Py_BuildValue("ddd", force[0], force[1], force[2]) : NULL;
}

/* body, about */
static PyObject *flow_body_torque(PyObject *Py_UNUSED(module), PyObject *args)
{
    context *c = NULL;
    int body = 0;
    double p[3], torque[3];
    bool done = PyArg_ParseTuple(args, "O&i(ddd)", to_context, &c, &body, &p[0], &p[1], &p[2]) &&
                RELEASED(c, wk_flow_body_torque(c->object, body, p, torque));
    return done ? Py_BuildValue("ddd", torque[0], torque[1], torque[2]) : NULL;
}

/* Of a kind, a path and 12 numbers: a box's corners; a centre, or two, and a radius; a transform.
 */
static wk_status make_shape(wk_context *ctx, const char *kind, const char *path, const double n[12],
                            wk_shape **solid)
{
    return strcmp(kind, "box") == 0        ? wk_shape_box(ctx, n, n + 3, solid)
           : strcmp(kind, "sphere") == 0   ? wk_shape_sphere(ctx, n, n[3], solid)
           : strcmp(kind, "cylinder") == 0 ? wk_shape_cylinder(ctx, n, n + 3, n[6], solid)
                                           : wk_shape_read_stl(ctx, path, n, solid);
}

static wk_status add_body(wk_flow *flow, int body, const wk_shape *solid, bool inverted,
                          const double spin[3])
{
    double low[3], high[3];
    wk_shape_bounds(solid, low, high);
    const double centre[3] = {(low[0] + high[0]) / 2, (low[1] + high[1]) / 2,
                              (low[2] + high[2]) / 2};
    wk_status st = wk_flow_add_solid(flow, body, solid, inverted ? WK_FLOW_INVERT : 0);
    return st == WK_OK ? wk_flow_set_motion(flow, body, (double[3]){0}, spin, centre) : st;
}

/* body or face, whether it is an inlet's part, kind, path, 12 numbers, inverted, spin */
static PyObject *flow_add_shape(PyObject *Py_UNUSED(module), PyObject *args)
{
    context *c = NULL;
    int index = 0, confines = 0, inverted = 0;
    const char *kind = NULL, *path = NULL;
    double n[12], spin[3];
    wk_shape *solid = NULL;
    bool done =
        PyArg_ParseTuple(args, "O&ipsy(dddddddddddd)p(ddd)", to_context, &c, &index, &confines,
                         &kind, &path, &n[0], &n[1], &n[2], &n[3], &n[4], &n[5], &n[6], &n[7],
                         &n[8], &n[9], &n[10], &n[11], &inverted, &spin[0], &spin[1], &spin[2]) &&
        RELEASED(c, make_shape(c->ctx, kind, path, n, &solid)) &&
        RELEASED(c, confines ? wk_flow_confine_inlet(c->object, (wk_flow_face)index, solid)
                             : add_body(c->object, index, solid, inverted, spin));
    wk_shape_close(solid);
    return none_if(done);
}

/* rows, target, count, repeats */
ARRAY_CALL(flow_vary_by_table, 4)
{
    array rows;
    long long target = 0, count = 0;
    return none_if(
        take(c, "factor", args[0], NUMBERS, &rows) &&
        as_whole("target", args[1], 0, INT_MAX, &target) &&
        as_whole("count", args[2], 0, LLONG_MAX, &count) &&
        RELEASED(c->context, wk_flow_vary_by_table(c->context->object, (int)target, rows.data,
                                                   (size_t)count, args[3] == Py_True)));
}

/* values: contiguous doubles, count */
ARRAY_CALL(flow_period, 2)
{
    array values;
    long long count = 0;
    bool taken = take(c, "values", args[0], NUMBERS, &values) &&
                 as_whole("count", args[1], 0, LLONG_MAX, &count);
    return taken ? PyFloat_FromDouble(wk_flow_period(values.data, (size_t)count, 1)) : NULL;
}

/* mask */
ARRAY_CALL(flow_add_mask, 1)
{
    array mask;
    return none_if(take(c, "obstacles", args[0], BOOLS, &mask) &&
                   RELEASED(c->context, wk_flow_add_mask(c->context->object, 0, NULL, mask.data)));
}

/* values, field. Fills a new NumPy array. */
ARRAY_CALL(flow_read, 2)
{
    array values;
    long long field = 0;
    return none_if(take(c, "values", args[0], NUMBERS, &values) &&
                   as_whole("field", args[1], 0, INT_MAX, &field) &&
                   RELEASED(c->context, wk_flow_read(c->context->object, (wk_flow_field)field, NULL,
                                                     values.type, values.data)));
}

/* density, velocity; either may be None. */
ARRAY_CALL(flow_write, 2)
{
    array density = {0}, velocity = {0};
    return none_if(
        use_family(c, "density", args[0]) &&
        (args[0] == Py_None || take(c, "density", args[0], NUMBERS, &density)) &&
        (args[1] == Py_None || take(c, "velocity", args[1], NUMBERS, &velocity)) &&
        RELEASED(c->context, wk_flow_write(c->context->object, NULL, density.data, velocity.data)));
}

PyMethodDef flow_functions[] = {FUNCTION(flow_open),
                                FUNCTION(flow_open_case),
                                FUNCTION(flow_set_omega),
                                FUNCTION(flow_set_trt),
                                FUNCTION(flow_set_smagorinsky),
                                FUNCTION(flow_set_incompressible),
                                FUNCTION(flow_set_ramp),
                                FUNCTION(flow_set_initial_velocity),
                                FUNCTION(flow_set_acceleration),
                                FUNCTION(flow_set_wall),
                                FUNCTION(flow_set_inlet),
                                FUNCTION(flow_set_flow_rate),
                                FUNCTION(flow_set_slip),
                                FUNCTION(flow_set_open),
                                FUNCTION(flow_set_usual_trt),
                                FUNCTION(flow_set_statistics),
                                FUNCTION(flow_vary_by_formula),
                                FUNCTION(flow_sample),
                                FUNCTION(flow_body_torque),
                                FUNCTION(flow_add_shape),
                                CALL(flow_vary_by_table),
                                CALL(flow_add_mask),
                                FUNCTION(flow_start),
                                FUNCTION(flow_describe),
                                FUNCTION(flow_run),
                                FUNCTION(flow_body_force),
                                CALL(flow_period),
                                CALL(flow_read),
                                CALL(flow_write),
                                END_OF_FUNCTIONS};
