"""warpkit calibrate, and what --verbose says of placement."""

import ctypes.util
import os
from pathlib import Path

import command


class Calibrate(command.CommandTest):
    def setUp(self):
        super().setUp()
        self.addCleanup(os.environ.update, XDG_CACHE_HOME=os.environ["XDG_CACHE_HOME"])
        os.environ["XDG_CACHE_HOME"] = str(self.folder / "cache")

    def placing(self):
        return self.warpkit("sort", "-v", "--device=auto", "--type=u32", self.keys).stderr

    def test_a_calibration_is_used_until_it_is_damaged_or_forgotten(self):
        self.keys = self.write("keys.bin", os.urandom(40000))
        self.assertIn(
            "built in, since this machine has not", self.ok("calibrate", "--show").decode()
        )
        self.assertRegex(self.placing(), r"place +cpu .*\(not calibrated: cpu [\d.]+ ms")
        if command.DEVICE == "gpu":
            self.assertRegex(self.placing(), r" ms; gpu [\d.]+ ms")
        elif not ctypes.util.find_library("cuda") and not Path("/dev/dri").exists():
            self.assertRegex(self.placing(), r"no GPU can be used \([^;]*\)\n")
        self.assertFalse((self.folder / "cache").exists())

        made = self.json("calibrate", "--budget=0.2")
        self.assertEqual((made["state"], made["problem"]), ("in use", None))
        self.assertEqual(made["gpu"] is None, command.DEVICE == "cpu")
        self.assertIn("sort/u32", [work["name"] for work in made["work"]])
        self.assertEqual(self.json("calibrate", "--show")["threads"], made["threads"])
        self.assertIn("(calibrated: ", self.placing())

        path = Path(made["path"])
        self.assertTrue(path.is_relative_to(self.folder))
        path.write_bytes(path.read_bytes().replace(b"start ", b"start 1"))
        self.assertEqual(self.json("calibrate", "--show")["state"], "damaged")
        self.assertIn("(not calibrated: ", self.placing())
        self.assertEqual(self.ok("calibrate", "--forget"), b"")
        self.assertFalse(path.exists())

    def test_refusals(self):
        self.refused("calibrate", "--show", "--forget", code=2, saying="only one")
        self.refused("calibrate", "--budget=1e9", code=2, saying="0.1 to 600")
        self.refused("calibrate", "--device=gpu:99", code=3)
        os.environ["XDG_CACHE_HOME"] = str(self.folder / self.write("file", ""))
        self.refused("calibrate", "--budget=0.1", "--device=cpu", saying="XDG_CACHE_HOME")


if __name__ == "__main__":
    command.main()
