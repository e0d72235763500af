"""The reading inside a calibration's target: one column, or a ratio to an internal standard."""

from collections.abc import Iterable

from slopewise.arrays import Array
from slopewise.formula.expressions import Binary, Call, Expression, Name, columns_of, evaluate
from slopewise.formula.propagation import propagated


def reading_of(target: Expression) -> Expression:
    """`area/IS` in `log(area/IS - 0.1)`."""
    match target:
        case Call(_, inner):
            return reading_of(inner)
        case Binary(_, left, right) if not (columns_of(left) and columns_of(right)):
            return reading_of(left if columns_of(left) else right)
    return target


def with_reading(target: Expression, new: Expression) -> Expression:
    if target == reading_of(target):
        return new if columns_of(target) else target
    if isinstance(target, Call):
        return Call(target.function, with_reading(target.argument, new))
    assert isinstance(target, Binary)
    sides = (with_reading(s, new) if columns_of(s) else s for s in (target.left, target.right))
    return Binary(target.operator, *sides)


def bars_as_target(target: Expression, readings: Array, bars: Array) -> Array:
    sigma = propagated(with_reading(target, Name("reading")), {"reading": Name("bar")})
    assert sigma
    found: Array = evaluate(sigma, {"reading": readings, "bar": bars})
    return found


def as_target(target: Expression, readings: Array) -> Array:
    found: Array = evaluate(with_reading(target, Name("reading")), {"reading": readings})
    return found


def by_sample(typed: Iterable[str]) -> dict[str, list[str]]:
    """From texts such as 0.52 or A=0.52. One with no name is a sample of its own."""
    readings: dict[str, list[str]] = {}
    for place, text in enumerate(typed, 1):
        name, _, value = text.rpartition("=")
        readings.setdefault(name or str(place), []).append(value)
    return readings
