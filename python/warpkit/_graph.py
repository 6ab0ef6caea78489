"""Graphs."""

from dataclasses import dataclass
from typing import Any

from . import _native as c
from ._arguments import whole
from ._context import Handle
from ._families import ArrayLike, family_of


@dataclass(frozen=True, eq=False)
class BreadthFirst:
    depth: Any  # by vertex; -1 where not reached
    parent: Any  # by vertex; -1 there and at the source


@dataclass(frozen=True, eq=False)
class DepthFirst:
    preorder: Any  # the vertices reached, as they are entered
    postorder: Any  # and as they are left
    depth: Any
    parent: Any


@dataclass(frozen=True, eq=False)
class ShortestPaths:
    distance: Any  # float64 by vertex; inf where not reached
    parent: Any


@dataclass(frozen=True, eq=False)
class Components:
    count: int
    label: Any  # by vertex: the least vertex of its component


class Graph(Handle):
    """A graph that never changes. Its results are arrays of the kind that it was made from."""

    def __init__(
        self,
        sources: ArrayLike,
        targets: ArrayLike,
        weights: ArrayLike | None = None,
        *,
        vertices: int | None = None,
        directed: bool = True,
        device: str = "auto",
    ) -> None:
        """Copies the edges sources[i] -> targets[i]. Duplicates merge to their least weight.

        Vertices are numbered from 0; without `vertices`, up to the greatest that an edge has.
        """
        self._family = family_of("sources", sources)
        self._open(self._family.device("sources", device))
        c.graph_from_edges(self._context, sources, targets, weights, vertices, not directed)
        self._vertices, self._edges, self._directed = c.graph_describe(self._context)

    @classmethod
    def from_sparse(cls, matrix: Any, *, directed: bool = True, device: str = "auto") -> "Graph":
        """From a square sparse matrix of SciPy or CuPy, read as scipy.sparse.csgraph reads it.

        Each stored entry [i, j] is an edge from i to j of that weight, also one that is 0.
        """
        if not hasattr(matrix, "tocsr"):
            raise TypeError(
                f"matrix is a {type(matrix).__name__}, not a sparse matrix of SciPy or CuPy"
            )
        if len(matrix.shape) != 2 or matrix.shape[0] != matrix.shape[1]:
            raise ValueError(f"matrix has the shape {matrix.shape}, and must be square")
        vertices = whole("the matrix's side", matrix.shape[0], 0, c.WK_MAX_VERTICES)
        rows = matrix.tocsr()
        if not rows.has_canonical_format:  # in a matrix, duplicates add up
            rows = rows.copy()
            rows.sum_duplicates()
        entries = rows.tocoo(copy=False)
        edges = entries.row, entries.col, entries.data
        return cls(*edges, vertices=vertices, directed=directed, device=device)

    @property
    def vertices(self) -> int:
        return self._vertices

    @property
    def edges(self) -> int:
        """After merging; an undirected edge counts once."""
        return self._edges

    @property
    def directed(self) -> bool:
        return self._directed

    def __repr__(self) -> str:
        kind = "directed" if self.directed else "undirected"
        return f"<warpkit.Graph: {self.vertices} vertices, {self.edges} edges, {kind}>"

    def _source(self, source: int) -> int:
        if self.vertices == 0:
            raise ValueError("the graph has no vertex to start from")
        return whole("source", source, 0, self.vertices - 1)

    def bfs(self, source: int) -> BreadthFirst:
        """Searches breadth first. A parent is the least vertex one level nearer."""
        with self._turn() as graph:
            return BreadthFirst(*c.graph_bfs(graph, self._family, self._source(source)))

    def dfs(self, source: int | None = None) -> DepthFirst:
        """Searches depth first, lesser neighbours first; without a source, the whole graph."""
        start = None if source is None else self._source(source)
        with self._turn() as graph:
            return DepthFirst(*c.graph_dfs(graph, self._family, start))

    def shortest_paths(self, source: int) -> ShortestPaths:
        """Without weights each edge counts 1. A negative weight is a ValueError."""
        with self._turn() as graph:
            return ShortestPaths(*c.graph_shortest_paths(graph, self._family, self._source(source)))

    def components(self, *, strong: bool = False) -> Components:
        """Those connected whichever way the edges point, or with `strong`, both ways."""
        with self._turn() as graph:
            return Components(*c.graph_components(graph, self._family, strong))

    def topological_order(self) -> Any:
        """The vertices, so that every edge leads forward. A cycle is a ValueError."""
        with self._turn() as graph:
            return c.graph_topological_order(graph, self._family)
