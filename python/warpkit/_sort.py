"""Sorting and merging."""

from typing import Any

from . import _native as c
from ._families import ArrayLike


def sort(
    a: ArrayLike,
    axis: int | None = -1,
    *,
    descending: bool = False,
    out: ArrayLike | None = None,
    device: str = "auto",
) -> Any:
    """Returns `a` sorted along an axis, or flattened if that is None. `out=a` sorts in place.

    NaNs come last in both directions, and no bit pattern changes.
    """
    return c.sort(device, a, axis, descending, out)


def argsort(
    a: ArrayLike, axis: int | None = -1, *, descending: bool = False, device: str = "auto"
) -> Any:
    """Returns the int64 positions that sort `a` along an axis. It is stable, descending too."""
    if getattr(a, "requires_grad", False):  # positions have no gradient to lose
        a = a.detach()  # type: ignore[union-attr]
    return c.argsort(device, a, axis, descending)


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
    return c.sort_pairs(device, keys, values, descending, *out)


def merge(a: ArrayLike, b: ArrayLike, *, descending: bool = False, device: str = "auto") -> Any:
    """Returns two sorted arrays as one. An input that is not sorted is a ValueError."""
    return c.merge(device, a, b, descending)
