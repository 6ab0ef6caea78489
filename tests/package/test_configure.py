"""CMake's own variables of the environment choose the CUDA compiler and the architectures."""

import re
import shutil

import command
import outside


class Configured(command.CommandTest):
    def test_the_environment_comes_before_our_search(self):
        nvcc = shutil.which("nvcc") or self.skipTest("there is no nvcc")
        chosen = self.folder / "chosen-nvcc"
        chosen.write_text(f'#!/bin/sh\nexec "{nvcc}" "$@"\n')
        chosen.chmod(0o755)
        parts = [f"-DWARPKIT_{part}=OFF" for part in ["COMMAND", "TESTS", "MPI", "INSTALL_RULES"]]
        configure = ["cmake", "-S", command.ROOT, "-B", self.folder / "out", "-G", "Ninja", *parts]
        outside.run(*configure, CUDACXX=chosen, CUDAARCHS="80;86")
        outside.run(*configure)  # and both are remembered
        cache = dict(re.findall(r"(?m)^(\w+):\w+=(.*)", self.read("out/CMakeCache.txt").decode()))
        self.assertEqual(cache["CMAKE_CUDA_COMPILER"], str(chosen))
        self.assertEqual(cache["CMAKE_CUDA_ARCHITECTURES"], "80;86")


command.main()
