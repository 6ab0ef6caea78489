"""How the CUDA compiler and the architectures are chosen."""

import os
import re
import shutil
import subprocess

import command
import outside

LIBRARY_ALONE = [f"-DWARPKIT_{part}=OFF" for part in ["COMMAND", "TESTS", "MPI", "INSTALL_RULES"]]


class Configured(command.CommandTest):
    def test_the_environment_comes_before_our_search(self):
        nvcc = shutil.which("nvcc") or self.skipTest("there is no nvcc")
        chosen = self.folder / "chosen-nvcc"
        chosen.write_text(f'#!/bin/sh\nexec "{nvcc}" "$@"\n')
        chosen.chmod(0o755)
        configure = ["cmake", "-S", command.ROOT, "-B", self.folder / "out", "-G", "Ninja"]
        configure += LIBRARY_ALONE
        outside.run(*configure, CUDACXX=chosen, CUDAARCHS="80;86")
        outside.run(*configure)  # and both are remembered
        cache = dict(re.findall(r"(?m)^(\w+):\w+=(.*)", self.read("out/CMakeCache.txt").decode()))
        self.assertEqual(cache["CMAKE_CUDA_COMPILER"], str(chosen))
        self.assertEqual(cache["CMAKE_CUDA_ARCHITECTURES"], "80;86")

    def test_a_gpu_that_nvcc_does_not_know(self):
        nvcc = shutil.which("nvcc") or self.skipTest("there is no nvcc")
        known = sorted(map(int, re.findall(r"\d+", outside.run(nvcc, "--list-gpu-arch"))))
        cases = [
            ("6.1", ["6.1 is too old", "CPU and OpenCL only"], None),
            ("6.1\n8.6", ["6.1 is too old"], "86"),
            ("99.0", ["99.0 is newer"], str(known[-1])),
        ]
        for number, (reported, saying, built) in enumerate(cases):
            self.write("nvidia-smi", f"#!/bin/sh\necho '{reported}'\n")
            (self.folder / "nvidia-smi").chmod(0o755)
            out = self.folder / str(number)
            done = subprocess.run(
                ["cmake", "-S", command.ROOT, "-B", out, "-G", "Ninja", *LIBRARY_ALONE],
                env={"PATH": f"{self.folder}:{os.environ['PATH']}"},
                capture_output=True,
                text=True,
            )
            self.assertEqual(done.returncode, 0, done.stderr)
            for words in saying:
                self.assertIn(words, done.stderr)
            commands = (out / "compile_commands.json").read_text()
            self.assertEqual({*re.findall(r"arch=compute_(\d+)", commands)}, {built} - {None})


command.main()
