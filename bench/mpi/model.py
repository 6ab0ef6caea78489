"""A model of the ranks on up to 1024 GPUs, from the output of bench_mpi on one.

Usage: python3 bench/mpi/model.py [OUTPUT]    (h200.md beside this file by default)

A round of a flow is an exchange and the steps that it allows:

    without overlap    interior + travel + fixed
    with overlap       max(interior, travel) + seams + fixed

A few of the runs settle the constants. The others check the model, and it then predicts.
"""

import math
import re
import sys
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

FLOW = re.compile(
    r"\| (?P<size>[\dx]+) \| (?P<transfer>\w+) \| (?P<split>[\dx]+) \| (?P<halo>\d+) \| "
    r"(?P<overlap>yes|no) \| (?P<steps>\d+) \| .*? \| (?P<alone>\d+) \| (?P<speed>\d+) \|"
)
SORT = re.compile(r"\| (\d+) \| uniform u32 \| (\d+) \| \S+ \| (\S+) .*\n\n((?:\|.*\n)+)")
GPUS = [8, 64, 256, 1024]

# What a GPU has to itself: bytes a second, and seconds for a message. These are assumed.
NETWORKS = {"400 Gb/s": (45e9, 5e-6), "100 Gb/s": (11e9, 5e-6)}


@dataclass(frozen=True)
class Run:
    box: tuple[int, ...]  # of one rank
    halos: tuple[int, ...]
    steps: int
    overlap: bool
    rate: float  # of one rank without halos, in updates a second
    transfer: str = "pinned"
    share: float = 0  # of that rate, as measured

    def cells(self, halos: float) -> float:
        return math.prod(n + halos * h for n, h in zip(self.box, self.halos, strict=True))

    def useful(self) -> float:
        return self.steps * self.cells(0) / self.rate

    def interior(self) -> float:
        """The CPU leaves out half of a halo's rows on average."""
        return self.steps * self.cells(1 if self.transfer == "host" else 2) / self.rate

    def seams(self) -> float:
        layers = 2 if self.transfer == "host" else 3
        return self.overlap * layers * self.steps * (self.cells(2) - self.cells(0)) / self.rate

    def sent_bytes(self) -> float:
        return (self.cells(2) - self.cells(0)) * (36 if self.box[2] == 1 else 76)

    def messages(self) -> int:
        return math.prod(3 if halo else 1 for halo in self.halos) - 1


@dataclass(frozen=True)
class Costs:
    bandwidth: float
    latency: float = 0
    seam: float = 1  # times the interior's cost of a cell
    launches: float = 0  # seconds for each message

    def share(self, run: Run) -> float:
        travel = run.sent_bytes() / self.bandwidth + run.messages() * self.latency
        both = max(run.interior(), travel) if run.overlap else run.interior() + travel
        return run.useful() / (both + self.seam * run.seams() + self.launches * run.messages())


def read_flow(found: re.Match[str]) -> Run:
    size, split = ([int(n) for n in found[name].split("x")] for name in ("size", "split"))
    ranks = math.prod(split)
    exchanges = [r > 1 or (ranks == 1 and n > 1) for n, r in zip(size, split, strict=True)]
    return Run(
        tuple(n // r for n, r in zip(size, split, strict=True)),
        tuple(int(found["halo"]) * each for each in exchanges),
        int(found["steps"]),
        found["overlap"] == "yes",
        1e6 * int(found["alone"]) / ranks,
        found["transfer"],
        int(found["speed"]) / int(found["alone"]),
    )


def fit(runs: list[Run]) -> tuple[dict[str, Costs], list[Run]]:
    """The costs for each kind of transfer, and the runs that they were taken from."""
    hidden = [r for r in runs if r.overlap and r.transfer == "pinned" and r.box[2] == 1]
    thin, deep = min(hidden, key=Run.sent_bytes), max(hidden, key=Run.sent_bytes)
    extra = [r.useful() / r.share - r.interior() for r in (thin, deep)]
    seam = (extra[1] - extra[0]) / (deep.seams() - thin.seams())
    on_gpu = Costs(math.inf, 0, seam, (extra[0] - seam * thin.seams()) / thin.messages())
    costs, used = {}, [thin, deep]
    for transfer in sorted({r.transfer for r in runs}):
        known = Costs(math.inf) if transfer == "host" else on_gpu
        run = max((r for r in runs if r.transfer == transfer), key=Run.sent_bytes)
        travel = run.useful() / run.share - run.useful() / known.share(run)
        travel += run.interior() * run.overlap
        costs[transfer] = replace(known, bandwidth=run.sent_bytes() / travel)
        used.append(run)
    return costs, used


def check_flows(runs: list[Run], costs: dict[str, Costs], used: list[Run]) -> None:
    print("| A rank's box | Halo | Overlap | Through | Measured | Model |")
    print("|---|--:|---|---|--:|--:|")
    for run in runs:
        box = " × ".join(str(n) for n in run.box if n > 1)
        model = "fitted" if run in used else f"{costs[run.transfer].share(run):.2f}"
        overlap = "yes" if run.overlap else "no"
        print(
            f"| {box} | {max(run.halos)} | {overlap} | {run.transfer} | {run.share:.2f} | {model} |"
        )


def best_share(grid: list[int], gpus: int, rate: float, costs: Costs) -> float:
    """Over every split into powers of two, every halo, and with overlap or without."""
    best = 0.0
    for split in product([2**i for i in range(gpus.bit_length())], repeat=3):
        box = tuple(n // r for n, r in zip(grid, split, strict=True))
        if math.prod(split) != gpus or 0 in box:
            continue
        steps = 4 if grid[2] == 1 else 2
        for halo, overlap in product(range(steps, 33, steps), [False, True]):
            halos = tuple(halo * (r > 1) for r in split)
            if all(n > 2 * h for n, h in zip(box, halos, strict=True)):
                best = max(best, costs.share(Run(box, halos, halo, overlap, rate)))
    return best


def grown(box: list[int], gpus: int) -> list[int]:
    axes = [a for a in range(3) if box[a] > 1]
    doublings = [axes[i % len(axes)] for i in range(gpus.bit_length() - 1)]
    return [n << doublings.count(a) for a, n in enumerate(box)]


def predict_flows(runs: list[Run], pinned: Costs) -> None:
    rates = {r.box[2] == 1: r.rate for r in runs if r.transfer == "pinned"}
    print("| Flow | Network |", " | ".join(f"{gpus} GPUs" for gpus in GPUS), "|")
    print("|---|---|" + "--:|" * len(GPUS))
    for name, size, each in [
        ("8192² on each", [8192, 8192, 1], True),
        ("65536² in all", [65536, 65536, 1], False),
        ("512³ on each", [512, 512, 512], True),
        ("1024³ in all", [1024, 1024, 1024], False),
    ]:
        for network, (bandwidth, latency) in NETWORKS.items():
            costs = replace(pinned, bandwidth=bandwidth, latency=latency)
            grids = [grown(size, gpus) if each else size for gpus in GPUS]
            shares = [
                best_share(grid, gpus, rates[size[2] == 1], costs)
                for grid, gpus in zip(grids, GPUS, strict=True)
            ]
            print(f"| {name} | {network} |", " | ".join(f"{s:.2f}" for s in shares), "|")


def model_sorts(text: str) -> None:
    """On a GPU every phase but the search for splitters takes time in proportion to the share."""
    runs = sorted((int(n) // int(r), int(r), float(ms), p) for n, r, ms, p in SORT.findall(text))
    keys, _, _, phases = runs[-1]
    a_key = dict.fromkeys(["copy", "sort", "exchange"], 0.0)
    for name, ms in re.findall(r"\| (copy|sort|exchange) .*?\| ([\d.]+)", phases):
        a_key[name] += float(ms) * 1e-3 / keys
    for keys, ranks, ms, _ in runs[:-1]:
        model = 1e3 * keys * sum(a_key.values())
        print(f"{ranks} ranks with {keys} keys each: measured {ms:.0f} ms, model {model:.0f}\n")
    print("| Sort, billion keys a second | Network |", " | ".join(f"{n} GPUs" for n in GPUS), "|")
    print("|---|---|" + "--:|" * len(GPUS))
    for network, (bandwidth, latency) in NETWORKS.items():
        # Keys in device memory go to the host and back once, and a sum takes 2 log2 N messages.
        a_share = 1e8 * (a_key["copy"] / 2 + a_key["sort"] + 4 / bandwidth)
        rates = [n * 0.1 / (a_share + latency * (n + 32 * 2 * math.log2(n))) for n in GPUS]
        print(f"| 1e8 u32 on each | {network} |", " | ".join(f"{r:.0f}" for r in rates), "|")


def main() -> None:
    path = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).with_name("h200.md")
    text = path.read_text()
    runs = [read_flow(found) for found in FLOW.finditer(text)]
    costs, used = fit(runs)
    for transfer, of in costs.items():
        print(f"{transfer}: {of.bandwidth / 1e9:.2g} GB/s", end="; ")
    pinned = costs["pinned"]
    print(f"seams {pinned.seam:.1f} times as dear; {pinned.launches * 1e6:.0f} µs a message\n")
    check_flows(runs, costs, used)
    print()
    predict_flows(runs, pinned)
    print()
    model_sorts(text)


if __name__ == "__main__":
    main()
