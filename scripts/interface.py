"""Compares a build's public interface with the records in tests/interface.

A record has a line for each thing that users may rely on: a library's exported functions with
their types, its constants' values and its structs' fields, or a command's flags and their choices.
A line leaves its record only if an item of CHANGELOG.md that is marked **Upgrade** names it.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "cli/manual"))
import tables  # noqa: E402

CC = shlex.split(os.environ.get("CC", "cc"))


def output_of(*command: str | Path, source: str = "") -> str:
    return subprocess.run(
        command, input=source, stdout=subprocess.PIPE, text=True, check=True
    ).stdout


def without_comments(text: str) -> str:
    return re.sub(r"/\*.*?\*/|//[^\n]*", " ", text, flags=re.DOTALL)


def without_names(declaration: str) -> str:
    """On one line, and without the parameters' names, which may change freely."""
    line = " ".join(declaration.split()).replace("( ", "(")
    head, _, parameters = line.partition("(")
    return head + "(" + re.sub(r"(?:(?<=\w) |(?<=\*))\w+(?=[,\[]|\)(?!\())", "", parameters)


def fields(text: str) -> Iterator[tuple[str, str]]:
    for body, struct in re.findall(r"typedef struct \w* ?\{([^{}]*)\} (\w+);", text):
        body = re.sub(r"\(\*(\w+)\)\([^;]*", r"\1", body)
        for field in re.findall(r"(\w+)(?:\[[^\]]*\])*\s*[,;]", body):
            yield struct, field


def values(text: str, flags: list[str], header: str) -> list[str]:
    """The constants and the fields' places, as the compiler works them out."""
    constants = re.findall(r"\b(WK_\w+) =", text) + re.findall(r"#define (WK_\w+) +\S", text)
    lines = [
        f'printf("{name} = %jd\\n", (intmax_t){name});'
        for name in sorted(set(constants) - {"WK_API", "WK_VERSION"})
    ]
    lines += [
        f'printf("{struct}.{field} at %zu, %zu bytes\\n", offsetof({struct}, {field}), '
        f"sizeof(({struct} *)0)->{field});"
        for struct, field in fields(text)
    ]
    source = f"#include <{header}>\n#include <stdio.h>\nint main(void) {{ {' '.join(lines)} }}"
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "values")
        output_of(*CC, f"-I{ROOT / 'include'}", *flags, "-xc", "-", "-o", program, source=source)
        return output_of(program).splitlines()


def library_interface(library: Path, headers: list[Path], flags: list[str]) -> set[str]:
    text = without_comments("".join(header.read_text() for header in headers))
    declared = {}
    for declaration in re.findall(r"^WK_API ([^;]*);", text, re.MULTILINE):
        declared[re.findall(r"(\w+)\(", declaration)[0]] = without_names(declaration)
    exported = {
        line.split()[0] for line in output_of("nm", "-DP", "--defined-only", library).splitlines()
    }
    if strays := exported ^ declared.keys():
        sys.exit(f"{library.name} and its headers disagree on: {' '.join(sorted(strays))}")
    callbacks = re.findall(r"^typedef [^;{]*\([^;{]*(?=;)", text, re.MULTILINE)
    lines = [*declared.values(), *map(without_names, callbacks)]
    return {*lines, *values(text, flags, headers[-1].name)}


def command_interface(path: Path) -> set[str]:
    program = tables.read(path)
    lines = set()
    owners = [(command.name, command.options) for command in program.commands]
    for owner, options in [("*", program.options), *owners]:
        for option in options:
            if owner == "*" or option not in program.options:
                value = " VALUE" * bool(option.value)
                lines |= {f"{owner} {spelling}{value}" for spelling in option.spellings}
                lines |= {f"{owner} --{option.name}={choice}" for choice in option.choices}
    for command in program.commands:
        lines |= {command.name, *(f"{command.name} {action}" for action in command.actions)}
    return lines


def mpi_flags(build: Path) -> list[str] | None:
    """The include folders with which the build compiles libwarpkit_mpi; None if it does not."""
    for entry in json.loads((build / "compile_commands.json").read_text()):
        if "warpkit_mpi_objects" in entry["command"]:
            return [f"-I{path}" for path in re.findall(r"-isystem (\S+)", entry["command"])]
    return None


def interfaces(build: Path) -> dict[str, set[str]]:
    headers = [*sorted(ROOT.glob("include/warpkit/*.h")), ROOT / "include/warpkit.h"]
    found = {
        "libwarpkit": library_interface(build / "libwarpkit.so", headers, []),
        "warpkit": command_interface(build / "manual/warpkit.json"),
    }
    if (flags := mpi_flags(build)) is not None:
        headers.append(ROOT / "include/warpkit_mpi.h")
        whole = library_interface(build / "libwarpkit_mpi.so", headers, flags)
        found["libwarpkit_mpi"] = whole - found["libwarpkit"]
        found["warpkit-mpi"] = command_interface(build / "manual/warpkit-mpi.json")
    return found


def name_in(line: str) -> str:
    """The function, type, constant, field, flag, choice or command that a record's line is for."""
    library = re.search(r"\b(wk_\w+)\)?\(|^(\S+) (?:=|at) ", line)
    if library:
        return library[1] or library[2]
    return re.split(r"[ =]", line.removesuffix(" VALUE"))[-1]


def named_in_upgrades(changelog: str) -> set[str]:
    """The words in backquotes, in the items and paragraphs that give an upgrade step."""
    items = [item for item in re.split(r"\n(?:\n|- )", changelog) if "**Upgrade" in item]
    quoted = " ".join(re.findall(r"`([^`]*)`", " ".join(items)))
    return set(re.findall(r"[\w.-]+", quoted))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--add", action="store_true", help="record what is new or was announced")
    parser.add_argument("--changelog", type=Path, default=ROOT / "CHANGELOG.md")
    parser.add_argument("--records", type=Path, default=ROOT / "tests/interface")
    arguments = parser.parse_args()
    announced = named_in_upgrades(arguments.changelog.read_text(encoding="utf-8"))
    faults = []
    for name, found in interfaces(arguments.build).items():
        path = arguments.records / f"{name}.record"
        recorded = set(path.read_text().splitlines()) if path.exists() else set()
        broken = {line for line in recorded - found if name_in(line) in announced}
        if arguments.add:
            recorded = (recorded | found) - broken
            path.write_text("".join(f"{line}\n" for line in sorted(recorded)))
        lost = recorded - found - broken
        faults += [f"{name} has lost what users rely on: {x}" for x in sorted(lost)]
        stale = (recorded ^ found) - lost
        faults += [f"{name} needs make record-interface for: {x}" for x in sorted(stale)]
        print(f"{name}: {len(found & recorded)} lines as recorded")
    if faults:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    main()
