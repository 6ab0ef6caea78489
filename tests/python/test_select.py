"""Top k, quantiles, search, compaction and groups, against NumPy."""

import runpy

import numpy as np
import pytest
import warpkit as wk
from support import DEVICE, DTYPES, ROOT, draw, same, stable_order

SHAPES = [(1,), (300,), (7, 130), (4, 1, 9), (0, 5)]


@pytest.mark.parametrize("dtype", DTYPES)
def test_top_k_is_the_start_of_the_stable_sort(kind, rng, dtype):
    for shape in SHAPES:
        keys = draw(rng, dtype, shape)
        for axis in [None, *range(len(shape))]:
            length = keys.size if axis is None else shape[axis]
            k, largest = int(rng.integers(length + 1)), bool(rng.integers(2))
            order = stable_order(keys, axis, largest).take(range(k), axis)
            top, places = wk.top_k(kind.make(keys), k, axis, largest=largest, device=kind.device)
            same(kind.host(places), order)
            same(kind.host(top), np.take_along_axis(keys, order, axis))


@pytest.mark.parametrize("dtype", ["uint8", "int64", "float32", "float64"])
def test_quantiles(kind, rng, dtype):
    x, on = (rng.random((5, 40, 3)) * 200).astype(dtype), {"device": kind.device}
    given = kind.make(x)
    assert wk.median(given, **on) == np.median(x.astype(float))
    assert wk.quantile(given, 0.3, **on) == pytest.approx(np.quantile(x.astype(float), 0.3), 1e-15)
    for axis in (None, 0, 1, -1):
        for q in ([0.9, 0, 1, 0.25], [0.5], 0.5)[: 2 if axis is None else 3]:
            got, wanted = kind.host(wk.quantile(given, q, axis, **on)), np.quantile(x, q, axis)
            assert (got.shape, got.dtype) == (wanted.shape, np.median(x).dtype)
            np.testing.assert_allclose(got, wanted, rtol=1e-6)
    same(wk.median(x.T, 0, device=DEVICE), np.median(x.T, 0))
    assert np.isnan(wk.median([1, np.nan], device=DEVICE))
    assert wk.median([1, np.nan, 2], skip_nan=True, device=DEVICE) == 1.5


@pytest.mark.parametrize("dtype", DTYPES)
def test_unique(kind, rng, dtype):
    for shape in [*SHAPES, (6000,)]:
        keys = rng.choice(draw(rng, dtype, 40), shape)
        wanted = np.unique(keys.ravel(), True, True, True)
        got = wk.unique(kind.make(keys), True, True, True, device=kind.device)
        for part, right in zip(
            got, (*wanted[:2], wanted[2].reshape(shape), wanted[3]), strict=True
        ):
            same(kind.host(part), right)
        same(kind.host(wk.unique(kind.make(keys), device=kind.device)), wanted[0])
        distinct, inverse = wk.unique(keys.T, return_inverse=True, device=DEVICE)
        same(distinct[inverse], keys.T)


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int32", "float32", "float64"])
@pytest.mark.parametrize("op", ["sum", "min", "max", "mean", "count"])
def test_reduce_by_key(kind, rng, dtype, op):
    keys, values = rng.integers(-9, 30, 5000), rng.integers(0, 200, 5000).astype(dtype)
    groups = [values[keys == key] for key in np.unique(keys)]
    wanted = np.array([len(group) if op == "count" else getattr(group, op)() for group in groups])
    distinct, got = wk.reduce_by_key(kind.make(keys), kind.make(values), op, device=kind.device)
    same(kind.host(distinct), np.unique(keys))
    assert kind.host(got).dtype == kind.summed(wanted.dtype)
    np.testing.assert_allclose(kind.host(got), wanted, rtol=1e-6)


def test_runs_are_grouped_as_they_come(kind):
    keys, on = kind.make(np.array([7, 7, 3, 7, 7, 7])), {"device": kind.device, "consecutive": True}
    runs = wk.unique(keys, return_index=True, return_counts=True, **on)
    assert [kind.host(part).tolist() for part in runs] == [[7, 3, 7], [0, 2, 3], [2, 1, 3]]
    assert kind.host(wk.reduce_by_key(keys, keys, **on)[1]).tolist() == [14, 3, 21]


@pytest.mark.parametrize("axis", [None, 0, 1, -1])
@pytest.mark.parametrize("count", [0, 3, 2000])
def test_take(kind, rng, axis, count):
    a, indices = rng.random((5, 6, 7), np.float32), rng.integers(0, 5, count, np.int32)
    got = wk.take(kind.make(a), kind.make(indices), axis, device=kind.device)
    same(kind.host(got), np.take(a, indices, axis))
    with pytest.raises(ValueError, match="out of range"):
        wk.take(a, [0, -1], axis, device=DEVICE)


def test_groups_are_counted_without_values():
    assert wk.reduce_by_key([3, 1, 3], None, "count", device=DEVICE)[1].tolist() == [1, 2]
    assert wk.reduce_by_key([1, 1], [2, np.nan], skip_nan=True, device=DEVICE)[1].tolist() == [2]


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("side", ["left", "right"])
def test_searchsorted(kind, rng, dtype, side):
    keys, queries = np.sort(draw(rng, dtype, 999)), draw(rng, dtype, (20, 30))
    got = wk.searchsorted(kind.make(keys), kind.make(queries), side, device=kind.device)
    same(kind.host(got), np.searchsorted(keys, queries, side))
    same(wk.searchsorted(keys, queries.T, side), np.searchsorted(keys, queries.T, side))


@pytest.mark.parametrize("queries", [3, 2.5, [0, 3, 300, -1], [2.5, 7.0], 2**40])
def test_searchsorted_promotes(kind, queries):
    keys = np.array([1, 3, 3, 200], np.uint8)
    got = wk.searchsorted(kind.make(keys), queries, "right", device=kind.device)
    got = kind.host(got).tolist() if isinstance(queries, list) else got
    assert got == np.searchsorted(keys.astype(float), queries, "right").tolist()


def test_searchsorted_rounds_no_integers_to_a_narrow_float(kind):
    seconds = kind.make(np.arange(1_700_000_000, 1_700_000_009))
    assert wk.searchsorted(seconds, 1_700_000_003.5, device=kind.device) == 4
    keys, queries = kind.make(np.float32([2**24])), kind.make(np.int32([2**24 + 1]))
    assert kind.host(wk.searchsorted(keys, queries, device=kind.device)).tolist() == [1]


def test_searchsorted_descending():
    assert wk.searchsorted([9, 4, 4, 1], [4, 5], descending=True).tolist() == [1, 1]


@pytest.mark.parametrize("dtype", ["uint8", "float64", "complex64"])
def test_compress(kind, rng, dtype):
    items = rng.integers(0, 99, (6, 50, 4)).astype(dtype)
    for axis in (None, 0, 1, -1):
        length = items.size if axis is None else items.shape[axis]
        for mask in (rng.random(length) < 0.4, np.zeros(length, bool), 256 * np.arange(length - 1)):
            got = wk.compress(kind.make(mask), kind.make(items), axis, device=kind.device)
            same(kind.host(got), np.compress(mask, items, axis))


def test_compress_keeps_empty_slices(kind):
    mask, items = np.array([True, False, True]), np.zeros((3, 0), "float32")
    got = wk.compress(kind.make(mask), kind.make(items), 0, device=kind.device)
    same(kind.host(got), items[:2])


def test_the_sampling_example(mutable, rng):
    sample = runpy.run_path(str(ROOT / "examples/sample_tokens.py"))["sample"]
    logits, uniform = 3 * rng.normal(size=(200, 300)), rng.random(200)
    wanted = []
    for row, draw_ in zip(logits, uniform, strict=True):
        tokens = np.argsort(-row)[:20]
        totals = np.cumsum(np.exp(row[tokens] / 2))
        last = np.searchsorted(totals, 0.7 * totals[-1])
        wanted.append(tokens[np.searchsorted(totals, draw_ * totals[last])])
    xp = getattr(mutable, "module", np)
    got = sample(xp, mutable.make(logits), mutable.make(uniform), 20, 0.7, 2.0)
    assert mutable.host(got).tolist() == wanted


@pytest.mark.parametrize(
    "call, error, words",
    [
        (lambda: wk.top_k([1, 2], 3), ValueError, "k is 3: use 0 to 2"),
        (lambda: wk.top_k([1, 2], 1.0), TypeError, "k must be an integer"),
        (lambda: wk.quantile([1], 50), ValueError, "50"),
        (lambda: wk.quantile([1], [[0.5]]), TypeError, "q must be a real number"),
        (lambda: wk.median([]), ValueError, "no values"),
        (lambda: wk.searchsorted([[1]], 1), ValueError, "one dimension"),
        (lambda: wk.searchsorted([1], 1, "up"), ValueError, "left, right"),
        (lambda: wk.compress([1, 0, 1], [1, 2]), ValueError, "3 items, but a only 2"),
        (lambda: wk.reduce_by_key([1], [1, 2]), ValueError, "1 keys, but 2 values"),
        (lambda: wk.reduce_by_key([1], [1], "median"), ValueError, "use one of sum"),
        (lambda: wk.reduce_by_key([1], None), TypeError, "values holds Python objects"),
    ],
)
def test_refusals(call, error, words):
    with pytest.raises(error, match=words):
        call()
