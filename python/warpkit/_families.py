"""The array libraries, as the extension module (python/extension/call.h) asks things of them.

A Family is an array library on one device. That library allocates the results and makes any packed
copy, and warpkit works on its current stream, so a call is ordered like one of the library's own.
PyTorch and CuPy are never imported for an array that is not theirs to hold.
"""

import sys
from functools import cache
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike as NumpyLike

from . import _dlpack

# In the order of wk_type, and then bool.
TYPES = [f"{sign}int{bits}" for sign in ("u", "") for bits in (8, 16, 32, 64)]
TYPES += ["float32", "float64", "float16", "bfloat16", "bool"]

ROW_MAJOR, COLUMN_MAJOR = 1, 2
_CORE = "numpy.core" if np.__version__.startswith("1.") else "numpy._core"
NUMPY_API = sys.modules[f"{_CORE}._multiarray_umath"]._ARRAY_API

# The address, the shape, NumPy's kind ("E" for bfloat16) with the item size, and the layout.
Description = tuple[int, tuple[int, ...], tuple[str, int], int]


class SupportsDLPack(Protocol):
    def __dlpack_device__(self) -> Any: ...


ArrayLike = NumpyLike | SupportsDLPack


def _refuse_lossy_columns(name: str, given: Any, array: Any) -> None:
    """Of pandas, Polars or Arrow. numpy.asarray rounds the integers of a column with missing values
    to floats, and drops the order of a column's categories."""
    if hasattr(given, "columns"):
        dtypes = list(getattr(given, "dtypes", ()))
    else:
        dtypes = [getattr(given, "dtype", getattr(given, "type", None))]
    for index, dtype in enumerate(dtypes):
        words = str(getattr(getattr(dtype, "categories", None), "dtype", dtype)).lower()
        if getattr(dtype, "ordered", False) or str(dtype).startswith("Enum"):
            raise TypeError(f"{name} holds categories with an order of their own: pass their codes")
        is_lossy = words.startswith(("int", "uint", "bool")) and array.dtype.kind in "fO"
        if is_lossy and isinstance(dtype, np.dtype):  # in a table, and without missing values
            is_lossy = array.ndim == 2 and (abs(array[:, index]) >= 2**53).any()
        if is_lossy:
            raise TypeError(
                f"{name} holds {dtype} with missing values or beside floats, which would round "
                f"it: drop or fill them, or convert it"
            )


class Family:
    """NumPy, with whatever numpy.asarray takes; the others change what differs."""

    label = "a NumPy array"
    gpu: int | None = None
    xp: Any = np
    dtypes: tuple[Any, ...] = (*map(np.dtype, TYPES[:-2]), None, np.dtype(bool))
    is_torch = False  # which sums unsigned integers as int64
    must_wait = False  # the arrays' owner knows nothing of our stream

    def __str__(self) -> str:
        return self.label

    def device(self, name: str, device: str) -> str:
        """GPU arrays are worked on where they are."""
        if self.gpu is None or not isinstance(device, str):
            return device
        own = sys.intern(f"gpu:{self.gpu}")
        if device not in ("auto", "gpu", own):
            raise ValueError(
                f"{name} is {self}, but device is {device!r}: leave it out, or move the array"
            )
        return own

    def enter(self, name: str, device: str) -> tuple[Any, ...]:
        """Begins a call, with all that use_family() of call.c must know."""
        if self.gpu is None:
            return device, self.dtypes, self.is_torch, False, 0, None, False, False, None
        device = self.device(name, device)
        former = self.select_gpu(self.gpu)
        stream, owner, capturing = self.stream()
        # The per-thread stream is another one for the next thread that has this context.
        wait = self.must_wait or stream == _dlpack.PER_THREAD_STREAM
        return device, self.dtypes, self.is_torch, True, stream, owner, capturing, wait, former

    def select_gpu(self, gpu: int) -> int | None:
        """Makes it the library's current one, and returns the one before if that was another."""
        raise NotImplementedError

    def stream(self) -> tuple[int, object, bool]:
        """The current cudaStream_t, what keeps it in existence, and if it is being captured."""
        raise NotImplementedError

    def take(self, name: str, given: Any) -> Any:
        """The caller's array as one of xp's, without a copy where that can be."""
        masked = sys.modules.get("numpy.ma")
        if masked and isinstance(given, masked.MaskedArray):
            raise TypeError(f"{name} is a masked array: pass its compressed() or filled() form")
        if hasattr(given, "__cuda_array_interface__"):
            raise TypeError(f"{name} is a GPU array without DLPack: pass cupy.asarray({name})")
        array = np.asarray(given)
        if not isinstance(given, list | tuple | np.ndarray):
            _refuse_lossy_columns(name, given, array)
        return array

    def take_output(self, name: str, given: Any) -> Any:
        if not isinstance(given, self.xp.ndarray):
            raise ValueError(f"{name} is not an array that is known to be writable")
        return self.take(name, given)

    def describe(self, native: Any) -> Description:
        """The extension reads NumPy's own arrays by itself."""
        flags, dtype = native.flags, native.dtype
        layout = flags.c_contiguous * ROW_MAJOR | flags.f_contiguous * COLUMN_MAJOR
        return native.data.ptr, native.shape, (dtype.kind, dtype.itemsize), layout

    def empty(self, shape: int | tuple[int, ...], dtype: Any) -> tuple[Any, int]:
        """With its address. The extension makes NumPy's own arrays by itself."""
        native = self.xp.empty(shape, dtype)
        return native, native.data.ptr

    def convert(self, native: Any, dtype: Any) -> Any:
        """A packed copy."""
        return native.astype(dtype, order="C")

    def transpose(self, native: Any) -> Any:
        return native.T

    def move_first(self, native: Any, axis: int) -> Any:
        return self.xp.moveaxis(native, axis, 0)

    def assign(self, to: Any, source: Any) -> None:
        to[...] = source

    def deliver(self, native: Any) -> Any:
        """A result, as the caller's type."""
        return native

    def free_cache(self) -> None:
        pass


class Torch(Family):
    is_torch = True

    def __init__(self, place: Any) -> None:
        self.xp = torch = sys.modules["torch"]
        self.place = place
        self.label = f"a PyTorch tensor on {place}"
        if place.type == "cuda" and not torch.version.hip:
            self.gpu = place.index
        elif place.type != "cpu":
            raise TypeError(f"{self.label} is on neither the CPU nor an NVIDIA GPU")
        self.dtypes = tuple(getattr(torch, name, None) for name in TYPES)
        kinds = zip(self.dtypes, "uuuuiiiifffEb", strict=True)
        self.kinds = {dtype: (kind, dtype.itemsize) for dtype, kind in kinds if dtype}
        guards = getattr(getattr(torch._C, "_dynamo", None), "guards", None)
        self.for_extension = (  # remember_torch() of tensors.c
            getattr(torch.Tensor, "__dlpack_c_exchange_api__", None),
            torch.Tensor,
            # torch.compile's code allocates so, on the current GPU, in a third of empty()'s time.
            getattr(guards, f"_empty_strided_{place.type}", None),
            torch._C._cuda_getDevice if self.gpu is not None else None,
            self.dtypes,
            self.device("", "auto"),
            -1 if self.gpu is None else self.gpu,
        )

    def select_gpu(self, gpu: int) -> int | None:
        former: int = self.xp._C._cuda_getDevice()
        if gpu == former:
            return None
        self.xp.cuda.set_device(gpu)
        return former

    def stream(self) -> tuple[int, object, bool]:
        """PyTorch never destroys a stream, and its default one cannot be captured."""
        stream = self.xp._C._cuda_getCurrentRawStream(self.gpu)
        return stream, None, stream and self.xp.cuda.is_current_stream_capturing()

    def take(self, name: str, given: Any) -> Any:
        if given.requires_grad:
            if self.xp.is_grad_enabled():
                raise TypeError(
                    f"{name} requires a gradient, and this call computes none: pass {name}.detach()"
                )
            given = given.detach()
        if given.layout is not self.xp.strided:
            raise TypeError(f"{name} has the layout {given.layout}: pass {name}.to_dense()")
        if given.is_neg() or given.is_conj():  # its memory does not hold its values
            return given.resolve_conj().resolve_neg()
        return given

    def take_output(self, name: str, given: Any) -> Any:
        if given.is_neg() or given.is_conj():
            raise ValueError(f"{name} is not an array that is known to be writable")
        native = self.take(name, given)
        if not native.is_inference():  # autograd then refuses to use the old values
            self.xp.autograd.graph.increment_version(native)
        return native

    def describe(self, native: Any) -> Description:
        kind = self.kinds.get(native.dtype) or ("V", native.element_size())
        if native.is_contiguous():
            layout = ROW_MAJOR
        elif native.ndim == 2:
            layout = (native.stride() == (1, native.size(0))) * COLUMN_MAJOR
        else:
            layout = self.transpose(native).is_contiguous() * COLUMN_MAJOR
        return native.data_ptr(), native.shape, kind, layout

    def empty(self, shape: int | tuple[int, ...], dtype: Any) -> tuple[Any, int]:
        native = self.xp.empty(shape, dtype=dtype, device=self.place)
        return native, native.data_ptr()

    def convert(self, native: Any, dtype: Any) -> Any:
        return native.to(dtype, copy=True, memory_format=self.xp.contiguous_format)

    def transpose(self, native: Any) -> Any:
        return native.permute(tuple(range(native.ndim))[::-1])

    def assign(self, to: Any, source: Any) -> None:
        to.copy_(source)

    def free_cache(self) -> None:
        self.xp.cuda.empty_cache()


class Cupy(Family):
    def __init__(self, gpu: int) -> None:
        self.xp = sys.modules["cupy"]
        self.gpu = gpu
        self.label = f"a CuPy array on GPU {gpu}"

    def select_gpu(self, gpu: int) -> int | None:
        former: int = self.xp.cuda.runtime.getDevice()
        if gpu == former:
            return None
        self.xp.cuda.runtime.setDevice(gpu)
        return former

    def stream(self) -> tuple[int, object, bool]:
        stream = self.xp.cuda.get_current_stream()
        return stream.ptr, stream, stream.ptr > _dlpack.LEGACY_STREAM and stream.is_capturing()

    def take(self, name: str, given: Any) -> Any:
        return given

    def free_cache(self) -> None:
        self.xp.get_default_memory_pool().free_all_blocks()


class _Foreign(Family):
    """Any other library with DLPack, such as JAX. Its arrays are seen as NumPy's or CuPy's."""

    from_dlpack: Any = None

    def _view(self, name: str, given: Any) -> tuple[Any, bool]:
        stream = None if self.gpu is None else self.stream()[0] or _dlpack.LEGACY_STREAM
        loan = _dlpack.Loan(name, given, stream)
        if 0 in loan.shape:  # its address may be NULL
            return self.xp.empty(loan.shape, loan.dtype), loan.writable
        return self.xp.asarray(loan), loan.writable

    def take(self, name: str, given: Any) -> Any:
        return self._view(name, given)[0]

    def take_output(self, name: str, given: Any) -> Any:
        native, writable = self._view(name, given)
        if not writable:
            raise ValueError(f"{name} is read-only, or not an array that is known to be writable")
        return native

    def deliver(self, native: Any) -> Any:
        return self.from_dlpack(native) if self.from_dlpack else native


class _ForeignOnGpu(_Foreign, Cupy):
    must_wait = True


@cache
def _foreign(library: str, from_dlpack: Any, gpu: int | None) -> Family:
    family = _Foreign() if gpu is None else _ForeignOnGpu(gpu)
    family.label = f"a {library} DLPack array on {'the host' if gpu is None else f'GPU {gpu}'}"
    family.from_dlpack = from_dlpack
    return family


def _foreign_family(name: str, given: Any) -> Family:
    kind, index = given.__dlpack_device__()
    on_gpu = kind in (_dlpack.CUDA, _dlpack.CUDA_MANAGED)
    if not on_gpu and kind not in (_dlpack.CPU, _dlpack.CUDA_HOST):
        raise TypeError(
            f"{name} is on DLPack device type {int(kind)}: neither the CPU nor an NVIDIA GPU"
        )
    if on_gpu:
        try:
            __import__("cupy")
        except ImportError:
            raise TypeError(
                f"{name} is a GPU array of neither PyTorch nor CuPy: install CuPy, which then "
                f"holds the results, or pass torch.from_dlpack({name})"
            ) from None
    namespace = getattr(given, "__array_namespace__", None)
    from_dlpack = getattr(namespace(), "from_dlpack", None) if namespace else None
    library = type(given).__module__.partition(".")[0]
    return _foreign(library, from_dlpack, int(index) if on_gpu else None)


NUMPY = Family()
_torch_on, _cupy_on = cache(Torch), cache(Cupy)


def family_of(name: str, given: Any) -> Family:
    torch = sys.modules.get("torch")
    if torch and isinstance(given, torch.Tensor):
        return _torch_on(given.device)
    if isinstance(given, Family):
        return given
    jax = sys.modules.get("jax")
    if jax and isinstance(given, jax.core.Tracer):
        raise TypeError(
            f"{name} is being traced by jax.jit or its like, and has no values yet: call warpkit "
            f"outside the traced function, or through jax.pure_callback"
        )
    if isinstance(given, np.ndarray) or not hasattr(given, "__dlpack_device__"):
        return NUMPY
    cupy = sys.modules.get("cupy")
    if cupy and isinstance(given, cupy.ndarray) and not cupy.cuda.runtime.is_hip:
        return _cupy_on(given.device.id)
    return _foreign_family(name, given)


# For calls that are composed of others. A tensor stays as it is, so that PyTorch can trace them.


def is_tensor(given: Any) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(given, torch.Tensor)


def as_native(name: str, given: Any) -> tuple[Any, Any]:
    """The module for the array, and the array as one of that module's."""
    if is_tensor(given):
        return sys.modules["torch"], given
    family = family_of(name, given)
    return family.xp, family.take(name, given)


def as_callers(given: Any, native: Any) -> Any:
    return native if is_tensor(given) else family_of("", given).deliver(native)
