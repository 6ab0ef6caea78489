"""Every array function of the Python package beside its counterpart, by type, size and layout.

On the CPU the peer is NumPy or SciPy, and both have one thread. With --gpu it is PyTorch, and a
time runs from the call until the GPU is idle. The results are compared first. A figure is the
peer's time over ours, each the best of several turns: the geometric mean, and the worst case.
"""

import argparse
import itertools
import math
import os
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

import numpy as np  # noqa: E402
from checkout import warpkit  # noqa: E402
from python_cases import NUMPY_CASES, Case, Inputs, torch_cases  # noqa: E402

INTEGERS = [f"{sign}int{bits}" for sign in ("u", "") for bits in (8, 16, 32, 64)]
NUMPY_TYPES = [*INTEGERS, "float16", "float32", "float64", "bool", "datetime64[ns]"]
TORCH_TYPES = ["uint8", *INTEGERS[4:], "bfloat16", "float16", "float32", "float64", "bool"]


@dataclass(frozen=True)
class Row:
    function: str
    count: int
    dtype: str
    transposed: bool
    theirs: float  # seconds
    ours: float

    @property
    def ratio(self) -> float:
        return self.theirs / self.ours

    @property
    def case(self) -> str:
        return self.dtype + (", transposed" if self.transposed else "")


def on_host(result: Any) -> list[Any]:
    if isinstance(result, tuple | list):
        return [array for part in result for array in on_host(part)]
    return [np.asarray(result.double().cpu() if hasattr(result, "cpu") else result)]


def agree(case: Case, dtype: str, ours: Any, theirs: Any) -> bool:
    """A peer that sums in its elements' type is only so near, and may overflow."""
    near = 0.05 if "float16" in dtype else 1e-3 if dtype == "float32" else 1e-9
    for got, wanted in list(zip(on_host(ours), on_host(theirs), strict=False))[: case.compared]:
        if got.size != wanted.size:
            return False
        got, wanted = got.ravel(), wanted.ravel()
        if not np.array_equal(got, wanted):
            scale = np.abs(got.astype(float)).max()
            if not (case.rounds and np.abs(got.astype(float) - wanted).max() <= near * scale):
                return False
    return True


def seconds(call: Callable[[], Any], repeats: int, wait: Callable[[], None] | None) -> float:
    if wait:
        times = []
        for _ in range(repeats):
            began = time.perf_counter()
            call()
            wait()
            times.append(time.perf_counter() - began)
        return statistics.median(times)
    began = time.thread_time()
    for _ in range(repeats):
        call()
    return (time.thread_time() - began) / repeats


def race(calls: list[Callable[[], Any]], wait: Callable[[], None] | None) -> list[float]:
    best = [seconds(call, 1, wait) for call in calls]
    repeats = [max(1, min(200, int(3e-4 / max(once, 1e-7)))) for once in best]
    for _ in range(1 if max(best) > 0.2 else 2 if max(best) > 0.002 else 4):
        times = [seconds(call, n, wait) for call, n in zip(calls, repeats, strict=True)]
        best = list(map(min, best, times))
    return best


def measure(gpu: bool, job: tuple[str, int, str]) -> list[Row]:
    name, count, dtype = job
    torch = __import__("torch") if gpu else None
    case = (torch_cases(torch) if torch else NUMPY_CASES).get(name)
    if not case or not case.takes(dtype, count):
        return []
    warpkit.set_threads(1)
    rows = []
    for transposed in (False, True)[: 2 if case.any_shape else 1]:
        arguments = case.arguments(Inputs(torch, dtype, count, transposed))
        calls = [partial(call, *arguments) for call in (case.theirs, case.ours)]
        with np.errstate(all="ignore"):
            wanted = partial(case.reference, *arguments) if case.reference and not gpu else calls[0]
            if case.checks(dtype) and not agree(case, dtype, calls[1](), wanted()):
                sys.exit(f"the results differ: {name}, {dtype}, {count}")
            times = race(list(calls), torch.cuda.synchronize if torch else None)
        rows.append(Row(name, count, dtype, transposed, *times))
    return rows


def cell(rows: list[Row], name_function: bool = False) -> str:
    if not rows:
        return ""
    worst = min(rows, key=lambda row: row.ratio)
    mean = math.exp(statistics.fmean(math.log(row.ratio) for row in rows))
    where = f"{worst.function}, {worst.case}" if name_function else worst.case
    return f"{mean:.2f} / {worst.ratio:.2f} ({where})"


def table(rows: list[Row], counts: list[int]) -> Iterator[str]:
    yield "| Function | " + " | ".join(f"{count:,} items" for count in counts) + " |"
    yield "|---" * (len(counts) + 1) + "|"
    for name in dict.fromkeys(row.function for row in rows):
        cells = (cell([r for r in rows if (r.function, r.count) == (name, n)]) for n in counts)
        yield f"| {name} | {' | '.join(cells)} |"
    yield f"| all | {' | '.join(cell([r for r in rows if r.count == n], True) for n in counts)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gpu", action="store_true")
    parser.add_argument("--counts", nargs="+", type=float, help="10 to 1e7; on the GPU 1e3 and 1e6")
    parser.add_argument("--functions", nargs="+", choices=NUMPY_CASES, metavar="NAME")
    parser.add_argument("--types", nargs="+", metavar="DTYPE")
    parser.add_argument("--jobs", type=int, default=1, help="processes at a time, on the CPU (1)")
    parser.add_argument("--below", type=float, default=0, help="also list each case below this")
    options = parser.parse_args()
    if not options.gpu:
        os.environ["CUDA_VISIBLE_DEVICES"] = ""  # or "auto" could choose the GPU
    counts = list(map(int, options.counts or ([1e3, 1e6] if options.gpu else [10, 1e3, 1e5, 1e7])))
    types = options.types or (TORCH_TYPES if options.gpu else NUMPY_TYPES)
    jobs = itertools.product(options.functions or NUMPY_CASES, counts, types)
    work = partial(measure, options.gpu)
    with ProcessPoolExecutor(1 if options.gpu else options.jobs) as pool:
        rows = [row for part in pool.map(work, jobs) for row in part]
    print(*table(rows, counts), sep="\n")
    if larger := [row for row in rows if row.count >= 1000]:
        print(f"\nFrom 1,000 items on: {cell(larger, True)}")
    for row in sorted(rows, key=lambda row: row.ratio):
        if row.ratio < options.below:
            times = f"{row.theirs * 1e6:.2f} us over {row.ours * 1e6:.2f} us"
            print(f"- {row.ratio:.2f}: {row.function}, {row.count}, {row.case}: {times}")


if __name__ == "__main__":
    main()
