"""Everything that a check can look at, and the refits that remedies need."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any, Protocol

import numpy as np

from slopewise.arrays import Array, rounding_step, union
from slopewise.caching import cached_property
from slopewise.checks.finding import Estimate, Phrase, Private, Refit
from slopewise.checks.scatter import remote_leverage
from slopewise.errors import DataError, SlopewiseError
from slopewise.formula.parser import parse_expression, parse_formula
from slopewise.formula.terms import Formula, expand
from slopewise.model.fitting import fit_model
from slopewise.model.measures import Measurer
from slopewise.model.model import Model
from slopewise.model.sample import Sample
from slopewise.model.spec import Spec
from slopewise.tables.chunks import Table
from slopewise.tables.columns import Column, Key
from slopewise.words import listed

Labeller = Callable[[Array], list[str] | None]
NAMED_ROWS = 6
_SIZES = {True: "further from zero", False: "nearer zero"}


@dataclass(frozen=True)
class Timeline:
    time: str | None = None
    """A column of dates, years or even steps."""
    is_sequence: bool = False
    """Whether neighbours are worth comparing: in `order`, or with none in the file's own."""
    order: str | None = None
    tried: int = 0
    """How many orders were screened to find it; none where it was given."""
    is_calendar: bool = False
    """Whether `time` holds dates or years, and so is surely time."""
    sorted_by: str | None = None
    """The target or feature whose sorting hides the file's own order."""


class Spares(Protocol):
    """The table's unused columns, by the names that a formula would use."""

    @property
    def names(self) -> Collection[str]: ...

    @property
    def unread(self) -> int:
        """How many more there are, which were not read."""

    def typed(self, name: str, rows: Array) -> tuple[Column, Array]:
        """One of them in the rows with these sorted numbers, typed from those cells alone."""

    @property
    def add(self) -> Callable[[Any, Key], Table]: ...


@dataclass(frozen=True)
class Case:
    table: Table
    measurer: Measurer
    sample: Sample
    labels: Labeller
    spares: Spares
    timeline: Timeline = field(default_factory=Timeline)
    origin: Measurer | None = None
    """That of the user's own model, where this case has another."""
    steering: bool = False
    """Whether it only steers the search for a refit, and so may take a shortcut."""
    _tables: dict[tuple[Key, ...], Table] = field(default_factory=dict, init=False)
    _wider: dict[tuple[Key, ...], "Case"] = field(default_factory=dict, init=False)
    _models: dict[tuple[Any, ...], Model | None] = field(default_factory=dict, init=False)

    @cached_property
    def model(self) -> Model:
        return self.measurer.model

    @property
    def spec(self) -> Spec:
        return self.measurer.spec

    @property
    def ranges(self) -> dict[Key, tuple[float, float]]:
        """Over all the rows that the user's model has."""
        return (self.origin or self.measurer).model.ranges

    @cached_property
    def grain(self) -> float:
        """The share of the residual SD that rounding of the target alone would give."""
        step = rounding_step(self.sample.measures.block.target)
        return min(1.0, step * math.sqrt(self.model.typical_weight / 12) / self.model.noise)

    def changed(self, formula: Formula | None = None, without: Sequence[int] | Array = ()) -> Spec:
        rows = union(self.spec.without, np.asarray(without, np.int64))
        return replace(self.spec, formula=formula or self.spec.formula, without=rows)

    def spec_of(self, refit: Refit) -> Spec:
        weights = parse_expression(refit.weights) if refit.weights else self.spec.weights
        return replace(self.changed(refit.formula, refit.without), weights=weights)

    def table_for(self, spec: Spec) -> Table:
        return self.table_with(spec.keys)

    def table_with(self, wanted: Sequence[Key]) -> Table:
        keys = tuple(key for key in wanted if key not in self.table.columns)
        if keys not in self._tables:
            self._tables[keys] = reduce(self.spares.add, keys, self.table)
        return self._tables[keys]

    def with_column(self, key: Key) -> "Case":
        """The same case, with one more of the table's columns at hand."""
        return self._on(self.table_with([key]))

    def for_spec(self, spec: Spec) -> "Case":
        """The same case, with every column that `spec` reads at hand."""
        keys = tuple(key for key in spec.keys if key not in self.table.columns)
        if keys and keys not in self._wider:
            self._wider[keys] = self._on(self.table_for(spec))
        return self._wider[keys] if keys else self

    def _on(self, table: Table) -> "Case":
        chunk = table.take(self.sample.chunk.numbers())
        sample = replace(self.sample, chunk=chunk, measures=self.measurer.measure(chunk))
        return replace(self, table=table, sample=sample)

    def unused(self) -> Iterator[tuple[str, Column, Array]]:
        """The spare columns that can be read, in the sample's rows."""
        rows = self.sample.chunk.numbers()
        for name in self.spares.names:
            with suppress(DataError):
                yield name, *self.spares.typed(name, rows)

    def refit(
        self,
        formula: Formula | None = None,
        without: Sequence[int] | Array = (),
        weights: str | None = None,
    ) -> Refit | None:
        """The changed model on all rows, or None if it cannot be fitted."""
        # Through its text, so that the terms come in the order that the pasted command gives.
        spec = self.changed(
            formula and expand(parse_formula(formula.text, pi=not formula.reads_pi)), without
        )
        if weights:
            spec = replace(spec, weights=parse_expression(weights))
        rows = tuple(spec.without.tolist())
        if (key := (spec.formula.text, rows, weights)) not in self._models:
            self._models[key] = attempt(self.table_for(spec), spec)
        model = self._models[key]
        return Refit(spec.formula, rows, weights, model=model) if model else None

    def under(self, spec: Spec, model: Model | None = None) -> "Case | None":
        """The same sample under another model, by default one fitted to the sample."""
        sample = self._unbiased if model is None else self.sample
        if not (model := model or attempt(self.table.only(sample.chunk), spec)):
            return None
        measurer = Measurer(spec, model, self.table.columns)
        with np.errstate(all="ignore"):
            rows = measurer.measure(sample.chunk)
        kept = sample.chunk.numbers().searchsorted(rows.used.chunk.numbers())
        sample = Sample(rows.used.chunk, rows, sample.rate, sample.standout[kept])
        return replace(self, measurer=measurer, sample=sample, origin=self.origin or self.measurer)

    @cached_property
    def _unbiased(self) -> Sample:
        """Rows picked for their residuals are thinned as the others were, to count as they do."""
        sample, rows = self.sample, self.sample.measures
        if not sample.standout.any():
            return sample
        remote = sample.standout & (rows.own_leverage > remote_leverage(self.model))
        far = np.flatnonzero(sample.standout & ~remote)
        turns = np.diff(np.floor(np.arange(len(far) + 1) * sample.rate + 0.5))
        kept = np.ones(len(remote), bool)
        kept[far[rows.weighted[far].argsort()]] = turns > 0
        chunk = sample.chunk.at(np.flatnonzero(kept))
        return Sample(chunk, self.measurer.measure(chunk), sample.rate, remote[kept])

    def name_rows(self, rows: Sequence[int] | Array, style: Callable[[str], str] = str) -> Private:
        labels = self.labels(np.asarray(rows[:NAMED_ROWS]))
        return Private(style(name_rows(rows, labels)), style(name_rows(rows, None)))

    def slope_change(self, refit: Refit | None, terms: Sequence[str] = ()) -> Phrase:
        """ "the slope is 0.345, not 0.500", for the coefficient that the refit moves most."""
        if refit is None:
            return ()
        before, after = self.model, refit.model
        moves = {}
        slopes = before.names[len(before.names) > 1 and before.design.has_intercept :]
        for name in terms or slopes:
            if name in after.place_of and not before.design.columns[before.place_of[name]].pieces:
                place = before.place_of[name]
                move = abs(after.estimates[after.place_of[name]] - before.estimates[place])
                moves[name] = np.nan_to_num(move / before.unit_errors[place], nan=-1)
        if not moves or max(moves.values()) < 0:
            return ()
        name = max(moves, key=moves.__getitem__)
        change = " is ", both_estimates(name)
        if after.totals.rows == before.totals.rows:
            return before.named(name), change
        old, new = (model.estimates[model.place_of[name]] for model in (before, after))
        rough = "changes sign" if old * new < 0 else "is " + _SIZES[bool(abs(new) > abs(old))]
        return before.named(name), Private(change, f" {rough}")


def both_estimates(name: str) -> Phrase:
    return Estimate(name, refitted=True), ", not ", Estimate(name)


def attempt(table: Table, spec: Spec) -> Model | None:
    try:
        return fit_model(table, spec, every_digit=False)
    except SlopewiseError:
        return None


def name_rows(rows: Sequence[int] | Array, labels: list[str] | None) -> str:
    """ "row 3", or "rows 3 (Köln) and 7 (Gent)"."""
    names = [str(row) for row in rows[:NAMED_ROWS]]
    if labels:
        names = [f"{n} ({label})" if label else n for n, label in zip(names, labels, strict=False)]
    total = len(rows)
    return f"{'row' if total == 1 else 'rows'} {listed(names, NAMED_ROWS, total=total)}"
