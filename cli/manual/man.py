"""The man page."""

from collections.abc import Iterator

from tables import Command, Option, Program

# What roff would otherwise read as markup, or set as a sign that cannot be pasted into a shell.
ESCAPES = str.maketrans(
    {"\\": r"\e", "-": r"\-", "'": r"\(aq", '"': r"\(dq", "`": r"\(ga", "^": r"\(ha", "~": r"\(ti"}
)
EXIT_STATUS = [
    "done",
    "bad input or a failed run",
    "wrong usage",
    "the requested device is unavailable",
]


def text(words: str) -> str:
    escaped = "".join(c if c.isascii() else f"\\[u{ord(c):04X}]" for c in words.translate(ESCAPES))
    return r"\&" * escaped.startswith(".") + escaped


def paragraphs(words: str) -> Iterator[str]:
    for line in filter(None, words.split("\n")):
        yield from [".PP", text(line)]


def option_entry(option: Option) -> list[str]:
    head = ", ".join(rf"\fB{text(spelling)}\fR" for spelling in option.spellings)
    head += rf" \fI{text(option.value)}\fR" * bool(option.value)
    body = option.help + f": {', '.join(option.choices)}" * bool(
        option.choices and not option.ideas
    )
    body += f" (default {option.default})" * bool(option.default)
    body += "; may be repeated" * option.repeats
    lines = [".TP", head, text(body)]
    for choice, idea in zip(option.choices, option.ideas, strict=False):
        lines += [".br", rf"\fB{text(choice)}\fR  {text(idea)}"]
    return lines


def command_section(program: Program, command: Command) -> Iterator[str]:
    yield f'.SS "{text(f"{program.name} {command.name} {command.operands}".rstrip())}"'
    yield from list(paragraphs(command.description))[1:]
    for option in command.options:
        if option not in program.options:
            yield from option_entry(option)
    yield from [".PP", "Examples:"] * bool(command.examples)
    for arguments, effect in command.examples:
        yield from [".TP", rf"\fB{text(program.launch)} {text(arguments)}\fR", text(effect)]


def page(program: Program) -> Iterator[str]:
    name = text(program.name)
    yield f'.TH {name.upper()} 1 "" "warpkit {program.version}" "User Commands"'
    yield from [".nh", ".ad l", ".SH NAME"]
    yield rf"{name} \- GPU algorithms for files, with the same answers on the GPU and the CPU"
    yield from [".SH SYNOPSIS", rf"\fB{name}\fR \fICOMMAND\fR [\fIARGUMENT\fR]..."]
    yield from [".SH DESCRIPTION", "Options and operands may come in any order."]
    yield from paragraphs(program.preface)
    for command in program.commands:
        yield from [".TP", f".B {command.name}", text(command.summary)]
    yield from [".SH OPTIONS", "Every command takes these."]
    for option in program.options:
        yield from option_entry(option)
    yield from [".TP", r"\fB\-\-version\fR", "in place of a command: show the version"]
    yield ".SH COMMANDS"
    for command in program.commands:
        yield from command_section(program, command)
    yield '.SH "EXIT STATUS"'
    for status, meaning in enumerate(EXIT_STATUS):
        yield from [".TP", f".B {status}", meaning]
    yield '.SH "SEE ALSO"'
    yield r"The full manual is in \fIshare/doc/warpkit\fR, under the same prefix as this page."
