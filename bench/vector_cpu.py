"""add, axpy, dot and sum on the CPU's threads, beside NumPy on one.

Usage: vector_cpu.py [COUNT...]
"""

import os
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

os.environ.update(OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

import numpy as np  # noqa: E402
from checkout import warpkit as wk  # noqa: E402

CORES = len(os.sched_getaffinity(0))
THREADS = sorted({1, min(4, CORES), CORES})
Call = Callable[[], Any]


def median_ms(call: Call) -> float:
    call()
    times: list[float] = []
    while len(times) < 3 or (sum(times) < 0.03 and len(times) < 500):
        began = time.perf_counter()
        call()
        times.append(time.perf_counter() - began)
    return 1e3 * statistics.median(times)


def compare(dtype: str, count: int) -> None:
    x, y = np.random.default_rng(1).random((2, count)).astype(dtype)
    out, spare = np.empty_like(x), np.empty_like(x)
    rows: list[tuple[str, int, Call, Call]] = [
        ("add", 3, lambda: wk.add(x, y, out=out, device="cpu"), lambda: np.add(x, y, out=spare)),
        (
            "axpy",
            3,
            lambda: wk.axpy(0.5, x, y, out=out, device="cpu"),
            lambda: np.add(np.multiply(x, 0.5, out=spare), y, out=spare),
        ),
        ("dot", 2, lambda: wk.dot(x, y, device="cpu"), lambda: np.dot(x, y)),
        ("sum", 1, lambda: wk.sum(x, device="cpu"), lambda: np.sum(x)),
    ]
    for name, arrays, ours, theirs in rows:
        if not np.allclose(ours(), theirs(), rtol=1e-2 if name == "dot" else 1e-6):
            sys.exit(f"wrong answer: {name} of {dtype}")
        peer_ms = median_ms(theirs)
        line = f"| {name} | {dtype} | {count} | {peer_ms:.3g} |"
        for threads in THREADS:
            wk.set_threads(threads)
            ms = median_ms(ours)
            line += f" {peer_ms / ms:.2f} ({arrays * x.nbytes / ms / 1e6:.0f} GB/s) |"
        print(line, flush=True)


def main() -> None:
    ratios = "".join(f" Ratio on {threads} |" for threads in THREADS)
    print(f"| Call | Type | Count | NumPy {np.__version__}, ms |{ratios}")
    print("|---|---|--:|--:|" + "--:|" * len(THREADS))
    for count in sys.argv[1:] or ["5e7"]:
        for dtype in ("float32", "float64"):
            compare(dtype, int(float(count)))


if __name__ == "__main__":
    main()
