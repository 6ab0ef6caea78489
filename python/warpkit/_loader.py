"""Loads the extension module: the package's own, or that of the build in WARPKIT_LIBRARY."""

import importlib.util
import os
import sys
from pathlib import Path


def _load(path: Path) -> None:
    spec = importlib.util.spec_from_file_location("warpkit._native", path)
    assert spec
    sys.modules[spec.name] = importlib.util.module_from_spec(spec)


def _load_with_openmp(path: Path) -> None:
    """Prefers the process's or the machine's OpenMP, since two would compete for the cores."""
    spare = path.with_name("libgomp.so.1")
    try:
        _load(path)
    except ImportError:
        if not spare.exists():
            raise
        importlib.import_module("ctypes").CDLL(str(spare))
        _load(path)


def _main() -> None:
    library = os.environ.get("WARPKIT_LIBRARY")
    path = Path(library or __file__).absolute().with_name("_native.abi3.so")
    try:
        _load_with_openmp(path)
    except (ImportError, OSError) as error:
        if path.exists():
            remedy = "install what it lacks, or have pip build warpkit on this machine"
        else:
            remedy = (
                "install the package with pip, or set WARPKIT_LIBRARY to the library of a build "
                "that had Python's headers"
            )
        raise ImportError(f"warpkit cannot load its library ({error}): {remedy}") from None


_main()
