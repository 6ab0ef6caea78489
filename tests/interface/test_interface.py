"""The public interface is as recorded, and the check would notice if it were not."""

import shutil
import subprocess
import sys
from pathlib import Path

import command

HERE = Path(__file__).parent
SORT = "wk_status wk_sort(wk_context *, wk_type, void *, size_t, unsigned)"


class Interface(command.CommandTest):
    def check(self, *arguments):
        script = command.ROOT / "scripts/interface.py"
        build = Path(command.WARPKIT).parent
        return subprocess.run(
            [sys.executable, script, build, *arguments], capture_output=True, text=True
        )

    def test_is_as_recorded(self):
        done = self.check()
        self.assertEqual(done.returncode, 0, "\n" + done.stderr)

    def test_every_parallel_region_starts_where_core_gomp_c_sees_it(self):
        library = Path(command.WARPKIT).with_name("libwarpkit.so")
        names = subprocess.run(["nm", "-Du", library], capture_output=True, text=True, check=True)
        self.assertNotIn("GOMP_parallel_", names.stdout)

    def test_tells_what_is_lost_and_what_is_new(self):
        changes = [
            ("libwarpkit", SORT, SORT.replace("size_t", "int")),
            ("libwarpkit", "WK_F64 = 9", "WK_F64 = 10"),
            ("warpkit", "sort --top VALUE", "sort --first VALUE"),
            ("warpkit", "sort --algo=quick", "sort --algo=slow"),
        ]
        for record in HERE.glob("*.record"):
            shutil.copy(record, self.folder)
        for name, now, before in changes:
            record = self.read(f"{name}.record").decode()
            self.write(f"{name}.record", record.replace(f"\n{now}\n", f"\n{before}\n"))
        self.write("log.md", "- `wk_sort` and `--first` are faster.\n- **Upgrade**: `wk_sort_it`\n")
        files = "--records", self.folder, "--changelog", self.folder / "log.md"
        plain = self.check(*files)
        adding = self.check(*files, "--add")
        self.assertEqual((plain.returncode, adding.returncode), (1, 1))
        for name, now, before in changes:
            self.assertIn(f"record-interface for: {now}\n", plain.stderr)
            self.assertIn(f"\n{now}\n", self.read(f"{name}.record").decode())
            for done in plain, adding:
                self.assertIn(f"{name} has lost what users rely on: {before}\n", done.stderr)

        self.write(
            "log.md",
            "- `wk_sort()` and `WK_F64` differ.\n  **Upgrade**: compile again.\n"
            "- **Upgrade**: drop `--first 3` and `--algo slow`.\n",
        )
        self.assertIn("record-interface for: WK_F64 = 10\n", self.check(*files).stderr)
        self.assertEqual(self.check(*files, "--add").returncode, 0)
        for name, _, before in changes:
            self.assertNotIn(f"\n{before}\n", self.read(f"{name}.record").decode())


command.main()
