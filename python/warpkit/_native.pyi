"""The extension module (python/extension). A call on arrays first takes a device or a Context."""

from collections.abc import Callable
from typing import Any, TypedDict

from ._families import Family

WK_VERSION: str

# context.c

class Context:
    def __init__(self, device: str, /) -> None: ...
    def close(self) -> None: ...

def release_memory() -> None: ...
def set_threads(threads: int, /) -> None: ...
def last_run() -> tuple[str, str]: ...
def gpus(context: Context, /) -> list[tuple[int, str, int, int, int]]: ...

# dlpack.c

def read_dlpack(
    name: str, capsule: object, /
) -> tuple[int, list[int], list[int], tuple[int, int, int], bool]: ...

# sort.c

def sort(
    device: str, a: Any, axis: int | None, descending: bool, out: Any, return_indices: bool, /
) -> Any: ...
def argsort(device: str, a: Any, axis: int | None, descending: bool, /) -> Any: ...
def sort_pairs(
    device: str, keys: Any, values: Any, descending: bool, out_keys: Any, out_values: Any, /
) -> tuple[Any, Any]: ...
def lexsort(device: str, keys: list[Any], descending: bool, /) -> Any: ...
def merge(device: str, a: Any, b: Any, descending: bool, /) -> Any: ...

# select.c

def top_k(device: str, a: Any, axis: int | None, k: int, largest: bool, /) -> tuple[Any, Any]: ...
def quantile(device: str, a: Any, axis: int | None, q: Any, skip_nan: bool, /) -> Any: ...
def searchsorted(device: str, a: Any, v: Any, right: bool, descending: bool, /) -> Any: ...
def compress(device: str, a: Any, axis: int | None, condition: Any, /) -> Any: ...
def unique(device: str, a: Any, index: bool, inverse: bool, counts: bool, /) -> tuple[Any, ...]: ...
def reduce_by_key(
    device: str, keys: Any, values: Any, op: int, skip_nan: bool, /
) -> tuple[Any, Any]: ...

# vector.c

WK_MAX_BINS: int
WK_OP_SUM: int
WK_OP_MIN: int
WK_OP_MAX: int
WK_OP_MEAN: int
WK_OP_COUNT: int
WK_OP_ARGMIN: int
WK_OP_ARGMAX: int
OP_NORM: int

def reduce(
    device: str, x: Any, op: int, axis: int | None, keepdims: bool, skip_nan: bool, /
) -> Any: ...
def dot(device: str, x: Any, y: Any, skip_nan: bool, /) -> int | float: ...
def add(device: str, x: Any, y: Any, out: Any, /) -> Any: ...
def axpy(device: str, x: Any, y: Any, out: Any, alpha: float, /) -> Any: ...
def cumsum(
    device: str, x: Any, axis: int | None, exclusive: bool, skip_nan: bool, out: Any, /
) -> Any: ...
def histogram(
    device: str, x: Any, bins: int, edges: Callable[[int], tuple[bytes, bool]], /
) -> tuple[Any, Any]: ...

# integrate.c

WK_RULE_AUTO: int
WK_RULE_ADAPTIVE: int
WK_RULE_TRAPEZOID: int
WK_RULE_SIMPSON: int
WK_RULE_QMC: int

WK_INTEGRAL_CONVERGED: int

def integrate(
    device: str, problem: tuple[Any, ...], /
) -> tuple[float, float, tuple[int, str | None]]: ...
def integrate_sweep(
    device: str, problem: tuple[Any, ...], swept: list[tuple[bytes, Any]], /
) -> tuple[Any, Any, tuple[int, str | None], bytes]: ...
def integrate_samples(device: str, y: Any, x: Any, rule: int, dx: float, /) -> float: ...

# graph.c

WK_MAX_VERTICES: int

def graph_from_edges(
    context: Context,
    sources: Any,
    targets: Any,
    weights: Any,
    vertices: int | None,
    undirected: bool,
    /,
) -> None: ...
def graph_describe(context: Context, /) -> tuple[int, int, bool]: ...
def graph_dfs(
    context: Context, family: Family, source: int | None, /
) -> tuple[Any, Any, Any, Any]: ...
def graph_from_csr(
    context: Context, offsets: Any, targets: Any, weights: Any, undirected: bool, /
) -> bool: ...
def graph_read(
    context: Context,
    family: Family,
    origin: tuple[bytes, bytes | None, bool],
    options: list[tuple[str, str | None]],
    /,
) -> tuple[Any, str]: ...
def graph_bfs(
    context: Context, family: Family, sources: bytes, max_depth: int, /
) -> tuple[Any, ...]: ...
def graph_shortest_paths(
    context: Context, family: Family, sources: bytes, radius: float, /
) -> tuple[Any, ...]: ...
def graph_pagerank(
    context: Context,
    family: Family,
    sources: bytes,
    damping: float,
    tolerance: float,
    weighted: bool,
    /,
) -> Any: ...
def graph_degrees(context: Context, family: Family, leaving: bool, entering: bool, /) -> Any: ...
def graph_components(context: Context, family: Family, strong: bool, /) -> tuple[int, Any]: ...
def graph_component_sizes(context: Context, family: Family, strong: bool, /) -> tuple[Any, Any]: ...
def graph_topological_order(context: Context, family: Family, /) -> Any: ...

# flow.c

WK_MAX_BODIES: int
WK_FLOW_ALL_BODIES: int
WK_FLOW_MEAN: int
WK_FLOW_RMS: int
WK_FLOW_ACCELERATION_X: int
WK_FLOW_F32: int
WK_FLOW_F64: int
WK_FLOW_F16: int
WK_FLOW_X_LOW: int
WK_FLOW_X_HIGH: int
WK_FLOW_Y_LOW: int
WK_FLOW_Y_HIGH: int
WK_FLOW_Z_LOW: int
WK_FLOW_Z_HIGH: int
WK_FLOW_SOLID: int
WK_FLOW_DENSITY: int
WK_FLOW_VELOCITY: int

_Vector = tuple[float, ...]

class _FlowInfo(TypedDict):
    size: tuple[int, int, int]
    dimensions: int
    precision: int
    device: str
    step: int

def flow_open(context: Context, nx: int, ny: int, nz: int, precision: int, /) -> None: ...
def flow_open_case(
    context: Context, path: bytes, precision: int, /
) -> tuple[tuple[int, float, float], list[str]]: ...
def flow_set_omega(context: Context, omega: float, /) -> None: ...
def flow_set_trt(context: Context, magic: float, /) -> None: ...
def flow_set_smagorinsky(context: Context, constant: float, /) -> None: ...
def flow_set_incompressible(context: Context, on: bool, /) -> None: ...
def flow_set_ramp(context: Context, steps: int, /) -> None: ...
def flow_set_initial_velocity(context: Context, velocity: _Vector, /) -> None: ...
def flow_set_acceleration(context: Context, acceleration: _Vector, /) -> None: ...
def flow_set_wall(context: Context, face: int, velocity: _Vector, /) -> None: ...
def flow_set_inlet(context: Context, face: int, velocity: _Vector, parabolic: bool, /) -> None: ...
def flow_set_flow_rate(context: Context, face: int, rate: float, /) -> None: ...
def flow_set_slip(context: Context, face: int, /) -> None: ...
def flow_set_open(
    context: Context,
    face: int,
    density: float,
    has_stream: bool,
    stream: _Vector,
    absorption: float,
    /,
) -> None: ...
def flow_set_usual_trt(context: Context, speed: float, /) -> None: ...
def flow_set_statistics(context: Context, on: bool, /) -> None: ...
def flow_vary_by_formula(context: Context, target: int, formula: str, /) -> None: ...
def flow_vary_by_table(
    context: Context, rows: Any, target: int, count: int, repeats: bool, /
) -> None: ...
def flow_sample(context: Context, /) -> None: ...
def flow_body_torque(context: Context, body: int, about: _Vector, /) -> _Vector: ...
def flow_add_shape(
    context: Context,
    index: int,
    confines: bool,
    kind: str,
    path: bytes,
    numbers: _Vector,
    inverted: bool,
    spin: _Vector,
    /,
) -> None: ...
def flow_add_mask(context: Context, mask: Any, /) -> None: ...
def flow_start(context: Context, /) -> None: ...
def flow_describe(context: Context, /) -> _FlowInfo: ...
def flow_run(context: Context, steps: int, /) -> None: ...
def flow_body_force(context: Context, body: int, /) -> _Vector: ...
def flow_read(context: Context, values: Any, field: int, /) -> None: ...
def flow_write(context: Context, density: Any, velocity: Any, /) -> None: ...

# occupancy.c

WK_ADVICE_NOTE: int
WK_ADVICE_WARNING: int
WK_ADVICE_ERROR: int

_Inputs = tuple[int | None, ...]

def occupancy(context: Context, cc: bytes, inputs: _Inputs, /) -> tuple[Any, ...]: ...
def kernel_occupancy(
    context: Context, path: bytes, cc: str | None, inputs: _Inputs, /
) -> tuple[list[tuple[Any, ...]], list[str]]: ...
