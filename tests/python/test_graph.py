import gzip
import io

import numpy as np
import pytest
import scipy.sparse
import warpkit as wk
from scipy.sparse import csgraph
from support import DEVICE, host_only, needs_gpu, same

pytestmark = pytest.mark.skipif(DEVICE == "opencl", reason="OpenCL has no graphs")


def random_matrix(rng, side, dtype):
    cells = rng.choice(side * side, min(side * side, 3 * side // 2), replace=False)
    weights = (1 + 8 * rng.random(cells.size)).astype(dtype)
    ends = np.array(np.divmod(cells, side), np.int32)
    return scipy.sparse.coo_matrix((weights, tuple(ends)), (side, side))


def least_of_each(labels):
    return np.unique(labels, return_index=True)[1][labels].astype(np.int32)


@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("dtype", ["int32", "float64"])
def test_queries_agree_with_scipy(kind, rng, directed, dtype):
    for side in (1, 9, 700):
        matrix = random_matrix(rng, side, dtype)
        arrays = matrix.row.astype(np.int64), matrix.col, matrix.data
        graph = wk.Graph(
            *map(kind.make, arrays), vertices=side, directed=directed, device=kind.device
        )
        rows = matrix.tocsr() if directed else matrix.maximum(matrix.T).tocsr()
        rows.sort_indices()
        edges = rows.nnz if directed else scipy.sparse.triu(rows).nnz
        assert (graph.vertices, graph.edges, graph.directed) == (side, edges, directed)
        source = int(matrix.row[0])

        paths = graph.shortest_paths(source)
        distance = csgraph.dijkstra(matrix, directed, source)
        same(kind.host(paths.distance), distance)
        parent = kind.host(paths.parent)
        same(parent >= 0, np.isfinite(distance) & (distance > 0))
        assert np.all(distance[parent[parent >= 0]] < distance[parent >= 0])

        levels = graph.bfs(source)
        hops = csgraph.dijkstra(matrix, directed, source, unweighted=True)
        same(kind.host(levels.depth), np.where(np.isinf(hops), -1, hops).astype(np.int32))
        parent = kind.host(levels.parent)
        same(hops[parent[parent >= 0]] + 1, hops[(hops > 0) & np.isfinite(hops)])

        search = graph.dfs(source)
        order, parents = csgraph.depth_first_order(rows, source)
        same(kind.host(search.preorder), order)
        same(kind.host(search.parent), np.maximum(parents, -1))
        same(kind.host(search.depth)[order[1:]], kind.host(search.depth)[parents[order[1:]]] + 1)
        assert sorted(kind.host(search.postorder)) == sorted(order)
        assert kind.host(search.postorder)[-1] == source
        assert sorted(kind.host(graph.dfs().preorder)) == list(range(side))

        for connection in ("weak", "strong"):
            count, labels = csgraph.connected_components(matrix, directed, connection)
            found = graph.components(strong=connection == "strong")
            assert found.count == count
            same(kind.host(found.label), least_of_each(labels))
            roots, sizes = np.unique(least_of_each(labels), return_counts=True)
            order = np.argsort(-sizes, kind="stable")
            got = graph.component_sizes(strong=connection == "strong")
            assert np.array_equal([*map(kind.host, got)], [roots[order], sizes[order]])

        out, entering = np.diff(rows.indptr), np.bincount(rows.indices, minlength=side)
        assert kind.host(graph.degrees("in")).tolist() == entering.tolist()
        assert kind.host(graph.degrees("out")).tolist() == out.tolist()
        assert kind.host(graph.degrees()).tolist() == (out + directed * entering).tolist()

        several = rng.integers(0, side, 3)
        near = graph.shortest_paths(several, radius=9)
        each = csgraph.dijkstra(matrix, directed, several, limit=9)
        same(kind.host(near.distance), each.min(axis=0))
        row_of = {source: row for row, source in enumerate(several)}
        for vertex, nearest in enumerate(kind.host(near.source)):
            assert (each[row_of[nearest], vertex] if nearest >= 0 else np.inf) == min(
                each[:, vertex]
            )
        hops = csgraph.dijkstra(matrix, directed, several, unweighted=True, limit=2).min(axis=0)
        depth = kind.host(graph.bfs(list(several), radius=2).depth)
        same(depth, np.where(np.isinf(hops), -1, hops).astype(np.int32))


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("source", [None, [3, 5]])
def test_pagerank_solves_its_equation(kind, rng, weighted, source):
    matrix = random_matrix(rng, 80, "float64")
    edges = map(kind.make, (matrix.row, matrix.col, matrix.data))
    rank = wk.Graph(*edges, vertices=80, device=kind.device).pagerank(
        source=source, weighted=weighted
    )
    steps = matrix.toarray() if weighted else np.sign(matrix.toarray())
    steps /= np.maximum(steps.sum(axis=1, keepdims=True), 1e-300)
    want = np.linalg.solve(np.eye(80) - 0.85 * steps.T, np.isin(range(80), source or range(80)))
    assert np.abs(kind.host(rank) - want / want.sum()).sum() < 1e-9


def test_files_give_names(tmp_path):
    path = tmp_path / "roads.csv.gz"
    path.write_bytes(
        gzip.compress("from,to,km,toll\nZürich,=1,5,1\n=1,Bern,7,1\nx,x,1,1\n".encode())
    )
    graph = wk.Graph.read(path, weight_column="km", directed=False, device=DEVICE)
    assert graph.names.tolist() == ["=1", "Bern", "Zürich", "x"]
    paths = graph.shortest_paths("Bern")
    assert paths.distance[graph.index("Zürich")] == 12
    assert paths.parent.tolist() == ["Bern", None, "=1", None]
    assert graph.bfs(["x", "Bern"]).source.tolist() == ["Bern", "Bern", "Bern", "x"]
    assert graph.components().label.tolist() == ["=1", "=1", "=1", "x"]

    graph = wk.Graph.read(str(path), device=DEVICE)
    assert graph.dfs("Zürich").preorder.tolist() == ["Zürich", "=1", "Bern"]
    with pytest.raises(ValueError, match='"km" or "toll"'):
        graph.shortest_paths("Bern")
    with pytest.raises(ValueError, match="x -> x"):
        graph.topological_order()
    with pytest.raises(FileNotFoundError):
        wk.Graph.read(tmp_path / "none")


def test_numbers_in_a_file_are_names():
    graph = wk.Graph.read(io.BytesIO(b"30 7\n7 100\n"), device=DEVICE)
    assert graph.names.tolist() == [7, 30, 100]
    assert graph.bfs(30).parent.tolist() == graph.bfs("30").parent.tolist() == [30, -1, 7]
    for absent in 0, -1, 101, "x":
        with pytest.raises(ValueError, match="no vertex"):
            graph.bfs(absent)
    as_text = wk.Graph.read(io.BytesIO(b"30 7\n7 100\n"), names="text", device=DEVICE)
    assert as_text.bfs(30).parent.tolist() == ["7", None, "30"]
    with pytest.warns(UserWarning, match="taken as a header"):
        assert wk.Graph.read(io.BytesIO(b"who,whom\na,b\n")).edges == 1
    assert wk.Graph.read(io.BytesIO(b"who,whom\na,b\n"), header=False).edges == 2
    with pytest.raises(ValueError, match="line 2"):
        wk.Graph.read(io.BytesIO(b"1 2\n3\n"))


def test_edges_between_names():
    for make in list, np.array, lambda names: np.array(names, object):
        graph = wk.Graph(make(["b", "c"]), make(["a", "b"]), [2, 3], device=DEVICE)
        assert graph.topological_order().tolist() == ["c", "b", "a"]
        assert graph.shortest_paths("c").distance.tolist() == [5, 3, 0]


def test_a_graph_does_not_follow_its_matrix():
    matrix = scipy.sparse.csr_array([[0, 2.0], [0, 0]])
    graph = wk.Graph.from_sparse(matrix, device=DEVICE)
    matrix.data[:], matrix.indices[:] = 9, 0
    assert graph.shortest_paths(0).distance.tolist() == [0, 2]


@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("form", ["coo", "csr", "csc", "lil", "dok", "bsr"])
def test_sparse_matrices_mean_what_they_do_in_scipy(rng, form, directed):
    matrix = random_matrix(rng, 60, "float64")
    for given in (matrix.asformat(form), scipy.sparse.coo_array(matrix).asformat(form)):
        graph = wk.Graph.from_sparse(given, directed=directed, device=DEVICE)
        for source in range(0, 60, 20):
            same(graph.shortest_paths(source).distance, csgraph.dijkstra(matrix, directed, source))


def test_duplicates_add_zeros_are_edges_and_the_matrix_stays():
    matrix = scipy.sparse.csr_matrix(([0.0, 2.0, 3.0, 1.0], [2, 1, 1, 0], [0, 3, 4, 4, 4]), (4, 4))
    graph = wk.Graph.from_sparse(matrix, device=DEVICE)
    assert graph.shortest_paths(0).distance.tolist() == [0, 5, 0, np.inf]
    assert matrix.data.tolist() == [0, 2, 3, 1]
    flags = wk.Graph.from_sparse(scipy.sparse.csr_matrix(np.eye(3, k=1, dtype=bool)), device=DEVICE)
    assert flags.shortest_paths(0).distance.tolist() == [0, 1, 2]


@needs_gpu
def test_cupy_sparse(rng):
    sparse = pytest.importorskip("cupyx.scipy.sparse")
    matrix = random_matrix(rng, 60, "float64").tocsr()
    source = int(matrix.nonzero()[0][0])
    distance = wk.Graph.from_sparse(sparse.csr_matrix(matrix)).shortest_paths(source).distance
    same(distance.get(), csgraph.dijkstra(matrix, True, source))


def test_topological_order(kind, rng):
    names = rng.permutation(200)
    sources = rng.integers(0, 199, 600)
    sources, targets = names[sources], names[rng.integers(sources + 1, 200)]
    graph = wk.Graph(kind.make(sources), kind.make(targets), vertices=200, device=kind.device)
    place = np.argsort(kind.host(graph.topological_order()))
    assert np.all(place[sources] < place[targets])


def test_empty_graphs_and_huge_distances():
    empty = wk.Graph([], [], device=DEVICE)
    assert (empty.vertices, empty.components().count, empty.dfs().preorder.size) == (0, 0, 0)
    assert wk.Graph([], [], vertices=2, device=DEVICE).bfs(1).depth.tolist() == [-1, 0]
    far = wk.Graph([0, 1], [1, 2], np.array([2**63, 2**62], np.uint64), device=DEVICE)
    assert far.shortest_paths(0).distance.tolist() == [0, 2**63, 3 * 2**62]


@host_only
@pytest.mark.parametrize(
    "call, error, words",
    [
        (lambda: wk.Graph([0], [-1]), ValueError, "targets holds -1"),
        (lambda: wk.Graph([2**32 + 1], [0]), ValueError, "sources holds 4294967297"),
        (lambda: wk.Graph([0], [2], vertices=2), ValueError, "below 2"),
        (lambda: wk.Graph([0.5], [1]), TypeError, "integers"),
        (lambda: wk.Graph([0, 1], [1]), ValueError, "2 sources, but targets"),
        (lambda: wk.Graph([0], [1], [1, 2]), ValueError, "but weights"),
        (lambda: wk.Graph([0], [1], [np.nan]), ValueError, "weight"),
        (lambda: wk.Graph([0], [1]).bfs(2**32), ValueError, "source is 4294967296: use 0 to 1"),
        (lambda: wk.Graph(["a"], [None]), TypeError, "None among names"),
        (lambda: wk.Graph([0], [1]).bfs([]), ValueError, "source is empty"),
        (lambda: wk.Graph([0], [1]).shortest_paths(0, radius=-1), ValueError, "radius"),
        (lambda: wk.Graph([0], [1]).pagerank(1), ValueError, "damping"),
        (lambda: wk.Graph.read(io.BytesIO(b""), colour=1), ValueError, 'no option "colour"'),
        (lambda: wk.Graph([], []).bfs(0), ValueError, "no vertex"),
        (lambda: wk.Graph([0], [1], [-1]).shortest_paths(0), ValueError, "negative"),
        (lambda: wk.Graph([0, 1], [1, 0]).topological_order(), ValueError, "cycle"),
        (lambda: wk.Graph.from_sparse(np.eye(2)), TypeError, "not a sparse matrix"),
        (lambda: wk.Graph.from_sparse(scipy.sparse.eye(2, 3)), ValueError, "square"),
    ],
)
def test_refusals(call, error, words):
    with pytest.raises(error, match=words):
        call()
