/* Degrees and PageRank on seeded graphs of many shapes, against the plain reference. */
#include "check.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void check_degrees(graph_pair *t)
{
    size_t n = t->plain.vertices;
    size_t bytes = n * sizeof(uint32_t);
    uint32_t *want = memset(must_alloc(2 * bytes), 0, 2 * bytes);
    for (size_t i = 0; i < t->plain.count; i++) {
        want[t->plain.edges[i].from]++;
        want[n + t->plain.edges[i].to]++;
    }
    for (size_t prepared = 0; prepared < 2; prepared++) {
        guarded out = random_below(4) ? guard(random_memory(), NULL, bytes) : (guarded){0};
        guarded in = random_below(4) ? guard(random_memory(), NULL, bytes) : (guarded){0};
        assert_ok(wk_graph_degrees(t->graph, out.data, in.data, 0));
        expect_and_free(out, want, "out_degree");
        expect_and_free(in, want + n, "in_degree");
        assert_ok(wk_graph_prepare(t->graph, 0));
    }
    free(want);
}

static void degrees(void **state)
{
    (void)state;
    on_every_shape(check_degrees, false);
}

/* One CPU thread must be within the stated bound of the reference, and the device give its bytes.
 */
static void check_pagerank(graph_pair *t)
{
    size_t n = t->plain.vertices;
    bool brief = size_of_tests() == SMALL_TESTS;
    double damping = (double[]){0.85, 0.85, 0.5, 0}[random_below(4)];
    double tolerance = brief ? 0.05 : 1e-10;
    unsigned flags = random_below(2) ? WK_WEIGHTED : 0;
    uint32_t sources[3] = {(uint32_t)random_below(n), (uint32_t)random_below(n), 0};
    origin from = {sources, random_below(2) * random_below(4), INFINITY};
    double *want = must_alloc(2 * n * sizeof *want);
    plain_pagerank(&t->plain, from, damping, flags && t->plain.weighted, want);

    wk_context *one = NULL;
    wk_graph *copy = NULL;
    const uint64_t *offsets = NULL;
    const uint32_t *targets = NULL;
    const void *weights = NULL;
    size_t iterations[2] = {0};
    assert_ok(wk_graph_csr(t->graph, &offsets, &targets, &weights));
    assert_false(wk_open(&one, "cpu") || wk_set_threads(one, 1) ||
                 wk_graph_from_csr(one, n, offsets, targets,
                                   wk_graph_describe(t->graph)->weight_type, weights, 0, &copy) ||
                 wk_graph_pagerank(copy, sources, from.count, damping, tolerance, want + n,
                                   &iterations[0], flags));
    double error = 0;
    for (size_t vertex = 0; vertex < n; vertex++)
        error += fabs(want[n + vertex] - want[vertex]);
    assert_true(error <= tolerance * damping / (1 - damping) + 1e-12);

    guarded rank = guard(random_memory(), NULL, n * sizeof *want);
    assert_ok(wk_graph_pagerank(t->graph, sources, from.count, damping, tolerance, rank.data,
                                &iterations[1], flags));
    expect_and_free(rank, want + n, "rank");
    assert_int_equal(iterations[0], iterations[1]);
    wk_graph_close(copy);
    wk_close(one);
    free(want);
}

static void pagerank(void **state)
{
    (void)state;
    on_every_shape(check_pagerank, true);
}

/* With rows that span many tiles, tiles of empty rows, and teams of threads. */
static void large_and_uneven_graphs(void **state)
{
    (void)state;
    assert_ok(wk_set_threads(ctx, 3));
    static const shape kinds[] = {STAR, SKEWED, DENSE};
    for (size_t i = 0; i < 2 * WKI_COUNT_OF(kinds); i++) {
        size_t vertices = size_of_tests() == SMALL_TESTS ? 900 : 20000;
        plain_graph given = random_graph(kinds[i / 2], vertices, i % 2);
        given.vertices += vertices / 2;
        draw_weights(&given, REAL);
        graph_pair t = make_pair(given);
        check_degrees(&t);
        check_pagerank(&t);
        close_pair(&t);
    }
    assert_ok(wk_set_threads(ctx, 0));
}

static void faults_are_refused(void **state)
{
    (void)state;
    const uint32_t ends[] = {0, 1, 2};
    wk_graph *g = NULL;
    double rank[3] = {0};
    assert_ok(wk_graph_from_edges(ctx, 3, ends, ends + 1, WK_I32, (int[]){1, -1}, 2, 0, &g));
    assert_refused(wk_graph_pagerank(g, NULL, 0, 1, 1e-9, rank, NULL, 0), WK_BAD_ARGUMENT,
                   "damping");
    assert_refused(wk_graph_pagerank(g, NULL, 0, NAN, 1, rank, NULL, 0), WK_BAD_ARGUMENT,
                   "damping");
    assert_refused(wk_graph_pagerank(g, NULL, 0, 0.5, 0, rank, NULL, 0), WK_BAD_ARGUMENT,
                   "tolerance");
    assert_refused(wk_graph_pagerank(g, NULL, 1, 0.5, 1, rank, NULL, 0), WK_BAD_ARGUMENT,
                   "sources");
    assert_refused(wk_graph_pagerank(g, NULL, 0, 0.5, 1, rank, NULL, WK_WEIGHTED), WK_BAD_INPUT,
                   "negative");
    size_t iterations = 0;
    assert_ok(wk_graph_pagerank(g, NULL, 0, 0.1, 1e-300, rank, &iterations, 0));
    assert_in_range(iterations, 5, 20);
    wk_graph_close(g);

    uint32_t depth[3];
    assert_ok(wk_graph_from_edges(ctx, 3, ends, ends + 1, WK_U8, NULL, 2, 0, &g));
    assert_refused(wk_graph_bfs_from(g, ends, 0, 1, depth, NULL, 0), WK_BAD_ARGUMENT, "one source");
    assert_refused(wk_graph_bfs_from(g, (uint32_t[]){0, 3}, 2, 1, depth, NULL, 0), WK_BAD_ARGUMENT,
                   "source is 3");
    assert_refused(wk_graph_shortest_paths_from(g, ends, 1, NAN, rank, NULL, 0), WK_BAD_ARGUMENT,
                   "radius");
    assert_refused(wk_graph_nearest_sources(g, ends, 1, (uint32_t[]){WK_NO_VERTEX, 2, 1}, depth, 0),
                   WK_BAD_INPUT, "cycle");
    assert_refused(wk_graph_nearest_sources(g, ends, 1, (uint32_t[]){WK_NO_VERTEX, 0, 3}, depth, 0),
                   WK_BAD_INPUT, "range");
    assert_ok(wk_graph_component_sizes(g, (uint32_t[]){2, WK_NO_VERTEX, 2}, depth, 0));
    assert_memory_equal(depth, ((uint32_t[]){0, 0, 2}), sizeof depth);
    wk_graph_close(g);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(degrees),
        cmocka_unit_test(pagerank),
        cmocka_unit_test(large_and_uneven_graphs),
        cmocka_unit_test(faults_are_refused),
    };
    return RUN_TESTS(argc, argv, tests);
}
