"""What a check reports. Its quantities stay typed, so that they can be restated in other units."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from slopewise.arrays import Array
from slopewise.formula.terms import Formula
from slopewise.model.model import Model
from slopewise.tables.columns import Key

Level = Literal["warning", "note"]


@dataclass(frozen=True)
class Value:
    """A value of one column."""

    column: str
    value: float


@dataclass(frozen=True)
class Gap:
    """A difference in the target, in the fit's working units."""

    size: float


@dataclass(frozen=True)
class Estimate:
    """A coefficient of the fit, or of the finding's refit."""

    term: str
    refitted: bool = False


@dataclass(frozen=True)
class Relations:
    """The exact relations that make some terms redundant."""


@dataclass(frozen=True)
class Private:
    """Words that could give a row away, and what a saved model says instead."""

    exact: "Phrase"
    shared: "Phrase" = ""


Part = str | Value | Gap | Estimate | Relations
Phrase = Part | Private | Sequence["Phrase"]


def parts_of(phrase: Phrase, *, shared: bool = False) -> Iterator[Part]:
    if isinstance(phrase, Private):
        yield from parts_of(phrase.shared if shared else phrase.exact, shared=shared)
    elif isinstance(phrase, Part):
        yield phrase
    else:
        for each in phrase:
            yield from parts_of(each, shared=shared)


def mapped(phrase: Phrase, change: Callable[[Part], Part]) -> Phrase:
    if isinstance(phrase, Private):
        return Private(mapped(phrase.exact, change), mapped(phrase.shared, change))
    return change(phrase) if isinstance(phrase, Part) else [mapped(p, change) for p in phrase]


@dataclass(frozen=True)
class Proposal:
    """A remedy, short of its outcome."""

    formula: Formula
    without: tuple[int, ...] = ()
    weights: str | None = None
    """New weights, where the remedy changes them."""
    unconverted: bool = False
    """It could not follow a conversion of the fit, and is in the data's own units."""


@dataclass(frozen=True, kw_only=True)
class Refit(Proposal):
    model: Model


@dataclass(frozen=True)
class Remainder:
    """The weighted residuals, in working units, once other causes are allowed for."""

    rows: Array
    residuals: Array
    allowing: str


@dataclass(frozen=True)
class Evidence:
    kind: str
    level: Level
    headline: Phrase
    """The cause in a clause, for the verdict."""
    phrase: Phrase
    terms: tuple[str, ...] = ()
    rows: tuple[int, ...] = ()
    refit: Proposal | None = None
    outcome: Phrase = ""
    """What it does to the fit and what to do about it, where `phrase` is only the evidence."""
    beside: Proposal | None = None
    """A fit that its words quote, where that is no remedy."""
    allowed_for: bool = False
    """Whether the quoted intervals already allow for it."""
    split_by: Key | None = field(default=None, compare=False)
    """The season or second feature that shows it. Only figures need that, so it is not saved."""
    along_fit: bool = field(default=False, compare=False)
    """Whether it shows along the fitted value, whatever its terms. For figures too."""
    remainder: Remainder | None = field(default=None, compare=False)
    """What its words measure, where that is not the fit's own residuals. For figures too."""

    @property
    def shows_along(self) -> tuple[str, ...]:
        """Its terms, where an empty name is the fitted value."""
        return ("",) if self.along_fit or not self.terms else self.terms

    @property
    def quotes(self) -> Proposal | None:
        return self.beside or self.refit


@dataclass(frozen=True)
class Unchecked:
    kind: str
    reason: str
