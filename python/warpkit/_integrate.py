"""Numerical integration."""

import math
from collections.abc import Callable, Mapping
from ctypes import byref, c_double
from dataclasses import dataclass
from threading import current_thread, main_thread
from typing import Any

from . import _library as c
from ._arguments import choice, interval, real, text, whole
from ._arrays import ArrayLike
from ._call import calling
from ._callbacks import INTEGRAND, PROGRESS, Callbacks
from ._context import Context, borrowed
from ._errors import ConvergenceError
from ._library import lib

_GRID_RULES = {"trapezoid": c.WK_RULE_TRAPEZOID, "simpson": c.WK_RULE_SIMPSON}
_RULES = {
    "auto": c.WK_RULE_AUTO,
    "adaptive": c.WK_RULE_ADAPTIVE,
    **_GRID_RULES,
    "qmc": c.WK_RULE_QMC,
}
Range = tuple[float, float]


@dataclass(frozen=True)
class Integral:
    value: float
    error: float  # an estimate; for "qmc", the standard error
    evaluations: int


def _run(context: Context, integral: Any, callbacks: Callbacks, watch: bool) -> Integral:
    try:
        if watch:
            context.call(lib.wk_set_progress_callback, PROGRESS, callbacks.watcher())
        status = lib.wk_integrate(integral, byref(c_double()))
    finally:
        lib.wk_set_progress_callback(context.pointer, None, None)
    callbacks.raise_failure()
    report = lib.wk_integral_report(integral).contents
    try:
        context.check(status)
    except ValueError as refusal:
        if report.outcome == c.WK_INTEGRAL_NOT_RUN:
            raise
        failure = ConvergenceError(*refusal.args)
        failure.value, failure.error = report.value, report.error
        raise failure from None
    context.note_run()
    return Integral(report.value, report.error, report.evaluations)


def integrate(
    f: str | Callable[..., float],
    over: Range | Mapping[str, Range],
    *,
    rule: str = "auto",
    n: int | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    max_evaluations: int | None = None,
    seed: int = 0,
    device: str = "auto",
) -> Integral:
    """Integrates a formula, or a function of one float for each variable.

    `over` is the range of x, or maps each variable's name to its range. `n` counts the intervals
    of "trapezoid" and "simpson", or the points of "qmc". An error above both `rtol` (1e-10) times
    the value and `atol` (0) is a ConvergenceError; unless one is given, only "adaptive" checks.
    """
    ranges = over if isinstance(over, Mapping) else {"x": over}
    callbacks = Callbacks()
    with (
        borrowed(device) as context,
        context.opened(lib.wk_integral_open, lib.wk_integral_close) as integral,
    ):

        def give(setter: Any, *arguments: Any) -> None:
            context.check(setter(integral, *arguments))

        for name, bounds in ranges.items():
            give(
                lib.wk_integral_over, text("a variable", name), *interval(f"{name}'s range", bounds)
            )
        if callable(f):
            count = len(ranges)
            user = callbacks.user_pointer(lambda x: real("f's result", f(*x[:count])), math.nan)
            give(lib.wk_integral_set_callback, INTEGRAND, user)
        else:
            give(lib.wk_integral_set_formula, text("f, unless it is a function,", f))
        give(lib.wk_integral_set_rule, choice("rule", rule, _RULES))
        give(lib.wk_integral_set_seed, whole("seed", seed, 0, 2**64 - 1))
        if n is not None:
            give(lib.wk_integral_set_count, whole("n", n, 1))
        if max_evaluations is not None:
            give(lib.wk_integral_set_max_evaluations, whole("max_evaluations", max_evaluations, 1))
        has_tolerance = rtol is not None or atol is not None
        if has_tolerance:
            relative = 1e-10 if rtol is None else real("rtol", rtol)
            give(lib.wk_integral_set_tolerance, relative, real("atol", atol or 0))
        # Watching for Ctrl-C takes the GIL a few hundred times, and only the main thread gets it.
        may_be_long = has_tolerance or max(n or 0, max_evaluations or 0) > 2**26
        watch = callable(f) or (may_be_long and current_thread() is main_thread())
        return _run(context, integral, callbacks, watch)


def integrate_samples(
    y: ArrayLike, *, dx: float = 1.0, rule: str = "trapezoid", device: str = "auto"
) -> float:
    """Integrates samples that are `dx` apart, by "trapezoid" or "simpson"."""
    method, spacing = choice("rule", rule, _GRID_RULES), real("dx", dx)
    with calling("y", y, device) as call:
        samples = call.numbers("y", y)
        if len(samples.shape) != 1:
            raise ValueError(f"y has the shape {samples.shape}, and must have one dimension")
        samples = call.packed(samples) if samples.dtype[0] == "f" else call.copy(samples, "float64")
        value = c_double()
        start = (method, samples.type, samples.address, samples.size)
        call.run(lib.wk_integrate_samples, *start, spacing, byref(value))
        return value.value
