"""group, sort --count and quantiles, against Python's own arithmetic."""

import collections
import csv
import datetime
import gzip
import io
import math
import random
import statistics
import struct
from fractions import Fraction

from command import DEVICE, SEED, SMALL, CommandTest, main
from npy import to_npy

ROUNDS = 3 if SMALL or DEVICE != "cpu" else 40
EXACT = {"sum": sum, "min": min, "max": max, "mean": lambda values: sum(values) / len(values)}


def rows_of(output):
    return list(csv.reader(io.StringIO(output.decode(), newline="")))


class Group(CommandTest):
    def group(self, content, *options):
        """From a file and from a pipe, which take different ways."""
        got = self.ok("group", self.write("in", content), *options)
        self.assertEqual(self.ok("group", *options, stdin=content), got)
        return got.decode()

    def test_random_tables(self):
        for number in range(ROUNDS):
            rng = random.Random(f"{SEED} {number}")
            count = 60000 if number in (1, 2) else rng.choice([1, 50, 3000])
            spread = 10**6 if number == 2 else rng.choice([1, 5, 40, 900])
            make = rng.choice([
                lambda rng: rng.randrange(-(2**62), 2**62),
                lambda rng: rng.gauss(0, 1) * 10 ** rng.randrange(-9, 9),
                lambda rng: rng.randrange(100) if rng.random() < 0.999 else 0.5,
            ])  # fmt: skip
            rows = [
                (rng.choice(["a", 'b,\n"c', "a long name " * 3]), rng.randrange(spread))
                + (make(rng) if rng.random() < 0.9 else "",)
                for _ in range(count)
            ]
            text = io.StringIO()
            csv.writer(text).writerows([("k", "n", "v"), *rows])
            groups = collections.defaultdict(list)
            for key, n, value in rows:
                groups[key, n].append(value)
            op = rng.choice(list(EXACT))
            options = ["--by=k", "--by=n", "--op", op, "-cv"]
            with self.subTest(round=number):
                whole = self.group(text.getvalue(), *options).encode()
                got = rows_of(whole)
                self.assertEqual(got[0], ["k", "n", "count", op])
                wanted = [[k, str(n), str(len(groups[k, n]))] for k, n in sorted(groups)]
                self.assertEqual([row[:3] for row in got[1:]], wanted)
                for key, n, _, result in got[1:]:
                    values = [v for v in groups[key, int(n)] if v != ""]
                    if not values:
                        self.assertEqual(result, "")
                    elif op != "mean" and all(isinstance(v, int) for v in values):
                        self.assertEqual(int(result), EXACT[op](values))
                    else:
                        exact = float(EXACT[op]([*map(Fraction, values)]))
                        self.assertLessEqual(abs(float(result) - exact), math.ulp(exact))
                for memory in (max(4096, count * 8), max(4096, count * 200)):
                    env = {"OMP_NUM_THREADS": str(rng.choice([1, 3])), "OMP_WAIT_POLICY": "passive"}
                    self.assertEqual(
                        self.ok("group", "in", *options, "--memory", memory, env=env), whole
                    )

    def test_rare_keys_are_shared_among_the_threads(self):
        """Each group keeps its first row's spelling, also when the last row turns the keys real."""
        rng = random.Random(SEED)
        keys = [rng.randrange(rng.choice([50, 30000])) for _ in range(200000)]
        rows = [(rng.choice(["", "+"]) + str(key), rng.randrange(99)) for key in keys]
        for last in ("7", "7.0"):
            groups = {}
            for text, value in [*rows, (last, 1)]:
                groups.setdefault(float(text), [text]).append(value)
            content = "k,v\n" + "".join(f"{text},{value}\n" for text, value in [*rows, (last, 1)])
            ordered = (groups[key] for key in sorted(groups))
            wanted = "".join(f"{text},{len(values)},{sum(values)}\n" for text, *values in ordered)
            ask = ["group", self.write("in", content), "--by=k", "-cv", "--verbose"]
            for threads in ("1", "3", "16"):
                env = {"OMP_NUM_THREADS": threads, "OMP_WAIT_POLICY": "passive"}
                done = self.warpkit(*ask, env=env)
                self.assertEqual(done.stdout.decode(), "k,count,sum\n" + wanted)
                self.assertIn("hash tables", done.stderr)

    def test_a_late_cell_changes_how_keys_and_values_are_read(self):
        content = "k;v\n" + "1;1.000\n2;3\n" * 4000 + "1,0;0,5\n"
        for memory in ("1G", "64K"):
            got = self.group(content, "--by=k", "-cv", "--memory", memory)
            self.assertEqual(got, "k,count,sum\n1,4001,4000000.5\n2,4000,12000\n")

    def test_a_lone_value_is_written_in_its_shortest_form(self):
        """The first thousands are integers, which are read as such until the reals come."""
        rng = random.Random(SEED)
        values = [rng.randrange(-(10**9), 10**9) for _ in range(3000)]
        values += [
            round(rng.gauss(0, 10 ** rng.randrange(11)), rng.randrange(9)) for _ in range(9000)
        ]
        values = [int(v) if v == int(v) else v for v in values if abs(v) > 0.01]
        content = "k,v\n" + "".join(f"{i},{v}\n" for i, v in enumerate(values))
        wanted = "k,count,sum\n" + "".join(f"{i},1,{v}\n" for i, v in enumerate(values))
        self.assertEqual(self.group(content, "--by=k", "-cv"), wanted)

    def test_a_date_is_one_key_however_it_is_written(self):
        days = [datetime.date(1896, 1, 1) + datetime.timedelta(23 * i) for i in range(3000)]
        content = "day,v\n" + "".join(f"{d},1\n{d:%Y/%m/%d},1\n" for d in reversed(days))
        wanted = "day,count\n" + "".join(f"{d},2\n" for d in days)
        self.assertEqual(self.group(content, "--by=day"), wanted)

    def test_sums_cancel_exactly(self):
        content = "k,v\na,1e20\na,1.5\na,-1e20\nb,inf\nb,1\nc,inf\nc,-inf\nd,5e-324\nd,nan\n"
        wanted = "k,count,sum\na,3,1.5\nb,2,inf\nc,2,nan\nd,2,5e-324\n"
        self.assertEqual(self.group(content, "--by=k", "-cv"), wanted)

    def test_keys_stay_text(self):
        content = '=k;n\n=1+1;1\n@a;2\n-5;3\n"x;y";4\n;5\nNA;6\n=1+1;7\n'
        wanted = "'=k,count\n-5,1\n'=1+1,2\n'@a,1\n\"x;y\",1\n,1\nNA,1\n"
        self.assertEqual(self.group(content, "--by", "=k"), wanted)

    def test_order_top_and_small_inputs(self):
        content = "9,1.50\n10,1.5\n9,2\n"
        self.assertEqual(self.group(content, "--by=2"), "column2,count\n1.50,2\n2,1\n")
        self.assertEqual(self.group(content, "--by=1:desc", "--top=1"), "column1,count\n10,1\n")
        self.assertEqual(self.group("k,v\n", "--by=k", "-cv"), "k,count,sum\n")
        self.ok("group", "in", "--by=k", "-o", "out.csv.gz")
        self.assertEqual(gzip.decompress(self.read("out.csv.gz")), b"k,count\n")

    def test_slips(self):
        name = self.write("in.csv", "k,v\na,1\nb,x\nc,2\n")
        self.refused("group", name, code=2, saying="--by")
        self.refused("group", name, "--by=k", "--op=mean", code=2, saying="--column")
        self.refused("group", name, "--by=k", "-o", "out.npy", code=2)
        self.refused("group", name, "--by=k", "-cv", saying=["line 3", "not a number"])


class Count(CommandTest):
    def test_lines_are_counted_as_uniq_does(self):
        rng = random.Random(SEED)
        for make in (lambda: f"w{rng.randrange(300)}", lambda: rng.randrange(2000)):
            counts = collections.Counter(items := [make() for _ in range(5000)])
            name = self.write("in", "".join(f"{item}\n" for item in items))
            wanted = "".join(f"{counts[item]:7} {item}\n" for item in sorted(counts)).encode()
            for memory in ("1G", "8K"):
                self.assertEqual(self.ok("sort", name, "-u", "--count", "--memory", memory), wanted)
        self.write("in.npy", to_npy("<i4", items))
        for memory in ("1G", "8K"):
            self.assertEqual(self.ok("sort", "in.npy", "--count", "--memory", memory), wanted)

    def test_a_table_gains_a_first_column(self):
        got = self.ok(
            "sort", "--by=v", "-u", "--count", stdin="Title\nk;v\r\na;2\r\nb;1\r\nc;2\r\n"
        )
        self.assertEqual(got, b"Title\ncount;k;v\r\n1;b;1\r\n2;a;2\r\n")
        got = self.ok("sort", "-f", "--count", "--top=1", stdin="b\nA\na\n")
        self.assertEqual(got, b"      2 A\n")
        self.refused("sort", "--count", "--index", code=2)


class Quantiles(CommandTest):
    def test_against_the_standard_library(self):
        values = [random.Random(i).randrange(1000) for i in range(1000)]
        content = "v\nNA\n" + "".join(f"{value}\n" for value in values)
        median = self.json("reduce", "-cv", "--op=median", stdin=content)
        self.assertEqual((median["value"], median["missing"]), (statistics.median(values), 1))
        first, _, third = statistics.quantiles(values, method="inclusive")
        got = self.ok("reduce", "-cv", "-q", "0.75,0.25", "-q1", stdin=content)
        self.assertEqual([*map(float, got.split())], [third, first, max(values)])
        self.assertEqual(self.json("reduce", "-cv", "-q0", stdin=content)["values"], [min(values)])

    def test_little_memory_changes_nothing(self):
        """The last rows overturn the column's reading: from integers, or from decimal points."""
        rng = random.Random(SEED)
        for last in ["7", "-0.25", "nan", "inf", "1,5"]:
            few = ["NA", "1.250" if last == "1,5" else "0", 2**52]
            cells = [rng.choice([*few, rng.randrange(-999, 999)]) for _ in range(3000)]
            content = "k;v\n" + "".join(f"a;{cell}\n" for cell in [*cells, last])
            q = ",".join(str(rng.choice([0, 1, rng.random(), rng.random()])) for _ in range(40))
            for more in [[], ["--skip-nan"]]:
                ask = ["reduce", "-cv", "-q", q, *more]
                wanted = self.json(*ask, stdin=content)
                self.assertEqual(wanted["missing"], cells.count("NA"))
                for path in ["-", self.write("in.csv", content)]:
                    self.assertEqual(self.json(*ask, path, "--memory=4K", stdin=content), wanted)

    def test_an_array_past_the_memory(self):
        values = [random.Random(i).randrange(-(2**31), 2**31) for i in range(1000)]
        name = self.write("in.bin", struct.pack("1000i", *values) * 30000)
        ask = ["reduce", name, "--type=i32", "--op=median", "--memory=4M"]
        self.assertEqual(float(self.ok(*ask)), statistics.median(values))
        self.assertLess(self.peak_bytes(*ask, "-o", "out", threads=2) / 2**20, 1.2 * 4 + 64)

    def test_nan_and_slips(self):
        self.assertEqual(self.ok("reduce", "--op=median", stdin="1\nnan\n2\n"), b"nan\n")
        self.assertEqual(
            self.ok("reduce", "--op=median", "--skip-nan", stdin="1\nnan\n2\n"), b"1.5\n"
        )
        self.refused("reduce", "--op=median")
        self.refused("reduce", "--memory=1M", code=2, saying="median")
        for options in (["-q", "50"], ["-q", "0.5,"], ["--op=quantile"], ["--op=sum", "-q0"]):
            self.refused("reduce", *options, code=2)


class HalfFloats(CommandTest):
    def test_npy_and_raw(self):
        values = [0.5, -2.0, 65504.0, 2.0**-24]
        f16 = struct.pack("4e", *values)
        header = b"{'descr': '<f2', 'fortran_order': False, 'shape': (4,), }".ljust(117)
        head = b"\x93NUMPY\1\0\x76\0" + header + b"\n"
        self.assertEqual(
            self.ok("sort", stdin=head + f16), head + struct.pack("4e", *sorted(values))
        )
        self.assertEqual(float(self.ok("reduce", stdin=head + f16)), sum(values))
        self.assertEqual(
            self.ok("sort", "--output-format=text", "--top=1", stdin=head + f16), b"-2\n"
        )
        name = self.write("in.bin", b"".join(struct.pack("<f", v)[2:] for v in (3, -1.5, 2**100)))
        self.assertEqual(self.json("sort", name, "--type=bf16", "--top=2")["values"], [-1.5, 3])
        self.assertEqual(float(self.ok("reduce", name, "--type=bf16", "--op=max")), 2**100)
        self.refused("sort", name, "--type=bf16", "-o", "out.npy", code=2, saying="no bf16")
        self.refused("sort", "--type=f16", stdin="1\n", code=2, saying="f32")


if __name__ == "__main__":
    main()
