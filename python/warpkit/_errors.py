"""The exceptions for which Python has no class of its own."""

from typing import Any


class DeviceError(RuntimeError):
    """The GPU failed while working. What the call was writing is undefined."""


class NoDeviceError(DeviceError):
    """The GPU that was asked for cannot be used. The message says why."""


class ConvergenceError(ArithmeticError):
    """An integral missed its tolerance or diverges, or a flow has become unstable.

    For an integral, `value` and `error` are the best that were reached, or NaN. For a sweep they
    are arrays, and `converged` says which of their elements can be trusted.
    """

    value: Any = float("nan")
    error: Any = float("nan")
    converged: Any = False
