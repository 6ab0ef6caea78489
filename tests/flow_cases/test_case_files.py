"""Case files: units, derived numbers, messages and obstacles."""

import math
import struct

from command import ROOT, main
from flow_support import STREAM, FlowTest, chunk, to_png

PIPE = """
[domain]
units = si
size = 0.04 0.01
cell_size = 0.0005
[fluid]
density = 1000
viscosity = 1e-6
[left]
type = inlet
profile = parabolic
velocity = 0.003
[right]
type = outlet
[run]
time = 2.5
"""

STILL = "[domain]\nunits = lattice\nsize = {}\n[fluid]\nomega = 1\n[run]\nsteps = 0\n[obstacle]\n"


class Reading(FlowTest):
    def plan(self, case):
        return self.flow(case, "--dry-run")

    def test_derived_numbers(self):
        plan = self.plan(PIPE)
        step = 0.05 * 0.0005 / 0.003
        self.assertEqual((plan["size"], plan["steps"], plan["warnings"]), ([80, 20], 300, []))
        self.assertAlmostEqual(plan["time_step"], step)
        self.assertAlmostEqual(plan["reynolds"], 0.002 * 0.01 / 1e-6)
        self.assertAlmostEqual(plan["mach"], 0.05 * math.sqrt(3))
        self.assertAlmostEqual(plan["relaxation_time"], 0.5 + 3e-6 * step / 0.0005**2)
        self.assertGreater(plan["memory_bytes"], 80 * 20 * 36)
        self.assertFalse((self.folder / "out").exists())
        text = self.ok("flow", "case.ini", "--dry-run").decode()
        self.assertRegex(text, r"(?s)Reynolds number +20,.*Mach.*0.0866.*time +0.6\n.*Memory.*MiB")

    def test_choices_of_time_step(self):
        for line, tau in (("relaxation_time = 0.8", 0.8), ("time_step = 25 ms", 0.8)):
            self.assertAlmostEqual(self.plan(f"{PIPE}[solver]\n{line}")["relaxation_time"], tau)
        self.assertAlmostEqual(self.plan(PIPE.replace("1e-6", "1e-2"))["relaxation_time"], 1)

    def test_other_spellings(self):
        clean = self.plan(PIPE)
        for old, new in (
            ("0.04 0.01", "40 x 10 mm"),
            ("0.04 0.01", "(4, 1) cm  # wide"),
            ("0.04 0.01", "0.04,0.01"),
            ("0.04 0.01", "0.04\n    0.01"),
            ("0.04 0.01", "0.04" + "0" * 100 + " " * 85 + "0.01" + "0" * 100),
            ("cell_size = 0.0005", "Cells: 80"),
            ("cell_size = 0.0005", "cell size = 1/2 mm ; fine"),
            ("viscosity = 1e-6", "dynamic_viscosity = 1 mPa s"),
            ("viscosity = 1e-6", "viscosity = 1e-6 m^2/s"),
            ("viscosity = 1e-6", "reynolds = 20"),
            ("velocity = 0.003", "mean_velocity = 2 mm/s"),
            ("velocity = 0.003", 'velocity = "0.003 0"'),
            ("time = 2.5", "time = 300 steps"),
            ("\n", "\r\n\t"),
            ("\n", "\r"),
            ("[fluid]", "\ufeff[ Fluid ]"),
        ):
            plan = self.plan(PIPE.replace(old, new))
            for key in ("steps", "reynolds", "relaxation_time", "mach"):
                self.assertAlmostEqual(plan[key], clean[key], msg=new)
        self.assertEqual(self.json("flow", "--dry-run", stdin=PIPE.encode("utf-16")), clean)

    def test_messages(self):
        for old, new, *words in (
            ("viscosity", "viscocity", "case.ini, line 8", "did you mean viscosity?"),
            ("viscosity", "kinematic_viscosity", "did you mean viscosity?"),
            ("profile", "porfile", "did you mean profile?"),
            ("time =", "formats =", "but of [output]"),
            ("[right]", "[rigth]", "line 13", "did you mean [right]?"),
            ("outlet", "outflow", "did you mean outlet?"),
            ("[domain]", "", "such as [domain]"),
            ("[domain]", "[domain", "heading"),
            ("units = si", "", "units = si or lattice"),
            ("density = 1000", "density 1000", "line 7", "key = value"),
            ("density = 1000", "  density 1000", "line 7", "key = value"),
            ("density = 1000", "density =", "no value"),
            ("density = 1000", "", "needs density"),
            ("density = 1000", "density = 0", "above 0"),
            ("density = 1000", "density = 1,000", "comma"),
            ("density = 1000", "density = nan", "not a number"),
            ("density = 1000", "density = 1 lb", "kg/m3"),
            ("density = 1000", "density = 1\ndensity = 2", "line 8", "also on line 7"),
            ("density = 1000", "density = 1\nreynolds = 2", "not both"),
            ("viscosity = 1e-6", "omega = 1", "in lattice units"),
            ("0.003", "0,003", "comma"),
            ("0.04 0.01", "0.04", "2 to 3 numbers"),
            ("0.04 0.01", "1e9 1e9", "2^30"),
            ("0.04 0.01", "1000 1000", "memory"),
            ("type = outlet", "type = periodic", "must be as well"),
            ("type = outlet", "type = outlet\nvelocity = 1", "does not apply to an outlet"),
            ("type = outlet", "type = wall\nvelocity = 1 0", "own plane"),
            ("[right]", "[front]", "three dimensions"),
            ("[right]", "[top]\ntype = periodic\n[right]", "needs walls"),
            ("time = 2.5", "", "time or the steps"),
            ("time = 2.5", "time = 1\n[solver]\ntime_step = 1", "Mach"),
            ("time = 2.5", "time = 1\n[probes]\np = 0.05 0", "outside the domain"),
            ("time = 2.5", "time = 1\n[profile ../x]", "only letters"),
            ("time = 2.5", "time = 1\n[probes]\na,b = 0 0", "only letters"),
        ):
            self.refuses(PIPE.replace(old, new), *words)
        self.refuses(STREAM.replace("viscosity = 0.02", "omega = 2"), "between 0 and 2")
        self.refuses(STREAM.replace("14 9.3", "14 30"), "post lies outside the domain")
        self.refuses(STREAM.replace("3.4", "100"), "every cell is solid")
        self.refuses(STREAM.replace("3.4", "0.1"), "post")
        self.refuses("128\n128\n", "PARAMS OBSTACLES")
        self.refused("flow", "absent.ini", saying="absent.ini")
        self.refused(
            "flow", self.write("case.ini", PIPE), "-o", "case.ini", "--json", saying="folder"
        )

    def test_warnings(self):
        for old, new, words in (
            ("1e-6", "1e-8", "likely to be unstable"),
            ("[run]", "[solver]\nlattice_velocity = 0.2\n[run]", "Mach 0.35"),
            ("1e-6", "1e-8\n[solver]\nsmagorinsky = 0.17", "0.45 of a cell thick.* 2.3 times"),
            ("type = outlet", "type = wall", "no outlet"),
            ("0.04 0.01", "0.04 0.0101", "becomes 0.01 m"),
            (
                "[run]",
                "[obstacle]\nshape = circle\ncentre = 5 5 mm\nradius = 1 mm\n[run]",
                "4 cells",
            ),
        ):
            done = self.warpkit("flow", "--dry-run", stdin=PIPE.replace(old, new))
            self.assertEqual(done.returncode, 0, done.stderr)
            self.assertRegex(done.stderr, f"^warpkit: warning: .*{words}.*\n$")

    def test_the_examples_start_without_a_warning(self):
        examples = sorted((ROOT / "examples/flow").glob("*.ini"))
        self.assertGreaterEqual(len(examples), 4)
        for path in examples:
            self.assertEqual(self.json("flow", path, "--dry-run")["warnings"], [])


class Obstacles(FlowTest):
    def solid(self, size, keys):
        self.flow(STILL.format(" ".join(map(str, size))) + keys, "--write", "npy")
        shape, flags = self.npy("out/solid.npy")
        self.assertEqual(shape, size[::-1])
        nx, ny = size[:2]
        cells = ((i % nx, i // nx % ny, i // nx // ny) for i, flag in enumerate(flags) if flag)
        return {cell[: len(size)] for cell in cells}

    def test_shapes(self):
        flat = [(x, y) for x in range(12) for y in range(9)]
        deep = [(x, y, z) for x, y in flat for z in range(7)]
        self.write("wing.dat", "NACA 0012\n1.0 0.0\n1.0 0.5\n0.0 0.5\n0.0 0.0\n")
        many = " ".join(
            f"{6 + 4 * math.cos(i / 50)} {4 + 4 * math.sin(i / 50)}" for i in range(314)
        )
        for cells, keys, inside in (
            (flat, "box\nlow = 2 -5\nhigh = 5 3", lambda x, y: 2 < x < 5 and y < 3),
            (
                flat,
                "circle\ncenter = 6 4\ndiameter = 7",
                lambda x, y: math.hypot(x - 6, y - 4) < 3.5,
            ),
            (flat, f"polygon\npoints = {many}", lambda x, y: math.hypot(x - 6, y - 4) < 4),
            (flat, "polygon\npoints = 0 0, 8.2 0, 0 8.2", lambda x, y: x + y < 8.2),
            (
                flat,
                "polygon\npoints = 0 0, 4 0, 4 2, 2 2, 2 4, 0 4\nrotate = 90\noffset = 1 1",
                lambda x, y: 1 < x < 5 and 1 < y < 5 and not (x < 3 and y > 3),
            ),
            (
                flat,
                "polygon\nfile = wing.dat\nlength = 8\ncentre = 6 4",
                lambda x, y: 2 < x < 10 and 2 < y < 6,
            ),
            (deep, "sphere\ncentre = 6 4 3\nradius = 3", lambda *p: math.dist(p, (6, 4, 3)) < 3),
            (deep, "circle\ncentre = 6 4\nradius = 3", lambda *p: math.dist(p[:2], (6, 4)) < 3),
            (
                deep,
                "cylinder\nfrom = 2 4 3\nto = 9 4 3\nradius = 2",
                lambda x, y, z: 2 < x < 9 and math.hypot(y - 4, z - 3) < 2,
            ),
        ):
            wanted = {cell for cell in cells if inside(*(i + 0.5 for i in cell))}
            self.assertEqual(self.solid((12, 9, 7)[: len(cells[0])], "shape = " + keys), wanted)

    def test_cell_lists(self):
        self.write("cells.csv", "x,y\n0,0\n11,8\n3,4\n3,4\n")
        keys = "shape = cells\nfile = cells.csv"
        self.assertEqual(self.solid((12, 9), keys), {(0, 0), (11, 8), (3, 4)})
        self.refuses(STILL.format("12 8") + keys, "cells.csv, line 3", "from 0 to 7")
        for first in ("x,y\nNaN,0", "n/a 0", "#N/A,0", "#DIV/0!,0", "\uff11,\uff12", "y,x"):
            self.write("cells.csv", first + "\n3,4\n")
            self.refuses(STILL.format("12 9") + keys, "cells.csv, line")

    def test_masks_of_every_kind(self):
        wanted = {(x, y) for x in range(11) for y in range(9) if (3 * x + y * y) % 5 == 0}
        keys = "shape = mask\nfile = mask.png"

        def picture(dark, light, zoom=1):
            return [
                [dark if (x // zoom, 8 - y // zoom) in wanted else light for x in range(11 * zoom)]
                for y in range(9 * zoom)
            ]

        palette = chunk(b"PLTE", bytes([0, 0, 0, 0, 0, 200, 255, 255, 0]))
        for content in (
            to_png(picture((0,), (1,)), 0, 1),
            to_png(picture((127,), (128,)), 0, 8, interlaced=True),
            to_png(picture((30000,), (35000,), zoom=3), 0, 16),
            to_png(picture((255, 0, 0), (0, 255, 0)), 2, 8),
            to_png(picture((1,), (2,)), 3, 2, True, palette),
            to_png(picture((1,), (0,)), 3, 4, extra=palette + chunk(b"tRNS", b"\0")),
            to_png(picture((0, 255), (0, 0)), 4, 8),
            to_png(picture((9, 9, 9, 65535), (0, 0, 0, 99)), 6, 16, interlaced=True),
        ):
            self.write("mask.png", content)
            self.assertEqual(self.solid((11, 9), keys), wanted)
        self.assertEqual(len(self.solid((22, 18), keys)), 4 * len(wanted))
        moved = self.solid((20, 12), keys + "\nlow = 4 1\nhigh = 15 10")
        self.assertEqual(moved, {(x + 4, y + 1) for x, y in wanted})
        self.write("mask.png", to_png(picture((1,), (0,)), 0, 1))
        self.assertEqual(self.solid((11, 9), keys + "\ninvert = yes"), wanted)
        for bad, words in (
            (content[:70], "cut short"),
            (b"GIF89a" * 4, "not a PNG"),
            (to_png(picture((1,), (1,)), 0, 1), "no solid pixel"),
            (
                content[:8] + chunk(b"IHDR", b"\0\1\0\0" * 2 + content[24:29]) + content[33:],
                "limit",
            ),
        ):
            self.write("mask.png", bad)
            self.refuses(STILL.format("11 9") + keys, "mask.png", words)

    def test_stl(self):
        """An octahedron whose corners and edges lie right on the cells' centre lines."""
        facets = [
            [(4.25 * a, 0, 0), (0, 4.25 * b, 0), (0, 0, 4.25 * c)]
            for a in (-1, 1)
            for b in (-1, 1)
            for c in (-1, 1)
        ]
        loops = ("".join(f"  vertex {x:e} {y:e} {z:e}\n" for x, y, z in facet) for facet in facets)
        body = "".join(f"facet normal 0 0 0\nouter loop\n{v}endloop\nendfacet\n" for v in loops)
        text = f"solid vertex 1\n{body}endsolid\n"
        rows = [struct.pack("<12x9f2x", *sum(facet, ())) for facet in facets]
        binary = b"solid, yet binary".ljust(80) + struct.pack("<I", 8) + b"".join(rows)
        cube = [(x, y, z) for x in range(11) for y in range(11) for z in range(11)]
        wanted = {cell for cell in cube if sum(abs(i - 5) for i in cell) <= 4}
        keys = "shape = stl\nfile = part.stl\ncentre = 5.5 5.5"
        for content in (text, text.upper().replace(".", ",").replace("\n", "\r\n"), binary):
            self.write("part.stl", content)
            self.assertEqual(self.solid((11, 11, 11), keys + " 5.5"), wanted)
        self.assertEqual(self.solid((11, 11), keys), {(x, y) for x, y, z in wanted if z == 5})
        turned = self.solid((11, 11), keys + "\nrotate = 45\nscale = 0.5")
        self.assertEqual(turned, {(x, y) for x in (4, 5, 6) for y in (4, 5, 6)})
        for bad, words in (
            (binary[:80] + struct.pack("<I", 4) + b"".join(rows[::2]), "not closed"),
            (binary[:-10], "cut short"),
            (text[: text.rindex("vertex")], "ends within a facet"),
            (text.replace("4.25", "4.x", 1), "line 4"),
            ("", "no triangles"),
        ):
            self.write("part.stl", bad)
            self.refuses(STILL.format("11 11") + keys, "part.stl", words)


main()
