"""JSON Lines, and JSON arrays of records."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import IO, Any

import polars as pl

from slopewise.errors import DataError
from slopewise.tables.options import ReadOptions
from slopewise.tables.sources.frames import FrameSource, from_records
from slopewise.tables.sources.inputs import File
from slopewise.tables.sources.lazy import scanned
from slopewise.tables.sources.source import Source


def _open(
    strictly: Callable[[IO[bytes]], pl.DataFrame],
    leniently: Callable[[IO[bytes], str], Iterable[Any]],
    file: File,
    names: Sequence[str],
    options: ReadOptions,
) -> Source:
    """Polars is quick, but refuses what Python writes: NaN, and columns of mixed types."""
    try:
        return scanned(strictly, file, names, options)
    except DataError:
        file.require_unchanged()
    with open(file.path, "rb") as stream:
        found = (_record(item, file.name) for item in leniently(stream, file.name))
        return FrameSource(from_records(found), options)


def _parsed(text: bytes, name: str, above: int = 0) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        line, reason = above + getattr(error, "lineno", 1), getattr(error, "msg", error)
        raise DataError(
            f"Cannot read {name}: line {line:,} is not JSON ({reason}). Export it again."
        ) from error


def _each_line(stream: IO[bytes], name: str) -> Iterator[Any]:
    stripped = enumerate(map(bytes.strip, stream))
    return (_parsed(line, name, above) for above, line in stripped if line)


def _record(item: Any, name: str) -> dict[str, Any]:
    if not isinstance(item, dict):
        raise DataError(f"{name} has a row that is not a JSON object. Write each row as {{...}}.")
    return item


lines = partial(_open, partial(pl.read_ndjson, infer_schema_length=None), _each_line)
records = partial(
    _open,
    partial(pl.read_json, infer_schema_length=None),
    lambda stream, name: _parsed(stream.read(), name),
)
