"""Edge lists and tables of edges, as people and programs write them."""

import random

from command import SEED, main
from graph_command import GraphTest, column

NUMBERED = {"1": "0", "2": "5", "3": "12"}
NAMED = {"a": "0", "b": "5", "c": "12"}


class Layouts(GraphTest):
    def expect(self, wanted, *texts, name="g.txt"):
        for text in texts:
            with self.subTest(text=text):
                self.assertEqual(self.distances(text, name=name), wanted)

    def test_delimiters(self):
        for gap in " ", "\t", ",", ";", "|", ", ", "   ", "\t\t", " \t":
            for header in [], ["source", "target", "weight"], ["x", "y", "z"]:
                for wanted in NUMBERED, NAMED:
                    one, two, three = wanted
                    rows = [header, [one, two, "5"], [two, three, "7"]]
                    self.expect(wanted, "".join(gap.join(row) + "\n" for row in rows if row))

    def test_other_programs(self):
        self.expect(
            NAMED,
            "a b {'weight': 5}\nb c {'kind': 'x y', 'weight': np.int64(7)}\n",
            ",source,target,weight\n0,a,b,5\n1,b,c,7\n",
            '"x" "y" "weight"\n"1" "a" "b" 5\n"2" "b" "c" 7\n',
            "Source,Target,Type,Id,Label,Weight\na,b,Directed,0,,5.0\nb,c,Directed,1,,7.0\n",
            "km,to_id,from_id\n5,b,a\n7,c,b\n",
            "id,one,other,km\n1,a,b,5\n2,b,c,7\n",
            "sep=;\nvon;nach;km\na;b;5,0\nb;c;7,0\n",
            "Roads,,\n,,\nsource,target,km\na,b,5\n,,\nb,c,7\n",
            "source,target,km\na,b,5\nsource,target,km\nb,c,7\n",
            "x,,y,km\na,,b,5\nb,,c,7\n",
            ",a,b,5\n,b,c,7\n",
            "a -> b 5\nb -> c 7\n",
            "```csv\nx,y,km\na,b,5\nb,c,7\n```\n",
            "#source,target,km\n# note\na,b,5\n% note\nb,c,7\n",
        )
        self.expect({"a": "0", "b": "1", "c": "3"}, "a b {}\nb c {'weight': 2}\n")
        self.expect(NUMBERED, "#x y z\n1 2 5 99\n#4 5 6 7\n2 3 7 99\n", "1\t2\t5\n2 3 7\n")
        self.expect({"1.0": "0", "2.0": "5"}, "1.0 2.0 5.000e+00\n")

    def test_gephi_marks_each_edge_s_direction(self):
        head = "Source,Target,Type,Weight\n"
        for wanted in NUMBERED, NAMED:
            one, two, three = wanted
            text = f"{head}{two},{one},Undirected,5\n{three},{two},undirected,7\n"
            self.assertEqual(self.distances(text), wanted)
            self.assertEqual(self.info(stdin=text), (3, 2, False))
            self.assertEqual(self.info("--directed", stdin=text), (3, 4, True))
        mixed = head + "b,c,Directed,7\n" * 300 + "b,a,Undirected,5\n"
        self.assertEqual(self.distances(mixed), NAMED)
        self.assertEqual(self.info(stdin=mixed), (3, 3, True))
        self.assertEqual(self.json("graph", "info", stdin=mixed)["entries"], 301)

    def test_tuples_are_names(self):
        wanted = {"(0, 0)": "0", "(1, ('a', 2))": "5", "x": "12"}
        one, two, three = wanted
        for gap in " ", "\t", ",", ";":
            for last in "{}", "{{'weight': {}}}":
                rows = [one, two, last.format(5)], [two, three, last.format(7)]
                self.expect(wanted, "".join(gap.join(row) + "\n" for row in rows))
        self.assertEqual(self.names("(0, 0) (1, 0) {}\n(0, 0) (0, 1) {}\n")[1], "(0, 1)")
        self.assertEqual(self.names("(0, 0) (1, 0)\n"), ["(0, 0)", "(1, 0)"])
        self.assertEqual(self.names('from,to\n"(0, 0)",:(\n'), ["(0, 0)", ":("])
        self.bad("(0, 1)\n(1, 2)\n", ["line 1", "1 field,"])

    def test_an_adjacency_matrix_is_refused(self):
        rng = random.Random(SEED)
        for size in 3, 4, 9, 300:
            for gap in ", \t":
                values = [[rng.randrange(4) * (i != j) for j in range(size)] for i in range(size)]
                for labels in range(size), [f"v{i}" for i in range(size)]:
                    named = [[label, *row] for label, row in zip(labels, values, strict=True)]
                    for rows in values, [labels, *values], [["", *labels], *named]:
                        text = "".join(gap.join(map(str, row)) + "\n" for row in rows)
                        self.bad(text, "adjacency matrix", action="info")
        text = "0,1,0\n1,0,1\n0,1,0\n"
        self.bad(text, ["adjacency matrix", "--input-format edges"])
        self.assertEqual(self.info("--input-format", "edges", stdin=text), (2, 2, True))
        self.assertEqual(self.info(stdin="0,1,1\n1,2,1\n2,0,1\n"), (3, 3, True))
        self.assertEqual(self.info(stdin="from,to,cost\n" + text), (2, 2, True))

    def test_a_first_row_of_words(self):
        self.assertEqual(self.names("who,whom\na,b\n"), ["a", "b"])
        self.assertIn("--no-header", self.notes("who,whom\na,b\n"))
        self.assertEqual(self.names("who,whom\na,b\n", "--no-header"), ["a", "b", "who", "whom"])
        self.assertEqual(self.names("a,b\n" + "c,d\n" * 300 + "d,a\n"), list("abcd"))
        self.assertEqual(self.names("a,b\n"), ["a", "b"])
        self.assertIn("taken as an edge", self.notes("a,b\n"))
        self.assertIn("taken as an edge", self.notes("a,b\nb,c\n"))
        self.assertEqual(self.names("a b\nc d\n"), list("abcd"))
        self.assertIn("--header", self.notes("who whom\n" + "c d\n" * 9))
        self.assertEqual(self.names("a b\nc d\n", "--header"), list("cd"))
        self.assertEqual(self.names("a,b\nc,d\na,b\n", "--header"), list("abcd"))
        self.assertEqual(self.names("0,1\n 2,3\n0,1\r", "--header"), list("0123"))
        self.assertEqual(self.names("who whom\n1 2\n"), ["1", "2"])
        self.assertEqual(self.names("root 1\n1 2\n"), ["1", "2", "root"])
        self.assertEqual(self.notes("source,target\na,b\n"), "")

    def test_choosing_columns(self):
        table = "when,one,other,km,toll\n9,a,b,5,1\n9,b,c,7,1\n"
        ends = ["--from-column", "ONE", "--to-column", 3]
        self.assertEqual(self.distances(table, *ends, "--weight-column", "km"), NAMED)
        self.bad(table, ['"when" or "km"', "--weight-column"], *ends)
        self.assertEqual(column(self.rows("bfs", "g.txt", *ends), "depth"), list("012"))
        self.assertIn('from "when" to "one"', self.notes(table))
        self.bad(table, ['no column "miles"', '"toll"'], "--weight-column", "miles")
        self.bad(table, "same column", "--from-column", 2, "--to-column", "one", code=2)
        self.assertEqual(self.distances("a b knows\n"), {"a": "0", "b": "1"})

    def test_snap_comments(self):
        text = "# Undirected graph\n# Nodes: 3 Edges: 2\n1\t2\n"
        self.bad(text, ["line 2", "promises 2 edges", "--partial"])
        self.assertIn("--undirected", self.notes(text, "--partial"))
        self.assertEqual(self.info(stdin=text + "2\t1\n2\t3\n3\t2\n"), (3, 4, True))

    def test_counts_above_the_edges(self):
        text = "5 4\n1 2\n2 3\n3 4\n4 5\n"
        self.assertIn("--skip", self.notes(text))
        self.assertEqual(self.info("g.txt", "--skip", 1), (5, 4, True))
        self.bad("3 2\n1 2 5\n2 3 7\n", ["line 2", "--skip"])

    def test_faults(self):
        self.bad("1 2\n2 3\n4", ["line 3", "1 field,", "cut short"], action="bfs")
        self.bad("1 2 5\n2 3\n", ["line 2", "--ragged"], action="bfs")
        self.assertEqual(self.info("g.txt", "--ragged"), (3, 2, True))
        self.bad("x,y,km\na,,5\nb,,7\n", ["line 2", "no name"])
        self.bad("source,target\na,b\nb,c,d\n", ["line 3", "3 fields"])
        self.bad('source,target\n"a\nb",c\nc,\n', ["line 4", "no name"])
        self.bad('source,target\na,b\nb,"c\nc,d\n', ["line 3", "--no-quotes"])
        self.assertEqual(self.info("g.txt", "--no-quotes"), (5, 3, True))
        self.bad("1 2\n" * 999 + "3 4\0\0\0\0\0\n", ["line 1000", "zero byte"])
        self.bad("a b\nb " + "c" * 70000, ["line 2", "64 KiB"])
        self.bad("1 2\n" * 20000 + "3" * (40 << 20), ["line 20001", "16 MiB"])


class Weights(GraphTest):
    def weight(self, text, *options, gap=";"):
        return self.distances(f"from{gap}to{gap}cost\na{gap}b{gap}{text}\n", *options)["b"]

    def test_forms(self):
        forms = {"+5": "5", "1e3": "1000", ".5": "0.5", "1,5": "1.5", "1.234,5": "1234.5"}
        forms |= {"1,234.5": "1234.5", str(2**63 - 1): str(2**63 - 1), "1e19": "1e+19"}
        for text, value in forms.items():
            self.assertEqual(self.weight(text), value)
        self.assertEqual(self.weight("1.234", gap=","), "1.234")
        self.assertEqual(self.weight("1.234", "--decimal", ","), "1234")

    def test_faults(self):
        for text in "1.234", "1,234":
            self.bad(f"from;to;cost\na;b;{text}\n", ["line 2", "--decimal"])
        for text in "x", "nan", "inf", "1e999", "", str(2**63), "5%", "1.5.1":
            self.bad(f"from,to,cost\na,b,1\nb,c,{text}\n", ["line 3", "weight"])
        self.bad("1 2 1.5\n2 3 2,5\n", ["line 2", "decimal mark"])
        self.bad(f"1 2 {2**63 - 1}\n2 3 {2**63 - 1}\n", "distance")


class Names(GraphTest):
    def test_order(self):
        names = ["-10", "-9", "0", "2.5", "9", "10", str(2**64), str(2**64 + 1), "1e30", "1a", "B"]
        names += ["NA", "a", "aaaaaaaa", "aaaaaaaaa", "é"]
        text = "".join(f"{name} 0\n" for name in reversed(names))
        self.assertEqual(self.names(text), names)
        self.assertEqual(self.names(text, "--names", "text"), sorted(names))
        for name in names:
            rows = self.rows("dfs", "g.txt", "--source", name)
            self.assertEqual(rows[0]["vertex"], name)

    def test_ids_of_every_length(self):
        rng = random.Random(SEED)
        ids = [0, 10**8 - 1, 10**8, 2**32 - 2, *(rng.randrange(10**n) for n in range(1, 10))]
        for last in [], [2**32 - 1], [2**32]:
            text = "".join(f"{one} {other}\n" for one in ids + last for other in ids)
            self.assertEqual(self.names(text), list(map(str, sorted({*ids, *last}))))

    def test_two_spellings_of_a_number(self):
        text = "1 007\n7 8\n"
        self.bad(text, ['"007" and "7"', "--names numbers"])
        self.assertEqual(self.distances(text, "--names", "numbers"), {"1": "0", "7": "1", "8": "2"})
        self.assertEqual(self.names(text, "--names", "text"), ["007", "1", "7", "8"])
        self.assertEqual(self.distances("007 010\n", "--source", 10), {"007": "", "010": "0"})
        self.bad("1 x\n", '"x", which is not a number', "--names", "numbers")

    def test_a_word_among_numbers_is_noted(self):
        self.assertIn('not "3x"', self.notes("1 2\n2 3x\n"))

    def test_spaces_quotes_and_marks(self):
        self.assertEqual(self.names('"New York" Boston\n'), ["Boston", "New York"])
        self.assertEqual(self.names("New York\tSan Jose\t5\n"), ["New York", "San Jose"])
        self.assertEqual(self.names('from,to\n a ," b"\n'), [" b", "a"])
        self.assertEqual(self.names("#a #b\n#b #c\n"), ["#a", "#b", "#c"])
        self.assertEqual(self.names("from,to\n#a,b\n%c,b\n"), ["#a", "%c", "b"])
        self.assertEqual(self.names("# a\n", "--no-comments"), ["#", "a"])

    def test_encodings(self):
        text = "from,to\nZürich,€\n"
        for encoding in "utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-be":
            self.assertEqual(self.names(text.encode(encoding)), ["Zürich", "€"])
        self.assertEqual(self.names("é a\n", "--encoding", "windows-1252"), ["a", "Ã©"])
        # These three bytes would be a surrogate, which UTF-8 does not have.
        self.assertEqual(self.names("a,í¡€\n".encode("cp1252")), ["a", "í¡€"])
        lone = "a,b\ud840\n".encode("utf-16", "surrogatepass")
        self.refused("graph", "components", stdin=lone, saying="half a character")


class LargeFiles(GraphTest):
    """Several pieces, on several threads."""

    def test_the_last_line_changes_how_all_are_kept(self):
        count = 150000
        path = "".join(f"{v * 7} {v * 7 + 7} 2\n" for v in range(count))
        self.write("g", f"{path}{count * 7} end 0.5\n")
        for threads in "1", "3":
            rows = self.rows("sssp", "g", "-s", 7, env={"OMP_NUM_THREADS": threads})
            self.assertEqual(column(rows, "vertex"), [*map(str, range(0, count * 7 + 1, 7)), "end"])
            self.assertEqual(rows[-1]["distance"], f"{2 * count - 2}.5")
        self.bad(f"{path}1 2 -1\n", f"line {count + 1}:")

    def test_as_many_names_as_edges_are_ordered_in_pieces(self):
        rng = random.Random(SEED)
        numbers = [*range(-9000, 9000), *range(2**80, 2**80 + 9000)]  # the last are one double
        names = [*map(str, numbers), *sorted(f"n{number}" for number in numbers)]
        path = rng.sample(names, len(names))
        text = "".join(f"{path[i - 1]} {name}\n" for i, name in enumerate(path))
        self.assertEqual(self.names(text, "--no-header"), names)

    def test_a_path_of_names_takes_40_bytes_an_edge_beside_their_text(self):
        count, length = 1_300_000, len("user1234567")
        self.write("few", "user1 user2\nuser2 user3\n")
        self.write("g", "".join(f"user{v:07} user{v + 1:07}\n" for v in range(count)))
        few, many = (
            self.peak_bytes("graph", "info", g, "-o", "out", threads=2) for g in ("few", "g")
        )
        self.assertLess((many - few) / count, 40 + length)

    def test_long_names_that_begin_alike(self):
        rng = random.Random(SEED)
        stems = ["https://example.org/wiki/", "https://example.org/wiki/Category:", "x"]
        names = sorted({f"{rng.choice(stems)}{rng.randrange(10**5)}\n!" for _ in range(20000)})
        ends = rng.sample(names * 2, 2 * len(names))
        text = "".join(f'"{a}","{b}"\n' for a, b in zip(ends[::2], ends[1::2], strict=True))
        self.write("g", "from,to\n" + text)
        rows = self.rows("components", "g", env={"OMP_NUM_THREADS": "3"})
        self.assertEqual(column(rows, "vertex"), names)


if __name__ == "__main__":
    main()
