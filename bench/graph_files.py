"""Times `warpkit graph bfs` from a file to its answer, beside igraph and pandas with scipy; and
measures how loading's time and memory grow.

warpkit is timed as a whole command, which also writes a row for each vertex to a file. The peers
are timed inside Python, without their start-up, and write nothing. The cache is warm, and the
vertices reached and the sum of their depths are compared.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PEERS = [sys.executable, str(Path(__file__).with_name("graph_files_peers.py"))]


def helper(*arguments: object) -> str:
    command = [*PEERS, *map(str, arguments)]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.strip()


def timed(command: list[str], output: Path, repeat: int) -> tuple[list[float], int]:
    """Seconds, and the peak in bytes. That counts this process's own, so it loads no data."""
    seconds, peak = [], 0
    for _ in range(repeat):
        output.unlink(missing_ok=True)
        began = time.perf_counter()
        child = os.posix_spawn(command[0], [*command, "-o", str(output)], os.environ)
        _, status, usage = os.wait4(child, 0)
        seconds.append(time.perf_counter() - began)
        peak = max(peak, usage.ru_maxrss * 1024)
        if status != 0:
            sys.exit(f"failed: {' '.join(command)}")
    return seconds, peak


def beside_peers(options: argparse.Namespace, kind: str, folder: Path) -> None:
    path, output = folder / "edges.txt", folder / "out.csv"
    source = helper("write", kind, int(options.edges), path)
    command = [options.warpkit, "graph", "bfs", str(path), "--source", source]
    seconds, _ = timed(command, output, options.repeat)
    mine = statistics.median(seconds)
    answer = json.loads(helper("summarise", output))["answer"]
    for peer in options.peers.split(","):
        found = json.loads(helper(peer, kind, source, path, 3 if peer == "pandas" else 1))
        if found["answer"] != answer:
            sys.exit(f"{peer} gives {found['answer']}, and warpkit {answer}")
        ours = f"{mine:.3f} ({min(seconds):.3f} to {max(seconds):.3f})"
        theirs = found["seconds"]
        print(f"| {kind} | {ours} | {peer} | {theirs:.3f} | {theirs / mine:.1f} |", flush=True)


def growth(options: argparse.Namespace, kind: str, folder: Path) -> None:
    """Weights are read only for shortest paths; of those, only one row is written."""
    path = folder / "edges.txt"
    for edges in int(options.edges), 10 * int(options.edges):
        source = helper("write", kind, edges, path)
        action = ["sssp", "-s", source, "-t", source] if kind == "weighted" else ["info"]
        line = f"| {kind} | {edges:.0e} | {path.stat().st_size / edges:.0f} |"
        for direction in "directed", "undirected":
            command = [options.warpkit, "graph", *action, str(path), f"--{direction}"]
            seconds, peak = timed([*command, "--device", "cpu"], folder / "out", 3)
            line += f" {statistics.median(seconds):.3f} s, {peak / edges:.1f} B |"
        print(line, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--warpkit", default="build/warpkit")
    parser.add_argument("--edges", type=float, default=1e7)
    parser.add_argument("--repeat", type=int, default=7)
    parser.add_argument("--peers", default="pandas,igraph")
    parser.add_argument("--kinds", default="ids,64-bit,text", help="to time beside the peers")
    parser.add_argument("--growth", default="ids,sparse,text,weighted", help="also path, text-path")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        print("| Names | warpkit, s | Peer | Peer, s | Peer / warpkit |\n|---|--:|---|--:|--:|")
        for kind in filter(None, options.kinds.split(",")):
            beside_peers(options, kind, Path(folder))
        print("\n| Names | Edges | In the file, B an edge | Directed | Undirected |")
        print("|---|--:|--:|--:|--:|")
        for kind in filter(None, options.growth.split(",")):
            growth(options, kind, Path(folder))


if __name__ == "__main__":
    main()
