"""Shows another library's array to NumPy or CuPy, through DLPack."""

from typing import Any

import numpy as np

from . import _native as c

CPU, CUDA, CUDA_HOST, CUDA_MANAGED = 1, 2, 3, 13
LEGACY_STREAM, PER_THREAD_STREAM = 1, 2
_KINDS = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex"}
_BOOL = 6


def _dtype(name: str, code: int, bits: int, lanes: int) -> np.dtype[Any]:
    known = "bool" if code == _BOOL else code in _KINDS and f"{_KINDS[code]}{bits}"
    words = (known or f"DLPack type {code} of {bits} bits") + ("" if lanes == 1 else f" x {lanes}")
    if bits * lanes % 8:
        raise TypeError(f"{name} holds {words}, which is not made of whole bytes")
    if words.startswith("bfloat") or words not in np.sctypeDict:
        raise TypeError(f"{name} holds {words}, which NumPy has no type for")
    return np.dtype(words)


class Loan:
    """The view that NumPy or CuPy makes of this keeps it, and so the capsule, alive."""

    def __init__(self, name: str, array: Any, stream: int | None) -> None:
        """The producer orders its pending work before `stream`, which is None for host memory."""
        try:
            try:
                self.capsule = array.__dlpack__(stream=stream, max_version=(1, 0))
            except TypeError:  # a producer from before DLPack 1.0
                self.capsule = array.__dlpack__(stream=stream)
        except BufferError as error:
            raise TypeError(f"{name} cannot be shared through DLPack: {error}") from error
        address, shape, strides, dtype, self.writable = c.read_dlpack(name, self.capsule)
        self.shape, self.dtype = tuple(shape), _dtype(name, *dtype)
        interface = {
            "version": 3,
            "data": (address, not self.writable),
            "shape": self.shape,
            "strides": tuple(step * self.dtype.itemsize for step in strides) or None,
            "typestr": self.dtype.str,
        }
        protocol = "__array_interface__" if stream is None else "__cuda_array_interface__"
        setattr(self, protocol, interface)
