import numpy as np
import pytest
import warpkit as wk
from support import DEVICE, DTYPES, draw, same, stable_order


@pytest.mark.parametrize("dtype", DTYPES)
def test_sorts_agree_with_numpy(kind, rng, dtype):
    for count in [0, 1, 33, 1025, 70_001]:
        keys = draw(rng, dtype, count)
        given = kind.make(keys)
        for descending in (False, True):
            options = {"descending": descending, "device": kind.device}
            order = stable_order(keys, descending=descending)
            result = kind.host(wk.sort(given, **options))
            same(result, keys[order])
            bits = f"u{keys.itemsize}"
            same(np.sort(result.view(bits)), np.sort(keys.view(bits)))
            same(kind.host(wk.argsort(given, **options)), order)
        assert kind.host(given).tobytes() == keys.tobytes()
    assert wk.last_run().device.startswith(DEVICE)


def test_every_axis_of_random_shapes(kind, rng):
    for _ in range(25):
        shape = tuple(
            rng.choice([0, 1, 2, 5, 37], rng.integers(1, 4), p=[0.05, 0.2, 0.25, 0.25, 0.25])
        )
        keys = draw(rng, rng.choice(["int16", "float64"]), shape)
        for axis in [None, *range(-len(shape), len(shape))]:
            descending = bool(rng.integers(2))
            options = {"descending": descending, "device": kind.device}
            order = stable_order(keys, axis, descending)
            same(kind.host(wk.argsort(kind.make(keys), axis, **options)), order)
            result = wk.sort(kind.make(keys), axis, **options)
            same(kind.host(result), np.take_along_axis(keys, order, axis))
            both = wk.sort(kind.make(keys), axis, return_indices=True, **options)
            assert kind.host(both[0]).tobytes() == np.take_along_axis(keys, order, axis).tobytes()
            same(kind.host(both[1]), order)


def test_other_libraries_words_change_nothing():
    table = np.array([[3, 1], [2, 4]])
    for words in ({"kind": "stable"}, {"kind": "quicksort"}, {"stable": True}):
        same(wk.sort(table, dim=0, **words), np.sort(table, 0))
        same(wk.argsort(table, 0, **words), np.argsort(table, 0))
    with pytest.raises(ValueError, match="kind is 'bubble'"):
        wk.sort(table, kind="bubble")


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("part", [np.s_[:], np.s_[1:-1], np.s_[::2, 1::3], np.s_[:, 4:5]])
def test_in_place_touches_only_its_view(mutable, rng, part, axis):
    wanted = draw(rng, "float64", (20, 30))
    whole = mutable.make(wanted)
    view = whole[part]
    assert wk.sort(view, axis, out=view, device=mutable.device) is view
    wanted[part] = np.sort(wanted[part], axis)
    same(mutable.host(whole), wanted)


@pytest.mark.parametrize(
    "source, target",
    [
        (np.s_[:50], np.s_[50:]),
        (np.s_[:60], np.s_[40:]),
        (np.s_[::2], np.s_[:50]),
        (np.s_[:50], np.s_[::2]),
    ],
)
def test_out_may_overlap_the_input(mutable, rng, source, target):
    wanted = draw(rng, "int64", 100)
    whole = mutable.make(wanted)
    wk.sort(whole[source], out=whole[target], device=mutable.device)
    wanted[target] = np.sort(wanted[source])
    same(mutable.host(whole), wanted)


@pytest.mark.parametrize("dtype, rest", [("int64", ()), ("float16", (3,)), ("complex64", (2, 2))])
def test_pairs_are_stable_with_any_values(kind, rng, dtype, rest):
    for count, descending in [(0, False), (5000, False), (5000, True)]:
        keys, values = (
            draw(rng, "float64", count),
            rng.integers(0, 999, (count, *rest)).astype(dtype),
        )
        order = stable_order(keys, descending=descending)
        pair = wk.sort_pairs(
            kind.make(keys), kind.make(values), descending=descending, device=kind.device
        )
        same(kind.host(pair[0]), keys[order])
        same(kind.host(pair[1]), values[order])


def test_pairs_in_place_crossed_and_by_a_column(mutable, rng):
    table = draw(rng, "int64", (300, 2))
    wanted = table[stable_order(table[:, 0])]
    for crossed in (False, True):
        given = mutable.make(table[:, 0]), mutable.make(table[:, 1])
        out = given[::-1] if crossed else given
        results = wk.sort_pairs(*given, out=out, device=mutable.device)
        for column in (0, 1):
            assert results[column] is out[column]
            same(mutable.host(out[column]), wanted[:, column])
    rows = mutable.make(table)
    wk.sort_pairs(rows[:, 0], rows, out=(None, rows), device=mutable.device)
    same(mutable.host(rows), wanted)


def test_pairs_move_texts_and_records():
    keys = [3, 1, 2]
    for values in (
        np.array(["three", "one", "two"]),
        np.array([(3, 0.3), (1, 0.1), (2, 0.2)], ">i2,f8"),
    ):
        same(wk.sort_pairs(keys, values, device=DEVICE)[1], values[[1, 2, 0]])


def test_merge(kind, rng):
    for sizes in [(0, 0), (0, 5), (3000, 1), (4000, 7000)]:
        a, b = (np.sort(draw(rng, "int64", size)) for size in sizes)
        wanted = np.sort(np.concatenate([a, b]))
        same(kind.host(wk.merge(kind.make(a), kind.make(b), device=kind.device)), wanted)
        falling = wk.merge(
            kind.make(a[::-1]), kind.make(b[::-1]), descending=True, device=kind.device
        )
        same(kind.host(falling), wanted[::-1])
    with pytest.raises(ValueError, match="not sorted|order"):
        wk.merge(kind.make([1, 2]), kind.make([2, 1]), device=kind.device)


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32", "int64"])
@pytest.mark.parametrize("place", [1, 16384, 16385, 69_999])
def test_merge_finds_the_first_key_out_of_order(dtype, place):
    keys = np.full(70_000, 2, dtype)
    keys[place:], keys[-1] = 1, 0
    with pytest.raises(ValueError, match=rf"\b{place}\b"):
        wk.merge(keys[:0], keys, device=DEVICE)


def test_merge_takes_what_numpy_calls_sorted(rng):
    """NumPy leaves the two zeros, and the NaNs, in any order among themselves."""
    a, b = (np.sort(draw(rng, "float64", 500), kind="stable") for _ in range(2))
    same(wk.merge(a, b, device=DEVICE), np.sort(np.concatenate([a, b])))
    with pytest.raises(ValueError, match="b is not in ascending order"):
        wk.merge(a, b[::-1], device=DEVICE)


@pytest.mark.parametrize(
    "call, error, words",
    [
        (lambda: wk.sort(3.0), ValueError, "single number"),
        (lambda: wk.argsort(np.array(3)), ValueError, "single number"),
        (lambda: wk.sort([1, 2], 1), ValueError, "axis is 1: use -1 to 0"),
        (lambda: wk.sort([1, 2], 0.5), TypeError, "axis must be an integer"),
        (lambda: wk.sort([1, 2], out=np.empty(2)), TypeError, "out holds float64"),
        (lambda: wk.sort([1, 2], out=np.empty(3, int)), ValueError, r"shape \(3,\)"),
        (lambda: wk.sort([1, 2], out=[0, 0]), ValueError, "writable"),
        (lambda: wk.sort_pairs([1, 2], [1, 2, 3]), ValueError, "2 keys"),
        (lambda: wk.sort_pairs([1, 2], 3), ValueError, "2 keys"),
        (lambda: wk.sort_pairs([[1, 2]], [1]), ValueError, "one dimension"),
        (lambda: wk.sort_pairs([1, 2], [None, 2]), TypeError, "Python objects"),
        (lambda: wk.sort_pairs([1, 2], np.empty((2, 0))), ValueError, "nothing to move"),
        (lambda: wk.sort_pairs([1, 2], [1, 2], out=np.empty(2)), TypeError, "tuple of two"),
        (lambda: wk.merge([1], [1.0]), TypeError, "a holds int64, but b holds float64"),
    ],
)
def test_refusals(call, error, words):
    with pytest.raises(error, match=words):
        call()
