"""One call on arrays: their family, a context on their stream, and the copies that C needs."""

from typing import Any

from . import _dlpack
from . import _library as c
from ._arrays import TYPES, Array, Family, family_of
from ._context import Context, borrow, give_back, release_memory
from ._library import lib


def device_for(name: str, family: Family, device: str) -> str:
    """GPU arrays are worked on where they are."""
    if not isinstance(device, str):
        raise TypeError(f"device must be a str, not {type(device).__name__}")
    if family.gpu is None:
        return device
    own = f"gpu:{family.gpu}"
    if device not in ("auto", "gpu", own):
        raise ValueError(
            f"{name} is {family.label}, but device is {device!r}: leave it out, or move the array"
        )
    return own


class Call:
    """For a `with` block. It borrows a context on the device, unless it is given one."""

    def __init__(self, family: Family, context: Context | str, first: str = "") -> None:
        self.family = family
        self._borrowed = isinstance(context, str)
        self.context = borrow(context) if isinstance(context, str) else context
        self._first = first
        self._alive: list[Array] = []  # until the work is queued, or where need be, done

    def __enter__(self) -> "Call":
        self._callers_gpu = self.family.select_gpu(self.family.gpu)
        try:
            stream = self.family.stream()
            self.context.prepare(stream)
        except BaseException:
            self._restore_gpu()
            raise
        # The per-thread stream is another one for the next thread that has this context.
        self._wait = self.family.must_wait or stream[0] == _dlpack.PER_THREAD_STREAM
        return self

    def _restore_gpu(self) -> None:
        if self._callers_gpu != self.family.gpu:
            self.family.select_gpu(self._callers_gpu)

    def __exit__(self, failure: object, *details: object) -> None:
        status = lib.wk_synchronize(self.context.pointer) if self._wait else c.WK_OK
        self._restore_gpu()
        if not failure:
            self.context.check(status)
        if self._borrowed:
            give_back(self.context)

    def take(self, name: str, given: Any) -> Array:
        if name != self._first:
            label = family_of(name, given).label
            if label != self.family.label:
                raise TypeError(
                    f"{self._first} is {self.family.label}, but {name} is {label}: the arrays of "
                    f"one call must be of one kind, in one place"
                )
        array = self.family.take(name, given)
        self._alive.append(array)
        return array

    def numbers(self, name: str, given: Any) -> Array:
        array = self.take(name, given)
        _ = array.type  # refuses the others before any copy is made
        return array

    def like(self, name: str, given: Any, other: Array) -> Array:
        """Nothing is promoted or broadcast."""
        array = self.take(name, given)
        if array.dtype != other.dtype:
            raise TypeError(f"{other.name} holds {other.dtype}, but {name} holds {array.dtype}")
        if array.shape != other.shape:
            raise ValueError(f"{other.name} has the shape {other.shape}, but {name} {array.shape}")
        return array

    def output(self, name: str, given: Any, shape: tuple[int, ...], dtype: str) -> Array | None:
        if given is None:
            return None
        out = self.take(name, given)
        if not out.writable:
            raise ValueError(f"{name} is read-only, or not an array that is known to be writable")
        if out.dtype != dtype:
            raise TypeError(f"{name} holds {out.dtype}, but the result is {dtype}")
        if out.shape != shape:
            raise ValueError(f"{name} has the shape {out.shape}, but the result {shape}")
        self.family.note_written(out.native)
        return out

    def view(self, name: str, native: Any) -> Array:
        array = self.family.view(name, native)
        self._alive.append(array)
        return array

    def _new(self, name: str, shape: tuple[int, ...], dtype: str, own_dtype: Any) -> Array:
        native = self.family.empty(shape, own_dtype)
        address, itemsize = self.family.address(native), native.itemsize
        array = Array(name, native, address, shape, dtype, itemsize, True, True)
        self._alive.append(array)
        return array

    def empty(self, shape: tuple[int, ...], dtype: str) -> Array:
        return self._new("the result", shape, dtype, dtype)

    def copy(self, array: Array, dtype: str | None = None) -> Array:
        dtype = dtype or array.dtype
        copy = self._new(
            array.name, array.shape, dtype, dtype if dtype in TYPES else array.native.dtype
        )
        self.family.assign(copy.native, array.native)
        return copy

    def packed(self, array: Array) -> Array:
        return array if array.packed else self.copy(array)

    def to_overwrite(self, source: Array, out: Array | None) -> Array:
        """A packed array of source's values for C to work in: out itself, where that is safe."""
        if out is None or not (out.packed and source.packed):
            return self.copy(source)
        if out.address != source.address:
            if out.overlaps(source):
                return self.copy(source)
            self.family.assign(out.native, source.native)
        return out

    def to_fill(self, out: Array | None, *inputs: Array) -> Array:
        """A packed array like the first input, for C to write to while it reads them."""
        if (
            out
            and out.packed
            and all(out.address == x.address or not out.overlaps(x) for x in inputs)
        ):
            return out
        return self.empty(inputs[0].shape, inputs[0].dtype)

    def result(self, work: Array, out: Array | None = None, given: Any = None) -> Any:
        if out is None:
            return self.family.deliver(work.native)
        if work is not out:
            self.family.assign(out.native, work.native)
        return given

    def run(self, function: Any, *arguments: Any, on: Any = None) -> None:
        """Calls function on the context, or on one of its handles."""
        status = function(on or self.context.pointer, *arguments)
        if status == c.WK_OUT_OF_MEMORY and self.family.gpu is not None:
            # The refusal has changed nothing, and the memory may only be lying in caches.
            release_memory()
            self.family.free_cache()
            status = function(on or self.context.pointer, *arguments)
        self.context.check(status)
        self.context.note_run()


def calling(name: str, first: Any, device: str) -> Call:
    """The first array decides the family."""
    family = family_of(name, first)
    return Call(family, device_for(name, family, device), name)
