"""Writes the seeded inputs of sort_files.py. Usage: sort_files_inputs.py KIND FILE ROWS"""

import sys
from collections.abc import Callable, Iterable

import numpy as np

SYLLABLES = [a + b for a in "bdfgklmnprstvz" for b in ["a", "e", "i", "o", "un", "ar"]]
STEP = 10**6
rng = np.random.default_rng(1)


def words(count: int) -> list[str]:
    return ["".join(rng.choice(SYLLABLES, rng.integers(2, 6))).title() for _ in range(count)]


def below(end: int, count: int) -> list[int]:
    return list(rng.integers(end, size=count).tolist())


CITIES, NAMES = words(2000), words(1000)
DAYS = [str(np.datetime64(day, "D")) for day in range(18000, 20000)]


def table(first: int, count: int) -> Iterable[str]:
    """Orders from 2000 cities of very uneven size, by a million customers."""
    if first == 0:
        yield "id,day,city,customer,amount,items\n"
    cities = ((2000 ** rng.random(count)).astype(int) - 1).tolist()
    amounts = np.round(rng.lognormal(4, 1.5, size=count) + 0.01, 4).tolist()
    columns = [below(end, count) for end in (2000, 1000, 1000, 99)]
    for i, (day, a, b, items) in enumerate(zip(*columns, strict=True)):
        customer = f"{NAMES[a]} {NAMES[b]}"
        yield f"{first + i},{DAYS[day]},{CITIES[cities[i]]},{customer},{amounts[i]},{items + 1}\n"


def fields(_: int, count: int) -> Iterable[str]:
    columns = [below(end, count) for end in (1000, 10**9, 2000)]
    return (f"{NAMES[a]} {n} {CITIES[b]}\n" for a, n, b in zip(*columns, strict=True))


def commas(_: int, count: int) -> Iterable[str]:
    columns = [below(end, count) for end in (2000, 1000, 10**6)]
    return (f"{CITIES[a]},{NAMES[b]},{n}\n" for a, b, n in zip(*columns, strict=True))


def versions(_: int, count: int) -> Iterable[str]:
    columns = [below(end, count) for end in (1000, 20, 100, 300)]
    return (f"{NAMES[n]}-{a}.{b}.{c}.tar.gz\n" for n, a, b, c in zip(*columns, strict=True))


def log(first: int, count: int) -> Iterable[str]:
    """In order of time, and so of bytes."""
    millis = 1700 * 10**9 + 20 * np.arange(first, first + count) + rng.integers(20, size=count)
    columns = [millis.astype("M8[ms]").astype(str).tolist(), below(1000, count), below(999, count)]
    for time, name, took in zip(*columns, strict=True):
        yield f"{time}Z INFO GET /api/users/{NAMES[name]} 200 {took}ms\n"


KINDS: dict[str, Callable[[int, int], Iterable[str]]] = {
    make.__name__: make for make in (table, fields, commas, versions, log)
}

if __name__ == "__main__":
    rows = int(sys.argv[3])
    with open(sys.argv[2], "w", encoding="utf-8") as file:
        for start in range(0, rows, STEP):
            file.writelines(KINDS[sys.argv[1]](start, min(STEP, rows - start)))
