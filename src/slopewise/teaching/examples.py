"""Decides for each part of the lesson whether a teacher's table can serve, and if not says why."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from slopewise.arrays import Array
from slopewise.figures.plotting import Plotted
from slopewise.formula.expressions import Name
from slopewise.formula.terms import Formula
from slopewise.formula.tree import Factor
from slopewise.pipeline.binding import bind
from slopewise.pipeline.fitting import fit_bound, fit_data, fit_spec
from slopewise.pipeline.request import Request
from slopewise.pipeline.result import Result
from slopewise.teaching import datasets

_FEWEST_ROWS, _WORKED_ROWS = 4, 12
# Columns of noise make a visible difference only to a fit of few rows.
_NOISE_ROWS, _NOISE_COLUMNS = 30, 10
_VISIBLE_GAP, _VISIBLE_R_SQUARED = 0.05, 0.002
_TARGET = re.compile(r"((?:`[^`]*`|\{[^}]*\}|[^~])*)~.*", re.DOTALL)


@dataclass(frozen=True)
class Example:
    fit: Result
    own: bool = False
    note: str = ""
    """Why the teacher's table is not used, or how it was cut down to serve."""

    @property
    def x(self) -> str:
        return self.fit.model.design.formula.features[0]

    @property
    def y(self) -> str:
        return self.fit.model.design.target_name


@dataclass(frozen=True)
class Noise:
    """A line before and after columns of random numbers join it."""

    before: Result
    after: Result
    columns: int
    own: bool = False
    note: str = ""

    @property
    def makes_its_point(self) -> bool:
        fits = self.before, self.after
        shares = [(fit.r_squared, fit.held_out_r_squared) for fit in fits]
        rise, held_out_rise = np.diff(np.array(shares, float), axis=0)[0]
        return bool(min(rise, -held_out_rise) > _VISIBLE_R_SQUARED)


def study(note: str = "") -> Example:
    return Example(fit_data(datasets.STUDY, "score ~ hours", {}), note=note)


def own_fits(data: Any, formula: str | None, options: Mapping[str, Any]) -> tuple[Example, Result]:
    """The lesson's line, and the teacher's whole formula, with an intercept, on the same rows."""
    request = replace(Request.of(options), checks=True)
    # Bound beside a formula with no features, every other column is there for the line's checks.
    bound = bind(data, [formula, _TARGET.sub(r"\1~ 1", formula)] if formula else [None], request)
    asked = bound.specs[0]
    usual = replace(asked, formula=replace(asked.formula, intercept=True))
    whole = fit_bound(bound, usual, replace(request, checks=False))
    spec, plain = whole.require_data().spec, _plain_features(whole)
    if obstacle := _obstacle_to_a_line(whole, plain):
        return study(f"{obstacle}, so the lesson uses its own examples."), whole
    x = plain[0]
    simple = Formula(spec.formula.target, ((Factor(Name(x)),),))
    order = bound.specs[-1].order or (x if bound.table.columns[x].kind == "time" else None)
    alone = replace(spec, formula=simple, shared=spec.keys, focus=(), order=order)
    line = fit_spec(bound, alone, checks=True)
    if not line.model.has_noise:
        return study("Your rows lie exactly on a line, so the lesson uses its own examples."), whole
    added = "Your formula has no intercept. The lesson is about the usual line, so it adds one."
    return Example(line, True, "" if asked.formula.intercept else added), whole


def _plain_features(whole: Result) -> list[str]:
    """A column of two values is two groups, with nothing between or beyond them to predict."""
    design, plotted = whole.model.design, Plotted(whole)
    plain = (key for key in design.features if design.plain_column(key) is not None)
    return [str(key) for key in plain if len(np.unique(plotted.values(key))) > 2]


def _obstacle_to_a_line(whole: Result, plain: list[str]) -> str:
    spec, design = whole.require_data().spec, whole.model.design
    if spec.weights or spec.counts:
        return "Your rows have weights or counts, and the sums here take every row once"
    if design.absorbed:
        return "Your formula absorbs groups, which a single line cannot show"
    if not isinstance(spec.formula.target, Name):
        return f"Your target, {design.target_name}, is not a plain column"
    if not plain:
        return "Your formula has no plain numeric feature with three or more values"
    if whole.model.totals.rows < _FEWEST_ROWS:
        return f"Your table has fewer than {_FEWEST_ROWS} usable rows"
    return ""


def held_fixed(line: Example, whole: Result | None) -> Example:
    """A fit in which the slope of the line's feature changes when others are held fixed."""
    note = ""
    if whole and line.own:
        if not (obstacle := _obstacle_to_holding(line, whole)):
            return Example(whole, True)
        note = f"{obstacle}, so this section uses its own example."
    return Example(fit_data(datasets.FLATS, "rent ~ rooms + central", {}), note=note)


def _obstacle_to_holding(line: Example, whole: Result) -> str:
    model, design = whole.model, whole.model.design
    if len(design.features) < 2:
        return "Your formula has no second feature to hold fixed"
    if model.redundant:
        return "Some of your terms only repeat others"
    place = model.place_of[line.x]
    if not design.columns[place].stands_alone:
        return f"In your formula {line.x} has no single slope"
    if math.isclose(model.estimates[place], line.fit.model.estimates[1], rel_tol=_VISIBLE_GAP):
        return f"In your table, holding the rest fixed makes little or no difference to {line.x}"
    return ""


def by_hand(line: Example) -> Example:
    rows = line.fit.model.totals.rows
    if line.own and rows <= _WORKED_ROWS:
        return line
    note = f"Your {rows:,} rows are too many to work by hand, so this section uses four of its own."
    return Example(fit_data(datasets.FOUR, "y ~ x", {}), note=note if line.own else "")


def noise(line: Example) -> Noise:
    note = ""
    if line.own:
        if (own := _own_noise(line)) and own.makes_its_point:
            return own
        note = "Your table does not show this clearly, so here is another."
    first = datasets.ANSCOMBE["I"]
    return replace(_with_noise(np.array(first["x"]), np.array(first["y"])), note=note)


def _own_noise(line: Example) -> Noise | None:
    plotted, rows = Plotted(line.fit), line.fit.model.totals.rows
    ordinary = np.flatnonzero(~plotted.points.standout)
    chosen = np.sort(np.random.default_rng(0).permutation(ordinary)[:_NOISE_ROWS])
    x, y = plotted.values(line.x)[chosen], plotted.observed[chosen]
    if len(chosen) <= _FEWEST_ROWS or not np.ptp(x) or not np.ptp(y):
        return None
    note = f"This shows best in few rows, so take a random {len(chosen)} of your {rows:,}."
    return replace(_with_noise(x, y), own=True, note=note if len(chosen) < rows else "")


def _with_noise(x: Array, y: Array) -> Noise:
    count = min(_NOISE_COLUMNS, (len(x) - 2) // 2)
    random = np.random.default_rng(0).normal(size=(count, len(x)))
    columns = {"y": y, "x": x}
    noisy = columns | {f"noise{n}": values for n, values in enumerate(random, 1)}
    return Noise(fit_data(columns, "y ~ x", {}), fit_data(noisy, "y ~ .", {}), count)
