"""A change of units that suits the range of a feature."""

import math
from dataclasses import dataclass
from fractions import Fraction

from slopewise.teaching.arithmetic import Equation, Number, Word
from slopewise.teaching.notation import Notation
from slopewise.units.changes import change_of

_SMALLER_TIME = {"days": "h", "h": "min", "min": "s"}
_SMALLER_UNIT = {**_SMALLER_TIME, "kg": "g", "g": "mg", "km": "m", "m": "cm", "cm": "mm"}
_DAYS_IN = {"year": Fraction("365.25"), "week": Fraction(7)}
_NEW_SLOPE, _DECIMALS = Word("new slope"), Notation()


@dataclass(frozen=True)
class Ruler:
    """Another unit for the feature."""

    unit: str
    step: str
    """One step in that unit."""
    smaller: bool
    slope: Equation

    @property
    def factor(self) -> str:
        return self.slope.given[1].text


def _round_step(span: float) -> Fraction:
    """One that fits within the span, and is not 1."""
    step = Fraction(10) ** math.floor(math.log10(span))
    if step != 1:
        return step
    return Fraction(2) if span >= 2 else Fraction(1, 10)


def ruler_for(x: str, unit: str | None, span: float, slope: Number) -> Ruler:
    for period, days in _DAYS_IN.items():
        if unit == "days" and span >= 2 * days:
            return Ruler(f"{period}s", period, False, _DECIMALS.working(_NEW_SLOPE, slope * days))
    if span < 10 and (smaller := _SMALLER_UNIT.get(unit or "")):
        factor = round(change_of(x, unit, smaller).factor)
        return Ruler(smaller, smaller, True, _DECIMALS.working(_NEW_SLOPE, slope / factor))
    equation = _DECIMALS.working(_NEW_SLOPE, slope * _round_step(span))
    size = f"{equation.given[1].text} {unit or ''}".strip()
    return Ruler(f"steps of {size}", f"step of {size} in {x}", False, equation)
