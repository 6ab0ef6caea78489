"""Checks that includes point one way, and that CUDA and OpenCL stay in their folders.

Usage: python3 scripts/layers.py [ROOT]
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# Lowest first. A folder may include its own layer's headers and those of the layers below.
LAYERS = [
    {"core"},
    {"backends"},
    {"primitives", "expr"},
    {"sort", "select", "integrate", "graph", "flow", "occupancy", "formats"},
    {"jobs"},
    {"bench", "tune", "mpi"},
]
LAYER_OF = {folder: level for level, folders in enumerate(LAYERS) for folder in folders}
INCLUDE = re.compile(r'^\s*#\s*include\s+[<"]([^>"]+)[>"]', re.MULTILINE)
CUDA_HEADER = re.compile(r"cuda\w*\.h|cub/.*|thrust/.*|.*\.cuh|backends/cuda/device\.h")
OPENCL_HEADER = re.compile(r"CL/.*|backends/opencl/(device|loader)\.h")
SOURCES = {".c", ".h", ".cl", ".cpp", ".cu", ".cuh"}


def fault(root: Path, file: Path, header: str) -> str | None:
    """Why that file, relative to root, must not include the header."""
    is_private = (root / "src" / header).is_file()
    if file.parts[0] != "src":
        is_own = (root / file.parent / header).is_file() or (root / "cli" / header).is_file()
        return "only public headers may be used here" if is_private and not is_own else None
    if CUDA_HEADER.fullmatch(header) and "cuda" not in file.parts:
        return "CUDA belongs in a cuda/ folder"
    if OPENCL_HEADER.fullmatch(header) and file.parts[1] != "backends":
        return "OpenCL's own calls belong in backends/"
    if file.parts[1] not in LAYER_OF:
        return "its folder is in no layer"
    if is_private and LAYER_OF.get(header.split("/")[0], 0) > LAYER_OF[file.parts[1]]:
        return "that is a higher layer"
    return None


def faults(root: Path) -> Iterator[str]:
    for top in ("src", "cli", "python"):
        for path in sorted((root / top).rglob("*")):
            if path.suffix in SOURCES:
                file = path.relative_to(root)
                for header in INCLUDE.findall(path.read_text(encoding="utf-8")):
                    if why := fault(root, file, header):
                        yield f"{file} includes {header}: {why}"


if __name__ == "__main__":
    found = list(faults(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent.parent))
    sys.exit("\n".join(found) or None)
