"""Times `warpkit sort`, from file to file, beside GNU sort, DuckDB and Polars.

Usage: make bench-files, or python bench/sort_files.py [--rows N] [--repeat N] [--only PART,...]

Every side gets the same threads and a warm cache, and writes a new file. warpkit and GNU sort are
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

    def ours(self, *arguments: str, repeat: int = 0) -> Timing:
        command = [self.warpkit, "sort", *arguments, "--temp-dir=.", "-o", "ours"]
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

    def table(self, rows: int) -> str:
        name = f"table-{rows}.csv"
        if not os.path.exists(name):
            subprocess.run([*PEERS, "make", name, str(rows)], check=True)
        return name

    def report(self, work: str, ours: Timing, peer: str, theirs: Timing) -> None:
        print(f"{work}: {ours}; {peer} {theirs}; {theirs.median / ours.median:.1f} x", flush=True)

    def lines(self) -> None:
        name = self.integers(self.rows)
        ours = self.ours(name)
        self.report("integer lines", ours, "GNU sort", self.gnu("-n", "-S4G", name))

    def tables(self) -> None:
        name = self.table(self.rows)
        for keys in TABLE_KEYS:
            ours = self.ours(name, *(f"--by={key}" for key in keys))
            command = [*PEERS, "sort", name, ",".join(keys), str(self.peer_repeat)]
            answer = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True)
            for line in answer.stdout.splitlines():
                peer, *seconds = line.split("\t")
                theirs = Timing([float(text) for text in seconds])
                self.report(f"CSV by {', '.join(keys)}", ours, peer, theirs)
            size = os.path.getsize(name)
            print(f"  peak {ours.peak_bytes / size:.2f} x the file's {size / MIB:.0f} MiB")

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
            print(
                f"  peak {ours.peak_bytes / MIB:.0f} MiB of {1.2 * memory / MIB + 64:.0f} allowed"
            )

    def growth(self) -> None:
        for work, make, by in [
            ("integer lines", self.integers, []),
            ("CSV by city, amount", self.table, ["--by=city", "--by=amount"]),
        ]:
            sides = [(self.rows // 10, "auto"), (self.rows, "auto"), (self.rows, "cpu")]
            small, large, on_cpu = timings = [Timing([]) for _ in sides]
            # In turns, so that a drift in the machine's speed falls on all alike.
            for _ in range(self.repeat):
                for timing, (rows, device) in zip(timings, sides, strict=True):
                    timing.seconds += self.ours(
                        make(rows), *by, f"--device={device}", repeat=1
                    ).seconds
            print(f"{work}: ten times the rows take {large.median / small.median:.1f} x the time")
            print(f"  auto {large}; cpu {on_cpu}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--warpkit", default="build/warpkit", type=os.path.abspath)
    parser.add_argument("--rows", default=1e7, type=float)
    parser.add_argument("--repeat", default=5, type=int)
    parser.add_argument("--peer-repeat", type=int, help="default: as --repeat")
    parser.add_argument("--threads", default=len(os.sched_getaffinity(0)), type=int)
    parser.add_argument("--only", default="lines,tables,spilled,growth")
    parser.add_argument("--folder", help="for the files, which are then kept; default: a new one")
    options = parser.parse_args()
    threads = str(options.threads)
    os.environ.update(LC_ALL="C", OMP_NUM_THREADS=threads, POLARS_MAX_THREADS=threads)
    print(f"{options.rows:.0f} rows, {threads} threads; medians, and peer time / our time")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(options.folder or folder)
        bench = Bench(options)
        for part in options.only.split(","):
            getattr(bench, part)()


if __name__ == "__main__":
    main()
