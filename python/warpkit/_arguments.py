"""Checks of plain arguments. C would silently wrap a large number and cut a text at a NUL."""

import operator
import os
from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np

Path = str | os.PathLike[str]
T = TypeVar("T")


def whole(name: str, value: Any, least: int = 0, most: int = 2**63 - 1) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be an integer, not {type(value).__name__}") from None
    if not least <= number <= most:
        raise ValueError(f"{name} is {number}: use {least} to {most}")
    return number


def real(name: str, value: Any) -> float:
    if not hasattr(value, "__float__") or isinstance(value, np.complexfloating):
        raise TypeError(f"{name} must be a real number, not {type(value).__name__}")
    return float(value)


def interval(name: str, value: Any) -> tuple[float, float]:
    try:
        low, high = value
    except (TypeError, ValueError):
        raise TypeError(f"{name} must be a pair of numbers, not {value!r}") from None
    if type(low) in (int, float) and type(high) in (int, float):
        return float(low), float(high)
    return real(f"a bound of {name}", low), real(f"a bound of {name}", high)


def text(name: str, value: Any) -> bytes:
    if not isinstance(value, str):
        raise TypeError(f"{name} must be a str, not {type(value).__name__}")
    if "\0" in value:
        raise ValueError(f"{name} holds a NUL character")
    return value.encode()


def existing_file(path: Path) -> bytes:
    """Raises the OSError that open() would. The library would take "-" for standard input."""
    os.stat(path)
    name = os.fsencode(path)
    return b"./-" if name == b"-" else name


def choice(name: str, value: Any, choices: Mapping[str, T]) -> T:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} is {value!r}: use one of {', '.join(choices)}")
    return choices[value]
