"""Packs a build, the tests' sources and CTest's list of tests into a folder that can be moved.

The folder has the project's layout, with the programs under build/.
"""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
SOURCE_FOLDERS = ["bench", "docs", "examples", "include", "python", "scripts", "tests"]
TOOLS = ["zstd"]  # what tests start, and a bare machine may lack
MARKER = "tests.json"
# Folders of the build with nothing to run there; "peers" is the benchmarks' Python environment.
LEFT_OUT = {"CMakeFiles", "emulator", "gpu-check", "manual", "peers", "pocl-cache"}

# Every machine has these, in a version that suits its own C library.
SYSTEM_LIBRARIES = re.compile(r"lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+|gomp|cuda|warpkit)\.so")

# MPI's must be those of the mpiexec that starts the program.
MPI_LIBRARIES = re.compile(r"lib(mpi|mpich|open-rte|open-pal|hwloc|event_\w+-[\d.]+|udev)\.so")


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def is_program(path: Path) -> bool:
    if not path.is_file() or not path.stat().st_mode & 0o100:
        return False
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"


def pack_program(path: Path, copy: Path, folder: Path) -> None:
    copy.parent.mkdir(parents=True, exist_ok=True)
    output_of("strip", "-o", copy, path)
    for name, found in re.findall(r"(\S+) => (/\S+)", output_of("ldd", path)):
        if not SYSTEM_LIBRARIES.match(name) and not MPI_LIBRARIES.match(name):
            shutil.copy(found, folder / "lib" / name)


def pack_programs(build: Path, folder: Path) -> None:
    (folder / "lib").mkdir()
    for name in TOOLS:
        found = shutil.which(name) or sys.exit(f"{name} is missing: make test installs it")
        pack_program(Path(found), folder / "bin" / name, folder)
    for path in list(build.rglob("*")):
        parts = set(path.relative_to(build).parts)
        if parts & LEFT_OUT or folder in path.parents or not is_program(path):
            continue
        copy = folder / "build" / path.relative_to(build)
        if path.is_symlink():
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.symlink_to(path.readlink())
        else:
            pack_program(path, copy, folder)


def list_tests(build: Path) -> list[dict[str, Any]]:
    """With @ROOT@ for the folder, and the interpreter and mpiexec left to the PATH."""
    listing = output_of("ctest", "--test-dir", build, "--show-only=json-v1")
    listing = listing.replace(str(build), "@ROOT@/build").replace(str(ROOT), "@ROOT@")
    tests = []
    for test in json.loads(listing[listing.index("{") :])["tests"]:
        properties = {entry["name"]: entry["value"] for entry in test["properties"]}
        labels = properties.get("LABELS", [])
        program, *arguments = test["command"]
        settings = dict(entry.split("=", 1) for entry in properties.get("ENVIRONMENT", []))
        settings.pop("MPIEXEC", None)
        if not {"emulated", "oclgrind", "package"} & set(labels):
            tests.append(
                {
                    "name": test["name"],
                    "command": [program if "@ROOT@" in program else Path(program).name, *arguments],
                    "environment": settings,
                    "gpu": bool({"gpu", "opencl"} & set(labels)),
                    "opencl": "opencl" in labels,
                    "alone": properties.get("RUN_SERIAL", False),
                    "skip_code": properties.get("SKIP_RETURN_CODE"),
                    "must_print": properties.get("PASS_REGULAR_EXPRESSION", []),
                }
            )
    return tests


def main() -> None:
    build, folder = (Path(argument).resolve() for argument in sys.argv[1:3])
    if (folder / MARKER).exists():
        shutil.rmtree(folder)
    elif folder.exists() and any(folder.iterdir()):
        sys.exit(f"{folder} holds something else: name a new or an empty folder")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / MARKER).write_text(json.dumps(list_tests(build), indent=1))
    for name in SOURCE_FOLDERS:
        if (ROOT / name).exists():
            shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__*__"))
    shutil.copy(ROOT / "README.md", folder)
    pack_programs(build, folder)
    shutil.copy(Path(__file__).with_name("run.py"), folder / "run")
    print(f"Packed. On a machine with a GPU, start {folder / 'run'}; --help lists its parts.")


if __name__ == "__main__":
    main()
