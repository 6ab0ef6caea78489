"""The caller's arrays: where their memory is, and how to make more of their kind.

A Family is an array library on one device. That library allocates the results and makes any packed
copy, and warpkit works on its current stream, so a call is ordered like one of the library's own.
PyTorch and CuPy are never imported for an array that is not theirs to hold.
"""

import math
import sys
from dataclasses import dataclass
from functools import cache
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike as NumpyLike

from . import _dlpack
from . import _library as c

TYPES = {
    "uint8": c.WK_U8,
    "uint16": c.WK_U16,
    "uint32": c.WK_U32,
    "uint64": c.WK_U64,
    "int8": c.WK_I8,
    "int16": c.WK_I16,
    "int32": c.WK_I32,
    "int64": c.WK_I64,
    "float32": c.WK_F32,
    "float64": c.WK_F64,
}
_NUMPY_NAMES = {np.dtype(name): name for name in TYPES}
_NUMPY_NAMES |= {dtype.newbyteorder(): name for dtype, name in _NUMPY_NAMES.items()}


class SupportsDLPack(Protocol):
    def __dlpack_device__(self) -> Any: ...


ArrayLike = NumpyLike | SupportsDLPack


@dataclass(slots=True)
class Array:
    name: str
    native: Any
    address: int
    shape: tuple[int, ...]
    dtype: str
    itemsize: int
    packed: bool  # as C wants it: row-major without gaps, aligned, and in the machine's byte order
    writable: bool
    loan: object = None  # keeps the address valid

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def type(self) -> int:
        if self.dtype not in TYPES:
            raise TypeError(
                f"{self.name} holds {self.dtype}: convert it to float32, float64 or an integer type"
            )
        return TYPES[self.dtype]

    def overlaps(self, other: "Array") -> bool:
        """Of two packed arrays."""
        return (
            self.address < other.address + other.size * other.itemsize
            and other.address < self.address + self.size * self.itemsize
        )


class Family:
    """NumPy, with whatever numpy.asarray takes; the others change what differs."""

    label = "a NumPy array"
    gpu: int | None = None
    xp: Any = np
    must_wait = False  # the arrays' owner knows nothing of our stream

    def take(self, name: str, given: Any) -> Array:
        if type(given) is np.ndarray:
            return self.view(name, given)
        masked = sys.modules.get("numpy.ma")
        if masked and isinstance(given, masked.MaskedArray):
            raise TypeError(f"{name} is a masked array: pass its compressed() or filled() form")
        if hasattr(given, "__cuda_array_interface__"):
            raise TypeError(f"{name} is a GPU array without DLPack: pass cupy.asarray({name})")
        array = self.view(name, np.asarray(given))
        array.writable &= isinstance(given, np.ndarray)
        return array

    def view(self, name: str, native: Any) -> Array:
        dtype, flags = native.dtype, native.flags
        if dtype.hasobject:
            raise TypeError(f"{name} holds Python objects, not numbers of one type")
        number = _NUMPY_NAMES.get(dtype)
        packed = flags.c_contiguous and (not number or (flags.aligned and dtype.isnative))
        return Array(
            name,
            native,
            native.ctypes.data,
            native.shape,
            number or str(dtype),
            dtype.itemsize,
            packed,
            flags.writeable,
        )

    def _view_through_dlpack(self, name: str, native: Any) -> Array:
        found = _dlpack.borrow(name, native, None if self.gpu is None else _dlpack.NO_ORDERING)
        aligned = found.dtype not in TYPES or found.address % found.itemsize == 0
        if not aligned and self.gpu is not None:
            raise ValueError(f"{name} is not aligned to its elements, so the GPU cannot read it")
        packed = aligned and found.is_contiguous()
        return Array(
            name,
            native,
            found.address,
            found.shape,
            found.dtype,
            found.itemsize,
            packed,
            True,
            found,
        )

    def empty(self, shape: tuple[int, ...], dtype: Any) -> Any:
        """dtype is one of TYPES, or the library's own."""
        return self.xp.empty(shape, dtype)

    def address(self, native: Any) -> int:
        """Of an array from empty(), which needs none of view()'s questions."""
        return int(native.ctypes.data if self.gpu is None else native.data.ptr)

    def count_up(self, count: int) -> Any:
        return self.xp.arange(count, dtype="int64")

    def assign(self, to: Any, source: Any) -> None:
        to[...] = source

    def from_numpy(self, array: Any) -> Any:
        return self.xp.asarray(array)

    def deliver(self, native: Any) -> Any:
        """A result, as the caller's type."""
        return native

    def note_written(self, native: Any) -> None:
        pass

    def select_gpu(self, gpu: int | None) -> int | None:
        """Makes it the library's current one, and returns the one before."""
        return None

    def stream(self) -> tuple[int, object]:
        """The current cudaStream_t, and what keeps it in existence."""
        return 0, None

    def is_capturing(self) -> bool:
        return False

    def free_cache(self) -> None:
        pass


class Torch(Family):
    def __init__(self, device: Any) -> None:
        self.xp = sys.modules["torch"]
        self.device = device
        self.label = f"a PyTorch tensor on {device}"
        if device.type == "cuda" and not self.xp.version.hip:
            self.gpu = device.index
        elif device.type != "cpu":
            raise TypeError(f"{self.label} is on neither the CPU nor an NVIDIA GPU")

    def take(self, name: str, given: Any) -> Array:
        if given.requires_grad and self.xp.is_grad_enabled():
            raise TypeError(
                f"{name} requires a gradient, and warpkit computes none: pass {name}.detach()"
            )
        if given.layout != self.xp.strided:
            raise TypeError(f"{name} has the layout {given.layout}: pass {name}.to_dense()")
        lazy = given.is_neg() or given.is_conj()  # its memory does not hold its values
        plain = given.detach() if given.requires_grad else given
        array = self.view(name, plain.resolve_conj().resolve_neg() if lazy else plain)
        array.writable = not lazy
        return array

    def view(self, name: str, native: Any) -> Array:
        return self._view_through_dlpack(name, native)

    def empty(self, shape: tuple[int, ...], dtype: Any) -> Any:
        dtype = getattr(self.xp, dtype) if isinstance(dtype, str) else dtype
        return self.xp.empty(shape, dtype=dtype, device=self.device)

    def address(self, native: Any) -> int:
        return int(native.data_ptr())

    def count_up(self, count: int) -> Any:
        return self.xp.arange(count, dtype=self.xp.int64, device=self.device)

    def assign(self, to: Any, source: Any) -> None:
        to.copy_(source)

    def from_numpy(self, array: Any) -> Any:
        return self.xp.from_numpy(array).to(self.device)

    def note_written(self, native: Any) -> None:
        """So that autograd refuses a backward pass that needs the old values."""
        if not native.is_inference():
            self.xp.autograd.graph.increment_version(native)

    def select_gpu(self, gpu: int | None) -> int | None:
        before = None if gpu is None else self.xp.cuda.current_device()
        if gpu != before:
            self.xp.cuda.set_device(gpu)
        return before

    def stream(self) -> tuple[int, object]:
        if self.gpu is None:
            return 0, None
        stream = self.xp.cuda.current_stream(self.gpu)
        return stream.cuda_stream, stream

    def is_capturing(self) -> bool:
        return self.gpu is not None and self.xp.cuda.is_current_stream_capturing()

    def free_cache(self) -> None:
        self.xp.cuda.empty_cache()


class Cupy(Family):
    def __init__(self, gpu: int) -> None:
        self.xp = sys.modules["cupy"]
        self.gpu = gpu
        self.label = f"a CuPy array on GPU {gpu}"

    def take(self, name: str, given: Any) -> Array:
        return self.view(name, given)

    def view(self, name: str, native: Any) -> Array:
        return self._view_through_dlpack(name, native)

    def select_gpu(self, gpu: int | None) -> int | None:
        before = int(self.xp.cuda.runtime.getDevice())
        if gpu != before:
            self.xp.cuda.runtime.setDevice(gpu)
        return before

    def stream(self) -> tuple[int, object]:
        stream = self.xp.cuda.get_current_stream()
        return stream.ptr, stream

    def is_capturing(self) -> bool:
        stream = self.xp.cuda.get_current_stream()
        return bool(stream.ptr > _dlpack.LEGACY_STREAM and stream.is_capturing())

    def free_cache(self) -> None:
        self.xp.get_default_memory_pool().free_all_blocks()


class _Loan:
    """Shows a DLPack tensor to NumPy or CuPy, whose view then keeps the capsule."""

    def __init__(self, name: str, tensor: _dlpack.Tensor, protocol: str) -> None:
        if tensor.dtype not in (*TYPES, "bool", "float16", "complex64", "complex128"):
            raise TypeError(f"{name} holds {tensor.dtype}, which NumPy has no type for")
        strides = tensor.strides and tuple(step * tensor.itemsize for step in tensor.strides)
        self.tensor = tensor
        interface = {
            "version": 3,
            "data": (tensor.address, not tensor.writable),
            "shape": tensor.shape,
            "strides": None if tensor.is_contiguous() else strides,
            "typestr": np.dtype(tensor.dtype).str,
        }
        setattr(self, protocol, interface)


class _Foreign(Family):
    """Any other library with DLPack, such as JAX. Its arrays are seen as NumPy's or CuPy's."""

    def adopt(self, given: Any) -> None:
        place = "the host" if self.gpu is None else f"GPU {self.gpu}"
        self.label = f"a {type(given).__module__.partition('.')[0]} DLPack array on {place}"
        namespace = getattr(given, "__array_namespace__", None)
        self.convert = getattr(namespace(), "from_dlpack", None) if namespace else None

    def take(self, name: str, given: Any) -> Array:
        if self.gpu is None:
            stream, protocol = None, "__array_interface__"
        else:
            stream, protocol = self.stream()[0] or _dlpack.LEGACY_STREAM, "__cuda_array_interface__"
        tensor = _dlpack.borrow(name, given, stream)
        loan = _Loan(name, tensor, protocol)
        if 0 in tensor.shape:  # its address may be NULL
            array = self.view(name, self.empty(tensor.shape, tensor.dtype))
        else:
            array = self.view(name, self.xp.asarray(loan))
        array.writable = tensor.writable
        return array

    def deliver(self, native: Any) -> Any:
        return self.convert(native) if self.convert else native


class _ForeignOnGpu(_Foreign, Cupy):
    must_wait = True


NUMPY = Family()
_torch_on, _cupy_on = cache(Torch), cache(Cupy)


def family_of(name: str, given: Any) -> Family:
    if isinstance(given, np.ndarray) or not hasattr(given, "__dlpack_device__"):
        return NUMPY
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    if torch and isinstance(given, torch.Tensor):
        return _torch_on(given.device)
    if cupy and isinstance(given, cupy.ndarray) and not cupy.cuda.runtime.is_hip:
        return _cupy_on(given.device.id)
    kind, index = given.__dlpack_device__()
    family: _Foreign
    if kind in (_dlpack.CPU, _dlpack.CUDA_HOST):
        family = _Foreign()
    elif kind not in (_dlpack.CUDA, _dlpack.CUDA_MANAGED):
        raise TypeError(
            f"{name} is on DLPack device type {int(kind)}: neither the CPU nor an NVIDIA GPU"
        )
    else:
        try:
            __import__("cupy")
        except ImportError:
            raise TypeError(
                f"{name} is a GPU array of neither PyTorch nor CuPy: install CuPy, which then "
                f"holds the results, or pass torch.from_dlpack({name})"
            ) from None
        family = _ForeignOnGpu(int(index))
    family.adopt(given)
    return family
