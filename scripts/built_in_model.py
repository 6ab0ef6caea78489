"""Makes a stored calibration the library's built-in model.

python3 scripts/built_in_model.py FILE > src/core/placement/built_in.c

FILE is the one that `warpkit calibrate` names.
"""

import re
import sys
import textwrap
from pathlib import Path

MODEL_HEADER = Path(__file__).resolve().parents[1] / "src/core/placement/model.h"


def literal(ns: str) -> str:
    digits, exponent = f"{float(ns):.2e}".split("e")
    return f"{digits}e{int(exponent)}F"


def main() -> None:
    stored = Path(sys.argv[1]).read_bytes()
    lines = stored[stored.index(b"warpkit-calibration ") :].decode().splitlines()
    head = dict(line.split(" ", 1) for line in lines[:7])
    curves = {(words[0], words[1]): words[2:] for words in map(str.split, lines[7:-1])}
    works = re.findall(r'X\((\w+), "([^"]+)"', MODEL_HEADER.read_text())
    codes = {name: f"WKI_WORK_{code}" for code, name in works}
    codes |= {f"copy/{way}": f"WKI_COPY_{way.upper()}" for way in ("in", "out", "both")}

    print(
        "/* The model for machines that are not calibrated; scripts/built_in_model.py writes it. */"
    )
    print('#include "core/placement/model.h"\n\n/* clang-format off */')
    print("const wki_model wki_built_in_model = {")
    print(f'  .cpu = "{head["cpu"]}",\n  .gpu = "{head["gpu"]}",')
    print(f"  .threads = {head['threads']},\n  .start_ns = {literal(head['start'])},\n  .ns = {{")
    for name, code in codes.items():
        print(f"    [{code}] = {{")
        for curve in ("one", "all", "gpu"):
            points = "{" + ", ".join(map(literal, curves[curve, name])) + "},"
            print(textwrap.fill(points, 100, initial_indent=" " * 6, subsequent_indent=" " * 7))
        print("    },")
    print("  },\n};\n/* clang-format on */")


if __name__ == "__main__":
    main()
