"""Occupancy of CUDA kernels. None of this needs a GPU."""

import os
import warnings
from dataclasses import dataclass
from typing import Any

from . import _native as c
from ._arguments import Path, existing_file, text, whole

_SOURCES = (b".cu", b".cuh", b".h", b".hpp", b".cpp", b".cc", b".cxx")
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


def _result(fields: tuple[Any, ...]) -> Occupancy:
    *figures, limits, pieces = fields
    advice = (Advice(kind, _LEVELS[level], value, words) for kind, level, value, words in pieces)
    return Occupancy(*(*figures, tuple(limits), tuple(advice)))


def _launch(threads: int | None, dynamic_shared: int) -> tuple[int, int]:
    count = 0 if threads is None else whole("threads", threads, 1)
    return count, whole("dynamic_shared", dynamic_shared)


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
    needs = whole("registers", registers), whole("shared", shared)
    inputs = _launch(threads, dynamic_shared) + needs
    return _result(c.occupancy(c.Context("cpu"), text("cc", cc), inputs))


def kernel_occupancy(
    path: Path, cc: str | None = None, *, threads: int | None = None, dynamic_shared: int = 0
) -> list[Occupancy]:
    """Of each kernel in a source file, ptxas log, cubin, fatbin, object, library or program.

    With `cc`, of the code that such a GPU would run; without, each on what it was compiled for.
    """
    inputs, name = (*_launch(threads, dynamic_shared), None, None), existing_file(path)
    wanted = None if cc is None else text("cc", cc).decode()
    is_source = os.path.splitext(name)[1].lower() in _SOURCES
    kernels, notes = c.kernel_occupancy(c.Context("cpu"), name, is_source, wanted, inputs)
    if not kernels:
        raise ValueError(f"{path} has no kernels; a template counts only once it is instantiated")
    for note in notes:
        warnings.warn(note, RuntimeWarning, stacklevel=2)
    return [_result(fields) for fields in kernels]
