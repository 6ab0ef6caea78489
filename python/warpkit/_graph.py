"""Graphs."""

import math
import os
import warnings
from dataclasses import dataclass
from typing import Any, BinaryIO

import numpy as np

from . import _native as c
from ._arguments import Path, choice, existing_file, whole
from ._context import Handle
from ._families import NUMPY, ArrayLike, family_of
from ._vertices import Names, Numbers, is_text, number_names


@dataclass(frozen=True, eq=False)
class BreadthFirst:
    depth: Any  # by vertex; -1 where not reached
    parent: Any  # by vertex; -1 there and at a source, or None among names of text
    source: Any = None  # from several sources, by vertex: the nearest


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
    source: Any = None


@dataclass(frozen=True, eq=False)
class Components:
    count: int
    label: Any  # by vertex: the least vertex of its component


def _file_options(given: dict[str, Any]) -> list[tuple[str, str | None]]:
    """As the command's flags: header=False is --no-header."""
    options: list[tuple[str, str | None]] = []
    for keyword, value in given.items():
        option = keyword.replace("_", "-")
        if value is False and option in ("header", "quotes", "comments"):
            options.append((f"no-{option}", None))
        elif value is True and option not in ("quotes", "comments"):
            options.append((option, None))
        elif value is not None and not isinstance(value, bool):
            options.append((option, str(value)))
    return options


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

        Vertices are numbered from 0; without `vertices`, up to the greatest that an edge has. Or
        they are all str, and the graph then has `names`.
        """
        names = None
        if is_text(sources):
            if vertices is not None:
                raise ValueError("vertices is for numbered vertices, and these have names")
            names, sources, targets = number_names(sources, targets)
        self._family = family_of("sources", sources)
        self._open(self._family.device("sources", device))
        c.graph_from_edges(self._context, sources, targets, weights, vertices, not directed)
        self._describe(names)

    _weight_fault = ""  # why a file's weights were left out
    _borrowed: tuple[Any, ...] = ()

    def _describe(self, names: Names | None = None) -> None:
        count, self._edges, self._directed = c.graph_describe(self._context)
        self._vertices = names or Numbers(count)

    @classmethod
    def _blank(cls, device: str) -> "Graph":
        graph = cls.__new__(cls)
        graph._family = NUMPY
        graph._open(device)
        return graph

    @classmethod
    def read(
        cls,
        path: Path | BinaryIO,
        *,
        directed: bool | None = None,
        device: str = "auto",
        **options: Any,
    ) -> "Graph":
        """From any file that `warpkit graph` reads, with its options: weight_column="km".

        The graph has `names`. What had to be guessed is a warning.
        """
        content = None
        if not isinstance(path, str | bytes | os.PathLike):
            name, content = os.fsencode(str(getattr(path, "name", "the stream"))), path.read()
            content = content.encode() if isinstance(content, str) else content
        elif not os.path.isfile(name := existing_file(path)):
            with open(name, "rb") as pipe:  # it may have to be read twice
                content = pipe.read()
        origin = name, content, options.get("names") == "text"
        given = _file_options(options)
        if directed is not None:
            given.append(("directed" if directed else "undirected", None))
        graph = cls._blank(device)
        try:
            names, notes = c.graph_read(graph._context, NUMPY, origin, [*given, ("lengths", None)])
        except ValueError as fault:
            graph._weight_fault = str(fault)
        if graph._weight_fault:
            given.append(("unweighted", None))
            names, notes = c.graph_read(graph._context, NUMPY, origin, given)
        for note in notes.splitlines():
            warnings.warn(note, stacklevel=2)
        graph._describe(Names(names))
        return graph

    @classmethod
    def from_sparse(cls, matrix: Any, *, directed: bool = True, device: str = "auto") -> "Graph":
        """From a square sparse matrix of SciPy or CuPy, read as scipy.sparse.csgraph reads it.

        Each stored entry [i, j] is an edge from i to j of that weight, also one that is 0.
        """
        if not hasattr(matrix, "tocsr"):
            raise TypeError(
                f"matrix is a {type(matrix).__name__}, not a sparse matrix of SciPy or CuPy"
            )
        shape = matrix.shape
        if len(shape) != 2 or shape[0] != shape[1]:
            raise ValueError(f"matrix has the shape {shape}, and must be square")
        vertices = whole("the matrix's side", shape[0], 0, c.WK_MAX_VERTICES)
        rows = matrix.tocsr()
        indices = rows.indices
        if isinstance(indices, np.ndarray) and rows.data.dtype.char in "?bBhHiIlLfd":
            graph = cls._blank(device)
            arrays = rows.indptr.astype(np.int64), indices.astype(np.int32), rows.data.copy()
            if c.graph_from_csr(graph._context, *arrays, not directed):
                graph._borrowed = arrays
                graph._describe()
                return graph
        if not rows.has_canonical_format:  # in a matrix, duplicates add up
            rows = rows.copy()
            rows.sum_duplicates()
        entries = rows.tocoo(copy=False)
        edges = entries.row, entries.col, entries.data
        return cls(*edges, vertices=vertices, directed=directed, device=device)

    @property
    def vertices(self) -> int:
        return self._vertices.count

    @property
    def names(self) -> Any:
        """By vertex, as int64 or str; None if the vertices are only numbered.

        With names, each vertex that a method takes or gives is a name.
        """
        return self._vertices.names

    def index(self, vertex: int | str) -> int:
        """Where a vertex stands in `names`, and in every array that is by vertex."""
        return self._vertices.index(vertex)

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

    def close(self) -> None:
        """Frees its memory now. That also happens when the last reference goes."""
        super().close()
        self._borrowed = ()

    def _need_weights(self) -> None:
        if self._weight_fault:
            raise ValueError(self._weight_fault)

    def bfs(self, source: Any, *, radius: int | None = None) -> BreadthFirst:
        """Searches breadth first from a vertex, or from the nearest of several.

        It goes at most `radius` edges far. A parent is the least vertex one level nearer.
        """
        most = c.WK_MAX_VERTICES
        most = most if radius is None else min(whole("radius", radius), most)
        found = self._call(c.graph_bfs, self._family, self._vertices.packed(source), most)
        return BreadthFirst(*self._vertices.search(found))

    def dfs(self, source: int | str | None = None) -> DepthFirst:
        """Searches depth first, lesser neighbours first; without a source, the whole graph."""
        start = None if source is None else self._vertices.index(source, "source")
        preorder, postorder, depth, parent = self._call(c.graph_dfs, self._family, start)
        named = self._vertices.named
        return DepthFirst(named(preorder), named(postorder), depth, named(parent))

    def shortest_paths(self, source: Any, *, radius: float | None = None) -> ShortestPaths:
        """From a vertex, or from the nearest of several, to those at most `radius` away.

        Without weights each edge counts 1. A negative weight is a ValueError.
        """
        self._need_weights()
        sources, most = self._vertices.packed(source), math.inf if radius is None else radius
        found = self._call(c.graph_shortest_paths, self._family, sources, most)
        return ShortestPaths(*self._vertices.search(found))

    def components(self, *, strong: bool = False) -> Components:
        """Those connected whichever way the edges point, or with `strong`, both ways."""
        count, label = self._call(c.graph_components, self._family, strong)
        return Components(count, self._vertices.named(label))

    def component_sizes(self, *, strong: bool = False) -> tuple[Any, Any]:
        """Each component's label and its number of vertices, largest first."""
        labels, sizes = self._call(c.graph_component_sizes, self._family, strong)
        return self._vertices.named(labels), sizes

    def topological_order(self) -> Any:
        """The vertices, so that every edge leads forward. A cycle is a ValueError."""
        try:
            return self._vertices.named(self._call(c.graph_topological_order, self._family))
        except ValueError as fault:
            words, _, cycle = str(fault).rpartition(": ")
            if self.names is None or " -> " not in cycle:
                raise
            steps = (str(self.names[int(v)]) if v.isdigit() else v for v in cycle.split(" -> "))
            raise ValueError(f"{words}: {' -> '.join(steps)}") from None

    def degrees(self, direction: str = "all") -> Any:
        """By vertex, how many edges go "out", come "in", or "all" of those."""
        ways = {"all": (True, self.directed), "out": (True, False), "in": (False, True)}
        return self._call(c.graph_degrees, self._family, *choice("direction", direction, ways))

    def pagerank(
        self,
        damping: float = 0.85,
        *,
        source: Any = None,
        weighted: bool = False,
        tolerance: float = 1e-10,
    ) -> Any:
        """By vertex, adding up to 1. With `source`, the walk starts again only there."""
        if weighted:
            self._need_weights()
        sources = b"" if source is None else self._vertices.packed(source)
        return self._call(c.graph_pagerank, self._family, sources, damping, tolerance, weighted)
