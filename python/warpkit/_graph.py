"""Graphs."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import byref, c_size_t
from dataclasses import dataclass
from typing import Any

from . import _library as c
from ._arguments import whole
from ._arrays import Array, ArrayLike, family_of
from ._call import Call, device_for
from ._context import Handle
from ._library import lib
from ._vector import reduce

# Vertices and depths are int32 here. None reaches 2^31, and the library's "none" then reads as -1.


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


def _ends(call: Call, name: str, given: ArrayLike, limit: int) -> tuple[Array, int]:
    """As 32-bit numbers below the limit, and how many vertices they imply."""
    ends = call.packed(call.numbers(name, given))
    if len(ends.shape) != 1:
        raise ValueError(f"{name} has the shape {ends.shape}, and must have one dimension")
    if ends.size == 0:
        return ends, 0
    if ends.dtype[0] == "f":
        raise TypeError(f"{name} holds {ends.dtype}, and vertices are integers")
    least, greatest = reduce(call, lib.wk_min, ends), reduce(call, lib.wk_max, ends)
    if least < 0 or greatest >= limit:
        wrong = least if least < 0 else greatest
        raise ValueError(f"{name} holds {wrong}, but vertices must be from 0 and below {limit}")
    return ends if ends.itemsize == 4 else call.copy(ends, "int32"), greatest + 1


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
        limit = c.WK_MAX_VERTICES
        if vertices is not None:
            limit = whole("vertices", vertices, 0, limit)
        self._family = family_of("sources", sources)
        self._open(device_for("sources", self._family, device), lib.wk_graph_close)
        with Call(self._family, self._context, "sources") as call:
            starts, start_count = _ends(call, "sources", sources, limit)
            ends, end_count = _ends(call, "targets", targets, limit)
            lengths = None if weights is None else call.packed(call.numbers("weights", weights))
            for other in (ends, lengths):
                if other and other.shape != starts.shape:
                    raise ValueError(
                        f"there are {starts.size} sources, but {other.name} has the shape "
                        f"{other.shape}"
                    )
            call.run(
                lib.wk_graph_from_edges,
                max(start_count, end_count) if vertices is None else limit,
                starts.address,
                ends.address,
                *((lengths.type, lengths.address) if lengths else (0, None)),
                starts.size,
                0 if directed else c.WK_UNDIRECTED,
                byref(self._pointer),
            )
            self._context.call(lib.wk_release_scratch)
        info = lib.wk_graph_describe(self._pointer).contents
        self._info = c.wk_graph_info.from_buffer_copy(info)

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
        weights = entries.data.astype("uint8") if entries.dtype == bool else entries.data
        return cls(
            entries.row, entries.col, weights, vertices=vertices, directed=directed, device=device
        )

    @property
    def vertices(self) -> int:
        return int(self._info.vertices)

    @property
    def edges(self) -> int:
        """After merging; an undirected edge counts once."""
        return int(self._info.edges)

    @property
    def directed(self) -> bool:
        return bool(self._info.directed)

    def __repr__(self) -> str:
        kind = "directed" if self.directed else "undirected"
        return f"<warpkit.Graph: {self.vertices} vertices, {self.edges} edges, {kind}>"

    @contextmanager
    def _query(self, array_count: int) -> Iterator[tuple[Call, list[Array]]]:
        with self._turn(), Call(self._family, self._context) as call:
            yield call, [call.empty((self.vertices,), "int32") for _ in range(array_count)]

    def _source(self, source: int) -> int:
        if self.vertices == 0:
            raise ValueError("the graph has no vertex to start from")
        return whole("source", source, 0, self.vertices - 1)

    def bfs(self, source: int) -> BreadthFirst:
        """Searches breadth first. A parent is the least vertex one level nearer."""
        with self._query(2) as (call, (depth, parent)):
            arrays = (depth.address, parent.address)
            call.run(lib.wk_graph_bfs, self._source(source), *arrays, 0, on=self._pointer)
            return BreadthFirst(call.result(depth), call.result(parent))

    def dfs(self, source: int | None = None) -> DepthFirst:
        """Searches depth first, lesser neighbours first; without a source, the whole graph."""
        start, flags = (0, c.WK_WHOLE_GRAPH) if source is None else (self._source(source), 0)
        with self._query(4) as (call, arrays):
            preorder, parent, depth, postorder = arrays
            reached = c_size_t()
            addresses = (array.address for array in arrays)
            call.run(lib.wk_graph_dfs, start, *addresses, byref(reached), flags, on=self._pointer)
            return DepthFirst(
                call.family.deliver(preorder.native[: reached.value]),
                call.family.deliver(postorder.native[: reached.value]),
                call.result(depth),
                call.result(parent),
            )

    def shortest_paths(self, source: int) -> ShortestPaths:
        """Without weights each edge counts 1. A negative weight is a ValueError."""
        exact = self._info.distance_type != c.WK_F64
        with self._query(1) as (call, (parent,)):
            found = call.empty((self.vertices,), "uint64" if exact else "float64")
            arrays = (found.address, parent.address)
            call.run(
                lib.wk_graph_shortest_paths, self._source(source), *arrays, 0, on=self._pointer
            )
            if exact:
                found = call.copy(found, "float64")
                found.native[parent.native < 0] = math.inf
                found.native[self._source(source)] = 0
            return ShortestPaths(call.result(found), call.result(parent))

    def components(self, *, strong: bool = False) -> Components:
        """Those connected whichever way the edges point, or with `strong`, both ways."""
        function = lib.wk_graph_strong_components if strong else lib.wk_graph_components
        with self._query(1) as (call, (label,)):
            count = c_size_t()
            call.run(function, label.address, byref(count), 0, on=self._pointer)
            return Components(count.value, call.result(label))

    def topological_order(self) -> Any:
        """The vertices, so that every edge leads forward. A cycle is a ValueError."""
        with self._query(1) as (call, (order,)):
            call.run(lib.wk_graph_topological_order, order.address, None, 0, on=self._pointer)
            return call.result(order)
