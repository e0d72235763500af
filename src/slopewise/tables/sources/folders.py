"""Folders and patterns as the files that they stand for."""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from typing import Any

from slopewise.errors import DataError
from slopewise.words import counted, listed

# What Spark, Hive and Dask write beside a table's rows.
_BOOKKEEPING = re.compile(r"_(SUCCESS|(common_)?metadata|temporary|(started|committed)_\d+)")


def expanded(given: Sequence[Any]) -> tuple[list[str], list[str]]:
    """The files to read, and a note on any that a folder holds besides."""
    paths: list[str] = []
    others: list[str] = []
    for item in map(os.path.expanduser, given):
        found: dict[str, bool] = {}
        for match in _matches(item):
            found |= _parquet_in(match) if os.path.isdir(match) else {match: True}
        if not any(found.values()):
            raise DataError(
                f"{item} is a folder with no Parquet files. Name the files to read, or give a "
                f'pattern such as "{os.path.join(item, "**", "*.csv")}".'
            )
        paths += [path for path, wanted in found.items() if wanted]
        others += [os.path.basename(path) for path, wanted in found.items() if not wanted]
    note = f"Left out {counted(len(others), 'file')} not in Parquet: {listed(others, most=3)}."
    return paths, [note] if others else []


def _matches(path: str) -> list[str]:
    """A name that exists is never a pattern, so `d[1].csv` is not `d1.csv`."""
    if os.path.exists(path) or "*" not in path:
        return [path]
    # To glob, "**.csv" is only "*.csv".
    pattern = re.sub(r"\*\*(?=[^/\\])", "**/*", path)
    found = sorted(glob.glob(pattern, recursive=True))
    return [match for match in found if not _is_bookkeeping(match)] or [path]


def _is_bookkeeping(path: str) -> bool:
    return any(map(_BOOKKEEPING.fullmatch, re.split(r"[/\\]", path)))


def _parquet_in(folder: str) -> dict[str, bool]:
    """Every file below, and whether it is Parquet."""
    return {path: _is_parquet(path) for path in sorted(_files_below(folder, set()))}


def _files_below(folder: str, seen: set[str]) -> Iterator[str]:
    if (real := os.path.realpath(folder)) in seen:
        return
    seen.add(real)
    try:
        names = sorted(os.listdir(folder))
    except OSError as error:
        raise DataError(f"Cannot read {folder}: {error.strerror}. Check the path.") from error
    if "_delta_log" in names:
        raise DataError(
            f"{folder} is a Delta table, whose files also hold its deleted rows. Export it as "
            "Parquet, or pass polars.scan_delta(path) in Python."
        )
    for name in names:
        if not name.startswith(".") and not _is_bookkeeping(name):
            path = os.path.join(folder, name)
            yield from _files_below(path, seen) if os.path.isdir(path) else [path]


def _is_parquet(path: str) -> bool:
    """Hive's files have no ending."""
    from slopewise.tables.sources.inputs import File

    if path.lower().endswith((".parquet", ".parquet.gz")):
        return True
    return os.path.isfile(path) and File.at(path, path).read(0, 4) == b"PAR1"
