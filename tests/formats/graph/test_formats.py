"""Matrix Market, DIMACS, METIS and KONECT files; telling formats apart; and the generators."""

import gzip
import io
import subprocess
import tarfile

from command import main
from graph_command import GraphTest, column
from npy import to_npy

MM = "%%MatrixMarket matrix coordinate "
ARRAY = "%%MatrixMarket matrix array "

# One path, 1 - 2 - 3, with weights 5 and 7.
PATHS = {
    "mtx": MM + "integer symmetric\n% note\n3 3 2\n2 1 5\n3 2 7\n",
    "dimacs": "c note\np sp 3 2\nc\na 1 2 5\nc more\na 2 3 7\n",
    "metis": "% note\n3 2 1\n2 5\n% more\n1 5 3 7\n2 7\n",
    "konect": "% sym posweighted\n% 2 3 3\n1 2  5\n2\t3 7 1500000000\n",
    "edges": "# note\n1 2 5\n\n2\t3  7 # more\n",
    "csv": "source,target,weight\n1,2,5\n2,3,7\n",
}
DISTANCES = {"1": "0", "2": "5", "3": "12"}


class Recognising(GraphTest):
    def test_content_beats_the_name(self):
        for kind, text in PATHS.items():
            for name in "g", "g.mtx", "g.gr", "g.graph", "g.csv":
                with self.subTest(kind=kind, name=name):
                    self.assertEqual(self.distances(text, name=name), DISTANCES)
            self.assertEqual(self.json("graph", "info", stdin=text)["format"], kind)
            self.assertEqual(self.distances(text, "--input-format", kind), DISTANCES)

    def test_as_files_are_saved(self):
        for kind, text in PATHS.items():
            zstd = subprocess.run(["zstd", "-c"], input=text.encode(), capture_output=True)
            saved = [text.replace("\n", end) for end in ("\r\n", "\r", "\r\r\n", " \n")]
            saved += ["\ufeff" + text, text.rstrip(), text + "\n\n", "\n" + text, text + "\x1a"]
            saved += [text.encode("utf-16"), gzip.compress(text.encode()), zstd.stdout]
            for content in saved:
                with self.subTest(kind=kind, content=content):
                    self.assertEqual(self.distances(content), DISTANCES)

    def test_the_name_breaks_a_tie(self):
        triangle = "3 3\n2 3\n1 3\n1 2\n"
        self.assertEqual(self.info(self.write("g.graph", triangle)), (3, 3, False))
        self.assertEqual(self.info(self.write("g.el", triangle)), (3, 4, True))
        self.bad(triangle, "--input-format metis or edges")
        ring = "20 20\n" + "".join(f"{(v - 1) % 20 + 1} {(v + 1) % 20 + 1}\n" for v in range(20))
        self.assertEqual(self.info(stdin=ring), (20, 20, False))

    def test_other_kinds_of_file(self):
        archive = io.BytesIO()
        with tarfile.open(fileobj=archive, mode="w:gz") as tar:
            tar.addfile(tarfile.TarInfo("out.g"))
        self.bad(archive.getvalue(), "tar archive")
        self.bad(gzip.compress(b"1 2\n" * 99)[:-9], "gzip data is damaged")
        self.bad(bytes(range(32)) * 9, "is not text")
        self.bad('<?xml version="1.0"?>\n<graphml>\n', "XML")
        self.bad("graph [\n node [\n", "GML")
        self.bad(to_npy("<i8", [1, 2, 2, 3] * 99), "a NumPy array")
        self.bad("*Vertices 2\n*Edges\n1 2\n", "Pajek")
        self.bad("digraph G {\na -> b\n}\n", "Graphviz")
        self.bad('{"nodes": [1, 2]}\n', "JSON")
        self.refused("graph", "info", "absent", saying="cannot read absent")

    def test_an_empty_file(self):
        self.assertEqual(self.info(stdin=""), (0, 0, True))
        self.assertEqual(self.rows("dfs", stdin="source,target\n"), [])
        self.bad("# nothing\n", "no vertex to start from")

    def test_directed_makes_two_edges_of_one(self):
        for kind in "mtx", "metis", "konect":
            self.assertEqual(self.info("--directed", stdin=PATHS[kind]), (3, 4, True))
            back = self.distances(PATHS[kind], "--directed", "--source", 3)
            self.assertEqual(back, {"1": "12", "2": "7", "3": "0"})

    def test_a_negative_weight_has_its_line(self):
        lines = {"mtx": 5, "dimacs": 6, "metis": 5, "konect": 4, "edges": 4, "csv": 3}
        for kind, text in PATHS.items():
            self.bad(text.replace("7", "-7"), f"g.txt, line {lines[kind]}: the weight -7 is neg")
            self.assertEqual(column(self.rows("bfs", "g.txt"), "depth"), list("012"))


class MatrixMarket(GraphTest):
    def test_fields_and_symmetries(self):
        stored_zero = MM + "real general\n3 3 3\n1 2 0\n2 3 +1.5E1\n1 1 4\n"
        self.assertEqual(self.distances(stored_zero), {"1": "0", "2": "0", "3": "15"})
        for kind, entry in ("complex hermitian", "2 1 1 -1"), ("real skew-symmetric", "2 1 3"):
            text = f"{MM}{kind}\n2 2 1\n{entry}\n"
            self.assertEqual(self.info(stdin=text), (2, 1, False))
            self.bad(text, ["line 1", "--unweighted"])
            self.assertEqual(self.distances(text, "--unweighted"), {"1": "0", "2": "1"})

    def test_fortran_exponents(self):
        wanted = {"1": "0", "2": "1.5"}
        for value in "+1.5D+00", "15d-1":
            self.assertEqual(self.distances(f"{MM}real general\n2 2 1\n1 2 {value}\n"), wanted)
            self.assertEqual(self.info("g.txt"), (2, 1, True))
            dense = f"{ARRAY}real general\n2 2\n0.0D0\n0\n{value}\n0\n"
            self.assertEqual(self.distances(dense), wanted)
            self.assertEqual(self.info("g.txt"), (2, 1, True))

    def test_arrays_go_by_columns(self):
        general = ARRAY + "integer general\n3 3\n" + "\n".join("000500070")
        self.assertEqual(self.info(stdin=general), (3, 2, True))
        self.assertEqual(self.distances(general), DISTANCES)
        self.assertEqual(
            self.distances(ARRAY + "real symmetric\n3 3\n" + "\n".join("050070")), DISTANCES
        )
        skew = ARRAY + "real skew-symmetric\n3 3\n0\n1\n1\n"
        self.assertEqual(self.distances(skew, "--unweighted"), {"1": "0", "2": "2", "3": "1"})
        self.bad(general + "\n0\n", "line 12: line 2 promises only 9")

    def test_rectangles(self):
        text = MM + "pattern general\n2 3 2\n1 3\n2 3\n"
        self.bad(text, ["line 2", "2 by 3", "--bipartite"])
        found = self.distances(text, "--bipartite", "--source", "R3")
        self.assertEqual(found, {"L1": "1", "L2": "1", "R1": "", "R2": "", "R3": "0"})
        self.bad(text, 'no vertex "L3"', "--bipartite", "--source", "L3")

    def test_faults(self):
        head = MM + "real general\n3 3 2\n1 2 1\n"
        self.bad(head, ["line 2", "promises 2 entries", "line 3 after 1", "--partial"])
        self.assertEqual(self.info("--partial", stdin=head), (3, 1, True))
        for action in "bfs", "sssp":
            self.bad(head + "2 3", ["line 4", "2 fields"], action=action)
            self.bad(head + "2 3 x\n", ["line 4", '"x"'], action=action)
        self.bad(head + "2 3 1,5\n", ["line 4", "finite"])
        self.bad(head + "2 3 nan\n", ["line 4", "finite"])
        self.assertEqual(self.info("g.txt"), (3, 2, True))
        self.bad(head + "2 3 1 1\n", ["line 4", "4 fields"])
        self.bad(head + "2 3 1\n\n3 1 1\n", ["line 6", "only 2 entries"])
        for vertex in "0", "4", "-1", "1.5", "4294967297", "9" * 30, "x":
            self.bad(f"{head}1 {vertex} 1\n", ["line 4", f'"{vertex}" is out of range', "1 to 3"])
        self.bad(MM + "real\n", ["line 1", "banner"])
        self.bad(MM + "real general\n", ["line 2", "ends"])
        self.bad(MM + "real general\n3 3\n", ["line 2", "rows, columns and entries"])
        self.bad("3 3 1\n1 2 1\n", "line is missing", name="g.mtx")

    def test_promises_past_any_memory(self):
        self.bad(MM + f"pattern general\n{2**40} {2**40} 1\n1 2\n", ["line 2", "the limit is"])
        self.bad(MM + f"pattern general\n3 3 {10**15}\n1 2\n", ["line 2", "MiB of memory"])
        self.bad(f"p sp 3 {10**30}\n", ["line 1", "MiB of memory"])
        self.bad(f"{2**31} 1\n2\n1\n", ["line 1", "the limit is"], name="g.graph")


class Dimacs(GraphTest):
    def test_other_problems(self):
        self.assertEqual(self.info(stdin="c\np edge 4 2\nn 1 9\ne 1 2\ne 2 3\n"), (4, 2, False))
        self.assertEqual(self.info(stdin="p tw 4 2\n1 2\nc\n2 3\n"), (4, 2, False))
        self.assertEqual(self.distances("p max 3 2\nn 1 s\nn 3 t\na 1 2 5\na 2 3 7\n"), DISTANCES)

    def test_colouring_files(self):
        twice = "p edge 3 4\nd 2 L2\nv 0.5 1\nx R 2\ne 1 2\ne 2 3\n"
        self.assertEqual(self.info(stdin=twice), (3, 2, False))
        self.assertIn("both its ends", self.notes(twice))
        self.bad(twice.replace("3 4", "3 5"), "cut short")

    def test_vertices_named_as_its_letters(self):
        self.assertEqual(self.names("c a\np c\na 1\n"), ["1", "a", "c", "p"])

    def test_faults(self):
        self.bad("c\np sp 3 2\na 1 2 5\n", ["line 2", "promises 2 arcs"])
        self.bad("p sp 3 1\na 1 4 5\n", ["line 2", "out of range"])
        self.bad("p sp 3 1\na 1 2\n", ["line 2", "cut short"])
        self.bad("p sp 3 1\np sp 3 1\n", ["line 2", "not an edge"])
        self.bad("c\na 1 2 5\n", ["line 2", "problem line"])
        self.bad("p aux sp co 3\nv 1 5 5\n", ["line 1", "problem line"])


class Metis(GraphTest):
    def test_vertex_sizes_and_weights(self):
        for form, lead in ("11", "9 "), ("011 2", "9 8 "), ("101", "9 "), ("111 2", "9 8 0 "):
            text = f"3 2 {form}\n{lead}2 5\n{lead}1 5 3 7\n{lead}2 7\n"
            self.assertEqual(self.distances(text), DISTANCES)
        self.assertEqual(self.info(stdin="3 2 10\n9 2\n9 1 3\n9 2\n"), (3, 2, False))

    def test_blank_lines_are_vertices(self):
        self.assertEqual(self.distances("4 1\n3\n\n1\n"), {"1": "0", "2": "", "3": "1", "4": ""})
        self.assertEqual(self.info(stdin="3 0\n\n\n\n"), (3, 0, False))

    def test_a_line_longer_than_a_piece(self):
        leaves = 200000
        hub = " ".join(map(str, range(2, leaves + 2)))
        self.write("star", f"{leaves + 1} {leaves}\n{hub}\n" + "1\n" * leaves)
        self.assertEqual(
            self.info("star", env={"OMP_NUM_THREADS": "1"}), (leaves + 1, leaves, False)
        )

    def test_faults(self):
        def bad(text, saying):
            self.bad(text, saying, name="g.graph")

        bad("5 4\n2\n1 3\n", ["line 1", "promises 5 vertices", "cut short"])
        self.bad("5 4\n2\n1 3\n", "promises 5 vertices")
        bad("3 5\n2\n1 3\n2\n", ["line 1", "promises 5 edges", "4 neighbours"])
        bad("3 2\n2\n1 4\n2\n", ["line 3", "out of range"])
        bad("3 3\n2 3\n1 9\n1 2\n", ["line 3", "out of range"])
        bad("1000 5\n", ["line 1", "promises 1000 vertices"])
        bad("2 1\n2\n1\n1\n", ["line 4", "only 2 vertices"])
        bad("3 2 1\n2 5\n1 5 3\n2 7\n", ["line 3", "no weight"])
        bad("3 2 1\n2 5\n1 5 3 7\n2 8\n", ["line 3", "vertices 2 and 3"])
        bad("3 2 10\n1 2\n\n1 2\n", ["line 3", "before a vertex's neighbours"])
        bad("3 2 7\n2\n1 3\n2\n", ["line 1", "not a METIS header"])
        bad("3 2\n2\n1 3\n1\n", ["line 2", "vertices 1 and 3", "--directed"])
        self.assertEqual(self.info("g.graph", "--directed"), (3, 4, True))


class Konect(GraphTest):
    def test_forms(self):
        self.assertEqual(self.info(stdin="% asym unweighted\n5 9\n9 5\n"), (2, 2, True))
        self.assertEqual(self.info(stdin="%sym positive\n% 9 9 9\n5 9\n9 5\n"), (2, 1, False))
        for sizes in "", "% 2 2 3\n":
            found = self.distances(f"% bip unweighted\n{sizes}1 1\n2 1\n2 3\n", "--source", "R1")
            self.assertEqual(found, {"L1": "1", "L2": "1", "R1": "0", "R3": "2"})

    def test_faults(self):
        self.bad("% sym unweighted\n% 3 3 3\n1 2\n", ["line 2", "promises 3 edges"])
        self.bad("% sym unweighted\n% 1 3 3\n1 4\n", ["line 3", "out of range"])
        self.bad("% asym dynamic\n1 2 +1 9\n1 2 -1 10\n", ["line 1", "removes edges"])
        self.assertEqual(self.info("g.txt", "--input-format", "edges"), (2, 1, True))


class Usage(GraphTest):
    def test_generators_read_back(self):
        for words in "kronecker --scale 6", "uniform --vertices 50", "tree --vertices 40":
            gen = ["graph", "gen", *words.split(), "--undirected", "--max-weight", 9]
            made = self.json(*gen, "-o", "g.mtx.gz")
            self.assertEqual(self.info("g.mtx.gz"), tuple(made.values()))
            self.assertEqual(gzip.decompress(self.read("g.mtx.gz")), self.ok(*gen))
            self.assertNotEqual(self.ok(*gen, "--seed", 2), self.ok(*gen))
            far = [d for d in column(self.rows("sssp", "g.mtx.gz", "-s", 1), "distance") if d]
            for name in "g.el", "g.csv":
                self.ok(*gen, "-o", name)
                rows = self.rows("sssp", name, "-s", 0, "--undirected")
                self.assertEqual([d for d in column(rows, "distance") if d], far)
        grid = self.ok("graph", "gen", "grid", "--width", 2, "--output-format", "csv")
        self.assertEqual(grid, b"source,target\n0,1\n0,2\n1,3\n2,3\n")

    def test_wrong_usage(self):
        self.write("g", PATHS["mtx"])
        for words, saying in {
            "g": "graph takes info",
            "bfs g --order stack": "bfs takes no --order",
            "info g --scale 3": "info takes no --scale",
            "bfs g --directed --undirected": "not both",
            "bfs g --from-column 1": "no columns",
            "gen": "name one",
            "gen grid": "needs --width",
            "gen tree --vertices 3 --scale 3": "takes no --scale",
            "gen tree --vertices 3 --source 1": "takes no --source",
            "gen tree --vertices 3 --json": "needs -o",
        }.items():
            self.refused("graph", *words.split(), code=2, saying=saying)
        self.refused("graph", "topo", "g", saying="undirected")
        self.refused("graph", "bfs", "g", "-t", 4, saying='g has no vertex "4": its 3 names go')


if __name__ == "__main__":
    main()
