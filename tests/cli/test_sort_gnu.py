"""GNU sort's flags, against GNU sort itself in the C locale, on seeded random files."""

import os
import random
import subprocess

from command import SEED, SMALL, CommandTest, main

ROUNDS = int(os.environ.get("WARPKIT_TEST_ROUNDS", 40 if SMALL else 150))
PIECES = [
    *b"0 00 1 2 9 10 007 149 150 255 256 65536 - -0 + . .5 1. 1.50 -1.5 e e3 1e5000 0x1p3".split(),
    *b"inf -inf K k M m G T 1K 2M 1.5G 0K a A b Z z _ ~ .txt .tar.gz .~ .. jan FEB Dec".split(),
    *b"9007199254740993 0.99999999999999999 1.0000000000000001 12345678901234567890123".split(),
    *[b" ", b"  ", b"\t", b",", b",", b":", b'"', b"\r", b"\xc3\xa9", b"\xff", b"\x01", b"\x7f"],
]


def random_lines(rng, count, zero):
    pieces = rng.sample(PIECES, rng.choice([4, 12, len(PIECES)])) + [b"\n" if zero else b"\0"]
    if rng.random() < 0.15:
        return [b"%d" % rng.randrange(-50, 10 ** rng.choice([2, 18])) for _ in range(count)]
    return [b"".join(rng.choices(pieces, k=rng.randrange(8))) for _ in range(count)]


def ordering(rng):
    order = rng.choice(["", "", "n", "n", "g", "h", "V", "V", "M"])
    extras = "bfr" if order not in ("", "V") else "bfrdi"
    return order + "".join(letter for letter in extras if rng.random() < 0.2)


def random_flags(rng):
    def position(least):
        return f"{rng.randint(1, 3)}" + (f".{rng.randint(least, 4)}" if rng.random() < 0.3 else "")

    flags = [f"-{letter}" for letter in ordering(rng) * (rng.random() < 0.6)]
    for _ in range(rng.choice([0, 1, 1, 2, 3])):
        own, end = ordering(rng) * (rng.random() < 0.7), "," + position(0)
        flags.append("-k" + position(1) + rng.choice([own, own + end, end + own]))
    flags += rng.choice([[], [], ["-t,"], ["-t", " "], ["-t\\0"], ["-t."]])
    flags += [flag for flag in ("-s", "-u", "-z") if rng.random() < 0.2]
    return flags if set(flags) - {"-s", "-u", "-r"} else [*flags, "-k1"]


class AgainstGnu(CommandTest):
    def gnu(self, *arguments):
        env = {**os.environ, "LC_ALL": "C"}
        return subprocess.run(["sort", *arguments], cwd=self.folder, env=env, capture_output=True)

    def setUp(self):
        super().setUp()
        version = self.gnu("--version").stdout.partition(b"\n")[0].split()
        if b"(GNU" not in version:
            self.skipTest("needs GNU sort")
        # Releases differ on what -V takes for an extension, and in 9.1 it may be a whole name.
        self.has_our_extensions = version[-1] == b"9.1"

    def test_random_files(self):
        for seed in range(SEED * 10**6, SEED * 10**6 + ROUNDS):
            rng = random.Random(seed)
            flags = random_flags(rng)
            if not self.has_our_extensions and any("V" in flag for flag in flags):
                continue
            end = b"\0" if "-z" in flags else b"\n"
            count = rng.choice([0, 1, 30, 30, 300]) if seed % 100 else 20000
            names = [f"in{i}" for i in range(rng.choice([1, 1, 3]))]
            for name in names:
                lines = random_lines(rng, count, "-z" in flags)
                self.write(name, end.join(lines) + rng.choice([end, b""]))
            memory = rng.choice([[], [], ["-S", "8" if count < 1000 else "500K", "-T."]])
            with self.subTest(seed=seed, flags=flags):
                wanted = self.gnu(*flags, *names)
                self.assertEqual(wanted.returncode, 0, wanted.stderr)
                self.assertEqual(self.ok("sort", *flags, *memory, *names), wanted.stdout)
                check = self.warpkit("sort", "-C", *flags, *memory, "in0")
                self.assertEqual(check.returncode, self.gnu("-C", *flags, "in0").returncode)
                self.assertEqual(check.stderr, "")
                for name in names:
                    self.gnu(*flags, name, "-o", name)
                self.ok("sort", "-c", *flags, *memory, "in0")
                merged = self.ok("sort", "-m", *flags, *memory, *names)
                self.assertEqual(merged, self.gnu("-m", *flags, *names).stdout)


class Flags(CommandTest):
    def test_h_is_for_sizes(self):
        got = self.ok("sort", "-h", stdin="1.5G\tc\n4.0K\ta\n200M\tb\n")
        self.assertEqual(got, b"4.0K\ta\n200M\tb\n1.5G\tc\n")
        self.assertIn(b"    --help", self.ok("sort", "--help"))
        self.assertIn(b"-h, --help", self.ok("reduce", "-h"))

    def test_nothing_is_guessed_but_a_header_may_be_declared(self):
        name = self.write("in.csv", "n,v\n2,a\n-1,b\n")
        self.assertEqual(self.ok("sort", name, "-t,", "-k1,1n"), b"-1,b\nn,v\n2,a\n")
        self.assertEqual(self.ok("sort", name, "-t,", "-k1,1n", "--header"), b"n,v\n-1,b\n2,a\n")
        self.assertEqual(self.ok("sort", name, "-t,", "--by=n"), b"n,v\n-1,b\n2,a\n")
        self.assertEqual(self.ok("sort", "-n", "--top=1", "--index", name), b"2\n")

    def test_slips(self):
        for flags in (["-k0"], ["-k1.0"], ["-k1,2x"], ["-n", "-g"], ["-k1nV"], ["-tab"], ["-S1x"]):
            self.refused("sort", *flags, code=2)
        self.ok("gen", 3, "-o", "keys.npy")
        self.refused("sort", "-n", "keys.npy", code=2, saying="is an array")


if __name__ == "__main__":
    main()
