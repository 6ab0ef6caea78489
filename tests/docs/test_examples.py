"""Runs every example in the README and docs/, each in a folder that looks like a built checkout.

On the CPU, `--device gpu` is read as `--device cpu`. On the GPU, only the examples that name or
need one are run. An example that cannot run here is still checked as far as it can be.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import unittest
from pathlib import Path

from command import DEVICE, ROOT, WARPKIT, CommandTest, main
from fixtures import make_fixtures
from pages import examples_in, matches
from ranks import MPI_SETTINGS

BUILD = Path(WARPKIT).parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
IN_CHECKOUT = (ROOT / "Makefile").exists()  # and not in the folder that gpu-check packs
TESTED_ELSEWHERE = {"python.md"}  # by the Python package's tests
PATH = f"{BUILD}:{os.environ['PATH']}:/usr/local/cuda/bin"
PRESENT = {
    "gpu": DEVICE == "gpu",
    "mpi": (BUILD / "warpkit-mpi").exists() and all(map(shutil.which, ["mpirun", "mpicc"])),
    "nvcc": shutil.which("nvcc", path=PATH),
}

PROGRAM = """#include <stddef.h>
#include <stdio.h>
#include <warpkit.h>
{included}
int main(void)
{{
    wk_context *ctx = NULL;
    if (wk_open(&ctx, "{device}") == WK_OK) {{
        {given}
        {code}
    }}
    int failed = *wk_error(ctx) != 0;
    fputs(wk_error(ctx), stderr);
    wk_close(ctx);
    return failed;
}}
"""


def needs_of(example):
    starts_ranks = example.language == "sh" and re.search(r"\bmpi(run|cc)\b", example.code)
    return example.needs | ({"mpi"} if starts_ranks else set())


def commands_in(script):
    """The words of each simple command, without redirections."""
    for line in script.replace("\\\n", " ").splitlines():
        words = shlex.shlex(re.sub(r"\s\d?>+\s*\S+", "", line), posix=True, punctuation_chars=True)
        words.whitespace_split = True
        command = []
        for word in [*words, ";"]:
            if word not in (";", "|", "&&", "||"):
                command.append(word)
            elif command:
                yield command
                command = []


class Examples(CommandTest):
    def setUp(self):
        super().setUp()
        (self.folder / "build").symlink_to(BUILD)
        for name in ("bench", "examples", "include", "scripts"):
            (self.folder / name).symlink_to(ROOT / name)

    def shell(self, script):
        # A program that uses a sanitized library must be sanitized too.
        flags = os.environ.get("WARPKIT_TEST_CFLAGS", "")
        compilers = "".join(f'{c}() {{ command {c} {flags} "$@"; }}; ' for c in ("cc", "mpicc"))
        settings = MPI_SETTINGS if "mpirun" in script else {}
        done = subprocess.run(
            ["bash", "-euo", "pipefail", "-c", compilers + script],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            cwd=self.folder,
            env={**os.environ, **settings, "PATH": PATH, "XDG_CACHE_HOME": f"{self.folder}/cache"},
            timeout=120,
        )
        self.assertEqual(done.returncode, 0, f"\n{script}\n{done.stdout[-2000:]}{done.stderr}")
        return done.stdout

    def run_sh(self, example):
        script = example.given + example.code
        return self.shell(script.replace("--device gpu", f"--device {DEVICE}"))

    def run_c(self, example):
        self.check_c(example)
        return self.shell("./example")

    def check_c(self, example):
        included = f'#define main unused\n#include "{example.included}"\n#undef main'
        program = PROGRAM.format(
            included=included if example.included else "",
            device=DEVICE,
            given=example.given,
            code=example.code,
        )
        self.write("example.c", example.code if "int main(" in example.code else program)
        self.shell(
            "cc -std=c11 -Wall -Wextra -Werror example.c -Iinclude -Lbuild -lwarpkit"
            ' -Wl,-rpath,"$PWD/build" -o example'
        )

    def run_ini(self, example):
        self.write("case.ini", example.code)
        return self.shell("warpkit flow case.ini --steps 10")

    def run_json(self, example):
        json.loads(example.code)

    def check_sh(self, example):
        """The syntax, make's targets, the scripts named, and warpkit's commands and options."""
        self.shell(f"bash -n {self.write('script', example.code)}")
        for words in commands_in(example.code):
            programs = [i for i, w in enumerate(words) if re.search(r"\bwarpkit(-mpi)?$", w)]
            starts = words[0] in ("mpirun", "srun") or programs[:1] == [0]
            if programs and starts and (PRESENT["mpi"] or "-mpi" not in words[programs[0]]):
                program = BUILD / Path(words[programs[0]]).name
                command, *rest = words[programs[0] + 1 :]
                prefix = "mpirun -n 1 " if "-mpi" in program.name else ""
                self.shell(prefix + shlex.join([str(program), command, "--help", *rest]))
            if words[0] == "make" and IN_CHECKOUT:
                for target in (w for w in words[1:] if re.fullmatch(r"[a-z][\w-]*", w)):
                    self.assertRegex((ROOT / "Makefile").read_text(), f"(?m)^{target}:")
            for word in words:
                if re.match(r"(bench|examples|scripts)/", word):
                    self.assertTrue((ROOT / word).exists(), word)

    def check_quotation(self, example):
        if not IN_CHECKOUT:
            self.skipTest("the sources are not here")
        source = " ".join((ROOT / example.quoted).read_text().split())
        self.assertTrue(" ".join(example.code.split()) in source, f"{example.quoted} has changed")

    def try_example(self, example):
        if example.quoted:
            return self.check_quotation(example)
        lacking = [need for need in needs_of(example) if not PRESENT[need]]
        if example.not_run or lacking:
            if example.language == "sh":
                self.check_sh(example)
            if example.language == "c" and not example.not_run:
                self.check_c(example)
            self.skipTest(example.not_run or f"it needs {lacking[0]}")
        run = getattr(self, f"run_{example.language}", None)
        self.assertTrue(run, f"mark this ```{example.language} block as text, or as not run")
        make_fixtures(self.folder, example.code)
        printed = run(example)
        if example.output is not None:
            self.assertTrue(matches(example.output, printed), f"it prints:\n{printed}")


class Pages(unittest.TestCase):
    def test_links_lead_somewhere(self):
        for page in PAGES if IN_CHECKOUT else []:
            for path, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([\w-]*)\)", page.read_text()):
                target = page.parent / path if path else page
                with self.subTest(page=page.name, link=path, anchor=anchor):
                    self.assertTrue(target.exists())
                    if anchor:
                        headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
                        anchors = [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]
                        self.assertIn(anchor, anchors)

    def test_the_readme_lists_every_page(self):
        for page in PAGES[1:]:
            self.assertIn(f"](docs/{page.name}) |", PAGES[0].read_text())

    def test_names_from_the_library_exist(self):
        name = re.compile(r"\b(?:wk|WK)_\w*[^\W_]\b")
        declared = {n for h in ROOT.glob("include/**/*.h") for n in name.findall(h.read_text())}
        for page in PAGES:
            self.assertEqual(set(name.findall(page.read_text())) - declared, set(), page.name)

    def test_shown_output_is_compared(self):
        (example,) = examples_in("```sh\necho\n```\n\nIt prints:\n\n```output\n1.5 ... ms\n```\n")
        self.assertTrue(matches(example.output, "1.5 in 3 ms\n"))
        self.assertFalse(matches(example.output, "125 in 3 ms\n"))

    def test_a_stale_direction_is_an_error(self):
        for directions in ("`a` becomes `b` -->\n", "needs gpu -->\n\n", "not run -->\n"):
            with self.assertRaises(ValueError):
                examples_in(f"<!-- test: {directions}```sh\necho\n```\n")


def add_examples():
    for page in PAGES:
        for example in [] if page.name in TESTED_ELSEWHERE else examples_in(page.read_text()):
            if DEVICE == "cpu" or "gpu" in example.needs or "--device gpu" in example.code:
                name = f"test_{page.stem.replace('-', '_')}_line_{example.line}"
                setattr(Examples, name, lambda self, example=example: self.try_example(example))


if __name__ == "__main__":
    add_examples()
    main()
