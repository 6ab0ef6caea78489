"""This checkout's Python package, over build/libwarpkit.so unless WARPKIT_LIBRARY names another."""

import ctypes
import os
import sys
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
os.environ.setdefault("WARPKIT_LIBRARY", str(ROOT / "build/libwarpkit.so"))
sys.path.insert(0, str(ROOT / "python"))

import warpkit  # noqa: E402

# For the generators, and the other C calls that the package does not offer.
library = ctypes.CDLL(os.path.abspath(os.environ["WARPKIT_LIBRARY"]))
library.wk_error.restype = ctypes.c_char_p


class Context:
    def __init__(self, device: str) -> None:
        self.pointer = ctypes.c_void_p()
        self.check(library.wk_open(ctypes.byref(self.pointer), device.encode()))

    def __del__(self) -> None:
        library.wk_close(self.pointer)

    def check(self, status: int) -> None:
        if status:
            sys.exit(library.wk_error(self.pointer).decode())

    def call(self, function: Any, *arguments: Any) -> None:
        self.check(function(self.pointer, *arguments))


__all__ = ["ROOT", "Context", "library", "warpkit"]
