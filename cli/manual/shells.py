"""Completion for bash, zsh and fish: commands, their options, and the options' values."""

import re
from collections.abc import Iterator
from shlex import quote

from tables import Option, Program

BASH_HEAD = """\
    local line=${COMP_LINE:0:COMP_POINT} now=$2 before=$3 command= operands=0 word i
    local flags values actions=
    # Bash parts --type=f64 at the sign.
    if [[ $line == *= ]]; then
        now= before=${COMP_WORDS[COMP_CWORD - 1]}
    elif [[ $before == = ]]; then
        before=${COMP_WORDS[COMP_CWORD - 2]}
    fi
    for ((i = 1; i < COMP_CWORD; i++)); do
        word=${COMP_WORDS[i]}
        if [[ $word == [-=:]* || ${COMP_WORDS[i - 1]} == [=:] ]]; then
            continue
        elif FUNCTION_values "$command" "${COMP_WORDS[i - 1]}"; then
            continue
        elif [[ $command ]]; then
            operands=$((operands + 1))
        else
            command=$word
        fi
    done"""
BASH_TAIL = """\
    COMPREPLY=()
    if FUNCTION_values "$command" "$before"; then
        [[ $values == FILE ]] || compopt +o default 2>/dev/null
        [[ $values == FILE ]] || mapfile -t COMPREPLY < <(compgen -W "$values" -- "$now")
    elif [[ $now == -* ]]; then
        mapfile -t COMPREPLY < <(compgen -W "$flags" -- "$now")
    elif [[ $actions ]] && ((operands == 0)); then
        mapfile -t COMPREPLY < <(compgen -W "$actions" -- "$now")
    fi"""


def function_of(program: Program) -> str:
    return "_" + program.name.replace("-", "_")


def bash(program: Program) -> Iterator[str]:
    function = function_of(program)
    yield "# Whether option $2 of command $1 takes a value; if so, sets values."
    yield from [f"{function}_values() {{", '    case "$1 $2" in']
    owners = [(command.name, command.options) for command in program.commands]
    for owner, options in [*owners, ("*", program.options)]:
        for option in options:
            if option.value and (owner == "*" or option not in program.options):
                pattern = " | ".join(f"{owner}' {spelling}'" for spelling in option.spellings)
                values = "FILE" if option.is_path else " ".join(option.suggestions)
                yield f"    {pattern}) values={quote(values)} ;;"
    yield from ["    *) return 1 ;;", "    esac", "}", ""]

    yield from [f"{function}() {{", BASH_HEAD.replace("FUNCTION", function), "    case $command in"]
    names = " ".join(command.name for command in program.commands)
    for command in program.commands:
        flags = " ".join(f"--{option.name}" for option in command.options)
        actions = " ".join(command.actions)
        yield f"    {command.name}) flags={quote(flags)} actions={quote(actions)} ;;"
    flags = " ".join(f"--{option.name}" for option in program.options)
    yield f"    '' | help) flags='{flags} --version' actions={quote(names)} ;;"
    yield from ["    esac", BASH_TAIL.replace("FUNCTION", function), "}"]
    yield f"complete -o default -F {function} {program.name}"


def zsh_specs(option: Option) -> Iterator[str]:
    def escaped(words: str) -> str:
        return re.sub(r"([\\\[\]:])", r"\\\1", words)

    for spelling in option.spellings:
        spec = "*" * option.repeats + spelling
        if option.value:
            spec += "=" if spelling.startswith("--") else "+"
        spec += f"[{escaped(option.help)}]"
        if option.value:
            action = f"({' '.join(option.suggestions)})" if option.suggestions else " "
            spec += f":{escaped(option.value)}:{'_files' if option.is_path else action}"
        yield quote(spec)


def zsh_arguments(start: str, options: list[Option], operands: list[str]) -> str:
    specs = [spec for option in options for spec in zsh_specs(option)]
    return " \\\n    ".join([start, *specs, *map(quote, operands)])


def zsh(program: Program) -> Iterator[str]:
    yield from [f"#compdef {program.name}", "local curcontext=$curcontext state state_descr line"]
    yield from ["local -A opt_args", "local -a commands", "commands=("]
    yield from (f"    {quote(f'{each.name}:{each.summary}')}" for each in program.commands)
    yield ")"
    operands = ["--version[show the version]", "1: :->command", "*:: :->rest"]
    yield zsh_arguments("_arguments -C", program.options, operands) + " && return"
    yield "if [[ $state == command || $line[1] == help ]]; then"
    yield from ["    _describe command commands", "    return", "fi", "case $line[1] in"]
    for command in program.commands:
        operands = [f"1:action:({' '.join(command.actions)})"] * bool(command.actions)
        operands += ["*:file:_files"] * bool(command.operands)
        yield zsh_arguments(f"{command.name}) _arguments -S", command.options, operands) + " ;;"
    yield "esac"


def fish_quote(words: str) -> str:
    return "'" + re.sub(r"([\\'])", r"\\\1", words) + "'"


def fish_option(option: Option) -> str:
    line = f"-l {option.name}" + f" -s {option.letter}" * bool(option.letter)
    if option.value:
        line += " -r -F" if option.is_path else f" -x -a {fish_quote(' '.join(option.suggestions))}"
    return f"{line} -d {fish_quote(option.help)}"


def fish(program: Program) -> Iterator[str]:
    complete = f"complete -c {program.name}"
    function = f"{function_of(program)}_command_is"
    names = " ".join(command.name for command in program.commands)
    yield "# Compares the first word that names a command, or none, with the argument."
    yield from [f"function {function}", "    for word in (commandline -opc)[2..]"]
    yield from [f"        if contains -- $word {names}", "            test $word = $argv[1]"]
    yield from ["            return", "        end", "    end", "    test $argv[1] = none", "end"]
    yield from (f"{complete} {fish_option(option)}" for option in program.options)
    yield f"{complete} -n '{function} none' -l version -d 'show the version'"
    for command in program.commands:
        summary = fish_quote(command.summary)
        yield f"{complete} -n '{function} none' -f -a {command.name} -d {summary}"
        within = f"{complete} -n '{function} {command.name}'"
        if actions := " ".join(command.actions):
            yield f"{within} -n 'not __fish_seen_subcommand_from {actions}' -f -a '{actions}'"
        for option in command.options:
            if option not in program.options:
                yield f"{within} {fish_option(option)}"
