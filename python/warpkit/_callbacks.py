"""Python code that C calls, with its exceptions carried back over C's frames.

ctypes prints and drops an exception that leaves a callback, and Ctrl-C can raise one on entering a
function, before any `try` in it. So C resumes a generator, which is already inside its `try`.
"""

from collections.abc import Callable, Generator
from ctypes import CFUNCTYPE, POINTER, c_double, c_int, c_void_p, py_object
from types import GeneratorType
from typing import Any

# The user pointer is the generator. The progress callback's last two arguments are not read.
INTEGRAND = CFUNCTYPE(c_double, py_object, POINTER(c_double))(GeneratorType.send)
PROGRESS = CFUNCTYPE(c_int, py_object, c_void_p)(GeneratorType.send)


class Callbacks:
    """Those of one call. It must outlive their use."""

    def __init__(self) -> None:
        self._failures: list[BaseException] = []
        self._servers: list[Generator[Any, Any, None]] = []

    def user_pointer(self, function: Callable[[Any], Any], after_failure: Any) -> int:
        server = _serve(function, after_failure, self._failures)
        next(server)
        self._servers.append(server)
        return id(server)

    def watcher(self) -> int:
        """For PROGRESS: lets signal handlers run, and stops the call after any exception."""
        return self.user_pointer(lambda _: 0, 1)

    def raise_failure(self) -> None:
        if self._failures:
            raise self._failures[0]


def _serve(
    function: Callable[[Any], Any], after_failure: Any, failures: list[BaseException]
) -> Generator[Any, Any, None]:
    result, calling = None, False
    try:
        while True:
            argument = yield result
            calling = True
            result = after_failure if failures else function(argument)
            calling = False
    except BaseException as failure:
        if isinstance(failure, GeneratorExit) and not calling:
            return
        failures.append(failure)
    while True:
        yield after_failure
