"""Usage: occupancy.py WARPKIT [BINARY...]

Times `warpkit occupancy` as a whole command: a typed query, then each binary, beside
`cuobjdump -res-usage` if that is in PATH. The two must first agree on every kernel's figures."""

import json
import resource
import shutil
import statistics
import subprocess
import sys
from pathlib import Path


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def timed(command: list[str], runs: int) -> str:
    """The median CPU time, after a warm-up."""
    seconds = []
    for _ in range(runs + 1):
        began = cpu_seconds()
        subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
        seconds.append(cpu_seconds() - began)
    median = statistics.median(seconds[1:])
    return f"{1000 * median:.1f} ms" if median < 0.1 else f"{median:.2f} s"


def figures(warpkit: str, file: str, text: bytes | None = None) -> set[tuple[object, ...]]:
    report = subprocess.check_output(
        [warpkit, "occupancy", "--device=cpu", "--json", file], input=text
    )
    return {
        (k["name"], k["cc"], k["registers"], k["shared"]) for k in json.loads(report)["kernels"]
    }


def main(warpkit: str, binaries: list[str]) -> None:
    print("| Input | Kernels | warpkit | `cuobjdump -res-usage` |\n|---|--:|--:|--:|")
    typed = timed([warpkit, "occupancy", "--cc=9.0", "--threads=256", "--regs=48"], 200)
    print(f"| typed, with `--cc` | 1 | {typed} | |")
    peer = shutil.which("cuobjdump")
    for binary in binaries:
        ours = figures(warpkit, binary)
        if peer and ours != figures(
            warpkit, "-", subprocess.check_output([peer, "-res-usage", binary])
        ):
            sys.exit(f"warpkit and cuobjdump disagree on {binary}")
        own = timed([warpkit, "occupancy", "--device=cpu", binary], 3)
        peers = timed([peer, "-res-usage", binary], 3) if peer else ""
        size = f"{Path(binary).name}, {Path(binary).stat().st_size / 1e6:.0f} MB"
        print(f"| {size} | {len(ours):,} | {own} | {peers} |")


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
