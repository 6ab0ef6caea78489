"""Sorting and merging."""

import math
from typing import Any

from . import _library as c
from ._arguments import whole
from ._arrays import Array, ArrayLike
from ._call import Call, calling
from ._library import lib


def _direction(descending: bool) -> int:
    return c.WK_DESCENDING if descending else 0


def _flags(call: Call, descending: bool) -> int:
    return _direction(descending) | (c.WK_NO_WAIT if call.family.is_capturing() else 0)


def _axis(array: Array, axis: int) -> int:
    rank = len(array.shape)
    if rank == 0:
        raise ValueError(f"{array.name} is a single number, with no axis to sort along")
    return whole("axis", axis, -rank, rank - 1) % rank


def _swap_last(call: Call, array: Array, axis: int) -> Array:
    if axis == len(array.shape) - 1:
        return array
    return call.view(array.name, array.native.swapaxes(axis, -1))


def _along(call: Call, a: ArrayLike, axis: int | None) -> tuple[Array, int]:
    keys = call.numbers("a", a)
    if axis is None:
        return call.view("a", keys.native.reshape(keys.size)), 0
    return keys, _axis(keys, axis)


def _row_offsets(call: Call, rows: Array) -> Array | None:
    """None where one call of the plain sort does the work."""
    count = math.prod(rows.shape[:-1])
    if count == 1 or rows.size == 0:
        return None
    if call.family.is_capturing():
        raise ValueError("a sort of several rows cannot be captured in a CUDA graph")
    return call.view("offsets", call.family.count_up(count + 1) * rows.shape[-1])


def _one_dimension(array: Array) -> Array:
    if len(array.shape) != 1:
        raise ValueError(f"{array.name} has the shape {array.shape}, and must have one dimension")
    return array


def sort(
    a: ArrayLike,
    axis: int | None = -1,
    *,
    descending: bool = False,
    out: ArrayLike | None = None,
    device: str = "auto",
) -> Any:
    """Returns `a` sorted along an axis, or flattened if that is None. `out=a` sorts in place.

    NaNs come last in both directions, and no bit pattern changes.
    """
    with calling("a", a, device) as call:
        keys, axis = _along(call, a, axis)
        target = call.output("out", out, keys.shape, keys.dtype)
        target = target and _swap_last(call, target, axis)
        rows = _swap_last(call, keys, axis)
        offsets = _row_offsets(call, rows)
        work = call.to_overwrite(rows, target)
        start = (work.type, work.address, work.size)
        if offsets:
            segments = (offsets.address, offsets.size - 1)
            call.run(lib.wk_sort_segments, *start, *segments, _direction(descending))
        else:
            call.run(lib.wk_sort, *start, _flags(call, descending))
        return call.result(work if target else _swap_last(call, work, axis), target, out)


def argsort(
    a: ArrayLike, axis: int | None = -1, *, descending: bool = False, device: str = "auto"
) -> Any:
    """Returns the int64 positions that sort `a` along an axis. It is stable, descending too."""
    if getattr(a, "requires_grad", False):  # positions have no gradient to lose
        a = a.detach()  # type: ignore[union-attr]
    with calling("a", a, device) as call:
        keys, axis = _along(call, a, axis)
        rows = call.packed(_swap_last(call, keys, axis))
        offsets = _row_offsets(call, rows)
        order = call.empty(rows.shape, "int64")
        start = (rows.type, rows.address, rows.size)
        if offsets:
            segments = (offsets.address, offsets.size - 1)
            call.run(
                lib.wk_argsort_segments, *start, *segments, order.address, _direction(descending)
            )
            order.native -= offsets.native[:-1].reshape((*rows.shape[:-1], 1))
        else:
            call.run(lib.wk_argsort, *start, order.address, _flags(call, descending))
        return call.result(_swap_last(call, order, axis))


def sort_pairs(
    keys: ArrayLike,
    values: ArrayLike,
    *,
    descending: bool = False,
    out: tuple[ArrayLike | None, ArrayLike | None] = (None, None),
    device: str = "auto",
) -> tuple[Any, Any]:
    """Returns the keys sorted stably, and `values[i]` moved with `keys[i]`.

    The values may have any type and further dimensions. `out=(keys, values)` sorts in place.
    """
    if not isinstance(out, tuple) or len(out) != 2:
        raise TypeError("out must be a tuple of two arrays, for the keys and the values")
    with calling("keys", keys, device) as call:
        by = _one_dimension(call.numbers("keys", keys))
        moved = call.take("values", values)
        if moved.shape[:1] != by.shape:
            raise ValueError(f"there are {by.size} keys, but values has the shape {moved.shape}")
        key_target = call.output("out[0]", out[0], by.shape, by.dtype)
        value_target = call.output("out[1]", out[1], moved.shape, moved.dtype)
        # Filling one output must not spoil the other's input, as it could unless both are in place.
        pairs = ((by, key_target), (moved, value_target))
        in_place = all(to and to.address == source.address for source, to in pairs)
        by, moved = (call.to_overwrite(source, to if in_place else None) for source, to in pairs)
        value_size = math.prod(moved.shape[1:]) * moved.itemsize
        if value_size == 0 and by.size:
            raise ValueError(f"values has the shape {moved.shape}, which leaves nothing to move")
        arrays = (by.address, moved.address)
        call.run(
            lib.wk_sort_pairs, by.type, *arrays, value_size or 1, by.size, _flags(call, descending)
        )
        return call.result(by, key_target, out[0]), call.result(moved, value_target, out[1])


def _merge_stably(call: Call, a: Array, b: Array, both: Array, flags: int) -> None:
    """Other libraries' sorts mix -0 with +0, and NaNs, which only the merge of pairs accepts."""
    inputs = (a.address, a.address, a.size, b.address, b.address, b.size)
    outputs = (both.address, call.empty(both.shape, both.dtype).address)
    try:
        call.run(lib.wk_merge_pairs, both.type, *inputs, *outputs, both.itemsize, flags)
    except ValueError as error:
        raise ValueError(str(error).replace("_keys", "")) from None


def merge(a: ArrayLike, b: ArrayLike, *, descending: bool = False, device: str = "auto") -> Any:
    """Returns two sorted arrays as one. An input that is not sorted is a ValueError."""
    with calling("a", a, device) as call:
        first = call.packed(_one_dimension(call.numbers("a", a)))
        second = call.packed(_one_dimension(call.numbers("b", b)))
        if first.dtype != second.dtype:
            raise TypeError(f"a holds {first.dtype}, but b holds {second.dtype}")
        both = call.empty((first.size + second.size,), first.dtype)
        inputs = (first.address, first.size, second.address, second.size)
        flags = _direction(descending) | c.WK_CHECK_SORTED
        try:
            call.run(lib.wk_merge, first.type, *inputs, both.address, flags)
        except ValueError:
            if first.dtype[0] != "f":
                raise
            _merge_stably(call, first, second, both, flags)
        return call.result(both)
