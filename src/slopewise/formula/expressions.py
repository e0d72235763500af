"""Arithmetic on columns: the tree, its spelling and its value."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from slopewise.arrays import Array
from slopewise.words import exact


@dataclass(frozen=True)
class Name:
    name: str


@dataclass(frozen=True)
class Number:
    value: float


@dataclass(frozen=True)
class Call:
    """A function of one argument; negation is the function "-"."""

    function: str
    argument: "Expression"


@dataclass(frozen=True)
class Binary:
    operator: str
    left: "Expression"
    right: "Expression"


Expression = Name | Number | Call | Binary

NAME_PATTERN = r"(?:[^\W\d]|\.(?=[^\W\d]))[\w.\u0300-\u036f\u0900-\u0e7f]*"
FUNCTIONS: Mapping[str, Callable[[Any], Any]] = {
    "log": np.log,
    "log2": np.log2,
    "log10": np.log10,
    "log1p": np.log1p,
    "exp": np.exp,
    "sqrt": np.sqrt,
    "abs": np.abs,
    "sin": np.sin,
    "cos": np.cos,
    "-": np.negative,
}
LOG_BASES = {"log": float(np.e), "log2": 2.0, "log10": 10.0}
_OPERATORS = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "^": np.power}
COMPARISONS = {
    ">": np.greater,
    ">=": np.greater_equal,
    "<": np.less,
    "<=": np.less_equal,
    "==": np.equal,
    "!=": np.not_equal,
}
_BINDING = {**dict.fromkeys(COMPARISONS, 0), "+": 1, "-": 1, "*": 2, "/": 2, "^": 4}
_NEGATION_BINDING = 3
_TICKED = re.compile("`((?:[^`]|``)+)`")
_BARE_NAME = re.compile(NAME_PATTERN)


def columns_of(expression: Expression) -> tuple[str, ...]:
    match expression:
        case Name(name):
            return (name,)
        case Call(_, argument):
            return columns_of(argument)
        case Binary(_, left, right):
            return tuple(dict.fromkeys(columns_of(left) + columns_of(right)))
    return ()


def renamed(expression: Expression, rename: Callable[[str], str]) -> Expression:
    match expression:
        case Name(name):
            return Name(rename(name))
        case Call(function, argument):
            return Call(function, renamed(argument, rename))
        case Binary(operator, left, right):
            return Binary(operator, renamed(left, rename), renamed(right, rename))
    return expression


def evaluate(expression: Expression, columns: Mapping[Any, Array]) -> Any:
    """Values outside a function's domain come back as NaN or infinity, for the caller to name."""
    if isinstance(expression, Name):
        return columns[expression.name]
    if isinstance(expression, Number):
        return np.float64(expression.value)
    with np.errstate(all="ignore"):
        if isinstance(expression, Call):
            return FUNCTIONS[expression.function](evaluate(expression.argument, columns))
        left, right = evaluate(expression.left, columns), evaluate(expression.right, columns)
        if compare := COMPARISONS.get(expression.operator):
            return np.where(np.isnan(left) | np.isnan(right), np.nan, compare(left, right))[()]
        return _OPERATORS[expression.operator](left, right)


def backticked(name: str) -> str:
    return name if _BARE_NAME.fullmatch(name) else f"`{name.replace('`', '``')}`"


def braced(text: str) -> str:
    """A formula with its names in braces, since shells act on backticks."""
    return _TICKED.sub(lambda name: "{" + name[1].replace("``", "`").replace("}", "}}") + "}", text)


def as_category(name: str) -> str:
    """The term to suggest for taking a column as categories."""
    return f"C({braced(backticked(name))})"


def spelled(expression: Expression, quote: Callable[[str], str] = backticked, at: int = 0) -> str:
    """Text that parses back to the same tree; `at` is how tightly the surroundings bind."""
    match expression:
        case Name(name):
            return quote(name)
        case Number(value):
            return "pi" if value == np.pi else exact(value)
        case Call("-", argument):
            text, binding = "-" + spelled(argument, quote, _NEGATION_BINDING), _NEGATION_BINDING
        case Call(function, argument):
            return f"{function}({spelled(argument, quote)})"
        case Binary(operator, left, right):
            binding = _BINDING[operator]
            sides = (binding + 1, binding - 1) if operator == "^" else (binding, binding + 1)
            sides = (1, 1) if operator in COMPARISONS else sides
            sign = operator if operator in "*/^" else f" {operator} "
            text = spelled(left, quote, sides[0]) + sign + spelled(right, quote, sides[1])
    return f"({text})" if binding < at else text


def is_condition(expression: Expression) -> bool:
    """Whether it is a comparison, whose value is 1 or 0."""
    return isinstance(expression, Binary) and expression.operator in COMPARISONS


def is_linear(expression: Expression) -> bool:
    """Whether it only shifts and scales a column, which keeps a mean a mean."""
    match expression:
        case Binary("+" | "-" | "*" | "/", inner, Number()) | Binary(
            "+" | "-" | "*", Number(), inner
        ):
            return is_linear(inner)
    return isinstance(expression, Name)


def logged(expression: Expression) -> tuple[Expression, float] | None:
    """The argument and the base, if this is a logarithm."""
    if isinstance(expression, Call) and expression.function in LOG_BASES:
        return expression.argument, LOG_BASES[expression.function]
    return None


def inverted(expression: Expression, values: Any) -> Any:
    """The values of the one column in `expression` that give `values`, or None if unclear."""
    with np.errstate(all="ignore"):
        match expression:
            case Name():
                return values
            case Call(function, argument) if function in LOG_BASES:
                return inverted(argument, np.power(LOG_BASES[function], values))
            case Call("sqrt", argument):
                return inverted(argument, np.square(np.maximum(values, 0)))
            case Call("log1p", argument):
                return inverted(argument, np.expm1(values))
            case Call("exp", argument):
                return inverted(argument, np.log(values))
            case Binary("/", Number(value), right):
                return inverted(right, np.divide(value, values))
            case Binary("^", left, Number(value)) if value:
                return inverted(left, np.power(np.maximum(values, 0), 1 / value))
            case Binary(operator, left, Number(value)) if operator in "+-*/":
                undo = {"+": "-", "-": "+", "*": "/", "/": "*"}[operator]
                return inverted(left, _OPERATORS[undo](values, value))
            case Binary("+" | "*" as operator, Number() as constant, right) if columns_of(right):
                return inverted(Binary(operator, right, constant), values)
    return None
