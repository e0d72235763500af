"""The options that every fitting job shares, as Python keywords and as command-line words."""

import difflib
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any, TypedDict

import numpy as np

from slopewise.arrays import NO_ROWS, Array
from slopewise.errors import DataError
from slopewise.formula.expressions import braced
from slopewise.tables.options import ReadOptions
from slopewise.tables.sheet_cells import SheetCells
from slopewise.tables.sources.stacked import Stack
from slopewise.words import counted, exact, quoted

_RANGE = re.compile(r"([0-9]{1,18})(?:-([0-9]{1,18}))?")
_ROW_OR_CELL = re.compile(r"[0-9]+:[^,]*[^,\s]|[^,\s]+")
OUTLIERS = "outliers"


class FileOptions(TypedDict, total=False):
    sheet: str | int | None
    missing: str | Sequence[str] | None
    separator: str | None
    header_line: int | None
    decimal: str | None
    dates: str | None
    totals: str | None
    scheduler: str | None


class Options(FileOptions, total=False):
    units: Mapping[str, str] | None
    stack: str | Mapping[str, str | Sequence[str]] | None
    weights: Any
    sigma: Any
    counts: str | None
    order: str | None
    label: str | None
    without: str | int | Iterable[int] | None
    checks: bool
    errors: str | None
    cluster: str | None
    baseline: Mapping[str, Any] | None
    means: str | None
    level: float | None
    focus: str | Sequence[str] | None
    details: bool
    ask: str | Sequence[str] | None


def _refuse_unknown(options: Mapping[str, Any], known: Iterable[str]) -> None:
    for name in options.keys() - set(known):
        near = difflib.get_close_matches(name, known, n=1)
        raise TypeError(f"Unknown option {name!r}.{f' Did you mean {near[0]!r}?' if near else ''}")


def questions_of(ask: str | Sequence[str] | None) -> tuple[str, ...]:
    return (ask,) if isinstance(ask, str) else tuple(map(str, ask or ()))


def read_options(options: Mapping[str, Any]) -> ReadOptions:
    _refuse_unknown(options, FileOptions.__annotations__)
    given = dict(options)
    if (missing := given.get("missing")) is not None:
        given["missing"] = tuple(
            map(str, [missing] if isinstance(missing, str | int | float) else missing)
        )
    if given.get("separator") in ("tab", "\\t"):
        given["separator"] = "\t"
    return ReadOptions(**given)


@dataclass(frozen=True)
class Request:
    file_options: ReadOptions = field(default_factory=ReadOptions)
    units: Mapping[str, str] = field(default_factory=dict)
    weights: str | None = None
    sigma: str | None = None
    counts: str | None = None
    order: str | None = None
    label: str | None = None
    without: tuple[str, ...] = ()
    checks: bool = True
    by: str | None = None
    stack: Stack | None = None
    errors: Any = None
    cluster: str | None = None
    baseline: Mapping[str, Any] = field(default_factory=dict)
    means: str | None = None
    level: Any = None
    focus: tuple[str, ...] = ()
    details: bool = False
    ask: tuple[str, ...] = ()

    @classmethod
    def of(cls, options: Mapping[str, Any], by: str | None = None) -> "Request":
        _refuse_unknown(options, Options.__annotations__)
        if isinstance(options.get("sigma"), Real):
            options = {**options, "sigma": exact(float(options["sigma"]))}
        if options.get("sigma") is not None and options.get("weights") is not None:
            raise DataError("--sigma sets the weights itself. Leave out --weights or --sigma.")
        for name in ("sigma", "weights", "counts", "order", "label", "cluster", "means"):
            if not isinstance(options.get(name), str | None):
                raise DataError(f"{name} names a column. Add the values to the table and name it.")
        without = options.get("without")
        if isinstance(without, str):
            without = _ROW_OR_CELL.findall(without)
        elif without is None or isinstance(without, Integral):
            without = [] if without is None else [without]
        files = {k: v for k, v in options.items() if k in FileOptions.__annotations__}
        given = {k: v for k, v in options.items() if k not in files and v is not None}
        if "stack" in given:
            given["stack"] = Stack.of(given["stack"])
        given["without"] = tuple(map(str, without))
        focus = options.get("focus") or ()
        given["focus"] = (focus,) if isinstance(focus, str) else tuple(map(str, focus))
        given["ask"] = questions_of(options.get("ask"))
        return cls(read_options(files), **given, by=by)

    def rows_without(self, length: int, cells: SheetCells) -> Array:
        ranges = []
        for text in self.without:
            if text == OUTLIERS:
                continue
            if not (found := _RANGE.fullmatch(cells.numbered(text))):
                raise DataError(
                    f"--without takes row numbers such as 3,7,10-14, not {quoted(text)}."
                )
            first, last = int(found[1]), int(found[2] or found[1])
            if not 1 <= first <= last <= length:
                raise DataError(
                    f"--without {text} is not in the table, which has {counted(length, 'row')} "
                    "numbered from 1."
                )
            ranges.append(np.arange(first, last + 1))
        return np.unique(np.concatenate(ranges)) if ranges else NO_ROWS

    @property
    def flags(self) -> tuple[str, ...]:
        """The options that a remedy's command repeats unchanged."""
        pairs: list[tuple[str, Any]] = [
            ("unit", f"{name}={unit}") for name, unit in self.units.items()
        ]
        repeated = ("counts", "order", "label", "by", "cluster", "errors", "level")
        pairs += [("stack", self.stack), ("sigma", self.sigma and braced(self.sigma))]
        pairs += [(name, getattr(self, name)) for name in repeated]
        pairs += [("focus", term) for term in self.focus]
        pairs += [("baseline", f"{name}={level}") for name, level in self.baseline.items()]
        pairs += [("means", self.means)]
        # A scheduler changes where the work is done, not its result, and its address is private.
        for option in (each for each in fields(self.file_options) if each.name != "scheduler"):
            value = getattr(self.file_options, option.name)
            values = value if isinstance(value, tuple) else ["tab" if value == "\t" else value]
            pairs += [(option.name.replace("_", "-"), one) for one in values]
        return tuple(word for name, v in pairs if v is not None for word in (f"--{name}", str(v)))
