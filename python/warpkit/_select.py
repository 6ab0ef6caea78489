"""What follows a sort: top k, quantiles, sorted search, compaction and groups.

Keys are compared as argsort() compares them: -0 equals +0, and all NaNs are equal and come last.
"""

import sys
from typing import Any

import numpy as np
from numpy import ndarray

from . import _native as c
from ._arguments import choice
from ._families import NUMPY, ArrayLike, as_callers, family_of, is_tensor
from ._routing import dim_as_axis, route

_SIDES = {"left": False, "right": True}
_GROUP_OPS = {
    "sum": c.WK_OP_SUM,
    "min": c.WK_OP_MIN,
    "max": c.WK_OP_MAX,
    "mean": c.WK_OP_MEAN,
    "count": c.WK_OP_COUNT,
}


def top_k(
    a: ArrayLike,
    k: int,
    axis: int | None = -1,
    *,
    largest: bool = True,
    dim: int | None = None,
    device: str = "auto",
) -> tuple[Any, Any]:
    """Returns the first k values of the stable sort along an axis, and their int64 positions."""
    if dim is not None:
        axis = dim_as_axis(axis, -1, dim)
    top: tuple[Any, Any] = (c if type(a) is ndarray else route(a)).top_k(
        device, a, axis, k, largest
    )
    return top


def quantile(
    a: ArrayLike,
    q: ArrayLike,
    axis: int | None = None,
    *,
    skip_nan: bool = False,
    dim: int | None = None,
    device: str = "auto",
) -> Any:
    """The exact quantiles, with NumPy's linear interpolation. `q` is from 0 to 1.

    A sequence for `q` gives the result a first axis. One `q` of the whole array gives a float.
    """
    if dim is not None:
        axis = dim_as_axis(axis, None, dim)
    fractions = q.tolist() if hasattr(q, "tolist") else list(q) if isinstance(q, tuple) else q
    return (c if type(a) is ndarray else route(a)).quantile(device, a, axis, fractions, skip_nan)


def median(
    a: ArrayLike,
    axis: int | None = None,
    *,
    skip_nan: bool = False,
    dim: int | None = None,
    device: str = "auto",
) -> Any:
    """The quantile 0.5: of an even number of values, the mean of the middle two, as in NumPy."""
    return quantile(a, 0.5, axis, skip_nan=skip_nan, dim=dim, device=device)


def _promote(a: Any, v: Any) -> tuple[Any, Any]:
    """To one type and family. The keys are converted only if their type cannot hold the queries."""
    if is_tensor(a):
        torch = sys.modules["torch"]
        if not isinstance(v, torch.Tensor):
            given, v = v, torch.as_tensor(v, device=a.device)
            if a.is_floating_point() or v.is_floating_point():
                wanted = a.dtype if a.is_floating_point() else torch.float64
                v = torch.as_tensor(given, dtype=wanted, device=a.device)
        if a.is_floating_point() != v.is_floating_point():
            common = torch.float64  # PyTorch's choice, the float's own type, would round integers
        else:
            common = a.dtype if a.dtype == v.dtype else torch.promote_types(a.dtype, v.dtype)
        return a.to(common), v.to(common)
    family = family_of("a", a)
    a = family.take("a", a)
    v = family.take("v", v) if family_of("v", v) is family else NUMPY.take("v", v)
    if v.dtype != a.dtype:
        with np.errstate(invalid="ignore", over="ignore"):
            narrowed = v.astype(a.dtype)
            if (narrowed.astype(v.dtype) == v).all() and (narrowed == v).all():
                return a, family.xp.asarray(narrowed)
    common = np.result_type(a.dtype, v.dtype)
    return a.astype(common, copy=False), family.xp.asarray(v, common)


def searchsorted(
    a: ArrayLike,
    v: ArrayLike,
    side: str = "left",
    *,
    descending: bool = False,
    device: str = "auto",
) -> Any:
    """The int64 places in the sorted vector `a` at which each of `v` would be inserted.

    That is before any equal keys, or for "right" after them. The order of `a` is not checked.
    """
    right = side != "left" and choice("side", side, _SIDES)
    if type(a) is type(v) is ndarray and (a.dtype is v.dtype or a.dtype == v.dtype) and v.ndim:
        return c.searchsorted(device, a, v, right, descending)
    if is_tensor(a) and type(a) is type(v) and a.dtype is v.dtype and v.ndim:  # type: ignore[union-attr]
        return route(a, v).searchsorted(device, a, v, right, descending)
    keys, queries = _promote(a, v)
    calls = route(keys, queries)
    places = calls.searchsorted(device, keys, queries, right, descending)
    return as_callers(a, places) if places.ndim or calls is not c else int(places)


def compress(
    condition: ArrayLike, a: ArrayLike, axis: int | None = None, *, device: str = "auto"
) -> Any:
    """The items of `a`, or its slices along an axis, where the vector `condition` is not 0."""
    return (c if type(a) is ndarray else route(a, condition)).compress(device, a, axis, condition)


def take(a: ArrayLike, indices: ArrayLike, axis: int | None = None, *, device: str = "auto") -> Any:
    """The items of `a`, or its slices along an axis, at a vector of indices from 0 up."""
    return (c if type(a) is ndarray else route(a, indices)).take(device, a, axis, indices)


def unique(
    a: ArrayLike,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    *,
    consecutive: bool = False,
    device: str = "auto",
) -> Any:
    """The distinct values, ascending. As asked, also where each first occurs in the flattened
    array, each item's place among them, and how often each occurs.

    With `consecutive` nothing is sorted, and each run of equal neighbours counts as one value.
    """
    calls = c if type(a) is ndarray else route(a)
    found = calls.unique(device, a, return_index, return_inverse, return_counts, consecutive)
    return found if len(found) > 1 else found[0]


def reduce_by_key(
    keys: ArrayLike,
    values: ArrayLike | None,
    op: str = "sum",
    *,
    skip_nan: bool = False,
    consecutive: bool = False,
    device: str = "auto",
) -> tuple[Any, Any]:
    """The distinct keys, ascending, and the "sum", "min", "max", "mean" or "count" of each one's
    values. The keys may come in any order. For "count", the values may be None.

    With `consecutive` a group is a run of equal neighbours, which is faster for sorted keys.
    """
    calls = c if type(keys) is ndarray else route(keys, values)
    which = choice("op", op, _GROUP_OPS)
    groups: tuple[Any, Any] = calls.reduce_by_key(
        device, keys, values, which, skip_nan, consecutive
    )
    return groups
