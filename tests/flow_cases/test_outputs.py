"""What a run writes, against flows that are known in closed form."""

import math
import os
import pty
import re
import signal
import subprocess
from xml.etree import ElementTree

from command import DEVICE, WARPKIT, main
from flow_support import STREAM, FlowTest, from_png, from_vti

# Plane Poiseuille flow: u = 6 mean y (H - y) / H^2.
MEAN, HEIGHT, LENGTH, MU = 0.002, 0.01, 0.02, 0.004
CHANNEL = f"""
[domain]
units = si
size = {LENGTH} {HEIGHT}
cells = 32
[fluid]
density = 800
dynamic_viscosity = {MU}
[left]
type = inlet
profile = parabolic
mean_velocity = {MEAN}
[right]
type = outlet
pressure = 1 kPa
[run]
time = 1000
steady = 1e-5
[probes]
middle = 0.01 0.005
[profile across]
from = 0.01 0
to = 0.01 0.01
"""


def poiseuille(y):
    return 6 * MEAN * y * (HEIGHT - y) / HEIGHT**2


class Tables(FlowTest):
    def test_a_channel_in_si_units(self):
        report = self.flow(CHANNEL)
        self.assertTrue(report["steady"])
        self.assertLess(report["steps"] * report["time_step"], 100)
        heading = self.read("out/history.csv").decode().splitlines()[0]
        self.assertTrue(heading.startswith("step,time [s],flow_rate [m2/s],pressure_drop [Pa],"))
        last = {name: values[-1] for name, values in self.table("out/history.csv").items()}
        self.assertEqual(last, report["last"])
        drop, wall = 12 * MU * MEAN * LENGTH / HEIGHT**2, 6 * MU * MEAN / HEIGHT
        self.assert_close([last["flow_rate"]], [MEAN * HEIGHT], 0.005)
        self.assert_close([last["pressure_drop"]], [drop * 31 / 32], 0.02)
        self.assert_close([last["middle_p"] - 1000], [drop * 15.5 / 32], 0.02)
        self.assert_close([last["middle_ux"], last["max_speed"]], [1.5 * MEAN] * 2, 0.015)

        line = self.table("out/profile_across.csv")
        self.assert_close(line["ux"], [poiseuille(y) for y in line["y"]], 0.01)
        self.assert_close(line["stress_xy"], [wall * (1 - 2 * y / HEIGHT) for y in line["y"]], 0.01)
        self.assert_close(line["shear_stress"][::16], [wall, wall], 0.01)
        walls = self.table("out/wall_shear.csv")
        self.assertEqual(sorted(walls["surface"]), ["bottom"] * 32 + ["top"] * 32)
        self.assert_close(walls["shear_x"][8:24] + walls["shear_x"][40:56], [wall] * 32, 0.01)

    def test_outlets_at_two_pressures_drive_the_flow(self):
        case = re.sub(
            "type = inlet.*?\\[", "type = outlet\npressure = 999.9808\n[", CHANNEL, flags=re.S
        )
        last = self.flow(case)["last"]
        self.assert_close([last["pressure_drop"]], [0.0192], 1e-3)
        self.assert_close([last["middle_ux"]], [-1.5 * MEAN], 0.01)

    def test_drag_balances_a_body_force(self):
        """In three dimensions, and against z, so that every axis is turned."""
        report = self.flow("""
            [domain]
            units = si
            size = 10 10 12 mm
            cell_size = 1 mm
            [fluid]
            density = 900
            viscosity = 1e-3
            acceleration = 0 0 -9.81
            [left]
            type = periodic
            [top]
            type = periodic
            [back]
            type = periodic
            [obstacle low]
            shape = box
            low = 2 2 1 mm
            high = 8 8 4 mm
            [obstacle high]
            shape = box
            low = 2 2 7 mm
            high = 8 8 10 mm
            [run]
            steps = 1500""")
        weight = 900 * 9.81 * (1200 - 216) * 1e-9
        forces = [
            report["last"][name] for name in ("drag", "lift", "side", "low_drag", "high_drag")
        ]
        self.assert_close(forces, [weight, 0, 0, weight / 2, weight / 2], 1e-3)

    def test_shear_on_a_spinning_cylinder(self):
        """Couette flow between cylinders; the outer is a polygon with a hole."""
        ring = [
            (21 + 20 * math.cos(i * math.pi / 60), 21 + 20 * math.sin(i * math.pi / 60))
            for i in range(121)
        ]
        points = [(43, 21), (43, 43), (-1, 43), (-1, -1), (43, -1), (43, 21), *ring]
        self.flow(f"""
            [domain]
            units = lattice
            size = 42 42
            [fluid]
            viscosity = 0.15
            [obstacle rotor]
            shape = circle
            centre = 21 21
            radius = 10
            spin = 0.002
            [obstacle stator]
            shape = polygon
            points = {" ".join(f"{x} {y}" for x, y in points)}
            [run]
            steps = 800
            [profile gap]
            from = 31 21
            to = 41 21""")
        b = 0.002 * 100 * 400 / 300
        line = self.table("out/profile_gap.csv")
        self.assert_close(line["uy"], [b / (x - 21) - b * (x - 21) / 400 for x in line["x"]], 0.015)
        t = self.table("out/wall_shear.csv")
        rows = [i for i, name in enumerate(t["surface"]) if name == "rotor"]
        self.assert_close(
            [math.hypot(t["x"][i] - 21, t["y"][i] - 21) for i in rows], [10] * 80, 1e-4
        )
        self.assert_close(
            [t["normal_x"][i] for i in rows], [(t["x"][i] - 21) / 10 for i in rows], 0.04
        )
        along = [
            t["shear_y"][i] * t["normal_x"][i] - t["shear_x"][i] * t["normal_y"][i] for i in rows
        ]
        self.assert_close(along, [-2 * 0.15 * b / 100] * 80, 0.12)
        self.assert_close([sum(along) / 80], [-2 * 0.15 * b / 100], 0.07)

    def test_a_zero_inlet_stays_at_rest(self):
        report = self.flow(STREAM.replace("0.05", "0"), "--write", "npy", "--write", "png")
        self.assertEqual((report["reynolds"], report["mass_drift"]), (0, 0))
        self.assertFalse(any(self.npy("out/velocity.npy")[1]))
        self.assertNotIn(b"nan", self.read("out/history.csv"))

    def test_a_coarse_grid_without_a_warning_is_stable(self):
        case = STREAM.replace("0.02", "0.0022").replace("48 20", "64 36").replace("9.3", "17.3")
        self.assertEqual(self.flow(case, "--steps", 5000)["warnings"], [])

    def test_divergence_leaves_only_sound_files(self):
        case = STREAM.replace("0.02", "1e-6").replace("0.05", "0.3").replace("= 201", "= 9000")
        done = self.warpkit("flow", "-o", "out", "--json", stdin=case)
        self.assertEqual((done.returncode, done.stdout), (1, b""))
        self.assertRegex(done.stderr, r"(?s)warning.*diverged by step \d+.*smagorinsky = ")
        self.assertEqual(list(self.files("out")), ["history.csv"])
        for values in self.table("out/history.csv").values():
            self.assertTrue(values and all(map(math.isfinite, values)))


class Fields(FlowTest):
    def test_vtk_and_npy(self):
        case = CHANNEL + "[output]\nformats = vtk, npy\nevery = 1000 steps"
        report = self.flow(case, "--steps", 1100, "--precision", "f64")
        image, arrays = from_vti(self.read("out/flow.vti"))
        self.assertEqual(image.get("WholeExtent"), "0 31 0 15 0 0")
        self.assertEqual([float(n) for n in image.get("Origin").split()], [0.0003125, 0.0003125, 0])
        self.assertEqual([float(n) for n in image.get("Spacing").split()], [0.000625] * 3)
        self.assertEqual([key.text for key in image.iter("InformationKey")], ["m/s", "Pa"])
        heights = [(row + 0.5) * 0.000625 for row in range(16)]
        self.assert_close(arrays["velocity"][48::96], [poiseuille(y) for y in heights], 0.01)
        shape, velocity = self.npy("out/velocity.npy")
        self.assertEqual((shape, velocity[1::2]), ((16, 32, 2), arrays["velocity"][1::3]))
        self.assertEqual(self.npy("out/pressure.npy"), ((16, 32), arrays["pressure"]))
        self.assertAlmostEqual(arrays["pressure"][31], 1000)

        series = list(ElementTree.fromstring(self.read("out/flow.pvd")).iter("DataSet"))
        times = [float(entry.get("timestep")) for entry in series]
        self.assertEqual(times, [step * report["time_step"] for step in (1000, 1100)])
        for entry, time in zip(series, times, strict=True):
            image, _ = from_vti(self.read("out/" + entry.get("file")))
            self.assertEqual(float(image.find("FieldData/DataArray").text), time)

    def test_a_high_pressure_keeps_its_small_differences(self):
        self.flow(CHANNEL.replace("1 kPa", "100 bar"), "--write", "npy")
        pressure = self.npy("out/pressure.npy")[1]
        self.assert_close(
            [pressure[256 + 8] - pressure[256 + 24]], [6 * MU * MEAN * LENGTH / HEIGHT**2], 0.02
        )

    def test_grids_of_several_slabs(self):
        """Slabs are planes, rows, or parts of a row."""
        for size, cell in (
            ((70, 60, 70), (69, 3, 68)),
            ((600, 500), (7, 499)),
            ((300000, 2), (299998, 1)),
        ):
            self.write("cell", " ".join(map(str, cell)))
            case = f"[domain]\nunits = lattice\nsize = {size}\n[fluid]\nomega = 1\n"
            case += "[run]\nsteps = 0\n[obstacle]\nshape = cells\nfile = cell\n"
            self.flow(case + "[output]\nformats = vtk\nwall_shear = no\n", "--checkpoint-every", 0)
            solid = from_vti(self.read("out/flow.vti"))[1]["solid"].tobytes()
            index = sum(at * math.prod(size[:axis]) for axis, at in enumerate(cell))
            self.assertEqual((solid.count(1), solid.index(1)), (1, index))

    def test_pictures(self):
        """Flow under a lid, in the plane of x and z, with a block near the lid."""
        self.flow("""
            [domain]
            units = si
            size = 10 0.25 1
            cells = 80
            [fluid]
            density = 1
            viscosity = 1
            [left]
            type = periodic
            [top]
            type = periodic
            [front]
            type = wall
            velocity = 2 0 0
            [obstacle]
            shape = box
            low = 0 0 0.625
            high = 1 2 0.875
            [run]
            steps = 250
            [output]
            formats = png npy
            slice_y = 0
            vorticity_range = -5 5""")
        ux = self.npy("out/velocity.npy")[1][3 * 44 :: 3 * 160]
        speeds = [abs(ux[z] + ux[z - 1]) / 2 for z in (6, 4, 2)]
        turning = [(ux[z - 2] + ux[z - 1] - ux[z] - ux[z + 1]) * 2 for z in (6, 4, 2)]
        self.assertGreater(speeds[0], 1)
        for name, wanted in (("speed", speeds), ("vorticity", turning)):
            rows, palette, texts = from_png(self.read(f"out/{name}.png"))
            self.assertRegex(texts["Title"], rf"{name} \[(m|1)/s\]  t = 0.65104 s  y = 0.0625 m")
            low, high = map(float, texts["Description"].split()[2::2])
            frames = [y for y, row in enumerate(rows) if set(row[16:-16]) == {254}]
            top, bottom, bar = frames[0], frames[1], rows[frames[2] + 1][16:-16]
            self.assertEqual(
                (bottom - top - 1, sorted(bar), set(bar)), (96, list(bar), set(range(253)))
            )
            shades = [rows[top + down][16 + 530] for down in (24, 48, 72)]
            self.assert_close([low + (s + 0.5) / 253 * (high - low) for s in shades], wanted, 0.05)
            grey = rows[top + 24][16 + 48]
            self.assertEqual(palette[3 * grey : 3 * grey + 3], bytes([96] * 3))
            self.assertGreater(sum(row.count(254) for row in rows[frames[3] + 9 :]), 200)


class Progress(FlowTest):
    def test_the_bar_shows_speed_and_time_left(self):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        command = [WARPKIT, "flow", self.write("case.ini", STREAM), "--device", DEVICE, "--json"]
        environment = {**os.environ, "TERM": "xterm"}
        with subprocess.Popen(
            [*command, "--steps=1e9"], cwd=self.folder, stderr=theirs, env=environment
        ) as run:
            os.close(theirs)
            shown = b""
            while b"left" not in shown and len(shown) < 1000:
                shown += os.read(ours, 1000)
            run.send_signal(signal.SIGTERM)
        self.assertRegex(shown, rb"flow \[-+\] +0%  \d+ M updates/s, \d+:\d\d:\d\d left")


main()
