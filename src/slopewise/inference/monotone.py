"""A monotone function applied last carries its argument's interval and test with it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from slopewise.formula.expressions import LOG_BASES, Binary, Call, Expression, Name, evaluate
from slopewise.inference.delta import Delta


@dataclass(frozen=True)
class Carried:
    core: Expression
    """The part whose interval is symmetric."""
    interval: tuple[float, float]
    p_value: Callable[[float], float]


def carried(delta: Delta, expression: Expression) -> Carried:
    if isinstance(expression, Call):
        parts = [expression.argument]
    else:
        parts = [expression.left, expression.right] if isinstance(expression, Binary) else []
    varying = [part for part in parts if delta.varies(part)]
    if len(varying) == 1 and (through := _through(delta, expression, varying[0])):
        return through
    found = delta.estimated(expression)
    ends = found.value - found.margin, found.value + found.margin
    return Carried(expression, ends, found.p_value)


def _through(delta: Delta, whole: Expression, part: Expression) -> Carried | None:
    inner, step, fixed = carried(delta, part), whole, np.zeros(())
    if isinstance(whole, Call):
        step = Call(whole.function, Name("x"))
    elif isinstance(whole, Binary):
        first = whole.left is part
        fixed = delta.value(whole.right if first else whole.left)
        step = Binary(whole.operator, *map(Name, "xc" if first else "cx"))
    low, high = np.sort(evaluate(step, {"x": np.array(inner.interval), "c": fixed}))
    undo = _inverse(step, fixed, *inner.interval)
    if undo is None or not low < high < np.inf:
        return None

    def p_value(against: float) -> float:
        with np.errstate(all="ignore"):
            return inner.p_value(float(undo(np.float64(against))))

    return Carried(inner.core, (float(low), float(high)), p_value)


def _inverse(step: Expression, c: Any, low: float, high: float) -> Callable[[Any], Any] | None:
    """None unless it is monotone from low to high. A value out of its range goes to the edge."""
    side = (low > 0) - (high < 0)
    match step:
        case Call("-"):
            return lambda y: -y
        case Call("exp"):
            return lambda y: np.log(max(y, 0))
        case Call("log1p"):
            return np.expm1
        case Call(function) if function in LOG_BASES:
            return lambda y: LOG_BASES[function] ** y
        case Call("sqrt"):
            return lambda y: max(y, 0) ** 2
        case Call("abs") if side:
            return lambda y: side * y
        case Binary("+"):
            return lambda y: y - c
        case Binary("*"):
            return lambda y: y / c
        case Binary("-", left):
            return lambda y: y + c if left == Name("x") else c - y
        case Binary("/", Name("x")):
            return lambda y: y * c
        case Binary("/") if side:
            return lambda y: c / y
        case Binary("^", Name("c")) if c > 0:
            return lambda y: np.log(max(y, 0)) / np.log(c)
        case Binary("^", Name("x")) if c % 2 == 1 and (side or c > 0):
            return lambda y: np.copysign(abs(y) ** (1 / c), y)
        case Binary("^", Name("x")) if side:
            return lambda y: side * np.maximum(y, 0) ** (1 / c)
    return None
