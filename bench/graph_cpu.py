"""Times DFS and BFS of a Kronecker graph on one thread, beside igraph and scipy.

Each library has the graph loaded and searches from the same sources, giving parents where it can. A
peer's time is that of its fastest call. The depths, and DFS's order, are compared. Ours are the C
calls, which unlike the Python package's can be asked for no more than the peers give.
"""

import argparse
import ctypes
import statistics
import sys
import time
from collections import deque
from collections.abc import Callable
from ctypes import byref, c_size_t, c_uint64, c_void_p

import numpy as np
from checkout import Context, library
from scipy.sparse import csgraph, csr_array, triu

WK_UNDIRECTED = 0x80000
Search = Callable[[int], object]


class Ours:
    def __init__(self, scale: int) -> None:
        self.context = Context("cpu")
        self.graph = c_void_p()
        self.count: int = 2**scale
        recipe = scale, c_size_t(16), 0, c_uint64(1), WK_UNDIRECTED
        self.context.call(library.wk_graph_kronecker, *recipe, byref(self.graph))
        self.context.call(library.wk_set_threads, 1)
        self.call("wk_graph_prepare", 0)
        self.first = np.empty(self.count, np.uint32)
        self.parent = np.empty(self.count, np.uint32)

    def call(self, name: str, *arguments: object) -> None:
        self.context.check(getattr(library, name)(self.graph, *arguments))

    def matrix(self) -> csr_array:
        """In the types that csgraph works in, so that it converts nothing."""
        offsets = ctypes.POINTER(c_uint64)()
        targets = ctypes.POINTER(ctypes.c_int32)()
        self.call("wk_graph_csr", byref(offsets), byref(targets), None)
        starts = np.ctypeslib.as_array(offsets, (self.count + 1,)).astype(np.int32)
        ends = np.ctypeslib.as_array(targets, (int(starts[-1]),)).copy()
        return csr_array((np.ones(len(ends)), ends, starts), (self.count, self.count))

    def arrays(self) -> tuple[c_void_p, c_void_p]:
        return c_void_p(self.first.ctypes.data), c_void_p(self.parent.ctypes.data)

    def dfs(self, source: int) -> None:
        self.call("wk_graph_dfs", source, *self.arrays(), None, None, None, 0)

    def bfs(self, source: int) -> None:
        self.call("wk_graph_bfs", source, *self.arrays(), 0)


def median_ms(search: Search, sources: list[int]) -> float:
    times = []
    for source in sources:
        began = time.perf_counter()
        search(source)
        times.append(1e3 * (time.perf_counter() - began))
    return statistics.median(times)


def compare(work: str, ours: Search, peers: dict[str, Search], sources: list[int]) -> None:
    """One search warms each up, and picks the call that is timed in full."""
    trials = {name: median_ms(search, sources[:1]) for name, search in peers.items()}
    best = min(trials, key=lambda name: trials[name])
    ours(sources[0])
    mine, theirs = median_ms(ours, sources), median_ms(peers[best], sources)
    others = ", ".join(f"{name} {ms:.0f}" for name, ms in trials.items() if name != best)
    print(f"| {work} | {mine:.2f} | {best}, {theirs:.1f} | {theirs / mine:.1f} | {others} |")


def check(ours: Ours, matrix: csr_array, source: int) -> None:
    ours.dfs(source)
    order = csgraph.depth_first_order(matrix, source, return_predecessors=False)
    same = np.array_equal(ours.first[: len(order)], order)
    ours.bfs(source)
    order, parents = csgraph.breadth_first_order(matrix, source)
    depths = ours.first.astype(np.int64)
    same &= np.count_nonzero(depths < ours.count) == len(order) and depths[source] == 0
    if not (same and np.array_equal(depths[order[1:]], depths[parents[order[1:]]] + 1)):
        sys.exit("warpkit and scipy disagree")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=int, default=20)
    parser.add_argument("--sources", type=int, default=16)
    parser.add_argument("--only", default="bfs,dfs")
    parser.add_argument("--no-igraph", action="store_true", help="it is slow to load")
    options = parser.parse_args()

    ours = Ours(options.scale)
    matrix = ours.matrix()
    connected = np.flatnonzero(np.diff(matrix.indptr))
    sources = np.random.default_rng(1).choice(connected, options.sources, replace=False).tolist()
    check(ours, matrix, sources[0])
    breadth: dict[str, Search] = {"scipy": lambda v: csgraph.breadth_first_order(matrix, v)}
    depth: dict[str, Search] = {"scipy": lambda v: csgraph.depth_first_order(matrix, v)}
    if not options.no_igraph:
        import igraph

        upper = triu(matrix, format="coo")
        graph = igraph.Graph(n=ours.count, edges=np.column_stack([upper.row, upper.col]))
        breadth |= {"igraph bfs": graph.bfs, "igraph subcomponent": graph.subcomponent}
        depth["igraph dfsiter"] = lambda v: deque(graph.dfsiter(v), 0)
    print(f"Kronecker scale {options.scale}, {matrix.nnz} arcs, median of {len(sources)} sources")
    print("\n| Work | warpkit, ms | Fastest peer, ms | Peer / warpkit | Other peers, ms |")
    print("|---|--:|--:|--:|---|")
    if "bfs" in options.only:
        compare("BFS", ours.bfs, breadth, sources)
    if "dfs" in options.only:
        compare("DFS", ours.dfs, depth, sources)


if __name__ == "__main__":
    main()
