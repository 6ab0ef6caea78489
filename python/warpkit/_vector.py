"""Arithmetic on arrays. A result has the same bits on every device and with any threads.

A reduction of the whole array gives a Python number. Along an axis, or with `keepdims`, it gives an
array of the caller's kind. `dim` is PyTorch's word for `axis`.
"""

from typing import Any

from numpy import ndarray

from . import _native as c
from ._arguments import interval
from ._families import ArrayLike
from ._histogram import count_in_bins
from ._routing import dim_as_axis, route


def sum(
    x: ArrayLike,
    axis: int | None = None,
    *,
    keepdims: bool = False,
    skip_nan: bool = False,
    dim: int | None = None,
    device: str = "auto",
) -> Any:
    """The sum. That of integers is exact, or a ValueError past 64 bits."""
    if dim is not None:
        axis = dim_as_axis(axis, None, dim)
    calls = c if type(x) is ndarray else route(x)
    return calls.reduce(device, x, c.WK_OP_SUM, axis, keepdims, skip_nan)


def min(
    x: ArrayLike,
    axis: int | None = None,
    *,
    keepdims: bool = False,
    skip_nan: bool = False,
    dim: int | None = None,
    device: str = "auto",
) -> Any:
    """The least element."""
    if dim is not None:
        axis = dim_as_axis(axis, None, dim)
    calls = c if type(x) is ndarray else route(x)
    return calls.reduce(device, x, c.WK_OP_MIN, axis, keepdims, skip_nan)


def max(
    x: ArrayLike,
    axis: int | None = None,
    *,
    keepdims: bool = False,
    skip_nan: bool = False,
    dim: int | None = None,
    device: str = "auto",
) -> Any:
    """The greatest element."""
    if dim is not None:
        axis = dim_as_axis(axis, None, dim)
    calls = c if type(x) is ndarray else route(x)
    return calls.reduce(device, x, c.WK_OP_MAX, axis, keepdims, skip_nan)


def argmin(
    x: ArrayLike,
    axis: int | None = None,
    *,
    keepdims: bool = False,
    skip_nan: bool = False,
    dim: int | None = None,
    device: str = "auto",
) -> Any:
    """The position of the first least element; without an axis, in the flattened array."""
    if dim is not None:
        axis = dim_as_axis(axis, None, dim)
    calls = c if type(x) is ndarray else route(x)
    return calls.reduce(device, x, c.WK_OP_ARGMIN, axis, keepdims, skip_nan)


def argmax(
    x: ArrayLike,
    axis: int | None = None,
    *,
    keepdims: bool = False,
    skip_nan: bool = False,
    dim: int | None = None,
    device: str = "auto",
) -> Any:
    """The position of the first greatest element; without an axis, in the flattened array."""
    if dim is not None:
        axis = dim_as_axis(axis, None, dim)
    calls = c if type(x) is ndarray else route(x)
    return calls.reduce(device, x, c.WK_OP_ARGMAX, axis, keepdims, skip_nan)


def mean(
    x: ArrayLike,
    axis: int | None = None,
    *,
    keepdims: bool = False,
    skip_nan: bool = False,
    dim: int | None = None,
    device: str = "auto",
) -> Any:
    """The mean."""
    if dim is not None:
        axis = dim_as_axis(axis, None, dim)
    calls = c if type(x) is ndarray else route(x)
    return calls.reduce(device, x, c.WK_OP_MEAN, axis, keepdims, skip_nan)


def norm(
    x: ArrayLike,
    axis: int | None = None,
    *,
    keepdims: bool = False,
    skip_nan: bool = False,
    dim: int | None = None,
    device: str = "auto",
) -> Any:
    """The two-norm, without overflow or underflow on the way."""
    if dim is not None:
        axis = dim_as_axis(axis, None, dim)
    calls = c if type(x) is ndarray else route(x)
    return calls.reduce(device, x, c.WK_OP_NORM, axis, keepdims, skip_nan)


def dot(x: ArrayLike, y: ArrayLike, *, skip_nan: bool = False, device: str = "auto") -> Any:
    """The inner product of two vectors. That of integers is exact, or a ValueError past 64 bits."""
    return (c if type(x) is ndarray else route(x, y)).dot(device, x, y, skip_nan)


def add(x: ArrayLike, y: ArrayLike, *, out: ArrayLike | None = None, device: str = "auto") -> Any:
    """x + y, of one type and shape. Integers wrap."""
    return (c if type(x) is ndarray else route(x, y, out)).add(device, x, y, out)


def axpy(
    alpha: float, x: ArrayLike, y: ArrayLike, *, out: ArrayLike | None = None, device: str = "auto"
) -> Any:
    """alpha * x + y, of one type and shape; `out=y` updates in place. Integers wrap."""
    return (c if type(x) is ndarray else route(x, y, out)).axpy(device, x, y, out, alpha)


def cumsum(
    x: ArrayLike,
    axis: int | None = None,
    *,
    exclusive: bool = False,
    skip_nan: bool = False,
    out: ArrayLike | None = None,
    dim: int | None = None,
    device: str = "auto",
) -> Any:
    """The prefix sums along an axis, or of the flattened array.

    With `exclusive`, each stops before its element. As in NumPy and PyTorch, integers are summed in
    64 bits and wrap, unless `out` has their own type.
    """
    if dim is not None:
        axis = dim_as_axis(axis, None, dim)
    calls = c if type(x) is ndarray else route(x, out)
    return calls.cumsum(device, x, axis, exclusive, skip_nan, out)


def histogram(
    x: ArrayLike,
    bins: int = 10,
    range: tuple[float, float] | None = None,
    *,
    device: str = "auto",
) -> tuple[Any, Any]:
    """The int64 counts of equal bins and their float64 edges, as numpy.histogram gives them."""
    span = None if range is None else interval("range", range)
    calls = route(x)
    counted: tuple[Any, Any] = (count_in_bins if calls is c else calls.histogram)(
        device, x, bins, span
    )
    return counted
