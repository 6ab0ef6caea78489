"""warpkit-mpi beside plain warpkit, and the library's test, all on ranks of this machine."""

import json
import os
import random
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

from command import DEVICE, SEED, SKIPPED, WARPKIT, CommandTest, main
from npy import to_npy
from ranks import MPI_SETTINGS as SETTINGS

BUILD = Path(WARPKIT).parent
MPIEXEC = shutil.which(os.environ.get("MPIEXEC", "mpiexec")) or shutil.which("mpiexec")

VESSEL = """[domain]
units = lattice
size = 18 14 10
[fluid]
viscosity = 0.05
acceleration = 0 -1e-3 0
[left]
type = inlet
profile = parabolic
flow_rate = 1 + sin(t / 9)
[right]
type = outlet
absorption = 30
[back]
type = slip
[obstacle]
shape = cylinder
from = 0 7 0
to = 18 7 0
radius = 6.6
invert = yes
[reference]
centre = 0 0 9
[run]
steps = 60
[output]
history_every = 10
mean_from = 10
"""

CHANNEL = """[domain]
units = lattice
size = 37 21
[fluid]
viscosity = 0.05
[left]
type = inlet
velocity = 0.05
[right]
type = outlet
[obstacle post]
shape = circle
centre = 12 10.2
radius = 3.6
[solver]
ramp = 20
[run]
steps = 60
[output]
formats = vtk npy png
history_every = 10
every = 30
[probes]
wake = 19 10.5
"""

CAVITY = """[domain]
units = lattice
size = 11 10 9
[fluid]
reynolds = 5
[top]
type = wall
velocity = 0.1 0 0
[back]
type = periodic
[solver]
precision = f64
[run]
steps = 17
[output]
formats = vtk npy
wall_shear = on
"""


class RanksTest(CommandTest):
    def start(self, ranks, *command):
        """Ranks may be a list of folders, one for each rank to work in."""
        groups = [["-n", 1, "-wdir", f] for f in ranks] if isinstance(ranks, list) else None
        words = [w for group in groups or [["-n", ranks]] for w in [":", *group, *command]]
        return subprocess.Popen(
            [MPIEXEC, *map(str, words[1:])],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            cwd=self.folder,
            env={**os.environ, **SETTINGS},
            text=True,
        )

    def finish(self, process):
        try:
            out, err = process.communicate(timeout=300)
        except subprocess.TimeoutExpired:
            process.terminate()
            raise
        self.assertNotRegex(err, "Sanitizer|runtime error:")
        return process.returncode, out, err

    def on(self, ranks, *arguments, code=0):
        """Gives stdout, or after a failure the one message."""
        command = self.start(ranks, BUILD / "warpkit-mpi", "--device", DEVICE, *arguments)
        got, out, err = self.finish(command)
        self.assertEqual(got, code, err)
        messages = [line for line in err.splitlines() if line.startswith("warpkit:")]
        if code:
            self.assertEqual(len(messages), 1, err)
        self.assertFalse(list(self.folder.rglob(".warpkit-*")))
        return messages[0] if code else out

    def assert_same_files(self, want, got):
        """But for the forces, which are sums of reals."""
        names = [
            sorted(p.relative_to(self.folder / d) for p in (self.folder / d).rglob("*.*"))
            for d in (want, got)
        ]
        self.assertEqual(*names)
        for name in names[0]:
            a, b = self.read(Path(want, name)), self.read(Path(got, name))
            if name.name == "history.csv":
                a, b = (b",".join(text.splitlines()[1:]).split(b",") for text in (a, b))
                for x, y in zip(a, b, strict=True):
                    self.assertAlmostEqual(float(x), float(y), delta=1e-11)
            elif name.name != "checkpoint.wkc":
                self.assertTrue(a == b, name)

    def run_program(self, name, a_test):
        code, out, err = self.finish(self.start(6, BUILD / "tests" / name, DEVICE))
        self.assertEqual(code, 0, out + err)
        self.assertIn(f"OK ] {a_test}", out)

    def test_the_library_sorts(self):
        self.run_program("test_mpi_sort", "sorts_as_one_array")

    def test_the_library_splits_a_flow(self):
        self.run_program("test_mpi_flow", "a_split_has_the_bits_of_one_solver")

    def test_the_example_runs_on_the_shared_library(self):
        code, out, err = self.finish(self.start(2, BUILD / "examples/example_mpi_sort"))
        self.assertEqual((code, out.count("has 750 keys")), (0, 2), err)

    def test_sorted_files_are_the_same_bytes(self):
        draw = random.Random(SEED)
        odd = [0.0, -0.0, float("nan"), float("inf"), 1.5]
        self.write("a.npy", to_npy(">f4", [draw.choice([*odd, draw.random()]) for _ in range(999)]))
        self.write("b:c.npy", to_npy("<f4", odd, version=2))
        self.write("keys.bin", draw.randbytes(8 * 1001))
        self.write("few.npy", to_npy("<i2", [3, -1, 3]))
        self.write("flags.npy", to_npy("|b1", bytes([255, 0, 1, 255, 2])))
        for ranks, output, arguments in [
            (2, "out.npy", ["flags.npy", "--index"]),
            (1, "out.npy", ["keys.bin", "--type", "u64", "--top", 100]),
            (
                2,
                "out.bin",
                ["a.npy", "--reverse", "--algo", "radix" if DEVICE == "opencl" else "merge"],
            ),
            (3, "out.npy", ["a.npy", "b:c.npy", "--unique"]),
            (4, "out.npy", ["b:c.npy", "a.npy", "--index", "--top", 700]),
            (6, "few.npy", ["few.npy", "--unique"]),
        ]:
            with self.subTest(arguments):
                want = self.json("sort", *arguments, "-o", "plain-" + output)
                got = json.loads(self.on(ranks, "sort", *arguments, "-o", output, "--json"))
                self.assertEqual(self.read(output), self.read("plain-" + output))
                self.assertEqual((got["count"], got["written"]), (want["count"], want["written"]))

    def test_a_large_file_goes_through_buckets(self):
        self.ok("gen", 200_001, "--type", "f64", "--dist", "any-bits", "-o", "keys.npy")
        self.ok("sort", "keys.npy", "-o", "plain.npy")
        arguments = ["--device", DEVICE, "sort", "keys.npy", "-o", "ranks.npy", "--verbose"]
        code, _, err = self.finish(self.start(3, BUILD / "warpkit-mpi", *arguments))
        self.assertEqual((code, "partition" in err), (0, DEVICE == "cpu"), err)
        self.assertTrue(self.read("ranks.npy") == self.read("plain.npy"))

    def test_the_examples_in_the_sorts_help_run(self):
        self.ok("gen", 500, "-o", "keys.npy")
        self.ok("gen", 500, "--type", "u64", "-o", "keys.bin")
        examples = re.findall(r"mpirun -n 4 warpkit-mpi (.*)", self.on(1, "sort", "--help"))
        self.assertTrue(examples)
        for words in map(str.split, examples):
            output = words[words.index("-o") + 1]
            self.on(2, *words)
            self.ok(*["plain-" + output if word == output else word for word in words])
            self.assertEqual(self.read(output), self.read("plain-" + output))

    def test_a_failed_sort_says_one_thing_and_loses_nothing(self):
        self.write("out.npy", "old")
        self.write("cut.npy", to_npy("<i4", list(range(50)))[:-6])
        self.write("keys.npy", to_npy("<i4", list(range(50))))
        (self.folder / "elsewhere").mkdir()
        self.assertIn("is truncated", self.on(2, "sort", "cut.npy", "-o", "out.npy", code=1))
        apart = [self.folder, self.folder / "elsewhere"]
        message = self.on(apart, "sort", self.folder / "keys.npy", "-o", "out.npy", code=1)
        self.assertIn("rank 1: cannot write out.npy", message)
        self.write("elsewhere/keys.npy", to_npy("<i4", list(range(60))))
        message = self.on(apart, "sort", "keys.npy", "-o", self.folder / "out.npy", code=1)
        self.assertIn("rank 1: keys.npy is not of the size", message)
        self.assertEqual(self.read("out.npy"), b"old")

    def test_a_rank_that_ends_early_leaves_none_waiting(self):
        self.write("keys.npy", to_npy("<i4", [1, 2]))
        sort = [BUILD / "warpkit-mpi", "--device", "cpu", "sort", "keys.npy"]
        code, _, err = self.finish(self.start(1, *sort, "-o", "out.npy", ":", "-n", 1, *sort, "-c"))
        self.assertEqual((code, err.count("warpkit: rank 1 has finished")), (1, 1), err)
        self.assertFalse((self.folder / "out.npy").exists())

    def test_flow_writes_the_same_files_and_resumes_anywhere(self):
        self.write("case.ini", CHANNEL)
        self.ok("flow", "case.ini", "-o", "plain")
        case = ["flow", "case.ini", "-o", "ranks"]
        plan = json.loads(self.on(6, *case, "--steps", 23, "--split", "3x2", "--json"))
        self.assertEqual((plan["steps"], plan["split"]), (23, [3, 2]))
        self.ok(*case, "--steps", 31, "--resume")
        self.on(3, *case, "--resume", "--staged", "--overlap", "on")
        self.assert_same_files("plain", "ranks")

    def test_a_vessel_with_means_and_a_varying_inlet(self):
        self.write("case.ini", VESSEL)
        want = self.json("flow", "case.ini", "-o", "plain")
        self.on(4, "flow", "case.ini", "-o", "ranks", "--steps", 25, "--split", "1x2x2")
        got = json.loads(self.on(3, "flow", "case.ini", "-o", "ranks", "--resume", "--json"))
        for name in ("flow.vti", "mean_velocity.npy", "rms_pressure.npy"):
            self.assertTrue(self.read(f"plain/{name}") == self.read(f"ranks/{name}"), name)
        for name in ("drag", "torque_y"):
            self.assertAlmostEqual(got["mean"][name] / want["mean"][name], 1)

    def test_halos_go_the_quicker_way(self):
        """A CUDA-aware MPI is tried with device memory too."""
        if DEVICE == "cpu":
            self.skipTest("needs a GPU")
        self.write("case.ini", CHANNEL)
        plan = json.loads(self.on(2, "flow", "case.ini", "-o", "ranks", "--overlap=on", "--json"))
        self.assertIn(plan["transfer"], ("pinned", "device"))
        self.ok("flow", "case.ini", "-o", "plain")
        self.assert_same_files("plain", "ranks")

    def test_flow_in_three_dimensions(self):
        self.write("case.ini", CAVITY)
        self.ok("flow", "case.ini", "-o", "plain")
        self.on(4, "flow", "case.ini", "-o", "ranks", "--split", "2x1x2", "--halo", 2)
        self.assert_same_files("plain", "ranks")
        self.assertTrue(self.read("plain/checkpoint.wkc") == self.read("ranks/checkpoint.wkc"))

    def test_a_classic_case_has_the_same_averages(self):
        self.write("in.params", "20\n12\n50\n10\n0.1\n0.005\n1.85\n")
        self.write("obstacles.dat", "".join(f"{x} 0 1\n" for x in range(20)) + "7 6 1\n")
        self.ok("flow", "in.params", "obstacles.dat", "-o", "plain")
        self.on(2, "flow", "in.params", "obstacles.dat", "-o", "ranks")
        self.assert_same_files("plain", "ranks")

    def test_a_case_that_one_rank_cannot_read(self):
        self.write("case.ini", CHANNEL)
        (self.folder / "elsewhere").mkdir()
        message = self.on([self.folder, self.folder / "elsewhere"], "flow", "case.ini", code=1)
        self.assertRegex(message, "rank 1: .*case.ini")

    def interrupt(self, number):
        """Sends the signal to the second of two ranks, once there is a checkpoint."""
        self.write("case.ini", CAVITY)
        note_pid = 'echo $$ >"pid$OMPI_COMM_WORLD_RANK$PMI_RANK"; exec "$@"'
        case = ["flow", "case.ini", "--device", DEVICE, "-o", "ranks", "--checkpoint-every", 20]
        run = self.start(
            2, "sh", "-c", note_pid, "sh", BUILD / "warpkit-mpi", *case, "--steps", 1e9
        )
        while run.poll() is None and not (self.folder / "ranks/checkpoint.wkc").exists():
            time.sleep(0.01)
        os.kill(int(self.read("pid1")), number)
        code, _, err = self.finish(run)
        step = int.from_bytes(self.read("ranks/checkpoint.wkc")[48:56], "little")
        self.ok(*case, "--steps", step + 5, "--resume")
        self.ok("flow", "case.ini", "-o", "plain", "--steps", step + 5)
        self.assertEqual(self.read("plain/velocity.npy"), self.read("ranks/velocity.npy"))
        return code, err

    def test_the_last_checkpoint_outlives_a_killed_rank(self):
        self.assertNotEqual(self.interrupt(signal.SIGKILL)[0], 0)

    def test_a_signal_to_one_rank_stops_all_in_good_order(self):
        code, err = self.interrupt(signal.SIGTERM)
        self.assertEqual(code, 128 + signal.SIGTERM)
        self.assertIn("add --resume", err)


if not MPIEXEC:
    print("skipped: there is no mpiexec")
    sys.exit(SKIPPED)
main()
