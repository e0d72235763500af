"""The term tree: a formula as written, before it meets a table."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from slopewise.formula.expressions import (
    Binary,
    Call,
    Expression,
    Name,
    backticked,
    columns_of,
    spelled,
)
from slopewise.words import exact

Season = str | float
"""One of `CALENDAR`, or the length of a cycle."""
CALENDAR = ("month", "quarter", "weekday", "hour")
SPLINE_SIZES, USUAL_SPLINE = range(2, 31), 4


def season_spelled(season: Season, column: str) -> str:
    return (
        f"{season}({column})" if isinstance(season, str) else f"season({column}, {exact(season)})"
    )


@dataclass(frozen=True)
class Factor:
    """A quantity to a whole power or as a spline, or a column as categories or seasons."""

    base: Expression
    power: int = 1
    as_category: bool = False
    season: Season | None = None
    spline: int = 0
    """How many columns its natural cubic spline has; 0 for none."""

    def spelled(self, quote: Callable[[str], str] = backticked) -> str:
        text = spelled(self.base, quote)
        if self.spline:
            return f"spline({text}{f', {self.spline}' * (self.spline != USUAL_SPLINE)})"
        if self.as_category:
            return f"C({text})" if self.season is None else season_spelled(self.season, text)
        match self.base:
            case Binary("^", Name(), _) if self.power == 1 and len(columns_of(self.base)) == 1:
                return text
            case Binary() | Call("-", _):
                text = f"I({text})"
        return text if self.power == 1 else f"{text}^{self.power}"


@dataclass(frozen=True)
class Dot:
    """Every other column."""


@dataclass(frozen=True)
class Constant:
    """1 keeps the intercept and 0 removes it."""

    present: bool


@dataclass(frozen=True)
class Sum:
    """Parts in order, each added (True) or removed (False)."""

    parts: tuple[tuple[bool, "Node"], ...]


@dataclass(frozen=True)
class Product:
    """`a:b`, or with `crossed` `a*b`."""

    parts: tuple["Node", ...]
    crossed: bool


Node = Factor | Dot | Constant | Sum | Product


@dataclass(frozen=True)
class Tree:
    target: Expression
    features: Sum
    absorbed: tuple[str, ...] = ()
    several_targets: bool = False
    """Whether the target is a bare sum, which may be meant as a list."""

    @property
    def names(self) -> tuple[str, ...]:
        """Every column name that is written out."""
        names = [*columns_of(self.target), *_names(self.features), *self.absorbed]
        return tuple(dict.fromkeys(names))


def _names(node: Node) -> Iterator[str]:
    if isinstance(node, Factor):
        yield from columns_of(node.base)
    elif isinstance(node, Sum):
        for _, part in node.parts:
            yield from _names(part)
    elif isinstance(node, Product):
        for part in node.parts:
            yield from _names(part)
