"""Predictions as records with sentences, and as a table."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
import polars as pl

from slopewise import words
from slopewise.arrays import Array
from slopewise.caching import cached_property
from slopewise.errors import DataError
from slopewise.formula.expressions import Name, columns_of, inverted, is_linear
from slopewise.narrative.parts import Interval
from slopewise.narrative.quantities import target_unit, value_text
from slopewise.pipeline.result import Result
from slopewise.prediction.obstacles import Obstacle
from slopewise.prediction.predicting import Batch, Predictor
from slopewise.tables.chunks import CHUNK_ROWS, Chunk
from slopewise.tables.columns import Key
from slopewise.tables.table import TypedTable
from slopewise.units.labels import with_unit

_STATED_FEATURES = 4
_FLAGS = (None, "combination", "range")
_BOUNDS = ("estimate", "mean_low", "mean_high", "prediction_low", "prediction_high")
_TOO_LARGE = "it is too large"


@dataclass(frozen=True)
class OwnUnits:
    """A transformed target's prediction taken back: a median, unless the transform is linear."""

    estimate: float | None
    median_interval: Interval | None
    prediction_interval: Interval | None


@dataclass(frozen=True)
class FittedScale:
    """A transformed target's prediction before it is taken back: of log(y), not y."""

    estimate: float | None
    mean_interval: Interval | None
    prediction_interval: Interval | None


@dataclass(frozen=True)
class Prediction:
    """In the units of the target's column, wherever its transform can be undone."""

    row: int
    estimate: float | None
    mean_interval: Interval | None
    prediction_interval: Interval | None
    extrapolation: str | None
    own_units: OwnUnits | None
    sentence: str
    reason: str | None = None
    """Why there is no estimate."""
    fitted_scale: FittedScale | None = None


def _interval(low: float, high: float) -> Interval | None:
    return (min(low, high), max(low, high)) if math.isfinite(low) and math.isfinite(high) else None


def _numbers(values: list[float]) -> tuple[float | None, Interval | None, Interval | None]:
    estimate = values[0] if math.isfinite(values[0]) else None
    return estimate, _interval(*values[1:3]), _interval(*values[3:])


def _reasons(batch: Batch) -> pl.Series:
    """Each row's first obstacle."""
    codes = (~np.isfinite(batch.estimates)).astype(np.uint32)
    for code, obstacle in reversed(list(enumerate(batch.obstacles, 2))):
        codes[obstacle.rows] = code
    reasons = [None, _TOO_LARGE, *(obstacle.reason for obstacle in batch.obstacles)]
    return _texts("reason", reasons, codes)


def _texts(name: str, texts: Sequence[str | None], codes: Array) -> pl.Series:
    """Code 0 stands for no text, which most chunks have throughout."""
    series = pl.Series(name, texts, dtype=pl.String)
    return series.gather(codes) if codes.any() else _no_texts().head(len(codes)).rename(name)


@cache
def _no_texts() -> pl.Series:
    """Even a null takes 16 bytes, so all chunks share these."""
    return pl.Series(dtype=pl.String).clear(CHUNK_ROWS)


def _with_nulls(name: str, values: Array) -> pl.Series:
    return pl.Series(name, values, nan_to_null=bool(np.isnan(values).any()))


@dataclass(frozen=True, repr=False, eq=False)
class Forecast:
    result: Result
    table: TypedTable
    at: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    """The rows' values, where they were typed and so are in no file."""

    @cached_property
    def predictor(self) -> Predictor:
        return Predictor(self.result, self.table.columns)

    def _chunks(self) -> Iterator[Chunk]:
        return self.table.chunks(max(1024, 2**21 // self.result.model.rank))

    def batches(self) -> Iterator[Batch]:
        return map(self.predictor.predict, self._chunks())

    def refuse_undefined(self) -> None:
        for chunk in self._chunks():
            self.predictor.obstacles(chunk)

    @property
    def warnings(self) -> list[str]:
        """What the fit's own checks said, which holds for its predictions too."""
        return [found.sentence for found in self.result.findings if found.level == "warning"]

    @property
    def notes(self) -> list[str]:
        notes = [*self.table.notes, *(change.sentence for change in self.result.setting.changes)]
        if self.predictor.lacks_weights and self.result.setting.sigma:
            notes.append("The new rows have no error bars, so each is taken to have a typical one.")
        elif self.predictor.lacks_weights:
            notes.append("The new rows have no weights, so each is taken to have the average one.")
        if self.result.diagnosis is None:
            notes.append(
                "The fit was not checked, so an unseen combination of values is not flagged."
            )
        elif self.result.diagnosis.tails:
            notes.append("The intervals for new rows follow the shape of the data's own scatter.")
        elif self.result.diagnosis.profile:
            notes.append("The intervals follow the uneven spread of the data.")
        return notes

    @cached_property
    def summary(self) -> list[str]:
        counts = Counter[str]()
        for batch in self.batches():
            counts["Outside the fitted range of some feature (range)"] += int(batch.outside.sum())
            remote = int((batch.remote & ~batch.outside).sum())
            counts["In range, but unlike any fitted row (combination)"] += remote
            for reason, count in _reasons(batch).drop_nulls().value_counts().sort("reason").rows():
                counts[f"No prediction, because {reason}"] += count
        return [
            f"The intervals are {self.result.quoted.percent} ones.",
            *(f"{k}: {words.counted(n, 'row')}." for k, n in counts.items() if n),
        ]

    def typed(self, place: int) -> dict[str, str]:
        """One row of `at`, as text."""
        row = {name: values[place] for name, values in self.at.items()}
        return {k: words.exact(v) if isinstance(v, float) else str(v) for k, v in row.items()}

    def refuse_unseen(self) -> None:
        """In a row typed by hand, a level that the fit never saw is a slip."""
        for batch in self.batches():
            for obstacle in (found for found in batch.obstacles if found.kind == "unseen"):
                raise DataError(self._why(batch, int(obstacle.rows.argmax()), obstacle))

    @cached_property
    def own_column(self) -> str | None:
        """The target's column, if the target is a transform that can be undone."""
        target = self.result.model.design.formula.target
        undone = not isinstance(target, Name) and inverted(target, 1.0) is not None
        return columns_of(target)[0] if undone else None

    @property
    def centre(self) -> str:
        bent = self.own_column and not is_linear(self.result.model.design.formula.target)
        return "median" if bent else "mean"

    def _bounds(self, batch: Batch) -> Array:
        margins = -batch.mean_margins, batch.mean_margins, batch.row_lows, batch.row_highs
        bounds = np.empty((len(_BOUNDS), len(batch.estimates)))
        bounds[0] = batch.estimates
        for bound, margin in zip(bounds[1:], margins, strict=True):
            np.add(batch.estimates, margin, out=bound)
        return bounds

    def in_own_units(self, values: Array) -> Array:
        target = self.result.model.design.formula.target
        return np.asarray(inverted(target, values)) if self.own_column else values

    def frames(self) -> Iterator[pl.DataFrame]:
        for batch in self.batches():
            bounds, rows = self._bounds(batch), batch.chunk.numbers()
            own = self.in_own_units(bounds)
            if self.own_column:
                # A transform such as 1/y turns an interval round.
                own = np.vstack([own[0], np.sort(own[1:3], axis=0), np.sort(own[3:], axis=0)])
            columns = [pl.Series("row", rows)]
            for name, values in self.at.items():
                columns.append(pl.Series(f"at_{name}", values, strict=False).gather(rows - 1))
            columns += map(_with_nulls, _BOUNDS, own)
            if self.own_column:
                columns += map(_with_nulls, (f"fitted_scale_{k}" for k in _BOUNDS), bounds)
            flags = np.maximum(batch.outside * np.uint32(2), batch.remote)
            yield pl.DataFrame([*columns, _texts("extrapolation", _FLAGS, flags), _reasons(batch)])

    def records(self) -> Iterator[Prediction]:
        for batch in self.batches():
            bounds = self._bounds(batch)
            own = self.in_own_units(bounds)
            reasons = _reasons(batch).to_list()
            for place, row in enumerate(batch.chunk.numbers().tolist()):
                flag = _FLAGS[2 if batch.outside[place] else int(batch.remote[place])]
                taken_back = _numbers(own[:, place].tolist())
                own_units = OwnUnits(*taken_back) if self.own_column else None
                sentence = self._sentence(batch, place, flag, *taken_back)
                fitted = FittedScale(*_numbers(bounds[:, place].tolist())) if own_units else None
                yield Prediction(
                    row, *taken_back, flag, own_units, sentence, reasons[place], fitted
                )

    def _why(self, batch: Batch, place: int, obstacle: Obstacle) -> str:
        levels, key = self.result.model.design.levels, obstacle.keys[0]
        cells = {key: batch.chunk.values[key][place] for key in obstacle.keys}
        if obstacle.kind == "unseen" and key in levels:
            level = words.quoted(self.table.columns[key].levels[cells[key]])
            known = words.listed(map(words.quoted, levels[key]), 30)
            return f"{key} is {level}, a level that the fit never saw. It knows {known}."
        if obstacle.kind == "inestimable" and all(key in levels for key in cells):
            stated = words.listed(self._stated(key, cell) for key, cell in cells.items())
            return f"there is no fitted row where {stated}, and the others cannot stand in for it."
        if obstacle.kind == "inestimable":
            return f"{obstacle.reason}: it breaks a relation that held in all of them."
        return f"{obstacle.reason}."

    def _sentence(
        self,
        batch: Batch,
        place: int,
        flag: str | None,
        estimate: float | None,
        mean: Interval | None,
        row: Interval | None,
    ) -> str:
        design = self.result.model.design
        cells = {key: batch.chunk.values[key][place : place + 1] for key in design.features}
        if estimate is None:
            found = (self._why(batch, place, o) for o in batch.obstacles if o.rows[place])
            return f"No prediction: {' Also, '.join(dict.fromkeys(found)) or _TOO_LARGE + '.'}"
        what, unit, centre = f"the predicted {design.target_name}", target_unit(design), self.centre
        if own := self.own_column:
            what = f"the predicted {'median ' * (centre == 'median')}{own}"
            unit = design.variables[own].unit
        where = "For this row"
        if 0 < len(cells) <= _STATED_FEATURES:
            where = "Where " + words.listed(
                self._stated(key, cell[0]) for key, cell in cells.items()
            )
        amount = with_unit(words.measured(estimate, mean and mean[1] - mean[0]), unit)
        sentence = f"{where}, {what} is {amount}"
        sentence += f" for this {words.listed(design.formula.absorbed)}" * bool(design.absorbed)
        if mean and row and row[1] > row[0]:
            sentence += (
                f": a new row should fall within {words.span(*row)}, and the {centre} of many "
                f"within {words.span(*mean)} ({self.result.quoted.percent} intervals)"
            )
        sentence += "."
        if row and not row[0] <= estimate <= row[1]:
            side = "above" if estimate < row[0] else "below"
            sentence += f" The data lie {side} the fit here, and a new row's interval follows them."
        if flag == "range":
            beyond = [self._beyond(key, float(cell[0])) for key, cell in cells.items()]
            sentence += (
                f" This is an extrapolation: {words.listed(filter(None, beyond), 3)}, and the "
                "intervals assume that the fit still holds there."
            )
        elif flag:
            sentence += (
                " This is an extrapolation: each value is within its range, but no fitted row has "
                "a combination like this one."
            )
        return f"{sentence} {self.result.caution}".strip()

    def _stated(self, key: Key, value: float) -> str:
        column = self.table.columns[key]
        if column.kind == "category":
            return f"{key} is {column.levels[int(value)]}"
        if column.kind == "time":
            return f"{key} is {column.moment(value)}"
        unit = self.result.model.design.variables[key].unit
        return f"{key} is {with_unit(words.number(value, 10), unit)}"

    def _beyond(self, key: Key, value: float) -> str:
        model = self.result.model
        low, high = model.ranges.get(key, (value, value))
        if low <= value <= high:
            return ""
        unit, beyond = model.design.variables[key].unit, max(low - value, value - high)
        distance = with_unit(words.number(beyond), unit, difference=True)
        return (
            f"{key} is {distance} {'below' if value < low else 'above'} the fitted range "
            f"({value_text(model, key, low)} to {value_text(model, key, high)})"
        )
