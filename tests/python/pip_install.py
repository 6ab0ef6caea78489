"""make test-wheel: pip builds the last commit, for fresh environments outside the checkout."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
URL = f"git+{ROOT.as_uri()}"
USE = """
import pathlib, sys, warpkit
folder = pathlib.Path(warpkit.__file__).parent
print(warpkit.sort([3, 1, 2]), folder.is_relative_to(sys.prefix), (folder / "py.typed").exists())
"""


class Pip(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def output(self, *command, status=0):
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stdout + done.stderr

    def environment(self, name):
        self.output(sys.executable, "-m", "venv", name)
        return self.folder / name / "bin/python"

    def test_a_git_url_and_the_wheel_made_of_it(self):
        commit = self.output("git", "-C", ROOT, "rev-parse", "HEAD").strip()
        first, second = self.environment("first"), self.environment("second")
        # From a commit, pip keeps the wheel that it builds, which spares a second build.
        self.output(first, "-m", "pip", "install", "--cache-dir=cache", f"{URL}@{commit}")
        (wheel,) = (self.folder / "cache").rglob("warpkit-*-cp310-abi3-*.whl")
        self.output(second, "-m", "pip", "install", "--only-binary=:all:", wheel)
        for python in (first, second):
            self.assertEqual(self.output(python, "-I", "-c", USE), "[1 2 3] True True\n")
        (library,) = (self.folder / "second").rglob("libwarpkit.so")
        needs = [
            line for line in self.output("readelf", "-d", library).splitlines() if "NEEDED" in line
        ]
        for line in needs or [""]:
            self.assertRegex(line, r"\[(libc|libm|libmvec|libgcc_s|libgomp|ld-linux.*)\.so")

    def test_missing_packages_are_all_named(self):
        hidden = [
            f"-DCMAKE_FIND_ROOT_PATH={self.folder}",
            "-DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY",
        ]
        said = self.output("cmake", "-S", ROOT / "python", *hidden, status=1)
        listed = (ROOT / "scripts/packages.txt").read_text().split()
        named = said.partition("apt-get install")[2].splitlines()[0].split()
        self.assertGreater(len(named), 5)
        self.assertLessEqual(set(named), set(listed))


unittest.main()
