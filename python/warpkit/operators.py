"""Registers warpkit's calls as the PyTorch operators `torch.ops.warpkit.*`.

The package imports this by itself when it needs to. A program imports it only to load a traced or
exported model in which they occur, if it has imported warpkit before PyTorch. Its functions are
those of _native.pyi, for _routing.py.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.autograd import forward_ad

from . import _native as c
from ._histogram import count_in_bins
from ._routing import is_recording

_library = torch.library.Library("warpkit", "DEF")
_ops = torch.ops.warpkit
_OPS = ["sum", "min", "max", "mean", "count", "argmin", "argmax", "norm"]  # by wk_op


def _has_gradient(given: Any) -> bool:
    if isinstance(given, list):
        return any(map(_has_gradient, given))
    return isinstance(given, Tensor) and (
        (given.requires_grad and torch.is_grad_enabled())
        or forward_ad.unpack_dual(given).tangent is not None
    )


def _no_gradient(*arguments: Any) -> Any:
    raise TypeError("a tensor requires a gradient, and this call computes none: pass its detach()")


def _packed(given: Any) -> Any:
    if isinstance(given, tuple | list):
        return type(given)(map(_packed, given))
    return given.contiguous()


def _places(given: Any) -> list[str]:
    if isinstance(given, tuple | list):
        return [place for part in given for place in _places(part)]
    return [str(given.device)] if isinstance(given, Tensor) else []


def _followed_by(function: Callable[..., Any], *last: Any) -> Callable[..., Any]:
    return lambda *arguments: function(*arguments, *last)


def _by_rows(operator: Any) -> Callable[..., Any]:
    """Under vmap, a batch is more rows."""

    def batched(_: Any, dims: tuple[Any, ...], a: Tensor, axis: int | None, *rest: Any) -> Any:
        a = a.movedim(dims[0], 0)
        if axis is None:
            a, axis = a.unsqueeze(-1).flatten(1), -1
        if not -a.ndim < axis < a.ndim - 1:
            raise ValueError(f"axis is {axis}, in {a.ndim - 1} dimensions")
        found = operator(a, axis + (axis >= 0), *rest)
        return found, (0, 0) if isinstance(found, tuple) else 0

    return batched


def _define(
    schema: str,
    run: Callable[..., Any],
    shapes: Callable[..., Any],
    with_gradient: Callable[..., Any] | None = _no_gradient,
    by_rows: bool = False,
) -> None:
    """`run` takes the schema's arguments with the last, the device, first; `shapes` takes them as
    they are. So does `with_gradient`, which stands in where an input has a gradient or a tangent;
    it is None where no output has any."""
    name = schema.partition("(")[0]
    _library.define(schema, tags=(torch.Tag.pt2_compliant_tag,))
    operator = getattr(_ops, name).default

    def kernel(*arguments: Any) -> Any:
        with torch.no_grad():
            return _packed(run(arguments[-1], *arguments[:-1]))

    def differentiate(*arguments: Any) -> Any:
        if with_gradient and any(map(_has_gradient, arguments)):
            return with_gradient(*arguments)
        with torch._C._AutoDispatchBelowAutograd():
            return operator(*arguments)

    def fake(*arguments: Any) -> Any:
        if len(places := set(_places(arguments))) > 1:
            raise TypeError(f"the arrays of one call must be in one place, not {sorted(places)}")
        return shapes(*arguments)

    _library.impl(name, kernel, "CompositeExplicitAutograd")
    _library.impl(name, differentiate, "Autograd")
    torch.library.register_fake(operator, fake, lib=_library)
    if by_rows:
        torch.library.register_vmap(operator, _by_rows(operator), lib=_library)


# ---- Shapes and types ----


def _like(a: Tensor, axis: int | None, dtype: Any = None, length: Any = None) -> Tensor:
    shape = [a.numel()] if axis is None else list(a.shape)
    if length is not None:
        shape[axis or 0] = length
    return a.new_empty(shape, dtype=dtype)


def _without(a: Tensor, axis: int | None) -> list[int]:
    return [] if axis is None else [n for i, n in enumerate(a.shape) if i != axis % a.ndim]


def _reduced_type(x: Tensor, op: str) -> Any:
    if op in ("count", "argmin", "argmax"):
        return torch.int64
    if op in ("min", "max") or x.is_floating_point() or (op, x.dtype) == ("sum", torch.uint64):
        return x.dtype
    return torch.int64 if op == "sum" else torch.float64


def _number_type(x: Tensor, op: str) -> Any:
    """What holds all the bits of the Python number that the call gives outside an operator."""
    dtype = _reduced_type(x, op)
    return torch.float64 if dtype.is_floating_point else dtype


def _unknown_length() -> Any:
    return torch.library.get_ctx().new_dynamic_size()


def _number(tensor: Tensor) -> Any:
    has_no_value = tensor.is_meta or isinstance(tensor, torch._subclasses.FakeTensor)
    return tensor if is_recording(torch) or has_no_value else tensor.item()


def _into(out: Tensor | None, found: Tensor) -> Tensor:
    if out is None:
        return found
    if out.dtype != found.dtype:
        raise TypeError(f"out holds {out.dtype}, but the result is {found.dtype}")
    if out.shape != found.shape:
        raise ValueError(
            f"out has the shape {tuple(out.shape)}, but the result {tuple(found.shape)}"
        )
    return out.copy_(found)


# ---- Sorts. A sorted value's gradient is that of a gather. ----


def _picked(a: Tensor, axis: int | None, positions: Tensor) -> tuple[Tensor, Tensor]:
    return (
        a.reshape(-1).gather(0, positions) if axis is None else a.gather(axis, positions)
    ), positions


def _sort_by_gather(a: Tensor, axis: int | None, *rest: Any) -> tuple[Tensor, Tensor]:
    return _picked(a, axis, _ops.argsort(a, axis, *rest))


def _pairs_by_gather(keys: Tensor, values: Tensor, *rest: Any) -> tuple[Tensor, Tensor]:
    if keys.ndim != 1 or values.shape[:1] != keys.shape:
        raise ValueError(
            f"keys has the shape {tuple(keys.shape)}, but values {tuple(values.shape)}"
        )
    order = _ops.argsort(keys, 0, *rest)
    return keys.index_select(0, order), values.index_select(0, order)


_define(
    "sort(Tensor a, int? axis, bool descending, str device) -> Tensor",
    _followed_by(c.sort, None, False),
    lambda a, axis, *_: _like(a, axis),
    lambda *arguments: _sort_by_gather(*arguments)[0],
    by_rows=True,
)
_define(
    "sort_with_indices(Tensor a, int? axis, bool descending, str device) -> (Tensor, Tensor)",
    _followed_by(c.sort, None, True),
    lambda a, axis, *_: (_like(a, axis), _like(a, axis, torch.int64)),
    _sort_by_gather,
    by_rows=True,
)
_define(
    "argsort(Tensor a, int? axis, bool descending, str device) -> Tensor",
    c.argsort,
    lambda a, axis, *_: _like(a, axis, torch.int64),
    None,
    by_rows=True,
)
_define(
    "sort_pairs(Tensor keys, Tensor values, bool descending, str device) -> (Tensor, Tensor)",
    _followed_by(c.sort_pairs, None, None),
    lambda keys, values, *_: (_like(keys, 0), _like(values, 0)),
    _pairs_by_gather,
)
_define(
    "lexsort(Tensor[] keys, bool descending, str device) -> Tensor",
    c.lexsort,
    lambda keys, *_: _like(keys[0], 0, torch.int64),
    None,
)
_define(
    "merge(Tensor a, Tensor b, bool descending, str device) -> Tensor",
    c.merge,
    lambda a, b, *_: a.new_empty(a.numel() + b.numel()),
)


def sort(device: str, a: Tensor, axis: Any, descending: bool, out: Any, indices: bool) -> Any:
    if not indices:
        return _into(out, _ops.sort(a, axis, descending, device))
    values, order = _ops.sort_with_indices(a, axis, descending, device)
    return _into(out, values), order


def argsort(device: str, *arguments: Any) -> Any:
    return _ops.argsort(*arguments, device)


def sort_pairs(device: str, keys: Tensor, values: Tensor, descending: bool, *out: Any) -> Any:
    keys, values = _ops.sort_pairs(keys, values, descending, device)
    return _into(out[0], keys), _into(out[1], values)


def lexsort(device: str, *arguments: Any) -> Any:
    return _ops.lexsort(*arguments, device)


def merge(device: str, *arguments: Any) -> Any:
    return _ops.merge(*arguments, device)


# ---- Selection and groups ----


def _quantile_shapes(a: Tensor, axis: int | None, q: list[float], *_: Any) -> Tensor:
    return a.new_empty([len(q), *_without(a, axis)], dtype=_reduced_type(a, "mean"))


def _unique_shapes(a: Tensor, index: bool, inverse: bool, counts: bool, *_: Any) -> list[Tensor]:
    length = _unknown_length()
    shapes = [[length]] * index + [list(a.shape)] * inverse + [[length]] * counts
    return [a.new_empty(length), *(a.new_empty(shape, dtype=torch.int64) for shape in shapes)]


def _group_shapes(keys: Tensor, values: Any, op: str, *_: Any) -> tuple[Tensor, Tensor]:
    length = _unknown_length()
    return keys.new_empty(length), keys.new_empty(length, dtype=_reduced_type(values, op))


_define(
    "top_k(Tensor a, int? axis, SymInt k, bool largest, str device) -> (Tensor, Tensor)",
    c.top_k,
    lambda a, axis, k, *_: (_like(a, axis, None, k), _like(a, axis, torch.int64, k)),
    lambda a, axis, *rest: _picked(a, axis, _ops.top_k(a.detach(), axis, *rest)[1]),
    by_rows=True,
)
_define(
    "quantiles(Tensor a, int? axis, float[] q, bool skip_nan, str device) -> Tensor",
    c.quantile,
    _quantile_shapes,
)
_define(
    "quantile(Tensor a, float q, bool skip_nan, str device) -> Tensor",
    lambda device, a, *rest: a.new_tensor(c.quantile(device, a, None, *rest), dtype=torch.float64),
    lambda a, *_: a.new_empty((), dtype=torch.float64),
)
_define(
    "searchsorted(Tensor a, Tensor v, bool right, bool descending, str device) -> Tensor",
    c.searchsorted,
    lambda a, v, *_: _like(v, 0, torch.int64),
    None,
)
_define(
    "compress(Tensor a, int? axis, Tensor condition, str device) -> Tensor",
    c.compress,
    lambda a, axis, *_: _like(a, axis, None, _unknown_length()),
)
_define(
    "take(Tensor a, int? axis, Tensor indices, str device) -> Tensor",
    c.take,
    lambda a, axis, indices, _: _like(a, axis, None, indices.shape[0]),
)
_define(
    "unique(Tensor a, bool index, bool inverse, bool counts, bool runs, str device) -> Tensor[]",
    lambda *arguments: list(c.unique(*arguments)),
    _unique_shapes,
)
_define(
    "reduce_by_key(Tensor keys, Tensor? values, str op, bool skip_nan, bool runs, str device)"
    " -> (Tensor, Tensor)",
    lambda device, keys, values, op, *rest: c.reduce_by_key(
        device, keys, values, _OPS.index(op), *rest
    ),
    _group_shapes,
)


def top_k(device: str, *arguments: Any) -> Any:
    return _ops.top_k(*arguments, device)


def quantile(device: str, a: Tensor, axis: int | None, q: Any, skip_nan: bool) -> Any:
    if isinstance(q, list):
        return _ops.quantiles(a, axis, q, skip_nan, device)
    if axis is None:
        return _number(_ops.quantile(a, q, skip_nan, device))
    return _ops.quantiles(a, axis, [q], skip_nan, device)[0]


def searchsorted(device: str, *arguments: Any) -> Any:
    return _ops.searchsorted(*arguments, device)


def compress(device: str, *arguments: Any) -> Any:
    return _ops.compress(*arguments, device)


def take(device: str, *arguments: Any) -> Any:
    return _ops.take(*arguments, device)


def unique(device: str, *arguments: Any) -> Any:
    return tuple(_ops.unique(*arguments, device))


def reduce_by_key(device: str, keys: Tensor, values: Any, op: int, *rest: bool) -> Any:
    return _ops.reduce_by_key(keys, values, _OPS[op], *rest, device)


# ---- Vectors ----


def _reduce(device: str, x: Tensor, op: str, axis: int | None, keep: bool, skip: bool) -> Any:
    found = c.reduce(device, x, _OPS.index(op), axis, keep, skip)
    return found if isinstance(found, Tensor) else x.new_tensor(found, dtype=_number_type(x, op))


def _reduced_shapes(x: Tensor, op: str, axis: int | None, keep: bool, *_: Any) -> Tensor:
    if axis is None:
        dtype = _reduced_type(x, op) if keep else _number_type(x, op)
        return x.new_empty([1] * x.ndim if keep else [], dtype=dtype)
    dtype = _reduced_type(x, op)
    return _like(x, axis, dtype, 1) if keep else x.new_empty(_without(x, axis), dtype=dtype)


def _bin_shapes(x: Tensor, bins: int, *_: Any) -> tuple[Tensor, Tensor]:
    return x.new_empty(bins, dtype=torch.int64), x.new_empty(bins + 1, dtype=torch.float64)


_define(
    "reduce(Tensor x, str op, int? axis, bool keepdims, bool skip_nan, str device) -> Tensor",
    _reduce,
    _reduced_shapes,
)
_define(
    "dot(Tensor x, Tensor y, bool skip_nan, str device) -> Tensor",
    lambda device, x, *rest: x.new_tensor(c.dot(device, x, *rest), dtype=_number_type(x, "sum")),
    lambda x, *_: x.new_empty((), dtype=_number_type(x, "sum")),
)
_define(
    "add(Tensor x, Tensor y, str device) -> Tensor",
    _followed_by(c.add, None),
    lambda x, *_: _like(x, 0),
)
_define(
    "axpy(Tensor x, Tensor y, Scalar alpha, str device) -> Tensor",
    lambda device, x, y, alpha: c.axpy(device, x, y, None, alpha),
    lambda x, *_: _like(x, 0),
)
_define(
    "cumsum(Tensor x, int? axis, bool exclusive, bool skip_nan, str device) -> Tensor",
    _followed_by(c.cumsum, None),
    lambda x, axis, *_: _like(x, axis, _reduced_type(x, "sum")),
    by_rows=True,
)
_define(
    "histogram(Tensor x, int bins, float[]? range, str device) -> (Tensor, Tensor)",
    count_in_bins,
    _bin_shapes,
    None,
)


def reduce(device: str, x: Tensor, op: int, axis: int | None, keep: bool, skip_nan: bool) -> Any:
    if _OPS[op] in ("argmin", "argmax"):
        x = x.detach()
    found = _ops.reduce(x, _OPS[op], axis, keep, skip_nan, device)
    return _number(found) if axis is None and not keep else found


def dot(device: str, *arguments: Any) -> Any:
    return _number(_ops.dot(*arguments, device))


def add(device: str, x: Tensor, y: Tensor, out: Any) -> Any:
    return _into(out, _ops.add(x, y, device))


def axpy(device: str, x: Tensor, y: Tensor, out: Any, alpha: float) -> Any:
    return _into(out, _ops.axpy(x, y, alpha, device))


def cumsum(device: str, x: Tensor, axis: Any, exclusive: bool, skip_nan: bool, out: Any) -> Any:
    sums = _ops.cumsum(x, axis, exclusive, skip_nan, device)
    return _into(out, sums.to(x.dtype) if out is not None and out.dtype == x.dtype else sums)


def histogram(device: str, *arguments: Any) -> Any:
    return _ops.histogram(*arguments, device)
