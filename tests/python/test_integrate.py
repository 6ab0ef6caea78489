import math
import pickle

import numpy as np
import pytest
import scipy.integrate
import warpkit as wk
from support import DEVICE, host_only


def test_formulas_agree_with_quadpack(rng):
    for a, b, k in rng.uniform(-3, 3, (3, 3)).tolist():
        wanted, _ = scipy.integrate.quad(lambda x, k=k: math.exp(-x * x) * math.cos(k * x), a, b)
        result = wk.integrate(f"exp(-x^2) * cos({k} * x)", (a, b), device=DEVICE)
        assert result.value == pytest.approx(wanted, abs=1e-10)
        assert result.error < 1e-9 and result.evaluations > 0
    assert wk.integrate("exp(-t)", {"t": (0, math.inf)}, device=DEVICE).value == pytest.approx(1)


def test_rules_and_their_options():
    for rule, wanted in [("trapezoid", 5.0), ("simpson", 4.0)]:
        result = wk.integrate("x^3", (0, 2), rule=rule, n=2, device=DEVICE)
        assert (result.value, result.evaluations) == (pytest.approx(wanted), 3)
    over = {"x": (0, 1), "y": (0, 2)}
    first, again, other = (
        wk.integrate("x * y^2", over, n=4096, seed=seed, device=DEVICE) for seed in (1, 1, 2)
    )
    assert first == again != other
    assert first.value == pytest.approx(4 / 3, abs=5 * first.error)


@host_only
def test_functions_get_their_variables_in_order_and_may_call_back():
    result = wk.integrate(lambda b, a: b * a**2, {"b": (0, 1), "a": (0, 3)}, n=4096)
    assert result.value == pytest.approx(4.5, rel=1e-2)
    nested = wk.integrate(lambda y: wk.integrate("x", (0, y)).value, (0, 1))
    assert nested.value == pytest.approx(1 / 6)


@host_only
@pytest.mark.parametrize("rule", ["adaptive", "simpson", "qmc"])
@pytest.mark.parametrize("error", [ZeroDivisionError, StopIteration, GeneratorExit, SystemExit])
def test_a_functions_exception_comes_through_and_ends_its_calls(rule, error):
    calls = []

    def failing(x):
        calls.append(x)
        if len(calls) == 5:
            raise error("mine")
        return x

    with pytest.raises(error, match="mine"):
        wk.integrate(failing, (0, 1), rule=rule, n=None if rule == "adaptive" else 4096)
    assert len(calls) == 5


def test_a_missed_tolerance_keeps_the_best_value():
    with pytest.raises(wk.ConvergenceError) as raised:
        wk.integrate("x^2", (0, 1), rule="trapezoid", n=100, rtol=1e-12, device=DEVICE)
    for error in (raised.value, pickle.loads(pickle.dumps(raised.value))):
        assert error.value == pytest.approx(1 / 3, abs=2 * error.error) and 0 < error.error < 1e-4
    assert wk.integrate("x^2", (0, 1), rule="trapezoid", n=100, atol=1e-3, device=DEVICE).error > 0


@pytest.mark.parametrize("dtype", ["float32", "float64", "int16"])
def test_samples(kind, rng, dtype):
    y = (100 * rng.random(1001)).astype(dtype)
    for rule, theirs in [
        ("trapezoid", scipy.integrate.trapezoid),
        ("simpson", scipy.integrate.simpson),
    ]:
        got = wk.integrate_samples(kind.make(y), dx=0.25, rule=rule, device=kind.device)
        assert got == pytest.approx(theirs(y.astype(float), dx=0.25), rel=1e-12)


@host_only
@pytest.mark.parametrize(
    "call, error, words",
    [
        (lambda: wk.integrate("1/x", (0, 1)), wk.ConvergenceError, "diverges"),
        (
            lambda: wk.integrate("sin(1/x)", (0, 1), max_evaluations=200),
            wk.ConvergenceError,
            "evaluations",
        ),
        (lambda: wk.integrate("x +", (0, 1)), ValueError, "column"),
        (lambda: wk.integrate("x\0+1", (0, 1)), ValueError, "NUL"),
        (lambda: wk.integrate(3, (0, 1)), TypeError, "must be a str"),
        (lambda: wk.integrate("x", 1), TypeError, "pair of numbers"),
        (lambda: wk.integrate("1", {}), ValueError, "variable"),
        (lambda: wk.integrate("x", (0, 1), rule="gauss"), ValueError, "use one of auto"),
        (lambda: wk.integrate("x", (0, 1), rule="simpson", n=3), ValueError, "even"),
        (lambda: wk.integrate("x", (0, 1), rule="qmc", n=-1), ValueError, "n is -1"),
        (lambda: wk.integrate(lambda x: None, (0, 1)), TypeError, "f's result"),
        (lambda: wk.integrate(lambda x: np.exp(1j * x), (0, 1)), TypeError, "not complex128"),
        (lambda: wk.integrate_samples(np.eye(3)), ValueError, "one dimension"),
    ],
)
def test_refusals(call, error, words):
    with pytest.raises(error, match=words):
        call()
