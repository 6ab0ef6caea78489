#include "check.h"

#include "graph/graph.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static size_t skewed_below(size_t limit)
{
    return random_below(random_below(random_below(limit) + 1) + 1);
}

static void add_edges_of(plain_graph *g, shape kind, size_t v)
{
    size_t n = g->vertices;
    size_t width = (size_t)sqrt((double)n);
    switch (kind) {
    case SPARSE:
    case DENSE:
        for (size_t i = random_below(kind == SPARSE ? 4 : 40); i > 0; i--)
            add_edge(g, v, random_below(n), 1);
        break;
    case SKEWED:
        for (size_t i = 0; i < 6; i++)
            add_edge(g, skewed_below(n / 2 + 1) % n, skewed_below(n), 1);
        break;
    case ACYCLIC:
        for (size_t i = 0; v && i < 3; i++)
            add_edge(g, random_below(v), v, 1);
        break;
    case MESH:
        if (v % width)
            add_edge(g, v - 1, v, 1);
        if (v >= width)
            add_edge(g, v - width, v, 1);
        break;
    case PATH:
    case STAR:
        if (v)
            add_edge(g, kind == PATH ? v - 1 : 0, v, 1);
        break;
    case FOREST:
        if (v && random_below(12))
            add_edge(g, random_below(2) ? random_below(v) : v - 1, v, 1);
        break;
    default: /* hubs with handles between them, so that the frontier swells and shrinks */
        if (v)
            add_edge(g, wki_min(v - 1, v - v % (n / 3 + 1) + 4), v, 1);
    }
}

plain_graph random_graph(shape kind, size_t vertices, bool directed)
{
    plain_graph g = {.vertices = vertices, .directed = directed};
    for (size_t v = 0; v < vertices; v++)
        add_edges_of(&g, kind, v);
    for (size_t i = g.count / 8; i > 0; i--) {
        edge again = g.edges[random_below(g.count)];
        add_edge(&g, directed ? again.from : again.to, directed ? again.to : again.from, 1);
    }
    /* Vertex 0 keeps its number, as a source that reaches far. */
    uint32_t *number = must_alloc(vertices * sizeof *number);
    bool shuffles = random_below(4);
    for (size_t v = 0; v < vertices; v++) {
        size_t other = v && shuffles ? 1 + random_below(v) : v;
        number[v] = (uint32_t)v;
        number[v] = number[other];
        number[other] = (uint32_t)v;
    }
    for (size_t i = 0; i < g.count; i++) {
        size_t other = shuffles ? random_below(i + 1) : i;
        edge own = {number[g.edges[i].from], number[g.edges[i].to], 1};
        g.edges[i] = g.edges[other];
        g.edges[other] = own;
    }
    free(number);
    return g;
}

static long double draw_weight(weighting kind)
{
    switch (kind) {
    case MOSTLY_ZERO:
        return random_below(4) == 0;
    case LARGE:
        return random_below(INT32_MAX);
    case ENORMOUS:
        return next_random() >> (1 + random_below(12));
    case REAL:
        return (float)random_below(1000) / 7;
    case ABSORBED:
        return random_below(8) ? (double)random_below(3) : 1e17;
    default:
        return 1 + random_below(100);
    }
}

void draw_weights(plain_graph *g, weighting kind)
{
    static const wk_type types[WEIGHTINGS][2] = {
        [SMALL] = {WK_U8, WK_I16},  [MOSTLY_ZERO] = {WK_I8, WK_U16},
        [LARGE] = {WK_U32, WK_I32}, [ENORMOUS] = {WK_U64, WK_I64},
        [REAL] = {WK_F32, WK_F64},  [ABSORBED] = {WK_F64, WK_F64}};
    g->weighted = kind != NO_WEIGHTS && g->count;
    g->type = types[kind][random_below(2)];
    for (size_t i = 0; i < g->count; i++)
        g->edges[i].weight = draw_weight(kind);
}

enum { GUARD_BYTES = 24, GUARD = 0x5C };

guarded guard(wk_memory kind, const void *contents, size_t bytes)
{
    size_t all = bytes + 2 * GUARD_BYTES;
    char *image = memset(must_alloc(all), GUARD, all);
    if (contents)
        memcpy(image + GUARD_BYTES, contents, bytes);
    char *block = NULL;
    assert_ok(wk_alloc(ctx, kind, all, (void **)&block));
    assert_ok(wk_copy(ctx, block, image, all));
    free(image);
    return (guarded){block + GUARD_BYTES, bytes};
}

void expect_and_free(guarded array, const void *want, const char *name)
{
    if (!array.data)
        return;
    size_t all = array.bytes + 2 * GUARD_BYTES;
    char *block = (char *)array.data - GUARD_BYTES;
    char *image = must_alloc(all);
    assert_ok(wk_copy(ctx, image, block, all));
    for (size_t i = 0; i < GUARD_BYTES; i++)
        assert_true(image[i] == GUARD && image[all - 1 - i] == GUARD);
    for (size_t i = 0; want && i < array.bytes; i++)
        if (image[GUARD_BYTES + i] != ((const char *)want)[i])
            fail_msg("%s by %s differs at byte %zu of %zu", name, wk_last_method(ctx), i,
                     array.bytes);
    free(image);
    assert_ok(wk_free(ctx, block));
}

wk_memory random_memory(void)
{
    static const wk_memory kinds[] = {WK_DEVICE, WK_DEVICE, WK_DEVICE, WK_DEVICE, WK_DEVICE,
                                      WK_HOST,   WK_HOST,   WK_HOST,   WK_PINNED, WK_MANAGED};
    size_t choice = random_below(WKI_COUNT_OF(kinds));
    return on_gpu() ? kinds[choice] : WK_HOST;
}

#define EACH_TYPE(act)                                                                             \
    act(WK_U8, uint8_t) act(WK_U16, uint16_t) act(WK_U32, uint32_t) act(WK_U64, uint64_t)          \
        act(WK_I8, int8_t) act(WK_I16, int16_t) act(WK_I32, int32_t) act(WK_I64, int64_t)          \
            act(WK_F32, float) act(WK_F64, double)

static void set_weight(void *weights, wk_type type, size_t i, long double weight)
{
#define SET(name, T)                                                                               \
    if (type == (name))                                                                            \
        ((T *)weights)[i] = (T)weight;
    EACH_TYPE(SET)
}

static long double get_weight(const void *weights, wk_type type, size_t i)
{
#define GET(name, T)                                                                               \
    if (type == (name))                                                                            \
        return ((const T *)weights)[i];
    EACH_TYPE(GET)
    return NAN;
}

void *weights_of(const plain_graph *g)
{
    void *weights = must_alloc(g->count * wk_type_size(g->type));
    for (size_t i = 0; i < g->count; i++)
        set_weight(weights, g->type, i, g->edges[i].weight);
    return weights;
}

wk_graph *from_edges(const plain_graph *g, wk_memory kind)
{
    uint32_t *ends = must_alloc(2 * g->count * sizeof *ends);
    for (size_t i = 0; i < g->count; i++) {
        ends[i] = g->edges[i].from;
        ends[g->count + i] = g->edges[i].to;
    }
    void *weights = weights_of(g);
    guarded own_ends = guard(kind, ends, 2 * g->count * sizeof *ends);
    guarded own_weights =
        guard(random_below(4) ? kind : WK_HOST, weights, g->count * wk_type_size(g->type));
    wk_graph *graph = NULL;
    assert_ok(wk_graph_from_edges(
        ctx, g->vertices, own_ends.data, (uint32_t *)own_ends.data + g->count, g->type,
        g->weighted ? own_weights.data : NULL, g->count, g->directed ? 0 : WK_UNDIRECTED, &graph));
    expect_and_free(own_ends, ends, "the edges");
    expect_and_free(own_weights, weights, "the weights");
    free(ends);
    free(weights);
    return graph;
}

graph_pair make_pair(plain_graph given)
{
    graph_pair t = {from_edges(&given, WK_HOST), merged(&given)};
    free_plain(&given);
    return t;
}

void close_pair(graph_pair *t)
{
    wk_graph_close(t->graph);
    free_plain(&t->plain);
}

static plain_graph read_back(wk_graph *graph)
{
    const wk_graph_info *info = wk_graph_describe(graph);
    const uint64_t *offsets = NULL;
    const uint32_t *targets = NULL;
    const void *weights = NULL;
    assert_ok(wk_graph_csr(graph, &offsets, &targets, &weights));
    assert_int_equal(offsets[0], 0);
    assert_int_equal(weights != NULL, info->weighted);
    plain_graph g = {.vertices = info->vertices,
                     .directed = info->directed,
                     .weighted = info->weighted,
                     .type = info->weight_type};
    for (size_t vertex = 0; vertex < g.vertices; vertex++)
        for (size_t at = offsets[vertex]; at < offsets[vertex + 1]; at++)
            add_edge(&g, vertex, targets[at], weights ? get_weight(weights, g.type, at) : 1);
    return g;
}

graph_pair read_back_pair(wk_graph *graph)
{
    plain_graph rows = read_back(graph);
    graph_pair t = {graph, merged(&rows)};
    free_plain(&rows);
    return t;
}

static bool small(void)
{
    return size_of_tests() == SMALL_TESTS;
}

/* Around a warp, a word of bits and a tile, and then many of each. */
static size_t random_size(shape kind)
{
    static const size_t sizes[] = {1, 2, 3, 31, 33, 64, 65, 200, 511, 513, 1500, 6000};
    size_t size = sizes[random_below(WKI_COUNT_OF(sizes))];
    return small() ? wki_min(size, kind == PATH ? 33 : 200) : size;
}

void on_every_shape(void (*check)(graph_pair *t), bool weighted)
{
    for (size_t round = 0; round < (small() ? 1 : 4); round++) {
        for (size_t i = 0; i < 2 * SHAPES; i++) {
            plain_graph given = random_graph((shape)(i / 2), random_size((shape)(i / 2)), i % 2);
            draw_weights(&given, weighted ? (i + round) % WEIGHTINGS : NO_WEIGHTS);
            graph_pair t = make_pair(given);
            if (random_below(2))
                t.graph->launch_steps = 1 + (uint32_t)random_below(t.plain.vertices / 4 + 2) +
                                        (uint32_t)t.plain.count / 64;
            check(&t);
            close_pair(&t);
        }
    }
}

void check_rows(const graph_pair *t)
{
    const plain_graph *want = &t->plain;
    plain_graph got = read_back(t->graph);
    assert_int_equal(got.vertices, want->vertices);
    assert_int_equal(got.count, want->count);
    assert_int_equal(got.directed, want->directed);
    size_t edges = 0;
    size_t self_loops = 0;
    size_t max_degree = 0;
    edge negative = {WK_NO_VERTEX, WK_NO_VERTEX, 0};
    for (size_t i = got.count; i-- > 0;) {
        edge e = want->edges[i];
        assert_true(got.edges[i].from == e.from && got.edges[i].to == e.to &&
                    got.edges[i].weight == e.weight);
        edges += want->directed || e.from <= e.to;
        self_loops += e.from == e.to;
        max_degree = wki_max(max_degree, want->first[e.from + 1] - want->first[e.from]);
        negative = e.weight < 0 ? e : negative;
    }
    const wk_graph_info *info = wk_graph_describe(t->graph);
    assert_int_equal(info->edges, edges);
    assert_int_equal(info->self_loops, self_loops);
    assert_int_equal(info->max_degree, max_degree);
    assert_int_equal(info->negative_from, negative.from);
    assert_int_equal(info->negative_to, negative.to);
    assert_int_equal(info->distance_type, want->weighted && want->type >= WK_F32 ? WK_F64 : WK_U64);
    free_plain(&got);
}

static uint32_t *vertex_arrays(const graph_pair *t, size_t count)
{
    return must_alloc(count * t->plain.vertices * sizeof(uint32_t));
}

static guarded result(const graph_pair *t, size_t item_bytes)
{
    return guard(random_memory(), NULL, t->plain.vertices * item_bytes);
}

static guarded optional_result(const graph_pair *t)
{
    return random_below(5) ? result(t, sizeof(uint32_t)) : (guarded){NULL, 0};
}

void check_dfs(const graph_pair *t, uint32_t source, unsigned flags)
{
    size_t n = t->plain.vertices;
    uint32_t *arrays = vertex_arrays(t, 4);
    dfs_result want = {arrays, arrays + n, arrays + 2 * n, arrays + 3 * n, 0};
    plain_dfs(&t->plain, source, flags, &want);
    guarded got[4];
    for (size_t i = 0; i < 4; i++)
        got[i] = optional_result(t);
    size_t reached = 0;
    assert_ok(wk_graph_dfs(t->graph, source, got[0].data, got[1].data, got[2].data, got[3].data,
                           &reached, flags));
    static const char *const names[] = {"preorder", "parent", "depth", "postorder"};
    for (size_t i = 0; i < 4; i++)
        expect_and_free(got[i], arrays + i * n, names[i]);
    assert_int_equal(reached, want.reached);
    free(arrays);
}

static bool is_plain(origin from)
{
    return from.count == 1 && isinf(from.radius);
}

void check_bfs_from(const graph_pair *t, origin from)
{
    size_t n = t->plain.vertices;
    uint32_t *want = vertex_arrays(t, 3);
    plain_bfs(&t->plain, from, want, want + n);
    guarded depth = result(t, sizeof(uint32_t));
    guarded parent = optional_result(t);
    assert_ok(is_plain(from) ? wk_graph_bfs(t->graph, *from.sources, depth.data, parent.data, 0)
                             : wk_graph_bfs_from(t->graph, from.sources, from.count,
                                                 (uint32_t)fmin(from.radius, WK_NO_DEPTH),
                                                 depth.data, parent.data, 0));
    if (parent.data && from.count > 1) {
        for (uint32_t vertex = 0; vertex < n; vertex++) {
            want[2 * n + vertex] = want[vertex] == WK_NO_DEPTH ? WK_NO_VERTEX : vertex;
            for (uint32_t at = vertex; (at = want[n + at]) != WK_NO_VERTEX;)
                want[2 * n + vertex] = at;
        }
        guarded nearest = result(t, sizeof(uint32_t));
        assert_ok(wk_graph_nearest_sources(t->graph, from.sources, from.count, parent.data,
                                           nearest.data, 0));
        expect_and_free(nearest, want + 2 * n, "nearest");
    }
    expect_and_free(depth, want, "depth");
    expect_and_free(parent, want + n, "parent");
    free(want);
}

void check_bfs(const graph_pair *t, uint32_t source)
{
    check_bfs_from(t, (origin){&source, 1, INFINITY});
}

/* Each reached vertex is tied to a source by its parents. */
static void verify_parents(const graph_pair *t, origin from, const uint32_t *parent)
{
    size_t n = t->plain.vertices;
    bool *tied = memset(must_alloc(n), 0, n);
    for (size_t i = 0; i < from.count; i++) {
        tied[from.sources[i]] = true;
        assert_int_equal(parent[from.sources[i]], WK_NO_VERTEX);
    }
    for (uint32_t vertex = 0; vertex < n; vertex++) {
        if (parent[vertex] == WK_NO_VERTEX)
            continue;
        for (size_t at = vertex, steps = 0; !tied[at]; at = parent[at])
            assert_true(parent[at] != WK_NO_VERTEX && steps++ < n);
        for (size_t at = vertex; !tied[at]; at = parent[at])
            tied[at] = true;
    }
    free(tied);
}

void check_paths_from(const graph_pair *t, origin from, unsigned flags)
{
    uint32_t *want = vertex_arrays(t, 3);
    uint32_t *want_parent = want + 2 * t->plain.vertices;
    bool fits = plain_shortest_paths(&t->plain, from, want, want_parent);
    bool converts = flags && wk_graph_describe(t->graph)->distance_type == WK_U64;
    for (size_t i = 0; fits && converts && i < t->plain.vertices; i++) {
        uint64_t exact = 0;
        memcpy(&exact, want + 2 * i, sizeof exact);
        memcpy(want + 2 * i, &(double){exact == WK_NO_DISTANCE ? INFINITY : (double)exact}, 8);
    }
    guarded distance = result(t, sizeof(uint64_t));
    guarded parent = optional_result(t);
    wk_status st =
        is_plain(from)
            ? wk_graph_shortest_paths(t->graph, *from.sources, distance.data, parent.data, flags)
            : wk_graph_shortest_paths_from(t->graph, from.sources, from.count, from.radius,
                                           distance.data, parent.data, flags);
    if (fits) {
        assert_ok(st);
        verify_parents(t, from, want_parent);
    } else {
        assert_refused(st, WK_BAD_INPUT, "overflows");
    }
    expect_and_free(distance, fits ? want : NULL, "distance");
    expect_and_free(parent, fits ? want_parent : NULL, "parent");
    free(want);
}

void check_shortest_paths(const graph_pair *t, uint32_t source)
{
    check_paths_from(t, (origin){&source, 1, INFINITY}, 0);
}

static void check_labels(const graph_pair *t, size_t (*plain)(const plain_graph *, uint32_t *),
                         wk_status (*call)(wk_graph *, uint32_t *, size_t *, unsigned))
{
    uint32_t *want = vertex_arrays(t, 2);
    guarded label = result(t, sizeof(uint32_t));
    size_t count = 0;
    assert_ok(call(t->graph, label.data, &count, 0));
    assert_int_equal(count, plain(&t->plain, want));
    uint32_t *want_size = memset(want + t->plain.vertices, 0, label.bytes);
    for (size_t vertex = 0; vertex < t->plain.vertices; vertex++)
        want_size[want[vertex]]++;
    guarded size = result(t, sizeof(uint32_t));
    assert_ok(wk_graph_component_sizes(t->graph, label.data, size.data, 0));
    expect_and_free(size, want_size, "size");
    expect_and_free(label, want, "label");
    free(want);
}

void check_components(const graph_pair *t)
{
    check_labels(t, plain_components, wk_graph_components);
}

void check_strong_components(const graph_pair *t)
{
    check_labels(t, plain_strong_components, wk_graph_strong_components);
}

/* Either answer proves itself: every edge leads forward, or there is the cycle. */
void check_topological_order(const graph_pair *t)
{
    size_t n = t->plain.vertices;
    guarded got = result(t, sizeof(uint32_t));
    size_t length = SIZE_MAX;
    wk_status st = wk_graph_topological_order(t->graph, got.data, &length, 0);
    if (length)
        assert_refused(st, WK_BAD_INPUT, "cycle");
    else
        assert_ok(st);
    uint32_t *order = vertex_arrays(t, 6);
    assert_ok(wk_copy(ctx, order, got.data, got.bytes));
    expect_and_free(got, NULL, "order");
    uint32_t *place = memset(order + n, 0xFF, n * sizeof *order);
    for (size_t i = 0; i < (length ? length : n); i++) {
        assert_int_equal(place[order[i]], WK_NO_VERTEX);
        place[order[i]] = (uint32_t)i;
        assert_true(!length || plain_has_edge(&t->plain, order[i], order[(i + 1) % length]));
    }
    if (!length) {
        for (size_t i = 0; i < t->plain.count; i++)
            assert_true(place[t->plain.edges[i].from] < place[t->plain.edges[i].to]);
        dfs_result search = {order + 2 * n, order + 3 * n, order + 4 * n, order + 5 * n, 0};
        plain_dfs(&t->plain, 0, WK_WHOLE_GRAPH, &search);
        for (size_t i = 0; i < n; i++)
            assert_int_equal(order[i], search.postorder[n - 1 - i]);
    }
    free(order);
}
