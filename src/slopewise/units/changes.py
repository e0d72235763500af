"""How a column's numbers change from one unit to another."""

import math
import re
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache
from typing import Any

from slopewise.errors import UnitError
from slopewise.shell import option
from slopewise.units.labels import degrees, raised
from slopewise.words import number, quoted

_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d{1,3})?"
_STATED_FACTOR = re.compile(rf"(?P<unit>.*?)\s*(?P<sign>[*/])\s*(?P<factor>{_NUMBER})")
_MULTIPLE = re.compile(
    rf"(?:(?P<number>{_NUMBER})\s+|(?P<word>ten|hundred|thousand|million|billion)s?\b\s*(?:of\s+)?)"
    r"(?P<unit>.*)"
)
_WORDS = {"ten": 10, "hundred": 100, "thousand": 1000, "million": 10**6, "billion": 10**9}
_MERE_LABELS = frozenset({"point", "points", "pt", "pts", "unit", "units", "cent", "cents"})
# Pint evaluates arithmetic, so it is shown only names, products and small powers.
_PHYSICAL = re.compile(r"(?:[^\W\d]|[°%/*·() ]|(?:\^|\*\*)-?\d(?![\d\s)]*(?:\d|\^|\*\*))){1,60}")


@dataclass(frozen=True)
class Change:
    """new = factor × old + offset."""

    column: str
    old: str | None
    new: str | None
    factor: float
    offset: float = 0.0
    asked: str = ""
    """As `--convert` would spell it."""

    def apply(self, values: Any) -> Any:
        return values * self.factor + self.offset

    @property
    def undone(self) -> "Change":
        return Change(self.column, self.new, self.old, 1 / self.factor, -self.offset / self.factor)

    @property
    def sentence(self) -> str:
        shift = f" {'+' if self.offset > 0 else '-'} {number(abs(self.offset), 10)}"
        times = "" if self.factor == 1 and self.offset else f" × {number(self.factor, 10)}"
        return (
            f"{self.column} is restated in {self.new or 'new units'}: its value"
            f"{f' in {self.old}' if self.old else ''}{times}"
            f"{shift if self.offset else ''}."
        )


def change_of(column: str, old: str | None, wanted: str | float | tuple[str, float]) -> Change:
    """`wanted` is a unit, a plain factor, or both as a pair or as "EUR*100"."""
    asked = f"{wanted[0]}*{wanted[1]}" if isinstance(wanted, tuple) else str(wanted).strip()
    return replace(_change(column, old, asked), asked=asked)


def _change(column: str, old: str | None, wanted: str) -> Change:
    if re.fullmatch(f"-?{_NUMBER}", wanted):
        return _by_factor(column, old, "", float(wanted))
    if stated := _STATED_FACTOR.fullmatch(wanted.replace("**", "^")):
        factor = float(stated["factor"])
        factor = 1 / factor if stated["sign"] == "/" and factor else factor
        return _by_factor(column, old, stated["unit"], factor)
    if not old:
        raise UnitError(
            f"{column} has no unit to convert from. Give one with "
            f"{option('--unit', f'{column}=UNIT')}, or state the factor: "
            f"{option('--convert', f'{column}={wanted}*60')}."
        )
    (old_size, old_unit), (new_size, new_unit) = _multiple(old), _multiple(wanted)
    if old_unit == new_unit or not old_unit or not new_unit:
        return Change(column, old, wanted, float(old_size / new_size))
    ratio, offset = _physical(column, old_unit, new_unit)
    return Change(column, old, wanted, float(ratio * old_size / new_size), float(offset / new_size))


def _by_factor(column: str, old: str | None, new: str, factor: float) -> Change:
    if not 1e-100 < factor < 1e100 or math.isnan(factor):
        raise UnitError(f"The factor for {column} must be a positive number, not {factor}.")
    if not new and old:
        size, unit = _multiple(old)
        multiple = f"{float(size) / factor:.10g}"
        new = unit if multiple == "1" else f"{multiple} {unit}".strip()
    return Change(column, old, new or None, factor)


def _multiple(unit: str) -> tuple[Fraction, str]:
    """ "hundreds of EUR" as 100 and "EUR"."""
    found = _MULTIPLE.fullmatch(unit.strip())
    if not found or (found["number"] and not 1e-50 < float(found["number"]) < 1e50):
        return Fraction(1), unit.strip()
    return Fraction(found["number"] or _WORDS[found["word"]]), found["unit"]


@cache
def _registry() -> Any:
    import pint

    return pint.UnitRegistry(non_int_type=Fraction)


def _physical(column: str, old: str, new: str) -> tuple[Fraction, Fraction]:
    import pint

    source, target = (_known(column, unit, old, new) for unit in (old, new))
    try:
        zero, one, two = (_registry().Quantity(Fraction(n), source).m_as(target) for n in (0, 1, 2))
    except (pint.PintError, TypeError, ValueError):
        raise UnitError(
            f"{column} is in {old} ({_kind(source)}), which cannot become {new} "
            f"({_kind(target)}). Choose a unit of the same kind."
        ) from None
    if not math.isclose(two - one, one - zero):
        raise UnitError(f"{old} to {new} is not a change of scale. Convert the column and refit.")
    return Fraction(one - zero) / _radians_in_cycles(source, target), Fraction(zero)


def _kind(unit: Any) -> str:
    powers = unit.dimensionality.items()
    return " × ".join(raised(name.strip("[]"), int(n)) for name, n in powers) or "a pure number"


def _radians_in_cycles(source: Any, target: Any) -> Fraction:
    """Pint takes 1 Hz for a radian a second, where it means a whole turn."""
    names, angles = "", []
    for unit in (source, target):
        one = _registry().Quantity(Fraction(1), unit)
        names += " ".join(name for name, _ in one.unit_items())
        angles.append(dict(one.to_root_units().unit_items()).get("radian", 0))
    if angles[0] == angles[1] or not re.search("hertz|revolution|turn", names):
        return Fraction(1)
    turn = Fraction(_registry().Quantity(Fraction(1), "turn").m_as("radian"))
    return turn ** int(angles[0] - angles[1])


def is_physical(unit: str) -> bool:
    try:
        _known("", unit, unit, unit)
    except UnitError:
        return False
    return True


def _known(column: str, unit: str, old: str, new: str) -> Any:
    meant = degrees(unit) or re.sub(
        r"(?<=[a-z])([23])\b", r"^\1", "percent" if unit == "pct" else unit
    )
    if unit.lower() not in _MERE_LABELS and _PHYSICAL.fullmatch(meant):
        try:
            return _registry().parse_units(meant)
        except Exception:  # Pint's parser raises many unrelated types.
            pass
    raise UnitError(
        f"{quoted(unit)} is not a unit with a known size, so {old} cannot become {new}. "
        f"State the factor: {option('--convert', f'{column}={new}*100')} multiplies {column} "
        "by 100."
    )
