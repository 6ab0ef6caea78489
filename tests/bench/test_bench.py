"""`warpkit bench`. Verdicts and comparisons are tested on results made up here, never on times."""

import csv
import gzip
import io
import json
from html.parser import HTMLParser

from command import DEVICE, ROOT, CommandTest, main

MODES = ["serial", "parallel", "kernel", "transfers"]
HOSTILE = "<img src=x onerror=document.write(6*7)></p><svg>"


def results(rows, about="made up", noise=0.01):
    """rows maps each size to its four medians; None is over the budget."""
    measured, skipped = [], []
    for size, medians in rows.items():
        for mode, median in zip(MODES, medians, strict=True):
            item = {"size": size, "mode": mode}
            if median is None:
                skipped.append({**item, "outcome": "over budget"})
                continue
            item.update(outcome="measured", runs=30, median=median, traffic_bytes=8 * size)
            item.update(low=median * (1 - noise), high=median * (1 + noise))
            item.update({"watts": 300} if mode == "kernel" else {})
            item.update({"transfer_watts": 100} if mode == "transfers" else {})
            measured.append(item)
    machine = {"cpu": about, "gpu": about, "cpu_threads": 8, "gpu_threads": 1000}
    machine.update(gpu_bandwidth=1e10, gpu_energy="NVML", gpu_idle_watts=70)
    case = {"name": "a/b", "about": about, "unit": "keys"}
    case.update(measurements=measured, skipped=skipped)
    document = {"format": "warpkit-bench", "version": 1, "machine": machine, "cases": [case]}
    return json.dumps(document, indent=1)


CROSSING = {100: (1, 2, 2, 4), 10000: (64, 16, 2, 4), 1000000: (None, 200, 20, 100)}


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.text, self.links = [], "", []
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("href", "src")]

    def handle_data(self, data):
        self.text += data


class Measuring(CommandTest):
    def test_every_format_has_the_same_measurements(self):
        files = ["--save=r.json.gz", "--csv=r.csv", "--html=r.html"]
        table = self.ok("bench", "sort/quick", "scan", "scan", "--sizes=1e3,2^6", *files).decode()
        saved = json.loads(gzip.decompress(self.read("r.json.gz")))
        self.assertEqual([case["name"] for case in saved["cases"]], ["sort/quick", "vector/scan"])
        self.assertEqual(bool(saved["machine"]["gpu"]), DEVICE != "cpu")
        medians = {}
        for case in saved["cases"]:
            on_gpu = DEVICE == "gpu" or (DEVICE, case["name"]) == ("opencl", "vector/scan")
            modes = MODES if on_gpu else MODES[:2]
            got = [(m["size"], m["mode"], m["runs"]) for m in case["measurements"]]
            self.assertEqual(got, [(size, mode, 30) for size in (64, 1000) for mode in modes])
            for m in case["measurements"]:
                self.assertTrue(0 < m["low"] <= m["median"] <= m["high"])
                medians[case["name"], m["size"], m["mode"]] = m["median"]
        rows = csv.DictReader(io.StringIO(self.read("r.csv").decode()))
        rows = [row for row in rows if row["outcome"] == "measured"]
        key = lambda row: (row["name"], int(row["size"]), row["mode"])  # noqa: E731
        self.assertEqual({key(row): float(row["median_ms"]) for row in rows}, medians)
        self.assertEqual(self.ok("bench", "--show=r.json.gz", "--html=again.html").decode(), table)
        self.assertEqual(self.json("bench", "--show=r.json.gz"), saved)
        self.assertEqual(self.read("again.html"), self.read("r.html"))

    def test_names_choose_whole_parts(self):
        def names(*arguments):
            return [case["name"] for case in self.json("bench", "--list", *arguments)["cases"]]

        self.assertEqual(names("min", "graph/bfs"), ["vector/reduce/min", "graph/bfs"])
        self.assertEqual(
            names("compute", "--suite=classic"),
            ["classic/compute/monte-carlo", "classic/compute/primes"],
        )
        subjects = {name.split("/")[0] for name in names()}
        self.assertEqual(
            subjects, {"sort", "merge", "vector", "select", "integrate", "graph", "flow"}
        )

    def test_energy_is_measured_or_said_to_be_unavailable(self):
        got = self.json("bench", "sum", "--sizes=100", "--window=0.5")
        for m in got["cases"][0]["measurements"]:
            source = got["machine"]["cpu_energy" if m["mode"] in MODES[:2] else "gpu_energy"]
            self.assertRegex(source, "^(RAPL|NVML|unavailable: .+)$")
            if source.startswith("unavailable"):
                self.assertIsNone(m["joules"])

    def test_wrong_usage(self):
        for arguments, words in [
            (["sor"], 'no case "sor"'),
            (["--sizes=10,,20"], "--sizes"),
            (["--sizes=0"], "above 0"),
            (["--runs=0"], "runs"),
            (["--budget=-1"], "budget"),
            (["--window=0.1"], "0.5 to 60"),
            (["--compare", "a"], "two files"),
            (["--show=a", "--runs=5"], "--runs does not go with --show"),
            (["--device=tpu"], "unknown device"),
        ]:
            self.refused("bench", *arguments, code=2, saying=words)
        self.refused("bench", "--device=gpu:99", code=3)
        self.refused("bench", "--html=absent/r.html", saying="absent")


class Saved(CommandTest):
    def case(self, rows):
        return self.json("bench", "--show=-", stdin=results(rows))["cases"][0]

    def test_verdicts(self):
        for medians, verdict in [
            ((9, 1, 2, 2), "slowdown"),
            ((1, 9, 2, 2), "slowdown"),
            ((9, 2.02, 2, 2), "too close to call"),
            ((9, 2.2, 2, 2), "moderate"),
            ((9, 6, 2, 2), "moderate"),
            ((None, 6.1, 2, 2), "substantial"),
            ((9, None, 2, 2), None),
        ]:
            got = self.case({10: medians})["measurements"][-1]
            self.assertEqual(got["verdict"], verdict, medians)

    def test_what_follows_from_the_times(self):
        case = self.case(CROSSING)
        self.assertAlmostEqual(case["transfers_break_even"], 1000)
        self.assertAlmostEqual(case["kernel_break_even"], 100 * 100**0.25)
        self.assertIn(
            "wins from about 1,000 keys; at 1,000,000 keys it is 2.0 times as fast",
            case["conclusion"],
        )
        self.assertIn("Transfers take 80%", case["conclusion"])
        got = case["measurements"][7]
        want = {"over_serial": 16, "over_parallel": 4, "per_thread": 0.016, "joules": 0.8}
        want.update(watts=200, items_per_joule=12500, bandwidth_share=0.002)
        for name, value in want.items():
            self.assertAlmostEqual(got[name], value, msg=name)

    def test_break_even_needs_wins_to_the_end(self):
        win, loss = (9, 4, 1, 1), (9, 1, 4, 4)
        for rows, size in [
            ({10: win, 100: win}, 10),
            ({10: win, 100: loss}, None),
            ({10: win, 100: loss, 10000: win}, 1000),
        ]:
            got = self.case(rows)["transfers_break_even"]
            self.assertEqual(got and round(got), size)

    def test_compare_lists_only_changes_beyond_noise(self):
        self.write("a", results({10: (1, 1, 1, 1), 20: (1, 1, 1, 1)}))
        self.write("b", results({10: (1.2, 1.04, 0.5, None)}))
        self.write("noisy", results({10: (1.2, 1.04, 0.9, 1)}, noise=0.3))
        got = self.json("bench", "--compare", "a", "b")
        changes = [(change["mode"], change["change"]) for change in got["changes"]]
        self.assertEqual(changes, [("serial", "slower"), ("kernel", "faster")])
        self.assertEqual((got["unchanged"], got["not_comparable"]), (1, 5))
        self.assertIn(b"2.00 x faster", self.ok("bench", "--compare", "a", "b"))
        self.assertEqual(self.json("bench", "--compare", "a", "b", "--threshold=3")["slower"], 2)
        self.assertEqual(self.json("bench", "--compare", "a", "noisy")["changes"], [])
        self.write("other", results({30: (1, 1, 1, 1)}))
        self.refused("bench", "--compare", "a", "other", saying="share no case")

    def test_the_page_stands_alone_and_text_stays_text(self):
        self.ok("bench", "--show=-", "--html=r.html", stdin=results(CROSSING, HOSTILE))
        page = Page(self.read("r.html").decode())
        self.assertEqual(page.text.count(HOSTILE), 3)
        self.assertEqual(page.tags.count("svg"), 7)
        self.assertFalse({"img", "script", "link"} & set(page.tags))
        self.assertEqual(page.links, ["#case0"])
        for words in ["wins from about 1,000 keys", "over budget", "idle draw 70.0 W", "800 mJ"]:
            self.assertIn(words, page.text)

    def several(self, cases, **more):
        """cases maps each name to its rows."""
        document = json.loads(results({}))
        for name, rows in cases.items():
            document["cases"].append(json.loads(results(rows))["cases"][0] | {"name": name} | more)
        del document["cases"][0]
        return json.dumps(document)

    def test_a_group_is_compared_and_its_best_cpu_code_named(self):
        slow = {10: (80, 40, 1, 2), 100: (800, 400, 10, 20)}
        fast = {10: (2, 1, 1, 2), 100: (8, 4, 1, 2)}
        text = self.several({"x/slow": slow, "x/fast": fast}, group=HOSTILE)
        cases = self.json("bench", "--show=-", "--html=r.html", stdin=text)["cases"]
        self.assertRegex(cases[0]["conclusion"], "faster algorithm, x/fast; .* 5.0 times as slow")
        self.assertNotIn("faster algorithm", cases[1]["conclusion"])
        page = Page(self.read("r.html").decode())
        self.assertEqual(page.text.count(HOSTILE), 1)
        self.assertRegex(page.text, "Time, GPU alone[^\n]* slow\u25cf fast\n")

        cases = {"x/slow": {10: slow[10]}, "x/fast": {10: fast[10]}}
        text = self.several(cases, group="One size", parallel_code="other code")
        self.ok("bench", "--show=-", "--html=r.html", stdin=text)
        source = self.read("r.html").decode()
        self.assertRegex(source, "(?s)Speed, one thread.*slow.*width:2.5%.*fast.*width:100.0%")
        self.assertNotIn("Speed, all threads", source)

    def test_power_is_drawn_against_time(self):
        document = json.loads(results({10: (1, 1, 2, 4)}))
        document["cases"][0]["operation"] = "flop"
        kernel, transfers = document["cases"][0]["measurements"][2:]
        transfers.update(power=[[0.1, 99], [0.2, 101]], operations=1200)
        kernel.update(power=[[0.3, 299]], operations=1200)
        got = self.json("bench", "--show=-", "--html=r.html", stdin=json.dumps(document))
        got = got["cases"][0]["measurements"][2:]
        self.assertEqual([m["power"] for m in got], [kernel["power"], transfers["power"]])
        self.assertEqual([round(m["operations_per_joule"]) for m in got], [2000, 1500])
        for words in ["Power of the GPU", "0.1: 99", "0.3: 299", "flop per joule"]:
            self.assertIn(words, Page(self.read("r.html").decode()).text)
        kernel["power"] = [[1]]
        self.refused("bench", "--show=-", stdin=json.dumps(document), saying='"power"')

    def test_older_results_say_whose_times_they_hold(self):
        cases = {"classic/sort/quick": {10: (1, 1, 1, 1)}}
        self.write("old", self.several(cases))
        self.write("new", self.several(cases, serial_code="", parallel_code=""))
        self.assertIn(b"all threads are of the default sort", self.ok("bench", "--show=old"))
        self.assertNotIn(b"default sort", self.ok("bench", "--show=new"))
        got = self.json("bench", "--compare", "old", "new")
        self.assertEqual(got["unchanged"], 3)

    def test_files_as_they_are_saved(self):
        text = results(CROSSING)
        want = self.ok("bench", "--show=-", stdin=text)
        later = text.replace('"runs"', '"from_a_later_version": [], "runs"')
        for variant in [text.encode("utf-8-sig"), text.encode("utf-16"), later]:
            self.assertEqual(self.ok("bench", "--show", self.write("r", variant)), want)

    def test_results_of_the_first_version_still_open(self):
        path = ROOT / "tests/bench/stored/version-1.json"
        stored = json.loads(path.read_text())["cases"][0]["measurements"][-1]
        got = self.json("bench", "--show", path)["cases"][0]["measurements"][-1]
        self.assertEqual({name: got[name] for name in stored}, stored)

    def test_damaged_files_are_refused(self):
        text = results(CROSSING)
        for content, words in [
            ("", "line"),
            (text[:200], "line"),
            ("[]", "not what"),
            (text.replace('"version": 1', '"version": 2'), "version 2"),
            (text.replace('"median": 64', '"median": "64"'), '"median"'),
            (text.replace('"median": 64,', ""), "lacks its median"),
            (text.replace('"size": 100,', '"size": -1,'), '"size"'),
            (text.replace('"parallel"', '"serial"'), "twice"),
            (text.replace("a/b", "=1+1"), "name"),
        ]:
            self.refused("bench", "--show", self.write("r.json", content), saying=["r.json", words])


if __name__ == "__main__":
    main()
