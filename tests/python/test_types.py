"""Keys that are not plain numbers: bools, times, records, and the columns of data frames."""

import numpy as np
import pytest
import warpkit as wk
from support import DEVICE, Kind, same

ON = {"device": DEVICE}


def times(rng, dtype, shape, missing=0.2):
    values = rng.integers(-50, 50, shape).astype(dtype)
    values[rng.random(shape) < missing] = "NaT"
    return values


@pytest.mark.parametrize("dtype", ["M8[s]", "m8[ns]", ">M8[D]"])
def test_nat_comes_last(rng, dtype):
    given = times(rng, dtype, (6, 50))
    keys = given.astype(given.dtype.newbyteorder("="))
    flat, before = keys.ravel(), given.tobytes()
    for axis in (None, 0, 1):
        same(wk.sort(given, axis, **ON), np.sort(keys, axis))
        same(wk.argsort(given, axis, **ON), np.argsort(keys, axis, kind="stable"))
    known = np.sort(flat[~np.isnat(flat)])
    falling = wk.sort(given, None, descending=True, **ON)
    same(falling[: known.size], known[::-1])
    assert np.isnat(falling[known.size :]).all()
    same(wk.top_k(given, 3, None, **ON)[0], known[:-4:-1])
    same(wk.top_k(given, 3, None, largest=False, **ON)[0], known[:3])
    same(wk.unique(given, **ON), np.unique(flat))
    same(wk.merge(np.sort(keys[0]), np.sort(keys[1]), **ON), np.sort(keys[:2], None))
    same(wk.searchsorted(np.sort(flat), keys, **ON), np.searchsorted(np.sort(flat), keys))
    same(wk.sort_pairs(given[0], given[0], **ON)[0], np.sort(keys[0]))
    assert np.isnat(wk.min(given, **ON)) and np.isnat(wk.max(given, **ON))
    assert wk.min(given, skip_nan=True, **ON) == known[0]
    assert wk.max(given, skip_nan=True, **ON) == known[-1]
    same(wk.max(given, 0, **ON), keys.max(0))
    assert given.tobytes() == before
    wk.sort(given, out=given, **ON)
    np.testing.assert_array_equal(given.astype(keys.dtype), np.sort(keys))


@pytest.mark.parametrize("missing", [(0, 0), (0, 0.3), (0.3, 0), (1, 0.3), (1, 1)])
@pytest.mark.parametrize("count", [0, 1, 40, 5000])
def test_nat_in_one_array_or_neither(rng, missing, count):
    a, b = (times(rng, "M8[ms]", count, share) for share in missing)
    same(wk.sort(a, **ON), np.sort(a))
    same(wk.lexsort([a, b], **ON), np.lexsort([a, b]))
    for side in ("left", "right"):
        same(wk.searchsorted(np.sort(a), b, side, **ON), np.searchsorted(np.sort(a), b, side))
    both = np.concatenate([a, b])
    same(wk.merge(np.sort(a), np.sort(b), **ON), np.sort(both))
    falling = [wk.sort(each, descending=True, **ON) for each in (a, b, both)]
    same(wk.merge(*falling[:2], descending=True, **ON), falling[2])
    if count:
        assert (wk.argmin(both, **ON), wk.argmax(both, **ON)) == (both.argmin(), both.argmax())


@pytest.mark.parametrize("order", ["N12", "1N2", "NN1", "1N2N", "N1NN", "12N3NNNN", "21N"])
def test_a_merge_refuses_times_out_of_order(order):
    given = np.array(["NaT" if letter == "N" else f"200{letter}" for letter in order], "M8[Y]")
    with pytest.raises(ValueError, match="a is not in ascending order"):
        wk.merge(given, np.sort(given), **ON)
    with pytest.raises(ValueError, match="b is not in ascending order"):
        wk.merge(np.sort(given), given, **ON)


def test_times_keep_their_unit():
    days, seconds = np.array([1, 3], "M8[D]"), np.array([86400 * 2, 86401], "M8[s]")
    assert wk.searchsorted(days, seconds).tolist() == [1, 1]
    assert wk.searchsorted(days, np.datetime64("1970-01-04")) == 1
    with pytest.raises(TypeError, match=r"a holds datetime64\[D\], but b holds datetime64\[s\]"):
        wk.merge(days, seconds)
    with pytest.raises(TypeError, match="x holds datetime64"):
        wk.sum(days)


def test_bools(kind, rng):
    flags, on = rng.random((9, 40)) < 0.3, {"device": kind.device}
    given = kind.make(flags)
    same(kind.host(wk.sort(given, **on)), np.sort(flags))
    same(kind.host(wk.argsort(given, **on)), np.argsort(flags, kind="stable"))
    same(kind.host(wk.cumsum(given, **on)), np.cumsum(flags))
    same(kind.host(wk.sum(given, 0, **on)), flags.sum(0))
    same(kind.host(wk.max(given, 0, **on)), flags.max(0))
    assert wk.max(given, **on) is True and wk.min(given, **on) is False
    assert (wk.sum(given, **on), wk.argmax(given, **on)) == (flags.sum(), flags.argmax())
    with pytest.raises(TypeError, match="x holds .*bool"):
        wk.add(given, given, **on)


@pytest.mark.parametrize("length", [1, 15, 300, 9000])
@pytest.mark.parametrize("usual", [False, True])
def test_extremes_of_bools(rng, length, usual):
    flags = np.full((12, length), usual)
    for row in flags[2:]:
        row[rng.integers(0, length, 2)] = not usual
    flags[1, -1] = not usual
    for name in ("min", "max", "argmin", "argmax"):
        ours, theirs = getattr(wk, name), getattr(np, name)
        assert [ours(row, **ON) for row in flags] == [theirs(row) for row in flags]
        for given in (flags, flags.T):
            assert ours(given, **ON) == theirs(given)
            for axis in (0, 1):
                same(ours(given, axis, **ON), theirs(given, axis))
    assert wk.last_run().device.startswith(DEVICE)


@pytest.mark.parametrize("transposed", [False, True])
def test_any_byte_but_zero_is_true(rng, transposed):
    raw = rng.choice(np.array([0, 1, 2, 255], "u1"), (30, 50))
    raw = raw.T if transposed else raw
    given, flags, before = raw.view(bool), raw != 0, raw.copy()
    assert (wk.sum(given, **ON), wk.mean(given, **ON)) == (flags.sum(), flags.mean())
    same(wk.cumsum(given, **ON), np.cumsum(flags))
    same(wk.argsort(given, **ON), np.argsort(flags, kind="stable"))
    same(wk.unique(given, return_counts=True, **ON)[1], np.bincount(flags.ravel()))
    for axis in (0, 1):
        same(wk.argmax(given, axis, **ON), flags.argmax(axis))
        same(wk.sum(given, axis, **ON), flags.sum(axis))
    assert wk.argmax(given, **ON) == flags.argmax()
    assert wk.argmin(np.array([255, 1], "u1").view(bool), **ON) == 0
    same(raw, before)


def test_bfloat16(rng):
    kind = Kind("torch")
    torch = kind.module
    keys = kind.make(rng.normal(size=(5, 3000))).to(torch.bfloat16)
    for descending in (False, True):
        wanted = torch.sort(keys, stable=True, descending=descending)
        assert all(
            map(torch.equal, wk.sort(keys, descending=descending, return_indices=True), wanted)
        )
    assert wk.top_k(keys, 9)[0].equal(keys.topk(9).values)
    assert wk.max(keys, 1).equal(keys.amax(1))
    assert wk.sum(keys) == pytest.approx(keys.double().sum().item())
    torch.testing.assert_close(wk.cumsum(keys, 1), keys.double().cumsum(1).to(keys.dtype))


def people(rng, shape):
    fields = [("name", "U5"), ("age", ">i2"), ("code", "S9"), ("at", "f4", 2), ("born", "M8[D]")]
    records = np.zeros(shape, fields)
    records["name"] = rng.choice(["", "Al", "Alba", "Émile", "al", "李"], shape)
    records["age"] = rng.integers(-1, 2, shape)
    records["code"] = rng.choice([b"", b"\xff", b"abcdefgh", b"abcdefghi"], shape)
    records["at"] = rng.integers(0, 2, (*shape, 2))
    records["born"] = rng.integers(0, 3, shape)
    return records


@pytest.mark.parametrize("order", [None, "age", ["code", "born"]])
@pytest.mark.parametrize("axis", [None, 0, -1])
def test_structured_arrays(rng, order, axis):
    for shape in [(500,), (30, 20), (0,)]:
        records = people(rng, shape)
        wanted = np.argsort(records, axis, "stable", order)
        same(wk.argsort(records, axis, order=order, **ON), wanted)
        same(wk.sort(records, axis, order=order, **ON), np.take_along_axis(records, wanted, axis))


def test_structured_arrays_in_place_and_descending():
    records = np.array([(1, 2.0), (2, 1.0), (1, 3.0)], [("a", "i4"), ("b", "f8")])
    got, order = wk.sort(records, descending=True, out=records, return_indices=True, **ON)
    assert got is records and records["b"].tolist() == [1, 3, 2] and order.tolist() == [1, 2, 0]
    with pytest.raises(ValueError, match="order names 'c': use a, b"):
        wk.sort(records, order="c")
    with pytest.raises(ValueError, match="not a structured array"):
        wk.sort([1], order="a")


def test_lexsort(kind, rng):
    for shape, axis in [((700,), -1), ((0,), 0), ((9, 40), 0), ((9, 40), -1)]:
        keys = [rng.integers(0, 4, shape).astype(dtype) for dtype in ("f8", "i1", "bool", "i8")]
        given = list(map(kind.make, keys))
        same(kind.host(wk.lexsort(given, axis, device=kind.device)), np.lexsort(keys, axis))
        falling = wk.lexsort(given, axis, descending=True, device=kind.device)
        same(kind.host(falling), np.lexsort([-key.astype(float) for key in keys], axis))


@pytest.mark.parametrize("count", [0, 9, 200, 5000])
def test_lexsort_by_many_narrow_keys(kind, rng, count):
    keys = [rng.integers(-1, 1, count).astype("int8" if i < 9 else "float16") for i in range(12)]
    got = wk.lexsort([kind.make(key) for key in keys], device=kind.device)
    same(kind.host(got), np.lexsort(keys))


def test_lexsort_takes_rows_strings_and_many_keys(rng):
    rows = rng.integers(0, 2, (300, 50))
    same(wk.lexsort(rows, **ON), np.lexsort(rows))
    names = ("Hertz", "Galilei", "Hertz"), ("Heinrich", "Galileo", "Gustav")
    assert wk.lexsort(names[::-1], **ON).tolist() == [1, 2, 0]
    for keys, words in [
        ([], "no keys"),
        ([[1], [1, 2]], "differ in length"),
        ([3, 1], "dimension"),
    ]:
        with pytest.raises(ValueError, match=words):
            wk.lexsort(keys)


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_columns_that_numpy_would_change_are_refused(library):
    frames = pytest.importorskip(library)
    dtype = "Int64" if library == "pandas" else frames.Int64
    assert wk.argsort(frames.Series([2**60 + 1, 2**60], dtype=dtype)).tolist() == [1, 0]
    assert wk.argsort(frames.Series([2.0, None, 1.0])).tolist() == [2, 0, 1]
    with pytest.raises(TypeError, match="missing values"):
        wk.argsort(frames.Series([2**60 + 1, None, 2**60], dtype=dtype))
    with pytest.raises(TypeError, match="missing values"):
        wk.sort(frames.DataFrame({"n": frames.Series([2**60 + 1, None], dtype=dtype)}), 0)
    if library == "pandas":
        assert wk.sum(frames.DataFrame({"n": [1, 2], "x": [0.5, 0.25]})) == 3.75
        with pytest.raises(TypeError, match="beside floats"):
            wk.argsort(frames.DataFrame({"x": [0.5, 0.25], "n": [2**60 + 1, 2**60]}), 0)
        ranked = frames.Categorical([1, 2, 3], [3, 2, 1], ordered=True)
        columns = [ranked, frames.Series(ranked), frames.CategoricalIndex(ranked)]
        assert wk.argsort(ranked.as_unordered()).tolist() == [0, 1, 2]
        with pytest.raises(TypeError, match="missing values"):
            wk.argsort(frames.Categorical([2**60 + 1, None, 2**60]))
    else:
        columns = [frames.Series(["a", "b"], dtype=frames.Enum(["b", "a"]))]
    for column in columns:
        with pytest.raises(TypeError, match="categories"):
            wk.argsort(column)
