"""warpkit occupancy on .cu files: which flags reach nvcc, and what comes back."""

import json
import os
import signal
import subprocess
import time

from command import WARPKIT, CommandTest, main
from cuda_tools import HERE, mock_gpus, mock_nvcc, needs_nvcc

FIXED = ["-lineinfo", "-fatbin", "--keep", "-Xptxas", "-v", "-o", "unit.fatbin", "unit.cu"]


class SourceTest(CommandTest):
    def database(self, file="k.cu", **command):
        (self.folder / "build").mkdir(exist_ok=True)
        entries = [
            {"directory": "/elsewhere", "file": "k.cu", "command": "nvcc -DELSEWHERE"},
            {"directory": str(self.folder / "build"), "file": f"../{file}", **command},
        ]
        self.write("build/compile_commands.json", json.dumps(entries))


class Flags(SourceTest):
    def flags(self, *arguments, file="k.cu", **options):
        self.write(file, "")
        self.ok("occupancy", "--nvcc", mock_nvcc(self.folder), file, *arguments, **options)
        words = self.read("nvcc.args").decode().splitlines()
        self.assertEqual(words[-len(FIXED) :], FIXED)
        text = " ".join(words[: -len(FIXED)]).replace("-include macros.h", "")
        return " ".join(text.replace(str(self.folder), "~").split())

    def test_a_command_of_cmake(self):
        self.database(
            command="/usr/bin/ccache nvcc -forward-unknown-to-host-compiler -DNDEBUG "
            r"-DNAME=\"a\ b\" --options-file includes.rsp -O3 -std=c++17 -Xcompiler=-fPIC "
            '"--generate-code=arch=compute_80,code=[compute_80,sm_86]" --use_fast_math '
            "-Xptxas -v,-O2 -maxrregcount 40 -MD -MT k.o -MF k.d -x cu -c ../k.cu -o k.o"
        )
        self.write("build/includes.rsp", '-I"../my include" -isystem=/opt/x\n')
        self.assertEqual(
            self.flags(),
            "-gencode=arch=compute_80,code=sm_86 -D NDEBUG -I ~/build/../my include "
            "-isystem /opt/x -O 3 -std c++17 -use_fast_math -Xptxas -O2 -maxrregcount 40",
        )
        self.assertEqual(self.read("nvcc.macros"), b'#define NAME "a b"\n')
        self.assertIn("-D NDEBUG", self.flags(file="header.cuh"))
        self.assertEqual(self.flags("--compile-commands=none"), "")

    def test_the_architecture_comes_from_cc_then_flags_then_database_then_gpus(self):
        def target(number):
            return f"-gencode=arch=compute_{number},code=sm_{number}"

        self.assertEqual(self.flags("--device=auto", env=mock_gpus("86,86")), target(86))
        self.database(arguments=["nvcc", "-arch=compute_75"])
        self.assertEqual(self.flags("--device=auto", env=mock_gpus("86")), target(75))
        self.assertEqual(self.flags("--", "-arch", "sm_80"), target(80))
        self.assertEqual(self.flags("--cc=sm_90a", "--", "-arch=sm_80"), target("90a"))

    def test_flags_that_name_programs_are_taken_only_from_the_user(self):
        unsafe = (
            "-ccbin ./cc --compiler-bindir=./cc -Xcompiler -fplugin=./cc --run -keep-dir=x "
            "-Xptxas -o,x -Xptxas --options-file=x -Xcicc x -I$(x) -I`x` -std=c++17;x -U$x "
            "-arch=sm_$x -optf loop.rsp -ldir x @x.rsp -O -ccbin"
        )
        self.database(arguments=["./cc", *unsafe.split()])
        self.write("build/loop.rsp", "--options-file loop.rsp -ccbin ./cc")
        self.assertEqual(self.flags(), "")
        self.assertEqual(self.flags("--", "-ccbin", "g++-12"), "-ccbin g++-12")

    def test_problems_are_named(self):
        self.write("k.cu", "")
        nvcc = "--nvcc", mock_nvcc(self.folder)
        self.refused("occupancy", "k.cu", "--nvcc=/absent/nvcc", saying=["not found", "CUDACXX"])
        self.refused("occupancy", "absent.cu", *nvcc, saying="No such file")
        self.database(command=None)
        self.refused("occupancy", "k.cu", *nvcc, saying='neither "command" nor')
        self.write("compile_commands.json", "[\n{")
        self.refused("occupancy", "k.cu", *nvcc, saying="compile_commands.json, line 2")

    def test_an_interrupt_stops_nvcc_and_leaves_nothing(self):
        (self.folder / "tmp").mkdir()
        nvcc = mock_nvcc(self.folder, then="sleep 100")
        running = subprocess.Popen(
            [WARPKIT, "occupancy", "--cc=90", "--nvcc", nvcc, self.write("k.cu", "")],
            cwd=self.folder,
            env={**os.environ, "TMPDIR": str(self.folder / "tmp")},
        )
        while not (self.folder / "nvcc.macros").exists() and running.poll() is None:
            time.sleep(0.01)
        running.terminate()
        self.assertEqual(running.wait(30), -signal.SIGTERM)
        self.assertEqual(os.listdir(self.folder / "tmp"), [])


@needs_nvcc
class RealCompiler(SourceTest):
    def test_figures_bounds_spills_and_lines(self):
        report = self.json("occupancy", HERE / "sample.cu", "--cc=8.0", "-p", "none")
        kernels = {k["readable_name"]: k for k in report["kernels"]}
        bounded, spills = kernels["bounded"], kernels["demo::spills<32>(float*, int)"]
        self.assertEqual((bounded["shared"], bounded["threads"], bounded["line"]), (4000, 128, 3))
        self.assertEqual((spills["registers"], spills["line"]), (32, 13))
        self.assertGreater(spills["spill_stores"], 0)

    def test_odd_names_and_macros_stay_text(self):
        marker = self.folder / "ran"
        name = self.write(
            "k \\ $(touch $MARKER) `touch $MARKER` 核.cu",
            "__global__ void k(char *x) { __shared__ volatile char s[sizeof(TEXT)]; "
            "s[threadIdx.x] = 1; *x = s[1]; }",
        )
        text = "$(touch $MARKER),`touch $MARKER`"
        self.database(name, arguments=["nvcc", "-arch=sm_80", f'-DTEXT="{text}"'])
        (kernel,) = self.json("occupancy", name, env={"MARKER": str(marker)})["kernels"]
        self.assertEqual(kernel["shared"], len(text) + 1)
        self.assertEqual(kernel["source"], str(self.folder.resolve() / name))
        self.assertFalse(marker.exists())

    def test_an_error_is_shown(self):
        self.write("k.cu", '\n#include "absent.h"\n')
        self.refused("occupancy", "k.cu", saying=["does not compile", "k.cu:2", "absent.h"])


if __name__ == "__main__":
    main()
