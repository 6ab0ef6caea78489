#!/usr/bin/env python3
"""Times the CPU sort beside NumPy 2 and Highway's vqsort.

Each figure is the faster peer's time over ours.
The peers sort on one thread and need not be stable. Short arrays are timed many at a time, all
different, and called from C. vqsort gets its pairs already packed. Our results are checked.
WARPKIT_SIMD=avx2 holds all three to AVX2. It needs a C++ compiler for sort_cpu_loops.cpp.
"""

import argparse
import ctypes
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HELD_TO_AVX2 = os.environ.get("WARPKIT_SIMD") == "avx2"
if HELD_TO_AVX2:
    os.environ["NPY_DISABLE_CPU_FEATURES"] = (
        "X86_V4 AVX512F AVX512CD AVX512_SKX AVX512_ICL AVX512_SPR"
    )

import numpy as np  # noqa: E402
from checkout import ROOT, Context, library  # noqa: E402
from numpy.typing import NDArray  # noqa: E402

Array = NDArray[Any]
WORKS = ["keys", "argsort", "pairs"]
TYPES = {"uint32": 2, "uint64": 3, "float32": 8, "float64": 9}  # wk_type
LEAST_ITEMS = 200_000  # in one timing
rng = np.random.default_rng(1)


def bits(count: int, dtype: Any) -> Array:
    return rng.integers(0, np.iinfo(dtype).max, count, dtype, endpoint=True)


def few_bits(count: int) -> Array:
    keys = bits(count, np.uint64)
    for _ in range(3):
        keys &= bits(count, np.uint64)
    return keys


# Each makes count keys, for arrays of a length.
SHAPES: dict[str, Callable[[int, int], Array]] = {
    "u32 uniform": lambda count, _: bits(count, np.uint32),
    "u64 uniform": lambda count, _: bits(count, np.uint64),
    "f32 normal": lambda count, _: rng.standard_normal(count, np.float32),
    "u32 Zipf": lambda count, length: ((length + 1.0) ** rng.random(count)).astype(np.uint32),
    "u32 16 values": lambda count, _: bits(16, np.uint32)[rng.integers(0, 16, count)],
    "u64 few bits": lambda count, _: few_bits(count),
    "f64 lognormal": lambda count, _: np.exp(2 * rng.standard_normal(count)),
    "u64 timestamps": lambda count, _: rng.integers(1767225600, 1798761600, count, np.uint64),
    "f32 0 or 1": lambda count, _: (rng.random(count) < 0.5).astype(np.float32),
}


def rising(count: int) -> Array:
    return np.sort(rng.standard_normal(count))


def disturbed(length: int, count: int) -> Array:
    keys = rising(length)
    keys[rng.integers(0, length, count)] = rng.standard_normal(count)
    return keys


PRESORTED: dict[str, Callable[[int], Array]] = {
    "sorted": rising,
    "reversed": lambda n: rising(n)[::-1],
    "10 appended": lambda n: np.append(rising(n - 10), rng.standard_normal(10)),
    "a sorted tenth appended": lambda n: np.append(rising(n - n // 10), rising(n // 10)),
    "0.1% replaced": lambda n: disturbed(n, n // 1000),
    "1% replaced": lambda n: disturbed(n, n // 100),
    "jittered": lambda n: np.arange(n) + 5 * rng.random(n),
}


def address(array: Array) -> ctypes.c_void_p:
    return ctypes.c_void_p(array.ctypes.data)


def packed(keys: Array, values: Array) -> Array:
    unsigned = keys.view(values.dtype)
    if keys.dtype.kind == "f":
        sign = values.dtype.type(1 << 8 * keys.itemsize - 1)
        unsigned = np.where(unsigned & sign, ~unsigned, unsigned | sign)
    return np.stack([values, unsigned], axis=-1)


@dataclass
class Entrant:
    """A sort, which is timed on fresh copies of its inputs."""

    run: Callable[..., Any]
    inputs: tuple[Array, ...] = ()
    clock: Callable[[], float] = time.thread_time
    least_seconds: float = math.inf

    def __post_init__(self) -> None:
        self.copies = [np.empty_like(array) for array in self.inputs]

    def take_turn(self) -> None:
        for copy, array in zip(self.copies, self.inputs, strict=True):
            np.copyto(copy, array)
        began = self.clock()
        self.run(*self.copies)
        self.least_seconds = min(self.least_seconds, self.clock() - began)


def check_result(work: str, keys: Array, mine: Array, order: Array) -> None:
    found = mine if work == "keys" else np.take_along_axis(keys, order.astype(np.intp), axis=1)
    is_right = (
        np.all(found[:, :-1] <= found[:, 1:])
        and found.view(f"u{keys.itemsize}").sum() == keys.view(f"u{keys.itemsize}").sum()
    )
    if work != "keys":
        is_right &= np.all((found[:, :-1] < found[:, 1:]) | (order[:, :-1] < order[:, 1:]))
    if not is_right or not np.array_equal(mine, keys if work == "argsort" else found):
        sys.exit(f"wrong result: {work} of {keys.shape} {keys.dtype}")


def numpy_sort(work: str, keys: Array, kind: Any = None) -> Entrant:
    if work == "keys":
        return Entrant(lambda copy: copy.sort(kind=kind), (keys,))
    return Entrant(lambda: keys.argsort(kind=kind))


Cell = tuple[float, float, int]  # the faster peer's time, ours, and the keys


class Contest:
    """Each keys has a row for each array."""

    def __init__(self, loops: ctypes.CDLL, repetitions: int, threads: int) -> None:
        self.loops = loops
        self.repetitions = repetitions
        self.context = Context("cpu")
        self.context.call(library.wk_set_threads, threads)
        self.clock = time.thread_time if threads == 1 else time.perf_counter

    def ours(self, work: str, keys: Array, as_rows: bool) -> Entrant:
        arrays, length = keys.shape
        sizes = (keys.size, length, 1) if as_rows else (length, 0, arrays)
        call = library.wk_sort_with, self.context.pointer
        job = WORKS.index(work), TYPES[keys.dtype.name]
        counts = [ctypes.c_size_t(count) for count in (keys.itemsize, *sizes)]

        def run(mine: Array, other: Array) -> None:
            status = self.loops.warpkit_each(*call, *job, address(mine), *counts, address(other))
            self.context.check(status)

        width = 8 if work == "argsort" else keys.itemsize
        positions = np.arange(0 if work == "keys" else length, dtype=f"u{width}")
        return Entrant(run, (keys, np.tile(positions, (arrays, 1))), clock=self.clock)

    def vqsort(self, work: str, keys: Array) -> Entrant:
        arrays, length = keys.shape
        order = np.zeros(keys.size if work == "argsort" else 0, np.int64)
        spare = np.zeros(2 * length if work == "argsort" else 0, np.uint64)
        sizes = ctypes.c_size_t(length), ctypes.c_size_t(arrays)
        job = WORKS.index(work), TYPES[keys.dtype.name]
        given = packed(keys, np.zeros(keys.shape, f"u{keys.itemsize}")) if work == "pairs" else keys
        return Entrant(
            lambda copy: self.loops.vqsort_each(
                *job, address(copy), *sizes, address(order), address(spare)
            ),
            (given,),
        )

    def peers(self, work: str, keys: Array) -> list[Entrant]:
        """NumPy has no pairs, and past the cache its argsort takes several times vqsort's."""
        if work == "pairs" or (work == "argsort" and keys.shape[1] > 10**6):
            return [self.vqsort(work, keys)]
        return [self.vqsort(work, keys), numpy_sort(work, keys)]

    def race(self, work: str, keys: Array, peers: list[Entrant], as_rows: bool = False) -> Cell:
        """They take turns, so that a busy spell of the machine falls on all alike."""
        ours = self.ours(work, keys, as_rows)
        for _ in range(self.repetitions * (1 if keys.size > LEAST_ITEMS else 4)):
            for entrant in (*peers, ours):
                entrant.take_turn()
        check_result(work, keys, *ours.copies)
        return min(peer.least_seconds for peer in peers), ours.least_seconds, keys.size


Rows = Iterator[tuple[str, list[Cell]]]


def whole_arrays(c: Contest, options: argparse.Namespace) -> Rows:
    for name in options.shapes:
        inputs = [
            SHAPES[name](n * max(1, LEAST_ITEMS // n), n).reshape(-1, n) for n in options.sizes
        ]
        for work in options.works:
            yield f"{name}, {work}", [c.race(work, k, c.peers(work, k)) for k in inputs]


def rows(c: Contest, options: argparse.Namespace) -> Rows:
    for dtype in ("float32", "float64"):
        inputs = [
            rng.standard_normal((max(1, LEAST_ITEMS // n), n)).astype(dtype) for n in options.sizes
        ]
        for work in WORKS[:2]:
            yield (
                f"{dtype} normal, {work}",
                [c.race(work, k, [numpy_sort(work, k)], as_rows=True) for k in inputs],
            )


def nearly_sorted(c: Contest, options: argparse.Namespace) -> Rows:
    for name, make in PRESORTED.items():
        inputs = [
            np.stack([make(n) for _ in range(max(1, LEAST_ITEMS // n))]) for n in options.sizes
        ]
        for work in WORKS[:2]:
            yield (
                f"f64 {name}, {work}",
                [c.race(work, k, [numpy_sort(work, k, "stable")]) for k in inputs],
            )


TABLES = {
    "arrays": (whole_arrays, [10**2, 10**3, 10**5, 10**6, 10**7]),
    "rows": (rows, [8, 20, 32, 100, 256, 1000, 4096]),
    "nearly-sorted": (nearly_sorted, [10**3, 10**5, 10**7]),
}


def build_loops(highway: Path, folder: Path) -> Path:
    built = folder / "loops.so"
    flags = ["-O3", "-march=native", "-shared", "-fPIC", f"-I{ROOT}/include"]
    flags += [f"-I{highway}/include", f"-L{highway}/lib", f"-Wl,-rpath,{highway}/lib"]
    inputs = [f"{ROOT}/bench/sort_cpu_loops.cpp", "-lhwy_contrib", "-lhwy"]
    subprocess.run([os.environ.get("CXX", "c++"), *flags, *inputs, f"-o{built}"], check=True)
    return built


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=TABLES, nargs="?", default="arrays")
    parser.add_argument(
        "--highway", type=Path, default=Path("/usr"), help="the prefix of Highway 1.1 or later"
    )
    parser.add_argument("--loops", type=Path, help="sort_cpu_loops.cpp, already built")
    parser.add_argument("--sizes", type=lambda text: int(float(text)), nargs="+")
    parser.add_argument("--shapes", choices=SHAPES, nargs="+", default=list(SHAPES))
    parser.add_argument("--works", choices=WORKS, nargs="+", default=WORKS)
    parser.add_argument("--threads", type=int, default=1, help="ours; 0 for every core")
    parser.add_argument(
        "--repetitions", type=int, default=4, help="four times as many for short arrays"
    )
    options = parser.parse_args()
    if int(np.__version__.partition(".")[0]) < 2:
        sys.exit(f"NumPy {np.__version__} is not the peer at its best: install NumPy 2")
    with tempfile.TemporaryDirectory() as folder:
        loops = ctypes.CDLL(
            os.path.abspath(options.loops or build_loops(options.highway, Path(folder)))
        )
    if HELD_TO_AVX2:
        loops.vqsort_hold_to_avx2()
    table, sizes = TABLES[options.table]
    options.sizes = options.sizes or sizes

    print("| Ratio (our ns a key) | " + " | ".join(f"{n:g}" for n in options.sizes) + " |")
    print("|---" + "|--:" * len(options.sizes) + "|")
    ratios = []
    for label, cells in table(Contest(loops, options.repetitions, options.threads), options):
        ratios += [theirs / ours for theirs, ours, _ in cells]
        texts = (f"{theirs / ours:.2f} ({1e9 * ours / keys:.2f})" for theirs, ours, keys in cells)
        print(f"| {label} | {' | '.join(texts)} |", flush=True)
    mean = statistics.geometric_mean(ratios)
    print(f"\nGeometric mean {mean:.2f}, worst {min(ratios):.2f}; NumPy {np.__version__}")


if __name__ == "__main__":
    main()
