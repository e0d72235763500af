"""Tying formulas and options to a source's columns, and reading what they need."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from slopewise import limits, words
from slopewise.checks.case import Labeller
from slopewise.errors import DataError, FormulaError, LimitError, SlopewiseError, UnitError
from slopewise.formula.expressions import (
    Expression,
    Name,
    backticked,
    braced,
    columns_of,
    renamed,
    spelled,
)
from slopewise.formula.parser import parse_expression, parse_formula
from slopewise.formula.propagation import propagated
from slopewise.formula.terms import Formula, expand, too_many_terms
from slopewise.formula.tree import Tree
from slopewise.formula.whole_names import with_whole_names
from slopewise.inference.choice import Choice
from slopewise.model.spec import Spec, feature_keys
from slopewise.narrative.setting import Setting
from slopewise.pipeline import error_bars
from slopewise.pipeline.baselines import with_baselines
from slopewise.pipeline.labels import Labels, names_rows
from slopewise.pipeline.request import Request
from slopewise.pipeline.spares import SpareColumns
from slopewise.shell import argument, option
from slopewise.tables.columns import AsCategory, AsGroups, Key, name_of
from slopewise.tables.loading import load, typed_cells, with_wanted
from slopewise.tables.sheet_cells import SheetCells
from slopewise.tables.sources.opening import open_source
from slopewise.tables.sources.plus_minus import PlusMinusSource, paired_among
from slopewise.tables.sources.source import HEAD_ROWS, Source
from slopewise.tables.sources.stacked import StackedSource
from slopewise.tables.table import TypedTable
from slopewise.tables.typing.notation import Want
from slopewise.tables.typing.times import names_a_format
from slopewise.units.changes import Change
from slopewise.units.labels import split_header

# Unused columns are read for the left-out check up to about this many cells, within these bounds.
_SPARE_CELLS, _FEWEST_SPARES, _MOST_SPARES = 10_000_000, 20, 1000


@dataclass(frozen=True)
class Bound:
    table: TypedTable
    specs: tuple[Spec, ...]
    setting: Setting
    labels: Labeller
    spares: SpareColumns
    choice: Choice
    by: Key | None = None
    """The key of the column that groups the rows."""

    def rescaled(self, change: Change) -> "Bound":
        """With a column's own values converted, so that what is fitted changes too."""
        table = self.table.rescaled(change.column, change.new, change.factor, change.offset)
        flags = (*self.setting.flags, "--convert", f"{change.column}={change.asked}")
        notes = (*self.setting.notes, f"{change.sentence} The fit is of those values.")
        return replace(self, table=table, setting=replace(self.setting, flags=flags, notes=notes))


def bind(data: Any, formulas: Sequence[str | None], request: Request) -> Bound:
    trees = [None if text is None else parse_formula(text) for text in formulas]
    names, stack = [name for tree in trees if tree for name in tree.names], request.stack
    source = open_source(
        data, stack.names_in_sheet(names) if stack else names, request.file_options
    )
    cells = SheetCells()
    if stack:
        source = StackedSource(source, stack)
        cells = SheetCells(source.levels)
    headers = source.headers.among(names) if names else source.usable[:100]
    with cells.placing_faults():
        # Cells with a ± are looked for only once text is met, which spares most files a reading.
        try:
            bound = _Binder(source, request, cells).bind(formulas)
        except SlopewiseError:
            if not (paired := paired_among(headers, source.head)):
                raise
        else:
            table, texts = bound.table, bound.table.unsettled
            head = partial(table.cells, rows=np.arange(1, min(HEAD_ROWS, table.length) + 1))
            if not (paired := paired_among([h for h in headers if h in texts], head)):
                return bound
        return _Binder(PlusMinusSource(source, paired), request, cells).bind(formulas)


class _Binder:
    def __init__(self, source: Source, request: Request, cells: SheetCells) -> None:
        self._source, self._request, self._cells = source, request, cells
        self._notes: list[str] = []
        self._name_of: dict[str, str] = {}
        self._header_of: dict[str, str] = {}
        find = source.headers.find
        self._label = request.label and find(request.label)
        self._units = {find(name): str(unit).strip() for name, unit in request.units.items()}
        self._weights = self._as_written(request.weights)
        self._sigma = self._as_written(request.sigma)
        weights = isinstance(self._weights, Name) and self._weights.name
        reserved = request.counts, request.by, request.cluster, weights
        self._reserved = {self._label, *(find(name) for name in reserved if name)}
        if isinstance(self._sigma, Name):
            self._reserved.add(find(self._sigma.name))

    def _as_written(self, text: str | None) -> Expression | None:
        if text is None:
            return None
        return Name(text) if text in self._source.headers else parse_expression(text)

    def _name(self, written: str) -> str:
        """A column keeps the first spelling that the user gave it."""
        header = self._source.headers.find(written)
        name = self._name_of.setdefault(header, written)
        self._header_of[name] = header
        return name

    def _tree(self, text: str) -> Tree:
        headers = self._source.headers
        names = (alias for header in headers.named for alias in (header, split_header(header)[0]))
        text, whole = with_whole_names(text, names, headers.__contains__)
        self._notes += [f"{name} is read as the column of that name." for name in whole]
        return parse_formula(text, pi="pi" not in text or "pi" not in headers)

    def bind(self, texts: Sequence[str | None]) -> Bound:
        request, source = self._request, self._source
        trees = (self._default_tree() if text is None else self._tree(text) for text in texts)
        formulas = [self._formula(tree) for tree in trees]
        weights = self._weights and renamed(self._weights, self._name)
        named = request.counts, request.order, request.by, request.cluster
        counts, order, by, cluster = (name and self._name(name) for name in named)
        choice = Choice.of(request.errors, request.level, clustered=bool(cluster))
        groups = AsGroups(cluster) if cluster else None
        specs = [
            Spec(formula, weights, counts, order, cluster=groups, focus=request.focus)
            for formula in formulas
        ]
        specs = [self._with_sigma(spec) for spec in specs]
        error_bars.require_one_target(specs)
        keys = dict.fromkeys(key for spec in specs for key in spec.keys)
        wants = {key: self._want(key, self._header_of[name_of(key)]) for key in keys}
        if by:
            wants[AsCategory(by)] = Want(self._header_of[by], True, most_levels=limits.GROUPS)
        spent = set.intersection(*(spec.spent for spec in specs)) | ({by} if by else set())
        used = {self._header_of[name] for name in spent}
        unused = [h for h in source.usable if request.checks and h not in used and h != self._label]
        budget = max(
            _FEWEST_SPARES, min(_MOST_SPARES, _SPARE_CELLS // max(1, source.estimated_rows))
        )
        spare = unused[:budget]
        unnamed = [source.headers.names[0]] * (
            request.checks and not source.headers.written[0] and len(source.paths) < 2
        )
        chosen = [self._label] if self._label else []
        table = self._with_units(load(source, wants, [*chosen, *unnamed, *spare], chosen), wants)
        specs = with_baselines(specs, table, request)
        without = request.rows_without(table.length, self._cells)
        specs = [replace(s, without=without, order=order or _time_feature(s, table)) for s in specs]
        specs = [self._with_sigma(spec, table) for spec in specs]
        weights, sigma = specs[0].weights, self._describe_sigma(specs[0])
        setting = Setting(
            source.paths,
            request.flags,
            spelled(weights) if weights else None,
            counts,
            ",".join(request.without),
            (*self._notes, *table.notes),
            sigma=sigma,
            cells=self._cells,
            details=request.details,
            asks=request.ask,
            means=request.means,
        )
        headers = {source.headers.short(header): header for header in spare}
        labels = Labels(source, table, self._label, [*unnamed, *spare])
        spares = SpareColumns(
            table, headers, len(unused) - len(spare), self._add, source.headers.find
        )
        split = AsCategory(by) if by else None
        return Bound(table, tuple(specs), setting, labels, spares, choice, split)

    def _bars(self, spec: Spec) -> dict[str, str]:
        """The spec's columns whose cells have a ±, each with the header of its error bars."""
        if not isinstance(self._source, PlusMinusSource):
            return {}
        bars = self._source.bars
        headers = {name_of(key): self._header_of[name_of(key)] for key in spec.keys}
        return {name: bars[header] for name, header in headers.items() if header in bars}

    def _with_sigma(self, spec: Spec, table: TypedTable | None = None) -> Spec:
        """Once the table is read, error bars in another unit can be converted."""

        def of(name: str, bars: Name) -> Expression:
            return error_bars.in_unit_of(name, bars, table.columns) if table is not None else bars

        target, sigma = spec.formula.target, self._sigma and renamed(self._sigma, self._name)
        if isinstance(sigma, Name) and isinstance(target, Name):
            sigma = of(target.name, sigma)
        elif not sigma and not self._weights:
            own = (pair for pair in self._bars(spec).items() if pair[0] in columns_of(target))
            sigma = propagated(target, {n: of(n, Name(self._name(bars))) for n, bars in own})
        return error_bars.with_sigma(spec, sigma)

    def _describe_sigma(self, spec: Spec) -> str | None:
        from_cells = not (self._sigma or self._weights)
        paired = [n for n, bars in self._bars(spec).items() if from_cells or bars not in spec.keys]
        self._notes += error_bars.cell_notes(spec, paired, used=from_cells)
        self._notes += error_bars.weights_hints(self._weights)
        if not spec.sigma:
            return None
        if from_cells:
            return "from ±"
        self._notes += error_bars.given_sigma_notes(spec)
        return spelled(spec.sigma)

    def _want(self, key: Key, header: str) -> Want:
        return Want(header, isinstance(key, AsCategory), unit=self._units.get(header))

    def _add(self, table: TypedTable, key: Key) -> TypedTable:
        wants = {key: self._want(key, self._source.headers.find(name_of(key)))}
        return self._with_units(with_wanted(table, self._source, wants), wants)

    def _with_units(self, table: TypedTable, wants: dict[Key, Want]) -> TypedTable:
        columns = dict(table.columns)
        for key in (k for k, w in wants.items() if w.header in self._units and isinstance(k, str)):
            if columns[key].time_format and names_a_format(wants[key].unit or ""):
                continue
            if columns[key].kind == "time":
                remedy = option("--convert", f"{key}={wants[key].unit}")
                raise UnitError(f"{key} holds dates, which count in days. {remedy} restates them.")
            own, given = columns[key].unit, self._units[wants[key].header]
            relabelled = (own, given) if own and own != given else columns[key].relabelled
            columns[key] = replace(columns[key], unit=given or None, relabelled=relabelled)
        return replace(table, columns=columns) if self._units else table

    def _formula(self, tree: Tree) -> Formula:
        taken = {self._source.headers.find(n) for n in (*columns_of(tree.target), *tree.absorbed)}
        return expand(tree, self._name, lambda: self._other_columns(taken))

    def _other_columns(self, taken: set[str]) -> list[str]:
        headers = self._source.headers
        others = [h for h in self._source.usable if h not in taken | self._reserved]
        if len(others) > limits.TERMS:
            raise too_many_terms(len(others))
        for header in others:
            headers.find(headers.written[headers.place[header]])
        start = self._source.head(others).cells if others else {}
        naming = [h for h in others if names_rows(start[h]) and self._kind(h) == "category"]
        if naming:
            self._notes.append(
                f'{words.listed(naming)} differs in every row, so "." takes it as a name, not '
                "a feature."
            )
        if len(headers.named) < len(headers.names):
            self._notes.append('"." leaves out columns that have no name.')
        return [self._name(headers.short(header)) for header in others if header not in naming]

    def _kind(self, header: str) -> str:
        try:
            column, values = typed_cells(self._source.head([header]), header, self._source.dialect)
        except LimitError:
            return "category"
        except DataError:
            return "number"  # Reading it in full will name the trouble.
        return column.kind if (values == values).any() else "empty"

    def _default_tree(self) -> Tree:
        headers = self._source.headers
        free = [header for header in self._source.usable if header not in self._reserved]
        kinds = {header: self._kind(header) for header in free[:100]}
        numeric = [headers.short(h) for h, kind in kinds.items() if kind in ("number", "time")]
        if len(numeric) != 2 or len(free) > len(kinds):
            shown = (f"{words.visible(words.shortened(h))} ({kind})" for h, kind in kinds.items())
            x, y = map(backticked, [*numeric, "x", "y"][:2] if len(numeric) > 1 else "xy")
            example = words.visible(argument(braced(f"{y} ~ {x}")))
            raise FormulaError(
                f"Say what to fit with a formula, such as {example}. "
                f"The columns are {words.listed(shown, 40, total=len(free)) or 'unnamed'}."
            )
        for header in kinds:
            headers.find(headers.written[headers.place[header]])
        self._notes.append(f"No formula was given, so {numeric[1]} is fitted on {numeric[0]}.")
        return parse_formula(f"{backticked(numeric[1])} ~ {backticked(numeric[0])}")


def _time_feature(spec: Spec, table: TypedTable) -> str | None:
    times = (str(key) for key in feature_keys(spec.formula) if table.columns[key].kind == "time")
    return next(times, None)
