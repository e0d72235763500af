"""Columns that a partitioned table keeps in its folders' names, as in year=2024/part-0.parquet."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import takewhile
from pathlib import PurePath
from urllib.parse import unquote

import numpy as np
import polars as pl

from slopewise.tables.execution.pieces import Piece, piece_of
from slopewise.tables.names import Headers
from slopewise.tables.sources.source import Part, Selection, Source

Value = float | str | None
_NULL = "__HIVE_DEFAULT_PARTITION__"
# Only what a float keeps whole: 01, 1.10 and long ids stay text.
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.0|\.[0-9]*[1-9])?")


def with_partitions(sources: Sequence[Source], names: Sequence[str]) -> Sequence[Source]:
    """A folder that all the files share may be no partition, so it counts only if asked for."""
    stated = [_stated(source.paths[0]) for source in sources]
    columns: dict[str, Sequence[Value]] = {}
    for key in dict.fromkeys(key for each in stated for key in each):
        texts = [each.get(key) for each in stated]
        if len(set(texts)) > 1 or any(name in Headers([key]) for name in names):
            numeric = all(_NUMBER.fullmatch(text) for text in texts if text)
            columns[key] = [float(text or "nan") for text in texts] if numeric else texts
    if not columns:
        return sources
    return [
        _Partition(source, {k: v[n] for k, v in columns.items() if k not in source.headers})
        for n, source in enumerate(sources)
    ]


def _stated(path: str) -> dict[str, str | None]:
    folders = takewhile(lambda name: "=" in name[1:], reversed(PurePath(path).parent.parts))
    pairs = [name.split("=", 1) for name in folders][::-1]
    return {unquote(key): None if text == _NULL else unquote(text) for key, text in pairs}


class _Partition(Source):
    def __init__(self, source: Source, values: Mapping[str, Value]) -> None:
        self._source, self._values = source, values
        self.headers = Headers([*source.headers.written, *values])
        self.dialect, self.paths, self.units = source.dialect, source.paths, source.units
        self.notes, self.estimated_rows = source.notes, source.estimated_rows
        self.preamble = source.preamble

    def _stored(self, headers: Sequence[str]) -> tuple[str, ...]:
        return tuple(header for header in headers if header not in self._values)

    def _with_values(self, headers: Sequence[str], part: Part) -> Piece:
        piece = part()
        rows = piece.receipt.rows
        cells = {
            header: np.full(rows, value)
            if isinstance(value := self._values[header], float)
            else pl.repeat(value, rows, dtype=pl.String, eager=True)
            for header in headers
            if header in self._values
        }
        cells |= {header: piece.cells[header] for header in self._stored(headers)}
        missing = {h: counts for h, counts in piece.receipt.missing.items() if h in cells}
        unsettled = piece_of(cells, rows).receipt.unsettled
        return Piece(cells, replace(piece.receipt, unsettled=unsettled, missing=missing))

    def head(self, headers: Sequence[str]) -> Piece:
        stored = self._stored(headers) or self.headers.names[:1]
        return self._with_values(headers, partial(self._source.head, stored))

    def parts(self, selection: Selection) -> Iterator[Part]:
        stored = replace(
            selection, needed=self._stored(selection.needed), spare=self._stored(selection.spare)
        )
        if not stored.headers:  # One of the file's own columns must count the rows.
            stored = replace(stored, spare=self.headers.names[:1])
        for part in self._source.parts(stored):
            yield partial(self._with_values, selection.headers, part)
