"""Usage: run.py cpu|gpu|opencl [PYTEST ARGUMENT...]

Runs the tests of python/ against the library that WARPKIT_LIBRARY names (build/libwarpkit.so).
"""

import importlib.util
import os
import runpy
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SYSTEM_PYTHON = "/usr/bin/python3"
SKIPPED = 77


def missing(*modules):
    return [name for name in modules if importlib.util.find_spec(name) is None]


if lacking := missing("numpy", "scipy", "pytest"):
    if sys.executable != SYSTEM_PYTHON and os.path.exists(SYSTEM_PYTHON):
        os.execv(SYSTEM_PYTHON, [SYSTEM_PYTHON, *sys.argv])  # scripts/setup installs for that one
    sys.exit(f"{sys.executable} lacks {', '.join(lacking)}: make test installs them")

device = sys.argv[1]
os.environ.setdefault("WARPKIT_LIBRARY", str(ROOT / "build/libwarpkit.so"))
os.environ["PYTHONPATH"] = str(ROOT / "python")
os.environ["WARPKIT_TEST_DEVICE"] = device
cache = runpy.run_path(str(ROOT / "tests/support/own_cache.py"))["use_own_cache"]()
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
sys.path.insert(0, os.environ["PYTHONPATH"])

if device == "gpu":
    if not any(gpu.cc for gpu in importlib.import_module("warpkit").gpus()):
        print("skipped: there is no GPU")
        sys.exit(SKIPPED)
    for name in missing("torch", "cupy", "jax"):
        print(f"[  SKIPPED ] {name}")

if device == "opencl":
    wk = importlib.import_module("warpkit")
    try:
        wk.sort([0], device=device)
    except wk.NoDeviceError as error:
        print(f"skipped: {error}")
        sys.exit(SKIPPED)

options = ["-q", "-p", "no:cacheprovider", "-W", "error::pytest.PytestUnraisableExceptionWarning"]
os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
sys.exit(
    importlib.import_module("pytest").main([*options, str(Path(__file__).parent), *sys.argv[2:]])
)
