"""Occupancy of CUDA kernels. None of this needs a GPU."""

import itertools
import warnings
from dataclasses import dataclass
from typing import Any

from . import _native as c
from ._arguments import Path, existing_file, text, whole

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
    dynamic_shared: int | None  # bytes; None if the kernel uses some and no launch says how much
    least_occupancy: float  # the figures above are then for none, and this for the most


def _result(fields: tuple[Any, ...]) -> Occupancy:
    *figures, limits, pieces, dynamic, least = fields
    advice = (Advice(kind, _LEVELS[level], value, words) for kind, level, value, words in pieces)
    return Occupancy(*(*figures, tuple(limits), tuple(advice), dynamic, least))


def _launch(threads: int | None, dynamic_shared: int | None) -> tuple[int | None, int | None]:
    count = None if threads is None else whole("threads", threads, 1)
    return count, None if dynamic_shared is None else whole("dynamic_shared", dynamic_shared)


def occupancy(
    cc: str,
    *,
    threads: int | None = None,
    registers: int = 0,
    shared: int = 0,
    dynamic_shared: int = 0,
) -> Occupancy:
    """Of a kernel with these needs, on a compute capability such as "9.0", "sm_90" or "H100".

    Without `threads`, the block size with the highest occupancy is chosen.
    """
    needs = whole("registers", registers), whole("shared", shared)
    inputs = _launch(threads, dynamic_shared) + needs
    return _result(c.occupancy(c.Context("cpu"), text("cc", cc), inputs))


def kernel_occupancy(
    path: Path,
    cc: str | None = None,
    *,
    threads: int | None = None,
    dynamic_shared: int | None = None,
) -> list[Occupancy]:
    """Of each launch of each kernel in a source file, a ptxas log or a binary.

    With `cc`, of the code that such a GPU would run; without, each on what it was compiled for.
    `threads` and `dynamic_shared` replace those that a source's launches give.
    """
    inputs, name = (*_launch(threads, dynamic_shared), None, None), existing_file(path)
    wanted = None if cc is None else text("cc", cc).decode()
    kernels, notes = c.kernel_occupancy(c.Context("cpu"), name, wanted, inputs)
    if not kernels:
        raise ValueError(f"{path} has no kernels; a template counts only once it is instantiated")
    for note in notes:
        warnings.warn(note, RuntimeWarning, stacklevel=2)
    # Launches may differ only in their grids, or in what the arguments replace.
    return [result for result, _ in itertools.groupby(map(_result, kernels))]
