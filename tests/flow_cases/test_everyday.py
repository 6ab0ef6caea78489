"""An engineer's everyday cases under default settings, against what is known of them."""

import math
import struct

from command import SMALL, main
from flow_support import FlowTest, to_png


def ini(**sections):
    """Each section's keys are parted by semicolons; two underscores in its name are a blank."""
    return "".join(
        f"[{name.replace('__', ' ')}]\n" + keys.replace("; ", "\n") + "\n"
        for name, keys in sections.items()
    )


def stream(size, steps, fluid="viscosity = 0.05", **sections):
    faces = {"left": "type = inlet; velocity = 0.05", "right": "type = outlet"}
    domain = f"units = lattice; size = {size}"
    return ini(domain=domain, fluid=fluid, run=f"steps = {steps}", **(faces | sections))


def stl(triangles):
    facets = (struct.pack("<12x9f2x", *a, *b, *c) for a, b, c in triangles)
    return bytes(80) + struct.pack("<I", len(triangles)) + b"".join(facets)


def ball(radius, rings=24):
    def at(i, j):
        up, around = math.pi * i / rings, math.pi * (j % (2 * rings)) / rings
        ring = radius * math.sin(up) * (0 < i < rings)
        return ring * math.cos(around), ring * math.sin(around), radius * math.cos(up)

    quads = [(i, j) for i in range(rings) for j in range(2 * rings)]
    return [(at(i, j), at(i + 1, j), at(i + 1, j + 1)) for i, j in quads] + [
        (at(i, j), at(i + 1, j + 1), at(i, j + 1)) for i, j in quads
    ]


WATER = "density = 1000; viscosity = 1e-6"
PERIODIC, SLIP, OUTLET = "type = periodic", "type = slip", "type = outlet"


class Pressures(FlowTest):
    def driven(self, size, cell, pressure, **more):
        domain = f"units = si; size = {size} um; cell_size = {cell} um"
        left = f"type = outlet; pressure = {pressure}"
        run = "steps = 20000; steady = 1e-6"
        return self.flow(ini(domain=domain, fluid=WATER, left=left, right=OUTLET, run=run, **more))

    def test_a_slit_feels_the_whole_drop(self):
        report = self.driven("40 20", 2, 1)
        self.assert_close([report["last"]["flow_rate"]], [20e-6**3 / 12e-3 / 40e-6], 0.01)
        self.assert_close([report["permeability"]], [20e-6**2 / 12], 0.01)

    def test_a_pore_is_right_at_any_pressure(self):
        below, above = "low = 0 0; high = 200 90 um", "low = 0 110 um; high = 200 200 um"
        walls = {"obstacle__a": "shape = box; " + below, "obstacle__b": "shape = box; " + above}
        for pressure in (1, 100, 400):
            report = self.driven("200 200", 5, pressure, **walls)
            exact = pressure * 20e-6**3 / 12e-3 / 200e-6
            self.assert_close([report["last"]["flow_rate"]], [exact], 0.04)
            self.assertEqual((report["porosity"], report["warnings"]), (0.1, []))

    def test_gravity_adds_only_its_pressure(self):
        def channel(gravity):
            return ini(
                domain="units = si; size = 20 10 mm; cells = 40",
                fluid=f"{WATER}; acceleration = {gravity}",
                left="type = inlet; profile = parabolic; mean_velocity = 0.002",
                right=OUTLET,
                run="steps = 300",
                probes="low = 5 2 mm",
            )

        plain, heavy = (self.flow(channel(g))["last"] for g in ("0 0", "2 -9.81"))
        self.assertEqual(heavy["low_ux"], plain["low_ux"])
        self.assert_close([heavy["low_p"] - plain["low_p"]], [9.81 * 3 - 2 * 15], 1e-6)

    def test_a_pressure_that_varies(self):
        """So slowly that the flow follows it."""
        left = "type = outlet; pressure = 1e-4 * sin(pi * t / 8000)"
        last = self.flow(stream("20 10", 4000, "viscosity = 0.2", left=left))["last"]
        self.assert_close([last["flow_rate"]], [1e-4 * 1000 / 2.4 / 20], 0.01)


class Faces(FlowTest):
    def assert_uniform(self, case, velocity, share=1e-3):
        self.flow(case, "--write", "npy")
        found = self.npy("out/velocity.npy")[1]
        self.assert_close(found, velocity * (len(found) // len(velocity)), share)

    def test_a_stream_stays_uniform(self):
        for side in (OUTLET, SLIP):
            self.assert_uniform(stream("30 12", 3000, bottom=side, top=side), [0.05, 0])
            deep = stream("14 6 5", 1500, bottom=side, top=SLIP, back=side, front=side)
            self.assert_uniform(deep, [0.05, 0, 0])
        far = dict.fromkeys(
            ("left", "right", "bottom", "top"), "type = far_field; velocity = 0.05 -0.01"
        )
        self.assert_uniform(stream("30 12", 2000, **far), [0.05, -0.01])

    def test_a_plane_of_symmetry_halves_a_flow(self):
        left = "type = inlet; profile = parabolic; mean_velocity = 0.02"
        post = "shape = circle; radius = 5; centre = 24 "
        whole = self.flow(stream("64 32", 5000, left=left, obstacle=post + "16"))["last"]
        half = self.flow(stream("64 16", 5000, left=left, bottom=SLIP, obstacle=post + "0"))["last"]
        for name in ("drag", "flow_rate"):
            self.assert_close([2 * half[name]], [whole[name]], 0.01)

    def test_sound_leaves(self):
        def echo(outlet):
            left = "type = inlet; velocity = 0.001 * exp(-((t - 60) / 20)^2)"
            more = {"output": "history_every = 2", "probes": "a = 100 1", "bottom": PERIODIC}
            self.flow(stream("200 2", 700, "viscosity = 0.005", left=left, right=outlet, **more))
            pressure = [abs(p) for p in self.table("out/history.csv")["a_p"]]
            return max(pressure[200:]) / max(pressure[:200])

        self.assertLess(echo(OUTLET), 0.05)
        self.assertGreater(echo(OUTLET + "; absorption = 0"), 0.8)

    def test_each_open_part_of_an_inlet_has_its_parabola(self):
        left = "type = inlet; profile = parabolic; mean_velocity = 0.02"
        wall = "shape = box; low = 0 10; high = 40 14"
        report = self.flow(stream("40 30", 4000, left=left, obstacle=wall), "--write", "npy")
        self.assert_close([report["last"]["flow_rate"]], [0.02 * 26], 1e-3)
        shares = [(y + 0.5) / 10 for y in range(10)] + [0] * 4 + [(y + 0.5) / 16 for y in range(16)]
        first = self.npy("out/velocity.npy")[1][::80]
        self.assert_close(first, [0.12 * s * (1 - s) for s in shares], 0.03)

    def test_part_of_a_face(self):
        for size, part in (
            ("30 20", "low = 4; high = 12"),
            ("20 12 12", "centre = 6 5; diameter = 7; profile = parabolic"),
        ):
            left = f"type = inlet; flow_rate = 0.3; {part}"
            report = self.flow(stream(size, 1500, "viscosity = 0.1", left=left), "--write", "npy")
            self.assert_close([report["last"]["flow_rate"]], [0.3], 2e-3)
            shape, velocity = self.npy("out/velocity.npy")
            self.assertLess(abs(velocity[-shape[-1] * shape[-2]]), 1e-3)

    def test_a_table_is_its_formula(self):
        self.write("ramp.csv", "time,speed\r\n0,0\r\n100,0.04\r\n200,0\r\n")
        rates = [
            self.flow(stream("12 8", 350, left=f"type = inlet; {keys}"))["last"]["flow_rate"]
            for keys in (
                "velocity = ramp.csv; period = 200",
                "velocity = 0.04 * (1 - abs(mod(t, 200) / 100 - 1)) 0",
            )
        ]
        self.assert_close(rates, [rates[1]] * 2, 1e-5)
        self.assertGreater(rates[0], 0.1)
        for keys, words in (
            ("1/t", "not finite"),
            ("t/1e4 0.01", "others must be 0"),
            ("sinn(t)", "sinn"),
        ):
            self.refuses(stream("12 8", 9, left=f"type = inlet; velocity = {keys}"), words)


class Halves(FlowTest):
    def test_slow_flows_do_not_stall(self):
        if SMALL:
            self.skipTest("too slow for a checker")
        case = ini(
            domain="units = lattice; size = 2 96",
            fluid="viscosity = 0.05; acceleration = 2e-6 0",
            left=PERIODIC,
            run="steps = 150000",
            output="history_every = 10000",
        )
        rate = self.flow(case, "--precision", "f16")["last"]["flow_rate"]
        self.assert_close([rate], [2e-6 * 96**3 / 0.6], 0.02)


class Bodies(FlowTest):
    def test_a_wing_in_either_format_has_its_chord(self):
        xs = [(1 - math.cos(math.pi * i / 12)) / 2 for i in range(13)]
        upper = [f"{x:.5f} {0.16 * math.sqrt(x) * (1 - x):.5f}" for x in xs]
        lower = [line.replace(" ", " -") for line in upper]
        self.write("selig.dat", "\n".join(["WING", *upper[::-1], *lower[1:]]))
        self.write("lednicer.dat", "\n".join(["WING", " 13. 13.", "", *upper, "", *lower]))
        wing = "shape = polygon; length = 20; rotate = -10; centre = 20 10; file = "
        one, other = (
            self.flow(stream("48 20", 200, obstacle=wing + name))
            for name in ("selig.dat", "lednicer.dat")
        )
        self.assert_close([one["reynolds"]], [20], 1e-9)
        self.assert_close(other["last"].values(), one["last"].values(), 1e-7)

    def test_a_ball_of_triangles_is_a_sphere(self):
        def drag(keys):
            case = stream("20 14 14", 150, obstacle=f"centre = 9 7.1 7.2; {keys}")
            return self.flow(case)["last"]["cd"]

        whole = ball(4)
        cracked = [tuple((x + 1e-4 * (i % 3), y, z) for x, y, z in t) for i, t in enumerate(whole)]
        wanted = drag("shape = sphere; radius = 4")
        for triangles in (whole, whole[:600] + whole[601:], cracked):
            self.write("ball.stl", stl(triangles))
            self.assert_close([drag("shape = stl; file = ball.stl")], [wanted], 0.01)

    def test_millimetres_are_named(self):
        self.write("ball.stl", stl(ball(20, 6)))
        for place in ("; centre = 0.05 0.05 0.05", "; offset = 30 0 0"):
            case = ini(
                domain="units = si; size = 0.1 0.1 0.1; cells = 10",
                fluid=WATER,
                obstacle="shape = stl; file = ball.stl" + place,
                run="steps = 1",
            )
            self.refuses(case, "millimetres", "scale = 0.001")

    def test_forces_are_in_wind_axes(self):
        left, post = (
            "type = inlet; velocity = 0.04 0.04",
            "shape = circle; centre = 20 20; radius = 4",
        )
        case = stream("40 40", 800, left=left, bottom=left, top=OUTLET, obstacle=post)
        last = self.flow(case)["last"]
        self.assertLess(abs(last["cl"]), 1e-3 * last["cd"])

    def test_a_thin_wall_is_where_it_is(self):
        """It parts a channel in two, and each part carries its width's cube."""
        for low in (9.55, 9.8, 10.1, 10.45, 10.5):
            wall = f"shape = box; low = -1 {low}; high = 5 {low + 0.02}"
            fluid = "viscosity = 0.2; acceleration = 1e-5 0"
            case = stream("4 24", 1500, fluid, left=PERIODIC, right=PERIODIC, obstacle=wall)
            exact = 1e-5 / 2.4 * (low**3 + (23.98 - low) ** 3)
            self.assert_close([self.flow(case)["last"]["flow_rate"]], [exact], 0.025)

    def test_a_tilted_thin_wall_does_not_leak(self):
        left = "type = outlet; pressure = 1e-3"
        for size, wall in (
            ("30 20", "shape = polygon; points = 5 -1, 26 21, 26.01 21, 5.01 -1"),
            ("20 10 10", "shape = cylinder; from = 10 5 5; to = 10.02 5.011 5.007; radius = 20"),
        ):
            last = self.flow(stream(size, 2500, "viscosity = 0.2", left=left, obstacle=wall))[
                "last"
            ]
            self.assertLess(last["max_speed"], 1e-6)

    def test_only_round_bodies_spin(self):
        for keys in ("box; low = 8 8; high = 12 12", "polygon; points = 5 9, 15 9, 15 12, 5 12"):
            self.refuses(
                stream("30 20", 9, obstacle=f"spin = 0.001; shape = {keys}"), "round about"
            )

    def test_voxels_in_every_format(self):
        solid = [
            [[(x * 3 + y * y + z) % 7 == 0 for x in range(6)] for y in range(5)] for z in range(11)
        ]
        flat = bytes(value for plane in solid for row in plane for value in row)
        turned = [200.0 * solid[z][y][x] + x for x in range(6) for y in range(5) for z in range(11)]

        def npy(kind, fortran, content):
            header = str({"descr": kind, "fortran_order": fortran, "shape": (11, 5, 6)}).encode()
            return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + content

        self.write("v.raw", flat)
        self.write("pores.raw", bytes(255 * (1 - value) for value in flat))
        self.write("v.npy", npy("|b1", False, flat))
        self.write("grey.npy", npy(">f4", True, struct.pack(">330f", *turned)))
        (self.folder / "s[1]").mkdir()
        for z, plane in enumerate(solid):
            rows = [[(255 * (1 - value),) for value in row] for row in plane[::-1]]
            self.write(f"s[1]/slice{z}.png", to_png(rows, 0, 8))
        files = (
            "v.raw",
            "pores.raw; invert = yes",
            "v.npy",
            "grey.npy; threshold = 100",
            "s[1]",
            "s[1]/slice*.png",
        )
        for keys in files:
            report = self.flow(
                stream("6 5 11", 1, obstacle=f"shape = voxels; file = {keys}"), "--write", "npy"
            )
            self.assertEqual(bytes(self.npy("out/solid.npy")[1]), flat, keys)
            self.assertAlmostEqual(report["porosity"], 1 - sum(flat) / 330)
        for keys, words in (("grey.npy", "threshold"), ("v.raw; size = 6 5 10", "too long")):
            self.refuses(stream("6 5 11", 1, obstacle=f"shape = voxels; file = {keys}"), words)


class Means(FlowTest):
    def test_a_wake_has_a_strouhal_number_only_if_the_rows_resolve_it(self):
        def strouhal(every):
            wake = stream(
                "120 50",
                30 * 400,
                "reynolds = 100; initial_velocity = 0.05 0.01",
                bottom="type = periodic",
                obstacle="shape = circle; centre = 30 25; diameter = 8",
                output=f"history_every = {every}; formats = none",
            )
            return self.flow(wake)["mean"]["strouhal"]

        self.assert_close([strouhal(100)], [0.19], 0.08)  # 0.164 and a sixth's blockage
        self.assertIsNone(strouhal(700))

    def test_rounding_is_no_oscillation(self):
        sides = {"top": "type = outlet", "bottom": "type = outlet"}
        report = self.flow(stream("120 60", 4000, "viscosity = 0.02", **sides))
        self.assertEqual(report["mean"]["from_step"], 4000)

    def test_fields_and_columns_of_a_known_oscillation(self):
        """A force shakes a periodic box, whose velocity is then 0.01 + 0.02 sin(2 pi t / 200)."""
        fluid = "viscosity = 0.1; initial_velocity = 0.01 0; acceleration = pi/5000*cos(pi*t/100) 0"
        more = {"bottom": PERIODIC, "output": "mean_from = 210; history_every = 10"}
        case = stream("4 3", 1000, fluid, left=PERIODIC, right=PERIODIC, **more)
        report = self.flow(case, "--write", "npy")
        self.assert_close([report["mean"]["flow_rate"]], [0.03], 1e-3)
        self.assert_close(self.npy("out/mean_velocity.npy")[1], [0.01, 0] * 12, 1e-3)
        self.assert_close(self.npy("out/rms_velocity.npy")[1], [0.02 / math.sqrt(2), 0] * 12, 1e-3)


main()
