"""Finds the examples in a Markdown page, with the directions for testing them.

Directions are comments right above a block, each `<!-- test: DIRECTION -->`; docs/building.md lists
them. A block marked `output` is what the block before it must print.
"""

import re
from dataclasses import dataclass, field

BLOCK = re.compile(
    r"(?P<directions>(?:^ *<!-- test: (?:(?!-->).)*-->\n)*)"
    r"^(?P<indent> *)```(?P<language>\w*)\n(?P<code>.*?)^(?P=indent)```$",
    re.MULTILINE | re.DOTALL,
)
NEEDS = {"gpu", "mpi", "nvcc"}


@dataclass
class Example:
    line: int
    language: str
    code: str
    needs: set[str] = field(default_factory=set)
    given: str = ""
    included: str = ""
    quoted: str = ""
    not_run: str = ""
    output: str | None = None

    def follow(self, direction):
        if found := re.fullmatch(r"not run, (.+)", direction, re.DOTALL):
            self.not_run = found[1]
        elif found := re.fullmatch(r"needs (\w+)", direction):
            if found[1] not in NEEDS:
                raise ValueError(f"line {self.line}: an example can need only {sorted(NEEDS)}")
            self.needs.add(found[1])
        elif found := re.fullmatch(r"given (.+)", direction, re.DOTALL):
            self.given += found[1] + "\n"
        elif found := re.fullmatch(r"quotes (\S+)", direction):
            self.quoted = found[1]
        elif found := re.fullmatch(r"with (\S+)", direction):
            self.included = found[1]
        elif found := re.fullmatch(r"`(.+)`\sbecomes\s`(.*)`", direction, re.DOTALL):
            if found[1] not in self.code:
                raise ValueError(f"line {self.line}: the block has no {found[1]!r}")
            self.code = self.code.replace(found[1], found[2])
        else:
            raise ValueError(f"line {self.line}: {direction!r} is no direction")


def examples_in(text):
    examples = []
    followed = 0
    for block in BLOCK.finditer(text):
        line = text.count("\n", 0, block.start("indent")) + 1
        code = re.sub(f"(?m)^{block['indent']}", "", block["code"])
        if block["language"] == "output":
            examples[-1].output = code
        elif block["language"] != "text":
            examples.append(Example(line, block["language"], code))
            for direction in re.findall(r"<!-- test: (.*?) *-->", block["directions"], re.DOTALL):
                examples[-1].follow(direction)
                followed += 1
    if followed != len(re.findall(r"(?m)^ *<!-- test:", text)):
        raise ValueError("a direction is not right above a block")
    return examples


def matches(shown, printed):
    """In what a page shows, ... stands for any text."""
    pattern = ".*".join(map(re.escape, shown.strip().split("...")))
    return re.fullmatch(pattern, printed.strip(), re.DOTALL) is not None
