"""cmake --install, and then the tree moved elsewhere."""

import tempfile
from pathlib import Path

import command
import manual
import outside


class MovedTree(outside.Installed, manual.Manual, outside.User):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        first = Path(folder.name, "first")
        outside.run("cmake", "--install", Path(command.WARPKIT).parent, "--prefix", first)
        cls.prefix = first.rename(first.with_name("moved"))

    def test_each_header_compiles_alone(self):
        include = self.prefix / "include"
        headers = [include / "warpkit.h", *include.glob("warpkit/*.h")]
        self.assertEqual(len(headers), 1 + len([*command.ROOT.glob("include/warpkit/*.h")]))
        strict = ["-fsyntax-only", "-Wall", "-Wextra", "-Wpedantic", "-Werror"]
        for compiler, language, standard in ("cc", "c", "c11"), ("c++", "c++", "c++11"):
            outside.run(compiler, *strict, f"-std={standard}", f"-x{language}", *headers)
            if (include / "warpkit_mpi.h").exists():
                flags = [f"-std={standard}", f"-x{language}", "-DOMPI_SKIP_MPICXX"]
                outside.run("mpicc", *strict, *flags, include / "warpkit_mpi.h")

    def test_cpp_links_with_every_function(self):
        names = outside.run("nm", "-Dj", "--defined-only", self.lib / "libwarpkit.so").split()
        overloads = {"wk_sort_with": "(wk_status (*)(wk_context *, const wk_sort_args *, size_t))"}
        table = ", ".join(f"(void (*)()){overloads.get(name, '')}{name}" for name in names)
        self.write(
            "all.cpp", f"#include <warpkit.h>\nvoid (*all[])() = {{{table}}};\nint main() {{}}"
        )
        self.compile("c++ all.cpp $(pkg-config --cflags --libs warpkit)")


command.main()
