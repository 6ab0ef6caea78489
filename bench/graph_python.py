"""Times the Python package's graph calls on one thread, beside SciPy and igraph.

Each peer gets its data in the types that it works in. The answers are compared.
"""

import argparse
import ctypes
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from checkout import Context, library
from checkout import warpkit as wk
from scipy.sparse import csgraph, csr_array


def timed(work: Callable[[], Any], most_calls: int) -> tuple[float, Any]:
    """The median in ms of this process's time a call, in batches over half a second; an answer."""
    times: list[float] = []
    calls, spent = 1, 0.0
    while spent < 0.5 and len(times) < most_calls:
        began = time.process_time()
        for _ in range(calls):
            answer = work()
        elapsed = time.process_time() - began
        times.append(1e3 * elapsed / calls)
        spent += elapsed
        calls *= 2 if elapsed < 2e-3 else 1
    return float(np.median(times)), answer


def compare(
    work: str,
    ours: Callable[[], Any],
    peer: str,
    theirs: Callable[[], Any],
    agree: Callable[[Any, Any], Any],
    most_calls: int = 1000,
) -> None:
    (mine, got), (other, want) = timed(ours, most_calls), timed(theirs, most_calls)
    if not agree(got, want):
        sys.exit(f"warpkit and {peer} disagree on {work}")
    print(f"| {work} | {mine:.3g} | {peer} | {other:.3g} | {other / mine:.2f} |", flush=True)


def same_search(got: Any, want: Any) -> bool:
    order, parents = want
    depths = got.depth[order[1:]], got.depth[parents[order[1:]]] + 1
    return np.count_nonzero(got.depth >= 0) == len(order) and np.array_equal(*depths)


def build_and_search(edges: int) -> None:
    count = edges // 10
    sources, targets = np.random.default_rng(1).integers(0, count, (2, edges), np.int32)
    ones = np.ones(edges)
    compare(
        f"building from {edges} edges, and one BFS",
        lambda: wk.Graph(sources, targets, vertices=count, device="cpu").bfs(0),
        "SciPy",
        lambda: csgraph.breadth_first_order(
            csr_array((ones, (sources, targets)), (count, count)), 0
        ),
        same_search,
    )
    matrix = csr_array((ones, (sources, targets)), (count, count))
    compare(
        "the same from SciPy's own matrix",
        lambda: wk.Graph.from_sparse(matrix, device="cpu").bfs(0),
        "SciPy",
        lambda: csgraph.breadth_first_order(matrix, 0),
        same_search,
    )


def within_radius(radius: float, side: int = 700) -> None:
    cells = np.arange(side * side, dtype=np.int32).reshape(side, side)
    sources = np.concatenate([cells[:, :-1].ravel(), cells[:-1].ravel()])
    targets = np.concatenate([cells[:, 1:].ravel(), cells[1:].ravel()])
    weights = 0.5 + np.random.default_rng(1).random(sources.size)
    one_way = csr_array((weights, (sources, targets)), (cells.size, cells.size))
    matrix = one_way + one_way.T
    graph = wk.Graph(sources, targets, weights, directed=False, device="cpu")
    middle = int(cells[side // 2, side // 2])
    compare(
        f"paths within {radius} on a {side} x {side} grid",
        lambda: graph.shortest_paths(middle, radius=radius).distance,
        "SciPy",
        lambda: csgraph.dijkstra(matrix, indices=middle, limit=radius),
        np.array_equal,
    )


def kronecker_edges(scale: int) -> tuple[Any, Any]:
    context, graph = Context("cpu"), ctypes.c_void_p()
    recipe = scale, ctypes.c_size_t(16), 0, ctypes.c_uint64(1), 0
    context.call(library.wk_graph_kronecker, *recipe, ctypes.byref(graph))
    offsets, ends = ctypes.POINTER(ctypes.c_int64)(), ctypes.POINTER(ctypes.c_int32)()
    context.check(library.wk_graph_csr(graph, ctypes.byref(offsets), ctypes.byref(ends), None))
    degrees = np.diff(np.ctypeslib.as_array(offsets, (2**scale + 1,)))
    targets = np.ctypeslib.as_array(ends, (int(degrees.sum()),)).copy()
    library.wk_graph_close(graph)
    return np.repeat(np.arange(2**scale, dtype=np.int32), degrees), targets


def pagerank(scale: int) -> None:
    """Our call is the graph's first, and so also lists its entering edges."""
    import igraph

    sources, targets = kronecker_edges(scale)
    peer = igraph.Graph(n=2**scale, directed=True)
    for first in range(0, sources.size, 2**24):  # it would hold them all as Python objects
        peer.add_edges(np.column_stack([sources[first:][: 2**24], targets[first:][: 2**24]]))
    graph = wk.Graph(sources, targets, vertices=2**scale, device="cpu")
    compare(
        f"PageRank, directed Kronecker graph of scale {scale}",
        graph.pagerank,
        "igraph",
        peer.pagerank,
        lambda got, want: np.abs(got - want).sum() < 1e-8,
        most_calls=1,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=int, default=22, help="for PageRank; 0 leaves it out")
    scale = parser.parse_args().scale
    wk.set_threads(1)
    print("| Work | warpkit, ms | Peer | Peer, ms | Peer / warpkit |\n|---|--:|---|--:|--:|")
    for edges in 1000, 3_000_000:
        build_and_search(edges)
    for radius in 10, 100:
        within_radius(radius)
    if scale:
        pagerank(scale)


if __name__ == "__main__":
    main()
