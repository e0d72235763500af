"""Sums and equations as trees, which can be worked out exactly and set as text or as MathML."""

import math
import operator
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce

_ROOT_SCALE = 10**80


def _root(value: Fraction) -> Fraction:
    """Exact for a perfect square, and to 80 digits otherwise."""
    scaled = value.numerator * value.denominator * _ROOT_SCALE**2
    return Fraction(math.isqrt(scaled), value.denominator * _ROOT_SCALE)


_OPERATIONS: dict[str, Callable[..., Fraction]] = {
    "+": operator.add,
    "-": operator.sub,
    "×": operator.mul,
    "/": operator.truediv,
    "²": lambda value: value * value,
    "√": _root,
}
_BINDING = {"+": 1, "-": 1, "×": 2, "/": 2, "Σ": 3, "√": 3, "²": 4}


class Node:
    def __add__(self, other: "Operand") -> "Operation":
        return operation("+", self, other)

    def __sub__(self, other: "Operand") -> "Operation":
        return operation("-", self, other)

    def __mul__(self, other: "Operand") -> "Operation":
        return operation("×", self, other)

    def __truediv__(self, other: "Operand") -> "Operation":
        return operation("/", self, other)


Operand = Node | Fraction | int


@dataclass(frozen=True)
class Word(Node):
    """A name, which may be a user's."""

    text: str
    subscript: str = ""


@dataclass(frozen=True)
class Number(Node):
    value: Fraction
    text: str = ""
    """Set by a `Notation`, after which `value` is just what the text says."""


@dataclass(frozen=True)
class Operation(Node):
    sign: str
    operands: tuple[Node, ...]

    def needs_brackets(self, place: int) -> bool:
        """Whether the operand at `place` does, when the operation is written on one line."""
        operand = self.operands[place]
        leads = place == 0 and len(self.operands) > 1
        if isinstance(operand, Number):
            bare_minus = leads and self.sign in "+-"
            if self.sign == "²" and "e" in operand.text:
                return True
            return "/" in operand.text or (operand.value < 0 and not bare_minus)
        if isinstance(operand, Operation):
            return _BINDING[operand.sign] < _BINDING[self.sign] + (not leads)
        return False


@dataclass(frozen=True)
class Equation:
    sides: tuple[Node, ...]
    links: tuple[str, ...]
    """Between each side and the next: "=", "≈", or ":" before the same equation in numbers."""

    @property
    def given(self) -> list[Number]:
        """The numbers that go into a sum whose result comes last."""
        return list(numbers_in(self.sides[-2]))

    @property
    def answer(self) -> Number:
        return next(numbers_in(self.sides[-1]))


def equal(*sides: Node) -> Equation:
    return Equation(sides, ("=",) * (len(sides) - 1))


def _node(operand: Operand) -> Node:
    return operand if isinstance(operand, Node) else Number(Fraction(operand))


def operation(sign: str, *operands: Operand) -> Operation:
    return Operation(sign, tuple(map(_node, operands)))


def added(terms: Iterable[Node]) -> Node:
    return reduce(operator.add, terms)


def numbers_in(node: Node) -> Iterator[Number]:
    if isinstance(node, Number):
        yield node
    elif isinstance(node, Operation):
        for operand in node.operands:
            yield from numbers_in(operand)


def value_of(node: Node) -> Fraction:
    if isinstance(node, Operation):
        return _OPERATIONS[node.sign](*map(value_of, node.operands))
    assert isinstance(node, Number)
    return node.value
