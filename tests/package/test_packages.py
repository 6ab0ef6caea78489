"""The tarballs and .deb files in the folder PACKAGES, here and on a bare Debian."""

import os
import platform
import shutil
import tempfile
import unittest
from pathlib import Path

import command
import manual
import outside
from outside import run

PACKAGES = Path(os.environ["PACKAGES"]).resolve()
C_LIBRARY = r"^(ld-linux.*|lib(c|m|mvec|gcc_s)\.so\.\d)$"


def temporary_folder(test_class):
    folder = tempfile.TemporaryDirectory()
    test_class.addClassCleanup(folder.cleanup)
    return Path(folder.name)


class Tarball(outside.Installed, manual.Manual, outside.User):
    @classmethod
    def setUpClass(cls):
        folder = temporary_folder(cls)
        for tarball in PACKAGES.glob("*.tar.xz"):
            run("tar", "xf", tarball, folder=folder)
        (cls.prefix,) = folder.iterdir()

    def test_needs_only_the_c_library_and_openmp(self):
        for name in outside.needs(self.prefix / "bin/warpkit"):
            self.assertRegex(name, C_LIBRARY)
        for name in outside.needs(self.lib / "libwarpkit.so"):
            self.assertRegex(name, C_LIBRARY + r"|^libgomp")


@unittest.skipUnless(os.geteuid() == 0 and shutil.which("debootstrap"), "needs debootstrap as root")
class BareDebian(command.CommandTest):
    """No driver, no toolkit and none of the build's libraries; then only what apt brings."""

    def inside(self, line):
        return run("chroot", self.folder, "env", "-i", "PATH=/usr/bin:/usr/sbin", "sh", "-ec", line)

    def test_the_tarball_and_the_deb_sort(self):
        release = platform.freedesktop_os_release()["VERSION_CODENAME"]
        run("debootstrap", "--variant=minbase", release, self.folder)
        run("tar", "xf", *PACKAGES.glob("warpkit-[0-9]*.tar.xz"), "-C", self.folder / "opt")
        for path in *PACKAGES.glob("*.deb"), outside.HERE / "user.c":
            shutil.copy(path, self.folder)
        self.write("keys.txt", "10\n-3\n2.5\n")
        self.assertEqual(self.inside("/opt/*/bin/warpkit sort keys.txt"), "-3\n2.5\n10\n")
        refusal = self.inside("/opt/*/bin/warpkit sort keys.txt --device gpu 2>&1 || echo $?")
        self.assertRegex(refusal, r"(no NVIDIA driver|without CUDA).*\n3\n")

        install = "apt-get install -qy --no-install-recommends"
        self.inside(f"{install} ./warpkit_*.deb")
        self.assertEqual(self.inside("warpkit sort keys.txt"), "-3\n2.5\n10\n")
        self.assertNotIn("not found", self.inside("ldd /usr/lib/libwarpkit.so.0"))
        if any(PACKAGES.glob("warpkit-mpi_*.deb")):
            self.inside(f"{install} ./warpkit-mpi_*.deb")
            loaded = self.inside("ldd /usr/bin/warpkit-mpi /usr/lib/libwarpkit_mpi.so.0")
            self.assertNotIn("not found", loaded)

        self.inside(f"{install} gcc libc6-dev pkg-config")
        for name in "warpkit", "warpkit-static":
            printed = self.inside(f"cc user.c $(pkg-config --cflags --libs {name}); ./a.out")
            self.assertEqual(printed, "sorted on the cpu\n")
        self.inside("dpkg --purge warpkit-mpi warpkit")
        self.assertEqual(self.inside("find /usr -name '*warpkit*'"), "")


unittest.main()
