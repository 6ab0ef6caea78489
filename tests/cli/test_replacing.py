"""Replacing a file loses neither rows nor access rights."""

import errno
import os
import struct
import subprocess

from command import WARPKIT, CommandTest, main

ACCESS, DEFAULT = "system.posix_acl_access", "system.posix_acl_default"
NOBODY = 0xFFFFFFFF
# user::rw- user:12345:rw- group::--- mask::rw- other::---, as Linux stores it.
ENTRIES = [(1, 6, NOBODY), (2, 6, 12345), (4, 0, NOBODY), (16, 6, NOBODY), (32, 0, NOBODY)]
LIST = struct.pack("<I", 2) + b"".join(struct.pack("<HHI", *entry) for entry in ENTRIES)


class Replacing(CommandTest):
    def set_list(self, path, kind):
        try:
            os.setxattr(path, kind, LIST)
        except OSError as error:
            if error.errno not in (errno.ENOTSUP, errno.EINVAL):
                raise
            self.skipTest("this file system has no access control lists")

    def test_an_access_list_is_kept(self):
        path = self.folder / self.write("f", "2\n1\n")
        self.set_list(path, ACCESS)
        self.ok("sort", "f", "-o", "f")
        self.assertEqual((self.read("f"), os.getxattr(path, ACCESS)), (b"1\n2\n", LIST))

    def test_a_folder_lends_its_list_to_new_files_alone(self):
        path = self.folder / self.write("f", "2\n1\n")
        path.chmod(0o640)
        self.set_list(self.folder, DEFAULT)
        self.ok("sort", "f", "-o", "f")
        self.assertNotIn(ACCESS, os.listxattr(path))
        self.assertEqual(path.stat().st_mode & 0o777, 0o640)
        self.ok("sort", "f", "-o", "new")
        self.assertIn(ACCESS, os.listxattr(self.folder / "new"))

    def test_rows_appended_meanwhile_are_not_lost(self):
        os.mkfifo(self.folder / "pipe")
        for command in (["sort", "f", "pipe"], ["axpy", "1", "f", "pipe"]):
            self.write("f", "2\n1\n")
            with subprocess.Popen(
                [WARPKIT, *command, "-o", "f"], cwd=self.folder, stderr=subprocess.PIPE
            ) as process:
                # The pipe opens once f has been read.
                with open(self.folder / "pipe", "w") as pipe:
                    with open(self.folder / "f", "a") as log:
                        log.write("0\n")
                    pipe.write("3\n4\n")
                self.assertIn(b"changed while", process.communicate()[1])
            self.assertEqual((process.returncode, self.read("f")), (1, b"2\n1\n0\n"))
        self.assertCountEqual(os.listdir(self.folder), ["f", "pipe"])

    def test_positions_do_not_replace_their_rows(self):
        self.write("f", "2\n1\n")
        os.symlink("f", self.folder / "link")
        self.refused("sort", "f", "--index", "-o", "link", code=2, saying="another file")
        self.assertEqual(self.read("f"), b"2\n1\n")

    def test_messages_never_land_in_the_output(self):
        self.ok("gen", 100, "-o", "z.npy")
        wanted = self.ok("sort", "z.npy")
        for closed in ("2>&-", ">&- 2>&-", "<&- 2>&-"):
            script = f'"$0" sort z.npy -o z.npy -v {closed}'
            subprocess.run(["sh", "-c", script, WARPKIT], cwd=self.folder, check=True)
            self.assertEqual(self.read("z.npy"), wanted)

    def test_json_keeps_within_memory(self):
        self.ok("gen", "8e6", "-o", "keys.npy")
        script = 'exec "$0" sort keys.npy --json --memory 10M --device cpu >/dev/null'
        with subprocess.Popen(["sh", "-c", script, WARPKIT], cwd=self.folder) as process:
            _, status, usage = os.wait4(process.pid, 0)
        self.assertEqual(status, 0)
        if b"__asan_init" not in (self.folder / WARPKIT).read_bytes():
            self.assertLess(usage.ru_maxrss, 76 * 1024)


if __name__ == "__main__":
    main()
