"""Contexts, and who may use one.

A context serves one thread at a time. A function therefore takes one from a pool for the length of
its call. The pool is only ever popped and appended to, which is atomic, so there is no lock to be
held at a fork or by an interrupted thread. An object that lives on (a Handle) has its own context.
"""

import os
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import byref, c_void_p
from dataclasses import dataclass
from typing import Any, TypeVar

from . import _library as c
from ._arguments import text, whole
from ._errors import ConvergenceError, DeviceError, NoDeviceError
from ._library import lib

_EXCEPTIONS: dict[int, type[Exception]] = {
    c.WK_BAD_ARGUMENT: ValueError,
    c.WK_OUT_OF_MEMORY: MemoryError,
    c.WK_NO_DEVICE: NoDeviceError,
    c.WK_DEVICE_ERROR: DeviceError,
    c.WK_BAD_INPUT: ValueError,
    c.WK_IO_ERROR: OSError,
    c.WK_DIVERGED: ConvergenceError,
}

_threads = 0
_idle: dict[str, list["Context"]] = {}
_latest = threading.local()
_handles: "weakref.WeakSet[Handle]" = weakref.WeakSet()


def decode(words: bytes) -> str:
    return words.decode(errors="replace")


def _when_dropped(owner: object, *action: Any) -> Any:
    """Not at exit, when a daemon thread may still be inside the library."""
    finalizer: Any = weakref.finalize(owner, *action)
    finalizer.atexit = False
    return finalizer


class Context:
    def __init__(self, device: str) -> None:
        self.device = device
        self.pointer = c_void_p()
        self._threads = 0
        self._stream: tuple[int, object] = (0, None)
        status = lib.wk_open(byref(self.pointer), text("device", device))
        self.close = _when_dropped(self, lib.wk_close, self.pointer)
        self.check(status)

    def check(self, status: int) -> None:
        if status != c.WK_OK:
            raise _EXCEPTIONS.get(status, RuntimeError)(decode(lib.wk_error(self.pointer)))

    def call(self, function: Any, *arguments: Any) -> None:
        self.check(function(self.pointer, *arguments))

    @contextmanager
    def opened(self, opener: Any, closer: Any, *arguments: Any) -> Iterator[c_void_p]:
        """A C handle for the length of a block."""
        handle = c_void_p()
        try:
            self.call(opener, *arguments, byref(handle))
            yield handle
        finally:
            closer(handle)

    def prepare(self, stream: tuple[int, object] = (0, None)) -> None:
        """The stream's owner is kept, since the next stream is ordered after this one.

        A setting is unknown (-1) while it changes, as Ctrl-C can land right after the C call.
        """
        threads = _threads
        if threads != self._threads:
            self._threads = -1
            self.call(lib.wk_set_threads, threads)
            self._threads = threads
        if stream[0] != self._stream[0]:
            self._stream = (-1, (self._stream, stream))
            self.call(lib.wk_switch_stream, stream[0])
        self._stream = stream

    def note_run(self) -> None:
        _latest.run = lib.wk_last_device(self.pointer), lib.wk_last_method(self.pointer)


def borrow(device: str) -> Context:
    try:
        return _idle[device].pop()
    except (KeyError, IndexError, TypeError):
        pass
    return Context(device)


def give_back(context: Context) -> None:
    _idle.setdefault(context.device, []).append(context)


@contextmanager
def borrowed(device: str) -> Iterator[Context]:
    context = borrow(device)
    try:
        context.prepare()
        yield context
    finally:
        give_back(context)


def release_memory() -> None:
    """Frees the scratch memory that calls keep for the next ones, on the host and on GPUs."""
    for contexts in list(_idle.values()):
        contexts.clear()


def set_threads(threads: int | None) -> None:
    """Sets the CPU threads of each later call. None restores the default, OMP_NUM_THREADS."""
    global _threads
    _threads = 0 if threads is None else whole("threads", threads, 1, 1024)


@dataclass(frozen=True)
class Run:
    device: str  # "cpu" or "gpu:N"
    method: str  # for people; the words may change


def last_run() -> Run | None:
    """Where and how this thread's last computation ran, or None before the first."""
    device, method = getattr(_latest, "run", (b"", b""))
    return Run(decode(device), decode(method)) if device else None


def _close(closer: Any, pointer: c_void_p, context: Context) -> None:
    closer(pointer)
    context.close()


Self = TypeVar("Self", bound="Handle")


class Handle:
    """A C object with its own context. Threads that share it take turns."""

    def _open(self, device: str, closer: Any) -> None:
        self._context = Context(device)
        self._pointer = c_void_p()
        self._lock = threading.RLock()
        self._busy = False
        self._gone = ""
        self._finalizer = _when_dropped(self, _close, closer, self._pointer, self._context)
        _handles.add(self)

    @contextmanager
    def _turn(self) -> Iterator[c_void_p]:
        with self._lock:
            if self._gone:
                raise ValueError(f"this {type(self).__name__} {self._gone}")
            if self._busy:
                raise RuntimeError(f"this {type(self).__name__} is in the middle of a call")
            try:
                self._busy = True
                yield self._pointer
            finally:
                self._busy = False

    def close(self) -> None:
        """Frees its memory now. That also happens when the last reference goes."""
        with self._lock:
            if not self._gone:
                with self._turn():
                    self._gone = "is closed"
                    self._finalizer()

    def __enter__(self: Self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> Any:
        raise TypeError(f"a {type(self).__name__} cannot be copied or pickled")


def _after_fork() -> None:
    """The thread that held a lock is not in the child, and has left its work half done."""
    for handle in _handles:
        handle._lock = threading.RLock()
        if handle._busy:
            handle._gone = "was in use when the process forked"
            handle._finalizer.detach()


os.register_at_fork(after_in_child=_after_fork)
