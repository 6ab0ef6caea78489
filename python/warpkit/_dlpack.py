"""Reads the description of an array from its DLPack capsule.

The capsule is borrowed and never renamed, so its own destructor calls the producer's deleter,
exactly once, when the last reference to the Tensor goes.
"""

import ctypes
from ctypes import POINTER, Structure, c_int32, c_int64, c_uint8, c_uint16, c_uint32, c_uint64
from ctypes import c_void_p as pointer
from dataclasses import dataclass
from typing import Any

CPU, CUDA, CUDA_HOST, CUDA_MANAGED = 1, 2, 3, 13
NO_ORDERING, LEGACY_STREAM, PER_THREAD_STREAM = -1, 1, 2
_READ_ONLY, _IS_COPIED = 1, 2
_KINDS = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex"}
_BOOL = 6


class _Description(Structure):
    """DLTensor, with which a DLManagedTensor begins."""

    _fields_ = [
        ("data", pointer),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("ndim", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    ]


class _Versioned(Structure):
    _fields_ = [
        ("major", c_uint32),
        ("minor", c_uint32),
        ("manager", pointer),
        ("deleter", pointer),
        ("flags", c_uint64),
        ("description", _Description),
    ]


# Prototypes of our own, since those of ctypes.pythonapi are shared with every other package.
_is_named = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_IsValid", ctypes.pythonapi)
)
_content = ctypes.PYFUNCTYPE(pointer, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


@dataclass(slots=True)
class Tensor:
    capsule: object
    address: int
    shape: tuple[int, ...]
    strides: tuple[int, ...] | None  # in elements; None is row-major without gaps
    dtype: str
    itemsize: int
    writable: bool  # known to be, and the producer's own memory

    def is_contiguous(self) -> bool:
        if self.strides is None or 0 in self.shape:
            return True
        wanted = 1
        for length, stride in zip(self.shape[::-1], self.strides[::-1], strict=True):
            if length != 1 and stride != wanted:
                return False
            wanted *= length
        return True


def _dtype_name(found: _Description) -> str:
    if found.code == _BOOL:
        name = "bool"
    elif found.code in _KINDS:
        name = f"{_KINDS[found.code]}{found.bits}"
    else:
        name = f"DLPack type {found.code} of {found.bits} bits"
    return name if found.lanes == 1 else f"{name} x {found.lanes}"


def borrow(name: str, array: Any, stream: int | None) -> Tensor:
    """The producer orders its pending work before `stream`, which is None for host memory."""
    try:
        try:
            capsule = array.__dlpack__(stream=stream, max_version=(1, 0))
        except TypeError:  # a producer from before DLPack 1.0
            capsule = array.__dlpack__(stream=stream)
    except BufferError as error:
        raise TypeError(f"{name} cannot be shared through DLPack: {error}") from error

    if _is_named(capsule, b"dltensor_versioned"):
        managed = _Versioned.from_address(_content(capsule, b"dltensor_versioned"))
        if managed.major != 1:
            raise TypeError(f"{name} came as DLPack {managed.major}, and warpkit reads version 1")
        found, writable = managed.description, not managed.flags & (_READ_ONLY | _IS_COPIED)
    elif _is_named(capsule, b"dltensor"):
        found, writable = _Description.from_address(_content(capsule, b"dltensor")), False
    else:
        raise TypeError(f"{name}.__dlpack__() gave no DLPack capsule, or a used one")

    itemsize, odd_bits = divmod(found.bits * found.lanes, 8)
    if odd_bits:
        raise TypeError(f"{name} holds {_dtype_name(found)}, which is not made of whole bytes")
    return Tensor(
        capsule,
        (found.data or 0) + found.byte_offset,
        tuple(found.shape[: found.ndim]) if found.ndim else (),
        tuple(found.strides[: found.ndim]) if found.strides else None,
        _dtype_name(found),
        itemsize,
        writable,
    )
