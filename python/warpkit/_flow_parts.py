"""What a Flow is made of: faces, shapes and factors that vary in time."""

from collections.abc import Sequence
from dataclasses import dataclass

from ._arguments import Path


@dataclass(frozen=True)
class Table:
    """A factor that is linear between these steps. With `repeats`, it then starts again."""

    steps: Sequence[float]
    factors: Sequence[float]
    repeats: bool = False


# Or a formula of t, the step.
Factor = str | Table


@dataclass(frozen=True, kw_only=True)
class Shape:
    """A Box, a Sphere, a Cylinder or an Stl. Cell [j, i] has its centre at (i + 0.5, j + 0.5).

    With `invert`, the fluid is inside. A round shape's surface may `spin` about its middle, by so
    many radians a step: a vector, or a number for z.
    """

    invert: bool = False
    spin: float | Sequence[float] = 0.0


@dataclass(frozen=True)
class Box(Shape):
    low: Sequence[float]
    high: Sequence[float]


@dataclass(frozen=True)
class Sphere(Shape):
    """In two dimensions, a circle."""

    centre: Sequence[float]
    radius: float


@dataclass(frozen=True)
class Cylinder(Shape):
    start: Sequence[float]
    end: Sequence[float]
    radius: float


@dataclass(frozen=True)
class Stl(Shape):
    """The file's coordinates times `scale`, plus `offset`, are the grid's."""

    path: Path
    scale: float = 1.0
    offset: Sequence[float] | None = None


class Face:
    """A Wall, an Inlet, an Outlet or a Slip."""


@dataclass(frozen=True)
class Wall(Face):
    """At rest, or sliding in its own plane, at `velocity` times any `factor`."""

    velocity: Sequence[float] | None = None
    factor: Factor | None = None


@dataclass(frozen=True)
class Slip(Face):
    """A wall without friction, or a plane of symmetry."""


@dataclass(frozen=True)
class Inlet(Face):
    """With `parabolic`, the velocity is the peak, and falls to 0 at the walls.

    `flow_rate` scales it to let that volume in each step, and `factor` varies it. With `part`, the
    face is a wall but for the cells beside it that are in that shape.
    """

    velocity: Sequence[float]
    parabolic: bool = False
    flow_rate: float | None = None
    part: Shape | None = None
    factor: Factor | None = None


@dataclass(frozen=True)
class Outlet(Face):
    """Holds this density, and so a pressure of a third of it; `factor` varies its excess over 1.

    It lets sound out, and holds the density only in the mean over `absorption` steps. By default
    it does so opposite a uniform inlet where there are no walls.
    """

    density: float = 1.0
    absorption: float | None = None
    factor: Factor | None = None
