"""Units as plain labels: found in headers, and combined into a coefficient's unit."""

import re
from collections.abc import Sequence

_NOT_A_STEM = frozenset({"log", "log2", "log10", "log1p", "ln", "exp", "sqrt", "I", "C", "f"})
_ONE_OF = {
    "h": "hour",
    "hr": "hour",
    "hrs": "hour",
    "in": "inch",
    "inches": "inch",
    "feet": "foot",
    "people": "person",
    "%": "% point",
    "percent": "percentage point",
}
_NOT_PLURAL = ("ss", "us", "is", "ns", "ics")
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_DEGREES = re.compile(
    r"(?:[°º]|deg(?:rees?)?[ _.]?)? ?(?:(C)(?:elsius)?|(F)(?:ahrenheit)?)|(℃)|(℉)", re.I
)


def split_header(header: str) -> tuple[str, str | None]:
    """ "Mass (kg)" as its name and its unit, which is in the last pair of brackets."""
    opening, closing = ("[", "]") if header.endswith("]") else ("(（", ")）")
    start, depth = len(header), 0
    while header.endswith(tuple(closing)) and start and (depth or start == len(header)):
        start -= 1
        depth += (header[start] in closing) - (header[start] in opening)
    stem, unit = header[:start].rstrip(), header[start + 1 : -1].strip()
    if not stem or stem in _NOT_A_STEM or stem.endswith((")/", ")*")):
        return header, None
    if not unit or unit.isdigit() or unit.startswith("T."):
        return header, None
    return stem, unit


def singular(unit: str) -> str:
    """The unit as it reads after "per" or "1"."""
    if unit in _ONE_OF:
        return _ONE_OF[unit]
    plural = unit.isalpha() and unit.islower() and len(unit) > 3 and unit.endswith("s")
    if not plural or (unit.endswith(_NOT_PLURAL) and not unit.endswith(("ons", "ins"))):
        return unit
    return unit[:-3] + "y" if unit.endswith("ies") and unit != "calories" else unit[:-1]


def with_unit(amount: str, unit: str | None, *, difference: bool = False) -> str:
    if not unit:
        return amount
    if unit in ("%", "percent") and difference:
        unit = "percentage points"
    if unit == "%":
        return amount + unit
    if unit[0].isdigit():
        return f"{amount} × {unit}"
    return f"{amount} {singular(unit) if amount == '1' and len(unit) > 3 else unit}"


def degrees(unit: str | None) -> str | None:
    """degC or degF, for any spelling of those. In a table, C and F are not coulomb and farad."""
    found = _DEGREES.fullmatch(unit) if unit and unit not in ("c", "f") else None
    return found and ("degC" if found[1] or found[3] else "degF")


def has_arbitrary_zero(unit: str | None) -> bool:
    return degrees(unit) is not None


def grouped(unit: str) -> str:
    """The unit as part of a larger one."""
    return unit if unit.lstrip("°").isalpha() else f"({unit})"


def raised(unit: str, power: int) -> str:
    return unit if power == 1 else grouped(unit) + str(power).translate(_RAISED)


def rate(top: str, bottoms: Sequence[tuple[str, int]]) -> str:
    """ "points per hour"."""
    top = "% points" if top == "%" else top
    return " per ".join([top, *(raised(singular(unit), power) for unit, power in bottoms)])


def axis_label(name: str, unit: str | None) -> str:
    return f"{split_header(name)[0]} ({unit})" if unit else name
