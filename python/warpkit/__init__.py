"""Sorting, vector arithmetic, integration, graphs, fluid flow and occupancy, on the GPU or the CPU.

Arrays are NumPy's, PyTorch's, CuPy's or any with DLPack, and results come back as the same kind, in
the same place. `device` is "auto", "cpu", "gpu[:N]" or "opencl[:N]", and says where host arrays are
worked on. A call releases the GIL unless it is short, and any thread may make it.
"""

import importlib as _importlib
import sys as _sys

from . import _loader  # noqa: F401
from . import _native as _c
from ._context import Run, last_run, release_memory, set_threads
from ._devices import Gpu, gpus
from ._errors import ConvergenceError, DeviceError, NoDeviceError
from ._flow import Case, Flow, Forces
from ._flow_parts import Box, Cylinder, Face, Inlet, Outlet, Shape, Slip, Sphere, Stl, Table, Wall
from ._graph import BreadthFirst, Components, DepthFirst, Graph, ShortestPaths
from ._integrate import Integral, integrate, integrate_samples
from ._occupancy import Advice, Occupancy, kernel_occupancy, occupancy
from ._select import compress, median, quantile, reduce_by_key, searchsorted, take, top_k, unique
from ._sort import argsort, lexsort, merge, sort, sort_pairs
from ._vector import add, argmax, argmin, axpy, cumsum, dot, histogram, max, mean, min, norm, sum

__version__: str = _c.WK_VERSION

__all__ = [
    "Advice",
    "BreadthFirst",
    "Case",
    "Components",
    "ConvergenceError",
    "DepthFirst",
    "DeviceError",
    "Face",
    "Flow",
    "Forces",
    "Box",
    "Cylinder",
    "Shape",
    "Slip",
    "Sphere",
    "Stl",
    "Table",
    "Gpu",
    "Graph",
    "Inlet",
    "Integral",
    "NoDeviceError",
    "Occupancy",
    "Outlet",
    "Run",
    "ShortestPaths",
    "Wall",
    "add",
    "argmax",
    "argmin",
    "argsort",
    "axpy",
    "compress",
    "cumsum",
    "dot",
    "gpus",
    "histogram",
    "integrate",
    "integrate_samples",
    "kernel_occupancy",
    "last_run",
    "lexsort",
    "max",
    "mean",
    "median",
    "merge",
    "min",
    "norm",
    "occupancy",
    "quantile",
    "reduce_by_key",
    "release_memory",
    "searchsorted",
    "set_threads",
    "sort",
    "sort_pairs",
    "sum",
    "take",
    "top_k",
    "unique",
]

# Tracebacks and pickles then hold the public names, and the modules behind them stay free to move.
for _name in __all__:
    globals()[_name].__module__ = __name__

# For a traced or exported model that is loaded before any call is made.
if hasattr(getattr(_sys.modules.get("torch"), "library", None), "register_vmap"):
    _importlib.import_module(".operators", __name__)
