"""Equal bins, with the very edges that NumPy gives them."""

import math
from collections.abc import Sequence
from typing import Any

from . import _native as c
from ._families import ArrayLike


def _span(device: str, x: ArrayLike) -> tuple[float, float]:
    try:
        low, high = (
            c.reduce(device, x, op, None, False, False) for op in (c.WK_OP_MIN, c.WK_OP_MAX)
        )
    except ValueError:  # of no values
        return 0.0, 1.0
    if not (math.isfinite(low) and math.isfinite(high)):
        raise ValueError("x holds NaN or an infinity: give a range")
    return low, high


def count_in_bins(device: str, x: Any, bins: int, span: Sequence[float] | None) -> tuple[Any, Any]:
    low, high = _span(device, x) if span is None else span
    if low == high:
        low, high = low - 0.5, high + 0.5
    return c.histogram(device, x, bins, low, high)
