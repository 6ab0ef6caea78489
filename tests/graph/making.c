/* Making graphs from edges, rows and generators, and what every call refuses. */
#include "core/device.h"

#include "check.h"
#include "graph/build.h"
#include "graph/query.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool small(void)
{
    return size_of_tests() == SMALL_TESTS;
}

static wk_memory own_memory(void)
{
    return on_gpu() ? WK_DEVICE : WK_HOST;
}

static void check_making(plain_graph given, wk_memory kind)
{
    graph_pair t = {from_edges(&given, kind), merged(&given)};
    check_rows(&t);
    free_plain(&given);
    close_pair(&t);
}

static void edges_become_rows(void **state)
{
    (void)state;
    static const size_t sizes[] = {1, 2, 33, 100, 700, 3000};
    for (size_t i = 0; i < (small() ? 1 : 6) * 2 * SHAPES; i++) {
        size_t size = sizes[random_below(small() ? 4 : WKI_COUNT_OF(sizes))];
        plain_graph given = random_graph(i / 2 % SHAPES, size, i % 2);
        draw_weights(&given, (weighting)random_below(WEIGHTINGS));
        for (size_t e = 0; given.type > WK_U64 && i % 3 == 0 && e < given.count; e++)
            given.edges[e].weight *= random_below(9) ? 1 : -1;
        check_making(given, i % 4 ? own_memory() : random_memory());
    }
}

/* As a file's reader hands them over: to be freed on the way, and with weights of 8 bytes. */
static void owned_edges_become_rows(void **state)
{
    (void)state;
    for (size_t i = 0; i < 2 * SHAPES * WEIGHTINGS; i++) {
        plain_graph given = random_graph(i / 2 % SHAPES, 2 + random_below(60), i % 2);
        draw_weights(&given, (weighting)(i / 2 / SHAPES));
        given.type = wki_type_is_float(given.type) ? WK_F64 : WK_I64;
        uint32_t *from = must_alloc(given.count * sizeof *from);
        uint32_t *to = must_alloc(given.count * sizeof *to);
        for (size_t e = 0; e < given.count; e++)
            from[e] = given.edges[e].from, to[e] = given.edges[e].to;
        graph_pair t = {NULL, merged(&given)};
        assert_ok(wki_graph_from_owned_edges(
            ctx, given.vertices, from, to, given.type, given.weighted ? weights_of(&given) : NULL,
            given.count, given.directed ? 0 : WK_UNDIRECTED, &t.graph));
        check_rows(&t);
        free_plain(&given);
        close_pair(&t);
    }
}

static void many_duplicates_and_many_empty_rows(void **state)
{
    (void)state;
    assert_ok(wk_set_threads(ctx, 3));
    plain_graph given = {.vertices = 3, .weighted = true, .type = WK_I32};
    for (size_t i = 0; i < (small() ? 5000 : 150000); i++)
        add_edge(&given, i % 50 ? 1 : 0, 2, 5 + random_below(1000000));
    check_making(given, own_memory());

    given = (plain_graph){.vertices = small() ? 3000 : 300000, .directed = true};
    add_edge(&given, 700, given.vertices - 1, 1);
    add_edge(&given, given.vertices - 2, 0, 1);
    add_edge(&given, given.vertices - 2, given.vertices - 2, 1);
    check_making(given, own_memory());
    assert_ok(wk_set_threads(ctx, 0));
}

static void integer_weights_are_narrowed(void **state)
{
    (void)state;
    static const struct {
        int64_t weight;
        wk_type stored;
    } cases[] = {
        {255, WK_U8}, {256, WK_U16}, {65536, WK_U32}, {(int64_t)1 << 32, WK_U64}, {-1, WK_I64}};
    for (size_t i = 0; i < WKI_COUNT_OF(cases); i++) {
        uint32_t *from = must_alloc(sizeof *from);
        uint32_t *to = must_alloc(sizeof *to);
        int64_t *weight = must_alloc(sizeof *weight);
        *from = 1, *to = 0, *weight = cases[i].weight;
        wk_graph *graph = NULL;
        assert_ok(wki_graph_from_owned_edges(ctx, 2, from, to, WK_I64, weight, 1, 0, &graph));
        assert_int_equal(wk_graph_describe(graph)->weight_type, cases[i].stored);
        graph_pair t = read_back_pair(graph);
        assert_true(t.plain.count == 1 && t.plain.edges[0].weight == cases[i].weight);
        close_pair(&t);
    }
}

static void rows_are_borrowed(void **state)
{
    (void)state;
    for (size_t i = 0; i < (small() ? 4 : 4 * WEIGHTINGS); i++) {
        plain_graph given = random_graph(i % 3 ? DENSE : SKEWED, small() ? 70 : 600, i % 2);
        draw_weights(&given, (i + 1) % WEIGHTINGS);
        graph_pair t = {NULL, merged(&given)};
        size_t count = t.plain.count;
        /* Targets begin at every place within 16 bytes. */
        size_t lead = i % 4;
        uint32_t *targets = memset(must_alloc((lead + count) * 4), 0xFF, (lead + count) * 4);
        for (size_t at = 0; at < count; at++)
            targets[lead + at] = t.plain.edges[at].to;
        void *weights = weights_of(&t.plain);
        wk_memory kind = i < 3 ? own_memory() : random_memory();
        guarded rows[] = {guard(kind, t.plain.first, (given.vertices + 1) * 8),
                          guard(kind, targets, (lead + count) * 4),
                          guard(kind, weights, count * wk_type_size(given.type))};
        assert_ok(wk_graph_from_csr(
            ctx, given.vertices, rows[0].data, (uint32_t *)rows[1].data + lead, given.type,
            given.weighted ? rows[2].data : NULL, given.directed ? 0 : WK_UNDIRECTED, &t.graph));
        check_bfs(&t, 0);
        check_shortest_paths(&t, 0);
        check_strong_components(&t);
        check_rows(&t);
        wk_graph_close(t.graph);
        expect_and_free(rows[0], t.plain.first, "offsets");
        expect_and_free(rows[1], targets, "targets");
        expect_and_free(rows[2], weights, "weights");
        free_plain(&t.plain);
        free_plain(&given);
        free(targets);
        free(weights);
    }
}

static void faulty_rows_are_refused(void **state)
{
    (void)state;
    static const struct {
        uint64_t offsets[4];
        uint32_t targets[4];
        float weights[4];
        const char *words;
    } cases[] = {
        {{1, 2, 3, 4}, {1, 2, 0, 0}, {0}, "offsets[0] is 1"},
        {{0, 4000000000, 3, 4}, {1, 2, 0, 0}, {0}, "offsets[2] is below"},
        {{0, 2, 3, 4}, {1, 3, 0, 0}, {0}, "targets[1] is 3"},
        {{0, 1, 1, 4}, {2, 0, 2, 1}, {0}, "vertex 2 is not strictly ascending at targets[3]"},
        {{0, 2, 3, 4}, {1, 1, 0, 0}, {0}, "strictly ascending"},
        {{0, 2, 3, 4}, {1, 2, 0, 0}, {0, 0, INFINITY}, "weights[2]"},
        {{0, 2, 3, 4}, {1, 2, 0, 1}, {0}, "both its ends"},
        {{0, 2, 3, 4}, {1, 2, 0, 0}, {1, 2, 2, 1}, "both its ends"},
    };
    for (size_t i = 0; i < WKI_COUNT_OF(cases); i++) {
        guarded rows = guard(own_memory(), &cases[i], sizeof cases[i]);
        char *base = rows.data;
        wk_graph *graph = (wk_graph *)base;
        assert_refused(wk_graph_from_csr(ctx, 3, rows.data, (void *)(base + 32), WK_F32, base + 48,
                                         WK_UNDIRECTED, &graph),
                       WK_BAD_INPUT, cases[i].words);
        assert_null(graph);
        if (on_gpu() && i == 2)
            assert_refused(
                wk_graph_from_csr(ctx, 3, rows.data, cases[i].targets, WK_U8, NULL, 0, &graph),
                WK_BAD_ARGUMENT, "all or none");
        expect_and_free(rows, NULL, "rows");
    }
}

static void faulty_edges_are_refused(void **state)
{
    (void)state;
    guarded ends = guard(own_memory(), (uint32_t[]){0, 1, 2, 9}, 16);
    guarded weights = guard(own_memory(), (double[]){1, NAN}, 16);
    const uint32_t *from = ends.data;
    wk_graph *graph = NULL;
    assert_refused(wk_graph_from_edges(ctx, 3, from, from + 1, WK_U8, NULL, 3, 0, &graph),
                   WK_BAD_INPUT, "edge 2 is 2 -> 9");
    assert_refused(wk_graph_from_edges(ctx, 3, from, from + 1, WK_F64, weights.data, 2, 0, &graph),
                   WK_BAD_INPUT, "weight of edge 1");
    assert_refused(wk_graph_from_edges(ctx, 3, from, NULL, WK_U8, NULL, 2, 0, &graph),
                   WK_BAD_ARGUMENT, "to is NULL");
    assert_refused(wk_graph_from_edges(ctx, 3, from, from, 77, from, 2, 0, &graph), WK_BAD_ARGUMENT,
                   "77");
    assert_refused(wk_graph_from_edges(ctx, 3, from, from, WK_U8, NULL, 2, WK_STACK_ORDER, &graph),
                   WK_BAD_ARGUMENT, "flags");
    assert_refused(
        wk_graph_from_edges(ctx, WK_MAX_VERTICES + 1, from, from, WK_U8, NULL, 2, 0, &graph),
        WK_BAD_ARGUMENT, "at most");
    assert_refused(wk_graph_from_edges(ctx, 3, from, from, WK_U8, NULL, 2, 0, NULL),
                   WK_BAD_ARGUMENT, "graph is NULL");
    assert_refused(wk_graph_kronecker(ctx, 31, 1, 0, 0, 0, &graph), WK_BAD_ARGUMENT, "at most");
    assert_refused(wk_graph_kronecker(ctx, 30, SIZE_MAX / 2, 0, 0, 0, &graph), WK_BAD_ARGUMENT,
                   "so many edges");
    assert_refused(wk_graph_grid(ctx, (size_t)1 << 32, (size_t)1 << 32, 0, 0, 0, &graph),
                   WK_BAD_ARGUMENT, "at most");
    assert_refused(wk_graph_uniform(ctx, 0, 1, 0, 0, 0, &graph), WK_BAD_ARGUMENT, "one vertex");
    if (size_of_tests() != SMALL_TESTS) /* a checker counts a refused allocation as a fault */
        assert_refused(wk_graph_uniform(ctx, 9, (size_t)1 << 46, 0, 0, 0, &graph), WK_OUT_OF_MEMORY,
                       "memory");
    assert_null(graph);
    expect_and_free(ends, NULL, "ends");
    expect_and_free(weights, NULL, "weights");
}

static void faulty_queries_are_refused(void **state)
{
    (void)state;
    const uint32_t ends[] = {0, 1, 2, 1};
    const int weights[] = {1, -2, 3};
    wk_graph *graph = NULL;
    assert_ok(wk_graph_from_edges(ctx, 3, ends, ends + 1, WK_I32, weights, 3, 0, &graph));
    uint32_t out[4] = {7, 7, 7, 7};
    uint64_t distance[3];
    assert_refused(wk_graph_bfs(graph, 3, out, NULL, 0), WK_BAD_ARGUMENT, "source is 3");
    assert_refused(wk_graph_dfs(graph, 3, out, NULL, NULL, NULL, NULL, WK_WHOLE_GRAPH),
                   WK_BAD_ARGUMENT, "source is 3");
    assert_refused(wk_graph_bfs(graph, 0, NULL, out, 0), WK_BAD_ARGUMENT, "depth is NULL");
    assert_refused(wk_graph_bfs(graph, 0, out, out + 1, 0), WK_BAD_ARGUMENT, "overlap");
    assert_refused(wk_graph_bfs(graph, 0, out, NULL, WK_WHOLE_GRAPH), WK_BAD_ARGUMENT, "flags");
    assert_refused(wk_graph_components(graph, NULL, NULL, 0), WK_BAD_ARGUMENT, "label is NULL");
    assert_refused(wk_graph_shortest_paths(graph, 0, distance, out, 0), WK_BAD_INPUT,
                   "1 -> 2 is negative");
    assert_refused(wk_graph_set_dfs_variant(graph, "block"), WK_BAD_ARGUMENT,
                   "warp, forecast, tree");
    assert_int_equal(wk_graph_bfs(NULL, 0, out, NULL, 0), WK_BAD_ARGUMENT);
    assert_memory_equal(out, ((uint32_t[]){7, 7, 7, 7}), sizeof out);
    assert_refused(wk_graph_topological_order(graph, out, NULL, 0), WK_BAD_INPUT, "1 -> 2 -> 1");
    wk_graph_close(graph);
    assert_ok(wk_graph_from_edges(ctx, 3, ends, ends + 1, WK_U8, NULL, 2, WK_UNDIRECTED, &graph));
    assert_refused(wk_graph_topological_order(graph, out, NULL, 0), WK_BAD_ARGUMENT, "undirected");
    wk_graph_close(graph);
}

static void empty_graphs(void **state)
{
    (void)state;
    wk_graph *graphs[4] = {NULL};
    assert_ok(wk_graph_from_edges(ctx, 0, NULL, NULL, WK_U8, NULL, 0, 0, &graphs[0]));
    const uint64_t zero = 0;
    assert_ok(wk_graph_from_csr(ctx, 0, &zero, NULL, WK_U8, NULL, 0, &graphs[1]));
    assert_ok(wk_graph_grid(ctx, 5, 0, 9, 0, 0, &graphs[2]));
    assert_ok(wk_graph_tree(ctx, 0, 0, 0, 0, &graphs[3]));
    for (size_t i = 0; i < WKI_COUNT_OF(graphs); i++) {
        size_t counts[] = {9, 9, 9, 9};
        assert_ok(wk_graph_prepare(graphs[i], 0));
        assert_ok(wk_graph_components(graphs[i], NULL, &counts[0], 0));
        assert_ok(wk_graph_strong_components(graphs[i], NULL, &counts[1], 0));
        assert_ok(wk_graph_topological_order(graphs[i], NULL, &counts[2], 0));
        assert_ok(wk_graph_dfs(graphs[i], 0, NULL, NULL, NULL, NULL, &counts[3], WK_WHOLE_GRAPH));
        assert_int_equal(counts[0] + counts[1] + counts[2] + counts[3], 0);
        assert_refused(wk_graph_bfs(graphs[i], 0, NULL, NULL, 0), WK_BAD_ARGUMENT, "source");
        wk_graph_close(graphs[i]);
    }
}

static uint64_t digest(const plain_graph *g)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < g->count; i++)
        sum = wki_random(wki_random(sum + g->edges[i].from) + g->edges[i].to) +
              (uint64_t)g->edges[i].weight;
    return sum;
}

/* The digests pin the graphs, which a seed must give on every back end and in every release. */
static void generators(void **state)
{
    (void)state;
    wk_graph *graphs[5] = {NULL};
    assert_ok(wk_graph_kronecker(ctx, 8, 16, 255, 1, WK_UNDIRECTED, &graphs[0]));
    assert_ok(wk_graph_uniform(ctx, 1000, 2000, 70000, 2, 0, &graphs[1]));
    assert_ok(wk_graph_grid(ctx, 7, 5, 3, 3, 0, &graphs[2]));
    assert_ok(wk_graph_tree(ctx, 1000, 0, 4, 0, &graphs[3]));
    assert_ok(wk_graph_tree(ctx, 1000, 0, 5, 0, &graphs[4]));
    graph_pair t[5];
    for (size_t i = 0; i < 5; i++)
        t[i] = read_back_pair(graphs[i]);
    /* Before merging, the first vertex of a Kronecker graph expects 2 x 4096 x 0.76^8 = 912 ends.
     */
    assert_in_range(wk_graph_describe(graphs[0])->max_degree, 140, 200);
    assert_in_range(wk_graph_describe(graphs[1])->edges, 1990, 2000);
    assert_in_range(wk_graph_describe(graphs[1])->max_degree, 5, 12);
    assert_int_equal(t[2].plain.count, 6 * 5 + 7 * 4);
    for (size_t i = 0; i < t[2].plain.count; i++) {
        edge e = t[2].plain.edges[i];
        assert_true(e.to == e.from + 7 || (e.to == e.from + 1 && e.to % 7));
        assert_true(e.weight >= 1 && e.weight <= 3);
    }
    assert_true(t[3].plain.count == 999 && plain_is_forest(&t[3].plain));
    size_t reached = 0;
    assert_ok(wk_graph_dfs(graphs[3], 0, NULL, NULL, NULL, NULL, &reached, 0));
    assert_int_equal(reached, 1000);
    static const uint64_t digests[5] = {0x146C040D133E64C3, 0x0B43CB3D00E1B074, 0x3581433FE9DCAB70,
                                        0x23E0CE4B25AE8CCA, 0x968FC9F18886541D};
    for (size_t i = 0; i < 5; i++) {
        assert_int_equal(digest(&t[i].plain), digests[i]);
        close_pair(&t[i]);
    }
}

/* Fails each allocation in turn. Whatever still succeeds must be right. */
static void lack_of_memory(void **state)
{
    (void)state;
    graph_pair want = {NULL, {0}};
    assert_ok(wk_graph_uniform(ctx, 40, 200, 9, 1, 0, &want.graph));
    uint64_t distances[2][40];
    assert_ok(wk_graph_shortest_paths(want.graph, 0, distances[0], NULL, 0));
    for (unsigned failing = 1, left = 0; left == 0; failing++) {
        assert_ok(wk_release_scratch(ctx));
        ctx->allocations_until_failure = failing;
        wk_graph *graph = NULL;
        wk_status st = wk_graph_uniform(ctx, 40, 200, 9, 1, 0, &graph);
        if (st == WK_OK)
            st = wk_graph_prepare(graph, 0);
        memset(distances[1], 0, sizeof distances[1]);
        if (st == WK_OK)
            st = wk_graph_shortest_paths(graph, 0, distances[1], NULL, 0);
        left = ctx->allocations_until_failure;
        ctx->allocations_until_failure = 0;
        if (st != WK_OK) {
            assert_refused(st, WK_OUT_OF_MEMORY, "memory");
            assert_int_equal(distances[1][1], 0);
        }
        if (graph) {
            if (st != WK_OK)
                assert_ok(wk_graph_shortest_paths(graph, 0, distances[1], NULL, 0));
            assert_memory_equal(distances[0], distances[1], sizeof distances[0]);
        }
        wk_graph_close(graph);
    }
    close_pair(&want);
}

static void automatic_placement(void **state)
{
    (void)state;
    wk_context *own = NULL;
    assert_int_equal(wk_open(&own, "auto"), WK_OK);
    wk_graph *graph = NULL;
    assert_int_equal(wk_graph_grid(own, 9, 9, 0, 0, WK_UNDIRECTED, &graph), WK_OK);
    uint32_t depth[81];
    assert_int_equal(wk_graph_bfs(graph, 0, depth, NULL, 0), WK_OK);
    assert_string_equal(wk_last_device(own), "cpu");
    assert_null(own->device);
    if (on_gpu()) {
        guarded on_device = guard(WK_DEVICE, NULL, sizeof depth);
        assert_int_equal(wk_set_device_memory_limit(own, 100), WK_OK);
        assert_int_equal(wk_graph_bfs(graph, 0, on_device.data, NULL, 0), WK_OK);
        assert_string_equal(wk_last_device(own), "cpu");
        assert_int_equal(wk_set_device_memory_limit(own, 0), WK_OK);
        assert_int_equal(wk_graph_dfs(graph, 0, NULL, NULL, on_device.data, NULL, NULL, 0), WK_OK);
        assert_string_equal(wk_last_device(own), "cpu");
        assert_int_equal(wk_graph_set_dfs_variant(graph, "warp"), WK_OK);
        assert_int_equal(wk_graph_dfs(graph, 0, NULL, NULL, NULL, NULL, NULL, 0), WK_OK);
        assert_string_equal(wk_last_method(own), "warp");
        assert_int_equal(wk_graph_bfs(graph, 0, on_device.data, NULL, 0), WK_OK);
        assert_string_not_equal(wk_last_device(own), "cpu");
        expect_and_free(on_device, depth, "depth");
    }
    wk_graph_close(graph);
    wk_close(own);
}

/* One query does not pay for copying this graph, but a few do. */
static void a_graph_moves_once_queries_have_paid(void **state)
{
    (void)state;
    if (!on_gpu())
        skip();
    enum { VERTICES = 3000, MOST_QUERIES = 100 };
    wk_context *own = NULL;
    assert_int_equal(wk_open(&own, "auto"), WK_OK);
    assert_int_equal(wk_set_threads(own, 1), WK_OK);
    assert_int_equal(wki_gpu_start(own), WK_OK);
    wk_graph *graph = NULL;
    assert_int_equal(wk_graph_uniform(own, VERTICES, 300000, 0, 1, WK_UNDIRECTED, &graph), WK_OK);
    uint32_t label[VERTICES];
    for (size_t query = 0; query < MOST_QUERIES && *wk_last_device(own) != 'g'; query++) {
        size_t count = 0;
        assert_int_equal(wk_graph_components(graph, label, &count, 0), WK_OK);
        assert_int_equal(count, 1);
        if (query == 0)
            assert_string_equal(wk_last_device(own), "cpu");
    }
    assert_string_not_equal(wk_last_device(own), "cpu");
    wk_graph_close(graph);
    wk_close(own);
}

static bool looks_random(wk_status made, wk_graph **graph)
{
    assert_ok(made);
    assert_ok(wk_graph_csr(*graph, NULL, NULL, NULL));
    bool answer = wki_graph_looks_random(*graph);
    wk_graph_close(*graph);
    return answer;
}

/* Only for those does an "auto" context search depth first on the GPU. */
static void random_graphs_are_told_from_others(void **state)
{
    (void)state;
    if (on_gpu())
        skip();
    enum { VERTICES = 1 << 16, REACH = 9, EDGES = REACH * VERTICES };
    wk_graph *g = NULL;
    assert_true(looks_random(wk_graph_uniform(ctx, VERTICES, EDGES, 0, 1, WK_UNDIRECTED, &g), &g));
    assert_false(looks_random(wk_graph_uniform(ctx, VERTICES, EDGES, 0, 1, 0, &g), &g));
    assert_false(looks_random(wk_graph_kronecker(ctx, 12, 8, 0, 1, WK_UNDIRECTED, &g), &g));

    /* A thick ring without triangles, whose numbering hides it. */
    uint32_t *ends = must_alloc(2 * sizeof *ends * EDGES);
    for (uint32_t e = 0; e < EDGES; e++) {
        ends[e] = e / REACH * 40503 % VERTICES;
        ends[EDGES + e] = (e / REACH + 1 + 2 * (e % REACH)) * 40503 % VERTICES;
    }
    assert_false(looks_random(wk_graph_from_edges(ctx, VERTICES, ends, ends + EDGES, WK_U8, NULL,
                                                  EDGES, WK_UNDIRECTED, &g),
                              &g));
    free(ends);
}

/* Every vertex has an edge to each of the first 65537; that takes 17 GB. */
static void more_than_2_to_the_32_edges(void **state)
{
    (void)state;
    if (size_of_tests() != LARGE_TESTS)
        skip();
    enum { WIDTH = 65537, VERTICES = WIDTH + 1 };
    uint64_t *offsets = must_alloc((VERTICES + 1) * sizeof *offsets);
    uint32_t *targets = NULL;
    assert_ok(wk_alloc(ctx, WK_HOST, (size_t)WIDTH * WIDTH * 4, (void **)&targets));
#pragma omp parallel for
    for (size_t vertex = 0; vertex < WIDTH; vertex++) {
        offsets[vertex] = vertex * WIDTH;
        for (uint32_t i = 0; i < WIDTH; i++)
            targets[vertex * WIDTH + i] = i;
    }
    /* The very last edge leads to the one other vertex. */
    offsets[WIDTH] = offsets[VERTICES] = (size_t)WIDTH * WIDTH;
    targets[offsets[WIDTH] - 1] = WIDTH;
    wk_graph *graph = NULL;
    assert_ok(wk_graph_from_csr(ctx, VERTICES, offsets, targets, WK_U8, targets, 0, &graph));
    assert_int_equal(wk_graph_describe(graph)->edges, offsets[WIDTH]);
    uint32_t *results = must_alloc(3 * VERTICES * sizeof *results);
    assert_ok(wk_graph_bfs(graph, 0, results, results + VERTICES, 0));
    assert_true(results[WIDTH] == 2 && results[VERTICES + WIDTH] == WIDTH - 1);
    assert_ok(wk_graph_shortest_paths(graph, 0, results, results + 2 * VERTICES, 0));
    assert_int_equal(results[2 * VERTICES + WIDTH], WIDTH - 1);
    size_t count = 0;
    assert_ok(wk_graph_components(graph, results, &count, 0));
    assert_int_equal(count, 1);
    wk_graph_close(graph);
    assert_ok(wk_free(ctx, targets));
    free(results);
    free(offsets);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(edges_become_rows),
        cmocka_unit_test(owned_edges_become_rows),
        cmocka_unit_test(many_duplicates_and_many_empty_rows),
        cmocka_unit_test(integer_weights_are_narrowed),
        cmocka_unit_test(rows_are_borrowed),
        cmocka_unit_test(faulty_rows_are_refused),
        cmocka_unit_test(faulty_edges_are_refused),
        cmocka_unit_test(faulty_queries_are_refused),
        cmocka_unit_test(empty_graphs),
        cmocka_unit_test(generators),
        cmocka_unit_test(lack_of_memory),
        cmocka_unit_test(automatic_placement),
        cmocka_unit_test(random_graphs_are_told_from_others),
        cmocka_unit_test(a_graph_moves_once_queries_have_paid),
        cmocka_unit_test(more_than_2_to_the_32_edges),
    };
    return RUN_TESTS(argc, argv, tests);
}
