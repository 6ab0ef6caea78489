"""Usage: occupancy.py WARPKIT [BINARY...]

Times `warpkit occupancy` as a whole command: a typed query, then each binary, beside
`cuobjdump -res-usage` if that is in PATH. The two must first agree on every kernel's figures."""

import json
import shutil
import statistics
import subprocess
import sys
import time


def timed(label: str, command: list[str], runs: int) -> None:
    seconds = []
    for _ in range(runs + 1):
        began = time.perf_counter()
        subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
        seconds.append(time.perf_counter() - began)
    least, median = min(seconds[1:]), statistics.median(seconds[1:])
    print(f"  {label:10} median {1000 * median:9.2f} ms, least {1000 * least:9.2f} ms")


def figures(warpkit: str, file: str, text: bytes | None = None) -> set[tuple[object, ...]]:
    report = subprocess.check_output(
        [warpkit, "occupancy", "--device=cpu", "--json", file], input=text
    )
    return {
        (k["name"], k["cc"], k["registers"], k["shared"]) for k in json.loads(report)["kernels"]
    }


def main(warpkit: str, binaries: list[str]) -> None:
    print("a typed query")
    timed("warpkit", [warpkit, "occupancy", "--cc=9.0", "--threads=256", "--regs=48"], 200)
    peer = shutil.which("cuobjdump")
    for binary in binaries:
        ours = figures(warpkit, binary)
        if peer and ours != figures(
            warpkit, "-", subprocess.check_output([peer, "-res-usage", binary])
        ):
            sys.exit(f"warpkit and cuobjdump disagree on {binary}")
        print(f"{binary}: {len(ours)} kernels")
        timed("warpkit", [warpkit, "occupancy", "--device=cpu", binary], 3)
        if peer:
            timed("cuobjdump", [peer, "-res-usage", binary], 3)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
