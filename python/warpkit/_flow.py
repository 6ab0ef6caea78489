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
from ._flow_parts import (
    Box,
    Cylinder,
    Face,
    Factor,
    Inlet,
    Outlet,
    Shape,
    Slip,
    Sphere,
    Stl,
    Table,
    Wall,
)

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
# few on any device. Its result does not depend on the split.
_UPDATES_A_CALL = {"cpu": 2**29, "gpu": 2**34, "opencl": 2**30}
_STEPS_A_CALL = (24, 12_000)  # the fewest, of which all are multiples, and the most


@dataclass(frozen=True)
class Case:
    """What a case file's run is, in the solver's terms."""

    steps: int
    cell_size: float  # in the file's units
    time_step: float


@dataclass(frozen=True, eq=False)
class Forces:
    """The force on a body over a run. `mean`, and `rms` about it, are of whole periods if any."""

    history: NDArray[np.float64]  # a row for each sample
    mean: tuple[float, ...]
    rms: tuple[float, ...]
    period: float | None  # in steps, of the component that varies most, if it does so regularly

    def strouhal(self, length: float, speed: float) -> float | None:
        """The frequency times a length in cells, over a speed in cells a step."""
        return length / (speed * self.period) if self.period else None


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
    _push: tuple[float, ...] = ()  # the steady pressure gradient that drives it
    _viscosity = 0.0
    _keeps_statistics = False
    _domain: tuple[slice, ...] = ()  # the cells within the faces' solid layers

    def __init__(
        self,
        nx: int,
        ny: int,
        nz: int = 1,
        *,
        viscosity: float,
        faces: Mapping[str, Face] | None = None,
        obstacles: ArrayLike | None = None,
        shapes: Sequence[Shape] = (),
        velocity: Sequence[float] | None = None,
        acceleration: Sequence[float] | None = None,
        acceleration_factor: Factor | None = None,
        ramp: int = 0,
        trt: float | None = None,
        smagorinsky: float = 0.0,
        incompressible: bool = True,
        statistics: bool = False,
        precision: str = "f32",
        device: str = "auto",
    ) -> None:
        """Faces that are not named are periodic. A wall or an inlet takes the outermost cells.

        `obstacles` is solid where it is not 0, and `velocity` is that of all the fluid at first.
        Bodies count from 0: `obstacles`, if given, and then `shapes`. `trt` is chosen as in case
        files, and 0 is BGK. `statistics` makes room for sample().
        """
        if not 0 < real("viscosity", viscosity) < math.inf:
            raise ValueError(f"viscosity is {viscosity}, and must be finite and above 0")
        self._open(device)
        flow = self._context
        sides = (whole("nx", nx, 1), whole("ny", ny, 1), whole("nz", nz, 1))
        c.flow_open(flow, *sides, choice("precision", precision, _PRECISIONS))
        self._describe()
        c.flow_set_omega(flow, 2 / (6 * float(viscosity) + 1))
        c.flow_set_statistics(flow, statistics)
        self._keeps_statistics = bool(statistics)
        c.flow_set_smagorinsky(flow, real("smagorinsky", smagorinsky))
        c.flow_set_incompressible(flow, incompressible)
        c.flow_set_ramp(flow, whole("ramp", ramp))
        c.flow_set_initial_velocity(flow, self._vector("velocity", velocity))
        c.flow_set_acceleration(flow, self._vector("acceleration", acceleration))
        for axis in range(len(self.shape)):
            self._vary(c.WK_FLOW_ACCELERATION_X + axis, acceleration_factor)
        names = dict(list(_FACES.items())[: 2 * len(self.shape)])
        placed = {choice("a face", name, names): face for name, face in (faces or {}).items()}
        push = self._vector("acceleration", acceleration)
        # Outlets come last, since they follow from the inlets.
        for which, face in sorted(placed.items(), key=lambda item: isinstance(item[1], Outlet)):
            self._set_face(which, face, placed, push)
        if trt is not None or smagorinsky:
            c.flow_set_trt(flow, real("trt", trt or 0.0))
        else:
            moving = [f.velocity for f in placed.values() if isinstance(f, Wall | Inlet)]
            speeds = [math.hypot(*self._vector("velocity", v)) for v in (velocity, *moving)]
            c.flow_set_usual_trt(flow, max(speeds))
        if obstacles is not None:
            c.flow_add_mask(flow, _on_host("obstacles", obstacles, self.shape) != 0)
        for body, shape in enumerate(shapes, obstacles is not None):
            self._add_shape(body, shape, confines=False)
        c.flow_start(flow)
        self._viscosity = float(viscosity)
        self._note_drive(placed, push, steady=acceleration_factor is None)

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

    def _vary(self, target: int, factor: Factor | None) -> None:
        if isinstance(factor, str):
            c.flow_vary_by_formula(self._context, target, factor)
        elif isinstance(factor, Table):
            rows = np.ascontiguousarray(np.column_stack([factor.steps, factor.factors]), np.float64)
            if rows.shape[1] != 2:
                raise ValueError("a Table's steps and factors have one dimension each")
            c.flow_vary_by_table(self._context, rows, target, len(rows), bool(factor.repeats))
        elif factor is not None:
            raise TypeError(f"a factor is {factor!r}, not a formula of t or a Table()")

    def _place(self, name: str, given: Sequence[float], z: float = 0.5) -> tuple[float, ...]:
        place = self._vector(name, given)
        return place if len(self.shape) == 3 else (*place[:2], z)

    def _add_shape(self, index: int, shape: Shape, *, confines: bool) -> None:
        path = b""
        numbers: tuple[float, ...]
        if isinstance(shape, Box):
            kind = "box"
            numbers = (*self._place("low", shape.low, 0), *self._place("high", shape.high, 1))
        elif isinstance(shape, Sphere):
            kind = "sphere"
            numbers = (*self._place("centre", shape.centre), real("radius", shape.radius))
        elif isinstance(shape, Cylinder):
            kind = "cylinder"
            ends = (*self._place("start", shape.start), *self._place("end", shape.end))
            numbers = (*ends, real("radius", shape.radius))
        elif isinstance(shape, Stl):
            kind, path = "stl", existing_file(shape.path)
            scale, (x, y, z) = real("scale", shape.scale), self._vector("offset", shape.offset)
            numbers = (scale, 0, 0, x, 0, scale, 0, y, 0, 0, scale, z)
        else:
            raise TypeError(f"{shape!r} is not a Box(), a Sphere(), a Cylinder() or an Stl()")
        if isinstance(shape.spin, Sequence | np.ndarray):
            spin = self._vector("spin", shape.spin)
        else:
            spin = (0.0, 0.0, real("spin", shape.spin))
        numbers = (*numbers, *[0.0] * 12)[:12]
        c.flow_add_shape(self._context, index, confines, kind, path, numbers, shape.invert, spin)

    def _set_outlet(
        self, which: int, outlet: Outlet, faces: Mapping[int, Face], push: tuple[float, ...]
    ) -> None:
        """Along it the fluid moves with a uniform stream, or freely if the flow runs that way."""
        inlets = {at: face for at, face in faces.items() if isinstance(face, Inlet)}
        stream = next(
            (
                self._vector("velocity", inlet.velocity)
                for at, inlet in inlets.items()
                if isinstance(faces.get(at ^ 1), Outlet)
                and not (inlet.parabolic or inlet.part or inlet.flow_rate or inlet.factor)
            ),
            None,
        )
        walled = {at // 2 for at, face in faces.items() if isinstance(face, Wall | Slip)}
        flows_along = {at // 2 for at in inlets} or {a for a in range(3) if push[a]}
        free = stream is None and bool(flows_along) and which // 2 not in flows_along
        along = tuple(0.0 if not stream or a in walled else stream[a] for a in range(3))
        absorption = outlet.absorption
        if absorption is None:
            in_the_open = not any(isinstance(face, Wall) for face in faces.values())
            absorbs = stream and in_the_open and which ^ 1 in inlets
            absorption = math.sqrt(3) * self.shape[-1 - which // 2] if absorbs else 0.0
        density = real("density", outlet.density)
        c.flow_set_open(
            self._context, which, density, not free, along, real("absorption", absorption)
        )

    def _set_face(
        self, which: int, face: Face, faces: Mapping[int, Face], push: tuple[float, ...]
    ) -> None:
        name = list(_FACES)[which]
        label = f"the velocity at {name}"
        if isinstance(face, Slip):
            c.flow_set_slip(self._context, which)
            return
        if isinstance(face, Wall):
            c.flow_set_wall(self._context, which, self._vector(label, face.velocity))
        elif isinstance(face, Inlet):
            velocity = self._vector(label, face.velocity)
            c.flow_set_inlet(self._context, which, velocity, face.parabolic)
            if face.flow_rate is not None:
                c.flow_set_flow_rate(self._context, which, real("flow_rate", face.flow_rate))
            if face.part is not None:
                self._add_shape(which, face.part, confines=True)
        elif isinstance(face, Outlet):
            self._set_outlet(which, face, faces, push)
        else:
            raise TypeError(
                f"the face {name} is {face!r}, not a Wall(), an Inlet(), an Outlet() or a Slip()"
            )
        self._vary(which, face.factor)

    def _note_drive(
        self, faces: Mapping[int, Face], push: tuple[float, ...], *, steady: bool
    ) -> None:
        gradient, domain = list(push), []
        for axis, cells in enumerate(reversed(self.shape)):
            ends = faces.get(2 * axis), faces.get(2 * axis + 1)
            layers = [isinstance(end, Wall | Inlet | Slip) for end in ends]
            if isinstance(ends[0], Outlet) and isinstance(ends[1], Outlet):
                layers = [bool(ends[0].absorption), bool(ends[1].absorption)]
                length = cells - 1 - sum(layers)
                gradient[axis] += (ends[0].density - ends[1].density) / 3 / length
                steady = steady and not (ends[0].factor or ends[1].factor)
            elif ends[0] is not None:
                gradient[axis] = 0.0
            domain.append(slice(int(layers[0]), cells - layers[1]))
        self._push = tuple(gradient[: len(self.shape)]) if steady else ()
        self._domain = tuple(reversed(domain))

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
            device = c.flow_describe(flow)["device"].partition(":")[0]
            fitting = _UPDATES_A_CALL[device] // math.prod(self.shape)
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

    def record_forces(self, steps: int, body: int | None = None, *, every: int = 20) -> Forces:
        """Takes so many more steps, and reads force() after every so many of them.

        With `statistics`, each reading is also a sample() for the mean and RMS fields.
        """
        readings, rest = divmod(whole("steps", steps, whole("every", every, 1)), every)
        history = np.empty((readings, len(self.force(body))))
        self.run(rest)
        for row in history:
            self.run(every)
            row[:] = self.force(body)
            if self._keeps_statistics:
                self.sample()
        strongest = history[:, history.std(axis=0).argmax()].copy()
        period = 0.0
        # As in a case file's summary, a thousandth of the force is too little to count.
        if strongest.std() > 1e-3 * np.linalg.norm(history.mean(axis=0)):
            with self._turn() as flow:
                period = c.flow_period(flow, strongest, readings)
        kept = history[-round(readings // period * period) :] if period else history
        mean, rms = kept.mean(axis=0).tolist(), kept.std(axis=0).tolist()
        return Forces(history, tuple(mean), tuple(rms), period * every or None)

    def torque(self, about: Sequence[float], body: int | None = None) -> tuple[float, ...]:
        """The moment of that force about a point, as x, y and z; in two dimensions only z."""
        which = (
            c.WK_FLOW_ALL_BODIES if body is None else whole("body", body, 0, c.WK_MAX_BODIES - 1)
        )
        with self._turn() as flow:
            torque = c.flow_body_torque(flow, which, self._place("about", about))
        return torque if len(self.shape) == 3 else torque[2:]

    def sample(self) -> None:
        """Adds the present state to mean() and rms()."""
        with self._turn() as flow:
            c.flow_sample(flow)

    def _statistics(self, field: int) -> tuple[NDArray[np.floating[Any]], ...]:
        state = self._read(field, 5)
        return state[..., 0].copy(), state[..., 1 : 1 + len(self.shape)].copy()

    def mean(self) -> tuple[NDArray[np.floating[Any]], ...]:
        """The density and the velocity, averaged over the samples."""
        return self._statistics(c.WK_FLOW_MEAN)

    def rms(self) -> tuple[NDArray[np.floating[Any]], ...]:
        """Their root mean squares about those means."""
        return self._statistics(c.WK_FLOW_RMS)

    def porosity(self) -> float:
        """The share of fluid among the cells within the faces; for a case file, among all."""
        return 1 - float(self.solid()[self._domain].mean())

    def permeability(self) -> float:
        """By Darcy's law, in cells squared, along the steady force or drop that drives it."""
        if not any(self._push):
            raise ValueError(
                "permeability needs a Flow() that a steady acceleration or two outlets drive"
            )
        velocity = self.velocity()[self._domain].reshape(-1, len(self.shape))
        along = float(velocity.mean(axis=0, dtype=np.float64) @ self._push)
        return self._viscosity * along / math.hypot(*self._push) ** 2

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
