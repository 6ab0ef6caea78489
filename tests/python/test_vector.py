import math

import numpy as np
import pytest
import warpkit as wk
from support import DEVICE, DTYPES, draw, same


def moderate(rng, dtype, count):
    if np.dtype(dtype).kind == "f":
        return rng.normal(size=count).astype(dtype)
    return rng.integers(max(np.iinfo(dtype).min, -100), 100, count).astype(dtype)


@pytest.mark.parametrize("dtype", DTYPES)
def test_reductions(kind, rng, dtype):
    x, y = moderate(rng, dtype, 20_011), moderate(rng, dtype, 20_011)
    given, on = kind.make(x), {"device": kind.device}
    number = float if x.dtype.kind == "f" else int
    for got, wanted in [
        (wk.sum(given, **on), math.fsum(x)),
        (wk.dot(given, kind.make(y), **on), math.fsum(x.astype(float) * y)),
        (wk.min(given, **on), float(x.min())),
        (wk.max(given, **on), float(x.max())),
    ]:
        assert type(got) is number
        assert got == pytest.approx(wanted, rel=0, abs=1e-4 if dtype == "float32" else 1e-10)
    assert wk.mean(given, **on) == pytest.approx(math.fsum(x) / x.size, rel=0, abs=1e-13)
    assert wk.norm(given, **on) == pytest.approx(np.linalg.norm(x.astype(float)), rel=1e-7)
    assert (wk.argmin(given, **on), wk.argmax(given, **on)) == (x.argmin(), x.argmax())


@pytest.mark.parametrize("dtype", ["uint8", "int32", "uint64", "float32", "float64"])
def test_elementwise_and_scans(kind, rng, dtype):
    for shape in [(), (0,), (7, 300)]:
        x, y = moderate(rng, dtype, shape), moderate(rng, dtype, shape)
        a, b, on = kind.make(x), kind.make(y), {"device": kind.device}
        same(kind.host(wk.add(a, b, **on)), np.asarray(np.add(x, y)))
        wanted = np.add(np.multiply(x.dtype.type(3), x), y)
        same(kind.host(wk.axpy(3, a, b, **on)), np.asarray(wanted))
        sums = kind.host(wk.cumsum(a, **on))
        assert sums.dtype == np.cumsum(x).dtype
        np.testing.assert_allclose(sums, np.cumsum(x, dtype=float), rtol=1e-6, atol=1e-6)
        same(kind.host(wk.cumsum(a, exclusive=True, **on))[1:], sums[:-1])
        same(kind.host(a), np.asarray(x))
        same(kind.host(b), np.asarray(y))


def test_any_overlap_of_out(mutable, rng):
    parts = [np.s_[:40], np.s_[20:60], np.s_[60:], np.s_[:80:2]]
    cases = [
        (wk.add, np.add),
        (lambda x, y, **more: wk.axpy(2, x, y, **more), lambda x, y: 2 * x + y),
        (lambda x, y, **more: wk.cumsum(x, **more), lambda x, y: np.cumsum(x)),
    ]
    for x, y, out in np.ndindex(4, 4, 4):
        for ours, theirs in cases:
            wanted = draw(rng, "int64", 100)
            whole = mutable.make(wanted)
            target = whole[parts[out]]
            assert (
                ours(whole[parts[x]], whole[parts[y]], out=target, device=mutable.device) is target
            )
            wanted[parts[out]] = theirs(wanted[parts[x]], wanted[parts[y]])
            same(mutable.host(whole), wanted)


def test_cumsum_is_as_wide_as_out():
    x = np.array([200, 100], np.uint8)
    assert wk.cumsum(x, out=np.empty(2, np.uint64), device=DEVICE).tolist() == [200, 300]
    assert wk.cumsum(x, out=x, device=DEVICE).tolist() == [200, 44]


def test_nan(kind):
    x, on = kind.make([1.0, np.nan, 3.0]), {"device": kind.device}
    for function, wanted in [
        (wk.sum, 4),
        (wk.min, 1),
        (wk.max, 3),
        (wk.mean, 2),
        (wk.norm, 10**0.5),
    ]:
        assert math.isnan(function(x, **on))
        assert function(x, skip_nan=True, **on) == pytest.approx(wanted)
    assert (wk.argmax(x, **on), wk.argmax(x, skip_nan=True, **on)) == (1, 2)
    assert wk.dot(x, x, skip_nan=True, **on) == 10
    assert kind.host(wk.cumsum(x, skip_nan=True, **on)).tolist() == [1, 1, 4]


def test_integers_are_exact():
    assert wk.sum(np.array([2**63, 2**63 - 1], np.uint64), device=DEVICE) == 2**64 - 1
    assert wk.sum([2**62, 2**62, -(2**62), 1], device=DEVICE) == 2**62 + 1
    assert wk.sum([], device=DEVICE) == 0


@pytest.mark.parametrize("bins, span", [(10, None), (1, None), (257, (-1.0, 0.5)), (4, (2, 2))])
def test_histogram(kind, rng, bins, span):
    for x in (rng.normal(size=(50, 200)), rng.integers(-9, 9, 999), np.full(5, 2.0), np.empty(0)):
        results = wk.histogram(kind.make(x), bins, span, device=kind.device)
        for got, wanted in zip(results, np.histogram(x, bins, span), strict=True):
            same(kind.host(got), wanted)


@pytest.mark.parametrize(
    "call, error, words",
    [
        (lambda: wk.sum([2**62, 2**62]), ValueError, "64"),
        (lambda: wk.min([]), ValueError, "no values"),
        (lambda: wk.add([1], [1.0]), TypeError, "x holds int64, but y holds float64"),
        (lambda: wk.add([1], [1, 2]), ValueError, "shape"),
        (lambda: wk.dot(np.eye(2), np.eye(2)), ValueError, "not matrices"),
        (lambda: wk.axpy(0.5, [1], [1]), ValueError, "whole number"),
        (lambda: wk.axpy(2**53 + 1, [1], [1]), ValueError, "alpha is 9007199254740993"),
        (lambda: wk.axpy("2", [1], [1]), TypeError, "alpha must be a real number"),
        (lambda: wk.histogram([1.0, np.nan]), ValueError, "give a range"),
        (lambda: wk.histogram([1], 2**64 + 1), ValueError, "bins is"),
        (lambda: wk.histogram([1], [0, 1, 2]), TypeError, "bins must be an integer"),
        (lambda: wk.histogram([1], 2, (1, 0)), ValueError, "must rise"),
    ],
)
def test_refusals(call, error, words):
    with pytest.raises(error, match=words):
        call()
