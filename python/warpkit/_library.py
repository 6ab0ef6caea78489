"""Loads libwarpkit and declares what the package uses of it, under the headers' own names.

tests/python/test_headers.py holds every declaration here against the headers. ctypes releases the
GIL around each call.
"""

import ctypes
import os
from ctypes import (
    POINTER,
    Structure,
    c_char,
    c_char_p,
    c_double,
    c_int,
    c_int64,
    c_size_t,
    c_uint,
    c_uint32,
    c_uint64,
    c_void_p,
)
from pathlib import Path
from typing import Any

WK_OK = 0
WK_BAD_ARGUMENT = 1
WK_OUT_OF_MEMORY = 2
WK_NO_DEVICE = 3
WK_DEVICE_ERROR = 4
WK_BAD_INPUT = 5
WK_IO_ERROR = 6
WK_DIVERGED = 8

WK_U8, WK_U16, WK_U32, WK_U64, WK_I8, WK_I16, WK_I32, WK_I64, WK_F32, WK_F64 = range(10)

WK_DESCENDING = 1
WK_NO_WAIT = 2
WK_CHECK_SORTED = 0x1000
WK_SKIP_NAN = 0x100
WK_EXCLUSIVE = 0x200
WK_MAX_BINS = 1 << 30

WK_RULE_AUTO, WK_RULE_ADAPTIVE, WK_RULE_TRAPEZOID, WK_RULE_SIMPSON, WK_RULE_QMC = range(5)
WK_INTEGRAL_NOT_RUN = 0

WK_MAX_VERTICES = 2**31 - 1
WK_UNDIRECTED = 0x80000
WK_WHOLE_GRAPH = 0x2000

WK_FLOW_F32, WK_FLOW_F64, WK_FLOW_F16 = range(3)
WK_FLOW_X_LOW, WK_FLOW_X_HIGH, WK_FLOW_Y_LOW, WK_FLOW_Y_HIGH = range(4)
WK_FLOW_Z_LOW, WK_FLOW_Z_HIGH = 4, 5
WK_FLOW_UNIFORM, WK_FLOW_PARABOLIC = range(2)
WK_FLOW_SOLID, WK_FLOW_DENSITY, WK_FLOW_VELOCITY = range(3)
WK_MAX_BODIES = 120
WK_FLOW_ALL_BODIES = -1

WK_OCCUPANCY_THREADS, WK_OCCUPANCY_REGISTERS, WK_OCCUPANCY_SHARED = range(3)
WK_OCCUPANCY_DYNAMIC_SHARED = 3
WK_ADVICE_NOTE, WK_ADVICE_WARNING, WK_ADVICE_ERROR = range(3)


def _fields(kind: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


# The library owns these records, so each is declared only as far as it is read.


class wk_gpu_info(Structure):
    _fields_ = [
        *_fields(c_char * 256, "name problem"),
        *_fields(c_int, "major minor multiprocessors driver_version"),
        ("memory_bytes", c_size_t),
    ]


class wk_integral_result(Structure):
    _fields_ = [
        *_fields(c_int, "outcome rule"),
        *_fields(c_double, "value error"),
        ("evaluations", c_uint64),
    ]


class wk_graph_info(Structure):
    _fields_ = [
        *_fields(c_size_t, "vertices edges self_loops max_degree"),
        *_fields(c_int, "directed weighted weight_type distance_type"),
    ]


class wk_flow_info(Structure):
    _fields_ = [
        ("size", c_size_t * 3),
        *_fields(c_int, "dimensions directions precision"),
        ("population_bytes", c_size_t),
        *_fields(c_double, "omega viscosity density"),
        *_fields(c_char_p, "device variant"),
        ("in_place", c_int),
        ("memory_bytes", c_size_t),
        *_fields(c_int, "steps_per_trip warps_per_multiprocessor"),
        *_fields(c_uint64, "fluid_cells averaged_cells fingerprint step"),
    ]


class wk_flow_case_info(Structure):
    _fields_ = [
        ("dialect", c_char_p),
        *_fields(c_int, "si dimensions"),
        *_fields(c_size_t * 3, "cells origin"),
        ("faces", c_char_p * 6),
        *_fields(c_double, "cell_size time_step"),
        *_fields(c_uint64, "steps ramp_steps"),
        *_fields(c_double, "relaxation_time reference_length reference_speed reference_area"),
        *_fields(c_double, "reynolds mach"),
        ("warning_count", c_size_t),
        ("warnings", POINTER(c_char_p)),
    ]


class wk_capability(Structure):
    _fields_ = _fields(c_int, "major minor")


class wk_kernel(Structure):
    _fields_ = [("name", c_char_p), ("arch", c_char * 16), ("capability", c_int)]


class wk_occupancy_result(Structure):
    _fields_ = [
        ("capability", POINTER(wk_capability)),
        *_fields(c_int, "threads warps_per_block"),
        *_fields(c_int64, "registers_per_block shared_per_block"),
        ("shared_per_sm", c_int),
        ("blocks_allowed", c_int * 8),
        ("limited_by", c_uint),
        *_fields(c_int, "needs_opt_in blocks_per_sm warps_per_sm threads_per_sm"),
        ("occupancy", c_double),
    ]


class wk_advice(Structure):
    _fields_ = [("kind", c_char_p), ("level", c_int), ("value", c_int64), ("text", c_char_p)]


_LETTERS = {
    "p": c_void_p,
    "s": c_char_p,
    "i": c_int,  # and every enum
    "u": c_uint,
    "z": c_size_t,
    "d": c_double,
    "w": c_uint32,
    "q": c_int64,
    "Q": c_uint64,
}

# Each function's parameters, a letter for each. These return a wk_status.
_CHECKED = """
    wk_open:ps wk_switch_stream:pp wk_synchronize:p wk_set_threads:pi wk_release_scratch:p
    wk_set_progress_callback:ppp wk_devices_open:pp

    wk_sort:pipzu wk_argsort:pipzpu wk_sort_pairs:pippzzu wk_merge:pipzpzpu
    wk_merge_pairs:pippzppzppzu    wk_sort_segments:pipzpzu wk_argsort_segments:pipzpzpu

    wk_add:pipppz wk_axpy:pidppz wk_sum:pipzpu wk_dot:pippzpu wk_norm:pipzpu wk_mean:pipzpu
    wk_min:pipzpu wk_max:pipzpu wk_argmin:pipzpu wk_argmax:pipzpu wk_scan:pippzu
    wk_histogram:pipzddzp wk_histogram_edges:pddzp

    wk_integrate_samples:piipzdp wk_integral_open:pp wk_integral_over:psdd
    wk_integral_set_formula:ps wk_integral_set_callback:ppp wk_integral_set_rule:pi
    wk_integral_set_count:pQ wk_integral_set_tolerance:pdd wk_integral_set_max_evaluations:pQ
    wk_integral_set_seed:pQ wk_integrate:pp

    wk_graph_from_edges:pzppipzup wk_graph_dfs:pwpppppu
    wk_graph_bfs:pwppu wk_graph_shortest_paths:pwppu wk_graph_components:pppu
    wk_graph_strong_components:pppu wk_graph_topological_order:pppu

    wk_flow_open:pzzzp wk_flow_set_precision:pi wk_flow_set_omega:pd wk_flow_set_trt:pd
    wk_flow_set_smagorinsky:pd wk_flow_set_incompressible:pi
    wk_flow_set_initial_velocity:pp wk_flow_set_acceleration:pp wk_flow_set_wall:pip
    wk_flow_set_inlet:pipi wk_flow_set_outlet:pid wk_flow_set_ramp:pQ wk_flow_add_mask:pipp
    wk_flow_plan:pQ wk_flow_start:p wk_flow_run:pQp wk_flow_read:pipip wk_flow_write:pppp
    wk_flow_body_force:pip wk_flow_case_read:psp wk_flow_case_open_solver:pp
    wk_flow_case_add_obstacles:pp

    wk_occupancy_open:pp wk_occupancy_set:piq wk_occupancy_set_capability:ps
    wk_occupancy_set_kernel:pp wk_occupancy_compute:pp wk_occupancy_find_capability:psp
    wk_kernels_read:psp wk_kernels_select:pi
"""

# The others, by what they return.
_BY_RESULT: dict[Any, str] = {
    c_int: _CHECKED + "wk_devices_gpu_count:p",
    None: """
        wk_close:p wk_devices_close:p wk_integral_close:p wk_graph_close:p wk_flow_close:p
        wk_flow_case_close:p wk_occupancy_close:p wk_kernels_close:p
    """,
    c_char_p: """
        wk_version: wk_error:p wk_last_device:p wk_last_method:p wk_occupancy_resource_name:i
        wk_kernels_note:pz
    """,
    c_int64: "wk_occupancy_get:pi",
    POINTER(wk_gpu_info): "wk_devices_gpu:pi",
    POINTER(wk_integral_result): "wk_integral_report:p",
    POINTER(wk_graph_info): "wk_graph_describe:p",
    POINTER(wk_flow_info): "wk_flow_describe:p",
    POINTER(wk_flow_case_info): "wk_flow_case_describe:p",
    POINTER(wk_kernel): "wk_kernels_at:pz",
    POINTER(wk_advice): "wk_occupancy_advice:pz",
}


def _open(path: str) -> ctypes.CDLL:
    """Prefers the process's or the machine's OpenMP, since two would compete for the cores."""
    spare = Path(path).with_name("libgomp.so.1")
    try:
        return ctypes.CDLL(path)
    except OSError:
        if not spare.exists():
            raise
    ctypes.CDLL(str(spare))
    return ctypes.CDLL(path)


def _load() -> ctypes.CDLL:
    named = os.environ.get("WARPKIT_LIBRARY")
    path = os.path.abspath(named or Path(__file__).with_name("libwarpkit.so"))
    try:
        library = _open(path)
        for result, declarations in _BY_RESULT.items():
            for declaration in declarations.split():
                name, _, letters = declaration.partition(":")
                function = getattr(library, name)
                function.restype = result
                function.argtypes = [_LETTERS[letter] for letter in letters]
    except (OSError, AttributeError) as error:
        if not os.path.exists(path):
            remedy = "install the package with pip, or set WARPKIT_LIBRARY to a build's library"
        elif isinstance(error, OSError):
            remedy = "install what it lacks, or have pip build warpkit on this machine"
        else:
            remedy = "it is not the libwarpkit of this package's release"
        raise ImportError(f"warpkit cannot load its library ({error}): {remedy}") from None
    return library


lib = _load()
