"""Usage: write.py NAME.json

Writes NAME.1, NAME.bash, NAME.zsh and NAME.fish beside a command's tables."""

import sys
from pathlib import Path

import man
import shells
import tables

if __name__ == "__main__":
    path = Path(sys.argv[1])
    program = tables.read(path)
    writers = {".1": man.page, ".bash": shells.bash, ".zsh": shells.zsh, ".fish": shells.fish}
    for suffix, write in writers.items():
        path.with_suffix(suffix).write_text("\n".join(write(program)) + "\n", encoding="utf-8")
