"""Numerical integration."""

import dis
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from types import TracebackType
from typing import Any

import numpy as np

from . import _native as c
from ._arguments import choice, interval, real, text, whole
from ._errors import ConvergenceError
from ._families import ArrayLike

_GRID_RULES = {"trapezoid": c.WK_RULE_TRAPEZOID, "simpson": c.WK_RULE_SIMPSON}
_RULES = {
    "auto": c.WK_RULE_AUTO,
    "adaptive": c.WK_RULE_ADAPTIVE,
    **_GRID_RULES,
    "qmc": c.WK_RULE_QMC,
}
Range = tuple[float | str, float | str]


@dataclass(frozen=True)
class Integral:
    """In a sweep, `value` and `error` are arrays."""

    value: Any
    error: Any  # an estimate; for "qmc", the standard error
    evaluations: int


class _Excuses:
    """Where C gives an infinity or NaN, Python's arithmetic raises. The adaptive rule must be able
    to try such points. An exception from a `raise` statement is the function's own."""

    first: BaseException | None = None

    def __call__(self, error: BaseException, trace: TracebackType | None) -> float | None:
        last = trace
        while last and last.tb_next:
            last = last.tb_next
        is_raised = (
            last and dis.opname[last.tb_frame.f_code.co_code[last.tb_lasti]] == "RAISE_VARARGS"
        )
        if is_raised or type(error) not in (ZeroDivisionError, OverflowError, ValueError):
            return None
        if self.first is None:
            self.first = error.with_traceback(trace)
        return math.inf if isinstance(error, ZeroDivisionError) else math.nan


def _range(name: str, bounds: Any) -> tuple[Any, ...]:
    variable = text("a variable", name)
    if isinstance(bounds, tuple | list) and len(bounds) == 2 and str in map(type, bounds):
        what = f"a bound of {name}"
        return variable, *(
            text(what, b if isinstance(b, str) else repr(real(what, b))) for b in bounds
        )
    return variable, *interval(f"{name}'s range", bounds)


def _on_arrays(f: Callable[..., Any], variables: int, *arguments: Any) -> bytes:
    x = [np.frombuffer(column) for column in arguments[:variables]]
    with np.errstate(all="ignore"):
        y = np.asarray(f(*x, *arguments[variables:]))
    if y.dtype.kind not in "biuf":
        raise TypeError(f"f's result must be real numbers, not {y.dtype}")
    if y.shape not in (x[0].shape, ()):
        raise ValueError(f"f's result has the shape {y.shape}, but its arguments have {x[0].shape}")
    return (y if y.shape else np.full(x[0].shape, y)).astype(np.float64, copy=False).tobytes()


def _by_keyword(f: Callable[..., Any], names: list[str], *arguments: Any) -> Any:
    return f(*arguments[: -len(names)], **dict(zip(names, arguments[-len(names) :], strict=True)))


def _is_foreign(a: Any) -> bool:
    return hasattr(a, "__dlpack_device__") and not isinstance(a, np.ndarray)


def _rank(a: Any) -> int:
    return getattr(a, "ndim", 1) if _is_foreign(a) else np.ndim(a)


def _columns(arrays: dict[str, Any]) -> list[tuple[bytes, Any]]:
    columns = list(arrays.values())
    if not any(map(_is_foreign, columns)):
        columns = list(np.broadcast_arrays(*columns))
    return [(name.encode(), a) for name, a in zip(arrays, columns, strict=True)]


def integrate(
    f: str | Callable[..., Any],
    over: Range | Mapping[str, Range],
    *,
    rule: str = "auto",
    n: int | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    max_evaluations: int | None = None,
    seed: int = 0,
    params: Mapping[str, float | ArrayLike] | None = None,
    vectorized: bool = False,
    device: str = "auto",
) -> Integral:
    """Integrates a formula, or a function of one float for each variable.

    `over` is the range of x, or maps each variable's name to its range; a bound may be a formula in
    the variables before it. `n` counts the intervals of "trapezoid" and "simpson", or the points of
    "qmc". An error above both `rtol` (1e-10) times the value and `atol` (0) is a ConvergenceError;
    unless one is given, only "adaptive" checks.

    `params` names numbers for the formula, or keywords for the function. Arrays among them give an
    array of integrals. A `vectorized` function takes an array for each variable.
    """
    named = over.items() if type(over) is not tuple and isinstance(over, Mapping) else [("x", over)]
    ranges = [_range(name, bounds) for name, bounds in named]
    tolerances = None
    if rtol is not None or atol is not None:
        tolerances = 1e-10 if rtol is None else real("rtol", rtol), real("atol", atol or 0)
    options = (
        choice("rule", rule, _RULES),
        whole("seed", seed, 0, 2**64 - 1),
        0 if n is None else whole("n", n, 1),
        0 if max_evaluations is None else whole("max_evaluations", max_evaluations, 1),
        tolerances,
    )
    parameters, arrays = [], {}
    for name, given in (params or {}).items():
        is_array = not isinstance(given, float | int) and _rank(given) > 0
        parameters.append((text("a parameter", name), 0.0 if is_array else real(name, given)))
        if is_array:
            arrays[name] = given

    arguments, excuses = len(ranges), None
    integrand: Any = f if callable(f) else text("f, unless it is a function,", f)
    if callable(f):
        if params and arrays:
            integrand, arguments = partial(_by_keyword, f, list(params)), arguments + len(params)
        elif params:
            integrand = partial(f, **params)
        if vectorized:
            integrand = partial(_on_arrays, integrand, len(ranges))
        elif rule in ("auto", "adaptive") and n is None:
            excuses = _Excuses()

    problem = integrand, arguments, vectorized, excuses, parameters, ranges, options
    if arrays:
        value, error, ending, outcomes = c.integrate_sweep(device, problem, _columns(arrays))
    else:
        value, error, ending = c.integrate(device, problem)
    evaluations, cause = ending
    if not cause:
        return Integral(value, error, evaluations)
    excused = excuses.first if excuses else None
    if excused and not arrays and "the integrand is" in cause:
        raise excused
    failure = ConvergenceError(cause)
    failure.value, failure.error = value, error
    if arrays:
        converged = np.frombuffer(outcomes, np.uint8) == c.WK_INTEGRAL_CONVERGED
        failure.converged = converged.reshape(getattr(value, "shape", -1))
    raise failure from excused


def integrate_samples(
    y: ArrayLike,
    x: ArrayLike | None = None,
    *,
    dx: float = 1.0,
    rule: str = "trapezoid",
    device: str = "auto",
) -> float:
    """Integrates samples that lie at `x`, or are `dx` apart, by "trapezoid" or "simpson"."""
    if x is not None and dx != 1:
        raise ValueError("give x or dx, not both")
    return c.integrate_samples(device, y, x, choice("rule", rule, _GRID_RULES), dx)
