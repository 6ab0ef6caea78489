"""The lattice Boltzmann solver, in the lattice's units."""

import math
import warnings
from collections.abc import Mapping, Sequence
from ctypes import byref, c_double
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _library as c
from ._arguments import Path, choice, existing_file, real, whole
from ._arrays import ArrayLike, family_of
from ._context import Handle, decode
from ._library import lib

_PRECISIONS = {"f32": c.WK_FLOW_F32, "f64": c.WK_FLOW_F64, "f16": c.WK_FLOW_F16}
_FACES = {
    "left": c.WK_FLOW_X_LOW,
    "right": c.WK_FLOW_X_HIGH,
    "bottom": c.WK_FLOW_Y_LOW,
    "top": c.WK_FLOW_Y_HIGH,
    "back": c.WK_FLOW_Z_LOW,
    "front": c.WK_FLOW_Z_HIGH,
}

# A run returns to Python, where Ctrl-C is seen, after about this many cell updates: a second or a
# few on either device. Its result does not depend on the split.
_UPDATES_A_CALL = {"cpu": 2**29, "gpu": 2**34}
_STEPS_A_CALL = (24, 12_000)  # the fewest, of which all are multiples, and the most


class Face:
    """A Wall, an Inlet or an Outlet."""


@dataclass(frozen=True)
class Wall(Face):
    """At rest, or sliding in its own plane."""

    velocity: Sequence[float] | None = None


@dataclass(frozen=True)
class Inlet(Face):
    """With `parabolic`, the velocity is the peak, and falls to 0 at the walls."""

    velocity: Sequence[float]
    parabolic: bool = False


@dataclass(frozen=True)
class Outlet(Face):
    """Holds this density, and so a pressure of a third of it."""

    density: float = 1.0


@dataclass(frozen=True)
class Case:
    """What a case file's run is, in the solver's terms."""

    steps: int
    cell_size: float  # in the file's units
    time_step: float


def _on_host(name: str, given: ArrayLike, shape: tuple[int, ...]) -> NDArray[Any]:
    family = family_of(name, given)
    if family.gpu is not None:
        raise TypeError(f"{name} is {family.label}, and the flow solver takes host arrays")
    array = np.asarray(family.take(name, given).native)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{name} holds {array.dtype}, not real numbers")
    if array.shape != shape:
        raise ValueError(f"{name} has the shape {array.shape}, and this grid needs {shape}")
    return array


class Flow(Handle):
    """A fluid on a grid. Arrays are indexed [y, x] or [z, y, x], and vectors begin with x."""

    case: Case | None = None

    def __init__(
        self,
        nx: int,
        ny: int,
        nz: int = 1,
        *,
        viscosity: float,
        faces: Mapping[str, Face] | None = None,
        obstacles: ArrayLike | None = None,
        velocity: Sequence[float] | None = None,
        acceleration: Sequence[float] | None = None,
        ramp: int = 0,
        trt: float = 0.0,
        smagorinsky: float = 0.0,
        incompressible: bool = False,
        precision: str = "f32",
        device: str = "auto",
    ) -> None:
        """Faces that are not named are periodic. A wall or an inlet takes the outermost cells.

        `obstacles` is solid where it is not 0, and `velocity` is that of all the fluid at first.
        """
        if not 0 < real("viscosity", viscosity) < math.inf:
            raise ValueError(f"viscosity is {viscosity}, and must be finite and above 0")
        self._open(device, lib.wk_flow_close)
        sides = (whole("nx", nx, 1), whole("ny", ny, 1), whole("nz", nz, 1))
        self._context.call(lib.wk_flow_open, *sides, byref(self._pointer))
        self._describe(precision)
        self._give(lib.wk_flow_set_omega, 2 / (6 * float(viscosity) + 1))
        self._give(lib.wk_flow_set_trt, real("trt", trt))
        self._give(lib.wk_flow_set_smagorinsky, real("smagorinsky", smagorinsky))
        self._give(lib.wk_flow_set_incompressible, bool(incompressible))
        self._give(lib.wk_flow_set_ramp, whole("ramp", ramp))
        if velocity is not None:
            self._give(lib.wk_flow_set_initial_velocity, self._vector("velocity", velocity))
        if acceleration is not None:
            self._give(lib.wk_flow_set_acceleration, self._vector("acceleration", acceleration))
        for name, face in (faces or {}).items():
            self._set_face(name, face)
        if obstacles is not None:
            mask = np.ascontiguousarray(_on_host("obstacles", obstacles, self.shape) != 0)
            self._give(lib.wk_flow_add_mask, 0, None, mask.ctypes.data)
        self._context.prepare()
        self._give(lib.wk_flow_start)

    @classmethod
    def from_case(cls, path: Path, *, precision: str = "f32", device: str = "auto") -> "Flow":
        """The solver of a case file, at step 0. The case's warnings become RuntimeWarnings."""
        name = existing_file(path)
        self = cls.__new__(cls)
        self._open(device, lib.wk_flow_close)
        context = self._context
        context.prepare()
        with context.opened(lib.wk_flow_case_read, lib.wk_flow_case_close, name) as case:
            info = lib.wk_flow_case_describe(case).contents
            self.case = Case(info.steps, info.cell_size, info.time_step)
            for index in range(info.warning_count):
                warnings.warn(decode(info.warnings[index]), RuntimeWarning, stacklevel=2)
            context.check(lib.wk_flow_case_open_solver(case, byref(self._pointer)))
            self._describe(precision)
            self._give(lib.wk_flow_plan, info.steps)
            context.check(lib.wk_flow_case_add_obstacles(case, self._pointer))
        self._give(lib.wk_flow_start)
        return self

    def _give(self, function: Any, *arguments: Any) -> None:
        self._context.check(function(self._pointer, *arguments))

    def _describe(self, precision: str) -> None:
        self._give(lib.wk_flow_set_precision, choice("precision", precision, _PRECISIONS))
        self._info = lib.wk_flow_describe(self._pointer).contents  # only while it is open
        self._shape = tuple(self._info.size[: self._info.dimensions][::-1])

    def _vector(self, name: str, given: Sequence[float]) -> Any:
        if not hasattr(given, "__len__") or len(given) != len(self.shape):
            raise ValueError(f"{name} is {given!r}, and must be {len(self.shape)} numbers")
        return (c_double * 3)(*(real(name, number) for number in given))

    def _set_face(self, name: str, face: Face) -> None:
        which = choice("a face", name, dict(list(_FACES.items())[: 2 * len(self.shape)]))
        label = f"the velocity at {name}"
        if isinstance(face, Wall):
            velocity = None if face.velocity is None else self._vector(label, face.velocity)
            self._give(lib.wk_flow_set_wall, which, velocity)
        elif isinstance(face, Inlet):
            profile = c.WK_FLOW_PARABOLIC if face.parabolic else c.WK_FLOW_UNIFORM
            self._give(lib.wk_flow_set_inlet, which, self._vector(label, face.velocity), profile)
        elif isinstance(face, Outlet):
            self._give(lib.wk_flow_set_outlet, which, real("density", face.density))
        else:
            raise TypeError(f"the face {name} is {face!r}, not a Wall(), an Inlet() or an Outlet()")

    @property
    def shape(self) -> tuple[int, ...]:
        """Of a field: (ny, nx) or (nz, ny, nx)."""
        return self._shape

    @property
    def step(self) -> int:
        """The steps taken so far."""
        with self._turn():
            return int(self._info.step)

    def run(self, steps: int) -> None:
        """Takes so many more steps. A flow that becomes unstable is a ConvergenceError."""
        left = whole("steps", steps)
        with self._turn():
            self._context.prepare()
            fewest, most = _STEPS_A_CALL
            fitting = _UPDATES_A_CALL[decode(self._info.device)[:3]] // math.prod(self.shape)
            at_a_time = min(max(fitting // fewest, 1) * fewest, most)
            while left:
                self._give(lib.wk_flow_run, min(left, at_a_time), None)
                left -= min(left, at_a_time)
            self._context.note_run()

    def _read(self, field: int, *numbers: int) -> NDArray[np.floating[Any]]:
        with self._turn():
            self._context.prepare()
            wide = self._info.precision == c.WK_FLOW_F64
            values = np.empty((*self.shape, *numbers), np.float64 if wide else np.float32)
            kind = c.WK_F64 if wide else c.WK_F32
            self._give(lib.wk_flow_read, field, None, kind, values.ctypes.data)
            return values

    def density(self) -> NDArray[np.floating[Any]]:
        """The pressure is a third of it."""
        return self._read(c.WK_FLOW_DENSITY)

    def velocity(self) -> NDArray[np.floating[Any]]:
        """With a last axis for the components; 0 in solid cells."""
        return np.ascontiguousarray(self._read(c.WK_FLOW_VELOCITY, 3)[..., : len(self.shape)])

    def solid(self) -> NDArray[np.bool_]:
        """The obstacles, and the layers of the walls and inlets."""
        return self._read(c.WK_FLOW_SOLID).astype(bool)

    def force(self, body: int | None = None) -> tuple[float, ...]:
        """The fluid's force on all obstacles, or on one of a case file's, counted from 0."""
        which = (
            c.WK_FLOW_ALL_BODIES if body is None else whole("body", body, 0, c.WK_MAX_BODIES - 1)
        )
        force = (c_double * 3)()
        with self._turn():
            self._give(lib.wk_flow_body_force, which, force)
        return tuple(force[: len(self.shape)])

    def set_equilibrium(
        self, density: ArrayLike | None = None, velocity: ArrayLike | None = None
    ) -> None:
        """Starts every cell afresh from these fields; None is the reference density, or rest."""
        axes = len(self.shape)
        fields: list[NDArray[np.float64] | None] = [None, None]
        if density is not None:
            fields[0] = np.require(_on_host("density", density, self.shape), np.float64, ["C", "A"])
        if velocity is not None:
            fields[1] = padded = np.zeros((*self.shape, 3))
            padded[..., :axes] = _on_host("velocity", velocity, (*self.shape, axes))
        addresses = [None if field is None else field.ctypes.data for field in fields]
        with self._turn():
            self._context.prepare()
            self._give(lib.wk_flow_write, None, *addresses)
