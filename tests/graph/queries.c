/* Every query on seeded graphs of many shapes, against the plain reference. */
#include "check.h"

#include "graph/graph.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool small(void)
{
    return size_of_tests() == SMALL_TESTS;
}

static uint32_t random_source(const graph_pair *t)
{
    return random_below(2) ? 0 : (uint32_t)random_below(t->plain.vertices);
}

static void check_dfs_variants(graph_pair *t)
{
    static const unsigned orders[] = {0, WK_WHOLE_GRAPH, WK_STACK_ORDER,
                                      WK_WHOLE_GRAPH | WK_STACK_ORDER};
    bool forest = plain_is_forest(&t->plain);
    const char *variant = NULL;
    int index = 0;
    do {
        variant = on_gpu() ? wk_graph_dfs_variant(index++, NULL) : NULL;
        assert_ok(wk_graph_set_dfs_variant(t->graph, variant));
        if (variant && variant[0] == 't' && !forest) {
            assert_refused(wk_graph_dfs(t->graph, 0, NULL, NULL, NULL, NULL, NULL, 0), WK_BAD_INPUT,
                           "needs a forest");
            continue;
        }
        for (size_t i = small() ? random_below(3) : 0; i < WKI_COUNT_OF(orders);
             i += small() ? 3 : 1)
            check_dfs(t, random_source(t), orders[i]);
        if (variant)
            assert_string_equal(wk_last_method(ctx), variant);
    } while (variant);
}

static void depth_first(void **state)
{
    (void)state;
    on_every_shape(check_dfs_variants, false);
}

/* Fewer edges than vertices, but a cycle, or two edges into one vertex. */
static void near_forests_get_another_variant(void **state)
{
    (void)state;
    for (size_t kind = 0; kind < 3; kind++) {
        plain_graph given = {.vertices = 7, .directed = kind > 0};
        add_edge(&given, 0, 1, 1);
        add_edge(&given, 2, 1, 1);
        if (kind < 2) {
            add_edge(&given, 1, 2, 1);
            add_edge(&given, 2, 0, 1);
        }
        graph_pair t = make_pair(given);
        check_dfs(&t, 0, WK_WHOLE_GRAPH);
        check_dfs(&t, 2, 0);
        close_pair(&t);
    }
}

static void check_bfs_both_ways(graph_pair *t)
{
    check_bfs(t, random_source(t));
    if (!t->plain.directed || (small() && t->plain.count < 1000))
        return;
    assert_ok(wk_graph_prepare(t->graph, 0));
    check_bfs(t, random_source(t));
}

static void breadth_first(void **state)
{
    (void)state;
    on_every_shape(check_bfs_both_ways, false);
}

static void check_paths(graph_pair *t)
{
    check_shortest_paths(t, random_source(t));
}

static void shortest_paths(void **state)
{
    (void)state;
    on_every_shape(check_paths, true);
}

/* The radius is a distance that occurs, or just short of one. */
static void check_from_several(graph_pair *t)
{
    size_t n = t->plain.vertices;
    uint32_t sources[300];
    origin from = {sources, 1 + random_below(random_below(3) ? 3 : WKI_COUNT_OF(sources)),
                   INFINITY};
    for (size_t i = 0; i < from.count; i++)
        sources[i] = random_source(t);
    uint64_t *distance = must_alloc(n * (sizeof *distance + sizeof(uint32_t)));
    plain_shortest_paths(&t->plain, from, memset(distance, 0, n * 8), (uint32_t *)(distance + n));
    for (size_t round = 0; round < (small() ? 2 : 6); round++) {
        check_paths_from(t, from, random_below(2) ? WK_REAL_DISTANCES : 0);
        check_bfs_from(t,
                       (origin){sources, from.count, round ? (double)random_below(6) : INFINITY});
        uint64_t bits = distance[random_below(n)];
        for (size_t i = random_below(2) * n / 16; i > 0; i--)
            bits = wki_min(bits, distance[random_below(n)]);
        bool real = wk_graph_describe(t->graph)->distance_type == WK_F64;
        from.radius = real ? wki_double_of_bits(bits) : (double)bits;
        from.radius = random_below(2) ? from.radius : nextafter(from.radius, 0);
    }
    free(distance);
}

static void several_sources_and_a_radius(void **state)
{
    (void)state;
    on_every_shape(check_from_several, true);
}

static void check_all_components(graph_pair *t)
{
    check_components(t);
    if (!t->plain.directed)
        return;
    check_strong_components(t);
    check_topological_order(t);
    if (small() && t->plain.count < 200)
        return;
    assert_ok(wk_graph_prepare(t->graph, 0));
    check_components(t);
}

static void components(void **state)
{
    (void)state;
    on_every_shape(check_all_components, false);
}

/* Large enough for teams of threads, sweeps, and steps that leave some vertices pending. */
static void large_frontiers(void **state)
{
    (void)state;
    static const struct {
        shape kind;
        weighting weights;
        size_t vertices, small_vertices;
    } cases[] = {{DENSE, SMALL, 25000, 1200},
                 {SKEWED, REAL, 50000, 2500},
                 {BROOMS, MOSTLY_ZERO, 90000, 6000},
                 {ACYCLIC, LARGE, 70000, 0},
                 {MESH, SMALL, 90000, 0}};
    for (size_t i = 0; i < 2 * WKI_COUNT_OF(cases); i++) {
        size_t vertices = small() ? cases[i / 2].small_vertices : cases[i / 2].vertices;
        if (vertices == 0)
            continue;
        assert_ok(wk_set_threads(ctx, 3));
        plain_graph given = random_graph(cases[i / 2].kind, vertices, i % 2);
        draw_weights(&given, cases[i / 2].weights);
        graph_pair t = make_pair(given);
        check_rows(&t);
        check_components(&t);
        check_shortest_paths(&t, 0);
        if (!small())
            check_paths_from(&t, (origin){(uint32_t[]){7, 0, 999}, 3, 40}, 0);
        /* The third search of a directed graph lists the entering edges. */
        for (size_t search = 0; search < (small() ? 1 : 4); search++) {
            assert_ok(wk_set_threads(ctx, search % 2 ? 1 : 3));
            check_bfs(&t, search ? random_source(&t) : 0);
        }
        close_pair(&t);
    }
    assert_ok(wk_set_threads(ctx, 0));
}

/* Enough pending work for a real GPU to choose among, in few enough steps for its race checker. */
static void one_dense_graph(void **state)
{
    (void)state;
    if (!on_gpu() || small())
        skip();
    wk_graph *graph = NULL;
    assert_ok(wk_graph_uniform(ctx, 20000, 1000000, 1000, 1, 0, &graph));
    graph_pair t = read_back_pair(graph);
    check_shortest_paths(&t, 0);
    check_bfs(&t, 0);
    assert_ok(wk_graph_prepare(graph, 0));
    check_bfs(&t, 0);
    close_pair(&t);
}

static void distances_at_the_limits(void **state)
{
    (void)state;
    static const struct {
        wk_type type;
        long double first, second;
    } cases[] = {
        {WK_U32, UINT32_MAX - 3, 1},      {WK_U32, UINT32_MAX - 3, 2},
        {WK_U32, UINT32_MAX, UINT32_MAX}, {WK_I64, INT64_MAX, INT64_MAX - 1},
        {WK_I64, INT64_MAX, INT64_MAX},   {WK_U64, UINT64_MAX, UINT64_MAX},
        {WK_F64, 0x1p1023, 0x1p1022},     {WK_F64, 0x1p1023, 0x1p1023},
        {WK_F64, -0.0, 0x1p-1074},
    };
    for (size_t i = 0; i < WKI_COUNT_OF(cases); i++) {
        /* Going back along an edge may overflow without harm. */
        plain_graph given = {
            .vertices = 4, .directed = false, .weighted = true, .type = cases[i].type};
        add_edge(&given, 0, 1, cases[i].first);
        add_edge(&given, 1, 2, cases[i].second);
        graph_pair t = make_pair(given);
        check_shortest_paths(&t, 0);
        close_pair(&t);
    }
}

/* One way to vertex 3 passes 32 bits and the other does not, whichever is relaxed first. */
static void a_distance_that_passes_32_bits_for_a_while(void **state)
{
    (void)state;
    for (size_t round = 0; round < 12; round++) {
        size_t longer = 1 + round % 2;
        plain_graph given = {.vertices = 5, .directed = true, .weighted = true, .type = WK_U32};
        add_edge(&given, 0, 1, 10);
        add_edge(&given, 0, 2, 10);
        add_edge(&given, longer, 3, UINT32_MAX);
        add_edge(&given, 3 - longer, 3, 1);
        add_edge(&given, 3, 4, 1);
        graph_pair t = make_pair(given);
        check_shortest_paths(&t, 0);
        close_pair(&t);
    }
}

/* A recursive search would overflow the stack, and one that starts each row again would not end. */
static void long_path_and_large_star(void **state)
{
    (void)state;
    size_t n = small() ? 700 : size_of_tests() == LARGE_TESTS ? 10000000 : 2000000;
    uint32_t *arrays = must_alloc(4 * n * sizeof *arrays);
    for (size_t star = 0; star < 2; star++) {
        for (size_t i = 0; i < n; i++) {
            arrays[i] = star ? 0 : (uint32_t)i;
            arrays[n + i] = (uint32_t)i + 1;
        }
        wk_graph *graph = NULL;
        assert_ok(wk_graph_from_edges(ctx, n, arrays, arrays + n, WK_U8, NULL, n - 1, WK_UNDIRECTED,
                                      &graph));
        /* On a GPU, the star's bits are too many for shared memory. */
        assert_ok(wk_graph_set_dfs_variant(graph, star && n < 10000000 ? "warp" : NULL));
        assert_ok(
            wk_graph_dfs(graph, 0, arrays, arrays + n, arrays + 2 * n, arrays + 3 * n, NULL, 0));
        bool right = true;
        for (size_t i = 1; i < n; i++)
            right &= arrays[i] == i && arrays[n + i] == (star ? 0 : i - 1) &&
                     arrays[2 * n + i] == (star ? 1 : i) &&
                     arrays[3 * n + i - 1] == (star ? i : n - i);
        assert_true(right);
        size_t count = 0;
        assert_ok(wk_graph_components(graph, arrays, &count, 0));
        assert_int_equal(count, 1);
        wk_graph_close(graph);
    }
    free(arrays);
}

/* Too deep for the reference's recursion, and with more bits than shared memory holds. */
static void deep_searches_agree_with_the_cpu(void **state)
{
    (void)state;
    if (!on_gpu() || small())
        skip();
    enum { VERTICES = 2000000 };
    wk_context *contexts[2] = {NULL, ctx};
    assert_int_equal(wk_open(&contexts[0], "cpu"), WK_OK);
    size_t bytes = 4 * (size_t)VERTICES * sizeof(uint32_t);
    uint32_t *results[2] = {must_alloc(bytes), must_alloc(bytes)};
    for (size_t kind = 0; kind < 4; kind++) {
        for (size_t which = 0; which < 2; which++) {
            wk_graph *graph = NULL;
            unsigned flags = kind % 2 ? WK_UNDIRECTED : 0;
            assert_ok(kind < 2 ? wk_graph_uniform(contexts[which], VERTICES, 4 * VERTICES, 0, 1,
                                                  flags, &graph)
                               : wk_graph_tree(contexts[which], VERTICES, 0, 1, flags, &graph));
            assert_ok(wk_graph_set_dfs_variant(graph, kind < 2 ? "forecast" : "tree"));
            uint32_t *r = results[which];
            assert_ok(wk_graph_dfs(graph, 12345, r, r + VERTICES, r + 2 * VERTICES,
                                   r + 3 * VERTICES, NULL, WK_WHOLE_GRAPH));
            wk_graph_close(graph);
        }
        assert_true(memcmp(results[0], results[1], bytes) == 0);
    }
    free(results[0]);
    free(results[1]);
    wk_close(contexts[0]);
}

static int stop_at_last(void *calls_left, const char *phase, uint64_t done, uint64_t total)
{
    (void)phase, (void)done, (void)total;
    return --*(int *)calls_left == 0;
}

/* Stops at the first call of the callback, then at the second, until the search gets through. */
static void a_search_can_be_stopped(void **state)
{
    (void)state;
    const size_t count = small() ? 200 : 140000;
    uint64_t *want = must_alloc(count * sizeof *want), *got = must_alloc(count * sizeof *got);
    for (size_t kind = 0; kind < 3; kind++) {
        wk_graph *graph = NULL;
        assert_ok(kind == 0 ? wk_graph_grid(ctx, count / 100, 100, 9, 1, 0, &graph)
                            : wk_graph_uniform(ctx, count, 4 * count, kind == 1 ? 9 : 0, 1,
                                               WK_UNDIRECTED, &graph));
        assert_ok(wk_graph_shortest_paths(graph, 0, want, NULL, 0));
        int stops = 0;
        for (wk_status st = WK_CANCELLED; st == WK_CANCELLED; stops += st == WK_CANCELLED) {
            int calls_left = stops < 3 ? stops + 1 : -1;
            assert_ok(wk_set_progress_callback(ctx, stop_at_last, &calls_left));
            st = wk_graph_shortest_paths(graph, 0, got, NULL, 0);
            assert_ok(wk_set_progress_callback(ctx, NULL, NULL));
            assert_int_equal(st, calls_left ? WK_OK : WK_CANCELLED);
        }
        assert_true(stops >= (on_gpu() || small() ? 1 : 3));
        assert_true(memcmp(got, want, count * sizeof *got) == 0);
        wk_graph_close(graph);
    }
    free(want);
    free(got);
}

/* The host calls the progress callback between launches. Each shape makes another loop long. */
static void no_launch_grows_with_the_graph(void **state)
{
    (void)state;
    if (!on_gpu())
        skip();
    enum { VERTICES = 1500, STEPS = 2, LEAST_LAUNCHES = 6 };
    for (size_t kind = 0; kind < 3; kind++) {
        size_t n = kind ? VERTICES : 250;
        plain_graph given = {.vertices = n, .weighted = true, .type = WK_U8};
        for (size_t v = 1; v < n && kind < 2; v++)
            add_edge(&given, kind ? 0 : v - 1, v, v > 10 ? 0 : 1);
        graph_pair t = make_pair(given);
        t.graph->launch_steps = STEPS;
        for (int query = 0; query < (kind ? 4 : 8); query++) {
            int calls_left = 0;
            assert_ok(wk_set_progress_callback(ctx, stop_at_last, &calls_left));
            assert_ok(wk_graph_set_dfs_variant(t.graph, wk_graph_dfs_variant(query / 2, NULL)));
            if (query < 6)
                check_dfs(&t, 0, WK_WHOLE_GRAPH | (query % 2 ? WK_STACK_ORDER : 0));
            else
                (query == 6 ? check_bfs : check_shortest_paths)(&t, 0);
            assert_ok(wk_set_progress_callback(ctx, NULL, NULL));
            assert_true(-calls_left > LEAST_LAUNCHES);
        }
        close_pair(&t);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(depth_first),
        cmocka_unit_test(near_forests_get_another_variant),
        cmocka_unit_test(breadth_first),
        cmocka_unit_test(shortest_paths),
        cmocka_unit_test(several_sources_and_a_radius),
        cmocka_unit_test(no_launch_grows_with_the_graph),
        cmocka_unit_test(components),
        cmocka_unit_test(large_frontiers),
        cmocka_unit_test(one_dense_graph),
        cmocka_unit_test(a_search_can_be_stopped),
        cmocka_unit_test(distances_at_the_limits),
        cmocka_unit_test(a_distance_that_passes_32_bits_for_a_while),
        cmocka_unit_test(long_path_and_large_star),
        cmocka_unit_test(deep_searches_agree_with_the_cpu),
    };
    return RUN_TESTS(argc, argv, tests);
}
