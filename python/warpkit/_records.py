"""NumPy's structured arrays and strings, as columns of numbers that sort the same way."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray


def columns(a: NDArray[Any], order: str | Sequence[str] | None = None) -> list[NDArray[Any]]:
    """Of a's shape, the most significant first: the fields in `order`, then the rest."""
    if a.dtype.names is not None:
        first = [order] if isinstance(order, str) else list(order or ())
        for name in first:
            if name not in a.dtype.names:
                raise ValueError(f"order names {name!r}: use {', '.join(a.dtype.names)}")
        fields = [a[name] for name in dict.fromkeys([*first, *a.dtype.names])]
        return [
            column
            for field in fields
            for index in np.ndindex(field.shape[a.ndim :])
            for column in columns(field[(..., *index)])
        ]
    if a.dtype.kind == "c":
        return [a.real, a.imag]
    if a.dtype.kind not in "SU":
        return [a]
    # Big-endian and padded with zeros, a string compares as its groups of 8 bytes do.
    groups = max(1, -(-a.dtype.itemsize // 8))
    padded = a.astype(f"S{8 * groups}" if a.dtype.kind == "S" else f">U{2 * groups}", order="C")
    numbers = padded.reshape(-1).view(">u8").reshape(*a.shape, groups)
    return [numbers[..., index] for index in range(groups)]
