"""Chooses the digits of printed arithmetic, so that every sum comes out as it is printed.

A result is the exact one, rounded. The numbers that go into it get as many more digits as it takes
for a reader who works from the page to reach that same result.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from itertools import count

from slopewise.teaching.arithmetic import Equation, Node, Number, Operation, numbers_in, value_of

_DIGITS = 4
# A decimal that ends within these further digits is given whole, so no result is a tie to round.
_SPARE_DIGITS = 2
_LONGEST_FRACTION = 21
_PLAIN_SIZES = range(-6, 15)


def _size(value: Fraction) -> int:
    """The power of ten of the first digit."""
    return (Decimal(value.numerator) / value.denominator).adjusted() if value else 0


def _last_place(size: int, digits: int) -> int:
    """The power of ten of the last digit. A whole number keeps all of its own."""
    place = size - digits + 1
    return min(place, 0) if size in _PLAIN_SIZES else place


def _unit(place: int) -> Fraction:
    return Fraction(10) ** place


def _ends_by(value: Fraction, place: int) -> bool:
    return (value / _unit(place)).denominator == 1


def _style(values: Sequence[Fraction]) -> str:
    return "f" if all(_size(value) in _PLAIN_SIZES for value in values) else "e"


def _decimal(value: Fraction, place: int, style: str) -> Number:
    """Rounded at `place`. Only a number that was rounded keeps its trailing zeros."""
    steps = round(value / _unit(place))
    rounded = steps * _unit(place)
    while rounded == value and steps and steps % 10 == 0:
        steps, place = steps // 10, place + 1
    style = style or _style([rounded])
    text = format(Decimal(f"{steps}e{place}"), style).replace("e+", "e")
    return Number(rounded, text if steps else "0")


def _agree(worked: Fraction, printed: Number, inputs: Sequence[Fraction]) -> bool:
    """A zero has no digits of its own, so it is held to those of what went into it."""
    if worked == printed.value:
        return True
    size = _size(printed.value) if printed.value else min(0, _size(max(map(abs, inputs))))
    place = min(_last_place(size, _DIGITS), int(Decimal(printed.text).as_tuple().exponent))
    return 2 * abs(worked - printed.value) < _unit(place)


def _comes_out(written: Node, result: Number) -> bool:
    inputs = [number.value for number in numbers_in(written)]
    return _agree(value_of(written), result, inputs)


def _adds_up(cells: Sequence[Number], total: Number) -> bool:
    values = [cell.value for cell in cells]
    return _agree(sum(values, Fraction(0)), total, values)


def _link(*, exact: bool) -> str:
    return "=" if exact else "≈"


@dataclass(frozen=True)
class Column:
    cells: list[str]
    total: str


@dataclass(frozen=True)
class Notation:
    fractions: bool = False
    style: str = ""
    """Either "f" for plain decimals or "e" for powers of ten. If empty, a number's size decides."""

    def number(self, value: Fraction, digits: int = _DIGITS) -> Number:
        place = _last_place(_size(value), digits)
        short = _ends_by(value, place - _SPARE_DIGITS)
        return self._at(value, place - _SPARE_DIGITS if short else place)

    def _at(self, value: Fraction, place: int) -> Number:
        decimal = _decimal(value, place, self.style)
        if decimal.value != value and self._is_fraction(value):
            return Number(value, str(value))
        return decimal

    def _is_fraction(self, value: Fraction) -> bool:
        return self.fractions and len(str(value)) <= _LONGEST_FRACTION

    def _written(self, node: Node, digits: int) -> Node:
        if isinstance(node, Operation):
            return Operation(node.sign, tuple(self._written(n, digits) for n in node.operands))
        return self.number(value_of(node), digits)

    def _result(self, exact: Fraction, inputs: Sequence[Fraction]) -> Number:
        """A fraction is no answer to a sum of rounded numbers."""
        whole = all(map(self._is_fraction, inputs))
        return (self if whole else replace(self, fractions=False)).number(exact)

    def sums(self, *sums: Node) -> list[Equation]:
        """Each with its result. A number that is in several is written alike in all."""
        return self._reaching(sums, [self._answer(each, value_of(each)) for each in sums])

    def _answer(self, numbers: Node, exact: Fraction) -> Number:
        return self._result(exact, [number.value for number in numbers_in(numbers)])

    def _reaching(self, sums: Sequence[Node], results: Sequence[Number]) -> list[Equation]:
        for digits in count(_DIGITS):
            pairs = [(self._written(s, digits), r) for s, r in zip(sums, results, strict=True)]
            if all(_comes_out(*pair) for pair in pairs):
                break
        return [
            Equation(pair, (_link(exact=value_of(pair[0]) == pair[1].value),)) for pair in pairs
        ]

    def working(self, *sides: Node, exact: Fraction | None = None) -> Equation:
        """Sides in words, then the last one in numbers, then its result.

        `exact` is that result, where a root among the numbers can only come close to it.
        """
        *names, numbers = sides
        (worked,) = self._reaching([numbers], [self._answer(numbers, exact or value_of(numbers))])
        unrounded = value_of(worked.sides[0]) == value_of(numbers)
        links = (*["="] * (len(names) - 1), _link(exact=unrounded), *worked.links)
        return Equation((*names, *worked.sides), links)

    def split(self, whole: Node, parts: Node, numbers: Node) -> Equation:
        """A whole as its parts, in words and then in numbers."""
        (worked,) = self.sums(numbers)
        return Equation((whole, parts, *reversed(worked.sides)), ("=", ":", *worked.links))

    def stating(self, name: Node, value: Fraction, written: Number | None = None) -> Equation:
        number = written or self.number(value)
        return Equation((name, number), (_link(exact=number.value == value),))

    def _column(self, values: Sequence[Fraction], place: int) -> tuple[list[Number], Number]:
        """In one style, and with an exact sum where the cells are exact."""
        total = sum(values, Fraction(0))
        alike = replace(self, style=_style([max(map(abs, values)), total]))
        places = [
            min(place, _size(value) - _DIGITS + 1) if alike.style == "e" and value else place
            for value in values
        ]
        cells = list(map(alike._at, values, places))
        exact = all(map(_ends_by, values, places))
        return cells, alike._at(total, min(places)) if exact else alike._result(total, values)

    def columns(self, *columns: Sequence[Fraction]) -> list[Column]:
        """Each with its sum, and all to one decimal place, so that their differences hold too."""
        sizes = [_size(largest) for column in columns if (largest := max(map(abs, column)))]
        first = _last_place(min(sizes, default=0), _DIGITS)
        if all(_ends_by(value, first - _SPARE_DIGITS) for column in columns for value in column):
            first -= _SPARE_DIGITS
        for place in count(first, -1):
            written = [self._column(column, place) for column in columns]
            if all(_adds_up(*column) for column in written):
                break
        return [Column([cell.text for cell in cells], total.text) for cells, total in written]
