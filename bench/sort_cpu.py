#!/usr/bin/env python3
"""Times the CPU sort beside numpy 2, which sorts with AVX-512 or AVX2 on one thread.

Both sides get a fresh copy of the keys for each repetition, and their results are compared.
Our context keeps its scratch memory; "first" is the call that has to allocate and touch it.
"""

import argparse
import ctypes
import itertools
import os
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from checkout import Context, library, warpkit
from numpy.typing import NDArray

Array = NDArray[Any]
TYPES = ["u8", "u16", "u32", "u64", "i8", "i16", "i32", "i64", "f32", "f64"]


def distributions() -> list[str]:
    library.wk_distribution.restype = ctypes.c_char_p
    names = (library.wk_distribution(i, None) for i in itertools.count())
    return [name.decode() for name in itertools.takewhile(bool, names)]


@dataclass
class Row:
    work: str  # "sort" or "argsort"
    type: str
    shape: str
    count: int
    threads: list[int]


def time_ms(
    work: Callable[[Array], Array], keys: Array, repetitions: int
) -> tuple[list[float], Array]:
    """The time of each repetition, and the last one's result."""
    times = []
    copy = np.empty_like(keys)
    for _ in range(repetitions):
        np.copyto(copy, keys)
        began = time.perf_counter()
        result = work(copy)
        times.append((time.perf_counter() - began) * 1e3)
    return times, result


def summary(times: list[float]) -> str:
    """The median, and the range of the times as a share of it."""
    median = statistics.median(times)
    return f"{median:9.2f} {(max(times) - min(times)) / median:6.0%}"


def measure(row: Row, repetitions: int) -> None:
    keys = np.empty(row.count, f"{row.type[0]}{int(row.type[1:]) // 8}")
    array = ctypes.c_void_p(keys.ctypes.data), ctypes.c_size_t(row.count)
    recipe = TYPES.index(row.type), row.shape.encode(), ctypes.c_uint64(1)
    Context("cpu").call(library.wk_generate, *recipe, *array)

    def theirs(copy: Array) -> Array:
        if row.work == "argsort":
            return copy.argsort(kind="stable")
        copy.sort()
        return copy

    def ours(copy: Array) -> Any:
        if row.work == "argsort":
            return warpkit.argsort(copy, device="cpu")
        return warpkit.sort(copy, out=copy, device="cpu")

    their_times, wanted = time_ms(theirs, keys, repetitions)
    for threads in row.threads:
        warpkit.set_threads(threads)
        warpkit.release_memory()
        (first, *our_times), result = time_ms(ours, keys, repetitions + 1)
        if not np.array_equal(result, wanted, equal_nan=row.type[0] == "f"):
            sys.exit(f"the results differ: {row}")
        run = warpkit.last_run()
        ratio = statistics.median(their_times) / statistics.median(our_times)
        print(
            f"{row.work:8}{row.type:4}{row.shape:15}{row.count:6.0e}{threads:8} "
            f"{summary(their_times)} {summary(our_times)} {ratio:6.2f} {first:9.2f}  "
            f"{run and run.method}",
            flush=True,
        )


def processor_name() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    return next((s.partition(": ")[2] for s in lines if s.startswith("model name")), "unknown")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--shapes",
        nargs="+",
        choices=TYPES,
        metavar="TYPE",
        help="every shape of these types, in place of the headline rows",
    )
    parser.add_argument("--argsort", action="store_true", help="with --shapes: the stable argsort")
    parser.add_argument("--count", type=float, help="keys in every row")
    parser.add_argument("--threads", type=int, nargs="+", help="default: 1 and every core")
    parser.add_argument("--repetitions", type=int, default=5)
    options = parser.parse_args()
    if int(np.__version__.partition(".")[0]) < 2:
        sys.exit(f"numpy {np.__version__} is not the peer at its best: install numpy 2")

    threads = options.threads or sorted({1, len(os.sched_getaffinity(0))})
    if options.shapes:
        work = "argsort" if options.argsort else "sort"
        rows = [Row(work, t, s, 10**7, threads) for t in options.shapes for s in distributions()]
    else:
        rows = [Row("sort", t, "uniform", 10**8, threads) for t in ("u32", "u64")]
        rows.append(Row("argsort", "f64", "normal", 10**7, threads))
    print(f"{processor_name()}, numpy {np.__version__}")
    print(
        f"{'':27}{'keys':>6}{'threads':>8} {'numpy ms':>9} spread {'ours ms':>9} spread  ratio "
        f"{'first ms':>9}"
    )
    for row in rows:
        row.count = int(options.count or row.count)
        measure(row, options.repetitions)


if __name__ == "__main__":
    main()
