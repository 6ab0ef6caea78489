"""Checkpoints: resuming exactly, signals, refusals, and the stored format."""

import resource
import shutil
import signal
import struct
import subprocess
import time
from pathlib import Path

from command import DEVICE, WARPKIT, main
from flow_support import STREAM, FlowTest

STORED = Path(__file__).with_name("stored")
CHECKPOINT = "out/checkpoint.wkc"
RICH = STREAM + "[output]\nformats = vtk npy\nevery = 80\nmean_from = 40\n"
RICH += "[run]\nsteady = 1e-9\nsteady_every = 60\n"
DEEP = RICH.replace("48 20", "48 20 4").replace("10.1", "10.1 2")


def mixed(z):
    """SplitMix64's output for the state that z + 1 steps reach."""
    z = (z + 1) * 0x9E3779B97F4A7C15 % 2**64
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
    return z ^ z >> 31


def checksum(content, item_bytes):
    total = 0
    for number in range(len(content) // item_bytes):
        item, h = content[number * item_bytes : (number + 1) * item_bytes], mixed(number)
        for at in range(0, item_bytes, 8):
            h = mixed(h ^ int.from_bytes(item[at : at + 8], "little"))
        total += h
    return total % 2**64


class Resuming(FlowTest):
    def assert_same_files(self, one, other):
        one, other = self.files(one), self.files(other)
        self.assertEqual(sorted(one), sorted(other))
        self.assertEqual([name for name in one if one[name] != other[name]], [])

    def test_101_and_100_steps_equal_201(self):
        for case, precision in ((RICH, "f32"), (RICH, "f16"), (DEEP, "f64")):
            options = ("--precision", precision)
            whole = self.flow(case, *options, folder=f"whole-{precision}")
            self.flow(case, *options, "--steps", 101, folder=precision)
            resumed = self.flow(case, *options, "--resume", "--variant=fused", folder=precision)
            self.assert_same_files(f"whole-{precision}", precision)
            for key in ("steps", "reynolds", "mass_drift", "last"):
                self.assertEqual(resumed[key], whole[key])

    def test_classic_cases(self):
        for params, cells in (
            ("16 12 201 10 0.1 0.005 1.85", "3 4 1"),
            ("201 0.1 0.005 1.85 10", "3 4"),
        ):
            case = ("flow", self.write("p", params), self.write("o", cells), "--size", "16x12")
            self.ok(*case, "-o", "whole")
            self.ok(*case, "-o", "parts", "--steps", 101, "--checkpoint-every", 50)
            self.ok(*case, "-o", "parts", "--steps", 201, "--resume")
            self.ok(*case, "-o", "parts", "--resume")
            self.assert_same_files("whole", "parts")

    def test_a_steady_run_stops_at_the_same_step(self):
        case = STREAM.replace("steps = 201", "steps = 1e5\nsteady = 1e-2")
        steps = self.flow(case, folder="whole")["steps"]
        self.flow(case, "--steps", steps - 1)
        self.assertEqual(self.flow(case, "--resume")["steps"], steps)

    def test_between_devices(self):
        if DEVICE == "cpu":
            self.skipTest("needs a GPU")
        self.flow(RICH, folder="whole")
        for first, second in (("cpu", DEVICE), (DEVICE, "cpu")):
            self.flow(RICH, "--steps", 101, "--device", first)
            self.flow(RICH, "--resume", "--device", second)
            self.assert_close(
                self.npy("out/velocity.npy")[1], self.npy("whole/velocity.npy")[1], 1e-5
            )

    def test_a_grid_in_slabs_gives_the_same_files(self):
        if DEVICE == "cpu":
            self.skipTest("needs a GPU")
        case = RICH.replace("48 20", "48 200")
        self.assertEqual(self.flow(case, folder="whole")["slabs"], 0)
        plan = self.flow(case, "--gpu-memory", "256K", "--steps", 101, folder="slabs")
        self.assertGreater(plan["slabs"], 1)
        self.assertLessEqual(plan["memory_bytes"], 256 << 10)
        self.flow(case, "--gpu-memory", "200K", "--resume", folder="slabs")
        self.assert_same_files("whole", "slabs")

    def test_signals(self):
        case = ("flow", self.write("case.ini", STREAM), "--write", "npy", "--device", DEVICE)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            command = [WARPKIT, *case, "-o", number.name, "--steps", "1e9", "--json"]
            with subprocess.Popen(
                command, cwd=self.folder, stderr=subprocess.PIPE, text=True
            ) as run:
                while run.poll() is None and not (self.folder / number.name).exists():
                    time.sleep(0.005)
                time.sleep(0.02)
                run.send_signal(number)
                message = run.communicate(timeout=60)[1]
            self.assertEqual(run.returncode, -number, message)
            (step,) = struct.unpack_from("<Q", self.read(f"{number.name}/checkpoint.wkc"), 48)
            self.assertRegex(message, f"stopped at step {step} .*--resume")
            self.ok(*case, "-o", number.name, "--steps", step + 7, "--resume")
            self.ok(*case, "-o", f"whole-{number}", "--steps", step + 7)
            self.assert_same_files(f"whole-{number}", number.name)

    def test_a_failed_write_keeps_the_last_checkpoint(self):
        self.flow(STREAM, "--steps", 101)
        before = self.files("out")
        self.refused(
            *("flow", "case.ini", "-o", "out", "--resume", "--json"),
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20000, 20000)),
            saying="cannot write out/checkpoint.wkc",
        )
        self.assertEqual(self.files("out"), before)

    def test_refusals(self):
        def refuses(case, words, *options):
            before = self.files("out")
            self.refused("flow", "-o", "out", "--resume", *options, stdin=case, saying=words)
            self.assertEqual(self.files("out"), before)

        self.flow(STREAM, "--checkpoint-every", 0)
        refuses(STREAM, "does not exist")
        self.flow(STREAM, "--steps", 101)
        for old, new in (("3.4", "3.41"), ("0.02", "0.03"), ("48 20", "40 24"), ("24.2", "25")):
            refuses(STREAM.replace(old, new), "another case")
        refuses(STREAM, "--precision f32", "--precision", "f64")
        refuses(STREAM, "at step 101 already", "--steps", 100, "--json")
        sound = self.read(CHECKPOINT)
        later = sound[:8] + b"\2" + sound[9:120]
        for content, words in (
            *((sound[:length], "cut short") for length in (0, 100, 5000, len(sound) - 1)),
            *(
                (sound[:at] + bytes([sound[at] ^ 1]) + sound[at + 1 :], "checksum")
                for at in (48, 5000, len(sound) - 50)
            ),
            (sound + b"\0", "longer"),
            (b"x" * 999, "not a checkpoint"),
            (later + struct.pack("<Q", checksum(later, 120)) + sound[128:], "later version"),
        ):
            self.write(CHECKPOINT, content)
            refuses(STREAM, words)


class Format(FlowTest):
    def test_it_is_as_documented(self):
        self.flow(STREAM, "--write", "npy")
        content = self.read(CHECKPOINT)
        header = struct.unpack_from("<8s2I14Q", content)
        self.assertEqual(header[:8], (b"WKFLOWCP", 1, 9, 4, 49, 22, 1, 201))
        end = 128 + 49 * 22 * 36
        sums = checksum(content[128:end], 36), checksum(content[end:], 8)
        self.assertEqual(
            header[10:], (len(content) - end, *sums, 0, 0, 0, checksum(content[:120], 120))
        )
        f = struct.unpack_from("<9f", content, 128 + (5 * 49 + 30) * 36)
        ux = f[1] - f[2] + f[5] - f[6] + f[7] - f[8]
        self.assert_close([ux], [self.npy("out/velocity.npy")[1][2 * (4 * 48 + 29)]], 1e-5)

    def test_those_of_the_first_release_go_on_as_they_would_have(self):
        """Each folder has that release's history of an unbroken run."""
        for stored in (STORED, *(path for path in STORED.iterdir() if path.is_dir())):
            shutil.copytree(stored, self.folder / stored.name)
            wanted = self.table(f"{stored.name}/whole.csv")
            resume = ("flow", f"{stored.name}/case.ini", "-o", stored.name, "--resume")
            self.ok(*resume, "--steps", 45)
            self.ok(*resume)
            resumed = self.table(f"{stored.name}/history.csv")
            self.assertEqual(list(resumed), list(wanted))
            for name in wanted:
                self.assert_close(resumed[name], wanted[name], 1e-6)


class Rerunning(FlowTest):
    def test_an_unfinished_run_is_set_aside(self):
        self.flow(RICH, "--steps", 170)
        before = self.files("out")
        done = self.warpkit("flow", "-o", "out", "--steps", 90, stdin=RICH.replace("3.4", "3"))
        self.assertIn("-o out/unfinished-1 --resume", done.stderr)
        self.assertEqual(self.files("out/unfinished-1"), before)
        self.assertFalse([name for name in self.files("out/frames") if "160" in name])
        self.assertEqual(self.flow(RICH, "--resume", folder="out/unfinished-1")["steps"], 201)
        self.flow(RICH)
        self.assertIn("checkpoint.wkc", self.files("out/unfinished-2"))

    def test_a_finished_run_is_replaced_whole_and_other_files_stay(self):
        self.flow(RICH + "[profile old]\nfrom = 1 1\nto = 5 5")
        own = {"notes.txt": b"a", "profile_mine.csv": b"t,u", "frames/film.mp4": b"b"}
        for name, content in own.items():
            self.write(f"out/{name}", content)
        case = STREAM.replace("shape = circle", "shape = voxels\nfile = out/solid.npy")
        case = case.replace("centre = 14 9.3", "").replace("radius = 3.4", "")
        self.flow(case, "--checkpoint-every", 0)
        results = {"history.csv", "wall_shear.csv", "solid.npy"}
        self.assertEqual(set(self.files("out")), results | set(own))


main()
