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


@host_only
@pytest.mark.parametrize(
    "f, over, wanted",
    [
        (math.log, (0, 1), -1),
        (lambda x: 1 / math.sqrt(x), (0, 1), 2),
        (lambda x: math.sin(x) / x, (-1, 1), 2 * 0.946083070367183),
        (lambda x: 1 / math.sqrt(abs(x - 0.25)), (0, 1), 1 + math.sqrt(3)),
        (lambda x: x**3 / (math.exp(x / 1e14) - 1), (0, math.inf), math.pi**4 / 15 * 1e56),
        (lambda x: math.exp(-x / 1e-30), (0, 1), 1e-30),
        (lambda x, y: x * y, {"x": (0, 1), "y": (0, "x")}, 1 / 8),
    ],
)
def test_functions_need_no_value_at_singular_points(f, over, wanted):
    assert wk.integrate(f, over).value == pytest.approx(wanted, rel=1e-10, abs=0)


@host_only
def test_a_function_without_values_raises_its_own_error():
    with pytest.raises(ValueError, match="math domain error|expected a nonnegative"):
        wk.integrate(math.sqrt, (-1, 1))
    with pytest.raises(wk.ConvergenceError, match="diverges"):
        wk.integrate(lambda x: 1 / x, (-1, 1))


@host_only
@pytest.mark.parametrize("rule", ["auto", "qmc"])
def test_vectorized_functions_get_arrays(rule):
    sizes = []

    def f(x, y, *, k):
        sizes.append(len(x))
        return np.exp(-k * x) * np.log(y)

    over = {"x": (0, np.inf), "y": (0, 1)}
    result = wk.integrate(f, over, params={"k": 4}, vectorized=True, rule=rule)
    assert result.value == pytest.approx(-1 / 4, abs=4 * result.error)
    assert sum(sizes) == result.evaluations > 20 * len(sizes)
    assert wk.integrate(lambda x: 2, (0, 3), vectorized=True).value == pytest.approx(6)


def test_a_sweep_has_its_parameters_shape_and_kind(kind, rng):
    a, b = rng.uniform(0.5, 4, (2, 30, 10))
    params = {"a": kind.make(a), "c": 3, "b": kind.make(b)}
    result = wk.integrate("c * exp(-a * x)", (0, "b"), params=params, device=kind.device)
    assert type(result.value) is type(params["a"])
    off = abs(kind.host(result.value) + 3 * np.expm1(-a * b) / a)
    assert (off <= kind.host(result.error)).all() and off.max() < 1e-10


@host_only
@pytest.mark.parametrize("f", ["b * x^a", lambda x, b, a: b * x**a])
def test_a_sweep_broadcasts_and_keeps_what_converged(f):
    with pytest.raises(
        wk.ConvergenceError, match="2 of 6 failed; at index 0, where a = -1"
    ) as raised:
        wk.integrate(f, (0, 1), params={"a": [[-1], [0], [1]], "b": [1, 2]})
    assert raised.value.converged.tolist() == [[False] * 2, [True] * 2, [True] * 2]
    np.testing.assert_allclose(raised.value.value[1:], [[1, 2], [0.5, 1]])
    assert wk.integrate(f, (0, 1), params={"a": [], "b": 1}).value.shape == (0,)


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
        for count in (1000, 1001):
            x = np.cumsum(rng.uniform(0.5, 1, count))
            got = wk.integrate_samples(
                kind.make(y[:count]), kind.make(x), rule=rule, device=kind.device
            )
            is_old = rule == "simpson" and count == 1000  # before 1.11, SciPy ended otherwise
            assert got == pytest.approx(
                theirs(y[:count].astype(float), x=x), rel=1e-2 if is_old else 1e-12
            )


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
        (lambda: wk.integrate(lambda x: 0, (0, 1)), wk.ConvergenceError, "was 0 wherever"),
        (lambda: wk.integrate(lambda x: x[1:], (0, 1), vectorized=True), ValueError, "shape"),
        (lambda: wk.integrate(lambda x: 1j * x, (0, 1), vectorized=True), TypeError, "real"),
        (lambda: wk.integrate("a", (0, 1), params={"a": "2"}), TypeError, "a must be a real"),
        (lambda: wk.integrate("a", (0, 1), params={"a": [1]}, rule="qmc"), ValueError, "sweeps"),
        (lambda: wk.integrate("x", (0, "y")), ValueError, "column 1"),
        (lambda: wk.integrate_samples([1, 2], [1]), ValueError, "1 positions for 2"),
        (lambda: wk.integrate_samples(np.eye(3)), ValueError, "one dimension"),
    ],
)
def test_refusals(call, error, words):
    with pytest.raises(error, match=words):
        call()
