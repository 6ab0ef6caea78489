"""warpkit occupancy on typed figures, logs and binaries."""

import csv
import gzip
import json
import re
import shutil
import subprocess
import unittest
from html.parser import HTMLParser

from command import DEVICE, CommandTest, main
from cuda_tools import SAMPLES, mock_gpus

LOG = (SAMPLES / "ptxas.log").read_text()
on_cpu = unittest.skipUnless(DEVICE == "cpu", "needs no GPU")


def entry(name, usage, arch="sm_80"):
    return (
        f"ptxas info    : Compiling entry function '{name}' for '{arch}'\n"
        f"ptxas info    : Used {usage}\n"
    )


class OccupancyTest(CommandTest):
    def kernels(self, *arguments, **options):
        return self.json("occupancy", *arguments, **options)["kernels"]

    def figures(self, *arguments, fields=("name", "cc", "registers", "shared"), **options):
        return [tuple(k[f] for f in fields) for k in self.kernels(*arguments, **options)]


@on_cpu
class Typed(OccupancyTest):
    def test_the_report_has_six_parts_advice_and_curves(self):
        query = "--cc=1.0", "--threads=128", "--regs=12", "--curves"
        text = self.ok("occupancy", *query).decode()
        parts = "Input.*Limits of.*Allocation.*Blocks allowed.*Occupancy.*GPUs found.*Advice"
        self.assertRegex(text, re.compile(parts, re.S))
        self.assertRegex(text, r"Occupancy +83%\n +Limited by +registers")
        self.assertIn("shed 2 registers, to 10. __launch_bounds__(128, 6)", text)
        self.assertIn("not always faster", text)
        self.assertEqual(text.count("@ this launch"), 3)
        (kernel,) = self.kernels(*query)
        self.assertEqual((kernel["blocks_per_sm"], kernel["limited_by"]), (5, ["registers"]))
        self.assertIn([128, kernel["occupancy"]], kernel["curves"]["threads"]["points"])

    def test_every_option_reaches_the_model(self):
        for options, blocks in [
            ("", 32),
            ("--smem 20K", 10),
            ("--smem 10K --dynamic-smem 90K", 2),
            ("--dynamic-smem 90K --no-opt-in", 0),
            ("--smem 20K --carveout 25", 3),
            ("--barriers 5", 12),
            ("--max-threads 32", 0),
        ]:
            query = f"--cc sm_90a --threads 64 --regs 16 {options}".split()
            self.assertEqual(self.kernels(*query)[0]["blocks_per_sm"], blocks, options)
        (kernel,) = self.kernels("--cc=90", "--threads=256", "--regs=32", "--grid=900", "--sms=100")
        self.assertEqual(kernel["waves"], 1.125)
        self.assertEqual(self.kernels("--cc", 120, "--threads", 32)[0]["blocks_per_sm"], 24)

    def test_wrong_usage(self):
        for options, words in [
            ("--cc 4.2 --regs 8", "known ones are 1.0, 1.1"),
            ("--regs 8", "--cc"),
            ("--cc 90 --regs 8 --threads 0", "at least 1"),
            ("--cc 90 --regs 8 --carveout 101", "--carveout"),
            ("--cc 90 --regs 8 --threads 2^63", "--threads"),
            ("--cc 90 --regs 8 --min-occupancy half", "50%"),
            ("--cc 90 --regs 8 --device tpu", "--device"),
            ("a.log -- -O3", "no .cu file"),
        ]:
            self.refused("occupancy", *options.split(), code=2, saying=words)


@on_cpu
class MockGpus(OccupancyTest):
    def test_each_kind_of_gpu_gets_a_report(self):
        report = self.json("occupancy", "--regs", 32, "--device=auto", env=mock_gpus("86,90,86"))
        self.assertEqual([k["cc"] for k in report["kernels"]], ["8.6", "9.0"])
        first = report["gpus"][0]
        self.assertEqual(
            (first["name"], first["cores"], first["driver_cuda"]), ("Mock 0", 12800, "13.2")
        )

    def test_a_gpu_newer_than_the_table_is_described_by_its_driver(self):
        log = entry("k", "32 registers", "sm_131")
        self.refused("occupancy", stdin=log, saying=["sm_131", "12.1"])
        report = self.json("occupancy", "--device=auto", stdin=log, env=mock_gpus("131"))
        self.assertEqual(report["kernels"][0]["warps_per_sm"], 128)
        self.assertTrue(report["limits"]["13.1"]["from_driver"])
        self.assertEqual(report["limits"]["13.1"]["carveouts_kib"][-1], 300)

    def test_the_driver_is_asked_only_when_needed(self):
        query = ["occupancy", "--regs", 32]
        self.assertIsNone(
            self.json(*query, "--cc=90", "--device=auto", env=mock_gpus("90"))["gpus"]
        )
        self.assertTrue(self.json(*query, "--cc=80", "--gpus", env=mock_gpus("90"))["gpus"])
        chosen = self.json(*query, "--device=gpu:1", env=mock_gpus("86,90"))
        self.assertEqual([k["cc"] for k in chosen["kernels"]], ["9.0"])
        self.refused(*query, "--device=gpu", env=mock_gpus(""), code=3, saying="finds no GPU")


@unittest.skipUnless(DEVICE == "gpu", "needs a GPU")
class RealGpu(OccupancyTest):
    def test_the_gpus_found_are_those_of_the_runtime_and_of_nvidia_smi(self):
        report = self.json("occupancy", "--regs", 32)
        found, known = report["gpus"][0], self.json("devices")["gpus"][0]
        for field in "name", "cc", "multiprocessors", "memory_bytes", "driver_cuda":
            self.assertEqual(found[field], known[field])
        self.assertEqual(report["kernels"][0]["cc"], known["cc"])
        if shutil.which("nvidia-smi"):
            asked = ["nvidia-smi", "--query-gpu=driver_version", "--format=csv,noheader"]
            self.assertEqual(found["driver"], subprocess.check_output(asked, text=True).split()[0])


@on_cpu
class Logs(OccupancyTest):
    def test_every_row_of_the_outside_logs(self):
        table = self.outside_file("occupancy/logs/expected.csv")
        rows = list(csv.DictReader(table.read_text().splitlines()))
        for name in sorted({row["file"] for row in rows}):
            want = [tuple(row.values())[1:] for row in rows if row["file"] == name]
            fields = "name", "arch", "registers", "shared", "spill_stores"
            got = self.figures(
                table.parent / name, *([] if want[0][1] else ["--cc=52"]), fields=fields
            )
            self.assertEqual([tuple("" if v is None else str(v) for v in k) for k in got], want)

    def test_a_log_as_people_save_it(self):
        def prefixed(prefix):
            return "".join(prefix + line for line in LOG.splitlines(True))

        fields = "name", "arch", "registers", "shared", "spill_stores", "barriers"
        want = self.figures(stdin=LOG, fields=fields)
        self.assertEqual(len(want), 6)
        curly = re.sub(r"'(\w+)'", "\u2018\\1\u2019", LOG).replace(" ", "\u00a0")
        for saved in [
            LOG.replace("\n", "\r\n"),
            LOG.replace("\n", "\r"),
            LOG.rstrip(),
            LOG.encode("utf-8-sig"),
            LOG.replace("\n", "\r\n").encode("utf-16"),
            curly.encode("utf-16-be"),
            curly,
            curly.encode("cp1252"),
            LOG.replace("ptxas", "\033[1;32mptxas\033[0m").replace("\n", "\033[K \n\n"),
            prefixed("2031-01-02T03:04:05.678Z "),
            prefixed("12>  "),
            prefixed("#8 41.20 "),
            LOG + LOG,
            gzip.compress(LOG.encode()),
        ]:
            self.assertEqual(self.figures(self.write("saved", saved), fields=fields), want)

    def test_projects_of_msbuild_may_mix_but_not_unmarked_compilers(self):
        a, b = entry("a", "10 registers").splitlines(), entry("b", "20 registers").splitlines()
        mixed = f"1>{a[0]}\n2>{b[0]}\n1>{a[1]}\n2>{b[1]}\n"
        self.assertEqual(self.figures(stdin=mixed), [("a", "8.0", 10, 0), ("b", "8.0", 20, 0)])
        self.refused("occupancy", stdin=re.sub(r"\d>", "", mixed), saying=["mixed", "-j1"])

    def test_a_linker_without_a_target_has_the_last_word(self):
        link = (
            "nvlink info : Function properties for 'k':\n"
            "nvlink info : used 60 registers, 168 stack, 5024 bytes smem, 0 bytes lmem\n"
        )
        log = entry("k", "24 registers, 4000 bytes smem", "sm_90") + link
        self.assertEqual(self.figures(stdin=log), [("k", "9.0", 60, 4000)])
        self.assertEqual(self.figures("--cc=90", stdin=link), [("k", "9.0", 60, 4000)])
        self.assertEqual(self.figures("--cc=80", stdin=link), [("k", "8.0", 60, 5024)])

    def test_namesakes_with_other_figures_stay_apart(self):
        log = entry("k", "10 registers") + entry("k", "20 registers")
        self.assertEqual(self.figures(stdin=log, fields=["registers"]), [(10,), (20,)])

    def test_a_cut_log_is_never_misread(self):
        log = entry("k", "40 registers, used 2 barriers, 4096 bytes smem").rstrip()
        for cut in "Used 4", "40 reg", "2 barr", ", 40", "bytes sm":
            self.refused("occupancy", stdin=log[: log.rindex(cut) + len(cut)], saying="cut short")

    def test_inputs_without_kernels_say_what_to_do(self):
        self.refused("occupancy", stdin="make: nothing to be done\n", saying="-Xptxas -v")
        self.refused("occupancy", stdin="", saying="-Xptxas -v")
        self.refused("occupancy", "--cc=90", "--threads=64", "--min-occupancy=1", saying="-Xptxas")
        self.refused("occupancy", SAMPLES / "ptx.fatbin", saying=["only PTX", "-arch"])
        self.refused("occupancy", shutil.which("sh"), saying="no CUDA code")
        self.refused("occupancy", "absent.log", saying=["absent.log", "No such file"])
        self.refused("occupancy", ".", saying="Is a directory")
        self.refused("occupancy", "--kernel", "nobody", stdin=LOG, saying="nobody")


@on_cpu
class Binaries(OccupancyTest):
    def test_an_archive_from_a_file_or_a_pipe(self):
        self.write("odd.txt", "odd")
        members = ["odd.txt", SAMPLES / "rdc_lz4.o", SAMPLES / "zstd.fatbin"]
        subprocess.run(["ar", "rcS", "all.a", *members], cwd=self.folder, check=True)
        want = sorted(self.figures(stdin=LOG))
        self.assertEqual(sorted(self.figures("all.a")), want)
        self.assertEqual(sorted(self.figures(stdin=self.read("all.a"))), want)
        self.refused("occupancy", stdin=self.read("all.a")[:-99], saying="cut short")

    def test_a_bound_is_the_default_block_size_and_a_limit(self):
        query = [SAMPLES / "lines.cubin", "--kernel", "bounded"]
        fields = "threads", "threads_from", "blocks_per_sm"
        self.assertEqual(self.figures(*query, fields=fields), [(128, "bound", 16)])
        self.assertEqual(self.figures(*query, "--threads=160", fields=fields), [(160, "given", 0)])

    def test_gcc_format_points_at_the_source_or_else_the_log(self):
        lines = self.ok("occupancy", SAMPLES / "lines.cubin", "--format=gcc").decode()
        self.assertRegex(lines, r"^/project/sample.cu:13: warning: demo::spills<32>.*\[spills\]\n")
        lines = self.ok("occupancy", self.write("build.log", LOG), "--format=gcc").decode()
        self.assertRegex(lines, r"^build.log:2: warning: .*76 bytes")


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = [], [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data


@on_cpu
class Outputs(OccupancyTest):
    def test_names_stay_text(self):
        name = '</title><script>alert("&amp;")</script><img src=x onerror=alert(1)>'
        log = self.write(
            "<b>.log", entry(name, "64 registers") + entry("bell\a\x9b", "8 registers")
        )
        text = self.ok("occupancy", log, "--html", "page.html", "--details").decode()
        self.assertNotRegex(text, "[\a\x9b]")
        page = Page(self.read("page.html").decode())
        self.assertIn(name, page.text)
        self.assertEqual(page.tags.count("svg"), 6)
        self.assertFalse({"script", "img", "link", "b"} & set(page.tags))
        self.assertFalse([v for k, v in page.attributes if k in ("src", "href") and v[0] != "#"])

    def gate(self, log, *options):
        done = self.warpkit("occupancy", "--threads=256", "--json", *options, stdin=log)
        failures = json.loads(done.stdout)["failures"]
        self.assertEqual(done.returncode, 1 if failures else 0)
        return failures

    def test_a_floor_on_occupancy(self):
        log = entry("lean", "32 registers") + entry("fat", "64 registers")
        for floor in "0.5", "50", "50%":
            self.assertEqual(self.gate(log, "--min-occupancy", floor), [])
        (failure,) = self.gate(log, "--min-occupancy", "51%")
        self.assertIn("fat on 8.0: occupancy is 50.0%", failure)

    def test_a_baseline(self):
        self.ok("occupancy", "--threads=256", "--json", "-o", "base.json", stdin=LOG)
        against = "--baseline", "base.json"
        self.assertEqual(self.gate(LOG + entry("new", "255 registers"), *against), [])
        self.assertEqual(self.gate(LOG.replace("76 bytes", "4 bytes"), *against), [])
        (failure,) = self.gate(LOG.replace("Used 8 ", "Used 40 "), *against)
        self.assertIn("barriers(float*) on 8.0: occupancy fell from 100.0% to 75.0%", failure)
        (failure,) = self.gate(LOG.replace("76 bytes", "80 bytes"), *against)
        self.assertIn("spills grew from 76 to 80", failure)
        self.refused("occupancy", *against, stdin=entry("other", "8 registers"), saying="none of")
        for wrong in "{", "[]", '{"kernels": [{"name": 1}]}':
            self.write("base.json", wrong)
            self.refused("occupancy", *against, stdin=LOG, saying="base.json")


if __name__ == "__main__":
    main()
