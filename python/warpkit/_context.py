"""Settings of the whole process, and the base of the objects that have a context of their own."""

import os
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from . import _native as c
from ._arguments import whole

_handles: "weakref.WeakSet[Handle]" = weakref.WeakSet()


def release_memory() -> None:
    """Frees the scratch memory that calls keep for the next ones, on the host and on GPUs."""
    c.release_memory()


def set_threads(threads: int | None) -> None:
    """Sets the CPU threads of each later call. None restores the default, OMP_NUM_THREADS."""
    c.set_threads(0 if threads is None else whole("threads", threads, 1, 1024))


@dataclass(frozen=True)
class Run:
    device: str  # "cpu", "gpu:N" or "opencl:N"
    method: str  # for people; the words may change


def last_run() -> Run | None:
    """Where and how this thread's last computation ran, or None before the first."""
    device, method = c.last_run()
    return Run(device, method) if device else None


T = TypeVar("T")
Self = TypeVar("Self", bound="Handle")


class Handle:
    """A C object with its own context. Threads that share it take turns."""

    def _open(self, device: str) -> None:
        self._context = c.Context(device)
        self._lock = threading.RLock()
        self._busy = False
        self._gone = ""
        _handles.add(self)

    def _check_free(self) -> None:
        if self._gone:
            raise ValueError(f"this {type(self).__name__} {self._gone}")
        if self._busy:
            raise RuntimeError(f"this {type(self).__name__} is in the middle of a call")

    def _call(self, function: Callable[..., T], *arguments: Any) -> T:
        """A turn of one call on the context, which saves a microsecond."""
        with self._lock:
            self._check_free()
            try:
                self._busy = True
                return function(self._context, *arguments)
            finally:
                self._busy = False

    @contextmanager
    def _turn(self) -> Iterator[c.Context]:
        with self._lock:
            self._check_free()
            try:
                self._busy = True
                yield self._context
            finally:
                self._busy = False

    def close(self) -> None:
        """Frees its memory now. That also happens when the last reference goes."""
        with self._lock:
            if not self._gone:
                with self._turn():
                    self._gone = "is closed"
                    self._context.close()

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


os.register_at_fork(after_in_child=_after_fork)
