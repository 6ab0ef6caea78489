"""Lines and tables as people save them: the clean file's order, or a message with the way out."""

import csv
import io

from command import CommandTest, main

HEADER = ["name", "day", "amount"]
ROWS = [
    ["Zoë", "2021-11-25", "1234.5"],
    ["Ann, Jr", "2020-03-04", "98765.25"],
    ["Édith", "2019-01-02", "-12.75"],
    ["€uro", "2019-07-30", "1500"],
    ["Škoda", "2020-04-03", "9"],
]
ORDERS = {"name": [1, 0, 2, 4, 3], "day": [2, 3, 1, 4, 0], "amount": [2, 4, 0, 3, 1]}


def table(rows=ROWS, header=HEADER, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows([header, *rows])
    return text.getvalue()


def respelt(column, texts, **dialect):
    rows = [
        row[:column] + [text] + row[column + 1 :] for row, text in zip(ROWS, texts, strict=True)
    ]
    return table(rows, **dialect)


class Case(CommandTest):
    def sort(self, content, *options, name="in.csv"):
        return self.ok("sort", self.write(name, content), *options).decode()

    def order(self, content, *options, name="in.csv"):
        return [int(line) for line in self.sort(content, "--index", *options, name=name).split()]

    def column(self, cells, *options):
        """The cells, sorted as a column of a table."""
        content = table([[i, cell] for i, cell in enumerate(cells)], ["i", "v"])
        return [cells[i] for i in self.order(content, "--by", "v", *options)]

    def assert_sorts(self, cells, *options):
        self.assertEqual(self.column(cells[::-1], *options), cells)

    def refuses(self, content, *options, saying, name="in.csv", code=1):
        self.refused("sort", self.write(name, content), *options, saying=saying, code=code)


class Lines(Case):
    def lines(self, text, *options):
        return self.sort(text, *options, name="in.txt")

    def test_lines_keep_their_bytes(self):
        self.assertEqual(self.lines("1e2\n3\n00001\n1.50\n +2 \n"), "00001\n1.50\n +2 \n3\n1e2\n")

    def test_one_odd_spelling_among_plain_integers_is_kept(self):
        for odd in ["00\n", "-0\n", "+0\n", "0 \n", "0\r\n", "0\r", "0.0\n"]:
            self.assertEqual(self.lines(f"-1\n1\n{odd}2\n"), f"-1\n{odd}1\n2\n")

    def test_no_row_is_lost_or_doubled_whatever_the_line_end(self):
        for name in ["in.txt", "in.csv", "in"]:
            for end in ["\n", "\r\n", "\r", "\r\r\n"]:
                for last in ["", end]:
                    got = self.sort(end.join("312") + last, name=name)
                    self.assertEqual(got, end.join("123") + end)

    def test_integers_are_exact(self):
        for others in ["", "0.5\n", "nan\n", "18446744073709551615\n"]:
            got = self.lines("9007199254740993\n9007199254740992\n" + others)
            self.assertIn("9007199254740992\n9007199254740993\n", got)
        ends = [-(2**63) - 1, -(2**63), 2**63 - 2, 2**63 - 1, 2**64 - 1, 10**30, 10**30 + 1]
        self.assert_sorts([str(number) for number in ends])

    def test_nan_goes_last_and_zeros_tie(self):
        self.assertEqual(self.order("1\n-nan\n-inf\nNaN\n0\n", name="in.txt"), [2, 4, 0, 1, 3])
        self.assertEqual(self.lines("3\nnan\ninf\n1\n", "-r"), "inf\n3\n1\nnan\n")
        self.assertEqual(self.order("0\n-0.0\n0\n", name="in.txt"), [0, 1, 2])
        self.assertEqual(self.order("0\n1\n0\n", "--reverse", name="in.txt"), [1, 0, 2])

    def test_rows_of_bare_delimiters_are_blank(self):
        for d in ",;\t|":
            content = "k,v,w\nb,2,x\n,,\n,,y\n , ,\na,1,z\n,,\n,,".replace(",", d)
            want = "k,v,w\na,1,z\nb,2,x\n,,y\n,,\n , ,\n,,\n,,\n".replace(",", d)
            self.assertEqual(self.sort(content, "--by=v"), want)
            self.assertEqual(self.sort(content, "--by=v", "--index"), "2\n0\n1\n")
            self.assertEqual(self.ok("scan", "-cv", stdin=content), b"2\n2\n3\n")

    def test_blank_lines_go_last_and_have_no_position(self):
        self.assertEqual(self.lines("2\n\n1\n  \n"), "1\n2\n\n  \n")
        self.assertEqual(self.lines("2\n\n1\n  \n", "--index"), "1\n0\n")

    def test_mostly_words_sort_as_bytes(self):
        self.assertEqual(self.lines('b\n10\nNA\n\n"a\n9\nB\né\n'), '\n"a\n10\n9\nB\nNA\nb\né\n')
        self.assertEqual(self.lines("b\rx\na\nc\n"), "a\nb\rx\nc\n")

    def test_a_word_among_numbers_is_refused(self):
        saying = ["in.txt, line 3", '"seven"', "--type text"]
        self.refuses("10\n9\nseven\n8\n", name="in.txt", saying=saying)
        self.assertEqual(self.lines("10\n9\nseven\n8\n", "--type=text"), "10\n8\n9\nseven\n")
        self.assertEqual(self.lines("10\nseven\n9\n", "--missing=seven"), "9\n10\nseven\n")

    def test_comments_and_a_declared_header_stay_on_top(self):
        self.assertEqual(self.lines("# made today\n2\n1\n"), "# made today\n1\n2\n")
        self.refuses("size\n2\n1\n", name="in.txt", saying="--header")
        self.assertEqual(self.lines("size\n2\n1\n", "--header"), "size\n1\n2\n")

    def test_empty_inputs(self):
        self.assertEqual(self.lines(""), "")
        self.assertEqual(self.sort("", "--by=a"), "")
        self.assertEqual(self.sort("a,b\n", "--by=b"), "a,b\n")


class Saved(Case):
    def assert_clean_order(self, content):
        for place, (name, order) in enumerate(ORDERS.items(), 1):
            self.assertEqual(self.order(content, "--by", name), order, content)
            self.assertEqual(self.order(content, "--by", place), order, content)

    def test_dialects(self):
        for delimiter in ",;\t|":
            for end in ["\n", "\r\n", "\r"]:
                self.assert_clean_order(table(delimiter=delimiter, lineterminator=end))
        self.assert_clean_order(table(quoting=csv.QUOTE_ALL))
        self.assert_clean_order(table(delimiter=";").replace(";", "; "))
        self.assert_clean_order(table().replace("\n", ",\n"))
        self.assert_clean_order(table().replace("\n", "\n\n").rstrip())
        self.assert_clean_order(table(header=[" NAME", "Day ", "Amount"]))

    def test_encodings_come_out_as_they_went_in(self):
        wanted = table([ROWS[i] for i in ORDERS["name"]])
        for encoding in ["utf-8-sig", "utf-16", "utf-16-be", "utf-16-le", "cp1252"]:
            content = table().encode(encoding)
            self.assert_clean_order(content)
            self.assertEqual(self.ok("sort", "--by=name", stdin=content), wanted.encode(encoding))
        got = self.ok("sort", "--by=v", stdin="v\n😀\na\n".encode("utf-16")).decode("utf-16")
        self.assertEqual(got, "v\na\n😀\n")
        odd = "v\n\ud800b\na\n".encode("utf-16", "surrogatepass")
        self.refused("sort", "--by=v", stdin=odd, saying="half a character")
        self.assertEqual(self.order("Łódź,x\n2,a\n1,b\n", "--by=łÓDŹ"), [1, 0])
        self.assertEqual(self.order("Größe,x\n2,a\n1,b\n".encode("cp1252"), "--by=GRÖßE"), [1, 0])

    def test_titles_stay_on_top(self):
        wanted = table([ROWS[i] for i in ORDERS["amount"]])
        for title in [
            "Report\n",
            "Report,,\n,,\n",
            "sep=,\n",
            "# Exported: today\n# Source: A, B, C\n",
            '"Source","Us"\n\n"Updated","2018-01-25"\n\n',
            "Who,,What\n",
        ]:
            self.assert_clean_order(title + table())
            self.assertEqual(self.sort(title + table(), "--by=amount"), title + wanted)
        self.assertEqual(
            self.sort('a,b\n"\nk,v\n2,x\n1,y\n', "--skip=2", "--by=k")[-8:], "1,y\n2,x\n"
        )

    def test_numbers_in_other_spellings(self):
        for delimiter, texts in [
            (";", ["1234,5", "98765,25", "-12,75", "1500", "9"]),
            (";", ["1.234,5", "98.765,25", "-12,75", "1.500", "9"]),
            (";", ["1 234,5", "98\u00a0765,25", "−12,75", "1 500", "9"]),
            (",", ["1234,5", "98765,25", "-12,75", "1500", "9"]),
            (",", ["1,234.5", "98,765.25", "(12.75)", "1,500", "9"]),
            (",", ["$1234.5", "$98765.25", "-$12.75", "$1500", "$9"]),
        ]:
            self.assert_clean_order(respelt(2, texts, delimiter=delimiter))
        self.assertEqual(self.sort("v\n2,5\n10\n1,25\n"), "v\n1,25\n2,5\n10\n")

    def test_dates_in_other_spellings(self):
        for texts in [
            ["25/11/2021", "04/03/2020", "02/01/2019", "30/07/2019", "03/04/2020"],
            ["11/25/21", "3/4/20", "1/2/19", "7/30/19", "4/3/20"],
            ["05.11.2021", "04.03.2020", "02.01.2019", "03.07.2019", "03.04.2020"],
            ["25 Nov 2021", "04-Mar-20", "January 2, 2019", "Tue, 30 Jul 2019", "Apr 3 2020"],
            ["2021/11/25", "2020/3/4", "2019/01/02", "2019-07", "20200403T1200"],
        ]:
            self.assert_clean_order(respelt(1, texts))

    def test_times_compare_as_instants(self):
        self.assert_sorts(
            [
                "0001-01-01T00:00:00Z",
                "2020-01-01T05:00:00+05:30",
                "2019-12-31 23:45:00 UTC",
                "2020-01-01",
                "2020-01-01T00:00:00.000000001Z",
                "2019-12-31T19:00:01-0500",
                "9999-12-31T23:59:59+00",
            ]
        )
        self.assert_sorts(["1/13/2020 12:05 AM", "1/13/2020 9:00 AM", "1/13/2020 12:00:01 PM"])
        self.assert_sorts(
            ["-1 days +23:00:00", "9:05", "10:00", "2 days", "100:00:00", "10 days, 1:00:00"],
            "--clock=h:mm",
        )

    def test_quoted_line_breaks_and_cells_are_untouched(self):
        self.assertEqual(self.sort('k,v\n2,"a\n0,b"\n1,c\n', "--by=k"), 'k,v\n1,c\n2,"a\n0,b"\n')
        content = 'k,v\n2,1.50\n00001,"126,20"\n'
        self.assertEqual(self.sort(content, "--by=k"), 'k,v\n00001,"126,20"\n2,1.50\n')
        self.assertEqual(self.order('k,v\n3,5" nail\n2,"5"" nail"\n1,"5" x\n', "--by=v"), [2, 0, 1])

    def test_a_quoted_line_break_survives_every_boundary(self):
        rows = [[i * 7919 % 3001, '9,"x"\n' * (i % 40)] for i in range(3001)]
        wanted = table(sorted(rows), ["k", "v"])
        for memory in ["1G", "20K"]:
            self.assertEqual(
                self.sort(table(rows, ["k", "v"]), "--by=k", "--memory", memory), wanted
            )

    def test_missing_cells_go_last_in_their_order(self):
        gaps = ["", "NA", "null", "***", "N/A", "-", "#DIV/0!", "NaN", "None", " "]
        self.assertEqual(self.column(gaps + ["10", "9"]), ["9", "10"] + gaps)
        self.assertEqual(self.column(gaps + ["9", "10"], "--reverse"), ["10", "9"] + gaps)
        self.assertEqual(self.column(["NA", "", "z", "None", "-"]), ["-", "None", "z", "NA", ""])

    def test_columns_aligned_by_spaces(self):
        content = "  3.5  10\n -1.0   9\n"
        self.assertEqual(self.order(content, "--by=2", "--no-header", name="in.txt"), [1, 0])
        self.assertEqual(self.order("# x y\n" + content, "--by=y", name="in.txt"), [1, 0])


class Columns(Case):
    def test_exact_names_come_first_then_loose_ones_then_numbers(self):
        content = "a,A,1,b:desc\n3,1,2,9\n2,2,3,8\n1,3,1,7\n"
        self.assertEqual(self.order(content, "--by=A"), [0, 1, 2])
        self.assertEqual(self.order(content, "--by=1"), [2, 0, 1])
        self.assertEqual(self.order(content, "--by=2:desc"), [2, 1, 0])
        self.assertEqual(self.order(content, "--by=b:desc"), [2, 1, 0])
        self.assertEqual(self.order(content, "--by= B:DESC :desc"), [0, 1, 2])

    def test_several_keys_each_with_a_direction_and_a_type(self):
        content = "g,v\nb,9\na,9\nb,10\na,10\n"
        self.assertEqual(self.order(content, "--by=g", "--by=v:desc"), [3, 1, 2, 0])
        self.assertEqual(self.order(content, "--by=v:text", "--by=g:desc"), [2, 3, 0, 1])

    def test_a_wrong_column_lists_the_right_ones(self):
        self.refuses(table(), "--by=Zoë", saying=['no column "Zoë"', '"name", "day", "amount"'])
        self.refuses(table(), "--by=Škoda", saying="no column")
        self.refuses(table(), "--by=0", saying="count from 1")
        self.refuses(table(), "--by=4", saying="3 columns")
        self.refuses("a,a\n1,2\n", "--by=a", saying="columns 1 and 2")
        self.refuses(table(), saying="--by", code=2)
        self.refuses(table(), name="piped", saying="--by", code=2)

    def test_headers_that_are_numbers(self):
        self.assertEqual(self.order("land,2015,2016\na,5,9\nb,6,8\n", "--by=2016"), [1, 0])
        self.assertEqual(self.order("land,2015,2016,2017\na,5,9,1\nb,6,8,1\n", "--by=3"), [1, 0])
        self.assertEqual(self.order(",0,1\n0,5,9\n1,6,8\n", "--by=3"), [1, 0])


class Ambiguous(Case):
    """Each is refused with its line and the option that settles it, and that option does."""

    def settled(self, content, line, options, order, by="--by=v"):
        self.refuses(content, by, saying=[f"in.csv, line {line}:", options[0]])
        self.assertEqual(self.order(content, by, *options), order)

    def test_a_lone_separator(self):
        self.settled('k,v\na,5\nb,"1,234"\n', 3, ["--decimal", "."], [0, 1])
        self.settled('k,v\na,5\nb,"1,234"\n', 3, ["--decimal", ","], [1, 0])
        self.settled("k;v\na;5\nb;1.234\n", 3, ["--decimal", ","], [0, 1])
        self.assertEqual(self.order("k;v\n0,5;5\n7;1.234\n", "--by=v"), [0, 1])
        self.assertEqual(self.order("k,v\na,5\nb,1.234\n", "--by=v"), [1, 0])

    def test_day_or_month(self):
        content = "k,v\na,03/04/2020\nb,04/03/2020\n"
        self.settled(content, 2, ["--date-order", "dmy"], [1, 0])
        self.settled(content, 2, ["--date-order", "mdy"], [0, 1])

    def test_a_time_without_a_zone(self):
        self.settled("v\n2020-01-01 10:00\n2020-01-01 11:00+02:00\n", 2, ["--assume-utc"], [1, 0])

    def test_a_word_among_numbers(self):
        content = 'k,v\n"a\nb",10\nc,about 5\nd,9\n'
        self.settled(content, 4, ["--missing", "about 5"], [2, 0, 1])
        self.refuses(content, "--by=v", saying="--by 'v:text'")
        self.refuses("it's\n1\n2\n'; ls '\n", "--by=it's", saying=["'WORD'", "'COL:text'"])
        self.settled("k,v\nx,kg\na,2\nb,1\n", 2, ["--header-rows", "2"], [1, 0])

    def test_a_row_of_units(self):
        self.settled("v,n\n,kg\nb,2\na,1\n", 2, ["--header-rows", "2"], [1, 0])
        self.settled("v,n\n,kg\nb,2\na,1\n", 2, ["--header-rows", "1"], [2, 1, 0])

    def test_wide_rows(self):
        self.settled("k,v\na,2\nb,1,x\nc,3\n", 3, ["--ragged"], [1, 0, 2])
        for by in ["--by=v", "--by=2"]:
            self.settled("k,v\na,2,x\nb,1,y\n", 2, ["--ragged"], [1, 0], by)
        self.settled("k,v\na,q,x\nb,p,y\n", 2, ["--ragged"], [1, 0])

    def test_header_or_data(self):
        self.settled("bob,b\nann,a\n", 1, ["--no-header"], [1, 0], "--by=2")
        self.settled("bob,b\nann,a\n", 1, ["--header"], [0], "--by=2")

    def test_the_name_that_pandas_gives_a_series(self):
        self.settled("0\n2.5\n-1.5\n", 1, ["--header"], [1, 0], "--index")
        self.assertEqual(self.order("0\n2.5\n-1.5\n", "--by=0"), [1, 0])
        self.assertEqual(self.order("0\n1.5\n2.5\n"), [0, 1, 2])

    def test_a_total(self):
        content = "k,v\na,3\nb,1\nc,2\nTotal,6\n"
        self.settled(content, 5, ["--footer", "1"], [1, 2, 0])
        self.settled(content, 5, ["--footer", "0"], [1, 2, 0, 3])
        got = self.sort(content, "--by=v:desc", "--footer=1")
        self.assertEqual(got, "k,v\na,3\nc,2\nb,1\nTotal,6\n")

    def test_a_markdown_fence_stays_around_its_table(self):
        for opening, ending in (("```csv\n", "```\n"), ("Here:\n\n```\n", "```\n\n")):
            for end in ("\n", "\r\n"):
                head, tail = opening.replace("\n", end), ending.replace("\n", end)
                rows = [f"{row}{end}" for row in ("k,v", "b,2", "a,1")]
                for key in "kv":
                    got = self.sort(head + "".join(rows) + tail, f"--by={key}")
                    self.assertEqual(got, head + rows[0] + rows[2] + rows[1] + tail)
        rows = [f"{i}\n" for i in range(9000)]
        for titles in ("```\n", "```text\nn\n"):
            got = self.sort(titles + "".join(reversed(rows)) + "```\n", "--memory=8K")
            self.assertEqual(got, titles + "".join(rows) + "```\n")
        self.assertEqual(self.sort("k,v\nb,1\n```\n", "--by=k"), "k,v\n```\nb,1\n")

    def test_slips_in_naming_a_column(self):
        content = "k,v\na,1\nb,2\nc,3\n"
        self.refuses(content, "--by=k,v", saying="--by once for each key")
        self.refuses(content, "--by=v:dsc", saying="may end in :desc")
        self.refuses(content, "--by=-v", saying="may end in :desc")
        self.refused("reduce", "-ck", stdin=content, saying="choose another column")
        self.assertNotIn("whole lines", self.refused("reduce", stdin=content, code=2))

    def test_stray_quotes(self):
        self.settled('k,v\na,2\n"b,1\nc,3\n', 3, ["--no-quotes"], [1, 0, 2])
        self.settled('k,v\n"a,2\nb,1\n"c,3\n', 2, ["--no-quotes"], [1, 0, 2])

    def test_cells_that_contradict_each_other(self):
        for cells in [["1,5", "1.5"], ["25/12/2020", "12/25/2020"], ["$5", "€4"], ["5%", "0.5"]]:
            content = table([["a", cell] for cell in cells], ["k", "v"])
            self.refuses(content, "--by=v", saying=["line 2", "line 3", *cells])

    def test_the_last_cell_can_settle_the_first(self):
        for early, late, first in [
            (["1,100", "20"], "0.5", "0.5"),
            (["1,100", "20"], "30,5", "1,100"),
            (["02/01/2020", "01/02/2020"], "12/25/2020", "01/02/2020"),
            (["9", "10"], "x", "10"),
        ]:
            cells = early * 1000 + [late] * (3000 if late == "x" else 1)
            content = table([["a", cell] for cell in cells], ["k", "v"])
            whole = self.sort(content, "--by=v")
            self.assertEqual(list(csv.reader(whole.splitlines()))[1], ["a", first])
            self.assertEqual(self.sort(content, "--by=v", "--memory=8K"), whole)
            self.assertEqual(
                self.ok("sort", "--by=v", "--memory=8K", stdin=content).decode(), whole
            )
            self.ok("sort", "--by=v", "--memory=8K", "--check", stdin=whole)


class Published(Case):
    def test_the_published_tables(self):
        for name, column, titles, present, least, most in [
            ("usgs_earthquakes_week", "mag", 0, 2120, -0.65, 6.9),
            ("penguins_raw", "Delta 13 C (o/oo)", 0, 331, -27.01854, -23.78767),
            ("worldbank_population_bom", "2016", 4, 262, 11097, 7442135578),
            ("smard_luxembourg_2024_01", "Residuallast [MWh]", 0, 2976, 48.5, 195.25),
        ]:
            path = self.outside_file(f"tables/{name}.csv")
            lines = path.read_bytes().decode().splitlines(keepends=True)
            rows = list(csv.DictReader(lines[titles:], delimiter=";" if "smard" in name else ","))
            texts = [row[column].replace(",", ".") for row in rows]
            values = {i: float(text) for i, text in enumerate(texts) if text not in ("", "NA")}
            self.assertEqual((len(values), min(values.values())), (present, least))
            self.assertEqual(max(values.values()), most)
            order = sorted(range(len(rows)), key=lambda i: (i not in values, -values.get(i, 0)))
            wanted = lines[: titles + 1] + [lines[titles + 1 + i] for i in order]
            self.assertEqual(
                self.ok("sort", path, "--by", f"{column}:desc").decode(), "".join(wanted)
            )


if __name__ == "__main__":
    main()
