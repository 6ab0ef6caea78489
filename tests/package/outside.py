"""What a user does with an installed tree, from a folder outside the checkout."""

import os
import random
import re
import shutil
import subprocess
from pathlib import Path

import command
from ranks import MPI_SETTINGS

HERE = Path(__file__).resolve().parent
PROJECT = """cmake_minimum_required(VERSION 3.22)
project(user C)
{finding}
add_executable(shared user.c)
target_link_libraries(shared PRIVATE warpkit::warpkit)
add_executable(static user.c)
target_link_libraries(static PRIVATE warpkit::static)
"""


def run(*words, folder=None, stdin="", **environment):
    """The stdout of a command that must succeed."""
    done = subprocess.run(
        list(map(str, words)),
        cwd=folder,
        input=stdin,
        env={**os.environ, **{name: str(value) for name, value in environment.items()}},
        capture_output=True,
        text=True,
    )
    if done.returncode != 0:
        raise AssertionError(f"{words} gave {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


def needs(path):
    return re.findall(r"NEEDED +(\S+)", run("objdump", "-p", path))


class User(command.CommandTest):
    def setUp(self):
        super().setUp()
        shutil.copy(HERE / "user.c", self.folder)

    def shell(self, line, **environment):
        return run("bash", "-euc", line, folder=self.folder, **environment)

    def check_program(self, name, shared):
        self.assertIn(f"sorted on the {command.DEVICE}", run(self.folder / name, command.DEVICE))
        self.assertEqual("libwarpkit.so.0" in needs(self.folder / name), shared)

    def check_project(self, finding, *settings):
        self.write("CMakeLists.txt", PROJECT.format(finding=finding))
        run("cmake", "-B", "out", *settings, folder=self.folder)
        run("cmake", "--build", "out", "-j", os.cpu_count(), folder=self.folder)
        self.check_program("out/shared", shared=True)
        self.check_program("out/static", shared=False)


class Installed:
    """The tests of a User whose class has a prefix."""

    @property
    def lib(self):
        return next(self.prefix.glob("lib*/**/libwarpkit.so")).parent

    def compile(self, line):
        self.shell(line, PKG_CONFIG_PATH=self.lib / "pkgconfig")

    def test_the_command_sorts(self):
        keys = [random.Random(key).randrange(-(10**9), 10**9) for key in range(5000)]
        self.write("keys.txt", "".join(f"{key}\n" for key in keys))
        sort = [self.prefix / "bin/warpkit", "sort", "--device", command.DEVICE]
        printed = run(*sort, "keys.txt", folder=self.folder)
        self.assertEqual(list(map(int, printed.split())), sorted(keys))

    def test_pkg_config_shared(self):
        self.compile(
            "cc user.c $(pkg-config --cflags --libs warpkit) "
            '-Wl,-rpath,"$(pkg-config --variable=libdir warpkit)" -o user'
        )
        self.check_program("user", shared=True)

    def test_pkg_config_static(self):
        self.compile("cc user.c $(pkg-config --cflags --libs warpkit-static) -o user")
        self.check_program("user", shared=False)

    def test_pkg_config_with_everything_static(self):
        if command.DEVICE == "gpu":
            self.skipTest("a program without the dynamic loader cannot load the driver")
        if "-lgomp" not in (self.lib / "pkgconfig/warpkit.pc").read_text():
            self.skipTest("LLVM's OpenMP comes without an archive")
        self.compile("cc -static user.c $(pkg-config --static --cflags --libs warpkit) -o user")
        self.check_program("user", shared=False)

    def test_the_static_library_goes_into_a_shared_one(self):
        self.compile(
            "cc -shared -fPIC user.c $(pkg-config --cflags --libs warpkit-static) -o libuser.so; "
            'cc -L. -luser -Wl,-rpath,"$PWD" -o user'
        )
        self.check_program("user", shared=False)

    def test_the_static_library_lives_beside_a_programs_own_cuda(self):
        if not shutil.which("nvcc"):
            self.skipTest("there is no nvcc")
        self.write("own.cu", "__global__ void own() {}\nvoid launch() { own<<<1, 1>>>(); }\n")
        self.compile(
            "nvcc -rdc=true own.cu user.c $(pkg-config --cflags --libs warpkit-static) -o user"
        )
        self.check_program("user", shared=False)

    def test_find_package(self):
        self.check_project(
            "find_package(warpkit 0.1 REQUIRED)", f"-DCMAKE_PREFIX_PATH={self.prefix}"
        )

    def test_an_unknown_component_is_refused(self):
        finding = "find_package(warpkit REQUIRED COMPONENTS mip)"
        with self.assertRaisesRegex(AssertionError, "component mip is not available"):
            self.check_project(finding, f"-DCMAKE_PREFIX_PATH={self.prefix}")

    def test_only_public_names_are_exported(self):
        for library in [*self.lib.glob("libwarpkit*.so"), *self.lib.glob("libwarpkit*.a")]:
            scope = "--dynamic" if library.suffix == ".so" else "--extern-only"
            listing = run("nm", "--defined-only", "--format=just-symbols", scope, library)
            names = [name for name in listing.split() if not name.endswith(":")]
            self.assertIn("wk_sort", names)
            self.assertEqual([name for name in names if not name.startswith("wk_")], [], library)

    def test_link_lines_name_no_toolkit_and_no_checkout(self):
        for path in [*self.lib.glob("pkgconfig/*"), *self.lib.glob("cmake/warpkit/*")]:
            self.assertNotRegex(path.read_text(), f"(?i)cuda|{re.escape(str(command.ROOT))}", path)

    def test_over_ranks(self):
        if not (self.prefix / "bin/warpkit-mpi").exists():
            self.skipTest("built without MPI")
        shutil.copy(self.prefix / "share/doc/warpkit/examples/mpi_sort.c", self.folder / "user.c")
        self.compile("mpicc user.c $(pkg-config --cflags --libs warpkit-mpi-static) -o user")
        project = PROJECT.format(finding="find_package(warpkit REQUIRED COMPONENTS mpi)")
        self.write(
            "CMakeLists.txt", project.replace("::warpkit", "::mpi").replace("::s", "::mpi_s")
        )
        self.shell('cmake -B out -DCMAKE_PREFIX_PATH="$P" && cmake --build out', P=self.prefix)
        for program in "./user", "out/shared", "out/static":
            self.assertIn(
                "rank 0 has 1000 keys", self.shell(f"mpiexec -n 1 {program}", **MPI_SETTINGS)
            )
        self.write("keys.bin", bytes([3, 1, 2]))
        sort = 'mpiexec -n 1 "$P/bin/warpkit-mpi" sort keys.bin --type u8 -o sorted.bin'
        self.shell(sort, P=self.prefix, **MPI_SETTINGS)
        self.assertEqual(self.read("sorted.bin"), bytes([1, 2, 3]))
