"""A calibration's standards, read back through its own curve."""

import math
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from slopewise import words
from slopewise.arrays import Array, all_defined
from slopewise.caching import cached_property
from slopewise.calibration.inverse import Curve
from slopewise.calibration.readings import reading_of
from slopewise.formula.expressions import columns_of, evaluate
from slopewise.model.spec import usable
from slopewise.narrative.parts import Interval
from slopewise.narrative.setting import Recovery
from slopewise.pipeline.result import Result
from slopewise.tables.chunks import Chunk, concatenated
from slopewise.tables.columns import Key
from slopewise.units.labels import with_unit

TOLERANCE = 0.15


@dataclass(frozen=True)
class Standard:
    row: int
    nominal: float
    reading: float
    estimate: float | None
    relative_error: float | None
    within_tolerance: bool | None


@dataclass(frozen=True, repr=False, eq=False)
class Standards:
    fit: Result
    tolerance: float

    @cached_property
    def _curve(self) -> Curve:
        return Curve(self.fit.model)

    @property
    def feature(self) -> str:
        return self._curve.feature

    def amount(self, value: float | None, margin: float | None = None) -> str:
        unit = self.fit.model.design.variables[self.feature].unit
        number = words.measured(value, margin) if value and margin else words.number(value)
        return with_unit(number, unit)

    def _standard_values(self, key: str) -> Array:
        return self.fit.setting.restated(key, self._standard_rows.values[key])

    @cached_property
    def _standard_rows(self) -> Chunk:
        data = self.fit.require_data()
        return concatenated([usable(data.spec, chunk).chunk for chunk in data.table.chunks()])

    @cached_property
    def standards(self) -> tuple[Standard, ...]:
        """Empty for a saved model, which holds no rows."""
        if self.fit.data is None:
            return ()
        target = self.fit.model.design.formula.target
        names = (self.feature, *columns_of(target))
        values: dict[Key, Array] = {name: self._standard_values(name) for name in names}
        nominal, readings = values[self.feature], evaluate(reading_of(target), values)
        found, errors = self._curve.back_calculated(values)
        columns = self._standard_rows.numbers().tolist(), nominal.tolist(), readings.tolist()
        rows = zip(*columns, all_defined(found), all_defined(errors), strict=True)
        standards = []
        for row, x, y, estimate, error in rows:
            within = error is not None and abs(error) <= self.tolerance
            standards.append(Standard(row, x, y, estimate, error, within if x else None))
        return tuple(standards)

    @cached_property
    def recovery(self) -> Recovery | None:
        """None for a saved model that was not saved as a calibration."""
        if self.fit.data is None:
            return self.fit.setting.recovery
        failed = sum(standard.within_tolerance is False for standard in self.standards)
        return Recovery(self.tolerance, failed, self._passing_run())

    @property
    def working_range(self) -> Interval | None:
        if not self.recovery or not self.recovery.working_range:
            return None
        ends = self.fit.setting.restated(self.feature, np.array(self.recovery.working_range))
        return float(ends.min()), float(ends.max())

    def _passing_run(self) -> tuple[float, ...]:
        """The ends of the longest run of levels at which every standard meets the tolerance."""
        meets: dict[float, bool] = {}
        levels = self._standard_rows.values[self.feature].tolist()
        for level, standard in zip(levels, self.standards, strict=True):
            if standard.within_tolerance is not None:
                meets[level] = meets.get(level, True) and standard.within_tolerance
        runs = [list(run) for passed, run in groupby(sorted(meets), meets.__getitem__) if passed]
        longest = max(reversed(runs), key=len, default=[])
        return (longest[0], longest[-1]) if len(longest) > 1 else ()

    @property
    def standards_sentence(self) -> str:
        if not self.recovery:
            return (
                "This model was saved without its standards' errors; calibrate --save keeps them."
            )
        limit = words.percent(self.tolerance)
        if not self.recovery.failed:
            return f"Every standard reads back to within {limit} of its nominal value."
        met = "There is no range over which the tolerance is met."
        if span := self.working_range:
            met = f"The tolerance is met from {self.amount(span[0])} to {self.amount(span[1])}."
        count = words.counted(self.recovery.failed, "standard reads", "standards read")
        return f"{count} back more than {limit} off, whatever R² says{self._worst}. {met}"

    @property
    def _worst(self) -> str:
        failed = [standard for standard in self.standards if standard.within_tolerance is False]
        if not failed:
            return ""
        worst = max(failed, key=lambda s: abs(s.relative_error) if s.relative_error else math.inf)
        error = worst.relative_error
        off = f"is {words.percent(abs(error))} off" if error else "has no value"
        return f": the one at {self.amount(worst.nominal)} {off}"
