"""The commands reduce, dot, scan, axpy and histogram."""

import array
import bisect
import itertools
import math
import random

import command

TABLE = "name,price,units\na,2.5,4\nb,NA,7\nc,1.5,\nd,-3,2\n"


def lines(*values):
    return "".join(f"{value}\n" for value in values)


class VectorTest(command.CommandTest):
    def text(self, *arguments, **options):
        return self.ok(*arguments, **options).decode()

    def raw(self, name, code, values):
        return self.write(name, array.array(code, values).tobytes())


class Reduce(VectorTest):
    def test_every_operation(self):
        wanted = dict(sum=-2, min=-4, max=3, mean=-0.4, norm=math.sqrt(50), argmin=1, argmax=0)
        for op, want in wanted.items():
            got = self.text("reduce", "--op", op, stdin=lines(3, -4, 0, 3, -4))
            self.assertEqual(got, lines(want))

    def test_floats_are_summed_in_double(self):
        name = self.raw("x.bin", "f", [16777216, 1, 1])
        self.assertEqual(float(self.ok("reduce", name, "--op", "sum", "--type", "f32")), 16777218)

    def test_integers_are_exact_or_refused(self):
        top = 2**63 - 1
        self.assertEqual(self.text("reduce", stdin=lines(top, top, -top)), lines(top))
        self.assertEqual(self.json("reduce", stdin=lines(2**64 - 2, 1))["value"], 2**64 - 1)
        self.refused("reduce", self.write("big.txt", lines(top, 1)), saying=["big.txt", "overflow"])

    def test_missing_cells_are_left_out_but_keep_their_rows(self):
        table = self.write("t.csv", TABLE)
        got = self.json("reduce", table, "--op", "mean", "--column", "units")
        self.assertEqual((got["value"], got["count"], got["missing"]), (13 / 3, 3, 1))
        self.assertEqual(self.text("reduce", table, "--op", "argmin", "--column", 2), "3\n")

    def test_nan_spreads_unless_skipped(self):
        values = lines(1, "nan", 2)
        self.assertEqual(self.text("reduce", "--op", "max", stdin=values), "nan\n")
        self.assertEqual(self.json("reduce", stdin=values)["value"], "nan")
        self.assertEqual(float(self.ok("reduce", "--skip-nan", stdin=values)), 3)

    def test_no_values(self):
        self.assertEqual(float(self.ok("reduce", stdin="")), 0)
        self.refused("reduce", "--op", "min", stdin="", saying="no values")

    def test_only_options_for_numbers_are_offered(self):
        for name in ("reduce", "dot", "scan", "axpy", "histogram"):
            self.assertNotRegex(self.text(name, "--help"), r"\bdate\b|utc")
        self.refused("reduce", "--type", "date", code=2, saying="f64")
        self.assertEqual(self.text("reduce", "--type", "number", stdin=lines(1, 2)), "3\n")

    def test_published_tables(self):
        for name, column, count, total in [
            ("usgs_earthquakes_week.csv", "mag", 2120, 3401.7),
            ("penguins_raw.csv", "Delta 13 C (o/oo)", 331, -8502.1625),
            ("worldbank_population_bom.csv", "2016", 262, 78835762094),
            ("smard_luxembourg_2024_01.csv", "Residuallast [MWh]", 2976, 389344.5),
        ]:
            got = self.json("reduce", self.outside_file(f"tables/{name}"), "--column", column)
            self.assertEqual(got["count"], count)
            self.assertAlmostEqual(got["value"], total, delta=1e-6)


class Pairs(VectorTest):
    def test_dot_of_two_columns(self):
        table = self.write("t.csv", TABLE)
        self.assertEqual(float(self.ok("dot", table, table, "-c", "price", "-c", "units")), 4)

    def test_dot_of_signed_and_unsigned_is_exact(self):
        a, b = self.write("a", lines(2**63 + 1, 5)), self.write("b", lines(1, 2))
        self.assertEqual(self.text("dot", a, b), lines(2**63 + 11))
        self.refused("dot", a, a, saying="overflows")

    def test_lengths_must_agree(self):
        a, b = self.write("a", lines(1, 2)), self.write("b", lines(1))
        self.refused("dot", a, b, saying=["a has 2", "b has 1"])
        self.refused("axpy", 1, "-", "-", code=2, saying="standard input")

    def test_axpy_chooses_a_type_that_holds_the_result(self):
        x, y = self.write("x", lines(1, 2**53 + 1)), self.write("y", lines(10, 0))
        self.assertEqual(self.text("axpy", -2, x, y), lines(8, -(2**54) - 2))
        self.assertEqual(self.json("axpy", 0.5, y, y)["values"], [15, 0])
        self.refused("axpy", 1024, x, y, saying="position 1")
        self.refused("axpy", "two", x, y, code=2, saying="ALPHA")
        small = self.raw("s.bin", "B", [200, 3])
        self.assertEqual(self.json("axpy", -3, small, small, "--type", "u8")["values"], [-400, -6])

    def test_axpy_of_a_missing_cell_is_nan(self):
        table = self.write("t.csv", TABLE)
        got = self.json("axpy", 2, table, table, "--column", "units")
        self.assertEqual(got["values"], [12, 21, "nan", 6])

    def test_axpy_may_overwrite_its_input(self):
        x, y = self.raw("x.bin", "f", [1, 2]), self.raw("y.bin", "f", [0.5, 0.25])
        self.ok("axpy", 2, x, y, "--type", "f32", "-o", y)
        self.assertEqual(list(array.array("f", self.read(y))), [2.5, 4.25])


class Scan(VectorTest):
    def test_integers_widen(self):
        values = random.Random(command.SEED).choices(range(-(2**31), 2**31), k=5000)
        self.ok("scan", self.raw("x.bin", "i", values), "--type", "i32", "-o", "out.bin")
        got = array.array("q", self.read("out.bin"))
        self.assertEqual(list(got), list(itertools.accumulate(values)))

    def test_exclusive_and_missing(self):
        got = self.json("scan", self.write("t.csv", TABLE), "-c", "price", "--exclusive")
        self.assertEqual(got["values"], [0, 2.5, 2.5, 4])

    def test_overflow_leaves_no_file(self):
        self.refused("scan", "-o", "out", stdin=lines(1, 2**63 - 1, -5), saying="position 1")
        self.assertFalse((self.folder / "out").exists())


class Histogram(VectorTest):
    def rows(self, *arguments, **options):
        header, *rows = self.text("histogram", *arguments, **options).splitlines()
        self.assertEqual(header, "low,high,count")
        return [tuple(map(float, row.split(","))) for row in rows]

    def test_counts_follow_the_printed_edges(self):
        values = [n / 100 for n in random.Random(command.SEED).choices(range(-30, 271), k=5000)]
        rows = self.rows("--bins", 30, stdin=lines(*values))
        self.assertEqual((rows[0][0], rows[-1][1]), (min(values), max(values)))
        lows = [low for low, _, _ in rows]
        bins = [bisect.bisect_right(lows, value) - 1 for value in values]
        self.assertEqual([count for _, _, count in rows], [bins.count(i) for i in range(30)])

    def test_a_range_leaves_values_out(self):
        values = lines(-1, 0, 1, 2, "nan", "inf")
        got = self.json("histogram", "--bins", 2, "--range", "-1:1", stdin=values)
        self.assertEqual(([row["count"] for row in got["bins"]], got["uncounted"]), ([1, 2], 3))
        self.refused("histogram", stdin=values, saying="--range")

    def test_equal_values_get_a_range(self):
        self.assertEqual(self.rows("--bins", 1, stdin=lines(7, 7)), [(6.5, 7.5, 2)])
        self.assertEqual(sum(row[2] for row in self.rows(stdin=lines(1e300, 1e300))), 2)

    def test_wrong_usage(self):
        self.refused("histogram", "--bins", 0, code=2, saying="--bins")
        self.refused("histogram", "--range", "2:1", code=2, saying="rising")


if __name__ == "__main__":
    command.main()
