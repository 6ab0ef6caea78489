"""warpkit's Python sorts beside torch.sort and cupy.sort, on normal f64 keys that are on the GPU.

Each row sets calls that give the same results side by side, and those are compared first. A time
runs from the call until the GPU is idle, with every allocator warm. torch.sort always makes the
positions too, so it stands beside both our sort and our sort with positions.
"""

import argparse
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import cupy
import torch
from checkout import warpkit

Sort = Callable[[Any], tuple[Any, ...]]


def with_positions(keys: Any) -> tuple[Any, ...]:
    order = warpkit.argsort(keys)
    return keys[order], order


def as_pairs(keys: Any) -> tuple[Any, ...]:
    pair = keys.clone(), torch.arange(len(keys), device=keys.device)
    results: tuple[Any, ...] = warpkit.sort_pairs(*pair, out=pair)
    return results


def sort_and_argsort(keys: Any) -> tuple[Any, ...]:
    return warpkit.sort(keys), warpkit.argsort(keys)


def cupy_in_place(keys: Any) -> tuple[Any, ...]:
    keys.sort()
    return (keys,)


def torch_sort(keys: Any) -> tuple[Any, ...]:
    return tuple(torch.sort(keys, stable=True))


ROWS: list[tuple[str, Sort, str, Sort]] = [
    ("cupy.sort(a)", lambda a: (cupy.sort(a),), "sort(a)", lambda a: (warpkit.sort(a),)),
    ("cupy: a.sort()", cupy_in_place, "sort(a, out=a)", lambda a: (warpkit.sort(a, out=a),)),
    (
        "cupy.argsort(a)",
        lambda a: (cupy.argsort(a),),
        "argsort(a)",
        lambda a: (warpkit.argsort(a),),
    ),
    (
        "torch.sort(a).values",
        lambda a: (torch.sort(a).values,),
        "sort(a)",
        lambda a: (warpkit.sort(a),),
    ),
    (
        "torch.argsort(a)",
        lambda a: (torch.argsort(a, stable=True),),
        "argsort(a)",
        lambda a: (warpkit.argsort(a),),
    ),
    ("torch.sort(a)", torch_sort, "i = argsort(a); a[i]", with_positions),
    ("torch.sort(a)", torch_sort, "sort_pairs(a, arange)", as_pairs),
    ("torch.sort(a)", torch_sort, "sort(a), argsort(a)", sort_and_argsort),
]


def timed(sort: Sort, keys: Any, on_cupy: bool, repetitions: int) -> tuple[list[float], list[Any]]:
    """The times of all but two calls that warm up, each on fresh keys, and the first's results."""
    copy = torch.empty_like(keys)
    given = cupy.from_dlpack(copy) if on_cupy else copy
    times, results = [], []
    for repetition in range(2 + repetitions):
        copy.copy_(keys)
        torch.cuda.synchronize()
        began = time.perf_counter()
        outputs = sort(given)
        torch.cuda.synchronize()
        times.append(1e3 * (time.perf_counter() - began))
        if repetition == 0:
            results = [torch.from_dlpack(output).clone() for output in outputs]
        del outputs
    return times[2:], results


def summary(times: list[float]) -> str:
    median = statistics.median(times)
    return f"{median:8.3f} {(max(times) - min(times)) / median:6.0%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("counts", nargs="*", type=float, default=[1e8])
    parser.add_argument("--repetitions", type=int, default=9)
    options = parser.parse_args()
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}, CuPy {cupy.__version__}")
    print(f"{'keys':>6} {'peer':21}{'ms':>8} spread  {'warpkit':22}{'ms':>8} spread  ratio")
    torch.manual_seed(1)
    for count in options.counts:
        keys = torch.randn(int(count), dtype=torch.float64, device="cuda")
        for peer, theirs, call, ours in ROWS:
            on_cupy = peer.startswith("cupy")
            their_times, wanted = timed(theirs, keys, on_cupy, options.repetitions)
            our_times, got = timed(ours, keys, on_cupy, options.repetitions)
            if not all(torch.equal(*pair) for pair in zip(got, wanted, strict=True)):
                sys.exit(f"{peer} and {call} differ")
            ratio = statistics.median(their_times) / statistics.median(our_times)
            print(
                f"{count:6.0e} {peer:21}{summary(their_times)}  {call:22}{summary(our_times)} "
                f"{ratio:6.2f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
