"""How a graph's vertices are called in Python: by their numbers, or by names."""

import operator
import struct
from functools import cached_property
from typing import Any

import numpy as np

from ._arguments import whole


class Numbers:
    """Vertices that are known by their numbers."""

    names: Any = None

    def __init__(self, count: int) -> None:
        self.count = count

    def index(self, vertex: Any, role: str = "vertex") -> int:
        if self.count == 0:
            raise ValueError("the graph has no vertex to start from")
        return whole(role, vertex, 0, self.count - 1)

    def named(self, vertices: Any) -> Any:
        """An array of vertices' numbers, with -1 for none, as the caller gets it."""
        return vertices

    def search(self, found: tuple[Any, ...]) -> tuple[Any, ...]:
        """The arrays of a search, of which all but the first hold vertices."""
        return found if self.names is None else (found[0], *map(self.named, found[1:]))

    def packed(self, source: Any) -> bytes:
        """One vertex or several, as the library takes them."""
        if type(source) is int and self.names is None and 0 <= source < self.count:
            return struct.pack("I", source)
        if not isinstance(source, int | str):
            source = source.tolist() if hasattr(source, "tolist") else source
        if isinstance(source, int | str) or not hasattr(source, "__iter__"):
            return struct.pack("I", self.index(source, "source"))
        indices = [self.index(vertex, "source") for vertex in source]
        if not indices:
            raise ValueError("source is empty: give at least one vertex")
        return struct.pack(f"{len(indices)}I", *indices)


class Names(Numbers):
    """Ascending integers from 0, or any texts."""

    def __init__(self, names: Any) -> None:
        super().__init__(len(names))
        self._are_text = isinstance(names, list)
        # The last is what the number -1 picks.
        self._table = np.array([*names, None], object) if self._are_text else np.append(names, -1)
        self._table.flags.writeable = False
        self.names = self._table[:-1]

    @cached_property
    def _indices(self) -> dict[str, int]:
        return dict(zip(self.names, range(self.count), strict=True))

    def index(self, vertex: Any, role: str = "vertex") -> int:
        if not isinstance(vertex, str) and not hasattr(vertex, "__index__"):
            raise TypeError(f"{role} must be a str or an integer, not {type(vertex).__name__}")
        name = vertex if isinstance(vertex, str) else str(operator.index(vertex))
        if self._are_text:
            found = self._indices.get(name, -1)
        else:
            number = int(name) if name.isdecimal() and len(name) < 19 else -2
            found = int(self.names.searchsorted(number))
            found = found if self._table[found] == number else -1
        if found < 0:
            raise ValueError(f"the graph has no vertex {vertex!r}")
        return found

    def named(self, vertices: Any) -> Any:
        return self._table[vertices]


def is_text(given: Any) -> bool:
    """Whether the ends of edges are a list, an array or a column of str."""
    if isinstance(given, list | tuple):
        return len(given) > 0 and isinstance(given[0], str)
    kind = getattr(getattr(given, "dtype", None), "kind", "")
    return kind in ("U", "T", "O") and isinstance(next(iter(given), None), str)


def number_names(sources: Any, targets: Any) -> tuple[Names, Any, Any]:
    """The names in the order of their characters, and the ends as their numbers."""
    ends = [each.tolist() if hasattr(each, "tolist") else each for each in (sources, targets)]
    distinct = {*ends[0], *ends[1]}
    for name in distinct:
        if not isinstance(name, str):
            raise TypeError(f"the edges hold {name!r} among names, which must all be str")
    names = Names(sorted(distinct))
    starts, stops = (np.fromiter(map(names._indices.get, each), np.int32) for each in ends)
    return names, starts, stops
