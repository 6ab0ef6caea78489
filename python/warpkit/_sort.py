"""Sorting and merging. A plain NumPy array goes straight to the extension."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy import ndarray

from . import _native as c
from ._arguments import whole
from ._families import NUMPY, ArrayLike, as_callers, as_native, family_of, is_tensor
from ._records import columns
from ._routing import dim_as_axis, route

Order = str | Sequence[str] | None
_KINDS = ("stable", "mergesort", "quicksort", "heapsort")


def _has_fields(a: Any, kind: str | None, order: Order) -> bool:
    if kind is not None and kind not in _KINDS:
        raise ValueError(f"kind is {kind!r}: use one of {', '.join(_KINDS)}, which are all alike")
    found = isinstance(a, ndarray) and a.dtype.names is not None
    if order is not None and not found:
        raise ValueError("order names fields, but a is not a structured array")
    return found


def _argsort_records(
    a: Any, axis: int | None, order: Order, descending: bool, device: str
) -> tuple[Any, Any]:
    """The records, flattened if need be, and their positions."""
    records = NUMPY.take("a", a) if axis is not None else NUMPY.take("a", a).reshape(-1)
    keys = columns(records, order)[::-1]
    return records, lexsort(keys, axis or 0, descending=descending, device=device)


def sort(
    a: ArrayLike,
    axis: int | None = -1,
    kind: str | None = None,
    order: Order = None,
    *,
    descending: bool = False,
    return_indices: bool = False,
    out: ArrayLike | None = None,
    stable: bool | None = None,
    dim: int | None = None,
    device: str = "auto",
) -> Any:
    """Returns `a` sorted along an axis, or flattened if that is None. `out=a` sorts in place.

    With `return_indices` it returns that and what argsort() gives. NaNs and NaT come last in both
    directions, and no bit pattern changes. A structured array is sorted by the fields in `order`,
    and then by the others. `kind` and `stable` change nothing, and `dim` is PyTorch's `axis`.
    """
    if dim is not None:
        axis = dim_as_axis(axis, -1, dim)
    if type(a) is ndarray and kind is order is a.dtype.names is None:
        return c.sort(device, a, axis, descending, out, return_indices)
    if not _has_fields(a, kind, order):
        return route(a, out).sort(device, a, axis, descending, out, return_indices)
    records, positions = _argsort_records(a, axis, order, descending, device)
    found: Any = np.take_along_axis(records, positions, axis or 0)
    if out is not None:
        target = NUMPY.take_output("out", out)
        if (target.dtype, target.shape) != (found.dtype, found.shape):
            raise ValueError(f"out must hold {found.dtype}, in the shape {found.shape}")
        target[...] = found
        found = out
    return (found, positions) if return_indices else found


def argsort(
    a: ArrayLike,
    axis: int | None = -1,
    kind: str | None = None,
    order: Order = None,
    *,
    descending: bool = False,
    stable: bool | None = None,
    dim: int | None = None,
    device: str = "auto",
) -> Any:
    """Returns the int64 positions that sort `a` along an axis. It is stable, descending too."""
    if dim is not None:
        axis = dim_as_axis(axis, -1, dim)
    if type(a) is ndarray and kind is order is a.dtype.names is None:
        return c.argsort(device, a, axis, descending)
    if _has_fields(a, kind, order):
        return _argsort_records(a, axis, order, descending, device)[1]
    return route(a).argsort(device, a, axis, descending)


def sort_pairs(
    keys: ArrayLike,
    values: ArrayLike,
    *,
    descending: bool = False,
    out: tuple[ArrayLike | None, ArrayLike | None] = (None, None),
    device: str = "auto",
) -> tuple[Any, Any]:
    """Returns the keys sorted stably, and `values[i]` moved with `keys[i]`.

    The values may have any type and further dimensions. `out=(keys, values)` sorts in place.
    """
    if not isinstance(out, tuple) or len(out) != 2:
        raise TypeError("out must be a tuple of two arrays, for the keys and the values")
    calls = c if type(keys) is ndarray else route(keys, values, *out)
    pair: tuple[Any, Any] = calls.sort_pairs(device, keys, values, descending, out[0], out[1])
    return pair


def _lexsort_rows(keys: list[Any], axis: int, descending: bool, device: str) -> Any:
    modules, natives = zip(*(as_native("a key", key) for key in keys), strict=True)
    gather = modules[0].take_along_dim if is_tensor(keys[0]) else modules[0].take_along_axis
    shape = natives[0].shape
    if any(key.shape != shape for key in natives):
        raise ValueError(f"the keys differ in shape: {[tuple(key.shape) for key in natives]}")
    axis = whole("axis", axis, -len(shape), len(shape) - 1) % len(shape)
    positions = argsort(natives[0], axis, descending=descending, device=device)
    for key in natives[1:]:
        moves = argsort(gather(key, positions, axis), axis, descending=descending, device=device)
        positions = gather(positions, moves, axis)
    return as_callers(keys[0], positions)


def lexsort(keys: Any, axis: int = -1, *, descending: bool = False, device: str = "auto") -> Any:
    """Returns the int64 positions that sort stably by several keys, of which the last comes first.

    `keys` is a sequence of arrays of one shape, or an array whose rows are the keys.
    """
    is_sequence = type(keys) is tuple or type(keys) is list
    if is_sequence and keys and type(keys[0]) is ndarray and axis == -1 and c.are_vectors(keys):
        return c.lexsort(device, keys, descending)
    found: list[Any] = []
    for key in keys:
        if not is_tensor(key) and family_of("a key", key) is NUMPY:
            key = NUMPY.take("a key", key)
        if type(key) is ndarray and key.dtype.kind in "SUVc":
            found += columns(key)[::-1]
        else:
            found.append(key)
    if not found:
        raise ValueError("there are no keys")
    if axis not in (0, -1) or getattr(found[0], "ndim", 2) > 1:
        return _lexsort_rows(found, axis, descending, device)
    return route(*found).lexsort(device, found, descending)


def merge(a: ArrayLike, b: ArrayLike, *, descending: bool = False, device: str = "auto") -> Any:
    """Returns two sorted arrays as one. An input that is not sorted is a ValueError."""
    return (c if type(a) is ndarray else route(a, b)).merge(device, a, b, descending)
