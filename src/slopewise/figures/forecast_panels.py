"""Predictions on the fit, which is pushed as far beyond the data as they are."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from slopewise import words
from slopewise.arrays import Array
from slopewise.caching import cached_property
from slopewise.errors import OutputError
from slopewise.figures.data_panels import MOST_COLOURS
from slopewise.figures.feature_axis import FeatureAxis
from slopewise.figures.panel import Line, Mark, Panel, Scale, ends_of
from slopewise.figures.plotting import Plotted
from slopewise.figures.slices import curve
from slopewise.formula.expressions import Name, logged
from slopewise.narrative.quantities import target_unit, value_text
from slopewise.pipeline.result import Result
from slopewise.prediction.new_rows import new_table
from slopewise.prediction.predictions import Forecast, Prediction
from slopewise.tables.chunks import Chunk
from slopewise.tables.columns import Key
from slopewise.tables.options import ReadOptions
from slopewise.units.labels import axis_label, with_unit

MOST_MARKS, MOST_LABELS = 100, 6
_MARGIN = 0.08


def forecast_panel(result: Result, xs: Sequence[float]) -> Panel:
    """For a fit of one feature. A time is given as the fit counts it."""
    (key,) = result.model.design.features
    column = result.model.design.variables[key]
    cells = [column.moment(x) if column.kind == "time" else x for x in xs]
    return predictions_panel(Forecast(result, new_table(result, {str(key): cells}, ReadOptions())))


def predictions_panel(forecast: Forecast) -> Panel:
    return _Forecasting(forecast).panel()


@dataclass(frozen=True)
class _Forecasting:
    forecast: Forecast

    @property
    def result(self) -> Result:
        return self.forecast.result

    @cached_property
    def _drawn(self) -> tuple[Chunk, list[Prediction]]:
        """Those of the first rows that have a prediction."""
        table = self.forecast.table
        first = table.head(MOST_MARKS)
        records = list(Forecast(self.result, table.only(first)).records())
        places = np.flatnonzero([record.estimate is not None for record in records])
        if not len(places) or not self.result.model.design.features:
            raise OutputError("There is nothing to draw: no row has a feature and a prediction.")
        return first.at(places), [records[place] for place in places]

    @property
    def rows(self) -> Chunk:
        return self._drawn[0]

    @cached_property
    def key(self) -> Key:
        """The feature across: a number that varies, leaves its range, or else matters most."""
        model, shares, rows = self.result.model, self.result.own_shares, self.rows

        def claim(key: Key) -> tuple[bool, bool, bool, float]:
            values = rows.values[key]
            low, high = model.ranges.get(key, (-np.inf, np.inf))
            beyond = bool(values.min() < low or values.max() > high)
            return key in model.ranges, bool(np.ptp(values)), beyond, shares.get(str(key)) or 0

        return max(model.design.features, key=claim)

    @cached_property
    def axis(self) -> FeatureAxis | None:
        """None where every feature is a category."""
        model = self.result.model
        return FeatureAxis.of(model, str(self.key)) if self.key in model.ranges else None

    @cached_property
    def _target(self) -> tuple[str, str | None]:
        design, own = self.result.model.design, self.forecast.own_column
        if own:
            return own, design.variables[own].unit
        return design.target_name, target_unit(design)

    def panel(self) -> Panel:
        logarithm = logged(self.result.model.design.formula.target)
        is_log = bool(logarithm and isinstance(logarithm[0], Name))
        up = Scale(axis_label(*self._target), log=is_log)
        levels = self.result.model.design.variables[self.key].levels
        across = self.axis.scale if self.axis else Scale(str(self.key), levels)
        panel = Panel(self._title(), across, up, marks=tuple(self._marks(levels)))
        if self.axis:
            panel = self._with_lines(panel, self.axis)
        if self.result.data:
            plotted = Plotted(self.result)
            x = plotted.on_own_scale(str(self.key))[0]
            y = self.forecast.in_own_units(plotted.observed)
            groups = self._groups(plotted, len(panel.lines))
            panel = replace(panel, points=plotted.points, x=x, y=y, groups=groups)
        return replace(panel, caption=" ".join(self._caption(panel)))

    def _groups(self, plotted: Plotted, lines: int) -> list[str] | None:
        """A row takes a line's colour only where a level is all that tells the lines apart."""
        if (key := self._category) is None:
            return [""] * len(plotted.observed) if lines > 1 else None
        levels = self.result.model.design.levels[key]
        return [f"{key} = {levels[code]}" for code in plotted.case.sample.measures.block.codes[key]]

    @cached_property
    def _varying(self) -> list[Key]:
        return [key for key in self._settings[0] if len({held[key] for held in self._settings}) > 1]

    @cached_property
    def _category(self) -> Key | None:
        """One of few levels, if nothing else varies from line to line."""
        levels = self.result.model.design.levels
        few = (key for key in self._settings[0] if 0 < len(levels.get(key, ())) <= MOST_COLOURS)
        return next((key for key in few if set(self._varying) <= {key}), None)

    def _amount(self, record: Prediction) -> str:
        assert record.estimate is not None
        mean = record.mean_interval
        number = words.measured(record.estimate, mean and mean[1] - mean[0])
        return with_unit(number, self._target[1])

    def _stated(self, key: Key, value: float) -> str:
        model, column = self.result.model, self.forecast.table.columns[key]
        if key in model.ranges:
            return f"{key} = {value_text(model, key, value)}"
        code = int(value)
        return f"{key} = {column.levels[code]}" if column.ids is None else f"{key} no. {code + 1}"

    def _title(self) -> str:
        records, name = self._drawn[1], self._target[0]
        beyond = sum(record.extrapolation is not None for record in records)
        if len(records) > 1:
            return f"{len(records)} predictions of {name}, {beyond or 'none'} beyond the data"
        where = self._stated(self.key, self.rows.values[self.key][0])
        title = f"At {where}, the predicted {name} is {self._amount(records[0])}"
        return title + ": an extrapolation" * beyond

    def _marks(self, levels: tuple[str, ...]) -> Iterator[Mark]:
        records, xs = self._drawn[1], self.rows.values[self.key]
        if self.axis:
            xs = self.axis.placed(xs)
        else:
            theirs = self.forecast.table.columns[self.key].levels
            xs = np.array([levels.index(theirs[code]) for code in xs])
        for x, record in zip(xs.tolist(), records, strict=True):
            assert record.estimate is not None
            label = self._amount(record) if len(records) <= MOST_LABELS else ""
            yield Mark(x, record.estimate, label, y_interval=record.prediction_interval)

    @cached_property
    def _settings(self) -> list[dict[Key, float]]:
        """The distinct values that the new rows give to the other features."""
        others = [key for key in self.result.model.design.inputs if key != self.key]
        rows = zip(*(self.rows.values[key].tolist() for key in others), strict=True)
        return [dict(zip(others, row, strict=True)) for row in dict.fromkeys(rows)] or [{}]

    def _with_lines(self, panel: Panel, axis: FeatureAxis) -> Panel:
        seen, settings = np.array(self.result.model.ranges[self.key]), self._settings
        grid = axis.grid(ends_of(np.append(seen, self.rows.values[self.key])), _MARGIN)
        named = self._varying if self._category is None else [self._category]
        lines: list[Line] = []
        bands: list[tuple[Array, Array, Array]] = []
        for held in settings if len(settings) <= MOST_COLOURS else ():
            defined, batch = curve(self.result, grid, held, self.forecast.table.columns)
            x = axis.placed(defined)
            margins = np.outer([0, -1, 1], batch.mean_margins)
            y, *ends = self.forecast.in_own_units(batch.estimates + margins)
            name = ", ".join(self._stated(key, held[key]) for key in named)
            lines.append(Line("group" if named else "fit", x, y, name))
            bands += [(x, np.minimum(*ends), np.maximum(*ends))] * (not self._varying)
        first, last = ends_of(axis.placed(seen)).tolist()
        return replace(panel, lines=tuple(lines), bands=tuple(bands), seen=(first, last))

    def _caption(self, panel: Panel) -> Iterator[str]:
        band = f"; band: for the {self.forecast.centre}" * bool(panel.bands)
        yield f"Bars: {self.result.quoted.percent} interval for a new row{band}."
        if panel.seen:
            yield "Grey: beyond the data."
        if panel.lines and self._settings[0]:
            held = (
                f"{key} as in the new rows" if key in self._varying else self._stated(key, value)
                for key, value in self._settings[0].items()
            )
            yield f"The {self.result.model.noun} is drawn with {words.listed(held, 3)}."
        if (drawn := len(self.rows)) < (total := len(self.forecast.table)):
            first = f", of the first {MOST_MARKS}" * (total > MOST_MARKS)
            yield f"{drawn} of {total:,} new rows are drawn: those with a prediction{first}."
        if not self.result.data:
            yield "A saved model holds no rows to draw."
