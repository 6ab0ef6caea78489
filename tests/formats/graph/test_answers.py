"""The answers of `warpkit graph`: on published graphs, on tiny cases and on seeded graphs."""

import csv
import hashlib
import heapq
import math
import random

from command import SEED, main
from graph_command import GraphTest, column, in_parallel

MM = "%%MatrixMarket matrix coordinate "

# The outside file of each kind; one of our own; and what each run must give.
CASES = [
    (
        "01-direction.mtx",
        MM + "pattern general\n3 3 2\n2 3\n1 2\n",
        [("bfs --source 1", "depth", "0 1 2"), ("bfs --source 3", "depth", "  0")],
    ),
    (
        "02-big-ids.el",
        "18446744073709551615 9007199254740993\n9007199254740993 5\n",
        [("components", "component", "5 5 5")],
    ),
    (
        "03-snap-sparse.txt",
        "# Nodes: 3 Edges: 2\r\n#A\tB\r\n9003\t9001\r\n9002\t9003\r\n",
        [("components", "vertex", "9001 9002 9003"), ("components", "component", "9001 9001 9001")],
    ),
    (
        "04-hash-names.csv",
        'from,to\na#2,"b, c"\na#1,a#2\n',
        [("dfs --source a#1", "vertex", "a#1 a#2 b, c"), ("info", None, (3, 2, True))],
    ),
    ("05-truncated.mtx", MM + "real general\n3 3 3\n3 1 2\n", [("bfs", "error", "3 entries")]),
    (
        "06a-single-percent.mtx",
        MM[1:] + "pattern symmetric\n3 3 2\n3 2\n2 1\n",
        [("info", None, (3, 2, False)), ("bfs --source 3", "depth", "2 1 0")],
    ),
    (
        "06b-blank-lines.mtx",
        "\n  " + MM.upper() + " REAL\tgeneral\n\n3  3 2\n \n 2 3 12.\n1 2 .015\n\n",
        [("info", None, (3, 2, True)), ("sssp --source 1", "distance", "0 0.015 12.015")],
    ),
    (
        "07-cycle.wel",
        "3 0 1\n2 3 1\n1 2 1\n0 1 1\n",
        [
            ("info --undirected", None, (4, 4, False)),
            ("sssp --undirected --source 0", "distance", "0 1 2 1"),
        ],
    ),
    (
        "08-isolated.mtx",
        MM + "pattern symmetric\n5 5 2\n4 3\n2 1\n",
        [("components", "component", "1 1 3 3 5"), ("bfs --source 0", "error", 'no vertex "0"')],
    ),
    (
        "09-dfs-order.el",
        "1 4\n0 3\n1 3\n0 2\n0 1\n",
        [
            ("dfs --source 0", "vertex", "0 1 3 4 2"),
            ("dfs --source 0", "finish", "4 2 0 1 3"),
            ("dfs --source 0 --variant single-thread", "parent", " 0 1 1 0"),
            ("dfs --source 0 --order stack", "vertex", "0 3 2 1 4"),
        ],
    ),
    (
        "10-no-edges.graph",
        "% three alone\n3 0\n\n\n\n",
        [("dfs --source 2 --all", "vertex", "2 1 3"), ("dfs --source 2", "vertex", "2")],
    ),
    (
        "12-zero-weight.wel",
        "2 1 100\n1 0 0\n",
        [
            ("sssp --undirected --source 0", "distance", "0 0 100"),
            ("sssp --undirected --source 0", "parent", " 0 1"),
        ],
    ),
    (
        "13-dups-overflow.wel",
        "2 3 2000000000\n0 1 4\n1 2 2000000000\n0 1 3\n0 1 9\n",
        [("sssp --source 0", "distance", "0 3 2000000003 4000000003")],
    ),
]


class Cases(GraphTest):
    def check(self, job):
        path, (words, field, wanted) = job
        action, *options = words.split()
        if field == "error":
            self.refused("graph", action, path, *options, saying=[str(path), wanted])
        elif action == "info":
            self.assertEqual(self.info(path, *options), wanted, job)
        else:
            self.assertEqual(
                " ".join(column(self.rows(action, path, *options), field)), wanted, job
            )

    def test_our_own(self):
        files = [(self.write(name, text), runs) for name, text, runs in CASES]
        in_parallel(self.check, [(path, run) for path, runs in files for run in runs])

    def test_outside(self):
        folder = self.outside_file("graphs/cases")
        self.assertEqual(sorted(path.name for path in folder.iterdir()), [c[0] for c in CASES])
        in_parallel(self.check, [(folder / name, run) for name, _, runs in CASES for run in runs])


class Published(GraphTest):
    def check(self, job):
        row, action = job
        path = self.outside_file("graphs/" + row["file"])
        directed = row["directed"] == "1"
        # Only an edge list has to be told.
        told = ["--undirected"] if not directed and path.suffix in (".txt", ".csv") else []
        if action == "info":
            wanted = int(row["vertices"]), int(row["edges"]), directed
            self.assertEqual(self.info(path, *told), wanted, job)
            self.assertEqual(self.info(*told, stdin=path.read_bytes()), wanted, job)
            return
        rows = self.rows(action, path, "--source", row["source"], *told)
        self.assertEqual(len(rows), int(row["reached" if action == "dfs" else "vertices"]), job)
        if action == "dfs":
            names = column(rows, "vertex")
            self.assertEqual("|".join(names[:10]), row["dfs_first10"], job)
            digest = hashlib.sha256("".join(name + "\n" for name in names).encode()).hexdigest()
            self.assertEqual(digest, row["dfs_sha256_nl"], job)
        elif action == "bfs":
            depths = [int(depth) for depth in column(rows, "depth") if depth]
            wanted = [int(row[key]) for key in ("reached", "bfs_max_depth", "bfs_depth_sum")]
            self.assertEqual([len(depths), max(depths), sum(depths)], wanted, job)
        elif action == "components":
            self.assertEqual(len(set(column(rows, "component"))), int(row["wcc"]), job)
        else:
            total = math.fsum(float(cell) for cell in column(rows, "distance") if cell)
            self.assertAlmostEqual(total, float(row["sssp_sum"]), 6, job)

    def test_expected(self):
        with self.outside_file("graphs/expected.csv").open() as file:
            rows = list(csv.DictReader(file))
        self.assertGreaterEqual(len(rows), 12)
        jobs = [(row, action) for row in rows for action in ("info", "dfs", "bfs", "components")]
        in_parallel(self.check, jobs + [(row, "sssp") for row in rows if row["sssp_sum"]])


def recursive_order(neighbours, roots):
    rows, finish = {}, 0
    for root in roots:
        if root in rows:
            continue
        rows[root] = [root, "", 0, None]
        stack = [(root, iter(neighbours[root]))]
        while stack:
            vertex, rest = stack[-1]
            child = next((v for v in rest if v not in rows), None)
            if child is None:
                rows[stack.pop()[0]][3] = finish
                finish += 1
            else:
                rows[child] = [child, vertex, len(stack), None]
                stack.append((child, iter(neighbours[child])))
    return [list(map(str, row)) for row in rows.values()]


def dijkstra(neighbours, source, length):
    found, heap = {}, [(0, source)]
    while heap:
        distance, vertex = heapq.heappop(heap)
        if vertex not in found:
            found[vertex] = distance
            for other, weight in neighbours[vertex].items():
                heapq.heappush(heap, (distance + length(weight), other))
    return found


class Seeded(GraphTest):
    def check(self, kind):
        rng = random.Random(f"{SEED} {kind}")
        draw = {
            "dense": lambda: rng.randrange(400),
            "sparse": lambda: rng.randrange(2**32),
            "wide": lambda: rng.choice([2**63, -(2**62), 10**25]) + rng.randrange(1000),
            "text": lambda: "v" + "".join(rng.choices('aB é"漢,\n#', k=rng.randrange(12))) + "w",
        }[kind]
        pool = [draw() for _ in range(300)]
        edges = [(*rng.choices(pool, k=2), rng.randrange(1, 2**40)) for _ in range(700)]
        with (self.folder / kind).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([("source", "target", "weight"), *edges])
        names = sorted({end for edge in edges for end in edge[:2]})
        neighbours = {name: {} for name in names}
        for one, other, weight in sorted(edges):
            neighbours[one].setdefault(other, weight)
        source = max(names, key=lambda name: len(neighbours[name]))

        rows = self.rows("dfs", kind, "--source", source, "--all")
        wanted = recursive_order(neighbours, [source, *names])
        self.assertEqual([list(row.values()) for row in rows], wanted, kind)
        for action, length in ("bfs", lambda _: 1), ("sssp", lambda weight: weight):
            far = dijkstra(neighbours, source, length)
            parents = {}
            for vertex in sorted(far):
                for other, weight in neighbours[vertex].items():
                    if far[vertex] + length(weight) == far[other]:
                        parents.setdefault(other, vertex)
            wanted = [[str(v), str(far.get(v, "")), str(parents.get(v, ""))] for v in names]
            rows = self.rows(action, kind, "--source", source)
            self.assertEqual([list(row.values()) for row in rows], wanted, (kind, action))

    def test_every_kind_of_name(self):
        in_parallel(self.check, ["dense", "sparse", "wide", "text"])


class Actions(GraphTest):
    ROADS = "a b 1\nb c 1\na c 5\nc d 0.5\ne a 1\n"

    def test_exact_output(self):
        self.write("g", self.ROADS)
        runs = {
            "bfs -s a": "vertex,depth,parent\na,0,\nb,1,a\nc,1,a\nd,2,c\ne,,\n",
            "bfs -s a -t d": "vertex,depth,parent\na,0,\nc,1,a\nd,2,c\n",
            "sssp -s a -t d": "vertex,distance,parent\na,0,\nb,1,a\nc,2,b\nd,2.5,c\n",
            "sssp -s d -t d": "vertex,distance,parent\nd,0,\n",
            "sssp -s a -t d --unweighted": "vertex,distance,parent\na,0,\nc,1,a\nd,2,c\n",
            "dfs -s b": "vertex,parent,depth,finish\nb,,0,2\nc,b,1,1\nd,c,2,0\n",
            "dfs -s a -t b": "vertex,parent,depth,finish\na,,0,3\nb,a,1,2\n",
            "dfs": "vertex,parent,depth,finish\na,,0,3\nb,a,1,2\nc,b,2,1\nd,c,3,0\ne,,0,4\n",
            "components": "vertex,component\na,a\nb,a\nc,a\nd,a\ne,a\n",
            "topo": "vertex\ne\na\nb\nc\nd\n",
        }
        outputs = in_parallel(lambda words: self.ok("graph", *words.split(), "g").decode(), runs)
        self.assertEqual(dict(zip(runs, outputs, strict=True)), runs)

    def test_cycles(self):
        self.write("g", "a b\nb c\nc d\nd b\nd e\n")
        self.assertEqual(column(self.rows("scc", "g"), "component"), list("abbbe"))
        self.refused("graph", "topo", "g", saying="3 edges: b -> c -> d -> b")

    def test_every_variant_on_a_tree(self):
        self.ok("graph", "gen", "tree", "--vertices", 500, "-o", "t.el", "--device", "cpu")
        neighbours = {vertex: [] for vertex in range(500)}
        for line in self.read("t.el").splitlines()[2:]:
            neighbours[int(line.split()[0])].append(int(line.split()[1]))
        listed = self.refused("graph", "dfs", "t.el", "--variant", "?", code=2)
        variants = listed.split(" takes ")[1].split(", not")[0].replace(" or", ",").split(", ")
        self.assertIn("single-thread", variants)
        for rows in in_parallel(lambda v: self.rows("dfs", "t.el", "--variant", v), variants):
            self.assertEqual([list(row.values()) for row in rows], recursive_order(neighbours, [0]))

    def test_json(self):
        self.write("g.csv", 'source,target,weight\n"a""\\\t1",é,18\nz,é,1\n')
        source = 'a"\\\t1'
        about = {"vertices": 3, "edges": 2, "directed": True, "source": source, "reached": 2}
        rows = [
            {"vertex": source, "distance": 0, "parent": None},
            {"vertex": "z", "distance": None, "parent": None},
            {"vertex": "é", "distance": 18, "parent": source},
        ]
        self.assertEqual(self.json("graph", "sssp", "g.csv"), {**about, "rows": rows})
        self.assertEqual(self.json("graph", "sssp", "g.csv", "-o", "out.csv"), about)
        self.assertTrue(self.read("out.csv").endswith('é,18,"a""\\\t1"\n'.encode()))

    def test_no_path(self):
        self.write("g", self.ROADS)
        self.write("old.csv", "kept")
        saying = ['from "a" to "e"', "--undirected"]
        self.refused("graph", "bfs", "g", "-s", "a", "-t", "e", "-o", "old.csv", saying=saying)
        self.assertEqual(self.read("old.csv"), b"kept")


class Measures(GraphTest):
    ROADS = "from,to,km\na,b,5\nb,c,7\nd,c,1\nc,a,3\nc,b,1\ne,f,2\n"

    def table(self, *arguments, text=ROADS):
        return self.ok("graph", *arguments, stdin=text).decode().split()

    def test_degrees(self):
        wanted = ["vertex,degree,in_degree,out_degree", "a,2,1,1", "b,3,2,1", "c,4,2,2", "d,1,0,1"]
        self.assertEqual(self.table("degrees")[:5], wanted)
        self.assertEqual(
            self.table("degrees", "--undirected")[:4], ["vertex,degree", "a,2", "b,2", "c,3"]
        )
        self.assertEqual(self.table("info", text="1 2\n3 2\n")[-4:], ["1", "out,", "2", "in"])

    def test_sizes(self):
        self.assertEqual(
            self.table("components", "--sizes", text="1 2\n3 4\n4 5\n"),
            ["vertex,size", "3,3", "1,2"],
        )
        self.assertEqual(self.table("scc", "--sizes")[1:], ["a,3", "d,1", "e,1", "f,1"])

    def test_several_sources_and_a_radius(self):
        both = "-s", "a", "-s", "d"
        wanted = ["vertex,distance,parent,source", "a,0,,a", "b,2,c,d", "c,1,d,d", "d,0,,d"]
        self.assertEqual(self.table("sssp", *both), [*wanted, "e,,,", "f,,,"])
        self.assertEqual(self.table("sssp", *both, "--radius", 2), wanted)
        self.assertEqual(self.table("sssp", *both, "-t", "b")[1:], ["d,0,,d", "c,1,d,d", "b,2,c,d"])
        self.assertEqual(self.table("bfs", "-s", "d", "--radius", 1.5)[1:], ["c,1,d", "d,0,"])
        self.bad(self.ROADS, "within the radius", *both, "-t", "b", "--radius", 1)
        self.bad(self.ROADS, "one --source", *both, action="dfs", code=2)
        self.bad(self.ROADS, "at least 0", "--radius=-1", action="bfs", code=2)

    def test_pagerank(self):
        """The hub of a star has (1 + d k) / (n (1 + d)), and hands its leaves d of that."""
        self.write("g", "hub a 1\nhub b 3\n")
        hub = (1 + 0.5 * 2) / (3 * 1.5)
        for options, share in ([], 0.5), (["--weighted"], 0.25):
            rows = self.rows("pagerank", "g", "--undirected", "--damping", 0.5, *options)
            ranks = {row["vertex"]: float(row["rank"]) for row in rows}
            self.assertAlmostEqual(ranks["hub"], hub, 9)
            self.assertAlmostEqual(ranks["a"], 0.5 / 3 + 0.5 * hub * share, 9)
        self.assertEqual(column(self.rows("pagerank", "g", "-s", "a"), "rank"), ["1", "0", "0"])

    def test_a_name_stays_text_in_a_spreadsheet(self):
        text = "from,to\n=1+1,-5\n@a,+b\n"
        self.assertEqual(self.names(text), ["-5", "'+b", "'=1+1", "'@a"])
        rows = self.json("graph", "components", "g.txt")["rows"]
        self.assertEqual(column(rows, "vertex"), ["-5", "+b", "=1+1", "@a"])

    def test_many_edges_with_small_weights(self):
        made = self.ok("graph", "gen", "uniform", "--vertices", 100, "--max-weight", 255)
        self.assertEqual(self.rows("sssp", "--source", 1, stdin=made)[0]["distance"], "0")


if __name__ == "__main__":
    main()
