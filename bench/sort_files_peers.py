"""The part of sort_files.py that needs DuckDB and Polars.

Usage: sort_files_peers.py sort|group FILE KEYS REPEAT   checks the file "ours", and times each peer
"""

import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import duckdb
import polars as pl
from polars.testing import assert_frame_equal

SQL_TYPES = {"id": "BIGINT", "day": "DATE", "amount": "DOUBLE", "items": "INTEGER"}
COLUMNS = ["id", "day", "city", "customer", "amount", "items"]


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


def group_with_duckdb(path: str, keys: list[str]) -> None:
    types = {column: SQL_TYPES.get(column, "VARCHAR") for column in COLUMNS}
    by = ", ".join(keys)
    with duckdb.connect(config={"threads": os.environ["OMP_NUM_THREADS"]}) as database:
        table = database.read_csv(path, header=True, auto_detect=False, columns=types)
        groups = table.aggregate(f"{by}, count(*) AS count, sum(amount) AS sum", by)
        groups.order(by).write_csv("theirs")


def group_with_polars(path: str, keys: list[str]) -> None:
    results = [pl.len().alias("count"), pl.col("amount").sum().alias("sum")]
    pl.scan_csv(path).group_by(keys).agg(results).sort(keys).sink_csv("theirs")


def time_groups(path: str, keys: list[str], repeat: int) -> None:
    for name, group in [
        (f"DuckDB {duckdb.__version__}", group_with_duckdb),
        (f"Polars {pl.__version__}", group_with_polars),
    ]:
        seconds = []
        for _ in range(repeat):
            began = time.perf_counter()
            group(path, keys)
            seconds.append(time.perf_counter() - began)
        assert_frame_equal(pl.read_csv("ours"), pl.read_csv("theirs"))
        print(name, *seconds, sep="\t", flush=True)


if __name__ == "__main__":
    timer = time_peers if sys.argv[1] == "sort" else time_groups
    timer(sys.argv[2], sys.argv[3].split(","), int(sys.argv[4]))
