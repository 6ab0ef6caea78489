"""Arithmetic on arrays. A result has the same bits on every device and with any threads."""

import math
from ctypes import byref, c_double, c_int64, c_uint64
from typing import Any

import numpy as np

from . import _library as c
from ._arguments import interval, real, whole
from ._arrays import Array, ArrayLike
from ._call import Call, calling
from ._library import lib

_WIDE: dict[str, Any] = {"u": c_uint64, "i": c_int64, "f": c_double}


def _skip(skip_nan: bool) -> int:
    return c.WK_SKIP_NAN if skip_nan else 0


def reduce(call: Call, function: Any, x: Array, skip_nan: bool = False, kind: str = "") -> Any:
    """Of a packed array. The result's kind is a key of _WIDE, or that of the elements."""
    number = _WIDE[kind or x.dtype[0]]()
    call.run(function, x.type, x.address, x.size, byref(number), _skip(skip_nan))
    return number.value


def _reduce(function: Any, x: ArrayLike, skip_nan: bool, device: str, kind: str = "") -> Any:
    with calling("x", x, device) as call:
        return reduce(call, function, call.packed(call.numbers("x", x)), skip_nan, kind)


def sum(x: ArrayLike, *, skip_nan: bool = False, device: str = "auto") -> int | float:
    """The sum of all elements. That of integers is exact, or a ValueError past 64 bits."""
    total: int | float = _reduce(lib.wk_sum, x, skip_nan, device)
    return total


def min(x: ArrayLike, *, skip_nan: bool = False, device: str = "auto") -> int | float:
    """The least element."""
    least: int | float = _reduce(lib.wk_min, x, skip_nan, device)
    return least


def max(x: ArrayLike, *, skip_nan: bool = False, device: str = "auto") -> int | float:
    """The greatest element."""
    greatest: int | float = _reduce(lib.wk_max, x, skip_nan, device)
    return greatest


def argmin(x: ArrayLike, *, skip_nan: bool = False, device: str = "auto") -> int:
    """The position of the first least element, in the flattened array."""
    return int(_reduce(lib.wk_argmin, x, skip_nan, device, "i"))


def argmax(x: ArrayLike, *, skip_nan: bool = False, device: str = "auto") -> int:
    """The position of the first greatest element, in the flattened array."""
    return int(_reduce(lib.wk_argmax, x, skip_nan, device, "i"))


def mean(x: ArrayLike, *, skip_nan: bool = False, device: str = "auto") -> float:
    """The mean of all elements."""
    return float(_reduce(lib.wk_mean, x, skip_nan, device, "f"))


def norm(x: ArrayLike, *, skip_nan: bool = False, device: str = "auto") -> float:
    """The two-norm of all elements, without overflow or underflow on the way."""
    return float(_reduce(lib.wk_norm, x, skip_nan, device, "f"))


def dot(x: ArrayLike, y: ArrayLike, *, skip_nan: bool = False, device: str = "auto") -> int | float:
    """The inner product of two vectors. That of integers is exact, or a ValueError past 64 bits."""
    with calling("x", x, device) as call:
        left = call.numbers("x", x)
        if len(left.shape) != 1:
            raise ValueError(f"x has the shape {left.shape}, and dot takes vectors, not matrices")
        right = call.packed(call.like("y", y, left))
        left = call.packed(left)
        total = _WIDE[left.dtype[0]]()
        arrays = (left.address, right.address)
        call.run(lib.wk_dot, left.type, *arrays, left.size, byref(total), _skip(skip_nan))
        number: int | float = total.value
        return number


def add(x: ArrayLike, y: ArrayLike, *, out: ArrayLike | None = None, device: str = "auto") -> Any:
    """x + y, of one type and shape. Integers wrap."""
    with calling("x", x, device) as call:
        left = call.packed(call.numbers("x", x))
        right = call.packed(call.like("y", y, left))
        target = call.output("out", out, left.shape, left.dtype)
        work = call.to_fill(target, left, right)
        call.run(lib.wk_add, left.type, left.address, right.address, work.address, left.size)
        return call.result(work, target, out)


def axpy(
    alpha: float, x: ArrayLike, y: ArrayLike, *, out: ArrayLike | None = None, device: str = "auto"
) -> Any:
    """alpha * x + y, of one type and shape; `out=y` updates in place. Integers wrap."""
    factor = real("alpha", alpha)
    with calling("x", x, device) as call:
        scaled = call.packed(call.numbers("x", x))
        if scaled.dtype[0] != "f" and isinstance(alpha, int | np.integer):
            whole("alpha", alpha, -(2**53), 2**53)  # a double would round it
        added = call.like("y", y, scaled)
        target = call.output("out", out, added.shape, added.dtype)
        spares_x = target and target.packed and not target.overlaps(scaled)
        work = call.to_overwrite(added, target if spares_x else None)
        call.run(lib.wk_axpy, work.type, factor, scaled.address, work.address, work.size)
        return call.result(work, target, out)


def cumsum(
    x: ArrayLike,
    *,
    exclusive: bool = False,
    skip_nan: bool = False,
    out: ArrayLike | None = None,
    device: str = "auto",
) -> Any:
    """The running sums of the flattened array; with `exclusive`, each stops before its element.

    As in NumPy, integers are summed in 64 bits and wrap, unless `out` has their own type.
    """
    with calling("x", x, device) as call:
        terms = call.numbers("x", x)
        dtype = {"i": "int64", "u": "uint64"}.get(terms.dtype[0], terms.dtype)
        if out is not None and call.take("out", out).dtype == terms.dtype:
            dtype = terms.dtype
        target = call.output("out", out, (terms.size,), dtype)
        widened = dtype != terms.dtype
        terms = call.copy(terms, dtype) if widened else call.packed(terms)
        terms = call.view("x", terms.native.reshape(terms.size))
        work = terms if widened and not target else call.to_fill(target, terms)
        flags = _skip(skip_nan) | (c.WK_EXCLUSIVE if exclusive else 0)
        call.run(lib.wk_scan, work.type, terms.address, work.address, work.size, flags)
        return call.result(work, target, out)


def _span(call: Call, x: Array) -> tuple[float, float]:
    if x.size == 0:
        return 0.0, 1.0
    low, high = (float(reduce(call, function, x)) for function in (lib.wk_min, lib.wk_max))
    if not (math.isfinite(low) and math.isfinite(high)):
        raise ValueError("x holds NaN or an infinity: give a range")
    return low, high


def histogram(
    x: ArrayLike,
    bins: int = 10,
    range: tuple[float, float] | None = None,
    *,
    device: str = "auto",
) -> tuple[Any, Any]:
    """The int64 counts of equal bins and their float64 edges, as numpy.histogram gives them."""
    bins = whole("bins", bins, 1, c.WK_MAX_BINS)
    with calling("x", x, device) as call:
        values = call.packed(call.numbers("x", x))
        low, high = _span(call, values) if range is None else interval("range", range)
        if low == high:
            low, high = low - 0.5, high + 0.5
        edges = np.empty(bins + 1)
        call.context.call(lib.wk_histogram_edges, low, high, bins, edges.ctypes.data)
        counts = call.empty((bins,), "int64")
        start = (values.type, values.address, values.size)
        call.run(lib.wk_histogram, *start, low, high, bins, counts.address)
        return call.result(counts), call.family.deliver(call.family.from_numpy(edges))
