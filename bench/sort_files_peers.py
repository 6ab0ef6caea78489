"""The part of sort_files.py that needs DuckDB and Polars.

Usage: sort_files_peers.py make FILE ROWS          writes the seeded table
       sort_files_peers.py sort FILE KEYS REPEAT   checks the file "ours", and times each peer
"""

import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import polars as pl

SQL_TYPES = {"id": "BIGINT", "day": "DATE", "amount": "DOUBLE", "items": "INTEGER"}
COLUMNS = ["id", "day", "city", "customer", "amount", "items"]


def make(path: str, rows: int) -> None:
    """Orders from 2000 cities of very uneven size, by a million customers."""
    rng = np.random.default_rng(1)
    syllables = np.array(
        [a + b for a in "bdfgklmnprstvz" for b in ["a", "e", "i", "o", "un", "ar"]]
    )

    def words(count: int) -> Any:
        picks = rng.integers(len(syllables), size=(count, 5))
        lengths = rng.integers(2, 6, size=count)
        return pl.Series(
            ["".join(syllables[p[:n]]).title() for p, n in zip(picks, lengths, strict=True)]
        )

    def name_part() -> Any:
        return words(1000).gather(rng.integers(1000, size=rows))

    columns = [
        np.arange(rows),
        pl.Series(rng.integers(18000, 20000, size=rows, dtype=np.int32)).cast(pl.Date),
        words(2000).gather((2000 ** rng.random(rows)).astype(int) - 1),
        name_part() + " " + name_part(),
        np.round(rng.lognormal(4, 1.5, size=rows) + 0.01, 4),
        rng.integers(1, 100, size=rows),
    ]
    pl.DataFrame(dict(zip(COLUMNS, columns, strict=True))).write_csv(path)


def with_duckdb(path: str, keys: list[str], typed: bool) -> None:
    types = {c: SQL_TYPES.get(c, "VARCHAR") if typed or c in keys else "VARCHAR" for c in COLUMNS}
    with duckdb.connect(config={"threads": os.environ["OMP_NUM_THREADS"]}) as database:
        table = database.read_csv(path, header=True, auto_detect=False, columns=types)
        table.order(", ".join(keys)).write_csv("theirs")


def with_polars(path: str, keys: list[str], typed: bool) -> None:
    types = {"amount": pl.Float64}
    pl.scan_csv(path, infer_schema=typed, schema_overrides=types).sort(keys).sink_csv("theirs")


def check(path: str, keys: list[str]) -> Any:
    """Ours must be the stable order. Gives the keys in order, which is all that a peer promises."""
    wanted = pl.read_csv(path).sort(keys, maintain_order=True)
    if not pl.read_csv("ours").equals(wanted) or os.path.getsize("ours") != os.path.getsize(path):
        sys.exit("warpkit's result is wrong")
    return wanted.select(keys)


def time_peers(path: str, keys: list[str], repeat: int) -> None:
    wanted = check(path, keys)

    def once(sort: Callable[[str, list[str], bool], None], typed: bool) -> float:
        Path("theirs").unlink(missing_ok=True)
        began = time.perf_counter()
        sort(path, keys, typed)
        return time.perf_counter() - began

    for name, sort in [
        (f"DuckDB {duckdb.__version__}", with_duckdb),
        (f"Polars {pl.__version__}", with_polars),
    ]:
        # The other columns may be parsed or carried as text: keep to the faster.
        first, typed = min((once(sort, typed), typed) for typed in (False, True))
        seconds = [first] + [once(sort, typed) for _ in range(repeat - 1)]
        if not pl.read_csv("theirs", columns=keys).select(keys).equals(wanted):
            sys.exit(f"the result of {name} is wrong")
        print(name, *seconds, sep="\t", flush=True)


if __name__ == "__main__":
    if sys.argv[1] == "make":
        make(sys.argv[2], int(sys.argv[3]))
    else:
        time_peers(sys.argv[2], sys.argv[3].split(","), int(sys.argv[4]))
