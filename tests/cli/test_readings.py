"""Everyday files and pipes. Where two readings differ there is a refusal, and else the answer."""

import random
import struct
from decimal import Decimal

from command import SEED, CommandTest, main
from npy import from_npy


def lines(*rows):
    return "".join(f"{row}\n" for row in rows)


class Case(CommandTest):
    def sort(self, content, *options):
        return self.ok("sort", *options, stdin=content).decode()

    def order(self, content, *options):
        return [int(line) for line in self.sort(content, "--index", *options).split()]

    def total(self, content, *options):
        return float(self.ok("reduce", *options, stdin=content))

    def assert_sorts(self, cells, *options):
        """As a column, from the opposite order, and into it."""
        rows = [f'x;"{cell}"' for cell in cells]
        up, down = lines("k;v", *rows), lines("k;v", *rows[::-1])
        self.assertEqual(self.sort(down, "--by=v", *options), up)
        self.assertEqual(self.sort(up, "--by=v", "-r", *options), down)


class Headers(Case):
    def test_signs_of_both_are_refused(self):
        for content in [
            "X\t100\n1\t50\n2\t300\n",
            "name,2019,2020\na,5,9\nb,6,8\n",
            "name,2019\na,5\nb,6\n",
            "0,1,2\n5.5,3.2,1.1\n0.5,7.1,2.2\n",
            "nm,400,500\na,0.1,0.2\nb,0.4,0.3\n",
        ]:
            self.refused("reduce", "-c2", stdin=content, saying="--no-header")
        self.assertEqual(self.total("X\t100\n1\t50\n2\t300\n", "-c2", "--no-header"), 450)
        self.assertEqual(self.total("X\t100\n1\t50\nX\t1\n2\t300\n", "-c2"), 451)

    def test_words_alone_show_no_header(self):
        for d in " ,\t":
            content = "pear red\napple green\nfig brown\n".replace(" ", d)
            self.refused("sort", "--by=2", stdin=content, saying="--no-header")
            self.assertEqual(self.order(content, "--by=2", "--no-header"), [2, 1, 0])
            self.assertEqual(self.order(content, "--by=red"), [1, 0])

    def test_plainly_headerless_files(self):
        for content, by, order in [
            ("pear,3\napple,1\nfig,2\n", 2, [1, 2, 0]),
            ("10,20\n9,30\n100,10\n", 2, [2, 0, 1]),
            ("chr2\t100\t200\tb\nchr1\t50\t70\ta\n", 2, [1, 0]),
            ('track name="x y"\nchr2\t1900\t1905\nchr1\t50\t70\nchr1\t60\t90\n', 2, [1, 2, 0]),
            ("##gff-version 3\nc\t.\tgene\t90\t99\t.\t+\nc\t.\texon\t8\t20\t.\t+\n", 4, [1, 0]),
            ("GET /b\nGET /c\nPUT /d\nGET /a\n", 2, [3, 0, 1, 2]),
            ("2024-01-02T10:00:00 WARN disk is full\n2024-01-01T09:00:00 INFO up\n", 1, [1, 0]),
            ("2024-01-02 10:00:00 WARN disk is full\n2024-01-01 09:00:00 INFO up\n", 3, [1, 0]),
            (
                "root:x:0:0:root:/root:/bin/sh\nan:x:1000:1000:An B,,,:/h:/s\nb:x:2:2::/:/s\n",
                3,
                [0, 2, 1],
            ),
            ("2048\t./a b\n4\t./c\n100\t.\n", 1, [1, 2, 0]),
            ("1.5G\t./a\n4.0K\t./c\n0\t./d\n200M\t.\n", 1, [2, 1, 3, 0]),
            ("  120 a.c\n    9 b c.c\n   30 d.c\n  159 total\n", 1, [1, 2, 0, 3]),
        ]:
            self.assertEqual(self.order(content, "--by", by), order, content)

    def test_titles_above_a_headerless_table(self):
        name = self.write("in", "Report,,\nOf fruit\n,,\npear,3,a\nfig,1,b\nnut,2,c\n")
        self.assertEqual(
            self.ok("sort", name, name, "--by=2", "--index").split()[:3], [b"1", b"4", b"2"]
        )
        content = "kiwi,\npear,3\nfig,1\nnut,2\n"
        self.refused("sort", "--by=2", "--no-header", stdin=content, saying="--skip 0")
        self.assertEqual(self.order(content, "--by=2", "--no-header", "--skip=0"), [2, 3, 1, 0])

    def test_the_total_of_wc_is_not_added(self):
        content = "  120 a.c\n    9 b.c\n   30 d.c\n  159 total\n"
        self.refused("reduce", "-c1", stdin=content, saying="--footer 1")
        self.assertEqual(self.total(content, "-c1", "--footer=1"), 159)

    def test_counts_of_uniq(self):
        for words in (
            ["a", "b", "c", "d"],
            ["a b", '"c', "d, e", 'f"'],
            ["a,b", "c,d", "e,f", "g,h"],
        ):
            rows = [f"{count:7} {word}" for count, word in zip([3, 100, 20, 9], words, strict=True)]
            got = self.sort(lines(*rows), "--by=1:desc", "--top=3")
            self.assertEqual(got, lines(rows[1], rows[2], rows[3]))
        self.assertEqual(self.order("      1 a z\n      2 a b\n      3 a\n", "--by=2"), [2, 1, 0])

    def test_long_preambles(self):
        head = lines(
            *[f'##INFO=<ID=A{i},Number=1,Description="a, b;{"x" * 400}">' for i in range(300)]
        )
        head += "#CHROM\tPOS\tID\n"
        rows = ["chr10\t5\t.", "chr2\t30\t.", "chr2\t4\t."]
        got = self.sort(head + lines(*rows), "--by=CHROM:natural", "--by=POS")
        self.assertEqual(got, head + lines(*rows[::-1]))
        self.assertEqual(self.order(head + lines(*rows), "--by=2"), [2, 0, 1])
        head = "@HD\tVN:1.6\n" + lines(*[f"@SQ\tSN:c{i}\tLN:9" for i in range(300)])
        rows = ['r1\t0\tc1\t70\tAC\t"I', 'r2\t16\tc1\t8\tGT\tI"\tNM:i:0']
        self.assertEqual(self.sort(head + lines(*rows), "--by=4"), head + lines(*rows[::-1]))
        self.assertEqual(self.total("# note\n" * 300 + "1\n2\n"), 3)
        self.assertEqual(self.sort("# b\n" * 300 + "!\n"), "!\n" + "# b\n" * 300)


class Columns(Case):
    def test_numbers_side_by_side_are_not_one(self):
        self.assertEqual(self.total("h w\n170 160\n150 190\n99 170\n", "--column=1"), 419)
        self.assertEqual(self.total("170 160\n150 190\n99 170\n", "--column=2"), 520)
        for content in ("10,20\n9,30\n100,10\n", "170 160\n150 190\n"):
            self.refused("reduce", stdin=content, saying=["--decimal", "--column"])
            self.refused("sort", "-o", "out.npy", stdin=content, saying="--decimal")
        self.assertEqual(self.total("1,5\n2,25\n", "--decimal=,"), 3.75)
        self.assertEqual(self.total("1,5\n2\n"), 3.5)

    def test_quoted_names_between_spaces(self):
        content = '"x" "y" "z"\n1.5 2 3\n10.5 1 2\n9 4 4\n'
        self.assertEqual(self.order(content, "--by=x"), [0, 2, 1])

    def test_row_names(self):
        for content in ('"h" "w"\n"1" 170 60\n"2" 150 90\n', "h w\nann 170 60\nbob 150 90\n"):
            for d in " \t":
                for options in ([], ["--ragged"]):
                    table = content.replace(" ", d)
                    self.assertEqual(self.order(table, "--by=h", *options), [1, 0])
                    self.assertEqual(self.order(table, "--by=w", *options), [0, 1])
                    self.assertEqual(self.total(table, "-ch", *options), 320)
        content = "k\tv\nx\tb\tp\ny\ta\tq\n"
        self.refused("sort", "--by=k", "--ragged", stdin=content, saying="--row-names")
        self.assertEqual(self.order(content, "--by=k", "--row-names"), [1, 0])

    def test_aligned_output(self):
        ps = lines(
            "USER         PID %CPU    VSZ TTY      STAT START   TIME COMMAND",
            "root           1  0.1 167744 ?        Ss   Jan02   0:09 /sbin/init splash",
            "ann        20211 12.5 1461234567 pts/0 Sl+ 09:15 101:02 /bin/sh -c 'a, b'",
            'bob          310  3.0   9000 ?        R    10:00   0:00 /bin/sh -a "x',
        )
        for by, order in [("%CPU", [0, 2, 1]), ("VSZ", [2, 0, 1]), ("COMMAND", [2, 1, 0])]:
            self.assertEqual(self.order(ps, "--by", by), order)
        self.assertEqual(self.order(ps, "--by=TIME"), [2, 0, 1])
        df = lines(
            "Filesystem      Size  Used Avail Use% Mounted on",
            "/dev/sda1       1.8T  900G  850G  52% /media/my disk",
            "tmpfs            64M     0   64M   0% /dev",
            "/dev/sdb        512G   45G  440G   9% /",
        )
        for by, order in [("Size", [1, 2, 0]), ("Use%", [1, 2, 0]), ("Mounted on", [2, 1, 0])]:
            self.assertEqual(self.order(df, "--by", by), order)

    def test_spaces_within_early_cells_never_shift_a_column(self):
        for content, by in [
            ("name a b c\nNew York 1 2 3\nParis 4 5 6\nRome 7 8 9\n", "b"),
            ("name      a  b  c\nNew York  1  2  3\nParis     4  5  6\nRome      7  8  9\n", "b"),
            ("a    b    c\nx    1    2\ny         5\nz    3    4\n", "b"),
            ("New York 5\nParis 3\nLos Angeles 4\n", "2"),
            ("THE ID   SIZE   AGE\nabc      1      5\ndef      2      4\n", "SIZE"),
        ]:
            self.refused("sort", "--by", by, stdin=content)

    def test_json_is_named(self):
        for content in (
            '{"a": 2, "b": 1}\n{"a": 1, "b": 2}\n',
            '[\n{"a":1},\n{"a":2}\n]\n',
            "[1,2]\n",
        ):
            self.refused("sort", "--by=1", stdin=content, saying="JSON Lines")
        self.assertEqual(self.order('{"a":2,"b":1}\n{"a":1,"b":2}\n'), [1, 0])

    def test_many_commas_before_three_digits_are_thousands(self):
        values = [random.Random(i).randrange(10 ** (3 + i % 3)) for i in range(60)]
        content = lines("k,v", *[f'a,"{value:,}"' for value in values])
        self.assertEqual(self.total(content, "-cv"), sum(values))
        self.assertEqual([values[i] for i in self.order(content, "--by=v")], sorted(values))


class Values(Case):
    def test_without_a_key_only_identical_lines_are_duplicates(self):
        for rows in (
            ["3,1", "3,10", "3,2", "3,100"],
            ["3.10", "3.1"],
            ["007", "7"],
            ["1e50000", "2e50000"],
        ):
            for memory in ("1G", "4K"):
                got = self.sort(lines(*rows * 300), "-u", "--memory", memory)
                self.assertCountEqual(got.split(), rows)
                self.ok("sort", "-uc", stdin=got)
        self.assertEqual(self.sort("007\n7\n", "-u", "--type=number"), "007\n")
        a, b = self.write("a", "7\n007\n8\n"), self.write("b", "7\n")
        self.assertEqual(self.ok("merge", "-u", a, b), b"007\n7\n8\n")

    def test_numbers_compare_exactly_at_any_length(self):
        close = ["1700000000.123456701", "1700000000.123456789"]
        self.assert_sorts(close, "-u")
        self.refused("sort", "--check", stdin=lines(*close[::-1]), saying="out of order")
        self.assert_sorts([str(10**35 + i) for i in range(3)], "-u")
        self.assert_sorts(
            ["-inf", "-1e500", "-1e-500", "0", "1e-501", "1e400", "2e400", "inf"], "-u"
        )
        self.assert_sorts(["1" * 100000 + digit for digit in "123"], "-u")
        rng = random.Random(SEED)
        for digits in (17, 19, 20, 40):
            bases = [10 ** (digits - 1), 10**digits - 9, 5 * 10 ** (digits - 1)]
            cells = [
                f"{rng.choice('+-')}{rng.choice(bases) + rng.randrange(-9, 9)}"
                f"e{rng.randrange(-20, -18)}"
                for _ in range(600)
            ]
            cells += [f"{Decimal(cell):f}" for cell in cells[:99]]
            for memory in ("1G", "8K"):
                got = self.sort(lines(*cells), "--memory", memory).split()
                self.assertEqual(got, sorted(cells, key=Decimal))
                got = self.sort(lines(*cells), "--memory", memory, "-u", "--type=number").split()
                self.assertEqual([*map(Decimal, got)], sorted({*map(Decimal, cells)}))

    def test_namibia(self):
        content = "i,code\n1,NO\n2,NA\n3,\n4,MX\n"
        for by in ("code:text", "code"):
            self.assertEqual(self.order(content, "--by", by, "-u"), [3, 1, 0, 2])
        self.assertEqual(
            self.order("i,v\n1,NA\n2,\n3,5\n4,NA\n5,null\n", "--by=v", "-u"), [2, 1, 0, 4]
        )

    def test_further_spellings_have_their_own_order(self):
        for cells in (
            ["9/2012", "12/2012", "8/2013"],
            ["Jan. 28, 2014, midnight", "Jan. 28, 2014, 9 a.m.", "Jan. 28, 2014, noon"]
            + ["Jan. 28, 2014, 12:23 p.m.", "Feb. 3, 2014, 1:05 a.m.", "Sept. 1st, 2014"],
            ["0x9", "0xA", "0x123", "0xffffffffffffff00", "0xffffffffffffff01"],
            ["512", "4.0K", "1010K", "200M", "1.5G", "2 TiB"],
        ):
            self.assert_sorts(cells)
            self.assertEqual(self.sort(lines(*cells[::-1])), lines(*cells))
        self.refused("reduce", stdin="4.0K\n200M\n", saying="1024")

    def test_unknown_quantities_are_not_taken_for_text(self):
        for cells in (
            ["12 kg", "5 kg"],
            ["1h30m", "45m"],
            ["28/Jan/2014:12:23:00", "01/Feb/2014:09:00:00"],
        ):
            self.refused("sort", "--by=v", stdin=lines("v", *cells), saying="'v:text'")
            self.assertEqual(
                self.sort(lines("v", *cells), "--by=v:text"), lines("v", *sorted(cells))
            )
        self.assertEqual(self.order("v\n2b\n1a\n", "--by=v"), [1, 0])

    def test_natural_order(self):
        self.assert_sorts(
            ["chr1", "chr02", "chr2", "chr10", "chr" + "9" * 30, "chrX"], "--type=natural", "-u"
        )
        self.assertEqual(self.order("k,v\na,v1.10\nb,\nc,v1.9\n", "--by=v:natural:desc"), [0, 2, 1])

    def test_minutes_or_hours(self):
        content = "t\n1:02:03\n59:10\n48:30\n"
        self.refused("sort", "--by=t", stdin=content, saying="--clock")
        self.assertEqual(self.order(content, "--by=t", "--clock=m:ss"), [2, 1, 0])
        self.assertEqual(self.order(content, "--by=t", "--clock=h:mm"), [0, 2, 1])

    def test_arrays_are_exact_or_refused(self):
        self.refused("sort", "-o", "out.npy", stdin="9007199254740993\n1.5\n", saying="--type f64")
        self.refused("reduce", "--type=f32", stdin="1e39\n", saying="does not fit")
        self.refused("reduce", stdin="1e400\n", saying="range of f64")
        self.refused(
            "reduce", "--type=i64", stdin="1.00000000000000000001\n", saying="does not fit"
        )
        for content in (lines(2**63 + 1, -(2**63)), lines(2**63, 1, -(2**63))):
            self.refused("reduce", stdin=content, saying="--type f64")
        self.assertEqual(self.total(lines(2**63 + 1, -(2**63)), "--type=f64"), 0)
        self.refused(
            "dot", self.write("a", lines(2**53 + 1)), self.write("b", "0.5\n"), saying="round"
        )


class Files(Case):
    def test_a_compressed_file_is_never_empty(self):
        for name, magic in (("in.gz", b"\x1f\x8b"), ("in.zst", b"\x28\xb5")):
            for content in (b"", magic):
                self.refused("sort", self.write(name, content), saying="damaged")
        self.refused("sort", stdin=b"\x1f\x8b", saying="damaged")

    def test_files_share_one_encoding(self):
        filler = "k,v\n" + "1,a\n" * 3000
        plain, windows = (
            self.write("plain", filler),
            self.write("w", (filler + "2,é\n").encode("cp1252")),
        )
        for encoding in ("utf-8", "utf-16"):
            other = self.write("u", (filler + "3,é\n").encode(encoding))
            for names in ([other, plain, windows], [windows, other]):
                for memory in ("1G", "8K"):
                    self.refused(
                        "sort", *names, "--by=k", "--memory", memory, saying="one encoding"
                    )
        self.assertTrue(self.ok("sort", plain, windows, "--by=k").endswith(b"2,\xe9\n"))

    def npy(self, name, descr, data, count):
        header = f"{{'descr': '{descr}', 'fortran_order': False, 'shape': ({count},), }}".ljust(117)
        return self.write(name, b"\x93NUMPY\1\0\x76\0" + header.encode() + b"\n" + data)

    def test_datetimes_sort_with_nat_last(self):
        nat = -(2**63)
        for descr in ("<M8[ns]", ">m8[D]"):
            form = descr[0] + "4q"
            name = self.npy("t.npy", descr, struct.pack(form, 5, nat, 2**63 - 1, -3), 4)
            for options, wanted in (
                ([], (-3, 5, 2**63 - 1, nat)),
                (["-r"], (2**63 - 1, 5, -3, nat)),
            ):
                self.ok("sort", name, "-o", "out.npy", *options)
                self.assertEqual(
                    self.read("out.npy"), self.read(name)[:128] + struct.pack(form, *wanted)
                )
                self.ok("sort", "out.npy", "--check", *options)
            self.ok("sort", name, "--index", "-o", "out.npy")
            self.assertEqual(from_npy(self.read("out.npy")), ("<i8", [3, 0, 2, 1]))
        self.refused("reduce", name, saying="dates or durations")


if __name__ == "__main__":
    main()
