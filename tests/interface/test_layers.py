"""scripts/layers.py, which scripts/lint runs on the tree, notices a wrong include."""

import subprocess
import sys

import command

PLANTED = [
    ("src/core/low.c", "graph/high.h", "that is a higher layer"),
    ("src/graph/host.c", "cuda_runtime.h", "CUDA belongs in a cuda/ folder"),
    ("src/new/any.c", "stdio.h", "its folder is in no layer"),
    ("cli/main.c", "core/low.h", "only public headers may be used here"),
]


class Layers(command.CommandTest):
    def check(self, root):
        script = command.ROOT / "scripts/layers.py"
        done = subprocess.run([sys.executable, script, root], capture_output=True, text=True)
        return done.returncode, done.stderr

    def plant(self, name, header):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        self.write(name, f'#include "{header}"\n')

    def test_each_wrong_include_is_named(self):
        self.plant("src/core/low.h", "stdio.h")
        self.plant("src/graph/high.h", "core/low.h")
        self.plant("src/graph/cuda/kernel.cu", "cuda_runtime.h")
        self.assertEqual(self.check(self.folder), (0, ""))
        for name, header, why in PLANTED:
            self.plant(name, header)
            self.assertEqual(self.check(self.folder), (1, f"{name} includes {header}: {why}\n"))
            (self.folder / name).unlink()


command.main()
