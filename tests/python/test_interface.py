"""What programs may rely on stays as interface.record has it. A new name gets a new line there."""

import dataclasses
import inspect
from pathlib import Path

import warpkit as wk
from support import host_only


def parameters(name, function):
    yield f"{name}()"
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        how = "by keyword" if parameter.kind is parameter.KEYWORD_ONLY else f"at {place}"
        default = "" if parameter.default is parameter.empty else f" = {parameter.default!r}"
        if parameter.name != "self":
            yield f"{name}({parameter.name}{default}) {how}"


def lines(name, thing):
    if not inspect.isclass(thing):
        yield from parameters(name, thing) if callable(thing) else [name]
    elif issubclass(thing, Exception):
        yield f"{name} is a {thing.__base__.__name__}"
    elif dataclasses.is_dataclass(thing) and thing not in (wk.Wall, wk.Inlet, wk.Outlet):
        yield from (f"{name}.{field.name}" for field in dataclasses.fields(thing))
    else:
        yield from parameters(name, thing)
        for member in dir(thing):
            if not member.startswith("_"):
                yield from lines(f"{name}.{member}", getattr(thing, member))


def interface():
    return [line for name in wk.__all__ for line in lines(name, getattr(wk, name))]


@host_only
def test_the_record_is_kept():
    recorded = set(Path(__file__).with_name("interface.record").read_text().splitlines())
    assert recorded - set(interface()) == set(), "these have gone"
    assert set(interface()) - recorded == set(), "add these to interface.record"
