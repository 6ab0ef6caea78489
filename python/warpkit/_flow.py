"""The lattice Boltzmann solver, in the lattice's units."""

import math
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native as c
from ._arguments import Path, choice, existing_file, real, whole
from ._context import Handle
from ._families import ArrayLike, family_of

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
    array = np.asarray(family.take(name, given))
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
        self._open(device)
        flow = self._context
        sides = (whole("nx", nx, 1), whole("ny", ny, 1), whole("nz", nz, 1))
        c.flow_open(flow, *sides, choice("precision", precision, _PRECISIONS))
        self._describe()
        c.flow_set_omega(flow, 2 / (6 * float(viscosity) + 1))
        c.flow_set_trt(flow, real("trt", trt))
        c.flow_set_smagorinsky(flow, real("smagorinsky", smagorinsky))
        c.flow_set_incompressible(flow, incompressible)
        c.flow_set_ramp(flow, whole("ramp", ramp))
        c.flow_set_initial_velocity(flow, self._vector("velocity", velocity))
        c.flow_set_acceleration(flow, self._vector("acceleration", acceleration))
        for name, face in (faces or {}).items():
            self._set_face(name, face)
        if obstacles is not None:
            c.flow_add_mask(flow, _on_host("obstacles", obstacles, self.shape) != 0)
        c.flow_start(flow)

    @classmethod
    def from_case(cls, path: Path, *, precision: str = "f32", device: str = "auto") -> "Flow":
        """The solver of a case file, at step 0. The case's warnings become RuntimeWarnings."""
        name = existing_file(path)
        self = cls.__new__(cls)
        self._open(device)
        case, cautions = c.flow_open_case(
            self._context, name, choice("precision", precision, _PRECISIONS)
        )
        self.case = Case(*case)
        for caution in cautions:
            warnings.warn(caution, RuntimeWarning, stacklevel=2)
        self._describe()
        c.flow_start(self._context)
        return self

    def _describe(self) -> None:
        info = c.flow_describe(self._context)
        self._shape = info["size"][: info["dimensions"]][::-1]
        self._dtype = np.float64 if info["precision"] == c.WK_FLOW_F64 else np.float32

    def _vector(self, name: str, given: Sequence[float] | None) -> tuple[float, ...]:
        if given is None:
            return 0.0, 0.0, 0.0
        if not hasattr(given, "__len__") or len(given) != len(self.shape):
            raise ValueError(f"{name} is {given!r}, and must be {len(self.shape)} numbers")
        return (*(real(name, number) for number in given), 0.0)[:3]

    def _set_face(self, name: str, face: Face) -> None:
        which = choice("a face", name, dict(list(_FACES.items())[: 2 * len(self.shape)]))
        label = f"the velocity at {name}"
        if isinstance(face, Wall):
            c.flow_set_wall(self._context, which, self._vector(label, face.velocity))
        elif isinstance(face, Inlet):
            velocity = self._vector(label, face.velocity)
            c.flow_set_inlet(self._context, which, velocity, face.parabolic)
        elif isinstance(face, Outlet):
            c.flow_set_outlet(self._context, which, real("density", face.density))
        else:
            raise TypeError(f"the face {name} is {face!r}, not a Wall(), an Inlet() or an Outlet()")

    @property
    def shape(self) -> tuple[int, ...]:
        """Of a field: (ny, nx) or (nz, ny, nx)."""
        return self._shape

    @property
    def step(self) -> int:
        """The steps taken so far."""
        with self._turn() as flow:
            return c.flow_describe(flow)["step"]

    def run(self, steps: int) -> None:
        """Takes so many more steps. A flow that becomes unstable is a ConvergenceError."""
        left = whole("steps", steps)
        with self._turn() as flow:
            fewest, most = _STEPS_A_CALL
            fitting = _UPDATES_A_CALL[c.flow_describe(flow)["device"][:3]] // math.prod(self.shape)
            at_a_time = min(max(fitting // fewest, 1) * fewest, most)
            while left:
                c.flow_run(flow, min(left, at_a_time))
                left -= min(left, at_a_time)

    def _read(self, field: int, *numbers: int) -> NDArray[np.floating[Any]]:
        with self._turn() as flow:
            values: NDArray[np.floating[Any]] = np.empty((*self.shape, *numbers), self._dtype)
            c.flow_read(flow, values, field)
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
        with self._turn() as flow:
            return c.flow_body_force(flow, which)[: len(self.shape)]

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
        with self._turn() as flow:
            c.flow_write(flow, *fields)
