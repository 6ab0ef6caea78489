"""Runs the published flow benchmarks through the command, and prints a table of the results.

Exits with 1 if one is outside its tolerance. The tests run the same cases on coarser grids.
"""

import argparse
import cmath
import csv
import json
import math
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import flow_references as published


@dataclass
class Finding:
    case: str
    grid: str
    quantity: str
    value: float
    wanted: str
    holds: bool | None  # None: shown, and not judged


@dataclass
class Runner:
    command: Sequence[str]
    folder: Path
    precision: str = "f32"

    def run(self, case: str) -> tuple[dict[str, Any], str]:
        """The command's JSON, and the grid in words."""
        (self.folder / "case.ini").write_text(case + "\n[output]\nformats = none\n")
        arguments = ["flow", "case.ini", "-o", ".", "--json", "--checkpoint-every", "0"]
        arguments += ["--precision", self.precision]
        done = subprocess.run(
            [*self.command, *arguments], cwd=self.folder, stdout=subprocess.PIPE, check=True
        )
        report = json.loads(done.stdout)
        return report, " x ".join(map(str, report["size"])) + f", {report['steps']} steps"

    def column(self, file: str, name: str) -> list[float]:
        with (self.folder / file).open() as lines:
            heading, *rows = csv.reader(lines)
        at = [cell.split()[0] for cell in heading].index(name)
        return [float(row[at]) for row in rows]


def near(
    case: str, grid: str, quantity: str, value: float, wanted: float, share: float | None
) -> Finding:
    error = value / wanted - 1
    words = f"{wanted:.5g}{f' within {share:.0%}' if share else ''}: {error:+.2%}"
    return Finding(case, grid, quantity, value, words, abs(error) <= share if share else None)


def cavity(runner: Runner, reynolds: int, cells: int, steady: float = 1e-5) -> list[Finding]:
    _, grid = runner.run(f"""
        [domain]
        units = si
        size = 1 1
        cells = {cells}
        [fluid]
        density = 1
        reynolds = {reynolds}
        [top]
        type = wall
        velocity = 1 0
        [solver]
        lattice_velocity = 0.1
        [run]
        time = 150
        steady = {steady}
        [profile ux]
        from = 0.5 0
        to = 0.5 1
        points = 129
        [profile uy]
        from = 0 0.5
        to = 1 0.5
        points = 129
        [output]
        history_every = 1""")
    worst = 0.0
    for name, table in published.GHIA.items():
        found = runner.column(f"profile_{name}.csv", name)
        for point, values in table.items():
            if (wanted := values[published.GHIA_RE.index(reynolds)]) is not None:
                worst = max(worst, abs(found[point] - wanted))
    quantity = "largest difference / lid speed"
    return [Finding(f"cavity, Re {reynolds}", grid, quantity, worst, "at most 0.02", worst <= 0.02)]


def cylinder_case(peak: float | str, across: int, lattice_velocity: float) -> str:
    return f"""
        [domain]
        units = si
        size = 2.2 0.41
        cell_size = 0.1/{across}
        [fluid]
        density = 1
        viscosity = 0.001
        [left]
        type = inlet
        profile = parabolic
        velocity = {peak}
        [right]
        type = outlet
        [obstacle cylinder]
        shape = circle
        centre = 0.2 0.2
        diameter = 0.1
        [probes]
        front = 0.15 0.2
        rear = 0.25 0.2
        [solver]
        lattice_velocity = {lattice_velocity}
        """


def steady_cylinder(runner: Runner, across: int, share: float = 0.01) -> list[Finding]:
    report, grid = runner.run(
        cylinder_case(0.3, across, 0.1) + "[run]\ntime = 40\n[output]\nhistory_every = 1"
    )
    last, case = report["last"], "cylinder 2D-1"
    drop = last["front_p"] - last["rear_p"]
    return [
        near(case, grid, "drag coefficient", last["cd"], published.STEADY["cd"], share),
        near(case, grid, "lift coefficient", last["cl"], published.STEADY["cl"], None),
        near(case, grid, "pressure difference", drop, published.STEADY["dp"], None),
    ]


def shedding_cylinder(
    runner: Runner, across: int, speed: float = 0.05, time: float = 12, share: float = 0.02
) -> list[Finding]:
    _, grid = runner.run(
        cylinder_case(1.5, across, speed) + f"[run]\ntime = {time}\n[output]\nhistory_every = 0.004"
    )
    times, drag, lift = (runner.column("history.csv", name) for name in ("time", "cd", "cl"))
    rises = [i for i in range(1, len(times)) if lift[i - 1] < 0 <= lift[i]][-4:]
    crossings = [
        times[i] - (times[i] - times[i - 1]) * lift[i] / (lift[i] - lift[i - 1]) for i in rises
    ]
    strouhal = 0.1 * (len(rises) - 1) / (crossings[-1] - crossings[0])
    case, (low, high) = "cylinder 2D-2", published.STROUHAL_BAND
    return [
        Finding(
            case, grid, "Strouhal number", strouhal, f"{low} to {high}", low <= strouhal <= high
        ),
        near(
            case,
            grid,
            "peak drag coefficient",
            max(drag[rises[0] :]),
            published.SHEDDING["cd"],
            share,
        ),
        near(
            case,
            grid,
            "peak lift coefficient",
            max(lift[rises[0] :]),
            published.SHEDDING["cl"],
            None,
        ),
    ]


def sphere(
    runner: Runner,
    across: int,
    length: int = 16,
    width: int = 10,
    time: float = 30,
    share: float = 0.05,
) -> list[Finding]:
    """The domain's length and width, and the time, are in diameters."""
    report, grid = runner.run(f"""
        [domain]
        units = si
        size = {length} {width} {width}
        cell_size = 1/{across}
        [fluid]
        density = 1
        reynolds = 100
        initial_velocity = 1 0 0
        [left]
        type = inlet
        velocity = 1
        [right]
        type = outlet
        [bottom]
        type = periodic
        [back]
        type = periodic
        [obstacle]
        shape = sphere
        centre = {length * 0.35} {width / 2} {width / 2}
        diameter = 1
        [solver]
        lattice_velocity = 0.1
        [run]
        time = {time}
        [output]
        history_every = 0.2""")
    # The mean of the last third evens out the sound of the sudden start.
    drag = runner.column("history.csv", "cd")
    last = drag[-len(drag) // 3 :]
    return [
        near(
            "sphere, Re 100",
            grid,
            "drag coefficient",
            sum(last) / len(last),
            published.SPHERE_CD,
            share,
        )
    ]


def pulsed_cylinder(
    runner: Runner, across: int, speed: float = 0.05, shares: tuple[float, float] = (0.02, 0.05)
) -> list[Finding]:
    case = cylinder_case("1.5 * sin(pi * t / 8)", across, speed)
    _, grid = runner.run(case + "[run]\ntime = 8\n[output]\nhistory_every = 0.008")
    return [
        near(
            "cylinder 2D-3",
            grid,
            f"peak {name}",
            max(runner.column("history.csv", name)),
            published.PULSE[name],
            share,
        )
        for name, share in zip(published.PULSE, shares, strict=True)
    ]


def open_cylinder(
    runner: Runner,
    across: int,
    size: tuple[int, int] = (60, 60),
    time: int = 250,
    share: float = 0.03,
) -> list[Finding]:
    """The domain's size and the time are in diameters. A slanted first flow starts the shedding."""
    faces = "".join(
        f"[{face}]\ntype = far_field\nvelocity = 1 0\n"
        for face in ("left", "right", "bottom", "top")
    )
    report, grid = runner.run(f"""
        [domain]
        units = si
        size = {size[0]} {size[1]}
        cell_size = 1/{across}
        [fluid]
        density = 1
        reynolds = 100
        initial_velocity = 1 0.03
        {faces}
        [obstacle]
        shape = circle
        centre = {size[0] * 0.45} {size[1] / 2}
        diameter = 1
        [solver]
        lattice_velocity = 0.1
        [run]
        time = {time}
        [output]
        wall_shear = no
        history_every = 0.25""")
    return [
        near("open cylinder, Re 100", grid, f"mean {name}", report["mean"][name], wanted, share)
        for name, wanted in published.OPEN_CYLINDER.items()
    ]


def pipe(runner: Runner, across: int, share: float = 0.02) -> list[Finding]:
    """Water at 0.5 mL/min, in a pipe 1 mm wide."""
    report, grid = runner.run(f"""
        [domain]
        units = si
        size = 3 1 1 mm
        cells = {3 * across}
        [fluid]
        density = 1000
        viscosity = 1e-6
        [left]
        type = inlet
        profile = parabolic
        flow_rate = 0.5 mL/min
        [right]
        type = outlet
        [obstacle]
        shape = cylinder
        from = 0 0.5 0.5 mm
        to = 3 0.5 0.5 mm
        diameter = 1 mm
        invert = yes
        [run]
        time = 2
        steady = 1e-4""")
    rate, last = 0.5e-6 / 60, report["last"]
    gradient = last["pressure_drop"] / (3e-3 - report["cell_size"])
    friction = 2 * gradient * 1e-6 / (1e-3 * rate / (math.pi * 0.25e-6))
    return [
        near("pipe", grid, "f Re", friction, 64, share),
        near("pipe", grid, "flow rate", last["flow_rate"], rate, share / 2),
    ]


def step(runner: Runner, reynolds: int, height: int, share: float = 0.03) -> list[Finding]:
    """The Reynolds number is of the mean inflow and twice the step's height."""
    _, grid = runner.run(f"""
        [domain]
        units = si
        size = {12 + reynolds // 20} 2
        cell_size = 1/{height}
        [fluid]
        density = 1
        viscosity = 2/{reynolds}
        [left]
        type = inlet
        profile = parabolic
        mean_velocity = 1
        [right]
        type = outlet
        [obstacle]
        shape = box
        low = 0 0
        high = 4 1
        [solver]
        lattice_velocity = 0.1
        [run]
        time = {reynolds}
        [output]
        history_every = 5""")
    x, y, shear = (runner.column("wall_shear.csv", name) for name in ("x", "y", "shear_x"))
    floor = sorted((x[i] - 4, shear[i]) for i in range(len(x)) if y[i] == 0)
    (a, low), (b, high) = [pair for pair in pairwise(floor) if pair[0][1] < 0 <= pair[1][1]][-1]
    length = a + (b - a) * low / (low - high)
    return [
        near(
            f"step, Re {reynolds}",
            grid,
            "reattachment",
            length,
            published.REATTACHMENT[reynolds],
            share,
        )
    ]


def sphere_array(runner: Runner, cells: int, share: float = 0.02) -> list[Finding]:
    """As raw voxels."""
    centres = [((i + 0.5) / cells - 0.5) ** 2 for i in range(cells)]
    voxels = bytes(x + y + z < 0.25 for z in centres for y in centres for x in centres)
    (runner.folder / "sample.raw").write_bytes(voxels)
    report, grid = runner.run(f"""
        [domain]
        units = si
        size = 100 100 100 um
        cells = {cells}
        [fluid]
        density = 1000
        viscosity = 1e-6
        acceleration = 10 0 0
        [left]
        type = periodic
        [bottom]
        type = periodic
        [back]
        type = periodic
        [obstacle]
        shape = voxels
        file = sample.raw
        [run]
        steps = {cells * cells}""")
    drag = 1e-12 / (6 * math.pi * 50e-6 * report["permeability"])
    return [
        near("touching spheres", grid, "K", drag, published.TOUCHING_SPHERES, share),
        near("touching spheres", grid, "porosity", report["porosity"], 1 - math.pi / 6, share),
    ]


def womersley(runner: Runner, cells: int, share: float = 0.01) -> list[Finding]:
    """Between plates 2 apart, at a Womersley number of 5, after the start has died away."""
    _, grid = runner.run(f"""
        [domain]
        units = si
        size = 4/{cells} 2
        cells = 2
        [fluid]
        density = 1
        viscosity = 0.04
        acceleration = 0.01*cos(t) 0
        [left]
        type = periodic
        [run]
        time = 60
        [profile across]
        from = 1/{cells} 1/{cells}
        to = 1/{cells} 2-1/{cells}
        points = {cells}""")
    time, root = runner.column("history.csv", "time")[-1], cmath.sqrt(25j)
    heights, found = (runner.column("profile_across.csv", name) for name in ("y", "ux"))
    exact = [
        (-1j * (1 - cmath.cosh(root * (y - 1)) / cmath.cosh(root)) * cmath.exp(1j * time)).real
        for y in heights
    ]
    worst = max(abs(u / 0.01 - wanted) for u, wanted in zip(found, exact, strict=True))
    quantity = "largest difference / amplitude"
    return [Finding("Womersley", grid, quantity, worst, f"at most {share}", worst <= share)]


def taylor_couette(runner: Runner, cells: int, share: float = 0.02) -> list[Finding]:
    """A rotor of radius 1 at 1 rad/s, in a casing of radius 2."""
    report, grid = runner.run(f"""
        [domain]
        units = si
        size = 4 4
        cells = {cells}
        [fluid]
        density = 3
        viscosity = 0.1
        [obstacle rotor]
        shape = circle
        centre = 2 2
        radius = 1
        spin = 1
        [obstacle casing]
        shape = circle
        centre = 2 2
        radius = 2
        invert = yes
        [run]
        time = 12""")
    exact = 4 * math.pi * 0.3 * 4 / 3
    return [
        near(
            "Taylor-Couette",
            grid,
            f"torque on the {name}",
            report["last"][f"{name}_torque"],
            sign * exact,
            share,
        )
        for name, sign in (("rotor", -1), ("casing", 1))
    ]


FULL: dict[str, Callable[[Runner], list[Finding]]] = {
    "cavity100": lambda runner: cavity(runner, 100, 256),
    "cavity400": lambda runner: cavity(runner, 400, 256),
    "cavity1000": lambda runner: cavity(runner, 1000, 256),
    "steady": lambda runner: steady_cylinder(runner, 60),
    "shedding": lambda runner: shedding_cylinder(runner, 60),
    "sphere": lambda runner: sphere(runner, 24),
    "pulse": lambda runner: pulsed_cylinder(runner, 60),
    "open": lambda runner: open_cylinder(runner, 24),
    "pipe": lambda runner: pipe(runner, 16),
    "step100": lambda runner: step(runner, 100, 20),
    "step400": lambda runner: step(runner, 400, 40),
    "spheres": lambda runner: sphere_array(runner, 96),
    "womersley": lambda runner: womersley(runner, 64),
    "couette": lambda runner: taylor_couette(runner, 64),
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"of {', '.join(FULL)}; all if none")
    parser.add_argument("--warpkit", type=Path, default=Path("build/warpkit"))
    parser.add_argument("--device", default="auto")
    parser.add_argument("--precision", default="f32")
    options = parser.parse_args()
    if unknown := set(options.cases) - set(FULL):
        parser.error(f"no such case: {', '.join(unknown)}")
    command = [str(options.warpkit.resolve()), "--device", options.device]
    print("| Case | Grid | Quantity | Found | Wanted | |\n|---|---|---|---|---|---|")
    failed = False
    for name in options.cases or FULL:
        with tempfile.TemporaryDirectory() as folder:
            for f in FULL[name](Runner(command, Path(folder), options.precision)):
                verdict = {True: "ok", False: "FAILED", None: ""}[f.holds]
                cells = [f.case, f.grid, f.quantity, f"{f.value:.5g}", f.wanted, verdict]
                print("|", " | ".join(cells), "|", flush=True)
                failed |= f.holds is False
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
