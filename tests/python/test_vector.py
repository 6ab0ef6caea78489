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
        assert sums.dtype == (dtype if dtype == "uint64" else kind.summed(np.cumsum(x).dtype))
        np.testing.assert_allclose(sums, np.cumsum(x, dtype=float), rtol=1e-6, atol=1e-6)
        same(kind.host(wk.cumsum(a, exclusive=True, **on))[1:], sums[:-1])
        same(kind.host(a), np.asarray(x))
        same(kind.host(b), np.asarray(y))


@pytest.mark.parametrize("dtype", ["uint8", "int32", "float16", "float32", "float64"])
@pytest.mark.parametrize("name", ["sum", "min", "max", "mean", "argmin", "argmax", "norm"])
def test_reductions_by_axis(kind, rng, dtype, name):
    theirs = np.linalg.norm if name == "norm" else getattr(np, name)
    for shape in [(50,), (3, 70), (4, 1, 5)]:
        x = moderate(rng, dtype, shape)
        for axis, keep in [(None, True), (0, False), (0, True), (-1, False), (-1, True)]:
            got = kind.host(
                getattr(wk, name)(kind.make(x), axis, keepdims=keep, device=kind.device)
            )
            wanted = theirs(x.astype(float), axis=axis, keepdims=keep)
            assert (got.shape, got.dtype) == (wanted.shape, kind.summed(theirs(x).dtype))
            np.testing.assert_allclose(got, wanted, rtol=1e-3 if dtype == "float16" else 1e-6)


@pytest.mark.parametrize("dtype", ["int8", "float64"])
def test_cumsum_by_axis(kind, rng, dtype):
    for shape in [(4, 50, 3), (0, 3), (3, 0)]:
        x = moderate(rng, "int8", shape).astype(dtype)
        for axis in range(len(shape)):
            same(kind.host(wk.cumsum(kind.make(x), axis, device=kind.device)), np.cumsum(x, axis))
            same(kind.host(wk.sum(kind.make(x), axis, device=kind.device)), np.sum(x, axis))


def test_transposed_arrays(mutable, rng):
    x, y = moderate(rng, "int32", (6, 7)), moderate(rng, "int32", (7, 6))
    a, b, on = mutable.make(x).T, mutable.make(y), {"device": mutable.device}
    for left, right, wanted in [(a, a, 2 * x.T), (a, b, x.T + y), (b, a, x.T + y)]:
        for out in (None, mutable.make(y), mutable.make(x).T):
            same(mutable.host(wk.add(left, right, out=out, **on)), wanted)
    assert (wk.sum(a, **on), wk.argmax(a, **on)) == (x.sum(), x.T.argmax())
    same(mutable.host(wk.max(a, 0, **on)), x.T.max(0))
    with pytest.raises(ValueError, match=r"x has the shape \(7, 6\), but y \(6, 7\)"):
        wk.add(a, b.T)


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


@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_histogram_has_numpys_edges_for_narrow_floats(kind, rng, dtype):
    assert wk.histogram(np.float32([0.7]), 10, (0, 1), device=DEVICE)[0].argmax() == 7
    for _ in range(20):
        bins, (low, high) = (
            int(rng.integers(1, 40)),
            np.sort(rng.integers(-30, 30, 2) / 10) + [0, 1],
        )
        near = np.linspace(low, high, bins + 1).astype(dtype)
        x = np.concatenate([near, np.nextafter(near, near + 1), np.nextafter(near, near - 1)])
        for values, span in [(near, None), (x, (float(low), float(high)))]:
            counts, edges = wk.histogram(kind.make(values), bins, span, device=kind.device)
            wanted = np.histogram_bin_edges(values, bins, span)
            same(kind.host(edges), wanted.astype(float))
            same(kind.host(counts), np.histogram(values, wanted)[0])
    coarse = np.array([1000, 1000.5, 1001], dtype)
    assert wk.histogram(coarse, 10**5, device=DEVICE)[0][[0, 50_000, -1]].tolist() == [1, 1, 1]


@pytest.mark.parametrize(
    "call, error, words",
    [
        (lambda: wk.sum([2**62, 2**62]), ValueError, "64"),
        (lambda: wk.min(np.ones((2, 0)), 1), ValueError, "no values"),
        (lambda: wk.sum([1], 0, dim=0), TypeError, "axis or dim"),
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


@pytest.mark.parametrize("shape", [(2, 3, 4, 5), (3, 40, 30), (2, 0, 3), (0, 2000, 3)])
@pytest.mark.parametrize("order", "CF")
def test_every_axis_of_several(kind, rng, shape, order):
    x = rng.integers(-99, 99, shape).astype(float, order=order)
    given = kind.make(x) if order == "C" else x
    host = kind.host if order == "C" else np.asarray
    for axis in range(len(shape)):
        for name in ("sum", "argmax")[: 1 + bool(shape[axis])]:
            for keep in (False, True):
                got = host(getattr(wk, name)(given, axis, keepdims=keep, device=kind.device))
                same(got, getattr(np, name)(x, axis, keepdims=keep))


def test_the_norm_of_no_values_is_zero():
    assert wk.norm(np.ones((2, 0)), 1).tolist() == [0, 0]


@pytest.mark.parametrize("shape", [(7, 140_000), (140_000, 3)])
def test_wide_and_tall_matrices_have_the_bits_of_their_transpose(kind, rng, shape):
    x = rng.normal(size=shape)
    for call in (wk.sum, wk.max, wk.argmin):
        got = kind.host(call(kind.make(x), 0, device=kind.device))
        same(got, call(x.T.copy(), 1, device="cpu"))
        np.testing.assert_allclose(got, getattr(np, call.__name__)(x, 0), atol=1e-9)
