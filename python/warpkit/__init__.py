"""Sorting, vector arithmetic, integration, graphs, fluid flow and occupancy, on the GPU or the CPU.

Arrays are NumPy's, PyTorch's, CuPy's or any with DLPack, and results come back as the same kind, in
the same place. `device` is "auto", "cpu", "gpu" or "gpu:N", and says where host arrays are worked
on. A call releases the GIL unless it is short, and any thread may make it.
"""

from . import _loader  # noqa: F401
from . import _native as _c
from ._context import Run, last_run, release_memory, set_threads
from ._devices import Gpu, gpus
from ._errors import ConvergenceError, DeviceError, NoDeviceError
from ._flow import Case, Face, Flow, Inlet, Outlet, Wall
from ._graph import BreadthFirst, Components, DepthFirst, Graph, ShortestPaths
from ._integrate import Integral, integrate, integrate_samples
from ._occupancy import Advice, Occupancy, kernel_occupancy, occupancy
from ._sort import argsort, merge, sort, sort_pairs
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
    "cumsum",
    "dot",
    "gpus",
    "histogram",
    "integrate",
    "integrate_samples",
    "kernel_occupancy",
    "last_run",
    "max",
    "mean",
    "merge",
    "min",
    "norm",
    "occupancy",
    "release_memory",
    "set_threads",
    "sort",
    "sort_pairs",
    "sum",
]

# Tracebacks and pickles then hold the public names, and the modules behind them stay free to move.
for _name in __all__:
    globals()[_name].__module__ = __name__
