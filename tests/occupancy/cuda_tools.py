"""What the tests of occupancy, tune and lsp share."""

import os
import shutil
import unittest
from pathlib import Path

from command import WARPKIT

HERE = Path(__file__).resolve().parent
SAMPLES = HERE / "samples"
NVCC = shutil.which("nvcc") or shutil.which("/usr/local/cuda/bin/nvcc")
needs_nvcc = unittest.skipUnless(NVCC, "there is no nvcc")


def mock_gpus(capabilities):
    """The environment in which the driver is mock_driver.c, with these GPUs."""
    folders = [str(Path(WARPKIT).parent / "tests/mock_driver"), os.environ.get("LD_LIBRARY_PATH")]
    return {"LD_LIBRARY_PATH": ":".join(filter(None, folders)), "MOCK_GPUS": capabilities}


def mock_nvcc(folder, then=""):
    """A compiler that records its arguments in folder/nvcc.args, runs the shell commands in then,
    and gives the cubin of sample.cu whatever it was asked for. Its host code is empty."""
    program = folder / "mock-nvcc"
    program.write_text(
        f'#!/bin/sh\ncase "$*" in *host.s*) : > host.s; exit;; esac\n'
        f"printf '%s\\n' \"$@\" > '{folder}/nvcc.args'\n"
        f"cat macros.h > '{folder}/nvcc.macros'\n{then}\n"
        f"cat '{SAMPLES}/lines.cubin' > unit.fatbin\n"
    )
    program.chmod(0o755)
    return str(program)
