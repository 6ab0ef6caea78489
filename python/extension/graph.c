/* Graphs. Each function takes the Graph's Context. Vertices and depths are int32 in Python: none
 * reaches 2^31, and the library's "none" then reads as -1. */
#include "call.h"

static void close_graph(void *graph)
{
    wk_graph_close(graph);
}

/* As 32-bit numbers below the limit. Raises *vertices to what they imply. */
static bool take_ends(call *c, const char *name, PyObject *given, size_t limit, array *ends,
                      size_t *vertices)
{
    wk_number least, greatest;
    if (!take(c, name, given, NUMBERS | VECTOR, ends) || ends->count == 0)
        return !PyErr_Occurred();
    if (is_float(ends->type))
        return refuse(PyExc_TypeError, "%s holds floats, and vertices are integers", name);
    if (!RUN(c, wk_min(c->ctx, ends->type, ends->data, ends->count, &least, 0)) ||
        !RUN(c, wk_max(c->ctx, ends->type, ends->data, ends->count, &greatest, 0)))
        return false;
    bool negative = !is_unsigned(ends->type) && least.i64 < 0;
    if (negative || greatest.u64 >= limit)
        return refuse(PyExc_ValueError, "%s holds %S, but vertices must be from 0 and below %zu",
                      name, hold(c, scalar_result(c, ends, negative ? least : greatest)), limit);
    *vertices = greatest.u64 < *vertices ? *vertices : greatest.u64 + 1;
    return ends->item_bytes == 4 || convert(c, ends, WK_I32);
}

static bool one_for_each_edge(call *c, const array *sources, const array *a)
{
    return (a->shape.rank == 1 && a->count == sources->count) ||
           refuse(PyExc_ValueError, "there are %zu sources, but %s has the shape %S",
                  sources->count, a->name, shape_tuple(c, &a->shape));
}

/* sources, targets, weights, vertices, undirected */
ARRAY_CALL(graph_from_edges, 5)
{
    array sources, targets, weights = {0};
    long long limit = WK_MAX_VERTICES;
    unsigned flags = 0;
    if ((args[3] != Py_None && !as_whole("vertices", args[3], 0, WK_MAX_VERTICES, &limit)) ||
        !as_flag(args[4], WK_UNDIRECTED, &flags))
        return NULL;
    size_t vertices = args[3] == Py_None ? 0 : (size_t)limit;
    wk_graph *graph = NULL;
    if (!take_ends(c, "sources", args[0], (size_t)limit, &sources, &vertices) ||
        !take_ends(c, "targets", args[1], (size_t)limit, &targets, &vertices) ||
        !one_for_each_edge(c, &sources, &targets) ||
        (args[2] != Py_None && (!take(c, "weights", args[2], NUMBERS | BOOLS, &weights) ||
                                !one_for_each_edge(c, &sources, &weights))) ||
        !RUN(c, wk_graph_from_edges(c->ctx, vertices, sources.data, targets.data, weights.type,
                                    weights.data, sources.count, flags, &graph)))
        return NULL;
    c->context->object = graph;
    c->context->close_object = close_graph;
    return none_if(check(c->context, wk_release_scratch(c->ctx)));
}

static PyObject *graph_describe(PyObject *Py_UNUSED(module), PyObject *args)
{
    context *c = NULL;
    if (!PyArg_ParseTuple(args, "O&", to_context, &c))
        return NULL;
    const wk_graph_info *info = wk_graph_describe(c->object);
    return Py_BuildValue("nnN", (Py_ssize_t)info->vertices, (Py_ssize_t)info->edges,
                         PyBool_FromLong(info->directed));
}

/* ---- Queries: family, and then a source that has been checked ---- */

/* The graph, with so many new int32 arrays of an item for each vertex. */
static wk_graph *begin_query(call *c, PyObject *family, int count, array arrays[])
{
    if (!use_family(c, "the graph", family))
        return NULL;
    for (int i = 0; i < count; i++)
        if (!new_vector(c, WK_I32, wk_graph_describe(c->context->object)->vertices, &arrays[i]))
            return NULL;
    return c->context->object;
}

static uint32_t vertex(PyObject *source)
{
    return (uint32_t)PyLong_AsUnsignedLongMask(source);
}

/* Gives depth, parent. */
ARRAY_CALL(graph_bfs, 2)
{
    array out[2];
    uint32_t source = vertex(args[1]);
    wk_graph *graph = begin_query(c, args[0], 2, out);
    bool done = graph && RUN(c, wk_graph_bfs(graph, source, out[0].data, out[1].data, 0));
    return done ? results(c, 2, (array *[]){&out[0], &out[1]}) : NULL;
}

/* Gives preorder, postorder, depth, parent. The source may be None. */
ARRAY_CALL(graph_dfs, 2)
{
    array out[4];
    uint32_t source = args[1] == Py_None ? 0 : vertex(args[1]);
    unsigned flags = args[1] == Py_None ? WK_WHOLE_GRAPH : 0;
    size_t reached = 0;
    wk_graph *graph = begin_query(c, args[0], 4, out);
    if (!graph || !RUN(c, wk_graph_dfs(graph, source, out[0].data, out[3].data, out[2].data,
                                       out[1].data, &reached, flags)))
        return NULL;
    trim(&out[0], reached);
    trim(&out[1], reached);
    return results(c, 4, (array *[]){&out[0], &out[1], &out[2], &out[3]});
}

/* Exact distances as float64, with an infinity for WK_NO_DISTANCE. */
static bool round_distances(call *c, array *distance, const array *parent, PyObject *source)
{
    PyObject *zero = hold(c, PyLong_FromLong(0)), *far = hold(c, PyFloat_FromDouble(INFINITY));
    PyObject *lost =
        zero && far ? hold(c, PyObject_RichCompare(parent->native, zero, Py_LT)) : NULL;
    return lost && convert(c, distance, WK_F64) &&
           PyObject_SetItem(distance->native, lost, far) == 0 &&
           PyObject_SetItem(distance->native, source, zero) == 0;
}

/* Gives distance, parent. */
ARRAY_CALL(graph_shortest_paths, 2)
{
    array distance, parent;
    uint32_t source = vertex(args[1]);
    wk_graph *graph = begin_query(c, args[0], 1, &parent);
    bool done = graph &&
                new_vector(c, wk_graph_describe(graph)->distance_type, parent.count, &distance) &&
                RUN(c, wk_graph_shortest_paths(graph, source, distance.data, parent.data, 0)) &&
                (distance.type == WK_F64 || round_distances(c, &distance, &parent, args[1]));
    return done ? results(c, 2, (array *[]){&distance, &parent}) : NULL;
}

/* family, strong. Gives count, label. */
ARRAY_CALL(graph_components, 2)
{
    array label;
    unsigned strong = 0;
    size_t count = 0;
    wk_graph *graph = begin_query(c, args[0], 1, &label);
    bool done = graph && as_flag(args[1], 1, &strong) &&
                RUN(c, (strong ? wk_graph_strong_components
                               : wk_graph_components)(graph, label.data, &count, 0));
    return done ? Py_BuildValue("nN", (Py_ssize_t)count, result(c, &label)) : NULL;
}

ARRAY_CALL(graph_topological_order, 1)
{
    array order;
    wk_graph *graph = begin_query(c, args[0], 1, &order);
    bool done = graph && RUN(c, wk_graph_topological_order(graph, order.data, NULL, 0));
    return done ? result(c, &order) : NULL;
}

PyMethodDef graph_functions[] = {CALL(graph_from_edges),
                                 FUNCTION(graph_describe),
                                 CALL(graph_bfs),
                                 CALL(graph_dfs),
                                 CALL(graph_shortest_paths),
                                 CALL(graph_components),
                                 CALL(graph_topological_order),
                                 END_OF_FUNCTIONS};
