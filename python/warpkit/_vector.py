"""Arithmetic on arrays. A result has the same bits on every device and with any threads."""

import math
from typing import Any

from . import _native as c
from ._arguments import interval
from ._families import ArrayLike


def sum(x: ArrayLike, *, skip_nan: bool = False, device: str = "auto") -> int | float:
    """The sum of all elements. That of integers is exact, or a ValueError past 64 bits."""
    return c.sum(device, x, skip_nan)


def min(x: ArrayLike, *, skip_nan: bool = False, device: str = "auto") -> int | float:
    """The least element."""
    return c.min(device, x, skip_nan)


def max(x: ArrayLike, *, skip_nan: bool = False, device: str = "auto") -> int | float:
    """The greatest element."""
    return c.max(device, x, skip_nan)


def argmin(x: ArrayLike, *, skip_nan: bool = False, device: str = "auto") -> int:
    """The position of the first least element, in the flattened array."""
    return c.argmin(device, x, skip_nan)


def argmax(x: ArrayLike, *, skip_nan: bool = False, device: str = "auto") -> int:
    """The position of the first greatest element, in the flattened array."""
    return c.argmax(device, x, skip_nan)


def mean(x: ArrayLike, *, skip_nan: bool = False, device: str = "auto") -> float:
    """The mean of all elements."""
    return c.mean(device, x, skip_nan)


def norm(x: ArrayLike, *, skip_nan: bool = False, device: str = "auto") -> float:
    """The two-norm of all elements, without overflow or underflow on the way."""
    return c.norm(device, x, skip_nan)


def dot(x: ArrayLike, y: ArrayLike, *, skip_nan: bool = False, device: str = "auto") -> int | float:
    """The inner product of two vectors. That of integers is exact, or a ValueError past 64 bits."""
    return c.dot(device, x, skip_nan, y)


def add(x: ArrayLike, y: ArrayLike, *, out: ArrayLike | None = None, device: str = "auto") -> Any:
    """x + y, of one type and shape. Integers wrap."""
    return c.add(device, x, y, out)


def axpy(
    alpha: float, x: ArrayLike, y: ArrayLike, *, out: ArrayLike | None = None, device: str = "auto"
) -> Any:
    """alpha * x + y, of one type and shape; `out=y` updates in place. Integers wrap."""
    return c.axpy(device, x, y, out, alpha)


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
    return c.cumsum(device, x, skip_nan, exclusive, out)


def _span(x: ArrayLike, device: str) -> tuple[float, float]:
    try:
        low, high = float(c.min(device, x, False)), float(c.max(device, x, False))
    except ValueError:  # of no values
        return 0.0, 1.0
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
    low, high = _span(x, device) if range is None else interval("range", range)
    if low == high:
        low, high = low - 0.5, high + 0.5
    return c.histogram(device, x, bins, low, high)
