"""The standards' sheet: which rows are standards, which are blanks, and which are unknowns."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from slopewise import words
from slopewise.arrays import Array
from slopewise.caching import cached_property
from slopewise.calibration.inverse import ONE_FEATURE
from slopewise.calibration.readings import reading_of, with_reading
from slopewise.errors import DataError, FitError
from slopewise.formula.expressions import columns_of, evaluate
from slopewise.model.spec import Spec, feature_keys
from slopewise.pipeline.binding import bind
from slopewise.pipeline.blank import blank_note, less_blank
from slopewise.pipeline.converting import Wanted, before_fitting, convert
from slopewise.pipeline.fitting import fit_first
from slopewise.pipeline.request import Request
from slopewise.pipeline.result import Result
from slopewise.tables.chunks import Chunk, concatenated
from slopewise.tables.table import TypedTable


@dataclass(frozen=True)
class Sheet:
    table: TypedTable
    spec: Spec
    """As it was asked for, before any blank is subtracted."""
    subtracts: bool = False

    def __post_init__(self) -> None:
        keys = feature_keys(self.spec.formula)
        if len(keys) != 1 or self.table.columns[keys[0]].kind not in ("number", "time"):
            raise FitError(ONE_FEATURE)

    @classmethod
    def of(cls, fit: Result) -> "Sheet | None":
        return cls(fit.data.table, fit.data.spec) if fit.data else None

    @property
    def feature(self) -> str:
        return self.spec.formula.features[0]

    @cached_property
    def rows(self) -> Chunk:
        return concatenated(list(self.table.chunks()))

    @cached_property
    def _offered(self) -> Array:
        return ~np.isin(self.rows.numbers(), self.spec.without)

    @cached_property
    def is_unknown(self) -> Array:
        values = self.rows.values
        read = [~np.isnan(values[name]) for name in columns_of(self.spec.formula.target)]
        return np.asarray(self._offered & np.isnan(values[self.feature]) & np.any(read, axis=0))

    @cached_property
    def is_blank(self) -> Array:
        return np.asarray(self._offered & (self.rows.values[self.feature] == 0))

    @cached_property
    def blank(self) -> float:
        """The blanks' mean reading."""
        readings = evaluate(reading_of(self.spec.formula.target), self.rows.values)[self.is_blank]
        if not np.isfinite(readings).any():
            raise DataError(f"--blank needs a standard with a reading and {self.feature} = 0.")
        # So that the formula, which shows it, has no tail of rounding error.
        return float(f"{readings[np.isfinite(readings)].mean():.6g}")

    def net(self, spec: Spec) -> Spec:
        """With the blank subtracted in the formula, where a saved model keeps it."""
        if not self.subtracts or not self.blank:
            return spec
        target = spec.formula.target
        less = less_blank(reading_of(target), self.blank)
        return replace(spec, formula=replace(spec.formula, target=with_reading(target, less)))

    def bars_blanks(self, spec: Spec) -> bool:
        """Whether a weight or a term has no value at a blank, as 1/x and log(x) have none."""
        values = self.rows.at(np.flatnonzero(self.is_blank)).values
        formula = self.net(spec).formula
        parts = [formula.target, spec.weights, *(factor.base for factor in formula.factors)]
        for part in filter(None, parts):
            given = np.all([~np.isnan(values[name]) for name in columns_of(part)], axis=0)
            if (given & ~np.isfinite(evaluate(part, values))).any():
                return True
        return False

    def standards(self, *, blanks: bool) -> TypedTable:
        aside = self.is_unknown if blanks else self.is_unknown | self.is_blank
        if aside.all():
            raise DataError(f"No row is a standard: {self.feature} is empty or zero throughout.")
        return self.table.only(self.rows.at(np.flatnonzero(~aside))) if aside.any() else self.table

    @property
    def notes(self) -> list[str]:
        rows = self.rows.numbers()[self.is_blank].tolist()
        where = f"{'rows' if len(rows) > 1 else 'row'} {words.listed(rows)}"
        notes = []
        if self.subtracts:
            notes.append(blank_note(self.blank, where))
        if self.bars_blanks(self.spec):
            notes.append(
                f"The curve leaves out the {'blanks' if len(rows) > 1 else 'blank'} ({where}), "
                f"since its weights or terms have no value at {self.feature} = 0."
            )
        return notes


def fit_standards(
    data: Any, formula: str | None, request: Request, units: Mapping[str, Wanted], *, blank: bool
) -> tuple[Result, Sheet]:
    bound = bind(data, [formula], request)
    bound, units = before_fitting(bound, units)
    sheet = Sheet(bound.table, bound.specs[0], blank)
    standards = replace(
        bound,
        table=sheet.standards(blanks=not sheet.bars_blanks(sheet.spec)),
        specs=(sheet.net(sheet.spec),),
        setting=replace(bound.setting, notes=(*bound.setting.notes, *sheet.notes)),
    )
    fit = fit_first(standards, request)
    return convert(fit, units) if units else fit, sheet
