"""The unit of an expression, from those of its columns."""

from collections.abc import Callable, Iterator

from slopewise.formula.expressions import (
    LOG_BASES,
    Binary,
    Call,
    Expression,
    Name,
    Number,
    columns_of,
    is_condition,
)
from slopewise.units.labels import grouped, has_arbitrary_zero, raised, singular

UnitOf = Callable[[str], str | None]


def derived_unit(expression: Expression, unit_of: UnitOf) -> str | None:
    """None where a column has no unit, or the result has no simple one."""
    match expression:
        case Name(name):
            return unit_of(name)
        case Call("-" | "abs", argument):
            return derived_unit(argument, unit_of)
        case Call("sqrt", argument) if unit := derived_unit(argument, unit_of):
            return f"√{grouped(unit)}"
        case Binary("^", left, Number(power)) if power and power == int(power):
            return _to_power(derived_unit(left, unit_of), int(power))
        case Binary("^", left, Call("-", Number(power))) if power and power == int(power):
            return _to_power(derived_unit(left, unit_of), -int(power))
        case Binary("/", Number(1), right):
            return _to_power(derived_unit(right, unit_of), -1)
        case Binary() if not is_condition(expression):
            return _of_pair(expression, unit_of)
    return None


def _to_power(unit: str | None, power: int) -> str | None:
    return unit and raised(unit, power)


def _of_pair(pair: Binary, unit_of: UnitOf) -> str | None:
    units = [derived_unit(side, unit_of) for side in (pair.left, pair.right) if columns_of(side)]
    if pair.operator in "+-":
        # A constant may move the zero, as 273.15 does, which makes it another unit.
        shifted = len(units) == 1 and units[0] is not None and has_arbitrary_zero(units[0])
        return units[0] if len(set(units)) == 1 and not shifted else None
    if len(units) < 2 or not (units[0] and units[1]) or pair.operator == "^":
        return None
    left, right = units[0], units[1]
    if pair.operator == "*":
        return raised(left, 2) if left == right else f"{grouped(left)}·{grouped(right)}"
    return None if left == right else f"{grouped(left)}/{grouped(singular(right))}"


def ratio_scaled(expression: Expression) -> Iterator[str]:
    """The columns that are logged or divided by as they stand, which takes their zero as real."""
    match expression:
        case Call(function, argument):
            yield from _factors(argument) if function in LOG_BASES else ratio_scaled(argument)
        case Binary("^", left, Call("-", _)):
            yield from _factors(left)
        case Binary("^", left, Number(power)) if power < 0:
            yield from _factors(left)
        case Binary(operator, left, right):
            yield from ratio_scaled(left)
            yield from _factors(right) if operator == "/" else ratio_scaled(right)


def _factors(expression: Expression) -> Iterator[str]:
    match expression:
        case Name(name):
            yield name
        case Binary("*" | "/" | "^", left, right):
            yield from (*_factors(left), *_factors(right))
        case _:
            yield from ratio_scaled(expression)
