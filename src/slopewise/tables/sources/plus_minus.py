"""Cells such as "2.01 ± 0.05", read as a column of values and a column of error bars."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import polars as pl

from slopewise.arrays import Array
from slopewise.tables.cells import Cells, as_text
from slopewise.tables.execution.pieces import Piece
from slopewise.tables.names import Headers
from slopewise.tables.sources.source import Part, Selection, Source
from slopewise.units.labels import split_header

_SIGN = r"\s*(?:±|\+/[-−]|\+-)\s*"
_NUMBER = r"[-+−]?[0-9.,]*[0-9](?:[eE][-+]?[0-9]+)?"
_PAIR = re.compile(rf"\s*\(?\s*{_NUMBER}[^0-9±]*?{_SIGN}[0-9.,]")
# What follows belongs to both numbers, except that a bare % might mean a share of the value.
_SHARED = (
    rf"^\s*\(\s*({_NUMBER}){_SIGN}({_NUMBER})\s*\)(.*)$",
    rf"^\s*({_NUMBER}){_SIGN}({_NUMBER})(\s+[^%\s].*|[^%\s0-9.,eE].*)$",
)
_SEEN = 50


def paired_among(headers: Sequence[str], head: Callable[[Sequence[str]], Piece]) -> list[str]:
    """The columns in which most of the first cells have a ±."""
    start = head(headers).cells if headers else {}
    return [header for header in headers if _is_paired(start[header])]


def _is_paired(cells: Cells) -> bool:
    if not isinstance(cells, pl.Series):
        return False
    texts = [text for text in as_text(cells).to_list() if text is not None][:_SEEN]
    if not any(_PAIR.match(text) for text in set(texts)):
        return False
    texts = [text for text in texts if any(map(str.isdigit, text))]
    return 2 * sum(bool(_PAIR.match(text)) for text in texts) > len(texts)


class PlusMinusSource(Source):
    def __init__(self, sheet: Source, paired: Sequence[str]) -> None:
        self.sheet = sheet
        self.bars = {header: f"{sheet.headers.short(header)} ±" for header in paired}
        """The header of each such column's error bars."""
        self.headers = Headers([*sheet.headers.written, *self.bars.values()])
        self.dialect, self.paths, self.preamble = sheet.dialect, sheet.paths, sheet.preamble
        self.estimated_rows = sheet.estimated_rows

    @property
    def units(self) -> dict[str, str]:  # type: ignore[override]
        own = self.sheet.units
        shared = {bars: own.get(h) or split_header(h)[1] for h, bars in self.bars.items()}
        return {**own, **{bars: unit for bars, unit in shared.items() if unit}}

    @property
    def notes(self) -> Sequence[str]:  # type: ignore[override]
        return self.sheet.notes

    @property
    def usable(self) -> Sequence[str]:
        return self.sheet.usable

    @property
    def inputs(self) -> tuple[str, ...]:
        return self.sheet.inputs

    def row_names(self, rows: Array) -> list[str] | None:
        return self.sheet.row_names(rows)

    def _in_sheet(self, headers: Sequence[str]) -> tuple[str, ...]:
        holder = {bars: header for header, bars in self.bars.items()}
        return tuple(dict.fromkeys(holder.get(header, header) for header in headers))

    def head(self, headers: Sequence[str]) -> Piece:
        return _split(self.bars, self.sheet.head(self._in_sheet(headers)))

    def parts(self, selection: Selection) -> Iterator[Part]:
        needed, spare = self._in_sheet(selection.needed), self._in_sheet(selection.spare)
        for piece in self.sheet.read(replace(selection, needed=needed, spare=spare)):
            yield partial(_split, self.bars, piece)


def _split(bars: Mapping[str, str], piece: Piece) -> Piece:
    halves: dict[str, Cells] = {}
    for header in bars.keys() & set(piece.cells):
        texts = as_text(piece.cells[header])
        for pattern in _SHARED:
            texts = texts.str.replace(pattern, "${1}${3}±${2}${3}")
        pairs = texts.str.replace(_SIGN, "±").str.splitn("±", 2).struct.unnest()
        halves[header], halves[bars[header]] = pairs.get_columns()
    receipt = replace(piece.receipt, unsettled=piece.receipt.unsettled.union(halves))
    return replace(piece.adding(halves), receipt=receipt, pick=None)
