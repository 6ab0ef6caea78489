"""This checkout's Python package, over build/libwarpkit.so unless WARPKIT_LIBRARY names another."""

import os
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
os.environ.setdefault("WARPKIT_LIBRARY", str(ROOT / "build/libwarpkit.so"))
sys.path.insert(0, str(ROOT / "python"))

import warpkit  # noqa: E402

# For timing the C calls themselves, and for the generators, which the package does not offer.
from warpkit import _library as c  # noqa: E402
from warpkit._context import Context  # noqa: E402

__all__ = ["Context", "c", "warpkit"]
