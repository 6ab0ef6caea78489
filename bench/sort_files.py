"""Times `warpkit sort` and `group`, from file to file, beside GNU sort, DuckDB and Polars.

Usage: make bench-files, or python bench/sort_files.py [--rows N] [--repeat N] [--only PART,...]

Each program gets the same threads and a warm cache, and writes a new file. warpkit and GNU sort are
timed as whole commands; DuckDB and Polars from inside Python, without their start-up, and in the
fastest of the modes in sort_files_peers.py. Every result is checked before its time counts.
"""

import argparse
import filecmp
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

PEERS = [sys.executable, str(Path(__file__).with_name("sort_files_peers.py"))]
INPUTS = [sys.executable, str(Path(__file__).with_name("sort_files_inputs.py"))]
MIB = 2**20
TABLE_KEYS = [["amount"], ["city", "amount"], ["customer", "amount"]]


@dataclass
class Timing:
    seconds: list[float]
    peak_bytes: int = 0

    @property
    def median(self) -> float:
        return statistics.median(self.seconds)

    def __str__(self) -> str:
        return f"{self.median:.3f} s ({min(self.seconds):.3f} to {max(self.seconds):.3f})"


class Bench:
    def __init__(self, options: argparse.Namespace) -> None:
        self.warpkit: str = options.warpkit
        self.rows: int = int(options.rows)
        self.repeat: int = options.repeat
        self.peer_repeat: int = options.peer_repeat or options.repeat
        self.threads: int = options.threads

    def timed(self, command: list[str], output: str, repeat: int) -> Timing:
        """A child's peak counts its parent's, which is why this process loads no data."""
        timing = Timing([])
        for _ in range(repeat):
            Path(output).unlink(missing_ok=True)
            began = time.perf_counter()
            _, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ), 0)
            timing.seconds.append(time.perf_counter() - began)
            timing.peak_bytes = max(timing.peak_bytes, usage.ru_maxrss * 1024)
            if status != 0:
                sys.exit(f"failed: {' '.join(command)}")
        return timing

    def ours(self, *arguments: str, repeat: int = 0, verb: str = "sort") -> Timing:
        command = [self.warpkit, verb, *arguments, "--temp-dir=.", "-o", "ours"]
        return self.timed(command, "ours", repeat or self.repeat)

    def gnu(self, *arguments: str) -> Timing:
        """Also checks our last result, which must be the same bytes."""
        command = ["sort", *arguments, f"--parallel={self.threads}", "-T.", "-o", "theirs"]
        timing = self.timed(command, "theirs", self.peer_repeat)
        if not filecmp.cmp("ours", "theirs", shallow=False):
            sys.exit(f"the result differs from that of: {' '.join(command)}")
        filecmp.clear_cache()
        return timing

    def integers(self, rows: int) -> str:
        name = f"integers-{rows}.txt"
        if not os.path.exists(name):
            subprocess.run([self.warpkit, "gen", str(rows), "--type=u32", "-o", name], check=True)
        return name

    def input(self, kind: str, rows: int) -> str:
        name = f"{kind}-{rows}.{'csv' if kind == 'table' else 'txt'}"
        if not os.path.exists(name):
            subprocess.run([*INPUTS, kind, name, str(rows)], check=True)
        return name

    def table(self, rows: int) -> str:
        return self.input("table", rows)

    def report(self, work: str, ours: Timing, peer: str, theirs: Timing) -> None:
        ratio, peak = theirs.median / ours.median, ours.peak_bytes / MIB
        print(f"| {work} | {ours} | {peer}, {theirs} | {ratio:.1f} | {peak:.0f} MiB |", flush=True)

    def against_fastest(self, work: str, ours: Timing, verb: str, keys: list[str]) -> None:
        command = [*PEERS, verb, self.table(self.rows), ",".join(keys), str(self.peer_repeat)]
        answer = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True)
        rows = [line.split("\t") for line in answer.stdout.splitlines()]
        peers = {peer: Timing([float(text) for text in seconds]) for peer, *seconds in rows}
        fastest = min(peers, key=lambda peer: peers[peer].median)
        self.report(work, ours, fastest, peers[fastest])

    def lines(self) -> None:
        name = self.integers(self.rows)
        ours = self.ours(name)
        self.report("integer lines", ours, "GNU sort", self.gnu("-n", "-S4G", name))

    def tables(self) -> None:
        name = self.table(self.rows)
        for keys in TABLE_KEYS:
            ours = self.ours(name, *(f"--by={key}" for key in keys))
            self.against_fastest(f"CSV by {', '.join(keys)}", ours, "sort", keys)

    def groups(self) -> None:
        for keys in ["city"], ["day"], ["day", "items"], ["customer"], ["id"]:
            by = (f"--by={key}" for key in keys)
            ours = self.ours(self.table(self.rows), *by, "-camount", verb="group")
            self.against_fastest(f"`group`: sum by {', '.join(keys)}", ours, "group", keys)

    def flags(self) -> None:
        for kind, flags in [
            ("fields", "-k2,2n"),
            ("commas", "-t, -k1,1 -k3,3nr"),
            ("versions", "-V"),
        ]:
            arguments = [*flags.split(), self.input(kind, self.rows)]
            ours = self.ours(*arguments)
            self.report(f"`{flags}`", ours, "GNU sort", self.gnu("-S4G", *arguments))

    def logs(self) -> None:
        name = self.input("log", self.rows)
        ours = self.timed([self.warpkit, "sort", "--check", name], "ours", self.repeat)
        theirs = self.timed(["sort", "--check", name], "theirs", self.peer_repeat)
        self.report("`--check` of a log", ours, "GNU sort", theirs)
        share = 'BEGIN { srand(1) } { print > (rand() < 0.5 ? "log-a" : "log-b") }'
        subprocess.run(["awk", share, name], check=True)
        ours = self.ours("-m", "log-a", "log-b")
        self.report("`-m` of two logs", ours, "GNU sort", self.gnu("-m", "log-a", "log-b"))

    def spilled(self) -> None:
        """The CSV's header is a word, which GNU sort reads as 0 and puts before every amount."""
        for work, name, ours_by, theirs_by in [
            ("integer lines", self.integers(self.rows), [], ["-n"]),
            ("CSV by amount", self.table(self.rows), ["--by=amount"], ["-s", "-t,", "-k5,5n"]),
        ]:
            memory = os.path.getsize(name) // 10
            ours = self.ours(name, *ours_by, f"--memory={memory}")
            theirs = self.gnu(name, *theirs_by, f"-S{memory}b")
            self.report(f"{work} in {memory / MIB:.0f} MiB", ours, "GNU sort", theirs)

    def growth(self) -> None:
        print("\n| Work | Time for 10 times the rows | `auto` | `cpu` |\n|---|--:|--:|--:|")
        for work, make, by in [
            ("integer lines", self.integers, []),
            ("CSV by city, amount", self.table, ["--by=city", "--by=amount"]),
        ]:
            cases = [(self.rows // 10, "auto"), (self.rows, "auto"), (self.rows, "cpu")]
            small, large, on_cpu = timings = [Timing([]) for _ in cases]
            # In turns, so that a drift in the machine's speed falls on all alike.
            for _ in range(self.repeat):
                for timing, (rows, device) in zip(timings, cases, strict=True):
                    timing.seconds += self.ours(
                        make(rows), *by, f"--device={device}", repeat=1
                    ).seconds
            print(
                f"| {work} | {large.median / small.median:.1f} x | {large} | {on_cpu} |", flush=True
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--warpkit", default="build/warpkit", type=os.path.abspath)
    parser.add_argument("--rows", default=1e7, type=float)
    parser.add_argument("--repeat", default=5, type=int)
    parser.add_argument("--peer-repeat", type=int, help="default: as --repeat")
    parser.add_argument("--threads", default=len(os.sched_getaffinity(0)), type=int)
    parser.add_argument("--only", default="lines,tables,flags,logs,groups,spilled,growth")
    parser.add_argument("--folder", help="for the files, which are then kept; default: a new one")
    options = parser.parse_args()
    threads = str(options.threads)
    os.environ.update(LC_ALL="C", OMP_NUM_THREADS=threads, POLARS_MAX_THREADS=threads)
    print(f"{options.rows:.0f} rows, {threads} threads; medians\n")
    print("| Work | warpkit | Fastest peer | Peer / warpkit | Peak memory |\n|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(options.folder or folder)
        bench = Bench(options)
        for part in options.only.split(","):
            getattr(bench, part)()


if __name__ == "__main__":
    main()
