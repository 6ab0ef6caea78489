"""Equal bins, with the very edges that NumPy gives them."""

import math
from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Any

import numpy as np

from . import _native as c
from ._arguments import whole
from ._families import TYPES, ArrayLike

_MOST_KEPT_BINS = 4096


def _span(device: str, x: ArrayLike) -> tuple[float, float]:
    try:
        low, high = (
            c.reduce(device, x, op, None, False, False) for op in (c.WK_OP_MIN, c.WK_OP_MAX)
        )
    except ValueError:  # of no values
        return 0.0, 1.0
    if not (math.isfinite(low) and math.isfinite(high)):
        raise ValueError("x holds NaN or an infinity: give a range")
    return float(low), float(high)


def _edges(low: float, high: float, bins: int, from_data: bool, code: int) -> tuple[bytes, bool]:
    """And whether they are the library's own. NumPy rounds them to a float array's type, unless
    that is too coarse for the bins; then they stay float64 here."""
    if not (low < high and math.isfinite(high - low)):
        raise ValueError(f"the range is {low} to {high}: it must rise, by a finite amount")
    equal = np.linspace(low, high, bins + 1)
    if TYPES[code] in ("float16", "float32"):
        narrow = np.dtype(TYPES[code]).type
        start, stop = (narrow(low), narrow(high)) if from_data else (low, high)
        with np.errstate(over="ignore", invalid="ignore"):
            edges = np.linspace(start, stop, bins + 1, dtype=narrow).astype(float)
            shift = np.abs(edges - np.linspace(edges[0], edges[-1], bins + 1)).max()
            if shift < 0.49 * (edges[-1] - edges[0]) / bins:
                return edges.tobytes(), False
    return equal.tobytes(), True


_kept_edges = lru_cache(16)(_edges)


def count_in_bins(device: str, x: Any, bins: int, span: Sequence[float] | None) -> tuple[Any, Any]:
    bins = whole("bins", bins, 1, c.WK_MAX_BINS)
    low, high = _span(device, x) if span is None else span
    if low == high:
        low, high = low - 0.5, high + 0.5
    edges = _kept_edges if bins <= _MOST_KEPT_BINS else _edges
    return c.histogram(device, x, bins, partial(edges, low, high, bins, span is None))
