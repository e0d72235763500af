"""The SD of an expression, to first order, from the SDs of its columns."""

import math
from collections.abc import Mapping

from slopewise.formula.expressions import LOG_BASES, Binary, Call, Expression, Name, Number

_TWO = Number(2)


def propagated(expression: Expression, sds: Mapping[str, Expression]) -> Expression | None:
    """None where no column has an SD. The columns' errors are taken to be independent."""
    if isinstance(expression, Name):
        return sds.get(expression.name)
    squares = None
    for name, sd in sds.items():
        move = _move(expression, name, sd)
        squares = _sum(squares, move and Binary("^", move, _TWO))
    return squares and Call("sqrt", squares)


def _sum(left: Expression | None, right: Expression | None) -> Expression | None:
    return Binary("+", left, right) if left and right else left or right


def _move(expression: Expression, name: str, step: Expression) -> Expression | None:
    """How far the expression moves with a small step in one column; None for not at all."""
    match expression:
        case Name(own) if own == name:
            return step
        case Call(function, argument) if inner := _move(argument, name, step):
            if function in LOG_BASES:
                per = Number(math.log(LOG_BASES[function]))
                return Binary("/", inner, argument if function == "log" else _times(argument, per))
            if function == "sqrt":
                return Binary("/", inner, _times(_TWO, expression))
            return _times(inner, expression) if function == "exp" else Call("-", inner)
        case Binary(operator, left, right):
            one, other = _move(left, name, step), _move(right, name, step)
            if operator == "*":
                return _sum(one and _times(one, right), other and _times(left, other))
            if operator == "^":
                slope = _times(right, Binary("^", left, Binary("-", right, Number(1))))
                growth = _times(expression, Call("log", left))
                return _sum(one and _times(one, slope), other and _times(other, growth))
            if operator == "/":
                top = _sum(one, other and Call("-", _times(other, expression)))
                return top and Binary("/", top, right)
            return _sum(one, Call("-", other) if other and operator == "-" else other)
    return None


def _times(left: Expression, right: Expression) -> Expression:
    return Binary("*", left, right)
