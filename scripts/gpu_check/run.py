#!/usr/bin/env python3
"""Runs the packed tests, compute-sanitizer and the benchmarks. A skipped GPU test is a failure."""

import argparse
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parent
PARTS = ["tests", "memcheck", "racecheck", "opencl", "bench"]
NUMPY_BENCHMARKS = ["vector_cpu.py"]  # the other scripts need more peers


@dataclass
class Job:
    name: str
    command: list[str]
    environment: dict[str, str] = field(default_factory=dict)
    gpu: bool = True
    opencl: bool = False
    alone: bool = False
    skip_code: int | None = None
    must_print: list[str] = field(default_factory=list)


def jobs_for(part: str, size: str) -> list[Job]:
    if part == "bench":
        programs = sorted((ROOT / "build/bench").glob("bench_*"))
        # That one needs a launcher and a job.
        commands = [[str(program)] for program in programs if program.name != "bench_mpi"]
        commands += [[sys.executable, str(ROOT / "bench" / name)] for name in NUMPY_BENCHMARKS]
        return [Job(Path(command[-1]).name, command, alone=True) for command in commands]

    def place(text: str) -> str:
        return text.replace("@ROOT@", str(ROOT))

    jobs = [Job(**test) for test in json.loads((ROOT / "tests.json").read_text())]
    jobs = [job for job in jobs if job.opencl == (part == "opencl")]
    # The large cases pass the size of an OpenCL buffer.
    sizes = {"tests": size, "opencl": "usual" if size == "large" else size}
    for job in jobs:
        job.command = [place(word) for word in job.command]
        job.environment = {name: place(value) for name, value in job.environment.items()}
        job.environment["WARPKIT_TEST_SIZE"] = sizes.get(part, "small")
        job.environment["WARPKIT_TEST_PART"] = part
    if part in sizes:
        return sorted(jobs, key=lambda job: not job.gpu)

    tool = shutil.which("compute-sanitizer") or "/usr/local/cuda/bin/compute-sanitizer"
    checker = [tool, "--tool", part, "--error-exitcode", "1", "--target-processes=application-only"]
    # The command's tests reach the same kernels as the library's, through many short processes.
    jobs = [job for job in jobs if job.gpu and job.command[0].startswith(str(ROOT))]
    if part == "racecheck":  # docs/building.md says why
        jobs = [job for job in jobs if not re.match(r"lesson_\d+_(dynamic|occupancy)", job.name)]
    return [Job(job.name, checker + job.command, job.environment) for job in jobs]


def search_path(variable: str, *folders: str) -> dict[str, str]:
    ours = [str(ROOT / folder) for folder in folders]
    return {variable: os.pathsep.join(filter(None, [*ours, os.environ.get(variable)]))}


def execute(job: Job, seconds: float) -> tuple[int | None, str]:
    """The exit code, or None if there is none, and all output."""
    paths = search_path("LD_LIBRARY_PATH", "lib", "build") | search_path("PATH", "bin")
    # Several tests share the cores, so threads that spin would starve the others.
    shared = {"OMP_WAIT_POLICY": "passive"} if job.environment else {}
    try:
        process = subprocess.Popen(
            job.command,
            cwd=ROOT,
            env={**os.environ, **paths, **shared, **job.environment},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            start_new_session=True,
        )
    except OSError as error:
        return None, str(error)
    try:
        output = process.communicate(timeout=seconds)[0]
        return process.returncode, output
    except subprocess.TimeoutExpired:
        os.killpg(process.pid, signal.SIGKILL)
        return None, f"{process.communicate()[0]}\nstopped after {seconds} s"


def run(part: str, job: Job, seconds: float) -> str:
    began = time.monotonic()
    code, output = execute(job, seconds)
    may_skip = not job.gpu and code is not None and code == job.skip_code
    printed = all(re.search(pattern, output, re.DOTALL) for pattern in job.must_print)
    verdict = "passed" if code == 0 and printed else "skipped" if may_skip else "failed"
    line = f"{verdict:8}{part:10}{job.name:36}{time.monotonic() - began:6.1f} s"
    skipped_cases = sorted(set(re.findall(r"\[  SKIPPED \] ([a-z]\w+)", output)))
    if skipped_cases and part in {"tests", "opencl"}:
        line += f"  (without {', '.join(skipped_cases)})"
    print(f"{line}\n{output}" if verdict == "failed" or part == "bench" else line, flush=True)
    return verdict


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)} (all)")
    parser.add_argument("--only", default="", metavar="REGEX", help="the names to run")
    parser.add_argument("--size", choices=["small", "usual", "large"], default="large")
    parser.add_argument("--jobs", type=int, default=4, help="tests at a time (4)")
    parser.add_argument("--seconds", type=float, default=1800, help="the most for each (1800)")
    options = parser.parse_args()
    if set(options.parts) - set(PARTS):
        parser.error(f"the parts are {', '.join(PARTS)}")

    work = [
        (part, job)
        for part in options.parts or PARTS
        for job in jobs_for(part, options.size)
        if re.search(options.only, job.name)
    ]
    with ThreadPoolExecutor(options.jobs) as pool:
        checks = [pool.submit(run, *each, options.seconds) for each in work if not each[1].alone]
    verdicts = [check.result() for check in checks]
    verdicts += [run(*each, options.seconds) for each in work if each[1].alone]
    print(", ".join(f"{verdicts.count(word)} {word}" for word in ["passed", "failed", "skipped"]))
    sys.exit(1 if "failed" in verdicts or not verdicts else 0)


if __name__ == "__main__":
    main()
