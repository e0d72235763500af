"""The fits behind the lesson: built-in ones, or a teacher's own wherever they can serve."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from slopewise import words
from slopewise.caching import cached_property
from slopewise.errors import FitError
from slopewise.figures.plotting import Plotted
from slopewise.formula.expressions import Name
from slopewise.formula.terms import Formula
from slopewise.formula.tree import Factor
from slopewise.narrative.parts import ExplainedGap
from slopewise.narrative.summaries import explain_gap
from slopewise.pipeline.binding import bind
from slopewise.pipeline.converting import convert
from slopewise.pipeline.fitting import fit_bound, fit_data
from slopewise.pipeline.request import Request
from slopewise.pipeline.result import Result
from slopewise.prediction.new_rows import new_table
from slopewise.prediction.predictions import Forecast, Prediction
from slopewise.tables.options import ReadOptions
from slopewise.teaching import datasets
from slopewise.teaching.working import Working, work

_SMALLER_TIME = {"days": "h", "h": "min", "min": "s"}
_SMALLER_UNIT = {**_SMALLER_TIME, "kg": "g", "g": "mg", "km": "m", "m": "cm", "cm": "mm"}
_WORKED_ROWS, _NOISE_COLUMNS = 12, 10


@dataclass(frozen=True)
class Material:
    line: Result
    """One feature and an intercept."""
    several: Result
    """Two or more features, for "held fixed"."""
    own: bool = False
    own_several: bool = False

    @property
    def x(self) -> str:
        return self.line.model.design.formula.features[0]

    @property
    def y(self) -> str:
        return self.line.model.design.target_name

    @cached_property
    def restated(self) -> Result:
        smaller = _SMALLER_UNIT.get(self.line.model.design.variables[self.x].unit or "")
        return convert(self.line, {self.x: smaller or 0.1})

    @cached_property
    def gap(self) -> ExplainedGap:
        term = self.x if self.own_several else "rooms"
        alone = next(c.alone for c in self.several.coefficients if c.term == term)
        model = self.several.model
        return explain_gap(model, self.several.quoted, model.place_of[term], alone or 0.0)

    @cached_property
    def worked(self) -> Working:
        short = self.own and self.line.model.totals.rows <= _WORKED_ROWS
        return work(self.line if short else self.four)

    @cached_property
    def four(self) -> Result:
        return fit_data(datasets.FOUR, "y ~ x", {})

    @cached_property
    def constant_guess(self) -> Working:
        return work(self.four, str(max(datasets.FOUR["y"])))

    @cached_property
    def moved(self) -> Result:
        return fit_data(datasets.FOUR_MOVED, "y ~ x", {})

    @cached_property
    def quartet(self) -> dict[str, Result]:
        return datasets.quartet()

    def predicted(self, share: float) -> tuple[float, Prediction]:
        """At a round value this share of the way along the feature's range."""
        low, high = self.line.model.ranges[self.x]
        value = float(words.measured(low + share * (high - low), (high - low) * 2).replace(",", ""))
        table = new_table(self.line, {self.x: [value]}, ReadOptions())
        return value, next(Forecast(self.line, table).records())

    @cached_property
    def with_noise(self) -> tuple[Result, Result, int]:
        """The line, the same with columns of random numbers added, and how many."""
        plotted = Plotted(self.line)
        ordinary = np.flatnonzero(~plotted.points.standout)
        columns = {"y": plotted.observed[ordinary], "x": plotted.values(self.x)[ordinary]}
        count = max(1, min(_NOISE_COLUMNS, len(ordinary) - 4))
        noise = np.random.default_rng(0).normal(size=(count, len(ordinary)))
        noisy = columns | {f"noise{n + 1}": values for n, values in enumerate(noise)}
        return fit_data(columns, "y ~ x", {}), fit_data(noisy, "y ~ .", {}), count


def material(data: Any, formula: str | None, options: Mapping[str, Any]) -> Material:
    flats = fit_data(datasets.FLATS, "rent ~ rooms + central", {})
    if data is None:
        return Material(fit_data(datasets.STUDY, "score ~ hours", {}), flats)
    request = Request.of(options)
    bound = bind(data, [formula], request)
    spec = bound.specs[0]
    whole = fit_bound(bound, spec, request)
    design = whole.model.design
    numeric = (key for key in design.features if design.variables[key].kind == "number")
    plain = [str(key) for key in numeric if design.plain_column(key)]
    if not plain or design.absorbed or not isinstance(spec.formula.target, Name):
        raise FitError(
            'A lesson needs a plain target and a plain numeric feature, as in "y ~ x + z".'
        )
    simple = Formula(spec.formula.target, ((Factor(Name(plain[0])),),))
    line = fit_bound(bound, replace(spec, formula=simple, shared=spec.keys), request)
    if not line.model.has_noise or line.model.df < 2:
        raise FitError(
            "A lesson needs at least four rows that are not exactly on a line. Add rows."
        )
    column = design.columns[whole.model.place_of[plain[0]]]
    several = len(design.features) > 1 and column.stands_alone and not whole.model.redundant
    return Material(line, whole if several else flats, True, several)
