"""Occupancy of CUDA kernels. None of this needs a GPU."""

import itertools
import warnings
from collections.abc import Iterator
from ctypes import POINTER, byref
from dataclasses import dataclass
from typing import Any

from . import _library as c
from ._arguments import Path, existing_file, text, whole
from ._context import Context, borrowed, decode
from ._library import lib

_LEVELS = {c.WK_ADVICE_NOTE: "note", c.WK_ADVICE_WARNING: "warning", c.WK_ADVICE_ERROR: "error"}


@dataclass(frozen=True)
class Advice:
    kind: str  # a fixed word, such as "shed-registers"
    level: str  # "note", "warning" or "error"
    value: int
    text: str


@dataclass(frozen=True)
class Occupancy:
    name: str | None  # the kernel's, as in the file
    cc: str
    threads: int  # in a block: as given, or as chosen
    registers: int
    shared: int  # static bytes
    blocks_per_sm: int  # 0 if it cannot launch
    warps_per_sm: int
    occupancy: float  # 0 to 1
    limited_by: tuple[str, ...]  # of "warps", "registers", "shared", "blocks" and "barriers"
    advice: tuple[Advice, ...]  # the gravest first


def _until_null(function: Any, *arguments: Any) -> Iterator[Any]:
    return itertools.takewhile(bool, (function(*arguments, i) for i in itertools.count()))


def _compute(context: Context, cc: bytes, inputs: dict[int, int], kernel: Any = None) -> Occupancy:
    with context.opened(lib.wk_occupancy_open, lib.wk_occupancy_close) as query:
        context.check(lib.wk_occupancy_set_capability(query, cc))
        if kernel:
            context.check(lib.wk_occupancy_set_kernel(query, kernel))
        for which, value in inputs.items():
            context.check(lib.wk_occupancy_set(query, which, value))
        answer = POINTER(c.wk_occupancy_result)()
        context.check(lib.wk_occupancy_compute(query, byref(answer)))
        result = answer.contents
        resources = enumerate(_until_null(lib.wk_occupancy_resource_name))
        advice = (piece.contents for piece in _until_null(lib.wk_occupancy_advice, query))
        return Occupancy(
            decode(kernel.contents.name) if kernel else None,
            f"{result.capability.contents.major}.{result.capability.contents.minor}",
            result.threads,
            lib.wk_occupancy_get(query, c.WK_OCCUPANCY_REGISTERS),
            lib.wk_occupancy_get(query, c.WK_OCCUPANCY_SHARED),
            result.blocks_per_sm,
            result.warps_per_sm,
            result.occupancy,
            tuple(decode(name) for bit, name in resources if result.limited_by >> bit & 1),
            tuple(
                Advice(decode(a.kind), _LEVELS[a.level], a.value, decode(a.text)) for a in advice
            ),
        )


def _launch(threads: int | None, dynamic_shared: int) -> dict[int, int]:
    return {
        c.WK_OCCUPANCY_THREADS: 0 if threads is None else whole("threads", threads, 1),
        c.WK_OCCUPANCY_DYNAMIC_SHARED: whole("dynamic_shared", dynamic_shared),
    }


def occupancy(
    cc: str,
    *,
    threads: int | None = None,
    registers: int = 0,
    shared: int = 0,
    dynamic_shared: int = 0,
) -> Occupancy:
    """Of a kernel with these needs, on a compute capability such as "9.0" or "sm_90".

    Without `threads`, the block size with the highest occupancy is chosen.
    """
    inputs = _launch(threads, dynamic_shared)
    inputs[c.WK_OCCUPANCY_REGISTERS] = whole("registers", registers)
    inputs[c.WK_OCCUPANCY_SHARED] = whole("shared", shared)
    with borrowed("cpu") as context:
        return _compute(context, text("cc", cc), inputs)


def kernel_occupancy(
    path: Path, cc: str | None = None, *, threads: int | None = None, dynamic_shared: int = 0
) -> list[Occupancy]:
    """Of each kernel in a ptxas log, cubin, fatbin, object, library or program.

    With `cc`, of the code that such a GPU would run; without, each on what it was compiled for.
    """
    inputs, name = _launch(threads, dynamic_shared), existing_file(path)
    wanted = None if cc is None else text("cc", cc)
    with (
        borrowed("cpu") as context,
        context.opened(lib.wk_kernels_read, lib.wk_kernels_close, name) as kernels,
    ):
        if wanted is not None:
            found = POINTER(c.wk_capability)()
            context.call(lib.wk_occupancy_find_capability, wanted, byref(found))
            number = 10 * found.contents.major + found.contents.minor
            context.check(lib.wk_kernels_select(kernels, number))
        for note in _until_null(lib.wk_kernels_note, kernels):
            warnings.warn(decode(note), RuntimeWarning, stacklevel=2)
        results = []
        for kernel in _until_null(lib.wk_kernels_at, kernels):
            if not wanted and not kernel.contents.arch:
                raise ValueError(f"{path} does not say what it was compiled for: give cc")
            results.append(_compute(context, wanted or kernel.contents.arch, inputs, kernel))
        return results
