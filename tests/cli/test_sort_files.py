"""Formats, compression, several files, spilling, limits and failures; and gen."""

import gzip
import math
import os
import pty
import random
import resource
import signal
import struct
import subprocess
import time

from command import WARPKIT, CommandTest, main
from npy import from_npy, to_npy


def lines(values):
    return "".join(f"{value}\n" for value in values).encode()


def shuffled(count):
    return random.Random(count).sample(range(count), count)


def limit_files(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


class Gen(CommandTest):
    def test_every_format_holds_the_same_keys(self):
        options = ["gen", "1e3", "--type=f64", "--dist=normal", "--seed=7"]
        keys = [float(line) for line in self.ok(*options).split()]
        self.assertEqual(len(set(keys)), 1000)
        self.ok(*options, "-o", "keys.npy")
        self.assertEqual(from_npy(self.read("keys.npy")), ("<f8", keys))
        self.assertEqual(self.ok(*options, "--output-format=raw"), struct.pack("1000d", *keys))
        self.assertEqual(self.json(*options)["values"], keys)
        self.assertNotEqual(self.ok(*options), self.ok(*options[:-1], "--seed=8"))

    def test_bad_arguments(self):
        for count in ["-1", "1.5", "many", "1e30"]:
            self.refused("gen", count, code=2, saying="whole number")
        self.refused("gen", "5", "--dist=odd", code=2, saying="uniform, normal")
        self.refused("gen", "2^62", saying="out of host memory")


class Arrays(CommandTest):
    def test_any_byte_but_zero_is_true(self):
        self.write("a.npy", to_npy("|b1", bytes([255, 0, 1, 255, 2])))
        self.assertEqual(from_npy(self.ok("sort", "a.npy", "--index")), ("<i8", [1, 0, 2, 3, 4]))
        self.assertEqual(self.ok("sort", "a.npy", "--count").split(), [b"1", b"0", b"4", b"1"])
        self.assertEqual(self.ok("reduce", "a.npy", "--op=sum"), b"4\n")

    def test_special_floats(self):
        self.write("a.npy", to_npy("<f4", [1, -math.nan, -math.inf, math.nan, 0]))
        self.assertEqual(from_npy(self.ok("sort", "a.npy", "--index")), ("<i8", [2, 4, 0, 1, 3]))
        self.assertEqual(
            self.ok("sort", "a.npy", "--output-format=text"), b"-inf\n0\n1\nnan\nnan\n"
        )
        self.assertEqual(self.json("sort", "a.npy")["values"], ["-inf", 0, 1, "nan", "nan"])

    def test_raw_needs_a_type_and_whole_elements(self):
        # These bytes begin as gzip does.
        self.write("a.bin", struct.pack("3I", 0x088B1F, 7, 5))
        self.assertEqual(self.ok("sort", "a.bin", "--type=u32"), struct.pack("3I", 5, 7, 0x088B1F))
        self.assertEqual(self.ok("sort", "--type=i16", stdin=b"\1\0\xff\xff"), b"\xff\xff\1\0")
        self.refused("sort", "a.bin", code=2, saying="--type")
        self.refused("sort", "a.bin", "--type=u64", saying="12 bytes")
        self.refused("sort", stdin=bytes(range(32)), saying="--input-format raw")

    def test_text_becomes_an_array_and_back(self):
        self.ok("sort", "-o", "a.npy", stdin="9007199254740993\n-4\n")
        self.assertEqual(from_npy(self.read("a.npy")), ("<i8", [-4, 9007199254740993]))
        self.ok("sort", "a.npy", "-r", "-o", "a.txt")
        self.assertEqual(self.read("a.txt"), b"9007199254740993\n-4\n")
        got = self.ok("sort", "--output-format=npy", "--memory=4K", "-u", stdin="2.5\n1\n" * 999)
        self.assertEqual(from_npy(got), ("<f8", [1, 2.5]))
        self.refused("sort", "-o", "b.npy", stdin="b\na\n", saying="cannot go in an array")
        self.refused("sort", "--by=a", "-o", "b.npy", stdin="a,b\n1,2\n", code=2, saying="--index")

    def test_bad_npy_files_leave_no_output(self):
        good = to_npy("<u4", [3, 1, 2])
        for content, saying in [
            (good[:-1], "truncated"),
            (good[:20], "truncated"),
            (b"", "truncated"),
            (good + good, "several arrays"),
            (to_npy("|O", b"\x80\4", shape=(2,)), "Python objects"),
            (to_npy("<c8", bytes(8)), "complex"),
            (to_npy([("a", "<i4")], bytes(4), shape=(1,)), "records"),
            (to_npy("<u8", bytes(8), shape=(10**15,)), "truncated"),
            (to_npy("<u8", bytes(8), shape=(2**40, 2**40)), "damaged header"),
            (good.replace(b"Y\1", b"Y\4"), "version 4"),
            (b"3\n1\n2\n", "--input-format"),
            (b"PK\3\4....", "zip archive"),
        ]:
            self.refused(
                "sort", self.write("a.npy", content), "-o", "out", saying=["a.npy", saying]
            )
            self.assertEqual(os.listdir(self.folder), ["a.npy"])


class Files(CommandTest):
    def test_compression_in_and_out(self):
        self.write("in.txt", lines(shuffled(200000)))
        wanted = lines(range(200000))
        self.ok("sort", "in.txt", "-o", "a.gz", env={"OMP_NUM_THREADS": "3"})
        self.ok("sort", "in.txt", "-o", "b.gz", "--memory=1M", env={"OMP_NUM_THREADS": "1"})
        self.assertEqual(gzip.decompress(self.read("a.gz")), wanted)
        self.assertEqual(self.read("a.gz"), self.read("b.gz"))
        self.ok("sort", "a.gz", "-o", "a.zst")
        unpacked = subprocess.run(["zstd", "-dc"], input=self.read("a.zst"), capture_output=True)
        self.assertEqual(unpacked.stdout, wanted)
        for name in ["a.gz", "a.zst"]:
            packed = self.read(name)
            self.assertEqual(self.ok("sort", "--top=3", stdin=packed + packed), b"0\n0\n1\n")
            self.refused("sort", stdin=packed[:-3], saying="cut short")
            self.refused("sort", stdin=packed[:999] + b"junk" + packed[1003:], saying="damaged")
        self.ok("sort", "-o", "empty.gz")
        self.assertEqual(gzip.decompress(self.read("empty.gz")), b"")

    def test_several_files_share_one_header(self):
        self.write("a.csv", "k,v\n3,a\n1,a")
        self.write("b.csv.gz", gzip.compress("Title\nk,v\n1,b\n".encode("utf-16")))
        self.write("empty.csv", "")
        got = self.ok(
            "sort", "empty.csv", "a.csv", "-", "b.csv.gz", "--by=k", stdin="\ufeffk,v\n2,c\n"
        )
        self.assertEqual(got, b"k,v\n1,a\n1,b\n2,c\n3,a\n")
        self.refused("sort", "a.csv", "-", "--by=k", stdin="v,k\n1,2\n", saying="same columns")
        self.write("c.csv", "k,v\n5,c\nfive,c\n")
        self.refused("sort", "a.csv", "c.csv", "--by=k", saying="c.csv, line 3")

    def test_several_arrays(self):
        self.write("a.npy", to_npy("<i2", [5, -1]))
        self.write("b.npy", to_npy(">i2", [3]))
        self.assertEqual(from_npy(self.ok("sort", "a.npy", "b.npy")), ("<i2", [-1, 3, 5]))
        self.refused("sort", "a.npy", "-", stdin=to_npy("<u2", [3]), saying="one type")
        self.refused("sort", "a.npy", "-", stdin="3\n", saying="one format")

    def test_unreadable_inputs(self):
        self.refused("sort", "absent.csv", saying=["absent.csv", "No such file"])
        self.refused("sort", ".", saying="Is a directory")

    def test_check_names_the_place(self):
        self.assertEqual(self.ok("sort", "--check", stdin="1\n2\n2\n10\n"), b"")
        self.refused("sort", "-c", "-u", stdin="1\n2\n2\n", saying=["line 3", "repeats"])
        late = lines([*range(5000), 7])
        self.refused(
            "sort", "-c", "--memory=4K", stdin=late, saying='line 5001: "7" is out of order'
        )
        self.refused("sort", "-c", stdin=to_npy("<f8", [1, 3, 2.5]), saying='index 2: "2.5"')
        self.refused("sort", "--check", "--index", code=2, saying="--index")

    def test_top_selects(self):
        done = self.warpkit("sort", "--top=3", "--verbose", stdin=lines(shuffled(5000)))
        self.assertEqual(done.stdout, b"0\n1\n2\n")
        self.assertRegex(done.stderr, r"(?m)^top k +cpu +[\d.]+ ms")

    def test_json_holds_the_result_unless_it_went_to_a_file(self):
        found = self.json("sort", "--by=k", stdin='k,v\r\n2,"é"\r\n1,b\r\n'.encode("utf-16"))
        self.assertEqual(found["lines"], ["k,v", "1,b", '2,"é"'])
        found = self.json("sort", "-u", "-o", "out", stdin="2\n1\n2\n")
        self.assertEqual((found["count"], found["written"], found["device"]), (3, 2, "cpu"))
        self.assertEqual(self.read("out"), b"1\n2\n")


class Limits(CommandTest):
    def test_the_longest_line(self):
        longest = b"b" * (16 * 2**20 - 1) + b"\n"
        self.assertEqual(self.ok("sort", "--memory=1M", stdin=longest + b"a\n"), b"a\n" + longest)
        for above in [b"", b"a\n" * 50000]:
            self.refused("sort", stdin=above + b"b" + longest, saying="limit of 16 MiB")
        self.refused("sort", "/dev/zero", "--input-format=text", saying=["line 1", "16 MiB"])

    def test_the_largest_zstd_window(self):
        def frame(log):
            return b"\x28\xb5\x2f\xfd\0" + bytes([(log - 10) << 3]) + b"\x11\0\0" + b"1\n"

        self.assertEqual(self.ok("sort", stdin=frame(27)), b"1\n")
        self.refused("sort", stdin=frame(31), saying="--long=31")

    def test_the_most_columns(self):
        self.assertEqual(
            self.ok("sort", "--by=v", "--index", stdin="x," * 999999 + "v\n1\n"), b"0\n"
        )
        self.refused("sort", "--by=v", stdin="x," * 1000000 + "v\n1\n", saying="1000000 columns")

    def test_the_peak_obeys_the_budget_whatever_the_rows(self):
        long_rows = b"".join(b"%d%s\n" % (i, b"x" * 50000) for i in shuffled(600))
        self.write("in.txt", long_rows + b"b\nc\na\n" * 1000000 + long_rows)
        peak = self.peak_bytes("sort", "in.txt", "-o", "out", "--memory=20M", threads=16)
        self.assertLess(peak / 2**20, 1.2 * 20 + 64)
        self.assertEqual(len(self.read("out")), len(self.read("in.txt")))

    def test_long_shared_prefixes(self):
        rows = ["x" * (7 * n) + "y" for n in shuffled(700)] + ["x" * 300000] * 3
        self.assertEqual(self.ok("sort", stdin=lines(rows)), lines(sorted(rows)))


class Interrupted(CommandTest):
    def setUp(self):
        super().setUp()
        self.old, self.new = lines(shuffled(200000)), lines(range(200000))
        self.write("f", self.old)

    def start(self, *options, **how):
        command = [WARPKIT, "sort", "--device=cpu", "--temp-dir=.", *options]
        process = subprocess.Popen(command, cwd=self.folder, **how)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        return process

    def test_spilling_gives_the_same_bytes(self):
        found = self.json("sort", "f", "-o", "f", "--memory=64K", "--temp-dir=.")
        self.assertGreater(found["runs"], 100)
        self.assertEqual(self.read("f"), self.new)
        self.assertEqual(os.listdir(self.folder), ["f"])

    def test_a_full_disk_loses_nothing(self):
        for options, saying in [([], "cannot write f"), (["--memory=1M"], "--temp-dir")]:
            arguments = ["sort", "f", "-o", "f", "--temp-dir=.", *options]
            self.refused(*arguments, saying=saying, preexec_fn=limit_files(500000))
            self.assertEqual(self.read("f"), self.old)
            self.assertEqual(os.listdir(self.folder), ["f"])
        self.refused("sort", "f", "--memory=1M", env={"TMPDIR": "absent"}, saying="absent")

    def test_a_kill_at_any_moment_leaves_the_old_file_or_the_new(self):
        began = time.monotonic()
        self.assertEqual(self.start("f", "-o", "f").wait(), 0)
        whole = time.monotonic() - began
        for step in range(20):
            self.write("f", self.old)
            process = self.start("f", "-o", "f")
            time.sleep(whole * step / 18)
            process.kill()
            process.wait()
            self.assertIn(self.read("f"), [self.old, self.new])

    def test_a_signal_leaves_no_temporary_file(self):
        for number in [signal.SIGHUP, signal.SIGTERM]:
            process = self.start("-o", "out", "--memory=64K", stdin=subprocess.PIPE)
            # More than the pipe holds, so runs have been spilled once this returns.
            process.stdin.write(self.old * 2)
            process.stdin.flush()
            process.send_signal(number)
            self.assertEqual(process.wait(), -number)
            process.stdin.close()
            self.assertEqual(os.listdir(self.folder), ["f"])

    def test_long_work_shows_progress_on_a_terminal(self):
        ours, theirs = pty.openpty()
        env = {**os.environ, "TERM": "xterm"}
        process = self.start("-o", "out", stdin=subprocess.PIPE, stderr=theirs, env=env)
        os.close(theirs)
        process.stdin.write(self.old)
        process.stdin.flush()
        time.sleep(0.6)
        process.communicate(self.old)
        self.assertIn(b"\rread", os.read(ours, 1000))
        os.close(ours)


if __name__ == "__main__":
    main()
