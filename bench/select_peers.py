"""Selection, grouping and search beside NumPy on one thread, or PyTorch on the GPU.

Usage: select_peers.py cpu [COUNT...] | gpu | auto [COUNT...]

It times the C calls, with their outputs ready. A time on the GPU runs from the call until the GPU
is idle. Answers are compared first. The last mode has no peer: on host arrays and all threads, it
sets the times that `auto` predicts beside those of the CPU and the GPU.
"""

import ctypes
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from checkout import Context, library

TYPES = {"int32": 6, "int64": 7, "float32": 8, "float64": 9, "bfloat16": 11}
DESCENDING, CONSECUTIVE, SUM = 1, 0x1000, 0
Call = Callable[[], Any]

# The work, our call, the peer's, and whether the peer's result agrees with our outputs.
Row = tuple[str, Call, Call, Callable[[Any], Any]]


def kind(array: Any) -> ctypes.c_int:
    return ctypes.c_int(TYPES[str(array.dtype).removeprefix("torch.")])


def bind(context: Context, name: str, *arguments: Any) -> Call:
    def convert(value: Any) -> Any:
        if isinstance(value, int):
            return ctypes.c_size_t(value)
        if isinstance(value, np.ndarray):
            return ctypes.c_void_p(value.ctypes.data)
        return ctypes.c_void_p(value.data_ptr()) if hasattr(value, "data_ptr") else value

    function, converted = getattr(library, name), (context.pointer, *map(convert, arguments))
    return lambda: arguments and function(*converted)  # which keeps the arrays alive


def numpy_top(x: Any, k: int) -> Any:
    top = np.argpartition(x, -k, axis=-1)[..., -k:]
    return np.take_along_axis(top, np.argsort(-np.take_along_axis(x, top, -1), axis=-1), -1)


def numpy_runs(keys: Any) -> Any:
    return np.concatenate(([0], np.flatnonzero(keys[1:] != keys[:-1]) + 1))


def numpy_rows(c: Context, n: int) -> Iterator[Row]:
    rng = np.random.default_rng(1)
    x, wide = rng.standard_normal(n, np.float32), rng.standard_normal(n)
    keys = rng.integers(0, n // 100, n) * 0x9E3779B1
    in_order, mask, indices = np.sort(keys), rng.random(n) < 0.5, rng.integers(0, n, n)
    out, numbers, ints, more = np.empty_like(x), np.empty(n), *np.empty((2, n), np.int64)
    length, same = np.zeros(1, np.uint64), np.array_equal

    def top_k(rows: int, k: int) -> Row:
        grid = x.reshape(rows, -1)
        return (
            f"top {k} of {rows} x {n // rows} f32",
            bind(c, "wk_top_k", kind(x), x, rows, n // rows, k, out, ints, DESCENDING),
            lambda: numpy_top(grid, k),
            lambda top: same(np.take_along_axis(grid, top, -1).ravel(), out[: top.size]),
        )

    yield from (top_k(1, 10), top_k(1, n // 10), top_k(n // 250, 8))

    def quantiles(a: Any, *q: float) -> Row:
        return (
            f"{'median' if len(q) == 1 else 'quartiles'} of {a.dtype}",
            bind(c, "wk_quantiles", kind(a), a, 1, n, np.array(q), len(q), numbers, 0),
            lambda: np.median(a) if len(q) == 1 else np.quantile(a, q),
            lambda want: np.allclose(want, numbers[: want.size], rtol=1e-6, atol=0),
        )

    yield from (quantiles(x, 0.5), quantiles(wide, 0.5), quantiles(wide, 0.25, 0.5, 0.75))
    yield (
        "unique with counts, i64",
        bind(c, "wk_unique", kind(keys), keys, n, ints, more, None, None, length, 0),
        lambda: np.unique(keys, return_counts=True),
        lambda want: same(want[0], ints[: length[0]]) and same(want[1], more[: length[0]]),
    )
    yield (
        "run starts, i64",
        bind(c, "wk_run_lengths", kind(keys), in_order, n, None, None, ints, length),
        lambda: numpy_runs(in_order),
        lambda want: same(want, ints[: length[0]]),
    )
    for name, by, flags, peer in (
        ("sorted", in_order, CONSECUTIVE, lambda: np.add.reduceat(wide, numpy_runs(in_order))),
        ("unsorted", keys, 0, lambda: np.bincount(np.unique(keys, return_inverse=True)[1], wide)),
    ):
        outputs = ints, numbers, length, flags
        yield (
            f"sum of f64 by {name} i64",
            bind(c, "wk_reduce_by_key", kind(by), by, kind(wide), wide, n, SUM, *outputs),
            peer,
            lambda want: np.allclose(want, numbers[: length[0]]),
        )
    sorted_x, m = np.sort(x), min(n, 10**6)
    yield (
        f"search, {m} random f32",
        bind(c, "wk_search_sorted", kind(x), sorted_x, n, x, m, ints, 0),
        lambda: np.searchsorted(sorted_x, x[:m]),
        lambda want: same(want, ints[:m]),
    )
    yield (
        "compact f32, half kept",
        bind(c, "wk_compact", x, 4, mask, n, out, length),
        lambda: x.compress(mask),
        lambda want: same(want, out[: length[0]]),
    )
    yield (
        "gather f32",
        bind(c, "wk_gather", x, 4, n, kind(indices), indices, n, out, 0),
        lambda: x.take(indices),
        lambda want: same(want, out),
    )
    table = x.reshape(-1, 250)
    yield (
        "sums of rows of 250 f32",
        bind(c, "wk_reduce_rows", kind(x), x, len(table), 250, SUM, numbers, 0),
        lambda: table.sum(axis=1),
        lambda want: np.allclose(want, numbers[: len(table)], atol=1e-4),
    )
    yield (
        "scans of rows of 250 f32",
        bind(c, "wk_scan_rows", kind(x), x, out, len(table), 250, 0),
        lambda: table.cumsum(axis=1),
        lambda want: np.allclose(want.ravel(), out, atol=1e-4),
    )


def torch_rows(c: Context, torch: Any) -> Iterator[Row]:
    n = 10**8
    ints, more, length = (torch.empty(size, dtype=torch.int64) for size in (n, n, 1))
    shapes = (32, 128256, 50), (16384, 256, 8), (64, 131072, 2048), (1000, 10**6, 100)

    def top_k(dtype: Any, rows: int, width: int, k: int) -> Row:
        x, top = torch.randn(rows, width, dtype=dtype), torch.empty(rows, k, dtype=dtype)
        return (
            f"top {k} of {rows} x {width} {str(dtype)[6:]}",
            bind(c, "wk_top_k", kind(x), x, rows, width, k, top, ints, DESCENDING),
            lambda: torch.topk(x, k),
            lambda want: torch.equal(want.values, top),
        )

    for dtype in torch.float32, torch.bfloat16:
        for shape in (*shapes, (4096, 4096, 64), (1, n, 2048), (1, n, 10**6)):
            yield top_k(dtype, *shape)

    def median(rows: int, width: int) -> Row:
        x, results = torch.randn(rows, width), torch.empty(rows, dtype=torch.float64)
        return (
            f"median of {rows} x {width} float32",
            bind(c, "wk_quantiles", kind(x), x, rows, width, np.array([0.5]), 1, results, 0),
            lambda: torch.median(x) if len(x) == 1 else torch.median(x, 1).values,
            lambda want: torch.equal(want.double().reshape(-1), results),
        )

    for rows, width in (1, n + 1), (64, 10**6 + 1), (4096, 4097):
        yield median(rows, width)
    x = torch.rand(32, 128256)
    sums = torch.empty_like(x)
    yield (
        "scans of 32 x 128256 float32",
        bind(c, "wk_scan_rows", kind(x), x, sums, *x.shape, 0),
        lambda: torch.cumsum(x, 1),
        lambda want: torch.allclose(want, sums, rtol=1e-4),
    )
    in_order, queries = torch.randn(n // 10).sort().values, torch.randn(n)
    yield (
        "search, 1e8 in 1e7 float32",
        bind(c, "wk_search_sorted", kind(queries), in_order, n // 10, queries, n, ints, 0),
        lambda: torch.searchsorted(in_order, queries),
        lambda want: torch.equal(want, ints),
    )

    def unique(name: str, keys: Any) -> Row:
        return (
            f"unique with counts, 1e8 int64 {name}",
            bind(c, "wk_unique", kind(keys), keys, n, ints, more, None, None, length, 0),
            lambda: torch.unique(keys, return_counts=True),
            lambda want: torch.equal(want[0], ints[:length])
            and torch.equal(want[1], more[:length]),
        )

    yield unique("below 1e6", torch.randint(10**6, (n,)))
    scattered = torch.randint(2**62, (10**6,))
    yield unique("of 1e6 scattered values", scattered[torch.randint(10**6, (n,))])
    yield unique("all distinct", torch.randint(2**62, (n,)))


def median_ms(call: Call, wait: Call) -> float:
    times: list[float] = []
    while len(times) < 3 or (sum(times) < 0.02 and len(times) < 200):
        wait()
        began = time.perf_counter()
        call()
        wait()
        times.append(time.perf_counter() - began)
    return 1e3 * statistics.median(times)


def print_table(context: Context, peer_name: str, rows: Iterator[Row], wait: Call) -> None:
    print(f"\n| Work | warpkit, ms | {peer_name}, ms | Ratio |\n|---|--:|--:|--:|")
    ratios = []
    for work, ours, peer, agrees in rows:
        context.check(ours())
        if not agrees(peer()):
            sys.exit(f"the answers differ: {work}")
        our_ms, peer_ms = median_ms(ours, wait), median_ms(peer, wait)
        ratios.append(peer_ms / our_ms)
        print(f"| {work} | {our_ms:.3g} | {peer_ms:.3g} | {ratios[-1]:.1f} |", flush=True)
    print(f"| geometric mean | | | {statistics.geometric_mean(ratios):.1f} |")


class Placement(ctypes.Structure):
    _fields_ = (
        ("on_gpu", ctypes.c_int),
        ("calibrated", ctypes.c_int),
        ("cpu_ms", ctypes.c_double),
        ("gpu_ms", ctypes.c_double),
    )


def print_placements(count: int) -> None:
    contexts = [Context(device) for device in ("cpu", "gpu", "auto")]
    library.wk_last_placement.restype = ctypes.POINTER(Placement)
    print(f"\n| Work at {count} | cpu, ms | predicted | gpu, ms | predicted | choice over best |")
    print("|---|--:|--:|--:|--:|--:|")
    for rows in zip(*(numpy_rows(context, count) for context in contexts), strict=True):
        for context, row in zip(contexts, rows, strict=True):
            context.check(row[1]())
        cpu, gpu = (median_ms(row[1], lambda: None) for row in rows[:2])
        model = library.wk_last_placement(contexts[2].pointer).contents
        loss = (gpu if 1.1 * model.gpu_ms < model.cpu_ms else cpu) / min(cpu, gpu)
        times = " | ".join(f"{ms:.3g}" for ms in (cpu, model.cpu_ms, gpu, model.gpu_ms))
        print(f"| {rows[0][0]} | {times} | {loss:.2f} |", flush=True)


def main() -> None:
    if sys.argv[1:2] not in (["cpu"], ["gpu"], ["auto"]):
        sys.exit(__doc__)
    if sys.argv[1] == "auto":
        for count in sys.argv[2:] or ["1e5", "1e6", "1e7"]:
            print_placements(int(float(count)) // 250 * 250)
        return
    context = Context(sys.argv[1])
    if sys.argv[1] == "gpu":
        import torch

        torch.set_default_device("cuda")
        print(torch.cuda.get_device_name())
        rows = torch_rows(context, torch)
        print_table(context, f"PyTorch {torch.__version__}", rows, torch.cuda.synchronize)
        return
    context.call(library.wk_set_threads, 1)
    for count in sys.argv[2:] or ["1e3", "1e5", "1e7"]:
        rows = numpy_rows(context, int(float(count)) // 250 * 250)
        print_table(context, f"NumPy {np.__version__} at {count}", rows, lambda: None)


if __name__ == "__main__":
    main()
