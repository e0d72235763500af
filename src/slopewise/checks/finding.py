"""What a check reports. Its quantities stay typed, so that they can be restated in other units."""

from dataclasses import dataclass
from typing import Literal

from slopewise.model.model import Model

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


Part = str | Value | Gap | Estimate
Phrase = tuple[Part, ...]


@dataclass(frozen=True)
class Refit:
    model: Model
    without: tuple[int, ...] = ()
    weights: str | None = None
    """New weights, where the remedy changes them."""
    unconverted: bool = False
    """It could not follow a conversion of the fit, and is in the data's own units."""


@dataclass(frozen=True)
class Evidence:
    kind: str
    level: Level
    headline: str
    """The cause in a clause, for the verdict."""
    phrase: Phrase
    terms: tuple[str, ...] = ()
    rows: tuple[int, ...] = ()
    refit: Refit | None = None
    outcome: Phrase = ()
    """What it does to the fit and what to do about it, where `phrase` is only the evidence."""


@dataclass(frozen=True)
class Unchecked:
    kind: str
    reason: str
