"""What all commands share: parsing, help, exit codes and the output file."""

import json
import os
import re
import resource
import shlex
import stat
import subprocess
import threading

from command import WARPKIT, CommandTest, has_gpu, main


class Usage(CommandTest):
    def test_every_command_has_help_with_examples(self):
        listing = self.ok("--help").decode().split("Commands:\n")[1].split("\n\n")[0]
        names = re.findall(r"^  (\w+)", listing, re.MULTILINE)
        self.assertIn("devices", names)
        for name in names:
            text = self.ok(name, "--help").decode()
            self.assertIn(f"Examples:\n  warpkit {name}", text)
            self.assertIn("--device", text)
            self.assertEqual(self.ok("help", name).decode(), text)

    def test_examples_in_the_help_use_options_that_exist(self):
        for name in re.findall(r"(?m)^  (\w+)  ", self.ok("--help").decode()):
            for line in re.findall(r"(?m)^  warpkit (.*)", self.ok(name, "--help").decode()):
                self.ok("--help", *shlex.split(line))

    def test_version(self):
        self.assertRegex(self.ok("--version"), rb"^warpkit \d+\.\d+\.\d+\n$")

    def test_wrong_usage_exits_with_2(self):
        self.refused(code=2, saying="a command is needed")
        self.refused("devcies", code=2, saying="did you mean devices")
        self.refused("devices", "--verbos", code=2, saying="did you mean --verbose")
        self.refused("devices", "extra", code=2, saying='unexpected argument "extra"')
        self.refused("devices", "-o", code=2, saying="-o needs a value")
        self.refused("devices", "--json=1", code=2, saying="takes no value")
        self.refused("devices", "--device", "tpu", code=2, saying="gpu:N, opencl or opencl:N")

    def test_habits_from_other_programs_get_the_way_here(self):
        for words, advice in (
            ("sort --column 5", "use --by"),
            ("sort -kname", "names go with --by"),
            ("reduce -t,", "use --delimiter"),
            ("sort -n --by x", "cannot go with --by"),
            ("sort --desc", "--reverse"),
            ("sort --threads 4", "OMP_NUM_THREADS"),
            ("sort -top 3", "did you mean --top"),
            ("reduce --by x", "use --column"),
            ("occupancy k.cu -Iinclude", "after --"),
            ("occupancy k.cu -DTILE=32", "after --"),
            ("mean", "warpkit reduce FILE --op mean"),
            ("bfs", "warpkit graph bfs"),
            ("version", "--version"),
            ("flow case.ini out", "put -o before it"),
            ("flow case.ini -o -", "takes a folder"),
            ("merge - -", "only one"),
            ("sort -o a -o b", "one --output"),
            ("sort --header --no-header", "contradicts"),
            ("reduce -c a -c b", "one --column"),
        ):
            with self.subTest(words):
                self.refused(*words.split(), code=2, saying=advice)

    def test_short_options_may_share_a_dash(self):
        self.ok("sort", "-ruoout", stdin="1\n2\n1\n")
        self.assertEqual(self.read("out"), b"2\n1\n")
        self.refused("sort", "-ro", code=2, saying="needs a value")

    def test_operands_may_begin_with_a_dash(self):
        for formula in ("-x", "-abs(x)", "-(x)", "-hypot(x,0)"):
            self.assertAlmostEqual(float(self.ok("integrate", formula, "--over", "x=0:2")), -2)
        self.write("-x", "4\n")
        self.assertEqual(self.ok("axpy", "-.5", "--", "-x", "-x"), b"2\n")

    def test_ranges_may_share_one_over(self):
        apart = self.ok("integrate", "x*y*y", "--over", "x=0:2", "--over", "y=0:3", "-n", 64)
        self.assertEqual(self.ok("integrate", "--over", "x=0:2", "y=0:3", "x*y*y", "-n", 64), apart)

    def test_help_explains_choices(self):
        self.assertRegex(self.ok("gen", "--help").decode(), "organ-pipe +rising to the middle")

    def test_waiting_for_the_keyboard_is_announced(self):
        for words in (["sort"], ["reduce"], ["graph", "info"]):
            keyboard, terminal = os.openpty()
            os.write(keyboard, b"1 2\n\4\4" if "graph" in words else b"1\n\4\4")
            done = subprocess.run(
                [WARPKIT, *words], stdin=terminal, capture_output=True, timeout=60
            )
            os.close(keyboard)
            os.close(terminal)
            self.assertEqual(done.returncode, 0)
            self.assertIn(b"Ctrl-D", done.stderr)
        self.assertEqual(self.warpkit("sort", stdin="1\n").stderr, "")

    def test_verbose_shows_the_making_of_keys(self):
        self.assertRegex(self.warpkit("gen", 9, "-v").stderr, r"^generate +cpu .* ms  uniform\n")

    def test_a_missing_gpu_exits_with_3(self):
        self.refused("devices", "--device=gpu:99", code=3)

    def test_devices_lists_a_gpu_or_says_why_not(self):
        found = self.json("devices", env={"OMP_NUM_THREADS": "3"})
        self.assertEqual(found["cpu"]["threads"], 3)
        self.assertEqual(any(gpu["usable"] for gpu in found["gpus"]), has_gpu())
        self.assertTrue(found["gpus"] or found["gpu_problem"])


class Output(CommandTest):
    def assert_holds_result(self, content):
        self.assertIn("cpu", json.loads(content))

    def test_a_replaced_file_keeps_its_permissions(self):
        self.write("out", "old")
        (self.folder / "out").chmod(0o640)
        self.assertEqual(self.ok("devices", "--json", "-o", "out"), b"")
        self.assert_holds_result(self.read("out"))
        self.assertEqual(stat.S_IMODE((self.folder / "out").stat().st_mode), 0o640)
        self.assertEqual(os.listdir(self.folder), ["out"])

    def test_a_new_file_obeys_the_umask(self):
        self.ok("devices", "-oout", umask=0o027)
        self.assertEqual(stat.S_IMODE((self.folder / "out").stat().st_mode), 0o640)

    def test_a_link_is_followed_even_to_a_file_not_there_yet(self):
        (self.folder / "sub").mkdir()
        (self.folder / "sub/link").symlink_to("real")
        for _ in range(2):
            self.ok("devices", "--json", "-o", "sub/link")
            self.assertTrue((self.folder / "sub/link").is_symlink())
            self.assert_holds_result(self.read("sub/real"))

    def test_dev_stdout_appends_where_the_shell_does(self):
        self.write("log", "before\n")
        with open(self.folder / "log", "ab") as log:
            self.ok("devices", "-o", "/dev/stdout", stdout=log)
        self.assertTrue(self.read("log").startswith(b"before\ncpu"))

    def test_a_fifo_stays_a_fifo(self):
        os.mkfifo(self.folder / "fifo")
        got = []
        reader = threading.Thread(target=lambda: got.append(self.read("fifo")), daemon=True)
        reader.start()
        self.ok("devices", "--json", "-o", "fifo")
        reader.join(10)
        self.assert_holds_result(got[0])
        self.assertTrue((self.folder / "fifo").is_fifo())

    def test_a_failed_write_leaves_the_old_file(self):
        def little_room():
            # LLVM's OpenMP cannot start without a file of 1 KiB.
            resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

        self.write("out", "old")
        report = ["occupancy", "--cc", "9.0", "--threads", 256, "--regs", 48, "--curves"]
        for command in (report, ["gen", 1000]):
            self.refused(*command, "-o", "out", saying="cannot write out", preexec_fn=little_room)
            self.assertEqual(self.read("out"), b"old")
            self.assertEqual(os.listdir(self.folder), ["out"])

    def test_a_name_does_not_promise_another_format_in_silence(self):
        for command in (["histogram"], ["reduce"], ["graph", "bfs"]):
            text = "1 2\n" if "graph" in command else "1\n"
            self.refused(*command, "-o", "out.npy", stdin=text, code=2, saying="writes text")
        self.assertEqual(os.listdir(self.folder), [])
        done = self.warpkit("sort", "-o", "out.xlsx", stdin="2\n1\n")
        self.assertIn("writes no .xlsx files", done.stderr)
        self.assertEqual(self.read("out.xlsx"), b"1\n2\n")

    def test_unwritable_outputs_name_the_cause(self):
        self.refused("devices", "-o", "no/out", saying=["no/out", "No such file"])
        self.refused("devices", "-o", ".", saying="Is a directory")
        with open("/dev/full", "wb") as full:
            self.refused("devices", saying="No space left", stdout=full)


if __name__ == "__main__":
    main()
