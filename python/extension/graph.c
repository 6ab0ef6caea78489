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

static bool keep_graph(context *c, wk_graph *graph)
{
    c->object = graph;
    c->close_object = close_graph;
    return check(c, wk_release_scratch(c->ctx));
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
    return none_if(keep_graph(c->context, graph));
}

/* offsets, targets, weights, undirected. It borrows them, and gives whether they would do. */
ARRAY_CALL(graph_from_csr, 4)
{
    array offsets, targets, weights;
    unsigned flags = 0;
    wk_graph *graph = NULL;
    if (!take(c, "indptr", args[0], NUMBERS | VECTOR, &offsets) ||
        !take(c, "indices", args[1], NUMBERS | VECTOR, &targets) ||
        !take(c, "data", args[2], NUMBERS | BOOLS | VECTOR, &weights) ||
        !as_flag(args[3], WK_UNDIRECTED, &flags))
        return NULL;
    if (offsets.type != WK_I64 || targets.type != WK_I32 || weights.is_copy || !offsets.count ||
        ((uint64_t *)offsets.data)[offsets.count - 1] != targets.count ||
        weights.count != targets.count)
        Py_RETURN_FALSE;
    begin_run(c);
    wk_status st = wk_graph_from_csr(c->ctx, offsets.count - 1, offsets.data, targets.data,
                                     weights.type, weights.data, flags, &graph);
    if (!end_run(c, st == WK_BAD_INPUT ? WK_OK : st) || (graph && !keep_graph(c->context, graph)))
        return NULL;
    return PyBool_FromLong(graph != NULL);
}

/* ---- Files ---- */

/* An integer as it is printed, and not too long for int64. */
static bool is_id(const char *name)
{
    size_t digits = strspn(name, "0123456789");
    return digits > 0 && digits < 19 && !name[digits] && (*name != '0' || digits == 1);
}

/* An int64 array if they are all ids and need not be text; else a list of str. */
static PyObject *names_of(call *c, wk_graph_file *file, size_t count, bool as_text)
{
    array ids;
    if (!new_vector(c, WK_I64, count, &ids))
        return NULL;
    for (uint32_t vertex = 0; vertex < count && !as_text; vertex++) {
        const char *name = wk_graph_file_name(file, vertex);
        as_text = !is_id(name);
        ((int64_t *)ids.data)[vertex] = strtoll(name, NULL, 10);
    }
    if (!as_text)
        return result(c, &ids);
    PyObject *list = PyList_New(0);
    for (uint32_t vertex = 0; list && vertex < count; vertex++) {
        const char *name = wk_graph_file_name(file, vertex);
        if (!append(list, PyUnicode_DecodeUTF8(name, (Py_ssize_t)strlen(name), "surrogatepass")))
            Py_CLEAR(list);
    }
    return list;
}

static bool set_options(call *c, wk_graph_file *file, PyObject *options)
{
    for (Py_ssize_t i = 0; i < PyList_Size(options); i++) {
        const char *option = NULL, *value = NULL;
        if (!PyArg_ParseTuple(PyList_GetItem(options, i), "sz", &option, &value) ||
            !check(c->context, wk_graph_file_set(file, option, value)))
            return false;
    }
    return !PyErr_Occurred();
}

/* family, (name, content or None, as_text), options as pairs. Gives names, notes. */
ARRAY_CALL(graph_read, 3)
{
    const char *name = NULL, *content = NULL;
    Py_ssize_t size = 0;
    int as_text = 0;
    wk_graph_file *file = NULL;
    wk_graph *graph = NULL;
    bool done = use_family(c, "the graph", args[0]) &&
                PyArg_ParseTuple(args[1], "yz#p", &name, &content, &size, &as_text) &&
                check(c->context, wk_graph_file_open(c->ctx, &file)) &&
                set_options(c, file, args[2]) &&
                RUN(c, content ? wk_graph_file_read_bytes(file, name, content, (size_t)size, &graph)
                               : wk_graph_file_read(file, name, &graph)) &&
                keep_graph(c->context, graph);
    PyObject *answer =
        done ? Py_BuildValue("NO&", names_of(c, file, wk_graph_describe(graph)->vertices, as_text),
                             from_text, wk_graph_file_describe(file)->notes)
             : NULL;
    wk_graph_file_close(file);
    return answer;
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

/* ---- Queries: family, and then checked sources ---- */

/* The graph, with so many new int32 arrays of an item for each vertex. */
static wk_graph *begin_query(call *c, PyObject *family, int count, array arrays[])
{
    if (!use_family(c, "the graph", family))
        return NULL;
    watch_signals(c->context, true);
    for (int i = 0; i < count; i++)
        if (!new_vector(c, WK_I32, wk_graph_describe(c->context->object)->vertices, &arrays[i]))
            return NULL;
    return c->context->object;
}

static uint32_t vertex(PyObject *source)
{
    return (uint32_t)PyLong_AsUnsignedLongMask(source);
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

/* They come as the bytes of uint32_t. */
typedef struct {
    const uint32_t *vertices;
    size_t count;
} source_list;

static bool take_sources(PyObject *given, source_list *sources)
{
    sources->vertices = (const void *)PyBytes_AsString(given);
    sources->count = sources->vertices ? (size_t)PyBytes_Size(given) / sizeof(uint32_t) : 0;
    return sources->vertices != NULL;
}

/* The measure and the parents, and from several sources also the nearest. */
static PyObject *search_results(call *c, source_list from, array *measure, array *parent)
{
    array nearest;
    if (from.count == 1)
        return results(c, 2, (array *[]){measure, parent});
    bool done =
        new_vector(c, WK_I32, parent->count, &nearest) &&
        RELEASED(c->context, wk_graph_nearest_sources(c->context->object, from.vertices, from.count,
                                                      parent->data, nearest.data, 0));
    return done ? results(c, 3, (array *[]){measure, parent, &nearest}) : NULL;
}

/* family, sources, max_depth */
ARRAY_CALL(graph_bfs, 3)
{
    array out[2];
    source_list from;
    uint32_t most = vertex(args[2]);
    wk_graph *graph = begin_query(c, args[0], 2, out);
    bool done = graph && take_sources(args[1], &from) &&
                RUN(c, wk_graph_bfs_from(graph, from.vertices, from.count, most, out[0].data,
                                         out[1].data, 0));
    return done ? search_results(c, from, &out[0], &out[1]) : NULL;
}

/* family, sources, radius */
ARRAY_CALL(graph_shortest_paths, 3)
{
    array distance, parent;
    source_list from;
    double radius = 0;
    wk_graph *graph = begin_query(c, args[0], 1, &parent);
    bool done = graph && take_sources(args[1], &from) && as_real("radius", args[2], &radius) &&
                new_vector(c, WK_F64, parent.count, &distance) &&
                RUN(c, wk_graph_shortest_paths_from(graph, from.vertices, from.count, radius,
                                                    distance.data, parent.data, WK_REAL_DISTANCES));
    return done ? search_results(c, from, &distance, &parent) : NULL;
}

/* family, sources, damping, tolerance, weighted */
ARRAY_CALL(graph_pagerank, 5)
{
    array rank;
    source_list from;
    double damping = 0, tolerance = 0;
    unsigned flags = 0;
    wk_graph *graph = begin_query(c, args[0], 0, NULL);
    bool done = graph && take_sources(args[1], &from) && as_real("damping", args[2], &damping) &&
                as_real("tolerance", args[3], &tolerance) &&
                as_flag(args[4], WK_WEIGHTED, &flags) &&
                new_vector(c, WK_F64, wk_graph_describe(graph)->vertices, &rank) &&
                RUN(c, wk_graph_pagerank(graph, from.vertices, from.count, damping, tolerance,
                                         rank.data, NULL, flags));
    return done ? result(c, &rank) : NULL;
}

/* family, leaving, entering. Gives the sum of those that are true. */
ARRAY_CALL(graph_degrees, 3)
{
    array out[2];
    bool leaving = args[1] == Py_True, entering = args[2] == Py_True;
    wk_graph *graph = begin_query(c, args[0], leaving + entering, out);
    bool done =
        graph &&
        RUN(c, wk_graph_degrees(graph, leaving ? out[0].data : NULL,
                                entering ? out[leaving].data : NULL, 0)) &&
        (!leaving || !entering ||
         RUN(c, wk_add(c->ctx, WK_I32, out[0].data, out[1].data, out[0].data, out[0].count)));
    return done ? result(c, &out[0]) : NULL;
}

static wk_graph *find_components(call *c, PyObject *const *args, array *label, size_t *count)
{
    unsigned strong = 0;
    wk_graph *graph = begin_query(c, args[0], 1, label);
    bool done = graph && as_flag(args[1], 1, &strong) &&
                RUN(c, (strong ? wk_graph_strong_components
                               : wk_graph_components)(graph, label->data, count, 0));
    return done ? graph : NULL;
}

/* family, strong. Gives count, label. */
ARRAY_CALL(graph_components, 2)
{
    array label;
    size_t count = 0;
    bool done = find_components(c, args, &label, &count);
    return done ? Py_BuildValue("nN", (Py_ssize_t)count, result(c, &label)) : NULL;
}

/* family, strong. Gives labels and sizes, largest first. */
ARRAY_CALL(graph_component_sizes, 2)
{
    array label, size;
    size_t count = 0;
    wk_graph *graph = find_components(c, args, &label, &count);
    if (!graph || !new_vector(c, WK_I32, label.count, &size) ||
        !RUN(c, wk_graph_component_sizes(graph, label.data, size.data, 0)))
        return NULL;
    wk_sort_args by_size = {.type = WK_I32,
                            .flags = WK_DESCENDING,
                            .count = size.count,
                            .keys = size.data,
                            .sorted_keys = size.data,
                            .order = label.data,
                            .order_type = WK_I32};
    if (!RUN(c, wk_sort_with(c->ctx, &by_size, sizeof by_size)))
        return NULL;
    trim(&label, count);
    trim(&size, count);
    return results(c, 2, (array *[]){&label, &size});
}

ARRAY_CALL(graph_topological_order, 1)
{
    array order;
    wk_graph *graph = begin_query(c, args[0], 1, &order);
    bool done = graph && RUN(c, wk_graph_topological_order(graph, order.data, NULL, 0));
    return done ? result(c, &order) : NULL;
}

PyMethodDef graph_functions[] = {CALL(graph_from_edges),
                                 CALL(graph_from_csr),
                                 CALL(graph_read),
                                 CALL(graph_degrees),
                                 CALL(graph_pagerank),
                                 FUNCTION(graph_describe),
                                 CALL(graph_bfs),
                                 CALL(graph_dfs),
                                 CALL(graph_shortest_paths),
                                 CALL(graph_components),
                                 CALL(graph_component_sizes),
                                 CALL(graph_topological_order),
                                 END_OF_FUNCTIONS};
