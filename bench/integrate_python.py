"""Integration from Python beside SciPy, on one thread, to a relative 1e-10. Prints Markdown.

Usage: python3 bench/integrate_python.py
"""

import math
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from checkout import warpkit as wk
from scipy import integrate

TOLERANCE: dict[str, float] = {"epsabs": 0, "epsrel": 1e-10}
Work = Callable[[], Any]


def seconds(work: Work, wanted: Any) -> float:
    """The median CPU time of the runs that fit in 0.2 s."""
    np.testing.assert_allclose(work(), wanted, rtol=1e-9)
    times: list[float] = []
    while sum(times) < 0.2:
        began = time.process_time()
        work()
        times.append(time.process_time() - began)
    return float(np.median(times))


def row(name: str, peer: str, theirs: Work, wanted: Any, f: Any, over: Any, **options: Any) -> None:
    ours = seconds(lambda: wk.integrate(f, over, device="cpu", **options).value, wanted)
    other = seconds(lambda: theirs()[0], wanted)
    print(
        f"| {name} | {ours * 1e3:.3g} ms | `{peer}` | {other * 1e3:.4g} ms | {other / ours:.2g} |"
    )


def gaussians(low: float, high: float) -> None:
    side = math.sqrt(math.pi) * (math.erf(high) - math.erf(low)) / 2
    row(
        f"2-D Gaussian, {low} to {high}",
        "dblquad",
        lambda: integrate.dblquad(
            lambda y, x: math.exp(-x * x - y * y), *(low, high) * 2, **TOLERANCE
        ),
        side**2,
        "exp(-x^2-y^2)",
        dict.fromkeys("xy", (low, high)),
    )
    row(
        f"3-D Gaussian, {low} to {high}",
        "tplquad",
        lambda: integrate.tplquad(
            lambda z, y, x: math.exp(-x * x - y * y - z * z), *(low, high) * 3, **TOLERANCE
        ),
        side**3,
        "exp(-x^2-y^2-z^2)",
        dict.fromkeys("xyz", (low, high)),
    )


def sweep(formula: str, f: Callable[[float], Any], high: float, a: Any, wanted: Any) -> None:
    row(
        f"`{formula}`, 0 to {high}, {len(a)} values",
        "quad_vec",
        lambda: integrate.quad_vec(f, 0, high, epsabs=0, epsrel=1e-10),
        wanted,
        formula,
        (0, high),
        params={"a": a},
    )


def main() -> None:
    wk.set_threads(1)
    print("| Integral | warpkit | Peer | Its time | Ratio |\n|---|--:|---|--:|--:|")
    for low, high in [(0, 1), (-5, 5), (-math.inf, math.inf)]:
        gaussians(low, high)

    a = np.linspace(0.5, 5, 1000)
    sweep("exp(-a*x^2)", lambda x: np.exp(-a * x**2), math.inf, a, np.sqrt(np.pi / a) / 2)
    sweep("sin(a*x)^2", lambda x: np.sin(a * x) ** 2, 1, a, 0.5 - np.sin(2 * a) / (4 * a))
    sweep("exp(-x)*cos(a*x)", lambda x: np.exp(-x) * np.cos(a * x), math.inf, a, 1 / (1 + a**2))

    def smooth(x: float) -> float:
        return math.exp(-x * x)

    def theirs() -> Any:
        return integrate.quad(smooth, 0, 1, **TOLERANCE)

    wanted = math.sqrt(math.pi) * math.erf(1) / 2
    row("`exp(-x^2)`, 0 to 1, a formula", "quad", theirs, wanted, "exp(-x^2)", (0, 1))
    row("the same, a function", "quad", theirs, wanted, smooth, (0, 1))
    row(
        "the same, vectorized",
        "quad",
        theirs,
        wanted,
        lambda x: np.exp(-x * x),
        (0, 1),
        vectorized=True,
    )


if __name__ == "__main__":
    main()
