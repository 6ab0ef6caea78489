"""add, axpy, dot and sum on the CPU, beside numpy on one thread.

Usage: vector_cpu.py [COUNT...]

It times the C calls: at these sizes, the Python package's own checks would show.
"""

import ctypes
import math
import os
import statistics
import sys
import time
from collections.abc import Callable

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np  # noqa: E402
from checkout import Context, library  # noqa: E402

TYPES = {"f32": (8, "float32"), "f64": (9, "float64")}
THREADS = sorted({1, min(4, os.cpu_count() or 1), os.cpu_count() or 1})
Call = Callable[[], object]


def median_ms(call: Call) -> float:
    call()
    times: list[float] = []
    while len(times) < 3 or (sum(times) < 0.03 and len(times) < 500):
        began = time.perf_counter()
        call()
        times.append(time.perf_counter() - began)
    return 1e3 * statistics.median(times)


def compare(context: ctypes.c_void_p, name: str, count: int) -> None:
    code, dtype = TYPES[name]
    x, y = np.random.default_rng(1).random((2, count)).astype(dtype)
    out, spare = np.empty_like(x), np.empty_like(x)
    at_x, at_y, at_out = (ctypes.c_void_p(array.ctypes.data) for array in (x, y, out))
    size, half, total = ctypes.c_size_t(count), ctypes.c_double(0.5), ctypes.c_double()
    at_total = ctypes.byref(total)
    rows: list[tuple[str, int, Call, Call, Call]] = [
        (
            "add",
            3,
            lambda: library.wk_add(context, code, at_x, at_y, at_out, size),
            lambda: np.add(x, y, out=out),
            lambda: np.array_equal(out, x + y),
        ),
        (
            "axpy",
            3,
            lambda: library.wk_axpy(context, code, half, at_x, at_out, size),
            lambda: np.add(np.multiply(x, 0.5, out=spare), out, out=out),
            lambda: np.array_equal(out, 0.5 * x + (x + y)),
        ),
        (
            "dot",
            2,
            lambda: library.wk_dot(context, code, at_x, at_y, size, at_total, 0),
            lambda: np.dot(x, y),
            lambda: math.isclose(total.value, np.sum(x * y, dtype="float64"), rel_tol=1e-7),
        ),
        (
            "sum",
            1,
            lambda: library.wk_sum(context, code, at_x, size, at_total, 0),
            lambda: np.sum(x),
            lambda: math.isclose(total.value, np.sum(x, dtype="float64")),
        ),
    ]
    for what, _, ours, _, is_right in rows:
        if ours() != 0 or not is_right():
            sys.exit(f"wrong answer: {what} of {name}")
    for what, passes, ours, theirs, _ in rows:
        peer_ms = median_ms(theirs)
        line = f"| {what} | {name} | {count} | {peer_ms:.3g} |"
        for threads in THREADS:
            library.wk_set_threads(context, threads)
            ms = median_ms(ours)
            line += f" {peer_ms / ms:.2f} ({passes * x.nbytes / ms / 1e6:.0f} GB/s) |"
        print(line, flush=True)


def main() -> None:
    context = Context("cpu")
    ratios = "".join(f" Ratio on {threads} |" for threads in THREADS)
    print(f"| Call | Type | Count | NumPy {np.__version__}, ms |{ratios}")
    print("|---|---|--:|--:|" + "--:|" * len(THREADS))
    for count in sys.argv[1:] or ["1e5", "1e8"]:
        for name in TYPES:
            compare(context.pointer, name, int(float(count)))


if __name__ == "__main__":
    main()
