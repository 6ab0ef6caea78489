"""A command's tables, as describe.c writes them."""

import json
import re
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Option:
    name: str
    letter: str
    value: str  # its name in the help, or "" for a flag
    help: str
    default: str
    choices: list[str]
    ideas: list[str]  # of the choices, or none
    is_path: bool
    repeats: bool

    @property
    def spellings(self) -> list[str]:
        return [f"-{self.letter}"] * bool(self.letter) + [f"--{self.name}"]

    @property
    def suggestions(self) -> list[str]:
        # The parser has no list for --device, since gpu:N is open-ended.
        return ["auto", "cpu", "gpu", "opencl"] if self.name == "device" else self.choices


@dataclass
class Command:
    name: str
    summary: str
    operands: str
    description: str
    options: list[Option]
    examples: list[list[str]]

    @property
    def actions(self) -> list[str]:
        """The words that an operand named ACTION takes; each heads a line of the description."""
        if not self.operands.startswith("ACTION"):
            return []
        return re.findall(r"^([a-z]+)(?: [a-z|]+)?: ", self.description, re.MULTILINE)


@dataclass
class Program:
    name: str
    version: str
    launch: str  # how an example begins
    preface: str
    options: list[Option]  # those of every command
    commands: list[Command]


def read(path: Path) -> Program:
    program = json.loads(path.read_text(encoding="utf-8"))
    for owner in [program, *program["commands"]]:
        owner["options"] = [Option(**option) for option in owner["options"]]
    program["commands"] = [Command(**command) for command in program["commands"]]
    return Program(**program)
