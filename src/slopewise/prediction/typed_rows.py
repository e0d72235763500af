"""Values typed for `--at`: lists and ranges, and a row for every combination of them."""

import datetime
import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from slopewise import limits, shell, words
from slopewise.errors import ColumnError, DataError, LimitError
from slopewise.pipeline.result import Result
from slopewise.prediction.new_rows import fitted_name, is_single
from slopewise.tables.columns import AsCategory, AsGroups, Column, Key, name_of
from slopewise.tables.loading import load
from slopewise.tables.options import ReadOptions
from slopewise.tables.sources.opening import open_source
from slopewise.tables.typing.notation import Want
from slopewise.tables.typing.numerals import values_by_mark

_RANGE = re.compile(r"([^:]+?)\.\.([^:]+)(?::(.+))?")
_THOUSANDS = re.compile(r"-?\d{1,3},\d{3}(,-?\d{1,3},\d{3})+|.*,0\d\d(,.*)?")
# A range with no step gets a round one, which cuts it into at most this many parts.
_MOST_STEPS = 20
# A number this many times the largest fitted one is a list: 100,200,300.
_ABSURD = 100


def combinations(result: Result, at: Mapping[str, Any], options: ReadOptions) -> dict[str, Any]:
    """Columns with a row for every combination; the last one changes fastest."""
    listed = {}
    for name, given in at.items():
        reader = _Reader(result, name, fitted_name(result, name), options)
        typed = [given] if is_single(given) else given
        values = [v for one in typed for v in (reader.values(one) if type(one) is str else [one])]
        if not values:
            raise DataError(f"--at gives {name} no value.")
        mixed = any(isinstance(value, str) for value in values)
        listed[name] = list(map(reader.as_text, values)) if mixed else values
    _require_every_feature(result, at)
    _require_few(math.prod(map(len, listed.values())))
    return dict(zip(listed, map(list, zip(*product(*listed.values()), strict=True)), strict=True))


def _require_every_feature(result: Result, at: Iterable[str]) -> None:
    given = {fitted_name(result, name) for name in at}
    needed = dict.fromkeys(map(name_of, result.model.design.inputs))
    if missing := [name for name in needed if name not in given]:
        options = words.listed(shell.option("--at", f"{name}=VALUE") for name in missing)
        raise ColumnError(f"A prediction needs every feature. Give {options} too.")


def _require_few(count: float) -> None:
    if count > limits.TYPED_ROWS:
        raise LimitError(
            f"--at asks for more than {limits.TYPED_ROWS:,} rows, which is the limit. "
            "Give fewer values or a larger step, or put the rows in a file."
        )


@dataclass(frozen=True)
class _Reader:
    """Of one column's values."""

    result: Result
    typed_name: str
    name: str
    options: ReadOptions

    @property
    def _columns(self) -> Mapping[Key, Column]:
        return self.result.model.design.variables

    @property
    def _kind(self) -> str:
        if self.name in self._columns:
            return self._columns[self.name].kind
        if {AsCategory(self.name), AsGroups(self.name)} & self._columns.keys():
            return "category"
        seasons = (key for key in self._columns if isinstance(key, AsCategory))
        return "time" if any(key.name == self.name for key in seasons) else "number"

    @property
    def _mark(self) -> str:
        """A column of whole numbers shows no decimal mark, so the others speak for it."""
        columns = self._columns.get(self.name), *self._columns.values()
        shown = (column.decimal for column in columns if column and column.decimal)
        return self.options.decimal or next(shown, ".")

    def as_text(self, value: Any) -> str:
        return value if isinstance(value, str) else words.exact(value).replace(".", self._mark)

    def values(self, text: str) -> list[Any]:
        pieces = _split(text, ";") if ";" in text else self._between_commas(text)
        if self._kind == "category" and len(pieces) != 1 and self._is_level(text):
            if len(pieces) > 1 and all(map(self._is_level, pieces)):
                raise self._unclear(text, pieces)
            return [text]
        return [value for piece in pieces for value in self._range(piece) or [piece]]

    def _between_commas(self, text: str) -> list[str]:
        pieces = _split(text, ",")
        if len(pieces) < 2:
            return [text]
        if self._kind == "category":
            return pieces if any(map(self._is_level, pieces)) else [text]
        if self._kind == "time":
            # The parts of "May 5, 2020" differ in shape, and the dates of a list do not.
            shapes = {re.sub(r"\w+", "0", piece) for piece in pieces}
            return pieces if len(shapes) == 1 else [text]
        if ", " in text:
            return _split(text, ", ")
        whole = values_by_mark(text).get(self._mark)
        if self._mark == ",":
            if whole is None and not _RANGE.fullmatch(text):
                raise self._unclear(text, pieces)
            return [text]
        found = _RANGE.fullmatch(text)
        if found and None not in map(self._number, found.groups("1")):
            return [text]
        if whole is None:
            if _THOUSANDS.fullmatch(text) and not self._within(map(self._number, pieces)):
                raise self._unclear(text, pieces)
            return pieces
        return self._thousands_or_list(text, whole, pieces)

    def _thousands_or_list(self, text: str, whole: float, pieces: list[str]) -> list[str]:
        if any(piece.startswith("0") for piece in pieces[1:]):
            return [text]
        one, several = self._within([whole]), self._within(map(self._number, pieces))
        if one != several:
            return [text] if one else pieces
        ends = self.result.model.ranges.get(self.name)
        if len(pieces) > 2 and ends and abs(whole) > _ABSURD * max(map(abs, ends)):
            return pieces
        raise self._unclear(text, pieces)

    def _within(self, values: Iterable[float | None]) -> bool:
        low, high = self.result.model.ranges.get(self.name, (-math.inf, math.inf))
        return all(value is not None and low <= value <= high for value in values)

    def _unclear(self, text: str, pieces: list[str]) -> DataError:
        one, several = (
            shell.option("--at", f"{self.typed_name}={written}")
            for written in (f"{text};", ";".join(pieces))
        )
        return DataError(
            f"It is unclear which commas in {words.quoted(text)} part one value of {self.name} "
            f"from the next. End each value with a semicolon: {several} for {len(pieces)} values, "
            f"or {one} for one."
        )

    def _is_level(self, text: str) -> bool:
        if fitted := self._columns.get(key := AsGroups(self.name)):
            source = open_source({self.name: [text]}, [self.name], self.options)
            table = load(source, {key: Want(self.name, like=fitted)}, every_row=True)
            return bool(0 <= next(iter(table.chunks(1))).values[key][0] < fitted.size)
        column = self._columns.get(AsCategory(self.name)) or self._columns[self.name]
        return text.casefold() in map(str.casefold, column.levels)

    def _number(self, text: str) -> float | None:
        return values_by_mark(text.strip()).get(self._mark)

    def _range(self, text: str) -> list[Any] | None:
        found = _RANGE.fullmatch(text)
        if not found or (self._kind == "category" and self._is_level(text)):
            return None
        ends = [_day(end) for end in found.groups()[:2]]
        dated = None not in ends
        first, last = ends if dated else map(self._number, found.groups()[:2])
        step = self._number(found[3]) if found[3] else None
        if first is None or last is None or (found[3] and not step) or (dated and (step or 0) % 1):
            raise DataError(
                f"Cannot read the range {words.quoted(text)}. Write FROM..TO or FROM..TO:STEP, as "
                "in 0..10:2, or 2024-01-01..2024-03-01:7 with a step in days."
            )
        values = _stepped(first, last, step)
        if dated:
            return [datetime.date.fromordinal(int(day)).isoformat() for day in values]
        return [*map(self.as_text, values)] if self._kind == "category" else [*values]


def _split(text: str, mark: str) -> list[str]:
    return list(filter(None, map(str.strip, text.split(mark))))


def _day(text: str) -> float | None:
    try:
        return datetime.date.fromisoformat(text).toordinal() if text.count("-") == 2 else None
    except ValueError:
        return None


def _stepped(first: float, last: float, step: float | None) -> list[float]:
    """With no `step`, both ends are among the values."""
    span = abs(last - first)
    if not span:
        return [first]
    _require_few(0 if math.isfinite(span) else math.inf)
    size = abs(step) if step else _round_step(span, whole=not (first % 1 or last % 1))
    _require_few(span / size)
    offsets = math.copysign(size, last - first) * np.arange(int(span / size + 1e-9) + 1)
    places = 9 - math.floor(math.log10(size))
    values = [round(first + offset, places) + 0.0 for offset in offsets.tolist()]
    return values if step or math.isclose(values[-1], last) else [*values, last]


def _round_step(span: float, *, whole: bool) -> float:
    least = max(span / _MOST_STEPS, 1) if whole else span / _MOST_STEPS
    power = 10.0 ** math.floor(math.log10(least))
    return next(power * times for times in (1, 2, 5, 10) if power * times >= least)
