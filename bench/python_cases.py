"""The cases of python_calls.py: each function, its arguments, and its peer's fastest equivalent."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from checkout import warpkit as wk
from scipy import integrate
from scipy.sparse import csgraph, csr_array


class Inputs:
    """Seeded arrays of one type and size: NumPy's, or with `torch`, tensors on the GPU."""

    def __init__(self, torch: Any, dtype: str, count: int, transposed: bool) -> None:
        self.torch, self.dtype, self.count, self.transposed = torch, dtype, count, transposed
        self.rng = np.random.default_rng(count)

    def place(self, array: Any, dtype: str | None = None) -> Any:
        dtype = dtype or self.dtype
        if self.torch:
            return self.torch.from_numpy(array).cuda().to(getattr(self.torch, dtype))
        return array.astype(dtype, copy=False)

    def vector(self, most: int | None = None) -> Any:
        """Normal floats; integers over their type's range, or below `most`; times since 1970."""
        if self.dtype == "bool":
            return self.place(self.rng.random(self.count) < 0.5)
        if "time" in self.dtype:
            return self.place(self.rng.integers(0, most or 2**61, self.count))
        if "float" in self.dtype and most is None:
            return self.place(self.rng.standard_normal(self.count, np.float32))
        if most is not None:
            return self.place(self.rng.integers(0, most, self.count))
        limits = np.iinfo(self.dtype)
        kind: Any = self.dtype
        return self.place(self.rng.integers(limits.min, limits.max, self.count, kind))

    def matrix(self, most: int | None = None) -> Any:
        columns = max(2, 10 ** round(math.log10(self.count) / 2))
        flat = self.vector(most)
        return flat.reshape(columns, -1).T if self.transposed else flat.reshape(-1, columns)

    def array(self, most: int | None = None) -> Any:
        return self.matrix(most) if self.transposed else self.vector(most)

    def terms(self, shape: str = "array") -> Any:
        """Whose sums and products fit 64 bits."""
        return getattr(self, shape)(None if "float" in self.dtype else 100)

    def ordered(self) -> Any:
        return wk.sort(self.vector())

    def graph(self) -> tuple[Any, ...]:
        vertices = max(4, self.count // 8)
        ends = self.rng.integers(0, vertices, (2, self.count), np.int32)
        matrix = csr_array((self.rng.random(self.count), tuple(ends)), (vertices, vertices))
        return matrix, wk.Graph.from_sparse(matrix, device="cpu")


@dataclass(frozen=True)
class Case:
    arguments: Callable[[Inputs], tuple[Any, ...]]
    ours: Callable[..., Any]
    theirs: Callable[..., Any]
    any_shape: bool = True
    rounds: bool = False  # the results may differ by rounding
    compared: int | None = None  # how many of them, where ties may differ
    takes: Callable[[str, int], bool] = lambda dtype, count: True
    checks: Callable[[str], bool] = lambda dtype: True  # not where the peer overflows
    reference: Callable[..., Any] | None = None  # where NumPy's own result cannot be trusted


def one(make: Inputs) -> tuple[Any, ...]:
    return (make.array(),)


def terms(make: Inputs) -> tuple[Any, ...]:
    return (make.terms(),)


def matrix(make: Inputs) -> tuple[Any, ...]:
    return (make.terms("matrix"),)


def two(make: Inputs) -> tuple[Any, ...]:
    return make.terms(), make.terms()


def wide(dtype: str) -> bool:
    return dtype.endswith(("32", "64"))


def not_half(dtype: str) -> bool:
    return "float16" not in dtype


def not_times(dtype: str, _: int) -> bool:
    return "time" not in dtype


def numbers(dtype: str, count: int) -> bool:
    return dtype != "bool" and not_times(dtype, count)


def summing(arguments: Any, ours: Any, theirs: Any, **more: Any) -> Case:
    usual: dict[str, Any] = {"checks": not_half, "takes": not_times}
    return Case(arguments, ours, theirs, rounds=True, **{**usual, **more})


def on_graph(ours: Any, theirs: Any) -> Case:
    return Case(Inputs.graph, ours, theirs, False, True, takes=lambda dtype, _: dtype == "float64")


def take_sorted(keys: Any, values: Any) -> tuple[Any, Any]:
    order = np.argsort(keys, kind="stable")
    return np.take_along_axis(keys, order, -1), order if values is None else values[order]


def numpy_top(a: Any, k: int) -> tuple[Any, Any]:
    places = np.argpartition(a, -k)[..., -k:]
    top = np.take_along_axis(a, places, -1)
    order = np.argsort(top)[..., ::-1]
    return np.take_along_axis(top, order, -1), np.take_along_axis(places, order, -1)


def numpy_groups(keys: Any, values: Any) -> tuple[Any, Any]:
    distinct, inverse = np.unique(keys, return_inverse=True)
    return distinct, np.bincount(inverse, values)


def with_k(make: Inputs) -> tuple[Any, ...]:
    a = make.array()
    return a, min(50, max(1, a.shape[-1] // 4))


def bins_of(make: Inputs) -> tuple[Any, ...]:
    return make.terms(), 32, (-4, 4) if "float" in make.dtype else (0, 128)


Q = [0.1, 0.5, 0.99]
NUMPY_CASES = {
    # With AVX-512, NumPy 2.5 leaves long arrays of float16 out of order.
    "sort": Case(one, wk.sort, np.sort, reference=lambda a: np.sort(a, kind="stable")),
    "sort, rows of 1": Case(lambda make: (make.vector()[:, None],), wk.sort, np.sort, False),
    "argsort": Case(one, wk.argsort, lambda a: np.argsort(a, kind="stable")),
    "sort with indices": Case(
        one, lambda a: wk.sort(a, return_indices=True), lambda a: take_sorted(a, None)
    ),
    "sort_pairs": Case(lambda m: (m.vector(), m.vector()), wk.sort_pairs, take_sorted, False),
    "lexsort": Case(lambda m: ([m.vector(), m.vector(100)],), wk.lexsort, np.lexsort, False),
    "merge": Case(
        lambda make: (make.ordered(), make.ordered()),
        wk.merge,
        lambda a, b: np.sort(np.concatenate((a, b)), kind="stable"),
        False,
    ),
    "top_k": Case(with_k, wk.top_k, numpy_top, compared=1),
    "median": summing(terms, wk.median, np.median),
    "quantile": summing(lambda make: (make.terms(), Q), wk.quantile, np.quantile, takes=numbers),
    "unique": Case(
        lambda make: (
            make.array(max(2, min(make.count // 10, 10**5 if wide(make.dtype) else 120))),
        ),
        lambda a: wk.unique(a, return_counts=True),
        lambda a: np.unique(a, return_counts=True),
    ),
    "reduce_by_key": summing(
        lambda m: (m.vector(100), m.terms()), wk.reduce_by_key, numpy_groups, any_shape=False
    ),
    "searchsorted": Case(lambda m: (m.ordered(), m.array()), wk.searchsorted, np.searchsorted),
    "compress": Case(
        lambda m: (m.place(m.rng.random(m.count) < 0.5, "bool"), m.array()),
        wk.compress,
        np.compress,
    ),
    "sum": summing(terms, wk.sum, np.sum),
    "mean": summing(terms, wk.mean, np.mean),
    "norm": summing(terms, wk.norm, np.linalg.norm),
    "min": Case(one, wk.min, np.min),
    "max": Case(one, wk.max, np.max),
    "argmin": Case(one, wk.argmin, np.argmin),
    "argmax": Case(one, wk.argmax, np.argmax),
    "argmax, early NaN": Case(
        lambda make: (np.where(np.arange(make.count) == 3, np.nan, make.vector()),),
        wk.argmax,
        np.argmax,
        False,
        takes=lambda dtype, _: "float" in dtype,
    ),
    "dot": summing(
        two, wk.dot, np.dot, any_shape=False, checks=lambda dtype: "64" in dtype, takes=numbers
    ),
    "add": Case(two, wk.add, np.add, takes=numbers),
    "axpy": summing(two, lambda x, y: wk.axpy(3, x, y), lambda x, y: 3 * x + y, takes=numbers),
    "cumsum": summing(terms, wk.cumsum, np.cumsum),
    "sum by axis": summing(matrix, lambda x: wk.sum(x, 1), lambda x: np.sum(x, 1)),
    "norm by axis": summing(matrix, lambda x: wk.norm(x, 1), lambda x: np.linalg.norm(x, axis=1)),
    "max by axis": Case(matrix, lambda x: wk.max(x, 1), lambda x: np.max(x, 1)),
    "cumsum by axis": summing(matrix, lambda x: wk.cumsum(x, 1), lambda x: np.cumsum(x, 1)),
    "histogram": Case(bins_of, wk.histogram, np.histogram, takes=numbers),
    "integrate_samples": summing(
        terms,
        wk.integrate_samples,
        integrate.trapezoid,
        any_shape=False,
        checks=wide,
        takes=numbers,
    ),
    "integrate": summing(
        lambda make: (math.cos, 0, make.count),
        lambda f, *span: wk.integrate(f, span).value,
        lambda f, *span: integrate.quad(f, *span, epsabs=0, epsrel=1e-10, limit=9999)[0],
        any_shape=False,
        takes=lambda dtype, count: dtype == "float64" and count <= 1000,
    ),
    "Graph.bfs": on_graph(
        lambda _, graph: np.count_nonzero(graph.bfs(0).depth >= 0),
        lambda rows, _: len(csgraph.breadth_first_order(rows, 0)[0]),
    ),
    "Graph.dfs": on_graph(
        lambda _, graph: graph.dfs(0).preorder,
        lambda rows, _: csgraph.depth_first_order(rows, 0)[0],
    ),
    "Graph.shortest_paths": on_graph(
        lambda _, graph: graph.shortest_paths(0).distance,
        lambda rows, _: csgraph.dijkstra(rows, indices=0, return_predecessors=True)[0],
    ),
    "Graph.components": on_graph(
        lambda _, graph: graph.components().count,
        lambda rows, _: csgraph.connected_components(rows)[0],
    ),
}


def torch_cases(torch: Any) -> dict[str, Case]:
    """Where we give a Python number, so does the peer."""

    def pairs(keys: Any, values: Any) -> tuple[Any, Any]:
        keys, order = torch.sort(keys, stable=True)
        return keys, values[order]

    def lexsort(keys: list[Any]) -> Any:
        order = torch.argsort(keys[0], stable=True)
        return order[torch.argsort(keys[1][order], stable=True)]

    def groups(keys: Any, values: Any) -> tuple[Any, Any]:
        distinct, inverse = torch.unique(keys, return_inverse=True)
        return distinct, values.new_zeros(len(distinct)).index_add_(0, inverse, values)

    def floats(dtype: str, _: int) -> bool:
        return "float" in dtype

    def wide_floats(dtype: str, _: int) -> bool:
        return dtype in ("float32", "float64")

    no_bools = {"takes": numbers}  # PyTorch refuses them
    peers: dict[str, Any] = {
        "sort": lambda a: torch.sort(a).values,
        "argsort": lambda a: torch.argsort(a, stable=True),
        "sort with indices": lambda a: torch.sort(a, stable=True),
        "sort_pairs": pairs,
        "lexsort": lexsort,
        "merge": lambda a, b: torch.sort(torch.cat((a, b))).values,
        "top_k": (torch.topk, no_bools),
        "median": (  # the lower one
            lambda a: torch.median(a).item(),
            {"checks": lambda _: False, **no_bools},
        ),
        "quantile": (lambda a, q: torch.quantile(a, a.new_tensor(q)), {"takes": wide_floats}),
        "unique": lambda a: torch.unique(a, return_counts=True),
        "reduce_by_key": (groups, {"checks": wide, **no_bools}),
        "searchsorted": (torch.searchsorted, no_bools),
        "compress": lambda mask, a: a.reshape(-1)[mask],
        "sum": lambda x: torch.sum(x).item(),
        "mean": (lambda x: torch.mean(x).item(), {"takes": floats}),
        "norm": (lambda x: torch.linalg.vector_norm(x).item(), {"takes": floats}),
        "min": lambda x: torch.min(x).item(),
        "max": lambda x: torch.max(x).item(),
        "argmin": (lambda x: torch.argmin(x).item(), no_bools),
        "argmax": (lambda x: torch.argmax(x).item(), no_bools),
        "dot": (lambda x, y: torch.dot(x, y).item(), {"takes": floats}),
        "add": torch.add,
        "axpy": lambda x, y: torch.add(y, x, alpha=3),
        "cumsum": lambda x: torch.cumsum(x.reshape(-1), 0),
        "sum by axis": lambda x: torch.sum(x, 1),
        "norm by axis": (lambda x: torch.linalg.vector_norm(x, dim=1), {"takes": floats}),
        "max by axis": lambda x: torch.amax(x, 1),
        "cumsum by axis": lambda x: torch.cumsum(x, 1),
        "histogram": (  # it gives no edges, and counts in the elements' type
            lambda x, bins, span: torch.histc(x, bins, *span),
            {"takes": wide_floats, "rounds": True},
        ),
        "integrate_samples": (lambda y: torch.trapezoid(y).item(), {"takes": floats}),
    }
    changes = {
        name: peer if isinstance(peer, tuple) else (peer, {}) for name, peer in peers.items()
    }
    return {
        name: replace(NUMPY_CASES[name], theirs=theirs, **more)
        for name, (theirs, more) in changes.items()
    }
