"""The Python package's large sorts and top k, beside PyTorch and CuPy, on normal keys on the GPU.

Each row sets calls that give the same results side by side, and those are compared first. A time is
the median from the call until the GPU is idle, with every allocator warm.
"""

import argparse
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

import torch
from checkout import warpkit as wk

Call = Callable[[Any], Any]
Row = tuple[str, tuple[int, ...], str, Call, str, Call]

SORTED_ROWS = [(1, 151936), (32, 128256), (256, 50257), (4096, 4096), (65536, 128), (16, 4_000_000)]
TOP_ROWS = [(50, 32, 128256), (8, 16384, 256), (2048, 64, 131072), (100, 1000, 1_000_000)]


def with_indices(dtype: str, shape: tuple[int, ...]) -> Row:
    """PyTorch's sort is asked to be stable, as ours is."""
    return (
        *(dtype, shape),
        *("torch.sort(a)", lambda a: tuple(torch.sort(a, stable=True))),
        *("sort(a, return_indices=True)", lambda a: wk.sort(a, return_indices=True)),
    )


def positions(dtype: str, count: int) -> Row:
    theirs = "torch.argsort(a)", lambda a: torch.argsort(a, stable=True)
    return (dtype, (count,), *theirs, "argsort(a)", wk.argsort)


def whole_arrays() -> Iterator[Row]:
    import cupy

    def in_cupy(sort: Call) -> Call:
        return lambda a: torch.from_dlpack(sort(cupy.from_dlpack(a)))

    keys = "float64", (10**8,)
    yield *keys, "cupy.sort(a)", in_cupy(cupy.sort), "sort(a)", in_cupy(wk.sort)
    yield *keys, "cupy.argsort(a)", in_cupy(cupy.argsort), "argsort(a)", in_cupy(wk.argsort)
    yield *keys, "torch.sort(a).values", lambda a: torch.sort(a).values, "sort(a)", wk.sort
    yield positions("float64", 10**8)
    yield with_indices(*keys)


def rows() -> Iterator[Row]:
    return (
        with_indices(dtype, shape) for dtype in ("float32", "bfloat16") for shape in SORTED_ROWS
    )


def top(dtype: str, k: int, *shape: int) -> Row:
    """Only the values are compared: PyTorch breaks ties at will."""
    theirs = f"torch.topk(a, {k})", lambda a: torch.topk(a, k)[0]
    return (dtype, shape, *theirs, f"top_k(a, {k})", lambda a: wk.top_k(a, k)[0])


GROUPS: dict[str, Callable[[], Iterator[Row]]] = {
    "whole": whole_arrays,
    "rows": rows,
    "half": lambda: iter([positions("bfloat16", 50_000_000)]),
    "top": lambda: (top(dtype, *row) for dtype in ("float32", "bfloat16") for row in TOP_ROWS),
}


def timed(call: Call, keys: Any, repetitions: int) -> list[float]:
    times = []
    for _ in range(1 + repetitions):
        torch.cuda.synchronize()
        began = time.perf_counter()
        call(keys)
        torch.cuda.synchronize()
        times.append(1e3 * (time.perf_counter() - began))
    return times[1:]


def summary(times: list[float]) -> str:
    median = statistics.median(times)
    return f"{median:.3f} | {(max(times) - min(times)) / median:.0%}"


def agree(ours: Any, theirs: Any) -> bool:
    pairs = zip(ours, theirs, strict=True) if isinstance(ours, tuple) else [(ours, theirs)]
    return all(torch.equal(*pair) for pair in pairs)


def run(group: str, repetitions: int) -> None:
    print("\n| Keys | Peer | ms | Spread | warpkit | ms | Spread | Ratio |")
    print("|---|---|--:|--:|---|--:|--:|--:|")
    ratios = []
    for dtype, shape, peer, theirs, name, ours in GROUPS[group]():
        keys = torch.randn(shape, dtype=getattr(torch, dtype), device="cuda")
        if not agree(ours(keys), theirs(keys)):
            sys.exit(f"{peer} and {name} differ, for {dtype} {shape}")
        their_times, our_times = (timed(call, keys, repetitions) for call in (theirs, ours))
        ratios.append(statistics.median(their_times) / statistics.median(our_times))
        print(
            f"| {' x '.join(map(str, shape))} {dtype} | `{peer}` | {summary(their_times)} "
            f"| `{name}` | {summary(our_times)} | {ratios[-1]:.2f} |",
            flush=True,
        )
    mean = statistics.geometric_mean(ratios)
    print(f"\n{group}: geometric mean {mean:.2f}, worst {min(ratios):.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=list(GROUPS))
    parser.add_argument("--repetitions", type=int, default=9)
    options = parser.parse_args()
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}")
    torch.manual_seed(1)
    for group in options.only:
        run(group, options.repetitions)


if __name__ == "__main__":
    main()
