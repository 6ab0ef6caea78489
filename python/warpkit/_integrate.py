"""Numerical integration."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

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
Range = tuple[float, float]


@dataclass(frozen=True)
class Integral:
    value: float
    error: float  # an estimate; for "qmc", the standard error
    evaluations: int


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
    ranges = [
        (text("a variable", name), interval(f"{name}'s range", bounds))
        for name, bounds in (over if isinstance(over, Mapping) else {"x": over}).items()
    ]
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
    integrand = f if callable(f) else text("f, unless it is a function,", f)
    value, error, evaluations, problem = c.integrate(device, integrand, ranges, options)
    if problem:
        failure = ConvergenceError(problem)
        failure.value, failure.error = value, error
        raise failure
    return Integral(value, error, evaluations)


def integrate_samples(
    y: ArrayLike, *, dx: float = 1.0, rule: str = "trapezoid", device: str = "auto"
) -> float:
    """Integrates samples that are `dx` apart, by "trapezoid" or "simpson"."""
    return c.integrate_samples(device, y, choice("rule", rule, _GRID_RULES), dx)
