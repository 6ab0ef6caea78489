"""What the tests of the command share. A test file takes the device as its first argument, and
finds the command in WARPKIT (default build/warpkit)."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from own_cache import use_own_cache

ROOT = Path(__file__).resolve().parents[2]
WARPKIT = str(Path(os.environ.get("WARPKIT", ROOT / "build/warpkit")).resolve())
DEVICE = sys.argv.pop(1) if sys.argv[1:2] in (["cpu"], ["gpu"], ["opencl"]) else "cpu"
SMALL = os.environ.get("WARPKIT_TEST_SIZE") == "small"
SEED = int(os.environ.get("WARPKIT_TEST_SEED", "1"))
SKIPPED = 77

CACHE = use_own_cache()


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


class CommandTest(unittest.TestCase):
    """Each test runs the command in an empty folder of its own, self.folder."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def write(self, name, content):
        (self.folder / name).write_bytes(as_bytes(content))
        return name

    def read(self, name):
        return (self.folder / name).read_bytes()

    def outside_file(self, name):
        """A file under WARPKIT_TEST_DATA; skips the test where it is absent."""
        path = ROOT / os.environ.get("WARPKIT_TEST_DATA", "../shared/data") / name
        if not path.exists():
            self.skipTest(f"{path} is absent")
        return path

    def warpkit(self, *arguments, stdin=b"", env=None, **options):
        """Runs on DEVICE unless the arguments name another. Gives the finished process, with
        stdout as bytes and stderr as text."""
        options.setdefault("stdout", subprocess.PIPE)
        done = subprocess.run(
            [WARPKIT, "--device", DEVICE, *map(str, arguments)],
            input=as_bytes(stdin),
            stderr=subprocess.PIPE,
            cwd=self.folder,
            env={**os.environ, **(env or {})},
            timeout=300,
            **options,
        )
        done.stderr = done.stderr.decode(errors="replace")
        # A sanitizer exits with 1, as a refusal does.
        self.assertNotRegex(done.stderr, "Sanitizer|runtime error:")
        return done

    def peak_bytes(self, *arguments, threads):
        """The most memory that a run on the CPU holds."""
        if b"__asan_init" in Path(WARPKIT).read_bytes():
            self.skipTest("a sanitizer's own memory hides ours")
        # A child's peak counts its parent's, so a small parent stands between.
        measure = (
            "import os, sys; child = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ);"
            "_, status, usage = os.wait4(child, 0); print(usage.ru_maxrss); sys.exit(status != 0)"
        )
        command = [sys.executable, "-c", measure, WARPKIT, *arguments, "--device=cpu"]
        env = {**os.environ, "OMP_NUM_THREADS": str(threads)}
        return 1024 * int(subprocess.check_output(command, cwd=self.folder, env=env))

    def ok(self, *arguments, **options):
        """The stdout, as bytes, of a run that must succeed."""
        done = self.warpkit(*arguments, **options)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def json(self, *arguments, **options):
        return json.loads(self.ok(*arguments, "--json", **options))

    def refused(self, *arguments, code=1, saying=(), **options):
        """Checks the exit code, that stdout is empty, and that the message has each of the words
        in saying (a string or a list). Gives the message."""
        done = self.warpkit(*arguments, **options)
        self.assertEqual(done.returncode, code, done.stderr)
        self.assertFalse(done.stdout)
        for words in [saying] if isinstance(saying, str) else saying:
            self.assertIn(words, done.stderr)
        return done.stderr


def has_gpu():
    probe = subprocess.run([WARPKIT, "devices", "--json"], capture_output=True, check=True)
    listed = json.loads(probe.stdout)["opencl" if DEVICE == "opencl" else "gpus"]
    return bool(listed) and listed[0]["usable"]


def main():
    if DEVICE != "cpu" and not has_gpu():
        print("skipped: there is no usable GPU")
        sys.exit(SKIPPED)
    unittest.main()
